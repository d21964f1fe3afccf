//! Describes a baked rig in the model's own terms, so that a game engine can pose the skeleton that it imported.

#[cfg(test)]
mod tests;

use glam::{Affine3A, DAffine3};
use tickshot_sim::rig::{self, MAX_SKELETON_NAME_BYTES, Rig, SkeletonBone};

use super::bake::RigSource;
use super::model::Model;
use super::skeleton::Skeleton;

/// Returns the skeleton of `rig`, whose bones are the `kept` ones of the source's skeleton.
pub(super) fn describe(
    rig: &Rig,
    source: &RigSource,
    kept: &[usize],
    model: Option<&Model>,
) -> rig::Skeleton {
    let RigSource { skeleton, humanoid, state_clips, .. } = source;
    let listed = listed_bones(skeleton, kept, model);
    let to_character = model.map_or(DAffine3::IDENTITY, Model::to_character);
    let rest =
        |bone: usize| model.map_or(DAffine3::from_translation(skeleton.rest[bone]), |model| model.rest[bone]);
    let idle = state_clips[usize::from(rig.stances[0].idle)].keys(skeleton, humanoid).swap_remove(0);
    let idle_frame =
        |bone: usize| DAffine3::from_rotation_translation(idle.rotation(bone), idle.position(skeleton, bone));

    let mut described = rig::Skeleton::default();
    described.model_to_character = narrowed(to_character);
    for &bone in &listed {
        let rig_bone = carrier(skeleton, kept, bone);
        let own_axes = DAffine3::from_mat3((to_character * rest(bone)).matrix3);
        let parent = skeleton.parents[bone];
        let mut entry = SkeletonBone::default();
        entry.name = shortened(&skeleton.names[bone]);
        entry.node = model.map(|model| model.node_of_bone[bone] as u16);
        entry.parent = parent.and_then(|parent| listed.binary_search(&parent).ok()).map(|index| index as u16);
        entry.fixed_parent = parent.filter(|_| entry.parent.is_none()).map(|parent| narrowed(rest(parent)));
        entry.rest = narrowed(rest(bone));
        entry.is_animated = kept[rig_bone] == bone;
        entry.aim_share = rig.bones[rig_bone].aim_share;
        entry.lean_rad = rig.bones[rig_bone].lean_rad;
        entry.rig_bone = rig_bone as u8;
        entry.attachment = narrowed(if entry.is_animated {
            own_axes
        } else {
            idle_frame(kept[rig_bone]).inverse() * idle_frame(bone) * own_axes
        });
        described.bones.push(entry);
    }
    for clip in state_clips {
        let mut info = clip.describe(skeleton, humanoid);
        info.name = shortened(&info.name);
        described.clips.push(info);
    }
    described
}

/// Returns the joints and the rig's bones, together with every node that lies between two of them.
fn listed_bones(skeleton: &Skeleton, kept: &[usize], model: Option<&Model>) -> Vec<usize> {
    let is_bone = |bone: usize| kept.contains(&bone) || model.is_some_and(|model| model.is_joint[bone]);
    let mut leads_to_bone: Vec<bool> = (0..skeleton.len()).map(is_bone).collect();
    for bone in (0..skeleton.len()).rev() {
        if let Some(parent) = skeleton.parents[bone] {
            leads_to_bone[parent] |= leads_to_bone[bone];
        }
    }
    let mut is_listed = vec![false; skeleton.len()];
    for bone in 0..skeleton.len() {
        let has_listed_parent = skeleton.parents[bone].is_some_and(|parent| is_listed[parent]);
        is_listed[bone] = is_bone(bone) || has_listed_parent && leads_to_bone[bone];
    }
    (0..skeleton.len()).filter(|&bone| is_listed[bone]).collect()
}

/// Returns the index in `kept` of the bone that carries `bone`. It is the bone itself or its nearest ancestor, whose
/// hitbox covers it. A bone above the rig follows its first descendant, and any other follows the nearest bone.
fn carrier(skeleton: &Skeleton, kept: &[usize], bone: usize) -> usize {
    let distance_m = |index: usize| skeleton.rest[kept[index]].distance(skeleton.rest[bone]);
    skeleton
        .ancestors(bone)
        .find_map(|ancestor| kept.binary_search(&ancestor).ok())
        .or_else(|| kept.iter().position(|&below| skeleton.ancestors(below).any(|above| above == bone)))
        .or_else(|| (0..kept.len()).min_by(|&a, &b| distance_m(a).total_cmp(&distance_m(b))))
        .unwrap_or(0)
}

/// Converts to single precision. A node that moves no vertex may have any transform, so one that overflows is ignored.
fn narrowed(transform: DAffine3) -> Affine3A {
    let narrow = Affine3A::from_cols_array(&transform.to_cols_array().map(|number| number as f32));
    if narrow.is_finite() { narrow } else { Affine3A::IDENTITY }
}

fn shortened(name: &str) -> String {
    let end = (0..=name.len().min(MAX_SKELETON_NAME_BYTES)).rfind(|&end| name.is_char_boundary(end));
    name[..end.unwrap_or(0)].to_owned()
}
