//! A plain evaluation of a GLB file's nodes and animations. It follows the glTF specification, and shares no code with
//! the loader.

use glam::{Mat4, Quat, Vec3, Vec4};
use serde_json::Value;

/// A node's scale, rotation and translation.
pub type Local = (Vec3, Quat, Vec3);

pub struct PlainGltf {
    pub json: Value,
    buffer: Vec<u8>,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

fn numbers<const N: usize>(value: &Value) -> Option<[f32; N]> {
    let list = value.as_array()?;
    Some(std::array::from_fn(|at| list[at].as_f64().unwrap() as f32))
}

impl PlainGltf {
    pub fn new(glb: &[u8]) -> Self {
        let json_end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
        Self {
            json: serde_json::from_slice(&glb[20..json_end]).unwrap(),
            buffer: glb[json_end + 8..].to_vec(),
        }
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.json[key].as_array().unwrap()
    }

    pub fn find(&self, key: &str, name: &str) -> usize {
        self.list(key).iter().position(|item| item["name"] == name).expect(name)
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        let children = |parent: &Value| parent["children"].as_array().cloned().unwrap_or_default();
        self.list("nodes").iter().position(|parent| children(parent).contains(&node.into()))
    }

    pub fn rest(&self) -> Vec<Local> {
        let local = |node: &Value| match numbers(&node["matrix"]) {
            Some(matrix) => Mat4::from_cols_array(&matrix).to_scale_rotation_translation(),
            None => (
                numbers(&node["scale"]).map_or(Vec3::ONE, Vec3::from),
                numbers(&node["rotation"]).map_or(Quat::IDENTITY, Quat::from_array),
                numbers(&node["translation"]).map_or(Vec3::ZERO, Vec3::from),
            ),
        };
        self.list("nodes").iter().map(local).collect()
    }

    /// Returns every node's local transform at a time of an animation, whose samplers must be linear or stepped.
    pub fn sample(&self, animation: usize, time_s: f32) -> Vec<Local> {
        let animation = &self.json["animations"][animation];
        let mut locals = self.rest();
        for channel in animation["channels"].as_array().unwrap() {
            let sampler = &animation["samplers"][index(&channel["sampler"])];
            let times = self.accessor(&sampler["input"]);
            let values = self.accessor(&sampler["output"]);
            let before = times.iter().rposition(|time| time.x <= time_s).unwrap_or(0);
            let after = (before + 1).min(times.len() - 1);
            let share = if before == after || sampler["interpolation"] == "STEP" {
                0.0
            } else {
                ((time_s - times[before].x) / (times[after].x - times[before].x)).max(0.0)
            };
            let [from, to] = [values[before], values[after]];
            let local = &mut locals[index(&channel["target"]["node"])];
            match channel["target"]["path"].as_str().unwrap() {
                "scale" => local.0 = from.lerp(to, share).truncate(),
                "rotation" => local.1 = Quat::from_vec4(from).slerp(Quat::from_vec4(to), share).normalize(),
                _ => local.2 = from.lerp(to, share).truncate(),
            }
        }
        locals
    }

    /// Returns every node's transform in the scene.
    pub fn worlds(&self, locals: &[Local]) -> Vec<Mat4> {
        let parents: Vec<_> = (0..locals.len()).map(|node| self.parent(node)).collect();
        let world = |node: usize| {
            std::iter::successors(Some(node), |&node| parents[node]).fold(Mat4::IDENTITY, |below, node| {
                let (scale, rotation, translation) = locals[node];
                Mat4::from_scale_rotation_translation(scale, rotation, translation) * below
            })
        };
        (0..locals.len()).map(world).collect()
    }

    /// Reads tightly packed floats, and pads each element with zeros.
    fn accessor(&self, accessor: &Value) -> Vec<Vec4> {
        let accessor = &self.json["accessors"][index(accessor)];
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])];
        let width =
            ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|&kind| accessor["type"] == kind).unwrap() + 1;
        let floats = self.buffer[index(&view["byteOffset"]) + index(&accessor["byteOffset"])..].as_chunks().0;
        let element = |floats: &[[u8; 4]]| {
            Vec4::from_array(std::array::from_fn(|at| {
                floats.get(at).map_or(0.0, |&bytes| f32::from_le_bytes(bytes))
            }))
        };
        floats.chunks(width).take(index(&accessor["count"])).map(element).collect()
    }
}
