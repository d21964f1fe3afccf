//! One death's clip: which part of the history it shows, and what the victim may be told of it.
//!
//! A client draws itself ahead of the server and the other players behind it. So a clip runs on the killer's view time,
//! and pairs each tick of the other players with the later tick of the killer that was on the same screen.
//!
//! A clip stores no poses. Each chunk is encoded from the history when it is sent, and [`Clip::shown_at`] is the one
//! place that decides who is in it.

use std::mem;
use std::ops::RangeInclusive;

use tickshot_net::bits::BitWriter;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::{MoverHistory, MoverId};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::LifeId;
use tickshot_sim::time::{SUBTICKS, Tick, View};
use tickshot_sim::world::World;

use super::history::{KillcamHistory, RecordedShot};
use crate::protocol::killcam::{self, CHUNK_TICKS, ClipHeader, ClipShot, HOLD_TICKS, Keyframe};
use crate::protocol::snapshot::roster::Roster;

/// The ticks from one keyframe to the next, except around the fatal shot.
const KEYFRAME_TICKS: i64 = 2;
/// A client that is short of time still shows this much before the fatal shot.
const MIN_LEAD_IN_TICKS: i64 = 32;

/// A death that gets a killcam.
pub(super) struct Death {
    pub tick: Tick,
    pub victim: PlayerId,
    pub killer: PlayerId,
    /// If a weapon's hit was fatal, the shot's number and the tick to which the victim was rewound.
    pub hit: Option<(ShotNumber, Tick)>,
    /// The last ticks before the victim's and the killer's connections entered the match.
    pub victim_joined_after: Tick,
    pub killer_joined_after: Tick,
    /// How far the killer's view is behind their own player, to be used if they have fired no shot.
    pub estimated_lag_ticks: i64,
    /// The tick by which the killcam ends.
    pub deadline: Tick,
}

/// The snapshots between which the killer aimed the fatal shot, and the tick in whose step it hit.
#[derive(Clone, Copy)]
struct FatalShot {
    view: View,
    hit_tick: Tick,
}

/// Which players a chunk holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cast {
    Everyone,
    /// This is for a chunk that would otherwise not fit in a frame.
    KillerAndVictim,
}

pub(super) struct Clip {
    pub header: ClipHeader,
    /// The part of the killer's life that is shown. Outside it, the camera stays at the nearer end.
    killer_ticks: RangeInclusive<Tick>,
    /// The last tick whose shots by the killer are shown. With `trades`, the fatal shot can follow their own death.
    last_shot_tick: Tick,
    /// How far the killer's pose is ahead of the other players.
    pose_lead_ticks: i64,
    /// The same for the killer's aim. An input has the aim of the time at which it starts, so this is a little more.
    aim_lead_ticks: i64,
    fatal_shot: Option<FatalShot>,
}

impl Clip {
    /// Chooses the clip for `death`, when the newest tick is `now`. Returns `None` if there is nothing to show.
    pub fn new(death: &Death, history: &KillcamHistory, now: Tick) -> Option<Self> {
        let &Death { victim, killer, .. } = death;
        let oldest = history.oldest_tick().max(death.victim_joined_after + 1);
        let killers_shots = history
            .shots_in(death.killer_joined_after + 1..=death.tick)
            .rev()
            .filter(|recorded| recorded.shot.fired_shot.shooter == killer);
        let fatal = death.hit.and_then(|(number, hit_tick)| {
            let recorded = killers_shots.clone().find(|recorded| recorded.number == number)?;
            (recorded.shot.view.from >= oldest).then_some((recorded, hit_tick))
        });
        let fatal_shot = fatal.map(|(recorded, hit_tick)| FatalShot { view: recorded.shot.view, hit_tick });
        let anchor = fatal.map_or(death.tick, |(recorded, _)| recorded.tick);
        let (_, killer_ticks) = life_at(history, killer, anchor, death.killer_joined_after + 1..=death.tick)?;
        let (life, _) = life_at(history, victim, death.tick, oldest..=death.tick)?;

        // Only a shot tells the server exactly what a client was drawing.
        let timing = fatal.map(|(recorded, _)| recorded).or_else(|| killers_shots.clone().next());
        let (pose_lead_ticks, aim_lead_ticks, mover_lead_subticks) = match timing {
            Some(&RecordedShot { tick, shot, camera_time, .. }) => (
                (camera_time - shot.view.at + SUBTICKS / 2).div_euclid(SUBTICKS),
                tick - shot.view.at.tick(),
                shot.mover_lead_subticks,
            ),
            None => {
                let lag_ticks = death.estimated_lag_ticks;
                (lag_ticks, lag_ticks, (lag_ticks * SUBTICKS) as i32)
            }
        };

        let last =
            fatal_shot.map_or(death.tick, |shot| (shot.hit_tick + 2).max(shot.view.to).min(death.tick));
        let needed = fatal_shot.map_or(last, |shot| shot.view.from);
        let earliest = oldest.max(*killer_ticks.start() - pose_lead_ticks).min(needed);
        let latest_start = (needed - MIN_LEAD_IN_TICKS).max(earliest);
        let time_left_ticks = death.deadline - now;
        let first = (last - (time_left_ticks - HOLD_TICKS)).clamp(earliest, latest_start);
        let header = ClipHeader {
            victim,
            life,
            killer,
            last_tick: last,
            length_ticks: u16::try_from(last - first).ok()?,
            essential_ticks: u16::try_from(last - latest_start).ok()?,
            time_left_ticks: u16::try_from(time_left_ticks).ok()?,
            mover_lead_subticks,
        };
        let last_shot_tick = fatal.map_or(*killer_ticks.end(), |_| anchor.max(*killer_ticks.end()));
        Some(Self { header, killer_ticks, last_shot_tick, pose_lead_ticks, aim_lead_ticks, fatal_shot })
    }

    /// Writes one chunk, and returns how many poses it holds. Returns `None` if the history no longer has its ticks.
    pub fn write_chunk(
        &self,
        out: &mut BitWriter<'_>,
        index: usize,
        cast: Cast,
        history: &KillcamHistory,
        world: &World,
        [base, next]: &mut [Keyframe; 2],
    ) -> Option<usize> {
        let header = &self.header;
        let start = header.chunk_start(index);
        let end = (start + (CHUNK_TICKS - 1)).min(header.last_tick);
        let mut poses = 0;
        killcam::start_chunk(out, header, index);
        base.clear(start);
        for tick in (start.0..=end.0).map(Tick).filter(|&tick| self.has_keyframe(tick)) {
            self.fill_keyframe(next, tick, cast, history)?;
            next.write(out, base, &world.assets().content.movement);
            poses += next.roster.known.len();
            mem::swap(base, next);
        }
        let is_last = index + 1 == header.chunk_count();
        let movers = if is_last { &world.map_state().histories[..] } else { &[] };
        let changed =
            (0..=u8::MAX).map(MoverId).zip(movers).filter(|(_, mover)| **mover != MoverHistory::default());
        killcam::finish_chunk(
            out,
            header,
            index,
            self.shots(start..=end, cast, history),
            changed,
            world.tick(),
        );
        Some(poses)
    }

    /// The players other than the killer whom the clip may show at `tick`.
    fn shown_at(&self, tick: Tick, cast: Cast, history: &KillcamHistory) -> Option<PlayerSet> {
        let known_to_team = history.sample(self.header.victim, tick)?.known_to_team;
        let mut shown = if cast == Cast::Everyone { known_to_team } else { PlayerSet::EMPTY };
        shown.insert(self.header.victim);
        shown.remove(self.header.killer);
        Some(shown)
    }

    /// Around the fatal shot, the keyframes are exactly the poses that the server tested it against.
    fn has_keyframe(&self, tick: Tick) -> bool {
        if let Some(FatalShot { view, hit_tick }) = self.fatal_shot {
            // A bullet's first step meets players between the shooter's two snapshots. Later steps use adjacent ticks.
            let is_in_later_step = hit_tick > view.at.tick() && (hit_tick..=hit_tick + 1).contains(&tick);
            if tick == view.from || tick == view.to || is_in_later_step {
                return true;
            }
            if (view.from..view.to).contains(&tick) {
                return false;
            }
        }
        tick == self.header.last_tick || (tick - self.header.first_tick()) % KEYFRAME_TICKS == 0
    }

    fn fill_keyframe(
        &self,
        keyframe: &mut Keyframe,
        tick: Tick,
        cast: Cast,
        history: &KillcamHistory,
    ) -> Option<()> {
        let killer = self.header.killer;
        let killer_at = |lead_ticks: i64| {
            history.sample(
                killer,
                (tick + lead_ticks).clamp(*self.killer_ticks.start(), *self.killer_ticks.end()),
            )
        };
        let killer_sample = killer_at(self.pose_lead_ticks)?;
        let shown = self.shown_at(tick, cast, history)?;
        keyframe.tick = tick;
        keyframe.roster = Roster::default();
        keyframe.killer = killer_sample.status;
        keyframe.killer.aim = killer_at(self.aim_lead_ticks)?.status.aim;
        for (pose, player) in keyframe.poses.iter_mut().zip((0..=u8::MAX).map(PlayerId)) {
            *pose = None;
            let sample = if player == killer { Some(killer_sample) } else { history.sample(player, tick) };
            let Some(sample) = sample.filter(|sample| sample.is_present) else { continue };
            keyframe.roster.present.insert(player);
            if sample.pose.is_some() {
                keyframe.roster.alive.insert(player);
                if player == killer || shown.contains(player) {
                    keyframe.roster.known.insert(player);
                    *pose = sample.pose;
                }
            }
        }
        Some(())
    }

    /// The shots whose bullets start in `ticks`. The killer's come first, so that a full list does not lose them.
    fn shots<'a>(
        &'a self,
        ticks: RangeInclusive<Tick>,
        cast: Cast,
        history: &'a KillcamHistory,
    ) -> impl Iterator<Item = ClipShot> + 'a {
        let fired = *self.killer_ticks.start().max(ticks.start())..=self.last_shot_tick;
        let starts = ticks.clone();
        let killers = history.shots_in(fired).map(|recorded| recorded.shot).filter(move |shot| {
            shot.fired_shot.shooter == self.header.killer && starts.contains(&shot.view.at.tick())
        });
        // The killer saw another player's shot start when their view reached the tick in which it was fired.
        let others = history.shots_in(ticks).filter_map(move |&RecordedShot { tick, shot, .. }| {
            self.shown_at(tick, cast, history)?.contains(shot.fired_shot.shooter).then_some(ClipShot {
                view: View::at(tick.moment()),
                mover_lead_subticks: self.header.mover_lead_subticks,
                ..shot
            })
        });
        killers.chain(others)
    }
}

/// Returns the last life that `player` had at or before `anchor`, and its ticks within `limits`.
fn life_at(
    history: &KillcamHistory,
    player: PlayerId,
    anchor: Tick,
    limits: RangeInclusive<Tick>,
) -> Option<(LifeId, RangeInclusive<Tick>)> {
    let life_in = |tick: &Tick| Some(history.sample(player, *tick)?.pose?.life);
    let first = history.oldest_tick().max(*limits.start());
    let back_from = |tick: Tick| (first.0..=tick.0).rev().map(Tick);
    let (alive_at, life) = back_from(anchor).find_map(|tick| Some((tick, life_in(&tick)?)))?;
    let is_same_life = |tick: &Tick| life_in(tick) == Some(life);
    let start = back_from(alive_at).take_while(is_same_life).last()?;
    let end = (alive_at.0..=limits.end().0).map(Tick).take_while(is_same_life).last()?;
    Some((life, start..=end))
}
