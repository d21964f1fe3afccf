//! The trace and rewind phases of a step, which find the faces and hitboxes on each bullet's path.
//!
//! Each phase is a series of filters, ordered from cheapest to most expensive. A filter is a short,
//! branchless loop over the bullets that passed the previous one, so the processor overlaps many bullets and
//! seldom mispredicts. The first filter tests eight bullets at a time, and is the only one that a bullet in
//! open air needs.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::block::{BLOCK_SIZE, Block};
use super::block_step::{BlockStep, StepSchedule};
use super::scratch::GroupStart;
use super::segment::{MAX_CROSSINGS, Segment};
use super::slot_set::SlotSet;
use crate::grid::{Grid, QUERY_BATCH, TargetSet};
use crate::map::STREAM_LEN;
use crate::simd::{Kernel, LANES, Lanes};

/// The paths that the bullets of a step take if they meet nothing.
#[derive(Clone, Copy)]
pub(super) struct OpenAirPaths<'a> {
    pub schedule: StepSchedule<'a>,
    pub block: &'a Block,
    pub starts: &'a [GroupStart],
}

/// The paths of up to `N` bullets, copied into one contiguous list.
#[derive(Default)]
struct SegmentBatch<const N: usize> {
    slots: ArrayVec<u16, N>,
    segments: ArrayVec<[Vec3; 2], N>,
}

impl<const N: usize> SegmentBatch<N> {
    /// Replaces the batch with the next `N` of `slots`. Returns false if there were none left.
    #[inline(always)]
    fn refill(&mut self, paths: &OpenAirPaths, slots: &mut impl Iterator<Item = usize>) -> bool {
        self.slots.clear();
        self.segments.clear();
        for slot in slots.take(N) {
            self.slots.push(slot as u16);
        }
        for &slot in &self.slots {
            self.segments.push(paths.endpoints(slot.into()));
        }
        !self.slots.is_empty()
    }
}

impl OpenAirPaths<'_> {
    #[inline(always)]
    pub fn start(&self, slot: usize) -> &GroupStart {
        &self.starts[slot / LANES - self.schedule.first_group()]
    }

    #[inline(always)]
    fn endpoints(&self, slot: usize) -> [Vec3; 2] {
        let to = &self.block.groups[slot / LANES].motion.position;
        [self.start(slot).position.get(slot % LANES), to.get(slot % LANES)]
    }

    #[inline(always)]
    pub fn segment(&self, slot: usize) -> Segment {
        let [from, to] = self.endpoints(slot);
        Segment { from, to, step: self.schedule.step(self.block, slot), times: [0.0, 1.0] }
    }

    /// The slots whose paths may be within the bounds of `grid`.
    #[inline(always)]
    fn near<L: Lanes>(&self, grid: &Grid) -> SlotSet {
        let mut near = SlotSet::NONE;
        for (start, group) in self.starts.iter().zip(self.schedule.first_group()..) {
            near.0[group] =
                grid.near::<L>(start.position.load(), self.block.groups[group].motion.position.load());
        }
        near
    }

    /// Visits each of `slots` whose path touches a box of `grid`, with the targets that it touches.
    #[inline(always)]
    fn search<L: Lanes>(&self, grid: &Grid, slots: SlotSet, mut visit: impl FnMut(usize, TargetSet)) {
        let mut slots = slots.iter();
        let mut batch = SegmentBatch::<QUERY_BATCH>::default();
        while batch.refill(self, &mut slots) {
            grid.search::<L, QUERY_BATCH>(&batch.segments, |index, targets| {
                visit(batch.slots[index].into(), targets)
            });
        }
    }
}

/// Finds the faces on every bullet's path.
pub(super) struct TraceKernel<'a, 'b, 's>(pub &'a mut BlockStep<'b, 's>);

impl Kernel for TraceKernel<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let BlockStep { scene, simd, schedule, ref block, ref mut scratch } = *self.0;
        let geometry = &scene.map.geometry;
        let paths = OpenAirPaths { schedule, block, starts: scratch.starts };
        let mut not_culled = SlotSet::NONE;
        let mut marked = SlotSet::NONE;
        for (start, group) in paths.starts.iter().zip(schedule.first_group()..) {
            let to = &block.groups[group].motion.position;
            let cull = scene.physics.height_cull.cull::<L>(start.position.load(), to.load());
            not_culled.0[group] = !cull.clear;
            marked.0[group] = cull.marked;
        }
        // Bullets near a mover are traced individually. So are those of a ray stream that overflows.
        let mut individually = SlotSet::NONE;
        paths.search::<L>(&scene.physics.movers, marked & scratch.active, |slot, _| {
            individually.set(slot, true)
        });

        scratch.faces.clear();
        let streamed = (not_culled & scratch.active).without(individually);
        let mut batch = SegmentBatch::<STREAM_LEN>::default();
        let mut streamed = streamed.iter();
        while batch.refill(&paths, &mut streamed) {
            if scratch.ray_stream.trace::<L>(geometry, &batch.segments).is_none() {
                for &slot in &batch.slots {
                    individually.set(slot.into(), true);
                }
                continue;
            }
            for crossings in scratch.ray_stream.found.chunk_by(|a, b| a.0 == b.0) {
                let slot = usize::from(batch.slots[usize::from(crossings[0].0)]);
                L::prefetch(&block.states[slot]);
                scratch.faces.record(slot, |faces| {
                    faces.extend(crossings.iter().take(MAX_CROSSINGS).map(|&(_, crossing)| crossing))
                });
            }
        }
        for slot in individually.iter() {
            scratch.faces.record(slot, |faces| paths.segment(slot).find_faces(scene, simd, faces));
        }
    }
}

/// Finds the hitboxes on every bullet's path. The grid is the broadphase for this step, if there are any
/// targets.
pub(super) struct RewindKernel<'a, 'b, 's> {
    pub step: &'a mut BlockStep<'b, 's>,
    pub grid: Option<&'a Grid>,
}

impl Kernel for RewindKernel<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let BlockStep { scene, simd, schedule, ref block, ref mut scratch } = *self.step;
        let paths = OpenAirPaths { schedule, block, starts: scratch.starts };
        let mut broadphase_hits = ArrayVec::<(u16, TargetSet), BLOCK_SIZE>::new();
        let mut skips_grid = SlotSet::NONE;
        for (shot, slot) in schedule.new_shots.iter().zip(block.len() - schedule.new_shots.len()..) {
            if shot.view.spans_a_gap() {
                skips_grid.set(slot, true);
                broadphase_hits.push((slot as u16, TargetSet::first(scene.targets.id_limit())));
            }
        }
        if let Some(grid) = self.grid {
            let near = paths.near::<L>(grid);
            paths.search::<L>(grid, (near & scratch.active).without(skips_grid), |slot, candidates| {
                L::prefetch(&block.states[slot]);
                broadphase_hits.push((slot as u16, candidates));
            });
        }

        scratch.limbs.clear();
        // Few bullets come near an entity, and each of those searches both sources of poses by itself.
        let mut near_entities = SlotSet::NONE;
        if let Some(entities) = scene.targets.entities() {
            near_entities = skips_grid;
            if let Some(grid) = entities.grid(schedule.tick) {
                paths.search::<L>(grid, paths.near::<L>(grid) & scratch.active, |slot, _| {
                    near_entities.set(slot, true)
                });
            }
            for slot in near_entities.iter() {
                let ignore = block.states[slot].ignore;
                scratch
                    .limbs
                    .record(slot, |limbs| paths.segment(slot).find_limbs(scene, simd, ignore, limbs));
            }
        }
        for &(slot, candidates) in &broadphase_hits {
            let slot = usize::from(slot);
            // Most candidates are bullets that are leaving their own shooter, and need no test.
            let ignore = block.states[slot].ignore;
            if ignore.is_none_or(|ignore| candidates != TargetSet::only(ignore))
                && !near_entities.contains(slot)
            {
                scratch
                    .limbs
                    .record(slot, |limbs| paths.segment(slot).add_bodies(scene, candidates, ignore, limbs));
            }
        }

        // Prefetch for the resolve phase, which removes the bullets that have ended and fills their slots
        // from the back.
        let mut tail = block.states.iter().rev();
        let leaving = scratch.ended | scratch.faces.slots;
        for slot in leaving.iter() {
            L::prefetch(&block.states[slot]);
            L::prefetch(tail.next().unwrap_or(&block.states[slot]));
        }
    }
}
