//! Tests that a recording keeps the map's markers and the teams of its spawn points.

use tickshot::glam::Mat3;
use tickshot::settings::Mode;
use tickshot::simulated::Simulation;
use tickshot::{Marker, MarkerKind, Property, Volume};

use super::*;

#[test]
fn a_match_with_a_kill_volume_and_team_spawns_is_recorded_and_replayed_exactly() {
    let mut setup = small_map(Drive::Buffered);
    setup.simulation.settings.rules.mode = Mode::TeamDeathmatch;
    let mut pit = Marker::new("pit \"鶴\"".repeat(20), MarkerKind::Kill, Vec3::ONE);
    pit.volume = Volume::from_box(Vec3::ZERO, Vec3::splat(3.0), Mat3::from_rotation_y(0.3)).ok();
    let mut flag = Marker::new("flag", MarkerKind::Other, Vec3::NEG_ONE);
    flag.team = Some(0);
    flag.yaw_rad = 0.1;
    let values = [0.1 + 0.2, f64::INFINITY].map(Property::Number).to_vec();
    let list = vec![Property::Bool(true), Property::Text("7".into()), Property::List(values)];
    flag.properties.insert("list".into(), Property::List(list));

    let mut map = setup.map();
    let parts = Arc::get_mut(&mut map.map).unwrap();
    parts.markers = vec![pit, flag];
    parts.spawns[0].team = Some(1);
    parts.spawns[2].team = Some(0);
    let sim = Simulation::new(&setup.simulation, &map, &setup.content).unwrap();
    let harness = Harness { sim, map, client: setup.client, events: Vec::new() };
    let mut test_match = TestMatch { harness, settings: setup.simulation.settings, content: setup.content };
    let recording = test_match.start_recording();
    test_match.join_three_players();
    test_match.harness.wait(2.0);
    let file = test_match.stop_recording(recording);

    let reader = Reader::new(&file[..]).unwrap();
    let played = &test_match.harness.map.map;
    assert_eq!((&reader.scenery().markers, &reader.scenery().spawns), (&played.markers, &played.spawns));
    assert!(entries(&file).iter().any(|entry| matches!(entry, Entry::Died { killer: None, .. })));
    let verification = verify(&file);
    assert!(verification.diverged_at.is_none() && verification.ticks > 128, "{verification:?}");
}
