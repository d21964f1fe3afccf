//! The methods of [`Game`] that run the match as a whole: the round's clock, the teams' scores, and its end.

use serde::{Deserialize, Serialize};

use super::Game;
use crate::audience::FieldAudiences;
use crate::event::Event;
use crate::scoreboard::{MAX_TEAMS, Team, Winner};
use crate::time::TICK_HZ;

/// The most time that the rules can put on the round's clock, which is one day.
pub const MAX_ROUND_CLOCK_S: f32 = 86_400.0;

/// Why the round's clock was not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClockError {
    /// The time is negative, not a number, or more than [`MAX_ROUND_CLOCK_S`].
    #[error("the round's clock takes from 0 to {MAX_ROUND_CLOCK_S} seconds")]
    OutOfRange,
    /// The round has ended, and the next has not started.
    #[error("the round is over")]
    RoundOver,
}

/// The team's number is [`MAX_TEAMS`] or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a match has at most {MAX_TEAMS} teams, numbered from 0")]
pub struct NoSuchTeam;

/// The length of the current round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum TimeLimit {
    /// The rules have not set the clock in this round, so the settings apply.
    Configured,
    Unlimited,
    /// The round lasts this long from its start.
    Ticks(u32),
}

impl TimeLimit {
    pub fn ticks(self, configured_ticks: Option<i64>) -> Option<i64> {
        match self {
            Self::Configured => configured_ticks,
            Self::Unlimited => None,
            Self::Ticks(ticks) => Some(ticks.into()),
        }
    }
}

impl<'a> Game<'a> {
    /// The name of the map, such as `town` for `maps/town.glb`, or `builtin:depot`.
    pub fn map_name(&self) -> &'a str {
        self.map_name
    }

    /// Sets the time that is left in this round or, with `None`, removes its limit. The next round has the configured
    /// length again. If [`Rules::time_up`](super::Rules::time_up) puts time on the clock, the round goes on.
    pub fn set_round_clock(&mut self, seconds_left: Option<f32>) -> Result<(), ClockError> {
        if self.is_round_over() {
            return Err(ClockError::RoundOver);
        }
        self.round_state.time_limit = match seconds_left {
            None => TimeLimit::Unlimited,
            Some(seconds) if (0.0..=MAX_ROUND_CLOCK_S).contains(&seconds) => {
                let ticks = (self.tick - self.round_state.since) + (seconds * TICK_HZ as f32).ceil() as i64;
                TimeLimit::Ticks(ticks.try_into().map_err(|_| ClockError::OutOfRange)?)
            }
            Some(_) => return Err(ClockError::OutOfRange),
        };
        Ok(())
    }

    /// Sets a team's score, as when the teams swap sides.
    pub fn set_team_score(&mut self, team: Team, score: i32) -> Result<(), NoSuchTeam> {
        if usize::from(team.0) >= MAX_TEAMS {
            return Err(NoSuchTeam);
        }
        self.round_state.scoreboard.set_team_score(team, score);
        Ok(())
    }

    /// Ends the match, unless it is already over. A round that is in progress ends with the same winner.
    ///
    /// A full intermission follows. The server then plays the next map of its rotation or, if it has none, starts a
    /// new match on this map. Either way, the new match has a fresh copy of the rules.
    pub fn end_match(&mut self, winner: Winner) {
        if self.scoreboard().match_winner().is_none() {
            self.end_round(winner);
            self.round_state.scoreboard.set_match_winner(winner);
            self.round_state.since = self.tick;
            self.events.push(Event::MatchOver { winner });
        }
    }

    /// Returns all that the rules can set to its state at the start of a match. The players' slots are emptied, so
    /// the same tick's inputs make them join again. They keep their identities.
    pub(crate) fn restart_match(&mut self) {
        self.round_state.scoreboard.reset(self.assets.content.air.wind_mps);
        self.round_state.field_audiences = FieldAudiences::default();
        self.round_state.queued_projectiles.clear();
        for player in self.players.iter_mut() {
            player.reassign(None);
            self.round_state.clients.prompts.remove(player.id);
            self.round_state.clients.menus.remove(player.id);
        }
        self.events.push(Event::MatchRestarted);
    }
}
