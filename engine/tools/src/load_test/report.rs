//! Presents a load test's figures, as text for a terminal and as an HTML page.

use anyhow::Result;
use tickshot_profiling::{SeriesPoint, Spread, Summary};

use super::figures::Figures;
use crate::report::{Bar, Chart, Limit, Line, Page, Verdict};
use crate::text::printable;

/// Returns the tables of a load test of `projectiles` bullets, with the verdict on the last line.
pub(super) fn text(figures: &Figures, projectiles: u32, verdict: &Verdict) -> String {
    let mut text = timing_table(&figures.timings);
    for (title, rows) in [("workload", workload_rows(figures, projectiles)), ("cost", cost_rows(figures))] {
        text += &format!("\n{title}\n");
        for (name, value) in rows {
            text += &format!("  {name:<32}{value}\n");
        }
    }
    text += "\n";
    if let Some(sentence) = costliest_phase(&figures.timings) {
        text += &format!("{sentence}\n");
    }
    for note in &figures.notes {
        text += &format!("{note}\n");
    }
    for warning in &figures.warnings {
        text += &format!("warning: {warning}\n");
    }
    text + &format!("{}: {}", if verdict.passed { "PASS" } else { "FAIL" }, printable(&verdict.reason))
}

/// Returns the page of a load test of `projectiles` bullets.
pub(super) fn html(figures: &Figures, projectiles: u32, verdict: &Verdict) -> Result<String> {
    let Figures { timings, warnings, notes, .. } = figures;
    let rows = [workload_rows(figures, projectiles), cost_rows(figures)].concat();
    LoadTestReport { timings, verdict, warnings, figures: &rows, notes }.html()
}

/// Names the phase with the highest median, and the one with the highest p99 if that is another.
fn costliest_phase(Summary { phases_ms, tick_ms, .. }: &Summary) -> Option<String> {
    let highest =
        |time: fn(&Spread) -> f64| phases_ms.iter().max_by(|a, b| time(&a.1).total_cmp(&time(&b.1)));
    let (usual, usual_ms) = highest(|spread| spread.p50).filter(|(_, spread)| spread.p50 > 0.0)?;
    let (slow, slow_ms) = highest(|spread| spread.p99)?;
    let mut sentence = format!(
        "The costliest phase is {}, which takes {:.3} ms at p50, against {:.3} ms for the whole tick.",
        usual.name(),
        usual_ms.p50,
        tick_ms.p50
    );
    if slow != usual {
        sentence += &format!(" At p99 it is {}, which takes {:.3} ms.", slow.name(), slow_ms.p99);
    }
    Some(sentence)
}

fn timing_table(timings: &Summary) -> String {
    let Summary { budget_ms, tick_ms, phases_ms, net_ms, start_late_ms, .. } = timings;
    let headings = ["p50", "p99", "p99.9", "max"].map(|heading| format!("{heading:>9}")).concat();
    let mut text = format!("\n{:<22}{headings}   p99 of {budget_ms} ms\n", "time, ms");
    let phases = phases_ms.iter().map(|(phase, spread)| (phase.name(), spread));
    let totals = [("whole tick", tick_ms), ("network, any thread", net_ms), ("late start", start_late_ms)];
    for (name, &Spread { p50, p99, p999, max }) in phases.chain(totals) {
        let times = [p50, p99, p999, max].map(|ms| format!("{ms:>9.3}")).concat();
        text += &format!("  {name:<20}{times}{:>18.1}%\n", 100.0 * p99 / budget_ms);
    }
    text
}

fn workload_rows(figures: &Figures, projectiles: u32) -> Vec<(&'static str, String)> {
    let mut rows = vec![
        ("players", figures.players.to_string()),
        ("bullets fired", figures.projectiles_spawned.to_string()),
        ("shots by bots", figures.bot_shots.to_string()),
        ("skeletons posed", figures.rewinds.to_string()),
    ];
    for check in figures.workload_checks(projectiles) {
        rows.push((check.name, format!("{} (should be {})", check.value, check.expected)));
    }
    rows
}

fn cost_rows(figures: &Figures) -> Vec<(&'static str, String)> {
    let Figures { timings, down_kbps, up_kbps, snapshots_per_second, .. } = figures;
    let or_unknown = |figure: Option<String>| figure.unwrap_or_else(|| "unknown on this system".into());
    vec![
        ("ticks", format!("{}, of which {} over budget", timings.ticks, timings.overruns)),
        ("threads", format!("{}, with {}", figures.threads, figures.simd)),
        ("processor time a tick", or_unknown(figures.cpu_ms_per_tick.map(|ms| format!("{ms:.2} ms")))),
        ("peak memory", or_unknown(figures.rss_mib.map(|mib| format!("{mib:.0} MiB")))),
        ("allocations after warm-up", figures.allocations.to_string()),
        ("traffic for each client", format!("{down_kbps:.0} kbit/s down, {up_kbps:.0} up")),
        ("snapshots for each client", format!("{snapshots_per_second:.0} a second")),
    ]
}

/// The contents of a load test's page, which shows the verdict and the warnings first, and then the timings behind it.
#[derive(Clone, Copy, Debug)]
pub struct LoadTestReport<'a> {
    /// The measured ticks. They are taken to be one budget apart.
    pub timings: &'a Summary,
    /// Whether the server kept to its budget.
    pub verdict: &'a Verdict,
    /// The ways in which the workload was too light, or the run went wrong.
    pub warnings: &'a [String],
    /// The workload and what it cost, each as a name and a value with its unit.
    pub figures: &'a [(&'a str, String)],
    /// What a reader must know to judge the figures.
    pub notes: &'a [&'a str],
}

impl LoadTestReport<'_> {
    /// Returns the whole HTML file.
    pub fn html(&self) -> Result<String> {
        let budget_name = format!("budget, {} ms", self.timings.budget_ms);
        let budget = Some(Limit { name: &budget_name, value: self.timings.budget_ms });
        let mut page = Page::new("tickshot load test");
        page.verdict(self.verdict);
        for warning in self.warnings {
            page.warning(warning);
        }
        if let Some(sentence) = costliest_phase(self.timings) {
            page.paragraph(sentence);
        }
        self.tick_time(&mut page, budget)?;
        self.phases(&mut page, budget)?;
        self.distribution(&mut page, budget)?;
        if !self.figures.is_empty() {
            let rows = self.figures.iter().map(|(name, value)| [*name, value]);
            page.heading("Workload and cost").table(&["figure", "value"], rows);
        }
        if !self.notes.is_empty() {
            page.heading("Notes").list(self.notes);
        }
        Ok(page.finish())
    }

    fn tick_time(&self, page: &mut Page, budget: Option<Limit>) -> Result<()> {
        let Summary { ticks, overruns, budget_ms, series, .. } = self.timings;
        let line = |name, ms: fn(&SeriesPoint) -> f64| Line {
            name,
            points: series
                .iter()
                .map(|point| (point.first_tick as f64 * budget_ms / 1e3, ms(point)))
                .collect(),
        };
        let mut text = format!("Ticks measured: {ticks}. Over budget: {overruns}.");
        let lines = match series.first().map_or(1, |point| point.ticks) {
            1 => vec![line("tick", |point| point.worst_ms)],
            merged => {
                text += &format!(" Each point stands for {merged} ticks.");
                vec![line("mean", |point| point.mean_ms), line("slowest", |point| point.worst_ms)]
            }
        };
        let chart = Chart::lines("time after warm-up, s", "tick time, ms", &lines, None, budget)?;
        page.heading("Tick time over the run").paragraph(text).chart(&chart);
        Ok(())
    }

    fn phases(&self, page: &mut Page, budget: Option<Limit>) -> Result<()> {
        let Summary { budget_ms, tick_ms, phases_ms, net_ms, start_late_ms, .. } = self.timings;
        let phases = phases_ms.iter().map(|(phase, spread)| (phase.name(), spread));
        let work: Vec<_> = [("whole tick", tick_ms)].into_iter().chain(phases).collect();
        // The maximum is left to the table: one stall would shrink every bar to nothing.
        let bars: Vec<_> =
            work.iter().map(|&(name, ms)| Bar { name, ends: [ms.p50, ms.p99, ms.p999] }).collect();
        let others = [("network, on any thread", net_ms), ("late start", start_late_ms)];
        let rows = work.iter().chain(&others).map(|&(name, &Spread { p50, p99, p999, max })| {
            let times = [p50, p99, p999, max].map(|ms| format!("{ms:.3}"));
            [name.to_owned()].into_iter().chain(times).chain([format!("{:.1}%", 100.0 * p99 / budget_ms)])
        });
        page.heading("Phases against the budget")
            .paragraph("Phases peak on different ticks, so their percentiles do not add up to the tick's.")
            .chart(&Chart::bars("time, ms", ["p50", "p99", "p99.9"], &bars, budget)?)
            .table(&["", "p50, ms", "p99, ms", "p99.9, ms", "max, ms", "p99 of budget"], rows);
        Ok(())
    }

    fn distribution(&self, page: &mut Page, budget: Option<Limit>) -> Result<()> {
        let Summary { distribution: bins, tick_ms, .. } = self.timings;
        page.heading("Distribution of tick times");
        if bins.beyond > 0 {
            let beyond = bins.beyond;
            let max_ms = tick_ms.max;
            page.paragraph(format!("Ticks past the right edge: {beyond}. The slowest took {max_ms:.3} ms."));
        }
        page.chart(&Chart::histogram("tick time, ms", "ticks", bins.bin_ms, &bins.counts, budget)?);
        Ok(())
    }
}
