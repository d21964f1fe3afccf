//! Flies each hidden shot through the map in advance, so that every client can look for it on the same path.
//!
//! The shots go through the real bullet pipeline, so a path penetrates and ricochets. It ignores players, because a
//! path that ended early would give away the body that stopped it.

use arrayvec::ArrayVec;
use glam::Vec3;
use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::{Bullets, Impact, NoTargets, Outcome, Scene, Shot, Workers};
use tickshot_sim::time::View;
use tickshot_sim::weapon::FiredShot;
use tickshot_sim::world::World;

/// A path gets a vertex this often while it is in open air. A bullet sags by 5 mm between two of them.
const TICKS_PER_VERTEX: i64 = 8;
/// A path is followed for this many of those intervals, which is one second.
const MAX_INTERVALS: i64 = 16;
/// A path that has more vertices than this is cut short.
const MAX_VERTICES: usize = 32;

/// The start of one straight segment of a path, or the path's end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vertex {
    pub point: Vec3,
    /// The fraction of its speed that the impacts so far have left the bullet. Drag is left out, because it would
    /// give the distance from the muzzle.
    pub speed_fraction: f32,
    /// Whether the point is on a surface. Any other vertex is at a known distance from the muzzle.
    pub is_impact: bool,
}

pub(super) struct BulletPaths {
    bullets: Bullets,
    shots: Vec<Shot>,
    paths: Vec<ArrayVec<Vertex, MAX_VERTICES>>,
}

impl BulletPaths {
    pub fn new(max_shots: usize) -> Self {
        Self {
            bullets: Bullets::new(max_shots),
            shots: Vec::with_capacity(max_shots),
            paths: Vec::with_capacity(max_shots),
        }
    }

    /// The path of the shot with this index, which starts at the muzzle.
    pub fn get(&self, index: usize) -> &[Vertex] {
        &self.paths[index]
    }

    /// Replaces the paths with those of `fired_shots`. A shot of several pellets is followed along its centre.
    pub fn follow(&mut self, fired_shots: impl Iterator<Item = FiredShot>, world: &World) {
        let assets = world.assets();
        let start = world.tick().moment();
        self.shots.clear();
        self.paths.clear();
        for (fired_shot, index) in fired_shots.zip(0..) {
            let mut shot = fired_shot.shots(index, View::at(start), start, assets).next().unwrap_or_default();
            shot.velocity_mps = fired_shot.aim.direction() * shot.velocity_mps.length();
            shot.ignore = None;
            self.shots.push(shot);
            let muzzle = Vertex { point: shot.origin, speed_fraction: 1.0, is_impact: false };
            self.paths.push([muzzle].into_iter().collect());
        }

        let scene =
            Scene { map: world.map(), wind_mps: world.scoreboard().wind_mps(), ..assets.scene(&NoTargets) };
        let workers = Workers { parallel: false, ..world.workers() };
        for interval in 1..=MAX_INTERVALS {
            let shots = if interval == 1 { &self.shots[..] } else { &[] };
            if shots.is_empty() && self.bullets.is_empty() {
                break;
            }
            let now = world.tick() + interval * TICKS_PER_VERTEX;
            self.bullets.advance(now, shots, scene, workers, &mut PhaseClock::default());
            for impact in self.bullets.impacts() {
                add_impact(&mut self.paths[impact.shot.number as usize], impact);
            }
            for bullet in self.bullets.tracers() {
                add_point_in_air(&mut self.paths[bullet.shot.number as usize], bullet.position);
            }
            if interval == 1 {
                self.end_hitscan_paths();
            }
        }
        self.bullets.clear();
    }

    /// A hitscan shot is never in flight, so nothing else marks the end of its range.
    fn end_hitscan_paths(&mut self) {
        for (shot, path) in self.shots.iter().zip(&mut self.paths) {
            let ends_line = |impact: &Impact| impact.shot == shot.id && impact.outcome != Outcome::Passed;
            if let Some(range_m) = shot.hitscan_m
                && !self.bullets.impacts().iter().any(ends_line)
            {
                add_point_in_air(path, shot.origin + shot.velocity_mps.normalize() * range_m);
            }
        }
    }
}

fn add_point_in_air(path: &mut ArrayVec<Vertex, MAX_VERTICES>, point: Vec3) {
    let speed_fraction = path[path.len() - 1].speed_fraction;
    let _ = path.try_push(Vertex { point, speed_fraction, is_impact: false });
}

fn add_impact(path: &mut ArrayVec<Vertex, MAX_VERTICES>, impact: &Impact) {
    // An impact is reported when the bullet leaves the material, which may be after a later point was added.
    while let [.., before, last] = path[..]
        && !last.is_impact
        && (impact.point - last.point).dot(last.point - before.point) < 0.0
    {
        path.pop();
    }
    let kept = match impact.outcome {
        Outcome::Stopped => 0.0,
        _ => (impact.energy_after_j / impact.energy_before_j).sqrt().min(1.0),
    };
    let speed_fraction = path[path.len() - 1].speed_fraction * kept;
    let _ = path.try_push(Vertex { point: impact.point, speed_fraction, is_impact: true });
}
