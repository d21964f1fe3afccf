//! Decides whether several polygons together block a whole shaft.
//!
//! The shaft's rays are divided into convex cells. The search takes one ray from a cell, finds a polygon that blocks
//! it, and divides the rest of the cell by the ways in which a ray can miss that polygon. It ends when a ray is clear
//! or no cell is left. Unlike a fixed set of sample rays, this finds a narrow gap, and a line through several openings.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::cell::{Cell, MAX_CONSTRAINTS, PerRay, Solution, negated};
use super::occluders::OccluderId;
use super::scene::{Occluder, Scene};
use super::shaft::{CLEARANCE_M, Misses, Shaft};
use crate::simd::{Kernel, Lanes, Simd};

/// A pair that needs more polygons or more cells than these counts as visible.
const MAX_OCCLUDERS: usize = 128;
const MAX_CELLS: u32 = 400;
const CACHED_OCCLUDERS: usize = 31;
/// Not every weighted sum of rays is itself a ray. So where edges meet at a vertex, a narrow cell can remain that holds
/// no ray. A cell is dismissed as one of these if no ray is found in it, and its clearance is less than this.
const MAX_FALSE_CELL_M: f32 = 0.2;
/// A cell with less clearance than this is given only one ray.
const MIN_RETRIED_CELL_M: f32 = 0.01;

/// The static polygons that the last search for one pair used, in the order in which it used them.
pub(super) type OccluderCache = ArrayVec<OccluderId, CACHED_OCCLUDERS>;

/// The state that all the cells of one search share.
pub(super) struct Subdivision<'a> {
    scene: &'a Scene<'a>,
    simd: Simd,
    shaft: &'a Shaft<'a>,
    /// The polygons that are tried before the map is searched, in order.
    candidates: ArrayVec<Candidate<'a>, MAX_OCCLUDERS>,
    /// The boundaries of the current cell.
    constraints: ArrayVec<PerRay, MAX_CONSTRAINTS>,
    used: &'a mut OccluderCache,
    cells_left: u32,
}

struct Candidate<'a> {
    occluder: Occluder<'a>,
    /// If the current cell's rays all miss this polygon, the side from which they do. Otherwise it is 0.
    missed_side: f32,
}

/// What blocks a cell's ray.
enum Blocker {
    None,
    /// This candidate, by which the cell has not been divided yet.
    New(usize),
    /// A polygon that the cell's rays all miss, so the ray is not really in the cell.
    Missed,
}

/// Returns whether a cell may hold a clear ray. `ray` is the one that is farthest from the cell's boundaries.
struct CellSearch<'a, 'b> {
    subdivision: &'a mut Subdivision<'b>,
    cell: &'a mut Cell,
    ray: [Vec3; 2],
}

impl<'a> Subdivision<'a> {
    /// Returns whether `shaft` may hold a clear ray. The search starts from `ray`, and tries the `preferred` polygons
    /// and then those in `cache`. It leaves the ones that it used in `cache`.
    // Inlined, this would give every caller its large stack frame.
    #[inline(never)]
    pub fn search(
        scene: &'a Scene<'a>,
        simd: Simd,
        shaft: &'a Shaft<'a>,
        ray: [Vec3; 2],
        preferred: impl Iterator<Item = OccluderId>,
        cache: &'a mut OccluderCache,
    ) -> bool {
        let mut ids = ArrayVec::<OccluderId, MAX_OCCLUDERS>::new();
        for id in preferred.chain(cache.drain(..)) {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        let mut subdivision = Self {
            scene,
            simd,
            shaft,
            candidates: ArrayVec::new(),
            constraints: ArrayVec::new(),
            used: cache,
            cells_left: MAX_CELLS,
        };
        for &id in &ids {
            let occluder = Occluder { id: Some(id), polygon: scene.occluders.polygon(id) };
            if shaft.accepts(&occluder.polygon) {
                subdivision.candidates.push(Candidate { occluder, missed_side: 0.0 });
            }
        }
        simd.run(CellSearch { subdivision: &mut subdivision, cell: &mut Cell::new(), ray })
    }

    /// Finds a polygon that blocks a ray, among the candidates if it can.
    #[inline(always)]
    fn find_blocker<L: Lanes>(&mut self, [from, to]: [Vec3; 2]) -> Blocker {
        for (index, Candidate { occluder, missed_side }) in self.candidates.iter().enumerate() {
            if occluder.polygon.is_crossed::<L>(from, to) {
                let is_missed = *missed_side == occluder.polygon.side_from(from);
                return if is_missed { Blocker::Missed } else { Blocker::New(index) };
            }
        }
        let Some(occluder) = self.scene.find_occluder([from, to], |polygon| self.shaft.accepts(polygon))
        else {
            return Blocker::None;
        };
        // A merged polygon and its triangles can disagree about a ray that grazes its edge.
        if occluder.id.is_some() && self.candidates.iter().any(|known| known.occluder.id == occluder.id) {
            return Blocker::Missed;
        }
        self.candidates.push(Candidate { occluder, missed_side: 0.0 });
        Blocker::New(self.candidates.len() - 1)
    }

    /// Searches each part of `cell` that misses the candidate at `index`, which blocks a ray that starts at `from`.
    #[inline(always)]
    fn divide<L: Lanes>(&mut self, cell: &mut Cell, index: usize, from: Vec3) -> bool {
        let Candidate { occluder, missed_side } = &mut self.candidates[index];
        if let Some(id) = occluder.id
            && !self.used.contains(&id)
            && !self.used.is_full()
        {
            self.used.push(id);
        }
        let side = occluder.polygon.side_from(from);
        let previous_side = std::mem::replace(missed_side, side);
        let mut misses = Misses::new();
        self.shaft.find_misses::<L>(&occluder.polygon, side, &mut misses);
        let inherited = self.constraints.len();
        if inherited + misses.len() > MAX_CONSTRAINTS {
            return true;
        }

        let mut child = Cell::new();
        for miss in &misses {
            let constraint = cell.constraint::<L>(miss);
            match child.solve_from::<L>(cell, &constraint, CLEARANCE_M) {
                Solution::Empty => continue,
                Solution::Unknown => return true,
                Solution::Found => {}
            }
            let ray = self.shaft.ray(child.corner_weights());
            self.constraints.push(*miss);
            if self.simd.run(CellSearch { subdivision: self, cell: &mut child, ray }) {
                return true;
            }
            // The remaining children leave out the rays of this one.
            cell.exclude::<L>(&constraint);
            self.constraints.pop();
            self.constraints.push(negated::<L>(miss));
        }
        self.constraints.truncate(inherited);
        self.candidates[index].missed_side = previous_side;
        false
    }
}

impl Kernel for CellSearch<'_, '_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let Self { subdivision, cell, mut ray } = self;
        if subdivision.cells_left == 0 || subdivision.candidates.is_full() {
            return true;
        }
        subdivision.cells_left -= 1;
        let mut blocker = subdivision.find_blocker::<L>(ray);
        if matches!(blocker, Blocker::Missed)
            && cell.clearance_m() > MIN_RETRIED_CELL_M
            && let Some(exact) =
                subdivision.shaft.find_ray_through_end::<L>(cell.corner_weights(), &subdivision.constraints)
        {
            ray = exact;
            blocker = subdivision.find_blocker::<L>(ray);
        }
        match blocker {
            Blocker::None => true,
            Blocker::New(index) => subdivision.divide::<L>(cell, index, ray[0]),
            Blocker::Missed => cell.clearance_m() >= MAX_FALSE_CELL_M,
        }
    }
}
