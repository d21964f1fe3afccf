//! The status that a server publishes for other threads. The tick thread updates it without allocating, so its strings
//! have a fixed capacity.

use std::net::SocketAddr;
use std::time::Duration;

use tickshot_sim::input::PlayerId;
use tickshot_sim::rules::{Scoreboard, Standing};

use crate::protocol::message::Name;
use crate::server::connection::{ClientConnection, ConnectionState, PlayerSlot};
use crate::server::match_setup::MatchInfo;

/// The status of a match and its players.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// The map's name.
    pub map: Name,
    /// The map's hash.
    pub map_hash: u64,
    /// The name of the rules.
    pub rules: Name,
    /// The number of player slots.
    pub max_players: u16,
    /// How many times the match has been changed.
    pub match_number: u32,
    /// The round, counted from 1 in each match.
    pub round: u32,
    /// Whether the round is over and the next has not begun.
    pub round_is_over: bool,
    /// The seconds until the round ends or the next begins, or `None` if there is no time limit.
    pub seconds_left: Option<u32>,
    /// Whether a change of match has been requested and is not yet due.
    pub change_is_waiting: bool,
    /// Whether the server is stopping, or has been asked to stop later.
    pub is_stopping: bool,
    /// Every client that is connected or has a reserved slot, in order of player id.
    pub players: Vec<PlayerInfo>,
    /// The maximum number of spectators.
    pub max_spectators: u16,
    /// How long after the players the spectators see this match.
    pub spectator_delay: Duration,
    /// Every spectator that is connected.
    pub spectators: Vec<SpectatorInfo>,
}

/// The status of one spectator.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpectatorInfo {
    /// The client id in its token.
    pub client_id: u64,
    /// The name that the client chose, which is untrusted text. It is empty until the client has sent it.
    pub name: Name,
    /// The address from which the client connected.
    pub address: SocketAddr,
    /// Whether it has the map and the content, and is sent the delayed match.
    pub is_watching: bool,
    /// The smoothed round-trip time, as last measured.
    pub rtt: Duration,
    /// The fraction of the server's recent packets that were lost.
    pub loss: f32,
}

/// A client's connection status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// The client is connected, and is loading the map or being sent the content.
    Joining,
    /// The client is playing.
    Playing,
    /// The client has lost its connection, and its slot is reserved for `rejoin_s`.
    Away,
}

/// The status of one client.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerInfo {
    /// The player id that the client has, or will get.
    pub player: PlayerId,
    /// The client id in its token.
    pub client_id: u64,
    /// The name that the client chose, which is untrusted text. It is empty until the client has sent it.
    pub name: Name,
    /// The address from which the client last connected.
    pub address: SocketAddr,
    /// Its connection status.
    pub presence: Presence,
    /// The smoothed round-trip time, as last measured.
    pub rtt: Duration,
    /// The fraction of the server's recent packets that were lost.
    pub loss: f32,
    /// The player's row of the scoreboard, once there is one.
    pub standing: Option<Standing>,
}

impl Overview {
    /// Updates the fields that describe the match and its players.
    pub(super) fn update(&mut self, info: &MatchInfo, scoreboard: &Scoreboard, clients: &[ClientConnection]) {
        self.map = info.map.name;
        self.map_hash = info.map.hash;
        self.rules = info.rules_name;
        self.max_players = info.settings.server.max_players;
        self.spectator_delay = info.spectator_delay;
        self.match_number = info.match_number;
        self.round = scoreboard.round();
        self.round_is_over = scoreboard.winner().is_some();
        self.seconds_left = scoreboard.seconds_left();
        self.players.clear();
        self.players.extend(clients.iter().filter_map(|client| player_info(client, scoreboard)));
    }
}

/// Returns `None` if no client is connected and the slot is not reserved.
fn player_info(client: &ClientConnection, scoreboard: &Scoreboard) -> Option<PlayerInfo> {
    use ConnectionState::{AwaitingHello, AwaitingMap, Disconnected, Disconnecting, Loading, Playing, Ready};
    let presence = match client.state {
        AwaitingHello | AwaitingMap | Loading | Ready => Presence::Joining,
        Playing => Presence::Playing,
        Disconnected | Disconnecting if client.slot.is_owned() => Presence::Away,
        Disconnected | Disconnecting => return None,
    };
    let PlayerSlot { player, client_id, name, address, .. } = client.slot;
    let standing = if client.join_id.is_some() { scoreboard.standing(player) } else { None };
    Some(PlayerInfo {
        player,
        client_id,
        name,
        address,
        presence,
        rtt: client.rtt(),
        loss: client.loss(),
        standing,
    })
}
