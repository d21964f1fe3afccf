//! The client that a game embeds.
//!
//! [`Client`] is a state machine that owns no socket and takes the time as an argument. In each frame:
//!
//! 1. Pass it the datagrams that arrived, with [`Client::receive`].
//! 2. Call [`Client::update`] with the state of the controls.
//! 3. Send the datagrams from [`Client::transmit`].
//! 4. Handle the events from [`Client::poll_event`], and draw [`Client::world_view`].
//!
//! [`UdpClient`](crate::udp::UdpClient) does the first three steps with a socket of its own.

mod active_match;
mod bones;
mod chat_and_menu;
mod entities;
mod entity_buffer;
pub(crate) mod events;
mod following;
mod input_clock;
mod intent;
mod interpolation_clock;
mod killcam;
mod local_player;
mod movers;
mod player_controller;
mod prediction;
mod remote_effects;
mod render_state;
mod session;
mod settings;
mod smoothing;
pub(crate) mod snapshot_buffer;
mod spectator;
mod status;
mod tracers;
mod unacked_inputs;
pub(crate) mod view;
mod weapon_prediction;
mod world_view;

pub use chat_and_menu::{ChatError, ChoiceError};
pub use events::Event;
pub use following::FollowError;
pub use intent::{Intent, Stance};
pub use killcam::Killcam;
pub use render_state::{ClientStats, Me, Presence};
pub use settings::{ClientSettings, Flying};
pub use smoothing::Smoothing;
pub use spectator::Spectator;
pub use status::{Closed, NoteError, Status, WrongMap};
pub use tickshot_sim::chat::ChatScope;
pub use tracers::{HIDDEN_SHOOTER, Tracer};
pub use world_view::{Followed, WorldView};

pub use crate::protocol::message::WantedMap;
pub use crate::sound::SoundKind;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tickshot_net::channel::{Channel, ChannelConfig};
use tickshot_net::netcode::{self, ClientState, Time, Token};
use tickshot_net::rate::{Rate, RateLimiter};
use tickshot_net::{Datagram, Outbox};
use tickshot_sim::map::Map;
use tickshot_sim::rules::Note;

use self::session::Session;
use crate::assets::map::LoadedMap;
use crate::clock::{TICK, subticks_in};
use crate::protocol::inputs::MAX_FRAME_BYTES;
use crate::protocol::message::{self, CHAT_RATE, Hello, MAX_SMALL_BYTES, Name, ToServer};
use crate::protocol::{SPECTATOR_PROTOCOL_ID, VERSION};

/// New inputs are sent in two packets if the last packet left at least this many ticks ago, as it does below
/// 43 frames a second. Otherwise one lost packet would make them late by a whole long frame.
const SEND_TWICE_AFTER_TICKS: u32 = 3;

/// The server passes the rules one note a tick from each player. The client limits itself to a quarter of that
/// rate and to a short backlog, so that the server's queue never fills and an accepted note is never lost.
const NOTE_RATE: Rate = Rate::every(TICK.saturating_mul(4), 32);
/// A note takes at least three bytes, so this backlog is fewer notes than the server's queue holds.
const MAX_NOTE_BACKLOG_BYTES: usize = 640;

/// One player's or spectator's connection to a server, with the predicted and interpolated state of the match.
pub struct Client {
    connection: netcode::Client,
    channel: Channel,
    /// The datagrams that are waiting to be sent.
    pub(crate) outbox: Outbox,
    session: Session,
    now: Duration,
    flushed_at: Duration,
    /// When the welcome to the current match arrived.
    welcomed_at: Duration,
    note_limiter: RateLimiter,
    chat_limiter: RateLimiter,
}

impl Client {
    /// Starts to join the server that `token` names, which is expected to run `map`. The weapons, materials and
    /// character come from the server. `now` can be from any monotonic clock; use the same clock in every call.
    pub fn new(token: Token, map: &LoadedMap, settings: ClientSettings, now: Duration) -> Self {
        Self::starting_at(token, map, settings, Time::with_system_clock(now), 0)
    }

    /// Like [`Self::new`], with a chosen wall-clock time and a chosen first sequence number for the channel.
    pub(crate) fn starting_at(
        token: Token,
        map: &LoadedMap,
        settings: ClientSettings,
        time: Time,
        first_number: u32,
    ) -> Self {
        let mut config = ChannelConfig::CLIENT;
        config.first_number = first_number;
        let mut channel = Channel::new(config);
        let hello = Hello {
            version: VERSION,
            map_hash: map.hash,
            name: Name::new(&settings.name),
            telemetry: settings.telemetry,
            killcam: settings.killcam,
        };
        channel.send(message::encode(&hello, &mut [0; MAX_SMALL_BYTES])).expect("an empty queue has room");
        let is_spectator = token.protocol_id() == SPECTATOR_PROTOCOL_ID;
        Self {
            connection: netcode::Client::new(token, time),
            channel,
            outbox: Outbox::default(),
            session: Session::new(map, settings, is_spectator),
            now: time.now,
            flushed_at: time.now,
            welcomed_at: time.now,
            note_limiter: RateLimiter::new(NOTE_RATE),
            chat_limiter: RateLimiter::new(CHAT_RATE),
        }
    }

    /// Handles a datagram that came from `from` at the time `arrived`. Datagrams that are not from the server
    /// are ignored.
    pub fn receive(&mut self, arrived: Duration, from: SocketAddr, bytes: &[u8]) {
        self.receive_datagram(arrived, &mut Datagram::new(from.into(), bytes));
    }

    pub(crate) fn receive_datagram(&mut self, arrived: Duration, datagram: &mut Datagram) {
        let Some(payload) = self.connection.receive(arrived, datagram) else { return };
        let Ok(received) = self.channel.receive(arrived, payload) else { return };
        let mut has_welcome = false;
        for message in received.messages {
            has_welcome |= self.session.handle_message(message);
        }
        if has_welcome {
            self.welcomed_at = arrived;
            // Snapshots of the previous match may still be in flight. Those of the new match start only after the
            // client has answered.
            self.channel.drop_earlier_frames();
        } else if let Some(frame) = received.frame {
            self.session.handle_frame(frame);
        }
    }

    /// Runs one frame of the client. Any frame rate works.
    pub fn update(&mut self, now: Duration, intent: &Intent) {
        self.now = self.now.max(now);
        self.connection.update(self.now, &mut self.outbox);
        if !self.connection.is_connected() {
            return;
        }
        if self.session.closed.is_some() {
            self.connection.disconnect(&mut self.outbox);
            return;
        }
        self.confirm_map();
        let rtt = self.channel.rtt().unwrap_or_default();
        let made_input = self.session.update(subticks_in(self.now), rtt, intent);
        if let Some(request) = self.session.poll_chunk_request(rtt) {
            // If the send queue is full, the request is repeated later like one that was lost.
            let _ = self
                .channel
                .send(message::encode(&ToServer::KillcamChunks(request), &mut [0; MAX_SMALL_BYTES]));
        }
        // Unacknowledged data is resent even when there is no new input, as happens when the server has stalled.
        let since_flush = self.now - self.flushed_at;
        if made_input || since_flush >= 2 * TICK {
            self.flushed_at = self.now;
            let mut buffer = [0; MAX_FRAME_BYTES];
            let frame = self.session.write_inputs(&mut buffer);
            let copies = if made_input && since_flush >= SEND_TWICE_AFTER_TICKS * TICK { 2 } else { 1 };
            let mut sealer = self.connection.sealer(&mut self.outbox);
            for _ in 0..copies {
                let sent = self.channel.flush(self.now, &[frame], &mut sealer);
                sent.expect("an input frame is within the channel's limit");
            }
        }
    }

    /// Answers the server's `NextMatch` once the client has that match's map. If the send queue is full, a later
    /// frame tries again.
    fn confirm_map(&mut self) {
        let Some((match_number, _)) = self.session.next_match else { return };
        if self.session.wanted_map().is_some() {
            return;
        }
        let answer = ToServer::HasMap(match_number);
        if self.channel.send(message::encode(&answer, &mut [0; MAX_SMALL_BYTES])).is_ok() {
            self.session.next_match = None;
        }
    }

    /// Changes [`ClientSettings::smoothing`], starting with the next frame.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.session.settings.smoothing = smoothing;
    }

    /// Changes [`ClientSettings::prediction`], starting with the next snapshot.
    pub fn set_prediction(&mut self, prediction: bool) {
        self.session.settings.prediction = prediction;
    }

    /// Calls `send` with the destination and bytes of each datagram that is waiting to be sent.
    pub fn transmit(&mut self, mut send: impl FnMut(SocketAddr, &[u8])) {
        for datagram in self.outbox.datagrams() {
            send(datagram.route.remote, datagram.bytes());
        }
        self.outbox.clear();
    }

    /// Removes and returns the oldest queued event. Take them all in each frame: at most 65,536 are kept.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.session.events.pop()
    }

    /// Sends `note` to the match's rules. While the match lasts, they receive each note once and in order.
    pub fn send_note(&mut self, note: &[u8]) -> Result<(), NoteError> {
        let note = Note::new(note).ok_or(NoteError::TooLong)?;
        if self.session.is_spectator {
            return Err(NoteError::Spectator);
        }
        if self.status() != Status::Playing {
            return Err(NoteError::NotPlaying);
        }
        if self.send_to_rules(&ToServer::Note(note)) { Ok(()) } else { Err(NoteError::TooMany) }
    }

    /// Queues a note or a menu choice. Returns false if that would exceed their rate or their backlog.
    fn send_to_rules(&mut self, message: &ToServer) -> bool {
        self.channel.unacknowledged_bytes() <= MAX_NOTE_BACKLOG_BYTES
            && self.note_limiter.acquire(self.now).is_ok()
            && self.channel.send(message::encode(message, &mut [0; MAX_SMALL_BYTES])).is_ok()
    }

    /// Returns the map that the client currently has. Once the server's content has arrived, its surfaces block
    /// what the server's do.
    pub fn map(&self) -> &Arc<Map> {
        self.world_view().map()
    }

    /// Supplies the map that [`Status::NeedsMap`] asks for. The client opens no files, so the game loads each map.
    pub fn give_map(&mut self, map: &LoadedMap) -> Result<(), WrongMap> {
        if self.session.wanted_map().is_none_or(|wanted| wanted.hash != map.hash) {
            return Err(WrongMap);
        }
        self.session.map = map.map.clone();
        self.session.map_hash = map.hash;
        Ok(())
    }

    /// Leaves the match. Call [`Self::transmit`] once more to notify the server.
    pub fn leave(&mut self) {
        if !matches!(self.status(), Status::Closed(_)) {
            self.session.closed = Some(self.session.wanted_map().map_or(Closed::Left, Closed::LacksMap));
        }
        self.connection.disconnect(&mut self.outbox);
    }

    /// Returns the state of the connection.
    pub fn status(&self) -> Status {
        match (&self.session.closed, self.connection.state()) {
            (Some(closed), _) => Status::Closed(closed.clone()),
            (None, ClientState::Ended(reason)) => Status::Closed(Closed::Connection(reason)),
            (None, ClientState::Connected { .. }) if self.session.playing().is_some() => Status::Playing,
            (None, ClientState::Connected { .. }) => {
                self.session.wanted_map().map_or(Status::Joining, Status::NeedsMap)
            }
            (None, _) => Status::Connecting,
        }
    }
}
