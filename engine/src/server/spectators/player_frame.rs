//! Every player at one tick, as spectators see them. The delay line and spectators' snapshots encode this in the same
//! way, as the roster, the poses and the vitals of a snapshot in which every living player is known.

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::content::Content;
use tickshot_sim::input::{PlayerId, TickInput};
use tickshot_sim::movement::Movement;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::Tick;
use tickshot_sim::world::Checkpoint;

use crate::protocol::BASELINE_TICKS;
use crate::protocol::snapshot::poses::PoseCodec;
use crate::protocol::snapshot::roster::Roster;
use crate::protocol::snapshot::vitals::{self, Vitals, VitalsTable};

/// Spectators' snapshots are at least this many ticks apart, which is 64 Hz.
pub(super) const MIN_INTERVAL_TICKS: i64 = 2;
const HISTORY_FRAMES: usize = BASELINE_TICKS / MIN_INTERVAL_TICKS as usize;

/// A borrowed frame. The default one has no players, and stands for a missing baseline.
#[derive(Clone, Copy, Default)]
pub(super) struct FrameRef<'a> {
    tick: Tick,
    roster: Roster,
    poses: &'a [Option<Pose>],
    vitals: &'a [Vitals],
}

impl<'a> FrameRef<'a> {
    pub fn write(self, out: &mut BitWriter<'_>, base: Self, movement: &Movement) {
        self.roster.write(out, &base.roster);
        let codec = base.codec_for(self.tick, movement);
        for player in self.roster.alive.iter() {
            codec.write(out, self.pose(player).expect("a living player has a pose"), base.pose(player));
        }
        vitals::write(out, self.vitals_table(), base.vitals_table());
    }

    fn pose(self, player: PlayerId) -> Option<&'a Pose> {
        self.poses.get(player.index())?.as_ref()
    }

    fn vitals_table(self) -> VitalsTable<'a> {
        VitalsTable { players: self.roster.alive, values: self.vitals }
    }

    /// The codec for poses of `tick` that have this frame as their baseline.
    fn codec_for(self, tick: Tick, movement: &Movement) -> PoseCodec {
        PoseCodec::new((tick - self.tick).min(BASELINE_TICKS as i64) as i32, movement)
    }
}

pub(super) struct PlayerFrame {
    pub tick: Tick,
    pub roster: Roster,
    pub poses: Box<[Option<Pose>]>,
    vitals: Box<[Vitals]>,
}

impl PlayerFrame {
    /// A frame of `tick` with no players.
    pub fn new(max_players: usize, tick: Tick) -> Self {
        let poses = vec![None; max_players].into();
        Self { tick, roster: Roster::default(), poses, vitals: vec![Vitals::default(); max_players].into() }
    }

    pub fn as_ref(&self) -> FrameRef<'_> {
        FrameRef { tick: self.tick, roster: self.roster, poses: &self.poses, vitals: &self.vitals }
    }

    /// Takes the players of `state`, whose tick ran with `inputs`.
    pub fn fill(&mut self, state: &Checkpoint, inputs: &[TickInput], content: &Content) {
        self.tick = state.tick();
        self.roster = Roster::default();
        for (index, (player, input)) in state.players().iter().zip(inputs).enumerate() {
            let id = PlayerId(index as u8);
            self.poses[index] = player.pose();
            if player.pose().is_some() {
                self.roster.alive.insert(id);
                self.vitals[index] = Vitals::of(player, content);
            }
            if player.pose().is_some() || (input.join_id.is_some() && !input.away) {
                self.roster.present.insert(id);
            }
        }
        self.roster.known = self.roster.alive;
    }

    /// Reads the frame of `tick`, which [`FrameRef::write`] wrote against `base`.
    pub fn read(&mut self, reader: &mut BitReader<'_>, tick: Tick, base: FrameRef<'_>, movement: &Movement) {
        self.tick = tick;
        self.roster = Roster::read(reader, &base.roster, self.poses.len());
        let codec = base.codec_for(tick, movement);
        self.poses.fill(None);
        for player in self.roster.alive.iter() {
            self.poses[player.index()] = Some(codec.read(reader, base.pose(player)));
        }
        vitals::read(reader, base.vitals_table(), self.roster.alive, &mut self.vitals);
    }
}

/// The frames that spectators were recently sent, as baselines. Its memory is reserved, and is not touched until the
/// first is stored.
pub(super) struct FrameHistory {
    max_players: usize,
    rosters: Vec<Option<(Tick, Roster)>>,
    poses: Vec<Option<Pose>>,
    vitals: Vec<Vitals>,
}

impl FrameHistory {
    pub fn new(max_players: usize) -> Self {
        Self {
            max_players,
            rosters: Vec::with_capacity(HISTORY_FRAMES),
            poses: Vec::with_capacity(HISTORY_FRAMES * max_players),
            vitals: Vec::with_capacity(HISTORY_FRAMES * max_players),
        }
    }

    pub fn store(&mut self, frame: &PlayerFrame) {
        self.rosters.resize(HISTORY_FRAMES, None);
        self.poses.resize(HISTORY_FRAMES * self.max_players, None);
        self.vitals.resize(HISTORY_FRAMES * self.max_players, Vitals::default());
        let slot = Self::slot(frame.tick);
        let players = slot * self.max_players..(slot + 1) * self.max_players;
        self.rosters[slot] = Some((frame.tick, frame.roster));
        self.poses[players.clone()].copy_from_slice(&frame.poses);
        self.vitals[players].copy_from_slice(&frame.vitals);
    }

    pub fn get(&self, tick: Tick) -> Option<FrameRef<'_>> {
        let slot = Self::slot(tick);
        let (_, roster) = self.rosters.get(slot)?.filter(|&(stored, _)| stored == tick)?;
        let players = slot * self.max_players..(slot + 1) * self.max_players;
        Some(FrameRef { tick, roster, poses: &self.poses[players.clone()], vitals: &self.vitals[players] })
    }

    fn slot(tick: Tick) -> usize {
        tick.slot(BASELINE_TICKS) / MIN_INTERVAL_TICKS as usize
    }
}
