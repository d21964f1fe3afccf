//! The player sizes and speeds that a game configures.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::ability::{self, Ability};
use crate::invalid::Invalid;
use crate::pose::Pose;
use crate::time::{SUBTICKS, TICK_S};

/// A player's size and speed in one stance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StanceTuning {
    /// The height from the feet to the top of the head. This is the lowest ceiling that the player fits under.
    pub height_m: f32,
    /// The height of the eye above the feet.
    pub eye_m: f32,
    /// Full speed over the ground, in any direction.
    pub speed_mps: f32,
}

/// How players are sized and how they move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Movement {
    /// Half a player's width, in every stance.
    pub radius_m: f32,
    /// The size and speed when standing.
    pub standing: StanceTuning,
    /// The size and speed when crouched. It must be no taller than standing.
    pub crouched: StanceTuning,
    /// The size and speed when prone. It must be no taller than crouched.
    pub prone: StanceTuning,
    /// Full speed straight ahead while sprinting.
    pub sprint_mps: f32,
    /// How fast a player on the ground starts, stops and turns.
    pub acceleration_mps2: f32,
    /// The fraction of that acceleration that is available in the air.
    pub air_control: f32,
    /// How high a jump lifts the feet.
    pub jump_m: f32,
    /// The gravity on players. Bullets have their own setting.
    pub gravity_mps2: f32,
    /// The tallest step that needs no jump. No stance climbs more than 0.6 of its eye height.
    pub step_m: f32,
    /// The steepest slope that can be stood on.
    pub steepest_deg: f32,
    /// How far a full lean moves the eye sideways.
    pub lean_m: f32,
    /// The time from standing to crouched, and again from crouched to prone.
    pub stance_change_s: f32,
    /// The time from upright to a full lean.
    pub lean_change_s: f32,
    /// The distance covered by one walk cycle of two steps.
    pub stride_m: f32,
    /// The speed on a ladder.
    #[serde(default = "default_climb_mps")]
    pub climb_mps: f32,
    /// The speed in deep water.
    #[serde(default = "default_swim_mps")]
    pub swim_mps: f32,
    /// The fraction of the speed over the ground that is left in shallow water.
    #[serde(default = "default_wade_scale")]
    pub wade_scale: f32,
    /// The abilities that every player has. There may be up to 4, and by default there are none.
    #[serde(default)]
    pub abilities: Vec<Ability>,
}

// The content in an older recording lacks these fields.
fn default_climb_mps() -> f32 {
    3.0
}

fn default_swim_mps() -> f32 {
    3.0
}

fn default_wade_scale() -> f32 {
    0.6
}

impl Default for Movement {
    fn default() -> Self {
        Self {
            radius_m: 0.3,
            standing: StanceTuning { height_m: 1.8, eye_m: 1.65, speed_mps: 5.0 },
            crouched: StanceTuning { height_m: 1.25, eye_m: 1.1, speed_mps: 2.5 },
            prone: StanceTuning { height_m: 0.6, eye_m: 0.35, speed_mps: 1.0 },
            sprint_mps: 7.0,
            acceleration_mps2: 50.0,
            air_control: 0.2,
            jump_m: 0.9,
            gravity_mps2: 20.0,
            step_m: 0.4,
            steepest_deg: 46.0,
            lean_m: 0.35,
            stance_change_s: 0.2,
            lean_change_s: 0.15,
            stride_m: 2.5,
            climb_mps: default_climb_mps(),
            swim_mps: default_swim_mps(),
            wade_scale: default_wade_scale(),
            abilities: Vec::new(),
        }
    }
}

impl StanceTuning {
    fn validate(&self, tallest_m: f32) -> Result<(), Invalid> {
        Invalid::check("height_m", self.height_m, 0.3..=tallest_m)?;
        Invalid::check("eye_m", self.eye_m, 0.15..=self.height_m - 0.04)?;
        Invalid::check("speed_mps", self.speed_mps, 0.0..=30.0)
    }
}

impl Movement {
    /// Checks that every value is within its allowed range. The error names the first field that is not.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("radius_m", self.radius_m, 0.1..=1.0)?;
        self.standing.validate(4.0).map_err(|error| error.within("standing"))?;
        self.crouched.validate(self.standing.height_m).map_err(|error| error.within("crouched"))?;
        self.prone.validate(self.crouched.height_m).map_err(|error| error.within("prone"))?;
        Invalid::check("sprint_mps", self.sprint_mps, self.standing.speed_mps..=30.0)?;
        Invalid::check("acceleration_mps2", self.acceleration_mps2, 1.0..=1_000.0)?;
        Invalid::check("air_control", self.air_control, 0.0..=1.0)?;
        Invalid::check("jump_m", self.jump_m, 0.0..=10.0)?;
        Invalid::check("gravity_mps2", self.gravity_mps2, 1.0..=100.0)?;
        Invalid::check("step_m", self.step_m, 0.05..=1.0)?;
        Invalid::check("steepest_deg", self.steepest_deg, 20.0..=70.0)?;
        Invalid::check("lean_m", self.lean_m, 0.0..=1.0)?;
        Invalid::check("stance_change_s", self.stance_change_s, 0.05..=2.0)?;
        Invalid::check("lean_change_s", self.lean_change_s, 0.01..=2.0)?;
        Invalid::check("stride_m", self.stride_m, 0.2..=10.0)?;
        Invalid::check("climb_mps", self.climb_mps, 0.5..=10.0)?;
        Invalid::check("swim_mps", self.swim_mps, 0.5..=10.0)?;
        Invalid::check("wade_scale", self.wade_scale, 0.1..=1.0)?;
        ability::validate(&self.abilities)
    }

    /// Returns the size and speed at `stance`, where 0 is standing, 1 is crouched and 2 is prone. Values in between
    /// are interpolated linearly.
    pub fn at_stance(&self, stance: f32) -> StanceTuning {
        let (from, to, weight) = if stance <= 1.0 {
            (self.standing, self.crouched, stance)
        } else {
            (self.crouched, self.prone, stance - 1.0)
        };
        let blend = |from: f32, to: f32| from * (1.0 - weight) + to * weight;
        StanceTuning {
            height_m: blend(from.height_m, to.height_m),
            eye_m: blend(from.eye_m, to.eye_m),
            speed_mps: blend(from.speed_mps, to.speed_mps),
        }
    }

    /// Returns how far the walk cycle advances in `subticks` at a constant [`Pose::velocity`], in 65,536ths of a
    /// cycle.
    pub(super) fn stride_advance(&self, velocity: [i8; 2], subticks: i64) -> u16 {
        let speed_mps = Vec2::from(velocity.map(f32::from)).length() / Pose::STEPS_PER_MPS as f32;
        let per_tick = (speed_mps * TICK_S / self.stride_m * 65_536.0).round() as i64;
        (per_tick.wrapping_mul(subticks) / SUBTICKS) as u16
    }
}
