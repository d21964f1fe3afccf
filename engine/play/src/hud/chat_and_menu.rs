//! The chat in the lower left corner, and the prompt and the menu that the rules show.

use tickshot::client::{ChatScope, Client};
use tickshot::glam::Vec2;

use super::canvas::{Canvas, GOLD, GREY, LEFT, WHITE, colour_of};
use super::fade_out;
use crate::game::GameState;
use crate::graphics::appearance::{Colour, faded};

const CHAT_LETTERS: usize = 52;
/// Older rows of chat are left out beyond this number.
const MAX_CHAT_ROWS: usize = 10;
const MENU_LETTERS: usize = 36;
/// Each row of a message after its first is indented, so that its text cannot imitate a message from another player.
const INDENT: usize = 2;
const BACKGROUND: Colour = [12, 16, 22, 150];

pub fn draw_chat(canvas: &mut Canvas, game: &GameState) {
    let mut at = Vec2::Y * canvas.bottom_y + canvas.cells(3.0, -6.0);
    let mut rows_left = MAX_CHAT_ROWS;
    // Messages are drawn from the bottom up.
    let mut draw = |label: &str, label_colour: Colour, text: &str, opacity: f32| {
        let label_letters = label.chars().count();
        let rows = wrap(text, CHAT_LETTERS.saturating_sub(label_letters), CHAT_LETTERS - INDENT);
        for (index, row) in rows.iter().enumerate().rev().take(rows_left) {
            let indent = if index == 0 { label_letters } else { INDENT };
            let size = canvas.cells((indent + row.chars().count() + 1) as f32, 1.0);
            canvas.rectangle(at - canvas.cells(0.5, 0.0), size, faded(BACKGROUND, opacity));
            if index == 0 {
                canvas.text(label, at, LEFT, faded(label_colour, opacity));
            }
            canvas.text(row, at + canvas.cells(indent as f32, 0.0), LEFT, faded(WHITE, opacity));
            at.y -= canvas.letter.y;
        }
        rows_left = rows_left.saturating_sub(rows.len());
    };
    if let Some(draft) = &game.chat.draft {
        let label = if draft.scope == ChatScope::Team { "To team> " } else { "To all> " };
        draw(label, GREY, &format!("{}_", draft.text), 1.0);
    }
    for (line, age) in game.chat.lines.alive(game.match_time).rev() {
        // The scope always comes first, so that a name cannot imitate it.
        let scope = if line.scope == ChatScope::Team { "team" } else { "all" };
        draw(&format!("[{scope}] {}: ", line.name), colour_of(line.subject), &line.text, fade_out(age));
    }
}

/// Draws the prompt below the crosshair, or near the bottom while the scoreboard covers that.
pub fn draw_prompt(canvas: &mut Canvas, client: &Client, shows_scores: bool) {
    if let Some(prompt) = client.prompt() {
        canvas.paragraph(prompt, canvas.size.y * if shows_scores { 0.84 } else { 0.62 }, WHITE);
    }
}

pub fn draw_menu(canvas: &mut Canvas, game: &GameState, client: &Client) {
    // Each row has a key, which is empty if the row continues the one before.
    let mut rows = Vec::new();
    if let Some(menu) = game.open_menu(client) {
        rows.extend(wrap(menu.title(), MENU_LETTERS, MENU_LETTERS).into_iter().map(|row| (None, row, GOLD)));
        for (item, key) in menu.items().zip('1'..) {
            for (index, row) in wrap(item, MENU_LETTERS, MENU_LETTERS).into_iter().enumerate() {
                rows.push((if index == 0 { Some(key) } else { None }, row, WHITE));
            }
        }
        rows.push((Some('M'), "hide".into(), GREY));
    } else if client.menu().is_some() {
        rows.push((Some('M'), "menu".into(), GREY));
    }
    let Some(letters) = rows.iter().map(|(_, text, _)| text.chars().count()).max() else { return };
    let size = canvas.cells(letters as f32 + 3.0, rows.len() as f32);
    let mut at = Vec2::new(canvas.size.x - size.x - 3.0 * canvas.letter.x, (canvas.size.y - size.y) / 2.0);
    canvas.panel(at, size);
    for (key, text, colour) in rows {
        if let Some(key) = key {
            canvas.text(&key.to_string(), at, LEFT, GOLD);
        }
        canvas.text(&text, at + canvas.cells(3.0, 0.0), LEFT, colour);
        at.y += canvas.letter.y;
    }
}

/// Breaks `text` into rows, at spaces if it has any. The first row has room for `first_letters`, and the others for
/// `letters`.
fn wrap(text: &str, first_letters: usize, letters: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let mut rest = text;
    let mut room = first_letters;
    while let Some((limit, next)) = rest.char_indices().nth(room) {
        let end = if next == ' ' { limit } else { rest[..limit].rfind(' ').unwrap_or(limit) };
        rows.push(rest[..end].into());
        rest = rest[end..].trim_start();
        room = letters;
    }
    rows.push(rest.into());
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_breaks_at_spaces_or_else_at_the_edge() {
        assert_eq!(wrap("go to site B now", 5, 8), ["go to", "site B", "now"]);
        assert_eq!(wrap("爆弾はサイトにある", 2, 4), ["爆弾", "はサイト", "にある"]);
    }
}
