//! Tests of finding spawn points, and of moving authored ones onto the floor.

use tickshot_sim::map::Blocks;
use tickshot_sim::movement::{find_spawns, settle};

use super::*;

fn spawns(mesh: &Mesh, count: usize) -> Vec<Vec3> {
    let map = Map::new(geometry(mesh), vec![], vec![], vec![]);
    find_spawns(&map, &Movement::default(), count).iter().map(|spawn| spawn.position).collect()
}

#[test]
fn spawns_are_spread_over_the_floor_and_not_on_or_in_what_stands_on_it() {
    // The slab has more room inside than on top, and the roof is larger than either.
    let mesh = boxes(&[
        ([-20.0, -3.0, -20.0], [20.0, 0.0, 20.0]),
        ([-21.0, 6.0, -21.0], [21.0, 6.2, 21.0]),
        ([5.0, 0.0, 5.0], [19.0, 3.0, 19.0]),
        ([-19.0, 1.5, -19.0], [-5.0, 1.6, -5.0]),
    ]);
    let found = spawns(&moved(mesh.clone(), FAR), 16);
    assert_eq!((found.len(), &found), (16, &spawns(&moved(mesh, FAR), 16)));
    for (index, &point) in found.iter().enumerate() {
        let Vec3 { x, y, z } = point - FAR;
        let within = |range: std::ops::Range<f32>| range.contains(&x) && range.contains(&z);
        assert!(y == 0.0 && within(-19.5..19.5) && !within(4.7..19.3) && !within(-19.3..-4.7), "{x} {y} {z}");
        assert!(found[..index].iter().all(|other| other.distance(point) > 5.0));
    }
}

#[test]
fn spawns_on_a_huge_map_are_within_reach_of_each_other() {
    let found = spawns(&boxes(&[([-4_000.0, -1.0, -4_000.0], [4_000.0, 0.0, 4_000.0])]), 64);
    assert_eq!(found.len(), 64);
    assert!(found.iter().all(|a| a.y == 0.0 && found.iter().all(|b| a.distance(*b) <= 300.0)));
}

#[test]
fn there_are_no_spawns_where_nobody_can_stand() {
    let mut cliff = Mesh::default();
    add_sheet(&mut cliff, [0.0, 0.0], [10.0, 20.0]);
    assert_eq!(spawns(&cliff, 8), []);
}

#[test]
fn an_authored_point_settles_onto_the_floor_if_there_is_room() {
    let map =
        geometry(&flat_ground(&[([1.0, 0.0, -5.0], [1.1, 9.0, 5.0]), ([5.0, 1.5, -5.0], [9.0, 9.0, 5.0])]));
    let settled = |x, y| {
        let spawn = settle(&Spawn::new(vec3(x, y, 0.0), 1.0), &map, &Movement::default());
        spawn.map(|spawn| (spawn.position * 100.0).round() / 100.0)
    };
    assert_eq!([-0.7, -0.01, 0.0, 2.5].map(|y| settled(0.0, y)), [Some(Vec3::ZERO); 4]);
    assert_eq!(settled(0.8, 0.0), Some(Vec3::X * 0.7));
    assert_eq!([settled(0.0, 5.0), settled(0.0, -3.0), settled(7.0, 0.0), settled(f32::NAN, 0.0)], [None; 4]);
}

/// Adds four walls around a square that is centred on the origin.
fn add_walls(mesh: &mut Mesh, half_m: f32, floor_m: f32, top_m: f32) {
    for side in [-half_m, half_m - 0.3] {
        mesh.add_box(vec3(side, floor_m, -half_m), vec3(side + 0.3, top_m, half_m), Surface(0));
        mesh.add_box(vec3(0.3 - half_m, floor_m, side), vec3(half_m - 0.3, top_m, side + 0.3), Surface(0));
    }
}

fn add_crates(mesh: &mut Mesh, floor_m: f32) {
    for (x, z) in [(-6.0, -6.0), (4.0, -5.0), (-5.0, 4.0), (5.0, 5.0)] {
        mesh.add_box(vec3(x, floor_m, z), vec3(x + 1.5, floor_m + 1.5, z + 1.5), Surface(0));
    }
}

/// Adds a square sheet that faces up, made of `tiles` by `tiles` quads.
fn add_plane(mesh: &mut Mesh, half_m: f32, height_m: f32, tiles: u16) {
    let at = |x: u16, z: u16| {
        let [x, z] = [x, z].map(|index| half_m * (2.0 * f32::from(index) / f32::from(tiles) - 1.0));
        vec3(x, height_m, z)
    };
    for x in 0..tiles {
        for z in 0..tiles {
            mesh.add_quad([at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z)], Surface(0));
        }
    }
}

/// Reverses the winding of one triangle in every `stride`.
fn flipped(mut mesh: Mesh, stride: usize) -> Mesh {
    for triangle in mesh.triangles.iter_mut().step_by(stride) {
        triangle.corners.swap(0, 1);
    }
    mesh
}

fn add_cavity(mesh: &mut Mesh, min: [f32; 3], max: [f32; 3]) {
    mesh.triangles.extend(flipped(boxes(&[(min, max)]), 1).triangles);
}

/// A slab 30 m across, whose top is at height 0, with crates on it.
fn island() -> Mesh {
    let mut mesh = boxes(&[([-15.0, -3.0, -15.0], [15.0, 0.0, 15.0])]);
    add_crates(&mut mesh, 0.0);
    mesh
}

fn yard() -> Mesh {
    let mut mesh = island();
    add_walls(&mut mesh, 15.0, 0.0, 3.0);
    mesh
}

/// Checks that there are 32 spawn points, all at height 0, and that their distance from the origin along X or Z is
/// within `range_m` and reaches at least 10 m.
#[track_caller]
fn assert_on_the_floor(mesh: &Mesh, range_m: std::ops::Range<f32>) {
    let found = spawns(mesh, 32);
    let out_m = |point: &Vec3| point.x.abs().max(point.z.abs());
    assert_eq!(found.len(), 32);
    assert!(found.iter().all(|point| point.y.abs() < 0.01 && range_m.contains(&out_m(point))), "{found:.1?}");
    assert!(found.iter().any(|point| out_m(point) > 10.0), "{found:.1?}");
}

#[test]
fn spawns_are_in_the_level_and_not_on_the_floor_of_its_skybox() {
    for (mut mesh, half_m) in [(yard(), 100.0), (island(), 40.0), (island(), 4_000.0)] {
        add_cavity(&mut mesh, [-half_m; 3], [half_m; 3]);
        assert_on_the_floor(&mesh, 0.0..15.0);
    }
}

#[test]
fn spawns_are_on_the_island_and_not_on_the_sea() {
    let bare = boxes(&[([-15.0, -3.0, -15.0], [15.0, 0.0, 15.0])]);
    // A player can step down onto the sea at -0.3 m and back.
    for (mut mesh, sea_m, tiles) in
        [(yard(), -1.0, 1), (island(), -0.3, 1), (island(), -8.0, 60), (bare, -2.0, 1)]
    {
        add_plane(&mut mesh, 1_000.0, sea_m, tiles);
        assert_on_the_floor(&mesh, 0.0..15.0);
    }
}

#[test]
fn spawns_are_in_the_hall_and_not_on_the_block_that_it_is_carved_from() {
    for (half_m, has_crates) in [(25.0, true), (25.0, false), (200.0, true), (200.0, false)] {
        let mut mesh = boxes(&[([-half_m, -4.0, -half_m], [half_m, 9.0, half_m])]);
        add_cavity(&mut mesh, [-15.0, 0.0, -15.0], [15.0, 6.0, 15.0]);
        if has_crates {
            add_crates(&mut mesh, 0.0);
        }
        assert_on_the_floor(&mesh, 0.0..15.0);
    }
}

#[test]
fn spawns_are_under_a_furnished_roof_that_is_larger_than_the_floor() {
    let mut mesh = yard();
    mesh.add_box(vec3(-25.0, 3.0, -25.0), vec3(25.0, 3.4, 25.0), Surface(0));
    add_walls(&mut mesh, 25.0, 3.4, 4.4);
    add_crates(&mut mesh, 3.4);
    assert_on_the_floor(&mesh, 0.0..15.0);
}

#[test]
fn wrongly_wound_faces_do_not_move_the_spawns() {
    let mut hall = yard();
    hall.add_box(vec3(-15.0, 3.0, -15.0), vec3(15.0, 3.4, 15.0), Surface(0));
    // This room is one box whose faces look outward.
    let mut room = boxes(&[([-15.0, 0.0, -15.0], [15.0, 5.0, 15.0])]);
    add_crates(&mut room, 0.0);
    for mesh in [flipped(yard(), 1), flipped(yard(), 3), flipped(hall.clone(), 1), flipped(hall, 3), room] {
        assert_on_the_floor(&mesh, 0.0..15.0);
    }
}

#[test]
fn spawns_are_outdoors_and_not_in_a_closed_shed_or_a_sealed_cavity() {
    let ground = || boxes(&[([-60.0, -8.0, -60.0], [60.0, 0.0, 60.0])]);
    let mut with_shed = ground();
    add_walls(&mut with_shed, 4.0, 0.0, 3.0);
    with_shed.add_box(vec3(-4.0, 3.0, -4.0), vec3(4.0, 3.2, 4.0), Surface(0));
    assert_on_the_floor(&with_shed, 4.0..60.0);
    let mut with_cavity = ground();
    add_cavity(&mut with_cavity, [-4.0, -6.0, -4.0], [4.0, -2.0, 4.0]);
    assert_on_the_floor(&with_cavity, 0.0..60.0);
}

#[test]
fn no_spawn_is_in_a_kill_volume_or_in_water() {
    let mut map = Map::new(geometry(&yard()), vec![], vec![], vec![]);
    map.markers.push(volume(MarkerKind::Kill, [-20.0, -1.0, -20.0], [-3.0, 0.2, 20.0]));
    map.markers.push(volume(MarkerKind::Water, [3.0, -1.0, -20.0], [20.0, 0.5, 20.0]));
    let found = find_spawns(&map, &Movement::default(), 32);
    assert_eq!(found.len(), 32);
    assert!(found.iter().all(|spawn| spawn.position.x.abs() < 3.0 && spawn.position.y == 0.0), "{found:.1?}");
}

/// Terrain 120 m across, which rises from a seabed at -8 m to a plateau at 2 m that is 40 m across.
fn island_with_seabed() -> Mesh {
    let mut mesh = Mesh::default();
    add_plane(&mut mesh, 60.0, 0.0, 24);
    for corner in mesh.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
        corner.y = ((25.0 - corner.x.abs().max(corner.z.abs())) * 0.4).clamp(-8.0, 2.0);
    }
    mesh
}

#[test]
fn spawns_are_all_over_an_island_and_not_on_its_seabed_whatever_the_sea_blocks() {
    for (half_m, sea_blocks, is_marked) in
        [(60.0, Blocks::ALL, false), (500.0, Blocks::ALL, true), (60.0, Blocks::BULLETS, false)]
    {
        let mut mesh = island_with_seabed();
        let land = mesh.triangles.len();
        add_plane(&mut mesh, half_m, 0.0, 1);
        for triangle in &mut mesh.triangles[land..] {
            triangle.surface = Surface(1);
        }
        let geometry = Geometry::with_blocks(&mesh, &[Blocks::ALL, sea_blocks]).unwrap();
        let mut map = Map::new(geometry, vec![], vec![], vec![]);
        if is_marked {
            map.markers.push(volume(MarkerKind::Water, [-half_m, -2.0, -half_m], [half_m, 0.0, half_m]));
        }
        let found = find_spawns(&map, &Movement::default(), 32);
        let heights_m: Vec<_> = found.iter().map(|spawn| spawn.position.y).collect();
        let on_plateau = heights_m.iter().filter(|&&height_m| height_m > 1.9).count();
        assert!(heights_m.iter().all(|&height_m| height_m > -0.1) && on_plateau >= 8, "{heights_m:.1?}");
    }
}
