//! The connection states and errors that a client reports to its game.

use std::fmt;

use tickshot_net::netcode::EndReason;
use tickshot_sim::rules::MAX_NOTE_BYTES;

use crate::protocol::message::{Kick, WantedMap};

/// The state of a client's connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The client is presenting its connect token.
    Connecting,
    /// The client is connected, and is receiving the match's content. A spectator may also be
    /// [waiting for the delay](super::Spectator::starts_in).
    Joining,
    /// The server runs a map that the client does not have. Keep updating the client while you load that map, and
    /// then call [`Client::give_map`](super::Client::give_map). The server waits for one minute. If you do not
    /// have the map, [leave](super::Client::leave).
    NeedsMap(WantedMap),
    /// The client is in the match or, as a spectator, is watching it.
    Playing,
    /// The connection is closed. To join again, create a new client with a fresh token.
    Closed(Closed),
}

/// The reason that a client's connection closed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Closed {
    /// The client chose to leave.
    Left,
    /// The client left while it was waiting for this map.
    LacksMap(WantedMap),
    /// The server kicked the client.
    Kicked(Kick),
    /// The connection failed or ended.
    Connection(EndReason),
    /// The server sent a malformed message or invalid content.
    Unplayable(String),
}

impl fmt::Display for Closed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => out.write_str("the client left"),
            Self::LacksMap(map) => Kick::Map { name: map.name }.fmt(out),
            Self::Kicked(reason) => reason.fmt(out),
            Self::Connection(reason) => reason.fmt(out),
            Self::Unplayable(cause) => write!(out, "the server's match cannot be played: {cause}"),
        }
    }
}

/// The client was given a map that it is not waiting for. This can happen if the server changes map again while
/// the game is loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the client does not need this map")]
#[non_exhaustive]
pub struct WrongMap;

/// The reason that a note was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoteError {
    /// The note is longer than [`MAX_NOTE_BYTES`].
    #[error("a note has at most {MAX_NOTE_BYTES} bytes")]
    TooLong,
    /// The client is not in a match.
    #[error("the client is not playing")]
    NotPlaying,
    /// More than 32 notes a second are being sent, or too many are still unacknowledged. Try again later.
    #[error("too many notes are on their way")]
    TooMany,
    /// The client is a spectator.
    #[error("a spectator cannot send notes")]
    Spectator,
}
