//! Clips a player's reach against the walls around them. A point on the wrong side of a wall would reveal everything
//! behind that wall.
//!
//! It is fast because the walls are found by ray casts only now and then. In between, sixteen vertices are clipped at
//! once against those few polygons. A wall that is missing from them makes a region larger, and never smaller.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::occluders::{OccluderId, Occluders};
use super::polygon::Polygon;
use super::reach::{Reach, SIDES};
use crate::simd::{Kernel, Lanes, Points, Simd, Vector, set_lanes};
use crate::time::Tick;

/// A clipped vertex stays this far from the wall.
const WALL_GAP_M: f32 = 0.02;
/// How many walls a vertex may slide along, such as the floor and then a wall. It stops at the next.
const MAX_SLIDES: usize = 2;
const MAX_WALLS: usize = 24;
/// The walls are found again when the player has moved this far, or after this long.
const STALE_M: f32 = 1.0;
const STALE_TICKS: i64 = 64;
/// No vertex is this far from its region's centre, at any speed and latency.
const MAX_EXTENT_M: f32 = 256.0;

/// The outline of a region from one direction: bottom left, bottom right, top left and top right.
pub(super) type Outline = [Vec3; 4];

/// The space that an eye or a body can reach.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Region {
    /// A point that the eye or the torso occupies now.
    pub center: Vec3,
    /// The bottom vertices and then the top ones, relative to the centre.
    rings: [Points; 2],
}

/// The walls, floors and ceilings that were last found to limit one player.
#[derive(Clone, Default)]
pub(super) struct NearbyWalls {
    walls: ArrayVec<(OccluderId, Polygon), MAX_WALLS>,
    /// Where and when they were found.
    center: Vec3,
    tick: Tick,
}

impl Region {
    /// The whole of `reach`.
    pub fn unclipped(reach: &Reach) -> Self {
        let ring = |height_m: f32| {
            Points([reach.sides.map(|side| side.x), [height_m; SIDES], reach.sides.map(|side| side.y)])
        };
        Self { center: reach.center, rings: reach.heights_m.map(ring) }
    }

    /// Returns the four vertices that are farthest out in a view whose axes are `right` and `up`, relative to the
    /// centre.
    #[inline(always)]
    pub fn outline<L: Lanes>(&self, right: Vec3, up: Vec3) -> Outline {
        let [bottom, top] = [self.rings[0].load::<L>(), self.rings[1].load::<L>()];
        let mut outline = [Vec3::ZERO; 4];
        let directions = [-right - up, right - up, up - right, right + up];
        for (corner, &direction) in outline.iter_mut().zip(&directions) {
            // The distances are made positive, so that their bits sort as they do. The low bits then carry the index.
            let bottom = (bottom.dot(Vector::splat(direction)) + L::splat(MAX_EXTENT_M)).to_array();
            let top = (top.dot(Vector::splat(direction)) + L::splat(MAX_EXTENT_M)).to_array();
            let mut farthest = 0;
            for side in 0..SIDES {
                farthest = farthest.max(bottom[side].to_bits() & !15 | side as u32);
                farthest = farthest.max(top[side].to_bits() & !15 | (SIDES + side) as u32);
            }
            *corner = self.offset(farthest as usize % (2 * SIDES));
        }
        outline
    }

    #[inline(always)]
    fn offset(&self, vertex: usize) -> Vec3 {
        self.rings[vertex / SIDES].get(vertex % SIDES)
    }
}

impl NearbyWalls {
    /// Clips `reach` against these walls.
    pub fn clip(&self, reach: &Reach, simd: Simd) -> Region {
        simd.run(Clip { region: Region::unclipped(reach), walls: self }).0
    }

    /// Whether it is worth looking for the walls again.
    pub fn is_stale(&self, reach: &Reach, tick: Tick) -> bool {
        self.center.distance(reach.center) > STALE_M || tick - self.tick >= STALE_TICKS
    }

    /// Replaces these walls with those that limit `reach`, and returns it clipped.
    pub fn find(&mut self, reach: &Reach, tick: Tick, occluders: &Occluders, simd: Simd) -> Region {
        self.center = reach.center;
        self.tick = tick;
        let (mut region, mut used) = simd.run(Clip { region: Region::unclipped(reach), walls: self });
        self.walls.retain(|_| {
            let is_used = used & 1 != 0;
            used >>= 1;
            is_used
        });
        for vertex in 0..2 * SIDES {
            while !self.walls.is_full()
                && let Some(id) = occluders.first_wall(region.center, region.center + region.offset(vertex))
                && self.walls.iter().all(|&(known, _)| known != id)
            {
                self.walls.push((id, *occluders.polygon(id)));
                region = self.clip(reach, simd);
            }
        }
        region
    }
}

/// Slides each vertex along the walls between it and the centre, as a player would slide. It also returns one bit for
/// each wall that a vertex met.
struct Clip<'a> {
    region: Region,
    walls: &'a NearbyWalls,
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
            for (index, (_, wall)) in walls.walls.iter().enumerate() {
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
