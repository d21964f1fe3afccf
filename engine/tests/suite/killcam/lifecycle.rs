//! Which deaths get a killcam, what ends one, and what it costs the rest of the connection.

use std::time::Duration;

use tickshot::client::{Flying, Presence};
use tickshot::control::When;

use super::*;
use crate::harness::{clean_link, crowd, lossy_link, zigzag};

fn duel(change: impl FnOnce(&mut MatchSetup)) -> Harness {
    let mut setup = directed(MatchSetup::duel(10.0));
    change(&mut setup);
    setup.start(at_100_fps(clean_link(40)))
}

#[test]
fn it_replaces_the_live_view_until_its_time_is_up() {
    let mut harness = duel(|setup| setup.simulation.settings.rules.killcam_s = 2.0);
    harness.kill_the_victim();
    let killed_at = harness.sim.now();
    harness.wait_for_killcam(1);
    let client = harness.sim.client(1);
    let killcam = client.killcam().unwrap();
    let view = client.world_view();
    assert_eq!((killcam.killer, killcam.victim, client.player()), (KILLER, VICTIM, Some(VICTIM)));
    assert!(killcam.elapsed <= ms(60) && killcam.length > ms(1_800), "{killcam:?}");
    assert_eq!((view.local_player(), view.presence(VICTIM)), (None, Presence::Visible));
    assert_eq!(view.followed().map(|killer| (killer.player, killer.rounds)), Some((KILLER, Some(10_000))));
    assert_eq!(view.scoreboard().unwrap().standing(VICTIM).unwrap().deaths, 1);

    harness.run_until(3.0, |harness| harness.sim.client(1).killcam().is_none());
    assert!((harness.sim.now() - killed_at).abs_diff(ms(2_060)) < ms(60));
    assert_eq!(harness.sim.client(1).presence(VICTIM), Presence::Dead);
    assert_eq!(harness.milestones(1), ["died", "started", "ended"]);
}

#[test]
fn the_default_rules_end_it_in_time_for_the_respawn() {
    let mut harness = duel(|setup| {
        setup.simulation.settings.rules.own = None;
        setup.simulation.settings.rules.respawn_s = 2.0;
    });
    harness.run(0.1, |index, _, _| crate::harness::aim_and_fire(Default::default(), index == 0));
    harness.wait(2.3);
    let events = harness.events[1].iter().skip_while(|event| !matches!(event, Event::KillcamStarted { .. }));
    assert!(
        events
            .take_while(|event| **event != Event::Spawned)
            .any(|event| matches!(event, Event::HitSeen { .. }))
    );
    assert!(harness.sim.client(1).killcam().is_none() && harness.sim.client(1).me().is_some());
}

#[test]
fn some_deaths_get_none() {
    type Case = (fn(&mut MatchSetup), &'static [Call]);
    const KILL: Call = Call::Kill { victim: VICTIM, killer: Some(KILLER) };
    fn rules_say(setup: &mut MatchSetup, killcam_s: f32) {
        setup.simulation.settings.rules.own = Some(Rulebook::new(Director { killcam_s: Some(killcam_s) }));
    }
    let cases: [Case; 7] = [
        (|_| {}, &[Call::Kill { victim: VICTIM, killer: None }]),
        (|_| {}, &[Call::Kill { victim: VICTIM, killer: Some(VICTIM) }]),
        (|_| {}, &[Call::Conceal(KILLER, None), KILL]),
        (|setup| setup.client.killcam = false, &[KILL]),
        (|setup| setup.simulation.settings.rules.killcam_s = 0.0, &[KILL]),
        (|setup| rules_say(setup, 0.0), &[KILL]),
        (|setup| rules_say(setup, f32::NAN), &[KILL]),
    ];
    for (number, (change, calls)) in cases.into_iter().enumerate() {
        let mut harness = duel(change);
        for &call in calls {
            harness.ask_director(call);
        }
        harness.wait(0.6);
        assert_eq!(harness.milestones(1), ["died"], "case {number}");
    }
}

#[test]
fn a_respawn_a_new_round_a_new_match_or_the_player_cuts_it_short() {
    fn change_match(harness: &mut Harness) {
        let setup = MatchSetup::duel(10.0);
        let control = harness.sim.control();
        let next = control.prepare(&setup.simulation.settings, &harness.map, &setup.content).unwrap();
        control.change_match(next, When::Now).unwrap();
    }
    type Case = (f32, fn(&mut Harness), &'static [&'static str]);
    let cases: [Case; 4] = [
        (0.8, |_| {}, &["died", "started", "spawned", "ended"]),
        (
            600.0,
            |harness| harness.ask_director(Call::EndRound),
            &["died", "started", "ended", "round", "spawned"],
        ),
        (600.0, change_match, &["died", "started", "ended", "match"]),
        (600.0, |harness| harness.sim.client(1).skip_killcam(), &["died", "started", "ended"]),
    ];
    for (respawn_s, interrupt, expected) in cases {
        let mut harness = duel(|setup| {
            setup.simulation.settings.rules.respawn_s = respawn_s;
            setup.simulation.settings.rules.intermission_s = 0.3;
        });
        harness.kill_the_victim();
        harness.wait_for_killcam(1);
        interrupt(&mut harness);
        harness.wait(0.9);
        assert!(harness.milestones(1).starts_with(expected), "{:?}", harness.milestones(1));
        assert_eq!(harness.sim.client(1).world_view().local_player(), Some(VICTIM));
    }
}

#[test]
fn it_survives_a_killer_who_has_died_or_leaves() {
    let mut harness = duel(|_| {});
    harness.ask_director(Call::Kill { victim: KILLER, killer: None });
    harness.wait(0.5);
    harness.kill_the_victim();
    harness.wait_for_killcam(1);
    harness.sim.client(0).leave();
    harness.wait(2.5);
    assert!(harness.events[1].contains(&Event::Left(KILLER)));
    let view = harness.sim.client(1).world_view();
    assert_eq!((view.followed().unwrap().player, view.name(KILLER)), (KILLER, Some("player")));
}

#[test]
fn everyone_who_dies_in_one_tick_gets_one() {
    let mut setup = directed(crowd(16));
    setup.client.flying = Flying::None;
    let mut harness = setup.start_empty();
    for _ in 0..16 {
        harness.join(at_100_fps(lossy_link(40, 2, 0.05)));
    }
    harness.wait(2.0);
    let killer = harness.sim.client(0).player().unwrap();
    harness.ask_director(Call::KillEveryoneBut(killer));
    harness.wait(1.0);
    for index in 1..16 {
        assert_eq!(harness.sim.client(index).killcam().map(|killcam| killcam.killer), Some(killer));
        assert_eq!(harness.sim.client(index).others().count(), 16);
    }
}

/// Kills the victim on a link of 128 kbit/s, and ends the round while the clip is on its way. Returns how long the news
/// of that took, the victim's snapshots and bits in the second after the death, and whether a killcam had started.
fn on_a_small_budget(has_killcam: bool) -> (Duration, u64, u64, bool) {
    let mut setup = directed(crowd(4));
    setup.client.killcam = has_killcam;
    setup.simulation.settings.server.max_client_kbps = 128;
    let mut harness = setup.start(at_100_fps(clean_link(40)));
    harness.run(3.0, |_, _, elapsed_s| zigzag(elapsed_s, 0.3));
    let totals =
        |harness: &mut Harness| (harness.sim.client(1).stats().snapshots, harness.player_stats(1).sent_bytes);
    let (snapshots, bytes) = totals(&mut harness);
    let killed_at = harness.sim.now();
    harness.kill_the_victim();
    harness.wait(0.06);
    harness.ask_director(Call::EndRound);
    while !harness.events[1].iter().any(|event| matches!(event, Event::RoundEnded { .. })) {
        harness.wait(1e-9);
    }
    let delay = harness.sim.now() - killed_at;
    harness.wait(1.0 - delay.as_secs_f64());
    let after = totals(&mut harness);
    (delay, after.0 - snapshots, 8 * (after.1 - bytes), harness.sim.client(1).killcam().is_some())
}

#[test]
fn it_keeps_to_the_budget_and_delays_no_event_or_snapshot() {
    let (usual_delay, usual_snapshots, usual_bits, _) = on_a_small_budget(false);
    let (delay, snapshots, bits, has_started) = on_a_small_budget(true);
    assert_eq!((delay, snapshots, has_started), (usual_delay, usual_snapshots, true));
    // The bucket can give a quarter of a second more than the rate.
    assert!(bits > usual_bits + 20_000 && bits < 160_000, "{bits} against {usual_bits}");
}
