//! Reports the result of each round and match to other threads.
//!
//! Results are taken from ticks that have closed, so rollback can neither repeat nor change one. Each is a value of
//! fixed size in a bounded queue, so the tick never allocates or waits.

mod roster;
mod types;

pub use types::{MatchResult, PlayerResult, ResultKind};

use crossbeam_channel::Sender;
use tickshot_sim::rules::{MAX_TEAMS, Team, Winner};
use tickshot_sim::scoreboard::sole_leader;
use tickshot_sim::time::Tick;
use tickshot_sim::world::Event;

use self::roster::Roster;
use super::match_setup::MatchInfo;
use super::timeline::Timeline;
use crate::clock::TICK;

/// A round or a match whose result has not been reported.
#[derive(Clone, Copy)]
struct InProgress {
    started: Tick,
}

/// Follows the closed ticks of a server, across its matches.
pub(super) struct ResultReporter {
    queue: Sender<MatchResult>,
    roster: Roster,
    results_reported: u64,
    matches_started: u32,
    current_match: Option<InProgress>,
    current_round: Option<InProgress>,
    /// These three fields are as of the last closed tick. They are copies, so that a panic cannot affect them.
    tick: Tick,
    round: u32,
    team_scores: [i32; MAX_TEAMS],
    team_rounds_won: [i32; MAX_TEAMS],
}

impl ResultReporter {
    pub fn new(max_players: usize, queue: Sender<MatchResult>) -> Self {
        Self {
            queue,
            roster: Roster::new(max_players),
            results_reported: 0,
            matches_started: 0,
            current_match: None,
            current_round: None,
            tick: Tick::default(),
            round: 0,
            team_scores: [0; MAX_TEAMS],
            team_rounds_won: [0; MAX_TEAMS],
        }
    }

    /// Handles the tick that has just closed, and reports any round or match that ended in it.
    pub fn handle_closed_tick(&mut self, info: &MatchInfo, timeline: &Timeline) {
        let state = timeline.closed_state();
        self.tick = state.tick();
        self.team_scores = std::array::from_fn(|team| state.scoreboard().team_score(Team(team as u8)));
        self.roster.update(state, self.round);
        for event in timeline.closed_events() {
            match *event {
                Event::RoundStarted { round } => self.start_round(round),
                Event::RoundEnded { winner, .. } => {
                    self.count_round_won(winner);
                    self.report(ResultKind::Round, Some(winner), info);
                }
                Event::MatchOver { winner } => self.report(ResultKind::Match, Some(winner), info),
                _ => {}
            }
        }
    }

    /// Reports whatever is still in progress, when the server stops or changes its match. That counts as aborted,
    /// unless the match `has_played_its_rounds`. It is then won by whoever won the most of them.
    pub fn finish_match(&mut self, info: &MatchInfo, has_played_its_rounds: bool) {
        self.report(ResultKind::Round, None, info);
        let teams =
            self.team_rounds_won.into_iter().zip(0..).map(|(won, team)| (won, Winner::Team(Team(team))));
        let leader = sole_leader(teams.chain(self.roster.rounds_won()));
        self.report(ResultKind::Match, has_played_its_rounds.then_some(leader), info);
    }

    fn start_round(&mut self, round: u32) {
        let in_progress = Some(InProgress { started: self.tick });
        if round == 1 {
            self.matches_started += 1;
            self.current_match = in_progress;
            self.team_rounds_won = [0; MAX_TEAMS];
            self.roster.start_match();
        }
        self.round = round;
        self.current_round = in_progress;
    }

    fn count_round_won(&mut self, winner: Winner) {
        if let Winner::Team(team) = winner
            && let Some(won) = self.team_rounds_won.get_mut(usize::from(team.0))
        {
            *won += 1;
        } else if let Winner::Player(player) = winner {
            self.roster.count_round_won(player);
        }
    }

    /// Reports the current round or match, unless that has been done. It has no `winner` if it was cut short.
    fn report(&mut self, kind: ResultKind, winner: Option<Winner>, info: &MatchInfo) {
        let (in_progress, since_round) = match kind {
            ResultKind::Round => (self.current_round.take(), self.round),
            ResultKind::Match => (self.current_match.take(), 0),
        };
        let Some(InProgress { started }) = in_progress else { return };
        self.results_reported += 1;
        // Reading results is optional, so the queue may be full. A reader sees that as a gap in `sequence`.
        let _ = self.queue.try_send(MatchResult {
            kind,
            sequence: self.results_reported,
            match_number: self.matches_started,
            round: self.round,
            map: info.map.name,
            rules: info.rules_name,
            duration: TICK.mul_f64((self.tick - started) as f64),
            aborted: winner.is_none(),
            winner: winner.unwrap_or(Winner::Nobody),
            team_scores: self.team_scores,
            players: self.roster.players_since(since_round).collect(),
        });
    }
}
