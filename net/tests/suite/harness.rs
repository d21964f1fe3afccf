//! A test harness that connects a server directly to its clients in virtual time, and keeps every
//! datagram.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use tickshot_net::netcode::{Client, Key, Sealer, Sender, Server, ServerConfig, Time, Token, TokenTerms};
use tickshot_net::{Datagram, DisconnectReason, DropReason, Event, Inbox, Outbox, PayloadSink};

pub const PROTOCOL: u64 = 0x1122_3344_5566_7788;
pub const KEY: Key = Key::from_bytes([7; 32]);
pub const SERVER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 4000);
pub const TICK: Duration = Duration::from_nanos(7_812_500);

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn config(public_addresses: &[SocketAddr], max_clients: usize) -> ServerConfig {
    ServerConfig {
        protocol_id: PROTOCOL,
        key: KEY,
        public_addresses: public_addresses.to_vec(),
        max_clients,
        second_pool: None,
    }
}

pub fn address(host: u8) -> SocketAddr {
    ([198, 51, 100, host], 5000).into()
}

pub fn send(mut sealer: Sealer, payload: &[u8]) {
    sealer.send(|buffer| {
        buffer[..payload.len()].copy_from_slice(payload);
        payload.len()
    });
}

/// An owned copy of an [`Event`].
#[derive(Clone, Debug, PartialEq)]
pub enum OwnedEvent {
    Connected(u64),
    Payload(usize, Vec<u8>),
    Disconnected(u64, DisconnectReason),
}

/// Drains `inbox`, and updates `senders` as a simulation would.
pub fn drain_events(inbox: &mut Inbox, senders: &mut [Option<Sender>]) -> Vec<OwnedEvent> {
    let mut events = Vec::new();
    inbox.drain(|event| {
        events.push(match event {
            Event::Connected(sender) => {
                let id = sender.client_id();
                assert!(senders[sender.client()].replace(sender).is_none());
                OwnedEvent::Connected(id)
            }
            Event::Payload { client, bytes, .. } => {
                assert!(senders[client].is_some());
                OwnedEvent::Payload(client, bytes.to_vec())
            }
            Event::Disconnected { client, client_id, reason } => {
                assert_eq!(senders[client].take().unwrap().client_id(), client_id);
                OwnedEvent::Disconnected(client_id, reason)
            }
        });
    });
    events
}

pub struct TestClient {
    pub client: Client,
    pub address: SocketAddr,
    pub payloads: Vec<Vec<u8>>,
    /// Every datagram that the client has sent.
    pub sent: Vec<Datagram>,
    /// Every datagram that has been delivered to the client.
    pub delivered: Vec<Datagram>,
}

impl TestClient {
    /// Encrypts a payload without sending it.
    pub fn seal(&self, payload: &[u8]) -> Vec<u8> {
        let mut outbox = Outbox::default();
        send(self.client.sealer(&mut outbox), payload);
        outbox.datagrams()[0].bytes().to_vec()
    }

    pub fn deliver(&mut self, now: Duration, datagrams: &[Datagram]) {
        for datagram in datagrams.iter().filter(|datagram| datagram.route.remote == self.address) {
            self.delivered.push(datagram.clone());
            let mut datagram = Datagram::new(SERVER.into(), datagram.bytes());
            if let Some(payload) = self.client.receive(now, &mut datagram) {
                self.payloads.push(payload.to_vec());
            }
        }
    }
}

pub struct Harness {
    pub server: Server,
    pub inbox: Inbox,
    pub senders: Vec<Option<Sender>>,
    pub time: Time,
}

impl Harness {
    pub fn new(max_clients: usize) -> Self {
        let (server, inbox) = Server::new(config(&[address(200), SERVER], max_clients)).unwrap();
        let time = Time { now: Duration::ZERO, unix: Duration::from_secs(1_800_000_000) };
        Self { server, inbox, senders: vec![None; max_clients], time }
    }

    pub fn advance(&mut self, time: Duration) {
        self.time = Time { now: self.time.now + time, unix: self.time.unix + time };
    }

    pub fn mint(&self, terms: &TokenTerms) -> Token {
        Token::mint(terms, &KEY, self.time.unix.as_secs()).unwrap()
    }

    pub fn token(&self, id: u64) -> Token {
        self.mint(&TokenTerms::new(PROTOCOL, id, &[SERVER]))
    }

    pub fn player(&self, token: Token, address: SocketAddr) -> TestClient {
        TestClient {
            client: Client::new(token, self.time),
            address,
            payloads: vec![],
            sent: vec![],
            delivered: vec![],
        }
    }

    /// Returns the connection request packet for `token`.
    pub fn request(&self, token: Token) -> Vec<u8> {
        let mut outbox = Outbox::default();
        Client::new(token, self.time).update(self.time.now, &mut outbox);
        outbox.datagrams()[0].bytes().to_vec()
    }

    /// Gives the server a datagram, and returns its replies.
    pub fn inject(&mut self, from: SocketAddr, bytes: &[u8]) -> Vec<Datagram> {
        let mut outbox = self.server.outbox(1);
        self.server.receive(self.time, &mut Box::new(Datagram::new(from.into(), bytes)), &mut outbox);
        outbox.datagrams().to_vec()
    }

    /// Gives the server a datagram that it must drop without a reply, and returns the drop reason.
    pub fn expect_drop(&mut self, from: SocketAddr, bytes: &[u8]) -> DropReason {
        let before: Vec<_> = self.server.counters().drops().collect();
        assert!(self.inject(from, bytes).is_empty());
        let changed: Vec<_> = self.server.counters().drops().filter(|drop| !before.contains(drop)).collect();
        assert_eq!(changed.len(), 1);
        changed[0].0
    }

    /// Runs both ends for `ticks`. Clients that are not listed neither send nor receive.
    pub fn run(&mut self, ticks: u32, players: &mut [&mut TestClient]) {
        for _ in 0..ticks {
            self.advance(TICK);
            let mut outbox = self.server.outbox(1);
            self.server.update(self.time.now, &mut outbox);
            let mut replies = outbox.datagrams().to_vec();
            for player in players.iter_mut() {
                outbox.clear();
                player.client.update(self.time.now, &mut outbox);
                for datagram in outbox.datagrams().iter().filter(|datagram| datagram.route.remote == SERVER) {
                    player.sent.push(datagram.clone());
                    replies.extend(self.inject(player.address, datagram.bytes()));
                }
            }
            for player in players.iter_mut() {
                player.deliver(self.time.now, &replies);
            }
        }
    }

    /// Connects a client with a new token. Its `Connected` event is left in the inbox.
    pub fn join(&mut self, id: u64, address: SocketAddr) -> TestClient {
        let mut player = self.player(self.token(id), address);
        self.run(2, &mut [&mut player]);
        assert!(player.client.is_connected(), "{:?}", player.client.state());
        player
    }

    pub fn drain_events(&mut self) -> Vec<OwnedEvent> {
        drain_events(&mut self.inbox, &mut self.senders)
    }

    pub fn sender(&self, client: usize) -> Sender {
        self.senders[client].clone().unwrap()
    }
}
