//! Everything that hides players for as long as one tick's results are used: the static map and the resting movers.

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;

use super::movers::{MoverSet, RestingMover};
use super::occluders::{OccluderId, Occluders, is_wall};
use super::polygon::Polygon;
use super::region::Region;
use crate::map::{Blocks, Bounds};

/// A polygon that blocks sight.
pub(super) struct Occluder<'a> {
    /// This is `None` for part of a mover.
    pub id: Option<OccluderId>,
    pub polygon: Cow<'a, Polygon>,
}

/// The occluders for one player's tests.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub occluders: &'a Occluders,
    /// The movers that rest. The others hide nobody.
    pub movers: &'a [RestingMover],
    /// The resting movers that do not count either, because the viewer could open them.
    pub ignored: MoverSet,
    /// Collects the movers that this player's results depend on, as a [`MoverSet`].
    pub relied_on: &'a AtomicU64,
}

impl<'a> Scene<'a> {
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
        !self.movers.is_empty() && self.movers_touching(region.bounds()).next().is_some()
    }

    /// Returns a wall of a mover between two points.
    pub fn mover_wall(&self, from: Vec3, to: Vec3) -> Option<Polygon> {
        self.find_on_movers(from, to, |polygon| polygon.is_wall)
    }

    fn find_on_movers(&self, from: Vec3, to: Vec3, accept: impl Fn(&Polygon) -> bool) -> Option<Polygon> {
        self.movers_touching(Bounds::of([from, to])).find_map(|RestingMover { id, placement, .. }| {
            let geometry = &self.occluders.map.movers[id.index()].geometry;
            let polygon = |triangle: u32| {
                let corners = geometry.triangle(triangle).map(|corner| placement.to_world(corner));
                Polygon::of_triangle(corners, is_wall(geometry, triangle))
            };
            let accept = |triangle: u32| accept(&polygon(triangle));
            let triangle = geometry.find_triangle(
                placement.to_local(from),
                placement.to_local(to),
                Blocks::SIGHT,
                accept,
            )?;
            self.relied_on.fetch_or(MoverSet::only(*id).0, Relaxed);
            Some(polygon(triangle))
        })
    }

    fn movers_touching(&self, bounds: Bounds) -> impl Iterator<Item = &'a RestingMover> + use<'a> {
        let ignored = self.ignored;
        self.movers.iter().filter(move |mover| mover.bounds.touches(&bounds) && !ignored.contains(mover.id))
    }
}
