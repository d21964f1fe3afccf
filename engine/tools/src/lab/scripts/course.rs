//! The `course` scenario. Three players run up and down parallel lanes along Z, and fire at each other on the way.
//!
//! A lane is symmetrical. From either end it has open ground to dash over, a door, a hurdle that takes a double jump,
//! and a ladder up a raised pool. A player dives in the pool, climbs out on its far side, and climbs down the other
//! ladder. They open each door, and close it behind them.

use std::f32::consts::FRAC_PI_2;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{Mat3, Vec3, vec3};
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Intent, Stance};
use tickshot::simulated::Simulation;
use tickshot::{
    Ability, AbilityButton, Aim, Content, Geometry, Hinge, Marker, MarkerKind, Mesh, MoveMode, Mover,
    MoverId, Volume, Weapon,
};
use tickshot_sim::random::Random;
use tickshot_sim::time::Moment;

use super::aiming::{Aimer, ContinuousShooter};
use super::{CONCRETE, PlayerView, SURFACES, Script, run_along, walled_ground};
use crate::lab::{CourseMeasurements, Measurements};

const RUNNERS: usize = 3;
const LANE_HALF_WIDTH_M: f32 = 1.5;
/// The distances from the middle of a lane to the pool's edge, the ladder, the hurdle, the door and the turning point.
const POOL_M: f32 = 3.5;
const LADDER_M: f32 = 5.5;
const HURDLE_M: f32 = 9.0;
const DOOR_M: f32 = 13.0;
const END_M: f32 = 17.0;
const DECK_M: f32 = 4.0;
const WATER_M: f32 = 3.6;
/// The hurdle is too tall for one jump.
const HURDLE_HEIGHT_M: f32 = 1.6;
const DOOR_SIZE_M: Vec3 = vec3(1.2, 2.2, 0.05);
const DOOR_TICKS: u32 = 40;
/// A runner closes a door between these distances past it. Nearer than that, the door would hit them.
const CLOSING_M: Range<f32> = 1.7..3.0;
/// A runner jumps within this distance of a hurdle.
const TAKE_OFF_M: f32 = 1.5;
/// A button that is wanted is pressed and released this often, since only a press counts.
const PRESSES_PER_S: f64 = 15.0;
/// A runner aims down the sights for this share of each period.
const AIM_PERIOD_S: f64 = 1.3;
const AIM_SHARE: f64 = 0.3;
/// In a run that is longer than this, every runner must have done everything at least once.
const LONGEST_LAP_S: f64 = 20.0;

struct Runner {
    lane_x: f32,
    /// 1 while running toward +Z, and -1 on the way back.
    heading: f32,
    shooter: ContinuousShooter,
    /// The mode and the charges of both abilities on the server, after the previous tick.
    previous: Option<(MoveMode, [u8; 2])>,
    was_aiming: bool,
    /// When one of the lane's doors last started to move on the server.
    door_used_at: Moment,
    counts: CourseMeasurements,
}

struct Course(Vec<Runner>);

/// The abilities that replace the character's own.
pub(super) fn abilities() -> Vec<Ability> {
    vec![Ability::dash(AbilityButton::Game(0)), Ability::double_jump()]
}

/// Gives `weapon` sights that slow the runner, unless it has its own.
pub(super) fn add_sights(weapon: &mut Weapon) {
    if weapon.aim_s == 0.0 {
        weapon.aim_s = 0.2;
        weapon.aim_speed_scale = 0.75;
        weapon.aim_spread_mrad = Some(weapon.spread_mrad / 2.0);
    }
}

pub(super) fn set_up(
    range_m: f32,
    content: &Content,
    random: Random,
) -> Result<(LoadedMap, Box<dyn Script>)> {
    // The runners start at different distances, so that they are seldom all at the same obstacle.
    let starts: [Vec3; RUNNERS] =
        std::array::from_fn(|index| vec3(index as f32 * range_m, 0.0, -END_M - index as f32 * 8.0));
    let (mut mesh, spawns) = walled_ground(&starts);
    let mut markers = Vec::new();
    let mut doors = Vec::new();
    let mut runners = Vec::new();
    for (index, start) in starts.iter().enumerate() {
        build_lane(start.x, &mut mesh, &mut markers)?;
        doors.extend([door(start.x, -DOOR_M)?, door(start.x, DOOR_M)?]);
        let aimer = Aimer::new(content, range_m)?;
        let shooter = ContinuousShooter::new(aimer, index, RUNNERS, random.keyed(index as u64));
        let counts = CourseMeasurements::default();
        runners.push(Runner {
            lane_x: start.x,
            heading: 1.0,
            shooter,
            previous: None,
            was_aiming: false,
            door_used_at: Moment(0),
            counts,
        });
    }
    let mut map = LoadedMap::from_mesh("course", &mesh, doors, spawns, &SURFACES)?;
    Arc::make_mut(&mut map.map).markers = markers;
    Ok((map, Box::new(Course(runners))))
}

/// The pool has no sides, so that a swimmer can be seen and shot from the other lanes.
fn build_lane(lane_x: f32, mesh: &mut Mesh, markers: &mut Vec<Marker>) -> Result<()> {
    let width_m = 2.0 * LANE_HALF_WIDTH_M;
    let mut add_volume = |name: &str, kind, z: f32, size_m: Vec3| -> Result<()> {
        let mut marker = Marker::new(name, kind, vec3(lane_x, size_m.y / 2.0, z));
        marker.volume = Some(Volume::from_box(marker.position, size_m, Mat3::IDENTITY)?);
        markers.push(marker);
        Ok(())
    };
    add_volume("pool", MarkerKind::Water, 0.0, vec3(width_m, WATER_M, 2.0 * POOL_M))?;
    for side in [-1.0, 1.0] {
        add_volume("ladder", MarkerKind::Ladder, side * LADDER_M, vec3(width_m, DECK_M, 0.5))?;
        for (from_m, to_m, height_m) in
            [(POOL_M, LADDER_M, DECK_M), (HURDLE_M, HURDLE_M + 0.3, HURDLE_HEIGHT_M)]
        {
            let from = vec3(lane_x - LANE_HALF_WIDTH_M, 0.0, side * from_m);
            let to = vec3(lane_x + LANE_HALF_WIDTH_M, height_m, side * to_m);
            mesh.add_box(from.min(to), from.max(to), CONCRETE);
        }
    }
    Ok(())
}

/// The door stands in no wall, so that it is in the other lanes' line of fire.
fn door(lane_x: f32, z: f32) -> Result<Mover> {
    let min = vec3(lane_x, 0.0, z) - DOOR_SIZE_M.with_y(0.0) / 2.0;
    let mut mesh = Mesh::default();
    mesh.add_box(min, min + DOOR_SIZE_M, CONCRETE);
    let mut hinge = Hinge::new(min.with_z(z), FRAC_PI_2);
    hinge.both_ways = true;
    Ok(Mover::door("door", Geometry::new(&mesh)?, hinge, DOOR_TICKS))
}

impl Runner {
    /// The aim at one of the lane's doors, if the runner should use it now and it is in reach.
    fn aim_at_door(&self, view: &PlayerView<'_>) -> Option<Aim> {
        let z = DOOR_M.copysign(view.me.feet.z);
        let id = MoverId(2 * view.index as u8 + u8::from(z > 0.0));
        let door = view.client.movers().nth(id.index())?;
        let past_m = (view.me.feet.z - z) * self.heading;
        let is_wanted = if door.target == 0.0 { past_m < 0.0 } else { CLOSING_M.contains(&past_m) };
        let handle = door.placement.to_world(vec3(self.lane_x + 0.4 * DOOR_SIZE_M.x, 1.5, z));
        let aim = Aim::along(handle - view.me.eye);
        (is_wanted && view.client.door_in_reach(aim) == Some(id)).then_some(aim)
    }
}

impl Script for Course {
    fn play(&mut self, view: &PlayerView<'_>) -> Intent {
        let runner = &mut self.0[view.index];
        let me = view.me;
        if me.feet.z * runner.heading > END_M {
            runner.heading = -runner.heading;
        }
        let progress_m = me.feet.z * runner.heading;
        let mut intent = runner.shooter.aim_and_fire(view);
        let door_aim = runner.aim_at_door(view);
        intent.aim = door_aim.unwrap_or(intent.aim);
        let toward_lane = (runner.lane_x - me.feet.x).clamp(-0.4, 0.4);
        run_along(vec3(toward_lane, 0.0, runner.heading), &mut intent);

        intent.sights = (view.now_s / AIM_PERIOD_S).fract() < AIM_SHARE;
        let is_pressing = (view.now_s * PRESSES_PER_S).fract() < 0.5;
        let is_at_hurdle =
            [-HURDLE_M, HURDLE_M].iter().any(|at_m| (0.0..TAKE_OFF_M).contains(&(at_m - progress_m)));
        intent.jump = is_pressing && is_at_hurdle && me.velocity_mps.y <= 0.0;
        intent.use_key = is_pressing && door_aim.is_some();
        let is_in_the_open = progress_m.abs() > DOOR_M + CLOSING_M.end;
        intent.buttons = u8::from(is_pressing && is_in_the_open);
        if me.mode == MoveMode::Swimming && progress_m < -POOL_M / 2.0 {
            intent.stance = Stance::Crouch;
        }
        intent
    }

    fn observe_server(&mut self, simulation: &Simulation) {
        let world = simulation.world();
        let lanes = world.map_state().histories.chunks(2);
        for ((runner, player), doors) in self.0.iter_mut().zip(world.players()).zip(lanes) {
            let used_at = doors[0].newest_motion().start.max(doors[1].newest_motion().start);
            runner.counts.door_uses += u64::from(used_at > runner.door_used_at);
            runner.door_used_at = used_at;
            let is_aiming = player.body().aiming() == 1.0;
            runner.counts.aims +=
                u64::from(!std::mem::replace(&mut runner.was_aiming, is_aiming) && is_aiming);
            let mode = player.body().mode();
            let mut statuses = player.body().abilities(&world.assets().content.movement);
            let charges = [(); 2].map(|()| statuses.next().map_or(0, |status| status.charges));
            let Some((previous_mode, previous_charges)) = runner.previous.replace((mode, charges)) else {
                continue;
            };
            let has_entered = |entered: MoveMode| u64::from(mode == entered && previous_mode != entered);
            runner.counts.climbs += has_entered(MoveMode::Climbing);
            runner.counts.swims += has_entered(MoveMode::Swimming);
            runner.counts.dashes += u64::from(charges[0] < previous_charges[0]);
            runner.counts.double_jumps += u64::from(charges[1] < previous_charges[1]);
        }
    }

    fn add_measurements(&self, measurements: &mut Measurements) {
        let mut total = CourseMeasurements::default();
        for (index, Runner { counts, .. }) in self.0.iter().enumerate() {
            total.aims += counts.aims;
            total.climbs += counts.climbs;
            total.swims += counts.swims;
            total.dashes += counts.dashes;
            total.double_jumps += counts.double_jumps;
            total.door_uses += counts.door_uses;
            for (name, count) in counts.rows() {
                if count == 0 && measurements.seconds > LONGEST_LAP_S {
                    measurements
                        .faults
                        .push(format!("runner {index} made no {name}, so this run says little"));
                }
            }
        }
        measurements.course = Some(total);
    }
}
