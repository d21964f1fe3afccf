//! A few points on the outside of a character, from which its lowest point in any pose is found quickly.

use glam::{DVec3, Vec3};
use tickshot_sim::hitbox::Shape;

use super::format::HitboxEntry;
use super::hitboxes;
use super::skeleton::{Skeleton, SkeletonPose};
use super::surface::SurfaceSamples;

/// A sphere that moves rigidly with a bone. Its centre is given in the rest pose.
#[derive(Clone, Copy, Debug)]
struct Ball {
    bone: usize,
    center: DVec3,
    radius_m: f64,
}

/// The corners and ends of the hitboxes, and the outermost points of the mesh on each bone.
#[derive(Clone, Debug, Default)]
pub(super) struct Outline(Vec<Ball>);

impl Outline {
    /// `bones` holds the bone of each hitbox.
    pub fn new(
        skeleton: &Skeleton,
        entries: &[HitboxEntry],
        bones: &[usize],
        surface: Option<&SurfaceSamples>,
    ) -> Self {
        // These point from the centre of a cube to its 8 corners, 12 edges and 6 faces.
        let directions = (0..27)
            .map(|index| Vec3::from([index % 3, index / 3 % 3, index / 9].map(|step| step as f32 - 1.0)));
        let directions: Vec<_> = directions.filter(|&direction| direction != Vec3::ZERO).collect();
        let mut balls = Vec::new();
        for (entry, &bone) in entries.iter().zip(bones) {
            let (centers, radius_m) = match hitboxes::shape_of(entry, DVec3::ZERO) {
                Ok(Shape::Sphere { center, radius_m }) => (vec![center], radius_m),
                Ok(Shape::Capsule { a, b, radius_m }) => (vec![a, b], radius_m),
                Ok(Shape::Box { center, axes, half_m }) => {
                    (directions.iter().map(|&direction| center + axes * (half_m * direction)).collect(), 0.0)
                }
                _ => continue,
            };
            let ball = |center: Vec3| Ball { bone, center: center.as_dvec3(), radius_m: radius_m.into() };
            balls.extend(centers.into_iter().map(ball));
        }

        let mut points_by_bone = vec![Vec::new(); skeleton.len()];
        for &(point, bone) in surface.iter().flat_map(|surface| &surface.points) {
            points_by_bone[bone].push(point);
        }
        for (bone, points) in points_by_bone.iter().enumerate() {
            for direction in directions.iter().map(|direction| direction.as_dvec3()) {
                if let Some(&center) =
                    points.iter().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
                {
                    balls.push(Ball { bone, center, radius_m: 0.0 });
                }
            }
        }
        Self(balls)
    }

    /// Returns the part for which `keep` is true. It is given each point's bone and its position in the rest pose.
    pub fn part(&self, keep: impl Fn(usize, DVec3) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|ball| keep(ball.bone, ball.center)).collect())
    }

    /// Returns the height of the lowest point in `pose`.
    pub fn lowest_m(&self, pose: &SkeletonPose) -> f64 {
        let heights =
            self.0.iter().map(|ball| pose.0[ball.bone].transform_point3(ball.center).y - ball.radius_m);
        heights.fold(f64::INFINITY, f64::min)
    }
}
