//! The methods of [`Game`] that spawn, read, change and remove entities.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::Game;
use crate::entity::{
    Carry, Entity, EntityAudience, EntityError, EntityId, EntityPhysics, EntityShape, EntitySpec,
    EntityState, MAX_ENTITIES, PackedHitbox, PackedHitboxes, PackedShape, PackedTransform, Record, Rotation,
    Transform,
};
use crate::input::PlayerId;
use crate::scoreboard::MAX_TEAMS;

/// A list of entities. It borrows nothing, so a loop over it can change the game.
#[derive(Clone, Debug)]
pub struct EntityIds(arrayvec::IntoIter<EntityId, MAX_ENTITIES>);

impl Iterator for EntityIds {
    type Item = EntityId;

    fn next(&mut self) -> Option<EntityId> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for EntityIds {}

fn check(is_valid: bool, error: &'static str) -> Result<(), EntityError> {
    if is_valid { Ok(()) } else { Err(EntityError::Invalid(error)) }
}

fn check_transform(transform: Transform) -> Result<(), EntityError> {
    check(transform.is_valid(), "a position must be within 16,384 m of the origin, and angles must be finite")
}

fn check_motion(physics: Option<EntityPhysics>, velocity_mps: Vec3) -> Result<(), EntityError> {
    check(
        physics.is_none_or(|physics| physics.is_valid()),
        "physics needs a radius of 0.01 to 4 m, gravity within 100 m/s², restitution of 0 to 1 and friction of 0 to 10",
    )?;
    check(velocity_mps.length() <= EntityPhysics::MAX_SPEED_MPS, "a speed must be at most 500 m/s")?;
    check(physics.is_some() || velocity_mps == Vec3::ZERO, "only an entity with physics can have a velocity")
}

fn check_smoke(state: &EntityState) -> Result<(), EntityError> {
    let is_plain_sphere = matches!(state.shape, PackedShape::Sphere(_)) && state.hitboxes.is_empty();
    check(!state.blocks_sight || is_plain_sphere, "only a sphere with no hitboxes can block sight")
}

impl Game<'_> {
    /// Adds an entity. It lasts until it is removed or destroyed, or until the next round starts.
    pub fn spawn_entity(&mut self, spec: &EntitySpec) -> Result<EntityId, EntityError> {
        check_transform(spec.transform)?;
        check_motion(spec.physics, spec.velocity_mps)?;
        self.check_audience(spec.audience)?;
        check(!spec.has_too_many_hitboxes, "an entity has at most 4 hitboxes")?;
        let mut hitboxes = PackedHitboxes::default();
        for (packed, hitbox) in hitboxes.0.iter_mut().zip(&spec.hitboxes) {
            *packed = PackedHitbox::of(hitbox, self.content().materials.len())?;
        }
        let state = EntityState {
            id: EntityId(0),
            kind: spec.kind,
            shape: PackedShape::of(spec.shape)?,
            color: spec.color,
            blocks_sight: spec.blocks_sight,
            carrier: None,
            teleports: 0,
            health: spec.health,
            fields: spec.fields,
            transform: PackedTransform::default(),
            hitboxes,
        };
        check_smoke(&state)?;
        self.round_state.entities.insert(Record {
            state,
            audience: spec.audience,
            transform: spec.transform,
            carry: None,
            physics: spec.physics,
            velocity_mps: spec.velocity_mps,
            is_asleep: false,
            riding: None,
        })
    }

    /// Removes an entity. This does not call [`Rules::entity_destroyed`](super::Rules::entity_destroyed).
    pub fn remove_entity(&mut self, id: EntityId) -> Result<(), EntityError> {
        self.round_state.entities.remove(id).map(|_| ())
    }

    /// An entity's current state, if it exists.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.round_state.entities.get(id).ok().map(Record::entity)
    }

    /// The velocity of an entity that is falling or sliding. It is `None` for one that is at rest, is carried, has no
    /// physics or does not exist.
    pub fn entity_velocity(&self, id: EntityId) -> Option<Vec3> {
        let record = self.round_state.entities.get(id).ok()?;
        let lies_on_mover = record.riding.is_some() && record.velocity_mps.length() < 0.25;
        let is_moving =
            record.physics.is_some() && record.carry.is_none() && !record.is_asleep && !lies_on_mover;
        if is_moving { Some(record.velocity_mps) } else { None }
    }

    /// All the entities.
    pub fn entities(&self) -> EntityIds {
        self.entities_where(|_| true)
    }

    /// The entities of one kind.
    pub fn entities_of_kind(&self, kind: u16) -> EntityIds {
        self.entities_where(|record| record.state.kind == kind)
    }

    /// The entities whose centres are within `radius_m` of `center`, including those that are carried.
    pub fn entities_within(&self, center: Vec3, radius_m: f32) -> EntityIds {
        self.entities_where(|record| record.transform.position.distance(center) <= radius_m)
    }

    /// The entities that a player is carrying.
    pub fn entities_carried_by(&self, player: PlayerId) -> EntityIds {
        self.entities_where(|record| record.carry.is_some_and(|carry| carry.player == player))
    }

    /// Moves an entity, without testing for collisions. Clients and bullets interpolate the move.
    pub fn move_entity(&mut self, id: EntityId, position: Vec3) -> Result<(), EntityError> {
        check_transform(Transform::at(position))?;
        let record = self.free_entity_mut(id)?;
        record.transform.position = position;
        record.wake();
        Ok(())
    }

    /// Like [`Self::move_entity`], but the entity is never drawn or hit on the way.
    pub fn teleport_entity(&mut self, id: EntityId, position: Vec3) -> Result<(), EntityError> {
        self.move_entity(id, position)?;
        self.free_entity_mut(id)?.count_teleport();
        Ok(())
    }

    /// Sets an entity's orientation.
    pub fn rotate_entity(&mut self, id: EntityId, rotation: Rotation) -> Result<(), EntityError> {
        check_transform(Transform { position: Vec3::ZERO, rotation })?;
        self.free_entity_mut(id)?.transform.rotation = rotation;
        Ok(())
    }

    /// Sets the velocity of an entity that has physics, and wakes it.
    pub fn set_entity_velocity(&mut self, id: EntityId, velocity_mps: Vec3) -> Result<(), EntityError> {
        let record = self.free_entity_mut(id)?;
        check_motion(record.physics, velocity_mps)?;
        record.velocity_mps = velocity_mps;
        record.wake();
        Ok(())
    }

    /// Changes how an entity falls and bounces. With `None`, it stops where it is.
    pub fn set_entity_physics(
        &mut self,
        id: EntityId,
        physics: Option<EntityPhysics>,
    ) -> Result<(), EntityError> {
        check_motion(physics, Vec3::ZERO)?;
        let record = self.round_state.entities.get_mut(id)?;
        record.physics = physics;
        if physics.is_none() {
            record.velocity_mps = Vec3::ZERO;
        }
        record.wake();
        Ok(())
    }

    /// Has a living player carry an entity, at `offset` from their feet and turned by their yaw. It is dropped when
    /// their life ends. While it is carried, it cannot be hit and does not block sight, and it is sent only to
    /// clients that are sent the carrier.
    pub fn carry_entity(
        &mut self,
        id: EntityId,
        carrier: PlayerId,
        offset: Transform,
    ) -> Result<(), EntityError> {
        check_transform(offset)?;
        check(offset.position.length() <= 8.0, "a carried entity must be within 8 m of its carrier's feet")?;
        let record = self.round_state.entities.get_mut(id)?;
        let player = self.players.get(carrier.index()).filter(|player| player.is_alive());
        let player = player.ok_or(EntityError::CarrierNotAlive)?;
        let carry = Carry { player: carrier, life: player.life, offset };
        if record.carry.is_none_or(|old| old.player != carrier) {
            record.count_teleport();
        }
        record.carry = Some(carry);
        let map = self.assets.map_in(&self.round_state.map);
        record.transform = carry.in_world(record.physics, player, &self.assets.content, map, self.tick);
        record.velocity_mps = Vec3::ZERO;
        Ok(())
    }

    /// Releases an entity where it is, if it is being carried. It falls if it has physics.
    pub fn drop_entity(&mut self, id: EntityId) -> Result<(), EntityError> {
        self.round_state.entities.get_mut(id)?.drop_from_carrier();
        Ok(())
    }

    /// Changes an entity's kind.
    pub fn set_entity_kind(&mut self, id: EntityId, kind: u16) -> Result<(), EntityError> {
        self.round_state.entities.get_mut(id)?.state.kind = kind;
        Ok(())
    }

    /// Changes the shape that clients draw. Hitboxes and physics do not change with it.
    pub fn set_entity_shape(&mut self, id: EntityId, shape: EntityShape) -> Result<(), EntityError> {
        let record = self.round_state.entities.get_mut(id)?;
        let state = EntityState { shape: PackedShape::of(shape)?, ..record.state };
        check_smoke(&state)?;
        record.state = state;
        Ok(())
    }

    /// Changes the colour of an entity's shape.
    pub fn set_entity_color(&mut self, id: EntityId, color: [u8; 3]) -> Result<(), EntityError> {
        self.round_state.entities.get_mut(id)?.state.color = color;
        Ok(())
    }

    /// Sets one of an entity's [`ENTITY_FIELDS`](super::ENTITY_FIELDS).
    pub fn set_entity_field(&mut self, id: EntityId, field: usize, value: i32) -> Result<(), EntityError> {
        let fields = &mut self.round_state.entities.get_mut(id)?.state.fields;
        *fields.get_mut(field).ok_or(EntityError::Invalid("an entity has 4 fields"))? = value;
        Ok(())
    }

    /// Chooses who is sent an entity.
    pub fn set_entity_audience(&mut self, id: EntityId, audience: EntityAudience) -> Result<(), EntityError> {
        self.check_audience(audience)?;
        self.round_state.entities.get_mut(id)?.audience = audience;
        Ok(())
    }

    /// Makes an entity smoke, or stops it from being smoke. Smoke is a sphere with no hitboxes.
    pub fn set_entity_blocks_sight(&mut self, id: EntityId, blocks_sight: bool) -> Result<(), EntityError> {
        check_smoke(&EntityState { blocks_sight, ..self.round_state.entities.get(id)?.state })?;
        self.round_state.entities.set_blocks_sight(id, blocks_sight)
    }

    /// Sets an entity's health. With 0, nothing destroys it.
    pub fn set_entity_health(&mut self, id: EntityId, health: u16) -> Result<(), EntityError> {
        self.round_state.entities.get_mut(id)?.state.health = health;
        Ok(())
    }

    /// Damages an entity, and returns the health that it lost. If none is left, the entity is destroyed when the
    /// rules' current call returns, and `attacker` is credited. Damage is rounded to an integer. This does not call
    /// [`Rules::entity_damage`](super::Rules::entity_damage).
    pub fn hurt_entity(
        &mut self,
        id: EntityId,
        damage: f32,
        attacker: Option<PlayerId>,
    ) -> Result<u16, EntityError> {
        let attacker = attacker.filter(|&attacker| self.scoreboard().standing(attacker).is_some());
        let entities = &mut self.round_state.entities;
        let health = &mut entities.get_mut(id)?.state.health;
        // The cast turns NaN and negative damage into 0.
        let lost = (damage.round() as u16).min(*health);
        *health -= lost;
        if lost > 0 && *health == 0 {
            entities.doom(id, attacker);
        }
        Ok(lost)
    }

    /// Whether smoke hides `point` from `eye`. The map is not tested.
    pub fn smoke_hides(&self, eye: Vec3, point: Vec3) -> bool {
        self.round_state.entities.smoke_hides(eye, point)
    }

    fn entities_where(&self, is_wanted: impl Fn(&Record) -> bool) -> EntityIds {
        let wanted = self.round_state.entities.iter().filter(|record| is_wanted(record));
        EntityIds(wanted.map(|record| record.state.id).collect::<ArrayVec<_, MAX_ENTITIES>>().into_iter())
    }

    /// Returns an entity that nobody is carrying.
    fn free_entity_mut(&mut self, id: EntityId) -> Result<&mut Record, EntityError> {
        let record = self.round_state.entities.get_mut(id)?;
        if record.carry.is_some() { Err(EntityError::Carried) } else { Ok(record) }
    }

    fn check_audience(&self, audience: EntityAudience) -> Result<(), EntityError> {
        let exists = match audience {
            EntityAudience::Team(team) => usize::from(team.0) < MAX_TEAMS,
            EntityAudience::Player(player) => self.scoreboard().standing(player).is_some(),
            EntityAudience::InSight | EntityAudience::Everyone | EntityAudience::Nobody => true,
        };
        check(exists, "the audience names a player or a team that does not exist")
    }
}
