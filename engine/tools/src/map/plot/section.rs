//! Cuts walls at a fixed height above a floor that need not be level.

use std::collections::{BTreeSet, VecDeque};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use tickshot_sim::map::Bounds;

use super::floors::Floor;
use super::view::View;

/// Heights of the floor are rounded to multiples of this, which are called levels.
const LEVEL_M: f32 = 0.25;
/// The maximum number of cells along a side of the height field.
const MAX_CELLS: f32 = 400.0;

/// A height field of one floor over the whole view. A cell with no place has the height of the nearest that has one.
pub(super) struct Section<'a> {
    view: &'a View,
    cell_m: f32,
    size: IVec2,
    levels: Vec<Option<i32>>,
    used_levels: BTreeSet<i32>,
}

impl<'a> Section<'a> {
    pub fn new(floor: &Floor, view: &'a View, place_cell_m: f32) -> Self {
        let cell_m = place_cell_m.max((view.max - view.min).max_element() / MAX_CELLS);
        let size = ((view.max - view.min) / cell_m).as_ivec2() + 1;
        let levels = vec![None; size.element_product() as usize];
        let mut section = Self { view, cell_m, size, levels, used_levels: BTreeSet::new() };
        let mut seeds: Vec<_> = floor.cells.values().map(|place| place.feet).collect();
        if seeds.is_empty() {
            seeds.push(Vec3::new(view.min.x, floor.lowest_m, view.min.y));
        }
        let mut queue: VecDeque<_> = seeds
            .iter()
            .map(|feet| (section.cell_of(feet.xz()), (feet.y / LEVEL_M).round() as i32))
            .collect();
        while let Some((cell, level)) = queue.pop_front() {
            if let Some(index) = section.index(cell).filter(|&index| section.levels[index].is_none()) {
                section.levels[index] = Some(level);
                section.used_levels.insert(level);
                queue.extend(
                    IVec2::AXES.into_iter().flat_map(|axis| [(cell + axis, level), (cell - axis, level)]),
                );
            }
        }
        section
    }

    /// Visits the lines along which a triangle is `above_m` over the floor beside it. A triangle that lies wholly
    /// between that and `up_to_m`, such as the side of a handrail, gives its longest edge.
    pub fn cut(&self, corners: [Vec3; 3], [above_m, up_to_m]: [f32; 2], mut visit: impl FnMut([Vec2; 2])) {
        let Bounds { min, max } = Bounds::of(corners);
        let levels =
            ((min.y - up_to_m) / LEVEL_M).floor() as i32..=((max.y - above_m) / LEVEL_M).ceil() as i32;
        for &level in self.used_levels.range(levels) {
            let floor_m = level as f32 * LEVEL_M;
            let is_between = min.y >= floor_m + above_m && max.y < floor_m + up_to_m;
            let line =
                if is_between { Some(longest_edge(corners)) } else { slice(corners, floor_m + above_m) };
            let Some([from, to]) = line.and_then(|line| self.view.clip(line)) else { continue };
            let steps = (from.distance(to) / self.cell_m).ceil().max(1.0);
            let at = |step: f32| from.lerp(to, step / steps);
            let mut run_start = None;
            for step in (0..=steps as u32).map(|step| step as f32) {
                if step < steps && self.is_beside_level(at(step + 0.5), level) {
                    run_start.get_or_insert(step);
                } else if let Some(start) = run_start.take() {
                    visit([at(start), at(step)]);
                }
            }
        }
    }

    fn is_beside_level(&self, point: Vec2, level: i32) -> bool {
        let middle = self.cell_of(point);
        let mut cells = (-1..=1).flat_map(|z| (-1..=1).map(move |x| middle + IVec2::new(x, z)));
        cells.any(|cell| self.index(cell).is_some_and(|index| self.levels[index] == Some(level)))
    }

    fn cell_of(&self, point: Vec2) -> IVec2 {
        ((point - self.view.min) / self.cell_m).floor().as_ivec2()
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        if is_inside { Some((cell.y * self.size.x + cell.x) as usize) } else { None }
    }
}

/// The line along which a triangle crosses the horizontal plane at `height_m`.
fn slice([a, b, c]: [Vec3; 3], height_m: f32) -> Option<[Vec2; 2]> {
    let edges = [(a, b), (b, c), (c, a)].into_iter();
    let mut points = edges
        .filter(|(from, to)| (from.y < height_m) != (to.y < height_m))
        .map(|(from, to)| from.xz().lerp(to.xz(), (height_m - from.y) / (to.y - from.y)));
    Some([points.next()?, points.next()?])
}

/// The longest edge of a triangle, as seen from above.
pub(super) fn longest_edge(corners: [Vec3; 3]) -> [Vec2; 2] {
    let [a, b, c] = corners.map(Vec3::xz);
    let length = |[from, to]: &[Vec2; 2]| from.distance_squared(*to);
    [[a, b], [b, c], [c, a]].into_iter().max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or([a, b])
}
