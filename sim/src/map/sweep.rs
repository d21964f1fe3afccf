//! Sweeps a sphere through the map and its movers.

use glam::Vec3;

use super::{Blocks, Bounds, Geometry, MapView, MoverId, Surface};
use crate::hitbox::{Shape, Span};
use crate::time::Moment;

/// A long sweep is made in pieces of this length, so that each looks at few triangles and keeps its precision.
const PIECE_M: f32 = 4.0;
/// This margin covers the rounding error of a box anywhere in a map.
const BOX_MARGIN_M: f32 = 0.004;
/// A sweep ends after this distance, which is more than the diagonal of the largest map.
const MAX_LENGTH_M: f32 = 32_768.0;

/// Where a swept sphere first touches a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SphereContact {
    /// The fraction of the sweep, from 0 to 1.
    pub along: f32,
    pub center: Vec3,
    pub point: Vec3,
    /// The unit vector from `point` toward `center`.
    pub normal: Vec3,
    /// How far the sphere is inside the surface. It is 0 unless the sweep starts there.
    pub depth_m: f32,
    pub surface: Surface,
    pub mover: Option<MoverId>,
}

impl SphereContact {
    /// Whether this comes first. Of two overlaps at the start, the deeper one does.
    fn precedes(&self, other: &Self) -> bool {
        (self.along, -self.depth_m) < (other.along, -other.depth_m)
    }
}

impl MapView<'_> {
    /// Returns the first contact of a sphere that moves between two points with the surfaces that block any of
    /// `blocks`, from either side. Movers are at their positions for the time `at`.
    pub(crate) fn sweep_sphere(
        &self,
        from: Vec3,
        to: Vec3,
        radius_m: f32,
        at: Moment,
        blocks: Blocks,
    ) -> Option<SphereContact> {
        let path = to - from;
        if !path.length().is_finite() {
            return None;
        }
        let pieces = (path.length() / PIECE_M).ceil().max(1.0);
        (0..pieces.min(MAX_LENGTH_M / PIECE_M) as u32).find_map(|piece| {
            let start = from + path * (piece as f32 / pieces);
            let contact = self.sweep_piece(start, path / pieces, radius_m, at, blocks)?;
            Some(SphereContact { along: (piece as f32 + contact.along) / pieces, ..contact })
        })
    }

    fn sweep_piece(
        &self,
        from: Vec3,
        path: Vec3,
        radius_m: f32,
        at: Moment,
        blocks: Blocks,
    ) -> Option<SphereContact> {
        let mut first = sweep_geometry(&self.geometry, from, path, radius_m, blocks);
        let region = Bounds::of([from, from + path]).grown(radius_m + BOX_MARGIN_M);
        for (id, mover) in self.movers_near(region) {
            let placement = self.placement(id, at);
            let [local_from, local_path] = [placement.to_local(from), placement.direction_to_local(path)];
            if let Some(contact) = sweep_geometry(&mover.geometry, local_from, local_path, radius_m, blocks)
                && first.is_none_or(|first| contact.precedes(&first))
            {
                first = Some(SphereContact {
                    center: placement.to_world(contact.center),
                    point: placement.to_world(contact.point),
                    normal: placement.direction_to_world(contact.normal),
                    mover: Some(id),
                    ..contact
                });
            }
        }
        first
    }
}

fn sweep_geometry(
    geometry: &Geometry,
    from: Vec3,
    path: Vec3,
    radius_m: f32,
    blocks: Blocks,
) -> Option<SphereContact> {
    let region = Bounds::of([from, from + path]).grown(radius_m + BOX_MARGIN_M);
    let mut first: Option<(SphereContact, [Vec3; 3])> = None;
    geometry.triangles_near_of(&region, blocks, |corners| {
        let relative = corners.map(|corner| corner - from);
        let Some(along) = sweep_triangle(relative, path, radius_m) else { return };
        let center = path * along;
        let point = nearest_on_triangle(relative, center);
        let normal = (center - point).try_normalize().unwrap_or_else(|| face_normal(relative, -path));
        let depth_m = if along == 0.0 { (radius_m - point.length()).max(0.0) } else { 0.0 };
        // A sphere that only touches a surface is free to leave it, or to slide along it.
        if depth_m <= radius_m * 1e-4 && normal.dot(path) >= 0.0 {
            return;
        }
        let [center, point] = [from + center, from + point];
        let contact =
            SphereContact { along, center, point, normal, depth_m, surface: Surface(0), mover: None };
        if first.is_none_or(|(first, _)| contact.precedes(&first)) {
            first = Some((contact, corners));
        }
    });
    let (contact, corners) = first?;
    Some(SphereContact { surface: surface_of(geometry, corners, blocks), ..contact })
}

/// The surface of the triangle with these corners, which is found by a ray through its centroid.
fn surface_of(geometry: &Geometry, corners: [Vec3; 3], blocks: Blocks) -> Surface {
    let centroid = corners.iter().sum::<Vec3>() / 3.0;
    let depth = face_normal(corners, Vec3::Y) * BOX_MARGIN_M;
    let is_same = |triangle: u32| geometry.triangle(triangle) == corners;
    let triangle = geometry.find_triangle(centroid - depth, centroid + depth, blocks, is_same);
    triangle.map_or(Surface(0), |triangle| geometry.surface_of(triangle))
}

/// The triangle's unit normal on the side of `toward`.
fn face_normal([a, b, c]: [Vec3; 3], toward: Vec3) -> Vec3 {
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
    if normal.dot(toward) < 0.0 { -normal } else { normal }
}

/// Whether `point` is over the triangle's face.
fn is_over([a, b, c]: [Vec3; 3], point: Vec3) -> bool {
    let normal = (b - a).cross(c - a);
    [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| (to - from).cross(point - from).dot(normal) >= 0.0)
}

/// The fraction of `path` at which a sphere that starts at the origin first touches a triangle.
fn sweep_triangle(corners @ [a, b, c]: [Vec3; 3], path: Vec3, radius_m: f32) -> Option<f32> {
    let normal = face_normal(corners, -a);
    let gap_m = -a.dot(normal) - radius_m;
    let approach_m = -path.dot(normal);
    if gap_m > approach_m.max(0.0) {
        return None;
    }
    let on_plane = if gap_m > 0.0 { gap_m / approach_m } else { 0.0 };
    if is_over(corners, path * on_plane) {
        return Some(on_plane);
    }
    let edges = [[a, b], [b, c], [c, a]].map(|[a, b]| Shape::Capsule { a, b, radius_m });
    edges.iter().filter_map(|edge| entry(edge, Vec3::ZERO, path)).min_by(f32::total_cmp)
}

/// The fraction of the segment at which it enters `shape`, or 0 if it starts inside.
fn entry(shape: &Shape, from: Vec3, path: Vec3) -> Option<f32> {
    let span = Span::of_shape(shape, from, path).filter(|span| span.exit >= 0.0 && span.enter <= 1.0)?;
    Some(span.enter.max(0.0))
}

fn nearest_on_segment(a: Vec3, b: Vec3, point: Vec3) -> Vec3 {
    a + (b - a) * ((point - a).dot(b - a) / (b - a).length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

fn nearest_on_triangle(corners @ [a, b, c]: [Vec3; 3], point: Vec3) -> Vec3 {
    if is_over(corners, point) {
        let normal = face_normal(corners, point - a);
        return point - normal * (point - a).dot(normal);
    }
    let on_edges = [[a, b], [b, c], [c, a]].map(|[from, to]| nearest_on_segment(from, to, point));
    let distance = |candidate: &Vec3| candidate.distance_squared(point);
    on_edges.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(a)
}

impl Shape {
    /// The point of the solid shape that is nearest to `point`.
    pub(crate) fn nearest_to(&self, point: Vec3) -> Vec3 {
        match *self {
            Self::Sphere { center, radius_m } => center + (point - center).clamp_length_max(radius_m),
            Self::Capsule { a, b, radius_m } => {
                Self::Sphere { center: nearest_on_segment(a, b, point), radius_m }.nearest_to(point)
            }
            Self::Box { center, axes, half_m } => {
                center + axes * (axes.transpose() * (point - center)).clamp(-half_m, half_m)
            }
        }
    }

    /// The fraction of `path` at which a sphere that starts at `from` first touches the shape.
    pub(crate) fn sweep_sphere(&self, from: Vec3, path: Vec3, sphere_m: f32) -> Option<f32> {
        match *self {
            Self::Sphere { center, radius_m } => {
                entry(&Self::Sphere { center, radius_m: radius_m + sphere_m }, from, path)
            }
            Self::Capsule { a, b, radius_m } => {
                entry(&Self::Capsule { a, b, radius_m: radius_m + sphere_m }, from, path)
            }
            // A box that is grown by a sphere is three boxes and a capsule for each edge.
            Self::Box { center, axes, half_m } => {
                let parts = (0..3).flat_map(|axis| {
                    let [along, u, v] =
                        [0, 1, 2].map(|next| (axis + next) % 3).map(|at| axes.col(at) * half_m[at]);
                    let edges = [u + v, u - v, v - u, -u - v].map(|out| Self::Capsule {
                        a: center + out - along,
                        b: center + out + along,
                        radius_m: sphere_m,
                    });
                    edges.into_iter().chain([Self::Box {
                        center,
                        axes,
                        half_m: half_m + Vec3::AXES[axis] * sphere_m,
                    }])
                });
                parts.filter_map(|part| entry(&part, from, path)).min_by(f32::total_cmp)
            }
        }
    }
}
