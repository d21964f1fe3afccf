//! The rules' commands to movers and breakable parts, and how clients learn of them.

use tickshot::client::Status;
use tickshot::{Blocks, Operator};

use super::*;
use crate::harness::{clean_link, lossy_link};

const LIFT: MoverId = MoverId(1);
const PANE: MoverId = MoverId(2);

/// Adds a lift under the origin that rises 4 m in 2 s, and a pane across X = 6.
fn door_lift_and_pane(spawns: &[Vec3], operator: Operator) -> MatchSetup {
    let mut setup = wall_with_door(spawns);
    let mut lift = Mover::new(block([-1.0, -0.2, -1.0], [1.0, 0.0, 1.0], STEEL), Vec3::Y * 4.0, 256, 0, 0);
    lift.operator = operator;
    setup.movers.push(lift);
    setup.movers.push(Mover::breakable("pane", block([6.0, 0.0, -3.0], [6.01, 3.0, 3.0], STEEL), 0));
    setup
}

#[test]
fn a_lift_waits_for_the_rules_and_carries_its_rider_up_to_a_stop_and_down_with_no_correction() {
    let mut harness = door_lift_and_pane(&[Vec3::ZERO], Operator::Rules).start(clean_link(150));
    let height_after = |harness: &mut Harness, order: Option<Order>, seconds: f64| {
        if let Some(order) = order {
            harness.order(order, LIFT);
        }
        harness.wait(seconds);
        let height_m = harness.sim.client(0).me().unwrap().feet.y;
        assert!((harness.drawn(0, LIFT).position * 4.0 - height_m).abs() < 0.01);
        height_m
    };
    assert!(height_after(&mut harness, None, 0.5).abs() < 1e-3);
    height_after(&mut harness, Some(Order::Open), 1.0);
    assert!(harness.drawn(0, LIFT).is_moving());
    let stopped_m = height_after(&mut harness, Some(Order::Stop), 0.5);
    assert!((stopped_m - 2.0).abs() < 0.05, "{stopped_m}");
    assert_eq!(height_after(&mut harness, None, 0.5), stopped_m);
    assert!((height_after(&mut harness, Some(Order::Open), 1.5) - 4.0).abs() < 1e-3);
    assert!(height_after(&mut harness, Some(Order::Close), 2.5).abs() < 1e-3);
    assert_eq!(harness.corrections(0), 0);
}

#[test]
fn a_timed_mover_leaves_its_cycle_when_commanded_and_rejoins_it_when_reset() {
    let mut harness = door_lift_and_pane(&[Vec3::X * 3.0], Operator::Timer).start(clean_link(35));
    harness.order(Order::Open, LIFT);
    harness.wait(4.5);
    harness.run(1.0, |_, client, _| {
        assert_eq!(drawn(client, LIFT).position, 1.0);
        Intent::default()
    });
    harness.order(Order::Reset, LIFT);
    harness.wait(0.2);
    harness.run(1.0, |_, client, _| {
        let ticks = (client.stats().input_time.0 as f32 / 256.0) % 512.0;
        assert!((drawn(client, LIFT).position - (1.0 - (ticks / 256.0 - 1.0).abs())).abs() < 1e-4);
        Intent::default()
    });
}

#[test]
fn a_part_blocks_players_and_rays_until_it_breaks_and_again_once_it_is_restored() {
    let mut harness = door_lift_and_pane(&[Vec3::X * 4.0], Operator::Rules).start(clean_link(35));
    let run_for = |harness: &mut Harness, order: Order, right: f32| {
        harness.order(order, PANE);
        harness.wait(0.2);
        harness.run(1.0, |_, _, _| intent(|intent| intent.right = right));
        let client = harness.sim.client(0);
        let hit = client.cast_ray(vec3(5.0, 1.0, 0.0), vec3(7.0, 1.0, 0.0), Blocks::ALL);
        (client.me().unwrap().feet.x > 6.0, hit.and_then(|hit| hit.mover))
    };
    assert_eq!(run_for(&mut harness, Order::Restore, 1.0), (false, Some(PANE)));
    assert_eq!(run_for(&mut harness, Order::Break, 1.0), (true, None));
    assert_eq!(run_for(&mut harness, Order::Restore, -1.0), (true, Some(PANE)));
    assert_eq!(harness.remote().broken, []);
}

#[test]
fn a_late_joiner_draws_the_current_state_from_its_first_frame_and_a_new_round_resets_it() {
    let mut setup = door_lift_and_pane(&[Vec3::X * 3.0, Vec3::X * -3.0], Operator::Rules);
    setup.simulation.settings.rules.intermission_s = 0.3;
    let mut harness = setup.start_empty();
    harness.join(clean_link(20));
    harness.wait(1.0);
    harness.sim.client(0).send_note(&[-25_i8 as u8, DOOR.0]).unwrap();
    harness.order(Order::Lock, DOOR);
    harness.order(Order::Break, PANE);
    harness.wait(3.5);
    harness.order(Order::Open, LIFT);
    harness.wait(0.1);

    harness.join(lossy_link(100, 10, 0.1));
    let summary = |client: &Client| -> Vec<_> {
        client.movers().map(|mover| (mover.target, mover.is_locked, mover.is_broken)).collect()
    };
    let mut frames = 0;
    harness.run(2.5, |index, client, _| {
        if index == 1 && client.status() == Status::Playing {
            assert_eq!(summary(client), [(-0.5, true, false), (1.0, false, false), (0.0, false, true)]);
            frames += 1;
        }
        Intent::default()
    });
    assert!(frames > 0);

    harness.order(Order::EndRound, DOOR);
    harness.wait(0.8);
    assert_eq!(summary(harness.sim.client(1)), [(0.0, false, false); 3]);
}

#[test]
fn a_mover_at_rest_costs_no_bandwidth() {
    let mut harness = door_lift_and_pane(&[Vec3::X * 3.0], Operator::Rules).start(clean_link(35));
    let bytes_in_a_second = |harness: &mut Harness| {
        let before = harness.player_stats(0).sent_bytes;
        harness.wait(1.0);
        harness.player_stats(0).sent_bytes - before
    };
    let untouched = bytes_in_a_second(&mut harness);
    harness.order(Order::Open, LIFT);
    harness.order(Order::Break, PANE);
    harness.wait(0.3);
    assert!(bytes_in_a_second(&mut harness).abs_diff(untouched) < 64);
}

#[test]
fn a_command_that_does_not_suit_its_mover_is_an_error() {
    let mut harness = door_lift_and_pane(&[Vec3::X * 3.0], Operator::Rules).start(clean_link(20));
    harness.order(Order::Open, MoverId(3));
    harness.order(Order::Stop, PANE);
    harness.order(Order::Lock, LIFT);
    harness.order(Order::Break, DOOR);
    for (fiftieths, mover) in [(-1_i8, LIFT), (51, DOOR), (-50, DOOR)] {
        harness.sim.client(0).send_note(&[fiftieths as u8, mover.0]).unwrap();
    }
    harness.wait(0.3);
    let range = "PositionOutOfRange";
    assert_eq!(
        harness.remote().errors,
        ["NoSuchMover", "CannotMove", "NotADoor", "NotBreakable", range, range]
    );
}
