//! Segment and region queries on a static set of triangles.
//!
//! Queries never allocate, and return the same results in the same order on every machine. They are
//! watertight: a segment through a shared edge or vertex crosses exactly one of the triangles that share it.
//!
//! A query whose name ends in `_of` takes the [`Blocks`] to look for. The others find the surfaces that meet
//! bullets.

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
use super::{Blocks, Bounds, Mesh, MeshError, MoverId, Surface, Triangle};
use crate::simd::{LANES, Simd, set_lanes};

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
    /// The triangle's id in its geometry.
    pub(crate) triangle: u32,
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
///
/// Each of its surfaces blocks some of players, bullets and sight. A query that takes no [`Blocks`] finds the
/// surfaces that meet bullets.
#[derive(Clone, Debug)]
pub struct Geometry {
    bvh: Bvh,
    /// What each surface blocks. A surface beyond the end of the list blocks everything.
    blocks: Vec<Blocks>,
    shell_boxes: ShellBoxes,
    /// The triangles with no area. They show where a thin solid has collapsed into a plane.
    degenerate: Vec<Triangle>,
    height_cull: HeightCull,
    bounds: Bounds,
    simd: Simd,
}

impl Geometry {
    /// Builds the acceleration structures for `mesh`, in which every surface blocks everything. Queries ignore
    /// triangles that have no area.
    pub fn new(mesh: &Mesh) -> Result<Self, MeshError> {
        Self::with_blocks(mesh, &[])
    }

    /// Like [`Self::new`], but `blocks` gives what each [`Surface`] blocks. A surface beyond the end of that
    /// list blocks everything.
    ///
    /// A match replaces these with what its materials and [`Map::surface_overrides`](super::Map) give.
    pub fn with_blocks(mesh: &Mesh, blocks: &[Blocks]) -> Result<Self, MeshError> {
        mesh.validate()?;
        let has_area = |&Triangle { corners: [a, b, c], .. }: &Triangle| (b - a).cross(c - a) != Vec3::ZERO;
        let (triangles, degenerate): (Vec<_>, Vec<_>) = mesh.triangles.iter().copied().partition(has_area);
        if triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        let bvh = bvh_build::build(&triangles);
        let mut geometry = Self { bvh, degenerate, bounds: mesh.bounds(), ..Self::empty() };
        geometry.set_lane_masks(blocks);
        geometry.prepare_for_bullets(triangles);
        Ok(geometry)
    }

    /// Changes what each surface blocks. The result is identical to what [`Self::with_blocks`] builds, but the
    /// BVH is kept.
    pub(crate) fn refit(&mut self, blocks: &[Blocks]) {
        let changes_bullets = self.differs(blocks, Blocks::BULLETS);
        self.set_lane_masks(blocks);
        if changes_bullets {
            self.prepare_for_bullets(self.source_triangles());
        }
    }

    /// Whether `blocks` differs in any of `properties` from what a triangle's surface blocks now.
    pub(crate) fn differs(&self, blocks: &[Blocks], properties: Blocks) -> bool {
        let changes =
            |surface| blocks_in(blocks, surface) & properties != self.blocks_of(surface) & properties;
        self.triangles().chain(self.degenerate.iter().copied()).any(|triangle| changes(triangle.surface))
    }

    fn set_lane_masks(&mut self, blocks: &[Blocks]) {
        self.blocks = blocks.to_vec();
        self.bvh.set_blocks(|surface| blocks_in(blocks, surface));
    }

    /// Builds the height cull and the shells from those of the BVH's source `triangles` that meet bullets. A
    /// hull or a trigger therefore cannot change the thickness of what it touches.
    fn prepare_for_bullets(&mut self, mut triangles: Vec<Triangle>) {
        let mut positions = Vec::with_capacity(triangles.len());
        let mut count = 0;
        for triangle in &triangles {
            positions.push(count);
            count += u32::from(self.meets_bullets(triangle));
        }
        triangles.retain(|triangle| self.meets_bullets(triangle));
        let corners = triangles.iter().flat_map(|triangle| triangle.corners);
        let bounds = if triangles.is_empty() { Bounds::of([Vec3::ZERO]) } else { Bounds::of(corners) };
        self.height_cull = HeightCull::new(&triangles, bounds);
        shells::assign(self, &triangles, &positions);
    }

    fn meets_bullets(&self, triangle: &Triangle) -> bool {
        self.blocks_of(triangle.surface).contains(Blocks::BULLETS)
    }

    /// What a surface blocks.
    pub fn blocks_of(&self, surface: Surface) -> Blocks {
        blocks_in(&self.blocks, surface)
    }

    /// Creates geometry that has no triangles.
    pub fn empty() -> Self {
        let bounds = Bounds::of([Vec3::ZERO]);
        Self {
            bvh: Bvh::empty(),
            blocks: Vec::new(),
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

    /// Iterates over all the triangles, whatever they block, in an order that depends only on the mesh.
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> + '_ {
        self.bvh.triangles()
    }

    /// Iterates over those of [`Self::triangles`] that block any of `blocks`.
    pub fn triangles_of(&self, blocks: Blocks) -> impl Iterator<Item = Triangle> + '_ {
        self.triangles().filter(move |triangle| self.blocks_of(triangle.surface).intersects(blocks))
    }

    /// Returns a mesh from which [`Self::with_blocks`] builds identical geometry, in which even ties between
    /// crossings are broken in the same way. The triangles that have no area come last.
    pub fn mesh(&self) -> Mesh {
        let mut mesh = Mesh { triangles: self.source_triangles() };
        mesh.triangles.extend(&self.degenerate);
        mesh
    }

    /// The list that the BVH was built from.
    fn source_triangles(&self) -> Vec<Triangle> {
        let blank = Triangle { corners: [Vec3::ZERO; 3], surface: Surface(0) };
        let mut triangles = vec![blank; self.bvh.source_indices.len()];
        for (triangle, &index) in self.triangles().zip(&self.bvh.source_indices) {
            triangles[index as usize] = triangle;
        }
        triangles
    }

    /// Visits every triangle that meets bullets and whose bounding box touches `region`, in an order that
    /// depends only on the mesh.
    pub fn triangles_near(&self, region: &Bounds, visit: impl FnMut([Vec3; 3])) {
        self.triangles_near_of(region, Blocks::BULLETS, visit);
    }

    /// Like [`Self::triangles_near`], for the triangles that block any of `blocks`.
    pub fn triangles_near_of(&self, region: &Bounds, blocks: Blocks, visit: impl FnMut([Vec3; 3])) {
        self.simd.run(bvh::TrianglesNear { bvh: &self.bvh, region, blocks, visit });
    }

    /// Visits every surface that meets bullets and that the segment crosses, from either side, nearest first.
    pub fn crossings(&self, from: Vec3, to: Vec3, visit: impl FnMut(Crossing)) {
        self.crossings_of(from, to, Blocks::BULLETS, visit);
    }

    /// Like [`Self::crossings`], for the surfaces that block any of `blocks`.
    pub fn crossings_of(&self, from: Vec3, to: Vec3, blocks: Blocks, mut visit: impl FnMut(Crossing)) {
        let mut skip_below = 0;
        loop {
            let mut found = ArrayVec::<Crossing, BATCH>::new();
            self.simd.run(bvh::NearestCrossings {
                bvh: &self.bvh,
                from,
                to,
                blocks,
                skip_below,
                found: &mut found,
            });
            for &crossing in &found {
                visit(crossing);
            }
            let Some(last) = found.get(BATCH - 1) else { return };
            skip_below = last.order() + 1;
        }
    }

    /// The nearest surface that meets bullets and that the segment crosses, from either side.
    pub fn first_crossing(&self, from: Vec3, to: Vec3) -> Option<Crossing> {
        self.first_crossing_of(from, to, Blocks::BULLETS)
    }

    /// Like [`Self::first_crossing`], for the surfaces that block any of `blocks`.
    pub fn first_crossing_of(&self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<Crossing> {
        let mut found = ArrayVec::<Crossing, 1>::new();
        self.simd.run(bvh::NearestCrossings {
            bvh: &self.bvh,
            from,
            to,
            blocks,
            skip_below: 0,
            found: &mut found,
        });
        found.pop()
    }

    /// Whether [`Self::first_crossing_of`] would find anything. This is faster, because any crossing will do.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, blocks: Blocks) -> bool {
        self.any_triangle(from, to, blocks).is_some()
    }

    /// The id of a triangle that the segment crosses and that blocks any of `blocks`. It need not be the nearest.
    pub(crate) fn any_triangle(&self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<u32> {
        self.find_triangle(from, to, blocks, |_| true)
    }

    /// Like [`Self::any_triangle`], but goes on until `accept` returns true for a triangle.
    pub(crate) fn find_triangle(
        &self,
        from: Vec3,
        to: Vec3,
        blocks: Blocks,
        accept: impl FnMut(u32) -> bool,
    ) -> Option<u32> {
        self.simd.run(bvh::AnyCrossing { bvh: &self.bvh, from, to, blocks, accept })
    }

    /// Iterates over the ids of the triangles that block any of `blocks`, in ascending order.
    pub(crate) fn triangle_ids(&self, blocks: Blocks) -> impl Iterator<Item = u32> + '_ {
        let leaves = self.bvh.leaves.iter().zip((0..).step_by(LANES));
        leaves.flat_map(move |(leaf, first)| {
            set_lanes(leaf.lanes.of(blocks)).map(move |lane| first + lane as u32)
        })
    }

    /// The corners of the triangle with this id.
    #[inline]
    pub(crate) fn triangle(&self, id: u32) -> [Vec3; 3] {
        self.bvh.leaves[id as usize / LANES].corners(id as usize % LANES)
    }

    /// The surface of the triangle with this id.
    pub(crate) fn surface_of(&self, id: u32) -> Surface {
        self.bvh.leaves[id as usize / LANES].surfaces[id as usize % LANES]
    }

    /// Iterates over the triangles that meet bullets, each with its shell.
    pub(crate) fn triangles_with_shells(&self) -> impl Iterator<Item = (Triangle, Shell)> + '_ {
        self.triangles_of(Blocks::BULLETS).zip(self.bvh.shells())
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
        simd.run(bvh::NearestCrossings {
            bvh: &self.bvh,
            from,
            to,
            blocks: Blocks::BULLETS,
            skip_below,
            found,
        });
    }
}

fn blocks_in(blocks: &[Blocks], surface: Surface) -> Blocks {
    blocks.get(usize::from(surface.0)).copied().unwrap_or(Blocks::ALL)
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
