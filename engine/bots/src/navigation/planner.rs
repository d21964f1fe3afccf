//! Chooses goals and routes on a complete walkable area, and remembers what has been patrolled.

use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot::{Blocks, Map};
use tickshot_sim::movement::{Link, LinkKind, Terrain, WalkableArea};

use super::search::{Costs, SearchBuffers};
use crate::random::Random;

/// The height of the ray that tests whether a wall separates a bot from a place.
const WAIST_M: f32 = 0.7;
/// A route starts at a place that is at most this far above or below the bot's feet.
const MAX_START_RISE_M: f32 = 1.0;
/// A goal is moved to a place that is at most this many cells away. A sound's position is wrong by a few metres.
const GOAL_CELLS: i32 = 6;
/// A bot patrols the places in this many cells around it, on its own floor.
const PATROL_CELLS: i32 = 1;
/// A patrol goes to the nearest of this many places that have not been patrolled.
const PATROL_CHOICES: usize = 6;
/// If this many random places have all been patrolled, patrolling starts again.
const PATROL_DRAWS: usize = 128;
/// The number of cells that a strafe covers at most.
const STRAFE_CELLS: usize = 10;

/// One point of a route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waypoint {
    pub place: u32,
    pub feet: Vec3,
    pub terrain: Terrain,
    /// How to get there from the waypoint before.
    pub kind: LinkKind,
}

/// The walkable area of one map, with what its bots have learned about it.
pub(crate) struct Planner {
    pub area: WalkableArea,
    /// The places that have a way back.
    goals: Vec<u32>,
    costs: Vec<Costs>,
    search: SearchBuffers,
}

impl Planner {
    pub fn new(area: WalkableArea) -> Self {
        let goals = area.indices().filter(|&index| area.place(index).has_way_back).collect();
        let costs = vec![Costs::default(); area.all_places().len()];
        Self { area, goals, costs, search: SearchBuffers::default() }
    }

    /// Returns the route from `from` to `to`, or to the nearest point found, with the last waypoint first. It is empty
    /// if `from` is off the area.
    pub fn route(&mut self, map: &Map, from: Vec3, to: Vec3) -> Vec<Waypoint> {
        let Some(start) = self.start(map, from) else { return Vec::new() };
        // A metre of height counts for more, so that the goal stays on its floor.
        let distance = |index: u32| ((self.area.place(index).feet - to) * Vec3::new(1.0, 2.0, 1.0)).length();
        let near = self.area.around(to, GOAL_CELLS).filter(|&index| self.area.place(index).has_way_back);
        let goal = near.min_by_key(|&index| distance(index).to_bits());
        let to = goal.map_or(to, |index| self.area.place(index).feet);
        let links = self.search.route(&self.area, &self.costs, start, to);
        links.into_iter().map(|link| self.waypoint(link)).collect()
    }

    /// Returns a short route that keeps as near to `heading` as walls and edges allow, with the last waypoint first.
    pub fn strafe(&self, map: &Map, from: Vec3, heading: Vec2) -> Vec<Waypoint> {
        let Some(mut here) = self.start(map, from) else { return Vec::new() };
        let offset = |index: u32| (self.area.place(index).feet - from).xz();
        let mut route = vec![self.waypoint(Link { to: here, kind: LinkKind::Walk })];
        for _ in 0..STRAFE_CELLS {
            let is_onward = |link: &Link| {
                link.kind == LinkKind::Walk
                    && self.area.place(link.to).has_way_back
                    && (offset(link.to) - offset(here)).normalize_or_zero().dot(heading) > 0.3
            };
            let onward = self.area.place(here).links.into_iter().flatten().filter(is_onward);
            let Some(link) = onward.min_by_key(|link| offset(link.to).perp_dot(heading).abs().to_bits())
            else {
                break;
            };
            route.push(self.waypoint(link));
            here = link.to;
        }
        route.reverse();
        route
    }

    /// Returns a random place that has a way back.
    pub fn anywhere(&self, random: &mut Random) -> Option<Vec3> {
        random.choose(&self.goals).map(|&index| self.area.place(index).feet)
    }

    /// Returns a place that no bot has been to lately, and that is not too far from `from`.
    pub fn unpatrolled(&mut self, from: Vec3, random: &mut Random) -> Option<Vec3> {
        let draws = (0..PATROL_DRAWS).filter_map(|_| random.choose(&self.goals).copied());
        let choices = draws.filter(|&index| !self.costs[index as usize].is_patrolled).take(PATROL_CHOICES);
        let positions = choices.map(|index| self.area.place(index).feet);
        let goal = positions.min_by_key(|feet| feet.distance(from).to_bits());
        if goal.is_none() {
            for costs in &mut self.costs {
                costs.is_patrolled = false;
            }
        }
        goal
    }

    /// Records that a bot is at `feet`.
    pub fn mark_patrolled(&mut self, feet: Vec3) {
        for index in self.area.around(feet, PATROL_CELLS) {
            if (self.area.place(index).feet.y - feet.y).abs() < MAX_START_RISE_M {
                self.costs[index as usize].is_patrolled = true;
            }
        }
    }

    /// Records that a bot failed to get to `waypoint`, so that later routes prefer another way.
    pub fn mark_failed(&mut self, waypoint: &Waypoint) {
        if let Some(costs) = self.costs.get_mut(waypoint.place as usize) {
            costs.failures = costs.failures.saturating_add(1);
        }
    }

    /// The nearest place that no wall separates from `feet`. One with a way back is preferred.
    fn start(&self, map: &Map, feet: Vec3) -> Option<u32> {
        let is_level = |&index: &u32| (self.area.place(index).feet.y - feet.y).abs() < MAX_START_RISE_M;
        let mut near: Vec<u32> = self.area.around(feet, 2).filter(is_level).collect();
        near.sort_by_key(|&index| {
            let place = self.area.place(index);
            (!place.has_way_back, ((place.feet - feet) * Vec3::new(1.0, 3.0, 1.0)).length().to_bits())
        });
        let waist = Vec3::Y * WAIST_M;
        near.into_iter().find(|&index| {
            !map.geometry.is_blocked(feet + waist, self.area.place(index).feet + waist, Blocks::PLAYERS)
        })
    }

    fn waypoint(&self, Link { to, kind }: Link) -> Waypoint {
        let place = self.area.place(to);
        let kind = if place.is_low { LinkKind::Crouch } else { kind };
        Waypoint { place: to, feet: place.feet, terrain: place.terrain, kind }
    }
}
