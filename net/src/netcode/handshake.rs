//! The server side of the handshake: connection requests, challenges and responses.
//!
//! Only an authenticated token gets an entry in a table, and each gets at most one. Every reply is
//! smaller than the packet that caused it, so the server cannot be used to amplify traffic.

use std::net::SocketAddr;
use std::time::Duration;

use super::handshake_limit::HandshakeLimit;
use super::packet::{CHALLENGE_BYTES, Cipher, PacketHeader, PacketKey, PacketType, TAG_BYTES, copy_of};
use super::token::{ConnectionRequest, random};
use super::{Key, ServerConfig, Time, TokenError};
use crate::limits::{MAX_HANDSHAKE_TIME, MAX_HANDSHAKES, MAX_USED_TOKENS, USER_DATA_BYTES};
use crate::{Datagram, DropReason, Outbox, Route};

/// Identifies a connect token by its authentication tag.
#[derive(Clone, Copy, Debug)]
struct TokenId {
    tag: [u8; TAG_BYTES],
    expires_unix_s: u64,
}

/// A client that has presented a valid token, and has not completed the handshake yet.
#[derive(Clone, Debug)]
pub(super) struct PendingClient {
    pub route: Route,
    pub protocol_id: u64,
    pub client_id: u64,
    pub user_data: [u8; USER_DATA_BYTES],
    pub client_key: Key,
    pub server_key: Key,
    pub timeout: Duration,
    token: TokenId,
    expires_at: Duration,
}

/// The handshakes in progress, and the tokens that have already been used.
#[derive(Debug)]
pub(super) struct Handshakes {
    pub config: ServerConfig,
    limit: HandshakeLimit,
    pending_clients: Vec<PendingClient>,
    used_tokens: Vec<TokenId>,
    challenge_cipher: Cipher,
    /// The sequence number for challenge tokens and for packets sent before a connection exists.
    /// Those packets share their key with the future connection and with the other servers that the
    /// token lists. The counter therefore starts at a random value in the top half of the range,
    /// which connections never reach.
    sequence: u64,
}

impl Handshakes {
    pub fn new(config: ServerConfig) -> Result<Self, TokenError> {
        Ok(Self {
            config,
            limit: HandshakeLimit::new(),
            pending_clients: Vec::with_capacity(MAX_HANDSHAKES),
            used_tokens: Vec::with_capacity(MAX_USED_TOKENS),
            challenge_cipher: Cipher::new(&Key::generate()?),
            sequence: 1 << 63 | u64::from_le_bytes(random()?) >> 2,
        })
    }

    /// Validates a connection request, with the cheapest checks first.
    pub fn read_request(&mut self, time: Time, datagram: &Datagram) -> Result<PendingClient, DropReason> {
        let route = datagram.route;
        let request = ConnectionRequest::read(datagram.bytes())?;
        if self.config.indices_for(request.protocol_id).is_none() {
            return Err(DropReason::WrongProtocol);
        }
        if request.expires_unix_s <= time.unix.as_secs() {
            return Err(DropReason::Expired);
        }
        self.limit.charge(route.remote, time.now)?;
        let private = request.open(&self.config.key)?;
        if !private.session.servers.iter().any(|&server| self.is_public_address(server)) {
            return Err(DropReason::WrongServer);
        }
        self.pending_clients.retain(|pending| pending.expires_at > time.now);
        let used_elsewhere =
            |other: &PendingClient| other.token.tag == request.tag && other.route.remote != route.remote;
        if self.used_tokens.iter().any(|token| token.tag == request.tag)
            || self.pending_clients.iter().any(used_elsewhere)
        {
            return Err(DropReason::TokenUsed);
        }
        let timeout = private.session.timeout();
        Ok(PendingClient {
            route,
            protocol_id: request.protocol_id,
            client_id: private.client_id,
            user_data: private.user_data,
            client_key: private.session.client_key,
            server_key: private.session.server_key,
            timeout,
            token: TokenId { tag: request.tag, expires_unix_s: request.expires_unix_s },
            expires_at: time.now.saturating_add(timeout.min(MAX_HANDSHAKE_TIME)),
        })
    }

    /// A token cannot hold an IPv6 scope id, so the scope is not compared.
    fn is_public_address(&self, address: SocketAddr) -> bool {
        let same = |public: &SocketAddr| {
            public.ip().to_canonical() == address.ip() && public.port() == address.port()
        };
        self.config.public_addresses.iter().any(same)
    }

    pub fn challenge(&mut self, pending: PendingClient, outbox: &mut Outbox) {
        let mut body = [0; CHALLENGE_BYTES];
        let (sequence, token) = body.split_at_mut(8);
        sequence.copy_from_slice(&self.sequence.to_le_bytes());
        token[..8].copy_from_slice(&pending.client_id.to_le_bytes());
        token[8..][..USER_DATA_BYTES].copy_from_slice(&pending.user_data);
        // The standard has padding here, which no client can read. Putting the connect token's tag
        // in it stops an old challenge from validating a new token at an address that the client
        // does not own.
        token[8 + USER_DATA_BYTES..][..TAG_BYTES].copy_from_slice(&pending.token.tag);
        self.challenge_cipher.seal(self.sequence, &[], token);
        self.reply(&pending, PacketType::Challenge, &body, outbox);

        self.pending_clients.retain(|other| other.token.tag != pending.token.tag);
        push_bounded(&mut self.pending_clients, pending, |pending| pending.expires_at);
    }

    pub fn deny(&mut self, pending: &PendingClient, outbox: &mut Outbox) {
        self.reply(pending, PacketType::Denied, &[], outbox);
    }

    fn reply(&mut self, pending: &PendingClient, kind: PacketType, body: &[u8], outbox: &mut Outbox) {
        let key = PacketKey::new(&pending.server_key, pending.protocol_id);
        outbox.write(pending.route, |buffer| key.seal(kind, self.sequence, buffer, copy_of(body)));
        self.sequence += 1;
    }

    /// Finds the pending client whose challenge a response answers. Several tokens may have been
    /// presented from the same address.
    pub fn read_response(
        &mut self,
        now: Duration,
        header: &PacketHeader,
        datagram: &Datagram,
    ) -> Result<PendingClient, DropReason> {
        let source = datagram.route.remote;
        let mut failure = DropReason::Unexpected;
        for pending in
            self.pending_clients.iter().rev().filter(|a| a.route.remote == source && a.expires_at > now)
        {
            self.limit.charge(source, now)?;
            match self.check_response(pending, header, datagram.clone().bytes_mut()) {
                Ok(()) => return Ok(pending.clone()),
                Err(reason) => failure = reason,
            }
        }
        Err(failure)
    }

    fn check_response(
        &self,
        pending: &PendingClient,
        header: &PacketHeader,
        packet: &mut [u8],
    ) -> Result<(), DropReason> {
        PacketKey::new(&pending.client_key, pending.protocol_id).open(header, packet)?;
        let (sequence, token) =
            packet[header.body.clone()].split_first_chunk_mut().ok_or(DropReason::Malformed)?;
        self.challenge_cipher.open(u64::from_le_bytes(*sequence), &[], token)?;
        let names_token = token[8 + USER_DATA_BYTES..][..TAG_BYTES] == pending.token.tag;
        if names_token { Ok(()) } else { Err(DropReason::Forged) }
    }

    /// Records the client's token as used, so that it is rejected from now on.
    pub fn mark_token_used(&mut self, pending: &PendingClient) {
        self.pending_clients.retain(|other| other.token.tag != pending.token.tag);
        push_bounded(&mut self.used_tokens, pending.token, |token| token.expires_unix_s);
    }
}

/// Adds `item` to `table`. If the table is full, `item` replaces the entry that expires first.
fn push_bounded<T, K: Ord>(table: &mut Vec<T>, item: T, expiry: impl Fn(&T) -> K) {
    if table.len() < table.capacity() {
        table.push(item);
    } else if let Some(first) = table.iter_mut().min_by_key(|entry| expiry(entry)) {
        *first = item;
    }
}
