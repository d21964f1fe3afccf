//! Fuzzes a real client with anything that a server can send: raw datagrams, and correctly encrypted payloads,
//! messages, content and snapshots. The client sends input and is queried as a renderer would query it.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;

use tickshot::client::{Client, ClientSettings, Intent, Presence, Smoothing, Status};
use tickshot::{Aim, PROTOCOL_ID, PlayerId, SPECTATOR_PROTOCOL_ID, TICK, Token, TokenTerms};
use tickshot_net::bits::BitWriter;
use tickshot_net::channel::{Channel, ChannelConfig};
use tickshot_net::netcode::Sender;
use tickshot_net::{Event, Outbox};

use super::packets::{CHANGE_MATCH, JOINING_TICKS, KICK, SAY, TestServer};
use super::tokens::{ADDRESS, BareServer, KEY};
use super::{entity_rules, leading, parts, patched, push_part};
use crate::fixtures::{CONTENT, LIGHT_CONTENT, MAPS};
use crate::raw_client::{Incoming, SPECTATOR_WELCOME, send_raw};
use crate::raw_messages;
use glam::Vec3;
use tickshot_sim::map::Blocks;

const DATAGRAM: u8 = 0;
const PAYLOAD: u8 = 1;
const MESSAGE: u8 = 2;
const FRAME: u8 = 3;
const WAIT: u8 = 4;
/// The real content, with the part applied as patches. With the top bit set, the content has the full human rig.
const PATCHED_CONTENT: u8 = 5;
/// A snapshot whose own part is valid, so that every mutation reaches the roster or what follows it. The part holds
/// the ticks since the newest snapshot, the age of the baseline, and then the bits from the roster on.
const ROSTER: u8 = 6;

/// The bit of an input's first byte that makes the client a spectator.
const SPECTATOR: u8 = 8;

/// The tag of the server's `Content` message.
const CONTENT_MESSAGE: u8 = 1;
/// The tag of its `Killcam` message.
const KILLCAM_MESSAGE: u8 = 16;
const MAX_PARTS: usize = 200;

static ENCODED_CONTENT: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    [&*LIGHT_CONTENT, &*CONTENT].map(|content| postcard::to_stdvec(content).expect("content encodes"))
});

/// A real client, connected to a server that has a connection and a channel but no game.
struct FuzzedClient {
    client: Client,
    server: BareServer,
    sender: Option<Sender>,
    channel: Channel,
    outbox: Outbox,
    now: Duration,
    intent: Intent,
    /// Each state that player 0 has been drawn in, in order.
    presences: Vec<Presence>,
}

impl FuzzedClient {
    fn new(choice: u8) -> Self {
        let mut settings = ClientSettings::default();
        let modes = [Smoothing::Interpolate, Smoothing::Snap, Smoothing::Exponential, Smoothing::FixedSpeed];
        settings.smoothing = modes[usize::from(choice & 3)];
        settings.killcam = true;
        settings.prediction = choice & 4 == 0;
        let protocol_id = if choice & SPECTATOR == 0 { PROTOCOL_ID } else { SPECTATOR_PROTOCOL_ID };
        let token =
            Token::mint(&TokenTerms::new(protocol_id, 1, &[ADDRESS]), &KEY, 0).expect("it has an address");
        let mut intent = Intent::default();
        intent.forward = 1.0;
        intent.fire = true;
        intent.aim = Aim::from_steps(i32::from(choice) << 12, 0);
        let mut fuzzed = Self {
            client: Client::new(token, &MAPS[0], settings, Duration::ZERO),
            server: BareServer::new(),
            sender: None,
            channel: Channel::new(ChannelConfig::SERVER),
            outbox: Outbox::default(),
            now: Duration::ZERO,
            intent,
            presences: Vec::new(),
        };
        for _ in 0..3 {
            fuzzed.frame(&[], TICK);
        }
        fuzzed
    }

    /// Sends `snapshot` and anything else that is due, and runs a client frame after `elapsed`.
    fn frame(&mut self, snapshot: &[u8], elapsed: Duration) {
        let Self { client, server, sender, channel, outbox, now, intent, presences } = self;
        if let Some(sender) = sender {
            let _ = channel.flush(*now, &[snapshot], &mut sender.sealer(outbox));
        }
        *now += elapsed;
        for datagram in outbox.datagrams().iter() {
            client.receive(*now, ADDRESS, datagram.bytes());
        }
        outbox.clear();
        if let Status::NeedsMap(_) = client.status() {
            for map in MAPS.iter() {
                let _ = client.give_map(map);
            }
        }
        client.update(*now, intent);
        client.transmit(|_, bytes| server.receive(*now, bytes, outbox));
        server.inbox.drain(|event| match event {
            Event::Connected(new) => *sender = Some(new),
            Event::Payload { bytes, arrived, .. } => drop(channel.receive(arrived, bytes)),
            Event::Disconnected { .. } => *sender = None,
        });
        draw(client);
        presences.push(client.presence(PlayerId(0)));
        presences.dedup();
    }

    fn send_message(&mut self, message: &[u8]) {
        let _ = self.channel.send(message);
        for _ in 0..=message.len() / 2_000 {
            self.frame(&[], Duration::ZERO);
        }
    }
}

/// Makes every query that a game would make to draw a frame.
fn draw(client: &mut Client) {
    black_box((
        client.me(),
        client.killcam(),
        client.world_view().followed(),
        client.stats(),
        client.status(),
        client.scoreboard().map(|scoreboard| format!("{scoreboard:?}")),
    ));
    for (_, figure) in client.others() {
        black_box(client.hitboxes(&figure));
        black_box(client.content().zip(figure.weapon).map(|(content, weapon)| content.weapon(weapon)));
    }
    for player in (0..=u8::MAX).map(PlayerId).filter(|&player| Some(player) != client.player()) {
        assert_eq!(client.other(player).is_some(), client.presence(player) == Presence::Visible);
    }
    black_box((client.tracers().last(), client.mover_offsets().last(), client.abilities().last()));
    black_box((client.movers().last(), client.door_in_reach(Aim::default())));
    black_box(client.cast_ray(Vec3::new(0.0, 1.0, -20.0), Vec3::new(0.0, 1.0, 20.0), Blocks::SIGHT));
    for entity in client.entities() {
        assert!(entity.position.is_finite() && client.entity(entity.id) == Some(entity), "{entity:?}");
        black_box(client.entity_hitboxes(&entity));
    }
    black_box(client.smoke_hides(Vec3::ZERO, Vec3::X * 9.0));
    client.follow_next();
    black_box((client.prompt(), client.spectator()));
    if let Some(followed) = client.world_view().followed() {
        black_box(client.world_view().chase_camera(followed.eye, followed.yaw_rad, followed.pitch_rad, 3.0));
    }
    if let Some((menu, items)) = client.menu().map(|menu| (menu.id(), menu.items().len())) {
        let _ = client.choose(menu, items - 1);
    }
    while client.poll_event().is_some() {}
}

/// Runs `input`, and returns the number of snapshots that the client decoded, its final status, and the states in which
/// it drew player 0.
pub fn run(input: &[u8]) -> (u64, Status, Vec<Presence>) {
    let mut parts = parts(input);
    let mut fuzzed = FuzzedClient::new(parts.next().map_or(0, |(choice, _)| choice));
    let mut contents_left = 2;
    for (kind, bytes) in parts.take(MAX_PARTS) {
        match (kind & 127) % 7 {
            DATAGRAM => fuzzed.client.receive(fuzzed.now, ADDRESS, bytes),
            PAYLOAD => {
                if let Some(sender) = &fuzzed.sender {
                    send_raw(&mut sender.sealer(&mut fuzzed.outbox), bytes);
                }
            }
            MESSAGE => fuzzed.send_message(bytes),
            FRAME => fuzzed.frame(bytes, TICK),
            ROSTER => {
                let newest_tick = fuzzed.client.newest_snapshot_tick().unwrap_or(0);
                fuzzed.frame(&snapshot_with_roster(newest_tick, bytes), TICK);
            }
            WAIT => {
                let [ticks, keys] = leading(bytes);
                let intent = &mut fuzzed.intent;
                intent.weapon = keys & 7;
                intent.fire = keys & 8 == 0;
                intent.reload = keys & 16 != 0;
                intent.jump = keys & 32 != 0;
                intent.buttons = keys >> 6;
                intent.sights = keys & 64 != 0;
                intent.drop = keys & 128 != 0;
                intent.use_key = keys & 16 != 0;
                fuzzed.frame(&[], TICK * ticks.into());
            }
            _ if contents_left > 0 => {
                contents_left -= 1;
                fuzzed.send_message(&patched_content(kind >= 128, bytes));
            }
            _ => {}
        }
    }
    fuzzed.frame(&[], TICK);
    (fuzzed.client.stats().snapshots, fuzzed.client.status(), fuzzed.presences)
}

/// Returns the snapshot of a [`ROSTER`] part. Its own part repeats that of the baseline.
fn snapshot_with_roster(newest_tick: i64, part: &[u8]) -> Vec<u8> {
    let [ticks_later, baseline_age] = leading(part);
    let mut frame = vec![0; 16 + part.len()];
    let mut out = BitWriter::new(&mut frame);
    out.bits((newest_tick + i64::from(ticks_later as i8)) as u32, 16);
    out.golomb(baseline_age.into(), 3);
    // Both input times are the snapshot's tick, and there is no input buffer or report of spare time.
    for _ in 0..2 {
        out.signed(0, 2);
        out.bool(false);
    }
    out.golomb(0, 1);
    out.bool(false);
    // The health, the weapons and the 25 fields of the body are unchanged.
    out.signed(0, 0);
    out.bool(false);
    out.bits(0, 25);
    out.splice(part, 16..8 * part.len());
    frame
}

/// Adds snapshots in which player 0 is hidden, reappears and fires, dies, and leaves.
fn push_roster_changes(input: &mut Vec<u8>) {
    // Each case has the age of the baseline, and whether player 0 enters or leaves the present, living and known sets.
    let cases = [
        (0, [true, true, false]),
        (1, [false, false, true]),
        (1, [false, true, true]),
        (1, [true, false, false]),
    ];
    for (index, (baseline_age, changes)) in cases.into_iter().enumerate() {
        let mut part = [0; 48];
        let mut out = BitWriter::new(&mut part);
        out.bytes(&[1, baseline_age]);
        for has_changed in changes {
            out.golomb(has_changed.into(), 0);
            if has_changed {
                out.golomb(0, 1);
            }
        }
        if index == 1 {
            write_full_pose(&mut out);
        }
        out.bool(index == 1);
        if index == 1 {
            write_vitals(&mut out);
        }
        if index == 2 {
            write_door(&mut out);
        }
        out.bool(false);
        // There are no changes to entities, no sounds, and no tracers of hidden shooters.
        out.bool(false);
        out.golomb(0, 0);
        out.golomb(0, 0);
        if index == 1 {
            write_shot(&mut out);
        }
        push_part(input, ROSTER, &part);
    }
}

/// Adds a killcam in which player 0 stands and fires, and lets it play for a while.
fn push_killcam(input: &mut Vec<u8>) {
    // Player 0 has killed player 1. The clip has 8 ticks, ends at tick 40, and has 200 ticks to play in.
    let header = (KILLCAM_MESSAGE, 1_u8, 0_u16, 0_u8, 40_i64, 8_u16, 4_u16, 200_u16, 0_i32);
    push_part(input, MESSAGE, &postcard::to_stdvec(&header).expect("a vector has room"));
    let mut chunk = [0; 96];
    let mut out = BitWriter::new(&mut chunk);
    out.bits(40, 16);
    out.golomb(256, 3);
    out.bits(0, 6);
    // The one keyframe is at the first tick. Player 0 enters all three sets, and the camera and status are zero.
    out.bool(true);
    out.golomb(0, 1);
    for _ in 0..3 {
        out.golomb(1, 0);
        out.golomb(0, 1);
    }
    write_full_pose(&mut out);
    out.bits(0, 3);
    // The shot is from weapon 0 of player 0. It has a seed and an origin, and its aim and times are zero.
    out.bool(true);
    out.bits(0, 8);
    out.golomb(0, 1);
    out.bits(12_345, 16);
    for part in [2.0_f32, 1.5, -3.0] {
        out.bits(part.to_bits(), 32);
    }
    out.bits(0, 13);
    out.golomb(0, 0);
    out.golomb(0, 0);
    out.signed(0, 11);
    out.bool(false);
    out.golomb(0, 4);
    write_door(&mut out);
    out.bool(false);
    let len = out.finish().expect("the chunk fits");
    push_part(input, FRAME, &chunk[..len]);
}

fn write_full_pose(out: &mut BitWriter<'_>) {
    // The pose has life 9, 2 teleports, no mover, no velocity, a position, a stride, two angles, and no blends.
    out.golomb(9, 4);
    out.golomb(2, 0);
    out.golomb(0, 0);
    // It is of character 1.
    out.golomb(1, 0);
    out.bool(false);
    for (value, order) in [(700, 13), (0, 9), (-900, 13), (5, 7), (300, 10), (-20, 5)] {
        out.signed(value, order);
    }
    out.bool(false);
}

fn write_vitals(out: &mut BitWriter<'_>) {
    // Player 0 enters the set, and has a health of 70. Their other three fields are 0.
    out.golomb(1, 0);
    out.golomb(0, 1);
    out.bits(0b11, 2);
    out.bits(70, 16);
    out.bits(0, 3);
}

fn write_door(out: &mut BitWriter<'_>) {
    // Mover 1 is listed. It is whole and unlocked, changed state once three ticks ago, and has two motions.
    out.bool(true);
    out.bits(1, 6);
    out.bits(0, 2);
    out.golomb(1, 0);
    out.golomb(3, 4);
    out.golomb(2, 1);
    // The first has no start and is not commanded. The second is the client's own, and is two ticks old.
    out.bits(0, 2);
    out.golomb(2, 4);
    out.bool(true);
    // It has a start and is commanded. Its start, origin and destination are each a whole number of ticks.
    for (has_flag, ticks) in [(true, -2), (true, 0), (false, 192)] {
        if has_flag {
            out.bool(true);
        }
        out.signed(ticks, 2);
        out.bool(false);
    }
}

fn write_shot(out: &mut BitWriter<'_>) {
    // The shot is new, comes from weapon 0 of player 0, and has a seed, an origin and an aim.
    out.bool(true);
    out.golomb(0, 1);
    out.bits(0, 8);
    out.golomb(0, 1);
    out.bits(12_345, 16);
    for order in [3, 3, 3, 6, 6] {
        out.signed(2, order);
    }
}

fn patched_content(has_full_rig: bool, patches: &[u8]) -> Vec<u8> {
    postcard::to_stdvec(&(CONTENT_MESSAGE, patched(&ENCODED_CONTENT[usize::from(has_full_rig)], patches)))
        .expect("a vector has room")
}

/// Returns what a real server sent in a short fight, once for each smoothing mode. In the fourth seed the match
/// changes, and in the fifth the player is kicked. The others end with player 0 in each of the four states, and the first then has a killcam.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |choice: u8| {
        let mut input = Vec::new();
        push_part(&mut input, choice, &[]);
        let mut on_incoming = |incoming: Incoming<'_>| match incoming {
            Incoming::Message([CONTENT_MESSAGE, ..]) => {
                let offset = usize::from(choice) * 150;
                let has_full_rig = choice == 2;
                let unchanged = [
                    &(offset as u16).to_le_bytes(),
                    &ENCODED_CONTENT[usize::from(has_full_rig)][offset..][..4],
                ]
                .concat();
                push_part(&mut input, PATCHED_CONTENT | u8::from(has_full_rig) << 7, &unchanged);
            }
            Incoming::Message(message) => push_part(&mut input, MESSAGE, message),
            Incoming::Frame(frame) => push_part(&mut input, FRAME, frame),
        };
        let mut server = TestServer::new(
            if choice < 2 { choice | entity_rules::CHOICE } else { choice },
            &mut on_incoming,
        );
        for count in 0..20 {
            server.tick(&server.playing_frame(count), &mut on_incoming);
        }
        server.admin_command(SAY, 0);
        server.send_message(&raw_messages::chat(0, "a 鶴".as_bytes()));
        match choice {
            3 => {
                server.admin_command(CHANGE_MATCH, 0);
                server.tick(&[], &mut on_incoming);
                server.send_message(&raw_messages::has_map(1));
            }
            4 => server.admin_command(KICK, 0),
            _ => {}
        }
        let more_ticks = if choice == 3 { JOINING_TICKS } else { 3 };
        for count in 0..more_ticks {
            server.tick(&server.playing_frame(count.into()), &mut on_incoming);
        }
        if !matches!(choice, 3 | 4) {
            push_roster_changes(&mut input);
        }
        if choice == 0 {
            push_killcam(&mut input);
        }
        // The built-in modes show no prompt or menu, and end no match, so these three are written out.
        push_part(&mut input, MESSAGE, b"\x0d\x01\x05plant");
        push_part(&mut input, MESSAGE, b"\x0e\x01\x01\x07\x03buy\x02\x01a\x02bc");
        push_part(&mut input, MESSAGE, &[5, 9, 2, 1]);
        push_part(&mut input, PAYLOAD, b"\x02\0\x71\0\x01\0\x21ab");
        push_part(&mut input, WAIT, &[9, 1]);
        input
    };
    [0, 1, 2, 3, 4].map(seed).into_iter().chain([spectator_seed()]).collect()
}

/// Returns a spectator's welcome, followed by player 0 in each of the four states.
fn spectator_seed() -> Vec<u8> {
    let mut input = Vec::new();
    push_part(&mut input, SPECTATOR, &[]);
    push_part(&mut input, PATCHED_CONTENT, &[]);
    let welcome = (SPECTATOR_WELCOME, 0_i64, 2_u16, "rules", 30_000_u32, 500_u32);
    push_part(&mut input, MESSAGE, &postcard::to_stdvec(&welcome).expect("a vector has room"));
    push_roster_changes(&mut input);
    input
}
