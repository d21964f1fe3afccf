//! A shot that a weapon has fired, and its conversion into bullets.

use glam::Vec3;

use super::{AcceptedShot, WeaponId};
use crate::aim::Aim;
use crate::bullets::{Shot, ShotId};
use crate::grid::TargetId;
use crate::input::PlayerId;
use crate::match_assets::MatchAssets;
use crate::movement::Body;
use crate::random::Random;
use crate::time::{Moment, View};

/// The shooter's camera at the time of a shot.
#[derive(Clone, Copy, Debug)]
pub struct ShotCamera {
    /// The time, on the shooter's input clock.
    pub at: Moment,
    /// The camera's position.
    pub eye: Vec3,
    /// The camera's direction, before recoil.
    pub aim: Aim,
}

/// Everything that determines the flight of one shot. Client and server each compute it, and get the same
/// bits unless the weapon's spread is secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FiredShot {
    /// The player who fired.
    pub shooter: PlayerId,
    /// The weapon that fired.
    pub weapon: WeaponId,
    /// The position of the shooter's eye.
    pub origin: Vec3,
    /// The direction of the barrel, which is the aim plus recoil, spread and the zeroing angle.
    pub aim: Aim,
    /// The seed for the spread of pellets and the scatter of ricochets.
    pub seed: u16,
}

impl FiredShot {
    /// Aims a shot that the weapon has accepted, from `camera`. The spread depends on what `body` is doing.
    pub fn new(
        shooter: PlayerId,
        shot: AcceptedShot,
        camera: ShotCamera,
        body: &Body,
        assets: &MatchAssets,
    ) -> Self {
        let AcceptedShot { weapon, recoil_rad, spread, sustained_shots, seed } = shot;
        let movement = assets.content.movement_of(body.character());
        let cone_mrad = assets.content.weapon(weapon).cone_mrad(body, movement, sustained_shots);
        let deflection_rad = recoil_rad + spread * (cone_mrad * 1e-3);
        let [forward, right, up] = camera.aim.axes();
        let barrel = forward - right * deflection_rad.x
            + up * (deflection_rad.y + assets.zero_rad[usize::from(weapon.0)]);
        Self { shooter, weapon, origin: camera.eye, aim: Aim::along(barrel), seed }
    }

    /// The shot's bullets, one for each pellet, which start in `view`. They collide with movers as those
    /// stood at `mover_time` on the shooter's input clock, which is how the shooter saw them.
    pub fn shots(
        self,
        number: u32,
        view: View,
        mover_time: Moment,
        assets: &MatchAssets,
    ) -> impl ExactSizeIterator<Item = Shot> {
        let weapon = assets.content.weapon(self.weapon);
        let ammo = assets.content.cartridge(weapon.ammo);
        let [forward, right, up] = self.aim.axes();
        (0..ammo.pellets).map(move |pellet| {
            let mut random = Random::new(self.seed.into()).keyed(pellet.into());
            let [x, y] = random.in_disc().map(|offset| offset * ammo.pellet_spread_mrad * 1e-3);
            Shot {
                id: ShotId { shooter: self.shooter.0.into(), number, pellet },
                origin: self.origin,
                velocity_mps: (forward + right * x + up * y).normalize() * ammo.muzzle_mps,
                ammo: weapon.ammo,
                view,
                mover_lead: (mover_time - view.at) as i32,
                ignore: Some(TargetId(self.shooter.0)),
                seed: random.bits(),
                hitscan_m: weapon.instant_range_m(),
                arc_rad: weapon.arc_rad(),
                reported: true,
            }
        })
    }
}
