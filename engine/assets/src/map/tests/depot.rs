//! Tests of the built-in indoor level.

use std::collections::HashMap;
use std::sync::LazyLock;

use tickshot_sim::map::{Blocks, MarkerKind, Property};
use tickshot_sim::movement::{LinkKind, WalkableArea};

use super::*;

static DEPOT: LazyLock<LoadedMap> = LazyLock::new(|| load("builtin:depot").unwrap());
const EYE: Vec3 = Vec3::new(0.0, 1.65, 0.0);

fn load(file: &str) -> Result<LoadedMap, LoadError> {
    load_map(&MapSettings { file: Some(file.into()), ..MapSettings::default() }, &Movement::default())
}

fn eyes(team: Option<u8>) -> Vec<Vec3> {
    DEPOT.map.spawns.iter().filter(|spawn| spawn.team == team).map(|spawn| spawn.position + EYE).collect()
}

fn can_see(from: Vec3, to: Vec3) -> bool {
    !DEPOT.map.geometry.is_blocked(from, to, Blocks::SIGHT)
}

#[test]
fn it_is_a_detailed_building_80_m_across_with_two_sites() {
    let LoadedMap { map, name, warnings, .. } = &*DEPOT;
    assert_eq!((name.as_str(), warnings), ("builtin:depot", &vec![]));
    let bounds = map.geometry.bounds();
    assert_eq!((bounds.max - bounds.min).round(), Vec3::new(81.0, 9.0, 65.0));
    assert_eq!(map.surface_names.join(" "), "brick concrete drywall glass sheet_metal steel wood");
    // The floors and most walls are brick and concrete, so this counts the props, railings and pipes.
    let is_detail = |name: &str| ["sheet_metal", "steel", "wood"].contains(&name);
    let detail =
        map.geometry.triangles().filter(|face| is_detail(&map.surface_names[usize::from(face.surface.0)]));
    assert!(detail.count() > 20_000);

    let sites: Vec<_> = map.markers.iter().filter(|marker| marker.kind == MarkerKind::Site).collect();
    let [a, b] = sites[..] else { panic!("{} sites", sites.len()) };
    assert_eq!([a.name.as_str(), b.name.as_str()], ["Site_A", "Site_B"]);
    assert_eq!(b.property("label").and_then(Property::as_text), Some("B"));
    assert!(a.contains(Vec3::new(-33.0, 1.0, -21.0)) && !b.contains(Vec3::new(-33.0, 1.0, -21.0)));
}

#[test]
fn each_door_swings_clear_of_walls_and_props_and_every_window_breaks() {
    let (doors, windows): (Vec<_>, Vec<_>) = DEPOT.map.movers.iter().partition(|mover| mover.can_move());
    assert_eq!((doors.len(), windows.len()), (14, 25));
    assert!(windows.iter().all(|window| window.break_hits == Some(1) && window.name.starts_with("window_")));
    for door in doors {
        let hinge = door.hinge().unwrap().point;
        let half_leaf = door.geometry.bounds().min.midpoint(door.geometry.bounds().max) - hinge;
        for position in [-1.0, -0.75, -0.5, -0.25, 0.25, 0.5, 0.75, 1.0] {
            let [near, far] = [0.4, 2.0].map(|halves| {
                door.placement(position).to_world(hinge + half_leaf.with_y(0.0) * halves + Vec3::Y * 0.5)
            });
            assert!(
                !DEPOT.map.geometry.is_blocked(near, far, Blocks::PLAYERS),
                "{} at {position}",
                door.name
            );
        }
    }
}

#[test]
fn every_solid_is_closed_and_wound_outward() {
    // In closed solids, each edge is used equally often in both directions.
    let mut edges = HashMap::new();
    let mut volumes_m3 = vec![0.0; DEPOT.map.surface_names.len()];
    let movers = DEPOT.map.movers.iter().flat_map(|mover| mover.geometry.triangles());
    for triangle in DEPOT.map.geometry.triangles().chain(movers) {
        let [a, b, c] = triangle.corners.map(|corner| corner.to_array().map(f32::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
        }
        let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
        volumes_m3[usize::from(triangle.surface.0)] += a.dot(b.cross(c)) / 6.0;
    }
    assert!(edges.values().all(|&balance| balance == 0));
    assert!(volumes_m3.iter().all(|&volume_m3| volume_m3 > 0.0), "{volumes_m3:?}");
}

#[test]
fn spawn_points_are_indoors_and_apart_and_enough_for_the_largest_match() {
    let Map { geometry, spawns, .. } = &*DEPOT.map;
    assert_eq!([None, Some(0), Some(1)].map(|team| eyes(team).len()), [200, 32, 32]);
    for (index, spawn) in spawns.iter().enumerate() {
        let feet = spawn.position;
        assert!([0.0, 4.0].iter().any(|floor_m| (feet.y - floor_m).abs() < 0.01), "{feet}");
        assert!(geometry.is_blocked(feet + EYE, feet + 9.0 * Vec3::Y, Blocks::SIGHT), "{feet}");
        let apart_m = if index < 64 { 4.0 } else { 1.0 };
        assert!(spawns[..index].iter().all(|other| other.position.distance(feet) > apart_m), "{feet}");
    }
}

#[test]
fn every_spawn_point_and_site_can_be_walked_to_from_one_spawn_point() {
    let mut map = Map::clone(&DEPOT.map);
    map.spawns.retain(|spawn| spawn.team == Some(0));
    map.spawns.truncate(1);
    let area = WalkableArea::new(&map, &Movement::default());
    let is_on_floor = |feet: Vec3| [0.0, 4.0].iter().any(|floor_m| (feet.y - floor_m).abs() < 0.1);
    assert!(area.all_places().iter().all(|place| place.has_way_back || !is_on_floor(place.feet)));
    for spawn in &DEPOT.map.spawns {
        assert!(area.places().any(|place| place.feet.distance(spawn.position) < 1.0), "{}", spawn.position);
    }
    for site in &map.markers {
        assert!(area.places().any(|place| site.contains(place.feet + EYE)), "{}", site.name);
    }
    let climbs_from = |floor_m: f32| {
        let mut links =
            area.places().filter(|place| (place.feet.y - floor_m).abs() < 0.1).flat_map(|place| place.links);
        links.any(|link| link.is_some_and(|link| link.kind == LinkKind::Climb))
    };
    assert_eq!([0.0, 4.0].map(climbs_from), [true; 2], "the ladder leads both ways");
}

#[test]
fn most_places_are_hidden_from_each_other_but_the_west_lane_is_open_for_50_m() {
    let eyes_of_all = eyes(None);
    let pairs = eyes_of_all.iter().flat_map(|&from| eyes_of_all.iter().map(move |&to| (from, to)));
    let visible = pairs.filter(|&(from, to)| from != to && can_see(from, to)).count();
    let share = visible as f32 / (200.0 * 199.0);
    assert!((0.01..0.08).contains(&share), "{share}");

    let defenders = eyes(Some(1));
    assert!(eyes(Some(0)).iter().all(|&from| defenders.iter().all(|&to| !can_see(from, to))));
    assert!(can_see(Vec3::new(-38.0, 1.65, -28.0), Vec3::new(-38.0, 1.65, 28.0)));
}

#[test]
fn unknown_built_in_map_is_refused_with_the_names_of_those_that_exist() {
    let error = load("builtin:deopt").unwrap_err().to_string();
    assert!(error.starts_with("builtin:deopt: is not a built-in map") && error.contains("\"builtin:depot\""));
    assert!(!load("builtin:yard.obj").unwrap_err().to_string().contains("built-in"));
}
