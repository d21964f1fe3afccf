//! One step of the bullets of a block that are at the same tick. Its phases are integrate, trace, rewind and
//! resolve.
//!
//! The first three phases process eight bullets at a time, and record the few that meet anything. Only those
//! bullets are resolved individually. A bullet's result never depends on its slot or on its neighbours.

use arrayvec::ArrayVec;
use tickshot_profiling::{Phase, PhaseClock};

use super::block::{BLOCK_SIZE, Block, LaneGroup};
use super::block_search::{OpenAirPaths, RewindKernel, TraceKernel};
use super::events::JobEvents;
use super::resolve::Resolver;
use super::scratch::{GroupStart, Scratch};
use super::segment::{FaceList, LimbList};
use super::slot_set::SlotSet;
use super::targets::step_s;
use super::{Outcome, Scene, Shot, Step};
use crate::grid::Grid;
use crate::map::Bounds;
use crate::simd::{Kernel, LANES, Lanes, Simd, Vector};
use crate::time::{TICK_S, Tick};

/// A bullet is removed when it is this far outside the map and all targets, and is moving away from them.
const WORLD_MARGIN_M: f32 = 32.0;
/// How many groups ahead of the current one are prefetched.
const PREFETCH_GROUPS: usize = 8;

/// Says which bullets of a block take a step, and at which tick.
#[derive(Clone, Copy)]
pub(super) struct StepSchedule<'a> {
    pub tick: Tick,
    /// Bullets from this slot on take the step.
    pub first_slot: usize,
    /// The shots of the block's last bullets, which are taking their first step.
    pub new_shots: &'a [&'a Shot],
}

impl StepSchedule<'_> {
    pub fn step(&self, block: &Block, slot: usize) -> Step {
        let view =
            slot.checked_sub(block.len() - self.new_shots.len()).map(|index| self.new_shots[index].view);
        Step {
            start: view.map_or(self.tick.moment(), |view| view.at),
            view,
            mover_lead: block.states[slot].mover_lead,
            shooter: block.states[slot].id.shooter,
        }
    }

    pub fn first_group(&self) -> usize {
        self.first_slot / LANES
    }
}

/// Everything that the phases of one step work on.
pub(super) struct BlockStep<'a, 's> {
    pub scene: &'a Scene<'a>,
    pub simd: Simd,
    pub schedule: StepSchedule<'a>,
    pub block: &'a mut Block,
    pub scratch: &'a mut Scratch<'s>,
}

impl BlockStep<'_, '_> {
    pub fn run(&mut self, events: &mut JobEvents, clock: &mut PhaseClock) {
        let simd = self.simd;
        let grid = self.scene.targets.grid(self.schedule.tick);
        let entity_grid =
            self.scene.targets.entities().and_then(|entities| entities.grid(self.schedule.tick));
        let target_bounds =
            grid.into_iter().chain(entity_grid).map(Grid::bounds).fold(Bounds::EMPTY, Bounds::union);
        clock.time(Phase::Integrate, || simd.run(IntegrateKernel { step: self, target_bounds }));
        clock.time(Phase::Trace, || simd.run(TraceKernel(self)));
        clock.time(Phase::Rewind, || simd.run(RewindKernel { step: self, grid }));
        clock.time(Phase::Resolve, || self.resolve(events));
    }

    /// Resolves each bullet that met something, and removes the bullets whose flight has ended.
    fn resolve(&mut self, events: &mut JobEvents) {
        let Self { scene, simd, schedule, ref mut block, ref mut scratch } = *self;
        let mut faces = FaceList::new();
        let mut limbs = LimbList::new();
        let mut needs_resolving = scratch.faces.slots | scratch.limbs.slots | block.embedded;
        // A bullet that is fired under water is slowed without crossing any face.
        for (shot, slot) in schedule.new_shots.iter().zip(block.len() - schedule.new_shots.len()..) {
            if scene.physics.liquids.may_contain(shot.origin) {
                needs_resolving.set(slot, true);
            }
        }
        let mut substepped = SlotSet::NONE;
        for (start, group) in scratch.starts.iter().zip(schedule.first_group()..) {
            substepped.0[group] = start.airflow.needs_substeps;
        }
        let needs_resolving = (needs_resolving | substepped) & scratch.active;
        for slot in needs_resolving.iter() {
            let paths = OpenAirPaths { schedule, block, starts: scratch.starts };
            let segment = paths.segment(slot);
            let after = &block.groups[slot / LANES].motion;
            let velocities_mps =
                [paths.start(slot).velocity_mps.get(slot % LANES), after.velocity_mps.get(slot % LANES)];
            let mut targets_hit = block.targets_hit(slot);
            let state = &mut block.states[slot];
            scratch.faces.take(slot, &mut faces, |faces| segment.find_faces(scene, simd, faces));
            scratch
                .limbs
                .take(slot, &mut limbs, |limbs| segment.find_limbs(scene, simd, state.ignore, limbs));
            let Some(ammo) = scene.physics.ammo(state.ammo) else {
                scratch.ended.set(slot, true);
                continue;
            };
            let mut resolver = Resolver { scene, simd, ammo, state, targets_hit: &mut targets_hit, events };
            let needs_substeps = substepped.contains(slot);
            let Some((position, velocity_mps)) =
                resolver.resolve(segment, velocities_mps, needs_substeps, &mut faces, &mut limbs)
            else {
                scratch.ended.set(slot, true);
                continue;
            };
            if scratch.ended.contains(slot) {
                state.close_impact(Outcome::Passed, ammo.energy_j(velocity_mps.length()), events);
            }
            block.set_motion(slot, position, velocity_mps);
            block.set_targets_hit(slot, targets_hit);
        }
        let mut ended = ArrayVec::<u16, BLOCK_SIZE>::new();
        ended.extend(scratch.ended.iter().map(|slot| slot as u16));
        // Removal starts at the back, so that the bullet that is moved into a free slot is never one that has
        // ended.
        for &slot in ended.iter().rev() {
            events.count_finished(&block.remove(slot.into()));
        }
    }
}

/// Integrates every bullet as if it were in open air.
struct IntegrateKernel<'a, 'b, 's> {
    step: &'a mut BlockStep<'b, 's>,
    target_bounds: Bounds,
}

impl Kernel for IntegrateKernel<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let BlockStep { scene, schedule, ref mut block, ref mut scratch, .. } = *self.step;
        let mut world = scene.physics.world.union(self.target_bounds).grown(WORLD_MARGIN_M);
        // A bullet above the map will fall back, so there is no upper limit.
        world.max.y = f32::INFINITY;
        let len = block.len();
        let zero = L::splat(0.0);
        let whole_steps = schedule.first_slot..len - schedule.new_shots.len();
        scratch.starts.clear();
        let groups = &block.groups[schedule.first_group()..];
        for (index, group) in groups.iter().enumerate() {
            L::prefetch(groups.get(index + PREFETCH_GROUPS).unwrap_or(group));
            let motion = &group.motion;
            let airflow = scene.physics.integrator.airflow::<L>(motion, scene.wind_mps);
            scratch.starts.push(GroupStart {
                position: motion.position,
                velocity_mps: motion.velocity_mps,
                airflow,
            });
        }
        scratch.active = SlotSet::NONE;
        scratch.ended = SlotSet::NONE;
        for (start, group) in scratch.starts.iter().zip(schedule.first_group()..) {
            let first = group * LANES;
            let mut steps_s = [TICK_S; LANES];
            if first < whole_steps.start || first + LANES > whole_steps.end {
                for (step, slot) in
                    steps_s.iter_mut().zip(first..).filter(|(_, slot)| !whole_steps.contains(slot))
                {
                    let shot = schedule.new_shots.get(slot.wrapping_sub(whole_steps.end));
                    *step = shot.map_or(0.0, |shot| step_s(shot.view.at));
                }
            }
            let LaneGroup { motion, remaining_s } = &mut block.groups[group];
            let steps_s = L::load(&steps_s);
            let gone = leaving(start.position.load(), start.velocity_mps.load(), &world);
            scene.physics.integrator.step(motion, &start.airflow, scene.wind_mps, steps_s);
            *remaining_s = (L::load(remaining_s) - steps_s).to_array();
            let active = zero.lt(steps_s);
            scratch.active.0[group] = active.bits();
            scratch.ended.0[group] = (active & (L::load(remaining_s).le(zero) | gone)).bits();
        }
    }
}

/// Returns the mask of the bullets that are outside `world` and moving away from it.
#[inline(always)]
fn leaving<L: Lanes>(position: Vector<L>, velocity: Vector<L>, world: &Bounds) -> L {
    let min = Vector::splat(world.min);
    let max = Vector::<L>::splat(world.max);
    let zero = L::splat(0.0);
    (position.x.lt(min.x) & velocity.x.lt(zero))
        | (position.y.lt(min.y) & velocity.y.lt(zero))
        | (position.z.lt(min.z) & velocity.z.lt(zero))
        | (max.x.lt(position.x) & zero.lt(velocity.x))
        | (max.z.lt(position.z) & zero.lt(velocity.z))
}
