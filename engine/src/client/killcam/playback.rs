//! Plays a clip: it feeds a view from the clip's chunks, and sets that view's time.

use std::time::Duration;

use tickshot_sim::entity::EntityState;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::{MAX_MOVERS, MoverHistory};
use tickshot_sim::time::{Moment, SUBTICKS, Tick, View};

use super::Killcam;
use super::entity_log::EntityLog;
use crate::client::events::EventQueue;
use crate::client::view::{PlayerStatus, SnapshotContents, TimedShot, ViewParams, ViewState};
use crate::clock::ms_in;
use crate::protocol::killcam::{CHUNK_TICKS, Chunk, ClipHeader, ClipShot, HOLD_TICKS, KillerStatus};

/// A clip that would have to play faster than this to end in time is not shown.
const MAX_SPEED: i64 = 4;

/// The part of a clip that is played, and how long that takes.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    from: Moment,
    to: Moment,
    /// The time from the start until the last frame, which is then held.
    duration_subticks: i64,
}

impl Schedule {
    /// Fits a clip into `time_left_subticks`, first by skipping its start, and then by playing the rest faster. Returns
    /// `None` if there is too little time.
    pub fn new(header: &ClipHeader, time_left_subticks: i64) -> Option<Self> {
        let available = time_left_subticks - HOLD_TICKS * SUBTICKS;
        let [essential, whole] =
            [header.essential_ticks, header.length_ticks].map(|ticks| i64::from(ticks) * SUBTICKS);
        if available <= essential / MAX_SPEED {
            return None;
        }
        let span = available.clamp(essential, whole);
        let to = header.last_tick.moment();
        Some(Self { from: to - span, to, duration_subticks: span.min(available) })
    }

    /// The oldest chunk that is played.
    pub fn first_chunk(&self, header: &ClipHeader) -> usize {
        ((self.from.tick() - header.first_tick()) / CHUNK_TICKS) as usize
    }

    fn time_after(&self, elapsed_subticks: i64) -> Moment {
        if elapsed_subticks >= self.duration_subticks {
            return self.to;
        }
        self.from + elapsed_subticks * (self.to - self.from) / self.duration_subticks
    }

    fn length_subticks(&self) -> i64 {
        self.duration_subticks + HOLD_TICKS * SUBTICKS
    }
}

pub(super) struct Playback {
    pub view: ViewState,
    header: ClipHeader,
    /// Oldest first.
    pub chunks: Vec<Chunk>,
    schedule: Schedule,
    /// The caller's clock at the start.
    started_at: i64,
    /// The view has been fed the keyframes up to this tick.
    fed_through: Tick,
    /// Scratch space for the entities of one keyframe.
    entities: Vec<EntityState>,
}

impl Playback {
    pub fn new(
        header: ClipHeader,
        chunks: Vec<Chunk>,
        schedule: Schedule,
        local_time: i64,
        live: &ViewState,
        entity_log: &EntityLog,
    ) -> Self {
        let params = ViewParams { local_player: None, start: header.first_tick(), ..live.params };
        let mut view = ViewState::new(live.assets.clone(), params);
        // The names are copied once, so that a killer who leaves keeps theirs.
        for player in (0..params.max_players).map(|index| PlayerId(index as u8)) {
            view.set_name(player, live.name(player));
        }
        view.follow(Some(header.killer));
        view.report_hits_of(Some(header.killer));
        view.show_doors_predicted_by(header.killer);

        let mut movers = vec![MoverHistory::default(); MAX_MOVERS];
        for (id, history) in chunks.iter().flat_map(|chunk| &chunk.movers) {
            movers[id.index()].clone_from(history);
        }
        view.set_movers(&movers);

        let fed_through = header.first_tick() - 1;
        let mut playback = Self {
            view,
            header,
            chunks,
            schedule,
            started_at: local_time,
            fed_through,
            entities: Vec::new(),
        };
        playback.feed_through(schedule.from, entity_log);
        playback.view.jump_to(schedule.from);
        let shots = playback
            .chunks
            .iter()
            .flat_map(|chunk| &chunk.shots)
            .filter(|shot| shot.view.at >= schedule.from);
        for (index, &ClipShot { fired_shot, view, mover_lead_subticks }) in shots.enumerate() {
            let mover_time = view.at + i64::from(mover_lead_subticks);
            playback.view.push_shot(TimedShot {
                fired_shot,
                number: ShotNumber(index as u16),
                view,
                mover_time,
            });
        }
        playback
    }

    pub fn is_over(&self, local_time: i64) -> bool {
        local_time - self.started_at >= self.schedule.length_subticks()
    }

    /// Runs one frame. The scoreboard stays that of the `live` match.
    pub fn update(
        &mut self,
        local_time: i64,
        live: &ViewState,
        entity_log: &EntityLog,
        events: &mut EventQueue,
    ) {
        let at = self.schedule.time_after(local_time - self.started_at);
        self.feed_through(at, entity_log);
        self.view.scoreboard.clone_from(&live.scoreboard);
        self.view.place_movers_at(Some(at + i64::from(self.header.mover_lead_subticks)));
        self.view.advance(at, events);
    }

    pub fn progress(&self, local_time: i64) -> Killcam {
        let duration = |subticks: i64| Duration::from_secs_f64(ms_in(subticks) / 1e3);
        Killcam {
            killer: self.header.killer,
            victim: self.header.victim,
            elapsed: duration(local_time - self.started_at),
            length: duration(self.schedule.length_subticks()),
        }
    }

    /// Feeds the view every keyframe that it can need to draw `at`.
    fn feed_through(&mut self, at: Moment, entity_log: &EntityLog) {
        let newest_needed = at.next_tick() + View::MAX_GAP_TICKS;
        let due = std::mem::replace(&mut self.fed_through, newest_needed) + 1..=newest_needed;
        let keyframes = self.chunks.iter().flat_map(|chunk| &chunk.keyframes);
        for keyframe in keyframes.filter(|keyframe| due.contains(&keyframe.tick)) {
            let KillerStatus { aim, health, rounds, reserve } = keyframe.killer;
            let status = PlayerStatus { health, rounds: Some(rounds), reserve, aim: Some(aim) };
            self.entities.clear();
            self.entities.extend(entity_log.at(keyframe.tick));
            let contents = SnapshotContents {
                roster: keyframe.roster,
                poses: &keyframe.poses,
                statuses: &[(self.header.killer, status)],
                entities: &self.entities,
            };
            self.view.push_snapshot(keyframe.tick, contents);
        }
    }
}
