//! Decides whether a face is a sheet or the start of a solid, and how thick the solid is along the bullet's
//! path.
//!
//! Real maps are not watertight, so a solid is found along the path. It begins at a front face, and ends at
//! the back face of the same shell that balances it. A face with no such partner is a sheet.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::bullets::Scene;
use crate::bullets::segment::{LaterFaces, Segment, TOUCHING_M};
use crate::map::{AMBIGUOUS_THICKNESS_M, Crossing, MAX_THICKNESS_M, ShellKind, Surface};
use crate::simd::Simd;

/// The length of the first search beyond the segment. It is short enough for the map's fast queries, and
/// deeper than most bullets go into the ground.
const NEAR_REACH_M: f32 = 7.5;
/// How far past a solid's expected end a bullet may still be inside it, because its path curves.
pub(super) const EXIT_SLACK_M: f32 = 0.25;
/// How far apart along the path the two sides of a thin solid may be, if rounding has swapped them.
const SWAPPED_SIDES_M: f32 = 0.05;
/// A sheet that is hit at a shallow angle counts as at most ten times its thickness.
pub(super) const MIN_SHEET_SINE: f32 = 0.1;

/// What lies behind a face.
#[derive(Clone, Copy, Debug)]
pub(super) enum BehindFace {
    /// There is nothing behind the face, so it is a sheet.
    Nothing,
    /// A solid that ends within this distance.
    Solid { within_m: f32 },
    /// The other side of the same sheet or thin solid is `distance_m` farther on. `surface` is the side that
    /// faces the bullet. `thickness_m` is `None` for a sheet, which uses its material's sheet thickness.
    OtherSide { distance_m: f32, surface: Surface, thickness_m: Option<f32> },
    /// A solid that is charged at once, because it has only this one face on the path.
    Layer { thickness_m: f32 },
}

/// A face that a bullet meets while it is outside every solid of that face's shell.
pub(super) struct ThicknessQuery<'a> {
    pub scene: &'a Scene<'a>,
    pub simd: Simd,
    pub segment: &'a Segment,
    pub face: &'a Crossing,
    pub later: LaterFaces<'a>,
    pub point: Vec3,
    pub direction: Vec3,
    /// How far the bullet has come since it was fired or last ricocheted.
    pub flown_m: f32,
    /// The thickness along the path that the face has if it is a sheet.
    pub sheet_m: f32,
    /// How far the bullet can go in the face's material.
    pub penetration_m: f32,
}

impl ThicknessQuery<'_> {
    /// Finds what lies behind the face.
    pub fn behind(&self) -> BehindFace {
        if self.face.is_front(self.direction) { self.behind_front() } else { self.behind_back() }
    }

    fn behind_front(&self) -> BehindFace {
        let kind = self.face.shell.kind();
        let bounding_box = self.box_exit_m(self.direction);
        let reach_m = match (kind, bounding_box) {
            (ShellKind::Sheet | ShellKind::Hollow, _) => AMBIGUOUS_THICKNESS_M,
            (_, Some((box_m, _))) => box_m + EXIT_SLACK_M,
            // A closed shell always has a far side, so the search can end at the bullet's penetration depth.
            (ShellKind::Closed, _) => (self.penetration_m + EXIT_SLACK_M).min(MAX_THICKNESS_M),
            _ => MAX_THICKNESS_M,
        };
        // Counting the depth allows parts of one shell to overlap.
        let mut depth = 1;
        let mut last_back_m = None;
        let exit = self.find_shell_face(reach_m, |face, distance_m| {
            let is_front = face.is_front(self.direction);
            depth += if is_front { 1 } else { -1 };
            last_back_m = if is_front { None } else { Some(distance_m) };
            depth == 0
        });
        if let Some((exit, distance_m)) = exit {
            let is_wall = exit.normal.dot(self.face.normal).abs() > 0.5;
            return if distance_m <= self.touching_m() {
                self.other_side(&exit, distance_m)
            } else if kind == ShellKind::Hollow && !is_wall {
                // The path cuts the corner of a hollow building.
                BehindFace::Nothing
            } else {
                BehindFace::Solid { within_m: distance_m + EXIT_SLACK_M }
            };
        }
        match (kind, bounding_box) {
            (_, Some((box_m, fits_boundary))) if self.is_box_usable(box_m, fits_boundary) => {
                BehindFace::Solid { within_m: box_m }
            }
            // The solid either extends beyond the search, or overlaps itself and ends at its last back face.
            (ShellKind::Closed, _) => BehindFace::Solid {
                within_m: last_back_m.map_or(reach_m, |last_m| last_m + self.touching_m()),
            },
            (ShellKind::Thin, _) => BehindFace::Layer { thickness_m: self.min_thickness_m() },
            _ => BehindFace::Nothing,
        }
    }

    fn behind_back(&self) -> BehindFace {
        let is_thin = self.face.shell.kind() == ShellKind::Thin;
        let reach_m = if is_thin { SWAPPED_SIDES_M } else { self.touching_m() };
        if let Some((front, distance_m)) =
            self.find_shell_face(reach_m, |face, _| face.is_front(self.direction))
        {
            return self.other_side(&front, distance_m);
        }
        match self.box_exit_m(-self.direction) {
            // The bullet came in from outside, where a face is missing.
            Some((box_m, fits_boundary))
                if box_m < self.flown_m && self.is_box_usable(box_m, fits_boundary) =>
            {
                BehindFace::Layer { thickness_m: box_m }
            }
            _ if is_thin => BehindFace::Layer { thickness_m: self.min_thickness_m() },
            _ => BehindFace::Nothing,
        }
    }

    /// Handles two coincident faces, which are a double-sided sheet, a thin solid, or the tip of a corner.
    fn other_side(&self, other: &Crossing, distance_m: f32) -> BehindFace {
        let is_sheet =
            self.face.shell.kind() != ShellKind::Thin && other.normal.dot(self.face.normal).abs() > 0.999;
        let thickness_m = match distance_m {
            _ if is_sheet => None,
            0.0 => Some(self.min_thickness_m()),
            _ => Some(distance_m),
        };
        let front = if self.face.is_front(self.direction) { self.face } else { other };
        BehindFace::OtherSide { distance_m, surface: front.surface, thickness_m }
    }

    /// Whether the shell's bounding box can stand in for a missing face. The box has no depth behind a floor
    /// that is joined to the solid. A box that only estimates the missing faces must not make the solid
    /// weaker than a sheet.
    fn is_box_usable(&self, box_m: f32, fits_boundary: bool) -> bool {
        box_m > if fits_boundary { 2.0 * self.touching_m() } else { self.sheet_m }
    }

    /// How far the shell's bounding box extends from the face in a direction, and whether the shell's
    /// boundary lies on the box.
    fn box_exit_m(&self, direction: Vec3) -> Option<(f32, bool)> {
        let shell = self.face.shell;
        if shell.kind() != ShellKind::Incomplete {
            return None;
        }
        let (geometry, point, direction) = match shell.mover() {
            None => (&self.scene.map.geometry, self.point, direction),
            Some(id) => {
                let mover = self.scene.map.movers.get(usize::from(id.0))?;
                let (from, to, placement) = self.segment.relative_to_mover(self.scene, id, mover);
                (&mover.geometry, from.lerp(to, self.face.along), placement.direction_to_local(direction))
            }
        };
        let bounding_box = geometry.bounding_box(shell)?;
        Some((bounding_box.exit_m(point, direction), bounding_box.fits_boundary))
    }

    /// How much rounding may have moved the face, measured along the path.
    fn rounding_m(&self) -> f32 {
        let sine = self.face.normal.dot(self.direction).abs().max(MIN_SHEET_SINE);
        f32::EPSILON * self.point.abs().dot(self.face.normal.abs()) / sine
    }

    fn touching_m(&self) -> f32 {
        TOUCHING_M + self.rounding_m()
    }

    /// The thickness of a solid whose sides have been rounded into one plane. It is at most half the spacing
    /// of `f32` values there, so no solid that can be told from a plane protects less.
    fn min_thickness_m(&self) -> f32 {
        self.rounding_m() / 4.0
    }

    /// Finds the first face of the same shell that `is_wanted` accepts within `reach_m`, and its distance.
    /// The search covers the rest of the segment, and then continues in a straight line.
    fn find_shell_face(
        &self,
        reach_m: f32,
        mut is_wanted: impl FnMut(&Crossing, f32) -> bool,
    ) -> Option<(Crossing, f32)> {
        let mut search = |segment: &Segment, later: LaterFaces, start_m: f32, length_m: f32| {
            later.visit(segment, self.scene, self.simd, |face| {
                let distance_m = (start_m + face.along * length_m).max(0.0);
                if distance_m > reach_m {
                    return ControlFlow::Break(None);
                }
                // A solid may end at a face of liquid, but none begins there.
                let enters_liquid = || self.scene.physics.is_liquid(face) && face.is_front(self.direction);
                if face.shell == self.face.shell && !enters_liquid() && is_wanted(face, distance_m) {
                    return ControlFlow::Break(Some((*face, distance_m)));
                }
                ControlFlow::Continue(())
            })
        };
        let length_m = self.segment.from.distance(self.segment.to);
        if let ControlFlow::Break(found) =
            search(self.segment, self.later, -(self.face.along * length_m), length_m)
        {
            return found;
        }
        // Nearly every exit is on the segment itself, and most others are just beyond it.
        let mut segment = *self.segment;
        let mut searched_m = (1.0 - self.face.along) * length_m;
        for stretch_m in [NEAR_REACH_M, MAX_THICKNESS_M] {
            if searched_m > reach_m {
                break;
            }
            let stretch_m = stretch_m.min(reach_m - searched_m + 1.0);
            segment = segment.extension(self.direction * stretch_m);
            if let ControlFlow::Break(found) = search(&segment, LaterFaces::ALL, searched_m, stretch_m) {
                return found;
            }
            searched_m += stretch_m;
        }
        None
    }
}
