//! Shows the direction of enemies' sounds, as arcs around the crosshair. The top of the ring is straight ahead.

use tickshot::client::SoundKind;
use tickshot::glam::{Vec2, Vec3};

use super::canvas::{Canvas, GOLD, WHITE};
use crate::game::GameState;
use crate::graphics::Camera;
use crate::graphics::appearance::faded;

/// The radii of the rings for movement and for shots, as fractions of the screen's height.
const MOVEMENT_RADIUS: f32 = 0.14;
const SHOT_RADIUS: f32 = 0.165;
/// Half the angle that an arc covers.
const HALF_ARC_RAD: f32 = 0.2;
const ARC_SEGMENTS: u8 = 4;

pub fn draw(canvas: &mut Canvas, game: &GameState, camera: &Camera) {
    for (&(kind, position), age) in game.effects.enemy_sounds.alive(game.match_time) {
        let (radius, colour) =
            if matches!(kind, SoundKind::Shot(_)) { (SHOT_RADIUS, GOLD) } else { (MOVEMENT_RADIUS, WHITE) };
        let loudness = 1.0 - (position.distance(camera.eye) / kind.earshot_m()).min(1.0).sqrt();
        let out = direction_on_screen(position, camera) * canvas.size.y * radius;
        let middle = canvas.size / 2.0;
        let point = |index: u8| {
            let angle_rad = HALF_ARC_RAD * (2.0 * f32::from(index) / f32::from(ARC_SEGMENTS) - 1.0);
            middle + Vec2::from_angle(angle_rad).rotate(out)
        };
        let pixels = canvas.letter.y * (0.12 + 0.25 * loudness);
        for index in 0..ARC_SEGMENTS {
            canvas.line(point(index), point(index + 1), pixels, faded(colour, 0.85 * (1.0 - age)));
        }
    }
}

/// The unit vector from the crosshair that stands for the horizontal direction of `position`.
pub fn direction_on_screen(position: Vec3, camera: &Camera) -> Vec2 {
    let [ahead, right] = [0, 1].map(|axis| camera.axes[axis].with_y(0.0).normalize_or_zero());
    let direction = position - camera.eye;
    Vec2::new(direction.dot(right), -direction.dot(ahead)).normalize_or_zero()
}
