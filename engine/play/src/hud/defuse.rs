//! What the `defuse` mode adds to the HUD: money, grenades, and the places of the sites and the bomb.

use tickshot::PlayerId;
use tickshot::client::WorldView;
use tickshot::glam::{Vec2, Vec3};
use tickshot::rules::defuse::{ATTACKERS, Belongings, Phase, button, kind, site_label, sites};
use tickshot::rules::{Defuse, Rules};

use super::canvas::{CENTRE, Canvas, GOLD, GREY, LEFT, WHITE};
use crate::graphics::Camera;
use crate::graphics::appearance::{Colour, faded};
use crate::keys::GAME_BUTTON_KEYS;

const RED: Colour = [255, 70, 60, 255];
const PANEL_LETTERS: f32 = 24.0;
/// The panel starts below the net graph.
const PANEL_TOP_LINES: f32 = 15.0;
/// In a low window it moves up, to leave this much room for health and armour.
const PANEL_BOTTOM_LINES: f32 = 6.0;

/// `watched` is a followed player whose money and gear the view knows.
pub fn draw(canvas: &mut Canvas, view: WorldView<'_>, watched: Option<PlayerId>, camera: &Camera) {
    let is_defuse = view.rules() == Some(Defuse::NAME);
    let Some(scoreboard) = view.scoreboard().filter(|_| is_defuse) else { return };
    let is_planted = Phase::of(scoreboard) == Phase::Planted;
    for site in sites(&view.map().markers) {
        let bounds = site.bounds();
        draw_place(canvas, camera, bounds.min.midpoint(bounds.max), site_label(site), faded(WHITE, 0.8));
    }
    for entity in view.entities() {
        match entity.kind {
            kind::BOMB if is_planted => draw_place(canvas, camera, entity.position, "bomb", RED),
            kind::BOMB_LOCATOR => draw_place(canvas, camera, entity.position, "bomb", GOLD),
            _ => {}
        }
    }
    if scoreboard.winner().is_none() {
        let (text, colour) = match Phase::of(scoreboard) {
            Phase::Freeze => ("freeze time", WHITE),
            Phase::Planted => ("bomb planted", RED),
            _ => ("", WHITE),
        };
        canvas.text(text, Vec2::new(canvas.size.x / 2.0, 2.6 * canvas.letter.y), CENTRE, colour);
    }
    if let Some(player) = view.local_player().or(watched) {
        let is_attacker = scoreboard.team(player) == Some(ATTACKERS);
        draw_belongings(
            canvas,
            Belongings::of(scoreboard, player),
            is_attacker,
            view.local_player().is_some(),
        );
    }
}

/// Labels a point in the world with its distance, even through walls.
fn draw_place(canvas: &mut Canvas, camera: &Camera, point: Vec3, label: &str, colour: Colour) {
    if let Some(at) = camera.project(point) {
        let text = format!("{label:.16} {:.0} m", camera.eye.distance(point));
        canvas.text(&text, at - canvas.cells(0.0, 1.5), CENTRE, colour);
    }
}

/// Lists the player's side, money and gear at the left edge, each with its key.
fn draw_belongings(canvas: &mut Canvas, own: Belongings, is_attacker: bool, shows_keys: bool) {
    let key = |button: u8| GAME_BUTTON_KEYS[button.ilog2() as usize].1;
    let gear = [
        (own.has_frag, key(button::FRAG), "frag grenade"),
        (own.has_smoke, key(button::SMOKE), "smoke grenade"),
        (own.has_bomb && shows_keys, "F", "plant the bomb"),
        (own.has_bomb && shows_keys, key(button::DROP_BOMB), "drop the bomb"),
        (own.has_bomb && !shows_keys, "", "bomb"),
        (own.has_kit, "", "defuse kit"),
    ];
    let rows: Vec<_> = gear.into_iter().filter(|&(is_carried, ..)| is_carried).collect();
    let mut at = canvas.cells(3.0, PANEL_TOP_LINES);
    let size = canvas.cells(PANEL_LETTERS, 2.2 + rows.len() as f32);
    at.y = at.y.min(canvas.bottom_y - PANEL_BOTTOM_LINES * canvas.letter.y - size.y);
    canvas.panel(at, size);
    canvas.heading(&format!("${}", own.money), at, LEFT, GOLD);
    canvas.text(if is_attacker { "attacker" } else { "defender" }, at + canvas.cells(16.0, 0.7), LEFT, GREY);
    at.y += 2.2 * canvas.letter.y;
    for (_, key, name) in rows {
        canvas.text(if shows_keys { key } else { "" }, at, LEFT, GOLD);
        canvas.text(name, at + canvas.cells(3.0, 0.0), LEFT, WHITE);
        at.y += canvas.letter.y;
    }
}
