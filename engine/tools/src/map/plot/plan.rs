//! Draws the plan of one floor.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};
use tickshot_assets::map::Action;
use tickshot_sim::map::{Blocks, Bounds, MarkerKind};

use super::floors::Floor;
use super::section::{Section, longest_edge};
use super::view::{Fills, Lines, STEPS_PER_PIXEL};
use super::{MAX_LISTED, Plot, shortened, text};

/// The heights above the floor at which walls and low cover are cut. They avoid the round heights of vertices.
const WALL_CUT_M: f32 = 1.43;
const COVER_CUT_M: f32 = 0.57;
/// The number of shades in which the walkable area shows its height.
pub(super) const SHADES: usize = 5;
/// An estimate of the size of one character of a label.
const CHARACTER: Vec2 = Vec2::new(7.5, 14.0);

/// The plan of one floor, as SVG whose origin is the view's corner.
pub(super) struct Plan<'a> {
    plot: &'a Plot<'a>,
    floor: &'a Floor,
    /// The heights of the spawn points, markers and decisions that belong to this floor.
    heights_m: Range<f32>,
    svg: String,
    /// The corners of the labels so far.
    labels: Vec<[Vec2; 2]>,
}

impl<'a> Plan<'a> {
    pub fn draw(plot: &'a Plot<'a>, index: usize) -> String {
        let start_m =
            |index: usize| plot.floors.get(index).map_or(f32::INFINITY, |floor| floor.lowest_m - 0.05);
        let heights_m = if index == 0 { f32::NEG_INFINITY } else { start_m(index) }..start_m(index + 1);
        let mut plan =
            Self { plot, floor: &plot.floors[index], heights_m, svg: String::new(), labels: Vec::new() };
        plan.walkable_area(&plot.floors[..index]);
        plan.walls();
        plan.decisions();
        plan.markers();
        plan.spawns();
        plan.names();
        plan.svg
    }

    fn walkable_area(&mut self, floors_below: &[Floor]) {
        let Floor { cells, lowest_m, highest_m } = self.floor;
        let mut classes = BTreeMap::new();
        for &cell in floors_below.iter().flat_map(|floor| floor.cells.keys()) {
            classes.insert(cell, "below");
        }
        const SHADE_CLASSES: [&str; SHADES] = ["walk0", "walk1", "walk2", "walk3", "walk4"];
        for (&cell, place) in cells {
            let shade =
                ((place.feet.y - lowest_m) / (highest_m - lowest_m).max(2.0) * SHADES as f32) as usize;
            classes
                .insert(cell, if place.has_way_back { SHADE_CLASSES[shade.min(SHADES - 1)] } else { "pit" });
        }
        let classes: Vec<_> = classes.into_iter().collect();
        let mut paths = BTreeMap::<_, String>::new();
        for run in classes.chunk_by(|&((row, column), class), next| *next == ((row, column + 1), class)) {
            let ((row, column), class) = run[0];
            *paths.entry(class).or_default() += &format!("M{column} {row}h{0}v1h-{0}z", run.len());
        }
        let Vec2 { x, y } = self.plot.view.pixel(Vec2::ZERO);
        let scale = self.plot.cell_m * self.plot.view.pixels_per_m;
        self.svg +=
            &format!("<g transform=\"translate({x} {y}) scale({scale})\" shape-rendering=\"crispEdges\">");
        for (class, data) in paths {
            self.svg += &format!("<path class=\"{class}\" d=\"{data}\"/>\n");
        }
        self.svg += "</g>\n";
    }

    fn walls(&mut self) {
        let Plot { map, view, cell_m, .. } = self.plot;
        let section = Section::new(self.floor, view, *cell_m);
        let [mut cover, mut see_through, mut walls, mut movers] = [(); 4].map(|()| Lines::default());
        for triangle in map.geometry.triangles_of(Blocks::PLAYERS) {
            if !self.plot.is_steep(triangle.corners) {
                continue;
            }
            let blocks_sight = self.plot.blocks[usize::from(triangle.surface.0)].contains(Blocks::SIGHT);
            let lines = if blocks_sight { &mut walls } else { &mut see_through };
            section.cut(triangle.corners, [WALL_CUT_M; 2], |line| lines.add(view, line));
            section.cut(triangle.corners, [COVER_CUT_M, WALL_CUT_M], |line| cover.add(view, line));
        }
        for mover in map.movers.iter().filter(|mover| self.has_height(mover.reach())) {
            for triangle in mover.geometry.triangles().filter(|triangle| self.plot.is_steep(triangle.corners))
            {
                movers.add(view, longest_edge(triangle.corners));
            }
        }
        for (class, lines) in [("cover", cover), ("glass", see_through), ("wall", walls), ("mover", movers)] {
            self.path(&format!("line {class}"), &lines.path());
        }
    }

    fn decisions(&mut self) {
        let mut shapes = BTreeMap::<_, (Lines, Fills)>::new();
        for decision in &self.plot.decisions {
            let class = match decision.action {
                Action::LeftOut => "left",
                Action::PlayersOnly => "clip",
                // The walls show these.
                Action::SeeThrough | Action::Solid => continue,
                _ => "open",
            };
            let (lines, fills) = shapes.entry(class).or_default();
            // A sky would tint the whole plan, so what is left out has only an outline.
            self.outline(&decision.triangles, lines, Some(fills).filter(|_| class != "left"));
        }
        for (class, (lines, fills)) in shapes {
            self.path(&format!("fill {class}"), &fills.path());
            self.path(&format!("line {class}"), &lines.path());
        }
    }

    fn markers(&mut self) {
        let mut shapes = BTreeMap::<_, (Lines, Fills)>::new();
        for marker in &self.plot.map.markers {
            let class = if marker.kind == MarkerKind::Kill { "kill" } else { "marker" };
            if let Some(volume) = &marker.volume {
                if self.has_height(volume.bounds()) {
                    let (lines, fills) = shapes.entry(class).or_default();
                    self.outline(volume.triangles(), lines, Some(fills));
                }
            } else if marker.kind != MarkerKind::Spawn && self.heights_m.contains(&marker.position.y) {
                let Vec2 { x, y } = self.plot.view.pixel(marker.position.xz());
                self.svg += &format!("<path class=\"{class}\" d=\"M{x:.0} {y:.0}m0-6l6 6-6 6-6-6z\"/>\n");
            }
        }
        for (class, (lines, fills)) in shapes {
            self.path(&format!("fill {class}"), &fills.path());
            self.path(&format!("line {class}"), &lines.path());
        }
    }

    fn spawns(&mut self) {
        for spawn in self.plot.map.spawns.iter().filter(|spawn| self.heights_m.contains(&spawn.position.y)) {
            let Vec2 { x, y } = self.plot.view.pixel(spawn.position.xz());
            let class = spawn.team.map_or("spawn".into(), |team| format!("team{}", team % 4));
            let turn_deg = 0.0 - spawn.yaw_rad.to_degrees();
            self.svg += &format!(
                "<use href=\"#spawn\" class=\"{class}\" transform=\"translate({x:.0} {y:.0}) rotate({turn_deg:.0})\"/>\n"
            );
        }
    }

    /// Adds the names of markers, and the numbers of the decisions that are listed under the plans.
    fn names(&mut self) {
        // Spawn points are many, so their names come last and get only the room that is left.
        let mut markers: Vec<_> = self.plot.map.markers.iter().collect();
        markers.sort_by_key(|marker| marker.kind == MarkerKind::Spawn);
        for marker in markers {
            let bounds = marker.bounds();
            if self.has_height(bounds) {
                self.label(bounds.min.midpoint(bounds.max), "name", &shortened(&marker.name, 32));
            }
        }
        for (decision, number) in self.plot.decisions.iter().take(MAX_LISTED).zip(1..) {
            // A decision may cover scattered faces, so its number goes on one of them and not at their centre.
            let centres = decision.triangles.iter().map(|&[a, b, c]| (a + b + c) / 3.0);
            let mut shown =
                centres.filter(|at| self.heights_m.contains(&at.y) && self.plot.view.contains(at.xz()));
            if let Some(at) = shown.next() {
                self.label(at, "number", &format!("[{number}]"));
            }
        }
    }

    /// Adds a label at the nearest free place above or below a point. In a crowd, it is left out.
    fn label(&mut self, at: Vec3, class: &str, content: &str) {
        let view = &self.plot.view;
        let half = CHARACTER * Vec2::new(content.chars().count() as f32, 1.0) / 2.0;
        for rows in [-1.0, 1.0, -2.0, 2.0, -3.0, 3.0] {
            let centre =
                (view.pixel(at.xz()) + Vec2::Y * rows * CHARACTER.y).min(view.size() - half).max(half);
            let overlaps =
                |[min, max]: &[Vec2; 2]| min.cmplt(centre + half).all() && max.cmpgt(centre - half).all();
            if !self.labels.iter().any(overlaps) {
                self.labels.push([centre - half, centre + half]);
                self.svg += &text(centre + Vec2::Y * 4.0, &format!("label {class}"), content);
                return;
            }
        }
    }

    /// Adds the triangles that reach this floor's heights: steep ones as lines, and the others as fills. With
    /// no `fills` and no steep triangle, it adds the sides of their bounding box.
    fn outline(&self, triangles: &[[Vec3; 3]], lines: &mut Lines, mut fills: Option<&mut Fills>) {
        let view = &self.plot.view;
        let mut flat = Bounds::EMPTY;
        let mut has_lines = false;
        for &corners in triangles.iter().filter(|&&corners| self.has_height(Bounds::of(corners))) {
            if self.plot.is_steep(corners) {
                lines.add(view, longest_edge(corners));
                has_lines = true;
            } else if let Some(fills) = &mut fills {
                fills.add(view, corners.map(Vec3::xz));
            } else {
                flat = flat.union(Bounds::of(corners));
            }
        }
        if !has_lines && flat != Bounds::EMPTY {
            let [min, max] = [flat.min.xz(), flat.max.xz()];
            for corner in [min.with_x(max.x), min.with_y(max.y)] {
                lines.add(view, [min, corner]);
                lines.add(view, [corner, max]);
            }
        }
    }

    fn has_height(&self, bounds: Bounds) -> bool {
        bounds.max.y >= self.heights_m.start && bounds.min.y < self.heights_m.end
    }

    fn path(&mut self, class: &str, data: &str) {
        if !data.is_empty() {
            let scale = STEPS_PER_PIXEL.recip();
            self.svg += &format!("<path class=\"{class}\" transform=\"scale({scale})\" d=\"{data}\"/>\n");
        }
    }
}
