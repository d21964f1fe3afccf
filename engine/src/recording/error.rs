//! The error type for reading and replaying recordings.

use std::fmt::Display;

use super::{FORMAT, SIMULATION};

/// The reason that a recording cannot be read or replayed. The message is worded to follow the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The operating system reported an error.
    #[error("cannot be read: {0}")]
    Io(std::io::Error),
    /// The file is not a recording.
    #[error("is not a tickshot recording")]
    Foreign,
    /// A later release wrote the file in a newer format.
    #[error(
        "has format version {format}, and this release reads up to {FORMAT}: open it with a newer tickshot"
    )]
    #[non_exhaustive]
    Newer {
        /// The file's format version.
        format: u32,
    },
    /// The file is truncated before the match begins. Truncation at a later point is not an error.
    #[error("is cut off after {bytes} bytes, before its map is complete")]
    #[non_exhaustive]
    Incomplete {
        /// The length of the file.
        bytes: u64,
    },
    /// The file is corrupt, violates the format, or exceeds one of the format's limits.
    #[error("is damaged in the chunk at byte {offset}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// The offset of the damaged chunk. Everything before it is valid.
        offset: u64,
        /// What is wrong.
        cause: String,
    },
    /// The file was recorded with a different simulation version.
    #[error(
        "can be shown, but not re-simulated: tickshot {release:.32} made it with simulation version \
         {simulation}, and this is version {SIMULATION}"
    )]
    #[non_exhaustive]
    Simulation {
        /// The release that wrote the file.
        release: String,
        /// That release's [`SIMULATION`].
        simulation: u32,
    },
    /// The match was played with a game's own rules, and the caller did not supply them.
    #[error(
        "can be shown, but not re-simulated: it was played by the rules {name:.64?}, which this program lacks"
    )]
    #[non_exhaustive]
    Rules {
        /// The [`Rules::NAME`](crate::rules::Rules::NAME) of those rules.
        name: String,
    },
    /// Re-simulation gave a different result from the recorded one. Only a [`Demo`](super::Demo) reports this as an
    /// error.
    #[error("can be shown, but not all of it re-simulates: tick {tick} gives a different result")]
    #[non_exhaustive]
    Diverged {
        /// The tick that differs.
        tick: i64,
    },
    /// This release cannot use the file's map, content or settings. The event log can still be read.
    #[error("has {part} that this release cannot use: {cause:.200}")]
    #[non_exhaustive]
    Unusable {
        /// The part that is unusable: `a map`, `content` or `settings`.
        part: &'static str,
        /// What is wrong.
        cause: String,
    },
}

impl ReadError {
    pub(super) fn damaged(offset: u64, cause: impl Display) -> Self {
        Self::Damaged { offset, cause: format!("{:.200}", cause.to_string()) }
    }

    pub(super) fn unusable(part: &'static str, cause: impl Display) -> Self {
        Self::Unusable { part, cause: cause.to_string() }
    }
}
