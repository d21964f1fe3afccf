//! A simulated client that cheats and sends malformed input. It reads the server's world directly, so it knows at
//! least as much as any real cheater could.

use std::time::Duration;

use glam::Vec3;
use tickshot::control::Overview;
use tickshot::simulated::Simulation;
use tickshot::{Aim, PlayerId};
use tickshot_net::netcode::{ClientState, Time};
use tickshot_net::simulated::PathId;
use tickshot_sim::movement::Buttons;
use tickshot_sim::time::{Moment, SUBTICKS};

use super::scenario::ScenarioRng;
use crate::raw_client::RawClient;
use crate::raw_messages::{self, RawAction, RawActionKind, RawInput};

/// The ways in which a cheater breaks the protocol. It uses one at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cheat {
    /// Sprints in circles on a clock that runs three times too fast.
    FastClock,
    /// Sends nothing for a while, and then sends all the saved inputs at once.
    LagSwitch,
    /// Fires in every input, and makes inputs as short as they can be.
    RapidFire,
    /// Claims view times in the future or the distant past.
    ForgedViews,
    /// Sends angles that are out of range.
    InvalidAims,
    /// Acknowledges packets and snapshots that it never received.
    FalseAcks,
    /// Claims more inputs than a frame contains.
    OversizedCounts,
    /// Sends twenty notes, a chat message and a menu choice in every tick. Many of them are invalid.
    NoteFlood,
    /// Flips one bit in every frame.
    FlippedBits,
}

const CHEATS: [Cheat; 9] = [
    Cheat::FastClock,
    Cheat::LagSwitch,
    Cheat::RapidFire,
    Cheat::ForgedViews,
    Cheat::InvalidAims,
    Cheat::FalseAcks,
    Cheat::OversizedCounts,
    Cheat::NoteFlood,
    Cheat::FlippedBits,
];

/// A cheating client. It switches to another cheat every few seconds.
pub(super) struct Cheater {
    client_id: u64,
    first_number: u32,
    path: PathId,
    /// The connection, and the number of the match that it set out to join.
    client: Option<(RawClient, u32)>,
    cheat: Cheat,
    changes_at: Duration,
    /// The end of its newest input.
    input_end: Moment,
    shot: u16,
}

impl Cheater {
    pub fn new(index: u16, first_number: u32, sim: &mut Simulation, scenario: &mut ScenarioRng) -> Self {
        let mut link = scenario.machine().up;
        link.delay /= 8;
        Self {
            client_id: u64::MAX - u64::from(index),
            first_number,
            path: sim.network().add_path(link, link),
            client: None,
            cheat: Cheat::FastClock,
            changes_at: Duration::ZERO,
            input_end: Moment::default(),
            shot: 0,
        }
    }

    /// Cheats for one tick. During a recovery phase it disconnects instead.
    pub fn act(
        &mut self,
        sim: &mut Simulation,
        overview: &Overview,
        is_fault_phase: bool,
        scenario: &mut ScenarioRng,
    ) {
        let now = sim.now();
        if now >= self.changes_at && is_fault_phase {
            self.cheat = scenario.pick(&CHEATS);
            self.changes_at = now + scenario.duration(0.5, 5.0);
            let is_in_match = |(client, match_number): &(RawClient, u32)| {
                *match_number == overview.match_number
                    && !matches!(client.connection.state(), ClientState::Ended(_))
            };
            if !self.client.as_ref().is_some_and(is_in_match) || scenario.f32() < 0.1 {
                let token = sim.token(self.client_id).expect("a token can be minted");
                let client =
                    RawClient::new(token, Time::simulated(now), overview.map_hash, self.first_number);
                self.client = Some((client, overview.match_number));
                self.input_end = Moment::default();
            }
        }
        let Some((mut client, match_number)) = self.client.take() else { return };
        match client.player.map(PlayerId) {
            _ if !is_fault_phase => client.connection.disconnect(&mut client.outbox),
            Some(player) => self.send_cheating_frame(&mut client, player, sim, scenario),
            None => client.flush(now, &[]),
        }
        client.exchange(sim, self.path, |_| {});
        if is_fault_phase {
            self.client = Some((client, match_number));
        }
    }

    fn send_cheating_frame(
        &mut self,
        client: &mut RawClient,
        player: PlayerId,
        sim: &Simulation,
        scenario: &mut ScenarioRng,
    ) {
        let now = sim.now();
        let tick = sim.world().tick();
        let received = sim.player_stats(player).map_or(tick.moment(), |stats| stats.received_through);
        self.input_end = self.input_end.max(received);
        let (subticks, count, lead_ticks) = match self.cheat {
            Cheat::LagSwitch if (self.changes_at - now).as_millis() % 700 > 60 => {
                return client.flush(now, &[]);
            }
            Cheat::FastClock => (scenario.pick(&[SUBTICKS, SUBTICKS, 8 * SUBTICKS]), 3, 250),
            Cheat::RapidFire => (SUBTICKS / 2, 8, 40),
            _ => (SUBTICKS, 24, 8),
        };
        let mut inputs = Vec::new();
        while inputs.len() < count && self.input_end < (tick + lead_ticks).moment() {
            inputs.push(self.input(subticks, player, sim, scenario));
        }
        let mut newest = tick - 4;
        let mut count = inputs.len() as u32;
        match self.cheat {
            Cheat::FalseAcks => {
                newest = tick + scenario.i64(-400..400);
                // This is a packet with no contents and random sequence numbers.
                client.send_payload(&(scenario.u64(..) << 4).to_le_bytes()[..6]);
            }
            Cheat::OversizedCounts => count = scenario.pick(&[count, count + 1, 64, 65, u32::MAX >> 4]),
            Cheat::NoteFlood => {
                for _ in 0..20 {
                    let _ = client.channel.send(&raw_messages::note(&[7; 80][..scenario.usize(..80)]));
                }
                let text =
                    scenario.pick(&[&b"a\x1b\nb"[..], "\u{202e}c".as_bytes(), b"\xff", b"", &[b'x'; 513]]);
                let _ = client.channel.send(&raw_messages::chat(scenario.u8(..3), text));
                let _ = client.channel.send(&raw_messages::choice(scenario.u16(..4), scenario.u8(..12)));
            }
            _ => {}
        }
        let mut frame = raw_messages::input_frame(newest, count, &inputs);
        if self.cheat == Cheat::FlippedBits {
            let bit = scenario.usize(..8 * frame.len());
            frame[bit / 8] ^= 1 << (bit % 8);
        }
        client.flush(now, &frame);
    }

    fn input(
        &mut self,
        subticks: i64,
        player: PlayerId,
        sim: &Simulation,
        scenario: &mut ScenarioRng,
    ) -> RawInput {
        let world = sim.world();
        let start = self.input_end;
        let feet = |index: usize| world.players()[index].body().feet(world.map(), world.tick().moment());
        let is_target = |index: &usize| *index != player.index() && world.players()[*index].health() > 0;
        let target = (0..world.players().len()).find(is_target).map_or(Vec3::ZERO, feet);
        let aim = match self.cheat {
            // Circle the middle of the map, where there is room to run.
            Cheat::FastClock | Cheat::LagSwitch => {
                let outward = feet(player.index()).with_y(0.0);
                Aim::along(outward.cross(Vec3::Y) - outward * (outward.length() - 5.5)).steps()
            }
            Cheat::InvalidAims => {
                [(); 2].map(|()| scenario.pick(&[i32::MIN, i32::MAX, 1 << 18, -(1 << 18), 0]))
            }
            _ => Aim::along(target - feet(player.index()) - Vec3::Y * 0.5).steps(),
        };
        let age_ticks =
            if self.cheat == Cheat::ForgedViews { scenario.pick(&[-50, 45, 200, 1 << 24]) } else { 5 };
        self.shot = self.shot.wrapping_add(scenario.pick(&[1, 1, 1, 1, 1, 0, 900]));
        let kind = match scenario.u16(..400) {
            0 => RawActionKind::Reload,
            1 => RawActionKind::Switch(scenario.pick(&[0, 0, 7])),
            _ => {
                RawActionKind::Fire { slot: 0, number: self.shot, view: (world.tick() - age_ticks).moment() }
            }
        };
        let life = world.players()[player.index()].pose().map_or(0, |pose| pose.life.0);
        let has_action = matches!(self.cheat, Cheat::RapidFire | Cheat::LagSwitch) || scenario.f32() < 0.1;
        let action =
            has_action.then(|| RawAction { before_subticks: scenario.pick(&[0, 100, 2_048]), life, kind });
        let buttons =
            if self.cheat == Cheat::InvalidAims { scenario.u32(..64) } else { Buttons::SPRINT.bits() };
        self.input_end = start + subticks;
        RawInput { start, subticks, keys: [127, scenario.pick(&[0, 0, 0, -128])], buttons, aim, action }
    }
}
