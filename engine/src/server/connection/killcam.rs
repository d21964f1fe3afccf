//! What a connection does for killcams: it sends their chunks from the spare part of its bandwidth budget.

use std::time::Duration;

use tickshot_net::Outbox;

use super::ClientConnection;

impl ClientConnection {
    /// Whether the client is playing, and has asked for killcams.
    pub fn shows_killcams(&self) -> bool {
        self.wants_killcams && self.is_playing()
    }

    /// How much more the client can be sent now without any risk to its next snapshots.
    pub fn spare_bits(&self) -> usize {
        self.bandwidth.max_bits_with_shots()
    }

    /// Seals an unreliable frame into `outbox`, after this deadline's [`Self::flush`].
    pub fn send_extra_frame(&mut self, frame: &[u8], now: Duration, outbox: &mut Outbox) {
        let Some(sender) = &self.sender else { return };
        let first_datagram = outbox.datagrams().len();
        self.channel.flush(now, &[frame], &mut sender.sealer(outbox)).expect("the frame is within the limit");
        self.bandwidth
            .charge(outbox.datagrams()[first_datagram..].iter().map(|datagram| datagram.bytes().len()));
    }
}
