//! Chooses the line along which a melee swing strikes.
//!
//! A swing is a fan of rays, tested against the same rewound poses as a hitscan shot. The first ray that reaches a
//! target becomes an ordinary hitscan shot, so armour, damage and events need no code of their own.

use glam::Vec3;

use super::resolve::Resolver;
use super::segment::{FaceList, LimbList, Segment};
use super::{Shot, Step};

/// The widest gap between two rays at full reach. It is less than the width of a forearm.
const RAY_GAP_M: f32 = 0.08;
const MAX_RAYS_EACH_SIDE: u32 = 128;
/// How far a swing goes into the first thing that it meets.
const DEPTH_M: f32 = 0.001;

impl Resolver<'_> {
    /// Returns the direction and length of the strike. Rays are tried from the middle of the arc outward. If none
    /// reaches a target before the map, the middle one is used.
    pub(super) fn sweep(&self, shot: &Shot, reach_m: f32, step: Step) -> (Vec3, f32) {
        let forward = shot.velocity_mps.normalize();
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let half_arc_rad = shot.arc_rad / 2.0;
        let each_side =
            ((half_arc_rad * reach_m / RAY_GAP_M).ceil() as u32).clamp(1, MAX_RAYS_EACH_SIDE) as i32;
        let length_m = |along: f32| (along.max(0.0) * reach_m + DEPTH_M).min(reach_m);

        let mut faces = FaceList::new();
        let mut limbs = LimbList::new();
        let mut miss = (forward, reach_m);
        for ray in [0].into_iter().chain((1..=each_side).flat_map(|ray| [ray, -ray])) {
            let (sin, cos) = libm::sincosf(half_arc_rad * ray as f32 / each_side as f32);
            let direction = forward * cos + right * sin;
            let segment =
                Segment { from: shot.origin, to: shot.origin + direction * reach_m, step, times: [0.0; 2] };
            self.search(&segment, &mut faces, &mut limbs);
            let solids = faces.iter().filter(|face| !self.scene.physics.is_liquid(face));
            let map_along = solids.fold(1.0, |nearest: f32, face| nearest.min(face.along));
            if let Some(limb) = limbs.first().filter(|limb| limb.span.enter < map_along) {
                return (direction, length_m(limb.span.enter));
            }
            if ray == 0 {
                miss.1 = length_m(map_along);
            }
        }
        miss
    }
}
