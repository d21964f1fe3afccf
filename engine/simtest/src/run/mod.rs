//! One run of the simulation test: a real server and real clients in virtual time, with every network fault and
//! cheat drawn from one seed.
//!
//! A run is a series of cycles. Each cycle has a fault phase, in which things go wrong, and then a recovery phase,
//! which lasts until every honest client agrees with the server. The invariants are assertions that are checked at
//! every server tick and every client frame.

mod audited_rules;
mod cheater;
mod delivery_check;
mod entity_audit;
mod entity_check;
mod honest_client;
mod inventory_audit;
mod killcam_check;
mod movement_audit;
mod replay_check;
mod scenario;
mod server_log;
mod spectator;
#[cfg(test)]
mod tests;
mod visibility_check;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tickshot::client::Intent;
use tickshot::control::{Control, When};
use tickshot::simulated::{Happened, Simulation};
use tickshot::{Content, ServerStats};
use tickshot_net::limits::MAX_DATAGRAM_BYTES;

use self::cheater::Cheater;
use self::honest_client::HonestClient;
use self::replay_check::ReplayCheck;
use self::scenario::ScenarioRng;
use self::server_log::ServerLog;
use self::spectator::Spectator;
use crate::fixtures::{CONTENT, MAPS};

const FAULT_PHASE: Duration = Duration::from_secs(30);
/// This is long enough for a dead connection to time out and for its reserved player slot to expire.
const MAX_RECOVERY_PHASE: Duration = Duration::from_secs(40);
/// With this many player slots, no client is turned away. Other runs deliberately have too few.
const MAX_SLOTS: u16 = 12;

/// A deliberate bug. The tests inject each one to show that an invariant detects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InjectedBug {
    DoubledSpeed,
    FastWeapons,
    SecretHealing,
    /// The rules refill reserves without recording it.
    SecretAmmunition,
    LostEvent,
    LostNote,
    LostChat,
    LostPrompt,
    WrongSnapshot,
    StaleMover,
    WrongScoreboard,
    SharedClientId,
    UnjustifiedKick,
    NoCulling,
    WithheldPlayer,
    AllSeeingDead,
    StaleEntity,
    LostEntity,
    EarlySpectator,
    EnemyVitals,
}

/// A broken invariant or a panic, with the seed that reproduces it.
#[derive(Debug, PartialEq, Eq)]
pub struct Failure {
    seed: u64,
    at: Duration,
    cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, at, cause } = self;
        write!(out, "seed {seed} failed {at:.3?} in: {cause}")
    }
}

impl std::error::Error for Failure {}

/// Counts of what happened in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunStats {
    /// Honest clients started.
    pub joins: u64,
    /// Network faults injected: crashes, stalls, outages and changes of link.
    pub faults: u64,
    /// Changes of match.
    pub matches: u64,
    /// Snapshots compared with what was sent.
    pub snapshots: u64,
    /// How often, in a tick, a client was rightly not sent a player who was concealed or in another sealed room.
    pub withheld: u64,
    /// Reliable events compared with what was sent.
    pub events: u64,
    /// Killcams compared with what the victim's team was sent.
    pub killcams: u64,
    /// Chat messages that came back to their writers.
    pub chats: u64,
    /// Matches that the rules ended.
    pub matches_won: u64,
    /// Entities in snapshots that were compared with what was published.
    pub entities: u64,
    /// Hits on entities that were confirmed to their shooters.
    pub entity_hits: u64,
    /// Spectators' snapshots compared with the final state of their ticks.
    pub spectator_snapshots: u64,
    /// Team mates' vitals in dead players' snapshots.
    pub vitals: u64,
    /// Ticks re-simulated from a recording.
    pub replayed: u64,
}

/// How many clients of each kind a run has.
#[derive(Clone, Copy)]
struct ClientCounts {
    honest: u16,
    cheaters: u16,
}

/// A server, its clients, and the state needed to check them.
pub struct Run {
    seed: u64,
    scenario: ScenarioRng,
    bug: Option<InjectedBug>,
    sim: Simulation,
    control: Control,
    content: Content,
    max_players: u16,
    server_log: ServerLog,
    honest_clients: Vec<HonestClient>,
    cheaters: Vec<Cheater>,
    spectator: Option<Spectator>,
    replay_check: Option<ReplayCheck>,
    stats: RunStats,
}

impl Run {
    /// Creates a run with two to five honest clients, one or two cheaters and a spectator. It records its first match.
    pub fn new(seed: u64) -> Self {
        Self::with(seed, None, None)
    }

    /// Creates a run that is cheap enough to last a virtual day, with three honest clients and one cheater.
    pub fn small(seed: u64) -> Self {
        Self::with(seed, Some(ClientCounts { honest: 3, cheaters: 1 }), None)
    }

    /// Creates a run. If `clients` is given, the run also keeps to cheap settings, makes no recording, and has a
    /// spectator only if `bug` needs one.
    fn with(seed: u64, clients: Option<ClientCounts>, bug: Option<InjectedBug>) -> Self {
        let mut scenario = ScenarioRng::new(seed, clients.is_some());
        let counts = clients
            .unwrap_or_else(|| ClientCounts { honest: scenario.u16(2..=5), cheaters: scenario.u16(1..=2) });
        let has_enough_slots = clients.is_none() && scenario.f32() < 0.6;
        let max_players = if has_enough_slots { MAX_SLOTS } else { counts.honest + scenario.u16(1..=2) };
        let mut content = CONTENT.clone();
        if bug == Some(InjectedBug::FastWeapons) {
            for weapon in &mut content.weapons {
                weapon.interval_s /= 4.0;
            }
        }
        let setup = scenario.simulation_settings(max_players, bug);
        let mut sim = Simulation::new(&setup, &MAPS[0], &content).expect("the settings are valid");
        for client_id in 0..counts.honest.into() {
            sim.set_user_data(client_id, audited_rules::user_data_of(client_id));
        }
        let honest_clients = (0..counts.honest)
            .map(|_| HonestClient::new(&mut sim, &mut scenario, has_enough_slots, bug))
            .collect();
        let first_number = setup.uptime_ticks as u32;
        let cheaters = (0..counts.cheaters)
            .map(|index| Cheater::new(index, first_number, &mut sim, &mut scenario))
            .collect();
        let has_spectator = clients.is_none() || bug == Some(InjectedBug::EarlySpectator);
        let spectator = has_spectator.then(|| Spectator::new(seed, &mut sim, bug));
        let replay_check = clients.is_none().then(|| ReplayCheck::start(&mut sim, &setup.settings, &content));
        let control = sim.control();
        let server_log = ServerLog::new(bug);
        let stats = RunStats { joins: counts.honest.into(), ..RunStats::default() };
        Self {
            seed,
            scenario,
            bug,
            sim,
            control,
            content,
            max_players,
            server_log,
            honest_clients,
            cheaters,
            spectator,
            replay_check,
            stats,
        }
    }

    /// Runs one fault phase and one recovery phase.
    pub fn cycle(&mut self) -> Result<(), Failure> {
        let result = catch_unwind(AssertUnwindSafe(|| {
            self.fault_phase();
            self.recovery_phase();
            if let Some(replay_check) = self.replay_check.take() {
                self.stats.replayed += replay_check.verify(&mut self.sim);
            }
        }));
        result.map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Failure { seed: self.seed, at: self.now(), cause: text.unwrap_or("a panic").to_owned() }
        })
    }

    /// The virtual time that has passed.
    pub fn now(&self) -> Duration {
        self.sim.now()
    }

    /// Returns the run's counts and the server's own.
    pub fn stats(&self) -> (RunStats, ServerStats) {
        (self.stats, self.sim.server_stats())
    }

    fn fault_phase(&mut self) {
        let end = self.now() + FAULT_PHASE;
        while self.now() < end {
            let next = self.now() + self.scenario.duration(0.05, 2.5);
            while self.now() < next {
                self.step(true);
            }
            self.inject_fault();
        }
    }

    fn recovery_phase(&mut self) {
        let end = self.now() + MAX_RECOVERY_PHASE;
        for honest_client in &mut self.honest_clients {
            honest_client.start_recovery(&mut self.sim);
        }
        while let Some(diverged) =
            self.honest_clients.iter().position(|honest_client| !honest_client.has_converged)
        {
            assert!(self.now() < end, "client {diverged} never came to agree with the server");
            self.step(false);
        }
        while self.spectator.as_ref().is_some_and(|spectator| !spectator.has_converged) {
            assert!(self.now() < end, "the spectator never caught up with its delay");
            self.step(false);
        }
    }

    /// Injects one random disturbance into the match.
    fn inject_fault(&mut self) {
        let Self { sim, scenario, control, honest_clients, stats, .. } = self;
        let index = scenario.usize(..honest_clients.len());
        match scenario.u8(..20) {
            _ if self.bug == Some(InjectedBug::UnjustifiedKick) => {
                let _ = control.kick(honest_clients[index].client_id, "");
            }
            0 => sim.stall_server(scenario.duration(0.02, 3.0)),
            1 => {
                let settings = scenario.settings(self.max_players, self.bug);
                let next = control.prepare(&settings, &MAPS[scenario.usize(..2)], &self.content);
                let when = scenario.pick(&[When::Now, When::Now, When::RoundEnd]);
                // The change is refused while the previous match is still being freed.
                let changed = control.change_match(next.expect("the settings are valid"), when);
                if changed.is_ok() {
                    stats.matches += 1;
                }
            }
            2 => honest_clients[index].kick(control, sim.now()),
            _ => {
                if honest_clients[index].start_fault(sim, scenario) {
                    stats.faults += 1;
                }
            }
        }
    }

    /// Runs the next server tick or client frame, and checks the invariants.
    fn step(&mut self, is_fault_phase: bool) {
        let Self { sim, scenario, control, server_log, honest_clients, cheaters, spectator, stats, .. } =
            self;
        let now = sim.now();
        let happened = sim.step(|index, client| match honest_clients.get_mut(index) {
            Some(honest_client) => honest_client.play(client, now, is_fault_phase, scenario),
            None => Intent::default(),
        });
        match (happened, spectator) {
            (Happened::Frame(index), Some(spectator)) if index == spectator.index => {
                spectator.check(sim, is_fault_phase, stats);
            }
            (Happened::Frame(index), _) => honest_clients[index].check(sim, server_log, scenario, stats),
            (_, spectator) => {
                server_log.record(sim, control.overview(), stats);
                if let Some(spectator) = spectator {
                    spectator.after_deadline(sim, &server_log.overview, is_fault_phase);
                }
                assert!(sim.largest_datagram_bytes() <= MAX_DATAGRAM_BYTES, "a datagram is too long");
                while control.poll_notice().is_some() {}
                for honest_client in honest_clients.iter_mut() {
                    honest_client.end_fault(sim, scenario, stats);
                }
                for cheater in cheaters.iter_mut() {
                    cheater.act(sim, &server_log.overview, is_fault_phase, scenario);
                }
            }
        }
    }
}
