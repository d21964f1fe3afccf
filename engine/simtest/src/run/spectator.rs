//! A spectator that suffers random faults, and the check that all it decodes is final, public and a whole delay old.
//!
//! It draws from a generator of its own, so that it changes nothing else about a seed's run.

use std::collections::VecDeque;
use std::time::Duration;

use tickshot::client::{Client, Event as ClientEvent, Status};
use tickshot::control::Overview;
use tickshot::simulated::Simulation;
use tickshot::{PlayerId, TICK};
use tickshot_sim::entity::{EntityAudience, EntityState, index_count};
use tickshot_sim::pose::Pose;
use tickshot_sim::rules::Audience;
use tickshot_sim::time::Tick;
use tickshot_sim::world::Event;

use super::scenario::ScenarioRng;
use super::{InjectedBug, RunStats};
use crate::fixtures::MAPS;

const CLIENT_ID: u64 = 1 << 40;
/// This is longer than any delay together with any of the spectator's faults.
const RETENTION: Duration = Duration::from_secs(30);
/// After a stall, the server runs up to this much later than the deadlines from which it counts the delay.
const CATCH_UP: Duration = TICK.saturating_mul(9);

/// What a spectator may learn of one closed tick.
struct PublicTick {
    tick: Tick,
    /// The time before which none of it may arrive.
    due_at: Duration,
    /// The pose and health in each player slot.
    players: Vec<(Option<Pose>, u16)>,
    entities: Vec<EntityState>,
    /// The deaths and the public notes that the spectator has not been sent yet.
    events: Vec<Event>,
}

pub(super) struct Spectator {
    pub index: usize,
    /// Whether it has decoded a current snapshot since the recovery phase began.
    pub has_converged: bool,
    random: ScenarioRng,
    log: VecDeque<PublicTick>,
    logged_ticks: u64,
    checked_tick: Option<i64>,
    next_fault_at: Duration,
    bug: Option<InjectedBug>,
}

impl Spectator {
    pub fn new(seed: u64, sim: &mut Simulation, bug: Option<InjectedBug>) -> Self {
        let mut random = ScenarioRng::new(!seed, true);
        sim.set_spectator(CLIENT_ID, true);
        let added = sim.add_client_as(CLIENT_ID, &MAPS[0], random.client(), random.machine());
        Self {
            index: added.expect("a token can be minted"),
            has_converged: false,
            random,
            log: VecDeque::new(),
            logged_ticks: 0,
            checked_tick: None,
            next_fault_at: Duration::from_secs(5),
            bug,
        }
    }

    /// Logs the tick that the server has just closed, if any, and sometimes starts a fault.
    pub fn after_deadline(&mut self, sim: &mut Simulation, overview: &Overview, is_fault_phase: bool) {
        let now = sim.now();
        let ticks = sim.server_stats().ticks;
        if std::mem::replace(&mut self.logged_ticks, ticks) != ticks {
            let extra =
                if self.bug == Some(InjectedBug::EarlySpectator) { TICK * 64 } else { Duration::ZERO };
            self.log.push_back(public_tick(
                sim,
                (now + overview.spectator_delay + extra).saturating_sub(CATCH_UP),
            ));
            while self.log[0].due_at + RETENTION < now {
                self.log.pop_front();
            }
        }
        if is_fault_phase && now >= self.next_fault_at {
            self.has_converged = false;
            self.next_fault_at = now + self.random.duration(2.0, 12.0);
            match self.random.u8(..3) {
                0 => sim.stall_client(self.index, self.random.duration(0.05, 4.0)),
                1 => sim.set_machine(self.index, self.random.machine()),
                _ => self.restart(sim),
            }
        }
    }

    fn restart(&mut self, sim: &mut Simulation) {
        sim.restart_client(self.index, CLIENT_ID, &MAPS[0], self.random.client())
            .expect("a token can be minted");
    }

    /// Checks what the client received in its last frame.
    pub fn check(&mut self, sim: &mut Simulation, is_fault_phase: bool, stats: &mut RunStats) {
        let now = sim.now();
        let client = sim.client(self.index);
        while let Some(event) = client.poll_event() {
            self.check_event(&event, now);
        }
        match client.status() {
            Status::Closed(closed) => panic!("the spectator was dropped without cause: {closed}"),
            Status::NeedsMap(_) => assert!(MAPS.iter().any(|map| client.give_map(map).is_ok())),
            _ => {}
        }
        if self.random.f32() < 0.02 {
            client.follow_next();
        }
        assert!(client.player().is_none(), "the spectator has a player");
        let newest = client.newest_snapshot_tick();
        if std::mem::replace(&mut self.checked_tick, newest) != newest
            && let Some(tick) = newest
        {
            let due_at = self.check_snapshot(client, Tick(tick), now);
            self.has_converged =
                !is_fault_phase && (self.has_converged || now < due_at + Duration::from_secs(1));
            stats.spectator_snapshots += 1;
        }
    }

    /// Returns the time at which the snapshot became due. Ticks restart with each match, so several may have its number.
    fn check_snapshot(&self, client: &Client, tick: Tick, now: Duration) -> Duration {
        let (poses, ..) = client.held_snapshot(tick).expect("the newest snapshot is held");
        let healths: Vec<_> =
            client.held_vitals(tick).iter().map(|&(player, health, _)| (player, health)).collect();
        let entities = client.held_entities(tick).unwrap_or_default();
        let is_same = |logged: &&PublicTick| {
            let living = (0..).map(PlayerId).zip(&logged.players).filter(|(_, (pose, _))| pose.is_some());
            logged.players.iter().map(|(pose, _)| pose).eq(poses)
                && living.map(|(player, &(_, health))| (player, health)).eq(healths.iter().copied())
                && logged.entities == entities
        };
        let due = self.log.iter().rev().filter(|logged| logged.tick == tick && logged.due_at <= now);
        let logged = { due }.find(is_same);
        logged.unwrap_or_else(|| panic!("the spectator's {tick:?} is not a final state that is due")).due_at
    }

    fn check_event(&mut self, received: &ClientEvent, now: Duration) {
        let is_same = |sent: &Event| match (received, *sent) {
            (&ClientEvent::Died { victim, killer, .. }, sent) => sent == Event::Died { victim, killer },
            (ClientEvent::Note(bytes), Event::Note { note, .. }) => **bytes == *note,
            _ => false,
        };
        if !matches!(received, ClientEvent::Died { .. } | ClientEvent::Note(_)) {
            return;
        }
        let mut due = self.log.iter_mut().filter(|logged| logged.due_at <= now);
        let sent = due.find_map(|logged| Some(logged.events.remove(logged.events.iter().position(is_same)?)));
        assert!(sent.is_some(), "the spectator's {received:?} is not a public event that is due");
    }
}

fn public_tick(sim: &Simulation, due_at: Duration) -> PublicTick {
    let state = sim.closed_state();
    let published =
        (0..index_count(state.entities().capacity())).filter_map(|index| state.entities().published(index));
    let public = published
        .filter(|entity| matches!(entity.audience, EntityAudience::Everyone | EntityAudience::InSight));
    let is_checked = |event: &Event| {
        matches!(
            event,
            Event::Died { .. } | Event::Note { to: Audience::Everyone | Audience::ViewersOf(_), .. }
        )
    };
    PublicTick {
        tick: state.tick(),
        due_at,
        players: state.players().iter().map(|player| (player.pose(), player.health())).collect(),
        entities: public.map(|entity| entity.state).collect(),
        events: sim.announced().iter().copied().filter(is_checked).collect(),
    }
}
