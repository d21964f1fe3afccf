//! The snapshots that one client was recently sent, and whose poses each of them held.
//!
//! The baseline of the client's next snapshot is one of these, and so are the two that each of its shots names.

use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::time::{Tick, View};

use crate::protocol::BASELINE_TICKS;
use crate::server::snapshot_encoder::{Selection, SnapshotEncoder};

pub(in crate::server) struct SentSnapshots {
    /// A ring, indexed by tick.
    ring: Box<[Option<(Tick, PlayerSet)>]>,
    acked: Option<Tick>,
    /// The tick and the selection of the newest snapshot.
    newest: Option<(Tick, Selection)>,
}

impl SentSnapshots {
    pub fn new() -> Self {
        Self { ring: vec![None; BASELINE_TICKS].into(), acked: None, newest: None }
    }

    /// Starts again for a new connection or match, without allocating.
    pub fn reset(&mut self) {
        self.ring.fill(None);
        self.acked = None;
        self.newest = None;
    }

    /// The players whose poses the client was sent at `tick`, or `None` if it was sent no such snapshot recently.
    pub fn known_at(&self, tick: Tick) -> Option<PlayerSet> {
        let (sent_tick, known) = self.ring[tick.slot(BASELINE_TICKS)]?;
        if sent_tick == tick { Some(known) } else { None }
    }

    /// The living players who were in neither snapshot of `view`, or `None` if the client was not recently sent both.
    pub fn withheld_from(&self, view: View, snapshots: &SnapshotEncoder) -> Option<PlayerSet> {
        let alive = snapshots.alive_at(view.from)? | snapshots.alive_at(view.to)?;
        Some(alive - self.known_at(view.from)? - self.known_at(view.to)?)
    }

    /// The newest snapshot that the client has acknowledged.
    pub fn acked(&self) -> Option<Tick> {
        self.acked
    }

    /// Takes the client's word that it has the snapshot of `tick`, if it was sent that one.
    pub fn acknowledge(&mut self, tick: Tick) {
        if self.known_at(tick).is_some() {
            self.acked = self.acked.max(Some(tick));
        }
    }

    /// Records that `viewer` is sent the newest of `snapshots` with the poses of `known`, and chooses its baseline.
    /// A snapshot that is resent keeps its first selection, because the client may hold either copy.
    pub fn select(&mut self, viewer: PlayerId, known: PlayerSet, snapshots: &SnapshotEncoder) -> Selection {
        let tick = snapshots.newest_tick();
        if let Some((newest_tick, selection)) = self.newest
            && newest_tick == tick
        {
            return selection;
        }
        self.ring[tick.slot(BASELINE_TICKS)] = Some((tick, known));
        let baseline = self.acked.filter(|&acked| snapshots.can_be_baseline(acked));
        let known_in_baseline = baseline.and_then(|baseline| self.known_at(baseline)).unwrap_or_default();
        let selection = Selection { viewer, known, baseline, known_in_baseline };
        self.newest = Some((tick, selection));
        selection
    }
}
