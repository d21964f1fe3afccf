//! The bullet pipeline: flight, collision with the map and with rewound targets, penetration and ricochet.
//!
//! The pipeline is given a map, a source of poses and a choice of threads, and knows nothing about players. A
//! bullet's path depends only on its shot and the scene. It does not depend on other bullets, on the thread
//! count, on the instruction set, or on how much of the flight was catch-up. Nothing here allocates after
//! [`Bullets::new`], unless one advance has more hits or impacts than memory was reserved for. The lists then
//! grow, because no event is ever dropped.
//!
//! One advance passes through these modules in order:
//!
//! - `scheduler` runs one job for each `block` of bullets, on worker threads if the load is large.
//! - `block_step` integrates a block's bullets, and `block_search` finds the faces and hitboxes on their
//!   paths.
//! - `resolve` follows each bullet that met something, one straight `segment` at a time.
//! - `limb_search` and `attachment` find the hitboxes on a segment that are not cut off by a wall.
//! - `penetration` works out the energy that the bullet loses along a segment, and its hits and impacts.
//! - `events` merges the jobs' results into a deterministic order.

mod adjacency;
mod attachment;
mod block;
mod block_search;
mod block_step;
mod body_id;
mod event_list;
mod events;
mod limb_search;
mod penetration;
mod resolve;
mod scene;
mod scheduler;
mod scratch;
mod segment;
mod serialize;
mod shot;
mod slot_set;
mod sweep;
mod targets;

use std::ops::RangeInclusive;

use tickshot_profiling::{Phase, PhaseClock};

pub use self::attachment::{Attachment, Encounter};
use self::block::{BLOCK_SIZE, Block};
use self::events::MergedEvents;
pub use self::events::{Counters, Hit, Impact, Outcome, Tracer};
pub use self::penetration::MAX_BOUNCES;
pub use self::resolve::HITSCAN_SEGMENT_M;
pub use self::scene::{Physics, Scene, Workers};
use self::scheduler::{AdvanceContext, Job};
pub(crate) use self::serialize::SavedBullet;
pub use self::shot::{MAX_SHOT_AGE_TICKS, Shot, ShotId};
pub use self::targets::{NoTargets, Step, Sweep, Targets};
use crate::grid::PAGE_TARGETS;
use crate::random::Random;
use crate::time::Tick;

/// The maximum number of bullets in one pool.
pub const MAX_BULLETS: usize = 4_000_000;
/// The maximum number of queued shots whose start time is still in the future.
const MAX_WAITING: usize = 4_096;
/// A pool reserves memory for this many hits in one advance, and for as many impacts. That is 8 for each
/// pellet when 254 players fire 32 pellets at once.
pub(crate) const RESERVED_EVENTS: usize = 65_536;
/// A small pool reserves only this many for each of its bullets.
const RESERVED_EVENTS_PER_BULLET: usize = 8;
/// The number of new shots that one job is given. Catch-up is fast when many bullets share each tick, but a
/// job with too much catch-up would keep the other workers waiting.
const SHOTS_PER_JOB: RangeInclusive<usize> = 64..=384;
/// Below this many steps, waking a worker costs more than it saves.
const MIN_PARALLEL_STEPS: usize = 4_096;
/// An estimate of the steps that a new shot takes, for comparison with [`MIN_PARALLEL_STEPS`].
const STEPS_PER_SHOT: usize = 12;

/// The number of blocks for a pool. It includes spare blocks, so that [`Bullets::assign_shots`] can keep new
/// shots together.
const fn blocks_for(capacity: usize) -> usize {
    if capacity <= BLOCK_SIZE { 1 } else { (capacity + capacity / 2).div_ceil(BLOCK_SIZE) }
}

/// A pool that holds all the bullets in flight.
#[derive(Debug)]
pub struct Bullets {
    capacity: usize,
    jobs: Vec<Job>,
    now: Tick,
    /// Shots that start at or after `now`.
    waiting: Vec<Shot>,
    /// During an advance, the waiting shots whose start time has come.
    due: Vec<Shot>,
    events: MergedEvents,
}

impl Bullets {
    /// Creates a pool for `capacity` bullets, or for [`MAX_BULLETS`] if that is less.
    pub fn new(capacity: usize) -> Self {
        let capacity = capacity.min(MAX_BULLETS);
        let size = capacity.min(BLOCK_SIZE);
        let events = MergedEvents::new((RESERVED_EVENTS_PER_BULLET * capacity).clamp(256, RESERVED_EVENTS));
        let job = |_| Job { block: Block::new(size), events: events.new_job_events(), shots: 0..0 };
        Self {
            capacity,
            jobs: (0..blocks_for(capacity)).map(job).collect(),
            now: Tick(0),
            waiting: Vec::with_capacity(capacity.min(MAX_WAITING)),
            due: Vec::with_capacity(capacity.min(MAX_WAITING)),
            events,
        }
    }

    /// Like [`Self::new`], for targets whose ids are below `targets`. A pool from [`Self::new`] has reserved memory
    /// for 128 targets, and allocates when it first hits a higher one.
    pub fn for_targets(capacity: usize, targets: usize) -> Self {
        let mut bullets = Self::new(capacity);
        if targets > PAGE_TARGETS {
            for job in &mut bullets.jobs {
                job.block.reserve_high_targets();
            }
        }
        bullets
    }

    /// Fires `shots`, and advances every bullet to tick `now`.
    ///
    /// The scene must cover every step from the oldest shot's start up to the step that ends at `now`. A shot
    /// that starts at or after `now` waits, and flies in the first advance that passes its start. Shots
    /// beyond [`Self::remaining_capacity`] are refused, starting from the end of the list. While any bullet
    /// is in flight, time cannot go back, so an earlier `now` is treated as the latest one.
    pub fn advance(
        &mut self,
        now: Tick,
        shots: &[Shot],
        scene: Scene,
        workers: Workers,
        clock: &mut PhaseClock,
    ) {
        let flying = self.len();
        let from = if flying == 0 { now - 1 } else { self.now };
        self.now = now.max(from);
        let shots = clock.time(Phase::Fire, || self.accept(shots));

        let advance =
            AdvanceContext { scene, simd: workers.simd, from, now: self.now, shots: [&self.due, shots] };
        let busy = self.jobs.iter().rposition(|job| !job.is_idle()).map_or(0, |last| last + 1);
        let jobs = self.jobs[..busy].iter_mut().filter(|job| !job.is_idle());
        if workers.parallel && busy > 1 && flying + STEPS_PER_SHOT * shots.len() >= MIN_PARALLEL_STEPS {
            clock.time_jobs(|| scheduler::run_on_pool(jobs, &advance));
        } else if busy > 0 {
            clock.time_jobs(|| scheduler::run_on_this_thread(jobs, &advance));
        }

        clock.time(Phase::Resolve, || {
            self.events.merge(self.jobs[..busy].iter_mut().map(|job| &mut job.events))
        });
    }

    /// Refuses the shots that do not fit, queues those that are not yet due, and assigns the rest to jobs.
    fn accept<'a>(&mut self, shots: &'a [Shot]) -> &'a [Shot] {
        let (accepted, refused) = shots.split_at(shots.len().min(self.remaining_capacity()));
        self.events.counters.refused += refused.len() as u64;
        let now = self.now.moment();
        let latest = (self.now + MAX_SHOT_AGE_TICKS).moment();
        self.due.clear();
        self.due.extend(self.waiting.extract_if(.., |shot| shot.view.at < now));
        for shot in accepted.iter().filter(|shot| shot.view.at >= now) {
            if shot.view.at <= latest && self.waiting.len() < MAX_WAITING {
                self.waiting.push(*shot);
            } else {
                self.events.counters.refused += 1;
            }
        }
        self.assign_shots(self.due.len() + accepted.len());
        accepted
    }

    /// Assigns shots to the first blocks that have room for a whole batch. If there are too few such blocks,
    /// it fills every free slot instead.
    fn assign_shots(&mut self, count: usize) {
        let size = self.capacity.min(BLOCK_SIZE);
        // The shots are divided evenly, into at least two batches.
        let batch = count.div_ceil(count.div_ceil(*SHOTS_PER_JOB.end()).max(2)).max(*SHOTS_PER_JOB.start());
        for (min_free, max_shots) in [(batch, batch), (0, BLOCK_SIZE)] {
            let mut assigned = 0;
            for job in &mut self.jobs {
                let room = size - job.block.len();
                let share = if room < min_free { 0 } else { room.min(max_shots) };
                job.shots = assigned..count.min(assigned + share);
                assigned = job.shots.end;
            }
            if assigned == count {
                return;
            }
        }
    }

    /// The last advance's hits by reported bullets, sorted by time, shot, target and hitbox.
    pub fn hits(&self) -> &[Hit] {
        &self.events.hits[..self.first_entity_hit()]
    }

    /// Like [`Self::hits`], for the targets of [`Targets::entities`].
    pub fn entity_hits(&self) -> &[Hit] {
        &self.events.hits[self.first_entity_hit()..]
    }

    fn first_entity_hit(&self) -> usize {
        self.events.hits.partition_point(|hit| !hit.is_entity)
    }

    /// The last advance's impacts by reported bullets, sorted by time, shot and position along the path.
    pub fn impacts(&self) -> &[Impact] {
        &self.events.impacts
    }

    /// The totals since the pool was created.
    pub fn counters(&self) -> Counters {
        self.events.counters
    }

    /// How many bullets are in flight.
    pub fn len(&self) -> usize {
        self.blocks().map(Block::len).sum()
    }

    /// Whether no bullet is in flight.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many more shots the next advance can accept.
    pub fn remaining_capacity(&self) -> usize {
        self.capacity - self.len() - self.waiting.len()
    }

    /// The reported bullets in flight.
    pub fn tracers(&self) -> impl Iterator<Item = Tracer> + '_ {
        self.blocks().flat_map(|block| {
            (0..block.len()).filter(|&slot| block.states[slot].reported).map(|slot| block.tracer(slot))
        })
    }

    /// Removes every pellet of a shot, whether it is in flight or waiting. This visits every bullet in the
    /// pool.
    pub fn remove(&mut self, shooter: u16, number: u32) {
        let is_match = |id: ShotId| id.shooter == shooter && id.number == number;
        self.waiting.retain(|shot| !is_match(shot.id));
        for Job { block, .. } in &mut self.jobs {
            for slot in (0..block.len()).rev() {
                if is_match(block.states[slot].id) {
                    block.remove(slot);
                }
            }
        }
    }

    /// Removes every bullet, whether it is in flight or waiting.
    pub fn clear(&mut self) {
        self.waiting.clear();
        for job in &mut self.jobs {
            job.block.clear();
        }
    }

    /// A hash of the bullets in flight and of the waiting shots. It does not depend on which slots the
    /// bullets occupy.
    pub fn hash(&self) -> u64 {
        let flying = self.blocks().flat_map(|block| (0..block.len()).map(|slot| block.hash(slot)));
        let waiting = self.waiting.iter().map(|shot| {
            let floats = shot.origin.to_array().into_iter().chain(shot.velocity_mps.to_array());
            let key = Random::new(shot.seed).keyed(shot.view.at.0 as u64).keyed(shot.id.number.into());
            floats.fold(key, |hash, value| hash.keyed(value.to_bits().into())).bits()
        });
        flying.chain(waiting).fold(0, u64::wrapping_add)
    }

    /// Makes this pool a copy of `other`, in time proportional to the bullets in flight. It allocates only if
    /// the two pools have different capacities.
    pub fn copy_from(&mut self, other: &Self) {
        if self.capacity != other.capacity {
            *self = Self::new(other.capacity);
        }
        for (job, block) in self.jobs.iter_mut().zip(other.blocks()) {
            job.block.copy_from(block);
        }
        self.now = other.now;
        self.waiting.clone_from(&other.waiting);
        self.events.hits.clone_from(&other.events.hits);
        self.events.impacts.clone_from(&other.events.impacts);
        self.events.counters = other.events.counters;
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.jobs.iter().map(|job| &job.block)
    }
}
