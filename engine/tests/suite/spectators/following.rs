//! A spectator's choice of player, and the cameras.

use std::f32::consts::FRAC_PI_2;

use tickshot::client::{Event, Intent, SoundKind, Stance};
use tickshot::glam::{Vec3, vec3};
use tickshot::{Aim, PlayerId};

use super::{Call, directed, good_link};
use crate::harness::{MatchSetup, STEEL, crowd, intent};

#[test]
fn spectator_cycles_through_the_living_flies_freely_and_returns_to_its_choice_after_a_respawn() {
    let mut setup = directed(crowd(3), 0.2);
    setup.simulation.settings.rules.respawn_s = 1.0;
    let mut harness = setup.start(good_link());
    let spectator = harness.watch(good_link());
    assert_eq!((harness.followable(spectator), harness.followed(spectator)), (vec![0, 1, 2], Some(0)));
    let client = harness.sim.client(spectator);
    let visited = [client.follow_previous(), client.follow_next(), client.follow_next()];
    assert_eq!(visited, [2, 0, 1].map(|id| Some(PlayerId(id))));

    harness.direct(&[Call::Kill(1)]);
    harness.wait(0.6);
    assert_eq!((harness.followable(spectator), harness.followed(spectator)), (vec![0, 2], Some(2)));
    assert!(harness.sim.client(spectator).follow(Some(PlayerId(1))).is_err());
    harness.wait(1.0);
    assert_eq!(harness.followed(spectator), Some(1));
    harness.sim.client(spectator).follow(None).unwrap();
    harness.wait(0.2);
    assert_eq!((harness.followed(spectator), harness.sim.client(spectator).others().count()), (None, 3));
}

#[test]
fn followed_player_has_the_camera_health_weapon_and_ammunition_of_their_own_client() {
    // The corridor is too narrow for a prone body to turn with its view.
    let mut setup = directed(MatchSetup::solo(), 0.2);
    setup.mesh.add_box(vec3(-1.0, 0.0, -9.0), vec3(-0.5, 3.0, 9.0), STEEL);
    setup.mesh.add_box(vec3(0.5, 0.0, -9.0), vec3(1.0, 3.0, 9.0), STEEL);
    setup.carbine().magazine = 30;
    setup.carbine().reserve = Some(77);
    let mut harness = setup.start(good_link());
    let spectator = harness.watch(good_link());
    harness.direct(&[Call::SetHealth(0, 41)]);
    harness.run(3.0, |_, _, elapsed_s| {
        intent(|intent| {
            intent.stance = Stance::Prone;
            intent.fire = elapsed_s < 0.3;
            intent.aim = Aim::from_radians(if elapsed_s < 1.5 { 0.0 } else { FRAC_PI_2 }, 0.2);
        })
    });
    let shots = harness.fired_shots(0).len() as u16;
    let own = harness.sim.client(0).world_view().followed().unwrap();
    let view = harness.sim.client(spectator).world_view();
    let seen = view.followed().unwrap();
    assert!(shots > 2 && !seen.is_local);
    assert_eq!(
        (seen.health, seen.weapon, seen.rounds, seen.reserve),
        (Some(41), own.weapon, Some(30 - shots), Some(77))
    );
    assert!((view.other(PlayerId(0)).unwrap().yaw_rad - FRAC_PI_2).abs() > 0.3, "the body has turned");
    assert!((seen.yaw_rad - FRAC_PI_2).abs() < 0.004 && (seen.pitch_rad - 0.2).abs() < 0.004, "{seen:?}");
    assert!(seen.eye.distance(own.eye) < 0.02, "{seen:?} against {own:?}");

    let eye = Vec3::Y;
    assert!(view.chase_camera(eye, 0.0, 0.0, 3.0).distance(vec3(0.0, 1.0, 3.0)) < 1e-3);
    assert!(view.chase_camera(eye, FRAC_PI_2, 0.0, 3.0).distance(vec3(0.3, 1.0, 0.0)) < 1e-3);
    let seen_shots =
        harness.filter_events(spectator, |event| matches!(event, Event::Fired { .. }).then_some(()));
    assert_eq!(seen_shots.len(), usize::from(shots));
}

#[test]
fn spectator_hears_footsteps_near_the_player_whom_it_follows() {
    let mut harness = directed(MatchSetup::duel(500.0), 0.2).start(good_link());
    let spectator = harness.watch(good_link());
    for followed in [0, 1].map(PlayerId) {
        harness.sim.client(spectator).follow(Some(followed)).unwrap();
        harness.events[spectator].clear();
        harness.run(1.5, |_, _, _| intent(|intent: &mut Intent| intent.right = 1.0));
        let mut sources = harness.filter_events(spectator, |event| match *event {
            Event::Sound { kind: SoundKind::Footstep, source, .. } => source,
            _ => None,
        });
        sources.dedup();
        assert_eq!(sources, [followed]);
    }
}
