//! Re-simulates a recording from its input log, and compares each tick with the recorded digest.
//!
//! Each tick runs once, regardless of the drive mode. The file is only read forwards.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::PlayerId;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::rules::Rulebook;
use tickshot_sim::time::Tick;
use tickshot_sim::world::{Event, World};

use super::{Reader, rows_of};
use crate::recording::format::chunk::{self, Chunk, ChunkReader};
use crate::recording::format::inputs::{InputDecoder, TickEnd};
use crate::recording::format::rows::RowDecoder;
use crate::recording::{ReadError, SIMULATION};
use crate::settings::{Settings, window_ticks, world_settings};

/// The maximum amount that a seek reads ahead while it looks for a later checkpoint.
const MAX_AHEAD_BYTES: usize = 16 << 20;

/// The result of re-simulating a recording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verification {
    /// The number of ticks that were run.
    pub ticks: u64,
    /// The number of shots that players fired in those ticks.
    pub shots: u64,
    /// A hash of the whole world after the last tick. It is the same at any thread count.
    pub hash: u64,
    /// The first tick whose result differs from the recording. No later tick was run.
    pub diverged_at: Option<i64>,
    /// Whether the file was never closed, as after a crash or a full disk.
    pub truncated: bool,
    /// The tick in which the recorded match panicked, if the replay got that far. It follows the last tick that was
    /// run: see [`Replay::run_panicked_tick`].
    pub panicked_at: Option<i64>,
}

impl<R: Read> Reader<R> {
    /// Returns the settings with which the match is re-simulated, or the reason that it cannot be.
    pub(super) fn replay_settings(&self, rules: Option<Rulebook>) -> Result<Settings, ReadError> {
        let header = self.header();
        if header.simulation != SIMULATION {
            return Err(ReadError::Simulation {
                release: header.release.clone(),
                simulation: header.simulation,
            });
        }
        let mut settings = self.settings()?;
        if header.own_rules {
            let rules = rules.filter(|rules| rules.name() == header.rules);
            settings.rules.own = Some(rules.ok_or_else(|| ReadError::Rules { name: header.rules.clone() })?);
        }
        Ok(settings)
    }
}

/// Re-simulates a recorded match.
pub struct Replay<R> {
    chunks: ChunkReader<R>,
    /// Input chunks that have been read but not run yet.
    read_ahead: VecDeque<Chunk>,
    /// The remaining rows of the chunk that starts at `offset`.
    rows: RowDecoder,
    offset: u64,
    world: World,
    inputs: InputDecoder,
    events: Vec<Event>,
    has_emitters: bool,
    /// Whether the emitters' bullets match the recorded ones. Checkpoints omit them, so they differ after a seek.
    has_same_emitter_bullets: bool,
    verification: Verification,
}

impl<R: Read> Replay<R> {
    /// Creates a replay at the start of the recording. No entry may have been taken from `reader`.
    ///
    /// If the match was played with a game's own rules, pass them as `rules`. Their state does not matter. If
    /// `parallel` is true, ticks run on the caller's rayon pool.
    pub fn new(reader: Reader<R>, rules: Option<Rulebook>, parallel: bool) -> Result<Self, ReadError> {
        let settings = reader.replay_settings(rules)?;
        let assets = reader.assets()?.into();
        let workers = if parallel { Workers::pool() } else { Workers::serial() };
        let mut replay = Self::empty(reader.log.chunks, &settings, &reader.header.map_name, assets, workers);
        replay.load_next_checkpoint()?;
        Ok(replay)
    }

    /// Creates a replay that has loaded no checkpoint yet.
    pub(super) fn empty(
        chunks: ChunkReader<R>,
        settings: &Settings,
        map_name: &str,
        assets: Arc<MatchAssets>,
        workers: Workers,
    ) -> Self {
        let world_settings = world_settings(settings, map_name, window_ticks(settings));
        let world = World::new(assets, world_settings, Tick(0), workers);
        Self {
            chunks,
            read_ahead: VecDeque::new(),
            rows: RowDecoder::default(),
            offset: 0,
            inputs: InputDecoder::after(world.players()),
            events: Vec::new(),
            world,
            has_emitters: settings.server.projectiles > 0,
            has_same_emitter_bullets: true,
            verification: Verification::default(),
        }
    }

    /// Starts again from the checkpoint that `chunks` reads next.
    pub(super) fn restart(&mut self, chunks: ChunkReader<R>) -> Result<(), ReadError> {
        self.chunks = chunks;
        self.read_ahead.clear();
        self.verification = Verification::default();
        self.load_next_checkpoint()
    }

    fn load_next_checkpoint(&mut self) -> Result<(), ReadError> {
        match self.next_chunk()? {
            Some(first) if first.kind == chunk::CHECKPOINT => self.load_checkpoint(&first),
            Some(first) => Err(ReadError::damaged(first.offset, "no checkpoint comes before it")),
            None => Ok(()),
        }
    }

    /// Returns the last tick that was run. Before the first step, it is the tick that precedes the recording.
    pub fn tick(&self) -> i64 {
        self.world.tick().0
    }

    /// Returns the first tick whose result differed from the recording, if there has been one.
    pub fn diverged_at(&self) -> Option<i64> {
        self.verification.diverged_at
    }

    /// Returns the world after the last tick that was run.
    #[doc(hidden)]
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Returns the rules, in their state after the last tick that was run.
    pub fn rules(&self) -> &Rulebook {
        self.world.rules()
    }

    /// Runs the next tick. Returns false at the end of the recording, and before a tick that panicked.
    pub fn step(&mut self) -> Result<bool, ReadError> {
        if self.verification.panicked_at.is_some() {
            return Ok(false);
        }
        let end = self.read_tick()?;
        for (earlier, id) in self.inputs.earlier_identities.iter_mut().zip(0..) {
            if let Some(identity) = earlier {
                self.world.restore_identity(PlayerId(id), identity);
                *earlier = None;
            }
        }
        let (digest, load_digest) = match end {
            Some(TickEnd::Completed { digest, load_digest }) => (digest, load_digest),
            Some(TickEnd::Panicked) => {
                self.verification.panicked_at = Some(self.tick() + 1);
                return Ok(false);
            }
            None => return Ok(false),
        };
        let Self { world, inputs, events, verification, .. } = self;
        world.step_with_sent_poses(
            &inputs.tick_inputs,
            &|player, pose| inputs.sent_pose(player, pose),
            Some(&|index, target| inputs.sent_target(index, target)),
            events,
            &mut PhaseClock::default(),
        );
        inputs.clear();
        verification.ticks += 1;
        verification.shots += world.fired_shots().count() as u64;
        let emitters_differ =
            self.has_emitters && self.has_same_emitter_bullets && world.state().load_digest() != load_digest;
        if world.state().digest() != digest || emitters_differ {
            verification.diverged_at.get_or_insert(world.tick().0);
        }
        Ok(true)
    }

    /// Runs the tick in which the recorded match panicked, with the inputs that it had. Returns false, and does
    /// nothing, unless [`Self::step`] or [`Self::verify`] has stopped before such a tick.
    ///
    /// # Panics
    ///
    /// If the rules are the ones that were recorded, this repeats their panic.
    pub fn run_panicked_tick(&mut self) -> bool {
        let is_next = self.verification.panicked_at == Some(self.tick() + 1);
        if is_next {
            self.world.step(&self.inputs.tick_inputs, &mut self.events, &mut PhaseClock::default());
        }
        is_next
    }

    /// Advances until `tick` has been run or the recording ends, skipping ahead to the last checkpoint before that
    /// point. It cannot go backwards. To do that, open the file again.
    pub fn seek(&mut self, tick: i64) -> Result<(), ReadError> {
        let mut must_read_ahead = self.read_ahead.back().is_none_or(|last| last.tick < tick);
        while self.tick() < tick {
            if must_read_ahead || self.read_ahead.is_empty() {
                must_read_ahead = false;
                self.skip_to_checkpoint(tick)?;
            }
            if self.tick() < tick && !self.step()? {
                break;
            }
        }
        Ok(())
    }

    /// Runs to the end, or to the first tick that differs.
    pub fn verify(&mut self) -> Result<Verification, ReadError> {
        while self.diverged_at().is_none() && self.step()? {}
        while self.chunks.next()?.is_some() {}
        Ok(Verification { hash: self.world.hash(), truncated: self.chunks.is_truncated, ..self.verification })
    }

    /// Reads ahead, and loads the latest checkpoint that is after the current tick and not after `tick`.
    fn skip_to_checkpoint(&mut self, tick: i64) -> Result<(), ReadError> {
        let mut latest = None;
        let mut ahead_bytes = 0;
        while ahead_bytes < MAX_AHEAD_BYTES
            && let Some(chunk) = self.next_chunk()?
        {
            let is_last = chunk.tick >= tick;
            if chunk.kind == chunk::INPUTS {
                ahead_bytes += chunk.stored_bytes();
                self.read_ahead.push_back(chunk);
            } else if chunk.tick > self.tick() && chunk.tick <= tick {
                self.read_ahead.clear();
                latest = Some(chunk);
                ahead_bytes = 0;
            }
            if is_last {
                break;
            }
        }
        if let Some(checkpoint) = latest {
            self.load_checkpoint(&checkpoint)?;
        }
        Ok(())
    }

    fn load_checkpoint(&mut self, checkpoint: &Chunk) -> Result<(), ReadError> {
        let loaded = self.world.decode(&checkpoint.decompress()?);
        self.has_same_emitter_bullets =
            loaded.map_err(|invalid| ReadError::damaged(checkpoint.offset, invalid))?;
        if self.tick() != checkpoint.tick {
            return Err(ReadError::damaged(checkpoint.offset, "it is not of the tick that it states"));
        }
        self.inputs = InputDecoder::after(self.world.players());
        self.rows = RowDecoder::default();
        Ok(())
    }

    /// Reads the next checkpoint or input chunk, and skips all other chunks.
    fn next_chunk(&mut self) -> Result<Option<Chunk>, ReadError> {
        loop {
            match self.chunks.next()? {
                Some(chunk) if ![chunk::CHECKPOINT, chunk::INPUTS].contains(&chunk.kind) => {}
                wanted => return Ok(wanted),
            }
        }
    }

    /// Reads the next tick's inputs, and returns how it ended when it was recorded.
    fn read_tick(&mut self) -> Result<Option<TickEnd>, ReadError> {
        let tick = self.world.tick() + 1;
        loop {
            let damaged = |error| ReadError::damaged(self.offset, error);
            while let Some(row) = self.rows.next().map_err(damaged)? {
                if let Some(end) = self.inputs.decode(row, tick).map_err(damaged)? {
                    return Ok(Some(end));
                }
            }
            let chunk = match self.read_ahead.pop_front() {
                None => self.next_chunk()?,
                read => read,
            };
            match chunk {
                None => return Ok(None),
                Some(chunk) if chunk.kind != chunk::INPUTS => {}
                Some(chunk) if chunk.tick == tick.0 => {
                    self.rows = rows_of(&chunk)?;
                    self.offset = chunk.offset;
                }
                Some(chunk) => {
                    return Err(ReadError::damaged(chunk.offset, "its ticks do not follow those before"));
                }
            }
        }
    }
}
