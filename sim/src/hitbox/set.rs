//! The hitboxes of one posed target, and the test of a line against all of them.
//!
//! A line that comes near a body still misses most of its hitboxes. Each hitbox therefore has a bounding
//! capsule, stored in SIMD lanes. Four capsules are tested at once without branches, and a hitbox is read
//! only if the line meets its capsule.

use std::ops::Deref;

use arrayvec::ArrayVec;
use glam::Vec3;
use wide::f32x4;

use super::{Armour, Hitbox, MAX_HITBOXES, Shape, Span};

/// A bounding capsule's squared radius is multiplied by this, and [`SLACK_M2`] is added. That leaves over a
/// millimetre for rounding error.
const SLACK_SCALE: f32 = 1.02;
const SLACK_M2: f32 = 1e-4;

/// The hitboxes of a posed target, as a list of at most [`MAX_HITBOXES`]. A hit identifies its hitbox by its
/// index in the list.
#[derive(Clone, Debug, Default)]
pub struct Hitboxes {
    list: ArrayVec<Hitbox, MAX_HITBOXES>,
    capsules: [BoundingCapsules; MAX_HITBOXES / 4],
}

/// Four bounding capsules, one in each lane.
#[derive(Clone, Copy, Debug, Default)]
struct BoundingCapsules {
    start: [[f32; 4]; 3],
    /// The vector from the start to the other end.
    axis: [[f32; 4]; 3],
    radius_m2: [f32; 4],
}

impl Hitboxes {
    /// Creates an empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empties the list.
    pub fn clear(&mut self) {
        self.list.clear();
    }

    /// Adds `hitbox`, unless the list is full.
    #[inline(always)]
    pub fn push(&mut self, hitbox: Hitbox) {
        let (start, axis, radius_m2) = match hitbox.shape {
            Shape::Sphere { center, radius_m } => (center, Vec3::ZERO, radius_m * radius_m),
            Shape::Capsule { a, b, radius_m } => (a, b - a, radius_m * radius_m),
            Shape::Box { center, half_m, .. } => (center, Vec3::ZERO, half_m.length_squared()),
        };
        let group = self.list.len() / 4;
        let lane = self.list.len() % 4;
        let Some(capsules) = self.capsules.get_mut(group) else { return };
        for dimension in 0..3 {
            capsules.start[dimension][lane] = start[dimension];
            capsules.axis[dimension][lane] = axis[dimension];
        }
        capsules.radius_m2[lane] = radius_m2 * SLACK_SCALE + SLACK_M2;
        self.list.push(hitbox);
    }

    /// Covers the hitbox with this index in `armour`.
    pub(crate) fn set_armour(&mut self, index: usize, armour: Armour) {
        self.list[index].armour = Some(armour);
    }

    /// Returns a bit for each bounding capsule that the line meets. Projected along the line, this is a
    /// distance test in two dimensions.
    fn near(&self, from: Vec3, path: Vec3) -> u32 {
        let direction = path.try_normalize().unwrap_or(Vec3::X);
        let (across, up) = direction.any_orthonormal_pair();
        let dot = |[x, y, z]: [[f32; 4]; 3], with: Vec3| {
            f32x4::from_array(x) * with.x + f32x4::from_array(y) * with.y + f32x4::from_array(z) * with.z
        };
        let mut near = 0;
        for (group, capsules) in self.capsules[..self.list.len().div_ceil(4)].iter().enumerate() {
            let x = dot(capsules.start, across) - from.dot(across);
            let y = dot(capsules.start, up) - from.dot(up);
            let axis_x = dot(capsules.axis, across);
            let axis_y = dot(capsules.axis, up);
            let fraction = -(x * axis_x + y * axis_y) / (axis_x * axis_x + axis_y * axis_y + 1e-12);
            let fraction = fraction.fast_max(f32x4::ZERO).fast_min(f32x4::ONE);
            let x = x + axis_x * fraction;
            let y = y + axis_y * fraction;
            near |=
                (x * x + y * y).simd_le(f32x4::from_array(capsules.radius_m2)).to_bitmask() << (4 * group);
        }
        near & ((1 << self.list.len()) - 1)
    }
}

impl Span {
    /// Yields the index and span of each hitbox that the infinite line `from + path * t` intersects,
    /// in order of index.
    #[inline]
    pub fn of_hitboxes(hitboxes: &Hitboxes, from: Vec3, path: Vec3) -> impl Iterator<Item = (u8, Span)> {
        let mut remaining = hitboxes.near(from, path);
        std::iter::from_fn(move || {
            while remaining != 0 {
                let index = remaining.trailing_zeros() as u8;
                remaining &= remaining - 1;
                if let Some(span) = Span::of_shape(&hitboxes.list[usize::from(index)].shape, from, path) {
                    return Some((index, span));
                }
            }
            None
        })
    }
}

impl Deref for Hitboxes {
    type Target = [Hitbox];
    fn deref(&self) -> &[Hitbox] {
        &self.list
    }
}

impl PartialEq for Hitboxes {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl FromIterator<Hitbox> for Hitboxes {
    fn from_iter<I: IntoIterator<Item = Hitbox>>(hitboxes: I) -> Self {
        let mut all = Self::new();
        for hitbox in hitboxes {
            all.push(hitbox);
        }
        all
    }
}

impl<'a> IntoIterator for &'a Hitboxes {
    type Item = &'a Hitbox;
    type IntoIter = std::slice::Iter<'a, Hitbox>;
    fn into_iter(self) -> Self::IntoIter {
        self.list.iter()
    }
}

#[cfg(test)]
mod tests {
    use glam::Mat3;

    use super::*;
    use crate::random::Random;

    #[test]
    fn a_search_finds_just_what_testing_every_hitbox_does() {
        let mut random = Random::new(1);
        let mut point = |reach_m: f32| Vec3::from([(); 3].map(|()| random.range(-reach_m, reach_m)));
        let mut hitboxes = Hitboxes::new();
        let mut found = 0;
        for case in 0..4_000 {
            hitboxes.clear();
            for limb in 0..case % (MAX_HITBOXES + 2) {
                let center = point(0.6);
                let size_m = point(0.2).abs();
                let axes = Mat3::from_axis_angle(point(1.0).normalize(), 1.0);
                let shape = match limb % 3 {
                    0 => Shape::Sphere { center, radius_m: size_m.x },
                    1 => Shape::Capsule { a: center, b: center + point(0.5), radius_m: size_m.x },
                    _ => Shape::Box { center, axes, half_m: size_m },
                };
                hitboxes.push(Hitbox { shape, damage_scale: 1.0, armour: None });
            }
            let from = point([0.5, 4.0, 32.0][case % 3]);
            let through = point(0.6);
            let path = if case % 30 == 0 { Vec3::ZERO } else { through - from };
            let each = hitboxes
                .iter()
                .zip(0..)
                .filter_map(|(hitbox, index)| Some((index, Span::of_shape(&hitbox.shape, from, path)?)));
            let expected: Vec<_> = each.collect();
            assert_eq!(Span::of_hitboxes(&hitboxes, from, path).collect::<Vec<_>>(), expected, "case {case}");
            found += expected.len();
        }
        assert!(found > 2_000, "{found}");
    }
}
