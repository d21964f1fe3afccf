//! The map's ladder and water volumes as movement reads them, and the modes of movement that they cause.

use glam::{DVec3, Vec3};

use super::Movement;
use crate::map::{Bounds, Map, MarkerKind, Volume};

/// How far from the hull a ladder or a bank can be grabbed.
pub(crate) const GRAB_REACH_M: f64 = 0.25;
/// The highest bank, above the surface of the water, that a player can climb out onto.
pub(super) const MAX_BANK_M: f64 = 0.9;
/// A player who climbs out of water rises this much higher than the bank needs, which gives them time to move onto it.
const BANK_CLEARANCE_M: f64 = 0.25;

/// How a player is moving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MoveMode {
    /// On dry ground, or in the air.
    #[default]
    Walking,
    /// In water that slows the player, but is too shallow to swim in.
    Wading,
    /// In deep water.
    Swimming,
    /// On a ladder.
    Climbing,
}

impl MoveMode {
    /// Every mode, in order of declaration.
    pub(super) const ALL: [Self; 4] = [Self::Walking, Self::Wading, Self::Swimming, Self::Climbing];

    /// Whether water or a ladder holds the player up.
    pub(super) fn is_suspended(self) -> bool {
        matches!(self, Self::Swimming | Self::Climbing)
    }
}

/// The heights of water above the feet at which a character's movement changes.
pub(super) struct WaterDepths {
    pub wade_m: f64,
    pub swim_m: f64,
    /// A swimmer comes to rest at this depth. It is beyond `swim_m`, so the mode does not flicker.
    pub float_m: f64,
    /// A swimmer who is no deeper than this is at the surface.
    pub surface_m: f64,
}

impl Movement {
    /// The depths are fractions of the eye's height, so that every character floats with its eye above the water.
    pub(super) fn water_depths(&self) -> WaterDepths {
        let eye_m = f64::from(self.standing.eye_m);
        WaterDepths {
            wade_m: 0.25 * eye_m,
            swim_m: 0.75 * eye_m,
            float_m: 0.8 * eye_m,
            surface_m: 0.87 * eye_m,
        }
    }

    /// The upward speed that lifts a player in water by `lift_m`, onto a bank. It stays above the swimming speed for
    /// as long as the water is deep enough to swim in.
    pub(super) fn bank_speed_mps(&self, lift_m: f64) -> f64 {
        let gravity_mps2 = f64::from(self.gravity_mps2);
        let swim_mps = f64::from(self.swim_mps);
        ((2.0 * gravity_mps2 * lift_m).max(swim_mps * swim_mps) + 2.0 * gravity_mps2 * BANK_CLEARANCE_M)
            .sqrt()
    }

    /// The greatest upward speed at which a player climbs out of water.
    pub(crate) fn max_bank_speed_mps(&self) -> f32 {
        self.bank_speed_mps(self.water_depths().surface_m + MAX_BANK_M) as f32
    }
}

/// The volumes of one kind whose bounding boxes touch `region`.
pub(crate) fn volumes_near(map: &Map, kind: MarkerKind, region: Bounds) -> impl Iterator<Item = &Volume> {
    let volumes = map.markers.iter().filter(move |marker| marker.kind == kind);
    volumes.filter_map(|marker| marker.volume.as_ref()).filter(move |volume| volume.bounds().touches(&region))
}

pub(super) fn is_in_water(map: &Map, point: Vec3) -> bool {
    volumes_near(map, MarkerKind::Water, Bounds::of([point])).any(|volume| volume.contains(point))
}

/// How far above `feet` the water reaches, from 0 up to the standing height.
pub(super) fn water_level_m(map: &Map, movement: &Movement, feet: DVec3) -> f64 {
    let height_m = movement.standing.height_m;
    let feet = feet.as_vec3();
    let head = feet + Vec3::Y * height_m;
    let mut fraction = 0.0_f32;
    for volume in volumes_near(map, MarkerKind::Water, Bounds::of([feet, head])) {
        // Taking the highest level ignores the faces at which volumes meet or overlap.
        fraction = fraction.max(if volume.contains(head) { 1.0 } else { volume.last_crossing(feet, head) });
    }
    f64::from(fraction * height_m)
}
