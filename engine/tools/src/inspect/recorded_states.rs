//! Estimates each tick from the states that a recording stores at 16 Hz, for a match that cannot be re-simulated.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;

use tickshot::PlayerId;
use tickshot::recording::{Entry, Reader, State};
use tickshot_sim::entity::{EntityState, PackedTransform};
use tickshot_sim::history::interpolate_figure;
use tickshot_sim::map::MapState;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::time::Tick;

use super::history_window::TickPoses;

/// A stored state, and every entity in it by index.
struct WholeState {
    state: State,
    entities: BTreeMap<usize, EntityState>,
}

/// Reads a recording forwards, and interpolates between its states.
pub struct RecordedStates {
    reader: Reader<File>,
    /// The states on either side of the last tick that was requested.
    pair: [Option<WholeState>; 2],
    /// The tick of each player's last death.
    deaths: HashMap<PlayerId, i64>,
    /// The movers, as far as the reader has got.
    map: MapState,
}

impl RecordedStates {
    pub fn new(reader: Reader<File>, assets: &MatchAssets) -> Self {
        Self { reader, pair: [None, None], deaths: HashMap::new(), map: MapState::new(&assets.map) }
    }

    /// Returns the poses of `tick`, or `None` if the recording has no state. Ticks must be requested in rising order.
    pub fn poses(&mut self, tick: Tick, players: usize, assets: &MatchAssets) -> Option<TickPoses> {
        self.read_past(tick);
        let to = self.pair[1].as_ref()?;
        let from = self.pair[0].as_ref().unwrap_or(to);
        let interval_ticks = (to.state.tick - from.state.tick).max(1);
        let weight = ((tick.0 - from.state.tick) as f32 / interval_ticks as f32).clamp(0.0, 1.0);

        // The moment of a spawn between two states is unknown, so a new life or entity is shown for the whole interval.
        let figure = |player: usize| {
            let of =
                |state: &State| state.players.iter().find(|entry| entry.player.index() == player)?.figure;
            let died_at = self.deaths.get(&PlayerId(player as u8));
            let has_died = died_at.is_some_and(|died_at| (from.state.tick..tick.0).contains(died_at));
            let next = of(&to.state);
            let first = if has_died { next? } else { of(&from.state).or(next)? };
            Some(interpolate_figure(&first, next.as_ref(), weight, assets.map_in(&self.map), tick.moment()))
        };
        let mut entities = to.entities.clone();
        for (&index, entity) in &from.entities {
            let transform = PackedTransform::of(entity.interpolate(to.entities.get(&index), weight));
            entities.insert(index, EntityState { transform, ..*entity });
        }
        Some(TickPoses {
            figures: (0..players).map(figure).collect(),
            entity_targets: entities.values().filter_map(EntityState::target).collect(),
            entities: entities.into_values().collect(),
            map: self.map.clone(),
            wind_mps: from.state.wind_mps,
        })
    }

    /// Reads up to the first state after `tick`, or to the end.
    fn read_past(&mut self, tick: Tick) {
        while self.pair[1].as_ref().is_none_or(|next| next.state.tick <= tick.0) {
            match self.reader.next() {
                Some(Ok(Entry::State(state))) => {
                    let previous = self.pair[1].take();
                    let mut entities =
                        previous.as_ref().map(|whole| whole.entities.clone()).unwrap_or_default();
                    for &(index, change) in &state.entity_changes {
                        match change {
                            Some(entity) => entities.insert(index, entity),
                            None => entities.remove(&index),
                        };
                    }
                    self.pair = [previous, Some(WholeState { state, entities })];
                }
                Some(Ok(Entry::Died { tick, victim, .. })) => {
                    self.deaths.insert(victim, tick);
                }
                Some(Ok(Entry::Mover(change))) => {
                    if let Some(history) = self.map.histories.get_mut(change.mover.index()) {
                        *history = *change.history;
                    }
                }
                Some(Ok(_)) => {}
                // The first pass found every selected shot before this damage.
                Some(Err(_)) | None => break,
            }
        }
    }
}
