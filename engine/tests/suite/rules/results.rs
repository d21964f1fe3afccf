//! Tests of the results that a server reports for its rounds and matches.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::control::{MatchResult, When};
use tickshot::rules::{Game, Rules};
use tickshot::settings::Drive;

use super::DRIVES;
use super::match_flow::{OnRequest, duel};
use crate::harness::Harness;

impl Harness {
    /// Takes the results so far, as the match and round, the outcome, and each player's client id and score.
    fn results(&self) -> Vec<String> {
        let describe = |result: MatchResult| {
            let outcome = if result.aborted { "aborted".into() } else { format!("{:?}", result.winner) };
            let mut line = format!("{:?} {}.{} {outcome}", result.kind, result.match_number, result.round);
            for player in result.players() {
                line += &format!(
                    " {}={}{}",
                    player.client_id,
                    player.score,
                    if player.left { "(left)" } else { "" }
                );
            }
            line
        };
        let control = self.sim.control();
        std::iter::from_fn(|| control.poll_result()).map(describe).collect()
    }
}

#[test]
fn each_round_and_match_is_reported_once_with_the_players_who_left_it() {
    for drive in DRIVES {
        let mut harness = duel(OnRequest::<true>::default(), drive, 0.3);
        harness.sim.client(1).leave();
        harness.wait(0.5);
        harness.request(b"round", 0.8);
        harness.request(b"match", 0.8);
        harness.sim.control().stop(When::Now).unwrap();
        harness.wait(0.3);
        let expected = [
            "Round 1.1 Team(Team(1)) 0=1 1=2(left)",
            "Round 1.2 Team(Team(1)) 0=101",
            "Match 1.2 Team(Team(1)) 0=101 1=2(left)",
            "Round 2.1 aborted 0=1",
            "Match 2.1 aborted 0=1",
        ];
        assert_eq!(harness.results(), expected, "{drive:?}");
    }
}

#[test]
fn change_of_match_aborts_it_unless_it_has_played_its_rounds() {
    let round = "Round 1.1 Team(Team(1)) 0=1 1=2";
    for (when, expected) in [
        (When::Now, ["Round 1.1 aborted 0=1 1=2", "Match 1.1 aborted 0=1 1=2"]),
        (When::RoundEnd, [round, "Match 1.1 aborted 0=1 1=2"]),
        (When::AfterRounds(1), [round, "Match 1.1 Team(Team(1)) 0=1 1=2"]),
    ] {
        let mut harness = duel(OnRequest::<false>::default(), Drive::Buffered, 0.3);
        harness.queue_next_match(when);
        harness.request(b"round", 0.5);
        assert_eq!(harness.results(), expected, "{when:?}");
    }
}

#[test]
fn panic_in_the_rules_aborts_the_round_and_the_match() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Buggy;
    impl Rules for Buggy {
        const NAME: &'static str = "buggy";

        fn heard(&mut self, _: &mut Game<'_>, _: PlayerId, _: &[u8]) {
            panic!("a deliberate bug");
        }
    }
    let mut harness = duel(Buggy, Drive::Buffered, 0.3);
    assert!(catch_unwind(AssertUnwindSafe(|| harness.request(b"", 0.5))).is_err());
    assert_eq!(harness.results(), ["Round 1.1 aborted 0=0 1=0", "Match 1.1 aborted 0=0 1=0"]);
}
