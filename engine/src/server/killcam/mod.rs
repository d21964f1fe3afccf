//! Killcams: keeps the recent past, and sends each victim a clip of their death. `docs/killcam.md` is the manual.
//!
//! None of this is simulation state. It reads only deaths and shots that rollback can no longer undo, and it does
//! nothing while no client has asked for killcams.

mod clip;
mod history;

use std::time::Duration;

use tickshot_net::bits::BitWriter;
use tickshot_net::limits::MAX_FRAME_BYTES;
use tickshot_net::{Outbox, Transmit};
use tickshot_profiling::zone;
use tickshot_sim::audience::VisibilityOverride;
use tickshot_sim::input::PlayerId;
use tickshot_sim::rules::KillcamOffer;
use tickshot_sim::time::{SUBTICKS, Tick, View, subticks};
use tickshot_sim::world::{Event, World};

use self::clip::{Cast, Clip, Death};
use self::history::KillcamHistory;
use super::connection::ClientConnection;
use super::timeline::Timeline;
use super::visibility::Visibility;
use crate::clock::subticks_in;
use crate::protocol::killcam::{HOLD_TICKS, Keyframe};
use crate::protocol::message::ToClient;
use crate::settings::{Settings, window_ticks};

/// A killcam with less time than this is not worth sending.
const MIN_KILLCAM_TICKS: i64 = HOLD_TICKS + 32;
/// The most chunks that one client is sent in a tick.
const CHUNKS_PER_TICK: usize = 2;
/// No chunk is started in a tick that has already encoded this many poses, however many players have died.
const MAX_POSES_PER_TICK: usize = 4_096;
/// A chunk counts as this many poses more, for the cost of sealing and sending it.
const POSES_PER_CHUNK: usize = 128;

/// A clip on its way to a victim.
struct Transfer {
    clip: Clip,
    /// The chunks to send, with one bit each. The newest go first, because they have the fatal shot.
    pending: u64,
    /// The size of the chunk that last waited for room in the client's bandwidth budget.
    awaited_bits: usize,
    deadline: Tick,
    /// Identifies the connection that the clip is for.
    joined_after: Tick,
}

/// The killcams of one match.
pub(super) struct Killcams {
    history: KillcamHistory,
    /// One entry for each player slot.
    transfers: Vec<Option<Transfer>>,
    /// The slot that is served first, so that clients take turns when there is too much to send.
    next_slot: usize,
    keyframes: [Keyframe; 2],
    buffer: Box<[u8]>,
}

impl Killcams {
    /// Returns `None` if the settings turn killcams off.
    pub fn new(settings: &Settings) -> Option<Self> {
        if settings.rules.killcam_s == 0.0 {
            return None;
        }
        let max_players = usize::from(settings.server.max_players);
        let rewind_ticks = ticks_in(settings.lag_compensation.cap_ms as f32 / 1e3) + View::MAX_GAP_TICKS;
        let clip_ticks = ticks_in(settings.rules.killcam_s) - HOLD_TICKS
            + rewind_ticks
            + i64::from(window_ticks(settings));
        Some(Self {
            history: KillcamHistory::new(max_players, clip_ticks as usize),
            transfers: (0..max_players).map(|_| None).collect(),
            next_slot: 0,
            keyframes: [(); 2].map(|()| Keyframe::new(max_players)),
            buffer: vec![0; MAX_FRAME_BYTES].into(),
        })
    }

    /// Stores the tick that has just run, and announces a clip for each death in the tick that has just closed. Clients
    /// must already have been sent that tick's events.
    pub fn update(
        &mut self,
        timeline: &Timeline,
        visibility: &Visibility,
        clients: &mut [ClientConnection],
        settings: &Settings,
        now: Duration,
    ) {
        if !clients.iter().any(ClientConnection::shows_killcams) {
            return;
        }
        let _zone = zone!("record killcams");
        self.history.record_players(&timeline.world, visibility);
        self.history.record_shots(timeline.closed_state());
        let mut previous = None;
        for event in timeline.closed_events() {
            match *event {
                Event::RoundStarted { .. } => self.transfers.fill_with(|| None),
                Event::Died { victim, killer } => {
                    let death = killer
                        .and_then(|killer| offer(victim, killer, previous, timeline, clients, settings));
                    self.transfers[victim.index()] = death.and_then(|death| {
                        let clip = Clip::new(&death, &self.history, timeline.world.tick())?;
                        clients[victim.index()].send_if_playing(&ToClient::Killcam(clip.header), now);
                        Some(Transfer {
                            pending: clip.header.all_chunks(),
                            clip,
                            awaited_bits: 0,
                            deadline: death.deadline,
                            joined_after: death.victim_joined_after,
                        })
                    });
                }
                _ => {}
            }
            previous = Some(event);
        }
    }

    /// Sends the next chunks of each clip. They follow the tick's messages and snapshots, and use only the part of a
    /// client's bandwidth budget that those do not need.
    pub fn send_chunks(
        &mut self,
        world: &World,
        clients: &mut [ClientConnection],
        outbox: &mut Outbox,
        network: &impl Transmit,
        now: Duration,
    ) {
        let Self { history, transfers, next_slot, keyframes, buffer } = self;
        let mut poses = 0;
        for slot in (*next_slot..clients.len()).chain(0..*next_slot) {
            let client = &mut clients[slot];
            transfers[slot].take_if(|transfer| transfer.is_over(world, client));
            let Some(transfer) = &mut transfers[slot] else { continue };
            if poses >= MAX_POSES_PER_TICK {
                *next_slot = slot;
                break;
            }
            let _zone = zone!("send killcam");
            let header = transfer.clip.header;
            if let Some(request) = client.chunk_request.take().filter(|request| request.clip == header.id()) {
                transfer.pending = request.chunks & header.all_chunks();
            }
            for _ in 0..CHUNKS_PER_TICK {
                let Some(index) = transfer.pending.checked_ilog2() else { break };
                if client.spare_bits() <= transfer.awaited_bits {
                    break;
                }
                let encoded = [Cast::Everyone, Cast::KillerAndVictim].into_iter().find_map(|cast| {
                    let mut out = BitWriter::new(buffer);
                    poses += transfer.clip.write_chunk(
                        &mut out,
                        index as usize,
                        cast,
                        history,
                        world,
                        keyframes,
                    )?;
                    out.finish().ok()
                });
                poses += POSES_PER_CHUNK;
                if let Some(len) = encoded {
                    if client.spare_bits() <= 8 * len {
                        transfer.awaited_bits = 8 * len;
                        break;
                    }
                    client.send_extra_frame(&buffer[..len], now, outbox);
                    network.transmit(outbox);
                }
                transfer.awaited_bits = 0;
                transfer.pending &= !(1 << index);
            }
        }
    }
}

impl Transfer {
    /// Whether the time is up, the client has gone, or the victim has respawned.
    fn is_over(&self, world: &World, client: &ClientConnection) -> bool {
        let header = &self.clip.header;
        world.tick() > self.deadline
            || !client.shows_killcams()
            || client.joined_after != self.joined_after
            || world.players()[header.victim.index()].pose().is_some_and(|pose| pose.life != header.life)
    }
}

/// Decides whether a death in the tick that has just closed gets a killcam. `previous` is the event before the death's.
fn offer(
    victim: PlayerId,
    killer: PlayerId,
    previous: Option<&Event>,
    timeline: &Timeline,
    clients: &[ClientConnection],
    settings: &Settings,
) -> Option<Death> {
    let state = timeline.closed_state();
    let scoreboard = state.scoreboard();
    let [victims_client, killers_client] = [victim, killer].map(|player| &clients[player.index()]);
    let is_concealed = state.players()[killer.index()].visibility_override(scoreboard.team(victim))
        == Some(VisibilityOverride::Concealed);
    if killer == victim || is_concealed || !victims_client.shows_killcams() {
        return None;
    }
    let rules = &settings.rules;
    let offer = KillcamOffer::new(victim, killer, scoreboard, rules.killcam_s, rules.respawn_s);
    let max_s = if scoreboard.winner().is_some() {
        rules.killcam_s.min(rules.intermission_s)
    } else {
        rules.killcam_s
    };
    // NaN stays NaN here, and becomes 0 ticks.
    let deadline = state.tick() + ticks_in(timeline.world.rules().killcam_s(&offer).clamp(0.0, max_s));
    if deadline - timeline.world.tick() < MIN_KILLCAM_TICKS {
        return None;
    }
    let hit = match previous {
        Some(&Event::Hit { shot, victim: hit_player, at, .. }) if hit_player == victim => Some((shot, at)),
        _ => None,
    };
    Some(Death {
        tick: state.tick(),
        victim,
        killer,
        hit,
        victim_joined_after: victims_client.joined_after,
        killer_joined_after: killers_client.joined_after,
        estimated_lag_ticks: subticks_in(killers_client.rtt()) / SUBTICKS
            + i64::from(killers_client.stats().buffer_ticks)
            + killers_client.snapshot_interval_ticks(),
        deadline,
    })
}

fn ticks_in(span_s: f32) -> i64 {
    subticks(span_s) / SUBTICKS
}
