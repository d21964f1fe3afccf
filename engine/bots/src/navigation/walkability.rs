//! Tests whether a standing player fits at a point, and can walk from one point to another.
//!
//! This is a coarse model of the real movement. The player is a cylinder that starts above the
//! knee. Walls push it aside, and it follows the floor under its centre. Movers are ignored.

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot::{Blocks, Bounds, Geometry, Movement};

/// The deepest drop that a route may include.
const DROP_M: f32 = 3.5;
/// The length of a stride as a fraction of the player's radius, so that the centre never passes
/// through a wall.
const STRIDE_FRACTION: f32 = 0.8;
/// Strides allowed beyond those that the distance needs, for sliding round a door frame.
const SPARE_STRIDES: usize = 2;
const MAX_PUSHES: usize = 4;
/// The tolerance for overlap with a wall, and for the distance still to walk.
const TOLERANCE_M: f32 = 0.02;
/// The fixed cost of a query, counted in triangles tested.
const QUERY_WORK: usize = 8;

/// Runs walkability queries against a map, and counts their cost.
pub(super) struct WalkProbe<'a> {
    geometry: &'a Geometry,
    movement: &'a Movement,
    /// The cost of the queries so far, counted in triangles tested.
    pub work: usize,
}

impl<'a> WalkProbe<'a> {
    pub fn new(geometry: &'a Geometry, movement: &'a Movement) -> Self {
        Self { geometry, movement, work: 0 }
    }

    /// Returns the floor within a step above `at` or a drop below it, unless that floor is too
    /// steep.
    pub fn floor(&mut self, at: Vec3) -> Option<Vec3> {
        self.work += QUERY_WORK;
        let top = at + Vec3::Y * self.movement.step_m;
        let bottom = at - Vec3::Y * DROP_M;
        let crossing = self.geometry.first_crossing_of(top, bottom, Blocks::PLAYERS)?;
        let is_walkable = crossing.normal.y.abs() >= self.movement.steepest_deg.to_radians().cos();
        if is_walkable { Some(at.with_y(top.y + (bottom.y - top.y) * crossing.along)) } else { None }
    }

    /// Returns where a player ends up after walking from `from` towards `to`, sliding along any
    /// obstacles.
    pub fn walk(&mut self, from: Vec3, to: Vec2) -> Vec3 {
        let stride_m = STRIDE_FRACTION * self.movement.radius_m;
        let mut here = from;
        for _ in 0..(from.xz().distance(to) / stride_m).ceil() as usize + SPARE_STRIDES {
            let stride = (to - here.xz()).clamp_length_max(stride_m);
            let next = if stride.length() > TOLERANCE_M { self.stride(here, stride) } else { None };
            match next {
                Some(next) if next.xz().distance(here.xz()) > TOLERANCE_M => here = next,
                _ => break,
            }
        }
        here
    }

    fn stride(&mut self, from: Vec3, stride: Vec2) -> Option<Vec3> {
        let mut feet = self.floor(from + Vec3::new(stride.x, 0.0, stride.y))?;
        for pushes in 0.. {
            let Some(wall) = self.nearest_wall(feet, self.movement.radius_m - TOLERANCE_M) else { break };
            if pushes >= MAX_PUSHES {
                return None;
            }
            let push = wall - wall.try_normalize()? * self.movement.radius_m;
            feet = self.floor(Vec3::new(feet.x + push.x, from.y, feet.z + push.y))?;
        }
        // The cylinder starts above step height so that it clears steep stairs. This ray finds
        // obstacles in the gap between the two heights.
        let shin_m = from.y + self.movement.step_m + TOLERANCE_M;
        self.work += QUERY_WORK;
        let is_clear = !self.geometry.is_blocked(from.with_y(shin_m), feet.with_y(shin_m), Blocks::PLAYERS);
        if is_clear { Some(feet) } else { None }
    }

    /// Returns the horizontal offset from `feet` to the nearest surface between knee and head
    /// height, if that is within `reach_m`.
    pub fn nearest_wall(&mut self, feet: Vec3, reach_m: f32) -> Option<Vec2> {
        let knee_m = self.movement.step_m + self.movement.radius_m / 2.0;
        let head_m = self.movement.standing.height_m;
        let region = Bounds {
            min: feet + Vec3::new(-reach_m, knee_m, -reach_m),
            max: feet + Vec3::new(reach_m, head_m, reach_m),
        };
        let mut nearest = Vec2::INFINITY;
        self.work += QUERY_WORK;
        self.geometry.triangles_near_of(&region, Blocks::PLAYERS, |corners| {
            self.work += 1;
            let above_knee = clip(&corners.map(|corner| corner - feet), |point| point.y - knee_m);
            let offset = nearest_from_above(&clip(&above_knee, |point| head_m - point.y));
            if offset.length_squared() < nearest.length_squared() {
                nearest = offset;
            }
        });
        if nearest.length() < reach_m { Some(nearest) } else { None }
    }
}

/// The part of a convex polygon where `height` is not negative.
fn clip(polygon: &[Vec3], height: impl Fn(Vec3) -> f32) -> ArrayVec<Vec3, 8> {
    let mut kept = ArrayVec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let start = height(from);
        let end = height(to);
        if start >= 0.0 {
            kept.push(from);
        }
        if (start >= 0.0) != (end >= 0.0) {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
    kept
}

/// Returns the point of a convex polygon that is nearest to the origin when seen from above. The
/// result is infinite for an empty polygon.
fn nearest_from_above(polygon: &[Vec3]) -> Vec2 {
    let mut nearest = Vec2::INFINITY;
    let mut sides = [false; 2];
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let edge = to.xz() - from.xz();
        let from = from.xz();
        let point = from + edge * (-from.dot(edge) / edge.length_squared().max(1e-12)).clamp(0.0, 1.0);
        if point.length_squared() < nearest.length_squared() {
            nearest = point;
        }
        // A wall is a line when seen from above. The tolerances stop rounding from making it
        // enclose the origin.
        let side = from.perp_dot(edge);
        if edge.length() > 1e-3 {
            sides[0] |= side > -1e-4;
            sides[1] |= side < 1e-4;
        }
    }
    if sides[0] != sides[1] { Vec2::ZERO } else { nearest }
}
