//! The broadphase, which finds the boxes that a segment may touch among up to 256. It returns candidates,
//! never hits.
//!
//! The grid is stored one axis at a time. For each slice of an axis, it holds the set of boxes that start at
//! or before that slice and the set that end at or after it. The boxes in any block of cells are therefore
//! the intersection of six sets, however large the block is. A rebuild is one pass over the boxes and one
//! over the slices. The grid spans only the boxes themselves, so its cells are small when all the targets are
//! in one room.
//!
//! The sets are stored in pages of 128 targets. A grid has a second page only if it needs one, so a small match does
//! not pay for a large one.

use std::ops::BitOr;

use glam::Vec3;

use crate::map::{Bounds, Boxes, SlabRay};
use crate::simd::{Kernel, LANES, Lanes, Simd, Vector};

/// The maximum number of players in a match, or of targets in an arena.
pub const MAX_TARGETS: usize = 254;
/// The number of targets in one page, which is one for each bit of a word.
pub(crate) const PAGE_TARGETS: usize = u128::BITS as usize;
/// The number of ids that a grid can hold, which is every [`TargetId`].
pub(crate) const GRID_TARGETS: usize = 2 * PAGE_TARGETS;
/// The number of cells along each axis.
pub const SLICES: usize = 64;
/// A good number of segments for one [`Grid::search`].
pub(crate) const QUERY_BATCH: usize = 64;

/// Identifies something that bullets can hit. Ids run from 0 up to, but not including, an arena's
/// `MAX_TARGETS` or a match's number of player slots.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct TargetId(pub u8);

/// A set of targets, with one word for each page. As an iterator, it yields them in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TargetSet(pub(crate) [u128; 2]);

impl TargetSet {
    /// The set of the targets whose ids are below `count`.
    pub fn first(count: usize) -> Self {
        let word = |bits: usize| if bits < PAGE_TARGETS { (1 << bits) - 1 } else { u128::MAX };
        Self([word(count), word(count.saturating_sub(PAGE_TARGETS))])
    }

    /// The set that holds only `target`.
    #[inline]
    pub fn only(target: TargetId) -> Self {
        let bit = 1 << (usize::from(target.0) % PAGE_TARGETS);
        Self(if usize::from(target.0) < PAGE_TARGETS { [bit, 0] } else { [0, bit] })
    }

    /// Whether the set contains `target`.
    #[inline]
    pub fn contains(self, target: TargetId) -> bool {
        let index = usize::from(target.0);
        self.0[index / PAGE_TARGETS] >> (index % PAGE_TARGETS) & 1 != 0
    }

    /// Whether the set is empty.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0[0] | self.0[1] == 0
    }
}

impl BitOr for TargetSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl Iterator for TargetSet {
    type Item = TargetId;
    #[inline]
    fn next(&mut self) -> Option<TargetId> {
        let page = self.0.iter().position(|&word| word != 0)?;
        let bit = self.0[page].trailing_zeros() as usize;
        self.0[page] &= self.0[page] - 1;
        Some(TargetId((page * PAGE_TARGETS + bit) as u8))
    }
}

/// The boxes of a page that start at or before one slice of an axis, and those that end at or after it.
#[derive(Clone, Copy, Debug, Default)]
struct Slice {
    started: u128,
    not_ended: u128,
}

/// The boxes and slices of [`PAGE_TARGETS`] consecutive targets.
#[derive(Clone, Debug)]
struct Page {
    slices: [[Slice; SLICES]; 3],
    boxes: [Boxes; PAGE_TARGETS / LANES],
}

impl Default for Page {
    fn default() -> Self {
        Self { slices: [[Slice::default(); SLICES]; 3], boxes: [Boxes::empty(); PAGE_TARGETS / LANES] }
    }
}

impl Page {
    /// Sorts the boxes whose bits are set in `present` into slices, which start at `origin`.
    fn fill_slices(&mut self, present: u128, origin: Vec3, slices_per_m: Vec3) {
        self.slices = [[Slice::default(); SLICES]; 3];
        for TargetId(index) in TargetSet([present, 0]) {
            let bounds = self.box_of(index.into());
            let [first, last] = [bounds.min, bounds.max].map(|at| (at - origin) * slices_per_m);
            for (axis, slices) in self.slices.iter_mut().enumerate() {
                slices[(first[axis] as usize).min(SLICES - 1)].started |= 1 << index;
                slices[(last[axis] as usize).min(SLICES - 1)].not_ended |= 1 << index;
            }
        }
        for slices in &mut self.slices {
            for index in 1..SLICES {
                slices[index].started |= slices[index - 1].started;
                slices[SLICES - 1 - index].not_ended |= slices[SLICES - index].not_ended;
            }
        }
    }

    fn box_of(&self, index: usize) -> Bounds {
        self.boxes[index / LANES].get(index % LANES)
    }

    /// The boxes in a block of cells.
    #[inline(always)]
    fn in_cells(&self, cells: [[u32; 2]; 3]) -> u128 {
        let mut found = u128::MAX;
        for (slices, [first, last]) in self.slices.iter().zip(cells) {
            found &= slices[last as usize % SLICES].started & slices[first as usize % SLICES].not_ended;
        }
        found
    }

    /// Tests the candidates' own boxes eight at a time, so that a crowd costs at most sixteen tests.
    #[inline(always)]
    fn touched<L: Lanes>(&self, candidates: u128, from: Vec3, to: Vec3) -> u128 {
        let slabs = SlabRay::new(from, to, 1e-6 * (from.abs() + to.abs()).element_sum());
        let mut remaining = candidates;
        let mut touched = 0;
        while remaining != 0 {
            let group = remaining.trailing_zeros() as usize / LANES;
            let (hit_lanes, _) = slabs.intersect(&self.boxes[group], L::splat(0.0), L::splat(1.0));
            touched |= u128::from(hit_lanes) << (group * LANES);
            remaining &= !(0xFF << (group * LANES));
        }
        candidates & touched
    }
}

/// The intermediate results of one query, which the inspector displays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueryDetails {
    /// The first and last cell of the block that the query reads, along each axis.
    pub cells: [[u32; 2]; 3],
    /// The targets in that block.
    pub in_cells: TargetSet,
    /// Those of the targets whose boxes the segment touches. This is the result of [`Grid::query`].
    pub candidates: TargetSet,
}

/// The bounding boxes of the targets during one step. Each page takes about 9 KiB.
#[derive(Clone, Debug)]
pub struct Grid {
    first_page: Page,
    second_page: Option<Box<Page>>,
    bounds: Bounds,
    slices_per_m: Vec3,
}

impl Default for Grid {
    fn default() -> Self {
        Self::with_capacity(PAGE_TARGETS)
    }
}

impl Grid {
    /// Creates an empty grid that can be rebuilt without allocating, as long as every id is below `targets`.
    pub fn with_capacity(targets: usize) -> Self {
        Self {
            first_page: Page::default(),
            second_page: if targets > PAGE_TARGETS { Some(Box::default()) } else { None },
            bounds: Bounds::EMPTY,
            slices_per_m: Vec3::ZERO,
        }
    }

    /// Replaces the grid's contents. Each box must contain its target throughout the step. A target is left
    /// out if its box is not finite.
    pub fn rebuild(&mut self, targets: impl IntoIterator<Item = (TargetId, Bounds)>) {
        let mut present = TargetSet::default();
        self.bounds = Bounds::EMPTY;
        for (target, bounds) in targets {
            let index = usize::from(target.0);
            if bounds.min.is_finite() && bounds.max.is_finite() {
                let page = if index < PAGE_TARGETS {
                    &mut self.first_page
                } else {
                    self.second_page.get_or_insert_default()
                };
                page.boxes[index % PAGE_TARGETS / LANES].set(index % LANES, bounds);
                self.bounds = self.bounds.union(bounds);
                present = present | TargetSet::only(target);
            }
        }
        self.slices_per_m = SLICES as f32 / (self.bounds.max - self.bounds.min).max(Vec3::splat(1e-3));
        self.first_page.fill_slices(present.0[0], self.bounds.min, self.slices_per_m);
        if let Some(page) = &mut self.second_page {
            page.fill_slices(present.0[1], self.bounds.min, self.slices_per_m);
        }
    }

    /// The smallest box that contains every target.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The box of a target that is in the grid.
    pub fn box_of(&self, target: TargetId) -> Bounds {
        let index = usize::from(target.0);
        match &self.second_page {
            Some(page) if index >= PAGE_TARGETS => page.box_of(index % PAGE_TARGETS),
            _ => self.first_page.box_of(index % PAGE_TARGETS),
        }
    }

    /// Returns the targets whose boxes the segment touches, and possibly some that it misses by a rounding
    /// error.
    pub fn query(&self, simd: Simd, from: Vec3, to: Vec3) -> TargetSet {
        self.query_details(simd, from, to).map_or_else(TargetSet::default, |details| details.candidates)
    }

    /// Runs the query of [`Self::query`] and returns its intermediate results. Returns `None` if the segment
    /// is outside [`Self::bounds`], in which case no cell is read.
    #[inline]
    pub fn query_details(&self, simd: Simd, from: Vec3, to: Vec3) -> Option<QueryDetails> {
        struct QueryKernel<'a> {
            grid: &'a Grid,
            from: Vec3,
            to: Vec3,
        }
        impl Kernel for QueryKernel<'_> {
            type Output = Option<QueryDetails>;
            #[inline(always)]
            fn run<L: Lanes>(self) -> Option<QueryDetails> {
                let Self { grid, from, to } = self;
                if grid.near::<L>(Vector::splat(from), Vector::splat(to)) == 0 {
                    return None;
                }
                let in_cells = grid.in_cells::<L>(from, to);
                let candidates = grid.touched::<L>(in_cells, from, to);
                Some(QueryDetails { cells: grid.cells::<L>(from, to), in_cells, candidates })
            }
        }
        simd.run(QueryKernel { grid: self, from, to })
    }

    /// Returns a bit for each segment whose bounding box overlaps [`Self::bounds`].
    #[inline(always)]
    pub(crate) fn near<L: Lanes>(&self, from: Vector<L>, to: Vector<L>) -> u8 {
        (Vector::splat(self.bounds.min).le(from.max(to)) & from.min(to).le(Vector::splat(self.bounds.max)))
            .bits()
    }

    /// Does what [`Self::query`] does for up to `N` segments. It visits the index of each segment that
    /// touches something.
    #[inline(always)]
    pub(crate) fn search<L: Lanes, const N: usize>(
        &self,
        segments: &[[Vec3; 2]],
        mut visit: impl FnMut(usize, TargetSet),
    ) {
        // Few segments find anything, so filtering them first without branches saves mispredictions.
        let mut indices = [0; N];
        let mut count = 0;
        for (index, &[from, to]) in segments.iter().enumerate() {
            indices[count] = index as u8;
            count += usize::from(!self.in_cells::<L>(from, to).is_empty());
        }
        for index in indices[..count].iter().map(|&index| usize::from(index)) {
            let [from, to] = segments[index];
            let targets = self.touched::<L>(self.in_cells::<L>(from, to), from, to);
            if !targets.is_empty() {
                visit(index, targets);
            }
        }
    }

    /// The block of cells between two points. One vector computes the slices of both points. It rounds as
    /// [`Self::rebuild`] does, so overlapping boxes always share a slice.
    #[inline(always)]
    fn cells<L: Lanes>(&self, from: Vec3, to: Vec3) -> [[u32; 2]; 3] {
        let both = |a: Vec3, b: Vec3| [a.x, a.y, a.z, b.x, b.y, b.z, 0.0, 0.0];
        let offsets = L::load(&both(from, to)) - L::load(&both(self.bounds.min, self.bounds.min));
        let ends = offsets * L::load(&both(self.slices_per_m, self.slices_per_m));
        let ends = ends.clamp_to(L::splat((SLICES - 1) as f32)).indices();
        let span = |a: u32, b: u32| [a.min(b), a.max(b)];
        [span(ends[0], ends[3]), span(ends[1], ends[4]), span(ends[2], ends[5])]
    }

    /// The targets in that block of cells.
    #[inline(always)]
    fn in_cells<L: Lanes>(&self, from: Vec3, to: Vec3) -> TargetSet {
        let cells = self.cells::<L>(from, to);
        let mut found = [self.first_page.in_cells(cells), 0];
        if let Some(page) = &self.second_page {
            found[1] = page.in_cells(cells);
        }
        TargetSet(found)
    }

    /// The candidates whose own boxes the segment touches.
    #[inline(always)]
    fn touched<L: Lanes>(&self, candidates: TargetSet, from: Vec3, to: Vec3) -> TargetSet {
        let mut touched = [self.first_page.touched::<L>(candidates.0[0], from, to), 0];
        if let Some(page) = &self.second_page {
            touched[1] = page.touched::<L>(candidates.0[1], from, to);
        }
        TargetSet(touched)
    }
}
