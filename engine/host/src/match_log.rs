//! Logs what happens on a server: players joining and leaving, rounds, the load, and whether the machine keeps up.
//!
//! It runs on the supervisor's thread, and reads what the tick has published. Client ids are logged as text, because
//! many JSON readers round large numbers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickshot::Kick;
use tickshot::control::{Change, Control, Notice, Overview, Presence, SpectatorNotice};
use tracing::{info, warn};

use crate::metrics::{Metrics, TickTotals};

/// How often each player's round trip and loss are added to the metrics.
const LINK_SAMPLE_INTERVAL: Duration = Duration::from_secs(1);
const STATUS_INTERVAL: Duration = Duration::from_secs(30);
/// The period over which a server is judged to be overloaded.
const OVERLOAD_WINDOW: Duration = Duration::from_secs(2);
/// A server is overloaded if more than one tick in this many went over budget or was skipped.
const TICKS_PER_OVERRUN: u64 = 10;

/// Remembers what has been logged, so that each change is logged once.
pub struct MatchLog {
    control: Control,
    metrics: Arc<Metrics>,
    last_overview: Overview,
    links_sampled_at: Instant,
    totals_at_last_status: TickTotals,
    overload: OverloadDetector,
}

impl MatchLog {
    pub fn new(control: Control, metrics: Arc<Metrics>) -> Self {
        Self {
            control,
            metrics,
            last_overview: Overview::default(),
            links_sampled_at: Instant::now(),
            totals_at_last_status: TickTotals::default(),
            overload: OverloadDetector::default(),
        }
    }

    /// Logs what has happened since the last call.
    pub fn poll(&mut self) {
        while let Some(notice) = self.control.poll_notice() {
            log_notice(notice);
        }
        while let Some(notice) = self.control.poll_spectator_notice() {
            log_spectator_notice(notice);
        }
        let overview = self.control.overview();
        log_rounds(&self.last_overview, &overview);
        self.sample_links(&overview);
        self.last_overview = overview;

        let totals = self.metrics.totals();
        match self.overload.update(&totals) {
            Some(line) if self.overload.is_overloaded => warn!("{line}"),
            Some(line) => info!("{line}"),
            None => {}
        }
        self.log_status(totals);
    }

    fn sample_links(&mut self, overview: &Overview) {
        if self.links_sampled_at.elapsed() < LINK_SAMPLE_INTERVAL {
            return;
        }
        self.links_sampled_at = Instant::now();
        for player in &overview.players {
            if player.presence == Presence::Playing {
                self.metrics.record_link(player.rtt, player.loss);
            }
        }
    }

    fn log_status(&mut self, totals: TickTotals) {
        let last = &self.totals_at_last_status;
        if totals.elapsed() < last.elapsed() + STATUS_INTERVAL {
            return;
        }
        // An empty server logs its status once, and is then silent until someone joins.
        if totals.players > 0 || last.players > 0 || last.ticks == 0 {
            info!("{} s: {}", totals.elapsed().as_secs(), describe_load(last, &totals));
        }
        self.totals_at_last_status = totals;
    }
}

fn log_notice(Notice { client_id, name, address, change, .. }: Notice) {
    // A logger may limit the rate of each call site. With a call site for each kind, a flood of one hides no other.
    match change {
        Change::Joined => info!(%client_id, %name, %address, "player joined"),
        Change::Lost => info!(%client_id, %name, %address, "player lost"),
        Change::Returned => info!(%client_id, %name, %address, "player returned"),
        Change::Lapsed => info!(%client_id, %name, %address, "player did not return"),
        Change::Kicked(Kick::Shutdown) => info!(%client_id, %name, %address, "player dismissed"),
        Change::Kicked(reason) => info!(%client_id, %name, %address, %reason, "player kicked"),
        _ => info!(%client_id, %name, %address, "player left"),
    }
}

fn log_spectator_notice(SpectatorNotice { client_id, name, address, change, .. }: SpectatorNotice) {
    match change {
        Change::Joined => info!(%client_id, %name, %address, "spectator joined"),
        Change::Lost => info!(%client_id, %name, %address, "spectator lost"),
        Change::Kicked(Kick::Shutdown) => info!(%client_id, %name, %address, "spectator dismissed"),
        Change::Kicked(reason) => info!(%client_id, %name, %address, %reason, "spectator kicked"),
        _ => info!(%client_id, %name, %address, "spectator left"),
    }
}

fn log_rounds(before: &Overview, now: &Overview) {
    let has_restarted = before.round_is_over && !now.round_is_over;
    let is_new_round = now.match_number != before.match_number || now.round != before.round || has_restarted;
    let round = now.round;
    let map = now.map.as_str();
    let players = now.players.len();
    if is_new_round && round > 0 {
        info!(round, map, players, "round started");
    }
    if now.round_is_over && (is_new_round || !before.round_is_over) {
        info!(round, map, players, "round ended");
    }
}

/// Describes the current load, and the ticks between two totals.
fn describe_load(before: &TickTotals, now: &TickTotals) -> String {
    let mean_ms = (now.busy - before.busy).as_secs_f64() * 1e3 / (now.ticks - before.ticks).max(1) as f64;
    let overruns = now.overruns - before.overruns;
    format!(
        "{} players, {} bullets, mean tick {mean_ms:.2} ms, {overruns} over budget",
        now.players, now.bullets
    )
}

/// Detects when the machine stops keeping up with the tick rate, and when it recovers.
#[derive(Default)]
struct OverloadDetector {
    window_start: TickTotals,
    is_overloaded: bool,
}

impl OverloadDetector {
    /// Returns a line for the log if `is_overloaded` has changed.
    fn update(&mut self, now: &TickTotals) -> Option<String> {
        if now.elapsed() < self.window_start.elapsed() + OVERLOAD_WINDOW {
            return None;
        }
        let before = std::mem::replace(&mut self.window_start, *now);
        let skipped = now.skipped_ticks - before.skipped_ticks;
        let missed = skipped + now.overruns - before.overruns;
        let is_overloaded = missed * TICKS_PER_OVERRUN > skipped + now.ticks - before.ticks;
        if is_overloaded == self.is_overloaded {
            return None;
        }
        self.is_overloaded = is_overloaded;
        let load = describe_load(&before, now);
        Some(if is_overloaded {
            format!(
                "this machine cannot keep up: {load}, {skipped} ticks given up; \
                 lighten the match, or give the server cores of its own"
            )
        } else {
            format!("keeping up again: {load}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overload_and_recovery_are_each_logged_once() {
        let mut detector = OverloadDetector::default();
        let mut totals = TickTotals::default();
        let logged = [(3, 2), (100, 0), (100, 0), (0, 0), (0, 0), (1, 40)].map(|(overruns, skipped)| {
            totals.ticks += 256;
            totals.overruns += overruns;
            totals.skipped_ticks += skipped;
            detector.update(&totals).map(|line| line.contains("cannot keep up"))
        });
        assert_eq!(logged, [None, Some(true), None, Some(false), None, Some(true)]);
    }
}
