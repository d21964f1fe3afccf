//! The index of a recording, which one pass over the file builds. It has a few dozen bytes for each 10 s, and a copy
//! of the names or the movers for each 10 s in which they changed.

use std::io::Read;

use tickshot_sim::input::PlayerId;
use tickshot_sim::time::Tick;
use tickshot_sim::weapon::WeaponId;

use super::match_state::MatchState;
use crate::recording::format::KEYFRAME_TICKS;
use crate::recording::{Entry, ReadError, Reader, Shot};

/// A place at which reading the event log can start.
pub(super) struct Keyframe {
    /// The tick of a state that lists every entity.
    pub tick: Tick,
    /// The offset of the chunk that holds that state.
    pub offset: u64,
    /// The match at the start of that chunk.
    pub match_state: MatchState,
}

/// A place at which re-simulation can start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Checkpoint {
    /// The tick that it follows.
    pub tick: Tick,
    pub offset: u64,
}

/// A summary of the shots from one player slot.
#[derive(Clone, Default)]
struct Shooter {
    shots: i64,
    total_rewind_subticks: i64,
    /// Each shot with another weapon than the one before, if the stored states lack the held weapon.
    weapon_changes: Vec<(Tick, WeaponId)>,
}

/// Where things are in a recording, and how it ends.
pub(super) struct Index {
    /// The first and the last tick that can be played. They are equal in a file that has no ticks.
    pub first: Tick,
    pub last: Tick,
    /// The first stored state of each round. The scoreboard comes from those, so until then it shows the round before.
    pub round_starts: Vec<Tick>,
    pub is_truncated: bool,
    /// The error at which the file stops being readable.
    pub damage: Option<ReadError>,
    keyframes: Vec<Keyframe>,
    checkpoints: Vec<Checkpoint>,
    shooters: Vec<Shooter>,
}

impl Index {
    /// Reads `reader` to its end, or to the first damage. Rewinds count as at most `max_rewind_subticks`.
    pub fn build(reader: &mut Reader<impl Read>, max_rewind_subticks: i64) -> Self {
        let max_players = reader.header.max_players;
        let mut match_state = MatchState::new(max_players, reader.scenery.movers.len());
        let mut chunk_start = (0, match_state.clone());
        let mut lacks_weapons = false;
        let mut has_new_round = false;
        let mut index = Self {
            first: Tick(0),
            last: Tick(0),
            round_starts: Vec::new(),
            is_truncated: false,
            damage: None,
            keyframes: Vec::new(),
            checkpoints: Vec::new(),
            shooters: vec![Shooter::default(); max_players],
        };
        while let Some(entry) = reader.next() {
            if let Some((tick, offset)) = reader.log.last_checkpoint.take()
                && index.checkpoints.last().is_none_or(|last| last.tick.0 < tick)
            {
                index.checkpoints.push(Checkpoint { tick: Tick(tick), offset });
            }
            if reader.log.offset != chunk_start.0 {
                chunk_start = (reader.log.offset, match_state.clone());
            }
            match entry {
                Ok(Entry::State(state)) => {
                    let tick = Tick(state.tick);
                    let is_due = |last: &Keyframe| last.tick < tick && tick.0 % KEYFRAME_TICKS == 0;
                    if index.keyframes.last().is_none_or(is_due) {
                        let (offset, match_state) = chunk_start.clone();
                        index.keyframes.push(Keyframe { tick, offset, match_state });
                    }
                    if std::mem::take(&mut has_new_round) {
                        index.round_starts.push(tick);
                    }
                    lacks_weapons |= state.players.iter().any(|player| player.rounds.is_none());
                }
                Ok(Entry::Shot(shot)) => index.add_shot(&shot, max_rewind_subticks, lacks_weapons),
                Ok(entry) => {
                    has_new_round |= matches!(entry, Entry::RoundStarted { .. });
                    match_state.apply(&entry);
                }
                Err(error) => index.damage = Some(error),
            }
        }
        if let Some(first) = index.keyframes.first() {
            index.first = first.tick;
            index.last = Tick(reader.ticks().end - 1);
        }
        index.is_truncated = reader.is_truncated();
        index
    }

    fn add_shot(&mut self, shot: &Shot, max_rewind_subticks: i64, lacks_weapons: bool) {
        let (None, Some(weapon)) = (shot.refusal, shot.weapon) else { return };
        let tick = Tick(shot.tick);
        let shooter = &mut self.shooters[shot.shooter.index()];
        shooter.shots += 1;
        shooter.total_rewind_subticks += (tick.moment() - shot.born).clamp(0, max_rewind_subticks);
        if lacks_weapons && shooter.weapon_changes.last().is_none_or(|&(_, last)| last != weapon) {
            shooter.weapon_changes.push((tick, weapon));
        }
    }

    /// Returns the last keyframe at or before `tick`, or else the first. A file with no state has none.
    pub fn keyframe_for(&self, tick: Tick) -> Option<&Keyframe> {
        self.keyframes.get(self.keyframes.partition_point(|keyframe| keyframe.tick <= tick).saturating_sub(1))
    }

    /// Returns the last checkpoint before `tick`.
    pub fn checkpoint_before(&self, tick: Tick) -> Option<Checkpoint> {
        let count = self.checkpoints.partition_point(|checkpoint| checkpoint.tick < tick);
        self.checkpoints[..count].last().copied()
    }

    /// Returns the mean rewind of the shots from a player's slot, or 0 if there are none.
    pub fn mean_rewind_subticks(&self, player: PlayerId) -> i64 {
        let shooter = self.shooters.get(player.index());
        shooter.map_or(0, |shooter| shooter.total_rewind_subticks / shooter.shots.max(1))
    }

    /// Returns the weapon that a player last fired at `tick`, in a file whose states lack the held weapon.
    pub fn last_weapon(&self, player: PlayerId, tick: Tick) -> Option<WeaponId> {
        let changes = &self.shooters[player.index()].weapon_changes;
        let count = changes.partition_point(|&(since, _)| since <= tick);
        changes[..count].last().map(|&(_, weapon)| weapon)
    }
}
