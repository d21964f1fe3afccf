//! The part of the audited rules that teleports, pushes and locks players, and checks how far each one moves.
//!
//! A player may outrun a sprint only by what their dashes and the rules' pushes explain, and may dash only as often as
//! the charges and the cooldown allow.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use tickshot::rules::{Game, MoveError, PlayerState};
use tickshot::{PlayerId, TICK};

/// How far the lift or another player may push a player.
const MAX_SHOVE_M: f32 = 1.0;
const PUSH_MPS: f32 = 6.0;
/// No flight after a push lasts longer than this, even with a double jump.
const MAX_FLIGHT_S: f32 = 2.0;

/// The record of one life's movement.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct MovementAudit {
    feet: Option<Vec2>,
    /// How much farther the player has moved than sprinting, dashes and pushes explain.
    excess_m: f32,
    /// The distance beyond a sprint that dashes and pushes still allow.
    allowance_m: f32,
    age_s: f32,
    dashes: u32,
    /// The time until the dash has all its charges.
    recharge_s: f32,
    /// Whether the player's movement was locked in the last tick, and whether their firing was.
    locks: [bool; 2],
}

impl MovementAudit {
    /// Checks a living player's last tick. `slack_s` is the most input time that the drive mode may run early.
    pub fn check(&mut self, game: &Game<'_>, id: PlayerId, player: &PlayerState, slack_s: f32) {
        let movement = &game.content().movement;
        let tick_s = TICK.as_secs_f32();
        self.age_s += tick_s;
        if let (Some(dash), Some(status)) = (movement.abilities.first(), game.ability(id, "dash")) {
            let later_charges = (dash.charges - status.charges).saturating_sub(1);
            let recharge_s = status.cooldown_s + f32::from(later_charges) * dash.cooldown_s;
            let dashes = ((recharge_s - self.recharge_s) / dash.cooldown_s).round().max(0.0);
            self.recharge_s = recharge_s;
            self.dashes += dashes as u32;
            self.allowance_m += dashes * (dash.speed_mps - movement.sprint_mps) * (dash.duration_s + tick_s);
            assert!(dashes == 0.0 || !self.locks[0], "{id:?} dashed while locked");
            let max_dashes = f32::from(dash.charges) + (self.age_s * 1.01 + slack_s) / dash.cooldown_s;
            assert!(
                self.dashes as f32 <= max_dashes,
                "{id:?} dashed {} times in {} s",
                self.dashes,
                self.age_s
            );
        }

        let feet = player.feet.xz();
        let moved_m = self.feet.replace(feet).map_or(0.0, |before| before.distance(feet));
        let beyond_m = moved_m - movement.sprint_mps * 1.01 * tick_s;
        let explained_m = beyond_m.clamp(0.0, self.allowance_m);
        self.allowance_m -= explained_m;
        self.excess_m = (self.excess_m + beyond_m - explained_m).max(0.0);
        let excess_m = self.excess_m;
        assert!(
            excess_m <= MAX_SHOVE_M + movement.sprint_mps * slack_s,
            "{id:?} outran a sprint by {excess_m} m"
        );
    }

    /// Teleports, pushes, locks or unlocks a player at random.
    pub fn intervene(&mut self, game: &mut Game<'_>, id: PlayerId) {
        let Some(player) = game.player(id) else { return };
        let result = match (game.random() * 4.0) as u8 {
            _ if self.locks != [false; 2] => self.lock(game, id, [false; 2]),
            0 => {
                let index = (game.random() * game.spawns().len() as f32) as usize;
                let position = game.spawns()[index].position;
                let result = game.teleport(id, position);
                // A mover may be over the spawn point. The player must then stay where they are.
                if result == Err(MoveError::NoRoom) {
                    return;
                }
                self.feet = Some(position.xz());
                result
            }
            1 => {
                // A push during a dash ends it, and leaves the player with the dash's speed.
                let speed_mps = player.velocity_mps.xz().length() + PUSH_MPS;
                self.allowance_m += (speed_mps - game.content().movement.sprint_mps).max(0.0) * MAX_FLIGHT_S;
                // The push is level, so that nobody gets over the fence.
                game.push(id, Vec3::X.rotate_y(game.tick() as f32) * PUSH_MPS)
            }
            2 => self.lock(game, id, [true, false]),
            _ => self.lock(game, id, [false, true]),
        };
        assert_eq!(result, if player.alive { Ok(()) } else { Err(MoveError::NotAlive) }, "{id:?}");
    }

    fn lock(&mut self, game: &mut Game<'_>, id: PlayerId, locks: [bool; 2]) -> Result<(), MoveError> {
        self.locks = locks;
        game.lock_movement(id, locks[0])?;
        game.lock_firing(id, locks[1])
    }
}
