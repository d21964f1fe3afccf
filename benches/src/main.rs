//! Benchmarks of tickshot, some of them against other libraries. Each prints one Markdown table.
//!
//! A benchmark first checks that all the implementations it compares give the same answers, and fails if they do
//! not.

mod competitors;
mod heap;
mod server;
mod simulation;
mod stress;
mod table;
mod timing;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use self::table::Table;

/// The same allocator as the server uses, with a byte counter around it.
#[global_allocator]
static ALLOCATOR: heap::CountingAllocator<mimalloc::MiMalloc> = heap::CountingAllocator(mimalloc::MiMalloc);

type Benchmark = fn(&Options) -> Result<Table>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("tick", simulation::tick::run),
    ("crossings", simulation::crossings::run),
    ("integrate", simulation::integrate::run),
    ("pose", simulation::pose::run),
    ("dormancy", simulation::dormancy::run),
    ("crowd", simulation::crowd::run),
    ("load", simulation::load::run),
    ("network", server::network::run),
    ("bandwidth", server::bandwidth::run),
    ("phases", server::phases::run),
    ("visibility", server::visibility::run),
    ("entities", server::entities::run),
    ("scaling", server::scaling::run),
    ("growth", server::growth::run),
    ("demos", server::demos::run),
];

/// These take minutes, so they run only when they are named.
const LONG_RUNS: &[(&str, Benchmark)] = &[
    ("seeds", stress::seeds::seeds),
    ("soak", stress::seeds::soak),
    ("flood", stress::flood::run),
    ("refusals", stress::refusals::run),
    ("tracy", server::tracy::run),
];

/// Benchmarks tickshot against other libraries. Build with `--release --features embree,parry,renet` to include them
/// all.
#[derive(Default, Parser)]
struct Options {
    /// The benchmarks to run. The default is all of them except seeds, soak, flood, refusals and tracy.
    #[arg(value_parser = PossibleValuesParser::new(BENCHMARKS.iter().chain(LONG_RUNS).map(|&(name, _)| name)))]
    names: Vec<String>,
    /// A folder whose `maps` subfolder holds dungeon.obj, nav_test.obj and terrain.glb, and whose `levels` subfolder
    /// holds the levels that `visibility` names, to run on those maps too.
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Run the checks at a small size. The times then mean little.
    #[arg(long)]
    quick: bool,
    /// The first seed for `seeds`, or the only seed for `soak`.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of `seeds` (1,000), hours of `soak` (24), seconds of `flood` (20) or pairs of samples of `tracy`
    /// (60).
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    count: Option<u64>,
    /// Load this one file, for `refusals`.
    #[arg(long, hide = true)]
    refuse: Option<PathBuf>,
}

impl Options {
    /// Chooses between the size for a full run and the size for a quick one.
    fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(path) = &options.refuse {
        return stress::refusals::refuse(path);
    }
    let is_named = |name: &str| options.names.iter().any(|given| given == name);
    let benchmarks = BENCHMARKS.iter().filter(|(name, _)| options.names.is_empty() || is_named(name));
    for (name, run) in benchmarks.chain(LONG_RUNS.iter().filter(|(name, _)| is_named(name))) {
        let table = run(&options).with_context(|| format!("the benchmark `{name}` failed"))?;
        match writeln!(io::stdout(), "{table}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_benchmark_passes_its_checks() {
        for (name, run) in BENCHMARKS {
            if let Err(error) = run(&Options { quick: true, ..Options::default() }) {
                panic!("{name}: {error:#}");
            }
        }
    }
}
