//! A character's whole skeleton as a game engine needs it, and the posing of that skeleton.
//!
//! A rig keeps only the bones that move a hitbox, and gives all of them the character's axes. A glTF importer keeps
//! every joint, each with its own axes and scale. A [`Skeleton`] stores a fixed transform from a bone of the rig to
//! each joint, so the joints come from the very transforms that place the hitboxes.

#![allow(
    clippy::disallowed_types,
    reason = "only drawing uses these transforms, so their bits need not agree"
)]

use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{BoneTransform, ClipInfo, MAX_BONES, Rig};
use crate::invalid::Invalid;
use crate::pose::Figure;

/// The most bones in a skeleton, which is the most nodes that a model may have.
pub const MAX_SKELETON_BONES: usize = 1_024;
/// A longer name of a skeleton's bone or clip is cut to this length.
pub const MAX_SKELETON_NAME_BYTES: usize = 128;

/// The bones and clips of a character, under the names that its model or its file gives them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skeleton {
    /// Every joint of the model's skins, or every bone of a character that has no model. Parents come before their
    /// children.
    pub bones: Vec<SkeletonBone>,
    /// The clips that the character plays, indexed by [`ClipWeight::clip`](super::ClipWeight::clip).
    pub clips: Vec<ClipInfo>,
    /// The scale, facing and offset that put the model's feet at the origin and make it face -Z.
    pub model_to_character: Affine3A,
}

/// One bone of a [`Skeleton`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SkeletonBone {
    /// The name of the glTF node. An unnamed node is called `node 7`, after its index, and a repeated name is followed
    /// by a space and the index.
    pub name: String,
    /// The index of the glTF node, if the character has a model.
    pub node: Option<u16>,
    /// The index of the parent bone. It is `None` if the node has no parent, or one that is not a bone.
    pub parent: Option<u16>,
    /// The bone's transform in the model's scene, with no animation applied.
    pub rest: Affine3A,
    /// Whether the server animates this bone. Any other bone moves no hitbox. It holds the standing idle pose
    /// relative to a bone that is animated.
    pub is_animated: bool,
    /// The fraction of the view's pitch that the bone follows, including what its parents contribute.
    pub aim_share: f32,
    /// How far a full lean rolls the bone, including what its parents contribute.
    pub lean_rad: f32,
    /// The bone of the rig that carries this one.
    #[doc(hidden)]
    pub rig_bone: u8,
    /// This bone's transform relative to the posed bone of the rig.
    #[doc(hidden)]
    pub attachment: Affine3A,
    /// If the node's parent is not a bone, the transform of that parent in the model's scene.
    #[doc(hidden)]
    pub fixed_parent: Option<Affine3A>,
}

/// One posed bone. The translation, rotation and scale are relative to the parent of its glTF node, as an animation
/// channel's are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BonePose {
    /// The translation, in the model's own units.
    pub translation: Vec3,
    /// The rotation.
    pub rotation: Quat,
    /// The scale.
    pub scale: Vec3,
    /// The transform from the bone's space to the world, which includes the model's scale.
    pub world: Affine3A,
}

impl Skeleton {
    /// Returns the transform for the root of the model's scene.
    pub fn model_to_world(&self, figure: &Figure) -> Affine3A {
        Affine3A::from_translation(figure.position) * self.model_to_feet(figure)
    }

    /// Looks up a bone by its exact name.
    pub fn find_bone(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }

    /// Returns the rig's skeleton. A rig that was built in code or read from a recording of format 1 has none, so it
    /// gets one with the rig's own bones and numbered clips.
    pub(crate) fn of(rig: &Rig) -> Self {
        if !rig.skeleton.bones.is_empty() {
            return rig.skeleton.clone();
        }
        let bones = rig.bones.iter().zip(0..).map(|(bone, rig_bone)| SkeletonBone {
            name: bone.name.clone(),
            parent: bone.parent.map(u16::from),
            is_animated: true,
            aim_share: bone.aim_share,
            lean_rad: bone.lean_rad,
            rig_bone,
            ..SkeletonBone::default()
        });
        let clips = rig.clips.iter().enumerate().map(|(index, clip)| ClipInfo {
            name: format!("clip {index}"),
            cycles_per_stride: i8::from(clip.joints.len() > rig.bones.len()),
            ..ClipInfo::default()
        });
        Self { bones: bones.collect(), clips: clips.collect(), ..Self::default() }
    }

    /// Poses every bone, given the posed bones of the rig.
    pub(crate) fn pose<'a, Bones: Iterator<Item = BoneTransform>>(
        &'a self,
        figure: &Figure,
        rig_bones: Bones,
    ) -> impl ExactSizeIterator<Item = BonePose> + use<'a, Bones> {
        let carriers: ArrayVec<_, MAX_BONES> =
            rig_bones.map(|bone| Affine3A::from_mat3_translation(bone.axes, bone.position)).collect();
        // Local transforms are computed relative to the feet, so they stay precise far from the world's origin.
        let to_feet = move |bone: &SkeletonBone| carriers[usize::from(bone.rig_bone)] * bone.attachment;
        let model_to_feet = self.model_to_feet(figure);
        let feet_to_world = Affine3A::from_translation(figure.position);
        self.bones.iter().map(move |bone| {
            let posed = to_feet(bone);
            let parent = match bone.parent {
                Some(parent) => to_feet(&self.bones[usize::from(parent)]),
                None => model_to_feet * bone.fixed_parent.unwrap_or_default(),
            };
            let (scale, rotation, translation) = decompose(parent.inverse() * posed);
            BonePose { translation, rotation, scale, world: feet_to_world * posed }
        })
    }

    fn model_to_feet(&self, figure: &Figure) -> Affine3A {
        Affine3A::from_rotation_y(figure.yaw_rad) * self.model_to_character
    }

    /// Checks that the skeleton is empty or fits `rig`.
    pub(super) fn validate(&self, rig: &Rig) -> Result<(), Invalid> {
        if self.bones.is_empty() {
            return Ok(());
        }
        Invalid::check("bones", self.bones.len(), 1..=MAX_SKELETON_BONES)?;
        Invalid::check("clips", self.clips.len(), rig.clips.len()..=rig.clips.len())?;
        for (index, bone) in self.bones.iter().enumerate() {
            Invalid::check("bones.name", bone.name.len(), 0..=MAX_SKELETON_NAME_BYTES)?;
            Invalid::check("bones.rig_bone", usize::from(bone.rig_bone), 0..=rig.bones.len() - 1)?;
            if bone.parent.is_some_and(|parent| usize::from(parent) >= index) {
                return Err(Invalid::new("bones.parent", "must come before its child"));
            }
        }
        for clip in &self.clips {
            Invalid::check("clips.name", clip.name.len(), 0..=MAX_SKELETON_NAME_BYTES)?;
        }
        let is_finite = self.model_to_character.is_finite()
            && self.bones.iter().all(SkeletonBone::is_finite)
            && self.clips.iter().all(ClipInfo::is_finite);
        if is_finite {
            Ok(())
        } else {
            Err(Invalid::new("bones", "or clips hold a number that is not finite"))
        }
    }
}

impl SkeletonBone {
    fn is_finite(&self) -> bool {
        [self.rest, self.attachment, self.fixed_parent.unwrap_or_default()].iter().all(Affine3A::is_finite)
            && self.aim_share.is_finite()
            && self.lean_rad.is_finite()
    }
}

/// Returns the scale, rotation and translation of `transform`. A node that is hidden by a scale of zero has no
/// rotation, and its children have no translation, so those become the identity.
fn decompose(transform: Affine3A) -> (Vec3, Quat, Vec3) {
    let (scale, rotation, translation) = transform.to_scale_rotation_translation();
    let rotation = rotation.normalize();
    (
        if scale.is_finite() { scale } else { Vec3::ONE },
        if rotation.is_finite() { rotation } else { Quat::IDENTITY },
        if translation.is_finite() { translation } else { Vec3::ZERO },
    )
}
