//! Finds the bones that are each other's mirror image, such as the two hands.

use glam::DVec3;

use super::infer::Words;
use super::skeleton::Skeleton;

/// Two bones whose names do not match are a pair if their offsets mirror each other to within this fraction of
/// their length.
const MAX_MISMATCH: f64 = 0.2;

/// Reflects a point between the character's left and right.
pub(super) fn mirrored(point: DVec3) -> DVec3 {
    point.with_x(0.0 - point.x)
}

/// Returns the opposite bone of each bone that has one. The skeleton must be in character space.
///
/// The bones of a pair have the same parent, or parents that are a pair. Their names differ only in the side, or
/// else their offsets from those parents mirror each other.
pub(super) fn opposite_bones(skeleton: &Skeleton) -> Vec<Option<usize>> {
    let words: Vec<_> = skeleton.names.iter().map(|name| Words::of(name)).collect();
    let on_right: Vec<_> = words.iter().map(Words::on_right_side).collect();
    let offset = |bone: usize| {
        skeleton.rest[bone] - skeleton.parents[bone].map_or(DVec3::ZERO, |parent| skeleton.rest[parent])
    };
    let mut opposites: Vec<Option<usize>> = vec![None; skeleton.len()];
    for bone in 0..skeleton.len() {
        if opposites[bone].is_some() {
            continue;
        }
        let opposite_parent = skeleton.parents[bone].map(|parent| opposites[parent].unwrap_or(parent));
        let mismatch_m = |other: usize| mirrored(offset(bone)).distance(offset(other));
        let is_match = |other: usize| {
            let by_name = on_right[bone].contains(&words[other]) || on_right[other].contains(&words[bone]);
            let is_apart = skeleton.rest[bone].x * skeleton.rest[other].x < -1e-4;
            by_name || (is_apart && mismatch_m(other) <= offset(bone).length() * MAX_MISMATCH + 1e-3)
        };
        let opposite = (0..skeleton.len())
            .filter(|&other| other != bone && opposites[other].is_none())
            .filter(|&other| skeleton.parents[other] == opposite_parent && is_match(other))
            .min_by(|&a, &b| mismatch_m(a).total_cmp(&mismatch_m(b)));
        if let Some(other) = opposite {
            opposites[bone] = Some(other);
            opposites[other] = Some(bone);
        }
    }
    opposites
}
