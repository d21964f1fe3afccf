//! Movers: lifts, sliding doors and pistons.
//!
//! A mover's position is a function of time alone, so a client can compute it for any tick without
//! replication.

use glam::Vec3;

use super::{Bounds, Geometry, Map};
use crate::time::{Moment, SUBTICKS, TICK_S};

/// The maximum number of movers in one map.
pub const MAX_MOVERS: usize = 64;

/// An index into a map's list of movers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct MoverId(pub u8);

impl MoverId {
    /// The mover's offset from its initial position at a time. It is zero if `map` has no such mover.
    pub fn offset(self, map: &Map, at: Moment) -> Vec3 {
        map.movers.get(usize::from(self.0)).map_or(Vec3::ZERO, |mover| mover.offset(at))
    }
}

/// A solid that repeats a cycle for ever: it rests, slides along a line, rests again and slides back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mover {
    /// Its geometry at its initial position, where each cycle starts.
    pub geometry: Geometry,
    /// The offset from the initial position to the far end.
    pub travel: Vec3,
    /// How long it takes to travel one way. This must be at least 1.
    pub travel_ticks: u32,
    /// How long it rests at each end.
    pub rest_ticks: u32,
    /// How far into its cycle it is at tick 0.
    pub phase_ticks: u32,
}

impl Mover {
    /// Creates a mover.
    pub fn new(
        geometry: Geometry,
        travel: Vec3,
        travel_ticks: u32,
        rest_ticks: u32,
        phase_ticks: u32,
    ) -> Self {
        Self { geometry, travel, travel_ticks, rest_ticks, phase_ticks }
    }

    /// Its offset from its initial position at a time.
    pub fn offset(&self, at: Moment) -> Vec3 {
        let travel = i64::from(self.travel_ticks.max(1)) * SUBTICKS;
        let rest = i64::from(self.rest_ticks) * SUBTICKS;
        let in_cycle = (at.0 + i64::from(self.phase_ticks) * SUBTICKS).rem_euclid(2 * (travel + rest));
        let travelled = (in_cycle - rest).min(2 * (travel + rest) - in_cycle).clamp(0, travel);
        self.travel * (travelled as f32 / travel as f32)
    }

    /// Whether it stays in one place from `start` to `end`.
    pub(crate) fn rests_throughout(&self, start: Moment, end: Moment) -> bool {
        // It could be in the same place after moving, but only if its rests are shorter than the interval.
        end - start <= i64::from(self.rest_ticks) * SUBTICKS && self.offset(start) == self.offset(end)
    }

    /// Its speed while it moves.
    pub fn speed_mps(&self) -> f32 {
        self.travel.length() / (self.travel_ticks.max(1) as f32 * TICK_S)
    }

    /// A bounding box of all the space that it sweeps.
    pub fn reach(&self) -> Bounds {
        let bounds = self.geometry.bounds();
        bounds.union(bounds.moved(self.travel))
    }
}
