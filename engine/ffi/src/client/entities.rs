//! The entities that the client draws.

use tickshot::glam::{DQuat, Vec3};
use tickshot::{Entity, EntityId, EntityShape};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::CallError;
use crate::memory::{self, extensible};
use crate::shapes::{
    TICKSHOT_SHAPE_BOX, TICKSHOT_SHAPE_CAPSULE, TICKSHOT_SHAPE_SPHERE, TickshotHitbox, TickshotQuat,
    TickshotVec3,
};

/// An entity, as it is drawn in this frame.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotEntity {
    pub size: u32,
    /// Its id, which is never 0. The id of an entity that has been removed does not name another.
    pub id: u32,
    /// What it is. The game defines the meaning.
    pub kind: u32,
    /// The position of its centre, in world space even while it is carried.
    pub position: TickshotVec3,
    pub rotation: TickshotQuat,
    /// One of the `TICKSHOT_SHAPE_` constants, or `TICKSHOT_NONE` if it has no shape. A capsule's axis is its own Y.
    pub shape: u32,
    /// The radius of a sphere or a capsule.
    pub radius_m: f32,
    /// Half the size of the shape along each of its own axes. For a capsule, this includes the round ends.
    pub half_m: TickshotVec3,
    /// The colour of the shape, as 0xRRGGBB in sRGB.
    pub color: u32,
    /// Values whose meaning the game defines.
    pub fields: [i32; 4],
    /// Its remaining health, or 0 if nothing destroys it.
    pub health: u32,
    /// The player who is carrying it, or `TICKSHOT_NONE`.
    pub carrier: u32,
    /// 1 if it is smoke. Draw smoke opaque out to its radius, because players behind it are not sent.
    pub blocks_sight: u32,
}

extensible!(TickshotEntity = 92);

impl From<Entity> for TickshotEntity {
    fn from(entity: Entity) -> Self {
        let (shape, radius_m, half_m) = match entity.shape {
            EntityShape::Sphere { radius_m } => (TICKSHOT_SHAPE_SPHERE, radius_m, Vec3::splat(radius_m)),
            EntityShape::Capsule { radius_m, half_length_m } => {
                (TICKSHOT_SHAPE_CAPSULE, radius_m, Vec3::Y * half_length_m + radius_m)
            }
            EntityShape::Box { half_m } => (TICKSHOT_SHAPE_BOX, 0.0, half_m),
            _ => (TICKSHOT_NONE, 0.0, Vec3::ZERO),
        };
        let [x, y, z, w] = DQuat::from_mat3(&entity.rotation.matrix().as_dmat3()).as_quat().to_array();
        let [red, green, blue] = entity.color;
        Self {
            size: 0,
            id: entity.id.0,
            kind: entity.kind.into(),
            position: entity.position.into(),
            rotation: TickshotQuat { x, y, z, w },
            shape,
            radius_m,
            half_m: half_m.into(),
            color: u32::from_be_bytes([0, red, green, blue]),
            fields: entity.fields,
            health: entity.health.into(),
            carrier: entity.carrier.map_or(TICKSHOT_NONE, |carrier| carrier.0.into()),
            blocks_sight: entity.blocks_sight.into(),
        }
    }
}

/// Writes the entities that are drawn in this frame. There are at most 2,048. One that is not listed may still exist,
/// because the server sends each entity only to its audience.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_entities(
    client: TickshotClient,
    entities: *mut TickshotEntity,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        memory::write_array("entities", view.entities().map(TickshotEntity::from), entities, capacity, count)
    })
}

/// Writes the entity with this id. Returns `TICKSHOT_EMPTY` if it is not drawn in this frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_entity(
    client: TickshotClient,
    id: u32,
    entity: *mut TickshotEntity,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("entity", entity)?;
        write_output(view.entity(EntityId(id)).ok_or_else(CallError::empty)?.into());
        Ok(())
    })
}

/// Writes the hitboxes of the entity with this id, in the world's axes and relative to its position. There are at most
/// 4, and none if it is carried or is not drawn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_entity_hitboxes(
    client: TickshotClient,
    id: u32,
    hitboxes: *mut TickshotHitbox,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let posed = view.entity(EntityId(id)).map(|entity| view.entity_hitboxes(&entity));
        let items = posed.iter().flatten().map(TickshotHitbox::from_hitbox);
        memory::write_array("hitboxes", items, hitboxes, capacity, count)
    })
}

/// Sets `is_hidden` to 1 if the smoke that is drawn in this frame hides `point` from `eye`, and otherwise to 0. The map
/// is not tested.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_smoke_hides(
    client: TickshotClient,
    eye: *const TickshotVec3,
    point: *const TickshotVec3,
    is_hidden: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_value("is_hidden", is_hidden)?;
        let eye = memory::slice("eye", eye, 1)?[0];
        let point = memory::slice("point", point, 1)?[0];
        write_output(view.smoke_hides(eye.into(), point.into()).into());
        Ok(())
    })
}
