//! How a fair bot gets past doors, which its routes treat as open. It looks at a closed door and presses the use key,
//! and it walks round the free end of one that has swung into its way.

use glam::{Vec3, Vec3Swizzles};
use tickshot::client::Intent;
use tickshot::rules::USE_REACH_M;
use tickshot::{Blocks, Bounds, MoverId, Operator};

use crate::perception::Perception;
use crate::roaming::walk;

/// A bot turns to a closed door from this far away, so that it is facing the door once that is in reach.
const NOTICE_M: f32 = USE_REACH_M + 1.0;
/// A door within this distance of a bot's next step is in its way.
const AVOID_M: f32 = 0.7;
/// The gap that it leaves between its body and the end of that door.
const CLEARANCE_M: f32 = 0.15;

/// A door on a bot's way, and what to do about it.
#[derive(Clone, Copy)]
enum Obstacle {
    Closed {
        door: MoverId,
        point: Vec3,
    },
    /// An open leaf, which is passed by heading in this direction.
    Leaf {
        detour: Vec3,
    },
}

#[derive(Default)]
pub(super) struct DoorHandling {
    obstacle: Option<Obstacle>,
    /// Whether the use key was held in the last frame. It must be released between presses.
    is_pressing: bool,
}

impl DoorHandling {
    /// Looks for a door on the way to the next waypoint, and for a closed one on the way to a later waypoint.
    pub fn look_ahead(&mut self, perception: &Perception<'_>, waypoints: Option<[Vec3; 2]>) {
        self.obstacle = None;
        let Perception { me, map, content, .. } = *perception;
        let nearby = Bounds::of([me.eye]).grown(NOTICE_M);
        let has_door = map.movers.iter().any(|mover| mover.can_move() && mover.reach().touches(&nearby));
        let Some([next, later]) = waypoints.filter(|_| has_door) else { return };

        // The middle of the body goes through a doorway, but either shoulder can catch on a leaf.
        let step = (next - me.feet).with_y(0.0).normalize_or_zero();
        let side = step.cross(Vec3::Y) * content.movement_of(me.character).radius_m;
        let mut close = [Vec3::ZERO, side, -side].into_iter().map(|offset| (offset, step * AVOID_M));
        self.obstacle =
            close.find_map(|(offset, ray)| find_obstacle(perception, offset, ray)).or_else(|| {
                let ray = (later - me.feet).with_y(0.0).clamp_length_max(NOTICE_M);
                find_obstacle(perception, Vec3::ZERO, ray)
                    .filter(|obstacle| matches!(obstacle, Obstacle::Closed { .. }))
            });
    }

    /// The point of a closed door that the bot should look at.
    pub fn point_to_face(&self) -> Option<Vec3> {
        match self.obstacle? {
            Obstacle::Closed { point, .. } => Some(point),
            Obstacle::Leaf { .. } => None,
        }
    }

    /// Presses the use key or changes the movement, relative to the aim that is already in `intent`.
    pub fn steer(&mut self, perception: &Perception<'_>, intent: &mut Intent) {
        intent.use_key = false;
        match self.obstacle {
            Some(Obstacle::Closed { door, .. }) => {
                intent.use_key =
                    !self.is_pressing && perception.client.door_in_reach(intent.aim) == Some(door);
            }
            Some(Obstacle::Leaf { detour }) => {
                walk(detour.xz(), intent);
            }
            None => {}
        }
        self.is_pressing = intent.use_key;
    }
}

/// Casts `ray`, from `offset` beside the bot's eye.
fn find_obstacle(
    &Perception { me, client, map, content, .. }: &Perception<'_>,
    offset: Vec3,
    ray: Vec3,
) -> Option<Obstacle> {
    let from = me.eye + offset;
    let hit = client.cast_ray(from, from + ray, Blocks::PLAYERS)?;
    let door = hit.mover?;
    let mover = &map.movers[door.index()];
    let state = client.movers().nth(door.index())?;
    if state.target == 0.0 {
        let can_open = mover.operator == Operator::UseKey && !state.is_locked;
        return can_open.then_some(Obstacle::Closed { door, point: hit.point });
    }
    let hinge = mover.hinge().filter(|_| !state.is_moving())?;
    let bounds = mover.geometry.bounds();
    let half_leaf = (state.placement.to_world(bounds.min.midpoint(bounds.max)) - hinge.point).with_y(0.0);
    let along = half_leaf.try_normalize()?;
    let past_end =
        hinge.point + 2.0 * half_leaf + along * (content.movement_of(me.character).radius_m + CLEARANCE_M);
    let remaining_m = (past_end - me.feet).dot(along);
    (remaining_m > 0.0).then(|| Obstacle::Leaf { detour: (along + ray * 0.5).normalize_or(along) })
}
