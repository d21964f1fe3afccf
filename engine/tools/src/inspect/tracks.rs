//! Samples what the page draws of a flight: the path, the bodies along it, and the broadphase queries.

use glam::Vec3;
use tickshot_sim::bullets::{Step, Targets};
use tickshot_sim::grid::{SLICES, TargetId};
use tickshot_sim::hitbox::Shape;
use tickshot_sim::map::Bounds;
use tickshot_sim::pose::LifeId;
use tickshot_sim::simd::Simd;
use tickshot_sim::time::{Moment, Tick};

use super::history_window::HistoryWindow;
use super::names::Names;
use super::page_data::{
    BroadphaseQuery, HitboxShape, Point, TimedPoint, Track, corners, micros, point, timed_point,
};
use super::segment::{PathPoint, Segment};

/// Every step within this many of the key moment is drawn.
const NEAR_STEPS: i64 = 3;
/// Further from the key moment, only one step in this many is drawn. The first stride applies before it on a page
/// without full detail, and the second applies after it. The chords deviate from the curve by about 1 mm and 4 cm.
const STRIDES: [usize; 2] = [4, 24];
/// A page without full detail keeps the broadphase queries of this many steps up to the key moment.
const QUERIES_BEFORE: usize = 4;

pub fn hitbox_shape(shape: &Shape) -> HitboxShape {
    match *shape {
        Shape::Sphere { radius_m, .. } => HitboxShape { kind: "sphere", size: point(Vec3::splat(radius_m)) },
        Shape::Capsule { radius_m, .. } => {
            HitboxShape { kind: "capsule", size: point(Vec3::splat(radius_m)) }
        }
        Shape::Box { half_m, .. } => HitboxShape { kind: "box", size: point(half_m) },
        _ => shape.unlisted(),
    }
}

/// Returns the points by which the page places `shape`.
pub fn shape_points(shape: &Shape) -> Vec<Point> {
    match *shape {
        Shape::Sphere { center, .. } => vec![point(center)],
        Shape::Capsule { a, b, .. } => vec![point(a), point(b)],
        Shape::Box { center, axes, half_m } => {
            [center, axes.x_axis * half_m.x, axes.y_axis * half_m.y, axes.z_axis * half_m.z].map(point).into()
        }
        _ => shape.unlisted(),
    }
}

/// Builds the drawn parts of one shot.
pub struct TrackBuilder<'a> {
    pub window: &'a HistoryWindow<'a>,
    pub names: &'a Names,
    pub shooter: TargetId,
    pub born: Moment,
    pub fired: Tick,
    /// The moment that the verdict is about.
    pub key: PathPoint,
    /// Whether to keep the pose and the broadphase query of every step.
    pub full_detail: bool,
}

impl TrackBuilder<'_> {
    pub fn timed_point(&self, location: &PathPoint) -> TimedPoint {
        timed_point(location.point(), location.segment.age(location.along, self.born))
    }

    /// Returns the start of each segment that is drawn, and the end of the last segment.
    fn locations(&self, segments: &[Segment]) -> Vec<PathPoint> {
        let is_drawn = |&(index, segment): &(usize, &Segment)| {
            let is_ricochet = segment.step_fractions[0] > 0.0;
            let after = segment.step.start.tick() - self.key.segment.step.start.tick();
            let is_dense = after.abs() <= NEAR_STEPS || self.full_detail && after < 0;
            // The server's time stands still until the bullet has caught up, so this step is always drawn.
            let is_caught_up = segment.step.start == self.fired.moment();
            is_dense || is_ricochet || is_caught_up || index % STRIDES[usize::from(after > 0)] == 0
        };
        let starts = segments
            .iter()
            .enumerate()
            .filter(is_drawn)
            .map(|(_, &segment)| PathPoint { segment, along: 0.0 });
        starts.chain(segments.last().map(|&segment| PathPoint { segment, along: 1.0 })).collect()
    }

    pub fn path(&self, segments: &[Segment]) -> Vec<TimedPoint> {
        self.locations(segments).iter().map(|location| self.timed_point(location)).collect()
    }

    /// Returns the server's own step, and the fraction of it, at the time when the bullet was at `location`.
    fn on_server(&self, location: &PathPoint) -> (Step, f32) {
        let Step { start, .. } = location.segment.step;
        if start.tick() < self.fired {
            (Step::whole(self.fired), 0.0)
        } else {
            (Step::whole(start.tick()), location.segment.fraction(location.along))
        }
    }

    fn feet(&self, target: TargetId, (step, fraction): (Step, f32)) -> Option<(LifeId, Vec3)> {
        let sweep = self.window.rewind(&step).sweep(target, &step)?;
        Some((sweep.life, sweep.from.lerp(sweep.to, fraction)))
    }

    /// Returns the distance at the key moment between `target`'s rewound position and their position on the server.
    pub fn moved_m(&self, target: TargetId) -> Option<f32> {
        let (rewound_life, rewound) =
            self.feet(target, (self.key.segment.step, self.key.segment.fraction(self.key.along)))?;
        let (present_life, present) = self.feet(target, self.on_server(&self.key))?;
        if rewound_life == present_life { Some(rewound.distance(present)) } else { None }
    }

    /// Returns the rewound track and the server's track of `target` along `segments`. Both cover only the life that
    /// the bullet passed at `meeting`.
    pub fn tracks(&self, target: TargetId, meeting: PathPoint, segments: &[Segment]) -> [Track; 2] {
        let age = |location: &PathPoint| location.segment.age(location.along, self.born);
        let mut locations: Vec<_> =
            self.locations(segments).into_iter().map(|location| (location, false)).collect();
        locations.extend([(self.key, true), (meeting, true)]);
        // Of several samples at one time, the one that the verdict is about is kept.
        locations.sort_by_key(|(location, is_exact)| (micros(age(location)), *is_exact));
        locations.reverse();
        locations.dedup_by_key(|(location, _)| micros(age(location)));
        locations.reverse();

        let rewound =
            |location: &PathPoint| (location.segment.step, location.segment.fraction(location.along));
        let life = self.feet(target, rewound(&meeting)).map(|(life, _)| life);
        let track = |time_of: &dyn Fn(&PathPoint) -> (Step, f32)| {
            let mut track = Track { stepwise: self.full_detail, ..Track::default() };
            let mut posed_step = None;
            for (location, is_exact) in &locations {
                let when @ (step, _) = time_of(location);
                let Some((current_life, feet)) = self.feet(target, when) else { continue };
                if Some(current_life) != life {
                    continue;
                }
                track.feet.push(timed_point(feet, age(location)));
                if (self.full_detail || *is_exact || posed_step.is_none()) && posed_step != Some(step) {
                    posed_step = Some(step);
                    self.window.rewind(&step).hitboxes(target, &step, &mut |hitboxes| {
                        let pose = hitboxes.iter().flat_map(|hitbox| shape_points(&hitbox.shape));
                        track.poses.push((micros(age(location)), pose.collect()));
                    });
                }
            }
            track
        };
        [track(&rewound), track(&|location| self.on_server(location))]
    }

    /// Returns the broadphase queries along `segments`, up to shortly after the key moment.
    pub fn broadphase_queries(&self, segments: &[Segment]) -> Vec<BroadphaseQuery> {
        let key = self.key.segment;
        let rewind = self.window.rewind(&key.step);
        let after = segments.partition_point(|segment| segment.step.start <= key.step.start);
        let (first, last) = if self.full_detail {
            (0, after + NEAR_STEPS as usize)
        } else {
            (after.saturating_sub(QUERIES_BEFORE), after + 1)
        };
        let query_of = |segment: &Segment| {
            let bypassed = segment.step.view.is_some_and(|view| view.spans_a_gap());
            let during = [0.0, 1.0].map(|along| micros(segment.age(along, self.born)));
            let is_key = (segment.step, segment.from) == (key.step, key.from);
            let mut query = BroadphaseQuery { during, is_key, block: None, boxes: Vec::new(), bypassed };
            let tick = segment.step.start.tick();
            if !bypassed
                && let Some(grid) = rewind.grid(tick)
                && let Some(found) =
                    grid.query_details(Simd::detect(), segment.from, segment.unobstructed_end)
            {
                let Bounds { min, max } = grid.bounds();
                let corner = |cells: [u32; 3]| {
                    min + (max - min) * Vec3::from(cells.map(|cell| cell as f32)) / SLICES as f32
                };
                let block = Bounds {
                    min: corner(found.cells.map(|[first, _]| first)),
                    max: corner(found.cells.map(|[_, last]| last + 1)),
                };
                query.block = Some((corners(block), found.cells.map(|[first, last]| last + 1 - first)));
                let others = found.in_cells.filter(|&target| target != self.shooter);
                let boxed = |target: TargetId| {
                    let is_candidate = found.candidates.contains(target);
                    Some((self.names.person(target.0, tick.0)?, corners(grid.box_of(target)), is_candidate))
                };
                query.boxes = others.filter_map(boxed).collect();
            }
            query
        };
        segments.iter().take(last).skip(first).map(query_of).collect()
    }
}
