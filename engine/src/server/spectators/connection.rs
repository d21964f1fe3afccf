//! One spectator's connection. It goes through the same states as a player's, but for the delayed match.
//!
//! A spectator sends only acknowledgements and the answer to a change of map. Nothing that it sends reaches the world or
//! another client.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use tickshot_net::channel::{Channel, ChannelConfig, ReceiveError};
use tickshot_net::netcode::Sender;
use tickshot_net::{DisconnectReason, Outbox};
use tickshot_sim::input::PlayerId;
use tickshot_sim::time::Tick;

use super::broadcast::Broadcast;
use crate::protocol::inputs::InputFrame;
use crate::protocol::message::{self, Hello, Kick, MAX_SMALL_BYTES, Name, ToClient, ToServer};
use crate::protocol::{BASELINE_TICKS, VERSION};
use crate::server::admin::SpectatorInfo;
use crate::server::connection::ConnectionState::{
    AwaitingHello, AwaitingMap, Disconnected, Disconnecting, Loading, Playing,
};
use crate::server::connection::{
    BandwidthBudget, CHAT_BACKLOG_BYTES, Change, ConnectionState, JOIN_TIMEOUT, KICK_TIMEOUT,
    RELIABLE_QUEUE_BYTES,
};
use crate::settings::ServerSettings;

/// Reports that a spectator has joined, left or been kicked.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpectatorNotice {
    /// The client id in its token.
    pub client_id: u64,
    /// The name that the client chose, which is untrusted text. It is empty if the client had not yet sent it.
    pub name: Name,
    /// The address from which the client connected.
    pub address: SocketAddr,
    /// What happened. No place is reserved for a spectator, so it is never `Returned` or `Lapsed`.
    pub change: Change,
}

/// The server's state for whichever spectator has one index. It is allocated once, and reused by each.
pub(in crate::server) struct SpectatorConnection {
    pub client_id: u64,
    pub address: SocketAddr,
    pub(super) has_uncounted_kick: bool,
    /// The spectator's index, which the entity encoder takes in place of a player's id.
    viewer: PlayerId,
    name: Name,
    state: ConnectionState,
    /// When joining or disconnecting times out.
    state_deadline: Duration,
    /// Whether this connection's `Joined` notice has been sent.
    has_joined: bool,
    sender: Option<Sender>,
    channel: Channel,
    bandwidth: BandwidthBudget,
    /// The ticks of the snapshots that were recently sent, as a ring.
    sent_ticks: Box<[Option<Tick>]>,
    acked: Option<Tick>,
    /// The newest delayed tick at the time that the spectator began to watch.
    joined_after: Tick,
    notices: crossbeam_channel::Sender<SpectatorNotice>,
}

impl SpectatorConnection {
    pub(super) fn new(
        viewer: PlayerId,
        settings: &ServerSettings,
        first_sequence: u32,
        notices: crossbeam_channel::Sender<SpectatorNotice>,
    ) -> Self {
        let mut config = ChannelConfig::SERVER;
        config.first_number = first_sequence;
        config.queue_bytes = RELIABLE_QUEUE_BYTES;
        Self {
            client_id: 0,
            address: (Ipv4Addr::UNSPECIFIED, 0).into(),
            has_uncounted_kick: false,
            viewer,
            name: Name::default(),
            state: Disconnected,
            state_deadline: Duration::ZERO,
            has_joined: false,
            sender: None,
            channel: Channel::new(config),
            bandwidth: BandwidthBudget::new(settings),
            sent_ticks: vec![None; BASELINE_TICKS].into(),
            acked: None,
            joined_after: Tick::default(),
            notices,
        }
    }

    /// Whether a spectator is connected and has not been kicked.
    pub(super) fn is_open(&self) -> bool {
        !matches!(self.state, Disconnected | Disconnecting)
    }

    pub(super) fn is_disconnected(&self) -> bool {
        self.state == Disconnected
    }

    /// The spectator's status, if there is one.
    pub fn info(&self) -> Option<SpectatorInfo> {
        self.is_open().then(|| SpectatorInfo {
            client_id: self.client_id,
            name: self.name,
            address: self.address,
            is_watching: self.state == Playing,
            rtt: self.channel.rtt().unwrap_or_default(),
            loss: self.channel.loss(),
        })
    }

    /// Starts a connection that the network layer has just accepted.
    pub fn connect(&mut self, sender: Sender, now: Duration) {
        self.client_id = sender.client_id();
        self.address = sender.address();
        self.name = Name::default();
        self.has_joined = false;
        self.channel.reset();
        self.sender = Some(sender);
        self.state = AwaitingHello;
        self.state_deadline = now + JOIN_TIMEOUT;
    }

    /// Handles the end of the connection, as reported by the network layer.
    pub fn disconnect(&mut self, reason: DisconnectReason) {
        if self.is_open() && self.has_joined {
            self.notify(if reason == DisconnectReason::Left { Change::Left } else { Change::Lost });
        }
        self.sender = None;
        self.state = Disconnected;
    }

    /// Sends the spectator the reason, and starts to disconnect it.
    pub fn kick(&mut self, reason: Kick, now: Duration) {
        if self.is_open() {
            // If the queue is full the reason is lost, and the client sees only that the server closed the connection.
            let _ = self.channel.send(message::encode(&ToClient::Kicked(reason), &mut [0; MAX_SMALL_BYTES]));
            self.notify(Change::Kicked(reason));
            self.state = Disconnecting;
            self.state_deadline = now + KICK_TIMEOUT;
            self.has_uncounted_kick = true;
        }
    }

    /// Handles one authenticated payload, and returns whether it followed the protocol. `input_frame` is scratch space.
    pub(super) fn receive(
        &mut self,
        payload: &[u8],
        arrived: Duration,
        watched: &Broadcast,
        input_frame: &mut InputFrame,
        now: Duration,
    ) -> bool {
        let received = match self.channel.receive(arrived, payload) {
            Ok(received) => received,
            Err(error) => return error == ReceiveError::Duplicate,
        };
        let mut is_valid = true;
        let mut hello = None;
        let mut has_map = false;
        for message in received.messages {
            match (self.state, postcard::from_bytes(message)) {
                (AwaitingHello, _) => hello = Some(Hello::read(message)),
                (_, Ok(ToServer::HasMap(number))) => has_map |= number == watched.match_number,
                _ => is_valid = false,
            }
        }
        let decoded = received.frame.map(|bytes| input_frame.read(bytes, watched.playback.tick()));
        match (self.state, hello, decoded) {
            (_, Some(None), _) => self.kick(Kick::Version { server: VERSION }, now),
            (_, Some(Some(hello)), _) => self.handle_hello(&hello, watched, now),
            (AwaitingMap, ..) if has_map => self.send_welcome(watched, now),
            (_, _, Some(Err(_))) => is_valid = false,
            (Loading, _, Some(Ok(()))) => self.start_watching(watched, now),
            (Playing, _, Some(Ok(()))) => {
                let tick = input_frame.newest_snapshot;
                if self.sent_ticks[tick.slot(BASELINE_TICKS)] == Some(tick) {
                    self.acked = self.acked.max(Some(tick));
                }
                is_valid &= input_frame.inputs.is_empty();
            }
            _ => {}
        }
        is_valid
    }

    fn handle_hello(&mut self, hello: &Hello, watched: &Broadcast, now: Duration) {
        self.name = Name::new(&hello.name);
        if hello.map_hash == watched.map.hash {
            self.send_welcome(watched, now);
        } else {
            self.send_map_name(watched, now);
        }
    }

    /// Has the spectator join the match that follows the one that it has watched to the end.
    pub(super) fn change_match(&mut self, next: &Broadcast, now: Duration) {
        if self.is_open() && self.state != AwaitingHello {
            self.state_deadline = now + JOIN_TIMEOUT;
            self.send_map_name(next, now);
        }
    }

    fn send_map_name(&mut self, watched: &Broadcast, now: Duration) {
        self.state = AwaitingMap;
        self.send(&ToClient::NextMatch(watched.match_number, watched.map), now);
    }

    fn send_welcome(&mut self, watched: &Broadcast, now: Duration) {
        // Acknowledgements for the previous match may still be in flight.
        self.channel.drop_earlier_frames();
        self.state = Loading;
        if self.channel.send_shared(&watched.content).is_err() {
            self.kick(Kick::Unresponsive, now);
        }
        self.send(&ToClient::SpectatorWelcome(watched.welcome(now)), now);
    }

    fn start_watching(&mut self, watched: &Broadcast, now: Duration) {
        self.state = Playing;
        self.bandwidth = BandwidthBudget::new(&watched.settings);
        self.sent_ticks.fill(None);
        self.acked = None;
        self.joined_after = watched.playback.tick();
        if !self.has_joined {
            self.has_joined = true;
            self.notify(Change::Joined);
        }
        watched.playback.describe(|message| self.send(message, now));
    }

    /// Queues a message of the broadcast. A spectator that has fallen behind misses the optional ones.
    pub(super) fn forward(&mut self, encoded: &[u8], is_optional: bool, now: Duration) {
        if self.state == Playing
            && !(is_optional && self.channel.unacknowledged_bytes() >= CHAT_BACKLOG_BYTES)
        {
            self.send_encoded(encoded, now);
        }
    }

    fn send(&mut self, message: &ToClient<'_>, now: Duration) {
        self.send_encoded(message::encode(message, &mut [0; MAX_SMALL_BYTES]), now);
    }

    fn send_encoded(&mut self, encoded: &[u8], now: Duration) {
        if self.is_open() && self.channel.send(encoded).is_err() {
            self.kick(Kick::Unresponsive, now);
        }
    }

    /// Enforces the timeouts, and seals into `outbox` what is due. `buffer` is scratch space for one frame. It is called
    /// once at each deadline.
    pub(super) fn flush(
        &mut self,
        watched: &mut Broadcast,
        has_new_snapshot: bool,
        now: Duration,
        buffer: &mut [u8],
        outbox: &mut Outbox,
    ) {
        let mut frame: &[u8] = &[];
        let tick = watched.playback.tick();
        let unacked_ticks = tick - self.acked.unwrap_or(self.joined_after);
        match self.state {
            AwaitingHello | Loading if now > self.state_deadline => self.kick(Kick::Unresponsive, now),
            AwaitingMap if now > self.state_deadline => self.kick(Kick::Map { name: watched.map.name }, now),
            Playing if has_new_snapshot && self.bandwidth.admit_snapshot(unacked_ticks) => {
                let max_bits = self.bandwidth.max_bits_with_shots();
                frame = watched.playback.encode_snapshot(self.viewer, self.acked, max_bits, buffer);
                self.sent_ticks[tick.slot(BASELINE_TICKS)] = Some(tick);
            }
            _ => {}
        }
        let Some(sender) = &self.sender else { return };
        let first_datagram = outbox.datagrams().len();
        self.channel.flush(now, &[frame], &mut sender.sealer(outbox)).expect("a snapshot fits a frame");
        let sent = &outbox.datagrams()[first_datagram..];
        self.bandwidth.end_tick(sent.iter().map(|datagram| datagram.bytes().len()));
        if self.state == Disconnecting
            && (self.channel.unacknowledged_bytes() == 0 || now > self.state_deadline)
        {
            sender.disconnect(outbox);
            self.sender = None;
            self.state = Disconnected;
        }
    }

    fn notify(&self, change: Change) {
        let Self { client_id, name, address, .. } = *self;
        // Reading notices is optional, so the queue may be full.
        let _ = self.notices.try_send(SpectatorNotice { client_id, name, address, change });
    }
}
