//! Tests each viewer's eye against each body that the broad phase did not prove hidden.

use tickshot_profiling::zone;

use super::Context;
use super::broad_phase::BroadPhase;
use super::movers::MoverSet;
use super::reach::Prediction;
use super::region::Region;
use super::schedule::{Schedule, for_each_player};
use super::search::RaySearch;
use super::subdivision::OccluderCache;
use crate::input::PlayerId;
use crate::player_set::PlayerSet;
use crate::time::Tick;

/// Each hidden pair is tested once in this many ticks, and the regions are large enough to last that long.
const PERIOD_TICKS: i64 = 4;
/// A visible target stays visible for this long without a test. This saves time, and stops flicker.
const HOLD_TICKS: i64 = 12;
/// A viewer who draws a snapshot for this much longer than the others is given body regions of its own.
const SHARING_SLACK_TICKS: f32 = 2.0;

pub(super) struct NarrowPhase {
    viewers: Vec<Viewer>,
    /// The region of each body that is tested in this tick.
    bodies: Vec<Region>,
}

#[derive(Clone)]
struct Viewer {
    last_turn: Tick,
    /// The targets whose last result still holds.
    tested: PlayerSet,
    /// The targets to test in this tick.
    pending: PlayerSet,
    visible: PlayerSet,
    /// For each visible target, the tick in which it was found visible.
    visible_at: Vec<Tick>,
    caches: Vec<OccluderCache>,
}

impl NarrowPhase {
    pub fn new(max_players: usize) -> Self {
        let viewer = Viewer {
            last_turn: Tick::default(),
            tested: PlayerSet::EMPTY,
            pending: PlayerSet::EMPTY,
            visible: PlayerSet::EMPTY,
            visible_at: vec![Tick::default(); max_players],
            caches: vec![OccluderCache::new(); max_players],
        };
        Self { viewers: vec![viewer; max_players], bodies: vec![Region::default(); max_players] }
    }

    pub fn visible_to(&self, viewer: PlayerId) -> PlayerSet {
        self.viewers[viewer.index()].visible
    }

    /// Runs the tests that are due.
    pub fn update(&mut self, context: &Context<'_>, broad_phase: &BroadPhase) {
        let candidates = context.living().map(|(id, subject)| subject.targets - broad_phase.hidden_from(id));
        let schedule = Schedule::new(context.tick, PERIOD_TICKS, candidates.map(|set| set.len()).sum());
        let mut viewers = PlayerSet::EMPTY;
        let mut targets = PlayerSet::EMPTY;
        let mut pairs = 0;
        for (id, (viewer, subject)) in super::players().zip(self.viewers.iter_mut().zip(context.subjects)) {
            let Some(subject) = subject else {
                viewer.visible = PlayerSet::EMPTY;
                continue;
            };
            viewer.select_targets(id, subject.targets - broad_phase.hidden_from(id), context, &schedule);
            if !viewer.pending.is_empty() {
                viewers.insert(id);
                targets = targets | viewer.pending;
                pairs += viewer.pending.len();
            }
        }
        if pairs == 0 {
            return;
        }

        let extra_ticks = (PERIOD_TICKS - 1) as f32;
        let body_region = |id: PlayerId, snapshot_ticks: f32| {
            let subject = context.subjects[id.index()].as_ref().expect("every target is alive");
            let surroundings = broad_phase.surroundings_of(id);
            let ticks = snapshot_ticks + extra_ticks;
            let prediction =
                Prediction::new(subject, context.assets, context.map, surroundings.gradients, ticks);
            let scene = context.scene(id, MoverSet::EMPTY);
            surroundings.clip(&prediction.body(context.margin_m), &scene, context)
        };
        let shared_ticks = context.shared_snapshot_ticks(SHARING_SLACK_TICKS);
        for id in targets.iter() {
            self.bodies[id.index()] = body_region(id, shared_ticks);
        }

        let bodies = &self.bodies;
        for_each_player(&mut self.viewers, pairs, context.workers, |id, viewer| {
            let Some(subject) = context.subjects[id.index()].as_ref().filter(|_| viewers.contains(id)) else {
                return;
            };
            let _zone = zone!("visibility narrow phase");
            let surroundings = broad_phase.surroundings_of(id);
            let ticks = subject.eye_ticks + extra_ticks;
            let prediction =
                Prediction::new(subject, context.assets, context.map, surroundings.gradients, ticks);
            let reach = prediction.eye();
            let scene = context.scene(id, context.movers.doors_in_reach(&reach, ticks));
            let eye = surroundings.clip(&reach, &scene, context);
            for target in viewer.pending.iter() {
                let body = if subject.snapshot_ticks <= shared_ticks {
                    &bodies[target.index()]
                } else {
                    &body_region(target, subject.snapshot_ticks)
                };
                let search = RaySearch {
                    scene: &scene,
                    simd: context.workers.simd,
                    from: &eye,
                    to: body,
                    cache: &mut viewer.caches[target.index()],
                    refreshes_cache: schedule.refreshes_cache(target),
                };
                if search.finds_clear_ray() {
                    viewer.visible.insert(target);
                    viewer.visible_at[target.index()] = context.tick;
                }
            }
        });
    }
}

impl Viewer {
    /// Discards the results that no longer hold, and sets the pending targets to the `candidates` without a result.
    fn select_targets(
        &mut self,
        id: PlayerId,
        candidates: PlayerSet,
        context: &Context<'_>,
        schedule: &Schedule,
    ) {
        if schedule.is_turn_of(id, self.last_turn) {
            self.last_turn = context.tick;
            let is_held = |target: &PlayerId| context.tick - self.visible_at[target.index()] < HOLD_TICKS;
            self.tested = self.visible.iter().filter(is_held).collect();
        }
        if context.teleported.contains(id) {
            self.tested = PlayerSet::EMPTY;
        }
        let still_tested = (self.tested & candidates) - context.teleported;
        self.pending = candidates - still_tested;
        self.visible = self.visible & still_tested;
        self.tested = candidates;
    }
}
