//! Recordings of a map that changes.

use tickshot::glam::{Vec3, vec3};
use tickshot::recording::{Entry, Reader, Replay};
use tickshot::rules::Rulebook;
use tickshot::settings::Drive;
use tickshot::{Mover, MoverId, Operator, PlayerId};

use super::TestMatch;
use crate::doors::{DOOR, Order, Remote, block, use_key, wall_with_door};
use crate::harness::{WOOD, aim_and_fire, aim_at, lossy_link};

#[test]
fn doors_and_breaks_are_logged_and_replay_exactly_from_the_middle_of_a_match() {
    for drive in [Drive::Buffered, Drive::Arrival, Drive::Rollback] {
        let mut setup = wall_with_door(&[vec3(0.0, 0.0, -3.8), Vec3::X * 3.0]);
        setup.movers.push(Mover::breakable(
            "窓".repeat(30),
            block([6.0, 0.0, -3.0], [6.01, 3.0, 3.0], WOOD),
            2,
        ));
        setup.simulation.settings.drive.mode = drive;
        let mut test = TestMatch::with_clients(setup, lossy_link(90, 12, 0.05));
        let fire_once = |test: &mut TestMatch| {
            test.harness.run(0.6, |index, client, elapsed_s| {
                aim_and_fire(aim_at(client, vec3(6.0, 1.0, 0.0)), index == 1 && elapsed_s < 0.02)
            });
        };
        test.harness.order(Order::Lock, DOOR);
        fire_once(&mut test);

        let recording = test.start_recording();
        test.harness.order(Order::Unlock, DOOR);
        test.harness.wait(0.3);
        fire_once(&mut test);
        test.harness.run(1.0, |index, _, _| use_key(index == 0));
        let file = test.stop_recording(recording);

        let reader = Reader::new(&file[..]).unwrap();
        let [door, pane] = &reader.scenery().movers[..] else { panic!("two movers") };
        assert_eq!((door.operator, door.hinge), (Operator::UseKey, test.harness.map.map.movers[0].hinge()));
        assert_eq!((&pane.name, pane.break_hits), (&"窓".repeat(30), Some(2)));
        let changes = reader.filter_map(|entry| match entry.unwrap() {
            Entry::Mover(change) => Some((change.mover, change.used_by, change.is_locked, change.is_broken)),
            _ => None,
        });
        let expected = [
            (DOOR, None, true, false),
            (DOOR, None, false, false),
            (MoverId(1), None, false, true),
            (DOOR, Some(PlayerId(0)), false, false),
        ];
        assert_eq!(changes.collect::<Vec<_>>(), expected, "{drive:?}");

        let rules = Some(Rulebook::new(Remote::default()));
        let verified = Replay::new(Reader::new(&file[..]).unwrap(), rules, false).unwrap().verify().unwrap();
        assert_eq!((verified.diverged_at, verified.shots), (None, 1), "{drive:?}");
    }
}
