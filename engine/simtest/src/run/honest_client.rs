//! A simulated client that follows the protocol. It suffers random network faults, and checks that the server drops
//! it only when those faults justify it.

use std::time::Duration;

use glam::Vec3;
use tickshot::client::{Client, Closed, Intent, Stance, Status};
use tickshot::control::Control;
use tickshot::simulated::{Conditions, Machine, Simulation};
use tickshot::{Aim, EndReason, Kick};

use super::audited_rules::user_data_of;
use super::delivery_check::DeliveryCheck;
use super::scenario::ScenarioRng;
use super::server_log::ServerLog;
use super::{InjectedBug, RunStats};
use crate::fixtures::MAPS;

/// How long after the cause a client may still learn that it was dropped.
const DROP_NOTICE_DELAY: Duration = Duration::from_secs(15);
/// A silence this long may exceed the token's timeout of 10 s, once the link's own losses are added.
const TIMEOUT_SILENCE: Duration = Duration::from_secs(7);
/// A silence this long may exceed the lockstep timeout of 1 s, once the link's own delays are added.
const LOCKSTEP_SILENCE: Duration = Duration::from_millis(300);

/// For each reason to drop the client, the time until which it is justified.
#[derive(Debug, Default)]
struct DropCauses {
    kicked: Duration,
    silent: Duration,
    slow: Duration,
    straggling: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum ClientPhase {
    Healthy,
    /// The client is stalled, or its link is worse than usual, until this time.
    Impaired(Duration),
    /// The client has crashed or disconnected, and restarts at this time.
    Down(Duration),
}

/// An honest client, with its current fault and the checks on what it receives.
pub(super) struct HonestClient {
    index: usize,
    pub client_id: u64,
    /// Whether the client has fully agreed with the server since the recovery phase began.
    pub has_converged: bool,
    machine: Machine,
    state: ClientPhase,
    causes: DropCauses,
    must_be_admitted: bool,
    intent: Intent,
    /// When the client next chooses new controls.
    next_decision_at: Duration,
    delivery_check: DeliveryCheck,
    bug: Option<InjectedBug>,
}

impl HonestClient {
    pub fn new(
        sim: &mut Simulation,
        scenario: &mut ScenarioRng,
        must_be_admitted: bool,
        bug: Option<InjectedBug>,
    ) -> Self {
        let machine = scenario.machine();
        let index = sim.add_client(&MAPS[0], scenario.client(), machine).expect("a token can be minted");
        Self {
            index,
            client_id: index as u64 + u64::from(bug == Some(InjectedBug::SharedClientId)),
            has_converged: false,
            machine,
            state: ClientPhase::Healthy,
            causes: DropCauses::default(),
            must_be_admitted,
            intent: Intent::default(),
            next_decision_at: Duration::ZERO,
            delivery_check: DeliveryCheck::new(bug),
            bug,
        }
    }

    /// Returns the controls for a frame. During a fault phase the player runs around and shoots at whoever it sees.
    pub fn play(
        &mut self,
        client: &mut Client,
        now: Duration,
        is_fault_phase: bool,
        scenario: &mut ScenarioRng,
    ) -> Intent {
        if !is_fault_phase {
            return Intent::default();
        }
        let intent = &mut self.intent;
        if now >= self.next_decision_at {
            self.next_decision_at = now + scenario.duration(0.05, 1.5);
            let axes = [-1.0, 0.0, 1.0, 1.0, 0.4, f32::NAN, f32::INFINITY];
            intent.forward = scenario.pick(&axes);
            intent.right = scenario.pick(&axes);
            intent.lean = scenario.i8(-1..=1);
            intent.stance = scenario.pick(&[Stance::Stand, Stance::Stand, Stance::Crouch, Stance::Prone]);
            intent.sprint = scenario.bool();
            intent.jump = scenario.bool();
            intent.fire = scenario.f32() < 0.7;
            intent.reload = scenario.f32() < 0.1;
            intent.sights = scenario.f32() < 0.3;
            intent.drop = scenario.f32() < 0.05;
            intent.use_key = scenario.bool();
            intent.buttons = scenario.u8(..);
            if scenario.f32() >= 0.85 {
                intent.weapon = scenario.pick(&[0, 0, 1, 2, 3, 200]);
            }
            self.delivery_check.send_note(client);
            self.delivery_check.send_chat(client);
            if let Some((menu, items)) = client.menu().map(|menu| (menu.id(), menu.items().len())) {
                let _ = client.choose(menu, scenario.usize(..items));
            }
        }
        if let Some((me, (_, other))) = client.me().zip(client.others().next()) {
            intent.aim = Aim::along(other.position + Vec3::Y * scenario.f32() * 1.6 - me.eye);
        }
        if scenario.f32() < 0.02 {
            let angles = [f32::NAN, f32::INFINITY, f32::MIN, 1e-40];
            intent.aim = Aim::from_radians(scenario.pick(&angles), scenario.pick(&angles));
        }
        *intent
    }

    /// Checks everything that the client received in its last frame.
    pub fn check(
        &mut self,
        sim: &mut Simulation,
        server_log: &ServerLog,
        scenario: &mut ScenarioRng,
        stats: &mut RunStats,
    ) {
        let now = sim.now();
        if self.machine.up.loss_burst.max(self.machine.down.loss_burst) > 1.0 {
            self.causes.straggling = self.causes.straggling.max(now + DROP_NOTICE_DELAY);
        }
        let client = sim.client(self.index);
        self.delivery_check.check(client, self.client_id, server_log, stats);
        match client.status() {
            Status::NeedsMap(wanted) if scenario.f32() < 0.1 => {
                let map =
                    MAPS.iter().find(|map| map.hash == wanted.hash).expect("the server runs a test map");
                client.give_map(map).expect("it is the map that was asked for");
            }
            Status::Closed(reason) if !matches!(self.state, ClientPhase::Down(_)) => {
                assert!(
                    self.is_drop_justified(&reason, now),
                    "client {} was dropped without cause: {reason}; {:?}",
                    self.index,
                    self.causes
                );
                self.state = ClientPhase::Down(now + scenario.duration(0.05, 3.0));
            }
            Status::Playing if !self.has_converged && self.delivery_check.is_up_to_date(server_log) => {
                let mut scoreboard = client.scoreboard().cloned();
                if self.bug == Some(InjectedBug::WrongScoreboard)
                    && let Some(scoreboard) = &mut scoreboard
                {
                    tickshot_sim::scoreboard::set_cell(scoreboard, 9, 9);
                }
                let player = client.player().expect("a client that is playing has a player");
                let is_prompt_lost = self.bug == Some(InjectedBug::LostPrompt);
                let prompt = client.prompt().filter(|_| !is_prompt_lost).map(str::to_owned);
                let menu = client.menu().cloned();
                let tables = sim.world().state().clients();
                self.has_converged = scoreboard.as_ref() == Some(sim.world().scoreboard())
                    && prompt.as_deref() == tables.prompts.get(player).map(|prompt| prompt.as_str())
                    && menu.as_ref() == tables.menus.get(player);
            }
            _ => {}
        }
    }

    fn is_drop_justified(&self, reason: &Closed, now: Duration) -> bool {
        let DropCauses { kicked, silent, slow, straggling } = self.causes;
        now < match reason {
            Closed::Left | Closed::LacksMap(_) => Duration::MAX,
            Closed::Connection(EndReason::Denied) if !self.must_be_admitted => Duration::MAX,
            Closed::Kicked(Kick::Operator { .. }) => kicked,
            Closed::Kicked(Kick::Ping { .. }) => slow,
            Closed::Kicked(Kick::Straggler) => straggling,
            // The reason for a kick may be lost, and so may the disconnection.
            Closed::Connection(EndReason::ClosedByServer | EndReason::TimedOut) => {
                kicked.max(silent).max(slow).max(straggling)
            }
            Closed::Connection(EndReason::RequestTimedOut) => silent,
            // A client that is kicked before it learns that it was accepted keeps answering the challenge.
            Closed::Connection(EndReason::ResponseTimedOut) => silent.max(kicked),
            _ => Duration::ZERO,
        }
    }

    pub fn kick(&mut self, control: &Control, now: Duration) {
        if control.kick(self.client_id, "a test").is_ok() {
            self.causes.kicked = now + 2 * DROP_NOTICE_DELAY;
        }
    }

    /// Starts a random network fault. Returns false, and does nothing, if the client already has one.
    pub fn start_fault(&mut self, sim: &mut Simulation, scenario: &mut ScenarioRng) -> bool {
        if self.state != ClientPhase::Healthy {
            return false;
        }
        let now = sim.now();
        let duration = scenario.duration(0.05, 13.0);
        let mut impaired = self.machine;
        let until = now + duration + DROP_NOTICE_DELAY;
        let causes = &mut self.causes;
        let mut falls_silent = || {
            if duration >= TIMEOUT_SILENCE {
                causes.silent = until;
            }
            if duration >= LOCKSTEP_SILENCE {
                causes.straggling = until;
            }
        };
        self.state = ClientPhase::Impaired(now + duration + Duration::from_secs(1));
        match scenario.u8(..12) {
            0 | 1 => {
                sim.crash_client(self.index);
                self.state = ClientPhase::Down(now + duration);
            }
            2 => sim.client(self.index).leave(),
            3..=5 => {
                falls_silent();
                sim.stall_client(self.index, duration);
            }
            6..=8 => {
                falls_silent();
                [impaired.up.loss, impaired.down.loss] = scenario.pick(&[[1.0, 1.0], [1.0, 0.0], [0.0, 1.0]]);
                self.state = ClientPhase::Impaired(now + duration);
            }
            9 => {
                causes.slow = until;
                causes.straggling = until;
                impaired.up.delay = scenario.duration(0.15, 0.5);
                impaired.down.delay = scenario.duration(0.15, 0.5);
            }
            _ => {
                self.machine = scenario.machine();
                self.state = ClientPhase::Impaired(now);
            }
        }
        sim.set_machine(self.index, impaired);
        true
    }

    /// Ends a network fault whose time is up. A client that was down restarts, sometimes with a new client id.
    pub fn end_fault(&mut self, sim: &mut Simulation, scenario: &mut ScenarioRng, stats: &mut RunStats) {
        match self.state {
            ClientPhase::Impaired(until) if sim.now() >= until => {}
            ClientPhase::Down(until) if sim.now() >= until => {
                if scenario.f32() < 0.2 {
                    self.client_id += 1 << 8;
                }
                let map = &MAPS[scenario.usize(..2)];
                let settings = scenario.client();
                sim.set_user_data(self.client_id, user_data_of(self.client_id));
                sim.restart_client(self.index, self.client_id, map, settings).expect("a token can be minted");
                self.delivery_check = DeliveryCheck::new(self.bug);
                stats.joins += 1;
            }
            _ => return,
        }
        sim.set_machine(self.index, self.machine);
        self.state = ClientPhase::Healthy;
    }

    /// Gives the client a link with no loss or jitter, which applies as soon as its current fault ends.
    pub fn start_recovery(&mut self, sim: &mut Simulation) {
        self.has_converged = false;
        let Machine { up, down, .. } = &mut self.machine;
        *up = Conditions::delayed(up.delay);
        *down = Conditions::delayed(down.delay);
        if self.state == ClientPhase::Healthy {
            sim.set_machine(self.index, self.machine);
        }
    }
}
