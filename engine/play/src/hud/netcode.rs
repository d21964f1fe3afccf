//! The net graph, and the caption of the rewound hitboxes.

use tickshot::TICK;
use tickshot::glam::Vec2;

use super::canvas::{CENTRE, Canvas, GREY, LEFT, RIGHT, WHITE};
use crate::game::net_graph::{NetSample, SAMPLES};
use crate::game::{GameState, Switch};
use crate::graphics::appearance::{Colour, DRAWN, REWOUND, faded};

const GOOD: Colour = [120, 220, 130, 255];
const BAD: Colour = [255, 110, 80, 255];

const WIDTH_LETTERS: f32 = 38.0;
const SWITCHES: [(&str, Switch); 5] = [
    ("F3", Switch::Rewind),
    ("F4", Switch::Prediction),
    ("F5", Switch::Smoothing),
    ("F6", Switch::Latency),
    ("F7", Switch::Loss),
];

/// One row of the net graph.
struct GraphRow {
    name: &'static str,
    /// The current value, as text.
    value: String,
    /// The height of a sample's bar.
    height: fn(&NetSample) -> f32,
    /// The height that fills the plot.
    full: f32,
}

pub fn draw(canvas: &mut Canvas, game: &GameState) {
    if game.switches.shows_net_graph {
        draw_graph(canvas, game);
    }
    if game.switches.shows_rewind {
        draw_caption(canvas, game);
    }
}

fn draw_graph(canvas: &mut Canvas, game: &GameState) {
    let samples = &game.net_graph.samples;
    let now = samples.back().copied().unwrap_or_default();
    let row = |name, value, height: fn(&NetSample) -> f32, full| GraphRow { name, value, height, full };
    let rows = [
        row("RTT", format!("{:.0} ms", now.rtt_ms), |sample| sample.rtt_ms, 300.0),
        row("loss", format!("{:.1} %", now.loss_percent), |sample| sample.loss_percent, 20.0),
        row("buffer", format!("{} ticks", now.buffer_ticks), |sample| sample.buffer_ticks, 12.0),
        row("corrections", game.net_graph.corrections.to_string(), |sample| sample.corrections, 3.0),
        row(
            "server tick",
            if now.server_tick_ms > 0.0 { format!("{:.2} ms", now.server_tick_ms) } else { "-".into() },
            |sample| sample.server_tick_longest_ms,
            TICK.as_secs_f32() * 1e3,
        ),
        row("frames", format!("{:.0} /s", now.frames_per_s), |sample| 1e3 / sample.frames_per_s, 100.0),
    ];
    let mut at = canvas.cells(3.0, 1.3);
    canvas.panel(at, canvas.cells(WIDTH_LETTERS, 1.1 * rows.len() as f32 + SWITCHES.len() as f32 + 0.3));
    for GraphRow { name, value, height, full } in rows {
        canvas.text(name, at, LEFT, GREY);
        canvas.text(&value, at + canvas.cells(20.0, 0.0), RIGHT, WHITE);
        let plot = canvas.cells(WIDTH_LETTERS - 21.0, 0.9);
        let end = at + canvas.cells(WIDTH_LETTERS, 1.0);
        canvas.rectangle(end - plot, plot, faded(WHITE, 0.08));
        for (age, sample) in samples.iter().rev().enumerate() {
            let fraction = (height(sample) / full).min(1.0);
            let bar = Vec2::new(plot.x / SAMPLES as f32, (plot.y * fraction).ceil());
            canvas.rectangle(
                end - bar - Vec2::X * bar.x * age as f32,
                bar,
                if fraction < 0.6 { GOOD } else { BAD },
            );
        }
        at.y += 1.1 * canvas.letter.y;
    }
    for (row, (key, switch)) in SWITCHES.into_iter().enumerate() {
        let line = format!("{key} {}", game.switches.describe(switch).unwrap_or_default());
        canvas.text(&line, at + canvas.cells(0.0, 0.3 + row as f32), LEFT, GREY);
    }
}

fn draw_caption(canvas: &mut Canvas, game: &GameState) {
    let top = Vec2::new(canvas.size.x / 2.0, canvas.size.y - 3.3 * canvas.letter.y);
    let result_text = game.rewinds.last.map_or("Fire at someone".into(), |rewind| {
        let error =
            rewind.error_m().map_or("not drawn".into(), |error_m| format!("{:.1} cm apart", error_m * 100.0));
        format!("{}, rewound {} ms: {error}", game.feed.name(rewind.player), rewind.age.as_millis())
    });
    let size = canvas.cells(result_text.chars().count().max(40) as f32, 2.0);
    canvas.panel(top - Vec2::X * size.x / 2.0, size);
    canvas.text(&result_text, top, CENTRE, WHITE);
    canvas.text("as the server tested ", top + canvas.cells(1.0, 1.0), RIGHT, REWOUND);
    canvas.text(" as you saw", top + canvas.cells(1.0, 1.0), LEFT, DRAWN);
}
