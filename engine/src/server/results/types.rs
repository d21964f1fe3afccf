//! The result of a round or a match, as other threads receive it.

use std::time::Duration;

use arrayvec::ArrayVec;
use tickshot_sim::input::PlayerId;
use tickshot_sim::rules::{MAX_TEAMS, Team, Winner};

use super::roster::MAX_DEPARTED;
use crate::protocol::message::Name;
use crate::settings::MAX_PLAYERS;

/// What a [`MatchResult`] is the result of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultKind {
    /// One round.
    Round,
    /// A whole match. It follows the result of the match's last round.
    Match,
}

/// The final result of a round or a match.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatchResult {
    /// Whether this is a round or a match.
    pub kind: ResultKind,
    /// Counts the server's results from 1. A gap means that results were lost because they were not read in time.
    pub sequence: u64,
    /// Counts the server's matches from 1, including those that restart on the same map.
    pub match_number: u32,
    /// The number of the round, or of the match's last round.
    pub round: u32,
    /// The map's name.
    pub map: Name,
    /// The name of the rules.
    pub rules: Name,
    /// How long the round or match lasted, in simulated time.
    pub duration: Duration,
    /// Whether it was cut short by a shutdown, a panic or a change of match.
    pub aborted: bool,
    /// The winner. It is [`Winner::Nobody`] for a draw, and if `aborted` is true.
    pub winner: Winner,
    /// The score of each team.
    pub team_scores: [i32; MAX_TEAMS],
    pub(super) players: ArrayVec<PlayerResult, { MAX_PLAYERS + MAX_DEPARTED }>,
}

impl MatchResult {
    /// The players who were in the match at the end, in order of id, and then those who left during this round or
    /// match, starting with the last to leave.
    pub fn players(&self) -> &[PlayerResult] {
        &self.players
    }
}

/// One player's part of a [`MatchResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerResult {
    /// The player's id. If they left, a later player may have the same one.
    pub player: PlayerId,
    /// The client id in their token.
    pub client_id: u64,
    /// The name that the client chose, which is untrusted text.
    pub name: Name,
    /// Their team, if they had one.
    pub team: Option<Team>,
    /// Their score on the scoreboard.
    pub score: i32,
    /// Their kills on the scoreboard.
    pub kills: i32,
    /// Their deaths on the scoreboard.
    pub deaths: i32,
    /// Whether they left before the end. The other fields are then as they were when the player left.
    pub left: bool,
}
