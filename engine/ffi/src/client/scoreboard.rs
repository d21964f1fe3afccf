//! The round, teams and scores, as last received from the server.

use tickshot::rules::{Standing, Team, Winner};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::CallError;
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The state of the match.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotScoreboard {
    pub size: u32,
    /// The round number, counted from 1 in each match.
    pub round: u32,
    /// 1 from the end of a round until the next one starts, and otherwise 0.
    pub is_over: u32,
    /// The player who won, or `TICKSHOT_NONE`.
    pub winning_player: u32,
    /// The team that won, or `TICKSHOT_NONE`.
    pub winning_team: u32,
    /// The time until the round ends or the next one starts, or `TICKSHOT_NONE` if there is no time limit.
    pub seconds_left: u32,
    pub wind_mps: TickshotVec3,
    pub team_scores: [i32; 4],
    /// The fields that the rules define.
    pub fields: [i32; 16],
}

/// One player's row of the scoreboard.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotStanding {
    pub size: u32,
    pub player: u32,
    /// 1 if the player has disconnected and the slot is reserved for a rejoin, and otherwise 0.
    pub away: u32,
    /// The player's team, or `TICKSHOT_NONE`.
    pub team: u32,
    pub score: i32,
    pub kills: i32,
    pub deaths: i32,
    /// The fields that the rules define.
    pub fields: [i32; 8],
}
extensible!(TickshotScoreboard = 116, TickshotStanding = 60);

/// Returns the winning player and the winning team, each of which may be `TICKSHOT_NONE`.
pub(super) fn winner_fields(winner: Winner) -> (u32, u32) {
    match winner {
        Winner::Player(player) => (player.0.into(), TICKSHOT_NONE),
        Winner::Team(team) => (TICKSHOT_NONE, team.0.into()),
        _ => (TICKSHOT_NONE, TICKSHOT_NONE),
    }
}

/// Writes the state of the match. Returns `TICKSHOT_EMPTY` until the client is in a match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_scoreboard(
    client: TickshotClient,
    scoreboard: *mut TickshotScoreboard,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("scoreboard", scoreboard)?;
        let scores = view.scoreboard().ok_or_else(CallError::empty)?;
        let (winning_player, winning_team) = winner_fields(scores.winner().unwrap_or(Winner::Nobody));
        write_output(TickshotScoreboard {
            size: 0,
            round: scores.round(),
            is_over: scores.winner().is_some().into(),
            winning_player,
            winning_team,
            seconds_left: scores.seconds_left().unwrap_or(TICKSHOT_NONE),
            wind_mps: scores.wind_mps().into(),
            team_scores: std::array::from_fn(|team| scores.team_score(Team(team as u8))),
            fields: scores.fields(),
        });
        Ok(())
    })
}

/// Writes a row for every player in the match, including the local player. There are at most 128.
/// On a server with more than 128 player slots, there are at most 254.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_standings(
    client: TickshotClient,
    standings: *mut TickshotStanding,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let rows = view.scoreboard().into_iter().flat_map(|scores| {
            scores.players().filter_map(|player| {
                let Standing { away, team, score, kills, deaths, fields, .. } = scores.standing(player)?;
                let player = player.0.into();
                let team = team.map_or(TICKSHOT_NONE, |team| team.0.into());
                Some(TickshotStanding {
                    size: 0,
                    player,
                    away: away.into(),
                    team,
                    score,
                    kills,
                    deaths,
                    fields,
                })
            })
        });
        memory::write_array("standings", rows, standings, capacity, count)
    })
}

/// Writes the winner of the match, who is `player` or `team`, or nobody if both are `TICKSHOT_NONE`. Returns
/// `TICKSHOT_EMPTY` unless the rules have ended the match and the next one has not started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_match_winner(
    client: TickshotClient,
    player: *mut u32,
    team: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let write_player = memory::out_value("player", player)?;
        let write_team = memory::out_value("team", team)?;
        let winner = view.scoreboard().and_then(|scores| scores.match_winner());
        let (winning_player, winning_team) = winner_fields(winner.ok_or_else(CallError::empty)?);
        write_player(winning_player);
        write_team(winning_team);
        Ok(())
    })
}
