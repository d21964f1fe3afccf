//! Bounds the space that a player's eye or body could reach in the next few ticks, if there were no walls.
//!
//! The bound is a prism with eight sides. It adds the player's lean, stance and pose, and nearby movers, to the
//! [`Travel`] of the feet.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Subject;
use super::travel::Travel;
use crate::character::CharacterId;
use crate::hitbox::{Hitboxes, Shape};
use crate::map::{Bounds, MapView, Operator};
use crate::match_assets::MatchAssets;
use crate::movement::Movement;
use crate::pose::Figure;
use crate::simd::LANES;
use crate::time::{SUBTICKS, TICK_S};

pub(super) const SIDES: usize = LANES;
pub(super) const DIRECTIONS: [Vec2; SIDES] = [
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
pub(super) const CIRCUMSCRIBED: f32 = 1.083;
/// A player this near to a mover may step onto it or be pushed by it.
pub(super) const MOVER_REACH_M: f32 = 2.5;
/// The speed at which leaning, aiming and the walk cycle are assumed to extend a pose.
const POSE_GROWTH_MPS: f32 = 2.0;

/// An upright prism around a player.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// A point that the eye or the torso occupies now.
    pub center: Vec3,
    /// The horizontal offset of each vertical edge from the centre.
    pub sides: [Vec2; SIDES],
    /// The vertical offsets of each edge's ends.
    pub bottoms_m: [f32; SIDES],
    pub tops_m: [f32; SIDES],
    /// The vertical offset of the feet.
    pub feet_m: f32,
    /// Whether an ability or a push can make the player faster than a sprint.
    pub outruns_sprint: bool,
    pub character: CharacterId,
}

/// An upright cylinder that holds the eye or the body, relative to the feet.
struct Extent {
    radius_m: f32,
    bottom_m: f32,
    top_m: f32,
}

/// A player, and the time for which their bounds must hold.
pub(super) struct Prediction<'a> {
    subject: &'a Subject,
    assets: &'a MatchAssets,
    map: MapView<'a>,
    /// How steeply the ground rises toward each side.
    gradients: [f32; SIDES],
    figure: Figure,
    seconds: f32,
}

impl Reach {
    /// Extends this prism as far as `other` along each side. The two centres are on one vertical line.
    pub fn including(mut self, other: &Self) -> Self {
        for ((side, other), direction) in self.sides.iter_mut().zip(other.sides).zip(DIRECTIONS) {
            *side += direction * (other - *side).dot(direction).max(0.0);
        }
        self.outruns_sprint |= other.outruns_sprint;
        let offset_m = other.center.y - self.center.y;
        for side in 0..SIDES {
            self.bottoms_m[side] = self.bottoms_m[side].min(other.bottoms_m[side] + offset_m);
            self.tops_m[side] = self.tops_m[side].max(other.tops_m[side] + offset_m);
        }
        self
    }
}

impl<'a> Prediction<'a> {
    pub fn new(
        subject: &'a Subject,
        assets: &'a MatchAssets,
        map: MapView<'a>,
        gradients: [f32; SIDES],
        ticks: f32,
    ) -> Self {
        Self {
            subject,
            assets,
            map,
            gradients,
            figure: subject.body.pose(subject.life).figure(),
            seconds: ticks * TICK_S,
        }
    }

    /// Bounds the eye.
    pub fn eye(&self) -> Reach {
        let movement = self.movement();
        let [tallest, lowest] = self.stance_range();
        let eye_m = self.subject.body.eye_height_m(movement);
        let lag_m = eye_m - movement.at_stance(self.figure.stance).eye_m;
        let lean = (self.figure.lean.abs() + self.seconds / movement.lean_change_s).min(1.0);
        let extent = Extent {
            radius_m: lean * movement.lean_m,
            bottom_m: movement.at_stance(lowest).eye_m + lag_m.min(0.0),
            top_m: movement.at_stance(tallest).eye_m + lag_m.max(0.0),
        };
        self.sweep(&extent, eye_m, 0.0)
    }

    /// Bounds the hitboxes in any pose, enlarged by `margin_m`. This is quicker than [`Self::body`], but looser.
    pub fn any_pose(&self, margin_m: f32) -> Reach {
        self.sweep(&self.any_pose_extent(), self.torso_m(), margin_m)
    }

    /// Bounds the hitboxes from their present pose, enlarged by `margin_m`. The player may turn to any heading.
    pub fn body(&self, margin_m: f32) -> Reach {
        let limit = self.any_pose_extent();
        let posed = self.posed_extent();
        let height_m = |stance: f32| self.movement().at_stance(stance).height_m;
        let rising_m = height_m(self.stance_range()[0]) - height_m(self.figure.stance);
        let lying_down_m = limit.radius_m - self.assets.poser.bound(&self.figure).max.x;
        let growth_m = POSE_GROWTH_MPS * self.seconds;
        let extent = Extent {
            radius_m: limit.radius_m.min(posed.radius_m + lying_down_m + growth_m),
            bottom_m: limit.bottom_m.max(posed.bottom_m - growth_m),
            top_m: limit.top_m.min(posed.top_m + rising_m + growth_m),
        };
        self.sweep(&extent, self.torso_m(), margin_m)
    }

    fn movement(&self) -> &Movement {
        self.assets.content.movement_of(self.figure.character)
    }

    fn torso_m(&self) -> f32 {
        self.movement().torso(self.figure.stance).center.y
    }

    /// The tallest and the lowest stance that the player can reach.
    fn stance_range(&self) -> [f32; 2] {
        let change = self.seconds / self.movement().stance_change_s;
        [(self.figure.stance - change).max(0.0), (self.figure.stance + change).min(2.0)]
    }

    fn any_pose_extent(&self) -> Extent {
        let mut figure = self.figure;
        let [tallest, lowest] = self.stance_range().map(|stance| {
            figure.stance = stance;
            self.assets.poser.bound(&figure)
        });
        let Bounds { min, max } = tallest.union(lowest);
        Extent { radius_m: max.x, bottom_m: min.y, top_m: max.y }
    }

    fn posed_extent(&self) -> Extent {
        let mut hitboxes = Hitboxes::new();
        self.assets.poser.pose(&self.figure, &mut hitboxes);
        let mut extent = Extent { radius_m: 0.0, bottom_m: 0.0, top_m: 0.0 };
        for hitbox in hitboxes.iter() {
            let (a, b, radius_m) = match hitbox.shape {
                Shape::Sphere { center, radius_m } => (center, center, radius_m),
                Shape::Capsule { a, b, radius_m } => (a, b, radius_m),
                Shape::Box { center, half_m, .. } => (center, center, half_m.length()),
            };
            let distance_m = a.xz().length_squared().max(b.xz().length_squared()).sqrt();
            extent.radius_m = extent.radius_m.max(distance_m + radius_m);
            extent.bottom_m = extent.bottom_m.min(a.y.min(b.y) - radius_m);
            extent.top_m = extent.top_m.max(a.y.max(b.y) + radius_m);
        }
        extent
    }

    /// Sweeps `extent`, enlarged by `margin_m`, over every way in which the player can move. `center_m` is the height
    /// of the centre above the feet.
    fn sweep(&self, extent: &Extent, center_m: f32, margin_m: f32) -> Reach {
        let Self { subject, seconds, .. } = *self;
        let feet = subject.body.feet(self.map, subject.body_time);
        let travel = Travel::new(&subject.body, self.movement(), &self.map, feet, &self.gradients, seconds);
        let carried = self.mover_travel(feet);
        let bottom_m = extent.bottom_m - margin_m + carried.min.y - center_m;
        let top_m = extent.top_m + margin_m + carried.max.y - center_m;

        let mut reach = Reach {
            center: feet + Vec3::Y * center_m,
            feet_m: -center_m,
            outruns_sprint: travel.outruns_sprint,
            character: self.figure.character,
            ..Reach::default()
        };
        for (side, direction) in DIRECTIONS.into_iter().enumerate() {
            let carry = Vec2::select(direction.cmplt(Vec2::ZERO), carried.min.xz(), carried.max.xz());
            reach.sides[side] =
                travel.sides[side] + carry + direction * ((extent.radius_m + margin_m) * CIRCUMSCRIBED);
            reach.bottoms_m[side] = bottom_m - travel.descents_m[side];
            reach.tops_m[side] = top_m + travel.rises_m[side];
        }
        // A region's outline has only four corners, which would cut off a single highest edge on a slope.
        let highest = (0..SIDES).max_by(|&a, &b| reach.tops_m[a].total_cmp(&reach.tops_m[b])).unwrap_or(0);
        for neighbor in [highest + 1, highest + SIDES - 1] {
            reach.tops_m[neighbor % SIDES] = reach.tops_m[highest];
        }
        reach
    }

    /// Bounds the distance by which nearby movers can carry or push the player.
    fn mover_travel(&self, feet: Vec3) -> Bounds {
        let start = self.subject.body_time;
        let mut travel = Bounds::of([Vec3::ZERO]);
        let near = Bounds::of([feet]).grown(MOVER_REACH_M);
        let at = |fraction: f32| start + (fraction * self.seconds / TICK_S * SUBTICKS as f32) as i64;
        for (id, mover) in self.map.movers_near(near) {
            for fraction in [0.25, 0.5, 0.75, 1.0] {
                travel = travel
                    .union(Bounds::of([self.map.offset(id, at(fraction)) - self.map.offset(id, start)]));
            }
            let distance_m = mover.speed_mps() * self.seconds;
            if let Some(hinge) = mover.hinge() {
                if !self.map.rests_throughout(id, start, at(1.0)) {
                    let push = Vec3::new(1.0, hinge.axis.with_y(0.0).length(), 1.0) * distance_m;
                    travel = travel.union(Bounds { min: -push, max: push });
                }
            } else if mover.operator == Operator::UseKey && self.subject.body.riding() == Some(id) {
                // The rider may have started it already.
                let ride = mover.travel.clamp_length_max(distance_m);
                travel = travel.union(Bounds::of([-ride, ride]));
            }
        }
        travel
    }
}
