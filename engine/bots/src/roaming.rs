//! Roaming without a navigation graph, which works on any map.
//!
//! The bot heads for one spawn point after another and avoids obstacles with short ray casts. When
//! it stops making progress, it picks a new goal in a random direction.

use std::f32::consts::PI;
use std::ops::Range;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot::Blocks;
use tickshot::client::{Intent, Stance};

use crate::perception::Perception;
use crate::random::Random;

const ARRIVED_M: f32 = 3.0;
/// The bot gives up on a goal after this long.
const GOAL_TIMEOUT_S: Range<f32> = 10.0..20.0;
/// How far ahead a heading must be clear and have a floor.
const PROBE_M: f32 = 2.5;
/// The probe rays start higher than a step and lower than a fence.
const PROBE_HEIGHT_M: f32 = 0.6;
/// A second probe ray rises by this much, to allow for slopes and stairs.
const PROBE_RISE_M: f32 = 0.8;
const DEEPEST_DROP_M: f32 = 5.0;
/// A cautious bot avoids a drop that it might not be able to jump back from.
const CAUTIOUS_DROP_M: f32 = 1.4;
/// Angles away from the goal, in the order in which they are tried.
const DETOURS_RAD: [f32; 7] = [0.0, 0.6, 1.2, 1.8, -0.9, -1.8, PI];
/// A bot that moves less than this between checks is stuck. Even a crawl covers more.
const PROGRESS_M: f32 = 0.5;
const PROGRESS_CHECK: Duration = Duration::from_secs(1);
/// How far away a bot that is stuck sets its next goal, in any direction.
const ESCAPE_M: f32 = 10.0;
const GAIT_S: Range<f32> = 1.0..3.0;
/// The probability that a standing bot jumps in one think step.
const JUMP_CHANCE: f32 = 0.04;

#[derive(Clone, Copy, Default)]
enum Gait {
    #[default]
    Run,
    Sprint,
    Crouch,
    Crawl,
    Lean(i8),
}

/// A gait is picked uniformly from this list, so repeats make it more likely.
const GAITS: [Gait; 10] = {
    use Gait::*;
    [Run, Run, Run, Sprint, Sprint, Crouch, Crouch, Crawl, Lean(-1), Lean(1)]
};

/// The state of a bot that roams.
#[derive(Default)]
pub(crate) struct Roamer {
    goal: Vec2,
    goal_until: Duration,
    /// The side on which obstacles are passed first. Keeping to one side follows a wall to its end.
    keeps_left: bool,
    /// A unit vector in the XZ plane.
    heading: Vec2,
    gait: Gait,
    gait_until: Duration,
    /// When progress was last checked, and where.
    checked: Option<(Duration, Vec3)>,
    jump: bool,
    /// Whether the bot only runs, and keeps away from every edge.
    is_cautious: bool,
}

impl Roamer {
    /// Creates a roamer that stays out of pits.
    pub fn cautious() -> Self {
        Self { is_cautious: true, ..Self::default() }
    }

    /// Creates a cautious roamer that jumps away from `feet` in a random direction.
    pub fn escaping(feet: Vec3, now: Duration, random: &mut Random) -> Self {
        let mut roamer = Self::cautious();
        roamer.escape(feet.xz(), now, random);
        roamer
    }

    /// The horizontal direction of travel.
    pub fn heading(&self) -> Vec3 {
        horizontal(self.heading)
    }

    pub fn think(&mut self, perception: &Perception<'_>, random: &mut Random) {
        let now = perception.now;
        let here = perception.me.feet.xz();
        if self.is_stuck(perception) {
            self.escape(here, now, random);
        } else if now >= self.goal_until || here.distance(self.goal) < ARRIVED_M {
            let spawn = random.choose(&perception.map.spawns).map_or(here, |spawn| spawn.position.xz());
            // The goal is offset from the spawn point, so that the bot also roams a map that has
            // only one.
            self.set_goal(spawn + Vec2::from_angle(random.symmetric(PI)) * 2.0 * ARRIVED_M, now, random);
        }
        if now >= self.gait_until && !self.is_cautious {
            self.gait = random.choose(&GAITS).copied().unwrap_or_default();
            self.gait_until = now + random.seconds(GAIT_S);
        }
        self.jump |=
            !self.is_cautious && matches!(self.gait, Gait::Run | Gait::Sprint) && random.chance(JUMP_CHANCE);
        self.heading = self.avoid_obstacles(perception, (self.goal - here).normalize_or(Vec2::X));
    }

    /// Sets the movement input, relative to the aim that is already in `intent`.
    pub fn steer(&mut self, intent: &mut Intent) {
        walk(self.heading, intent);
        intent.jump = std::mem::take(&mut self.jump);
        match self.gait {
            Gait::Run => {}
            Gait::Sprint => intent.sprint = true,
            Gait::Crouch => intent.stance = Stance::Crouch,
            Gait::Crawl => intent.stance = Stance::Prone,
            Gait::Lean(side) => intent.lean = side,
        }
    }

    /// Returns the first heading that is clear and has a floor, starting with `direct` and turning
    /// away from it.
    fn avoid_obstacles(&self, perception: &Perception<'_>, direct: Vec2) -> Vec2 {
        let blocks = |from, to| perception.client.is_blocked(from, to, Blocks::PLAYERS);
        let from = perception.me.feet + Vec3::Y * PROBE_HEIGHT_M;
        let drop = Vec3::NEG_Y * if self.is_cautious { CAUTIOUS_DROP_M } else { DEEPEST_DROP_M };
        let is_open = |heading: &Vec2| {
            let ahead = from + horizontal(*heading) * PROBE_M;
            let above = ahead + Vec3::Y * PROBE_RISE_M;
            let has_floor_at =
                |fraction: f32| blocks(from.lerp(above, fraction), from.lerp(ahead, fraction) + drop);
            (!blocks(from, ahead) || !blocks(from, above))
                && has_floor_at(1.0)
                && (!self.is_cautious || has_floor_at(0.3) && has_floor_at(0.6))
        };
        let side = if self.keeps_left { -1.0 } else { 1.0 };
        let mut headings =
            DETOURS_RAD.iter().map(|turn_rad| Vec2::from_angle(side * turn_rad).rotate(direct));
        headings.find(is_open).unwrap_or(if self.is_cautious { Vec2::ZERO } else { direct })
    }

    fn escape(&mut self, here: Vec2, now: Duration, random: &mut Random) {
        self.set_goal(here + Vec2::from_angle(random.symmetric(PI)) * ESCAPE_M, now, random);
        self.gait = Gait::Run;
        self.gait_until = now + PROGRESS_CHECK;
        self.jump = true;
    }

    fn set_goal(&mut self, goal: Vec2, now: Duration, random: &mut Random) {
        self.goal = goal;
        self.goal_until = now + random.seconds(GOAL_TIMEOUT_S);
        self.keeps_left = random.chance(0.5);
    }

    fn is_stuck(&mut self, &Perception { now, me, .. }: &Perception<'_>) -> bool {
        let (checked_at, there) = *self.checked.get_or_insert((now, me.feet));
        if now < checked_at + PROGRESS_CHECK {
            return false;
        }
        self.checked = Some((now, me.feet));
        me.feet.xz().distance(there.xz()) < PROGRESS_M
    }
}

/// Sets the movement input to follow `heading`, relative to the aim that is already in `intent`.
pub(crate) fn walk(heading: Vec2, intent: &mut Intent) {
    let (sin, cos) = intent.aim.yaw_rad().sin_cos();
    intent.forward = heading.dot(Vec2::new(-sin, -cos));
    intent.right = heading.dot(Vec2::new(cos, -sin));
}

fn horizontal(heading: Vec2) -> Vec3 {
    Vec3::new(heading.x, 0.0, heading.y)
}
