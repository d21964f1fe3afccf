//! Surfaces that block only some of players, bullets and sight, from the config to the server, its clients and a
//! recording.

use std::sync::Arc;

use tickshot::arena::{Arena, ArenaSettings, Pose, Scenery, Shot, TargetId};
use tickshot::assets::{Config, Loaded};
use tickshot::client::{ClientSettings, Status};
use tickshot::glam::{Vec3, vec3};
use tickshot::simulated::{Simulation, SimulationSettings};
use tickshot::{BlockOverride, Blocks, Geometry, Hitbox, Map, Mesh, Shape, Surface};

use crate::harness::*;

/// An OBJ file of rectangles, each with its material and two opposite corners. Each is level or faces along Z.
fn obj(rectangles: &[(&str, [f32; 3], [f32; 3])]) -> String {
    let mut text = String::new();
    for &(material, [x0, y0, z0], [x1, y1, z1]) in rectangles {
        text += &format!("v {x0} {y0} {z0}\nv {x0} {y1} {z1}\nv {x1} {y1} {z1}\nv {x1} {y0} {z0}\n");
        text += &format!("usemtl {material}\nf -4 -3 -2 -1\n");
    }
    text
}

const FLOOR: (&str, [f32; 3], [f32; 3]) = ("concrete", [-20.0, 0.0, -20.0], [20.0, 0.0, 20.0]);

fn sheet(material: &str, z: f32) -> (&str, [f32; 3], [f32; 3]) {
    (material, [-20.0, 0.0, z], [20.0, 3.0, z])
}

/// Writes a map and a mod, and returns their folder with a config that names the map and continues with `rest`.
fn config(map: &str, material_mod: &str, rest: &str) -> (tempfile::TempDir, Config) {
    let folder = tempfile::tempdir().unwrap();
    let game = format!("[map]\nfile = 'level.obj'\n{rest}");
    for (name, text) in [("level.obj", map), ("mod.toml", material_mod), ("game.toml", &game)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let config = Config::load(folder.path().join("game.toml")).unwrap();
    (folder, config)
}

const WITH_MOD: &str = "[content]\nmods = 'mod.toml'\n";
const CURTAIN: &str = "[material.curtain]\nbase = 'drywall'\nblocks_players = false\nmeets_bullets = false";

#[test]
fn a_client_with_only_the_map_predicts_the_servers_mod_and_config_without_corrections() {
    let level = obj(&[FLOOR, sheet("curtain", -2.0), sheet("Brick_Illusion", -4.0), sheet("Bush", -6.0)]);
    let spawn = "spawns = [{ position_m = [0, 0, 0] }]\n";
    let properties =
        "[surfaces.properties]\n'*illusion' = { blocks_players = false }\nbush.blocks_players = true";
    let (_folder, server) = config(&level, CURTAIN, &format!("{spawn}{WITH_MOD}{properties}"));
    let Loaded { map: server_map, content, .. } = server.prepare().unwrap();
    let (_folder, client) = config(&level, "", spawn);
    let map = client.prepare().unwrap().map;
    assert_eq!(map.hash, server_map.hash);

    let sim = Simulation::new(&SimulationSettings::default(), &server_map, &content).unwrap();
    let mut harness = Harness { sim, map, client: ClientSettings::default(), events: Vec::new() };
    for index in 0..2 {
        harness.join(clean_link(100));
        harness.run_until(30.0, |harness| harness.sim.client(index).status() == Status::Playing);
    }
    harness.wait(2.0);
    // The second player steps aside, since both start at the only spawn point.
    harness.run(1.0, |index, _, _| intent(|intent| intent.right = index as f32));
    harness.wait(1.0);
    let before = harness.corrections(0);
    harness.run(3.0, |index, _, _| intent(|intent| intent.forward = 1.0 - index as f32));
    harness.wait(0.5);
    assert_eq!(harness.corrections(0), before);
    let feet = harness.sim.client(0).me().unwrap().feet;
    assert!((feet.z + 6.0 - content.movement.radius_m).abs() < 0.05, "{feet}");

    let client = harness.sim.client(0);
    let distances_m = [Blocks::SIGHT, Blocks::BULLETS, Blocks::PLAYERS]
        .map(|blocks| client.cast_ray(Vec3::Y, vec3(0.0, 1.0, -8.0), blocks).unwrap().distance_m);
    assert_eq!(distances_m, [2.0, 4.0, 6.0]);
    let first_map = Arc::clone(client.map());
    assert!(Arc::ptr_eq(&first_map, harness.sim.client(1).map()));
}

#[test]
fn spawn_points_stand_on_what_blocks_players_in_the_match() {
    let level = obj(&[FLOOR, ("curtain", [-20.0, 0.5, -20.0], [20.0, 0.5, 20.0])]);
    for spawns in ["", "spawns = [{ position_m = [0, 1, 0] }]\n"] {
        for (mods, expected_m) in [("", 0.5), (WITH_MOD, 0.0)] {
            let (_folder, config) = config(&level, CURTAIN, &format!("{spawns}{mods}"));
            let map = config.prepare().unwrap().map.map;
            let is_right = map.spawns.iter().all(|spawn| (spawn.position.y - expected_m).abs() < 0.02);
            assert!(is_right, "{spawns}{mods}: {:?}", map.spawns[0]);
        }
    }
}

#[test]
fn a_misspelt_property_is_refused_and_an_unused_pattern_gets_a_warning() {
    let text = "[surfaces.properties]\na = { block_sight = false }";
    let error = Config::from_text("game.toml", text).unwrap_err().to_string();
    assert!(error.starts_with("game.toml:2") && error.contains("`blocks_sight`"), "{error}");
    let config = Config::from_text("game.toml", &text.replace("block_", "blocks_")).unwrap();
    let (_, warnings) = config.content_for(&["wood"]).unwrap();
    assert_eq!(warnings, ["[surfaces.properties] has patterns that decide no surface of this map: \"a\""]);
}

#[test]
fn an_override_by_name_passes_over_a_hull_of_that_material_but_not_over_a_clip() {
    let config = Config::from_text("game.toml", "surfaces.properties.'*'.meets_bullets = true").unwrap();
    let names = ["Chainlink", "Chainlink", "clip"];
    let mut map = Map::new(Geometry::empty(), Vec::new(), Vec::new(), names.map(String::from).into());
    map.surface_overrides[1..].fill(BlockOverride::COLLISION_ONLY);
    let both = Blocks::PLAYERS | Blocks::BULLETS;
    assert_eq!(config.content_for(&names).unwrap().0.surface_blocks(&map), [both, Blocks::PLAYERS, both]);
}

/// An arena whose surfaces are wood, a hull, wood that players pass through, foliage and chain link.
fn arena(mesh: &Mesh) -> Arena {
    let text =
        "[surfaces.properties]\nhull = { meets_bullets = false }\nwood_visible = { blocks_players = false }";
    let names = ["wood", "hull", "wood_visible", "Oak_Leaves", "Chainlink_Fence"];
    let scenery = Scenery::Triangles(&mesh.triangles, &names);
    Arena::new(&Config::from_text("game.toml", text).unwrap(), scenery, &ArenaSettings::default()).unwrap()
}

/// Fires a rifle at a target that stands at the origin, and returns the energy of its hit.
fn energy_j(arena: &mut Arena, shapes: &[Shape], from: Vec3, direction: Vec3) -> Option<f32> {
    let hitboxes: Vec<_> = shapes.iter().map(|&shape| Hitbox::new(shape, 1.0)).collect();
    arena.pose(TargetId(1), &Pose::new(ms(0), Vec3::ZERO, &hitboxes)).unwrap();
    arena.fire(&Shot::new(0, arena.ammo("5.56x45").unwrap(), from, direction, ms(0))).unwrap();
    arena.advance(ms(100)).unwrap();
    arena.hits().first().map(|hit| hit.energy_j)
}

#[test]
fn what_does_not_meet_bullets_changes_no_thickness_even_if_it_shares_vertices() {
    let min = vec3(-1.0, 0.0, 3.0);
    let max = vec3(1.0, 2.0, 3.1);
    let mut door = Mesh::default();
    door.add_box(min, max, Surface(0));
    let mut dressed = Mesh::default();
    dressed.add_box(min, max, Surface(1));
    dressed.add_box(min.with_z(max.z), max.with_z(6.0), Surface(3));
    dressed.add_box(min.with_z(2.0), max, Surface(4));
    dressed.triangles.extend(&door.triangles);
    let ball = [Shape::Sphere { center: Vec3::Y, radius_m: 0.3 }];
    let [bare_j, dressed_j] = [door, dressed].map(|mesh| {
        let mut arena = arena(&mesh);
        let energy_j = energy_j(&mut arena, &ball, vec3(0.1, 1.0, 9.0), Vec3::NEG_Z).unwrap();
        let [impact] = arena.impacts() else { panic!("{:?}", arena.impacts()) };
        assert!((impact.thickness_m - 0.1).abs() < 1e-3, "{impact:?}");
        energy_j
    });
    assert_eq!(bare_j, dressed_j);
}

#[test]
fn a_limb_is_cut_off_only_by_a_visible_wall_that_keeps_the_torso_out() {
    let center = vec3(-0.5, 1.0, 0.0);
    let body = [
        Shape::Sphere { center, radius_m: 0.25 },
        Shape::Capsule { a: center, b: vec3(0.6, 1.0, 0.0), radius_m: 0.05 },
    ];
    // Each layer is a surface and the position of its near face.
    let cases: [(&[(u16, f32)], bool); 7] = [
        (&[(0, 0.0)], false),
        (&[(2, 0.0)], true),
        (&[(3, 0.0)], true),
        (&[(4, 0.0)], true),
        (&[(2, 0.0), (1, 0.0)], false),
        (&[(2, 0.0), (1, -0.15)], false),
        (&[(2, 0.0), (1, 1.0)], true),
    ];
    for (layers, is_hit) in cases {
        let mut mesh = Mesh::default();
        for &(surface, x) in layers {
            mesh.add_box(vec3(x, 0.0, -9.0), vec3(x + 0.1, 3.0, 9.0), Surface(surface));
        }
        let hit = energy_j(&mut arena(&mesh), &body, vec3(0.4, 2.0, 0.0), Vec3::NEG_Y);
        assert_eq!(hit.is_some(), is_hit, "{layers:?}");
    }
}
