//! The sprites in the world: tracers, muzzle flashes, dust, bullet holes and the rewound hitboxes.

use tickshot::PlayerId;
use tickshot::client::WorldView;
use tickshot::glam::Vec3;

use crate::game::GameState;
use crate::game::effects::ImpactEffect;
use crate::graphics::Camera;
use crate::graphics::appearance::{Appearance, Colour, DRAWN, REWOUND, faded, scatter};
use crate::graphics::shapes::Sprites;

const TRACER: Colour = [255, 226, 150, 235];
const BLOOD: Colour = [170, 20, 20, 255];
const HOLE: Colour = [16, 14, 12, 255];
/// A tracer's length is the distance that its bullet travels in this time.
const TRACER_S: f32 = 0.012;
/// A bullet starts at the eye, but is drawn from the muzzle. The offset fades out over this
/// distance.
const CONVERGE_M: f32 = 80.0;
const DUST_PARTICLES: usize = 4;

pub fn add_holes(sprites: &mut Sprites, game: &GameState) {
    for (hole, age) in game.effects.holes.alive(game.match_time) {
        sprites.disc(
            hole.point + hole.normal * 0.004,
            hole.normal,
            0.035,
            faded(HOLE, (8.0 * (1.0 - age)).min(1.0)),
        );
    }
}

pub fn add_gunfire(sprites: &mut Sprites, game: &GameState, view: WorldView<'_>, camera: &Camera) {
    let effects = &game.effects;
    let width = (camera.size.y / 360.0).max(1.0);
    for tracer in view.tracers() {
        let (direction, speed_mps) = tracer.velocity_mps.normalize_and_length();
        // A projectile launched by the rules has no shooter, and so has no muzzle.
        let flash =
            u8::try_from(tracer.shooter).ok().and_then(|shooter| effects.last_flash(PlayerId(shooter)));
        let flown_m = flash.map_or(f32::INFINITY, |flash| flash.eye.distance(tracer.position));
        let length_m = (speed_mps * TRACER_S).min(flown_m).max(0.1);
        let drawn = |back_m: f32| {
            let fraction = (1.0 - (flown_m - back_m) / CONVERGE_M).clamp(0.0, 1.0);
            tracer.position - direction * back_m
                + flash.map_or(Vec3::ZERO, |flash| (flash.muzzle - flash.eye) * fraction)
        };
        sprites.line([drawn(length_m), drawn(0.0)], width, camera, TRACER);
    }
    for (&[from, to], age) in effects.streaks.alive(game.match_time) {
        sprites.line([from.lerp(to, age * 0.7), to], width, camera, faded(TRACER, 0.7 * (1.0 - age)));
    }
    for (&ImpactEffect { point, normal, material }, age) in effects.dust.alive(game.match_time) {
        let name = material.and_then(|id| Some(&view.content()?.materials.get(usize::from(id.0))?.name));
        let colour =
            name.map_or(BLOOD, |name| Appearance::of_material(name).colour.map(|part| 130 + part / 3));
        for particle in 0..DUST_PARTICLES {
            let stray = Vec3::from([0, 1, 2].map(|axis| scatter((point.x.to_bits(), particle, axis))));
            let position = point + (normal * (0.1 + 0.08 * particle as f32) + stray * 0.35) * age.sqrt();
            sprites.disc(position, camera.axes[0], 0.04 + 0.16 * age, faded(colour, 0.8 * (1.0 - age)));
        }
    }
}

pub fn add_flash(sprites: &mut Sprites, position: Vec3, radius_m: f32, camera: &Camera) {
    sprites.disc(position, camera.axes[0], radius_m, [255, 170, 60, 200]);
    sprites.disc(
        position - camera.axes[0] * radius_m * 0.1,
        camera.axes[0],
        radius_m * 0.5,
        [255, 250, 220, 255],
    );
}

/// Adds the rewound and the drawn hitboxes. The server's lines are wider, so both stay visible
/// where they coincide.
pub fn add_rewind(sprites: &mut Sprites, game: &GameState, view: WorldView<'_>, camera: &Camera) {
    let Some(rewind) = game.rewinds.last.filter(|_| game.switches.shows_rewind) else { return };
    // The lines get thinner with distance, or they would fill in the figure.
    let wide = (0.025 / camera.pixel_m(rewind.rewound.position)).clamp(2.0, 4.0);
    for (figure, pixels, colour) in [(Some(rewind.rewound), wide, REWOUND), (rewind.drawn, 1.0, DRAWN)] {
        let Some(figure) = figure else { continue };
        for hitbox in view.hitboxes(&figure).iter() {
            sprites.wire(hitbox.shape, figure.position, pixels, camera, colour);
        }
    }
    let [_, end] = rewind.line;
    sprites.line(rewind.line, 1.0, camera, [255, 255, 255, 140]);
    sprites.disc(end, camera.axes[0], 5.0 * camera.pixel_m(end), [255; 4]);
}
