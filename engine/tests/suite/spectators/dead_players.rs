//! What a dead player is sent, and whom they can follow.

use tickshot::PlayerId;
use tickshot::glam::{Vec3, vec3};
use tickshot::settings::VisibilityMode;
use tickshot_sim::time::Tick;

use super::{BLUE, Call, DRIVES, RED, directed, good_link, slow_frames};
use crate::harness::{Harness, MatchSetup, STEEL, aim_and_fire, crowd, lossy_link};

/// Players 0 and 1 are blue, and the others red. A wall runs along Z = -5. Player 0 stands with player 2 on one side of
/// it, and player 1 with player 3 on the other.
fn two_pairs() -> MatchSetup {
    let spawns = [Vec3::ZERO, Vec3::NEG_Z * 20.0, Vec3::X * 4.0, vec3(4.0, 0.0, -20.0)];
    let mut setup = directed(MatchSetup::new(&spawns), 30.0);
    setup.mesh.add_box(vec3(-200.0, 0.0, -5.2), vec3(200.0, 30.0, -4.8), STEEL);
    setup.carbine().magazine = 30;
    setup
}

const TEAMS: [Call; 4] =
    [Call::SetTeam(0, BLUE), Call::SetTeam(1, BLUE), Call::SetTeam(2, RED), Call::SetTeam(3, RED)];

impl Harness {
    /// The players whose poses, and whose vitals, are in a client's newest snapshot.
    fn decoded_players(&mut self, index: usize) -> (Vec<u8>, Vec<u8>) {
        let client = self.sim.client(index);
        let tick = Tick(client.newest_snapshot_tick().unwrap());
        let (poses, ..) = client.held_snapshot(tick).unwrap();
        let posed = (0..).zip(poses).filter(|(_, pose)| pose.is_some()).map(|(id, _)| id).collect();
        (posed, client.held_vitals(tick).iter().map(|(player, ..)| player.0).collect())
    }
}

#[test]
fn dead_player_follows_a_team_mate_and_decodes_only_what_that_mate_is_sent() {
    for drive in DRIVES {
        let mut setup = two_pairs();
        setup.simulation.settings.drive.mode = drive;
        let mut harness = setup.start(slow_frames(lossy_link(40, 10, 0.1)));
        harness.direct(&TEAMS);
        harness.wait(0.6);
        assert_eq!(harness.decoded_players(0), (vec![0, 1, 2], vec![]), "{drive:?}");
        assert!(harness.followable(0).is_empty());

        harness.direct(&[Call::SetHealth(1, 63), Call::Kill(0)]);
        harness.run_until(2.0, |harness| harness.sim.client(0).me().is_none());
        harness.wait(0.2);
        for step in 0..60 {
            harness.run(0.02, |index, _, _| aim_and_fire(Default::default(), index == 1 && step < 15));
            // The enemy who stands by the corpse is withheld, and so are the vitals of the one who is in sight.
            assert_eq!(harness.decoded_players(0), (vec![1, 3], vec![1]), "{drive:?}");
            assert_eq!(harness.decoded_players(1), (vec![1, 3], vec![]), "{drive:?}");
        }
        let own = harness.sim.client(1).me().unwrap();
        let client = harness.sim.client(0);
        let seen = client.world_view().followed().unwrap();
        assert_eq!((seen.player, seen.health, seen.weapon), (PlayerId(1), Some(63), Some(own.weapon)));
        assert!(seen.rounds == Some(own.rounds) && own.rounds < 30, "{drive:?}: {seen:?}");
        assert!(client.follow(Some(PlayerId(3))).is_err());
        assert_eq!(client.follow_next(), Some(PlayerId(1)));

        harness.direct(&[Call::Kill(1)]);
        harness.wait(0.8);
        assert_eq!((harness.decoded_players(0), harness.followed(0)), ((vec![], vec![]), None), "{drive:?}");
    }
}

#[test]
fn without_fog_of_war_the_dead_still_follow_only_team_mates_and_with_no_team_nobody() {
    let mut setup = two_pairs();
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    let mut harness = setup.start(good_link());
    harness.direct(&[Call::Kill(0)]);
    harness.wait(0.3);
    assert_eq!((harness.decoded_players(0), harness.followed(0)), ((vec![1, 2, 3], vec![]), None));
    assert_eq!(harness.sim.client(0).follow_next(), None);

    harness.direct(&TEAMS);
    harness.wait(0.3);
    assert_eq!((harness.decoded_players(0).1, harness.followed(0)), (vec![1], Some(1)));
    harness.direct(&[Call::SetTeam(0, RED)]);
    harness.wait(0.3);
    assert_eq!((harness.decoded_players(0).1, harness.followed(0)), (vec![2, 3], Some(2)));
}

#[test]
fn concealed_team_mate_cannot_be_followed_and_a_respawn_returns_the_players_own_eye() {
    let mut setup = directed(crowd(3), 30.0);
    setup.simulation.settings.rules.respawn_s = 1.0;
    let mut harness = setup.start(good_link());
    harness.direct(&[0, 1, 2].map(|player| Call::SetTeam(player, BLUE)));
    harness.direct(&[Call::Conceal(1, Some(BLUE)), Call::Kill(0)]);
    harness.wait(0.5);
    assert_eq!((harness.decoded_players(0), harness.followable(0)), ((vec![2], vec![2]), vec![2]));
    harness.wait(1.0);
    assert_eq!(
        (harness.followed(0), harness.followable(0), harness.decoded_players(0).1),
        (Some(0), vec![], vec![])
    );
}
