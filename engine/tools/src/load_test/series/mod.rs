//! Several load tests in a row: the search for capacity, and the sweep over thread counts.
//!
//! The caller runs each trial, normally in a new process, so that it starts with fresh memory and fresh bots.

mod report;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickshot::settings::MAX_BULLETS;
use tickshot_profiling::Spread;

use super::figures::MIN_PACKETS_PER_SECOND;
use crate::report::Verdict;

/// The search ends when the lowest failing load is within this share of the highest passing one, or within
/// [`MIN_STEP`] of it.
const PRECISION: f64 = 0.05;
const MIN_STEP: u32 = 1_000;
/// The share of the requested bullets that must be in flight for a trial to count.
const MIN_SHARE_IN_FLIGHT: f64 = 0.95;

/// The result of one load test of a series. It serializes as the whole JSON object that it was read from.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Trial {
    json: Value,
    #[serde(skip)]
    figures: TrialFigures,
}

/// The figures of a trial that a series uses.
#[derive(Debug, Deserialize)]
struct TrialFigures {
    passed: bool,
    verdict: String,
    budget_ms: f64,
    projectiles_mean: f64,
    tick_ms: Spread,
    phases_ms: BTreeMap<String, Spread>,
    rss_mib: Option<f64>,
    players: usize,
    packets_per_player_second: f64,
    warnings: Vec<String>,
}

impl Trial {
    /// Reads the JSON of a [`LoadTest`](super::LoadTest).
    pub fn from_json(json: Value) -> Result<Self> {
        let figures = TrialFigures::deserialize(&json).context("a trial's figures cannot be read")?;
        Ok(Self { json, figures })
    }

    /// The reason why it passed or failed.
    pub fn verdict(&self) -> &str {
        &self.figures.verdict
    }

    /// Its warnings.
    pub fn warnings(&self) -> &[String] {
        &self.figures.warnings
    }

    /// Refuses a trial that failed within its budget. Its bots failed, which says nothing about the load.
    fn validated(self) -> Result<Self> {
        let TrialFigures { passed, tick_ms, budget_ms, verdict, .. } = &self.figures;
        ensure!(*passed || tick_ms.p99 > *budget_ms, "a trial failed: {verdict}");
        Ok(self)
    }

    /// Returns why its p99 fails, if it does.
    fn overrun(&self) -> Option<String> {
        let TrialFigures { tick_ms: Spread { p99, .. }, budget_ms, .. } = self.figures;
        if p99 <= budget_ms {
            return None;
        }
        Some(format!("the tick's p99 was {p99:.2} ms, over the {budget_ms} ms budget"))
    }

    /// Returns how its load fell short of the bots and `projectiles`, if it did. A pass then proves nothing.
    fn shortfall(&self, projectiles: u32) -> Option<String> {
        let TrialFigures { players, packets_per_player_second, projectiles_mean, .. } = self.figures;
        if players > 0 && packets_per_player_second < MIN_PACKETS_PER_SECOND {
            Some(format!(
                "the bots were starved of CPU time, and each sent {:.0} packets a second instead of at least \
                 {MIN_PACKETS_PER_SECOND}",
                packets_per_player_second.floor()
            ))
        } else if projectiles_mean < MIN_SHARE_IN_FLIGHT * f64::from(projectiles) {
            Some(format!("bullets ended so soon that only {projectiles_mean:.0} stayed in flight"))
        } else {
            None
        }
    }
}

/// A trial in its series.
#[derive(Debug, Serialize)]
struct Run {
    #[serde(flatten)]
    trial: Trial,
    /// The number of bullets or threads that was asked for.
    #[serde(skip)]
    setting: usize,
    /// Why the run does not count as a pass.
    rejected: Option<String>,
}

/// The result of a series. It serializes as the object that `--json` prints.
#[derive(Debug, Serialize)]
pub struct TestSeries {
    /// The highest number of bullets that passed. Only a search has this field. It is null if even 0 failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    capacity: Option<Option<u32>>,
    passed: bool,
    verdict: String,
    /// They are in order of their setting.
    runs: Vec<Run>,
}

impl TestSeries {
    /// Searches, starting from `first`, for the highest number of bullets that stays within the budget. `run_trial`
    /// is given the number of bullets.
    pub fn find_capacity(first: u32, mut run_trial: impl FnMut(u32) -> Result<Trial>) -> Result<Self> {
        let mut runs = Vec::new();
        let capacity = search(first, |projectiles| {
            let trial = run_trial(projectiles)?.validated()?;
            let rejected = trial.overrun().or_else(|| trial.shortfall(projectiles));
            let has_passed = rejected.is_none();
            runs.push(Run { trial, setting: projectiles as usize, rejected });
            Ok(has_passed)
        })?;
        runs.sort_by_key(|run| run.setting);
        let mut verdict = match capacity {
            Some(bullets) => {
                format!("This machine holds {bullets} bullets with the tick's p99 inside the budget")
            }
            None => "This machine cannot hold even the bots alone".into(),
        };
        if let Some((bullets, reason)) =
            runs.iter().find_map(|run| Some((run.setting, run.rejected.as_ref()?)))
        {
            verdict += &format!("; with {bullets} bullets, {reason}");
        }
        Ok(Self { capacity: Some(capacity), passed: capacity.is_some(), verdict, runs })
    }

    /// Runs the same load at 1, 2, 4 and more threads, up to `cores`. `run_trial` is given the number of threads.
    pub fn scale(cores: usize, mut run_trial: impl FnMut(usize) -> Result<Trial>) -> Result<Self> {
        let doublings = (0..8).map(|power| 1 << power).take_while(|&threads| threads < cores.max(4));
        let mut runs = Vec::new();
        for threads in doublings.chain([cores.clamp(4, 256)]) {
            let trial = run_trial(threads)?.validated()?;
            ensure!(trial.figures.tick_ms.p50 > 0.0, "a trial was stopped before it measured anything");
            let mut rejected = trial.overrun();
            if threads > cores {
                rejected = Some(format!("there were more threads than the {}", count_of(cores, "core")));
            }
            runs.push(Run { trial, setting: threads, rejected });
        }
        let p50_ms = |run: &Run| run.trial.figures.tick_ms.p50;
        let within_cores = runs.iter().filter(|run| run.setting <= cores);
        let best = within_cores.min_by(|a, b| p50_ms(a).total_cmp(&p50_ms(b))).context("no trial was run")?;
        let mut verdict = format!(
            "On {} the median tick is fastest with {}",
            count_of(cores, "core"),
            count_of(best.setting, "thread")
        );
        if best.setting > 1 {
            verdict += &format!(", {:.2} times as fast as with one", p50_ms(&runs[0]) / p50_ms(best));
        }
        if let Some(reason) = &best.rejected {
            verdict += &format!("; even then {reason}, so lower --projectiles or --bots");
        }
        Ok(Self { capacity: None, passed: best.rejected.is_none(), verdict, runs })
    }

    /// The conclusion of the series.
    pub fn verdict(&self) -> Verdict {
        Verdict { passed: self.passed, reason: self.verdict.clone() }
    }
}

fn count_of(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

/// Returns the highest load that `passes`. It doubles from `first` until a load fails, and then bisects.
fn search(first: u32, mut passes: impl FnMut(u32) -> Result<bool>) -> Result<Option<u32>> {
    let mut passed = None;
    let mut failed = None;
    let mut next = first.max(MIN_STEP);
    loop {
        if passes(next)? {
            passed = Some(next);
        } else {
            failed = Some(next);
        }
        next = match (passed, failed) {
            (Some(MAX_BULLETS), _) | (_, Some(0)) => return Ok(passed),
            (Some(low), Some(high)) if high - low <= MIN_STEP.max((f64::from(low) * PRECISION) as u32) => {
                return Ok(passed);
            }
            (Some(low), Some(high)) => low.midpoint(high),
            (None, _) => 0,
            (Some(low), None) => (2 * low).min(MAX_BULLETS),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn search_ends_just_under_the_true_capacity_in_a_few_trials() {
        for capacity in [0, 700, 19_999, 20_000, 137_000, MAX_BULLETS] {
            let mut trials = 0;
            let passes = |load| {
                trials += 1;
                Ok(load <= capacity)
            };
            let found = search(20_000, passes).unwrap().unwrap();
            assert!(
                found <= capacity && capacity - found <= (capacity / 20).max(1_000),
                "{found} of {capacity}"
            );
            assert!(trials <= 10);
        }
        assert_eq!(search(20_000, |_| Ok(false)).unwrap(), None);
    }
}
