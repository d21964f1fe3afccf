//! The furniture and cover in the depot's rooms. Each prop is built around the origin of its own frame.

use glam::{Vec2, Vec3, vec3};
use tickshot_sim::random::Random;

use super::super::solids::{SolidBuilder, around, span};
use super::super::{CONCRETE, DRYWALL, SHEET_METAL, STEEL, WOOD};
use super::layout::CEILING_M;

const CRATE_M: f32 = 1.15;

#[derive(Clone, Copy)]
pub(super) enum Prop {
    Barrels,
    Container,
    Crate,
    CrateStack,
    Desk,
    Lockers,
    Pallets,
    Pillar,
    Rack,
    Tank,
}

impl Prop {
    /// The size of the floor that it covers, along its own X and Z axes.
    pub fn size_m(self) -> Vec2 {
        match self {
            Self::Barrels => Vec2::new(1.24, 0.62),
            Self::Container => Vec2::new(6.0, 2.5),
            Self::Crate => Vec2::splat(CRATE_M),
            Self::CrateStack => Vec2::new(2.0 * CRATE_M + 0.05, CRATE_M),
            Self::Desk => Vec2::new(1.8, 0.8),
            Self::Lockers => Vec2::new(2.0, 0.55),
            Self::Pallets => Vec2::new(1.2, 1.0),
            Self::Pillar => Vec2::splat(0.8),
            Self::Rack => Vec2::new(4.4, 1.0),
            Self::Tank => Vec2::splat(3.0),
        }
    }

    pub fn build(self, builder: &mut SolidBuilder, random: &mut Random) {
        let size_m = self.size_m();
        match self {
            Self::Barrels => {
                barrel(builder, -0.31);
                barrel(builder, 0.31);
            }
            Self::Container => container(builder, size_m),
            Self::Crate => wooden_crate(builder, CRATE_M),
            Self::CrateStack => crate_stack(builder, random),
            Self::Desk => desk(builder, size_m),
            Self::Lockers => lockers(builder, size_m),
            Self::Pallets => pallets(builder, size_m),
            Self::Pillar => pillar(builder, size_m.x),
            Self::Rack => rack(builder, size_m, random),
            Self::Tank => tank(builder, size_m.x / 2.0),
        }
    }
}

/// A drum with two rolling hoops.
fn barrel(builder: &mut SolidBuilder, x: f32) {
    let heights_m = [0.0, 0.28, 0.31, 0.34, 0.61, 0.64, 0.67, 0.95];
    let radii_m = [0.28, 0.28, 0.3, 0.28, 0.28, 0.3, 0.28, 0.28];
    let profile: Vec<[f32; 2]> = heights_m.into_iter().zip(radii_m).map(Into::into).collect();
    builder.lathe(Vec3::X * x, Vec3::Y, &profile, SHEET_METAL);
}

/// A shipping container with ribbed sides.
fn container(builder: &mut SolidBuilder, size_m: Vec2) {
    const HEIGHT_M: f32 = 2.6;
    const RIB_M: f32 = 0.05;
    let side_m = size_m.y / 2.0 - RIB_M;
    builder.block(span(around(0.0, size_m.x), 0.0..HEIGHT_M, -side_m..side_m), SHEET_METAL);
    for rib in -5..=5_i8 {
        for z in [-side_m - RIB_M..-side_m, side_m..side_m + RIB_M] {
            builder.block(span(around(f32::from(rib) * 0.55, 0.2), 0.0..HEIGHT_M, z), SHEET_METAL);
        }
    }
}

/// A cube with a batten on each upright edge, and one around its top and its bottom.
fn wooden_crate(builder: &mut SolidBuilder, side_m: f32) {
    const BATTEN_M: f32 = 0.1;
    let boards = around(0.0, side_m - 0.05);
    builder.block(span(boards.clone(), BATTEN_M..side_m - BATTEN_M, boards), WOOD);
    for y in [0.0..BATTEN_M, side_m - BATTEN_M..side_m] {
        builder.block(span(around(0.0, side_m), y, around(0.0, side_m)), WOOD);
    }
    for corner in corners(Vec2::splat(side_m - BATTEN_M)) {
        let y = BATTEN_M..side_m - BATTEN_M;
        builder.block(span(around(corner.x, BATTEN_M), y, around(corner.y, BATTEN_M)), WOOD);
    }
}

/// Two crates side by side, with a smaller one askew on top of them.
fn crate_stack(builder: &mut SolidBuilder, random: &mut Random) {
    for side in [-1.0, 1.0] {
        wooden_crate(&mut builder.child(Vec2::X * side * (CRATE_M + 0.05) / 2.0, Vec2::X), CRATE_M);
    }
    let heading = Vec2::new(1.0, random.range(-0.2, 0.2)).normalize();
    wooden_crate(&mut builder.child(Vec2::X * random.range(-0.5, 0.5), heading).raised(CRATE_M), 0.95);
}

/// A desk with drawers at one end, and a screen on top.
fn desk(builder: &mut SolidBuilder, size_m: Vec2) {
    let end_m = size_m.x / 2.0;
    let depth = around(0.0, size_m.y - 0.06);
    builder.block(span(-end_m..end_m, 0.72..0.76, around(0.0, size_m.y)), WOOD);
    builder.block(span(0.03 - end_m..0.5 - end_m, 0.0..0.72, depth.clone()), WOOD);
    builder.block(span(end_m - 0.07..end_m - 0.03, 0.0..0.72, depth.clone()), WOOD);
    builder.block(span(0.5 - end_m..end_m - 0.07, 0.15..0.72, depth.start..depth.start + 0.02), WOOD);
    builder.bar(vec3(0.2, 0.76, -0.2), vec3(0.2, 0.9, -0.2), 0.05, DRYWALL);
    builder.block(span(around(0.2, 0.55), 0.9..1.25, around(-0.2, 0.04)), DRYWALL);
}

/// A row of four lockers, each with a door and a handle.
fn lockers(builder: &mut SolidBuilder, size_m: Vec2) {
    let front_m = size_m.y / 2.0 - 0.05;
    builder.block(span(around(0.0, size_m.x), 0.0..2.0, -size_m.y / 2.0..front_m), SHEET_METAL);
    for x in [-0.75, -0.25, 0.25, 0.75] {
        builder.block(span(around(x, 0.44), 0.1..1.94, front_m..front_m + 0.02), SHEET_METAL);
        builder.block(span(around(x + 0.15, 0.03), 1.0..1.15, front_m + 0.02..front_m + 0.05), STEEL);
    }
}

/// A stack of four pallets, each of three runners and five boards.
fn pallets(builder: &mut SolidBuilder, size_m: Vec2) {
    for layer in 0..4_u8 {
        let builder = &mut builder.raised(f32::from(layer) * 0.15);
        for runner in [-0.5, 0.0, 0.5] {
            let z = around(runner * (size_m.y - 0.1), 0.1);
            builder.block(span(around(0.0, size_m.x), 0.0..0.125, z), WOOD);
        }
        for board in [-0.5, -0.25, 0.0, 0.25, 0.5] {
            let x = around(board * (size_m.x - 0.16), 0.16);
            builder.block(span(x, 0.125..0.15, around(0.0, size_m.y)), WOOD);
        }
    }
}

/// A round column with a square plinth and capital.
fn pillar(builder: &mut SolidBuilder, width_m: f32) {
    let shaft = 0.6..CEILING_M - 0.3;
    builder.lathe(Vec3::ZERO, Vec3::Y, &[[shaft.start, 0.36], [shaft.end, 0.36]], CONCRETE);
    for y in [0.0..shaft.start, shaft.end..CEILING_M] {
        builder.block(span(around(0.0, width_m), y, around(0.0, width_m)), CONCRETE);
    }
}

/// Steel shelving, mostly filled with boxes.
fn rack(builder: &mut SolidBuilder, size_m: Vec2, random: &mut Random) {
    const SHELF_M: f32 = 0.05;
    let frame_m = size_m - 0.08;
    for x in [-0.5, 0.0, 0.5].map(|share| share * frame_m.x) {
        let [back, front] = [-0.5, 0.5].map(|share| vec3(x, 0.0, share * frame_m.y));
        builder.bar(back, back.with_y(2.9), 0.08, STEEL);
        builder.bar(front, front.with_y(2.9), 0.08, STEEL);
        builder.bar(back.with_y(0.3), front.with_y(2.7), 0.03, STEEL);
    }
    for y in [0.45, 1.25, 2.05] {
        builder.block(span(around(0.0, frame_m.x), y - SHELF_M..y, around(0.0, frame_m.y)), WOOD);
        for x in [-0.375, -0.125, 0.125, 0.375].map(|share| share * frame_m.x) {
            if random.chance(0.85) {
                let top_m = y + random.range(0.55, 0.72);
                let carton = span(around(x, random.range(0.8, 0.98)), y..top_m, around(0.0, 0.75));
                builder.block(carton, if random.chance(0.5) { WOOD } else { DRYWALL });
            }
        }
    }
}

/// An upright tank with a domed top, on a plinth.
fn tank(builder: &mut SolidBuilder, radius_m: f32) {
    builder.lathe(Vec3::ZERO, Vec3::Y, &[[0.0, radius_m], [0.6, radius_m]], CONCRETE);
    let profile = [[0.6, 0.97], [3.6, 0.97], [4.0, 0.8], [4.25, 0.5], [4.35, 0.15], [4.8, 0.15]];
    builder.lathe(Vec3::ZERO, Vec3::Y, &profile.map(|[y, share]| [y, share * radius_m]), STEEL);
}

/// The corners of a rectangle of `size_m` around the origin.
fn corners(size_m: Vec2) -> [Vec2; 4] {
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|share| Vec2::from(share) * size_m)
}
