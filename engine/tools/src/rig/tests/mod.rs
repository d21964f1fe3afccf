//! Tests of what is inferred for a humanoid model, and of how well the result fits.

mod mixamo;

use std::path::Path;

use glam::Vec2;

use self::mixamo::Mixamo;
use super::raster::bounds_of;
use super::*;

const DEFAULTS: Tolerance = Tolerance { missed_percent: 25.0, overhang_percent: 30.0 };
const NAMELESS: Mixamo = Mixamo { rename: |index, _| format!("Bone.{index:03}"), ..Mixamo::STOCK };

fn bone_at(character: &Character, name: &str, figure: &Figure) -> Vec3 {
    let bone = character.rig.bones.iter().position(|bone| bone.name == name).expect(name);
    Poser::new(&character.rig).bones(figure).nth(bone).unwrap().position
}

fn limb_names(character: &Character) -> Vec<&str> {
    character.rig.limbs.iter().map(|limb| limb.name.trim_start_matches("mixamorig:")).collect()
}

/// Checks the mesh and the hitboxes in every crouched state, the hitboxes all through their cycle.
#[track_caller]
fn assert_crouches_above_the_floor(character: &Character) {
    let poser = Poser::new(&character.rig);
    let states = character.preview_states();
    assert!(states.iter().any(|state| state.name == "crouched"));
    for state in states.iter().filter(|state| state.name.starts_with("crouched")) {
        for step in 0..32 {
            let mut figure = state.figures[0];
            figure.stride = step as f32 / 32.0;
            let mesh = character.posed_mesh(state, &figure).into_iter().flat_map(|triangle| triangle.corners);
            let hitboxes = posed_hitboxes(&poser, &figure).into_iter().map(|shape| bounds_of(&shape).min);
            let lowest_m = mesh.chain(hitboxes).map(|point| point.y).fold(0.0, f32::min);
            assert!(lowest_m > -0.03, "{} reaches {lowest_m} m at step {step}", state.name);
        }
    }
}

#[test]
fn a_stock_mixamo_rig_passes_with_a_walk_a_long_clip_or_no_clip() {
    for (clip, gaits) in
        [(Some(("Armature|mixamo.com|Layer0", 1.0)), 1), (Some(("mixamo.com", 7.0)), 0), (None, 0)]
    {
        let character = Mixamo { clip, ..Mixamo::STOCK }.load("").unwrap();
        let report = RigReport::measure(&character, DEFAULTS);
        assert!(report.failed_limbs.is_empty(), "{clip:?} {:?}", report.failed_limbs);
        assert!(report.warnings().is_empty(), "{clip:?} {:?}", report.warnings());
        assert_eq!(character.rig.stances[0].gaits.len(), gaits, "{clip:?}");
    }
}

#[test]
fn both_sides_get_the_same_hitboxes_and_hands_and_feet_come_before_the_spine() {
    let character = Mixamo::STOCK.load("").unwrap();
    let names = limb_names(&character);
    let shapes = posed_hitboxes(&Poser::new(&character.rig), &Figure::default());
    for part in ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"] {
        let [left, right] = ["Left", "Right"].map(|side| {
            bounds_of(&shapes[names.iter().position(|name| *name == format!("{side}{part}")).expect(part)])
        });
        assert!(left.min.abs_diff_eq(right.min.with_x(-right.max.x), 0.002), "{part} {left:?} {right:?}");
    }
    assert!(names.len() == 16 && names.contains(&"head") && names.contains(&"Hips"), "{names:?}");

    // The same bones are found from the skeleton's shape alone.
    let bones = |character: &Character| -> Vec<_> {
        let posed: Vec<_> = Poser::new(&character.rig).bones(&Figure::default()).collect();
        character.rig.limbs.iter().map(|limb| posed[usize::from(limb.bone)].position).collect()
    };
    assert_eq!(bones(&NAMELESS.load("").unwrap()), bones(&character));
}

#[test]
fn a_file_may_change_or_remove_the_hitbox_of_a_bone_that_would_not_be_chosen() {
    let text = "[[hitboxes]]\nname = 'mixamorig:Neck'\ndamage_scale = 3\n\
                [[hitboxes]]\nname = 'mixamorig:LeftToeBase'\nremove = true";
    let character = Mixamo::STOCK.load(text).unwrap();
    let neck = limb_names(&character).iter().position(|name| *name == "Neck").unwrap();
    assert_eq!(character.rig.limbs[neck].damage_scale, 3.0);
}

#[test]
fn the_facing_is_inferred_even_if_the_bones_have_no_names_or_swapped_sides() {
    let swapped = Mixamo {
        rename: |_, name| {
            if name.contains("Left") { name.replace("Left", "r-") } else { name.replace("Right", "l-") }
        },
        ..Mixamo::STOCK
    };
    for (turn_deg, facing) in [(0.0, "+z"), (90.0, "+x"), (180.0, "-z"), (270.0, "-x")] {
        for model in [Mixamo::STOCK, NAMELESS, swapped] {
            let printed = Mixamo { turn_deg, clip: None, ..model }.load("").unwrap().to_toml();
            assert!(printed.contains(&format!("facing = \"{facing}\"")), "{turn_deg}\n{printed}");
        }
    }
}

#[test]
fn a_given_facing_wins_and_coordinates_need_one_unless_the_model_faces_plus_z() {
    let backward = Mixamo { turn_deg: 180.0, clip: None, ..Mixamo::STOCK };
    let left_arm_x = |text| bone_at(&backward.load(text).unwrap(), "mixamorig:LeftArm", &Figure::default()).x;
    assert!((left_arm_x("") + 0.19).abs() < 0.005 && (left_arm_x("facing = '+z'") - 0.19).abs() < 0.005);

    let visor = "[[hitboxes]]\nname = 'head'\ncenter_m = [0, 1.7, -0.05]";
    let error = backward.load(visor).unwrap_err();
    assert!(error.cause.contains("`model.facing` is needed, because the model seems to face -z"), "{error}");
    Mixamo::STOCK.load(visor).unwrap();
}

#[test]
fn a_generated_crouch_stays_above_the_floor_with_its_knees_forward() {
    let character = Mixamo::STOCK.load("").unwrap();
    assert_crouches_above_the_floor(&character);
    let mut figure = Figure::default();
    figure.stance = 1.0;
    figure.velocity_mps = Vec2::NEG_Y * 2.0;
    for step in 0..16 {
        figure.stride = step as f32 / 16.0;
        let at = |name: &str| bone_at(&character, &format!("mixamorig:{name}"), &figure);
        assert!(at("Head").y < 1.15 && at("LeftLeg").z < at("LeftUpLeg").z.min(at("LeftFoot").z), "{step}");
    }
}

#[test]
fn a_reversed_clip_fits_as_well_as_the_forward_one() {
    // The clip does not end in the pose that it starts in.
    let character = Mixamo { clip: Some(("Walk", 0.75)), ..Mixamo::STOCK }.load("").unwrap();
    let report = RigReport::measure(&character, DEFAULTS);
    for stance in ["standing", "crouched"] {
        let [forward, back] = ["forward", "back"].map(|direction| {
            report.poses.iter().find(|fit| fit.pose.starts_with(&format!("{stance}, {direction}"))).unwrap()
        });
        for (forward, back) in forward.limbs.iter().zip(&back.limbs) {
            assert!((forward.missed_percent - back.missed_percent).abs() < 1.0, "{forward:?} {back:?}");
        }
    }
}

#[test]
fn a_reversed_clip_plays_each_of_an_odd_number_of_keyframes_once() {
    for count in [3, 5, 7, 9] {
        let keys: String =
            (0..count).map(|key| format!("{{ move_m.'mixamorig:Hips' = [0, {key}e-1, 0] }},")).collect();
        let text =
            format!("[standing]\ngaits = [{{ speed_mps = 1, forward = 'c' }}]\n[clips.c]\nkeys = [{keys}]");
        let character = Mixamo::STOCK.load(&text).unwrap();
        let key_at = |step: i32| {
            let mut figure = Figure::default();
            figure.velocity_mps = Vec2::Y;
            figure.stride = step as f32 / count as f32;
            ((bone_at(&character, "mixamorig:Hips", &figure).y - 0.94) * 10.0).round() as i32
        };
        assert!((1..count).all(|step| (key_at(step) + 1) % count == key_at(step - 1)), "{count}");
    }
}

#[test]
#[ignore = "needs the sample characters in TICKSHOT_DATA"]
fn the_sample_characters_face_plus_z_crouch_above_the_floor_and_pass() {
    let folder = std::env::var("TICKSHOT_DATA")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data").into());
    for name in ["GodotRobot.glb", "CesiumMan.glb", "Knight.glb"] {
        let character = Character::inspect(&Path::new(&folder).join("characters").join(name)).unwrap();
        assert!(character.to_toml().contains("facing = \"+z\""), "{name}");
        assert_crouches_above_the_floor(&character);
        assert_eq!(RigReport::measure(&character, DEFAULTS).failed_limbs, [""; 0], "{name}");
    }
}
