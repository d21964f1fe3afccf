//! The few numbers that determine a player's position and posture.
//!
//! A [`Pose`] is the quantised form that snapshots carry. A [`Figure`] is the same state in real units, and can be
//! interpolated. Client and server convert and interpolate poses with the same two functions, so they get the same
//! bits.

use std::f32::consts::TAU;

use glam::{IVec3, Vec2, Vec3};

use crate::character::{ArmourSet, CharacterId};
use crate::map::MoverId;
use crate::weapon::WeaponId;

/// Identifies one life of a player. Poses are never interpolated from one life to another, and a hit never carries
/// over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct LifeId(pub u16);

/// A living player at one tick, quantised for the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    /// The life that this belongs to.
    pub life: LifeId,
    /// How many times the rules have teleported the player in this life. It wraps around.
    pub teleports: u8,
    /// The mover that carries the player.
    pub riding: Option<MoverId>,
    /// The position of the feet, in [`Self::STEPS_PER_M`]. For a player on a mover, the mover's offset is
    /// subtracted.
    pub position: IVec3,
    /// Velocity over the ground along X and Z, in [`Self::STEPS_PER_MPS`].
    pub velocity: [i8; 2],
    /// The yaw, from 0 up to [`Self::TURN`].
    pub yaw: u16,
    /// The pitch, within a quarter of [`Self::TURN`] of zero.
    pub pitch: i16,
    /// From `-BLEND` (left) to [`Self::BLEND`] (right).
    pub lean: i8,
    /// 0 standing, [`Self::BLEND`] crouched, twice that prone.
    pub stance: u8,
    /// From 0 on the ground to [`Self::BLEND`] in the air.
    pub airborne: u8,
    /// The phase of the walk cycle, which wraps at 256.
    pub stride: u8,
    /// The character, which does not change during a life.
    pub character: CharacterId,
    /// The armour that the player wears.
    pub armour: ArmourSet,
    /// The weapon that the player holds.
    pub weapon: Option<WeaponId>,
    /// From 0 at the hip to [`Self::BLEND`] when aiming down the sights.
    pub aiming: u8,
    /// Whether the held weapon is being reloaded.
    pub reloading: bool,
}

impl Pose {
    /// Position steps in a metre.
    pub const STEPS_PER_M: i32 = 256;
    /// Velocity steps in a metre a second.
    pub const STEPS_PER_MPS: i32 = 8;
    /// Angle steps in a full turn.
    pub const TURN: i32 = 2048;
    /// Steps in one full transition of lean or stance, or between walking and falling.
    pub const BLEND: i32 = 32;

    /// Converts the pose to real units.
    pub fn figure(&self) -> Figure {
        let step_rad = TAU / Self::TURN as f32;
        let blend = Self::BLEND as f32;
        Figure {
            life: self.life,
            teleports: self.teleports,
            riding: self.riding,
            position: self.position.as_vec3() / Self::STEPS_PER_M as f32,
            velocity_mps: Vec2::from(self.velocity.map(f32::from)) / Self::STEPS_PER_MPS as f32,
            yaw_rad: f32::from(self.yaw) * step_rad,
            pitch_rad: f32::from(self.pitch) * step_rad,
            lean: f32::from(self.lean) / blend,
            stance: f32::from(self.stance) / blend,
            airborne: f32::from(self.airborne) / blend,
            stride: f32::from(self.stride) / 256.0,
            character: self.character,
            armour: self.armour,
            weapon: self.weapon,
            aiming: f32::from(self.aiming) / blend,
            reloading: self.reloading,
        }
    }

    /// Returns the pose nearest to `figure`. If the figure was not interpolated, this is exactly the pose that it
    /// came from.
    pub fn of(figure: &Figure) -> Self {
        // `round` is a function call on baseline x86-64, and a checkpoint rounds thousands of values, so this avoids
        // it.
        let steps = |value: f32, per_unit: f32| (value * per_unit + 0.5_f32.copysign(value)) as i32;
        let per_rad = Self::TURN as f32 / TAU;
        let blend = Self::BLEND as f32;
        Self {
            life: figure.life,
            teleports: figure.teleports,
            riding: figure.riding,
            position: figure.position.to_array().map(|part| steps(part, Self::STEPS_PER_M as f32)).into(),
            velocity: figure
                .velocity_mps
                .to_array()
                .map(|part| steps(part, Self::STEPS_PER_MPS as f32) as i8),
            yaw: steps(figure.yaw_rad, per_rad) as u16,
            pitch: steps(figure.pitch_rad, per_rad) as i16,
            lean: steps(figure.lean, blend) as i8,
            stance: steps(figure.stance, blend) as u8,
            airborne: steps(figure.airborne, blend) as u8,
            stride: steps(figure.stride, 256.0) as u8,
            character: figure.character,
            armour: figure.armour,
            weapon: figure.weapon,
            aiming: steps(figure.aiming, blend) as u8,
            reloading: figure.reloading,
        }
    }
}

/// The position and posture of a living player at any moment, in real units. Hitboxes are computed from it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// The life that this belongs to.
    pub life: LifeId,
    /// This changes each time that the rules teleport the player. Do not blend positions across a change.
    pub teleports: u8,
    /// The mover that carries the player. It is hidden because `MoverId` is not part of the public API.
    #[doc(hidden)]
    pub riding: Option<MoverId>,
    /// The position of the feet. In the figures that a client returns for drawing, it is in world space. In a
    /// snapshot, a player on a mover has the mover's offset subtracted.
    pub position: Vec3,
    /// Velocity over the ground along X and Z.
    pub velocity_mps: Vec2,
    /// The yaw. 0 faces -Z, and it increases to the left.
    pub yaw_rad: f32,
    /// The pitch, which increases upward.
    pub pitch_rad: f32,
    /// From -1 (left) to 1 (right).
    pub lean: f32,
    /// 0 standing, 1 crouched, 2 prone.
    pub stance: f32,
    /// From 0 on the ground to 1 in the air.
    pub airborne: f32,
    /// The phase of the walk cycle of two steps, from 0 to 1.
    pub stride: f32,
    /// The character, which does not change during a life.
    pub character: CharacterId,
    /// The armour that the player wears.
    pub armour: ArmourSet,
    /// The weapon that the player holds, if they carry any.
    pub weapon: Option<WeaponId>,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// Whether the held weapon is being reloaded.
    pub reloading: bool,
}

impl Figure {
    /// Whether the player moved from this figure to `next`, with no respawn or teleport in between.
    pub fn is_continuous_with(&self, next: &Self) -> bool {
        self.life == next.life && self.teleports == next.teleports
    }

    /// Interpolates toward `next`, where a `weight` of 0 gives this figure and 1 gives `next`. Yaw and stride take
    /// the shorter way around. The figures must be [continuous](Self::is_continuous_with), and their positions
    /// must be in the same space.
    #[must_use]
    pub fn blend(&self, next: &Self, weight: f32) -> Self {
        let lerp = |from: f32, to: f32| from + (to - from) * weight;
        let lerp_wrapping = |from: f32, to: f32, period: f32| {
            // `round` and `rem_euclid` are function calls, which most blends can skip.
            let change = to - from;
            let is_short = change.abs() < 0.49 * period;
            let shortest = if is_short { change } else { change - period * (change / period).round() };
            let blended = from + shortest * weight;
            if (0.0..period).contains(&blended) { blended } else { blended.rem_euclid(period) }
        };
        Self {
            life: self.life,
            teleports: self.teleports,
            riding: self.riding,
            position: self.position + (next.position - self.position) * weight,
            velocity_mps: self.velocity_mps + (next.velocity_mps - self.velocity_mps) * weight,
            yaw_rad: lerp_wrapping(self.yaw_rad, next.yaw_rad, TAU),
            pitch_rad: lerp(self.pitch_rad, next.pitch_rad),
            lean: lerp(self.lean, next.lean),
            stance: lerp(self.stance, next.stance),
            airborne: lerp(self.airborne, next.airborne),
            stride: lerp_wrapping(self.stride, next.stride, 1.0),
            aiming: lerp(self.aiming, next.aiming),
            ..*self
        }
    }

    /// Converts the figure to world space, given the offset of the mover that it rides.
    #[must_use]
    pub(crate) fn grounded(&self, offset_of: impl FnOnce(MoverId) -> Vec3) -> Self {
        match self.riding {
            Some(mover) => Self { riding: None, position: self.position + offset_of(mover), ..*self },
            None => *self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pose_round_trips_through_a_figure_at_every_angle_and_at_the_edge_of_the_world() {
        for step in 0..Pose::TURN {
            let pose = Pose {
                position: IVec3::new((1 << 22) - step, step - (1 << 22), -step),
                velocity: [step as i8, !step as i8],
                yaw: step as u16,
                pitch: (step / 2 - 512) as i16,
                lean: (step % 65 - 32) as i8,
                stance: (step % 65) as u8,
                stride: step as u8,
                aiming: (step % 33) as u8,
                ..Pose::default()
            };
            assert_eq!(Pose::of(&pose.figure()), pose);
        }
    }

    #[test]
    fn a_turn_through_north_blends_the_short_way() {
        let facing = |degrees: f32| Figure { yaw_rad: degrees.to_radians(), ..Figure::default() };
        assert!((facing(358.0).blend(&facing(2.0), 0.25).yaw_rad.to_degrees() - 359.0).abs() < 1e-3);
        assert!((facing(358.0).blend(&facing(2.0), 0.75).yaw_rad.to_degrees() - 1.0).abs() < 1e-3);
    }
}
