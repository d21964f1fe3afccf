//! The polygons that block sight, and the ray casts that find them.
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
/// Marks a triangle that is in no merged polygon.
const UNMERGED: u32 = u32::MAX;

/// Identifies a static occluder. The merged polygons come first, largest first, and then the map's triangles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OccluderId(u32);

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
        let polygons = merge_triangles(ids.iter().map(|&id| (id, geometry.triangle(id))));
        let polygons = polygons.into_iter().filter(|polygon| polygon.triangles.len() > 1);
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

    /// Returns an occluder that the segment crosses, and a large one if it can.
    pub fn any_crossed(&self, from: Vec3, to: Vec3) -> Option<OccluderId> {
        if let Some(triangle) = self.large.any_triangle(from, to, Blocks::SIGHT) {
            return Some(OccluderId(self.large.surface_of(triangle).0.into()));
        }
        let triangle = self.map.geometry.any_triangle(from, to, Blocks::SIGHT)?;
        Some(match self.merged_index[triangle as usize] {
            UNMERGED => OccluderId(self.merged.len() as u32 + triangle),
            index => OccluderId(index),
        })
    }
}
