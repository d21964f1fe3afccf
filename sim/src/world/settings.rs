//! The settings of a world, which do not change during its lifetime.

use crate::entity::{EntityHistory, MAX_HITTABLE_ENTITIES};
use crate::grid::MAX_TARGETS;
use crate::history::History;
use crate::rules::Rulebook;
use crate::time::{SUBTICKS, View, subticks};

/// The capacities, lag compensation options and game rules of a world.
#[derive(Clone, Debug)]
pub struct WorldSettings {
    /// The number of player slots, up to [`MAX_TARGETS`].
    pub max_players: usize,
    /// The capacity of the pool for the bullets of players and the rules.
    pub max_bullets: usize,
    /// The number of bullets that emitters keep in flight.
    pub projectiles: usize,
    /// The seed of every random choice. It must never be sent to a client: see [`crate::seed`].
    pub seed: u64,
    /// The maximum rewind of a shot. `None` turns lag compensation off, so that bullets start in the present.
    pub rewind_cap_subticks: Option<i64>,
    /// How many ticks rollback may re-simulate. The history is longer by this many ticks.
    pub rollback_ticks: i64,
    /// Whether a dead player's shot is accepted if they took it before they could have seen their death.
    pub trades: bool,
    /// Whether a lag-compensated hit counts when its victim has since reached cover.
    pub hits_behind_cover: bool,
    /// The health at the start of a life.
    pub health: u16,
    /// The delay between a death and the next life.
    pub respawn_subticks: i64,
    /// The factor that scales the damage of every bullet.
    pub damage_scale: f32,
    /// Whether players collide with each other.
    pub blocking: bool,
    /// The name that the rules are given for the map.
    pub map_name: String,
    /// The game's rules, in their initial state.
    pub rules: Rulebook,
    /// The time limit of a round, if it has one.
    pub round_ticks: Option<i64>,
    /// The pause between the end of a round and the start of the next.
    pub intermission_ticks: i64,
}

impl WorldSettings {
    /// How many ticks of history one step may read.
    pub(super) fn max_rewind_ticks(&self) -> i64 {
        self.rewind_cap_subticks.unwrap_or(0) / SUBTICKS + 3 + View::MAX_GAP_TICKS
    }

    /// Like [`Self::new_history`], for the entities that have hitboxes.
    pub(super) fn new_entity_history(&self) -> EntityHistory {
        let ticks = (self.max_rewind_ticks() + self.rollback_ticks) as usize;
        EntityHistory::new(ticks, self.rules.max_entities().min(MAX_HITTABLE_ENTITIES))
    }

    /// Allocates a history that is long enough for both lag compensation and rollback.
    pub(super) fn new_history(&self) -> History {
        History::new(
            (self.max_rewind_ticks() + self.rollback_ticks) as usize,
            self.max_players.min(MAX_TARGETS),
        )
    }
}

impl Default for WorldSettings {
    /// A two-player deathmatch that never ends.
    fn default() -> Self {
        Self {
            max_players: 2,
            max_bullets: 256,
            projectiles: 0,
            seed: 1,
            rewind_cap_subticks: Some(subticks(0.4)),
            rollback_ticks: 0,
            trades: false,
            hits_behind_cover: true,
            health: 100,
            respawn_subticks: subticks(2.0),
            damage_scale: 1.0,
            blocking: false,
            map_name: String::new(),
            rules: Rulebook::default(),
            round_ticks: None,
            intermission_ticks: 0,
        }
    }
}
