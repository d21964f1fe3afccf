//! The combat HUD: the crosshair, hit markers, health, ammunition, damage indicators and
//! players' names.

use tickshot::Blocks;
use tickshot::client::{Followed, WorldView};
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

pub fn draw(canvas: &mut Canvas, game: &GameState, view: WorldView<'_>, camera: &Camera) {
    draw_names(canvas, game, view, camera);
    if game.first_person.is_some() || game.watcher.role.is_none() {
        draw_damage_indicators(canvas, game, camera);
        draw_marker(canvas, game);
    }
    match view.followed() {
        Some(followed) => draw_health_and_ammo(canvas, followed, game, view),
        None if game.watcher.role.is_none() => {
            let death_text = game.feed.killer.as_ref().map(|killer| format!("Killed by {killer}"));
            let top = canvas.size * Vec2::new(0.5, 0.74);
            canvas.heading(death_text.as_deref().unwrap_or("Waiting for a life"), top, CENTRE, WHITE);
        }
        None => {}
    }
    if game.first_person.is_some() {
        draw_crosshair(canvas, view.me().map_or(0.0, |me| me.spread_rad), camera);
    }
}

fn draw_crosshair(canvas: &mut Canvas, spread_rad: f32, camera: &Camera) {
    let middle = (canvas.size / 2.0).round();
    let unit = canvas.letter.y / 16.0;
    // The gap in the crosshair is the cone that the next shot falls in.
    let gap = (spread_rad / camera.pixel_m(camera.eye + camera.axes[0])).max(4.0 * unit).round();
    for direction in DIRECTIONS {
        canvas.line(middle + direction * gap, middle + direction * (gap + 6.0 * unit), 2.0, WHITE);
    }
}

/// Blacks out the screen around the circle of a telescopic sight, and draws its cross hairs.
pub fn draw_scope(canvas: &mut Canvas) {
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
    let Some((marker, age)) = game.effects.markers.alive(game.match_time).max_by_key(|&(&marker, _)| marker)
    else {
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

/// Draws health on the left and ammunition on the right, as far as they are known.
fn draw_health_and_ammo(canvas: &mut Canvas, followed: Followed, game: &GameState, view: WorldView<'_>) {
    let Some(content) = view.content() else { return };
    let me = view.me().filter(|_| followed.is_local);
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
    let health_corner = Vec2::Y * canvas.bottom_y + canvas.cells(3.0, -3.7);
    if let Some(health) = followed.health {
        gauge(canvas, health_corner, health, game.eased.max_health, &health.to_string(), "health");
    }
    let armour =
        me.map(|me| me.armour).or_else(|| Some(view.other(followed.player)?.armour)).unwrap_or_default();
    let worn = armour.iter().filter_map(|piece| content.armours.get(usize::from(piece.0)));
    let worn: Vec<_> = worn.map(|piece| piece.name.as_str()).collect();
    canvas.text(&worn.join(", "), health_corner + canvas.cells(26.0, 0.7), LEFT, WHITE);
    let Some(weapon) = followed.weapon.map(|weapon| content.weapon(weapon)) else { return };

    let corner = Vec2::new(canvas.size.x, canvas.bottom_y) + canvas.cells(-27.0, -3.7);
    let rounds = followed.rounds.filter(|_| !weapon.is_melee());
    if let Some(rounds) = rounds {
        let text = followed.reserve.map_or(rounds.to_string(), |reserve| format!("{rounds} / {reserve}"));
        gauge(
            canvas,
            corner,
            rounds,
            weapon.magazine,
            &text,
            if followed.reloading { "reloading" } else { "" },
        );
    }
    let list_row = |canvas: &mut Canvas, line: u8, text: &str, colour: Colour| {
        canvas.text(text, corner + canvas.cells(24.0, -0.6 - f32::from(line)), RIGHT, colour);
    };
    let Some(me) = me else {
        list_row(canvas, 1, &format!("{:.22}", weapon.name), WHITE);
        return;
    };
    let carried = (0..8).zip(me.inventory).filter_map(|(slot, carried)| Some((slot, carried?)));
    for ((slot, carried), line) in carried.rev().zip(1_u8..) {
        let text = format!("{:.22} {}", content.weapon(carried.weapon).name, slot + 1);
        list_row(canvas, line, &text, if slot == me.slot { WHITE } else { GREY });
    }
    if rounds == Some(0) && !me.reloading {
        let advice = if me.reserve == Some(0) { "No ammunition" } else { "R reloads" };
        canvas.paragraph(advice, canvas.size.y * 0.58, GOLD);
    }
}

/// Draws a red flash, and an arrow towards each attacker.
fn draw_damage_indicators(canvas: &mut Canvas, game: &GameState, camera: &Camera) {
    if let Some((_, age)) = game.effects.damage_sources.newest(game.match_time) {
        canvas.rectangle(Vec2::ZERO, canvas.size, faded(RED, 0.14 * (1.0 - age).powi(4)));
    }
    for (attacker, age) in game.effects.damage_sources.alive(game.match_time) {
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

/// Names a player's team mates, even through walls. Someone who takes no part in the match is also given the name of
/// everyone in sight.
fn draw_names(canvas: &mut Canvas, game: &GameState, view: WorldView<'_>, camera: &Camera) {
    let (Some(scoreboard), Some(content)) = (view.scoreboard(), view.content()) else { return };
    let viewer = view.local_player().or(view.followed().map(|followed| followed.player));
    let first_person = game.first_person.map(|viewer| viewer.player);
    for &(player, figure) in game.drawn.iter().filter(|&&(player, _)| Some(player) != first_person) {
        let head_top = figure.position
            + Vec3::Y * (content.movement_of(figure.character).at_stance(figure.stance).height_m + 0.15);
        let is_near = head_top.distance(camera.eye) < NAME_RANGE_M;
        let Some(position) = camera.project(head_top).filter(|_| is_near) else { continue };
        let is_ally = viewer.is_some_and(|viewer| scoreboard.are_allies(viewer, player));
        if is_ally || game.is_outsider() && !view.is_blocked(camera.eye, view.eye(&figure), Blocks::SIGHT) {
            let (name, side) = game.feed.named(player, view);
            canvas.text(&name, position - canvas.cells(0.0, 1.0), CENTRE, colour_of(side));
        }
    }
}
