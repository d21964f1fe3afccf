//! Serializes a checkpoint and its pose history, so that another process can continue the simulation.
//!
//! Emitters' bullets are left out, because they do no damage and there may be millions of them. The layout
//! follows the simulation's own structs, so only the same simulation version can read it. Decoding validates
//! what it reads, so arbitrary bytes are safe to decode.

use std::hash::Hash;

use postcard::ser_flavors::{Flavor, Slice};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::emitters::Emitters;
use super::{Checkpoint, World};
use crate::bullets::{NoTargets, SavedBullet};
use crate::client_tables::SlotTable;
use crate::history::History;
use crate::identity::ClientIdentity;
use crate::input::PlayerId;
use crate::invalid::Invalid;
use crate::map::MoverHistory;
use crate::player::Player;
use crate::pose::Pose;
use crate::rules::{MAX_PROJECTILES_PER_TICK, QueuedProjectile, Rulebook};
use crate::scoreboard;
use crate::time::Tick;

impl World {
    /// Writes `state` to `out` without allocating, and returns its length, or `None` if it does not fit.
    /// `state` must be this world's current state or a checkpoint within the rollback window.
    pub fn encode(&self, state: &Checkpoint, out: &mut [u8]) -> Option<usize> {
        let mut writer = StateWriter(postcard::Serializer { output: Slice::new(out) });
        write_state(state, &mut writer)?;
        self.write_history(state, &mut writer)?;
        self.write_entities(state, &mut writer)?;
        // A match that restarts takes a new copy of the initial rules, so they are stored too.
        writer.write_rules(&self.settings.rules)?;
        writer.write_rules(&state.rules)?;
        Some(writer.0.output.finalize().ok()?.len())
    }

    /// Replaces the state and history with those that [`Self::encode`] wrote in a world with the same assets and
    /// settings. Returns whether the state is complete, which means that no emitter's bullet was left out. After
    /// an error the world is unchanged.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<bool, Invalid> {
        let mut reader = StateReader(bytes);
        let mut state = self.checkpoint();
        let is_complete = self.read_state(&mut state, &mut reader)?;
        let history = self.read_history(&state, &mut reader)?;
        let entity_history = self.read_entities(&mut state, &mut reader)?;
        let mut initial_rules = self.settings.rules.clone();
        reader.read_rules(&mut initial_rules)?;
        reader.read_rules(&mut state.rules)?;
        self.settings.rules = initial_rules;
        self.state = state;
        self.history = history;
        self.entity_history = entity_history;
        self.mark_every_entity_changed();
        self.shots.clear();
        Ok(is_complete)
    }

    /// Completes an identity that was stored with only its name. `player` must be one of the world's slots.
    pub fn restore_identity(&mut self, player: PlayerId, identity: &ClientIdentity) {
        self.state.round_state.clients.identities.set(player, identity);
    }

    /// Reads what [`write_state`] wrote, and returns whether that included every bullet.
    fn read_state(&self, state: &mut Checkpoint, reader: &mut StateReader<'_>) -> Result<bool, Invalid> {
        let Checkpoint { tick, players, emitters, bullets, round_state, rewound_subticks, .. } = state;
        *tick = reader.read_checked("tick", |tick: &Tick| tick.is_valid())?;
        *emitters = reader.read_checked("emitters", Emitters::is_valid)?;
        *rewound_subticks = reader.read_checked("totals", |sum: &i64| (0..i64::MAX / 2).contains(sum))?;
        bullets.reset(*tick, reader.read("totals")?);
        round_state.since = reader.read_checked("round", |since: &Tick| since.is_valid())?;
        round_state.random_draws = reader.read("round")?;
        round_state.field_audiences = reader.read("scoreboard")?;
        round_state.time_limit = reader.read("round")?;
        round_state.clients.set_has_read_tokens(reader.read("identities")?);
        reader.read_table("identities", players.len(), &mut round_state.clients.identities)?;
        reader.read_table("prompts", players.len(), &mut round_state.clients.prompts)?;
        reader.read_table("menus", players.len(), &mut round_state.clients.menus)?;
        for (history, hits) in round_state.map.histories.iter_mut().zip(&mut round_state.map.hits) {
            *history = reader.read_checked("movers", MoverHistory::is_valid)?;
            *hits = reader.read("movers")?;
        }
        for player in players {
            let is_valid = |stored: &Player| stored.id == player.id && stored.is_valid(&self.assets);
            *player = reader.read_checked("players", is_valid)?;
        }
        for index in 0..scoreboard::cells(&round_state.scoreboard).len() {
            scoreboard::set_cell(&mut round_state.scoreboard, index, reader.read("scoreboard")?);
        }
        reader.read_list("projectiles", |queued: QueuedProjectile| {
            round_state.queued_projectiles.push(queued);
            round_state.queued_projectiles.len() <= MAX_PROJECTILES_PER_TICK
        })?;
        let physics = self.assets.scene(&NoTargets).physics;
        reader.read_list("bullets", |bullet: SavedBullet| bullets.restore_bullet(bullet, physics))?;
        reader.read("bullets")
    }

    /// Writes the poses of the ticks that a step after `state` may rewind to, oldest first.
    fn write_history(&self, state: &Checkpoint, writer: &mut StateWriter<'_>) -> Option<()> {
        let ages = 0..self.settings.max_rewind_ticks();
        let ticks = ages.take_while(|&age| self.history.has_tick(state.tick - age)).count() as i64;
        writer.write(&ticks)?;
        for age in (0..ticks).rev() {
            for player in 0..state.players.len() {
                writer.write(&self.history.pose(state.tick - age, player))?;
            }
        }
        Some(())
    }

    fn read_history(&self, state: &Checkpoint, reader: &mut StateReader<'_>) -> Result<History, Invalid> {
        let mut history = self.settings.new_history();
        let max_ticks = self.settings.max_rewind_ticks();
        let ticks = reader.read_checked("history", |ticks| (0..=max_ticks).contains(ticks))?;
        for age in (0..ticks).rev() {
            let tick = state.tick - age;
            let poses = state.players.iter().map(|_| reader.read::<Option<Pose>>("history"));
            let poses = poses.collect::<Result<Vec<_>, _>>()?;
            history.record(tick, poses.iter().map(|pose| pose.map(|pose| pose.figure())), &self.assets);
            history.build_grid(tick - 1, &self.assets.map);
        }
        Ok(history)
    }
}

/// Writes all of `state` except the rules.
fn write_state(state: &Checkpoint, writer: &mut StateWriter<'_>) -> Option<()> {
    let Checkpoint { tick, players, emitters, bullets, round_state, rewound_subticks, .. } = state;
    writer.write(tick)?;
    writer.write(emitters)?;
    writer.write(rewound_subticks)?;
    writer.write(&bullets.state_counters())?;
    writer.write(&round_state.since)?;
    writer.write(&round_state.random_draws)?;
    writer.write(&round_state.field_audiences)?;
    writer.write(&round_state.time_limit)?;
    let has_read_tokens = round_state.clients.has_read_tokens();
    writer.write(&has_read_tokens)?;
    let identities = round_state.clients.identities.iter();
    writer
        .write_list(identities.map(|(player, identity)| (player, identity.as_recorded(has_read_tokens))))?;
    writer.write_list(round_state.clients.prompts.iter())?;
    writer.write_list(round_state.clients.menus.iter())?;
    for mover in round_state.map.histories.iter().zip(&round_state.map.hits) {
        writer.write(&mover)?;
    }
    for player in players {
        writer.write(player)?;
    }
    for cell in scoreboard::cells(&round_state.scoreboard) {
        writer.write(cell)?;
    }
    writer.write_list(round_state.queued_projectiles.iter())?;
    let is_complete = writer.write_list(bullets.saved_bullets())? == bullets.len();
    writer.write(&is_complete)
}

/// Writes postcard values to a slice. Its methods return `None` once the slice is full.
pub(super) struct StateWriter<'a>(postcard::Serializer<Slice<'a>>);

impl StateWriter<'_> {
    pub fn write(&mut self, value: &impl Serialize) -> Option<()> {
        value.serialize(&mut self.0).ok()
    }

    /// Writes each item as a `Some`, followed by one `None`, and returns the number of items.
    pub fn write_list<T: Serialize>(&mut self, items: impl Iterator<Item = T>) -> Option<usize> {
        let mut count = 0;
        for item in items {
            self.write(&Some(item))?;
            count += 1;
        }
        self.write(&None::<T>)?;
        Some(count)
    }

    /// Writes the length of the rules' state, and then that state.
    fn write_rules(&mut self, rules: &Rulebook) -> Option<()> {
        let mut len = 0;
        rules.0.save(&mut |bytes| len += bytes.len());
        self.write(&len)?;
        let mut fits = true;
        rules.0.save(&mut |bytes| fits &= self.0.output.try_extend(bytes).is_ok());
        if fits { Some(()) } else { None }
    }
}

/// Reads postcard values from the start of a slice. An error names the `key` of the value that was being read.
pub(super) struct StateReader<'a>(&'a [u8]);

impl StateReader<'_> {
    pub fn read<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Invalid> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| corrupt(key))?;
        self.0 = rest;
        Ok(value)
    }

    pub fn read_checked<T: DeserializeOwned>(
        &mut self,
        key: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<T, Invalid> {
        let value = self.read(key)?;
        if is_valid(&value) { Ok(value) } else { Err(corrupt(key)) }
    }

    /// Passes each item of a list to `accept`, and fails as soon as that returns false.
    pub fn read_list<T: DeserializeOwned>(
        &mut self,
        key: &str,
        mut accept: impl FnMut(T) -> bool,
    ) -> Result<(), Invalid> {
        while let Some(item) = self.read(key)? {
            if !accept(item) {
                return Err(corrupt(key));
            }
        }
        Ok(())
    }

    fn read_table<T: DeserializeOwned + Clone + Hash + PartialEq>(
        &mut self,
        key: &str,
        slots: usize,
        table: &mut SlotTable<T>,
    ) -> Result<(), Invalid> {
        self.read_list(key, |(player, value): (PlayerId, T)| {
            let exists = player.index() < slots;
            if exists {
                table.set(player, &value);
            }
            exists
        })
    }

    fn read_rules(&mut self, rules: &mut Rulebook) -> Result<(), Invalid> {
        let len = self.read("rules")?;
        let (bytes, rest) = self.0.split_at_checked(len).ok_or_else(|| corrupt("rules"))?;
        self.0 = rest;
        rules.load(bytes)
    }
}

pub(super) fn corrupt(key: &str) -> Invalid {
    Invalid::new(key, "has an invalid stored value")
}
