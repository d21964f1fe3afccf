//! The recoil of the held weapon, and its count of sustained fire.

use glam::Vec2;

use super::Weapon;
use crate::random::Random;
use crate::time::{Moment, subticks};

/// Fixed-point units in one shot of sustained fire.
const UNITS_PER_SHOT: u16 = 256;
/// Recoil never turns the aim further than this along either axis.
const MAX_KICK_URAD: i32 = 100_000_000;

/// The effect of the recent shots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Recoil {
    /// The recoil to the left and upward, just after the shot at `kicked_at`.
    pub kick_urad: [i32; 2],
    pub kicked_at: Moment,
    /// The shots of sustained fire, including the last one, in [`UNITS_PER_SHOT`].
    pub sustained: u16,
}

impl Recoil {
    /// How far recoil has moved the aim at `at`, to the left and upward.
    pub fn angle_rad(&self, at: Moment, weapon: &Weapon) -> Vec2 {
        let recovering_subticks = at - self.kicked_at - subticks(weapon.recoil_delay_s);
        Vec2::from(self.kick_urad.map(|kick| kick as f32 * 1e-6)) * remaining(recovering_subticks, weapon)
    }

    /// The shots of sustained fire that still count, once the weapon has been ready and idle for `idle_subticks`.
    pub fn sustained_shots(&self, idle_subticks: i64, weapon: &Weapon) -> f32 {
        f32::from(self.sustained) / f32::from(UNITS_PER_SHOT) * remaining(idle_subticks, weapon)
    }

    /// Adds the kick of a shot that was seen at `camera_time`, and that follows `sustained_shots`.
    pub fn kick(&mut self, camera_time: Moment, sustained_shots: f32, weapon: &Weapon, random: &mut Random) {
        let mut kick_mrad =
            Vec2::new(weapon.recoil_side_mrad * random.range(-1.0, 1.0), weapon.recoil_up_mrad);
        let pattern = &weapon.recoil_pattern_mrad;
        if let Some(&[right, up]) = pattern.get(sustained_shots.round() as usize).or(pattern.last()) {
            kick_mrad += Vec2::new(-right, up);
        }
        let kick_urad = (self.angle_rad(camera_time, weapon) * 1e6 + kick_mrad * 1e3).round().as_ivec2();
        self.kick_urad = kick_urad.to_array().map(|kick| kick.clamp(-MAX_KICK_URAD, MAX_KICK_URAD));
        self.kicked_at = camera_time;
        self.sustained = ((sustained_shots + 1.0) * f32::from(UNITS_PER_SHOT)).round() as u16;
    }
}

/// The share of an effect that remains after it has been recovering for this long.
fn remaining(recovering_subticks: i64, weapon: &Weapon) -> f32 {
    (1.0 - recovering_subticks as f32 / subticks(weapon.recoil_recovery_s) as f32).clamp(0.0, 1.0)
}
