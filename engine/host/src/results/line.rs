//! The JSON object that stands for one result. `docs/matches.md` lists its fields.

use std::time::SystemTime;

use serde::Serialize;
use tickshot::control::{MatchResult, PlayerResult, ResultKind};
use tickshot::rules::Winner;

#[derive(Serialize)]
struct ResultLine<'a> {
    event: &'static str,
    time: String,
    map: &'a str,
    mode: &'a str,
    #[serde(rename = "match")]
    match_number: u32,
    round: u32,
    duration_s: f64,
    aborted: bool,
    winner: Option<WinnerJson<'a>>,
    team_scores: &'a [i32],
    players: Vec<PlayerJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum WinnerJson<'a> {
    Team {
        team: u8,
    },
    /// The client id and the name are absent if the rules named a player who was never in the match.
    Player {
        player: u8,
        client_id: Option<String>,
        name: Option<&'a str>,
    },
}

#[derive(Serialize)]
struct PlayerJson<'a> {
    player: u8,
    /// This is text, because many JSON readers round large numbers.
    client_id: String,
    name: &'a str,
    team: Option<u8>,
    score: i32,
    kills: i32,
    deaths: i32,
    left: bool,
}

/// Returns `result` as one line of JSON, with its line break.
pub fn encode(result: &MatchResult, time: SystemTime) -> Vec<u8> {
    let line = ResultLine {
        event: if result.kind == ResultKind::Round { "round" } else { "match" },
        time: humantime::format_rfc3339_millis(time).to_string(),
        map: &result.map,
        mode: &result.rules,
        match_number: result.match_number,
        round: result.round,
        duration_s: result.duration.as_secs_f64(),
        aborted: result.aborted,
        winner: winner_json(result),
        team_scores: &result.team_scores,
        players: result.players().iter().map(player_json).collect(),
    };
    let mut bytes = serde_json::to_vec(&line).expect("the line has only text and numbers");
    bytes.push(b'\n');
    bytes
}

fn winner_json(result: &MatchResult) -> Option<WinnerJson<'_>> {
    match result.winner {
        Winner::Team(team) => Some(WinnerJson::Team { team: team.0 }),
        Winner::Player(id) => {
            // The last player to have an id is listed first.
            let player = result.players().iter().find(|player| player.player == id);
            Some(WinnerJson::Player {
                player: id.0,
                client_id: player.map(|player| player.client_id.to_string()),
                name: player.map(|player| player.name.as_str()),
            })
        }
        _ => None,
    }
}

fn player_json(player: &PlayerResult) -> PlayerJson<'_> {
    PlayerJson {
        player: player.player.0,
        client_id: player.client_id.to_string(),
        name: &player.name,
        team: player.team.map(|team| team.0),
        score: player.score,
        kills: player.kills,
        deaths: player.deaths,
        left: player.left,
    }
}
