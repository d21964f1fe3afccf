//! Tests of `tickshot rig`, and of loading characters from skinned models.

mod robot;

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use serde_json::{Value, json};
use tempfile::tempdir;
use tickshot_assets::character::Character;
use tickshot_sim::hitbox::Shape;
use tickshot_sim::pose::Figure;
use tickshot_sim::rig::Poser;

use crate::program::{Run, tickshot};

fn rig(file: &Path, flags: &[&str]) -> Run {
    tickshot(["rig", file.to_str().unwrap()].iter().chain(flags))
}

fn character_file(folder: &Path, model: &Path, rest: &str) -> PathBuf {
    let file = folder.join("character.toml");
    std::fs::write(&file, format!("[model]\nfile = '{}'\n{rest}", model.display())).unwrap();
    file
}

/// Returns the exit code and the report for `model`, with the head's hitbox changed by `keys`.
fn with_head(model: &Path, keys: &str) -> (i32, Value) {
    let folder = tempdir().unwrap();
    let run = rig(
        &character_file(folder.path(), model, &format!("[[hitboxes]]\nname = 'head'\n{keys}")),
        &["--json"],
    );
    (run.code, serde_json::from_str(&run.stdout).expect(&run.stderr))
}

fn standing_head(report: &Value, field: &str) -> f64 {
    let limbs = report["poses"][0]["limbs"].as_array().unwrap();
    limbs.iter().find(|limb| limb["limb"] == "head").unwrap()[field].as_f64().unwrap()
}

fn bone_at(character: &Character, name: &str, change: impl FnOnce(&mut Figure)) -> Vec3 {
    let mut figure = Figure::default();
    change(&mut figure);
    let bone = character.rig.bones.iter().position(|bone| bone.name == name).unwrap();
    Poser::new(&character.rig).bones(&figure).nth(bone).unwrap().position
}

#[test]
fn boxes_are_fitted_with_boxes_hat_included_and_pole_left_out() {
    let folder = tempdir().unwrap();
    let character = Character::inspect(&robot::write(folder.path(), |_| {})).unwrap();
    assert_eq!(character.rig.limbs.len(), 10);
    for (name, size, scale) in [("head", Vec3::splat(0.3), 4.0), ("LeftHand", Vec3::new(0.5, 0.1, 0.1), 0.6)]
    {
        let limb = character.rig.limbs.iter().find(|limb| limb.name == name).unwrap();
        let Shape::Box { half_m, .. } = limb.solid else { panic!("{limb:?}") };
        assert!((half_m * 2.0).abs_diff_eq(size, 0.015) && limb.damage_scale == scale, "{limb:?}");
    }
}

#[test]
fn a_small_bone_between_two_limbs_gets_a_hitbox_of_its_own() {
    let folder = tempdir().unwrap();
    let model = robot::write(folder.path(), |_| {});
    // The left shin is the sixth box of 36 corners. At a tenth of its width it is 0.5% of the surface.
    let buffer = folder.path().join("robot.bin");
    let mut bytes = std::fs::read(&buffer).unwrap();
    for corner in bytes.as_chunks_mut::<4>().0[5 * 108..6 * 108].chunks_mut(3) {
        for (axis, center) in [(0, 10.0), (2, 0.0)] {
            corner[axis] = (center + (f32::from_le_bytes(corner[axis]) - center) / 10.0).to_le_bytes();
        }
    }
    std::fs::write(buffer, bytes).unwrap();
    assert!(Character::inspect(&model).unwrap().rig.limbs.iter().any(|limb| limb.name == "LeftLeg"));
}

#[test]
fn a_clip_is_scaled_rotated_to_face_forward_and_stripped_of_root_motion() {
    let folder = tempdir().unwrap();
    let character = Character::inspect(&robot::write(folder.path(), |_| {})).unwrap();
    // The leg is 0.8 m long, hangs from a hip 0.9 m up, and swings by 30°.
    for (stride, z) in [(0.0, -0.4), (0.5, 0.4)] {
        let ankle = bone_at(&character, "LeftFoot", |figure| {
            figure.velocity_mps = Vec2::NEG_Y * 2.0;
            figure.stride = stride;
        });
        assert!(ankle.abs_diff_eq(Vec3::new(-0.1, 0.9 - 0.8 * 0.75_f32.sqrt(), z), 2e-3), "{ankle}");
    }
}

#[test]
fn with_no_clips_for_them_a_model_squats_to_crouch_and_lies_behind_its_head() {
    let folder = tempdir().unwrap();
    let character = Character::inspect(&robot::write(folder.path(), |_| {})).unwrap();
    let at = |name, stance| bone_at(&character, name, |figure| figure.stance = stance);
    assert!(at("LeftFoot", 1.0).abs_diff_eq(at("LeftFoot", 0.0), 2e-3));
    assert!(at("Head", 1.0).y < 1.0 && at("LeftLeg", 1.0).z < -0.3);
    assert!(at("Head", 2.0).abs_diff_eq(Vec3::new(0.0, 0.28, 0.15), 0.01), "{}", at("Head", 2.0));
    assert!(at("LeftFoot", 2.0).z > 1.5);
}

#[test]
fn the_printed_character_file_loads_to_the_same_rig() {
    let folder = tempdir().unwrap();
    let model = robot::write(folder.path(), |_| {});
    let file = folder.path().join("printed.toml");
    std::fs::write(&file, rig(&model, &["--toml"]).done()).unwrap();
    assert_eq!(Character::inspect(&file).unwrap().rig, Character::inspect(&model).unwrap().rig);
}

#[test]
fn a_character_inherits_from_its_base() {
    let folder = tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("fast.toml", "base = 'human'\nmovement.sprint_mps = 9");
    write("scout.toml", "base = 'Fast'\nmovement.jump_m = 2");
    let movement = Character::inspect(&folder.path().join("scout.toml")).unwrap().movement;
    assert_eq!((movement.sprint_mps, movement.jump_m), (9.0, 2.0));
    write("scout.toml", "\nbase = 'fasst'");
    let error = Character::inspect(&folder.path().join("scout.toml")).unwrap_err();
    assert!(error.line == Some(2) && error.cause.contains("did you mean `fast`?"), "{error}");
}

#[test]
fn fitted_hitboxes_pass_and_a_head_of_the_wrong_size_fails() {
    let folder = tempdir().unwrap();
    let model = robot::write(folder.path(), |_| {});
    let (code, fitted) = with_head(&model, "");
    assert!(code == 0 && standing_head(&fitted, "missed_percent") < 5.0, "{fitted}");

    // A cube of half the size shows a quarter of the area from every side. From above, the torso is behind some of the rest.
    let (code, small) = with_head(&model, "size_m = [0.15, 0.15, 0.15]");
    assert_eq!((code, &small["failed_limbs"]), (1, &json!(["head"])));
    assert!((62.0..75.0).contains(&standing_head(&small, "missed_percent")), "{small}");

    // The cube's silhouette has its corners 0.21 to 0.26 m from its centre, and its sides 0.15 m from it.
    let (code, large) = with_head(&model, "shape = 'sphere'\nradius_m = 0.35");
    assert_eq!((code, &large["failed_limbs"]), (1, &json!(["head"])));
    assert!((0.19..0.23).contains(&standing_head(&large, "overhang_m")), "{large}");
}

#[test]
fn names_in_a_model_stay_text_in_the_picture() {
    let folder = tempdir().unwrap();
    let model = robot::write(folder.path(), |model| model["nodes"][1]["name"] = json!("</title><script>"));
    let out = folder.path().join("robot.svg");
    assert!(rig(&model, &["--out", out.to_str().unwrap()]).done().contains("PASS"));
    let picture = std::fs::read_to_string(out).unwrap();
    assert!(picture.contains("&lt;script&gt;") && !picture.contains("<script"));
}

#[test]
fn the_built_in_character_is_drawn_with_no_mesh() {
    let folder = tempdir().unwrap();
    let out = folder.path().join("human.svg");
    let run = tickshot(["rig", "--out", out.to_str().unwrap()]);
    assert_eq!(run.stderr, "");
    assert!(run.done().starts_with("20 bones, 12 hitboxes"));
    assert!(std::fs::read_to_string(out).unwrap().contains("crouched, leaning right"));
    let png = folder.path().join("human.png");
    assert!(tickshot(["rig", "--out", png.to_str().unwrap()]).refused().contains("SVG"));
}

#[test]
fn a_broken_model_is_refused_with_the_cause() {
    let cases = [
        ("/nodes/10/skin", json!(7), "refers to skin 7"),
        ("/skins/0/joints", json!([0, 1]), "on joint 2 of a skin that has 2"),
        ("/skins/0/joints/3", json!(99), "refers to node 99"),
        ("/accessors/2/count", json!(3), "without joints and weights"),
        ("/accessors/6/count", json!(2), "2 times and 3 values"),
        ("/nodes/0/translation", json!([0, 1e30, 0]), "needs a character file"),
        ("/nodes", json!(vec![json!({}); 10]), "has no skinned mesh"),
    ];
    for (pointer, value, cause) in cases {
        let folder = tempdir().unwrap();
        let model = robot::write(folder.path(), |model| *model.pointer_mut(pointer).unwrap() = value);
        let error = rig(&model, &[]).refused();
        assert!(error.contains("robot.gltf") && error.contains(cause), "{error}");
    }
}

#[test]
fn too_many_triangles_are_refused_before_any_is_read() {
    let folder = tempdir().unwrap();
    let model = robot::write(folder.path(), |model| {
        // With no vertices, reading the first triangle would be another error.
        model["accessors"][0]["count"] = json!(0);
        model["accessors"][6] = json!({"componentType": 5125, "count": 60_000_000, "type": "SCALAR"});
        model["meshes"][0]["primitives"][0]["indices"] = json!(6);
    });
    assert!(rig(&model, &[]).refused().contains("over 1000000 triangles"));
}

#[test]
#[ignore = "needs the sample characters in TICKSHOT_DATA"]
fn sample_characters_fit_and_a_human_head_on_the_knight_does_not() {
    let folder = crate::reference_data().join("characters");
    rig(&folder.join("CesiumMan.glb"), &[]).done();
    let (code, fitted) = with_head(&folder.join("Knight.glb"), "");
    assert_eq!(code, 0, "{}", fitted["failed_limbs"]);
    assert!(
        standing_head(&fitted, "missed_percent") < 5.0 && standing_head(&fitted, "overhang_percent") < 10.0
    );
    let (code, report) = with_head(&folder.join("Knight.glb"), "shape = 'sphere'\nradius_m = 0.115");
    assert!(code == 1 && standing_head(&report, "missed_percent") > 70.0, "{report}");
}
