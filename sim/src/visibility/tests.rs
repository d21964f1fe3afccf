//! Tests of the geometry. `engine/tests/suite/fog_of_war.rs` tests whole matches.

use glam::vec3;

use super::polygon::merge_triangles;
use super::*;
use crate::map::{Blocks, Bounds, Geometry, Mesh, Surface};
use crate::random::Random;
use crate::simd::Simd;

/// Runs the shaft test between two boxes on every instruction set, first with an empty cache and then with a full one.
fn is_visible(mesh: &Mesh, eye: Bounds, body: Bounds) -> bool {
    let map = Map::new(Geometry::new(mesh).unwrap(), Vec::new(), Vec::new(), vec![String::new()]);
    let occluders = &Occluders::new(Arc::new(map));
    let eye = &Region::of_box(eye);
    let body = &Region::of_box(body);
    let mut results = Vec::new();
    for simd in Simd::available() {
        let mut cache = OccluderCache::new();
        for _ in 0..2 {
            results.push(simd.run(ShaftTest {
                occluders,
                movers: &[],
                eye,
                body,
                cache: &mut cache,
                searches_anew: false,
            }));
        }
    }
    assert!(results.iter().all(|&result| result == results[0]), "{results:?}");
    results[0]
}

/// A box 2 m wide and tall, and 2 cm deep, on the Z axis.
fn slab(z: f32) -> Bounds {
    Bounds { min: vec3(-1.0, -1.0, z - 0.01), max: vec3(1.0, 1.0, z + 0.01) }
}

/// Adds a rectangle in the plane at `z`.
fn add_panel(mesh: &mut Mesh, [left, bottom]: [f32; 2], [right, top]: [f32; 2], z: f32) {
    let corners = [[left, bottom], [right, bottom], [right, top], [left, top]];
    mesh.add_quad(corners.map(|[x, y]| vec3(x, y, z)), Surface(0));
}

#[test]
fn a_wall_of_many_triangles_with_mixed_windings_becomes_one_rectangle() {
    let mut mesh = Mesh::default();
    for cell in 0..64 {
        let [x, y] = [(cell % 8) as f32, (cell / 8) as f32 * 0.5];
        add_panel(&mut mesh, [x, y], [x + 1.0, y + 0.5], 3.0);
    }
    for triangle in mesh.triangles.iter_mut().step_by(3) {
        triangle.corners.reverse();
    }
    let merged = merge_triangles((0..).zip(mesh.triangles.iter().map(|triangle| triangle.corners)));
    assert_eq!(merged.len(), 1);
    assert_eq!((merged[0].vertices.len(), merged[0].area_m2()), (4, 32.0));
}

#[test]
fn a_hole_of_five_centimetres_is_found_anywhere_in_a_wall_at_any_depth() {
    let mut random = Random::new(1);
    for case in 0..300 {
        let [x, y] = [(); 2].map(|()| random.range(-0.95, 0.9));
        let z = random.range(0.2, 19.8);
        for hole_m in [0.05, 0.0] {
            let mut mesh = Mesh::default();
            add_panel(&mut mesh, [-3.0, -3.0], [x, 3.0], z);
            add_panel(&mut mesh, [x + hole_m, -3.0], [3.0, 3.0], z);
            add_panel(&mut mesh, [x - 0.1, -3.0], [x + 0.1, y], z);
            add_panel(&mut mesh, [x - 0.1, y + hole_m], [x + 0.1, 3.0], z);
            assert_eq!(is_visible(&mesh, slab(0.0), slab(20.0)), hole_m > 0.0, "case {case}: {x}, {y}, {z}");
        }
    }
}

/// One panel covers x < 0 at a quarter of the distance, and another covers x > `-overlap_m` at three quarters. The
/// steepest ray that passes the first panel ends at x = -1, so it meets the second panel's plane at x = -2/3.
#[test]
fn two_panels_hide_a_body_together_only_if_no_oblique_ray_gets_between_them() {
    for (overlap_m, expected) in [(0.1, true), (0.6, true), (0.7, false), (1.5, false)] {
        let mut mesh = Mesh::default();
        add_panel(&mut mesh, [-3.0, -3.0], [0.0, 3.0], 5.0);
        add_panel(&mut mesh, [-overlap_m, -3.0], [3.0, 3.0], 15.0);
        assert_eq!(is_visible(&mesh, slab(0.0), slab(20.0)), expected, "overlap {overlap_m}");
    }
}

#[test]
fn among_random_boxes_the_test_agrees_with_many_random_rays() {
    let mut random = Random::new(2);
    let mut hidden = 0;
    let mut leaked = 0;
    for case in 0..300 {
        let mut mesh = Mesh::default();
        for _ in 0..8 {
            let center = vec3(random.range(-2.0, 2.0), random.range(-2.0, 2.0), random.range(2.0, 18.0));
            let half = vec3(random.range(0.3, 2.2), random.range(0.3, 2.2), random.range(0.02, 1.0));
            mesh.add_box(center - half, center + half, Surface(0));
        }
        let geometry = Geometry::new(&mesh).unwrap();
        let mut point = |z: f32| vec3(random.range(-1.0, 1.0), random.range(-1.0, 1.0), z);
        let clear_rays =
            (0..2_000).filter(|_| !geometry.is_blocked(point(0.0), point(20.0), Blocks::SIGHT)).count();
        let is_visible = is_visible(&mesh, slab(0.0), slab(20.0));
        assert!(is_visible || clear_rays == 0, "case {case}: {clear_rays} rays get through");
        hidden += usize::from(clear_rays == 0);
        leaked += usize::from(clear_rays == 0 && is_visible);
    }
    assert!(hidden > 80 && leaked * 4 < hidden, "{leaked} of {hidden}");
}
