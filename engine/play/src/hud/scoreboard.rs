//! The round timer, the team scores, the winner and the scoreboard.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use tickshot::client::WorldView;
use tickshot::glam::Vec2;

use super::canvas::{CENTRE, Canvas, GOLD, GREY, LEFT, RIGHT, WHITE, colour_of};
use crate::game::GameState;
use crate::game::feed::{Subject, team_name};
use crate::graphics::appearance::{faded, team_colour};

const TABLE_LETTERS: f32 = 58.0;
/// The right edge of each column of numbers, in characters.
const COLUMNS: [f32; 3] = [42.0, 50.0, 58.0];

pub fn draw_round(canvas: &mut Canvas, game: &GameState, view: WorldView<'_>) {
    let Some(scoreboard) = view.scoreboard() else { return };
    let top = Vec2::new(canvas.size.x / 2.0, canvas.letter.y * 0.5);
    if let Some(winner) = scoreboard.winner() {
        let (result, unit) = match scoreboard.match_winner() {
            Some(winner) => (format!("Match over: {}", game.feed.result_text(winner)), "match"),
            None => (game.feed.result_text(winner), "round"),
        };
        canvas.heading(&result, top, CENTRE, GOLD);
        let next = scoreboard.seconds_left().map(|seconds| format!("next {unit} in {seconds} s"));
        canvas.text(&next.unwrap_or_default(), top + canvas.cells(0.0, 2.0), CENTRE, WHITE);
        return;
    }
    if let Some(seconds) = scoreboard.seconds_left() {
        canvas.heading(&format!("{}:{:02}", seconds / 60, seconds % 60), top, CENTRE, WHITE);
    }
    let teams: BTreeSet<_> = scoreboard.players().filter_map(|player| scoreboard.team(player)).collect();
    for (index, &team) in teams.iter().enumerate() {
        // The teams alternate between the two sides of the timer.
        let middle = top + canvas.cells([-1.0, 1.0][index % 2] * (13.0 + 10.0 * (index / 2) as f32), 0.0);
        canvas.rectangle(
            middle - canvas.cells(4.5, 0.0),
            canvas.cells(9.0, 2.0),
            faded(team_colour(Some(team)), 0.75),
        );
        canvas.heading(&scoreboard.team_score(team).to_string(), middle, CENTRE, WHITE);
    }
    if let Some(mine) =
        view.local_player().and_then(|me| scoreboard.standing(me)).filter(|_| teams.is_empty())
    {
        let best = scoreboard
            .players()
            .filter_map(|player| Some(scoreboard.standing(player)?.score))
            .max()
            .unwrap_or(0);
        canvas.text(
            &format!("you {}, leader {best}", mine.score),
            top + canvas.cells(0.0, 2.0),
            CENTRE,
            WHITE,
        );
    }
}

pub fn draw_table(canvas: &mut Canvas, game: &GameState, view: WorldView<'_>) {
    let Some(scoreboard) = view.scoreboard() else { return };
    let mut rows: Vec<_> =
        scoreboard.players().filter_map(|player| Some((player, scoreboard.standing(player)?))).collect();
    rows.sort_by_key(|(_, standing)| (Reverse(standing.score), standing.deaths));
    // Show as many of the top players as fit on the screen, and always the local player.
    let all = rows.len();
    let max_rows = ((canvas.size.y / canvas.letter.y) as usize).saturating_sub(17);
    let mut rank = 0;
    rows.retain(|&(player, _)| {
        rank += 1;
        rank <= max_rows || Some(player) == view.local_player()
    });
    rows.sort_by_key(|(_, standing)| standing.team);

    let teams: BTreeSet<_> = rows.iter().filter_map(|(_, standing)| standing.team).collect();
    let size = canvas.cells(TABLE_LETTERS, 1.5 + rows.len() as f32 + 1.3 * teams.len() as f32);
    let mut at = (canvas.size - size) / 2.0;
    canvas.panel(at, size);
    let row = |canvas: &mut Canvas, at: Vec2, name: &str, values: &[String], colour| {
        canvas.text(name, at, LEFT, colour);
        for (value, column) in values.iter().zip(COLUMNS) {
            canvas.text(value, at + canvas.cells(column, 0.0), RIGHT, colour);
        }
    };
    let title = format!("{:.16}, round {}, {all} in", view.rules().unwrap_or_default(), scoreboard.round());
    row(canvas, at, &title, &["score", "kills", "deaths"].map(String::from), GREY);
    at.y += 1.5 * canvas.letter.y;
    let mut last_team = None;
    for (player, standing) in rows {
        if let Some(team) = standing.team
            && last_team != Some(team)
        {
            last_team = Some(team);
            canvas.rectangle(
                at + canvas.cells(0.0, 0.2),
                canvas.cells(TABLE_LETTERS, 1.0),
                faded(team_colour(Some(team)), 0.6),
            );
            row(
                canvas,
                at + canvas.cells(0.0, 0.2),
                team_name(team),
                &[scoreboard.team_score(team).to_string()],
                WHITE,
            );
            at.y += 1.3 * canvas.letter.y;
        }
        let (name, side) = game.feed.named(player, view);
        let colour = if side == Subject::Player(None) { WHITE } else { colour_of(side) };
        let values = [standing.score, standing.kills, standing.deaths].map(|value| value.to_string());
        // A player who has lost their connection is dimmed.
        row(canvas, at, &name, &values, faded(colour, if standing.away { 0.4 } else { 1.0 }));
        at.y += canvas.letter.y;
    }
}
