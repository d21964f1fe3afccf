//! Executes admin commands on the tick thread. The public `Control` handle queues them from other threads.

mod address_range;
mod bans;
mod overview;
mod queue;

pub use address_range::{AddressRange, AddressRangeError};
pub use bans::{BanList, BanTarget, BanTargetError};
pub use overview::{Overview, PlayerInfo, Presence, SpectatorInfo};
pub use queue::When;
pub(super) use queue::queues;
pub(crate) use queue::{AdminCommand, ControlEnd, Reclaimer};

use std::mem;
use std::time::Duration;

use tickshot_sim::world::World;

use self::queue::{Garbage, TickEnd};
use super::connection::ClientConnection;
use super::match_setup::{Match, MatchInfo, NextMatch};
use super::spectators::{SpectatorConnection, Spectators};
use super::timeline::Timeline;
use crate::protocol::message::{Kick, ToClient};

/// The state that admin commands leave on the tick thread: the ban list, and any pending match change or stop.
pub(super) struct AdminState {
    queues: TickEnd,
    commands_executed: u64,
    bans: BanList,
    pending_match: Option<(NextMatch, When)>,
    pending_stop: Option<When>,
    has_shut_down: bool,
}

impl AdminState {
    pub fn new(queues: TickEnd) -> Self {
        Self {
            queues,
            commands_executed: 0,
            bans: BanList::default(),
            pending_match: None,
            pending_stop: None,
            has_shut_down: false,
        }
    }

    /// Executes the queued commands, and shuts the server down if a pending stop is due.
    pub fn execute_commands(
        &mut self,
        clients: &mut [ClientConnection],
        spectators: &mut Spectators,
        timeline: &Timeline,
        now: Duration,
    ) {
        for _ in 0..self.queues.commands.len() {
            // A command may replace something that must be freed on another thread.
            if self.queues.garbage.is_full() {
                break;
            }
            let Ok(command) = self.queues.commands.try_recv() else { break };
            self.commands_executed += 1;
            self.execute(command, clients, spectators, now);
        }
        if let Some(when) = self.pending_stop.filter(|&when| is_due(when, 0, clients, timeline)) {
            self.shut_down(clients, now);
            if when == When::Now { spectators.stop_now(now) } else { spectators.stop_after_delay() }
        }
        if !self.queues.garbage.is_full()
            && let Some(finished) = spectators.take_finished_broadcast(now)
        {
            self.discard(Garbage::Broadcast(finished));
        }
    }

    fn execute(
        &mut self,
        command: AdminCommand,
        clients: &mut [ClientConnection],
        spectators: &mut Spectators,
        now: Duration,
    ) {
        match command {
            AdminCommand::Kick { client_id, reason } => {
                for client in clients {
                    if client.slot.client_id == client_id {
                        client.kick(Kick::Operator { reason }, now);
                    }
                }
                for spectator in &mut spectators.connections {
                    if spectator.client_id == client_id {
                        spectator.kick(Kick::Operator { reason }, now);
                    }
                }
            }
            AdminCommand::Say(text) => {
                for client in clients {
                    client.send(&ToClient::Announcement(text), now);
                }
                spectators.announce(text, now);
            }
            AdminCommand::SetBans(bans) => {
                let old = mem::replace(&mut self.bans, bans);
                self.discard(Garbage::Bans(old));
                for client in clients {
                    bans::kick_if_banned(&self.bans, client, now);
                }
                for spectator in &mut spectators.connections {
                    bans::kick_spectator_if_banned(&self.bans, spectator, now);
                }
            }
            AdminCommand::ChangeMatch(next, when) => self.set_pending_match(Some((next, when))),
            AdminCommand::CancelChange => self.set_pending_match(None),
            AdminCommand::Stop(when) => {
                if self.pending_stop != Some(When::Now) {
                    self.pending_stop = Some(when);
                }
            }
        }
    }

    fn set_pending_match(&mut self, pending: Option<(NextMatch, When)>) {
        if let Some((unplayed, _)) = mem::replace(&mut self.pending_match, pending) {
            self.discard_match(unplayed);
        }
    }

    /// Returns the pending match, if it is time to change to it. The caller must pass the match that it replaces to
    /// [`Self::discard_match`].
    pub fn take_due_match(&mut self, clients: &[ClientConnection], current: &Match) -> Option<NextMatch> {
        let &(_, when) = self.pending_match.as_ref()?;
        let can_change = !self.has_shut_down && !self.queues.garbage.is_full();
        if can_change && is_due(when, current.info.intermission_ticks, clients, &current.timeline) {
            self.pending_match.take().map(|(next, _)| next)
        } else {
            None
        }
    }

    /// Whether the match has played all the rounds after which the pending match is to replace it.
    pub fn has_played_its_rounds(&self, timeline: &Timeline) -> bool {
        matches!(self.pending_match, Some((_, when @ When::AfterRounds(_))) if is_due(when, 0, &[], timeline))
    }

    /// Hands a match to another thread to be freed.
    pub fn discard_match(&self, old: NextMatch) {
        self.discard(Garbage::Match(old));
    }

    fn discard(&self, garbage: Garbage) {
        // This cannot block or overflow, because every path that makes garbage first checks that the queue has room.
        let _ = self.queues.garbage.try_send(garbage);
    }

    /// Checks a client that has just connected.
    pub fn kick_if_banned_or_shut_down(&self, client: &mut ClientConnection, now: Duration) {
        let is_banned = bans::kick_if_banned(&self.bans, client, now);
        if !is_banned && self.has_shut_down {
            client.kick(Kick::Shutdown, now);
        }
    }

    /// Checks a spectator that has just connected.
    pub fn kick_spectator_if_banned_or_shut_down(&self, spectator: &mut SpectatorConnection, now: Duration) {
        bans::kick_spectator_if_banned(&self.bans, spectator, now);
        if self.has_shut_down {
            spectator.kick(Kick::Shutdown, now);
        }
    }

    /// Kicks every player, and any client that connects later.
    pub fn shut_down(&mut self, clients: &mut [ClientConnection], now: Duration) {
        self.pending_stop = None;
        self.has_shut_down = true;
        for client in clients {
            client.kick(Kick::Shutdown, now);
        }
    }

    pub fn has_shut_down(&self) -> bool {
        self.has_shut_down
    }

    /// Updates the overview that other threads read, unless one of them is reading it now.
    pub fn publish_overview(
        &self,
        info: &MatchInfo,
        world: &World,
        clients: &[ClientConnection],
        spectators: &Spectators,
    ) {
        let Ok(mut published) = self.queues.shared.published.try_lock() else { return };
        published.commands_executed = self.commands_executed;
        let overview = &mut published.overview;
        overview.update(info, world.scoreboard(), clients);
        overview.spectators.clear();
        overview.spectators.extend(spectators.connections.iter().filter_map(SpectatorConnection::info));
        overview.change_is_waiting = self.pending_match.is_some();
        overview.is_stopping = self.has_shut_down || self.pending_stop.is_some();
    }
}

/// Whether `when` has come. If it waits for the end of a round or match, it waits for `delay_ticks` after that too.
fn is_due(when: When, delay_ticks: i64, clients: &[ClientConnection], timeline: &Timeline) -> bool {
    let world = &timeline.world;
    let round_has_ended = |min_round: u32| {
        // The end of a match has an intermission of its own, even if it comes during that of a round.
        if let Some(match_end) = timeline.match_end {
            return world.tick() - match_end >= delay_ticks;
        }
        timeline.last_round_end.is_some_and(|end| {
            end.round >= min_round
                && end.round == world.scoreboard().round()
                && world.tick() - end.tick >= delay_ticks
        })
    };
    match when {
        When::Now => true,
        When::RoundEnd => round_has_ended(0) || !clients.iter().any(ClientConnection::is_playing),
        When::AfterRounds(_) if world.rules().ends_match() => {
            timeline.match_end.is_some() && round_has_ended(0)
        }
        When::AfterRounds(rounds) => round_has_ended(rounds),
    }
}
