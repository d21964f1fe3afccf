//! Encodes and decodes recent shots, from which clients simulate other players' tracers.
//!
//! Each shot is repeated in a few consecutive snapshots and is never acknowledged, so a lost tracer delays
//! nothing. The origin and aim are written relative to the shooter's pose in the same snapshot, or
//! relative to zeros if the snapshot does not hold that pose. Shots are listed newest first, so a list that runs out
//! of room loses the oldest.

use glam::IVec3;
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::aim::Aim;
use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::Tick;
use tickshot_sim::weapon::{FiredShot, WeaponId};

use crate::protocol::{BASELINE_TICKS, angle_difference, read_bounded};

/// The maximum number of shots in one snapshot. It holds all the new shots of 254 players who fire at 900 RPM, even
/// at the lowest snapshot rate.
pub(crate) const MAX_SHOTS: usize = 512;
/// The maximum size of one shot.
pub(crate) const MAX_SHOT_BYTES: usize = 36;

/// Origins are quantised to 1/64 m, which is enough because these bullets are only drawn.
const ORIGIN_STEP: i32 = Pose::STEPS_PER_M / 64;
/// Aims are quantised to about a tenth of a milliradian.
const AIM_STEP: i32 = 16;
/// A typical eye position above the feet, 1.5 m, in steps of the origin.
const TYPICAL_EYE: IVec3 = IVec3::new(0, 96, 0);

/// A shot, and the tick in which the server fired it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReplicatedShot {
    pub tick: Tick,
    pub fired_shot: FiredShot,
}

/// The bits of one shot in the snapshot of one tick. They can be shared by all the clients that have the shooter's pose.
#[derive(Clone, Copy)]
pub(crate) struct EncodedShot {
    bytes: [u8; MAX_SHOT_BYTES],
    bits: usize,
}

impl EncodedShot {
    /// Encodes `shot` for the snapshot of `now`, in which the client has `shooter_pose`.
    pub fn new(shot: &ReplicatedShot, now: Tick, shooter_pose: Option<Pose>) -> Self {
        let ReplicatedShot { tick, fired_shot } = shot;
        let mut bytes = [0; MAX_SHOT_BYTES];
        let mut out = BitWriter::new(&mut bytes);
        out.golomb((now - *tick) as u32, 1);
        out.bits(fired_shot.shooter.0.into(), 8);
        out.golomb(fired_shot.weapon.0.into(), 1);
        out.bits(fired_shot.seed.into(), 16);
        let (base_origin, [base_yaw, base_pitch]) = predicted_origin_and_aim(shooter_pose);
        let origin = (fired_shot.origin * (Pose::STEPS_PER_M / ORIGIN_STEP) as f32).round().as_ivec3();
        for delta in origin.wrapping_sub(base_origin).to_array() {
            out.signed(delta, 3);
        }
        let [yaw, pitch] = fired_shot.aim.steps().map(|steps| (steps + AIM_STEP / 2).div_euclid(AIM_STEP));
        out.signed(angle_difference(base_yaw, yaw, Aim::TURN / AIM_STEP), 6);
        out.signed(pitch - base_pitch, 6);
        let bits = out.bits_written();
        out.finish().expect("MAX_SHOT_BYTES holds any shot");
        Self { bytes, bits }
    }
}

/// Returns the quantised origin and aim that a shot is written relative to.
fn predicted_origin_and_aim(shooter_pose: Option<Pose>) -> (IVec3, [i32; 2]) {
    let pose = shooter_pose.unwrap_or_default();
    let aim =
        [pose.yaw.into(), pose.pitch.into()].map(|steps: i32| steps * (Aim::TURN / Pose::TURN / AIM_STEP));
    (pose.position / ORIGIN_STEP + TYPICAL_EYE, aim)
}

/// Writes as many of `newest_first` as [`MAX_SHOTS`] and the buffer allow, and as keep the whole snapshot within
/// `max_bits`. Returns whether all were written.
pub(crate) fn write(
    out: &mut BitWriter<'_>,
    newest_first: impl Iterator<Item = EncodedShot>,
    max_bits: usize,
) -> bool {
    let max_bits = max_bits.min(out.bits_written() + out.bits_left());
    for (count, shot) in newest_first.enumerate() {
        // A shot needs one bit before it, and must leave one for the end of the list.
        let has_room = count < MAX_SHOTS && out.bits_written() + shot.bits + 2 <= max_bits;
        out.bool(has_room);
        if !has_room {
            return false;
        }
        out.splice(&shot.bytes, 0..shot.bits);
    }
    out.bool(false);
    true
}

/// Replaces `shots` with those in the snapshot of `now`, oldest first. `poses` are the ones in that snapshot.
pub(crate) fn read(
    reader: &mut BitReader<'_>,
    now: Tick,
    poses: &[Option<Pose>],
    weapon_count: usize,
    shots: &mut Vec<ReplicatedShot>,
) {
    shots.clear();
    while reader.bool() {
        let tick = now - read_bounded(reader, 1, BASELINE_TICKS) as i64;
        let shooter = PlayerId(reader.bits(8) as u8);
        if shooter.index() >= poses.len() || shots.len() == MAX_SHOTS {
            reader.fail();
            return;
        }
        let weapon = WeaponId(read_bounded(reader, 1, weapon_count - 1) as u8);
        let seed = reader.bits(16) as u16;
        let (base_origin, base_aim) = predicted_origin_and_aim(poses[shooter.index()]);
        let origin = base_origin.wrapping_add([(); 3].map(|()| reader.signed(3)).into());
        let [yaw, pitch] = base_aim.map(|steps| steps.wrapping_add(reader.signed(6)).wrapping_mul(AIM_STEP));
        let origin = origin.as_vec3() / (Pose::STEPS_PER_M / ORIGIN_STEP) as f32;
        let fired_shot = FiredShot { shooter, weapon, origin, aim: Aim::from_steps(yaw, pitch), seed };
        shots.push(ReplicatedShot { tick, fired_shot });
    }
    shots.reverse();
}
