//! Tests of the encoder against the client's decoder, with made-up players and sets of known players.

use std::collections::HashMap;

use glam::{IVec3, Vec3};
use tickshot_net::limits::MAX_FRAME_BYTES;
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::input::ShotNumber;
use tickshot_sim::map::MoverId;
use tickshot_sim::pose::LifeId;
use tickshot_sim::random::Random;
use tickshot_sim::time::View;
use tickshot_sim::weapon::FiredShot;

use super::*;
use crate::assets::Config;
use crate::client::Presence;
use crate::client::snapshot_buffer::SnapshotBuffer;
use crate::protocol::snapshot::effects::Effects;
use crate::server::connection::SentSnapshots;
use crate::settings::ServerSettings;

/// A server's encoder and each client's decoder, with no network between them.
struct Rig {
    content: Content,
    tick: Tick,
    players: Vec<PlayerState>,
    /// The players whom each client may be told about.
    known: Vec<PlayerSet>,
    encoder: SnapshotEncoder,
    sent: Vec<SentSnapshots>,
    decoders: Vec<SnapshotBuffer>,
}

impl Rig {
    /// Only the first `clients` of the `players` have a client. Everyone is alive and known.
    fn new(players: usize, clients: usize, snapshot_hz: u16) -> Self {
        // The low 16 bits of the tick wrap during a test.
        let tick = Tick(65_408);
        let alive = PlayerState { is_present: true, pose: Some(Pose::default()), ..PlayerState::default() };
        Self {
            content: Config::default().content_for(&["earth"]).unwrap().0,
            tick,
            players: vec![alive; players],
            known: vec![ids(players).collect(); players],
            encoder: SnapshotEncoder::new(players, snapshot_hz, tick),
            sent: (0..clients).map(|_| SentSnapshots::new()).collect(),
            decoders: (0..clients)
                .map(|client| SnapshotBuffer::new(Some(PlayerId(client as u8)), players, tick))
                .collect(),
        }
    }

    /// Runs a tick in which `shooters` fire, and returns each client's snapshot if one is due. A shot's seed is the
    /// low bits of its tick.
    fn run_tick(&mut self, shooters: PlayerSet) -> Vec<Vec<u8>> {
        self.tick += 1;
        let seed = self.tick.low_bits();
        let shot = |shooter: PlayerId| {
            let pose = self.players[shooter.index()].pose.unwrap_or_default().figure();
            let aim = Aim::from_radians(pose.yaw_rad, pose.pitch_rad);
            (
                ShotNumber(seed),
                FiredShot {
                    shooter,
                    weapon: Default::default(),
                    origin: pose.position + Vec3::Y * 1.6,
                    aim,
                    seed,
                },
            )
        };
        self.encoder.shots.collect(shooters.iter().map(shot), self.tick);
        let alive = ids(self.players.len()).filter(|id| self.players[id.index()].pose.is_some()).collect();
        self.encoder.shots.choose_audiences(self.tick, alive, |viewer| self.known[viewer.index()] & alive);
        if !self.encoder.is_due(self.tick) {
            return Vec::new();
        }

        self.encoder.store(self.tick, self.players.iter().copied());
        let select = |(viewer, sent): (PlayerId, &mut SentSnapshots)| {
            sent.select(viewer, self.known[viewer.index()] & alive, &self.encoder)
        };
        let selections: Vec<_> = ids(self.sent.len()).zip(&mut self.sent).map(select).collect();
        self.encoder.encode_shared(selections.iter().copied(), &self.content.movement, true);
        let timing = InputTiming::default();
        let mut buffer = [0; MAX_FRAME_BYTES];
        let encode = |selection| {
            self.encoder
                .encode_for_client(selection, &timing, &Effects::default(), usize::MAX, &mut buffer)
                .bytes
                .to_vec()
        };
        selections.iter().map(encode).collect()
    }

    /// Runs a tick, and has client 0 decode and acknowledge its snapshot. Returns that snapshot.
    fn deliver_tick(&mut self, shooters: PlayerSet) -> Vec<u8> {
        let frame = self.run_tick(shooters).swap_remove(0);
        assert_eq!(self.decoders[0].decode(&frame, &self.content), Ok(Some(self.tick)));
        self.sent[0].acknowledge(self.tick);
        frame
    }

    /// The shooters in the snapshot that client 0 decoded last.
    fn shooters(&self) -> Vec<u8> {
        self.decoders[0].shots.iter().map(|shot| shot.fired_shot.shooter.0).collect()
    }
}

fn ids(count: usize) -> impl Iterator<Item = PlayerId> {
    (0..=u8::MAX).map(PlayerId).take(count)
}

fn set(ids: &[u8]) -> PlayerSet {
    ids.iter().map(|&id| PlayerId(id)).collect()
}

/// Returns a pose of the same life as `pose`, within `reach` position steps of it.
fn moved(pose: Pose, reach: i32, random: &mut Random) -> Pose {
    let mut within = |max: i32| random.below(2 * max as usize + 1) as i32 - max;
    Pose {
        position: pose.position + IVec3::new(within(reach), within(reach), within(reach)),
        velocity: [within(127) as i8, within(127) as i8],
        yaw: within(Pose::TURN - 1).unsigned_abs() as u16,
        pitch: within(Pose::TURN / 4) as i16,
        lean: within(Pose::BLEND) as i8,
        stride: within(255) as u8,
        ..pose
    }
}

/// Makes a player move, stand still, die, spawn, board a mover, join or leave.
fn change_at_random(player: &mut PlayerState, random: &mut Random) {
    player.own.health = random.below(3) as u16;
    let new_life = Pose { life: LifeId(random.bits() as u16), ..Pose::default() };
    player.pose = match (player.pose, random.below(40)) {
        (_, 0) => None,
        (_, 1) | (None, 2..6) => Some(moved(new_life, 50_000, random)),
        (Some(pose), 2) => Some(Pose { riding: Some(MoverId(random.below(3) as u8)), ..pose }),
        (Some(pose), 3..25) => Some(moved(pose, 12, random)),
        (pose, _) => pose,
    };
    player.is_present = player.pose.is_some() || random.chance(0.5);
}

#[test]
fn every_decoded_snapshot_equals_the_one_selected_under_loss_reordering_duplication_and_changing_sets() {
    const CLIENTS: usize = 4;
    for (seed, players, snapshot_hz, ticks) in [(1, 5, 128, 900), (2, 70, 50, 500), (3, 254, 128, 60)] {
        let mut random = Random::new(seed);
        let mut rig = Rig::new(players, CLIENTS, snapshot_hz);
        let mut history = HashMap::new();
        let mut shots_selected = HashMap::new();
        let mut frames_in_flight: Vec<(Tick, usize, Vec<u8>)> = Vec::new();
        let mut acks_in_flight: Vec<(Tick, usize, Tick)> = Vec::new();
        let mut compared = 0;
        for step in 0..ticks {
            for player in &mut rig.players {
                change_at_random(player, &mut random);
            }
            for known in &mut rig.known[..CLIENTS] {
                let flips: PlayerSet = ids(players).filter(|_| random.chance(0.05)).collect();
                *known = (*known - flips) | (flips - *known);
            }
            let fires = |id: &PlayerId| rig.players[id.index()].pose.is_some() && random.chance(0.1);
            let shooters: PlayerSet = ids(players).filter(fires).collect();
            let frames = rig.run_tick(shooters);
            history.insert(rig.tick, (rig.players.clone(), rig.known[..CLIENTS].to_vec()));
            for client in 0..CLIENTS {
                shots_selected
                    .insert((client, rig.tick), (shooters & rig.known[client]) - set(&[client as u8]));
            }

            // Each frame arrives up to two times. Client 3 sends no acknowledgement until its baseline has expired.
            for (client, frame) in frames.into_iter().enumerate() {
                for _ in 0..random.below(3) {
                    let arrival = rig.tick + random.below(1 + 8 * client) as i64;
                    frames_in_flight.push((arrival, client, frame.clone()));
                }
            }
            for (_, client, frame) in frames_in_flight.extract_if(.., |(arrival, ..)| *arrival <= rig.tick) {
                let decoder = &mut rig.decoders[client];
                let tick =
                    decoder.decode(&frame, &rig.content).unwrap().expect("the client has its baseline");
                let snapshot = decoder.get(tick).unwrap();
                let (states, known) = &history[&tick];
                for (player, state) in ids(players).zip(states) {
                    let expected = match (state.pose, known[client].contains(player), state.is_present) {
                        (Some(pose), true, _) => (Presence::Visible, Some(pose)),
                        (Some(_), false, _) => (Presence::Hidden, None),
                        (None, _, true) => (Presence::Dead, None),
                        (None, _, false) => (Presence::Absent, None),
                    };
                    assert_eq!((snapshot.presence(player), snapshot.poses[player.index()]), expected);
                }
                assert_eq!(snapshot.local_player, states[client].own);
                for shot in &decoder.shots {
                    let FiredShot { shooter, origin, seed, .. } = shot.fired_shot;
                    let feet = history[&shot.tick].0[shooter.index()].pose.unwrap().figure().position;
                    assert!(shots_selected[&(client, shot.tick)].contains(shooter));
                    assert!(seed == shot.tick.low_bits() && origin.distance(feet + Vec3::Y * 1.6) < 0.02);
                }
                let new_shots = decoder.shots.iter().filter(|shot| shot.tick == tick).count();
                assert_eq!(new_shots, shots_selected[&(client, tick)].len());
                compared += 1;
                if random.chance(0.7) && (client != 3 || !(50..400).contains(&step)) {
                    acks_in_flight.push((rig.tick + random.below(10) as i64, client, decoder.newest));
                }
            }
            for (_, client, tick) in acks_in_flight.extract_if(.., |(arrival, ..)| *arrival <= rig.tick) {
                rig.sent[client].acknowledge(tick);
            }
        }
        assert!(compared > ticks, "only {compared} snapshots were compared");
    }
}

#[test]
fn nothing_that_a_player_does_while_hidden_changes_a_bit_of_a_snapshot() {
    // Client 0 is sent player 2 only at times. Client 1 always is, and shares client 0's baseline.
    let play = |hidden_seed: u64| {
        let mut rig = Rig::new(4, 2, 128);
        let mut random = Random::new(1);
        let mut hidden_random = Random::new(hidden_seed);
        let mut frames = Vec::new();
        for step in 0..120 {
            for player in &mut rig.players {
                player.pose = Some(moved(Pose::default(), 300, &mut random));
            }
            let mut shooters = set(&[2, 3]);
            rig.known[0] = set(&[0, 1, 2, 3]);
            if step % 20 >= 10 {
                rig.known[0].remove(PlayerId(2));
                let pose = Pose { life: LifeId(hidden_random.bits() as u16), ..Pose::default() };
                rig.players[2].pose = Some(moved(pose, 90_000, &mut hidden_random));
                if hidden_random.chance(0.5) {
                    shooters.remove(PlayerId(2));
                }
            }
            frames.push(rig.run_tick(shooters).swap_remove(0));
            for sent in &mut rig.sent {
                sent.acknowledge(rig.tick - 4);
            }
        }
        frames
    };
    assert!(play(7) == play(8));
}

#[test]
fn players_who_stay_hidden_cost_no_bits() {
    let steady_size = |players: usize| {
        let mut rig = Rig::new(players, 1, 128);
        rig.known[0] = set(&[0, 1]);
        rig.deliver_tick(PlayerSet::EMPTY);
        rig.deliver_tick(PlayerSet::EMPTY).len()
    };
    assert_eq!(steady_size(254), steady_size(2));
}

#[test]
fn full_server_with_extreme_poses_and_shots_fits_a_frame_with_and_without_a_baseline() {
    let mut rig = Rig::new(254, 1, 128);
    let mut random = Random::new(4);
    for sign in [1, -1, 1] {
        for player in &mut rig.players {
            let corner = IVec3::splat(sign * 16_000 * Pose::STEPS_PER_M);
            let pose = Pose { life: LifeId(u16::MAX), position: corner, ..Pose::default() };
            player.pose = Some(moved(pose, 1_000, &mut random));
        }
        rig.deliver_tick(ids(254).collect());
        let decoded = &rig.decoders[0].get(rig.tick).unwrap().poses;
        assert!(decoded.iter().eq(rig.players.iter().map(|player| &player.pose)));
        assert_eq!(rig.decoders[0].shots.iter().filter(|shot| shot.tick == rig.tick).count(), 253);
    }
}

#[test]
fn full_server_firing_in_step_at_900_rpm_loses_no_shot_at_any_snapshot_rate() {
    for snapshot_hz in [128, 8] {
        let mut rig = Rig::new(254, 1, snapshot_hz);
        let mut received = 0;
        for step in 0..128 {
            let fires = step * 15 % 128 < 15;
            let previous = rig.decoders[0].newest;
            if let Some(frame) = rig.run_tick(ids(if fires { 254 } else { 0 }).collect()).first() {
                rig.decoders[0].decode(frame, &rig.content).unwrap();
                received += rig.decoders[0].shots.iter().filter(|shot| shot.tick > previous).count();
            }
        }
        assert_eq!(received, 253 * 15);
    }
}

#[test]
fn full_server_that_is_sent_in_full_and_fires_at_900_rpm_stays_within_the_default_budget() {
    let mut rig = Rig::new(254, 1, 128);
    let mut random = Random::new(5);
    let mut bytes = 0;
    for step in 0..128 {
        for player in &mut rig.players {
            player.pose = Some(moved(Pose::default(), 200 * Pose::STEPS_PER_M, &mut random));
        }
        let frame =
            rig.run_tick(ids(254).filter(|id| (step + id.index()) * 15 % 128 < 15).collect()).remove(0);
        // Each fragment has up to 64 bytes of headers, and one more datagram is allowed for reliable messages.
        bytes += frame.len() + 64 * frame.len().div_ceil(1_164) + 128;
    }
    let kbps = bytes as u32 * 8 / 1_000;
    assert!(kbps < ServerSettings::default().max_client_kbps, "{kbps} kbit/s");
}

#[test]
fn shot_is_sent_if_its_shooter_was_known_when_it_was_fired_or_when_they_died() {
    let mut rig = Rig::new(4, 1, 128);
    rig.known[0] = set(&[0, 1]);
    rig.deliver_tick(set(&[0, 1, 2]));
    rig.known[0] = set(&[0, 2]);
    rig.deliver_tick(PlayerSet::EMPTY);
    assert_eq!(rig.shooters(), [1]);

    rig.players[2].pose = None;
    rig.players[3].pose = None;
    rig.deliver_tick(PlayerSet::EMPTY);
    rig.deliver_tick(set(&[2, 3]));
    assert_eq!(rig.shooters(), [2]);
}

#[test]
fn player_is_drawn_only_between_two_snapshots_that_do_not_hide_them() {
    let mut rig = Rig::new(2, 1, 128);
    let player = PlayerId(1);
    let start = rig.tick + 1;
    for (is_known, is_alive) in [(true, true), (false, true), (true, true), (true, true), (true, false)] {
        rig.known[0] = set(if is_known { &[0, 1] } else { &[0] });
        rig.players[1].pose = if is_alive { Some(Pose::default()) } else { None };
        rig.deliver_tick(PlayerSet::EMPTY);
    }
    let decoder = &rig.decoders[0];
    let views = (0..9).map(|half_ticks| View::at(start.moment() + half_ticks * 128));
    let drawn: Vec<_> =
        views.map(|view| (decoder.presence(player, view), decoder.figures(player, view).is_some())).collect();
    let visible = (Presence::Visible, true);
    let hidden = (Presence::Hidden, false);
    let dead = (Presence::Dead, false);
    assert_eq!(drawn, [visible, hidden, hidden, hidden, visible, visible, visible, visible, dead]);
}
