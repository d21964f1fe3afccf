//! Tests of the three surface properties in the geometry's queries.

use glam::{Vec3, vec3};
use tickshot_sim::map::{Blocks, Bounds, Geometry, Map, Mesh, Mover, Surface, Triangle, crossings_of_each};
use tickshot_sim::random::Random;
use tickshot_sim::time::Moment;

fn within(random: &mut Random, size_m: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.range(-size_m, size_m)))
}

fn every_set() -> impl Iterator<Item = Blocks> {
    (0..8).filter_map(Blocks::from_bits)
}

/// Random triangles, each with a surface of its own. Those with x above 10 all block only sight, so whole subtrees
/// lack the other properties.
fn soup(random: &mut Random) -> (Mesh, Vec<Blocks>) {
    let mut mesh = Mesh::default();
    let mut blocks = Vec::new();
    for index in 0..3_000 {
        let at = within(random, 25.0);
        let corners = [(); 3].map(|()| at + within(random, 2.5));
        mesh.triangles.push(Triangle { corners, surface: Surface(index) });
        blocks.push(if at.x > 10.0 {
            Blocks::SIGHT
        } else {
            Blocks::from_bits(random.below(8) as u8).unwrap()
        });
    }
    (mesh, blocks)
}

fn crossed(geometry: &Geometry, [from, to]: [Vec3; 2], blocks: Blocks) -> Vec<Surface> {
    let mut found = Vec::new();
    geometry.crossings_of(from, to, blocks, |crossing| found.push(crossing.surface));
    found
}

#[test]
fn masked_queries_match_geometry_that_holds_only_those_surfaces() {
    let mut random = Random::new(1);
    let (mesh, blocks) = soup(&mut random);
    let geometry = Geometry::with_blocks(&mesh, &blocks).unwrap();
    for query in every_set() {
        let mut kept = mesh.clone();
        kept.triangles.retain(|triangle| blocks[usize::from(triangle.surface.0)].bits() & query.bits() != 0);
        let reference = Geometry::new(&kept).unwrap_or_else(|_| Geometry::empty());
        assert_eq!(geometry.triangles_of(query).count(), kept.triangles.len());
        let mut blocked = 0;
        for index in 0..600 {
            // Short segments start at the entry grid, and long ones at the root.
            let from = within(&mut random, 25.0);
            let to = from + within(&mut random, if index % 2 == 0 { 7.0 } else { 40.0 });
            let expected = crossed(&reference, [from, to], Blocks::ALL);
            assert_eq!(crossed(&geometry, [from, to], query), expected);
            let first = geometry.first_crossing_of(from, to, query).map(|crossing| crossing.surface);
            assert_eq!(first, expected.first().copied());
            assert_eq!(geometry.is_blocked(from, to, query), !expected.is_empty(), "{from} to {to}");
            blocked += usize::from(!expected.is_empty());

            let region = Bounds::of([from]).grown(3.0);
            let mut near = 0;
            geometry.triangles_near_of(&region, query, |_| near += 1);
            let touches = |triangle: &&Triangle| Bounds::of(triangle.corners).touches(&region);
            assert_eq!(near, kept.triangles.iter().filter(touches).count());

            if query == Blocks::BULLETS {
                let mut streamed = Vec::new();
                crossings_of_each(&geometry, &[[from, to]], |_, crossing| streamed.push(crossing.surface));
                assert_eq!(streamed, expected);
                assert_eq!(geometry.first_crossing(from, to).map(|crossing| crossing.surface), first);
            }
        }
        assert!(query == Blocks::NONE || (60..540).contains(&blocked), "{query}: {blocked}");
    }
}

#[test]
fn a_refitted_map_is_identical_to_one_that_is_built_with_those_properties() {
    let mut random = Random::new(2);
    let (mut mesh, blocks) = soup(&mut random);
    for index in 0..40 {
        let corner = within(&mut random, 20.0);
        mesh.add_box(corner, corner + 2.0, Surface(index));
    }
    let build = |blocks: &[Blocks]| {
        let geometry = Geometry::with_blocks(&mesh, blocks).unwrap();
        Map::new(geometry.clone(), vec![Mover::new(geometry, Vec3::X, 9, 9, 0)], Vec::new(), Vec::new())
    };
    let reversed: Vec<_> = blocks.iter().rev().copied().collect();
    let mut refitted = build(&reversed);
    assert!(refitted.differs(&blocks, Blocks::ALL));
    refitted.refit(&blocks);
    assert!(!refitted.differs(&blocks, Blocks::ALL));
    assert!(format!("{refitted:?}") == format!("{:?}", build(&blocks)));
}

#[test]
fn a_glass_mover_stops_a_ray_for_bullets_where_it_is_and_never_one_for_sight() {
    let mut pane = Mesh::default();
    pane.add_box(vec3(-1.0, 0.0, -3.5), vec3(1.0, 2.0, -3.0), Surface(0));
    let glass = Blocks::PLAYERS | Blocks::BULLETS;
    let mover = Mover::new(Geometry::with_blocks(&pane, &[glass]).unwrap(), Vec3::NEG_Z * 2.0, 10, 10, 20);
    let map = Map::new(Geometry::empty(), vec![mover], Vec::new(), vec!["glass".into()]);
    let from = vec3(0.3, 1.0, 0.0);
    let to = from.with_z(-8.0);
    let at = Moment::default();
    let hit = map.cast_ray(from, to, at, Blocks::BULLETS).unwrap();
    assert_eq!((hit.point, hit.normal, hit.distance_m, hit.blocks), (from.with_z(-5.0), Vec3::Z, 5.0, glass));
    assert!(map.blocks(from, to, at) && !map.is_blocked(from, to, at, Blocks::SIGHT));
}
