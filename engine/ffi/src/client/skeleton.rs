//! Characters' skeletons and clips, and each player's bones and animation.

use tickshot::client::WorldView;
use tickshot::glam::{Affine3A, Quat, Vec3};
use tickshot::{CharacterId, ClipAdjustment, Figure, PlayerId, Skeleton};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, narrow};
use crate::memory::{self, extensible};
use crate::shapes::{TickshotQuat, TickshotVec3};

/// The clip is played as it is.
pub const TICKSHOT_ADJUSTMENT_NONE: u32 = 0;
/// The server lowered the clip's body and bent its legs, because the character has no crouched clips.
pub const TICKSHOT_ADJUSTMENT_CROUCHED: u32 = 1;
/// The server laid the clip's body face down, because the character has no prone clips.
pub const TICKSHOT_ADJUSTMENT_LAID_DOWN: u32 = 2;

/// A transform. It scales, then rotates, and then translates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotTransform {
    pub translation: TickshotVec3,
    pub rotation: TickshotQuat,
    pub scale: TickshotVec3,
}

impl TickshotTransform {
    fn new(scale: Vec3, rotation: Quat, translation: Vec3) -> Self {
        let [x, y, z, w] = rotation.to_array();
        Self { translation: translation.into(), rotation: TickshotQuat { x, y, z, w }, scale: scale.into() }
    }
}

impl From<Affine3A> for TickshotTransform {
    fn from(transform: Affine3A) -> Self {
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        // A node that is hidden by a scale of zero has no rotation.
        Self::new(
            scale,
            if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY },
            translation,
        )
    }
}

/// One bone of a character. Its name is in `TICKSHOT_LIST_CHARACTER_BONES`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotBone {
    pub size: u32,
    /// The index of its glTF node, or `TICKSHOT_NONE` if the character has no model.
    pub node: u32,
    /// The index of its parent, which comes earlier, or `TICKSHOT_NONE` if its node's parent is not a bone.
    pub parent: u32,
    /// 1 if the server animates it. Otherwise it moves no hitbox, and holds the standing idle pose relative to a bone
    /// that is animated.
    pub is_animated: u32,
    /// The fraction of the view's pitch that it follows, including what its parents contribute.
    pub aim_share: f32,
    /// How far a full lean rolls it, including what its parents contribute.
    pub lean_rad: f32,
    /// Its transform in the model's scene, with no animation applied.
    pub rest: TickshotTransform,
}

/// One posed bone of a player.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotBonePose {
    pub size: u32,
    /// The transform relative to the parent of its glTF node, as an animation channel would set it.
    pub local: TickshotTransform,
    /// The transform in the world, which includes the model's scale.
    pub world: TickshotTransform,
}

/// One clip as a character plays it. Its name is in `TICKSHOT_LIST_CHARACTER_CLIPS`. An animation is listed once for
/// each way in which it is played.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClip {
    pub size: u32,
    /// The index of its glTF animation, or `TICKSHOT_NONE` if it is the rest pose or is written in the character file.
    pub animation: u32,
    /// The time of the animation's first keyframe.
    pub start_s: f32,
    /// The time from its first keyframe to its last.
    pub duration_s: f32,
    /// One of the `TICKSHOT_ADJUSTMENT_` constants.
    pub adjustment: u32,
}

/// Where a player's model goes, and what is applied on top of its blended clips.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotAnimation {
    pub size: u32,
    /// The id of the player's character in `TICKSHOT_LIST_CHARACTERS`.
    pub character: u32,
    /// The transform for the root of the model's scene.
    pub model_to_world: TickshotTransform,
    /// Each bone is rotated about the character's X axis by this times its `aim_share`.
    pub pitch_rad: f32,
    /// Each bone is then rotated about the character's -Z axis by this times its `lean_rad`.
    pub lean: f32,
    /// How far the lean moves the whole body to the character's right.
    pub lean_shift_m: f32,
}

/// The part that one clip has in a player's pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClipWeight {
    pub size: u32,
    /// The clip's index in `tickshot_client_clips`.
    pub clip: u32,
    pub weight: f32,
    /// The time at which to sample its glTF animation.
    pub time_s: f32,
    /// The same as a fraction of the clip, from 0 to 1.
    pub phase: f32,
    /// The translation to add to the sampled pose, in the character's axes. It cancels root motion, and puts a prone
    /// head above the player's position.
    pub offset_m: TickshotVec3,
}
extensible!(
    TickshotBone = 64,
    TickshotBonePose = 84,
    TickshotClip = 20,
    TickshotAnimation = 60,
    TickshotClipWeight = 32
);

fn skeleton_of(view: WorldView<'_>, character: u32) -> Result<Option<&Skeleton>, CallError> {
    Ok(view.skeleton(CharacterId(narrow("character", character)?)))
}

fn figure_of(view: WorldView<'_>, player: u32) -> Result<Option<Figure>, CallError> {
    Ok(view.figure(PlayerId(narrow("player", player)?)))
}

/// Writes the bones of a character, which are all the joints of its model. There are at most 1,024, and none if the
/// match has no such character or the server has not sent it yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_skeleton(
    client: TickshotClient,
    character: u32,
    bones: *mut TickshotBone,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let listed = skeleton_of(view, character)?.into_iter().flat_map(|skeleton| &skeleton.bones);
        let items = listed.map(|bone| TickshotBone {
            size: 0,
            node: bone.node.map_or(TICKSHOT_NONE, u32::from),
            parent: bone.parent.map_or(TICKSHOT_NONE, u32::from),
            is_animated: bone.is_animated.into(),
            aim_share: bone.aim_share,
            lean_rad: bone.lean_rad,
            rest: bone.rest.into(),
        });
        memory::write_array("bones", items, bones, capacity, count)
    })
}

/// Writes the clips that a character plays. There are at most 64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_clips(
    client: TickshotClient,
    character: u32,
    clips: *mut TickshotClip,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let listed = skeleton_of(view, character)?.into_iter().flat_map(|skeleton| &skeleton.clips);
        let items = listed.map(|clip| TickshotClip {
            size: 0,
            animation: clip.animation.unwrap_or(TICKSHOT_NONE),
            start_s: clip.start_s,
            duration_s: clip.duration_s,
            adjustment: match clip.adjustment {
                ClipAdjustment::Crouched => TICKSHOT_ADJUSTMENT_CROUCHED,
                ClipAdjustment::LaidDown => TICKSHOT_ADJUSTMENT_LAID_DOWN,
                _ => TICKSHOT_ADJUSTMENT_NONE,
            },
        });
        memory::write_array("clips", items, clips, capacity, count)
    })
}

/// Writes the bones of the local player or of another, exactly as that player's hitboxes are posed, in the order of
/// `tickshot_client_skeleton`. A player who is not visible has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_bones(
    client: TickshotClient,
    player: u32,
    bones: *mut TickshotBonePose,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let poses = figure_of(view, player)?.into_iter().flat_map(|figure| view.bones(&figure));
        let items = poses.map(|pose| TickshotBonePose {
            size: 0,
            local: TickshotTransform::new(pose.scale, pose.rotation, pose.translation),
            world: pose.world.into(),
        });
        memory::write_array("bones", items, bones, capacity, count)
    })
}

/// Writes where a player's model goes, with the aim and the lean. Returns `TICKSHOT_EMPTY` unless that player is
/// visible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_animation(
    client: TickshotClient,
    player: u32,
    animation: *mut TickshotAnimation,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("animation", animation)?;
        let figure = figure_of(view, player)?.ok_or_else(CallError::empty)?;
        let skeleton = view.skeleton(figure.character).ok_or_else(CallError::empty)?;
        let current = view.animation(&figure).ok_or_else(CallError::empty)?;
        write_output(TickshotAnimation {
            size: 0,
            character: figure.character.0.into(),
            model_to_world: skeleton.model_to_world(&figure).into(),
            pitch_rad: current.pitch_rad,
            lean: current.lean,
            lean_shift_m: current.lean_shift_m,
        });
        Ok(())
    })
}

/// Writes the clips that are blended in a player's pose. There are at most 11, and their weights sum to 1. A player who
/// is not visible has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_clip_weights(
    client: TickshotClient,
    player: u32,
    weights: *mut TickshotClipWeight,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let animation = figure_of(view, player)?.and_then(|figure| view.animation(&figure));
        let items =
            animation.iter().flat_map(|animation| animation.clips()).map(|played| TickshotClipWeight {
                size: 0,
                clip: played.clip.into(),
                weight: played.weight,
                time_s: played.time_s,
                phase: played.phase,
                offset_m: played.offset_m.into(),
            });
        memory::write_array("weights", items, weights, capacity, count)
    })
}
