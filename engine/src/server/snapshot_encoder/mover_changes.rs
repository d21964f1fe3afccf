//! Tracks the snapshot in which each mover last changed, so that a mover at rest is not sent again.
//!
//! Changes are found by comparing states, and not from the ticks in them, because rollback can alter the past.

use tickshot_sim::map::{MAX_MOVERS, MapState, MoverHistory, MoverId};
use tickshot_sim::time::Tick;

/// Every mover as the newest snapshot has it.
pub(in crate::server) struct MoverChanges {
    histories: Vec<MoverHistory>,
    /// For each mover, the first snapshot that had its present history, or `None` if it has never changed.
    changed_in: [Option<Tick>; MAX_MOVERS],
    newest_change: Option<Tick>,
}

impl MoverChanges {
    pub fn new() -> Self {
        Self {
            histories: vec![MoverHistory::default(); MAX_MOVERS],
            changed_in: [None; MAX_MOVERS],
            newest_change: None,
        }
    }

    /// Takes the state for the snapshot of `tick`.
    pub fn store(&mut self, tick: Tick, state: &MapState) {
        for ((stored, changed_in), history) in
            self.histories.iter_mut().zip(&mut self.changed_in).zip(&state.histories)
        {
            if stored != history {
                stored.clone_from(history);
                *changed_in = Some(tick);
                self.newest_change = Some(tick);
            }
        }
    }

    /// The movers that a client with `baseline` may not have in their present state.
    pub fn since(&self, baseline: Option<Tick>) -> impl Iterator<Item = (MoverId, &MoverHistory)> {
        let count = if self.newest_change > baseline { MAX_MOVERS as u8 } else { 0 };
        let is_new = move |id: &MoverId| self.changed_in[id.index()] > baseline;
        (0..count).map(MoverId).filter(is_new).map(|id| (id, &self.histories[id.index()]))
    }
}
