//! Player movement: one routine, which the server runs and the client uses for prediction.
//!
//! A player collides as a vertical cylinder from the knees to the top of the head, called the *hull*. Below it are
//! the *legs*, a cone whose tip is at the feet. The hull never overlaps a triangle, whatever the triangle's winding.
//! The legs collide only with walkable faces, which lets them ride over steps. Every move is shorter than the hull
//! is wide and is checked at its end point, so a player cannot tunnel through anything. A prone player also needs
//! room for the rest of the body, behind the hull.
//!
//! The state is stored as integers. A step computes in `f64`, so a player 4 km from the origin moves exactly like
//! one at the origin.
//!
//! Start reading at [`Body::step`], and then at `step/mod.rs`.

mod ability;
mod body;
mod collision;
mod controls;
mod face;
mod handling;
mod intervention;
mod nearby;
mod prone;
mod slide;
mod spawns;
mod step;
mod torso;
mod tuning;
mod volumes;
mod walkable;

pub use ability::{
    Ability, AbilityButton, AbilityCondition, AbilityDirection, AbilityStatus, MAX_ABILITIES, Recharge,
};
pub use body::{Body, Cylinder};
pub use controls::{Buttons, Controls};
pub use handling::Handling;
pub use intervention::MoveError;
pub use spawns::{find_spawns, settle};
pub(crate) use torso::mover_overlaps;
pub use tuning::{Movement, StanceTuning};
pub use volumes::MoveMode;
pub(crate) use volumes::{GRAB_REACH_M, volumes_near};
pub use walkable::{Link, LinkKind, Place, Steering, Terrain, WalkableArea, WalkableAreaBuilder};
