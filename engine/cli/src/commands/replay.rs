//! `tickshot replay`, which summarises a recording or re-simulates it.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tickshot::recording::ReadError;
use tickshot_tools::replay::{ReplayReport, verify};
use tickshot_tools::summary::Summary;

use crate::program::Program;
use crate::{CommandOutcome, console};

/// Summarise a recording, or run it again
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: ReplayCommand,
}

#[derive(clap::Subcommand)]
enum ReplayCommand {
    /// List a recording's rounds and winners, and each player's kills, deaths, accuracy and hits by limb
    ///
    /// Nothing is re-simulated, so it works on a recording from any release, with any rules.
    Summary {
        /// The recording, as written by --record
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Re-simulate a recording, and check every tick against its hash
    ///
    /// Exits with 1 if a tick differs, and names the first such tick. A truncated file is checked as far as it goes.
    /// If the match ended with a panic, the tick that panicked is run again too.
    Verify {
        /// The recording, as written by --record
        file: PathBuf,
        /// The number of threads that share each tick [default: one for each core]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
        threads: Option<u16>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

pub fn run(args: Args, program: &Program) -> Result<CommandOutcome> {
    match args.action {
        ReplayCommand::Summary { file, json } => run_summary(&file, json),
        ReplayCommand::Verify { file, threads, json } => run_verify(&file, threads, json, program),
    }
}

fn run_summary(file: &Path, json: bool) -> Result<CommandOutcome> {
    let summary = File::open(file)
        .map_err(ReadError::Io)
        .and_then(|source| Summary::read(BufReader::new(source)))
        .map_err(|error| anyhow!("{} {error}", file.display()))?;
    if summary.truncated {
        console::warn(format_args!(
            "{} was never closed, and is summarised as far as it goes",
            file.display()
        ));
    }
    if json {
        console::print_json(&summary)?;
    } else {
        console::print(summary.text())?;
    }
    Ok(CommandOutcome::Done)
}

fn run_verify(file: &Path, threads: Option<u16>, json: bool, program: &Program) -> Result<CommandOutcome> {
    let report = verify(file, program.rules.as_ref(), threads.unwrap_or(0).into())?;
    let seconds = report.seconds();
    let run_s = report.run_time.as_secs_f64();
    console::log(format_args!(
        "loaded the map in {:.2} s, and ran {seconds:.1} s of play in {run_s:.2} s: {:.0} times real time",
        report.load_time.as_secs_f64(),
        seconds / run_s,
    ));
    if report.truncated {
        console::warn(format_args!("{} was never closed, and is checked as far as it goes", file.display()));
    }
    if let Some(tick) = report.panicked_at {
        let result = if report.panics_again == Some(true) { "panics again" } else { "does not panic now" };
        console::warn(format_args!("the match ended with a panic in tick {tick}, which {result}"));
    }
    if json {
        console::print_json(&report)?;
    } else if let Some(tick) = report.diverged_at {
        console::print(format_args!(
            "FAIL: tick {tick}, {seconds:.3} s into the file, is the first that differs"
        ))?;
    } else {
        let ReplayReport { ticks, shots, hash, .. } = &report;
        console::print(format_args!(
            "PASS: all {ticks} ticks ({seconds:.1} s) match, with {shots} shots; hash {hash}"
        ))?;
    }
    Ok(if report.diverged_at.is_none() { CommandOutcome::Done } else { CommandOutcome::CheckFailed })
}
