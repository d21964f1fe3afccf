//! Who hears footsteps, landings and shots, and how exactly.

use tickshot::client::{Flying, Intent, SoundKind, Stance};
use tickshot::glam::Vec3;
use tickshot::rules::Team;
use tickshot::settings::VisibilityMode;
use tickshot::{Aim, PlayerId};

use super::{Call, Heard, ME, OTHER, start, start_concealed};
use crate::harness::{Harness, MatchSetup, STEEL, aim_and_fire, crowd, intent};

impl Harness {
    /// Player 1 holds `held` for `seconds`, and then stops. Returns what player 0 heard.
    fn listen(&mut self, seconds: f64, held: Intent) -> Vec<Heard> {
        self.take_events(0);
        self.run(seconds, |index, _, _| if index == 1 { held } else { Intent::default() });
        self.wait(1.0);
        self.take_sounds(0)
    }
}

fn run_right() -> Intent {
    intent(|intent| intent.right = 1.0)
}

fn shoot_at_the_sky() -> Intent {
    aim_and_fire(Aim::along(Vec3::Y), true)
}

/// Player 1 starts 15 m ahead of player 0 and 5 m to the left.
fn crossing() -> MatchSetup {
    MatchSetup::new(&[Vec3::ZERO, Vec3::new(-5.0, 0.0, -15.0)])
}

/// At 5 m/s and 1.25 m a step, two seconds of running are 8 steps, less one for getting up to speed.
#[test]
fn a_hidden_runner_is_heard_from_about_the_right_direction_and_a_visible_one_exactly() {
    let exact = start(crossing()).listen(2.0, run_right());
    assert!((7..=8).contains(&exact.len()), "{exact:?}");
    for (sound, step) in exact.iter().zip(1_u8..) {
        assert_eq!((sound.kind, sound.source, sound.is_enemy), (SoundKind::Footstep, Some(OTHER), true));
        let feet = Vec3::new(-5.0 + 1.25 * f32::from(step), 0.0, -15.0);
        assert!(sound.position.distance(feet) < 0.1, "{sound:?} is not at {feet}");
    }

    let mut setup = crossing();
    setup.mesh.add_box(Vec3::new(-50.0, 0.0, -8.0), Vec3::new(50.0, 9.0, -7.0), STEEL);
    let coarse = start_concealed(setup).listen(2.0, run_right());
    assert_eq!(coarse.len(), exact.len());
    let mut total_error_m = 0.0;
    for (coarse, exact) in coarse.iter().zip(&exact) {
        assert_eq!((coarse.kind, coarse.source, coarse.is_enemy), (SoundKind::Footstep, None, true));
        assert!(coarse.position.angle_between(exact.position).to_degrees() < 15.0, "{coarse:?}");
        total_error_m += coarse.position.distance(exact.position);
    }
    assert!(total_error_m / exact.len() as f32 > 0.7, "{coarse:?}");
}

#[test]
fn crouching_and_walking_are_silent_and_a_jump_is_heard_when_it_lands() {
    let mut harness = start_concealed(crossing());
    let crouch = intent(|intent| {
        intent.right = 1.0;
        intent.stance = Stance::Crouch;
    });
    assert_eq!(harness.listen(2.0, crouch), []);
    assert_eq!(harness.listen(2.0, intent(|intent| intent.right = -0.5)), []);
    let jump = harness.listen(0.1, intent(|intent| intent.jump = true));
    assert_eq!(jump.iter().map(|sound| sound.kind).collect::<Vec<_>>(), [SoundKind::Landing]);
}

#[test]
fn every_shot_of_a_hidden_player_who_stands_still_comes_from_the_same_wrong_place() {
    let mut setup = crossing();
    let carbine = setup.content.loadout[0];
    setup.simulation.settings.server.snapshot_hz = 32;
    let mut harness = start_concealed(setup);
    let sounds = harness.listen(1.0, shoot_at_the_sky());
    assert_eq!(sounds.len(), harness.accepted_shots(1).len());
    assert_eq!((sounds[0].kind, sounds[0].source), (SoundKind::Shot(carbine), None));
    assert!(sounds.iter().all(|sound| *sound == sounds[0]), "{sounds:?}");
    assert!((0.2..4.0).contains(&sounds[0].position.distance(Vec3::new(-5.0, 1.65, -15.0))), "{sounds:?}");
}

/// The listener walks away from a player who jumps on the spot. If earshot were measured to the true position, the
/// last landing heard would be 25 m from that instead.
#[test]
fn earshot_is_measured_to_the_coarse_position() {
    let mut harness = start_concealed(MatchSetup::duel(20.0));
    let jump = intent(|intent| intent.jump = true);
    let coarse = harness.listen(0.1, jump)[0].position;
    let mut disagreements = 0;
    for _ in 0..22 {
        harness
            .run(0.25, |index, _, _| intent(|intent| intent.forward = if index == 0 { -0.3 } else { 0.0 }));
        let is_heard = !harness.listen(0.1, jump).is_empty();
        let feet = harness.sim.client(0).me().unwrap().feet;
        // The position that the client reports is rounded to a quarter of a metre.
        if (feet.distance(coarse) - 25.0).abs() > 0.2 {
            assert_eq!(is_heard, feet.distance(coarse) < 25.0, "at {feet}, from {coarse}");
            disagreements += usize::from(is_heard != (feet.z + 20.0 < 25.0));
        }
    }
    assert!(disagreements > 0, "{coarse} is too near the truth to tell the two apart");
}

#[test]
fn an_ally_is_not_an_enemy_and_the_dead_do_not_hear_hidden_players() {
    let mut harness = start(crossing());
    harness.call(&[ME, OTHER].map(|player| Call::SetTeam(player, Some(Team(2)))));
    let sounds = harness.listen(0.3, shoot_at_the_sky());
    assert_eq!((sounds[0].source, sounds[0].is_enemy), (Some(OTHER), false));
    assert!(sounds[0].position.distance(Vec3::new(-5.0, 1.65, -15.0)) < 0.03, "{sounds:?}");

    harness.call(&[Call::Conceal(OTHER, Some(Team(2)))]);
    let sounds = harness.listen(0.3, shoot_at_the_sky());
    assert_eq!((sounds[0].source, sounds[0].is_enemy), (None, false));

    harness.call(&[Call::Kill(ME)]);
    assert_eq!(harness.listen(0.3, shoot_at_the_sky()), []);
    assert_eq!(harness.listen(1.0, run_right()), []);
}

#[test]
fn nothing_is_hidden_when_visibility_is_all() {
    let mut setup = crossing();
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    let mut harness = start_concealed(setup);
    assert!(harness.sim.client(0).other(OTHER).is_some());
    let sounds = harness.listen(1.0, run_right());
    assert!(!sounds.is_empty() && sounds.iter().all(|sound| sound.source == Some(OTHER)), "{sounds:?}");
}

/// Eleven concealed players fire 100 shots a second each.
#[test]
fn only_the_nearest_640_sounds_a_second_are_sent() {
    let mut setup = crowd(12);
    setup.client.flying = Flying::None;
    setup.carbine().interval_s = 0.01;
    let mut harness = start(setup);
    harness.call(&(0..12).map(|id| Call::Conceal(PlayerId(id), None)).collect::<Vec<_>>());
    let play = |_, _: &_, _| aim_and_fire(Aim::along(Vec3::NEG_Y), true);
    harness.run(0.5, play);
    harness.take_events(0);
    harness.run(1.0, play);
    let sounds = harness.take_sounds(0);
    assert!((620..=660).contains(&sounds.len()), "{}", sounds.len());
    // The shooters stand in a row, from 4 to 44 m away.
    let near = sounds.iter().filter(|sound| sound.position.length() < 26.0).count();
    assert!(near > 2 * (sounds.len() - near), "{near}");
}
