//! The combat HUD: the crosshair, hit markers, health, ammunition, damage indicators and team
//! mates' names.

use tickshot::client::{Client, Me};
use tickshot::glam::{Vec2, Vec3};

use super::canvas::{CENTRE, Canvas, GOLD, GREY, LEFT, RIGHT, WHITE, colour_of};
use super::sounds::direction_on_screen;
use crate::game::GameState;
use crate::game::effects::HitMarker;
use crate::graphics::Camera;
use crate::graphics::appearance::{Colour, faded};

const RED: Colour = [255, 70, 60, 255];
const DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
const NAME_RANGE_M: f32 = 60.0;
/// Health or ammunition below this fraction is shown in red.
const LOW_FRACTION: f32 = 0.3;

pub fn draw(canvas: &mut Canvas, game: &GameState, client: &Client, camera: &Camera) {
    draw_allies(canvas, game, client, camera);
    draw_damage_indicators(canvas, game, camera);
    draw_marker(canvas, game);
    let Some(me) = client.me() else {
        let death_text = game.feed.killer.as_ref().map(|killer| format!("Killed by {killer}"));
        let top = canvas.size * Vec2::new(0.5, 0.74);
        canvas.heading(death_text.as_deref().unwrap_or("Waiting for a life"), top, CENTRE, WHITE);
        return;
    };
    let middle = (canvas.size / 2.0).round();
    let unit = canvas.letter.y / 16.0;
    for direction in DIRECTIONS {
        canvas.line(middle + direction * 4.0 * unit, middle + direction * 10.0 * unit, 2.0, WHITE);
    }
    draw_health_and_ammo(canvas, me, game, client);
}

fn draw_marker(canvas: &mut Canvas, game: &GameState) {
    // The marker with the highest priority is shown, and the newest of those.
    let Some((marker, age)) = game.effects.markers.alive(game.now).max_by_key(|&(&marker, _)| marker) else {
        return;
    };
    let (colour, length) = match marker {
        HitMarker::Seen => (faded(GREY, 0.6), 4.0),
        HitMarker::Confirmed => (WHITE, 8.0),
        HitMarker::Kill => (RED, 12.0),
    };
    let middle = canvas.size / 2.0;
    let unit = canvas.letter.y / 16.0;
    for direction in DIRECTIONS.map(|direction| (direction + direction.perp()).normalize() * unit) {
        canvas.line(
            middle + direction * 11.0,
            middle + direction * (11.0 + length),
            2.0 * unit,
            faded(colour, 1.0 - age * age),
        );
    }
}

/// Draws health on the left and ammunition on the right.
fn draw_health_and_ammo(canvas: &mut Canvas, me: Me, game: &GameState, client: &Client) {
    let Some(content) = client.content() else { return };
    let weapon = content.weapon(me.weapon);
    let gauge = |canvas: &mut Canvas, corner: Vec2, count: u16, full: u16, label: &str| {
        let fraction = f32::from(count) / f32::from(full.max(1));
        let colour = if fraction < LOW_FRACTION { RED } else { WHITE };
        let size = canvas.cells(24.0, 0.3);
        canvas.panel(corner, canvas.cells(24.0, 2.4));
        canvas.heading(&count.to_string(), corner, LEFT, colour);
        canvas.text(label, corner + canvas.cells(24.0, 0.7), RIGHT, GREY);
        canvas.rectangle(corner + canvas.cells(0.0, 2.1), size, faded(WHITE, 0.2));
        canvas.rectangle(corner + canvas.cells(0.0, 2.1), size * Vec2::new(fraction.min(1.0), 1.0), colour);
    };
    gauge(
        canvas,
        Vec2::Y * canvas.size.y + canvas.cells(3.0, -3.7),
        me.health,
        game.view.max_health,
        "health",
    );
    if me.weapons != 0 {
        let label: String = if me.reloading { "reloading" } else { &weapon.name }.chars().take(16).collect();
        gauge(canvas, canvas.size + canvas.cells(-27.0, -3.7), me.rounds, weapon.magazine, &label);
    }
    if me.weapons != 0 && me.rounds == 0 && !me.reloading {
        canvas.paragraph("R reloads", canvas.size.y * 0.58, GOLD);
    }
}

/// Draws a red flash, and an arrow towards each attacker.
fn draw_damage_indicators(canvas: &mut Canvas, game: &GameState, camera: &Camera) {
    if let Some((_, age)) = game.effects.damage_sources.newest(game.now) {
        canvas.rectangle(Vec2::ZERO, canvas.size, faded(RED, 0.14 * (1.0 - age).powi(4)));
    }
    for (attacker, age) in game.effects.damage_sources.alive(game.now) {
        let Some(position) = *attacker else { continue };
        let out = direction_on_screen(position, camera) * canvas.size.y * 0.2;
        for side in [-0.22, 0.22] {
            let tip = out * 1.06;
            let wing = Vec2::from_angle(side).rotate(out);
            canvas.line(
                canvas.size / 2.0 + tip,
                canvas.size / 2.0 + wing,
                canvas.letter.y / 3.0,
                faded(RED, 1.0 - age),
            );
        }
    }
}

fn draw_allies(canvas: &mut Canvas, game: &GameState, client: &Client, camera: &Camera) {
    let (Some(me), Some(scoreboard), Some(content)) =
        (client.player(), client.scoreboard(), client.content())
    else {
        return;
    };
    for (ally, figure) in game.drawn.iter().filter(|(other, _)| scoreboard.are_allies(me, *other)) {
        let head_top =
            figure.position + Vec3::Y * (content.movement.at_stance(figure.stance).height_m + 0.15);
        if let Some(position) =
            camera.project(head_top).filter(|_| head_top.distance(camera.eye) < NAME_RANGE_M)
        {
            let (name, side) = game.feed.named(*ally, client);
            canvas.text(&name, position - canvas.cells(0.0, 1.0), CENTRE, colour_of(side));
        }
    }
}
