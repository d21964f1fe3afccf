//! The metrics behind `/metrics`, `/healthz` and a server's status.
//!
//! The tick's thread only writes to atomics. The thread that serves a request reads them and formats the text.

mod prometheus;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tickshot::udp::TickReport;
use tickshot::{Refusal, TICK};
use tickshot_net::DropReason;
use tickshot_profiling::{Phase, cpu_time, peak_resident_mib};

use self::prometheus::{Exposition, Histogram};
use crate::http::{HttpRoutes, Response};

/// A server that has run no tick for this long is not healthy.
const STALL_TIMEOUT: Duration = Duration::from_secs(2);
/// One of these bounds is the tick's budget, so that a query can count the ticks within it.
const TICK_BOUNDS_S: [f64; 13] = [
    0.000_125,
    0.000_25,
    0.000_5,
    0.001,
    0.002,
    0.003,
    0.004,
    0.005,
    0.006_5,
    0.007_812_5,
    0.012,
    0.025,
    0.1,
];
const PHASE_BOUNDS_S: [f64; 8] = [0.000_025, 0.000_1, 0.000_25, 0.000_5, 0.001, 0.002, 0.004, 0.007_812_5];
const RTT_BOUNDS_S: [f64; 10] = [0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5];
const LOSS_BOUNDS: [f64; 7] = [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25];

/// A metric that is copied from each tick's report: its name, its help text, and the function that reads it.
type TickValue = (&'static str, &'static str, fn(&TickReport<'_>) -> u64);

const TICK_VALUES: [TickValue; 23] = [
    ("tickshot_players", "Players in the match.", |tick| tick.stats.players as u64),
    ("tickshot_spectators", "Spectators connected.", |tick| tick.stats.spectators as u64),
    ("tickshot_bullets", "Bullets in flight.", |tick| tick.stats.bullets as u64),
    ("tickshot_ticks_total", "Ticks run.", |tick| tick.stats.ticks),
    ("tickshot_ticks_skipped_total", "Ticks skipped after a stall.", |tick| tick.skipped_ticks),
    ("tickshot_ticks_replayed_total", "Ticks run again by rollback.", |tick| tick.stats.ticks_replayed),
    ("tickshot_shots_total", "Players' shots that were fired.", |tick| tick.stats.shots),
    ("tickshot_projectiles_refused_total", "Projectiles of the rules that did not fly.", |tick| {
        tick.stats.projectiles_refused
    }),
    ("tickshot_hits_total", "Bullets that hit a player.", |tick| tick.stats.hits_player),
    ("tickshot_rewinds_total", "Skeletons posed for a bullet.", |tick| tick.stats.rewinds),
    ("tickshot_rewind_clamps_total", "Shots whose view was past the cap.", |tick| tick.stats.views_capped),
    ("tickshot_views_forged_total", "Shots whose view the client cannot have had.", |tick| {
        tick.stats.views_forged
    }),
    ("tickshot_deaths_total", "Players killed.", |tick| tick.stats.deaths),
    ("tickshot_rounds_total", "Rounds that have ended.", |tick| tick.stats.rounds),
    ("tickshot_kicks_total", "Clients kicked.", |tick| tick.stats.kicks),
    ("tickshot_snapshots_total", "Snapshots sent.", |tick| tick.stats.snapshots),
    ("tickshot_snapshots_throttled_total", "Snapshots skipped for clients over their budget.", |tick| {
        tick.stats.snapshots_throttled
    }),
    ("tickshot_snapshots_trimmed_total", "Snapshots sent without some tracers.", |tick| {
        tick.stats.snapshots_trimmed
    }),
    ("tickshot_payloads_malformed_total", "Payloads that broke the protocol.", |tick| {
        tick.stats.payloads_malformed
    }),
    ("tickshot_received_packets_total", "Datagrams received.", |tick| tick.traffic.received().packets),
    ("tickshot_received_bytes_total", "Bytes received, without headers.", |tick| {
        tick.traffic.received().bytes
    }),
    ("tickshot_sent_packets_total", "Datagrams sent.", |tick| tick.traffic.sent().packets),
    ("tickshot_sent_bytes_total", "Bytes sent, without headers.", |tick| tick.traffic.sent().bytes),
];

/// The result of a request for a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenResult {
    Issued,
    Malformed,
    TooOften,
    WrongPassword,
    Banned,
    NoSpectators,
}

impl TokenResult {
    const NAMES: [&str; 6] =
        ["issued", "malformed", "too_often", "wrong_password", "banned", "no_spectators"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// A server's ticks since it started, and its current load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TickTotals {
    /// The deadlines at which the server ran, on time or late.
    pub ticks: u64,
    /// The deadlines that were skipped because the machine could not keep up.
    pub skipped_ticks: u64,
    /// The ticks that took longer than the budget.
    pub overruns: u64,
    /// The wall time of all ticks.
    pub busy: Duration,
    /// The players in the match now.
    pub players: u64,
    /// The bullets in flight now.
    pub bullets: u64,
}

impl TickTotals {
    /// The time for which the server has run.
    pub fn elapsed(&self) -> Duration {
        TICK.mul_f64((self.ticks + self.skipped_ticks) as f64)
    }
}

/// [`TickTotals`] as the tick's thread writes them.
#[derive(Default)]
struct AtomicTotals {
    ticks: AtomicU64,
    skipped_ticks: AtomicU64,
    overruns: AtomicU64,
    busy_ns: AtomicU64,
    players: AtomicU64,
    bullets: AtomicU64,
}

/// One server's metrics since it started.
pub struct Metrics {
    max_players: u16,
    epoch: Instant,
    /// The time after `epoch` until which the server counts as healthy. Each tick extends it.
    healthy_until_ms: AtomicU64,
    totals: AtomicTotals,
    tick_duration: Histogram,
    start_late: Histogram,
    phase_durations: [Histogram; Phase::ALL.len()],
    rtt: Histogram,
    loss: Histogram,
    tick_values: [AtomicU64; TICK_VALUES.len()],
    dropped_packets: [AtomicU64; DropReason::ALL.len()],
    refused_shots: [AtomicU64; Refusal::ALL.len()],
    token_requests: [AtomicU64; TokenResult::NAMES.len()],
    cut_recordings: AtomicU64,
    dropped_log_lines: Arc<AtomicU64>,
}

impl Metrics {
    pub fn new(max_players: u16, dropped_log_lines: Arc<AtomicU64>) -> Self {
        Self {
            max_players,
            epoch: Instant::now(),
            healthy_until_ms: 0.into(),
            totals: AtomicTotals::default(),
            tick_duration: Histogram::new(&TICK_BOUNDS_S),
            start_late: Histogram::new(&TICK_BOUNDS_S),
            phase_durations: Phase::ALL.map(|_| Histogram::new(&PHASE_BOUNDS_S)),
            rtt: Histogram::new(&RTT_BOUNDS_S),
            loss: Histogram::new(&LOSS_BOUNDS),
            tick_values: std::array::from_fn(|_| 0.into()),
            dropped_packets: std::array::from_fn(|_| 0.into()),
            refused_shots: std::array::from_fn(|_| 0.into()),
            token_requests: Default::default(),
            cut_recordings: 0.into(),
            dropped_log_lines,
        }
    }

    /// Records one tick. It neither allocates nor blocks.
    pub fn record_tick(&self, report: &TickReport<'_>) {
        let TickReport { sample, stats, traffic, .. } = report;
        self.tick_duration.add(sample.wall.as_secs_f64());
        self.start_late.add(sample.start_late.as_secs_f64());
        for (phase, histogram) in Phase::ALL.into_iter().zip(&self.phase_durations) {
            histogram.add(Duration::from_nanos(sample.phases.spent_ns(phase)).as_secs_f64());
        }
        self.totals.ticks.fetch_add(1, Relaxed);
        self.totals.skipped_ticks.store(report.skipped_ticks, Relaxed);
        self.totals.overruns.fetch_add((sample.wall > TICK).into(), Relaxed);
        self.totals.busy_ns.fetch_add(sample.wall.as_nanos() as u64, Relaxed);
        self.totals.players.store(stats.players as u64, Relaxed);
        self.totals.bullets.store(stats.bullets as u64, Relaxed);
        store_all(&self.tick_values, TICK_VALUES.iter().map(|(.., read)| read(report)));
        store_all(&self.dropped_packets, DropReason::ALL.iter().map(|&reason| traffic.dropped(reason)));
        store_all(&self.refused_shots, Refusal::ALL.iter().map(|&reason| stats.refused(reason)));
        self.healthy_until_ms.store((self.epoch.elapsed() + STALL_TIMEOUT).as_millis() as u64, Relaxed);
    }

    /// Records one sample of a player's round-trip time and packet loss.
    pub fn record_link(&self, rtt: Duration, loss: f32) {
        self.rtt.add(rtt.as_secs_f64());
        self.loss.add(loss.into());
    }

    pub fn count_token_request(&self, result: TokenResult) {
        self.token_requests[result as usize].fetch_add(1, Relaxed);
    }

    /// Counts a recording that ended early.
    pub fn count_cut_recording(&self) {
        self.cut_recordings.fetch_add(1, Relaxed);
    }

    /// Whether a tick has run within [`STALL_TIMEOUT`].
    pub fn is_ticking(&self) -> bool {
        (self.epoch.elapsed().as_millis() as u64) < self.healthy_until_ms.load(Relaxed)
    }

    /// Returns the totals. They are read one at a time, so two of them may be a tick apart.
    pub fn totals(&self) -> TickTotals {
        TickTotals {
            ticks: self.totals.ticks.load(Relaxed),
            skipped_ticks: self.totals.skipped_ticks.load(Relaxed),
            overruns: self.totals.overruns.load(Relaxed),
            busy: Duration::from_nanos(self.totals.busy_ns.load(Relaxed)),
            players: self.totals.players.load(Relaxed),
            bullets: self.totals.bullets.load(Relaxed),
        }
    }

    /// Adds `/metrics` and `/healthz`.
    pub fn add_routes(self: &Arc<Self>, routes: &mut HttpRoutes) {
        let metrics = self.clone();
        routes.get("/metrics", move |_| {
            let content_type = "text/plain; version=0.0.4; charset=utf-8";
            Response::bytes(metrics.render().into()).with_header("content-type", content_type)
        });
        let metrics = self.clone();
        routes.get("/healthz", move |_| {
            if metrics.is_ticking() {
                Response::text(200, "ok")
            } else {
                Response::text(503, format_args!("no tick in the last {} s", STALL_TIMEOUT.as_secs()))
            }
        });
    }

    fn render(&self) -> String {
        let mut out = Exposition::default();
        self.write_scalars(&mut out);
        self.write_labelled_counters(&mut out);
        self.write_histograms(&mut out);
        if let Some((time, peak_mib)) = cpu_time().zip(peak_resident_mib()) {
            out.scalar("process_cpu_seconds_total", "User and system time.", time.as_secs_f64());
            out.scalar(
                "tickshot_peak_resident_bytes",
                "The most memory held at once.",
                peak_mib * 1_048_576.0,
            );
        }
        out.0
    }

    fn write_scalars(&self, out: &mut Exposition) {
        out.family("tickshot_build_info", "gauge", "The release that is running.");
        out.sample("tickshot_build_info", &[("version", env!("CARGO_PKG_VERSION"))], 1);
        out.scalar("tickshot_max_players", "Player slots.", self.max_players);
        for ((name, help, _), value) in TICK_VALUES.iter().zip(&self.tick_values) {
            out.scalar(name, help, value.load(Relaxed));
        }
        for (name, help, count) in [
            ("tickshot_tick_overruns_total", "Ticks over the budget.", &self.totals.overruns),
            ("tickshot_log_lines_dropped_total", "Lines that were never logged.", &*self.dropped_log_lines),
            ("tickshot_recordings_cut_total", "Recordings that ended early.", &self.cut_recordings),
        ] {
            out.scalar(name, help, count.load(Relaxed));
        }
    }

    fn write_labelled_counters(&self, out: &mut Exposition) {
        out.counters(
            "tickshot_packets_dropped_total",
            "Datagrams dropped.",
            "reason",
            DropReason::ALL.iter().map(|reason| reason.name()),
            &self.dropped_packets,
        );
        out.counters(
            "tickshot_shots_refused_total",
            "Shots that were not fired.",
            "reason",
            Refusal::ALL.iter().map(|reason| reason.name()),
            &self.refused_shots,
        );
        out.counters(
            "tickshot_token_requests_total",
            "Requests for a token.",
            "result",
            TokenResult::NAMES.into_iter(),
            &self.token_requests,
        );
    }

    fn write_histograms(&self, out: &mut Exposition) {
        out.histogram(
            "tickshot_tick_duration_seconds",
            "Time from reading inputs to sending the last packet.",
            &self.tick_duration,
        );
        out.histogram(
            "tickshot_tick_start_late_seconds",
            "How long after its deadline a tick began.",
            &self.start_late,
        );
        out.histogram("tickshot_player_rtt_seconds", "Each player's round trip, once a second.", &self.rtt);
        out.histogram(
            "tickshot_player_loss_ratio",
            "Each player's share of lost packets, once a second.",
            &self.loss,
        );
        let name = "tickshot_phase_duration_seconds";
        out.family(name, "histogram", "Each phase's part of a tick.");
        for (phase, histogram) in Phase::ALL.into_iter().zip(&self.phase_durations) {
            histogram.write(out, name, &[("phase", phase.name())]);
        }
    }
}

fn store_all(cells: &[AtomicU64], values: impl Iterator<Item = u64>) {
    for (cell, value) in cells.iter().zip(values) {
        cell.store(value, Relaxed);
    }
}
