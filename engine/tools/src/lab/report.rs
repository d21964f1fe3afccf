//! Builds the HTML page of `tickshot lab --report`, which shows one run's results and a sweep around them.

use anyhow::Result;
use tickshot::Content;
use tickshot::client::Smoothing;
use tickshot::settings::Drive;

use super::measurements::format_value;
use super::sweep::{DRIVE_VARIANTS, SMOOTHING_VARIANTS, SweepAxis, SweepPoint, Variant, Variants, sweep};
use super::{Measurements, Scenario};
use crate::report::{Chart, Columns, Page, Verdict};

/// A measurement that is charted, and the decimal places that its tables show.
struct Quantity {
    label: &'static str,
    meaning: &'static str,
    decimals: usize,
    of: fn(&Measurements) -> Option<f64>,
}

const AGREEMENT: Quantity = Quantity {
    label: "Agreement, %",
    meaning: "Of the shots that hit on the client or the server, the share for which both name the same player and limb.",
    decimals: 2,
    of: |measurements| Some(measurements.agreement? * 100.0),
};
const CORRECTIONS: Quantity = Quantity {
    label: "Corrections a minute",
    meaning: "How often a client's own predicted position proved wrong by more than 1 mm.",
    decimals: 1,
    of: |measurements| Some(measurements.corrections_per_minute),
};
const INPUT_DELAY: Quantity = Quantity {
    label: "Input delay, ms",
    meaning: "The time from a press to the server's step that acts on it.",
    decimals: 1,
    of: |measurements| measurements.input_delay_ms,
};
const VIEW_DELAY: Quantity = Quantity {
    label: "View delay, ms",
    meaning: "The time from the server's step to the frame that shows it.",
    decimals: 1,
    of: |measurements| measurements.view_delay_ms,
};
const CONFIRM_DELAY: Quantity = Quantity {
    label: "Confirm delay, ms",
    meaning: "The time from a shot to the server's answer, which is a reliable event.",
    decimals: 1,
    of: |measurements| measurements.confirm_delay_ms,
};
const ADVANTAGE: Quantity = Quantity {
    label: "Peeker's advantage, ms",
    meaning: "How much sooner a player who rounds a corner sees their enemy than that enemy sees them.",
    decimals: 1,
    of: |measurements| measurements.peek.as_ref()?.peeker_advantage_ms,
};
const WITHHELD: Quantity = Quantity {
    label: "Hidden enemies withheld, %",
    meaning: "Of the enemies whom a client could not see, the share that it was not sent.",
    decimals: 1,
    of: |measurements| Some(measurements.sight.as_ref()?.withheld? * 100.0),
};
const MISSING: Quantity = Quantity {
    label: "Visible enemies missing, %",
    meaning: "Of the enemies whom a client could see, the share that it did not draw.",
    decimals: 3,
    of: |measurements| Some(measurements.sight.as_ref()?.missing? * 100.0),
};

const DRIVE_QUANTITIES: &[Quantity] =
    &[AGREEMENT, CORRECTIONS, INPUT_DELAY, VIEW_DELAY, CONFIRM_DELAY, ADVANTAGE, WITHHELD, MISSING];
const SMOOTHING_QUANTITIES: &[Quantity] = &[AGREEMENT, VIEW_DELAY, ADVANTAGE, MISSING];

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
        "Each column below is the same scenario for {:.0} s, with one mode changed, and the round trip or \
         the loss of every client. Nobody is kicked for their ping.",
        points.first().map_or(0.0, |point| point.measurements.seconds)
    ));
    let is_measured =
        |quantity: &Quantity| points.iter().any(|point| (quantity.of)(&point.measurements).is_some());
    let quantities = DRIVE_QUANTITIES.iter().filter(|quantity| is_measured(quantity));
    page.definitions(quantities.map(|quantity| (quantity.label, quantity.meaning)));
    let sections = [
        (
            "Drive modes",
            "A drive mode decides when the server runs each client's inputs.",
            DRIVE_VARIANTS,
            DRIVE_QUANTITIES,
        ),
        (
            "Smoothing modes",
            "A smoothing mode decides how a client draws other players.",
            SMOOTHING_VARIANTS,
            SMOOTHING_QUANTITIES,
        ),
    ];
    for (title, introduction, variants, quantities) in sections {
        page.heading(title).paragraph(introduction);
        page.definitions(variants.iter().map(|&(name, variant)| (name, explain(variant))));
        for axis in SweepAxis::ALL {
            page.heading(format_args!("{title} against {}", name_and_unit(axis).0));
            for quantity in quantities.iter().filter(|quantity| is_measured(quantity)) {
                add_chart(&mut page, &points, axis, variants, quantity)?;
            }
            list_faults(&mut page, &points, axis, variants);
        }
    }
    Ok(page.finish())
}

fn explain(variant: Variant) -> &'static str {
    match variant {
        Variant::Drive(Drive::Arrival) => {
            "The server runs each input as soon as it arrives. That adds no delay, but others see uneven movement."
        }
        Variant::Drive(Drive::Lockstep) => {
            "Each tick waits for every client's input. Nothing is guessed, but one late packet pauses everyone."
        }
        Variant::Drive(Drive::Rollback) => {
            "The server guesses a missing input, and runs the ticks again when it arrives. That needs no buffer, \
             but costs CPU time."
        }
        Variant::Drive(_) => {
            "The default. Inputs wait in a small jitter buffer, and one runs in each tick. A late input's movement \
             is skipped."
        }
        Variant::Smoothing(Smoothing::Snap) => {
            "Players are drawn as in the newest snapshot, so they move in steps."
        }
        Variant::Smoothing(Smoothing::Exponential) => {
            "Players are eased towards the newest snapshot. The server cannot reconstruct what is drawn, so some \
             hits are lost."
        }
        Variant::Smoothing(Smoothing::FixedSpeed) => {
            "Players move towards the newest snapshot at a fixed speed. This loses hits for the same reason."
        }
        Variant::Smoothing(_) => {
            "The default. Players are drawn between two snapshots, and the server tests shots against the same blend."
        }
        Variant::NoLagCompensation => {
            "A baseline for comparison. The client interpolates, but the server tests shots against the present."
        }
    }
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
    let columns_of = |&(name, variant)| {
        let runs = points.iter().filter(|point| (point.axis, point.variant) == (axis, variant));
        Columns { name, values: runs.map(|point| (quantity.of)(&point.measurements)).collect() }
    };
    let series: Vec<_> = variants.iter().map(columns_of).collect();
    let x_label = match axis {
        SweepAxis::RoundTrip => "Round trip, ms",
        SweepAxis::Loss => "Packets lost each way, %",
    };
    let groups: Vec<_> = axis.values().iter().map(f64::to_string).collect();
    page.chart(&Chart::columns(x_label, quantity.label, &groups, &series)?);
    let headings: Vec<_> = groups.iter().map(|value| format!("{value} {}", name_and_unit(axis).1)).collect();
    let header: Vec<_> = [quantity.label].into_iter().chain(headings.iter().map(String::as_str)).collect();
    let rows = series.iter().map(|Columns { name, values }| {
        let cells = values.iter().map(|&value| format_value(value, quantity.decimals));
        [name.to_string()].into_iter().chain(cells)
    });
    page.table(&header, rows);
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
