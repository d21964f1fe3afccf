//! Writes each closed tick to the delay line. A closed tick is final, so spectators never see what rollback undoes.
//!
//! A snapshot record holds the changes since the previous one, in the codes of the wire format: the gap in ticks, the
//! players, the movers, the entities, the sounds and the shots. `playback.rs` reads it. A message record is the message
//! as spectators are sent it. `audience.rs` decides what is left out.

use std::mem;
use std::time::Duration;

use arrayvec::ArrayVec;
use tickshot_net::bits::BitWriter;
use tickshot_sim::audience::FieldAudiences;
use tickshot_sim::entity::{Entities, EntitySet, EntityState, index_count};
use tickshot_sim::input::{JoinId, PlayerId, TickInput};
use tickshot_sim::scoreboard::{self, Scoreboard};
use tickshot_sim::time::{TICK_HZ, Tick};
use tickshot_sim::world::{Checkpoint, Event, World};

use super::delay_line::{DelayLine, RecordKind};
use super::player_frame::{MIN_INTERVAL_TICKS, PlayerFrame};
use crate::protocol::BASELINE_TICKS;
use crate::protocol::message::{self, MAX_CELLS, MAX_SMALL_BYTES, ToClient};
use crate::protocol::snapshot::entities::{self, EncodedGroups, Group};
use crate::protocol::snapshot::movers;
use crate::protocol::snapshot::shots::{self, EncodedShot, MAX_SHOTS, ReplicatedShot};
use crate::server::audience::{is_cell_for_spectators, is_entity_for_spectators, is_event_for_spectators};
use crate::server::effects::MovementSounds;
use crate::server::snapshot_encoder::{MoverChanges, interval_ticks};
use crate::server::timeline::Timeline;
use crate::sound::SoundKind;

/// The maximum size of a record. Without entities' states and shots, a snapshot takes less than 18 KiB.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 10;
/// The space for entities' states in one record. Those that do not fit wait for the next.
const MAX_ENTITY_BITS: usize = 8 * (40 << 10);
/// An id that no player has, so that no door's motion counts as the viewer's own.
pub(super) const NO_PLAYER: PlayerId = PlayerId(u8::MAX);
/// A budget can be saved up for this long.
const BURST_TICKS: i64 = 2 * TICK_HZ;

/// Limits the rate at which one kind of record fills the delay line, so that a flood of it leaves room for the other.
struct Budget {
    bytes_per_tick: i64,
    credit_bytes: i64,
}

impl Budget {
    fn new(bytes_per_tick: usize) -> Self {
        Self { bytes_per_tick: bytes_per_tick as i64, credit_bytes: bytes_per_tick as i64 * BURST_TICKS }
    }

    fn add_tick(&mut self) {
        self.credit_bytes = (self.credit_bytes + self.bytes_per_tick).min(self.bytes_per_tick * BURST_TICKS);
    }

    fn has_credit(&self) -> bool {
        self.credit_bytes > 0
    }

    fn charge(&mut self, record: &[u8]) {
        self.credit_bytes -= DelayLine::size_of(record.len()) as i64;
    }
}

/// The match as the delay line has it so far.
pub(super) struct Capture {
    interval_ticks: i64,
    snapshot_budget: Budget,
    message_budget: Budget,
    players: PlayerFrame,
    /// Scratch space for the next frame.
    next_players: PlayerFrame,
    join_ids: Box<[Option<JoinId>]>,
    scoreboard: Scoreboard,
    /// The digest and the audiences that `scoreboard` is up to date with.
    scoreboard_source: Option<(u64, FieldAudiences)>,
    movers: MoverChanges,
    entities: EntityCapture,
    movement_sounds: Box<[MovementSounds]>,
    /// The shots since the last snapshot. The list never grows beyond its first capacity.
    shots: Vec<ReplicatedShot>,
}

impl Capture {
    pub fn new(world: &World, snapshot_hz: u16) -> Self {
        let max_players = world.players().len();
        let max_entities = world.state().entities().capacity();
        Self {
            interval_ticks: interval_ticks(snapshot_hz.into()).max(MIN_INTERVAL_TICKS),
            // A player in a fight takes about 2 bytes in each tick, and a flying entity about 3.
            snapshot_budget: Budget::new(32 + 6 * max_players + 2 * max_entities),
            message_budget: Budget::new(128 + 4 * max_players),
            players: PlayerFrame::new(max_players, world.tick()),
            next_players: PlayerFrame::new(max_players, world.tick()),
            join_ids: vec![None; max_players].into(),
            scoreboard: scoreboard::empty(max_players),
            scoreboard_source: None,
            movers: MoverChanges::new(),
            entities: EntityCapture::new(max_entities),
            movement_sounds: vec![MovementSounds::default(); max_players].into(),
            shots: Vec::with_capacity(MAX_SHOTS),
        }
    }

    /// The size of a delay line that holds all that the budgets allow in `span`.
    pub fn max_bytes_in(&self, span: Duration) -> usize {
        let ticks = (span.as_secs() as i64 + 1) * TICK_HZ + BURST_TICKS;
        let bytes_per_tick = self.snapshot_budget.bytes_per_tick + self.message_budget.bytes_per_tick;
        (ticks * bytes_per_tick) as usize + 3 * MAX_RECORD_BYTES
    }

    pub fn has_players(&self) -> bool {
        !self.players.roster.present.is_empty()
    }

    /// Adds the tick that `timeline` has just closed, if any. `changed` holds the entities that may have changed in the
    /// tick that it has just run, and `buffer` is scratch space for one record.
    pub fn add_tick(
        &mut self,
        timeline: &Timeline,
        changed: &EntitySet,
        line: &mut DelayLine,
        buffer: &mut [u8],
        now: Duration,
    ) {
        self.entities.mark(changed, timeline.world.tick());
        if timeline.closed_tick() <= self.players.tick {
            return;
        }
        let state = timeline.closed_state();
        let inputs = timeline.closed_inputs();
        self.snapshot_budget.add_tick();
        self.message_budget.add_tick();

        self.add_joins(inputs, line, buffer, now);
        for event in timeline.closed_events() {
            self.add_event(event, inputs, line, buffer, now);
        }
        self.add_scoreboard(state, line, buffer, now);

        let fired_shots = state.attempts().filter_map(|(_, attempt)| attempt.outcome.ok());
        let room = MAX_SHOTS - self.shots.len();
        self.shots.extend(
            fired_shots.take(room).map(|fired_shot| ReplicatedShot { tick: state.tick(), fired_shot }),
        );
        let is_due = state.tick() - self.players.tick >= self.interval_ticks;
        if is_due && self.snapshot_budget.has_credit() && line.has_room_for(MAX_RECORD_BYTES) {
            let record = self.encode_snapshot(timeline, buffer);
            self.snapshot_budget.charge(record);
            line.push(RecordKind::Snapshot, record, now);
        }
    }

    /// Adds a message that is not held to the budget. It is lost only if the line is full.
    pub fn add_message(
        &mut self,
        message: &ToClient<'_>,
        line: &mut DelayLine,
        buffer: &mut [u8],
        now: Duration,
    ) {
        let record = message::encode(message, buffer);
        self.message_budget.charge(record);
        line.push(RecordKind::Message, record, now);
    }

    fn add_joins(&mut self, inputs: &[TickInput], line: &mut DelayLine, buffer: &mut [u8], now: Duration) {
        for (index, input) in inputs.iter().enumerate() {
            if input.join_id == self.join_ids[index] || !line.has_room_for(2 * MAX_SMALL_BYTES) {
                continue;
            }
            let player = PlayerId(index as u8);
            if mem::replace(&mut self.join_ids[index], input.join_id).is_some() {
                self.add_message(&ToClient::Left(player), line, buffer, now);
            }
            if input.join_id.is_some() {
                let name = input.identity.as_ref().map(|identity| identity.name).unwrap_or_default();
                self.add_message(&ToClient::Joined(player, name), line, buffer, now);
            }
        }
    }

    fn add_event(
        &mut self,
        event: &Event,
        inputs: &[TickInput],
        line: &mut DelayLine,
        buffer: &mut [u8],
        now: Duration,
    ) {
        if !is_event_for_spectators(event) {
            return;
        }
        let optional = match *event {
            Event::Chat { player, to } => {
                let Some(chat) = &inputs[player.index()].chat else { return };
                ToClient::Chat { player, to, text: &chat.text }
            }
            Event::Hit { .. } | Event::Hurt { .. } | Event::Note { .. } => ToClient::Event(*event),
            _ => return self.add_message(&ToClient::Event(*event), line, buffer, now),
        };
        if self.message_budget.has_credit() {
            let record = message::encode(&optional, buffer);
            self.message_budget.charge(record);
            line.push(RecordKind::OptionalMessage, record, now);
        }
    }

    /// Adds every cell that has changed. Over the budget, spectators miss intermediate values but get the final ones.
    fn add_scoreboard(&mut self, state: &Checkpoint, line: &mut DelayLine, buffer: &mut [u8], now: Duration) {
        let audiences = state.field_audiences();
        let source = Some((scoreboard::digest(state.scoreboard()), *audiences));
        if source == self.scoreboard_source
            || !self.message_budget.has_credit()
            || !line.has_room_for(MAX_RECORD_BYTES)
        {
            return;
        }
        self.scoreboard_source = source;
        let mut changes = ArrayVec::<_, MAX_CELLS>::new();
        for (cell, &value) in scoreboard::cells(state.scoreboard()).iter().enumerate() {
            let value = if value != 0 && is_cell_for_spectators(audiences, cell) { value } else { 0 };
            if scoreboard::cells(&self.scoreboard)[cell] != value {
                scoreboard::set_cell(&mut self.scoreboard, cell, value);
                changes.push((cell as u16, value));
            }
            if changes.is_full() {
                self.add_message(&ToClient::Scoreboard(changes.take()), line, buffer, now);
            }
        }
        if !changes.is_empty() {
            self.add_message(&ToClient::Scoreboard(changes), line, buffer, now);
        }
    }

    fn encode_snapshot<'a>(&mut self, timeline: &Timeline, buffer: &'a mut [u8]) -> &'a [u8] {
        let state = timeline.closed_state();
        let content = &timeline.world.assets().content;
        let tick = state.tick();
        let previous_tick = self.players.tick;
        let mut out = BitWriter::new(buffer);
        out.golomb((tick - previous_tick) as u32, 1);

        self.next_players.fill(state, timeline.closed_inputs(), content);
        self.next_players.as_ref().write(&mut out, self.players.as_ref(), &content.movement);
        mem::swap(&mut self.players, &mut self.next_players);

        self.movers.store(tick, state.map_state());
        movers::write(&mut out, self.movers.since(Some(previous_tick)), tick, NO_PLAYER);
        self.entities.write(&mut out, state.entities(), tick);

        for id in self.players.roster.alive.iter() {
            let player = &state.players()[id.index()];
            let Some(pose) = player.pose() else { continue };
            let sound =
                self.movement_sounds[id.index()].update(&pose, player.body(), player.movement(content));
            out.bool(sound.is_some());
            if let Some(kind) = sound {
                out.bool(kind == SoundKind::Landing);
            }
        }

        let encode = |shot: &ReplicatedShot| {
            EncodedShot::new(shot, tick, self.players.poses[shot.fired_shot.shooter.index()])
        };
        let recent = self.shots.iter().rev().take_while(|shot| tick - shot.tick < BASELINE_TICKS as i64);
        shots::write(&mut out, recent.map(encode), usize::MAX);
        self.shots.clear();
        let len = out.finish().expect("a record holds a full server");
        &buffer[..len]
    }
}

/// The entities as the delay line has them so far.
struct EntityCapture {
    set: EntitySet,
    states: Box<[Option<EntityState>]>,
    /// The indices that may differ from `states`, now or in a tick that has yet to close.
    dirty: EntitySet,
    /// For each index, the last tick that may have changed it.
    changed_at: Box<[Tick]>,
}

impl EntityCapture {
    fn new(capacity: usize) -> Self {
        let indices = index_count(capacity);
        Self {
            set: EntitySet::EMPTY,
            states: vec![None; indices].into(),
            dirty: EntitySet::EMPTY,
            changed_at: vec![Tick::default(); indices].into(),
        }
    }

    fn mark(&mut self, changed: &EntitySet, tick: Tick) {
        for index in changed.iter() {
            self.dirty.insert(index);
            self.changed_at[index] = tick;
        }
    }

    /// Writes the changes up to `tick`, in which the store was `store`.
    fn write(&mut self, out: &mut BitWriter<'_>, store: &Entities, tick: Tick) {
        let state_at = |index: usize| {
            let published = store.published(index)?;
            is_entity_for_spectators(published.audience).then_some(&published.state)
        };
        let changed_groups = |old: Option<&EntityState>, new: &EntityState| {
            let differs = |group: &Group| old.is_none_or(|old| group.differs(old, new));
            Group::ALL.into_iter().filter(differs).fold(0, |mask, group| mask | 1 << group as u32)
        };
        let mut removed = EntitySet::EMPTY;
        let mut recorded = EntitySet::EMPTY;
        let mut room_bits = MAX_ENTITY_BITS;
        let dirty = self.dirty;
        for index in dirty.iter() {
            match (self.states[index].as_ref(), state_at(index)) {
                (Some(_), None) => removed.insert(index),
                (old, Some(new)) if old != Some(new) => {
                    let bits = EncodedGroups::new(new).record_bits(changed_groups(old, new));
                    let Some(left) = room_bits.checked_sub(bits) else { continue };
                    room_bits = left;
                    recorded.insert(index);
                }
                _ => {}
            }
            self.dirty.set(index, self.changed_at[index] > tick);
        }

        entities::write(out, &self.set, &removed, &recorded, |index| {
            let new = state_at(index).expect("a recorded entity exists");
            (EncodedGroups::new(new), changed_groups(self.states[index].as_ref(), new))
        });
        for index in (removed | recorded).iter() {
            self.states[index] = state_at(index).copied();
        }
        self.set = (self.set - removed) | recorded;
    }
}
