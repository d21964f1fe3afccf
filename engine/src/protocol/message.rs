//! The reliable messages in both directions. They are encoded with postcard, which numbers the variants in
//! order, so add new variants at the end.

use std::fmt;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};
use tickshot_net::rate::Rate;
use tickshot_sim::chat::ChatInput;
use tickshot_sim::hud::{MAX_MENU_ITEMS, MAX_MENU_TEXT_BYTES, MenuChoice};
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::rules::{Audience, Note};
use tickshot_sim::seed::ClientSeed;
use tickshot_sim::text::{MAX_NAME_BYTES, ShortText};
use tickshot_sim::world::Event;

use super::killcam::{ChunkRequest, ClipHeader};
use super::telemetry::{RewindReport, TickTimes};
use crate::settings::Drive;

/// The maximum length of an announcement, or of the reason for a kick or a ban, in bytes of UTF-8.
pub const MAX_TEXT_BYTES: usize = 120;
/// The maximum encoded size of any message except [`ToClient::Content`], chat, a prompt and a menu.
pub(crate) const MAX_SMALL_BYTES: usize = 128;
/// The maximum encoded size of any message except [`ToClient::Content`]. The largest is a full menu.
pub(crate) const MAX_TEXT_MESSAGE_BYTES: usize = 8 + (1 + MAX_MENU_ITEMS) * (2 + MAX_MENU_TEXT_BYTES);
/// The maximum encoded size of [`ToClient::Content`].
pub(crate) const MAX_CONTENT_BYTES: usize = 1 << 20;

/// The rate of one client's chat. The server enforces it, and the client keeps to it so that nothing is lost.
pub(crate) const CHAT_RATE: Rate = Rate::per_second(1, 4);

/// The maximum number of scoreboard cells in one message. Each takes up to 7 bytes.
pub(crate) const MAX_CELLS: usize = 16;

pub(crate) type Name = ShortText<MAX_NAME_BYTES>;
pub(crate) type Text = ShortText<MAX_TEXT_BYTES>;

/// The first message that a client sends. `version` is the first field in every version of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub version: u16,
    pub map_hash: u64,
    pub name: Name,
    pub telemetry: bool,
    pub killcam: bool,
}

impl Hello {
    /// Decodes a `Hello`. Returns `None` if it is malformed or has another protocol version.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok().filter(|hello: &Self| hello.version == super::VERSION)
    }
}

/// A message that a client sends after its [`Hello`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a box would allocate on the tick thread")]
pub(crate) enum ToServer {
    /// A note for the rules.
    Note(Note),
    /// The client has loaded the map of the [`ToClient::NextMatch`] with this match number.
    HasMap(u32),
    Chat(ChatInput),
    Choice(MenuChoice),
    KillcamChunks(ChunkRequest),
}

/// Identifies the server's map to a client that may not have loaded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WantedMap {
    /// The server's name for the map. This text is untrusted: display it, but never open it as a path.
    pub name: Name,
    /// The map's [`LoadedMap::hash`](crate::assets::map::LoadedMap::hash). Only the hash decides whether a
    /// map matches.
    pub hash: u64,
}

/// The parameters of a match that a joining client needs, apart from the content.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub player: PlayerId,
    pub tick: i64,
    pub max_players: u16,
    /// The seed from which this client predicts its own shots. It predicts nothing else.
    pub seed: ClientSeed,
    pub drive: Drive,
    pub rules: Name,
}

/// Replaces [`Welcome`] for a spectator. It describes the delayed match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpectatorWelcome {
    pub tick: i64,
    pub max_players: u16,
    pub rules: Name,
    pub delay_ms: u32,
    /// The time until the first snapshot. It is 0 once the match is older than the delay.
    pub starts_in_ms: u32,
}

/// The reason that a server ended a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kick {
    /// The client speaks another version of the game protocol.
    #[non_exhaustive]
    Version {
        /// The server's version.
        server: u16,
    },
    /// The client did not load the map in time.
    #[non_exhaustive]
    Map {
        /// The name of the server's map.
        name: ShortText<MAX_NAME_BYTES>,
    },
    /// The client's ping stayed above the server's limit.
    #[non_exhaustive]
    Ping {
        /// The last measured round-trip time.
        ping_ms: u32,
        /// The server's limit.
        limit_ms: u32,
    },
    /// A lockstep tick waited too long for the client's input.
    Straggler,
    /// The client took too long to join, or fell too far behind on reliable messages.
    Unresponsive,
    /// The server is stopping.
    Shutdown,
    /// An operator kicked the client. It may join again.
    #[non_exhaustive]
    Operator {
        /// The operator's reason, which may be empty.
        reason: Text,
    },
    /// The client's id or address is banned.
    #[non_exhaustive]
    Banned {
        /// The ban's reason, which may be empty.
        reason: Text,
    },
}

impl fmt::Display for Kick {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version { server } => {
                write!(out, "the server speaks protocol version {server}, and this client {}", super::VERSION)
            }
            Self::Map { name } => {
                write!(out, "the map differs from the server's, which is {:?}", Name::new(name).as_str())
            }
            Self::Ping { ping_ms, limit_ms } => {
                write!(out, "a ping of {ping_ms} ms stayed over the server's limit of {limit_ms} ms")
            }
            Self::Straggler => out.write_str("the match waited too long for this client's input"),
            Self::Unresponsive => out.write_str("this client fell too far behind the server"),
            Self::Shutdown => out.write_str("the server is stopping"),
            Self::Operator { reason } => write_with_reason(out, "kicked from the server", reason),
            Self::Banned { reason } => write_with_reason(out, "banned from the server", reason),
        }
    }
}

/// Writes `summary` and any reason. The reason came from the server, so it is sanitised first.
fn write_with_reason(out: &mut fmt::Formatter<'_>, summary: &str, reason: &str) -> fmt::Result {
    let reason: Text = ShortText::new(reason);
    if reason.is_empty() { out.write_str(summary) } else { write!(out, "{summary}: {reason}") }
}

/// A hit without its point, for a shooter or a victim from whom the other is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HiddenHit {
    pub shooter: Option<PlayerId>,
    pub shot: ShotNumber,
    pub victim: PlayerId,
    pub limb: u8,
    pub damage: u16,
}

/// A menu that borrows its text, so that [`ToClient`] stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MenuMessage<'a> {
    pub id: u16,
    pub title: &'a str,
    #[serde(borrow)]
    pub items: ArrayVec<&'a str, MAX_MENU_ITEMS>,
}

/// A message from the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ToClient<'a> {
    /// This is the first variant, so that a client of any version can decode it.
    Kicked(Kick),
    /// The match's `Content`, itself encoded with postcard.
    Content(&'a [u8]),
    Welcome(Welcome),
    Joined(PlayerId, Name),
    Left(PlayerId),
    /// An event of the world that concerns this client.
    Event(Event),
    /// The index and new value of each scoreboard cell that has changed.
    Scoreboard(ArrayVec<(u16, i32), MAX_CELLS>),
    /// Ends the client's current match, if it has one, and gives the next match's number and map. The client joins
    /// that match by answering with [`ToServer::HasMap`].
    NextMatch(u32, WantedMap),
    /// Text from an operator.
    Announcement(Text),
    TickTimes(TickTimes),
    Rewind(RewindReport),
    HiddenHit(HiddenHit),
    /// A chat message from `player`. It replaces [`Event::Chat`], which has no text.
    Chat {
        player: PlayerId,
        to: Audience,
        text: &'a str,
    },
    /// The prompt of `player`, which is empty if they have none.
    Prompt {
        player: PlayerId,
        text: &'a str,
    },
    /// The menu of `player`.
    Menu {
        player: PlayerId,
        menu: Option<MenuMessage<'a>>,
    },
    SpectatorWelcome(SpectatorWelcome),
    /// Announces the clip of this client's death.
    Killcam(ClipHeader),
}

/// Encodes a message into `buffer`, which must have [`MAX_SMALL_BYTES`] or [`MAX_TEXT_MESSAGE_BYTES`] as it needs.
pub(crate) fn encode<'b>(message: &impl Serialize, buffer: &'b mut [u8]) -> &'b [u8] {
    postcard::to_slice(message, buffer).expect("the buffer has room for this kind of message")
}
