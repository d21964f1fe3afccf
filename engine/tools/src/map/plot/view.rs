//! The rectangle of the map that a plan shows, and compact SVG paths within it.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec2, Vec2, Vec3Swizzles};
use tickshot_sim::map::Bounds;

/// The largest size of a plan on the page, in pixels.
pub(super) const MAX_SIZE: Vec2 = Vec2::new(1_120.0, 960.0);
/// Paths have integer coordinates, in this many steps to a pixel.
pub(super) const STEPS_PER_PIXEL: f32 = 2.0;

/// The part of the map that is shown. A point's `y` is its Z coordinate, so -Z is at the top of the page.
pub(super) struct View {
    pub min: Vec2,
    pub max: Vec2,
    pub pixels_per_m: f32,
}

impl View {
    /// Shows `bounds` with a margin.
    pub fn new(bounds: Bounds) -> Self {
        let margin_m = 1.0 + 0.02 * (bounds.max - bounds.min).xz().max_element();
        let min = bounds.min.xz() - margin_m;
        let max = bounds.max.xz() + margin_m;
        Self { min, max, pixels_per_m: (MAX_SIZE / (max - min)).min_element() }
    }

    pub fn size(&self) -> Vec2 {
        self.pixel(self.max)
    }

    pub fn pixel(&self, point: Vec2) -> Vec2 {
        (point - self.min) * self.pixels_per_m
    }

    pub fn contains(&self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// The part of a line that is in view.
    pub fn clip(&self, [from, to]: [Vec2; 2]) -> Option<[Vec2; 2]> {
        let path = to - from;
        let mut enter = 0.0_f32;
        let mut exit = 1.0_f32;
        for axis in (0..2).filter(|&axis| path[axis] != 0.0) {
            let [a, b] = [self.min, self.max].map(|side| (side[axis] - from[axis]) / path[axis]);
            enter = enter.max(a.min(b));
            exit = exit.min(a.max(b));
        }
        let clipped = [from + path * enter, from + path * exit];
        if enter < exit && self.contains(clipped[0].midpoint(clipped[1])) { Some(clipped) } else { None }
    }

    fn steps(&self, point: Vec2) -> IVec2 {
        (self.pixel(point) * STEPS_PER_PIXEL).clamp(Vec2::splat(-1e7), Vec2::splat(1e7)).round().as_ivec2()
    }
}

/// The two ends of a line, in steps.
type Ends = [[i32; 2]; 2];

/// A set of lines. Those that overlap or join in a straight line are merged.
#[derive(Default)]
pub(super) struct Lines {
    /// For each direction and each offset across it, the ends of the lines there.
    by_line: BTreeMap<([i32; 2], i32), BTreeSet<Ends>>,
}

impl Lines {
    pub fn add(&mut self, view: &View, line: [Vec2; 2]) {
        let Some(line) = view.clip(line) else { return };
        let mut ends = line.map(|point| view.steps(point).to_array());
        ends.sort_unstable();
        let [from, to] = ends.map(IVec2::from);
        let path = to - from;
        let direction = path / greatest_common_divisor(path.x, path.y.abs()).max(1);
        if direction != IVec2::ZERO {
            self.by_line.entry((direction.into(), direction.perp_dot(from))).or_default().insert(ends);
        }
    }

    /// The data of an SVG path.
    pub fn path(&self) -> String {
        let mut merged: Vec<Ends> = Vec::new();
        for lines in self.by_line.values() {
            let first = merged.len();
            for &[from, to] in lines {
                match merged[first..].last_mut() {
                    Some([_, end]) if from <= *end => *end = to.max(*end),
                    _ => merged.push([from, to]),
                }
            }
        }
        let mut data = String::new();
        for [[x, y], [to_x, to_y]] in merged {
            data += &format!("M{x} {y}l{} {}", to_x - x, to_y - y);
        }
        data
    }
}

/// A set of triangles, seen from above and all wound alike, so that a path of them fills their union.
#[derive(Default)]
pub(super) struct Fills(BTreeSet<[[i32; 2]; 3]>);

impl Fills {
    pub fn add(&mut self, view: &View, corners: [Vec2; 3]) {
        let [a, b, c] = corners;
        if a.max(b).max(c).cmplt(view.min).any() || a.min(b).min(c).cmpgt(view.max).any() {
            return;
        }
        let mut steps = corners.map(|corner| view.steps(corner).to_array());
        steps.sort_unstable();
        let [a, b, c] = steps.map(|corner| IVec2::from(corner).as_dvec2());
        let area = (b - a).perp_dot(c - a);
        if area < 0.0 {
            steps.swap(1, 2);
        }
        if area != 0.0 {
            self.0.insert(steps);
        }
    }

    /// The data of an SVG path.
    pub fn path(&self) -> String {
        let mut data = String::new();
        for [[ax, ay], [bx, by], [cx, cy]] in &self.0 {
            data += &format!("M{ax} {ay}l{} {} {} {}z", bx - ax, by - ay, cx - bx, cy - by);
        }
        data
    }
}

fn greatest_common_divisor(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
