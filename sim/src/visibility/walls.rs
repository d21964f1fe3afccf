//! Clips a player's reach against the walls around them. A point on the wrong side of a wall would reveal everything
//! behind that wall.
//!
//! It is fast because the walls are found by ray casts only now and then. In between, sixteen vertices are clipped at
//! once against those few polygons. A wall that is missing from them makes a region larger, and never smaller.

use arrayvec::ArrayVec;
use glam::{Vec3, Vec3Swizzles};

use super::Context;
use super::gaps::extend_through_gaps;
use super::polygon::Polygon;
use super::reach::{Reach, SIDES};
use super::region::{Region, VERTICES};
use super::scene::Scene;
use crate::map::Blocks;
use crate::simd::{Kernel, Lanes, Simd, Vector, set_lanes};
use crate::time::Tick;

/// A clipped vertex stays this far from the wall.
const WALL_GAP_M: f32 = 0.02;
/// How many walls a vertex may slide along, such as the floor and then a wall. It stops at the next.
const MAX_SLIDES: usize = 2;
const MAX_WALLS: usize = 24;
/// The surroundings are surveyed again when the player has moved this far, or after this long.
const STALE_M: f32 = 1.0;
const STALE_TICKS: i64 = 64;
/// The ground counts as level toward a side if it is within this of the height of the feet.
const LEVEL_M: f32 = 0.05;

type Walls = ArrayVec<Polygon, MAX_WALLS>;

/// The walls, floors and ceilings that were last found to limit one player, and the slope of the ground there.
#[derive(Clone, Default)]
pub(super) struct Surroundings {
    walls: Walls,
    /// How steeply the ground rises toward each side.
    pub gradients: [f32; SIDES],
    /// Where and when they were surveyed.
    center: Vec3,
    tick: Tick,
}

impl Surroundings {
    /// Clips `reach` against these walls and the movers that rest nearby.
    pub fn clip(&self, reach: &Reach, scene: &Scene<'_>, context: &Context<'_>) -> Region {
        let simd = context.workers.simd;
        let unclipped = Region::unclipped(reach);
        let mut region = if scene.has_mover_near(&unclipped) {
            add_walls(&mut self.walls.clone(), unclipped, simd, |from, to| scene.mover_wall(from, to))
        } else {
            simd.run(Clip { region: unclipped, walls: &self.walls }).0
        };
        if reach.outruns_sprint {
            extend_through_gaps(&mut region, reach, scene, context);
        }
        region
    }

    /// Whether the last survey was too long ago, or too far from `reach`.
    pub fn is_stale(&self, reach: &Reach, tick: Tick) -> bool {
        self.center.distance(reach.center) > STALE_M || tick - self.tick >= STALE_TICKS
    }

    /// Finds the walls that limit `reach`, and the slope of the ground in it.
    pub fn survey(&mut self, reach: &Reach, context: &Context<'_>) {
        self.center = reach.center;
        self.tick = context.tick;
        let unclipped = Region::unclipped(reach);
        let simd = context.workers.simd;
        let (_, mut used) = simd.run(Clip { region: unclipped, walls: &self.walls });
        self.walls.retain(|_| {
            let is_used = used & 1 != 0;
            used >>= 1;
            is_used
        });
        let first_wall = |from, to| context.occluders.first_wall(from, to);
        let region = add_walls(&mut self.walls, unclipped, simd, first_wall);
        self.gradients = std::array::from_fn(|side| gradient(&region, reach, side, context));
    }
}

/// Adds the walls that `first_wall` finds between the centre of a region and its vertices, and returns it clipped.
fn add_walls(
    walls: &mut Walls,
    unclipped: Region,
    simd: Simd,
    first_wall: impl Fn(Vec3, Vec3) -> Option<Polygon>,
) -> Region {
    let mut region = simd.run(Clip { region: unclipped, walls }).0;
    for vertex in 0..VERTICES {
        while !walls.is_full()
            && let Some(wall) = first_wall(region.center, region.center + region.offset(vertex))
            && !walls.contains(&wall)
        {
            walls.push(wall);
            region = simd.run(Clip { region: unclipped, walls }).0;
        }
    }
    region
}

/// Measures how steeply the ground rises from the feet to one side of `region`. Ground that is too steep to walk on
/// counts as level.
fn gradient(region: &Region, reach: &Reach, side: usize, context: &Context<'_>) -> f32 {
    let feet_m = reach.feet_m;
    let bottom = region.offset(side);
    let top = region.offset(SIDES + side);
    if (bottom.y - feet_m).abs() < LEVEL_M && bottom.xz().distance(top.xz()) < LEVEL_M {
        return 0.0;
    }
    let movement = context.assets.content.movement_of(reach.character);
    let steepest = libm::tanf(movement.steepest_deg.to_radians());
    let gradient_at = |fraction: f32| {
        let offset = (top * fraction).with_y(top.y);
        let distance_m = offset.xz().length().max(movement.radius_m);
        // Stairs can be a step above or below the steepest slope.
        let max_change_m = steepest * distance_m + movement.step_m;
        let from = region.center + offset;
        let to = region.center + offset.with_y(feet_m - max_change_m);
        let ground = context.assets.map.geometry.first_crossing_of(from, to, Blocks::PLAYERS)?;
        let rise_m = from.lerp(to, ground.along).y - (region.center.y + feet_m);
        (rise_m <= max_change_m).then_some(rise_m / distance_m)
    };
    let gradient = gradient_at(1.0).unwrap_or(0.0);
    if gradient <= 0.0 {
        return gradient;
    }
    // The ground may level off at a crest, and be steeper before it.
    gradient.max(gradient_at(0.5).unwrap_or(0.0).min(steepest))
}

/// Slides each vertex along the walls between it and the centre, as a player would slide. It also returns one bit for
/// each wall that a vertex met.
struct Clip<'a> {
    region: Region,
    walls: &'a Walls,
}

impl Kernel for Clip<'_> {
    type Output = (Region, u32);

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        let Self { mut region, walls } = self;
        let [zero, one] = [L::splat(0.0), L::splat(1.0)];
        let mut rings = [region.rings[0].load::<L>(), region.rings[1].load::<L>()];
        let mut used = 0;
        for slide in 0..=MAX_SLIDES {
            // For each vertex, the fraction of its offset at which it meets a wall, and that wall's normal.
            let mut fractions = [one; 2];
            let mut normals = [Vector::splat(Vec3::ZERO); 2];
            let mut met = 0;
            for (index, wall) in walls.iter().enumerate() {
                let distance_m = wall.distance(region.center);
                let away = -distance_m.signum();
                let normal = Vector::<L>::splat(wall.normal * away);
                let distance_m = L::splat(distance_m.abs());
                let depths = [normal.dot(rings[0]), normal.dot(rings[1])];
                let mut hits =
                    [distance_m.lt(depths[0] * fractions[0]), distance_m.lt(depths[1] * fractions[1])];
                if (hits[0] | hits[1]).bits() == 0 {
                    continue;
                }
                let [starts, ends] = wall.edge_vertices::<L>();
                let edge_planes =
                    (starts - Vector::splat(region.center)).cross(ends - starts) * L::splat(away);
                let edge_planes = edge_planes.store();
                for edge in set_lanes(wall.edges) {
                    let inward = Vector::<L>::splat(edge_planes.get(edge));
                    hits = [hits[0] & zero.le(inward.dot(rings[0])), hits[1] & zero.le(inward.dot(rings[1]))];
                }
                for ring in 0..2 {
                    met |= u32::from(hits[ring].bits() != 0) << index;
                    fractions[ring] = hits[ring].select(distance_m / depths[ring], fractions[ring]);
                    normals[ring].x = hits[ring].select(normal.x, normals[ring].x);
                    normals[ring].y = hits[ring].select(normal.y, normals[ring].y);
                    normals[ring].z = hits[ring].select(normal.z, normals[ring].z);
                }
            }
            if met == 0 {
                break;
            }
            used |= met;
            for ring in 0..2 {
                let depth = normals[ring].dot(rings[ring]);
                let kept = (fractions[ring] - L::splat(WALL_GAP_M) / depth).max(zero);
                let kept = fractions[ring].lt(one).select(kept, one);
                rings[ring] = if slide < MAX_SLIDES {
                    rings[ring] - normals[ring] * (depth * (one - kept))
                } else {
                    rings[ring] * kept
                };
            }
        }
        region.rings = [rings[0].store(), rings[1].store()];
        (region, used)
    }
}
