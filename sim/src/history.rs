//! The history for lag compensation: every player's pose at each recent tick, exactly as it was sent to
//! clients.
//!
//! Rewinding reads the history and changes nothing. A tick's record holds only a few numbers for each player.
//! Skeletons are posed lazily, when a bullet first comes near, and that pose is cached for later bullets in
//! the same tick.
//!
//! [`interpolate_figure`] is the only interpolation between two ticks. It produces both what a client draws
//! and what the server tests.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec3;

use crate::bullets::{Step, Sweep, Targets};
use crate::character::CharacterId;
use crate::entity::{EntityHistory, EntityRewind};
use crate::grid::{Grid, TargetId};
use crate::hitbox::{Hitboxes, Torso};
use crate::map::{Bounds, Map, MapView};
use crate::match_assets::MatchAssets;
use crate::pose::{Figure, Pose};
use crate::time::{Moment, Tick, View};

/// The margin that grid boxes have for rounding error, up to 8 km from the origin.
const GRID_MARGIN_M: f32 = 0.005;

/// Interpolates a player by `weight` from `from` to `to`, and returns the result in world space with movers
/// at their positions for `mover_time`. If the player has died or been teleported by `to`, they stay at `from`.
pub fn interpolate_figure(
    from: &Figure,
    to: Option<&Figure>,
    weight: f32,
    map: MapView<'_>,
    mover_time: Moment,
) -> Figure {
    let in_world = |figure: &Figure| figure.grounded(|mover| map.offset(mover, mover_time));
    match to {
        Some(to) if from.is_continuous_with(to) && weight > 0.0 => {
            in_world(from).blend(&in_world(to), weight)
        }
        _ => in_world(from),
    }
}

/// One living player at one tick.
#[derive(Clone, Copy)]
struct PlayerRecord {
    figure: Figure,
    /// A bounding box of the hitboxes, relative to the feet.
    bound: Bounds,
}

/// Every player at one tick.
struct TickRecord {
    tick: Option<Tick>,
    entries: Box<[Option<PlayerRecord>]>,
    /// Each player's hitboxes, once a bullet has needed them.
    posed: Box<[OnceLock<Hitboxes>]>,
    /// The broadphase for the step that starts at this tick. It is valid only if `has_grid` is set.
    grid: Box<Grid>,
    has_grid: bool,
}

/// A ring buffer that has one record for each recent tick.
pub struct History {
    records: Vec<TickRecord>,
    skeletons_posed: AtomicU64,
}

impl History {
    /// Creates a history of `ticks` ticks for `players` players.
    pub fn new(ticks: usize, players: usize) -> Self {
        let record = |_| TickRecord {
            tick: None,
            entries: vec![None; players].into(),
            posed: (0..players).map(|_| OnceLock::new()).collect(),
            grid: Box::new(Grid::with_capacity(players)),
            has_grid: false,
        };
        Self { records: (0..ticks).map(record).collect(), skeletons_posed: AtomicU64::new(0) }
    }

    /// Whether `tick` is in the history.
    pub fn has_tick(&self, tick: Tick) -> bool {
        self.record_at(tick).is_some()
    }

    /// The pose that was sent for the player with this index at `tick`, if they were alive and the tick is in
    /// the history.
    pub fn pose(&self, tick: Tick, player: usize) -> Option<Pose> {
        self.record_at(tick)?.entries.get(player)?.as_ref().map(|entry| Pose::of(&entry.figure))
    }

    /// The total number of skeletons that have been posed for bullets.
    pub fn skeletons_posed(&self) -> u64 {
        self.skeletons_posed.load(Relaxed)
    }

    /// Records `tick`, with one figure for each player slot. It replaces the oldest tick.
    pub fn record(
        &mut self,
        tick: Tick,
        figures: impl Iterator<Item = Option<Figure>>,
        assets: &MatchAssets,
    ) {
        let slot = tick.slot(self.records.len());
        let record = &mut self.records[slot];
        record.tick = Some(tick);
        record.has_grid = false;
        for ((entry, posed), figure) in record.entries.iter_mut().zip(&mut record.posed).zip(figures) {
            *entry = figure.map(|figure| PlayerRecord { figure, bound: assets.poser.bound(&figure) });
            if posed.get().is_some() {
                posed.take();
            }
        }
    }

    /// Builds the broadphase for the step from `tick` to the next tick. Both ticks must have been recorded.
    pub fn build_grid(&mut self, tick: Tick, map: &Map) {
        let slots = [tick, tick + 1].map(|tick| tick.slot(self.records.len()));
        let Ok([from, to]) = self.records.get_disjoint_mut(slots) else { return };
        if from.tick != Some(tick) || to.tick != Some(tick + 1) {
            return;
        }
        let swept = from.entries.iter().zip(&to.entries).zip(0..).filter_map(|((from, to), target)| {
            let (from, to) = step_ends(from, to)?;
            let feet = feet_bounds(&from.figure, map).union(feet_bounds(&to.figure, map));
            let bound = from.bound.union(to.bound);
            Some((
                TargetId(target),
                Bounds { min: feet.min + bound.min, max: feet.max + bound.max }.grown(GRID_MARGIN_M),
            ))
        });
        from.grid.rebuild(swept);
        from.has_grid = true;
    }

    /// Returns this history as a source of poses for bullets. Once the map has changed, add [`Rewind::with_map`].
    pub fn rewind<'a>(&'a self, assets: &'a MatchAssets) -> Rewind<'a> {
        Rewind { history: self, assets, map: MapView::from(&*assets.map), entities: None }
    }

    fn record_at(&self, tick: Tick) -> Option<&TickRecord> {
        Some(&self.records[tick.slot(self.records.len())]).filter(|record| record.tick == Some(tick))
    }
}

/// The two ticks that a step interpolates between, and one player's record at each.
#[derive(Clone, Copy)]
struct Interval<'a> {
    view: View,
    from: &'a PlayerRecord,
    to: &'a PlayerRecord,
}

/// A player's records at both ends of a step. If they die or are teleported during the step, the first record
/// serves for both.
fn step_ends<'a>(
    from: &'a Option<PlayerRecord>,
    to: &'a Option<PlayerRecord>,
) -> Option<(&'a PlayerRecord, &'a PlayerRecord)> {
    let from = from.as_ref()?;
    Some((from, to.as_ref().filter(|to| from.figure.is_continuous_with(&to.figure)).unwrap_or(from)))
}

/// A box around every position that the feet may have. Each bullet has its own clock for movers, so a player
/// who rides a mover may be anywhere along its travel.
fn feet_bounds(figure: &Figure, map: &Map) -> Bounds {
    let travel = figure.riding.and_then(|id| map.movers.get(usize::from(id.0))).map(|mover| mover.travel);
    Bounds::of([figure.position, figure.position + travel.unwrap_or(Vec3::ZERO)])
}

/// Adapts a [`History`] to the [`Targets`] interface that bullets use.
#[derive(Clone, Copy)]
pub struct Rewind<'a> {
    history: &'a History,
    assets: &'a MatchAssets,
    entities: Option<EntityRewind<'a>>,
    map: MapView<'a>,
}

impl<'a> Rewind<'a> {
    /// Places the riders of movers on the movers of `map`.
    #[must_use]
    pub fn with_map(self, map: MapView<'a>) -> Self {
        Self { map, ..self }
    }

    /// Adds the entities of `history` to what bullets can hit.
    #[must_use]
    pub fn with_entities(self, history: &'a EntityHistory) -> Self {
        Self { entities: if history.capacity() > 0 { Some(history.rewind()) } else { None }, ..self }
    }

    /// The two ticks that a step interpolates between, and a target's record at each.
    fn interval(&self, target: TargetId, step: &Step) -> Option<Interval<'_>> {
        let tick = step.start.tick();
        let view =
            step.view.filter(View::spans_a_gap).unwrap_or(View { from: tick, to: tick + 1, at: step.start });
        let entry = |tick: Tick| self.history.record_at(tick)?.entries.get(usize::from(target.0));
        let (from, to) = step_ends(entry(view.from)?, entry(view.to)?)?;
        Some(Interval { view, from, to })
    }

    fn figure(&self, interval: Interval, at: Moment, step: &Step) -> Figure {
        let Interval { view, from, to } = interval;
        interpolate_figure(
            &from.figure,
            Some(&to.figure),
            view.weight(at),
            self.map.known_by(step.knowledge()),
            at + i64::from(step.mover_lead),
        )
    }

    fn pose(&self, figure: &Figure) -> Hitboxes {
        self.history.skeletons_posed.fetch_add(1, Relaxed);
        let mut hitboxes = Hitboxes::new();
        self.assets.poser.pose(figure, &mut hitboxes);
        hitboxes
    }

    /// The character of `target` during `step`, if they are alive.
    pub fn character(&self, target: TargetId, step: &Step) -> Option<CharacterId> {
        Some(self.interval(target, step)?.from.figure.character)
    }

    /// The position of the feet of `target` at `tick`, with movers at their positions for `mover_time`.
    pub fn feet(&self, target: TargetId, tick: Tick, mover_time: Moment) -> Option<Vec3> {
        let entry = self.history.record_at(tick)?.entries.get(usize::from(target.0))?.as_ref()?;
        Some(interpolate_figure(&entry.figure, None, 0.0, self.map, mover_time).position)
    }
}

impl Targets for Rewind<'_> {
    fn entities(&self) -> Option<&dyn Targets> {
        self.entities.as_ref().map(|entities| entities as &dyn Targets)
    }

    fn id_limit(&self) -> usize {
        self.history.records.first().map_or(0, |record| record.entries.len())
    }

    fn grid(&self, tick: Tick) -> Option<&Grid> {
        self.history.record_at(tick).filter(|record| record.has_grid).map(|record| &*record.grid)
    }

    fn sweep(&self, target: TargetId, step: &Step) -> Option<Sweep> {
        let interval @ Interval { from, to, .. } = self.interval(target, step)?;
        let needs_no_interpolation =
            step.view.is_none() && from.figure.riding.is_none() && to.figure.riding.is_none();
        let [from_feet, to_feet] = if needs_no_interpolation {
            [from.figure.position, to.figure.position]
        } else {
            [step.start, step.end()].map(|at| self.figure(interval, at, step).position)
        };
        Some(Sweep {
            life: from.figure.life,
            from: from_feet,
            to: to_feet,
            bound: from.bound.union(to.bound),
        })
    }

    fn hitboxes(&self, target: TargetId, step: &Step, visit: &mut dyn FnMut(&Hitboxes)) {
        let Some(interval @ Interval { view, from, .. }) = self.interval(target, step) else { return };
        // A pose that is exactly on a tick is shared by every bullet, so it is cached.
        if step.start == view.from.moment()
            && let Some(record) = self.history.record_at(view.from)
        {
            visit(record.posed[usize::from(target.0)].get_or_init(|| self.pose(&from.figure)));
        } else {
            visit(&self.pose(&self.figure(interval, step.start, step)));
        }
    }

    fn torso(&self, target: TargetId, step: &Step) -> Option<Torso> {
        let figure = self.figure(self.interval(target, step)?, step.start, step);
        Some(self.assets.content.movement_of(figure.character).torso(figure.stance))
    }
}
