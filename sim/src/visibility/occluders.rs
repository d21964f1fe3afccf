//! The static polygons that block sight, and the ray casts that find them.
//!
//! A wall is usually many triangles. Merged into a few convex polygons, it can hide a player in one test.

use std::borrow::Cow;
use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::polygon::{Polygon, merge_triangles};
use crate::map::{Blocks, Geometry, Map, Mesh, Surface, Triangle};

/// Only this many triangles are merged, largest first, which bounds the time that the largest maps take to load.
const MAX_MERGED_TRIANGLES: usize = 400_000;
/// A polygon of this area is worth trying as the only occluder between two players.
const LARGE_M2: f32 = 2.0;
const MAX_LARGE: usize = 8_192;
const MAX_CROSSED: usize = 12;
/// A collision hull may lie this far from the visible surface that it stands for.
const HULL_DISTANCE_M: f32 = 0.3;
/// Marks a triangle that is in no merged polygon.
const UNMERGED: u32 = u32::MAX;

/// Identifies a static occluder. The merged polygons come first, largest first, and then the map's triangles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OccluderId(u32);

/// A map's static surfaces that block sight, as convex polygons.
pub(super) struct Occluders {
    pub map: Arc<Map>,
    merged: Vec<Polygon>,
    /// For each of the map's triangle ids, an index into `merged`, or [`UNMERGED`].
    merged_index: Vec<u32>,
    /// For each of the map's triangle ids, whether it is part of a wall.
    is_wall: Vec<bool>,
    /// The largest polygons, in a small tree of their own. A triangle's surface is its index in `merged`.
    large: Geometry,
}

impl Occluders {
    pub fn new(map: Arc<Map>) -> Self {
        let geometry = &map.geometry;
        let mut ids: Vec<u32> = geometry.triangle_ids(Blocks::SIGHT).collect();
        let id_count = ids.last().map_or(0, |&last| last as usize + 1);
        let mut wall_flags = vec![false; id_count];
        for &id in &ids {
            wall_flags[id as usize] = is_wall(geometry, id);
        }
        if ids.len() > MAX_MERGED_TRIANGLES {
            let size = |id: u32| {
                let [a, b, c] = geometry.triangle(id);
                (b - a).cross(c - a).length_squared()
            };
            ids.select_nth_unstable_by(MAX_MERGED_TRIANGLES, |&a, &b| size(b).total_cmp(&size(a)));
            ids.truncate(MAX_MERGED_TRIANGLES);
        }
        let mut polygons = Vec::new();
        for is_wall in [true, false] {
            let alike = ids.iter().filter(|&&id| wall_flags[id as usize] == is_wall);
            let merged = merge_triangles(alike.map(|&id| (id, geometry.triangle(id)))).into_iter();
            let merged = merged.filter(|polygon| polygon.triangles.len() > 1);
            polygons.extend(merged.map(|polygon| (polygon.area_m2(), polygon, is_wall)));
        }
        polygons.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut merged = Vec::with_capacity(polygons.len());
        let mut merged_index = vec![UNMERGED; id_count];
        let mut large = Mesh::default();
        for (index, (area_m2, polygon, is_wall)) in polygons.into_iter().enumerate() {
            merged.push(Polygon::new(&polygon.vertices, polygon.normal, is_wall));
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
        let large = large.unwrap_or_else(|_| Geometry::empty());
        Self { map, merged, merged_index, is_wall: wall_flags, large }
    }

    #[inline(always)]
    pub fn polygon(&self, id: OccluderId) -> Cow<'_, Polygon> {
        if let Some(polygon) = self.merged.get(id.0 as usize) {
            return Cow::Borrowed(polygon);
        }
        let triangle = id.0 - self.merged.len() as u32;
        Cow::Owned(Polygon::of_triangle(
            self.map.geometry.triangle(triangle),
            self.is_wall[triangle as usize],
        ))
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

    /// Returns the first wall on the segment.
    pub fn first_wall(&self, from: Vec3, to: Vec3) -> Option<Polygon> {
        let geometry = &self.map.geometry;
        let mut triangle = geometry.first_crossing_of(from, to, Blocks::SIGHT)?.triangle;
        if !self.is_wall[triangle as usize] {
            triangle = geometry
                .find_triangle(from, to, Blocks::SIGHT, |triangle| self.is_wall[triangle as usize])?;
        }
        Some(*self.polygon(self.occluder_of(triangle)))
    }

    /// Returns an occluder that the segment crosses and that `accept` returns true for, and a large one if it can.
    pub fn find_crossed(
        &self,
        from: Vec3,
        to: Vec3,
        accept: impl Fn(&Polygon) -> bool,
    ) -> Option<OccluderId> {
        let large_id = |triangle: u32| OccluderId(self.large.surface_of(triangle).0.into());
        let accept_large = |triangle: u32| accept(&self.polygon(large_id(triangle)));
        if let Some(triangle) = self.large.find_triangle(from, to, Blocks::SIGHT, accept_large) {
            return Some(large_id(triangle));
        }
        let accept_any = |triangle: u32| accept(&self.polygon(self.occluder_of(triangle)));
        Some(self.occluder_of(self.map.geometry.find_triangle(from, to, Blocks::SIGHT, accept_any)?))
    }

    fn occluder_of(&self, triangle: u32) -> OccluderId {
        match self.merged_index[triangle as usize] {
            UNMERGED => OccluderId(self.merged.len() as u32 + triangle),
            index => OccluderId(index),
        }
    }
}

/// Whether players cannot pass a triangle, because it blocks them or because a collision hull lies along most of it.
pub(super) fn is_wall(geometry: &Geometry, triangle: u32) -> bool {
    if geometry.blocks_of(geometry.surface_of(triangle)).contains(Blocks::PLAYERS) {
        return true;
    }
    let [a, b, c] = geometry.triangle(triangle);
    let depth = (b - a).cross(c - a).normalize_or_zero() * HULL_DISTANCE_M;
    let samples = [a, b, c].map(|corner| corner.midpoint((a + b + c) / 3.0));
    samples
        .iter()
        .filter(|&&point| geometry.is_blocked(point - depth, point + depth, Blocks::PLAYERS))
        .count()
        >= 2
}
