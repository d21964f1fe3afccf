//! The walkable area: a graph of the places where a player can stand, and of the moves between them.
//!
//! It is a flood fill over a grid. A cell has a place for each floor above it, and for each side of a wall that runs
//! through it. A place is where a move into its cell ended, which need not be the cell's centre, so a doorway is
//! found however it lies on the grid. Links are directed, because a drop can be taken only one way.
//!
//! Doors count as open, and breakable parts as whole. Lifts are not ridden, and water that is deep enough to swim in is
//! not entered.

mod builder;
mod components;
mod ladders;
mod link;
mod probe;

use std::collections::HashMap;
use std::ops::Range;

use glam::{IVec2, Vec3, Vec3Swizzles};

pub use self::builder::WalkableAreaBuilder;
pub(super) use self::components::Components;
pub use self::link::{Link, LinkKind, Steering};
pub(super) use self::probe::Probe;
use super::Movement;
use crate::map::Map;

/// The four grid directions. Each is a quarter turn from the one before.
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The surroundings of a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terrain {
    /// A standing player can walk straight to the centre of each neighbouring cell.
    Open,
    /// A wall, an edge or a low ceiling is within a cell.
    Tight,
    /// A door, lift or piston that players cannot operate comes within a cell.
    NearMover,
}

/// A position at which a player can stand or crouch.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The position of the feet.
    pub feet: Vec3,
    /// What is around it.
    pub terrain: Terrain,
    /// Whether there is only room to crouch.
    pub is_low: bool,
    /// Whether a player who comes here can get back. It is false in a pit.
    pub has_way_back: bool,
    /// The link that leads in each of the four grid directions: +X, +Z, -X and -Z.
    pub links: [Option<Link>; 4],
    next_in_cell: Option<u32>,
}

/// The places that a player can walk to from the spawn points and back, with their links.
///
/// It also holds the places with no way back, so that a player who has fallen there can still be routed. The result
/// depends only on the map and the movement settings.
#[derive(Clone, Debug)]
pub struct WalkableArea {
    cell_m: f32,
    places: Vec<Place>,
    /// The map is never iterated, so its order cannot affect a result.
    first_in_cell: HashMap<IVec2, u32>,
}

impl WalkableArea {
    /// Explores `map` from its spawn points. On a very large or dense map, it covers the part nearest to them.
    pub fn new(map: &Map, movement: &Movement) -> Self {
        let mut builder = WalkableAreaBuilder::new(map, movement);
        while !builder.step(map) {}
        builder.finish()
    }

    /// The width of a grid cell. Cell borders are at the multiples of it.
    pub fn cell_m(&self) -> f32 {
        self.cell_m
    }

    /// The places that a player can walk to and back from.
    pub fn places(&self) -> impl Iterator<Item = &Place> + '_ {
        self.places.iter().filter(|place| place.has_way_back)
    }

    /// Every place that was reached, with or without a way back. [`Link::to`] is an index into this list.
    pub fn all_places(&self) -> &[Place] {
        &self.places
    }

    /// The place with this index. Panics if there is none.
    pub fn place(&self, index: u32) -> &Place {
        &self.places[index as usize]
    }

    /// The indices of the places, on any floor, in the cell of `point` and in those up to `cells` away from it.
    pub fn around(&self, point: Vec3, cells: i32) -> impl Iterator<Item = u32> + '_ {
        let middle = self.cell_of(point);
        let offsets = (-cells..=cells).flat_map(move |z| (-cells..=cells).map(move |x| IVec2::new(x, z)));
        offsets.flat_map(move |offset| self.in_cell(middle.saturating_add(offset)))
    }

    /// The indices of all the places.
    pub fn indices(&self) -> Range<u32> {
        0..self.places.len() as u32
    }

    fn cell_of(&self, point: Vec3) -> IVec2 {
        (point.xz() / self.cell_m).floor().as_ivec2()
    }

    fn in_cell(&self, cell: IVec2) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(self.first_in_cell.get(&cell).copied(), |&index| self.place(index).next_in_cell)
    }

    fn add(&mut self, feet: Vec3, is_low: bool) -> u32 {
        let index = self.places.len() as u32;
        let next_in_cell = self.first_in_cell.insert(self.cell_of(feet), index);
        let terrain = Terrain::Tight;
        self.places.push(Place {
            feet,
            terrain,
            is_low,
            has_way_back: false,
            links: [None; 4],
            next_in_cell,
        });
        index
    }
}
