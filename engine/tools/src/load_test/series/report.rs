//! Presents a series of load tests, as text for a terminal and as an HTML page.

use anyhow::Result;
use tickshot_profiling::{Phase, Spread};

use super::{Run, TestSeries, TrialFigures, count_of};
use crate::report::{Chart, Limit, Line, Page};
use crate::text::printable;

impl TestSeries {
    /// Returns the table for a terminal, with the verdict on the last line.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for row in [self.result_rows(), self.phase_rows()].concat() {
            let cells: String = row[1..].iter().map(|cell| format!("{cell:>9}")).collect();
            text += &format!("{:<20}{cells}\n", row[0]);
        }
        text += "\n";
        for rejection in self.rejections() {
            text += &format!("{rejection}\n");
        }
        text + &format!("{}: {}", if self.passed { "PASS" } else { "FAIL" }, printable(&self.verdict))
    }

    /// Returns the same as an HTML page, with a chart of the tick's time.
    pub fn html(&self) -> Result<String> {
        let mut page = Page::new(if self.is_search() { "tickshot capacity" } else { "tickshot scaling" });
        page.verdict(&self.verdict());
        // The runs share most of their warnings, so those of the last one that passed stand for all.
        if let Some(run) = self.runs.iter().rfind(|run| run.rejected.is_none()) {
            for warning in run.trial.warnings() {
                page.warning(format_args!("with {}, {warning}", self.describe_setting(run)));
            }
        }
        page.chart(&self.chart()?);

        // A row for each run keeps the results on a phone's screen, however many runs there are.
        let results = self.result_rows();
        let names: Vec<_> = results.iter().map(|row| row[0].as_str()).collect();
        page.table(&names, (1..=self.runs.len()).map(|run| results.iter().map(move |row| &row[run])));
        page.list(self.rejections());

        let header: Vec<_> = results[0].iter().map(String::as_str).collect();
        page.heading("Phases").table(&header, self.phase_rows());
        Ok(page.finish())
    }

    fn chart(&self) -> Result<Chart> {
        let point =
            |run: &Run, time: fn(&Spread) -> f64| (run.setting as f64, time(&run.trial.figures.tick_ms));
        let line = |name, time| Line { name, points: self.runs.iter().map(|run| point(run, time)).collect() };
        let lines = [line("p50", |spread| spread.p50), line("p99", |spread| spread.p99)];
        let rejected = self.runs.iter().filter(|run| run.rejected.is_some());
        let crosses =
            Line { name: "rejected", points: rejected.map(|run| point(run, |spread| spread.p99)).collect() };
        let crosses = if crosses.points.is_empty() { None } else { Some(&crosses) };
        let budget =
            self.runs.first().map(|run| Limit { name: "budget", value: run.trial.figures.budget_ms });
        Chart::lines(&format!("{}s", self.varied()), "tick, ms", &lines, crosses, budget)
    }

    fn is_search(&self) -> bool {
        self.capacity.is_some()
    }

    /// Returns the name of what the series varies.
    fn varied(&self) -> &'static str {
        if self.is_search() { "bullet" } else { "thread" }
    }

    fn describe_setting(&self, run: &Run) -> String {
        count_of(run.setting, self.varied())
    }

    /// Returns a sentence for each rejected run, which says why.
    fn rejections(&self) -> impl Iterator<Item = String> {
        self.runs.iter().filter_map(|run| {
            let reason = run.rejected.as_ref()?;
            Some(format!("The run with {} was rejected: {reason}.", self.describe_setting(run)))
        })
    }

    /// Returns a row for each figure, with its name and then a cell for each run. The first row names the runs.
    fn result_rows(&self) -> Vec<Vec<String>> {
        vec![
            self.row(&format!("{}s", self.varied()), |run| run.setting.to_string()),
            self.row("result", |run| if run.rejected.is_some() { "rejected" } else { "passed" }.into()),
            self.number_row("bullets in flight", 0, |figures| Some(figures.projectiles_mean)),
            self.number_row("tick p50, ms", 3, |figures| Some(figures.tick_ms.p50)),
            self.number_row("tick p99, ms", 3, |figures| Some(figures.tick_ms.p99)),
            self.number_row("peak memory, MiB", 0, |figures| figures.rss_mib),
        ]
    }

    fn phase_rows(&self) -> Vec<Vec<String>> {
        let row = |phase: &str| {
            self.number_row(&format!("{phase} p50, ms"), 3, |figures| Some(figures.phases_ms.get(phase)?.p50))
        };
        Phase::ALL.map(Phase::name).map(row).into()
    }

    fn number_row(
        &self,
        name: &str,
        decimals: usize,
        read: impl Fn(&TrialFigures) -> Option<f64>,
    ) -> Vec<String> {
        self.row(name, |run| {
            read(&run.trial.figures).map_or("-".into(), |value| format!("{value:.decimals$}"))
        })
    }

    fn row(&self, name: &str, cell: impl Fn(&Run) -> String) -> Vec<String> {
        [name.to_owned()].into_iter().chain(self.runs.iter().map(cell)).collect()
    }
}
