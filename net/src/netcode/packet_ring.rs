//! The packet ring, which passes events from the network thread to the simulation. A fixed set of
//! packet slots circulates through two bounded channels.
//!
//! Connections, payloads and disconnections share one queue, so they keep their order. The queue is
//! never full, because it has room for every slot and for both events of every [`Sender`] that can
//! exist. Each client has a fixed share of the slots, so no client can starve another.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use super::Sender;
use crate::{Counters, Datagram, DropReason};

/// Why a server's connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client sent a disconnect packet.
    Left,
    /// Nothing arrived from the client within its token's timeout.
    TimedOut,
    /// The same client id connected with a new token. The next event is that connection's
    /// `Connected`.
    Replaced,
    /// The server closed the connection.
    Closed,
}

/// An event on one of a server's connections. `client` is an index into the server's
/// pools. For each index, the order is `Connected`, any number of payloads, and
/// `Disconnected`.
#[derive(Debug)]
pub enum Event<'a> {
    /// A client completed the handshake. Drop the handle at `Disconnected`, because handles come
    /// from a fixed pool.
    Connected(Sender),
    /// An authenticated payload arrived that is not a duplicate.
    Payload {
        /// The sender's client index.
        client: usize,
        /// The payload.
        bytes: &'a [u8],
        /// When it reached this machine, on the driver's clock.
        arrived: Duration,
    },
    /// A connection ended.
    Disconnected {
        /// The client index.
        client: usize,
        /// The client id in the connect token.
        client_id: u64,
        /// Why the connection ended.
        reason: DisconnectReason,
    },
}

#[derive(Debug)]
enum RingEntry {
    Connected(Sender),
    Payload { client: usize, slot: Box<Datagram>, range: Range<usize>, arrived: Duration },
    Disconnected(Sender, DisconnectReason),
}

/// The simulation's end of the packet ring, from which it reads connection events.
#[derive(Debug)]
pub struct Inbox {
    entries: Receiver<RingEntry>,
    returns: crossbeam_channel::Sender<(usize, Box<Datagram>)>,
    reserved: Arc<[AtomicBool]>,
    counters: Arc<Counters>,
}

impl Inbox {
    /// Calls `handle` with each event that is queued now, oldest first. It never blocks or
    /// allocates.
    pub fn drain(&mut self, mut handle: impl FnMut(Event<'_>)) {
        for entry in self.entries.try_iter().take(self.entries.len()) {
            match entry {
                RingEntry::Connected(sender) => handle(Event::Connected(sender)),
                RingEntry::Payload { client, slot, range, arrived } => {
                    handle(Event::Payload { client, bytes: &slot.buffer[range], arrived });
                    // This fails only when the receiving side is gone.
                    _ = self.returns.try_send((client, slot));
                }
                RingEntry::Disconnected(sender, reason) => {
                    handle(Event::Disconnected {
                        client: sender.client(),
                        client_id: sender.client_id(),
                        reason,
                    });
                }
            }
        }
    }

    /// Sets whether a client index stays reserved for its last client id after the connection ends.
    pub fn keep_index(&self, client: usize, is_reserved: bool) {
        // Reading first avoids a needless write, so the cache line stays shared with the network
        // thread.
        if self.reserved[client].load(Relaxed) != is_reserved {
            self.reserved[client].store(is_reserved, Relaxed);
        }
    }

    /// The server's traffic and drop counters.
    pub fn counters(&self) -> &Arc<Counters> {
        &self.counters
    }
}

/// The network thread's end of the packet ring.
#[derive(Debug)]
pub(crate) struct PacketRing {
    entries: crossbeam_channel::Sender<RingEntry>,
    returns: Receiver<(usize, Box<Datagram>)>,
    /// The free slots. This is a stack, so that the same few slots are reused and stay in cache.
    #[expect(clippy::vec_box, reason = "slots move between threads without being copied")]
    free: Vec<Box<Datagram>>,
    /// How many more slots each client may have waiting for the simulation.
    credit: Vec<usize>,
    /// Whether each client index is reserved for a client that may reconnect.
    reserved: Arc<[AtomicBool]>,
}

impl PacketRing {
    /// `shares` holds the number of slots for each client index.
    pub fn new(shares: Vec<usize>, senders: usize, counters: Arc<Counters>) -> (Self, Inbox) {
        let slots: usize = shares.iter().sum();
        let (entries_in, entries_out) = bounded(slots + 2 * senders);
        let (returns_in, returns_out) = bounded(slots);
        let free = (0..slots).map(|_| Box::default()).collect();
        let reserved: Arc<[_]> = shares.iter().map(|_| AtomicBool::new(false)).collect();
        let inbox = Inbox { entries: entries_out, returns: returns_in, reserved: reserved.clone(), counters };
        (Self { entries: entries_in, returns: returns_out, free, credit: shares, reserved }, inbox)
    }

    pub fn is_reserved(&self, client: usize) -> bool {
        self.reserved[client].load(Relaxed)
    }

    pub fn connected(&self, sender: Sender) {
        self.push(RingEntry::Connected(sender));
    }

    /// Queues a disconnection. The entry holds the handle until it is read, which bounds the number
    /// of entries.
    pub fn disconnected(&self, sender: Sender, reason: DisconnectReason) {
        self.push(RingEntry::Disconnected(sender, reason));
    }

    /// Queues the payload in `slot`, and replaces `slot` with a free one.
    pub fn payload(
        &mut self,
        client: usize,
        slot: &mut Box<Datagram>,
        range: Range<usize>,
        arrived: Duration,
    ) -> Result<(), DropReason> {
        for (client, slot) in self.returns.try_iter() {
            self.credit[client] += 1;
            self.free.push(slot);
        }
        if self.credit[client] == 0 {
            return Err(DropReason::RingFull);
        }
        let free = self.free.pop().ok_or(DropReason::RingFull)?;
        self.credit[client] -= 1;
        self.push(RingEntry::Payload { client, slot: mem::replace(slot, free), range, arrived });
        Ok(())
    }

    fn push(&self, entry: RingEntry) {
        let result = self.entries.try_send(entry);
        debug_assert!(!result.is_err_and(|error| error.is_full()));
    }
}
