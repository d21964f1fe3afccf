//! Segment and region queries on a static set of triangles.
//!
//! Queries never allocate, and return the same results in the same order on every machine. They are
//! watertight: a segment through a shared edge or vertex crosses exactly one of the triangles that share it.

mod bvh;
mod bvh_build;
mod entry_grid;
mod height_cull;
mod ray_stream;
mod ray_triangle;
mod shells;

use std::cmp::Ordering;

use arrayvec::ArrayVec;
use glam::Vec3;

use self::bvh::Bvh;
pub(crate) use self::height_cull::HeightCull;
pub(crate) use self::ray_stream::{RayStream, STREAM_LEN};
pub(super) use self::ray_triangle::ShearedRay;
pub(crate) use self::shells::{AMBIGUOUS_THICKNESS_M, MAX_THICKNESS_M, Shell, ShellKind};
use self::shells::{ShellBox, ShellBoxes};
use super::{Bounds, Mesh, MeshError, MoverId, Surface, Triangle};
use crate::simd::Simd;

/// Half of a tick's flight at 1,024 m/s. The fast paths handle segments up to twice this long along X and Z.
const REACH_M: f32 = 4.0;
/// How many crossings [`Geometry::crossings`] collects in one traversal of the BVH.
const BATCH: usize = 64;

/// A point at which a segment passes through a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossing {
    /// The fraction of the segment at which it crosses, from 0 to 1. It is 1 only if the segment ends exactly
    /// on the surface.
    pub along: f32,
    /// The triangle's unit normal, as given by its winding.
    pub normal: Vec3,
    /// The triangle's material.
    pub surface: Surface,
    pub(crate) shell: Shell,
    is_flipped: bool,
    triangle: u32,
}

impl Crossing {
    /// Whether a path in this direction meets the outside of the face, even if the face is wound wrongly.
    pub(crate) fn is_front(&self, direction: Vec3) -> bool {
        (self.normal.dot(direction) < 0.0) != self.is_flipped
    }

    /// A sort key that puts the nearest crossing first and has no ties. The bits of a non-negative float sort
    /// in the same order as its value.
    fn order(&self) -> u64 {
        u64::from(self.along.to_bits()) << 32 | u64::from(self.triangle)
    }

    /// The smallest [`Self::order`] that comes after this crossing, among the crossings of one mover or of
    /// the static map. At equal distances the static map comes first, followed by the movers in order.
    pub(crate) fn next_order(&self, mover: Option<MoverId>) -> u64 {
        let along = u64::from(self.along.to_bits());
        match mover.map(|id| id.0).cmp(&self.shell.mover().map(|id| id.0)) {
            Ordering::Less => (along + 1) << 32,
            Ordering::Equal => self.order() + 1,
            Ordering::Greater => along << 32,
        }
    }
}

/// A triangle mesh, prepared for fast queries.
#[derive(Debug)]
pub struct Geometry {
    bvh: Bvh,
    shell_boxes: ShellBoxes,
    /// The triangles with no area. They show where a thin solid has collapsed into a plane.
    degenerate: Vec<Triangle>,
    height_cull: HeightCull,
    bounds: Bounds,
    simd: Simd,
}

impl Geometry {
    /// Builds the acceleration structures for `mesh`. Queries ignore triangles that have no area.
    pub fn new(mesh: &Mesh) -> Result<Self, MeshError> {
        mesh.validate()?;
        let has_area = |&Triangle { corners: [a, b, c], .. }: &Triangle| (b - a).cross(c - a) != Vec3::ZERO;
        let (triangles, degenerate): (Vec<_>, Vec<_>) = mesh.triangles.iter().copied().partition(has_area);
        if triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        let bounds = mesh.bounds();
        let mut geometry = Self {
            bvh: bvh_build::build(&triangles),
            shell_boxes: ShellBoxes::default(),
            degenerate,
            height_cull: HeightCull::new(&triangles, bounds),
            bounds,
            simd: Simd::detect(),
        };
        shells::assign(&mut geometry, &triangles);
        Ok(geometry)
    }

    /// Creates geometry that has no triangles.
    pub fn empty() -> Self {
        let bounds = Bounds::of([Vec3::ZERO]);
        Self {
            bvh: Bvh::empty(),
            shell_boxes: ShellBoxes::default(),
            degenerate: Vec::new(),
            height_cull: HeightCull::new(&[], bounds),
            bounds,
            simd: Simd::detect(),
        }
    }

    /// The smallest box that contains the mesh.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Iterates over the triangles, in an order that depends only on the mesh.
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> + '_ {
        self.bvh.triangles()
    }

    /// Returns a mesh from which [`Self::new`] builds identical geometry, in which even ties between
    /// crossings are broken in the same way. The triangles that have no area come last.
    pub fn mesh(&self) -> Mesh {
        let blank = Triangle { corners: [Vec3::ZERO; 3], surface: Surface(0) };
        let mut mesh = Mesh { triangles: vec![blank; self.bvh.source_indices.len()] };
        for (triangle, &index) in self.triangles().zip(&self.bvh.source_indices) {
            mesh.triangles[index as usize] = triangle;
        }
        mesh.triangles.extend(&self.degenerate);
        mesh
    }

    /// Visits every triangle whose bounding box touches `region`, in an order that depends only on the mesh.
    pub fn triangles_near(&self, region: &Bounds, visit: impl FnMut([Vec3; 3])) {
        self.simd.run(bvh::TrianglesNear { bvh: &self.bvh, region, visit });
    }

    /// Visits every surface that the segment crosses, from either side, nearest first.
    pub fn crossings(&self, from: Vec3, to: Vec3, mut visit: impl FnMut(Crossing)) {
        let mut skip_below = 0;
        loop {
            let mut found = ArrayVec::<Crossing, BATCH>::new();
            self.simd.run(bvh::NearestCrossings { bvh: &self.bvh, from, to, skip_below, found: &mut found });
            for &crossing in &found {
                visit(crossing);
            }
            let Some(last) = found.get(BATCH - 1) else { return };
            skip_below = last.order() + 1;
        }
    }

    /// The nearest surface that the segment crosses, from either side.
    pub fn first_crossing(&self, from: Vec3, to: Vec3) -> Option<Crossing> {
        let mut found = ArrayVec::<Crossing, 1>::new();
        self.nearest_crossings(self.simd, from, to, &mut found);
        found.pop()
    }

    /// The shell of each of [`Self::triangles`].
    pub(crate) fn shells(&self) -> impl Iterator<Item = Shell> + '_ {
        self.bvh.shells()
    }

    /// The bounding box of a shell whose kind is [`ShellKind::Incomplete`].
    pub(crate) fn bounding_box(&self, shell: Shell) -> Option<&ShellBox> {
        self.shell_boxes.get(shell)
    }

    pub(crate) fn height_cull(&self) -> &HeightCull {
        &self.height_cull
    }

    /// Fills the empty list `found` with as many of the nearest crossings as it holds.
    #[inline]
    pub(crate) fn nearest_crossings<const N: usize>(
        &self,
        simd: Simd,
        from: Vec3,
        to: Vec3,
        found: &mut ArrayVec<Crossing, N>,
    ) {
        self.crossings_from(simd, from, to, 0, found);
    }

    /// Like [`Self::nearest_crossings`], but skips the crossings whose [`Crossing::order`] is below
    /// `skip_below`.
    #[inline]
    pub(crate) fn crossings_from<const N: usize>(
        &self,
        simd: Simd,
        from: Vec3,
        to: Vec3,
        skip_below: u64,
        found: &mut ArrayVec<Crossing, N>,
    ) {
        simd.run(bvh::NearestCrossings { bvh: &self.bvh, from, to, skip_below, found });
    }
}

/// Does what [`Geometry::crossings`] does for each of many short segments, and passes `visit` the
/// segment's index. It is faster than querying them one at a time.
pub fn crossings_of_each(
    geometry: &Geometry,
    segments: &[[Vec3; 2]],
    mut visit: impl FnMut(usize, Crossing),
) {
    let mut stream = RayStream::new();
    for (segments, first) in segments.chunks(STREAM_LEN).zip((0..).step_by(STREAM_LEN)) {
        let are_finite = segments.iter().all(|[from, to]| (from.abs() + to.abs()).element_sum().is_finite());
        if are_finite
            && geometry
                .simd
                .run(ray_stream::StreamKernel { stream: &mut stream, geometry, segments })
                .is_some()
        {
            for &(index, crossing) in &stream.found {
                visit(first + usize::from(index), crossing);
            }
            continue;
        }
        for (&[from, to], index) in segments.iter().zip(first..) {
            geometry.crossings(from, to, |crossing| visit(index, crossing));
        }
    }
}
