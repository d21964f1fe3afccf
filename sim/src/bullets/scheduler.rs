//! Runs one advance as a job for each block, on the calling thread or on a rayon pool.
//!
//! A job first steps its new shots through their catch-up ticks, and then steps all of its bullets together.
//! A job with new shots takes many times as long as one without, and would leave the other workers idle if it
//! ran last. Such jobs therefore start first, and each worker takes the next job as soon as it is free.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrayvec::ArrayVec;
use rayon::prelude::*;
use tickshot_profiling::{Phase, PhaseClock};

use super::block::{BLOCK_SIZE, Block, BulletState};
use super::block_step::{BlockStep, StepSchedule};
use super::body_id::BodySet;
use super::events::JobEvents;
use super::resolve::Resolver;
use super::scratch::Scratch;
use super::{MAX_BULLETS, MAX_SHOT_AGE_TICKS, Scene, Shot, blocks_for};
use crate::simd::Simd;
use crate::time::Tick;

/// The inputs that all the jobs of one advance share.
pub(super) struct AdvanceContext<'a> {
    pub scene: Scene<'a>,
    pub simd: Simd,
    /// The tick that the bullets already in flight have reached.
    pub from: Tick,
    pub now: Tick,
    /// Two lists that are indexed as if they were concatenated. Shots that are not yet due are skipped.
    pub shots: [&'a [Shot]; 2],
}

/// A block of bullets, with its new shots and its output.
#[derive(Debug)]
pub(super) struct Job {
    pub block: Block,
    pub events: JobEvents,
    /// The range of [`AdvanceContext::shots`] that this job fires.
    pub shots: Range<usize>,
}

impl Job {
    pub fn is_idle(&self) -> bool {
        self.block.len() == 0 && self.shots.is_empty()
    }

    pub fn run(&mut self, advance: &AdvanceContext, scratch: &mut Scratch, clock: &mut PhaseClock) {
        let mut admitted = ArrayVec::new();
        if !self.shots.is_empty() {
            clock.time(Phase::Fire, || self.admit(advance, &mut admitted));
        }
        self.fly(advance, &admitted, scratch, clock);
    }

    /// Steps the block to `advance.now`, and adds each of the `pending` shots at its own tick.
    fn fly(
        &mut self,
        advance: &AdvanceContext,
        mut pending: &[&Shot],
        scratch: &mut Scratch,
        clock: &mut PhaseClock,
    ) {
        let older = self.block.len();
        let mut tick = pending.first().map_or(advance.from, |shot| shot.view.at.tick().min(advance.from));
        while tick < advance.now {
            let (new_shots, later) =
                pending.split_at(pending.partition_point(|shot| shot.view.at.tick() <= tick));
            pending = later;
            for shot in new_shots {
                let ammo = advance.scene.physics.ammo(shot.ammo);
                self.block.push(shot, ammo.map_or(0.0, |ammo| ammo.max_flight_s));
            }
            // Bullets that were already in flight skip the catch-up ticks, which they have flown before.
            let first_slot = if tick < advance.from { older } else { 0 };
            let steps = (self.block.len() - first_slot) as u64;
            self.events.counters.steps += steps;
            if tick < advance.from {
                self.events.counters.catch_up_steps += steps;
            }
            if steps > 0 {
                let scene = &advance.scene;
                let simd = advance.simd;
                let schedule = StepSchedule { tick, first_slot, new_shots };
                let mut block_step = BlockStep { scene, simd, schedule, block: &mut self.block, scratch };
                block_step.run(&mut self.events, clock);
            }
            let next_start = pending.first().map_or(advance.now, |shot| shot.view.at.tick());
            tick = if self.block.len() == 0 { next_start } else { tick + 1 };
        }
    }

    /// Lists this job's projectile shots, oldest first. Hitscan shots are traced at once, and invalid shots
    /// are refused.
    fn admit<'a>(&mut self, advance: &AdvanceContext<'a>, admitted: &mut ArrayVec<&'a Shot, BLOCK_SIZE>) {
        let AdvanceContext { ref scene, simd, now, shots: [first, second], .. } = *advance;
        let shot = |index: usize| first.get(index).unwrap_or_else(|| &second[index - first.len()]);
        let oldest = now - MAX_SHOT_AGE_TICKS;
        let start = self.shots.start;
        // Each key holds a shot's tick in its high part and its index in the low part, because plain integers
        // sort fastest.
        let mut keys = ArrayVec::<u32, BLOCK_SIZE>::new();
        for index in std::mem::take(&mut self.shots) {
            let shot = shot(index);
            if shot.view.at >= now.moment() {
                continue;
            }
            let events = &mut self.events;
            let is_valid = shot.is_valid() && shot.view.at >= oldest.moment();
            let Some(ammo) = scene.physics.ammo(shot.ammo).filter(|_| is_valid) else {
                events.counters.refused += 1;
                continue;
            };
            events.counters.spawned += 1;
            if let Some(range_m) = shot.hitscan_m {
                let mut state = BulletState::new(shot);
                let targets_hit = &mut BodySet::default();
                Resolver { scene, simd, ammo, state: &mut state, targets_hit, events }
                    .trace_hitscan(shot, range_m);
                events.count_finished(&state);
            } else {
                keys.push(((shot.view.at.tick() - oldest) as usize * BLOCK_SIZE + index - start) as u32);
            }
        }
        keys.sort_unstable();
        admitted.extend(keys.iter().map(|&key| shot(start + key as usize % BLOCK_SIZE)));
    }
}

/// Runs the jobs on this thread.
pub(super) fn run_on_this_thread<'a>(
    jobs: impl Iterator<Item = &'a mut Job>,
    advance: &AdvanceContext,
) -> PhaseClock {
    let mut clock = PhaseClock::default();
    Scratch::with(|scratch| {
        for job in jobs {
            job.run(advance, scratch, &mut clock);
        }
    });
    clock
}

/// Runs the jobs on the current rayon pool.
pub(super) fn run_on_pool<'a>(
    jobs: impl Iterator<Item = &'a mut Job>,
    advance: &AdvanceContext,
) -> PhaseClock {
    // Each lock is taken once, by the worker that claimed its index, so no lock is ever contended.
    let mut queue = ArrayVec::<_, { blocks_for(MAX_BULLETS) }>::new();
    let mut long = 0;
    for (index, job) in jobs.enumerate() {
        let is_long = !job.shots.is_empty();
        queue.push(Mutex::new(Some(job)));
        if is_long {
            queue.swap(long, index);
            long += 1;
        }
    }
    let next = AtomicUsize::new(0);
    let take = || queue.get(next.fetch_add(1, Relaxed))?.lock().ok()?.take();
    let workers = (0..rayon::current_num_threads().min(queue.len())).into_par_iter().with_max_len(1);
    workers
        .map(|_| run_on_this_thread(std::iter::from_fn(take), advance))
        .reduce(PhaseClock::default, PhaseClock::merged)
}
