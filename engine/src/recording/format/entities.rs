//! Encodes and decodes an entity of a stored state. The decoder accepts any row.

use glam::IVec3;
use tickshot_sim::entity::{
    ENTITY_FIELDS, Entities, EntityAudience, EntityId, EntityState, MAX_ENTITY_HITBOXES, PackedHitbox,
    PackedHitboxes, PackedShape, PackedTransform,
};

use super::codec;
use super::rows::{Row, fields, join};

const _: () = assert!(ENTITY_FIELDS == 4 && MAX_ENTITY_HITBOXES == 4 && PackedTransform::TURN == 4_096);

const FIRST_HITBOX_FIELD: usize = 18;
const HITBOX_FIELDS: usize = 3;

/// Returns the entity at `index`, unless the rules keep it from every client.
pub fn shown(entities: &Entities, index: usize) -> Option<&EntityState> {
    let published = entities.published(index)?;
    if published.audience == EntityAudience::Nobody { None } else { Some(&published.state) }
}

pub fn encode(entity: &EntityState) -> [i64; 30] {
    let EntityState { id, kind, shape, color, blocks_sight, carrier, teleports, health, .. } = *entity;
    let [red, green, blue] = color.map(u16::from);
    join(&[
        &[id.0.into()],
        &entity.transform.position.to_array().map(i64::from),
        &entity.transform.angles.map(i64::from),
        &[kind.into(), encode_shape(shape), pack([red, green, blue, 0]), blocks_sight.into()],
        &[codec::encode_player(carrier), teleports.into(), health.into()],
        &entity.fields.map(i64::from),
        entity.hitboxes.0.map(encode_hitbox).as_flattened(),
    ])
}

pub fn decode(row: &Row) -> EntityState {
    let [kind, shape, color, blocks_sight, carrier, teleports, health] = fields(row, 7);
    let [red, green, blue, _] = unpack(color).map(|part| part as u8);
    let hitbox = |index: usize| decode_hitbox(fields(row, FIRST_HITBOX_FIELD + index * HITBOX_FIELDS));
    EntityState {
        id: EntityId(row[0] as u32),
        kind: kind as u16,
        shape: decode_shape(shape),
        color: [red, green, blue],
        blocks_sight: blocks_sight != 0,
        carrier: codec::decode_player(carrier),
        teleports: teleports as u8,
        health: health as u16,
        fields: fields(row, 14).map(|field| field as i32),
        transform: PackedTransform {
            position: IVec3::from(fields(row, 1).map(|steps| steps.clamp(-1 << 22, 1 << 22) as i32)),
            angles: fields(row, 4).map(|steps| steps.rem_euclid(PackedTransform::TURN.into()) as u16),
        },
        hitboxes: PackedHitboxes(std::array::from_fn(hitbox)),
    }
}

fn encode_hitbox(hitbox: PackedHitbox) -> [i64; HITBOX_FIELDS] {
    let PackedHitbox { shape, center, damage_scale, armour_thickness, armour_material } = hitbox;
    let [x, y, z] = center.map(i16::cast_unsigned);
    [
        encode_shape(shape),
        pack([x, y, z, 0]),
        pack([damage_scale, armour_thickness, armour_material.into(), 0]),
    ]
}

fn decode_hitbox([shape, center, damage]: [i64; HITBOX_FIELDS]) -> PackedHitbox {
    let [x, y, z, _] = unpack(center).map(u16::cast_signed);
    let [damage_scale, armour_thickness, armour_material, _] = unpack(damage);
    PackedHitbox {
        shape: decode_shape(shape),
        center: [x, y, z],
        damage_scale,
        armour_thickness,
        armour_material: armour_material as u8,
    }
}

fn encode_shape(shape: PackedShape) -> i64 {
    pack(match shape {
        PackedShape::Point => [0; 4],
        PackedShape::Sphere(radius) => [1, radius, 0, 0],
        PackedShape::Capsule(radius, half_length) => [2, radius, half_length, 0],
        PackedShape::Box([x, y, z]) => [3, x, y, z],
    })
}

fn decode_shape(field: i64) -> PackedShape {
    match unpack(field) {
        [1, radius, ..] => PackedShape::Sphere(radius),
        [2, radius, half_length, _] => PackedShape::Capsule(radius, half_length),
        [3, x, y, z] => PackedShape::Box([x, y, z]),
        _ => PackedShape::Point,
    }
}

/// Packs four numbers into one field, with the first in the lowest bits.
fn pack(parts: [u16; 4]) -> i64 {
    parts.into_iter().rfold(0, |field, part| field << 16 | i64::from(part))
}

fn unpack(field: i64) -> [u16; 4] {
    std::array::from_fn(|index| (field >> (16 * index)) as u16)
}
