//! Groups triangles into the objects that they bound, and decides which of those enclose a volume.
//!
//! Bullets pair the face by which they enter a solid with the one by which they leave. Pairing only within a
//! shell keeps two unrelated sheets from passing for one thick wall. Shells come from shape alone, so a block
//! may have a different texture on each face.

mod components;
mod edges;
mod merging;
mod shape;
mod vertex_table;
mod welding;

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use self::components::Components;
use self::edges::{Groups, HalfEdge, IndexedMesh};
use self::merging::Summaries;
pub(crate) use self::shape::ShellBox;
use self::shape::{ComponentShape, MIN_BUILDING_M};
use super::Geometry;
use crate::map::{MAX_MOVERS, MAX_TRIANGLES, MoverId, Triangle};

/// The maximum thickness of a solid whose two faces could equally be the two sides of a room or of a hollow
/// building.
pub(crate) const AMBIGUOUS_THICKNESS_M: f32 = 1.0;
/// The maximum thickness of any other solid.
pub(crate) const MAX_THICKNESS_M: f32 = 1_000.0;

const TRIANGLE_BITS: u32 = MAX_TRIANGLES.ilog2() + 1;
const KIND_SHIFT: u32 = 29;
const _: () = assert!(MAX_MOVERS < 1 << (KIND_SHIFT - TRIANGLE_BITS));

/// What a shell encloses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShellKind {
    /// It encloses too little to be a solid. It is a sheet, a fence, or a few faces of something.
    Sheet,
    /// It has no boundary, and its faces look outward.
    Closed,
    /// It is a level, a terrain, a room, or a concave solid that lacks some faces. What lies between a front
    /// face and a back face is solid.
    Open,
    /// It is one solid object that lacks some faces. It has a [`ShellBox`].
    Incomplete,
    /// It is a solid so thin that rounding may have merged or swapped its two sides.
    Thin,
    /// It is a building whose walls are single sheets, as a doorway or a window shows.
    Hollow,
}

/// Identifies the object that a triangle belongs to. Its bits hold its kind, its mover, and the index of its
/// first triangle.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Shell(u32);

impl Shell {
    fn new(root: u32, kind: ShellKind) -> Self {
        Self((kind as u32) << KIND_SHIFT | root)
    }

    pub fn kind(self) -> ShellKind {
        match self.0 >> KIND_SHIFT {
            1 => ShellKind::Closed,
            2 => ShellKind::Open,
            3 => ShellKind::Incomplete,
            4 => ShellKind::Thin,
            5 => ShellKind::Hollow,
            _ => ShellKind::Sheet,
        }
    }

    /// A mover's shell, made distinct from those of the map and of other movers.
    pub fn of_mover(self, mover: MoverId) -> Self {
        Self(self.0 | (u32::from(mover.0) + 1) << TRIANGLE_BITS)
    }

    /// The mover that it belongs to, if any.
    pub fn mover(self) -> Option<MoverId> {
        let number = (self.0 % (1 << KIND_SHIFT)) >> TRIANGLE_BITS;
        number.checked_sub(1).map(|id| MoverId(id as u8))
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    fn root(self) -> u32 {
        self.0 % (1 << TRIANGLE_BITS)
    }
}

/// The bounding boxes of a mesh's incomplete solids, sorted by each shell's first triangle.
#[derive(Clone, Debug, Default)]
pub(super) struct ShellBoxes(Vec<(u32, ShellBox)>);

impl ShellBoxes {
    pub fn get(&self, shell: Shell) -> Option<&ShellBox> {
        let index = self.0.binary_search_by_key(&shell.root(), |&(root, _)| root).ok()?;
        Some(&self.0[index].1)
    }
}

/// Sets the shell of each of `triangles`, which are those of `geometry` that meet bullets, and the bounding boxes
/// of incomplete shells. `positions` maps an index in the list that the BVH was built from to one in `triangles`.
pub(super) fn assign(geometry: &mut Geometry, triangles: &[Triangle], positions: &[u32]) {
    geometry.shell_boxes = ShellBoxes::default();
    let (mesh, edges) = IndexedMesh::new(triangles);
    let Components { roots, mut flipped, boundaries } = components::find(&mesh, edges);
    let members_by_root = Groups::new(triangles.len(), roots.iter().copied().zip(0..));
    let mut collapsed_sides = collapsed_sides(geometry);

    // Only the entry for each component's first triangle is used.
    let mut shells = vec![Shell::default(); triangles.len()];
    let mut summaries = Summaries::default();
    let mut component = Vec::new();
    for (members, root) in members_by_root.iter().zip(0..) {
        if members.is_empty() {
            continue;
        }
        orient(triangles, members, &mut flipped, &mut component);
        let boundary = boundaries.get(root as usize);
        let shape = ComponentShape::new(&component);
        let is_thin = is_thin_solid(&shape, &component, &mut collapsed_sides);
        let kind = if is_thin { ShellKind::Thin } else { classify(&shape, boundary, &mesh) };
        shells[root as usize] = Shell::new(root, kind);
        if kind == ShellKind::Incomplete {
            geometry.shell_boxes.0.push((root, shape.bounding_box(boundary, &mesh)));
        }
        summaries.add(root, kind, &shape);
    }
    geometry.bvh.set_shells(|source| {
        let triangle = positions[source] as usize;
        (shells[roots[triangle] as usize], flipped[triangle])
    });

    let faces_of = |root: u32| {
        let members = members_by_root.get(root as usize).iter().map(|&index| index as usize);
        members.map(|index| wound(triangles[index], flipped[index])).collect()
    };
    if let Some(is_inside_out) = merging::merge(geometry, summaries, &mut shells, faces_of) {
        geometry.bvh.set_shells(|source| {
            let triangle = positions[source] as usize;
            let root = roots[triangle] as usize;
            (shells[root], flipped[triangle] != is_inside_out[root])
        });
    }
}

/// Fills `component` with the triangles of `members`, all wound in the direction that most of their area has.
fn orient(triangles: &[Triangle], members: &[u32], flipped: &mut [bool], component: &mut Vec<Triangle>) {
    let indices = members.iter().map(|&index| index as usize);
    let flipped_m2 = |index: usize| {
        let area_m2 = area_vector(&triangles[index]).length();
        if flipped[index] { area_m2 } else { -area_m2 }
    };
    let is_mostly_flipped =
        indices.clone().any(|index| flipped[index]) && indices.clone().map(flipped_m2).sum::<f64>() > 0.0;
    component.clear();
    for index in indices {
        flipped[index] ^= is_mostly_flipped;
        component.push(wound(triangles[index], flipped[index]));
    }
}

fn wound(mut triangle: Triangle, is_flipped: bool) -> Triangle {
    if is_flipped {
        triangle.corners.reverse();
    }
    triangle
}

fn classify(shape: &ComponentShape, boundary: &[HalfEdge], mesh: &IndexedMesh) -> ShellKind {
    if shape.is_flat {
        return ShellKind::Sheet;
    }
    if boundary.is_empty() {
        let looks_outward = shape.mean_thickness_m() > tolerance_m(shape.bounds.min) / 4.0;
        return if looks_outward { ShellKind::Closed } else { ShellKind::Open };
    }
    match shape.object_centre() {
        None => ShellKind::Open,
        // A pillar or a beam can have gaps that look like a doorway, but there is no room inside it.
        Some(_) if shape.has_doorway(boundary, mesh) => {
            if shape.is_locally_solid(MIN_BUILDING_M) {
                ShellKind::Open
            } else {
                ShellKind::Hollow
            }
        }
        Some(centre) if shape.surrounds(centre) => ShellKind::Incomplete,
        Some(_) if shape.is_locally_solid(MAX_THICKNESS_M) => ShellKind::Open,
        Some(_) => ShellKind::Sheet,
    }
}

/// The length of a triangle that is part of a thin solid's side, which has one very short edge; otherwise 0.
fn side_length_m(&Triangle { corners: [a, b, c], .. }: &Triangle) -> f32 {
    let edges_m = Vec3::new(a.distance(b), b.distance(c), c.distance(a));
    if edges_m.min_element() <= tolerance_m(a) { edges_m.max_element() } else { 0.0 }
}

/// The length of the sides that have lost all their area, by the position of their first corner.
fn collapsed_sides(geometry: &Geometry) -> HashMap<[u32; 3], f32> {
    let mut lengths_m = HashMap::new();
    for triangle in geometry.degenerate.iter().filter(|triangle| geometry.meets_bullets(triangle)) {
        *lengths_m.entry(position_key(triangle.corners[0])).or_default() += side_length_m(triangle);
    }
    lengths_m
}

/// Distinguishes a very thin solid from a double-sided sheet. Only the solid has faces around its edge.
fn is_thin_solid(
    shape: &ComponentShape,
    component: &[Triangle],
    collapsed_sides: &mut HashMap<[u32; 3], f32>,
) -> bool {
    if component.len() < 2 || shape.mean_thickness_m().abs() > tolerance_m(shape.bounds.min) {
        return false;
    }
    let mut sides_m = 0.0;
    for triangle in component {
        sides_m += side_length_m(triangle);
        for corner in triangle.corners {
            sides_m += collapsed_sides.remove(&position_key(corner)).unwrap_or(0.0);
        }
    }
    f64::from(sides_m) >= 2.0 * shape.area_m2.sqrt()
}

/// Vertices this close to each other are the same vertex. It allows for rounding far from the origin.
fn tolerance_m(near: Vec3) -> f32 {
    0.002 + 4.0 * f32::EPSILON * near.abs().max_element()
}

fn position_key(position: Vec3) -> [u32; 3] {
    // Adding zero turns -0 into 0.
    (position + 0.0).to_array().map(f32::to_bits)
}

/// The triangle's normal, scaled to its area.
fn area_vector(triangle: &Triangle) -> DVec3 {
    let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a) / 2.0
}

fn unit_normal(triangle: &Triangle) -> Vec3 {
    area_vector(triangle).normalize_or(DVec3::Y).as_vec3()
}
