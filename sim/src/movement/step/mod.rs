//! Advances one player's movement by up to one tick.
//!
//! A ladder, water or an ability first sets the velocity for the whole tick, in place of steering and gravity.
//!
//! The tick is then divided into slices, each so short that neither the player nor a nearby mover travels more than
//! [`BodyShape::max_move_m`]. At running speeds, one slice is enough.

mod abilities;
mod horizontal;
mod ladder;
mod movers;
mod posture;
mod prone_heading;
mod vertical;
mod water;

use std::ops::Range;

use glam::{DVec2, DVec3};

use super::body::{MAX_SPEED_MPS, TRANSITION, frame_offset, from_fixed, to_fixed};
use super::collision::BodyShape;
use super::nearby::NearbyGeometry;
use super::prone::ProneBody;
use super::volumes::water_level_m;
use super::{Body, Buttons, Controls, Cylinder, MoveMode, Movement};
use crate::map::{MapView, MoverId};
use crate::time::{Moment, SUBTICKS, TICK_HZ};

/// This is enough for the smallest body at top speed to meet the fastest mover.
const MAX_SLICES: i64 = 24;
/// How far away to look for movers. It is more than a player can travel in a tick.
const MOVER_SEARCH_M: f64 = 1.5;

/// The working state of one movement step. Position and velocity are held as floating-point numbers until the step
/// ends.
struct PlayerMove<'a, 'map> {
    body: &'a mut Body,
    /// The controls, less those that are locked and the presses that have been used.
    controls: Controls,
    movement: &'a Movement,
    map: MapView<'map>,
    others: &'a [Cylinder],
    nearby: &'a mut NearbyGeometry<'map>,
    shape: BodyShape,
    /// The position of the feet, in world space.
    feet: DVec3,
    /// The velocity, relative to the mover that the player is riding.
    velocity: DVec3,
    slice: Range<Moment>,
}

/// Moves `body` through `span`, which is at most one tick long.
pub(super) fn advance(
    body: &mut Body,
    controls: &Controls,
    span: Range<Moment>,
    movement: &Movement,
    map: MapView<'_>,
    others: &[Cylinder],
) {
    let feet = body.exact_feet(map, span.start);
    let shape = body.shape(movement);
    let velocity = from_fixed(body.velocity);
    let mut nearby = NearbyGeometry::new(&map.map().geometry);
    nearby.ignored_movers = body.ignored_movers;
    let could_be_prone = body.stance > TRANSITION || controls.buttons.contains(Buttons::PRONE);
    let search_m = MOVER_SEARCH_M + if could_be_prone { ProneBody::length_m(movement) } else { 0.0 };
    nearby.add_movers(map, &shape.surroundings(feet).grown(search_m), span.start);
    let mover_mps = nearby.movers.iter().map(|near| f64::from(near.mover.speed_mps())).fold(0.0, f64::max);
    let lean_m = if body.lean == 0 { 0.0 } else { f64::from(movement.lean_m) };

    let mut controls = *controls;
    if body.movement_locked {
        controls =
            Controls { forward: 0, right: 0, buttons: controls.buttons.without(Buttons::JUMP), ..controls };
    }
    let nearby = &mut nearby;
    let slice = span.start..span.start;
    let mut player_move =
        PlayerMove { body, controls, movement, map, others, nearby, shape, feet, velocity, slice };
    player_move.choose_mode(&span);
    player_move.use_ability();

    let gain_mps = f64::from(movement.acceleration_mps2) * seconds(&span);
    let travel_m = (player_move.velocity.length() + gain_mps + mover_mps) * seconds(&span);
    player_move.nearby.fetch(&shape.surroundings(feet).grown(travel_m.min(MOVER_SEARCH_M) + lean_m + 0.02));
    let subticks = span.end - span.start;
    let slices = ((travel_m / shape.max_move_m()).ceil() as i64).clamp(1, MAX_SLICES.min(subticks));
    player_move.jump();
    for index in 1..=slices {
        player_move.slice = player_move.slice.end..span.start + subticks * index / slices;
        player_move.run_slice();
    }
    player_move.finish(&span);
}

impl PlayerMove<'_, '_> {
    /// Decides whether the player walks, wades, swims or climbs. The last two also set the velocity.
    fn choose_mode(&mut self, span: &Range<Moment>) {
        let water_m = water_level_m(&self.map, self.movement, self.feet);
        self.body.mode =
            if self.climb(water_m) { MoveMode::Climbing } else { self.move_in_water(water_m, seconds(span)) };
        if self.body.mode.is_suspended() {
            self.body.grounded = false;
            self.body.abilities.interrupt();
            self.controls.buttons = self.controls.buttons.without(Buttons::CROUCH | Buttons::PRONE);
        }
    }

    /// Whether a ladder, water or an ability has set the velocity, so that steering and gravity do not apply.
    fn is_velocity_held(&self) -> bool {
        self.body.mode.is_suspended() || self.body.abilities.is_active()
    }

    fn run_slice(&mut self) {
        self.advance_movers();
        self.change_stance();
        self.turn_body();
        let from = self.feet;
        let was_grounded = self.body.grounded;
        let steering = if self.is_velocity_held() { DVec2::ZERO } else { self.steer() };
        let vertical_range = self.move_horizontally();
        let ground = self.move_vertically(&vertical_range, from, steering);
        self.smooth_eye(self.feet - from, ground.as_ref().filter(|_| was_grounded));
        self.body.grounded = ground.is_some();
        self.ride(ground.and_then(|limit| limit.mover));
        self.velocity = self.velocity.clamp_length_max(MAX_SPEED_MPS);
        if self.feet != from {
            self.turn_body();
        }
        self.nearby.embedded = None;
    }

    /// Rounds the position and velocity back into the body, and updates the lean and the animation state.
    fn finish(mut self, span: &Range<Moment>) {
        self.advance_abilities(span.end - span.start);
        self.body.position = to_fixed(self.feet - frame_offset(self.body.riding, self.map, span.end));
        self.body.velocity = to_fixed(self.velocity);
        self.body.ignored_movers = self.nearby.ignored_movers;
        self.lean(span);
        self.animate(span);
    }

    fn slice_s(&self) -> f64 {
        seconds(&self.slice)
    }

    /// Returns how far `mover` travels in this slice.
    fn travel_of(&self, mover: Option<MoverId>) -> DVec3 {
        frame_offset(mover, self.map, self.slice.end) - frame_offset(mover, self.map, self.slice.start)
    }
}

fn seconds(span: &Range<Moment>) -> f64 {
    (span.end - span.start) as f64 / (SUBTICKS * TICK_HZ) as f64
}

/// Converts a vector along X and Z to three dimensions.
fn horizontal(vector: DVec2) -> DVec3 {
    DVec3::new(vector.x, 0.0, vector.y)
}
