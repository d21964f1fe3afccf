//! Assigns a clip to each movement state, with a fallback for every state that the file leaves out.

use glam::{DAffine3, DVec3};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::rig::{ClipAdjustment, ClipInfo, Gait, MAX_GAITS, StanceClips};

use super::animation::Animation;
use super::clips::{ClipLibrary, ClipSource, REST};
use super::crouch::{Squat, StandingClip};
use super::format::{CharacterFile, GaitEntry, StanceEntry};
use super::humanoid::Humanoid;
use super::skeleton::{Skeleton, SkeletonPose};
use super::{BodySizes, BuildError};

pub(super) const STANCE_NAMES: [&str; 3] = ["standing", "crouched", "prone"];

/// A change that adapts a clip to a movement state.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Adjustment {
    None,
    /// Lowers a standing clip, for a character with no crouched clips.
    Squat(Squat),
    /// Lays a standing pose face down, for a character with no prone clips.
    LayDown {
        height_m: f64,
    },
    /// Moves a model's prone clip so that the head is above the player's position, where the eye is.
    Shift(DVec3),
}

/// Says which clip of the library to play, and how. States with equal playbacks share one baked clip.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Playback {
    clip: usize,
    looping: bool,
    reversed: bool,
    adjustment: Adjustment,
}

/// One clip of the rig, before it is baked.
#[derive(Clone, Debug)]
pub(super) struct StateClip {
    name: String,
    source: ClipSource,
    playback: Playback,
}

impl StateClip {
    /// Returns the keyframes to bake.
    ///
    /// A player's stride phase is the only animation clock, so a state without a stride holds a single pose.
    /// That pose is the keyframe closest to all the others.
    pub fn keys(&self, skeleton: &Skeleton, humanoid: &Humanoid) -> Vec<SkeletonPose> {
        let mut keys = self.all_keys(skeleton, humanoid);
        if self.playback.looping {
            return keys;
        }
        let typical = most_typical(&keys, skeleton);
        vec![keys.swap_remove(typical)]
    }

    fn all_keys(&self, skeleton: &Skeleton, humanoid: &Humanoid) -> Vec<SkeletonPose> {
        let count = self.source.key_count();
        (0..count).map(|key| self.sample(skeleton, humanoid, key as f64 / count as f64)).collect()
    }

    /// Says where the baked keyframes come from, for an engine that plays the clip itself.
    pub fn describe(&self, skeleton: &Skeleton, humanoid: &Humanoid) -> ClipInfo {
        let mut info = ClipInfo::default();
        info.name = self.name.clone();
        if self.playback.looping {
            info.first_phase = self.source_phase(0.0) as f32;
            info.cycles_per_stride = if self.playback.reversed { -1 } else { 1 };
        } else {
            let keys = self.all_keys(skeleton, humanoid);
            info.first_phase = most_typical(&keys, skeleton) as f32 / keys.len() as f32;
        }
        if let ClipSource::Gltf(animation) = &self.source {
            info.animation = Some(animation.index as u32);
            info.start_s = animation.start_s as f32;
            info.duration_s = (animation.end_s - animation.start_s) as f32;
            info.travel_m = root_motion(animation, humanoid).as_vec3();
        }
        match self.playback.adjustment {
            Adjustment::None => {}
            Adjustment::Squat(_) => info.adjustment = ClipAdjustment::Crouched,
            Adjustment::LayDown { .. } => info.adjustment = ClipAdjustment::LaidDown,
            Adjustment::Shift(by) => info.shift_m = by.as_vec3(),
        }
        info
    }

    /// Returns the phases at which to compare the hitboxes with the mesh. For a glTF animation they fall
    /// between the baked keyframes.
    pub fn preview_phases(&self) -> Vec<f64> {
        match &self.source {
            ClipSource::Keyframes(keys) => {
                (0..keys.len()).map(|key| key as f64 / keys.len() as f64).collect()
            }
            // A reversed clip is compared at the same moments of the animation as the forward one.
            ClipSource::Gltf(_) => [0.03, 0.28, 0.53, 0.78].map(|phase| self.source_phase(phase)).to_vec(),
        }
    }

    /// Converts between the phase of the stride and the phase of the source, in either direction.
    fn source_phase(&self, phase: f64) -> f64 {
        if !self.playback.reversed {
            return phase;
        }
        // Mirroring the phase about 0.25 keeps each foot planted during the same half of the cycle. A
        // reversed clip then blends correctly with the others for diagonal movement. Half a cycle is rounded to
        // whole keyframes, so that each keyframe is played exactly once.
        let keys = self.source.key_count();
        (1.0 + keys.div_ceil(2) as f64 / keys as f64 - phase).fract()
    }

    /// Returns the adjusted pose at `phase`, which runs from 0 to 1.
    pub fn sample(&self, skeleton: &Skeleton, humanoid: &Humanoid, phase: f64) -> SkeletonPose {
        let phase = self.source_phase(phase);
        let mut pose = self.source.sample(phase);
        if let ClipSource::Gltf(animation) = &self.source {
            // The simulation moves the player, so the clip's horizontal root motion is removed.
            pose.transform(DAffine3::from_translation(-root_motion(animation, humanoid) * phase));
        }
        match self.playback.adjustment {
            Adjustment::None => {}
            Adjustment::Squat(squat) => squat.apply(skeleton, humanoid, &mut pose),
            Adjustment::LayDown { height_m } => humanoid.lay_down(&mut pose, height_m),
            Adjustment::Shift(by) => pose.transform(DAffine3::from_translation(by)),
        }
        pose
    }
}

/// Returns the horizontal distance that the body travels in the whole of `animation`.
fn root_motion(animation: &Animation, humanoid: &Humanoid) -> DVec3 {
    (humanoid.head(&animation.sample(1.0)) - humanoid.head(&animation.sample(0.0))).with_y(0.0)
}

/// Returns the index of the keyframe that is closest to all the others.
fn most_typical(keys: &[SkeletonPose], skeleton: &Skeleton) -> usize {
    let distance_squared = |a: &SkeletonPose, b: &SkeletonPose| {
        let gaps = (0..skeleton.len()).map(|bone| a.position(skeleton, bone) - b.position(skeleton, bone));
        gaps.map(DVec3::length_squared).sum::<f64>()
    };
    let total_distance = |key| keys.iter().map(|other| distance_squared(key, other)).sum::<f64>();
    keys.iter()
        .map(total_distance)
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(index, _)| index)
}

/// Returns the clip indices for each of the three stances, and the clips that those indices refer to.
pub(super) fn assign(
    file: &CharacterFile,
    library: ClipLibrary,
    skeleton: &Skeleton,
    humanoid: &Humanoid,
    sizes: &BodySizes,
) -> Result<([StanceClips; 3], Vec<StateClip>), BuildError> {
    let mut assigner = ClipAssigner { library, state_clips: Vec::new() };
    let standing = file.standing.clone().unwrap_or_default();
    if standing.halfway.is_some() {
        return Err(Invalid::new("standing.halfway", "belongs to the lower of two stances").into());
    }
    let stand = assigner.stance("standing", &standing, Adjustment::None)?;
    let crouch = match &file.crouched {
        Some(entry) => assigner.stance("crouched", entry, Adjustment::None)?,
        None => {
            let slowest = standing.gaits.iter().min_by(|a, b| a.speed_mps.total_cmp(&b.speed_mps));
            let entry = StanceEntry { gaits: slowest.into_iter().cloned().collect(), ..standing.clone() };
            let first = assigner.state_clips.len();
            let stance = assigner.stance("standing", &entry, Adjustment::Squat(Squat::NONE))?;
            let wanted_m = sizes.eyes_m[0] - sizes.eyes_m[1];
            lower(&mut assigner.state_clips[first..], skeleton, humanoid, wanted_m);
            stance
        }
    };
    let prone = match &file.prone {
        Some(entry) => {
            let idle = assigner.library.find("prone.idle", idle_name(entry, "prone")?)?;
            let adjustment = match assigner.library.source(idle)? {
                ClipSource::Gltf(animation) => {
                    Adjustment::Shift(-humanoid.head(&animation.sample(0.0)).with_y(0.0))
                }
                ClipSource::Keyframes(_) => Adjustment::None,
            };
            assigner.stance("prone", entry, adjustment)?
        }
        None => {
            let entry = StanceEntry {
                idle: Some(idle_name(&standing, "standing")?.into()),
                ..StanceEntry::default()
            };
            assigner.stance("standing", &entry, Adjustment::LayDown { height_m: sizes.eyes_m[2] * 0.8 })?
        }
    };
    Ok(([stand, crouch, prone], assigner.state_clips))
}

/// Lowers the clips of a generated crouch by `wanted_m`, or as far as the legs and the floor allow.
fn lower(clips: &mut [StateClip], skeleton: &Skeleton, humanoid: &Humanoid, wanted_m: f64) {
    let mut standing = Vec::new();
    for clip in clips.iter_mut() {
        clip.playback.adjustment = Adjustment::None;
        // The poses between the keyframes are checked too.
        let count = 2 * clip.source.key_count();
        let poses = (0..count).map(|step| clip.sample(skeleton, humanoid, step as f64 / count as f64));
        standing.push(StandingClip { poses: poses.collect(), is_moving: clip.playback.looping });
    }
    for (clip, squat) in clips.iter_mut().zip(Squat::deepest(skeleton, humanoid, &standing, wanted_m)) {
        clip.playback.adjustment = Adjustment::Squat(squat);
    }
}

/// Returns the name of the stance's idle pose, or of its fallback.
fn idle_name<'a>(entry: &'a StanceEntry, stance: &str) -> Result<&'a str, Invalid> {
    let fallback =
        if stance == "standing" { Some(REST) } else { entry.gaits.first().map(|gait| &*gait.forward) };
    entry.idle.as_deref().or(fallback).ok_or_else(|| Invalid::new(stance, "needs an `idle` pose, or a gait"))
}

/// Collects the distinct clips that the movement states use.
struct ClipAssigner<'a> {
    library: ClipLibrary<'a>,
    state_clips: Vec<StateClip>,
}

impl ClipAssigner<'_> {
    fn stance(
        &mut self,
        key: &str,
        entry: &StanceEntry,
        adjustment: Adjustment,
    ) -> Result<StanceClips, BuildError> {
        if entry.gaits.len() > MAX_GAITS {
            let cause = format!("has {}, and the limit is {MAX_GAITS}", entry.gaits.len());
            return Err(Invalid::new(format!("{key}.gaits"), cause).into());
        }
        let mut still = |state: &str, name: &str| {
            let clip = self.library.find(&format!("{key}.{state}"), name)?;
            self.clip_index(Playback { clip, looping: false, reversed: false, adjustment })
        };
        let idle = still("idle", idle_name(entry, key)?)?;
        let airborne = entry.airborne.as_ref().map_or(Ok(idle), |name| still("airborne", name))?;
        let halfway = entry.halfway.as_ref().map(|name| still("halfway", name)).transpose()?;
        let mut gaits = Vec::new();
        for (index, gait) in entry.gaits.iter().enumerate() {
            gaits.push(self.gait(&format!("{key}.gaits.{index}"), gait, adjustment)?);
        }
        gaits.sort_by(|a, b| a.speed_mps.total_cmp(&b.speed_mps));
        Ok(StanceClips { idle, airborne, halfway, gaits, lean_shift_m: 0.0 })
    }

    /// Assigns a gait's four clips. A direction with no clip plays the opposite direction's clip in reverse,
    /// or else the forward clip.
    fn gait(&mut self, key: &str, entry: &GaitEntry, adjustment: Adjustment) -> Result<Gait, BuildError> {
        let find = |direction: &str, name: &String| {
            let clip = self.library.find(&format!("{key}.{direction}"), name)?;
            Ok::<_, Invalid>(Playback { clip, looping: true, reversed: false, adjustment })
        };
        let optional =
            |direction, name: &Option<String>| name.as_ref().map(|name| find(direction, name)).transpose();
        let reverse = |playback: Playback| Playback { reversed: true, ..playback };
        let forward = find("forward", &entry.forward)?;
        let back = optional("back", &entry.back)?.unwrap_or(reverse(forward));
        let left = optional("left", &entry.left)?;
        let right = optional("right", &entry.right)?;
        let sideways =
            |own: Option<Playback>, other: Option<Playback>| own.or(other.map(reverse)).unwrap_or(forward);
        let (left, right) = (sideways(left, right), sideways(right, left));
        let clips = [
            self.clip_index(forward)?,
            self.clip_index(back)?,
            self.clip_index(left)?,
            self.clip_index(right)?,
        ];
        Ok(Gait { speed_mps: entry.speed_mps as f32, clips })
    }

    /// Returns the index of the rig's clip for `playback`, and adds the clip if it is new.
    fn clip_index(&mut self, playback: Playback) -> Result<u8, BuildError> {
        if let Some(index) = self.state_clips.iter().position(|clip| clip.playback == playback) {
            return Ok(index as u8);
        }
        let name = self.library.name(playback.clip).to_owned();
        self.state_clips.push(StateClip { name, source: self.library.source(playback.clip)?, playback });
        Ok((self.state_clips.len() - 1) as u8)
    }
}
