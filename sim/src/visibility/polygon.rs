//! Convex polygons, and the merging of coplanar triangles into them.

use std::collections::HashMap;

use arrayvec::ArrayVec;
use glam::Vec3;

use crate::map::Bounds;
use crate::simd::{LANES, Lanes, Vector};

/// A vertex may be this far from a polygon's plane, or from the line of an edge that absorbs it.
const TOLERANCE_M: f32 = 0.001;
/// Triangles may be merged if their unit normals round to the same multiple of one over this, and their planes'
/// distances from the origin to the same multiple of [`PLANE_STEP_M`].
const NORMAL_STEPS: f32 = 512.0;
const PLANE_STEP_M: f32 = 0.031;
/// Each pass can merge every polygon with one neighbour, so this is enough for a wall of 65,536 triangles.
const MAX_PASSES: usize = 16;

type Vertices = ArrayVec<Vec3, LANES>;
/// A vertex's exact bits, for finding shared edges.
type VertexKey = [u32; 3];

/// A convex polygon with one edge in each lane. It fills two cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Polygon {
    /// The X, Y and Z of the vertices. The first vertex is repeated after the last, up to the end.
    coordinates: [[f32; LANES + 1]; 3],
    /// The unit normal, around which the edges run anticlockwise.
    pub normal: Vec3,
    /// One bit for each lane that holds an edge.
    pub edges: u8,
    /// Whether it stops players, and so limits their regions. A curtain does not.
    pub is_wall: bool,
}

impl Polygon {
    #[inline(always)]
    pub fn new(vertices: &[Vec3], normal: Vec3, is_wall: bool) -> Self {
        let mut coordinates = vertices[0].to_array().map(|first| [first; LANES + 1]);
        for (index, vertex) in vertices.iter().enumerate() {
            [coordinates[0][index], coordinates[1][index], coordinates[2][index]] = vertex.to_array();
        }
        Self { coordinates, normal, edges: u8::MAX >> (LANES - vertices.len()), is_wall }
    }

    #[inline(always)]
    pub fn of_triangle([a, b, c]: [Vec3; 3], is_wall: bool) -> Self {
        Self::new(&[a, b, c], (b - a).cross(c - a).normalize_or_zero(), is_wall)
    }

    pub fn bounds(&self) -> Bounds {
        let [x, y, z] = &self.coordinates;
        Bounds::of((0..LANES).map(|vertex| Vec3::new(x[vertex], y[vertex], z[vertex])))
    }

    /// How far `point` is in front of the polygon's plane.
    #[inline(always)]
    pub fn distance(&self, point: Vec3) -> f32 {
        self.normal
            .dot(point - Vec3::new(self.coordinates[0][0], self.coordinates[1][0], self.coordinates[2][0]))
    }

    /// Returns 1 if a ray from `point` passes through the polygon along its normal, and -1 if against it.
    #[inline(always)]
    pub fn side_from(&self, point: Vec3) -> f32 {
        -self.distance(point).signum()
    }

    /// Whether the segment passes through the polygon.
    #[inline(always)]
    pub fn is_crossed<L: Lanes>(&self, from: Vec3, to: Vec3) -> bool {
        let [starts, ends] = self.edge_vertices::<L>();
        let sides = (starts - Vector::splat(from)).cross(ends - starts).dot(Vector::splat(to - from));
        let negative = sides.bits() & self.edges;
        (negative == 0 || negative == self.edges) && self.distance(from) * self.distance(to) < 0.0
    }

    /// The start and the end of each edge.
    #[inline(always)]
    pub fn edge_vertices<L: Lanes>(&self) -> [Vector<L>; 2] {
        let [[x @ .., _], [y @ .., _], [z @ .., _]] = &self.coordinates;
        let starts = Vector { x: L::load(x), y: L::load(y), z: L::load(z) };
        let [[_, x @ ..], [_, y @ ..], [_, z @ ..]] = &self.coordinates;
        [starts, Vector { x: L::load(x), y: L::load(y), z: L::load(z) }]
    }
}

/// A polygon that was merged from triangles.
pub(super) struct MergedPolygon {
    pub vertices: Vertices,
    pub normal: Vec3,
    /// The ids of its triangles.
    pub triangles: Vec<u32>,
}

impl MergedPolygon {
    pub fn area_m2(&self) -> f32 {
        let origin = self.vertices[0];
        let fan = self.vertices[1..].windows(2);
        fan.map(|edge| (edge[0] - origin).cross(edge[1] - origin).length() / 2.0).sum()
    }

    fn edge(&self, index: usize) -> [Vec3; 2] {
        [self.vertices[index], self.vertices[(index + 1) % self.vertices.len()]]
    }

    /// Returns the outline of this polygon and `other` together, if it is flat and convex and has few enough edges.
    /// `edge` and `other_edge` are the same edge, in opposite directions.
    fn union(&self, edge: usize, other: &Self, other_edge: usize) -> Option<Vertices> {
        let is_off_plane = |vertex: &Vec3| self.normal.dot(*vertex - self.vertices[0]).abs() > TOLERANCE_M;
        if other.vertices.iter().any(is_off_plane) {
            return None;
        }
        let mut outline = ArrayVec::<Vec3, { 2 * LANES }>::new();
        for (vertices, edge) in [(&self.vertices, edge), (&other.vertices, other_edge)] {
            outline.extend(vertices.iter().cycle().skip(edge + 1).take(vertices.len() - 1).copied());
        }
        let mut corners = Vertices::new();
        for (index, &vertex) in outline.iter().enumerate() {
            let before = outline[(index + outline.len() - 1) % outline.len()];
            let after = outline[(index + 1) % outline.len()];
            let bulge_m = (vertex - before).cross(after - vertex).dot(self.normal) / before.distance(after);
            let is_straight = bulge_m.abs() <= TOLERANCE_M && (vertex - before).dot(after - vertex) > 0.0;
            if !is_straight {
                if bulge_m <= 0.0 {
                    return None;
                }
                corners.try_push(vertex).ok()?;
            }
        }
        if corners.len() >= 3 { Some(corners) } else { None }
    }
}

/// Merges triangles that share a plane and an edge into convex polygons, whatever their winding. Each triangle comes
/// with an id, and ends in exactly one polygon.
pub(super) fn merge_triangles(triangles: impl Iterator<Item = (u32, [Vec3; 3])>) -> Vec<MergedPolygon> {
    let mut keyed = Vec::new();
    for (id, [a, b, c]) in triangles {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        // The direction is arbitrary, and is chosen so that no common wall is edge-on to it.
        let is_reversed = normal.dot(Vec3::new(0.31, 0.83, 0.47)) < 0.0;
        let (normal, corners) = if is_reversed { (-normal, [a, c, b]) } else { (normal, [a, b, c]) };
        let polygon = MergedPolygon { vertices: corners.into_iter().collect(), normal, triangles: vec![id] };
        let direction = (normal * NORMAL_STEPS).round().as_ivec3().to_array();
        keyed.push(((direction, (normal.dot(a) / PLANE_STEP_M).round() as i32), polygon));
    }
    keyed.sort_by_cached_key(|&(plane, _)| plane);

    let mut merged = Vec::new();
    let mut keyed = keyed.into_iter().peekable();
    while let Some((plane, first)) = keyed.next() {
        let mut coplanar = vec![first];
        while let Some((_, polygon)) = keyed.next_if(|(other, _)| *other == plane) {
            coplanar.push(polygon);
        }
        for _ in 0..MAX_PASSES {
            if coplanar.len() == 1 || !merge_pairs(&mut coplanar) {
                break;
            }
        }
        merged.append(&mut coplanar);
    }
    merged
}

/// Merges each polygon with at most one neighbour. Returns whether any were merged.
///
/// The longest shared edges go first, which joins the two halves of a quad before anything else.
fn merge_pairs(polygons: &mut Vec<MergedPolygon>) -> bool {
    let key = |vertex: Vec3| -> VertexKey { (vertex + Vec3::ZERO).to_array().map(f32::to_bits) };
    let mut edges = HashMap::with_capacity(4 * polygons.len());
    let mut shared = Vec::new();
    for (index, polygon) in polygons.iter().enumerate() {
        for edge in 0..polygon.vertices.len() {
            let [start, end] = polygon.edge(edge);
            match edges.remove(&[key(end), key(start)]) {
                Some(other) => shared.push((start.distance(end), (index, edge), other)),
                None => _ = edges.insert([key(start), key(end)], (index, edge)),
            }
        }
    }
    shared.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut is_changed = vec![false; polygons.len()];
    for (_, (index, edge), (other, other_edge)) in shared {
        if index != other
            && !is_changed[index]
            && !is_changed[other]
            && let Some(outline) = polygons[index].union(edge, &polygons[other], other_edge)
        {
            let mut triangles = std::mem::take(&mut polygons[other].triangles);
            polygons[index].triangles.append(&mut triangles);
            polygons[index].vertices = outline;
            is_changed[index] = true;
            is_changed[other] = true;
        }
    }
    let any_merged = is_changed.contains(&true);
    polygons.retain(|polygon| !polygon.triangles.is_empty());
    any_merged
}
