//! Builds the HTML page of `tickshot lab --report`, which shows one run's results and a sweep around them.

use anyhow::Result;
use tickshot::Content;

use super::measurements::format_value;
use super::sweep::{DRIVE_VARIANTS, SMOOTHING_VARIANTS, SweepAxis, SweepPoint, Variants, sweep};
use super::{Measurements, Scenario};
use crate::report::{Chart, Line, Page, Verdict};

/// A measurement that is charted, and the decimal places that its tables show.
struct Quantity {
    label: &'static str,
    decimals: usize,
    of: fn(&Measurements) -> Option<f64>,
}

const AGREEMENT: Quantity =
    Quantity { label: "Agreement, %", decimals: 2, of: |measurements| Some(measurements.agreement? * 100.0) };
const CORRECTIONS: Quantity = Quantity {
    label: "Corrections a minute",
    decimals: 1,
    of: |measurements| Some(measurements.corrections_per_minute),
};
const INPUT_DELAY: Quantity =
    Quantity { label: "Input delay, ms", decimals: 1, of: |measurements| measurements.input_delay_ms };
const VIEW_DELAY: Quantity =
    Quantity { label: "View delay, ms", decimals: 1, of: |measurements| measurements.view_delay_ms };
const CONFIRM_DELAY: Quantity =
    Quantity { label: "Confirm delay, ms", decimals: 1, of: |measurements| measurements.confirm_delay_ms };
const ADVANTAGE: Quantity = Quantity {
    label: "Peeker's advantage, ms",
    decimals: 1,
    of: |measurements| measurements.peek.as_ref()?.peeker_advantage_ms,
};
const WITHHELD: Quantity = Quantity {
    label: "Hidden enemies withheld, %",
    decimals: 1,
    of: |measurements| Some(measurements.sight.as_ref()?.withheld? * 100.0),
};
const MISSING: Quantity = Quantity {
    label: "Visible enemies missing, %",
    decimals: 3,
    of: |measurements| Some(measurements.sight.as_ref()?.missing? * 100.0),
};

/// Runs a sweep of `scenario`, whose own run gave `measurements`, and returns the page as HTML.
pub fn report(scenario: &Scenario, content: &Content, measurements: &Measurements) -> Result<String> {
    let points = sweep(scenario, content, measurements.seconds)?;
    let mut page = Page::new(&match &scenario.map {
        Some(map) => format!("Lab: {} on {}", scenario.kind.name(), map.name),
        None => format!("Lab: {} at {} m", scenario.kind.name(), scenario.range_m),
    });
    for fault in &measurements.faults {
        page.verdict(&Verdict { passed: false, reason: fault.clone() });
    }
    page.paragraph(format_args!(
        "A real server and real clients, over simulated links, in virtual time, with seed {}.",
        scenario.seed
    ));
    describe_clients(&mut page, scenario);
    page.heading("This run").table(
        &["Figure", "Value"],
        measurements.rows().into_iter().map(|(name, value)| [name.into(), value]),
    );
    page.heading("The sweep").paragraph(format_args!(
        "Each point below is the same scenario for {:.0} s, with one mode changed, and the round trip or \
         the loss of every client. Nobody is kicked for their ping. Where lines coincide, the first hides the rest.",
        points.first().map_or(0.0, |point| point.measurements.seconds)
    ));
    page.list([
        "Agreement: of shots that hit on either end, the share where both name the same player and limb.",
        "Corrections: times that a client's own predicted position proved wrong by over 1 mm.",
        "Input delay: from a press to the server's step that acts on it.",
        "View delay: from the server's step to the frame that shows it.",
        "Confirm delay: from a shot to the server's answer, which is a reliable event.",
    ]);
    let sections: [(&str, Variants, &[Quantity]); 2] = [
        (
            "Drive modes",
            DRIVE_VARIANTS,
            &[AGREEMENT, CORRECTIONS, INPUT_DELAY, VIEW_DELAY, CONFIRM_DELAY, ADVANTAGE, WITHHELD, MISSING],
        ),
        ("Smoothing modes", SMOOTHING_VARIANTS, &[AGREEMENT, VIEW_DELAY, ADVANTAGE, MISSING]),
    ];
    for (title, variants, quantities) in sections {
        for axis in SweepAxis::ALL {
            page.heading(format_args!("{title} against {}", name_and_unit(axis).0));
            for quantity in quantities {
                if points.iter().any(|point| (quantity.of)(&point.measurements).is_some()) {
                    add_chart(&mut page, &points, axis, variants, quantity)?;
                }
            }
            list_faults(&mut page, &points, axis, variants);
        }
    }
    Ok(page.finish())
}

fn name_and_unit(axis: SweepAxis) -> (&'static str, &'static str) {
    match axis {
        SweepAxis::RoundTrip => ("latency", "ms"),
        SweepAxis::Loss => ("loss", "%"),
    }
}

fn describe_clients(page: &mut Page, scenario: &Scenario) {
    let rows = scenario.clients.iter().zip(scenario.roles()).map(|(setup, role)| {
        let machine = setup.machine();
        let [up, down] = [machine.up, machine.down].map(|link| {
            let [delay_ms, jitter_ms] =
                [link.delay, link.jitter].map(|duration| duration.as_secs_f64() * 1e3);
            format!("{delay_ms:.1} ± {jitter_ms:.1} ms, {:.1}% lost", link.loss * 100.0)
        });
        [role.to_owned(), up, down, format!("{:.0}", machine.frame.as_secs_f64().recip())]
    });
    page.table(&["Client", "To the server", "From it", "Frames a second"], rows);
}

/// Adds a chart of one quantity, followed by its values as a table.
fn add_chart(
    page: &mut Page,
    points: &[SweepPoint],
    axis: SweepAxis,
    variants: Variants,
    quantity: &Quantity,
) -> Result<()> {
    let series = |variant| {
        let on_line = points.iter().filter(move |point| (point.axis, point.variant) == (axis, variant));
        on_line.map(|point| (point.value, (quantity.of)(&point.measurements)))
    };
    let line = |&(name, variant)| Line {
        name,
        points: series(variant).filter_map(|(x, y)| Some((x, y?))).collect(),
    };
    let x_label = match axis {
        SweepAxis::RoundTrip => "Round trip, ms",
        SweepAxis::Loss => "Packets lost each way, %",
    };
    page.chart(&Chart::lines(x_label, quantity.label, &variants.iter().map(line).collect::<Vec<_>>(), None)?);
    let columns: Vec<_> =
        axis.values().iter().map(|value| format!("{value} {}", name_and_unit(axis).1)).collect();
    let header: Vec<_> = [quantity.label].into_iter().chain(columns.iter().map(String::as_str)).collect();
    let row = |&(name, variant): &(&str, _)| {
        [name.to_owned()].into_iter().chain(series(variant).map(|(_, y)| format_value(y, quantity.decimals)))
    };
    page.table(&header, variants.iter().map(row));
    Ok(())
}

fn list_faults(page: &mut Page, points: &[SweepPoint], axis: SweepAxis, variants: Variants) {
    for &(name, variant) in variants {
        for point in points.iter().filter(|point| (point.axis, point.variant) == (axis, variant)) {
            for fault in &point.measurements.faults {
                let reason = format!("With {name} at {} {}, {fault}.", point.value, name_and_unit(axis).1);
                page.verdict(&Verdict { passed: false, reason });
            }
        }
    }
}
