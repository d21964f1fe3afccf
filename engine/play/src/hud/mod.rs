//! The HUD: everything that is drawn over the world.

mod abilities;
mod canvas;
mod chat_and_menu;
mod combat;
mod defuse;
mod netcode;
mod scoreboard;
mod sounds;
mod watching;

use tickshot::client::{Client, Status};
use tickshot::glam::Vec2;

pub use self::canvas::Canvas;
use self::canvas::{CENTRE, GOLD, GREY, LEFT, RIGHT, WHITE, colour_of};
#[cfg(test)]
pub use self::sounds::direction_on_screen;
pub use self::watching::timeline_fraction;
use crate::game::watching::Role;
use crate::game::{GameState, HeldInput};
use crate::graphics::Camera;
use crate::graphics::appearance::faded;
use crate::keys::HELP;
use crate::source::Shown;

/// The state of the window and the connection, which the HUD shows but the game does not hold.
pub struct WindowState {
    /// Why the connection has ended, if it has.
    pub close_reason: Option<String>,
    pub can_rejoin: bool,
    pub has_mouse: bool,
}

pub fn draw(game: &GameState, shown: Shown<'_>, camera: &Camera, window_state: &WindowState) -> Canvas {
    let mut canvas = Canvas::new(camera.size);
    match shown.client().filter(|client| client.status() != Status::Playing) {
        Some(client) => draw_status(&mut canvas, client, window_state),
        None => draw_match(&mut canvas, game, shown, camera, window_state.has_mouse),
    }
    let mut top_y = canvas.letter.y * 5.0;
    for (text, _) in game.feed.server_messages.alive(game.match_time) {
        top_y += canvas.paragraph(&format!("server: {text}"), top_y, GOLD);
    }
    // A warning is wide enough to reach the kill feed, so it goes below that.
    top_y = top_y.max(canvas.letter.y * 9.0);
    for (text, _) in game.warnings.alive(game.now) {
        top_y += canvas.paragraph(text, top_y, GOLD);
    }
    canvas
}

fn draw_match(canvas: &mut Canvas, game: &GameState, shown: Shown<'_>, camera: &Camera, has_mouse: bool) {
    let view = shown.world_view();
    if game.is_scoped() {
        combat::draw_scope(canvas);
    }
    watching::draw(canvas, game, shown, has_mouse);
    if game.first_person.is_some() || game.watcher.role.is_none() {
        sounds::draw(canvas, game, camera);
    }
    combat::draw(canvas, game, view, camera);
    // Only a recording has every player's private fields.
    let watched = view.followed().filter(|_| shown.client().is_none()).map(|followed| followed.player);
    defuse::draw(canvas, view, watched, camera);
    scoreboard::draw_round(canvas, game, view);
    draw_feed(canvas, game);
    chat_and_menu::draw_chat(canvas, game);
    let is_over = view.scoreboard().is_some_and(|scoreboard| scoreboard.winner().is_some());
    let shows_help = game.switches.shows_help && !game.is_outsider();
    let shows_result =
        is_over && !shows_help && !matches!(game.watcher.role, Some(Role::Demo | Role::Killcam));
    let shows_scores = game.controls.is_held(HeldInput::Scores) || shows_result;
    if let Some(client) = shown.client() {
        draw_door_prompt(canvas, game, client);
        abilities::draw(canvas, client);
        netcode::draw(canvas, game);
        chat_and_menu::draw_prompt(canvas, client, shows_scores);
        chat_and_menu::draw_menu(canvas, game, client);
    }
    if let Some((notice, age)) = game.notices.newest(game.now) {
        canvas.paragraph(notice, canvas.size.y * 0.68, faded(WHITE, fade_out(age)));
    }
    if shows_scores {
        scoreboard::draw_table(canvas, game, view);
    } else if shows_help {
        draw_help(canvas, has_mouse);
    }
}

fn draw_door_prompt(canvas: &mut Canvas, game: &GameState, client: &Client) {
    let door = client.door_in_reach(game.controls.aim());
    let Some(door) = door.and_then(|door| client.movers().nth(door.index())) else { return };
    let (text, colour) = match door {
        _ if door.is_locked => ("Locked", GREY),
        _ if door.target == 0.0 => ("F opens the door", WHITE),
        _ => ("F closes the door", WHITE),
    };
    canvas.paragraph(text, canvas.size.y * 0.57, colour);
}

fn draw_status(canvas: &mut Canvas, client: &Client, window_state: &WindowState) {
    let (heading, detail) = match (&window_state.close_reason, client.status()) {
        (Some(close_reason), _) => ("Disconnected", close_reason.clone()),
        (_, Status::NeedsMap(map)) => ("Loading the map", map.name.to_string()),
        (_, Status::Connecting) => ("Connecting", String::new()),
        _ => match client.spectator().filter(|spectator| !spectator.starts_in.is_zero()) {
            Some(spectator) => {
                let seconds = spectator.starts_in.as_secs_f32().ceil();
                ("Waiting for the delay", format!("The match is shown in {seconds} s."))
            }
            None => ("Joining the match", String::new()),
        },
    };
    canvas.rectangle(Vec2::ZERO, canvas.size, [12, 16, 22, 200]);
    let top = canvas.size / 2.0 - canvas.cells(0.0, 3.0);
    canvas.heading(heading, top, CENTRE, WHITE);
    let below_y =
        top.y + 4.0 * canvas.letter.y + canvas.paragraph(&detail, top.y + 3.0 * canvas.letter.y, WHITE);
    canvas.paragraph(
        if window_state.can_rejoin { "Enter joins again. F10 quits." } else { "F10 quits." },
        below_y,
        GREY,
    );
}

fn draw_feed(canvas: &mut Canvas, game: &GameState) {
    for (row, (line, age)) in game.feed.lines.alive(game.match_time).enumerate() {
        let mut end = Vec2::X * canvas.size.x + canvas.cells(-2.0, 0.7 + 1.2 * row as f32);
        let letters = line.iter().map(|(text, _)| text.chars().count()).sum::<usize>() as f32;
        let background = faded([12, 16, 22, 150], fade_out(age));
        canvas.rectangle(
            end - canvas.cells(letters + 0.6, 0.0),
            canvas.cells(letters + 1.2, 1.1),
            background,
        );
        for (text, side) in line.iter().rev() {
            end.x -= canvas.text(text, end, RIGHT, faded(colour_of(*side), fade_out(age)));
        }
    }
}

fn draw_help(canvas: &mut Canvas, has_mouse: bool) {
    let size = canvas.cells(50.0, HELP.len() as f32 + 2.5);
    let corner = (canvas.size - size) / 2.0;
    canvas.panel(corner, size);
    canvas.heading(
        if has_mouse { "Keys" } else { "Click to play" },
        corner + Vec2::X * size.x / 2.0,
        CENTRE,
        WHITE,
    );
    for (row, (keys, effect)) in HELP.iter().enumerate() {
        canvas.text(keys, corner + canvas.cells(18.0, 2.5 + row as f32), RIGHT, GOLD);
        canvas.text(effect, corner + canvas.cells(20.0, 2.5 + row as f32), LEFT, WHITE);
    }
}

/// The opacity at this fraction of an item's lifetime. It is 1 until the last fifth, and then falls
/// to 0.
fn fade_out(age: f32) -> f32 {
    (5.0 * (1.0 - age)).min(1.0)
}
