//! Recognises a skybox or a sky dome by its shape, when no name gives it away.
//!
//! A sky and a sealed room both surround everything else. The difference is that a room holds the floor or rests on
//! it, while a sky stands clear of a level that has a floor of its own.

use glam::{Vec3, Vec3Swizzles};
use tickshot_sim::map::{Bounds, Triangle};

use super::shape;

/// The maximum number of triangles among which a sky is looked for, which bounds the time that the search takes.
pub(super) const MAX_TRIANGLES: usize = 1 << 17;
/// The least floor area of a level, and the least distances between it and a sky that surrounds it.
const MIN_FLOOR_M2: f32 = 50.0;
const MIN_GAP_ABOVE_M: f32 = 5.0;
const MIN_GAP_BELOW_M: f32 = 3.0;
const MIN_GAP_BESIDE_M: f32 = 1.0;
/// No room has this much empty space under its ceiling. A dome needs half as much.
const MAX_HEADROOM_M: f32 = 100.0;
/// A shell with fewer triangles is a box or a tent, and not a dome.
const MIN_DOME_TRIANGLES: usize = 24;

/// Whether the connected piece `shell` is a sky around `level`, which is the other solid triangles.
pub(super) fn is_sky<'a>(shell: &[Triangle], level: impl Iterator<Item = &'a Triangle> + Clone) -> bool {
    let outer = shape::bounds(shell);
    let size = shape::size(outer);
    let Some(Enclosure { faces_inward, has_bottom }) = Enclosure::of(shell, outer) else { return false };
    let inner = Bounds::of(level.clone().flat_map(|triangle| triangle.corners));
    let floor_m2: f64 = level.clone().map(|triangle| f64::from(shape::area(triangle).y.max(0.0))).sum();
    let floor_m2 = floor_m2 as f32;
    let above_m = outer.max.y - inner.max.y;
    if floor_m2 < MIN_FLOOR_M2 || above_m < MIN_GAP_ABOVE_M || size.y < 0.2 * size.max_element() {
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
    if beside_m >= MIN_GAP_BESIDE_M {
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
    let is_round = shell.len() >= MIN_DOME_TRIANGLES
        && Vec3::AXES.map(|axis| shape::share_facing(shell, axis)).iter().sum::<f32>() > 1.3;
    let reaches_far_below = inner.min.y - outer.min.y >= MAX_HEADROOM_M / 2.0;
    is_over_level && faces_inward && above_m >= MAX_HEADROOM_M / 2.0 && (is_round || reaches_far_below)
}

/// A shell whose faces all look towards its centre, or all away from it, and that covers the space below it.
struct Enclosure {
    faces_inward: bool,
    has_bottom: bool,
}

impl Enclosure {
    fn of(shell: &[Triangle], bounds: Bounds) -> Option<Self> {
        let center = shape::center(bounds).as_dvec3();
        let footprint = shape::size(bounds).xz().as_dvec2().element_product();
        let mut inward = 0.0;
        let mut outward = 0.0;
        let mut top = 0.0;
        let mut bottom = 0.0;
        for triangle in shell {
            let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
            let area = (b - a).cross(c - a) / 2.0;
            let faces_center = area.dot(center - a) > 0.0;
            *if faces_center { &mut inward } else { &mut outward } += area.length();
            *if faces_center == (area.y < 0.0) { &mut top } else { &mut bottom } += area.y.abs();
        }
        let is_convex = f64::min(inward, outward) <= 0.02 * (inward + outward);
        let is_enclosure = is_convex && footprint > 0.0 && top >= 0.45 * footprint;
        is_enclosure
            .then_some(Self { faces_inward: inward > outward, has_bottom: bottom >= 0.45 * footprint })
    }
}
