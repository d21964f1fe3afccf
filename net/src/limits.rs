//! Every limit of the transport, in one place.

use std::time::Duration;

use crate::rate::Rate;

/// The largest datagram that we send. It fits the minimum IPv6 MTU, with room for a tunnel's headers.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
/// The largest payload that we send. Netcode adds up to 25 bytes.
pub const MAX_PAYLOAD_BYTES: usize = MAX_DATAGRAM_BYTES - 25;
/// The largest unreliable frame.
pub const MAX_FRAME_BYTES: usize = 17 << 10;
/// The largest reliable message.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// The largest reliable message that is queued without allocating.
pub const SMALL_MESSAGE_BYTES: usize = 4 << 10;
/// The maximum number of datagrams that one flush of a channel sends.
pub const MAX_DATAGRAMS_PER_FLUSH: usize = MAX_FRAGMENTS + MAX_RELIABLE_DATAGRAMS;
/// The maximum number of clients in one of a server's pools.
pub const MAX_CLIENTS: usize = 256;
/// The maximum number of server addresses in a token.
pub const MAX_TOKEN_ADDRESSES: usize = 32;
/// The length of a token's user data.
pub const USER_DATA_BYTES: usize = 256;
/// The length of a token.
pub const TOKEN_BYTES: usize = 2048;
/// The number of one client's packets that may be queued for the simulation.
pub(crate) const RING_SLOTS_PER_CLIENT: usize = 64;
/// The same for a client of the second pool, which is meant for clients that send little.
pub(crate) const RING_SLOTS_PER_SECOND_POOL_CLIENT: usize = 16;
/// One client's packet rate limit. It is 1.5 times an honest client's rate, with a burst of four seconds of
/// an honest client's packets.
pub(crate) const CLIENT_PACKETS: Rate = Rate::per_second(384, 1024);

/// This exceeds the 1,225 bytes that netcode allows, so a truncated datagram is recognised as too long.
pub(crate) const DATAGRAM_BUFFER_BYTES: usize = 1232;
/// How far behind the newest packet a late one is still accepted. It must be a multiple of 64.
pub(crate) const REPLAY_WINDOW_PACKETS: u64 = 1024;
/// How many times a disconnect packet is sent.
pub(crate) const DISCONNECT_PACKETS: usize = 5;
/// The interval between repeats of a handshake packet, and between keep-alives.
pub(crate) const REPEAT_INTERVAL: Duration = Duration::from_millis(100);
/// The maximum number of handshakes in progress.
pub(crate) const MAX_HANDSHAKES: usize = 2 * MAX_CLIENTS;
/// How long a handshake is kept when its token's timeout is longer or disabled.
pub(crate) const MAX_HANDSHAKE_TIME: Duration = Duration::from_secs(30);
/// The number of used tokens that are remembered, so that they cannot connect again.
pub(crate) const MAX_USED_TOKENS: usize = 4096;
/// The rate limits on decrypting handshake packets: for one address and port, for one host, and in total.
pub(crate) const HANDSHAKE_PACKETS: [Rate; 3] =
    [Rate::per_second(64, 64), Rate::per_second(1500, 512), Rate::per_second(4000, 1024)];

/// The maximum number of fragments in a frame.
pub(crate) const MAX_FRAGMENTS: usize = 15;
/// The number of frames that can be reassembled at the same time.
pub(crate) const MAX_PARTIAL_FRAMES: usize = 16;
/// The maximum number of datagrams in one flush that carry only reliable data.
pub(crate) const MAX_RELIABLE_DATAGRAMS: usize = 4;
/// The number of sent packets that are tracked for acknowledgement.
pub(crate) const SENT_PACKETS: usize = 2048;
/// How far reliable data may run ahead of the first byte not acknowledged.
pub(crate) const STREAM_WINDOW_BYTES: u64 = 64 << 10;
/// The maximum number of unacknowledged segments of the reliable stream.
pub(crate) const MAX_SEGMENTS_IN_FLIGHT: usize = 512;
/// The maximum number of queued messages that are larger than [`SMALL_MESSAGE_BYTES`].
pub(crate) const MAX_LARGE_MESSAGES: usize = 16;
/// The maximum total size of those messages.
pub(crate) const MAX_LARGE_QUEUE_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
