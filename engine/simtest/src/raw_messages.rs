//! Encoders for the messages and input frames that a client sends. They check no value, so they can encode invalid
//! ones.

use tickshot::Aim;
use tickshot_net::bits::BitWriter;
use tickshot_sim::time::{Moment, SUBTICKS, Tick};

const VERSION: u16 = 2;

/// Encodes a `Hello` message that asks for telemetry and killcams.
pub fn hello(map_hash: u64, name: &str) -> Vec<u8> {
    postcard::to_stdvec(&(VERSION, map_hash, name, true, true)).expect("a vector has room")
}

/// Encodes a `Note` message.
pub fn note(bytes: &[u8]) -> Vec<u8> {
    postcard::to_stdvec(&(0_u8, bytes)).expect("a vector has room")
}

/// Encodes a `HasMap` message, which answers the `NextMatch` message with this number.
pub fn has_map(number: u32) -> Vec<u8> {
    postcard::to_stdvec(&(1_u8, number)).expect("a vector has room")
}

/// Encodes a `Chat` message. `scope` is 0 for everyone and 1 for the team, and `text` need not be UTF-8.
pub fn chat(scope: u8, text: &[u8]) -> Vec<u8> {
    postcard::to_stdvec(&(2_u8, scope, text)).expect("a vector has room")
}

/// Encodes a `Choice` message.
pub fn choice(menu: u16, item: u8) -> Vec<u8> {
    postcard::to_stdvec(&(3_u8, menu, item)).expect("a vector has room")
}

/// Encodes a `KillcamChunks` message.
pub fn killcam_chunks(clip: u16, chunks: u64) -> Vec<u8> {
    postcard::to_stdvec(&(4_u8, clip, chunks)).expect("a vector has room")
}

/// The fields of one command as they appear on the wire.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawInput {
    /// The time at which the command starts.
    pub start: Moment,
    /// The command's duration.
    pub subticks: i64,
    /// The forward and right movement axes.
    pub keys: [i8; 2],
    /// The buttons, one bit each.
    pub buttons: u32,
    /// Yaw and pitch in the integer units of [`Aim`].
    pub aim: [i32; 2],
    /// A weapon action that took place just before the command.
    pub action: Option<RawAction>,
}

/// A weapon action as it appears on the wire.
#[derive(Clone, Copy, Debug)]
pub struct RawAction {
    /// How long before the start of its command the action took place.
    pub before_subticks: u32,
    /// The life in which the player acted.
    pub life: u16,
    /// What the player did.
    pub kind: RawActionKind,
}

/// The kinds of [`RawAction`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant's comment describes its fields")]
pub enum RawActionKind {
    /// Fires shot `number` from the weapon in `slot`, aimed at other players as they were at `view`.
    Fire { slot: u8, number: u16, view: Moment },
    /// Reloads the current weapon.
    Reload,
    /// Switches to the weapon in this slot.
    Switch(u8),
    /// Asks to drop the weapon in this slot.
    Drop(u8),
}

/// Encodes an input frame that contains `inputs`. Its header claims `count` inputs, which need not be true.
pub fn input_frame(newest_snapshot: Tick, count: u32, inputs: &[RawInput]) -> Vec<u8> {
    let mut bytes = vec![0; 16 + 64 * inputs.len()];
    let mut out = BitWriter::new(&mut bytes);
    out.bits(newest_snapshot.low_bits().into(), 16);
    out.golomb(count, 3);
    let mut end = newest_snapshot.moment();
    let mut aim = Aim::default().steps();
    for input in inputs {
        out.bool(true);
        write_duration(&mut out, input.start - end);
        write_duration(&mut out, input.subticks);
        out.bool(true);
        for key in input.keys {
            out.bits((key as u8).into(), 8);
        }
        out.golomb(input.buttons, 3);
        out.bool(true);
        for (new, old) in input.aim.into_iter().zip(aim) {
            out.signed(new.wrapping_sub(old), 8);
        }
        out.bool(input.action.is_some());
        if let Some(action) = input.action {
            write_action(&mut out, action, input.start);
        }
        end = input.start + input.subticks;
        aim = input.aim;
    }
    let length = out.finish().expect("64 bytes hold any input");
    bytes.truncate(length);
    bytes
}

fn write_action(out: &mut BitWriter<'_>, action: RawAction, start: Moment) {
    out.golomb(action.before_subticks, 7);
    out.bits(action.life.into(), 16);
    match action.kind {
        RawActionKind::Fire { slot, number, view } => {
            out.bits(0, 2);
            out.bits(slot.into(), 3);
            out.bits(number.into(), 16);
            out.golomb(0, 5);
            write_duration(out, view - start);
            out.golomb(0, 0);
            out.golomb(0, 0);
        }
        RawActionKind::Reload => out.bits(1, 2),
        RawActionKind::Drop(slot) => {
            out.bits(3, 2);
            out.bits(slot.into(), 3);
        }
        RawActionKind::Switch(slot) => {
            out.bits(2, 2);
            out.bits(slot.into(), 3);
        }
    }
}

fn write_duration(out: &mut BitWriter<'_>, subticks: i64) {
    out.signed(subticks.div_euclid(SUBTICKS) as i32, 2);
    out.bool(true);
    out.bits(subticks.rem_euclid(SUBTICKS) as u32, 8);
}
