//! Rules that put every sort of entity into the packets, snapshots and recordings that the fuzzers start from.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot::rules::{
    EntityHitbox, EntityPhysics, EntityShape, EntitySpec, Game, Rotation, Rules, Transform,
};

/// The bits of a test server's choice of settings that select these rules.
pub(super) const CHOICE: u8 = 0x30;

/// Replaces one of a few entities in every fourth tick.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EntityRules;

impl Rules for EntityRules {
    const NAME: &'static str = "entity-rules";
    const MAX_ENTITIES: usize = 6;

    fn tick(&mut self, game: &mut Game<'_>) {
        let Some(player) = game.living_players().next().filter(|_| game.tick() % 4 == 0) else { return };
        let Some(state) = game.player(player) else { return };
        let kind = (game.tick() / 4).rem_euclid(4) as u16;
        let shape = match kind {
            0 => EntityShape::Box { half_m: Vec3::splat(0.3) },
            1 => EntityShape::Capsule { radius_m: 0.2, half_length_m: 0.4 },
            _ => EntityShape::Sphere { radius_m: 2.0 },
        };
        let mut spec = EntitySpec::new(kind, shape, state.eye + state.aim.direction() * 2.0);
        spec.transform.rotation = Rotation::from_yaw(game.random());
        spec.physics = Some(EntityPhysics::new(0.3));
        spec.blocks_sight = kind == 2;
        if kind < 2 {
            spec.health = 30;
            spec.add_hitbox(EntityHitbox::new(shape));
        }
        if let Some(old) = game.entities_of_kind(kind).next() {
            let _ = game.remove_entity(old);
        }
        if let Ok(id) = game.spawn_entity(&spec)
            && kind == 3
        {
            let _ = game.carry_entity(id, player, Transform::at(Vec3::Y));
        }
    }
}
