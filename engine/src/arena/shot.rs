//! A shot as the game supplies it, and its conversion into bullets.

use std::time::Duration;

use glam::Vec3;
use tickshot_sim::bullets::{self, ShotId};
use tickshot_sim::grid::TargetId;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::MAX_COORDINATE_M;
use tickshot_sim::random::Random;
use tickshot_sim::time::View;

use super::{check_target, check_within, moment};
use crate::{AmmoId, Content};

/// How long after the last advance a shot may start. A later shot would only take up capacity.
const MAX_LEAD: Duration = Duration::from_secs(8);
/// The value of [`ShotId::shooter`] for a shot that has no shooter.
pub(super) const NO_SHOOTER: u16 = u16::MAX;

/// One cartridge fired. A cartridge of several pellets becomes that many bullets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// Your own number for the shot, which is reported in each of its hits and impacts.
    pub number: u32,
    /// Its cartridge.
    pub ammo: AmmoId,
    /// Where it starts. This is not rewound.
    pub origin: Vec3,
    /// Its direction, including any recoil, spread and zeroing. It need not have unit length.
    pub direction: Vec3,
    /// The time at which the shooter's screen showed the targets.
    pub view: Duration,
    /// The target that it cannot hit until it has ricocheted.
    pub shooter: Option<TargetId>,
    /// If set, this replaces the cartridge's muzzle speed. It must be from 1 to 3,000.
    pub speed_mps: Option<f32>,
    /// If set, the shot is hitscan with this range: it flies straight and arrives instantly.
    pub hitscan_m: Option<f32>,
    /// The seed for the spread of pellets and the scatter of ricochets. Do not let a client choose it.
    pub seed: u64,
}

impl Shot {
    /// Creates a shot that has no shooter, the cartridge's own speed, and `number` as its seed.
    pub fn new(number: u32, ammo: AmmoId, origin: Vec3, direction: Vec3, view: Duration) -> Self {
        let seed = number.into();
        Self { number, ammo, origin, direction, view, shooter: None, speed_mps: None, hitscan_m: None, seed }
    }

    /// Validates the shot, and returns its bullets, which start at the time `start`.
    pub(super) fn pellets(
        self,
        start: Duration,
        now: Duration,
        content: &Content,
    ) -> Result<impl ExactSizeIterator<Item = bullets::Shot> + use<>, Invalid> {
        Invalid::check("ammo", usize::from(self.ammo.0), 0..=content.ammo.len() - 1)?;
        check_within("origin", self.origin, MAX_COORDINATE_M)?;
        let Some(forward) = self.direction.as_dvec3().try_normalize().map(|unit| unit.as_vec3()) else {
            return Err(Invalid::new(
                "direction",
                format!("is {}, but must be finite and not zero", self.direction),
            ));
        };
        if let Some(shooter) = self.shooter {
            check_target("shooter", shooter)?;
        }
        let ammo = content.cartridge(self.ammo);
        let speed_mps = self.speed_mps.unwrap_or(ammo.muzzle_mps);
        Invalid::check("speed_mps", speed_mps, 1.0..=3_000.0)?;
        Invalid::check("hitscan_m", self.hitscan_m.unwrap_or(0.0), 0.0..=32_768.0)?;
        if start.saturating_sub(now) > MAX_LEAD {
            let cause = format!("is {start:?}, over {MAX_LEAD:?} after the last advance, at {now:?}");
            return Err(Invalid::new("view", cause));
        }
        let view = View::at(moment("view", start)?);

        let (across, up) = forward.any_orthonormal_pair();
        let spread_rad = ammo.pellet_spread_mrad * 1e-3;
        let shooter = self.shooter.map_or(NO_SHOOTER, |shooter| shooter.0.into());
        Ok((0..ammo.pellets).map(move |pellet| {
            let mut random = Random::new(self.seed).keyed(pellet.into());
            let [x, y] = random.in_disc().map(|offset| offset * spread_rad);
            bullets::Shot {
                id: ShotId { shooter, number: self.number, pellet },
                origin: self.origin,
                velocity_mps: (forward + across * x + up * y).normalize() * speed_mps,
                ammo: self.ammo,
                view,
                mover_lead: 0,
                ignore: self.shooter,
                seed: random.bits(),
                hitscan_m: self.hitscan_m,
                arc_rad: 0.0,
                reported: true,
            }
        }))
    }
}
