//! Tests of what weapons do as data: reserves, recoil patterns, sights, spread, walking speed and melee.

use tickshot::client::{Event, Intent, SoundKind, Stance};
use tickshot::glam::{Vec3, vec3};
use tickshot::settings::Drive;
use tickshot::{Aim, PlayerId};

use crate::harness::{
    Harness, MatchSetup, WOOD, aim_and_fire, aim_at, clean_link, intent, limb_center, zigzag,
};

/// Runs client 0 with `held`, and returns the directions of its shots as it predicted them and as the server fired them.
fn directions(harness: &mut Harness, seconds: f64, held: Intent) -> [Vec<Vec3>; 2] {
    harness.events[0].clear();
    let mut on_server = Vec::new();
    harness.run_observed(
        seconds + 0.4,
        |_, _, elapsed_s| {
            let mut held = held;
            held.fire &= elapsed_s < seconds;
            held
        },
        |sim| on_server.extend(sim.world().fired_shots().map(|(_, shot)| shot.aim.direction())),
    );
    let direction =
        |event: &Event| if let Event::Fired { direction, .. } = event { Some(*direction) } else { None };
    [harness.filter_events(0, direction), on_server]
}

fn firing() -> Intent {
    aim_and_fire(Aim::default(), true)
}

/// The angle between a direction and -Z.
fn off_axis_mrad(direction: &Vec3) -> f32 {
    direction.truncate().length() * 1e3
}

#[test]
fn a_reserve_runs_out_and_the_last_reload_is_partial() {
    let mut setup = MatchSetup::solo();
    let weapon = setup.carbine();
    weapon.magazine = 5;
    weapon.reserve = Some(7);
    weapon.reload_s = 0.2;
    let mut harness = setup.start(clean_link(100));
    let mut loads = Vec::new();
    for _ in 0..4 {
        let me = harness.sim.client(0).me().unwrap();
        loads.push((me.rounds, me.reserve.unwrap()));
        harness.run(0.6, |_, _, _| firing());
        harness.run(0.3, |_, _, _| intent(|intent| intent.reload = true));
    }
    assert_eq!(loads, [(5, 7), (5, 2), (2, 0), (0, 0)]);
    assert_eq!((harness.fired_shots(0).len(), harness.accepted_shots(0).len()), (12, 12));
}

#[test]
fn a_recoil_pattern_adds_up_at_any_frame_rate_and_starts_again_after_a_pause() {
    for frame_hz in [30, 500] {
        let mut setup = MatchSetup::solo();
        let weapon = setup.carbine();
        weapon.recoil_pattern_mrad = vec![[0.0, 4.0], [2.0, 6.0], [-5.0, 1.0]];
        weapon.recoil_delay_s = 0.15;
        let mut machine = clean_link(100);
        machine.frame = std::time::Duration::from_secs(1) / frame_hz;
        let mut harness = setup.start(machine);
        for _ in 0..2 {
            let [predicted, on_server] = directions(&mut harness, 0.38, firing());
            let offsets: Vec<_> =
                on_server.iter().map(|aim| (aim.truncate() * 1e3).round().to_array()).collect();
            assert_eq!(
                offsets[..5],
                [[0.0, 0.0], [0.0, 4.0], [2.0, 10.0], [-3.0, 11.0], [-8.0, 12.0]],
                "{frame_hz} Hz"
            );
            assert_eq!(predicted, on_server);
            harness.wait(0.3);
        }
    }
}

#[test]
fn spread_follows_stance_speed_sights_and_sustained_fire_and_is_predicted_exactly() {
    let mut setup = MatchSetup::solo();
    let weapon = setup.carbine();
    weapon.interval_s = 0.02;
    weapon.spread_mrad = 10.0;
    weapon.spread_crouched_scale = 0.5;
    weapon.spread_prone_scale = 0.25;
    weapon.spread_moving_mrad = 30.0;
    weapon.spread_airborne_mrad = 100.0;
    weapon.spread_per_shot_mrad = 2.0;
    weapon.spread_sustained_mrad = Some(6.0);
    weapon.aim_s = 0.2;
    weapon.aim_spread_mrad = Some(1.0);
    let mut harness = setup.start(clean_link(150));
    // Each case has the cone of a first shot, and of a shot in sustained fire.
    let cases = [
        (intent(|_| {}), 10.0, 16.0),
        (intent(|intent| intent.stance = Stance::Crouch), 5.0, 8.0),
        (intent(|intent| intent.stance = Stance::Prone), 2.5, 4.0),
        (intent(|intent| intent.right = 1.0), 40.0, 46.0),
        (intent(|intent| intent.sights = true), 1.0, 7.0),
    ];
    for (mut held, first_mrad, sustained_mrad) in cases {
        harness.run(1.5, |_, _, _| held);
        let cone_mrad = harness.sim.client(0).me().unwrap().spread_rad * 1e3;
        assert!((cone_mrad - first_mrad).abs() < 0.05, "{cone_mrad} for {held:?}");
        held.fire = true;
        let [predicted, on_server] = directions(&mut harness, 1.0, held);
        assert_eq!(predicted, on_server);
        let widest_mrad = on_server.iter().map(off_axis_mrad).fold(0.0, f32::max);
        assert!((0.9..1.01).contains(&(widest_mrad / sustained_mrad)), "{widest_mrad} for {held:?}");
    }
    harness.wait(0.5);
    harness.run(0.1, |_, _, _| intent(|intent| intent.jump = true));
    assert!((harness.sim.client(0).me().unwrap().spread_rad - 0.11).abs() < 1e-4);
}

#[test]
fn a_secret_spread_has_the_same_cone_but_the_client_cannot_predict_it() {
    let mut setup = MatchSetup::solo();
    setup.carbine().spread_mrad = 20.0;
    setup.carbine().secret_spread = true;
    let mut harness = setup.start(clean_link(60));
    let [predicted, on_server] = directions(&mut harness, 4.0, firing());
    assert_eq!(predicted.len(), on_server.len());
    assert!(on_server.iter().all(|direction| off_axis_mrad(direction) < 20.1));
    // Two independent points in a disc are 128 / 45π of its radius apart on average, which is 18.1 mrad here.
    let gaps = predicted.iter().zip(&on_server).map(|(guess, real)| guess.distance(*real) * 1e3);
    let mean_mrad = gaps.sum::<f32>() / predicted.len() as f32;
    assert!((14.0..22.0).contains(&mean_mrad), "{mean_mrad}");
}

#[test]
fn weapons_and_sights_slow_the_walk_with_no_correction_in_any_drive_mode() {
    for mode in [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback] {
        let mut setup = MatchSetup::solo();
        setup.set_loadout(&["scoped-rifle", "knife", "compact-smg"]);
        setup.simulation.settings.drive.mode = mode;
        let mut harness = setup.start(clean_link(150));
        harness.wait(2.0);
        // A human runs at 5 m/s. The rifle allows 0.8 of that, and half as much again through its sights.
        for (weapon, sights, sprint, speed_mps) in
            [(0, false, false, 4.0), (0, true, true, 2.0), (1, true, false, 5.0)]
        {
            let mut held = intent(|intent| intent.forward = 1.0);
            held.weapon = weapon;
            held.sights = sights;
            held.sprint = sprint;
            harness.run(0.7, |_, _, _| held);
            let measured_mps = harness.sim.client(0).me().unwrap().velocity_mps.length();
            assert!((measured_mps - speed_mps).abs() < 0.02, "{mode:?}: {measured_mps}");
        }
        harness.run(6.0, |_, _, elapsed_s| {
            let mut held = zigzag(elapsed_s, 0.4);
            held.weapon = [2, 0, 2, 1][(elapsed_s / 1.3) as usize % 4];
            held.sights = elapsed_s % 0.37 < 0.25;
            held.fire = true;
            held.reload = elapsed_s % 2.9 > 2.8;
            held
        });
        let stats = harness.sim.client(0).stats();
        assert_eq!((stats.corrections, stats.intended_corrections), (0, 0), "{mode:?}");
    }
}

#[test]
fn others_see_the_held_weapon_its_sights_and_its_reload() {
    let mut setup = MatchSetup::duel(10.0);
    setup.set_loadout(&["knife", "service-rifle"]);
    let [knife, rifle] = [0, 1].map(|slot| Some(setup.content.loadout[slot]));
    let mut harness = setup.start(clean_link(60));
    let mut held = Intent::default();
    let mut seen = |held: Intent| {
        harness.run(1.1, |index, _, _| if index == 0 { held } else { Intent::default() });
        let figure = harness.sim.client(1).other(PlayerId(0)).unwrap();
        (figure.weapon, figure.aiming, figure.reloading)
    };
    held.sights = true;
    assert_eq!(seen(held), (knife, 0.0, false));
    held.weapon = 1;
    held.fire = true;
    assert_eq!(seen(held), (rifle, 1.0, false));
    held.reload = true;
    assert_eq!(seen(held), (rifle, 0.0, true));
}

fn knife_fight(victim: Vec3) -> MatchSetup {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, victim]);
    setup.set_loadout(&["knife"]);
    setup
}

#[test]
fn a_swing_hits_once_within_its_arc_and_reach_and_never_through_a_wall() {
    let at = |degrees: f32, distance_m: f32| Vec3::NEG_Z.rotate_y(degrees.to_radians()) * distance_m;
    let cases = [
        (at(0.0, 1.0), false, 1),
        (at(28.0, 1.3), false, 1),
        (at(-28.0, 1.3), false, 1),
        (at(50.0, 1.3), false, 0),
        (at(0.0, 2.1), false, 0),
        (at(0.0, 1.3), true, 0),
    ];
    for (victim, has_wall, hits) in cases {
        let mut setup = knife_fight(victim);
        if has_wall {
            setup.mesh.add_box(vec3(-3.0, 0.0, -0.502), vec3(3.0, 3.0, -0.5), WOOD);
        }
        let mut harness = setup.start(clean_link(40));
        harness.run(0.5, |index, _, elapsed_s| aim_and_fire(Aim::default(), index == 0 && elapsed_s < 0.1));
        let count = |index: usize, is_wanted: fn(&Event) -> bool| {
            harness.events[index].iter().filter(|event| is_wanted(event)).count()
        };
        assert_eq!((harness.accepted_shots(0).len(), harness.hits(0).len()), (1, hits), "{victim}");
        assert_eq!(count(0, |event| matches!(event, Event::HitSeen { .. })), hits, "{victim}");
        assert_eq!(
            count(0, |event| matches!(event, Event::Impact { .. })),
            usize::from(has_wall),
            "{victim}"
        );
        assert_eq!(
            count(1, |event| matches!(event, Event::Sound { kind: SoundKind::Swing, .. })),
            1,
            "{victim}"
        );
    }
}

#[test]
fn a_swing_hits_a_runner_who_has_left_its_reach_on_the_server() {
    for (is_compensated, hits) in [(true, 1), (false, 0)] {
        let mut setup = knife_fight(vec3(-4.0, 0.0, -1.2));
        setup.simulation.settings.lag_compensation.enabled = is_compensated;
        setup.simulation.settings.lag_compensation.cap_ms = 400;
        let mut harness = setup.start(clean_link(240));
        harness.run(2.0, |index, client, _| match limb_center(client, 1, 2) {
            Some(chest) if index == 0 => aim_and_fire(aim_at(client, chest), (0.0..0.3).contains(&chest.x)),
            _ => intent(|intent| intent.right = 1.0),
        });
        assert_eq!((harness.accepted_shots(0).len(), harness.hits(0).len()), (1, hits));
    }
}
