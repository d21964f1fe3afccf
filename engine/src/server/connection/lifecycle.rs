//! The state changes of a connection: joining, moving to the next match, timing out, being kicked and leaving.
//!
//! ```text
//! Disconnected ─► AwaitingHello ─► (AwaitingMap) ─► Loading ─► Ready ─► Playing ─► (Disconnecting) ─► Disconnected
//! ```
//!
//! A change of match returns every client that has sent its `Hello` to `AwaitingMap`.

use std::time::Duration;

use tickshot_net::DisconnectReason;
use tickshot_net::netcode::Sender;
use tickshot_sim::identity::ClientIdentity;
use tickshot_sim::input::JoinId;
use tickshot_sim::seed::MatchSeed;
use tickshot_sim::time::Tick;

use super::bandwidth::BandwidthBudget;
use super::hud_sync::HudSync;
use super::{ClientConnection, ConnectionState, ReceiveContext, TelemetryState};
use crate::protocol::VERSION;
use crate::protocol::message::{self, Hello, Kick, MAX_SMALL_BYTES, Name, ToClient, Welcome};
use crate::server::match_setup::MatchInfo;
use crate::settings::Settings;

/// How long a client may take to start playing, after it connects or the match changes.
pub(in crate::server) const JOIN_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the reason for a kick is resent before the connection is closed.
pub(in crate::server) const KICK_TIMEOUT: Duration = Duration::from_secs(2);

impl ClientConnection {
    /// Starts a connection that the network layer has just accepted.
    pub fn connect(&mut self, sender: Sender, info: &MatchInfo, now: Duration) {
        self.slot.expire_reservation(info.rejoin_grace, now);
        self.slot.connect(sender.client_id(), sender.address());
        self.channel.reset();
        self.sender = Some(sender);
        self.state = ConnectionState::AwaitingHello;
        self.state_deadline = now + JOIN_TIMEOUT;
    }

    /// Handles the client's first message. `hello` is `None` if the client uses another protocol version.
    pub(super) fn handle_hello(&mut self, hello: Option<Hello>, context: &ReceiveContext<'_>) {
        let Some(hello) = hello else {
            self.kick(Kick::Version { server: VERSION }, context.deadline);
            return;
        };
        self.slot.set_name(Name::new(&hello.name));
        self.telemetry = hello.telemetry.then(TelemetryState::default);
        self.wants_killcams = hello.killcam;
        if hello.map_hash == context.info.map.hash {
            self.send_welcome(context);
        } else {
            self.send_map_name(context.info, context.deadline);
        }
    }

    fn send_map_name(&mut self, info: &MatchInfo, now: Duration) {
        self.state = ConnectionState::AwaitingMap;
        self.send(&ToClient::NextMatch(info.match_number, info.map), now);
    }

    /// Sends the content and the welcome to a client that has the map.
    pub(super) fn send_welcome(&mut self, context: &ReceiveContext<'_>) {
        let MatchInfo { settings, rules_name, content, .. } = context.info;
        // Inputs for the previous match may still be in flight.
        self.channel.drop_earlier_frames();
        self.state = ConnectionState::Loading;
        if self.channel.send_shared(content).is_err() {
            self.kick(Kick::Unresponsive, context.deadline);
        }
        let session = self.session.map_or(0, |last| last.wrapping_add(1));
        self.session = Some(session);
        let welcome = Welcome {
            player: self.slot.player,
            tick: context.last_tick.0,
            max_players: settings.server.max_players,
            seed: MatchSeed(settings.server.seed).for_client(self.slot.player, session),
            drive: settings.drive.mode,
            rules: *rules_name,
        };
        self.send(&ToClient::Welcome(welcome), context.deadline);
    }

    /// Whether the client can be given its player. If it has reconnected, the world must first run one tick without
    /// it, because that is what ends the player's previous life.
    pub fn can_be_admitted(&self) -> bool {
        self.state == ConnectionState::Ready && !(self.join_id.is_some() && self.played_last_tick)
    }

    /// Gives the client a player, whose first tick is the one after `last_tick`.
    pub fn admit(&mut self, join_id: JoinId, settings: &Settings, last_tick: Tick) {
        self.inputs.reset(&settings.drive, last_tick);
        self.state = ConnectionState::Playing;
        self.join_id = Some(join_id);
        self.joined_after = last_tick;
        self.sent_snapshots.reset();
        self.bandwidth = BandwidthBudget::new(&settings.server);
        self.high_ping_since = None;
        self.slot.occupy();
        self.scoreboard.reset();
        self.recipient.reset();
        self.effects.pending.clear();
        self.hud = HudSync::default();
        self.notes.clear();
        self.messages.clear();
        if let Some(sender) = &self.sender {
            self.new_identity =
                Some(ClientIdentity::new(sender.client_id(), self.slot.name, sender.user_data()));
        }
        if let Some(telemetry) = &mut self.telemetry {
            *telemetry = TelemetryState::default();
        }
    }

    /// Takes the client out of a match that has been replaced, and has it join the new one. It keeps its slot.
    pub fn change_match(&mut self, info: &MatchInfo, now: Duration) {
        self.join_id = None;
        if self.has_sent_hello() {
            self.state_deadline = now + JOIN_TIMEOUT;
            self.send_map_name(info, now);
        }
    }

    /// Kicks a client that is too slow to join or whose ping has stayed too high, and releases the slot of one that
    /// has been disconnected for too long.
    pub fn enforce_limits(&mut self, info: &MatchInfo, now: Duration) {
        use ConnectionState::{AwaitingHello, AwaitingMap, Disconnected, Disconnecting, Loading, Playing};
        let ping_ms = self.rtt().as_millis() as u32;
        let limit_ms = info.settings.server.max_ping_ms;
        match self.state {
            Disconnected | Disconnecting => self.slot.expire_reservation(info.rejoin_grace, now),
            AwaitingHello | Loading if now > self.state_deadline => self.kick(Kick::Unresponsive, now),
            AwaitingMap if now > self.state_deadline => self.kick(Kick::Map { name: info.map.name }, now),
            Playing if limit_ms > 0 && ping_ms > limit_ms => {
                let high_for = now.saturating_sub(*self.high_ping_since.get_or_insert(now));
                if high_for.as_secs_f32() >= info.settings.server.max_ping_for_s {
                    self.kick(Kick::Ping { ping_ms, limit_ms }, now);
                }
            }
            _ => self.high_ping_since = None,
        }
    }

    /// Sends the client the reason, and starts to disconnect it. If the client has already gone, this only decides
    /// whether its slot stays reserved.
    pub fn kick(&mut self, reason: Kick, now: Duration) {
        if self.is_open() || self.slot.is_owned() {
            self.slot.kick(reason, now);
        }
        if self.is_open() {
            // If the queue is full the reason is lost, and the client sees only that the server closed the connection.
            let _ = self.channel.send(message::encode(&ToClient::Kicked(reason), &mut [0; MAX_SMALL_BYTES]));
            self.state = ConnectionState::Disconnecting;
            self.has_uncounted_kick = true;
            self.state_deadline = now + KICK_TIMEOUT;
        }
    }

    /// Handles the end of the connection, as reported by the network layer.
    pub fn disconnect(&mut self, reason: DisconnectReason, now: Duration) {
        // A client answers a kick by leaving, but the kick has already decided whether its slot stays reserved.
        if self.is_open() {
            match reason {
                DisconnectReason::Left => self.slot.leave(),
                _ => self.slot.reserve(now),
            }
        }
        self.sender = None;
        self.state = ConnectionState::Disconnected;
    }

    /// Whether a client is connected and has not been kicked.
    fn is_open(&self) -> bool {
        !matches!(self.state, ConnectionState::Disconnected | ConnectionState::Disconnecting)
    }

    pub(super) fn has_sent_hello(&self) -> bool {
        self.is_open() && self.state != ConnectionState::AwaitingHello
    }
}
