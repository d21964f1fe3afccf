//! The [`Recorder`], which writes a recording with the help of two background threads.
//!
//! ```text
//! tick: copies integers into a batch ─► compressor: deltas, deflate, checksums ─► disk: writes
//! ```
//!
//! The tick thread never allocates or blocks. The compressor never waits for the disk, so a disk stall only queues
//! compressed data, and the queue holds several minutes of it.

mod buffer_pool;
mod compressor;
mod disk;
mod encode_events;
mod file;
mod late_crossings;
mod progress;
mod withheld_identities;

pub(super) use encode_events::held_ammunition;
pub use progress::Progress;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickshot_profiling::zone;
use tickshot_sim::content::Content;
use tickshot_sim::entity::{self, EntityState};
use tickshot_sim::input::{JoinId, PlayerId, ShotNumber, TickInput, TimedAction, WeaponAction};
use tickshot_sim::map::Map;
use tickshot_sim::map::MoverHistory;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::time::{Moment, TICK_HZ, Tick, View};
use tickshot_sim::world::{Checkpoint, Event, World};

use self::buffer_pool::BufferPool;
use self::disk::{FileStart, Opener};
use self::file::LockedFile;
use self::withheld_identities::WithheldIdentities;
use super::format::header::{self, Preamble};
use super::format::{KEYFRAME_TICKS, STATE_TICKS, inputs};
use crate::assets::map::LoadedMap;
use crate::settings::Settings;

/// The length of a block, which is written to the file in one piece. With the longest rollback window, a crash can
/// lose 0.8 s.
const BLOCK_TICKS: i64 = TICK_HZ / 2;
const CHECKPOINT_TICKS: i64 = 10 * TICK_HZ;
/// A round's file ends once the match has been empty for this long. An empty round never ends, so it would fill any
/// disk. The delay exists because each file repeats the map, so a player who keeps leaving and rejoining must not
/// start a new file each time.
const MAX_EMPTY_TICKS: i64 = 60 * TICK_HZ;
/// The minimum time from the start of a file to its rollover. It is also the retry interval while a disk is full.
const MIN_FILE_TICKS: i64 = 2 * TICK_HZ;
/// How long a panic is delayed while the end of the recording is written.
const PANIC_TIMEOUT: Duration = Duration::from_secs(10);

/// A tick that has just become final, which means that rollback will never run it again.
pub(crate) struct ClosedTick<'a> {
    pub world: &'a World,
    /// The state after the tick.
    pub state: &'a Checkpoint,
    pub inputs: &'a [TickInput],
    pub events: &'a [Event],
    /// Looks up a player's name and the view times that their client requested.
    pub client: &'a dyn Fn(PlayerId) -> (&'a str, &'a RequestedViews),
}

/// The view times that one client requested for its most recent shots, before the server validated them.
pub(crate) struct RequestedViews([Option<RequestedView>; 64]);

#[derive(Clone, Copy)]
struct RequestedView {
    shot: ShotNumber,
    at: Moment,
    is_forged: bool,
    withheld: Option<PlayerSet>,
}

impl Default for RequestedViews {
    fn default() -> Self {
        Self([None; 64])
    }
}

impl RequestedViews {
    /// Stores the view time of a fire action as it was received. `is_forged` means that the client could not have
    /// had that view. `withheld` returns the players whom a view left out, if its snapshots are known.
    pub fn insert(
        &mut self,
        action: &TimedAction,
        is_forged: bool,
        withheld: impl FnOnce(View) -> Option<PlayerSet>,
    ) {
        if let WeaponAction::Fire { number, view, .. } = action.kind {
            self.0[usize::from(number.0) % self.0.len()] =
                Some(RequestedView { shot: number, at: view.at, is_forged, withheld: withheld(view) });
        }
    }

    fn get(&self, shot: ShotNumber) -> Option<RequestedView> {
        self.0[usize::from(shot.0) % self.0.len()].filter(|view| view.shot == shot)
    }
}

/// How a recorder divides its match into files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FilePolicy {
    /// One file, which is always created.
    One,
    /// One file, which is created only if the match runs at least one tick.
    OneIfPlayed,
    /// One file for each round.
    ByRound,
    /// One file for each round, and a new one whenever a file reaches its size limit or fails.
    Rolling,
}

/// Who occupies a player slot, whether they are disconnected, and which of their connections this is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct SlotOccupant {
    join_id: Option<JoinId>,
    away: bool,
    session: u32,
}

/// Describes the file that a [rolling](Recorder::rolling) recorder is about to start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NextFile {
    /// The round in which the file starts, counted from 1.
    pub round: u32,
    /// The size of the map, content and settings, which every file repeats.
    pub preamble_bytes: u64,
}

/// A guard that waits for the recording to be written if it is dropped during a panic, because the process may be
/// about to exit.
struct WaitOnPanic(Progress);

impl Drop for WaitOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.wait(PANIC_TIMEOUT);
        }
    }
}

/// Records one match on one map. Give it to a server or a simulation that has the same settings, map and content.
/// The file stores the seed with which the match was played, even if the server chose it at random.
///
/// Creating a recorder compresses the map and starts two threads. Dropping it closes the file in the background,
/// and [`Progress::wait`] waits for that. If the disk is full or too slow, the file ends early. The match is never
/// delayed.
///
/// If the match panics, the file receives every completed tick and the inputs of the one that panicked. The panic
/// waits for that, for up to 10 s, before it reaches the caller.
pub struct Recorder {
    buffers: BufferPool,
    progress: Progress,
    map: Arc<Map>,
    policy: FilePolicy,
    /// The number of the current file, counted from 1.
    file_number: u64,
    /// The tick that the current file starts after.
    file_start: Tick,
    /// The last tick that was recorded.
    last_tick: Tick,
    has_emitters: bool,
    /// The occupant of each player slot, as last written to the current file.
    slots: Vec<SlotOccupant>,
    withheld: WithheldIdentities,
    /// Each mover, as last written to the current file.
    movers: Vec<MoverHistory>,
    /// Each entity index, as last written to the current file.
    entities: Vec<Option<EntityState>>,
    /// Whether the next tick is the first of a file. That tick stores every slot and a full state.
    is_first_tick: bool,
    checkpoint_due: Tick,
    /// How long the match has been empty.
    empty_ticks: i64,
    /// This must be dropped after `buffers`, which submits the last rows when it is dropped.
    _wait_on_panic: WaitOnPanic,
}

impl Recorder {
    /// Records to the file at `path`.
    ///
    /// If the file exists and `overwrite` is false, this fails with [`io::ErrorKind::AlreadyExists`]. Even with
    /// `overwrite`, an existing file is left unchanged if it is still being recorded, or if the disk has no room to
    /// start the new one.
    pub fn create(
        path: impl AsRef<Path>,
        overwrite: bool,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        let preamble = Preamble::new(settings, map, content)?;
        let file = LockedFile::create(path.as_ref(), overwrite, &preamble.encode(None))?;
        Self::start(disk::once(|| Ok(file)), FilePolicy::One, preamble, settings, map, content)
    }

    /// Records to `out`, which is written twice a second and flushed at the end.
    pub fn new(
        out: impl Write + Send + 'static,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        Self::start(
            disk::once(|| Ok(out)),
            FilePolicy::One,
            Preamble::new(settings, map, content)?,
            settings,
            map,
            content,
        )
    }

    /// Records to the writer that `open` returns. `open` is called on the disk thread, and only if the match is
    /// ever played.
    pub fn lazily<W: Write + Send + 'static>(
        open: impl FnOnce() -> io::Result<W> + Send + 'static,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        Self::start(
            disk::once(open),
            FilePolicy::OneIfPlayed,
            Preamble::new(settings, map, content)?,
            settings,
            map,
            content,
        )
    }

    /// Records each round [lazily](Self::lazily), to the writer that `open` returns for the round's number. The
    /// previous writer is flushed and dropped first.
    ///
    /// An error ends only the file of the round in which it occurs. A file also ends after the match has been empty
    /// for a minute, and the round continues in a new file when a player joins.
    pub fn by_round<W: Write + Send + 'static>(
        mut open: impl FnMut(u32) -> io::Result<W> + Send + 'static,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        let opener: Opener = Box::new(move |next| Ok((Box::new(open(next.round)?), u64::MAX)));
        Self::start(
            opener,
            FilePolicy::ByRound,
            Preamble::new(settings, map, content)?,
            settings,
            map,
            content,
        )
    }

    /// Records [by round](Self::by_round), and also continues a long round in a new file. `open` returns the writer
    /// and the size in bytes at which that file rolls over. A file exceeds that size by a second or two of play.
    ///
    /// The new file starts with the next tick, and each file can be read and replayed alone. The old file stays open
    /// for as long as a bullet can fly, to receive the hits of its last shots. It is closed early if a write to the
    /// new file fails, and that write is then tried again.
    ///
    /// After an error, the recording resumes in a new file. That is attempted every 2 s.
    pub fn rolling<W: Write + Send + 'static>(
        mut open: impl FnMut(&NextFile) -> io::Result<(W, u64)> + Send + 'static,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        let opener: Opener = Box::new(move |next| {
            let (out, rollover_bytes) = open(next)?;
            Ok((Box::new(out), rollover_bytes))
        });
        Self::start(
            opener,
            FilePolicy::Rolling,
            Preamble::new(settings, map, content)?,
            settings,
            map,
            content,
        )
    }

    fn start(
        open: Opener,
        policy: FilePolicy,
        preamble: Preamble,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> io::Result<(Self, Progress)> {
        let progress = Progress::new(preamble.encode(None).len());
        let disk = disk::start(open, preamble, progress.clone())?;
        let flight_ticks = header::flight_ticks(header::max_flight_s(content));
        let mut buffers = BufferPool::start(disk, progress.clone(), flight_ticks)?;
        buffers.open(FileStart {
            number: 1,
            round: (policy != FilePolicy::One).then_some(1),
            is_rollover: false,
        });
        let recorder = Self {
            buffers,
            progress: progress.clone(),
            map: map.map.clone(),
            policy,
            file_number: 1,
            file_start: Tick::default(),
            last_tick: Tick::default(),
            has_emitters: settings.server.projectiles > 0,
            slots: vec![SlotOccupant::default(); settings.server.max_players.into()],
            withheld: WithheldIdentities::new(settings.server.max_players.into()),
            movers: vec![MoverHistory::default(); map.map.movers.len()],
            entities: vec![None; entity::index_count(settings.rules.rulebook().max_entities())],
            is_first_tick: true,
            checkpoint_due: Tick::default(),
            empty_ticks: 0,
            _wait_on_panic: WaitOnPanic(progress.clone()),
        };
        Ok((recorder, progress))
    }

    /// Makes the tick wait for the background threads instead of ending the file. This is for virtual time, which
    /// runs faster than they can.
    pub(crate) fn blocking(self) -> Self {
        self.progress.set_blocking();
        self
    }

    /// Starts recording from `state`, which is the latest final state of `world`.
    pub(crate) fn attach(&mut self, world: &World, state: &Checkpoint) {
        if !world.assets().is_for_map(&self.map) || self.slots.len() != world.players().len() {
            self.policy = FilePolicy::One;
            self.buffers.abort_file("the recorder was made for another match");
        } else {
            self.progress.set_seed(world.seed());
            self.start_file(world, state, false);
        }
        self.last_tick = state.tick();
    }

    /// Returns the last tick that was recorded, or the tick after which recording started.
    pub(crate) fn last_tick(&self) -> Tick {
        self.last_tick
    }

    fn is_by_round(&self) -> bool {
        matches!(self.policy, FilePolicy::ByRound | FilePolicy::Rolling)
    }

    /// Whether the current file has reached its size or has failed, and a new one should follow `tick`.
    fn is_rollover_due(&self, tick: Tick) -> bool {
        self.policy == FilePolicy::Rolling
            && tick - self.file_start >= MIN_FILE_TICKS
            && (!self.buffers.is_running() || self.progress.is_file_requested_after(self.file_number))
    }

    /// Starts a file with a checkpoint of `state`.
    fn start_file(&mut self, world: &World, state: &Checkpoint, is_rollover: bool) {
        if self.is_by_round() {
            self.file_number += 1;
            let round = Some(state.scoreboard().round().max(1));
            self.buffers.open(FileStart { number: self.file_number, round, is_rollover });
        }
        self.file_start = state.tick();
        if !self.buffers.checkpoint(world, state) {
            self.buffers.abort_file("there was no room for the first checkpoint");
        }
        self.slots.fill(SlotOccupant::default());
        self.withheld.start_file(state.clients());
        self.movers.fill(MoverHistory::default());
        self.entities.fill(None);
        self.is_first_tick = true;
        self.checkpoint_due = state.tick() + CHECKPOINT_TICKS;
    }

    /// Records a tick, and then starts a new file or stores a checkpoint if one is due. Ticks must be consecutive.
    pub(crate) fn record_tick(&mut self, closed: &ClosedTick<'_>) {
        let started = Instant::now();
        let _zone = zone!("record");
        let &ClosedTick { world, state, events, inputs, .. } = closed;
        self.last_tick = state.tick();
        if self.buffers.is_running() {
            self.put_rows(closed);
        }
        let starts_round =
            |event: &Event| matches!(event, Event::RoundStarted { round: 2.. } | Event::MatchRestarted);
        let was_paused = self.empty_ticks >= MAX_EMPTY_TICKS;
        let is_empty = inputs.iter().all(|input| input.join_id.is_none());
        self.empty_ticks = if is_empty { self.empty_ticks + 1 } else { 0 };
        if self.is_by_round() && self.empty_ticks >= MAX_EMPTY_TICKS {
            if !was_paused {
                self.buffers.close();
            }
        } else if self.is_by_round() && (was_paused || events.iter().any(starts_round)) {
            self.start_file(world, state, false);
        } else if self.is_rollover_due(state.tick()) {
            self.start_file(world, state, true);
        } else if state.tick() >= self.checkpoint_due {
            // A checkpoint that does not fit is skipped. The only effect is that a seek has more ticks to run.
            self.buffers.checkpoint(world, state);
            self.checkpoint_due = state.tick() + CHECKPOINT_TICKS;
        }
        self.progress.add_busy(started.elapsed());
    }

    /// Records the inputs of the tick that panicked, which follows the last recorded tick.
    pub(crate) fn record_panicked_tick(&mut self, inputs: &[TickInput], has_read_tokens: bool) {
        if !self.buffers.is_running() {
            return;
        }
        let tick = self.last_tick + 1;
        encode_events::put_panicked(&mut self.buffers, tick);
        self.withheld.record_tick(&mut self.buffers, inputs, has_read_tokens);
        for (input, id) in inputs.iter().zip(0..) {
            inputs::put_slot(&mut self.buffers, id, input);
            if input.join_id.is_some() {
                inputs::put_input(&mut self.buffers, id, input, tick, has_read_tokens);
            }
        }
        inputs::put_panicked_step(&mut self.buffers);
        self.buffers.end_tick(BLOCK_TICKS);
    }

    /// Closes the file and waits for it to reach the disk, because the process may be about to end.
    pub(crate) fn close_after_panic(self) {
        let progress = self.progress.clone();
        drop(self);
        if !std::thread::panicking() {
            progress.wait(PANIC_TIMEOUT);
        }
    }

    /// Writes the rows of one tick to both the input log and the event log.
    fn put_rows(&mut self, closed: &ClosedTick<'_>) {
        let &ClosedTick { world, state, inputs, .. } = closed;
        let buffers = &mut self.buffers;
        let tick = state.tick();
        let is_first_tick = std::mem::take(&mut self.is_first_tick);
        encode_events::put_tick(buffers, tick);
        let has_read_tokens = state.clients().has_read_tokens();
        self.withheld.record_tick(buffers, inputs, has_read_tokens);
        for ((input, slot), id) in inputs.iter().zip(&mut self.slots).zip(0..) {
            let TickInput { join_id, away, session, .. } = *input;
            let before = std::mem::replace(slot, SlotOccupant { join_id, away, session });
            // The first tick writes every slot, because the checkpoint may hold a player who leaves in that very
            // tick.
            if is_first_tick || before != *slot {
                inputs::put_slot(buffers, id, input);
            }
            if is_first_tick || (before.join_id, before.away) != (join_id, away) {
                let (name, _) = (closed.client)(PlayerId(id));
                encode_events::put_slot(buffers, id, before.join_id, input, name);
            }
            if input.join_id.is_none() {
                continue;
            }
            inputs::put_input(buffers, id, input, tick, has_read_tokens);
            if world.tick() > tick {
                let sent = world.history().pose(tick, id.into());
                let final_pose = state.players()[usize::from(id)].pose();
                inputs::put_sent_pose(buffers, id, sent, final_pose);
            }
        }
        if world.tick() > tick {
            let history = world.entity_history();
            for index in 0..history.capacity() {
                let final_target =
                    state.entities().published(index).and_then(|published| published.state.target());
                inputs::put_sent_target(
                    buffers,
                    index as u8,
                    history.target(tick, index),
                    final_target.as_ref(),
                );
            }
        }
        inputs::put_step(buffers, state.digest(), if self.has_emitters { state.load_digest() } else { 0 });
        encode_events::put_movers(buffers, &state.map_state().histories, &mut self.movers);
        encode_events::put_events(buffers, closed);
        if is_first_tick || tick.0 % STATE_TICKS == 0 {
            let is_keyframe = tick.0 % KEYFRAME_TICKS == 0;
            encode_events::put_entities(buffers, state.entities(), &mut self.entities, is_keyframe);
            encode_events::put_state(buffers, closed);
        }
        buffers.end_tick(BLOCK_TICKS);
    }
}
