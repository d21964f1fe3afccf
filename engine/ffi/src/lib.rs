//! The C interface to the client, and to the bullet simulation with lag compensation. `docs/own-engine.md` is
//! its manual.
//!
//! `include/tickshot.h` and `csharp/Tickshot.cs` are generated from this source, including its doc comments.
//! Every exported function runs inside [`call::call`], and accesses the caller's memory only through
//! [`memory`].
//!
//! # Safety
//!
//! All functions share one contract. A pointer is either null, or valid throughout the call for as many bytes
//! as its type, its count or its struct's `size` says. Strings are null-terminated. No output overlaps
//! another argument.

// The only unsafe thing that an exported function does is to pass its pointers on, under the contract above.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
#![allow(rustdoc::private_intra_doc_links)]

mod arena;
mod call;
mod client;
mod files;
mod float_mode;
mod handles;
mod join;
mod memory;
mod practice;
mod ray_cast;
mod shapes;
mod token;

/// The version of this interface. It increases when anything is added, and nothing is ever removed.
pub const TICKSHOT_VERSION: u32 = 2;
/// The value of a player, target, team or number that is absent.
pub const TICKSHOT_NONE: u32 = 0xFFFF_FFFF;

/// Returns the library's `TICKSHOT_VERSION`, which must be at least the header's.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_version() -> u32 {
    TICKSHOT_VERSION
}
