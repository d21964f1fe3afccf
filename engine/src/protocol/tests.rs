//! Tests of the wire formats: round trips, documented bytes, and decoding of corrupted input.

use glam::{IVec3, Vec3};
use tap::Tap;
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::aim::Aim;
use tickshot_sim::character::{ArmourSet, CharacterId};
use tickshot_sim::input::{Move, PlayerId, ShotNumber, TimedAction, WeaponAction};
use tickshot_sim::map::MoverId;
use tickshot_sim::movement::{Buttons, Controls, Movement};
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::random::Random;
use tickshot_sim::rules::{Audience, Note, Team, Winner};
use tickshot_sim::time::{Moment, Tick, View};
use tickshot_sim::weapon::WeaponId;
use tickshot_sim::world::Event;

use super::inputs::{Input, InputFrame, MAX_FRAME_BYTES, MAX_INPUT_SUBTICKS, MAX_INPUTS, MIN_INPUT_SUBTICKS};
use super::message::{self, MAX_SMALL_BYTES, ToClient};
use super::snapshot::poses::{MAX_POSE_BYTES, PoseCodec};
use super::snapshot::roster::Roster;

fn between(random: &mut Random, low: i64, high: i64) -> i64 {
    low + random.below((high - low + 1) as usize) as i64
}

fn random_weapon_action(random: &mut Random, at: Moment, start: Moment) -> WeaponAction {
    let view_time = start - between(random, 0, 60_000);
    let view = View {
        from: view_time.tick() - between(random, 0, 99),
        to: view_time.next_tick() + between(random, 0, 99),
        at: view_time,
    };
    let number = ShotNumber(random.bits() as u16);
    let slot = random.below(8) as u8;
    let fire = WeaponAction::Fire { number, slot, camera_time: at + between(random, 0, start - at), view };
    [WeaponAction::Reload, WeaponAction::Switch(slot), fire, fire][random.below(4)]
}

/// Returns the largest frame that a client can make, in which consecutive inputs have nothing in common.
fn random_frame(random: &mut Random, now: Tick) -> InputFrame {
    let mut end = now.moment() - 9_000;
    let input = |index: usize| {
        let start = end + between(random, 0, 1) * between(random, 0, 3_000);
        end = start + between(random, MIN_INPUT_SUBTICKS, MAX_INPUT_SUBTICKS);
        let aim = Aim::from_steps(random.bits() as i32, random.bits() as i32 >> 13);
        let buttons = Buttons::from_bits(random.bits() as u32);
        let controls = Controls { forward: random.bits() as i8, right: random.bits() as i8, aim, buttons };
        let at = start - between(random, 0, MAX_INPUT_SUBTICKS);
        let action = TimedAction {
            at,
            life: LifeId(random.bits() as u16),
            aim,
            kind: random_weapon_action(random, at, start),
        };
        Input { movement: Move { start, end, controls }, action: index.is_multiple_of(2).then_some(action) }
    };
    InputFrame { newest_snapshot: now - 20, inputs: (0..MAX_INPUTS).map(input).collect() }
}

fn random_pose(random: &mut Random) -> Option<Pose> {
    let mut within = |max: i32| between(random, (-max).into(), max.into()) as i32;
    let pose = Pose {
        life: LifeId(65_000 + within(1).unsigned_abs() as u16),
        teleports: 254 + within(1).unsigned_abs() as u8,
        character: CharacterId(within(15).unsigned_abs() as u8),
        armour: ArmourSet(within(2) as u16),
        weapon: u8::try_from(within(255)).ok().map(WeaponId),
        aiming: within(Pose::BLEND).unsigned_abs() as u8,
        reloading: within(1) == 0,
        riding: u8::try_from(within(63)).ok().map(MoverId),
        position: IVec3::from([(); 3].map(|()| within(16_384 * Pose::STEPS_PER_M))),
        velocity: [within(127) as i8, within(127) as i8],
        yaw: within(Pose::TURN - 1).unsigned_abs() as u16,
        pitch: within(Pose::TURN / 4) as i16,
        lean: within(Pose::BLEND) as i8,
        stance: (Pose::BLEND + within(Pose::BLEND)) as u8,
        airborne: within(Pose::BLEND).unsigned_abs() as u8,
        stride: within(255) as u8,
    };
    (within(20) != 0).then_some(pose)
}

#[test]
fn largest_input_frame_fits_its_limit_and_round_trips() {
    for seed in 0..200 {
        let now = Tick(65_530 + seed);
        let frame = random_frame(&mut Random::new(seed as u64), now);
        let mut buffer = [0; MAX_FRAME_BYTES];
        let mut decoded = InputFrame::default();
        let mut out = BitWriter::new(&mut buffer);
        frame.write(&mut out);
        let len = out.finish().unwrap();
        decoded.read(&buffer[..len], now).unwrap();
        assert_eq!(decoded, frame);
    }
}

#[test]
fn any_pose_fits_its_limit_and_round_trips_against_any_baseline() {
    let movement = Movement::default();
    let mut random = Random::new(1);
    for case in 0..30_000 {
        let codec = PoseCodec::new(case % 256, &movement);
        let base = random_pose(&mut random);
        let Some(mut pose) = random_pose(&mut random) else { continue };
        // Only a pose with the baseline's life and mover is written as a delta.
        if let Some(base) = base
            && random.chance(0.8)
        {
            pose = if random.chance(0.1) {
                base
            } else {
                Pose {
                    life: base.life,
                    teleports: base.teleports,
                    riding: base.riding,
                    character: base.character,
                    ..pose
                }
            };
        }
        let mut buffer = [0; MAX_POSE_BYTES];
        let mut out = BitWriter::new(&mut buffer);
        codec.write(&mut out, &pose, base.as_ref());
        let len = out.finish().unwrap();
        assert_eq!(codec.read(&mut BitReader::new(&buffer[..len]), base.as_ref()), pose);
    }
}

#[test]
fn roster_has_the_bits_that_the_protocol_page_specifies() {
    let set = |ids: &[u8]| ids.iter().map(|&id| PlayerId(id)).collect();
    let base = Roster { present: set(&[0, 1, 5]), alive: set(&[0, 1, 5]), known: set(&[0, 1]) };
    let mut buffer = [0; 8];
    let mut out = BitWriter::new(&mut buffer);
    Roster { known: set(&[0, 5]), ..base }.write(&mut out, &base);
    // In the order of writing: two counts of 0 (1, 1), a count of 2 (011), and skips of 1 (11) and 3 (0110).
    assert_eq!(out.bits_written(), 11);
    assert_eq!(buffer[..2], [0b0111_1011, 0b011]);
}

#[test]
fn roster_is_refused_if_it_names_a_slot_that_does_not_exist_or_contradicts_itself() {
    let set = |ids: &[u8]| ids.iter().map(|&id| PlayerId(id)).collect();
    let is_accepted = |present: &[u8], alive: &[u8], known: &[u8]| {
        let mut buffer = [0; 16];
        let roster = Roster { present: set(present), alive: set(alive), known: set(known) };
        roster.write(&mut BitWriter::new(&mut buffer), &Roster::default());
        let mut reader = BitReader::new(&buffer);
        Roster::read(&mut reader, &Roster::default(), 8);
        reader.finish().is_ok()
    };
    assert!(is_accepted(&[2, 7], &[7], &[7]));
    assert!(!is_accepted(&[2, 8], &[], &[]));
    assert!(!is_accepted(&[2], &[7], &[]));
    assert!(!is_accepted(&[2, 7], &[7], &[2]));
}

#[test]
fn pose_at_constant_velocity_is_predicted_exactly() {
    // 5 m/s for 20 ticks is 200/256 m, and 80/256 of a stride of 2.5 m.
    let base = Pose { velocity: [24, -32], stride: 200, ..Pose::default() };
    let now = Pose { position: IVec3::new(120, 0, -160), stride: 24, ..base };
    let movement = Movement::default().tap_mut(|movement| movement.stride_m = 2.5);
    let mut buffer = [0; 64];
    let mut out = BitWriter::new(&mut buffer);
    PoseCodec::new(20, &movement).write(&mut out, &now, Some(&base));
    // The pose takes three flags and six zeros, at Exp-Golomb orders 1, 0, 1, 0, 4 and 3.
    assert_eq!(out.bits_written(), 3 + 2 + 1 + 2 + 1 + 5 + 4);
}

#[test]
fn corrupted_input_frame_is_rejected_or_decodes_within_range() {
    let mut random = Random::new(2);
    let mut decoded = InputFrame::default();
    let mut accepted = 0;
    for _ in 0..3_000 {
        let mut frame = random_frame(&mut random, Tick(500));
        let mut buffer = [0; MAX_FRAME_BYTES];
        frame.inputs.truncate(random.below(6));
        frame.write(&mut BitWriter::new(&mut buffer));
        for _ in 0..3 {
            buffer[random.below(60)] ^= 1 << random.below(8);
        }
        if decoded.read(&buffer[..random.below(200)], Tick(500)).is_ok() {
            accepted += 1;
            assert!(decoded.inputs.is_sorted_by(|a, b| a.movement.end <= b.movement.start));
            for Input { movement: Move { start, end, .. }, action } in &decoded.inputs {
                assert!((MIN_INPUT_SUBTICKS..=MAX_INPUT_SUBTICKS).contains(&(*end - *start)));
                assert!(action.is_none_or(|action| (0..=MAX_INPUT_SUBTICKS).contains(&(*start - action.at))));
            }
        }
    }
    assert!((300..2_700).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn events_have_the_bytes_that_the_protocol_page_specifies() {
    let shooter = PlayerId(3);
    let victim = PlayerId(4);
    let shot = ShotNumber(300);
    let longest_note = Note::new(&[9; 64]).unwrap();
    // 300 is the varint AC 02. `capped` is not sent.
    let cases: [(Event, &[u8]); 6] = [
        (Event::Fired { shooter, shot, capped: true }, &[5, 0, 3, 0xAC, 2]),
        (
            Event::Hit {
                shooter: Some(shooter),
                shot,
                victim,
                limb: 6,
                damage: 25,
                point: Vec3::X,
                at: Tick(9),
            },
            &[5, 2, 1, 3, 0xAC, 2, 4, 6, 25, 0, 0, 0x80, 0x3F, 0, 0, 0, 0, 0, 0, 0, 0],
        ),
        (Event::Hurt { attacker: None, victim, damage: 25 }, &[5, 4, 0, 4, 25]),
        (Event::Died { victim, killer: Some(shooter) }, &[5, 5, 4, 1, 3]),
        (
            Event::Note { to: Audience::Player(victim), note: longest_note },
            &[&[5, 6, 1, 4, 64][..], &[9; 64]].concat(),
        ),
        (Event::RoundEnded { round: 2, winner: Winner::Player(shooter) }, &[5, 8, 2, 1, 3]),
    ];
    for (event, expected) in cases {
        assert_eq!(
            message::encode(&ToClient::Event(event), &mut [0; MAX_SMALL_BYTES]),
            expected,
            "{event:?}"
        );
    }
}

#[test]
fn chat_prompts_and_menus_have_the_bytes_that_the_protocol_page_specifies() {
    let player = PlayerId(3);
    let menu = message::MenuMessage { id: 300, title: "é", items: ["a", "bc"].into_iter().collect() };
    let cases: [(ToClient<'_>, &[u8]); 5] = [
        (ToClient::Event(Event::MatchOver { winner: Winner::Team(Team(1)) }), &[5, 9, 2, 1]),
        (ToClient::Chat { player, to: Audience::Team(Team(1)), text: "hi" }, b"\x0c\x03\x02\x01\x02hi"),
        (ToClient::Prompt { player, text: "" }, &[13, 3, 0]),
        (ToClient::Menu { player, menu: None }, &[14, 3, 0]),
        (ToClient::Menu { player, menu: Some(menu) }, b"\x0e\x03\x01\xac\x02\x02\xc3\xa9\x02\x01a\x02bc"),
    ];
    for (message, expected) in cases {
        assert_eq!(message::encode(&message, &mut [0; MAX_SMALL_BYTES]), expected, "{message:?}");
    }
}
