//! Follows one bullet that has met something through the rest of its step, including any ricochets and
//! substeps.

use glam::Vec3;

use super::block::BulletState;
use super::body_id::BodySet;
use super::events::JobEvents;
use super::penetration::{Penetration, SegmentEnd};
use super::segment::{FaceList, LimbList, Segment};
use super::targets::step_s;
use super::{Outcome, Scene, Shot, Step};
use crate::ammo::Ammo;
use crate::ballistics::FlightState;
use crate::simd::Simd;

/// A hitscan shot is split into segments of this length, which keeps distances along them precise.
pub const HITSCAN_SEGMENT_M: f32 = 32.0;

/// A segment as the bullet would fly it if it met nothing.
struct OpenAirSegment {
    segment: Segment,
    /// The velocities at the segment's two ends.
    velocities_mps: [Vec3; 2],
    /// The time that remains in the step after the segment.
    remaining_s: f32,
}

/// One bullet, with the scene that it flies through and the lists for its events.
pub(super) struct Resolver<'a> {
    pub scene: &'a Scene<'a>,
    pub simd: Simd,
    pub ammo: &'a Ammo,
    pub state: &'a mut BulletState,
    /// The targets that the bullet has hit.
    pub targets_hit: &'a mut BodySet,
    pub events: &'a mut JobEvents,
}

impl Resolver<'_> {
    /// Resolves a step. `faces` and `limbs` hold what lies on its first segment, and `velocities_mps` holds
    /// the open-air velocities at that segment's ends. Returns the position and velocity at the end of the
    /// step, or `None` if the bullet stops.
    ///
    /// If the bullet `needs_substeps`, the given segment is only approximate, and the step is flown again in
    /// shorter segments.
    pub fn resolve(
        &mut self,
        segment: Segment,
        velocities_mps: [Vec3; 2],
        needs_substeps: bool,
        faces: &mut FaceList,
        limbs: &mut LimbList,
    ) -> Option<(Vec3, Vec3)> {
        let step = segment.step;
        let mut flight = OpenAirSegment { segment, velocities_mps, remaining_s: 0.0 };
        if needs_substeps {
            let start = FlightState {
                position: segment.from,
                velocity_mps: velocities_mps[0],
                remaining_s: step_s(step.start),
            };
            flight = self.next_segment(step, 0.0, start);
            self.search(&flight.segment, faces, limbs);
        }
        loop {
            let OpenAirSegment { ref segment, velocities_mps, remaining_s } = flight;
            let energies_j = velocities_mps.map(|velocity| self.ammo.energy_j(velocity.length()));
            flight = match Penetration::run(self, segment, energies_j, faces, limbs) {
                SegmentEnd::Stopped => return None,
                SegmentEnd::Through { kept } => {
                    let velocity_mps = velocities_mps[1] * kept.sqrt();
                    if remaining_s <= 0.0 {
                        return Some((segment.to, velocity_mps));
                    }
                    let start = FlightState { position: segment.to, velocity_mps, remaining_s };
                    self.next_segment(step, segment.times[1], start)
                }
                SegmentEnd::Ricochet { time, origin, direction, energy_j } => {
                    let velocity_mps = direction * (energy_j / self.ammo.energy_j(1.0)).sqrt();
                    let remaining_s = (1.0 - time) * step_s(step.start);
                    self.next_segment(step, time, FlightState { position: origin, velocity_mps, remaining_s })
                }
            };
            self.search(&flight.segment, faces, limbs);
        }
    }

    /// Flies on through open air from `start`, which is at the fraction `time` of the step.
    fn next_segment(&self, step: Step, time: f32, start: FlightState) -> OpenAirSegment {
        let end = self.scene.physics.integrator.next_segment(
            self.simd,
            self.state.ammo,
            start,
            self.scene.wind_mps,
        );
        let times = [time, (1.0 - end.remaining_s / step_s(step.start)).max(time)];
        let segment = Segment { from: start.position, to: end.position, step, times };
        OpenAirSegment {
            segment,
            velocities_mps: [start.velocity_mps, end.velocity_mps],
            remaining_s: end.remaining_s,
        }
    }

    /// Traces a hitscan shot to the end of its range. No time passes, and there is no drag or gravity.
    pub fn trace_hitscan(&mut self, shot: &Shot, mut range_m: f32) {
        let (mut direction, speed_mps) = shot.velocity_mps.normalize_and_length();
        let mut energy_j = self.ammo.energy_j(speed_mps);
        let step = Step {
            start: shot.view.at,
            view: Some(shot.view),
            mover_lead: shot.mover_lead,
            shooter: shot.id.shooter,
        };
        if shot.arc_rad > 0.0 {
            (direction, range_m) = self.sweep(shot, range_m, step);
        }
        let point =
            |segments: u32| shot.origin + direction * (segments as f32 * HITSCAN_SEGMENT_M).min(range_m);
        let mut faces = FaceList::new();
        let mut limbs = LimbList::new();
        for index in 0..(range_m / HITSCAN_SEGMENT_M).ceil() as u32 {
            let segment = Segment { from: point(index), to: point(index + 1), step, times: [0.0; 2] };
            self.search(&segment, &mut faces, &mut limbs);
            let SegmentEnd::Through { kept } =
                Penetration::run(self, &segment, [energy_j; 2], &mut faces, &mut limbs)
            else {
                return;
            };
            energy_j *= kept;
        }
        self.state.close_impact(Outcome::Passed, energy_j, self.events);
    }

    pub fn search(&self, segment: &Segment, faces: &mut FaceList, limbs: &mut LimbList) {
        faces.clear();
        limbs.clear();
        segment.find_faces(self.scene, self.simd, faces);
        segment.find_limbs(self.scene, self.simd, self.state.ignore, limbs);
    }
}
