//! The `platform` scenario. Three players in a triangle strafe and fire at each other. A lift carries one, a shuttle
//! carries another sideways, and a piston pushes the third.

use anyhow::Result;
use glam::{Vec3, vec3};
use tickshot::assets::map::LoadedMap;
use tickshot::client::Intent;
use tickshot::simulated::Simulation;
use tickshot::{Content, Moment, PlayerId};
use tickshot_sim::map::{Geometry, Mesh, Mover, MoverId};
use tickshot_sim::random::Random;

use super::aiming::{Aimer, ContinuousShooter};
use super::strafing::{Lane, Strafer};
use super::{CONCRETE, PlayerView, SURFACES, Script, walled_ground};
use crate::lab::Measurements;

/// The index of the mover that pushes. Each player has the same index as their mover.
const PISTON: usize = 2;
const DECK_M: f32 = 0.3;
const LANE_HALF_LENGTH_M: f32 = 1.5;
/// In a run that is longer than any mover's cycle, each player must be moved for at least this share of the time.
const MIN_MOVED_SHARE: f64 = 0.2;
const LONGEST_CYCLE_S: f64 = 6.0;

/// Describes a mover and where its player stands. The box is relative to the centre of the player's lane.
struct MoverSpec {
    shape: [Vec3; 2],
    travel: Vec3,
    travel_ticks: u32,
    lane_along: Vec3,
    /// The offset from the lane to a point that is always above the mover or out of its way.
    spawn: Vec3,
}

const MOVERS: [MoverSpec; 3] = [
    MoverSpec {
        shape: [vec3(-3.0, 0.0, -5.0), vec3(3.0, DECK_M, 5.0)],
        travel: vec3(0.0, 3.0, 0.0),
        travel_ticks: 192,
        lane_along: Vec3::Z,
        spawn: vec3(0.0, 3.5, 0.0),
    },
    MoverSpec {
        shape: [vec3(-2.5, 0.0, -9.0), vec3(2.5, DECK_M, 9.0)],
        travel: vec3(0.0, 0.0, 6.0),
        travel_ticks: 256,
        lane_along: Vec3::Z,
        spawn: vec3(0.0, 0.5, 3.0),
    },
    // The lane lies inside the piston, so that its player keeps running back to its face.
    MoverSpec {
        shape: [vec3(-4.0, 0.0, -2.0), vec3(4.0, 2.5, 0.15)],
        travel: vec3(0.0, 0.0, 4.0),
        travel_ticks: 288,
        lane_along: Vec3::X,
        spawn: vec3(0.0, 0.0, 5.5),
    },
];

struct Rider {
    position: Vec3,
    strafer: Strafer,
    shooter: ContinuousShooter,
    /// The player's input time and their position on the server after the previous tick.
    previous: Option<(Moment, Vec3)>,
    /// The input time that the server has run while measuring, and the part of it in which the mover moved
    /// the player. Counting ticks would be wrong, because a tick may run several inputs or none.
    measured_subticks: i64,
    moved_subticks: i64,
}

struct Platform(Vec<Rider>);

pub(super) fn set_up(
    range_m: f32,
    content: &Content,
    random: Random,
) -> Result<(LoadedMap, Box<dyn Script>)> {
    let positions = [Vec3::ZERO, Vec3::X * range_m, vec3(0.5, 0.0, -0.866) * range_m];
    let mut movers = Vec::new();
    let mut players = Vec::new();
    let mut starts = Vec::new();
    for (index, (spec, position)) in MOVERS.iter().zip(positions).enumerate() {
        let MoverSpec { shape: [min, max], travel, travel_ticks, spawn, .. } = *spec;
        let mut mesh = Mesh::default();
        mesh.add_box(position + min, position + max, CONCRETE);
        movers.push(Mover::new(Geometry::new(&mesh)?, travel, travel_ticks, 32, 0));
        let random = random.keyed(index as u64);
        let shooter =
            ContinuousShooter::new(Aimer::new(content, range_m)?, index, positions.len(), random.keyed(0));
        players.push(Rider {
            position,
            strafer: Strafer::new(random),
            shooter,
            previous: None,
            measured_subticks: 0,
            moved_subticks: 0,
        });
        starts.push(position + spawn);
    }
    let (mesh, spawns) = walled_ground(&starts);
    Ok((LoadedMap::from_mesh("platform", &mesh, movers, spawns, &SURFACES)?, Box::new(Platform(players))))
}

impl Script for Platform {
    fn play(&mut self, view: &PlayerView<'_>) -> Intent {
        let player = &mut self.0[view.index];
        let center = player.position + view.client.mover_offsets().nth(view.index).unwrap_or_default();
        let lane = Lane { center, along: MOVERS[view.index].lane_along, half_length_m: LANE_HALF_LENGTH_M };
        let mut intent = player.shooter.aim_and_fire(view);
        player.strafer.strafe(view.me.feet, lane, view.now_s, &mut intent);
        intent
    }

    fn observe_server(&mut self, simulation: &Simulation) {
        let world = simulation.world();
        let map = world.map();
        for (index, player) in self.0.iter_mut().enumerate() {
            let input_time =
                simulation.player_stats(PlayerId(index as u8)).map_or(Moment(0), |stats| stats.ran_through);
            let body = world.players()[index].body();
            let feet = body.feet(map, input_time);
            let Some((previous_time, previous_feet)) = player.previous.replace((input_time, feet)) else {
                continue;
            };
            let step = feet - previous_feet;
            let mover_step = map.movers[index].offset(input_time) - map.movers[index].offset(previous_time);
            let is_moved = match index {
                // This player never runs away from the piston, so only the piston can take them that way.
                PISTON => mover_step.z > 0.0 && step.z > 0.9 * mover_step.z,
                _ => mover_step != Vec3::ZERO && body.riding() == Some(MoverId(index as u8)),
            };
            player.measured_subticks += input_time - previous_time;
            if is_moved {
                player.moved_subticks += input_time - previous_time;
            }
        }
    }

    fn add_measurements(&self, measurements: &mut Measurements) {
        for (client, player) in measurements.clients.iter_mut().zip(&self.0) {
            if player.measured_subticks > 0 {
                client.moved_share = Some(player.moved_subticks as f64 / player.measured_subticks as f64);
            }
            if measurements.seconds > LONGEST_CYCLE_S && client.moved_share < Some(MIN_MOVED_SHARE) {
                measurements
                    .faults
                    .push(format!("the {} hardly moved its player, so this run says little", client.role));
            }
        }
    }
}
