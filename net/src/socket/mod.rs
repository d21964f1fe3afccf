//! UDP sockets: a server's socket and the network thread that drives it, and a small socket for
//! clients.

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod batched;
mod client;
mod portable;
mod server;
mod thread;
#[cfg(windows)]
#[allow(unsafe_code)]
mod windows;

use std::time::Duration;

pub use client::ClientSocket;
pub use server::{BindError, ServerSocket};
pub use thread::{SocketThread, Transmitter};

use crate::Datagram;

/// The maximum number of datagrams in one system call.
const BATCH: usize = 32;

/// Packet slots for a receive call to fill, and the results of that call.
#[derive(Debug)]
struct Batch {
    slots: [Box<Datagram>; BATCH],
    /// The kernel's receive timestamp of each datagram, as Unix time, where the platform provides
    /// it.
    timestamps: [Option<Duration>; BATCH],
    /// How many slots are filled.
    count: usize,
    /// Whether the socket was left empty.
    drained: bool,
    /// The kernel's running count of datagrams dropped because the receive buffer was full. It
    /// wraps.
    overflows: u32,
}

impl Batch {
    fn new() -> Self {
        let slots = std::array::from_fn(|_| Box::default());
        Self { slots, timestamps: [None; BATCH], count: 0, drained: true, overflows: 0 }
    }
}
