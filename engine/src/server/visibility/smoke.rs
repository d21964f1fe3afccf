//! Finds the part of each smoke behind which players may be withheld.
//!
//! A client draws smoke between two snapshots, and the earlier of them may be some way back. So only the space that
//! the smoke has filled throughout the last quarter of a second counts. Smoke that is new, has grown or has moved hides
//! nobody in the new space until then, and smoke that shrinks or ends stops hiding in the same snapshot.

use tickshot_sim::entity::{EntityId, EntityState, MAX_SMOKES, SMOKE_MARGIN_M, Smoke};
use tickshot_sim::time::Tick;

/// This covers the longest interval between two snapshots, even if one between them is lost.
const WINDOW_TICKS: usize = 32;

struct TrackedSmoke {
    id: EntityId,
    now: Smoke,
    /// Its sphere in each recent tick, as a ring. The ticks before it existed have no radius.
    recent: [Smoke; WINDOW_TICKS],
    /// The sphere that lies within all of those, less the margin.
    core: Smoke,
}

pub(super) struct SmokeTracker(Vec<TrackedSmoke>);

impl SmokeTracker {
    pub fn new() -> Self {
        // All of one tick's new smoke may be added before the old is removed.
        Self(Vec::with_capacity(2 * MAX_SMOKES))
    }

    /// Takes the new state of one entity index.
    pub fn set(&mut self, index: usize, state: Option<&EntityState>) {
        let smoke = state.and_then(|state| Some((state.id, state.smoke()?)));
        let position = self.0.iter().position(|tracked| tracked.id.index() == index);
        if let Some(position) = position {
            match smoke {
                Some((id, now)) if id == self.0[position].id => {
                    self.0[position].now = now;
                    return;
                }
                _ => _ = self.0.swap_remove(position),
            }
        }
        if let Some((id, now)) = smoke {
            self.0.push(TrackedSmoke { id, now, recent: [Smoke::default(); _], core: Smoke::default() });
        }
    }

    /// Updates the cores, once every change of `tick` has been set.
    pub fn end_tick(&mut self, tick: Tick) {
        for TrackedSmoke { now, recent, core, .. } in &mut self.0 {
            recent[tick.slot(WINDOW_TICKS)] = *now;
            let radii_m = recent.iter().map(|earlier| earlier.radius_m - earlier.center.distance(now.center));
            *core = Smoke {
                center: now.center,
                radius_m: radii_m.fold(f32::INFINITY, f32::min) - SMOKE_MARGIN_M,
            };
        }
    }

    /// Iterates over the index and the core of each smoke that can hide players.
    pub fn cores(&self) -> impl Iterator<Item = (usize, Smoke)> + '_ {
        self.0
            .iter()
            .filter(|tracked| tracked.core.radius_m > 0.0)
            .map(|tracked| (tracked.id.index(), tracked.core))
    }
}
