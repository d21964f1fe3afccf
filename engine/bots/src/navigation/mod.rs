//! Pathfinding for fair bots, over the map's walkable area.
//!
//! The area is built in small steps during the frames of the bots that share it. A large map
//! therefore never stalls a connection, and the same match always gives the same area.

mod planner;
mod search;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use tickshot::{Map, Movement};
use tickshot_sim::movement::WalkableAreaBuilder;

pub(crate) use self::planner::{Planner, Waypoint};

/// During a map change, some bots are on the old map and some are on the new one.
const MAX_MAPS: usize = 2;

/// The navigation graphs of the maps that bots play on. Clones share them, so each graph is built
/// only once.
#[derive(Clone, Default)]
pub struct Navigation(Arc<Mutex<Vec<MapGraph>>>);

/// The graph for one map and one set of movement settings.
struct MapGraph {
    map: Weak<Map>,
    movement: Movement,
    /// It is present until the area is complete.
    builder: Option<WalkableAreaBuilder>,
    planner: Option<Planner>,
}

impl Navigation {
    /// Runs one step of building the graph for `map`, and returns whether the graph is complete.
    pub(crate) fn build_step(&self, map: &Arc<Map>, movement: &Movement) -> bool {
        self.with(map, movement, |graph| {
            if let Some(builder) = graph.builder.take_if(|builder| builder.step(map)) {
                graph.planner = Some(Planner::new(builder.finish()));
            }
            graph.planner.is_some()
        })
    }

    /// Calls `plan` with the planner for `map`, if its graph is complete.
    pub(crate) fn plan<T>(
        &self,
        map: &Arc<Map>,
        movement: &Movement,
        plan: impl FnOnce(&mut Planner) -> T,
    ) -> Option<T> {
        self.with(map, movement, |graph| graph.planner.as_mut().map(plan))
    }

    fn with<T>(&self, map: &Arc<Map>, movement: &Movement, visit: impl FnOnce(&mut MapGraph) -> T) -> T {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_match =
            |entry: &&mut MapGraph| entry.map.as_ptr() == Arc::as_ptr(map) && entry.movement == *movement;
        if let Some(entry) = entries.iter_mut().find(is_match) {
            return visit(entry);
        }
        let builder = Some(WalkableAreaBuilder::new(map, movement));
        entries.truncate(MAX_MAPS - 1);
        entries.insert(
            0,
            MapGraph { map: Arc::downgrade(map), movement: movement.clone(), builder, planner: None },
        );
        visit(&mut entries[0])
    }
}
