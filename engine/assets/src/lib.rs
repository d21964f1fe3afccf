//! Loads maps, characters and mods, and holds the TOML reader for every file that users write. It also
//! holds the routine that writes output files safely.
//!
//! Games use this package through `tickshot::assets`, which re-exports the part that stays compatible. Everything
//! else here may change in any release.

// The one exception is `private_file`, which calls Windows.
#![cfg_attr(not(windows), forbid(unsafe_code))]

pub mod character;
mod document;
mod error;
mod file;
mod file_kind;
mod gltf;
pub mod map;
pub mod mods;
pub mod names;
pub mod output_file;
mod private_file;
mod words;
pub mod write_lock;

pub use document::Document;
pub use error::LoadError;
pub use file::{read_bytes, read_text};
pub use file_kind::CONFIG_TABLES;
pub use mods::{FOOT_M, GRAIN_G, Mods, default_blocks};
