//! Tests of what each kind of solid, sheet and mesh defect does to a bullet.

use glam::Vec3;
use tickshot_sim::bullets::{Outcome, Shot};
use tickshot_sim::grid::MAX_TARGETS;
use tickshot_sim::hitbox::{Hitbox, Shape};
use tickshot_sim::map::{Geometry, Mesh, Mover, Surface, Triangle};
use tickshot_sim::map::{Hinge, MoverId};
use tickshot_sim::time::{Moment, SUBTICKS, View};

use super::range::*;

/// Fires through `mesh` by hitscan, and with projectiles whose tick boundaries fall at many positions,
/// including the faces at X = 10 and 10.25. Each bullet must meet exactly `layers`, and keep the energy that
/// they leave.
#[track_caller]
fn assert_layers(mesh: Mesh, layers: &[(Surface, f32)]) {
    let range = TestRange::new(mesh, &[]);
    let flown = (0..200).map(|step| shot_from(step as f32 * TICK_TRAVEL_M / 200.0));
    for shot in flown.chain([Shot { hitscan_m: Some(100.0), ..shot_from(-22.1) }]) {
        let record = range.fire(shot);
        assert_eq!(record.impacts.len(), layers.len(), "{shot:?} {record:#?}");
        for (impact, &(surface, thickness_m)) in record.impacts.iter().zip(layers) {
            assert_eq!(u16::from(impact.material.0), surface.0);
            assert_near(impact.thickness_m, thickness_m, 1e-4);
        }
        assert_near(record.impacts[layers.len() - 1].energy_after_j, energy_after_j(layers), 1.0);
        if shot.hitscan_m.is_none() {
            assert_near(record.energy_j(), energy_after_j(layers), 1.0);
        }
    }
}

fn flipped(mut triangle: Triangle) -> Triangle {
    triangle.corners.reverse();
    triangle
}

/// Only the near face of a wall.
fn sheet(x_m: f32) -> Vec<Triangle> {
    walls(&[(WOOD, x_m, x_m + 1.0)]).triangles[..2].to_vec()
}

#[test]
fn a_wall_takes_energy_by_its_thickness() {
    assert_layers(walls(&[(WOOD, 10.0, 10.25)]), &[(WOOD, 0.25)]);
}

#[test]
fn a_2_mm_plate_is_met_once_wherever_the_tick_boundary_falls() {
    assert_layers(walls(&[(STEEL, 10.0, 10.002)]), &[(STEEL, 0.002)]);
}

#[test]
fn a_2_mm_plate_is_met_once_4_km_out() {
    let range = TestRange::new(walls(&[(STEEL, 4_000.0, 4_000.002)]), &[]);
    // Try every start that an `f32` can represent, for tick boundaries from just before the plate to just
    // after it.
    for step in -20..30 {
        let record = range.run(&[shot_from(4_000.0 - TICK_TRAVEL_M + step as f32 / 4_096.0)], [3]);
        assert_eq!(record.impacts.len(), 1);
        assert_near(record.energy_j(), energy_after_j(&[(STEEL, 4_000.002f32 - 4_000.0)]), 2.0);
    }
}

#[test]
fn a_slanted_path_meets_more_of_a_wall_and_of_a_sheet() {
    let shot = Shot { velocity_mps: Vec3::new(0.5, 0.0, 0.75f32.sqrt()) * 800.0, ..shot_from(9.5) };
    let thickness_m = |mesh| TestRange::new(mesh, &[]).fire(shot).impacts[0].thickness_m;
    assert_near(thickness_m(walls(&[(WOOD, 10.0, 10.1)])), 0.2, 1e-4);
    assert_near(thickness_m(Mesh { triangles: sheet(10.0) }), 0.04, 1e-4);
}

#[test]
fn a_bullet_stops_inside_at_its_penetration_depth() {
    let depth_m = materials()[0].penetration_m(&rifle(), 800.0);
    assert!(
        energy_after_j(&[(WOOD, depth_m - 0.001)]) > 0.0 && energy_after_j(&[(WOOD, depth_m + 0.001)]) == 0.0
    );
    for far_m in [10.01 + depth_m, 40.0] {
        assert_layers(walls(&[(WOOD, 10.0, far_m), (WOOD, 41.0, 41.1)]), &[(WOOD, depth_m + 5e-5)]);
    }
    let outcome =
        |far_m| TestRange::new(walls(&[(WOOD, 10.0, far_m)]), &[]).fire(shot_from(0.0)).impacts[0].outcome;
    assert_eq!([outcome(9.99 + depth_m), outcome(10.01 + depth_m)], [Outcome::Passed, Outcome::Stopped]);
}

#[test]
fn a_solid_thicker_than_a_ticks_travel_is_one_solid() {
    assert_layers(walls(&[(FOAM, 10.0, 30.0)]), &[(FOAM, 20.0)]);
}

#[test]
fn an_open_sheet_has_its_nominal_thickness_from_either_side_and_drawn_from_both() {
    let back: Vec<Triangle> = sheet(10.0).into_iter().map(flipped).collect();
    for triangles in [sheet(10.0), back.clone(), [sheet(10.0), back].concat()] {
        assert_layers(Mesh { triangles }, &[(WOOD, 0.02)]);
    }
}

#[test]
fn two_unjoined_sheets_are_not_a_solid() {
    let triangles = sheet(10.0).into_iter().chain(sheet(10.25).into_iter().map(flipped)).collect();
    assert_layers(Mesh { triangles }, &[(WOOD, 0.02), (WOOD, 0.02)]);
}

/// The faces of a box, in the order in which `Mesh::add_box` adds them.
const FRONT: usize = 0;
const BACK: usize = 1;
const BOTTOM: usize = 2;
const TOP: usize = 3;
const LEFT: usize = 4;
const RIGHT: usize = 5;

/// A block of foam from X = 10 to `far_m` that lacks some faces.
fn block_without(far_m: f32, missing: &[usize]) -> Mesh {
    let whole = walls(&[(FOAM, 10.0, far_m)]).triangles;
    let kept = whole.chunks(2).enumerate().filter(|(face, _)| !missing.contains(face));
    Mesh { triangles: kept.flat_map(|(_, triangles)| triangles.to_vec()).collect() }
}

#[test]
fn a_block_with_hidden_faces_removed_has_its_real_thickness() {
    let cases: [&[usize]; 7] = [
        &[BOTTOM],
        &[BACK],
        &[FRONT],
        &[BOTTOM, TOP],
        &[BOTTOM, BACK],
        &[BOTTOM, BACK, LEFT],
        &[BOTTOM, LEFT, RIGHT],
    ];
    for missing in cases {
        for thickness_m in [0.03, 0.9, 3.0] {
            println!("{thickness_m} m without {missing:?}");
            assert_layers(block_without(10.0 + thickness_m, missing), &[(FOAM, thickness_m)]);
        }
    }
    assert_layers(block_without(30.0, &[BOTTOM]), &[(FOAM, 20.0)]);
}

#[test]
fn a_block_with_several_textures_is_one_solid_of_the_material_that_is_entered() {
    for missing in [&[][..], &[BOTTOM]] {
        let mut mesh = block_without(13.0, missing);
        for (index, triangle) in mesh.triangles.iter_mut().enumerate().skip(2) {
            triangle.surface = [WOOD, STEEL, FLESH][index / 2 % 3];
        }
        assert_layers(mesh, &[(FOAM, 3.0)]);
    }
}

#[test]
fn t_junctions_and_unwelded_vertices_do_not_open_a_block() {
    // Each face is cut into a different number of strips, so that no two faces share a whole edge.
    let mut mesh = Mesh::default();
    for (face, pair) in block_without(13.0, &[BOTTOM]).triangles.chunks(2).enumerate() {
        let [a, b, c] = pair[0].corners;
        let d = pair[1].corners[2];
        let count = [2, 3, 5, 7, 11][face];
        for strip in 0..count {
            let [start, end] = [strip, strip + 1].map(|cut| cut as f32 / count as f32);
            mesh.add_quad([a.lerp(b, start), a.lerp(b, end), d.lerp(c, end), d.lerp(c, start)], FOAM);
        }
    }
    assert_layers(mesh.clone(), &[(FOAM, 3.0)]);
    for (index, triangle) in mesh.triangles.iter_mut().enumerate() {
        for corner in &mut triangle.corners {
            *corner += Vec3::new(0.0, 3e-4, 2e-4) * (index / 2 % 4) as f32;
        }
    }
    assert_layers(mesh, &[(FOAM, 3.0)]);
}

/// The inside of a box, as a room is drawn.
fn room(min: Vec3, max: Vec3) -> Vec<Triangle> {
    let mut mesh = Mesh::default();
    mesh.add_box(min, max, FOAM);
    mesh.triangles.into_iter().map(flipped).collect()
}

#[test]
fn a_room_is_not_a_solid() {
    let triangles = room(Vec3::new(10.0, -2.0, -2.0), Vec3::new(13.0, 2.0, 2.0));
    assert_layers(Mesh { triangles: triangles.clone() }, &[(FOAM, 0.05); 2]);
    let two_sided = [triangles, block_without(13.0, &[]).triangles].concat();
    assert_layers(Mesh { triangles: two_sided }, &[(FOAM, 0.05); 2]);
}

#[test]
fn the_wall_between_two_rooms_has_its_real_thickness() {
    let first = room(Vec3::new(-30.0, -9.0, -9.0), Vec3::new(10.0, 9.0, 9.0));
    let second = room(Vec3::new(12.0, -40.0, -40.0), Vec3::new(85.0, 40.0, 40.0));
    assert_layers(Mesh { triangles: [first, second].concat() }, &[(FOAM, 2.0)]);
}

#[test]
fn a_building_with_an_inner_skin_has_walls_of_their_real_thickness() {
    let mut mesh = block_without(16.0, &[]);
    mesh.triangles.extend(room(Vec3::new(10.3, -1.5, -1.5), Vec3::new(14.5, 1.5, 1.5)));
    assert_layers(mesh, &[(FOAM, 0.3), (FOAM, 1.5)]);
}

#[test]
fn a_hut_with_a_doorway_and_a_fence_round_a_yard_are_sheets() {
    let mut hut = block_without(14.0, &[BOTTOM, RIGHT]);
    for [left, right, low] in [[10.0, 11.5, -2.0], [11.5, 12.5, 0.1], [12.5, 14.0, -2.0]] {
        let corners = [(left, low), (right, low), (right, 2.0), (left, 2.0)];
        hut.add_quad(corners.map(|(x, y)| Vec3::new(x, y, 2.0)), FOAM);
    }
    assert_layers(hut, &[(FOAM, 0.05); 2]);

    let mut fence = Mesh::default();
    fence.add_box(Vec3::new(10.0, -1.0, -8.0), Vec3::new(26.0, 1.0, 8.0), FOAM);
    fence.triangles.drain(2 * BOTTOM..2 * LEFT);
    assert_layers(fence, &[(FOAM, 0.05); 2]);
}

/// The sides and top of a wall 4 m high whose plan is this outline. Side `n` starts at the outline's corner
/// `n`.
fn wall_without_bottom(outline: &[(f32, f32)], top: &[[usize; 4]]) -> Mesh {
    let point = |corner: usize, y| {
        let (x, z) = outline[corner % outline.len()];
        Vec3::new(x, y, z)
    };
    let mut mesh = Mesh::default();
    for side in 0..outline.len() {
        mesh.add_quad(
            [point(side, -2.0), point(side + 1, -2.0), point(side + 1, 2.0), point(side, 2.0)],
            FOAM,
        );
    }
    for quad in top {
        mesh.add_quad(quad.map(|corner| point(corner, 2.0)), FOAM);
    }
    mesh
}

#[test]
fn a_bent_wall_whose_middle_is_outside_it_has_its_real_thickness() {
    for thickness_m in [0.9, 1.1, 2.5] {
        let far_m = 10.0 + thickness_m;
        let outline = [(10.0, -30.0), (10.0, 9.0), (20.0, 9.0), (20.0, 7.0), (far_m, 7.0), (far_m, -30.0)];
        let mesh = wall_without_bottom(&outline, &[[0, 1, 4, 5], [1, 2, 3, 4]]);
        assert_layers(mesh, &[(FOAM, thickness_m)]);
    }
}

#[test]
fn a_pillar_with_a_gap_like_a_doorway_is_still_a_solid() {
    let outline = [(10.0, -0.6), (10.0, 0.6), (10.3, 0.6), (10.9, 0.6), (11.2, 0.6), (11.2, -0.6)];
    let mut pillar = wall_without_bottom(&outline, &[[0, 1, 4, 5]]);
    pillar.triangles.drain(4..6);
    assert_layers(pillar, &[(FOAM, 1.2)]);
}

#[test]
fn a_face_of_a_level_whose_edges_are_buried_still_bounds_the_wall() {
    // The first room's far wall is larger than the room, so it shares no edge with it.
    let mut mesh = Mesh { triangles: room(Vec3::new(-30.0, -9.0, -9.0), Vec3::new(10.0, 9.0, 9.0)) };
    mesh.triangles.drain(2 * BACK..2 * BOTTOM);
    let corners = [(-9.5, -9.5), (-9.5, 9.5), (9.5, 9.5), (9.5, -9.5)];
    mesh.add_quad(corners.map(|(y, z)| Vec3::new(10.0, y, z)), FOAM);
    mesh.triangles.extend(room(Vec3::new(12.0, -40.0, -40.0), Vec3::new(85.0, 40.0, 40.0)));
    assert_layers(mesh, &[(FOAM, 2.0)]);
}

#[test]
fn a_screen_on_the_ground_outside_a_room_is_a_sheet() {
    let mut mesh = Mesh { triangles: room(Vec3::new(14.0, -2.0, -40.0), Vec3::new(85.0, 40.0, 40.0)) };
    mesh.triangles.extend(sheet(10.0));
    add_floor(&mut mesh, [-20.0, 13.9], [-30.0, 30.0]);
    assert_layers(mesh, &[(WOOD, 0.02), (FOAM, 0.05)]);
}

/// Adds a strip of horizontal floor at Y = -2, between two values of X.
fn add_floor(mesh: &mut Mesh, [near_m, far_m]: [f32; 2], [left_m, right_m]: [f32; 2]) {
    let corners = [(near_m, left_m), (near_m, right_m), (far_m, right_m), (far_m, left_m)];
    mesh.add_quad(corners.map(|(x, z)| Vec3::new(x, -2.0, z)), STEEL);
}

#[test]
fn a_pillar_that_is_joined_to_the_floor_is_a_solid_but_two_screens_on_it_are_not() {
    let mut pillar = block_without(13.0, &[BOTTOM]);
    add_floor(&mut pillar, [-20.0, 10.0], [-2.0, 2.0]);
    add_floor(&mut pillar, [13.0, 60.0], [-2.0, 2.0]);
    add_floor(&mut pillar, [-20.0, 60.0], [-30.0, -2.0]);
    add_floor(&mut pillar, [-20.0, 60.0], [2.0, 9.0]);
    assert_layers(pillar, &[(FOAM, 3.0)]);

    let mut screens = block_without(13.0, &[BOTTOM, TOP, LEFT, RIGHT]);
    for strip in [[0.0, 10.0], [10.0, 13.0], [13.0, 20.0]] {
        add_floor(&mut screens, strip, [-2.0, 2.0]);
    }
    assert_layers(screens, &[(FOAM, 0.05); 2]);
}

#[test]
fn a_plate_too_thin_for_f32_protects_no_more_than_a_thicker_one() {
    for near_m in [10.0, 4_000.0, 8_000.0_f32] {
        let energy_j = |mesh| TestRange::new(mesh, &[]).run(&[shot_from(near_m - 3.0)], [3]).energy_j();
        let mut last_j = MUZZLE_J;
        for thickness_m in [0.0001, 0.0002, 0.0005, 0.001, 0.002] {
            let mesh = walls(&[(STEEL, near_m, near_m + thickness_m)]);
            let stored = Geometry::new(&mesh).unwrap().mesh();
            let got_j = energy_j(mesh);
            assert!(got_j <= last_j && got_j < MUZZLE_J - 5.0, "{thickness_m} m at {near_m} m: {got_j} J");
            assert!(
                got_j > energy_after_j(&[(STEEL, thickness_m + 0.0003)]),
                "{thickness_m} m at {near_m} m"
            );
            assert_eq!(energy_j(stored), got_j);
            last_j = got_j;
        }
        let two_sided = [sheet(near_m), sheet(near_m).into_iter().map(flipped).collect()].concat();
        assert_near(energy_j(Mesh { triangles: two_sided }), energy_after_j(&[(WOOD, 0.02)]), 1.0);
    }
}

/// A pond whose top is at Y = 0, as a closed box and as a surface that faces up, down and both ways.
fn ponds() -> [Mesh; 4] {
    let mut whole = Mesh::default();
    whole.add_box(Vec3::new(-9.0, -3.0, -9.0), Vec3::new(9.0, 0.0, 9.0), WATER);
    let up = whole.triangles[2 * TOP..2 * LEFT].to_vec();
    let down: Vec<_> = up.iter().copied().map(flipped).collect();
    [whole.triangles, [up.clone(), down.clone()].concat(), up, down].map(|triangles| Mesh { triangles })
}

#[test]
fn water_costs_the_depth_that_is_travelled_from_above_from_below_and_within() {
    let shots = [
        (Vec3::new(0.0, 2.0, 0.0), Vec3::new(0.0, -0.6, 0.0), 0.5),
        (Vec3::new(-3.0, 3.0, 0.0), Vec3::new(1.0, -1.0, 0.0), 2f32.sqrt() - 0.1),
        (Vec3::new(0.0, -0.7, 0.0), Vec3::new(0.0, 3.0, 0.0), 0.7),
        (Vec3::new(0.0, -1.0, 0.0), Vec3::new(2.0, -1.0, 0.0), 1.9),
    ];
    for pond in ponds() {
        for (origin, target, wet_m) in shots {
            let ball = Hitbox::new(Shape::Sphere { center: Vec3::ZERO, radius_m: 0.1 }, 1.0);
            let range = TestRange::new(pond.clone(), &[Dummy { start: target, ..Dummy::at(0.0, &[ball]) }]);
            let aimed =
                Shot { origin, velocity_mps: (target - origin).normalize() * 800.0, ..shot_from(0.0) };
            let flown = (0..SUBTICKS).step_by(8).map(|at| Shot { view: View::at(Moment(at)), ..aimed });
            for shot in flown.chain([Shot { hitscan_m: Some(50.0), ..aimed }]) {
                let record = range.fire(shot);
                assert_near(record.hits[0].energy_j, energy_after_j(&[(WATER, wet_m)]), 3.0);
                assert_near(record.impacts[0].thickness_m, wet_m, 2e-3);
                assert_eq!(record.impacts[0].outcome, Outcome::Passed);
            }
        }
    }
}

#[test]
fn water_continues_under_an_object_that_is_immersed_in_it() {
    for mut pond in ponds() {
        pond.add_box(Vec3::new(-1.0, -0.22, -0.3), Vec3::new(1.0, -0.2, 0.3), WOOD);
        let ball = Hitbox::new(Shape::Sphere { center: Vec3::ZERO, radius_m: 0.1 }, 1.0);
        let range = TestRange::new(pond, &[Dummy { start: Vec3::Y * -0.6, ..Dummy::at(0.0, &[ball]) }]);
        let record =
            range.fire(Shot { origin: Vec3::Y * 2.0, velocity_mps: Vec3::Y * -800.0, ..shot_from(0.0) });
        let expected_j = energy_after_j(&[(WATER, 0.2), (WOOD, 0.02), (WATER, 0.28)]);
        assert_near(record.hits[0].energy_j, expected_j, 3.0);
    }
}

#[test]
fn a_room_under_a_pond_with_a_tiled_floor_is_dry() {
    let mut pond = Mesh::default();
    pond.add_quad(
        [(-3.0, -3.0), (-3.0, 3.0), (3.0, 3.0), (3.0, -3.0)].map(|(x, z)| Vec3::new(x, 0.0, z)),
        WATER,
    );
    for x in [-3.0, -1.0, 1.0] {
        for z in [-3.0, -1.0, 1.0] {
            pond.add_box(Vec3::new(x - 0.01, -2.2, z - 0.01), Vec3::new(x + 2.01, -2.0, z + 2.01), WOOD);
        }
    }
    let record = TestRange::new(pond, &[]).fire(Shot { origin: Vec3::Y * -4.0, ..shot_from(0.0) });
    assert_near(record.energy_j(), MUZZLE_J, 0.1);
}

#[test]
fn a_room_under_a_pond_and_the_ground_beside_it_are_dry() {
    for mut pond in ponds() {
        let corners = [(-9.0, -9.0), (-9.0, 9.0), (9.0, 9.0), (9.0, -9.0)];
        pond.add_quad(corners.map(|(x, z)| Vec3::new(x, -3.5, z)), WOOD);
        let range = TestRange::new(pond, &[]);
        for origin in [Vec3::new(0.0, -5.0, 0.0), Vec3::new(10.0, -1.0, 0.0)] {
            assert_near(range.fire(Shot { origin, ..shot_from(0.0) }).energy_j(), MUZZLE_J, 0.1);
        }
    }
}

#[test]
fn touching_solids_each_take_their_own_share() {
    assert_layers(walls(&[(WOOD, 10.0, 10.25), (STEEL, 10.25, 10.252)]), &[(WOOD, 0.25), (STEEL, 0.002)]);
    let range = TestRange::new(walls(&[(WOOD, 10.0, 10.25), (WOOD, 10.25, 10.3)]), &[]);
    for step in 0..200 {
        assert_near(
            range.fire(shot_from(step as f32 / 32.0)).energy_j(),
            energy_after_j(&[(WOOD, 0.3)]),
            1.0,
        );
    }
}

#[test]
fn where_solids_overlap_the_stronger_counts_once() {
    assert_layers(walls(&[(WOOD, 10.0, 10.25), (WOOD, 10.1, 10.3)]), &[(WOOD, 0.3)]);
    let layers = [(FOAM, 1.0), (WOOD, 0.25), (FOAM, 0.75)];
    assert_layers(walls(&[(FOAM, 9.0, 11.0), (WOOD, 10.0, 10.25)]), &layers);
    // These share a face, and so four edges.
    assert_layers(walls(&[(WOOD, 10.0, 10.1), (WOOD, 10.0, 10.3)]), &[(WOOD, 0.3)]);
    assert_layers(walls(&[(WOOD, 10.0, 10.3), (WOOD, 10.2, 10.3)]), &[(WOOD, 0.3)]);
}

#[test]
fn a_dozen_solids_at_once_are_charged_once() {
    let staggered: Vec<_> =
        (0..12).map(|index| (WOOD, 10.0 + 0.01 * index as f32, 10.2 + 0.01 * index as f32)).collect();
    assert_layers(walls(&staggered), &[(WOOD, 0.31)]);
}

#[test]
fn doubled_faces_count_once() {
    assert_layers(walls(&[(WOOD, 10.0, 10.25), (WOOD, 10.0, 10.25)]), &[(WOOD, 0.25)]);
    assert_layers(Mesh { triangles: [sheet(10.0), sheet(10.0)].concat() }, &[(WOOD, 0.02)]);
}

#[test]
fn a_shot_through_shared_edges_meets_the_wall_once() {
    // Hitscan has no drop, so it goes exactly through the diagonals of both faces.
    let shot = Shot { hitscan_m: Some(50.0), ..shot_from(0.0) };
    let impacts = TestRange::new(walls(&[(WOOD, 10.0, 10.25)]), &[]).fire(shot).impacts;
    assert_eq!(impacts.iter().map(|impact| impact.thickness_m).collect::<Vec<_>>(), [0.25]);
}

#[test]
fn flipped_normals_do_not_change_a_wall() {
    for faces in [0..2, 2..4, 0..12] {
        let mut mesh = walls(&[(WOOD, 10.0, 10.25)]);
        for triangle in &mut mesh.triangles[faces] {
            triangle.corners.reverse();
        }
        assert_layers(mesh, &[(WOOD, 0.25)]);
    }
}

#[test]
fn a_start_inside_a_solid_pays_one_sheet_on_the_way_out() {
    assert_layers(walls(&[(WOOD, -30.0, 10.0), (WOOD, 10.25, 10.35)]), &[(WOOD, 0.02), (WOOD, 0.1)]);
}

#[test]
fn a_muzzle_pressed_against_a_1_cm_wall_still_meets_it() {
    let record = TestRange::new(walls(&[(STEEL, 10.0, 10.01)]), &[]).fire(shot_from(10.0));
    assert_near(record.energy_j(), energy_after_j(&[(STEEL, 0.01)]), 1.0);
}

#[test]
fn a_bullet_goes_on_through_hundreds_of_faces_in_one_step() {
    let layers: Vec<_> =
        (0..100).map(|index| (FOAM, 10.0 + index as f32 / 50.0, 10.01 + index as f32 / 50.0)).collect();
    assert_layers(walls(&layers), &[(FOAM, 0.01); 100]);

    // The far side of the first solid is 200 faces away, and half of those belong to a mover.
    let mut range = TestRange::new(walls(&[&[(FOAM, 9.9, 12.1)], &layers[..50]].concat()), &[]);
    range.map.movers.push(Mover::new(Geometry::new(&walls(&layers[50..])).unwrap(), Vec3::Z, 100, 100, 0));
    for start_m in [0.0, 5.0, 8.0] {
        assert_near(range.fire(shot_from(start_m)).energy_j(), energy_after_j(&[(FOAM, 2.2)]), 1.0);
    }
}

#[test]
fn a_bullet_hits_every_one_of_a_crowd_with_hundreds_of_limbs_in_one_step() {
    let dummy = Dummy::at(10.0, &[limb(-0.2, 0.5), limb(0.0, 0.7), limb(0.2, 2.0)]);
    let range = TestRange::new(Mesh::default(), &vec![dummy; MAX_TARGETS]);
    for start_m in [0.0, 3.6, 3.75, 3.9] {
        let record = range.fire(shot_from(start_m));
        assert_eq!(record.hits.len(), MAX_TARGETS);
        assert!(record.hits.iter().all(|hit| hit.hitbox == 2));
        assert_near(record.energy_j(), energy_after_j(&[(FLESH, 0.6)]), 1.0);
    }
}

#[test]
fn a_door_is_met_where_it_stands_at_the_bullets_lead() {
    let mut range = TestRange::new(walls(&[(WOOD, 9.0, 9.1), (WOOD, 11.0, 11.1)]), &[]);
    let door = |x_m| {
        Mover::new(Geometry::new(&walls(&[(STEEL, x_m, x_m + 0.002)])).unwrap(), Vec3::Z * 5.0, 100, 0, 0)
    };
    range.map.movers.extend([door(10.0), door(20.0)]);
    let met = |lead_ticks: i32| {
        let record = range.fire(Shot { mover_lead: lead_ticks * SUBTICKS as i32, ..shot_from(0.0) });
        record.impacts.iter().map(|impact| impact.point.x.round() as i32).collect::<Vec<_>>()
    };
    // A door's edge clears the line of fire at tick 40. The bullet reaches them after 1.6 and 3.2 ticks.
    assert_eq!([met(0), met(38), met(39)], [vec![9, 10, 11, 20], vec![9, 10, 11], vec![9, 11]]);
}

#[test]
fn a_swinging_door_is_met_where_it_stands_as_the_bullet_passes() {
    for door_m in [2.0, 3.4, 6.1, 6.3, 20.0] {
        // The door is hinged a metre to the side of the line of fire, and swings away by 1.2 rad in 40 ticks.
        let mut range = TestRange::new(walls(&[(WOOD, 90.0, 90.1)]), &[]);
        let leaf = Geometry::new(&walls(&[(STEEL, door_m, door_m + 0.002)])).unwrap();
        let hinge = Hinge::new(Vec3::new(door_m, 0.0, -1.0), 1.2);
        range.map.movers.push(Mover::new(leaf, Vec3::ZERO, 40, 0, 0).with_hinge(hinge));
        for lead_ticks in [0, 10, 25] {
            let shot = Shot { mover_lead: lead_ticks * SUBTICKS as i32, ..shot_from(0.0) };
            let impact = range.fire(shot).impacts[0];
            let angle_rad = 1.2 * (impact.at.0 as f32 / SUBTICKS as f32 + lead_ticks as f32) / 40.0;
            let (sin, cos) = libm::sincosf(angle_rad);
            // The bullet's path is curved in the door's frame, and the trace follows a chord of it.
            assert_near(impact.point.x, door_m + sin / cos, 0.025);
            assert_near(impact.normal.distance(Vec3::new(-cos, 0.0, sin)), 0.0, 0.02);
            assert_eq!(impact.mover, Some(MoverId(0)));
        }
    }
}
