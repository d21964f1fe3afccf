//! The quantised form of an entity, which snapshots carry and the history stores.
//!
//! Client and server unpack and interpolate it with the same functions, so they get the same bits.

use std::f32::consts::TAU;

use glam::{IVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use super::{
    ENTITY_FIELDS, Entity, EntityError, EntityHitbox, EntityId, EntityShape, EntityTarget,
    MAX_ENTITY_HITBOXES, MAX_ENTITY_SIZE_M, Rotation, SMOKE_MARGIN_M, Smoke, Transform,
};
use crate::hitbox::{Armour, Hitbox, Hitboxes, Shape};
use crate::input::PlayerId;
use crate::map::Bounds;
use crate::material::MaterialId;
use crate::pose::Pose;

/// The maximum distance of an entity from the origin along any axis. It is twice the size of the largest map.
pub(super) const MAX_POSITION_M: f32 = 16_384.0;
const MM_PER_M: f32 = 1_000.0;
const DAMAGE_SCALE_STEPS: f32 = 256.0;
const ARMOUR_STEPS_PER_M: f32 = 10_000.0;

/// Rounds to the nearest integer without calling `round`, which is a function on baseline x86-64.
fn nearest(value: f32) -> i32 {
    (value + 0.5_f32.copysign(value)) as i32
}

/// A [`Transform`], quantised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PackedTransform {
    /// The position, in [`Pose::STEPS_PER_M`].
    pub position: IVec3,
    /// Yaw, pitch and roll, each from 0 up to [`Self::TURN`].
    pub angles: [u16; 3],
}

impl PackedTransform {
    /// Angle steps in a full turn.
    pub const TURN: i32 = 4_096;

    /// Quantises `transform`.
    pub fn of(transform: Transform) -> Self {
        let angle = |angle_rad: f32| {
            let within_turn_rad = if angle_rad.abs() <= TAU { angle_rad } else { angle_rad % TAU };
            nearest(within_turn_rad * (Self::TURN as f32 / TAU)).rem_euclid(Self::TURN) as u16
        };
        Self {
            position: (transform.position * Pose::STEPS_PER_M as f32).to_array().map(nearest).into(),
            angles: transform.rotation.to_array().map(angle),
        }
    }

    /// Converts to real units.
    pub fn unpack(&self) -> Transform {
        Transform {
            position: self.position_m(),
            rotation: Rotation::from_array(
                self.angles.map(|steps| f32::from(steps) * (TAU / Self::TURN as f32)),
            ),
        }
    }

    /// The position in metres.
    pub fn position_m(&self) -> Vec3 {
        self.position.as_vec3() / Pose::STEPS_PER_M as f32
    }

    /// Interpolates by `weight` toward `next`.
    pub fn interpolate(&self, next: &Self, weight: f32) -> Transform {
        if self == next || weight <= 0.0 { self.unpack() } else { self.unpack().blend(next.unpack(), weight) }
    }
}

/// An [`EntityShape`], in millimetres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PackedShape {
    /// No shape.
    #[default]
    Point,
    /// A radius.
    Sphere(u16),
    /// A radius and half the length of the axis.
    Capsule(u16, u16),
    /// Half the size along each axis.
    Box([u16; 3]),
}

impl PackedShape {
    /// Quantises `shape`, or returns an error if a size is out of range.
    pub fn of(shape: EntityShape) -> Result<Self, EntityError> {
        let size = |size_m: f32, min_m: f32| {
            if (min_m..=MAX_ENTITY_SIZE_M).contains(&size_m) {
                Ok(nearest(size_m * MM_PER_M) as u16)
            } else {
                Err(EntityError::Invalid("a shape's sizes must be from 0.001 to 32 m"))
            }
        };
        Ok(match shape {
            EntityShape::Point => Self::Point,
            EntityShape::Sphere { radius_m } => Self::Sphere(size(radius_m, 0.001)?),
            EntityShape::Capsule { radius_m, half_length_m } => {
                Self::Capsule(size(radius_m, 0.001)?, size(half_length_m, 0.0)?)
            }
            EntityShape::Box { half_m } => {
                Self::Box([size(half_m.x, 0.001)?, size(half_m.y, 0.001)?, size(half_m.z, 0.001)?])
            }
        })
    }

    /// Converts to real units.
    pub fn unpack(self) -> EntityShape {
        let size_m = |size_mm: u16| f32::from(size_mm) / MM_PER_M;
        match self {
            Self::Point => EntityShape::Point,
            Self::Sphere(radius) => EntityShape::Sphere { radius_m: size_m(radius) },
            Self::Capsule(radius, half_length) => {
                EntityShape::Capsule { radius_m: size_m(radius), half_length_m: size_m(half_length) }
            }
            Self::Box(half) => EntityShape::Box { half_m: half.map(size_m).into() },
        }
    }

    /// The shape with its centre at `center`.
    fn placed(self, center: Vec3) -> Shape {
        match self.unpack() {
            EntityShape::Point => Shape::Sphere { center, radius_m: 0.0 },
            EntityShape::Sphere { radius_m } => Shape::Sphere { center, radius_m },
            EntityShape::Capsule { radius_m, half_length_m } => Shape::Capsule {
                a: center - Vec3::Y * half_length_m,
                b: center + Vec3::Y * half_length_m,
                radius_m,
            },
            EntityShape::Box { half_m } => Shape::Box { center, axes: Mat3::IDENTITY, half_m },
        }
    }

    /// The distance from the centre to the farthest point.
    fn reach_m(self) -> f32 {
        match self.unpack() {
            EntityShape::Point => 0.0,
            EntityShape::Sphere { radius_m } => radius_m,
            EntityShape::Capsule { radius_m, half_length_m } => radius_m + half_length_m,
            EntityShape::Box { half_m } => half_m.length(),
        }
    }

    /// A box around the shape at `center`, at any yaw if `is_upright`, and otherwise in any orientation.
    fn bounds(self, center: Vec3, is_upright: bool) -> Bounds {
        if !is_upright {
            return Bounds::of([Vec3::ZERO]).grown(center.length() + self.reach_m());
        }
        let (radius_m, half_height_m) = match self.unpack() {
            EntityShape::Point => (0.0, 0.0),
            EntityShape::Sphere { radius_m } => (radius_m, radius_m),
            EntityShape::Capsule { radius_m, half_length_m } => (radius_m, radius_m + half_length_m),
            EntityShape::Box { half_m } => (half_m.with_y(0.0).length(), half_m.y),
        };
        let half_m = Vec3::splat(radius_m + center.with_y(0.0).length()).with_y(half_height_m);
        Bounds { min: -half_m, max: half_m }.moved(Vec3::Y * center.y)
    }
}

/// An [`EntityHitbox`], quantised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PackedHitbox {
    /// Its shape. It is a point in an entry that is not used.
    pub shape: PackedShape,
    /// Its centre, in millimetres.
    pub center: [i16; 3],
    /// The damage scale, in 256ths.
    pub damage_scale: u16,
    /// The thickness of the armour in tenths of a millimetre, or 0 if there is none.
    pub armour_thickness: u16,
    /// The armour's material.
    pub armour_material: u8,
}

impl PackedHitbox {
    /// Quantises `hitbox`, for a match that has this many `materials`.
    pub(crate) fn of(hitbox: &EntityHitbox, materials: usize) -> Result<Self, EntityError> {
        let armour = hitbox.armour.unwrap_or(Armour::new(MaterialId(0), 0.0));
        let checks = [
            (hitbox.shape != EntityShape::Point, "a hitbox cannot be a point"),
            (
                hitbox.center.abs().cmple(Vec3::splat(MAX_ENTITY_SIZE_M)).all(),
                "a hitbox's centre must be within 32 m of the entity's",
            ),
            ((0.0..=255.0).contains(&hitbox.damage_scale), "a hitbox's damage scale must be from 0 to 255"),
            ((0.0..=6.0).contains(&armour.thickness_m), "armour must be from 0 to 6 m thick"),
            (usize::from(armour.material.0) < materials, "the armour's material does not exist"),
        ];
        if let Some(&(_, error)) = checks.iter().find(|(is_valid, _)| !is_valid) {
            return Err(EntityError::Invalid(error));
        }
        Ok(Self {
            shape: PackedShape::of(hitbox.shape)?,
            center: (hitbox.center * MM_PER_M).to_array().map(|part| nearest(part) as i16),
            damage_scale: nearest(hitbox.damage_scale * DAMAGE_SCALE_STEPS) as u16,
            armour_thickness: nearest(armour.thickness_m * ARMOUR_STEPS_PER_M) as u16,
            armour_material: armour.material.0,
        })
    }

    fn center_m(&self) -> Vec3 {
        Vec3::from(self.center.map(f32::from)) / MM_PER_M
    }
}

/// An entity's hitboxes. The entries that are used come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PackedHitboxes(pub [PackedHitbox; MAX_ENTITY_HITBOXES]);

impl PackedHitboxes {
    /// Iterates over the entries that are used.
    pub fn iter(&self) -> impl Iterator<Item = &PackedHitbox> {
        self.0.iter().take_while(|hitbox| hitbox.shape != PackedShape::Point)
    }

    /// Whether there are no hitboxes.
    pub fn is_empty(&self) -> bool {
        self.0[0].shape == PackedShape::Point
    }

    /// The hitboxes in the world's axes, relative to the entity's centre.
    pub fn pose(&self, rotation: Rotation) -> Hitboxes {
        let matrix = rotation.matrix();
        let unpack = |hitbox: &PackedHitbox| {
            let thickness_m = f32::from(hitbox.armour_thickness) / ARMOUR_STEPS_PER_M;
            let armour = Armour::new(MaterialId(hitbox.armour_material), thickness_m);
            Hitbox {
                shape: hitbox.shape.placed(hitbox.center_m()).rotated(&matrix),
                damage_scale: f32::from(hitbox.damage_scale) / DAMAGE_SCALE_STEPS,
                armour: if thickness_m > 0.0 { Some(armour) } else { None },
            }
        };
        self.iter().map(unpack).collect()
    }

    /// The radius of a sphere around the entity's centre that holds every hitbox.
    pub(crate) fn reach_m(&self) -> f32 {
        self.iter().map(|hitbox| hitbox.center_m().length() + hitbox.shape.reach_m()).fold(0.0, f32::max)
    }
}

/// All that a client is sent of an entity at one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntityState {
    /// Its id.
    pub id: EntityId,
    /// Its kind.
    pub kind: u16,
    /// Its shape.
    pub shape: PackedShape,
    /// Its colour.
    pub color: [u8; 3],
    /// Whether it is smoke.
    pub blocks_sight: bool,
    /// The player who carries it.
    pub carrier: Option<PlayerId>,
    /// Counts its teleports, including being picked up or dropped. It is not interpolated across one.
    pub teleports: u8,
    /// Its health.
    pub health: u16,
    /// The game's fields.
    pub fields: [i32; ENTITY_FIELDS],
    /// Its transform in world space or, if it is carried, relative to the carrier's feet and yaw.
    pub transform: PackedTransform,
    /// Its hitboxes.
    pub hitboxes: PackedHitboxes,
}

impl EntityState {
    /// Its transform at `weight` of the way to `next`, which is the state at the same index in the next snapshot. It
    /// stays where it is if it has been removed or teleported by then.
    pub fn interpolate(&self, next: Option<&Self>, weight: f32) -> Transform {
        // The server has hidden players behind smoke where it is now, so the smoke may not be drawn far from there.
        let is_near =
            |next: &Self| self.transform.position_m().distance(next.transform.position_m()) <= SMOKE_MARGIN_M;
        match next {
            Some(next)
                if (next.id, next.teleports) == (self.id, self.teleports)
                    && (!self.blocks_sight || is_near(next)) =>
            {
                self.transform.interpolate(&next.transform, weight)
            }
            _ => self.transform.unpack(),
        }
    }

    /// The entity with this state, at `transform` in world space.
    pub fn entity(&self, transform: Transform) -> Entity {
        Entity {
            id: self.id,
            kind: self.kind,
            shape: self.shape.unpack(),
            color: self.color,
            position: transform.position,
            rotation: transform.rotation,
            fields: self.fields,
            health: self.health,
            carrier: self.carrier,
            blocks_sight: self.blocks_sight,
        }
    }

    /// The entity as a target for bullets, if it has hitboxes and is not carried.
    pub fn target(&self) -> Option<EntityTarget> {
        let Self { id, teleports, transform, hitboxes, .. } = *self;
        if hitboxes.is_empty() || self.carrier.is_some() {
            return None;
        }
        Some(EntityTarget { id, teleports, transform, hitboxes })
    }

    /// The sphere that hides players, if the entity is smoke and is not carried.
    pub fn smoke(&self) -> Option<Smoke> {
        if !self.blocks_sight || self.carrier.is_some() {
            return None;
        }
        Some(Smoke { center: self.transform.position_m(), radius_m: self.shape.reach_m() })
    }

    /// A box around the shape and the hitboxes, at any yaw.
    pub fn bounds(&self) -> Bounds {
        let is_upright = self.transform.angles[1..] == [0, 0];
        let hitboxes = self.hitboxes.iter().map(|hitbox| hitbox.shape.bounds(hitbox.center_m(), is_upright));
        hitboxes
            .fold(self.shape.bounds(Vec3::ZERO, is_upright), Bounds::union)
            .moved(self.transform.position_m())
    }
}
