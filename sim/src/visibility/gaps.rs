//! Extends a clipped region through doorways and other gaps.
//!
//! Clipping looks only along a region's eight sides. That suits a runner, who gets barely past a doorway between two
//! sides. A dash can carry a player metres beyond it, from where they see round corners that the doorway does not.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Context;
use super::reach::{Reach, SIDES};
use super::region::{Region, VERTICES};
use super::scene::Scene;
use crate::map::Blocks;

/// The most rays that are cast from one side up to the next.
const MAX_RAYS: f32 = 8.0;
/// A gap counts if it leads this far beyond the clipped region.
const MIN_DEPTH_M: f32 = 0.5;

/// Moves each side of `region` to the end of the deepest gap near it, if there is one.
pub(super) fn extend_through_gaps(
    region: &mut Region,
    reach: &Reach,
    scene: &Scene<'_>,
    context: &Context<'_>,
) {
    let clipped = *region;
    let radius_m = context.assets.content.movement_of(reach.character).radius_m;
    let width_m = 2.0 * radius_m;
    let mut depths_m = [MIN_DEPTH_M; SIDES];
    for side in 0..SIDES {
        let next = (side + 1) % SIDES;
        // No gap that a player fits through lies between two rays, unless the region is very large.
        let rays = (reach.sides[side].distance(reach.sides[next]) / width_m).ceil().min(MAX_RAYS);
        for ray in 1..rays as u8 {
            let fraction = f32::from(ray) / rays;
            let nearest = if fraction < 0.5 { side } else { next };
            let (direction, length_m) =
                reach.sides[side].lerp(reach.sides[next], fraction).normalize_and_length();
            let covered_m = extent_m(&clipped, direction);
            if length_m - covered_m <= depths_m[nearest] {
                continue;
            }
            let free_m = free_distance_m(reach.center, direction, length_m, radius_m, scene, context);
            if free_m - covered_m > depths_m[nearest] {
                depths_m[nearest] = free_m - covered_m;
                for ring in &mut region.rings {
                    ring.0[0][nearest] = direction.x * free_m;
                    ring.0[2][nearest] = direction.y * free_m;
                }
            }
        }
    }
}

/// How far `region` extends from its centre in a horizontal direction.
fn extent_m(region: &Region, direction: Vec2) -> f32 {
    (0..VERTICES).map(|vertex| region.offset(vertex).xz().dot(direction)).fold(0.0, f32::max)
}

/// How far a player can go from `from` in a straight line, up to `length_m`. It is 0 if a closed door is in the way.
fn free_distance_m(
    from: Vec3,
    direction: Vec2,
    length_m: f32,
    radius_m: f32,
    scene: &Scene<'_>,
    context: &Context<'_>,
) -> f32 {
    let at = |distance_m: f32| from + Vec3::new(direction.x, 0.0, direction.y) * distance_m;
    let wall = context.assets.map.geometry.first_crossing_of(from, at(length_m), Blocks::PLAYERS);
    // Stopping short of the wall keeps the vertex on its near side.
    let free_m = wall.map_or(length_m, |wall| wall.along * length_m - radius_m);
    if free_m <= 0.0 || scene.mover_wall(from, at(free_m)).is_some() { 0.0 } else { free_m }
}
