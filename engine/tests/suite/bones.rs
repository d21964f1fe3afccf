//! Tests of the bones, the local figure and the weapon's timers that a live client gives.

use tickshot::client::Intent;
use tickshot::glam::Vec3;
use tickshot::{Aim, CharacterId, PlayerId, Shape};

use crate::harness::{MatchSetup, aim_and_fire, clean_link, intent};

#[test]
fn a_player_has_the_same_bones_on_their_own_screen_as_the_hitboxes_that_others_see() {
    let mut harness = MatchSetup::duel(10.0).start(clean_link(20));
    let posing = intent(|intent| {
        intent.aim = Aim::from_radians(2.0, -0.5);
        intent.lean = 1;
    });
    harness.run(0.8, |_, _, _| posing);
    let view = harness.sim.client(1).world_view();
    let seen = view.other(PlayerId(0)).unwrap();
    let Shape::Sphere { center, .. } = view.hitboxes(&seen).iter().next().unwrap().shape else { panic!() };

    let view = harness.sim.client(0).world_view();
    let own = view.figure(PlayerId(0)).unwrap();
    assert_eq!((own.life, own.weapon, own.lean), (seen.life, seen.weapon, 1.0));
    let head = view.skeleton(own.character).unwrap().find_bone("head").unwrap();
    // The character file puts the head's centre this far above its bone.
    let drawn = view.bones(&own).nth(head).unwrap().world.transform_point3(Vec3::Y * 0.085);
    assert!(drawn.distance(seen.position + center) < 0.005, "{drawn}");
    assert!(view.skeleton(CharacterId(1)).is_none());
}

#[test]
fn the_local_figure_runs_with_the_camera() {
    let mut harness = MatchSetup::solo().start(clean_link(100));
    let mut strides = Vec::new();
    harness.run(1.0, |_, client, _| {
        let view = client.world_view();
        let figure = view.figure(PlayerId(0)).unwrap();
        assert_eq!(figure.position, view.me().unwrap().feet);
        strides.push(figure.stride);
        intent(|intent| intent.forward = 1.0)
    });
    let steps = || strides.windows(2).map(|pair| (pair[1] - pair[0]).rem_euclid(1.0));
    assert!(steps().all(|step| step < 0.1) && steps().sum::<f32>() > 1.0);
}

#[test]
fn a_reload_reports_its_progress_and_the_time_until_the_weapon_is_ready() {
    let mut setup = MatchSetup::solo();
    setup.carbine().reload_s = 2.0;
    let mut harness = setup.start(clean_link(20));
    harness.run(0.2, |_, _, _| aim_and_fire(Aim::default(), true));
    harness.run(0.2, |_, _, _| Intent::default());
    harness.run(0.5, |_, _, _| intent(|intent| intent.reload = true));
    let me = harness.sim.client(0).me().unwrap();
    assert!((me.reload_progress - 0.25).abs() < 0.02 && (me.ready_in_s - 1.5).abs() < 0.04, "{me:?}");
    harness.wait(1.6);
    let me = harness.sim.client(0).me().unwrap();
    assert_eq!((me.reloading, me.reload_progress, me.ready_in_s), (false, 0.0, 0.0));
}
