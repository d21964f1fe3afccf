//! Movers: the parts of a map that slide, swing or break, such as lifts, doors and window panes.
//!
//! This file describes a mover as the map gives it. What has happened to it in a match is in `mover_history.rs`.

use glam::{DVec3, Mat3, Vec3};

use super::{Bounds, Geometry, MAX_COORDINATE_M};
use crate::invalid::Invalid;
use crate::time::{Moment, SUBTICKS, TICK_HZ, TICK_S};

/// The maximum number of movers in one map, including the parts that only break.
pub const MAX_MOVERS: usize = 64;
/// The longest that a door may wait between the use key and its motion: one second.
pub const MAX_DELAY_TICKS: u32 = TICK_HZ as u32;
/// The space that a hinged mover sweeps is bounded from this many equal steps of its swing.
const SWEEP_STEPS: i16 = 32;

/// An index into [`Map::movers`](super::Map::movers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct MoverId(pub u8);

impl MoverId {
    /// The id as an index.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// What makes a mover move. The rules can command a mover of any kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Operator {
    /// It repeats a cycle: it rests, travels to its far end, rests again and travels back.
    #[default]
    Timer,
    /// It stays where it is until the rules move it.
    Rules,
    /// It is a door, which players open and close with the use key.
    UseKey,
}

/// The line about which a mover swings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hinge {
    /// A point on the line.
    pub point: Vec3,
    /// The line's direction, as a unit vector.
    pub axis: Vec3,
    /// The angle at which the mover is fully open. A positive angle is anticlockwise when the axis points at the viewer.
    pub angle_rad: f32,
    /// Whether it also opens by the opposite angle. The use key then swings it away from the player.
    pub both_ways: bool,
}

impl Hinge {
    /// Creates an upright hinge that opens one way.
    pub fn new(point: Vec3, angle_rad: f32) -> Self {
        Self { point, axis: Vec3::Y, angle_rad, both_ways: false }
    }

    /// The rotation at `position`, where 1 is fully open.
    fn rotation(&self, position: f32) -> Mat3 {
        let (sin, cos) = libm::sincosf(self.angle_rad * position);
        let turn = |vector: Vec3| {
            let along = self.axis * self.axis.dot(vector);
            along + (vector - along) * cos + self.axis.cross(vector) * sin
        };
        Mat3::from_cols(turn(Vec3::X), turn(Vec3::Y), turn(Vec3::Z))
    }
}

/// A hinge, and what follows from it and the mover's geometry.
#[derive(Clone, Copy, Debug)]
struct Swing {
    hinge: Hinge,
    /// No part of the mover is farther than this from the hinge's line.
    radius_m: f32,
    swept: Bounds,
}

/// A part of the map that slides along a line, swings on a hinge, or only breaks.
///
/// Its *position* is 0 where it was modelled, which counts as closed, and 1 at its far end, which counts as open. A
/// mover that swings both ways is also open at -1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mover {
    /// Its geometry at position 0.
    pub geometry: Geometry,
    /// The offset from position 0 to the far end. It is zero for a mover that does not slide.
    pub travel: Vec3,
    /// How long it takes to travel one way. This must be at least 1.
    pub travel_ticks: u32,
    /// How long a timed mover rests at each end.
    pub rest_ticks: u32,
    /// How far into its cycle a timed mover is at tick 0.
    pub phase_ticks: u32,
    /// The name by which rules find it.
    pub name: String,
    /// What makes it move.
    pub operator: Operator,
    /// How long a door waits after the use key before it moves, up to 128 ticks.
    pub delay_ticks: u32,
    /// How many bullet impacts break it. With `Some(0)` only the rules can, and with `None` it is not breakable.
    pub break_hits: Option<u16>,
    swing: Option<Swing>,
}

impl Mover {
    /// Creates a timed mover that slides.
    pub fn new(
        geometry: Geometry,
        travel: Vec3,
        travel_ticks: u32,
        rest_ticks: u32,
        phase_ticks: u32,
    ) -> Self {
        Self {
            geometry,
            travel,
            travel_ticks,
            rest_ticks,
            phase_ticks,
            name: String::new(),
            operator: Operator::Timer,
            delay_ticks: 0,
            break_hits: None,
            swing: None,
        }
    }

    /// Creates a door that players swing with the use key.
    pub fn door(name: impl Into<String>, geometry: Geometry, hinge: Hinge, travel_ticks: u32) -> Self {
        let sliding = Self::new(geometry, Vec3::ZERO, travel_ticks, 0, 0);
        Self { name: name.into(), operator: Operator::UseKey, ..sliding }.with_hinge(hinge)
    }

    /// Creates a part that does not move, and that `hits` bullet impacts break. If that is 0, only the rules can.
    pub fn breakable(name: impl Into<String>, geometry: Geometry, hits: u16) -> Self {
        let sliding = Self::new(geometry, Vec3::ZERO, 1, 0, 0);
        Self { name: name.into(), operator: Operator::Rules, break_hits: Some(hits), ..sliding }
    }

    /// Makes it swing on `hinge` instead of sliding. Call this again after any change to its geometry.
    #[must_use]
    pub fn with_hinge(mut self, hinge: Hinge) -> Self {
        let bounds = self.geometry.bounds();
        let corners = self.geometry.triangles().flat_map(|triangle| triangle.corners);
        let radius_m =
            corners.map(|corner| hinge.axis.cross(corner - hinge.point).length()).fold(0.0, f32::max);
        self.travel = Vec3::ZERO;
        self.swing = Some(Swing { hinge, radius_m, swept: bounds });

        let first = if hinge.both_ways { -SWEEP_STEPS } else { 0 };
        let at_step = |step| self.placement(f32::from(step) / f32::from(SWEEP_STEPS)).bounds_to_world(bounds);
        let sampled = (first..=SWEEP_STEPS).map(at_step).fold(bounds, Bounds::union);
        // Between two steps, a point's arc strays this far from its chord.
        let step_rad = hinge.angle_rad / f32::from(SWEEP_STEPS);
        let swept = sampled.grown(radius_m * step_rad * step_rad / 8.0);
        self.swing = Some(Swing { hinge, radius_m, swept });
        self
    }

    /// Its hinge, if it swings.
    pub fn hinge(&self) -> Option<Hinge> {
        self.swing.map(|swing| swing.hinge)
    }

    /// Whether it slides or swings at all.
    pub fn can_move(&self) -> bool {
        self.swing.is_some() || self.travel != Vec3::ZERO
    }

    /// Checks that its motion can be simulated.
    pub fn validate(&self) -> Result<(), Invalid> {
        if !self.travel.is_finite() {
            return Err(Invalid::new("travel", "must be finite"));
        }
        Invalid::check("delay_ticks", self.delay_ticks, 0..=MAX_DELAY_TICKS)?;
        let Some(hinge) = self.hinge() else { return Ok(()) };
        for coordinate in hinge.point.to_array() {
            Invalid::check("hinge.point", coordinate, -MAX_COORDINATE_M..=MAX_COORDINATE_M)?;
        }
        Invalid::check("hinge.angle_rad", hinge.angle_rad.abs(), 0.0..=std::f32::consts::TAU)?;
        if !hinge.axis.is_normalized() {
            return Err(Invalid::new("hinge.axis", "must be a unit vector"));
        }
        if self.travel != Vec3::ZERO {
            return Err(Invalid::new("travel", "must be zero for a mover that swings"));
        }
        Ok(())
    }

    /// How far it has slid at a time, if nothing has commanded it. A match's movers are placed by
    /// `Game::mover_state` and `Client::movers`.
    pub fn offset(&self, at: Moment) -> Vec3 {
        self.travel * self.position_of(self.uncommanded_progress(at))
    }

    /// The speed of its fastest point while it moves.
    pub fn speed_mps(&self) -> f32 {
        let arc_m = self.swing.map(|swing| swing.radius_m * swing.hinge.angle_rad.abs());
        arc_m.unwrap_or(self.travel.length()) / (self.travel_ticks.max(1) as f32 * TICK_S)
    }

    /// A bounding box of all the space that it sweeps.
    #[inline]
    pub fn reach(&self) -> Bounds {
        match &self.swing {
            Some(swing) => swing.swept,
            None => self.geometry.bounds().union(self.geometry.bounds().moved(self.travel)),
        }
    }

    /// Where it stands at `position`.
    pub fn placement(&self, position: f32) -> Placement {
        let swing = self.swing.as_ref().filter(|_| position != 0.0);
        Placement {
            offset: self.travel * position,
            turn: swing.map(|Swing { hinge, .. }| (hinge.point, hinge.rotation(position))),
        }
    }

    /// No point of it rises or falls by more than this between two positions.
    pub(crate) fn rise_m(&self, from: f32, to: f32) -> f32 {
        match &self.swing {
            Some(Swing { hinge, radius_m, .. }) => {
                (radius_m * hinge.angle_rad * (to - from)).abs() * hinge.axis.with_y(0.0).length()
            }
            None => (self.travel.y * to - self.travel.y * from).abs(),
        }
    }

    /// Whether it follows a cycle until it is commanded.
    pub(super) fn is_timed(&self) -> bool {
        self.operator == Operator::Timer
    }

    /// The progress at which it is fully open. *Progress* is a position in exact units: it changes by one in each
    /// subtick of motion.
    pub(super) fn open_progress(&self) -> i64 {
        i64::from(self.travel_ticks.max(1)) * SUBTICKS
    }

    pub(super) fn position_of(&self, progress: i64) -> f32 {
        (progress as f32 / self.open_progress() as f32).clamp(self.min_position(), 1.0)
    }

    pub(crate) fn min_position(&self) -> f32 {
        if self.hinge().is_some_and(|hinge| hinge.both_ways) { -1.0 } else { 0.0 }
    }

    /// Its progress at a time, if nothing has commanded it.
    pub(super) fn uncommanded_progress(&self, at: Moment) -> i64 {
        if !self.is_timed() {
            return 0;
        }
        let travel = self.open_progress();
        let rest = self.rest_subticks();
        let in_cycle = self.time_in_cycle(at);
        (in_cycle - rest).min(2 * (travel + rest) - in_cycle).clamp(0, travel)
    }

    /// The progress that it rests at or heads for at a time, if nothing has commanded it.
    pub(super) fn uncommanded_target(&self, at: Moment) -> i64 {
        let opening_and_open = self.rest_subticks()..2 * self.rest_subticks() + self.open_progress();
        if self.is_timed() && opening_and_open.contains(&self.time_in_cycle(at)) {
            self.open_progress()
        } else {
            0
        }
    }

    /// Whether it stays in one place from `start` to `end`, if nothing has commanded it.
    pub(super) fn rests_uncommanded(&self, start: Moment, end: Moment) -> bool {
        // It could be in the same place after moving, but only if its rests are shorter than the interval.
        let rests_in_cycle = end - start <= self.rest_subticks()
            && self.uncommanded_progress(start) == self.uncommanded_progress(end);
        !self.is_timed() || rests_in_cycle
    }

    fn rest_subticks(&self) -> i64 {
        i64::from(self.rest_ticks) * SUBTICKS
    }

    fn time_in_cycle(&self, at: Moment) -> i64 {
        let period = 2 * (self.open_progress() + self.rest_subticks());
        (at.0 + i64::from(self.phase_ticks) * SUBTICKS).rem_euclid(period)
    }
}

/// The rigid transform that takes a mover from where it was modelled to where it stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    offset: Vec3,
    /// A point on the hinge, and the rotation about it. Rotating about that point keeps precision far from the origin.
    turn: Option<(Vec3, Mat3)>,
}

impl Placement {
    /// The rotation about the map's origin, which is applied before [`Self::translation`].
    pub fn rotation(&self) -> Mat3 {
        self.turn.map_or(Mat3::IDENTITY, |(_, rotation)| rotation)
    }

    /// The translation, which is applied after [`Self::rotation`].
    pub fn translation(&self) -> Vec3 {
        self.to_world(Vec3::ZERO)
    }

    /// Where a point of the modelled geometry is now.
    #[inline]
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        match self.turn {
            Some((pivot, rotation)) => pivot + rotation * (point - pivot),
            None => point + self.offset,
        }
    }

    /// The inverse of [`Self::to_world`].
    #[inline]
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        match self.turn {
            Some((pivot, rotation)) => pivot + rotation.transpose() * (point - pivot),
            None => point - self.offset,
        }
    }

    /// A box around where a box of the modelled geometry is now.
    pub fn bounds_to_world(&self, bounds: Bounds) -> Bounds {
        match self.turn {
            Some((_, rotation)) => {
                rotated_bounds(bounds, self.to_world(bounds.min.midpoint(bounds.max)), rotation)
            }
            None => bounds.moved(self.offset),
        }
    }

    pub(crate) fn bounds_to_local(&self, bounds: Bounds) -> Bounds {
        match self.turn {
            Some((_, rotation)) => {
                rotated_bounds(bounds, self.to_local(bounds.min.midpoint(bounds.max)), rotation.transpose())
            }
            None => bounds.moved(-self.offset),
        }
    }

    /// Like [`Self::to_world`], without rounding the result to `f32`.
    pub(crate) fn to_world_exactly(self, point: Vec3) -> DVec3 {
        match self.turn {
            Some((pivot, rotation)) => pivot.as_dvec3() + (rotation * (point - pivot)).as_dvec3(),
            None => point.as_dvec3() + self.offset.as_dvec3(),
        }
    }

    pub(crate) fn direction_to_world(&self, direction: Vec3) -> Vec3 {
        self.turn.map_or(direction, |(_, rotation)| rotation * direction)
    }

    pub(crate) fn direction_to_local(&self, direction: Vec3) -> Vec3 {
        self.turn.map_or(direction, |(_, rotation)| rotation.transpose() * direction)
    }
}

/// A box around `bounds` after `rotation`, with its centre at `center`.
fn rotated_bounds(bounds: Bounds, center: Vec3, rotation: Mat3) -> Bounds {
    let half_m = rotation.abs() * ((bounds.max - bounds.min) / 2.0);
    Bounds { min: center - half_m, max: center + half_m }
}
