//! Tests of player movement. This file has the test player, and helpers that build small maps.

mod abilities;
mod interventions;
mod ladders;
mod movers;
mod posture;
mod prone;
mod random_walks;
mod spawns;
mod walkable;
mod walking;
mod water;

use glam::{Vec3, vec3};
use tickshot_sim::aim::Aim;
use tickshot_sim::map::{Geometry, Map, Marker, MarkerKind, Mesh, Mover, Spawn, Surface, Volume};
use tickshot_sim::movement::{Ability, AbilityButton, Body, Buttons, Controls, Cylinder, MoveMode, Movement};
use tickshot_sim::time::{Moment, SUBTICKS};

use crate::assert_near;

/// A point near the edge of the largest allowed map, where `f32` positions are least precise.
const FAR: Vec3 = vec3(4_000.0, 300.0, -4_000.0);

fn boxes(boxes: &[([f32; 3], [f32; 3])]) -> Mesh {
    let mut mesh = Mesh::default();
    for &(min, max) in boxes {
        mesh.add_box(min.into(), max.into(), Surface(0));
    }
    mesh
}

/// Adds a flat sheet, 200 m wide along Z, between two points given as X and Y.
fn add_sheet(mesh: &mut Mesh, [x0, y0]: [f32; 2], [x1, y1]: [f32; 2]) {
    let corners = [vec3(x0, y0, -100.0), vec3(x0, y0, 100.0), vec3(x1, y1, 100.0), vec3(x1, y1, -100.0)];
    mesh.add_quad(corners, Surface(0));
}

/// Builds flat ground at height 0, with these boxes on it.
fn flat_ground(obstacles: &[([f32; 3], [f32; 3])]) -> Mesh {
    let mut mesh = boxes(obstacles);
    add_sheet(&mut mesh, [-100.0, 0.0], [100.0, 0.0]);
    mesh
}

fn moved(mut mesh: Mesh, offset: Vec3) -> Mesh {
    for triangle in mesh.triangles.iter_mut() {
        triangle.corners = triangle.corners.map(|c| c + offset);
    }
    mesh
}

fn geometry(mesh: &Mesh) -> Geometry {
    Geometry::new(mesh).unwrap()
}

/// Builds a marker whose volume is a box.
fn volume(kind: MarkerKind, min: [f32; 3], max: [f32; 3]) -> Marker {
    let mut marker = Marker::new("volume", kind, Vec3::from(min).midpoint(max.into()));
    marker.volume = Some(Volume::from_mesh(&boxes(&[(min, max)])).unwrap());
    marker
}

/// Builds a mover that rests for a second at each end, and starts with that rest.
fn mover(mesh: &Mesh, travel: Vec3, travel_ticks: u32) -> Mover {
    Mover::new(geometry(mesh), travel, travel_ticks, 128, 0)
}

fn toward(direction: Vec3) -> Controls {
    Controls { forward: 127, aim: Aim::along(direction), ..Controls::default() }
}

fn east(buttons: Buttons) -> Controls {
    Controls { buttons, ..toward(Vec3::X) }
}

fn still(buttons: Buttons) -> Controls {
    Controls { buttons, ..Controls::default() }
}

/// One player alone in a map, with their own clock.
struct Player {
    map: Map,
    movement: Movement,
    others: Vec<Cylinder>,
    body: Body,
    now: Moment,
}

impl Player {
    fn new(mesh: &Mesh, position: Vec3) -> Self {
        let map = Map::new(geometry(mesh), vec![], vec![], vec![]);
        let body = Body::spawn(&Spawn::new(position, 0.0));
        Self { map, movement: Movement::default(), others: vec![], body, now: Moment(0) }
    }

    fn with(mut self, mover: Mover) -> Self {
        self.map.movers.push(mover);
        self
    }

    fn with_volume(mut self, kind: MarkerKind, min: [f32; 3], max: [f32; 3]) -> Self {
        self.map.markers.push(volume(kind, min, max));
        self
    }

    /// Holds `controls` until `done`, and returns the time taken in seconds. Panics after ten seconds.
    #[track_caller]
    fn run_until(&mut self, controls: Controls, done: impl Fn(&Self) -> bool) -> f32 {
        for tick in 0..1_280 {
            if done(self) {
                return tick as f32 / 128.0;
            }
            self.step(controls, SUBTICKS);
        }
        panic!("the player is still at {}, as {:?}", self.feet(), self.body);
    }

    fn step(&mut self, controls: Controls, subticks: i64) {
        self.body.step(&controls, self.now, self.now + subticks, &self.movement, &self.map, &self.others);
        self.now += subticks;
    }

    /// Holds `controls` for `ticks` ticks, and returns the position of the feet.
    fn run(&mut self, controls: Controls, ticks: u32) -> Vec3 {
        for _ in 0..ticks {
            self.step(controls, SUBTICKS);
        }
        self.feet()
    }

    fn feet(&self) -> Vec3 {
        self.body.feet(&self.map, self.now)
    }

    fn eye(&self) -> Vec3 {
        self.body.eye(&self.movement, &self.map, self.now)
    }

    fn height_m(&self) -> f32 {
        self.body.cylinder(&self.movement, &self.map, self.now).height_m
    }
}
