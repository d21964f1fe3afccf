//! Finds the connected components of a mesh, by matching the edges of its triangles.

use std::f32::consts::TAU;

use super::edges::{Groups, HalfEdge, IndexedMesh, for_each_edge};
use super::welding;
use crate::disjoint_sets::DisjointSets;

/// If more triangles than this share an edge, they are all joined without being paired.
const MAX_FAN: usize = 32;
/// Angles around an edge are rounded to this, so that coincident triangles tie.
const ANGLE_STEP_RAD: f32 = 0.01;

/// How the triangles of a mesh are connected.
pub(super) struct Components {
    /// For each triangle, the first triangle of its component.
    pub roots: Vec<u32>,
    /// For each triangle, whether it must be reversed to be wound like the rest of its component.
    pub flipped: Vec<bool>,
    /// The edges that have no triangle on their other side, grouped by the root of their component.
    pub boundaries: Groups<HalfEdge>,
}

pub(super) fn find(mesh: &IndexedMesh, edges: Vec<HalfEdge>) -> Components {
    // A patch is a set of joined triangles that are wound alike.
    let mut patches = DisjointSets::new(mesh.triangles.len());
    let mut unmatched = Vec::new();
    for_each_edge(mesh, edges, |fan| {
        join_fan(mesh, fan, &mut patches);
        unmatched.extend_from_slice(fan);
    });

    // Only the edges that have no exact match need the slower search for near matches.
    let welded = welding::close_cracks(mesh, unmatched);
    let mut boundary = Vec::new();
    let mut conflicts = Vec::new();
    for_each_edge(mesh, welded, |fan| {
        join_fan(mesh, fan, &mut patches);
        match fan[..] {
            // Triangles that lie on top of each other belong to overlapping objects, and neither is flipped.
            [a, b] if mesh.inward(&a).dot(mesh.inward(&b)) < 0.999 => conflicts.push([a, b]),
            _ => boundary.extend_from_slice(fan),
        }
    });
    join_flipped_patches(&mut patches, &conflicts, boundary, mesh.triangles.len())
}

/// Joins the triangles around one edge that bound the same solid, and leaves the others in `fan`.
///
/// Each triangle is paired with the first that is met by turning around the edge through the space behind it.
/// That keeps solids that touch apart, and keeps a fence apart from the floor that it stands on.
fn join_fan(mesh: &IndexedMesh, fan: &mut Vec<HalfEdge>, patches: &mut DisjointSets) {
    if fan.len() == 1 || fan.len() == 2 && fan[0].from == fan[1].from {
        return;
    }
    if fan.len() == 2 || fan.len() > MAX_FAN {
        for other in &fan[1..] {
            patches.join(fan[0].triangle, other.triangle);
        }
        fan.clear();
        return;
    }

    let full_turn = (TAU / ANGLE_STEP_RAD).round() as u32;
    let mut pairs = Vec::new();
    for (i, a) in fan.iter().enumerate().filter(|(_, edge)| edge.is_forward()) {
        let surface = mesh.triangles[a.triangle as usize].surface;
        let behind = -mesh.normal(a);
        let inward = mesh.inward(a);
        for (j, b) in fan.iter().enumerate().filter(|(_, edge)| !edge.is_forward()) {
            let other = mesh.inward(b);
            let angle_rad = libm::atan2f(other.dot(behind), other.dot(inward));
            let steps = (angle_rad / ANGLE_STEP_RAD).round() as i32;
            let turn = if steps > 0 { steps as u32 } else { full_turn - steps.unsigned_abs() };
            let surfaces_differ = surface != mesh.triangles[b.triangle as usize].surface;
            pairs.push(((turn, surfaces_differ), i, j));
        }
    }
    pairs.sort_unstable();

    let mut paired_at = [None; MAX_FAN];
    for &(rank, i, j) in &pairs {
        if paired_at[i].is_none() && paired_at[j].is_none() {
            paired_at[i] = Some(rank.0);
            paired_at[j] = Some(rank.0);
            patches.join(fan[i].triangle, fan[j].triangle);
        }
    }
    for ((turn, surfaces_differ), i, j) in pairs {
        // A triangle that is left over joins the component of the one that it doubles.
        let is_double = paired_at[i].xor(paired_at[j]) == Some(turn);
        if is_double {
            paired_at[i] = Some(turn);
            paired_at[j] = Some(turn);
        }
        let is_two_sided = turn == full_turn && !surfaces_differ;
        if is_double || is_two_sided {
            patches.join(fan[i].triangle, fan[j].triangle);
        }
    }
    let mut paired_at = paired_at.iter();
    fan.retain(|_| paired_at.next() == Some(&None));
}

/// Joins patches that share an edge but are wound in opposite ways, if one of them is mostly surrounded by
/// such edges. That is a flipped face. A sheet that merely ends on another's boundary stays a component of
/// its own.
fn join_flipped_patches(
    patches: &mut DisjointSets,
    conflicts: &[[HalfEdge; 2]],
    mut boundary: Vec<HalfEdge>,
    count: usize,
) -> Components {
    // A patch counts as surrounded if it has at least twice as many conflicting edges as boundary edges.
    let mut balance = vec![0_i32; count];
    for edge in conflicts.as_flattened() {
        balance[patches.root(edge.triangle) as usize] += 1;
    }
    for edge in &boundary {
        balance[patches.root(edge.triangle) as usize] -= 2;
    }

    // Member 2p stands for patch p as it is wound, and 2p + 1 for the same patch reversed.
    let mut sides = DisjointSets::new(2 * count);
    for conflict in conflicts {
        let [a, b] = conflict.map(|edge| patches.root(edge.triangle));
        if balance[a as usize] < 0 && balance[b as usize] < 0 {
            boundary.extend(conflict);
        } else if sides.root(2 * a) != sides.root(2 * b) {
            sides.join(2 * a, 2 * b + 1);
            sides.join(2 * a + 1, 2 * b);
        }
    }

    let mut roots = Vec::with_capacity(count);
    let mut flipped = Vec::with_capacity(count);
    for triangle in 0..count as u32 {
        let side = sides.root(2 * patches.root(triangle));
        roots.push(side / 2);
        flipped.push(side % 2 == 1);
    }
    let boundaries = Groups::new(count, boundary.iter().map(|edge| (roots[edge.triangle as usize], *edge)));
    Components { roots, flipped, boundaries }
}
