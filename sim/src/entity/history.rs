//! The history for lag compensation of the entities that have hitboxes. It works as the players' history does, and
//! gives the bullet pipeline a second source of poses.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{EntityId, PackedHitboxes, PackedTransform, Transform};
use crate::bullets::{Step, Sweep, Targets};
use crate::grid::{Grid, TargetId};
use crate::hitbox::Hitboxes;
use crate::map::Bounds;
use crate::time::{Moment, Tick, View};

/// The margin that boxes have for rounding error.
const MARGIN_M: f32 = 0.005;

/// An entity that bullets can hit, at one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityTarget {
    /// Its id, whose index is below [`MAX_HITTABLE_ENTITIES`](super::MAX_HITTABLE_ENTITIES).
    pub id: EntityId,
    /// See [`EntityState::teleports`](super::EntityState::teleports).
    pub teleports: u8,
    /// Its transform, in world space.
    pub transform: PackedTransform,
    /// Its hitboxes.
    pub hitboxes: PackedHitboxes,
}

#[derive(Clone, Copy)]
struct Entry {
    target: EntityTarget,
    /// The radius that holds the hitboxes.
    reach_m: f32,
}

/// Every target at one tick.
struct TickRecord {
    tick: Option<Tick>,
    /// One entry for each index, up to the highest that is in use.
    entries: Vec<Option<Entry>>,
    /// The broadphase for the step that starts at this tick. It is valid only if `has_grid` is set.
    grid: Box<Grid>,
    has_grid: bool,
}

/// A ring buffer that has one record for each recent tick.
pub struct EntityHistory {
    records: Vec<TickRecord>,
    capacity: usize,
}

impl EntityHistory {
    /// Creates a history of `ticks` ticks, for indices below `capacity`. With a capacity of 0, it allocates nothing.
    pub fn new(ticks: usize, capacity: usize) -> Self {
        let record = |_| TickRecord {
            tick: None,
            entries: Vec::with_capacity(capacity),
            grid: Box::new(Grid::with_capacity(capacity)),
            has_grid: false,
        };
        Self { records: (0..if capacity == 0 { 0 } else { ticks }).map(record).collect(), capacity }
    }

    /// The number that every index is below.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Whether `tick` is in the history.
    pub fn has_tick(&self, tick: Tick) -> bool {
        self.record_at(tick).is_some()
    }

    /// The target that had `index` at `tick`, if there was one and the tick is in the history.
    pub fn target(&self, tick: Tick, index: usize) -> Option<&EntityTarget> {
        Some(&self.record_at(tick)?.entries.get(index)?.as_ref()?.target)
    }

    /// Records the targets of `tick`, in place of the oldest tick. Any beyond the capacity are left out.
    pub fn record(&mut self, tick: Tick, targets: impl Iterator<Item = EntityTarget>) {
        if self.records.is_empty() {
            return;
        }
        let slot = tick.slot(self.records.len());
        let record = &mut self.records[slot];
        record.tick = Some(tick);
        record.has_grid = false;
        record.entries.clear();
        for target in targets.filter(|target| target.id.index() < self.capacity) {
            let index = target.id.index();
            if index >= record.entries.len() {
                record.entries.resize(index + 1, None);
            }
            record.entries[index] = Some(Entry { target, reach_m: target.hitboxes.reach_m() + MARGIN_M });
        }
    }

    /// Builds the broadphase for the step from `tick` to the next tick. Both ticks must have been recorded.
    pub fn build_grid(&mut self, tick: Tick) {
        if !self.has_tick(tick) || !self.has_tick(tick + 1) {
            return;
        }
        let slots = [tick, tick + 1].map(|tick| tick.slot(self.records.len()));
        let Ok([from, to]) = self.records.get_disjoint_mut(slots) else { return };
        from.has_grid = !from.entries.is_empty();
        if from.has_grid {
            from.grid.rebuild((0..from.entries.len()).filter_map(|index| {
                let ends = step_ends(&from.entries, &to.entries, index)?;
                let path = Bounds::of(ends.map(|end| end.target.transform.position_m()));
                Some((TargetId(index as u8), path.grown(ends[0].reach_m)))
            }));
        }
    }

    /// Returns this history as a source of poses for bullets.
    pub fn rewind(&self) -> EntityRewind<'_> {
        EntityRewind(self)
    }

    fn record_at(&self, tick: Tick) -> Option<&TickRecord> {
        if self.records.is_empty() {
            return None;
        }
        Some(&self.records[tick.slot(self.records.len())]).filter(|record| record.tick == Some(tick))
    }
}

/// A target's entries at both ends of a step. If it is removed or teleported during the step, the first entry serves
/// for both.
fn step_ends<'a>(from: &'a [Option<Entry>], to: &'a [Option<Entry>], index: usize) -> Option<[&'a Entry; 2]> {
    let from = from.get(index)?.as_ref()?;
    let continues =
        |to: &&Entry| (to.target.id, to.target.teleports) == (from.target.id, from.target.teleports);
    Some([from, to.get(index).and_then(Option::as_ref).filter(continues).unwrap_or(from)])
}

/// Adapts an [`EntityHistory`] to the [`Targets`] interface that bullets use.
#[derive(Clone, Copy)]
pub struct EntityRewind<'a>(&'a EntityHistory);

/// The two ticks that a step interpolates between, and one target's entry at each.
struct Interval<'a> {
    view: View,
    ends: [&'a Entry; 2],
}

impl Interval<'_> {
    fn transform(&self, at: Moment) -> Transform {
        self.ends[0].target.transform.interpolate(&self.ends[1].target.transform, self.view.weight(at))
    }
}

impl EntityRewind<'_> {
    fn interval(&self, target: TargetId, step: &Step) -> Option<Interval<'_>> {
        let tick = step.start.tick();
        let view =
            step.view.filter(View::spans_a_gap).unwrap_or(View { from: tick, to: tick + 1, at: step.start });
        let from = &self.0.record_at(view.from)?.entries;
        let to = &self.0.record_at(view.to)?.entries;
        Some(Interval { view, ends: step_ends(from, to, target.0.into())? })
    }
}

impl Targets for EntityRewind<'_> {
    fn id_limit(&self) -> usize {
        self.0.capacity
    }

    fn grid(&self, tick: Tick) -> Option<&Grid> {
        self.0.record_at(tick).filter(|record| record.has_grid).map(|record| &*record.grid)
    }

    fn sweep(&self, target: TargetId, step: &Step) -> Option<Sweep> {
        let interval = self.interval(target, step)?;
        let [from, to] = [step.start, step.end()].map(|at| interval.transform(at).position);
        let Entry { target, reach_m } = interval.ends[0];
        Some(Sweep { life: target.id.life(), from, to, bound: Bounds::of([Vec3::ZERO]).grown(*reach_m) })
    }

    fn hitboxes(&self, target: TargetId, step: &Step, visit: &mut dyn FnMut(&Hitboxes)) {
        if let Some(interval) = self.interval(target, step) {
            visit(&interval.ends[0].target.hitboxes.pose(interval.transform(step.start).rotation));
        }
    }
}
