//! Keeps the entities of the recent snapshots.
//!
//! A snapshot holds only a set of indices. Each state is stored once, with the tick of the snapshot that brought it,
//! and serves for every later snapshot until another replaces it. An entity at rest therefore costs nothing here either.

use std::collections::VecDeque;

use tickshot_sim::entity::EntityState;
use tickshot_sim::time::Tick;

/// The recent states of each entity index.
#[derive(Default)]
pub(crate) struct EntityBuffer {
    /// For each index, its states in order of tick.
    states: Vec<VecDeque<(Tick, EntityState)>>,
}

impl EntityBuffer {
    /// The state at `index` in the snapshot of `tick`, whose set must hold that index.
    pub fn get(&self, index: usize, tick: Tick) -> Option<&EntityState> {
        let states = self.states.get(index)?;
        let (_, state) = match states.back()? {
            newest if newest.0 <= tick => newest,
            _ => &states[states.partition_point(|(since, _)| *since <= tick).checked_sub(1)?],
        };
        Some(state)
    }

    /// Stores a state from the snapshot of `tick`, and forgets those that only snapshots before `oldest` need.
    pub fn insert(&mut self, tick: Tick, state: &EntityState, oldest: Tick) {
        let index = state.id.index();
        if index >= self.states.len() {
            self.states.resize_with(index + 1, VecDeque::new);
        }
        let states = &mut self.states[index];
        while states.get(1).is_some_and(|(since, _)| *since <= oldest) {
            states.pop_front();
        }
        match states.binary_search_by_key(&tick, |(since, _)| *since) {
            Ok(position) => states[position].1 = *state,
            Err(position) => states.insert(position, (tick, *state)),
        }
    }
}
