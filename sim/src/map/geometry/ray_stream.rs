//! Ray stream traversal: traces many short segments through the BVH at once, breadth first.
//!
//! A single traversal must wait for each node before it can choose the next, and mispredicts at most of them.
//! Here one queue holds the pending tests of all the segments. Neighbouring tests are independent and
//! branchless, so the processor overlaps them. The results are exactly those of
//! [`super::bvh::NearestCrossings`] for the surfaces that meet bullets.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::bvh::LEAF;
use super::ray_triangle::ShearedRay;
use super::{Crossing, Geometry};
use crate::map::{Blocks, MAX_TRIANGLES, SlabRay};
use crate::simd::{Kernel, LANES, Lanes};

/// The maximum number of segments in one stream.
pub(crate) const STREAM_LEN: usize = 64;
const QUEUE_LEN: usize = 1_536;
/// How many entries ahead in a queue are prefetched.
const PREFETCH_DISTANCE: usize = 6;
const MAX_CROSSINGS: usize = 4 * STREAM_LEN;
/// A queued test holds a node's child index in its low bits, and the index of its segment from this bit up.
const SEGMENT_SHIFT: u32 = MAX_TRIANGLES.ilog2() + 1;
const CHILD_MASK: u32 = (1 << SEGMENT_SHIFT) - 1;
const _: () = assert!((STREAM_LEN as u32) << SEGMENT_SHIFT <= LEAF);

/// The queues for one stream, and its results.
pub(crate) struct RayStream {
    nodes: [u32; QUEUE_LEN + LANES],
    leaves: [u32; QUEUE_LEN + LANES],
    /// Each crossing with the index of its segment, sorted by segment and then by distance.
    pub found: ArrayVec<(u8, Crossing), MAX_CROSSINGS>,
}

impl RayStream {
    #[inline(always)]
    pub fn new() -> Self {
        Self { nodes: [0; _], leaves: [0; _], found: ArrayVec::new() }
    }

    /// Finds the crossings of up to [`STREAM_LEN`] finite segments. Returns `None` if the geometry is so
    /// dense that a queue overflows, in which case the segments must be traced individually.
    #[inline(always)]
    pub fn trace<L: Lanes>(&mut self, geometry: &Geometry, segments: &[[Vec3; 2]]) -> Option<()> {
        let bvh = &geometry.bvh;
        let mut slabs = ArrayVec::<SlabRay, STREAM_LEN>::new();
        for (position, &[from, to]) in segments.iter().enumerate() {
            slabs.push(bvh.slabs(from, to));
            let entry_node = bvh.entry_grid.node(from, to);
            L::prefetch(&bvh.nodes[entry_node as usize]);
            self.nodes[position] = (position as u32) << SEGMENT_SHIFT | entry_node;
        }
        let split = |test: u32| ((test >> SEGMENT_SHIFT) as usize % STREAM_LEN, test & CHILD_MASK);

        let mut next = 0;
        let mut nodes = segments.len();
        let mut leaves = 0;
        while next < nodes {
            if nodes > QUEUE_LEN || leaves > QUEUE_LEN {
                return None;
            }
            L::prefetch(&bvh.nodes[split(self.nodes[(next + PREFETCH_DISTANCE).min(nodes - 1)]).1 as usize]);
            let (segment, index) = split(self.nodes[next]);
            let node = &bvh.nodes[index as usize];
            let (hit_lanes, _) = slabs[segment].intersect(&node.boxes, L::splat(0.0), L::splat(1.0));
            let hit_lanes = hit_lanes & node.lanes.of(Blocks::BULLETS);
            // The leaf flag is the sign bit, so the child indices also serve as the mask of leaves.
            let children = L::load(bytemuck::cast_ref(&node.children));
            let tests = children | L::splat(f32::from_bits(self.nodes[next] & !CHILD_MASK));
            nodes += tests.pack(hit_lanes & !children.bits(), &mut self.nodes[nodes..]);
            leaves += tests.pack(hit_lanes & children.bits(), &mut self.leaves[leaves..]);
            next += 1;
        }

        for &test in self.leaves[..leaves].iter().take(PREFETCH_DISTANCE) {
            L::prefetch(&bvh.leaves[split(test).1 as usize]);
        }
        // The node queue is now reused for the triangles that need the exact test. Each entry holds a
        // position in the leaf queue and a lane.
        let lanes = L::load(bytemuck::cast_ref(&[0_u32, 1, 2, 3, 4, 5, 6, 7]));
        let mut triangles = 0;
        for (position, &test) in self.leaves[..leaves].iter().enumerate() {
            if triangles > QUEUE_LEN {
                return None;
            }
            L::prefetch(
                &bvh.leaves[split(self.leaves[(position + PREFETCH_DISTANCE).min(leaves - 1)]).1 as usize],
            );
            let (segment, index) = split(test);
            let [from, to] = segments[segment];
            let leaf = &bvh.leaves[index as usize];
            let candidates =
                ShearedRay::new(from, to).candidates::<L>(&leaf.corners) & leaf.lanes.of(Blocks::BULLETS);
            let tests = lanes | L::splat(f32::from_bits((position * LANES) as u32));
            triangles += tests.pack(candidates, &mut self.nodes[triangles..]);
        }

        self.found.clear();
        for triangle in self.nodes[..triangles].iter().map(|&triangle| triangle as usize) {
            let (segment, index) = split(self.leaves[triangle / LANES]);
            let [from, to] = segments[segment];
            let leaf = &bvh.leaves[index as usize];
            if let Some(crossing) = leaf.crossing(index, triangle % LANES, &ShearedRay::new(from, to)) {
                self.found.try_push((segment as u8, crossing)).ok()?;
            }
        }
        self.found.sort_unstable_by_key(|(segment, crossing)| (*segment, crossing.order()));
        Some(())
    }
}

/// Runs [`RayStream::trace`] as a kernel of its own.
pub(super) struct StreamKernel<'a> {
    pub stream: &'a mut RayStream,
    pub geometry: &'a Geometry,
    pub segments: &'a [[Vec3; 2]],
}

impl Kernel for StreamKernel<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<()> {
        self.stream.trace::<L>(self.geometry, self.segments)
    }
}
