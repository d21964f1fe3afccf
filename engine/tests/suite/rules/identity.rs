//! Tests of what the rules know about the map and about who each player is.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::rules::{Game, Rules, Team};

use super::{DRIVES, bad_link, with_drive, with_rules};
use crate::harness::MatchSetup;

/// Puts each player on the team in the first byte of their user data, and logs who comes and goes.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Matchmade(Vec<String>);

impl Matchmade {
    fn log(&mut self, call: &str, game: &Game<'_>, player: PlayerId) {
        let id = game.client_id(player).unwrap();
        let name = game.player_name(player).unwrap();
        let last_byte = game.user_data(player).unwrap()[255];
        self.0.push(format!("{call} {}: {id} {name} {last_byte}", game.map_name()));
    }
}

impl Rules for Matchmade {
    const NAME: &'static str = "matchmade";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        let team = game.user_data(player).map(|user_data| Team(user_data[0]));
        game.set_team(player, team);
        self.log("joined", game, player);
    }

    fn came_back(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.log("came back to", game, player);
    }

    fn left(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.log("left", game, player);
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for player in [0, 1, 200].map(PlayerId) {
            assert_eq!(game.client_id(player).is_some(), game.players().contains(player));
        }
    }
}

fn user_data(first: u8, last: u8) -> [u8; 256] {
    let mut bytes = [0; 256];
    bytes[0] = first;
    bytes[255] = last;
    bytes
}

#[test]
fn rules_see_each_clients_id_name_and_newest_user_data_and_never_those_of_the_slots_last_owner() {
    for drive in DRIVES {
        let setup = with_drive(with_rules(MatchSetup::solo(), Matchmade::default()), drive);
        let mut harness = setup.start_empty();
        harness.client.name = "Zo\u{202e}ë\n".into();
        harness.sim.set_user_data(0, user_data(3, 77));
        harness.join(bad_link());
        harness.wait(1.5);
        assert_eq!(harness.standing(0).team, Some(Team(3)), "{drive:?}");

        harness.client.name = "another".into();
        harness.sim.set_user_data(0, user_data(3, 78));
        harness.sim.restart_client(0, 0, &harness.map, harness.client.clone()).unwrap();
        harness.wait(2.0);
        harness.sim.client(0).leave();
        harness.wait(0.5);
        harness.sim.restart_client(0, u64::MAX, &harness.map, harness.client.clone()).unwrap();
        harness.wait(2.0);

        let expected = [
            "joined field: 0 Zoë 77",
            "came back to field: 0 Zoë 78",
            "left field: 0 Zoë 78",
            "joined field: 18446744073709551615 another 0",
        ];
        assert_eq!(harness.sim.world().rules().get::<Matchmade>().unwrap().0, expected, "{drive:?}");
    }
}
