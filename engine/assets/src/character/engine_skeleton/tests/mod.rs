//! Compares the bones and clips that an engine is given with a plain evaluation of the model, and with the hitboxes.

mod model;
mod plain_gltf;

use std::f32::consts::{FRAC_PI_2, TAU};
use std::path::Path;

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use tickshot_sim::character::{self, CharacterId, Posers};
use tickshot_sim::content::Content;
use tickshot_sim::hitbox::{Hitboxes, Shape};
use tickshot_sim::pose::Figure;
use tickshot_sim::random::Random;
use tickshot_sim::rig::{BonePose, ClipAdjustment, Rig, Skeleton};

use self::plain_gltf::PlainGltf;
use crate::character::Character;

/// The model is the second character of a match, after the built-in human.
const MODEL: CharacterId = CharacterId(1);

struct Subject {
    gltf: PlainGltf,
    rig: Rig,
    posers: Posers,
}

impl Subject {
    fn new(glb: &[u8], text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.glb"), glb).unwrap();
        std::fs::write(folder.path().join("a.toml"), format!("[model]\nfile = 'a.glb'\n{text}")).unwrap();
        let Character { rig, movement, .. } = Character::inspect(&folder.path().join("a.toml")).unwrap();
        let mut content = Content::new(movement.clone(), Character::human().rig);
        content.other_characters.push(character::Character::new("model".into(), movement, rig.clone()));
        // A client has the content as it comes off the wire.
        let content = postcard::from_bytes(&postcard::to_stdvec(&content).unwrap()).unwrap();
        Self { gltf: PlainGltf::new(glb), rig, posers: Posers::new(&content) }
    }

    fn generated(text: &str) -> Self {
        Self::new(&model::glb(), &format!("scale = 0.9\nfacing = '+x'\noffset_m = [0, 0, 0.05]\n{text}"))
    }

    fn skeleton(&self) -> &Skeleton {
        self.posers.skeleton(MODEL).unwrap()
    }

    /// Does what an engine does: sets each bone's node by name, and returns every node's transform in the world.
    fn drawn(&self, figure: &Figure) -> Vec<Mat4> {
        let mut locals = self.gltf.rest();
        for (bone, pose) in self.skeleton().bones.iter().zip(self.posers.skeleton_pose(figure)) {
            locals[self.gltf.find("nodes", &bone.name)] = (pose.scale, pose.rotation, pose.translation);
        }
        let root = Mat4::from(self.skeleton().model_to_world(figure));
        self.gltf.worlds(&locals).into_iter().map(|world| root * world).collect()
    }

    /// Checks that each hitbox moves with its node as a vertex that is skinned to that node would.
    fn assert_hitboxes_stay_on_the_drawn_nodes(&self) {
        let to_character = Mat4::from(self.skeleton().model_to_character);
        let rest = self.gltf.worlds(&self.gltf.rest());
        let mut random = Random::new(1);
        for _ in 0..40 {
            let figure = random_figure(&mut random, MODEL);
            let drawn = self.drawn(&figure);
            for (bone, pose) in self.skeleton().bones.iter().zip(self.posers.skeleton_pose(&figure)) {
                assert_near(pose.world.into(), drawn[usize::from(bone.node.unwrap())], 2e-4, &bone.name);
            }
            assert_hitboxes_follow(&self.posers, &self.rig, &figure, |name| {
                let node = self.gltf.find("nodes", name);
                (to_character * rest[node], drawn[node])
            });
        }
    }

    /// Plays each clip of the model alone, at the time that is reported, and compares the animated bones with it.
    fn assert_clips_alone_give_the_bones(&self) -> usize {
        let mut compared = 0;
        for figure in self.single_clip_figures() {
            let animation = self.posers.animation(&figure);
            let &[played] = animation.clips() else { panic!("{animation:?}") };
            let info = &self.skeleton().clips[usize::from(played.clip)];
            let Some(index) = info.animation.filter(|_| info.adjustment == ClipAdjustment::None) else {
                continue;
            };
            let named = &self.gltf.list("animations")[index as usize]["name"];
            assert_eq!(named.as_str().unwrap_or(&format!("clip {index}")), info.name);
            let root =
                Mat4::from_translation(played.offset_m) * Mat4::from(self.skeleton().model_to_character);
            let worlds = self.gltf.worlds(&self.gltf.sample(index as usize, played.time_s));
            let posed = self.skeleton().bones.iter().zip(self.posers.skeleton_pose(&figure));
            for (bone, pose) in posed.filter(|(bone, _)| bone.is_animated) {
                let expected = root * worlds[self.gltf.find("nodes", &bone.name)];
                assert_near(pose.world.into(), expected, 2e-3, &format!("{} in {}", bone.name, info.name));
            }
            compared += 1;
        }
        compared
    }

    /// Returns figures that show each state of each stance alone, at keyframes of the stride.
    fn single_clip_figures(&self) -> Vec<Figure> {
        let mut figures = Vec::new();
        for (index, stance) in self.rig.stances.iter().enumerate() {
            let directions = [Vec2::NEG_Y, Vec2::Y, Vec2::NEG_X, Vec2::X];
            let moving =
                stance.gaits.iter().flat_map(|gait| directions.map(|way| (way * gait.speed_mps, 0.0)));
            for (velocity_mps, airborne) in moving.chain([(Vec2::ZERO, 0.0), (Vec2::ZERO, 1.0)]) {
                for key in [0.0, 3.0, 13.0] {
                    let mut figure = Figure::default();
                    figure.character = MODEL;
                    figure.stance = index as f32;
                    figure.velocity_mps = velocity_mps;
                    figure.airborne = airborne;
                    figure.stride = key / 16.0;
                    figures.push(figure);
                }
            }
        }
        figures
    }
}

fn random_figure(random: &mut Random, character: CharacterId) -> Figure {
    let mut figure = Figure::default();
    figure.character = character;
    figure.position = Vec3::from([(); 3].map(|()| random.range(-20.0, 20.0)));
    figure.velocity_mps = Vec2::from(random.in_disc()) * 6.0;
    figure.yaw_rad = random.range(0.0, TAU);
    figure.pitch_rad = random.range(-FRAC_PI_2, FRAC_PI_2);
    figure.lean = random.range(-1.0, 1.0);
    figure.stride = random.unit();
    figure.stance = random.range(-0.5, 2.5).clamp(0.0, 2.0);
    figure.airborne = random.range(-2.0, 1.5).clamp(0.0, 1.0);
    figure
}

/// Compares two origins in metres, and two sets of axes as a fraction of their length.
#[track_caller]
fn assert_near(found: Mat4, expected: Mat4, tolerance: f32, what: &str) {
    let is_near = |column: usize| {
        let unit = if column == 3 { 1.0 } else { expected.col(column).length() };
        found.col(column).distance(expected.col(column)) <= tolerance * unit
    };
    assert!((0..4).all(is_near), "{what}: {found} is not {expected}");
}

/// `bone` returns a bone's transform at rest in the character's space, and its posed transform in the world.
#[track_caller]
fn assert_hitboxes_follow(posers: &Posers, rig: &Rig, figure: &Figure, bone: impl Fn(&str) -> (Mat4, Mat4)) {
    let points = |shape: Shape| match shape {
        Shape::Sphere { center, .. } => [center; 2],
        Shape::Capsule { a, b, .. } => [a, b],
        Shape::Box { center, axes, half_m } => [center, center + axes * half_m],
        _ => shape.unlisted(),
    };
    let mut hitboxes = Hitboxes::new();
    posers.pose(figure, &mut hitboxes);
    assert_eq!(hitboxes.iter().count(), rig.limbs.len());
    for (limb, hitbox) in rig.limbs.iter().zip(hitboxes.iter()) {
        let (rest, posed) = bone(&rig.bones[usize::from(limb.bone)].name);
        for (at_rest, found) in points(limb.solid).into_iter().zip(points(hitbox.shape)) {
            let skinned = (posed * rest.inverse()).transform_point3(rest.w_axis.truncate() + at_rest);
            let gap_m = skinned.distance(figure.position + found);
            assert!(gap_m < 2e-4, "{} is {gap_m} m off in {figure:?}", limb.name);
        }
    }
}

#[test]
fn the_skeleton_has_every_joint_under_its_own_name_and_parent() {
    let subject = Subject::generated("");
    let skeleton = subject.skeleton();
    let dropped = skeleton.bones.iter().filter(|bone| !bone.is_animated).map(|bone| &bone.name);
    assert_eq!(dropped.collect::<Vec<_>>(), ["Root", "Socket", "Finger", "Target"]);
    assert_eq!(skeleton.bones.len(), 14);
    let rest = subject.gltf.worlds(&subject.gltf.rest());
    for bone in &skeleton.bones {
        let node = subject.gltf.find("nodes", &bone.name);
        let parent = bone.parent.map_or(Some(0), |parent| skeleton.bones[usize::from(parent)].node);
        assert_eq!((bone.node, parent.map(usize::from)), (Some(node as u16), subject.gltf.parent(node)));
        assert_near(bone.rest.into(), rest[node], 1e-5, &bone.name);
    }
    // The point is 1 m in front of the model, and 2 m up.
    let point = skeleton.model_to_character.transform_point3(Vec3::new(1.0, 2.0, 0.0));
    assert!(point.abs_diff_eq(Vec3::new(0.0, 1.8, -0.85), 1e-5), "{point}");
    let mut figure = Figure::default();
    figure.position = Vec3::Z;
    figure.yaw_rad = FRAC_PI_2;
    let point = skeleton.model_to_world(&figure).transform_point3(Vec3::new(1.0, 2.0, 0.0));
    assert!(point.abs_diff_eq(Vec3::new(-0.85, 1.8, 1.0), 1e-5), "{point}");
}

#[test]
fn nodes_that_are_set_from_the_bones_carry_the_hitboxes_in_any_pose() {
    Subject::generated("").assert_hitboxes_stay_on_the_drawn_nodes();
}

#[test]
fn a_clip_that_is_played_at_the_reported_time_and_offset_gives_the_bones() {
    // Standing has two gaits and two still poses, and prone has one gait and two still poses.
    let subject = Subject::generated("[prone]\ngaits = [{ speed_mps = 1, forward = 'Run' }]");
    assert_eq!(subject.assert_clips_alone_give_the_bones(), 3 * (10 + 6));
}

#[test]
fn a_generated_stance_says_how_it_changed_its_clip() {
    let subject = Subject::generated("");
    let shown = [0.0, 1.0, 2.0].map(|stance| {
        let mut figure = Figure::default();
        figure.character = MODEL;
        figure.stance = stance;
        let info = &subject.skeleton().clips[usize::from(subject.posers.animation(&figure).clips()[0].clip)];
        (&*info.name, info.duration_s, info.adjustment)
    });
    let adjustments = [ClipAdjustment::None, ClipAdjustment::Crouched, ClipAdjustment::LaidDown];
    assert_eq!(shown, adjustments.map(|adjustment| ("Idle", 2.0, adjustment)));
}

#[test]
fn blending_the_reported_clips_and_applying_aim_and_lean_gives_the_bones() {
    let subject = Subject::generated("");
    let (gltf, skeleton) = (&subject.gltf, subject.skeleton());
    let rotation = |transform: Mat4| transform.to_scale_rotation_translation().1;
    let mut random = Random::new(2);
    for _ in 0..40 {
        let mut figure = random_figure(&mut random, MODEL);
        figure.stance = 0.0;
        figure.stride = (figure.stride * 16.0).floor() / 16.0;
        let animation = subject.posers.animation(&figure);
        assert!((animation.clips().iter().map(|clip| clip.weight).sum::<f32>() - 1.0).abs() < 1e-5);
        let mut sums = vec![Vec4::ZERO; gltf.list("nodes").len()];
        for clip in animation.clips() {
            let index = gltf.find("animations", &skeleton.clips[usize::from(clip.clip)].name);
            for (sum, world) in sums.iter_mut().zip(gltf.worlds(&gltf.sample(index, clip.time_s))) {
                let sampled = Vec4::from(rotation(Mat4::from(skeleton.model_to_character) * world));
                *sum += sampled * clip.weight.copysign(sum.dot(sampled) + f32::MIN_POSITIVE);
            }
        }
        let poses: Vec<BonePose> = subject.posers.skeleton_pose(&figure).collect();
        for (bone, pose) in skeleton.bones.iter().zip(&poses).filter(|(bone, _)| bone.is_animated) {
            let expected = Quat::from_rotation_y(figure.yaw_rad)
                * Quat::from_rotation_z(-animation.lean * bone.lean_rad)
                * Quat::from_rotation_x(animation.pitch_rad * bone.aim_share)
                * Quat::from_vec4(sums[gltf.find("nodes", &bone.name)].normalize());
            assert!(rotation(pose.world.into()).dot(expected).abs() > 0.999_995, "{} {figure:?}", bone.name);
        }
        let hips = skeleton.find_bone("rig:Hips").unwrap();
        figure.lean = 0.0;
        let upright = subject.posers.skeleton_pose(&figure).nth(hips).unwrap();
        let shift_m = Vec3::from(poses[hips].world.translation - upright.world.translation);
        assert!(
            shift_m
                .abs_diff_eq(Quat::from_rotation_y(figure.yaw_rad) * Vec3::X * animation.lean_shift_m, 1e-4)
        );
    }
}

#[test]
fn a_dropped_bone_holds_its_idle_pose_and_goes_down_with_the_body() {
    let subject = Subject::generated("");
    let mut figure = Figure::default();
    figure.character = MODEL;
    let idle = subject.gltf.sample(0, subject.posers.animation(&figure).clips()[0].time_s);
    let finger = subject.gltf.find("nodes", "Finger");
    assert!(idle[finger].1.angle_between(subject.gltf.rest()[finger].1) > 0.05);
    figure.stance = 2.0;
    let pose =
        subject.posers.skeleton_pose(&figure).nth(subject.skeleton().find_bone("Finger").unwrap()).unwrap();
    assert!(
        pose.rotation.dot(idle[finger].1).abs() > 0.999_999
            && pose.translation.abs_diff_eq(idle[finger].2, 0.01)
    );
    for name in ["Root", "Target"] {
        let position = subject.drawn(&figure)[subject.gltf.find("nodes", name)].w_axis;
        assert!(position.z > 1.0, "{name} is at {position}");
    }
}

#[test]
fn characters_with_no_model_have_bones_that_carry_their_hitboxes() {
    let mut random = Random::new(3);
    for (rig, idle) in [(Character::human().rig, "stand"), (Rig::mannequin(), "clip 0")] {
        let posers = Posers::new(&Content::new(Default::default(), rig.clone()));
        let skeleton = posers.skeleton(CharacterId(0)).unwrap();
        assert_eq!(
            skeleton.clips[usize::from(posers.animation(&Figure::default()).clips()[0].clip)].name,
            idle
        );
        for _ in 0..40 {
            let figure = random_figure(&mut random, CharacterId(0));
            let mut worlds: Vec<Mat4> = Vec::new();
            for (bone, pose) in skeleton.bones.iter().zip(posers.skeleton_pose(&figure)) {
                let root = skeleton.model_to_world(&figure).into();
                let parent = bone.parent.map_or(root, |parent| worlds[usize::from(parent)]);
                worlds.push(
                    parent
                        * Mat4::from_scale_rotation_translation(pose.scale, pose.rotation, pose.translation),
                );
            }
            assert_hitboxes_follow(&posers, &rig, &figure, |name| {
                let bone = skeleton.find_bone(name).unwrap();
                (skeleton.bones[bone].rest.into(), worlds[bone])
            });
        }
    }
}

#[test]
fn a_skeleton_that_does_not_fit_its_rig_is_refused() {
    let changes: [fn(&mut Skeleton); 4] = [
        |skeleton| skeleton.bones[3].parent = Some(3),
        |skeleton| skeleton.bones[3].rig_bone = 20,
        |skeleton| skeleton.bones[3].attachment.translation.x = f32::NAN,
        |skeleton| skeleton.clips.truncate(1),
    ];
    for change in changes {
        let mut rig = Character::human().rig;
        change(&mut rig.skeleton);
        assert!(rig.validate().unwrap_err().key.starts_with("skeleton."));
    }
}

#[test]
#[ignore = "needs the sample characters in TICKSHOT_DATA"]
fn the_sample_characters_agree_with_their_files_and_their_hitboxes() {
    let folder = std::env::var("TICKSHOT_DATA")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data").into());
    for name in ["CesiumMan.glb", "Knight.glb", "GodotRobot.glb"] {
        let subject =
            Subject::new(&std::fs::read(Path::new(&folder).join("characters").join(name)).unwrap(), "");
        let joints = subject.gltf.json["skins"][0]["joints"].as_array().unwrap().len();
        assert_eq!(subject.skeleton().bones.len(), joints, "{name}");
        subject.assert_hitboxes_stay_on_the_drawn_nodes();
        assert!(subject.assert_clips_alone_give_the_bones() >= 12, "{name}");
    }
}
