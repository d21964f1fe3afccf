//! The part of a map that changes during a match, and the commands that change it.

use super::mover_history::{Knowledge, Motion, MoverHistory, Path};
use super::{Map, Mover, MoverId};
use crate::input::PlayerId;
use crate::time::{Moment, SUBTICKS, Tick};

/// A door ignores the use key for this long after its last motion began: a quarter of a second. So two players who
/// press together do not undo each other, and a client that replays a press does not apply it twice.
const USE_INTERVAL_SUBTICKS: i64 = 32 * SUBTICKS;

/// What has happened to each of a map's movers. Every method that takes an id panics if the map has no such mover.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MapState {
    /// The replicated state, indexed by [`MoverId`].
    pub histories: Vec<MoverHistory>,
    /// How many bullet impacts each mover has taken since it was last restored. Only the server counts them.
    pub(crate) hits: Vec<u16>,
}

impl MapState {
    /// The state in which `map` starts.
    pub fn new(map: &Map) -> Self {
        Self { histories: vec![MoverHistory::default(); map.movers.len()], hits: vec![0; map.movers.len()] }
    }

    /// Copies `other` into this state's existing allocations.
    pub fn copy_from(&mut self, other: &Self) {
        self.histories.clone_from(&other.histories);
        self.hits.clone_from(&other.hits);
    }

    /// Sends a mover toward `position` from the end of `tick`, unless it is already on its way there.
    pub(crate) fn move_to(&mut self, map: &Map, id: MoverId, position: f32, tick: Tick) {
        let mover = &map.movers[id.index()];
        let to = narrow((f64::from(position) * mover.open_progress() as f64).round() as i64);
        if self.final_progress(mover, id) != Some(to) {
            let from = self.progress(mover, id, tick.moment());
            self.command(id, Path::Travel { from, to }, tick);
        }
    }

    /// Stops a mover where it is at the end of `tick`.
    pub(crate) fn stop(&mut self, map: &Map, id: MoverId, tick: Tick) {
        let mover = &map.movers[id.index()];
        let here = self.progress(mover, id, tick.moment());
        if self.final_progress(mover, id) != Some(here) {
            self.command(id, Path::Travel { from: here, to: here }, tick);
        }
    }

    /// Returns a mover at once to the state that the map gives it: whole, unlocked, and closed or on its cycle.
    pub(crate) fn reset(&mut self, id: MoverId, tick: Tick) {
        self.set_broken(id, false, tick);
        self.histories[id.index()].is_locked = false;
        if self.histories[id.index()].newest_motion().path != Path::Uncommanded {
            self.command(id, Path::Uncommanded, tick);
        }
    }

    pub(crate) fn set_broken(&mut self, id: MoverId, is_broken: bool, tick: Tick) {
        self.hits[id.index()] = 0;
        self.histories[id.index()].set_broken(is_broken, tick);
    }

    /// Counts a bullet's impact on a mover, and returns whether that broke it.
    pub(crate) fn take_hit(&mut self, map: &Map, id: MoverId, tick: Tick) -> bool {
        let Some(limit @ 1..) = map.movers.get(id.index()).and_then(|mover| mover.break_hits) else {
            return false;
        };
        if self.histories[id.index()].is_broken {
            return false;
        }
        let hits = &mut self.hits[id.index()];
        *hits = hits.saturating_add(1);
        let breaks = *hits >= limit;
        if breaks {
            self.set_broken(id, true, tick);
        }
        breaks
    }

    /// Closes a door that is open or opening, and otherwise opens it. `player` pressed the use key at `at` on their
    /// input clock, and `prefers_forward` says which way a closed door that swings both ways should go.
    pub(crate) fn toggle_door(
        &mut self,
        map: &Map,
        id: MoverId,
        player: PlayerId,
        at: Moment,
        prefers_forward: bool,
        tick: Tick,
    ) {
        let mover = &map.movers[id.index()];
        let history = &self.histories[id.index()];
        let start = at + i64::from(mover.delay_ticks) * SUBTICKS;
        let is_too_soon =
            history.motions.last().is_some_and(|last| start - last.start < USE_INTERVAL_SUBTICKS);
        if history.is_locked || is_too_soon {
            return;
        }
        let from = self.progress(mover, id, start);
        let is_forward = from > 0 || (from == 0 && (prefers_forward || mover.min_position() == 0.0));
        let to = match self.final_progress(mover, id) {
            Some(0) if is_forward => narrow(mover.open_progress()),
            Some(0) => narrow(-mover.open_progress()),
            _ => 0,
        };
        let motion = Motion { tick, player: Some(player), start, path: Path::Travel { from, to } };
        self.histories[id.index()].add_motion(motion);
    }

    fn command(&mut self, id: MoverId, path: Path, tick: Tick) {
        self.histories[id.index()].add_motion(Motion { tick, player: None, start: tick.moment(), path });
    }

    fn progress(&self, mover: &Mover, id: MoverId, at: Moment) -> i32 {
        narrow(self.histories[id.index()].motion_at(at, Knowledge::ALL).progress(mover, at))
    }

    /// Where a mover will come to rest, or `None` if it follows its cycle.
    fn final_progress(&self, mover: &Mover, id: MoverId) -> Option<i32> {
        match self.histories[id.index()].newest_motion().path {
            Path::Travel { to, .. } => Some(to),
            Path::Uncommanded if mover.is_timed() => None,
            Path::Uncommanded => Some(0),
        }
    }
}

/// Limits progress to what a [`Path`] holds, which is 18 hours of travel.
fn narrow(progress: i64) -> i32 {
    progress.clamp((-i32::MAX).into(), i32::MAX.into()) as i32
}
