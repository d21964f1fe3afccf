//! The statistics that a server keeps about itself and about each player.

use std::time::Duration;

use tickshot_sim::time::Moment;
use tickshot_sim::weapon::Refusal;
use tickshot_sim::world::{Event, World};

use crate::clock::ms_in;

/// Totals since a server started, and a few current values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServerStats {
    /// Ticks run.
    pub ticks: u64,
    /// Ticks that rollback ran again.
    pub ticks_replayed: u64,
    /// Deadlines at which a lockstep tick was still waiting for input.
    pub ticks_waited: u64,
    /// Players in the match now.
    pub players: usize,
    /// Spectators who are watching now, or waiting for the delay to pass.
    pub spectators: usize,
    /// Bullets in flight now.
    pub bullets: usize,
    /// Bullets fired, by players and emitters.
    pub bullets_spawned: u64,
    /// Bullets that hit a player.
    pub hits_player: u64,
    /// Other bullets that hit the map.
    pub hits_world: u64,
    /// Skeletons that were posed to test a bullet against them.
    pub rewinds: u64,
    /// How far lag compensation rewound bullets, summed over them all.
    pub rewound: Duration,
    /// Players' shots that were accepted and fired.
    pub shots: u64,
    /// Projectiles that the rules asked for and that were not launched, because the pool was full or their parameters
    /// were invalid.
    pub projectiles_refused: u64,
    /// Shots that claimed a view which the client could not have had.
    pub views_forged: u64,
    /// Shots whose view was older than the lag compensation cap.
    pub views_capped: u64,
    /// Players killed.
    pub deaths: u64,
    /// Rounds that have ended.
    pub rounds: u64,
    /// Clients kicked.
    pub kicks: u64,
    /// Snapshots sent, summed over clients.
    pub snapshots: u64,
    /// Snapshots that were not sent because the client was over its bandwidth budget, summed over clients.
    pub snapshots_throttled: u64,
    /// Snapshots that were sent without some of the other players' shots, because the client was over its bandwidth
    /// budget or the snapshot was full.
    pub snapshots_trimmed: u64,
    /// Authenticated payloads that violated the game protocol.
    pub payloads_malformed: u64,
    /// Packets whose inputs were too far ahead of the server's clock to be queued.
    pub inputs_too_early: u64,
    /// Time that the tick's threads spent decoding, encoding, sealing and sending.
    pub network_time: Duration,
    refusals: [u64; Refusal::ALL.len()],
}

impl ServerStats {
    /// The number of shots refused for this reason.
    pub fn refused(&self, reason: Refusal) -> u64 {
        self.refusals[reason as usize]
    }

    /// Counts the events of a tick that has closed.
    pub(super) fn count_events(&mut self, events: &[Event]) {
        for event in events {
            match *event {
                Event::Fired { capped, .. } => {
                    self.shots += 1;
                    self.views_capped += u64::from(capped);
                }
                Event::Refused { reason, .. } => self.refusals[reason as usize] += 1,
                Event::Died { .. } => self.deaths += 1,
                Event::RoundEnded { .. } => self.rounds += 1,
                _ => {}
            }
        }
    }

    /// Adds the totals that one match keeps for itself.
    pub(super) fn add_match_totals(&mut self, world: &World, replayed_ticks: u64) {
        let totals = world.totals();
        self.ticks_replayed += replayed_ticks;
        self.bullets = totals.bullets;
        self.bullets_spawned += totals.spawned;
        self.hits_player += totals.hits_player;
        self.hits_world += totals.hits_world;
        self.projectiles_refused += totals.projectiles_refused;
        self.rewinds += totals.skeletons_posed;
        self.rewound += Duration::from_secs_f64(ms_in(totals.rewound_subticks) / 1e3);
    }
}

/// The state of one player's connection and input buffer on the server.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlayerStats {
    /// The smoothed round-trip time.
    pub rtt: Duration,
    /// The fraction of the server's recent packets that were lost.
    pub loss: f32,
    /// The bytes sent to the client since it entered the match, counting 28 for each datagram's IP and UDP headers.
    pub sent_bytes: u64,
    /// The longest recent interval between the client's snapshots. It is longer than `snapshot_hz` gives while the
    /// client is over its bandwidth budget, and for a few seconds afterwards.
    pub snapshot_interval_ticks: u8,
    /// The target depth of the input buffer.
    pub buffer_ticks: u8,
    /// How many times that depth has changed.
    pub buffer_changes: u64,
    /// Ticks that ran without the player's input.
    pub inputs_missed: u64,
    /// The time on the player's input clock up to which their movement has been simulated.
    pub ran_through: Moment,
    /// The end of the newest input received. Any movement after this time was guessed.
    pub received_through: Moment,
}
