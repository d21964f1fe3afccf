//! Weighted A* over the walkable area. After a fixed amount of work, it settles for the route to
//! the nearest place found.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use tickshot_sim::movement::{Link, LinkKind, Terrain, WalkableArea};

const MAX_EXPANSIONS: usize = 20_000;
/// The weight of the heuristic. A route may be longer than the best by about this factor, and takes
/// far less work to find.
const HEURISTIC_WEIGHT: f32 = 1.5;
/// A metre that has been patrolled costs this much more, which spreads routes over the map.
const PATROLLED_COST: f32 = 0.4;
/// A place costs this many metres more for each time that a bot has failed to get to it.
const FAILURE_COST_M: f32 = 3.0;

/// What bots have learned about one place.
#[derive(Clone, Copy, Default)]
pub(super) struct Costs {
    pub is_patrolled: bool,
    pub failures: u8,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    /// The number of the search that wrote this entry, so that nothing needs clearing between
    /// searches.
    search: u64,
    cost_m: f32,
    /// The place before this one, and how to get here from it.
    from: Option<(u32, LinkKind)>,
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
    /// Returns the links of a route with the last one first. The route begins with a walk to `start`.
    /// It enters a place with no way back only if `start` is such a place.
    pub fn route(&mut self, area: &WalkableArea, costs: &[Costs], start: u32, to: Vec3) -> Vec<Link> {
        let feet = |index: u32| area.place(index).feet;
        self.count += 1;
        self.visits.resize(costs.len(), Visit::default());
        self.open.clear();
        self.relax(start, None, 0.0, 0.0);
        let mut nearest = start;
        for _ in 0..MAX_EXPANSIONS {
            let Some(index) = self.close_next() else { break };
            if feet(index).distance_squared(to) < feet(nearest).distance_squared(to) {
                nearest = index;
            }
            if feet(index) == to {
                break;
            }
            for link in links(area, index) {
                let next = area.place(link.to);
                if next.has_way_back || !area.place(index).has_way_back {
                    let length_m = feet(index).distance(next.feet);
                    let cost_m = self.visits[index as usize].cost_m
                        + link_cost_m(link.kind, length_m, next.terrain, costs[link.to as usize]);
                    self.relax(link.to, Some((index, link.kind)), cost_m, next.feet.distance(to));
                }
            }
        }
        let from = |index: u32| self.visits[index as usize].from;
        let path = std::iter::successors(Some(nearest), |&index| from(index).map(|(before, _)| before));
        path.map(|to| Link { to, kind: from(to).map_or(LinkKind::Walk, |(_, kind)| kind) }).collect()
    }

    fn relax(&mut self, index: u32, from: Option<(u32, LinkKind)>, cost_m: f32, left_m: f32) {
        let visit = &mut self.visits[index as usize];
        if visit.search != self.count || !visit.is_closed && cost_m < visit.cost_m {
            *visit = Visit { search: self.count, cost_m, from, is_closed: false };
            self.open.push(Reverse(((cost_m + HEURISTIC_WEIGHT * left_m).to_bits(), index)));
        }
    }

    /// Pops the cheapest place that is not closed yet, and closes it.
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

/// The cost of a link. Bots keep away from walls, and crouch, jump, climb or use a moving door
/// only to avoid a detour.
fn link_cost_m(kind: LinkKind, length_m: f32, terrain: Terrain, costs: Costs) -> f32 {
    let per_metre = match terrain {
        Terrain::Open => 1.0,
        Terrain::Tight => 1.6,
        Terrain::NearMover => 12.0,
    };
    let extra_m = match kind {
        LinkKind::Walk => 0.0,
        LinkKind::Crouch => 2.0 * length_m,
        LinkKind::Jump | LinkKind::Drop | LinkKind::Climb => 5.0,
    };
    let patrolled = if costs.is_patrolled { PATROLLED_COST } else { 0.0 };
    (per_metre + patrolled) * length_m + extra_m + FAILURE_COST_M * f32::from(costs.failures)
}

/// Returns a place's links. In the open, it adds each diagonal neighbour that both two-step paths
/// lead to.
fn links(area: &WalkableArea, index: u32) -> impl Iterator<Item = Link> + '_ {
    let place = area.place(index);
    let diagonal = move |direction: usize| {
        if place.terrain != Terrain::Open {
            return None;
        }
        let turn = |first: usize, second: usize| area.place(place.links[first % 4]?.to).links[second % 4];
        turn(direction, direction + 1)
            .filter(|&end| end.kind == LinkKind::Walk && Some(end) == turn(direction + 1, direction))
    };
    place.links.into_iter().chain((0..4).map(diagonal)).flatten()
}
