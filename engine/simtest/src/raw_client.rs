//! A client that has a connection and a channel but no game logic, so that it can send arbitrary bytes with a valid
//! key.

use std::time::Duration;

use tickshot::simulated::Simulation;
use tickshot_net::channel::{Channel, ChannelConfig, Received};
use tickshot_net::netcode::{self, Time, Token};
use tickshot_net::simulated::PathId;
use tickshot_net::{Datagram, Outbox, PayloadSink};

use crate::raw_messages;

/// The tag of the server's `Welcome` message.
const WELCOME: u8 = 2;
/// The tag of its `SpectatorWelcome` message.
pub(crate) const SPECTATOR_WELCOME: u8 = 15;

/// The client end of a connection, with no validation of what it sends.
pub struct RawClient {
    /// The netcode connection.
    pub connection: netcode::Client,
    /// The channel. It starts with a `Hello` message queued.
    pub channel: Channel,
    /// Datagrams that are waiting to be sent.
    pub outbox: Outbox,
    /// The player slot that the server's `Welcome` message assigned. It is 255 for a spectator.
    pub player: Option<u8>,
}

impl RawClient {
    /// Starts connecting to a server that runs the map with `map_hash`, and whose sequence numbers start at
    /// `first_number`.
    pub fn new(token: Token, time: Time, map_hash: u64, first_number: u32) -> Self {
        let mut config = ChannelConfig::CLIENT;
        config.first_number = first_number;
        let mut channel = Channel::new(config);
        channel.send(&raw_messages::hello(map_hash, "peer")).expect("an empty queue has room");
        Self {
            connection: netcode::Client::new(token, time),
            channel,
            outbox: Outbox::new(256),
            player: None,
        }
    }

    /// Handles a datagram, and calls `on_incoming` with each message and frame that it completes.
    pub fn receive(
        &mut self,
        now: Duration,
        datagram: &mut Datagram,
        on_incoming: &mut impl FnMut(Incoming<'_>),
    ) {
        let Some(payload) = self.connection.receive(now, datagram) else { return };
        let Ok(Received { messages, frame }) = self.channel.receive(now, payload) else { return };
        for message in messages {
            match *message {
                [WELCOME, player, ..] => self.player = Some(player),
                [SPECTATOR_WELCOME, ..] => self.player = Some(u8::MAX),
                _ => {}
            }
            on_incoming(Incoming::Message(message));
        }
        if let Some(frame) = frame {
            on_incoming(Incoming::Frame(frame));
        }
    }

    /// Sends `frame` and anything else that is due. A frame that is too long is omitted.
    pub fn flush(&mut self, now: Duration, frame: &[u8]) {
        self.connection.update(now, &mut self.outbox);
        if self.connection.is_connected() {
            let _ = self.channel.flush(now, &[frame], &mut self.connection.sealer(&mut self.outbox));
        }
    }

    /// Encrypts and sends `payload` unchanged, bypassing the channel.
    pub fn send_payload(&mut self, payload: &[u8]) {
        send_raw(&mut self.connection.sealer(&mut self.outbox), payload);
    }

    /// Sends the queued datagrams over `path`, and handles those that have arrived.
    pub(crate) fn exchange(
        &mut self,
        sim: &mut Simulation,
        path: PathId,
        mut on_incoming: impl FnMut(Incoming<'_>),
    ) {
        let now = sim.now();
        sim.network().client_send(path, now, &mut self.outbox);
        while let Some((arrived, datagram)) = sim.network().client_receive(path, now) {
            self.receive(arrived, datagram, &mut on_incoming);
        }
    }
}

/// Something received over a channel.
#[derive(Clone, Copy, Debug)]
pub enum Incoming<'a> {
    /// A reliable message.
    Message(&'a [u8]),
    /// An unreliable frame, such as a snapshot.
    Frame(&'a [u8]),
}

/// Sends as much of `payload` as one datagram holds.
pub(crate) fn send_raw(sink: &mut impl PayloadSink, payload: &[u8]) {
    sink.send(|buffer| {
        let length = payload.len().min(buffer.len());
        buffer[..length].copy_from_slice(&payload[..length]);
        length
    });
}
