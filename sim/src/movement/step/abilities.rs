//! Uses abilities, and runs their durations and cooldowns.

use glam::DVec3;

use super::{PlayerMove, horizontal};
use crate::movement::body::{MAX_SPEED_MPS, TRANSITION};
use crate::movement::{Ability, AbilityCondition, AbilityDirection, MAX_ABILITIES};

impl PlayerMove<'_, '_> {
    /// Uses the first ability whose button was pressed, whose condition holds and that has a charge.
    pub(super) fn use_ability(&mut self) {
        if self.is_velocity_held() || self.body.movement_locked || self.body.stance > TRANSITION {
            return;
        }
        for (index, ability) in self.movement.abilities.iter().take(MAX_ABILITIES).enumerate() {
            let is_allowed = match ability.when {
                AbilityCondition::Always => true,
                AbilityCondition::Ground => self.body.grounded,
                AbilityCondition::Air => !self.body.grounded,
            };
            if is_allowed
                && self.controls.buttons.contains(ability.press())
                && self.body.abilities.try_use(index, ability)
            {
                self.controls.buttons = self.controls.buttons.without(ability.press());
                self.apply_ability(ability);
                return;
            }
        }
    }

    fn apply_ability(&mut self, ability: &Ability) {
        let direction = match ability.direction {
            AbilityDirection::Movement => {
                horizontal(self.input_direction().normalize_or(-self.right().perp()))
            }
            AbilityDirection::Aim => self.body.aim.direction().as_dvec3(),
        };
        let mut velocity = direction * f64::from(ability.speed_mps) + DVec3::Y * f64::from(ability.up_mps);
        if !self.body.abilities.is_active() {
            // An impulse leaves alone the part of the velocity that it does not set.
            if ability.speed_mps == 0.0 {
                velocity = self.velocity.with_y(velocity.y);
            } else if ability.up_mps == 0.0 && ability.direction == AbilityDirection::Movement {
                velocity.y = self.velocity.y;
            }
        }
        self.velocity = velocity.clamp_length_max(MAX_SPEED_MPS);
        self.body.grounded &= self.velocity.y <= 0.0;
    }

    /// Runs the cooldowns, and slows the player if the active ability ends.
    pub(super) fn advance_abilities(&mut self, span_subticks: i64) {
        let was_active = self.body.abilities.is_active();
        let is_supported = self.body.grounded || self.body.mode.is_suspended();
        self.body.abilities.advance(&self.movement.abilities, span_subticks as i32, is_supported);
        if was_active && !self.body.abilities.is_active() {
            self.velocity = self.velocity.clamp_length_max(self.body.top_speed_mps(self.movement).into());
        }
    }
}
