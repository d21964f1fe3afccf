//! The data that is embedded in the page. `inspector/src/data.d.ts` declares the same types, and documents each
//! field.
//!
//! Lengths are whole millimetres, and times are whole microseconds since the bullet's spawn time. These are short in
//! JSON, and finer than the page can show. Every number in a verdict is computed before this rounding.

use glam::Vec3;
use serde::Serialize;
use tickshot_sim::map::Bounds;
use tickshot_sim::time::{SUBTICKS, TICK_S};

pub type Point = [i32; 3];
/// A point, and a time.
pub type TimedPoint = [i32; 4];

pub fn point(metres: Vec3) -> Point {
    (metres * 1e3).round().as_ivec3().into()
}

pub fn micros(subticks: f32) -> i32 {
    (subticks * (1e6 * TICK_S / SUBTICKS as f32)).round() as i32
}

pub fn timed_point(metres: Vec3, age_subticks: f32) -> TimedPoint {
    let [x, y, z] = point(metres);
    [x, y, z, micros(age_subticks)]
}

pub fn corners(bounds: Bounds) -> [Point; 2] {
    [point(bounds.min), point(bounds.max)]
}

#[derive(Serialize)]
pub struct Catalog {
    pub title: String,
    pub summary: String,
    pub notices: Vec<String>,
    pub people: Vec<String>,
    pub limbs: Vec<String>,
    pub shapes: Vec<Vec<HitboxShape>>,
    pub outcomes: &'static [&'static str],
    pub sights: &'static [&'static str],
    pub materials: Vec<String>,
    pub tiles: Vec<TileEntry>,
    pub shots_per_block: usize,
    pub rows: Vec<ShotRow>,
}

#[derive(Serialize)]
pub struct HitboxShape {
    pub kind: &'static str,
    pub size: Point,
}

#[derive(Serialize)]
pub struct TileEntry {
    pub bounds: [Point; 2],
    pub mover: Option<usize>,
}

#[derive(Default, Serialize)]
pub struct Tile {
    pub corners: Vec<Point>,
    pub triangles: Vec<[usize; 4]>,
}

#[derive(Serialize)]
pub struct ShotRow {
    pub shot: u64,
    pub at_ms: i64,
    pub shooter: usize,
    pub targets: Vec<usize>,
    pub outcomes: u32,
    pub limbs: u32,
    pub sights: u32,
    pub verdict: String,
}

#[derive(Serialize)]
pub struct Explanation {
    pub notes: Vec<String>,
    pub facts: Vec<(&'static str, String)>,
    pub approximate: bool,
    pub key: TimedPoint,
    pub obstacle: Option<Point>,
    pub fired: i32,
    pub paths: Vec<Vec<TimedPoint>>,
    pub unflown: Vec<TimedPoint>,
    pub gap: Option<Callout>,
    pub crossings: Vec<Crossing>,
    pub pellets: Vec<String>,
    pub bodies: Vec<Body>,
    pub surveys: Vec<BroadphaseQuery>,
    pub route: Vec<Point>,
    pub movers: Vec<PlacedMover>,
    pub broken: Vec<PlacedMover>,
    pub entities: Vec<Entity>,
    pub labels: Vec<(Point, String)>,
}

/// A mover's index, the columns of its rotation, and its translation.
pub type PlacedMover = (usize, [[f32; 3]; 3], Point);

#[derive(Serialize)]
pub struct Entity {
    pub kind: &'static str,
    pub position: Point,
    pub shapes: Vec<HitboxShape>,
    pub pose: Vec<Point>,
    pub marked: u32,
}

#[derive(Serialize)]
pub struct Callout {
    pub from: Point,
    pub to: Point,
    pub label: String,
}

#[derive(Serialize)]
pub struct Crossing {
    pub pellet: u8,
    pub at: TimedPoint,
    pub is_body: bool,
    pub is_map: bool,
    pub what: String,
    pub material: String,
    pub thickness: String,
    pub before_j: u32,
    pub after_j: u32,
    pub damage: Option<u16>,
    pub result: String,
}

#[derive(Serialize)]
pub struct Body {
    pub person: usize,
    pub character: u8,
    pub marked: u32,
    pub rewound: Track,
    pub server: Track,
}

#[derive(Default, Serialize)]
pub struct Track {
    pub feet: Vec<TimedPoint>,
    pub poses: Vec<(i32, Vec<Point>)>,
    pub stepwise: bool,
}

#[derive(Serialize)]
pub struct BroadphaseQuery {
    pub during: [i32; 2],
    pub is_key: bool,
    pub block: Option<([Point; 2], [u32; 3])>,
    pub boxes: Vec<(usize, [Point; 2], bool)>,
    pub bypassed: bool,
}
