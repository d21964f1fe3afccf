//! Climbing. A player climbs any steep surface that they can reach through a ladder volume.
//!
//! A volume does not say which way its ladder faces, so the direction comes from the surface. It is stored when the
//! player grabs the ladder, which keeps the controls steady as rungs and rails pass by.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::{PlayerMove, horizontal};
use crate::aim::Aim;
use crate::map::MarkerKind;
use crate::movement::body::{TRANSITION, ladder_direction, ladder_yaw};
use crate::movement::face::TINY_M;
use crate::movement::nearby::Region;
use crate::movement::volumes::{GRAB_REACH_M, volumes_near};
use crate::movement::{Buttons, MoveMode};

/// The cosine of the widest angle, 60°, at which a direction counts as toward a surface or away from it.
const TOWARD_COS: f64 = 0.5;
/// A ladder can be held this far below the feet, so that a player who walks off its top catches it.
const BELOW_FEET_M: f64 = 0.05;
/// A player grabs a surface ahead only if it rises this far above the feet. One who walks toward the top of a ladder
/// would otherwise grab it from behind.
const ABOVE_FEET_M: f64 = 0.05;
/// A volume that starts this far behind the surface still counts, which covers one that is flush with it.
const BEHIND_SURFACE_M: f64 = 0.02;
/// A player in the air who moves away from a ladder faster than this cannot grab it by pushing toward it.
const MAX_RETREAT_MPS: f64 = 0.5;
/// With the view lower than this, 45° down, pushing toward the ladder climbs down.
const LOOKING_DOWN: i32 = -Aim::TURN / 8;

impl PlayerMove<'_, '_> {
    /// Grabs, climbs or leaves a ladder, and returns whether the player is then on one. `water_m` is the level of
    /// the water above the feet.
    pub(super) fn climb(&mut self, water_m: f64) -> bool {
        let is_in_deep_water = water_m > self.movement.water_depths().swim_m;
        let held_yaw = std::mem::take(&mut self.body.ladder_yaw);
        if self.body.stance > TRANSITION
            || volumes_near(&self.map, MarkerKind::Ladder, self.grab_region().bounds()).next().is_none()
        {
            return false;
        }
        let was_climbing = self.body.mode == MoveMode::Climbing;
        let found = if was_climbing {
            self.ladder_surface(Some(ladder_direction(held_yaw)), -BELOW_FEET_M)
        } else {
            self.grab_ladder(is_in_deep_water)
        };
        let Some(to_surface) = found else { return false };
        let yaw = if was_climbing { held_yaw } else { ladder_yaw(to_surface) };
        let toward = ladder_direction(yaw);

        let climb_mps = f64::from(self.movement.climb_mps);
        if was_climbing && self.controls.buttons.contains(Buttons::JUMP) {
            self.controls.buttons = self.controls.buttons.without(Buttons::JUMP);
            self.velocity = (DVec3::Y - horizontal(toward)) * climb_mps;
            self.body.grounded = false;
            return false;
        }
        let wanted = self.input_direction() * (climb_mps * self.body.speed_scale());
        let speed_mps = wanted.length();
        let toward_mps = wanted.dot(toward);
        self.velocity = if toward_mps.abs() <= speed_mps * TOWARD_COS {
            horizontal(wanted - toward * toward_mps)
        } else if toward_mps > 0.0 && self.body.aim.steps()[1] > LOOKING_DOWN {
            // Pressing against the surface follows a ladder that leans, and carries the player over its top.
            (DVec3::Y + horizontal(to_surface)) * speed_mps
        } else if is_in_deep_water || self.is_near_ground() {
            return false;
        } else {
            DVec3::NEG_Y * speed_mps
        };
        self.body.ladder_yaw = yaw;
        true
    }

    /// Returns the direction of a ladder that the player pushes toward or falls past.
    fn grab_ladder(&self, is_in_deep_water: bool) -> Option<DVec2> {
        if let Some(input) = self.input_direction().try_normalize()
            && let Some(toward) = self.ladder_surface(Some(input), ABOVE_FEET_M)
            && (self.body.grounded || self.velocity.xz().dot(toward) > -MAX_RETREAT_MPS)
        {
            return Some(toward);
        }
        let is_falling = !self.body.grounded && self.velocity.y < 0.0 && !is_in_deep_water;
        if is_falling && !self.is_near_ground() { self.ladder_surface(None, -BELOW_FEET_M) } else { None }
    }

    /// Returns the direction of [`Self::nearest_wall`], if there is a ladder volume on the way to it.
    fn ladder_surface(&self, toward: Option<DVec2>, bottom_m: f64) -> Option<DVec2> {
        let offset = self.nearest_wall(toward, bottom_m)?;
        let direction = offset.normalize();
        let from = self.feet - DVec3::Y * BELOW_FEET_M;
        let to = from + horizontal(offset + direction * BEHIND_SURFACE_M);
        let height_m = self.shape.height_m as f32;
        volumes_near(&self.map, MarkerKind::Ladder, self.grab_region().bounds())
            .any(|volume| volume.touches_player(from.as_vec3(), to.as_vec3(), height_m))
            .then_some(direction)
    }

    /// Returns the horizontal offset to the nearest steep face within reach, from `bottom_m` above the feet upward.
    /// With `toward`, it looks only that way.
    pub(super) fn nearest_wall(&self, toward: Option<DVec2>, bottom_m: f64) -> Option<DVec2> {
        let region = Region { heights_m: [bottom_m, self.shape.height_m], ..self.grab_region() };
        let mut nearest = None;
        let mut nearest_m = region.radius_m;
        self.nearby.visit(&region, |face, _| {
            if self.shape.walkable_slope(&face).is_some() {
                return;
            }
            let Some(offset) = face.nearest_between(region.heights_m) else { return };
            let distance_m = offset.length();
            let is_ahead = toward.is_none_or(|toward| offset.dot(toward) > distance_m * TOWARD_COS);
            if is_ahead && distance_m > TINY_M && distance_m < nearest_m {
                nearest = Some(offset);
                nearest_m = distance_m;
            }
        });
        nearest
    }

    fn grab_region(&self) -> Region {
        let heights_m = [-BELOW_FEET_M, self.shape.height_m];
        Region { feet: self.feet, radius_m: self.shape.radius_m + GRAB_REACH_M, heights_m }
    }

    fn is_near_ground(&self) -> bool {
        self.nearby.vertical_range(&self.shape, self.feet).ground.feet_m >= self.feet.y - self.shape.step_m
    }
}
