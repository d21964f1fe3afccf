//! What the held weapon does to a body: raising and lowering the sights, and slowing the walk.

use super::body::{SPEED_SCALE_UNITS, TRANSITION};
use super::{Body, Buttons, Controls};
use crate::time::subticks;

/// The effect of the held weapon on one move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handling {
    /// The multiplier for walking speed at the hip. It is at most 1, so the fog of war can ignore it.
    pub speed_scale: f32,
    /// A further multiplier while aiming down the sights.
    pub aim_speed_scale: f32,
    /// How long the sights take to raise or lower. It is 0 if the weapon has none.
    pub aim_s: f32,
    /// Whether the weapon is being drawn or reloaded, which lowers the sights.
    pub is_busy: bool,
}

impl Handling {
    /// The handling of a player who holds nothing.
    pub const UNARMED: Self = Self { speed_scale: 1.0, aim_speed_scale: 1.0, aim_s: 0.0, is_busy: false };
}

impl Body {
    /// Applies the held weapon to a move that lasts `span_subticks`, and returns the controls to move with. A player
    /// who aims does not sprint.
    pub fn handle_weapon(&mut self, controls: &Controls, span_subticks: i64, handling: Handling) -> Controls {
        let aims = controls.buttons.contains(Buttons::AIM) && handling.aim_s > 0.0 && !handling.is_busy;
        let change = if handling.aim_s > 0.0 {
            let full_subticks = subticks(handling.aim_s).max(1);
            let span_subticks = span_subticks.clamp(0, full_subticks);
            ((span_subticks * i64::from(TRANSITION) + full_subticks - 1) / full_subticks) as i32
        } else {
            TRANSITION
        };
        self.aiming = (self.aiming + if aims { change } else { -change }).clamp(0, TRANSITION);

        let scale = handling.speed_scale * (1.0 + (handling.aim_speed_scale - 1.0) * self.aiming());
        self.weapon_slowdown = ((1.0 - scale) * SPEED_SCALE_UNITS as f32).round() as u8;
        if aims {
            Controls { buttons: controls.buttons.without(Buttons::SPRINT), ..*controls }
        } else {
            *controls
        }
    }

    /// From 0 at the hip to 1 when aiming down the sights.
    pub fn aiming(&self) -> f32 {
        self.aiming as f32 / TRANSITION as f32
    }

    pub(super) fn weapon_speed_scale(&self) -> f64 {
        1.0 - f64::from(self.weapon_slowdown) / f64::from(SPEED_SCALE_UNITS)
    }
}
