//! Vertical motion: following the ground, jumping, falling, and sliding off slopes that are too steep.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::PlayerMove;
use crate::movement::Buttons;
use crate::movement::body::UNITS_PER_M;
use crate::movement::collision::{HEIGHT_EPSILON_M, HeightLimit, MoveRequest, VerticalRange};

/// How fast a player who has caught a ledge with their legs pulls up onto it.
const PULL_UP_MPS: f64 = 2.0;
/// A fall stops this far above a steep face, which leaves room to walk along the bottom of a crevice.
const STEEP_GAP_M: f64 = 0.003;
/// The shortest slide that is tried. It must exceed the gap, or closing the gap would be mistaken for sliding.
const MIN_SLIDE_M: f64 = 0.005;

impl PlayerMove<'_, '_> {
    pub(super) fn jump(&mut self) {
        // A player who is prone only because of a low ceiling may still jump. Otherwise a hollow that they crawled
        // into would trap them.
        let wants_jump =
            self.controls.buttons.contains(Buttons::JUMP) && !self.controls.buttons.contains(Buttons::PRONE);
        if wants_jump && self.body.grounded && !self.is_velocity_held() && self.movement.jump_m > 0.0 {
            self.velocity.y = f64::from(2.0 * self.movement.gravity_mps2 * self.movement.jump_m).sqrt();
            self.body.grounded = false;
        }
    }

    /// Moves up or down within `range`, and returns what the player then stands on.
    pub(super) fn move_vertically(
        &mut self,
        range: &VerticalRange,
        from: DVec3,
        steering: DVec2,
    ) -> Option<HeightLimit> {
        let reach_m =
            self.shape.step_m + (self.feet - from).xz().length() * self.shape.max_slope + HEIGHT_EPSILON_M;
        let support = if self.body.grounded && range.ground.feet_m >= self.feet.y - reach_m {
            self.snap_to_ground(range, reach_m);
            Some(range.ground)
        } else {
            self.move_in_air(range, steering)
        };
        if support.is_some() {
            self.velocity.y = 0.0;
        }
        support
    }

    fn snap_to_ground(&mut self, range: &VerticalRange, reach_m: f64) {
        let mut height_m = range.ground.feet_m;
        // The tapered legs turn a step into a ramp. At the edge of a drop they would sink beside the ledge, so stand
        // on top of it.
        if range.beneath_m < self.feet.y - reach_m {
            let ledge_m = height_m + range.ground.edge_m.unwrap_or(0.0);
            height_m = height_m.max(ledge_m.min(self.feet.y + PULL_UP_MPS * self.slice_s()));
        }
        // A difference of less than one fixed-point unit is only rounding, and must not move a player who is at
        // rest.
        if (height_m - self.feet.y).abs() * UNITS_PER_M >= 1.0 {
            self.descend(range, height_m.min(range.ceiling.feet_m));
        }
    }

    fn move_in_air(&mut self, range: &VerticalRange, steering: DVec2) -> Option<HeightLimit> {
        // Using the mean of the two speeds makes the arc exact for any length of step.
        let before_mps = self.velocity.y;
        if !self.is_velocity_held() {
            self.velocity.y -= f64::from(self.movement.gravity_mps2) * self.slice_s();
        }
        let height_m = self.feet.y + (before_mps + self.velocity.y) / 2.0 * self.slice_s();

        let ground_rise_m = (self.travel_of(range.ground.mover) - self.travel_of(self.body.riding)).y;
        let closing = self.velocity.y * self.slice_s() <= ground_rise_m.max(0.0);
        if closing && height_m.min(self.feet.y) <= range.ground.feet_m {
            self.descend(range, range.ground.feet_m.min(range.ceiling.feet_m));
            return Some(range.ground);
        }
        if height_m > range.ceiling.feet_m {
            self.feet.y = range.ceiling.feet_m;
            if !self.slide_to(height_m) {
                self.velocity.y = self.velocity.y.min(0.0);
            }
            return None;
        }
        match self.descend(range, height_m) {
            Descent::Free => None,
            Descent::Blocked => Some(range.steep),
            Descent::Slid => {
                self.deflect_down(&range.steep, steering);
                None
            }
        }
    }

    /// Moves to `height_m`, which must not be above the ceiling, unless a steep face is in the way.
    fn descend(&mut self, range: &VerticalRange, height_m: f64) -> Descent {
        let stop_m = self.feet.y.min(range.steep.feet_m + STEEP_GAP_M);
        self.feet.y = height_m.max(stop_m);
        if height_m >= stop_m {
            Descent::Free
        } else if self.slide_to(height_m.min(stop_m - MIN_SLIDE_M).max(range.ground.feet_m)) {
            Descent::Slid
        } else {
            Descent::Blocked
        }
    }

    /// Moves toward `height_m` by sliding sideways, if that path is steeper than walkable ground, and returns
    /// whether it did. A ridge, or a crevice between steep faces, therefore supports a player, who can then jump.
    fn slide_to(&mut self, height_m: f64) -> bool {
        let max_m = self.shape.max_move_m() * self.shape.max_slope.min(1.0);
        let by = DVec3::Y * (height_m - self.feet.y).clamp(-max_m, max_m);
        let result =
            self.nearby.try_move(&self.shape, &MoveRequest { from: self.feet, by, ..MoveRequest::default() });
        let Some(result) = result else { return false };
        let moved = result.feet - self.feet;
        let is_steep = moved.y / by.y > 0.5
            && moved.xz().length() <= by.y.abs() / self.shape.max_slope + HEIGHT_EPSILON_M;
        if is_steep {
            self.feet += moved;
        }
        is_steep
    }

    fn deflect_down(&mut self, slope: &HeightLimit, steering: DVec2) {
        let uphill = slope.gradient.normalize_or_zero();
        if uphill == DVec2::ZERO {
            return;
        }
        // Undo any steering into the slope, or it would hold the player up.
        self.velocity -= DVec3::new(uphill.x, 0.0, uphill.y) * steering.dot(uphill).max(0.0);
        let normal = DVec3::new(-slope.gradient.x, 1.0, -slope.gradient.y).normalize();
        self.velocity -= normal * self.velocity.dot(normal).min(0.0);
    }
}

/// How a downward move ended.
enum Descent {
    Free,
    Slid,
    Blocked,
}
