//! Rebuilds the delayed match from the records that leave the delay line, and encodes spectators' snapshots from it.
//!
//! A spectator's snapshot has the same format as a player's, and is delta-encoded against the newest one that it has
//! acknowledged. While nobody watches, this only decodes.

use std::collections::VecDeque;
use std::mem;

use arrayvec::ArrayVec;
use glam::Vec3;
use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::entity::{EntitySet, EntityState, index_count};
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::{MAX_MOVERS, MapState, MoverHistory, MoverId};
use tickshot_sim::movement::Movement;
use tickshot_sim::scoreboard::{self, Scoreboard};
use tickshot_sim::time::Tick;
use tickshot_sim::world::World;

use super::capture::NO_PLAYER;
use super::player_frame::{FrameHistory, PlayerFrame};
use crate::protocol::BASELINE_TICKS;
use crate::protocol::message::{MAX_CELLS, Name, ToClient};
use crate::protocol::snapshot::effects::{Effects, ReplicatedSound, SoundSource};
use crate::protocol::snapshot::shots::{self, EncodedShot, MAX_SHOTS, ReplicatedShot};
use crate::protocol::snapshot::{
    InputTiming, LocalPlayerState, SnapshotHeader, entities, entity_room_bytes, movers,
};
use crate::server::snapshot_encoder::{EntityEncoder, MoverChanges, SHOT_COPIES, Selection};
use crate::sound::SoundKind;

/// The delayed match, as of the newest record that has been played.
pub(super) struct Playback {
    movement: Movement,
    weapon_count: usize,
    names: Box<[Option<Name>]>,
    scoreboard: Scoreboard,
    players: PlayerFrame,
    /// Scratch space for the next frame.
    next_players: PlayerFrame,
    history: FrameHistory,
    map_state: MapState,
    movers: MoverChanges,
    entity_set: EntitySet,
    entity_states: Box<[Option<EntityState>]>,
    /// The indices whose newest states `entity_encoder` has not been given.
    unencoded_entities: EntitySet,
    entity_encoder: EntityEncoder,
    effects: Effects,
    /// The shots of the last few snapshots, oldest first. The queue never grows beyond its first capacity.
    shots: VecDeque<ReplicatedShot>,
    /// The ticks of the snapshots before the newest, oldest first.
    earlier_ticks: [Tick; SHOT_COPIES],
    /// Scratch space for the lists in one record.
    new_movers: Vec<(MoverId, MoverHistory)>,
    new_entities: Vec<EntityState>,
    new_shots: Vec<ReplicatedShot>,
}

impl Playback {
    pub fn new(world: &World, max_spectators: usize) -> Self {
        let max_players = world.players().len();
        let max_entities = world.state().entities().capacity();
        let content = &world.assets().content;
        Self {
            movement: content.movement.clone(),
            weapon_count: content.weapons.len(),
            names: vec![None; max_players].into(),
            scoreboard: scoreboard::empty(max_players),
            players: PlayerFrame::new(max_players, world.tick()),
            next_players: PlayerFrame::new(max_players, world.tick()),
            history: FrameHistory::new(max_players),
            map_state: MapState::new(&world.assets().map),
            movers: MoverChanges::new(),
            entity_set: EntitySet::EMPTY,
            entity_states: vec![None; index_count(max_entities)].into(),
            unencoded_entities: EntitySet::EMPTY,
            entity_encoder: EntityEncoder::new(max_spectators, max_entities),
            effects: Effects::default(),
            shots: VecDeque::with_capacity(MAX_SHOTS),
            earlier_ticks: [world.tick(); SHOT_COPIES],
            new_movers: Vec::with_capacity(MAX_MOVERS),
            new_entities: Vec::with_capacity(index_count(max_entities)),
            new_shots: Vec::with_capacity(MAX_SHOTS),
        }
    }

    /// The tick of the newest snapshot. Until there is one, it is the tick before the match's first.
    pub fn tick(&self) -> Tick {
        self.players.tick
    }

    /// Keeps what a message changes for the spectators who join later.
    pub fn apply_message(&mut self, record: &[u8]) {
        match postcard::from_bytes(record) {
            Ok(ToClient::Joined(player, name)) => self.names[player.index()] = Some(name),
            Ok(ToClient::Left(player)) => self.names[player.index()] = None,
            Ok(ToClient::Scoreboard(cells)) => {
                for (cell, value) in cells {
                    scoreboard::set_cell(&mut self.scoreboard, cell.into(), value);
                }
            }
            _ => {}
        }
    }

    /// Calls `send` with the messages that give a new spectator the players' names and the scoreboard.
    pub fn describe(&self, mut send: impl FnMut(&ToClient<'_>)) {
        for (player, name) in (0..=u8::MAX).map(PlayerId).zip(&self.names) {
            if let Some(name) = name {
                send(&ToClient::Joined(player, *name));
            }
        }
        let cells = (0..).zip(scoreboard::cells(&self.scoreboard).iter().copied());
        let mut cells = cells.filter(|&(_, value)| value != 0).peekable();
        while cells.peek().is_some() {
            send(&ToClient::Scoreboard(cells.by_ref().take(MAX_CELLS).collect::<ArrayVec<_, MAX_CELLS>>()));
        }
    }

    pub fn apply_snapshot(&mut self, record: &[u8]) {
        let mut reader = BitReader::new(record);
        let tick = self.tick() + i64::from(reader.golomb(1));
        self.earlier_ticks.rotate_left(1);
        self.earlier_ticks[SHOT_COPIES - 1] = self.tick();
        self.next_players.read(&mut reader, tick, self.players.as_ref(), &self.movement);
        mem::swap(&mut self.players, &mut self.next_players);
        self.read_movers(&mut reader);
        self.read_entities(&mut reader);
        self.read_sounds(&mut reader);
        self.read_shots(&mut reader);
        reader.finish().expect("the capture wrote this record");
    }

    fn read_movers(&mut self, reader: &mut BitReader<'_>) {
        movers::read(reader, self.players.tick, None, &mut self.new_movers);
        if !self.new_movers.is_empty() {
            for (id, history) in self.new_movers.drain(..) {
                self.map_state.histories[id.index()] = history;
            }
            self.movers.store(self.players.tick, &self.map_state);
        }
    }

    fn read_entities(&mut self, reader: &mut BitReader<'_>) {
        let old_set = self.entity_set;
        let base_state = |index: usize| self.entity_states[index];
        entities::read(reader, &mut self.entity_set, base_state, self.names.len(), &mut self.new_entities);
        for index in (old_set - self.entity_set).iter() {
            self.entity_states[index] = None;
            self.unencoded_entities.insert(index);
        }
        for state in &self.new_entities {
            self.entity_states[state.id.index()] = Some(*state);
            self.unencoded_entities.insert(state.id.index());
        }
    }

    fn read_sounds(&mut self, reader: &mut BitReader<'_>) {
        self.effects.clear();
        for player in self.players.roster.alive.iter() {
            if reader.bool() {
                let kind = if reader.bool() { SoundKind::Landing } else { SoundKind::Footstep };
                let sound =
                    ReplicatedSound { tick: self.players.tick, kind, source: SoundSource::Known(player) };
                // A snapshot has room for the steps of a quarter of a full server.
                let _ = self.effects.sounds.try_push(sound);
            }
        }
    }

    fn read_shots(&mut self, reader: &mut BitReader<'_>) {
        let tick = self.players.tick;
        shots::read(reader, tick, &self.players.poses, self.weapon_count, &mut self.new_shots);
        let expired_through = self.earlier_ticks[0].max(tick - BASELINE_TICKS as i64);
        let expired = self.shots.partition_point(|shot| shot.tick <= expired_through);
        let surplus = (self.shots.len() + self.new_shots.len()).saturating_sub(MAX_SHOTS);
        self.shots.drain(..expired.max(surplus));
        self.shots.extend(&self.new_shots);
    }

    /// Encodes the newest snapshot for the spectator with the index `viewer`, which has the snapshot of `acked`. Shots are
    /// added only while it is within `max_bits`.
    pub fn encode_snapshot<'a>(
        &mut self,
        viewer: PlayerId,
        acked: Option<Tick>,
        max_bits: usize,
        buffer: &'a mut [u8],
    ) -> &'a [u8] {
        let tick = self.tick();
        if self.history.get(tick).is_none() {
            self.history.store(&self.players);
            for index in mem::take(&mut self.unencoded_entities).iter() {
                self.entity_encoder.set_state(tick, index, self.entity_states[index].as_ref());
            }
        }
        let is_recent = |&acked: &Tick| (1..BASELINE_TICKS as i64).contains(&(tick - acked));
        let base = acked.filter(is_recent).and_then(|acked| self.history.get(acked));
        let baseline = base.and(acked);
        let known = self.players.roster.known;
        let own = LocalPlayerState::default();

        let mut out = BitWriter::new(buffer);
        SnapshotHeader { tick, baseline }.write(&mut out);
        let timing = InputTiming {
            ran_through: tick.moment(),
            received_through: tick.moment(),
            ..InputTiming::default()
        };
        timing.write(&mut out, tick);
        own.write(&mut out, &own);
        self.players.as_ref().write(&mut out, base.unwrap_or_default(), &self.movement);
        let entity_room_bits = 8 * entity_room_bytes(out.bits_written().div_ceil(8));
        movers::write(&mut out, self.movers.since(baseline), tick, NO_PLAYER);

        let selection = Selection { viewer, known, baseline, known_in_baseline: known };
        if self.entity_encoder.is_used() {
            self.entity_encoder.select(tick, &selection, self.entity_set, entity_room_bits, || Vec3::ZERO);
        }
        self.entity_encoder.write(&mut out, tick, &selection);
        self.effects.write(&mut out, tick, &own.body, known, max_bits);
        let encode = |shot: &ReplicatedShot| {
            EncodedShot::new(shot, tick, self.players.poses[shot.fired_shot.shooter.index()])
        };
        shots::write(&mut out, self.shots.iter().rev().map(encode), max_bits);
        let len = out.finish().expect("a frame holds the poses and vitals of a full server");
        &buffer[..len]
    }
}
