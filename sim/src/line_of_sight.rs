//! Finds whether any part of a posed body is visible from a point.
//!
//! No set of sample points can find every gap, so this subtracts shadows instead. Each hitbox is covered with a few
//! flat convex polygons. A ray goes to the centre of a polygon, and if a triangle blocks it, that triangle's shadow is
//! cut out and the pieces that remain are tested in the same way. A plain wall is settled in one or two rays.

use std::f64::consts::TAU;

use arrayvec::ArrayVec;
use glam::{DVec3, Mat3, Vec3};

use crate::entity::Smoke;
use crate::hitbox::Shape;
use crate::map::{Blocks, Bounds, Geometry, MapView, Placement};
use crate::time::Moment;

/// The number of corners in the outline of a sphere, which is then at most 2% too narrow.
const DISC_CORNERS: usize = 16;
/// Each cut adds at most one corner to a polygon, and most remove some.
const MAX_CORNERS: usize = 32;
/// Shadows are widened by this much, so that rounding leaves no gap between the shadows of adjacent triangles.
const SHADOW_MARGIN_M: f64 = 0.001;
/// A piece is about half the size of the polygon that it was cut from, so at this depth it is smaller than the margin.
const MAX_DEPTH: usize = 24;
/// The triangle that stopped a ray is looked for within this distance of the crossing.
const CROSSING_MARGIN_M: f32 = 0.01;

/// A flat convex polygon, relative to the eye.
type Polygon = ArrayVec<DVec3, MAX_CORNERS>;

/// The points `p` for which `normal.dot(p) + offset_m` is not negative.
#[derive(Clone, Copy)]
struct HalfSpace {
    normal: DVec3,
    offset_m: f64,
}

/// The space that a triangle hides from the eye: behind its plane, and within its three edges.
type Shadow = [HalfSpace; 4];

/// An eye in a map, with the movers placed for one time.
pub struct LineOfSight<'a> {
    /// The map, of which only the surfaces that block sight count.
    pub map: MapView<'a>,
    /// The time for which the movers are placed.
    pub at: Moment,
    /// The position of the eye.
    pub eye: Vec3,
    /// The smoke that blocks sight.
    pub smokes: &'a [Smoke],
}

impl LineOfSight<'_> {
    /// Whether any part of the box `bounds` is visible.
    pub fn sees_bounds(&self, bounds: &Bounds) -> bool {
        let half_m = (bounds.max - bounds.min) / 2.0;
        let shape = Shape::Box { center: Vec3::ZERO, axes: Mat3::IDENTITY, half_m };
        self.sees_shape(&shape, bounds.min + half_m, &|_| true)
    }

    /// Whether `shape`, which is relative to `root`, has a visible point that `accept` returns true for.
    pub fn sees_shape(&self, shape: &Shape, root: Vec3, accept: &dyn Fn(Vec3) -> bool) -> bool {
        let root = root.as_dvec3() - self.eye.as_dvec3();
        let sees = |polygon: Polygon| self.sees_polygon(polygon, 0, accept);
        match *shape {
            Shape::Sphere { center, radius_m } => sees(disc(root + center.as_dvec3(), radius_m.into())),
            Shape::Capsule { a, b, radius_m } => {
                let radius_m = f64::from(radius_m);
                let [a, b] = [a, b].map(|end| root + end.as_dvec3());
                let side = a.cross(b).normalize_or_zero() * radius_m;
                sees([a - side, a + side, b + side, b - side].into_iter().collect())
                    || sees(disc(a, radius_m))
                    || sees(disc(b, radius_m))
            }
            Shape::Box { center, axes, half_m } => {
                let center = root + center.as_dvec3();
                let halves = [0, 1, 2].map(|axis| (axes.col(axis) * half_m[axis]).as_dvec3());
                let faces_eye = |half: DVec3| center.dot(half).abs() > half.length_squared();
                if !halves.into_iter().any(faces_eye) {
                    // The eye is inside the box.
                    return accept(self.eye);
                }
                (0..3).filter(|&axis| faces_eye(halves[axis])).any(|axis| {
                    let [out, u, v] = [0, 1, 2].map(|next| halves[(axis + next) % 3]);
                    let face = center - out * center.dot(out).signum();
                    sees([face - u - v, face + u - v, face + u + v, face - u + v].into_iter().collect())
                })
            }
        }
    }

    fn sees_polygon(&self, mut polygon: Polygon, depth: usize, accept: &dyn Fn(Vec3) -> bool) -> bool {
        if polygon.len() < 3 || depth == MAX_DEPTH {
            return false;
        }
        let center = polygon.iter().sum::<DVec3>() / polygon.len() as f64;
        let point = (self.eye.as_dvec3() + center).as_vec3();
        let Some((geometry, placement, along)) = self.first_blocker(point) else {
            return if self.is_in_smoke(point) { self.sees_corner(&polygon, accept) } else { accept(point) };
        };
        let Some(shadow) = shadow_over(center, along, geometry, placement, self.eye) else { return false };
        for side in shadow {
            let outside = HalfSpace { normal: -side.normal, offset_m: -side.offset_m };
            if self.sees_polygon(outside.clip(&polygon), depth + 1, accept) {
                return true;
            }
            polygon = side.clip(&polygon);
        }
        false
    }

    /// Whether a corner of `polygon` is visible. The space that a sphere of smoke hides is convex, so if it holds every
    /// corner, it holds the whole polygon.
    fn sees_corner(&self, polygon: &Polygon, accept: &dyn Fn(Vec3) -> bool) -> bool {
        let mut corners = polygon.iter().map(|&corner| (self.eye.as_dvec3() + corner).as_vec3());
        corners.any(|point| !self.is_in_smoke(point) && self.first_blocker(point).is_none() && accept(point))
    }

    fn is_in_smoke(&self, point: Vec3) -> bool {
        self.smokes.iter().any(|smoke| smoke.hides(self.eye, point))
    }

    /// Returns a part of the map that hides `point`, its placement, and the fraction of the ray at which it does so.
    fn first_blocker(&self, point: Vec3) -> Option<(&Geometry, Placement, f32)> {
        self.map.parts_near(self.eye, point, self.at).find_map(|(_, geometry, placement)| {
            let [eye, point] = [self.eye, point].map(|end| placement.to_local(end));
            Some((geometry, placement, geometry.first_crossing_of(eye, point, Blocks::SIGHT)?.along))
        })
    }
}

/// The outline of a sphere, facing the eye.
fn disc(center: DVec3, radius_m: f64) -> Polygon {
    let (u, v) = center.normalize_or(DVec3::X).any_orthonormal_pair();
    let corner = |index: usize| {
        let (sin, cos) = libm::sincos(TAU * index as f64 / DISC_CORNERS as f64);
        center + (u * cos + v * sin) * radius_m
    };
    (0..DISC_CORNERS).map(corner).collect()
}

/// Returns the shadow of the triangle that the ray from `eye` to `eye + ray` crosses at the fraction `along`.
fn shadow_over(
    ray: DVec3,
    along: f32,
    geometry: &Geometry,
    placement: Placement,
    eye: Vec3,
) -> Option<Shadow> {
    let region = Bounds::of([placement.to_local(eye + ray.as_vec3() * along)]).grown(CROSSING_MARGIN_M);
    let mut found = None;
    geometry.triangles_near_of(&region, Blocks::SIGHT, |corners| {
        if found.is_none() {
            found = shadow_of(corners.map(|corner| placement.to_world_exactly(corner) - eye.as_dvec3()))
                .filter(|shadow| shadow.iter().all(|side| side.depth_m(ray) >= 0.0));
        }
    });
    found
}

/// Returns the shadow of a triangle that is relative to the eye, or `None` if the eye is in its plane.
fn shadow_of([a, b, c]: [DVec3; 3]) -> Option<Shadow> {
    let winding = a.dot(b.cross(c));
    if winding == 0.0 {
        return None;
    }
    let inward = |normal: DVec3| normal.normalize_or_zero() * winding.signum();
    let edge =
        |from: DVec3, to: DVec3| HalfSpace { normal: inward(from.cross(to)), offset_m: SHADOW_MARGIN_M };
    let away = inward((b - a).cross(c - a));
    let behind = HalfSpace { normal: away, offset_m: SHADOW_MARGIN_M - away.dot(a) };
    Some([behind, edge(a, b), edge(b, c), edge(c, a)])
}

impl HalfSpace {
    fn depth_m(&self, point: DVec3) -> f64 {
        self.normal.dot(point) + self.offset_m
    }

    /// Returns the part of `polygon` that is inside. A corner that does not fit is left out, which keeps the
    /// result convex.
    fn clip(&self, polygon: &Polygon) -> Polygon {
        let mut inside = Polygon::new();
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let from_m = self.depth_m(from);
            let to_m = self.depth_m(to);
            if from_m >= 0.0 {
                let _ = inside.try_push(from);
            }
            if (from_m >= 0.0) != (to_m >= 0.0) {
                let _ = inside.try_push(from + (to - from) * (from_m / (from_m - to_m)));
            }
        }
        inside
    }
}
