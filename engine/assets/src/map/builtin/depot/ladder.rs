//! Builds the ladder from the floor of the middle hall to the gap in the railing of its west gallery.

use glam::{Mat3, Vec2, Vec3, vec3};
use tickshot_sim::map::{Marker, MarkerKind, Volume};

use super::super::STEEL;
use super::super::solids::SolidBuilder;
use super::floor_space::FloorSpace;
use super::layout::{Area, Storey, UPPER_FLOOR_M};
use crate::map::scene::yaw_rad;

/// The middle of the ladder's foot, under the gallery's edge. It is climbed from +X.
const FOOT: Vec3 = vec3(-9.975, 0.0, -1.0);
const WIDTH_M: f32 = 0.6;
const RAIL_M: f32 = 0.05;
const RUNG_M: f32 = 0.03;
const RUNG_PITCH_M: f32 = 0.3;
/// The depth and width of the ladder's volume. It starts in front of the rails, so their back cannot be climbed.
const VOLUME_M: f32 = 0.8;
/// The side of the square of floor that is kept free of props around each end.
const APPROACH_M: f32 = 3.0;

/// Adds the ladder, and returns its marker.
pub(super) fn build(builder: &mut SolidBuilder, space: &mut FloorSpace) -> Marker {
    let sides = [-0.5, 0.5].map(|side| FOOT + Vec3::Z * (side * WIDTH_M));
    for side in sides {
        builder.bar(side, side.with_y(UPPER_FLOOR_M), RAIL_M, STEEL);
    }
    for rung in 1..=(UPPER_FLOOR_M / RUNG_PITCH_M) as u8 {
        let [from, to] = sides.map(|side| side.with_y(f32::from(rung) * RUNG_PITCH_M));
        builder.bar(from, to, RUNG_M, STEEL);
    }
    let foot = Vec2::new(FOOT.x, FOOT.z);
    space.occupy(Storey::Ground, Area::around(foot, Vec2::new(RAIL_M, WIDTH_M + RAIL_M), Vec2::X));
    for storey in [Storey::Ground, Storey::Upper] {
        space.keep_free(storey, Area::around(foot, Vec2::splat(APPROACH_M), Vec2::X));
    }

    let position = FOOT + Vec3::X * ((RAIL_M + VOLUME_M) / 2.0);
    let size_m = vec3(VOLUME_M, UPPER_FLOOR_M, VOLUME_M);
    let mut marker = Marker::new("Ladder_Hall", MarkerKind::Ladder, position);
    marker.yaw_rad = yaw_rad(Vec3::NEG_X);
    marker.volume = Volume::from_box(position.with_y(UPPER_FLOOR_M / 2.0), size_m, Mat3::IDENTITY).ok();
    marker
}
