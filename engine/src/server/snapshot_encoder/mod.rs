//! Encodes each client's snapshot, and keeps the recent states of the match as baselines for delta compression.
//!
//! A snapshot is made in three steps:
//!
//! 1. [`SnapshotEncoder::store`] takes the state of every player, and each client then makes its [`Selection`].
//! 2. [`SnapshotEncoder::encode_shared`] encodes each selected pose once for each baseline that needs it, and each
//!    recent shot once. Clients with similar latencies have the same baseline, so there are about twenty.
//! 3. [`SnapshotEncoder::encode_for_client`] splices a client's snapshot from those bit strings.
//!
//! A pose's bits depend only on that player, so a player whom a client has not selected has no effect on its snapshot.
//! The bit layout is defined in `protocol`.

mod entities;
mod mover_changes;
mod pose_table;
mod recent_shots;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use glam::Vec3;
use rayon::prelude::*;
use tickshot_net::bits::BitWriter;
use tickshot_profiling::zone;
use tickshot_sim::content::Content;
use tickshot_sim::entity::EntitySet;
use tickshot_sim::input::PlayerId;
use tickshot_sim::movement::Movement;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::scoreboard::{MAX_TEAMS, Team};
use tickshot_sim::time::{TICK_HZ, Tick};
use tickshot_sim::world::Player;

pub(super) use self::entities::EntityEncoder;
pub(super) use self::mover_changes::MoverChanges;
use self::pose_table::{PoseTable, splice_poses};
use self::recent_shots::RecentShots;
pub(super) use self::recent_shots::SHOT_COPIES;
use crate::protocol::BASELINE_TICKS;
use crate::protocol::snapshot::effects::Effects;
use crate::protocol::snapshot::poses::PoseCodec;
use crate::protocol::snapshot::roster::Roster;
use crate::protocol::snapshot::vitals::{self, Vitals, VitalsTable};
use crate::protocol::snapshot::{
    InputTiming, LocalPlayerState, SnapshotHeader, entity_room_bytes, movers, shots,
};

const TABLES_PER_JOB: usize = 4;
/// With fewer poses than this to encode, waking a worker costs more than it saves.
const MIN_PARALLEL_POSES: usize = 512;

/// One player slot at one tick.
#[derive(Clone, Copy, Default)]
pub(super) struct PlayerState {
    /// Whether the slot has a player who is connected.
    pub is_present: bool,
    pub pose: Option<Pose>,
    /// The state that only the player's own client is sent.
    pub own: LocalPlayerState,
    /// The team whose dead members are sent `vitals`, and whose vitals this player is sent while dead.
    pub team: Option<Team>,
    pub vitals: Vitals,
}

impl PlayerState {
    pub fn of(player: &Player, is_present: bool, team: Option<Team>, content: &Content) -> Self {
        let own =
            LocalPlayerState { health: player.health(), weapons: player.weapon_sync(), body: *player.body() };
        Self { is_present, pose: player.pose(), own, team, vitals: Vitals::of(player, content) }
    }
}

/// The whole match at a tick that had a snapshot. Each client was sent a part of it.
#[derive(Clone, Default)]
struct StoredTick {
    tick: Option<Tick>,
    present: PlayerSet,
    alive: PlayerSet,
    poses: Box<[Option<Pose>]>,
    own_states: Box<[LocalPlayerState]>,
    teams: [PlayerSet; MAX_TEAMS],
    vitals: Box<[Vitals]>,
}

impl StoredTick {
    /// The roster of a client that may be sent the poses of `known`.
    fn roster(&self, known: PlayerSet) -> Roster {
        Roster { present: self.present, alive: self.alive, known: known & self.alive }
    }

    /// The vitals that `viewer` is sent. While it is dead, they are those of its living team mates among `known`.
    fn vitals_for(&self, viewer: PlayerId, known: PlayerSet) -> VitalsTable<'_> {
        let team = self.teams.iter().find(|team| team.contains(viewer));
        let players = match team {
            Some(&team) if !self.alive.contains(viewer) => {
                (team & self.alive & known).iter().take(vitals::MAX_TEAM_MATES).collect()
            }
            _ => PlayerSet::EMPTY,
        };
        VitalsTable { players, values: &self.vitals }
    }
}

/// What one client's newest snapshot holds, and what it is encoded against.
#[derive(Clone, Copy, Debug)]
pub(super) struct Selection {
    pub viewer: PlayerId,
    /// The players whose poses are sent.
    pub known: PlayerSet,
    /// A snapshot that the client has, for which [`SnapshotEncoder::can_be_baseline`] holds.
    pub baseline: Option<Tick>,
    /// The players whose poses were sent in that snapshot. It is empty if there is no baseline.
    pub known_in_baseline: PlayerSet,
}

/// A client's snapshot, encoded.
pub(super) struct EncodedSnapshot<'a> {
    pub bytes: &'a [u8],
    /// Whether there was room for all the shots that were selected for the client.
    pub has_all_shots: bool,
}

/// The recent states of one match, and the encoded parts of the newest.
pub(super) struct SnapshotEncoder {
    snapshot_hz: i64,
    /// A ring, indexed by tick.
    stored: Vec<StoredTick>,
    newest_tick: Tick,
    /// The first table has the poses in full. The other tables in use have one baseline each.
    tables: Vec<PoseTable>,
    tables_in_use: usize,
    pub shots: RecentShots,
    pub movers: MoverChanges,
    pub entities: EntityEncoder,
}

impl SnapshotEncoder {
    pub fn new(max_players: usize, snapshot_hz: u16, now: Tick) -> Self {
        let stored = StoredTick {
            poses: vec![None; max_players].into(),
            own_states: vec![LocalPlayerState::default(); max_players].into(),
            vitals: vec![Vitals::default(); max_players].into(),
            ..StoredTick::default()
        };
        let snapshot_hz = snapshot_hz.into();
        Self {
            snapshot_hz,
            stored: vec![stored; BASELINE_TICKS],
            newest_tick: now,
            tables: (0..=max_players).map(|_| PoseTable::new(max_players)).collect(),
            tables_in_use: 0,
            shots: RecentShots::new(max_players, interval_ticks(snapshot_hz)),
            movers: MoverChanges::new(),
            entities: EntityEncoder::default(),
        }
    }

    /// Makes room for `capacity` entities.
    pub fn with_entities(self, capacity: usize) -> Self {
        Self { entities: EntityEncoder::new(self.stored[0].poses.len(), capacity), ..self }
    }

    /// Whether `tick` gets a snapshot. Snapshots are spread as evenly as whole ticks allow.
    pub fn is_due(&self, tick: Tick) -> bool {
        (tick.0 * self.snapshot_hz).rem_euclid(TICK_HZ) < self.snapshot_hz
    }

    /// The tick of the newest snapshot.
    pub fn newest_tick(&self) -> Tick {
        self.newest_tick
    }

    /// Whether a snapshot of `tick` was made and is still stored.
    pub fn contains(&self, tick: Tick) -> bool {
        self.at(tick).tick == Some(tick)
    }

    /// Whether the newest snapshot can be encoded against the snapshot of `tick`.
    pub fn can_be_baseline(&self, tick: Tick) -> bool {
        (1..BASELINE_TICKS as i64).contains(&(self.newest_tick - tick)) && self.contains(tick)
    }

    /// Every player's pose at `tick`, if it had a snapshot that is still stored. This includes the poses that were
    /// withheld from clients.
    pub fn poses(&self, tick: Tick) -> Option<&[Option<Pose>]> {
        if self.contains(tick) { Some(&self.at(tick).poses) } else { None }
    }

    /// The players who were alive at `tick`, if it had a snapshot that is still stored.
    pub fn alive_at(&self, tick: Tick) -> Option<PlayerSet> {
        if self.contains(tick) { Some(self.at(tick).alive) } else { None }
    }

    /// Starts the snapshot of `tick`, with one item of `players` for each slot. A tick that is resent keeps its first
    /// state, because a client may hold either copy.
    pub fn store(&mut self, tick: Tick, players: impl Iterator<Item = PlayerState>) {
        if self.contains(tick) {
            return;
        }
        self.newest_tick = tick;
        let stored = &mut self.stored[tick.slot(BASELINE_TICKS)];
        stored.tick = Some(tick);
        stored.present = PlayerSet::default();
        stored.alive = PlayerSet::default();
        stored.teams = Default::default();
        for (index, PlayerState { is_present, pose, own, team, vitals }) in players.enumerate() {
            let player = PlayerId(index as u8);
            if is_present || pose.is_some() {
                stored.present.insert(player);
            }
            if pose.is_some() {
                stored.alive.insert(player);
            }
            if let Some(Team(team)) = team {
                stored.teams[usize::from(team)].insert(player);
            }
            stored.poses[index] = pose;
            stored.vitals[index] = vitals;
            stored.own_states[index] = own;
        }
    }

    /// Encodes the poses that `selections` need, and the recent shots. Returns the time taken, summed over threads.
    pub fn encode_shared(
        &mut self,
        selections: impl Iterator<Item = Selection>,
        movement: &Movement,
        parallel: bool,
    ) -> Duration {
        let started = Instant::now();
        let tick = self.newest_tick;
        self.assign_tables(selections);
        let poses_at = |tick: Tick| &*self.stored[tick.slot(BASELINE_TICKS)].poses;
        self.shots.encode(tick, poses_at(tick));
        let serial_time = started.elapsed();

        let job = |tables: &mut [PoseTable]| {
            let started = Instant::now();
            let _zone = zone!("encode poses");
            for table in tables {
                let age_ticks = SnapshotHeader { tick, baseline: table.baseline }.age_ticks();
                let base_poses = table.baseline.map_or(&[][..], poses_at);
                table.encode(&PoseCodec::new(age_ticks, movement), poses_at(tick), base_poses);
            }
            started.elapsed()
        };
        let tables = &mut self.tables[..self.tables_in_use];
        let poses: usize = tables.iter().map(|table| table.needed.len()).sum();
        if parallel && poses >= MIN_PARALLEL_POSES {
            serial_time + tables.par_chunks_mut(TABLES_PER_JOB).map(job).sum::<Duration>()
        } else {
            serial_time + job(tables)
        }
    }

    /// Chooses the entities of one client's snapshot from those that it is `allowed`, to fit the space that its poses
    /// leave. [`Self::encode_shared`] must have been given `selection`.
    pub fn select_entities(&mut self, selection: &Selection, allowed: EntitySet, eye: impl FnOnce() -> Vec3) {
        let &Selection { viewer, known, baseline, known_in_baseline } = selection;
        let known = known & self.at(self.newest_tick).alive;
        let in_baseline = baseline.map(|tick| known_in_baseline & self.at(tick).alive).unwrap_or_default();
        let deltas = &self.tables[self.table_index(baseline).expect("every client's baseline has a table")];
        let pose_bits = deltas.bits_of(known & in_baseline) + self.tables[0].bits_of(known - in_baseline);
        let followable = self.at(self.newest_tick).vitals_for(viewer, known).players;
        let room_bits = 8 * entity_room_bytes(pose_bits.div_ceil(8) + vitals::max_bytes(followable.len()));
        self.entities.select(self.newest_tick, selection, allowed, room_bits, eye);
    }

    /// Encodes one client's snapshot into `buffer`, which has the size of the largest frame.
    /// [`Self::encode_shared`] must have been given `selection`. Shots and tracers are added only while the snapshot is within
    /// `max_bits`. Everything else is always written.
    pub fn encode_for_client<'a>(
        &self,
        selection: &Selection,
        timing: &InputTiming,
        effects: &Effects,
        max_bits: usize,
        buffer: &'a mut [u8],
    ) -> EncodedSnapshot<'a> {
        let Selection { viewer, known, baseline, known_in_baseline } = *selection;
        let header = SnapshotHeader { tick: self.newest_tick, baseline };
        let newest = self.at(header.tick);
        let base = baseline.map(|tick| self.at(tick));
        let base_own = base.map(|base| base.own_states[viewer.index()]).unwrap_or_default();
        let base_roster = base.map(|base| base.roster(known_in_baseline)).unwrap_or_default();
        let roster = newest.roster(known);
        let deltas = &self.tables[self.table_index(baseline).expect("every client's baseline has a table")];

        let mut out = BitWriter::new(buffer);
        header.write(&mut out);
        timing.write(&mut out, header.tick);
        newest.own_states[viewer.index()].write(&mut out, &base_own);
        roster.write(&mut out, &base_roster);
        splice_poses(&mut out, roster.known, base_roster.known, &self.tables[0], deltas);
        let base_vitals = base.map(|base| base.vitals_for(viewer, known_in_baseline)).unwrap_or_default();
        vitals::write(&mut out, newest.vitals_for(viewer, known), base_vitals);
        movers::write(&mut out, self.movers.since(baseline), header.tick, viewer);
        self.entities.write(&mut out, header.tick, selection);
        let own_body = &newest.own_states[viewer.index()].body;
        effects.write(&mut out, header.tick, own_body, roster.known, max_bits);
        let has_all_shots = shots::write(&mut out, self.shots.select(viewer, roster.known), max_bits);
        let len = out.finish().expect("a frame holds the poses of a full server");
        EncodedSnapshot { bytes: &buffer[..len], has_all_shots }
    }

    /// Gives each distinct baseline a table, and marks in each table the players that some client needs from it.
    fn assign_tables(&mut self, selections: impl Iterator<Item = Selection>) {
        self.tables[0].reset(None);
        self.tables_in_use = 1;
        for Selection { known, baseline, known_in_baseline, .. } in selections {
            let index = self.table_index(baseline).unwrap_or(self.tables_in_use);
            if index == self.tables_in_use {
                self.tables[index].reset(baseline);
                self.tables_in_use += 1;
            }
            let known = known & self.at(self.newest_tick).alive;
            let in_baseline =
                baseline.map(|tick| known_in_baseline & self.at(tick).alive).unwrap_or_default();
            self.tables[index].require(known & in_baseline);
            self.tables[0].require(known - in_baseline);
        }
    }

    fn table_index(&self, baseline: Option<Tick>) -> Option<usize> {
        self.tables[..self.tables_in_use].iter().position(|table| table.baseline == baseline)
    }

    fn at(&self, tick: Tick) -> &StoredTick {
        &self.stored[tick.slot(BASELINE_TICKS)]
    }
}

/// The maximum number of ticks from one snapshot to the next, at `snapshot_hz`.
pub(super) fn interval_ticks(snapshot_hz: i64) -> i64 {
    (TICK_HZ + snapshot_hz - 1) / snapshot_hz
}
