//! The hull as hit detection uses it: the part of a player that is known to be clear of the map.

use glam::{DVec3, Vec3};

use super::Movement;
use super::collision::{BodyShape, EYE_GAP_M};
use super::nearby::{NearMover, Region};
use crate::hitbox::Torso;
use crate::map::{Mover, MoverId};

/// This gap covers the quantisation of a pose, so that a door which a player only presses against is outside the
/// torso.
const SIDE_GAP_M: f64 = 0.02;

impl Movement {
    /// Returns the hull at `stance`, made slightly smaller.
    pub(crate) fn torso(&self, stance: f32) -> Torso {
        let shape = BodyShape::new(self, stance);
        Torso {
            center: Vec3::Y * shape.knee_m().midpoint(shape.height_m) as f32,
            half_height_m: ((shape.height_m - shape.knee_m()) / 2.0 - EYE_GAP_M).max(0.0) as f32,
            radius_m: (shape.radius_m - SIDE_GAP_M) as f32,
        }
    }
}

/// Whether a mover at `position` enters or encloses `torso`, which is in world space.
pub(crate) fn mover_overlaps(id: MoverId, mover: &Mover, position: f32, torso: &Torso) -> bool {
    let heights_m = [-torso.half_height_m, torso.half_height_m].map(f64::from);
    let region = Region { feet: DVec3::from(torso.center), radius_m: torso.radius_m.into(), heights_m };
    let near = NearMover::new(id, mover, position);
    let mut is_cut = false;
    near.triangles_near(region.bounds(), |corners| is_cut |= region.is_cut_by(corners));
    is_cut || near.encloses(torso.center)
}
