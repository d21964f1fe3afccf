//! Bullets that meet doors and breakable parts, as their shooter drew them.

use std::collections::BTreeSet;

use tickshot::Blocks;
use tickshot::client::Event;
use tickshot::simulated::Machine;

use super::*;
use crate::harness::{WOOD, aim_and_fire, aim_at, clean_link, lossy_link};

/// The target's chest. It is behind the doorway, as seen from the origin.
const TARGET: Vec3 = vec3(0.0, 1.3, -9.0);

/// Player 0 fires at player 1 for `seconds`, while `orders` are given in turn every 0.43 s. Returns, for each shot,
/// whether its line was clear in the frame that it was fired from, and whether the server counted a hit.
fn clear_and_hit(
    mut setup: MatchSetup,
    machine: Machine,
    orders: [Order; 2],
    seconds: f64,
) -> Vec<(bool, bool)> {
    setup.carbine().hitscan_m = 100.0;
    let mut harness = setup.start(machine);
    let mut clear_in_frames = Vec::new();
    let mut shots = Vec::new();
    for order in orders.into_iter().cycle().take((seconds / 0.43) as usize) {
        harness.order(order, DOOR);
        let until = harness.sim.now().as_secs_f64() + 0.43;
        while harness.sim.now().as_secs_f64() < until {
            let seen = harness.events[0].len();
            // This runs one frame or one tick.
            harness.run(1e-9, |index, client, _| {
                if index == 0 {
                    clear_in_frames.push(!client.is_blocked(
                        client.me().unwrap().eye,
                        TARGET,
                        Blocks::BULLETS,
                    ));
                }
                aim_and_fire(aim_at(client, TARGET), index == 0)
            });
            for event in &harness.events[0][seen..] {
                if let Event::Fired { shot: Some(shot), .. } = event {
                    shots.push((*shot, *clear_in_frames.last().unwrap()));
                }
            }
        }
    }
    harness.wait(1.0);
    let hits: BTreeSet<_> = harness.hits(0).iter().map(|hit| hit.shot.0).collect();
    shots.into_iter().map(|(shot, was_clear)| (was_clear, hits.contains(&shot.0))).collect()
}

#[track_caller]
fn assert_agreement(shots: &[(bool, bool)], max_disagreements: usize) {
    let hits = shots.iter().filter(|&&(_, is_hit)| is_hit).count();
    assert!(hits >= 10 && shots.len() - hits >= 10, "{hits} of {} shots hit", shots.len());
    let disagreements = shots.iter().filter(|(was_clear, is_hit)| was_clear != is_hit).count();
    assert!(disagreements <= max_disagreements, "{disagreements} of {} shots", shots.len());
}

#[test]
fn a_shot_passes_a_swinging_door_exactly_when_the_shooter_drew_it_clear() {
    for machine in [clean_link(35), clean_link(150), lossy_link(150, 10, 0.05)] {
        let mut setup = wall_with_door(&[Vec3::ZERO, TARGET.with_y(0.0)]);
        setup.movers[0].travel_ticks = 32;
        assert_agreement(&clear_and_hit(setup, machine, [Order::Open, Order::Close], 5.0), 0);
    }
}

#[test]
fn a_shot_passes_a_part_that_breaks_and_is_restored_exactly_when_the_shooter_drew_it_broken() {
    for machine in [clean_link(150), lossy_link(150, 10, 0.05)] {
        let mut setup = wall_with_doorway(&[Vec3::ZERO, TARGET.with_y(0.0)]);
        setup.movers.push(Mover::breakable("shutter", leaf(), 0));
        assert_agreement(&clear_and_hit(setup, machine, [Order::Break, Order::Restore], 5.0), 0);
    }
}

#[test]
fn a_shot_passes_a_door_that_only_its_shooter_has_yet_seen_open() {
    let mut setup = wall_with_door(&[vec3(0.6, 0.0, -4.0), vec3(0.6, 0.0, -9.0)]);
    setup.movers[0].travel_ticks = 20;
    let mut harness = setup.start(clean_link(300));
    harness.run(1.0, |index, client, elapsed_s| {
        intent(|intent| {
            intent.aim = aim_at(client, TARGET.with_x(0.6));
            intent.use_key = index == 0;
            intent.fire = index == 0 && (0.12..0.14).contains(&elapsed_s);
        })
    });
    assert_eq!(harness.hits(0).len(), 1);
}

#[test]
fn a_pane_breaks_on_its_last_hit_and_lets_that_bullet_through() {
    for (break_hits, breaks_on) in [(1, Some(1)), (3, Some(3)), (0, None)] {
        let mut setup = wall_with_doorway(&[Vec3::ZERO, TARGET.with_y(0.0)]);
        let pane = block([-0.8, 0.0, -5.003], [0.8, 2.4, -4.997], WOOD);
        setup.movers.push(Mover::breakable("pane", pane, break_hits));
        let mut harness = setup.start(clean_link(35));
        for shots in 1..=4 {
            harness.run(0.3, |index, client, elapsed_s| {
                aim_and_fire(aim_at(client, TARGET), index == 0 && elapsed_s < 0.02)
            });
            let is_broken = breaks_on.is_some_and(|last| shots >= last);
            assert_eq!([0, 1].map(|index| harness.drawn(index, DOOR).is_broken), [is_broken; 2]);
        }
        let remote = harness.remote();
        assert_eq!(remote.struck, vec![DOOR; breaks_on.unwrap_or(4)]);
        assert_eq!(remote.broken, Vec::from_iter(breaks_on.map(|_| (DOOR, Some(PlayerId(0))))));
        assert_eq!(harness.hits(0).len(), 4);
    }
}
