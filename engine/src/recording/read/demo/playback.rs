//! Feeds a view from a recording, one tick at a time.
//!
//! What a tick adds to the view depends only on the file and on who is followed, and never on the frame rate. A seek
//! starts a new playback early enough for every bullet that is still in flight, and runs it up to the target. That is
//! why it gives the same picture as playing.

use std::sync::Arc;

use tickshot_sim::chat::ChatScope;
use tickshot_sim::input::PlayerId;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::rules::Audience;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_HZ, Tick, View};

use super::frames::{Frame, Frames};
use super::index::Index;
use super::match_state::MatchState;
use super::read_ahead::ReadAhead;
use super::resimulation::Resimulation;
use super::shared_file::SharedFile;
use super::view_lead::{BLEND_TICKS, lead_subticks};
use crate::client::events::EventQueue;
use crate::client::view::{SnapshotContents, TimedShot, ViewState};
use crate::client::{Event, SoundKind};
use crate::protocol::snapshot::roster::Roster;
use crate::recording::format::STATE_TICKS;
use crate::recording::format::header::flight_ticks;
use crate::recording::{Entry, Header};
use crate::sound::QUIET_SPEED_FRACTION;

/// A seek omits the tracers of bullets that have been in flight for longer than this.
const MAX_WARM_UP_TICKS: i64 = 8 * TICK_HZ;

/// An opened recording, from which playbacks start.
pub(super) struct Recording {
    pub file: SharedFile,
    pub header: Header,
    pub assets: Arc<MatchAssets>,
    pub index: Index,
    pub resimulation: Resimulation,
    /// The longest rewind that a shot can have had.
    pub max_rewind_ticks: i64,
}

/// A run through a recording, which only goes forwards.
pub(super) struct Playback {
    pub match_state: MatchState,
    followed: Option<PlayerId>,
    read_ahead: ReadAhead,
    frames: Frames,
    /// The tick that was last given to the view, along with its events.
    tick: Tick,
    /// The last tick for which a frame has been looked for.
    frames_through: Tick,
    /// The last frame that was given to the view as a snapshot.
    snapshots_through: Tick,
    has_started: bool,
}

impl Playback {
    /// Prepares a playback, and empties `view` for it. Its picture is complete from the tick `target` on. Returns
    /// `None` if the file has no state.
    pub fn new(
        recording: &mut Recording,
        view: &mut ViewState,
        target: Tick,
        followed: Option<PlayerId>,
    ) -> Option<Self> {
        let Recording { file, header, assets, index, max_rewind_ticks, .. } = &*recording;
        let flight_ticks = flight_ticks(header.max_flight_s);
        let start = target - flight_ticks.min(MAX_WARM_UP_TICKS) - 2 * STATE_TICKS;
        let start = Tick(start.0 - start.0.rem_euclid(STATE_TICKS)).max(index.first);
        // Earlier shots may still hit someone, and they affect the followed player's lead.
        let read_from = (start - BLEND_TICKS).min(target - flight_ticks);
        let keyframe = index.keyframe_for(read_from)?;
        let mut playback = Self {
            match_state: keyframe.match_state.clone(),
            followed,
            read_ahead: ReadAhead::new(file, keyframe.offset, header, max_rewind_ticks * SUBTICKS),
            frames: Frames::default(),
            tick: start - 1,
            frames_through: start - 1,
            snapshots_through: start - 1,
            has_started: false,
        };
        for tick in (keyframe.tick.0 - 1..start.0).map(Tick) {
            playback.skip_tick(tick, assets);
        }
        recording.resimulation.reset();
        view.clear_snapshots(start - 1);
        view.set_movers(&playback.match_state.movers);
        for (slot, id) in playback.match_state.slots.iter().zip(0..) {
            view.set_name(PlayerId(id), slot.as_ref().map(|occupant| &*occupant.name));
        }
        view.follow(followed);
        view.report_hits_of(followed);
        Some(playback)
    }

    /// Reads past a tick that comes before the playback's start.
    fn skip_tick(&mut self, tick: Tick, assets: &MatchAssets) {
        self.read_ahead.read_through(tick, &assets.content);
        while let Some(state) = self.read_ahead.pop_state(tick) {
            self.frames.track_entities(&state, &assets.content);
        }
        while let Some(entry) = self.read_ahead.pop_entry(tick) {
            self.match_state.apply(&entry);
        }
        while self.read_ahead.pop_hit(tick).is_some() {}
    }

    /// Whether the current tick was re-simulated.
    pub fn is_resimulated(&self) -> bool {
        self.frames.at(self.tick).is_some_and(|frame| frame.is_resimulated)
    }

    /// Plays up to the time `at`.
    pub fn advance(
        &mut self,
        at: Moment,
        recording: &mut Recording,
        view: &mut ViewState,
        events: &mut EventQueue,
    ) {
        while self.tick < at.tick() {
            self.tick += 1;
            self.make_frames(recording);
            self.play_entries(view, events);
            self.push_snapshots(recording, view);
            if !std::mem::replace(&mut self.has_started, true) {
                view.jump_to(self.tick.moment());
            }
            self.push_shots(recording, view);
            self.show(self.tick.moment(), recording, view, events);
        }
        self.show(at, recording, view, events);
    }

    fn show(&self, at: Moment, recording: &Recording, view: &mut ViewState, events: &mut EventQueue) {
        view.place_movers_at(Some(self.followed_time(at, recording)));
        view.advance(at, events);
    }

    /// Returns the followed player's own time when they saw the others at `at`. Movers are drawn at that time too.
    fn followed_time(&self, at: Moment, recording: &Recording) -> Moment {
        let Some(player) = self.followed else { return at };
        let last_tick = at.next_tick() + BLEND_TICKS + recording.max_rewind_ticks;
        let shots = self.read_ahead.shots_in(at.tick() - BLEND_TICKS, last_tick);
        let own_shots = shots.filter(|shot| shot.fired_shot.shooter == player);
        at + lead_subticks(at, own_shots, recording.index.mean_rewind_subticks(player))
    }

    /// Makes the frames that the next snapshot needs, which go beyond it by the followed player's lead.
    fn make_frames(&mut self, recording: &mut Recording) {
        let Recording { header, assets, index, resimulation, max_rewind_ticks, .. } = recording;
        let content = &assets.content;
        let wanted = self.tick + 2 * STATE_TICKS + *max_rewind_ticks;
        self.read_ahead.read_through(wanted + BLEND_TICKS, content);
        self.read_ahead.forget_shots_before(self.tick - BLEND_TICKS);
        while self.frames_through < wanted.min(index.last) {
            self.frames_through += 1;
            let state = self.read_ahead.pop_state(self.frames_through);
            if let Some(state) = &state {
                self.frames.track_entities(state, content);
            }
            if let Some(world) = resimulation.world_after(self.frames_through, index) {
                self.frames.push_resimulated(world, state);
            } else if let Some(state) = state {
                self.frames.push_stored(state, header.max_players, index, content);
            }
        }
        self.frames.forget_before(self.tick);
    }

    /// Applies the current tick's entries to the view, and reports their events.
    fn play_entries(&mut self, view: &mut ViewState, events: &mut EventQueue) {
        while let Some((shooter, hit)) = self.read_ahead.pop_hit(self.tick) {
            // An `EntityHit` does not name its shooter, so it is reported only for the followed player.
            if matches!(hit, Event::Hit(_)) || Some(shooter) == self.followed {
                events.push(hit);
            }
        }
        while let Some(entry) = self.read_ahead.pop_entry(self.tick) {
            if let Some(event) = self.event_of(&entry, view) {
                events.push(event);
            }
            self.match_state.apply(&entry);
            match entry {
                Entry::Joined { player, name, .. } => view.set_name(player, Some(&name)),
                Entry::Left { player, .. } => view.set_name(player, None),
                Entry::Mover(_) => view.set_movers(&self.match_state.movers),
                _ => {}
            }
        }
        if let Some(Frame { tick, state: Some(state), .. }) = self.frames.at(self.tick)
            && *tick == self.tick
        {
            self.match_state.write_scoreboard(state, &mut view.scoreboard);
        }
    }

    /// Returns the event for an entry that has not been applied yet.
    fn event_of(&self, entry: &Entry, view: &ViewState) -> Option<Event> {
        Some(match *entry {
            // The entry is repeated when a player loses or regains their connection.
            Entry::Joined { player, .. } if self.match_state.slots[player.index()].is_some() => return None,
            Entry::Joined { player, ref name, .. } => Event::Joined { player, name: name.clone() },
            Entry::Left { player, .. } => Event::Left(player),
            Entry::Hurt { attacker, victim, damage, .. } => Event::Hurt { attacker, victim, damage },
            Entry::Died { victim, killer, .. } => Event::Died { victim, killer },
            Entry::RoundStarted { round, .. } => Event::RoundStarted { round },
            Entry::RoundEnded { round, winner, .. } => Event::RoundEnded { round, winner },
            Entry::MatchOver { winner, .. } => Event::MatchOver { winner },
            Entry::Chat { audience: Audience::Nobody, .. } => return None,
            Entry::Chat { player, audience, ref text, .. } => {
                let scope =
                    if matches!(audience, Audience::Team(_)) { ChatScope::Team } else { ChatScope::All };
                Event::Chat { player, scope, text: text.clone() }
            }
            Entry::Note { audience, ref note, .. } => {
                let is_addressed = match audience {
                    Audience::Everyone | Audience::ViewersOf(_) => true,
                    Audience::Player(player) => self.followed == Some(player),
                    Audience::Team(team) => {
                        self.followed.and_then(|player| view.scoreboard.team(player)) == Some(team)
                    }
                    _ => false,
                };
                return is_addressed.then(|| Event::Note(note.clone()));
            }
            Entry::State(_) | Entry::Shot(_) | Entry::Mover(_) => return None,
        })
    }

    /// Gives the view the frames up to the first one after the current tick.
    fn push_snapshots(&mut self, recording: &Recording, view: &mut ViewState) {
        while self.snapshots_through <= self.tick
            && let Some(frame) = self.frames.after(self.snapshots_through)
        {
            let mut players = frame.players.clone();
            if let Some(player) = self.followed
                && let Some(slot) = players.get_mut(player.index())
            {
                let own_time = self.followed_time(frame.tick.moment(), recording);
                *slot = self.frames.player_ahead(frame, player, own_time);
            }
            let living = || players.iter().zip(0..).filter_map(|(slot, id)| Some((PlayerId(id), (*slot)?)));
            let alive: PlayerSet = living().map(|(player, _)| player).collect();
            let present = alive.iter().chain(self.match_state.connected().iter()).collect();
            let poses: Vec<_> = players.iter().map(|slot| slot.map(|living| living.pose)).collect();
            let statuses: Vec<_> = living().map(|(player, living)| (player, living.status)).collect();
            let roster = Roster { present, alive, known: alive };
            let contents =
                SnapshotContents { roster, poses: &poses, statuses: &statuses, entities: &frame.entities };
            view.push_snapshot(frame.tick, contents);

            if let Some(previous) = self.frames.at(self.snapshots_through).filter(|_| self.has_started) {
                for ((before, after), id) in previous.players.iter().zip(&frame.players).zip(0..) {
                    if let (Some(before), Some(after)) = (before, after)
                        && let Some(kind) = movement_sound(&before.pose, &after.pose, &recording.assets)
                    {
                        view.push_sound(frame.tick, kind, PlayerId(id));
                    }
                }
            }
            self.snapshots_through = frame.tick;
        }
    }

    /// Gives the view the shots that start before the next tick. The followed player's start at the time that they
    /// saw, so their bullets meet what the server's met. The others start when the server fired them.
    fn push_shots(&self, recording: &Recording, view: &mut ViewState) {
        for shot in self.read_ahead.shots_in(self.tick, self.tick + recording.max_rewind_ticks) {
            let (start, mover_time) = if Some(shot.fired_shot.shooter) == self.followed {
                (shot.view_time, shot.mover_time)
            } else {
                (shot.tick.moment(), shot.tick.moment())
            };
            if start.tick() == self.tick {
                let view_time = View::at(start);
                view.push_shot(TimedShot {
                    fired_shot: shot.fired_shot,
                    number: shot.number,
                    view: view_time,
                    mover_time,
                });
            }
        }
    }
}

/// Returns the sound that a player made between two frames. Poses have no vertical speed, so this is close to what the
/// server sends its clients, but not the same.
fn movement_sound(before: &Pose, after: &Pose, assets: &MatchAssets) -> Option<SoundKind> {
    let (before, after) = (before.figure(), after.figure());
    if !before.is_continuous_with(&after) {
        return None;
    } else if before.airborne >= 1.0 && after.airborne < 1.0 {
        return Some(SoundKind::Landing);
    }
    let has_stepped = (before.stride < 0.5) != (after.stride < 0.5);
    let quiet_mps = QUIET_SPEED_FRACTION * assets.content.movement_of(after.character).standing.speed_mps;
    let is_loud = after.stance < 0.5 && after.airborne == 0.0 && after.velocity_mps.length() > quiet_mps;
    if has_stepped && is_loud { Some(SoundKind::Footstep) } else { None }
}
