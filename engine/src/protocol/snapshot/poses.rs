//! Encodes and decodes players' poses. A pose is a delta from the player's pose in the client's baseline. If the
//! baseline has none, the pose is written in full.
//!
//! Velocity is written first. Position and stride are then written as their error from the values that this
//! velocity predicts. A player in a fight costs about 17 bits against the previous tick, about 37 bits at a
//! round-trip time of 150 ms, and about 100 bits in full.

use glam::IVec3;
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::character::{ArmourSet, CharacterId, MAX_CHARACTERS};
use tickshot_sim::map::{MAX_MOVERS, MoverId};
use tickshot_sim::movement::Movement;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::time::TICK_HZ;
use tickshot_sim::weapon::WeaponId;

use crate::protocol::{angle_difference, read_bounded};

/// The maximum size of one pose, in full or as a delta.
pub(crate) const MAX_POSE_BYTES: usize = 44;
/// The number of steps of [`Pose::stride`] in one walk cycle.
const STRIDE_STEPS: f32 = 256.0;

/// The parameters of the pose encoding for a baseline of one age. Deltas grow with the age, and so do the
/// Exp-Golomb orders, which were fitted to recorded matches.
#[derive(Clone, Copy)]
pub(crate) struct PoseCodec {
    age_ticks: i32,
    /// How far the stride advances for each unit of the sum of the old and new velocities.
    stride_per_speed: f32,
    velocity_order: u32,
    /// The order of the X and Z errors: first for an unchanged velocity, then for a changed one.
    horizontal_orders: [u32; 2],
    vertical_order: u32,
    stride_order: u32,
    yaw_order: u32,
    pitch_order: u32,
}

impl PoseCodec {
    /// The parameters of a pose that is written in full, which is a delta from zeros.
    const FULL: Self = Self {
        age_ticks: 0,
        stride_per_speed: 0.0,
        velocity_order: 5,
        horizontal_orders: [13; 2],
        vertical_order: 9,
        stride_order: 7,
        yaw_order: 10,
        pitch_order: 5,
    };

    pub fn new(age_ticks: i32, movement: &Movement) -> Self {
        let log2_age = (age_ticks.max(1) as u32).ilog2();
        let speed_per_m = (2 * Pose::STEPS_PER_MPS * TICK_HZ as i32) as f32;
        Self {
            age_ticks,
            stride_per_speed: age_ticks as f32 * STRIDE_STEPS / (speed_per_m * movement.stride_m),
            velocity_order: 2,
            horizontal_orders: [3, 2].map(|offset| log2_age.saturating_sub(offset)),
            vertical_order: 0,
            stride_order: 0,
            yaw_order: log2_age,
            pitch_order: log2_age.saturating_sub(1),
        }
    }

    /// Writes `pose`. `base` is the same player's pose in the client's baseline, if that has one.
    pub fn write(&self, out: &mut BitWriter<'_>, pose: &Pose, base: Option<&Pose>) {
        if let Some(base) = base {
            let is_delta = pose != base
                && (pose.life, pose.teleports, pose.riding, pose.character)
                    == (base.life, base.teleports, base.riding, base.character);
            out.bool(is_delta);
            if is_delta {
                self.write_delta(out, pose, base);
                return;
            }
            out.bool(pose == base);
            if pose == base {
                return;
            }
        }
        out.golomb(pose.life.0.into(), 4);
        out.golomb(pose.teleports.into(), 0);
        out.golomb(pose.riding.map_or(0, |mover| u32::from(mover.0) + 1), 0);
        out.golomb(pose.character.0.into(), 0);
        Self::FULL.write_delta(out, pose, &Pose::default());
    }

    pub fn read(&self, reader: &mut BitReader<'_>, base: Option<&Pose>) -> Pose {
        if let Some(base) = base {
            if reader.bool() {
                return self.read_delta(reader, base);
            }
            if reader.bool() {
                return *base;
            }
        }
        let life = LifeId(read_bounded(reader, 4, u16::MAX.into()) as u16);
        let teleports = read_bounded(reader, 0, u8::MAX.into()) as u8;
        let riding = read_bounded(reader, 0, MAX_MOVERS).checked_sub(1).map(|id| MoverId(id as u8));
        let character = CharacterId(read_bounded(reader, 0, MAX_CHARACTERS - 1) as u8);
        Pose { life, teleports, riding, character, ..Self::FULL.read_delta(reader, &Pose::default()) }
    }

    /// Predicts the position and stride of `base`, assuming that its velocity changed linearly to `velocity`.
    fn predict(&self, base: &Pose, velocity: [i8; 2]) -> (IVec3, u8) {
        let velocity_sum = [0, 1].map(|axis| i32::from(base.velocity[axis]) + i32::from(velocity[axis]));
        let divisor = 2 * Pose::STEPS_PER_MPS * TICK_HZ as i32 / Pose::STEPS_PER_M;
        let [x, z] = velocity_sum.map(|speed| speed * self.age_ticks / divisor);
        // IEEE 754 rounds each of these operations exactly, so both ends get the same bits.
        let speed = ((velocity_sum[0].pow(2) + velocity_sum[1].pow(2)) as f32).sqrt();
        let stride = (speed * self.stride_per_speed + 0.5) as i32 as u8;
        (base.position.wrapping_add(IVec3::new(x, 0, z)), base.stride.wrapping_add(stride))
    }

    fn write_delta(&self, out: &mut BitWriter<'_>, pose: &Pose, base: &Pose) {
        let velocity_changed = pose.velocity != base.velocity;
        out.bool(velocity_changed);
        if velocity_changed {
            for (speed, base_speed) in pose.velocity.into_iter().zip(base.velocity) {
                out.signed(speed.wrapping_sub(base_speed).into(), self.velocity_order);
            }
        }
        let (position, stride) = self.predict(base, pose.velocity);
        let error = pose.position.wrapping_sub(position);
        let horizontal_order = self.horizontal_orders[usize::from(velocity_changed)];
        out.signed(error.x, horizontal_order);
        out.signed(error.y, self.vertical_order);
        out.signed(error.z, horizontal_order);
        out.signed((pose.stride.wrapping_sub(stride) as i8).into(), self.stride_order);
        out.signed(angle_difference(base.yaw.into(), pose.yaw.into(), Pose::TURN), self.yaw_order);
        out.signed(i32::from(pose.pitch) - i32::from(base.pitch), self.pitch_order);
        let equipment_changed = equipment(pose) != equipment(base);
        let has_rare_changes = blends(pose) != blends(base) || equipment_changed;
        out.bool(has_rare_changes);
        if has_rare_changes {
            for (blend, base_blend) in blends(pose).into_iter().zip(blends(base)) {
                out.signed(blend - base_blend, 0);
            }
            out.bool(equipment_changed);
            if equipment_changed {
                out.golomb(pose.weapon.map_or(0, |weapon| u32::from(weapon.0) + 1), 3);
                out.bool(pose.reloading);
                out.bool(pose.armour != base.armour);
                if pose.armour != base.armour {
                    out.bits(pose.armour.0.into(), 16);
                }
            }
        }
    }

    fn read_delta(&self, reader: &mut BitReader<'_>, base: &Pose) -> Pose {
        let mut velocity = base.velocity;
        let velocity_changed = reader.bool();
        if velocity_changed {
            velocity = velocity.map(|speed| speed.wrapping_add(reader.signed(self.velocity_order) as i8));
        }
        let (position, stride) = self.predict(base, velocity);
        let horizontal_order = self.horizontal_orders[usize::from(velocity_changed)];
        let error = IVec3::new(
            reader.signed(horizontal_order),
            reader.signed(self.vertical_order),
            reader.signed(horizontal_order),
        );
        let stride = stride.wrapping_add(reader.signed(self.stride_order) as u8);
        let yaw = i32::from(base.yaw).wrapping_add(reader.signed(self.yaw_order));
        let pitch = i32::from(base.pitch).wrapping_add(reader.signed(self.pitch_order));
        let has_rare_changes = reader.bool();
        let [lean, stance, airborne, aiming] = blends(base)
            .map(|blend| if has_rare_changes { blend.wrapping_add(reader.signed(0)) } else { blend });
        let (mut weapon, mut reloading, mut armour) = equipment(base);
        if has_rare_changes && reader.bool() {
            weapon = read_bounded(reader, 3, 256).checked_sub(1).map(|id| WeaponId(id as u8));
            reloading = reader.bool();
            if reader.bool() {
                armour = ArmourSet(reader.bits(16) as u16);
            }
        }
        Pose {
            position: position.wrapping_add(error),
            velocity,
            yaw: yaw.rem_euclid(Pose::TURN) as u16,
            pitch: pitch.clamp(-Pose::TURN / 4, Pose::TURN / 4) as i16,
            lean: lean.clamp(-Pose::BLEND, Pose::BLEND) as i8,
            stance: stance.clamp(0, 2 * Pose::BLEND) as u8,
            airborne: airborne.clamp(0, Pose::BLEND) as u8,
            stride,
            aiming: aiming.clamp(0, Pose::BLEND) as u8,
            weapon,
            reloading,
            armour,
            ..*base
        }
    }
}

/// Returns the animation blend values of `pose`, which are written together because they rarely change.
fn blends(pose: &Pose) -> [i32; 4] {
    [pose.lean.into(), pose.stance.into(), pose.airborne.into(), pose.aiming.into()]
}

/// Returns what `pose` holds and wears, which changes more rarely still.
fn equipment(pose: &Pose) -> (Option<WeaponId>, bool, ArmourSet) {
    (pose.weapon, pose.reloading, pose.armour)
}
