//! Tests where a player can stand, walk, jump and drop, with the collision code that players use.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::{LinkKind, Steering};
use crate::map::{Blocks, Geometry, Map, Spawn};
use crate::movement::collision::{BodyShape, HEIGHT_EPSILON_M, MoveRequest, MoveResult};
use crate::movement::nearby::{NearbyGeometry, Region};
use crate::movement::{Body, Buttons, Controls, Movement};
use crate::time::{Moment, SUBTICKS, TICK_HZ};

/// How far below the floor a point may be and still be settled onto it.
const MAX_BELOW_FLOOR_M: f64 = 0.75;
/// How far above the floor a point may be and still be settled onto it.
const MAX_ABOVE_FLOOR_M: f64 = 3.0;
/// Paces allowed beyond those that the distance needs, for sliding round a door frame.
const SPARE_PACES: usize = 3;
/// A pace that is shorter than this ends a walk.
const MIN_PACE_M: f64 = 0.01;
/// The longest that a jump or a drop may take.
const MAX_LEAP_TICKS: i64 = 3 * TICK_HZ;
/// The longest that a climb may take.
const MAX_CLIMB_TICKS: i64 = 9 * TICK_HZ;
/// The fixed cost of a query, counted in triangles tested.
const QUERY_WORK: usize = 8;

/// Where a walk went.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// The last position on the way at which the player could stop.
    pub feet: DVec3,
    /// Whether the player reached the goal without touching a wall.
    pub is_straight: bool,
    /// Whether the walk ended over a drop.
    pub is_over_edge: bool,
}

/// Runs movement queries against the static map, and counts their cost.
pub(in crate::movement) struct Probe<'a> {
    geometry: &'a Geometry,
    nearby: NearbyGeometry<'a>,
    standing: BodyShape,
    crouched: BodyShape,
    /// The estimated cost of one move among the triangles that were last fetched.
    move_work: usize,
    /// The cost of the queries so far, counted in triangles tested.
    pub work: usize,
}

impl<'a> Probe<'a> {
    pub fn new(geometry: &'a Geometry, movement: &Movement) -> Self {
        Self {
            geometry,
            nearby: NearbyGeometry::new(geometry),
            standing: BodyShape::new(movement, 0.0),
            crouched: BodyShape::new(movement, 1.0),
            move_work: QUERY_WORK,
            work: 0,
        }
    }

    /// Moves `point` onto the floor and out of any wall that it grazes, if a player can stand there.
    pub fn settle(&mut self, point: DVec3) -> Option<DVec3> {
        self.fetch(point, MAX_BELOW_FLOOR_M);
        (0..=3).find_map(|third| {
            let mut feet = point + DVec3::Y * (MAX_BELOW_FLOOR_M * f64::from(third) / 3.0);
            while feet.y >= point.y - MAX_ABOVE_FLOOR_M {
                let result = self.try_move(feet, DVec2::ZERO, false)?;
                let floor_m = result.vertical_range.floor().feet_m;
                feet = result.feet.with_y(floor_m.max(feet.y - self.standing.radius_m));
                if feet.y == floor_m {
                    return self.stand(feet, false);
                }
            }
            None
        })
    }

    /// Prepares for moves of up to `reach_m` from `feet`.
    pub(super) fn fetch(&mut self, feet: DVec3, reach_m: f64) {
        let region = self.standing.surroundings(feet).grown(reach_m.min(1.0));
        let region = Region { radius_m: self.standing.radius_m + reach_m, ..region };
        self.nearby.fetch(&region);
        let mut faces = 0;
        self.nearby.visit(&region, |_, _| faces += 1);
        // One move looks at only a part of the region, but does so twice.
        self.move_work = QUERY_WORK + faces / 3;
        self.work += QUERY_WORK + faces;
    }

    /// Returns the position if a player placed at `feet` would stay there, on walkable ground and not hanging from a
    /// ledge.
    pub(super) fn stand(&mut self, feet: DVec3, is_crouched: bool) -> Option<DVec3> {
        let result = self.try_move(feet, DVec2::ZERO, is_crouched)?;
        if self.can_stop(result.feet, &result) { Some(result.feet) } else { None }
    }

    /// Walks in a straight line toward `goal`, sliding along walls, until the player arrives, is stopped or falls.
    pub(super) fn walk(&mut self, from: DVec3, goal: DVec2, is_crouched: bool) -> Walk {
        if let Some(feet) = self.cross_open_ground(from, goal) {
            return Walk { feet, is_straight: true, is_over_edge: false };
        }
        let shape = self.shape(is_crouched);
        let pace_m = shape.radius_m / 2.0;
        let reach_m = shape.step_m + HEIGHT_EPSILON_M;
        let mut walk = Walk { feet: from, is_straight: true, is_over_edge: false };
        let mut feet = from;
        for _ in 0..(goal.distance(from.xz()) / pace_m).ceil() as usize + SPARE_PACES {
            let by = (goal - feet.xz()).clamp_length_max(pace_m);
            if by.length() < MIN_PACE_M {
                break;
            }
            let Some(result) = self.try_move(feet, by, is_crouched) else { break };
            let range = result.vertical_range;
            let moved = (result.feet - feet).xz();
            walk.is_straight &= moved.distance(by) < HEIGHT_EPSILON_M;
            walk.is_over_edge = range.beneath_m < result.feet.y - reach_m - pace_m * shape.max_slope;
            if range.ground.feet_m < result.feet.y - reach_m {
                walk.is_over_edge = true;
                break;
            }
            // At the edge of a drop, a player stands on top of the ledge until the hull has cleared it.
            let ledge_m = if walk.is_over_edge { range.ground.edge_m.unwrap_or(0.0) } else { 0.0 };
            feet = result.feet.with_y(range.clamp((range.ground.feet_m + ledge_m).min(result.feet.y)));
            if self.can_stop(feet, &result) {
                walk.feet = feet;
            }
            if moved.length() < MIN_PACE_M {
                break;
            }
        }
        walk.is_straight &= walk.feet.xz().distance(goal) < MIN_PACE_M;
        walk
    }

    /// Returns the first walkable floor on the way down from `top`, if there is room to stand on it.
    pub(super) fn landing(&mut self, top: Vec3, depth_m: f32) -> Option<DVec3> {
        self.work += QUERY_WORK;
        let crossing = self.geometry.first_crossing_of(top, top - Vec3::Y * depth_m, Blocks::PLAYERS)?;
        self.stand((top - Vec3::Y * (depth_m * crossing.along)).as_dvec3(), false)
    }

    pub(super) fn is_blocked(&mut self, from: Vec3, to: Vec3) -> bool {
        self.work += QUERY_WORK;
        self.geometry.is_blocked(from, to, Blocks::PLAYERS)
    }

    /// Whether a player who starts at rest gets from `from` to `to` by a jump, a drop or a climb. This runs the whole
    /// movement routine, tick by tick.
    pub(super) fn leaps(
        &mut self,
        map: &Map,
        movement: &Movement,
        [from, to]: [Vec3; 2],
        kind: LinkKind,
    ) -> bool {
        let mut body = Body::spawn(&Spawn::new(from, 0.0));
        let mut buttons = if kind == LinkKind::Jump { Buttons::JUMP } else { Buttons::NONE };
        let mut previous = Vec3::INFINITY;
        let max_ticks = if kind == LinkKind::Climb { MAX_CLIMB_TICKS } else { MAX_LEAP_TICKS };
        for tick in 0..max_ticks {
            let now = Moment(tick * SUBTICKS);
            let feet = body.feet(map, now);
            let steering = Steering {
                feet,
                velocity_mps: body.velocity_mps(),
                is_grounded: body.is_grounded(),
                ladder_normal: body.ladder_normal(),
            };
            if steering.is_at(to, movement) {
                return true;
            }
            if feet.y < from.y.min(to.y) - movement.step_m {
                return false;
            }
            if tick % 8 == 0 {
                let is_supported = body.is_grounded() || body.mode().is_suspended();
                if is_supported && feet.distance(previous) < MIN_PACE_M as f32 {
                    return false;
                }
                previous = feet;
            }
            // With a yaw of zero, right is +X and forward is -Z.
            let stick = steering.toward(to, movement) * 127.0;
            let controls =
                Controls { right: stick.x as i8, forward: -stick.y as i8, aim: body.aim(), buttons };
            body.step(&controls, now, now + SUBTICKS, movement, map, &[]);
            buttons = Buttons::NONE;
            self.work += self.move_work * 2;
        }
        false
    }

    /// Returns where a walk to `goal` ends, if there is a floor all the way and nothing near the path is higher than
    /// a step above it. Most of a map is like that, and this test costs less than one pace of a walk.
    fn cross_open_ground(&mut self, from: DVec3, goal: DVec2) -> Option<DVec3> {
        const SAMPLES: usize = 5;
        let shape = self.standing;
        let half = (goal - from.xz()) / 2.0;
        // A hole between two samples must be too narrow to fall into.
        if half.length() > shape.radius_m * SAMPLES as f64 {
            return None;
        }
        let radius_m = half.length() + shape.radius_m + MIN_PACE_M;
        let heights_m = [-shape.step_m, shape.height_m + shape.step_m];
        let region = Region { feet: from + DVec3::new(half.x, 0.0, half.y), radius_m, heights_m };
        let mut top_m = 0.0_f64;
        let mut floors_m = [f64::NEG_INFINITY; SAMPLES];
        self.work += self.move_work;
        self.nearby.visit(&region, |face, _| {
            if top_m >= shape.step_m {
                return;
            }
            if face.heights_m()[1] > top_m
                && let Some(contact) = face.contact_from_above(radius_m, 0.0)
            {
                top_m = top_m.max(contact.tip_m);
            }
            if shape.walkable_slope(&face).is_some() {
                for (floor_m, sample) in floors_m.iter_mut().zip(1..) {
                    let point = half * (2.0 * f64::from(sample) / SAMPLES as f64 - 1.0);
                    *floor_m = floor_m.max(face.height_over(point).unwrap_or(f64::NEG_INFINITY));
                }
            }
        });
        let is_open = floors_m.iter().all(|floor_m| top_m - floor_m.min(0.0) < shape.step_m * 0.9);
        let feet = DVec3::new(goal.x, from.y + floors_m[SAMPLES - 1], goal.y);
        match is_open {
            true if top_m - floors_m[SAMPLES - 1] < HEIGHT_EPSILON_M => Some(feet),
            // The legs may rest on something beside the axis.
            true => self.stand(feet, false),
            false => None,
        }
    }

    fn can_stop(&self, feet: DVec3, MoveResult { vertical_range: range, .. }: &MoveResult) -> bool {
        feet.y - range.ground.feet_m < HEIGHT_EPSILON_M && feet.y - range.beneath_m < self.standing.step_m
    }

    fn try_move(&mut self, from: DVec3, by: DVec2, is_crouched: bool) -> Option<MoveResult> {
        self.work += self.move_work;
        let request = MoveRequest { from, by: DVec3::new(by.x, 0.0, by.y), ..MoveRequest::default() };
        self.nearby.try_move(&self.shape(is_crouched), &request)
    }

    fn shape(&self, is_crouched: bool) -> BodyShape {
        if is_crouched { self.crouched } else { self.standing }
    }
}
