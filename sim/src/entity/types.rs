//! The values through which the rules and clients describe entities.

use std::f32::consts::{PI, TAU};

use arrayvec::ArrayVec;
use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};

use super::{ENTITY_FIELDS, EntityId, MAX_ENTITY_HITBOXES};
use crate::ammo::AmmoId;
use crate::hitbox::Armour;
use crate::input::PlayerId;
use crate::map::Blocks;
use crate::material::MaterialId;
use crate::scoreboard::Team;

/// Why the rules' call on an entity was refused. A refused call changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntityError {
    /// The match already has this many entities, which is its rules' `MAX_ENTITIES`.
    #[error("there is room for {0} entities: raise `Rules::MAX_ENTITIES`, up to 2,048")]
    Full(usize),
    /// [`MAX_HITTABLE_ENTITIES`](super::MAX_HITTABLE_ENTITIES) entities already have hitboxes.
    #[error("256 entities already have hitboxes")]
    TooManyHittable,
    /// [`MAX_SMOKES`](super::MAX_SMOKES) entities already block sight.
    #[error("64 entities already block sight")]
    TooManySmokes,
    /// The entity has been removed, or never existed.
    #[error("there is no such entity")]
    NotFound,
    /// The player who was to carry the entity is not alive.
    #[error("the carrier is not alive")]
    CarrierNotAlive,
    /// The call would move an entity that a player is carrying.
    #[error("the entity is being carried: drop it first")]
    Carried,
    /// A value is outside its range. The text says which, and what the range is.
    #[error("{0}")]
    Invalid(&'static str),
}

/// An orientation. Roll is applied first, then pitch and then yaw, so yaw and pitch mean what they do for a player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rotation {
    /// The angle about Y. 0 faces -Z, and positive angles turn left.
    pub yaw_rad: f32,
    /// The angle about X. Positive angles point upward.
    pub pitch_rad: f32,
    /// The angle about Z.
    pub roll_rad: f32,
}

impl Rotation {
    /// A rotation about the vertical axis alone.
    pub const fn from_yaw(yaw_rad: f32) -> Self {
        Self { yaw_rad, pitch_rad: 0.0, roll_rad: 0.0 }
    }

    /// The matrix that turns an entity's own axes into the world's.
    pub fn matrix(self) -> Mat3 {
        if self == Self::default() {
            return Mat3::IDENTITY;
        }
        let (sin, cos) = libm::sincosf(self.yaw_rad);
        let yaw = Mat3::from_cols_array(&[cos, 0.0, -sin, 0.0, 1.0, 0.0, sin, 0.0, cos]);
        let (sin, cos) = libm::sincosf(self.pitch_rad);
        let pitch = Mat3::from_cols_array(&[1.0, 0.0, 0.0, 0.0, cos, sin, 0.0, -sin, cos]);
        let (sin, cos) = libm::sincosf(self.roll_rad);
        let roll = Mat3::from_cols_array(&[cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0]);
        yaw * pitch * roll
    }

    pub(super) fn to_array(self) -> [f32; 3] {
        [self.yaw_rad, self.pitch_rad, self.roll_rad]
    }

    pub(super) fn from_array([yaw_rad, pitch_rad, roll_rad]: [f32; 3]) -> Self {
        Self { yaw_rad, pitch_rad, roll_rad }
    }
}

/// A position and an orientation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// The position of the centre of the shape.
    pub position: Vec3,
    /// The orientation.
    pub rotation: Rotation,
}

impl Transform {
    /// A transform with no rotation.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Rotation::from_yaw(0.0) }
    }

    /// Converts a transform that is relative to a player's feet and yaw to world space.
    #[must_use]
    pub fn carried_by(self, feet: Vec3, yaw_rad: f32) -> Self {
        Self {
            position: feet + Rotation::from_yaw(yaw_rad).matrix() * self.position,
            rotation: Rotation { yaw_rad: self.rotation.yaw_rad + yaw_rad, ..self.rotation },
        }
    }

    /// Interpolates toward `next`. Each angle, which must be within one turn of its counterpart, takes the shorter
    /// way around.
    pub(super) fn blend(self, next: Self, weight: f32) -> Self {
        let [from, to] = [self, next].map(|end| end.rotation.to_array());
        let angle = |axis: usize| {
            let change = to[axis] - from[axis];
            let shortest = if change.abs() > PI { change - TAU.copysign(change) } else { change };
            from[axis] + shortest * weight
        };
        Self {
            position: self.position + (next.position - self.position) * weight,
            rotation: Rotation::from_array([0, 1, 2].map(angle)),
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.position.abs().cmple(Vec3::splat(super::state::MAX_POSITION_M)).all()
            && self.rotation.to_array().iter().all(|angle| angle.is_finite())
    }
}

/// A shape that is centred on the origin. Sizes are rounded to a millimetre.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EntityShape {
    /// No shape, for an entity that only marks a place or holds fields.
    Point,
    /// A sphere.
    Sphere {
        /// Its radius.
        radius_m: f32,
    },
    /// A capsule whose axis is Y.
    Capsule {
        /// Its radius.
        radius_m: f32,
        /// Half the distance between the centres of its two ends.
        half_length_m: f32,
    },
    /// A box.
    Box {
        /// Half its size along each axis.
        half_m: Vec3,
    },
}

/// A part of an entity that bullets hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntityHitbox {
    /// Its shape, which may not be a point.
    pub shape: EntityShape,
    /// Its centre, in the entity's own axes.
    pub center: Vec3,
    /// The multiplier for the damage of a hit here, from 0 to 255 in steps of 1/256.
    pub damage_scale: f32,
    /// The armour that covers it, if any. Its thickness is up to 6 m, in steps of 0.1 mm.
    pub armour: Option<Armour>,
}

impl EntityHitbox {
    /// Creates a hitbox at the entity's centre, with a damage scale of 1 and no armour.
    pub const fn new(shape: EntityShape) -> Self {
        Self { shape, center: Vec3::ZERO, damage_scale: 1.0, armour: None }
    }
}

/// How an entity falls and bounces. It collides as a sphere, whatever its shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityPhysics {
    /// The radius of the sphere, from 0.01 to 4 m.
    pub radius_m: f32,
    /// The downward acceleration, from -100 to 100.
    pub gravity_mps2: f32,
    /// The share of its speed toward a surface with which it rebounds, from 0 to 1.
    pub restitution: f32,
    /// The coefficient of friction, from 0 to 10. It is also the gradient of the steepest slope that it rests on.
    pub friction: f32,
    /// It collides with the surfaces that block any of these.
    pub collides_with: Blocks,
}

impl EntityPhysics {
    /// A sphere with a gravity of 9.81, a restitution of 0.4 and a friction of 0.6, which collides with what blocks
    /// players.
    pub const fn new(radius_m: f32) -> Self {
        Self { radius_m, gravity_mps2: 9.81, restitution: 0.4, friction: 0.6, collides_with: Blocks::PLAYERS }
    }

    pub(crate) fn is_valid(&self) -> bool {
        (0.01..=4.0).contains(&self.radius_m)
            && (-100.0..=100.0).contains(&self.gravity_mps2)
            && (0.0..=1.0).contains(&self.restitution)
            && (0.0..=10.0).contains(&self.friction)
    }
}

/// The clients that are sent an entity. While it is carried, it is also withheld wherever its carrier is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EntityAudience {
    /// The clients that could see it. A dead player is sent what their living team mates are.
    #[default]
    InSight,
    /// Every client.
    Everyone,
    /// The members of a team, whether alive or dead.
    Team(Team),
    /// One player. It becomes [`Self::Nobody`] when they leave.
    Player(PlayerId),
    /// No client.
    Nobody,
}

/// The parameters of a new entity. Start from [`Self::new`], and change what you need.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntitySpec {
    /// What it is. The game defines the meaning.
    pub kind: u16,
    /// The shape that a client draws if it has no model for `kind`. Whatever it draws should fit in this shape,
    /// because the shape decides who can see the entity.
    pub shape: EntityShape,
    /// The colour of that shape, in sRGB.
    pub color: [u8; 3],
    /// Where it is.
    pub transform: Transform,
    /// Values whose meaning the game defines.
    pub fields: [i32; ENTITY_FIELDS],
    /// Who is sent it.
    pub audience: EntityAudience,
    /// How it falls and bounces. With `None`, it stays where the rules put it.
    pub physics: Option<EntityPhysics>,
    /// Its initial velocity, which needs `physics`. It is up to 500 m/s.
    pub velocity_mps: Vec3,
    /// Its health. With 0, damage is reported but nothing destroys it.
    pub health: u16,
    /// Whether it is smoke, which hides the players in it and behind it. Smoke is a sphere with no hitboxes.
    pub blocks_sight: bool,
    pub(crate) hitboxes: ArrayVec<EntityHitbox, MAX_ENTITY_HITBOXES>,
    pub(crate) has_too_many_hitboxes: bool,
}

impl EntitySpec {
    /// The colour of an entity that has not been given one.
    pub const DEFAULT_COLOR: [u8; 3] = [200; 3];

    /// A grey entity that stays where it is put, cannot be hit, and is sent to whoever can see it.
    pub fn new(kind: u16, shape: EntityShape, position: Vec3) -> Self {
        Self {
            kind,
            shape,
            color: Self::DEFAULT_COLOR,
            transform: Transform::at(position),
            fields: [0; ENTITY_FIELDS],
            audience: EntityAudience::InSight,
            physics: None,
            velocity_mps: Vec3::ZERO,
            health: 0,
            blocks_sight: false,
            hitboxes: ArrayVec::new(),
            has_too_many_hitboxes: false,
        }
    }

    /// Adds a hitbox. Spawning fails if there are more than [`MAX_ENTITY_HITBOXES`]. An entity keeps its hitboxes for
    /// its whole life.
    pub fn add_hitbox(&mut self, hitbox: EntityHitbox) {
        self.has_too_many_hitboxes |= self.hitboxes.try_push(hitbox).is_err();
    }
}

/// An entity, as the rules have it now or as a client draws it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entity {
    /// Its id.
    pub id: EntityId,
    /// What it is. The game defines the meaning.
    pub kind: u16,
    /// Its shape.
    pub shape: EntityShape,
    /// The colour of that shape, in sRGB.
    pub color: [u8; 3],
    /// The position of its centre, in world space even while it is carried.
    pub position: Vec3,
    /// Its orientation, in world space.
    pub rotation: Rotation,
    /// Values whose meaning the game defines.
    pub fields: [i32; ENTITY_FIELDS],
    /// Its remaining health, or 0 if nothing destroys it.
    pub health: u16,
    /// The player who is carrying it.
    pub carrier: Option<PlayerId>,
    /// Whether it is smoke.
    pub blocks_sight: bool,
}

/// A bullet's hit on an entity, before its damage has been applied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntityWound {
    /// The player who fired or owns the bullet, if they are still in the match.
    pub shooter: Option<PlayerId>,
    /// The tag of the rules' projectile, or `None` for a weapon's bullet.
    pub tag: Option<u16>,
    /// The bullet's cartridge.
    pub ammo: AmmoId,
    /// The entity that was hit.
    pub entity: EntityId,
    /// The index of the hitbox, in the order in which they were added.
    pub hitbox: u8,
    /// The entry point, on the entity as it was rewound.
    pub point: Vec3,
    /// The energy from which the damage was computed.
    pub energy_j: f32,
    /// The default damage, from the cartridge, the hitbox and the `damage_scale` setting.
    pub damage: f32,
}

/// An entity's collision with the map or a mover.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounce {
    /// The entity.
    pub entity: EntityId,
    /// The point of contact.
    pub point: Vec3,
    /// The surface normal, which points toward the entity.
    pub normal: Vec3,
    /// The surface's material.
    pub material: MaterialId,
    /// The speed at which the entity approached the surface. It is at least 0.5 m/s.
    pub speed_mps: f32,
}
