//! Tests joining, snapshots and reliable events, over links of every quality.

use std::collections::HashMap;

use tickshot::client::{Closed, Event, Intent, Presence, Smoothing, Stance, Status};
use tickshot::{Aim, Kick, PlayerId};
use tickshot_sim::random::Random;

use crate::harness::*;

/// Random input that uses every control, and differs for each player.
pub fn random_intent(index: usize, elapsed_s: f64) -> Intent {
    let mut random = Random::new(index as u64).keyed((elapsed_s * 3.0) as u64);
    intent(|intent| {
        intent.forward = random.range(-1.0, 1.0);
        intent.right = random.range(-1.0, 1.0);
        intent.aim = Aim::from_radians(elapsed_s as f32 * random.range(-3.0, 3.0), random.range(-1.5, 1.5));
        intent.stance = [Stance::Stand, Stance::Stand, Stance::Crouch, Stance::Prone][random.below(4)];
        intent.lean = random.below(3) as i8 - 1;
        intent.jump = random.chance(0.3);
        intent.sprint = random.chance(0.5);
        intent.fire = random.chance(0.5);
    })
}

/// Runs the match, and checks that what client 0 shows of every snapshot equals the state that the server had. Returns
/// the number of comparisons.
fn compare_snapshots(harness: &mut Harness, seconds: f64) -> usize {
    let mut sent = HashMap::new();
    let mut compared = 0;
    harness.run_observed(
        seconds,
        |index, _, elapsed_s| random_intent(index, elapsed_s),
        |sim| {
            let poses = sim.world().players().iter().map(|player| player.pose().map(|pose| pose.figure()));
            sent.insert(sim.world().tick(), poses.collect::<Vec<_>>());
            let client = sim.client(0);
            let Some(figures) = sent.get(&client.stats().view_time.tick()) else { return };
            let me = client.player().unwrap();
            for (player, figure) in (0..).map(PlayerId).zip(figures).filter(|(player, _)| *player != me) {
                assert_eq!(client.other(player), *figure);
                compared += 1;
            }
        },
    );
    compared
}

#[test]
fn every_decoded_snapshot_equals_the_one_sent_under_loss_reordering_and_duplication() {
    for snapshot_hz in [128, 20] {
        let mut setup = crowd(4);
        setup.client.smoothing = Smoothing::Snap;
        setup.simulation.settings.server.snapshot_hz = snapshot_hz;
        setup.simulation.settings.rules.damage_scale = 100.0;
        setup.simulation.settings.rules.respawn_s = 0.3;
        let mut machine = lossy_link(120, 40, 0.3);
        machine.up.duplication = 0.2;
        machine.down.duplication = 0.2;
        let mut harness = setup.start(machine);
        assert!(compare_snapshots(&mut harness, 10.0) > 3_000);
        assert_eq!(harness.sim.server_stats().payloads_malformed, 0);
    }
}

#[test]
fn full_server_joins_at_once_through_loss_with_no_datagram_over_1200_bytes() {
    let mut setup = crowd(128);
    setup.client.smoothing = Smoothing::Snap;
    setup.client.flying = tickshot::client::Flying::None;
    setup.simulation.settings.server.max_bullets = 16_384;
    let mut harness = setup.start_empty();
    let mut machine = lossy_link(60, 5, 0.1);
    machine.frame = ms(16);
    for _ in 0..128 {
        harness.join(machine);
    }
    harness
        .run_until(10.0, |harness| (0..128).all(|index| harness.sim.client(index).others().count() == 127));
    // With its acknowledgements cut off, client 0 is sent the whole match against an old baseline.
    machine.up.loss = 1.0;
    harness.sim.set_machine(0, machine);
    assert!(compare_snapshots(&mut harness, 2.3) > 10_000);
    assert!((1_150..=1_200).contains(&harness.sim.largest_datagram_bytes()));
}

#[test]
fn snapshot_rate_follows_the_setting() {
    let mut setup = MatchSetup::solo();
    setup.simulation.settings.server.snapshot_hz = 60;
    let mut harness = setup.start(clean_link(20));
    let before = harness.sim.client(0).stats().snapshots;
    harness.wait(5.0);
    assert!((harness.sim.client(0).stats().snapshots - before).abs_diff(300) <= 1);
}

#[test]
fn player_idle_for_40_000_ticks_still_replicates() {
    let mut machine = clean_link(30);
    machine.frame = ms(30);
    let mut harness = MatchSetup::duel(10.0).start(machine);
    harness.wait(40_000.0 / 128.0);
    harness.run(1.0, |index, _, _| intent(|intent| intent.right = index as f32));
    harness.wait(1.0);
    let walked = harness.sim.client(1).me().unwrap().feet;
    let seen = harness.sim.client(0).other(PlayerId(1)).unwrap();
    assert!(walked.x > 4.0 && seen.position.distance(walked) < 0.005, "{walked} seen at {}", seen.position);
}

#[test]
fn same_script_gives_the_same_hits_across_every_counter_wrap_and_after_30_days() {
    let play = |uptime_ticks: u64| {
        let mut setup = MatchSetup::duel(30.0);
        setup.simulation.uptime_ticks = uptime_ticks;
        let mut harness = setup.start(lossy_link(80, 5, 0.05));
        harness.run(6.0, |index, client, elapsed_s| match (index, limb_center(client, 1, 2)) {
            (0, Some(chest)) => aim_and_fire(aim_at(client, chest), true),
            _ => zigzag(elapsed_s, 0.4),
        });
        harness.hits(0)
    };
    let from_zero = play(0);
    assert!(from_zero.len() > 20);
    for uptime_ticks in [(1 << 16) - 600, (1 << 31) - 600, (1 << 32) - 600, 30 * 86_400 * 128] {
        assert_eq!(play(uptime_ticks), from_zero, "after {uptime_ticks} ticks");
    }
}

#[test]
fn every_reliable_event_arrives_once_in_order_on_a_very_bad_link() {
    let mut setup = MatchSetup::duel(10.0);
    setup.simulation.settings.server.max_ping_ms = 0;
    let mut machine = lossy_link(1_000, 20, 0.25);
    machine.up.duplication = 0.25;
    machine.down.duplication = 0.25;
    let mut harness = setup.start(machine);
    harness.run(20.0, |index, _, _| intent(|intent| intent.fire = index == 0));
    harness.wait(10.0);
    assert!(harness.fired_shots(0).len() > 200);
    assert_eq!(harness.accepted_shots(0), harness.fired_shots(0));
    let hit_by: Vec<_> = harness.hits(1).iter().map(|hit| hit.shot).collect();
    assert_eq!(hit_by, harness.fired_shots(0));
}

#[test]
fn others_shots_arrive_once_each_as_spawn_events_and_fly() {
    let mut harness = MatchSetup::duel(10.0).start(lossy_link(60, 0, 0.02));
    let down = Aim::from_radians(1.0, -0.2);
    harness.run(4.0, |index, _, _| aim_and_fire(down, index == 1));
    harness.wait(1.0);
    let seen = harness.filter_events(0, |event| match event {
        Event::Fired { shooter: PlayerId(1), shot: None, origin, direction, .. } => {
            Some((*origin, *direction))
        }
        _ => None,
    });
    assert_eq!(seen.len(), harness.fired_shots(1).len());
    let eye = harness.sim.client(1).me().unwrap().eye;
    assert!(seen.iter().all(
        |(origin, direction)| origin.distance(eye) < 0.02 && direction.distance(down.direction()) < 2e-4
    ));
    let landed = harness
        .filter_events(0, |event| matches!(event, Event::Impact { shooter: PlayerId(1), .. }).then_some(()));
    assert!(landed.len() >= seen.len());
}

#[test]
fn everyone_is_notified_of_joins_and_leaves_and_names_lose_their_control_characters() {
    let mut setup = MatchSetup::duel(10.0);
    setup.client.name = format!("\u{1b}[2Jé{}", "ß".repeat(40));
    let mut harness = setup.start(clean_link(20));
    harness.sim.client(1).leave();
    harness.wait(0.5);
    let name = format!("[2Jé{}", "ß".repeat(13));
    let roster = harness.filter_events(0, |event| match event {
        Event::Joined { player, name, .. } => Some((player.0, Some(name.clone()))),
        Event::Left(player) => Some((player.0, None)),
        _ => None,
    });
    assert_eq!(roster, [(0, Some(name.clone())), (1, Some(name)), (1, None)]);
    assert_eq!(harness.sim.client(0).others().count(), 0);
}

#[test]
fn presence_tells_living_dead_and_absent_players_apart_in_every_smoothing_mode() {
    for smoothing in [Smoothing::Interpolate, Smoothing::Snap, Smoothing::Exponential] {
        let mut setup = MatchSetup::duel(10.0);
        setup.client.smoothing = smoothing;
        setup.simulation.settings.server.max_players = 3;
        setup.simulation.settings.rules.damage_scale = 100.0;
        setup.simulation.settings.rules.respawn_s = 60.0;
        let mut harness = setup.start(clean_link(40));
        let presences = |harness: &mut Harness, client: usize| {
            [0, 1, 2, 255].map(|player| harness.sim.client(client).presence(PlayerId(player)))
        };
        let absent = Presence::Absent;
        assert_eq!(presences(&mut harness, 0), [Presence::Visible, Presence::Visible, absent, absent]);
        harness.run(0.5, |index, _, _| aim_and_fire(Aim::default(), index == 0));
        assert_eq!(presences(&mut harness, 0), [Presence::Visible, Presence::Dead, absent, absent]);
        // A dead player with no team is sent nobody's pose.
        assert_eq!(presences(&mut harness, 1), [Presence::Hidden, Presence::Dead, absent, absent]);
        harness.sim.client(1).leave();
        harness.wait(0.5);
        assert_eq!(presences(&mut harness, 0), [Presence::Visible, absent, absent, absent]);
    }
}

#[test]
fn joining_client_gets_the_servers_mods() {
    let mut setup = MatchSetup::solo();
    setup.carbine().name = "homemade".into();
    let content = setup.content.clone();
    assert_eq!(setup.start(lossy_link(100, 10, 0.3)).sim.client(0).content(), Some(&content));
}

#[test]
fn ping_over_the_limit_for_ten_seconds_is_kicked_with_the_reason_but_a_shorter_spike_is_not() {
    let mut harness = MatchSetup::solo().start(clean_link(290));
    for (rtt_ms, seconds) in [(290, 12.0), (400, 8.0), (100, 2.0), (400, 9.5)] {
        harness.sim.set_machine(0, clean_link(rtt_ms));
        harness.wait(seconds);
        assert_eq!(harness.sim.client(0).status(), Status::Playing);
    }
    harness.wait(2.0);
    let status = harness.sim.client(0).status();
    assert!(
        matches!(
            status,
            Status::Closed(Closed::Kicked(Kick::Ping { ping_ms: 395..=405, limit_ms: 300, .. }))
        ),
        "{status:?}"
    );
}
