//! Tests of volumes, of kill volumes, of the rules' marker queries and of team spawn points.

use std::sync::Arc;

use tickshot::glam::{Mat3, Quat, Vec3, vec3};
use tickshot::rules::{Deathmatch, Game, Rulebook, Rules, TeamDeathmatch};
use tickshot::{Map, Marker, MarkerKind, Mesh, PlayerId, Property, Surface, Volume};
use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::{Command, JoinId, Move, TickInput};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::Controls;
use tickshot_sim::random::Random;
use tickshot_sim::time::{Tick, subticks};
use tickshot_sim::world::{Event, World, WorldSettings};

use crate::harness::MatchSetup;

fn box_marker(name: &str, kind: MarkerKind, center: Vec3, size_m: Vec3) -> Marker {
    let mut marker = Marker::new(name, kind, center);
    marker.volume = Some(Volume::from_box(center, size_m, Mat3::IDENTITY).unwrap());
    marker
}

fn start(spawns: &[Vec3], players: usize, rules: impl Rules, change: impl FnOnce(&mut Map)) -> World {
    let mut setup = MatchSetup::new(spawns);
    let mut map = setup.map().map;
    change(Arc::get_mut(&mut map).unwrap());
    let settings = WorldSettings {
        max_players: players,
        rules: Rulebook::new(rules),
        respawn_subticks: subticks(0.05),
        ..WorldSettings::default()
    };
    World::new(MatchAssets::new(map, setup.content).unwrap().into(), settings, Tick(0), Workers::serial())
}

/// Runs one tick in which every player holds `controls`, and returns who died with no killer.
fn step(world: &mut World, controls: Controls) -> Vec<u8> {
    let next = Move { controls, start: world.tick().moment(), end: (world.tick() + 1).moment() };
    let input = TickInput {
        join_id: Some(JoinId(1)),
        commands: [Command::Move(next)].into_iter().collect(),
        ..TickInput::default()
    };
    let mut events = Vec::new();
    world.step(&vec![input; world.players().len()], &mut events, &mut PhaseClock::default());
    let victim = |event: &Event| match event {
        Event::Died { victim, killer: None } => Some(victim.0),
        _ => None,
    };
    events.iter().filter_map(victim).collect()
}

fn feet(world: &World, player: usize) -> Vec3 {
    world.players()[player].body().feet(world.map(), world.tick().moment())
}

#[test]
fn volume_contains_the_points_of_its_boxes_however_they_are_turned_wound_or_joined() {
    let mut random = Random::new(5);
    let mut point = |reach_m: f32| Vec3::from([(); 3].map(|()| random.range(-reach_m, reach_m)));
    for case in 0..12 {
        let rotation = Quat::from_scaled_axis(point(2.0));
        let boxes: Vec<_> = (0..=case).map(|_| (point(3.0), point(1.5).abs() + 0.3)).collect();
        let mut mesh = Mesh::default();
        for &(center, half_m) in &boxes {
            mesh.add_box(center - half_m, center + half_m, Surface(0));
        }
        if case == 0 {
            // A box may lack a face, if it is aligned with the axes.
            mesh.triangles.truncate(10);
        }
        let rotation = if case == 0 { Quat::IDENTITY } else { rotation };
        for triangle in &mut mesh.triangles {
            triangle.corners = triangle.corners.map(|corner| rotation * corner);
            if case % 2 == 1 {
                triangle.corners.reverse();
            }
        }
        let volume = Volume::from_mesh(&mesh).unwrap();
        for at in (0..1_000).map(|_| point(4.0)) {
            let expected = boxes.iter().any(|&(center, half_m)| (at - center).abs().cmplt(half_m).all());
            assert_eq!(volume.contains(rotation * at), expected, "case {case} at {at}");
        }
    }
}

#[test]
fn kill_volume_kills_a_player_who_falls_through_a_thin_one_at_full_speed() {
    // The last player lands in a trigger, on a floor that has a kill volume right under it.
    let spawns: Vec<_> = (0..8_u8).map(|index| vec3(f32::from(index) * 10.0, 200.0, 0.0)).collect();
    let mut world = start(&spawns, 8, Deathmatch::default(), |map| {
        for (spawn, index) in spawns.iter().zip(0..7_u8) {
            let center = spawn.with_y(20.0 + f32::from(index) * 0.5);
            map.markers.push(box_marker("pit", MarkerKind::Kill, center, vec3(4.0, 0.001, 4.0)));
        }
        let under_the_floor = box_marker("pit", MarkerKind::Kill, vec3(70.0, -1.0, 0.0), Vec3::splat(2.0));
        let harmless = box_marker("exit", MarkerKind::Trigger, vec3(70.0, 1.0, 0.0), Vec3::splat(2.0));
        map.markers.extend([under_the_floor, harmless]);
    });
    let mut died = step(&mut world, Controls::default());
    while feet(&world, 7).y > 0.01 {
        died.extend(step(&mut world, Controls::default()));
    }
    died.extend(step(&mut world, Controls::default()));
    died.sort_unstable();
    assert_eq!(died, [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn kill_volume_kills_a_player_who_walks_through_a_thin_bar_but_not_one_who_walks_under_it() {
    let mut world = start(&[Vec3::ZERO, Vec3::X * 10.0], 2, Deathmatch::default(), |map| {
        for center in [vec3(0.0, 1.0, -2.0), vec3(10.0, 1.9, -2.0)] {
            map.markers.push(box_marker("laser", MarkerKind::Kill, center, vec3(4.0, 0.001, 0.001)));
        }
    });
    let forward = Controls { forward: i8::MAX, ..Controls::default() };
    let died: Vec<_> = (0..80).flat_map(|_| step(&mut world, forward)).collect();
    assert!(feet(&world, 1).z < -2.5);
    assert_eq!(died, [0]);
}

/// Gives each player on the site called `hill` its `points` in every tick.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Hill;

impl Rules for Hill {
    const NAME: &'static str = "hill";

    fn tick(&mut self, game: &mut Game<'_>) {
        assert_eq!(game.players_in(&game.markers()[0]).count(), 0);
        let hill = game.marker("hill").unwrap();
        for player in game.players_in(hill) {
            game.add_score(player, hill.property("points").and_then(Property::as_number).unwrap() as i32);
        }
    }
}

#[test]
fn rules_read_a_markers_properties_and_find_who_is_inside_it() {
    // The site is a diamond at chest height. The second player is inside its bounding box, but outside the diamond.
    let mut world = start(&[vec3(2.5, 0.0, 0.0), vec3(2.0, 0.0, 2.0)], 2, Hill, |map| {
        let mut hill = Marker::new("hill", MarkerKind::Site, Vec3::Y);
        let rotation = Mat3::from_rotation_y(45_f32.to_radians());
        hill.volume = Volume::from_box(Vec3::Y * 1.3, vec3(4.0, 0.2, 4.0), rotation).ok();
        hill.properties.insert("points".into(), Property::Number(3.0));
        map.markers = vec![Marker::new("flag", MarkerKind::Other, vec3(2.5, 0.0, 0.0)), hill];
    });
    step(&mut world, Controls::default());
    assert_eq!([0, 1].map(|id| world.scoreboard().standing(PlayerId(id)).unwrap().score), [3, 0]);
}

/// Nine points along X, 10 m apart. The last is team 0's, and the first two are team 1's.
fn with_team_spawns(players: usize, rules: impl Rules, markers: Vec<Marker>) -> World {
    let spawns: Vec<_> = (0..9_u8).map(|index| Vec3::X * 10.0 * f32::from(index)).collect();
    let mut world = start(&spawns, players, rules, |map| {
        for (index, team) in [(8, 0), (0, 1), (1, 1)] {
            map.spawns[index].team = Some(team);
        }
        map.markers = markers;
    });
    step(&mut world, Controls::default());
    world
}

fn xs(world: &World) -> Vec<f32> {
    (0..world.players().len()).map(|player| feet(world, player).x).collect()
}

#[test]
fn teams_start_at_their_own_points_and_overflow_onto_their_own_side() {
    let world = with_team_spawns(6, TeamDeathmatch::default(), Vec::new());
    assert_eq!(xs(&world), [80.0, 0.0, 50.0, 10.0, 60.0, 20.0]);
}

#[test]
fn teams_respawn_at_their_own_points() {
    let everywhere = box_marker("gas", MarkerKind::Kill, Vec3::ZERO, Vec3::splat(500.0));
    let mut world = with_team_spawns(2, TeamDeathmatch::default(), vec![everywhere]);
    let mut deaths = 0;
    for _ in 0..128 {
        deaths += step(&mut world, Controls::default()).len();
        assert!(matches!(xs(&world)[..], [80.0, 0.0 | 10.0]), "{:?}", xs(&world));
    }
    assert!(deaths > 20);
}

#[test]
fn players_with_no_team_use_team_points_only_if_the_others_are_too_few() {
    assert_eq!(xs(&with_team_spawns(2, Deathmatch::default(), Vec::new())), [20.0, 30.0]);
    assert_eq!(xs(&with_team_spawns(7, Deathmatch::default(), Vec::new()))[..3], [0.0, 10.0, 20.0]);
}
