//! Tests that a recording keeps what each surface blocks.

use tickshot::recording::Met;
use tickshot::simulated::Simulation;
use tickshot::{BlockOverride, Blocks};

use super::*;

/// Two seconds of [`record_with_properties`]. Never regenerate a sample of a released format.
const FORMAT_2: &[u8] = include_bytes!("../../samples/format-2.rec");

/// Records a firefight on [`small_map`], whose steel is a player clip and whose wood the config lets bullets through.
fn record_with_properties() -> Vec<u8> {
    let mut setup = small_map(Drive::Buffered);
    let mut map = setup.map();
    Arc::get_mut(&mut map.map).unwrap().surface_overrides[1] = BlockOverride::COLLISION_ONLY;
    setup.content.surface_overrides = vec![BlockOverride::NONE; 3];
    setup.content.surface_overrides[2].clear = Blocks::BULLETS | Blocks::SIGHT;
    let sim = Simulation::new(&setup.simulation, &map, &setup.content).unwrap();
    let harness = Harness { sim, map, client: setup.client, events: Vec::new() };
    let mut test_match = TestMatch { harness, settings: setup.simulation.settings, content: setup.content };
    let recording = test_match.start_recording();
    test_match.join_three_players();
    test_match.harness.run(2.0, firefight);
    test_match.harness.wait(1.0);
    test_match.stop_recording(recording)
}

fn assert_has_properties(file: &[u8]) {
    let reader = Reader::new(file).unwrap();
    let map = reader.scenery().build(&reader.header().surfaces).unwrap();
    let content = reader.content().unwrap();
    assert_eq!(content.surface_blocks(&map), [Blocks::ALL, Blocks::PLAYERS, Blocks::PLAYERS]);
    assert_eq!([STEEL, WOOD].map(|surface| map.is_drawn(surface)), [false, true]);
    let glass = content.materials.iter().find(|material| material.name == "glass").unwrap();
    assert_eq!(glass.blocks, Blocks::PLAYERS | Blocks::BULLETS);

    let crossings: Vec<_> = shots(file).into_iter().flat_map(|shot| shot.crossings).collect();
    assert!(crossings.iter().any(|crossing| matches!(crossing.met, Met::Body { .. })));
    let is_above_ground = |point: Vec3| point.y > 0.01;
    assert!(
        !crossings.iter().any(|found| matches!(found.met, Met::Map { .. }) && is_above_ground(found.point))
    );
}

#[test]
fn a_match_that_changes_what_surfaces_block_is_recorded_and_replayed_exactly() {
    let file = record_with_properties();
    assert_has_properties(&file);
    let verification = verify(&file);
    assert!(verification.diverged_at.is_none() && verification.ticks > 256, "{verification:?}");
}

#[test]
fn sample_of_format_2_opens_whole() {
    assert_eq!(FORMAT_2[12..16], 2_u32.to_le_bytes());
    assert_has_properties(FORMAT_2);
    let mut reader = Reader::new(FORMAT_2).unwrap();
    let joined =
        (&mut reader).filter(|entry| matches!(entry.as_ref().unwrap(), Entry::Joined { .. })).count();
    assert_eq!(
        (joined, reader.is_truncated(), reader.settings().unwrap().drive.mode),
        (3, false, Drive::Buffered)
    );
}

#[test]
#[ignore = "it writes the sample of the current format"]
fn write_the_sample_of_the_current_format() {
    let path =
        format!("{}/tests/samples/format-{}.rec", env!("CARGO_MANIFEST_DIR"), tickshot::recording::FORMAT);
    // CI runs the ignored tests too, so a sample that exists is left alone and is not an error.
    if std::fs::read(&path).unwrap_or_default().is_empty() {
        std::fs::write(path, record_with_properties()).unwrap();
    } else {
        eprintln!("{path} was kept. To replace it, empty it first, unless its format is released.");
    }
}
