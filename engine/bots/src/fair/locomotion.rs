//! Where a fair bot goes. It investigates enemies that it has seen or heard, patrols when it knows
//! of none, and strafes in a fight. If the mode gives it an objective, it goes there between fights.
//!
//! It falls back on roaming whenever it has no route: before the navigation graph is built, off the
//! graph, or when it is stuck.

use std::ops::Range;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot::client::{Intent, Stance};

use super::route::Route;
use crate::navigation::{Navigation, Planner};
use crate::perception::Perception;
use crate::random::Random;
use crate::roaming::{Roamer, walk};

const ESCAPE_S: Range<f32> = 0.4..1.2;
/// A bot that is stuck this many times in a row stops trusting the graph, and roams for a moment.
const MAX_RETRIES: u32 = 2;
/// A bot that has come this far since it was last stuck is no longer stuck in the same place.
const UNSTUCK_M: f32 = 2.0;
/// A route to an enemy is kept for this long before a new sighting or sound can replace it.
const PURSUIT_TIME: Duration = Duration::from_secs(3);
const STRAFE_S: Range<f32> = 0.5..1.3;
const CROUCH_CHANCE: f32 = 0.2;
/// A bot that has strafed for this long without winning moves on for a while, still firing.
const MAX_STRAFING_S: Range<f32> = 4.0..7.0;
const REPOSITION_S: Range<f32> = 3.0..5.0;
/// A bot alternates between hunting and sweeping, for these times. If it only hunted, all the bots
/// would stay where the first fight was.
const HUNT_S: Range<f32> = 45.0..60.0;
const SWEEP_S: Range<f32> = 60.0..90.0;
/// A sweeping bot leaves its route only for an enemy within this distance.
const SWEEP_ALERT_M: f32 = 8.0;
/// The fraction of a hunting bot's patrols that go to a random place, indoors included. The rest go
/// to a spawn point.
const ANYWHERE_CHANCE: f32 = 0.4;
/// A hunting bot patrols to the most central of this many candidates, so that a few players on a
/// large map still meet.
const PATROL_CHOICES: usize = 3;
/// A route that ends within this distance of its objective has reached it.
const ARRIVAL_M: f32 = 3.5;
/// An objective that has moved this far needs a new route. A bot also walks this close to one that it must touch.
const OBJECTIVE_TOLERANCE_M: f32 = 0.5;
/// A bot sprints to its objective while more than this many waypoints remain.
const SPRINT_WAYPOINTS: usize = 40;

/// Where the mode needs a bot to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Objective {
    /// It stands still, even in a fight.
    Stay,
    /// It goes to the nearest place that it can stand on.
    Approach(Vec3),
    /// It hurries all the way to this point.
    Touch(Vec3),
}

impl Objective {
    fn goal(self) -> Option<Vec3> {
        match self {
            Self::Stay => None,
            Self::Approach(goal) | Self::Touch(goal) => Some(goal),
        }
    }
}

enum MoveState {
    Following,
    Strafing { stance: Stance, until: Duration },
    Roaming { roamer: Roamer, until: Duration },
}

/// What a bot does between fights.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Errand {
    /// It goes to any enemy that it sees or hears.
    Hunt,
    /// It goes to the parts of the map where no bot has been lately.
    Sweep,
}

/// The enemy that a bot has in sight.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub position: Vec3,
    /// Whether the enemy is near enough to be fought from here.
    pub is_in_range: bool,
}

/// Chooses where a fair bot goes, and sets its movement input.
pub(super) struct Locomotion {
    pub objective: Option<Objective>,
    /// The goal of the objective that the route was planned for.
    routed_to: Option<Vec3>,
    navigation: Navigation,
    is_graph_built: bool,
    /// The errand and when it ends. It outlasts a life.
    errand: Option<(Errand, Duration)>,
    state: MoveState,
    route: Route,
    /// The last known position of an enemy, until a route to it is planned.
    enemy_position: Option<Vec3>,
    /// When the route was made, if it leads to an enemy.
    pursuing_since: Option<Duration>,
    /// The period in which the bot does not strafe, once its current fight has gone on until then.
    reposition: Range<Duration>,
    /// Where the bot was last stuck, and how many times in a row.
    stuck: (Vec3, u32),
}

impl Locomotion {
    pub fn new(navigation: Navigation) -> Self {
        Self {
            objective: None,
            routed_to: None,
            navigation,
            is_graph_built: false,
            errand: None,
            state: MoveState::Following,
            route: Route::default(),
            enemy_position: None,
            pursuing_since: None,
            reposition: Range::default(),
            stuck: (Vec3::INFINITY, 0),
        }
    }

    pub fn start_life(&mut self) {
        *self = Self { errand: self.errand, ..Self::new(self.navigation.clone()) };
    }

    /// Records that an enemy is at `position`. If there are several, the one nearest to `here` is
    /// followed up.
    pub fn report_enemy(&mut self, position: Vec3, here: Vec3, now: Duration) {
        let is_busy = self.pursuing_since.is_some_and(|since| now < since + PURSUIT_TIME)
            || self.reposition.contains(&now);
        let is_nearest =
            self.enemy_position.is_none_or(|known| position.distance(here) < known.distance(here));
        if !is_busy && is_nearest && self.cares_about(position, here) {
            self.enemy_position = Some(position);
        }
    }

    /// The horizontal direction in which to look.
    pub fn look_direction(&self, here: Vec3) -> Option<Vec3> {
        match &self.state {
            MoveState::Roaming { roamer, .. } => Some(roamer.heading()),
            _ => self.route.ahead().map(|ahead| (ahead - here).with_y(0.0)),
        }
    }

    /// The next waypoint and one a few metres on, if the bot is following a route.
    pub fn waypoints_ahead(&self) -> Option<[Vec3; 2]> {
        let MoveState::Following = self.state else { return None };
        Some([self.route.next()?.feet, self.route.ahead()?])
    }

    /// Whether the bot has come as near to its objective as its route leads.
    pub fn has_arrived(&self) -> bool {
        self.objective.is_some_and(|objective| {
            objective.goal().is_none_or(|goal| self.is_routed_to(goal) && self.route.len() <= 1)
        })
    }

    /// Runs one think step.
    pub fn think(&mut self, perception: &Perception<'_>, target: Option<Target>, random: &mut Random) {
        let now = perception.now;
        self.errand = match self.errand {
            Some((Errand::Hunt, until)) if now >= until => {
                Some((Errand::Sweep, now + random.seconds(SWEEP_S)))
            }
            Some((_, until)) if now < until => self.errand,
            _ => Some((Errand::Hunt, now + random.seconds(HUNT_S))),
        };
        let navigation = self.navigation.clone();
        let plan = |planner: &mut Planner| self.plan(planner, perception, target, random);
        self.is_graph_built = navigation.plan(perception.map, perception.movement(), plan).is_some();
        if !self.is_graph_built && !matches!(self.state, MoveState::Roaming { .. }) {
            self.state = MoveState::Roaming { roamer: Roamer::cautious(), until: now };
        }
        if let MoveState::Roaming { roamer, .. } = &mut self.state {
            roamer.think(perception, random);
        }
    }

    /// Sets the movement input, relative to the aim that is already in `intent`.
    pub fn steer(&mut self, perception: &Perception<'_>, intent: &mut Intent) {
        self.is_graph_built =
            self.is_graph_built || self.navigation.build_step(perception.map, perception.movement());
        if self.objective == Some(Objective::Stay) && !self.route.is_leaping() {
            return;
        }
        match &mut self.state {
            MoveState::Roaming { roamer, .. } => roamer.steer(intent),
            MoveState::Strafing { stance, .. } => {
                intent.stance = *stance;
                self.route.follow(perception, false, intent);
            }
            MoveState::Following => {
                let may_sprint = match self.objective {
                    Some(Objective::Approach(_)) => self.route.len() > SPRINT_WAYPOINTS,
                    Some(_) => true,
                    None => self.pursuing_since.is_some() || self.is_sweeping(),
                };
                self.route.follow(perception, may_sprint, intent);
                if let Some(Objective::Touch(goal)) = self.objective
                    && let offset = (goal - perception.me.feet).xz()
                    && self.route.next().is_none()
                    && (OBJECTIVE_TOLERANCE_M..ARRIVAL_M).contains(&offset.length())
                {
                    walk(offset.normalize(), intent);
                }
            }
        }
    }

    fn is_sweeping(&self) -> bool {
        self.objective.is_none() && matches!(self.errand, Some((Errand::Sweep, _)))
    }

    fn is_routed_to(&self, goal: Vec3) -> bool {
        matches!(self.state, MoveState::Following)
            && self.routed_to.is_some_and(|routed_to| routed_to.distance(goal) < OBJECTIVE_TOLERANCE_M)
    }

    fn cares_about(&self, enemy: Vec3, here: Vec3) -> bool {
        !self.is_sweeping() || enemy.distance(here) < SWEEP_ALERT_M
    }

    /// Keeps the route, or replaces it.
    fn plan(
        &mut self,
        planner: &mut Planner,
        perception: &Perception<'_>,
        target: Option<Target>,
        random: &mut Random,
    ) {
        let now = perception.now;
        let here = perception.me.feet;
        planner.mark_patrolled(here);
        if self.objective == Some(Objective::Stay) && !self.route.is_leaping() {
            self.route = Route::default();
            self.routed_to = None;
            return;
        }
        if matches!(self.state, MoveState::Roaming { until, .. } if now < until) {
            return;
        }
        if self.route.is_stuck(now) {
            return self.recover(planner, perception, random);
        }
        if self.route.is_leaping() || !perception.me.grounded && self.route.next().is_some() {
            return;
        }
        if let Some(target) = target {
            if target.is_in_range
                && self.cares_about(target.position, here)
                && !self.reposition.contains(&now)
            {
                self.enemy_position = Some(target.position);
                return self.strafe(planner, perception, (target.position - here).xz(), random);
            }
            self.report_enemy(target.position, here, now);
        }
        if let Some(goal) = self.objective.and_then(Objective::goal) {
            return self.head_for(goal, planner, perception, random);
        }
        self.routed_to = None;
        if self.reposition.contains(&now) {
            self.enemy_position = None;
        }
        if matches!(self.state, MoveState::Following) && self.enemy_position.is_none() && self.route.len() > 1
        {
            return;
        }
        self.pursuing_since = self.enemy_position.map(|_| now);
        let goal = self.enemy_position.take().or_else(|| self.patrol(planner, perception, random));
        self.route = Route::new(planner.route(perception.map, here, goal.unwrap_or(here)), now);
        self.state = MoveState::Following;
        if self.route.next().is_none() {
            self.escape(Roamer::default(), now, random);
        }
    }

    /// Keeps or plans a route to the objective. Enemies who are out of range do not draw the bot away from it.
    fn head_for(
        &mut self,
        goal: Vec3,
        planner: &mut Planner,
        &Perception { now, me, map, .. }: &Perception<'_>,
        random: &mut Random,
    ) {
        self.enemy_position = None;
        self.pursuing_since = None;
        let is_near = me.feet.distance(goal) < ARRIVAL_M;
        if self.is_routed_to(goal) && (self.route.next().is_some() || is_near) {
            return;
        }
        self.route = Route::new(planner.route(map, me.feet, goal), now);
        self.routed_to = Some(goal);
        self.state = MoveState::Following;
        if self.route.next().is_none() && !is_near {
            self.escape(Roamer::default(), now, random);
        }
    }

    /// Drops a route on which the bot makes no progress. The next think step plans another.
    fn recover(
        &mut self,
        planner: &mut Planner,
        &Perception { now, me, .. }: &Perception<'_>,
        random: &mut Random,
    ) {
        self.routed_to = None;
        if let Some(waypoint) = std::mem::take(&mut self.route).next() {
            planner.mark_failed(waypoint);
        }
        let (there, times) = self.stuck;
        let times = if there.distance(me.feet) < UNSTUCK_M { times + 1 } else { 1 };
        self.stuck = (me.feet, times);
        if times >= MAX_RETRIES {
            // If caution does not free the bot either, it takes any way out.
            let roamer = if times > 2 * MAX_RETRIES {
                Roamer::default()
            } else {
                Roamer::escaping(me.feet, now, random)
            };
            self.escape(roamer, now, random);
        }
    }

    fn escape(&mut self, roamer: Roamer, now: Duration, random: &mut Random) {
        self.route = Route::default();
        self.state = MoveState::Roaming { roamer, until: now + random.seconds(ESCAPE_S) };
    }

    fn patrol(
        &self,
        planner: &mut Planner,
        &Perception { map, me, .. }: &Perception<'_>,
        random: &mut Random,
    ) -> Option<Vec3> {
        if self.is_sweeping()
            && let Some(goal) = planner.unpatrolled(me.feet, random)
        {
            return Some(goal);
        }
        let middle = map.spawns.iter().map(|spawn| spawn.position).sum::<Vec3>() / map.spawns.len() as f32;
        let goes_anywhere = random.chance(ANYWHERE_CHANCE);
        let choices = (0..PATROL_CHOICES).filter_map(|_| {
            if goes_anywhere {
                planner.anywhere(random)
            } else {
                random.choose(&map.spawns).map(|spawn| spawn.position)
            }
        });
        let elsewhere = choices.filter(|goal| goal.distance(me.feet) > UNSTUCK_M);
        elsewhere.min_by_key(|goal| goal.distance(middle).to_bits())
    }

    fn strafe(
        &mut self,
        planner: &Planner,
        perception: &Perception<'_>,
        to_enemy: Vec2,
        random: &mut Random,
    ) {
        let now = perception.now;
        if now >= self.reposition.end {
            let start = now + random.seconds(MAX_STRAFING_S);
            self.reposition = start..start + random.seconds(REPOSITION_S);
        }
        if matches!(self.state, MoveState::Strafing { until, .. } if now < until) && self.route.len() > 1 {
            return;
        }
        let heading = to_enemy.normalize_or(Vec2::X).perp() * if random.chance(0.5) { 1.0 } else { -1.0 };
        let stance = if random.chance(CROUCH_CHANCE) { Stance::Crouch } else { Stance::Stand };
        self.route = Route::new(planner.strafe(perception.map, perception.me.feet, heading), now);
        self.state = MoveState::Strafing { stance, until: now + random.seconds(STRAFE_S) };
    }
}
