//! The sending half of a connection, which threads share without a lock.
//!
//! Every packet takes its nonce from one atomic counter, so the jobs that send payloads and the thread
//! that sends keep-alives never use the same one.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::packet::{PacketKey, PacketType, copy_of};
use crate::limits::{DISCONNECT_PACKETS, MAX_PAYLOAD_BYTES, REPEAT_INTERVAL, USER_DATA_BYTES};
use crate::{Outbox, PayloadSink, Route};

/// The key, sequence counter and state that are needed to send on one connection.
#[derive(Debug)]
pub(super) struct Outgoing {
    pub route: Route,
    key: PacketKey,
    sequence: AtomicU64,
    /// The body of a keep-alive: the client's index and the server's maximum number of clients.
    keep_alive: [u8; 8],
    /// Whether the peer is known to have completed the handshake, so that it accepts payloads.
    confirmed: AtomicBool,
    closed: AtomicBool,
}

impl Outgoing {
    pub fn new(route: Route, key: PacketKey, first_sequence: u64, client: u32, max_clients: u32) -> Self {
        Self {
            route,
            key,
            sequence: first_sequence.into(),
            keep_alive: (u64::from(max_clients) << 32 | u64::from(client)).to_le_bytes(),
            confirmed: false.into(),
            closed: false.into(),
        }
    }

    pub fn send(&self, kind: PacketType, outbox: &mut Outbox, write: impl FnOnce(&mut [u8]) -> usize) {
        outbox.write(self.route, |buffer| {
            self.key.seal(kind, self.sequence.fetch_add(1, Relaxed), buffer, write)
        });
    }

    pub fn keep_alive(&self, outbox: &mut Outbox) {
        self.send(PacketType::KeepAlive, outbox, copy_of(&self.keep_alive));
    }

    pub fn confirm(&self) {
        self.confirmed.store(true, Relaxed);
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// Closes the connection and sends disconnect packets, unless it is already closed.
    pub fn disconnect(&self, outbox: &mut Outbox) {
        if !self.closed.swap(true, Relaxed) {
            for _ in 0..DISCONNECT_PACKETS {
                self.send(PacketType::Disconnect, outbox, copy_of(&[]));
            }
        }
    }
}

/// Sends a keep-alive after each interval in which nothing else was sent. It detects that from the
/// sequence number, so the code that sends payloads needs no clock.
#[derive(Debug, Default)]
pub(super) struct KeepAlive {
    due: Duration,
    sequence: Option<u64>,
}

impl KeepAlive {
    pub fn update(&mut self, now: Duration, outgoing: &Outgoing, outbox: &mut Outbox) {
        if now < self.due {
            return;
        }
        if self.sequence.is_none_or(|sequence| sequence == outgoing.sequence.load(Relaxed)) {
            outgoing.keep_alive(outbox);
        }
        *self = Self {
            due: now.saturating_add(REPEAT_INTERVAL),
            sequence: Some(outgoing.sequence.load(Relaxed)),
        };
    }
}

/// Encrypts one connection's payloads in place into an outbox. It sends nothing while there is no
/// connection.
#[derive(Debug)]
pub struct Sealer<'a> {
    pub(super) outgoing: Option<&'a Outgoing>,
    pub(super) outbox: &'a mut Outbox,
}

impl PayloadSink for Sealer<'_> {
    fn send(&mut self, write: impl FnOnce(&mut [u8; MAX_PAYLOAD_BYTES]) -> usize) {
        let Some(outgoing) = self.outgoing.filter(|outgoing| !outgoing.is_closed()) else { return };
        if !outgoing.confirmed.load(Relaxed) {
            outgoing.keep_alive(self.outbox);
        }
        outgoing.send(PacketType::Payload, self.outbox, |buffer| {
            buffer.first_chunk_mut().map_or(0, write).min(MAX_PAYLOAD_BYTES)
        });
    }
}

/// The part of a server's connection that the network thread shares with the simulation.
#[derive(Debug)]
pub(super) struct Peer {
    pub outgoing: Outgoing,
    pub client: usize,
    pub client_id: u64,
    pub user_data: [u8; USER_DATA_BYTES],
}

/// The simulation's handle for sending on one of a server's connections. After the connection ends,
/// the handle does nothing, even if another client has taken its index.
#[derive(Clone, Debug)]
pub struct Sender(pub(super) Arc<Peer>);

impl Sender {
    /// The client's index. It is below the server's `max_clients`, unless the client is in the second pool.
    pub fn client(&self) -> usize {
        self.0.client
    }

    /// The client id in the connect token.
    pub fn client_id(&self) -> u64 {
        self.0.client_id
    }

    /// The client's address.
    pub fn address(&self) -> SocketAddr {
        self.0.outgoing.route.remote
    }

    /// The user data in the connect token.
    pub fn user_data(&self) -> &[u8; USER_DATA_BYTES] {
        &self.0.user_data
    }

    /// Returns a sink that encrypts payloads for this client into `outbox`.
    pub fn sealer<'a>(&'a self, outbox: &'a mut Outbox) -> Sealer<'a> {
        Sealer { outgoing: Some(&self.0.outgoing), outbox }
    }

    /// Ends the connection, and queues disconnect packets after whatever is in `outbox`. A
    /// `Disconnected` event follows later, after any payloads that were already queued.
    pub fn disconnect(&self, outbox: &mut Outbox) {
        self.0.outgoing.disconnect(outbox);
    }
}
