//! Rasterises occluders onto a player's outline, as seen from one point.
//!
//! The outline is divided into horizontal rows. Along each row the coverage is exact, so a gap is found however
//! narrow it is, and occluders that only hide the outline together still hide it.
//!
//! It is fast because each edge of an occluder is a linear function over the outline, which its values at the four
//! corners define. Eight rows are intersected with it at once, and most edges miss the outline and are skipped.

use crate::simd::{LANES, Lanes};

/// A standing player's outline is about 3 m tall, so the rows are about 5 cm apart.
pub(super) const ROWS: usize = 64;
const GROUPS: usize = ROWS / LANES;

type PerRow = [[f32; LANES]; GROUPS];

/// The height of each row, from 0 at the bottom of the outline to 1 at its top.
static HEIGHTS: PerRow = {
    let mut heights = [[0.0; LANES]; GROUPS];
    let mut row = 0;
    while row < ROWS {
        heights[row / LANES][row % LANES] = row as f32 / (ROWS - 1) as f32;
        row += 1;
    }
    heights
};

/// The part of each row that one occluder covers, from 0 at the left of the outline to 1 at its right.
#[derive(Clone)]
pub(super) struct Spans {
    starts: PerRow,
    ends: PerRow,
}

impl Spans {
    /// Covers the whole outline.
    pub const FULL: Self = Self { starts: [[0.0; LANES]; GROUPS], ends: [[1.0; LANES]; GROUPS] };

    /// Keeps the part of each span in which a linear function is not negative. `corners` are its values at the
    /// bottom left, bottom right, top left and top right.
    #[inline(always)]
    pub fn clip<L: Lanes>(&mut self, [bottom_left, bottom_right, top_left, top_right]: [f32; 4]) {
        let zero = L::splat(0.0);
        for (group, heights) in HEIGHTS.iter().enumerate() {
            let heights = L::load(heights);
            let left = L::splat(bottom_left) + L::splat(top_left - bottom_left) * heights;
            let right = L::splat(bottom_right) + L::splat(top_right - bottom_right) * heights;
            let root = left / (left - right);
            let start = left.lt(zero).select(root, zero);
            let end = right.lt(zero).select(left.lt(zero).select(zero, root), L::splat(1.0));
            self.starts[group] = start.max(L::load(&self.starts[group])).to_array();
            self.ends[group] = end.min(L::load(&self.ends[group])).to_array();
        }
    }
}

/// How far each row is covered from the left without a gap.
pub(super) struct Coverage {
    covered: PerRow,
    /// The widest crack between two occluders that is ignored, as a fraction of a row.
    crack: f32,
}

impl Coverage {
    #[inline(always)]
    pub fn new(crack: f32) -> Self {
        Self { covered: [[0.0; LANES]; GROUPS], crack }
    }

    /// Extends each row's coverage by its span, if the two touch. Returns whether any row was extended.
    #[inline(always)]
    pub fn extend<L: Lanes>(&mut self, spans: &Spans) -> bool {
        let mut any_extended = L::splat(0.0);
        for group in 0..GROUPS {
            let covered = L::load(&self.covered[group]);
            let end = L::load(&spans.ends[group]);
            let extends = L::load(&spans.starts[group]).le(covered + L::splat(self.crack)) & covered.lt(end);
            self.covered[group] = extends.select(end, covered).to_array();
            any_extended = any_extended | extends;
        }
        any_extended.bits() != 0
    }

    /// Whether a span reaches beyond the coverage of its row.
    #[inline(always)]
    pub fn ends_before<L: Lanes>(&self, spans: &Spans) -> bool {
        let mut any_beyond = L::splat(0.0);
        for group in 0..GROUPS {
            let start = L::load(&spans.starts[group]).max(L::load(&self.covered[group]));
            any_beyond = any_beyond | start.lt(L::load(&spans.ends[group]));
        }
        any_beyond.bits() != 0
    }

    /// Returns the middle one of the first run of rows that are not yet covered, or `None` if all are covered.
    #[inline(always)]
    pub fn open_row<L: Lanes>(&self) -> Option<usize> {
        let mut open = 0;
        for group in 0..GROUPS {
            let lanes = L::load(&self.covered[group]).lt(L::splat(1.0 - self.crack)).bits();
            open |= u64::from(lanes) << (group * LANES);
        }
        if open == 0 {
            return None;
        }
        let first = open.trailing_zeros();
        Some((first + (open >> first).trailing_ones() / 2) as usize)
    }

    /// Returns the first uncovered point of `row`, as fractions of the outline's width and height, and counts the
    /// row as covered up to there.
    #[inline(always)]
    pub fn take_point(&mut self, row: usize) -> [f32; 2] {
        let covered = &mut self.covered[row / LANES][row % LANES];
        *covered += self.crack;
        [*covered, HEIGHTS[row / LANES][row % LANES]]
    }
}
