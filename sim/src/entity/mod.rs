//! Entities: the objects that a game's rules put in the world, such as pickups, grenades and smoke.
//!
//! The rules change entities in the `store` at any time. Once in each tick, when the players' poses are recorded, the
//! changes are *published* as quantised [`EntityState`]s. Clients are sent those states, and bullets are tested
//! against them. `docs/entities.md` describes the whole feature.

mod history;
mod physics;
mod set;
mod smoke;
mod state;
mod store;
mod types;

pub use history::{EntityHistory, EntityRewind, EntityTarget};
pub(crate) use physics::simulate;
pub use set::EntitySet;
pub use smoke::{SMOKE_MARGIN_M, SMOKE_SIGHT_M, Smoke};
pub use state::{EntityState, PackedHitbox, PackedHitboxes, PackedShape, PackedTransform};
pub(crate) use store::{Carry, Record};
pub use store::{Entities, Published};
pub use types::{
    Bounce, Entity, EntityAudience, EntityError, EntityHitbox, EntityPhysics, EntityShape, EntitySpec,
    EntityWound, Rotation, Transform,
};

use serde::{Deserialize, Serialize};

use crate::pose::LifeId;

/// The maximum number of entities in a match.
pub const MAX_ENTITIES: usize = 2_048;
/// The maximum number of entities that have hitboxes.
pub const MAX_HITTABLE_ENTITIES: usize = 256;
/// The maximum number of entities that block sight.
pub const MAX_SMOKES: usize = 64;
/// The maximum number of hitboxes of one entity.
pub const MAX_ENTITY_HITBOXES: usize = 4;
/// The number of game-defined fields of an entity.
pub const ENTITY_FIELDS: usize = 4;
/// The maximum radius, half-size or offset of a shape.
pub const MAX_ENTITY_SIZE_M: f32 = 32.0;

/// The number of indices. The first [`MAX_HITTABLE_ENTITIES`] are kept for entities with hitboxes, so that such an
/// entity's index is also its id in the bullet pipeline.
pub const INDEX_LIMIT: usize = MAX_HITTABLE_ENTITIES + MAX_ENTITIES;
const INDEX_BITS: u32 = 12;

/// Identifies an entity, on the server and on every client. It holds an index and a generation, so the id of an
/// entity that has been removed does not name the next one at that index. No id is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(pub u32);

// These methods are hidden from `tickshot`'s documentation because games treat an id as one number.
#[doc(hidden)]
impl EntityId {
    /// The generation starts again from 1 after this.
    pub const MAX_GENERATION: u32 = u32::MAX >> INDEX_BITS;

    pub fn new(index: usize, generation: u32) -> Self {
        Self(generation << INDEX_BITS | index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize % (1 << INDEX_BITS)
    }

    pub fn generation(self) -> u32 {
        self.0 >> INDEX_BITS
    }

    /// The life by which the bullet pipeline tells apart the entities that have had this index.
    pub fn life(self) -> LifeId {
        LifeId(self.generation() as u16)
    }
}

/// The number of indices that a match with room for `capacity` entities uses.
pub fn index_count(capacity: usize) -> usize {
    if capacity == 0 { 0 } else { MAX_HITTABLE_ENTITIES + capacity }
}
