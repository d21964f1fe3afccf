//! The libraries that a game could use in place of tickshot's own code, and the check that they give the same
//! answers.

#[cfg(feature = "embree")]
#[allow(unsafe_code)]
mod embree;
#[cfg(feature = "parry")]
mod parry;
#[cfg(feature = "parry")]
pub mod scalar_bullets;
#[cfg(feature = "parry")]
pub mod skeleton;

use anyhow::{Result, ensure};
use glam::Vec3;
use tickshot_sim::map::Geometry;

const TOLERANCE_M: f32 = 0.005;
/// Segments that graze an edge or a surface are decided by rounding.
const GRAZING_SHARE: f64 = 0.005;

/// The note printed under each table that includes these competitors.
pub const NOTE: &str = if cfg!(all(feature = "embree", feature = "parry")) {
    "Checked: at least 99.5% of the segments that hit anything have the same hits in both implementations, within 5 mm."
} else {
    "Some competitors are left out: build with `--features embree,parry`."
};

/// A library that casts segments against a map. Hits are given as fractions of the segment's length.
pub trait RayCaster {
    /// Returns the nearest hit.
    fn first(&self, ends: [Vec3; 2]) -> Option<f32>;

    /// Replaces `found` with every hit, nearest first.
    fn all(&self, ends: [Vec3; 2], found: &mut Vec<f32>);

    /// Counts the segments for which [`Self::first`] finds a hit, without a virtual call for each.
    fn count_hits(&self, segments: &[[Vec3; 2]]) -> usize {
        segments.iter().filter(|&&ends| self.first(ends).is_some()).count()
    }

    /// Like [`Self::count_hits`], with the library's occlusion query if it has one.
    fn count_occluded(&self, segments: &[[Vec3; 2]]) -> usize {
        self.count_hits(segments)
    }
}

/// Embree, if it is in this build.
pub fn embree(_geometry: &Geometry) -> Result<Option<Box<dyn RayCaster>>> {
    #[cfg(feature = "embree")]
    return Ok(Some(Box::new(embree::Scene::new(_geometry)?)));
    #[cfg(not(feature = "embree"))]
    Ok(None)
}

/// parry3d, if it is in this build.
pub fn parry(_geometry: &Geometry) -> Result<Option<Box<dyn RayCaster>>> {
    #[cfg(feature = "parry")]
    return Ok(Some(Box::new(parry::mesh(_geometry)?)));
    #[cfg(not(feature = "parry"))]
    Ok(None)
}

/// Converts the triangles to shared vertices and indices, as a mesh library expects.
#[cfg(any(feature = "embree", feature = "parry"))]
fn indexed(geometry: &Geometry) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    let mut vertices = Vec::new();
    let mut indices = std::collections::HashMap::new();
    let mut index_of = |corner: Vec3| {
        *indices.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
            vertices.push(corner.to_array());
            vertices.len() as u32 - 1
        })
    };
    let faces = geometry.triangles().map(|triangle| triangle.corners.map(&mut index_of)).collect();
    (vertices, faces)
}

/// Counts the segments on which a competitor disagrees with us, among those on which either finds a hit.
#[derive(Default)]
pub struct Agreement {
    with_hits: usize,
    differing: usize,
}

impl Agreement {
    pub fn record(&mut self, [from, to]: [Vec3; 2], ours: &[f32], theirs: &[f32]) {
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() * from.distance(to) <= TOLERANCE_M;
        if !ours.is_empty() || !theirs.is_empty() {
            self.with_hits += 1;
        }
        if ours.len() != theirs.len() || !ours.iter().zip(theirs).all(is_close) {
            self.differing += 1;
        }
    }

    pub fn check(&self, what: &str) -> Result<()> {
        let Self { with_hits, differing } = *self;
        ensure!(with_hits > 0, "{what}: nothing was hit");
        ensure!(
            differing as f64 <= GRAZING_SHARE * with_hits as f64,
            "{what}: {differing} of {with_hits} differ from ours"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_competitor_that_misses_or_is_a_centimetre_off_fails_the_check() {
        for (theirs, agrees) in [(&[0.501][..], true), (&[0.51], false), (&[], false), (&[0.5, 0.7], false)] {
            let mut agreement = Agreement::default();
            agreement.record([Vec3::ZERO, Vec3::X], &[0.5], theirs);
            assert_eq!(agreement.check("competitor").is_ok(), agrees, "{theirs:?}");
        }
    }
}
