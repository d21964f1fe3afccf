//! The space that a player's eye or body can reach in the next few ticks.
//!
//! A region is a prism with eight sides, whose sixteen vertices come from the player's speed, acceleration, jump,
//! lean and stance. Each vertex is then clipped against the map, because a point on the wrong side of a wall would
//! reveal everything behind that wall.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::map::{Blocks, Bounds, Geometry, Map};
use crate::match_assets::MatchAssets;
use crate::movement::{Body, Movement};
use crate::pose::Figure;
use crate::simd::{LANES, Lanes, Points, Vector};
use crate::time::{Moment, SUBTICKS, TICK_S};

const SIDES: usize = LANES;
const DIRECTIONS: [Vec2; SIDES] = [
    Vec2::new(1.0, 0.0),
    Vec2::new(FRAC_1_SQRT_2, FRAC_1_SQRT_2),
    Vec2::new(0.0, 1.0),
    Vec2::new(-FRAC_1_SQRT_2, FRAC_1_SQRT_2),
    Vec2::new(-1.0, 0.0),
    Vec2::new(-FRAC_1_SQRT_2, -FRAC_1_SQRT_2),
    Vec2::new(0.0, -1.0),
    Vec2::new(FRAC_1_SQRT_2, -FRAC_1_SQRT_2),
];
/// An octagon whose vertices are this many radii from its centre contains the circle.
const CIRCUMSCRIBED: f32 = 1.083;
/// A clipped vertex stays this far from the surface.
const WALL_GAP_M: f32 = 0.02;
/// How many surfaces a vertex may slide along, such as the floor and then a wall.
const MAX_SLIDES: usize = 2;
/// The gradient of the stairs or slopes that a player is assumed to run down.
const DESCENT_GRADIENT: f32 = 0.5;
/// A player this near to a mover may step onto it or be pushed by it.
const MOVER_REACH_M: f32 = 2.5;

/// No vertex is this far from its region's centre, at any speed and latency.
const MAX_EXTENT_M: f32 = 256.0;

/// The outline of a region from one direction: bottom left, bottom right, top left and top right.
pub(super) type Outline = [Vec3; 4];

/// The space that an eye or a body can reach.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Region {
    /// A point that the eye or the torso occupies now.
    pub center: Vec3,
    /// The bottom vertices and then the top ones.
    rings: [Points; 2],
}

/// A player, and the interval for which their region must hold.
pub(super) struct Prediction<'a> {
    pub body: &'a Body,
    pub assets: &'a MatchAssets,
    /// The time of `body` on its player's input clock.
    pub start: Moment,
    pub ticks: f32,
}

/// The size of a region before any movement, relative to the feet.
struct Extent {
    radius_m: f32,
    bottom_m: f32,
    center_m: f32,
    top_m: f32,
}

impl Prediction<'_> {
    /// Returns the region that the eye can reach.
    pub fn eye_region(&self) -> Region {
        let movement = &self.assets.content.movement;
        let figure = self.figure();
        let [tallest, lowest] = self.stance_range(&figure);
        let eye_m = self.body.eye_height_m(movement);
        let lag_m = eye_m - movement.at_stance(figure.stance).eye_m;
        let lean = (figure.lean.abs() + self.seconds() / movement.lean_change_s).min(1.0);
        let extent = Extent {
            radius_m: lean * movement.lean_m,
            bottom_m: movement.at_stance(lowest).eye_m + lag_m.min(0.0),
            center_m: eye_m,
            top_m: movement.at_stance(tallest).eye_m + lag_m.max(0.0),
        };
        let geometry = &self.assets.map.geometry;
        self.region(&extent, |from, to| {
            let crossing = geometry.first_crossing_of(from, to, Blocks::PLAYERS)?;
            Some((crossing.along, crossing.normal))
        })
    }

    /// Returns the region that the hitboxes can reach, enlarged by `margin_m`.
    pub fn body_region(&self, margin_m: f32) -> Region {
        let figure = self.figure();
        let bounds =
            self.stance_range(&figure).map(|stance| self.assets.poser.bound(&Figure { stance, ..figure }));
        let bounds = bounds[0].union(bounds[1]).grown(margin_m);
        let extent = Extent {
            radius_m: bounds.max.x,
            bottom_m: bounds.min.y,
            center_m: self.assets.content.movement.torso(figure.stance).center.y,
            top_m: bounds.max.y,
        };
        let geometry = &self.assets.map.geometry;
        self.region(&extent, |from, to| first_opaque_wall(geometry, from, to))
    }

    fn figure(&self) -> Figure {
        self.body.pose(Default::default()).figure()
    }

    fn seconds(&self) -> f32 {
        self.ticks * TICK_S
    }

    /// The tallest and the lowest stance that the player can reach.
    fn stance_range(&self, figure: &Figure) -> [f32; 2] {
        let change = self.seconds() / self.assets.content.movement.stance_change_s;
        [(figure.stance - change).max(0.0), (figure.stance + change).min(2.0)]
    }

    /// Sweeps `extent` over every way in which the player can move. `first_wall` returns the fraction at which a
    /// segment meets a wall, and the wall's normal.
    fn region(&self, extent: &Extent, first_wall: impl Fn(Vec3, Vec3) -> Option<(f32, Vec3)>) -> Region {
        let map = &self.assets.map;
        let movement = &self.assets.content.movement;
        let feet = self.body.feet(map, self.start);
        let velocity = self.body.velocity_mps();
        let top_speed_mps = self.body.top_speed_mps(movement);
        let carried = self.mover_travel(map, feet);
        let fall_m =
            movement.gravity_mps2 * self.seconds() * self.seconds() / 2.0 - velocity.y * self.seconds();
        let descent_m = fall_m.max(DESCENT_GRADIENT * top_speed_mps * self.seconds());
        let heights_m = [
            extent.bottom_m - descent_m + carried.min.y,
            extent.top_m + rise_m(movement, velocity.y, self.seconds()) + carried.max.y,
        ];

        let mut region = Region { center: feet + Vec3::Y * extent.center_m, ..Region::default() };
        for (side, direction) in DIRECTIONS.into_iter().enumerate() {
            let run = run(movement, velocity.xz(), direction * top_speed_mps, self.seconds());
            // The region also holds where the player is now, even if they cannot stop in time to return there.
            let run = run - direction * run.dot(direction).min(0.0);
            let carry = Vec2::select(direction.cmplt(Vec2::ZERO), carried.min.xz(), carried.max.xz());
            let offset = run + carry + direction * (extent.radius_m * CIRCUMSCRIBED);
            for (ring, height_m) in region.rings.iter_mut().zip(heights_m) {
                let goal = feet + Vec3::new(offset.x, height_m, offset.y);
                ring.set(side, slide(region.center, goal, &first_wall));
            }
        }
        region
    }

    /// Bounds the distance by which nearby movers can carry or push the player.
    fn mover_travel(&self, map: &Map, feet: Vec3) -> Bounds {
        let mut travel = Bounds::of([Vec3::ZERO]);
        let near = Bounds::of([feet]).grown(MOVER_REACH_M);
        for mover in map.movers.iter().filter(|mover| mover.reach().touches(&near)) {
            for fraction in [0.25, 0.5, 0.75, 1.0] {
                let later = self.start + (self.ticks * fraction * SUBTICKS as f32) as i64;
                travel = travel.union(Bounds::of([mover.offset(later) - mover.offset(self.start)]));
            }
        }
        travel
    }
}

impl Region {
    /// Returns the four vertices that are farthest out, in a view whose axes are `right` and `up`.
    #[inline(always)]
    pub fn outline<L: Lanes>(&self, right: Vec3, up: Vec3) -> Outline {
        let bottom = self.rings[0].load::<L>() - Vector::splat(self.center);
        let top = self.rings[1].load::<L>() - Vector::splat(self.center);
        let mut outline = [self.center; 4];
        let directions = [-right - up, right - up, up - right, right + up];
        for (corner, &direction) in outline.iter_mut().zip(&directions) {
            // The distances are made positive, so that their bits sort as they do. The low bits then carry the index.
            let bottom = (bottom.dot(Vector::splat(direction)) + L::splat(MAX_EXTENT_M)).to_array();
            let top = (top.dot(Vector::splat(direction)) + L::splat(MAX_EXTENT_M)).to_array();
            let mut farthest = 0;
            for side in 0..SIDES {
                farthest = farthest.max(bottom[side].to_bits() & !15 | side as u32);
                farthest = farthest.max(top[side].to_bits() & !15 | (SIDES + side) as u32);
            }
            *corner = self.rings[farthest as usize / SIDES % 2].get(farthest as usize % SIDES);
        }
        outline
    }
}

/// How far a player runs in `seconds`, while accelerating from `velocity` toward `wanted`.
fn run(movement: &Movement, velocity: Vec2, wanted: Vec2, seconds: f32) -> Vec2 {
    let (direction, change_mps) = (wanted - velocity).normalize_and_length();
    let accelerating_s = (change_mps / movement.acceleration_mps2).min(seconds);
    velocity * seconds
        + direction * (movement.acceleration_mps2 * accelerating_s * (seconds - accelerating_s / 2.0))
}

/// How far a player can rise in `seconds`. A player who is not already rising may land and jump.
fn rise_m(movement: &Movement, rising_mps: f32, seconds: f32) -> f32 {
    let speed_mps = rising_mps.max((2.0 * movement.gravity_mps2 * movement.jump_m).sqrt());
    let rising_s = seconds.min(speed_mps / movement.gravity_mps2);
    (speed_mps * rising_s - movement.gravity_mps2 * rising_s * rising_s / 2.0).max(movement.step_m)
}

/// Finds the first surface that hides whatever pokes through it. A curtain does not, since players walk through it.
fn first_opaque_wall(geometry: &Geometry, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
    let crossing = geometry.first_crossing_of(from, to, Blocks::SIGHT)?;
    let is_wall = geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS)
        || geometry.is_blocked(from, to, Blocks::PLAYERS);
    if is_wall { Some((crossing.along, crossing.normal)) } else { None }
}

/// Moves from `from` toward `goal`, sliding along the walls in the way as a player does.
fn slide(mut from: Vec3, mut goal: Vec3, first_wall: impl Fn(Vec3, Vec3) -> Option<(f32, Vec3)>) -> Vec3 {
    for _ in 0..=MAX_SLIDES {
        let Some((along, normal)) = first_wall(from, goal) else { return goal };
        let path = goal - from;
        let approach_m = path.dot(normal).abs();
        from += path * (along - WALL_GAP_M / approach_m).max(0.0);
        goal -= normal * (goal - from).dot(normal);
    }
    from
}

#[cfg(test)]
impl Region {
    pub fn of_box(Bounds { min, max }: Bounds) -> Self {
        let corner = |direction: Vec2| Vec2::select(direction.cmplt(Vec2::ZERO), min.xz(), max.xz());
        let mut region = Self { center: min.midpoint(max), ..Self::default() };
        for (side, corner) in DIRECTIONS.map(corner).into_iter().enumerate() {
            region.rings[0].set(side, Vec3::new(corner.x, min.y, corner.y));
            region.rings[1].set(side, Vec3::new(corner.x, max.y, corner.y));
        }
        region
    }
}
