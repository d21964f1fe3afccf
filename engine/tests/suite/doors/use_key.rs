//! The use key, and the prediction of the doors that it opens.

use tickshot::Aim;
use tickshot::settings::Drive;

use super::*;
use crate::harness::{clean_link, lossy_link, ms};

const AT_THE_DOOR: Vec3 = vec3(0.0, 0.0, -3.8);

#[test]
fn a_player_runs_through_a_door_and_back_with_no_correction_in_any_drive_mode() {
    for drive in [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback] {
        let mut setup = wall_with_door(&[Vec3::ZERO]);
        setup.simulation.settings.drive.mode = drive;
        let mut harness = setup.start(clean_link(150));
        let before = harness.corrections(0);
        for direction in [Vec3::NEG_Z, Vec3::Z] {
            let aim = Aim::along(direction);
            let mut has_pressed = false;
            harness.run(2.2, |_, client, _| {
                let presses = !has_pressed && client.door_in_reach(aim) == Some(DOOR);
                has_pressed |= presses;
                intent(|intent| (intent.forward, intent.aim, intent.use_key) = (1.0, aim, presses))
            });
            let feet = harness.sim.client(0).me().unwrap().feet;
            assert!((feet.z + 5.0) * direction.z > 2.0, "{drive:?}: {feet}");
            // The leaf has swung away from the player.
            let free_edge = harness.drawn(0, DOOR).placement.to_world(vec3(0.8, 1.0, -5.0));
            assert!(
                free_edge.distance(vec3(-0.8, 1.0, -5.0) + direction * 1.6) < 1e-4,
                "{drive:?}: {free_edge}"
            );
            harness.order(Order::Close, DOOR);
            harness.run(1.0, |_, client, _| {
                intent(|intent| intent.right = (-2.0 * client.me().unwrap().feet.x).clamp(-1.0, 1.0))
            });
        }
        assert_eq!(harness.corrections(0), before, "{drive:?}");
    }
}

#[test]
fn the_door_moves_at_once_and_evenly_for_its_user_and_the_same_for_everyone_else() {
    let mut harness = wall_with_door(&[AT_THE_DOOR, Vec3::X * 3.0]).start(clean_link(150));
    let mut frames = [Vec::new(), Vec::new()];
    harness.run(1.0, |index, client, _| {
        frames[index].push((client.stats().input_time.0, drawn(client, DOOR).position));
        use_key(index == 0)
    });
    // The press is in the first input after the first frame, and the swing takes 64 ticks of 256 subticks.
    let start = (frames[0][0].0 / 256 + 1) * 256;
    let expected = |time: i64| ((time - start) as f32 / (64.0 * 256.0)).clamp(0.0, 1.0);
    assert!(frames[0].iter().all(|&(time, position)| position == expected(time)), "{:?}", frames[0]);
    let seen: Vec<_> = frames[1].iter().filter(|&&(_, position)| position > 0.0).collect();
    assert!(seen.iter().all(|&&(time, position)| position == expected(time)));
    assert!((0.25..0.45).contains(&seen[0].1), "the other player first drew it at {}", seen[0].1);
}

#[test]
fn rules_see_each_press_once_and_the_hold_for_as_long_as_it_lasts() {
    let mut machine = lossy_link(80, 10, 0.05);
    machine.frame = ms(2);
    let mut harness = wall_with_door(&[Vec3::ZERO]).start(machine);
    // Each tap lasts one frame, which is a quarter of a tick.
    let mut is_tapped = (0..20 * 45).map(|frame| frame % 45 == 0);
    harness.run(2.0, |_, _, _| use_key(is_tapped.next() == Some(true)));
    harness.wait(0.5);
    let taps = harness.remote();
    assert_eq!(taps.presses, [(PlayerId(0), None); 20]);

    harness.run(1.0, |_, _, _| use_key(true));
    harness.wait(0.5);
    let hold = harness.remote();
    assert_eq!(hold.presses.len(), 21);
    assert!((125..=131).contains(&(hold.ticks_held - taps.ticks_held)), "{}", hold.ticks_held);
}

#[test]
fn a_door_is_out_of_reach_beyond_two_metres_and_behind_glass() {
    for (distance_m, has_pane, expected) in [(1.95, false, 1.0), (2.05, false, 0.0), (1.5, true, 0.0)] {
        let mut setup = wall_with_door(&[Vec3::Z * (distance_m - 4.96)]);
        if has_pane {
            setup.movers.push(Mover::breakable(
                "pane",
                block([-1.0, 0.0, -4.5], [1.0, 3.0, -4.49], STEEL),
                1,
            ));
        }
        let mut harness = setup.start(clean_link(20));
        harness.run(0.8, |_, _, _| use_key(true));
        assert_eq!(harness.drawn(0, DOOR).position, expected, "{distance_m} m");
        assert_eq!(harness.remote().presses, [(PlayerId(0), (expected == 1.0).then_some(DOOR))]);
    }
}

#[test]
fn two_players_who_press_together_open_a_door_instead_of_undoing_each_other() {
    let spawns = [AT_THE_DOOR + Vec3::X * 0.4, AT_THE_DOOR - Vec3::X * 0.4];
    let mut harness = wall_with_door(&spawns).start(clean_link(100));
    harness.run(1.2, |index, _, elapsed_s| use_key(elapsed_s > 0.03 * index as f64));
    assert_eq!(harness.remote().presses, [0, 1].map(|id| (PlayerId(id), Some(DOOR))));
    assert_eq!([0, 1].map(|index| harness.drawn(index, DOOR).position), [1.0; 2]);
}

#[test]
fn a_locked_door_stays_shut_and_a_press_that_raced_the_lock_is_taken_back() {
    let mut harness = wall_with_door(&[AT_THE_DOOR]).start(clean_link(150));
    let press = |harness: &mut Harness| {
        let mut widest = 0.0_f32;
        harness.run(0.9, |_, client, elapsed_s| {
            widest = widest.max(drawn(client, DOOR).position);
            use_key((0.05..0.1).contains(&elapsed_s))
        });
        (widest, harness.drawn(0, DOOR).position)
    };
    harness.order(Order::Lock, DOOR);
    let (widest, last) = press(&mut harness);
    assert!(widest > 0.1 && last == 0.0, "{widest}, {last}");
    assert!(harness.drawn(0, DOOR).is_locked);
    assert_eq!(press(&mut harness), (0.0, 0.0));

    harness.order(Order::Unlock, DOOR);
    harness.wait(0.3);
    assert_eq!(press(&mut harness), (1.0, 1.0));
}

#[test]
fn a_door_that_opens_one_way_pushes_its_user_back_with_no_correction() {
    let mut setup = wall_with_doorway(&[vec3(0.2, 0.0, -4.5)]);
    setup.movers.push(Mover::door(
        "inward",
        leaf(),
        Hinge::new(vec3(-0.8, 0.0, -5.0), -FRAC_PI_2),
        SWING_TICKS,
    ));
    let mut harness = setup.start(clean_link(150));
    harness.run(1.2, |_, _, _| use_key(true));
    let feet = harness.sim.client(0).me().unwrap().feet;
    assert!(feet.z > -4.0 && harness.drawn(0, DOOR).position == 1.0, "{feet}");
    assert_eq!(harness.corrections(0), 0);
}
