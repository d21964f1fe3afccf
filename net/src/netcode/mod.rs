//! Connections that follow the netcode 1.02 standard (github.com/mas-bandwidth/netcode): connect
//! tokens, a challenge handshake, encryption, replay protection and timeouts.
//!
//! [`Client`] and [`Server`] are state machines. They own no socket and read no clock.

mod client;
mod handshake;
mod handshake_limit;
mod packet;
pub(crate) mod packet_ring;
mod sender;
mod server;
mod token;

use std::time::{Duration, SystemTime};

pub use client::{Client, ClientState, EndReason};
pub use sender::{Sealer, Sender};
pub use server::{ClientPool, Server, ServerConfig, ServerError};
pub use token::{Key, Token, TokenError, TokenTerms};

/// One instant, on both of the clocks that connections need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Time {
    /// Monotonic time since any fixed start. Everything except token expiry uses it.
    pub now: Duration,
    /// Wall-clock time since 1970. It expires tokens, and keeps nonces distinct across restarts.
    pub unix: Duration,
}

impl Time {
    /// Pairs `now` with the system's wall-clock time.
    pub fn with_system_clock(now: Duration) -> Self {
        Self { now, unix: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() }
    }

    /// Pairs `now` with a simulated wall clock, which also starts at 0.
    pub fn simulated(now: Duration) -> Self {
        Self { now, unix: now }
    }
}
