//! Proves pairs of players hidden from each other for many ticks at once.
//!
//! A player's region here holds both their eye and their body, so one test serves both directions. The player with
//! the higher id runs it. This phase also surveys each player's surroundings, which clip the narrow phase's regions.

use tickshot_profiling::zone;

use super::Context;
use super::movers::MoverSet;
use super::reach::Prediction;
use super::region::Region;
use super::schedule::{Schedule, for_each_player};
use super::search::RaySearch;
use super::subdivision::OccluderCache;
use super::walls::Surroundings;
use crate::input::PlayerId;
use crate::player_set::PlayerSet;
use crate::time::Tick;

/// Each pair is tested once in this many ticks, and the regions are large enough to last that long.
pub(super) const PERIOD_TICKS: i64 = 16;
/// A viewer who draws a snapshot for this much longer than the others is left to the narrow phase.
const SHARING_SLACK_TICKS: f32 = 8.0;

pub(super) struct BroadPhase {
    players: Vec<Player>,
    surroundings: Vec<Surroundings>,
    /// The region of each player who is tested in this tick.
    regions: Vec<Region>,
    /// For each of those players, the doors that they could open.
    doors_in_reach: Vec<MoverSet>,
}

struct Player {
    last_turn: Tick,
    /// The players who are proven hidden from this one, and this one from them.
    hidden: PlayerSet,
    /// The players with lower ids to test in this tick.
    pending: PlayerSet,
    /// One cache for each player with a lower id.
    caches: Vec<OccluderCache>,
}

impl BroadPhase {
    pub fn new(max_players: usize) -> Self {
        let player = |index: usize| Player {
            last_turn: Tick::default(),
            hidden: PlayerSet::EMPTY,
            pending: PlayerSet::EMPTY,
            caches: vec![OccluderCache::new(); index],
        };
        Self {
            players: (0..max_players).map(player).collect(),
            surroundings: vec![Surroundings::default(); max_players],
            regions: vec![Region::default(); max_players],
            doors_in_reach: vec![MoverSet::EMPTY; max_players],
        }
    }

    /// The players whom `viewer` cannot see in this tick, so that the narrow phase need not test them.
    pub fn hidden_from(&self, viewer: PlayerId) -> PlayerSet {
        self.players[viewer.index()].hidden
    }

    pub fn surroundings_of(&self, player: PlayerId) -> &Surroundings {
        &self.surroundings[player.index()]
    }

    /// Runs the tests that are due. `visible_to` gives the results of the last tick, and visible pairs are skipped.
    pub fn update(&mut self, context: &Context<'_>, visible_to: impl Fn(PlayerId) -> PlayerSet) {
        let pairs: usize = context.living().map(|(_, subject)| subject.targets.len()).sum();
        let schedule = Schedule::new(context.tick, PERIOD_TICKS, pairs / 2);
        let due = self.start_turns(context, &schedule);
        if (due | context.teleported).is_empty() {
            return;
        }
        let snapshot_ticks = context.shared_snapshot_ticks(SHARING_SLACK_TICKS);
        let (tested, pairs) = self.select_pairs(context, snapshot_ticks, due, visible_to);
        self.update_regions(context, snapshot_ticks, tested, due | context.teleported);

        let regions = &self.regions;
        let doors_in_reach = &self.doors_in_reach;
        for_each_player(&mut self.players, pairs, context.workers, |id, player| {
            if !due.contains(id) {
                return;
            }
            let _zone = zone!("visibility broad phase");
            for other in player.pending.iter() {
                let search = RaySearch {
                    scene: &context
                        .scene(id, doors_in_reach[id.index()].union(doors_in_reach[other.index()])),
                    simd: context.workers.simd,
                    from: &regions[id.index()],
                    to: &regions[other.index()],
                    cache: &mut player.caches[other.index()],
                    refreshes_cache: schedule.refreshes_cache(other),
                };
                if !search.finds_clear_ray() {
                    player.hidden.insert(other);
                }
            }
        });
        for id in due.iter() {
            let player = &self.players[id.index()];
            for other in (player.pending & player.hidden).iter() {
                self.players[other.index()].hidden.insert(id);
            }
        }
    }

    /// Discards what a teleport has disproved, and returns the players who have a turn.
    fn start_turns(&mut self, context: &Context<'_>, schedule: &Schedule) -> PlayerSet {
        let mut due = PlayerSet::EMPTY;
        for (id, _) in context.living() {
            let player = &mut self.players[id.index()];
            if context.teleported.contains(id) {
                player.hidden = PlayerSet::EMPTY;
            }
            player.hidden = player.hidden - context.teleported;
            if schedule.is_turn_of(id, player.last_turn) {
                player.last_turn = context.tick;
                due.insert(id);
            }
        }
        due
    }

    /// Discards the results of the players who are `due`, and sets their pending tests. Returns the players who are in
    /// any test, and the number of tests.
    fn select_pairs(
        &mut self,
        context: &Context<'_>,
        snapshot_ticks: f32,
        due: PlayerSet,
        visible_to: impl Fn(PlayerId) -> PlayerSet,
    ) -> (PlayerSet, usize) {
        let mut tested = PlayerSet::EMPTY;
        let mut pairs = 0;
        for (id, subject) in context.living().filter(|&(id, _)| due.contains(id)) {
            let visible = visible_to(id);
            let mut pending = PlayerSet::EMPTY;
            for (other, other_subject) in context.living().take_while(|&(other, _)| other != id) {
                self.players[id.index()].hidden.remove(other);
                self.players[other.index()].hidden.remove(id);
                let are_enemies = subject.targets.contains(other) || other_subject.targets.contains(id);
                let regions_suffice =
                    subject.snapshot_ticks.max(other_subject.snapshot_ticks) <= snapshot_ticks;
                if are_enemies
                    && regions_suffice
                    && !visible.contains(other)
                    && !visible_to(other).contains(id)
                {
                    pending.insert(other);
                    tested.insert(id);
                }
            }
            self.players[id.index()].pending = pending;
            tested = tested | pending;
            pairs += pending.len();
        }
        (tested, pairs)
    }

    /// Computes the regions of the players who are `tested`, and surveys the surroundings of those who are `due`.
    fn update_regions(
        &mut self,
        context: &Context<'_>,
        snapshot_ticks: f32,
        tested: PlayerSet,
        due: PlayerSet,
    ) {
        let extra_ticks = (PERIOD_TICKS - 1) as f32;
        for (id, subject) in context.living().filter(|&(id, _)| (tested | due).contains(id)) {
            let reach_on = |gradients| {
                let eye = Prediction::new(
                    subject,
                    context.assets,
                    context.map,
                    gradients,
                    subject.eye_ticks + extra_ticks,
                );
                let body = Prediction::new(
                    subject,
                    context.assets,
                    context.map,
                    gradients,
                    snapshot_ticks + extra_ticks,
                );
                body.any_pose(context.margin_m).including(&eye.eye())
            };
            let surroundings = &mut self.surroundings[id.index()];
            let mut reach = reach_on(surroundings.gradients);
            if due.contains(id) && surroundings.is_stale(&reach, context.tick) {
                let old_gradients = surroundings.gradients;
                surroundings.survey(&reach, context);
                if surroundings.gradients != old_gradients {
                    reach = reach_on(surroundings.gradients);
                }
            }
            if tested.contains(id) {
                let doors = context.movers.doors_in_reach(&reach, subject.eye_ticks + extra_ticks);
                self.regions[id.index()] = surroundings.clip(&reach, &context.scene(id, doors), context);
                self.doors_in_reach[id.index()] = doors;
            }
        }
    }
}
