//! The input of the pipeline: shots to fire.

use glam::Vec3;

use crate::ammo::AmmoId;
use crate::grid::TargetId;
use crate::time::View;

/// How far before or after `now` a shot may start.
pub const MAX_SHOT_AGE_TICKS: i64 = 1_024;
/// The maximum initial speed of a shot.
const MAX_SPEED_MPS: f32 = 4_000.0;
/// The maximum distance of a shot's start from the origin, and the maximum range of a hitscan shot.
const MAX_RANGE_M: f32 = 32_768.0;

/// Identifies one bullet, on both the server and the client.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct ShotId {
    /// The id of the shooter.
    pub shooter: u16,
    /// The shooter's sequence number for the shot.
    pub number: u32,
    /// The index of the projectile within its cartridge.
    pub pellet: u8,
}

/// One bullet to fire. A cartridge of several pellets is several shots.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shot {
    /// Its identifier.
    pub id: ShotId,
    /// Where it starts.
    pub origin: Vec3,
    /// Its initial velocity.
    pub velocity_mps: Vec3,
    /// Its cartridge.
    pub ammo: AmmoId,
    /// The snapshots that the shooter was viewing. The bullet starts at `view.at`.
    pub view: View,
    /// The offset of the movers' clock, in subticks. At time `t`, the bullet meets movers at their positions
    /// for `t + mover_lead`.
    pub mover_lead: i32,
    /// The target that it cannot hit until it has ricocheted, which is normally the shooter.
    pub ignore: Option<TargetId>,
    /// The seed for the scatter of its ricochets.
    pub seed: u64,
    /// If set, the shot is hitscan with this range: it flies straight and arrives instantly.
    pub hitscan_m: Option<f32>,
    /// If this is above 0, a hitscan shot is a melee swing, which sweeps this angle from side to side. It stops at the
    /// first thing that it meets.
    pub arc_rad: f32,
    /// Whether its hits and impacts are listed. They are calculated and counted either way.
    pub reported: bool,
}

impl Shot {
    /// Whether its values are within the pipeline's limits. NaN is not.
    pub(super) fn is_valid(&self) -> bool {
        self.origin.abs().cmple(Vec3::splat(MAX_RANGE_M)).all()
            && (1e-6..=MAX_SPEED_MPS * MAX_SPEED_MPS).contains(&self.velocity_mps.length_squared())
            && (0.0..=std::f32::consts::TAU).contains(&self.arc_rad)
            && self.hitscan_m.is_none_or(|range_m| (0.0..=MAX_RANGE_M).contains(&range_m))
    }
}
