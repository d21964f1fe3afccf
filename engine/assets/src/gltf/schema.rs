//! The parts of the glTF schema that describe geometry and animation.
//!
//! Data that only a renderer needs is not parsed, so an error or an extension there does not cause a file to be
//! refused.

use ::gltf::json;
use serde::Deserialize;

/// The prefixes of required extensions that are supported or that affect only appearance.
const READABLE_EXTENSIONS: [&str; 14] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_techniques_",
    "KHR_animation_pointer",
    "KHR_node_visibility",
];

/// A document's top level.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub accessors: Vec<json::Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<json::Buffer>,
    pub buffer_views: Vec<json::buffer::View>,
    pub images: Vec<Image>,
    pub materials: Vec<Material>,
    pub meshes: Vec<json::Mesh>,
    pub nodes: Vec<json::Node>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<json::Skin>,
    extensions_required: Vec<String>,
}

/// A set of root nodes. Blender writes an empty one with no list at all.
#[derive(Debug, Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Debug, Deserialize)]
pub struct Material {
    pub name: Option<String>,
    /// This and `extensions` accept any JSON, so that an error in them does not cause a file to be refused.
    #[serde(default, rename = "alphaMode")]
    pub alpha_mode: serde_json::Value,
    #[serde(default)]
    pub extensions: serde_json::Value,
}

#[derive(Debug, Deserialize)]
pub struct Image {
    pub uri: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<json::animation::Sampler>,
}

#[derive(Debug, Deserialize)]
pub struct Channel {
    pub sampler: usize,
    pub target: Target,
}

/// What a channel animates. A channel that animates a material or a light has no node.
#[derive(Debug, Deserialize)]
pub struct Target {
    pub node: Option<usize>,
    pub path: json::validation::Checked<json::animation::Property>,
}

/// The `asset` entry, which every glTF version has. It is parsed first, so that a wrong version gets a clear error.
#[derive(Deserialize)]
pub(super) struct VersionHeader {
    pub asset: Option<Asset>,
}

#[derive(Deserialize)]
pub(super) struct Asset {
    pub version: String,
}

impl Root {
    /// Refuses a document that cannot be read without an extension that is not implemented here.
    pub(super) fn check_supported(&self) -> Result<(), String> {
        let readable = |name: &&String| READABLE_EXTENSIONS.iter().any(|prefix| name.starts_with(prefix));
        match self.extensions_required.iter().find(|name| !readable(name)) {
            Some(name) => {
                Err(format!("needs the extension {name:.80?}, which is not supported; export without it"))
            }
            None => Ok(()),
        }
    }
}
