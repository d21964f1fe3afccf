//! Compares rollback with a run in which no input was late.

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::{JoinId, Move, ShotNumber, TimedAction, WeaponAction};
use tickshot_sim::map::{Mesh, Spawn, Surface};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::Controls;
use tickshot_sim::pose::LifeId;
use tickshot_sim::random::Random;
use tickshot_sim::time::View;

use super::*;
use crate::assets::Config;
use crate::assets::map::LoadedMap;
use crate::protocol::inputs::Input;
use crate::server::input::InputScheduler;
use crate::settings::{Drive, Settings, world_settings};

const WINDOW_TICKS: u8 = 8;
const TICKS: i64 = 600;

/// Player 0 strafes back and forth, and fires at player 1, who stands 6 m ahead.
fn input(tick: Tick) -> Input {
    let mut random = Random::new(tick.0 as u64 / 3);
    let aim = Aim::from_radians(random.range(-0.03, 0.03), random.range(-0.15, 0.0));
    let controls = Controls { right: (tick.0 / 6 % 2 * 40 - 20) as i8, aim, ..Controls::default() };
    let movement = Move { start: (tick - 1).moment(), end: tick.moment(), controls };
    let at = movement.start;
    let number = ShotNumber(tick.0 as u16);
    let kind = WeaponAction::Fire { number, slot: 0, camera_time: at, view: View::at(at - 2_000) };
    Input { movement, action: (tick.0 % 21 == 20).then_some(TimedAction { at, life: LifeId(1), aim, kind }) }
}

struct Outcome {
    final_hash: u64,
    events: Vec<Event>,
    replayed_ticks: u64,
}

/// Runs a match in which each input arrives `late_ticks` after its tick.
fn run(mut late_ticks: impl FnMut() -> i64) -> Outcome {
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-99.0, -1.0, -99.0), Vec3::new(99.0, 0.0, 99.0), Surface(0));
    let spawns = [0.0, -6.0].map(|z| Spawn::new(Vec3::Z * z, 0.0));
    let map = LoadedMap::from_mesh("yard", &mesh, Vec::new(), spawns.into(), &["earth"]).unwrap();
    let assets = MatchAssets::new(map.map, Config::default().content_for(&["earth"]).unwrap().0).unwrap();
    let mut settings = Settings::default();
    settings.server.max_players = 2;
    settings.drive.mode = Drive::Rollback;
    settings.rules.health = 10_000;
    let world =
        World::new(assets.into(), world_settings(&settings, "", WINDOW_TICKS), Tick(0), Workers::serial());
    let mut timeline = Timeline::new(world, WINDOW_TICKS, 32);
    let mut scheduler = InputScheduler::new(&settings.drive);

    let mut events = Vec::new();
    let mut sent_through = Tick(0);
    for tick in (1..=TICKS).map(Tick) {
        let arrived_through = if tick.0 < TICKS - 20 { tick - late_ticks() } else { tick };
        let inputs: Vec<_> = (sent_through.0 + 1..=arrived_through.0).map(Tick).map(input).collect();
        sent_through = sent_through.max(arrived_through);
        scheduler.accept(&inputs, tick, 0);
        let players = [1, 2].map(|id| TickInput { join_id: Some(JoinId(id)), ..TickInput::default() });
        timeline.open_next_tick(players.into_iter());
        scheduler.schedule(tick, &mut timeline.open_inputs(PlayerId(0)));
        timeline.advance(&mut PhaseClock::default(), |_| {});
        events.extend(timeline.closed_events());
    }
    Outcome { final_hash: timeline.world.hash(), events, replayed_ticks: timeline.replayed_ticks }
}

#[test]
fn rollback_ends_in_the_same_state_as_a_run_in_which_nothing_was_late() {
    let on_time = run(|| 0);
    let hits = on_time.events.iter().filter(|event| matches!(event, Event::Hit { .. })).count();
    assert!(on_time.replayed_ticks == 0 && hits > 10, "{} replays, {hits} hits", on_time.replayed_ticks);
    let mut random = Random::new(3);
    let late = run(|| random.below(usize::from(WINDOW_TICKS) + 1) as i64);
    assert!(late.replayed_ticks > 300);
    assert_eq!((late.final_hash, late.events), (on_time.final_hash, on_time.events));
}

#[test]
fn input_later_than_the_window_changes_the_run_but_still_fires_its_shot() {
    let shots = |events: &[Event]| events.iter().filter(|event| matches!(event, Event::Fired { .. })).count();
    let on_time = run(|| 0);
    let late = run(|| i64::from(WINDOW_TICKS) + 1);
    assert_ne!(late.final_hash, on_time.final_hash);
    assert_eq!(shots(&late.events), shots(&on_time.events));
}
