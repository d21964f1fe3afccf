//! Builds the BVH from the top down, with the binned surface area heuristic.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::bvh::{Bvh, LEAF, Leaf, MAX_DEPTH, Node};
use super::entry_grid::EntryGrid;
use crate::map::{Bounds, MAX_TRIANGLES, Triangle};
use crate::simd::LANES;

const BINS: usize = 16;
/// A split is chosen from a sample of about this many triangles, however many it divides.
const SAMPLES: usize = 256;
/// From this depth on, partitions are split at the median. That reaches the leaves of any mesh by
/// [`MAX_DEPTH`].
const HALVING_DEPTH: usize = MAX_DEPTH - MAX_TRIANGLES.ilog(LANES) as usize - 1;

#[derive(Clone, Copy)]
struct BuildItem {
    bounds: Bounds,
    triangle: u32,
}

impl BuildItem {
    /// Twice the centre of its bounding box.
    fn centre(&self) -> Vec3 {
        self.bounds.min + self.bounds.max
    }
}

/// Triangles that will share a subtree.
struct Partition<'a> {
    items: &'a mut [BuildItem],
    bounds: Bounds,
}

impl<'a> Partition<'a> {
    fn new(items: &'a mut [BuildItem]) -> Self {
        let bounds = items.iter().fold(Bounds::EMPTY, |bounds, item| bounds.union(item.bounds));
        Self { items, bounds }
    }
}

pub(super) fn build(triangles: &[Triangle]) -> Bvh {
    build_from_depth(triangles, 0)
}

fn build_from_depth(triangles: &[Triangle], depth: usize) -> Bvh {
    let item = |(triangle, index): (&Triangle, u32)| BuildItem {
        bounds: Bounds::of(triangle.corners),
        triangle: index,
    };
    let mut items: Vec<BuildItem> = triangles.iter().zip(0..).map(item).collect();
    let all = Partition::new(&mut items);
    let reach_m = all.bounds.min.abs().max(all.bounds.max.abs()).max_element();
    let source_indices = Vec::with_capacity(triangles.len());
    let bvh = Bvh {
        nodes: Vec::new(),
        leaves: Vec::new(),
        source_indices,
        entry_grid: EntryGrid::default(),
        reach_m,
    };
    let mut builder = BvhBuilder { triangles, bvh };
    let bounds = all.bounds;
    builder.node(all, depth);
    builder.bvh.entry_grid = EntryGrid::new(&mut builder.bvh.nodes, bounds);
    builder.bvh.nodes.shrink_to_fit();
    builder.bvh.leaves.shrink_to_fit();
    builder.bvh
}

struct BvhBuilder<'a> {
    triangles: &'a [Triangle],
    bvh: Bvh,
}

impl BvhBuilder<'_> {
    fn node(&mut self, whole: Partition, depth: usize) -> u32 {
        let halving = depth >= HALVING_DEPTH;
        let weight = |part: &Partition| if halving { part.items.len() as f32 } else { area(part.bounds) };
        let mut parts = ArrayVec::<Partition, LANES>::new();
        parts.push(whole);
        while !parts.is_full() {
            let splittable = (0..parts.len()).filter(|&index| parts[index].items.len() > LANES);
            let heaviest = splittable.max_by(|&a, &b| weight(&parts[a]).total_cmp(&weight(&parts[b])));
            let Some(index) = heaviest else { break };
            let Partition { items, bounds } = parts.remove(index);
            let by_area = if halving { None } else { split_by_area(items) };
            let count = by_area.unwrap_or_else(|| split_in_half(items, bounds));
            let (low, high) = items.split_at_mut(count);
            parts.extend([Partition::new(low), Partition::new(high)]);
        }
        let index = self.bvh.nodes.len();
        self.bvh.nodes.push(Node::empty());
        for (lane, part) in parts.into_iter().enumerate() {
            self.bvh.nodes[index].boxes.set(lane, part.bounds);
            let child =
                if part.items.len() > LANES { self.node(part, depth + 1) } else { self.leaf(part.items) };
            self.bvh.nodes[index].children[lane] = child;
        }
        index as u32
    }

    fn leaf(&mut self, items: &[BuildItem]) -> u32 {
        let mut leaf = Leaf::default();
        for (lane, item) in items.iter().enumerate() {
            let triangle = &self.triangles[item.triangle as usize];
            for (points, corner) in leaf.corners.iter_mut().zip(triangle.corners) {
                points.set(lane, corner);
            }
            leaf.surfaces[lane] = triangle.surface;
            leaf.filled |= 1 << lane;
            self.bvh.source_indices.push(item.triangle);
        }
        self.bvh.leaves.push(leaf);
        LEAF | (self.bvh.leaves.len() - 1) as u32
    }
}

/// Finds the cheapest split, moves one side of it to the front, and returns that side's length. Returns
/// `None` if all the centres coincide.
fn split_by_area(items: &mut [BuildItem]) -> Option<usize> {
    let stride = (items.len() / SAMPLES) | 1;
    let centres = Bounds::of(items.iter().step_by(stride).map(BuildItem::centre));
    let scale = BINS as f32 / (centres.max - centres.min).max(Vec3::splat(1e-6));
    let bin = |item: &BuildItem, axis: usize| {
        (((item.centre()[axis] - centres.min[axis]) * scale[axis]) as u32 as usize).min(BINS - 1)
    };
    let mut bins = [[(Bounds::EMPTY, 0); BINS]; 3];
    for item in items.iter().step_by(stride) {
        for (axis, bins) in bins.iter_mut().enumerate() {
            let (bounds, count) = &mut bins[bin(item, axis)];
            *bounds = bounds.union(item.bounds);
            *count += stride;
        }
    }

    // A leaf costs the same however full it is.
    let cost = |(bounds, count): (Bounds, usize)| area(bounds) * count.div_ceil(LANES) as f32;
    let merged = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
    let mut best = None;
    let mut lowest_cost = f32::INFINITY;
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        for index in (0..BINS - 1).rev() {
            above[index] = merged(above[index], above[index + 1]);
        }
        let mut below = (Bounds::EMPTY, 0);
        for index in (0..BINS - 1).filter(|&index| bins[index].1 > 0 && above[index + 1].1 > 0) {
            below = merged(below, bins[index]);
            let total = cost(below) + cost(above[index + 1]);
            if total < lowest_cost {
                best = Some((axis, index));
                lowest_cost = total;
            }
        }
    }

    let (axis, last_bin) = best?;
    let mut count = 0;
    for index in 0..items.len() {
        let is_low = bin(&items[index], axis) <= last_bin;
        items.swap(count, index);
        count += usize::from(is_low);
    }
    Some(count)
}

/// Splits at the median of the longest axis. The sort is stable, so that the tree does not depend on the
/// version of the standard library.
fn split_in_half(items: &mut [BuildItem], bounds: Bounds) -> usize {
    let axis = (bounds.max - bounds.min).max_position();
    items.sort_by(|a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
    items.len() / 2
}

/// Half the surface area of a box.
fn area(bounds: Bounds) -> f32 {
    let size = bounds.max - bounds.min;
    size.x * size.y + size.y * size.z + size.z * size.x
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map::Surface;

    fn depth(bvh: &Bvh, child: u32) -> usize {
        let Some(node) = bvh.nodes.get(child as usize) else { return 0 };
        1 + node.children.iter().filter(|&&child| child != 0).map(|&child| depth(bvh, child)).max().unwrap()
    }

    #[test]
    fn deep_subtrees_are_balanced_even_if_sizes_grow_geometrically_or_triangles_coincide() {
        for growth in [1.0, 1.001, 1.004] {
            let sizes_m = std::iter::successors(Some(1e-6), |size_m| Some(size_m * growth));
            let triangle =
                |size_m: f32| Triangle { corners: Vec3::AXES.map(|axis| axis * size_m), surface: Surface(0) };
            let triangles: Vec<Triangle> = sizes_m.take(4_096).map(triangle).collect();
            let bvh = build_from_depth(&triangles, HALVING_DEPTH);
            assert_eq!(bvh.triangles().count(), 4_096);
            assert_eq!(depth(&bvh, 0), 3);
        }
    }
}
