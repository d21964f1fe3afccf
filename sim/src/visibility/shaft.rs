//! Tests whether any ray gets from an eye's region to a body's region.
//!
//! The rays between the two outlines form a shaft. The test has three steps, and most pairs end at the first or the
//! second:
//!
//! 1. The occluder that hid the pair last time may still block the whole shaft.
//! 2. A ray along the middle of the shaft either gets through, or finds large occluders to try in the same way.
//! 3. From each corner of each outline, occluders are rasterised onto the other outline. A ray is cast at any part
//!    that is still uncovered, and either gets through or finds the next occluder. These eight views together
//!    cover the shaft's cross-section at every depth, so no hole in a wall is missed.

use std::borrow::Cow;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::coverage::{Coverage, ROWS, Spans};
use super::occluders::{OccluderId, Occluders};
use super::polygon::Polygon;
use super::region::{Outline, Region};
use crate::map::{Blocks, Geometry};
use crate::simd::{Kernel, LANES, Lanes, Vector, set_lanes};

/// A pair that this many occluders do not hide counts as visible.
const MAX_OCCLUDERS: usize = 64;
const MAX_RAYS: usize = 96;
const REMEMBERED_OCCLUDERS: usize = 14;
/// A crack between two occluders is ignored if it is narrower than this on the outline.
const CRACK_M: f32 = 0.005;

/// The static occluders that hid a pair in its last test.
pub(super) type OccluderCache = ArrayVec<OccluderId, REMEMBERED_OCCLUDERS>;

/// A mover that stays where it is for as long as a test's result is used.
#[derive(Clone, Copy)]
pub(super) struct RestingMover<'a> {
    pub geometry: &'a Geometry,
    pub offset: Vec3,
}

/// Returns whether a ray may get from `eye` to `body`.
pub(super) struct ShaftTest<'a> {
    pub occluders: &'a Occluders,
    pub movers: &'a [RestingMover<'a>],
    pub eye: &'a Region,
    pub body: &'a Region,
    pub cache: &'a mut OccluderCache,
    /// Whether to look for a single occluder, even if several together hid the pair last time.
    pub searches_anew: bool,
}

/// One end of the shaft.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Eye,
    Body,
}

/// The view from one corner of one outline toward the other outline.
#[derive(Clone, Copy)]
struct View {
    end: End,
    corner: usize,
}

/// The top corners come first, since they are the likeliest to find a way through.
const VIEWS: [View; 8] = [
    View { end: End::Eye, corner: 2 },
    View { end: End::Eye, corner: 3 },
    View { end: End::Body, corner: 2 },
    View { end: End::Body, corner: 3 },
    View { end: End::Eye, corner: 0 },
    View { end: End::Eye, corner: 1 },
    View { end: End::Body, corner: 0 },
    View { end: End::Body, corner: 1 },
];

struct Shaft {
    eye: Outline,
    body: Outline,
}

/// An occluder, measured against the sixteen rays between the corners of a shaft.
struct Occluder {
    /// This is `None` for part of a mover.
    id: Option<OccluderId>,
    is_used: bool,
    /// One bit for each lane that holds an edge.
    edges: u8,
    /// For each corner of the eye and of the body, the side on which their ray passes each edge. A ray that goes
    /// through the polygon along its normal has a positive value for every edge.
    sides: [[[f32; LANES]; 4]; 4],
    /// One bit for each negative value in `sides`.
    negative: [[u8; 4]; 4],
    /// How far each corner is in front of the polygon's plane.
    eye_distances: [f32; 4],
    body_distances: [f32; 4],
}

impl Kernel for ShaftTest<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let shaft = Shaft::new::<L>(self.eye, self.body);
        let mut found = ArrayVec::<Occluder, MAX_OCCLUDERS>::new();
        for &id in self.cache.iter() {
            found.push(Occluder::new::<L>(Some(id), &self.occluders.polygon(id), &shaft));
        }
        if found.first().is_some_and(Occluder::blocks_whole_shaft) {
            self.cache.truncate(1);
            return false;
        }

        if found.len() <= 1 || self.searches_anew {
            let large = self.occluders.large_crossed(self.eye.center, self.body.center);
            if large.is_empty() && self.cast(self.eye.center, self.body.center).is_none() {
                self.cache.clear();
                return true;
            }
            for id in large {
                let occluder = Occluder::new::<L>(Some(id), &self.occluders.polygon(id), &shaft);
                if occluder.blocks_whole_shaft() {
                    self.cache.clear();
                    self.cache.push(id);
                    return false;
                }
                if !self.cache.contains(&id) {
                    found.push(occluder);
                }
            }
        }

        let mut rays_left = MAX_RAYS;
        let mut is_visible = false;
        for view in VIEWS {
            if !self.is_covered::<L>(view, &shaft, &mut found, &mut rays_left) {
                is_visible = true;
                break;
            }
        }
        let used = found.iter().filter(|occluder| occluder.is_used).filter_map(|occluder| occluder.id);
        *self.cache = used.take(REMEMBERED_OCCLUDERS).collect();
        is_visible
    }
}

impl ShaftTest<'_> {
    /// Whether occluders cover the far outline in `view`. Those that it has to look for are added to `found`.
    #[inline(always)]
    fn is_covered<L: Lanes>(
        &self,
        view: View,
        shaft: &Shaft,
        found: &mut ArrayVec<Occluder, MAX_OCCLUDERS>,
        rays_left: &mut usize,
    ) -> bool {
        let (apex, [bottom_left, bottom_right, top_left, top_right]) = match view.end {
            End::Eye => (shaft.eye[view.corner], shaft.body),
            End::Body => (shaft.body[view.corner], shaft.eye),
        };
        if let Some(occluder) = found.iter_mut().find(|occluder| occluder.blocks_whole_view(view)) {
            occluder.is_used = true;
            return true;
        }
        let width_m = bottom_left.distance(bottom_right).max(top_left.distance(top_right));
        let mut coverage = Coverage::new((CRACK_M / width_m).min(0.25));
        // These are the occluders that begin beyond the coverage in some row, and so may extend it later.
        let mut waiting = ArrayVec::<(usize, Spans), MAX_OCCLUDERS>::new();
        let mut open_row = ROWS / 2;
        let mut rasterised = 0;
        loop {
            while rasterised < found.len() {
                let index = rasterised;
                rasterised += 1;
                let mut spans = Spans::FULL;
                if !found[index].rasterise::<L>(view, &mut spans) {
                    continue;
                }
                let mut is_extended = coverage.extend::<L>(&spans);
                found[index].is_used |= is_extended;
                if coverage.ends_before::<L>(&spans) {
                    waiting.push((index, spans));
                }
                while is_extended {
                    is_extended = false;
                    for (index, spans) in &waiting {
                        if coverage.extend::<L>(spans) {
                            found[*index].is_used = true;
                            is_extended = true;
                        }
                    }
                }
                match coverage.open_row::<L>() {
                    Some(row) => open_row = row,
                    None => return true,
                }
            }

            if *rays_left == 0 || found.is_full() {
                return false;
            }
            *rays_left -= 1;
            let [across, up] = coverage.take_point(open_row);
            let point = bottom_left.lerp(top_left, up).lerp(bottom_right.lerp(top_right, up), across);
            let Some((id, polygon)) = self.cast(apex, point) else { return false };
            found.push(Occluder::new::<L>(id, &polygon, shaft));
        }
    }

    /// Returns an occluder between two points, or `None` if each can be seen from the other.
    fn cast(&self, from: Vec3, to: Vec3) -> Option<(Option<OccluderId>, Cow<'_, Polygon>)> {
        if let Some(id) = self.occluders.any_crossed(from, to) {
            return Some((Some(id), self.occluders.polygon(id)));
        }
        self.movers.iter().find_map(|&RestingMover { geometry, offset }| {
            let triangle = geometry.any_triangle(from - offset, to - offset, Blocks::SIGHT)?;
            let corners = geometry.triangle(triangle).map(|corner| corner + offset);
            Some((None, Cow::Owned(Polygon::of_triangle(corners))))
        })
    }
}

impl Shaft {
    #[inline(always)]
    fn new<L: Lanes>(eye: &Region, body: &Region) -> Self {
        let forward = (body.center - eye.center).normalize_or(Vec3::NEG_Z);
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let up = right.cross(forward);
        Self { eye: eye.outline::<L>(right, up), body: body.outline::<L>(right, up) }
    }
}

impl Occluder {
    #[inline(always)]
    fn new<L: Lanes>(id: Option<OccluderId>, polygon: &Polygon, shaft: &Shaft) -> Self {
        let mut occluder = Self {
            id,
            is_used: false,
            edges: polygon.edges,
            sides: [[[0.0; LANES]; 4]; 4],
            negative: [[0; 4]; 4],
            eye_distances: [0.0; 4],
            body_distances: [0.0; 4],
        };
        for corner in 0..4 {
            occluder.eye_distances[corner] = polygon.distance(shaft.eye[corner]);
            occluder.body_distances[corner] = polygon.distance(shaft.body[corner]);
        }
        let [starts, ends] = polygon.edge_vertices::<L>();
        for (eye_corner, &eye) in shaft.eye.iter().enumerate() {
            let edge_planes = (starts - Vector::splat(eye)).cross(ends - starts);
            for (body_corner, &body) in shaft.body.iter().enumerate() {
                let sides = edge_planes.dot(Vector::splat(body - eye));
                occluder.sides[eye_corner][body_corner] = sides.to_array();
                occluder.negative[eye_corner][body_corner] = sides.bits();
            }
        }
        occluder
    }

    #[inline(always)]
    fn blocks_whole_shaft(&self) -> bool {
        (0..4).all(|corner| self.blocks_whole_view(View { end: End::Eye, corner }))
    }

    #[inline(always)]
    fn blocks_whole_view(&self, view: View) -> bool {
        let (_, outside, depths) = self.measure(view);
        outside == [0; 4] && depths.iter().all(|&depth| depth > 0.0)
    }

    /// Clips `spans` to the part of the far outline that this occluder hides. Returns false if it is out of view.
    #[inline(always)]
    fn rasterise<L: Lanes>(&self, view: View, spans: &mut Spans) -> bool {
        let (sign, outside, depths) = self.measure(view);
        let [a, b, c, d] = outside;
        if a & b & c & d != 0 || depths.iter().all(|&depth| depth <= 0.0) {
            return false;
        }
        if depths.iter().any(|&depth| depth <= 0.0) {
            spans.clip::<L>(depths);
        }
        for edge in set_lanes(a | b | c | d) {
            let side = |far: usize| {
                let (eye, body) = view.ray(far);
                sign * self.sides[eye][body][edge]
            };
            spans.clip::<L>([side(0), side(1), side(2), side(3)]);
        }
        true
    }

    /// Returns the sign that `sides` has for a ray of `view` that goes through the polygon. For each corner of the
    /// far outline, it also returns the edges that the ray to it passes outside, and its depth behind the polygon.
    #[inline(always)]
    fn measure(&self, view: View) -> (f32, [u8; 4], [f32; 4]) {
        let (apex_distance, far_distances) = match view.end {
            End::Eye => (self.eye_distances[view.corner], self.body_distances),
            End::Body => (self.body_distances[view.corner], self.eye_distances),
        };
        let is_along_normal = (apex_distance < 0.0) == (view.end == End::Eye);
        let outside = |far: usize| {
            let (eye, body) = view.ray(far);
            let negative = self.negative[eye][body];
            self.edges & if is_along_normal { negative } else { !negative }
        };
        let mut depths = far_distances;
        for depth in &mut depths {
            *depth *= if apex_distance < 0.0 { 1.0 } else { -1.0 };
        }
        (if is_along_normal { 1.0 } else { -1.0 }, [outside(0), outside(1), outside(2), outside(3)], depths)
    }
}

impl View {
    /// The corner of the eye and of the body that the ray to a corner of the far outline joins.
    #[inline(always)]
    fn ray(self, far: usize) -> (usize, usize) {
        match self.end {
            End::Eye => (self.corner, far),
            End::Body => (far, self.corner),
        }
    }
}
