//! The simulation: the state of a match, and the step that advances it. It uses no socket, clock or file.
//! Start reading at [`world`], which lists the phases of a tick.
//!
//! The same inputs give the same bits at any thread count, on every SIMD path, and on client and server.
//! Units are metres and seconds. Coordinates are right-handed, with Y up.
//!
//! This crate is an internal part of `tickshot`. A game may rely only on what `tickshot` re-exports.

pub mod aim;
pub mod ammo;
pub mod audience;
pub mod ballistics;
pub mod bullets;
pub mod character;
pub mod chat;
pub mod client_tables;
pub mod content;
pub mod disjoint_sets;
pub mod entity;
mod event;
pub mod grid;
pub mod history;
pub mod hitbox;
pub mod hud;
pub mod identity;
pub mod input;
pub mod interpolated_body;
pub mod invalid;
pub mod line_of_sight;
pub mod map;
pub mod match_assets;
pub mod material;
pub mod movement;
mod note;
mod player;
pub mod player_set;
pub mod pose;
pub mod random;
pub mod rig;
pub mod rules;
pub mod scoreboard;
pub mod seed;
pub mod simd;
pub mod text;
pub mod time;
pub mod use_key;
pub mod visibility;
pub mod weapon;
pub mod world;
