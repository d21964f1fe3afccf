//! Divides the walkable area into floors, so that few places on one floor lie over each other.

use std::collections::{BTreeMap, HashMap};

use glam::{IVec2, Vec3Swizzles};
use tickshot_sim::movement::{Place, WalkableArea};

const MAX_FLOORS: usize = 6;
/// A place lies over another in its cell if it is at least this much higher.
const HEADROOM_M: f32 = 1.2;
/// A floor ends this far below the place that started the next one, which keeps an uneven floor in one piece.
const UNEVENNESS_M: f32 = 0.5;

/// The part of the walkable area that is drawn in one plan.
pub(super) struct Floor {
    /// The highest place in each cell, by row and then column.
    pub cells: BTreeMap<(i32, i32), Place>,
    pub lowest_m: f32,
    pub highest_m: f32,
}

impl Floor {
    /// A floor on which no one can walk.
    pub fn empty(height_m: f32) -> Self {
        Self { cells: BTreeMap::new(), lowest_m: height_m, highest_m: height_m }
    }
}

/// Returns the floors from the bottom up.
pub(super) fn split(area: &WalkableArea) -> Vec<Floor> {
    let mut places = area.all_places().to_vec();
    places.sort_by(|a, b| a.feet.y.total_cmp(&b.feet.y));
    let mut tolerance = 1.0;
    loop {
        let mut floors = Vec::new();
        let mut rest = &places[..];
        while !rest.is_empty() {
            let (floor, above) = rest.split_at(floor_len(rest, area.cell_m(), tolerance));
            let mut cells = BTreeMap::new();
            for place in floor {
                let cell = cell_of(place, area.cell_m());
                cells.insert((cell.y, cell.x), *place);
            }
            floors.push(Floor { cells, lowest_m: floor[0].feet.y, highest_m: floor[floor.len() - 1].feet.y });
            rest = above;
        }
        if floors.len() <= MAX_FLOORS {
            return floors;
        }
        tolerance *= 1.5;
    }
}

/// Returns how many of `places`, which are sorted by height, make up the lowest floor. A floor takes places until
/// they hide too much of it: 5% of its area, but from 12 to 150 m², times `tolerance`.
fn floor_len(places: &[Place], cell_m: f32, tolerance: f32) -> usize {
    let cell_m2 = cell_m * cell_m;
    let mut lowest_in_cell = HashMap::new();
    let mut hidden_m2 = 0.0;
    for place in places {
        let lowest_m = *lowest_in_cell.entry(cell_of(place, cell_m)).or_insert(place.feet.y);
        if place.feet.y - lowest_m >= HEADROOM_M {
            hidden_m2 += cell_m2;
        }
        if hidden_m2 > tolerance * (0.05 * lowest_in_cell.len() as f32 * cell_m2).clamp(12.0, 150.0) {
            return places.partition_point(|other| other.feet.y < place.feet.y - UNEVENNESS_M);
        }
    }
    places.len()
}

fn cell_of(place: &Place, cell_m: f32) -> IVec2 {
    (place.feet.xz() / cell_m).floor().as_ivec2()
}
