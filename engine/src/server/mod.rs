//! The authoritative server, as a state machine that takes the time as an argument.
//!
//! It owns no socket and no thread. `udp` drives it in real time, and `simulated` in virtual time. Start reading
//! at `tick.rs`, which lists the phases of a tick in order.

pub(crate) mod admin;
mod audience;
mod connection;
mod effects;
mod events;
mod input;
mod killcam;
mod match_setup;
mod results;
pub(crate) mod schedule;
mod snapshot_encoder;
mod spectators;
mod stats;
mod telemetry;
mod tick;
mod timeline;
mod view_validation;
mod visibility;

pub use connection::{Change, Notice};
pub(crate) use match_setup::{InitialCounters, ServerParams};
pub use match_setup::{NextMatch, StartError};
pub use results::{MatchResult, PlayerResult, ResultKind};
pub use spectators::SpectatorNotice;
pub use stats::{PlayerStats, ServerStats};
pub(crate) use view_validation::FaultInjector;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use tickshot_net::{Counters, Inbox, Outbox, Transmit};
use tickshot_profiling::PhaseClock;
use tickshot_sim::input::{JoinId, PlayerId};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::world::{Checkpoint, Event, World};

use self::admin::{AdminState, ControlEnd, Reclaimer};
use self::connection::{ClientConnection, PlayerSlot};
use self::match_setup::Match;
use self::results::ResultReporter;
use self::spectators::Spectators;
use self::tick::CLIENTS_PER_JOB;
use self::view_validation::NoFaults;
use crate::protocol::inputs::InputFrame;
use crate::recording::Recorder;

/// One server: the match that it is playing, and the connections that outlast a change of match.
pub(crate) struct Server {
    current: Box<Match>,
    /// The connections, payloads and disconnections that the network layer has queued.
    network_events: Inbox,
    /// One connection for each player id.
    clients: Vec<ClientConnection>,
    /// One batch of outgoing datagrams for each [`CLIENTS_PER_JOB`] clients.
    outboxes: Vec<Outbox>,
    spectators: Spectators,
    admin: AdminState,
    results: ResultReporter,
    /// Scratch space into which each packet's inputs are decoded.
    input_frame: Box<InputFrame>,
    last_join_id: JoinId,
    /// These include the world's own totals only for the matches that have ended. See [`Self::stats`].
    stats: ServerStats,
}

impl Server {
    /// Returns a server, the other end of its admin queues, and the reclaimer that frees what it discards.
    pub fn new(
        params: ServerParams,
        first: NextMatch,
        network_events: Inbox,
    ) -> (Self, ControlEnd, Reclaimer) {
        let mut current = first.0;
        let (tick_end, control_end, reclaimer) = admin::queues(params);
        let new_client = |index: usize| {
            let slot = PlayerSlot::new(PlayerId(index as u8), tick_end.notices.clone());
            ClientConnection::new(slot, &current.info.settings, params.initial.sequence)
        };
        let new_outbox = |_| Outbox::new(CLIENTS_PER_JOB * Outbox::PER_CONNECTION);
        let clients: Vec<_> = (0..params.max_players).map(new_client).collect();
        let results = ResultReporter::new(params.max_players, tick_end.results.clone());
        let spectators = Spectators::new(params, &mut current, &tick_end.spectator_notices);
        let admin = AdminState::new(tick_end);
        admin.publish_overview(&current.info, &current.timeline.world, &clients, &spectators);
        let server = Self {
            current,
            network_events,
            clients,
            outboxes: (0..params.max_players.div_ceil(CLIENTS_PER_JOB)).map(new_outbox).collect(),
            spectators,
            admin,
            results,
            input_frame: Box::default(),
            last_join_id: JoinId::default(),
            stats: ServerStats::default(),
        };
        (server, control_end, reclaimer)
    }

    /// Runs the tick that was due at `deadline`. The caller reached that deadline at `now`.
    ///
    /// If the tick panics, any recording is completed and written before the panic continues.
    pub fn tick(
        &mut self,
        deadline: Duration,
        now: Duration,
        network: &impl Transmit,
        clock: &mut PhaseClock,
    ) {
        self.tick_with_faults(deadline, now, network, clock, &NoFaults);
    }

    /// Like [`Self::tick`], with deliberate faults. Only the simulation calls this.
    pub fn tick_with_faults(
        &mut self,
        deadline: Duration,
        now: Duration,
        network: &impl Transmit,
        clock: &mut PhaseClock,
        faults: &impl FaultInjector,
    ) {
        let run = || self.run_phases(deadline, now, network, clock, faults);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(run)) {
            self.record_panic();
            resume_unwind(panic);
        }
    }

    /// Takes the time that the last tick took, for the clients that have asked for telemetry.
    pub fn report_tick_time(&mut self, tick_time: Duration, now: Duration) {
        telemetry::report_tick_time(&mut self.clients, tick_time, now);
    }

    /// Kicks every client, and any that connects later. They have all gone once [`Self::is_empty`] is true.
    pub fn shut_down(&mut self, now: Duration) {
        self.admin.shut_down(&mut self.clients, now);
        self.spectators.stop_now(now);
        self.report_last_results();
    }

    /// Reports the round and the match that are in progress when the server stops.
    fn report_last_results(&mut self) {
        self.results
            .finish_match(&self.current.info, self.admin.has_played_its_rounds(&self.current.timeline));
    }

    /// Closes any recording, and starts this one where that one ended.
    pub fn record(&mut self, recorder: Option<Recorder>) {
        self.current.timeline.set_recorder(recorder);
    }

    fn record_panic(&mut self) {
        self.report_last_results();
        // Recording serializes the game's rules, which may panic too. The first panic is the one to pass on.
        let record =
            || self.current.timeline.record_panic(|player| self.clients[player.index()].recording_info());
        let _ = catch_unwind(AssertUnwindSafe(record));
    }

    /// Whether a stop has taken effect, and no spectator is still watching the end.
    pub fn has_shut_down(&self) -> bool {
        self.admin.has_shut_down() && self.spectators.count() == 0
    }

    /// Whether no client is connected.
    pub fn is_empty(&self) -> bool {
        self.clients.iter().all(ClientConnection::is_disconnected) && self.spectators.is_empty()
    }

    /// Whether a tick has nothing to do, because no client is connected and no bullet is in flight.
    pub fn is_idle(&self) -> bool {
        self.is_empty() && self.world().bullets().is_empty()
    }

    pub fn world(&self) -> &World {
        &self.current.timeline.world
    }

    /// The state after the tick that has just closed, which rollback can no longer change.
    pub fn closed_state(&self) -> &Checkpoint {
        self.current.timeline.closed_state()
    }

    /// The events of the tick that has just closed, which are those that clients were last sent.
    pub fn announced(&self) -> &[Event] {
        self.current.timeline.closed_events()
    }

    /// The players whose poses the client of `viewer` may be sent for the last tick.
    pub fn known_to(&self, viewer: PlayerId) -> PlayerSet {
        self.current.visibility.known_to(viewer)
    }

    /// The network layer's counts of packets and drops.
    pub fn counters(&self) -> &Counters {
        self.network_events.counters()
    }

    /// The totals of this match and of all the matches before it.
    pub fn stats(&self) -> ServerStats {
        let mut stats = self.stats.clone();
        stats.add_match_totals(self.world(), self.current.timeline.replayed_ticks);
        stats.players = self.clients.iter().filter(|client| client.is_playing()).count();
        stats.spectators = self.spectators.count();
        stats
    }

    /// The state of a player's connection and input buffer, if that player is playing.
    pub fn player_stats(&self, player: PlayerId) -> Option<PlayerStats> {
        self.clients.get(player.index()).filter(|client| client.is_playing()).map(ClientConnection::stats)
    }
}

impl Drop for Server {
    /// Completes the recording after a panic between ticks, such as one in the caller's own callback.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.record_panic();
        }
    }
}
