//! The part of the audited rules that spawns, throws, hands out and removes entities, and checks that they add up.

use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use tickshot::rules::{
    Entity, EntityAudience, EntityError, EntityHitbox, EntityId, EntityPhysics, EntityShape, EntitySpec,
    EntityWound, Game, Rotation, Team, Transform,
};

pub(super) const MAX_ENTITIES: usize = 12;
const CHANGE_TICKS: i64 = 24;
const RADIUS_M: f32 = 0.4;
const HEALTH: u16 = 80;
/// The kinds of entity. A ball has physics, hitboxes and health.
const BALL: u16 = 0;
const SMOKE: u16 = 1;
/// The field in which the rules add up the damage that they have allowed.
const DAMAGE_FIELD: usize = 0;

/// An independent record of the entities.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct EntityAudit {
    count: usize,
    /// The entity that was last removed or destroyed.
    stale: Option<EntityId>,
}

fn pick<T>(game: &mut Game<'_>, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
    items.nth((game.random() * items.clone().count() as f32) as usize)
}

impl EntityAudit {
    pub fn round_started(&mut self) {
        self.count = 0;
    }

    pub fn damage(&mut self, game: &mut Game<'_>, wound: &EntityWound) -> Option<f32> {
        let entity = game.entity(wound.entity).expect("only an entity that exists is hit");
        let total = entity.fields[DAMAGE_FIELD] + wound.damage.round() as i32;
        game.set_entity_field(entity.id, DAMAGE_FIELD, total).expect("it exists");
        Some(wound.damage)
    }

    pub fn destroyed(&mut self, entity: &Entity) {
        let has_fallen_out = entity.position.y < -100.0;
        assert!(entity.fields[DAMAGE_FIELD] >= HEALTH.into() || has_fallen_out, "{entity:?} had health left");
        self.count -= 1;
        self.stale = Some(entity.id);
    }

    /// Checks every entity, and from time to time changes one.
    pub fn tick(&mut self, game: &mut Game<'_>) {
        if game.tick() % 8 != 0 {
            return;
        }
        assert_eq!(game.entities().len(), self.count, "the entities do not add up");
        assert!(self.stale.is_none_or(|id| game.entity(id).is_none()), "a stale id names an entity");
        for entity in game.entities_of_kind(BALL).filter_map(|id| game.entity(id)) {
            let expected = i32::from(HEALTH) - entity.fields[DAMAGE_FIELD];
            assert_eq!(i32::from(entity.health), expected, "the health of {entity:?} does not add up");
        }
        if game.tick() % CHANGE_TICKS == 0 {
            self.spawn(game);
            self.change(game);
        }
    }

    /// Adds smoke or a ball near a spawn point.
    fn spawn(&mut self, game: &mut Game<'_>) {
        let Some(spawn) = pick(game, game.spawns().iter()) else { return };
        let shape = EntityShape::Sphere { radius_m: RADIUS_M };
        let mut spec = EntitySpec::new(BALL, shape, spawn.position + Vec3::Y);
        if game.random() < 0.1 {
            spec.kind = SMOKE;
            spec.shape = EntityShape::Sphere { radius_m: 3.5 };
            spec.blocks_sight = true;
        } else {
            spec.health = HEALTH;
            spec.physics = Some(EntityPhysics::new(RADIUS_M));
            spec.add_hitbox(EntityHitbox::new(shape));
        }
        match game.spawn_entity(&spec) {
            Ok(_) => self.count += 1,
            Err(error) => assert_eq!((error, self.count), (EntityError::Full(MAX_ENTITIES), MAX_ENTITIES)),
        }
    }

    fn change(&mut self, game: &mut Game<'_>) {
        let Some(id) = pick(game, game.entities()) else { return };
        let Some(player) = pick(game, game.players()) else { return };
        let random = vec3(game.random(), game.random(), game.random()) - 0.5;
        let result = match (game.random() * 8.0) as u8 {
            0 | 1 => {
                self.count -= 1;
                self.stale = Some(id);
                game.remove_entity(id)
            }
            2 => game.carry_entity(id, player, Transform::at(Vec3::Y)),
            3 => game.drop_entity(id),
            4 => game
                .rotate_entity(id, Rotation { yaw_rad: random.x, pitch_rad: random.y, roll_rad: random.z }),
            5 => {
                let audiences = [
                    EntityAudience::Everyone,
                    EntityAudience::Team(Team(0)),
                    EntityAudience::Player(player),
                    EntityAudience::Nobody,
                ];
                let audience = pick(game, audiences.into_iter()).unwrap_or_default();
                game.set_entity_audience(id, audience)
            }
            _ if game.entity(id).is_some_and(|entity| entity.kind == BALL) => {
                game.set_entity_velocity(id, random * 12.0)
            }
            _ => Ok(()),
        };
        assert!(
            matches!(result, Ok(()) | Err(EntityError::Carried | EntityError::CarrierNotAlive)),
            "{result:?}"
        );
    }
}
