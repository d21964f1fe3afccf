//! Tests the lockstep and rollback drive modes from end to end.

use tickshot::client::{Client, Closed, Status};
use tickshot::settings::Drive;
use tickshot::{Aim, Kick, Moment};

use crate::harness::*;

fn with_drive_mode(mode: Drive, mut setup: MatchSetup) -> MatchSetup {
    setup.simulation.settings.drive.mode = mode;
    setup
}

#[test]
fn lockstep_tick_waits_for_a_stalled_client_and_misses_none_of_its_inputs() {
    let mut harness = with_drive_mode(Drive::Lockstep, MatchSetup::duel(10.0)).start(lossy_link(60, 10, 0.1));
    let before = harness.sim.world().tick();
    harness.sim.stall_client(1, ms(500));
    harness.run(0.5, |_, _, elapsed_s| zigzag(elapsed_s, 0.1));
    assert!(harness.sim.world().tick() - before < 16, "the world ran on without the client");
    harness.run(3.0, |_, _, elapsed_s| zigzag(elapsed_s, 0.1));
    assert!(harness.sim.world().tick() - before > 300);
    for index in [0, 1] {
        assert_eq!((harness.player_stats(index).inputs_missed, harness.corrections(index)), (0, 0));
    }
}

#[test]
fn lockstep_drops_the_straggler_after_its_timeout_and_plays_on() {
    let mut harness = with_drive_mode(Drive::Lockstep, MatchSetup::duel(10.0)).start(clean_link(60));
    let before = harness.sim.world().tick();
    harness.sim.stall_client(1, ms(2_000));
    harness.wait(3.0);
    assert!((harness.sim.world().tick() - before).abs_diff(2 * 128) <= 2);
    assert_eq!(harness.sim.client(1).status(), Status::Closed(Closed::Kicked(Kick::Straggler)));
    assert_eq!(harness.sim.client(0).status(), Status::Playing);
}

#[test]
fn lockstep_loses_no_client_and_no_input_to_an_outage_shorter_than_the_timeout() {
    for (snapshot_hz, up_loss, down_loss) in [(128, 0.0, 1.0), (8, 0.0, 1.0), (128, 1.0, 0.0)] {
        let mut setup = with_drive_mode(Drive::Lockstep, MatchSetup::duel(10.0));
        setup.simulation.settings.server.snapshot_hz = snapshot_hz;
        let mut harness = setup.start(clean_link(200));
        let mut outage = clean_link(200);
        outage.up.loss = up_loss;
        outage.down.loss = down_loss;
        for (machine, seconds) in [(outage, 0.7), (clean_link(200), 2.0)] {
            harness.sim.set_machine(1, machine);
            harness.run(seconds, |_, _, elapsed_s| zigzag(elapsed_s, 0.1));
        }
        let case = format!("{snapshot_hz} Hz, {up_loss} lost up and {down_loss} down");
        for index in [0, 1] {
            assert_eq!(harness.sim.client(index).status(), Status::Playing, "{case}");
            assert_eq!(
                (harness.player_stats(index).inputs_missed, harness.corrections(index)),
                (0, 0),
                "{case}"
            );
        }
    }
}

#[test]
fn rollback_corrects_late_inputs_and_loses_or_duplicates_no_event() {
    let mut setup = with_drive_mode(Drive::Rollback, MatchSetup::duel(10.0));
    setup.simulation.settings.drive.rollback_window_ticks = 16;
    setup.simulation.settings.drive.rollback_budget_ticks = 16;
    let mut harness = setup.start(lossy_link(80, 15, 0.1));
    let missed = harness.player_stats(0).inputs_missed;
    harness.run(16.0, |index, client, elapsed_s| {
        let mut intent = zigzag(elapsed_s, 0.23);
        if let (0, Some(chest)) = (index, limb_center(client, 1, 2)) {
            intent.aim = aim_at(client, chest);
            intent.fire = true;
        }
        intent
    });
    harness.wait(1.0);
    assert!(harness.sim.server_stats().ticks_replayed > 300);
    assert!(
        harness.player_stats(0).inputs_missed <= missed + 3,
        "only the newest ticks may still be guesses"
    );
    assert_eq!(harness.accepted_shots(0), harness.fired_shots(0));
    let hit_by: Vec<_> = harness.hits(1).iter().map(|hit| hit.shot.0).collect();
    assert!(hit_by.len() > 160 && hit_by.is_sorted_by(|a, b| a < b));
}

#[test]
fn rollback_corrects_a_prediction_wherever_frames_fall_between_snapshots() {
    for rtt_ms in [10, 20, 30, 40, 50] {
        let mut machine = clean_link(rtt_ms);
        machine.frame = ms(50);
        let mut harness = with_drive_mode(Drive::Rollback, MatchSetup::solo()).start(machine);
        harness.wait(3.0);
        // The latency rises, and the client's clock runs slow by as much as it can correct. From now on the first
        // inputs of each frame are late, so about half of the snapshots depend on a guessed input.
        machine.up.delay += ms(30);
        machine.drift_ppm = -47_620.0;
        harness.sim.set_machine(0, machine);
        harness.run(0.5, |_, _, _| intent(|intent| intent.right = 1.0));
        // The client skips the stall, while the server keeps the player running.
        harness.sim.stall_client(0, ms(200));
        harness.wait(1.5);
        let map = harness.sim.world().map();
        let on_server = harness.sim.world().players()[0].body().feet(map, Moment::default());
        let error_m = harness.sim.client(0).me().unwrap().feet.distance(on_server);
        assert!(error_m < 0.001, "the client is {error_m} m off at {rtt_ms} ms");
    }
}

#[test]
fn rollback_never_replays_more_than_its_budget() {
    let replays_in_1280_ticks = |budget_ticks| {
        let mut setup = with_drive_mode(Drive::Rollback, crowd(12));
        setup.simulation.settings.drive.rollback_window_ticks = 16;
        setup.simulation.settings.drive.rollback_budget_ticks = budget_ticks;
        let mut harness = setup.start(lossy_link(200, 95, 0.5));
        let first = harness.sim.server_stats().ticks_replayed;
        let mut last = first;
        let turn = |_, _: &Client, elapsed_s: f64| {
            intent(|intent| intent.aim = Aim::from_radians(elapsed_s as f32, 0.0))
        };
        harness.run_observed(10.0, turn, |sim| {
            let replayed = sim.server_stats().ticks_replayed;
            assert!(replayed - std::mem::replace(&mut last, replayed) <= 16);
        });
        last - first
    };
    assert!(replays_in_1280_ticks(1) <= 1_280 + 4 * 16);
    assert!(replays_in_1280_ticks(32) > 2 * 1_280, "the link did not need more replays than the budget");
}

#[test]
fn events_still_in_the_rollback_window_are_not_sent_to_the_next_owner_of_the_slot() {
    let mut setup = with_drive_mode(Drive::Rollback, MatchSetup::solo());
    setup.simulation.settings.drive.rollback_window_ticks = 32;
    setup.carbine().interval_s = 0.01;
    let mut harness = setup.start(clean_link(0));
    harness.run(0.5, |_, _, _| intent(|intent| intent.fire = true));
    harness.sim.client(0).leave();
    harness.wait(0.01);
    harness.join(clean_link(0));
    harness.run_until(0.2, |harness| harness.sim.client(1).status() == Status::Playing);
    harness.wait(1.0);
    assert!(
        harness.sim.server_stats().shots > harness.accepted_shots(0).len() as u64 + 10,
        "no event was still in the window"
    );
    assert_eq!(harness.accepted_shots(1), []);
}
