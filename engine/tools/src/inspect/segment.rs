//! The straight segments that a bullet's path is made of, and positions along them.

use glam::Vec3;
use tickshot::recording::Crossing;
use tickshot_sim::bullets::{HITSCAN_SEGMENT_M, Shot, Step};
use tickshot_sim::time::Moment;

/// A bullet that ends within this distance after a crossing was stopped by it.
pub const STOPPING_M: f32 = 1.0;

/// A straight piece of a bullet's path, within one simulation step.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: Vec3,
    pub to: Vec3,
    /// Where the segment would have ended with nothing in the way. The broadphase is queried for that whole length.
    pub unobstructed_end: Vec3,
    pub step: Step,
    /// The fraction of the step that has passed at each end.
    pub step_fractions: [f32; 2],
}

impl Segment {
    pub fn new(from: Vec3, to: Vec3, step: Step, step_fractions: [f32; 2]) -> Self {
        Self { from, to, unobstructed_end: to, step, step_fractions }
    }

    /// Returns the fraction of the step that has passed at `along`, which runs from 0 to 1 over the segment.
    pub fn fraction(&self, along: f32) -> f32 {
        self.step_fractions[0] + (self.step_fractions[1] - self.step_fractions[0]) * along
    }

    /// Returns the subticks from `born` to the moment when the bullet is at `along`.
    pub fn age(&self, along: f32, born: Moment) -> f32 {
        (self.step.start - born) as f32 + self.fraction(along) * (self.step.end() - self.step.start) as f32
    }

    /// Returns the position along the segment, from 0 to 1, that is nearest to `point`.
    pub fn along(&self, point: Vec3) -> f32 {
        let (direction, length_m) = (self.to - self.from).normalize_and_length();
        if length_m > 0.0 { ((point - self.from).dot(direction) / length_m).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// Returns this segment, shortened to end at `point`, which lies on it.
    pub fn until(self, point: Vec3) -> Self {
        Self { to: point, step_fractions: [self.step_fractions[0], self.fraction(self.along(point))], ..self }
    }
}

/// A position on one of a path's segments.
#[derive(Clone, Copy)]
pub struct PathPoint {
    pub segment: Segment,
    pub along: f32,
}

impl PathPoint {
    pub fn point(&self) -> Vec3 {
        self.segment.from.lerp(self.segment.to, self.along)
    }

    /// Returns the position on `segments` at which the server found `crossing`.
    pub fn of_crossing(segments: &[Segment], crossing: &Crossing) -> Self {
        let (index, along) = locate(segments, crossing);
        Self { segment: segments[index], along }
    }
}

/// Returns the step of `bullet` that starts at `start`.
pub fn step_of(bullet: &Shot, start: Moment) -> Step {
    let mut step = Step::whole(start.tick());
    step.start = start;
    step.mover_lead = bullet.mover_lead;
    step.shooter = bullet.id.shooter;
    step.view = if start == bullet.view.at { Some(bullet.view) } else { None };
    step
}

/// Returns an instantaneous straight line, split into segments as the simulation splits a hitscan shot.
pub fn hitscan_line(bullet: &Shot, length_m: f32) -> Vec<Segment> {
    let direction = bullet.velocity_mps.normalize_or(Vec3::NEG_Z);
    let step = step_of(bullet, bullet.view.at);
    let point = |index: u32| bullet.origin + direction * (index as f32 * HITSCAN_SEGMENT_M).min(length_m);
    let count = ((length_m / HITSCAN_SEGMENT_M).ceil() as u32).max(1);
    (0..count).map(|index| Segment::new(point(index), point(index + 1), step, [0.0; 2])).collect()
}

pub fn step_fraction_at(step: &Step, at: Moment) -> f32 {
    ((at - step.start) as f32 / (step.end() - step.start) as f32).clamp(0.0, 1.0)
}

/// Returns the index of the segment on which the server found `crossing`, and the position along it.
pub fn locate(segments: &[Segment], crossing: &Crossing) -> (usize, f32) {
    let mismatch_m = |segment: &Segment| {
        // A body that straddles the end of a step is hit entirely within that step.
        let is_in_step = segment.step.start < crossing.at && crossing.at <= segment.step.end();
        let distance_m =
            segment.from.lerp(segment.to, segment.along(crossing.point)).distance(crossing.point);
        distance_m + if is_in_step { 0.0 } else { STOPPING_M }
    };
    let best = segments.iter().enumerate().min_by(|a, b| mismatch_m(a.1).total_cmp(&mismatch_m(b.1)));
    best.map_or((0, 0.0), |(index, segment)| (index, segment.along(crossing.point)))
}
