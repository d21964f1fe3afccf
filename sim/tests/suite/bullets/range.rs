//! The fixture for bullet tests: a shooting range with a few solids, a few dummies, and a rifle whose bullet
//! has no drag.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec3;
use tap::Tap;
use tickshot_profiling::PhaseClock;
use tickshot_sim::ammo::{Ammo, Drag};
use tickshot_sim::ballistics::Air;
use tickshot_sim::bullets::{
    Bullets, Hit, Impact, Physics, Scene, Shot, Step, Sweep, Targets, Tracer, Workers,
};
use tickshot_sim::grid::{Grid, TargetId};
use tickshot_sim::hitbox::{Hitbox, Hitboxes, Shape};
use tickshot_sim::map::{Bounds, Geometry, Map, Mesh, Surface};
use tickshot_sim::material::{Material, MaterialId};
use tickshot_sim::pose::LifeId;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_S, Tick};

pub(crate) use crate::assert_near;

pub const WOOD: Surface = Surface(0);
pub const STEEL: Surface = Surface(1);
pub const FOAM: Surface = Surface(2);
pub const FLESH: Surface = Surface(3);
pub const WATER: Surface = Surface(4);
pub const MUZZLE_J: f32 = 3_200.0;
/// How far the bullet goes in a tick.
pub const TICK_TRAVEL_M: f32 = 6.25;
/// The number of ticks for which dummies can be hit.
pub const TICKS: i64 = 64;

pub fn rifle() -> Ammo {
    Ammo::new("rifle".into(), Drag::Table(vec![[0.0, 0.0], [5.0, 0.0]]), 0.25, 10.0, 8.0, 800.0).tap_mut(
        |cartridge| {
            cartridge.penetration = 1.0;
            cartridge.damage_per_kj = 10.0;
            cartridge.pellets = 1;
            cartridge.pellet_spread_mrad = 0.0;
            cartridge.max_flight_s = 10.0;
        },
    )
}

pub fn materials() -> [Material; 5] {
    let all = [
        (50.0, 500.0, 0.02, 0.0),
        (3_000.0, 7_850.0, 0.01, 20.0),
        (0.5, 10.0, 0.05, 0.0),
        (1.0, 1_000.0, 0.2, 0.0),
        (0.1, 1_000.0, 2.0, 0.0),
    ];
    all.map(|(strength_mpa, density_kgm3, sheet_m, ricochet_deg)| {
        Material::new("test".into(), strength_mpa, density_kgm3, sheet_m).tap_mut(|material| {
            material.ricochet_deg = ricochet_deg;
            material.ricochet_energy = 0.8;
            material.scatter_deg = 2.0;
        })
    })
}

/// The energy that the rifle's bullet has after these layers, found by integrating the force on it in small
/// steps.
pub fn energy_after_j(layers: &[(Surface, f32)]) -> f32 {
    let area_m2 = std::f64::consts::PI * 0.004 * 0.004;
    let mut energy_j = f64::from(MUZZLE_J);
    for &(surface, thickness_m) in layers {
        let material = &materials()[usize::from(surface.0)];
        for _ in 0..10_000 {
            let drag_pa = 0.5 * 0.5 * f64::from(material.density_kgm3) * (2.0 * energy_j / 0.01);
            energy_j -=
                area_m2 * (f64::from(material.strength_mpa) * 1e6 + drag_pa) * f64::from(thickness_m) / 1e4;
        }
    }
    energy_j.max(0.0) as f32
}

/// Walls across the line of fire, each between two values of X.
pub fn walls(walls: &[(Surface, f32, f32)]) -> Mesh {
    let mut mesh = Mesh::default();
    for &(surface, near_m, far_m) in walls {
        mesh.add_box(Vec3::new(near_m, -2.0, -2.0), Vec3::new(far_m, 2.0, 2.0), surface);
    }
    mesh
}

/// A shot along X that starts at tick 0.
pub fn shot_from(x_m: f32) -> Shot {
    Shot { origin: Vec3::X * x_m, velocity_mps: Vec3::X * 800.0, reported: true, ..Shot::default() }
}

/// A hitbox that is 0.2 m thick and `x_m` along X from the root.
pub fn limb(x_m: f32, damage_scale: f32) -> Hitbox {
    let shape = Shape::Capsule { a: Vec3::new(x_m, -0.5, 0.0), b: Vec3::new(x_m, 0.5, 0.0), radius_m: 0.1 };
    Hitbox::new(shape, damage_scale)
}

/// A target that moves at a constant velocity.
#[derive(Clone)]
pub struct Dummy {
    pub start: Vec3,
    pub velocity_mps: Vec3,
    pub limbs: Hitboxes,
}

impl Dummy {
    pub const BOUND: Bounds = Bounds { min: Vec3::splat(-0.8), max: Vec3::splat(0.8) };

    pub fn at(x_m: f32, limbs: &[Hitbox]) -> Self {
        Self { start: Vec3::X * x_m, velocity_mps: Vec3::ZERO, limbs: limbs.iter().copied().collect() }
    }

    fn root(&self, at: Moment) -> Vec3 {
        self.start + self.velocity_mps * (at.0 as f32 / SUBTICKS as f32 * TICK_S)
    }
}

/// A map and its dummies. `posed` counts how often the pipeline has asked for hitboxes.
pub struct TestRange {
    pub map: Map,
    pub ammo: Vec<Ammo>,
    dummies: Vec<Dummy>,
    pub grids: Vec<Grid>,
    pub posed: AtomicUsize,
}

/// Everything that some shots did.
#[derive(Debug, Default, PartialEq)]
pub struct Outcomes {
    pub hits: Vec<Hit>,
    pub impacts: Vec<Impact>,
    /// The bullets that are still flying at the end.
    pub tracers: Vec<Tracer>,
}

impl Outcomes {
    /// The final energy of the only bullet, or 0 if it stopped.
    pub fn energy_j(&self) -> f32 {
        self.tracers.first().map_or(0.0, |tracer| rifle().energy_j(tracer.velocity_mps.length()))
    }
}

impl TestRange {
    pub fn new(mut mesh: Mesh, dummies: &[Dummy]) -> Self {
        // Two small boxes in opposite corners make the world large enough to fly in.
        for corner in [Vec3::splat(-99.0), Vec3::splat(98.0)] {
            mesh.add_box(corner, corner + 1.0, WOOD);
        }
        let map = Map::new(Geometry::new(&mesh).unwrap(), vec![], vec![], vec![]);
        let grid = |tick| {
            let swept = |dummy: &Dummy| {
                let [from, to] =
                    [tick, tick + 1].map(|tick| Dummy::BOUND.moved(dummy.root(Tick(tick).moment())));
                from.union(to)
            };
            let mut grid = Grid::default();
            grid.rebuild(dummies.iter().zip(0..).map(|(dummy, id)| (TargetId(id), swept(dummy))));
            grid
        };
        let grids = (0..if dummies.is_empty() { 0 } else { TICKS }).map(grid).collect();
        Self { map, ammo: vec![rifle()], dummies: dummies.to_vec(), grids, posed: AtomicUsize::new(0) }
    }

    pub fn physics(&self) -> Physics {
        let surfaces = [0, 1, 2, 3, 4].map(MaterialId);
        Physics::new(&self.map, &self.ammo, &materials(), surfaces[3], &surfaces, &Air::default()).unwrap()
    }

    pub fn advance(&self, bullets: &mut Bullets, now: i64, shots: &[Shot], workers: Workers) {
        let scene =
            Scene { map: (&self.map).into(), physics: &self.physics(), targets: self, wind_mps: Vec3::ZERO };
        bullets.advance(Tick(now), shots, scene, workers, &mut PhaseClock::default());
    }

    /// Fires `shots` at the first of these ticks, and advances to each tick in turn.
    pub fn run(&self, mut shots: &[Shot], ticks: impl IntoIterator<Item = i64>) -> Outcomes {
        let mut bullets = Bullets::new(shots.len());
        let mut record = Outcomes::default();
        for now in ticks {
            self.advance(&mut bullets, now, std::mem::take(&mut shots), Workers::serial());
            record.hits.extend(bullets.hits());
            record.impacts.extend(bullets.impacts());
        }
        record.tracers.extend(bullets.tracers());
        record.tracers.sort_by_key(|tracer| tracer.shot);
        record
    }

    /// Follows one shot for twelve ticks.
    pub fn fire(&self, shot: Shot) -> Outcomes {
        self.run(&[shot], [12])
    }
}

impl Targets for TestRange {
    fn grid(&self, tick: Tick) -> Option<&Grid> {
        self.grids.get(usize::try_from(tick.0).ok()?)
    }

    fn sweep(&self, target: TargetId, step: &Step) -> Option<Sweep> {
        let dummy = self.dummies.get(usize::from(target.0))?;
        Some(Sweep {
            life: LifeId(7),
            from: dummy.root(step.start),
            to: dummy.root(step.end()),
            bound: Dummy::BOUND,
        })
    }

    fn hitboxes(&self, target: TargetId, _: &Step, visit: &mut dyn FnMut(&Hitboxes)) {
        self.posed.fetch_add(1, Ordering::Relaxed);
        visit(&self.dummies[usize::from(target.0)].limbs);
    }
}
