//! Measures how well a character's hitboxes match its visible mesh.
//!
//! Each pose is rasterised from several sides, as a distant shooter would see it. Mesh that no hitbox covers is
//! "missed", and counts against the limb that is visible there. Hitbox area that covers no mesh is "overhang".

mod raster;
mod svg;
#[cfg(test)]
mod tests;

use glam::{Mat3, Vec3};
use serde::Serialize;
use tickshot_assets::character::Character;
use tickshot_sim::hitbox::{Hitboxes, Shape};
use tickshot_sim::pose::Figure;
use tickshot_sim::rig::Poser;

use self::raster::Raster;
use crate::closest_point::to_solid;

/// An eye that is further than this outside the head's hitbox causes a warning.
const MAX_EYE_GAP_M: f32 = 0.03;

/// The largest errors that a limb may have in any pose and still pass.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The limit for [`LimbFit::missed_percent`].
    pub missed_percent: f32,
    /// The limit for [`LimbFit::overhang_percent`].
    pub overhang_percent: f32,
}

impl Tolerance {
    fn allows(self, fit: &LimbFit) -> bool {
        fit.missed_percent <= self.missed_percent && fit.overhang_percent <= self.overhang_percent
    }
}

/// How well a character's hitboxes fit. The field names are those of `tickshot rig --json`.
#[derive(Clone, Debug, Serialize)]
pub struct RigReport {
    /// The number of bones.
    pub bones: usize,
    /// The names of the hitboxes.
    pub hitboxes: Vec<String>,
    /// The fit in each pose. It is empty if the character has no mesh.
    pub poses: Vec<PoseFit>,
    /// How far the eye is outside the head's hitbox when standing, crouched and prone.
    pub eye_outside_head_m: [f32; 3],
    /// The hitboxes that exceed the tolerance in some pose.
    pub failed_limbs: Vec<String>,
}

/// The worst values of one kind of error for one limb, over all poses.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorstFit<'a> {
    /// The largest share of the area.
    pub percent: f32,
    /// The pose that has that share.
    pub pose: &'a str,
    /// The largest distance, which may be in another pose.
    pub distance_m: f32,
}

impl RigReport {
    /// Measures `character` in every pose.
    pub fn measure(character: &Character, tolerance: Tolerance) -> Self {
        let poser = Poser::new(&character.rig);
        let poses = measure_poses(character, &poser);
        let hitboxes: Vec<String> = poser.limb_names().map(String::from).collect();
        let mut failed_limbs = Vec::new();
        for (limb, name) in hitboxes.iter().enumerate() {
            if !poses.iter().all(|pose| tolerance.allows(&pose.limbs[limb])) {
                failed_limbs.push(name.clone());
            }
        }
        let eye_outside_head_m = eye_gaps_m(character, &poser);
        Self { bones: character.rig.bones.len(), hitboxes, poses, eye_outside_head_m, failed_limbs }
    }

    /// Draws the measured `character` in every pose as SVG. Poses that exceed `tolerance` are captioned in red.
    pub fn svg(&self, character: &Character, tolerance: Tolerance) -> String {
        let passes = |pose: &PoseFit| pose.limbs.iter().all(|fit| tolerance.allows(fit));
        svg::draw_poses(character, &Poser::new(&character.rig), &self.poses, passes)
    }

    /// Returns a warning for each stance in which the eye is too far outside the head.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (gap_m, stance) in self.eye_outside_head_m.into_iter().zip(["standing", "crouched", "prone"]) {
            if gap_m > MAX_EYE_GAP_M {
                warnings.push(format!(
                    "{stance}, the eye is {gap_m:.2} m outside the head; change the pose or `movement.{stance}.eye_m`"
                ));
            }
        }
        warnings
    }

    /// Returns the worst missed mesh of the limb with this index.
    pub fn worst_missed(&self, limb: usize) -> WorstFit<'_> {
        self.worst(limb, |fit| (fit.missed_percent, fit.missed_m))
    }

    /// Returns the worst overhang of the limb with this index.
    pub fn worst_overhang(&self, limb: usize) -> WorstFit<'_> {
        self.worst(limb, |fit| (fit.overhang_percent, fit.overhang_m))
    }

    fn worst(&self, limb: usize, percent_and_distance: fn(&LimbFit) -> (f32, f32)) -> WorstFit<'_> {
        let mut worst = WorstFit::default();
        for pose in &self.poses {
            let (percent, distance_m) = percent_and_distance(&pose.limbs[limb]);
            if percent >= worst.percent {
                worst.percent = percent;
                worst.pose = &pose.pose;
            }
            worst.distance_m = worst.distance_m.max(distance_m);
        }
        worst
    }
}

/// How well one limb fits in one pose, over all views and animation frames.
#[derive(Clone, Debug, Serialize)]
pub struct LimbFit {
    /// The hitbox's name.
    pub limb: String,
    /// The share of the limb's visible mesh where a shot hits no hitbox.
    pub missed_percent: f32,
    /// The largest distance from such mesh to a hitbox.
    pub missed_m: f32,
    /// The share of the hitbox's silhouette that covers no mesh.
    pub overhang_percent: f32,
    /// The largest distance from such a part to the mesh.
    pub overhang_m: f32,
}

/// How well every limb fits in one pose.
#[derive(Clone, Debug, Serialize)]
pub struct PoseFit {
    /// The movement state.
    pub pose: String,
    /// The share of all visible mesh that is missed.
    pub missed_percent: f32,
    /// The share of the silhouette of all hitboxes that covers no mesh.
    pub overhang_percent: f32,
    /// The fit of each limb, in the order of the rig's hitboxes.
    pub limbs: Vec<LimbFit>,
}

/// Accumulates how much of an area is mismatched, and by how far at most.
#[derive(Clone, Copy, Default)]
struct AreaError {
    area_m2: f32,
    mismatched_m2: f32,
    farthest_m: f32,
}

impl AreaError {
    fn add(&mut self, pixel_m: f32, distance_m: f32) {
        self.area_m2 += pixel_m * pixel_m;
        if distance_m > 0.0 {
            self.mismatched_m2 += pixel_m * pixel_m;
            self.farthest_m = self.farthest_m.max(distance_m);
        }
    }

    fn percent(&self) -> f32 {
        if self.mismatched_m2 > 0.0 {
            (1000.0 * self.mismatched_m2 / self.area_m2).round() / 10.0
        } else {
            0.0
        }
    }

    fn farthest_m(&self) -> f32 {
        (self.farthest_m * 1000.0).round() / 1000.0
    }
}

/// Returns the rotation from character space to view space, where X is right, Y is up and Z points at the viewer. The
/// viewer stands `around_deg` from straight in front of the character, and looks down by `down_deg`.
fn view(around_deg: f32, down_deg: f32) -> Mat3 {
    Mat3::from_rotation_x(down_deg.to_radians()) * Mat3::from_rotation_y((180.0 + around_deg).to_radians())
}

fn posed_hitboxes(poser: &Poser, figure: &Figure) -> Vec<Shape> {
    let mut hitboxes = Hitboxes::new();
    poser.pose(figure, &mut hitboxes);
    hitboxes.iter().map(|hitbox| hitbox.shape).collect()
}

/// Measures the fit in every pose. The result is empty for a character with no mesh.
fn measure_poses(character: &Character, poser: &Poser) -> Vec<PoseFit> {
    if !character.has_mesh() {
        return Vec::new();
    }
    let views = [view(0.0, 0.0), view(90.0, 0.0), view(225.0, 0.0), view(315.0, 0.0), view(160.0, 45.0)];
    let mut fits = Vec::new();
    for pose in character.preview_states() {
        let mut limbs = vec![[AreaError::default(); 2]; character.rig.limbs.len()];
        let [mut missed, mut overhang] = [AreaError::default(); 2];
        for figure in &pose.figures {
            let mesh_triangles = character.posed_mesh(&pose, figure);
            let shapes = posed_hitboxes(poser, figure);
            for raster in views.map(|view| Raster::new(&mesh_triangles, &shapes, view)) {
                let to_hitbox = raster.distances_m(|pixel| pixel.hitboxes != 0);
                let to_mesh = raster.distances_m(|pixel| pixel.visible_limb.is_some());
                for ((pixel, to_hitbox_m), to_mesh_m) in raster.pixels.iter().zip(to_hitbox).zip(to_mesh) {
                    if let Some(limb) = pixel.visible_limb {
                        limbs[usize::from(limb)][0].add(raster.pixel_m, to_hitbox_m);
                        missed.add(raster.pixel_m, to_hitbox_m);
                    }
                    if pixel.hitboxes != 0 {
                        for (limb, [_, limb_overhang]) in limbs.iter_mut().enumerate() {
                            if pixel.hitboxes >> limb & 1 == 1 {
                                limb_overhang.add(raster.pixel_m, to_mesh_m);
                            }
                        }
                        overhang.add(raster.pixel_m, to_mesh_m);
                    }
                }
            }
        }
        let limbs = poser.limb_names().zip(limbs).map(|(name, [missed, overhang])| LimbFit {
            limb: name.into(),
            missed_percent: missed.percent(),
            missed_m: missed.farthest_m(),
            overhang_percent: overhang.percent(),
            overhang_m: overhang.farthest_m(),
        });
        let missed_percent = missed.percent();
        let overhang_percent = overhang.percent();
        fits.push(PoseFit { pose: pose.name, missed_percent, overhang_percent, limbs: limbs.collect() });
    }
    fits
}

/// Measures how far the eye is outside the head's hitbox when standing, crouched and prone. A player whose eye is
/// outside can see and shoot over cover that hides the head.
fn eye_gaps_m(character: &Character, poser: &Poser) -> [f32; 3] {
    [0.0, 1.0, 2.0].map(|stance| {
        let mut figure = Figure::default();
        figure.stance = stance;
        let eye = Vec3::Y * character.movement.at_stance(stance).eye_m;
        to_solid(&posed_hitboxes(poser, &figure)[character.head_limb()], eye).length()
    })
}
