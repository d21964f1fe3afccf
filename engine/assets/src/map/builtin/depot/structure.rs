//! Builds the depot's floors, walls, stairs, railings, roof trusses and pipes.

use glam::{Vec2, Vec3, vec3};
use tickshot_sim::map::{Bounds, Surface};

use super::super::solids::{SolidBuilder, around, span};
use super::super::{BRICK, CONCRETE, DRYWALL, GLASS, SHEET_METAL, STEEL, WOOD};
use super::floor_space::FloorSpace;
use super::layout::{
    Area, CEILING_M, HALLS, INTERIOR, Opening, PIPE_RUNS, RAILINGS, STAIRS, Storey, UPPER_FLOOR_M,
    WALLS_ALONG_X, WALLS_ALONG_Z, Wall, WallKind,
};
use crate::map::{BreakableSettings, MoverSettings};

/// The height of the underside of the roof.
const ROOF_M: f32 = UPPER_FLOOR_M + CEILING_M;
/// The thickness of the outer walls, the ground slab and the roof.
const SHELL_M: f32 = 0.5;
const RISERS: u8 = 20;
const TREAD_M: f32 = 0.3;
const STAIR_WIDTH_M: f32 = 2.0;
const STAIR_LENGTH_M: f32 = RISERS as f32 * TREAD_M;
/// The depth of floor that is kept free on each side of an opening, and at each end of a flight of stairs.
const APPROACH_M: f32 = 2.0;
const FRAME_M: f32 = 0.06;
const DOOR_SWING_S: f32 = 0.5;
const RAILING_M: f32 = 1.05;

/// Adds the building, and records in `space` the floor that it takes up or needs free.
pub(super) fn build(builder: &mut SolidBuilder, space: &mut FloorSpace) {
    let mut voids = HALLS.to_vec();
    for (foot, heading) in STAIRS {
        voids.push(stairs(builder, space, foot, heading));
    }
    shell(builder, &voids);
    for void in voids {
        space.occupy(Storey::Upper, void);
    }
    for (walls, heading) in [(WALLS_ALONG_X, Vec2::X), (WALLS_ALONG_Z, Vec2::Y)] {
        for plan in walls {
            wall(builder, space, plan, heading);
        }
    }
    for line in RAILINGS {
        let corners: Vec<_> = line.iter().map(|&[x, z]| vec3(x, UPPER_FLOOR_M, z)).collect();
        railing(builder, &corners);
    }
    for hall in HALLS {
        trusses(builder, hall);
    }
    for [from, to] in PIPE_RUNS {
        pipes(&mut builder.child(from, (to - from).normalize()), from.distance(to));
    }
}

/// Adds the ground slab, the outer walls, the roof, and the upper floor with `voids` cut out of it.
fn shell(builder: &mut SolidBuilder, voids: &[Area]) {
    let extrude =
        |Area { min, max }: Area, bottom_m, top_m| span(min.x..max.x, bottom_m..top_m, min.y..max.y);
    let outside = INTERIOR.grown(SHELL_M);
    builder.block(extrude(outside, -SHELL_M, 0.0), CONCRETE);
    builder.block_with_holes(extrude(outside, 0.0, ROOF_M), &[extrude(INTERIOR, 0.0, ROOF_M)], BRICK);
    builder.block(extrude(outside, ROOF_M, ROOF_M + SHELL_M), CONCRETE);
    let holes: Vec<_> = voids.iter().map(|&void| extrude(void, 0.0, ROOF_M)).collect();
    builder.block_with_holes(extrude(INTERIOR, CEILING_M, UPPER_FLOOR_M), &holes, CONCRETE);
}

/// Adds a wall that runs along `heading`, with a frame in each opening, and its doors and window panes.
fn wall(builder: &mut SolidBuilder, space: &mut FloorSpace, plan: &Wall, heading: Vec2) {
    let &(storey, line_m, ref extent, kind, openings) = plan;
    let (thickness_m, surface, frame_surface) = match kind {
        WallKind::Concrete => (0.4, CONCRETE, STEEL),
        WallKind::Brick => (0.24, BRICK, STEEL),
        WallKind::Drywall => (0.1, DRYWALL, WOOD),
        WallKind::Planks => (0.04, WOOD, WOOD),
    };
    let origin = heading.perp().abs() * line_m;
    let builder = &mut builder.child(origin, heading);
    let builder = &mut builder.raised(storey.floor_m());
    let mut holes = Vec::new();
    for &opening in openings {
        let (at_m, width_m, y) = match opening {
            Opening::Door(at_m) | Opening::Doorway(at_m) => (at_m, 1.6, 0.0..2.4),
            Opening::Gate(at_m) => (at_m, 3.0, 0.0..2.9),
            Opening::Window(at_m) => (at_m, 2.4, 1.0..2.3),
        };
        let hole = span(around(at_m, width_m), y.clone(), around(0.0, thickness_m + 0.04));
        frame(builder, hole, frame_surface);
        match opening {
            Opening::Door(_) => door(builder, hole),
            Opening::Window(_) => {
                let pane = span(around(at_m, width_m), y, around(0.0, 0.006));
                builder.mover(pane, GLASS, BreakableSettings::new("window").as_mover());
            }
            Opening::Doorway(_) | Opening::Gate(_) => {}
        }
        holes.push(hole);
        let approach_m = Vec2::new(width_m + 1.0, 2.0 * APPROACH_M);
        space.keep_free(storey, Area::around(origin + heading * at_m, approach_m, heading));
    }
    builder.block_with_holes(span(extent.clone(), 0.0..CEILING_M, around(0.0, thickness_m)), &holes, surface);
}

/// Hangs a door in `hole`. Its edges reach into the frame and the floor, so that there is no crack to see through.
fn door(builder: &mut SolidBuilder, hole: Bounds) {
    let inset_m = FRAME_M / 2.0;
    let leaf =
        span(hole.min.x + inset_m..hole.max.x - inset_m, -inset_m..hole.max.y - inset_m, around(0.0, 0.04));
    let mut settings = MoverSettings::door("door", Vec3::X * leaf.min.x, 90.0, DOOR_SWING_S);
    settings.both_ways = true;
    builder.mover(leaf, WOOD, settings);
}

/// Lines the sides and the top of `hole`, and its bottom too if that is above the floor.
fn frame(builder: &mut SolidBuilder, hole: Bounds, surface: Surface) {
    let mut inner = hole;
    inner.min.x += FRAME_M;
    inner.max -= vec3(FRAME_M, FRAME_M, 0.0);
    if hole.min.y > 0.0 {
        inner.min.y += FRAME_M;
    }
    builder.block_with_holes(hole, &[inner], surface);
}

/// Adds a flight of stairs with a handrail on each side. Returns the void that it needs in the upper floor.
fn stairs(builder: &mut SolidBuilder, space: &mut FloorSpace, foot: Vec2, heading: Vec2) -> Area {
    let builder = &mut builder.child(foot, heading);
    for step in 0..RISERS {
        let x = f32::from(step) * TREAD_M..f32::from(step + 1) * TREAD_M;
        let top_m = f32::from(step + 1) * UPPER_FLOOR_M / f32::from(RISERS);
        builder.block(span(x, 0.0..top_m, around(0.0, STAIR_WIDTH_M)), CONCRETE);
    }
    let side_m = STAIR_WIDTH_M / 2.0;
    for z in [0.05 - side_m, side_m - 0.05] {
        railing(builder, &[vec3(0.15, 0.2, z), vec3(STAIR_LENGTH_M - 0.15, UPPER_FLOOR_M, z)]);
    }

    let centre = foot + heading * STAIR_LENGTH_M / 2.0;
    let flight = Area::around(centre, Vec2::new(STAIR_LENGTH_M, STAIR_WIDTH_M), heading);
    if !HALLS.iter().any(|hall| hall.overlaps(flight)) {
        let edge_m = side_m + 0.05;
        let corners =
            [(STAIR_LENGTH_M, -edge_m), (-0.05, -edge_m), (-0.05, edge_m), (STAIR_LENGTH_M, edge_m)];
        railing(builder, &corners.map(|(x, z)| vec3(x, UPPER_FLOOR_M, z)));
    }
    space.occupy(Storey::Ground, flight);
    for (storey, end) in [(Storey::Ground, foot), (Storey::Upper, foot + heading * STAIR_LENGTH_M)] {
        space.keep_free(storey, Area::around(end, Vec2::splat(2.0 * APPROACH_M), heading));
    }
    flight
}

/// Adds two rails on posts, along a line through `corners`, which are on the floor.
fn railing(builder: &mut SolidBuilder, corners: &[Vec3]) {
    const POST_PITCH_M: f32 = 1.2;
    let mut posts = vec![corners[0]];
    for pair in corners.windows(2) {
        let bays = (pair[0].distance(pair[1]) / POST_PITCH_M).ceil();
        posts.extend((1..=bays as u8).map(|post| pair[0].lerp(pair[1], f32::from(post) / bays)));
        for (height_m, width_m) in [(RAILING_M / 2.0, 0.03), (RAILING_M, 0.05)] {
            builder.bar(pair[0] + Vec3::Y * height_m, pair[1] + Vec3::Y * height_m, width_m, STEEL);
        }
    }
    for post in posts {
        builder.bar(post - Vec3::Y * 0.15, post + Vec3::Y * RAILING_M, 0.04, STEEL);
    }
}

/// Adds Warren trusses across a hall, under the roof.
fn trusses(builder: &mut SolidBuilder, Area { min, max }: Area) {
    const PITCH_M: f32 = 4.0;
    const DEPTH_M: f32 = 0.9;
    let diagonals = (max.x - min.x).round();
    for row in 0..((max.y - min.y) / PITCH_M).round() as u8 {
        let z = min.y + (f32::from(row) + 0.5) * PITCH_M;
        let joint = |index: u8| {
            let x = min.x + (max.x - min.x) * f32::from(index) / diagonals;
            vec3(x, ROOF_M - DEPTH_M * f32::from(index % 2), z)
        };
        builder.bar(vec3(min.x, ROOF_M - DEPTH_M, z), vec3(max.x, ROOF_M - DEPTH_M, z), 0.12, STEEL);
        for index in 0..diagonals as u8 {
            builder.bar(joint(index), joint(index + 1), 0.06, STEEL);
        }
    }
}

/// Adds two flanged pipes on hangers, under the ground floor's ceiling and along the local X axis.
fn pipes(builder: &mut SolidBuilder, length_m: f32) {
    const SECTION_M: f32 = 6.0;
    let joints = (1..(length_m / SECTION_M).ceil() as u8).map(|joint| f32::from(joint) * SECTION_M - 1.0);
    for (z, radius_m) in [(-0.25, 0.14), (0.25, 0.08)] {
        let start = vec3(0.0, CEILING_M - 0.4, z);
        builder.lathe(start, Vec3::X, &[[0.0, radius_m], [length_m, radius_m]], SHEET_METAL);
        for x in joints.clone() {
            builder.lathe(start, Vec3::X, &[[x, radius_m + 0.04], [x + 0.06, radius_m + 0.04]], STEEL);
            builder.bar(start.with_x(x + 0.03), vec3(x + 0.03, CEILING_M, z), 0.03, STEEL);
        }
    }
}
