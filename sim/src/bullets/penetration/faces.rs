//! What happens when a bullet meets a face of the map: it enters a solid, passes through a sheet, ricochets
//! or stops.

use glam::Vec3;

use super::media::{Medium, MediumKind};
use super::thickness::{BehindFace, EXIT_SLACK_M, MIN_SHEET_SINE, ThicknessQuery};
use super::{Penetration, SegmentEnd};
use crate::bullets::Outcome;
use crate::bullets::segment::{LaterFaces, Segment, TOUCHING_M};
use crate::map::{Crossing, ShellKind};
use crate::material::{Material, MaterialId};

/// The maximum number of ricochets for one bullet. After that it penetrates at any angle.
pub const MAX_BOUNCES: u8 = 3;
/// A face that is this far beyond the bullet's penetration depth cannot be the other side of the face that
/// the bullet meets.
const OTHER_SIDE_MARGIN_M: f32 = 0.02;

impl Penetration<'_> {
    /// Handles one face of `part`. `later` holds the faces that follow it.
    pub(super) fn cross_face(
        &mut self,
        part: &Segment,
        face: &Crossing,
        later: LaterFaces,
    ) -> Result<(), SegmentEnd> {
        self.state.hit_map = true;
        if self.scene.physics.is_liquid(face) {
            if !face.is_front(self.direction) && self.count_face(face) {
                self.update_liquid_beyond(face);
            } else {
                self.try_ricochet(face)?;
                self.cross_liquid_surface(face)?;
            }
        } else {
            if !self.count_face(face) {
                self.entered_mover = face.shell.mover();
                self.try_ricochet(face)?;
                self.enter_shell(part, face, later)?;
            }
            self.update_liquid_beyond(face);
        }
        self.update_impact(self.facing(face));
        self.entered_mover = None;
        Ok(())
    }

    /// Handles a face of a shell that the bullet is not inside.
    fn enter_shell(&mut self, part: &Segment, face: &Crossing, later: LaterFaces) -> Result<(), SegmentEnd> {
        let material = self.scene.physics.material_of(face.surface);
        let sheet_m = self.sheet_m(face, material);
        let penetration_m = self.penetration_m(material);

        // Most bullets that meet the ground stop whether it is a sheet or a solid, so nothing need be
        // searched.
        let may_be_thinner = matches!(face.shell.kind(), ShellKind::Thin | ShellKind::Incomplete);
        let clear_m = (later.next_along(face) - face.along) * part.from.distance(part.to);
        let is_alone = !self.has_limbs && self.state.media.is_empty();
        if is_alone
            && !may_be_thinner
            && penetration_m < sheet_m
            && penetration_m + OTHER_SIDE_MARGIN_M < clear_m
        {
            self.open_impact(material, self.facing(face));
            self.extend_impact(sheet_m);
            return Err(SegmentEnd::Stopped);
        }

        let query = ThicknessQuery {
            scene: self.scene,
            simd: self.simd,
            segment: part,
            face,
            later,
            point: self.point(),
            direction: self.direction,
            flown_m: self.point().distance(self.state.origin),
            sheet_m,
            penetration_m,
        };
        let depth = if face.is_front(self.direction) { 1 } else { -1 };
        let medium = |kind, remaining_m| Medium { shell: face.shell, material, kind, depth, remaining_m };
        match query.behind() {
            BehindFace::Nothing => self.cross_layer(face, material, sheet_m),
            BehindFace::Layer { thickness_m } => self.cross_layer(face, material, thickness_m),
            BehindFace::Solid { within_m } => {
                self.enter_medium(medium(MediumKind::Solid, within_m));
                Ok(())
            }
            BehindFace::OtherSide { distance_m, surface, thickness_m } => {
                self.enter_medium(medium(MediumKind::AlreadyCharged, distance_m + EXIT_SLACK_M));
                let material = self.scene.physics.material_of(surface);
                self.cross_layer(face, material, thickness_m.unwrap_or(self.sheet_m(face, material)))
            }
        }
    }

    /// The thickness along the path that `face` has if it is a sheet.
    pub(super) fn sheet_m(&self, face: &Crossing, material: MaterialId) -> f32 {
        let sine = face.normal.dot(self.direction).abs();
        self.scene.physics.material(material).sheet_m / sine.max(MIN_SHEET_SINE)
    }

    /// Charges the bullet at once for a thickness of material at `face`.
    pub(super) fn cross_layer(
        &mut self,
        face: &Crossing,
        material: MaterialId,
        thickness_m: f32,
    ) -> Result<(), SegmentEnd> {
        self.open_impact(material, self.facing(face));
        self.extend_impact(thickness_m);
        self.apply_loss(self.fraction_kept_through(material, thickness_m), 1.0)?;
        self.close_impact(Outcome::Passed, self.energy_j());
        Ok(())
    }

    /// Ends the segment with a ricochet, if the bullet meets `face` at less than its material's critical
    /// angle.
    fn try_ricochet(&mut self, face: &Crossing) -> Result<(), SegmentEnd> {
        let id = self.scene.physics.material_of(face.surface);
        let sine = face.normal.dot(self.direction).abs();
        let critical_sine = self.scene.physics.critical_sine(id);
        if sine >= critical_sine || !self.can_ricochet() {
            return Ok(());
        }
        let material = self.scene.physics.material(id);
        // The fraction falls from `ricochet_energy` at a grazing angle to half of that at the critical angle.
        let fraction = material.ricochet_energy * (1.0 - 0.5 * sine / critical_sine);
        self.open_impact(id, self.facing(face));
        let end = self.ricochet(face, material, fraction);
        if let SegmentEnd::Ricochet { energy_j, origin, .. } = end {
            self.close_impact(Outcome::Glanced, energy_j);
            self.state.origin = origin;
        }
        Err(end)
    }

    /// A bullet can ricochet only if it is not hitscan and it arrives through open air.
    fn can_ricochet(&self) -> bool {
        self.state.bounces < MAX_BOUNCES
            && self.segment.times[0] < self.segment.times[1]
            && self.state.media.is_empty()
            && self.last_face_m.map_or(self.at_m > 0.0, |last_m| self.at_m - last_m > TOUCHING_M)
    }

    /// The face's normal on the side that the bullet comes from.
    pub(super) fn facing(&self, face: &Crossing) -> Vec3 {
        if face.normal.dot(self.direction) > 0.0 { -face.normal } else { face.normal }
    }

    fn ricochet(&mut self, face: &Crossing, material: &Material, fraction: f32) -> SegmentEnd {
        let energy_j = self.energy_j() * fraction;
        if energy_j <= 0.0 {
            return SegmentEnd::Stopped;
        }
        self.state.bounces += 1;
        self.state.ignore = None;
        let normal = self.facing(face);
        let mirrored = self.direction.reflect(normal);
        let (across, up) = mirrored.any_orthonormal_pair();
        let [x, y] = self.state.scatter.in_disc();
        let scattered =
            (mirrored + (across * x + up * y) * libm::tanf(material.scatter_deg.to_radians())).normalize();
        let direction = if scattered.dot(normal) < 0.0 { scattered.reflect(normal) } else { scattered };

        // The new segment starts a little way back along this one, which is known to be clear. It starts far
        // enough from the surface that rounding cannot put it on the other side.
        let lift_m = 1e-4 + 4e-7 * self.point().abs().max_element();
        let free_m = self.last_face_m.map_or(self.at_m, |last_m| (self.at_m - last_m) / 2.0);
        let back_m = (lift_m / mirrored.dot(normal).abs()).min(free_m);
        let origin = self.segment.from + self.direction * (self.at_m - back_m);
        SegmentEnd::Ricochet { time: self.segment.time(self.along()), origin, direction, energy_j }
    }
}
