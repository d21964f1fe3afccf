//! Tests of markers, of loading from bytes, and of what the hash covers.

use serde_json::json;
use tickshot_sim::map::{MarkerKind, Property};

use super::level::*;
use super::*;

fn teams(model: &MapModel) -> Vec<Option<u8>> {
    model.spawns.iter().map(|(_, spawn)| spawn.team).collect()
}

#[test]
fn named_empties_are_markers_with_their_custom_properties() {
    let extras = json!({ "radius": 4, "label": "Mid", "open": true, "tint": [1, 0, 0], "door": { "speed": 2 }, "no": null });
    let nodes = json!([
        { "name": "Flag", "translation": [1, 2, 3], "rotation": [0, 1, 0, 0], "extras": extras },
        { "name": "Site_B", "translation": [5, 0, 5] },
        { "name": "Trigger_Exit", "translation": [0, 1, -5], "scale": [4, 1, 0.5], "rotation": [0, 0.707, 0, 0.707] },
        { "name": "Pit", "scale": [2, 2, 2], "extras": { "marker": "kill" } },
        { "name": "Weapon_Spawn" },
        { "name": "Empty.003" },
        { "name": "Sun", "extensions": { "KHR_lights_punctual": { "light": 0 } } },
    ]);
    let model = gltf_yard(nodes, &[]);
    let kinds: Vec<_> =
        model.markers().iter().map(|marker| format!("{} {}", marker.name, marker.kind)).collect();
    assert_eq!(
        kinds,
        ["Flag other", "Pit kill", "Site_B site", "Trigger_Exit trigger", "Weapon_Spawn other"]
    );
    let flag = marker(&model, "Flag");
    assert_eq!((flag.position, flag.yaw_rad.abs().to_degrees().round()), (Vec3::new(1., 2., 3.), 180.0));
    assert_eq!(flag.properties.keys().collect::<Vec<_>>(), ["door.speed", "label", "open", "radius", "tint"]);
    assert_eq!(flag.property("tint").and_then(Property::as_vec3), Some(Vec3::X));
    let exit = marker(&model, "Trigger_Exit");
    assert_eq!([[0.4, 1.9, -8.9], [0.6, 1., -5.]].map(|point| exit.contains(point.into())), [true, false]);
}

#[test]
fn teams_come_from_names_groups_and_properties() {
    let spawns = |names: [&str; 2]| {
        let nodes = json!([{ "name": names[0], "translation": [1, 0, 0] }, { "name": names[1], "translation": [2, 0, 0] }]);
        teams(&gltf_yard(nodes, &[]))
    };
    for names in [
        ["Spawn_Red_1", "SpawnBlue.002"],
        ["T_Spawn", "CT_Spawn"],
        ["Spawn_Team1", "Spawn_Team2"],
        ["spawn_team_0", "spawn_team_1"],
        ["TeamA_Spawn", "TeamB_Spawn"],
        ["info_player_terrorist", "info_player_counterterrorist"],
    ] {
        assert_eq!(spawns(names), [Some(0), Some(1)], "{names:?}");
    }
    assert_eq!(spawns(["Spawn_A", "SpawnPoint_2"]), [None, None]);
    let nodes = json!([
        { "name": "Spawns_Defenders", "children": [2] },
        { "name": "Balcony", "translation": [1, 0, 0] },
        { "name": "Spawn", "translation": [2, 0, 0], "extras": { "team": 3 } },
        { "name": "Spawn", "translation": [4, 0, 0], "extras": { "team": "red" } },
    ]);
    assert_eq!(teams(&gltf_yard(nodes, &[])), [Some(1), Some(3), Some(0)]);
}

#[test]
fn a_team_comes_from_a_group_that_is_named_for_it_and_from_a_property_in_any_case() {
    let nodes = json!([
        { "name": "RedTeam", "children": [2] },
        { "name": "Spawn", "translation": [1, 0, 0] },
        { "name": "Blue_Building", "children": [4] },
        { "name": "Spawn.001", "translation": [2, 0, 0] },
        { "name": "Spawn.002", "translation": [4, 0, 0], "extras": { "Team": 3 } },
    ]);
    assert_eq!(teams(&gltf_yard(nodes, &[])), [Some(0), None, Some(3)]);
}

#[test]
fn the_empties_under_a_spawn_node_are_points_only_if_it_is_a_group_of_them() {
    let empty = |name: &str, x: f32| json!({ "name": name, "translation": [x, 0, 0] });
    let mesh = |name: &str| json!({ "name": name, "mesh": 1 });
    for (parent, children, expected) in [
        ("Spawn_Red", [empty("Head", 0.), empty("Direction", 3.)], &["Spawn_Red"][..]),
        ("PlayerStart", [empty("Arrow", 0.), empty("Feet", 0.)], &["PlayerStart"]),
        ("Spawn_Red", [empty("Yard", 3.), empty("Balcony", 6.)], &["Balcony", "Yard"]),
        ("Spawns", [empty("Arrow", 0.), empty("Head", 1.)], &["Arrow", "Head"]),
        ("SpawnArea", [mesh("Crate"), empty("Reverb", 4.)], &[]),
        ("SpawnArea", [empty("Spawn", 1.), empty("ReflectionProbe", 4.)], &["Spawn"]),
    ] {
        let nodes = json!([{ "name": parent, "children": [2, 3] }, children[0], children[1]]);
        let model = gltf_yard(nodes.clone(), &[(block(), json!({ "name": "wood" }))]);
        let mut names: Vec<_> = model.spawns.iter().map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        assert_eq!(names, expected, "{nodes}");
    }
}

#[test]
fn a_spawn_volume_is_filled_with_points() {
    let model = yard(&[object("SpawnZone_Blue", "", &cuboid([2., 0., 2.], [8., 3., 5.]))]);
    assert_eq!((teams(&model), model.fixed.triangles.len()), (vec![Some(1); 8], 12));
    assert!(model.spawns.iter().all(|(_, spawn)| marker(&model, "SpawnZone_Blue").contains(spawn.position)));
}

#[test]
fn a_group_gives_its_name_to_its_one_mesh_but_not_to_the_scenery_in_it() {
    let meshes = [(block(), json!({ "name": "wood" }))];
    for (group, children, expected) in [
        ("Trigger_Exit", &["Cube"][..], NONE),
        ("Triggers", &["Exit", "Entry"], NONE),
        ("BombSite_A", &["Object_4"], NONE),
        ("BombSite_A", &["Cube.001", "Cube.002"], ALL),
        ("Spawn_Room", &["Door"], ALL),
        ("Sky", &["Bridge"], ALL),
        ("OutOfBounds", &["Mountain", "Car"], ALL),
        ("DoorTrigger", &["Portcullis"], ALL),
        ("Red_Spawn", &["Door"], ALL),
    ] {
        let mut nodes =
            vec![json!({ "name": group, "children": (2..2 + children.len()).collect::<Vec<_>>() })];
        nodes.extend(children.iter().map(|name| json!({ "name": name, "mesh": 1 })));
        assert_eq!(blocked(&gltf_yard(json!(nodes), &meshes)), expected, "{group} {children:?}");
    }
}

#[test]
fn visible_water_ladders_and_site_floors_stay_and_mark_the_space_at_them() {
    let surface = quad([[4., 3., 4.], [4., 3., 8.], [8., 3., 8.], [8., 3., 4.]]);
    let model = yard(&[
        object("Pool", "Water", &surface),
        object("Wood_Ladder", "wood", &block()),
        object("Site_A", "concrete", &cuboid([-9., 0., 4.], [-4., 0.5, 9.])),
        object("Tank", "Steel_WaterTank", &cuboid([9., 0., -9.], [10., 1., -8.])),
    ]);
    assert_eq!((model.markers().len(), model.fixed.triangles.len(), blocked(&model)), (3, 50, ALL));
    let pool = blocked_between(&model, [5., 4., 6.], [5., 2., 6.]);
    assert!(pool.contains(BULLETS) && !pool.contains(PLAYERS));
    for (name, kind, inside, outside) in [
        ("Pool", MarkerKind::Water, [5., 2., 6.], [5., 3.1, 6.]),
        ("Wood_Ladder", MarkerKind::Ladder, [0., 1., -4.7], [0., 1., -4.]),
        ("Site_A", MarkerKind::Site, [-6., 2., 6.], [-3., 2., 6.]),
    ] {
        let marker = marker(&model, name);
        assert_eq!(
            (marker.kind, marker.contains(inside.into()), marker.contains(outside.into())),
            (kind, true, false)
        );
    }
}

#[test]
fn a_kill_volume_may_reach_past_the_range_of_the_map() {
    let model =
        yard(&[object("KillZone", "", &cuboid([-20_000., -30., -20_000.], [20_000., -20., 20_000.]))]);
    assert!(marker(&model, "KillZone").contains(Vec3::new(8_000., -25., 3.)));
    let hurt = |damage| {
        let nodes = json!([{ "name": "trigger_hurt", "mesh": 1, "extras": { "dmg": damage } }]);
        gltf_yard(nodes, &[(block(), json!({}))]).markers()[0].kind
    };
    assert_eq!([hurt(5), hurt(1_000)], [MarkerKind::Trigger, MarkerKind::Kill]);
}

#[test]
fn the_config_adds_markers_and_team_spawn_points() {
    let table = "spawns = [{ position_m = [1, 0, 1], team = 1 }]\n\
                 [[markers]]\nname = 'A'\nkind = 'site'\nposition_m = [0, 1, 0]\nsize_m = [8, 2, 2]\nyaw_deg = 90\n\
                 team = 1\nproperties = { fuse_s = 40, callout = 'long' }";
    let model = yard_with(&[object("Spawn", "", &block())], table).unwrap();
    let [site] = model.markers() else { panic!("{:?}", model.markers()) };
    assert_eq!([[0., 1., 3.9], [1.1, 1., 0.]].map(|point| site.contains(point.into())), [true, false]);
    assert_eq!((site.property("fuse_s"), site.team), (Some(&Property::Number(40.0)), Some(1)));
    assert_eq!(teams(&model), [Some(1)]);
    let retyped = yard_with(&[], &table.replace("'A'", "'Cafe\u{301}\u{a0}A'")).unwrap();
    assert_eq!(retyped.markers()[0].name, "Caf\u{e9} A");
}

#[test]
fn too_many_markers_or_properties_are_cut_or_refused() {
    let many = |name: &str| json!(vec![json!({ "name": name }); 16_385]);
    let model = gltf_yard(many("Socket"), &[]);
    assert_eq!(model.markers(), []);
    assert_warned(&model.warnings(), "more than 16384 markers");
    assert_refused(yard_with(&["o Site\nv 0 0 0\n".repeat(16_385)], ""), "limit of 16384 markers");
    assert_refused(yard_with(&["o Spawn\nv 0 0 0\n".repeat(4_097)], ""), "limit of 4096 spawn points");

    let mut extras: serde_json::Map<_, _> =
        (0..70).map(|index| (format!("key{index}"), json!(index))).collect();
    extras.insert("a_script".into(), json!("x".repeat(2_000)));
    let model = gltf_yard(json!([{ "name": "Flag", "extras": extras }]), &[]);
    assert_eq!((model.markers()[0].properties.len(), model.markers()[0].property("a_script")), (64, None));
    assert_eq!(model.warnings().len(), 2);
}

#[test]
fn the_hash_covers_markers_and_properties_but_not_where_players_can_stand() {
    let hash = |objects: &[&String], table: &str, movement: &Movement| {
        let text = objects.iter().fold(object("Ground", "", &ground()), |text, object| text + object);
        load_map_from_bytes(text.as_bytes(), &toml::from_str(table).unwrap(), movement).unwrap().hash
    };
    let usual = Movement::default();
    let [wall, hull, exit, entry] =
        ["Wall", "UCX_Wall", "Trigger_Exit", "Trigger_Entry"].map(|name| object(name, "", &block()));
    let site = "markers = [{ name = 'A', kind = 'site', position_m = [0, 0, 0], properties = { n = 1 } }]";
    let hashes = [
        hash(&[&wall], "", &usual),
        hash(&[&hull], "", &usual),
        hash(&[&exit], "", &usual),
        hash(&[&entry], "", &usual),
        hash(&[&wall], "parts = [{ nodes = ['Wall'], blocks_sight = false }]", &usual),
        hash(&[&wall], site, &usual),
        hash(&[&wall], &site.replace("n = 1", "n = 2"), &usual),
    ];
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), hashes.len());
    assert_eq!(hash(&[&exit, &entry, &hull], "", &usual), hash(&[&hull, &entry, &exit], "", &usual));
    let mut wide = Movement::default();
    wide.radius_m *= 1.5;
    for table in ["", "spawns = [{ position_m = [0, 1, -4.9] }]"] {
        assert_eq!(hash(&[&wall], table, &wide), hash(&[&wall], table, &usual), "{table}");
    }
}

#[test]
fn a_map_from_bytes_equals_its_file_and_never_opens_another() {
    let builder = super::gltf::GltfBuilder::new(&[[-9., 0., -9.], [-9., 0., 9.], [9., 0., 0.]]);
    for (name, bytes) in [("a.glb", builder.glb()), ("a.gltf", include_bytes!("levels/meadow.gltf").to_vec())]
    {
        let (settings, _folder) = write_files(&[(name, &bytes)]);
        let from_bytes = load_map_from_bytes(&bytes, &MapSettings::default(), &Movement::default()).unwrap();
        assert_eq!(from_bytes.hash, load_map(&settings, &Movement::default()).unwrap().hash);
        assert!(from_bytes.spawns_are_guessed);
    }
    let text = builder.text("a.bin");
    let (settings, _folder) = write_files(&[("a.gltf", &text), ("a.bin", &builder.bytes)]);
    assert!(MapModel::read(&settings).is_ok());
    assert_refused(MapModel::from_bytes(&text, &settings), "must be one file");
    assert_refused(MapModel::from_bytes(b"PK\x03\x04", &MapSettings::default()), "map: is a zip archive");
}
