//! Judges, from the rays cast around a position, how likely it is to be meant for play.

use std::cell::Cell;
use std::f32::consts::TAU;

use glam::Vec3;

use super::backdrop::Objects;
use super::nearest_crossings;
use crate::map::{Blocks, Bounds, Crossing, Map, MarkerKind, Shell, Volume};
use crate::movement::Movement;

/// How far a wall or a ceiling may be and still enclose a position.
const RANGE_M: f32 = 30.0;
/// The number of horizontal rays at each of two heights.
const RAYS: usize = 8;
/// The triangles of walls and props within this distance are the detail around a position.
const DETAIL_RANGE_M: f32 = 3.0;
/// Each of those triangles adds this much to the detail, up to the maximum.
const DETAIL_PER_TRIANGLE: f32 = 0.125;
const MAX_DETAIL: f32 = 10.0;
/// Once this many triangles have been counted, the map is so dense that every position has the maximum detail.
const MAX_DETAIL_WORK: usize = 30_000_000;
/// A water volume is looked for this far below a surface.
const WATER_PROBE_M: f32 = 0.05;
/// A surface that lets players pass is a solid's visible mesh if a collision hull is within this distance.
const HULL_REACH_M: f32 = 0.5;
/// A position's weight is multiplied by one of these for each sign that it is not meant for play.
const BACKDROP_WEIGHT: f32 = 0.002;
const SUBMERGED_WEIGHT: f32 = 0.01;
const INVISIBLE_FLOOR_WEIGHT: f32 = 0.05;
const SOLID_WEIGHT: f32 = 0.1;
const ROOF_WEIGHT: f32 = 0.15;

/// What surrounds one position.
#[derive(Clone, Copy)]
pub(super) struct Surroundings {
    /// From 0 to 1. It is 1 if nothing suggests that the position is out of play, and 0 if no player may start there.
    pub weight: f32,
    /// The share of directions in which there is a wall at eye height.
    pub enclosure: f32,
    /// At least 1. It grows with the number of triangles nearby, since makers put those where players go.
    pub detail: f32,
    /// Whether it is in, on or under water.
    pub is_submerged: bool,
    /// Whether there is a ceiling.
    pub is_covered: bool,
    /// Whether an object other than the floor's own is in sight.
    pub sees_other_object: bool,
    /// The plane of the wall that each of the lower rays meets, as a key that is equal for equal planes.
    pub walls: [Option<[i32; 3]>; RAYS],
}

impl Surroundings {
    /// How much a square metre here looks like the inside of a level, apart from its weight.
    pub fn interest(&self) -> f32 {
        // The outside of a building fills at most half of the view, so a high power tells it from the inside.
        self.enclosure * self.enclosure * self.enclosure * self.detail
    }
}

/// Casts the rays.
pub(super) struct Survey<'a> {
    pub map: &'a Map,
    pub movement: &'a Movement,
    pub objects: Objects,
    waters: Vec<&'a Volume>,
    detail_work: Cell<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(map: &'a Map, movement: &'a Movement) -> Self {
        let waters = map.markers.iter().filter(|marker| marker.kind == MarkerKind::Water);
        let waters = waters.filter_map(|marker| marker.volume.as_ref()).collect();
        Self { map, movement, objects: Objects::new(&map.geometry), waters, detail_work: Cell::new(0) }
    }

    pub fn is_on_backdrop(&self, feet: Vec3) -> bool {
        self.floor(feet).is_some_and(|shell| self.objects.is_backdrop(shell))
    }

    pub fn look_around(&self, feet: Vec3) -> Surroundings {
        let knee = feet + Vec3::Y * (self.movement.step_m + 0.1);
        let eye = feet + Vec3::Y * self.movement.standing.eye_m;
        let below = feet - Vec3::Y * (self.movement.step_m + 0.1);
        let floor = self.floor(feet);
        let overhead = self.overhead(knee);
        let is_covered = overhead.is_some_and(|(height_m, _)| height_m < RANGE_M);
        let is_under_a_top_face = overhead.is_some_and(|(_, normal)| normal.y > 0.0);

        let mut found = Surroundings {
            weight: 1.0,
            enclosure: 0.0,
            detail: self.detail(feet),
            is_submerged: self.is_submerged(feet),
            is_covered,
            sees_other_object: false,
            walls: [None; RAYS],
        };
        let steepest_cos = libm::cosf(self.movement.steepest_deg.to_radians());
        let mut front_minus_back = 0;
        for ray in 0..RAYS {
            // The directions differ from one position to the next, so that together they miss nothing.
            let (sin, cos) = libm::sincosf(TAU * ray as f32 / RAYS as f32 + feet.x * 1.7 + feet.z * 2.3);
            let direction = Vec3::new(cos, 0.0, sin);
            if let Some(wall) = self.cast(knee, direction) {
                let is_front = wall.normal.dot(direction) < 0.0;
                let normal = if is_front { wall.normal } else { -wall.normal };
                let distance_m = normal.dot(knee + direction * (RANGE_M * wall.along));
                // The offset keeps walls at round coordinates away from where the rounding changes.
                let plane = Vec3::new(normal.x * 8.0, normal.z * 8.0, distance_m + 0.137);
                found.walls[ray] = Some(plane.round().as_ivec3().to_array());
                found.sees_other_object |= Some(wall.shell) != floor;
                front_minus_back += if is_front { 1 } else { -1 };
            }
            // A slope that can be walked up, such as a beach, encloses nothing.
            if self.cast(eye, direction).is_some_and(|wall| wall.normal.y.abs() < steepest_cos) {
                found.enclosure += 1.0 / RAYS as f32;
            }
        }

        let signs = [
            (floor.is_some_and(|shell| self.objects.is_backdrop(shell)), BACKDROP_WEIGHT),
            (floor.is_none(), INVISIBLE_FLOOR_WEIGHT),
            (found.is_submerged, SUBMERGED_WEIGHT),
            (is_under_a_top_face && front_minus_back <= 0, SOLID_WEIGHT),
            (!is_covered && self.is_over_a_floor(below), ROOF_WEIGHT),
            (self.is_forbidden(feet, eye), 0.0),
        ];
        for (is_present, weight) in signs {
            if is_present {
                found.weight *= weight;
            }
        }
        found
    }

    /// The visible object under `feet`.
    fn floor(&self, feet: Vec3) -> Option<Shell> {
        let reach = Vec3::Y * (self.movement.step_m + 0.1);
        self.map.geometry.first_crossing(feet + reach, feet - reach).map(|crossing| crossing.shell)
    }

    fn detail(&self, feet: Vec3) -> f32 {
        if self.detail_work.get() > MAX_DETAIL_WORK {
            return MAX_DETAIL;
        }
        let reach = Vec3::new(DETAIL_RANGE_M, 0.0, DETAIL_RANGE_M);
        let region = Bounds {
            min: feet - reach + Vec3::Y * self.movement.step_m,
            max: feet + reach.with_y(DETAIL_RANGE_M),
        };
        let mut detail = 1.0_f32;
        self.map.geometry.triangles_near_of(&region, Blocks::PLAYERS, |[a, b, c]| {
            self.detail_work.set(self.detail_work.get() + 1);
            let normal = (b - a).cross(c - a);
            if normal.y * normal.y * 2.0 < normal.length_squared() {
                detail += DETAIL_PER_TRIANGLE;
            }
        });
        detail.min(MAX_DETAIL)
    }

    /// The nearest surface in range that blocks players, unless it is a backdrop.
    fn cast(&self, from: Vec3, direction: Vec3) -> Option<Crossing> {
        let crossing = self.map.geometry.first_crossing_of(from, from + direction * RANGE_M, Blocks::PLAYERS);
        crossing.filter(|crossing| !self.is_backdrop(crossing))
    }

    /// A player clip belongs to no object, so it is never a backdrop.
    fn is_backdrop(&self, crossing: &Crossing) -> bool {
        self.map.geometry.blocks_of(crossing.surface).contains(Blocks::BULLETS)
            && self.objects.is_backdrop(crossing.shell)
    }

    fn zenith(&self, point: Vec3) -> Vec3 {
        point.with_y(self.map.geometry.bounds().max.y.max(point.y) + 1.0)
    }

    /// Whether `feet` stand on water, or the first level surface above them is that of water.
    fn is_submerged(&self, feet: Vec3) -> bool {
        let from = feet + Vec3::Y * WATER_PROBE_M;
        let zenith = self.zenith(from);
        let overhead = nearest_crossings(&self.map.geometry, from, zenith);
        let level = overhead.iter().find(|crossing| crossing.normal.y.abs() > 0.9);
        self.is_over_water(feet)
            || level.is_some_and(|crossing| self.is_water(crossing, from.lerp(zenith, crossing.along)))
    }

    /// Whether the level surface at `point` is that of water, which may or may not block players.
    fn is_water(&self, crossing: &Crossing, point: Vec3) -> bool {
        let geometry = &self.map.geometry;
        let reach = Vec3::Y * HULL_REACH_M;
        let lets_players_pass = !geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS)
            && geometry.first_crossing_of(point - reach, point + reach, Blocks::PLAYERS).is_none();
        lets_players_pass
            || self.objects.is_sea(crossing.shell, geometry.bounds().max.y)
            || self.is_over_water(point)
    }

    fn is_over_water(&self, point: Vec3) -> bool {
        self.waters.iter().any(|volume| volume.contains(point - Vec3::Y * WATER_PROBE_M))
    }

    /// The height above `point` and the normal of the first visible solid surface there. A sea may run through the
    /// inside of an island, so backdrops are skipped.
    fn overhead(&self, point: Vec3) -> Option<(f32, Vec3)> {
        let zenith = self.zenith(point);
        let is_solid = |crossing: &Crossing| {
            self.map.geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS)
                && !self.is_backdrop(crossing)
        };
        let crossing = nearest_crossings(&self.map.geometry, point, zenith).into_iter().find(is_solid)?;
        Some((crossing.along * (zenith.y - point.y), crossing.normal))
    }

    /// Whether there is another floor, with room to stand, somewhere below `point`.
    fn is_over_a_floor(&self, point: Vec3) -> bool {
        let depth_m = point.y - self.map.geometry.bounds().min.y + 1.0;
        let mut previous_m = -self.movement.step_m;
        for crossing in nearest_crossings(&self.map.geometry, point, point - Vec3::Y * depth_m) {
            let down_m = crossing.along * depth_m;
            let has_room = down_m - previous_m > self.movement.standing.height_m;
            if has_room && crossing.normal.y > 0.7 && !self.is_backdrop(&crossing) {
                return true;
            }
            previous_m = down_m;
        }
        false
    }

    /// Whether a player who stands there is in a kill volume or in water.
    fn is_forbidden(&self, feet: Vec3, eye: Vec3) -> bool {
        let markers = self
            .map
            .markers
            .iter()
            .filter(|marker| matches!(marker.kind, MarkerKind::Kill | MarkerKind::Water));
        let head = eye.with_y(feet.y + self.movement.standing.height_m);
        markers.filter_map(|marker| marker.volume.as_ref()).any(|volume| volume.touches(feet, head))
    }
}
