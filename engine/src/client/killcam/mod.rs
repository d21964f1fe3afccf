//! The client's side of the killcam: it collects a clip's chunks, and plays the clip in a view of its own.

mod entity_log;
mod playback;

use std::collections::VecDeque;
use std::time::Duration;

use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::time::{SUBTICKS, Tick};
use tickshot_sim::weapon::FiredShot;

use self::entity_log::EntityLog;
use self::playback::{Playback, Schedule};
use super::Client;
use super::events::{Event, EventQueue};
use super::view::ViewState;
use crate::clock::subticks_in;
use crate::protocol::killcam::{self, Chunk, ChunkRequest, ClipHeader};

/// Missing chunks are requested when none has arrived for a round trip and this long.
const REQUEST_MARGIN_SUBTICKS: i64 = 5 * SUBTICKS;
/// The most chunks that are kept because they have arrived before their header.
const MAX_EARLY_CHUNKS: usize = 64;

/// A killcam that is playing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Killcam {
    /// The player through whose eyes it is seen.
    pub killer: PlayerId,
    /// The local player, who is drawn in it like any other.
    pub victim: PlayerId,
    /// How long it has played.
    pub elapsed: Duration,
    /// How long it plays in all, unless it is cut short.
    pub length: Duration,
}

/// A clip that has been announced, and is not playing yet.
struct Download {
    header: ClipHeader,
    /// One entry for each chunk, oldest first.
    chunks: Vec<Option<Chunk>>,
    /// When the killcam must have ended, on the caller's clock in subticks.
    deadline: i64,
    /// When a chunk last arrived or was requested.
    last_progress: i64,
}

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    Downloading(Download),
    Playing(Box<Playback>),
}

/// The killcams of one match.
#[derive(Default)]
pub(super) struct KillcamPlayer {
    stage: Stage,
    early_chunks: VecDeque<Box<[u8]>>,
    entities: EntityLog,
    /// The caller's clock at the last update.
    local_time: i64,
}

impl KillcamPlayer {
    /// The view of the killcam that is playing.
    pub fn view(&self) -> Option<&ViewState> {
        if let Stage::Playing(playback) = &self.stage { Some(&playback.view) } else { None }
    }

    /// Keeps the entities of the newest snapshot in `live`.
    pub fn handle_snapshot(&mut self, live: &ViewState) {
        self.entities.record(&live.snapshots);
    }

    /// Starts to collect a clip, in place of any other. `header` must be valid.
    pub fn handle_header(&mut self, header: ClipHeader, live: &ViewState, events: &mut EventQueue) {
        self.stop(events);
        self.stage = Stage::Downloading(Download {
            header,
            chunks: vec![None; header.chunk_count()],
            deadline: self.local_time + i64::from(header.time_left_ticks) * SUBTICKS,
            last_progress: self.local_time,
        });
        for frame in std::mem::take(&mut self.early_chunks) {
            if killcam::clip_of(&frame) == Some(header.id()) {
                self.handle_chunk(header.id(), &frame, live);
            }
        }
    }

    /// Stores a chunk of the clip with this id. One that is malformed is ignored.
    pub fn handle_chunk(&mut self, clip: u16, frame: &[u8], live: &ViewState) {
        match &mut self.stage {
            Stage::Downloading(download) if download.header.id() == clip => {
                let chunk =
                    Chunk::read(frame, &download.header, live.params.max_players, &live.assets.content);
                if let Ok(chunk) = chunk {
                    let index = chunk.index;
                    download.chunks[index] = Some(chunk);
                    download.last_progress = self.local_time;
                }
            }
            _ => {
                if self.early_chunks.len() == MAX_EARLY_CHUNKS {
                    self.early_chunks.pop_front();
                }
                self.early_chunks.push_back(frame.into());
            }
        }
    }

    /// Runs one frame. `life` is the local player's, if they are alive.
    pub fn update(
        &mut self,
        local_time: i64,
        life: Option<LifeId>,
        live: &ViewState,
        events: &mut EventQueue,
    ) {
        self.local_time = local_time;
        if let Stage::Downloading(download) = &mut self.stage {
            let header = download.header;
            // The header can arrive before the snapshot in which the player is dead.
            let has_respawned = life.is_some_and(|life| life != header.life);
            match Schedule::new(&header, download.deadline - local_time).filter(|_| !has_respawned) {
                None => self.stage = Stage::Idle,
                Some(schedule) if life.is_none() && download.has_all_from(schedule.first_chunk(&header)) => {
                    let chunks = download.chunks.drain(..).flatten().collect();
                    let playback = Playback::new(header, chunks, schedule, local_time, live, &self.entities);
                    self.stage = Stage::Playing(playback.into());
                    events.push(Event::KillcamStarted { killer: header.killer });
                }
                Some(_) => {}
            }
        }
        if let Stage::Playing(playback) = &mut self.stage {
            if life.is_some() || playback.is_over(local_time) {
                self.stop(events);
            } else {
                playback.update(local_time, live, &self.entities, events);
            }
        }
    }

    /// Returns a request for the chunks that are still missing, if it is time to send one.
    pub fn poll_request(&mut self, rtt: Duration) -> Option<ChunkRequest> {
        let Stage::Downloading(download) = &mut self.stage else { return None };
        if self.local_time - download.last_progress < subticks_in(rtt) + REQUEST_MARGIN_SUBTICKS {
            return None;
        }
        download.last_progress = self.local_time;
        let chunks =
            download.chunks.iter().rfold(0, |missing, chunk| missing << 1 | u64::from(chunk.is_none()));
        if chunks == 0 { None } else { Some(ChunkRequest { clip: download.header.id(), chunks }) }
    }

    /// Ends any killcam that is playing or on its way.
    pub fn stop(&mut self, events: &mut EventQueue) {
        if let Stage::Playing(_) = std::mem::take(&mut self.stage) {
            events.push(Event::KillcamEnded);
        }
    }

    fn playing(&self) -> Option<Killcam> {
        if let Stage::Playing(playback) = &self.stage {
            Some(playback.progress(self.local_time))
        } else {
            None
        }
    }
}

impl Download {
    fn has_all_from(&self, first_chunk: usize) -> bool {
        self.chunks[first_chunk..].iter().all(Option::is_some)
    }
}

impl Client {
    /// Returns the killcam that is playing. While there is one, [`Self::world_view`] shows it instead of the live match.
    /// It needs [`ClientSettings::killcam`](super::ClientSettings::killcam).
    pub fn killcam(&self) -> Option<Killcam> {
        self.session.killcam()?.playing()
    }

    /// Returns every pose and shot that was decoded for the killcam that is playing, whether or not it is drawn. The
    /// tests compare them with what the victim may know.
    #[doc(hidden)]
    #[expect(clippy::type_complexity, reason = "only tests take this apart")]
    pub fn held_killcam(&self) -> Option<(Vec<(Tick, PlayerId, Pose)>, Vec<(Tick, FiredShot)>)> {
        let Stage::Playing(playback) = &self.session.killcam()?.stage else { return None };
        let mut poses = Vec::new();
        for keyframe in playback.chunks.iter().flat_map(|chunk| &chunk.keyframes) {
            let slots = (0..=u8::MAX).map(PlayerId).zip(&keyframe.poses);
            poses.extend(slots.filter_map(|(player, pose)| Some((keyframe.tick, player, (*pose)?))));
        }
        let shots = playback.chunks.iter().flat_map(|chunk| &chunk.shots);
        Some((poses, shots.map(|shot| (shot.view.at.tick(), shot.fired_shot)).collect()))
    }

    /// Ends the killcam that is playing or on its way, if there is one.
    pub fn skip_killcam(&mut self) {
        self.session.stop_killcam();
    }
}
