//! Finds the point at which a hidden shooter's bullet comes into one client's view.
//!
//! The candidates are evenly spaced along the bullet's line, and are counted from the point of that line which is
//! nearest to the world's origin. Points that were counted from the muzzle would give away the distance to it.

use glam::Vec3;

use super::bullet_paths::Vertex;

/// The distance between two candidates. It is less than a player's radius, so the candidate behind the muzzle is
/// not inside a wall.
const SPACING_M: f32 = 0.25;
/// The last candidate is at least this far from the surface that ends its segment.
const END_MARGIN_M: f32 = 0.02;
/// The search advances by this fraction of its distance from the eye, which is at most 14°, so a distant path takes
/// one or two rays. A tracer that shows only through a narrower gap may be missed.
const STRIDE_FRACTION: f32 = 0.25;
const MIN_STRIDE_M: f32 = 1.0;

/// Where a tracer starts, and how it flies on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TracerStart {
    pub origin: Vec3,
    pub direction: Vec3,
    pub speed_fraction: f32,
}

/// A box that holds the muzzle, and that depends only on the shooter's coarse position.
#[derive(Clone, Copy)]
pub(super) struct MuzzleRegion {
    pub center: Vec3,
    pub half_m: Vec3,
}

/// The line through one segment of a path. Candidate `n` is at `base + direction * n * SPACING_M`.
struct Line {
    base: Vec3,
    direction: Vec3,
}

impl Line {
    fn point(&self, candidate: i32) -> Vec3 {
        self.base + self.direction * (candidate as f32 * SPACING_M)
    }

    /// The first candidate that is at least `margin_m` beyond `point`.
    fn candidate_after(&self, point: Vec3, margin_m: f32) -> i32 {
        ((point.dot(self.direction) + margin_m) / SPACING_M).ceil() as i32
    }
}

/// Returns the start of the tracer that `eye` sees of `path`, or `None` if it sees none.
///
/// `is_visible` casts a ray from the eye to a point. It returns `None` when no more rays may be cast.
pub(super) fn find_tracer_start(
    path: &[Vertex],
    muzzle: MuzzleRegion,
    eye: Vec3,
    mut is_visible: impl FnMut(Vec3) -> Option<bool>,
) -> Option<TracerStart> {
    for (from, to) in path.iter().zip(&path[1..]) {
        let (direction, length_m) = (to.point - from.point).normalize_and_length();
        if length_m < SPACING_M {
            continue;
        }
        let line = Line { base: from.point - direction * from.point.dot(direction), direction };
        let first = line.candidate_after(from.point, 0.0);
        let last = line.candidate_after(to.point, -END_MARGIN_M) - 1;
        let mut found = first_visible(&line, first, last, eye, &mut is_visible)?;

        // If the path was in view from its beginning, as for a concealed shooter, this candidate marks the muzzle.
        if found == Some(first) && !from.is_impact && is_visible(line.point(first - 1))? {
            let beyond_region = line.candidate_after(muzzle.center, muzzle.half_m.dot(direction.abs()));
            if beyond_region < first {
                continue;
            }
            found = first_visible(&line, beyond_region, last, eye, &mut is_visible)?;
        }
        if let Some(candidate) = found {
            return Some(TracerStart {
                origin: line.point(candidate),
                direction,
                speed_fraction: from.speed_fraction,
            });
        }
    }
    None
}

/// Returns a visible candidate from `first` to `last` that is either `first` or directly follows a hidden one. The
/// outer `None` means that the rays ran out.
fn first_visible(
    line: &Line,
    first: i32,
    last: i32,
    eye: Vec3,
    is_visible: &mut impl FnMut(Vec3) -> Option<bool>,
) -> Option<Option<i32>> {
    let mut hidden = first - 1;
    while hidden < last {
        let stride_m = (line.point(hidden).distance(eye) * STRIDE_FRACTION).max(MIN_STRIDE_M);
        let mut visible = (hidden + (stride_m / SPACING_M) as i32).min(last);
        if !is_visible(line.point(visible))? {
            hidden = visible;
            continue;
        }
        while visible - hidden > 1 {
            let middle = hidden.midpoint(visible);
            if is_visible(line.point(middle))? {
                visible = middle;
            } else {
                hidden = middle;
            }
        }
        return Some(Some(visible));
    }
    Some(None)
}

/// The distance from `eye` to the nearest point of `path`.
pub(super) fn distance_to_path(path: &[Vertex], eye: Vec3) -> f32 {
    let distance_squared = |(from, to): (&Vertex, &Vertex)| {
        let segment = to.point - from.point;
        let along = (eye - from.point).dot(segment) / segment.length_squared().max(f32::MIN_POSITIVE);
        eye.distance_squared(from.point + segment * along.clamp(0.0, 1.0))
    };
    path.iter().zip(&path[1..]).map(distance_squared).fold(f32::INFINITY, f32::min).sqrt()
}

#[cfg(test)]
mod tests {
    use tickshot_sim::random::Random;

    use super::*;

    const EYE: Vec3 = Vec3::new(3.0, 1.65, 10.0);
    const REGION: MuzzleRegion =
        MuzzleRegion { center: Vec3::new(-10.0, 0.0, 0.0), half_m: Vec3::splat(3.0) };

    /// A level path along +X, from a muzzle at `muzzle_x` to a wall at X = 30.
    fn path(muzzle_x: f32) -> [Vertex; 2] {
        [(muzzle_x, false), (30.0, true)].map(|(x, is_impact)| Vertex {
            point: Vec3::new(x, 1.5, 0.0),
            speed_fraction: 1.0,
            is_impact,
        })
    }

    #[test]
    fn the_start_is_at_the_edge_of_the_view_wherever_the_muzzle_is() {
        let mut random = Random::new(1);
        for _ in 0..500 {
            let in_view = |point: Vec3| Some((1.1..5.0).contains(&point.x));
            let start = find_tracer_start(&path(random.range(-60.0, 1.1)), REGION, EYE, in_view);
            assert!(start.unwrap().origin.abs_diff_eq(Vec3::new(1.25, 1.5, 0.0), 1e-4), "{start:?}");
        }
    }

    #[test]
    fn a_muzzle_in_plain_view_gives_the_same_start_anywhere_in_its_region() {
        let mut random = Random::new(2);
        for _ in 0..500 {
            let start = find_tracer_start(&path(random.range(-13.0, -7.0)), REGION, EYE, |_| Some(true));
            assert!(start.unwrap().origin.abs_diff_eq(Vec3::new(-7.0, 1.5, 0.0), 0.26), "{start:?}");
        }
    }

    #[test]
    fn a_path_that_stays_hidden_has_no_start_and_takes_few_rays() {
        for (eye, max_rays) in [(EYE, 16), (Vec3::Z * 200.0, 1)] {
            let mut rays = 0;
            let count_ray = |_| {
                rays += 1;
                Some(false)
            };
            assert_eq!(find_tracer_start(&path(-10.0), REGION, eye, count_ray), None);
            assert!(rays <= max_rays, "{rays}");
        }
    }
}
