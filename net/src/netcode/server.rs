//! The receiving side of a server: its table of connections, and the handling of each incoming
//! packet.
//!
//! Nothing here allocates after [`Server::new`]. A packet can change a connection only after it has
//! been authenticated.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::handshake::{Handshakes, PendingClient};
use super::packet::{PacketHeader, PacketKey, PacketType, first_sequence};
use super::packet_ring::PacketRing;
use super::sender::{KeepAlive, Outgoing, Peer};
use super::{Key, Sender, Time, TokenError};
use crate::limits::{
    CLIENT_PACKETS, DISCONNECT_PACKETS, MAX_CLIENTS, RING_SLOTS_PER_CLIENT,
    RING_SLOTS_PER_SECOND_POOL_CLIENT, USER_DATA_BYTES,
};
use crate::rate::RateLimiter;
use crate::replay_window::ReplayWindow;
use crate::{Counters, Datagram, DisconnectReason, DropReason, Inbox, Outbox};

/// A handle outlives its connection until the simulation reads the `Disconnected` event, so spares
/// are needed.
const SENDERS_PER_CLIENT: usize = 4;

/// The settings that decide which connections a server accepts.
#[derive(Clone, Debug)]
pub struct ServerConfig {
    /// The game's protocol id.
    pub protocol_id: u64,
    /// The key that tokens are minted with.
    pub key: Key,
    /// The server's public addresses. A token must list at least one of them.
    pub public_addresses: Vec<SocketAddr>,
    /// The maximum number of clients, from 1 to [`MAX_CLIENTS`].
    pub max_clients: usize,
    /// Room for another kind of client. Their indices start at `max_clients`.
    pub second_pool: Option<ClientPool>,
}

/// The client indices that are kept for tokens with one protocol id. That id is authenticated, so a
/// client cannot choose its pool. One client id can have a connection in each pool.
#[derive(Clone, Copy, Debug)]
pub struct ClientPool {
    /// The protocol id of the pool's tokens.
    pub protocol_id: u64,
    /// The maximum number of clients, up to [`MAX_CLIENTS`]. With 0, each is told that the server is
    /// full.
    pub max_clients: usize,
}

impl ServerConfig {
    /// The client indices for tokens with `protocol_id`, or `None` if the server takes no such token.
    pub(super) fn indices_for(&self, protocol_id: u64) -> Option<Range<usize>> {
        if protocol_id == self.protocol_id {
            return Some(0..self.max_clients);
        }
        let pool = self.second_pool.filter(|pool| pool.protocol_id == protocol_id)?;
        Some(self.max_clients..self.max_clients + pool.max_clients)
    }
}

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// `max_clients` is out of range.
    #[error("a server takes 1 to {MAX_CLIENTS} clients, not {0}")]
    MaxClients(usize),
    /// `public_addresses` is empty, so no token could be valid.
    #[error("a server needs at least one public address")]
    NoPublicAddress,
    /// The server's secret keys could not be generated.
    #[error(transparent)]
    Secrets(#[from] TokenError),
    /// The network thread could not be started.
    #[error("cannot start the network thread: {0}")]
    Thread(std::io::Error),
}

#[derive(Debug)]
struct Connection {
    sender: Sender,
    key: PacketKey,
    replay_window: ReplayWindow,
    limiter: RateLimiter,
    keep_alive: KeepAlive,
    last_received_at: Duration,
    timeout: Duration,
}

/// The receiving side of a server. A driver gives it datagrams and the time. It puts events in the
/// [`Inbox`], and its own replies in the driver's [`Outbox`].
#[derive(Debug)]
pub struct Server {
    handshakes: Handshakes,
    connections: Vec<Option<Connection>>,
    /// The client id that has each index, or last had it. No id appears twice in one pool.
    ids: Vec<Option<u64>>,
    /// The client index of each connected address, sorted by address.
    by_address: Vec<(SocketAddr, usize)>,
    /// The pool behind every [`Sender`]. An entry is free when nothing else holds a reference to
    /// it.
    peers: Vec<Arc<Peer>>,
    ring: PacketRing,
    counters: Arc<Counters>,
}

impl Server {
    /// Creates a server with no clients, and the inbox for its events.
    pub fn new(config: ServerConfig) -> Result<(Self, Inbox), ServerError> {
        let second_pool_clients = config.second_pool.map_or(0, |pool| pool.max_clients);
        if !(1..=MAX_CLIENTS).contains(&config.max_clients) {
            return Err(ServerError::MaxClients(config.max_clients));
        }
        if second_pool_clients > MAX_CLIENTS {
            return Err(ServerError::MaxClients(second_pool_clients));
        }
        let max_clients = config.max_clients + second_pool_clients;
        let mut ring_shares = vec![RING_SLOTS_PER_CLIENT; config.max_clients];
        ring_shares.resize(max_clients, RING_SLOTS_PER_SECOND_POOL_CLIENT);
        let &address = config.public_addresses.first().ok_or(ServerError::NoPublicAddress)?;
        let vacant = |_| {
            let outgoing =
                Outgoing::new(address.into(), PacketKey::new(&Key::from_bytes([0; 32]), 0), 0, 0, 0);
            Arc::new(Peer { outgoing, client: 0, client_id: 0, user_data: [0; USER_DATA_BYTES] })
        };
        let peers: Vec<_> = (0..max_clients * SENDERS_PER_CLIENT).map(vacant).collect();
        let counters = Arc::<Counters>::default();
        let (ring, inbox) = PacketRing::new(ring_shares, peers.len(), counters.clone());
        let server = Self {
            handshakes: Handshakes::new(config)?,
            connections: (0..max_clients).map(|_| None).collect(),
            ids: vec![None; max_clients],
            by_address: Vec::with_capacity(max_clients),
            peers,
            ring,
            counters,
        };
        Ok((server, inbox))
    }

    /// Creates an outbox that is large enough for any one call, or for `batch` calls of `receive`.
    pub fn outbox(&self, batch: usize) -> Outbox {
        Outbox::new(self.connections.len().max(batch) * (DISCONNECT_PACKETS + 1))
    }

    /// How many clients are connected.
    pub fn connected(&self) -> usize {
        self.by_address.len()
    }

    /// The server's traffic and drop counters.
    pub fn counters(&self) -> &Arc<Counters> {
        &self.counters
    }

    /// Processes a datagram that arrived at `time`. A payload is not copied: its slot goes to the
    /// inbox, and `slot` is replaced with a free one.
    pub fn receive(&mut self, time: Time, slot: &mut Box<Datagram>, outbox: &mut Outbox) {
        self.counters.received.add(1, slot.length);
        if let Err(reason) = self.dispatch(time, slot, outbox) {
            self.counters.count_drops(reason, 1);
        }
    }

    /// Sends keep-alives, and ends the connections that have timed out or been closed.
    pub fn update(&mut self, now: Duration, outbox: &mut Outbox) {
        for client in 0..self.connections.len() {
            let Some(connection) = &mut self.connections[client] else { continue };
            let outgoing = &connection.sender.0.outgoing;
            if outgoing.is_closed() {
                self.remove(client, DisconnectReason::Closed);
            } else if now.saturating_sub(connection.last_received_at) >= connection.timeout {
                // The link may have failed in one direction only, so the client may still receive
                // this.
                outgoing.disconnect(outbox);
                self.remove(client, DisconnectReason::TimedOut);
            } else {
                connection.keep_alive.update(now, outgoing, outbox);
            }
        }
    }

    /// Ends every connection, and sends disconnect packets to the clients.
    pub fn disconnect_all(&mut self, outbox: &mut Outbox) {
        for client in 0..self.connections.len() {
            self.disconnect(client, DisconnectReason::Closed, outbox);
        }
    }

    fn dispatch(
        &mut self,
        time: Time,
        slot: &mut Box<Datagram>,
        outbox: &mut Outbox,
    ) -> Result<(), DropReason> {
        if slot.bytes().first() == Some(&0) {
            let pending = self.handshakes.read_request(time, slot)?;
            self.choose_index(&pending, outbox)?;
            self.handshakes.challenge(pending, outbox);
            return Ok(());
        }
        let header = PacketHeader::read(slot.bytes())?;
        match header.kind {
            PacketType::Denied | PacketType::Challenge => Err(DropReason::Unexpected),
            PacketType::Response => {
                let pending = self.handshakes.read_response(time.now, &header, slot)?;
                self.admit(time, &pending, outbox)
            }
            PacketType::KeepAlive | PacketType::Payload | PacketType::Disconnect => {
                self.deliver(time.now, header, slot)
            }
        }
    }

    fn deliver(
        &mut self,
        now: Duration,
        header: PacketHeader,
        slot: &mut Box<Datagram>,
    ) -> Result<(), DropReason> {
        let client = self.client_at(slot.route.remote).ok_or(DropReason::Unexpected)?;
        let connection = self.connections[client].as_mut().filter(|c| !c.sender.0.outgoing.is_closed());
        let connection = connection.ok_or(DropReason::Unexpected)?;
        connection.key.open_once(&header, slot.bytes_mut(), &mut connection.replay_window)?;
        if header.kind == PacketType::Disconnect {
            self.remove(client, DisconnectReason::Left);
            return Ok(());
        }
        // The rate limit applies only after authentication, so a spoofed address cannot use it up.
        connection.limiter.acquire(now).map_err(|_| DropReason::Excess)?;
        connection.last_received_at = connection.last_received_at.max(now);
        connection.sender.0.outgoing.confirm();
        if header.kind == PacketType::Payload {
            self.ring.payload(client, slot, header.body, now)
        } else {
            Ok(())
        }
    }

    fn client_at(&self, address: SocketAddr) -> Option<usize> {
        let found = self.by_address.binary_search_by_key(&address, |&(address, _)| address);
        found.ok().map(|position| self.by_address[position].1)
    }

    /// Chooses the index for a pending client: the one that its id last had, or else a free one. If
    /// the server is full, this sends a denial.
    fn choose_index(&mut self, pending: &PendingClient, outbox: &mut Outbox) -> Result<usize, DropReason> {
        let mut pool = self.handshakes.config.indices_for(pending.protocol_id).unwrap_or_default();
        let own = pool.clone().find(|&client| self.ids[client] == Some(pending.client_id));
        if self.client_at(pending.route.remote).is_some_and(|client| Some(client) != own) {
            return Err(DropReason::AddressInUse);
        }
        let is_free = |&client: &usize| self.connections[client].is_none() && !self.ring.is_reserved(client);
        let index = own.or_else(|| pool.find(is_free));
        if index.is_none() {
            self.handshakes.deny(pending, outbox);
        }
        index.ok_or(DropReason::ServerFull)
    }

    fn admit(&mut self, time: Time, pending: &PendingClient, outbox: &mut Outbox) -> Result<(), DropReason> {
        let client = self.choose_index(pending, outbox)?;
        // If no handle is free, the simulation is far behind. The client will repeat its response.
        let sender = self.new_sender(time, client, pending).ok_or(DropReason::RingFull)?;
        self.disconnect(client, DisconnectReason::Replaced, outbox);
        self.handshakes.mark_token_used(pending);
        self.ids[client] = Some(pending.client_id);

        let mut keep_alive = KeepAlive::default();
        keep_alive.update(time.now, &sender.0.outgoing, outbox);
        let address = pending.route.remote;
        self.by_address
            .insert(self.by_address.partition_point(|&(other, _)| other < address), (address, client));
        self.ring.connected(sender.clone());
        self.connections[client] = Some(Connection {
            sender,
            key: PacketKey::new(&pending.client_key, pending.protocol_id),
            replay_window: ReplayWindow::default(),
            limiter: RateLimiter::new(CLIENT_PACKETS),
            keep_alive,
            last_received_at: time.now,
            timeout: pending.timeout,
        });
        Ok(())
    }

    fn new_sender(&mut self, time: Time, client: usize, pending: &PendingClient) -> Option<Sender> {
        let peer = self.peers.iter_mut().find(|peer| Arc::strong_count(peer) == 1)?;
        let key = PacketKey::new(&pending.server_key, pending.protocol_id);
        let max_clients = self.handshakes.config.indices_for(pending.protocol_id)?.end as u32;
        *Arc::get_mut(peer)? = Peer {
            outgoing: Outgoing::new(
                pending.route,
                key,
                first_sequence(time.unix),
                client as u32,
                max_clients,
            ),
            client,
            client_id: pending.client_id,
            user_data: pending.user_data,
        };
        Some(Sender(peer.clone()))
    }

    fn disconnect(&mut self, client: usize, reason: DisconnectReason, outbox: &mut Outbox) {
        if let Some(connection) = &self.connections[client] {
            connection.sender.disconnect(outbox);
            self.remove(client, reason);
        }
    }

    fn remove(&mut self, client: usize, reason: DisconnectReason) {
        if let Some(Connection { sender, .. }) = self.connections[client].take() {
            sender.0.outgoing.close();
            self.by_address.retain(|&(_, other)| other != client);
            self.ring.disconnected(sender, reason);
        }
    }
}
