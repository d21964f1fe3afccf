//! Tests of spawn points, movers and the map hash.

use serde_json::json;
use tickshot_sim::map::Surface;

use super::gltf::GltfBuilder;
use super::*;

const FLOOR: &str = "o Floor\nv -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n";
const LIFT: &str = "o Goods lift\nv 9 1 9\nv 9 1 11\nv 11 1 9\nf -3 -2 -1\n";

pub(super) fn floor() -> GltfBuilder {
    let [a, b, c, d] = [[-20., 0., -20.], [-20., 0., 20.], [20., 0., 20.], [20., 0., -20.]];
    GltfBuilder::new(&[c, d, a, b, c, a])
}

pub(super) fn load(name: &str, content: impl AsRef<[u8]>, table: &str) -> Result<LoadedMap, LoadError> {
    let (written, _folder) = write_files(&[(name, content.as_ref())]);
    load_map(&MapSettings { file: written.file, ..toml::from_str(table).unwrap() }, &Movement::default())
}

/// Each spawn point's position in decimetres, and its yaw in degrees.
fn spawns(loaded: &LoadedMap) -> Vec<([i32; 3], i32)> {
    let rounded = |spawn: &Spawn| {
        ((spawn.position * 10.0).round().as_ivec3().into(), spawn.yaw_rad.to_degrees().round() as i32)
    };
    loaded.map.spawns.iter().map(rounded).collect()
}

#[test]
fn named_objects_are_spawn_points_and_not_solid_unless_they_are_large() {
    let marker = "o Spawn.001\nv 1 1 1\nv 3 1 1\nv 2 2 3\nf -3 -2 -1\n";
    let others =
        "o spawn b\nv 7 1 7\no spawn_lost\nv 90 0 0\no SpawnRoom\nv 9 0 0\nv 15 0 0\nv 9 3 0\nf -3 -2 -1";
    let loaded = load("yard.obj", format!("{FLOOR}{marker}{others}"), "").unwrap();
    assert_eq!(spawns(&loaded), [([20, 0, 20], 0), ([70, 0, 70], 0)]);
    assert_eq!((loaded.map.geometry.triangles().count(), loaded.name.as_str()), (3, "yard"));
    assert_warned(&loaded.warnings, "\"spawn_lost\" is left out");
    assert!(loaded.decisions.iter().any(|it| it.name == "SpawnRoom" && it.action == Action::Solid));
}

#[test]
fn named_nodes_give_position_and_heading_and_a_folder_of_them_is_no_spawn_point() {
    let nodes = json!([
        { "mesh": 0 },
        { "name": "Spawns", "translation": [1, 0, 0], "children": [2, 3] },
        { "name": "spawn_red", "translation": [1, 1, 3], "rotation": [0, 0.707, 0, 0.707] },
        { "name": "Empty.004", "translation": [5, 0, 5] },
    ]);
    let loaded = load("a.glb", floor().with("/nodes", nodes).glb(), "").unwrap();
    assert_eq!(spawns(&loaded), [([20, 0, 30], 90), ([60, 0, 50], 0)]);
}

#[test]
fn declared_spawn_points_replace_named_ones_and_with_neither_the_ground_is_searched() {
    let table = "spawns = [{ position_m = [4, 1, -4], yaw_deg = -45 }]";
    assert_eq!(
        spawns(&load("a.obj", format!("{FLOOR}o spawn\nv 1 0 1"), table).unwrap()),
        [([40, 0, -40], -45)]
    );
    let found = spawns(&load("a.obj", FLOOR, "").unwrap());
    assert!(found.len() >= 16 && found.iter().all(|&([x, y, z], _)| y == 0 && x.abs().max(z.abs()) <= 200));
}

#[test]
fn a_map_with_nowhere_to_stand_is_refused_with_advice() {
    assert_refused(load("a.obj", FLOOR, "up = 'z'"), "40.0 m high: if that is wrong, set `scale`");
    assert_refused(
        load("a.obj", FLOOR, "spawns = [{ position_m = [99, 0, 0] }]"),
        "such as \"map.spawns[0]\"",
    );
}

#[test]
fn a_mover_is_declared_in_the_settings_or_in_extras_and_takes_its_children() {
    let table =
        "[[movers]]\nname = 'Goods lift'\ntravel_m = [0, 3, 0]\ntravel_s = 2\nrest_s = 0.5\nphase_s = 1";
    let extras =
        json!({ "travel_m": [0, 3, 0], "travel_s": 2, "rest_s": 0.5, "phase_s": 1, "lightmap": true });
    let nodes = |extras| json!([{ "mesh": 0 }, { "name": "Goods lift", "children": [2], "extras": extras }, { "mesh": 0 }]);
    for loaded in [
        load("a.obj", format!("{LIFT}{}", FLOOR.replace("1 2 3 4", "4 5 6 7")), table),
        load("a.glb", floor().with("/nodes", nodes(json!("a note"))).glb(), table),
        load("a.glb", floor().with("/nodes", nodes(extras)).glb(), ""),
    ] {
        let Map { geometry, movers, .. } = std::sync::Arc::into_inner(loaded.unwrap().map).unwrap();
        let motions: Vec<_> = movers
            .iter()
            .map(|mover| (mover.travel, mover.travel_ticks, mover.rest_ticks, mover.phase_ticks))
            .collect();
        assert_eq!((motions, geometry.triangles().count()), (vec![(3.0 * Vec3::Y, 256, 64, 128)], 2));
    }
    assert_refused(
        load("a.obj", format!("{FLOOR}{LIFT}"), &table.replace("Goods", "goods")),
        "mean \"Goods lift\"?",
    );
}

#[test]
fn an_impossible_setting_is_named() {
    let mover =
        |name, travel_s| format!("{{ name = '{name}', travel_m = [0, 30, 0], travel_s = {travel_s} }}");
    for (table, expected) in [
        ("scale = -1".to_owned(), "`map.scale` is -1"),
        ("spawns = [{ position_m = [0, nan, 0] }]".to_owned(), "`map.spawns[0].position_m` is NaN"),
        (format!("movers = [{}]", mover("a", 1)), "`map.movers[0].travel_s` makes for 30.0 m/s"),
        (format!("movers = [{0}, {0}]", mover("a", 9)), "`map.movers[1].name` is that of an earlier mover"),
    ] {
        assert_refused(load("a.obj", FLOOR, &table), expected);
    }
    assert!(
        toml::from_str::<MapSettings>("units = 'cm'").is_err()
            && toml::from_str::<MapSettings>("up = 'x'").is_err()
    );
}

#[test]
fn the_hash_follows_what_is_played_and_not_how_it_is_stored() {
    let hash = |name, content: &[u8], table| load(name, content, table).unwrap().hash;
    let plain = hash("a.obj", FLOOR.as_bytes(), "");
    let utf16: Vec<u8> = format!("\u{feff}{}", FLOOR.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(hash("b.obj", &utf16, ""), plain);
    assert_eq!(hash("c.glb", &floor().glb(), ""), plain);
    assert_eq!(hash("d.obj", FLOOR.replace("20", "2000").as_bytes(), "scale = 0.01"), plain);

    let yard = format!("{FLOOR}{LIFT}");
    let table = "spawns = [{ position_m = [1, 0, 1], yaw_deg = 10 }]\n\
                 movers = [{ name = 'Goods lift', travel_m = [0, 3, 0], travel_s = 4, rest_s = 5, phase_s = 6 }]";
    let changes = [
        ("", ""),
        ("v 20 0 20", "v 20 0 20.001"),
        ("f 1 2 3 4", "usemtl steel\nf 1 2 3 4"),
        ("o Floor", "usemtl wood"),
        ("o Floor", "usemtl glass"),
        ("v 9 1 9", "v 9 1 8"),
        ("[1, 0, 1]", "[2, 0, 1]"),
        ("yaw_deg = 10", "yaw_deg = 11"),
        ("[0, 3, 0]", "[0, 2, 0]"),
        ("travel_s = 4", "travel_s = 3"),
        ("rest_s = 5", "rest_s = 3"),
        ("phase_s = 6", "phase_s = 3"),
    ];
    let hashes = changes
        .map(|(old, new)| load("a.obj", yard.replace(old, new), &table.replace(old, new)).unwrap().hash);
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), changes.len());
}

#[test]
fn a_valid_map_built_in_code_is_used_as_given() {
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::ZERO, Vec3::ONE, Surface(1));
    let airborne = Spawn::new(Vec3::splat(50.0), 1.0);
    let build = |spawns: &[Spawn], names: &[&str]| {
        LoadedMap::from_mesh("range", &mesh, Vec::new(), spawns.to_vec(), names)
    };
    assert_eq!(build(&[airborne], &["earth", "wood"]).unwrap().map.spawns, [airborne]);
    assert_refused(build(&[airborne], &["earth"]), "range: has no name for surface 1");
    assert_refused(build(&[], &["earth", "wood"]), "needs at least one spawn point");
}
