//! Searches for a clear ray between two regions.
//!
//! Most pairs are settled at once: the polygon that hid them last time still blocks the whole shaft, or the ray
//! between their centres is clear. The others go to `subdivision.rs`.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::occluders::OccluderId;
use super::region::Region;
use super::scene::Scene;
use super::shaft::{Misses, Shaft};
use super::subdivision::{OccluderCache, Subdivision};
use crate::simd::{Kernel, Lanes, Simd};

/// One search.
pub(super) struct RaySearch<'a> {
    pub scene: &'a Scene<'a>,
    pub simd: Simd,
    pub from: &'a Region,
    pub to: &'a Region,
    pub cache: &'a mut OccluderCache,
    /// Whether to look for larger polygons, even if the cached ones may still hide the pair together.
    pub refreshes_cache: bool,
}

/// Of the polygons that cross the middle of a shaft, the one that leaves the least to search.
struct BestOccluder {
    id: Option<OccluderId>,
    /// An estimate of the search that is left.
    cost: u32,
}

impl RaySearch<'_> {
    /// Returns whether a ray may get from one region to the other.
    pub fn finds_clear_ray(self) -> bool {
        let middle = [self.from.center, self.to.center];
        if self.cache.is_empty() && self.scene.find_occluder(middle, |_| true).is_none() {
            return true;
        }
        self.simd.run(self)
    }
}

impl Kernel for RaySearch<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let Self { scene, simd, cache, .. } = self;
        let shaft = Shaft::new::<L>(self.from, self.to);
        let middle = [self.from.center, self.to.center];
        let mut best = BestOccluder { id: None, cost: u32::MAX };
        if let Some(&id) = cache.first() {
            best.consider::<L>(id, scene, &shaft, middle);
        }
        let mut large = ArrayVec::new();
        if !best.blocks_all() && (best.id.is_none() || cache.len() == 1 || self.refreshes_cache) {
            large = scene.occluders.large_crossed(middle[0], middle[1]);
            for &id in &large {
                if !best.blocks_all() && cache.first() != Some(&id) {
                    best.consider::<L>(id, scene, &shaft, middle);
                }
            }
        }
        if best.blocks_all() {
            cache.clear();
            cache.extend(best.id);
            return false;
        }
        Subdivision::search(scene, simd, &shaft, middle, best.id.into_iter().chain(large), cache)
    }
}

impl BestOccluder {
    #[inline(always)]
    fn consider<L: Lanes>(
        &mut self,
        id: OccluderId,
        scene: &Scene<'_>,
        shaft: &Shaft<'_>,
        [from, to]: [Vec3; 2],
    ) {
        let polygon = scene.occluders.polygon(id);
        if !shaft.accepts(&polygon) {
            return;
        }
        let mut misses = Misses::new();
        let missing_rays = shaft.find_misses::<L>(&polygon, polygon.side_from(from), &mut misses);
        let cost = missing_rays + 2 * misses.len() as u32;
        if cost == 0 || (cost < self.cost && polygon.is_crossed::<L>(from, to)) {
            *self = Self { id: Some(id), cost };
        }
    }

    fn blocks_all(&self) -> bool {
        self.cost == 0
    }
}
