//! Generates a crouch from standing poses, for a character that has no crouched clips.
//!
//! The body is lowered and the legs are bent by inverse kinematics. The depth is the greatest at which every pose
//! stays above the floor. Steps are shortened where that allows a deeper crouch.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::humanoid::{Humanoid, Leg};
use super::skeleton::{Skeleton, SkeletonPose};

/// The number of depths that are tried.
const DEPTHS: u8 = 24;
/// The values of [`Squat::stride`] that are tried, in order of preference.
const STRIDES: [f64; 6] = [1.0, 0.8, 0.6, 0.4, 0.2, 0.0];
/// A locomotion clip keeps at least this fraction of its stride.
const MIN_MOVING_STRIDE: f64 = 0.4;
/// The smallest angle between a thigh and its shin.
const MIN_KNEE_ANGLE_RAD: f64 = 0.55;
/// A foot that is further than this below the floor is lifted.
const SOLE_TOLERANCE_M: f64 = 0.005;
/// No part of a crouched body may be further than this below the floor.
const FLOOR_TOLERANCE_M: f64 = 0.01;

/// How to turn the poses of one standing clip into crouched ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Squat {
    drop_m: f64,
    /// The fraction that each foot keeps of its movement away from the rest pose.
    stride: f64,
}

/// Poses from all through one standing clip.
pub(super) struct StandingClip {
    pub poses: Vec<SkeletonPose>,
    pub is_moving: bool,
}

impl Squat {
    /// Leaves the body at its standing height.
    pub const NONE: Self = Self { drop_m: 0.0, stride: 1.0 };

    /// Returns a squat for each of `clips`. All have the same depth, which is at most `wanted_m`.
    pub fn deepest(
        skeleton: &Skeleton,
        humanoid: &Humanoid,
        clips: &[StandingClip],
        wanted_m: f64,
    ) -> Vec<Self> {
        let at_depth = |step: u8| {
            let drop_m = wanted_m * f64::from(step) / f64::from(DEPTHS);
            let longest_stride = |clip: &StandingClip| {
                let strides =
                    STRIDES.into_iter().filter(|&stride| stride >= MIN_MOVING_STRIDE || !clip.is_moving);
                strides
                    .map(|stride| Self { drop_m, stride })
                    .find(|squat| clip.poses.iter().all(|pose| squat.is_possible(skeleton, humanoid, pose)))
            };
            clips.iter().map(longest_stride).collect::<Option<Vec<_>>>()
        };
        (1..=DEPTHS).rev().find_map(at_depth).unwrap_or_else(|| vec![Self::NONE; clips.len()])
    }

    /// Lowers the body in `pose`, and bends its legs.
    pub fn apply(self, skeleton: &Skeleton, humanoid: &Humanoid, pose: &mut SkeletonPose) {
        let feet: Vec<_> = humanoid.legs.iter().map(|leg| self.foot_placement(skeleton, leg, pose)).collect();
        pose.transform(DAffine3::from_translation(DVec3::NEG_Y * self.drop_m));
        for (leg, (mut ankle, rotation)) in humanoid.legs.iter().zip(feet) {
            // Lifting the ankle turns the shin, which moves the sole again if the leg has no foot bone.
            for _ in 0..4 {
                place_leg(skeleton, leg, pose, ankle, rotation);
                let depth_m = -leg.lower_outline.lowest_m(pose) - SOLE_TOLERANCE_M;
                if depth_m <= 1e-4 {
                    break;
                }
                ankle.y += depth_m;
            }
        }
    }

    /// Returns where the ankle goes, and the rotation of the foot.
    fn foot_placement(self, skeleton: &Skeleton, leg: &Leg, standing: &SkeletonPose) -> (DVec3, DQuat) {
        let hip_travel = standing.position(skeleton, leg.hip) - skeleton.rest[leg.hip];
        let under_hip = leg.ankle + hip_travel.with_y(0.0);
        let foot = leg.foot.unwrap_or(leg.knee);
        let ankle = under_hip.lerp(standing.0[foot].transform_point3(leg.ankle), self.stride);
        (ankle, DQuat::IDENTITY.slerp(standing.rotation(foot), self.stride))
    }

    /// Returns whether the crouched form of `standing` is above the floor, with no knee bent too far.
    fn is_possible(self, skeleton: &Skeleton, humanoid: &Humanoid, standing: &SkeletonPose) -> bool {
        let mut pose = standing.clone();
        self.apply(skeleton, humanoid, &mut pose);
        let is_open = |leg: &Leg| {
            let [hip, knee, ankle] = leg.joints(skeleton, &pose);
            (hip - knee).angle_between(ankle - knee) >= MIN_KNEE_ANGLE_RAD
        };
        humanoid.legs.iter().all(is_open) && humanoid.outline.lowest_m(&pose) >= -FLOOR_TOLERANCE_M
    }
}

/// Brings the ankle as near to `target` as the leg reaches, and gives the foot `foot_rotation`.
///
/// The knee hinges about the pelvis's sideways axis, whichever way it pointed before. It therefore moves smoothly
/// through a clip, even where the standing leg is straight.
fn place_leg(skeleton: &Skeleton, leg: &Leg, pose: &mut SkeletonPose, target: DVec3, foot_rotation: DQuat) {
    let [hip, knee, ankle] = leg.joints(skeleton, pose);
    let thigh_m = hip.distance(knee);
    let shin_m = knee.distance(ankle);
    let Some(along) = (target - hip).try_normalize() else { return };
    let pelvis_right = skeleton.parents[leg.hip].map_or(DVec3::X, |pelvis| pose.rotation(pelvis) * DVec3::X);
    let Some(forward) = pelvis_right.cross(along).try_normalize() else { return };
    let hinge = along.cross(forward);

    // The law of cosines gives the angle at the hip.
    let reach_m = hip.distance(target);
    let cosine =
        ((thigh_m.powi(2) + reach_m.powi(2) - shin_m.powi(2)) / (2.0 * thigh_m * reach_m)).clamp(-1.0, 1.0);
    let knee_side = if leg.bends_backward { -forward } else { forward };
    let thigh = along * cosine + knee_side * (1.0 - cosine * cosine).sqrt();
    point_bone(skeleton, pose, leg.hip, knee - hip, thigh, hinge);
    let [_, knee, ankle] = leg.joints(skeleton, pose);
    point_bone(skeleton, pose, leg.knee, ankle - knee, target - knee, hinge);

    if let Some(foot) = leg.foot {
        let [.., ankle] = leg.joints(skeleton, pose);
        let offset = ankle - pose.position(skeleton, foot);
        pose.transform_subtree(skeleton, foot, DAffine3::from_translation(offset));
        pose.rotate(skeleton, foot, foot_rotation * pose.rotation(foot).inverse());
    }
}

/// Rotates `bone` from the direction `from` to the direction `to`, and twists it so that its X axis is nearest to
/// `hinge`.
fn point_bone(
    skeleton: &Skeleton,
    pose: &mut SkeletonPose,
    bone: usize,
    from: DVec3,
    to: DVec3,
    hinge: DVec3,
) {
    let frame = |along: DVec3, sideways: DVec3| {
        let along = along.try_normalize()?;
        let normal = along.cross(sideways).try_normalize()?;
        Some(DQuat::from_mat3(&DMat3::from_cols(along, normal, along.cross(normal))))
    };
    if let Some((from, to)) = frame(from, pose.rotation(bone) * DVec3::X).zip(frame(to, hinge)) {
        pose.rotate(skeleton, bone, to * from.inverse());
    }
}
