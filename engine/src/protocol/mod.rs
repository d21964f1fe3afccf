//! The game's wire format, which runs on top of the channel in `tickshot_net`. `docs/protocol.md` specifies it.
//!
//! - [`inputs`] encodes the inputs that a client sends.
//! - [`snapshot`] encodes the snapshots that the server sends.
//! - [`killcam`] encodes the clip that a killcam plays.
//! - [`message`] defines the reliable messages in both directions.
//!
//! Each encoder sits beside its decoder. Decoders do not trust their input: any bytes produce either a value
//! within its documented range or an error. This file holds the constants and field codes that they share.

pub(crate) mod inputs;
pub(crate) mod killcam;
pub(crate) mod message;
pub(crate) mod snapshot;
pub(crate) mod telemetry;
#[cfg(test)]
mod tests;

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::aim::Aim;
use tickshot_sim::time::{Moment, SUBTICKS};

/// The protocol version. It changes whenever a client and a server would otherwise decode the same bytes
/// differently or simulate differently.
pub(crate) const VERSION: u16 = 2;

/// The protocol id in connect tokens. It never changes, so that a client of another version can still connect
/// and receive a message about the mismatch.
pub const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"tickshot");

/// The protocol id of a connect token that admits a spectator instead of a player. The id is authenticated together
/// with the token's private part, so a client cannot turn one kind of token into the other.
pub const SPECTATOR_PROTOCOL_ID: u64 = u64::from_le_bytes(*b"tickspec");

/// How long the client and the server keep each snapshot as a possible baseline: two seconds.
pub(crate) const BASELINE_TICKS: usize = 256;

/// Returns the shortest signed rotation from `from` to `to`. `full_turn` is the number of steps in a circle, and
/// must be a power of two.
fn angle_difference(from: i32, to: i32, full_turn: i32) -> i32 {
    (to.wrapping_sub(from).wrapping_add(full_turn / 2) & (full_turn - 1)) - full_turn / 2
}

/// Writes `moment` as an offset from `base`. An offset of a few whole ticks takes only a few bits.
fn write_moment(out: &mut BitWriter<'_>, moment: Moment, base: Moment) {
    let offset = moment - base;
    let ticks = offset.div_euclid(SUBTICKS);
    let subticks = offset.rem_euclid(SUBTICKS);
    out.signed(ticks.clamp(i32::MIN.into(), i32::MAX.into()) as i32, 2);
    out.bool(subticks != 0);
    if subticks != 0 {
        out.bits(subticks as u32, 8);
    }
}

fn read_moment(reader: &mut BitReader<'_>, base: Moment) -> Moment {
    let ticks = i64::from(reader.signed(2));
    let subticks = if reader.bool() { reader.bits(8) } else { 0 };
    base + (ticks * SUBTICKS + i64::from(subticks))
}

/// Writes `aim` as a delta from `base`, in Exp-Golomb codes of `order`. An unchanged aim takes one bit.
fn write_aim(out: &mut BitWriter<'_>, aim: Aim, base: Aim, order: u32) {
    out.bool(aim != base);
    if aim != base {
        let [yaw, pitch] = aim.steps();
        let [base_yaw, base_pitch] = base.steps();
        out.signed(angle_difference(base_yaw, yaw, Aim::TURN), order);
        out.signed(pitch - base_pitch, order);
    }
}

fn read_aim(reader: &mut BitReader<'_>, base: Aim, order: u32) -> Aim {
    if !reader.bool() {
        return base;
    }
    let [base_yaw, base_pitch] = base.steps();
    let yaw = base_yaw.wrapping_add(reader.signed(order));
    let pitch = base_pitch.wrapping_add(reader.signed(order));
    Aim::from_steps(yaw, pitch)
}

/// Reads a count or an index. If it exceeds `max`, this marks the reader as failed and returns 0.
fn read_bounded(reader: &mut BitReader<'_>, order: u32, max: usize) -> usize {
    let value = reader.golomb(order) as usize;
    if value > max {
        reader.fail();
        return 0;
    }
    value
}
