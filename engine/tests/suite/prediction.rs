//! Tests prediction and reconciliation of the local player, and the smoothing of other players.

use tickshot::PlayerId;
use tickshot::client::{Intent, Smoothing};
use tickshot::glam::Vec3;
use tickshot::settings::{Drive, Missing};
use tickshot_sim::map::{Geometry, Mesh, Mover};

use crate::harness::*;

pub fn mover(min: Vec3, max: Vec3, travel: Vec3) -> Mover {
    let mut mesh = Mesh::default();
    mesh.add_box(min, max, STEEL);
    Mover::new(Geometry::new(&mesh).unwrap(), travel, 300, 400, 0)
}

#[test]
fn predicted_player_moves_at_once_and_an_unpredicted_one_a_round_trip_later() {
    for prediction in [true, false] {
        let mut setup = MatchSetup::solo();
        setup.client.prediction = prediction;
        let mut harness = setup.start(clean_link(200));
        harness.run(0.15, |_, _, _| intent(|intent| intent.right = 1.0));
        assert_eq!(harness.sim.client(0).me().unwrap().feet.x > 0.2, prediction);
        harness.wait(1.0);
        assert!(harness.sim.client(0).me().unwrap().feet.x > 0.5);
    }
}

#[test]
fn clean_link_causes_no_correction_in_any_mode_at_any_frame_rate() {
    for mode in [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback] {
        for frame_ms in [1, 7, 33] {
            let mut setup = MatchSetup::new(&[Vec3::new(4_000.0, 0.0, -4_000.0)]);
            setup.simulation.settings.drive.mode = mode;
            let mut machine = clean_link(100);
            machine.frame = ms(frame_ms);
            let mut harness = setup.start(machine);
            harness.wait(3.0);
            harness.run(5.0, |_, _, elapsed_s| {
                let mut intent = zigzag(elapsed_s, 0.31);
                intent.jump = elapsed_s % 0.9 < 0.1;
                intent
            });
            harness.wait(1.5);
            // Rollback has no buffer, so it sends a slow client its guesses before it corrects them.
            if mode != Drive::Rollback || frame_ms == 1 {
                assert_eq!(harness.corrections(0), 0, "{mode:?} at {frame_ms} ms a frame");
            }
            let on_server =
                harness.sim.world().players()[0].body().feet(harness.sim.world().map(), Default::default());
            assert!(
                harness.sim.client(0).me().unwrap().feet.distance(on_server) < 1e-6,
                "{mode:?} at {frame_ms} ms a frame"
            );
        }
    }
}

#[test]
fn correction_is_smoothed_and_ends_at_the_servers_position() {
    let mut setup = MatchSetup::solo();
    setup.simulation.settings.drive.missing = Missing::Idle;
    let mut harness = setup.start(clean_link(60));
    let mut outage = clean_link(60);
    outage.up.loss = 1.0;
    let mut last_x = 0.0;
    for (machine, seconds, right) in [
        (clean_link(60), 0.5, 1.0),
        (outage, 0.2, 1.0),
        (clean_link(60), 0.5, 1.0),
        (clean_link(60), 1.5, 0.0),
    ] {
        harness.sim.set_machine(0, machine);
        harness.run(seconds, |_, client, _| {
            let x = client.me().unwrap().feet.x;
            assert!((x - std::mem::replace(&mut last_x, x)).abs() < 0.02, "the camera jumped");
            intent(|intent| intent.right = right)
        });
    }
    let on_server =
        harness.sim.world().players()[0].body().feet(harness.sim.world().map(), Default::default());
    assert!(harness.corrections(0) > 0 && on_server.x < 5.5, "the lost inputs were not missed");
    assert!((last_x - on_server.x).abs() < 1e-4);
}

#[test]
fn riding_a_lift_or_being_pushed_at_150_ms_causes_no_correction() {
    let mut setup = MatchSetup::new(&[Vec3::new(0.0, 0.1, 0.0), Vec3::new(20.0, 0.0, 0.0)]);
    setup.movers.push(mover(Vec3::new(-3.0, -0.2, -3.0), Vec3::new(3.0, 0.1, 3.0), Vec3::new(2.0, 6.0, 5.0)));
    setup.movers.push(mover(Vec3::new(17.0, 0.0, -9.0), Vec3::new(18.0, 3.0, 9.0), Vec3::X * 7.0));
    for mover in &mut setup.movers {
        mover.rest_ticks = 700;
    }
    let mut harness = setup.start(clean_link(150));
    let mut highest_m: f32 = 0.0;
    harness.run(16.0, |index, client, elapsed_s| {
        highest_m = highest_m.max(client.me().unwrap().feet.y);
        if index == 0 { zigzag(elapsed_s, 0.2) } else { Intent::default() }
    });
    assert!(highest_m > 6.0 && harness.sim.client(1).me().unwrap().feet.x > 25.0, "nobody was moved");
    assert_eq!((harness.corrections(0), harness.corrections(1)), (0, 0));
}

#[test]
fn death_and_respawn_are_not_corrections() {
    let mut setup = MatchSetup::duel(10.0);
    setup.simulation.settings.rules.damage_scale = 100.0;
    setup.simulation.settings.rules.respawn_s = 0.5;
    let mut harness = setup.start(clean_link(100));
    harness.run(10.0, |index, client, elapsed_s| match (index, limb_center(client, 1, 2)) {
        (0, Some(chest)) => aim_and_fire(aim_at(client, chest), true),
        (0, None) => Intent::default(),
        _ => zigzag(elapsed_s, 0.25),
    });
    assert!(harness.sim.server_stats().deaths >= 3);
    assert_eq!(harness.corrections(1), 0);
}

#[test]
fn each_smoothing_mode_moves_others_as_its_name_says() {
    // Returns the largest distance that a player who runs at 5 m/s is drawn to move in one 2 ms frame.
    let largest_step_m = |smoothing| {
        let mut setup = MatchSetup::duel(10.0);
        setup.client.smoothing = smoothing;
        setup.simulation.settings.server.snapshot_hz = 16;
        let mut harness = setup.start(clean_link(0));
        let run = |index: usize| intent(|intent| intent.right = index as f32);
        harness.run(3.0, |index, _, _| run(index));
        let mut last_x = None;
        let mut largest_m = 0.0_f32;
        harness.run(1.0, |index, client, _| {
            if let Some(other) = client.other(PlayerId(1)) {
                largest_m =
                    largest_m.max(last_x.replace(other.position.x).map_or(0.0, |x| other.position.x - x));
            }
            run(index)
        });
        largest_m
    };
    assert!((largest_step_m(Smoothing::Interpolate) - 0.010).abs() < 0.001);
    assert!((largest_step_m(Smoothing::Snap) - 5.0 / 16.0).abs() < 0.005);
    assert!((largest_step_m(Smoothing::FixedSpeed) - 1.25 * 7.0 * 0.002).abs() < 0.001);
    // Just after a snapshot the distance is step / (1 - e^(-8/6)), of which a frame closes 1 - e^(-2/47).
    assert!((largest_step_m(Smoothing::Exponential) - 0.0177).abs() < 0.001);
}
