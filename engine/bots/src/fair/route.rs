//! Follows a route from one waypoint to the next.

use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};
use tickshot::client::{Intent, Stance};
use tickshot_sim::movement::{LinkKind, Steering, Terrain};

use crate::navigation::Waypoint;
use crate::perception::Perception;
use crate::roaming::walk;

/// How close the bot must come to a waypoint. Cutting corners in the open straightens the grid's
/// zigzag.
const PASS_OPEN_M: f32 = 0.7;
const PASS_TIGHT_M: f32 = 0.25;
/// A waypoint that is further above or below the feet than this is on another floor.
const PASS_HEIGHT_M: f32 = 1.0;
/// The bot looks at the waypoint that is this many ahead.
const LOOK_AHEAD: usize = 5;
/// The bot is stuck if it passes no waypoint in this time. It waits longer at a door, which may
/// still open.
const STUCK_TIMEOUT: Duration = Duration::from_millis(1_500);
const LEAP_TIMEOUT: Duration = Duration::from_millis(2_500);
const CLIMB_TIMEOUT: Duration = Duration::from_secs(10);
const DOOR_TIMEOUT: Duration = Duration::from_secs(12);

/// What remains of a route.
#[derive(Default)]
pub(super) struct Route {
    /// The waypoints in reverse order, so the next one is last.
    waypoints: Vec<Waypoint>,
    passed_at: Duration,
    /// Whether the jump to the next waypoint has been made.
    has_jumped: bool,
}

impl Route {
    pub fn new(waypoints: Vec<Waypoint>, now: Duration) -> Self {
        Self { waypoints, passed_at: now, has_jumped: false }
    }

    pub fn next(&self) -> Option<&Waypoint> {
        self.waypoints.last()
    }

    pub fn len(&self) -> usize {
        self.waypoints.len()
    }

    /// The point to look at.
    pub fn ahead(&self) -> Option<Vec3> {
        self.waypoints.get(self.waypoints.len().saturating_sub(LOOK_AHEAD)).map(|waypoint| waypoint.feet)
    }

    /// Whether the bot is on its way to the far end of a jump, a drop or a ladder. It must not change
    /// course then.
    pub fn is_leaping(&self) -> bool {
        self.next().is_some_and(is_leap)
    }

    pub fn is_stuck(&self, now: Duration) -> bool {
        let is_at_a_door =
            self.waypoints.iter().rev().take(2).any(|waypoint| waypoint.terrain == Terrain::NearMover);
        let is_climbing = self.next().is_some_and(|waypoint| waypoint.kind == LinkKind::Climb);
        let timeout = match (is_at_a_door, self.is_leaping()) {
            (true, _) => DOOR_TIMEOUT,
            (false, true) if is_climbing => CLIMB_TIMEOUT,
            (false, true) => LEAP_TIMEOUT,
            (false, false) => STUCK_TIMEOUT,
        };
        !self.waypoints.is_empty() && now >= self.passed_at + timeout
    }

    /// Sets the movement input, relative to the aim that is already in `intent`.
    pub fn follow(
        &mut self,
        &Perception { now, me, content, .. }: &Perception<'_>,
        may_sprint: bool,
        intent: &mut Intent,
    ) {
        let steering = Steering {
            feet: me.feet,
            velocity_mps: me.velocity_mps,
            is_grounded: me.grounded,
            ladder_normal: me.ladder_normal,
        };
        while let Some((&waypoint, rest)) = self.waypoints.split_last() {
            let offset = waypoint.feet - me.feet;
            // A jump, drop or climb is known to work from rest at its start, so the bot stops at both ends.
            let must_stop = is_leap(&waypoint) || rest.last().is_some_and(is_leap);
            let pass_m = if waypoint.terrain == Terrain::Open { PASS_OPEN_M } else { PASS_TIGHT_M };
            let is_near = |feet: Vec3, within_m: f32| {
                (feet - me.feet).xz().length() < within_m && (feet.y - me.feet.y).abs() < PASS_HEIGHT_M
            };
            let is_passed = if must_stop {
                steering.is_at(waypoint.feet, content.movement_of(me.character))
            } else {
                is_near(waypoint.feet, pass_m)
                    || rest.last().is_some_and(|next| is_near(next.feet, PASS_TIGHT_M))
            };
            if is_passed {
                self.waypoints.pop();
                self.passed_at = now;
                self.has_jumped = false;
                continue;
            }
            if waypoint.kind == LinkKind::Crouch
                || rest.last().is_some_and(|next| next.kind == LinkKind::Crouch)
            {
                intent.stance = Stance::Crouch;
            } else if must_stop {
                intent.stance = Stance::Stand;
            }
            if waypoint.kind == LinkKind::Jump && me.grounded && !self.has_jumped {
                self.has_jumped = true;
                intent.jump = true;
            }
            if must_stop || !me.grounded {
                walk(steering.toward(waypoint.feet, content.movement_of(me.character)), intent);
            } else {
                intent.sprint = may_sprint && waypoint.terrain == Terrain::Open && !intent.fire;
                walk(offset.xz().normalize_or_zero(), intent);
            }
            return;
        }
    }
}

fn is_leap(waypoint: &Waypoint) -> bool {
    matches!(waypoint.kind, LinkKind::Jump | LinkKind::Drop | LinkKind::Climb)
}
