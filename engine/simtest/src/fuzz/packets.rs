//! Fuzzes a real server with anything that a client can send: raw datagrams, and correctly encrypted payloads,
//! messages and input frames.
//!
//! An input may also issue admin commands that change the match, kick the client or broadcast a message. A second,
//! idle player must stay connected throughout.

use tickshot::client::Intent;
use tickshot::control::When;
use tickshot::rules::Rulebook;
use tickshot::settings::{Burst, Drive, Mode, Settings};
use tickshot::simulated::{Conditions, Simulation, SimulationSettings};
use tickshot::{Aim, PlayerId, ServerStats};
use tickshot_net::Datagram;
use tickshot_net::netcode::Time;
use tickshot_net::simulated::PathId;
use tickshot_sim::movement::Buttons;
use tickshot_sim::time::SUBTICKS;

use super::entity_rules::{self, EntityRules};
use super::{leading, parts, push_part};
use crate::fixtures::{LIGHT_CONTENT, MAPS};
use crate::raw_client::{Incoming, RawClient};
use crate::raw_messages::{self, RawAction, RawActionKind, RawInput};

const DATAGRAM: u8 = 0;
const PAYLOAD: u8 = 1;
const MESSAGE: u8 = 2;
const FRAME: u8 = 3;
const WAIT: u8 = 4;
/// With the top bit set, the client comes back as a spectator.
const REJOIN: u8 = 5;
const ADMIN_COMMAND: u8 = 6;

/// The admin commands, selected by the first byte of an [`ADMIN_COMMAND`] part.
pub(super) const SAY: u8 = 0;
pub(super) const KICK: u8 = 1;
pub(super) const CHANGE_MATCH: u8 = 2;

/// The tag of the server's `NextMatch` message.
const NEXT_MATCH: u8 = 7;
const SPECTATOR_ID: u64 = 3;
const MAX_TICKS: u64 = 400;
/// An admin command counts as this many ticks, because building a match takes about as long.
const ADMIN_COMMAND_TICKS: u64 = 60;
/// This is enough time to be sent a match over a perfect link.
pub(super) const JOINING_TICKS: u8 = 16;

/// A server with two clients: an idle bystander, and the client that the fuzzer controls.
pub(super) struct TestServer {
    pub sim: Simulation,
    pub settings: Settings,
    clients: Vec<(RawClient, PathId)>,
}

fn settings(choice: u8) -> Settings {
    let pick = |shift: u8| usize::from(choice >> shift & 3);
    let mut settings = Settings::default();
    settings.server.max_players = 3;
    settings.server.max_bullets = 256;
    settings.server.max_spectators = 1;
    settings.server.spectator_delay_s = 0.05;
    settings.drive.mode = [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback][pick(0)];
    settings.drive.burst = [Burst::All, Burst::Latest, Burst::Merge, Burst::Drop][pick(2)];
    settings.drive.rollback_window_ticks = 3;
    settings.rules.mode = [Mode::Deathmatch, Mode::TeamDeathmatch, Mode::Elimination][pick(4) % 3];
    if choice & entity_rules::CHOICE == entity_rules::CHOICE {
        settings.rules.own = Some(Rulebook::new(EntityRules));
    }
    settings.lag_compensation.trades = pick(6) & 1 == 1;
    settings.rules.blocking = pick(6) > 1;
    settings.rules.health = 20;
    settings.rules.respawn_s = 0.3;
    settings
}

impl TestServer {
    /// Starts a match whose settings are selected by the bits of `choice`, and joins both players. `on_incoming` is called
    /// with everything that the fuzzed client receives.
    pub fn new(choice: u8, on_incoming: &mut impl FnMut(Incoming<'_>)) -> Self {
        let mut setup = SimulationSettings::default();
        setup.settings = settings(choice);
        let mut sim = Simulation::new(&setup, &MAPS[0], &LIGHT_CONTENT).expect("the settings are valid");
        sim.set_spectator(SPECTATOR_ID, true);
        let mut server = Self { sim, settings: setup.settings, clients: Vec::new() };
        for client_id in 0..2 {
            let path = server.sim.network().add_path(Conditions::default(), Conditions::default());
            server.clients.push((server.client(client_id), path));
        }
        while server.sim.server_stats().players < 2 {
            assert!(server.sim.now().as_secs() < 2, "the peers did not join");
            server.tick(&server.idle_frame(), on_incoming);
        }
        server
    }

    fn client(&self, client_id: u64) -> RawClient {
        let token = self.sim.token(client_id).expect("the system has random numbers");
        RawClient::new(token, Time::simulated(self.sim.now()), MAPS[0].hash, 0)
    }

    fn idle_frame(&self) -> Vec<u8> {
        raw_messages::input_frame(self.sim.world().tick(), 0, &[])
    }

    /// Sends `frame` from the fuzzed client, and runs a tick.
    pub fn tick(&mut self, frame: &[u8], on_incoming: &mut impl FnMut(Incoming<'_>)) {
        let now = self.sim.now();
        let idle = self.idle_frame();
        for (index, (client, path)) in self.clients.iter_mut().enumerate() {
            let frame = if index == 0 { &idle } else { frame };
            client.flush(now, if client.player.is_some() { frame } else { &[] });
            let mut next_match = None;
            client.exchange(&mut self.sim, *path, |incoming| {
                if let Incoming::Message(&[NEXT_MATCH, number, ..]) = incoming {
                    next_match = Some(number.into());
                }
                if index == 1 {
                    on_incoming(incoming)
                }
            });
            if let Some(number) = next_match {
                client.player = None;
                if index == 0 {
                    let _ = client.channel.send(&raw_messages::has_map(number));
                }
            }
        }
        self.sim.step(|_, _| Intent::default());
    }

    /// Queues a message from the fuzzed client, unless its queue is full.
    pub fn send_message(&mut self, message: &[u8]) {
        let _ = self.clients[1].0.channel.send(message);
    }

    /// Issues an admin command. A new match has the settings that `choice` selects.
    pub fn admin_command(&self, command: u8, choice: u8) {
        let control = self.sim.control();
        let result = match command % 3 {
            SAY => control.say("words"),
            KICK => control.kick(1, "reason"),
            _ => {
                let next = control.prepare(&settings(choice), &MAPS[0], &LIGHT_CONTENT);
                control.change_match(next.expect("the settings are valid"), When::Now)
            }
        };
        result.expect("the command queue has room");
    }

    /// Builds a frame in which the fuzzed player walks, and sometimes shoots at the bystander, reloads, or drops
    /// or switches weapons.
    pub fn playing_frame(&self, count: u16) -> Vec<u8> {
        let world = self.sim.world();
        let tick = self.sim.world().tick();
        let [target, own] = [0, 1].map(|index| world.players()[index]);
        let feet = |player: tickshot_sim::world::Player| player.body().feet(world.map(), tick.moment());
        let kind = match count {
            17 => Some(RawActionKind::Reload),
            18 => Some(RawActionKind::Drop(0)),
            19 => Some(RawActionKind::Switch(1)),
            _ => (count % 5 == 1).then_some(RawActionKind::Fire {
                slot: 0,
                number: count,
                view: (tick - 1).moment(),
            }),
        };
        let life = own.pose().map_or(0, |pose| pose.life.0);
        let input = RawInput {
            start: (tick + 1).moment(),
            subticks: SUBTICKS,
            keys: [127, -60],
            buttons: u32::from(count / 4)
                | Buttons::AIM.bits()
                | if count.is_multiple_of(8) { Buttons::USE.bits() | Buttons::USE_PRESSED.bits() } else { 0 },
            aim: Aim::along(feet(target) - feet(own) - glam::Vec3::Y * 0.4).steps(),
            action: kind.map(|kind| RawAction { before_subticks: 9, life, kind }),
        };
        raw_messages::input_frame(tick - 1, 1, &[input])
    }
}

/// Runs `input`, and returns the server's statistics.
pub fn run(input: &[u8]) -> ServerStats {
    let mut parts = parts(input);
    let mut server = TestServer::new(parts.next().map_or(0, |(choice, _)| choice), &mut |_| {});
    let mut ticks_left = MAX_TICKS;
    for (kind, bytes) in parts {
        let (client, _) = &mut server.clients[1];
        let mut ticks = 1;
        let mut frame = &[][..];
        match (kind & 127) % 7 {
            DATAGRAM => client.outbox.push(&Datagram::new(client.connection.server().into(), bytes)),
            PAYLOAD => client.send_payload(bytes),
            MESSAGE => server.send_message(bytes),
            // With the top bit set, several frames arrive within one tick.
            FRAME if kind >= 128 => {
                client.flush(server.sim.now(), bytes);
                ticks = 0;
            }
            FRAME => frame = bytes,
            WAIT => ticks = leading::<1>(bytes)[0].into(),
            REJOIN if kind >= 128 => {
                let path = server.sim.network().add_path(Conditions::default(), Conditions::default());
                server.clients[1] = (server.client(SPECTATOR_ID), path);
            }
            REJOIN => server.clients[1].0 = server.client(1 + u64::from(leading::<1>(bytes)[0] & 1)),
            _ => {
                let [command, choice] = leading(bytes);
                server.admin_command(command, choice);
                ticks_left = ticks_left.saturating_sub(ADMIN_COMMAND_TICKS);
            }
        }
        for _ in 0..ticks.min(ticks_left) {
            server.tick(frame, &mut |_| {});
        }
        ticks_left = ticks_left.saturating_sub(ticks.max(1));
        if ticks_left == 0 {
            break;
        }
    }
    for _ in 0..4 {
        server.tick(&[], &mut |_| {});
    }
    // The match may have just changed, so the bystander is given time to rejoin.
    for _ in 0..JOINING_TICKS {
        server.tick(&[], &mut |_| {});
        if server.sim.player_stats(PlayerId(0)).is_some() {
            return server.sim.server_stats();
        }
    }
    panic!("the bystander lost their player slot");
}

/// Returns a short fight in each drive mode, each followed by one part of every other kind. In the last two seeds, the
/// player follows the server to its next match, and comes back as a spectator.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |choice: u8| {
        let mut input = Vec::new();
        let mut server = TestServer::new(choice, &mut |_| {});
        push_part(&mut input, choice, &[]);
        for count in 0..22 {
            let frame = server.playing_frame(count);
            push_part(&mut input, FRAME, &frame);
            server.tick(&frame, &mut |_| {});
        }
        push_part(&mut input, MESSAGE, &raw_messages::note(b"note"));
        push_part(&mut input, MESSAGE, &raw_messages::chat(choice & 1, "a 鶴\n".as_bytes()));
        push_part(&mut input, MESSAGE, &raw_messages::choice(300, 1));
        push_part(&mut input, MESSAGE, &raw_messages::killcam_chunks(40, u64::MAX));
        // These are a chunk of the reliable stream and the first fragment of a frame.
        push_part(&mut input, PAYLOAD, b"\x8d\0\x70\0\x01\0\xfe\xff\xff\xff\x20\0\0\x03\0\x02hiab");
        push_part(&mut input, PAYLOAD, b"\x02\0\x71\0\x01\0\x21ab");
        push_part(&mut input, DATAGRAM, &[0x15; 40]);
        push_part(&mut input, REJOIN, &[choice >> 1]);
        push_part(&mut input, WAIT, &[6]);
        input
    };
    let mut seeds = Vec::from([0x00, 0x51, 0x82, 0x03, 0x19, 0x25].map(seed));
    for (command, seed) in [SAY, KICK].into_iter().zip(&mut seeds) {
        push_part(seed, ADMIN_COMMAND, &[command]);
    }
    seeds.push(match_change_seed());
    seeds.push(spectator_seed());
    seeds
}

fn spectator_seed() -> Vec<u8> {
    let mut input = Vec::new();
    let mut server = TestServer::new(0x00, &mut |_| {});
    push_part(&mut input, 0x00, &[]);
    for count in 0..12 {
        let frame = server.playing_frame(count);
        push_part(&mut input, FRAME, &frame);
        server.tick(&frame, &mut |_| {});
    }
    push_part(&mut input, REJOIN | 128, &[]);
    push_part(&mut input, WAIT, &[JOINING_TICKS]);
    push_part(&mut input, FRAME, &server.idle_frame());
    push_part(&mut input, MESSAGE, &raw_messages::chat(0, b"behind you"));
    push_part(&mut input, MESSAGE, &raw_messages::note(b"note"));
    push_part(&mut input, FRAME, &server.playing_frame(1));
    input
}

fn match_change_seed() -> Vec<u8> {
    let mut input = Vec::new();
    let mut server = TestServer::new(0x00, &mut |_| {});
    push_part(&mut input, 0x00, &[]);
    push_part(&mut input, ADMIN_COMMAND, &[CHANGE_MATCH, 0x13]);
    server.admin_command(CHANGE_MATCH, 0x13);
    server.tick(&[], &mut |_| {});
    push_part(&mut input, MESSAGE, &raw_messages::has_map(1));
    server.send_message(&raw_messages::has_map(1));
    server.tick(&[], &mut |_| {});
    for count in 0..u16::from(JOINING_TICKS) + 12 {
        let frame = server.playing_frame(count);
        push_part(&mut input, FRAME, &frame);
        server.tick(&frame, &mut |_| {});
    }
    input
}
