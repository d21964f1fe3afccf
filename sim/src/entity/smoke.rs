//! Smoke, which is a sphere that blocks sight.

use glam::Vec3;

/// Smoke does not hide a point from an eye that is this near to it.
pub const SMOKE_SIGHT_M: f32 = 2.0;
/// The fog of war leaves out this outer layer of smoke, which allows for its motion between two snapshots.
pub const SMOKE_MARGIN_M: f32 = 0.2;

/// A sphere that blocks sight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Smoke {
    /// Its centre.
    pub center: Vec3,
    /// Its radius.
    pub radius_m: f32,
}

impl Smoke {
    /// Whether it hides `point` from `eye`.
    pub fn hides(&self, eye: Vec3, point: Vec3) -> bool {
        self.hides_sphere(eye, 0.0, point, 0.0)
    }

    /// Whether it hides everything within `radius_m` of `point` from everywhere within `eye_radius_m` of `eye`. It may
    /// return false when that is only just so.
    pub fn hides_sphere(&self, eye: Vec3, eye_radius_m: f32, point: Vec3, radius_m: f32) -> bool {
        let path = point - eye;
        if path.length() <= SMOKE_SIGHT_M + eye_radius_m + radius_m {
            return false;
        }
        // At each fraction of its length, every ray between the spheres is within `spread_m` of the middle one.
        let along = ((self.center - eye).dot(path) / path.length_squared()).clamp(0.0, 1.0);
        let spread_m = eye_radius_m + (radius_m - eye_radius_m) * along;
        (eye + path * along).distance(self.center) + spread_m < self.radius_m
    }
}
