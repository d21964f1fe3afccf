//! Builds navigation graphs for whole maps, and searches them.

use std::collections::HashMap;

use glam::{Vec3, Vec3Swizzles};
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::{Map, Mesh, Movement, Spawn, Surface};
use tickshot_sim::movement::WalkableArea;

use super::Planner;

fn planner(map: &Map) -> Planner {
    Planner::new(WalkableArea::new(map, &Movement::default()))
}

#[test]
fn upper_floor_of_each_of_the_villages_15_tall_houses_is_reached_from_the_street() {
    let map = Config::default().prepare().unwrap().map.map;
    let mut planner = planner(&map);
    // Plots are 32 m apart, and an upper floor is 3.03 m up.
    let plot = |feet: Vec3| (feet.xz() / 32.0).round().as_ivec2();
    let is_upstairs = |feet: &Vec3| (feet.y - 3.03).abs() < 0.01 && feet.xz().abs().max_element() < 108.0;
    let rooms: HashMap<_, _> = planner
        .area
        .places()
        .map(|place| place.feet)
        .filter(is_upstairs)
        .map(|feet| (plot(feet), feet))
        .collect();
    assert_eq!(rooms.len(), 15);
    for &room in rooms.values() {
        let street = map.spawns.iter().map(|spawn| spawn.position).find(|at| at.distance(room) < 30.0);
        let route = planner.route(&map, street.unwrap(), room);
        assert!(route[0].feet.distance(room) < 1.0, "{room}: {:?}", route[0]);
    }
}

#[test]
fn graph_of_a_16_km_plain_stays_within_the_limits() {
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-8e3, -1.0, -8e3), Vec3::new(8e3, 0.0, 8e3), Surface(0));
    let spawns = [-7e3, 7e3].map(|at_m| Spawn::new(Vec3::new(at_m, 0.0, at_m), 0.0));
    let map = LoadedMap::from_mesh("plain", &mesh, Vec::new(), spawns.into(), &["earth"]).unwrap().map;
    let mut planner = planner(&map);
    assert_eq!(planner.area.all_places().len(), 160_000);
    // The two filled areas never meet, so the route ends at the edge of the first.
    let route = planner.route(&map, spawns[0].position, spawns[1].position);
    assert!((300.0..2_000.0).contains(&route[0].feet.distance(spawns[0].position)), "{:?}", route[0]);
}
