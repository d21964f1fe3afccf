//! Spreads points all over the surface of a hitbox.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat3, Vec3, vec3};
use tickshot_sim::hitbox::Shape;

/// Neighbouring points are at most this far apart, so that a head which shows through a 5 cm gap is seen.
const SPACING_M: f32 = 0.04;
/// The points of a hitbox that is too large for this many steps along a side are spaced more widely.
const MAX_STEPS: f32 = 64.0;

/// A point on a hitbox, in a form that follows the hitbox through every pose.
#[derive(Clone, Copy)]
pub(super) struct SurfacePoint {
    /// The fraction of the way along a capsule's axis.
    along: f32,
    /// The offset from there, in the hitbox's own axes.
    offset_m: Vec3,
}

/// Returns points all over the surface of `shape`.
pub(super) fn surface_points(shape: &Shape) -> Vec<SurfacePoint> {
    match *shape {
        Shape::Sphere { radius_m, .. } => capsule_points(0.0, radius_m),
        Shape::Capsule { a, b, radius_m } => capsule_points(a.distance(b), radius_m),
        Shape::Box { half_m, .. } => box_points(half_m),
        _ => shape.unlisted(),
    }
}

/// Divides `length_m` into equal steps, and yields the fraction at each, from 0 to 1 inclusive.
fn fractions(length_m: f32) -> impl Iterator<Item = f32> + Clone {
    let steps = (length_m / SPACING_M).ceil().clamp(1.0, MAX_STEPS);
    (0..=steps as u32).map(move |step| step as f32 / steps)
}

/// The points lie on rings around the Z axis.
fn capsule_points(length_m: f32, radius_m: f32) -> Vec<SurfacePoint> {
    let mut points = Vec::new();
    let mut add_ring = |along: f32, latitude_rad: f32| {
        let (height, width) = latitude_rad.sin_cos();
        for turn in fractions(TAU * radius_m * width).skip(1) {
            let (sin, cos) = (TAU * turn).sin_cos();
            points.push(SurfacePoint { along, offset_m: vec3(cos * width, sin * width, height) * radius_m });
        }
    };
    for along in fractions(length_m) {
        add_ring(along, 0.0);
    }
    for latitude in fractions(FRAC_PI_2 * radius_m).skip(1) {
        add_ring(0.0, -latitude * FRAC_PI_2);
        add_ring(1.0, latitude * FRAC_PI_2);
    }
    points
}

fn box_points(half_m: Vec3) -> Vec<SurfacePoint> {
    let mut points = Vec::new();
    for x in fractions(2.0 * half_m.x) {
        for y in fractions(2.0 * half_m.y) {
            for z in fractions(2.0 * half_m.z) {
                let unit = vec3(x, y, z) * 2.0 - 1.0;
                if unit.abs().max_element() == 1.0 {
                    points.push(SurfacePoint { along: 0.0, offset_m: unit * half_m });
                }
            }
        }
    }
    points
}

/// A posed hitbox in world space.
pub(super) struct PlacedHitbox {
    /// The ends of the axis of a capsule that contains the hitbox.
    pub ends: [Vec3; 2],
    /// The radius of that capsule.
    pub radius_m: f32,
    axes: Mat3,
}

impl PlacedHitbox {
    /// `shape` is relative to `feet`.
    pub fn new(shape: &Shape, feet: Vec3) -> Self {
        match *shape {
            Shape::Sphere { center, radius_m } => {
                Self { ends: [feet + center; 2], radius_m, axes: Mat3::IDENTITY }
            }
            Shape::Capsule { a, b, radius_m } => {
                let axis = (b - a).normalize_or(Vec3::Z);
                let (x, y) = axis.any_orthonormal_pair();
                Self { ends: [feet + a, feet + b], radius_m, axes: Mat3::from_cols(x, y, axis) }
            }
            Shape::Box { center, axes, half_m } => {
                Self { ends: [feet + center; 2], radius_m: half_m.length(), axes }
            }
            _ => shape.unlisted(),
        }
    }

    /// Returns the position of `point`.
    #[inline]
    pub fn position(&self, point: SurfacePoint) -> Vec3 {
        self.position_on_axis(point) + self.axes * point.offset_m
    }

    /// Returns the position on the hitbox's axis that lies under `point`.
    #[inline]
    pub fn position_on_axis(&self, point: SurfacePoint) -> Vec3 {
        self.ends[0] + (self.ends[1] - self.ends[0]) * point.along
    }
}

#[cfg(test)]
mod tests {
    use tickshot_sim::hitbox::Span;
    use tickshot_sim::random::Random;

    use super::*;

    #[test]
    fn the_points_lie_on_the_surface_and_leave_no_part_of_it_uncovered() {
        let center = vec3(0.2, 1.0, -0.3);
        let mut random = Random::new(1);
        for shape in [
            Shape::Sphere { center, radius_m: 0.12 },
            Shape::Capsule { a: center, b: center + vec3(0.3, -0.2, 0.1), radius_m: 0.06 },
            Shape::Box { center, axes: Mat3::from_rotation_x(0.7), half_m: vec3(0.05, 0.2, 0.11) },
        ] {
            let center = shape.center();
            let surface_toward =
                |path: Vec3| center + path * Span::of_shape(&shape, center, path).unwrap().exit;
            let placed = PlacedHitbox::new(&shape, Vec3::ZERO);
            let points: Vec<_> =
                surface_points(&shape).into_iter().map(|point| placed.position(point)).collect();
            for &point in &points {
                assert!(surface_toward(point - center).distance(point) < 1e-4, "{point} on {shape:?}");
            }
            for _ in 0..500 {
                let probe = surface_toward(Vec3::from([(); 3].map(|()| random.range(-1.0, 1.0))));
                assert!(points.iter().any(|point| point.distance(probe) < 0.03), "{probe} on {shape:?}");
            }
        }
    }
}
