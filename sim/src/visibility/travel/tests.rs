//! Compares the bound on travel with what the movement routine does.

use glam::{Mat3, vec3};

use super::*;
use crate::aim::Aim;
use crate::map::{Geometry, Marker, Mesh, Spawn, Surface, Volume};
use crate::movement::{Ability, AbilityButton, Buttons, Controls, MoveMode};
use crate::random::Random;
use crate::time::{Moment, SUBTICKS};

/// The bound on running ignores the last few centimetres of a turn, which the radius of the body covers.
const TOLERANCE_M: f32 = 0.1;
const LEVEL: [f32; SIDES] = [0.0; SIDES];

/// A walled yard, with a ladder up the whole wall at +X, and a pool along the wall at -X.
fn yard() -> Map {
    let mut mesh = Mesh::default();
    mesh.add_box(vec3(-12.0, -4.0, -6.0), vec3(12.0, 60.0, 6.0), Surface(0));
    mesh.add_box(vec3(-7.0, -4.0, -6.0), vec3(12.0, 0.0, 6.0), Surface(0));
    let mut map = Map::new(Geometry::new(&mesh).unwrap(), Vec::new(), Vec::new(), vec![String::new()]);
    let volumes = [
        (MarkerKind::Ladder, vec3(12.0, 30.0, 0.0), vec3(0.2, 60.0, 12.0)),
        (MarkerKind::Water, vec3(-9.5, -2.4, 0.0), vec3(5.0, 3.2, 12.0)),
    ];
    for (kind, center, size_m) in volumes {
        let mut marker = Marker::new("volume", kind, center);
        marker.volume = Volume::from_box(center, size_m, Mat3::IDENTITY).ok();
        map.markers.push(marker);
    }
    map
}

fn step(body: &mut Body, controls: &Controls, movement: &Movement, map: &Map) {
    body.step(controls, Moment(0), Moment(SUBTICKS), movement, map, &[]);
}

fn random_ability(index: u8, random: &mut Random) -> Ability {
    let mut ability = Ability::new(index.to_string(), AbilityButton::Game(index));
    ability.direction = [AbilityDirection::Movement, AbilityDirection::Aim][random.below(2)];
    ability.speed_mps = [0.0, random.range(3.0, 30.0)][random.below(2)];
    ability.up_mps =
        if ability.speed_mps == 0.0 || random.chance(0.3) { random.range(1.0, 12.0) } else { 0.0 };
    ability.duration_s = [0.0, random.range(0.02, 0.3)][random.below(2)];
    ability.charges = 1 + random.below(2) as u8;
    ability.cooldown_s = random.range(0.1, 2.0);
    ability
}

#[test]
fn no_ability_ladder_water_or_push_takes_a_player_outside_the_bound() {
    let map = yard();
    let mut checks_in_mode = [0; 4];
    for seed in 0..90 {
        let random = &mut Random::new(seed);
        let movement = Movement {
            abilities: (0..(seed / 3 % 3) as u8).map(|index| random_ability(index, random)).collect(),
            climb_mps: random.range(2.0, 10.0),
            swim_mps: random.range(2.0, 10.0),
            ..Movement::default()
        };
        let start = vec3([-8.0, 2.0, 11.0][seed as usize % 3], 0.0, 0.0);
        let mut body = Body::spawn(&Spawn::new(start, 0.0));
        let mut controls = Controls::default();
        for _ in 0..30 {
            if random.chance(0.15) {
                let push = vec3(random.range(-20.0, 20.0), random.range(0.0, 8.0), random.range(-20.0, 20.0));
                body.push(push).unwrap();
            }
            let ticks = 4 + random.below(44);
            let from = body.feet(&map, Moment(0));
            let travel = Travel::new(&body, &movement, &map, from, &LEVEL, ticks as f32 * TICK_S);
            for _ in 0..ticks {
                if random.chance(0.04) {
                    let aim = Aim::from_radians(random.range(0.0, 6.3), random.range(-1.5, 1.5));
                    controls = Controls { forward: 127, right: 0, aim, buttons: Buttons::SPRINT };
                }
                let presses = Buttons::from_own(0, random.bits() as u8) | Buttons::JUMP;
                let buttons = if random.chance(0.05) { presses } else { controls.buttons };
                step(&mut body, &Controls { buttons, ..controls }, &movement, &map);
                checks_in_mode[body.mode() as usize] += 1;

                let moved = body.feet(&map, Moment(0)) - from;
                let is_within = |direction: Vec2| {
                    travel.sides.iter().any(|side| (moved.xz() - *side).dot(direction) < TOLERANCE_M)
                };
                let heights_m = -travel.descents_m[0] - TOLERANCE_M..travel.rises_m[0] + TOLERANCE_M;
                assert!(
                    DIRECTIONS.into_iter().all(is_within) && heights_m.contains(&moved.y),
                    "seed {seed}: moved {moved} from {from}, outside {travel:?}"
                );
            }
        }
    }
    let checks =
        [MoveMode::Walking, MoveMode::Swimming, MoveMode::Climbing].map(|mode| checks_in_mode[mode as usize]);
    assert!(checks.iter().all(|&count| count > 1_000), "{checks:?}");
}

#[test]
fn the_bound_grows_only_while_an_ability_or_a_volume_is_at_hand() {
    let map = yard();
    let mut movement = Movement::default();
    movement.abilities.push(Ability { charges: 1, ..Ability::dash(AbilityButton::Game(0)) });
    let mut body = Body::spawn(&Spawn::new(Vec3::ZERO, 0.0));
    let is_grown = |body: &Body, feet: Vec3| {
        Travel::new(body, &movement, &map, feet, &LEVEL, 0.25)
            != Travel::on_foot(body, &movement, &LEVEL, 0.25)
    };
    assert!(is_grown(&body, Vec3::ZERO));

    step(&mut body, &Controls { buttons: Buttons::from_own(0, 1), ..Controls::default() }, &movement, &map);
    // The charge returns 384 ticks after its use, and the bound looks 32 ticks ahead.
    for _ in 1..351 {
        step(&mut body, &Controls::default(), &movement, &map);
    }
    assert_eq!([0.0, 11.0, -6.0].map(|x| is_grown(&body, Vec3::X * x)), [false, true, true]);
    step(&mut body, &Controls::default(), &movement, &map);
    assert!(is_grown(&body, Vec3::ZERO));
}
