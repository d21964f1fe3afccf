//! Emitters, which generate load by keeping a set number of ownerless bullets in flight.
//!
//! They fire real ammunition from where players stand, at the height of players and cover, and their bullets
//! are rewound as a client's are. Every hit is computed in full, but it is only counted and does no damage.

use std::f32::consts::PI;
use std::ops::Range;

use arrayvec::ArrayVec;
use glam::Vec3;
use rayon::prelude::*;

use super::StepContext;
use crate::ammo::AmmoId;
use crate::bullets::{Bullets, MAX_BULLETS, Shot, ShotId};
use crate::content::Content;
use crate::grid::{MAX_TARGETS, TargetId};
use crate::map::MapView;
use crate::player::Player;
use crate::random::Random;
use crate::time::{SUBTICKS, View};

/// Bullets are rewound by 62 to 203 ms. That matches a round trip of up to 150 ms, plus the input buffer and the
/// interpolation delay.
const REWIND_SUBTICKS: Range<i64> = 8 * SUBTICKS..26 * SUBTICKS;
/// Shots start between prone and crouched height. Higher shots would clear fences and pass through windows, and
/// then cross empty land for seconds at almost no cost.
const MUZZLE_HEIGHT_M: Range<f32> = 0.4..1.0;
const CHEST_HEIGHT_M: f32 = 1.2;
/// This share of the shots is aimed at another player, with an error of up to [`AIM_ERROR_RAD`].
const AIMED_SHARE: f32 = 0.1;
const AIM_ERROR_RAD: f32 = 0.012;
/// The other shots are nearly horizontal and within this angle of another player's bearing, so that they cross
/// the cover between players.
const BEARING_ERROR_RAD: f32 = 0.03;
const PITCH_RAD: Range<f32> = -0.006..0.002;
/// With fewer living players than this, spawn points make up the number of firing positions.
const MIN_FIRING_POSITIONS: usize = 8;
const SHOTS_PER_JOB: usize = 512;

/// The controller that keeps the configured number of bullets in flight.
#[derive(Clone, Copy, Debug, Default, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Emitters {
    /// How many bullets were in flight just after the emitters last fired.
    last_in_flight: usize,
}

/// A point on the ground that emitters fire from and aim at.
#[derive(Clone, Copy)]
struct FiringPosition {
    feet: Vec3,
    /// The player who stands there. Shots from this position pass through them.
    player: Option<TargetId>,
}

impl Emitters {
    /// The maximum number of shots in one tick, when `target` bullets are to be kept in flight.
    pub fn max_per_tick(target: usize) -> usize {
        target.div_ceil(6)
    }

    /// Whether a stored state is safe to use.
    pub fn is_valid(&self) -> bool {
        self.last_in_flight <= MAX_BULLETS
    }

    /// Adds this tick's shots, using whatever room in the pool the earlier entries of `shots` leave.
    pub fn add_shots(
        &mut self,
        context: StepContext<'_>,
        map: MapView<'_>,
        players: &[Player],
        bullets: &Bullets,
        shots: &mut Vec<Shot>,
    ) {
        let target = context.settings.projectiles;
        if target == 0 {
            return;
        }
        let count =
            self.next_count(target, bullets.len(), bullets.remaining_capacity().saturating_sub(shots.len()));
        if count > 0 {
            generate_shots(context, map, players, count, shots);
        }
    }

    /// Decides how many shots to fire: one for each bullet that ended in the last tick, plus half the shortfall.
    fn next_count(&mut self, target: usize, in_flight: usize, room: usize) -> usize {
        // The number in flight fluctuates, so aim a little high to keep its mean at the target.
        let shortfall = (target + target / 200) as i64 - in_flight as i64;
        let ended = self.last_in_flight.saturating_sub(in_flight) as i64;
        let count = ((ended + shortfall / 2).max(0) as usize).min(Self::max_per_tick(target)).min(room);
        self.last_in_flight = in_flight + count;
        count
    }
}

/// Adds `count` random shots. The most rewound come first, so that adjacent bullets need the same catch-up steps.
fn generate_shots(
    context: StepContext<'_>,
    map: MapView<'_>,
    players: &[Player],
    count: usize,
    shots: &mut Vec<Shot>,
) {
    let StepContext { tick, assets, settings, parallel } = context;
    let positions = firing_positions(context, map, players);
    let cartridges = single_bullet_cartridges(&assets.content);
    let cap_subticks = settings.rewind_cap_subticks.unwrap_or(0).max(SUBTICKS);
    let stream = Random::new(settings.seed).keyed(tick.0 as u64);
    let shot = |index: usize| {
        let mut random = stream.keyed(index as u64);
        let fraction = (index as f32 + random.unit()) / count as f32;
        let rewind_subticks =
            REWIND_SUBTICKS.end - ((REWIND_SUBTICKS.end - REWIND_SUBTICKS.start) as f32 * fraction) as i64;
        let from = positions[random.below(positions.len())];
        let origin = from.feet + Vec3::Y * random.range(MUZZLE_HEIGHT_M.start, MUZZLE_HEIGHT_M.end);
        let ammo = cartridges[random.below(cartridges.len())];
        let target = positions[random.below(positions.len())].feet + Vec3::Y * CHEST_HEIGHT_M;
        let direction = random_direction(target - origin, &mut random);
        Shot {
            id: ShotId { shooter: u16::MAX, number: index as u32, pellet: 0 },
            origin,
            velocity_mps: direction * assets.content.cartridge(ammo).muzzle_mps,
            ammo,
            view: View::at(tick.moment() - rewind_subticks.min(cap_subticks)),
            mover_lead: rewind_subticks as i32,
            ignore: from.player,
            seed: random.bits(),
            hitscan_m: None,
            arc_rad: 0.0,
            reported: false,
        }
    };
    if parallel && count > 2 * SHOTS_PER_JOB {
        shots.par_extend((0..count).into_par_iter().with_min_len(SHOTS_PER_JOB).map(shot));
    } else {
        shots.extend((0..count).map(shot));
    }
}

/// The positions of the living players, and of some spawn points while there are few players.
fn firing_positions(
    StepContext { tick, assets, .. }: StepContext<'_>,
    map: MapView<'_>,
    players: &[Player],
) -> ArrayVec<FiringPosition, MAX_TARGETS> {
    let mut positions = ArrayVec::new();
    for player in players.iter().filter(|player| player.is_alive()) {
        let feet = player.body().feet(map, tick.moment());
        positions.push(FiringPosition { feet, player: Some(TargetId(player.id.0)) });
    }
    let missing = MIN_FIRING_POSITIONS.saturating_sub(positions.len());
    for spawn in assets.map.spawns.iter().take(missing) {
        positions.push(FiringPosition { feet: spawn.position, player: None });
    }
    positions
}

/// Every cartridge that holds a single bullet or, if there is none, the first cartridge.
fn single_bullet_cartridges(content: &Content) -> ArrayVec<AmmoId, 256> {
    let mut cartridges = ArrayVec::new();
    for (ammo, id) in content.ammo.iter().zip(0..=u8::MAX) {
        if ammo.pellets == 1 {
            cartridges.push(AmmoId(id));
        }
    }
    if cartridges.is_empty() {
        cartridges.push(AmmoId(0));
    }
    cartridges
}

/// Picks a direction roughly along `to_target`, or on any bearing if the target is within a metre.
fn random_direction(to_target: Vec3, random: &mut Random) -> Vec3 {
    let is_apart = to_target.with_y(0.0).length_squared() > 1.0;
    if is_apart && random.chance(AIMED_SHARE) {
        let error = Vec3::from([(); 3].map(|()| random.range(-AIM_ERROR_RAD, AIM_ERROR_RAD)));
        return (to_target.normalize() + error).normalize();
    }
    let error_rad = if is_apart { BEARING_ERROR_RAD } else { PI };
    let bearing_rad = libm::atan2f(to_target.z, to_target.x) + random.range(-error_rad, error_rad);
    let (sin, cos) = libm::sincosf(bearing_rad);
    Vec3::new(cos, random.range(PITCH_RAD.start, PITCH_RAD.end), sin).normalize()
}
