//! Looks up poses and clips by name, whether the character file defines them or they are animations of its
//! model.

use std::collections::BTreeMap;

use glam::DAffine3;
use tickshot_sim::invalid::Invalid;

use super::animation::Animation;
use super::format::{CharacterFile, ClipEntry, PoseEntry};
use super::model::Model;
use super::skeleton::{Skeleton, SkeletonPose, rotation_from_degrees};
use super::{BuildError, find};

/// The name of the rest pose, in which bones and hitboxes are specified.
pub(super) const REST: &str = "rest";
/// The number of keyframes sampled from one cycle of a glTF animation.
const BAKED_KEYS: usize = 16;
/// The mean error of those keyframes in a short loop, as a fraction of the character's height.
const MAX_LOOP_ERROR: f64 = 0.02;
/// The maximum number of keyframes in a clip that the file defines.
const MAX_WRITTEN_KEYS: usize = 64;
/// The maximum number of poses and clips that the file defines.
const MAX_POSES: usize = 256;
/// The maximum length of a chain of poses linked by `base`.
const MAX_BASES: usize = 16;

/// A looping clip that can be sampled at any phase.
#[derive(Clone, Debug)]
pub(super) enum ClipSource {
    /// Evenly spaced keyframes from the character file. A pose is a clip with one keyframe.
    Keyframes(Vec<SkeletonPose>),
    /// An animation from the model.
    Gltf(Animation),
}

impl ClipSource {
    pub fn key_count(&self) -> usize {
        match self {
            Self::Keyframes(keys) => keys.len(),
            Self::Gltf(_) => BAKED_KEYS,
        }
    }

    /// Returns the pose at `phase`, which runs from 0 to 1. A clip from the file gives its nearest keyframe.
    pub fn sample(&self, phase: f64) -> SkeletonPose {
        match self {
            Self::Keyframes(keys) => keys[(phase * keys.len() as f64).round() as usize % keys.len()].clone(),
            Self::Gltf(animation) => animation.sample(phase),
        }
    }
}

/// Returns whether `animation` is a loop that [`BAKED_KEYS`] keyframes can follow. It is judged by how far `bones`
/// stray from a straight line between one keyframe and the next, apart from the root motion.
pub(super) fn is_short_loop(
    animation: &Animation,
    skeleton: &Skeleton,
    bones: &[usize],
    height_m: f64,
) -> bool {
    let Some(&root) = bones.iter().min() else { return true };
    let travel =
        animation.sample(1.0).position(skeleton, root) - animation.sample(0.0).position(skeleton, root);
    let positions = |key: f64| -> Vec<_> {
        let phase = (key / BAKED_KEYS as f64).fract();
        let pose = animation.sample(phase);
        bones.iter().map(|&bone| pose.position(skeleton, bone) - travel.with_y(0.0) * phase).collect()
    };
    let error_m = |key: usize| {
        let [before, between, after] = [0.0, 0.5, 1.0].map(|step| positions(key as f64 + step));
        (0..bones.len())
            .map(|bone| between[bone].distance(before[bone].midpoint(after[bone])))
            .fold(0.0, f64::max)
    };
    (0..BAKED_KEYS).map(error_m).sum::<f64>() / BAKED_KEYS as f64 <= MAX_LOOP_ERROR * height_m
}

/// All the poses and clips that a character file can refer to.
pub(super) struct ClipLibrary<'a> {
    file: &'a CharacterFile,
    skeleton: &'a Skeleton,
    model: Option<&'a Model>,
    /// The names of the file's poses, its clips, the model's animations and the rest pose, in that order.
    names: Vec<&'a str>,
    /// Caches the first keyframe of each clip used as a `base`, so that it is evaluated only once.
    bases: BTreeMap<usize, SkeletonPose>,
}

impl<'a> ClipLibrary<'a> {
    /// Builds the library, and validates every pose and clip in the file, including unused ones.
    pub fn new(
        file: &'a CharacterFile,
        skeleton: &'a Skeleton,
        model: Option<&'a Model>,
    ) -> Result<Self, BuildError> {
        let written = file.poses.keys().chain(file.clips.keys());
        if written.clone().count() > MAX_POSES {
            return Err(
                Invalid::new("poses", format!("and `clips` are over their limit of {MAX_POSES}")).into()
            );
        }
        let animations = model.iter().flat_map(|model| &model.animation_names);
        let names = written.clone().chain(animations).map(String::as_str).chain([REST]).collect();
        let mut library = Self { file, skeleton, model, names, bases: BTreeMap::new() };
        for index in 0..written.count() {
            library.source_at(index, 0)?;
        }
        Ok(library)
    }

    /// Returns the index of the pose or clip called `name`. The error refers to `key`.
    pub fn find(&self, key: &str, name: &str) -> Result<usize, Invalid> {
        find(key, "pose or clip", name, &self.names)
    }

    pub fn name(&self, index: usize) -> &'a str {
        self.names[index]
    }

    pub fn source(&mut self, index: usize) -> Result<ClipSource, BuildError> {
        self.source_at(index, 0)
    }

    /// Evaluates the clip at `index`. `depth` counts the `base` links followed to reach it.
    fn source_at(&mut self, index: usize, depth: usize) -> Result<ClipSource, BuildError> {
        let file = self.file;
        let name = self.names[index];
        if index < file.poses.len() {
            let pose = self.evaluate_pose(&format!("poses.{name}"), &file.poses[name], None, depth)?;
            return Ok(ClipSource::Keyframes(vec![pose]));
        }
        let Some(animation) = index.checked_sub(file.poses.len() + file.clips.len()) else {
            return self.evaluate_clip(&format!("clips.{name}"), &file.clips[name], depth);
        };
        match self.model {
            Some(model) if animation < model.animation_names.len() => {
                Ok(ClipSource::Gltf(model.animation(animation)?))
            }
            _ => Ok(ClipSource::Keyframes(vec![self.skeleton.at_rest()])),
        }
    }

    fn evaluate_clip(&mut self, key: &str, clip: &ClipEntry, depth: usize) -> Result<ClipSource, BuildError> {
        if !(1..=MAX_WRITTEN_KEYS).contains(&clip.keys.len()) {
            let cause = format!("must have from 1 to {MAX_WRITTEN_KEYS} entries");
            return Err(Invalid::new(format!("{key}.keys"), cause).into());
        }
        let base = clip.base.as_ref().map(|base| self.base(key, base, depth)).transpose()?;
        let mut keyframes = Vec::new();
        for (index, entry) in clip.keys.iter().enumerate() {
            keyframes.push(self.evaluate_pose(
                &format!("{key}.keys.{index}"),
                entry,
                base.as_ref(),
                depth,
            )?);
        }
        Ok(ClipSource::Keyframes(keyframes))
    }

    /// Returns the first keyframe of `name`, which is the `base` of the table at `key`.
    fn base(&mut self, key: &str, name: &str, depth: usize) -> Result<SkeletonPose, BuildError> {
        let key = format!("{key}.base");
        let index = self.find(&key, name)?;
        if depth == MAX_BASES {
            return Err(
                Invalid::new(key, format!("leads in a circle, or through over {MAX_BASES} poses")).into()
            );
        }
        if !self.bases.contains_key(&index) {
            let pose = self.source_at(index, depth + 1)?.sample(0.0);
            self.bases.insert(index, pose);
        }
        Ok(self.bases[&index].clone())
    }

    /// Evaluates `entry`. It starts from its own `base`, or else from the argument `base`, or else from rest.
    fn evaluate_pose(
        &mut self,
        key: &str,
        entry: &PoseEntry,
        base: Option<&SkeletonPose>,
        depth: usize,
    ) -> Result<SkeletonPose, BuildError> {
        let mut pose = match &entry.base {
            Some(name) => self.base(key, name, depth)?,
            None => base.cloned().unwrap_or_else(|| self.skeleton.at_rest()),
        };
        apply_entry(self.skeleton, &mut pose, entry).map_err(|error| error.within(key))?;
        Ok(pose)
    }
}

/// Applies the entry's rotations, translations and inverse kinematics targets, in that order.
fn apply_entry(skeleton: &Skeleton, pose: &mut SkeletonPose, entry: &PoseEntry) -> Result<(), Invalid> {
    for (bone, degrees) in skeleton.resolve("turn_deg", &entry.turn_deg)? {
        let own_axes = pose.rotation(bone);
        pose.rotate(skeleton, bone, own_axes * rotation_from_degrees(degrees) * own_axes.inverse());
    }
    for (bone, offset) in skeleton.resolve("move_m", &entry.move_m)? {
        pose.transform_subtree(skeleton, bone, DAffine3::from_translation(offset));
    }
    match skeleton.resolve("hold_m", &entry.hold_m)?[..] {
        [] => {}
        [(bone, target)] => {
            pose.transform(DAffine3::from_translation(target - pose.position(skeleton, bone)))
        }
        _ => return Err(Invalid::new("hold_m", "moves the whole body, so it can hold only one bone")),
    }
    for (end, target) in skeleton.resolve("reach_m", &entry.reach_m)? {
        let [_, joint, top] = skeleton.ancestors(end).take(3).collect::<Vec<_>>()[..] else {
            let key = format!("reach_m.{}", skeleton.names[end]);
            return Err(Invalid::new(key, "needs two bones above it to bend"));
        };
        pose.reach(skeleton, [top, joint, end], target);
    }
    Ok(())
}
