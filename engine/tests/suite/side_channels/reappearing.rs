//! Tests of what a client draws as a player is hidden and reappears.

use tickshot::Aim;
use tickshot::client::{Intent, Presence, Smoothing};

use super::*;
use crate::harness::{aim_and_fire, aim_at, intent, limb_center};

const HEAD: usize = 0;

fn run_right() -> Intent {
    intent(|intent| intent.right = 1.0)
}

/// Has the rules make `call`, without waiting for it.
fn send(harness: &mut Harness, call: Call) {
    harness.sim.client(0).send_note(&postcard::to_stdvec(&call).unwrap()).unwrap();
}

#[test]
fn a_player_who_moved_while_hidden_is_in_the_new_place_on_the_first_frame_in_every_smoothing_mode() {
    for smoothing in [Smoothing::Interpolate, Smoothing::Snap, Smoothing::Exponential, Smoothing::FixedSpeed]
    {
        let mut setup = MatchSetup::duel(10.0);
        setup.client.smoothing = smoothing;
        let mut harness = start_concealed(setup);
        harness.run(0.5, |index, client, _| {
            if index == 1 {
                return run_right();
            }
            assert_eq!((client.presence(OTHER), client.others().count()), (Presence::Hidden, 0));
            Intent::default()
        });
        harness.wait(0.6);
        let feet = harness.sim.client(1).me().unwrap().feet;
        assert!(feet.x > 2.0);

        send(&mut harness, Call::ResetVisibility(OTHER, None));
        harness.run(0.3, |index, client, _| {
            if index == 0
                && let Some(figure) = client.other(OTHER)
            {
                assert!(figure.position.distance(feet) < 0.005, "{smoothing:?} drew {}", figure.position);
            }
            Intent::default()
        });
        assert_eq!(harness.sim.client(0).presence(OTHER), Presence::Visible);
    }
}

#[test]
fn every_shot_at_a_drawn_runner_hits_while_they_keep_being_hidden_and_reappearing() {
    let mut setup = MatchSetup::duel(15.0);
    setup.carbine().hitscan_m = 100.0;
    setup.simulation.settings.server.snapshot_hz = 16;
    let mut harness = start(setup);
    let mut shots_at_drawn = 0;
    let mut previous_frame = None;
    for cycle in 0..40 {
        let call =
            if cycle % 2 == 0 { Call::Conceal(OTHER, None) } else { Call::ResetVisibility(OTHER, None) };
        send(&mut harness, call);
        harness.run(0.19, |index, client, _| {
            if index == 1 {
                return run_right();
            }
            let head = limb_center(client, 1, HEAD);
            let rounds = client.me().unwrap().rounds;
            if previous_frame.replace((rounds, head.is_some())) == Some((rounds + 1, true)) {
                shots_at_drawn += 1;
            }
            let sky = Aim::from_radians(0.0, 1.0);
            aim_and_fire(head.map_or(sky, |head| aim_at(client, head)), cycle < 38)
        });
    }
    let hits = harness.hits(0);
    assert!((20..60).contains(&shots_at_drawn), "{shots_at_drawn} shots");
    assert_eq!(hits.iter().filter(|hit| usize::from(hit.limb) == HEAD).count(), shots_at_drawn);
    for event in &harness.events[0] {
        if let Event::HitSeen { shot, .. } = event {
            assert!(hits.iter().any(|hit| hit.shot == *shot), "{shot:?} was predicted and did not hit");
        }
    }
}
