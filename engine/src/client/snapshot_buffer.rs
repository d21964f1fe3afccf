//! Decodes snapshots and keeps the recent ones, as baselines for later snapshots and for interpolation.

use tickshot_net::bits::{BitReader, Malformed};
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::entity::{EntitySet, EntityState};
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::{MAX_MOVERS, MoverHistory, MoverId};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::{Figure, Pose};
use tickshot_sim::time::{Moment, Tick, View};

use super::entity_buffer::EntityBuffer;
use super::render_state::Presence;
use crate::protocol::BASELINE_TICKS;
use crate::protocol::snapshot::effects::Effects;
use crate::protocol::snapshot::poses::PoseCodec;
use crate::protocol::snapshot::roster::Roster;
use crate::protocol::snapshot::shots::{self, MAX_SHOTS, ReplicatedShot};
use crate::protocol::snapshot::vitals::{self, Vitals, VitalsTable};
use crate::protocol::snapshot::{InputTiming, LocalPlayerState, SnapshotHeader, entities, movers};

/// What someone who follows a player is shown of them, beyond their pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PlayerStatus {
    pub health: u16,
    /// The rounds in the held weapon's magazine, if the source knows them.
    pub rounds: Option<u16>,
    /// The rounds outside it, or `None` if its reloads never run out.
    pub reserve: Option<u16>,
    /// The direction of the player's camera, if the source knows it more exactly than the pose does.
    pub aim: Option<Aim>,
}

impl PlayerStatus {
    fn from_wire(vitals: Vitals, pose: &Pose, content: &Content) -> Self {
        let weapon = pose.weapon.and_then(|weapon| content.weapons.get(usize::from(weapon.0)));
        let angles = [i32::from(pose.yaw) + i32::from(vitals.view_turn), pose.pitch.into()];
        let [yaw, pitch] = angles.map(|steps| steps * (Aim::TURN / Pose::TURN));
        Self {
            health: vitals.health,
            rounds: Some(vitals.rounds),
            reserve: weapon.and_then(|weapon| weapon.reserve).and(Some(vitals.reserve)),
            aim: Some(Aim::from_steps(yaw, pitch)),
        }
    }
}

/// The whole of a snapshot that does not come from the wire.
#[derive(Clone, Copy)]
pub(crate) struct SnapshotContents<'a> {
    pub roster: Roster,
    /// Indexed by player. The players in `roster.known` must have a pose, and the other poses are ignored.
    pub poses: &'a [Option<Pose>],
    pub statuses: &'a [(PlayerId, PlayerStatus)],
    pub entities: &'a [EntityState],
}

/// A decoded snapshot.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    /// This is `None` in a slot of the ring that has not been used yet.
    tick: Option<Tick>,
    pub timing: InputTiming,
    pub local_player: LocalPlayerState,
    pub roster: Roster,
    /// One entry for each player slot. Only the players in `roster.known` have a pose.
    pub poses: Vec<Option<Pose>>,
    /// The indices of the entities. [`SnapshotBuffer::entity`] gives their states.
    pub entities: EntitySet,
    /// The players who can be followed with their health and ammunition.
    pub statuses: Vec<(PlayerId, PlayerStatus)>,
    /// The same players, and what the wire had of them, as a baseline. `vitals` has one entry for each player slot.
    pub followable: PlayerSet,
    vitals: Vec<Vitals>,
}

impl Snapshot {
    pub fn status(&self, player: PlayerId) -> Option<PlayerStatus> {
        self.statuses.iter().find(|(id, _)| *id == player).map(|(_, status)| *status)
    }

    pub fn presence(&self, player: PlayerId) -> Presence {
        if self.roster.known.contains(player) {
            Presence::Visible
        } else if self.roster.alive.contains(player) {
            Presence::Hidden
        } else if self.roster.present.contains(player) {
            Presence::Dead
        } else {
            Presence::Absent
        }
    }
}

/// A ring buffer of the snapshots from the last [`BASELINE_TICKS`] ticks.
pub(crate) struct SnapshotBuffer {
    ring: Vec<Snapshot>,
    /// Each snapshot is decoded here first, so that a malformed one cannot damage the ring.
    scratch: Snapshot,
    /// The tick of the newest snapshot. Before the first one arrives, it is the tick in the server's
    /// `Welcome`.
    pub newest: Tick,
    /// The shots in the snapshot that was decoded last.
    pub shots: Vec<ReplicatedShot>,
    /// The sounds and tracers in that snapshot.
    pub effects: Effects,
    /// Every mover as the newest snapshot has it, indexed by [`MoverId`].
    pub movers: Vec<MoverHistory>,
    /// Scratch space for the movers that a snapshot lists.
    changed_movers: Vec<(MoverId, MoverHistory)>,
    local_player: Option<PlayerId>,
    entity_states: EntityBuffer,
    /// Scratch space for the entities' records in the snapshot that is being decoded.
    entity_records: Vec<EntityState>,
}

impl SnapshotBuffer {
    pub fn new(local_player: Option<PlayerId>, max_players: usize, welcome_tick: Tick) -> Self {
        let scratch = Snapshot {
            poses: vec![None; max_players],
            vitals: vec![Vitals::default(); max_players],
            ..Snapshot::default()
        };
        Self {
            ring: vec![scratch.clone(); BASELINE_TICKS],
            scratch,
            newest: welcome_tick,
            shots: Vec::with_capacity(MAX_SHOTS),
            effects: Effects::default(),
            movers: vec![MoverHistory::default(); MAX_MOVERS],
            changed_movers: Vec::with_capacity(MAX_MOVERS),
            local_player,
            entity_states: EntityBuffer::default(),
            entity_records: Vec::new(),
        }
    }

    pub fn get(&self, tick: Tick) -> Option<&Snapshot> {
        let snapshot = &self.ring[tick.slot(BASELINE_TICKS)];
        if snapshot.tick == Some(tick) { Some(snapshot) } else { None }
    }

    /// Returns the entity at `index` in the snapshot of `tick`.
    pub fn entity(&self, index: usize, tick: Tick) -> Option<&EntityState> {
        if self.get(tick)?.entities.contains(index) { self.entity_states.get(index, tick) } else { None }
    }

    /// Returns the state of `player` during `view`.
    ///
    /// The server tests a shot against the player's true path between the view's two snapshots. If either of them
    /// withholds the player, the client cannot draw that path, so the player is hidden.
    pub fn presence(&self, player: PlayerId, view: View) -> Presence {
        let presence_at = |tick: Tick| self.get(tick).map_or(Presence::Absent, |at| at.presence(player));
        match presence_at(view.from) {
            Presence::Visible if presence_at(view.to) == Presence::Hidden => Presence::Hidden,
            presence => presence,
        }
    }

    /// Returns `player` in the two snapshots of `view`, if that player is visible during it. There is no second figure
    /// if the player has died or left by the second snapshot.
    pub fn figures(&self, player: PlayerId, view: View) -> Option<(Figure, Option<Figure>)> {
        if self.presence(player, view) != Presence::Visible {
            return None;
        }
        let figure = |tick: Tick| self.get(tick)?.poses.get(player.index())?.map(|pose| pose.figure());
        Some((figure(view.from)?, figure(view.to)))
    }

    /// Decodes and stores a snapshot, and returns its tick. Returns `None` if the snapshot is too old or its
    /// baseline is no longer stored.
    pub fn decode(&mut self, frame: &[u8], content: &Content) -> Result<Option<Tick>, Malformed> {
        let mut reader = BitReader::new(frame);
        let header = SnapshotHeader::read(&mut reader, self.newest);
        if self.newest - header.tick >= BASELINE_TICKS as i64 {
            return Ok(None);
        }
        let empty = Snapshot::default();
        let base = match header.baseline {
            None => &empty,
            Some(tick) => match &self.ring[tick.slot(BASELINE_TICKS)] {
                // The states of a baseline's entities are kept only while it is recent.
                stored if self.newest - tick >= BASELINE_TICKS as i64 && !stored.entities.is_empty() => {
                    return Ok(None);
                }
                stored if stored.tick == Some(tick) => stored,
                _ => return Ok(None),
            },
        };
        let next = &mut self.scratch;
        next.timing = InputTiming::read(&mut reader, header.tick);
        next.local_player = LocalPlayerState::read(&mut reader, &base.local_player, content);
        next.roster = Roster::read(&mut reader, &base.roster, next.poses.len());
        let codec = PoseCodec::new(header.age_ticks(), &content.movement);
        next.statuses.clear();
        next.poses.fill(None);
        for player in next.roster.known.iter() {
            let base_pose = base.poses.get(player.index()).and_then(Option::as_ref);
            let pose = codec.read(&mut reader, base_pose);
            if pose.weapon.is_some_and(|weapon| usize::from(weapon.0) >= content.weapons.len()) {
                reader.fail();
            }
            next.poses[player.index()] = Some(pose);
        }
        let base_vitals = VitalsTable { players: base.followable, values: &base.vitals };
        next.followable = vitals::read(&mut reader, base_vitals, next.roster.known, &mut next.vitals);
        for player in next.followable.iter() {
            if let Some(pose) = &next.poses[player.index()] {
                next.statuses
                    .push((player, PlayerStatus::from_wire(next.vitals[player.index()], pose, content)));
            }
        }
        movers::read(&mut reader, header.tick, self.local_player, &mut self.changed_movers);
        next.entities = base.entities;
        let base_state = |index| self.entity_states.get(index, header.baseline?).copied();
        entities::read(
            &mut reader,
            &mut next.entities,
            base_state,
            next.poses.len(),
            &mut self.entity_records,
        );
        self.effects.read(&mut reader, header.tick, &next.local_player.body, content);
        shots::read(&mut reader, header.tick, &next.poses, content.weapons.len(), &mut self.shots);
        reader.finish()?;

        // The client has the baseline or something newer, so a mover that is not listed is already up to date.
        if header.tick >= self.newest {
            for (id, history) in self.changed_movers.drain(..) {
                self.movers[id.index()] = history;
            }
        }
        next.tick = Some(header.tick);
        std::mem::swap(next, &mut self.ring[header.tick.slot(BASELINE_TICKS)]);
        self.newest = self.newest.max(header.tick);
        for state in &self.entity_records {
            self.entity_states.insert(header.tick, state, self.newest - BASELINE_TICKS as i64);
        }
        Ok(Some(header.tick))
    }

    /// Stores the snapshot of `tick`, which must not be before the newest.
    pub fn insert(&mut self, tick: Tick, contents: SnapshotContents<'_>) {
        self.newest = self.newest.max(tick);
        let snapshot = &mut self.ring[tick.slot(BASELINE_TICKS)];
        snapshot.tick = Some(tick);
        snapshot.roster = contents.roster;
        for (index, pose) in snapshot.poses.iter_mut().enumerate() {
            let is_known = contents.roster.known.contains(PlayerId(index as u8));
            *pose = contents.poses.get(index).copied().flatten().filter(|_| is_known);
        }
        snapshot.statuses.clear();
        snapshot.statuses.extend_from_slice(contents.statuses);
        snapshot.entities = EntitySet::EMPTY;
        for state in contents.entities {
            snapshot.entities.insert(state.id.index());
            if self.entity_states.get(state.id.index(), tick) != Some(state) {
                self.entity_states.insert(tick, state, self.newest - BASELINE_TICKS as i64);
            }
        }
    }

    /// Returns the view at `at`, between the nearest stored snapshots on each side. If `at` is outside the
    /// stored range, the view is of the nearest snapshot alone.
    pub fn view_at(&self, at: Moment) -> View {
        let oldest = self.newest - (BASELINE_TICKS as i64 - 1);
        let at = at.clamp(oldest.moment(), self.newest.moment());
        let is_stored = |tick: &Tick| self.get(*tick).is_some();
        let to = (at.next_tick().0..=self.newest.0).map(Tick).find(is_stored).unwrap_or(self.newest);
        match (oldest.0..=at.tick().0).rev().map(Tick).find(is_stored) {
            Some(from) => View { from, to, at },
            None => View::at(to.moment()),
        }
    }
}
