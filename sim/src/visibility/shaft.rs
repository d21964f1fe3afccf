//! The shaft of rays between two regions, and the ways in which one of its rays can miss a polygon.

use arrayvec::ArrayVec;
use glam::{Mat4, Vec3, Vec4};

use super::cell::{Cell, PerRay, Solution};
use super::polygon::Polygon;
use super::region::{Outline, Region};
use crate::simd::{LANES, Lanes, Points, Vector, set_lanes};

/// A ray must miss a polygon by this much. Otherwise the seam between two polygons would count as a gap.
pub(super) const CLEARANCE_M: f32 = 0.001;

/// The ways in which a ray can miss one polygon: it passes outside an edge, it starts beyond the plane, or it ends
/// before the plane. Each is the distance by which each corner ray misses in that way.
pub(super) type Misses = ArrayVec<PerRay, { LANES + 2 }>;

/// The sixteen rays between the corners of two outlines. All points are relative to `origin`.
pub(super) struct Shaft<'a> {
    regions: [&'a Region; 2],
    origin: Vec3,
    /// The offset from the centre of one region to that of the other.
    axis: Vec3,
    from: Outline,
    to: Outline,
    starts: [Points; 2],
    /// These and the moments are the rays' Plücker coordinates.
    directions: [Points; 2],
    moments: [Points; 2],
}

impl<'a> Shaft<'a> {
    #[inline(always)]
    pub fn new<L: Lanes>(from_region: &'a Region, to_region: &'a Region) -> Self {
        let origin = from_region.center;
        let axis = to_region.center - origin;
        let forward = axis.normalize_or(Vec3::NEG_Z);
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let up = right.cross(forward);
        let from = from_region.outline::<L>(right, up);
        let mut to = to_region.outline::<L>(right, up);
        for corner in &mut to {
            *corner += axis;
        }
        let [a, b, c, d] = to;
        let ends = lanes_of::<L>([a, b, c, d, a, b, c, d]);
        let [a, b, c, d] = from;
        let low = lanes_of::<L>([a, a, a, a, b, b, b, b]);
        let high = lanes_of::<L>([c, c, c, c, d, d, d, d]);
        Self {
            regions: [from_region, to_region],
            origin,
            axis,
            from,
            to,
            starts: [low.store(), high.store()],
            directions: [(ends - low).store(), (ends - high).store()],
            moments: [low.cross(ends).store(), high.cross(ends).store()],
        }
    }

    /// Whether `polygon` counts as an occluder here. An outline has no depth, so a curtain that hangs inside a region
    /// would seem to hide the part that is in front of it.
    #[inline(always)]
    pub fn accepts(&self, polygon: &Polygon) -> bool {
        polygon.is_wall || !self.regions.iter().any(|region| region.may_be_cut_by(polygon))
    }

    /// Replaces `misses` with the ways in which any ray of the shaft can miss `polygon`, and returns how many of the
    /// corner rays miss it. `side` is 1 for rays that go along the polygon's normal, and -1 for those against it.
    #[inline(always)]
    pub fn find_misses<L: Lanes>(&self, polygon: &Polygon, side: f32, misses: &mut Misses) -> u32 {
        misses.clear();
        let [starts, ends] = polygon.edge_vertices::<L>();
        let edges = ends - starts;
        // This scale turns the product of two lines into their distance. The second term keeps it finite for an edge
        // that is parallel to the shaft.
        let across = edges.cross(Vector::splat(self.axis));
        let edges = edges * (L::splat(-side) / (across.dot(across) + edges.dot(edges)).sqrt());
        let moments = (starts - Vector::splat(self.origin)).cross(edges).store();
        let edges = edges.store();
        let mut missing = 0;
        for edge in set_lanes(polygon.edges) {
            let direction = Vector::<L>::splat(edges.get(edge));
            let moment = Vector::<L>::splat(moments.get(edge));
            let low = moment.dot(self.directions[0].load()) + direction.dot(self.moments[0].load());
            let high = moment.dot(self.directions[1].load()) + direction.dot(self.moments[1].load());
            missing |= add_if_possible(misses, low, high);
        }

        let normal = Vector::<L>::splat(polygon.normal * side);
        let origin_m = L::splat(polygon.distance(self.origin) * side);
        let low = origin_m + normal.dot(self.starts[0].load());
        let high = origin_m + normal.dot(self.starts[1].load());
        missing |= add_if_possible(misses, low, high);
        let before = L::splat(0.0) - low - normal.dot(self.directions[0].load());
        missing |= add_if_possible(misses, before, before);
        missing.count_ones()
    }

    /// The ends of the ray that has these weights on the corners of each outline.
    #[inline(always)]
    pub fn ray(&self, [from, to]: [Vec4; 2]) -> [Vec3; 2] {
        let point = |[a, b, c, d]: Outline, weights: Vec4| {
            self.origin + (a * weights.x + b * weights.y + c * weights.z + d * weights.w)
        };
        [point(self.from, from), point(self.to, to)]
    }

    /// Looks for a ray that satisfies all `constraints`, and shares one end with the ray that has `weights`. With one
    /// end fixed, every weighted sum of rays is itself a ray, so the result really does satisfy them.
    #[inline(always)]
    pub fn find_ray_through_end<L: Lanes>(
        &self,
        weights: [Vec4; 2],
        constraints: &[PerRay],
    ) -> Option<[Vec3; 2]> {
        for (fixed, free) in [(0, 1), (1, 0)] {
            let mut cell = Cell::new();
            for constraint in constraints {
                let by_corners: Mat4 = bytemuck::cast(*constraint);
                let by_corners = if fixed == 0 { by_corners } else { by_corners.transpose() };
                let distances_m = by_corners * weights[fixed];
                cell.add(bytemuck::cast([distances_m; 4]));
            }
            if let Solution::Found = cell.solve::<L>(CLEARANCE_M) {
                let mut weights = weights;
                weights[free] = cell.corner_weights()[1];
                return Some(self.ray(weights));
            }
        }
        None
    }
}

#[inline(always)]
fn lanes_of<L: Lanes>(points: [Vec3; LANES]) -> Vector<L> {
    let mut lanes = Points::default();
    for (lane, point) in points.into_iter().enumerate() {
        lanes.set(lane, point);
    }
    lanes.load()
}

/// Adds a way to miss, unless no corner ray misses in that way. Returns one bit for each that does.
#[inline(always)]
fn add_if_possible<L: Lanes>(misses: &mut Misses, low_m: L, high_m: L) -> u16 {
    let clearance_m = L::splat(CLEARANCE_M);
    let missing = u16::from_le_bytes([clearance_m.lt(low_m).bits(), clearance_m.lt(high_m).bits()]);
    if missing != 0 {
        misses.push([low_m.to_array(), high_m.to_array()]);
    }
    missing
}
