//! Tests of the inspector's verdicts. The right answer for each shot is known from how it was aimed.

use std::time::Duration;

use glam::Vec3;
use tickshot::assets::Config;
use tickshot::settings::Drive;
use tickshot::simulated::{Conditions, Machine, SimulationSettings};
use tickshot_bots::Bot;

use super::fixture::*;

const HEAD: [f32; 2] = [0.0, 0.0];
const TORSO: [f32; 2] = [0.0, 1.2 - HEAD_M];

#[track_caller]
fn assert_near(got: f32, expected: f32, tolerance: f32) {
    assert!((got - expected).abs() <= tolerance, "got {got}, expected {expected}");
}

#[test]
fn miss_is_measured_to_the_surface_of_a_running_target_as_it_was_seen() {
    for (rtt_ms, drive, hitscan_m) in [
        (0, Drive::Buffered, 0.0),
        (150, Drive::Buffered, 0.0),
        (80, Drive::Rollback, 0.0),
        (150, Drive::Buffered, 200.0),
    ] {
        let mut range = ShootingRange::new();
        range.rtt_ms = rtt_ms;
        range.bob_runs = true;
        range.simulation_settings.settings.drive.mode = drive;
        range.weapon().hitscan_m = hitscan_m;
        let beside = HEAD_RADIUS_M + 0.031;
        let page =
            range.record(&[[beside, 0.0], [-beside, 0.0], [0.0, beside], [0.22, TORSO[1]], HEAD]).page(&[]);

        let verdicts = page.verdicts();
        for verdict in &verdicts[..3] {
            assert_near(number_after(verdict, "missed the head by "), 0.031, 0.0021);
        }
        assert_near(number_after(verdicts[3], "missed the torso by "), 0.02, 0.0021);
        assert_eq!(verdicts[4], "hit Bob in the head for 0 damage");
        assert_eq!([page.outcomes(0), page.outcomes(4)], [["missed"], ["hit"]]);
        assert!(page.shots.iter().all(|shot| shot["approximate"] == false));
    }
}

#[test]
fn hitboxes_on_the_server_are_as_far_ahead_as_the_target_ran_during_the_rewind() {
    let page =
        ShootingRange { rtt_ms: 200, bob_runs: true, ..ShootingRange::new() }.record(&[HEAD]).page(&[]);
    let shot = &page.shots[0];
    let body = &page.shots[0]["bodies"][0];
    let at_key = |track: &str| {
        point(list(&body[track]["feet"]).iter().find(|sample| sample[3] == shot["key"][3]).unwrap())
    };
    let behind_s = (shot["fired"].as_f64().unwrap() - shot["key"][3].as_f64().unwrap()) as f32 / 1e6;
    assert!((0.17..0.25).contains(&behind_s), "{behind_s}");
    assert_near((at_key("server") - at_key("rewound")).distance(Vec3::X * RUN_MPS * behind_s), 0.0, 0.01);
    assert_near(point(&shot["key"]).distance(at_key("rewound") + Vec3::Y * HEAD_M), HEAD_RADIUS_M, 0.002);
}

#[test]
fn bullet_that_stops_in_cover_names_the_cover_and_whom_it_would_have_hit() {
    for hitscan_m in [0.0, 200.0] {
        let mut range = ShootingRange::new();
        range.wall(BRICK, 10.0, 0.5, 3.0);
        range.weapon().hitscan_m = hitscan_m;
        let ammo = range.weapon().ammo;
        let brick = range.content.surfaces[usize::from(BRICK.0)];
        let ammo = range.content.cartridge(ammo);
        let depth_m = range.content.materials[usize::from(brick.0)].penetration_m(ammo, ammo.muzzle_mps);
        let page = range.record(&[HEAD, [0.0, HEAD_RADIUS_M + 0.3], [8.0, 0.0]]).page(&[]);

        for verdict in page.verdicts() {
            assert!(verdict.ends_with(" of brick"), "{verdict}");
            assert_near(number_after(verdict, "stopped in "), depth_m, 0.01);
        }
        assert!(page.notes(0).contains("it would have hit Bob in the head"), "{}", page.notes(0));
        assert!(
            page.notes(0).contains(
                "Bob was hidden from the shooter behind a wall, but not withheld by the fog of war."
            )
        );
        assert_near(number_after(&page.notes(1), "would have missed Bob by "), 0.3, 0.011);
        assert_eq!(
            [0, 1, 2].map(|row| page.outcomes(row)[0]),
            ["stopped by cover", "stopped by cover", "near nobody"]
        );
        assert_near(point(list(&page.shots[0]["paths"][0]).last().unwrap()).z, -10.0 - depth_m, 0.01);
    }
}

#[test]
fn shot_through_a_part_that_the_map_cuts_off_says_so() {
    // Bob's torso is 20 cm in radius, so with this hull it reaches through a wall that is 11 cm from his axis.
    let narrow = || {
        let mut range = ShootingRange::new();
        range.content.movement.radius_m = 0.1;
        range
    };
    let mut range = narrow();
    range.wall(STEEL, RANGE_M - 0.16, 0.05, 3.0);
    let page = range.record(&[TORSO]).page(&[]);
    assert!(page.verdicts()[0].starts_with("stopped in "), "{:?}", page.verdicts());
    assert_eq!(page.outcomes(0), ["stopped by cover"]);
    assert!(page.notes(0).contains("went through the torso where that is inside or beyond a wall"));
    assert_eq!(page.shots[0]["approximate"], false);

    let mut range = narrow();
    range.mesh.add_box(Vec3::new(0.11, 0.0, -RANGE_M - 1.0), Vec3::new(0.13, 3.0, 1.0 - RANGE_M), STEEL);
    let page = range.record(&[[0.17, TORSO[1]], [-0.17, TORSO[1]]]).page(&[]);
    assert_eq!(
        page.verdicts(),
        ["passed through a part of the torso that the map cuts off", "hit Bob in the torso for 0 damage"]
    );
    assert_eq!(page.outcomes(0)[0], "missed");
}

#[test]
fn miss_that_ends_in_a_wall_behind_the_target_is_a_miss() {
    let mut range = ShootingRange::new();
    range.wall(BRICK, RANGE_M + 1.0, 0.5, 3.0);
    let page = range.record(&[[0.0, HEAD_RADIUS_M + 0.05]]).page(&[]);
    assert_near(number_after(page.verdicts()[0], "missed the head by "), 0.05, 0.0011);
    assert!(page.notes(0).contains("of brick"), "{}", page.notes(0));
}

#[test]
fn miss_is_through_cover_only_if_the_cover_comes_before_the_target() {
    for (plank_m, ending, outcomes) in
        [(-0.5, " cm through 2 cm of wood", &["missed", "through cover"][..]), (0.5, " cm", &["missed"])]
    {
        let mut range = ShootingRange::new();
        range.wall(WOOD, RANGE_M + plank_m, 0.02, 3.0);
        let page = range.record(&[[0.0, HEAD_RADIUS_M + 0.05]]).page(&[]);
        assert!(page.verdicts()[0].ends_with(ending), "{:?}", page.verdicts());
        assert_eq!(page.outcomes(0), outcomes);
    }
}

#[test]
fn crossings_come_in_order_and_each_costs_energy() {
    let mut range = ShootingRange::new();
    range.wall(WOOD, 10.0, 0.04, 3.0);
    range.wall(BRICK, RANGE_M + 1.0, 0.5, 3.0);
    range.simulation_settings.settings.rules.damage_scale = 1.0;
    let page = range.record(&[TORSO]).page(&[]);

    let crossings = list(&page.shots[0]["crossings"]);
    let summaries: Vec<_> = crossings
        .iter()
        .map(|entry| ["what", "material", "result"].map(|key| entry[key].as_str().unwrap()))
        .collect();
    assert_eq!(
        summaries,
        [
            ["the map", "wood", "went through"],
            ["Bob: torso", "flesh", "went through"],
            ["the map", "brick", "stopped"]
        ]
    );
    assert_eq!([&crossings[0]["thickness"], &crossings[1]["thickness"]], ["4 cm", "40 cm"]);
    let energies_j: Vec<_> =
        crossings.iter().flat_map(|entry| ["before_j", "after_j"].map(|key| entry[key].as_u64())).collect();
    assert!(energies_j.is_sorted_by(|a, b| a > b) && energies_j[5] == Some(0), "{energies_j:?}");
    let verdict = format!("hit Bob in the torso through 4 cm of wood for {} damage", crossings[1]["damage"]);
    assert_eq!((page.verdicts()[0], page.outcomes(0)), (verdict.as_str(), vec!["hit", "through cover"]));
}

#[test]
fn ricochet_is_followed_round_its_corner() {
    let mirrored = |height_m: f32| [0.0, -height_m - HEAD_M];
    let page = ShootingRange::new().record(&[mirrored(1.25), mirrored(2.3)]).page(&[]);
    assert_eq!(page.verdicts()[0], "hit Bob in the torso after a ricochet off steel for 0 damage");
    assert_eq!(page.outcomes(0), ["hit", "ricochet"]);
    let lowest_m =
        list(&page.shots[0]["paths"][0]).iter().map(|sample| point(sample).y.abs()).fold(9.0, f32::min);
    assert_near(lowest_m, 0.0, 0.001);
    assert!(page.verdicts()[1].ends_with(" after a ricochet off steel"));
    assert_near(number_after(page.verdicts()[1], "missed the head by "), 2.3 - HEAD_M - HEAD_RADIUS_M, 0.03);
}

#[test]
fn each_pellet_has_its_own_path_and_verdict() {
    let mut range = ShootingRange::new();
    let ammo = usize::from(range.weapon().ammo.0);
    range.content.ammo[ammo].pellets = 12;
    range.content.ammo[ammo].pellet_spread_mrad = 12.0;
    let page = range.record(&[TORSO, [1.0, 0.0]]).page(&[]);

    let pellets = list(&page.shots[0]["pellets"]);
    let hits = pellets.iter().filter(|verdict| verdict.as_str().unwrap().starts_with("hit Bob")).count();
    assert!((1..12).contains(&hits), "{pellets:?}");
    assert_eq!((pellets.len(), list(&page.shots[0]["paths"]).len()), (12, 12));
    assert_eq!(page.verdicts()[0], format!("{hits} of 12 pellets hit Bob for 0 damage"));
    let gaps_m =
        list(&page.shots[1]["pellets"]).iter().map(|verdict| number_after(verdict.as_str().unwrap(), " by "));
    assert!(page.verdicts()[1].starts_with("none of 12 pellets hit: the nearest missed the "));
    assert_eq!(number_after(page.verdicts()[1], " by "), gaps_m.fold(9.0, f32::min));
}

#[test]
fn clamped_rewind_says_by_how_much_and_misses_by_what_the_target_ran_in_that_time() {
    let mut range = ShootingRange { rtt_ms: 200, bob_runs: true, ..ShootingRange::new() };
    range.simulation_settings.settings.lag_compensation.cap_ms = 100;
    let page = range.record(&[TORSO]).page(&[]);
    let verdict = page.verdicts()[0];
    let from_ms = number_after(verdict, "; rewind clamped from ");
    assert!(verdict.ends_with(" to 100 ms") && (200.0..260.0).contains(&from_ms), "{verdict}");
    assert_near(
        number_after(verdict, "missed the torso by "),
        RUN_MPS * (from_ms - 100.0) / 1e3 - 0.2,
        0.015,
    );
    assert!(page.outcomes(0).contains(&"rewind clamped"));
}

#[test]
fn after_a_kill_the_next_hit_is_voided_and_the_dead_mans_shot_is_refused() {
    let mut range = ShootingRange { rtt_ms: 250, bob_fires: true, ..ShootingRange::new() };
    range.simulation_settings.settings.rules.damage_scale = 1.0;
    range.simulation_settings.settings.rules.health = 5;
    let page = range.record(&[HEAD, HEAD]).page(&[]);
    let mut verdicts = page.verdicts();
    verdicts.sort_unstable();
    assert_eq!(
        verdicts,
        [
            "hit Bob in the head for 5 damage, and killed",
            "hit Bob in the head, but was voided: that life had already ended",
            "refused: the shooter was already dead",
        ]
    );
    assert_eq!(page.outcomes(0), ["hit", "killed"]);
}

/// Returns the verdicts of `shots` shots at the head, without consecutive repeats.
fn distinct_verdicts(range: ShootingRange, shots: usize) -> Vec<String> {
    let page = range.record(&vec![HEAD; shots]).page(&[]);
    assert!(page.shots.iter().all(|shot| shot["approximate"] == false));
    let mut verdicts: Vec<_> = page.verdicts().into_iter().map(String::from).collect();
    verdicts.dedup();
    verdicts
}

#[test]
fn hit_on_an_ally_is_voided_unless_friendly_fire_is_on() {
    for (friendly_fire, verdict) in [
        (false, "hit Bob in the head, but was voided: friendly fire was off"),
        (true, "hit Bob in the head for 0 damage"),
    ] {
        let mut range = ShootingRange { bob_is_ally: true, ..ShootingRange::new() };
        range.simulation_settings.settings.rules.friendly_fire = friendly_fire;
        assert_eq!(distinct_verdicts(range, 1), [verdict]);
    }
}

#[test]
fn hits_are_voided_once_the_round_is_over() {
    let mut range = ShootingRange::new();
    // Ann fires from 6.8 s on.
    range.simulation_settings.settings.rules.round_s = 7.5;
    assert_eq!(
        distinct_verdicts(range, 12),
        ["hit Bob in the head for 0 damage", "hit Bob in the head, but was voided: the round was over"]
    );
}

#[test]
fn hits_on_a_runner_are_voided_from_when_he_reaches_cover_until_the_shooter_sees_that() {
    let mut range = ShootingRange { rtt_ms: 250, bob_runs: true, ..ShootingRange::new() };
    range.simulation_settings.settings.lag_compensation.hits_behind_cover = false;
    range.mesh.add_box(Vec3::new(7.0, 0.0, -29.0), Vec3::new(90.0, 3.0, -28.5), BRICK);
    let verdicts = distinct_verdicts(range, 16);
    assert_eq!(
        verdicts[..2],
        [
            "hit Bob in the head for 0 damage",
            "hit Bob in the head, but was voided: they had since reached cover"
        ]
    );
    assert!(verdicts[2].starts_with("stopped in "), "{verdicts:?}");
}

#[test]
fn shot_that_finds_the_pool_full_is_refused() {
    let mut range = ShootingRange::new();
    let ammo = usize::from(range.weapon().ammo.0);
    range.content.ammo[ammo].pellets = 30;
    range.content.ammo[ammo].muzzle_mps = 100.0;
    // Eight slow shots into the sky leave room for 16 of 256 bullets.
    let page = range.record(&[[0.0, 20.0]; 9]).page(&[]);
    assert_eq!(
        page.verdicts()[7..],
        ["none of 30 pellets came near anyone", "refused: the server had no room for another bullet"]
    );
    assert_eq!(page.outcomes(8), ["refused"]);
}

#[test]
fn view_that_the_link_cannot_explain_gets_a_note() {
    let mut range = ShootingRange { rtt_ms: 30, ..ShootingRange::new() };
    range.simulation_settings.rewind_error_ticks = 40;
    let notes = range.record(&[HEAD]).page(&[]).notes(0);
    assert!(notes.contains("which does not fit what it was sent"), "{notes}");
    assert!((165.0..215.0).contains(&number_after(&notes, "took one ")), "{notes}");
}

#[test]
fn every_shot_of_a_real_match_is_resimulated_exactly_and_agrees_with_the_server() {
    let mut village = Config::default().prepare().unwrap();
    village.content.air.wind_mps = Vec3::new(9.0, 0.0, -4.0);
    let mut simulation_settings = SimulationSettings::default();
    simulation_settings.settings.server.max_players = 10;
    let recording = Recording::of(&simulation_settings, &village.map, &village.content, |simulation| {
        let join = |index: usize| {
            let mut machine = Machine::new(Conditions::delayed(Duration::from_millis(8 * index as u64)));
            machine.frame = Duration::from_millis(8);
            machine.down.loss = 0.1;
            simulation.add_client(&village.map, Bot::client_settings(index), machine).unwrap();
            Bot::new(village.map.map.clone(), index as u64)
        };
        let mut bots: Vec<_> = (0..10).map(join).collect();
        while simulation.now() < Duration::from_secs(20) {
            let now = simulation.now();
            simulation.step(|index, client| bots[index].play(client, now));
        }
    });
    let page = recording.page(&[]);

    let mut hits = 0;
    let mut misses = 0;
    for (index, (shot, verdict)) in page.shots.iter().zip(page.verdicts()).enumerate() {
        assert_eq!(shot["approximate"], false, "shot {index}: {verdict}");
        // "Narrowly missed" would mean that the path goes through a hitbox, although the server recorded no hit.
        assert!(!verdict.contains("narrowly"), "shot {index}: {verdict}");
        misses += usize::from(page.outcomes(index)[0] == "missed");
        if page.outcomes(index)[0] == "hit" {
            let query = list(&shot["surveys"]).iter().find(|query| query["is_key"] == true).unwrap();
            let is_victim =
                |entry: &serde_json::Value| entry[0] == shot["bodies"][0]["person"] && entry[2] == true;
            assert!(query["bypassed"] == true || list(&query["boxes"]).iter().any(is_victim), "shot {index}");
            hits += 1;
        }
    }
    assert!(hits > 10 && misses > 10 && page.shots.len() == page.rows().len(), "{hits} {misses}");
}
