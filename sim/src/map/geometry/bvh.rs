//! A bounding volume hierarchy (BVH) with eight children in each node and eight triangles in each leaf, and
//! its traversals.
//!
//! It is fast because one SIMD test covers a whole node or a whole leaf. Each node and leaf also has a lane
//! mask for each set of [`Blocks`], so a query never enters a subtree that holds nothing for it.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::entry_grid::EntryGrid;
use super::ray_triangle::ShearedRay;
use super::{Crossing, Shell};
use crate::map::{Blocks, Bounds, Boxes, SlabRay, Surface, Triangle};
use crate::simd::{Kernel, LANES, Lanes, Points, Vector, set_lanes};

/// The maximum depth of the tree, for any mesh.
pub(super) const MAX_DEPTH: usize = 24;
const STACK_LEN: usize = MAX_DEPTH * (LANES - 1) + 1;
/// A child index that has this bit set refers to a leaf.
pub(super) const LEAF: u32 = 1 << 31;
/// Boxes are enlarged by this fraction of the coordinates involved, which covers all rounding error in both
/// the box test and the triangle test.
const ROUNDING: f32 = 1e-6;

#[derive(Clone, Debug)]
pub(super) struct Bvh {
    /// The root is first.
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    /// For each triangle in the leaves, its index in the list that the tree was built from.
    pub source_indices: Vec<u32>,
    pub entry_grid: EntryGrid,
    /// The largest absolute value of any coordinate.
    pub reach_m: f32,
}

/// For each set of [`Blocks`], one bit for each lane that holds a triangle which blocks a member of the set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneMasks([u8; 8]);

impl LaneMasks {
    #[inline(always)]
    pub fn of(&self, blocks: Blocks) -> u8 {
        self.0[usize::from(blocks.bits() & Blocks::ALL.bits())]
    }

    fn add(&mut self, lane: usize, blocks: Blocks) {
        for (mask, query) in self.0.iter_mut().zip(0..) {
            *mask |= u8::from(blocks.bits() & query != 0) << lane;
        }
    }

    /// Everything that any lane blocks.
    fn union(&self) -> Blocks {
        let properties = [Blocks::PLAYERS, Blocks::BULLETS, Blocks::SIGHT].into_iter();
        properties.filter(|&property| self.of(property) != 0).fold(Blocks::NONE, Blocks::with)
    }
}

/// A node fills exactly four cache lines.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(super) struct Node {
    pub boxes: Boxes,
    /// An unused lane holds 0, which is the root and so is no node's child.
    pub children: [u32; LANES],
    pub lanes: LaneMasks,
}

impl Node {
    pub fn empty() -> Self {
        Self { boxes: Boxes::empty(), children: [0; LANES], lanes: LaneMasks::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Leaf {
    pub corners: [Points; 3],
    pub shells: [Shell; LANES],
    pub surfaces: [Surface; LANES],
    /// One bit for each lane that holds a triangle.
    pub filled: u8,
    pub lanes: LaneMasks,
    /// One bit for each triangle whose winding puts its normal on the solid side.
    pub flipped: u8,
}

impl Leaf {
    /// Intersects a segment with one triangle of this leaf. `index` is the leaf's own index in the tree.
    #[inline(always)]
    pub fn crossing(&self, index: u32, lane: usize, segment: &ShearedRay) -> Option<Crossing> {
        let (along, normal) = segment.cross(self.corners(lane))?;
        let triangle = index * LANES as u32 + lane as u32;
        let is_flipped = self.flipped >> lane & 1 != 0;
        let surface = self.surfaces[lane];
        Some(Crossing { along, normal, surface, shell: self.shells[lane], is_flipped, triangle })
    }

    #[inline(always)]
    pub fn corners(&self, lane: usize) -> [Vec3; 3] {
        [self.corners[0].get(lane), self.corners[1].get(lane), self.corners[2].get(lane)]
    }
}

impl Bvh {
    pub fn empty() -> Self {
        Self {
            nodes: vec![Node::empty()],
            leaves: Vec::new(),
            source_indices: Vec::new(),
            entry_grid: EntryGrid::default(),
            reach_m: 0.0,
        }
    }

    #[inline(always)]
    pub fn slabs(&self, from: Vec3, to: Vec3) -> SlabRay {
        SlabRay::new(from, to, ROUNDING * (self.reach_m + (from.abs() + to.abs()).element_sum()))
    }

    /// Sets every lane mask from what each surface blocks. The shape of the tree does not change.
    pub fn set_blocks(&mut self, blocks_of: impl Fn(Surface) -> Blocks) {
        for leaf in &mut self.leaves {
            leaf.lanes = LaneMasks::default();
            for lane in set_lanes(leaf.filled) {
                leaf.lanes.add(lane, blocks_of(leaf.surfaces[lane]));
            }
        }
        // In the tree, a child comes after its parent. The entry grid's nodes come last, and point into the tree.
        let tiles = self.entry_grid.first_node()..self.nodes.len();
        for index in (0..tiles.start).rev().chain(tiles) {
            let mut lanes = LaneMasks::default();
            for (lane, &child) in self.nodes[index].children.iter().enumerate() {
                if child & LEAF != 0 {
                    lanes.add(lane, self.leaves[(child ^ LEAF) as usize].lanes.union());
                } else if child != 0 {
                    lanes.add(lane, self.nodes[child as usize].lanes.union());
                }
            }
            self.nodes[index].lanes = lanes;
        }
    }

    /// Sets the shell of each triangle that meets bullets, and whether it is flipped. `shell_of` takes the
    /// triangle's index in the list that the tree was built from. The other triangles are sheets.
    pub fn set_shells(&mut self, mut shell_of: impl FnMut(usize) -> (Shell, bool)) {
        let mut source_indices = self.source_indices.iter();
        for leaf in &mut self.leaves {
            leaf.flipped = 0;
            for (lane, &position) in set_lanes(leaf.filled).zip(&mut source_indices) {
                let meets_bullets = leaf.lanes.of(Blocks::BULLETS) >> lane & 1 != 0;
                let (shell, is_flipped) =
                    if meets_bullets { shell_of(position as usize) } else { (Shell::default(), false) };
                leaf.shells[lane] = shell;
                leaf.flipped |= u8::from(is_flipped) << lane;
            }
        }
    }

    /// The shell of each triangle that meets bullets, in the order of [`Self::triangles`].
    pub fn shells(&self) -> impl Iterator<Item = Shell> + '_ {
        self.leaves
            .iter()
            .flat_map(|leaf| set_lanes(leaf.lanes.of(Blocks::BULLETS)).map(|lane| leaf.shells[lane]))
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> + '_ {
        self.leaves.iter().flat_map(|leaf| {
            set_lanes(leaf.filled)
                .map(|lane| Triangle { corners: leaf.corners(lane), surface: leaf.surfaces[lane] })
        })
    }
}

/// Visits the triangles whose boxes touch a region.
pub(super) struct TrianglesNear<'a, F> {
    pub bvh: &'a Bvh,
    pub region: &'a Bounds,
    pub blocks: Blocks,
    pub visit: F,
}

impl<F: FnMut([Vec3; 3])> Kernel for TrianglesNear<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        // The region is made finite, so that even an unbounded one misses a node's empty boxes.
        let min = Vector::<L>::splat(self.region.min).max(Vector::splat(Vec3::MIN));
        let max = Vector::<L>::splat(self.region.max).min(Vector::splat(Vec3::MAX));
        if self.region.min.is_nan() || self.region.max.is_nan() {
            return;
        }
        let mut stack = ArrayVec::<u32, STACK_LEN>::new();
        stack.push(0);
        while let Some(child) = stack.pop() {
            if child & LEAF == 0 {
                let node = &self.bvh.nodes[child as usize];
                for lane in set_lanes(node.boxes.touching(min, max) & node.lanes.of(self.blocks)) {
                    stack.push(node.children[lane]);
                }
                continue;
            }
            let leaf = &self.bvh.leaves[(child ^ LEAF) as usize];
            let a = leaf.corners[0].load();
            let b = leaf.corners[1].load();
            let c = leaf.corners[2].load();
            let touching = a.min(b).min(c).le(max) & min.le(a.max(b).max(c));
            for lane in set_lanes(touching.bits() & leaf.lanes.of(self.blocks)) {
                (self.visit)(leaf.corners(lane));
            }
        }
    }
}

/// Finds the id of any triangle that a segment crosses and that `accept` returns true for. It stops at the first
/// that it meets, and so needs no order and no normal. It agrees exactly with [`NearestCrossings`].
pub(super) struct AnyCrossing<'a, F> {
    pub bvh: &'a Bvh,
    pub from: Vec3,
    pub to: Vec3,
    pub blocks: Blocks,
    pub accept: F,
}

impl<F: FnMut(u32) -> bool> Kernel for AnyCrossing<'_, F> {
    type Output = Option<u32>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<u32> {
        let Self { bvh, from, to, blocks, mut accept } = self;
        if !(from.abs() + to.abs()).element_sum().is_finite() {
            return None;
        }
        let slabs = bvh.slabs(from, to);
        let sheared = ShearedRay::new(from, to);
        let mut stack = ArrayVec::<u32, STACK_LEN>::new();
        let mut index = bvh.entry_grid.node(from, to);
        loop {
            let node = &bvh.nodes[index as usize];
            let (hit_lanes, _) = slabs.intersect(&node.boxes, L::splat(0.0), L::splat(1.0));
            // A node's leaves are tested before its subtrees, because large walls lie near the root.
            for lane in set_lanes(hit_lanes & node.lanes.of(blocks)) {
                let child = node.children[lane];
                if child & LEAF == 0 {
                    stack.push(child);
                    continue;
                }
                let leaf = &bvh.leaves[(child ^ LEAF) as usize];
                for lane in set_lanes(sheared.candidates::<L>(&leaf.corners) & leaf.lanes.of(blocks)) {
                    let triangle = (child ^ LEAF) * LANES as u32 + lane as u32;
                    if sheared.crosses(leaf.corners(lane)) && accept(triangle) {
                        return Some(triangle);
                    }
                }
            }
            index = stack.pop()?;
        }
    }
}

/// Finds the `N` nearest crossings of a segment, in order.
pub(super) struct NearestCrossings<'a, const N: usize> {
    pub bvh: &'a Bvh,
    pub from: Vec3,
    pub to: Vec3,
    pub blocks: Blocks,
    /// Crossings whose [`Crossing::order`] is less than this were found by an earlier traversal.
    pub skip_below: u64,
    pub found: &'a mut ArrayVec<Crossing, N>,
}

impl<const N: usize> Kernel for NearestCrossings<'_, N> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        let from = self.from;
        let to = self.to;
        if !(from.abs() + to.abs()).element_sum().is_finite() {
            return;
        }
        let slabs = self.bvh.slabs(from, to);
        let first = L::splat(f32::from_bits((self.skip_below >> 32) as u32));
        let mut last = L::splat(1.0);
        let mut stack = ArrayVec::<u32, STACK_LEN>::new();
        let mut child = self.bvh.entry_grid.node(from, to);
        loop {
            if child & LEAF == 0 {
                let node = &self.bvh.nodes[child as usize];
                let (hit_lanes, enter) = slabs.intersect(&node.boxes, first, last);
                let mut hit_lanes = set_lanes(hit_lanes & node.lanes.of(self.blocks));
                if let Some(mut next) = hit_lanes.next() {
                    for mut lane in hit_lanes {
                        // Visiting the nearest child first helps only if the traversal can end early, which
                        // is rare when `N` is large.
                        if N == 1 && enter.to_array()[lane] < enter.to_array()[next] {
                            std::mem::swap(&mut lane, &mut next);
                        }
                        stack.push(node.children[lane]);
                    }
                    child = node.children[next];
                    continue;
                }
            } else {
                self.search::<L>(child ^ LEAF);
                if let Some(farthest) = self.found.get(N - 1) {
                    last = L::splat(farthest.along);
                }
            }
            let Some(next) = stack.pop() else { return };
            child = next;
        }
    }
}

impl<const N: usize> NearestCrossings<'_, N> {
    #[inline(always)]
    fn search<L: Lanes>(&mut self, index: u32) {
        let leaf = &self.bvh.leaves[index as usize];
        let sheared = ShearedRay::new(self.from, self.to);
        for lane in set_lanes(sheared.candidates::<L>(&leaf.corners) & leaf.lanes.of(self.blocks)) {
            if let Some(crossing) = leaf.crossing(index, lane, &sheared) {
                self.keep(crossing);
            }
        }
    }

    fn keep(&mut self, crossing: Crossing) {
        let position = self.found.partition_point(|other| other.order() < crossing.order());
        if crossing.order() >= self.skip_below && position < N {
            self.found.truncate(N - 1);
            self.found.insert(position, crossing);
        }
    }
}
