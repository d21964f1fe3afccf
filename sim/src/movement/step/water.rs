//! Wading, swimming, and climbing out of water onto a bank.

use glam::DVec3;

use super::{PlayerMove, horizontal};
use crate::movement::volumes::{MAX_BANK_M, is_in_water};
use crate::movement::{Buttons, MoveMode};

/// The fraction of the acceleration on the ground that a swimmer has.
const SWIM_CONTROL: f64 = 0.3;
/// The rate at which water slows a player who enters it fast.
const DRAG_PER_S: f64 = 6.0;
/// A swimmer drifts upward at this fraction of the swimming speed, unless they swim downward faster than that. A glance
/// downward therefore does not submerge them.
const BUOYANCY: f64 = 0.35;
/// The speed at which a swimmer approaches the floating depth, for each metre that remains.
const SETTLING_PER_S: f64 = 4.0;
/// The number of heights at which to look for the top of a bank.
const BANK_SAMPLES: u8 = 10;

impl PlayerMove<'_, '_> {
    /// Returns the mode for water that reaches `water_m` above the feet, and accelerates a swimmer for `span_s`.
    pub(super) fn move_in_water(&mut self, water_m: f64, span_s: f64) -> MoveMode {
        let depths = self.movement.water_depths();
        if water_m <= depths.wade_m {
            return MoveMode::Walking;
        }
        let is_at_surface = water_m <= depths.surface_m;
        let is_leaving = is_at_surface && self.velocity.y > f64::from(self.movement.swim_mps);
        if water_m <= depths.swim_m || is_leaving {
            if self.body.grounded && self.controls.buttons.contains(Buttons::JUMP) {
                self.climb_out(water_m);
            }
            return MoveMode::Wading;
        }
        if is_at_surface && self.climb_out(water_m) {
            return MoveMode::Wading;
        }

        let change = self.wanted_swim_velocity(water_m - depths.float_m) - self.velocity;
        let control_mps2 = f64::from(self.movement.acceleration_mps2) * SWIM_CONTROL;
        self.velocity += change.clamp_length_max(control_mps2.max(change.length() * DRAG_PER_S) * span_s);
        // A sea often has no bed, so the bottom of its volume holds a swimmer up.
        let chest = self.feet + DVec3::Y * depths.swim_m;
        if self.velocity.y < 0.0 && !is_at_surface && !is_in_water(&self.map, chest.as_vec3()) {
            self.velocity.y = 0.0;
        }
        MoveMode::Swimming
    }

    /// `submerged_m` is how far the player is below the floating depth.
    fn wanted_swim_velocity(&self, submerged_m: f64) -> DVec3 {
        let [forward, right, _] = self.body.aim.axes().map(|axis| axis.as_dvec3());
        let stick = self.stick();
        let mut input = forward * stick.y + right * stick.x;
        if self.controls.buttons.contains(Buttons::CROUCH) && !self.body.movement_locked {
            input.y -= 1.0;
        } else if input.y > -BUOYANCY {
            input.y += BUOYANCY;
        }
        let swim_mps = f64::from(self.movement.swim_mps);
        let mut wanted = input * swim_mps;
        wanted.y = wanted.y.min(submerged_m * SETTLING_PER_S);
        wanted.clamp_length_max(swim_mps) * self.body.speed_scale()
    }

    /// Launches a player who pushes toward a bank that has room on top, and returns whether it did.
    fn climb_out(&mut self, water_m: f64) -> bool {
        let Some(input) = self.input_direction().try_normalize() else { return false };
        let Some(offset) = self.nearest_wall(Some(input), 0.0) else { return false };
        let above_wall = |lift_m: f64| self.feet + horizontal(offset) + DVec3::Y * lift_m;
        let max_lift_m = water_m + MAX_BANK_M - self.shape.step_m;
        let mut lifts_m =
            (0..=BANK_SAMPLES).map(|index| max_lift_m * f64::from(index) / f64::from(BANK_SAMPLES));
        let has_room = |&lift_m: &f64| !self.nearby.cuts(&self.shape.hull(above_wall(lift_m)));
        // A wall that needs no lift is a step, which the legs ride over.
        let Some(lift_m) = lifts_m.find(has_room).filter(|&lift_m| lift_m > 0.0) else { return false };
        let top = above_wall(lift_m);
        if self.nearby.vertical_range(&self.shape, top).ground.feet_m < top.y - self.shape.step_m {
            return false;
        }
        self.velocity.y = self.movement.bank_speed_mps(lift_m);
        self.body.grounded = false;
        self.controls.buttons = self.controls.buttons.without(Buttons::JUMP);
        true
    }
}
