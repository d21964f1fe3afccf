//! Reports what the map does to a bullet, as one impact for each stretch of one material.
//!
//! An impact is reported when its stretch ends, which may be in a later step than the one in which it began.
//! Its energies and outcome are therefore what really happened to the bullet, and never a prediction.

use glam::Vec3;

use super::Penetration;
use crate::bullets::block::BulletState;
use crate::bullets::events::JobEvents;
use crate::bullets::{Impact, Outcome};
use crate::map::MoverId;
use crate::material::MaterialId;
use crate::time::Moment;

/// An [`Impact`] whose stretch the bullet is still in.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
// Every bullet has room for one, and the smaller alignment saves 16 bytes of padding in each.
#[repr(Rust, packed(4))]
pub(in crate::bullets) struct OpenImpact {
    at: Moment,
    point: Vec3,
    normal: Vec3,
    material: MaterialId,
    mover: Option<MoverId>,
    thickness_m: f32,
    energy_before_j: f32,
}

impl OpenImpact {
    /// Whether its values are plausible. An impact that is read from a file may hold anything.
    pub fn is_valid(&self) -> bool {
        let sum =
            self.point.element_sum() + self.normal.element_sum() + self.thickness_m + self.energy_before_j;
        sum.is_finite() && self.at.tick().is_valid()
    }
}

impl BulletState {
    /// Reports the bullet's open impact, if it has one.
    pub fn close_impact(&mut self, outcome: Outcome, energy_after_j: f32, events: &mut JobEvents) {
        if let Some(OpenImpact { at, point, normal, material, mover, thickness_m, energy_before_j }) =
            self.impact.take()
        {
            events.add_impact(Impact {
                shot: self.id,
                at,
                point,
                normal,
                material,
                mover,
                thickness_m,
                energy_before_j,
                energy_after_j: energy_after_j.min(energy_before_j),
                outcome,
            });
        }
    }
}

impl Penetration<'_> {
    fn is_reporting(&self) -> bool {
        self.state.reported && !self.looking_ahead
    }

    /// Ends the open impact and begins another, if the strongest material around the bullet has changed.
    pub(super) fn update_impact(&mut self, normal: Vec3) {
        if !self.is_reporting() {
            return;
        }
        match self.strongest_material() {
            Some(material) if self.state.impact.is_some_and(|open| open.material == material) => {}
            Some(material) => self.open_impact(material, normal),
            None => self.close_impact(Outcome::Passed, self.energy_j()),
        }
    }

    pub(super) fn open_impact(&mut self, material: MaterialId, normal: Vec3) {
        if !self.is_reporting() {
            return;
        }
        let energy_before_j = self.energy_j();
        // Where two solids begin in one place, only the stronger is reported.
        if self.state.impact.is_some_and(|open| open.thickness_m == 0.0) {
            self.state.impact = None;
        }
        self.close_impact(Outcome::Passed, energy_before_j);
        let at = self.segment.moment(self.along());
        let mover = self.entered_mover;
        self.state.impact = Some(OpenImpact {
            at,
            point: self.point(),
            normal,
            material,
            mover,
            thickness_m: 0.0,
            energy_before_j,
        });
    }

    /// Adds the next `length_m` of the path to the open impact, or as much of it as the bullet has energy
    /// for.
    pub(super) fn extend_impact(&mut self, length_m: f32) {
        if let Some(mut open) = self.state.impact {
            open.thickness_m += length_m.min(self.penetration_m(open.material));
            self.state.impact = Some(open);
        }
    }

    pub(super) fn close_impact(&mut self, outcome: Outcome, energy_after_j: f32) {
        if self.is_reporting() {
            self.state.close_impact(outcome, energy_after_j, self.events);
        }
    }
}
