//! Bakes a completed character file into a [`Rig`].

use glam::{DQuat, DVec3};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::pose::Figure;
use tickshot_sim::rig::{Bone, Clip, Joint, Poser, Rig};

use super::clips::ClipLibrary;
use super::format::{ByBone, CharacterFile};
use super::humanoid::Humanoid;
use super::model::Model;
use super::skeleton::{Skeleton, SkeletonPose};
use super::states::{self, StateClip};
use super::{BodySizes, BuildError, MaterialLookup, engine_skeleton, hitboxes};

/// The data that a rig was baked from. It is kept so that the mesh can be posed for comparison with the rig.
#[derive(Debug)]
pub(super) struct RigSource {
    pub skeleton: Skeleton,
    pub humanoid: Humanoid,
    /// The source of each of the rig's clips.
    pub state_clips: Vec<StateClip>,
    /// The skeleton's bone for each of the rig's limbs.
    pub limb_bones: Vec<usize>,
}

/// Bakes `file`, in which nothing may be left to infer, and validates the result.
pub(super) fn bake(
    file: &CharacterFile,
    skeleton: Skeleton,
    model: Option<&Model>,
    sizes: &BodySizes,
    material: MaterialLookup,
) -> Result<(Rig, RigSource), BuildError> {
    if file.hitboxes.is_empty() {
        return Err(Invalid::new("hitboxes", "needs at least one entry").into());
    }
    let limb_bones = hitboxes::bones_of(&file.hitboxes, &skeleton)?;
    let resolve =
        |key, table: &Option<ByBone<f64>>| skeleton.resolve(key, &table.clone().unwrap_or_default());
    let aim = resolve("aim", &file.aim)?;
    let lean_deg = resolve("lean_deg", &file.lean_deg)?;

    // A model's rig keeps only the bones that have a hitbox, aim or lean. The motion of the other bones is
    // baked into the keyframes of the kept ones.
    let aims_or_leans = |bone: &usize| aim.iter().chain(&lean_deg).any(|(listed, _)| listed == bone);
    let needed = |bone: &usize| model.is_none() || limb_bones.contains(bone) || aims_or_leans(bone);
    let kept: Vec<usize> = (0..skeleton.len()).filter(needed).collect();
    let kept_index = |bone: usize| kept.binary_search(&bone).ok().map(|index| index as u8);
    let kept_parent =
        |bone: usize| skeleton.ancestors(bone).skip(1).find(|&ancestor| kept_index(ancestor).is_some());
    let parents: Vec<_> = kept.iter().map(|&bone| kept_parent(bone)).collect();

    let bones = kept.iter().zip(&parents).map(|(&bone, parent)| {
        Ok(Bone {
            name: skeleton.names[bone].clone(),
            parent: parent.and_then(kept_index),
            aim_share: sum_over_ancestors(&skeleton, "aim", &aim, bone, 1.0)? as f32,
            lean_rad: sum_over_ancestors(&skeleton, "lean_deg", &lean_deg, bone, 89.0)?.to_radians() as f32,
        })
    });
    let bones = bones.collect::<Result<_, Invalid>>()?;
    let limbs = file.hitboxes.iter().zip(&limb_bones);
    let limbs = limbs
        .map(|(entry, &bone)| {
            hitboxes::limb(entry, kept_index(bone).unwrap_or(0), skeleton.rest[bone], material)
        })
        .collect::<Result<_, _>>()?;

    let humanoid = Humanoid::new(&skeleton, &file.hitboxes, &limb_bones, model.map(|model| &model.surface));
    let (stances, state_clips) =
        states::assign(file, ClipLibrary::new(file, &skeleton, model)?, &skeleton, &humanoid, sizes)?;
    let clips = state_clips.iter().map(|clip| {
        let mut joints = Vec::new();
        for pose in clip.keys(&skeleton, &humanoid) {
            for (&bone, &parent) in kept.iter().zip(&parents) {
                joints.push(joint(&skeleton, &pose, bone, parent));
            }
        }
        Clip { joints }
    });

    let mut rig = Rig { bones, limbs, clips: clips.collect(), stances, skeleton: Default::default() };
    rig.validate()?;
    set_lean_shifts(&mut rig, &humanoid, skeleton.rest[humanoid.head_bone], sizes);
    let source = RigSource { skeleton, humanoid, state_clips, limb_bones };
    rig.skeleton = engine_skeleton::describe(&rig, &source, &kept, model);
    rig.validate()?;
    Ok((rig, source))
}

/// Sums the values that the table at `key` gives to `bone` and its ancestors. The sum's magnitude must not
/// exceed `limit`.
fn sum_over_ancestors(
    skeleton: &Skeleton,
    key: &str,
    table: &[(usize, f64)],
    bone: usize,
    limit: f64,
) -> Result<f64, Invalid> {
    let own = |bone| table.iter().filter(move |entry| entry.0 == bone).map(|entry| entry.1);
    let sum: f64 = skeleton.ancestors(bone).flat_map(own).sum();
    if sum.abs() > limit + 1e-6 {
        let cause = format!("comes to {sum:.2} with the bones above it, and the limit is {limit} either way");
        return Err(Invalid::new(format!("{key}.{}", skeleton.names[bone]), cause));
    }
    Ok(sum)
}

/// Returns one bone's keyframe. The rotation is in character space, and the offset is in the parent's space.
fn joint(skeleton: &Skeleton, pose: &SkeletonPose, bone: usize, parent: Option<usize>) -> Joint {
    let (axes, origin) = parent.map_or((DQuat::IDENTITY, DVec3::ZERO), |parent| {
        (pose.rotation(parent), pose.position(skeleton, parent))
    });
    let offset_m = axes.inverse() * (pose.position(skeleton, bone) - origin);
    Joint::new(pose.rotation(bone).to_array().map(|part| part as f32), offset_m.as_vec3())
}

/// Sets each stance's sideways shift in a lean. The shift makes up the distance that rolling the bones does
/// not cover, so that the head moves as far as the eye.
fn set_lean_shifts(rig: &mut Rig, humanoid: &Humanoid, head_origin: DVec3, sizes: &BodySizes) {
    let poser = Poser::new(rig);
    let bone = rig.limbs[humanoid.head_limb].bone;
    let center = (humanoid.head_center - head_origin).as_vec3();
    for (index, stance) in rig.stances.iter_mut().enumerate() {
        let head_x = |lean| {
            let mut figure = Figure::default();
            figure.stance = index as f32;
            figure.lean = lean;
            poser.bones(&figure).nth(bone.into()).map_or(0.0, |head| (head.position + head.axes * center).x)
        };
        stance.lean_shift_m = sizes.lean_m - (head_x(1.0) - head_x(-1.0)) / 2.0;
    }
}
