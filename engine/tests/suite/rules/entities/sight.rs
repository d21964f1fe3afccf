//! Entities under the fog of war, and smoke.

use std::collections::BTreeSet;

use tickshot::client::{Client, Intent, Presence};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{EntityAudience, EntityShape, EntitySpec, Game, Transform};
use tickshot::{Blocks, PlayerId};
use tickshot_sim::random::Random;

use super::super::bad_link;
use super::{BALL, Script, Scripted, public_ball, quick_link, start};
use crate::harness::{MatchSetup, STEEL, intent};

const OTHER: PlayerId = PlayerId(1);

/// A duel over 20 m, with a wall half way.
fn walled_duel() -> MatchSetup {
    let mut setup = MatchSetup::duel(20.0);
    setup.mesh.add_box(vec3(-6.0, 0.0, -10.2), vec3(6.0, 6.0, -10.0), STEEL);
    setup
}

#[test]
fn an_entity_behind_a_wall_is_withheld_and_a_carried_one_does_not_give_away_its_carrier() {
    let mut harness = start(walled_duel(), quick_link(40), |rules, game, ticks| match ticks {
        0 => {
            rules.spawn(game, &EntitySpec::new(1, BALL, vec3(0.0, 0.25, -5.0)));
            rules.spawn(game, &EntitySpec::new(2, BALL, vec3(0.0, 0.25, -15.0)));
            let flag = rules.spawn(game, &public_ball(Vec3::ZERO));
            game.carry_entity(flag, OTHER, Transform::default()).unwrap();
        }
        64 => game.reveal(OTHER, None),
        128 => game.teleport_entity(rules.ids[1], Vec3::X).unwrap(),
        _ => {}
    });
    harness.wait(0.4);
    assert_eq!([harness.drawn_kinds(0), harness.drawn_kinds(1)], [vec![1], vec![0, 2]]);
    let newest = harness.sim.client(0).newest_snapshot_tick().unwrap();
    assert_eq!(harness.sim.client(0).held_entities(tickshot_sim::time::Tick(newest)).unwrap().len(), 1);
    harness.wait(0.5);
    assert_eq!(harness.drawn_kinds(0), [0, 1]);
    // The place to which it is teleported is hidden from player 1, so they are never sent it.
    harness.run(0.3, |index, client, _| {
        assert!(index == 0 || client.entities().all(|entity| entity.position != Vec3::X));
        Intent::default()
    });
    assert_eq!([harness.drawn_kinds(0), harness.drawn_kinds(1)], [vec![0, 1, 2], vec![0]]);
}

#[test]
fn a_closed_door_withholds_an_entity_until_it_opens_or_the_viewer_could_open_it() {
    const BEHIND: Vec3 = vec3(0.5, 0.25, -8.0);
    for is_opened_by_rules in [true, false] {
        let setup = crate::doors::wall_with_door(&[Vec3::Z * 4.0]);
        let script: Script = match is_opened_by_rules {
            true => |rules, game, ticks| match ticks {
                0 => _ = rules.spawn(game, &EntitySpec::new(1, BALL, BEHIND)),
                100 => _ = game.open_mover(crate::doors::DOOR),
                _ => {}
            },
            false => |rules, game, ticks| {
                if ticks == 0 {
                    rules.spawn(game, &EntitySpec::new(1, BALL, BEHIND));
                }
            },
        };
        let mut harness = start(setup, quick_link(150), script);
        let mut frames_in_view = 0;
        harness.run(3.0, |_, client, elapsed_s| {
            let me = client.me().unwrap();
            let is_drawn = client.entities().next().is_some();
            let is_in_view = client.cast_ray(me.eye, BEHIND, Blocks::SIGHT).is_none();
            assert!(elapsed_s > 0.7 || !is_drawn, "sent after {elapsed_s} s");
            assert!(is_drawn || !is_in_view, "missing after {elapsed_s} s");
            frames_in_view += usize::from(is_in_view);
            intent(|intent| {
                intent.forward = f32::from(!is_opened_by_rules && me.feet.z > -3.5);
                intent.use_key = me.feet.z <= -3.5;
            })
        });
        assert!(frames_in_view > 10);
    }
}

/// Where entity `number` of the scatter is after `ticks`. One in three swings to and fro at up to 6 m/s.
fn scattered(number: u16, ticks: f32) -> Vec3 {
    let mut random = Random::new(number.into());
    let home = vec3(random.range(-30.0, 30.0), random.range(0.3, 2.0), random.range(-30.0, 30.0));
    let swing = vec3(random.range(-2.0, 2.0), 0.0, random.range(-2.0, 2.0));
    if number.is_multiple_of(3) { home + swing * (ticks / 64.0).sin() } else { home }
}

#[test]
fn among_many_walls_no_entity_in_view_is_ever_missing_and_most_others_are_withheld() {
    let script: Script = |rules, game, ticks| scatter(120, rules, game, ticks);
    let [withheld, leaked, in_view] = run_among_walls(120, script);
    assert!(in_view > 2_000 && withheld > leaked, "{withheld}, {leaked}, {in_view}");
}

#[test]
fn the_same_holds_with_so_few_entities_that_each_has_a_full_search() {
    let script: Script = |rules, game, ticks| scatter(30, rules, game, ticks);
    let [withheld, leaked, in_view] = run_among_walls(30, script);
    assert!(in_view > 500 && withheld > 2 * leaked, "{withheld}, {leaked}, {in_view}");
}

fn scatter(count: u16, rules: &mut Scripted, game: &mut Game<'_>, ticks: i64) {
    for number in 0..count {
        let position = scattered(number, ticks as f32);
        match ticks {
            0 => _ = rules.spawn(game, &EntitySpec::new(number, BALL, position)),
            _ => game.move_entity(rules.ids[usize::from(number)], position).unwrap(),
        }
    }
}

/// Sprints among walls and `count` scattered entities, and checks that none in view is missing. Returns how often one
/// was withheld, leaked and in view.
fn run_among_walls(count: u16, script: Script) -> [usize; 3] {
    let mut setup = MatchSetup::solo();
    let mut random = Random::new(5);
    for number in 0..24 {
        let size = if number % 2 == 0 { vec3(12.0, 5.0, 0.2) } else { vec3(0.2, 5.0, 12.0) };
        let corner = vec3(random.range(-24.0, 16.0), 0.0, random.range(-24.0, 16.0));
        setup.mesh.add_box(corner, corner + size, STEEL);
    }
    let mut machine = crate::harness::lossy_link(120, 5, 0.05);
    machine.frame = crate::harness::ms(16);
    let mut harness = start(setup, machine, script);
    harness.wait(0.5);
    let published_at = harness.scripted().started_at.unwrap() + 1;
    let mut counts = [0; 3];
    harness.run(10.0, |_, client, elapsed_s| {
        let eye = client.me().unwrap().eye;
        let ticks = (client.stats().view_time.0 - published_at * 256) as f32 / 256.0;
        let drawn: BTreeSet<_> = client.entities().map(|entity| entity.kind).collect();
        for number in 0..count {
            let sideways = (scattered(number, ticks) - eye).cross(Vec3::Y).normalize() * 0.24;
            let edges = [sideways, -sideways].map(|offset| scattered(number, ticks) + offset);
            let is_in_view = edges.iter().any(|&edge| client.cast_ray(eye, edge, Blocks::SIGHT).is_none());
            assert!(!is_in_view || drawn.contains(&number), "entity {number} is missing after {elapsed_s} s");
            counts[usize::from(is_in_view) + usize::from(drawn.contains(&number))] += 1;
        }
        intent(|intent| {
            intent.aim = tickshot::Aim::from_radians(elapsed_s.floor() as f32 * 1.1, 0.0);
            intent.forward = 1.0;
            intent.sprint = true;
        })
    });
    counts
}

fn smoke(radius_m: f32) -> EntitySpec {
    let mut spec = EntitySpec::new(0, EntityShape::Sphere { radius_m }, vec3(0.0, 1.0, -10.0));
    spec.blocks_sight = true;
    spec
}

/// Whether the smoke that a client draws covers both shoulders of a player who stands at `feet`.
fn is_covered(client: &Client, feet: Vec3) -> bool {
    let eye = client.me().unwrap().eye;
    [-0.3, 0.3].into_iter().all(|x| client.smoke_hides(eye, feet + vec3(x, 1.4, 0.0)))
}

#[test]
fn smoke_withholds_a_player_only_while_it_is_drawn_over_them_as_it_appears_moves_and_ends() {
    let script: Script = |rules, game, ticks| {
        let at_x = |x: f32| vec3(x, 1.0, -10.0);
        let result = match ticks {
            0 => Ok(_ = rules.spawn(game, &smoke(4.0))),
            // It drifts away, jumps back, jumps away and back, shrinks, grows and ends.
            100..164 => game.move_entity(rules.ids[0], at_x((ticks - 100) as f32 / 8.0)),
            180 | 300 => game.move_entity(rules.ids[0], at_x(0.0)),
            280 => game.move_entity(rules.ids[0], at_x(30.0)),
            400 => game.set_entity_shape(rules.ids[0], BALL),
            420 => game.set_entity_shape(rules.ids[0], EntityShape::Sphere { radius_m: 4.0 }),
            520 => game.remove_entity(rules.ids[0]),
            _ => Ok(()),
        };
        result.unwrap();
    };
    for machine in [quick_link(100), bad_link()] {
        let mut harness = start(MatchSetup::duel(20.0), machine, script);
        let mut spells = vec![false];
        harness.run(4.5, |index, client, elapsed_s| {
            if index == 0 {
                let is_hidden = client.presence(OTHER) == Presence::Hidden;
                assert!(
                    !is_hidden || is_covered(client, Vec3::NEG_Z * 20.0),
                    "hidden in the open at {elapsed_s} s"
                );
                spells.push(is_hidden);
            }
            Intent::default()
        });
        spells.dedup();
        assert!(spells.len() >= 9 && spells.last() == Some(&false), "{spells:?}");
    }
}

#[test]
fn smoke_that_a_client_is_not_sent_hides_nobody_from_it() {
    let mut harness = start(MatchSetup::duel(20.0), quick_link(20), |rules, game, ticks| {
        if ticks == 0 {
            let mut spec = smoke(4.0);
            spec.audience = EntityAudience::Player(OTHER);
            rules.spawn(game, &spec);
        }
    });
    harness.wait(0.6);
    assert_eq!(harness.sim.client(0).presence(OTHER), Presence::Visible);
    assert_eq!(harness.sim.client(1).presence(PlayerId(0)), Presence::Hidden);
}

#[test]
fn the_rules_see_a_player_past_the_edge_of_smoke_and_at_close_range_within_it() {
    let setup = MatchSetup::new(&[Vec3::ZERO, Vec3::NEG_Z * 20.0, Vec3::X * 1.5]);
    let mut harness = start(setup, quick_link(0), |_, game, _| {
        let sees_with_smoke_at = |game: &mut Game<'_>, position: Vec3, target: u8| {
            let id = game.spawn_entity(&smoke(4.0)).unwrap();
            game.move_entity(id, position).unwrap();
            let sees = game.sees(PlayerId(0), PlayerId(target));
            game.remove_entity(id).unwrap();
            sees
        };
        // Half way there, a body's shadow is 0.2 to 0.5 m wide.
        assert!(!sees_with_smoke_at(game, vec3(3.6, 1.3, -10.0), 1));
        assert!(sees_with_smoke_at(game, vec3(3.97, 1.3, -10.0), 1));
        assert!(sees_with_smoke_at(game, vec3(0.0, 1.3, -25.0), 1));
        assert!(!sees_with_smoke_at(game, Vec3::Y, 1));
        assert!(sees_with_smoke_at(game, Vec3::Y, 2));
    });
    harness.wait(0.02);
}
