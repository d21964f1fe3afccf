//! The map: static geometry, movers, spawn points and markers.

mod boxes;
mod geometry;
mod marker;
mod mesh;
mod mover;
mod volume;

pub(crate) use boxes::{Boxes, SlabRay};
pub(crate) use geometry::{
    AMBIGUOUS_THICKNESS_M, HeightCull, MAX_THICKNESS_M, RayStream, STREAM_LEN, Shell, ShellKind,
};
pub use geometry::{Crossing, Geometry, crossings_of_each};
pub use marker::{Marker, MarkerKind, Property};
pub use mesh::{Bounds, MAX_COORDINATE_M, MAX_TRIANGLES, Mesh, MeshError, Surface, Triangle};
pub use mover::{MAX_MOVERS, Mover, MoverId};
pub use volume::Volume;

use glam::Vec3;

use crate::time::Moment;

/// A spawn point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spawn {
    /// The position of the player's feet.
    pub position: Vec3,
    /// The direction that the player faces.
    pub yaw_rad: f32,
    /// The number of the team that starts here, counted from 0, or `None` if the point is for no team.
    pub team: Option<u8>,
}

impl Spawn {
    /// Creates a spawn point that is for no team.
    pub const fn new(position: Vec3, yaw_rad: f32) -> Self {
        Self { position, yaw_rad, team: None }
    }
}

/// The geometry, movers and spawn points of a match.
#[derive(Debug)]
#[non_exhaustive]
pub struct Map {
    /// The static geometry.
    pub geometry: Geometry,
    /// The lifts, doors and pistons. There may be at most 64.
    pub movers: Vec<Mover>,
    /// The spawn points.
    pub spawns: Vec<Spawn>,
    /// The named points and volumes. [`Self::new`] gives none.
    pub markers: Vec<Marker>,
    /// The map's own name for each [`Surface`].
    pub surface_names: Vec<String>,
}

impl Map {
    /// Assembles a map from its parts. They are validated when a match is created from the map.
    pub fn new(
        geometry: Geometry,
        movers: Vec<Mover>,
        spawns: Vec<Spawn>,
        surface_names: Vec<String>,
    ) -> Self {
        Self { geometry, movers, spawns, markers: Vec::new(), surface_names }
    }

    /// Whether any surface lies between two points, with movers at their positions for the time `at`.
    pub fn blocks(&self, from: Vec3, to: Vec3, at: Moment) -> bool {
        let blocks =
            |geometry: &Geometry, offset: Vec3| geometry.first_crossing(from - offset, to - offset).is_some();
        blocks(&self.geometry, Vec3::ZERO)
            || self.movers.iter().any(|mover| blocks(&mover.geometry, mover.offset(at)))
    }
}
