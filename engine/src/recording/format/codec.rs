//! Converts values to and from the integer fields of a row. The decoders accept any input without panicking.

use glam::{IVec3, Vec3};
use tickshot_sim::aim::Aim;
use tickshot_sim::bullets::Outcome;
use tickshot_sim::character::{ArmourSet, CharacterId};
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::MoverId;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::rules::{Audience, MATCH_FIELDS, MAX_TEAMS, PLAYER_FIELDS, Team, Winner};
use tickshot_sim::time::{SUBTICKS, TICK_HZ};
use tickshot_sim::weapon::{Refusal, WeaponId};
use tickshot_sim::world::Void;

use super::FormatError;
use super::rows::join;

// Files use these units. If the simulation's units ever change, this module must convert between the two.
const _: () = assert!(TICK_HZ == 128 && SUBTICKS == 256 && Aim::TURN == 1 << 20);
const _: () =
    assert!(Pose::STEPS_PER_M == 256 && Pose::STEPS_PER_MPS == 8 && Pose::TURN == 2_048 && Pose::BLEND == 32);
const _: () = assert!(MAX_TEAMS == 4 && MATCH_FIELDS == 16 && PLAYER_FIELDS == 8);

/// The scales of the fixed-point fields, in steps per unit.
pub const PER_M: f32 = 8_192.0;
pub const PER_THICKNESS_M: f32 = 100_000.0;
pub const PER_J: f32 = 16.0;
pub const PER_NORMAL: f32 = 63.0;

/// A variant is stored as its index in one of these lists, counted from 1. A list may grow only at its end, and
/// only with a new format version.
pub const REFUSALS: &[Refusal] = &[
    Refusal::TooSoon,
    Refusal::Empty,
    Refusal::Dead,
    Refusal::NotHeld,
    Refusal::Repeated,
    Refusal::PoolFull,
    Refusal::Locked,
];
pub const VOIDS: &[Void] = &[Void::Dead, Void::Cover, Void::Rules, Void::RoundOver];
pub const OUTCOMES: &[Outcome] = &[Outcome::Stopped, Outcome::Passed, Outcome::Glanced];
const _: () = assert!(REFUSALS.len() == Refusal::ALL.len());

/// Encodes a value as its index in `list`, counted from 1. `None` is 0.
pub fn encode_variant<T: PartialEq>(list: &[T], value: Option<T>) -> i64 {
    list.iter().position(|variant| Some(variant) == value.as_ref()).map_or(0, |index| index as i64 + 1)
}

/// An unknown code is an error. Reading it as `None` would show a refused shot as fired, or a voided hit as valid.
pub fn decode_variant<T: Copy>(list: &[T], code: i64) -> Result<Option<T>, FormatError> {
    let Some(index) = (code as usize).checked_sub(1) else { return Ok(None) };
    let variant = list.get(index).ok_or("a refusal, outcome or void is of no known kind")?;
    Ok(Some(*variant))
}

/// Encodes `None` as 0, and a number as one more than its value.
pub fn encode_option(number: Option<impl Into<i64>>) -> i64 {
    number.map_or(0, |number| number.into() + 1)
}

pub fn decode_option(code: i64) -> Option<u16> {
    (code > 0).then(|| (code - 1) as u16)
}

pub fn encode_player(player: Option<PlayerId>) -> i64 {
    encode_option(player.map(|player| player.0))
}

pub fn decode_player(code: i64) -> Option<PlayerId> {
    decode_option(code).map(|id| PlayerId(id as u8))
}

/// The first code of an audience that is a team, and of one that is a player's viewers. Lower codes are those of
/// [`encode_player`].
const TEAM_AUDIENCES: i64 = 512;
const VIEWER_AUDIENCES: i64 = 768;

pub fn encode_audience(audience: Audience) -> i64 {
    match audience {
        Audience::Everyone => encode_player(None),
        Audience::Player(player) => encode_player(Some(player)),
        Audience::Team(team) => TEAM_AUDIENCES + i64::from(team.0),
        Audience::ViewersOf(player) => VIEWER_AUDIENCES + i64::from(player.0),
        _ => -1,
    }
}

pub fn decode_audience(code: i64) -> Audience {
    match code {
        ..0 => Audience::Nobody,
        0..TEAM_AUDIENCES => decode_player(code).map_or(Audience::Everyone, Audience::Player),
        TEAM_AUDIENCES..VIEWER_AUDIENCES => Audience::Team(Team(code as u8)),
        VIEWER_AUDIENCES.. => Audience::ViewersOf(PlayerId(code as u8)),
    }
}

/// Encodes a vector losslessly, as the bit patterns of its components.
pub fn encode_vec3(vector: Vec3) -> [i64; 3] {
    vector.to_array().map(|part| part.to_bits().into())
}

/// Decodes the bit pattern of a float. Infinity and NaN become 0.
pub fn decode_float(bits: i64) -> f32 {
    let value = f32::from_bits(bits as u32);
    if value.is_finite() { value } else { 0.0 }
}

pub fn decode_vec3(bits: [i64; 3]) -> Vec3 {
    bits.map(decode_float).into()
}

/// Encodes a fixed-point number, rounded to the nearest step.
pub fn encode_fixed(value: f32, per_unit: f32) -> i64 {
    (f64::from(value * per_unit) + 0.5_f64.copysign(value.into())) as i64
}

pub fn decode_fixed(steps: i64, per_unit: f32) -> f32 {
    steps as f32 / per_unit
}

pub fn encode_aim(aim: Aim) -> [i64; 2] {
    aim.steps().map(i64::from)
}

pub fn decode_aim([yaw, pitch]: [i64; 2]) -> Aim {
    Aim::from_steps(yaw as i32, pitch as i32)
}

pub fn encode_winner(winner: Winner) -> [i64; 2] {
    match winner {
        Winner::Player(player) => [1, player.0.into()],
        Winner::Team(team) => [2, team.0.into()],
        _ => [0, 0],
    }
}

pub fn decode_winner([kind, who]: [i64; 2]) -> Winner {
    match kind {
        1 => Winner::Player(PlayerId(who as u8)),
        2 => Winner::Team(Team(who as u8)),
        _ => Winner::Nobody,
    }
}

pub const POSE_FIELDS: usize = 17;
/// The fields of a pose that format 1 has. A player's row has the others at its end.
pub const FIRST_POSE_FIELDS: usize = 13;
/// The count of teleports shares a field with the life, in the bits above it. Format 1 leaves them 0.
const TELEPORTS_SHIFT: u32 = 17;

pub fn encode_pose(pose: Option<Pose>) -> [i64; POSE_FIELDS] {
    let Some(Pose {
        life,
        teleports,
        riding,
        position,
        velocity,
        yaw,
        pitch,
        lean,
        stance,
        airborne,
        stride,
        character,
        armour,
        weapon,
        aiming,
        reloading,
    }) = pose
    else {
        return [0; POSE_FIELDS];
    };
    let [x, y, z] = position.to_array().map(i64::from);
    let [vx, vz] = velocity.map(i64::from);
    let [stride, stance, airborne] = [stride, stance, airborne].map(i64::from);
    let life = encode_option(Some(life.0)) | i64::from(teleports) << TELEPORTS_SHIFT;
    let riding = encode_option(riding.map(|mover| mover.0));
    let weapon = encode_option(weapon.map(|weapon| weapon.0)) << 1 | i64::from(reloading);
    join(&[
        &[x, y, z, yaw.into(), pitch.into(), stride, vx, vz, lean.into(), stance, airborne, riding, life],
        &[character.0.into(), armour.0.into(), weapon, aiming.into()],
    ])
}

pub fn decode_pose(fields: [i64; POSE_FIELDS]) -> Option<Pose> {
    let [x, y, z, yaw, pitch, stride, vx, vz, lean, stance, airborne, riding, life, equipment @ ..] = fields;
    let [character, armour, weapon, aiming] = equipment;
    Some(Pose {
        life: LifeId(decode_option(life & ((1 << TELEPORTS_SHIFT) - 1))?),
        teleports: (life >> TELEPORTS_SHIFT) as u8,
        riding: decode_option(riding).map(|mover| MoverId(mover as u8)),
        position: IVec3::from([x, y, z].map(|steps| steps.clamp(-1 << 22, 1 << 22) as i32)),
        velocity: [vx as i8, vz as i8],
        yaw: yaw as u16,
        pitch: pitch as i16,
        lean: lean as i8,
        stance: stance as u8,
        airborne: airborne as u8,
        stride: stride as u8,
        character: CharacterId(character as u8),
        armour: ArmourSet(armour as u16),
        weapon: decode_option(weapon >> 1).map(|weapon| WeaponId(weapon as u8)),
        aiming: aiming as u8,
        reloading: weapon & 1 != 0,
    })
}

/// Encodes up to 64 bytes as a length followed by eight bytes in each field.
pub fn encode_bytes(bytes: &[u8]) -> [i64; 9] {
    let mut fields = [0; 9];
    fields[0] = bytes.len().min(64) as i64;
    for (field, part) in fields[1..].iter_mut().zip(bytes.chunks(8)) {
        *field = part.iter().rfold(0, |field, &byte| field << 8 | i64::from(byte));
    }
    fields
}

pub fn decode_bytes([len, parts @ ..]: [i64; 9]) -> Vec<u8> {
    parts.into_iter().flat_map(i64::to_le_bytes).take(len as usize).collect()
}
