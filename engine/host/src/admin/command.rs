//! Admin commands and their replies. Over the socket and over HTTP, each is one JSON object with these names.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use tickshot::control::{Overview, PlayerInfo, Presence, SpectatorInfo};

use crate::bans::Ban;

/// The maximum size of a command's JSON.
pub const MAX_REQUEST_BYTES: u64 = 4 << 10;
/// The maximum size of a reply's JSON. The longest list of bans fits in it.
pub const MAX_REPLY_BYTES: u64 = 4 << 20;

/// An admin command.
///
/// A command that waits for the round takes effect at once if rounds have no end or nobody is playing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Command {
    /// Lists the players, with the map and the round.
    Players,
    /// Disconnects a player, who may join again.
    Kick {
        /// A client id, or a player's name.
        who: String,
        /// How to read `who`, if it is ambiguous.
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<TargetKind>,
        /// The text that the player is shown.
        reason: Option<String>,
    },
    /// Disconnects and refuses a client id or a range of addresses.
    Ban {
        /// A client id, an address, a range such as `192.0.2.0/24`, or a player's name.
        who: String,
        /// How to read `who`, if it is ambiguous.
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<TargetKind>,
        /// The text that banned players are shown.
        reason: Option<String>,
        /// How long the ban lasts, such as `30m`, `12h` or `7d`. Without it, the ban is permanent.
        #[serde(rename = "for")]
        duration: Option<String>,
    },
    /// Lifts a ban.
    Unban {
        /// The client id, address or range, as [`Command::Bans`] lists it.
        who: String,
    },
    /// Lists the bans in force.
    Bans,
    /// Shows every player a line of text.
    Say {
        /// The text, of up to 120 bytes.
        text: String,
    },
    /// Changes the map when the round ends. Players stay connected.
    Map {
        /// One of the maps that the server's config names.
        name: String,
        /// The map's position in the rotation, counted from 1, if several maps have that name.
        #[serde(skip_serializing_if = "Option::is_none")]
        entry: Option<usize>,
        /// Whether to change without waiting for the round.
        #[serde(default)]
        now: bool,
    },
    /// Reads the config, mods and maps again, and plays them when the round ends.
    Reload {
        /// Whether to change without waiting for the round.
        #[serde(default)]
        now: bool,
    },
    /// Opens the profiler's loopback port, or closes it and disconnects the profiler.
    Tracy {
        /// Whether the port is to be open.
        state: Switch,
    },
    /// Stops the server when the round ends.
    Stop {
        /// Whether to stop without waiting for the round.
        #[serde(default)]
        now: bool,
    },
}

/// How the `who` of a command is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetKind {
    /// As a client id.
    Id,
    /// As the name of a player who is on the server.
    Name,
    /// As an address or a range. Only a ban takes one.
    Address,
}

/// The argument of a command that turns something on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Switch {
    /// Turns it on.
    On,
    /// Turns it off.
    Off,
}

/// The reply to a [`Command`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reply {
    /// The command failed, and changed nothing.
    Refused {
        /// The reason.
        error: String,
    },
    /// The command was carried out, or will be when the round ends.
    Done {
        /// What was done, and when.
        done: String,
        /// What else the operator should know.
        warnings: Vec<String>,
    },
    /// The reply to [`Command::Players`].
    Players(PlayerList),
    /// The reply to [`Command::Bans`].
    Bans {
        /// The bans in force, oldest first.
        bans: Vec<Ban>,
        /// Says which changes to the bans are not saved, if any.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
}

impl Reply {
    /// A successful reply with no warnings.
    pub(crate) fn done(done: impl Into<String>) -> Self {
        Self::Done { done: done.into(), warnings: Vec::new() }
    }
}

/// A match and its players.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayerList {
    /// The map's name.
    pub map: String,
    /// The round, counted from 1 in each match.
    pub round: u32,
    /// Whether the round is over and the next has not begun.
    pub round_is_over: bool,
    /// The time until the round ends or the next begins, if there is a time limit.
    pub seconds_left: Option<u32>,
    /// Whether the server is stopping, or is waiting to.
    pub stopping: bool,
    /// Everyone who is connected or whose slot is held, by player id.
    pub players: Vec<PlayerRow>,
    /// The spectators that are connected.
    #[serde(default)]
    pub spectators: Vec<SpectatorRow>,
}

/// One spectator of a [`PlayerList`].
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpectatorRow {
    /// The client id. It is text, because many JSON readers round 64-bit numbers.
    pub client_id: String,
    /// The name that the spectator chose. Escape it before showing it.
    pub name: String,
    /// The address and port that the spectator connected from.
    pub address: String,
    /// `joining` or `watching`.
    pub state: String,
    /// The smoothed round-trip time.
    pub rtt_ms: f64,
    /// The share of the server's recent packets that were lost.
    pub loss_percent: f64,
}

/// One player of a [`PlayerList`].
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayerRow {
    /// The player id.
    pub player: u8,
    /// The client id. It is text, because many JSON readers round 64-bit numbers.
    pub client_id: String,
    /// The name that the player chose. Escape it before showing it.
    pub name: String,
    /// The address and port that the player last connected from.
    pub address: String,
    /// `joining`, `playing`, or `away` while the slot is held for a reconnect.
    pub state: String,
    /// The smoothed round-trip time.
    pub rtt_ms: f64,
    /// The share of the server's recent packets that were lost.
    pub loss_percent: f64,
    /// The player's team, if any.
    pub team: Option<u8>,
    /// The player's score.
    pub score: i32,
    /// The player's kills.
    pub kills: i32,
    /// The player's deaths.
    pub deaths: i32,
}

impl From<Overview> for PlayerList {
    fn from(overview: Overview) -> Self {
        Self {
            map: overview.map.to_string(),
            round: overview.round,
            round_is_over: overview.round_is_over,
            seconds_left: overview.seconds_left,
            stopping: overview.is_stopping,
            players: overview.players.iter().map(PlayerRow::from).collect(),
            spectators: overview.spectators.iter().map(SpectatorRow::from).collect(),
        }
    }
}

impl From<&PlayerInfo> for PlayerRow {
    fn from(info: &PlayerInfo) -> Self {
        let standing = info.standing.unwrap_or_default();
        let state = match info.presence {
            Presence::Playing => "playing",
            Presence::Away => "away",
            _ => "joining",
        };
        Self {
            player: info.player.0,
            client_id: info.client_id.to_string(),
            name: info.name.to_string(),
            address: address_text(info.address),
            state: state.into(),
            rtt_ms: round_to_tenths(info.rtt.as_secs_f64() * 1e3),
            loss_percent: round_to_tenths(f64::from(info.loss) * 100.0),
            team: standing.team.map(|team| team.0),
            score: standing.score,
            kills: standing.kills,
            deaths: standing.deaths,
        }
    }
}

impl From<&SpectatorInfo> for SpectatorRow {
    fn from(info: &SpectatorInfo) -> Self {
        Self {
            client_id: info.client_id.to_string(),
            name: info.name.to_string(),
            address: address_text(info.address),
            state: if info.is_watching { "watching" } else { "joining" }.into(),
            rtt_ms: round_to_tenths(info.rtt.as_secs_f64() * 1e3),
            loss_percent: round_to_tenths(f64::from(info.loss) * 100.0),
        }
    }
}

fn address_text(address: SocketAddr) -> String {
    SocketAddr::new(address.ip().to_canonical(), address.port()).to_string()
}

fn round_to_tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
