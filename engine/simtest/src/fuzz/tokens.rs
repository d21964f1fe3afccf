//! Fuzzes connect tokens, both as a client parses them and as a server decrypts them.
//!
//! An input is a token whose private part is not encrypted. It is encrypted here, so that a mutation passes
//! authentication just as a token from a faulty matchmaker would.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use tickshot::{Key, PROTOCOL_ID, SPECTATOR_PROTOCOL_ID, Token, TokenTerms};
use tickshot_net::netcode::{Client, ClientPool, Server, ServerConfig, Time};
use tickshot_net::{Datagram, Inbox, Outbox};

/// This address is reserved for documentation. No socket is opened.
pub(super) const ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 27_128);
const CLIENT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 2)), 50_000);
pub(super) const KEY: Key = Key::from_bytes([7; 32]);

/// The connection layer of a server, with no game behind it.
pub(super) struct BareServer {
    server: Server,
    pub inbox: Inbox,
    datagram: Box<Datagram>,
}

impl BareServer {
    pub fn new() -> Self {
        let config = ServerConfig {
            protocol_id: PROTOCOL_ID,
            key: KEY,
            public_addresses: vec![ADDRESS],
            max_clients: 1,
            second_pool: Some(ClientPool { protocol_id: SPECTATOR_PROTOCOL_ID, max_clients: 1 }),
        };
        let (server, inbox) = Server::new(config).expect("the config is valid");
        Self { server, inbox, datagram: Box::default() }
    }

    /// Handles a datagram from the client, and adds any replies to `replies`.
    pub fn receive(&mut self, now: Duration, bytes: &[u8], replies: &mut Outbox) {
        self.datagram.copy_from(&Datagram::new(CLIENT_ADDRESS.into(), bytes));
        self.server.receive(Time::simulated(now), &mut self.datagram, replies);
    }
}

/// Encrypts or decrypts the private part of a token in place. The cipher is its own inverse, except for the tag.
fn toggle_encryption(token: &mut [u8]) {
    if token.len() < 1_085 {
        return;
    }
    let associated_data = [&token[..21], &token[29..37]].concat();
    let nonce: [u8; 24] = super::leading(&token[37..]);
    let (private, tag) = token[61..1_085].split_at_mut(1_008);
    let cipher = XChaCha20Poly1305::new(&(*KEY.as_bytes()).into());
    let new_tag = cipher.encrypt_inout_detached(&nonce.into(), &associated_data, private.into());
    tag.copy_from_slice(&new_tag.expect("it is short enough"));
}

/// Tries to connect with the token in `input`, and returns whether that worked.
pub fn run(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    toggle_encryption(&mut bytes);
    let Ok(token) = Token::from_bytes(&bytes) else { return false };
    let written = token.to_bytes();
    assert_eq!(Token::from_bytes(&written).map(|again| again.to_bytes()), Ok(written));

    let mut server = BareServer::new();
    let mut client = Client::new(token, Time::simulated(Duration::ZERO));
    let mut up = Outbox::default();
    let mut down = Outbox::default();
    let mut connected = false;
    for now in [0, 1, 2, 20_000, 20_001, 20_002].map(Duration::from_millis) {
        client.update(now, &mut up);
        for sent in up.datagrams() {
            server.receive(now, sent.bytes(), &mut down);
            let reply_bytes: usize = down.datagrams().iter().map(|reply| reply.bytes().len()).sum();
            assert!(reply_bytes <= sent.bytes().len(), "a reply is larger than its request");
            for reply in down.datagrams() {
                client.receive(now, &mut Datagram::new(sent.route, reply.bytes()));
            }
            down.clear();
        }
        up.clear();
        server.server.update(now, &mut Outbox::default());
        connected |= client.is_connected();
    }
    connected
}

/// Returns valid tokens that name 1, 2 and 32 servers.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |others: usize| {
        let mut servers = vec![ADDRESS];
        servers.resize(1 + others, (Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1), 1).into());
        let token = Token::mint(&TokenTerms::new(PROTOCOL_ID, 5, &servers), &KEY, 0);
        let mut bytes = token.expect("it has 1 to 32 addresses").to_bytes();
        toggle_encryption(&mut bytes);
        bytes.to_vec()
    };
    [0, 1, 31].map(seed).into()
}
