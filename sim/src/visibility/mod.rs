//! Decides which players each viewer could see in the next few ticks. `docs/visibility.md` explains the method.
//!
//! This file schedules the tests. `region.rs` bounds where an eye or a body can be, `shaft.rs` tests one pair of
//! regions, and `occluders.rs` prepares the map.
//!
//! The results depend on each client's latency, so they are not simulation state. The world never reads them.

mod coverage;
mod occluders;
mod polygon;
mod region;
mod shaft;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec3;
use rayon::prelude::*;
use tickshot_profiling::zone;

use self::occluders::Occluders;
use self::region::{Prediction, Region};
use self::shaft::{OccluderCache, RestingMover, ShaftTest};
use crate::bullets::Workers;
use crate::input::PlayerId;
use crate::map::{MAX_MOVERS, Map};
use crate::match_assets::MatchAssets;
use crate::movement::Body;
use crate::player_set::PlayerSet;
use crate::pose::LifeId;
use crate::time::{Moment, SUBTICKS, Tick};

/// Each pair is tested once in this many ticks, and every region is large enough to last that long.
pub const PERIOD_TICKS: i64 = 8;
/// A period's tests are spread over its ticks only as far as leaves this many in each. Every tick with tests has to
/// compute the bodies' regions, which small matches therefore do only once in a period.
const MIN_PAIRS_PER_TICK: usize = 256;
/// With fewer pairs than this to test, waking a worker costs more than it saves.
const MIN_PARALLEL_PAIRS: usize = 128;
/// A pair that several occluders hide together looks for a single one once in this many periods.
const SEARCH_PERIODS: i64 = 3;
/// A player who moves this far in one tick has been teleported, and is tested again at once.
const TELEPORT_M: f32 = 0.5;

/// A living player, and what the server needs to know for their client.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    /// The player's current life.
    pub life: LifeId,
    /// The player's movement state.
    pub body: Body,
    /// The time of `body` on the player's input clock.
    pub body_time: Moment,
    /// The players to test for this viewer.
    pub targets: PlayerSet,
    /// How far past `body_time` the client may have moved its own eye while it draws this tick's snapshot.
    pub eye_ticks: f32,
    /// How long the client may draw this tick's snapshot for, before it receives another.
    pub snapshot_ticks: f32,
}

/// The state of the line-of-sight tests between all players of a match.
pub struct LineOfSight {
    occluders: Occluders,
    margin_m: f32,
    viewers: Vec<Viewer>,
    /// The region of each body that is tested in this tick.
    bodies: Vec<Region>,
}

#[derive(Clone)]
struct Viewer {
    /// The player's life and feet in the last tick, if they were alive.
    last_seen: Option<(LifeId, Vec3)>,
    eye: Region,
    /// The tick in which `eye` was computed, and all targets were tested.
    tested_at: Tick,
    /// The targets whose last result still holds.
    tested: PlayerSet,
    /// The targets to test in this tick.
    pending: PlayerSet,
    visible: PlayerSet,
    /// The visible targets that skip their next periodic test. This halves their cost, and stops flicker.
    held: PlayerSet,
    caches: Vec<OccluderCache>,
}

impl LineOfSight {
    /// Prepares `map`, and allocates all the memory that the tests use. A body counts as `margin_m` larger than its
    /// hitboxes.
    pub fn new(map: Arc<Map>, max_players: usize, margin_m: f32) -> Self {
        let viewer = Viewer {
            last_seen: None,
            eye: Region::default(),
            tested_at: Tick::default(),
            tested: PlayerSet::EMPTY,
            pending: PlayerSet::EMPTY,
            visible: PlayerSet::EMPTY,
            held: PlayerSet::EMPTY,
            caches: vec![OccluderCache::new(); max_players],
        };
        Self {
            occluders: Occluders::new(map),
            margin_m,
            viewers: vec![viewer; max_players],
            bodies: vec![Region::default(); max_players],
        }
    }

    /// Those of the targets of `viewer` that its client could see while it draws this tick's snapshot.
    pub fn visible_to(&self, viewer: PlayerId) -> PlayerSet {
        self.viewers[viewer.index()].visible
    }

    /// Runs the tests that are due in `tick`. It must be called for every tick. `subjects` has an entry for each
    /// player slot, which is `None` unless that player is alive.
    pub fn update(
        &mut self,
        tick: Tick,
        subjects: &[Option<Subject>],
        assets: &MatchAssets,
        workers: Workers,
    ) {
        let teleported = self.find_teleports(subjects, &assets.map);
        self.schedule(tick, subjects, teleported);

        let mut targets = PlayerSet::EMPTY;
        let mut pairs = 0;
        let mut has_work = false;
        let mut snapshot_ticks = 0.0_f32;
        let mut eye_ticks = 0.0_f32;
        for (viewer, subject) in self.viewers.iter().zip(subjects) {
            if let Some(subject) = subject
                && (!viewer.pending.is_empty() || viewer.tested_at == tick)
            {
                targets = targets | viewer.pending;
                has_work = true;
                pairs += viewer.pending.len();
                snapshot_ticks = snapshot_ticks.max(subject.snapshot_ticks);
                eye_ticks = eye_ticks.max(subject.eye_ticks);
            }
        }
        if !has_work {
            return;
        }

        let Self { occluders, margin_m, viewers, bodies } = self;
        let predict_body = |(index, region): (usize, &mut Region)| {
            if let Some(subject) = &subjects[index]
                && targets.contains(PlayerId(index as u8))
            {
                *region = subject.prediction(assets, snapshot_ticks).body_region(*margin_m);
            }
        };
        let is_parallel = workers.parallel && pairs >= MIN_PARALLEL_PAIRS;
        if is_parallel {
            bodies.par_iter_mut().enumerate().with_min_len(8).for_each(predict_body);
        } else {
            bodies.iter_mut().enumerate().for_each(predict_body);
        }

        let movers = resting_movers(&assets.map, tick, eye_ticks as i64 + 1);
        let test_viewer = |(viewer, subject): (&mut Viewer, &Option<Subject>)| {
            let Some(subject) = subject else { return };
            if viewer.tested_at == tick {
                viewer.eye = subject.prediction(assets, subject.eye_ticks).eye_region();
            }
            if viewer.pending.is_empty() {
                return;
            }
            let _zone = zone!("test line of sight");
            for target in viewer.pending.iter() {
                let body = &bodies[target.index()];
                let cache = &mut viewer.caches[target.index()];
                let searches_anew = (tick.0 / PERIOD_TICKS + i64::from(target.0)) % SEARCH_PERIODS == 0;
                let test =
                    ShaftTest { occluders, movers: &movers, eye: &viewer.eye, body, cache, searches_anew };
                if workers.simd.run(test) {
                    viewer.visible.insert(target);
                    viewer.held.insert(target);
                }
            }
        };
        if is_parallel {
            viewers.par_iter_mut().zip(subjects).with_max_len(PERIOD_TICKS as usize).for_each(test_viewer);
        } else {
            viewers.iter_mut().zip(subjects).for_each(test_viewer);
        }
    }

    /// Returns the players who have spawned or been teleported since the last tick.
    fn find_teleports(&mut self, subjects: &[Option<Subject>], map: &Map) -> PlayerSet {
        let mut teleported = PlayerSet::EMPTY;
        for (index, (viewer, subject)) in self.viewers.iter_mut().zip(subjects).enumerate() {
            let Some(subject) = subject else {
                viewer.last_seen = None;
                continue;
            };
            let feet = subject.body.feet(map, subject.body_time);
            let is_continuous = viewer.last_seen.is_some_and(|(life, last_feet)| {
                life == subject.life && last_feet.distance_squared(feet) < TELEPORT_M * TELEPORT_M
            });
            if !is_continuous {
                teleported.insert(PlayerId(index as u8));
            }
            viewer.last_seen = Some((subject.life, feet));
        }
        teleported
    }

    /// Discards the results that no longer hold, and sets each viewer's pending targets to those without a result.
    fn schedule(&mut self, tick: Tick, subjects: &[Option<Subject>], teleported: PlayerSet) {
        let pairs: usize = subjects.iter().flatten().map(|subject| subject.targets.len()).sum();
        let groups = 1 << (pairs / MIN_PAIRS_PER_TICK).clamp(1, PERIOD_TICKS as usize).ilog2();
        for (index, (viewer, subject)) in self.viewers.iter_mut().zip(subjects).enumerate() {
            let Some(subject) = subject else {
                viewer.visible = PlayerSet::EMPTY;
                continue;
            };
            let turn = index as i64 % groups * (PERIOD_TICKS / groups);
            let is_due = tick.0.rem_euclid(PERIOD_TICKS) == turn || tick - viewer.tested_at >= PERIOD_TICKS;
            if teleported.contains(PlayerId(index as u8)) {
                viewer.tested_at = tick;
                viewer.tested = PlayerSet::EMPTY;
            } else if is_due {
                viewer.tested_at = tick;
                viewer.tested = viewer.tested & viewer.held;
                viewer.held = PlayerSet::EMPTY;
            }
            let still_tested = (viewer.tested & subject.targets) - teleported;
            viewer.pending = subject.targets - still_tested;
            viewer.visible = viewer.visible & still_tested;
            viewer.held = viewer.held & still_tested;
            viewer.tested = subject.targets;
        }
    }
}

impl Subject {
    /// Looks `ticks` beyond the last tick for which this tick's results are used.
    fn prediction<'a>(&'a self, assets: &'a MatchAssets, ticks: f32) -> Prediction<'a> {
        Prediction {
            body: &self.body,
            assets,
            start: self.body_time,
            ticks: ticks + (PERIOD_TICKS - 1) as f32,
        }
    }
}

/// Returns the movers that no client will draw in motion while it uses this tick's results. The others hide nobody.
fn resting_movers(map: &Map, tick: Tick, eye_ticks: i64) -> ArrayVec<RestingMover<'_>, MAX_MOVERS> {
    let start = tick.moment() - PERIOD_TICKS * SUBTICKS;
    let end = tick.moment() + (PERIOD_TICKS + eye_ticks) * SUBTICKS;
    let resting = map.movers.iter().filter(|mover| mover.rests_throughout(start, end)).take(MAX_MOVERS);
    resting.map(|mover| RestingMover { geometry: &mover.geometry, offset: mover.offset(start) }).collect()
}
