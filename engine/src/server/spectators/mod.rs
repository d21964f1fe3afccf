//! Sends the match to spectators, after a delay.
//!
//! ```text
//! closed ticks ─► Capture ─► DelayLine ─► Playback ─► SpectatorConnection
//! ```
//!
//! A spectator's connection reads only the [`Playback`](playback::Playback), and that reads only what has left the
//! delay line. Nothing about the match can therefore reach a spectator early. The first three stages run even while
//! nobody watches, so that a spectator who joins starts to watch at once.
//!
//! Each match has its own [`Broadcast`], which outlasts it by the delay. Spectators move to the next match only when
//! the last one's broadcast has finished.

mod broadcast;
mod capture;
mod connection;
mod delay_line;
mod playback;
mod player_frame;

pub(super) use broadcast::Broadcast;
pub(super) use connection::SpectatorConnection;
pub use connection::SpectatorNotice;

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use tickshot_net::limits::MAX_FRAME_BYTES;
use tickshot_net::{Outbox, Transmit};
use tickshot_profiling::zone;
use tickshot_sim::entity::EntitySet;
use tickshot_sim::input::PlayerId;

use super::connection::ReceiveContext;
use super::match_setup::{Match, ServerParams};
use super::stats::ServerStats;
use super::tick::CLIENTS_PER_JOB;
use super::timeline::Timeline;
use crate::protocol::message::{Kick, Text};

/// The most matches that spectators have yet to finish, including the live one. If the match changes more often than
/// this allows within the delay, they miss the newest of those that have ended.
const MAX_BROADCASTS: usize = 4;

/// A server's spectators, and the matches that they have yet to see.
pub(super) struct Spectators {
    pub connections: Vec<SpectatorConnection>,
    /// Spectators watch the first, and the last is the live match. It is empty if the server takes no spectators.
    broadcasts: VecDeque<Box<Broadcast>>,
    /// Once the server has stopped for its players, the time at which it stops for its spectators.
    stops_at: Option<Duration>,
    outbox: Outbox,
}

impl Spectators {
    /// Takes the broadcast of the server's `first` match.
    pub fn new(params: ServerParams, first: &mut Match, notices: &Sender<SpectatorNotice>) -> Self {
        let new_connection = |index: usize| {
            let settings = &first.info.settings.server;
            SpectatorConnection::new(
                PlayerId(index as u8),
                settings,
                params.initial.sequence,
                notices.clone(),
            )
        };
        let connections = (0..params.max_spectators).map(new_connection).collect();
        let mut broadcasts = VecDeque::with_capacity(MAX_BROADCASTS);
        broadcasts.extend(first.broadcast.take());
        let outbox = Outbox::new(params.max_spectators.min(CLIENTS_PER_JOB) * Outbox::PER_CONNECTION);
        Self { connections, broadcasts, stops_at: None, outbox }
    }

    /// The number of spectators that are connected and have not been kicked.
    pub fn count(&self) -> usize {
        self.connections.iter().filter(|spectator| spectator.is_open()).count()
    }

    /// Whether no spectator is connected, not even one that is being sent the reason for a kick.
    pub fn is_empty(&self) -> bool {
        self.connections.iter().all(SpectatorConnection::is_disconnected)
    }

    /// Handles a payload from the spectator with this index.
    pub fn receive(
        &mut self,
        index: usize,
        payload: &[u8],
        arrived: Duration,
        context: &mut ReceiveContext<'_>,
    ) {
        if let Some(watched) = self.broadcasts.front() {
            let is_valid = self.connections[index].receive(
                payload,
                arrived,
                watched,
                context.input_frame,
                context.deadline,
            );
            context.stats.payloads_malformed += u64::from(!is_valid);
        }
    }

    /// Ends the live broadcast, and starts that of `next`. Returns a broadcast for which there is no room, so that the
    /// caller can have it freed.
    pub fn change_match(&mut self, next: &mut Match, now: Duration) -> Option<Box<Broadcast>> {
        let mut broadcast = next.broadcast.take()?;
        broadcast.match_number = next.info.match_number;
        self.broadcasts.back_mut()?.end(now);
        let missed = if self.broadcasts.len() == MAX_BROADCASTS { self.broadcasts.pop_back() } else { None };
        self.broadcasts.push_back(broadcast);
        missed
    }

    /// If the watched broadcast has finished, moves the spectators to the next one, and returns the old one.
    pub fn take_finished_broadcast(&mut self, now: Duration) -> Option<Box<Broadcast>> {
        if !self.broadcasts.front()?.has_finished(now) {
            return None;
        }
        let finished = self.broadcasts.pop_front();
        let next = self.broadcasts.front().expect("only a change of match ends a broadcast");
        for spectator in &mut self.connections {
            spectator.change_match(next, now);
        }
        finished
    }

    /// Adds the tick that has just closed to the live broadcast. `changed` holds the entities that may have changed in
    /// the tick that has just run.
    pub fn capture(&mut self, timeline: &Timeline, changed: &EntitySet, now: Duration) {
        if let (Some(live), None) = (self.broadcasts.back_mut(), self.stops_at) {
            let _zone = zone!("capture for spectators");
            live.capture_tick(timeline, changed, now);
        }
    }

    /// Adds an operator's announcement to the live broadcast.
    pub fn announce(&mut self, text: Text, now: Duration) {
        if let Some(live) = self.broadcasts.back_mut() {
            live.capture_announcement(text, now);
        }
    }

    /// Kicks every spectator.
    pub fn stop_now(&mut self, now: Duration) {
        for spectator in &mut self.connections {
            spectator.kick(Kick::Shutdown, now);
        }
    }

    /// Kicks every spectator once they have seen the last tick that had a player.
    pub fn stop_after_delay(&mut self) {
        let ends = self.broadcasts.iter().filter_map(|broadcast| broadcast.last_player_shown_at());
        self.stops_at = Some(ends.max().unwrap_or_default());
    }

    /// Plays what has become due at `deadline`, and sends each spectator's packets.
    pub fn play_and_send(
        &mut self,
        deadline: Duration,
        now: Duration,
        stats: &mut ServerStats,
        network: &impl Transmit,
    ) {
        let Some((watched, waiting)) = self.broadcasts.make_contiguous().split_first_mut() else { return };
        let _zone = zone!("spectators");
        // A later match with a shorter delay falls due while this one is still watched, and its line has room only for
        // its own delay. Spectators therefore join it in progress.
        for broadcast in waiting.iter_mut().filter(|broadcast| broadcast.delay < watched.delay) {
            broadcast.play(deadline, |_, _| {});
        }
        let has_new_snapshot = watched.play(deadline, |message, is_optional| {
            for spectator in &mut self.connections {
                spectator.forward(message, is_optional, deadline);
            }
        });
        if self.stops_at.is_some_and(|stops_at| deadline >= stops_at) {
            self.stop_now(deadline);
        }
        for spectator in &mut self.connections {
            stats.kicks += u64::from(mem::take(&mut spectator.has_uncounted_kick));
        }
        if !self.is_empty() {
            let started = Instant::now();
            self.send_packets(has_new_snapshot, now, network);
            stats.network_time += started.elapsed();
        }
    }

    fn send_packets(&mut self, has_new_snapshot: bool, now: Duration, network: &impl Transmit) {
        let Some(watched) = self.broadcasts.front_mut() else { return };
        let mut buffer = [0; MAX_FRAME_BYTES];
        for batch in self.connections.chunks_mut(CLIENTS_PER_JOB) {
            for spectator in batch {
                spectator.flush(watched, has_new_snapshot, now, &mut buffer, &mut self.outbox);
            }
            network.transmit(&mut self.outbox);
        }
    }
}
