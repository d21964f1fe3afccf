//! How a fair bot keeps its spread small: it raises the sights, stands still, and holds fire while the spread is wide.

use tickshot::client::Intent;

use crate::perception::Perception;
use crate::weapons::best_spread_mrad;

/// The bot raises the sights if a shot from the hip could stray this far.
const SIGHTS_ABOVE_M: f32 = 0.04;
/// The bot stands still to fire if running would add this much.
const STOP_ABOVE_M: f32 = 0.3;
/// The bot holds its fire while a shot could stray this far, unless the weapon is hardly ever more accurate.
const HOLD_FIRE_ABOVE_M: f32 = 0.6;

/// Whether the spread is small enough for a shot at `distance_m`.
pub(super) fn is_steady(&Perception { me, content, .. }: &Perception<'_>, distance_m: f32) -> bool {
    let best_rad = best_spread_mrad(content.weapon(me.weapon)) * 1e-3;
    me.spread_rad * distance_m <= HOLD_FIRE_ABOVE_M || me.spread_rad <= 2.0 * best_rad
}

/// Changes `intent` for a fight with an enemy at `distance_m`.
pub(super) fn steady(
    &Perception { me, content, .. }: &Perception<'_>,
    distance_m: f32,
    is_burst_due: bool,
    intent: &mut Intent,
) {
    let weapon = content.weapon(me.weapon);
    let stray_m = |spread_mrad: f32| spread_mrad * 1e-3 * distance_m;
    intent.sights = weapon.aim_s > 0.0 && stray_m(weapon.spread_mrad) > SIGHTS_ABOVE_M;
    if is_burst_due
        && me.grounded
        && me.rounds > 0
        && !me.reloading
        && stray_m(weapon.spread_moving_mrad) > STOP_ABOVE_M
    {
        intent.forward = 0.0;
        intent.right = 0.0;
        intent.jump = false;
    }
}
