//! The doors and glass of the `props` scenario, which stand between the shooters and their targets. The rules swing the
//! doors without warning, and restore the panes that bullets have broken.

use std::f32::consts::FRAC_PI_2;

use anyhow::Result;
use glam::{Vec3, vec3};
use tickshot::rules::{Game, MoverError};
use tickshot::{Geometry, Hinge, Mesh, Mover, Surface, TICK};

use super::{CONCRETE, GLASS};

const HEIGHT_M: f32 = 3.0;
/// A door is thick enough to stop a rifle bullet.
const DOOR_THICKNESS_M: f32 = 0.3;
const DOOR_TICKS: u32 = 96;
const PANE_THICKNESS_M: f32 = 0.02;
const PANE_HITS: u16 = 3;
/// How often, on average, a door is given a command and a broken pane is restored.
const CHANGES_PER_S: f32 = 1.0;

/// Builds a pane and a door on each side of the line of fire, which runs along X.
pub(super) fn build(range_m: f32) -> Result<Vec<Mover>> {
    let slab = |from: Vec3, to: Vec3, surface: Surface| {
        let mut mesh = Mesh::default();
        mesh.add_box(from.min(to), from.max(to), surface);
        Geometry::new(&mesh)
    };
    let mut movers = Vec::new();
    for side in [-1.0, 1.0] {
        let corner = vec3(0.25 * range_m, 0.0, side * 0.5);
        let pane = slab(corner, corner + vec3(PANE_THICKNESS_M, HEIGHT_M, side * 6.0), GLASS)?;
        movers.push(Mover::breakable("pane", pane, PANE_HITS));
        // The door opens away from the shooters.
        let post = vec3(0.5 * range_m, 0.0, side * 3.0);
        let leaf = slab(post, post + vec3(DOOR_THICKNESS_M, HEIGHT_M, side * -2.0), CONCRETE)?;
        movers.push(Mover::door("door", leaf, Hinge::new(post, -side * FRAC_PI_2), DOOR_TICKS));
    }
    Ok(movers)
}

/// Runs the rules' part for one tick.
pub(super) fn change(game: &mut Game<'_>) -> Result<(), MoverError> {
    for (id, mover) in game.movers() {
        if game.random() >= CHANGES_PER_S * TICK.as_secs_f32() {
            continue;
        }
        match game.mover_state(id).ok_or(MoverError::NoSuchMover)? {
            state if state.is_broken => game.restore_part(id)?,
            _ if !mover.can_move() => {}
            state if state.is_moving() && game.random() < 0.3 => game.stop_mover(id)?,
            state if state.target == 0.0 => game.open_mover(id)?,
            _ => game.close_mover(id)?,
        }
    }
    Ok(())
}
