//! Rebuilds one bullet's path as a list of straight segments.
//!
//! A bullet's path depends only on its shot and the scene. Simulating it alone through the same history, one tick at
//! a time, therefore reproduces the server's path bit for bit.

use glam::Vec3;
use tickshot::recording::{Crossing, Met};
use tickshot_profiling::PhaseClock;
use tickshot_sim::ballistics::{GRAVITY_MPS2, Motion};
use tickshot_sim::bullets::{Bullets, Outcome, Scene, Shot, Step, Workers};
use tickshot_sim::simd::Simd;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_S, Tick};

use super::history_window::HistoryWindow;
use super::segment::{STOPPING_M, Segment, hitscan_line, locate, step_fraction_at, step_of};

/// Points this close are the same point. It is more than a recording's rounding error.
const SAME_POINT_M: f32 = 0.002;

/// A bullet at the start of a step.
#[derive(Clone, Copy, Debug)]
struct StepStart {
    step: Step,
    position: Vec3,
    velocity_mps: Vec3,
}

/// One bullet's path.
#[derive(Clone, Debug, Default)]
pub struct BulletPath {
    /// The segments that the bullet flew. There is always at least one.
    pub segments: Vec<Segment>,
    /// How the bullet would have continued in open air, from the step of the first crossing that [`obstructs`] it.
    pub unobstructed: Vec<Segment>,
    /// Whether the bullet was stopped by something.
    pub is_stopped: bool,
    /// Whether the bullet was still flying where the path ends.
    pub is_still_in_flight: bool,
}

/// Rebuilds the path of one bullet.
#[derive(Clone, Copy)]
pub struct PathBuilder<'a> {
    pub window: &'a HistoryWindow<'a>,
    pub bullet: &'a Shot,
    /// The tick in which the server fired it.
    pub fired: Tick,
    /// The bullet's recorded crossings, in order.
    pub crossings: &'a [Crossing],
}

/// Returns whether the map or an entity stopped or deflected the bullet at `crossing`.
pub fn obstructs(crossing: &Crossing) -> bool {
    match crossing.met {
        Met::Map { outcome, .. } => outcome != Outcome::Passed,
        Met::Entity { .. } => !continues_after(crossing),
        _ => false,
    }
}

/// Returns whether the bullet penetrated or ricocheted at `crossing`.
fn continues_after(crossing: &Crossing) -> bool {
    crossing.energy_after_j > 0.0
}

impl PathBuilder<'_> {
    /// Re-simulates the bullet to get the server's exact path. Returns `None` if that does not reproduce the recorded
    /// crossings.
    pub fn exact(&self) -> Option<BulletPath> {
        let mut pool = Bullets::new(1);
        let mut path = BulletPath::default();
        let mut start = self.first_step();
        let mut hit_points = Vec::new();
        let mut shots = std::slice::from_ref(self.bullet);
        loop {
            let now = start.step.end().tick();
            let rewind = self.window.rewind(&start.step);
            let scene = Scene {
                map: self.window.map(&start.step),
                wind_mps: self.wind_mps(&start.step),
                ..self.window.assets.scene(&rewind)
            };
            pool.advance(
                now,
                std::mem::take(&mut shots),
                scene,
                Workers::serial(),
                &mut PhaseClock::default(),
            );
            hit_points.extend(pool.impacts().iter().map(|impact| impact.point));
            hit_points.extend(pool.hits().iter().chain(pool.entity_hits()).map(|hit| hit.point));
            if path.unobstructed.is_empty() && pool.entity_hits().iter().any(|hit| hit.energy_after_j == 0.0)
            {
                path.unobstructed = self.open_air_near_players(start);
            }

            let tracer = pool.tracers().next();
            let mut segment = match tracer {
                Some(tracer) if pool.impacts().is_empty() => {
                    Segment::new(start.position, tracer.position, start.step, [0.0, 1.0])
                }
                _ => self.open_air(start).next()?,
            };
            for impact in pool.impacts().iter().filter(|impact| impact.outcome != Outcome::Passed) {
                if path.unobstructed.is_empty() {
                    path.unobstructed = self.open_air_near_players(start);
                }
                if impact.outcome == Outcome::Glanced {
                    let fraction = step_fraction_at(&start.step, impact.at).max(segment.step_fractions[0]);
                    path.segments.push(Segment {
                        to: impact.point,
                        step_fractions: [segment.step_fractions[0], fraction],
                        ..segment
                    });
                    segment = Segment::new(impact.point, impact.point, start.step, [fraction, 1.0]);
                }
            }
            match tracer {
                Some(tracer) => segment.to = tracer.position,
                // A bullet's direction after a ricochet is known only from where it stopped.
                None if segment.to == segment.from => {
                    let last = self.crossings.last()?;
                    segment.to = last.point;
                    segment.step_fractions[1] =
                        step_fraction_at(&start.step, last.at).max(segment.step_fractions[0]);
                }
                None => {}
            }
            path.segments.push(Segment {
                unobstructed_end: if segment.unobstructed_end == segment.from {
                    segment.to
                } else {
                    segment.unobstructed_end
                },
                ..segment
            });
            let Some(tracer) = tracer else { break };
            if now >= self.window.horizon(self.fired) {
                path.is_still_in_flight = true;
                break;
            }
            let step = step_of(self.bullet, now.moment());
            start = StepStart { step, position: tracer.position, velocity_mps: tracer.velocity_mps };
        }

        let mut flown = self.crossings.iter().filter(|crossing| crossing.at <= start.step.end());
        let is_reproduced = |crossing: &Crossing| {
            hit_points.iter().any(|point| point.distance(crossing.point) < SAME_POINT_M)
        };
        if !flown.all(is_reproduced) || hit_points.len() > self.crossings.len() {
            return None;
        }
        Some(match self.bullet.hitscan_m {
            Some(range_m) => self.hitscan_path(range_m),
            None => {
                // Overlapping solids can stop a bullet that each of them alone would let through.
                let last_segment = path.segments.len() - 1;
                let ends_in = |last: &Crossing| {
                    locate(&path.segments, last).0 == last_segment
                        || start.position.distance(last.point) < STOPPING_M
                };
                let is_stopped = !path.is_still_in_flight && self.crossings.last().is_some_and(ends_in);
                self.end_at_last_crossing(BulletPath { is_stopped, ..path })
            }
        })
    }

    /// Estimates a path through the recorded crossings, for a bullet that cannot be re-simulated.
    pub fn estimated(&self) -> BulletPath {
        if let Some(range_m) = self.bullet.hitscan_m {
            return self.hitscan_path(range_m);
        }
        let mut path = BulletPath::default();
        let mut start = self.first_step();
        let horizon = self.window.horizon(self.fired).moment();
        for crossing in self.crossings.iter().take_while(|crossing| crossing.at <= horizon) {
            if obstructs(crossing) && path.unobstructed.is_empty() {
                path.unobstructed = self.open_air_near_players(start);
            }
            path.segments.extend(self.arc(start, crossing));
            let direction =
                path.segments.iter().rev().find_map(|segment| (segment.to - segment.from).try_normalize());
            let direction = direction.unwrap_or(start.velocity_mps.normalize_or_zero());
            let direction = match crossing.met {
                Met::Map { normal, outcome: Outcome::Glanced, .. } => direction.reflect(normal),
                _ => direction,
            };
            let speed_mps = (crossing.energy_after_j
                / self.window.assets.content.cartridge(self.bullet.ammo).energy_j(1.0))
            .sqrt();
            let step = step_of(self.bullet, crossing.at.max(start.step.start));
            start = StepStart { step, position: crossing.point, velocity_mps: direction * speed_mps };
        }
        if self.crossings.last().is_none_or(continues_after) || path.segments.is_empty() {
            path.segments.extend(self.open_air_near_players(start));
        }
        self.end_at_last_crossing(path)
    }

    fn hitscan_path(&self, range_m: f32) -> BulletPath {
        // A swing strikes along whichever of its rays met something.
        let struck = self.crossings.first().filter(|_| self.bullet.arc_rad > 0.0);
        let direction = struck.and_then(|crossing| (crossing.point - self.bullet.origin).try_normalize());
        let line = Shot { velocity_mps: direction.unwrap_or(self.bullet.velocity_mps), ..*self.bullet };
        let whole = hitscan_line(&line, range_m);
        let unobstructed = if self.crossings.iter().any(obstructs) { whole.clone() } else { Vec::new() };
        self.end_at_last_crossing(BulletPath { segments: whole, unobstructed, ..BulletPath::default() })
    }

    /// Ends `path` at its last crossing, if that crossing stopped the bullet.
    fn end_at_last_crossing(&self, mut path: BulletPath) -> BulletPath {
        if path.is_still_in_flight {
            return path;
        }
        let Some(last) = self.crossings.last() else { return path };
        let (index, _) = locate(&path.segments, last);
        if path.is_stopped || !continues_after(last) {
            path.segments.truncate(index + 1);
            let segment = &mut path.segments[index];
            *segment = segment
                .until(last.point + (segment.to - segment.from).normalize_or_zero() * last.thickness_m);
            path.is_stopped = true;
        }
        path
    }

    fn first_step(&self) -> StepStart {
        let Shot { origin, velocity_mps, view, .. } = *self.bullet;
        StepStart { step: step_of(self.bullet, view.at), position: origin, velocity_mps }
    }

    /// Returns the wind during `step`. All of a bullet's catch-up steps use the wind of the tick that fired it.
    fn wind_mps(&self, step: &Step) -> Vec3 {
        self.window.wind_mps(step.end().tick().max(self.fired))
    }

    /// Returns the segments from `start` on, with nothing in the way.
    fn open_air(&self, start: StepStart) -> impl Iterator<Item = Segment> {
        let mut motion = [Motion::new([(self.bullet.ammo, start.position, start.velocity_mps); _])];
        let steps = std::iter::successors(Some(start.step), |step| Some(step_of(self.bullet, step.end())));
        steps.map(move |step| {
            let from = motion[0].positions()[0];
            let step_s = (1.0 - step.start.fraction()) * TICK_S;
            self.window.integrator.fly_all(Simd::detect(), &mut motion, self.wind_mps(&step), step_s);
            Segment::new(from, motion[0].positions()[0], step, [0.0, 1.0])
        })
    }

    /// Returns the open-air segments from `start` until the bullet has left every player behind.
    fn open_air_near_players(&self, start: StepStart) -> Vec<Segment> {
        let mut segments = Vec::new();
        let horizon = self.window.horizon(self.fired);
        for segment in self.open_air(start) {
            segments.push(segment);
            if segment.step.end().tick() >= horizon || !self.window.may_pass_near_anyone(&segment) {
                break;
            }
        }
        segments
    }

    /// Returns segments along a parabola from `start` to `crossing`.
    fn arc(&self, start: StepStart, crossing: &Crossing) -> impl Iterator<Item = Segment> {
        let begin = start.step.start;
        let end = crossing.at.max(start.step.start);
        let seconds = |subticks: i64| subticks as f32 / SUBTICKS as f32 * TICK_S;
        let point = move |at: Moment| {
            let rise_m = 0.5 * GRAVITY_MPS2 * seconds(at - begin) * seconds(end - at);
            start.position.lerp(crossing.point, (at - begin) as f32 / (end - begin).max(1) as f32)
                + Vec3::Y * rise_m
        };
        let next =
            move |step: &Step| if step.end() < end { Some(step_of(self.bullet, step.end())) } else { None };
        std::iter::successors(Some(start.step), next).map(move |step| {
            let to = if step.end() < end { point(step.end()) } else { crossing.point };
            Segment::new(point(step.start), to, step, [0.0, step_fraction_at(&step, end)])
        })
    }
}
