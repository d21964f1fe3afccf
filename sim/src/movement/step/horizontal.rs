//! Horizontal motion: accelerating, and sliding along walls and other players.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::PlayerMove;
use crate::movement::collision::{HEIGHT_EPSILON_M, MoveRequest, VerticalRange};
use crate::movement::{Buttons, MoveMode};

/// The speed at which overlapping players are pushed apart.
const SEPARATION_MPS: f64 = 1.5;

impl PlayerMove<'_, '_> {
    /// Accelerates toward the velocity that the controls ask for, and returns the change in velocity.
    pub(super) fn steer(&mut self) -> DVec2 {
        let wanted = self.wanted_velocity();
        let before = self.velocity.xz();
        let gain_mps = f64::from(self.movement.acceleration_mps2) * self.slice_s();
        let after = if self.body.grounded {
            before + (wanted - before).clamp_length_max(gain_mps)
        } else {
            // In the air a player keeps their momentum. They may redirect it, but cannot accelerate beyond running
            // speed.
            let heading = wanted.normalize_or_zero();
            let wanted_mps = wanted.length();
            let gain_mps = gain_mps * f64::from(self.movement.air_control);
            let steered = before + heading * (wanted_mps - before.dot(heading)).clamp(0.0, gain_mps);
            steered.clamp_length_max(before.length().max(wanted_mps))
        };
        self.set_horizontal_velocity(after);
        after - before
    }

    fn wanted_velocity(&self) -> DVec2 {
        let stick = self.stick();
        if stick == DVec2::ZERO {
            return DVec2::ZERO;
        }
        let wade_scale = if self.body.mode == MoveMode::Wading { self.movement.wade_scale } else { 1.0 };
        let stick =
            stick * (self.body.speed_scale() * self.body.weapon_speed_scale() * f64::from(wade_scale));
        let speed_mps = self.movement.at_stance(self.body.stance_blend()).speed_mps;
        let sprints =
            self.controls.buttons.contains(Buttons::SPRINT) && self.body.stance == 0 && stick.y > 0.0;
        let ahead_mps = if sprints { self.movement.sprint_mps } else { speed_mps };
        let right = self.right();
        right * (stick.x * f64::from(speed_mps)) - right.perp() * (stick.y * f64::from(ahead_mps))
    }

    /// The movement input to the right and forward. Its length is at most 1.
    pub(super) fn stick(&self) -> DVec2 {
        (DVec2::new(self.controls.right.into(), self.controls.forward.into()) / 127.0).clamp_length_max(1.0)
    }

    /// The movement input along X and Z. Its length is at most 1.
    pub(super) fn input_direction(&self) -> DVec2 {
        let stick = self.stick();
        let right = self.right();
        right * stick.x - right.perp() * stick.y
    }

    pub(super) fn right(&self) -> DVec2 {
        let (sin, cos) = libm::sincosf(self.body.aim.yaw_rad());
        DVec2::new(cos.into(), (-sin).into())
    }

    /// Moves by the horizontal velocity as far as walls allow, and returns the floor and ceiling there.
    pub(super) fn move_horizontally(&mut self) -> VerticalRange {
        let by = (self.velocity.xz() + self.separation_velocity()) * self.slice_s();
        let by = by.clamp_length_max(self.shape.radius_m / 2.0);
        let by = DVec3::new(by.x, 0.0, by.y);
        let mut request = MoveRequest { from: self.feet, by, others: self.others, ..MoveRequest::default() };
        let mut result = self.nearby.try_move(&self.shape, &request);
        if result.is_none() {
            // Only a bad spawn point or a jump of the clock leaves a body inside the map. Let it walk out.
            let hull = self.shape.hull(self.feet).grown(-HEIGHT_EPSILON_M);
            self.nearby.embedded = self.nearby.cuts(&hull).then_some(hull);
            request.cramped_m = self.nearby.vertical_range(&self.shape, self.feet).excess_m().max(0.0);
            if request.cramped_m > 0.0 || self.nearby.embedded.is_some() {
                result = self.nearby.try_move(&self.shape, &request);
            }
        }
        let Some(result) = result.and_then(|result| self.limit_prone_move(&request, result)) else {
            self.set_horizontal_velocity(DVec2::ZERO);
            return self.nearby.vertical_range(&self.shape, self.feet);
        };
        self.feet = result.feet;
        self.set_horizontal_velocity(result.walls.clip_velocity(self.velocity.xz()));
        result.vertical_range
    }

    fn separation_velocity(&self) -> DVec2 {
        let beside =
            self.others.iter().filter(|other| other.overlaps_vertically(self.feet.y, self.shape.height_m));
        let overlaps = beside.filter_map(|other| {
            let offset = (self.feet - other.feet.as_dvec3()).xz();
            let touching_m = self.shape.radius_m + f64::from(other.radius_m);
            (offset.length() < touching_m - HEIGHT_EPSILON_M * 2.0).then_some(offset)
        });
        let away: DVec2 = overlaps.map(|offset| offset.try_normalize().unwrap_or_else(|| self.right())).sum();
        away.clamp_length_max(1.0) * SEPARATION_MPS
    }

    fn set_horizontal_velocity(&mut self, horizontal: DVec2) {
        self.velocity = DVec3::new(horizontal.x, self.velocity.y, horizontal.y);
    }
}
