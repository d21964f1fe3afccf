//! A sliding window of the match's history, through which shots are re-simulated.
//!
//! The poses come from replaying the match, and are then exactly the server's. If the match cannot be replayed, they
//! are interpolated from the recording's states.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;
use tickshot::recording::Replay;
use tickshot_sim::ballistics::Integrator;
use tickshot_sim::bullets::{Step, Targets};
use tickshot_sim::entity::{EntityHistory, EntityState, EntityTarget, MAX_HITTABLE_ENTITIES, index_count};
use tickshot_sim::grid::TargetId;
use tickshot_sim::history::{History, Rewind};
use tickshot_sim::map::{Bounds, MapState, MapView};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::Figure;
use tickshot_sim::time::{SUBTICKS, TICK_HZ, Tick, View};

use super::recorded_states::RecordedStates;
use super::segment::Segment;

/// A bullet that passes further than this from every player is not counted as missing anyone.
pub const NEAR_M: f32 = 3.0;
/// Shots fired within this many ticks are explained together.
pub const BATCH_TICKS: i64 = 128;
/// The longest time for which a bullet is followed.
const MAX_FLIGHT_S: f32 = 8.0;
/// The history needed before a shot, which is the largest rewind cap plus the gap to the snapshot before it.
const REWIND_TICKS: i64 = TICK_HZ + 3 + View::MAX_GAP_TICKS;
/// A shot is normally fired within this many ticks of its time on the input clock.
const MAX_INPUT_LAG_TICKS: i64 = 16;

/// Where poses come from.
pub enum PoseSource {
    /// A replay of the match. It is not run past `last`, because the file may be damaged there.
    Replay { replay: Box<Replay<File>>, last: Tick },
    /// The recorded states.
    States(Box<RecordedStates>),
}

/// The players' poses, the entities, the movers and the wind after one tick.
pub struct TickPoses {
    pub figures: Vec<Option<Figure>>,
    /// The entities, in order of index.
    pub entities: Vec<EntityState>,
    /// The entities that bullets can hit, as clients were sent them. After a rollback, that may differ from `entities`.
    pub entity_targets: Vec<EntityTarget>,
    pub map: MapState,
    /// The wind that applies during the next tick.
    pub wind_mps: Vec3,
}

impl PoseSource {
    /// Returns the poses of `tick`, or `None` outside the recording. Ticks must be requested in rising order.
    fn poses(&mut self, tick: Tick, players: usize, assets: &MatchAssets) -> Result<Option<TickPoses>> {
        match self {
            Self::Replay { last, .. } if tick > *last => Ok(None),
            Self::Replay { replay, .. } => {
                if tick.0 > replay.tick() + 1 {
                    replay.seek(tick.0)?;
                } else if tick.0 > replay.tick() {
                    replay.step()?;
                }
                if let Some(tick) = replay.diverged_at() {
                    bail!("can be shown, but not re-simulated: it comes out otherwise from tick {tick}");
                }
                let world = replay.world();
                if tick > world.tick() {
                    return Ok(None);
                }
                let figure = |player| world.history().pose(tick, player).map(|pose| pose.figure());
                let entities = world.state().entities();
                let entity = |index| Some(entities.published(index)?.state);
                let entity_history = world.entity_history();
                let entity_target = |index| entity_history.target(tick, index).copied();
                Ok(Some(TickPoses {
                    figures: (0..players).map(figure).collect(),
                    entities: (0..index_count(entities.capacity())).filter_map(entity).collect(),
                    entity_targets: (0..entity_history.capacity()).filter_map(entity_target).collect(),
                    map: world.state().map_state().clone(),
                    wind_mps: world.scoreboard().wind_mps(),
                }))
            }
            Self::States(states) => Ok(states.poses(tick, players, assets)),
        }
    }
}

/// Holds poses and wind from before a batch of shots was fired until their flights end.
pub struct HistoryWindow<'a> {
    pub assets: &'a MatchAssets,
    pub integrator: Integrator,
    history: History,
    /// This has no capacity until the first entity with hitboxes appears.
    entity_history: EntityHistory,
    /// The entities after each tick. Ticks in which none changed share one list.
    entities: Vec<Arc<[EntityState]>>,
    winds_mps: Vec<Vec3>,
    /// The movers after each tick. Ticks in which none changed share one state.
    maps: Vec<Arc<MapState>>,
    players: usize,
    flight_ticks: i64,
    is_exact: bool,
    /// The last tick in the window, and the last tick in the window that the recording has.
    newest: Tick,
    last_recorded: Tick,
}

impl<'a> HistoryWindow<'a> {
    /// Creates an empty window, for player ids below `players`.
    pub fn new(assets: &'a MatchAssets, players: usize, source: &PoseSource) -> Self {
        let content = &assets.content;
        let flights_s = content.weapons.iter().map(|weapon| content.cartridge(weapon.ammo).max_flight_s);
        let flight_ticks = (flights_s.fold(0.0, f32::max).min(MAX_FLIGHT_S) * TICK_HZ as f32) as i64 + 2;
        let ticks = (REWIND_TICKS + BATCH_TICKS + flight_ticks + 2) as usize;
        Self {
            assets,
            integrator: Integrator::new(&content.ammo, &content.air),
            history: History::new(ticks, players),
            entity_history: EntityHistory::new(ticks, 0),
            entities: vec![Arc::default(); ticks],
            winds_mps: vec![content.air.wind_mps; ticks],
            maps: std::iter::repeat_n(Arc::new(MapState::new(&assets.map)), ticks).collect(),
            players,
            flight_ticks,
            is_exact: matches!(source, PoseSource::Replay { .. }),
            newest: Tick(i64::MIN / 2),
            last_recorded: Tick(i64::MIN / 2),
        }
    }

    /// Moves the window to hold the flights of shots fired in the [`BATCH_TICKS`] from `first`.
    pub fn advance_to(&mut self, first: Tick, source: &mut PoseSource) -> Result<()> {
        let oldest = first - REWIND_TICKS;
        let newest = first + BATCH_TICKS + self.flight_ticks;
        for tick in (oldest.max(self.newest + 1).0..=newest.0).map(Tick) {
            let poses = source.poses(tick, self.players, self.assets)?;
            let slot = tick.slot(self.winds_mps.len());
            let mut figures = Vec::new();
            self.maps[slot] = self.maps[(tick - 1).slot(self.maps.len())].clone();
            self.record_entities(tick, poses.as_ref());
            if let Some(poses) = poses {
                if *self.maps[slot] != poses.map {
                    self.maps[slot] = poses.map.into();
                }
                figures = poses.figures;
                self.winds_mps[slot] = poses.wind_mps;
                self.last_recorded = tick;
            }
            self.history.record(tick, figures.into_iter().chain(std::iter::repeat(None)), self.assets);
            self.history.build_grid(tick - 1, &self.assets.map);
            self.newest = tick;
        }
        Ok(())
    }

    fn record_entities(&mut self, tick: Tick, poses: Option<&TickPoses>) {
        let ticks = self.entities.len();
        let entities = poses.map_or(&[][..], |poses| &poses.entities);
        let previous = &self.entities[(tick - 1).slot(ticks)];
        self.entities[tick.slot(ticks)] =
            if **previous == *entities { previous.clone() } else { entities.into() };

        let targets = poses.map_or(&[][..], |poses| &poses.entity_targets);
        if !targets.is_empty() && self.entity_history.capacity() == 0 {
            self.entity_history = EntityHistory::new(ticks, MAX_HITTABLE_ENTITIES);
        }
        self.entity_history.record(tick, targets.iter().copied());
        self.entity_history.build_grid(tick - 1);
    }

    /// Returns the entities after `tick`, in order of index.
    pub fn entities(&self, tick: Tick) -> &[EntityState] {
        &self.entities[tick.slot(self.entities.len())]
    }

    /// Returns whether the poses are exactly the server's.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Returns the map as a bullet meets it in `step`.
    pub fn map(&self, step: &Step) -> MapView<'_> {
        // The movers' clock runs close to the server's. By this tick, the server had made every change that the bullet
        // can meet, and had forgotten none of them.
        let lead_ticks = (i64::from(step.mover_lead) / SUBTICKS).max(0);
        let tick = (step.start.tick() + lead_ticks + MAX_INPUT_LAG_TICKS).min(self.newest);
        self.assets.map_in(&self.maps[tick.slot(self.maps.len())]).known_by(step.knowledge())
    }

    /// Returns the players and the entities with hitboxes, with the riders of movers placed for `step`.
    pub fn rewind(&self, step: &Step) -> Rewind<'_> {
        self.history.rewind(self.assets).with_map(self.map(step)).with_entities(&self.entity_history)
    }

    pub fn targets(&self) -> impl Iterator<Item = TargetId> + use<> {
        (0..self.players).map(|id| TargetId(id as u8))
    }

    /// Returns the last tick through which a bullet fired in tick `fired` is followed.
    pub fn horizon(&self, fired: Tick) -> Tick {
        (fired + self.flight_ticks).min(self.last_recorded).max(fired)
    }

    /// Returns the wind in which bullets flew during `tick`.
    pub fn wind_mps(&self, tick: Tick) -> Vec3 {
        self.winds_mps[(tick - 1).slot(self.winds_mps.len())]
    }

    /// Returns the space within [`NEAR_M`] of the bounding box of all players, during the step of `segment`.
    fn space_near_players(&self, segment: &Segment) -> Bounds {
        let rewind = self.rewind(&segment.step);
        rewind.grid(segment.step.start.tick()).map_or(Bounds::EMPTY, |grid| grid.bounds().grown(NEAR_M))
    }

    pub fn is_near_anyone(&self, segment: &Segment) -> bool {
        self.space_near_players(segment).touches(&Bounds::of([segment.from, segment.to]))
    }

    /// Returns whether a bullet that continues from `segment` may still come near a player. A bullet above the
    /// players may, because it will fall.
    pub fn may_pass_near_anyone(&self, segment: &Segment) -> bool {
        let Bounds { min, max } = self.space_near_players(segment);
        let direction = segment.to - segment.from;
        let leaving = segment.to.cmplt(min) & direction.cmple(Vec3::ZERO)
            | segment.to.cmpgt(max.with_y(f32::INFINITY)) & direction.cmpge(Vec3::ZERO);
        !leaving.any()
    }
}
