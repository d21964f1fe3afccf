//! Bots that play through the public client API only.
//!
//! A [`Bot`] takes a client and the time, and returns input. It therefore works the same in
//! [`tickshot::simulated`] as over a socket. A [`Swarm`] runs many bots over UDP from one thread.
//!
//! There are two kinds of bot. [`Bot::new`] makes one for load testing, and [`Bot::fair`] makes an
//! opponent for people.

#![forbid(unsafe_code)]

mod aiming;
mod bot;
mod fair;
mod load_bot;
mod map_loader;
mod navigation;
mod perception;
mod random;
mod roaming;
mod swarm;
mod weapons;

pub use bot::{Bot, Tally};
pub use navigation::Navigation;
pub use swarm::{Lag, Swarm};
