//! Entities that fall, bounce, slide and are carried, compared with closed-form results.

use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{EntityPhysics, EntitySpec, Transform};
use tickshot::{Aim, Geometry, Mesh, Mover, PlayerId};

use super::{public_ball, quick_link, start};
use crate::harness::{Harness, MatchSetup, STEEL, WOOD, intent};

fn falling_ball(position: Vec3, velocity_mps: Vec3, restitution: f32, friction: f32) -> EntitySpec {
    let mut physics = EntityPhysics::new(0.25);
    physics.restitution = restitution;
    physics.friction = friction;
    let mut spec = public_ball(position);
    spec.physics = Some(physics);
    spec.velocity_mps = velocity_mps;
    spec
}

impl Harness {
    /// Where client 0 draws the entity that the script spawned at this position in its order.
    fn drawn_position(&mut self, number: usize) -> Vec3 {
        let id = self.scripted().ids[number];
        self.sim.client(0).entity(id).unwrap().position
    }
}

#[test]
fn a_dropped_ball_lands_on_time_rebounds_by_its_restitution_and_comes_to_rest() {
    let mut setup = MatchSetup::solo();
    setup.mesh.add_box(vec3(4.0, 0.0, -1.0), vec3(6.0, 1.0, 1.0), WOOD);
    let wood = setup.content.surfaces[2].0;
    let mut harness = start(setup, quick_link(20), |rules, game, ticks| match ticks {
        // It falls 4.905 m, which takes one second.
        0 => _ = rules.spawn(game, &falling_ball(vec3(5.0, 1.25 + 4.905, 0.0), Vec3::ZERO, 0.5, 0.6)),
        _ => rules.values = game.entity_velocity(rules.ids[0]).into_iter().map(Vec3::length).collect(),
    });
    harness.wait(3.5);
    let [first, second, ..] = harness.scripted().bounces[..] else { panic!() };
    assert!((128..=129).contains(&first.0) && (first.1 - 9.81).abs() < 0.1 && first.2 == wood, "{first:?}");
    assert!((255..=258).contains(&second.0) && (second.1 - 4.905).abs() < 0.1, "{second:?}");
    assert!(harness.scripted().values.is_empty());
    assert!(harness.drawn_position(0).abs_diff_eq(vec3(5.0, 1.25, 0.0), 0.005));
}

#[test]
fn friction_stops_a_slide_and_holds_only_on_a_gentle_slope_and_nothing_tunnels() {
    let mut setup = MatchSetup::solo();
    // A ramp with a gradient of 0.5, and a sheet with no thickness.
    setup.mesh.add_quad(
        [(20.0, 0.0, 9.0), (30.0, 5.0, 9.0), (30.0, 5.0, 1.0), (20.0, 0.0, 1.0)].map(Vec3::from),
        STEEL,
    );
    setup.mesh.add_quad(
        [(-9.0, 0.0, -9.0), (-9.0, 9.0, -9.0), (9.0, 9.0, -9.0), (9.0, 0.0, -9.0)].map(Vec3::from),
        STEEL,
    );
    let mut harness = start(setup, quick_link(20), |rules, game, ticks| {
        if ticks == 0 {
            rules.spawn(game, &falling_ball(vec3(2.0, 0.251, 0.0), Vec3::X * 6.0, 0.0, 0.5));
            rules.spawn(game, &falling_ball(vec3(26.0, 3.281, 3.0), Vec3::ZERO, 0.0, 0.6));
            rules.spawn(game, &falling_ball(vec3(26.0, 3.281, 6.0), Vec3::ZERO, 0.0, 0.4));
            rules.spawn(game, &falling_ball(vec3(0.0, 5.0, -2.0), Vec3::NEG_Z * 499.0, 0.0, 5.0));
            rules.spawn(game, &falling_ball(vec3(7_000.0, 0.0, 0.0), Vec3::NEG_Y * 100.0, 0.0, 0.0));
        }
    });
    harness.wait(2.0);
    let slide_m = 6.0 * 6.0 / (2.0 * 0.5 * 9.81);
    assert!((harness.drawn_position(0).x - 2.0 - slide_m).abs() < 0.1, "{}", harness.drawn_position(0));
    assert!((harness.drawn_position(1).x - 26.0).abs() < 0.01, "{}", harness.drawn_position(1));
    assert!(harness.drawn_position(2).x < 25.0, "{}", harness.drawn_position(2));
    // However much friction it has, a wall does not hold it up.
    assert!(
        harness.drawn_position(3).abs_diff_eq(vec3(0.0, 0.25, -8.75), 0.01),
        "{}",
        harness.drawn_position(3)
    );
    assert_eq!(harness.scripted().destroyed, [(harness.scripted().ids[4], None)]);
}

#[test]
fn an_entity_rides_a_lift() {
    let mut setup = MatchSetup::solo();
    let mut lift = Mesh::default();
    lift.add_box(vec3(4.0, 0.0, -4.0), vec3(12.0, 0.5, 4.0), STEEL);
    setup.movers.push(Mover::new(Geometry::new(&lift).unwrap(), vec3(2.0, 2.0, 0.0), 100, 50, 0));
    let mut harness = start(setup, quick_link(20), |rules, game, ticks| {
        if ticks == 0 {
            rules.spawn(game, &falling_ball(vec3(8.0, 3.0, 0.0), Vec3::ZERO, 0.0, 0.6));
        } else if ticks > 128 {
            let position = game.entity(rules.ids[0]).unwrap().position;
            let under = game.trace_map(position, position - Vec3::Y * 5.0).unwrap().point;
            assert!((position.y - under.y - 0.25).abs() < 0.01, "{position} over {under}");
            rules.values.push(position.x - position.y);
        }
    });
    harness.wait(4.0);
    let values = &harness.scripted().values;
    assert!(values.iter().all(|value| (value - values[0]).abs() < 0.01), "it slipped on the lift");
}

#[test]
fn a_carried_entity_follows_its_carrier_on_every_screen_and_falls_when_they_die() {
    let mut harness = start(MatchSetup::duel(10.0), quick_link(80), |rules, game, ticks| match ticks {
        0 => {
            let id = rules.spawn(game, &falling_ball(Vec3::Y, Vec3::ZERO, 0.0, 0.6));
            game.carry_entity(id, PlayerId(1), Transform::at(vec3(0.0, 1.0, 0.5))).unwrap();
        }
        192 => game.hurt(PlayerId(1), 1e9, None),
        _ => {}
    });
    // The carrier faces -X, so what is on their back is at +X.
    let mut frames = [0; 2];
    harness.run(1.0, |index, client, elapsed_s| {
        if let Some(entity) = client.entities().next().filter(|_| elapsed_s > 0.5) {
            let feet =
                client.other(PlayerId(1)).map_or_else(|| client.me().unwrap().feet, |figure| figure.position);
            assert!((entity.position - feet).abs_diff_eq(vec3(0.5, 1.0, 0.0), 0.01), "{entity:?} at {feet}");
            frames[index] += 1;
        }
        intent(|intent| {
            intent.aim = Aim::along(Vec3::NEG_X);
            intent.forward = index as f32;
        })
    });
    assert!(frames.iter().all(|&count| count > 50), "{frames:?}");
    harness.wait(1.5);
    let entity = harness.sim.client(0).entities().next().unwrap();
    assert!(entity.carrier.is_none() && entity.position.x < -3.0 && (entity.position.y - 0.25).abs() < 0.01);
}

#[test]
fn an_entity_that_is_held_through_a_wall_is_dropped_on_the_side_of_its_carrier() {
    let mut setup = MatchSetup::solo();
    setup.mesh.add_box(vec3(-5.0, 0.0, -0.55), vec3(5.0, 3.0, -0.5), WOOD);
    let mut harness = start(setup, quick_link(20), |rules, game, ticks| match ticks {
        0 => {
            let id = rules.spawn(game, &falling_ball(Vec3::Y, Vec3::ZERO, 0.0, 0.6));
            game.carry_entity(id, PlayerId(0), Transform::at(vec3(0.0, 1.2, -1.0))).unwrap();
        }
        16 => game.drop_entity(rules.ids[0]).unwrap(),
        _ => {}
    });
    harness.wait(1.2);
    let position = harness.drawn_position(0);
    assert!(position.abs_diff_eq(vec3(0.0, 0.25, -0.25), 0.02), "{position}");
}
