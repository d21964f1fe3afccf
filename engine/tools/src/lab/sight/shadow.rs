//! The space that one triangle hides from one eye. Testing a point against it is the same as casting a ray at that
//! triangle, but costs only four dot products.

use glam::{DVec3, Vec3, Vec4};

/// Four planes, one in each lane: three through the eye and an edge, and the triangle's own. Their unit normals point
/// into the hidden space.
#[derive(Clone, Copy)]
pub(super) struct Shadow {
    eye: Vec3,
    normals_x: Vec4,
    normals_y: Vec4,
    normals_z: Vec4,
    /// The distance of each plane from the eye.
    distances_m: Vec4,
}

impl Shadow {
    /// If the eye is in the triangle's plane, the normals are NaN and the shadow covers nothing.
    pub fn new(corners: [Vec3; 3], eye: Vec3) -> Self {
        let [a, b, c] = corners.map(|corner| DVec3::from(corner) - DVec3::from(eye));
        let face = (b - a).cross(c - a);
        let side = face.dot(a) / face.dot(a).abs();
        let normals =
            [a.cross(b), b.cross(c), c.cross(a), face].map(|normal| normal * (side / normal.length()));
        let lanes = |axis: usize| Vec4::from(normals.map(|normal| normal[axis] as f32));
        Self {
            eye,
            normals_x: lanes(0),
            normals_y: lanes(1),
            normals_z: lanes(2),
            distances_m: Vec4::W * normals[3].dot(a) as f32,
        }
    }

    /// Whether the whole of a sphere is hidden. A point is a sphere with no radius.
    #[inline]
    pub fn covers_sphere(&self, center: Vec3, radius_m: f32) -> bool {
        self.depths_m(center).cmpge(Vec4::splat(radius_m)).all()
    }

    /// Whether the whole of an axis-aligned box is hidden.
    pub fn covers_box(&self, min: Vec3, max: Vec3) -> bool {
        let half = (max - min) / 2.0;
        let reaches_m =
            self.normals_x.abs() * half.x + self.normals_y.abs() * half.y + self.normals_z.abs() * half.z;
        self.depths_m(min + half).cmpge(reaches_m).all()
    }

    /// Returns how far `point` is on the hidden side of each plane.
    #[inline]
    fn depths_m(&self, point: Vec3) -> Vec4 {
        let Vec3 { x, y, z } = point - self.eye;
        self.normals_x * x + self.normals_y * y + self.normals_z * z - self.distances_m
    }
}
