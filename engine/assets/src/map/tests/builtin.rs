//! Tests of the built-in map's contents, geometry and spawn points.

use std::sync::LazyLock;

use glam::{DVec3, Vec2};
use tickshot_sim::map::Spawn;
use tickshot_sim::movement::{Body, Controls};
use tickshot_sim::random::Random;
use tickshot_sim::time::{Moment, SUBTICKS};

use super::*;

static VILLAGE: LazyLock<LoadedMap> =
    LazyLock::new(|| load_map(&MapSettings::default(), &Movement::default()).unwrap());
const EYE: Vec3 = Vec3::new(0.0, 1.6, 0.0);

#[test]
fn it_is_a_kilometre_of_ground_with_every_material_and_kind_of_mover() {
    let LoadedMap { map, name, warnings, .. } = &*VILLAGE;
    let bounds = map.geometry.bounds();
    assert_eq!([bounds.min.x, bounds.min.z, bounds.max.x, bounds.max.z], [-500.0, -500.0, 500.0, 500.0]);
    assert!(map.geometry.triangles().count() >= 100_000);
    assert_eq!(
        map.surface_names.join(" "),
        "brick concrete drywall earth glass sheet_metal steel water wood"
    );
    assert_eq!(map.movers.iter().filter(|mover| mover.travel.y > 0.0).count(), 3);
    assert_eq!((map.movers.len(), name.as_str(), warnings), (8, "builtin", &vec![]));
}

/// Changing the map changes this hash. Changing the platform must not.
#[test]
fn it_is_the_same_on_every_platform() {
    assert_eq!(VILLAGE.hash, 0xc09a_6044_f3bb_7b7f, "{:#x}", VILLAGE.hash);
}

#[test]
fn every_solid_is_closed_and_wound_outward() {
    let Map { geometry, surface_names, .. } = &*VILLAGE.map;
    // By the divergence theorem, the areas of closed solids cancel.
    let mut open_areas = vec![DVec3::ZERO; surface_names.len()];
    for triangle in geometry.triangles() {
        let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
        open_areas[usize::from(triangle.surface.0)] += (b - a).cross(c - a);
    }
    assert!(open_areas.iter().all(|area| area.length() < 1e-4), "{open_areas:?}");

    // A line from outside enters each material before it leaves it, and ends outside all of them.
    let mut random = Random::new(3);
    for _ in 0..20_000 {
        let through =
            Vec3::new(random.range(-110.0, 110.0), random.range(0.0, 6.0), random.range(-110.0, 110.0));
        let reach = Vec3::new(random.range(-30.0, 30.0), -20.0, random.range(-30.0, 30.0));
        let mut first = [None; 9];
        let mut last = [None; 9];
        geometry.crossings(through - reach, through + 1.2 * reach, |crossing| {
            let surface = usize::from(crossing.surface.0);
            let enters = crossing.normal.dot(reach) < 0.0;
            first[surface].get_or_insert(enters);
            last[surface] = Some(enters);
        });
        assert!(!first.contains(&Some(false)) && !last.contains(&Some(true)), "{through} {reach}");
    }
}

#[test]
fn spawn_points_are_outdoors_spread_over_the_village_and_in_sight_of_others() {
    let Map { geometry, spawns, .. } = &*VILLAGE.map;
    assert!(spawns.len() >= 128);
    let eyes: Vec<Vec3> = spawns.iter().map(|spawn| spawn.position + EYE).collect();
    let spread = tickshot_sim::map::Bounds::of(eyes.iter().copied());
    assert!((240.0..260.0).contains(&(spread.max - spread.min).max_element()));
    for &eye in &eyes {
        assert_eq!(geometry.first_crossing(eye, eye + 50.0 * Vec3::Y), None);
        let seen =
            eyes.iter().filter(|&&other| other != eye && geometry.first_crossing(eye, other).is_none());
        assert!(seen.count() >= 12, "{eye}");
    }
}

#[test]
fn horizontal_rays_from_the_spawn_points_travel_far_and_mostly_hit_something() {
    const REACH_M: f32 = 400.0;
    let Map { geometry, spawns, .. } = &*VILLAGE.map;
    let mut random = Random::new(4);
    let mut line = |spawn: &Spawn| {
        let from = spawn.position + EYE;
        let heading = Vec2::from(random.in_disc()).normalize() * REACH_M;
        geometry
            .first_crossing(from, from + Vec3::new(heading.x, 0.0, heading.y))
            .map(|crossing| crossing.along * REACH_M)
    };
    let ends: Vec<Option<f32>> = spawns.iter().cycle().take(10_000).map(&mut line).collect();
    let mean_m = ends.iter().map(|end| end.unwrap_or(REACH_M)).sum::<f32>() / ends.len() as f32;
    let hits = ends.iter().flatten().count();
    assert!((80.0..300.0).contains(&mean_m) && hits > 7_500, "{mean_m} m, {hits} hits");
}

#[test]
fn a_player_wades_into_the_pond_swims_across_its_middle_and_walks_out() {
    use tickshot_sim::movement::MoveMode::{Swimming, Wading, Walking};

    let map = &VILLAGE.map;
    let pond = map.markers.iter().find(|marker| marker.name == "Pond").unwrap();
    let mut body = Body::spawn(&Spawn::new(pond.position.with_y(0.0) + Vec3::Z * 13.0, 0.0));
    let mut modes = Vec::new();
    for _ in 0..1_100 {
        let forward = Controls { forward: 127, ..Controls::default() };
        body.step(&forward, Moment(0), Moment(SUBTICKS), &Movement::default(), &**map, &[]);
        modes.push(body.mode());
    }
    modes.dedup();
    assert_eq!(modes, [Walking, Wading, Swimming, Wading, Walking]);
}
