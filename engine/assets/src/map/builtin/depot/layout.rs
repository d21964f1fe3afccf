//! The depot's floor plan, as tables. North is -Z, and the building spans 80 m along X and 64 m along Z.
//!
//! Team 0 starts at the loading dock in the south, and team 1 in the north, between site A in the north-west and
//! site B in the north-east. Three lanes join the two ends: a straight corridor along the west wall, a hall in the
//! middle, and offices in the east. Doorways are offset from each other everywhere but on the west lane.

use std::ops::Range;

use glam::Vec2;

use self::Opening::{Door, Doorway, Gate, Window};
use self::Storey::{Ground, Upper};
use self::WallKind::{Brick, Concrete, Drywall, Planks};
use super::props::Prop::{
    self, Barrels, Container, Crate, CrateStack, Desk, Lockers, Pallets, Pillar, Rack, Tank,
};

/// The corners of the space inside the outer walls.
pub(super) const INTERIOR: Area = area(-40.0..40.0, -32.0..32.0);
/// The height of the upper floor's surface.
pub(super) const UPPER_FLOOR_M: f32 = 4.0;
/// The height from a floor to its ceiling.
pub(super) const CEILING_M: f32 = 3.7;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storey {
    Ground,
    Upper,
}

impl Storey {
    pub fn floor_m(self) -> f32 {
        if self == Ground { 0.0 } else { UPPER_FLOOR_M }
    }
}

/// A rectangle of the plan. A point's `y` is its Z coordinate.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub min: Vec2,
    pub max: Vec2,
}

const fn area(x: Range<f32>, z: Range<f32>) -> Area {
    Area { min: Vec2::new(x.start, z.start), max: Vec2::new(x.end, z.end) }
}

impl Area {
    /// The rectangle of `size_m` whose X axis lies along `heading`, which is parallel to an axis of the plan.
    pub fn around(centre: Vec2, size_m: Vec2, heading: Vec2) -> Self {
        let half_m = heading.rotate(size_m).abs() / 2.0;
        Self { min: centre - half_m, max: centre + half_m }
    }

    pub fn centre(self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub fn grown(self, margin_m: f32) -> Self {
        Self { min: self.min - margin_m, max: self.max + margin_m }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }
}

#[derive(Clone, Copy)]
pub(super) enum WallKind {
    Concrete,
    Brick,
    Drywall,
    Planks,
}

/// An opening, with the coordinate of its middle along its wall.
#[derive(Clone, Copy)]
pub(super) enum Opening {
    /// A doorway with a door that swings both ways.
    Door(f32),
    Doorway(f32),
    Gate(f32),
    /// A window with a pane that one bullet breaks.
    Window(f32),
}

/// A wall's storey, the coordinate of its centre line, its extent along that line, its kind and its openings.
pub(super) type Wall = (Storey, f32, Range<f32>, WallKind, &'static [Opening]);

pub(super) const WALLS_ALONG_X: &[Wall] = &[
    (Ground, -22.0, -18.0..18.0, Concrete, &[Doorway(-16.6), Doorway(-7.0), Doorway(7.5), Doorway(16.6)]),
    (Ground, -10.0, -40.0..-18.0, Concrete, &[Gate(-38.1), Window(-30.0), Door(-24.0)]),
    (
        Ground,
        -10.0,
        -18.0..18.0,
        Brick,
        &[Doorway(-15.1), Gate(-1.0), Window(6.0), Door(11.0), Doorway(15.1)],
    ),
    (Ground, -10.0, 18.0..40.0, Concrete, &[Door(21.0), Window(26.5), Gate(36.0)]),
    (Ground, 0.0, 18.0..40.0, Drywall, &[Window(21.5), Door(27.0), Doorway(32.0)]),
    (Ground, 8.0, -36.0..-18.0, Drywall, &[Door(-32.0), Window(-25.0)]),
    (Ground, 8.0, -18.0..18.0, Brick, &[Doorway(-16.8), Door(-11.0), Window(-4.0), Gate(4.0), Doorway(16.8)]),
    (Ground, 12.0, 18.0..40.0, Planks, &[Door(21.0), Window(25.0), Doorway(38.2)]),
    (Ground, 22.0, -40.0..-14.0, Concrete, &[Gate(-38.1), Doorway(-22.0), Doorway(-15.2)]),
    (Ground, 22.0, -14.0..14.0, Concrete, &[Gate(-6.0), Gate(9.0)]),
    (Ground, 22.0, 14.0..40.0, Concrete, &[Doorway(15.2), Gate(25.0), Door(34.0)]),
    (Upper, -22.0, -18.0..18.0, Brick, &[Doorway(-12.0), Window(-4.0), Door(6.0), Doorway(16.6)]),
    (Upper, -10.0, -40.0..-18.0, Brick, &[Window(-36.0), Window(-31.0), Doorway(-20.5)]),
    (Upper, -10.0, -18.0..18.0, Brick, &[Doorway(-16.6), Doorway(-2.0), Window(8.0), Doorway(15.1)]),
    (Upper, -10.0, 18.0..40.0, Brick, &[Doorway(21.0), Window(26.0), Doorway(33.0)]),
    (Upper, 3.0, 18.0..40.0, Drywall, &[Door(25.0), Window(32.0), Doorway(37.0)]),
    (Upper, 8.0, -40.0..-18.0, Drywall, &[Doorway(-37.0), Window(-32.0), Doorway(-24.0)]),
    (
        Upper,
        8.0,
        -18.0..18.0,
        Brick,
        &[Doorway(-15.1), Doorway(-11.0), Window(-4.0), Doorway(7.0), Doorway(16.8)],
    ),
    (Upper, 12.0, 18.0..40.0, Planks, &[Doorway(21.0), Doorway(38.6)]),
    (Upper, 22.0, -40.0..0.0, Brick, &[Doorway(-33.0), Window(-23.0), Doorway(-16.8), Doorway(-4.0)]),
    (Upper, 22.0, 0.0..40.0, Brick, &[Doorway(10.0), Doorway(15.1), Doorway(25.0), Window(34.0)]),
];

pub(super) const WALLS_ALONG_Z: &[Wall] = &[
    (Ground, -36.0, -10.0..22.0, Concrete, &[Doorway(-2.0), Window(11.0), Doorway(18.0)]),
    (Ground, -26.0, 22.0..32.0, Planks, &[Gate(29.0)]),
    (Ground, -18.0, -32.0..22.0, Concrete, &[Doorway(-29.0), Gate(-14.0), Doorway(2.0), Doorway(12.0)]),
    (Ground, -14.0, -22.0..32.0, Brick, &[Doorway(-19.0), Gate(-5.0), Doorway(18.0), Gate(25.0)]),
    (Ground, -10.0, -32.0..-22.0, Brick, &[Gate(-24.5)]),
    (Ground, 0.0, 8.0..22.0, Drywall, &[Window(13.0), Door(19.0)]),
    (Ground, 2.0, -22.0..-10.0, Drywall, &[Door(-17.0), Window(-13.0)]),
    (Ground, 10.0, -32.0..-22.0, Brick, &[Gate(-29.5)]),
    (Ground, 14.0, -22.0..32.0, Brick, &[Doorway(-13.0), Gate(3.0), Doorway(20.0), Gate(29.0)]),
    (Ground, 18.0, -32.0..22.0, Concrete, &[Doorway(-24.5), Gate(-18.0), Doorway(-4.0), Doorway(15.0)]),
    (Ground, 28.0, 12.0..22.0, Drywall, &[Doorway(19.0)]),
    (Ground, 30.0, -10.0..12.0, Drywall, &[Doorway(-7.0), Window(3.5), Doorway(9.0)]),
    (Ground, 30.0, 22.0..32.0, Planks, &[Gate(25.0)]),
    (Upper, -28.0, -10.0..8.0, Drywall, &[Door(-6.0), Window(2.0)]),
    (Upper, -28.0, 22.0..32.0, Drywall, &[Doorway(29.0)]),
    (
        Upper,
        -18.0,
        -32.0..22.0,
        Brick,
        &[Doorway(-25.0), Doorway(-14.0), Window(-6.0), Doorway(4.0), Doorway(18.0)],
    ),
    (Upper, -14.0, -22.0..32.0, Drywall, &[Doorway(-19.0), Doorway(-2.0), Doorway(12.0), Doorway(25.0)]),
    (Upper, 0.0, -32.0..-22.0, Drywall, &[Doorway(-30.0)]),
    (Upper, 0.0, 8.0..32.0, Drywall, &[Window(12.0), Door(18.0), Doorway(29.0)]),
    (Upper, 2.0, -22.0..-10.0, Drywall, &[Doorway(-16.0)]),
    (Upper, 14.0, -22.0..32.0, Drywall, &[Doorway(-13.0), Doorway(5.0), Doorway(20.0), Doorway(25.0)]),
    (
        Upper,
        18.0,
        -32.0..22.0,
        Brick,
        &[Doorway(-26.0), Window(-18.0), Doorway(-5.0), Doorway(9.5), Doorway(16.0)],
    ),
    (Upper, 28.0, 22.0..32.0, Drywall, &[Doorway(29.0)]),
    (Upper, 29.0, -10.0..12.0, Drywall, &[Doorway(-2.0), Doorway(6.0)]),
];

/// The middle of each flight's bottom step, and the direction in which it climbs.
pub(super) const STAIRS: [(Vec2, Vec2); 6] = [
    (Vec2::new(-29.0, -31.0), Vec2::X),
    (Vec2::new(39.0, -21.0), Vec2::Y),
    (Vec2::new(-11.5, -11.25), Vec2::X),
    (Vec2::new(12.75, 17.5), Vec2::NEG_Y),
    (Vec2::new(-30.0, 15.0), Vec2::X),
    (Vec2::new(30.5, 13.25), Vec2::X),
];

/// The halls that are open to the roof: site A, site B, and the two sides of the middle hall's bridge.
pub(super) const HALLS: [Area; 4] = [
    area(-40.0..-23.0, -32.0..-10.25),
    area(24.0..40.0, -32.0..-15.0),
    area(-10.0..-1.25, -6.0..4.0),
    area(1.25..10.0, -6.0..4.0),
];

/// The railings around those halls, as lines through `[x, z]` points. Each hall has a gap to drop through.
pub(super) const RAILINGS: &[&[[f32; 2]]] = &[
    &[[-22.9, -30.0], [-22.9, -17.0]],
    &[[-22.9, -15.5], [-22.9, -10.2]],
    &[[23.9, -32.0], [23.9, -28.0]],
    &[[23.9, -26.5], [23.9, -14.9], [38.0, -14.9]],
    &[[-10.1, -0.25], [-10.1, 4.1], [-1.15, 4.1], [-1.15, -6.1], [-10.1, -6.1], [-10.1, -1.75]],
    &[[10.1, -0.25], [10.1, 4.1], [1.15, 4.1], [1.15, -6.1], [10.1, -6.1], [10.1, -1.75]],
];

/// The corridors that have pipes under the ceiling, each as its two ends.
pub(super) const PIPE_RUNS: [[Vec2; 2]; 4] = [
    [Vec2::new(-39.2, -10.0), Vec2::new(-39.2, 32.0)],
    [Vec2::new(-16.0, -32.0), Vec2::new(-16.0, 22.0)],
    [Vec2::new(16.0, -32.0), Vec2::new(16.0, 22.0)],
    [Vec2::new(-40.0, 31.0), Vec2::new(40.0, 31.0)],
];

/// The strip along the west wall that is kept free of props, so that one can see from end to end.
pub(super) const SIGHTLINE: Area = area(-39.5..-36.7, -30.0..30.0);

/// Each site's letter and its area on the ground floor.
pub(super) const SITES: [(&str, Area); 2] =
    [("A", area(-35.0..-25.0, -26.0..-16.0)), ("B", area(25.0..35.0, -28.0..-18.0))];

/// For each team, the area in which it starts and the direction that it faces.
pub(super) const TEAM_STARTS: [(Area, Vec2); 2] =
    [(area(-7.0..7.0, 25.0..30.4), Vec2::NEG_Y), (area(-7.0..7.0, -30.4..-25.0), Vec2::Y)];

/// The cover on the ground floor that shapes the fights, each with its centre and heading.
pub(super) const COVER: &[(Prop, [f32; 2], Vec2)] = &[
    (Container, [-30.5, -21.0], Vec2::Y),
    (CrateStack, [-26.0, -24.0], Vec2::X),
    (CrateStack, [-34.0, -15.0], Vec2::X),
    (Pillar, [-22.6, -26.5], Vec2::X),
    (Pillar, [-22.6, -19.0], Vec2::X),
    (Tank, [28.0, -25.0], Vec2::X),
    (Tank, [33.0, -20.5], Vec2::X),
    (Tank, [36.0, -28.0], Vec2::X),
    (Pillar, [23.6, -29.0], Vec2::X),
    (Pillar, [23.6, -21.5], Vec2::X),
    (Pillar, [23.6, -14.6], Vec2::X),
    (Pillar, [31.0, -14.6], Vec2::X),
    (Container, [1.5, -1.0], Vec2::X),
    (CrateStack, [-6.0, 1.5], Vec2::Y),
    (Pillar, [-10.4, -6.4], Vec2::X),
    (Pillar, [10.4, -6.4], Vec2::X),
    (Pillar, [-10.4, 4.4], Vec2::X),
    (Pillar, [10.4, 4.4], Vec2::X),
    (Rack, [-31.5, -5.5], Vec2::X),
    (Rack, [-23.5, -5.5], Vec2::X),
    (Rack, [-27.5, -1.0], Vec2::X),
    (Rack, [-31.5, 3.5], Vec2::X),
    (Rack, [-23.5, 3.5], Vec2::X),
    (Pillar, [-10.0, 28.0], Vec2::X),
    (Pillar, [10.0, 26.0], Vec2::X),
];

const STORE: &[Prop] = &[Rack, CrateStack, Crate, Pallets, Barrels, CrateStack];
const PLANT: &[Prop] = &[Barrels, CrateStack, Lockers, Barrels, Crate];
const OFFICE: &[Prop] = &[Lockers, Desk, Rack, Desk, Lockers, Crate];
const PASSAGE: &[Prop] = &[Crate, Barrels];

/// The rooms, between the centre lines of their walls, and the props that are scattered in each.
pub(super) const ROOMS: &[(Storey, Area, &[Prop])] = &[
    (Ground, area(-40.0..-18.0, -32.0..-10.0), STORE),
    (Ground, area(-18.0..-10.0, -32.0..-22.0), PLANT),
    (Ground, area(-10.0..10.0, -32.0..-22.0), &[Lockers]),
    (Ground, area(10.0..18.0, -32.0..-22.0), PLANT),
    (Ground, area(18.0..40.0, -32.0..-10.0), PLANT),
    (Ground, area(-40.0..-36.0, -10.0..22.0), &[]),
    (Ground, area(-36.0..-18.0, -10.0..8.0), PASSAGE),
    (Ground, area(-36.0..-18.0, 8.0..22.0), PLANT),
    (Ground, area(-18.0..-14.0, -22.0..-10.0), PASSAGE),
    (Ground, area(-18.0..-14.0, -10.0..8.0), PASSAGE),
    (Ground, area(-18.0..-14.0, 8.0..22.0), PASSAGE),
    (Ground, area(-14.0..2.0, -22.0..-10.0), STORE),
    (Ground, area(2.0..14.0, -22.0..-10.0), OFFICE),
    (Ground, area(-14.0..14.0, -10.0..8.0), STORE),
    (Ground, area(-14.0..0.0, 8.0..22.0), STORE),
    (Ground, area(0.0..14.0, 8.0..22.0), PLANT),
    (Ground, area(14.0..18.0, -22.0..-10.0), PASSAGE),
    (Ground, area(14.0..18.0, -10.0..8.0), PASSAGE),
    (Ground, area(14.0..18.0, 8.0..22.0), PASSAGE),
    (Ground, area(18.0..30.0, -10.0..0.0), OFFICE),
    (Ground, area(30.0..40.0, -10.0..0.0), PLANT),
    (Ground, area(18.0..30.0, 0.0..12.0), OFFICE),
    (Ground, area(30.0..40.0, 0.0..12.0), OFFICE),
    (Ground, area(18.0..28.0, 12.0..22.0), STORE),
    (Ground, area(28.0..40.0, 12.0..22.0), PLANT),
    (Ground, area(-40.0..-26.0, 22.0..32.0), PLANT),
    (Ground, area(-26.0..-14.0, 22.0..32.0), STORE),
    (Ground, area(-14.0..14.0, 22.0..32.0), &[Pallets, CrateStack]),
    (Ground, area(14.0..30.0, 22.0..32.0), STORE),
    (Ground, area(30.0..40.0, 22.0..32.0), PLANT),
    (Upper, area(-23.0..-18.0, -32.0..-10.0), PASSAGE),
    (Upper, area(-18.0..0.0, -32.0..-22.0), STORE),
    (Upper, area(0.0..18.0, -32.0..-22.0), OFFICE),
    (Upper, area(18.0..40.0, -32.0..-10.0), PASSAGE),
    (Upper, area(-40.0..-28.0, -10.0..8.0), OFFICE),
    (Upper, area(-28.0..-18.0, -10.0..8.0), STORE),
    (Upper, area(-40.0..-18.0, 8.0..22.0), STORE),
    (Upper, area(-18.0..-14.0, -22.0..-10.0), PASSAGE),
    (Upper, area(-18.0..-14.0, -10.0..8.0), PASSAGE),
    (Upper, area(-18.0..-14.0, 8.0..22.0), PASSAGE),
    (Upper, area(-14.0..2.0, -22.0..-10.0), PLANT),
    (Upper, area(2.0..14.0, -22.0..-10.0), OFFICE),
    (Upper, area(-14.0..14.0, -10.0..8.0), PASSAGE),
    (Upper, area(-14.0..0.0, 8.0..22.0), OFFICE),
    (Upper, area(0.0..14.0, 8.0..22.0), OFFICE),
    (Upper, area(14.0..18.0, -22.0..-10.0), PASSAGE),
    (Upper, area(14.0..18.0, -10.0..8.0), PASSAGE),
    (Upper, area(14.0..18.0, 8.0..22.0), PASSAGE),
    (Upper, area(18.0..29.0, -10.0..3.0), OFFICE),
    (Upper, area(29.0..40.0, -10.0..3.0), OFFICE),
    (Upper, area(18.0..29.0, 3.0..12.0), OFFICE),
    (Upper, area(29.0..40.0, 3.0..12.0), PLANT),
    (Upper, area(18.0..40.0, 12.0..22.0), STORE),
    (Upper, area(-40.0..-28.0, 22.0..32.0), PLANT),
    (Upper, area(-28.0..-14.0, 22.0..32.0), STORE),
    (Upper, area(-14.0..0.0, 22.0..32.0), OFFICE),
    (Upper, area(0.0..14.0, 22.0..32.0), STORE),
    (Upper, area(14.0..28.0, 22.0..32.0), OFFICE),
    (Upper, area(28.0..40.0, 22.0..32.0), PLANT),
];
