//! Encodes and decodes a killcam's clip.
//!
//! A reliable [`ClipHeader`] announces the clip. Its contents travel as *chunks*, each in an unreliable frame of its
//! own, so that a lost one delays no message and no snapshot. A chunk covers [`CHUNK_TICKS`] ticks and depends on no
//! other chunk. The client asks again for those that do not arrive.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot_net::bits::{BitReader, BitWriter, Malformed};
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::{MoverHistory, MoverId};
use tickshot_sim::movement::Movement;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::time::{SUBTICKS, Tick, View};
use tickshot_sim::weapon::{FiredShot, WeaponId};

use super::snapshot::movers;
use super::snapshot::poses::PoseCodec;
use super::snapshot::roster::Roster;
use super::{BASELINE_TICKS, read_aim, read_bounded, write_aim};

pub(crate) const CHUNK_TICKS: i64 = 16;
/// A clip is shorter than this, so that its chunks have one bit each in a `u64`.
pub(crate) const MAX_CLIP_TICKS: i64 = CHUNK_TICKS * u64::BITS as i64;
/// A killcam holds its last frame for half a second.
pub(crate) const HOLD_TICKS: i64 = 64;
/// The maximum number of shots in one chunk.
pub(crate) const MAX_CHUNK_SHOTS: usize = 128;

/// A chunk starts like a snapshot, with this in place of the baseline's age. No baseline is so old.
const CHUNK_MARKER: u32 = BASELINE_TICKS as u32;
const AIM_ORDER: u32 = 9;
const MOVER_LEAD_ORDER: u32 = 11;

/// Announces a clip to the player whose death it shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipHeader {
    pub victim: PlayerId,
    /// The life that ended.
    pub life: LifeId,
    pub killer: PlayerId,
    /// The clip's ticks are those at which the killer drew the other players.
    pub last_tick: Tick,
    /// How long before the last tick the clip starts.
    pub length_ticks: u16,
    /// A client that is short of time may skip the start of the clip, but not this much at its end.
    pub essential_ticks: u16,
    /// How long from now the killcam must have ended.
    pub time_left_ticks: u16,
    /// How far ahead of the clip's time the killer drew the movers.
    pub mover_lead_subticks: i32,
}

impl ClipHeader {
    pub fn is_valid(&self, max_players: usize) -> bool {
        self.last_tick.is_valid()
            && self.victim.index() < max_players
            && self.killer.index() < max_players
            && i64::from(self.length_ticks) < MAX_CLIP_TICKS
            && self.essential_ticks <= self.length_ticks
    }

    /// The number by which chunks and requests name this clip.
    pub fn id(&self) -> u16 {
        self.last_tick.low_bits()
    }

    pub fn first_tick(&self) -> Tick {
        self.last_tick - i64::from(self.length_ticks)
    }

    pub fn chunk_count(&self) -> usize {
        usize::from(self.length_ticks) / CHUNK_TICKS as usize + 1
    }

    /// The set of all the chunks, with bit 0 for the oldest.
    pub fn all_chunks(&self) -> u64 {
        u64::MAX >> (u64::BITS as usize - self.chunk_count())
    }

    pub fn chunk_start(&self, index: usize) -> Tick {
        self.first_tick() + index as i64 * CHUNK_TICKS
    }
}

/// A client's request for the chunks that it still lacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChunkRequest {
    pub clip: u16,
    pub chunks: u64,
}

/// The killer's camera, health and ammunition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct KillerStatus {
    pub aim: Aim,
    pub health: u16,
    pub rounds: u16,
    pub reserve: Option<u16>,
}

/// The players at one tick of a clip.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Keyframe {
    pub tick: Tick,
    pub roster: Roster,
    /// One entry for each player slot. Only the players in `roster.known` have a pose.
    pub poses: Box<[Option<Pose>]>,
    pub killer: KillerStatus,
}

impl Keyframe {
    pub fn new(max_players: usize) -> Self {
        let poses = vec![None; max_players].into();
        Self { tick: Tick::default(), roster: Roster::default(), poses, killer: KillerStatus::default() }
    }

    /// Makes this the baseline of the first keyframe of the chunk that starts at `chunk_start`.
    pub fn clear(&mut self, chunk_start: Tick) {
        self.tick = chunk_start - 1;
        self.roster = Roster::default();
        self.poses.fill(None);
        self.killer = KillerStatus::default();
    }

    /// Adds this to a chunk's list of keyframes, as a delta from the one before it.
    pub fn write(&self, out: &mut BitWriter<'_>, base: &Self, movement: &Movement) {
        let age_ticks = self.tick - base.tick;
        out.bool(true);
        out.golomb(age_ticks as u32 - 1, 1);
        self.roster.write(out, &base.roster);
        let codec = PoseCodec::new(age_ticks as i32, movement);
        for player in self.roster.known.iter() {
            let pose = self.poses[player.index()].as_ref().expect("a known player has a pose");
            codec.write(out, pose, base.poses[player.index()].as_ref());
        }
        write_aim(out, self.killer.aim, base.killer.aim, AIM_ORDER);
        let KillerStatus { health, rounds, reserve, .. } = self.killer;
        let has_changed =
            (health, rounds, reserve) != (base.killer.health, base.killer.rounds, base.killer.reserve);
        out.bool(has_changed);
        if has_changed {
            for count in [health.into(), rounds.into(), reserve.map_or(0, |reserve| u32::from(reserve) + 1)] {
                out.golomb(count, 5);
            }
        }
    }

    fn read(reader: &mut BitReader<'_>, base: &Self, content: &Content) -> Self {
        let age_ticks = read_bounded(reader, 1, CHUNK_TICKS as usize - 1) as i64 + 1;
        let mut next = Self::new(base.poses.len());
        next.tick = base.tick + age_ticks;
        next.roster = Roster::read(reader, &base.roster, base.poses.len());
        let codec = PoseCodec::new(age_ticks as i32, &content.movement);
        for player in next.roster.known.iter() {
            let pose = codec.read(reader, base.poses[player.index()].as_ref());
            if pose.weapon.is_some_and(|weapon| usize::from(weapon.0) >= content.weapons.len()) {
                reader.fail();
            }
            next.poses[player.index()] = Some(pose);
        }
        next.killer = KillerStatus { aim: read_aim(reader, base.killer.aim, AIM_ORDER), ..base.killer };
        if reader.bool() {
            next.killer.health = read_bounded(reader, 5, u16::MAX.into()) as u16;
            next.killer.rounds = read_bounded(reader, 5, u16::MAX.into()) as u16;
            next.killer.reserve =
                read_bounded(reader, 5, 1 << 16).checked_sub(1).map(|reserve| reserve as u16);
        }
        next
    }
}

/// A shot at full precision, so that the client's bullets follow the server's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ClipShot {
    pub fired_shot: FiredShot,
    /// The view in which its bullets start. It must be within [`View::MAX_GAP_TICKS`].
    pub view: View,
    pub mover_lead_subticks: i32,
}

impl ClipShot {
    fn write(&self, out: &mut BitWriter<'_>, chunk_start: Tick) {
        let Self { fired_shot, view, mover_lead_subticks } = *self;
        out.bits(fired_shot.shooter.0.into(), 8);
        out.golomb(fired_shot.weapon.0.into(), 1);
        out.bits(fired_shot.seed.into(), 16);
        for part in fired_shot.origin.to_array() {
            out.bits(part.to_bits(), 32);
        }
        write_aim(out, fired_shot.aim, Aim::default(), 16);
        out.bits((view.at - chunk_start.moment()) as u32, (CHUNK_TICKS * SUBTICKS).ilog2());
        out.golomb((view.at.tick() - view.from) as u32, 0);
        out.golomb((view.to - view.at.tick()) as u32, 0);
        out.signed(mover_lead_subticks, MOVER_LEAD_ORDER);
    }

    fn read(reader: &mut BitReader<'_>, chunk_start: Tick, max_players: usize, content: &Content) -> Self {
        let shooter = PlayerId(reader.bits(8) as u8);
        let weapon = WeaponId(read_bounded(reader, 1, content.weapons.len() - 1) as u8);
        let seed = reader.bits(16) as u16;
        let origin = Vec3::from([(); 3].map(|()| f32::from_bits(reader.bits(32))));
        let aim = read_aim(reader, Aim::default(), 16);
        let at = chunk_start.moment() + i64::from(reader.bits((CHUNK_TICKS * SUBTICKS).ilog2()));
        let [before, after] = [(); 2].map(|()| read_bounded(reader, 0, View::MAX_GAP_TICKS as usize) as i64);
        if shooter.index() >= max_players || !origin.is_finite() {
            reader.fail();
        }
        Self {
            fired_shot: FiredShot { shooter, weapon, origin, aim, seed },
            view: View { from: at.tick() - before, to: at.tick() + after, at },
            mover_lead_subticks: reader.signed(MOVER_LEAD_ORDER),
        }
    }
}

/// Starts a chunk. Its keyframes follow, and then [`finish_chunk`].
pub(crate) fn start_chunk(out: &mut BitWriter<'_>, header: &ClipHeader, index: usize) {
    out.bits(header.id().into(), 16);
    out.golomb(CHUNK_MARKER, 3);
    out.bits(index as u32, u64::BITS.ilog2());
}

/// Ends a chunk's keyframes, and writes its shots and `movers`, which are as they were at `movers_tick`.
pub(crate) fn finish_chunk<'a>(
    out: &mut BitWriter<'_>,
    header: &ClipHeader,
    index: usize,
    shots: impl Iterator<Item = ClipShot>,
    movers: impl Iterator<Item = (MoverId, &'a MoverHistory)>,
    movers_tick: Tick,
) {
    out.bool(false);
    for shot in shots.take(MAX_CHUNK_SHOTS) {
        out.bool(true);
        shot.write(out, header.chunk_start(index));
    }
    out.bool(false);
    out.golomb((movers_tick - header.last_tick) as u32, 4);
    movers::write(out, movers, movers_tick, header.killer);
}

/// Returns the id of the clip that `frame` is a chunk of, or `None` if it is a snapshot.
pub(crate) fn clip_of(frame: &[u8]) -> Option<u16> {
    let mut reader = BitReader::new(frame);
    let id = reader.bits(16) as u16;
    if reader.golomb(3) == CHUNK_MARKER { Some(id) } else { None }
}

/// A decoded chunk.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chunk {
    pub index: usize,
    pub keyframes: Vec<Keyframe>,
    pub shots: Vec<ClipShot>,
    /// The movers that have ever changed. Only the last chunk lists them.
    pub movers: Vec<(MoverId, MoverHistory)>,
}

impl Chunk {
    /// Decodes a frame for which [`clip_of`] gives the id of `header`.
    pub fn read(
        frame: &[u8],
        header: &ClipHeader,
        max_players: usize,
        content: &Content,
    ) -> Result<Self, Malformed> {
        let mut reader = BitReader::new(frame);
        reader.bits(16);
        reader.golomb(3);
        let index = reader.bits(u64::BITS.ilog2()) as usize;
        if index >= header.chunk_count() {
            reader.fail();
        }
        let start = header.chunk_start(index);
        let mut chunk = Self { index, keyframes: Vec::new(), shots: Vec::new(), movers: Vec::new() };
        let mut empty = Keyframe::new(max_players);
        empty.clear(start);
        while !reader.failed() && reader.bool() {
            let keyframe = Keyframe::read(&mut reader, chunk.keyframes.last().unwrap_or(&empty), content);
            if keyframe.tick - start >= CHUNK_TICKS {
                reader.fail();
            }
            chunk.keyframes.push(keyframe);
        }
        while !reader.failed() && reader.bool() {
            if chunk.shots.len() == MAX_CHUNK_SHOTS {
                reader.fail();
            }
            chunk.shots.push(ClipShot::read(&mut reader, start, max_players, content));
        }
        let movers_tick = header.last_tick + i64::from(reader.golomb(4));
        movers::read(&mut reader, movers_tick, Some(header.killer), &mut chunk.movers);
        reader.finish()?;
        Ok(chunk)
    }
}
