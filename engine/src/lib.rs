//! A 128 Hz authoritative server for shooters, and its client.
//!
//! - [`udp::UdpServer`] serves a match, from [`settings`] and what [`assets`] loads.
//! - [`client::Client`] is what a game embeds, and [`udp::UdpClient`] gives it a socket.
//! - [`control::Control`] manages a server that is running: kicks, bans and the next map.
//! - [`recording`] writes a match to a file, reads it back, and re-simulates it.
//! - [`rules::Rules`] lets you write your own game mode.
//! - [`simulated::Simulation`] runs a server and its clients in virtual time, over simulated links.
//! - [`arena::Arena`] provides only the bullets and lag compensation, for a game with a server of its own.
//!
//! Units are metres and seconds, and coordinates are right-handed with Y up. Everything in these pages stays
//! compatible between releases. Items that are hidden from them may change.

#![forbid(unsafe_code)]

pub mod arena;
pub mod assets;
pub mod client;
mod clock;
pub mod control;
mod protocol;
pub mod recording;
pub mod rules;
mod server;
pub mod settings;
pub mod simulated;
mod sound;
pub mod udp;

pub use client::events::Hit;
pub use clock::TICK;
pub use glam;
pub use protocol::message::Kick;
pub use protocol::{PROTOCOL_ID, SPECTATOR_PROTOCOL_ID};
pub use server::{PlayerStats, ServerStats, StartError};
pub use tickshot_net::netcode::{EndReason, Key, Token, TokenError, TokenTerms};
pub use tickshot_sim::aim::Aim;
pub use tickshot_sim::ammo::{Ammo, AmmoId, Drag};
pub use tickshot_sim::ballistics::Air;
pub use tickshot_sim::character::{
    ArmourId, ArmourSet, BodyArmour, Character, CharacterId, MAX_ARMOURS, MAX_CHARACTERS,
};
pub use tickshot_sim::content::Content;
pub use tickshot_sim::entity::{Entity, EntityId, EntityShape, Rotation};
pub use tickshot_sim::hitbox::{Armour, Hitbox, Hitboxes, Shape};
pub use tickshot_sim::input::{PlayerId, ShotNumber};
pub use tickshot_sim::invalid::Invalid;
pub use tickshot_sim::map::{
    BlockOverride, Blocks, Bounds, Crossing, Geometry, Hinge, Map, Marker, MarkerKind, Mesh, MeshError,
    Mover, MoverId, MoverState, Operator, Placement, Property, RayHit, Spawn, Surface, Triangle, Volume,
};
pub use tickshot_sim::material::{Material, MaterialId};
pub use tickshot_sim::movement::{
    Ability, AbilityButton, AbilityCondition, AbilityDirection, AbilityStatus, MAX_ABILITIES, MoveMode,
    Movement, Recharge, StanceTuning,
};
pub use tickshot_sim::pose::{Figure, LifeId};
pub use tickshot_sim::rig::{
    Animation, BonePose, ClipAdjustment, ClipInfo, ClipWeight, Limb, MAX_BLENDED_CLIPS, Rig, Skeleton,
    SkeletonBone,
};
pub use tickshot_sim::text::ShortText;
pub use tickshot_sim::time::Moment;
pub use tickshot_sim::weapon::{CarriedWeapon, FireMode, Inventory, MAX_LOADOUT, Refusal, Weapon, WeaponId};
