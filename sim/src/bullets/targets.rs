//! The interface through which the pipeline reads the poses of its targets.

use glam::Vec3;

use crate::grid::{Grid, MAX_TARGETS, TargetId};
use crate::hitbox::{Hitboxes, Torso};
use crate::input::PlayerId;
use crate::map::{Bounds, Knowledge};
use crate::pose::LifeId;
use crate::time::{Moment, TICK_S, Tick, View};

/// One bullet's step, which runs from `start` to the next tick boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// When the step starts. This is a tick boundary, except on a bullet's first step.
    pub start: Moment,
    /// The snapshots that the shooter was viewing. It is set only on a bullet's first step.
    pub view: Option<View>,
    /// The bullet's [`Shot::mover_lead`](super::Shot::mover_lead).
    pub mover_lead: i32,
    /// The bullet's [`ShotId::shooter`](super::ShotId::shooter).
    pub shooter: u16,
}

impl Step {
    /// The step from `tick` to the next tick, with no offset for movers.
    pub fn whole(tick: Tick) -> Self {
        Self { start: tick.moment(), view: None, mover_lead: 0, shooter: u16::MAX }
    }

    /// The changes to the map that the bullet meets in this step. They are those in the snapshot that its shooter was
    /// drawing players from, and the doors that the shooter used.
    pub fn knowledge(&self) -> Knowledge {
        Knowledge {
            through: self.view.map_or(self.start.tick(), |view| view.from),
            player: u8::try_from(self.shooter).ok().map(PlayerId),
        }
    }

    /// When the step ends.
    pub fn end(&self) -> Moment {
        (self.start.tick() + 1).moment()
    }
}

/// The time from `start` to the next tick boundary.
pub(super) fn step_s(start: Moment) -> f32 {
    (1.0 - start.fraction()) * TICK_S
}

/// How a living target moves during a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    /// The life that a hit belongs to.
    pub life: LifeId,
    /// Its root at the step's start.
    pub from: Vec3,
    /// Its root at the step's end.
    pub to: Vec3,
    /// A bounding box of its hitboxes, relative to the root.
    pub bound: Bounds,
}

/// A source of poses. The pipeline calls its methods in order, from cheapest to most expensive. Their results
/// must depend only on their arguments, so that hits are the same at any thread count.
pub trait Targets: Sync {
    /// A number that every target's id is below. The other methods are never called with a higher id.
    fn id_limit(&self) -> usize {
        MAX_TARGETS
    }

    /// The broadphase for the step from `tick` to the next tick, or `None` if there is nothing to hit.
    ///
    /// A first step whose view interpolates across missing snapshots skips the grid, and tests every
    /// [`TargetId`].
    fn grid(&self, tick: Tick) -> Option<&Grid>;

    /// How `target` moves during `step`, or `None` if it is dead or absent.
    fn sweep(&self, target: TargetId, step: &Step) -> Option<Sweep>;

    /// Calls `visit` with the hitboxes of `target` at the step's start, relative to its root.
    ///
    /// This is called only when a bullet's path passes through the bounding box of the target's [`Sweep`]. A
    /// target may have up to 256 hitboxes, which are passed as several lists and numbered consecutively. Every
    /// list but the last must be full.
    fn hitboxes(&self, target: TargetId, step: &Step, visit: &mut dyn FnMut(&Hitboxes));

    /// The part of `target` that is known to be clear of the map at the step's start. Parts of the body that
    /// the map cuts off from it cannot be hit. If this returns `None`, the target's largest hitbox is used.
    fn torso(&self, _target: TargetId, _step: &Step) -> Option<Torso> {
        None
    }

    /// A second source of poses, with ids of its own. Its hits are listed separately, and no shot ignores any of its
    /// targets.
    fn entities(&self) -> Option<&dyn Targets> {
        None
    }
}

/// A source of poses that has no targets.
#[derive(Clone, Copy, Debug)]
pub struct NoTargets;

impl Targets for NoTargets {
    fn grid(&self, _: Tick) -> Option<&Grid> {
        None
    }

    fn sweep(&self, _: TargetId, _: &Step) -> Option<Sweep> {
        None
    }

    fn hitboxes(&self, _: TargetId, _: &Step, _: &mut dyn FnMut(&Hitboxes)) {}
}
