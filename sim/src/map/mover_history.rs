//! What has recently happened to one mover: the motions that it was given, and when it broke or was restored.
//!
//! A mover's position is always a function of time. A command replaces that function from a given moment on, and
//! clients are sent the function instead of positions. Earlier functions are kept, each with the tick in which it was
//! made, so that a mover can be placed as it was drawn by a client that had not yet heard of the later ones.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::Mover;
use crate::input::PlayerId;
use crate::time::{Moment, Tick};

/// How many motions a mover remembers, and how many breaks and restorations.
pub const MAX_MOVER_CHANGES: usize = 4;
/// A change that is older than this is final for everyone. It covers the largest rewind cap, a door's delay, and the
/// lag of an input clock.
pub const MOVER_HISTORY_TICKS: i64 = 384;

/// The changes to the map that someone has heard of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Knowledge {
    /// Every change that was made in this tick or earlier is known.
    pub through: Tick,
    /// The doors that this player used are known too, because their client predicted them.
    pub player: Option<PlayerId>,
}

impl Knowledge {
    /// Every change.
    pub const ALL: Self = Self { through: Tick(i64::MAX), player: None };
}

/// A mover's position as a function of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Path {
    /// It does what the map says, which is to follow its cycle or to stay closed.
    #[default]
    Uncommanded,
    /// It travels at its own speed and then rests. Both ends count subticks of travel from the closed position.
    #[allow(missing_docs, reason = "the variant's comment describes them")]
    Travel { from: i32, to: i32 },
}

/// One function that a mover was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Motion {
    /// The tick in which it was given.
    pub tick: Tick,
    /// The player who used the door, or `None` for the rules.
    pub player: Option<PlayerId>,
    /// When it takes over from the previous motion.
    pub start: Moment,
    /// The function.
    pub path: Path,
}

impl Motion {
    fn is_known(&self, knowledge: Knowledge) -> bool {
        self.tick <= knowledge.through || (self.player.is_some() && self.player == knowledge.player)
    }

    pub(super) fn progress(&self, mover: &Mover, at: Moment) -> i64 {
        let Path::Travel { from, to } = self.path else { return mover.uncommanded_progress(at) };
        let distance = i64::from(to) - i64::from(from);
        i64::from(from) + (at - self.start).clamp(0, distance.abs()) * distance.signum()
    }

    pub(super) fn target(&self, mover: &Mover, at: Moment) -> i64 {
        match self.path {
            Path::Uncommanded => mover.uncommanded_target(at),
            Path::Travel { to, .. } => to.into(),
        }
    }

    /// When its travel ends. For a path that is not commanded, that is its start.
    pub(super) fn end(&self) -> Moment {
        match self.path {
            Path::Uncommanded => self.start,
            Path::Travel { from, to } => self.start + i64::from(from.abs_diff(to)),
        }
    }
}

/// The replicated state of one mover. The default is a mover to which nothing has happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MoverHistory {
    /// Its recent motions, oldest first. Everyone knows the oldest, and it applies to all earlier times.
    pub motions: ArrayVec<Motion, MAX_MOVER_CHANGES>,
    /// The recent ticks in which it broke or was restored, oldest first.
    pub break_ticks: ArrayVec<Tick, MAX_MOVER_CHANGES>,
    /// Whether it is broken now.
    pub is_broken: bool,
    /// Whether it ignores the use key.
    pub is_locked: bool,
}

impl MoverHistory {
    /// A mover to which nothing has happened.
    pub(super) const UNCHANGED: Self = Self {
        motions: ArrayVec::new_const(),
        break_ticks: ArrayVec::new_const(),
        is_broken: false,
        is_locked: false,
    };

    /// Whether stored or received times are safe to compute with.
    pub fn is_valid(&self) -> bool {
        self.motions.iter().all(|motion| motion.tick.is_valid() && motion.start.is_valid())
            && self.break_ticks.iter().all(|tick| tick.is_valid())
    }

    /// The last motion that it was given.
    pub fn newest_motion(&self) -> Motion {
        self.motions.last().copied().unwrap_or_default()
    }

    /// The motion that applies at a time, of those in `knowledge`.
    pub(super) fn motion_at(&self, at: Moment, knowledge: Knowledge) -> Motion {
        let Some((oldest, later)) = self.motions.split_first() else { return Motion::default() };
        *later.iter().rfind(|motion| motion.start <= at && motion.is_known(knowledge)).unwrap_or(oldest)
    }

    pub(super) fn is_broken_in(&self, knowledge: Knowledge) -> bool {
        let unknown = self.break_ticks.iter().filter(|&&tick| tick > knowledge.through).count();
        self.is_broken != (unknown % 2 == 1)
    }

    /// Whether it stays in one place and in one piece from `start` to `end`, whichever changes a client has heard of.
    pub(super) fn rests_throughout(&self, mover: &Mover, start: Moment, end: Moment) -> bool {
        let is_old = |tick: Tick| tick <= start.tick();
        let motion = self.motions.last();
        self.break_ticks.last().is_none_or(|&tick| is_old(tick))
            && motion.is_none_or(|motion| is_old(motion.tick) && motion.end() <= start)
            && (self.newest_motion().path != Path::Uncommanded || mover.rests_uncommanded(start, end))
    }

    pub(super) fn add_motion(&mut self, motion: Motion) {
        self.forget_before(motion.tick - MOVER_HISTORY_TICKS);
        let is_replaced =
            |last: &Motion| (last.tick, last.start, last.player) == (motion.tick, motion.start, None);
        match self.motions.as_slice() {
            [] => self.motions.push(Motion::default()),
            [_, .., last] if is_replaced(last) => self.motions.truncate(self.motions.len() - 1),
            _ => self.keep_newest_motions(MAX_MOVER_CHANGES - 1),
        }
        self.motions.push(motion);
    }

    pub(super) fn set_broken(&mut self, is_broken: bool, tick: Tick) {
        if self.is_broken == is_broken {
            return;
        }
        self.is_broken = is_broken;
        if self.break_ticks.last() == Some(&tick) {
            self.break_ticks.pop();
            return;
        }
        if self.break_ticks.is_full() {
            self.break_ticks.remove(0);
        }
        self.break_ticks.push(tick);
    }

    /// Drops what matters only to ticks before `tick`.
    pub fn forget_before(&mut self, tick: Tick) {
        self.break_ticks.retain(|&mut changed| changed >= tick);
        let recent = self.motions.iter().skip(1).filter(|motion| motion.tick >= tick).count();
        self.keep_newest_motions(recent + 1);
        if let Some(oldest) = self.motions.first_mut()
            && oldest.end() < tick.moment()
        {
            oldest.start = Moment::default();
            if let Path::Travel { from, to } = &mut oldest.path {
                *from = *to;
            }
        }
    }

    /// Drops everything but its present state.
    pub fn forget_past(&mut self) {
        self.break_ticks.clear();
        self.keep_newest_motions(1);
    }

    fn keep_newest_motions(&mut self, count: usize) {
        self.motions.drain(..self.motions.len().saturating_sub(count));
        if let Some(oldest) = self.motions.first_mut() {
            oldest.tick = Tick::default();
            oldest.player = None;
        }
    }
}
