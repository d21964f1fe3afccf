//! The watertight segment-triangle intersection test.
//!
//! As in Woop, Benthin and Wald (2013), the corners are sheared into a plane in which the segment is the
//! origin. A vertex maps to the same point for every triangle that uses it, and the side of an edge on which
//! the origin lies is then decided exactly. An origin exactly on an edge is treated as slightly to one side,
//! always the same side, so exactly one of the triangles around an edge or a vertex is crossed.

use glam::{DVec3, Vec3};

use crate::simd::{Lanes, Points};

/// A segment, with the shear that maps it to the origin of a plane.
pub(in crate::map) struct ShearedRay {
    from: Vec3,
    to: Vec3,
    /// The two axes across the segment, followed by the one that is most nearly along it.
    axes: [usize; 3],
    /// `from`, in the order of `axes`.
    origin: [f32; 3],
    shear: [f32; 2],
}

impl ShearedRay {
    #[inline(always)]
    pub fn new(from: Vec3, to: Vec3) -> Self {
        let path = (to - from).to_array();
        let [x, y, z] = path.map(f32::abs);
        // The axis is chosen without branches, because they could not be predicted.
        let longest = usize::from(x < y).max(2 * usize::from((x < z) & (y < z)));
        let axes @ [u, v, w] = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][longest];
        let start = from.to_array();
        let shear = [path[u] / path[w], path[v] / path[w]];
        Self { from, to, axes, origin: [start[u], start[v], start[w]], shear }
    }

    /// Returns a bit for each of eight triangles that the segment's line may pass through. Rounding can make
    /// two products equal but never reverses their order, so no triangle that [`Self::cross`] accepts is left
    /// out.
    #[inline(always)]
    pub fn candidates<L: Lanes>(&self, corners: &[Points; 3]) -> u8 {
        let [ax, ay] = self.project_lanes::<L>(&corners[0]);
        let [bx, by] = self.project_lanes::<L>(&corners[1]);
        let [cx, cy] = self.project_lanes::<L>(&corners[2]);
        let ab = ax * by - ay * bx;
        let bc = bx * cy - by * cx;
        let ca = cx * ay - cy * ax;
        let zero = L::splat(0.0);
        (zero.le(ab.min(bc).min(ca)) | ab.max(bc).max(ca).le(zero)).bits()
    }

    #[inline(always)]
    fn project_lanes<L: Lanes>(&self, corner: &Points) -> [L; 2] {
        let [u, v, w] = self.axes;
        let depth = L::load(&corner.0[w]) - L::splat(self.origin[2]);
        [
            L::load(&corner.0[u]) - L::splat(self.origin[0]) - L::splat(self.shear[0]) * depth,
            L::load(&corner.0[v]) - L::splat(self.origin[1]) - L::splat(self.shear[1]) * depth,
        ]
    }

    /// Projects one corner, with exactly the same result as [`Self::project_lanes`].
    #[inline(always)]
    fn project(&self, corner: Vec3) -> [f64; 2] {
        let [u, v, w] = self.axes;
        let offset = (corner - self.from).to_array();
        [f64::from(offset[u] - self.shear[0] * offset[w]), f64::from(offset[v] - self.shear[1] * offset[w])]
    }

    /// Returns the fraction of the segment at which it crosses the triangle, and the triangle's unit normal.
    #[inline(always)]
    pub fn cross(&self, corners: [Vec3; 3]) -> Option<(f32, Vec3)> {
        let ([start, end], normal) = self.plane_distances(corners)?;
        let along =
            if end == 0.0 { 1.0 } else { ((start / (start - end)).abs() as f32).min(1f32.next_down()) };
        Some((along, normal.normalize().as_vec3()))
    }

    /// Whether the segment crosses the triangle.
    #[inline(always)]
    pub fn crosses(&self, corners: [Vec3; 3]) -> bool {
        self.plane_distances(corners).is_some()
    }

    /// If the segment crosses the triangle, returns the distances of its ends from the triangle's plane, and
    /// the normal by whose length they are scaled.
    #[inline(always)]
    fn plane_distances(&self, [a, b, c]: [Vec3; 3]) -> Option<([f64; 2], DVec3)> {
        // An end's distance from the plane depends only on that end, so two consecutive segments agree on
        // which side their common point is.
        let corner = a.as_dvec3();
        let normal = (b.as_dvec3() - corner).cross(c.as_dvec3() - corner);
        let start = normal.dot(self.from.as_dvec3() - corner);
        let end = normal.dot(self.to.as_dvec3() - corner);
        if start * end > 0.0 || start == end {
            return None;
        }
        let a = self.project(a);
        let b = self.project(b);
        let c = self.project(c);
        let first = side(a, b);
        if first * side(b, c) <= 0.0 || first * side(c, a) <= 0.0 {
            return None;
        }
        Some(([start, end], normal))
    }
}

/// The sign of the result is the side of the edge on which the point (ε, ε²) lies. Products of `f32` values
/// are exact in `f64`.
#[inline(always)]
fn side([px, py]: [f64; 2], [qx, qy]: [f64; 2]) -> f64 {
    let area = px * qy - py * qx;
    if area != 0.0 {
        area
    } else if py != qy {
        py - qy
    } else {
        qx - px
    }
}
