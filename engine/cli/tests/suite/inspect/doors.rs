//! Tests that the page shows each shot with the map as it was then.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use glam::{Vec3, vec3};
use tickshot::assets::map::LoadedMap;
use tickshot::client::{ClientSettings, Intent};
use tickshot::simulated::{Conditions, Machine};
use tickshot::{Geometry, Hinge, Mesh, Mover, Spawn};

use super::fixture::*;

#[test]
fn each_shot_meets_the_door_and_the_panel_as_they_were() {
    let range = ShootingRange::new();
    let sheet = |z: f32, surface| {
        let mut mesh = Mesh::default();
        mesh.add_box(vec3(-0.5, 0.0, z - 0.05), vec3(0.5, 2.0, z), surface);
        Geometry::new(&mesh).unwrap()
    };
    let movers = vec![
        Mover::door("door", sheet(-1.5, STEEL), Hinge::new(vec3(-0.5, 0.0, -1.5), FRAC_PI_2), 32),
        Mover::breakable("panel", sheet(-4.0, STEEL), 1),
    ];
    let mut mesh = range.mesh.clone();
    mesh.add_box(vec3(-2.0, 0.0, -7.0), vec3(2.0, 3.0, -6.0), BRICK);
    let map =
        LoadedMap::from_mesh("room", &mesh, movers, vec![Spawn::new(Vec3::ZERO, 0.0)], &SURFACES).unwrap();
    let recording = Recording::of(&range.simulation_settings, &map, &range.content, |simulation| {
        let machine = Machine::new(Conditions::delayed(Duration::from_millis(50)));
        simulation.add_client(&map, ClientSettings::default(), machine).unwrap();
        simulation.run(Duration::from_secs(3), |_, _| Intent::default());
        for fires in [true, false, true, true] {
            let mut intent = Intent::default();
            (intent.fire, intent.use_key) = (fires, !fires);
            simulation.run(Duration::from_millis(30), |_, _| intent);
            simulation.run(Duration::from_millis(600), |_, _| Intent::default());
        }
    });

    // The second page is made from the event log alone, because the patched seed no longer re-simulates.
    let exact = recording.page(&[]);
    recording.patch_json("\"seed\":1", "\"seed\":2");
    for page in [exact, recording.page(&[])] {
        assert_eq!(page.shots.len(), 3);
        // Each case has where the bullet stops, the door's rotated X axis, and the number of movers that are whole.
        let cases = [(-1.5, Vec3::X, 2), (-4.0, Vec3::NEG_Z, 2), (-6.0, Vec3::NEG_Z, 1)];
        for (shot, (stop_z, door_axis, drawn)) in page.shots.iter().zip(cases) {
            assert!((point(&shot["key"]).z - stop_z).abs() < 0.02, "{}", shot["key"]);
            let axis: [f32; 3] = serde_json::from_value(shot["movers"][0][1][0].clone()).unwrap();
            assert!(door_axis.distance(axis.into()) < 0.01, "{}", shot["movers"]);
            assert_eq!(
                [&shot["movers"], &shot["broken"]].map(|movers| list(movers).len()),
                [drawn, 2 - drawn]
            );
        }
        let met: Vec<_> = page.shots.iter().map(|shot| &shot["crossings"][0]["what"]).collect();
        assert_eq!(met, ["door", "panel", "the map"]);
    }
}
