//! Poses a `Skeleton3D` as the server posed the hitboxes.
//!
//! Godot's importer may give a bone other axes or another parent than it has in the glTF file. So the server's local
//! transforms are not copied. Each bone is instead moved from its own rest pose as the server moves its namesake, which
//! deforms the mesh in the same way.

use godot::classes::Skeleton3D;
use godot::prelude::*;
use tickshot::{BonePose, Skeleton};

use crate::convert;

pub struct SkeletonDriver {
    node: Gd<Skeleton3D>,
    /// The child of the player's node that holds the skeleton. Its space is that of the glTF scene.
    model: Gd<Node3D>,
    model_to_skeleton: Transform3D,
    /// Godot's bones, with parents before their children.
    bones: Vec<DrivenBone>,
    /// The server's bones in this frame, and Godot's in the skeleton's space. They are kept to save allocations.
    server_poses: Vec<Transform3D>,
    poses: Vec<Transform3D>,
}

struct DrivenBone {
    index: i32,
    /// An index into [`SkeletonDriver::bones`].
    parent: Option<usize>,
    /// The index of the server's bone, and the transform of Godot's bone relative to it.
    source: Option<(usize, Transform3D)>,
}

impl SkeletonDriver {
    /// Returns `None` if `node` is not below `player`, or has none of the server's bones.
    pub fn new(
        player: &Gd<Node>,
        node: Gd<Skeleton3D>,
        server: &Skeleton,
        character: &GString,
    ) -> Option<Self> {
        let mut model = node.clone().upcast::<Node3D>();
        let mut skeleton_to_model = Transform3D::IDENTITY;
        while model.get_parent()? != *player {
            skeleton_to_model = model.get_transform() * skeleton_to_model;
            model = model.get_parent()?.try_cast().ok()?;
        }

        let roots = node.get_parentless_bones().to_vec();
        let mut bones: Vec<_> =
            roots.into_iter().map(|index| DrivenBone { index, parent: None, source: None }).collect();
        let mut parent = 0;
        while let Some(bone) = bones.get(parent) {
            let children = node.get_bone_children(bone.index).to_vec();
            bones.extend(children.into_iter().map(|index| DrivenBone {
                index,
                parent: Some(parent),
                source: None,
            }));
            parent += 1;
        }
        for (server_index, server_bone) in server.bones.iter().enumerate() {
            let index = find_bone(&node, &server_bone.name);
            if let Some(bone) = bones.iter_mut().find(|bone| Some(bone.index) == index) {
                let rest = skeleton_to_model * node.get_bone_global_rest(bone.index);
                bone.source = Some((server_index, convert::transform(server_bone.rest.inverse()) * rest));
            }
        }
        if bones.iter().all(|bone| bone.source.is_none()) {
            godot_warn!(
                "The player scene has none of the bones of the server's character \"{character}\", so it is not posed. \
                 Give the server the same model, as docs/characters.md describes."
            );
            return None;
        }
        let model_to_skeleton = skeleton_to_model.affine_inverse();
        Some(Self { node, model, model_to_skeleton, bones, server_poses: Vec::new(), poses: Vec::new() })
    }

    pub fn place_model(&mut self, transform: Transform3D) {
        if self.model.is_instance_valid() {
            self.model.set_transform(transform);
        }
    }

    /// Poses the bones. `model_to_world` leads to the space that `server_poses` are in.
    pub fn pose(&mut self, server_poses: impl Iterator<Item = BonePose>, model_to_world: Transform3D) {
        if !self.node.is_instance_valid() {
            return;
        }
        let world_to_skeleton = self.model_to_skeleton * model_to_world.affine_inverse();
        self.server_poses.clear();
        self.server_poses.extend(server_poses.map(|pose| convert::transform(pose.world)));
        self.poses.clear();
        for bone in &self.bones {
            let parent = bone.parent.map_or(Transform3D::IDENTITY, |parent| self.poses[parent]);
            self.poses.push(match bone.source {
                Some((source, offset)) => {
                    let pose = world_to_skeleton * self.server_poses[source] * offset;
                    self.node.set_bone_pose(bone.index, parent.affine_inverse() * pose);
                    pose
                }
                None => parent * self.node.get_bone_pose(bone.index),
            });
        }
    }
}

/// Finds a glTF node's bone. The importer replaces the characters that Godot does not allow in a name.
fn find_bone(node: &Gd<Skeleton3D>, name: &str) -> Option<i32> {
    let name = GString::from(name);
    let spellings = [name.replace(":", "_").replace("/", "_"), name.validate_node_name()];
    spellings.iter().map(|name| node.find_bone(name)).find(|&index| index >= 0)
}
