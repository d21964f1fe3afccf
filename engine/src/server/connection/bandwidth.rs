//! One client's bandwidth budget, which is a token bucket that every datagram to the client is charged to.
//!
//! Other players' shots may use only the top half of the bucket, so they are the first thing to be left out. Snapshots
//! are skipped only once the bucket is empty, and so only if they exceed the budget without any shots.

use tickshot_sim::time::TICK_HZ;

use crate::server::snapshot_encoder::interval_ticks;
use crate::settings::ServerSettings;

/// The longest that a client waits for a snapshot, whatever its budget. It is the interval at the lowest `snapshot_hz`,
/// so a shot can still name both of the snapshots that it was aimed between.
const MAX_INTERVAL_TICKS: i64 = 16;
/// The bucket holds the budget of this many ticks, which is half a second.
const BUCKET_TICKS: i64 = 64;
/// The reported interval shrinks by one tick after the gaps have been shorter for this long. The client shortens its
/// interpolation delay just as slowly.
const INTERVAL_HOLD_TICKS: i64 = 128;
/// The bytes that the IPv4 and UDP headers add to each datagram.
const HEADER_BYTES: usize = 28;

/// Decides which snapshots a client is sent. It counts time in deadlines, which pass even while a lockstep tick waits.
pub(super) struct BandwidthBudget {
    bits_per_tick: i64,
    /// The bits that may still be sent. It is negative after a snapshot that was larger than the credit.
    credit_bits: i64,
    /// The interval that `snapshot_hz` gives.
    min_interval_ticks: i64,
    /// The longest recent gap between two snapshots.
    interval_ticks: i64,
    ticks_at_interval: i64,
    ticks_since_snapshot: i64,
    has_skipped: bool,
}

impl BandwidthBudget {
    pub fn new(settings: &ServerSettings) -> Self {
        let kbps = if settings.max_client_kbps == 0 { u32::MAX } else { settings.max_client_kbps };
        let bits_per_tick = i64::from(kbps) * 1_000 / TICK_HZ;
        let min_interval_ticks = interval_ticks(settings.snapshot_hz.into());
        Self {
            bits_per_tick,
            credit_bits: BUCKET_TICKS * bits_per_tick,
            min_interval_ticks,
            interval_ticks: min_interval_ticks,
            ticks_at_interval: 0,
            ticks_since_snapshot: 0,
            has_skipped: false,
        }
    }

    /// The number of ticks between the client's snapshots, at most, over the last second or more.
    pub fn interval_ticks(&self) -> i64 {
        self.interval_ticks
    }

    /// Returns whether the client is sent the snapshot that is due now.
    pub fn admit_snapshot(&mut self) -> bool {
        // The gap at most doubles each time, so that the client's interpolation delay and the margins of the
        // visibility phase are never far behind it.
        let max_gap_ticks = (2 * self.interval_ticks).min(MAX_INTERVAL_TICKS);
        let can_wait = self.ticks_since_snapshot + self.min_interval_ticks <= max_gap_ticks;
        if self.credit_bits < 0 && can_wait {
            self.has_skipped = true;
            return false;
        }
        if self.has_skipped && self.ticks_since_snapshot >= self.interval_ticks {
            self.interval_ticks = self.ticks_since_snapshot.min(MAX_INTERVAL_TICKS);
            self.ticks_at_interval = 0;
        }
        // A debt that waiting could not repay is dropped, or it would outlast its cause.
        self.credit_bits = self.credit_bits.max(0);
        self.ticks_since_snapshot = 0;
        self.has_skipped = false;
        true
    }

    /// The size up to which a snapshot may be filled with other players' shots.
    pub fn max_bits_with_shots(&self) -> usize {
        let spare_bits = self.credit_bits - BUCKET_TICKS / 2 * self.bits_per_tick;
        usize::try_from(spare_bits.max(0)).unwrap_or(usize::MAX)
    }

    /// Charges a datagram with a payload of `bytes`.
    pub fn charge(&mut self, bytes: usize) {
        self.credit_bits -= 8 * (bytes + HEADER_BYTES) as i64;
    }

    /// Adds one tick's budget. It is called at each deadline, after the datagrams have been charged.
    pub fn end_tick(&mut self) {
        self.credit_bits = (self.credit_bits + self.bits_per_tick).min(BUCKET_TICKS * self.bits_per_tick);
        self.ticks_since_snapshot += 1;
        self.ticks_at_interval += 1;
        if self.ticks_at_interval == INTERVAL_HOLD_TICKS {
            self.interval_ticks = (self.interval_ticks - 1).max(self.min_interval_ticks);
            self.ticks_at_interval = 0;
        }
    }
}
