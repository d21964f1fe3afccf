//! Measures the shape of a set of triangles.

use std::collections::HashMap;

use glam::Vec3;
use tickshot_sim::disjoint_sets::DisjointSets;
use tickshot_sim::map::{Bounds, Triangle};

/// A position as exact bits, so that equal corners can be found.
pub(super) type Corner = [u32; 3];

pub(super) fn corner(point: Vec3) -> Corner {
    // Adding zero turns -0 into 0.
    (point + Vec3::ZERO).to_array().map(f32::to_bits)
}

/// The edges of a triangle, each with its corners in sorted order.
pub(super) fn edges(triangle: &Triangle) -> [[Corner; 2]; 3] {
    let [a, b, c] = triangle.corners.map(corner);
    [[a, b], [b, c], [c, a]].map(|[from, to]| [from.min(to), from.max(to)])
}

/// Counts the triangles that have each edge.
pub(super) fn edge_counts(triangles: &[Triangle]) -> HashMap<[Corner; 2], u32> {
    let mut counts = HashMap::new();
    for edge in triangles.iter().flat_map(edges) {
        *counts.entry(edge).or_default() += 1;
    }
    counts
}

pub(super) fn is_closed(triangles: &[Triangle]) -> bool {
    edge_counts(triangles).values().all(|count| count % 2 == 0)
}

/// The volume of a closed shape. It is negative if the faces look inward, and zero for a card with two sides.
pub(super) fn volume_m3(triangles: &[Triangle]) -> f32 {
    let origin = center(bounds(triangles));
    triangles.iter().map(|triangle| area(triangle).dot(triangle.corners[0] - origin) / 3.0).sum()
}

pub(super) fn bounds(triangles: &[Triangle]) -> Bounds {
    Bounds::of(triangles.iter().flat_map(|triangle| triangle.corners))
}

pub(super) fn size(bounds: Bounds) -> Vec3 {
    bounds.max - bounds.min
}

pub(super) fn center(bounds: Bounds) -> Vec3 {
    bounds.min.midpoint(bounds.max)
}

pub(super) fn contains(outer: Bounds, inner: Bounds) -> bool {
    outer.min.cmple(inner.min).all() && outer.max.cmpge(inner.max).all()
}

/// A triangle's area, along its normal.
pub(super) fn area(&Triangle { corners: [a, b, c], .. }: &Triangle) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

/// The share of the area that remains when the triangles are projected along the unit vector `axis`.
pub(super) fn share_facing(triangles: &[Triangle], axis: Vec3) -> f32 {
    let projected: f64 = triangles.iter().map(|triangle| f64::from(area(triangle).dot(axis).abs())).sum();
    let total: f64 = triangles.iter().map(|triangle| f64::from(area(triangle).length())).sum();
    if total > 0.0 { (projected / total) as f32 } else { 0.0 }
}

/// Splits triangles into the pieces that are connected by shared corners.
pub(super) fn pieces(triangles: &[Triangle]) -> Vec<Vec<Triangle>> {
    let roots = piece_roots(triangles.iter());
    let mut order: Vec<usize> = (0..triangles.len()).collect();
    order.sort_by_key(|&index| roots[index]);
    let pieces = order.chunk_by(|&a, &b| roots[a] == roots[b]);
    pieces.map(|members| members.iter().map(|&index| triangles[index]).collect()).collect()
}

/// Returns, for each triangle, the index of the first triangle of its connected piece.
pub(super) fn piece_roots<'a>(triangles: impl Iterator<Item = &'a Triangle> + Clone) -> Vec<usize> {
    let count = triangles.clone().count();
    let mut pieces = DisjointSets::new(count);
    let mut first_users = HashMap::new();
    for (triangle, index) in triangles.zip(0..) {
        for point in triangle.corners {
            pieces.join(index, *first_users.entry(corner(point)).or_insert(index));
        }
    }
    (0..count as u32).map(|index| pieces.root(index) as usize).collect()
}
