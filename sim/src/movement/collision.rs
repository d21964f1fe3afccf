//! Collision between a player's hull and the nearby geometry.
//!
//! Horizontal and vertical motion are solved separately, and each has an exact answer. First, walls push the hull
//! sideways. Then, at the resulting position, a [`VerticalRange`] gives the range of heights in which the feet are free to
//! move.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::face::{Contact, Face, TINY_M};
use super::nearby::{NearbyGeometry, Region};
use super::prone::ProneBody;
use super::slide::{ClipPlane, ClipPlanes, MAX_CLIP_PLANES};
use super::{Cylinder, Movement};
use crate::map::MoverId;

/// The minimum gap between the hull and a wall. It is many times the rounding error of a position.
const WALL_GAP_M: f64 = 0.000_2;
/// A wall pushes the hull this much farther than the gap, so that the same wall does not push twice.
const WALL_PUSH_M: f64 = 0.000_1;
/// The minimum gap above and below the hull.
const END_GAP_M: f64 = 0.000_05;
/// Differences of height below this are ignored.
pub(super) const HEIGHT_EPSILON_M: f64 = 0.001;
/// The half-width of the box that a leaning head needs.
const HEAD_M: f64 = 0.1;
/// The eye stays at least this far from the top and bottom of the hull.
pub(super) const EYE_GAP_M: f64 = 0.03;

/// A body's shape in one stance. Heights are above the feet.
#[derive(Clone, Copy, Debug)]
pub(super) struct BodyShape {
    pub radius_m: f64,
    /// The tallest step that the legs ride over. The hull starts just above it.
    pub step_m: f64,
    pub eye_m: f64,
    pub height_m: f64,
    /// The slope, as rise over run, of the steepest walkable face.
    pub max_slope: f64,
    standing_m: f64,
}

impl BodyShape {
    pub fn new(movement: &Movement, stance: f32) -> Self {
        let size = movement.at_stance(stance);
        Self {
            radius_m: movement.radius_m.into(),
            step_m: movement.step_m.min(size.eye_m * 0.6).into(),
            eye_m: size.eye_m.into(),
            height_m: size.height_m.into(),
            max_slope: libm::tanf(movement.steepest_deg.to_radians()).into(),
            standing_m: movement.standing.height_m.into(),
        }
    }

    pub fn knee_m(&self) -> f64 {
        self.step_m + HEIGHT_EPSILON_M
    }

    /// The longest move that can be checked at its end point alone. It ends well inside the hull's previous
    /// position, so it cannot tunnel.
    pub fn max_move_m(&self) -> f64 {
        (self.radius_m / 2.0).min((self.height_m - self.knee_m()) / 4.0)
    }

    pub fn hull(&self, feet: DVec3) -> Region {
        Region { feet, radius_m: self.radius_m, heights_m: [self.knee_m(), self.height_m] }
    }

    /// The region that a [`VerticalRange`] examines: the ground that a move could reach, and the room needed to stand up.
    pub fn surroundings(&self, feet: DVec3) -> Region {
        let below_m = self.step_m + self.radius_m * self.max_slope.max(1.0);
        Region { feet, radius_m: self.radius_m, heights_m: [-below_m, self.standing_m + self.radius_m] }
    }

    /// Returns the slope of `face`, if it is gentle enough to stand on.
    pub fn walkable_slope(&self, face: &Face) -> Option<f64> {
        face.gradient().map(DVec2::length).filter(|&slope| slope <= self.max_slope)
    }
}

/// A floor or ceiling that limits the height of the feet.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeightLimit {
    /// The height of the feet when they are stopped.
    pub feet_m: f64,
    /// How that height changes as the feet move along X and Z.
    pub gradient: DVec2,
    /// If the contact is on an edge and not inside a face, its height above the tip of the legs.
    pub edge_m: Option<f64>,
    pub mover: Option<MoverId>,
}

impl HeightLimit {
    /// No limit was found in the searched region.
    const BELOW: Self = Self { feet_m: f64::NEG_INFINITY, gradient: DVec2::ZERO, edge_m: None, mover: None };
    const ABOVE: Self = Self { feet_m: f64::INFINITY, ..Self::BELOW };

    fn new(contact: Contact, base_m: f64, mover: Option<MoverId>) -> Self {
        let edge_m = contact.edge_m.map(|height_m| height_m - contact.tip_m);
        Self { feet_m: base_m + contact.tip_m, gradient: contact.gradient, edge_m, mover }
    }

    /// Keeps the higher of the two limits. If they are flush and one is a mover, the player stands on the mover.
    fn raise(&mut self, other: Self) {
        let rank = |limit: &Self| limit.feet_m + if limit.mover.is_some() { HEIGHT_EPSILON_M } else { 0.0 };
        let feet_m = self.feet_m.max(other.feet_m);
        *self = Self { feet_m, ..if rank(&other) > rank(self) { other } else { *self } };
    }
}

/// The floor and ceiling at a position where no wall overlaps the hull.
#[derive(Clone, Copy, Debug)]
pub(super) struct VerticalRange {
    /// Where the legs meet walkable ground.
    pub ground: HeightLimit,
    /// The height of walkable ground right under the axis.
    pub beneath_m: f64,
    /// Where the hull meets a face too steep to stand on.
    pub steep: HeightLimit,
    /// Where the top of the hull meets anything.
    pub ceiling: HeightLimit,
}

impl VerticalRange {
    pub fn floor(&self) -> &HeightLimit {
        if self.steep.feet_m > self.ground.feet_m { &self.steep } else { &self.ground }
    }

    /// How much taller the body is than the room it has.
    pub fn excess_m(&self) -> f64 {
        self.floor().feet_m - self.ceiling.feet_m
    }

    /// Returns the free height that is nearest to `feet_m`.
    pub fn clamp(&self, feet_m: f64) -> f64 {
        feet_m.max(self.floor().feet_m).min(self.ceiling.feet_m)
    }
}

/// A move to try. It must be no longer than the hull's radius.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MoveRequest<'a> {
    pub from: DVec3,
    pub by: DVec3,
    /// How far movers may have entered the top or bottom of the hull. Such an overlap lifts or lowers the hull, and
    /// does not count as a wall.
    pub slack_m: f64,
    pub others: &'a [Cylinder],
    /// How much taller than its headroom the body may be. This is nonzero only if it is already too tall.
    pub cramped_m: f64,
    /// The rest of a prone body, if walls should block that too.
    pub prone: Option<&'a ProneBody>,
}

/// Where a move ends, and what it touched.
#[derive(Clone, Debug)]
pub(super) struct MoveResult {
    pub feet: DVec3,
    pub vertical_range: VerticalRange,
    pub walls: ClipPlanes,
}

/// The direction and distance that resolve an overlap.
#[derive(Clone, Copy)]
struct Push {
    normal: DVec2,
    depth_m: f64,
}

impl NearbyGeometry<'_> {
    /// Returns the free position nearest to the end of the move, if there is one close by.
    pub fn try_move(&self, shape: &BodyShape, request: &MoveRequest) -> Option<MoveResult> {
        let wanted = request.by.xz();
        let mut walls = ClipPlanes::default();
        let mut shift = wanted;
        for _ in 0..=MAX_CLIP_PLANES {
            let feet = request.from + DVec3::new(shift.x, request.by.y, shift.y);
            let push = match self.deepest_overlap(shape, feet, request) {
                Some(push) => push,
                None => {
                    let range = self.vertical_range(shape, feet);
                    if range.excess_m() <= request.cramped_m + TINY_M {
                        return Some(MoveResult {
                            feet: feet.with_y(range.clamp(feet.y)),
                            vertical_range: range,
                            walls,
                        });
                    }
                    // The floor and the ceiling converge, so back off in the direction in which the gap widens.
                    let opening = range.ceiling.gradient - range.floor().gradient;
                    let depth_m = range.excess_m() / opening.length() + WALL_PUSH_M;
                    Push { normal: opening.normalize_or_zero(), depth_m }
                }
            };
            if push.normal == DVec2::ZERO {
                return None;
            }
            let plane = ClipPlane { normal: push.normal, distance: push.normal.dot(shift) + push.depth_m };
            shift = walls.add(plane, wanted).filter(|shift| shift.length() < shape.radius_m * 0.9)?;
        }
        None
    }

    /// Finds the deepest overlap. Resolving it first hides the seams between the triangles of a flat wall, because a
    /// hull that is clear of the wall is also clear of its seams.
    fn deepest_overlap(&self, shape: &BodyShape, feet: DVec3, request: &MoveRequest) -> Option<Push> {
        let mut deepest: Option<Push> = None;
        let mut push_away_from = |point: DVec2, distance_m: f64| {
            let depth_m = distance_m + WALL_PUSH_M - point.length();
            if depth_m > deepest.map_or(WALL_PUSH_M, |push| push.depth_m) {
                let normal = if point.length() > TINY_M { -point.normalize() } else { DVec2::ZERO };
                deepest = Some(Push { normal, depth_m });
            }
        };
        let hull = shape.hull(feet);
        let run_m = request.by.xz().length();
        let [knee_m, top_m] = hull.heights_m;
        self.visit(&hull, |face, _| {
            // A walkable face may enter the top or bottom of the hull by as much as the move climbs along it.
            let climb_m = shape.walkable_slope(&face).map_or(0.0, |slope| slope * run_m + HEIGHT_EPSILON_M);
            let slack_m = (request.slack_m + climb_m).min((top_m - knee_m) / 3.0);
            if let Some(point) = face.nearest_between([knee_m + slack_m, top_m - slack_m]) {
                push_away_from(point, shape.radius_m + WALL_GAP_M);
            }
        });
        if let Some(prone) = request.prone
            && let Some(wall) = prone.nearest_wall(self, feet, prone.radius_m + WALL_GAP_M)
        {
            push_away_from(wall.offset, prone.radius_m + WALL_GAP_M);
        }
        for other in request.others.iter().filter(|other| other.overlaps_vertically(feet.y, shape.height_m)) {
            // Players who already overlap may stay as close, but get no closer.
            let axis = other.feet.as_dvec3().xz();
            let apart_m = axis.distance(request.from.xz()).min(shape.radius_m + f64::from(other.radius_m));
            push_away_from(axis - feet.xz(), apart_m - WALL_PUSH_M * 2.0);
        }
        deepest
    }

    /// Finds the floor and ceiling for a hull at `feet`.
    pub fn vertical_range(&self, shape: &BodyShape, feet: DVec3) -> VerticalRange {
        let mut range = VerticalRange {
            ground: HeightLimit::BELOW,
            beneath_m: f64::NEG_INFINITY,
            steep: HeightLimit::BELOW,
            ceiling: HeightLimit::ABOVE,
        };
        let radius_m = shape.radius_m;
        let waist_m = (shape.knee_m() + shape.height_m) / 2.0;
        self.visit(&shape.surroundings(feet), |face, mover| {
            let top = || face.contact_from_above(radius_m, 0.0);
            let [lowest_m, highest_m] = face.heights_m();
            if lowest_m > waist_m || (highest_m > waist_m && top().is_some_and(|top| top.tip_m > waist_m)) {
                if let Some(contact) = face.contact_from_below(radius_m) {
                    let limit = HeightLimit::new(contact, feet.y - shape.height_m - END_GAP_M, mover);
                    if limit.feet_m < range.ceiling.feet_m {
                        range.ceiling = limit;
                    }
                }
            } else if shape.walkable_slope(&face).is_none() {
                if let Some(contact) = top() {
                    range.steep.raise(HeightLimit::new(contact, feet.y - shape.knee_m() + END_GAP_M, mover));
                }
            } else if let Some(contact) = face.contact_from_above(radius_m, shape.step_m / radius_m) {
                range.ground.raise(HeightLimit::new(contact, feet.y, mover));
                if let Some(height_m) = face.height_over(DVec2::ZERO) {
                    range.beneath_m = range.beneath_m.max(feet.y + height_m);
                }
            }
        });
        range
    }

    /// Returns the fraction, from 0 to 1, of a sideways `lean` that keeps the head clear of walls. The eye is
    /// `eye_m` above `feet`.
    pub fn lean_room(&self, shape: &BodyShape, feet: DVec3, eye_m: f64, lean: DVec3) -> f64 {
        let length_m = lean.length();
        let head_m = HEAD_M.min(shape.radius_m / 2.0);
        let heights_m = [eye_m - EYE_GAP_M * 0.9, eye_m + EYE_GAP_M * 0.9];
        // Each iteration advances by the free distance, so it cannot overshoot.
        let mut out_m = 0.0;
        for _ in 0..8 {
            if out_m >= length_m {
                return 1.0;
            }
            let radius_m = length_m - out_m + head_m * 2.0;
            let region = Region { feet: feet + lean * (out_m / length_m), radius_m, heights_m };
            let free_m = self.clearance_m(&region) - head_m;
            if free_m < HEIGHT_EPSILON_M {
                break;
            }
            out_m += free_m;
        }
        (out_m / length_m).min(1.0)
    }
}
