//! The polygons that block sight, and the ray casts that find them.
//!
//! A wall is usually many triangles. Merged into a few convex polygons, it can hide a player in one test.

use std::borrow::Cow;
use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::polygon::{Polygon, merge_triangles};
use crate::map::{Blocks, Geometry, MAX_MOVERS, Map, Mesh, Surface, Triangle};
use crate::time::{SUBTICKS, Tick};

/// Only this many triangles are merged, largest first, which bounds the time that the largest maps take to load.
const MAX_MERGED_TRIANGLES: usize = 400_000;
/// A polygon of this area is worth trying as the only occluder between two players.
const LARGE_M2: f32 = 2.0;
const MAX_LARGE: usize = 8_192;
const MAX_CROSSED: usize = 12;
/// A collision hull may lie this far behind the visible surface that it stands for.
const HULL_DEPTH_M: f32 = 0.05;
/// A client may still be drawing a mover this many ticks behind the server.
const MOVER_LAG_TICKS: i64 = 8;
/// Marks a triangle that is in no merged polygon.
const UNMERGED: u32 = u32::MAX;

/// Identifies a static occluder. The merged polygons come first, largest first, and then the map's triangles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OccluderId(u32);

/// A polygon that blocks sight.
pub(super) struct Occluder<'a> {
    /// This is `None` for part of a mover.
    pub id: Option<OccluderId>,
    pub polygon: Cow<'a, Polygon>,
}

/// Everything that hides players for as long as one tick's results are used.
pub(super) struct Scene<'a> {
    pub occluders: &'a Occluders,
    /// The geometry and the offset of each mover that rests for all that time. The others hide nobody.
    movers: ArrayVec<(&'a Geometry, Vec3), MAX_MOVERS>,
}

/// A map's static surfaces that block sight, as convex polygons.
pub(super) struct Occluders {
    map: Arc<Map>,
    merged: Vec<Polygon>,
    /// For each of the map's triangle ids, an index into `merged`, or [`UNMERGED`].
    merged_index: Vec<u32>,
    /// The largest polygons, in a small tree of their own. A triangle's surface is its index in `merged`.
    large: Geometry,
}

impl Occluders {
    pub fn new(map: Arc<Map>) -> Self {
        let geometry = &map.geometry;
        let mut ids: Vec<u32> = geometry.triangle_ids(Blocks::SIGHT).collect();
        let mut merged_index = vec![UNMERGED; ids.last().map_or(0, |&last| last as usize + 1)];
        if ids.len() > MAX_MERGED_TRIANGLES {
            let size = |id: u32| {
                let [a, b, c] = geometry.triangle(id);
                (b - a).cross(c - a).length_squared()
            };
            ids.select_nth_unstable_by(MAX_MERGED_TRIANGLES, |&a, &b| size(b).total_cmp(&size(a)));
            ids.truncate(MAX_MERGED_TRIANGLES);
        }
        // A curtain is kept apart from the wall beside it, since only the wall limits where a player can be.
        let is_wall = |&id: &u32| geometry.blocks_of(geometry.surface_of(id)).contains(Blocks::PLAYERS);
        let (walls, curtains): (Vec<u32>, Vec<u32>) = ids.into_iter().partition(is_wall);
        let merge = |ids: Vec<u32>| merge_triangles(ids.into_iter().map(|id| (id, geometry.triangle(id))));
        let polygons =
            [walls, curtains].into_iter().flat_map(merge).filter(|polygon| polygon.triangles.len() > 1);
        let mut polygons: Vec<_> = polygons.map(|polygon| (polygon.area_m2(), polygon)).collect();
        polygons.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut merged = Vec::with_capacity(polygons.len());
        let mut large = Mesh::default();
        for (index, (area_m2, polygon)) in polygons.into_iter().enumerate() {
            merged.push(Polygon::new(&polygon.vertices, polygon.normal));
            for &triangle in &polygon.triangles {
                merged_index[triangle as usize] = index as u32;
            }
            if area_m2 >= LARGE_M2 && index < MAX_LARGE {
                for edge in polygon.vertices[1..].windows(2) {
                    let corners = [polygon.vertices[0], edge[0], edge[1]];
                    large.triangles.push(Triangle { corners, surface: Surface(index as u16) });
                }
            }
        }
        // The only possible error is that no polygon is large.
        let large = Geometry::with_blocks(&large, &[Blocks::SIGHT; MAX_LARGE]);
        Self { map, merged, merged_index, large: large.unwrap_or_else(|_| Geometry::empty()) }
    }

    /// Returns the scene for the results of `tick`, which clients may draw for `ticks` more.
    pub fn scene(&self, tick: Tick, ticks: i64) -> Scene<'_> {
        let start = tick.moment() - MOVER_LAG_TICKS * SUBTICKS;
        let end = tick.moment() + ticks * SUBTICKS;
        let mut scene = Scene { occluders: self, movers: ArrayVec::new() };
        for mover in
            self.map.movers.iter().filter(|mover| mover.rests_throughout(start, end)).take(MAX_MOVERS)
        {
            scene.movers.push((&mover.geometry, mover.offset(start)));
        }
        scene
    }

    #[inline(always)]
    pub fn polygon(&self, id: OccluderId) -> Cow<'_, Polygon> {
        match self.merged.get(id.0 as usize) {
            Some(polygon) => Cow::Borrowed(polygon),
            None => {
                Cow::Owned(Polygon::of_triangle(self.map.geometry.triangle(id.0 - self.merged.len() as u32)))
            }
        }
    }

    /// Returns the large occluders that the segment crosses, largest first.
    pub fn large_crossed(&self, from: Vec3, to: Vec3) -> ArrayVec<OccluderId, MAX_CROSSED> {
        let mut crossed = ArrayVec::new();
        self.large.find_triangle(from, to, Blocks::SIGHT, |triangle| {
            crossed.push(OccluderId(self.large.surface_of(triangle).0.into()));
            crossed.is_full()
        });
        crossed.sort_unstable();
        crossed
    }

    /// Returns the first occluder on the segment, if a player cannot pass it.
    pub fn first_wall(&self, from: Vec3, to: Vec3) -> Option<OccluderId> {
        let geometry = &self.map.geometry;
        let crossing = geometry.first_crossing_of(from, to, Blocks::SIGHT)?;
        let behind = from.lerp(to, crossing.along).move_towards(to, HULL_DEPTH_M);
        let is_wall = geometry.blocks_of(crossing.surface).contains(Blocks::PLAYERS)
            || geometry.is_blocked(from, behind, Blocks::PLAYERS);
        if is_wall { Some(self.occluder_of(crossing.triangle)) } else { None }
    }

    /// Returns an occluder that the segment crosses, and a large one if it can.
    fn any_crossed(&self, from: Vec3, to: Vec3) -> Option<OccluderId> {
        if let Some(triangle) = self.large.any_triangle(from, to, Blocks::SIGHT) {
            return Some(OccluderId(self.large.surface_of(triangle).0.into()));
        }
        Some(self.occluder_of(self.map.geometry.any_triangle(from, to, Blocks::SIGHT)?))
    }

    fn occluder_of(&self, triangle: u32) -> OccluderId {
        match self.merged_index[triangle as usize] {
            UNMERGED => OccluderId(self.merged.len() as u32 + triangle),
            index => OccluderId(index),
        }
    }
}

impl<'a> Scene<'a> {
    /// Returns an occluder between two points, or `None` if each can be seen from the other.
    pub fn occluder_between(&self, from: Vec3, to: Vec3) -> Option<Occluder<'a>> {
        if let Some(id) = self.occluders.any_crossed(from, to) {
            return Some(Occluder { id: Some(id), polygon: self.occluders.polygon(id) });
        }
        self.movers.iter().find_map(|&(geometry, offset)| {
            let triangle = geometry.any_triangle(from - offset, to - offset, Blocks::SIGHT)?;
            let corners = geometry.triangle(triangle).map(|corner| corner + offset);
            Some(Occluder { id: None, polygon: Cow::Owned(Polygon::of_triangle(corners)) })
        })
    }
}
