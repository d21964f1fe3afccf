//! Recordings of matches. A [`Recorder`] writes a recording, a [`Reader`] reads its events, a [`Replay`]
//! re-simulates it, and a [`Demo`] plays it for a game to draw.
//!
//! A file describes its match in two ways. The event log holds players, states, shots and hits. It does not depend
//! on the simulation, so every later release can read it. The input log holds inputs and checkpoints, and only the
//! simulation version that wrote it can replay it.
//!
//! ```no_run
//! use tickshot::recording::{Entry, Reader};
//!
//! for entry in Reader::new(std::fs::File::open("match.rec")?)? {
//!     if let Entry::Shot(shot) = entry? {
//!         println!("{} rewound {:.0} ms and hit {} things", shot.name, shot.rewind_ms(), shot.crossings.len());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod format;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use error::ReadError;
pub use format::chunk::{pack_chunks, unpack_chunks};
pub use format::header::Header;
pub use format::map::{MovingPart, Scenery};
pub use read::{
    Crossing, Demo, Entry, Met, MoverChange, PlayerState, Reader, Replay, Shot, State, Verification,
};
pub use tickshot_sim::bullets::Outcome;
pub use tickshot_sim::world::Void;
pub(crate) use write::{ClosedTick, RequestedViews};
pub use write::{NextFile, Progress, Recorder};

/// The version of the file format that this release writes. It also reads every earlier version.
pub const FORMAT: u32 = 2;

/// The version of the simulation. It increases whenever the same inputs may give a different result, or the layout
/// of a checkpoint changes. A recording of another version can be read, but not re-simulated.
pub const SIMULATION: u32 = 2;
