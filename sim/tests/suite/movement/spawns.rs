//! Tests of finding spawn points, and of moving authored ones onto the floor.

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
