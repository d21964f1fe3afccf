//! Bounds how far a player's feet can move by their own means in the next few ticks, if there were no walls.
//!
//! Running and jumping are bounded by acceleration. An ability, a ladder or water can change the velocity at once, and
//! a push outlasts any steering, so those are bounded by speed. That bound is looser, and applies only to a player who
//! has one of them at hand.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::reach::{CIRCUMSCRIBED, DIRECTIONS, SIDES};
use crate::map::{Bounds, Map, MarkerKind};
use crate::movement::{AbilityDirection, Body, GRAB_REACH_M, Movement, volumes_near};
use crate::time::{TICK_S, subticks};

/// The least gradient that a dash or a push is assumed to meet. The measured gradients may be from a survey of the
/// smaller area that the player could reach on foot.
const MIN_GRADIENT: f32 = 0.5;
/// A speed that is within this of the top speed is only rounding.
const SPEED_TOLERANCE_MPS: f32 = 0.05;

/// An upright prism that holds every displacement of the feet.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Travel {
    /// The horizontal offset of each vertical edge.
    pub sides: [Vec2; SIDES],
    /// How far each edge extends above and below the feet.
    pub rises_m: [f32; SIDES],
    pub descents_m: [f32; SIDES],
    pub outruns_sprint: bool,
}

/// The speeds that a player can take on at once. Each is 0 if nothing gives it.
#[derive(Default, PartialEq)]
struct SuddenSpeeds {
    /// A horizontal speed that may last for the whole interval.
    lasting_mps: f32,
    /// A horizontal speed that abilities hold, for `held_s` in total.
    held_mps: f32,
    held_s: f32,
    up_mps: f32,
    down_mps: f32,
}

impl Travel {
    /// `gradients` is how steeply the ground rises toward each side.
    pub fn new(
        body: &Body,
        movement: &Movement,
        map: &Map,
        feet: Vec3,
        gradients: &[f32; SIDES],
        seconds: f32,
    ) -> Self {
        let mut travel = Self::on_foot(body, movement, gradients, seconds);
        let mut speeds = SuddenSpeeds::of_body(body, movement, seconds);
        travel.include(&speeds, body, movement, gradients, seconds);

        let scale = (body.speed_scale() as f32).max(1.0);
        let region = travel.touched_region(movement, feet);
        for kind in [MarkerKind::Ladder, MarkerKind::Water] {
            if volumes_near(map, kind, region).next().is_none() {
                continue;
            }
            let (speed_mps, up_mps) = if kind == MarkerKind::Ladder {
                (movement.climb_mps * scale, 0.0)
            } else {
                // Water ends a dash without stopping it.
                ((movement.swim_mps * scale).max(speeds.held_mps), movement.max_bank_speed_mps())
            };
            speeds.lasting_mps = speeds.lasting_mps.max(speed_mps);
            speeds.up_mps = speeds.up_mps.max(speed_mps).max(up_mps);
            speeds.down_mps = speeds.down_mps.max(speed_mps);
            travel.include(&speeds, body, movement, gradients, seconds);
        }
        travel
    }

    /// Bounds running, jumping and falling.
    fn on_foot(body: &Body, movement: &Movement, gradients: &[f32; SIDES], seconds: f32) -> Self {
        let velocity = body.velocity_mps();
        let top_speed_mps = body.top_speed_mps(movement);
        let fall_m = movement.gravity_mps2 * seconds * seconds / 2.0 - velocity.y * seconds;
        let jump_mps = velocity.y.max(jump_mps(movement));
        let mut travel = Self::default();
        for (side, direction) in DIRECTIONS.into_iter().enumerate() {
            let run = run(movement, velocity.xz(), direction * top_speed_mps, seconds);
            // The prism also holds where the player is now, even if they cannot stop in time to return there.
            travel.sides[side] = run - direction * run.dot(direction).min(0.0);
            let climb_m = gradients[side] * travel.sides[side].length();
            travel.descents_m[side] = fall_m.max(-climb_m).max(movement.step_m);
            travel.rises_m[side] = rise_m(movement, jump_mps, climb_m.max(0.0) / seconds, seconds);
        }
        travel
    }

    /// Grows the prism to hold what `speeds` allow, in any order with running and jumping.
    fn include(
        &mut self,
        speeds: &SuddenSpeeds,
        body: &Body,
        movement: &Movement,
        gradients: &[f32; SIDES],
        seconds: f32,
    ) {
        if *speeds == SuddenSpeeds::default() {
            return;
        }
        let rising_mps = body.velocity_mps().y;
        let jump_mps = rising_mps.max(jump_mps(movement));
        let mut top_m = 0.0;
        if speeds.up_mps > 0.0 {
            top_m = speeds.up_mps.max(jump_mps) * seconds + movement.step_m;
        }
        let bottom_m = (speeds.down_mps.max(-rising_mps) + movement.gravity_mps2 * seconds / 2.0) * seconds;
        let lasting_mps = speeds.lasting_mps.max(body.top_speed_mps(movement));
        self.outruns_sprint = lasting_mps.max(speeds.held_mps) > body.top_speed_mps(movement);
        let held_m = (speeds.held_mps - lasting_mps).max(0.0) * speeds.held_s.min(seconds);
        let radius_m = (lasting_mps * seconds + held_m) * CIRCUMSCRIBED;

        for (side, direction) in DIRECTIONS.into_iter().enumerate() {
            if speeds.lasting_mps > 0.0 || speeds.held_s > 0.0 {
                self.sides[side] = direction * radius_m;
                let climb_mps = gradients[side].max(MIN_GRADIENT) * radius_m / seconds;
                self.rises_m[side] = self.rises_m[side].max(rise_m(movement, jump_mps, climb_mps, seconds));
                self.descents_m[side] =
                    self.descents_m[side].max((-gradients[side]).max(MIN_GRADIENT) * radius_m);
            }
            self.rises_m[side] = self.rises_m[side].max(top_m);
            self.descents_m[side] = self.descents_m[side].max(bottom_m);
        }
    }

    /// A box around everything that the player could grab or enter.
    fn touched_region(&self, movement: &Movement, feet: Vec3) -> Bounds {
        let mut min = feet;
        let mut max = feet;
        for (side, offset) in self.sides.iter().enumerate() {
            min = min.min(feet + Vec3::new(offset.x, -self.descents_m[side], offset.y));
            max = max.max(feet + Vec3::new(offset.x, self.rises_m[side], offset.y));
        }
        max.y += movement.standing.height_m;
        Bounds { min, max }.grown(movement.radius_m + GRAB_REACH_M as f32)
    }
}

impl SuddenSpeeds {
    /// The speeds from the player's momentum, and from each ability that has a charge within `seconds`.
    fn of_body(body: &Body, movement: &Movement, seconds: f32) -> Self {
        let mut speeds = Self::default();
        let velocity = body.velocity_mps();
        let speed_mps = velocity.xz().length();
        let state = body.ability_state();
        if state.is_active() {
            speeds.add_horizontal(speed_mps, state.active_s(), 1);
            speeds.up_mps = velocity.y.max(0.0);
        } else if speed_mps > body.top_speed_mps(movement) + SPEED_TOLERANCE_MPS {
            speeds.lasting_mps = speed_mps;
        }
        for (index, ability) in movement.abilities.iter().enumerate() {
            let uses = state.uses_within(index, ability, subticks(seconds));
            if uses == 0 {
                continue;
            }
            let aimed_mps = if ability.direction == AbilityDirection::Aim { ability.speed_mps } else { 0.0 };
            speeds.add_horizontal(ability.speed_mps, ability.duration_s, uses);
            speeds.up_mps = speeds.up_mps.max(ability.up_mps + aimed_mps);
            speeds.down_mps = speeds.down_mps.max(aimed_mps);
        }
        speeds
    }

    fn add_horizontal(&mut self, speed_mps: f32, duration_s: f32, uses: i64) {
        if duration_s > 0.0 {
            self.held_mps = self.held_mps.max(speed_mps);
            // An ability stays active until the end of the step in which its duration runs out.
            self.held_s += (duration_s + TICK_S) * uses as f32;
        } else {
            self.lasting_mps = self.lasting_mps.max(speed_mps);
        }
    }
}

/// How far a player runs in `seconds`, while accelerating from `velocity` toward `wanted`.
#[inline(always)]
fn run(movement: &Movement, velocity: Vec2, wanted: Vec2, seconds: f32) -> Vec2 {
    let change = wanted - velocity;
    let needed_s = (change.length() / movement.acceleration_mps2).max(f32::EPSILON);
    let accelerating_s = needed_s.min(seconds);
    velocity * seconds + change * (accelerating_s / needed_s * (seconds - accelerating_s / 2.0))
}

/// How far a player can rise in `seconds`, by running up a slope at `climb_mps` and then jumping at `jump_mps`. The
/// jump is best made when it would still rise faster than the slope at the end.
#[inline(always)]
fn rise_m(movement: &Movement, jump_mps: f32, climb_mps: f32, seconds: f32) -> f32 {
    let jumping_s = ((jump_mps - climb_mps) / movement.gravity_mps2).clamp(0.0, seconds);
    let jump_m = jump_mps * jumping_s - movement.gravity_mps2 * jumping_s * jumping_s / 2.0;
    (climb_mps * (seconds - jumping_s) + jump_m).max(movement.step_m)
}

fn jump_mps(movement: &Movement) -> f32 {
    (2.0 * movement.gravity_mps2 * movement.jump_m).sqrt()
}

#[cfg(test)]
mod tests;
