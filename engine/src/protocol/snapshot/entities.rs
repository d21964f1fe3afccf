//! Encodes and decodes the entities of a snapshot.
//!
//! A snapshot lists the entities that have left the baseline's set, and then has a record for each entity that is new
//! to the set or has changed since the baseline. An entity's state has six groups. A record holds the groups that have
//! changed, each with its new value, so an entity that does not change costs nothing.

use std::borrow::Borrow;
use std::ops::Range;

use glam::IVec3;
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::entity::{
    ENTITY_FIELDS, EntityId, EntitySet, EntitySpec, EntityState, INDEX_LIMIT, MAX_ENTITY_HITBOXES,
    MAX_HITTABLE_ENTITIES, PackedHitbox, PackedHitboxes, PackedShape, PackedTransform,
};
use tickshot_sim::input::PlayerId;

use crate::protocol::read_bounded;

/// The maximum size of the two lists of indices. An index costs each of them at most three bits.
pub(crate) const MAX_LIST_BYTES: usize = 2 * (4 + INDEX_LIMIT * 3 / 8);
/// The maximum size of all the groups of one entity.
const MAX_RECORD_BYTES: usize = 224;

/// A position is split into a cell of 4 m, which rarely changes, and this many bits of offset along each axis.
const OFFSET_BITS: u32 = 10;
/// Cells are clamped to this range, which covers every valid position.
const MAX_CELL: i32 = 1 << 13;
const ANGLE_BITS: u32 = PackedTransform::TURN.ilog2();
const GAP_ORDER: u32 = 2;
const SIZE_ORDER: u32 = 8;
/// A damage scale of 1.
const USUAL_DAMAGE_SCALE: u16 = 256;

/// The parts of an entity's state that are sent separately, in the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    /// The generation and the hitboxes, which change only when another entity takes the index.
    Identity,
    /// The kind, the shape, the colour and whether it blocks sight.
    Appearance,
    /// The health and the fields.
    Values,
    /// The carrier, the count of teleports and the cell.
    Cell,
    /// The position within the cell.
    Offset,
    Rotation,
}

impl Group {
    pub const ALL: [Self; 6] =
        [Self::Identity, Self::Appearance, Self::Values, Self::Cell, Self::Offset, Self::Rotation];
    /// The mask that has a bit for every group.
    pub const FULL_MASK: u32 = (1 << Self::ALL.len()) - 1;

    /// Iterates over the groups whose bits are set in `mask`.
    #[inline]
    pub fn in_mask(mask: u32) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |&group| mask >> group as u32 & 1 != 0)
    }

    /// Whether two states differ in this group.
    #[inline]
    pub fn differs(self, a: &EntityState, b: &EntityState) -> bool {
        match self {
            Self::Identity => (a.id, &a.hitboxes) != (b.id, &b.hitboxes),
            Self::Appearance => {
                (a.kind, a.shape, a.color, a.blocks_sight) != (b.kind, b.shape, b.color, b.blocks_sight)
            }
            Self::Values => (a.health, a.fields) != (b.health, b.fields),
            Self::Cell => (a.carrier, a.teleports, cell(a)) != (b.carrier, b.teleports, cell(b)),
            Self::Offset => offset(a) != offset(b),
            Self::Rotation => a.transform.angles != b.transform.angles,
        }
    }

    #[inline]
    fn write(self, out: &mut BitWriter<'_>, state: &EntityState) {
        match self {
            Self::Identity => {
                out.golomb(state.id.generation(), 1);
                if state.id.index() < MAX_HITTABLE_ENTITIES {
                    write_hitboxes(out, &state.hitboxes);
                }
            }
            Self::Appearance => {
                out.golomb(state.kind.into(), 2);
                write_shape(out, state.shape);
                let [red, green, blue] = state.color;
                let color = u32::from_le_bytes([red, green, blue, 0]);
                write_unless_usual(out, color, 24, state.color == EntitySpec::DEFAULT_COLOR);
                out.bool(state.blocks_sight);
            }
            Self::Values => {
                out.golomb(state.health.into(), 0);
                for field in state.fields {
                    out.signed(field, 0);
                }
            }
            Self::Cell => {
                out.golomb(state.carrier.map_or(0, |carrier| u32::from(carrier.0) + 1), 0);
                out.golomb(state.teleports.into(), 0);
                for part in cell(state).to_array() {
                    out.signed(part, 3);
                }
            }
            Self::Offset => {
                let IVec3 { x, y, z } = offset(state);
                out.bits((x | y << OFFSET_BITS | z << (2 * OFFSET_BITS)) as u32, 3 * OFFSET_BITS);
            }
            Self::Rotation => {
                for angle in state.transform.angles {
                    write_unless_usual(out, angle.into(), ANGLE_BITS, angle == 0);
                }
            }
        }
    }

    fn read(self, reader: &mut BitReader<'_>, state: &mut EntityState, max_players: usize) {
        match self {
            Self::Identity => {
                let index = state.id.index();
                state.id =
                    EntityId::new(index, read_bounded(reader, 1, EntityId::MAX_GENERATION as usize) as u32);
                if index < MAX_HITTABLE_ENTITIES {
                    state.hitboxes = read_hitboxes(reader);
                }
            }
            Self::Appearance => {
                state.kind = read_u16(reader, 2);
                state.shape = read_shape(reader);
                state.color = match read_unless_usual(reader, 24).map(u32::to_le_bytes) {
                    Some([red, green, blue, _]) => [red, green, blue],
                    None => EntitySpec::DEFAULT_COLOR,
                };
                state.blocks_sight = reader.bool();
            }
            Self::Values => {
                state.health = read_u16(reader, 0);
                state.fields = [(); ENTITY_FIELDS].map(|()| reader.signed(0));
            }
            Self::Cell => {
                state.carrier =
                    read_bounded(reader, 0, max_players).checked_sub(1).map(|id| PlayerId(id as u8));
                state.teleports = read_bounded(reader, 0, u8::MAX.into()) as u8;
                let cell = IVec3::from([(); 3].map(|()| reader.signed(3).clamp(-MAX_CELL, MAX_CELL)));
                state.transform.position = cell << OFFSET_BITS | offset(state);
            }
            Self::Offset => {
                let offset = IVec3::from([(); 3].map(|()| reader.bits(OFFSET_BITS) as i32));
                state.transform.position = cell(state) << OFFSET_BITS | offset;
            }
            Self::Rotation => {
                state.transform.angles =
                    [(); 3].map(|()| read_unless_usual(reader, ANGLE_BITS).unwrap_or(0) as u16);
            }
        }
    }
}

/// All the groups of one state. They are encoded once, and then spliced into each client's snapshot.
#[derive(Clone, Copy)]
pub(crate) struct EncodedGroups {
    /// The bit at which each group starts, and then the end of the last.
    starts: [u16; Group::ALL.len() + 1],
    bytes: [u8; MAX_RECORD_BYTES],
}

impl EncodedGroups {
    pub fn new(state: &EntityState) -> Self {
        let mut encoded = Self { starts: [0; _], bytes: [0; _] };
        let mut out = BitWriter::new(&mut encoded.bytes);
        for group in Group::ALL {
            group.write(&mut out, state);
            encoded.starts[group as usize + 1] = out.bits_written() as u16;
        }
        out.finish().expect("every state fits in a record");
        encoded
    }

    /// The size of a record of the groups in `mask`, apart from its index.
    pub fn record_bits(&self, mask: u32) -> usize {
        Group::ALL.len() + Group::in_mask(mask).map(|group| self.bits_of(group).len()).sum::<usize>()
    }

    fn bits_of(&self, group: Group) -> Range<usize> {
        self.starts[group as usize].into()..self.starts[group as usize + 1].into()
    }
}

fn cell(state: &EntityState) -> IVec3 {
    state.transform.position >> OFFSET_BITS
}

fn offset(state: &EntityState) -> IVec3 {
    state.transform.position & ((1 << OFFSET_BITS) - 1)
}

/// Writes the entities of a snapshot. `record` gives the state at an index of `recorded`, and the mask of the groups
/// to write. For an index that is not in `base`, every group is written.
pub(crate) fn write<G: Borrow<EncodedGroups>>(
    out: &mut BitWriter<'_>,
    base: &EntitySet,
    removed: &EntitySet,
    recorded: &EntitySet,
    record: impl Fn(usize) -> (G, u32),
) {
    let has_changes = !removed.is_empty() || !recorded.is_empty();
    out.bool(has_changes);
    if has_changes {
        write_list(out, removed, |_, _| {});
        write_list(out, recorded, |out, index| {
            let (groups, mask) = record(index);
            let groups = groups.borrow();
            if base.contains(index) {
                out.bits(mask, Group::ALL.len() as u32);
                for group in Group::in_mask(mask) {
                    out.splice(&groups.bytes, groups.bits_of(group));
                }
            } else {
                out.splice(&groups.bytes, 0..groups.starts[Group::ALL.len()].into());
            }
        });
    }
}

/// Writes the entities of a snapshot in a match that has none.
pub(crate) fn write_none(out: &mut BitWriter<'_>) {
    out.bool(false);
}

/// Reads the entities of a snapshot. It turns `set` from the baseline's set into the snapshot's, and replaces
/// `records` with the new states. `base_state` gives the state at an index in the baseline.
pub(crate) fn read(
    reader: &mut BitReader<'_>,
    set: &mut EntitySet,
    base_state: impl Fn(usize) -> Option<EntityState>,
    max_players: usize,
    records: &mut Vec<EntityState>,
) {
    records.clear();
    if !reader.bool() {
        return;
    }
    read_list(reader, |_, index| set.remove(index));
    read_list(reader, |reader, index| {
        let (mut state, mask) = match base_state(index).filter(|_| set.contains(index)) {
            Some(state) => (state, reader.bits(Group::ALL.len() as u32)),
            None => (blank_state(index), Group::FULL_MASK),
        };
        for group in Group::in_mask(mask) {
            group.read(reader, &mut state, max_players);
        }
        set.insert(index);
        records.push(state);
    });
}

fn blank_state(index: usize) -> EntityState {
    EntityState {
        id: EntityId::new(index, 0),
        kind: 0,
        shape: PackedShape::Point,
        color: EntitySpec::DEFAULT_COLOR,
        blocks_sight: false,
        carrier: None,
        teleports: 0,
        health: 0,
        fields: [0; ENTITY_FIELDS],
        transform: PackedTransform::default(),
        hitboxes: PackedHitboxes::default(),
    }
}

/// Writes the number of indices, and for each the number skipped before it and then whatever `write_item` adds.
fn write_list(
    out: &mut BitWriter<'_>,
    set: &EntitySet,
    mut write_item: impl FnMut(&mut BitWriter<'_>, usize),
) {
    out.golomb(set.len() as u32, 0);
    let mut next = 0;
    for index in set.iter() {
        out.golomb((index - next) as u32, GAP_ORDER);
        write_item(out, index);
        next = index + 1;
    }
}

fn read_list(reader: &mut BitReader<'_>, mut read_item: impl FnMut(&mut BitReader<'_>, usize)) {
    let mut next = 0;
    for _ in 0..read_bounded(reader, 0, INDEX_LIMIT) {
        let index = next + read_bounded(reader, GAP_ORDER, INDEX_LIMIT);
        if index >= INDEX_LIMIT || reader.failed() {
            reader.fail();
            return;
        }
        read_item(reader, index);
        next = index + 1;
    }
}

/// Writes one bit for a usual value, and otherwise another bit followed by `count` bits of `value`.
fn write_unless_usual(out: &mut BitWriter<'_>, value: u32, count: u32, is_usual: bool) {
    out.bool(!is_usual);
    if !is_usual {
        out.bits(value, count);
    }
}

fn read_unless_usual(reader: &mut BitReader<'_>, count: u32) -> Option<u32> {
    if reader.bool() { Some(reader.bits(count)) } else { None }
}

fn read_u16(reader: &mut BitReader<'_>, order: u32) -> u16 {
    read_bounded(reader, order, u16::MAX.into()) as u16
}

fn write_shape(out: &mut BitWriter<'_>, shape: PackedShape) {
    // The number of sizes identifies the shape.
    let sizes: &[u16] = match &shape {
        PackedShape::Point => &[],
        &PackedShape::Sphere(radius) => &[radius],
        &PackedShape::Capsule(radius, half_length) => &[radius, half_length],
        PackedShape::Box(half) => half,
    };
    out.bits(sizes.len() as u32, 2);
    for &size in sizes {
        out.golomb(size.into(), SIZE_ORDER);
    }
}

fn read_shape(reader: &mut BitReader<'_>) -> PackedShape {
    let sizes = reader.bits(2);
    let mut size = || read_u16(reader, SIZE_ORDER);
    match sizes {
        0 => PackedShape::Point,
        1 => PackedShape::Sphere(size()),
        2 => PackedShape::Capsule(size(), size()),
        _ => PackedShape::Box([size(), size(), size()]),
    }
}

fn write_hitboxes(out: &mut BitWriter<'_>, hitboxes: &PackedHitboxes) {
    out.golomb(hitboxes.iter().count() as u32, 1);
    for hitbox in hitboxes.iter() {
        write_shape(out, hitbox.shape);
        for part in hitbox.center {
            out.signed(part.into(), 0);
        }
        write_unless_usual(out, hitbox.damage_scale.into(), 16, hitbox.damage_scale == USUAL_DAMAGE_SCALE);
        let armour = u32::from(hitbox.armour_thickness) << 8 | u32::from(hitbox.armour_material);
        write_unless_usual(out, armour, 24, armour == 0);
    }
}

fn read_hitboxes(reader: &mut BitReader<'_>) -> PackedHitboxes {
    let mut hitboxes = PackedHitboxes::default();
    for hitbox in &mut hitboxes.0[..read_bounded(reader, 1, MAX_ENTITY_HITBOXES)] {
        let shape = read_shape(reader);
        let center = [(); 3].map(|()| reader.signed(0) as i16);
        let damage_scale = read_unless_usual(reader, 16).map_or(USUAL_DAMAGE_SCALE, |scale| scale as u16);
        let armour = read_unless_usual(reader, 24).unwrap_or(0);
        *hitbox = PackedHitbox {
            shape,
            center,
            damage_scale,
            armour_thickness: (armour >> 8) as u16,
            armour_material: armour as u8,
        };
    }
    hitboxes
}
