//! The shots that snapshots still repeat, and which clients are sent each of them.
//!
//! A shot's origin is its shooter's eye, so it goes only to the clients that could be sent the shooter's pose in the
//! tick in which it was fired. [`RecentShots::select`] is the one place that lists a client's shots.

use std::collections::VecDeque;

use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::Tick;
use tickshot_sim::weapon::FiredShot;

use crate::protocol::snapshot::shots::{EncodedShot, ReplicatedShot};

/// Each shot is repeated in at least this many consecutive snapshots. At 5% packet loss, one tracer in 8,000 is
/// missed.
pub(in crate::server) const SHOT_COPIES: usize = 3;
/// No weapon fires as often as once a tick. This many more shots of each player are kept, for inputs that arrive in a
/// burst.
const BURST_SHOTS: usize = 8;

struct RecentShot {
    shot: ReplicatedShot,
    /// The clients that are sent it.
    audience: PlayerSet,
    /// Its bits in the newest snapshot, for the clients that have the shooter's pose there.
    encoded: Option<EncodedShot>,
}

pub(in crate::server) struct RecentShots {
    /// The shots in the order in which they were fired. The queue never grows beyond its first capacity.
    shots: VecDeque<RecentShot>,
    /// The newest shot collected from each player, so that a tick which rollback runs again does not repeat it.
    newest_numbers: Vec<Option<ShotNumber>>,
    /// For each client, the players whose shots it is sent. A player who dies stays in the set until they respawn,
    /// because with `trades` a dead player can still fire from where they were last seen.
    shooters: Vec<PlayerSet>,
    /// The tick of the newest snapshot.
    snapshot_tick: Tick,
    /// How long a shot is repeated for.
    lifetime_ticks: i64,
}

impl RecentShots {
    /// `interval_ticks` is the maximum number of ticks between two snapshots.
    pub fn new(max_players: usize, interval_ticks: i64) -> Self {
        let lifetime_ticks = SHOT_COPIES * interval_ticks as usize;
        Self {
            shots: VecDeque::with_capacity(max_players * (lifetime_ticks + BURST_SHOTS)),
            newest_numbers: vec![None; max_players],
            shooters: vec![PlayerSet::default(); max_players],
            snapshot_tick: Tick::default(),
            lifetime_ticks: lifetime_ticks as i64,
        }
    }

    /// Prepares for a new connection to `player`, whose shot numbers start again and who has seen nobody.
    pub fn reset_player(&mut self, player: PlayerId) {
        self.newest_numbers[player.index()] = None;
        self.shooters[player.index()] = PlayerSet::default();
        for recent in &mut self.shots {
            recent.audience.remove(player);
        }
    }

    /// Stores the shots that the world has just fired. Snapshots will say that they were fired in `tick`.
    pub fn collect(&mut self, fired_shots: impl Iterator<Item = (ShotNumber, FiredShot)>, tick: Tick) {
        for (number, fired_shot) in fired_shots {
            let newest = &mut self.newest_numbers[fired_shot.shooter.index()];
            if newest.is_none_or(|newest| number.is_after(newest)) {
                *newest = Some(number);
                if self.shots.len() == self.shots.capacity() {
                    self.shots.pop_front();
                }
                let shot = ReplicatedShot { tick, fired_shot };
                self.shots.push_back(RecentShot { shot, audience: PlayerSet::default(), encoded: None });
            }
        }
    }

    /// Decides which clients are sent the shots of `tick`. It is called in every tick, whether or not that has a
    /// snapshot. `known_to` gives the players whose poses a client may be sent in this tick.
    pub fn choose_audiences(
        &mut self,
        tick: Tick,
        alive: PlayerSet,
        known_to: impl Fn(PlayerId) -> PlayerSet,
    ) {
        let first_new = self.shots.partition_point(|recent| recent.shot.tick < tick);
        for (index, shooters) in self.shooters.iter_mut().enumerate() {
            let viewer = PlayerId(index as u8);
            *shooters = known_to(viewer) | (*shooters - alive);
            // A client predicts its own shots.
            shooters.remove(viewer);
            for recent in self.shots.range_mut(first_new..) {
                if shooters.contains(recent.shot.fired_shot.shooter) {
                    recent.audience.insert(viewer);
                }
            }
        }
    }

    /// Returns the shots of the newest tick, which is `tick`, each with the clients that are sent it.
    pub fn fired_in(&self, tick: Tick) -> impl Iterator<Item = (FiredShot, PlayerSet)> {
        let first_new = self.shots.partition_point(|recent| recent.shot.tick < tick);
        self.shots.range(first_new..).map(|recent| (recent.shot.fired_shot, recent.audience))
    }

    /// Drops the shots that have been in [`SHOT_COPIES`] snapshots, and encodes the rest for the snapshot of `tick`.
    pub(super) fn encode(&mut self, tick: Tick, poses: &[Option<Pose>]) {
        self.snapshot_tick = tick;
        while self.shots.front().is_some_and(|oldest| tick - oldest.shot.tick >= self.lifetime_ticks) {
            self.shots.pop_front();
        }
        for RecentShot { shot, encoded, .. } in &mut self.shots {
            let pose = poses[shot.fired_shot.shooter.index()];
            *encoded = pose.map(|pose| EncodedShot::new(shot, tick, Some(pose)));
        }
    }

    /// Returns the shots in the newest snapshot of `viewer`, newest first. That snapshot has the poses of `known`.
    pub(super) fn select(&self, viewer: PlayerId, known: PlayerSet) -> impl Iterator<Item = EncodedShot> {
        let selected = self.shots.iter().rev().filter(move |recent| recent.audience.contains(viewer));
        selected.map(move |RecentShot { shot, encoded, .. }| match encoded {
            Some(encoded) if known.contains(shot.fired_shot.shooter) => *encoded,
            // The shooter is hidden or dead by now, so the shot must not be written relative to their pose.
            _ => EncodedShot::new(shot, self.snapshot_tick, None),
        })
    }
}
