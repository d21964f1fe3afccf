//! Encodes and decodes snapshots. Each is made for one client, and is a single bit string with eight parts:
//!
//! 1. The client's own part, in this file: [`SnapshotHeader`], [`InputTiming`] and [`LocalPlayerState`].
//! 2. The [`roster`], which says who is absent, dead, hidden or known to this client.
//! 3. The [`poses`] of the known players.
//! 4. The [`vitals`] of the players whom the client may follow.
//! 5. The [`movers`] that have changed.
//! 6. The changes to the client's [`entities`].
//! 7. Sounds and the tracers of hidden shooters, in [`effects`].
//! 8. Recent [`shots`].
//!
//! `server/snapshot_encoder` writes them, and `client/snapshot_buffer.rs` reads them.

pub(crate) mod effects;
pub(crate) mod entities;
pub(crate) mod movers;
pub(crate) mod poses;
pub(crate) mod roster;
pub(crate) mod shots;
pub(crate) mod vitals;
mod weapons;

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_net::limits::MAX_FRAME_BYTES;
use tickshot_sim::content::Content;
use tickshot_sim::movement::Body;
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::weapon::WeaponSync;

use super::{BASELINE_TICKS, read_bounded, read_moment, write_moment};
use crate::settings::{MAX_BUFFER_TICKS, MAX_PLAYERS};

/// The maximum size of the client's own part.
const MAX_OWN_PART_BYTES: usize = 64 + weapons::MAX_BYTES + 8 * Body::FIELDS;

/// The maximum size of the parts that do not grow with the number of poses, entities or shots.
const MAX_FIXED_BYTES: usize = MAX_OWN_PART_BYTES
    + roster::MAX_BYTES
    + movers::MAX_BYTES
    + entities::MAX_LIST_BYTES
    + effects::MAX_BYTES;

// A full server's snapshot always fits in a frame, because entities' records and shots can be left out.
const _: () = assert!(MAX_FIXED_BYTES + MAX_PLAYERS * poses::MAX_POSE_BYTES <= MAX_FRAME_BYTES);
// Vitals take the place of the effects if need be. A spectator's snapshot has everyone's, and its own part is all zeros.
const _: () = assert!(vitals::max_bytes(vitals::MAX_TEAM_MATES) <= effects::MAX_BYTES);
const _: () = assert!(vitals::max_bytes(MAX_PLAYERS) + 16 <= effects::MAX_BYTES + MAX_OWN_PART_BYTES);

/// The space that entities' records may take in a snapshot whose poses and vitals have this size. It leaves room for the
/// largest form of every other part, and for a hundred shots.
pub(crate) fn entity_room_bytes(pose_bytes: usize) -> usize {
    MAX_FRAME_BYTES.saturating_sub(MAX_FIXED_BYTES + pose_bytes + 100 * 60 / 8)
}

/// The resolution of [`InputTiming::spare_subticks`] on the wire: half a millisecond.
const SPARE_STEP_SUBTICKS: i64 = 16;

/// The tick that a snapshot shows, and the tick of the baseline that it is delta-encoded against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SnapshotHeader {
    pub tick: Tick,
    pub baseline: Option<Tick>,
}

impl SnapshotHeader {
    /// Returns the age of the baseline, or 0 if there is none.
    pub fn age_ticks(self) -> i32 {
        self.baseline.map_or(0, |baseline| (self.tick - baseline) as i32)
    }

    pub fn write(self, out: &mut BitWriter<'_>) {
        out.bits(self.tick.low_bits().into(), 16);
        out.golomb(self.age_ticks() as u32, 3);
    }

    /// Reads a header. The wire has only the low bits of the tick, which are expanded to the tick nearest to
    /// `near`.
    pub fn read(reader: &mut BitReader<'_>, near: Tick) -> Self {
        let tick = near.nearest(reader.bits(16) as u16);
        let age_ticks = read_bounded(reader, 3, BASELINE_TICKS - 1) as i64;
        let baseline = if age_ticks > 0 { Some(tick - age_ticks) } else { None };
        Self { tick, baseline }
    }
}

/// The state of the client's input buffer on the server. The client adjusts its input clock from this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InputTiming {
    /// The time on the input clock up to which the server has moved the player.
    pub ran_through: Moment,
    /// The end of the newest input that the server has received. This acknowledges all earlier inputs.
    pub received_through: Moment,
    /// How much earlier than necessary the inputs since the last snapshot arrived. It is negative if they
    /// were late, and `None` if none arrived.
    pub spare_subticks: Option<i64>,
    /// The target depth of the input buffer.
    pub buffer_ticks: u8,
}

impl InputTiming {
    pub fn write(&self, out: &mut BitWriter<'_>, tick: Tick) {
        write_moment(out, self.ran_through, tick.moment());
        write_moment(out, self.received_through, self.ran_through);
        out.golomb(self.buffer_ticks.into(), 1);
        out.bool(self.spare_subticks.is_some());
        if let Some(spare) = self.spare_subticks {
            out.signed((spare + SPARE_STEP_SUBTICKS / 2).div_euclid(SPARE_STEP_SUBTICKS) as i32, 3);
        }
    }

    pub fn read(reader: &mut BitReader<'_>, tick: Tick) -> Self {
        let ran_through = read_moment(reader, tick.moment());
        Self {
            ran_through,
            received_through: read_moment(reader, ran_through),
            buffer_ticks: read_bounded(reader, 1, MAX_BUFFER_TICKS.into()) as u8,
            spare_subticks: if reader.bool() {
                Some(i64::from(reader.signed(3)) * SPARE_STEP_SUBTICKS)
            } else {
                None
            },
        }
    }
}

/// The state of the client's own player at full precision, which reconciliation needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LocalPlayerState {
    pub health: u16,
    pub weapons: WeaponSync,
    pub body: Body,
}

impl LocalPlayerState {
    pub fn write(&self, out: &mut BitWriter<'_>, base: &Self) {
        out.signed(i32::from(self.health) - i32::from(base.health), 0);
        weapons::write(out, &self.weapons, &base.weapons);
        for (field, base_field) in self.body.to_fields().into_iter().zip(base.body.to_fields()) {
            out.bool(field != base_field);
            if field != base_field {
                out.signed(field.wrapping_sub(base_field), 8);
            }
        }
    }

    pub fn read(reader: &mut BitReader<'_>, base: &Self, content: &Content) -> Self {
        let health = base.health.wrapping_add(reader.signed(0) as u16);
        let weapons = weapons::read(reader, &base.weapons, content);
        let read_field = |base: i32| if reader.bool() { base.wrapping_add(reader.signed(8)) } else { base };
        Self { health, weapons, body: Body::from_fields(base.body.to_fields().map(read_field)) }
    }
}
