//! The `sight` scenario. Players roam any map and peek round its corners, and every player is an enemy of the others.
//!
//! They act only on the map and their own position. What the server sends about other players therefore has no effect
//! on where they go.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot::Aim;
use tickshot::client::{Event, Intent, Stance};
use tickshot_sim::map::Blocks;
use tickshot_sim::random::Random;
use tickshot_sim::rules::{Game, Rules};
use tickshot_sim::time::TICK_HZ;

use super::{PlayerView, Script, run_along};

/// Each player dies this often, so that respawns are measured and nobody stays in one part of the map.
const LIFE_TICKS: i64 = 30 * TICK_HZ;
/// The number of horizontal rays with which a player looks for corners and for open space.
const SCAN_RAYS: usize = 48;
const SCAN_M: f32 = 40.0;
/// A corner is an edge that is at most this far away, and past which the view is at least `CORNER_DEPTH_M` longer.
const CORNER_RANGE_M: f32 = 6.0;
const CORNER_DEPTH_M: f32 = 4.0;
/// The probability that a player who is near a corner peeks round it before moving on.
const PEEK_CHANCE: f32 = 0.4;
const ARRIVED_M: f32 = 0.15;
/// A player who has been slower than this for `STUCK_S` gives up on their goal.
const STUCK_MPS: f32 = 0.3;
const STUCK_S: f64 = 0.3;
const TURN_RAD_PER_S: f32 = 15.0;
/// A player does not run toward a place that has no floor within this distance below the eye.
const DEEPEST_DROP_M: f32 = 8.0;

/// A free-for-all in which the players die in turn, at regular intervals.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::lab) struct TimedLives {
    pub players: usize,
}

impl Rules for TimedLives {
    const NAME: &'static str = "lab-sight";

    fn tick(&mut self, game: &mut Game<'_>) {
        for player in game.living_players() {
            let offset_ticks = LIFE_TICKS * i64::from(player.0) / self.players as i64;
            if (game.tick() + offset_ticks) % LIFE_TICKS == 0 {
                game.hurt(player, f32::from(u16::MAX), None);
            }
        }
    }
}

/// One step of a player's plan. It ends on arrival at the goal, or when its time is up.
#[derive(Clone, Copy, Default)]
struct Action {
    /// Where to go. With no goal, the player stays in place.
    goal: Option<Vec3>,
    /// The direction in which to look. With none, the player looks toward the goal.
    look: Option<Vec3>,
    seconds: f32,
    stance: Stance,
    lean: i8,
    sprint: bool,
    jump: bool,
}

/// A vertical edge that hides part of the map from a player.
#[derive(Clone, Copy)]
struct Corner {
    edge: Vec3,
    /// The direction from the player to the edge.
    ahead: Vec3,
    /// 1 if the view is open to the right of the edge, and -1 if it is open to the left.
    side: i8,
}

struct Roamer {
    random: Random,
    /// The remaining actions in reverse order, so the current one is last.
    plan: Vec<Action>,
    action_started_s: f64,
    /// The last time at which the player was not stuck.
    moving_at_s: f64,
    has_just_peeked: bool,
    yaw_rad: f32,
    pitch_rad: f32,
    now_s: f64,
}

struct Sight {
    roamers: Vec<Roamer>,
}

pub(super) fn set_up(players: usize, random: Random) -> Box<dyn Script> {
    Box::new(Sight { roamers: (0..players as u64).map(|player| Roamer::new(random.keyed(player))).collect() })
}

impl Script for Sight {
    fn play(&mut self, view: &PlayerView<'_>) -> Intent {
        self.roamers[view.index].play(view)
    }
}

impl Roamer {
    fn new(random: Random) -> Self {
        Self {
            random,
            plan: Vec::new(),
            action_started_s: 0.0,
            moving_at_s: 0.0,
            has_just_peeked: false,
            yaw_rad: 0.0,
            pitch_rad: 0.0,
            now_s: 0.0,
        }
    }

    fn play(&mut self, view: &PlayerView<'_>) -> Intent {
        if view.events.contains(&Event::Spawned) {
            self.plan.clear();
        }
        if view.me.velocity_mps.length() > STUCK_MPS {
            self.moving_at_s = view.now_s;
        }
        let starts_action = self.plan.last().is_none_or(|action| self.is_over(action, view));
        if starts_action {
            self.plan.pop();
            if self.plan.is_empty() {
                self.make_plan(view);
            }
            self.action_started_s = view.now_s;
            self.moving_at_s = view.now_s;
            self.pitch_rad = self.random.range(-0.4, 0.4);
        }
        let action = self.plan.last().copied().unwrap_or_default();
        let to_goal = action.goal.map_or(Vec3::ZERO, |goal| (goal - view.me.feet).with_y(0.0));
        self.turn_toward(action.look.unwrap_or(to_goal), view.now_s);

        let mut intent = Intent::default();
        intent.aim = Aim::from_radians(self.yaw_rad, self.pitch_rad);
        run_along(to_goal, &mut intent);
        intent.stance = action.stance;
        intent.lean = action.lean;
        intent.sprint = action.sprint;
        intent.jump = action.jump && !starts_action;
        // A sprint starts with whichever ability the character has on a game-defined button.
        intent.buttons = if action.sprint && !starts_action { u8::MAX } else { 0 };
        intent
    }

    fn is_over(&self, action: &Action, view: &PlayerView<'_>) -> bool {
        let is_stuck = view.now_s > self.moving_at_s + STUCK_S;
        view.now_s >= self.action_started_s + f64::from(action.seconds)
            || action
                .goal
                .is_some_and(|goal| is_stuck || (goal - view.me.feet).with_y(0.0).length() < ARRIVED_M)
    }

    fn turn_toward(&mut self, direction: Vec3, now_s: f64) {
        let max_turn_rad = TURN_RAD_PER_S * (now_s - self.now_s) as f32;
        self.now_s = now_s;
        if direction != Vec3::ZERO {
            let turn_rad = (Aim::along(direction).yaw_rad() - self.yaw_rad + PI).rem_euclid(TAU) - PI;
            self.yaw_rad = (self.yaw_rad + turn_rad.clamp(-max_turn_rad, max_turn_rad)).rem_euclid(TAU);
        }
    }

    fn make_plan(&mut self, view: &PlayerView<'_>) {
        let wants_to_peek = !self.has_just_peeked && self.random.chance(PEEK_CHANCE);
        let first_yaw_rad = self.random.range(0.0, TAU);
        let corner = if wants_to_peek { find_corner(view, first_yaw_rad) } else { None };
        self.has_just_peeked = corner.is_some();
        self.plan = match corner {
            Some(corner) => self.plan_peeks(corner),
            None => vec![self.plan_run(view, first_yaw_rad)],
        };
        self.plan.reverse();
    }

    /// Chooses a direction and a gait. Open directions, and those that lead onward, are the most likely.
    fn plan_run(&mut self, view: &PlayerView<'_>, first_yaw_rad: f32) -> Action {
        let random = &mut self.random;
        let mut best = (0.0, view.me.feet);
        for yaw_rad in scan_yaws(first_yaw_rad) {
            let direction = horizontal(yaw_rad);
            let open_m = distance_m(view, view.me.eye, direction, Blocks::PLAYERS).min(12.0);
            let has_floor = |along_m: &f32| {
                distance_m(view, view.me.eye + direction * *along_m, Vec3::NEG_Y, Blocks::PLAYERS)
                    < DEEPEST_DROP_M
            };
            let run_m =
                (1..=open_m as u32).map(|step| step as f32).take_while(has_floor).last().unwrap_or(0.0);
            let score = run_m * (2.0 + (yaw_rad - self.yaw_rad).cos()) * random.range(0.3, 1.0);
            if score > best.0 {
                best = (score, view.me.feet + direction * run_m);
            }
        }
        let run = Action { goal: Some(best.1), seconds: random.range(0.5, 2.0), ..Action::default() };
        let sideways = Some(horizontal(random.range(0.0, TAU)));
        match random.below(12) {
            0..5 => Action { sprint: true, ..run },
            5 | 6 => Action { sprint: true, jump: true, ..run },
            7 => Action { look: sideways, ..run },
            8 => Action { look: sideways, lean: [-1, 1][random.below(2)], ..run },
            9 => Action { look: sideways, jump: true, ..run },
            10 => Action { stance: Stance::Crouch, ..run },
            _ => Action { stance: Stance::Prone, ..run },
        }
    }

    /// Takes cover behind `corner`, and then comes out and returns a few times, each in one of several ways.
    fn plan_peeks(&mut self, corner: Corner) -> Vec<Action> {
        let random = &mut self.random;
        let outward = corner.ahead.cross(Vec3::Y) * f32::from(corner.side);
        let beside_edge = corner.edge - corner.ahead * random.range(0.5, 1.5);
        let hold = Action { look: Some(corner.ahead), seconds: random.range(0.25, 0.5), ..Action::default() };
        let go_to = |out_m: f32| Action { goal: Some(beside_edge + outward * out_m), seconds: 1.5, ..hold };
        let mut plan = Vec::new();
        for _ in 0..=random.below(3) {
            let cover = go_to(-random.range(0.6, 2.0));
            let out = go_to(random.range(0.3, 1.5));
            let prone = Action { stance: Stance::Prone, seconds: 0.6, ..hold };
            plan.extend(match random.below(7) {
                0 | 1 => [cover, hold, Action { look: None, sprint: true, ..out }],
                2 => [cover, hold, out],
                3 => [cover, hold, Action { look: None, sprint: true, jump: true, ..out }],
                4 => [go_to(-0.3), hold, Action { lean: corner.side, ..hold }],
                5 => [cover, hold, Action { lean: corner.side, stance: Stance::Crouch, ..out }],
                _ => [out, prone, Action { jump: true, seconds: 0.8, ..hold }],
            });
        }
        plan
    }
}

fn horizontal(yaw_rad: f32) -> Vec3 {
    Aim::from_radians(yaw_rad, 0.0).direction()
}

fn scan_yaws(first_yaw_rad: f32) -> impl Iterator<Item = f32> {
    (0..SCAN_RAYS).map(move |ray| first_yaw_rad + TAU * ray as f32 / SCAN_RAYS as f32)
}

/// Returns the distance to the static map along `direction`, up to [`SCAN_M`].
fn distance_m(view: &PlayerView<'_>, from: Vec3, direction: Vec3, blocks: Blocks) -> f32 {
    let crossing = view.client.map().geometry.first_crossing_of(from, from + direction * SCAN_M, blocks);
    crossing.map_or(SCAN_M, |crossing| crossing.along * SCAN_M)
}

/// Turns to the left from `first_yaw_rad`, and returns the first corner at the height of the eye.
fn find_corner(view: &PlayerView<'_>, first_yaw_rad: f32) -> Option<Corner> {
    let depth_m = |yaw_rad: f32| distance_m(view, view.me.eye, horizontal(yaw_rad), Blocks::SIGHT);
    scan_yaws(first_yaw_rad).find_map(|right_rad| {
        let left_rad = right_rad + TAU / SCAN_RAYS as f32;
        let is_open_on_the_right = depth_m(right_rad) > depth_m(left_rad);
        let [mut near_rad, mut far_rad] =
            if is_open_on_the_right { [left_rad, right_rad] } else { [right_rad, left_rad] };
        let threshold_m = depth_m(near_rad) + CORNER_DEPTH_M / 2.0;
        if depth_m(near_rad) > CORNER_RANGE_M || depth_m(far_rad) < threshold_m {
            return None;
        }
        for _ in 0..5 {
            let middle_rad = near_rad.midpoint(far_rad);
            if depth_m(middle_rad) < threshold_m {
                near_rad = middle_rad;
            } else {
                far_rad = middle_rad;
            }
        }
        // A wall that is seen at a shallow angle also gets deeper quickly, but has no step in its depth.
        if depth_m(far_rad) < depth_m(near_rad) + CORNER_DEPTH_M {
            return None;
        }
        let ahead = horizontal(near_rad);
        let side = if is_open_on_the_right { 1 } else { -1 };
        Some(Corner { edge: view.me.eye + ahead * depth_m(near_rad), ahead, side })
    })
}
