//! Draws a map as the server sees it: an SVG page with a legend, a plan of each floor, and the loader's decisions.

mod floors;
mod plan;
mod section;
#[cfg(test)]
mod tests;
mod view;

use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot_assets::map::{Action, Decision};
use tickshot_sim::map::{Blocks, Bounds, Map, Marker};
use tickshot_sim::movement::{Movement, WalkableArea};

use self::floors::Floor;
use self::plan::{Plan, SHADES};
use self::view::{MAX_SIZE, STEPS_PER_PIXEL, View};
use crate::report::escaped;

const MARGIN: f32 = 56.0;
const PAGE_WIDTH: f32 = MAX_SIZE.x + 2.0 * MARGIN;
const ROW: f32 = 20.0;
/// The number of decisions that are numbered on the plans and listed under them.
const MAX_LISTED: usize = 40;

const STYLE: &str = "text{font:13px sans-serif;fill:#222}.title{font-size:16px;font-weight:bold}\
    .tick{font-size:11px;fill:#555;text-anchor:middle}.tick.end{text-anchor:end}\
    .label{font-weight:bold;text-anchor:middle;paint-order:stroke;stroke:#fff;stroke-width:3px}.name{fill:#6a1b9a}\
    .frame{fill:none;stroke:#999}.scale{stroke:#222;stroke-width:3}\
    .below{fill:#eee}.pit{fill:#f9d9a0}.walk0{fill:#dcf0d5}.walk1{fill:#c2e4ba}.walk2{fill:#a6d6a0}\
    .walk3{fill:#89c789}.walk4{fill:#6cb675}\
    .spawn{fill:#0b5d2a}.team0{fill:#1565d8}.team1{fill:#e0301e}.team2{fill:#00a5a5}.team3{fill:#b58900}\
    .wall{stroke:#111}.cover{stroke:#888}.glass{stroke:#1e9bf0}.mover{stroke:#f07800}.left{stroke:#e91e9b}\
    .open{stroke:#00897b;fill:#00897b}.clip{stroke:#a67c00;fill:#a67c00}\
    .marker{stroke:#8e24aa;fill:#8e24aa}.kill{stroke:#d50000;fill:#d50000}\
    .line{fill:none;stroke-width:1.5;stroke-linecap:round;vector-effect:non-scaling-stroke}.line.cover{stroke-width:1}\
    .line.glass,.line.mover{stroke-width:2}.line.left,.line.open,.line.clip{stroke-dasharray:5 4}\
    .fill{stroke:none;fill-opacity:.16}\
    .fill.marker{fill:url(#marker);fill-opacity:.5}.fill.kill{fill:url(#kill);fill-opacity:.5}";

/// The class and the caption of each entry of the legend.
const LEGEND: [(&str, &str); 15] = [
    ("line wall", "wall"),
    ("line cover", "low cover or railing"),
    ("line glass", "solid, but does not block sight"),
    ("line mover", "mover"),
    ("walk", "walkable, darker when higher"),
    ("pit", "reachable, with no way back"),
    ("below", "walkable on a lower floor"),
    ("spawn", "spawn point, facing the tip"),
    ("team0", "spawn point of team 0 (blue)"),
    ("team1", "spawn point of team 1 (red)"),
    ("line marker", "marker"),
    ("line kill", "kill volume"),
    ("line left", "left out"),
    ("line open", "players or bullets pass"),
    ("line clip", "blocks only players"),
];

/// What all plans of a map share.
struct Plot<'a> {
    map: &'a Map,
    blocks: &'a [Blocks],
    /// The decisions other than those that made a marker, since markers are drawn from the map.
    decisions: Vec<&'a Decision>,
    floors: Vec<Floor>,
    cell_m: f32,
    view: View,
    /// The cosine of the steepest slope that can be stood on.
    steepest_cos: f32,
}

/// Draws `map`, whose surfaces block what `blocks` gives for each. It need not have a spawn point.
pub fn plot(name: &str, map: &Map, blocks: &[Blocks], decisions: &[Decision], movement: &Movement) -> String {
    let area = WalkableArea::new(map, movement);
    let mut floors = floors::split(&area);
    if floors.is_empty() {
        floors.push(Floor::empty(map.geometry.bounds().min.y));
    }
    let mut decisions: Vec<_> =
        decisions.iter().filter(|decision| decision.action != Action::Marker).collect();
    decisions.sort_by_key(|decision| decision.action);
    let plot = Plot {
        map,
        blocks,
        decisions,
        floors,
        cell_m: area.cell_m(),
        view: View::new(shown_bounds(map, &area)),
        steepest_cos: movement.steepest_deg.to_radians().cos(),
    };
    let mut page = Page { svg: String::new(), y: 12.0 };
    let size_m = map.geometry.bounds().max - map.geometry.bounds().min;
    page.row("title", &format!("{}: {:.0} by {:.0} m", shortened(name, 80), size_m.x, size_m.z));
    page.legend();
    page.row(
        "",
        "The plans show what can be reached on foot from a spawn point. Other rooms and floors are blank or omitted.",
    );
    for index in 0..plot.floors.len() {
        page.floor(&plot, index);
    }
    page.decisions(&plot.decisions);
    let Page { svg, y } = page;
    let hatches = hatch("marker", 45) + &hatch("kill", -45);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{PAGE_WIDTH}\" height=\"{0}\" viewBox=\"0 0 {PAGE_WIDTH} {0}\">\n\
         <style>{STYLE}</style>\n<defs><path id=\"spawn\" d=\"M0-6l4 10-4-2-4 2z\"/>{hatches}</defs>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{svg}</svg>\n",
        (y + ROW).ceil()
    )
}

/// Defines the stripes that fill the volumes of a class. A tint would change the colour of the area under them.
fn hatch(class: &str, turn_deg: i32) -> String {
    format!(
        "<pattern id=\"{class}\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\" \
         patternTransform=\"scale({STEPS_PER_PIXEL}) rotate({turn_deg})\">\
         <rect class=\"{class}\" width=\"1\" height=\"8\" stroke-width=\"0\"/></pattern>"
    )
}

/// The whole map, unless the part that is played takes up so little of it that it could not be read.
fn shown_bounds(map: &Map, area: &WalkableArea) -> Bounds {
    let centre = |marker: &Marker| marker.bounds().min.midpoint(marker.bounds().max);
    let points =
        Bounds::of(map.spawns.iter().map(|spawn| spawn.position).chain(map.markers.iter().map(centre)));
    let whole = map.geometry.bounds().union(points);
    let played = Bounds::of(area.all_places().iter().map(|place| place.feet)).union(points);
    let width_m = |bounds: Bounds| (bounds.max - bounds.min).xz().max_element();
    if map.spawns.is_empty() || width_m(whole) < 1.5 * width_m(played) + 10.0 {
        whole
    } else {
        played.grown(4.0)
    }
}

impl Plot<'_> {
    fn is_steep(&self, [a, b, c]: [Vec3; 3]) -> bool {
        (b - a).cross(c - a).normalize_or_zero().y.abs() < self.steepest_cos
    }
}

/// The page so far, and the height that it has reached.
struct Page {
    svg: String,
    y: f32,
}

impl Page {
    fn row(&mut self, class: &str, content: &str) {
        self.y += ROW;
        self.svg += &text(Vec2::new(MARGIN, self.y), class, content);
    }

    fn legend(&mut self) {
        const COLUMNS: usize = 4;
        for entries in LEGEND.chunks(COLUMNS) {
            self.y += ROW;
            for (column, &(class, caption)) in entries.iter().enumerate() {
                let x = MARGIN + column as f32 * MAX_SIZE.x / COLUMNS as f32;
                let y = self.y - 4.0;
                let swatch = |class: &str, x: f32, width: f32| {
                    format!("<path class=\"{class}\" d=\"M{x} {}h{width}v12h-{width}z\"/>", y - 6.0)
                };
                self.svg += &match class {
                    "walk" => (0..SHADES)
                        .map(|shade| swatch(&format!("walk{shade}"), x + 5.0 * shade as f32, 5.0))
                        .collect(),
                    "pit" | "below" => swatch(class, x, 25.0),
                    _ if class.starts_with("line") => format!("<path class=\"{class}\" d=\"M{x} {y}h25\"/>"),
                    _ => format!("<use href=\"#spawn\" class=\"{class}\" x=\"{}\" y=\"{y}\"/>", x + 12.0),
                };
                self.svg += &text(Vec2::new(x + 32.0, self.y), "", caption);
            }
        }
    }

    fn floor(&mut self, plot: &Plot<'_>, index: usize) {
        let Floor { cells, lowest_m, highest_m } = &plot.floors[index];
        let area_m2 =
            cells.values().filter(|place| place.has_way_back).count() as f32 * plot.cell_m * plot.cell_m;
        self.y += ROW;
        let number = index + 1;
        // Rounding first, and adding zero, avoids "-0.0".
        let [lowest_m, highest_m] =
            [lowest_m, highest_m].map(|height_m| (height_m * 10.0).round() / 10.0 + 0.0);
        self.row(
            "title",
            &format!("Floor {number}: y from {lowest_m:.1} to {highest_m:.1} m, {area_m2:.0} m² walkable"),
        );
        let Vec2 { x: width, y: height } = plot.view.size();
        self.svg += &format!(
            "<g transform=\"translate({MARGIN} {})\">\n<svg width=\"{width}\" height=\"{height}\">\n{}</svg>\n\
             <rect class=\"frame\" width=\"{width}\" height=\"{height}\"/>\n{}</g>\n",
            (self.y + 10.0).round(),
            Plan::draw(plot, index),
            axes(&plot.view),
        );
        self.y += height + 50.0;
    }

    fn decisions(&mut self, decisions: &[&Decision]) {
        if !decisions.is_empty() {
            self.y += ROW;
            self.row("title", "Parts that are not plain walls");
        }
        for (Decision { name, material, action, reason, .. }, number) in
            decisions.iter().take(MAX_LISTED).zip(1..)
        {
            let material = material
                .as_ref()
                .map_or(String::new(), |name| format!(" (material {})", shortened(name, 32)));
            let line = format!("[{number}] {}{material}: {action}; {reason}", shortened(name, 40));
            self.row("", &shortened(&line, 170));
        }
        if decisions.len() > MAX_LISTED {
            self.row("", &format!("{} more are drawn without a number.", decisions.len() - MAX_LISTED));
        }
    }
}

/// Draws the coordinates along the bottom and the left of a plan, and a scale bar under it.
fn axes(view: &View) -> String {
    let least_m = 70.0 / view.pixels_per_m;
    let mut round_steps_m = (0..6).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10_f32.powi(power)));
    let step_m = round_steps_m.find(|&step_m| step_m >= least_m).unwrap_or(least_m);
    let bottom = view.size().y;
    let mut svg = String::new();
    for axis in 0..2 {
        for tick in (view.min[axis] / step_m).ceil() as i32..=(view.max[axis] / step_m).floor() as i32 {
            let at_m = tick as f32 * step_m;
            let at = view.pixel(Vec2::splat(at_m))[axis];
            let (mark, position, class) = match axis {
                0 => (format!("M{at:.0} {bottom:.0}v5"), Vec2::new(at, bottom + 16.0), "tick"),
                _ => (format!("M0 {at:.0}h-5"), Vec2::new(-7.0, at + 4.0), "tick end"),
            };
            svg +=
                &format!("<path class=\"frame\" d=\"{mark}\"/>{}", text(position, class, &at_m.to_string()));
        }
    }
    let length = step_m * view.pixels_per_m;
    svg += &format!("<path class=\"scale\" d=\"M0 {:.0}h{length:.1}\"/>", bottom + 32.0);
    svg + &text(
        Vec2::new(length + 8.0, bottom + 36.0),
        "",
        &format!("{step_m} m. X runs to the right, and Z down."),
    )
}

fn text(Vec2 { x, y }: Vec2, class: &str, content: &str) -> String {
    // XML forbids these two characters, which are not control characters.
    let content = escaped(content).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    format!("<text class=\"{class}\" x=\"{x:.0}\" y=\"{y:.0}\">{content}</text>\n")
}

fn shortened(name: &str, max_chars: usize) -> String {
    match name.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}
