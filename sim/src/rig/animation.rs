//! The clips, times and weights behind a pose, for a game that plays the model's clips in its own engine.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::keyframes::ClipSink;

/// The most clips in one pose. Each of two stances has an airborne pose and two directions of two gaits, and there is
/// a halfway pose between the stances.
pub const MAX_BLENDED_CLIPS: usize = 11;

/// One clip as a character plays it. A model's animation is listed once for each way in which it is played, such as
/// forward, in reverse or crouched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipInfo {
    /// The name of the model's animation, or of the pose or clip in the character file. An unnamed animation is
    /// called `clip 0`, after its index.
    pub name: String,
    /// The index of the glTF animation, unless the clip is the rest pose or is written in the character file.
    pub animation: Option<u32>,
    /// The time of the animation's first keyframe.
    pub start_s: f32,
    /// The time from its first keyframe to its last. It is 0 for a clip that is not a glTF animation.
    pub duration_s: f32,
    /// How the server changed the clip's poses.
    pub adjustment: ClipAdjustment,
    /// The clip's phase when the stride is 0.
    #[doc(hidden)]
    pub first_phase: f32,
    /// 1 for a loop, -1 for a loop in reverse, and 0 for a still pose.
    #[doc(hidden)]
    pub cycles_per_stride: i8,
    /// The horizontal root motion of the whole clip, which is removed.
    #[doc(hidden)]
    pub travel_m: Vec3,
    /// The translation that is added to the whole clip.
    #[doc(hidden)]
    pub shift_m: Vec3,
}

/// How the server generated a stance that the character has no clips for. An engine cannot get such a pose by playing
/// the clip, so it should use the bones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClipAdjustment {
    /// The clip is played as it is.
    #[default]
    None,
    /// The body is lowered, and its legs are bent.
    Crouched,
    /// The body is laid face down.
    LaidDown,
}

/// The part that one clip has in a pose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipWeight {
    /// An index into [`Skeleton::clips`](super::Skeleton::clips).
    pub clip: u8,
    /// Its weight, which is above 0.
    pub weight: f32,
    /// The time at which to sample the glTF animation.
    pub time_s: f32,
    /// The same as a fraction of the clip, from 0 to 1.
    pub phase: f32,
    /// The translation to add to the sampled pose, in the character's axes. It cancels root motion, and puts a prone
    /// head above the player's position.
    pub offset_m: Vec3,
}

/// Everything that a pose is made from. The clips are blended first. Aim and then lean are applied on top.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animation {
    /// Each bone is rotated about the character's X axis by this times its
    /// [`aim_share`](super::SkeletonBone::aim_share).
    pub pitch_rad: f32,
    /// Each bone is rotated about the character's -Z axis by this times its
    /// [`lean_rad`](super::SkeletonBone::lean_rad).
    pub lean: f32,
    /// How far the lean moves the whole body to the character's right.
    pub lean_shift_m: f32,
    clips: ArrayVec<ClipWeight, MAX_BLENDED_CLIPS>,
}

impl Animation {
    /// The clips that are blended. Their weights sum to 1.
    pub fn clips(&self) -> &[ClipWeight] {
        &self.clips
    }
}

impl ClipInfo {
    pub(super) fn is_finite(&self) -> bool {
        Vec3::new(self.start_s, self.duration_s, self.first_phase).is_finite()
            && self.travel_m.is_finite()
            && self.shift_m.is_finite()
    }
}

/// Lists the clips of a blend instead of summing their keyframes.
pub(super) struct ClipList<'a> {
    infos: &'a [ClipInfo],
    clips: ArrayVec<ClipWeight, MAX_BLENDED_CLIPS>,
}

impl<'a> ClipList<'a> {
    pub fn new(infos: &'a [ClipInfo]) -> Self {
        Self { infos, clips: ArrayVec::new() }
    }

    pub fn finish(self, pitch_rad: f32, lean: f32, lean_shift_m: f32) -> Animation {
        Animation { pitch_rad, lean, lean_shift_m, clips: self.clips }
    }
}

impl ClipSink for ClipList<'_> {
    fn add_loop(&mut self, clip: u8, stride: f32, weight: f32) {
        let info = &self.infos[usize::from(clip)];
        let cycles = info.first_phase + f32::from(info.cycles_per_stride) * stride;
        let phase = cycles - cycles.floor();
        match self.clips.iter_mut().find(|listed| listed.clip == clip && listed.phase == phase) {
            Some(listed) => listed.weight += weight,
            None => self.clips.push(ClipWeight {
                clip,
                weight,
                time_s: info.start_s + info.duration_s * phase,
                phase,
                offset_m: info.shift_m - info.travel_m * phase,
            }),
        }
    }

    fn add_first_key(&mut self, clip: u8, weight: f32) {
        self.add_loop(clip, 0.0, weight);
    }
}
