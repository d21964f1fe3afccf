//! Lists the local player's abilities with their keys and charges, and says what the rules have locked.

use tickshot::AbilityButton;
use tickshot::client::Client;
use tickshot::glam::Vec2;

use super::canvas::{Canvas, GOLD, GREY, LEFT, RIGHT, WHITE};
use crate::graphics::appearance::faded;
use crate::keys::GAME_BUTTON_KEYS;

/// The size of one ability's row, in letters.
const ROW_WIDTH: f32 = 24.0;
const ROW_HEIGHT: f32 = 2.2;
const MAX_NAME_CHARS: usize = 13;

pub fn draw(canvas: &mut Canvas, client: &Client) {
    let Some(me) = client.me() else { return };
    for (row, (ability, status)) in client.abilities().enumerate() {
        let corner = Vec2::Y * canvas.size.y + canvas.cells(3.0, -6.2 - ROW_HEIGHT * row as f32);
        let key = match ability.button {
            AbilityButton::Game(button) => GAME_BUTTON_KEYS[usize::from(button)].1,
            _ => "Space",
        };
        let name: String = ability.name.chars().take(MAX_NAME_CHARS).collect();
        let colour = if status.charges > 0 { WHITE } else { GREY };
        canvas.panel(corner, canvas.cells(ROW_WIDTH, 1.3));
        canvas.text(key, corner, LEFT, GOLD);
        canvas.text(&name, corner + canvas.cells(6.0, 0.0), LEFT, colour);
        let charges = format!("{}/{}", status.charges, ability.charges);
        canvas.text(&charges, corner + canvas.cells(ROW_WIDTH, 0.0), RIGHT, colour);
        if status.charges < ability.charges && ability.cooldown_s > 0.0 {
            let progress = (1.0 - status.cooldown_s / ability.cooldown_s).max(0.0);
            let size = canvas.cells(ROW_WIDTH * progress, 0.2);
            canvas.rectangle(corner + canvas.cells(0.0, 1.1), size, faded(WHITE, 0.6));
        }
    }
    let notice = match (me.movement_locked, me.firing_locked) {
        (true, true) => "You cannot move or fire",
        (true, false) => "You cannot move",
        (false, true) => "You cannot fire",
        (false, false) => return,
    };
    // The rules' prompt is drawn in the same place, and explains a lock better.
    if client.prompt().is_none() {
        canvas.paragraph(notice, canvas.size.y * 0.63, GOLD);
    }
}
