//! tickshot's connections and channels, driven as the socket thread and the server drive them.

use std::time::Duration;

use anyhow::Result;
use tickshot::{PROTOCOL_ID, TICK};
use tickshot_net::channel::{Channel, ChannelConfig};
use tickshot_net::netcode::{Client, Key, Sender, Server, ServerConfig, Time, Token, TokenTerms};
use tickshot_net::{Datagram, Event, Inbox, Outbox};

use super::{KEY, Payloads, SERVER, Stack, Wire, address_of};

pub struct Ours {
    now: Duration,
    server: Server,
    inbox: Inbox,
    datagram: Box<Datagram>,
    outbox: Outbox,
    connections: Vec<(Option<Sender>, Channel)>,
    clients: Vec<(Client, Channel)>,
}

impl Ours {
    pub fn new(max_clients: usize) -> Result<Self> {
        let key = || Key::from_bytes(KEY);
        let config = ServerConfig {
            second_pool: None,
            protocol_id: PROTOCOL_ID,
            key: key(),
            public_addresses: vec![SERVER],
            max_clients,
        };
        let (server, inbox) = Server::new(config)?;
        let client = |id: u64| {
            let token = Token::mint(&TokenTerms::new(PROTOCOL_ID, id, &[SERVER]), &key(), 0)?;
            Ok((Client::new(token, Time::default()), Channel::new(ChannelConfig::CLIENT)))
        };
        Ok(Self {
            now: Duration::ZERO,
            outbox: server.outbox(1),
            server,
            inbox,
            datagram: Box::default(),
            connections: (0..max_clients).map(|_| (None, Channel::new(ChannelConfig::SERVER))).collect(),
            clients: (0..max_clients as u64).map(client).collect::<Result<_>>()?,
        })
    }
}

fn transmit(outbox: &mut Outbox, wire: &mut Wire) {
    for datagram in outbox.datagrams().iter() {
        wire.push(datagram.route.remote, datagram.bytes());
    }
    outbox.clear();
}

impl Stack for Ours {
    fn clients_send(&mut self, per_client: &[Payloads], wire: &mut Wire) {
        self.now += TICK;
        for (index, (client, channel)) in self.clients.iter_mut().enumerate() {
            client.update(self.now, &mut self.outbox);
            if let Some(payloads) = per_client.get(index) {
                // An error needs no handling here, because the check of what arrives would catch it.
                let _ = channel.flush(self.now, &[&payloads.input], &mut client.sealer(&mut self.outbox));
            }
            for datagram in self.outbox.datagrams().iter() {
                wire.push(address_of(index), datagram.bytes());
            }
            self.outbox.clear();
        }
    }

    fn server_receive(&mut self, wire: &Wire, take_input: &mut dyn FnMut(usize, &[u8])) {
        for (client, bytes) in wire.iter() {
            *self.datagram = Datagram::new(address_of(client).into(), bytes);
            self.server.receive(Time::simulated(self.now), &mut self.datagram, &mut self.outbox);
        }
        self.server.update(self.now, &mut self.outbox);
        self.inbox.drain(|event| match event {
            Event::Connected(sender) => self.connections[sender.client()].0 = Some(sender.clone()),
            Event::Payload { client, bytes, arrived } => {
                let (Some(sender), channel) = &mut self.connections[client] else { return };
                if let Some(input) = channel.receive(arrived, bytes).ok().and_then(|received| received.frame)
                {
                    take_input(sender.client_id() as usize, input);
                }
            }
            Event::Disconnected { client, .. } => self.connections[client].0 = None,
        });
    }

    fn server_send(&mut self, per_client: &[Payloads], wire: &mut Wire) {
        transmit(&mut self.outbox, wire);
        for (sender, channel) in &mut self.connections {
            let Some(sender) = sender else { continue };
            let Some(payloads) = per_client.get(sender.client_id() as usize) else { continue };
            if !payloads.message.is_empty() {
                let _ = channel.send(&payloads.message);
            }
            let _ = channel.flush(self.now, &[&payloads.snapshot], &mut sender.sealer(&mut self.outbox));
            transmit(&mut self.outbox, wire);
        }
    }

    fn clients_receive(&mut self, wire: &Wire, delivered: &mut [Payloads]) {
        for (index, bytes) in wire.iter() {
            let (client, channel) = &mut self.clients[index];
            let mut datagram = Datagram::new(SERVER.into(), bytes);
            let Some(payload) = client.receive(self.now, &mut datagram) else { continue };
            let Ok(received) = channel.receive(self.now, payload) else { continue };
            delivered[index].message.extend(received.messages.flatten());
            delivered[index].snapshot.extend(received.frame.unwrap_or_default());
        }
    }
}
