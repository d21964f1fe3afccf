//! Generates a model with the skeleton and conventions of a Mixamo character that Blender exported: 65 bones in a
//! T-pose, in centimetres, under an armature that is scaled by 0.01 and turned 90° about X.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat4, Quat, Vec3, vec3};
use serde_json::{Value, json};
use tickshot_assets::LoadError;
use tickshot_assets::character::Character;

const CLIP_KEYS: usize = 96;

struct Bone {
    name: String,
    parent: Option<usize>,
    position: Vec3,
    /// The radii of the tube from the bone to its first child: across the body or up an arm, and in depth.
    radii: [f32; 2],
}

/// The ways in which a generated model may vary.
#[derive(Clone, Copy)]
pub struct Mixamo {
    /// The rotation of the whole model about Y, from facing +Z.
    pub turn_deg: f32,
    /// Changes the name of the bone with this index.
    pub rename: fn(usize, &str) -> String,
    /// The name of the only clip, and the number of walking cycles in it.
    pub clip: Option<(&'static str, f32)>,
}

fn bones() -> Vec<Bone> {
    let mut bones: Vec<Bone> = Vec::new();
    let mut add = |name: String, parent: &str, position: Vec3, radii: [f32; 2]| {
        let parent = bones.iter().position(|bone| bone.name == parent);
        bones.push(Bone { name, parent, position, radii });
    };
    let trunk = [
        ("Hips", 94.0, [16.0, 11.0]),
        ("Spine", 108.0, [14.0, 10.0]),
        ("Spine1", 120.0, [15.0, 11.0]),
        ("Spine2", 133.0, [16.0, 11.0]),
        ("Neck", 150.0, [6.0, 6.0]),
        ("Head", 158.0, [9.0, 10.0]),
        ("HeadTop_End", 180.0, [0.0, 0.0]),
    ];
    let mut parent = "";
    for (name, y, radii) in trunk {
        add(name.into(), parent, Vec3::Y * y, radii);
        parent = name;
    }
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        let mut chain = |parent: &str, links: &[(&str, Vec3, [f32; 2])]| {
            let mut parent = parent.to_owned();
            for &(name, position, radii) in links {
                add(format!("{side}{name}"), &parent, position * vec3(sign, 1.0, 1.0), radii);
                parent = format!("{side}{name}");
            }
        };
        let arm = [
            ("Shoulder", vec3(6.0, 144.0, 0.0), [6.0, 7.0]),
            ("Arm", vec3(19.0, 144.0, 0.0), [5.5, 5.5]),
            ("ForeArm", vec3(46.0, 144.0, 0.0), [4.0, 4.0]),
            ("Hand", vec3(73.0, 144.0, 0.0), [1.8, 4.5]),
        ];
        chain("Spine2", &arm);
        for (finger, z) in [("Middle", 1.1), ("Index", 3.3), ("Ring", -1.1), ("Pinky", -3.3), ("Thumb", 4.0)]
        {
            let names = [1, 2, 3, 4].map(|link| format!("Hand{finger}{link}"));
            let (x, step) =
                if finger == "Thumb" { (76.0, vec3(2.4, -0.5, 1.6)) } else { (83.0, Vec3::X * 3.0) };
            let link = |link: usize| (&*names[link], vec3(x, 144.0, z) + step * link as f32, [1.0, 1.0]);
            chain(&format!("{side}Hand"), &[0, 1, 2, 3].map(link));
        }
        let leg = [
            ("UpLeg", vec3(9.0, 93.0, 0.0), [8.0, 8.5]),
            ("Leg", vec3(9.0, 52.0, 0.0), [5.5, 6.0]),
            ("Foot", vec3(9.0, 9.0, -2.0), [4.5, 4.0]),
            ("ToeBase", vec3(9.0, 3.5, 11.0), [4.5, 3.0]),
            ("Toe_End", vec3(9.0, 3.0, 19.0), [0.0, 0.0]),
        ];
        chain("Hips", &leg);
    }
    assert_eq!(bones.len(), 65);
    bones
}

/// Returns the corners of the triangles of a closed elliptical tube.
fn tube(from: Vec3, to: Vec3, [first, second]: [f32; 2]) -> Vec<Vec3> {
    let along = (to - from).normalize();
    let across = if along.x.abs() > 0.5 { Vec3::Y } else { Vec3::X }.reject_from(along).normalize();
    let rim = |step: u8| {
        let (sin, cos) = (f32::from(step) / 10.0 * TAU).sin_cos();
        across * cos * first + along.cross(across) * sin * second
    };
    let side = |step: u8| {
        let [a, b, c, d] = [from + rim(step), from + rim(step + 1), to + rim(step + 1), to + rim(step)];
        [a, b, c, a, c, d, from, b, a, to, d, c]
    };
    (0..10).flat_map(side).collect()
}

/// Returns a bone's rotation in a walk, at `angle` through the cycle. The arms hang down, and a straight knee bends a
/// little to the side, as in captured motion.
fn walking(name: &str, angle: f32) -> Option<Quat> {
    let (part, sign) = name
        .strip_prefix("Left")
        .map(|part| (part, 1.0))
        .or(name.strip_prefix("Right").map(|part| (part, -1.0)))?;
    let (sin, cos) = (sign * angle.sin(), sign * angle.cos());
    Some(match part {
        "UpLeg" => Quat::from_rotation_x(-0.1 - 0.45 * cos),
        "Leg" => Quat::from_rotation_x(0.45 * (1.0 - sin)) * Quat::from_rotation_z(0.1 * cos),
        "Arm" => Quat::from_rotation_x(0.4 * cos) * Quat::from_rotation_z(-1.3 * sign),
        "ForeArm" => Quat::from_rotation_y(-0.4 * sign),
        _ => return None,
    })
}

impl Mixamo {
    pub const STOCK: Self = Self {
        turn_deg: 0.0,
        rename: |_, name| format!("mixamorig:{name}"),
        clip: Some(("mixamo.com", 1.0)),
    };

    /// Loads the model through a character file, whose `[model]` table continues with `text`.
    pub fn load(self, text: &str) -> Result<Character, LoadError> {
        let folder = tempfile::tempdir().unwrap();
        let (document, buffer) = self.gltf();
        std::fs::write(folder.path().join("a.gltf"), document.to_string()).unwrap();
        std::fs::write(folder.path().join("a.bin"), buffer).unwrap();
        std::fs::write(folder.path().join("a.toml"), format!("[model]\nfile = 'a.gltf'\n{text}")).unwrap();
        Character::inspect(&folder.path().join("a.toml"))
    }

    fn gltf(self) -> (Value, Vec<u8>) {
        let bones = &bones();
        let children = |bone: usize| (0..bones.len()).filter(move |&child| bones[child].parent == Some(bone));
        let mut buffer = Vec::new();
        let mut accessors = Vec::new();
        let mut add = |shape: &str, count: usize, component: u32, bytes: Vec<u8>| {
            accessors.push(json!({
                "bufferView": 0, "byteOffset": buffer.len(), "componentType": component, "count": count, "type": shape,
            }));
            buffer.extend(bytes);
            accessors.len() - 1
        };
        let floats = |numbers: Vec<f32>| numbers.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>();

        let mut nodes = Vec::new();
        let mut positions = Vec::new();
        let mut joints = Vec::new();
        for (index, bone) in bones.iter().enumerate() {
            let (translation, rotation) = match bone.parent {
                Some(parent) => (bone.position - bones[parent].position, Quat::IDENTITY),
                None => (Vec3::NEG_Z * bone.position.y, Quat::from_rotation_x(-FRAC_PI_2)),
            };
            nodes.push(json!({
                "name": (self.rename)(index, &bone.name), "children": children(index).collect::<Vec<_>>(),
                "translation": translation, "rotation": rotation,
            }));
            if let Some(child) = children(index).next() {
                for corner in tube(bone.position, bones[child].position, bone.radii) {
                    positions.extend(corner.to_array());
                    joints.extend([index as u8, 0, 0, 0]);
                }
            }
        }
        let rotation = Quat::from_rotation_y(self.turn_deg.to_radians()) * Quat::from_rotation_x(FRAC_PI_2);
        nodes.push(json!({"name": "Alpha_Surface", "mesh": 0, "skin": 0}));
        nodes.push(json!({"name": "Armature", "rotation": rotation, "scale": Vec3::splat(0.01), "children": [65, 0]}));

        let count = joints.len() / 4;
        let attributes = json!({
            "POSITION": add("VEC3", count, 5126, floats(positions)),
            "JOINTS_0": add("VEC4", count, 5121, joints),
            "WEIGHTS_0": add("VEC4", count, 5126, floats([1.0, 0.0, 0.0, 0.0].repeat(count))),
        });
        let matrices = bones.iter().flat_map(|bone| Mat4::from_translation(-bone.position).to_cols_array());
        let matrices = add("MAT4", bones.len(), 5126, floats(matrices.collect()));

        let mut animations = Vec::new();
        if let Some((name, cycles)) = self.clip {
            let phases = || (0..=CLIP_KEYS).map(|key| key as f32 / CLIP_KEYS as f32);
            let times = add("SCALAR", CLIP_KEYS + 1, 5126, floats(phases().collect()));
            let mut samplers = Vec::new();
            let mut channels = Vec::new();
            for (index, bone) in bones.iter().enumerate() {
                let rotations = phases().filter_map(|phase| walking(&bone.name, phase * cycles * TAU));
                let rotations: Vec<_> = rotations.flat_map(|rotation| rotation.to_array()).collect();
                if !rotations.is_empty() {
                    channels.push(
                        json!({"sampler": samplers.len(), "target": {"node": index, "path": "rotation"}}),
                    );
                    samplers.push(json!({"input": times, "output": add("VEC4", CLIP_KEYS + 1, 5126, floats(rotations))}));
                }
            }
            animations.push(json!({"name": name, "samplers": samplers, "channels": channels}));
        }
        let document = json!({
            "asset": {"version": "2.0"},
            "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": attributes}]}],
            "skins": [{"joints": (0..bones.len()).collect::<Vec<_>>(), "inverseBindMatrices": matrices}],
            "animations": animations,
            "accessors": accessors,
            "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
            "buffers": [{"uri": "a.bin", "byteLength": buffer.len()}],
        });
        (document, buffer)
    }
}
