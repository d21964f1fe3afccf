//! Measures the bandwidth of each client. A snapshot grows with the age of its baseline, and so with the round-trip
//! time.

use anyhow::Result;
use tickshot::assets::Config;

use super::bot_match::{BotMatch, HEADER_BYTES, MatchPlan};
use crate::Options;
use crate::table::{Table, verdict};

const VILLAGE_KBIT_PER_S: f64 = 512.0;
const DEPOT_KBIT_PER_S: f64 = 200.0;

pub fn run(options: &Options) -> Result<Table> {
    let headings =
        ["Map and round trip", "Bytes a tick", "kbit/s down", "kbit/s up", "Shots a second", "Target"];
    let bots = options.size(64, 4);
    let (warm_up, ticks) = options.size((256, 1_280), (32, 32));
    let mut table =
        Table::new(format!("Traffic for each of {bots} bots, at 128 snapshots a second"), &headings);
    let loaded = Config::default().prepare()?;
    let plan = |rtt_ms| MatchPlan { rtt_ms, ..MatchPlan::new(&loaded.map, &loaded.content, bots) };
    // Dead players cost almost no bandwidth, and in a fight many are dead, so one case turns damage off.
    let mut immortal = plan(150..=150);
    immortal.start.settings.rules.damage_scale = 0.0;
    let mut config = Config::default();
    config.map.file = Some("builtin:depot".into());
    let depot = config.prepare()?;
    let indoors = |rtt_ms| MatchPlan { rtt_ms, ..MatchPlan::new(&depot.map, &depot.content, bots) };
    for (name, plan, target) in [
        ("village, 0 to 150 ms", plan(0..=150), VILLAGE_KBIT_PER_S),
        ("village, all at 150 ms", plan(150..=150), VILLAGE_KBIT_PER_S),
        ("the same, and nobody dies", immortal, VILLAGE_KBIT_PER_S),
        ("depot, 0 to 150 ms", indoors(0..=150), DEPOT_KBIT_PER_S),
        ("depot, all at 150 ms", indoors(150..=150), DEPOT_KBIT_PER_S),
    ] {
        let mut bot_match = BotMatch::open(&plan, false)?;
        bot_match.join()?;
        bot_match.play(warm_up)?;
        let shots = bot_match.sim.server_stats().shots;
        let since = bot_match.sim.now();
        let played = bot_match.play(ticks)?;
        let shots_per_s =
            (bot_match.sim.server_stats().shots - shots) as f64 / (bot_match.sim.now() - since).as_secs_f64();
        let down = played.down.kbit_per_s();
        table.row([
            name.to_owned(),
            format!("{:.0}", played.down.bytes + HEADER_BYTES * played.down.packets),
            format!("{down:.0}"),
            format!("{:.0}", played.up.kbit_per_s()),
            format!("{:.1}", shots_per_s / bots as f64),
            verdict(format_args!("under {target} down"), down < target),
        ]);
    }
    table.note(
        "Means, with IPv4 and UDP headers. The second row is what the slowest client of the first gets.",
    );
    Ok(table)
}
