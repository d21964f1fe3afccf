//! A log of what the server has sent recently, which clients are checked against. It also checks the invariants that
//! concern only the server.

use std::collections::VecDeque;
use std::time::Duration;

use tickshot::control::{Overview, Presence, ResultKind};
use tickshot::simulated::Simulation;
use tickshot::{PlayerId, TICK};
use tickshot_sim::map::MoverHistory;
use tickshot_sim::movement::Body;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::rules::{Team, Winner};
use tickshot_sim::time::Tick;
use tickshot_sim::world::{Event, World};

use super::entity_check::{self, LoggedEntity};
use super::{InjectedBug, MAX_SLOTS, RunStats, visibility_check};
use crate::fixtures::CONTENT;

/// How long ticks are kept. This is longer than any client is stalled or cut off.
const RETENTION: Duration = Duration::from_secs(30);
/// How many shots a player may appear to be ahead of their weapon's rate, since inputs run up to 94 ms early.
const MAX_SHOTS_AHEAD: f32 = 3.0;

/// How many chat messages a player may appear to be ahead of one a second: the burst of 4, and a server's longest stall.
const MAX_CHATS_AHEAD: u64 = 4 + 3;

/// The state and events of one tick, as the server sent them.
pub(super) struct LogEntry {
    pub match_number: u32,
    pub tick: Tick,
    /// The pose, health and body in each player slot.
    pub players: Vec<(Option<Pose>, u16, Body)>,
    /// The players whose poses the client in each player slot was sent.
    pub known: Vec<PlayerSet>,
    /// The team of each player slot.
    pub teams: Vec<Option<Team>>,
    /// The state of each mover, without its past.
    pub movers: Vec<MoverHistory>,
    pub entities: Vec<LoggedEntity>,
    /// The id of the client that owns each player slot.
    pub owners: [Option<u64>; MAX_SLOTS as usize],
    pub events: Vec<Event>,
    at: Duration,
}

/// Reduces each history to what a client must hold in `tick`, however long ago it was sent.
pub(super) fn present_movers(histories: &[MoverHistory], tick: Tick) -> impl Iterator<Item = MoverHistory> {
    histories.iter().cloned().map(move |mut history| {
        history.forget_past();
        history.forget_before(tick);
        history
    })
}

/// The position of an event in the log.
#[derive(Clone, Copy)]
pub(super) struct EventCursor {
    /// The number of the entry.
    pub entry: usize,
    /// The index of the event in that entry.
    pub event: usize,
}

/// How many shots a player is ahead of their weapon's rate.
#[derive(Clone, Copy, Default)]
struct FireRate {
    life: Option<LifeId>,
    /// The lead over the weapon's rate since the player joined.
    since_join: f32,
    /// The recent lead over twice that rate, which is how fast delayed shots may catch up.
    recent: f32,
}

/// The last [`RETENTION`] of ticks. Entries are numbered from the start of the run.
#[derive(Default)]
pub(super) struct ServerLog {
    pub overview: Overview,
    entries: VecDeque<LogEntry>,
    /// The number of the oldest entry.
    first_number: usize,
    ticks: u64,
    fire_rates: [FireRate; MAX_SLOTS as usize],
    /// For each player slot, when its chat so far would have ended at one message a second.
    chat_ends_at: [Duration; MAX_SLOTS as usize],
    bug: Option<InjectedBug>,
}

impl ServerLog {
    pub fn new(bug: Option<InjectedBug>) -> Self {
        Self { bug, ..Self::default() }
    }

    /// Checks the player slots, and logs the tick that the server has just run, if it ran one.
    pub fn record(&mut self, sim: &Simulation, overview: Overview, stats: &mut RunStats) {
        let mut owners = [None; MAX_SLOTS as usize];
        for info in &overview.players {
            let has_two_slots = owners.contains(&Some(info.client_id));
            let other = owners[info.player.index()].replace(info.client_id);
            assert!(
                other.is_none() && !has_two_slots,
                "players and clients are not one to one: {overview:?}"
            );
            let previous = self.overview.players.iter().find(|player| player.client_id == info.client_id);
            let expected_slot = previous
                .filter(|previous| previous.presence == Presence::Away)
                .map_or(info.player, |previous| previous.player);
            assert_eq!(
                info.player, expected_slot,
                "client {} did not get its own player slot back",
                info.client_id
            );
        }
        self.overview = overview;
        let ticks = sim.server_stats().ticks;
        if ticks == self.ticks {
            return;
        }
        self.ticks = ticks;
        let world = sim.world();
        let at = sim.now();
        let players =
            world.players().iter().map(|player| (player.pose(), player.health(), *player.body())).collect();
        let match_number = self.overview.match_number;
        let events = sim.announced().to_vec();
        let known: Vec<_> = (0..world.players().len() as u8).map(|id| sim.known_to(PlayerId(id))).collect();
        self.check_visibility(world, known.clone(), stats);
        let entities = entity_check::log(world, &known);
        let movers = present_movers(&world.map_state().histories, world.tick()).collect();
        let entry = LogEntry {
            match_number,
            tick: world.tick(),
            players,
            teams: (0..known.len() as u8).map(|id| world.scoreboard().team(PlayerId(id))).collect(),
            known,
            movers,
            entities,
            owners,
            events,
            at,
        };
        self.check_fire_rates(&entry);
        self.check_chat_rates(&entry);
        check_results(sim, &entry, stats);
        self.entries.push_back(entry);
        while self.entries[0].at + RETENTION < at {
            self.entries.pop_front();
            self.first_number += 1;
        }
    }

    fn check_visibility(&self, world: &World, mut known: Vec<PlayerSet>, stats: &mut RunStats) {
        let ids = (0..=u8::MAX).map(PlayerId).zip(world.players());
        let living: PlayerSet = ids.filter(|(_, player)| player.pose().is_some()).map(|(id, _)| id).collect();
        for info in self.overview.players.iter().filter(|info| info.presence == Presence::Playing) {
            let own = &mut known[info.player.index()];
            if self.bug == Some(InjectedBug::WithheldPlayer) && info.player != PlayerId(1) {
                own.remove(PlayerId(1));
            }
            if self.bug == Some(InjectedBug::AllSeeingDead) && !living.contains(info.player) {
                *own = living;
            }
            visibility_check::check(world, info.player, &known, stats);
        }
    }

    fn check_fire_rates(&mut self, entry: &LogEntry) {
        let intervals_s = CONTENT.weapons.iter().map(|weapon| weapon.interval_s);
        let per_tick = TICK.as_secs_f32() / intervals_s.fold(f32::MAX, f32::min);
        for (index, (rate, (pose, ..))) in self.fire_rates.iter_mut().zip(&entry.players).enumerate() {
            let is_own =
                |event: &&Event| matches!(event, Event::Fired { shooter, .. } if shooter.index() == index);
            // A life starts with its weapon ready.
            let mut has_spawned = false;
            if let Some(pose) = pose {
                has_spawned = rate.life != Some(pose.life);
                rate.life = Some(pose.life);
            }
            let fired = entry.events.iter().filter(is_own).count() as f32 - f32::from(has_spawned);
            rate.recent = (rate.recent - 2.0 * per_tick).max(0.0) + fired;
            rate.since_join = entry.owners[index].map_or(0.0, |_| rate.since_join - per_tick + fired);
            let ahead = rate.recent.max(rate.since_join);
            assert!(
                ahead <= MAX_SHOTS_AHEAD,
                "{:?} outran their weapon by {ahead} shots",
                PlayerId(index as u8)
            );
        }
    }

    fn check_chat_rates(&mut self, entry: &LogEntry) {
        for event in &entry.events {
            if let Event::Chat { player, .. } = event {
                let ends_at = &mut self.chat_ends_at[player.index()];
                *ends_at = entry.at.max(*ends_at) + Duration::from_secs(1);
                assert!(
                    (*ends_at - entry.at).as_secs() <= MAX_CHATS_AHEAD,
                    "{player:?} outran the rate of chat"
                );
            }
        }
    }

    /// Returns the entry with this number, if it is still kept.
    pub fn entry(&self, number: usize) -> Option<&LogEntry> {
        self.entries.get(number.checked_sub(self.first_number)?)
    }

    /// Returns the number that the next entry will have.
    pub fn end(&self) -> usize {
        self.first_number + self.entries.len()
    }

    /// Finds the newest event that satisfies `predicate`.
    pub fn find(&self, predicate: impl Fn(&Event) -> bool) -> Option<EventCursor> {
        self.entries.iter().enumerate().rev().find_map(|(index, entry)| {
            let event = entry.events.iter().position(&predicate)?;
            Some(EventCursor { entry: self.first_number + index, event })
        })
    }

    /// Returns the entry for this tick of this match, if it is still kept.
    pub fn tick(&self, match_number: u32, tick: Tick) -> Option<&LogEntry> {
        let found = self
            .entries
            .binary_search_by_key(&(match_number, tick), |entry| (entry.match_number, entry.tick));
        found.ok().map(|index| &self.entries[index])
    }
}

/// Checks that the results of this tick, apart from aborted ones, are exactly the ends that clients were told of.
fn check_results(sim: &Simulation, entry: &LogEntry, stats: &mut RunStats) {
    let control = sim.control();
    let results = std::iter::from_fn(|| control.poll_result()).filter(|result| !result.aborted);
    let reported: Vec<(ResultKind, Winner)> = results.map(|result| (result.kind, result.winner)).collect();
    let announced = entry.events.iter().filter_map(|event| match *event {
        Event::RoundEnded { winner, .. } => Some((ResultKind::Round, winner)),
        Event::MatchOver { winner } => Some((ResultKind::Match, winner)),
        _ => None,
    });
    assert_eq!(reported, Vec::from_iter(announced), "the results are not those that were announced");
    stats.matches_won += reported.iter().filter(|(kind, _)| *kind == ResultKind::Match).count() as u64;
}
