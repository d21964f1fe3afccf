//! Chooses the entities of each client's snapshot, and writes those that the client does not have yet.
//!
//! For each group of each entity's state, this keeps the tick of the last change. A client is sent the groups that
//! have changed since its baseline, so no earlier state is stored, and an entity at rest costs a bit in a few sets.

use glam::Vec3;
use tickshot_net::bits::BitWriter;
use tickshot_sim::entity::{Entities, EntitySet, EntityState, index_count};
use tickshot_sim::input::PlayerId;
use tickshot_sim::time::Tick;

use super::Selection;
use crate::protocol::BASELINE_TICKS;
use crate::protocol::snapshot::entities::{self, EncodedGroups, Group};

/// The most entities in a snapshot that are not in its baseline. They are repeated until one is acknowledged, so a
/// client gains this many in each round trip.
const MAX_ENTERING: usize = 128;

/// One entity's newest state.
#[derive(Clone, Copy)]
struct Tracked {
    /// For each group, the tick of its last change.
    changed_at: [Tick; Group::ALL.len()],
    encoded: EncodedGroups,
    state: EntityState,
}

impl Tracked {
    /// The mask of the groups that have changed since `baseline`.
    fn changes_since(&self, baseline: Tick) -> u32 {
        self.changed_at.iter().rfold(0, |mask, &tick| mask << 1 | u32::from(tick > baseline))
    }
}

/// What one client has been sent.
struct ClientSets {
    /// The set of each recent snapshot, indexed by tick. An entry means something only if that snapshot was sent.
    /// Its memory is reserved, and is not touched until the slot has a client.
    ring: Vec<EntitySet>,
    /// The tick of the newest snapshot.
    newest: Option<Tick>,
    /// The entities that have a record in that snapshot.
    recorded: EntitySet,
}

/// The newest state of every entity, and the sets that clients were recently sent.
#[derive(Default)]
pub(in crate::server) struct EntityEncoder {
    tracked: Vec<Option<Tracked>>,
    /// For each index, the tick of the last change and the size of a full record. They are kept apart from the
    /// states, because selection reads nothing else.
    last_change: Vec<Tick>,
    full_bits: Vec<u16>,
    /// The entities that may have changed since any baseline that can still be used.
    recent: EntitySet,
    /// This is empty in a match with no room for entities.
    clients: Vec<ClientSets>,
    /// Scratch space for the priority and the index of each entity that needs a record.
    queue: Vec<(u64, u16)>,
}

impl EntityEncoder {
    pub fn new(max_players: usize, capacity: usize) -> Self {
        if capacity == 0 {
            return Self::default();
        }
        let indices = index_count(capacity);
        let new_client = |_| ClientSets {
            ring: Vec::with_capacity(BASELINE_TICKS),
            newest: None,
            recorded: EntitySet::EMPTY,
        };
        Self {
            tracked: vec![None; indices],
            last_change: vec![Tick::default(); indices],
            full_bits: vec![0; indices],
            recent: EntitySet::EMPTY,
            clients: (0..max_players).map(new_client).collect(),
            queue: Vec::with_capacity(indices),
        }
    }

    /// Whether the match has room for entities.
    pub fn is_used(&self) -> bool {
        !self.clients.is_empty()
    }

    /// Takes the states that were published in `tick`. Only those in `changed` may differ from the last call.
    pub fn update(&mut self, tick: Tick, entities: &Entities, changed: &EntitySet) {
        for index in changed.iter() {
            self.set_state(tick, index, entities.published(index).map(|published| &published.state));
        }
        if self.is_used() && tick.slot(BASELINE_TICKS) == 0 {
            let is_recent = |&index: &usize| tick - self.last_change[index] < BASELINE_TICKS as i64;
            self.recent = self.recent.iter().filter(is_recent).collect();
        }
    }

    /// Takes the state that one index has from `tick` on.
    pub fn set_state(&mut self, tick: Tick, index: usize, state: Option<&EntityState>) {
        let slot = &mut self.tracked[index];
        let Some(state) = state else {
            *slot = None;
            return;
        };
        let mut changed_at = [tick; Group::ALL.len()];
        if let Some(old) = slot {
            for group in Group::ALL.into_iter().filter(|group| !group.differs(&old.state, state)) {
                changed_at[group as usize] = old.changed_at[group as usize];
            }
        }
        if changed_at.contains(&tick) {
            self.last_change[index] = tick;
            self.recent.insert(index);
        }
        let encoded = EncodedGroups::new(state);
        self.full_bits[index] = encoded.record_bits(Group::FULL_MASK) as u16;
        *slot = Some(Tracked { changed_at, encoded, state: *state });
    }

    /// The entities in the snapshot of `tick`, which must be a recent one that `viewer` was sent.
    pub fn sent_to(&self, viewer: PlayerId, tick: Tick) -> &EntitySet {
        &self.clients[viewer.index()].ring[tick.slot(BASELINE_TICKS)]
    }

    /// Chooses the entities of a client's snapshot of `tick` from those that it is `allowed`. If their records exceed
    /// `room_bits`, those nearest to `eye` go first. A snapshot that is resent keeps its first choice.
    pub fn select(
        &mut self,
        tick: Tick,
        selection: &Selection,
        allowed: EntitySet,
        room_bits: usize,
        eye: impl FnOnce() -> Vec3,
    ) {
        if self.clients[selection.viewer.index()].newest == Some(tick) {
            return;
        }
        let base = *self.base_set(selection);
        let entering = allowed - base;
        let mut recorded = entering;
        if let Some(baseline) = selection.baseline {
            for index in (allowed & base & self.recent).iter() {
                recorded.set(index, self.last_change[index] > baseline);
            }
        }
        let most_bits: usize = recorded.iter().map(|index| usize::from(self.full_bits[index])).sum();
        let mut set = allowed;
        if most_bits > room_bits || entering.len() > MAX_ENTERING {
            let left_out = self.leave_out(selection, &recorded, &base, room_bits, eye());
            set = set - left_out;
            recorded = recorded - left_out;
        }
        let client = &mut self.clients[selection.viewer.index()];
        client.ring.resize(BASELINE_TICKS, EntitySet::EMPTY);
        client.ring[tick.slot(BASELINE_TICKS)] = set;
        client.newest = Some(tick);
        client.recorded = recorded;
    }

    /// Writes the entities that [`Self::select`] chose for the snapshot of `tick`.
    pub fn write(&self, out: &mut BitWriter<'_>, tick: Tick, selection: &Selection) {
        let Some(client) = self.clients.get(selection.viewer.index()) else {
            entities::write_none(out);
            return;
        };
        let base = self.base_set(selection);
        let removed = *base - *self.sent_to(selection.viewer, tick);
        entities::write(out, base, &removed, &client.recorded, |index| {
            let tracked = self.tracked[index].as_ref().expect("only entities that exist are allowed");
            (
                &tracked.encoded,
                selection.baseline.map_or(Group::FULL_MASK, |baseline| tracked.changes_since(baseline)),
            )
        });
    }

    fn base_set(&self, selection: &Selection) -> &EntitySet {
        selection.baseline.map_or(&EntitySet::EMPTY, |baseline| self.sent_to(selection.viewer, baseline))
    }

    /// Returns those of `recorded` that do not fit. Smoke has the first claim, because players may be withheld behind
    /// it. Next come the entities of the client's last snapshot, so that none flickers, and then the nearest.
    fn leave_out(
        &mut self,
        selection: &Selection,
        recorded: &EntitySet,
        base: &EntitySet,
        mut room_bits: usize,
        eye: Vec3,
    ) -> EntitySet {
        let newest = self.clients[selection.viewer.index()].newest;
        let last_set = newest.map_or(EntitySet::EMPTY, |tick| *self.sent_to(selection.viewer, tick));
        self.queue.clear();
        for index in recorded.iter() {
            let Some(Tracked { state, .. }) = &self.tracked[index] else { continue };
            let rank = u64::from(!state.blocks_sight) << 1 | u64::from(!last_set.contains(index));
            // A carried entity's position is relative to its carrier.
            let position = if state.carrier.is_some() { eye } else { state.transform.position_m() };
            self.queue.push((rank << 32 | u64::from(position.distance_squared(eye).to_bits()), index as u16));
        }
        self.queue.sort_unstable();

        let mut left_out = *recorded;
        let mut entering = 0;
        for index in self.queue.iter().map(|&(_, index)| usize::from(index)) {
            let (bits, is_entering) = match (&self.tracked[index], selection.baseline) {
                (Some(tracked), Some(baseline)) if base.contains(index) => {
                    (tracked.encoded.record_bits(tracked.changes_since(baseline)), false)
                }
                _ => (self.full_bits[index].into(), true),
            };
            if bits <= room_bits && !(is_entering && entering == MAX_ENTERING) {
                room_bits -= bits;
                entering += usize::from(is_entering);
                left_out.remove(index);
            }
        }
        left_out
    }
}
