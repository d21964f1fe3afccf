//! Improves a hitbox by comparing its silhouette with its limb's, from many sides.
//!
//! A fit to the limb's widths covers the gaps of a concave limb, such as the one between a hand's thumb and fingers.
//! This search trades the mesh that is missed against the hitbox that overhangs.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::format::ShapeKind;

/// The number of sides from which a limb is seen.
const VIEWS: usize = 16;
/// A pixel holds at least this many samples of a surface that it sees from both sides.
const MIN_POINTS_PER_PIXEL: f64 = 5.0;
/// A large limb's samples are thinned to about this many.
const MAX_POINTS: usize = 1_200;
/// Beyond these fractions, missed mesh and overhang cost much more. They leave a margin for animation below the
/// default limits of `tickshot rig`.
const MISSED_TARGET: f64 = 0.12;
const OVERHANG_TARGET: f64 = 0.17;
/// The costs, relative to missed mesh, of overhang, of hitbox that is off its own limb, and of exceeding a target.
const OVERHANG_WEIGHT: f64 = 0.4;
const OFF_LIMB_WEIGHT: f64 = 0.05;
const EXCESS_WEIGHT: f64 = 3.0;
/// The search's step lengths, as fractions of the hitbox's mean half-size.
const STEPS: [f64; 4] = [0.24, 0.12, 0.06, 0.03];
const MAX_PASSES_PER_STEP: usize = 4;

/// A sphere, capsule or box, in a form that a search can vary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Primitive {
    pub kind: ShapeKind,
    pub center: DVec3,
    pub axes: DMat3,
    /// A box's half-sizes. For a sphere or capsule, X is the radius. For a capsule, Y is half the length of its
    /// axis, which lies along the first of `axes`.
    pub sizes: DVec3,
}

/// A limb as seen from one side.
struct View {
    to_view: DMat3,
    /// The centre and the area of the limb's part of each pixel.
    pixels: Vec<(DVec2, f64)>,
}

/// A limb as seen from many sides.
pub(super) struct Silhouettes {
    limb: Vec<View>,
    /// The same views with the nearby parts of the adjoining limbs added. A hitbox that covers those does not overhang.
    with_neighbours: Vec<View>,
}

/// The samples of a limb in one pose.
pub(super) struct Cloud {
    pub limb: Vec<DVec3>,
    pub neighbours: Vec<DVec3>,
}

/// Yields `count` directions along a golden-angle spiral over a hemisphere.
pub(super) fn directions(count: usize) -> impl Iterator<Item = DVec3> {
    (0..count).map(move |step| {
        let y = (step as f64 + 0.5) / count as f64;
        DQuat::from_rotation_y(2.399_963_229_7 * step as f64) * DVec3::new((1.0 - y * y).sqrt(), y, 0.0)
    })
}

impl Silhouettes {
    /// Each sample stands for an area of `point_m2`. The `clouds` take turns among the views.
    pub fn new(clouds: &[Cloud], point_m2: f64) -> Self {
        let view = |direction: DVec3, limb: &[DVec3], neighbours: &[DVec3]| {
            let to_view = DMat3::from_quat(DQuat::from_rotation_arc(direction, DVec3::Z));
            let thinning = (limb.len() / MAX_POINTS).max(1);
            let pixel_m2 = point_m2 * thinning as f64 * MIN_POINTS_PER_PIXEL / 2.0;
            let pixel_m = pixel_m2.sqrt();
            let in_cell = |point: &DVec3| {
                let position = (to_view * *point).xy();
                ((position / pixel_m).round().to_array().map(|at| at as i32), position)
            };
            let mut samples: Vec<_> = limb.iter().chain(neighbours).step_by(thinning).map(in_cell).collect();
            samples.sort_by_key(|(cell, _)| *cell);
            let cells: Vec<_> = samples.chunk_by(|a, b| a.0 == b.0).collect();
            let is_covered =
                |cell: [i32; 2]| cells.binary_search_by_key(&cell, |samples| samples[0].0).is_ok();
            let pixel = |samples: &&[([i32; 2], DVec2)]| {
                let [x, y] = samples[0].0;
                let mut around = (0..9).map(|at| [x.wrapping_add(at % 3 - 1), y.wrapping_add(at / 3 - 1)]);
                // The limb's edge passes through the other pixels, and on average the limb fills half of each.
                let fill = if around.all(is_covered) { 1.0 } else { 0.5 };
                let center =
                    samples.iter().map(|(_, position)| *position).sum::<DVec2>() / samples.len() as f64;
                (center, fill * pixel_m2)
            };
            View { to_view, pixels: cells.iter().map(pixel).collect() }
        };
        let sides = || directions(VIEWS).zip(clouds.iter().cycle());
        Self {
            limb: sides().map(|(direction, cloud)| view(direction, &cloud.limb, &[])).collect(),
            with_neighbours: sides()
                .map(|(direction, cloud)| view(direction, &cloud.limb, &cloud.neighbours))
                .collect(),
        }
    }

    /// Returns the number of pixels in all the views.
    pub fn pixel_count(&self) -> usize {
        self.limb.iter().map(|view| view.pixels.len()).sum()
    }

    /// Returns how badly `primitive` matches the limb. A small cost is about the fraction of the limb that it misses.
    pub fn cost(&self, primitive: &Primitive) -> f64 {
        let mut limb_m2 = 0.0;
        let mut hitbox_m2 = 0.0;
        let mut shared_m2 = 0.0;
        let mut on_body_m2 = 0.0;
        for (view, with_neighbours) in self.limb.iter().zip(&self.with_neighbours) {
            on_body_m2 += primitive.cover(with_neighbours).1;
            let (area_m2, covered_m2) = primitive.cover(view);
            limb_m2 += view.pixels.iter().map(|(_, area_m2)| area_m2).sum::<f64>();
            hitbox_m2 += area_m2;
            shared_m2 += covered_m2;
        }
        let missed = 1.0 - shared_m2 / limb_m2;
        let off_limb = (1.0 - shared_m2 / hitbox_m2).max(0.0);
        let overhang = (1.0 - on_body_m2 / hitbox_m2).max(0.0);
        let excess = (missed - MISSED_TARGET).max(0.0) + (overhang - OVERHANG_TARGET).max(0.0);
        missed + OVERHANG_WEIGHT * overhang + OFF_LIMB_WEIGHT * off_limb + EXCESS_WEIGHT * excess
    }

    /// Moves, resizes and turns `best` for as long as that lowers its cost. Returns that cost and the result.
    pub fn refine(&self, mut best: Primitive) -> (f64, Primitive) {
        let mut best_cost = self.cost(&best);
        for step in STEPS {
            for _ in 0..MAX_PASSES_PER_STEP {
                let cost_before = best_cost;
                for parameter in 0..15 {
                    for candidate in
                        [step, -step].map(|step| best.varied(parameter, step)).into_iter().flatten()
                    {
                        let cost = self.cost(&candidate);
                        if cost < best_cost {
                            best_cost = cost;
                            best = candidate;
                            break;
                        }
                    }
                }
                if best_cost > cost_before - 1e-3 {
                    break;
                }
            }
        }
        (best_cost, best)
    }
}

impl View {
    /// Returns the area of the pixels for whose offset from `origin` the function `is_inside` is true.
    fn area_m2(&self, origin: DVec2, is_inside: impl Fn(&DVec2) -> bool) -> f64 {
        self.pixels
            .iter()
            .filter(|(center, _)| is_inside(&(*center - origin)))
            .map(|(_, area_m2)| area_m2)
            .sum()
    }
}

impl Primitive {
    /// Changes one of three positions, three sizes, three angles and a box's six faces, if this kind of primitive has
    /// that parameter.
    fn varied(mut self, parameter: usize, step: f64) -> Option<Self> {
        let (size_count, first_turning_axis) = match self.kind {
            ShapeKind::Sphere => (1, 3),
            ShapeKind::Capsule => (2, 1),
            ShapeKind::Box => (3, 0),
        };
        let step_m = step * self.sizes.element_sum() / size_count as f64;
        let axis = parameter % 3;
        match parameter / 3 {
            0 => self.center += self.axes.col(axis) * step_m,
            1 if axis < size_count => self.sizes[axis] = (self.sizes[axis] + step_m / 2.0).max(0.0),
            2 if axis >= first_turning_axis => {
                self.axes *= DMat3::from_axis_angle(DVec3::AXES[axis], step);
            }
            group @ (3 | 4) if self.kind == ShapeKind::Box => {
                let side = if group == 3 { 1.0 } else { -1.0 };
                self.sizes[axis] = (self.sizes[axis] + step_m / 2.0).max(0.0);
                self.center += self.axes.col(axis) * side * step_m / 2.0;
            }
            _ => return None,
        }
        Some(self)
    }

    /// Returns the area of the primitive's silhouette in `view`, and the area of the limb that lies within it.
    fn cover(&self, view: &View) -> (f64, f64) {
        let center = (view.to_view * self.center).xy();
        let axes = view.to_view * self.axes;
        if self.kind == ShapeKind::Box {
            // The silhouette has a pair of parallel sides along each of the three edge directions.
            let [a, b, c] = [0, 1, 2].map(|axis| axes.col(axis).xy() * self.sizes[axis]);
            let [ab, bc, ca] = [a.perp_dot(b), b.perp_dot(c), c.perp_dot(a)].map(f64::abs);
            let is_inside = |offset: &DVec2| {
                a.perp_dot(*offset).abs() <= ab + ca
                    && b.perp_dot(*offset).abs() <= ab + bc
                    && c.perp_dot(*offset).abs() <= bc + ca
            };
            return (4.0 * (ab + bc + ca), view.area_m2(center, is_inside));
        }
        let radius_m = self.sizes.x;
        let along = axes.x_axis.xy().normalize_or(DVec2::X);
        let half_m = axes.x_axis.xy().length() * self.sizes.y;
        let is_inside = |offset: &DVec2| {
            let beyond_m = (along.dot(*offset).abs() - half_m).max(0.0);
            DVec2::new(beyond_m, along.perp_dot(*offset)).length_squared() <= radius_m * radius_m
        };
        (radius_m * (4.0 * half_m + PI * radius_m), view.area_m2(center, is_inside))
    }
}
