//! Tests of exporters' conventions, and of the config's patterns that override them.

use serde_json::json;
use tickshot_sim::map::{MarkerKind, Surface};

use super::level::*;
use super::*;

fn sample(bytes: &[u8]) -> MapModel {
    MapModel::from_bytes(bytes, &MapSettings::default()).unwrap()
}

fn actions(model: &MapModel) -> Vec<(&str, Action)> {
    model.decisions().iter().map(|decision| (decision.name.as_str(), decision.action)).collect()
}

#[test]
fn the_sample_levels_block_what_their_makers_meant() {
    let meadow = sample(include_bytes!("levels/meadow.gltf"));
    assert_eq!((blocked(&meadow), actions(&meadow)), (NONE, vec![("TallGrass", Action::NonSolid)]));
    let doorway = sample(include_bytes!("levels/trigger.obj"));
    assert_eq!((blocked(&doorway), marker(&doorway, "entity1_brush0").kind), (NONE, MarkerKind::Trigger));
    let door = sample(include_bytes!("levels/spawn_room_door.obj"));
    let middle = door.decisions()[0].bounds.min.midpoint(door.decisions()[0].bounds.max);
    assert_eq!(blocked_between(&door, (middle - 0.4).into(), (middle + 0.4).into()), ALL);
    assert_eq!(door.spawn_count(), 0);
    let skybox = sample(include_bytes!("levels/skybox.obj"));
    assert_eq!(
        (skybox.fixed.bounds().max.x, skybox.bounds().max.x, skybox.triangle_count()),
        (15.0, 100.0, 72)
    );
    assert_eq!(actions(&sample(include_bytes!("levels/carved.obj"))), []);
}

#[test]
fn bullets_meet_the_same_door_with_and_without_its_hull() {
    let materials = |bytes, blocks| {
        let map = sample(bytes).build().unwrap();
        let mut met = Vec::new();
        map.geometry.crossings_of(Vec3::new(0.1, 1., 0.), Vec3::new(0.1, 1., -9.), blocks, |crossing| {
            met.push(map.surface_names[usize::from(crossing.surface.0)].clone());
        });
        met
    };
    assert_eq!(materials(include_bytes!("levels/door.obj").as_slice(), BULLETS), ["wood", "wood"]);
    assert_eq!(materials(include_bytes!("levels/door_with_hull.obj"), BULLETS | SIGHT), ["wood", "wood"]);
    assert_eq!(materials(include_bytes!("levels/door_with_hull.obj"), PLAYERS), ["default", "default"]);
}

#[test]
fn a_name_decides_only_when_its_words_mean_it() {
    for (expected, names) in [
        (
            NONE,
            "Wall-noimp Wall_NoImp.001 Wall$noimp_old Nav-navmesh Box-occonly NavMesh Skybox SM_SkySphere sky_dome.002",
        ),
        (
            NONE,
            "Trigger_Exit Trigger_Door DoorTrigger trigger_multiple KillZone kill_volume.001 DeathPlane Kill_Floor",
        ),
        (
            NONE,
            "SpawnPoint_3 Spawner Spawn.004 CT_Spawn PlayerStart info_player_deathmatch BombSite_A Ladder_Volume",
        ),
        (
            PLAYERS,
            "Wall-colonly Wall_ConvColOnly.001 Wall-colonly_Cube.004 UCX_Wall UBX_Wall_01 usp_ball UCP_Post.003",
        ),
        (PLAYERS, "PlayerClip Invisible_Wall_2 BlockingVolume"),
        (
            ALL,
            "Wall-col Wall-convcol.001 Box-occ Crate-rigid Wall_Collision Temple_Col_01 Rock_LOD1 Melody2 Oak_Door",
        ),
        (ALL, "SpawnRoom_Door Spawn_Crate Spawn_Fountain Respawn_Sign Skyscraper Skylight_Frame Sky_Bridge"),
        (
            ALL,
            "Paperclip Skip_Bin Clipboard Trigger_Guard Gun_Trigger TriggerRoom_Wall Killhouse KillZone_Sign Skill",
        ),
        (
            ALL,
            "Construction_Site Site_A_Crate Ladder Water_Tank Power_Plant Hint Origin Flower_Pot Grass_Block",
        ),
    ] {
        for name in names.split(' ') {
            assert_eq!(blocked(&yard(&[object(name, "brick", &block())])), expected, "{name}");
        }
    }
}

#[test]
fn a_tool_texture_is_known_under_any_path_and_prefix_but_not_as_part_of_a_word() {
    for (expected, materials) in [
        (
            NONE,
            "trigger AAATRIGGER common/trigger TOOLS\\TOOLSTRIGGER M_Trigger trigger.001 hint tools/toolshint skip",
        ),
        (
            NONE,
            "e1u1/skip origin textures/common/areaportal common/nodrawnonsolid tools/toolsnpcclip common/ladder",
        ),
        (
            PLAYERS,
            "clip CLIP.png playerclip player_clip tools/toolsclip tools_toolsplayerclip common/clip_metal",
        ),
        (PLAYERS | BULLETS, "weapclip common/full_clip tools/toolsblockbullets nodraw textures/common/caulk"),
        (
            ALL,
            "Paperclip Skip_Bin clipboard eclipse props/skip Original Sky_Blue Skyscraper hinterland ladder tools/toolsblack",
        ),
    ] {
        for material in materials.split(' ') {
            assert_eq!(
                blocked(&yard(&[object("entity0_brush1", material, &block())])),
                expected,
                "{material}"
            );
        }
    }
}

#[test]
fn a_face_that_is_not_drawn_closes_its_solid_with_the_material_of_the_rest() {
    let brush = |first: &str, rest: &str| {
        let mut sides = block();
        let front = Mesh { triangles: sides.triangles.split_off(10) };
        yard(&[object("brush", first, &front) + &faces(rest, &sides)])
    };
    for hidden in ["tools/toolsnodraw", "common/caulk", "skip"] {
        let model = brush("wood", hidden);
        assert_eq!(model.surface_names(), ["concrete", "wood"]);
        assert_eq!(
            model.fixed.triangles.iter().filter(|triangle| triangle.surface == Surface(1)).count(),
            12
        );
        assert!(model.written().material_names.iter().any(|name| name == hidden));
    }
    assert_eq!(blocked(&brush("hint", "skip")), NONE);
    assert_eq!(blocked(&brush("clip", "skip")), PLAYERS);
    assert!(marker(&brush("trigger", "nodraw"), "brush").contains(Vec3::new(0., 1., -5.5)));
}

#[test]
fn a_hull_shapes_movement_only_for_the_mesh_that_it_names_and_overlaps() {
    let hull = cuboid([-1., 0., -6.], [1., 1., -5.]);
    for (hull_name, mesh_name, expected) in [
        ("UCX_Crate", "Crate", BULLETS | SIGHT),
        ("UBX_Crate_00", "Crate", BULLETS | SIGHT),
        ("UCX_SM_Crate_01", "SM_Crate_01.002", BULLETS | SIGHT),
        ("UCX_Crate_LOD0_01", "Crate_LOD0", BULLETS | SIGHT),
        ("Crate-convcolonly.001", "Crate", BULLETS | SIGHT),
        ("UCX_Crate_01", "Crate_02", ALL),
        ("UCX_Crate", "Crate-col", ALL),
        ("Crate_Col", "Crate", ALL),
    ] {
        let model = yard(&[object(hull_name, "steel", &hull), object(mesh_name, "wood", &block())]);
        assert_eq!(blocked(&model), expected, "{hull_name}");
    }
    let elsewhere = cuboid([-1., 0., 5.], [1., 2., 6.]);
    assert_eq!(
        blocked(&yard(&[object("UCX_Crate", "", &elsewhere), object("Crate", "wood", &block())])),
        ALL
    );
    let twins = yard(&[object("Crate_Collision", "steel", &block()), object("Crate", "wood", &block())]);
    assert_eq!(actions(&twins), [("Crate_Collision", Action::PlayersOnly), ("Crate", Action::PlayersPass)]);

    let table = "movers = [{ name = 'Lift', travel_m = [0, 2, 0], travel_s = 1 }]";
    let lift = yard_with(&[object("UCX_Lift", "", &hull), object("Lift", "wood", &block())], table).unwrap();
    assert_eq!(lift.movers[0].mesh.triangles.len(), 24);
    let only_hulls = object("UCX_Ground", "", &ground()) + &object("UCX_Wall", "", &block());
    assert_eq!(blocked(&sample(only_hulls.as_bytes())), ALL);
}

#[test]
fn only_the_most_detailed_copy_of_a_mesh_is_kept() {
    let copies = ["Rock_LOD0", "Rock_LOD1", "rock_lod2.001", "Wall", "WallLOD1"]
        .map(|name| object(name, "", &block()));
    let left_out = ["Rock_LOD1", "rock_lod2.001", "WallLOD1"].map(|name| (name, Action::LeftOut));
    assert_eq!(actions(&yard(&copies)), left_out);
    let nodes =
        json!([{ "mesh": 1, "extensions": { "MSFT_lod": { "ids": [2] } } }, { "name": "Far", "mesh": 1 }]);
    assert_eq!(actions(&gltf_yard(nodes, &[(block(), json!({}))])), [("Far", Action::LeftOut)]);
}

#[test]
fn a_hidden_node_is_left_out_with_its_children_unless_it_is_a_hull() {
    for (mut parent, child, expected) in [
        (json!({ "extensions": { "KHR_node_visibility": { "visible": false } } }), "Wall", NONE),
        (json!({ "extensions": { "KHR_node_visibility": { "visible": true } } }), "Wall", ALL),
        (json!({ "extras": { "visible": 0 } }), "Wall", NONE),
        (json!({ "extras": { "hide_render": true } }), "Wall", NONE),
        (json!({ "extras": { "hidden": false, "visible": "yes" } }), "Wall", ALL),
        (json!({ "extras": { "hidden": true } }), "UCX_Wall", PLAYERS),
        (json!({ "name": "Old-noimp" }), "UCX_Wall", NONE),
    ] {
        parent["children"] = json!([2]);
        let nodes = json!([parent, { "name": child, "mesh": 1 }]);
        assert_eq!(blocked(&gltf_yard(nodes.clone(), &[(block(), json!({}))])), expected, "{nodes}");
    }
}

#[test]
fn transparent_materials_do_not_block_sight_and_only_foliage_is_not_cover() {
    let masked = |name: &str| json!({ "name": name, "alphaMode": "MASK" });
    let transmits = json!({ "name": "Pane", "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } } });
    let mut crossed = card();
    crossed.triangles.extend(quad([[0., 0., -6.], [0., 0., -4.], [0., 2., -4.], [0., 2., -6.]]).triangles);
    for (node, mesh, material, expected) in [
        ("Plane", card(), masked("Grass"), NONE),
        ("Bush.003", card(), masked("Material.001"), NONE),
        ("Pine", card(), masked("Tree_Atlas"), NONE),
        ("Plane", crossed, masked("Atlas"), NONE),
        ("Plane", card(), masked("Decal_Blood"), NONE),
        ("Pine", cuboid([-0.5, 0., -6.], [0.5, 5., -5.]), masked("Tree_Atlas"), PLAYERS | BULLETS),
        ("Garden", card(), masked("Wood_Fence"), PLAYERS | BULLETS),
        ("Power_Plant", card(), masked("Grate"), PLAYERS | BULLETS),
        ("Plane", card(), json!({ "name": "Tinted", "alphaMode": "BLEND" }), PLAYERS | BULLETS),
        ("Plane", card(), json!({ "name": "Tinted-alpha" }), PLAYERS | BULLETS),
        ("Plane", card(), transmits, PLAYERS | BULLETS),
        ("Bush-col", card(), masked("Material"), PLAYERS),
        ("Plane", card(), json!({ "name": "Brick", "alphaMode": "OPAQUE" }), ALL),
    ] {
        let model = gltf_yard(json!([{ "name": node, "mesh": 1 }]), &[(mesh, material.clone())]);
        assert_eq!(blocked(&model), expected, "{node} {material}");
    }
    for material in [masked("Grass"), masked("Leaves"), masked("Metal_Grate"), json!({ "name": "Flowers" })] {
        let floor = quad([[-5., 3., -5.], [-5., 3., 5.], [5., 3., 5.], [5., 3., -5.]]);
        let model = gltf_yard(json!([{ "mesh": 1 }]), &[(floor, material.clone())]);
        assert!(
            blocked_between(&model, [1., 4., 0.], [1., 2., 0.]).contains(PLAYERS | BULLETS),
            "{material}"
        );
    }
}

#[test]
fn a_material_library_changes_what_blocks_sight_but_not_the_hash() {
    let text =
        format!("mtllib a.mtl\n{}{}", object("Ground", "", &ground()), object("Pane", "Tinted one", &card()));
    let from_bytes =
        load_map_from_bytes(text.as_bytes(), &MapSettings::default(), &Movement::default()).unwrap();
    assert_eq!(from_bytes.warnings, [""; 0]);
    for (statements, blocks_sight) in [
        ("d 0.5", false),
        ("Tr 0.3", false),
        ("map_d -clamp on holes.png", false),
        ("d 1.0\nTr 0.3", true),
        ("Tr 1", true),
        ("Kd 1 1 1\nnewmtl other\nd 0", true),
    ] {
        let library = format!("newmtl Tinted one\r\n\t{statements}");
        let (settings, _folder) = write_files(&[("a.obj", text.as_bytes()), ("a.mtl", library.as_bytes())]);
        let expected = if blocks_sight { ALL } else { PLAYERS | BULLETS };
        assert_eq!(blocked(&MapModel::read(&settings).unwrap()), expected, "{statements}");
        assert_eq!(load_map(&settings, &Movement::default()).unwrap().hash, from_bytes.hash);
    }
    assert_eq!(blocked(&yard(&[object("Plane", "grass", &card())])), NONE);
}

fn inside_out(mut mesh: Mesh) -> Mesh {
    for triangle in &mut mesh.triangles {
        triangle.corners.swap(1, 2);
    }
    mesh
}

/// A hemisphere that faces inward, and whose rim is at the level of the ground.
fn dome(radius_m: f32) -> Mesh {
    let point = |ring: i32, segment: i32| {
        let up = (ring as f32 * 22.5).to_radians();
        let around = ((segment % 12) as f32 * 30.0).to_radians();
        let across = if ring == 4 { 0.0 } else { up.cos() };
        radius_m * Vec3::new(across * around.cos(), up.sin(), across * around.sin())
    };
    let mut mesh = Mesh::default();
    for (ring, segment) in (0..4).flat_map(|ring| (0..12).map(move |segment| (ring, segment))) {
        let corners = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, around)| point(ring + up, segment + around));
        mesh.add_quad(corners, Surface(0));
    }
    mesh
}

#[test]
fn a_sky_of_any_size_is_left_out_without_a_name() {
    let cube = |half_m: f32| cuboid([-half_m; 3], [half_m; 3]);
    for sky in [inside_out(cube(20.)), inside_out(cube(50_000.)), cube(500.), dome(30.), dome(20_000.)] {
        let count = sky.triangles.len();
        let model = yard(&[object("Crate", "", &block()), object("Cube.001", "Material", &sky)]);
        assert_eq!(
            (actions(&model), model.triangle_count()),
            (vec![("Cube.001", Action::LeftOut)], 24 + count)
        );
    }
    // In an OBJ file, a sky may have the material of the object before it.
    for sky in [inside_out(cube(100.)), cube(500.), dome(20_000.)] {
        assert_eq!(yard(&[faces("concrete", &sky)]).fixed.triangles.len(), 12);
    }
    let sides = inside_out(cube(300.)).triangles;
    let sides: Vec<_> =
        sides.chunks(2).map(|side| object("Plane", "", &Mesh { triangles: side.to_vec() })).collect();
    assert_eq!(yard(&sides).fixed.triangles.len(), 12);
    let plain = quad([[-900., 0., -900.], [-900., 0., 900.], [900., 0., 900.], [900., 0., -900.]]);
    assert_eq!(
        actions(&yard(&[object("Plain", "", &plain), object("A", "", &dome(400.))])),
        [("A", Action::LeftOut)]
    );
}

#[test]
fn the_walls_of_a_sealed_room_are_never_a_sky() {
    let room = |half_m: f32, floor_m, height_m| {
        inside_out(cuboid([-half_m, floor_m, -half_m], [half_m, height_m, half_m]))
    };
    let mut floorless = room(15., 0., 40.);
    floorless.triangles.retain(|triangle| triangle.corners.iter().any(|corner| corner.y > 0.0));
    let carved = [object("Rock", "", &cuboid([-200.; 3], [200.; 3])), object("Hall", "", &room(15., 0., 6.))];
    for shell in [room(15., 0., 30.), room(60., -1., 60.), floorless, dome(14.)] {
        assert_eq!(actions(&yard(&[object("Sky_Lounge", "", &shell), object("Crate", "", &block())])), []);
    }
    assert_eq!(actions(&yard(&carved)), []);
    let hangar = object("Hangar", "", &room(150., 0., 300.)) + &object("Crate", "", &block());
    assert_eq!(actions(&sample(hangar.as_bytes())), []);
}

fn joined(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    Mesh { triangles: meshes.into_iter().flat_map(|mesh| mesh.triangles).collect() }
}

#[test]
fn a_sky_may_be_flat_or_have_two_layers() {
    let slabs = (0..3).flat_map(|axis| [(axis, -101.), (axis, 100.)]).map(|(axis, at_m)| {
        let [mut min, mut max] = [[-100.5; 3], [100.5; 3]];
        (min[axis], max[axis]) = (at_m, at_m + 1.);
        cuboid(min, max)
    });
    for sky in [
        inside_out(cuboid([-500., -20., -500.], [500., 100., 500.])),
        joined([dome(20_000.), inside_out(dome(20_000.))]),
        joined([dome(500.), inside_out(dome(501.))]),
        joined(slabs),
    ] {
        assert_eq!(yard(&[object("Sphere", "Material", &sky)]).fixed.triangles.len(), 12);
    }
    let plain = quad([[-900., 0., -900.], [-900., 0., 900.], [900., 0., 900.], [900., 0., -900.]]);
    let outward = yard(&[object("Plain", "", &plain), object("A", "", &inside_out(dome(400.)))]);
    assert_eq!(actions(&outward), [("A", Action::LeftOut)]);
}

#[test]
fn a_room_around_a_platform_stays_if_it_is_low_or_built_or_has_a_spawn_point() {
    let room = |height_m| inside_out(cuboid([-25., -5., -25.], [25., height_m, 25.]));
    let spawn = "o Spawn\nv 20 -5 20\n".to_owned();
    for (objects, triangles) in [
        (vec![object("A", "Material", &room(30.))], 12),
        (vec![object("A", "Material", &room(12.))], 24),
        (vec![object("A", "Brick", &room(30.))], 24),
        (vec![object("A", "Material", &room(30.)), spawn], 24),
    ] {
        assert_eq!(yard(&objects).fixed.triangles.len(), triangles);
    }
}

#[test]
fn a_sea_is_cut_to_the_range_of_the_map_and_anything_else_that_large_is_named() {
    let plane = quad([[-2e4, -2., -2e4], [-2e4, -2., 2e4], [2e4, -2., 2e4], [2e4, -2., -2e4]]);
    assert!(marker(&yard(&[object("Ocean", "Water", &plane)]), "Ocean").contains(Vec3::new(7e3, -3., 9.)));
    assert_refused(yard_with(&[object("Desert", "sand", &plane)], ""), "\"Desert\", which reaches 20000 m");
}

#[test]
fn the_material_decides_a_name_that_could_be_an_object_or_a_volume() {
    for (with_wood, with_placeholder, names) in [
        (ALL, NONE, "Trigger_Wall Trigger_Button BuyZone_Crate Site_A_Box Objective_Box Ladder_Area_Wall"),
        (ALL, NONE, "OutOfBounds_Mountains KillZone_Roof Trigger_Second_Floor Trigger_PressurePlate"),
        (ALL, NONE, "PostProcessVolume PainCausingVolume HurtZone DeathPit"),
        (ALL, PLAYERS, "Clip_Stairs"),
        (ALL, ALL, "TriggerRoom_Door SpawnRoom_Door Trigger_Guard KillZone_Sign Ammo_Clip"),
        (NONE, NONE, "Trigger_Exit SpawnPoint_3 OutOfBounds"),
        (PLAYERS, PLAYERS, "BlockingVolume"),
        (SIGHT, SIGHT, "func_illusionary"),
    ] {
        for name in names.split(' ') {
            let found =
                ["wood", "Material"].map(|material| blocked(&yard(&[object(name, material, &block())])));
            assert_eq!(found, [with_wood, with_placeholder], "{name}");
        }
    }
}

#[test]
fn an_ordinary_word_is_a_tool_texture_only_as_a_whole_word_among_tools() {
    for (expected, materials) in [
        (
            ALL,
            "Utility_Ladder Special_Weapons_Crate common/weapons_crate utility/metal_clipboard Cushion Slick Bevel",
        ),
        (PLAYERS, "common/cushion common/slick common/metalclip tools/toolsclip_wood"),
        (PLAYERS | BULLETS, "common/weapon_clip_metal common/bevel toolsnodraw_wood"),
    ] {
        for material in materials.split(' ') {
            assert_eq!(blocked(&yard(&[object("Cube", material, &block())])), expected, "{material}");
        }
    }
}

#[test]
fn a_hull_is_paired_across_namespaces_copy_numbers_and_long_rows() {
    for (hull, mesh) in [("kit:UCX_Door_01", "kit:Door"), ("UCX_Door.001_00", "Door.001")] {
        let model = yard(&[object(hull, "", &block()), object(mesh, "wood", &block())]);
        assert_eq!(actions(&model), [(hull, Action::PlayersOnly), (mesh, Action::PlayersPass)]);
    }
    let pair = |index: u16| {
        let wall = cuboid([0., 0., f32::from(index)], [0.2, 2., f32::from(index) + 0.5]);
        object(&format!("Wall.{index}"), "wood", &wall) + &object(&format!("UCX_Wall.{index}"), "", &wall)
    };
    assert_eq!(yard(&(0..600).map(pair).collect::<Vec<_>>()).decisions().len(), 1_200);
}

#[test]
fn an_empty_hull_is_a_box_if_it_is_scaled_and_a_warning_if_not() {
    let scaled = json!([{ "name": "Blocker-colonly", "translation": [0, 1, -5], "scale": [1, 1, 0.2] }]);
    assert_eq!(blocked(&gltf_yard(scaled, &[])), PLAYERS);
    assert_warned(&gltf_yard(json!([{ "name": "Blocker-colonly" }]), &[]).warnings(), "blocks nothing");
}

#[test]
fn a_plant_word_makes_foliage_of_cards_but_not_of_what_it_only_describes() {
    let tilted = quad([[-2., 0.5, -3.], [2., 0.5, -3.], [2., 1.5, -7.], [-2., 1.5, -7.]]);
    let solid = PLAYERS | BULLETS;
    for (mesh, expected, names) in [
        (tilted, NONE, "Oak_Leaves"),
        (card(), NONE, "Ground_Foliage GroundCover_Grass Forest_Floor_Plants Ivy_Wall Grass_Ground_01"),
        (card(), NONE, "Corn Clover Cattail Nettle Canopy Oak_Billboard"),
        (card(), solid, "PowerPlant_Partition Flower_Shop_Front Birch_Plywood Power_Plant"),
        (block(), solid, "Pine_Crate Plant_Boiler Flower_Shop Grass_Block Ivy_Wall"),
        (block(), NONE, "Bush Oak_Leaves"),
    ] {
        for (node, material) in names.split(' ').flat_map(|name| [(name, "Atlas"), ("Plane", name)]) {
            let meshes = [(mesh.clone(), json!({ "name": material, "alphaMode": "MASK" }))];
            let model = gltf_yard(json!([{ "name": node, "mesh": 1 }]), &meshes);
            assert_eq!(blocked(&model), expected, "{node} {material}");
        }
    }
}

#[test]
fn sky_brushes_keep_players_in_but_cannot_be_stood_on_or_shot() {
    for material in ["sky1", "tools/toolsskybox", "textures/skies/hell"] {
        let wall = object("brush1", material, &cuboid([-15., 0., -16.], [15., 20., -15.]));
        let roof = object("brush2", material, &cuboid([-15., 20., -15.], [15., 21., 15.]));
        let model = yard(&[wall, roof]);
        assert_eq!(blocked_between(&model, [1., 1., 0.], [1., 1., -20.]), PLAYERS, "{material}");
        assert_eq!(blocked_between(&model, [1., 1., 0.], [1., 30., 0.]), NONE, "{material}");
    }
}

#[test]
fn patterns_beat_the_conventions_and_later_ones_win() {
    for (name, material, parts, expected) in [
        ("Wall", "brick", "{ nodes = ['w?l*'], leave_out = true }", NONE),
        ("Wall", "brick", "{ materials = ['BRICK'], meets_bullets = false }", PLAYERS | SIGHT),
        ("Wall", "brick", "{ nodes = ['Wall'], materials = ['concrete'], leave_out = true }", ALL),
        ("Skybox", "brick", "{ nodes = ['Skybox'], leave_out = false }", ALL),
        ("Trigger_1", "brick", "{ nodes = ['Trigger*'], blocks_sight = true }", SIGHT),
        ("Wall", "clip", "{ materials = ['clip'], meets_bullets = true }", PLAYERS | BULLETS),
        ("Pane", "glass", "{ nodes = ['Pane'], blocks_sight = true }", ALL),
        (
            "Wall",
            "brick",
            "{ nodes = ['Wall'], leave_out = true }, { nodes = ['W*'], leave_out = false }",
            ALL,
        ),
        ("Wall", "brick", "{ nodes = ['Wall'], marker = 'site' }", NONE),
    ] {
        let model = yard_with(&[object(name, material, &block())], &format!("parts = [{parts}]")).unwrap();
        assert_eq!((blocked(&model), model.warnings()), (expected, vec![]), "{parts}");
    }
    let nested = [format!("o House\ng Window\n{}", faces("brick", &block()))];
    let model = yard_with(&nested, "parts = [{ nodes = ['house', 'Grond'], leave_out = true }]").unwrap();
    assert_eq!(blocked(&model), NONE);
    assert_warned(
        &model.warnings(),
        "\"Grond\" in `map.parts[0].nodes` matches nothing; did you mean \"Ground\"?",
    );
}

#[test]
fn a_pattern_or_marker_that_cannot_work_is_refused() {
    for (table, expected) in [
        ("parts = [{ leave_out = true }]", "`map.parts[0].nodes` or `materials` must be given"),
        ("parts = [{ nodes = ['a'] }]", "`map.parts[0].leave_out` or one of"),
        ("parts = [{ nodes = ['a'], leave_out = true, blocks_sight = true }]", "cannot block sight"),
        ("parts = [{ nodes = ['*'], leave_out = true }]", "\"Ground\" is left out"),
        (
            "markers = [{ name = 'a', kind = 'kill', position_m = [0, 0, 0] }]",
            "`map.markers[0].size_m` must be",
        ),
        (
            "markers = [{ name = 'a', kind = 'site', position_m = [0, 0, 0], size_m = [1, -1, 1] }]",
            "size_m` is -1",
        ),
    ] {
        assert_refused(yard_with(&[], table), expected);
    }
}
