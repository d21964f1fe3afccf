//! How far into the future the line-of-sight test must look for one client.
//!
//! A client draws its own eye ahead of the server, and other players behind it. So the two ends of a line of sight
//! need different margins.

use crate::clock::TICK;
use crate::server::connection::ClientConnection;

/// Runs of lost snapshots that are rarer than this are not allowed for. At 5% loss, that leaves three in a row.
const NEGLIGIBLE_CHANCE: f32 = 1e-5;
const MAX_LOST_SNAPSHOTS: i64 = 5;
/// The allowance for the client's frame time, which is one frame at 64 Hz.
const FRAME_TICKS: f32 = 2.0;

/// The margins of one client, in ticks.
pub(super) struct LookAhead {
    /// How far the client's eye may be ahead of the server's, while it draws this tick's snapshot.
    pub eye_ticks: f32,
    /// How long the client may draw this tick's snapshot for.
    pub snapshot_ticks: f32,
}

impl LookAhead {
    /// Measures the margins of `client`. Neither exceeds `max_ms`, so that faking lag or loss gains little.
    pub fn of(client: &ClientConnection, max_ms: u32) -> Self {
        let ticks_per_s = 1.0 / TICK.as_secs_f32();
        let max_ticks = max_ms as f32 / 1_000.0 * ticks_per_s;
        let stats = client.stats();
        let interval_ticks = client.snapshot_interval_ticks() as f32;
        let lost = lost_snapshots(stats.loss);
        // The client's interpolation delay covers the gaps between the snapshots that it has been receiving.
        let delay_ticks = interval_ticks * (1 + lost) as f32;
        // Loss is measured only afterwards, so one lost snapshot is allowed for even on a clean link.
        let snapshot_ticks = interval_ticks * (1 + lost.max(1)) as f32;
        let round_trip_ticks = (stats.rtt + 2 * client.rtt_deviation()).as_secs_f32() * ticks_per_s;
        let eye_ticks =
            round_trip_ticks + f32::from(stats.buffer_ticks) + delay_ticks + snapshot_ticks + FRAME_TICKS;
        Self { eye_ticks: eye_ticks.min(max_ticks), snapshot_ticks: snapshot_ticks.min(max_ticks) }
    }
}

/// How many snapshots in a row a link is likely to lose.
fn lost_snapshots(loss: f32) -> i64 {
    let mut lost = 0;
    let mut chance_of_more = loss;
    while chance_of_more > NEGLIGIBLE_CHANCE && lost < MAX_LOST_SNAPSHOTS {
        lost += 1;
        chance_of_more *= loss;
    }
    lost
}
