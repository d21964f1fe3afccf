//! The entities that the client was sent in the last few seconds. A killcam shows these, so the server neither stores
//! nor sends any for it, and a killcam cannot give one away.

use std::collections::VecDeque;

use tickshot_sim::entity::{EntitySet, EntityState, PackedTransform};
use tickshot_sim::time::{Tick, View};

use crate::client::entity_buffer::EntityBuffer;
use crate::client::snapshot_buffer::SnapshotBuffer;
use crate::protocol::killcam::MAX_CLIP_TICKS;

#[derive(Default)]
pub(super) struct EntityLog {
    /// The indices in each snapshot, oldest first. It starts with the first snapshot that has any.
    sets: VecDeque<(Tick, EntitySet)>,
    states: EntityBuffer,
}

impl EntityLog {
    /// Adds the newest of `snapshots`, which must be newer than the last one added.
    pub fn record(&mut self, snapshots: &SnapshotBuffer) {
        let tick = snapshots.newest;
        let Some(snapshot) = snapshots.get(tick) else { return };
        if self.sets.is_empty() && snapshot.entities.is_empty() {
            return;
        }
        let expired = tick - MAX_CLIP_TICKS;
        self.sets.drain(..self.sets.partition_point(|(logged, _)| *logged <= expired));
        self.sets.push_back((tick, snapshot.entities));
        for state in snapshot.entities.iter().filter_map(|index| snapshots.entity(index, tick)) {
            if self.states.get(state.id.index(), tick) != Some(state) {
                self.states.insert(tick, state, expired);
            }
        }
    }

    /// The entities at `tick`. If the client has no snapshot of that tick, they are interpolated.
    pub fn at(&self, tick: Tick) -> impl Iterator<Item = EntityState> + '_ {
        let later = self.sets.partition_point(|(logged, _)| *logged <= tick);
        let earlier = later.checked_sub(1).map(|index| &self.sets[index]);
        earlier.into_iter().flat_map(move |(from, set)| {
            set.iter().filter_map(move |index| {
                let mut state = *self.states.get(index, *from)?;
                if let Some((to, _)) =
                    self.sets.get(later).filter(|(_, set)| *from < tick && set.contains(index))
                {
                    let weight = View { from: *from, to: *to, at: tick.moment() }.weight(tick.moment());
                    state.transform =
                        PackedTransform::of(state.interpolate(self.states.get(index, *to), weight));
                }
                Some(state)
            })
        })
    }
}
