//! Checks that the seeds of each fuzz target still reach deep into the code.

use tickshot::Kick;
use tickshot::client::{Closed, Presence, Status};

use super::*;

#[test]
fn packet_seeds_fire_shots_and_one_of_them_kills() {
    let results: Vec<_> = packets::seeds().iter().map(|seed| packets::run(seed)).collect();
    assert!(results.iter().all(|stats| stats.shots > 0), "{results:?}");
    assert!(results.iter().any(|stats| stats.deaths > 0), "{results:?}");
    assert!(results.iter().any(|stats| stats.kicks > 0), "{results:?}");
    // What the spectator sends in that seed would have been a chat message, a note and a shot from a player.
    let watched = results.last().unwrap();
    assert!(watched.spectators == 1 && watched.payloads_malformed == 3, "{watched:?}");
}

#[test]
fn snapshot_seeds_are_decoded_through_a_change_of_match_and_a_kick() {
    let results: Vec<_> = snapshots::seeds().iter().map(|seed| snapshots::run(seed)).collect();
    assert!(results[..5].iter().all(|(decoded, ..)| *decoded >= 20), "{results:?}");
    assert!(results[3].0 > results[0].0 && results[3].1 == Status::Playing, "{results:?}");
    assert!(matches!(results[4].1, Status::Closed(Closed::Kicked(Kick::Operator { .. }))), "{results:?}");
    let states = [Presence::Hidden, Presence::Visible, Presence::Dead, Presence::Absent];
    assert_eq!((results[5].0, &results[5].1), (4, &Status::Playing));
    assert!(results[1].2.ends_with(&states), "{results:?}");
    assert_eq!(results[0].2.last(), Some(&Presence::Visible), "no killcam played: {results:?}");
}

#[test]
fn recording_seeds_are_read_and_run_again_to_the_same_world() {
    for seed in recordings::seeds() {
        let (entries, ticks) = recordings::run(&seed).unwrap();
        assert!(entries >= 5 && ticks >= 20, "{entries} entries and {ticks} ticks");
    }
}

#[test]
fn token_seeds_connect() {
    assert!(tokens::seeds().iter().all(|seed| tokens::run(seed)));
}

#[test]
fn map_seeds_load() {
    let results: Vec<_> = maps::seeds().iter().map(|seed| maps::run(seed)).collect();
    assert!(results.iter().all(Result::is_ok), "{results:#?}");
}
