//! Infers which way a model faces, from its feet and from the names of its bones.
//!
//! The feet count for more than the names, because some artists name the sides as they see them from the front.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use glam::{DQuat, DVec3};
use tickshot_sim::invalid::Invalid;

use super::infer::{self, Words};
use super::skeleton::Skeleton;
use super::surface::SurfaceSamples;

/// The heights at which the soles, the ankles and the shins are found, as fractions of the model's height.
const SOLES: Range<f64> = 0.0..0.05;
const ANKLES: Range<f64> = -0.05..0.15;
const SHINS: Range<f64> = 0.1..0.2;
/// A horizontal offset that is a smaller fraction of the model's height than this says nothing about its facing.
const MIN_OFFSET: f64 = 0.008;

/// The direction that a model faces in its own space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Facing {
    MinusZ,
    PlusX,
    /// This is glTF's convention.
    PlusZ,
    MinusX,
}

impl Facing {
    /// Reads the `facing` key.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        match text.trim().to_lowercase().as_str() {
            "-z" => Ok(Self::MinusZ),
            "+x" | "x" => Ok(Self::PlusX),
            "+z" | "z" => Ok(Self::PlusZ),
            "-x" => Ok(Self::MinusX),
            _ => Err(Invalid::new("facing", "must be \"+z\", \"-z\", \"+x\" or \"-x\"")),
        }
    }

    /// Returns the value of the `facing` key.
    pub fn name(self) -> &'static str {
        ["-z", "+x", "+z", "-x"][self as usize]
    }

    /// Returns the rotation that turns the model to face -Z.
    pub fn to_character(self) -> DQuat {
        DQuat::from_rotation_y(f64::from(self as u8) * FRAC_PI_2)
    }

    /// Infers the facing of a model that spans `[low, high]` along Y. Both of the other arguments are in model space.
    pub fn infer(skeleton: &Skeleton, surface: &SurfaceSamples, [low, high]: [f64; 2]) -> Self {
        let is_at = |heights: Range<f64>, point: DVec3| heights.contains(&((point.y - low) / (high - low)));
        let is_clear = |offset: &DVec3| offset.with_y(0.0).length() > MIN_OFFSET * (high - low);
        let points_at = |heights: Range<f64>| {
            surface.points.iter().filter(move |(point, _)| is_at(heights.clone(), *point))
        };

        // A sole extends further in front of its bone than behind it.
        let named_feet: Vec<_> = skeleton.names.iter().map(|name| infer::is_foot_or_toe(name)).collect();
        let has_named_feet = points_at(SOLES).any(|&(_, bone)| named_feet[bone]);
        let is_foot =
            |bone: usize| is_at(ANKLES, skeleton.rest[bone]) && (named_feet[bone] || !has_named_feet);
        let on_feet = points_at(SOLES).filter(|(_, bone)| is_foot(*bone));
        let by_feet = mean(on_feet.map(|&(point, bone)| point - skeleton.rest[bone]));

        let by_names = left_to_right(skeleton).filter(is_clear).map(|right| DVec3::Y.cross(right));
        let forward = match by_names {
            // The names give the right axis even if they have the sides swapped.
            Some(by_names) => {
                by_feet.map(|by_feet| by_feet.project_onto(by_names)).filter(is_clear).or(Some(by_names))
            }
            None => by_feet.filter(is_clear).or_else(|| {
                let [soles, shins] = [SOLES, SHINS].map(|at| mean(points_at(at).map(|(point, _)| *point)));
                Some(soles? - shins?).filter(is_clear)
            }),
        };
        forward.map_or(Self::PlusZ, Self::nearest)
    }

    fn nearest(forward: DVec3) -> Self {
        match (forward.x.abs() > forward.z.abs(), forward.x > 0.0, forward.z >= 0.0) {
            (true, true, _) => Self::PlusX,
            (true, false, _) => Self::MinusX,
            (false, _, true) => Self::PlusZ,
            (false, _, false) => Self::MinusZ,
        }
    }
}

/// Returns the mean offset from a bone that is named as left to the one that is named as right.
fn left_to_right(skeleton: &Skeleton) -> Option<DVec3> {
    let mut by_name: BTreeMap<Words, Vec<DVec3>> = BTreeMap::new();
    for (name, &position) in skeleton.names.iter().zip(&skeleton.rest) {
        by_name.entry(Words::of(name)).or_default().push(position);
    }
    let position = |words: &Words| mean(by_name.get(words)?.iter().copied());
    let offset = |left: &Words| Some(left.on_right_side().iter().find_map(position)? - position(left)?);
    mean(by_name.keys().filter_map(offset))
}

fn mean(vectors: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    let (sum, count) = vectors.fold((DVec3::ZERO, 0.0), |(sum, count), vector| (sum + vector, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
