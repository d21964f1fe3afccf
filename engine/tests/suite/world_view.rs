//! Tests of what a live client's world view adds to its older accessors: names and the followed player.

use tickshot::client::Status;
use tickshot::glam::Vec3;
use tickshot::{Aim, PlayerId};

use crate::harness::{MatchSetup, clean_link, intent};

#[test]
fn the_view_has_each_name_for_as_long_as_its_player_is_in_the_match() {
    let mut harness = MatchSetup::duel(10.0).start_empty();
    for name in ["Ada", "Grace"] {
        harness.client.name = name.into();
        let index = harness.join(clean_link(20));
        assert_eq!(harness.sim.client(index).world_view().names().count(), 0);
        harness.run_until(5.0, |harness| harness.sim.client(index).status() == Status::Playing);
    }
    harness.wait(0.1);
    for index in 0..2 {
        let names: Vec<_> = harness.sim.client(index).world_view().names().collect();
        assert_eq!(names, [(PlayerId(0), "Ada"), (PlayerId(1), "Grace")]);
    }
    harness.sim.client(0).leave();
    harness.wait(0.1);
    assert_eq!(harness.sim.client(1).world_view().name(PlayerId(0)), None);
}

#[test]
fn a_living_player_follows_themselves_and_others_find_the_same_eye() {
    let mut harness = MatchSetup::duel(10.0).start(clean_link(20));
    let leaning = intent(|intent| {
        intent.aim = Aim::from_radians(0.5, -0.25);
        intent.lean = 1;
    });
    harness.run(0.8, |_, _, _| leaning);
    let followed = harness.sim.client(0).world_view().followed().unwrap();
    assert_eq!((followed.player, followed.is_local, followed.health), (PlayerId(0), true, Some(100)));
    assert!((followed.yaw_rad - 0.5).abs() < 1e-4 && (followed.pitch_rad + 0.25).abs() < 1e-4);
    assert!(followed.eye.distance(Vec3::Y * 1.65) > 0.3);
    let view = harness.sim.client(1).world_view();
    assert!(view.eye(&view.other(PlayerId(0)).unwrap()).distance(followed.eye) < 0.01);
}
