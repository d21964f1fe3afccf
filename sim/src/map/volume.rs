//! A region of space that is enclosed by triangles.

use glam::{Mat3, Vec3};

use super::geometry::ShearedRay;
use super::{Bounds, Mesh, MeshError, Surface};

/// The maximum number of triangles in a leaf of the hierarchy.
const LEAF_TRIANGLES: usize = 12;
/// Boxes are grown by this much before a segment is tested against them, which covers rounding error.
const ROUNDING_M: f32 = 0.01;
/// A player's body starts this far above their feet, so a volume that ends flush with the floor does not touch it.
const FEET_CLEARANCE_M: f32 = 0.005;

/// A region of space of any shape. Its queries never allocate, and give the same result on every machine.
///
/// The surface may be concave, inside out, or made of pieces that overlap, and a box may lack one or two faces.
/// A flat surface contains no point, but a segment can still touch it.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    triangles: Vec<[Vec3; 3]>,
    /// The indices of the triangles, ordered so that each node of the hierarchy holds a contiguous range.
    order: Vec<u32>,
    /// A binary bounding volume hierarchy. The children of node `i` are `2i + 1` and `2i + 2`, and each holds
    /// half of its triangles. A `Geometry` is not used, since its grids take megabytes for one wide box.
    nodes: Vec<Bounds>,
}

impl Volume {
    /// Creates a box whose edges are `size_m` long, turned about its centre by `rotation`.
    pub fn from_box(center: Vec3, size_m: Vec3, rotation: Mat3) -> Result<Self, MeshError> {
        let mut mesh = Mesh::default();
        mesh.add_box(size_m * -0.5, size_m * 0.5, Surface(0));
        for triangle in &mut mesh.triangles {
            triangle.corners = triangle.corners.map(|corner| center + rotation * corner);
        }
        Self::from_mesh(&mesh)
    }

    /// Creates the volume that `mesh` encloses. Materials are ignored.
    pub fn from_mesh(mesh: &Mesh) -> Result<Self, MeshError> {
        mesh.validate()?;
        let corners = mesh.triangles.iter().map(|triangle| triangle.corners);
        let triangles: Vec<_> = corners.filter(|&[a, b, c]| (b - a).cross(c - a) != Vec3::ZERO).collect();
        if triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        let mut order: Vec<u32> = (0..triangles.len() as u32).collect();
        let leaves = triangles.len().div_ceil(LEAF_TRIANGLES).next_power_of_two();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves - 1];
        build(&triangles, &mut order, &mut nodes, 0);
        Ok(Self { triangles, order, nodes })
    }

    /// The smallest axis-aligned box that contains the volume.
    pub fn bounds(&self) -> Bounds {
        self.nodes[0]
    }

    /// The corners of the triangles that have any area, in the order of the mesh.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// Whether `point` is inside. A point exactly on the surface may count as inside or as outside.
    pub fn contains(&self, point: Vec3) -> bool {
        let bounds = self.bounds();
        if !(point.cmpge(bounds.min).all() && point.cmple(bounds.max).all()) {
            return false;
        }
        // Apply the non-zero winding rule along six rays and take the majority, so that a missing or flipped
        // face does not change the result.
        let outside = bounds.grown(1.0);
        let mut votes = 0;
        for axis in 0..3 {
            for side in [outside.min, outside.max] {
                let mut end = point;
                end[axis] = side[axis];
                let mut winding = 0;
                self.crossings(point, end, |_, normal| winding += if normal[axis] > 0.0 { 1 } else { -1 });
                votes += u8::from(winding != 0);
            }
        }
        votes > 3
    }

    /// Whether any part of the segment between two points is inside, or on the surface.
    pub fn touches(&self, from: Vec3, to: Vec3) -> bool {
        let mut crosses = false;
        if from != to {
            self.crossings(from, to, |_, _| crosses = true);
        }
        crosses || self.contains(from)
    }

    /// Whether the line from a player's feet to their head touches the volume anywhere on a straight move of the feet.
    pub(crate) fn touches_player(&self, from: Vec3, to: Vec3, height_m: f32) -> bool {
        let [feet, head] = [FEET_CLEARANCE_M, height_m].map(|up_m| Vec3::Y * up_m);
        let swept = [from + feet, to + feet, to + head, from + head];
        let region = Bounds::of(swept).grown(ROUNDING_M);
        if !self.bounds().touches(&region) {
            return false;
        }
        let [a, b, c, d] = swept;
        let mut touches = self.contains(a.midpoint(c));
        // Two surfaces meet only if an edge of one crosses the other. A thin bar has only its own edges to show it.
        let crosses =
            |from: Vec3, to: Vec3, face| from != to && ShearedRay::new(from, to).cross(face).is_some();
        self.triangles_near(0, &self.order, &region, &mut |face @ [p, q, r]| {
            touches = touches
                || [(a, b), (b, c), (c, d), (d, a)].into_iter().any(|(from, to)| crosses(from, to, face))
                || [(p, q), (q, r), (r, p)]
                    .into_iter()
                    .any(|(from, to)| crosses(from, to, [a, b, c]) || crosses(from, to, [a, c, d]));
        });
        touches
    }

    /// The fraction of a segment at which it last crosses the surface, or 0 if it does not cross it.
    pub(crate) fn last_crossing(&self, from: Vec3, to: Vec3) -> f32 {
        let mut last = 0.0_f32;
        self.crossings(from, to, |along, _| last = last.max(along));
        last
    }

    /// Visits each triangle that the segment crosses, with the fraction of the segment there and the normal.
    fn crossings(&self, from: Vec3, to: Vec3, mut visit: impl FnMut(f32, Vec3)) {
        let region = Bounds::of([from, to]).grown(ROUNDING_M);
        if !self.bounds().touches(&region) {
            return;
        }
        let ray = ShearedRay::new(from, to);
        self.triangles_near(0, &self.order, &region, &mut |corners| {
            if let Some((along, normal)) = ray.cross(corners) {
                visit(along, normal);
            }
        });
    }

    /// Visits the triangles of the leaves below `node` that touch `region`. `order` is the node's own range.
    fn triangles_near(&self, node: usize, order: &[u32], region: &Bounds, visit: &mut impl FnMut([Vec3; 3])) {
        if !self.nodes[node].touches(region) {
            return;
        }
        if order.len() <= LEAF_TRIANGLES {
            for &index in order {
                visit(self.triangles[index as usize]);
            }
        } else {
            let (first, second) = order.split_at(order.len() / 2);
            self.triangles_near(2 * node + 1, first, region, visit);
            self.triangles_near(2 * node + 2, second, region, visit);
        }
    }
}

/// Fills in `node` and those below it, by splitting `order` at the median of its longest axis.
fn build(triangles: &[[Vec3; 3]], order: &mut [u32], nodes: &mut [Bounds], node: usize) {
    let bounds = Bounds::of(order.iter().flat_map(|&index| triangles[index as usize]));
    nodes[node] = bounds;
    if order.len() > LEAF_TRIANGLES {
        let axis = (bounds.max - bounds.min).max_position();
        let key = |index: u32| triangles[index as usize].iter().map(|corner| corner[axis]).sum::<f32>();
        let half = order.len() / 2;
        order.select_nth_unstable_by(half, |&a, &b| key(a).total_cmp(&key(b)));
        let (first, second) = order.split_at_mut(half);
        build(triangles, first, nodes, 2 * node + 1);
        build(triangles, second, nodes, 2 * node + 2);
    }
}
