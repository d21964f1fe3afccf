//! Tests shots from the trigger on a client to the hit on the server.

use tickshot::client::{Client, Event, Intent, Stance};
use tickshot::glam::Vec3;
use tickshot::settings::{Burst, Drive};
use tickshot::{Aim, FireMode, PlayerId, Refusal, Shape};
use tickshot_sim::ballistics::Flight;
use tickshot_sim::random::Random;
use tickshot_sim::rig::Rig;

use crate::harness::*;

const HEAD: usize = 0;
const CHEST: usize = 2;

/// The time of flight to `range_m`, and how far the bullet falls in it.
fn flight_to(setup: &mut MatchSetup, range_m: f32) -> (f32, f32) {
    let ammo = setup.carbine().ammo;
    let sample =
        Flight::along_x(setup.content.cartridge(ammo), &setup.content.air, 0.0).at_range(range_m).unwrap();
    (sample.time_s, -sample.position.y)
}

/// Runs along +X whichever way the aim points.
fn run_east(aim: Aim, fire: bool) -> Intent {
    let (sin, cos) = aim.yaw_rad().sin_cos();
    intent(|intent| {
        intent.aim = aim;
        intent.fire = fire;
        intent.right = cos;
        intent.forward = -sin;
    })
}

#[test]
fn shots_5_mm_inside_and_outside_the_edge_of_a_strafing_target_hit_and_miss() {
    let mut with_loss = clean_link(35);
    with_loss.down.loss = 0.3;
    for machine in [clean_link(0), clean_link(35), clean_link(150), with_loss] {
        for (side, beyond_m) in [(1.0, -0.005), (1.0, 0.005), (-1.0, -0.005), (-1.0, 0.005)] {
            let mut setup = MatchSetup::duel(12.0);
            setup.content.rig = Rig::mannequin();
            setup.content.movement.standing.speed_mps = 6.0;
            let (flight_s, drop_m) = flight_to(&mut setup, 12.0);
            let mut harness = setup.start(machine);
            harness.run(3.5, |index, client, elapsed_s| {
                let Some(head) = limb_center(client, 1, HEAD).filter(|_| index == 0) else {
                    return run_east(Aim::default(), false);
                };
                let Shape::Sphere { radius_m, .. } = client.hitboxes(&Default::default())[HEAD].shape else {
                    panic!()
                };
                let aim_point = head + Vec3::X * 6.0 * flight_s + Vec3::Y * drop_m;
                let across = aim_at(client, aim_point).axes()[1];
                run_east(aim_at(client, aim_point + across * side * (radius_m + beyond_m)), elapsed_s > 1.54)
            });
            harness.run(0.5, |_, _, _| run_east(Aim::default(), false));
            assert_eq!(harness.accepted_shots(0).len(), 25);
            let expected = if beyond_m < 0.0 { 25 } else { 0 };
            assert_eq!(
                harness.hits(0).len(),
                expected,
                "{beyond_m} m beyond side {side} on {:?}",
                machine.down
            );
        }
    }
}

#[test]
fn runner_led_at_400_m_is_hit_in_the_same_limb_at_any_ping() {
    for rtt_ms in [0, 80, 150] {
        let mut setup = MatchSetup::duel(400.0);
        let (flight_s, drop_m) = flight_to(&mut setup, 400.0);
        let mut harness = setup.start(clean_link(rtt_ms));
        harness.run(3.0, |index, client, elapsed_s| match (index, limb_center(client, 1, CHEST)) {
            (0, Some(chest)) => {
                let aim_point = chest + Vec3::X * 5.0 * flight_s + Vec3::Y * drop_m;
                aim_and_fire(aim_at(client, aim_point), elapsed_s > 1.04)
            }
            _ => run_east(Aim::default(), false),
        });
        harness.run(1.0, |index, _, _| intent(|intent| intent.right = index as f32));
        let limbs: Vec<_> = harness.hits(0).iter().map(|hit| usize::from(hit.limb)).collect();
        assert_eq!(limbs, [CHEST; 25], "at {rtt_ms} ms");
    }
}

#[test]
fn crouch_lean_and_a_turn_through_north_are_all_rewound() {
    let play = |rewinds: bool| {
        let mut setup = MatchSetup::duel(15.0);
        setup.carbine().hitscan_m = 100.0;
        setup.simulation.settings.lag_compensation.enabled = rewinds;
        let mut harness = setup.start(clean_link(150));
        harness.run(7.96, |index, client, elapsed_s| match (index, limb_center(client, 1, HEAD)) {
            (0, Some(head)) => aim_and_fire(aim_at(client, head), true),
            _ => intent(|intent| {
                intent.stance = if elapsed_s % 0.7 < 0.35 { Stance::Crouch } else { Stance::Stand };
                intent.lean = if elapsed_s % 0.9 < 0.45 { 1 } else { -1 };
                intent.aim = Aim::from_radians((elapsed_s * 9.0).sin() as f32, 0.0);
            }),
        });
        harness.wait(0.5);
        harness.hits(0).iter().filter(|hit| usize::from(hit.limb) == HEAD).count()
    };
    assert_eq!(play(true), 100);
    assert!(play(false) < 50);
}

#[test]
fn local_bullet_lands_where_the_servers_does_to_the_bit_at_a_kilometre() {
    let mut setup = MatchSetup::new(&[Vec3::new(3_500.0, 0.0, 3_900.0)]);
    setup.content.air.wind_mps = Vec3::new(4.0, 0.0, 1.0);
    let carbine = setup.carbine();
    carbine.spread_mrad = 1.0;
    carbine.recoil_up_mrad = 0.5;
    carbine.recoil_side_mrad = 1.0;
    let mut harness = setup.start(clean_link(90));
    let mut on_server = Vec::new();
    let play = |_, _: &Client, elapsed_s| {
        let mut intent = zigzag(elapsed_s, 0.3);
        intent.aim = Aim::from_radians(0.3, 0.0185);
        intent.fire = elapsed_s < 2.0;
        intent
    };
    harness.run_observed(14.0, play, |sim| {
        on_server.extend(sim.world().bullets().impacts().iter().map(|impact| impact.point))
    });
    let on_client = harness
        .filter_events(0, |event| if let Event::Impact { point, .. } = event { Some(*point) } else { None });
    assert!(
        on_server.iter().filter(|point| point.distance(Vec3::new(3_500.0, 0.0, 3_900.0)) > 950.0).count()
            >= 25
    );
    assert_eq!(on_client, on_server);
}

#[test]
fn shot_from_a_muzzle_pressed_against_a_1_cm_wall_hits_that_wall() {
    let mut setup = MatchSetup::duel(3.0);
    setup.mesh.add_box(Vec3::new(-5.0, 0.0, -1.01), Vec3::new(5.0, 3.0, -1.0), WOOD);
    let mut harness = setup.start(clean_link(50));
    let mut wall_impacts = 0;
    let play = |index, _: &Client, elapsed_s| {
        // Leaning while facing along the wall moves the eye straight towards it. The player then turns to face it and
        // fires.
        let aim = Aim::from_radians(if elapsed_s % 0.4 < 0.2 { 1.2 } else { 0.0 }, 0.0);
        intent(|intent| {
            intent.forward = 0.3;
            intent.lean = 1;
            intent.aim = aim;
            intent.fire = index == 0 && (1.04..3.0).contains(&elapsed_s);
        })
    };
    harness.run_observed(3.5, play, |sim| {
        wall_impacts += sim
            .world()
            .bullets()
            .impacts()
            .iter()
            .filter(|impact| (impact.point.z + 1.0).abs() < 1e-3)
            .count();
    });
    assert_eq!((harness.accepted_shots(0).len(), wall_impacts), (25, 25));
}

#[test]
fn weapon_of_750_rpm_fires_750_shots_a_minute_at_any_frame_rate() {
    for frame_ms in [2, 33] {
        let mut machine = clean_link(40);
        machine.frame = ms(frame_ms);
        let mut harness = MatchSetup::solo().start(machine);
        harness.wait(8.0);
        harness.run(60.0, |_, _, _| aim_and_fire(Aim::from_radians(0.0, -1.0), true));
        harness.wait(0.5);
        assert!(
            harness.accepted_shots(0).len().abs_diff(750) <= 1,
            "{} at {frame_ms} ms",
            harness.accepted_shots(0).len()
        );
    }
}

#[test]
fn thousand_taps_are_a_thousand_shots_at_30_and_500_frames_a_second() {
    for (frame_ms, frames_per_tap) in [(33, 2), (2, 11)] {
        let mut setup = MatchSetup::solo();
        setup.carbine().mode = FireMode::Single;
        setup.carbine().interval_s = 0.01;
        let mut machine = lossy_link(60, 10, 0.1);
        machine.frame = ms(frame_ms);
        let mut harness = setup.start(machine);
        let mut frame = 0;
        harness.run((1_000 * frames_per_tap * frame_ms) as f64 / 1e3 + 2.0, |_, _, _| {
            frame += 1;
            let fire = frame % frames_per_tap == 0 && frame <= 1_000 * frames_per_tap;
            aim_and_fire(Aim::from_radians(0.0, -1.0), fire)
        });
        assert_eq!(harness.accepted_shots(0).len(), 1_000, "at {frame_ms} ms a frame");
    }
}

#[test]
fn one_pull_fires_one_shot_one_burst_or_the_whole_magazine() {
    for (mode, shots) in [(FireMode::Single, 1), (FireMode::Burst(3), 3), (FireMode::Automatic, 10)] {
        let mut setup = MatchSetup::solo();
        setup.carbine().mode = mode;
        setup.carbine().magazine = 10;
        let mut harness = setup.start(clean_link(40));
        harness.run(2.0, |_, _, _| intent(|intent| intent.fire = true));
        assert_eq!(
            (harness.accepted_shots(0).len(), harness.sim.client(0).me().unwrap().rounds),
            (shots, 10 - shots as u16)
        );
    }
}

#[test]
fn honest_client_on_a_bad_link_is_refused_only_for_deaths_that_it_did_not_yet_know_of() {
    let bursts = [Burst::All, Burst::Latest, Burst::Merge, Burst::Drop];
    let others = [Drive::Buffered, Drive::Lockstep, Drive::Rollback].map(|mode| (mode, Burst::All));
    for (mode, burst) in bursts.map(|burst| (Drive::Arrival, burst)).into_iter().chain(others) {
        let mut setup = MatchSetup::duel(8.0);
        setup.content =
            tickshot::assets::Config::default().content_for(&["earth", "steel", "wood"]).unwrap().0;
        for weapon in &mut setup.content.weapons {
            weapon.magazine = 4;
            weapon.reload_s = 0.3;
            weapon.switch_s = 0.1;
        }
        setup.simulation.settings.drive.mode = mode;
        setup.simulation.settings.drive.burst = burst;
        setup.simulation.settings.rules.damage_scale = 0.3;
        setup.simulation.settings.rules.respawn_s = 0.3;
        setup.simulation.settings.server.max_bullets = 4_096;
        let mut machine = lossy_link(180, 40, 0.25);
        machine.up.loss_burst = 12.0;
        machine.up.duplication = 0.1;
        let mut harness = setup.start(machine);
        harness.run(30.0, |index, client, elapsed_s| {
            let mut random = Random::new(index as u64).keyed((elapsed_s * 12.0) as u64);
            intent(|intent| {
                intent.aim = limb_center(client, 1 - index as u8, CHEST)
                    .map_or(Aim::default(), |at| aim_at(client, at));
                intent.fire = random.chance(0.7);
                intent.reload = random.chance(0.1);
                intent.weapon = (elapsed_s / 1.7) as u8 % 4;
            })
        });
        harness.wait(3.0);
        let stats = harness.sim.server_stats();
        let refused = |reason: &&Refusal| stats.refused(**reason) > 0 && **reason != Refusal::Dead;
        assert_eq!(Refusal::ALL.iter().find(refused), None, "{mode:?} {burst:?}");
        let fired = (harness.fired_shots(0).len() + harness.fired_shots(1).len()) as u64;
        assert!(fired > 60 && stats.deaths > 0, "{mode:?} {burst:?}: {fired} shots, {} deaths", stats.deaths);
        assert_eq!(stats.shots + stats.refused(Refusal::Dead), fired, "{mode:?} {burst:?}");
    }
}

#[test]
fn hits_take_health_kill_and_are_followed_by_a_new_life() {
    let mut setup = MatchSetup::duel(20.0);
    setup.simulation.settings.rules.damage_scale = 1.0;
    let mut harness = setup.start(clean_link(30));
    harness.run(1.0, |index, client, _| match (index, limb_center(client, 1, CHEST)) {
        (0, Some(chest)) => aim_and_fire(aim_at(client, chest), true),
        _ => Intent::default(),
    });
    assert_eq!(harness.hits(1).iter().map(|hit| hit.damage).sum::<u16>(), 100);
    assert_eq!((harness.sim.client(1).me(), harness.sim.client(0).others().count()), (None, 0));
    for index in [0, 1] {
        let deaths = harness.filter_events(index, |event| {
            if let Event::Died { victim, killer, .. } = event { Some((*victim, *killer)) } else { None }
        });
        assert_eq!(deaths, [(PlayerId(1), Some(PlayerId(0)))]);
    }
    harness.wait(2.0);
    assert_eq!(harness.sim.client(1).me().unwrap().health, 100);
    assert_eq!(harness.filter_events(1, |event| (*event == Event::Spawned).then_some(())).len(), 2);
}

#[test]
fn forged_view_time_is_clamped_to_what_the_link_explains_and_counted() {
    for (older_by_ticks, forged, expected_rewind_ms) in
        [(0, false, 45.0..75.0), (40, true, 165.0..215.0), (-40, true, 7.0..35.0)]
    {
        let mut setup = MatchSetup::duel(10.0);
        setup.simulation.rewind_error_ticks = older_by_ticks;
        let mut harness = setup.start(clean_link(30));
        harness.run(1.0, |index, _, _| intent(|intent| intent.fire = index == 0));
        harness.wait(0.5);
        let stats = harness.sim.server_stats();
        assert_eq!(stats.views_forged, if forged { stats.shots } else { 0 });
        let mean_ms = stats.rewound.as_secs_f64() * 1e3 / stats.shots as f64;
        assert!(expected_rewind_ms.contains(&mean_ms), "{older_by_ticks} ticks older: rewound {mean_ms} ms");
    }
}

/// Players stand in a tight block, and all fire one shot of `pellets` at the player in its middle.
fn every_hit_of_a_volley_is_applied_and_confirmed(players: usize, pellets: u8) {
    use tickshot_sim::world::Event as WorldEvent;
    let spawn_of = |index: usize| Vec3::new((index % 8) as f32, 0.0, (index / 8) as f32) * 0.15;
    let mut setup = MatchSetup::new(&(0..players).map(spawn_of).collect::<Vec<_>>());
    let buckshot = setup.content.ammo.iter().position(|ammo| ammo.name == "buckshot").unwrap();
    setup.content.ammo[buckshot].pellets = pellets;
    setup.carbine().ammo = tickshot::AmmoId(buckshot as u8);
    setup.carbine().interval_s = 5.0;
    setup.simulation.settings.server.max_bullets = tickshot::settings::Settings::default().server.max_bullets;
    let mut harness = setup.start_empty();
    let mut machine = clean_link(60);
    machine.frame = std::time::Duration::from_millis(16);
    for _ in 0..players {
        harness.join(machine);
        // Only the first client simulates everyone's bullets, which keeps the test quick.
        harness.client.flying = tickshot::client::Flying::Own;
    }
    harness.run_until(10.0, |harness| {
        (0..players).all(|index| harness.sim.client(index).others().count() == players - 1)
    });
    harness.wait(1.0);

    let middle = spawn_of(players / 2 + 4) + Vec3::new(0.07, 1.2, 0.07);
    let mut applied = Vec::new();
    let mut max_in_a_tick = 0;
    harness.run_observed(
        1.5,
        |_, client, elapsed_s| aim_and_fire(aim_at(client, middle), elapsed_s > 0.1),
        |sim| {
            let before = applied.len();
            for event in sim.announced() {
                if let WorldEvent::Hit { shooter, victim, .. } = *event {
                    applied.push((shooter.unwrap(), victim));
                }
            }
            max_in_a_tick = max_in_a_tick.max(applied.len() - before);
        },
    );
    let stats = harness.sim.server_stats();
    assert_eq!((stats.shots, stats.kicks, stats.refused(Refusal::PoolFull)), (players as u64, 0, 0));
    assert!(max_in_a_tick > 2 * players * usize::from(pellets) / 3, "{max_in_a_tick} of {}", applied.len());
    for index in 0..players {
        let me = harness.sim.client(index).player().unwrap();
        let own_hits = applied.iter().filter(|&&(shooter, victim)| shooter == me || victim == me).count();
        assert_eq!(harness.hits(index).len(), own_hits, "client {index}");
        // Each client predicts its own hits independently, so these counts do not depend on what the server reports.
        let seen =
            harness.filter_events(index, |event| matches!(event, Event::HitSeen { .. }).then_some(())).len();
        assert_eq!(applied.iter().filter(|hit| hit.0 == me).count(), seen, "client {index}");
    }
}

#[test]
fn sixty_four_bunched_shotguns_lose_no_hit() {
    every_hit_of_a_volley_is_applied_and_confirmed(64, 9);
}

#[test]
fn a_volley_of_128_players_with_the_most_pellets_loses_no_hit() {
    every_hit_of_a_volley_is_applied_and_confirmed(128, 32);
}
