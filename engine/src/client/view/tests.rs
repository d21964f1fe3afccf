//! Tests of a view that has no connection and no local player, and is fed by hand.

use glam::{IVec3, Vec3};
use tickshot_sim::aim::Aim;
use tickshot_sim::map::{Mesh, Spawn, Surface};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::SUBTICKS;
use tickshot_sim::weapon::FiredShot;

use super::*;
use crate::assets::Config;
use crate::assets::map::LoadedMap;
use crate::client::{Event, Presence};
use crate::protocol::snapshot::roster::Roster;
use crate::sound::SoundKind;

const WATCHED: PlayerId = PlayerId(0);
const RUNNER: PlayerId = PlayerId(1);

fn new_view() -> ViewState {
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-100.0, -5.0, -100.0), Vec3::new(100.0, 0.0, 100.0), Surface(0));
    let spawns = vec![Spawn::new(Vec3::ZERO, 0.0)];
    let map = LoadedMap::from_mesh("field", &mesh, Vec::new(), spawns, &["earth"]).unwrap();
    let (content, _) = Config::default().content_for(&["earth"]).unwrap();
    let params = ViewParams {
        max_players: 3,
        rules: Name::new("test"),
        local_player: None,
        flying: Flying::All,
        start: Tick(0),
    };
    ViewState::new(Arc::new(MatchAssets::new(map.map, content).unwrap()), params)
}

/// Feeds every fourth tick of a second. One player stands at the origin and loses a point of health in each tick. The
/// other is 20 m ahead of them, at X = 1/64 m for each tick since the start.
fn feed(view: &mut ViewState, start: i64) {
    let players = PlayerSet::from_iter([WATCHED, RUNNER]);
    for age in (0..=128).step_by(4) {
        let runner = Pose { position: IVec3::new(4 * age, 0, -20 * Pose::STEPS_PER_M), ..Pose::default() };
        let aim = Aim::from_radians(0.001 * age as f32, 0.0);
        let status =
            PlayerStatus { health: 200 - age as u16, rounds: Some(7), reserve: None, aim: Some(aim) };
        let contents = SnapshotContents {
            roster: Roster { present: players, alive: players, known: players },
            poses: &[Some(Pose::default()), Some(runner)],
            statuses: &[(WATCHED, status)],
            entities: &[],
        };
        view.push_snapshot(Tick(start + i64::from(age)), contents);
    }
}

fn runner_x(view: &ViewState) -> f32 {
    view.world_view().other(RUNNER).unwrap().position.x
}

fn advance(view: &mut ViewState, tick: i64) -> Vec<Event> {
    let mut events = EventQueue::default();
    view.advance(Tick(tick).moment(), &mut events);
    std::iter::from_fn(|| events.pop()).collect()
}

#[test]
fn the_source_sets_the_time_forward_and_back() {
    let mut view = new_view();
    feed(&mut view, 1_000);
    assert_eq!((view.world_view().others().count(), view.world_view().time()), (0, None));
    view.jump_to(Tick(1_064).moment());
    assert_eq!(runner_x(&view), 1.0);
    advance(&mut view, 1_098);
    assert_eq!(runner_x(&view), 98.0 / 64.0);
    assert_eq!(view.world_view().drawn_map().1, Tick(1_098).moment());
    view.jump_to(Tick(1_001).moment() + SUBTICKS / 2);
    assert_eq!(runner_x(&view), 1.5 / 64.0);

    view.clear_snapshots(Tick(0));
    feed(&mut view, 0);
    view.jump_to(Tick(32).moment());
    assert_eq!(runner_x(&view), 0.5);
    assert_eq!(view.world_view().presence(PlayerId(2)), Presence::Absent);
}

#[test]
fn the_followed_player_has_the_status_and_the_aim_of_the_time_that_is_drawn() {
    let mut view = new_view();
    feed(&mut view, 0);
    view.jump_to(Tick(42).moment());
    assert_eq!(view.world_view().followed(), None);
    view.follow(Some(WATCHED));
    let followed = view.world_view().followed().unwrap();
    assert_eq!((followed.health, followed.rounds, followed.eye), (Some(160), Some(7), Vec3::Y * 1.65));
    assert!((followed.yaw_rad - 0.042).abs() < 1e-4, "{followed:?}");
    view.follow(Some(RUNNER));
    assert_eq!(view.world_view().followed().unwrap().health, None);
}

#[test]
fn shots_and_sounds_wait_for_their_time_and_a_jump_discards_them() {
    let queue = |view: &mut ViewState| {
        // The runner is at X = 1 m when the bullet arrives.
        let origin = Vec3::Y * 1.2;
        let aim = Aim::along(Vec3::new(1.0, 0.0, -20.0));
        let fired_shot =
            FiredShot { shooter: WATCHED, weapon: view.assets.content.loadout[0], origin, aim, seed: 0 };
        let at = Tick(61).moment();
        view.push_shot(TimedShot { fired_shot, number: ShotNumber(9), view: View::at(at), mover_time: at });
        view.push_sound(Tick(72), SoundKind::Footstep, RUNNER);
    };
    let mut view = new_view();
    feed(&mut view, 0);
    view.report_hits_of(Some(WATCHED));
    view.jump_to(Tick(40).moment());
    queue(&mut view);
    assert_eq!(advance(&mut view, 60), []);
    assert!(matches!(
        advance(&mut view, 62)[..],
        [Event::Fired { shooter: WATCHED, .. }, Event::Sound { .. }]
    ));
    assert_eq!(view.world_view().tracers().count(), 1);
    assert!(matches!(
        advance(&mut view, 66)[..],
        [Event::HitSeen { shot: ShotNumber(9), victim: RUNNER, .. }]
    ));
    assert!(matches!(advance(&mut view, 79)[..], [Event::Sound { source: Some(RUNNER), .. }, ..]));

    view.jump_to(Tick(40).moment());
    queue(&mut view);
    view.jump_to(Tick(40).moment());
    assert_eq!(advance(&mut view, 100), []);
}
