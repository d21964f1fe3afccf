//! Recognises a skybox or a sky dome by its shape, when no name gives it away.
//!
//! A sky and a sealed room both surround everything else. The difference is that a room holds the floor or rests on
//! it, while a sky stands clear of a level that has a floor of its own.

use glam::{Vec3, Vec3Swizzles};
use tickshot_sim::map::{Bounds, Triangle};

use super::shape;

/// The least floor area of a level, and the least distances between it and a sky that surrounds it.
const MIN_FLOOR_M2: f32 = 50.0;
const MIN_GAP_ABOVE_M: f32 = 15.0;
pub(super) const MIN_GAP_BELOW_M: f32 = 3.0;
const MIN_GAP_BESIDE_M: f32 = 1.0;
/// Few rooms have this much empty space under their ceilings, and none has the second amount.
pub(super) const HIGH_HEADROOM_M: f32 = 50.0;
const MAX_HEADROOM_M: f32 = 100.0;
/// The box of a level that stands clear of its sky fills at most this share of the sky's box.
const MAX_FILL: f32 = 1.0 / 3.0;
/// A shell that looks like a building must be this many times as wide as the level.
const MIN_BUILT_WIDTH_RATIO: f32 = 4.0;
/// A shell with fewer triangles is a box or a tent, and not a dome.
const MIN_DOME_TRIANGLES: usize = 24;
/// A spawn point stands on a floor that is at most this far below it.
const MAX_DROP_M: f32 = 3.0;

/// How a shell is modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layers {
    /// One connected surface, whose faces all look inward or all look outward.
    One,
    /// An inside and an outside: a surface with two sides, one inside another, or a slab for each side.
    Two,
}

/// Faces that may be a sky.
pub(super) struct Shell<'a> {
    pub triangles: &'a [Triangle],
    pub layers: Layers,
    /// Its material or its name is that of a building.
    pub is_built: bool,
}

impl Shell<'_> {
    /// Whether this is a sky around `level`, which is the other solid triangles.
    pub fn is_sky<'a>(&self, level: impl Iterator<Item = &'a Triangle> + Clone, spawns: &[Bounds]) -> bool {
        let outer = shape::bounds(self.triangles);
        let size = shape::size(outer);
        let Some(Enclosure { faces_inward, has_bottom }) = Enclosure::of(self, outer) else { return false };
        let inner = Bounds::of(level.clone().flat_map(|triangle| triangle.corners));
        let floor_m2: f64 = level.clone().map(|triangle| f64::from(shape::area(triangle).y.max(0.0))).sum();
        let floor_m2 = floor_m2 as f32;
        let above_m = outer.max.y - inner.max.y;
        let is_high = above_m >= HIGH_HEADROOM_M;
        if floor_m2 < MIN_FLOOR_M2 || above_m < MIN_GAP_ABOVE_M {
            return false;
        }
        if has_bottom && spawns.iter().any(|&spawn| stands_on_bottom(spawn, outer, inner)) {
            return false;
        }
        // A flat shell may also be a hill, or a slab that hangs over the level.
        let is_flat = size.y < 0.2 * size.max_element();
        if is_flat && !(is_high && faces_inward && outer.min.y <= inner.max.y) {
            return false;
        }
        let is_wide =
            size.xz().max_element() >= MIN_BUILT_WIDTH_RATIO * shape::size(inner).xz().max_element();
        let is_too_large_for_a_room = (is_high && is_wide) || above_m >= MAX_HEADROOM_M;
        if (self.is_built || self.layers == Layers::Two) && !is_too_large_for_a_room {
            return false;
        }
        if !faces_inward {
            // Some engines draw the back of an ordinary box or sphere. A block with a hall carved out of it looks the
            // same, but the top of that hall is a ceiling.
            let is_ceiling = |triangle: &Triangle| {
                shape::area(triangle).y < 0.0 && triangle.corners.iter().all(|corner| corner.y == inner.max.y)
            };
            if size.max_element() < MAX_HEADROOM_M || level.clone().any(is_ceiling) {
                return false;
            }
        }
        let beside_m = (inner.min - outer.min).xz().min((outer.max - inner.max).xz()).min_element();
        if beside_m >= MIN_GAP_BESIDE_M && (shape::size(inner) / size).element_product() <= MAX_FILL {
            let floats = inner.min.y - outer.min.y >= MIN_GAP_BELOW_M;
            // The scattered tops of crates in a hall do not add up to a floor.
            let is_floor = floor_m2 >= 0.25 * shape::size(inner).xz().element_product();
            if floats || (is_floor && (!has_bottom || above_m >= MAX_HEADROOM_M)) {
                return true;
            }
        }
        // The ground reaches the shell, or passes through it.
        let is_over_level = outer.touches(&inner)
            && shape::center(outer).xz().cmpge(inner.min.xz()).all()
            && shape::center(outer).xz().cmple(inner.max.xz()).all();
        let reaches_far_below = inner.min.y - outer.min.y >= HIGH_HEADROOM_M;
        is_over_level
            && is_high
            && (self.is_round() || reaches_far_below)
            && (faces_inward || covers_most_walls(outer, level))
    }

    fn is_round(&self) -> bool {
        self.triangles.len() >= MIN_DOME_TRIANGLES
            && Vec3::AXES.map(|axis| shape::share_facing(self.triangles, axis)).iter().sum::<f32>() > 1.3
    }
}

/// Whether a spawn point is on the bottom of the shell's box `outer`, and not on the level in the box `inner`.
fn stands_on_bottom(spawn: Bounds, outer: Bounds, inner: Bounds) -> bool {
    let feet = Bounds::of([shape::center(spawn).with_y(spawn.min.y)]);
    let mut over_level = inner.grown(MIN_GAP_BESIDE_M);
    over_level.max.y += MAX_DROP_M;
    shape::contains(outer.grown(MIN_GAP_BESIDE_M), feet)
        && feet.min.y <= outer.min.y + MAX_DROP_M
        && !shape::contains(over_level, feet)
}

/// Whether most upright faces of the level are under the middle of a shell. They stand around a boulder or a tank.
fn covers_most_walls<'a>(shell: Bounds, level: impl Iterator<Item = &'a Triangle>) -> bool {
    let mut inside_minus_outside = 0_i64;
    for wall in level.filter(|&triangle| shape::share_facing(&[*triangle], Vec3::Y) < 0.5) {
        let offset = (wall.corners[0] - shape::center(shell)) / shape::size(shell);
        inside_minus_outside += if offset.xz().length() < 0.3 { 1 } else { -1 };
    }
    inside_minus_outside > 0
}

/// A hollow, convex shell that covers the space below it.
struct Enclosure {
    faces_inward: bool,
    has_bottom: bool,
}

impl Enclosure {
    fn of(shell: &Shell, bounds: Bounds) -> Option<Self> {
        let center = shape::center(bounds).as_dvec3();
        let size = shape::size(bounds).as_dvec3();
        let footprint = size.xz().element_product();
        let mut inward = 0.0;
        let mut outward = 0.0;
        let mut near_center = 0.0;
        let mut top = 0.0;
        let mut bottom = 0.0;
        for triangle in shell.triangles {
            let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
            let area = (b - a).cross(c - a) / 2.0;
            let faces_center = area.dot(center - a) > 0.0;
            *if faces_center { &mut inward } else { &mut outward } += area.length();
            // In units of its box, a hemisphere comes no nearer to the centre than 0.41.
            if (((a + b + c) / 3.0 - center) / size).length() < 0.35 {
                near_center += area.length();
            }
            if faces_center || shell.layers == Layers::One {
                *if faces_center == (area.y < 0.0) { &mut top } else { &mut bottom } += area.y.abs();
            }
        }
        let (stray, faces_inward) = match shell.layers {
            Layers::One => (f64::min(inward, outward), inward > outward),
            Layers::Two => (near_center, true),
        };
        let is_enclosure = stray <= 0.02 * (inward + outward) && footprint > 0.0 && top >= 0.45 * footprint;
        is_enclosure.then_some(Self { faces_inward, has_bottom: bottom >= 0.45 * footprint })
    }
}
