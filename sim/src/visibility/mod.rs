//! Decides which players each viewer could see in the next few ticks. `docs/visibility.md` explains the method.
//!
//! A broad phase proves most pairs hidden for many ticks at once, and a narrow phase tests the others more often and
//! with tighter margins. Both bound each player by a region (`reach.rs`, `walls.rs`), and then search for a clear ray
//! between two regions (`search.rs`).
//!
//! The results depend on each client's latency, so they are not simulation state. The world never reads them.

#![expect(clippy::disallowed_types, reason = "these results need not be the same on every platform")]

mod broad_phase;
mod cell;
mod entities;
mod gaps;
mod movers;
mod narrow_phase;
mod occluders;
mod polygon;
mod reach;
mod region;
mod scene;
mod schedule;
mod search;
mod shaft;
mod smoke;
mod subdivision;
#[cfg(test)]
mod tests;
mod travel;
mod umbra;
mod walls;

pub use entities::EntityCulling;

use std::sync::Arc;

use glam::Vec3;

use self::broad_phase::BroadPhase;
use self::movers::{MoverSet, Movers};
use self::narrow_phase::NarrowPhase;
use self::occluders::Occluders;
use self::scene::Scene;
use crate::bullets::Workers;
use crate::input::PlayerId;
use crate::map::{Map, MapState, MapView};
use crate::match_assets::MatchAssets;
use crate::movement::Body;
use crate::player_set::PlayerSet;
use crate::pose::LifeId;
use crate::time::{Moment, Tick};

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
    /// The living players to test for this viewer.
    pub targets: PlayerSet,
    /// How far past `body_time` the client may have moved its own eye while it draws this tick's snapshot.
    pub eye_ticks: f32,
    /// How long the client may draw this tick's snapshot for, before it receives another.
    pub snapshot_ticks: f32,
}

/// The state of the line-of-sight tests between all players of a match.
pub struct OcclusionCulling {
    occluders: Occluders,
    movers: Movers,
    margin_m: f32,
    /// Each player's life, count of interventions and feet in the last tick, if they were alive.
    last_seen: Vec<Option<(LifeId, u8, Vec3)>>,
    broad_phase: BroadPhase,
    narrow_phase: NarrowPhase,
    /// The players who spawned or were teleported in the last tick.
    teleported: PlayerSet,
    /// The players whose results a mover made stale in the last tick.
    stale: PlayerSet,
}

/// What both phases read in one tick.
struct Context<'a> {
    tick: Tick,
    subjects: &'a [Option<Subject>],
    /// The players who have spawned or been teleported since the last tick, or whose results a mover has made stale.
    teleported: PlayerSet,
    assets: &'a MatchAssets,
    map: MapView<'a>,
    occluders: &'a Occluders,
    movers: &'a Movers,
    margin_m: f32,
    workers: Workers,
}

impl OcclusionCulling {
    /// Prepares `map`, and allocates all the memory that the tests use. A body counts as `margin_m` larger than its
    /// hitboxes.
    pub fn new(map: Arc<Map>, max_players: usize, margin_m: f32) -> Self {
        Self {
            movers: Movers::new(&map, max_players),
            occluders: Occluders::new(map),
            margin_m,
            last_seen: vec![None; max_players],
            broad_phase: BroadPhase::new(max_players),
            narrow_phase: NarrowPhase::new(max_players),
            teleported: PlayerSet::EMPTY,
            stale: PlayerSet::EMPTY,
        }
    }

    /// Those of the targets of `viewer` that its client could see while it draws this tick's snapshot.
    pub fn visible_to(&self, viewer: PlayerId) -> PlayerSet {
        self.narrow_phase.visible_to(viewer)
    }

    /// Runs the tests that are due in `tick`. It must be called for every tick. `subjects` has an entry for each
    /// player slot, which is `None` unless that player is alive.
    pub fn update(
        &mut self,
        tick: Tick,
        subjects: &[Option<Subject>],
        assets: &MatchAssets,
        map_state: &MapState,
        workers: Workers,
    ) {
        let map = assets.map_in(map_state);
        self.teleported = self.find_teleports(subjects, map);
        self.stale = self.movers.update(map, tick, subjects);
        let teleported = self.teleported | self.stale;
        let context = Context {
            tick,
            subjects,
            teleported,
            assets,
            map,
            occluders: &self.occluders,
            movers: &self.movers,
            margin_m: self.margin_m,
            workers,
        };
        self.broad_phase.update(&context, |viewer| self.narrow_phase.visible_to(viewer));
        self.narrow_phase.update(&context, &self.broad_phase);
    }

    /// The context of the last update. Its `teleported` leaves out the players whose results a mover made stale.
    fn last_context<'a>(
        &'a self,
        tick: Tick,
        subjects: &'a [Option<Subject>],
        assets: &'a MatchAssets,
        map_state: &'a MapState,
        workers: Workers,
    ) -> Context<'a> {
        let Self { ref occluders, ref movers, margin_m, teleported, .. } = *self;
        Context {
            tick,
            subjects,
            teleported,
            assets,
            map: assets.map_in(map_state),
            occluders,
            movers,
            margin_m,
            workers,
        }
    }

    /// Returns the players who have spawned or been teleported since the last tick. Any other change that the rules
    /// make to a body, such as a push, counts too, because earlier bounds did not allow for it.
    fn find_teleports(&mut self, subjects: &[Option<Subject>], map: MapView<'_>) -> PlayerSet {
        let mut teleported = PlayerSet::EMPTY;
        for (player, (last_seen, subject)) in players().zip(self.last_seen.iter_mut().zip(subjects)) {
            let Some(subject) = subject else {
                *last_seen = None;
                continue;
            };
            let feet = subject.body.feet(map, subject.body_time);
            let interventions = subject.body.interventions();
            let is_continuous = last_seen.is_some_and(|(life, last_interventions, last_feet)| {
                life == subject.life
                    && last_interventions == interventions
                    && last_feet.distance_squared(feet) < TELEPORT_M * TELEPORT_M
            });
            if !is_continuous {
                teleported.insert(player);
            }
            *last_seen = Some((subject.life, interventions, feet));
        }
        teleported
    }
}

impl<'a> Context<'a> {
    /// The occluders for the tests that `player` runs, without the `ignored` movers.
    fn scene(&self, player: PlayerId, ignored: MoverSet) -> Scene<'a> {
        self.movers.scene(self.occluders, player, ignored)
    }

    /// Iterates over the living players.
    fn living(&self) -> impl Iterator<Item = (PlayerId, &'a Subject)> + use<'a> {
        players().zip(self.subjects).filter_map(|(player, subject)| Some((player, subject.as_ref()?)))
    }

    /// The time that a body's region covers, when viewers share it. It suits every viewer who draws a snapshot for at
    /// most `slack_ticks` longer than the best-connected one, so that one bad link does not widen everyone's margin.
    fn shared_snapshot_ticks(&self, slack_ticks: f32) -> f32 {
        let viewers = || self.living().filter(|(_, subject)| !subject.targets.is_empty());
        let times = || viewers().map(|(_, subject)| subject.snapshot_ticks);
        let limit = times().fold(f32::INFINITY, f32::min) + slack_ticks;
        times().filter(|&ticks| ticks <= limit).fold(0.0, f32::max)
    }
}

fn players() -> impl Iterator<Item = PlayerId> {
    (0..=u8::MAX).map(PlayerId)
}
