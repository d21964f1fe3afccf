//! Loads a skinned glTF model and transforms it into character space. Every node becomes a bone.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use tickshot_sim::invalid::Invalid;

use super::animation::{Animation, MAX_VALUES, NodeHierarchy};
use super::facing::Facing;
use super::format::ModelEntry;
use super::skeleton::Skeleton;
use super::skin::{MeshNode, Skin};
use super::surface::SurfaceSamples;
use super::{BuildError, find, infer, rounded};
use crate::LoadError;
use crate::gltf::{FlatNode, Gltf, local_transform};

/// The maximum size of the file, and of all its buffers together. They are read before the limits on vertices
/// and keyframes can be checked.
const MAX_FILE_BYTES: u64 = 96 << 20;
const MAX_NODES: usize = 1024;
const _: () = assert!(MAX_NODES <= tickshot_sim::rig::MAX_SKELETON_BONES);
/// If a model's lowest point is within this fraction of its height from its origin, the origin is taken to be
/// at ground level.
const GROUND_TOLERANCE: f64 = 0.1;

/// A model's mesh and animations. An animation is decoded only when the character uses it.
#[derive(Debug)]
pub(super) struct Model {
    gltf: Gltf,
    nodes: Arc<NodeHierarchy>,
    /// For each bone, the index of its node, its transform in the file's scene, and whether a skin lists it.
    pub node_of_bone: Vec<usize>,
    pub rest: Vec<DAffine3>,
    pub is_joint: Vec<bool>,
    pub skin: Skin,
    pub surface: SurfaceSamples,
    pub animation_names: Vec<String>,
    /// How many more keyframe values may be decoded, out of [`MAX_VALUES`].
    values_left: Cell<usize>,
}

impl Model {
    /// Reads `file`, and fills in whatever `entry` leaves out. If `entry` gives no size, the model is scaled
    /// to be `height_m` tall. `depends_on_facing` says whether the character file has coordinates that assume a facing.
    pub fn read(
        file: &Path,
        entry: &mut ModelEntry,
        height_m: f64,
        depends_on_facing: bool,
    ) -> Result<(Self, Skeleton), BuildError> {
        let mut gltf = Gltf::open(file, MAX_FILE_BYTES)?;
        if gltf.root.nodes.len() > MAX_NODES {
            return Err(gltf
                .error(format_args!("has over {MAX_NODES} nodes, the limit for a character"))
                .into());
        }
        gltf.read_buffers()?;
        let placed = gltf.flatten_nodes()?;
        let mut bone_of_node = vec![0; placed.len()];
        for (bone, placed) in placed.iter().enumerate() {
            bone_of_node[placed.node] = bone;
        }
        let nodes = || placed.iter().map(|placed| (placed.node, &gltf.root.nodes[placed.node]));
        let mut skeleton = Skeleton {
            names: distinct_names("node", nodes().map(|(index, node)| (index, &node.name))),
            parents: placed.iter().map(|placed| placed.parent.map(|parent| bone_of_node[parent])).collect(),
            rest: placed.iter().map(|placed| placed.world.translation).collect(),
        };

        let mut skin = Skin::default();
        for part in body_parts(&gltf, &placed, &skeleton, entry)? {
            skin.add(&gltf, &placed, &bone_of_node, part)?;
        }
        if skin.triangles.is_empty() {
            return Err(gltf.error("has no triangles on its skeleton that are not left out").into());
        }
        let vertices = skin.posed(&skeleton.at_rest());
        if !vertices.iter().all(|vertex| vertex.is_finite()) {
            return Err(gltf.error("has a vertex that is not finite").into());
        }
        let heights = || vertices.iter().map(|vertex| vertex.y);
        let span = [heights().fold(f64::INFINITY, f64::min), heights().fold(f64::NEG_INFINITY, f64::max)];
        let mut surface = SurfaceSamples::new(&skin, &skeleton);
        let infer_facing = || Facing::infer(&skeleton, &surface, span);
        let to_character = facing(entry, infer_facing, depends_on_facing)
            .and_then(|facing| model_to_character(entry, facing, span, height_m))
            .map_err(|error| error.within("model"))?;
        skin.transform(to_character);
        surface.transform(to_character);
        for position in &mut skeleton.rest {
            *position = to_character.transform_point3(*position);
        }

        let nodes = NodeHierarchy {
            parents: skeleton.parents.clone(),
            locals: nodes().map(|(_, node)| local_transform(node)).collect(),
            inverse_worlds: placed.iter().map(|placed| placed.world.inverse()).collect(),
            bone_of_node,
            to_character,
        };
        let animation_names =
            distinct_names("clip", gltf.root.animations.iter().map(|animation| &animation.name).enumerate());
        let joints = joint_nodes(&gltf);
        Ok((
            Self {
                gltf,
                node_of_bone: placed.iter().map(|placed| placed.node).collect(),
                rest: placed.iter().map(|placed| placed.world).collect(),
                is_joint: placed.iter().map(|placed| joints.contains(&placed.node)).collect(),
                nodes: Arc::new(nodes),
                skin,
                surface,
                animation_names,
                values_left: MAX_VALUES.into(),
            },
            skeleton,
        ))
    }

    /// Returns the transform from model space to character space.
    pub fn to_character(&self) -> DAffine3 {
        self.nodes.to_character
    }

    /// Lets the animations that were decoded for inference be decoded again for baking, within the same limit.
    pub fn reset_animation_limit(&self) {
        self.values_left.set(MAX_VALUES);
    }

    /// Decodes the animation at `index`.
    pub fn animation(&self, index: usize) -> Result<Animation, LoadError> {
        let mut values_left = self.values_left.get();
        let animation = Animation::read(&self.gltf, index, self.nodes.clone(), &mut values_left);
        self.values_left.set(values_left);
        animation
    }
}

/// Gives every item a name that a character file can refer to. Names in glTF are optional and may repeat.
fn distinct_names<'a>(kind: &str, given: impl Iterator<Item = (usize, &'a Option<String>)>) -> Vec<String> {
    let mut seen = HashSet::new();
    let name = |(index, name): (usize, &'a Option<String>)| match name.as_deref() {
        None | Some("") => format!("{kind} {index}"),
        Some(name) if seen.insert(name) => name.to_owned(),
        Some(name) => format!("{name} {index}"),
    };
    given.map(name).collect()
}

/// Returns the nodes that are joints of any skin.
fn joint_nodes(gltf: &Gltf) -> HashSet<usize> {
    gltf.root.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.value()).collect()
}

/// Returns the nodes whose meshes make up the body. They are the ones that are skinned or attached to a
/// joint, except those under a node in `leave_out`.
fn body_parts(
    gltf: &Gltf,
    placed: &[FlatNode],
    skeleton: &Skeleton,
    entry: &mut ModelEntry,
) -> Result<Vec<MeshNode>, BuildError> {
    let node = |bone: usize| &gltf.root.nodes[placed[bone].node];
    let joints = joint_nodes(gltf);
    let joint = |bone| skeleton.ancestors(bone).find(|&ancestor| joints.contains(&placed[ancestor].node));
    let meshes = (0..placed.len()).filter(|&bone| placed[bone].in_scene && node(bone).mesh.is_some());
    let parts: Vec<_> = meshes.filter(|&bone| node(bone).skin.is_some() || joint(bone).is_some()).collect();
    if parts.is_empty() {
        return Err(gltf
            .error("has no skinned mesh; export the character with its armature and weights")
            .into());
    }
    let names = entry.leave_out.get_or_insert_with(|| {
        let props = parts.iter().filter(|&&bone| infer::is_prop(skeleton, bone, node(bone).skin.is_some()));
        props.map(|&bone| skeleton.names[bone].clone()).collect()
    });
    let left_out = names.iter().map(|name| find("model.leave_out", "node", name, &skeleton.names));
    let left_out = left_out.collect::<Result<HashSet<_>, _>>()?;
    let kept = parts
        .into_iter()
        .filter(|&bone| !skeleton.ancestors(bone).any(|ancestor| left_out.contains(&ancestor)));
    Ok(kept.map(|bone| MeshNode { bone, attached_to: joint(bone).unwrap_or(bone) }).collect())
}

/// Returns the facing that `entry` gives, or else infers it and fills it in.
fn facing(
    entry: &mut ModelEntry,
    infer: impl FnOnce() -> Facing,
    depends_on_facing: bool,
) -> Result<Facing, Invalid> {
    if let Some(text) = &entry.facing {
        return Facing::parse(text);
    }
    let facing = infer();
    // Such a file may have been written for either facing, and the wrong one would move its hitboxes off the body.
    if depends_on_facing && facing != Facing::PlusZ {
        let cause = format!(
            "is needed, because the model seems to face {0} and this file gives positions or rotations; set it to \
             \"{0}\", or to \"+z\" if they were written for a model that faces +z",
            facing.name()
        );
        return Err(Invalid::new("facing", cause));
    }
    entry.facing = Some(facing.name().into());
    Ok(facing)
}

/// Returns the transform from model space to character space, for a model that spans `[low, high]` along Y.
fn model_to_character(
    entry: &mut ModelEntry,
    facing: Facing,
    [low, high]: [f64; 2],
    height_m: f64,
) -> Result<DAffine3, Invalid> {
    let scale = match (entry.scale, entry.height_m) {
        (Some(_), Some(_)) => {
            return Err(Invalid::new("scale", "and `height_m` both set the size; keep one"));
        }
        (Some(scale), None) => scale,
        (None, _) => {
            let height_m = *entry.height_m.get_or_insert(rounded(height_m));
            Invalid::check("height_m", height_m, 0.1..=7.0)?;
            height_m / (high - low)
        }
    };
    let tall_m = (high - low) * scale;
    if !(0.09..=7.01).contains(&tall_m) {
        let cause = format!("makes the model {tall_m:.3} m tall, but it must be from 0.1 to 7 m");
        return Err(Invalid::new("scale", cause));
    }
    if (low * scale).abs() > tall_m * GROUND_TOLERANCE {
        entry.offset_m.get_or_insert(DVec3::Y * rounded(-low * scale));
    }
    Ok(DAffine3::from_scale_rotation_translation(
        DVec3::splat(scale),
        facing.to_character(),
        entry.offset_m.unwrap_or_default(),
    ))
}
