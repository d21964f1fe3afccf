//! Spectators across the end of a match, a change of map and a stop.

use tickshot::assets::map::LoadedMap;
use tickshot::client::{Event, Status};
use tickshot::control::When;
use tickshot::glam::Vec3;

use super::{Call, DRIVES, directed, good_link, slow_frames};
use crate::harness::{Harness, MatchSetup, lossy_link, ms};

/// Queues a match whose one spawn point is `east_m` from the origin, and returns its map.
fn change_map(harness: &Harness, east_m: f32, when: When) -> LoadedMap {
    let mut setup = directed(MatchSetup::new(&[Vec3::X * east_m]), 2.0);
    let map = setup.map();
    let control = harness.sim.control();
    let next = control.prepare(&setup.simulation.settings, &map, &setup.content).unwrap();
    control.change_match(next, when).unwrap();
    map
}

/// Runs for a moment, and gives each client any of `maps` that it needs.
fn load_maps(harness: &mut Harness, maps: &[LoadedMap]) {
    harness.wait(0.02);
    for index in 0..harness.events.len() {
        for map in maps {
            let _ = harness.sim.client(index).give_map(map);
        }
    }
}

#[test]
fn spectator_sees_the_end_and_the_intermission_before_it_learns_of_the_next_map() {
    for drive in DRIVES {
        let mut setup = directed(MatchSetup::solo(), 2.0);
        setup.simulation.settings.drive.mode = drive;
        setup.simulation.settings.rules.intermission_s = 0.8;
        let mut harness = setup.start(good_link());
        let spectator = harness.watch(slow_frames(lossy_link(60, 10, 0.1)));
        let maps = [change_map(&harness, 50.0, When::RoundEnd)];
        harness.direct(&[Call::EndMatch]);
        while harness.sim.control().overview().match_number == 0 {
            load_maps(&mut harness, &maps);
        }

        // One who joins now is also shown the old match.
        let changed_at = harness.sim.now();
        let late = harness.add_spectator(good_link());
        let mut has_seen_winner = [false; 2];
        while !harness.has_event(spectator, |event| *event == Event::MatchEnded) {
            for (has_seen, index) in has_seen_winner.iter_mut().zip([spectator, late]) {
                let scoreboard = harness.sim.client(index).scoreboard();
                *has_seen |= scoreboard.is_some_and(|scoreboard| scoreboard.match_winner().is_some());
            }
            assert!(harness.sim.now() < changed_at + ms(2_600), "{drive:?}");
            load_maps(&mut harness, &maps);
        }
        assert!(has_seen_winner == [true; 2] && harness.sim.now() > changed_at + ms(1_980), "{drive:?}");
        let story = harness.filter_events(spectator, |event| match event {
            Event::MatchOver { .. } => Some("over"),
            Event::MatchEnded => Some("ended"),
            Event::NeedsMap(_) => Some("map"),
            _ => None,
        });
        assert_eq!(story, ["over", "ended", "map"]);

        for _ in 0..70 {
            load_maps(&mut harness, &maps);
        }
        for index in [spectator, late] {
            let followed = harness.sim.client(index).world_view().followed().unwrap();
            assert!(followed.feet.distance(Vec3::X * 50.0) < 0.1, "{drive:?}");
        }
    }
}

#[test]
fn of_many_changes_within_the_delay_a_spectator_sees_the_oldest_and_the_live_one() {
    let mut harness = directed(MatchSetup::solo(), 2.0).start(good_link());
    let spectator = harness.watch(good_link());
    let mut maps = Vec::new();
    for east_m in [10.0, 20.0, 30.0, 40.0, 50.0] {
        maps.push(change_map(&harness, east_m, When::Now));
        for _ in 0..15 {
            load_maps(&mut harness, &maps);
        }
    }
    for _ in 0..130 {
        load_maps(&mut harness, &maps);
    }
    let asked_for = harness.filter_events(spectator, |event| match event {
        Event::NeedsMap(wanted) => maps.iter().position(|map| map.hash == wanted.hash),
        _ => None,
    });
    assert_eq!((asked_for, harness.followed(spectator)), (vec![0, 1, 4], Some(0)));
}

#[test]
fn next_match_with_a_shorter_delay_is_joined_in_progress() {
    let mut harness = directed(MatchSetup::solo(), 2.0).start(good_link());
    let spectator = harness.watch(good_link());
    let mut setup = directed(MatchSetup::new(&[Vec3::X * 50.0]), 0.0);
    let maps = [setup.map()];
    let control = harness.sim.control();
    let next = control.prepare(&setup.simulation.settings, &maps[0], &setup.content).unwrap();
    control.change_match(next, When::Now).unwrap();
    for step in 0..130 {
        load_maps(&mut harness, &maps);
        if step == 70 {
            harness.direct(&[Call::MatchField(3, 77, tickshot::rules::Audience::Everyone)]);
        }
    }
    let live_tick = harness.sim.world().tick().0;
    let client = harness.sim.client(spectator);
    assert_eq!(client.scoreboard().unwrap().fields()[3], 77);
    assert!(live_tick - client.newest_snapshot_tick().unwrap() < 16);
}

#[test]
fn stop_after_the_round_lets_spectators_see_its_end_and_a_stop_now_does_not_wait() {
    for is_hurried in [false, true] {
        let mut harness = directed(MatchSetup::solo(), 2.0).start(good_link());
        let spectator = harness.watch(good_link());
        harness.sim.control().stop(When::RoundEnd).unwrap();
        harness.direct(&[Call::EndMatch]);
        harness.wait(1.0);
        let newcomer = harness.add_spectator(good_link());
        harness.wait(0.5);
        let outcomes = [0, spectator, newcomer].map(|index| harness.status_text(index));
        assert_eq!(outcomes, ["the server is stopping", "Playing", "the server is stopping"]);
        if is_hurried {
            harness.sim.control().stop(When::Now).unwrap();
        }
        harness.wait(if is_hurried { 0.1 } else { 0.7 });
        assert_eq!(harness.status_text(spectator), "the server is stopping");
        assert_eq!(
            harness.has_event(spectator, |event| matches!(event, Event::MatchOver { .. })),
            !is_hurried
        );
    }
}

#[test]
fn spectator_alone_does_not_put_off_a_stop() {
    let mut harness = directed(MatchSetup::solo(), 2.0).start_empty();
    let spectator = harness.watch(good_link());
    harness.sim.control().stop(When::RoundEnd).unwrap();
    harness.wait(0.1);
    assert!(matches!(harness.sim.client(spectator).status(), Status::Closed(_)));
}
