//! Tests of the geometry. `engine/tests/suite/fog_of_war.rs` tests whole matches.

use glam::{Mat3, Vec2, Vec3Swizzles, vec3};

use super::polygon::{Polygon, merge_triangles};
use super::reach::{DIRECTIONS, Reach, SIDES};
use super::region::Region;
use super::search::RaySearch;
use super::subdivision::OccluderCache;
use super::umbra::{BoxList, Umbra};
use super::*;
use crate::map::{Blocks, Bounds, Geometry, Mesh, Surface, Triangle};
use crate::random::Random;
use crate::simd::{Kernel, Lanes, Simd};

/// Searches between squares at z = 0 and at `distance_m` on every instruction set, first with an empty cache and then
/// with a full one. Returns whether every search found a clear ray.
fn is_visible(mesh: &Mesh, distance_m: f32) -> bool {
    let map = Map::new(Geometry::new(mesh).unwrap(), Vec::new(), Vec::new(), vec![String::new()]);
    let occluders = Occluders::new(Arc::new(map));
    let scene = &Scene {
        occluders: &occluders,
        movers: &[],
        ignored: MoverSet::EMPTY,
        relied_on: &Default::default(),
    };
    let [from, to] = &[square(0.0), square(distance_m)];
    let mut results = Vec::new();
    for simd in Simd::available() {
        let mut cache = OccluderCache::new();
        results.push([(); 2].map(|()| {
            RaySearch { scene, simd, from, to, cache: &mut cache, refreshes_cache: false }.finds_clear_ray()
        }));
    }
    assert!(results.iter().all(|&result| result == results[0]), "{results:?}");
    results[0] == [true; 2]
}

/// A region 2 m wide and tall, and 2 cm deep, on the Z axis.
fn square(z: f32) -> Region {
    let half = vec3(1.0, 1.0, 0.01);
    let sides = DIRECTIONS.map(|direction| Vec2::select(direction.cmplt(Vec2::ZERO), -half.xz(), half.xz()));
    let [bottoms_m, tops_m] = [[-half.y; SIDES], [half.y; SIDES]];
    Region::unclipped(&Reach {
        center: Vec3::Z * z,
        sides,
        bottoms_m,
        tops_m,
        feet_m: -half.y,
        ..Reach::default()
    })
}

/// Adds a wall in the plane at `z`, with a square hole whose lower left corner is at `x` and `y`.
fn add_wall_with_hole(mesh: &mut Mesh, [x, y]: [f32; 2], hole_m: f32, z: f32) {
    add_panel(mesh, [-3.0, -3.0], [x, 3.0], z);
    add_panel(mesh, [x + hole_m, -3.0], [3.0, 3.0], z);
    add_panel(mesh, [x - 0.1, -3.0], [x + hole_m + 0.1, y], z);
    add_panel(mesh, [x - 0.1, y + hole_m], [x + hole_m + 0.1, 3.0], z);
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
            add_wall_with_hole(&mut mesh, [x, y], hole_m, z);
            assert_eq!(is_visible(&mesh, 20.0), hole_m > 0.0, "case {case}: {x}, {y}, {z}");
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
        assert_eq!(is_visible(&mesh, 20.0), expected, "overlap {overlap_m}");
    }
}

/// Three walls each have a hole of 5 cm around one line, which starts and ends well inside the two squares. Moving the
/// middle hole by 12 cm leaves no line through all three, although there still is one through any two.
#[test]
fn a_line_through_three_holes_is_found_only_if_they_line_up() {
    let mut random = Random::new(3);
    for case in 0..200 {
        let [from, to] = [0.0, 20.0].map(|z| vec3(random.range(-0.5, 0.5), random.range(-0.5, 0.5), z));
        let direction = [Vec3::X, Vec3::Y][case % 2];
        for shift_m in [0.0, 0.12] {
            let mut mesh = Mesh::default();
            for (along, shift_m) in [(0.2, 0.0), (0.5, shift_m), (0.8, 0.0)] {
                let center = from.lerp(to, along) + direction * shift_m;
                add_wall_with_hole(&mut mesh, [center.x - 0.025, center.y - 0.025], 0.05, center.z);
            }
            assert_eq!(is_visible(&mesh, 20.0), shift_m == 0.0, "case {case}: {from} to {to}");
        }
    }
}

#[test]
fn among_random_tilted_boxes_the_search_agrees_with_many_random_rays() {
    let mut random = Random::new(2);
    let mut hidden = 0;
    let mut leaked = 0;
    for case in 0..600 {
        let distance_m = [8.0, 20.0, 60.0][case % 3];
        let mut mesh = Mesh::default();
        for _ in 0..10 {
            let center =
                vec3(random.range(-2.0, 2.0), random.range(-2.0, 2.0), random.range(3.0, distance_m - 3.0));
            let half = vec3(random.range(0.3, 1.8), random.range(0.3, 1.8), random.range(0.02, 1.0));
            let axes = Mat3::from_rotation_y(random.range(-0.8, 0.8))
                * Mat3::from_rotation_z(random.range(0.0, 3.0));
            let first = mesh.triangles.len();
            mesh.add_box(-half, half, Surface(0));
            for triangle in &mut mesh.triangles[first..] {
                triangle.corners = triangle.corners.map(|corner| center + axes * corner);
            }
        }
        let geometry = Geometry::new(&mesh).unwrap();
        let mut point = |z: f32| vec3(random.range(-1.0, 1.0), random.range(-1.0, 1.0), z);
        let clear_rays =
            (0..2_000).filter(|_| !geometry.is_blocked(point(0.0), point(distance_m), Blocks::SIGHT)).count();
        let is_visible = is_visible(&mesh, distance_m);
        assert!(is_visible || clear_rays == 0, "case {case}: {clear_rays} rays get through");
        hidden += usize::from(clear_rays == 0);
        leaked += usize::from(clear_rays == 0 && is_visible);
    }
    // The search also finds gaps that the random rays miss, and counts a doubtful case as visible.
    assert!((150..450).contains(&hidden) && leaked * 3 < hidden, "{leaked} of {hidden}");
}

#[test]
fn an_umbra_holds_a_box_exactly_if_its_triangle_blocks_every_ray_between_their_corners() {
    struct Check<'a>(&'a Polygon, &'a Region, Bounds);

    impl Kernel for Check<'_> {
        type Output = [bool; 2];

        fn run<L: Lanes>(self) -> [bool; 2] {
            let Self(polygon, eye, bounds) = self;
            let Some(umbra) = Umbra::new::<L>(polygon, eye) else { return [false; 2] };
            let mut list = BoxList::default();
            list.set(11, Some(bounds));
            [umbra.contains(&bounds, eye.center), umbra.cull::<L>(&mut list, eye.center) == 1]
        }
    }

    let mut random = Random::new(3);
    let mut point =
        |center: Vec3, reach_m: f32| center + Vec3::from([(); 3].map(|()| random.range(-reach_m, reach_m)));
    let mut hidden = 0;
    for case in 0..3_000 {
        let corners =
            [vec3(-6.0, -4.0, 5.0), vec3(6.0, -4.0, 5.0), vec3(0.0, 7.0, 5.0)].map(|at| point(at, 4.0));
        let corners = if case % 2 == 0 { corners } else { [corners[2], corners[1], corners[0]] };
        let triangle = Triangle { corners, surface: Surface(0) };
        let geometry = Geometry::new(&Mesh { triangles: vec![triangle] }).unwrap();
        let eye = Region { center: point(Vec3::ZERO, 1.0), ..square(0.0) };
        let center = point(Vec3::Z * 9.0, 5.0);
        let bounds = Bounds::of([center, point(center, 1.0)]);
        let corner = |bits: u8| {
            Vec3::select([bits & 1 != 0, bits & 2 != 0, bits & 4 != 0].into(), bounds.max, bounds.min)
        };
        let is_hidden = eye
            .vertices()
            .all(|from| (0..8).all(|bits| geometry.is_blocked(from, corner(bits), Blocks::SIGHT)));
        for simd in Simd::available() {
            assert_eq!(
                simd.run(Check(&Polygon::of_triangle(corners, true), &eye, bounds)),
                [is_hidden; 2],
                "case {case}"
            );
        }
        hidden += usize::from(is_hidden);
    }
    assert!((300..2_700).contains(&hidden), "{hidden}");
}
