//! Encodes and decodes sounds, and the tracers of hidden shooters.
//!
//! Each is in one snapshot only and is never acknowledged. Positions are written relative to the client's own body in
//! the same snapshot, so they say nothing about anyone else.

use arrayvec::ArrayVec;
use glam::{IVec3, Vec3};
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::input::PlayerId;
use tickshot_sim::movement::Body;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::time::Tick;
use tickshot_sim::weapon::WeaponId;

use crate::protocol::{BASELINE_TICKS, read_bounded};
use crate::sound::SoundKind;

/// The maximum number of sounds in one snapshot.
pub(crate) const MAX_SOUNDS: usize = 64;
/// The maximum number of hidden shooters' tracers in one snapshot.
pub(crate) const MAX_TRACERS: usize = 16;
/// The maximum size of one snapshot's effects.
pub(crate) const MAX_BYTES: usize = 4 + MAX_SOUNDS * 20 + MAX_TRACERS * 26;

const SOUND_STEPS_PER_M: i32 = 4;
const TRACER_STEPS_PER_M: i32 = 64;
/// A tracer's angles have 16 bits to a turn.
const AIM_STEP: i32 = Aim::TURN >> 16;
/// A tracer's speed is sent in quarters of the muzzle speed.
const SPEED_STEPS: u32 = 4;

/// Where a sound came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SoundSource {
    /// A player whose pose is in the same snapshot.
    Known(PlayerId),
    /// A hidden player, with the coarse position of their feet.
    Hidden { feet: Vec3, is_enemy: bool },
}

/// A sound, and the tick in which it was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReplicatedSound {
    pub tick: Tick,
    pub kind: SoundKind,
    pub source: SoundSource,
}

/// A hidden shooter's shot, from the point at which it comes into view. It names no shooter and has no seed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HiddenTracer {
    pub tick: Tick,
    pub weapon: WeaponId,
    pub origin: Vec3,
    pub aim: Aim,
    /// The bullet's speed, as a fraction of its muzzle speed.
    pub speed_fraction: f32,
}

/// The effects in one snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub sounds: ArrayVec<ReplicatedSound, MAX_SOUNDS>,
    pub tracers: ArrayVec<HiddenTracer, MAX_TRACERS>,
}

impl Effects {
    pub fn clear(&mut self) {
        self.sounds.clear();
        self.tracers.clear();
    }

    /// Writes the effects for the snapshot of `now`, which has the client's `own_body` and the poses of `known`. The
    /// tracers are left out if the snapshot has already reached `max_bits`, and everything is if the frame is nearly full.
    pub fn write(
        &self,
        out: &mut BitWriter<'_>,
        now: Tick,
        own_body: &Body,
        known: PlayerSet,
        max_bits: usize,
    ) {
        if out.bits_left() < 8 * MAX_BYTES {
            out.golomb(0, 0);
            out.golomb(0, 0);
            return;
        }
        let is_resolvable = |sound: &&ReplicatedSound| match sound.source {
            SoundSource::Known(player) => known.contains(player),
            SoundSource::Hidden { .. } => true,
        };
        let sounds = self.sounds.iter().filter(is_resolvable);
        out.golomb(sounds.clone().count() as u32, 0);
        for sound in sounds {
            sound.write(out, now, own_body);
        }
        let tracers = if out.bits_written() < max_bits { &self.tracers[..] } else { &[] };
        out.golomb(tracers.len() as u32, 0);
        for tracer in tracers {
            tracer.write(out, now, own_body);
        }
    }

    /// Replaces the effects with those in the snapshot of `now`.
    pub fn read(&mut self, reader: &mut BitReader<'_>, now: Tick, own_body: &Body, content: &Content) {
        self.clear();
        for _ in 0..read_bounded(reader, 0, MAX_SOUNDS) {
            self.sounds.push(ReplicatedSound::read(reader, now, own_body, content));
        }
        for _ in 0..read_bounded(reader, 0, MAX_TRACERS) {
            self.tracers.push(HiddenTracer::read(reader, now, own_body, content));
        }
    }
}

impl ReplicatedSound {
    fn write(&self, out: &mut BitWriter<'_>, now: Tick, own_body: &Body) {
        write_age(out, self.tick, now);
        let kind = match self.kind {
            SoundKind::Footstep => 0,
            SoundKind::Landing => 1,
            SoundKind::Swing => 2,
            SoundKind::Shot(weapon) => 3 + u32::from(weapon.0),
        };
        out.golomb(kind, 1);
        out.bool(matches!(self.source, SoundSource::Hidden { .. }));
        match self.source {
            SoundSource::Known(player) => out.bits(player.0.into(), 8),
            SoundSource::Hidden { feet, is_enemy } => {
                out.bool(is_enemy);
                write_position(out, feet, own_body, SOUND_STEPS_PER_M, [7, 4, 7]);
            }
        }
    }

    fn read(reader: &mut BitReader<'_>, now: Tick, own_body: &Body, content: &Content) -> Self {
        let tick = read_age(reader, now);
        let kind = match read_bounded(reader, 1, 2 + content.weapons.len()) {
            0 => SoundKind::Footstep,
            1 => SoundKind::Landing,
            2 => SoundKind::Swing,
            shot => SoundKind::Shot(WeaponId((shot - 3) as u8)),
        };
        let source = if reader.bool() {
            let is_enemy = reader.bool();
            SoundSource::Hidden {
                feet: read_position(reader, own_body, SOUND_STEPS_PER_M, [7, 4, 7]),
                is_enemy,
            }
        } else {
            SoundSource::Known(PlayerId(reader.bits(8) as u8))
        };
        Self { tick, kind, source }
    }
}

impl HiddenTracer {
    fn write(&self, out: &mut BitWriter<'_>, now: Tick, own_body: &Body) {
        write_age(out, self.tick, now);
        out.golomb(self.weapon.0.into(), 1);
        write_position(out, self.origin, own_body, TRACER_STEPS_PER_M, [10, 8, 10]);
        for steps in self.aim.steps() {
            out.bits(u32::from((steps + AIM_STEP / 2).div_euclid(AIM_STEP) as u16), 16);
        }
        let speed = (self.speed_fraction * SPEED_STEPS as f32).round() as u32;
        out.bits(speed.clamp(1, SPEED_STEPS) - 1, 2);
    }

    fn read(reader: &mut BitReader<'_>, now: Tick, own_body: &Body, content: &Content) -> Self {
        let tick = read_age(reader, now);
        let weapon = WeaponId(read_bounded(reader, 1, content.weapons.len() - 1) as u8);
        let origin = read_position(reader, own_body, TRACER_STEPS_PER_M, [10, 8, 10]);
        let [yaw, pitch] = [(); 2].map(|()| i32::from(reader.bits(16) as i16) * AIM_STEP);
        let speed_fraction = (reader.bits(2) + 1) as f32 / SPEED_STEPS as f32;
        Self { tick, weapon, origin, aim: Aim::from_steps(yaw, pitch), speed_fraction }
    }
}

fn write_age(out: &mut BitWriter<'_>, tick: Tick, now: Tick) {
    out.golomb((now - tick).clamp(0, BASELINE_TICKS as i64) as u32, 0);
}

fn read_age(reader: &mut BitReader<'_>, now: Tick) -> Tick {
    now - read_bounded(reader, 0, BASELINE_TICKS) as i64
}

/// The position of `body` in steps of `steps_per_m`, rounded toward zero.
fn base_position(body: &Body, steps_per_m: i32) -> IVec3 {
    body.pose(LifeId::default()).position / (Pose::STEPS_PER_M / steps_per_m)
}

fn write_position(
    out: &mut BitWriter<'_>,
    position: Vec3,
    own_body: &Body,
    steps_per_m: i32,
    orders: [u32; 3],
) {
    let steps = (position * steps_per_m as f32).round().as_ivec3();
    let deltas = steps.wrapping_sub(base_position(own_body, steps_per_m));
    for (delta, order) in deltas.to_array().into_iter().zip(orders) {
        out.signed(delta, order);
    }
}

fn read_position(reader: &mut BitReader<'_>, own_body: &Body, steps_per_m: i32, orders: [u32; 3]) -> Vec3 {
    let deltas = IVec3::from(orders.map(|order| reader.signed(order)));
    base_position(own_body, steps_per_m).wrapping_add(deltas).as_vec3() / steps_per_m as f32
}

#[cfg(test)]
mod tests {
    use tickshot_sim::map::Spawn;
    use tickshot_sim::random::Random;

    use super::*;
    use crate::assets::Config;

    const NOW: Tick = Tick(1_000);

    /// Returns `effects` after a round trip through [`MAX_BYTES`], and the number of bits that they took.
    fn round_trip(effects: &Effects, listener: Vec3, content: &Content) -> (Effects, usize) {
        let body = Body::spawn(&Spawn::new(listener, 0.0));
        let mut bytes = [0; MAX_BYTES];
        let mut out = BitWriter::new(&mut bytes);
        effects.write(&mut out, NOW, &body, PlayerSet::EMPTY, usize::MAX);
        let bits = out.bits_written();
        let len = out.finish().unwrap();
        let mut reader = BitReader::new(&bytes[..len]);
        let mut decoded = Effects::default();
        decoded.read(&mut reader, NOW, &body, content);
        reader.finish().unwrap();
        (decoded, bits)
    }

    fn hidden_shot(tick: Tick, feet: Vec3) -> ReplicatedSound {
        let source = SoundSource::Hidden { feet, is_enemy: true };
        ReplicatedSound { tick, kind: SoundKind::Shot(WeaponId(1)), source }
    }

    #[test]
    fn full_lists_from_across_the_largest_map_fit_and_decode() {
        let (content, _) = Config::default().content_for(&["earth"]).unwrap();
        let far = Vec3::new(8_000.25, -8_000.5, 8_000.75);
        let aim = Aim::from_steps(60_000 * AIM_STEP, -9_000 * AIM_STEP);
        let tracer =
            HiddenTracer { tick: NOW - 256, weapon: WeaponId(1), origin: far, aim, speed_fraction: 0.75 };
        let effects = Effects {
            sounds: [hidden_shot(NOW - 256, far); MAX_SOUNDS].into(),
            tracers: [tracer; MAX_TRACERS].into(),
        };
        assert_eq!(round_trip(&effects, -far, &content).0, effects);
    }

    #[test]
    fn five_sounds_in_every_tick_take_at_most_about_30_kbps_anywhere_in_earshot() {
        let (content, _) = Config::default().content_for(&["earth"]).unwrap();
        let mut random = Random::new(1);
        let listener = Vec3::new(900.0, 40.0, -700.0);
        for _ in 0..500 {
            let [x, z] = random.in_disc();
            let feet = listener + Vec3::new(x * 300.0, random.range(-10.0, 10.0), z * 300.0);
            let effects =
                Effects { sounds: [hidden_shot(NOW, feet); 5].into_iter().collect(), ..Effects::default() };
            let (_, bits) = round_trip(&effects, listener, &content);
            assert!(bits * 128 < 32_000, "{bits}");
        }
    }
}
