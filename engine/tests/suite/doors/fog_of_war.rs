//! What a door or a breakable part hides, and when it stops.

use tickshot::Blocks;
use tickshot::client::Presence;
use tickshot::simulated::Machine;

use super::*;
use crate::harness::{clean_link, lossy_link};

const TARGET: PlayerId = PlayerId(1);
/// The target stands here, where the first gap of an opening door shows them.
const BEHIND: Vec3 = vec3(0.7, 0.0, -12.0);

/// Runs for a second, from a start at which the target is hidden from client 0. Asserts that the client has the target
/// in each frame in which it draws a clear line to them, and that there are such frames.
#[track_caller]
fn assert_revealed_in_time(harness: &mut Harness, mut play: impl FnMut(usize, &Client) -> Intent) {
    assert_eq!(harness.sim.client(0).presence(TARGET), Presence::Hidden);
    let mut clear_frames = 0;
    harness.run(1.2, |index, client, elapsed_s| {
        if index == 0 && !client.is_blocked(client.me().unwrap().eye, BEHIND + Vec3::Y * 1.3, Blocks::SIGHT) {
            assert_eq!(client.presence(TARGET), Presence::Visible, "after {elapsed_s} s");
            clear_frames += 1;
        }
        play(index, client)
    });
    assert!(clear_frames > 0);
}

fn links() -> [Machine; 3] {
    [clean_link(10), clean_link(150), lossy_link(150, 10, 0.05)]
}

fn quick_door(spawns: &[Vec3]) -> MatchSetup {
    let mut setup = wall_with_door(spawns);
    setup.movers[0].travel_ticks = 20;
    setup
}

#[test]
fn a_closed_door_hides_until_its_user_can_reach_it() {
    for machine in links() {
        let mut harness = quick_door(&[vec3(0.7, 0.0, 1.5), BEHIND]).start(machine);
        let mut has_pressed = false;
        assert_revealed_in_time(&mut harness, |index, client| {
            let presses = !has_pressed && index == 0 && client.door_in_reach(Default::default()).is_some();
            has_pressed |= presses;
            intent(|intent| {
                (intent.forward, intent.sprint, intent.use_key) = (1.0 - index as f32, true, presses)
            })
        });
    }
}

#[test]
fn a_door_that_someone_else_opens_reveals_in_time_and_hides_again_once_closed() {
    for machine in links() {
        let spawns = [vec3(0.7, 0.0, 8.0), BEHIND, vec3(-0.3, 0.0, -4.0)];
        let mut harness = quick_door(&spawns).start(machine);
        assert_revealed_in_time(&mut harness, |index, _| use_key(index == 2));
        harness.order(Order::Close, DOOR);
        harness.wait(1.0);
        assert_eq!(harness.sim.client(0).presence(TARGET), Presence::Hidden);
    }
}

#[test]
fn a_part_that_breaks_reveals_in_time_whichever_tick_that_happens_in() {
    for machine in links() {
        let mut setup = wall_with_doorway(&[vec3(0.7, 0.0, 8.0), BEHIND]);
        setup.movers.push(Mover::breakable("boards", leaf(), 0));
        let mut harness = setup.start(machine);
        for _ in 0..3 {
            harness.order(Order::Break, DOOR);
            assert_revealed_in_time(&mut harness, |_, _| Intent::default());
            harness.order(Order::Restore, DOOR);
            harness.wait(0.72);
        }
    }
}

#[test]
fn a_door_that_is_locked_or_has_a_long_enough_delay_hides_even_from_a_player_beside_it() {
    let spawns = [vec3(0.7, 0.0, -4.0), BEHIND];
    let mut delayed = quick_door(&spawns);
    delayed.movers[0].delay_ticks = 64;
    assert_revealed_in_time(&mut delayed.start(clean_link(150)), |index, _| use_key(index == 0));

    let mut harness = quick_door(&spawns).start(clean_link(150));
    harness.order(Order::Lock, DOOR);
    harness.wait(0.6);
    harness.order(Order::Unlock, DOOR);
    assert_revealed_in_time(&mut harness, |index, client| {
        use_key(index == 0 && !drawn(client, DOOR).is_locked)
    });
}
