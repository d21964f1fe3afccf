//! Finds the footsteps and landings in one player's movement.

use tickshot_sim::movement::{Body, Movement};
use tickshot_sim::pose::{LifeId, Pose};

use crate::sound::{QUIET_SPEED_FRACTION, SoundKind};

/// Each half of the walk cycle is one step.
const STRIDE_PER_STEP: u8 = 128;

/// What one player's movement was in the last tick in which they were alive.
#[derive(Clone, Copy, Default)]
pub(in crate::server) struct MovementSounds {
    life: LifeId,
    teleports: u8,
    stride: u8,
    fall_mps: f32,
    /// The charges that all their abilities had left.
    charges: u32,
}

impl MovementSounds {
    /// The player's current life or, if they are dead, their last one.
    pub fn life(&self) -> LifeId {
        self.life
    }

    /// Takes the player's state in the next tick, and returns the sound that they made in reaching it.
    pub fn update(&mut self, pose: &Pose, body: &Body, movement: &Movement) -> Option<SoundKind> {
        let velocity_mps = body.velocity_mps();
        let before = *self;
        *self = Self {
            life: pose.life,
            teleports: pose.teleports,
            stride: pose.stride,
            fall_mps: -velocity_mps.y,
            charges: body.abilities(movement).map(|ability| u32::from(ability.charges)).sum(),
        };
        if before.life != pose.life || before.teleports != pose.teleports {
            return None;
        }

        // A drop that is no higher than a stair is silent. A player who lands and jumps again within one tick is
        // never seen on the ground, so this looks for the end of the fall instead. A double jump also ends a fall.
        let loud_fall_mps = (2.0 * movement.gravity_mps2 * movement.step_m).sqrt();
        if before.fall_mps > loud_fall_mps && self.fall_mps <= 0.0 && self.charges >= before.charges {
            return Some(SoundKind::Landing);
        }

        let has_stepped = before.stride / STRIDE_PER_STEP != pose.stride / STRIDE_PER_STEP;
        let is_upright = i32::from(pose.stance) < Pose::BLEND / 2;
        let is_fast = velocity_mps.with_y(0.0).length() > QUIET_SPEED_FRACTION * movement.standing.speed_mps;
        if has_stepped && is_upright && is_fast && body.is_grounded() {
            Some(SoundKind::Footstep)
        } else {
            None
        }
    }
}
