//! Draws other players as the same hitboxes that shots are tested against. Only the visor and the
//! gun are extra.

use tickshot::client::WorldView;
use tickshot::glam::Vec3;
use tickshot::{Aim, Bounds, Figure, PlayerId, Shape};

use super::sprites::add_flash;
use super::weapon::{self, WeaponModel};
use crate::game::GameState;
use crate::game::effects::{OTHERS_MUZZLE_M, along_axes};
use crate::graphics::Camera;
use crate::graphics::appearance::{Colour, darkened, team_colour};
use crate::graphics::shapes::{Solids, Sprites};

const HEAD: Colour = [226, 214, 196, 255];
const VISOR: Colour = [30, 34, 42, 255];
const RELOADING_PITCH_RAD: f32 = -0.6;
const SHADOW: Colour = [0, 0, 0, 150];
/// A wall can push a watcher's camera this close to a player's eye, where their head would fill the screen.
const INSIDE_HEAD_M: f32 = 0.4;
/// A corpse falls over during this fraction of its lifetime.
const FALL_FRACTION: f32 = 0.07;

pub fn add(
    solids: &mut Solids,
    sprites: &mut Sprites,
    game: &GameState,
    view: WorldView<'_>,
    camera: &Camera,
) {
    let Some(content) = view.content() else { return };
    let height_m = |figure: &Figure| content.movement_of(figure.character).standing.height_m;
    let is_seen = |figure: &Figure| camera.sees(&Bounds::of([figure.position]).grown(1.5 * height_m(figure)));
    let colour =
        |player: PlayerId| team_colour(view.scoreboard().and_then(|scoreboard| scoreboard.team(player)));
    for (player, figure) in game.drawn.iter().filter(|(_, figure)| is_seen(figure)) {
        let eye = view.eye(figure);
        if game.first_person.is_some_and(|viewer| viewer.player == *player)
            || game.watcher.role.is_some() && eye.distance(camera.eye) < INSIDE_HEAD_M
        {
            continue;
        }
        add_body(solids, figure, colour(*player), view, camera);
        // A player who reloads points the weapon down, and one who aims lifts it to the eye.
        let pitch_rad = if figure.reloading { RELOADING_PITCH_RAD } else { figure.pitch_rad };
        let axes = Aim::from_radians(figure.yaw_rad, pitch_rad).axes();
        let muzzle =
            eye + along_axes(axes, OTHERS_MUZZLE_M.lerp(OTHERS_MUZZLE_M.with_z(-0.05), figure.aiming));
        let model = figure.weapon.map(|weapon| WeaponModel::of(weapon, content));
        if let Some(model) = model {
            weapon::add_model(solids, model, muzzle, axes);
        }
        if model != Some(WeaponModel::Knife)
            && game.effects.flashes.alive(game.match_time).any(|(shooter, _)| shooter == player)
        {
            // The flash has a minimum size on screen, so that it reveals a distant shooter.
            add_flash(sprites, muzzle, (5.0 * camera.pixel_m(muzzle)).max(0.2), camera);
        }

        let above = figure.position + Vec3::Y * 0.3;
        let below = figure.position - Vec3::Y * height_m(figure);
        if let Some(floor) = view.map().geometry.first_crossing_of(above, below, tickshot::Blocks::PLAYERS) {
            let normal = floor.normal * floor.normal.y.signum();
            sprites.disc(above.lerp(below, floor.along) + normal * 0.02, normal, 0.55, SHADOW);
        }
    }
    for (&(player, mut figure), age) in
        game.effects.corpses.alive(game.match_time).filter(|((_, figure), _)| is_seen(figure))
    {
        let fallen = (age / FALL_FRACTION).min(1.0);
        figure.stance = (figure.stance + (2.0 - figure.stance) * fallen).min(2.0);
        figure.pitch_rad += (-1.0 - figure.pitch_rad) * fallen;
        figure.velocity_mps = Default::default();
        figure.airborne = Default::default();
        figure.lean = Default::default();
        // The corpse sinks into the ground at the end of its lifetime.
        figure.position.y -= 4.0 * (age - 0.88).max(0.0);
        add_body(solids, &figure, darkened(colour(player), 0.55), view, camera);
    }
}

fn add_body(solids: &mut Solids, figure: &Figure, colour: Colour, view: WorldView<'_>, camera: &Camera) {
    let detail = match camera.pixel_m(figure.position) {
        ..0.015 => 3,
        ..0.08 => 2,
        _ => 1,
    };
    for hitbox in view.hitboxes(figure).iter() {
        // The shade shows the hitbox's damage multiplier, and is darker under armour.
        let shade = match hitbox.damage_scale {
            1.5.. => HEAD,
            0.85.. => colour,
            _ => darkened(colour, 0.6),
        };
        let armoured = if hitbox.armour.is_some() { darkened(shade, 0.5) } else { shade };
        solids.shape(hitbox.shape, figure.position, detail, armoured);
        if let (Shape::Sphere { center, radius_m }, HEAD) = (hitbox.shape, shade) {
            let [ahead, right, up] =
                Aim::from_radians(figure.yaw_rad, figure.pitch_rad / 2.0).axes().map(|axis| axis * radius_m);
            solids.block(
                figure.position + center + ahead * 0.65 + up * 0.1,
                [ahead * 0.37, right * 0.66, up * 0.24],
                VISOR,
            );
        }
    }
}
