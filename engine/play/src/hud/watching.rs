//! The bar at the bottom of the screen while the user is watching: whom they follow, the keys, and a demo's timeline.

use std::time::Duration;

use tickshot::client::Presence;
use tickshot::glam::Vec2;
use tickshot::recording::Demo;

use super::canvas::{CENTRE, Canvas, GOLD, GREY, LEFT, PANEL, RIGHT, WHITE};
use crate::game::GameState;
use crate::game::watching::{CameraMode, Role};
use crate::graphics::appearance::faded;
use crate::keys;
use crate::source::Shown;

const MARGIN_LETTERS: f32 = 2.0;
/// The height of the strip at the very bottom, which holds the timeline and takes its clicks.
const TIMELINE_LINES: f32 = 1.4;
/// The spaces between one key's action and the next key.
const GAP_LETTERS: usize = 3;

/// Draws the bar, and reserves its height so that the rest of the HUD stays above it.
pub fn draw(canvas: &mut Canvas, game: &GameState, shown: Shown<'_>, has_mouse: bool) {
    let Some(role) = game.watcher.role else { return };
    let max_letters = (canvas.size.x / canvas.letter.x - 2.0 * MARGIN_LETTERS) as usize;
    let key_rows = wrap_keys(keys::watching_help(role, game.watcher.mode(), has_mouse), max_letters);
    let has_timeline = matches!(role, Role::Demo | Role::Killcam);
    let lines = 1.5 + key_rows.len() as f32 + if has_timeline { TIMELINE_LINES } else { 0.0 };
    canvas.bottom_y = canvas.size.y - lines * canvas.letter.y;
    canvas.rectangle(Vec2::Y * canvas.bottom_y, Vec2::new(canvas.size.x, lines * canvas.letter.y), PANEL);

    let mut at = Vec2::Y * canvas.bottom_y + canvas.cells(MARGIN_LETTERS, 0.2);
    let status = status(game, shown);
    canvas.text(&status, Vec2::new(canvas.size.x - at.x, at.y), RIGHT, WHITE);
    let room = max_letters.saturating_sub(status.chars().count() + 2);
    canvas.text(&subject(game, shown).chars().take(room).collect::<String>(), at, LEFT, WHITE);
    for row in key_rows {
        at = Vec2::new(MARGIN_LETTERS * canvas.letter.x, at.y + canvas.letter.y);
        for (key, action) in row {
            at.x += canvas.text(key, at, LEFT, GOLD) + canvas.letter.x;
            at.x += canvas.text(action, at, LEFT, GREY) + GAP_LETTERS as f32 * canvas.letter.x;
        }
    }

    match shown {
        Shown::Demo(demo) => {
            let fraction = |time: Duration| time.div_duration_f32(demo.duration().max(tickshot::TICK));
            draw_timeline(canvas, fraction(demo.time()), demo.round_starts().map(fraction));
        }
        Shown::Live(client) => {
            if let Some(killcam) = client.killcam() {
                canvas.heading("Killcam", canvas.size * Vec2::new(0.5, 0.16), CENTRE, GOLD);
                let fraction = killcam.elapsed.div_duration_f32(killcam.length.max(tickshot::TICK));
                draw_timeline(canvas, fraction, std::iter::empty());
            }
        }
    }
}

/// Returns the fraction of a demo that a click at `point` chooses, if it is on the timeline of a screen of `size`.
pub fn timeline_fraction(point: Vec2, size: Vec2) -> Option<f32> {
    let (corner, track) = timeline_track(&Canvas::new(size));
    if point.y < corner.y - 2.0 * track.y {
        None
    } else {
        Some(((point.x - corner.x) / track.x).clamp(0.0, 1.0))
    }
}

/// Returns the corner and the size of the timeline's track.
fn timeline_track(canvas: &Canvas) -> (Vec2, Vec2) {
    let corner = Vec2::Y * canvas.size.y + canvas.cells(MARGIN_LETTERS, -0.65 * TIMELINE_LINES);
    (corner, Vec2::new(canvas.size.x - 2.0 * corner.x, 0.3 * canvas.letter.y))
}

fn draw_timeline(canvas: &mut Canvas, played: f32, marks: impl Iterator<Item = f32>) {
    let (corner, track) = timeline_track(canvas);
    let played = played.min(1.0);
    canvas.rectangle(corner, track, faded(WHITE, 0.25));
    canvas.rectangle(corner, track * Vec2::new(played, 1.0), GOLD);
    let mut draw_mark = |fraction: f32, width: f32| {
        let top = corner + Vec2::new(track.x * fraction - width / 2.0, -track.y);
        canvas.rectangle(top, Vec2::new(width, 3.0 * track.y), WHITE);
    };
    // Marks that would touch are drawn as one.
    let mut drawn_through = f32::NEG_INFINITY;
    for mark in marks {
        if (mark - drawn_through) * track.x >= 3.0 {
            draw_mark(mark, 1.0);
            drawn_through = mark;
        }
    }
    draw_mark(played, track.y);
}

/// Says whose view this is.
fn subject(game: &GameState, shown: Shown<'_>) -> String {
    let view = shown.world_view();
    let mode = game.watcher.mode();
    match game.watcher.player {
        _ if mode == CameraMode::Free => "Free camera".into(),
        Some(player) if view.followed().is_some() => {
            let person = if mode == CameraMode::FirstPerson { "First" } else { "Third" };
            format!("{person} person: {}", game.feed.name(player))
        }
        Some(player) if view.presence(player) == Presence::Dead => {
            format!("Dead: {}", game.feed.name(player))
        }
        _ => "Nobody to follow".into(),
    }
}

/// Says what is being watched, and how.
fn status(game: &GameState, shown: Shown<'_>) -> String {
    let client = match shown {
        Shown::Demo(demo) => return demo_status(demo),
        Shown::Live(client) => client,
    };
    match (client.spectator(), &game.feed.killer) {
        (Some(spectator), _) => match spectator.delay.filter(|delay| !delay.is_zero()) {
            Some(delay) => format!("Spectating, {:.0} s behind", delay.as_secs_f32()),
            None => "Spectating".into(),
        },
        (None, Some(killer)) => format!("Killed by {killer}"),
        (None, None) => "Waiting for a life".into(),
    }
}

fn demo_status(demo: &Demo) -> String {
    let clock = |time: Duration| format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60);
    let pace = if demo.is_paused() { "paused" } else { "playing" };
    let notes = [
        (!demo.is_resimulated(), "stored states, "),
        (demo.is_truncated(), "cut off, "),
        (demo.damage().is_some(), "damaged, "),
    ];
    let notes: String = notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note).collect();
    format!("{notes}{pace} at {}x  {} / {}", demo.speed(), clock(demo.time()), clock(demo.duration()))
}

type KeyHelp = (&'static str, &'static str);

fn wrap_keys(keys: Vec<KeyHelp>, max_letters: usize) -> Vec<Vec<KeyHelp>> {
    let mut rows: Vec<Vec<KeyHelp>> = Vec::new();
    let mut letters = 0;
    for (key, action) in keys {
        let len = key.len() + 1 + action.len();
        match rows.last_mut().filter(|_| letters + len <= max_letters) {
            Some(row) => row.push((key, action)),
            None => {
                rows.push(vec![(key, action)]);
                letters = 0;
            }
        }
        letters += len + GAP_LETTERS;
    }
    rows
}
