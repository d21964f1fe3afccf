//! Tests on real loopback sockets. They wait for the expected result and do not measure speed.

use std::alloc::System;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::thread::sleep;
use std::time::Instant;

use tickshot_net::channel::{Channel, ChannelConfig};
use tickshot_net::netcode::{Client, ClientState, EndReason, Sender, Time, Token, TokenTerms};
use tickshot_net::socket::{BindError, ClientSocket, ServerSocket, SocketThread};
use tickshot_net::{Datagram, DropReason, Event, Inbox, Outbox, Transmit};
use tickshot_profiling::{CountingAllocator, allocations, enter_thread};

use crate::harness::{KEY, OwnedEvent, PROTOCOL, TICK, config, drain_events, ms, send};

#[global_allocator]
static ALLOCATOR: CountingAllocator<System> = CountingAllocator(System);

type Bind = fn(SocketAddr) -> Result<ServerSocket, BindError>;
const BINDS: [Bind; 2] = [ServerSocket::bind, ServerSocket::bind_portable];
const V4: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

fn wait_until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < ms(8000), "it never happened");
        sleep(ms(1));
    }
}

struct SocketClient {
    client: Client,
    socket: ClientSocket,
    outbox: Outbox,
    epoch: Instant,
}

impl SocketClient {
    fn poll(&mut self, mut handle: impl FnMut(&[u8])) {
        while let Some(datagram) = self.socket.receive() {
            if let Some(payload) = self.client.receive(self.epoch.elapsed(), datagram) {
                handle(payload);
            }
        }
        self.client.update(self.epoch.elapsed(), &mut self.outbox);
        _ = self.socket.send(&mut self.outbox);
    }

    fn send_payload(&mut self, payload: &[u8]) {
        send(self.client.sealer(&mut self.outbox), payload);
        self.socket.send(&mut self.outbox).unwrap();
    }
}

struct SocketServer {
    thread: SocketThread,
    inbox: Inbox,
    senders: Vec<Option<Sender>>,
    /// The server's port at 127.0.0.1, 127.0.0.2 and ::1.
    addresses: [SocketAddr; 3],
    epoch: Instant,
}

impl SocketServer {
    fn new(socket: ServerSocket) -> Self {
        let hosts = [V4.ip(), [127, 0, 0, 2].into(), Ipv6Addr::LOCALHOST.into()];
        let addresses = hosts.map(|ip| SocketAddr::new(ip, socket.address().port()));
        let epoch = Instant::now();
        let (thread, inbox) = SocketThread::spawn(socket, config(&addresses, 4), epoch, TICK).unwrap();
        Self { thread, inbox, senders: vec![None; 4], addresses, epoch }
    }

    fn remote(&self, id: u64, address: usize) -> SocketClient {
        let time = Time::with_system_clock(self.epoch.elapsed());
        let token = Token::mint(
            &TokenTerms::new(PROTOCOL, id, &[self.addresses[address]]),
            &KEY,
            time.unix.as_secs(),
        );
        let client = Client::new(token.unwrap(), time);
        SocketClient { client, socket: ClientSocket::new(), outbox: Outbox::default(), epoch: self.epoch }
    }

    fn join(&mut self, id: u64, address: usize) -> SocketClient {
        let mut remote = self.remote(id, address);
        wait_until(|| {
            remote.poll(|_| {});
            remote.client.is_connected()
        });
        self.expect(&[OwnedEvent::Connected(id)]);
        remote
    }

    fn expect(&mut self, expected: &[OwnedEvent]) {
        let mut events = Vec::new();
        wait_until(|| {
            events.extend(drain_events(&mut self.inbox, &mut self.senders));
            events.len() >= expected.len()
        });
        assert_eq!(events, expected);
    }

    /// Sends 40 payloads in each direction, which is more than one batch. `outbox` may already hold
    /// datagrams.
    fn exchange(&mut self, client: usize, remote: &mut SocketClient, mut outbox: Outbox) {
        let payloads: Vec<_> = (0..40).map(|index| vec![index; 1175 - 30 * usize::from(index)]).collect();
        for payload in &payloads {
            remote.send_payload(payload);
        }
        self.expect(
            &payloads.iter().map(|payload| OwnedEvent::Payload(client, payload.clone())).collect::<Vec<_>>(),
        );
        let sender = self.senders[client].as_ref().unwrap();
        for payload in &payloads {
            send(sender.sealer(&mut outbox), payload);
        }
        self.thread.transmit(&mut outbox);
        let mut received = Vec::new();
        wait_until(|| {
            remote.poll(|payload| received.push(payload.to_vec()));
            received.len() >= payloads.len()
        });
        assert_eq!(received, payloads);
    }
}

#[test]
fn ipv4_and_ipv6_clients_share_a_server_and_are_disconnected_when_it_stops() {
    for bind in BINDS {
        let mut server = SocketServer::new(bind((Ipv6Addr::UNSPECIFIED, 0).into()).unwrap());
        let mut remotes = [server.join(1, 0), server.join(2, 2)];
        assert!(server.senders.iter().flatten().map(|sender| sender.address().is_ipv4()).eq([true, false]));
        for (client, remote) in remotes.iter_mut().enumerate() {
            server.exchange(client, remote, Outbox::new(64));
        }
        drop(server);
        for remote in &mut remotes {
            wait_until(|| {
                remote.poll(|_| {});
                remote.client.state() == ClientState::Ended(EndReason::ClosedByServer)
            });
        }
    }
}

/// By default the kernel would reply from 127.0.0.1, and the client does not accept datagrams from
/// there.
#[test]
#[cfg(target_os = "linux")]
fn replies_are_sent_from_the_address_that_the_client_used() {
    for any in [(Ipv4Addr::UNSPECIFIED, 0).into(), (Ipv6Addr::UNSPECIFIED, 0).into()] {
        let mut server = SocketServer::new(ServerSocket::bind(any).unwrap());
        let mut remote = server.join(1, 1);
        server.exchange(0, &mut remote, Outbox::new(64));
    }
}

#[test]
fn vanished_client_and_failed_send_do_not_block_other_clients() {
    for bind in BINDS {
        let mut server = SocketServer::new(bind(V4).unwrap());
        let gone = server.join(1, 0);
        let mut remote = server.join(2, 0);
        drop(gone);
        let vanished = server.senders[0].clone().unwrap();
        for _ in 0..3 {
            let mut outbox = Outbox::new(64);
            for _ in 0..3 {
                send(vanished.sealer(&mut outbox), b"anyone?");
            }
            // An IPv4 socket cannot send this.
            outbox.push(&Datagram::new(server.addresses[2].into(), b"x"));
            server.exchange(1, &mut remote, outbox);
        }
        assert_eq!(server.inbox.counters().dropped(DropReason::SendFailed), 3);
    }
}

#[test]
fn empty_and_oversized_datagrams_are_counted_and_do_not_block_clients() {
    for bind in BINDS {
        let mut server = SocketServer::new(bind(V4).unwrap());
        let mut remote = server.join(1, 0);
        let unconnected = std::net::UdpSocket::bind(V4).unwrap();
        for length in [0, 1226, 9000] {
            unconnected.send_to(&vec![0x85; length], server.addresses[0]).unwrap();
        }
        server.exchange(0, &mut remote, Outbox::new(64));
        wait_until(|| server.inbox.counters().dropped(DropReason::Malformed) == 3);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn packet_carries_the_time_that_it_arrived_and_not_that_it_was_read() {
    let mut server = SocketServer::new(ServerSocket::bind(V4).unwrap());
    let mut remote = server.join(1, 0);
    let cpu_before = server.thread.cpu_time();
    let mut exact = 0;
    for _ in 0..20 {
        let before = server.epoch.elapsed();
        remote.send_payload(b"now");
        // Loopback delivers during the send call. The margin allows for reading two different
        // clocks.
        let sending = before - ms(1) / 10..server.epoch.elapsed() + ms(1) / 10;
        let mut timestamp = None;
        wait_until(|| {
            server.inbox.drain(|event| {
                let Event::Payload { arrived, .. } = event else { panic!("{event:?}") };
                timestamp = Some(arrived);
            });
            timestamp.is_some()
        });
        exact += usize::from(sending.contains(&timestamp.unwrap()));
    }
    assert!(exact >= 15, "{exact}");
    assert!(server.thread.cpu_time() > cpu_before);
}

#[test]
fn port_in_use_is_a_clear_error() {
    let first = ServerSocket::bind(V4).unwrap();
    let message = ServerSocket::bind(first.address()).unwrap_err().to_string();
    assert!(message.contains(&format!("{}: the port is in use", first.address())), "{message}");
}

/// Other tests' network threads are counted too, and must not allocate either.
#[test]
fn joining_playing_and_leaving_allocate_nothing_on_any_thread() {
    for bind in BINDS {
        let mut server = SocketServer::new(bind(V4).unwrap());
        let mut remote = server.remote(1, 0);
        let [mut server_channel, mut client_channel] =
            [ChannelConfig::SERVER, ChannelConfig::CLIENT].map(Channel::new);
        let mut outbox = Outbox::default();
        let mut messages = 0;
        let mut left = false;
        let join_data = vec![1; 50_000].into();
        enter_thread("test");
        let before = allocations();
        drop(std::hint::black_box(Box::new(1)));
        wait_until(|| {
            let now = server.epoch.elapsed();
            server.inbox.drain(|event| match event {
                Event::Connected(sender) => {
                    server_channel.send_shared(&join_data).unwrap();
                    server.senders[0] = Some(sender);
                }
                Event::Payload { bytes, arrived, .. } => {
                    assert!(server_channel.receive(arrived, bytes).is_ok())
                }
                Event::Disconnected { .. } => left = true,
            });
            if let Some(sender) = &server.senders[0] {
                _ = server_channel.send(b"a hit");
                server_channel.flush(now, &[&[2; 3000]], &mut sender.sealer(&mut outbox)).unwrap();
                server.thread.transmit(&mut outbox);
            }
            remote.poll(|payload| messages += client_channel.receive(now, payload).unwrap().messages.count());
            client_channel.flush(now, &[], &mut remote.client.sealer(&mut remote.outbox)).unwrap();
            if messages > 100 {
                remote.client.disconnect(&mut remote.outbox);
            }
            left
        });
        assert_eq!(allocations() - before, 1, "only the box above");
    }
}

/// By default, Windows would let the second socket take the first one's datagrams.
#[test]
fn one_address_of_a_port_that_a_server_has_cannot_be_bound_again() {
    let server = ServerSocket::bind("0.0.0.0:0".parse().unwrap()).unwrap();
    assert!(std::net::UdpSocket::bind(("127.0.0.1", server.address().port())).is_err());
}
