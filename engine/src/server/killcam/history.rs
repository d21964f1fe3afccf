//! The last few seconds of the match, from which killcams are made: each player's pose and status, whom their team was
//! sent, and the shots.
//!
//! All the memory is reserved when the match starts, but a slot's part is first written when a player takes that slot.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use glam::Vec2;
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::scoreboard::{MAX_TEAMS, Team};
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::world::{Checkpoint, Player, World};

use crate::protocol::killcam::{ClipShot, KillerStatus};
use crate::server::visibility::Visibility;

/// There is room for every player to fire once in this many ticks, which is 768 rounds a minute. Beyond that, the
/// oldest shots are dropped.
const TICKS_PER_SHOT: usize = 10;

/// The time that a clip is given to reach its client, before its oldest ticks are overwritten.
const TRANSFER_TICKS: usize = 64;

/// One player slot at one tick.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub is_present: bool,
    /// The pose that bullets are tested against. A player who dies in a tick still has one.
    pub pose: Option<Pose>,
    pub status: KillerStatus,
    /// The players whom this player or a living team mate could be sent.
    pub known_to_team: PlayerSet,
}

/// A shot in a tick that can no longer be rolled back.
#[derive(Clone, Copy)]
pub(super) struct RecordedShot {
    pub tick: Tick,
    pub number: ShotNumber,
    pub shot: ClipShot,
    /// The server time at which the shooter's pose was at the shot's origin.
    pub camera_time: Moment,
}

struct Track {
    /// A ring, indexed by tick. It is empty until the slot has had a player.
    samples: Vec<Sample>,
    /// The recoil at the end of the newest tick. A shot in the next tick is aimed with it.
    recoil_rad: Vec2,
}

pub(super) struct KillcamHistory {
    ring_ticks: usize,
    tracks: Vec<Track>,
    /// The ticks in the rings. It is `None` before the first.
    ticks: Option<RangeInclusive<Tick>>,
    /// In order of tick. The queue never grows beyond its first capacity.
    shots: VecDeque<RecordedShot>,
}

impl KillcamHistory {
    /// Creates a history from which a clip can reach back `clip_ticks` from the newest tick.
    pub fn new(max_players: usize, clip_ticks: usize) -> Self {
        let ring_ticks = clip_ticks + TRANSFER_TICKS;
        let track = |_| Track { samples: Vec::with_capacity(ring_ticks), recoil_rad: Vec2::ZERO };
        Self {
            ring_ticks,
            tracks: (0..max_players).map(track).collect(),
            ticks: None,
            shots: VecDeque::with_capacity(max_players * ring_ticks / TICKS_PER_SHOT),
        }
    }

    /// Stores the tick that `world` has just run. If the tick before it was not stored, the history starts again.
    pub fn record_players(&mut self, world: &World, visibility: &Visibility) {
        let tick = world.tick();
        let first = match &self.ticks {
            Some(ticks) if *ticks.end() == tick - 1 => *ticks.start(),
            _ => tick,
        };
        self.ticks = Some(first.max(tick - (self.ring_ticks as i64 - 1))..=tick);

        let known_to_teams = known_to_teams(world, visibility);
        for ((track, player), id) in
            self.tracks.iter_mut().zip(world.players()).zip((0..=u8::MAX).map(PlayerId))
        {
            if player.join_id().is_none() && track.samples.is_empty() {
                continue;
            }
            track.samples.resize(self.ring_ticks, Sample::default());
            let standing = world.scoreboard().standing(id);
            let team = standing.and_then(|standing| standing.team);
            let pose = world.history().pose(tick, id.index());
            let content = &world.assets().content;
            track.samples[tick.slot(self.ring_ticks)] = Sample {
                is_present: pose.is_some() || standing.is_some_and(|standing| !standing.away),
                pose,
                status: status_of(player, track.recoil_rad, content),
                known_to_team: visibility.known_to(id)
                    | team.map_or(PlayerSet::EMPTY, |Team(team)| known_to_teams[usize::from(team)]),
            };
            track.recoil_rad = player.weapon_state().recoil_rad(player.body_time(), content);
        }
    }

    /// Stores the shots of the tick that has just closed, which left the world in `state`.
    pub fn record_shots(&mut self, state: &Checkpoint) {
        let tick = state.tick();
        while self.shots.front().is_some_and(|oldest| tick - oldest.tick >= self.ring_ticks as i64) {
            self.shots.pop_front();
        }
        for (shooter, attempt) in state.attempts() {
            let Ok(fired_shot) = attempt.outcome else { continue };
            if self.shots.len() == self.shots.capacity() {
                self.shots.pop_front();
            }
            let view = attempt.rewind_view;
            let body_time = state.players()[shooter.index()].body_time();
            self.shots.push_back(RecordedShot {
                tick,
                number: attempt.number,
                shot: ClipShot {
                    fired_shot,
                    view,
                    mover_lead_subticks: (attempt.mover_time - view.at) as i32,
                },
                camera_time: tick.moment() - (body_time - attempt.camera.at).max(0),
            });
        }
    }

    /// The oldest tick that will still be stored when a clip that is announced now has been sent.
    pub fn oldest_tick(&self) -> Tick {
        let Some(ticks) = &self.ticks else { return Tick::default() };
        (*ticks.start()).max(*ticks.end() - (self.ring_ticks - TRANSFER_TICKS) as i64)
    }

    /// Returns `None` if the tick is not stored, or the slot has never had a player.
    pub fn sample(&self, player: PlayerId, tick: Tick) -> Option<&Sample> {
        if !self.ticks.as_ref()?.contains(&tick) {
            return None;
        }
        self.tracks[player.index()].samples.get(tick.slot(self.ring_ticks))
    }

    /// The shots that were fired in `ticks`, oldest first.
    pub fn shots_in(
        &self,
        ticks: RangeInclusive<Tick>,
    ) -> impl DoubleEndedIterator<Item = &RecordedShot> + Clone {
        let start = self.shots.partition_point(|shot| shot.tick < *ticks.start());
        let end = self.shots.partition_point(|shot| shot.tick <= *ticks.end());
        self.shots.range(start..end.max(start))
    }
}

/// For each team, the players whom any of its living members could be sent.
fn known_to_teams(world: &World, visibility: &Visibility) -> [PlayerSet; MAX_TEAMS] {
    let mut teams = [PlayerSet::EMPTY; MAX_TEAMS];
    for member in world.scoreboard().players() {
        if world.players()[member.index()].pose().is_some()
            && let Some(Team(team)) = world.scoreboard().team(member)
        {
            // A client always has its own player, even one whom the rules conceal from the rest of the team.
            let mut known = visibility.known_to(member);
            known.remove(member);
            teams[usize::from(team)] = teams[usize::from(team)] | known;
        }
    }
    teams
}

fn status_of(player: &Player, recoil_rad: Vec2, content: &Content) -> KillerStatus {
    let weapons = player.weapon_state();
    let held = weapons.inventory(player.body_time(), content)[usize::from(weapons.held())];
    let aim = player.body().aim();
    KillerStatus {
        aim: Aim::from_radians(aim.yaw_rad() + recoil_rad.x, aim.pitch_rad() + recoil_rad.y),
        health: player.health(),
        rounds: held.map_or(0, |held| held.rounds),
        reserve: weapons.weapon(content).and_then(|weapon| weapon.reserve).and(held.map(|held| held.reserve)),
    }
}
