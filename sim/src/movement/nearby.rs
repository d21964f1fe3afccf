//! The triangles near one player: the map's, which are fetched once for each step, and those of the movers in reach.
//!
//! The fetched triangles are only a cache. A query that leaves the cached box, or a mesh that is too dense for the
//! cache, falls back to the map, so no triangle is ever missed.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::face::Face;
use crate::map::{Blocks, Bounds, Geometry, MAX_MOVERS, MapView, Mover, MoverId, Placement};
use crate::time::Moment;

const CACHED_FACES: usize = 96;
/// This margin covers the error of rounding a box to `f32` anywhere in a map.
const BOX_MARGIN_M: f32 = 0.004;

/// A vertical cylinder to search. Its heights are relative to `feet`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    pub feet: DVec3,
    pub radius_m: f64,
    pub heights_m: [f64; 2],
}

impl Region {
    pub fn grown(self, margin_m: f64) -> Self {
        let [low_m, high_m] = self.heights_m;
        Self { radius_m: self.radius_m + margin_m, heights_m: [low_m - margin_m, high_m + margin_m], ..self }
    }

    pub fn bounds(&self) -> Bounds {
        let corner = |out_m: f64, up_m: f64| (self.feet + DVec3::new(out_m, up_m, out_m)).as_vec3();
        let [low_m, high_m] = self.heights_m;
        Bounds { min: corner(-self.radius_m, low_m), max: corner(self.radius_m, high_m) }.grown(BOX_MARGIN_M)
    }

    pub fn is_cut_by(&self, corners: [DVec3; 3]) -> bool {
        let nearest = Face(corners.map(|corner| corner - self.feet)).nearest_between(self.heights_m);
        nearest.is_some_and(|point| point.length() < self.radius_m)
    }
}

/// The movers that a player does not collide with for now, because they would have crushed the player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum IgnoredMovers {
    #[default]
    None,
    One(MoverId),
    All,
}

impl IgnoredMovers {
    pub fn includes(self, mover: MoverId) -> bool {
        self == Self::All || self == Self::One(mover)
    }

    pub fn and(self, mover: MoverId) -> Self {
        if self == Self::None || self == Self::One(mover) { Self::One(mover) } else { Self::All }
    }
}

/// A mover within reach, with its position at the current time.
#[derive(Clone, Copy, Debug)]
pub(super) struct NearMover<'a> {
    pub id: MoverId,
    pub mover: &'a Mover,
    pub position: f32,
    pub placement: Placement,
}

impl<'a> NearMover<'a> {
    pub fn new(id: MoverId, mover: &'a Mover, position: f32) -> Self {
        Self { id, mover, position, placement: mover.placement(position) }
    }

    pub fn bounds(&self) -> Bounds {
        self.placement.bounds_to_world(self.mover.geometry.bounds())
    }

    /// Calls `visit` with every triangle that blocks players and may touch `bounds`, in world space.
    pub fn triangles_near(&self, bounds: Bounds, mut visit: impl FnMut([DVec3; 3])) {
        let modelled = self.placement.bounds_to_local(bounds);
        self.mover.geometry.triangles_near_of(&modelled, Blocks::PLAYERS, |corners| {
            visit(corners.map(|corner| self.placement.to_world_exactly(corner)))
        });
    }

    /// Whether `point` is inside it, judged by rays in four directions all hitting back faces. A jump of the input
    /// clock can put a player there.
    pub fn encloses(&self, point: Vec3) -> bool {
        let geometry = &self.mover.geometry;
        let point = self.placement.to_local(point);
        let bounds = geometry.bounds();
        let hits_back_face = |direction: Vec3| {
            let to = point + direction * (bounds.max - bounds.min + 1.0);
            geometry
                .first_crossing_of(point, to, Blocks::PLAYERS)
                .is_some_and(|crossing| crossing.normal.dot(direction) > 0.0)
        };
        point.clamp(bounds.min, bounds.max) == point
            && [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().all(hits_back_face)
    }
}

/// The geometry that one player can collide with during a step.
pub(super) struct NearbyGeometry<'a> {
    geometry: &'a Geometry,
    /// The box whose triangles are all in `cache`.
    cached: Bounds,
    cache: ArrayVec<[Vec3; 3], CACHED_FACES>,
    pub movers: ArrayVec<NearMover<'a>, MAX_MOVERS>,
    pub ignored_movers: IgnoredMovers,
    /// Set if the hull starts inside the map. Triangles that cut this region are not solid, so that the player can
    /// walk out.
    pub embedded: Option<Region>,
}

impl<'a> NearbyGeometry<'a> {
    /// Starts with the static map and no movers.
    pub fn new(geometry: &'a Geometry) -> Self {
        Self {
            geometry,
            cached: Bounds::EMPTY,
            cache: ArrayVec::new(),
            movers: ArrayVec::new(),
            ignored_movers: IgnoredMovers::None,
            embedded: None,
        }
    }

    /// Caches the triangles in `region`, which makes queries within it cheap.
    pub fn fetch(&mut self, region: &Region) {
        let bounds = region.bounds();
        let mut complete = true;
        self.cache.clear();
        self.geometry.triangles_near_of(&bounds, Blocks::PLAYERS, |corners| {
            complete &= self.cache.try_push(corners).is_ok()
        });
        self.cached = if complete { bounds } else { Bounds::EMPTY };
    }

    /// Adds the unbroken movers whose paths enter `region`, placed for time `at`.
    pub fn add_movers(&mut self, map: MapView<'a>, region: &Region, at: Moment) {
        for (id, mover) in map.movers_near(region.bounds()) {
            self.movers.push(NearMover::new(id, mover, map.position(id, at)));
        }
    }

    /// Calls `visit` with every solid face that may be in `region`, relative to its feet, and with the mover that
    /// the face belongs to.
    pub fn visit(&self, region: &Region, mut visit: impl FnMut(Face, Option<MoverId>)) {
        let mut visit_triangle = |corners: [DVec3; 3], owner| {
            if !self.embedded.is_some_and(|hull| hull.is_cut_by(corners)) {
                visit(Face(corners.map(|corner| corner - region.feet)), owner);
            }
        };
        let bounds = region.bounds();
        if self.cached.union(bounds) == self.cached {
            for &corners in &self.cache {
                let [a, b, c] = corners;
                if (Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }).touches(&bounds) {
                    visit_triangle(corners.map(DVec3::from), None);
                }
            }
        } else {
            self.geometry.triangles_near_of(&bounds, Blocks::PLAYERS, |corners| {
                visit_triangle(corners.map(DVec3::from), None)
            });
        }
        for near in &self.movers {
            if !self.ignored_movers.includes(near.id) && near.bounds().touches(&bounds) {
                near.triangles_near(bounds, |corners| visit_triangle(corners, Some(near.id)));
            }
        }
    }

    /// Whether any solid face enters `region`.
    pub fn cuts(&self, region: &Region) -> bool {
        self.clearance_m(region) < region.radius_m
    }

    /// Returns the distance from the axis of `region` to the nearest face, up to the region's radius.
    pub fn clearance_m(&self, region: &Region) -> f64 {
        let mut min_m = region.radius_m;
        self.visit(region, |face, _| {
            if let Some(point) = face.nearest_between(region.heights_m) {
                min_m = min_m.min(point.length());
            }
        });
        min_m
    }
}
