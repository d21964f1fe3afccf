//! Everything that hides players for as long as one tick's results are used: the static map and the resting movers.

use std::borrow::Cow;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::occluders::{OccluderId, Occluders, is_wall};
use super::polygon::Polygon;
use super::region::Region;
use crate::map::{Blocks, Geometry, MAX_MOVERS};
use crate::time::{SUBTICKS, Tick};

/// A client may still be drawing a mover this many ticks behind the server.
const MOVER_LAG_TICKS: i64 = 8;

/// A polygon that blocks sight.
pub(super) struct Occluder<'a> {
    /// This is `None` for part of a mover.
    pub id: Option<OccluderId>,
    pub polygon: Cow<'a, Polygon>,
}

pub(super) struct Scene<'a> {
    pub occluders: &'a Occluders,
    /// The geometry and the offset of each mover that rests. The others hide nobody.
    movers: ArrayVec<(&'a Geometry, Vec3), MAX_MOVERS>,
}

impl<'a> Scene<'a> {
    /// Returns the scene for the results of `tick`, which clients may draw for `ticks` more.
    pub fn new(occluders: &'a Occluders, tick: Tick, ticks: i64) -> Self {
        let start = tick.moment() - MOVER_LAG_TICKS * SUBTICKS;
        let end = tick.moment() + ticks * SUBTICKS;
        let mut scene = Self { occluders, movers: ArrayVec::new() };
        let resting = occluders.map.movers.iter().filter(|mover| mover.rests_throughout(start, end));
        for mover in resting.take(MAX_MOVERS) {
            scene.movers.push((&mover.geometry, mover.offset(start)));
        }
        scene
    }

    /// Returns an occluder between two points that `accept` returns true for.
    pub fn find_occluder(
        &self,
        [from, to]: [Vec3; 2],
        accept: impl Fn(&Polygon) -> bool,
    ) -> Option<Occluder<'a>> {
        if let Some(id) = self.occluders.find_crossed(from, to, &accept) {
            return Some(Occluder { id: Some(id), polygon: self.occluders.polygon(id) });
        }
        let polygon = self.find_on_movers(from, to, accept)?;
        Some(Occluder { id: None, polygon: Cow::Owned(polygon) })
    }

    pub fn has_mover_near(&self, region: &Region) -> bool {
        if self.movers.is_empty() {
            return false;
        }
        let bounds = region.bounds();
        self.movers.iter().any(|&(geometry, offset)| geometry.bounds().moved(offset).touches(&bounds))
    }

    /// Returns a wall of a mover between two points.
    pub fn mover_wall(&self, from: Vec3, to: Vec3) -> Option<Polygon> {
        self.find_on_movers(from, to, |polygon| polygon.is_wall)
    }

    fn find_on_movers(&self, from: Vec3, to: Vec3, accept: impl Fn(&Polygon) -> bool) -> Option<Polygon> {
        self.movers.iter().find_map(|&(geometry, offset)| {
            let polygon = |triangle: u32| {
                let corners = geometry.triangle(triangle).map(|corner| corner + offset);
                Polygon::of_triangle(corners, is_wall(geometry, triangle))
            };
            let accept = |triangle: u32| accept(&polygon(triangle));
            geometry.find_triangle(from - offset, to - offset, Blocks::SIGHT, accept).map(polygon)
        })
    }
}
