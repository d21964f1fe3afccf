//! Tracks which parts of the depot's floors are taken, so that props and spawn points can be placed in the rest.

use super::layout::{Area, Storey};

/// The narrowest gap that is left between two obstacles. Two players can pass each other in it.
pub(super) const AISLE_M: f32 = 1.5;

#[derive(Default)]
pub(super) struct FloorSpace {
    /// The props, stairs and holes in the floor.
    obstacles: Vec<(Storey, Area)>,
    /// The areas in which a player may stand but no prop may.
    kept_free: Vec<(Storey, Area)>,
}

impl FloorSpace {
    pub fn occupy(&mut self, storey: Storey, area: Area) {
        self.obstacles.push((storey, area));
    }

    pub fn keep_free(&mut self, storey: Storey, area: Area) {
        self.kept_free.push((storey, area));
    }

    pub fn is_unobstructed(&self, storey: Storey, area: Area) -> bool {
        !overlaps_any(&self.obstacles, storey, area)
    }

    pub fn has_room_for_prop(&self, storey: Storey, area: Area) -> bool {
        self.is_unobstructed(storey, area.grown(AISLE_M)) && !overlaps_any(&self.kept_free, storey, area)
    }
}

fn overlaps_any(areas: &[(Storey, Area)], storey: Storey, area: Area) -> bool {
    areas.iter().any(|&(other_storey, other)| other_storey == storey && other.overlaps(area))
}
