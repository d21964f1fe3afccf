//! The methods of [`Game`] that read and command the map's movers, doors and breakable parts.

use super::Game;
use crate::map::{MapView, Mover, MoverId, MoverState, Operator};

/// Why a command to a mover was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoverError {
    /// The map has no mover with this id.
    #[error("the map has no such mover")]
    NoSuchMover,
    /// The mover neither slides nor swings.
    #[error("the mover neither slides nor swings")]
    CannotMove,
    /// The position is not one that the mover can take.
    #[error("a position must be from 0 to 1, or from -1 to 1 for a mover that swings both ways")]
    PositionOutOfRange,
    /// The use key does not operate the mover, so it has no lock.
    #[error("the mover is not a door that the use key operates")]
    NotADoor,
    /// The map does not make the mover breakable.
    #[error("the mover is not breakable")]
    NotBreakable,
}

impl<'a> Game<'a> {
    /// The map's lifts, doors and breakable parts, with their ids.
    pub fn movers(&self) -> impl Iterator<Item = (MoverId, &'a Mover)> + use<'a> {
        MapView::from(&*self.assets.map).all_movers()
    }

    /// The first mover that has exactly this name.
    pub fn mover(&self, name: &str) -> Option<MoverId> {
        self.movers().find(|(_, mover)| mover.name == name).map(|(id, _)| id)
    }

    /// A mover's state in this tick, if the map has it.
    pub fn mover_state(&self, mover: MoverId) -> Option<MoverState> {
        self.map().mover_state(mover, self.tick.moment())
    }

    /// Sends a mover to the far end of its travel. It is [`Self::move_mover`] with a position of 1.
    pub fn open_mover(&mut self, mover: MoverId) -> Result<(), MoverError> {
        self.move_mover(mover, 1.0)
    }

    /// Sends a mover to where it was modelled. It is [`Self::move_mover`] with a position of 0.
    pub fn close_mover(&mut self, mover: MoverId) -> Result<(), MoverError> {
        self.move_mover(mover, 0.0)
    }

    /// Sends a mover from where it is to `position`, at its own speed. It then rests there, even if it is timed or
    /// locked. Repeating a command changes nothing, so it may be given in every tick.
    pub fn move_mover(&mut self, mover: MoverId, position: f32) -> Result<(), MoverError> {
        if !(self.movable(mover)?.min_position()..=1.0).contains(&position) {
            return Err(MoverError::PositionOutOfRange);
        }
        self.round_state.map.move_to(&self.assets.map, mover, position, self.tick);
        Ok(())
    }

    /// Stops a mover where it is.
    pub fn stop_mover(&mut self, mover: MoverId) -> Result<(), MoverError> {
        self.movable(mover)?;
        self.round_state.map.stop(&self.assets.map, mover, self.tick);
        Ok(())
    }

    /// Makes a mover whole and unlocked, and puts it at once where the map would have it: closed, or on its cycle if
    /// it is timed. Every mover is reset when a round starts.
    pub fn reset_mover(&mut self, mover: MoverId) -> Result<(), MoverError> {
        self.existing(mover)?;
        self.round_state.map.reset(mover, self.tick);
        Ok(())
    }

    /// Makes a door ignore the use key, or respond to it again. A motion that is under way continues.
    pub fn lock_door(&mut self, door: MoverId, is_locked: bool) -> Result<(), MoverError> {
        if self.existing(door)?.operator != Operator::UseKey {
            return Err(MoverError::NotADoor);
        }
        self.round_state.map.histories[door.index()].is_locked = is_locked;
        Ok(())
    }

    /// Breaks a breakable part, which then blocks nothing. This does not call
    /// [`Rules::part_broken`](super::Rules::part_broken).
    pub fn break_part(&mut self, part: MoverId) -> Result<(), MoverError> {
        self.set_broken(part, true)
    }

    /// Makes a breakable part whole again, and forgets the bullets that have hit it.
    pub fn restore_part(&mut self, part: MoverId) -> Result<(), MoverError> {
        self.set_broken(part, false)
    }

    fn set_broken(&mut self, part: MoverId, is_broken: bool) -> Result<(), MoverError> {
        self.existing(part)?.break_hits.ok_or(MoverError::NotBreakable)?;
        self.round_state.map.set_broken(part, is_broken, self.tick);
        Ok(())
    }

    fn existing(&self, mover: MoverId) -> Result<&'a Mover, MoverError> {
        self.assets.map.movers.get(mover.index()).ok_or(MoverError::NoSuchMover)
    }

    fn movable(&self, mover: MoverId) -> Result<&'a Mover, MoverError> {
        let mover = self.existing(mover)?;
        if mover.can_move() { Ok(mover) } else { Err(MoverError::CannotMove) }
    }

    /// The map with every change so far.
    pub(crate) fn map(&self) -> MapView<'_> {
        self.assets.map_in(&self.round_state.map)
    }
}
