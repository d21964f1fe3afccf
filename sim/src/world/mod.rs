//! The state of a match, and the step that advances it by one tick.
//!
//! [`World::step_with_sent_poses`] lists the phases of a tick. Everything that a step changes, except the pose
//! history, is in one [`Checkpoint`], which can be copied without allocating. The history holds the poses that
//! clients were sent, so rollback leaves it unchanged when it re-simulates a tick.

mod bullet_source;
mod checkpoint;
mod doors;
mod emitters;
mod entity_phases;
mod fire;
mod kill_volumes;
mod player_phases;
mod rules_dispatch;
mod serialize;
mod serialize_entities;
mod settings;

pub use bullet_source::BulletSource;
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::MultiplyHasher;
pub use settings::WorldSettings;

pub use crate::event::{Event, Void};
pub use crate::player::{Player, ShotAttempt};

use std::sync::Arc;

use tickshot_profiling::{Phase, PhaseClock};

use self::doors::use_doors;
use self::emitters::Emitters;
use self::kill_volumes::MoveStarts;
use self::player_phases::{record_poses, run_commands, update_poses};
use self::rules_dispatch::RulesDispatch;
use crate::audience::FieldAudiences;
use crate::bullets::{Bullets, RESERVED_EVENTS, Scene, Shot, Workers};
use crate::entity::{self, EntityHistory, EntitySet, EntityTarget};
use crate::history::History;
use crate::input::{MAX_COMMANDS, PlayerId, ShotNumber, TickInput};
use crate::map::{MapState, MapView};
use crate::match_assets::MatchAssets;
use crate::pose::Pose;
use crate::rules::{MAX_NOTES_PER_TICK, MAX_PROJECTILES_PER_TICK, Rulebook};
use crate::scoreboard::Scoreboard;
use crate::time::Tick;
use crate::weapon::FiredShot;

/// The read-only inputs that all phases of one step share.
#[derive(Clone, Copy)]
struct StepContext<'a> {
    tick: Tick,
    assets: &'a MatchAssets,
    settings: &'a WorldSettings,
    /// Whether a phase may split its work into rayon jobs.
    parallel: bool,
}

/// A world's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorldStats {
    /// The bullets that are in flight now.
    pub bullets: usize,
    /// The bullets that have been fired.
    pub spawned: u64,
    /// The bullets that hit a player.
    pub hits_player: u64,
    /// The bullets that hit the map and no player.
    pub hits_world: u64,
    /// The rules' projectiles that were refused, because the pool was full or their values were invalid.
    pub projectiles_refused: u64,
    /// How many times a skeleton was posed for a bullet.
    pub skeletons_posed: u64,
    /// The sum, over all bullets, of how far lag compensation rewound each one.
    pub rewound_subticks: i64,
}

/// Maps a player and their simulated pose to the pose that clients were sent for that tick.
pub type SentPoseFn<'a> = &'a dyn Fn(PlayerId, Option<Pose>) -> Option<Pose>;

/// Maps an entity index and its simulated target to the target that clients were sent for that tick.
pub type SentTargetFn<'a> = &'a dyn Fn(usize, Option<EntityTarget>) -> Option<EntityTarget>;

/// One match: its assets, its current state, and the pose history that lag compensation reads.
pub struct World {
    assets: Arc<MatchAssets>,
    settings: WorldSettings,
    workers: Workers,
    state: Checkpoint,
    history: History,
    entity_history: EntityHistory,
    /// See [`Self::take_changed_entities`].
    changed_entities: EntitySet,
    /// The bullets that the last step fired.
    shots: Vec<Shot>,
}

impl World {
    /// Creates an empty world at `tick`, and allocates all the memory that it will use.
    pub fn new(assets: Arc<MatchAssets>, settings: WorldSettings, tick: Tick, workers: Workers) -> Self {
        let max_shots = fire::max_player_shots(settings.max_players)
            + MAX_PROJECTILES_PER_TICK
            + Emitters::max_per_tick(settings.projectiles);
        Self {
            state: Checkpoint::new(tick, &assets, &settings),
            history: settings.new_history(),
            entity_history: settings.new_entity_history(),
            changed_entities: EntitySet::EMPTY,
            shots: Vec::with_capacity(max_shots),
            assets,
            settings,
            workers,
        }
    }

    /// Runs the next tick, with one input for each player slot, and replaces `events` with that tick's events.
    pub fn step(&mut self, inputs: &[TickInput], events: &mut Vec<Event>, clock: &mut PhaseClock) {
        self.step_with_sent_poses(inputs, &|_, pose| pose, None, events, clock);
    }

    /// Like [`Self::step`], but the history stores what `sent_pose` and `sent_target` return.
    ///
    /// Replay uses this. Given the poses from the first time that the server ran a tick and the inputs from the
    /// last time, one step reproduces the result that rollback reached in several.
    pub fn step_with_sent_poses(
        &mut self,
        inputs: &[TickInput],
        sent_pose: SentPoseFn<'_>,
        sent_target: Option<SentTargetFn<'_>>,
        events: &mut Vec<Event>,
        clock: &mut PhaseClock,
    ) {
        events.clear();
        self.shots.clear();
        self.state.tick += 1;

        let Self { assets, settings, workers, state, history, entity_history, changed_entities, shots } =
            self;
        let Checkpoint { tick, players, attempts, emitters, bullets, round_state, rules, rewound_subticks } =
            state;
        let tick = *tick;
        let context = StepContext { tick, assets, settings, parallel: workers.parallel };
        let is_first_run = !history.has_tick(tick);
        let mut notes_left = MAX_NOTES_PER_TICK;

        // Start a round that is due, handle joins and leaves, and spawn players.
        clock.time(Phase::Rules, || {
            RulesDispatch::new(
                context,
                bullets.remaining_capacity(),
                rules,
                players,
                round_state,
                events,
                &mut notes_left,
            )
            .begin_tick(inputs);
        });

        // Use doors, move the players, and validate their weapon actions. Note who touched a kill volume on the way.
        let in_kill_volumes = clock.time(Phase::Move, || {
            use_doors(context, inputs, players, &mut round_state.map);
            let map = assets.map_in(&round_state.map);
            let starts = MoveStarts::new(context, map, players);
            run_commands(context, map, inputs, players, attempts);
            starts.victims(context, map, players)
        });

        // Move the entities that are carried or falling, and publish all that have changed.
        if round_state.entities.capacity() > 0 {
            let map = assets.map_in(&round_state.map);
            clock.time(Phase::Move, || {
                entity::simulate(&mut round_state.entities, players, assets, map, tick)
            });
            clock.time(Phase::History, || {
                round_state.entities.publish(changed_entities);
                if is_first_run {
                    entity_phases::record_targets(tick, &round_state.entities, sent_target, entity_history);
                }
            });
        }

        // Store this tick's poses and broadphase for lag compensation, unless rollback is re-simulating it.
        clock.time(Phase::History, || {
            update_poses(players);
            if is_first_run {
                record_poses(context, players, sent_pose, history);
            }
        });
        clock.time(Phase::Grid, || {
            if is_first_run {
                history.build_grid(tick - 1, &assets.map);
            }
        });

        // Collect the new bullets. The rules have already been promised room in the pool for theirs.
        clock.time(Phase::Fire, || {
            let room_for_players =
                bullets.remaining_capacity().saturating_sub(round_state.queued_projectiles.len());
            fire::add_player_shots(context, players, room_for_players, attempts, shots, events);
            fire::add_rules_projectiles(context, &mut round_state.queued_projectiles, shots);
            emitters.add_shots(context, assets.map_in(&round_state.map), players, bullets, shots);
            *rewound_subticks += fire::total_rewind_subticks(tick, shots);
        });

        // Fly all bullets. The pipeline times its own phases: integrate, trace, rewind and resolve.
        let rewind = history.rewind(assets).with_entities(entity_history);
        let map = assets.map_in(&round_state.map);
        let targets = rewind.with_map(map);
        let scene = Scene { map, wind_mps: round_state.scoreboard.wind_mps(), ..assets.scene(&targets) };
        bullets.advance(tick, shots, scene, *workers, clock);

        // Apply the hits, run the rules' own tick, and update the round's clock.
        clock.time(Phase::Rules, || {
            RulesDispatch::new(
                context,
                bullets.remaining_capacity(),
                rules,
                players,
                round_state,
                events,
                &mut notes_left,
            )
            .end_tick(
                inputs,
                bullets.hits(),
                bullets.entity_hits(),
                bullets.impacts(),
                &in_kill_volumes,
                &rewind,
            );
        });
    }

    /// The last tick that was run.
    pub fn tick(&self) -> Tick {
        self.state.tick
    }

    /// The map and content.
    pub fn assets(&self) -> &MatchAssets {
        &self.assets
    }

    /// The map, with every change so far.
    pub fn map(&self) -> MapView<'_> {
        self.assets.map_in(self.map_state())
    }

    /// What has happened to the map's movers.
    pub fn map_state(&self) -> &MapState {
        self.state.map_state()
    }

    /// The seed of the match. A stored state continues correctly only in a world with the same seed.
    pub fn seed(&self) -> u64 {
        self.settings.seed
    }

    /// The state after the last tick.
    pub fn state(&self) -> &Checkpoint {
        &self.state
    }

    /// The poses that clients were sent for recent ticks.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The entities with hitboxes that clients were sent for recent ticks.
    pub fn entity_history(&self) -> &EntityHistory {
        &self.entity_history
    }

    /// Returns the entity indices whose published state may have changed since the last call.
    pub fn take_changed_entities(&mut self) -> EntitySet {
        std::mem::take(&mut self.changed_entities)
    }

    fn mark_every_entity_changed(&mut self) {
        self.changed_entities = (0..entity::index_count(self.state.entities().capacity())).collect();
    }

    /// The SIMD path that steps use, and whether they run in parallel.
    pub fn workers(&self) -> Workers {
        self.workers
    }

    /// The player slots, indexed by [`PlayerId`].
    pub fn players(&self) -> &[Player] {
        &self.state.players
    }

    /// The round, teams and scores.
    pub fn scoreboard(&self) -> &Scoreboard {
        self.state.scoreboard()
    }

    /// Who is sent each of the rules' scoreboard fields.
    pub fn field_audiences(&self) -> &FieldAudiences {
        &self.state.round_state.field_audiences
    }

    /// The rules, in their current state.
    pub fn rules(&self) -> &Rulebook {
        &self.state.rules
    }

    /// The players' shots that the last step accepted.
    pub fn fired_shots(&self) -> impl Iterator<Item = (ShotNumber, FiredShot)> + '_ {
        self.state.attempts().filter_map(|(_, attempt)| Some((attempt.number, attempt.outcome.ok()?)))
    }

    /// The bullets that the last step fired, including those of the rules and the emitters.
    pub fn shots(&self) -> &[Shot] {
        &self.shots
    }

    /// The bullet pipeline, which holds the last step's hits and impacts.
    pub fn bullets(&self) -> &Bullets {
        &self.state.bullets
    }

    /// How many events to reserve memory for. Only a step with tens of thousands of hits produces more.
    pub fn max_events(&self) -> usize {
        self.state.players.len() * (MAX_COMMANDS + 2) + RESERVED_EVENTS + MAX_NOTES_PER_TICK
    }

    /// The counters since the start of the match.
    pub fn totals(&self) -> WorldStats {
        let counters = self.state.bullets.counters();
        WorldStats {
            bullets: self.state.bullets.len(),
            spawned: counters.spawned,
            hits_player: counters.hit_target,
            hits_world: counters.hit_map,
            projectiles_refused: self.state.round_state.projectiles_refused + counters.refused,
            skeletons_posed: self.history.skeletons_posed(),
            rewound_subticks: self.state.rewound_subticks,
        }
    }

    /// A hash of the whole state. It is the same at any thread count and on any instruction set.
    pub fn hash(&self) -> u64 {
        self.state.full_hash()
    }

    /// Allocates an empty checkpoint of the right size for [`Self::save`].
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint::new(self.state.tick, &self.assets, &self.settings)
    }

    /// Copies the state into `checkpoint`.
    pub fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.copy_from(&self.state);
    }

    /// Rolls back to `checkpoint`, which must be no more than `rollback_ticks` old.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.state.copy_from(checkpoint);
        self.mark_every_entity_changed();
    }
}
