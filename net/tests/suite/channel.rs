//! Two channels over simulated links.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tap::Tap;
use tickshot_net::channel::{Channel, ChannelConfig, ReceiveError, SendError};
use tickshot_net::limits::{MAX_DATAGRAMS_PER_FLUSH, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES, MAX_PAYLOAD_BYTES};
use tickshot_net::link::{Conditions, Link};
use tickshot_net::{Datagram, PayloadSink};

use crate::harness::{SERVER, TICK, ms};
use crate::hostile::mangled;

#[derive(Default)]
struct Payloads(Vec<Vec<u8>>);

impl PayloadSink for Payloads {
    fn send(&mut self, write: impl FnOnce(&mut [u8; MAX_PAYLOAD_BYTES]) -> usize) {
        let mut buffer = [0xee; MAX_PAYLOAD_BYTES];
        let length = write(&mut buffer);
        self.0.push(buffer[..length].to_vec());
    }
}

fn flush(channel: &mut Channel, now: Duration, frame: &[u8]) -> Vec<Vec<u8>> {
    let mut sink = Payloads::default();
    let (head, tail) = frame.split_at(frame.len() / 3);
    channel.flush(now, &[head, &[], tail], &mut sink).unwrap();
    assert!(sink.0.len() <= MAX_DATAGRAMS_PER_FLUSH);
    sink.0
}

fn noise(random: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    random.fill(&mut bytes);
    bytes
}

/// One end of the channel, its outgoing link, and the data that its peer has not received yet.
struct End {
    channel: Channel,
    link: Link,
    messages: VecDeque<Vec<u8>>,
    frames: BTreeSet<Vec<u8>>,
    frames_delivered: usize,
}

struct Pair {
    ends: [End; 2],
    random: Rng,
    now: Duration,
}

impl Pair {
    fn new(conditions: Conditions, first_number: u32) -> Self {
        let mut config = ChannelConfig::CLIENT;
        config.first_number = first_number;
        config.queue_bytes = 64 << 10;
        config.reliable_bytes_per_flush = 2320;
        let end = |seed| End {
            channel: Channel::new(config),
            link: Link::new(conditions, seed),
            messages: VecDeque::new(),
            frames: BTreeSet::new(),
            frames_delivered: 0,
        };
        Self { ends: [end(1), end(2)], random: Rng::with_seed(3), now: Duration::ZERO }
    }

    fn send(&mut self, end: usize, length: usize) {
        let message = noise(&mut self.random, length);
        self.ends[end].channel.send(&message).unwrap();
        self.ends[end].messages.push_back(message);
    }

    /// Makes one end receive its packets, check them against what was sent, and flush a frame.
    fn step_end(&mut self, end: usize, frame_length: usize) {
        let [this, other] = self.ends.get_disjoint_mut([end, 1 - end]).unwrap();
        while let Some((arrived, datagram)) = other.link.receive(self.now) {
            match this.channel.receive(arrived, datagram.bytes()) {
                Ok(received) => {
                    for message in received.messages {
                        assert!(message == other.messages.pop_front().unwrap());
                    }
                    assert!(received.frame.is_none_or(|frame| other.frames.remove(frame)));
                    other.frames_delivered += usize::from(received.frame.is_some());
                }
                Err(error) => assert_eq!(error, ReceiveError::Duplicate),
            }
        }
        let frame = noise(&mut self.random, frame_length);
        for payload in flush(&mut this.channel, self.now, &frame) {
            this.link.send(self.now, &Datagram::new(SERVER.into(), &payload));
        }
        this.frames.insert(frame);
    }

    fn tick(&mut self, frame_length: usize) {
        self.now += TICK;
        self.step_end(0, frame_length);
        self.step_end(1, frame_length);
    }

    /// Runs without frames until everything is acknowledged, and returns how long that took.
    fn settle(&mut self) -> Duration {
        let start = self.now;
        while self.ends.iter().any(|end| end.channel.unacknowledged_bytes() > 0) {
            self.tick(0);
            assert!(self.now - start < ms(200_000));
        }
        assert!(self.ends.iter().all(|end| end.messages.is_empty()));
        self.now - start
    }
}

fn awful() -> Conditions {
    Conditions::delayed(ms(500)).tap_mut(|conditions| {
        conditions.jitter = ms(40);
        conditions.loss = 0.25;
        conditions.duplication = 0.25;
    })
}

#[test]
fn messages_and_frames_survive_an_awful_link_and_every_wrap() {
    // The second start is just below the wrap of 16-bit sequence numbers, 24-bit offsets and 32-bit
    // values.
    for first_number in [0, u32::MAX - 300] {
        let mut pair = Pair::new(awful(), first_number);
        for tick in 0..128 * 20 {
            for end in 0..2 {
                let length = if tick % 600 == 5 { 9000 } else { pair.random.usize(..60) };
                pair.send(end, length);
            }
            pair.tick(2000);
        }
        pair.settle();
        // Both fragments of a frame arrive with a probability of 0.75².
        assert!(pair.ends.iter().all(|end| end.frames_delivered.abs_diff(1440) < 90));
    }
}

#[test]
fn counters_wrap_in_a_long_run_and_a_reset_channel_starts_again() {
    let mut pair = Pair::new(Conditions::delayed(ms(10)), 0);
    for _ in 0..2 {
        for _ in 0..9000 {
            pair.send(0, 2000);
            pair.now += TICK;
            pair.step_end(0, 8192);
            pair.step_end(1, 0);
        }
        pair.settle();
        assert_eq!((pair.ends[0].frames_delivered, pair.ends[0].channel.resent_bytes()), (9000, 0));
        for end in &mut pair.ends {
            end.channel.reset();
            end.link = Link::new(end.link.conditions, 0);
            end.frames_delivered = 0;
        }
    }
}

#[test]
fn largest_message_arrives_in_order_over_any_link() {
    for (conditions, within) in [(Conditions::delayed(ms(50)), ms(4000)), (awful(), ms(90_000))] {
        let mut pair = Pair::new(conditions, u32::MAX - 70_000);
        for length in [0, 127, 128, MAX_MESSAGE_BYTES, 1, 4097, 16_384, 4096, 0] {
            pair.send(0, length);
        }
        let took = pair.settle();
        assert!(took < within, "{took:?}");
    }
}

#[test]
fn frames_of_every_size_arrive_once_however_they_interleave() {
    let mut conditions = Conditions::delayed(ms(60));
    conditions.jitter = ms(50);
    conditions.duplication = 0.25;
    let mut pair = Pair::new(conditions, 0);
    let lengths: Vec<_> =
        (1..8).flat_map(|count| count * 1164 - 20..count * 1164 + 20).chain([1, 8192]).collect();
    for &length in &lengths {
        pair.send(0, length % 23);
        pair.tick(length);
    }
    for _ in 0..20 {
        pair.tick(0);
    }
    assert!(pair.ends.iter().all(|end| end.frames_delivered == lengths.len()));
}

#[test]
fn play_is_normal_within_a_second_of_a_four_second_stall() {
    for loss_in_stall in [0.0, 1.0] {
        let mut pair = Pair::new(Conditions::delayed(ms(30)), 0);
        for tick in 0..128 * 6 {
            let stalled = (128..128 * 5).contains(&tick);
            pair.ends[0].link.conditions.loss = if stalled { loss_in_stall } else { 0.0 };
            pair.now += TICK;
            pair.send(0, 20);
            pair.step_end(0, 300);
            if !stalled {
                pair.step_end(1, 30);
            }
        }
        assert!(pair.ends[0].messages.len() <= 5);
        assert!(pair.ends[0].channel.rtt().unwrap().abs_diff(ms(60)) < ms(1));
    }
}

#[test]
fn rtt_excludes_ack_delay_and_loss_counts_only_the_outgoing_direction() {
    let mut pair = Pair::new(Conditions::delayed(ms(40)), 0);
    assert_eq!(pair.ends[0].channel.rtt(), None);
    pair.ends[0].link.conditions.loss = 0.2;
    for tick in 0..128 * 20 {
        pair.now += TICK;
        pair.step_end(0, 100);
        if tick % 4 == 0 {
            pair.step_end(1, 100);
        }
    }
    for (end, loss) in pair.ends.iter().zip([0.2, 0.0]) {
        assert!(end.channel.rtt().unwrap().abs_diff(ms(80)) < Duration::from_micros(100));
        assert!(end.channel.rtt_deviation() < Duration::from_micros(100));
        assert!((end.channel.loss() - loss).abs() <= loss / 4.0, "{}", end.channel.loss());
    }
    // The sum of two uniform errors of ±3 ms is 2 ms from its mean, on average.
    for end in &mut pair.ends {
        end.link.conditions.jitter = ms(3);
    }
    for _ in 0..256 {
        pair.tick(100);
    }
    assert!(pair.ends[0].channel.rtt_deviation().abs_diff(ms(2)) < ms(1));
}

#[test]
fn packets_match_the_documented_bytes() {
    let mut channel = Channel::new(ChannelConfig::SERVER);
    assert!(flush(&mut channel, ms(0), &[]).is_empty());
    assert_eq!(flush(&mut channel, ms(0), b"ab"), [b"\xf1\xff\x00\x00\xff\xffab"]);
    // Packet 1 arrives and packet 0 does not. The reply is sent 1 ms later, with a message.
    assert_eq!(channel.receive(ms(5), b"\xf1\xff\x01\x00\xff\xffz").unwrap().frame, Some(&b"z"[..]));
    channel.send(b"hi").unwrap();
    let expected = b"\x8d\x00\x01\x00\x01\x00\xfe\xff\xff\xff\x00\x00\x00\x03\x00\x02hiab";
    assert_eq!(flush(&mut channel, ms(6), b"ab"), [expected]);
}

#[test]
fn unacknowledged_sender_is_paced_and_then_gets_queue_full() {
    let mut channel = Channel::new(ChannelConfig::SERVER);
    channel.send(b"once").unwrap();
    assert_eq!((0..128).map(|tick| flush(&mut channel, TICK * tick, &[]).len()).sum::<usize>(), 4);

    let largest: Arc<[u8]> = vec![0; MAX_MESSAGE_BYTES].into();
    assert_eq!([(); 3].map(|()| channel.send_shared(&largest)), [Ok(()), Ok(()), Err(SendError::QueueFull)]);
    assert_eq!((0..100).take_while(|_| channel.send(&[0; 1022]).is_ok()).count(), 63);
    assert!(matches!(channel.send(&vec![0; MAX_MESSAGE_BYTES + 1]), Err(SendError::TooLarge { .. })));
    assert!(matches!(
        channel.flush(ms(0), &[&[0; MAX_FRAME_BYTES + 1]], &mut Payloads::default()),
        Err(SendError::TooLarge { .. })
    ));
    for tick in 128..512 {
        assert!(flush(&mut channel, TICK * tick, &[]).concat().len() <= 2320 + 4 * 15);
    }
}

#[test]
fn false_ack_is_refused_and_confirms_nothing() {
    let mut channel = Channel::new(ChannelConfig::SERVER);
    channel.send(b"keep").unwrap();
    flush(&mut channel, ms(0), &[]);
    let ack = |newest: u16| [[0; 2], [0; 2], newest.to_le_bytes()].concat();
    for newest in 1..u16::MAX {
        assert_eq!(channel.receive(ms(1), &ack(newest)).unwrap_err(), ReceiveError::FalseAck);
    }
    assert_eq!((channel.unacknowledged_bytes(), channel.rtt()), (5, None));
    assert!(channel.receive(ms(1), &ack(0)).is_ok());
    assert_eq!(channel.unacknowledged_bytes(), 0);
}

#[test]
fn server_refuses_messages_and_frames_over_its_own_limits() {
    for (message, frame, limit) in [(4097, 0, 4096), (0, 1165, 1164)] {
        let mut client = Channel::new(ChannelConfig::CLIENT);
        let mut server = Channel::new(ChannelConfig::SERVER);
        client.send(&vec![0; message]).unwrap();
        for payload in (0..5).flat_map(|tick| flush(&mut client, TICK * tick, &vec![0; frame])) {
            let error = server.receive(ms(0), &payload).unwrap_err();
            assert_eq!(error, ReceiveError::TooLarge { length: limit + 1, limit });
        }
    }
}

#[test]
fn junk_from_an_authenticated_peer_causes_no_panic_and_exceeds_no_limit() {
    let mut random = Rng::with_seed(5);
    let mut accepted = 0;
    let mut ends = [ChannelConfig::CLIENT, ChannelConfig::SERVER].map(Channel::new);
    for tick in 0..20_000 {
        if tick % 40 == 0 {
            for end in &mut ends {
                end.reset();
            }
        }
        let end = tick as usize % 2;
        let now = TICK * tick;
        let lengths = [random.usize(..300), random.usize(..3000)];
        _ = ends[end].send(&noise(&mut random, lengths[0]));
        for mut payload in flush(&mut ends[end], now, &noise(&mut random, lengths[1])) {
            if random.u8(..4) == 0 {
                payload = mangled(&mut random, &payload);
            }
            if let Ok(mut received) = ends[1 - end].receive(now, &payload) {
                assert!(received.frame.is_none_or(|frame| frame.len() <= [1164, 8192][end]));
                assert!(received.messages.all(|message| message.len() <= [4096, MAX_MESSAGE_BYTES][end]));
                accepted += 1;
            }
        }
    }
    assert!(accepted > 5000, "{accepted}");
}
