//! Re-simulates a recording and checks every tick against its recorded state hash.

use std::fs::File;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tickshot::TICK;
use tickshot::recording::{ReadError, Reader, Replay, Verification};
use tickshot::rules::Rulebook;

/// The result of [`verify`]. The field names are those of `tickshot replay verify --json`.
#[derive(Clone, Debug, Serialize)]
pub struct ReplayReport {
    /// The number of ticks that were simulated.
    pub ticks: u64,
    /// The number of shots in those ticks.
    pub shots: u64,
    /// The final state hash. It is in hexadecimal, because many JSON readers keep only 53 bits of a number.
    pub hash: String,
    /// The first tick whose state differs from the recording.
    pub diverged_at: Option<i64>,
    /// Whether the file ends without having been closed.
    pub truncated: bool,
    /// The tick in which the recorded match panicked, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panicked_at: Option<i64>,
    /// Whether that tick panicked again. It is present only together with `panicked_at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panics_again: Option<bool>,
    /// The wall-clock time spent loading the map.
    #[serde(skip)]
    pub load_time: Duration,
    /// The wall-clock time spent simulating.
    #[serde(skip)]
    pub run_time: Duration,
}

impl ReplayReport {
    /// Returns the game time that the simulated ticks cover, in seconds.
    pub fn seconds(&self) -> f64 {
        self.ticks as f64 * TICK.as_secs_f64()
    }
}

/// Verifies the recording in `file`. If the match ended with a panic, the tick that panicked is run again too.
///
/// `rules` are the game's own rules, if it has any. Each tick is shared between `threads` threads, where 0 means one
/// for each core.
pub fn verify(file: &Path, rules: Option<&Rulebook>, threads: usize) -> Result<ReplayReport> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.context("cannot start the threads")?;
    pool.install(|| verify_in_pool(file, rules, pool.current_num_threads() > 1))
}

fn verify_in_pool(file: &Path, rules: Option<&Rulebook>, parallel: bool) -> Result<ReplayReport> {
    let load_start = Instant::now();
    let open = || {
        let reader = Reader::new(BufReader::new(File::open(file).map_err(ReadError::Io)?))?;
        let rules = crate::lab::rules_named(&reader.header().rules).or_else(|| rules.cloned());
        Replay::new(reader, rules, parallel)
    };
    let mut replay = open().map_err(|error| anyhow!("{} {error}", file.display()))?;
    let load_time = load_start.elapsed();

    let run_start = Instant::now();
    let first_tick = replay.tick();
    let Verification { ticks, shots, hash, diverged_at, truncated, panicked_at, .. } =
        replay.verify().map_err(|error| {
            let progress = match replay.diverged_at() {
                Some(tick) => format!("before that, tick {tick} is the first that differs"),
                None => format!("the {} ticks before that match", replay.tick() - first_tick),
            };
            anyhow!("{} {error}; {progress}", file.display())
        })?;
    let run_time = run_start.elapsed();

    let mut panics_again = None;
    if panicked_at.is_some() {
        panics_again = Some(catch_unwind(AssertUnwindSafe(|| replay.run_panicked_tick())).is_err());
    }
    let hash = format!("{hash:016x}");
    Ok(ReplayReport {
        ticks,
        shots,
        hash,
        diverged_at,
        truncated,
        panicked_at,
        panics_again,
        load_time,
        run_time,
    })
}
