//! Finds the players whom smoke hides from a viewer.
//!
//! It is tested afresh in every tick and keeps no result, so smoke that moves or ends reveals players at once.

use glam::Vec3;

use super::reach::{Prediction, Reach};
use super::region::Region;
use super::{OcclusionCulling, Subject};
use crate::entity::Smoke;
use crate::input::PlayerId;
use crate::map::MapView;
use crate::match_assets::MatchAssets;
use crate::player_set::PlayerSet;

impl OcclusionCulling {
    /// Returns those of the `targets` of `viewer` whom one of `smokes` hides completely, for as long as its client
    /// draws this tick's snapshot.
    pub fn hidden_by_smoke(
        &self,
        viewer: PlayerId,
        targets: PlayerSet,
        smokes: &[Smoke],
        subjects: &[Option<Subject>],
        assets: &MatchAssets,
        map: MapView<'_>,
    ) -> PlayerSet {
        let Some(subject) = &subjects[viewer.index()] else { return PlayerSet::EMPTY };
        let gradients = |id: PlayerId| self.broad_phase.surroundings_of(id).gradients;
        let movement = assets.content.movement_of(subject.body.pose(subject.life).character);
        let eye = subject.body.eye(movement, map, subject.body_time);
        let mut eye_sphere = None;
        let is_hidden = |&id: &PlayerId| {
            let Some(target) = &subjects[id.index()] else { return false };
            let feet = target.body.feet(map, target.body_time);
            if !smokes.iter().any(|smoke| smoke.hides(eye, feet)) {
                return false;
            }
            let (eye, eye_radius_m) = *eye_sphere.get_or_insert_with(|| {
                bounding_sphere(
                    &Prediction::new(subject, assets, map, gradients(viewer), subject.eye_ticks).eye(),
                )
            });
            let body = Prediction::new(target, assets, map, gradients(id), subject.snapshot_ticks)
                .any_pose(self.margin_m);
            let (center, radius_m) = bounding_sphere(&body);
            smokes.iter().any(|smoke| smoke.hides_sphere(eye, eye_radius_m, center, radius_m))
        };
        targets.iter().filter(is_hidden).collect()
    }
}

fn bounding_sphere(reach: &Reach) -> (Vec3, f32) {
    let region = Region::unclipped(reach);
    let bounds = region.bounds();
    let center = bounds.min.midpoint(bounds.max);
    (center, region.vertices().map(|vertex| vertex.distance(center)).fold(0.0, f32::max))
}
