//! A match with every player slot in use, which is played, recorded and replayed.

use tickshot::PlayerId;
use tickshot::client::{Event, Flying, Status};

use super::*;
use crate::harness::{aim_and_fire, clean_link, crowd};

#[test]
fn the_highest_of_254_players_hit_and_are_hit_and_the_recording_replays() {
    const PLAYERS: usize = 254;
    // Each shooter and victim stand next to each other.
    const DUELS: [(u8, u8); 4] = [(253, 252), (252, 253), (127, 128), (129, 117)];
    let mut setup = crowd(PLAYERS);
    setup.content.weapons[usize::from(setup.content.loadout[0].0)].interval_s = 5.0;
    let mut test_match = TestMatch::empty(setup);
    let harness = &mut test_match.harness;
    let mut machine = clean_link(20);
    machine.frame = Duration::from_millis(50);
    harness.client.flying = Flying::None;
    for _ in 0..PLAYERS {
        harness.join(machine);
    }
    harness.run_until(10.0, |harness| {
        (0..PLAYERS).all(|index| harness.sim.client(index).status() == Status::Playing)
    });
    harness.wait(0.5);

    let recording = test_match.start_recording();
    let harness = &mut test_match.harness;
    harness.run(0.6, |_, client, _| {
        let Some(&(_, victim)) = DUELS.iter().find(|duel| client.player() == Some(PlayerId(duel.0))) else {
            return Intent::default();
        };
        aim_and_fire(aim_at(client, limb_center(client, victim, 0).unwrap()), true)
    });
    let file = test_match.stop_recording(recording);

    let harness = &mut test_match.harness;
    for (shooter, victim) in DUELS.map(|(shooter, victim)| (PlayerId(shooter), PlayerId(victim))) {
        for player in [shooter, victim] {
            let index =
                (0..PLAYERS).find(|&index| harness.sim.client(index).player() == Some(player)).unwrap();
            let is_this_hit = |hit: &&tickshot::Hit| (hit.shooter, hit.victim) == (Some(shooter), victim);
            assert_eq!(
                harness.hits(index).iter().filter(is_this_hit).count(),
                1,
                "{shooter:?} at {victim:?}"
            );
            let is_shot = |event: &Event| matches!(*event, Event::Fired { shooter: by, .. } if by == shooter);
            assert!(harness.events[index].iter().any(is_shot), "{player:?} was not told of {shooter:?}");
            let client = harness.sim.client(index);
            assert_eq!(client.others().count(), PLAYERS - 1);
            assert_eq!(client.scoreboard().unwrap().players().count(), PLAYERS);
        }
    }
    assert_eq!(harness.sim.control().overview().players.len(), PLAYERS);
    assert!(harness.sim.largest_datagram_bytes() <= 1_200);
    let verification = verify(&file);
    assert_eq!((verification.diverged_at, verification.shots), (None, 4));
    assert_eq!(verification.hash, harness.sim.world().hash());
}
