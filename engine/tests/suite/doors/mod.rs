//! Tests of doors, commanded movers and breakable parts. This file has the test level and the rules that operate it.

mod commands;
mod fog_of_war;
mod shots;
mod use_key;

use std::f32::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};
use tickshot::client::{Client, Intent};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{Game, Rulebook, Rules, Strike, Winner};
use tickshot::{Geometry, Hinge, Mesh, Mover, MoverId, MoverState, PlayerId, Surface};

use crate::harness::{Harness, MatchSetup, STEEL, intent};

pub const DOOR: MoverId = MoverId(0);
const SWING_TICKS: u32 = 64;

pub fn block(min: [f32; 3], max: [f32; 3], surface: Surface) -> Geometry {
    let mut mesh = Mesh::default();
    mesh.add_box(min.into(), max.into(), surface);
    Geometry::new(&mesh).unwrap()
}

/// A match with a long wall across Z = -5. Its one doorway, from X = -0.75 to 0.75, is empty.
pub fn wall_with_doorway(spawns: &[Vec3]) -> MatchSetup {
    let mut setup = MatchSetup::new(spawns);
    setup.mesh.add_box(vec3(-40.0, 0.0, -5.1), vec3(-0.75, 8.0, -4.9), STEEL);
    setup.mesh.add_box(vec3(0.75, 0.0, -5.1), vec3(40.0, 8.0, -4.9), STEEL);
    setup.mesh.add_box(vec3(-0.75, 2.4, -5.1), vec3(0.75, 8.0, -4.9), STEEL);
    setup.simulation.settings.rules.own = Some(Rulebook::new(Remote::default()));
    setup
}

/// A slab that fills the doorway, and stops any bullet.
pub fn leaf() -> Geometry {
    block([-0.8, -0.05, -5.04], [0.8, 2.45, -4.96], STEEL)
}

/// The same match with a door in the doorway. It is hinged at X = -0.8, and swings both ways in half a second.
pub fn wall_with_door(spawns: &[Vec3]) -> MatchSetup {
    let mut hinge = Hinge::new(vec3(-0.8, 0.0, -5.0), FRAC_PI_2);
    hinge.both_ways = true;
    let mut setup = wall_with_doorway(spawns);
    setup.movers.push(Mover::door("front door", leaf(), hinge, SWING_TICKS));
    setup
}

/// What a client can ask [`Remote`] to do to a mover.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Order {
    Open = b'o',
    Close = b'c',
    Stop = b's',
    Reset = b'r',
    Lock = b'l',
    Unlock = b'u',
    Break = b'b',
    Restore = b'w',
    EndRound = b'e',
}

/// Rules that carry out the orders in clients' notes, and log what they are told.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Remote {
    presses: Vec<(PlayerId, Option<MoverId>)>,
    ticks_held: u32,
    struck: Vec<MoverId>,
    broken: Vec<(MoverId, Option<PlayerId>)>,
    errors: Vec<String>,
}

impl Rules for Remote {
    const NAME: &'static str = "remote";

    fn heard(&mut self, game: &mut Game<'_>, _: PlayerId, note: &[u8]) {
        let mover = MoverId(note[1]);
        let result = match note[0] {
            b'o' => game.open_mover(mover),
            b'c' => game.close_mover(mover),
            b's' => game.stop_mover(mover),
            b'r' => game.reset_mover(mover),
            b'l' => game.lock_door(mover, true),
            b'u' => game.lock_door(mover, false),
            b'b' => game.break_part(mover),
            b'w' => game.restore_part(mover),
            b'e' => return game.end_round(Winner::Nobody),
            percent => game.move_mover(mover, f32::from(percent as i8) / 50.0),
        };
        self.errors.extend(result.err().map(|error| format!("{error:?}")));
    }

    fn struck(&mut self, _: &mut Game<'_>, strike: &Strike) {
        self.struck.extend(strike.mover);
    }

    fn part_broken(&mut self, _: &mut Game<'_>, part: MoverId, shooter: Option<PlayerId>) {
        self.broken.push((part, shooter));
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for id in game.players() {
            let player = game.player(id).unwrap();
            self.ticks_held += u32::from(player.use_held);
            if player.use_pressed {
                self.presses.push((id, player.used_door));
            }
        }
    }
}

impl Harness {
    /// Has client 0 send an order, which takes effect when it reaches the server.
    pub fn order(&mut self, order: Order, mover: MoverId) {
        self.sim.client(0).send_note(&[order as u8, mover.0]).unwrap();
    }

    fn remote(&self) -> Remote {
        self.sim.world().rules().get::<Remote>().unwrap().clone()
    }

    fn drawn(&mut self, index: usize, mover: MoverId) -> MoverState {
        drawn(self.sim.client(index), mover)
    }
}

fn drawn(client: &Client, mover: MoverId) -> MoverState {
    client.movers().nth(mover.index()).unwrap()
}

/// Faces -Z, and holds the use key if `is_held`.
pub fn use_key(is_held: bool) -> Intent {
    intent(|intent| intent.use_key = is_held)
}
