//! Tests of the game modes in `engine/examples`.

#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../examples/capture_point.rs"]
mod capture_point;
#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../examples/dash.rs"]
mod dash;
#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../examples/grenade.rs"]
mod grenade;
#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../examples/pickup.rs"]
mod pickup;

use tickshot::Aim;
use tickshot::glam::Vec3;
use tickshot::rules::{Team, Winner};
use tickshot::settings::Drive;

use self::capture_point::{CapturePoint, ON_POINT_FIELD, OWNER_FIELD, PROGRESS_FIELD};
use self::grenade::{GRENADES_FIELD, Grenades, THROW};
use super::with_rules;
use crate::harness::{Harness, MatchSetup, STEEL, clean_link, intent, lossy_link};

#[test]
fn a_point_is_captured_in_five_seconds_and_then_scores_each_second() {
    // The first team starts at the far end, and the second on the point.
    let mut harness = with_rules(MatchSetup::duel(20.0), CapturePoint::new(Vec3::ZERO, 3)).start_empty();
    harness.join(clean_link(20));
    harness.wait(0.5);
    harness.join(clean_link(20));
    harness.wait(2.6);
    let fields = harness.scoreboard(0).fields();
    assert!(fields[OWNER_FIELD] == 0 && (47..=52).contains(&fields[PROGRESS_FIELD]), "{fields:?}");
    assert_eq!([0, 1].map(|player| harness.standing(player).fields[ON_POINT_FIELD]), [0, 1]);
    harness.wait(5.0);
    assert_eq!(
        (harness.scoreboard(0).fields()[OWNER_FIELD], harness.scoreboard(0).team_score(Team(1))),
        (2, 2)
    );
    assert_eq!(harness.winners(0), []);
    harness.wait(1.0);
    assert_eq!(harness.winners(0), [Winner::Team(Team(1))]);
}

#[test]
fn a_contested_point_goes_to_nobody() {
    let mut harness =
        with_rules(MatchSetup::duel(4.0), CapturePoint::new(Vec3::ZERO, 3)).start(clean_link(20));
    harness.wait(6.0);
    assert_eq!(harness.scoreboard(0).fields()[..2], [0, 0]);
}

/// Player 0 presses the throw button twice while looking down, and runs away. Player 1 stands a metre from
/// the grenade, and player 2 stands behind steel.
fn drop_a_grenade(mode: Drive) -> Harness {
    let mut setup =
        with_rules(MatchSetup::new(&[Vec3::ZERO, Vec3::X, Vec3::NEG_X * 2.0]), Grenades::default());
    setup.mesh.add_box(Vec3::new(-1.3, 0.0, -3.0), Vec3::new(-1.0, 3.0, 3.0), STEEL);
    let settings = &mut setup.simulation.settings;
    settings.drive.mode = mode;
    settings.server.max_bullets = 2_048;
    settings.rules.damage_scale = 1.0;
    settings.rules.respawn_s = 60.0;
    let mut harness = setup.start(lossy_link(60, 20, 0.05));
    harness.run(4.0, |index, _, elapsed_s| {
        intent(|intent| {
            intent.aim = Aim::from_radians(0.0, -std::f32::consts::FRAC_PI_2);
            intent.buttons = if index == 0 && elapsed_s % 0.2 < 0.1 && elapsed_s < 0.4 { THROW } else { 0 };
            intent.forward = f32::from(index == 0 && elapsed_s > 0.3);
            // Each input change that arrives late makes rollback re-simulate the ticks of the explosion.
            intent.lean = if index == 2 { (elapsed_s * 50.0) as i8 % 2 } else { 0 };
        })
    });
    harness
}

#[test]
fn a_grenade_explodes_once_and_kills_in_the_open_but_not_through_steel() {
    for mode in [Drive::Buffered, Drive::Rollback] {
        let mut harness = drop_a_grenade(mode);
        assert_eq!(harness.sim.server_stats().bullets_spawned, 1_000, "{mode:?}");
        let [note] = &harness.notes(2)[..] else { panic!("{mode:?}: {:?}", harness.notes(2)) };
        let position =
            Vec3::from([0, 4, 8].map(|at| f32::from_le_bytes(note[at..at + 4].try_into().unwrap())));
        assert!(position.length() < 0.2, "{position}");
        assert!(!harness.is_alive(1), "{mode:?}");
        assert_eq!(harness.sim.client(2).me().unwrap().health, 100);
        assert_eq!((harness.standing(0).kills, harness.standing(0).fields[GRENADES_FIELD]), (1, 0));
    }
}

#[test]
fn a_dash_is_predicted_and_knocks_back_the_player_in_its_way_once() {
    let mut setup = with_rules(MatchSetup::duel(2.5), dash::Knockback);
    dash::add_abilities(&mut setup.content);
    let mut harness = setup.start(clean_link(100));
    harness.run(1.5, |index, _, _| intent(|intent| intent.buttons = u8::from(index == 0)));
    let [dasher, victim] = [0, 1].map(|index| harness.sim.client(index).stats());
    assert_eq!([dasher.corrections, victim.corrections, victim.intended_corrections], [0, 0, 1]);
    // The victim flies at 8 m/s for half a second, and then takes 0.64 m to stop.
    let flown_m = -harness.sim.client(1).me().unwrap().feet.z - 2.5;
    assert!((flown_m - 4.64).abs() < 0.1, "{flown_m}");
    let charges: Vec<_> = harness.sim.client(0).abilities().map(|(_, status)| status.charges).collect();
    assert_eq!(charges, [1, 1]);
}

#[test]
fn a_dead_player_drops_a_health_pack_that_heals_whoever_walks_over_it() {
    let mut setup = with_rules(MatchSetup::duel(4.0), pickup::HealthPacks::default());
    setup.simulation.settings.rules.damage_scale = 0.5;
    setup.simulation.settings.rules.respawn_s = 60.0;
    let mut harness = setup.start(clean_link(20));
    harness.shoot(1, 0);
    while harness.is_alive(1) {
        harness.shoot(0, 1);
    }
    harness.wait(1.5);
    let client = harness.sim.client(0);
    let [pack] = client.entities().collect::<Vec<_>>()[..] else { panic!("no pack was dropped") };
    assert!(pack.kind == pickup::HEALTH_PACK && pack.position.abs_diff_eq(Vec3::new(0.0, 0.15, -4.0), 0.1));
    assert!(client.me().unwrap().health < 100);
    harness.run(1.2, |_, _, _| intent(|intent| intent.forward = 1.0));
    let client = harness.sim.client(0);
    assert_eq!((client.me().unwrap().health, client.entities().count()), (100, 0));
}
