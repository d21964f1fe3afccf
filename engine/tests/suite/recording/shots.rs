//! The event log agrees with what clients were sent, and lists everything that a shot hit.

use tickshot::PlayerId;
use tickshot::client::Event;
use tickshot::recording::{Crossing, Met, Outcome, Void};
use tickshot::settings::{Mode, VisibilityMode};

use super::*;
use crate::harness::{clean_link, intent};

/// Records a single shot by player 0 at player 1's chest.
fn one_shot(setup: MatchSetup, machine: Machine) -> (Shot, TestMatch, Vec<u8>) {
    let mut test_match = TestMatch::with_clients(setup, machine);
    let recording = test_match.start_recording();
    test_match.harness.run(2.0, |index, client, elapsed_s| {
        intent(|intent| {
            intent.aim = limb_center(client, 1, 2).map_or(intent.aim, |chest| aim_at(client, chest));
            intent.fire = index == 0 && (0.5..0.52).contains(&elapsed_s);
        })
    });
    let file = test_match.stop_recording(recording);
    let [shot] = &shots(&file)[..] else { panic!("{:?}", shots(&file)) };
    (shot.clone(), test_match, file)
}

#[test]
fn shot_through_a_plank_and_a_body_into_steel_lists_each_with_its_thickness_and_energy() {
    let mut setup = MatchSetup::duel(20.0);
    setup.simulation.settings.rules.damage_scale = 1.0;
    // The shooter needs the target's pose to aim through the plank.
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    setup.mesh.add_box(Vec3::new(-2.0, 0.0, -10.03), Vec3::new(2.0, 3.0, -10.0), WOOD);
    setup.mesh.add_box(Vec3::new(-2.0, 0.0, -23.0), Vec3::new(2.0, 3.0, -22.0), STEEL);
    let (shot, test_match, file) = one_shot(setup, clean_link(50));
    let header = Reader::new(&file[..]).unwrap().header().clone();
    let material = |crossing: &Crossing| header.materials[usize::from(crossing.material.0)].as_str();
    assert_eq!(shot.crossings.iter().map(material).collect::<Vec<_>>(), ["wood", "flesh", "steel"]);
    assert_eq!(header.weapons[usize::from(shot.weapon.unwrap().0)], "carbine");
    let [plank, body, steel] = &shot.crossings[..] else { panic!() };
    let [velocity_mps] = &shot.velocities_mps[..] else { panic!() };

    let ammo = test_match.content.cartridge(test_match.content.weapon(shot.weapon.unwrap()).ammo);
    assert!(
        (velocity_mps.length() - ammo.muzzle_mps).abs() < 0.01 && velocity_mps.angle_between(shot.aim) < 1e-3
    );
    assert!(shot.origin.with_y(0.0).length() < 0.01 && (plank.point.z + 10.0).abs() < 2e-4);
    assert!((plank.thickness_m - 0.03).abs() < 1e-4);
    assert!(matches!(plank.met, Met::Map { outcome: Outcome::Passed, normal: Vec3::Z, .. }));
    assert!(matches!(steel.met, Met::Map { outcome: Outcome::Stopped, .. }) && steel.energy_after_j == 0.0);
    assert!((0.15..0.45).contains(&body.thickness_m), "{body:?}");
    // Only a little air separates the objects, so the bullet loses little energy between them.
    let remaining_j =
        [0.5e-3 * ammo.mass_g * ammo.muzzle_mps.powi(2), plank.energy_after_j, body.energy_after_j];
    for (remaining_j, next) in remaining_j.into_iter().zip(&shot.crossings) {
        assert!(
            (0.96..1.0).contains(&(next.energy_before_j / remaining_j)),
            "{remaining_j} J, then {next:?}"
        );
        assert!(next.energy_after_j < 0.96 * next.energy_before_j);
    }

    let reported = test_match.harness.hits(0)[0];
    let Met::Body { victim, limb, damage, voided, .. } = body.met else { panic!() };
    assert_eq!((victim, limb, damage, voided), (PlayerId(1), reported.limb, reported.damage, None));
    assert!(damage > 0 && body.point.distance(reported.point) < 2e-4);
    assert!(
        !shot.capped && !shot.forged && shot.asked == shot.born && (50.0..110.0).contains(&shot.rewind_ms())
    );
}

#[test]
fn view_past_the_cap_keeps_both_the_age_asked_for_and_the_age_used() {
    let mut setup = MatchSetup::duel(20.0);
    setup.simulation.settings.lag_compensation.cap_ms = 100;
    let (shot, ..) = one_shot(setup, clean_link(200));
    assert!(shot.capped && !shot.forged && shot.allowed == shot.asked);
    assert!(
        (shot.rewind_ms() - 100.0).abs() < 0.1 && (200.0..260.0).contains(&shot.rewind_asked_ms()),
        "{shot:?}"
    );
}

#[test]
fn forged_view_is_marked_and_keeps_the_time_that_the_client_reported() {
    let mut setup = MatchSetup::duel(20.0);
    // Every view then seems to lie in the future.
    setup.simulation.rewind_error_ticks = -40;
    let (shot, ..) = one_shot(setup, clean_link(100));
    assert!(shot.forged && !shot.capped && shot.allowed == shot.born);
    assert!((100.0..160.0).contains(&shot.rewind_asked_ms()) && shot.rewind_ms() < 50.0, "{shot:?}");
}

#[test]
fn hit_on_an_ally_is_stored_as_voided_by_the_rules() {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::X * 30.0, Vec3::NEG_Z * 10.0]);
    setup.simulation.settings.rules.mode = Mode::TeamDeathmatch;
    let mut test_match = TestMatch::with_clients(setup, clean_link(20));
    let recording = test_match.start_recording();
    test_match.harness.run(1.0, |index, client, elapsed_s| {
        intent(|intent| {
            intent.aim = limb_center(client, 2, 2).map_or(intent.aim, |chest| aim_at(client, chest));
            intent.fire = index == 0 && (0.5..0.52).contains(&elapsed_s);
        })
    });
    let met = shots(&test_match.stop_recording(recording))[0].crossings[0].met;
    assert!(
        matches!(met, Met::Body { victim: PlayerId(2), damage: 0, voided: Some(Void::Rules), .. }),
        "{met:?}"
    );
}

#[test]
fn rollback_event_log_has_each_hit_and_death_that_clients_received_once() {
    let (file, test_match) = record_firefight(small_map(Drive::Rollback), 8.0);
    let log = entries(&file);
    let shots = shots(&file);
    assert!(shots.iter().zip(0..).all(|(shot, index)| shot.index == index));
    assert!(shots.iter().any(|shot| shot.velocities_mps.len() > 1));
    let mut kills = 0;
    for (index, name) in ["wren", "<b>kite</b>", "鶴"].into_iter().enumerate() {
        let own = || shots.iter().filter(|shot| shot.shooter.index() == index);
        assert!(own().all(|shot| shot.name == name));
        let fired: Vec<_> = own().filter(|shot| shot.refusal.is_none()).map(|shot| shot.number).collect();
        assert_eq!(fired, test_match.harness.accepted_shots(index));
        let mut stored = Vec::new();
        for (shot, crossing) in
            own().flat_map(|shot| shot.crossings.iter().map(move |crossing| (shot, crossing)))
        {
            if let Met::Body { victim, limb, damage, voided: None, killed, .. } = crossing.met {
                stored.push((shot.number.0, victim, limb, damage));
                kills += usize::from(killed);
            }
        }
        let received = test_match
            .harness
            .hits(index)
            .into_iter()
            .filter(|hit| hit.shooter == Some(PlayerId(index as u8)));
        let mut received: Vec<_> =
            received.map(|hit| (hit.shot.0, hit.victim, hit.limb, hit.damage)).collect();
        received.sort();
        stored.sort();
        assert_eq!(stored, received);
    }
    let deaths =
        test_match.harness.filter_events(0, |event| matches!(event, Event::Died { .. }).then_some(())).len();
    assert!(deaths > 1);
    assert_eq!([kills, log.iter().filter(|entry| matches!(entry, Entry::Died { .. })).count()], [deaths; 2]);
}

#[test]
fn states_are_stored_at_16_hz_and_match_the_server() {
    let mut test_match = TestMatch::empty(small_map(Drive::Buffered));
    test_match.join_three_players();
    let recording = test_match.start_recording();
    let mut expected = Vec::new();
    test_match.harness.run_observed(4.0, firefight, |sim| {
        let world = sim.world();
        let player = world.players()[1];
        let deaths = world.scoreboard().standing(PlayerId(1)).unwrap().deaths;
        expected.push((world.tick().0, player.pose().map(|pose| pose.figure()), player.health(), deaths));
    });
    let states = entries(&test_match.stop_recording(recording)).into_iter().filter_map(|entry| {
        let Entry::State(state) = entry else { return None };
        Some((state.tick, state.players[1].figure, state.players[1].health, state.players[1].deaths))
    });
    let first = expected[0].0;
    expected.retain(|(tick, ..)| tick % 8 == 0 || *tick == first);
    assert!(expected.len() >= 64 && expected.iter().any(|(_, figure, ..)| figure.is_none()));
    assert_eq!(states.collect::<Vec<_>>(), expected);
}
