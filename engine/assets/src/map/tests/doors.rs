//! Tests of doors and breakable parts, as the config and a file's custom properties declare them.

use serde_json::{Value, json};
use tickshot_sim::map::Operator;

use super::play::{floor, load};
use super::*;

const DOOR_OBJ: &str =
    "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\no Door\nv 1 0 2\nv 2 0 2\nv 2 2 2\nf 5 6 7\n";

/// A glTF file with a floor, and a small copy of it called `Door` whose origin is at (1, 0, 2).
fn door_gltf(extras: Value) -> Vec<u8> {
    let door = json!({ "name": "Door", "mesh": 0, "translation": [1, 0, 2], "scale": [0.05, 1, 0.05], "extras": extras });
    floor().with("/nodes", json!([{ "mesh": 0 }, door])).glb()
}

#[test]
fn a_door_is_declared_in_the_settings_or_in_extras_and_a_gltf_node_is_hinged_at_its_origin() {
    let table = "[[movers]]\nname = 'Door'\nswing_deg = 90\ntravel_s = 0.5\noperated_by = 'use-key'\n\
                 both_ways = true\ndelay_s = 0.25\nbreak_hits = 7\n";
    let extras = json!({
        "swing_deg": 90, "travel_s": 0.5, "operated_by": "use-key", "both_ways": 1, "delay_s": 0.25, "break_hits": 7,
    });
    for loaded in [
        load("a.obj", DOOR_OBJ, &format!("{table}hinge_m = [1, 0, 2]")),
        load("a.glb", door_gltf(json!({})), table),
        load("a.glb", door_gltf(extras), ""),
    ] {
        let loaded = loaded.unwrap();
        let [door] = &loaded.map.movers[..] else { panic!("one mover") };
        assert_eq!((door.name.as_str(), door.operator), ("Door", Operator::UseKey));
        assert_eq!((door.travel_ticks, door.delay_ticks, door.break_hits), (64, 32, Some(7)));
        // Seen from above, a positive angle turns +X to -Z.
        let edge_at = |position: f32| door.placement(position).to_world(Vec3::new(2.0, 1.0, 2.0));
        assert!(edge_at(1.0).distance(Vec3::new(1.0, 1.0, 1.0)) < 1e-5);
        assert!(door.hinge().unwrap().both_ways && edge_at(-1.0).distance(Vec3::new(1.0, 1.0, 3.0)) < 1e-5);
    }
}

#[test]
fn a_breakable_part_is_declared_in_the_settings_or_in_extras_and_changes_the_hash() {
    let parts = [
        (load("a.glb", door_gltf(json!({})), "breakables = [{ name = 'Door' }]"), 1),
        (load("a.glb", door_gltf(json!({ "break_hits": 1 })), ""), 1),
        (load("a.glb", door_gltf(json!({ "break_hits": 0 })), ""), 0),
    ];
    let hashes = parts.map(|(loaded, hits)| {
        let loaded = loaded.unwrap();
        assert_eq!((loaded.map.movers[0].break_hits, loaded.map.movers[0].can_move()), (Some(hits), false));
        loaded.hash
    });
    assert!(hashes[0] == hashes[1] && hashes[1] != hashes[2]);
}

#[test]
fn a_door_that_makes_no_sense_is_refused_with_the_key_at_fault() {
    for (keys, expected) in [
        ("swing_deg = 90", "`hinge_m` must be given"),
        ("swing_deg = 90, travel_m = [1, 0, 0]", "travel_m` is only for a mover that has no `swing_deg`"),
        ("travel_m = [1, 0, 0], both_ways = true", "both_ways` is only for a mover that has `swing_deg`"),
        ("travel_m = [1, 0, 0], delay_s = 0.5", "delay_s` is only for"),
        ("travel_m = [1, 0, 0], operated_by = 'rules', rest_s = 1", "rest_s` is only for"),
        ("swing_deg = 90, hinge_m = [1, 0, 2], hinge_axis = [0, 0, 0]", "hinge_axis` must be a direction"),
        ("swing_deg = 400, hinge_m = [1, 0, 2]", "swing_deg`"),
        ("swing_deg = 90, hinge_m = [22, 0, 2]", "`travel_s` makes for 33.0 m/s"),
    ] {
        let table = format!("movers = [{{ name = 'Door', travel_s = 1, {keys} }}]");
        assert_refused(load("a.obj", DOOR_OBJ, &table), expected);
    }
    assert_refused(load("a.obj", DOOR_OBJ, "breakables = [{ name = 'Dor' }]"), "did you mean \"Door\"?");
    assert_refused(
        load("a.obj", DOOR_OBJ, "breakables = [{ name = 'Door' }, { name = 'Door' }]"),
        "breakables[1].name",
    );
    assert_refused(load("a.glb", door_gltf(json!({ "break_hits": -1 })), ""), "must be a whole number");
    assert_refused(load("a.glb", door_gltf(json!({ "travel_s": 1 })), ""), "needs `travel_m` to slide");
}
