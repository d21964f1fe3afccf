//! Fits hitboxes to a model's mesh.
//!
//! Only a limb's silhouette decides whether a shot hits it. Each primitive is therefore fitted, by least squares,
//! to the limb's width in many directions. Hidden surfaces and the density of the mesh do not affect the result.
//! If that fit is poor, it is improved against the silhouettes themselves.

use glam::{DMat3, DQuat, DVec2, DVec3};
use tickshot_sim::invalid::Invalid;

use super::format::{HitboxEntry, ShapeKind};
use super::hitboxes::{self, limb_of};
use super::rounded;
use super::silhouette::{Cloud, Primitive, Silhouettes, directions};
use super::skeleton::{Skeleton, SkeletonPose, degrees_from_rotation};
use super::surface::SurfaceSamples;
use super::symmetry::{self, mirrored};
use crate::names;

/// The number of directions in which a limb's width is measured.
const DIRECTIONS: usize = 96;
/// A limb's widths are measured on about this many of its points.
const WIDTH_POINTS: usize = 1_000;
/// A fit whose [`Silhouettes::cost`] is below this is not improved.
const GOOD_COST: f64 = 0.12;
/// An improved fit is used only if it lowers the cost by this much, and likewise a more expensive primitive.
const MIN_COST_GAIN: f64 = 0.02;
/// Silhouettes with fewer pixels than this in all are too coarse to improve a fit.
const MIN_PIXELS: usize = 200;
/// Two limbs are mirror images if their outlines differ by no more than this on average.
const MAX_ASYMMETRY_M: f64 = 0.01;
/// A more expensive primitive is used only if its error is below this fraction of a cheaper one's.
const MAX_ERROR_RATIO: f64 = 0.8;
const MIN_SIZE_M: f64 = 0.01;

/// Fills in the shape and sizes that each entry leaves out. If the mesh of a left limb mirrors that of the right
/// one, so do their hitboxes.
pub(super) fn fit(
    entries: &mut [HitboxEntry],
    surface: &SurfaceSamples,
    skeleton: &Skeleton,
    poses: &[SkeletonPose],
) -> Result<(), Invalid> {
    let bones = hitboxes::bones_of(entries, skeleton)?;
    let opposites = symmetry::opposite_bones(skeleton);
    let owners: Vec<_> =
        (0..skeleton.len()).map(|bone| limb_of(skeleton, &bones, bone).map(|limb| bones[limb])).collect();
    // No hitbox is encouraged to grow into the head, where it would take shots that are meant for the head.
    let head = entries.iter().position(|entry| names::fold(&entry.name) == "head").map(|limb| bones[limb]);
    let parent_limb = |bone: usize| owners[skeleton.parents[bone]?];
    // This gives the points of the limb on `bone`, or of the limbs that adjoin it, as they move relative to `bone`.
    let limb_points = |pose: &SkeletonPose, bone: usize, adjoining: bool| -> Vec<DVec3> {
        let to_rest = pose.0[bone].inverse();
        let is_wanted = |owner: usize| {
            if adjoining {
                Some(owner) != head && (parent_limb(bone) == Some(owner) || parent_limb(owner) == Some(bone))
            } else {
                owner == bone
            }
        };
        let own = surface.points.iter().filter(|(_, moved_by)| owners[*moved_by].is_some_and(is_wanted));
        own.map(|&(point, moved_by)| {
            let posed = to_rest.transform_point3(pose.0[moved_by].transform_point3(point));
            if posed.is_finite() { posed } else { point }
        })
        .collect()
    };
    let points_in = |pose: &SkeletonPose, bone: usize| limb_points(pose, bone, false);
    let at_rest = skeleton.at_rest();
    let mut fits: Vec<(usize, Vec<ShapeKind>, HitboxEntry)> = Vec::new();
    for (entry, &bone) in entries.iter_mut().zip(&bones) {
        if hitboxes::shape_of(entry, DVec3::ZERO).is_ok() {
            continue;
        }
        let points = points_in(&at_rest, bone);
        if points.is_empty() {
            let cause =
                "moves none of the mesh, so there is nothing to fit; give the hitbox's shape and sizes";
            return Err(Invalid::new(format!("hitboxes.{}.bone", entry.name), cause));
        }
        let kinds: &[_] = match (entry.kind(), entry.radius_m, entry.center_m) {
            (Some(kind), ..) => &[kind],
            (None, Some(_), _) => &[ShapeKind::Sphere, ShapeKind::Capsule],
            (None, _, Some(_)) => &[ShapeKind::Sphere, ShapeKind::Box],
            _ => &[ShapeKind::Sphere, ShapeKind::Capsule, ShapeKind::Box],
        };
        let opposite = opposites[bone].filter(|&opposite| {
            have_same_outline(
                &points,
                &points_in(&at_rest, opposite).into_iter().map(mirrored).collect::<Vec<_>>(),
            )
        });
        let opposite_fit = fits.iter().find(|fit| Some(fit.0) == opposite && fit.1 == kinds);
        let fitted = match opposite_fit {
            Some((.., fitted)) => mirrored_entry(fitted.clone()),
            None => {
                let cloud = |pose, bone| {
                    let limb = points_in(pose, bone);
                    Cloud { neighbours: near(&limb, limb_points(pose, bone, true)), limb }
                };
                let mut clouds: Vec<_> = poses.iter().map(|pose| cloud(pose, bone)).collect();
                if let Some(opposite) = opposite {
                    for pose in poses {
                        let Cloud { limb, neighbours } = cloud(pose, opposite);
                        let [limb, neighbours] =
                            [limb, neighbours].map(|points| points.into_iter().map(mirrored).collect());
                        clouds.push(Cloud { limb, neighbours });
                    }
                }
                to_entry(best_primitive(&clouds, surface.point_m2, kinds))
            }
        };
        fits.push((bone, kinds.to_vec(), fitted.clone()));
        *entry = entry.clone().over(HitboxEntry { name: entry.name.clone(), ..fitted });
    }
    Ok(())
}

/// Fits each of `kinds`, which are listed cheapest first, to a limb's points in several poses. Returns the best.
fn best_primitive(clouds: &[Cloud], point_m2: f64, kinds: &[ShapeKind]) -> Primitive {
    let points: Vec<_> = clouds.iter().flat_map(|cloud| cloud.limb.iter().copied()).collect();
    let profile = WidthProfile::of(&thinned(&points));
    let fits: Vec<_> = kinds.iter().flat_map(|&kind| profile.fits(kind)).collect();
    let best =
        fits.iter().copied().reduce(|best, next| if next.0 < best.0 * MAX_ERROR_RATIO { next } else { best });
    let (_, by_widths) = best.expect("there is at least one kind");

    let silhouettes = Silhouettes::new(clouds, point_m2);
    let mut best = (silhouettes.cost(&by_widths), by_widths);
    if silhouettes.pixel_count() >= MIN_PIXELS && best.0 > GOOD_COST {
        for (_, start) in fits {
            let refined = silhouettes.refine(start);
            if refined.0 < best.0 - MIN_COST_GAIN {
                best = refined;
            }
        }
    }
    best.1
}

fn to_entry(Primitive { kind, center, axes, sizes }: Primitive) -> HitboxEntry {
    let point = |point: DVec3| Some(point.map(rounded));
    let size = |size_m: f64| rounded(size_m.max(MIN_SIZE_M));
    let entry = HitboxEntry { shape: Some(kind), ..HitboxEntry::default() };
    match kind {
        ShapeKind::Sphere => HitboxEntry { center_m: point(center), radius_m: Some(size(sizes.x)), ..entry },
        ShapeKind::Capsule => {
            let [from_m, to_m] = [-sizes.y, sizes.y].map(|end| point(center + axes.x_axis * end));
            HitboxEntry { from_m, to_m, radius_m: Some(size(sizes.x)), ..entry }
        }
        ShapeKind::Box => HitboxEntry {
            center_m: point(center),
            size_m: Some((sizes * 2.0).map(size)),
            turn_deg: (axes != DMat3::IDENTITY)
                .then(|| degrees_from_rotation(DQuat::from_mat3(&axes)).round()),
            ..entry
        },
    }
}

/// Returns those of `others` that a hitbox for `limb` might cover.
fn near(limb: &[DVec3], mut others: Vec<DVec3>) -> Vec<DVec3> {
    let low = limb.iter().copied().fold(DVec3::INFINITY, DVec3::min);
    let high = limb.iter().copied().fold(DVec3::NEG_INFINITY, DVec3::max);
    let margin_m = (high - low).min_element() / 2.0;
    others.retain(|point| point.cmpge(low - margin_m).all() && point.cmple(high + margin_m).all());
    others
}

fn thinned(points: &[DVec3]) -> Vec<DVec3> {
    points.iter().copied().step_by((points.len() / WIDTH_POINTS).max(1)).collect()
}

fn have_same_outline(first: &[DVec3], second: &[DVec3]) -> bool {
    let [first, second] = [first, second].map(thinned);
    let difference_m =
        |direction| (extent(&first, direction) - extent(&second, direction)).abs().element_sum();
    directions(DIRECTIONS).map(difference_m).sum::<f64>() < MAX_ASYMMETRY_M * 2.0 * DIRECTIONS as f64
}

fn mirrored_entry(entry: HitboxEntry) -> HitboxEntry {
    HitboxEntry {
        center_m: entry.center_m.map(mirrored),
        from_m: entry.from_m.map(mirrored),
        to_m: entry.to_m.map(mirrored),
        turn_deg: entry.turn_deg.map(|degrees| DVec3::ZERO - mirrored(degrees)),
        ..entry
    }
}

/// Returns the lowest and the highest position of `points` along `direction`.
fn extent(points: &[DVec3], direction: DVec3) -> DVec2 {
    let positions = points.iter().map(|point| point.dot(direction));
    positions.fold(DVec2::new(f64::INFINITY, f64::NEG_INFINITY), |extent, position| {
        DVec2::new(extent.x.min(position), extent.y.max(position))
    })
}

/// The width of a point cloud in each sampled direction.
struct WidthProfile {
    center: DVec3,
    /// Each direction, with half the width along it.
    widths: Vec<(DVec3, f64)>,
    /// The principal axes, from the longest to the shortest.
    axes: DMat3,
}

impl WidthProfile {
    fn of(points: &[DVec3]) -> Self {
        let mean = points.iter().sum::<DVec3>() / points.len() as f64;
        let mut widths = Vec::new();
        let mut middles = DVec3::ZERO;
        let mut spread = DMat3::ZERO;
        for direction in directions(DIRECTIONS) {
            let [low, high] = (extent(points, direction) - mean.dot(direction)).to_array();
            widths.push((direction, (high - low) / 2.0));
            middles += direction * (high + low) / 2.0;
            spread += outer_product(direction);
        }
        let covariance = points.iter().map(|point| outer_product(*point - mean)).sum::<DMat3>();
        let length = principal_axis(covariance, DVec3::ZERO);
        let breadth = principal_axis(covariance, length);
        let axes = DMat3::from_cols(length, breadth, length.cross(breadth));
        Self { center: mean + spread.inverse() * middles, widths, axes }
    }

    /// Returns the primitives of one kind that match the widths best, each with its error.
    fn fits(&self, kind: ShapeKind) -> Vec<(f64, Primitive)> {
        let along = |axes: DMat3| {
            let (error, sizes) = self.solve(|direction| match kind {
                ShapeKind::Sphere => DVec3::X,
                ShapeKind::Capsule => DVec3::new(1.0, direction.dot(axes.x_axis).abs(), 0.0),
                ShapeKind::Box => (axes.transpose() * direction).abs(),
            });
            (error, Primitive { kind, center: self.center, axes, sizes })
        };
        if kind == ShapeKind::Box {
            vec![along(DMat3::IDENTITY), along(self.axes)]
        } else {
            vec![along(self.axes)]
        }
    }

    /// Solves for a primitive's sizes by least squares, and returns the error and the sizes. The primitive's
    /// half-width along a direction is the dot product of `terms(direction)` and its sizes.
    fn solve(&self, terms: impl Fn(DVec3) -> DVec3) -> (f64, DVec3) {
        // The small diagonal term keeps a size at zero if the primitive does not use it.
        let normal = self.widths.iter().map(|&(direction, _)| outer_product(terms(direction))).sum::<DMat3>()
            + DMat3::IDENTITY * 1e-6;
        let moments = self.widths.iter().map(|&(direction, width)| terms(direction) * width).sum::<DVec3>();
        let sizes = (normal.inverse() * moments).max(DVec3::ZERO);
        let residuals = self.widths.iter().map(|&(direction, width)| terms(direction).dot(sizes) - width);
        (residuals.map(|residual| residual * residual).sum::<f64>().sqrt(), sizes)
    }
}

fn outer_product(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// Returns the direction perpendicular to `except` with the greatest variance, found by power iteration.
fn principal_axis(covariance: DMat3, except: DVec3) -> DVec3 {
    let project = |direction: DVec3| (direction - except * direction.dot(except)).try_normalize();
    let start = project(DVec3::new(0.48, 0.64, 0.6)).unwrap_or_else(|| except.any_orthonormal_vector());
    (0..200).fold(start, |direction, _| project(covariance * direction).unwrap_or(direction))
}
