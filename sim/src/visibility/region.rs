//! The space that an eye or a body can reach, as sixteen vertices around a centre.

use glam::Vec3;

use super::polygon::Polygon;
use super::reach::{Reach, SIDES};
use crate::map::Bounds;
use crate::simd::{Lanes, Points, Vector};

pub(super) const VERTICES: usize = 2 * SIDES;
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
    pub rings: [Points; 2],
}

impl Region {
    /// The whole of `reach`.
    pub fn unclipped(reach: &Reach) -> Self {
        let ring =
            |heights_m| Points([reach.sides.map(|side| side.x), heights_m, reach.sides.map(|side| side.y)]);
        Self { center: reach.center, rings: [ring(reach.bottoms_m), ring(reach.tops_m)] }
    }

    /// A square in front of `bounds` that faces `eye`, and that every ray from `eye` to `bounds` passes through. Unlike
    /// the box itself, it has no depth, so it needs no clipping against walls. It is `None` if the two may touch.
    pub fn billboard(bounds: &Bounds, eye: &Self) -> Option<Self> {
        let radius_m = bounds.min.distance(bounds.max) / 2.0;
        let eye_radius_m = (0..VERTICES).map(|vertex| eye.offset(vertex).length()).fold(0.0, f32::max);
        let (forward, distance_m) = (bounds.min.midpoint(bounds.max) - eye.center).normalize_and_length();
        if distance_m <= radius_m + eye_radius_m {
            return None;
        }
        // A ray to the back of the box is at most this share of its length from its end when it passes the square.
        let share = 2.0 * radius_m / (distance_m + radius_m - eye_radius_m);
        let half_side_m = radius_m + share * eye_radius_m;
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X) * half_side_m;
        let up = right.cross(forward);
        let mut rings = [Points::default(); 2];
        for side in 0..SIDES {
            let across = if side % 2 == 0 { right } else { -right };
            rings[0].set(side, across - up);
            rings[1].set(side, across + up);
        }
        Some(Self { center: eye.center + forward * (distance_m - radius_m), rings })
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
            *corner = self.offset(farthest as usize % VERTICES);
        }
        outline
    }

    /// The position of a vertex, relative to the centre.
    #[inline(always)]
    pub fn offset(&self, vertex: usize) -> Vec3 {
        self.rings[vertex / SIDES].get(vertex % SIDES)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.vertices())
    }

    /// Whether `polygon` may pass through this region.
    pub fn may_be_cut_by(&self, polygon: &Polygon) -> bool {
        let side = polygon.side_from(self.center);
        self.vertices().any(|vertex| polygon.side_from(vertex) != side)
            && self.bounds().touches(&polygon.bounds())
    }

    pub fn vertices(&self) -> impl Iterator<Item = Vec3> {
        (0..VERTICES).map(|vertex| self.center + self.offset(vertex))
    }
}
