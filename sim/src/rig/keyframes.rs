//! A rig's keyframes laid out for SIMD blending, and the weight that each keyframe has in a figure.
//!
//! A keyframe is a row of vectors. First come the rotations, four bones at a time, as x, y, z and w. Then comes one
//! vector for each bone whose offset differs between keyframes. A blend is a weighted sum of rows. Every weight
//! falls to zero before its keyframe drops out of the sum, so the result is continuous in every input.

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use glam::Vec2;
use wide::f32x4;

use super::{Joint, MAX_BONES, Rig, StanceClips};
use crate::simd::{LANES, Lanes};

/// The most vectors in one keyframe's row.
pub(super) const MAX_ROW: usize = 2 * MAX_BONES;

/// Where to find a bone's offset from its parent.
#[derive(Clone, Copy, Debug)]
pub(super) enum Offset {
    /// The offset is the same in every keyframe.
    Fixed(f32x4),
    /// The offset is at this index in the blended row.
    Keyed(usize),
}

/// The inputs that determine the blend weights, in the character's own axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlendParams {
    /// From 0 to 2.
    pub stance: f32,
    /// From 0 to 1.
    pub airborne: f32,
    /// From 0 to 1.
    pub stride: f32,
    /// The velocity to the right and forward.
    pub velocity_mps: Vec2,
}

/// The rows of one clip.
#[derive(Clone, Copy, Debug)]
struct ClipRows {
    first: usize,
    keys: usize,
}

/// The keyframes of all of a rig's clips.
#[derive(Clone, Debug)]
pub(super) struct Keyframes {
    rows: Vec<f32x4>,
    row_len: usize,
    clips: Vec<ClipRows>,
    stances: [StanceClips; 3],
}

impl Keyframes {
    /// Lays out the keyframes of a valid rig, and also returns where to find each bone's offset.
    pub fn new(rig: &Rig) -> (Self, Vec<Offset>) {
        let bones = rig.bones.len();
        let all_keys = || rig.clips.iter().flat_map(|clip| clip.joints.chunks(bones));
        let first = &rig.clips[0].joints;
        let keyed: Vec<usize> =
            (0..bones).filter(|&bone| all_keys().any(|key| key[bone].offset != first[bone].offset)).collect();
        let rotations_len = bones.next_multiple_of(4);
        let offsets = (0..bones).map(|bone| match keyed.binary_search(&bone) {
            Ok(index) => Offset::Keyed(rotations_len + index),
            Err(_) => Offset::Fixed(offset_of(first[bone])),
        });

        let mut rows = Vec::new();
        let mut clips = Vec::new();
        // Rows are summed two vectors at a time.
        let row_len = (rotations_len + keyed.len()).next_multiple_of(2);
        for (index, clip) in rig.clips.iter().enumerate() {
            clips.push(ClipRows { first: rows.len() / row_len, keys: clip.joints.len() / bones });
            let reference = reference_rotations(rig, index as u8);
            for key in clip.joints.chunks(bones) {
                let mut rotations = vec![f32x4::from_array([0.0, 0.0, 0.0, 1.0]); rotations_len];
                for ((rotation, joint), reference) in rotations.iter_mut().zip(key).zip(&reference) {
                    *rotation = f32x4::from_array(same_hemisphere(joint.rotation(), *reference));
                }
                rows.extend(rotations.as_chunks().0.iter().flat_map(|&four| f32x4::transpose(four)));
                rows.extend(keyed.iter().map(|&bone| offset_of(key[bone])));
                rows.resize(rows.len().next_multiple_of(2), f32x4::ZERO);
            }
        }
        (Self { rows, row_len, clips, stances: rig.stances.clone() }, offsets.collect())
    }

    /// Adds the blend for `params` to `sum`. Returns how far a full lean shifts the body.
    #[inline(always)]
    pub fn blend<L: Lanes>(&self, params: &BlendParams, sum: &mut [f32x4; MAX_ROW]) -> f32 {
        self.weigh_clips(params, &mut RowSum::<L> { keys: self, sum, lanes: PhantomData })
    }

    /// Gives `sink` each clip that has any weight for `params`. Returns how far a full lean shifts the body.
    #[inline(always)]
    pub fn weigh_clips(&self, params: &BlendParams, sink: &mut impl ClipSink) -> f32 {
        let lower = usize::from(params.stance > 1.0);
        let upper_weight = params.stance - lower as f32;
        let weights = [1.0 - upper_weight, upper_weight];
        // A halfway pose takes the same weight from each of the two stances.
        let mut halfway_share = 0.0;
        if let Some(clip) = self.stances[lower + 1].halfway {
            halfway_share = weights[0].min(weights[1]);
            add_still(clip, 2.0 * halfway_share, sink);
        }
        let mut lean_shift_m = 0.0;
        for (stance, weight) in self.stances[lower..].iter().zip(weights) {
            if weight > 0.0 {
                add_still(stance.airborne, (weight - halfway_share) * params.airborne, sink);
                add_on_ground(stance, params, (weight - halfway_share) * (1.0 - params.airborne), sink);
                lean_shift_m += weight * stance.lean_shift_m;
            }
        }
        lean_shift_m
    }

    #[inline(always)]
    fn row(&self, key: usize) -> &[[f32; LANES]] {
        cast_slice(&self.rows[key * self.row_len..][..self.row_len])
    }
}

/// Divides `weight` between the two gaits on either side of the speed. The idle pose counts as the slowest gait.
#[inline(always)]
fn add_on_ground(stance: &StanceClips, params: &BlendParams, weight: f32, sink: &mut impl ClipSink) {
    let speed_mps = params.velocity_mps.length();
    let slower_gaits = stance.gaits.iter().take_while(|gait| gait.speed_mps <= speed_mps).count();
    let slower = stance.gaits[..slower_gaits].last();
    let faster = stance.gaits.get(slower_gaits);
    let slower_mps = slower.map_or(0.0, |gait| gait.speed_mps);
    let share = faster.map_or(0.0, |gait| (speed_mps - slower_mps) / (gait.speed_mps - slower_mps));
    match slower {
        Some(gait) => add_gait(gait.clips, params, weight * (1.0 - share), sink),
        None => add_still(stance.idle, weight * (1.0 - share), sink),
    }
    if let Some(gait) = faster {
        add_gait(gait.clips, params, weight * share, sink);
    }
}

/// Divides `weight` between the two directions on either side of the velocity.
#[inline(always)]
fn add_gait(clips: [u8; 4], params: &BlendParams, weight: f32, sink: &mut impl ClipSink) {
    if weight > 0.0 {
        let [forward, back, left, right] = clips;
        let Vec2 { x: across, y: along } = params.velocity_mps;
        let scale = weight / (across.abs() + along.abs());
        let along_weight = along.abs() * scale;
        if along_weight > 0.0 {
            sink.add_loop(if along < 0.0 { back } else { forward }, params.stride, along_weight);
        }
        let across_weight = across.abs() * scale;
        if across_weight > 0.0 {
            sink.add_loop(if across < 0.0 { left } else { right }, params.stride, across_weight);
        }
    }
}

#[inline(always)]
fn add_still(clip: u8, weight: f32, sink: &mut impl ClipSink) {
    if weight > 0.0 {
        sink.add_first_key(clip, weight);
    }
}

/// Receives the clips of a blend. Every weight is above 0.
pub(super) trait ClipSink {
    fn add_loop(&mut self, clip: u8, stride: f32, weight: f32);
    fn add_first_key(&mut self, clip: u8, weight: f32);
}

/// Sums the weighted keyframes of a blend.
struct RowSum<'a, L> {
    keys: &'a Keyframes,
    sum: &'a mut [f32x4; MAX_ROW],
    lanes: PhantomData<L>,
}

impl<L: Lanes> ClipSink for RowSum<'_, L> {
    #[inline(always)]
    fn add_loop(&mut self, clip: u8, stride: f32, weight: f32) {
        let ClipRows { first, keys } = self.keys.clips[usize::from(clip)];
        let position = stride * keys as f32;
        let before = (position as u32 as usize).min(keys - 1);
        let after = if before + 1 == keys { 0 } else { before + 1 };
        let share = position - before as u32 as f32;
        let weights = [L::splat(weight * (1.0 - share)), L::splat(weight * share)];
        let rows = self.keys.row(first + before).iter().zip(self.keys.row(first + after));
        for (sum, (before, after)) in cast_slice_mut(self.sum).iter_mut().zip(rows) {
            *sum = (L::load(sum) + (L::load(before) * weights[0] + L::load(after) * weights[1])).to_array();
        }
    }

    #[inline(always)]
    fn add_first_key(&mut self, clip: u8, weight: f32) {
        let row = self.keys.row(self.keys.clips[usize::from(clip)].first);
        for (sum, value) in cast_slice_mut(self.sum).iter_mut().zip(row) {
            *sum = (L::load(sum) + L::load(value) * L::splat(weight)).to_array();
        }
    }
}

fn offset_of(joint: Joint) -> f32x4 {
    let offset = joint.offset_m();
    f32x4::from_array([offset.x, offset.y, offset.z, 0.0])
}

/// Returns the rotations that `clip` is most often blended with: the idle pose of the first stance that uses it.
///
/// A quaternion and its negative are the same rotation, but only the nearer one blends the short way. Choosing the
/// sign once at load avoids a test for every bone of every blend, and also the jump that occurs when such a test
/// changes its result.
fn reference_rotations(rig: &Rig, clip: u8) -> Vec<[f32; 4]> {
    let mut reference = vec![[0.0, 0.0, 0.0, 1.0]; rig.bones.len()];
    for stance in &rig.stances {
        for (reference, joint) in reference.iter_mut().zip(&rig.clips[usize::from(stance.idle)].joints) {
            *reference = same_hemisphere(joint.rotation(), *reference);
        }
        let in_gaits = stance.gaits.iter().any(|gait| gait.clips.contains(&clip));
        if in_gaits || stance.idle == clip || stance.airborne == clip || stance.halfway == Some(clip) {
            break;
        }
    }
    reference
}

fn same_hemisphere(rotation: [f32; 4], reference: [f32; 4]) -> [f32; 4] {
    let dot: f32 = rotation.iter().zip(reference).map(|(a, b)| a * b).sum();
    if dot < 0.0 { rotation.map(|part| -part) } else { rotation }
}
