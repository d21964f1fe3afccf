//! The terrain. It is flat under the village, rolls around it, and rises to hills at the walled edge.

use glam::{IVec2, Mat3, Vec2, Vec3};
use tickshot_sim::map::{Bounds, Marker, MarkerKind, Mesh, Volume};
use tickshot_sim::random::Random;

use super::{CONCRETE, EARTH, SEED, WATER};

const HALF_WIDTH_M: f32 = 500.0;
const CELLS: usize = 250;
const CELL_M: f32 = 2.0 * HALF_WIDTH_M / CELLS as f32;
/// The height of the terrain's underside, which is below the deepest hollow.
const BEDROCK_M: f32 = -16.0;
const FLAT_HALF_WIDTH_M: f32 = 108.0;
const POND_RADIUS_M: f32 = 10.0;
const POND_DEPTH_M: f32 = 1.6;
const WATER_LEVEL_M: f32 = -0.25;
const WALL_HEIGHT_M: f32 = 3.0;

/// The height of the ground at `point`, in a map with its pond at `pond`.
pub(super) fn height_m(point: Vec2, pond: Vec2) -> f32 {
    let beyond_village_m = (point.abs() - FLAT_HALF_WIDTH_M).max(Vec2::ZERO).length();
    let swell_m = 1.6 * noise(point / 46.0, 0) + 0.35 * noise(point / 17.0, 1);
    let hills_m = 11.0 + 14.0 * noise(point / 130.0, 2) + 4.0 * noise(point / 61.0, 3);
    let hollow_m = POND_DEPTH_M * smoothstep(2.0 * (1.0 - point.distance(pond) / POND_RADIUS_M));
    swell_m * smoothstep(beyond_village_m / 30.0) + hills_m * smoothstep((beyond_village_m - 50.0) / 300.0)
        - hollow_m
}

/// Adds the ground as one solid, the water, and the wall that keeps players from the edge.
pub(super) fn add(mesh: &mut Mesh, pond: Vec2) {
    let node = |x: usize, z: usize| {
        let point = Vec2::new(x as f32, z as f32) * CELL_M - HALF_WIDTH_M;
        Vec3::new(point.x, height_m(point, pond), point.y)
    };
    let nodes: Vec<Vec<Vec3>> = (0..=CELLS).map(|x| (0..=CELLS).map(|z| node(x, z)).collect()).collect();
    for (x, z) in (0..CELLS).flat_map(|x| (0..CELLS).map(move |z| (x, z))) {
        mesh.add_quad([nodes[x][z], nodes[x][z + 1], nodes[x + 1][z + 1], nodes[x + 1][z]], EARTH);
    }

    // These are the nodes of each side, anticlockwise as seen from above.
    let sides: [Vec<Vec3>; 4] = [
        (0..=CELLS).map(|z| nodes[0][z]).collect(),
        (0..=CELLS).map(|x| nodes[x][CELLS]).collect(),
        (0..=CELLS).rev().map(|z| nodes[CELLS][z]).collect(),
        (0..=CELLS).rev().map(|x| nodes[x][0]).collect(),
    ];
    for side in &sides {
        for pair in side.windows(2) {
            mesh.add_quad([pair[1], pair[0], pair[0].with_y(BEDROCK_M), pair[1].with_y(BEDROCK_M)], EARTH);
        }
        for stretch in side.windows(6).step_by(5) {
            add_wall(mesh, stretch);
        }
    }
    mesh.add_quad([3, 2, 1, 0].map(|side| sides[side][0].with_y(BEDROCK_M)), EARTH);

    let water = water_box(pond);
    mesh.add_box(water.min, water.max, WATER);
}

/// The volume in which players wade and swim.
pub(super) fn pond_marker(pond: Vec2) -> Marker {
    let Bounds { min, max } = water_box(pond);
    let mut marker = Marker::new("Pond", MarkerKind::Water, Vec3::new(pond.x, WATER_LEVEL_M, pond.y));
    marker.volume = Volume::from_box(min.midpoint(max), max - min, Mat3::IDENTITY).ok();
    marker
}

/// The water's sides and bottom are buried in the pond's banks.
fn water_box(pond: Vec2) -> Bounds {
    let centre = Vec3::new(pond.x, 0.0, pond.y);
    let reach = POND_RADIUS_M + CELL_M / 2.0;
    Bounds { min: (centre - reach).with_y(-2.0 * POND_DEPTH_M), max: (centre + reach).with_y(WATER_LEVEL_M) }
}

/// Adds one straight length of wall, just inside the edge along which `stretch` runs.
fn add_wall(mesh: &mut Mesh, stretch: &[Vec3]) {
    let ends = Bounds::of(stretch.iter().copied());
    let inside = |limit_m: f32| Vec3::new(limit_m, f32::INFINITY, limit_m);
    let outer = inside(HALF_WIDTH_M - 0.5);
    let inner = inside(HALF_WIDTH_M - 1.0);
    let min = ends.min.clamp(-outer, inner);
    let max = ends.max.clamp(-inner, outer);
    mesh.add_box(min - Vec3::Y, max + Vec3::Y * WALL_HEIGHT_M, CONCRETE);
}

/// Returns value noise from -1 to 1, with features one unit across.
fn noise(point: Vec2, layer: u64) -> f32 {
    let cell = point.floor();
    let value = |x: i32, z: i32| {
        let corner = cell.as_ivec2() + IVec2::new(x, z);
        Random::new(SEED + layer).keyed(corner.x as u64).keyed(corner.y as u64).range(-1.0, 1.0)
    };
    let blend = |from: f32, to: f32, fraction: f32| from + (to - from) * smoothstep(fraction);
    let row = |z| blend(value(0, z), value(1, z), point.x - cell.x);
    blend(row(0), row(1), point.y - cell.y)
}

/// Rises from 0 to 1 as `fraction` does, with zero slope at both ends and beyond them.
fn smoothstep(fraction: f32) -> f32 {
    let fraction = fraction.clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}
