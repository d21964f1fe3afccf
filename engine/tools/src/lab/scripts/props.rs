//! The `props` scenario. Two players strafe, and fire at entities that run to and fro, tumble and bounce. The
//! shots pass swinging doors and go through breaking glass.

use std::f32::consts::TAU;

use anyhow::Result;
use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use tickshot::assets::map::LoadedMap;
use tickshot::client::Intent;
use tickshot::rules::{
    EntityError, EntityHitbox, EntityId, EntityPhysics, EntityShape, EntitySpec, Game, Rotation, Rules,
};
use tickshot::simulated::Simulation;
use tickshot::{Content, Entity, TICK};
use tickshot_sim::map::MoverHistory;
use tickshot_sim::random::Random;

use super::aiming::Aimer;
use super::strafing::{Lane, Strafer};
use super::{PlayerView, SURFACES, Script, changing_cover, walled_ground};
use crate::lab::{Measurements, PropsMeasurements};

const SHOOTERS: usize = 2;
/// The distance from the line of fire to each shooter's lane, and half the length of a lane.
const LANE_OFFSET_M: f32 = 4.0;
const HALF_LANE_M: f32 = 2.5;
/// Entities turn back at this distance from the line of fire.
const HALF_RANGE_M: f32 = 8.0;
/// Shots are scattered up to this far from the centre of a hitbox, which is beyond the edge of any hitbox.
const SPREAD_M: f32 = 0.45;

/// The kinds of entity. A runner has two hitboxes, a tumbler turns about all its axes, and a ball has physics.
const RUNNER: u16 = 0;
const TUMBLER: u16 = 1;
const BALL: u16 = 2;
const KINDS: [u16; 6] = [RUNNER, TUMBLER, BALL, RUNNER, TUMBLER, BALL];
/// The field that holds a runner's or a tumbler's velocity along Z, in millimetres a second.
const SPEED_FIELD: usize = 0;
const MAX_SPEED_MPS: f32 = 8.0;

/// The rules that move the entities and the doors.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::lab) struct MovingProps {
    pub range_m: f32,
}

impl Rules for MovingProps {
    const NAME: &'static str = "lab-props";
    const MAX_ENTITIES: usize = KINDS.len();

    fn round_started(&mut self, game: &mut Game<'_>) {
        for (number, kind) in KINDS.into_iter().enumerate() {
            let position = vec3(self.range_m + number as f32, 1.0, 0.0);
            game.spawn_entity(&spec_of(kind, position)).expect("there is room for every prop");
        }
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        changing_cover::change(game).expect("each mover takes the commands for its kind");
        for id in game.entities() {
            let entity = game.entity(id).expect("it has just been listed");
            let moved = if entity.kind == BALL { kick(game, &entity) } else { steer(game, &entity) };
            moved.expect("the props stay within every limit");
        }
    }
}

fn spec_of(kind: u16, position: Vec3) -> EntitySpec {
    let shape = match kind {
        RUNNER => EntityShape::Capsule { radius_m: 0.2, half_length_m: 0.4 },
        TUMBLER => EntityShape::Box { half_m: vec3(0.1, 0.2, 0.4) },
        _ => EntityShape::Sphere { radius_m: 0.3 },
    };
    let mut spec = EntitySpec::new(kind, shape, position);
    spec.add_hitbox(EntityHitbox::new(shape));
    if kind == RUNNER {
        let mut head = EntityHitbox::new(EntityShape::Sphere { radius_m: 0.15 });
        head.center = Vec3::Y * 0.7;
        head.damage_scale = 2.0;
        spec.add_hitbox(head);
    } else if kind == BALL {
        let mut physics = EntityPhysics::new(0.3);
        physics.restitution = 0.7;
        spec.physics = Some(physics);
    }
    spec
}

/// Moves an entity along Z. About twice a second, it changes to a random velocity at once.
fn steer(game: &mut Game<'_>, entity: &Entity) -> Result<(), EntityError> {
    let mut speed_mps = entity.fields[SPEED_FIELD] as f32 / 1e3;
    if game.random() < 2.0 * TICK.as_secs_f32() {
        speed_mps = (2.0 * game.random() - 1.0) * MAX_SPEED_MPS;
    }
    if entity.position.z.abs() > HALF_RANGE_M {
        speed_mps = speed_mps.copysign(-entity.position.z);
    }
    game.set_entity_field(entity.id, SPEED_FIELD, (speed_mps * 1e3) as i32)?;
    if entity.kind == TUMBLER {
        let turned =
            |ticks_per_turn: i64| TAU * (game.tick() % ticks_per_turn) as f32 / ticks_per_turn as f32;
        let rotation = Rotation { yaw_rad: turned(128), pitch_rad: turned(200), roll_rad: turned(310) };
        game.rotate_entity(entity.id, rotation)?;
    }
    game.move_entity(entity.id, entity.position + Vec3::Z * (speed_mps * TICK.as_secs_f32()))
}

/// Kicks a ball up and toward the line of fire, once it has come to rest.
fn kick(game: &mut Game<'_>, ball: &Entity) -> Result<(), EntityError> {
    if game.entity_velocity(ball.id).is_some() {
        return Ok(());
    }
    let sideways_mps = (2.0 + 4.0 * game.random()).copysign(-ball.position.z);
    game.set_entity_velocity(ball.id, vec3(0.0, 7.0, sideways_mps))
}

struct Shooter {
    lane: Lane,
    strafer: Strafer,
    aimer: Aimer,
    random: Random,
    /// The entity that the next shot is for, with the number of a hitbox and an offset from its centre.
    target: Option<(EntityId, usize, [f32; 2])>,
}

struct Props {
    shooters: Vec<Shooter>,
    /// Each mover on the server after the previous tick.
    previous: Vec<MoverHistory>,
    counts: PropsMeasurements,
}

pub(super) fn set_up(
    range_m: f32,
    content: &Content,
    random: Random,
) -> Result<(LoadedMap, Box<dyn Script>)> {
    let starts: [Vec3; SHOOTERS] = [Vec3::Z * LANE_OFFSET_M, Vec3::NEG_Z * LANE_OFFSET_M];
    let (mesh, mut spawns) = walled_ground(&[starts[0], starts[1], Vec3::X * range_m]);
    spawns.truncate(SHOOTERS);
    let mut shooters = Vec::new();
    for (center, index) in starts.into_iter().zip(0..) {
        shooters.push(Shooter {
            lane: Lane { center, along: Vec3::Z, half_length_m: HALF_LANE_M },
            strafer: Strafer::new(random.keyed(2 * index)),
            aimer: Aimer::new(content, range_m)?,
            random: random.keyed(2 * index + 1),
            target: None,
        });
    }
    let map = LoadedMap::from_mesh("props", &mesh, changing_cover::build(range_m)?, spawns, &SURFACES)?;
    let previous = vec![MoverHistory::default(); map.map.movers.len()];
    Ok((map, Box::new(Props { shooters, previous, counts: PropsMeasurements::default() })))
}

impl Shooter {
    /// Keeps the same entity for about five shots, and chooses a new point on it for each.
    fn choose_target(&mut self, view: &PlayerView<'_>) {
        let kept = self.target.filter(|&(id, ..)| view.client.entity(id).is_some());
        if kept.is_some() && view.own_shot().is_none() {
            return;
        }
        let mut id = kept.map(|(id, ..)| id);
        if id.is_none() || self.random.chance(0.2) {
            id = view.client.entities().nth(self.random.below(KINDS.len())).map(|entity| entity.id);
        }
        let offset_m = self.random.in_disc().map(|offset| offset * SPREAD_M);
        self.target = id.map(|id| (id, self.random.below(2), offset_m));
    }
}

impl Script for Props {
    fn play(&mut self, view: &PlayerView<'_>) -> Intent {
        let shooter = &mut self.shooters[view.index];
        shooter.choose_target(view);
        let target = shooter.target.and_then(|(id, hitbox, [sideways_m, up_m])| {
            let entity = view.client.entity(id)?;
            let hitboxes = view.client.entity_hitboxes(&entity);
            let center = hitboxes.get(hitbox).or(hitboxes.first())?.shape.center();
            let velocity_mps = Vec3::Z * (entity.fields[SPEED_FIELD] as f32 / 1e3);
            Some((entity.position + center + vec3(0.0, up_m, sideways_m), velocity_mps))
        });
        let mut intent = shooter.aimer.fire_at_point(view, target, view.measuring);
        shooter.strafer.strafe(view.me.feet, shooter.lane, view.now_s, &mut intent);
        intent
    }

    fn observe_server(&mut self, simulation: &Simulation) {
        for (previous, mover) in self.previous.iter_mut().zip(&simulation.world().map_state().histories) {
            self.counts.door_commands += u64::from(mover.newest_motion() != previous.newest_motion());
            self.counts.panes_broken += u64::from(mover.is_broken && !previous.is_broken);
            previous.clone_from(mover);
        }
    }

    fn add_measurements(&self, measurements: &mut Measurements) {
        measurements.props = Some(self.counts.clone());
    }
}
