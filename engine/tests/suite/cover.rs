//! Players whose limbs reach through walls, on the server and in the shooter's prediction.

use serde::{Deserialize, Serialize};
use tickshot::assets::Config;
use tickshot::client::{Event, Intent, Stance};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{Game, Rulebook, Rules, Struck};
use tickshot::settings::VisibilityMode;
use tickshot::{Aim, PlayerId, Shape, Surface};
use tickshot_sim::map::{Geometry, Mesh, Mover};

use crate::harness::*;

const HEAD: usize = 0;
const LEFT_FOREARM: usize = 5;
const RIGHT_UPPER_ARM: usize = 6;
const LEFT_SHIN: usize = 9;

/// Adds a sheet in the plane x = 0.
fn add_sheet(mesh: &mut Mesh, surface: Surface) {
    let corners = [[0.0, -20.0], [4.0, -20.0], [4.0, 20.0], [0.0, 20.0]];
    mesh.add_quad(corners.map(|[y, z]| vec3(0.0, y, z)), surface);
}

/// A mover that stays closed for the whole test.
fn door(mesh: &Mesh) -> Mover {
    Mover::new(Geometry::new(mesh).unwrap(), Vec3::Y * 5.0, 128, 100_000, 0)
}

/// Player 0 fires a burst at a limb of player 1, who holds `posture`. Returns the number of shots, the number
/// of hits on the server, and the points of the hits that the shooter predicted.
fn burst(mut setup: MatchSetup, posture: Intent, limb: usize) -> (usize, usize, Vec<Vec3>) {
    // The shooter needs the target's pose to aim through a wall.
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    let mut harness = setup.start(clean_link(60));
    harness.run(2.5, |index, client, elapsed_s| match limb_center(client, 1, limb).filter(|_| index == 0) {
        Some(target) => intent(|input| {
            input.aim = aim_at(client, target);
            input.fire = (1.5..2.0).contains(&elapsed_s);
        }),
        None => posture,
    });
    let seen = harness.events[0].iter().filter_map(|event| match event {
        Event::HitSeen { point, .. } => Some(*point),
        _ => None,
    });
    (harness.accepted_shots(0).len(), harness.hits(0).len(), seen.collect())
}

#[test]
fn a_head_or_forearm_that_pokes_through_a_wall_or_a_closed_door_is_hit_only_through_it() {
    let leaning = intent(|input| {
        input.right = 1.0;
        input.lean = 1;
    });
    let facing = intent(|input| {
        input.forward = 1.0;
        input.aim = Aim::along(Vec3::X);
    });
    for (posture, limb) in [(leaning, HEAD), (facing, LEFT_FOREARM)] {
        for (surface, is_door) in [(EARTH, false), (EARTH, true), (WOOD, false)] {
            let mut setup = MatchSetup::new(&[Vec3::X * 5.0, Vec3::NEG_X]);
            if is_door {
                let mut mesh = Mesh::default();
                add_sheet(&mut mesh, surface);
                setup.movers.push(door(&mesh));
            } else {
                add_sheet(&mut setup.mesh, surface);
            }
            let (shots, hits, seen) = burst(setup, posture, limb);
            assert!(shots >= 5);
            let expected = if surface == WOOD { shots } else { 0 };
            assert_eq!([hits, seen.len()], [expected; 2], "limb {limb}, {surface:?}, door: {is_door}");
            assert!(seen.iter().all(|point| point.x < 0.0), "{seen:?}");
        }
    }
}

/// A match on a concrete floor that is a single sheet. The surface `EARTH` is concrete in it.
fn on_concrete(spawns: &[Vec3]) -> MatchSetup {
    let mut setup = MatchSetup::new(spawns);
    setup.content.surfaces = Config::default().content_for(&["concrete"; 3]).unwrap().0.surfaces;
    setup.mesh = Mesh::default();
    let corners = [[-20.0, -20.0], [-20.0, 20.0], [20.0, 20.0], [20.0, -20.0]];
    setup.mesh.add_quad(corners.map(|[x, z]| vec3(x, 0.0, z)), EARTH);
    setup
}

#[test]
fn a_head_that_leans_into_a_concrete_sheet_is_not_hit_from_the_far_side() {
    let mut setup = on_concrete(&[Vec3::X * 5.0, Vec3::NEG_X]);
    add_sheet(&mut setup.mesh, EARTH);
    let leaning = intent(|input| {
        input.right = 1.0;
        input.lean = 1;
    });
    let (shots, hits, seen) = burst(setup, leaning, HEAD);
    assert!(shots >= 5);
    assert_eq!([hits, seen.len()], [0, 0]);
}

#[test]
fn the_shin_of_a_prone_player_who_backs_into_20_cm_of_concrete_is_hit_only_from_their_side() {
    let backing = intent(|input| {
        input.stance = Stance::Prone;
        input.aim = Aim::along(Vec3::NEG_X);
        input.forward = -1.0;
    });
    for (shooter, is_hit) in [(Vec3::X * 5.0, false), (vec3(-1.0, 0.0, 5.0), true)] {
        let mut setup = on_concrete(&[shooter, Vec3::NEG_X * 0.5]);
        setup.mesh.add_box(vec3(0.0, 0.0, -20.0), vec3(0.2, 4.0, 20.0), EARTH);
        let (shots, hits, seen) = burst(setup, backing, LEFT_SHIN);
        assert!(shots >= 5);
        let expected = if is_hit { shots } else { 0 };
        assert_eq!([hits, seen.len()], [expected; 2], "from {shooter}");
    }
}

#[test]
fn a_head_that_leans_over_a_wall_is_hit() {
    let mut setup = MatchSetup::new(&[Vec3::X * 5.0, Vec3::NEG_X]);
    setup.mesh.add_box(vec3(0.0, 0.0, -20.0), vec3(0.5, 1.58, 20.0), EARTH);
    let (shots, hits, seen) = burst(
        setup,
        intent(|input| {
            input.right = 1.0;
            input.lean = 1;
        }),
        HEAD,
    );
    assert!(shots >= 5);
    assert_eq!([hits, seen.len()], [shots; 2]);
}

#[test]
fn a_door_that_is_passing_through_a_player_shields_nothing() {
    let mut setup = MatchSetup::new(&[vec3(0.2, 0.0, -5.0), Vec3::ZERO]);
    let mut mesh = Mesh::default();
    mesh.add_box(vec3(0.01, 0.0, -1.0), vec3(0.03, 3.0, 1.0), STEEL);
    setup.movers.push(door(&mesh));
    let (shots, hits, seen) = burst(setup, Intent::default(), RIGHT_UPPER_ARM);
    assert!(shots >= 5 && seen.iter().all(|point| (0.03..0.3).contains(&point.x)), "{seen:?}");
    assert_eq!([hits, seen.len()], [shots; 2]);
}

#[test]
fn a_prone_player_who_backs_and_turns_at_a_wall_keeps_their_limbs_out_of_it_with_no_correction() {
    let mut setup = MatchSetup::new(&[Vec3::X * 5.0, Vec3::NEG_X * 0.5]);
    setup.mesh.add_box(vec3(0.0, 0.0, -20.0), vec3(0.2, 4.0, 20.0), STEEL);
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    let mut harness = setup.start(clean_link(80));
    let mut farthest_m = f32::NEG_INFINITY;
    harness.run(9.0, |index, client, elapsed_s| {
        if let Some(figure) = client.other(PlayerId(1)).filter(|_| index == 0) {
            for hitbox in &client.hitboxes(&figure) {
                if let Shape::Capsule { a, b, radius_m } = hitbox.shape {
                    farthest_m = farthest_m.max(a.x.max(b.x) + radius_m + figure.position.x);
                }
            }
            return Intent::default();
        }
        intent(|input| {
            input.stance = Stance::Prone;
            input.aim = Aim::along(Vec3::NEG_X);
            match elapsed_s {
                ..1.0 => {}
                ..3.0 => input.forward = 1.0,
                ..6.0 => input.forward = -1.0,
                _ => input.aim = Aim::from_radians(elapsed_s as f32 * 3.0, 0.0),
            }
        })
    });
    assert!((-0.3..0.1).contains(&farthest_m), "{farthest_m}");
    assert_eq!(harness.corrections(1), 0);
}

/// Rules that, on any note, trace downwards on each side of the plane x = 0 and record whether each trace met
/// a player.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Tracing(Vec<bool>);

impl Rules for Tracing {
    const NAME: &'static str = "tracing";

    fn heard(&mut self, game: &mut Game<'_>, _: PlayerId, _: &[u8]) {
        for x in [-0.02, 0.02] {
            let traced = game.trace(vec3(x, 3.0, 0.0), vec3(x, 0.5, 0.0), None);
            self.0.push(traced.is_some_and(|trace| matches!(trace.struck, Struck::Player(..))));
        }
    }
}

#[test]
fn the_rules_trace_meets_only_the_torsos_side_of_a_wall() {
    // The mannequin's torso is 20 cm in radius, so it reaches 5 cm through the wall.
    let mut setup = MatchSetup::new(&[Vec3::NEG_X * 0.15]);
    setup.content.rig = tickshot_sim::rig::Rig::mannequin();
    setup.content.movement.radius_m = 0.1;
    setup.simulation.settings.rules.own = Some(Rulebook::new(Tracing::default()));
    add_sheet(&mut setup.mesh, STEEL);
    let mut harness = setup.start(clean_link(40));
    harness.sim.client(0).send_note(b"trace").unwrap();
    harness.wait(0.5);
    let rules: &Tracing = harness.sim.world().rules().get().unwrap();
    assert_eq!(rules.0, [true, false]);
}
