//! Tests of entities, played by real clients.

mod api;
mod hits;
mod physics;
mod replication;
mod sight;

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::glam::Vec3;
use tickshot::rules::{
    Bounce, Entity, EntityAudience, EntityHitbox, EntityId, EntityShape, EntitySpec, EntityWound, Game,
    MAX_ENTITIES, Rules,
};
use tickshot::simulated::Machine;

use super::with_rules;
use crate::harness::{Harness, MatchSetup, clean_link, ms};

const BALL: EntityShape = EntityShape::Sphere { radius_m: 0.25 };

/// What a test's rules do in each tick. The last argument counts ticks from when the script was started.
type Script = fn(&mut Scripted, &mut Game<'_>, i64);

/// Rules that run a script once a client sends a note, and that log what they are told.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Scripted {
    #[serde(skip)]
    script: Option<Script>,
    started_at: Option<i64>,
    ids: Vec<EntityId>,
    /// The tick, the speed and the material of each bounce.
    bounces: Vec<(i64, f32, u8)>,
    wounds: Vec<(EntityId, u8)>,
    destroyed: Vec<(EntityId, Option<PlayerId>)>,
    /// Whatever else a script wants to report.
    values: Vec<f32>,
}

impl Scripted {
    fn spawn(&mut self, game: &mut Game<'_>, spec: &EntitySpec) -> EntityId {
        let id = game.spawn_entity(spec).unwrap();
        self.ids.push(id);
        id
    }
}

impl Rules for Scripted {
    const NAME: &'static str = "scripted";
    const MAX_ENTITIES: usize = MAX_ENTITIES;

    fn heard(&mut self, game: &mut Game<'_>, _: PlayerId, _: &[u8]) {
        self.started_at = Some(game.tick());
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        if let (Some(script), Some(started_at)) = (self.script, self.started_at) {
            script(self, game, game.tick() - started_at);
        }
    }

    fn entity_bounced(&mut self, game: &mut Game<'_>, bounce: &Bounce) {
        self.bounces.push((game.tick() - self.started_at.unwrap(), bounce.speed_mps, bounce.material.0));
    }

    fn entity_damage(&mut self, _: &mut Game<'_>, wound: &EntityWound) -> Option<f32> {
        self.wounds.push((wound.entity, wound.hitbox));
        Some(40.0)
    }

    fn entity_destroyed(&mut self, game: &mut Game<'_>, entity: &Entity, attacker: Option<PlayerId>) {
        assert_eq!(game.entity(entity.id), None);
        self.destroyed.push((entity.id, attacker));
    }
}

/// A ball that every client is sent.
fn public_ball(position: Vec3) -> EntitySpec {
    let mut spec = EntitySpec::new(0, BALL, position);
    spec.audience = EntityAudience::Everyone;
    spec
}

fn hittable_ball(position: Vec3) -> EntitySpec {
    let mut spec = public_ball(position);
    spec.add_hitbox(EntityHitbox::new(BALL));
    spec
}

/// A client with a clean link, at 125 frames a second.
fn quick_link(rtt_ms: u64) -> Machine {
    let mut machine = clean_link(rtt_ms);
    machine.frame = ms(8);
    machine
}

/// Starts a match in which the dead stay dead, and returns in the tick in which `script` has begun.
fn start(mut setup: MatchSetup, machine: Machine, script: Script) -> Harness {
    setup.simulation.settings.rules.respawn_s = 600.0;
    let mut harness =
        with_rules(setup, Scripted { script: Some(script), ..Scripted::default() }).start(machine);
    harness.sim.client(0).send_note(&[0]).unwrap();
    while harness.scripted().started_at.is_none() {
        harness.wait(0.004);
    }
    harness
}

impl Harness {
    fn scripted(&self) -> &Scripted {
        self.sim.world().rules().get().unwrap()
    }

    /// The kinds of the entities that a client draws, in order.
    fn drawn_kinds(&mut self, index: usize) -> Vec<u16> {
        let mut kinds: Vec<_> = self.sim.client(index).entities().map(|entity| entity.kind).collect();
        kinds.sort_unstable();
        kinds
    }
}
