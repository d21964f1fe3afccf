//! Benchmarks of the network layer, and of the whole server.

pub mod bandwidth;
mod bot_match;
pub mod demos;
pub mod entities;
pub mod growth;
pub mod network;
pub mod phases;
mod recorded_inputs;
pub mod scaling;
pub mod tracy;
pub mod visibility;
