//! The links of the walkable area, and the input that takes a player along one.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::movement::Movement;

/// The speed of approach for each metre that remains.
const APPROACH_PER_S: f32 = 5.0;
/// The slowest approach. Without it, a player would never quite clear the edge of a drop.
const MIN_APPROACH_MPS: f32 = 0.8;
/// In the air, a smaller error in the velocity is not corrected.
const AIR_TOLERANCE_MPS: f32 = 0.2;

/// How a link is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// By walking, which includes slopes and steps.
    Walk,
    /// By walking while crouched.
    Crouch,
    /// By jumping from rest at the start of the link.
    Jump,
    /// By walking off an edge, from rest at the start of the link.
    Drop,
    /// By climbing up or down a ladder, from rest at the start of the link.
    Climb,
}

/// A move in a straight line from one place to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The index of the place where it ends.
    pub to: u32,
    /// How it is taken.
    pub kind: LinkKind,
}

/// The state from which a player steers to a stop at a point. Jumps, drops and climbs are tested with this
/// steering.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    /// The position of the player's feet.
    pub feet: Vec3,
    /// The player's velocity.
    pub velocity_mps: Vec3,
    /// Whether the player stands on something.
    pub is_grounded: bool,
    /// The direction away from the ladder that the player is climbing.
    pub ladder_normal: Option<Vec3>,
}

impl Steering {
    /// Returns the movement input along X and Z that brings the player to `target`. Its length is at most 1.
    pub fn toward(&self, target: Vec3, movement: &Movement) -> Vec2 {
        if let Some(normal) = self.ladder_normal {
            // A climber rises a little past the floor at the top, and lets go a step above the floor at the bottom.
            let is_upward = target.y > self.feet.y - movement.step_m / 2.0;
            return if is_upward { -normal.xz() } else { normal.xz() };
        }
        let (direction, distance_m) = (target - self.feet).xz().normalize_and_length();
        let full_mps = movement.standing.speed_mps.max(MIN_APPROACH_MPS);
        let speed_mps = (distance_m * APPROACH_PER_S).min(full_mps);
        if self.is_grounded {
            return direction * speed_mps.max(MIN_APPROACH_MPS) / full_mps;
        }
        // A player keeps their momentum in the air, so slowing down takes input in the opposite direction.
        let error_mps = direction * speed_mps - self.velocity_mps.xz();
        if error_mps.length() > AIR_TOLERANCE_MPS { error_mps.normalize() } else { Vec2::ZERO }
    }

    /// Whether the player stands at `target`, closely enough to start the next link from there.
    pub fn is_at(&self, target: Vec3, movement: &Movement) -> bool {
        let offset = target - self.feet;
        self.is_grounded && offset.xz().length() < movement.radius_m / 2.0 && offset.y.abs() < movement.step_m
    }
}
