//! Generates a skinned model with everything that makes its joints differ from a rig's bones.
//!
//! It is 1.8 m tall and faces +X. Its armature is not a joint, and is moved, turned and scaled by 0.01. Each joint has
//! its own axes. `Socket` is not a joint but lies between two. `Root`, `Finger` and `Target` have no mesh.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use tickshot_sim::map::Mesh;
use tickshot_sim::random::Random;

/// A node's name, parent and position, and the centre and size of its box, for a model that faces +Z.
type Node = (&'static str, usize, [f32; 3], [f32; 3], [f32; 3]);

const NO_BOX: [f32; 3] = [0.0; 3];
const NODES: [Node; 15] = [
    ("Armature", 0, [0.3, 0.1, 0.2], NO_BOX, NO_BOX),
    ("Root", 0, [0.0, 0.0, 0.0], NO_BOX, NO_BOX),
    ("rig:Hips", 1, [0.0, 0.9, 0.0], [0.0, 1.0, 0.0], [0.36, 0.2, 0.2]),
    ("Spine", 2, [0.0, 1.1, 0.0], [0.0, 1.3, 0.0], [0.4, 0.4, 0.22]),
    ("Head", 3, [0.0, 1.5, 0.0], [0.0, 1.65, 0.0], [0.3, 0.3, 0.3]),
    ("Socket", 3, [0.1, 1.4, 0.0], NO_BOX, NO_BOX),
    ("LeftHand", 5, [0.2, 1.4, 0.0], [0.45, 1.4, 0.0], [0.5, 0.1, 0.1]),
    ("Finger", 6, [0.7, 1.4, 0.0], NO_BOX, NO_BOX),
    ("LeftUpLeg", 2, [0.1, 0.9, 0.0], [0.1, 0.7, 0.0], [0.14, 0.4, 0.14]),
    ("LeftLeg", 8, [0.1, 0.5, 0.0], [0.1, 0.3, 0.0], [0.12, 0.4, 0.12]),
    ("LeftFoot", 9, [0.1, 0.1, 0.0], [0.1, 0.05, 0.08], [0.12, 0.1, 0.28]),
    ("RightUpLeg", 2, [-0.1, 0.9, 0.0], [-0.1, 0.7, 0.0], [0.14, 0.4, 0.14]),
    ("RightLeg", 11, [-0.1, 0.5, 0.0], [-0.1, 0.3, 0.0], [0.12, 0.4, 0.12]),
    ("RightFoot", 12, [-0.1, 0.1, 0.0], [-0.1, 0.05, 0.08], [0.12, 0.1, 0.28]),
    ("Target", 1, [-0.1, 0.0, 0.3], NO_BOX, NO_BOX),
];

/// Each animation's name, start, duration and root motion, and the nodes that it swings.
const ANIMATIONS: [(&str, f32, f32, f32, &[usize]); 3] = [
    ("Idle", 0.0, 2.0, 0.0, &[3, 7]),
    ("Walk", 0.5, 1.5, 2.0, &[4, 5, 8, 12]),
    ("Run", 0.0, 0.5, 3.0, &[6, 9, 11]),
];

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn add(
        &mut self,
        kind: &str,
        component: u32,
        count: usize,
        bytes: impl IntoIterator<Item = u8>,
    ) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        self.accessors
            .push(json!({"bufferView": 0, "byteOffset": start, "componentType": component, "count": count, "type": kind}));
        self.accessors.len() - 1
    }

    fn floats<const N: usize>(&mut self, elements: impl IntoIterator<Item = [f32; N]>) -> usize {
        let elements: Vec<_> = elements.into_iter().collect();
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(N - 1).unwrap_or(&"MAT4");
        self.add(
            kind,
            5126,
            elements.len(),
            elements.as_flattened().iter().flat_map(|number| number.to_le_bytes()),
        )
    }
}

pub fn glb() -> Vec<u8> {
    let turn = Quat::from_rotation_y(FRAC_PI_2);
    let mut random = Random::new(7);
    let worlds = NODES.map(|(_, _, position, ..)| {
        let axes = Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| random.range(-2.0, 2.0))));
        Mat4::from_scale_rotation_translation(Vec3::splat(0.01), axes, turn * Vec3::from(position))
    });
    let local = |node: usize, world: Mat4| {
        let parent = if node == 0 { Mat4::IDENTITY } else { worlds[NODES[node].1] };
        (parent.inverse() * world).to_scale_rotation_translation()
    };
    let mut nodes = Vec::new();
    for (node, (name, ..)) in NODES.iter().enumerate() {
        let (scale, rotation, translation) = local(node, worlds[node]);
        let children: Vec<_> = (1..NODES.len()).filter(|&child| NODES[child].1 == node).collect();
        nodes.push(json!({
            "name": name, "children": children,
            "scale": scale.to_array(), "rotation": rotation.to_array(), "translation": translation.to_array(),
        }));
    }
    nodes.push(json!({"name": "Body", "mesh": 0, "skin": 0}));

    let mut buffer = Buffer::default();
    let joints: Vec<_> = (1..NODES.len()).filter(|&node| NODES[node].0 != "Socket").collect();
    let mut corners = Vec::new();
    let mut corner_joints = Vec::new();
    for (joint, &node) in joints.iter().enumerate().filter(|&(_, &node)| NODES[node].4 != NO_BOX) {
        let [center, size] = [NODES[node].3, NODES[node].4].map(Vec3::from);
        let mut mesh = Mesh::default();
        mesh.add_box(center - size / 2.0, center + size / 2.0, Default::default());
        for corner in mesh.triangles.iter().flat_map(|triangle| triangle.corners) {
            corners.push((turn * corner).to_array());
            corner_joints.extend([joint as u8, 0, 0, 0]);
        }
    }
    let attributes = json!({
        "JOINTS_0": buffer.add("VEC4", 5121, corners.len(), corner_joints),
        "WEIGHTS_0": buffer.floats(corners.iter().map(|_| [1.0, 0.0, 0.0, 0.0])),
        "POSITION": buffer.floats(corners),
    });
    let inverse_binds = buffer.floats(joints.iter().map(|&node| worlds[node].inverse().to_cols_array()));

    let animations = ANIMATIONS.map(|(name, start_s, duration_s, travel_m, swung)| {
        let phases = || (0..=8_u8).map(|key| f32::from(key) / 8.0);
        let times = buffer.floats(phases().map(|phase| [start_s + duration_s * phase]));
        let moved = |phase: f32| Mat4::from_translation(Vec3::X * travel_m * phase) * worlds[2];
        let mut tracks = vec![(
            2,
            "translation",
            buffer.floats(phases().map(|phase| local(2, moved(phase)).2.to_array())),
        )];
        for &node in swung {
            let swing = |phase: f32| Quat::from_rotation_x(0.4 + 0.3 * (phase * TAU + node as f32).cos());
            let keys = phases().map(|phase| (local(node, worlds[node]).1 * swing(phase)).to_array());
            tracks.push((node, "rotation", buffer.floats(keys)));
        }
        let samplers: Vec<_> =
            tracks.iter().map(|track| json!({"input": times, "output": track.2})).collect();
        let channels = tracks.iter().enumerate();
        let channels = channels
            .map(|(at, (node, path, _))| json!({"sampler": at, "target": {"node": node, "path": path}}));
        json!({"name": name, "samplers": samplers, "channels": channels.collect::<Vec<_>>()})
    });
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": attributes}]}],
        "skins": [{"joints": joints, "inverseBindMatrices": inverse_binds}],
        "animations": animations,
        "accessors": buffer.accessors,
        "bufferViews": [{"buffer": 0, "byteLength": buffer.bytes.len()}],
        "buffers": [{"byteLength": buffer.bytes.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let length = 28 + text.len() + buffer.bytes.len();
    [
        b"glTF",
        &word(2),
        &word(length),
        &word(text.len()),
        b"JSON",
        &text[..],
        &word(buffer.bytes.len()),
        b"BIN\0",
        &buffer.bytes,
    ]
    .concat()
}
