//! The file format, as specified in `docs/recording-format.md`.
//!
//! No encoding here follows the layout of a struct in the simulation, so a change to such a struct cannot make an
//! old file unreadable. A number that has been written to files never changes its meaning.

pub(super) mod chunk;
pub(super) mod codec;
pub(super) mod entities;
pub(super) mod header;
pub(super) mod inputs;
pub(super) mod long_bytes;
pub(super) mod map;
mod markers;
pub(super) mod movers;
pub(super) mod rows;

use tickshot_sim::time::TICK_HZ;

/// A state is stored in a file's first tick, and in each tick that is a multiple of this.
pub(super) const STATE_TICKS: i64 = TICK_HZ / 16;
/// A state whose tick is a multiple of this lists every entity, so a reader can start there.
pub(super) const KEYFRAME_TICKS: i64 = 10 * TICK_HZ;

/// Describes what is invalid in the payload of a chunk. The caller adds the chunk's offset.
pub(super) type FormatError = &'static str;
