//! Tests of the BVH, the broadphase grid and hitbox intersection against brute force.

use glam::{DVec3, Mat3, Vec3};
use tickshot_sim::grid::{Grid, TargetId};
use tickshot_sim::hitbox::{Shape, Span};
use tickshot_sim::map::{Bounds, Geometry, Mesh, Surface, Triangle};
use tickshot_sim::random::Random;
use tickshot_sim::simd::Simd;

const FAR: Vec3 = Vec3::new(4_000.0, 300.0, -4_000.0);

fn within(random: &mut Random, size_m: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.range(-size_m, size_m)))
}

fn soup(random: &mut Random, centre: Vec3) -> Mesh {
    let triangle = |index| {
        let at = centre + within(random, 20.0);
        let size_m = if index % 50 == 0 { 30.0 } else { 2.0 };
        Triangle { corners: [(); 3].map(|()| at + within(random, size_m)), surface: Surface(index) }
    };
    Mesh { triangles: (0..2_000).map(triangle).collect() }
}

fn crossings(geometry: &Geometry, from: Vec3, to: Vec3) -> Vec<(f32, Surface)> {
    let mut found = Vec::new();
    geometry.crossings(from, to, |crossing| found.push((crossing.along, crossing.surface)));
    found
}

/// How far along the segment it crosses the triangle's plane, and how far inside the nearest edge it passes.
fn exact_crossing(triangle: &Triangle, from: Vec3, to: Vec3) -> (f64, f64) {
    let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3() - from.as_dvec3());
    let path = to.as_dvec3() - from.as_dvec3();
    let normal = (b - a).cross(c - a);
    let inside_m = |(p, q): (DVec3, DVec3)| {
        p.cross(q).dot(path) / (q - p).cross(path).length() * normal.dot(path).signum()
    };
    (
        normal.dot(a) / normal.dot(path),
        [(a, b), (b, c), (c, a)].map(inside_m).into_iter().fold(f64::MAX, f64::min),
    )
}

#[test]
fn crossings_match_brute_force_near_the_origin_and_4_km_out() {
    for centre in [Vec3::ZERO, FAR] {
        let mut random = Random::new(1);
        let mesh = soup(&mut random, centre);
        let geometry = Geometry::new(&mesh).unwrap();
        let mut total = 0;
        for index in 0..500 {
            let from = centre + within(&mut random, 25.0);
            let to =
                from + within(&mut random, 30.0) * [Vec3::ONE, Vec3::X, Vec3::new(0.0, 1.0, 1.0)][index % 3];
            let exact =
                mesh.triangles.iter().map(|triangle| (exact_crossing(triangle, from, to), triangle.surface));
            let mut expected: Vec<_> = exact
                .filter(|&((along, inside_m), _)| inside_m > -1e-4 && (0.0..=1.0).contains(&along))
                .collect();
            if expected.iter().any(|&((_, inside_m), _)| inside_m < 1e-4) {
                continue;
            }
            expected.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
            let expected: Vec<_> =
                expected.into_iter().map(|((along, _), surface)| (along as f32, surface)).collect();
            let found = crossings(&geometry, from, to);
            assert_eq!(found.len(), expected.len(), "{from} to {to}");
            assert!(found.iter().zip(&expected).all(|(a, b)| (a.0 - b.0).abs() < 1e-6 && a.1 == b.1));
            assert_eq!(
                geometry.first_crossing(from, to).map(|crossing| (crossing.along, crossing.surface)),
                found.first().copied()
            );
            total += found.len();
        }
        assert!(total > 500, "{total}");
    }
}

#[test]
fn triangles_near_a_region_match_brute_force() {
    let mut random = Random::new(2);
    let mesh = soup(&mut random, FAR);
    let geometry = Geometry::new(&mesh).unwrap();
    let regions =
        (0..200).map(|_| Bounds::of([FAR + within(&mut random, 20.0)]).grown(random.range(0.0, 4.0)));
    for region in regions.chain([Bounds::EMPTY, Bounds { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY }]) {
        let key = |corners: [Vec3; 3]| corners.map(|corner| corner.to_array().map(f32::to_bits));
        let all = mesh.triangles.iter().map(|triangle| triangle.corners);
        let mut expected: Vec<_> =
            all.filter(|&corners| Bounds::of(corners).touches(&region)).map(key).collect();
        let mut found = Vec::new();
        geometry.triangles_near(&region, |corners| found.push(key(corners)));
        expected.sort();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_shared_edge_or_vertex_is_crossed_exactly_once() {
    for (centre, bumps_m) in [(Vec3::ZERO, 0.0), (Vec3::ZERO, 0.1), (FAR, 0.0), (FAR, 0.1)] {
        let node =
            |x: u64, z: u64| centre + Vec3::new(x as f32, Random::new(x * 99 + z).unit() * bumps_m, z as f32);
        let mut mesh = Mesh::default();
        for (x, z) in (0..16).flat_map(|x| (0..16).map(move |z| (x, z))) {
            mesh.add_quad([node(x, z), node(x, z + 1), node(x + 1, z + 1), node(x + 1, z)], Surface(0));
        }
        let geometry = Geometry::new(&mesh).unwrap();
        let mut random = Random::new(3);
        for index in 0..20_000 {
            let [x, z] = [(); 2].map(|()| 1 + random.below(14) as u64);
            let other = [node(x, z), node(x + 1, z), node(x, z + 1), node(x + 1, z + 1)][index % 4];
            let through = (node(x, z) + other) / 2.0;
            // Multiples of a quarter make the aim exact. The other directions are off by a rounding error.
            let slant = within(&mut random, 2.0).with_y(3.0);
            let slant = [Vec3::Y, (slant * 4.0).round() / 4.0, slant][index % 3];
            assert_eq!(
                crossings(&geometry, through + slant, through - slant).len(),
                1,
                "{through} by {slant}"
            );
        }
    }
}

#[test]
fn any_number_of_crossings_comes_in_order() {
    let mut mesh = Mesh::default();
    for index in 0..500 {
        // Five boxes share each position, so that ties straddle the batches.
        let min = Vec3::new((index / 5) as f32, -1.0, -1.0);
        mesh.add_box(min, min + Vec3::new(0.5, 2.0, 2.0), Surface(index));
    }
    let found = crossings(&Geometry::new(&mesh).unwrap(), Vec3::NEG_X, Vec3::X * 101.0);
    assert_eq!(found.len(), 1_000);
    assert!(found.is_sorted_by_key(|crossing| crossing.0));
    assert!((0..500).all(|index| found.iter().filter(|crossing| crossing.1 == Surface(index)).count() == 2));
}

#[test]
fn segments_that_are_not_finite_cross_nothing() {
    let geometry = Geometry::new(&soup(&mut Random::new(4), Vec3::ZERO)).unwrap();
    for end in [Vec3::NAN, Vec3::INFINITY, Vec3::MAX, Vec3::ZERO] {
        assert_eq!(crossings(&geometry, Vec3::ZERO, end), []);
    }
}

#[test]
fn the_grid_finds_exactly_the_boxes_that_a_segment_touches() {
    let mut random = Random::new(5);
    let mut grid = Grid::default();
    let mut total = 0;
    for (count, spread_m, centre) in [
        (128, 300.0, FAR),
        (128, 3.0, Vec3::ZERO),
        (254, 300.0, FAR),
        (254, 3.0, Vec3::ZERO),
        (1, 0.0, FAR),
        (40, 30.0, Vec3::ZERO),
        (0, 1.0, FAR),
    ] {
        let boxes: Vec<Bounds> = (0..count)
            .map(|_| Bounds::of([centre + within(&mut random, spread_m)]).grown(random.range(0.2, 2.0)))
            .collect();
        grid.rebuild(boxes.iter().zip(0..).map(|(&bounds, id)| (TargetId(id), bounds)));
        for index in 0..1_000 {
            let near =
                boxes.get(random.below(count)).map_or(centre, |bounds| bounds.min) + within(&mut random, 3.0);
            let path = within(&mut random, if index % 10 == 0 { 500.0 } else { 4.0 });
            let from = near - path;
            let to = near + path;
            let touches = |bounds: Bounds| {
                let [a, b] = [bounds.min, bounds.max]
                    .map(|corner| (corner.as_dvec3() - from.as_dvec3()) / (to - from).as_dvec3());
                a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(1.0)
            };
            for simd in Simd::available() {
                let found = grid.query(simd, from, to);
                assert!(found.into_iter().all(|target| touches(boxes[usize::from(target.0)].grown(0.03))));
                assert!(
                    boxes
                        .iter()
                        .zip(0..)
                        .all(|(&bounds, id)| found.contains(TargetId(id)) || !touches(bounds))
                );
                total += found.count();
            }
        }
    }
    assert!(total > 10_000, "{total}");
}

/// The signed distance from the shape's surface, which is negative inside.
fn distance_m(shape: &Shape, point: Vec3) -> f32 {
    match *shape {
        Shape::Sphere { center, radius_m } => point.distance(center) - radius_m,
        Shape::Capsule { a, b, radius_m } => {
            let weight = ((point - a).dot(b - a) / (b - a).length_squared().max(1e-12)).clamp(0.0, 1.0);
            point.distance(a.lerp(b, weight)) - radius_m
        }
        Shape::Box { center, axes, half_m } => {
            ((axes.transpose() * (point - center)).abs() - half_m).max_element()
        }
        _ => shape.unlisted(),
    }
}

#[test]
fn a_hitbox_span_contains_exactly_the_points_inside_the_shape() {
    let mut random = Random::new(6);
    let mut inside = 0;
    for index in 0..4_000 {
        let center = within(&mut random, 0.3);
        let axis = within(&mut random, 0.4);
        let radius_m = random.range(0.03, 0.3);
        let axes = Mat3::from_axis_angle(axis.normalize(), (index % 3) as f32);
        let shape = match index % 4 {
            0 => Shape::Sphere { center, radius_m },
            1 => Shape::Capsule { a: center, b: center + axis, radius_m },
            2 => Shape::Capsule { a: center, b: center, radius_m },
            _ => Shape::Box { center, axes, half_m: axis.abs() + 0.02 },
        };
        let direction =
            [axis, Vec3::X, within(&mut random, 1.0), within(&mut random, 1.0), -axis][index % 5].normalize();
        let from = within(&mut random, 0.4) - direction * 5.0;
        let path = direction * 7.0;
        let span = Span::of_shape(&shape, from, path);
        for along in (500..900).map(|step| step as f32 / 1_000.0) {
            let depth_m = -distance_m(&shape, from + path * along);
            let held = span.is_some_and(|span| (span.enter..=span.exit).contains(&along));
            assert!(
                depth_m.abs() < 1e-4 || held == (depth_m > 0.0),
                "{shape:?} {from} {path} {span:?} {along}"
            );
            inside += usize::from(held);
        }
    }
    assert!(inside > 10_000, "{inside}");
}
