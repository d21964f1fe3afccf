//! Tests each client's bandwidth budget.

use tickshot::client::{Client, Event, Flying, Intent, Status};
use tickshot::settings::Drive;
use tickshot::simulated::Machine;

use crate::harness::*;
use crate::replication::random_intent;

/// What client 0 was sent during a run.
#[derive(Debug)]
struct Traffic {
    kbps: f64,
    snapshot_hz: f64,
    others_shots: usize,
}

fn measure(harness: &mut Harness, seconds: f64, play: impl FnMut(usize, &Client, f64) -> Intent) -> Traffic {
    let player = harness.sim.client(0).player().unwrap().index();
    let bytes_before = harness.player_stats(player).sent_bytes;
    let snapshots_before = harness.sim.client(0).stats().snapshots;
    harness.events[0].clear();
    harness.run(seconds, play);
    let is_others_shot = |event: &&Event| matches!(event, Event::Fired { shot: None, .. });
    Traffic {
        kbps: (harness.player_stats(player).sent_bytes - bytes_before) as f64 * 8e-3 / seconds,
        snapshot_hz: (harness.sim.client(0).stats().snapshots - snapshots_before) as f64 / seconds,
        others_shots: harness.events[0].iter().filter(is_others_shot).count(),
    }
}

/// A link with this round-trip time, to a client that runs 125 frames a second.
fn link(rtt_ms: u64) -> Machine {
    let mut machine = clean_link(rtt_ms);
    machine.frame = ms(8);
    machine
}

/// Starts a match that `players` join at once.
fn start_crowd(players: usize, max_client_kbps: u32) -> Harness {
    let mut setup = crowd(players);
    setup.client.flying = Flying::None;
    setup.simulation.settings.server.max_bullets = 4_096;
    setup.simulation.settings.server.max_client_kbps = max_client_kbps;
    let mut harness = setup.start_empty();
    for _ in 0..players {
        harness.join(link(40));
    }
    harness.run_until(10.0, |harness| {
        (0..players).all(|index| harness.sim.client(index).status() == Status::Playing)
    });
    harness
}

fn move_without_firing(index: usize, _: &Client, elapsed_s: f64) -> Intent {
    let mut intent = random_intent(index, elapsed_s);
    intent.fire = false;
    intent
}

#[test]
fn client_over_its_budget_loses_tracers_first_and_then_snapshots() {
    let play = |max_client_kbps: u32, fires: bool| {
        let mut harness = start_crowd(10, max_client_kbps);
        let aim = tickshot::Aim::from_radians(0.0, -1.0);
        let play = |index: usize, _: &Client, _| aim_and_fire(aim, fires && index > 0);
        harness.run(6.0, play);
        (measure(&mut harness, 4.0, play), harness.sim.server_stats())
    };
    let (quiet, _) = play(0, false);
    let (unlimited, stats) = play(0, true);
    assert_eq!((stats.snapshots_throttled, stats.snapshots_trimmed), (0, 0));
    assert!(unlimited.kbps > quiet.kbps + 15.0, "{quiet:?} {unlimited:?}");

    let budget = quiet.kbps as u32 + 4;
    let (trimmed, stats) = play(budget, true);
    assert!(trimmed.kbps < f64::from(budget) * 1.01 && trimmed.snapshot_hz > 127.0, "{trimmed:?}");
    assert!((1..unlimited.others_shots * 3 / 4).contains(&trimmed.others_shots), "{trimmed:?} {unlimited:?}");
    assert!(stats.snapshots_trimmed > 0);

    let (throttled, stats) = play(32, true);
    assert!((31.0..32.5).contains(&throttled.kbps) && throttled.snapshot_hz < 80.0, "{throttled:?}");
    assert_eq!(throttled.others_shots, 0);
    assert!(stats.snapshots_throttled > 0);
}

#[test]
fn throttled_client_draws_smoothly_and_hits_what_it_draws_in_every_drive_mode() {
    for mode in [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback] {
        let mut setup = MatchSetup::duel(15.0);
        setup.carbine().hitscan_m = 100.0;
        setup.simulation.settings.drive.mode = mode;
        setup.simulation.settings.server.max_client_kbps = 32;
        let mut harness = setup.start(clean_link(60));
        let mut view_times = Vec::new();
        harness.run(7.96, |index, client, elapsed_s| match (index, limb_center(client, 1, 0)) {
            (0, Some(head)) => {
                view_times.push(client.stats().view_time);
                aim_and_fire(aim_at(client, head), true)
            }
            _ => zigzag(elapsed_s, 0.4),
        });
        assert!(harness.player_stats(0).snapshot_interval_ticks >= 3, "{mode:?}");
        harness.wait(0.5);
        assert_eq!(harness.hits(0).iter().filter(|hit| hit.limb == 0).count(), 100, "{mode:?}");
        assert_eq!(harness.sim.server_stats().views_forged, 0, "{mode:?}");
        let frozen_frames = view_times.windows(2).filter(|pair| pair[0] == pair[1]).count();
        assert!(frozen_frames < view_times.len() / 100, "{frozen_frames} frames stood still in {mode:?}");
    }
}

#[test]
fn shot_that_names_a_snapshot_which_its_client_skipped_is_forged() {
    let forged_views = |max_client_kbps: u32| {
        let mut setup = MatchSetup::duel(15.0);
        setup.simulation.rewind_error_ticks = 1;
        setup.simulation.settings.server.max_client_kbps = max_client_kbps;
        let mut harness = setup.start(clean_link(60));
        harness.run(2.0, |index, _, _| intent(|intent| intent.fire = index == 0));
        harness.sim.server_stats().views_forged
    };
    assert_eq!(forged_views(0), 0);
    assert!(forged_views(32) > 20);
}

#[test]
fn client_whose_acknowledgements_are_overdue_is_sent_no_more_than_before_and_then_recovers() {
    let play = |max_client_kbps: u32| {
        let mut harness = start_crowd(48, max_client_kbps);
        harness.run(1.0, move_without_firing);
        let usual = measure(&mut harness, 1.0, move_without_firing);
        let mut overloaded = link(40);
        overloaded.up.delay = ms(2_500);
        harness.sim.set_machine(0, overloaded);
        harness.run(2.0, move_without_firing);
        let overdue = measure(&mut harness, 1.0, move_without_firing);
        (harness, usual, overdue)
    };
    let (_, usual, overdue) = play(0);
    assert!(overdue.kbps > 2.0 * usual.kbps, "{usual:?} {overdue:?}");

    let (mut harness, usual, overdue) = play(8_000);
    assert!(overdue.kbps < 1.2 * usual.kbps, "{usual:?} {overdue:?}");
    assert_eq!((0..48).filter(|&index| harness.player_stats(index).snapshot_interval_ticks > 1).count(), 1);
    harness.sim.set_machine(0, link(40));
    harness.run(0.25, move_without_firing);
    let recovered = measure(&mut harness, 0.5, move_without_firing);
    assert!(recovered.snapshot_hz > 125.0, "{recovered:?}");
    assert_eq!(harness.sim.client(0).status(), Status::Playing);
}
