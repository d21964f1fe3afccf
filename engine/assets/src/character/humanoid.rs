//! Finds the head and legs of a skeleton from its geometry, so that bones may have any names. They are used
//! to generate crouched and prone poses for a character that has no such clips.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DVec3};

use super::format::HitboxEntry;
use super::outline::Outline;
use super::skeleton::{Skeleton, SkeletonPose};
use super::surface::SurfaceSamples;
use crate::names;

/// A leg's hitbox is at least this far to one side.
const MIN_SIDE_M: f64 = 0.005;
/// A hip is at least this fraction of the head's height above the floor.
const MIN_HIP_HEIGHT: f64 = 0.15;
/// A thigh accounts for at least this fraction of the vertical drop from the hip to the ankle.
const MIN_THIGH_FRACTION: f64 = 0.15;
/// A knee bends backward if, in the rest pose, it is behind the middle of its leg by this fraction of the leg's
/// length.
const BACKWARD_KNEE_FRACTION: f64 = 0.1;

/// The head and legs of a skeleton.
#[derive(Clone, Debug)]
pub(super) struct Humanoid {
    /// The index of the hitbox named `head`, or else of the highest hitbox.
    pub head_limb: usize,
    pub head_bone: usize,
    /// The centre of that hitbox in the rest pose.
    pub head_center: DVec3,
    /// This is empty unless two legs were found.
    pub legs: Vec<Leg>,
    pub outline: Outline,
}

/// The bones of one leg.
#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub hip: usize,
    pub knee: usize,
    /// The foot need not descend from the knee, since some rigs attach it to the root.
    pub foot: Option<usize>,
    /// The lower end of the shin in the rest pose.
    pub ankle: DVec3,
    pub bends_backward: bool,
    /// The outline of the foot and of the lower half of the shin.
    pub lower_outline: Outline,
}

impl Humanoid {
    /// Finds the head and legs. `hitboxes` must not be empty, and `bones` holds the bone of each hitbox.
    pub fn new(
        skeleton: &Skeleton,
        hitboxes: &[HitboxEntry],
        bones: &[usize],
        surface: Option<&SurfaceSamples>,
    ) -> Self {
        let center = |limb: usize| {
            let HitboxEntry { center_m, from_m, to_m, .. } = &hitboxes[limb];
            center_m.or(from_m.zip(*to_m).map(|(a, b)| a.midpoint(b))).unwrap_or_default()
        };
        let by_height = |a: &usize, b: &usize| center(*a).y.total_cmp(&center(*b).y);
        let limbs = 0..hitboxes.len();
        let named = hitboxes.iter().position(|hitbox| names::fold(&hitbox.name) == "head");
        let head_limb = named.or(limbs.clone().max_by(by_height)).unwrap_or(0);
        let outline = Outline::new(skeleton, hitboxes, bones, surface);
        let [left, right] = [-1.0, 1.0].map(|side| {
            let mut on_side: Vec<_> =
                limbs.clone().filter(|&limb| center(limb).x * side > MIN_SIDE_M).collect();
            on_side.sort_by(by_height);
            on_side.into_iter().map(|limb| bones[limb]).collect::<Vec<_>>()
        });
        let legs: Option<Vec<_>> = [(&left, &right), (&right, &left)]
            .into_iter()
            .map(|(own, other)| Leg::find(skeleton, own, other, &outline, center(head_limb).y))
            .collect();
        Self {
            head_limb,
            head_bone: bones[head_limb],
            head_center: center(head_limb),
            legs: legs.unwrap_or_default(),
            outline,
        }
    }

    /// Returns the centre of the head in `pose`.
    pub fn head(&self, pose: &SkeletonPose) -> DVec3 {
        pose.0[self.head_bone].transform_point3(self.head_center)
    }

    /// Lays the body face down, with the centre of the head `height_m` above the origin.
    pub fn lay_down(&self, pose: &mut SkeletonPose, height_m: f64) {
        pose.transform(DAffine3::from_rotation_x(-FRAC_PI_2));
        pose.transform(DAffine3::from_translation(DVec3::Y * height_m - self.head(pose)));
    }
}

impl Leg {
    /// Finds the leg on one side. `own` and `other` are the bones with hitboxes on each side, from the lowest up.
    fn find(
        skeleton: &Skeleton,
        own: &[usize],
        other: &[usize],
        outline: &Outline,
        head_m: f64,
    ) -> Option<Self> {
        let height = |bone: usize| skeleton.rest[bone].y;
        let is_shared =
            |bone: usize| other.iter().any(|&start| skeleton.ancestors(start).any(|up| up == bone));
        // A chain runs from the lowest descendant of `start` up to the last bone that is on this side alone.
        let chain_through = |start: usize| -> Vec<usize> {
            let subtree = skeleton.subtree(start);
            let descendants = (0..skeleton.len()).filter(|&bone| subtree[bone]);
            let lowest = descendants.min_by(|&a, &b| height(a).total_cmp(&height(b))).unwrap_or(start);
            skeleton.ancestors(lowest).take_while(|&bone| !is_shared(bone)).collect()
        };
        let lowest = *own.first()?;
        // If the foot hangs from the root, the rest of the leg is in the chain of the next hitbox up.
        let chain = own.iter().take(2).map(|&bone| chain_through(bone)).find(|chain| {
            chain.last().is_some_and(|&top| chain.len() > 1 && height(top) > head_m * MIN_HIP_HEIGHT)
        })?;

        // The hip, knee and ankle are the three consecutive bones with the greatest vertical drop.
        let drop = |up: &[usize]| height(up[2]) - height(up[0]);
        let three = chain.windows(3).max_by(|a, b| drop(a).total_cmp(&drop(b)));
        let three = three.filter(|up| height(up[2]) - height(up[1]) > drop(up) * MIN_THIGH_FRACTION);
        let (hip, knee, foot) = match (three, &chain[..]) {
            (Some(&[foot, knee, hip]), _) => (hip, knee, Some(foot)),
            (_, &[knee, hip, ..]) => (hip, knee, Some(lowest).filter(|bone| !chain.contains(bone))),
            _ => return None,
        };

        let ankle = foot.map_or(skeleton.rest[knee].with_y(0.0), |foot| skeleton.rest[foot]);
        let behind_m = skeleton.rest[knee].z - skeleton.rest[hip].midpoint(ankle).z;
        let bends_backward = behind_m > skeleton.rest[hip].distance(ankle) * BACKWARD_KNEE_FRACTION;
        let [in_shin, in_foot] = [knee, foot.unwrap_or(knee)].map(|bone| skeleton.subtree(bone));
        let mid_shin_m = height(knee).midpoint(ankle.y);
        let lower_outline =
            outline.part(|bone, point| (in_shin[bone] || in_foot[bone]) && point.y < mid_shin_m);
        Some(Self { hip, knee, foot, ankle, bends_backward, lower_outline })
    }

    /// Returns the positions of the hip, the knee and the lower end of the shin in `pose`.
    pub fn joints(&self, skeleton: &Skeleton, pose: &SkeletonPose) -> [DVec3; 3] {
        let ankle = pose.0[self.knee].transform_point3(self.ankle);
        [pose.position(skeleton, self.hip), pose.position(skeleton, self.knee), ankle]
    }
}
