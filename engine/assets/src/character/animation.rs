//! Decodes a glTF animation and samples it as the glTF specification describes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::skeleton::SkeletonPose;
use crate::LoadError;
use crate::gltf::json::animation::{Interpolation, Property, Sampler};
use crate::gltf::json::validation::Checked::Valid;
use crate::gltf::{Gltf, label};

/// The maximum number of keyframe values in all the animations that are decoded from one model.
pub(super) const MAX_VALUES: usize = 1 << 21;

/// A model's nodes with no animation applied, indexed by bone.
#[derive(Clone, Debug, Default)]
pub(super) struct NodeHierarchy {
    pub parents: Vec<Option<usize>>,
    pub locals: Vec<DAffine3>,
    /// The transform from model space to each node's space.
    pub inverse_worlds: Vec<DAffine3>,
    /// The bone index of each glTF node.
    pub bone_of_node: Vec<usize>,
    /// The transform from model space to character space.
    pub to_character: DAffine3,
}

/// One animation channel, which holds the keyframes of one property of one bone.
#[derive(Clone, Debug)]
struct BoneTrack {
    bone: usize,
    property: Property,
    interpolation: Interpolation,
    /// The keyframe times in ascending order. There is at least one.
    times_s: Vec<f64>,
    /// One value for each time. A cubic spline has three: the in-tangent, the value and the out-tangent.
    values: Vec<DVec4>,
}

/// A decoded animation.
#[derive(Clone, Debug)]
pub(super) struct Animation {
    nodes: Arc<NodeHierarchy>,
    tracks: Vec<BoneTrack>,
    /// Its index in the file.
    pub index: usize,
    pub start_s: f64,
    pub end_s: f64,
}

impl Animation {
    /// Decodes the animation at `index`, and subtracts its number of values from `values_left`.
    pub fn read(
        gltf: &Gltf,
        index: usize,
        nodes: Arc<NodeHierarchy>,
        values_left: &mut usize,
    ) -> Result<Self, LoadError> {
        let animation = gltf.item(&gltf.root.animations, "animation", index)?;
        let name = label("animation", index, animation.name.as_deref());
        let mut tracks = Vec::new();
        for channel in &animation.channels {
            let (Some(node), Valid(property)) = (channel.target.node, channel.target.path) else { continue };
            if property != Property::MorphTargetWeights {
                let sampler = gltf.item(&animation.samplers, "sampler", channel.sampler)?;
                let bone = *gltf.item(&nodes.bone_of_node, "node", node)?;
                tracks.push(BoneTrack::read(gltf, &name, sampler, bone, property, values_left)?);
            }
        }
        let times = || tracks.iter().flat_map(|track| track.times_s.iter().copied());
        let start_s = times().reduce(f64::min).unwrap_or(0.0);
        let end_s = times().reduce(f64::max).unwrap_or(0.0);
        Ok(Self { nodes, tracks, index, start_s, end_s })
    }

    /// Returns the pose at `phase`, which runs from 0 at the start of the animation to 1 at its end.
    pub fn sample(&self, phase: f64) -> SkeletonPose {
        let nodes = &*self.nodes;
        let time_s = self.start_s + (self.end_s - self.start_s) * phase;
        let mut animated = vec![None; nodes.locals.len()];
        for track in &self.tracks {
            let (scale, rotation, translation): &mut (DVec3, DQuat, DVec3) = animated[track.bone]
                .get_or_insert_with(|| nodes.locals[track.bone].to_scale_rotation_translation());
            let value = track.sample(time_s);
            match track.property {
                Property::Rotation => *rotation = DQuat::from_vec4(value.normalize_or(DVec4::W)),
                Property::Scale => *scale = value.truncate(),
                _ => *translation = value.truncate(),
            }
        }
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(animated.len());
        for ((parts, &local), parent) in animated.into_iter().zip(&nodes.locals).zip(&nodes.parents) {
            let local = parts.map_or(local, |(s, r, t)| DAffine3::from_scale_rotation_translation(s, r, t));
            worlds.push(parent.map_or(nodes.to_character, |parent| worlds[parent]) * local);
        }
        let to_file = nodes.to_character.inverse();
        let transforms =
            worlds.into_iter().zip(&nodes.inverse_worlds).map(|(world, &to_node)| world * to_node * to_file);
        // A node that is hidden by a scale of zero has no inverse.
        SkeletonPose(
            transforms
                .map(|transform| if transform.is_finite() { transform } else { DAffine3::IDENTITY })
                .collect(),
        )
    }
}

impl BoneTrack {
    fn read(
        gltf: &Gltf,
        name: &str,
        sampler: &Sampler,
        bone: usize,
        property: Property,
        values_left: &mut usize,
    ) -> Result<Self, LoadError> {
        let error = |cause: &str| gltf.error(format_args!("{name} {cause}"));
        let Valid(interpolation) = sampler.interpolation else {
            return Err(error("has an unknown `interpolation`"));
        };
        let times = gltf.accessor::<1>(sampler.input)?;
        let count = times.count() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        *values_left = values_left
            .checked_sub(count)
            .ok_or_else(|| error(&format!("takes the clips in use over the limit of {MAX_VALUES} values")))?;
        let declared = gltf.item(&gltf.root.accessors, "accessor", sampler.output.value())?.count.0;
        if count == 0 || declared != count as u64 {
            return Err(error(&format!("has a channel of {} times and {declared} values", times.count())));
        }
        let values: Vec<_> = if property == Property::Rotation {
            gltf.floats::<4>(sampler.output)?
                .into_iter()
                .map(|value| DVec4::from(value.map(f64::from)))
                .collect()
        } else {
            let values = gltf.floats::<3>(sampler.output)?.into_iter();
            values.map(|value| DVec3::from(value.map(f64::from)).extend(0.0)).collect()
        };
        let times_s: Vec<_> = (0..times.count()).map(|index| f64::from(times.floats(index)[0])).collect();
        if !values.iter().all(|value| value.is_finite()) || !times_s.iter().all(|time| time.is_finite()) {
            return Err(error("holds a number that is not finite"));
        }
        if !times_s.is_sorted() {
            return Err(error("has times that are not in order"));
        }
        Ok(Self { bone, property, interpolation, times_s, values })
    }

    fn sample(&self, time_s: f64) -> DVec4 {
        let passed = self.times_s.partition_point(|&time| time <= time_s);
        let (before, after) = (passed.saturating_sub(1), passed.min(self.times_s.len() - 1));
        let span_s = self.times_s[after] - self.times_s[before];
        let t = if span_s > 0.0 { (time_s - self.times_s[before]) / span_s } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[before],
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] =
                    [before, after].map(|index| DQuat::from_vec4(self.values[index].normalize_or(DVec4::W)));
                from.slerp(to, t).into()
            }
            Interpolation::Linear => self.values[before].lerp(self.values[after], t),
            Interpolation::CubicSpline => {
                let from = self.values[3 * before + 1];
                let out_tangent = self.values[3 * before + 2];
                let in_tangent = self.values[3 * after];
                let to = self.values[3 * after + 1];
                let tangents = (out_tangent * (1.0 - t) - in_tangent * t) * (span_s * t * (1.0 - t));
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + tangents
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn track(interpolation: Interpolation, property: Property, values: &[DVec4]) -> BoneTrack {
        BoneTrack { bone: 0, property, interpolation, times_s: vec![1.0, 3.0], values: values.to_vec() }
    }

    #[test]
    fn a_cubic_spline_through_a_cubic_is_that_cubic() {
        // These are the values of t³ and its slope 3t², at t = 1 and t = 3.
        let values = [3.0, 1.0, 3.0, 27.0, 27.0, 27.0].map(DVec4::splat);
        let track = track(Interpolation::CubicSpline, Property::Translation, &values);
        assert_eq!([0.0, 1.5, 2.0, 9.0].map(|time_s| track.sample(time_s).x), [1.0, 3.375, 8.0, 27.0]);
    }

    #[test]
    fn a_rotation_is_slerped_along_the_shortest_arc_or_stepped() {
        let values = [DQuat::IDENTITY, -DQuat::from_rotation_y(2.0)].map(DVec4::from);
        let at =
            |interpolation| DQuat::from_vec4(track(interpolation, Property::Rotation, &values).sample(1.5));
        assert!(at(Interpolation::Linear).angle_between(DQuat::from_rotation_y(0.5)) < 1e-6);
        assert_eq!(at(Interpolation::Step), DQuat::IDENTITY);
    }
}
