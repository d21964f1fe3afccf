//! Measures how long a demo takes to open and to seek, and how much memory it holds.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use tickshot::assets::Config;
use tickshot::recording::{Demo, Recorder};
use tickshot::settings::VisibilityMode;
use tickshot::{PlayerId, TICK};
use tickshot_sim::random::Random;

use super::bot_match::{BotMatch, MatchPlan};
use crate::Options;
use crate::heap::measure;
use crate::table::{Table, time, verdict};

const TARGET: Duration = Duration::from_secs(1);
const BYTES_PER_MB: f64 = 1e6;

pub fn run(options: &Options) -> Result<Table> {
    let headings = ["Bots", "Length", "File", "Opening", "Mean seek", "Longest seek", "Memory", "Target"];
    let mut table = Table::new("Seeking in a demo that is re-simulated, by CPU time", &headings);
    let folder = tempfile::tempdir()?;
    // A seek's work does not depend on the file's length, so the largest match is kept short.
    for &(bots, seconds) in options.size(&[(10, 60), (10, 3_600), (64, 120)][..], &[(2, 1)]) {
        let path = folder.path().join(format!("{bots}-{seconds}.rec"));
        record(&path, bots, Duration::from_secs(seconds))?;
        let started = ThreadTime::now();
        let (demo, opened_bytes) = measure(|| Demo::open(&path, None));
        let opening = started.elapsed();
        let mut demo = demo?;
        let (seeks, added_bytes) = measure(|| time_seeks(&mut demo, options.size(40, 2)));
        ensure!(demo.is_resimulated() && demo.warnings().next().is_none(), "the demo was not re-simulated");
        let longest = seeks.iter().max().copied().unwrap_or_default();
        let mean = seeks.iter().sum::<Duration>() / seeks.len() as u32;
        let [opening, mean, longest_text] = [opening, mean, longest].map(|span| time(span.as_nanos() as f64));
        table.row([
            bots.to_string(),
            format!("{seconds} s"),
            format!("{:.1} MB", path.metadata()?.len() as f64 / BYTES_PER_MB),
            opening,
            mean,
            longest_text,
            format!("{:.1} MB", (opened_bytes + added_bytes) / BYTES_PER_MB),
            verdict("1 s", longest < TARGET),
        ]);
    }
    table.note("The bots never stop firing. Seeks go to random times, forwards and back, while a player is followed.");
    Ok(table)
}

/// Records a match on the depot. The bots are sent few snapshots and no fog of war is computed, which makes the match
/// quick to play and does not change what the file holds.
fn record(path: &Path, bots: usize, length: Duration) -> Result<()> {
    let mut config = Config::default();
    config.map.file = Some("builtin:depot".into());
    let loaded = config.prepare()?;
    let mut plan = MatchPlan::new(&loaded.map, &loaded.content, bots);
    let server = &mut plan.start.settings.server;
    server.max_players = bots as u16;
    server.snapshot_hz = 16;
    server.visibility = VisibilityMode::All;
    let mut bot_match = BotMatch::open(&plan, false)?;
    bot_match.join()?;
    let (recorder, progress) = Recorder::create(path, false, &plan.start.settings, plan.map, &plan.content)?;
    bot_match.sim.record(Some(recorder));
    bot_match.play(length.div_duration_f64(TICK) as u32)?;
    bot_match.sim.record(None);
    ensure!(progress.wait(Duration::from_secs(600)), "the recording was not closed");
    progress.take_fault().map_or(Ok(()), |fault| Err(fault.into()))
}

fn time_seeks(demo: &mut Demo, count: usize) -> Vec<Duration> {
    demo.follow(Some(PlayerId(0)));
    let mut random = Random::new(1);
    let seek = |_| {
        let target = Duration::from_millis(random.below(demo.duration().as_millis() as usize) as u64);
        let started = ThreadTime::now();
        demo.seek(target);
        started.elapsed()
    };
    (0..count).map(seek).collect()
}
