//! Tests of the round's clock, and of the end of a match.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::client::Event;
use tickshot::control::When;
use tickshot::rules::{ClockError, Game, NoSuchTeam, Rules, Team, Winner};
use tickshot::settings::Drive;

use super::{DRIVES, bad_link, with_drive, with_rules};
use crate::harness::{Harness, MatchSetup, clean_link};

/// In round 1 it sets the clock to 2 s, and adds 1 s of overtime once. In round 3 it removes the limit. It logs the
/// time of each `time_up`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Overtime(Vec<(u32, f64)>);

impl Rules for Overtime {
    const NAME: &'static str = "overtime";

    fn round_started(&mut self, game: &mut Game<'_>) {
        match game.scoreboard().round() {
            1 => game.set_round_clock(Some(2.0)).unwrap(),
            3 => game.set_round_clock(None).unwrap(),
            _ => {}
        }
        for seconds in [-1.0, 86_401.0, f32::NAN] {
            assert_eq!(game.set_round_clock(Some(seconds)), Err(ClockError::OutOfRange));
        }
    }

    fn time_up(&mut self, game: &mut Game<'_>) -> Winner {
        self.0.push((game.scoreboard().round(), game.round_s()));
        if self.0.len() == 1 {
            game.set_round_clock(Some(1.0)).unwrap();
        }
        Winner::Nobody
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        if game.is_round_over() {
            assert_eq!(game.set_round_clock(Some(1.0)), Err(ClockError::RoundOver));
        }
    }
}

#[test]
fn rules_set_extend_and_remove_the_limit_of_one_round_at_a_time() {
    let mut setup = with_drive(with_rules(MatchSetup::solo(), Overtime::default()), Drive::Rollback);
    setup.simulation.settings.rules.round_s = 1.5;
    setup.simulation.settings.rules.intermission_s = 0.3;
    let mut harness = setup.start(bad_link());
    harness.wait(0.4);
    let scoreboard = harness.scoreboard(0);
    assert_eq!((scoreboard.round(), scoreboard.winner(), scoreboard.seconds_left()), (1, None, Some(1)));
    harness.wait(5.0);
    let scoreboard = harness.scoreboard(0);
    assert_eq!((scoreboard.round(), scoreboard.seconds_left()), (3, None));
    assert_eq!(harness.sim.world().rules().get::<Overtime>().unwrap().0, [(1, 2.0), (1, 3.0), (2, 1.5)]);
}

/// A note of `b"round"` wins the round for team 1, and any other note wins it the match. A player's score starts at the
/// number of times that these rules have been told of a join.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OnRequest<const ENDS_MATCH: bool> {
    joins: i32,
}

impl<const ENDS_MATCH: bool> Rules for OnRequest<ENDS_MATCH> {
    const NAME: &'static str = "on-request";
    const ENDS_MATCH: bool = ENDS_MATCH;

    fn round_started(&mut self, _: &mut Game<'_>) {}

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.joins += 1;
        game.add_score(player, self.joins);
        game.set_team(player, game.client_id(player).map(|client_id| Team(client_id as u8)));
    }

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {
        if note == b"round" {
            game.end_round(Winner::Team(Team(1)));
        } else {
            game.set_team_score(Team(1), 13).unwrap();
            assert_eq!(game.set_team_score(Team(4), 1), Err(NoSuchTeam));
            game.add_score(player, 100);
            game.show_prompt(player, "Well played").unwrap();
            game.end_match(Winner::Team(Team(1)));
            game.end_match(Winner::Nobody);
        }
    }
}

impl Harness {
    /// Sends a note from client 0, and waits for `seconds`.
    pub(super) fn request(&mut self, note: &[u8], seconds: f64) {
        self.sim.client(0).send_note(note).unwrap();
        self.wait(seconds);
    }

    /// Queues the same map as the next match, with the default rules.
    pub(super) fn queue_next_match(&mut self, when: When) {
        let next = MatchSetup::duel(10.0);
        let control = self.sim.control();
        control
            .change_match(control.prepare(&next.simulation.settings, &self.map, &next.content).unwrap(), when)
            .unwrap();
    }

    fn flow(&self) -> Vec<String> {
        self.filter_events(0, |event| match event {
            Event::RoundStarted { round, .. } => Some(format!("start {round}")),
            Event::RoundEnded { round, .. } => Some(format!("end {round}")),
            Event::MatchOver { winner, .. } => Some(format!("won by {winner:?}")),
            Event::MatchEnded => Some("change".into()),
            _ => None,
        })
    }
}

pub fn duel(rules: impl Rules, drive: Drive, intermission_s: f32) -> Harness {
    let mut setup = with_drive(with_rules(MatchSetup::duel(10.0), rules), drive);
    setup.simulation.settings.rules.intermission_s = intermission_s;
    setup.start(if drive == Drive::Rollback { bad_link() } else { clean_link(20) })
}

#[test]
fn match_with_nothing_queued_restarts_with_fresh_rules_and_the_same_players() {
    for drive in DRIVES {
        let mut harness = duel(OnRequest::<true>::default(), drive, 1.0);
        harness.request(b"round", 1.6);
        harness.request(b"match", 0.6);
        let scoreboard = harness.scoreboard(1);
        assert_eq!(scoreboard.match_winner(), Some(Winner::Team(Team(1))), "{drive:?}");
        assert_eq!(scoreboard.winner(), scoreboard.match_winner());
        assert_eq!((scoreboard.team_score(Team(1)), harness.standing(0).score), (13, 101));
        assert_eq!(harness.sim.client(0).prompt(), Some("Well played"));

        harness.wait(1.2);
        assert_eq!(
            harness.flow(),
            ["end 1", "start 2", "end 2", "won by Team(Team(1))", "start 1"],
            "{drive:?}"
        );
        let scoreboard = harness.scoreboard(1);
        assert_eq!((scoreboard.match_winner(), scoreboard.team_score(Team(1))), (None, 0));
        let standings = [0, 1].map(|player| harness.standing(player)).map(|row| (row.score, row.team));
        assert_eq!(standings, [(1, Some(Team(0))), (2, Some(Team(1)))], "{drive:?}");
        assert!(harness.is_alive(0) && harness.sim.client(0).prompt().is_none());

        // A change that is queued now waits for the end of the new match.
        harness.queue_next_match(When::AfterRounds(1));
        harness.wait(0.2);
        assert_eq!(harness.sim.control().overview().match_number, 0, "{drive:?}");
    }
}

#[test]
fn end_of_the_match_moves_the_rotation_on_before_its_rounds_are_played() {
    for (drive, intermission_s) in [(Drive::Buffered, 0.5), (Drive::Rollback, 0.3)] {
        let mut harness = duel(OnRequest::<false>::default(), drive, intermission_s);
        harness.queue_next_match(When::AfterRounds(30));
        harness.request(b"match", 1.0);
        assert_eq!(harness.flow(), ["end 1", "won by Team(Team(1))", "change"], "{drive:?}");
    }
}

#[test]
fn rotation_ignores_its_rounds_for_rules_that_end_their_matches() {
    let mut harness = duel(OnRequest::<true>::default(), Drive::Buffered, 0.5);
    harness.queue_next_match(When::AfterRounds(1));
    harness.request(b"round", 0.7);
    // This match ends late in an intermission, and gets a whole one of its own.
    harness.request(b"round", 0.4);
    harness.request(b"match", 0.4);
    assert_eq!(harness.flow(), ["end 1", "start 2", "end 2", "won by Team(Team(1))"]);
    harness.wait(0.3);
    assert_eq!(harness.flow()[4..], ["change"]);
}
