//! The entities of a match, in arrays of fixed capacity that are part of its checkpoint.

use std::hash::{Hash, Hasher};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::physics::MAX_SPEED_MPS;
use super::{
    Bounce, Entity, EntityAudience, EntityError, EntityId, EntityPhysics, EntitySet, EntityState,
    EntityTarget, MAX_HITTABLE_ENTITIES, MAX_SMOKES, PackedTransform, Smoke, Transform, index_count,
};
use crate::input::PlayerId;
use crate::map::MoverId;
use crate::pose::LifeId;
use crate::world::MultiplyHasher;

/// An entity as clients are sent it, and who those clients are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Published {
    /// What is sent.
    pub state: EntityState,
    /// Who is sent it.
    pub audience: EntityAudience,
}

/// How a player carries an entity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Carry {
    pub player: PlayerId,
    /// The entity is dropped when this life ends.
    pub life: LifeId,
    /// Where the entity is, relative to the player's feet and yaw.
    pub offset: Transform,
}

/// One entity, as the rules have it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Its `transform` and `carrier` are not kept up to date. They are filled in when the entity is published.
    pub state: EntityState,
    pub audience: EntityAudience,
    /// The exact transform, in world space.
    pub transform: Transform,
    pub carry: Option<Carry>,
    pub physics: Option<EntityPhysics>,
    pub velocity_mps: Vec3,
    /// Whether it has come to rest on the static map, so that physics leaves it alone.
    pub is_asleep: bool,
    /// The mover that it lies on.
    pub riding: Option<MoverId>,
}

impl Record {
    pub fn entity(&self) -> Entity {
        Entity { carrier: self.carry.map(|carry| carry.player), ..self.state.entity(self.transform) }
    }

    /// Has physics take the entity up again from where it is now.
    pub fn wake(&mut self) {
        self.is_asleep = false;
        self.riding = None;
    }

    /// Keeps clients and bullets from interpolating between the last transform and the next.
    pub fn count_teleport(&mut self) {
        self.state.teleports = self.state.teleports.wrapping_add(1);
    }

    pub fn drop_from_carrier(&mut self) {
        if self.carry.take().is_some() {
            self.count_teleport();
            self.wake();
        }
    }

    fn published(&self) -> Published {
        let mut state = self.state;
        state.carrier = self.carry.map(|carry| carry.player);
        state.transform = PackedTransform::of(self.carry.map_or(self.transform, |carry| carry.offset));
        Published { state, audience: self.audience }
    }

    fn is_valid(&self) -> bool {
        self.transform.is_valid()
            && self.carry.is_none_or(|carry| carry.offset.is_valid())
            && self.physics.is_none_or(|physics| physics.is_valid())
            && self.velocity_mps.length() <= 2.0 * MAX_SPEED_MPS
    }
}

/// Everything that is stored for one index.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Slot {
    /// The generation of the last entity to have this index.
    generation: u32,
    record: Option<Record>,
    published: Option<Published>,
}

/// The values that are not stored by index: the digest, and where each search for a free index starts.
pub(crate) type Counters = (u64, [usize; 2]);

/// The entities of a match.
#[derive(Debug)]
pub struct Entities {
    capacity: usize,
    slots: Vec<Slot>,
    occupied: EntitySet,
    /// The entities that may differ from what was last published.
    dirty: EntitySet,
    /// The entities that move by themselves, because they are carried or falling. It may hold others too.
    pub(super) active: EntitySet,
    /// The entities that block sight, including those that are carried.
    smokes: EntitySet,
    /// The indices that are published as targets for bullets.
    targets: EntitySet,
    /// The offsets at which the searches for a free index start, with hitboxes and without. Indices are used in turn,
    /// so that generations grow slowly.
    cursors: [usize; 2],
    /// A running hash of everything that has been published.
    digest: u64,
    /// The collisions of this tick.
    pub(crate) bounces: Vec<Bounce>,
    /// The entities that are to be destroyed before the rules' next call, each with the player who is credited.
    pub(crate) doomed: Vec<(EntityId, Option<PlayerId>)>,
}

impl Entities {
    /// Allocates room for `capacity` entities. With 0, it allocates nothing.
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            capacity,
            slots: vec![Slot::default(); index_count(capacity)],
            occupied: EntitySet::EMPTY,
            dirty: EntitySet::EMPTY,
            active: EntitySet::EMPTY,
            smokes: EntitySet::EMPTY,
            targets: EntitySet::EMPTY,
            cursors: [0; 2],
            digest: 0,
            bounces: Vec::with_capacity(capacity),
            doomed: Vec::with_capacity(capacity),
        }
    }

    /// The maximum number of entities.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// What was published for an index in the last tick.
    pub fn published(&self, index: usize) -> Option<&Published> {
        self.slots.get(index)?.published.as_ref()
    }

    /// The entities that were published as targets for bullets in the last tick, in order of index.
    pub fn targets(&self) -> impl Iterator<Item = EntityTarget> + '_ {
        self.targets.iter().filter_map(|index| self.published(index)?.state.target())
    }

    /// Whether smoke hides `point` from `eye`.
    pub fn smoke_hides(&self, eye: Vec3, point: Vec3) -> bool {
        self.capacity > 0 && self.smokes().any(|smoke| smoke.hides(eye, point))
    }

    /// The spheres that block sight now.
    pub(crate) fn smokes(&self) -> impl Iterator<Item = Smoke> + '_ {
        self.smokes.iter().filter_map(|index| self.at(index)?.published().state.smoke())
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }

    pub(crate) fn at(&self, index: usize) -> Option<&Record> {
        self.slots.get(index)?.record.as_ref()
    }

    pub(crate) fn get(&self, id: EntityId) -> Result<&Record, EntityError> {
        self.at(id.index()).filter(|record| record.state.id == id).ok_or(EntityError::NotFound)
    }

    /// Returns an entity to be changed. Use [`Self::set_blocks_sight`] for that property.
    pub(crate) fn get_mut(&mut self, id: EntityId) -> Result<&mut Record, EntityError> {
        self.get(id)?;
        self.dirty.insert(id.index());
        self.active.insert(id.index());
        self.slots[id.index()].record.as_mut().ok_or(EntityError::NotFound)
    }

    /// Iterates over the entities in order of index.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Record> {
        self.occupied.iter().filter_map(|index| self.at(index))
    }

    /// Iterates over the entities that have hitboxes and are not carried.
    pub(crate) fn hittable(&self) -> impl Iterator<Item = &Record> {
        let indices = self.occupied.iter().take_while(|&index| index < MAX_HITTABLE_ENTITIES);
        indices.filter_map(|index| self.at(index)).filter(|record| record.carry.is_none())
    }

    /// Adds `record`, and gives it an id.
    pub(crate) fn insert(&mut self, mut record: Record) -> Result<EntityId, EntityError> {
        if self.occupied.len() >= self.capacity {
            return Err(EntityError::Full(self.capacity));
        }
        if record.state.blocks_sight && self.smokes.len() >= MAX_SMOKES {
            return Err(EntityError::TooManySmokes);
        }
        let (first, count, cursor) = if record.state.hitboxes.is_empty() {
            (MAX_HITTABLE_ENTITIES, self.capacity, &mut self.cursors[1])
        } else {
            (0, self.capacity.min(MAX_HITTABLE_ENTITIES), &mut self.cursors[0])
        };
        let is_free = |offset: &usize| !self.occupied.contains(first + offset);
        let offset = (*cursor..count).chain(0..*cursor).find(is_free).ok_or(EntityError::TooManyHittable)?;
        *cursor = (offset + 1) % count;

        let index = first + offset;
        let slot = &mut self.slots[index];
        slot.generation = slot.generation % EntityId::MAX_GENERATION + 1;
        record.state.id = EntityId::new(index, slot.generation);
        slot.record = Some(record);
        self.update_sets(index);
        Ok(record.state.id)
    }

    pub(crate) fn remove(&mut self, id: EntityId) -> Result<Record, EntityError> {
        let record = *self.get(id)?;
        self.slots[id.index()].record = None;
        self.update_sets(id.index());
        self.doomed.retain(|&(doomed, _)| doomed != id);
        Ok(record)
    }

    pub(crate) fn clear(&mut self) {
        let occupied = self.occupied;
        for index in occupied.iter() {
            self.slots[index].record = None;
            self.update_sets(index);
        }
        self.doomed.clear();
    }

    pub(crate) fn set_blocks_sight(&mut self, id: EntityId, blocks_sight: bool) -> Result<(), EntityError> {
        if blocks_sight && !self.get(id)?.state.blocks_sight && self.smokes.len() >= MAX_SMOKES {
            return Err(EntityError::TooManySmokes);
        }
        self.get_mut(id)?.state.blocks_sight = blocks_sight;
        self.update_sets(id.index());
        Ok(())
    }

    /// Has an entity destroyed before the rules' next call, unless that is already so.
    pub(crate) fn doom(&mut self, id: EntityId, attacker: Option<PlayerId>) {
        if self.doomed.iter().all(|&(doomed, _)| doomed != id) {
            self.doomed.push((id, attacker));
        }
    }

    /// Closes the entities that were addressed to `player`, so that the slot's next owner is not sent them.
    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        for index in self.occupied.iter() {
            if let Some(record) = &mut self.slots[index].record
                && record.audience == EntityAudience::Player(player)
            {
                record.audience = EntityAudience::Nobody;
                self.dirty.insert(index);
            }
        }
    }

    /// Publishes the entities that have changed, and adds them to `changed`.
    pub(crate) fn publish(&mut self, changed: &mut EntitySet) {
        for index in std::mem::take(&mut self.dirty).iter() {
            let slot = &mut self.slots[index];
            let published = slot.record.as_ref().map(Record::published);
            if published == slot.published {
                continue;
            }
            slot.published = published;
            changed.insert(index);
            self.targets.set(index, published.is_some_and(|published| published.state.target().is_some()));
            let mut hasher = MultiplyHasher::default();
            (self.digest, index).hash(&mut hasher);
            if let Some(Published { state, audience }) = &published {
                (state.id, state.kind, state.shape, state.carrier, state.health, audience).hash(&mut hasher);
                (state.transform, state.fields).hash(&mut hasher);
            }
            self.digest = hasher.finish();
        }
    }

    /// Copies `other`, which has the same capacity, into this store's existing allocations.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        if self.capacity == 0 {
            return;
        }
        for (slot, other) in self.slots.iter_mut().zip(&other.slots) {
            // An index that has never been used is the same in both.
            if slot.generation != 0 || other.generation != 0 {
                *slot = *other;
            }
        }
        self.occupied = other.occupied;
        self.dirty = other.dirty;
        self.active = other.active;
        self.smokes = other.smokes;
        self.targets = other.targets;
        self.cursors = other.cursors;
        self.digest = other.digest;
        self.doomed.clear();
    }

    /// Everything that determines the store's future: its counters, and each index that has been used.
    pub(crate) fn saved(&self) -> (Counters, impl Iterator<Item = (usize, &Slot)>) {
        ((self.digest, self.cursors), self.slots.iter().enumerate().filter(|(_, slot)| slot.generation != 0))
    }

    /// Restores the counters that [`Self::saved`] returned. Returns false if they are invalid.
    pub(crate) fn restore_counters(&mut self, (digest, cursors): Counters) -> bool {
        self.digest = digest;
        self.cursors = cursors;
        cursors[0] < self.capacity.min(MAX_HITTABLE_ENTITIES) && cursors[1] < self.capacity
    }

    /// Restores an index that [`Self::saved`] returned. Returns false if it is invalid.
    pub(crate) fn restore_slot(&mut self, index: usize, slot: Slot) -> bool {
        let fits = |state: &EntityState| {
            state.id.index() == index && state.hitboxes.is_empty() == (index >= MAX_HITTABLE_ENTITIES)
        };
        let is_valid = index < self.slots.len()
            && slot.record.is_none_or(|record| fits(&record.state) && record.is_valid())
            && slot.published.is_none_or(|published| fits(&published.state));
        if is_valid {
            self.slots[index] = slot;
            self.update_sets(index);
            self.targets
                .set(index, slot.published.is_some_and(|published| published.state.target().is_some()));
        }
        is_valid && self.occupied.len() <= self.capacity && self.smokes.len() <= MAX_SMOKES
    }

    fn update_sets(&mut self, index: usize) {
        let record = self.slots[index].record.as_ref();
        self.occupied.set(index, record.is_some());
        self.active.set(index, record.is_some());
        self.smokes.set(index, record.is_some_and(|record| record.state.blocks_sight));
        self.dirty.insert(index);
    }
}
