//! Water and other liquids. A map often has only their surface, so a point is in a liquid if it is under one.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::media::{Medium, MediumKind};
use super::{Penetration, SegmentEnd};
use crate::bullets::segment::TOUCHING_M;
use crate::map::{Bounds, Crossing, Geometry, MAX_THICKNESS_M, Shell, ShellKind, Surface};

/// A liquid face counts as vertical, like a waterfall, if the Y component of its normal is less than this.
const VERTICAL_NORMAL_Y: f32 = 0.5;
/// A bullet stays in a liquid that has sides for this far past its outline, so that it meets the side first.
const SIDE_SLACK_M: f32 = 0.002;
/// A shell that is wider than this is taken for the bed of a liquid, or for an island, and never for an object in it.
const MAX_IMMERSED_WIDTH_M: f32 = 16.0;
/// How far beside an object the liquid around it is looked for.
const BESIDE_M: f32 = 0.02;

/// Where a map's liquids are.
#[derive(Clone, Debug)]
pub(in crate::bullets) struct Liquids {
    /// For each shell that has liquid faces, the bounds of those faces.
    shells: BTreeMap<Shell, Bounds>,
    /// A box around all the space that is under any liquid face.
    reach: Bounds,
    /// The objects that float or lie in a liquid, which therefore continues under them.
    immersed: BTreeSet<Shell>,
}

impl Liquids {
    pub fn new(geometry: &Geometry, is_liquid: impl Fn(Surface) -> bool) -> Self {
        let mut shells = BTreeMap::new();
        let mut reach = Bounds::EMPTY;
        for (triangle, shell) in geometry.triangles_with_shells() {
            if is_liquid(triangle.surface) {
                let triangle_bounds = Bounds::of(triangle.corners);
                let bounds = shells.entry(shell).or_insert(triangle_bounds);
                *bounds = bounds.union(triangle_bounds);
                reach = reach.union(triangle_bounds);
            }
        }
        reach.min.y = f32::NEG_INFINITY;
        let mut liquids = Self { shells, reach, immersed: BTreeSet::new() };
        if !liquids.is_empty() {
            liquids.immersed = liquids.find_immersed(geometry, &is_liquid);
        }
        liquids
    }

    /// Finds the small shells that have liquid beside their lowest part. A tile of a pool's floor has none, because the
    /// tiles next to it cover that height.
    fn find_immersed(&self, geometry: &Geometry, is_liquid: &impl Fn(Surface) -> bool) -> BTreeSet<Shell> {
        let mut candidates = BTreeMap::new();
        for (triangle, shell) in geometry.triangles_with_shells() {
            if !is_liquid(triangle.surface) && self.reach.touches(&Bounds::of(triangle.corners)) {
                candidates.insert(shell, Bounds::EMPTY);
            }
        }
        for (triangle, shell) in geometry.triangles_with_shells() {
            if let Some(bounds) = candidates.get_mut(&shell) {
                *bounds = bounds.union(Bounds::of(triangle.corners));
            }
        }
        let is_immersed = |bounds: &Bounds| {
            let size = (bounds.max - bounds.min).with_y(0.0);
            let base = bounds.min + size / 2.0 - Vec3::Y * TOUCHING_M;
            let has_liquid = |side: Vec3| {
                let beside = base + side * (size / 2.0 + BESIDE_M);
                self.surface_above(geometry, |face| is_liquid(face.surface), beside).is_some()
            };
            size.max_element() <= MAX_IMMERSED_WIDTH_M
                && [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().any(has_liquid)
        };
        candidates.into_iter().filter(|(_, bounds)| is_immersed(bounds)).map(|(shell, _)| shell).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.shells.is_empty()
    }

    /// Returns false if `point` is certainly not in a liquid.
    pub fn may_contain(&self, point: Vec3) -> bool {
        self.reach.touches(&Bounds { min: point, max: point })
    }

    /// The surface of the liquid that `point` is in, if any.
    ///
    /// A closed shell of liquid contains everything that is inside it. Any other surface reaches down only to the
    /// first face under it that is not part of an immersed object, so a room beneath a pool is dry.
    fn surface_above(
        &self,
        geometry: &Geometry,
        is_liquid: impl Fn(&Crossing) -> bool,
        point: Vec3,
    ) -> Option<Crossing> {
        if !self.may_contain(point) {
            return None;
        }
        let mut is_covered = false;
        let mut open_surface = None;
        let mut volume_top = None;
        let mut depth = 0;
        geometry.crossings(point, point.with_y(self.reach.max.y + 0.1), |face| {
            if !is_liquid(&face) {
                is_covered |= !self.immersed.contains(&face.shell);
            } else if face.shell.kind() == ShellKind::Closed || has_sides(face.shell) && !is_covered {
                depth += if face.is_front(Vec3::Y) { -1 } else { 1 };
                volume_top.get_or_insert(face);
            } else if !is_covered {
                open_surface.get_or_insert(face);
            }
        });
        if depth != 0 { volume_top } else { open_surface }
    }

    /// How far a path from `point` stays within the outline that a shell's liquid has when seen from above.
    fn outline_exit_m(&self, shell: Shell, point: Vec3, direction: Vec3) -> f32 {
        let exit_m =
            self.shells.get(&shell).map_or(0.0, |bounds| bounds.exit_m(point, direction.with_y(0.0)));
        exit_m.min(MAX_THICKNESS_M)
    }
}

/// Whether the shell has sides of its own, and is more than a surface.
fn has_sides(shell: Shell) -> bool {
    matches!(shell.kind(), ShellKind::Closed | ShellKind::Incomplete)
}

impl Penetration<'_> {
    fn is_in_liquid(&self) -> bool {
        self.state.media.iter().any(|medium| medium.kind == MediumKind::Liquid)
    }

    pub(super) fn cross_liquid_surface(&mut self, face: &Crossing) -> Result<(), SegmentEnd> {
        let was_in_liquid = self.is_in_liquid();
        self.update_liquid_beyond(face);
        // A surface that is drawn from both sides is charged at its first face alone.
        let is_second_side = self.last_face_m.is_some_and(|last_m| self.at_m - last_m <= TOUCHING_M);
        if was_in_liquid || self.is_in_liquid() || is_second_side || has_sides(face.shell) {
            return Ok(());
        }
        let material = self.scene.physics.material_of(face.surface);
        if face.normal.y.abs() < VERTICAL_NORMAL_Y {
            return self.cross_layer(face, material, self.sheet_m(face, material));
        }
        if self.facing(face).y < 0.0 {
            // The bullet leaves a liquid that it entered from the side, where there is no face.
            let point = self.point();
            let behind_m = self.scene.physics.liquids.outline_exit_m(face.shell, point, -self.direction);
            return self.cross_layer(face, material, behind_m.min(point.distance(self.state.origin)));
        }
        Ok(())
    }

    /// Updates the bullet's media according to whether the far side of `face` is in a liquid.
    pub(super) fn update_liquid_beyond(&mut self, face: &Crossing) {
        if !self.scene.physics.liquids.is_empty() {
            let point = self.point();
            let offset_m = 2e-4 + 4e-7 * point.abs().max_element();
            self.update_liquid(point - self.facing(face) * offset_m);
        }
    }

    /// Puts the bullet in the liquid that holds `point`, or out of any liquid if none does.
    pub(super) fn update_liquid(&mut self, point: Vec3) {
        self.state.media.retain(|medium| medium.kind != MediumKind::Liquid);
        let physics = self.scene.physics;
        let above =
            physics.liquids.surface_above(&self.scene.map.geometry, |face| physics.is_liquid(face), point);
        if let Some(Crossing { shell, surface, .. }) = above {
            let slack_m = if has_sides(shell) { SIDE_SLACK_M } else { 0.0 };
            let remaining_m =
                self.scene.physics.liquids.outline_exit_m(shell, point, self.direction) + slack_m;
            let material = self.scene.physics.material_of(surface);
            self.enter_medium(Medium { shell, material, kind: MediumKind::Liquid, depth: 1, remaining_m });
            self.state.hit_map = true;
        }
    }
}
