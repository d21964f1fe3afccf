//! Draws every entity by its shape and colour, so that any game mode can be played without a client of its own.

use tickshot::client::WorldView;
use tickshot::glam::Vec3;
use tickshot::rules::SMOKE_SIGHT_M;
use tickshot::{Bounds, Entity, EntityShape, Shape};

use crate::game::GameState;
use crate::graphics::Camera;
use crate::graphics::appearance::{Colour, faded, scatter};
use crate::graphics::shapes::{Solids, Sprites};

/// The soft discs around the opaque core of smoke.
const PUFFS: usize = 40;
/// From inside smoke, the view fades out through this many layers.
const FOG_LAYERS: usize = 8;
/// The radius of the largest thing that a player is taken to hold.
const MAX_HELD_REACH_M: f32 = 0.75;

pub fn add(
    solids: &mut Solids,
    sprites: &mut Sprites,
    game: &GameState,
    view: WorldView<'_>,
    camera: &Camera,
) {
    for entity in view.entities() {
        // In first person, what the player carries would be in front of the camera.
        if entity.carrier.is_some() && entity.carrier == game.first_person.map(|viewer| viewer.player) {
            continue;
        }
        let Some((shape, reach_m)) = shape_of(&entity) else { continue };
        let [red, green, blue] = entity.color;
        let colour = [red, green, blue, 255];
        let is_smoke = entity.blocks_sight && entity.carrier.is_none();
        // A player who dies drops their weapon where the camera is, and it would fill the screen.
        if camera.eye.distance(entity.position) < reach_m && (is_smoke || reach_m < MAX_HELD_REACH_M) {
            if is_smoke {
                add_fog(sprites, camera, colour);
            }
        } else if camera.sees(&Bounds::of([entity.position]).grown(1.5 * reach_m)) {
            let detail = (reach_m / camera.pixel_m(entity.position)).sqrt().clamp(1.0, 6.0) as usize;
            solids.shape(shape, entity.position, detail, colour);
            if is_smoke {
                add_puffs(sprites, &entity, reach_m, camera, colour);
            }
        }
    }
}

/// The entity's shape in the world's axes, and a radius that holds it.
fn shape_of(entity: &Entity) -> Option<(Shape, f32)> {
    let axes = entity.rotation.matrix();
    Some(match entity.shape {
        EntityShape::Sphere { radius_m } => (Shape::Sphere { center: Vec3::ZERO, radius_m }, radius_m),
        EntityShape::Capsule { radius_m, half_length_m } => {
            let end = axes.y_axis * half_length_m;
            (Shape::Capsule { a: -end, b: end, radius_m }, radius_m + half_length_m)
        }
        EntityShape::Box { half_m } => (Shape::Box { center: Vec3::ZERO, axes, half_m }, half_m.length()),
        _ => return None,
    })
}

/// Softens the outline of smoke. The farthest discs are added first, so that they blend in order.
fn add_puffs(sprites: &mut Sprites, smoke: &Entity, radius_m: f32, camera: &Camera, colour: Colour) {
    let mut puffs: [Vec3; PUFFS] = std::array::from_fn(|puff| {
        let direction = Vec3::from([0, 1, 2].map(|axis| scatter((smoke.id.0, puff, axis))));
        smoke.position + direction.normalize_or(Vec3::Y) * radius_m
    });
    puffs.sort_unstable_by(|a, b| b.dot(camera.axes[0]).total_cmp(&a.dot(camera.axes[0])));
    for position in puffs {
        sprites.disc(position, camera.axes[0], 0.4 * radius_m, faded(colour, 0.45));
    }
}

/// Fills the view with layers of haze. The farthest is opaque, and is as far as a player can see in smoke.
fn add_fog(sprites: &mut Sprites, camera: &Camera, colour: Colour) {
    for layer in (1..=FOG_LAYERS).rev() {
        let distance_m = SMOKE_SIGHT_M * layer as f32 / FOG_LAYERS as f32;
        let [ahead, right, up] = camera.axes;
        let middle = camera.eye + ahead * distance_m;
        let corners = [-right - up, right - up, right + up, up - right]
            .map(|corner| middle + corner * 4.0 * distance_m);
        sprites.quad(
            corners,
            crate::graphics::atlas::SOLID,
            faded(colour, if layer == FOG_LAYERS { 1.0 } else { 0.2 }),
        );
    }
}
