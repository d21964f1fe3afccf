//! Samples the surface of a model's mesh, so that later steps do not depend on the size of its triangles.

use glam::{DAffine3, DVec3};

use super::skeleton::Skeleton;
use super::skin::Skin;

/// The number of points sampled on the mesh.
const SURFACE_POINTS: usize = 48_000;

/// Points spread evenly over the mesh in the rest pose, each with the bone that has the most weight on its triangle.
/// `tickshot rig` assigns a triangle to a limb in the same way.
#[derive(Debug)]
pub(super) struct SurfaceSamples {
    pub points: Vec<(DVec3, usize)>,
    /// The area of mesh that each point stands for.
    pub point_m2: f64,
}

impl SurfaceSamples {
    pub fn new(skin: &Skin, skeleton: &Skeleton) -> Self {
        let vertices = skin.posed(&skeleton.at_rest());
        let corners = |triangle: &[u32; 3]| triangle.map(|corner| vertices[corner as usize]);
        let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).length();
        let total: f64 = skin.triangles.iter().map(|triangle| area(corners(triangle))).sum();
        let mut points = Vec::new();
        let mut covered = 0.0;
        for triangle in &skin.triangles {
            let [a, b, c] = corners(triangle);
            covered += area([a, b, c]) / total;
            while (points.len() as f64 + 0.5) < covered * SURFACE_POINTS as f64 {
                // The R2 low-discrepancy sequence fills a square evenly. Folding the square gives a triangle.
                let [u, v] =
                    [0.754_877_666_2, 0.569_840_291].map(|step| (step * points.len() as f64).fract());
                let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
                points.push((a + (b - a) * u + (c - a) * v, skin.heaviest_bone(*triangle, [1.0; 3])));
            }
        }
        Self { points, point_m2: total / 2.0 / SURFACE_POINTS as f64 }
    }

    /// Transforms the points. `by` must scale equally along every axis.
    pub fn transform(&mut self, by: DAffine3) {
        for (point, _) in &mut self.points {
            *point = by.transform_point3(*point);
        }
        self.point_m2 *= by.matrix3.x_axis.length_squared();
    }
}
