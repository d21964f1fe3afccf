//! `Game::sees`, the rules' own line-of-sight query.

use tickshot::client::Intent;
use tickshot::glam::{Vec3, vec3};
use tickshot::{Geometry, Mesh, Mover, PlayerId};
use tickshot_sim::map::Blocks;
use tickshot_sim::random::Random;

use super::{Call, ME, OTHER, start};
use crate::harness::{Harness, MatchSetup, STEEL, WOOD, intent};

impl Harness {
    fn ask_sees(&mut self, viewer: PlayerId, target: PlayerId) -> bool {
        self.call(&[Call::Sees(viewer, target)]);
        self.take_notes(0) == [1]
    }
}

/// Whether player 0, at the origin, sees player 1, who is 20 m ahead, past these boxes.
fn sees_past(boxes: &[[Vec3; 2]]) -> bool {
    let mut setup = MatchSetup::duel(20.0);
    for &[min, max] in boxes {
        setup.mesh.add_box(min, max, STEEL);
    }
    start(setup).ask_sees(ME, OTHER)
}

/// A part of a thin wall at Z = -18.
fn wall([left, right]: [f32; 2], [bottom, top]: [f32; 2]) -> [Vec3; 2] {
    [vec3(left, bottom, -18.01), vec3(right, top, -18.0)]
}

/// That wall, with a square hole of 1 cm.
fn wall_with_hole(x: f32, y: f32) -> [[Vec3; 2]; 4] {
    [
        wall([-9.0, x], [0.0, 9.0]),
        wall([x + 0.01, 9.0], [0.0, 9.0]),
        wall([x, x + 0.01], [0.0, y]),
        wall([x, x + 0.01], [y + 0.01, 9.0]),
    ]
}

#[test]
fn a_hole_of_one_centimetre_counts_only_if_it_lines_up_with_the_body() {
    assert!(sees_past(&[]));
    assert!(!sees_past(&[wall([-9.0, 9.0], [0.0, 9.0])]));
    assert!(sees_past(&wall_with_hole(0.07, 1.31)));
    assert!(!sees_past(&wall_with_hole(0.7, 1.31)));
    // This one is inside the body's bounding box, beside the head.
    assert!(!sees_past(&wall_with_hole(0.17, 1.76)));
}

#[test]
fn the_feet_or_the_top_of_the_head_are_enough() {
    // The line from the eye to the ground under the target crosses the wall at a height of 0.165 m.
    assert!(sees_past(&[wall([-9.0, 9.0], [0.25, 9.0])]));
    assert!(!sees_past(&[wall([-9.0, 9.0], [0.1, 9.0])]));
    assert!(sees_past(&[wall([-9.0, 9.0], [0.0, 1.7])]));
    assert!(!sees_past(&[wall([-9.0, 9.0], [0.0, 1.9])]));
}

#[test]
fn a_wall_of_many_small_tiles_has_no_cracks() {
    let mut random = Random::new(3);
    let mut tiles = Vec::new();
    for column in 0..30_u8 {
        let [left, right] = [column, column + 1].map(|edge| f32::from(edge) * 0.1 - 1.5);
        let mut bottom = 0.0;
        while bottom < 3.0 {
            let top = bottom + random.range(0.05, 0.2);
            tiles.push(wall([left, right], [bottom, top]));
            bottom = top;
        }
    }
    assert!(!sees_past(&tiles));
}

#[test]
fn a_mover_hides_a_player_and_a_see_through_surface_does_not() {
    let [min, max] = wall([-9.0, 9.0], [0.0, 9.0]);
    let mut setup = MatchSetup::duel(20.0);
    let mut door = Mesh::default();
    door.add_box(min, max, STEEL);
    setup.movers.push(Mover::new(Geometry::new(&door).unwrap(), Vec3::X, 128, 128, 0));
    assert!(!start(setup).ask_sees(ME, OTHER));

    let mut setup = MatchSetup::duel(20.0);
    setup.mesh.add_box(min, max, WOOD);
    let wood = setup.content.surfaces[usize::from(WOOD.0)];
    setup.content.materials[usize::from(wood.0)].blocks = Blocks::PLAYERS | Blocks::BULLETS;
    assert!(start(setup).ask_sees(ME, OTHER));
}

#[test]
fn leaning_past_a_corner_counts_and_concealment_and_the_dead_do_not() {
    let mut setup = MatchSetup::duel(20.0);
    setup.mesh.add_box(vec3(-9.0, 0.0, -1.1), vec3(0.15, 9.0, -1.0), STEEL);
    let mut harness = start(setup);
    assert!(!harness.ask_sees(ME, OTHER));

    harness.call(&[Call::Conceal(OTHER, None)]);
    let lean = |index: usize, _: &_, _| {
        if index == 0 { intent(|intent| intent.lean = 1) } else { Intent::default() }
    };
    harness.run(0.5, lean);
    harness.sim.client(0).send_note(&postcard::to_stdvec(&Call::Sees(ME, OTHER)).unwrap()).unwrap();
    harness.run(0.3, lean);
    assert_eq!(harness.take_notes(0), [1]);

    let mut harness = start(MatchSetup::duel(20.0));
    harness.call(&[Call::Kill(OTHER)]);
    assert!(
        !harness.ask_sees(ME, OTHER) && !harness.ask_sees(OTHER, ME) && !harness.ask_sees(ME, PlayerId(255))
    );
}
