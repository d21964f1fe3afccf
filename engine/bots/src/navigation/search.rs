//! Weighted A* over the navigation graph. After a fixed amount of work, it settles for the route to
//! the nearest node found.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use tickshot::Blocks;
use tickshot::Geometry;

use super::graph::{Graph, Terrain, Waypoint};

const MAX_EXPANSIONS: usize = 20_000;
/// The weight of the heuristic. A route may be longer than the best by this factor, and takes far
/// less work to find.
const HEURISTIC_WEIGHT: f32 = 1.3;
/// The height of the ray that tests whether a wall separates two positions.
const WAIST_M: f32 = 0.7;

#[derive(Clone, Copy, Default)]
struct Visit {
    /// The number of the search that wrote this entry, so that nothing needs clearing between
    /// searches.
    search: u64,
    cost_m: f32,
    from: Option<u32>,
    is_closed: bool,
}

/// The buffers that searches reuse.
#[derive(Default)]
pub(super) struct SearchBuffers {
    count: u64,
    visits: Vec<Visit>,
    /// The open set, ordered by the bits of the estimated cost. The bits of a non-negative float
    /// sort as the float does.
    open: BinaryHeap<Reverse<(u32, u32)>>,
}

impl SearchBuffers {
    /// Returns the route with its last waypoint first. It is empty if `from` is off the graph.
    pub fn route(&mut self, graph: &Graph, geometry: &Geometry, from: Vec3, to: Vec3) -> Vec<Waypoint> {
        let feet = |index: u32| graph.node(index).waypoint.feet;
        let is_beside = |index: u32, point: Vec3, within_m: f32| {
            feet(index).distance(point) < within_m
                && geometry
                    .first_crossing_of(
                        feet(index) + Vec3::Y * WAIST_M,
                        point + Vec3::Y * WAIST_M,
                        Blocks::PLAYERS,
                    )
                    .is_none()
        };
        let near_start = graph.around(from).filter(|&index| is_beside(index, from, 2.0 * graph.cell_m));
        let Some(mut nearest) = near_start.min_by_key(|&index| feet(index).distance(from).to_bits()) else {
            return Vec::new();
        };
        self.count += 1;
        self.visits.resize(graph.nodes.len(), Visit::default());
        self.open.clear();
        self.relax(nearest, None, 0.0, 0.0);
        for _ in 0..MAX_EXPANSIONS {
            let Some(index) = self.close_next() else { break };
            let is_goal = is_beside(index, to, graph.cell_m);
            if is_goal || feet(index).distance(to) < feet(nearest).distance(to) {
                nearest = index;
            }
            if is_goal {
                break;
            }
            for next in neighbours(graph, index) {
                let Waypoint { feet: there, terrain } = graph.node(next).waypoint;
                let cost_m = self.visits[index as usize].cost_m
                    + cost_per_metre(terrain) * feet(index).distance(there);
                self.relax(next, Some(index), cost_m, there.distance(to));
            }
        }
        let path = std::iter::successors(Some(nearest), |&index| self.visits[index as usize].from);
        path.map(|index| graph.node(index).waypoint).collect()
    }

    fn relax(&mut self, index: u32, from: Option<u32>, cost_m: f32, left_m: f32) {
        let visit = &mut self.visits[index as usize];
        if visit.search != self.count || !visit.is_closed && cost_m < visit.cost_m {
            *visit = Visit { search: self.count, cost_m, from, is_closed: false };
            self.open.push(Reverse(((cost_m + HEURISTIC_WEIGHT * left_m).to_bits(), index)));
        }
    }

    /// Pops the cheapest node that is not closed yet, and closes it.
    fn close_next(&mut self) -> Option<u32> {
        while let Some(Reverse((_, index))) = self.open.pop() {
            let visit = &mut self.visits[index as usize];
            if !visit.is_closed {
                visit.is_closed = true;
                return Some(index);
            }
        }
        None
    }
}

/// The cost of one metre. Bots keep away from walls, and use a moving door only to avoid a long
/// detour.
fn cost_per_metre(terrain: Terrain) -> f32 {
    match terrain {
        Terrain::Open => 1.0,
        Terrain::Tight => 1.5,
        Terrain::NearMover => 12.0,
    }
}

/// Returns a node's links. In the open, it adds each diagonal neighbour that both two-step paths
/// lead to.
fn neighbours(graph: &Graph, index: u32) -> impl Iterator<Item = u32> + '_ {
    let node = graph.node(index);
    let diagonal = move |direction: usize| {
        let turn = |first: usize, second: usize| graph.node(node.links[first % 4]?).links[second % 4];
        turn(direction, direction + 1).filter(|&end| {
            node.waypoint.terrain == Terrain::Open && Some(end) == turn(direction + 1, direction)
        })
    };
    node.links.into_iter().chain((0..4).map(diagonal)).flatten()
}
