//! The HTML pages.

use std::time::Duration;

use serde_json::json;
use tickshot_profiling::{Phase, TickRecorder, TickSample};
use tickshot_tools::load_test::{LoadTestReport, TestSeries, Trial};
use tickshot_tools::report::{Bar, Chart, Columns, Limit, Line, Page, Verdict};

fn load_test_page(times_us: impl IntoIterator<Item = u64>) -> String {
    let mut recorder = TickRecorder::new(Duration::from_nanos(7_812_500));
    for wall in times_us.into_iter().map(Duration::from_micros) {
        let mut tick = TickSample { wall, ..TickSample::default() };
        tick.phases.add(Phase::Trace, wall / 2);
        tick.phases.add(Phase::Snapshot, wall / 4);
        recorder.record(&tick);
    }
    let report = LoadTestReport {
        timings: &recorder.summary(),
        verdict: &Verdict { passed: false, reason: "Too slow.".into() },
        warnings: &["the bots were idle".into()],
        figures: &[("players", "64".into())],
        notes: &["Emitters do no damage."],
    };
    report.html().unwrap()
}

fn page_of(chart: &Chart) -> String {
    let mut page = Page::new("");
    page.chart(chart);
    page.finish()
}

#[test]
fn load_test_page_gives_the_verdict_the_figures_and_three_charts() {
    let html = load_test_page([2000; 3000].into_iter().chain([40_000]));
    for expected in [
        "<b>Fail.</b> Too slow.",
        "Ticks measured: 3001. Over budget: 1. Each point stands for 4 ticks.",
        "<td>trace</td><td>1.000</td><td>1.000</td><td>1.000</td><td>20.000</td><td>12.8%</td>",
        "Ticks past the right edge: 1. The slowest took 40.000 ms.",
        "<td>players</td><td>64</td>",
        "<li>Emitters do no damage.</li>",
    ] {
        assert!(html.contains(expected), "no {expected}");
    }
    assert_eq!(html.matches("<figure").count(), 3);
    for outside in ["<script", "src=", "href=", "url(", "@import"] {
        assert!(!html.contains(outside), "{outside}");
    }
}

#[test]
fn load_test_page_starts_with_the_warnings_and_the_costliest_phase() {
    let html = load_test_page([2000; 10]);
    let (top, _) = html.split_once("<h2>").unwrap();
    assert!(top.contains("<b>Warning:</b> the bots were idle."), "{top}");
    assert!(top.contains("costliest phase is trace, which takes 1.000 ms at p50, against 2.000"), "{top}");
}

/// A trial of 64 bots whose tick has a median of half its p99.
fn trial(bullets: u32, p99_ms: f64, packets_per_second: f64) -> anyhow::Result<Trial> {
    Trial::from_json(json!({
        "passed": p99_ms <= 7.8125, "verdict": "", "budget_ms": 7.8125, "projectiles_mean": bullets,
        "tick_ms": { "p50": p99_ms / 2.0, "p99": p99_ms, "p999": p99_ms, "max": p99_ms }, "phases_ms": {},
        "rss_mib": 100, "players": 64, "packets_per_player_second": packets_per_second, "warnings": [],
    }))
}

#[test]
fn capacity_marks_a_run_that_was_inside_the_budget_but_starved_its_bots() {
    let run = |bullets| trial(bullets, 4.0, if bullets > 20_000 { 60.0 } else { 120.0 });
    let series = TestSeries::find_capacity(20_000, run).unwrap();
    let verdict = series.verdict().reason;
    assert!(verdict.contains("holds 20000 bullets") && verdict.contains("bots were starved"), "{verdict}");

    let html = series.html().unwrap();
    for expected in ["<td>20000</td><td>passed</td>", "<td>40000</td><td>rejected</td>", "class=\"cross\""] {
        assert!(html.contains(expected), "no {expected}");
    }
    let reason =
        "The run with 40000 bullets was rejected: the bots were starved of CPU time, and each sent 60";
    assert!(html.contains(reason) && series.text().contains(reason));
    let runs = &serde_json::to_value(&series).unwrap()["runs"];
    assert!(runs[0]["rejected"].is_null() && runs[1]["rejected"].is_string() && runs[1]["passed"] == true);
}

#[test]
fn scaling_that_fails_says_why() {
    let series = TestSeries::scale(2, |threads| trial(100_000, 20.0 / threads as f64, 120.0)).unwrap();
    let expected = "<b>Fail.</b> On 2 cores the median tick is fastest with 2 threads, 2.00 times as fast as with \
                    one; even then the tick's p99 was 10.00 ms, over the 7.8125 ms budget";
    assert!(series.html().unwrap().contains(expected), "{}", series.verdict().reason);
    assert!(series.text().contains("4 threads was rejected: there were more threads than the 2 cores"));
}

/// Returns the value of the attribute `name` in each element `tag` of `markup`.
fn attributes(markup: &str, tag: &str, name: &str) -> Vec<f64> {
    let value = |element: &str| element.split(&format!(" {name}=\"")).nth(1)?.split('"').next()?.parse().ok();
    markup.split(&format!("<{tag}")).skip(1).map(|element| value(element).unwrap()).collect()
}

#[test]
fn equal_columns_do_not_overlap_and_their_labels_are_readable_on_a_phone() {
    let groups = ["0", "35", "70", "100", "150", "220", "290"].map(String::from);
    let series = vec![Columns { name: "mode", values: vec![Some(100.0); 7] }; 5];
    let html = page_of(&Chart::columns("x", "y", &groups, &series).unwrap());
    let (_, narrow) = html.split_once("<div class=\"narrow\">").unwrap();

    let [lefts, widths] = ["x", "width"].map(|name| attributes(narrow, "rect", name));
    assert_eq!(lefts.len(), 35);
    assert!(widths.iter().all(|&width| width >= 5.0));
    assert!((1..35).all(|index| lefts[index - 1] + widths[index - 1] <= lefts[index]));
    // The page's margins leave 358 px of a 390 px screen.
    let scale = 358.0 / attributes(narrow, "svg", "width")[0];
    assert!(attributes(narrow, "text", "font-size").iter().all(|size| size * scale >= 12.0));
}

#[test]
fn run_of_any_length_gives_a_small_page() {
    for ticks in [0, 1, 200_000] {
        let html = load_test_page((0..ticks).map(|tick| 1000 + tick % 977));
        assert!(html.len() < 100_000 && !html.contains("NaN"), "{ticks} ticks");
    }
}

#[test]
fn users_text_never_becomes_markup() {
    let text = "<q>&";
    let limit = Some(Limit { name: text, value: 1.0 });
    let line = Line { name: text, points: vec![(0.0, 1.0)] };
    let mut page = Page::new(text);
    page.verdict(&Verdict { passed: true, reason: text.into() }).heading(text).paragraph(text);
    page.list([text]).table(&[text], [[text]]).warning(text).definitions([(text, text)]);
    page.chart(&Chart::lines(text, text, std::slice::from_ref(&line), Some(&line), limit).unwrap());
    page.chart(
        &Chart::columns(text, text, &[text.into()], &[Columns { name: text, values: vec![] }]).unwrap(),
    );
    page.chart(&Chart::bars(text, [text; 3], &[Bar { name: text, ends: [1.0; 3] }], limit).unwrap());
    let html = page.finish();
    assert!(!html.contains("<q>"));
    // Each chart has its legend once, and its own labels at two widths.
    assert_eq!(html.matches("&lt;q&gt;&amp;").count(), 11 + (3 + 2 * 2) + (1 + 2 * 3) + (4 + 2 * 2));
}

#[test]
fn charts_take_any_numbers() {
    let values = [0.0, -3.0, 1e-300, 1e15, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        let limit = Some(Limit { name: "limit", value: b });
        for chart in [
            Chart::lines(
                "x",
                "y",
                &[Line { name: "line", points: vec![(a, b), (b, a), (a, a)] }],
                None,
                limit,
            ),
            Chart::columns(
                "x",
                "y",
                &["group".into()],
                &[Columns { name: "a", values: vec![Some(a), Some(b)] }],
            ),
            Chart::bars("x", ["a", "b", "c"], &[Bar { name: "bar", ends: [a, a, b] }], limit),
            Chart::histogram("x", "y", a, &[0, 5, u64::MAX], limit),
        ] {
            let html = page_of(&chart.unwrap());
            assert!(html.contains("</svg>") && !html.contains("NaN"), "{a}, {b}");
        }
    }
}
