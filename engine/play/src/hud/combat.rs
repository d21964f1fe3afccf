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
const BLACK: Colour = [0, 0, 0, 255];
const SCOPE_SIDES: u8 = 64;
const DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
const NAME_RANGE_M: f32 = 60.0;
/// Health or ammunition below this fraction is shown in red.
const LOW_FRACTION: f32 = 0.3;

pub fn draw(canvas: &mut Canvas, game: &GameState, client: &Client, camera: &Camera) {
    if game.is_scoped() {
        draw_scope(canvas);
    }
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
    // The gap in the crosshair is the cone that the next shot falls in.
    let gap = (me.spread_rad / camera.pixel_m(camera.eye + camera.axes[0])).max(4.0 * unit).round();
    for direction in DIRECTIONS {
        canvas.line(middle + direction * gap, middle + direction * (gap + 6.0 * unit), 2.0, WHITE);
    }
    draw_health_and_ammo(canvas, me, game, client);
}

/// Blacks out the screen around the circle of a telescopic sight, and draws its cross hairs.
fn draw_scope(canvas: &mut Canvas) {
    let middle = (canvas.size / 2.0).round();
    let radius = 0.47 * canvas.size.min_element();
    // Each side of a polygon around the circle is covered by a band that reaches past the screen's corners.
    let depth = canvas.size.length() / 2.0;
    for side in 0..SCOPE_SIDES {
        let out = Vec2::from_angle(std::f32::consts::TAU * f32::from(side) / f32::from(SCOPE_SIDES));
        canvas.line(middle + out * radius, middle + out * (radius + depth), depth / 4.0, BLACK);
    }
    for direction in DIRECTIONS {
        canvas.line(middle, middle + direction * radius, 1.0, BLACK);
    }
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
    let gauge = |canvas: &mut Canvas, corner: Vec2, count: u16, full: u16, text: &str, label: &str| {
        let fraction = f32::from(count) / f32::from(full.max(1));
        let colour = if fraction < LOW_FRACTION { RED } else { WHITE };
        let size = canvas.cells(24.0, 0.3);
        canvas.panel(corner, canvas.cells(24.0, 2.4));
        canvas.heading(text, corner, LEFT, colour);
        canvas.text(label, corner + canvas.cells(24.0, 0.7), RIGHT, GREY);
        canvas.rectangle(corner + canvas.cells(0.0, 2.1), size, faded(WHITE, 0.2));
        canvas.rectangle(corner + canvas.cells(0.0, 2.1), size * Vec2::new(fraction.min(1.0), 1.0), colour);
    };
    let health_corner = Vec2::Y * canvas.size.y + canvas.cells(3.0, -3.7);
    gauge(canvas, health_corner, me.health, game.view.max_health, &me.health.to_string(), "health");
    let worn = me.armour.iter().filter_map(|piece| content.armours.get(usize::from(piece.0)));
    let worn: Vec<_> = worn.map(|piece| piece.name.as_str()).collect();
    canvas.text(&worn.join(", "), health_corner + canvas.cells(26.0, 0.7), LEFT, WHITE);
    if me.weapons == 0 {
        return;
    }

    let corner = canvas.size + canvas.cells(-27.0, -3.7);
    let label = if me.reloading { "reloading" } else { "" };
    match me.reserve {
        _ if weapon.is_melee() => {}
        Some(reserve) => {
            gauge(canvas, corner, me.rounds, weapon.magazine, &format!("{} / {reserve}", me.rounds), label)
        }
        None => gauge(canvas, corner, me.rounds, weapon.magazine, &me.rounds.to_string(), label),
    }
    let carried = (0..8).zip(me.inventory).filter_map(|(slot, carried)| Some((slot, carried?)));
    for ((slot, carried), line) in carried.rev().zip(1_u8..) {
        let name: String = content.weapon(carried.weapon).name.chars().take(22).collect();
        let colour = if slot == me.slot { WHITE } else { GREY };
        canvas.text(
            &format!("{name} {}", slot + 1),
            corner + canvas.cells(24.0, -0.6 - f32::from(line)),
            RIGHT,
            colour,
        );
    }
    if me.rounds == 0 && !me.reloading && !weapon.is_melee() {
        let advice = if me.reserve == Some(0) { "No ammunition" } else { "R reloads" };
        canvas.paragraph(advice, canvas.size.y * 0.58, GOLD);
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
        let head_top = figure.position
            + Vec3::Y * (content.movement_of(figure.character).at_stance(figure.stance).height_m + 0.15);
        if let Some(position) =
            camera.project(head_top).filter(|_| head_top.distance(camera.eye) < NAME_RANGE_M)
        {
            let (name, side) = game.feed.named(*ally, client);
            canvas.text(&name, position - canvas.cells(0.0, 1.0), CENTRE, colour_of(side));
        }
    }
}
