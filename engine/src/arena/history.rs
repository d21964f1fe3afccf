//! The pose history of all the targets, and its adapter to the bullet pipeline.
//!
//! A tick's broadphase grid is built when a bullet first needs it. It is rebuilt only if a later pose changes
//! that tick.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tickshot_sim::bullets::{Step, Sweep, Targets};
use tickshot_sim::grid::{Grid, TargetId};
use tickshot_sim::hitbox::{self, Hitbox, Hitboxes};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::time::{SUBTICKS, Tick};

use super::check_target;
use super::pose::{self, Pose};
use super::track::{HitboxPool, PoseTrack, StoredPose};

/// How far a woken hitbox may extend beyond its pose's bounds, to allow for rounding.
const BOUNDS_SLACK_M: f32 = 0.002;

/// Fills a list with the hitboxes of a dormant pose.
pub(super) type WakeFn<'a> = dyn FnMut(TargetId, Duration, &mut Vec<Hitbox>) + Send + 'a;

/// A track for each target, and a broadphase grid for each recent tick.
pub(super) struct PoseHistory {
    tracks: Vec<PoseTrack>,
    /// A ring buffer in which each grid is for the step from its tick to the next.
    grids: Vec<(Option<Tick>, Grid)>,
    /// The grids from this tick on were built before the newest poses were added.
    stale_from: Option<Tick>,
    /// The number of materials, for validating armour.
    materials: usize,
    pool: HitboxPool,
    woken: u64,
}

impl PoseHistory {
    pub fn new(rewind_subticks: i64, materials: usize) -> Self {
        // The rewind window may start and end within a tick, and the newest step comes after it.
        let ticks = (rewind_subticks / SUBTICKS) as usize + 3;
        Self {
            tracks: (0..super::MAX_TARGETS).map(|_| PoseTrack::default()).collect(),
            grids: vec![Default::default(); ticks],
            stale_from: None,
            materials,
            pool: HitboxPool::new(),
            woken: 0,
        }
    }

    pub fn woken(&self) -> u64 {
        self.woken
    }

    pub fn add(&mut self, target: TargetId, at: Duration, pose: Option<&Pose<'_>>) -> Result<(), Invalid> {
        check_target("target", target)?;
        let changed =
            self.tracks[usize::from(target.0)].add(at, pose, self.materials, &mut self.pool)?.tick();
        self.stale_from = Some(self.stale_from.map_or(changed, |stale| stale.min(changed)));
        Ok(())
    }

    pub fn drop_before(&mut self, oldest: Tick) {
        for track in &mut self.tracks {
            track.drop_before(oldest.moment(), &mut self.pool);
        }
    }

    /// Builds any grids that are missing or stale for the steps from `from` to `to`.
    pub fn build_grids(&mut self, from: Tick, to: Tick) {
        if let Some(stale) = self.stale_from.take() {
            for (built_for, _) in &mut self.grids {
                if built_for.is_some_and(|tick| tick >= stale) {
                    *built_for = None;
                }
            }
        }
        for tick in (from.0..to.0).map(Tick) {
            let slot = tick.slot(self.grids.len());
            let (built_for, grid) = &mut self.grids[slot];
            if *built_for != Some(tick) {
                *built_for = Some(tick);
                let tracks = self.tracks.iter().zip(0..);
                grid.rebuild(
                    tracks.filter_map(|(track, target)| Some((TargetId(target), track.step_bounds(tick)?))),
                );
            }
        }
    }

    /// Calls `fly` with the history as a source of poses. Returns the first error in waking a dormant pose,
    /// if any.
    pub fn rewind(
        &mut self,
        wake: Option<&mut WakeFn<'_>>,
        fly: impl FnOnce(&dyn Targets),
    ) -> Option<Invalid> {
        let loader = DormantPoseLoader { wake, pool: &mut self.pool, woken: &mut self.woken, error: None };
        let tracks = &self.tracks[..];
        let grids = &self.grids[..];
        let materials = self.materials;
        let rewind = RewoundTargets { tracks, grids, materials, loader: Mutex::new(loader) };
        fly(&rewind);
        rewind.loader.into_inner().unwrap_or_else(PoisonError::into_inner).error
    }
}

/// Requests the hitboxes of dormant poses from the game, and validates them.
struct DormantPoseLoader<'a, 'w> {
    wake: Option<&'a mut WakeFn<'w>>,
    pool: &'a mut HitboxPool,
    woken: &'a mut u64,
    error: Option<Invalid>,
}

impl DormantPoseLoader<'_, '_> {
    fn load(&mut self, target: TargetId, stored: &StoredPose, materials: usize) -> Vec<Hitbox> {
        let mut list = self.pool.pop().unwrap_or_default();
        list.clear();
        if let Err(error) = self.fill(&mut list, target, stored, materials) {
            let cause = format!("{}, in target {} at {:?}", error.cause, target.0, stored.time);
            self.error.get_or_insert(Invalid::new(error.key, cause));
        }
        list
    }

    fn fill(
        &mut self,
        list: &mut Vec<Hitbox>,
        target: TargetId,
        stored: &StoredPose,
        materials: usize,
    ) -> Result<(), Invalid> {
        let wake =
            self.wake.as_mut().ok_or_else(|| Invalid::new("body", "is dormant with nothing to wake it"))?;
        wake(target, stored.time, list);
        *self.woken += 1;
        if let Err(error) = pose::check_hitboxes(list, materials) {
            list.clear();
            return Err(error);
        }
        let allowed = stored.bounds.grown(BOUNDS_SLACK_M);
        match list.iter().position(|hitbox| allowed.union(pose::bounds(&hitbox.shape)) != allowed) {
            Some(index) => {
                Err(Invalid::new(format!("hitboxes[{index}]"), "reaches out of the pose's bounds"))
            }
            None => Ok(()),
        }
    }
}

/// Adapts a [`PoseHistory`] to the [`Targets`] interface that bullets use.
struct RewoundTargets<'a, 'w> {
    tracks: &'a [PoseTrack],
    grids: &'a [(Option<Tick>, Grid)],
    materials: usize,
    loader: Mutex<DormantPoseLoader<'a, 'w>>,
}

impl RewoundTargets<'_, '_> {
    fn hitboxes_of<'k>(&self, target: TargetId, stored: &'k StoredPose) -> &'k [Hitbox] {
        let loader = || self.loader.lock().unwrap_or_else(PoisonError::into_inner);
        stored.hitboxes.get_or_init(|| loader().load(target, stored, self.materials))
    }
}

impl Targets for RewoundTargets<'_, '_> {
    fn id_limit(&self) -> usize {
        self.tracks.len()
    }

    fn grid(&self, tick: Tick) -> Option<&Grid> {
        let (built_for, grid) = &self.grids[tick.slot(self.grids.len())];
        (*built_for == Some(tick)).then_some(grid)
    }

    fn sweep(&self, target: TargetId, step: &Step) -> Option<Sweep> {
        self.tracks[usize::from(target.0)].sweep(step.start, step.end())
    }

    fn hitboxes(&self, target: TargetId, step: &Step, visit: &mut dyn FnMut(&Hitboxes)) {
        let Some((from, blend_target)) = self.tracks[usize::from(target.0)].around(step.start) else {
            return;
        };
        let rotation = blend_target
            .map_or(from.rotation, |(to, weight)| from.rotation.slerp(to.rotation, weight.into()));
        let rotation_matrix = pose::matrix(rotation);
        let hitboxes = self.hitboxes_of(target, from);
        let next = blend_target.map(|(to, weight)| (self.hitboxes_of(target, to), weight));
        let next = next.filter(|(next, _)| next.len() == hitboxes.len());
        let mut posed = hitboxes.iter().enumerate().map(|(index, hitbox)| {
            let blended =
                |(next, weight): (&[Hitbox], f32)| pose::blend(hitbox.shape, next[index].shape, weight);
            let mut rotated = *hitbox;
            rotated.shape = next.map_or(hitbox.shape, blended).rotated(&rotation_matrix);
            rotated
        });
        while posed.len() > 0 {
            visit(&posed.by_ref().take(hitbox::MAX_HITBOXES).collect());
        }
    }
}
