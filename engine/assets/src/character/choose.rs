//! Chooses the bones of a model that get a hitbox.
//!
//! Every decision is made for both bones of a left and right pair at once. If there are too many candidates, the
//! smallest are merged into their parents, and the head and the three parts of each arm and leg are kept longest.

use tickshot_sim::hitbox::MAX_HITBOXES;

use super::format::HitboxEntry;
use super::hitboxes::limb_of;
use super::skeleton::Skeleton;
use super::surface::SurfaceSamples;
use super::{infer, symmetry};
use crate::names;

/// The maximum number of hitboxes that are chosen automatically.
const MAX_CHOSEN: usize = 16;
/// A bone that moves a smaller fraction of the surface than this is merged into its parent's hitbox.
const MIN_SURFACE_FRACTION: f64 = 0.012;
/// That threshold is multiplied by this for a part of an arm or leg, and for a bone whose child has a hitbox,
/// because one hitbox cannot bend at a joint such as the knee.
const JOINT_THRESHOLD_FACTOR: f64 = 0.25;
/// A chain of bones with no telling name is an arm or a leg only if it spans this fraction of the height.
const MIN_LIMB_LENGTH: f64 = 0.15;

/// How much a bone needs a hitbox of its own, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Extra,
    ArmOrLeg,
    Head,
    /// The character file refers to the hitbox of this bone or of its opposite.
    Named,
}

/// Returns an entry, with no shape yet, for each chosen bone. `written` are the character file's own entries.
pub(super) fn hitboxes(
    surface: &SurfaceSamples,
    skeleton: &Skeleton,
    written: &[HitboxEntry],
) -> Vec<HitboxEntry> {
    let chooser = Chooser::new(surface, skeleton);
    let mut priorities = chooser.priorities();
    for entry in written.iter().filter(|entry| entry.bone.is_none() && names::fold(&entry.name) != "head") {
        if let Some(bone) = names::position(&entry.name, &skeleton.names) {
            priorities[bone] = Priority::Named;
            priorities[chooser.opposite(bone)] = Priority::Named;
        }
    }
    let mut bones = chooser.choose(&priorities, MAX_CHOSEN);
    // The file's own hitboxes must fit too. One on a chosen bone takes the place of the chosen hitbox.
    let own_bones = written.iter().filter_map(|entry| names::position(entry.bone.as_ref()?, &skeleton.names));
    let added = own_bones.filter(|bone| !bones.contains(bone)).count();
    if bones.len() + added > MAX_HITBOXES {
        bones = chooser.choose(&priorities, MAX_HITBOXES.saturating_sub(added));
    }

    let top = surface.points.iter().max_by(|a, b| a.0.y.total_cmp(&b.0.y));
    let highest = top.and_then(|&(_, bone)| limb_of(skeleton, &bones, bone)).map(|limb| bones[limb]);
    let head = bones.iter().copied().find(|&bone| infer::is_head(&skeleton.names[bone])).or(highest);
    let entry = |&bone: &usize| {
        let name = if Some(bone) == head { "head" } else { &skeleton.names[bone] };
        HitboxEntry {
            name: name.into(),
            bone: Some(skeleton.names[bone].clone()),
            damage_scale: Some(infer::damage_scale(name)),
            ..HitboxEntry::default()
        }
    };
    bones.iter().map(entry).collect()
}

struct Chooser<'a> {
    skeleton: &'a Skeleton,
    opposites: Vec<Option<usize>>,
    /// The fraction of the surface where each bone has the most weight.
    fractions: Vec<f64>,
    /// The bone that moves the highest point of the surface, and the height of that point.
    top: (usize, f64),
}

impl<'a> Chooser<'a> {
    fn new(surface: &SurfaceSamples, skeleton: &'a Skeleton) -> Self {
        let mut fractions = vec![0.0; skeleton.len()];
        for &(_, bone) in &surface.points {
            fractions[bone] += 1.0 / surface.points.len() as f64;
        }
        let top = surface.points.iter().map(|&(point, bone)| (bone, point.y));
        let top = top.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Self { skeleton, opposites: symmetry::opposite_bones(skeleton), fractions, top }
    }

    /// Returns the opposite of `bone`, or `bone` itself if it has none.
    fn opposite(&self, bone: usize) -> usize {
        self.opposites[bone].unwrap_or(bone)
    }

    /// Returns, for each bone, the fraction of the surface that its hitbox would cover if the `chosen` bones had
    /// hitboxes too.
    fn covered(&self, chosen: &[bool]) -> Vec<f64> {
        let mut covered = self.fractions.clone();
        for bone in (0..covered.len()).rev().filter(|&bone| !chosen[bone]) {
            if let Some(parent) = self.skeleton.parents[bone] {
                covered[parent] += covered[bone];
            }
        }
        covered
    }

    fn priorities(&self) -> Vec<Priority> {
        let skeleton = self.skeleton;
        let mut priorities = vec![Priority::Extra; skeleton.len()];
        let subtree_fractions = self.covered(&vec![false; skeleton.len()]);
        let largest_child = |&bone: &usize| {
            let children = (bone..skeleton.len()).filter(|&child| skeleton.parents[child] == Some(bone));
            children.max_by(|&a, &b| subtree_fractions[a].total_cmp(&subtree_fractions[b]))
        };
        let is_paired = |bone: usize| self.opposites[bone].is_some();
        for bone in 0..skeleton.len() {
            let parent = skeleton.parents[bone];
            if is_paired(bone) && !parent.is_some_and(is_paired) {
                let chain: Vec<_> = std::iter::successors(Some(bone), largest_child).collect();
                for part in self.limb_parts(&chain) {
                    priorities[part] = Priority::ArmOrLeg;
                }
            }
            // This finds a hand or foot that has no opposite, or that hangs from the root as an IK target does.
            let is_end = |bone: usize| infer::is_hand_or_foot(&skeleton.names[bone]);
            if is_end(bone) && !skeleton.ancestors(bone).skip(1).any(is_end) {
                priorities[bone] = Priority::ArmOrLeg;
            }
        }
        let is_head = |&bone: &usize| self.fractions[bone] > 0.0 && infer::is_head(&skeleton.names[bone]);
        priorities[(0..skeleton.len()).find(is_head).unwrap_or(self.top.0)] = Priority::Head;
        (0..skeleton.len()).map(|bone| priorities[bone].max(priorities[self.opposite(bone)])).collect()
    }

    /// Returns the upper part, the lower part and the hand or foot of `chain`, which runs outward from the torso.
    /// The result is empty if the chain is no arm or leg.
    fn limb_parts(&self, chain: &[usize]) -> Vec<usize> {
        let distance =
            |a: usize, b: usize| self.skeleton.rest[chain[a]].distance(self.skeleton.rest[chain[b]]);
        let length_before = |end: usize| distance(end - 2, end - 1) + distance(end - 1, end);
        let named = chain.iter().position(|&bone| infer::is_hand_or_foot(&self.skeleton.names[bone]));
        let by_length = (2..chain.len())
            .filter(|&end| length_before(end) > MIN_LIMB_LENGTH * self.top.1)
            .max_by(|&a, &b| length_before(a).total_cmp(&length_before(b)));
        let Some(end) = named.or(by_length) else { return Vec::new() };
        // The two parts are long and about equal, which tells them from a collar bone or a twist bone.
        let score = |&(upper, lower): &(usize, usize)| {
            let (upper_m, lower_m) = (distance(upper, lower), distance(lower, end));
            upper_m.min(lower_m) - (upper_m - lower_m).abs() / 2.0
        };
        let splits = (0..end).flat_map(|lower| (0..lower).map(move |upper| (upper, lower)));
        match splits.max_by(|a, b| score(a).total_cmp(&score(b))) {
            Some((upper, lower)) => vec![chain[upper], chain[lower], chain[end]],
            None => chain[..=end].to_vec(),
        }
    }

    /// Returns at most `limit` bones, in the skeleton's order.
    fn choose(&self, priorities: &[Priority], limit: usize) -> Vec<usize> {
        let mut chosen = self.candidates(priorities);
        loop {
            let covered = self.covered(&chosen);
            let bones: Vec<_> =
                (0..chosen.len()).filter(|&bone| chosen[bone] && covered[bone] > 0.0).collect();
            let can_merge = |&bone: &usize| {
                priorities[bone] < Priority::Head
                    && self.skeleton.ancestors(bone).skip(1).any(|ancestor| chosen[ancestor])
            };
            let size = |bone: usize| covered[bone].max(covered[self.opposite(bone)]);
            let by_need =
                |&a: &usize, &b: &usize| priorities[a].cmp(&priorities[b]).then(size(a).total_cmp(&size(b)));
            let least_needed = bones
                .iter()
                .copied()
                .filter(can_merge)
                .min_by(by_need)
                .or(bones.iter().copied().min_by(by_need));
            match least_needed {
                Some(bone) if bones.len() > limit => {
                    chosen[bone] = false;
                    chosen[self.opposite(bone)] = false;
                }
                _ => return bones,
            }
        }
    }

    /// Returns whether each bone moves enough of the surface to have a hitbox.
    fn candidates(&self, priorities: &[Priority]) -> Vec<bool> {
        let skeleton = self.skeleton;
        let depths: Vec<_> = (0..skeleton.len()).map(|bone| skeleton.ancestors(bone).count()).collect();
        let mut covered = self.fractions.clone();
        let mut chosen = vec![false; skeleton.len()];
        let mut has_chosen_child = vec![false; skeleton.len()];
        // The bones of a pair are at the same depth, so the children of both are settled before either is.
        let mut deepest_first: Vec<_> = (0..skeleton.len()).collect();
        deepest_first.sort_by_key(|&bone| std::cmp::Reverse(depths[bone]));
        for bone in deepest_first {
            let is_large_enough = |bone: usize| {
                let is_joint = has_chosen_child[bone] || priorities[bone] == Priority::ArmOrLeg;
                let factor = if is_joint { JOINT_THRESHOLD_FACTOR } else { 1.0 };
                priorities[bone] == Priority::Named || covered[bone] >= MIN_SURFACE_FRACTION * factor
            };
            chosen[bone] = is_large_enough(bone) || is_large_enough(self.opposite(bone));
            match skeleton.parents[bone] {
                Some(parent) if chosen[bone] => has_chosen_child[parent] = true,
                Some(parent) => covered[parent] += covered[bone],
                None => {}
            }
        }
        chosen
    }
}
