//! Judges, from the rays cast around a position, how likely it is to be meant for play.

use std::f32::consts::TAU;

use glam::Vec3;

use super::backdrop::Objects;
use crate::map::{Blocks, Crossing, Map, MarkerKind};
use crate::movement::Movement;

/// How far a wall or a ceiling may be and still enclose a position.
const RANGE_M: f32 = 30.0;
/// The number of horizontal rays at each of two heights.
const RAYS: usize = 8;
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
    /// Whether an object other than the floor's own is in sight.
    pub sees_other_object: bool,
    /// The plane of the wall that each of the lower rays meets, as a key that is equal for equal planes.
    pub walls: [Option<[i32; 3]>; RAYS],
}

/// Casts the rays.
pub(super) struct Survey<'a> {
    pub map: &'a Map,
    pub movement: &'a Movement,
    pub objects: &'a Objects,
}

impl Survey<'_> {
    pub fn look_around(&self, feet: Vec3) -> Surroundings {
        let knee = feet + Vec3::Y * (self.movement.step_m + 0.1);
        let eye = feet + Vec3::Y * self.movement.standing.eye_m;
        let below = feet - Vec3::Y * (self.movement.step_m + 0.1);
        let floor = self.map.geometry.first_crossing(knee, below).map(|crossing| crossing.shell);
        let ceiling = self.cast(knee, Vec3::Y);

        let mut found =
            Surroundings { weight: 1.0, enclosure: 0.0, sees_other_object: false, walls: [None; RAYS] };
        let mut front_minus_back = 0;
        for ray in 0..RAYS {
            // The directions differ from one position to the next, so that together they miss nothing.
            let (sin, cos) = libm::sincosf(TAU * ray as f32 / RAYS as f32 + feet.x * 1.7 + feet.z * 2.3);
            let direction = Vec3::new(cos, 0.0, sin);
            if let Some(wall) = self.cast(knee, direction) {
                let distance_m = wall.normal.dot(knee + direction * (RANGE_M * wall.along));
                let plane = Vec3::new(wall.normal.x * 8.0, wall.normal.z * 8.0, distance_m);
                found.walls[ray] = Some(plane.round().as_ivec3().to_array());
                found.sees_other_object |= Some(wall.shell) != floor;
                front_minus_back += if wall.normal.dot(direction) < 0.0 { 1 } else { -1 };
            }
            if self.cast(eye, direction).is_some() {
                found.enclosure += 1.0 / RAYS as f32;
            }
        }

        let is_covered = ceiling.is_some_and(|ceiling| self.is_visible(&ceiling));
        let signs = [
            (floor.is_some_and(|shell| self.objects.is_backdrop(shell)), BACKDROP_WEIGHT),
            (floor.is_none(), INVISIBLE_FLOOR_WEIGHT),
            (ceiling.is_none() && self.is_submerged(knee), SUBMERGED_WEIGHT),
            (self.is_under_a_top_face(knee) && front_minus_back <= 0, SOLID_WEIGHT),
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

    /// The nearest surface in range that blocks players, unless it is a backdrop.
    fn cast(&self, from: Vec3, direction: Vec3) -> Option<Crossing> {
        let crossing = self.map.geometry.first_crossing_of(from, from + direction * RANGE_M, Blocks::PLAYERS);
        crossing.filter(|crossing| !self.is_backdrop(crossing))
    }

    /// Whether the surface is more than a player clip. Only such a surface belongs to an object.
    fn is_visible(&self, crossing: &Crossing) -> bool {
        self.map.geometry.blocks_of(crossing.surface).contains(Blocks::BULLETS)
    }

    fn is_backdrop(&self, crossing: &Crossing) -> bool {
        self.is_visible(crossing) && self.objects.is_backdrop(crossing.shell)
    }

    fn zenith(&self, point: Vec3) -> Vec3 {
        point.with_y(self.map.geometry.bounds().max.y.max(point.y) + 1.0)
    }

    /// Whether a level surface that does not block players, as that of a sea, is overhead.
    fn is_submerged(&self, point: Vec3) -> bool {
        self.map.geometry.first_crossing(point, self.zenith(point)).is_some_and(|crossing| {
            crossing.normal.y.abs() > 0.9
                && !self.map.geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS)
        })
    }

    /// Whether the first surface overhead faces up, as it does when seen from inside a solid.
    fn is_under_a_top_face(&self, point: Vec3) -> bool {
        let crossing = self.map.geometry.first_crossing_of(point, self.zenith(point), Blocks::PLAYERS);
        crossing.is_some_and(|crossing| crossing.normal.y > 0.0 && !self.is_backdrop(&crossing))
    }

    /// Whether there is another floor, with room to stand, somewhere below `point`.
    fn is_over_a_floor(&self, point: Vec3) -> bool {
        let depth_m = point.y - self.map.geometry.bounds().min.y + 1.0;
        let mut previous_m = -self.movement.step_m;
        let mut is_found = false;
        self.map.geometry.crossings_of(point, point - Vec3::Y * depth_m, Blocks::PLAYERS, |crossing| {
            let down_m = crossing.along * depth_m;
            let has_room = down_m - previous_m > self.movement.standing.height_m;
            is_found |= has_room && crossing.normal.y > 0.7 && !self.is_backdrop(&crossing);
            previous_m = down_m;
        });
        is_found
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
