//! Finds the objects that only surround a level, such as a sea or a skybox.
//!
//! Such an object is much wider than the level, and it has a floor, but nothing is built on that floor. The level's
//! walls and props stand on a smaller platform, or on terrain that rises through that floor. This needs no names.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};

use super::nearest_crossings;
use crate::map::{Bounds, Geometry, Shell};

/// Only this many of the widest objects can be backdrops.
const MAX_BACKDROPS: usize = 8;
/// A backdrop is at least this many times as wide as any part of the level.
const MIN_WIDTH_RATIO: f32 = 2.0;
/// An object that covers less than this from above is a prop. One that covers more may be a platform.
const MIN_PLATFORM_M2: f32 = 100.0;
/// A platform with nothing on it counts as a level only if it is this large.
const MIN_BARE_PLATFORM_M2: f32 = 300.0;
/// A backdrop fills at least this share of its bounding box when seen from above. A disc fills 78%.
const MIN_FILL: f32 = 0.7;
/// Anything that is nearer than this above a platform is its ceiling, however wide it is.
const MAX_CEILING_M: f32 = 12.0;
/// The waves of a sea are at most this high, and its bed lies at least this far below them.
const MAX_WAVE_M: f32 = 2.0;
const MIN_DEPTH_M: f32 = 1.0;
/// The most props and the most platforms that are looked at.
const MAX_SAMPLES: usize = 512;

/// The connected objects of a map.
pub(super) struct Objects {
    /// Each object with its bounds, with the one that covers the most from above first.
    pub by_size: Vec<(Shell, Bounds)>,
    backdrops: Vec<Shell>,
}

impl Objects {
    pub fn new(geometry: &Geometry) -> Self {
        let mut bounds = BTreeMap::new();
        let mut covered_m2 = BTreeMap::new();
        for (triangle, shell) in geometry.triangles_with_shells() {
            let entry = bounds.entry(shell).or_insert(Bounds::EMPTY);
            *entry = entry.union(Bounds::of(triangle.corners));
            let [a, b, c] = triangle.corners;
            let area_m2 = (b - a).cross(c - a).y / 2.0;
            let [up_m2, down_m2] = covered_m2.entry(shell).or_insert([0.0_f64; 2]);
            *up_m2 += f64::from(area_m2.max(0.0));
            *down_m2 -= f64::from(area_m2.min(0.0));
        }
        let mut by_size: Vec<_> = bounds.iter().map(|(&shell, &bounds)| (shell, bounds)).collect();
        by_size.sort_by(|(_, a), (_, b)| plan_m2(b).total_cmp(&plan_m2(a)));
        let is_filled = |(shell, bounds): &&(Shell, Bounds)| {
            let [up_m2, down_m2]: [f64; 2] = covered_m2[shell];
            up_m2.max(down_m2) as f32 >= MIN_FILL * plan_m2(bounds)
        };
        // Terrain is seen from one side only, which tells it from a building with a cellar.
        let is_terrain = |(shell, _): &&(Shell, Bounds)| {
            let [up_m2, down_m2] = covered_m2[shell];
            up_m2.min(down_m2) < 0.05 * up_m2.max(down_m2)
        };
        let largest = by_size.iter().take(MAX_BACKDROPS).filter(is_filled);
        let terrains: Vec<_> = largest.clone().filter(is_terrain).map(|&(shell, _)| shell).collect();
        let backdrops = largest
            .map(|&(shell, _)| shell)
            .filter(|&shell| surrounds_a_level(geometry, &bounds, &terrains, shell))
            .collect();
        Self { by_size, backdrops }
    }

    pub fn is_backdrop(&self, shell: Shell) -> bool {
        self.backdrops.contains(&shell)
    }

    /// Whether `shell` is a backdrop that something rises above. Nothing rises above a sky.
    pub fn is_sea(&self, shell: Shell, top_m: f32) -> bool {
        let mut largest = self.by_size.iter().take(MAX_BACKDROPS);
        self.is_backdrop(shell) && largest.any(|&(other, bounds)| other == shell && bounds.max.y < top_m)
    }
}

/// Whether more props stand on open platforms than on `ground`. If there are no props, there must be one platform.
fn surrounds_a_level(
    geometry: &Geometry,
    objects: &BTreeMap<Shell, Bounds>,
    terrains: &[Shell],
    ground: Shell,
) -> bool {
    let width_m = |bounds: &Bounds| (bounds.max - bounds.min).xz().max_element();
    let max_width_m = width_m(&objects[&ground]) / MIN_WIDTH_RATIO;
    let is_part = |shell: Shell| objects.get(&shell).is_some_and(|bounds| width_m(bounds) < max_width_m);
    let parts = objects.iter().filter(|&(&shell, _)| is_part(shell));
    let (large, props): (Vec<_>, Vec<_>) = parts.partition(|(_, bounds)| plan_m2(bounds) >= MIN_PLATFORM_M2);
    let all = geometry.bounds().grown(1.0);

    // The floor of a closed building is no platform, since the ground around the building may be the level.
    let is_open = |bounds: &Bounds| {
        let size = bounds.max - bounds.min;
        [[0.5, 0.5], [0.3, 0.3], [0.3, 0.7], [0.7, 0.3], [0.7, 0.7]].into_iter().any(|[x, z]| {
            let top = bounds.min + size * Vec3::new(x, 1.0, z) + Vec3::Y * 0.05;
            let height_m = all.max.y - top.y;
            let overhead = nearest_crossings(geometry, top, top + Vec3::Y * height_m);
            !overhead
                .iter()
                .any(|crossing| is_part(crossing.shell) || crossing.along * height_m < MAX_CEILING_M)
        })
    };
    let mut platforms: BTreeMap<_, _> =
        large.into_iter().take(MAX_SAMPLES).filter(|(_, bounds)| is_open(bounds)).collect();
    // An island that comes with its seabed may be as wide as the sea.
    for terrain in terrains {
        if !is_part(*terrain) && rises_through(&objects[terrain], &objects[&ground]) {
            platforms.insert(terrain, &objects[terrain]);
        }
    }

    let mut on_platforms = 0;
    let mut on_ground = 0;
    for (_, bounds) in props.iter().step_by(props.len().div_ceil(MAX_SAMPLES).max(1)) {
        // The ray starts at the top, because a prop may be sunk into what it stands on.
        let top = bounds.min.midpoint(bounds.max).with_y(bounds.max.y);
        let mut below = nearest_crossings(geometry, top, top.with_y(all.min.y))
            .into_iter()
            .map(|crossing| crossing.shell);
        let base = below.find(|shell| *shell == ground || platforms.contains_key(shell));
        match base {
            Some(shell) if shell == ground => on_ground += 1,
            Some(_) => on_platforms += 1,
            None => {}
        }
    }
    let is_one_island =
        platforms.len() == 1 && platforms.values().all(|&bounds| plan_m2(bounds) >= MIN_BARE_PLATFORM_M2);
    on_platforms > on_ground || on_ground == 0 && is_one_island
}

/// Whether `sheet` is level, and `terrain` reaches both above it and well below it.
fn rises_through(terrain: &Bounds, sheet: &Bounds) -> bool {
    sheet.max.y - sheet.min.y <= MAX_WAVE_M
        && terrain.min.y <= sheet.min.y - MIN_DEPTH_M
        && terrain.max.y > sheet.max.y
}

/// The area of a box when seen from above.
fn plan_m2(bounds: &Bounds) -> f32 {
    (bounds.max - bounds.min).xz().element_product()
}
