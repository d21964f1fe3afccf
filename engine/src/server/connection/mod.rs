//! One client's connection: the messages and inputs that it sends, and the packets that it is sent.
//!
//! `lifecycle.rs` holds the state changes, from the first packet to the last.

mod bandwidth;
mod hud_sync;
mod killcam;
mod lifecycle;
mod message_queues;
mod player_slot;
mod scoreboard_sync;
mod sent_snapshots;

pub(super) use bandwidth::BandwidthBudget;
pub(super) use lifecycle::{JOIN_TIMEOUT, KICK_TIMEOUT};
pub(super) use player_slot::PlayerSlot;
pub use player_slot::{Change, Notice};
pub(super) use sent_snapshots::SentSnapshots;

use std::collections::VecDeque;
use std::time::Duration;

use tickshot_net::Outbox;
use tickshot_net::channel::{Channel, ChannelConfig, ReceiveError};
use tickshot_net::netcode::Sender;
use tickshot_sim::client_tables::ClientTables;
use tickshot_sim::identity::ClientIdentity;
use tickshot_sim::input::{JoinId, ShotNumber, TickInput, WeaponAction};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::rules::Note;
use tickshot_sim::time::{SUBTICKS, Tick};
use tickshot_sim::world::World;

use self::hud_sync::HudSync;
use self::message_queues::MessageQueues;
use self::scoreboard_sync::ScoreboardSync;
use super::audience::Recipient;
use super::effects::{ClientEffects, TickEffects};
use super::input::InputScheduler;
use super::match_setup::MatchInfo;
use super::snapshot_encoder::{Selection, SnapshotEncoder};
use super::stats::{PlayerStats, ServerStats};
use super::view_validation::{FaultInjector, ViewLimits};
use crate::clock::subticks_in;
use crate::protocol::inputs::{self, InputFrame};
use crate::protocol::killcam::ChunkRequest;
use crate::protocol::message::{self, Hello, Kick, MAX_TEXT_MESSAGE_BYTES, ToClient, ToServer};
use crate::recording::RequestedViews;
use crate::settings::Settings;

/// The rules take one note from each client in a tick, and this many can be queued. That is more than an honest
/// client can have in flight.
const MAX_WAITING_NOTES: usize = 256;
/// The space for reliable messages that the client has not acknowledged. If every pellet of a full server's volley
/// hits one player, the hits take about 90 KiB.
pub(super) const RELIABLE_QUEUE_BYTES: usize = 256 << 10;
/// Updates of the scoreboard, the prompt and the menu pause while this many bytes are unacknowledged.
const SCOREBOARD_BACKLOG_BYTES: usize = 4_096;
/// A client misses chat while this many bytes are unacknowledged. Other players therefore cannot fill its queue, which
/// would get it kicked.
pub(super) const CHAT_BACKLOG_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ConnectionState {
    /// There is no client, or its connection has closed.
    Disconnected,
    /// The server is waiting for the client's `Hello`.
    AwaitingHello,
    /// The server is waiting for the client to confirm that it has the map.
    AwaitingMap,
    /// The client is being sent the content.
    Loading,
    /// The client has all that it needs, and gets a player on the next tick.
    Ready,
    Playing,
    /// The client has been kicked, and is being sent the reason.
    Disconnecting,
}

/// The server state that handling a payload reads and writes.
pub(super) struct ReceiveContext<'a> {
    pub info: &'a MatchInfo,
    pub snapshots: &'a SnapshotEncoder,
    /// The newest tick that has been run.
    pub last_tick: Tick,
    /// The deadline of the tick that is about to run.
    pub deadline: Duration,
    /// Scratch space for the payload's inputs.
    pub input_frame: &'a mut InputFrame,
    pub stats: &'a mut ServerStats,
}

/// What has been measured for a client that asked for telemetry.
#[derive(Clone, Copy, Default)]
pub(super) struct TelemetryState {
    /// The number of ticks since the last report of tick times.
    pub ticks: u32,
    pub total_tick_time: Duration,
    pub max_tick_time: Duration,
    /// The newest shot reported, so that a tick which rollback runs again does not repeat it.
    pub newest_shot: Option<ShotNumber>,
}

/// The server's state for whichever client uses one player id. It is allocated once, and reused by each client.
pub(super) struct ClientConnection {
    pub slot: PlayerSlot,
    pub state: ConnectionState,
    /// Identifies the player that the match has in this slot. It follows `slot` once a tick, when the other clients
    /// are notified.
    pub join_id: Option<JoinId>,
    pub inputs: InputScheduler,
    /// Decides which reliable messages the client is sent.
    pub recipient: Recipient,
    pub sent_snapshots: SentSnapshots,
    /// What the client's snapshot holds, from when that is selected until it is sent.
    pub selection: Option<Selection>,
    /// The last tick before this connection's player entered the world.
    pub joined_after: Tick,
    /// Whether the client has been kicked since the server's statistics were last updated.
    pub has_uncounted_kick: bool,
    /// Whether shots were left out of a snapshot since the server's statistics were last updated.
    pub has_uncounted_trim: bool,
    pub telemetry: Option<TelemetryState>,
    /// The newest request for chunks of a killcam, until it is served.
    pub chunk_request: Option<ChunkRequest>,
    wants_killcams: bool,
    /// The views that the client's recent shots claimed before validation, for the recording.
    requested_views: RequestedViews,
    /// Counts, from 0, the welcomes sent for this player id. Each welcome carries a different seed.
    session: Option<u32>,
    sender: Option<Sender>,
    channel: Channel,
    bandwidth: BandwidthBudget,
    scoreboard: ScoreboardSync,
    effects: ClientEffects,
    hud: HudSync,
    notes: VecDeque<Note>,
    messages: MessageQueues,
    /// Who the client is, from its admission until the next tick's input takes it.
    new_identity: Option<ClientIdentity>,
    /// Scratch space for encoding one reliable message.
    message_buffer: Box<[u8; MAX_TEXT_MESSAGE_BYTES]>,
    /// When joining or disconnecting times out.
    state_deadline: Duration,
    played_last_tick: bool,
    high_ping_since: Option<Duration>,
}

impl ClientConnection {
    pub fn new(slot: PlayerSlot, settings: &Settings, first_sequence: u32) -> Self {
        let mut config = ChannelConfig::SERVER;
        config.max_frame_bytes = inputs::MAX_FRAME_BYTES;
        config.first_number = first_sequence;
        config.queue_bytes = RELIABLE_QUEUE_BYTES;
        Self {
            recipient: Recipient::new(slot.player),
            slot,
            state: ConnectionState::Disconnected,
            join_id: None,
            inputs: InputScheduler::new(&settings.drive),
            sent_snapshots: SentSnapshots::new(),
            selection: None,
            joined_after: Tick::default(),
            has_uncounted_kick: false,
            has_uncounted_trim: false,
            telemetry: None,
            chunk_request: None,
            wants_killcams: false,
            requested_views: RequestedViews::default(),
            session: None,
            sender: None,
            channel: Channel::new(config),
            bandwidth: BandwidthBudget::new(&settings.server),
            scoreboard: ScoreboardSync::new(settings.server.max_players.into()),
            effects: ClientEffects::default(),
            hud: HudSync::default(),
            notes: VecDeque::with_capacity(MAX_WAITING_NOTES),
            messages: MessageQueues::new(),
            new_identity: None,
            message_buffer: Box::new([0; MAX_TEXT_MESSAGE_BYTES]),
            state_deadline: Duration::ZERO,
            played_last_tick: false,
            high_ping_since: None,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.state == ConnectionState::Playing
    }

    pub fn is_disconnected(&self) -> bool {
        self.state == ConnectionState::Disconnected
    }

    /// Handles one authenticated payload, which holds reliable messages, a frame of inputs, or both.
    pub fn receive(
        &mut self,
        payload: &[u8],
        arrived: Duration,
        context: &mut ReceiveContext<'_>,
        faults: &impl FaultInjector,
    ) {
        let received = match self.channel.receive(arrived, payload) {
            Ok(received) => received,
            Err(ReceiveError::Duplicate) => return,
            Err(_) => {
                context.stats.payloads_malformed += 1;
                return;
            }
        };
        let mut hello = None;
        let mut has_map = false;
        for message in received.messages {
            match (self.state, postcard::from_bytes(message)) {
                (ConnectionState::AwaitingHello, _) => hello = Some(Hello::read(message)),
                (_, Ok(ToServer::Note(note))) if self.notes.len() < MAX_WAITING_NOTES => {
                    self.notes.push_back(note);
                }
                (_, Ok(ToServer::HasMap(number))) => has_map |= number == context.info.match_number,
                (_, Ok(ToServer::Chat(chat))) => {
                    context.stats.payloads_malformed += u64::from(!self.messages.push_chat(&chat));
                }
                (_, Ok(ToServer::Choice(choice))) => {
                    context.stats.payloads_malformed += u64::from(!self.messages.push_choice(choice));
                }
                (_, Ok(ToServer::KillcamChunks(request))) => self.chunk_request = Some(request),
                _ => context.stats.payloads_malformed += 1,
            }
        }
        let decoded = received.frame.map(|bytes| context.input_frame.read(bytes, context.last_tick));
        if let Some(hello) = hello {
            self.handle_hello(hello, context);
        } else if has_map && self.state == ConnectionState::AwaitingMap {
            self.send_welcome(context);
        } else {
            match (self.state, decoded) {
                (_, Some(Err(_))) => context.stats.payloads_malformed += 1,
                (ConnectionState::Loading, Some(Ok(_))) => self.state = ConnectionState::Ready,
                (ConnectionState::Playing, Some(Ok(_))) => self.handle_input_frame(arrived, context, faults),
                _ => {}
            }
        }
    }

    /// Takes the snapshot acknowledgement from a decoded frame, validates the views of its new shots, and queues its
    /// inputs.
    fn handle_input_frame(
        &mut self,
        arrived: Duration,
        context: &mut ReceiveContext<'_>,
        faults: &impl FaultInjector,
    ) {
        let frame = &mut *context.input_frame;
        let snapshots = context.snapshots;
        let next_tick = context.last_tick + 1;
        self.sent_snapshots.acknowledge(frame.newest_snapshot);
        let was_sent = |tick: Tick| snapshots.contains(tick) && self.sent_snapshots.known_at(tick).is_some();

        let Some(newest) = frame.inputs.last() else { return };
        let max_rtt = self.rtt() + 4 * self.channel.rtt_deviation();
        let limits = ViewLimits {
            last_tick: context.last_tick,
            sent_at: newest.movement.start,
            expected_at: self.inputs.expected_start(next_tick),
            latency_subticks: subticks_in(max_rtt) + self.snapshot_interval_ticks() * SUBTICKS,
            was_sent,
        };
        for input in frame.inputs.iter_mut() {
            let is_new = input.movement.start >= self.inputs.received_through();
            if is_new && let Some(action) = &mut input.action {
                let claimed = *action;
                if let WeaponAction::Fire { view, .. } = &mut action.kind {
                    faults.corrupt_view(view);
                }
                let is_forged = limits.enforce(action);
                context.stats.views_forged += u64::from(is_forged);
                let withheld = |view| self.sent_snapshots.withheld_from(view, snapshots);
                self.requested_views.insert(&claimed, is_forged, withheld);
            }
        }

        let early_subticks = subticks_in(context.deadline) - subticks_in(arrived);
        let any_too_early = self.inputs.accept(&frame.inputs, next_tick, early_subticks);
        context.stats.inputs_too_early += u64::from(any_too_early);
    }

    /// Starts this player's input for the next tick. It has no commands yet.
    pub fn start_tick_input(&mut self, now: Duration) -> TickInput {
        self.played_last_tick = self.is_playing();
        let note = self.notes.pop_front();
        TickInput {
            join_id: self.join_id,
            away: self.join_id.is_some() && !self.is_playing(),
            session: self.session.unwrap_or_default(),
            note: if self.is_playing() { note } else { None },
            identity: self.new_identity.take(),
            choice: if self.is_playing() { self.messages.pop_choice() } else { None },
            chat: if self.is_playing() { self.messages.pop_chat(now) } else { None },
            ..TickInput::default()
        }
    }

    /// Queues as much of a reliable message as the client may know, unless the client has gone or its protocol version
    /// is not yet known. A reliable message may never be skipped, so a client whose queue is full is kicked.
    pub fn send(&mut self, message: &ToClient<'_>, now: Duration) {
        if self.has_sent_hello()
            && let Some(message) = self.recipient.disclose(message)
            && self.channel.send(message::encode(&message, &mut *self.message_buffer)).is_err()
        {
            self.kick(Kick::Unresponsive, now);
        }
    }

    /// Like [`Self::send`], but skips a client that is still joining.
    pub fn send_if_playing(&mut self, message: &ToClient<'_>, now: Duration) {
        if self.is_playing() {
            self.send(message, now);
        }
    }

    /// Sends the next few values in which the client's scoreboard differs from what it may know of the world's.
    pub fn sync_scoreboard(&mut self, world: &World, now: Duration) {
        if self.is_playing()
            && self.channel.unacknowledged_bytes() < SCOREBOARD_BACKLOG_BYTES
            && let Some(update) = self.scoreboard.next_update(world, &self.recipient)
        {
            self.send(&update, now);
        }
    }

    /// Sends the player's prompt and menu, if they differ from what the client has.
    pub fn sync_hud(&mut self, tables: &ClientTables, now: Duration) {
        if self.channel.unacknowledged_bytes() < SCOREBOARD_BACKLOG_BYTES {
            while let Some(update) = self.hud.next_update(tables, self.slot.player) {
                self.send_if_playing(&update, now);
            }
        }
    }

    /// Whether the client is keeping up well enough to be sent chat.
    pub fn has_room_for_chat(&self) -> bool {
        self.channel.unacknowledged_bytes() < CHAT_BACKLOG_BYTES
    }

    /// The maximum number of ticks between this client's snapshots at present. It follows from `snapshot_hz`, unless
    /// the client is over its bandwidth budget. The next gap is at most twice as long, and no gap exceeds 16 ticks.
    pub fn snapshot_interval_ticks(&self) -> i64 {
        self.bandwidth.interval_ticks()
    }

    /// The players whose poses the client was sent at `tick`, or `None` if it was sent no such snapshot recently.
    pub fn known_at(&self, tick: Tick) -> Option<PlayerSet> {
        self.sent_snapshots.known_at(tick)
    }

    /// Adds to the next snapshot the sounds and the hidden shooters' tracers that this client hears and sees.
    pub fn select_effects(&mut self, effects: &TickEffects, world: &World) {
        if self.is_playing() {
            self.effects.select(effects, &self.recipient, world);
        }
    }

    /// Selects the client's part of the newest of `snapshots`, which has the poses of `known`. A client that is over
    /// its budget may skip the snapshot.
    pub fn select_snapshot(
        &mut self,
        snapshots: &SnapshotEncoder,
        known: PlayerSet,
        stats: &mut ServerStats,
    ) {
        // A player who is admitted while a lockstep tick waits is not yet in the snapshot.
        if !self.is_playing() || snapshots.newest_tick() <= self.joined_after {
            return;
        }
        let acked = self.sent_snapshots.acked().unwrap_or(self.joined_after);
        if self.bandwidth.admit_snapshot(snapshots.newest_tick() - acked) {
            self.selection = Some(self.sent_snapshots.select(self.slot.player, known, snapshots));
            stats.snapshots += 1;
        } else {
            stats.snapshots_throttled += 1;
        }
    }

    /// Seals into `outbox` the snapshot that was selected, if any, and the acknowledgements and reliable messages that
    /// are due. `buffer` is scratch space for one frame. Closes the connection of a kicked client once it has the
    /// reason. It is called once at each deadline.
    pub fn flush(
        &mut self,
        now: Duration,
        snapshots: &SnapshotEncoder,
        buffer: &mut [u8],
        outbox: &mut Outbox,
    ) {
        let mut frame: &[u8] = &[];
        if let Some(selection) = self.selection.take() {
            let timing = self.inputs.take_timing_report();
            let max_bits = self.bandwidth.max_bits_with_shots();
            let snapshot =
                snapshots.encode_for_client(&selection, &timing, &self.effects.pending, max_bits, buffer);
            self.effects.pending.clear();
            self.has_uncounted_trim = !snapshot.has_all_shots;
            frame = snapshot.bytes;
        }
        let Some(sender) = &self.sender else { return };
        let first_datagram = outbox.datagrams().len();
        self.channel.flush(now, &[frame], &mut sender.sealer(outbox)).expect("a snapshot fits a frame");
        let sent = &outbox.datagrams()[first_datagram..];
        self.bandwidth.end_tick(sent.iter().map(|datagram| datagram.bytes().len()));
        if self.state == ConnectionState::Disconnecting
            && (self.channel.unacknowledged_bytes() == 0 || now > self.state_deadline)
        {
            sender.disconnect(outbox);
            self.sender = None;
            self.state = ConnectionState::Disconnected;
        }
    }

    /// The smoothed round-trip time, or zero before the first measurement.
    pub fn rtt(&self) -> Duration {
        self.channel.rtt().unwrap_or_default()
    }

    /// The mean deviation of the round-trip time.
    pub fn rtt_deviation(&self) -> Duration {
        self.channel.rtt_deviation()
    }

    /// The fraction of the server's recent packets that were lost.
    pub fn loss(&self) -> f32 {
        self.channel.loss()
    }

    pub fn stats(&self) -> PlayerStats {
        PlayerStats {
            rtt: self.rtt(),
            loss: self.loss(),
            sent_bytes: self.bandwidth.sent_bytes,
            snapshot_interval_ticks: self.snapshot_interval_ticks() as u8,
            ..self.inputs.stats()
        }
    }

    /// The player's name, and the views that their recent shots claimed.
    pub fn recording_info(&self) -> (&str, &RequestedViews) {
        (self.slot.name.as_str(), &self.requested_views)
    }
}
