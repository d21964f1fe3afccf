//! The map: static geometry, movers, spawn points and markers.

mod blocks;
mod boxes;
mod geometry;
mod marker;
mod mesh;
mod mover;
mod mover_history;
mod state;
mod sweep;
mod view;
mod volume;

pub use blocks::{BlockOverride, Blocks};
pub(crate) use boxes::{Boxes, SlabRay};
pub(crate) use geometry::{
    AMBIGUOUS_THICKNESS_M, HeightCull, MAX_THICKNESS_M, RayStream, STREAM_LEN, Shell, ShellKind,
};
pub use geometry::{Crossing, Geometry, crossings_of_each};
pub use marker::{Marker, MarkerKind, Property};
pub use mesh::{Bounds, MAX_COORDINATE_M, MAX_TRIANGLES, Mesh, MeshError, Surface, Triangle};
pub use mover::{Hinge, MAX_DELAY_TICKS, MAX_MOVERS, Mover, MoverId, Operator, Placement};
pub use mover_history::{Knowledge, MAX_MOVER_CHANGES, MOVER_HISTORY_TICKS, Motion, MoverHistory, Path};
pub use state::MapState;
pub use view::{MapView, MoverState};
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

/// Where a ray meets the map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The point on the surface.
    pub point: Vec3,
    /// The surface's unit normal, on the side that the ray came from.
    pub normal: Vec3,
    /// The distance from the ray's start.
    pub distance_m: f32,
    /// The surface. `Content::surfaces` gives its material.
    pub surface: Surface,
    /// Everything that the surface blocks.
    pub blocks: Blocks,
    /// The mover that the surface belongs to, if any.
    pub mover: Option<MoverId>,
}

/// The geometry, movers and spawn points of a match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// The static geometry.
    pub geometry: Geometry,
    /// The lifts, doors, pistons and breakable parts. There may be at most 64.
    pub movers: Vec<Mover>,
    /// The spawn points.
    pub spawns: Vec<Spawn>,
    /// The named points and volumes. [`Self::new`] gives none.
    pub markers: Vec<Marker>,
    /// The map's own name for each [`Surface`]. Several surfaces may have the same name.
    pub surface_names: Vec<String>,
    /// For each [`Surface`], how the map changes what its material blocks.
    pub surface_overrides: Vec<BlockOverride>,
}

impl Map {
    /// Assembles a map from its parts. They are validated when a match is created from the map.
    pub fn new(
        geometry: Geometry,
        movers: Vec<Mover>,
        spawns: Vec<Spawn>,
        surface_names: Vec<String>,
    ) -> Self {
        let surface_overrides = vec![BlockOverride::NONE; surface_names.len()];
        Self { geometry, movers, spawns, markers: Vec::new(), surface_names, surface_overrides }
    }

    /// Whether a surface that meets bullets lies between two points, with movers at their positions for the time
    /// `at`. The queries of a `Map` know nothing of a match, so for them no mover has been commanded or broken.
    pub fn blocks(&self, from: Vec3, to: Vec3, at: Moment) -> bool {
        self.is_blocked(from, to, at, Blocks::BULLETS)
    }

    /// Like [`Self::blocks`], for the surfaces that block any of `blocks`.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> bool {
        MapView::from(self).is_blocked(from, to, at, blocks)
    }

    /// The nearest surface between two points that blocks any of `blocks`, with movers at their positions for
    /// the time `at`.
    pub fn first_crossing_of(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> Option<Crossing> {
        MapView::from(self).first_crossing_of(from, to, at, blocks)
    }

    /// Like [`Self::first_crossing_of`], but returns the point, and a normal that faces the ray.
    pub fn cast_ray(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> Option<RayHit> {
        MapView::from(self).cast_ray(from, to, at, blocks)
    }

    /// Whether a surface is one that players see. A player clip or a collision hull is not, and foliage is.
    pub fn is_drawn(&self, surface: Surface) -> bool {
        self.surface_overrides.get(usize::from(surface.0)) != Some(&BlockOverride::COLLISION_ONLY)
    }

    /// Makes each surface of the static geometry and of the movers block what `blocks` gives for it.
    #[doc(hidden)]
    pub fn refit(&mut self, blocks: &[Blocks]) {
        self.geometry.refit(blocks);
        for mover in &mut self.movers {
            mover.geometry.refit(blocks);
        }
    }

    /// Whether [`Self::refit`] would change any of `properties` for any triangle.
    #[doc(hidden)]
    pub fn differs(&self, blocks: &[Blocks], properties: Blocks) -> bool {
        let movers = self.movers.iter().map(|mover| &mover.geometry);
        movers.chain([&self.geometry]).any(|geometry| geometry.differs(blocks, properties))
    }
}
