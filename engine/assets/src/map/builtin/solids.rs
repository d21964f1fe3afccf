//! Builds closed solids in a local coordinate frame.

use std::ops::Range;

use glam::{Vec2, Vec3};
use tickshot_sim::map::{Bounds, Mesh, Surface, Triangle};

use crate::map::MoverSettings;
use crate::map::scene::MovingPart;

const SQUARE: [Vec2; 4] = [Vec2::ONE, Vec2::new(-1.0, 1.0), Vec2::NEG_ONE, Vec2::new(1.0, -1.0)];

/// The fixed geometry and the movers that have been built so far.
#[derive(Default)]
pub(super) struct MapMeshes {
    pub fixed: Mesh,
    pub movers: Vec<MovingPart>,
}

/// Adds solids to the map in a local frame, which has a position and a horizontal heading.
pub(super) struct SolidBuilder<'a> {
    meshes: &'a mut MapMeshes,
    centre: Vec2,
    /// The direction of the local X axis in the ground plane.
    heading: Vec2,
    /// The height of the local origin.
    height_m: f32,
}

/// The box that spans these ranges.
pub(super) fn span(x: Range<f32>, y: Range<f32>, z: Range<f32>) -> Bounds {
    Bounds::of([Vec3::new(x.start, y.start, z.start), Vec3::new(x.end, y.end, z.end)])
}

/// The range of this `width` with its middle at `centre`.
pub(super) fn around(centre: f32, width: f32) -> Range<f32> {
    centre - width / 2.0..centre + width / 2.0
}

impl<'a> SolidBuilder<'a> {
    pub fn new(meshes: &'a mut MapMeshes, centre: Vec2, heading: Vec2) -> Self {
        Self { meshes, centre, heading, height_m: 0.0 }
    }

    /// Returns a builder for a nested frame, which is at `centre` and has its X axis along `heading`.
    pub fn child(&mut self, centre: Vec2, heading: Vec2) -> SolidBuilder<'_> {
        SolidBuilder {
            meshes: self.meshes,
            centre: self.centre + self.heading.rotate(centre),
            heading: self.heading.rotate(heading),
            height_m: self.height_m,
        }
    }

    /// Returns a builder for a frame that is `height_m` above this one.
    pub fn raised(&mut self, height_m: f32) -> SolidBuilder<'_> {
        SolidBuilder { meshes: self.meshes, height_m: self.height_m + height_m, ..*self }
    }

    pub fn block(&mut self, block: Bounds, surface: Surface) {
        self.block_with_holes(block, &[], surface);
    }

    /// Adds a box with `holes` cut out of it, as one solid with no internal faces.
    pub fn block_with_holes(&mut self, block: Bounds, holes: &[Bounds], surface: Surface) {
        // The holes' sides cut the block into cells, each wholly solid or wholly empty.
        let cuts = [0, 1, 2].map(|axis| {
            let sides = holes.iter().chain([&block]).flat_map(|bounds| [bounds.min[axis], bounds.max[axis]]);
            let mut cuts: Vec<f32> = sides.map(|side| side.clamp(block.min[axis], block.max[axis])).collect();
            cuts.sort_by(f32::total_cmp);
            cuts.dedup();
            cuts
        });
        let corner = |cell: [usize; 3]| {
            Some(Vec3::new(*cuts[0].get(cell[0])?, *cuts[1].get(cell[1])?, *cuts[2].get(cell[2])?))
        };
        let solid = |cell: [usize; 3]| {
            let min = corner(cell)?;
            let max = corner(cell.map(|index| index + 1))?;
            let middle = Bounds::of([min.midpoint(max)]);
            (!holes.iter().any(|hole| hole.touches(&middle))).then_some((min, max))
        };
        let [xs, ys, zs] = cuts.each_ref().map(Vec::len);
        let mut mesh = Mesh::default();
        for cell in (0..xs * ys * zs).map(|index| [index % xs, index / xs % ys, index / xs / ys]) {
            let Some((min, max)) = solid(cell) else { continue };
            for (axis, step) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, -1), (axis, 1)]) {
                let mut neighbour = cell;
                neighbour[axis] = cell[axis].wrapping_add_signed(step);
                if solid(neighbour).is_none() {
                    mesh.add_quad(
                        if step > 0 {
                            face(max, min, axis, [0, 1, 3, 2])
                        } else {
                            face(min, max, axis, [0, 2, 3, 1])
                        },
                        surface,
                    );
                }
            }
        }
        self.add(mesh);
    }

    /// Adds a prism along `x`. Its cross-section is the convex `outline` of `(y, z)` points, anticlockwise as seen
    /// from +X.
    pub fn prism(&mut self, x: Range<f32>, outline: &[[f32; 2]], surface: Surface) {
        let [near, far] = [x.start, x.end].map(|x| {
            move |index: usize| {
                let [y, z] = outline[index % outline.len()];
                Vec3::new(x, y, z)
            }
        });
        let mut mesh = Mesh::default();
        for index in 0..outline.len() {
            mesh.add_quad([near(index), near(index + 1), far(index + 1), far(index)], surface);
        }
        let ends = (2..outline.len())
            .flat_map(|index| [[0, index, index - 1].map(near), [0, index - 1, index].map(far)]);
        mesh.triangles.extend(ends.map(|corners| Triangle { corners, surface }));
        self.add(mesh);
    }

    /// Adds a bar of square section between two points.
    pub fn bar(&mut self, from: Vec3, to: Vec3, width_m: f32, surface: Surface) {
        let half_m = width_m / 2.0;
        let profile = [[0.0, half_m], [from.distance(to), half_m]];
        self.sweep(from, (to - from).normalize(), &SQUARE, &profile, surface);
    }

    /// Adds a twelve-sided solid of revolution about the unit vector `axis`. Each entry of `profile` is a distance
    /// along the axis from `origin`, and the radius there.
    pub fn lathe(&mut self, origin: Vec3, axis: Vec3, profile: &[[f32; 2]], surface: Surface) {
        let quadrant = [Vec2::X, Vec2::new(0.866_025_4, 0.5), Vec2::new(0.5, 0.866_025_4)];
        let circle =
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|turn| quadrant.map(|at| turn.rotate(at)));
        self.sweep(origin, axis, circle.as_flattened(), profile, surface);
    }

    /// Sweeps a convex, anticlockwise `section` along `axis`, scaled as `profile` says, and caps both ends.
    fn sweep(&mut self, origin: Vec3, axis: Vec3, section: &[Vec2], profile: &[[f32; 2]], surface: Surface) {
        let across = Vec3::Y.cross(axis).try_normalize().unwrap_or(Vec3::X);
        let up = axis.cross(across);
        let point = |ring: usize, index: usize| {
            let [along_m, scale_m] = profile[ring];
            let at = section[index % section.len()] * scale_m;
            origin + axis * along_m + across * at.x + up * at.y
        };
        let mut mesh = Mesh::default();
        let last = profile.len() - 1;
        for (ring, index) in (0..last).flat_map(|ring| (0..section.len()).map(move |index| (ring, index))) {
            let quad = [(ring, index), (ring, index + 1), (ring + 1, index + 1), (ring + 1, index)];
            mesh.add_quad(quad.map(|(ring, index)| point(ring, index)), surface);
        }
        for index in 2..section.len() {
            for (ring, fan) in [(0, [0, index, index - 1]), (last, [0, index - 1, index])] {
                mesh.triangles.push(Triangle { corners: fan.map(|index| point(ring, index)), surface });
            }
        }
        self.add(mesh);
    }

    /// Adds a box that moves as `settings` describe, with its travel and its hinge in the local frame. A number is appended to
    /// its name.
    pub fn mover(&mut self, block: Bounds, surface: Surface, mut settings: MoverSettings) {
        let mut mover_meshes = MapMeshes::default();
        SolidBuilder { meshes: &mut mover_meshes, ..*self }.block(block, surface);
        let same_name =
            self.meshes.movers.iter().filter(|mover| mover.settings.name.starts_with(&settings.name));
        settings.name = format!("{}_{}", settings.name, same_name.count() + 1);
        settings.travel_m = self.rotate(settings.travel_m);
        settings.hinge_m = settings.hinge_m.map(|point| self.to_world(point));
        self.meshes.movers.push(MovingPart { mesh: mover_meshes.fixed, ..MovingPart::new(settings) });
    }

    fn add(&mut self, mut mesh: Mesh) {
        for corner in mesh.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
            *corner = self.to_world(*corner);
        }
        self.meshes.fixed.triangles.append(&mut mesh.triangles);
    }

    fn to_world(&self, point: Vec3) -> Vec3 {
        Vec3::new(self.centre.x, self.height_m, self.centre.y) + self.rotate(point)
    }

    fn rotate(&self, vector: Vec3) -> Vec3 {
        let on_ground = self.heading.rotate(Vec2::new(vector.x, vector.z));
        Vec3::new(on_ground.x, vector.y, on_ground.y)
    }
}

/// Returns a face of the box between the corners `own` and `opposite`. The face is perpendicular to `axis` and
/// contains `own`. The two bits of each entry in `order` select which of the other axes take the opposite corner's
/// value.
fn face(own: Vec3, opposite: Vec3, axis: usize, order: [usize; 4]) -> [Vec3; 4] {
    order.map(|bits| {
        let mut corner = own;
        for offset in [1, 2].into_iter().filter(|offset| bits & offset != 0) {
            corner[(axis + offset) % 3] = opposite[(axis + offset) % 3];
        }
        corner
    })
}
