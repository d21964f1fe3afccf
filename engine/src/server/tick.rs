//! The phases of one server tick. [`Server::run_phases`] lists them in order, and each one's arguments are what it
//! reads and writes.

use std::mem;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tickshot_net::limits::MAX_FRAME_BYTES;
use tickshot_net::{Event as NetEvent, Inbox, Outbox, Transmit};
use tickshot_profiling::{Phase, PhaseClock, zone};
use tickshot_sim::input::{JoinId, PlayerId};
use tickshot_sim::world::{Player, World};

use super::admin::AdminState;
use super::connection::{ClientConnection, ReceiveContext};
use super::effects::TickEffects;
use super::events::send_events;
use super::match_setup::{Match, MatchInfo, NextMatch};
use super::snapshot_encoder::{PlayerState, SnapshotEncoder};
use super::spectators::Spectators;
use super::timeline::Timeline;
use super::view_validation::FaultInjector;
use super::visibility::Visibility;
use super::{Server, ServerStats, telemetry};
use crate::protocol::inputs::InputFrame;
use crate::protocol::message::{Kick, ToClient};

/// The number of clients whose packets one job seals and sends. They share one batched system call, and a full
/// server still has several jobs to spread over its threads.
pub(super) const CLIENTS_PER_JOB: usize = 8;

/// A lockstep tick that has waited this long resends its snapshot at each deadline. A client makes inputs only a
/// short way past its newest snapshot, so one that lost the last few would otherwise deadlock with the server.
const LOCKSTEP_RESEND_AFTER: Duration = Duration::from_millis(100);

impl Server {
    pub(super) fn run_phases(
        &mut self,
        deadline: Duration,
        now: Duration,
        network: &impl Transmit,
        clock: &mut PhaseClock,
        faults: &impl FaultInjector,
    ) {
        let Self {
            current,
            network_events,
            clients,
            outboxes,
            spectators,
            admin,
            results,
            input_frame,
            last_join_id,
            stats,
        } = self;

        let advances = clock.time(Phase::Input, || {
            admin.execute_commands(clients, spectators, &current.timeline, deadline);
            let has_played_its_rounds = admin.has_played_its_rounds(&current.timeline);
            let next = admin.take_due_match(clients, current);
            if next.is_some() || admin.has_shut_down() {
                results.finish_match(&current.info, has_played_its_rounds);
            }
            if let Some(next) = next {
                admin.discard_match(change_match(current, next, clients, spectators, stats, deadline));
            }
            receive_packets(
                network_events,
                clients,
                spectators,
                admin,
                current,
                input_frame,
                stats,
                deadline,
                faults,
            );
            let must_wait =
                wait_for_lockstep(&mut current.waiting_since, clients, &current.info, stats, deadline);
            update_roster(clients, network_events, current, last_join_id, stats, deadline);
            if !must_wait {
                schedule_inputs(clients, &mut current.timeline, stats, deadline);
            }
            !must_wait
        });

        let Match { info, timeline, visibility, snapshots, effects, killcams, waiting_since, .. } =
            &mut **current;
        if advances {
            simulate(timeline, snapshots, clients, deadline, clock);
            timeline.record_closed_tick(|player| clients[player.index()].recording_info());
            let changed = timeline.world.take_changed_entities();
            let world = &timeline.world;
            clock.time(Phase::Snapshot, || {
                snapshots.entities.update(world.tick(), world.state().entities(), &changed);
                spectators.capture(timeline, &changed, deadline);
            });
            clock
                .time(Phase::Visibility, || visibility.update(world, clients, &changed, &snapshots.entities));
            clock.time(Phase::Rules, || {
                stats.count_events(timeline.closed_events());
                send_events(timeline, visibility, clients, deadline);
                if !admin.has_shut_down() {
                    results.handle_closed_tick(info, timeline);
                }
            });
        }

        let world = &timeline.world;
        clock.time(Phase::Snapshot, || {
            if advances {
                choose_shot_audiences(snapshots, world, visibility);
                effects.collect(world, snapshots.shots.fired_in(world.tick()));
            }
            if (advances && snapshots.is_due(world.tick())) || must_resend(*waiting_since, now) {
                select_snapshots(snapshots, timeline, visibility, clients, stats);
            }
            let effects = if advances { Some(&*effects) } else { None };
            stats.network_time += send_packets(clients, outboxes, snapshots, effects, world, now, network);
            spectators.play_and_send(deadline, now, stats, network);
        });

        if advances && let Some(killcams) = killcams {
            clock.time(Phase::Snapshot, || {
                killcams.update(timeline, visibility, clients, &info.settings, deadline);
                killcams.send_chunks(world, clients, &mut outboxes[0], network, now);
            });
        }

        admin.publish_overview(info, world, clients, spectators);
    }
}

/// Replaces the current match with `next`, and has every client join that. Returns the old match.
fn change_match(
    current: &mut Box<Match>,
    mut next: NextMatch,
    clients: &mut [ClientConnection],
    spectators: &mut Spectators,
    stats: &mut ServerStats,
    now: Duration,
) -> NextMatch {
    stats.add_match_totals(&current.timeline.world, current.timeline.replayed_ticks);
    next.0.info.match_number = current.info.match_number.wrapping_add(1);
    mem::swap(current, &mut next.0);
    next.0.broadcast = spectators.change_match(current, now);
    for client in clients {
        client.change_match(&current.info, now);
    }
    next
}

/// Handles every connection, payload and disconnection that has arrived since the last tick.
#[expect(clippy::too_many_arguments, reason = "a phase's signature lists what it reads and writes")]
fn receive_packets(
    network_events: &mut Inbox,
    clients: &mut [ClientConnection],
    spectators: &mut Spectators,
    admin: &AdminState,
    current: &Match,
    input_frame: &mut InputFrame,
    stats: &mut ServerStats,
    deadline: Duration,
    faults: &impl FaultInjector,
) {
    let started = Instant::now();
    let _zone = zone!("decode inputs");
    let mut context = ReceiveContext {
        info: &current.info,
        snapshots: &current.snapshots,
        last_tick: current.timeline.world.tick(),
        deadline,
        input_frame,
        stats,
    };
    // The spectators' connection indices follow the players'.
    let first_spectator = clients.len();
    network_events.drain(|event| match event {
        NetEvent::Connected(sender) if sender.client() >= first_spectator => {
            let spectator = &mut spectators.connections[sender.client() - first_spectator];
            spectator.connect(sender, deadline);
            admin.kick_spectator_if_banned_or_shut_down(spectator, deadline);
        }
        NetEvent::Payload { client, bytes, arrived } if client >= first_spectator => {
            spectators.receive(client - first_spectator, bytes, arrived, &mut context);
        }
        NetEvent::Disconnected { client, reason, .. } if client >= first_spectator => {
            spectators.connections[client - first_spectator].disconnect(reason);
        }
        NetEvent::Connected(sender) => {
            let client = &mut clients[sender.client()];
            client.connect(sender, context.info, deadline);
            admin.kick_if_banned_or_shut_down(client, deadline);
        }
        NetEvent::Payload { client, bytes, arrived } => {
            clients[client].receive(bytes, arrived, &mut context, faults);
        }
        NetEvent::Disconnected { client, reason, .. } => clients[client].disconnect(reason, deadline),
    });
    stats.network_time += started.elapsed();
}

/// Returns whether a lockstep tick must wait for a client's input. Once it has waited for the timeout, the clients
/// that it is waiting for are kicked instead.
fn wait_for_lockstep(
    waiting_since: &mut Option<Duration>,
    clients: &mut [ClientConnection],
    info: &MatchInfo,
    stats: &mut ServerStats,
    now: Duration,
) -> bool {
    let is_straggler = |client: &ClientConnection| client.is_playing() && client.inputs.blocks_next_tick();
    if clients.iter().any(is_straggler) {
        let timeout = Duration::from_millis(info.settings.drive.lockstep_timeout_ms.into());
        if now < *waiting_since.get_or_insert(now) + timeout {
            stats.ticks_waited += 1;
            return true;
        }
        for client in clients {
            if is_straggler(client) {
                client.kick(Kick::Straggler, now);
            }
        }
    }
    *waiting_since = None;
    false
}

/// Whether a lockstep tick has waited long enough to resend its snapshot.
fn must_resend(waiting_since: Option<Duration>, now: Duration) -> bool {
    waiting_since.is_some_and(|since| now >= since + LOCKSTEP_RESEND_AFTER)
}

/// Enforces timeouts, removes the players whose slots were released, and admits the clients that are ready.
fn update_roster(
    clients: &mut [ClientConnection],
    network_events: &mut Inbox,
    current: &mut Match,
    last_join_id: &mut JoinId,
    stats: &mut ServerStats,
    now: Duration,
) {
    for index in 0..clients.len() {
        let client = &mut clients[index];
        let player = client.slot.player;
        client.enforce_limits(&current.info, now);
        if mem::take(&mut client.has_uncounted_kick) {
            stats.kicks += 1;
        }
        if mem::take(&mut client.has_uncounted_trim) {
            stats.snapshots_trimmed += 1;
        }
        if !client.slot.is_owned() && client.join_id.is_some() {
            client.join_id = None;
            broadcast(clients, &ToClient::Left(player), now);
        }
        if clients[index].can_be_admitted() {
            admit(player, clients, current, last_join_id, now);
        }
        network_events.keep_index(index, clients[index].slot.is_owned());
    }
}

/// Puts a client's player in the match, and sends that client the roster. A player who reconnects keeps their join
/// id, so the other clients see no change.
fn admit(
    player: PlayerId,
    clients: &mut [ClientConnection],
    current: &mut Match,
    last_join_id: &mut JoinId,
    now: Duration,
) {
    let join_id = match clients[player.index()].join_id {
        Some(join_id) => join_id,
        None => {
            let joined = ToClient::Joined(player, clients[player.index()].slot.name);
            broadcast(clients, &joined, now);
            last_join_id.0 = last_join_id.0.wrapping_add(1);
            *last_join_id
        }
    };
    clients[player.index()].admit(join_id, &current.info.settings, current.timeline.world.tick());
    current.snapshots.shots.reset_player(player);
    for index in 0..clients.len() {
        let other = &clients[index];
        if other.join_id.is_some() {
            let joined = ToClient::Joined(other.slot.player, other.slot.name);
            clients[player.index()].send_if_playing(&joined, now);
        }
    }
}

fn broadcast(clients: &mut [ClientConnection], message: &ToClient<'_>, now: Duration) {
    for client in clients {
        client.send_if_playing(message, now);
    }
}

/// Opens the next tick, and chooses each player's commands for it according to the drive mode.
fn schedule_inputs(
    clients: &mut [ClientConnection],
    timeline: &mut Timeline,
    stats: &mut ServerStats,
    now: Duration,
) {
    stats.ticks += 1;
    timeline.open_next_tick(clients.iter_mut().map(|client| client.start_tick_input(now)));
    let tick = timeline.world.tick() + 1;
    for client in clients {
        if client.is_playing() {
            client.inputs.schedule(tick, &mut timeline.open_inputs(client.slot.player));
        }
    }
}

/// Steps the world, after any rollback, and collects the shots of each step for snapshots and telemetry.
fn simulate(
    timeline: &mut Timeline,
    snapshots: &mut SnapshotEncoder,
    clients: &mut [ClientConnection],
    now: Duration,
    clock: &mut PhaseClock,
) {
    let tick = timeline.world.tick() + 1;
    timeline.advance(clock, |world| {
        snapshots.shots.collect(world.fired_shots(), tick);
        telemetry::report_rewinds(clients, world, snapshots, now);
    });
}

/// Decides which clients are sent the shots of the tick that has just run.
fn choose_shot_audiences(snapshots: &mut SnapshotEncoder, world: &World, visibility: &Visibility) {
    let players = (0..=u8::MAX).map(PlayerId).zip(world.players());
    let alive = players.filter(|(_, player)| player.pose().is_some()).map(|(id, _)| id).collect();
    snapshots.shots.choose_audiences(world.tick(), alive, |viewer| visibility.known_to(viewer));
}

/// Selects what each client's snapshot holds, and encodes the parts that clients share.
fn select_snapshots(
    snapshots: &mut SnapshotEncoder,
    timeline: &Timeline,
    visibility: &Visibility,
    clients: &mut [ClientConnection],
    stats: &mut ServerStats,
) {
    if !clients.iter().any(ClientConnection::is_playing) {
        return;
    }
    let started = Instant::now();
    let world = &timeline.world;
    let state_of = |(player, client): (&Player, &ClientConnection)| {
        // A change of team opens the team's vitals only once rollback cannot undo it.
        let id = client.slot.player;
        let team = world.scoreboard().team(id).filter(|&team| client.recipient.team() == Some(team));
        PlayerState::of(player, client.is_playing(), team, &world.assets().content)
    };
    snapshots.store(world.tick(), world.players().iter().zip(&*clients).map(state_of));
    snapshots.movers.store(world.tick(), world.state().map_state());
    for client in &mut *clients {
        client.select_snapshot(snapshots, visibility.known_to(client.slot.player), stats);
    }
    stats.network_time += started.elapsed();

    let selections = clients.iter().filter_map(|client| client.selection);
    let movement = &world.assets().content.movement;
    stats.network_time += snapshots.encode_shared(selections, movement, world.workers().parallel);
    if snapshots.entities.is_used() {
        let started = Instant::now();
        for (client, player) in clients.iter().zip(world.players()) {
            let Some(selection) = &client.selection else { continue };
            let movement = player.movement(&world.assets().content);
            let eye = || player.body().eye(movement, world.map(), world.tick().moment());
            snapshots.select_entities(selection, visibility.entities_allowed_to(client), eye);
        }
        stats.network_time += started.elapsed();
    }
}

/// Seals and sends each client's packets, with its snapshot if one was selected. `effects` are those of a tick that has
/// just run. Returns the time taken, summed over threads.
fn send_packets(
    clients: &mut [ClientConnection],
    outboxes: &mut [Outbox],
    snapshots: &SnapshotEncoder,
    effects: Option<&TickEffects>,
    world: &World,
    now: Duration,
    network: &impl Transmit,
) -> Duration {
    let job = |(clients, outbox): (&mut [ClientConnection], &mut Outbox)| {
        if let Some(effects) = effects {
            let _zone = zone!("select effects");
            for client in &mut *clients {
                client.select_effects(effects, world);
            }
        }
        let started = Instant::now();
        let _zone = zone!("seal and send");
        let mut buffer = [0; MAX_FRAME_BYTES];
        for client in clients {
            client.flush(now, snapshots, &mut buffer, outbox);
        }
        network.transmit(outbox);
        started.elapsed()
    };
    let players = clients.iter().filter(|client| client.is_playing()).count();
    if world.workers().parallel && players > 2 * CLIENTS_PER_JOB {
        clients.par_chunks_mut(CLIENTS_PER_JOB).zip(outboxes).map(job).sum()
    } else {
        clients.chunks_mut(CLIENTS_PER_JOB).zip(outboxes).map(job).sum()
    }
}
