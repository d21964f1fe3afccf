//! A player's body before and after its last move, with interpolation between the two.
//!
//! A client draws its camera between those two states, and the server starts a shot between them in the same
//! way. A bullet therefore starts exactly where the shooter's camera was, although the client never sends a
//! position.

use glam::Vec3;

use crate::content::Content;
use crate::input::Move;
use crate::map::MapView;
use crate::movement::{Body, Cylinder, Handling};
use crate::pose::{Figure, LifeId};
use crate::time::Moment;

/// A body at the start and at the end of its last move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct InterpolatedBody {
    /// The body at the end of the move.
    pub body: Body,
    /// The body at the start of the move.
    before: Body,
    start: Moment,
    end: Moment,
}

impl InterpolatedBody {
    /// A body that has not moved yet.
    pub fn new(body: Body, at: Moment) -> Self {
        Self { body, before: body, start: at, end: at }
    }

    /// The time at which the last move ended, on the player's input clock.
    pub fn end_time(&self) -> Moment {
        self.end
    }

    /// Whether the stored times are safe to use.
    pub(crate) fn is_valid(&self) -> bool {
        self.start.is_valid() && self.end.is_valid()
    }

    /// Runs one movement command, with a weapon that has `handling`. `others` are the players to collide with.
    pub fn step(
        &mut self,
        next: &Move,
        handling: Handling,
        content: &Content,
        map: MapView<'_>,
        others: &[Cylinder],
    ) {
        self.before = self.body;
        self.start = next.start;
        self.end = next.end;
        let controls = self.body.handle_weapon(&next.controls, next.end - next.start, handling);
        let movement = content.movement_of(self.body.character());
        self.body.step(&controls, next.start, next.end, movement, map, others);
    }

    /// The position of the eye at `at`, which is clamped to the interval of the last move.
    pub fn eye(&self, at: Moment, content: &Content, map: MapView<'_>) -> Vec3 {
        self.interpolate(at, |body, at| body.eye(content.movement_of(body.character()), map, at))
    }

    /// The position of the feet at `at`, which is clamped to the interval of the last move.
    pub fn feet(&self, at: Moment, map: MapView<'_>) -> Vec3 {
        self.interpolate(at, |body, at| body.feet(map, at))
    }

    /// How far the sights are raised at `at`, which is clamped to the interval of the last move.
    pub fn aiming(&self, at: Moment) -> f32 {
        self.interpolate(at, |body, _| Vec3::splat(body.aiming())).x
    }

    /// The figure at `at`, which is clamped to the interval of the last move. It has no weapon or armour, and its
    /// position is zero; [`Self::feet`] gives that.
    pub fn posture(&self, life: LifeId, at: Moment) -> Figure {
        let [before, after] = [self.before, self.body].map(|body| Figure {
            riding: None,
            position: Vec3::ZERO,
            ..body.pose(life).figure()
        });
        if at >= self.end || self.start == self.end || !before.is_continuous_with(&after) {
            return after;
        }
        before.blend(&after, (at.max(self.start) - self.start) as f32 / (self.end - self.start) as f32)
    }

    fn interpolate(&self, at: Moment, point: impl Fn(&Body, Moment) -> Vec3) -> Vec3 {
        let last = point(&self.body, self.end);
        if at >= self.end || self.start == self.end {
            return last;
        }
        let remaining = (self.end - at.max(self.start)) as f32 / (self.end - self.start) as f32;
        last + (point(&self.before, self.start) - last) * remaining
    }
}
