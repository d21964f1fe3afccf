//! One client's bandwidth budget, which is a token bucket that every datagram to the client is charged to.
//!
//! Other players' shots may use only the top half of the bucket, so they are the first thing to be left out. Snapshots
//! are skipped only once the bucket is empty, and so only if they exceed the budget without any shots.
//!
//! A snapshot grows with the age of its baseline. An overloaded client or link delays the acknowledgements, and would
//! so be sent several times its usual traffic, which delays them further. While a client's acknowledgements are overdue,
//! its budget is therefore the rate that it used while they were on time.

use tickshot_sim::time::TICK_HZ;

use crate::protocol::BASELINE_TICKS;
use crate::server::snapshot_encoder::interval_ticks;
use crate::settings::ServerSettings;

/// The longest that a client waits for a snapshot, whatever its budget. It is the interval at the lowest `snapshot_hz`,
/// so a shot can still name both of the snapshots that it was aimed between.
const MAX_INTERVAL_TICKS: i64 = 16;
/// A bucket holds the budget of this many ticks, which is half a second.
const BUCKET_TICKS: i64 = 64;
/// The reported interval shrinks by one tick after the gaps have been shorter for this long. The client shortens its
/// interpolation delay just as slowly.
const INTERVAL_HOLD_TICKS: i64 = 128;
/// The bytes that the IPv4 and UDP headers add to each datagram.
const HEADER_BYTES: usize = 28;
/// An acknowledgement is overdue when it is this much older than `max_ping_ms` allows. This covers the longest interval
/// between snapshots, and a slow frame.
const OVERDUE_MARGIN_MS: i64 = 200;
/// The usual rate is a mean over about this many ticks.
const USUAL_RATE_TICKS: i64 = 512;
/// Overdue acknowledgements do not lower the budget below this, because so little traffic overloads nothing.
const MIN_OVERDUE_KBPS: u32 = 256;

struct TokenBucket {
    bits_per_tick: i64,
    /// The bits that may still be sent. It is negative after a snapshot that was larger than the credit.
    credit_bits: i64,
}

impl TokenBucket {
    fn full(bits_per_tick: i64) -> Self {
        Self { bits_per_tick, credit_bits: BUCKET_TICKS * bits_per_tick }
    }

    /// The credit in the top half of the bucket.
    fn spare_bits(&self) -> i64 {
        (self.credit_bits - BUCKET_TICKS / 2 * self.bits_per_tick).max(0)
    }

    /// Drops a debt that waiting could not repay, which would otherwise outlast its cause.
    fn forgive_debt(&mut self) {
        self.credit_bits = self.credit_bits.max(0);
    }

    fn end_tick(&mut self, sent_bits: i64) {
        self.credit_bits =
            (self.credit_bits - sent_bits + self.bits_per_tick).min(BUCKET_TICKS * self.bits_per_tick);
    }
}

/// Decides which snapshots a client is sent. It counts time in deadlines, which pass even while a lockstep tick waits.
pub(in crate::server) struct BandwidthBudget {
    /// The budget that the settings give.
    configured: TokenBucket,
    /// The budget while acknowledgements are overdue. It is kept full while they are not.
    usual: TokenBucket,
    mean_bits_per_tick: f64,
    mean_samples: i64,
    overdue_after_ticks: i64,
    is_overdue: bool,
    /// The interval that `snapshot_hz` gives.
    min_interval_ticks: i64,
    /// The longest recent gap between two snapshots.
    interval_ticks: i64,
    ticks_at_interval: i64,
    ticks_since_snapshot: i64,
    has_skipped: bool,
    /// All the bytes that have been charged.
    pub sent_bytes: u64,
}

impl BandwidthBudget {
    pub fn new(settings: &ServerSettings) -> Self {
        let max_baseline_age_ticks = BASELINE_TICKS as i64 - 1;
        let overdue_after_ticks = match (settings.max_client_kbps, settings.max_ping_ms) {
            (0, _) => i64::MAX,
            (_, 0) => max_baseline_age_ticks,
            (_, ping_ms) => {
                ((i64::from(ping_ms) + OVERDUE_MARGIN_MS) * TICK_HZ / 1_000).min(max_baseline_age_ticks)
            }
        };
        let kbps = if settings.max_client_kbps == 0 { u32::MAX } else { settings.max_client_kbps };
        let min_interval_ticks = interval_ticks(settings.snapshot_hz.into());
        Self {
            configured: TokenBucket::full(bits_per_tick(kbps)),
            usual: TokenBucket::full(bits_per_tick(MIN_OVERDUE_KBPS)),
            mean_bits_per_tick: 0.0,
            mean_samples: 0,
            overdue_after_ticks,
            is_overdue: false,
            min_interval_ticks,
            interval_ticks: min_interval_ticks,
            ticks_at_interval: 0,
            ticks_since_snapshot: 0,
            has_skipped: false,
            sent_bytes: 0,
        }
    }

    /// The number of ticks between the client's snapshots, at most, over the last second or more.
    pub fn interval_ticks(&self) -> i64 {
        self.interval_ticks
    }

    /// Returns whether the client is sent the snapshot that is due now. The newest snapshot that it has acknowledged is
    /// `ack_age_ticks` older.
    pub fn admit_snapshot(&mut self, ack_age_ticks: i64) -> bool {
        self.is_overdue = ack_age_ticks > self.overdue_after_ticks;
        // The gap at most doubles each time, so that the client's interpolation delay and the margins of the
        // visibility phase are never far behind it.
        let max_gap_ticks = (2 * self.interval_ticks).min(MAX_INTERVAL_TICKS);
        let can_wait = self.ticks_since_snapshot + self.min_interval_ticks <= max_gap_ticks;
        if can_wait && self.least(|bucket| bucket.credit_bits) < 0 {
            self.has_skipped = true;
            return false;
        }
        if self.has_skipped && self.ticks_since_snapshot >= self.interval_ticks {
            self.interval_ticks = self.ticks_since_snapshot.min(MAX_INTERVAL_TICKS);
            self.ticks_at_interval = 0;
        }
        self.configured.forgive_debt();
        self.usual.forgive_debt();
        self.ticks_since_snapshot = 0;
        self.has_skipped = false;
        true
    }

    /// The size up to which a snapshot may be filled with other players' shots.
    pub fn max_bits_with_shots(&self) -> usize {
        usize::try_from(self.least(TokenBucket::spare_bits)).unwrap_or(usize::MAX)
    }

    /// Charges the datagrams that were sent at one deadline, given their lengths, and adds one tick's budget.
    pub fn end_tick(&mut self, datagram_bytes: impl Iterator<Item = usize>) {
        let sent_bytes: usize = datagram_bytes.map(|bytes| bytes + HEADER_BYTES).sum();
        let sent_bits = 8 * sent_bytes as i64;
        self.sent_bytes += sent_bytes as u64;
        self.configured.end_tick(sent_bits);
        if self.is_overdue {
            self.usual.end_tick(sent_bits);
        } else {
            self.mean_samples = (self.mean_samples + 1).min(USUAL_RATE_TICKS);
            self.mean_bits_per_tick +=
                (sent_bits as f64 - self.mean_bits_per_tick) / self.mean_samples as f64;
            self.usual =
                TokenBucket::full((self.mean_bits_per_tick as i64).max(bits_per_tick(MIN_OVERDUE_KBPS)));
        }

        self.ticks_since_snapshot += 1;
        self.ticks_at_interval += 1;
        if self.ticks_at_interval == INTERVAL_HOLD_TICKS {
            self.interval_ticks = (self.interval_ticks - 1).max(self.min_interval_ticks);
            self.ticks_at_interval = 0;
        }
    }

    /// Charges datagrams that were sent after [`Self::end_tick`]. They do not count toward the usual rate.
    pub fn charge(&mut self, datagram_bytes: impl Iterator<Item = usize>) {
        let sent_bytes: usize = datagram_bytes.map(|bytes| bytes + HEADER_BYTES).sum();
        self.sent_bytes += sent_bytes as u64;
        self.configured.credit_bits -= 8 * sent_bytes as i64;
        self.usual.credit_bits -= 8 * sent_bytes as i64;
    }

    /// Returns the lowest `value` of the buckets that apply.
    fn least(&self, value: impl Fn(&TokenBucket) -> i64) -> i64 {
        let configured = value(&self.configured);
        if self.is_overdue { configured.min(value(&self.usual)) } else { configured }
    }
}

fn bits_per_tick(kbps: u32) -> i64 {
    i64::from(kbps) * 1_000 / TICK_HZ
}
