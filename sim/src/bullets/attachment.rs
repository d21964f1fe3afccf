//! Finds the parts of a body that the map cuts off from its torso. Such parts cannot be hit.
//!
//! A point of a hitbox is attached if a path leads from it to the torso without crossing a wall. The path is
//! either a straight line, or follows the body from joint to joint until a straight line remains. Nearly
//! every hit is settled by the first straight line.
//!
//! A wall is a surface that meets bullets and that the torso cannot pass: it blocks players itself, or its
//! collision hull does.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::Scene;
use super::adjacency::Adjacency;
use crate::hitbox::{MAX_TARGET_HITBOXES, Shape, Span, Torso};
use crate::map::{Blocks, Bounds, Crossing, Geometry, MAX_MOVERS, Mover};
use crate::movement::mover_overlaps;
use crate::time::Moment;

/// A part behind a wall starts this far from it, so that rounding cannot put the part before its cover.
const WALL_MARGIN_M: f32 = 0.000_2;
/// Paths stop this far short of the torso, so that a torso whose centre is on a surface belongs to both
/// sides.
const GOAL_RADIUS_M: f32 = 0.002;
/// The margin grows by this fraction of the distance from the origin, as the rounding error of an `f32` does.
const MARGIN_PER_M: f32 = 4e-7;
/// A span is followed for at most this many segment lengths in each direction. It would be infinite if the
/// bullet and the target moved together.
const MAX_ALONG: f32 = 64.0;
/// A torso between two faces that are farther apart than this is taken to be in a room, and not in a wall.
const THICKEST_WALL_M: f32 = 1.0;
/// A collision hull may lie this far behind the visible face that it stands for.
const HULL_TOLERANCE_M: f32 = 0.05;
/// How far below a torso the ground is looked for.
const GROUND_SEARCH_M: f32 = 64.0;

/// A segment of a path that passes a target. Each pair gives the values at the segment's two ends.
#[derive(Clone, Copy, Debug)]
pub struct Encounter {
    /// The segment, in world space.
    pub path: [Vec3; 2],
    /// The target's root.
    pub roots: [Vec3; 2],
    /// A bounding box of the target's hitboxes, relative to the root.
    pub bound: Bounds,
    /// The times for which movers are placed.
    pub mover_times: [Moment; 2],
}

/// Tests which parts of one posed body are attached to its torso, given the walls around it.
pub struct Attachment<'a> {
    scene: &'a Scene<'a>,
    encounter: Encounter,
    shapes: &'a [Shape],
    /// The ends of the vertical line that paths must reach, relative to the root.
    goal: [Vec3; 2],
    /// The hitbox that is used as the torso, if the target did not provide one.
    largest: Option<&'a Shape>,
    /// The movers that may cut the body, with their positions at both ends of the path.
    movers: ArrayVec<(&'a Mover, [f32; 2]), MAX_MOVERS>,
}

impl<'a> Attachment<'a> {
    /// `shapes` holds all of the target's hitboxes, relative to its root. If `torso` is `None`, the centre of
    /// the largest hitbox is used instead.
    pub fn new(
        scene: &'a Scene<'a>,
        encounter: Encounter,
        shapes: &'a [Shape],
        torso: Option<Torso>,
    ) -> Self {
        let largest = if torso.is_none() { largest(shapes) } else { None };
        let rise = Vec3::Y * torso.map_or(0.0, |torso| torso.half_height_m);
        let torso = torso.unwrap_or_else(|| {
            let size_m = largest.map_or(0.0, min_radius_m) / 2.0;
            Torso {
                center: largest.map_or(Vec3::ZERO, Shape::center),
                half_height_m: size_m,
                radius_m: size_m,
            }
        });

        let [start, end] = encounter.roots;
        let region = encounter.bound.moved(start).union(encounter.bound.moved(end));
        let mut movers = ArrayVec::new();
        let placed_torso = Torso { center: start.midpoint(end) + torso.center, ..torso };
        for (id, mover) in scene.map.movers_near(region) {
            let positions = encounter.mover_times.map(|at| scene.map.position(id, at));
            // A mover that is inside the torso is passing through the body, and cuts nothing off.
            if !mover_overlaps(id, mover, positions[0].midpoint(positions[1]), &placed_torso) {
                movers.push((mover, positions));
            }
        }
        let goal = [torso.center - rise, torso.center + rise];
        Self { scene, encounter, shapes, goal, largest, movers }
    }

    /// Splits `span`, which is where the path is inside `hitbox`, at every wall. Yields the parts that are
    /// attached to the torso, in order.
    pub fn attached_parts(&self, hitbox: usize, span: Span) -> impl Iterator<Item = Span> {
        let mut rest = Some(span);
        let parts = std::iter::from_fn(move || {
            loop {
                let span = rest.take()?;
                let Some((wall, margin)) = self.first_wall_within(span) else { return Some(span) };
                let behind = (wall + margin).max(wall.next_up());
                if behind + margin < span.exit.min(MAX_ALONG) {
                    rest = Some(Span { enter: behind, exit: span.exit });
                }
                // A thinner part is skipped, because rounding could put it on either side of the wall.
                if wall - span.enter > 2.0 * margin {
                    return Some(Span { enter: span.enter, exit: wall });
                }
            }
        });
        parts.filter(move |part| {
            // No wall crosses a part, so testing one point is enough. The target's motion is known only near
            // the segment, so the point is chosen there.
            let midpoint = part.enter.clamp(-1.0, 2.0).midpoint(part.exit.clamp(-1.0, 2.0));
            self.is_attached(hitbox, midpoint.max(part.enter).min(part.exit))
        })
    }

    /// Where the path first crosses a wall within `span`, and the margin for rounding error, both as
    /// fractions of the path.
    fn first_wall_within(&self, span: Span) -> Option<(f32, f32)> {
        let alongs = [span.enter, span.exit].map(|along| along.clamp(-MAX_ALONG, MAX_ALONG));
        let ends = alongs.map(|along| at(self.encounter.path, along));
        let wall = self.first_wall(ends, alongs)?;
        let along = alongs[0] + (alongs[1] - alongs[0]) * wall.along;
        let [from, to] = self.encounter.path;
        let (direction, length_m) = (to - from).normalize_and_length();
        let margin_m = WALL_MARGIN_M + MARGIN_PER_M * ends[0].abs().max_element();
        let margin = margin_m / (length_m * wall.normal.dot(direction).abs().max(0.05));
        Some((along, margin))
    }

    /// Whether the point of the path at `along`, which is in `hitbox`, is attached.
    fn is_attached(&self, hitbox: usize, along: f32) -> bool {
        let root = at(self.encounter.roots, along.clamp(0.0, 1.0));
        let point = at(self.encounter.path, along) - root;
        let wall = |from: Vec3, to: Vec3| self.first_wall([root + from, root + to], [along; 2]);
        let is_clear = |from: Vec3, to: Vec3| wall(from, to).is_none();
        let reaches_torso = |from: Vec3| {
            let goal = from.clamp(self.goal[0], self.goal[1]);
            is_clear(from, goal.move_towards(from, GOAL_RADIUS_M))
        };
        reaches_torso(point)
            || self.follows_joints(hitbox, point, is_clear, reaches_torso)
            || self.largest.is_some_and(|torso| is_buried(torso, wall))
    }

    /// Searches the body, depth first, for a joint that `point` is connected to and that reaches the torso.
    fn follows_joints(
        &self,
        hitbox: usize,
        point: Vec3,
        is_clear: impl Fn(Vec3, Vec3) -> bool,
        reaches_torso: impl Fn(Vec3) -> bool,
    ) -> bool {
        let adjacency = Adjacency::new(self.shapes);
        let mut is_reached = [false; MAX_TARGET_HITBOXES];
        is_reached[hitbox] = true;
        let mut pending = ArrayVec::<(usize, Vec3), { MAX_TARGET_HITBOXES + 1 }>::new();
        // The axis may be inside a wall that the hitbox only lies against, so the point itself is a start
        // too.
        pending.push((hitbox, point));
        let on_axis = adjacency.axes[hitbox].nearest_to(point);
        if is_clear(point, on_axis) {
            if reaches_torso(on_axis) {
                return true;
            }
            pending.push((hitbox, on_axis));
        }

        while let Some((current, from)) = pending.pop() {
            for (next, axis) in adjacency.axes.iter().enumerate() {
                if is_reached[next] || !adjacency.are_joined(current, next) {
                    continue;
                }
                let [near, far] = adjacency.axes[current].joint_with(axis);
                let reaches_near = is_clear(from, near);
                if reaches_near && reaches_torso(near) {
                    return true;
                }
                if (reaches_near && is_clear(near, far)) || is_clear(from, far) {
                    if reaches_torso(far) {
                        return true;
                    }
                    is_reached[next] = true;
                    pending.push((next, far));
                }
            }
        }
        false
    }

    /// The first wall between two points in world space, with movers at their positions for the fractions
    /// `alongs` of the path.
    fn first_wall(&self, [from, to]: [Vec3; 2], alongs: [f32; 2]) -> Option<Crossing> {
        let along = alongs[0].midpoint(alongs[1]).clamp(0.0, 1.0);
        let torso = at(self.encounter.roots, along) + self.goal[0].midpoint(self.goal[1]);
        let mut first = self.first_wall_of(&self.scene.map.geometry, from, to, torso);
        for &(mover, [earlier, later]) in &self.movers {
            let [start, end] = alongs.map(|along| mover.placement(earlier + (later - earlier) * along));
            let torso = start.to_local(torso).midpoint(end.to_local(torso));
            if let Some(mut wall) =
                self.first_wall_of(&mover.geometry, start.to_local(from), end.to_local(to), torso)
                && first.is_none_or(|first| wall.along < first.along)
            {
                wall.normal = start.direction_to_world(wall.normal);
                first = Some(wall);
            }
        }
        first
    }

    /// The first wall of `geometry` between two points. Those and the centre of the torso are in its own frame.
    fn first_wall_of(&self, geometry: &Geometry, from: Vec3, to: Vec3, torso: Vec3) -> Option<Crossing> {
        if from == to {
            return None;
        }
        let keeps_torso_out = |crossing: &Crossing| {
            geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS) || {
                let point = at([from, to], crossing.along);
                let behind = point + (point - torso).normalize_or_zero() * HULL_TOLERANCE_M;
                let hull = geometry.first_crossing_of(torso, behind, Blocks::PLAYERS);
                hull.is_some_and(|hull| !geometry.blocks_of(hull.surface).contains(Blocks::BULLETS))
            }
        };
        let mut first = None;
        geometry.crossings(from, to, |crossing| {
            if first.is_none()
                && self.scene.physics.cuts_off_limbs(crossing.surface)
                && keeps_torso_out(&crossing)
            {
                first = Some(crossing);
            }
        });
        first
    }
}

fn at([start, end]: [Vec3; 2], along: f32) -> Vec3 {
    start + (end - start) * along
}

/// Whether the centre of `torso` is inside a wall or just under the ground. Such a body is on neither side,
/// and cutting off everything that sticks out would make it impossible to hit.
fn is_buried(torso: &Shape, wall: impl Fn(Vec3, Vec3) -> Option<Crossing>) -> bool {
    let center = torso.center();
    let look = |direction: Vec3, reach_m: f32| wall(center, center + direction * reach_m);
    let sees_back = |direction: Vec3, reach_m: f32| {
        look(direction, reach_m).is_some_and(|face| face.normal.dot(direction) > 0.0)
    };
    let reach_m = |direction: Vec3| Span::of_shape(torso, center, direction).map_or(0.0, |span| span.exit);

    let mut directions = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    if directions
        .any(|direction| sees_back(direction, reach_m(direction)) && sees_back(-direction, THICKEST_WALL_M))
    {
        return true;
    }
    let is_above_ground = || look(Vec3::NEG_Y, GROUND_SEARCH_M).is_some_and(|face| face.normal.y > 0.0);
    sees_back(Vec3::Y, reach_m(Vec3::Y)) && !is_above_ground()
}

/// The shape with the largest volume, or the first of those that tie.
fn largest(shapes: &[Shape]) -> Option<&Shape> {
    shapes.iter().min_by(|a, b| volume_m3(b).total_cmp(&volume_m3(a)))
}

fn volume_m3(shape: &Shape) -> f32 {
    let rounded = |radius_m: f32, length_m: f32| {
        std::f32::consts::PI * radius_m * radius_m * (length_m + radius_m * 4.0 / 3.0)
    };
    match *shape {
        Shape::Sphere { radius_m, .. } => rounded(radius_m, 0.0),
        Shape::Capsule { a, b, radius_m } => rounded(radius_m, a.distance(b)),
        Shape::Box { half_m, .. } => 8.0 * half_m.element_product(),
    }
}

fn min_radius_m(shape: &Shape) -> f32 {
    match *shape {
        Shape::Sphere { radius_m, .. } | Shape::Capsule { radius_m, .. } => radius_m,
        Shape::Box { half_m, .. } => half_m.min_element(),
    }
}
