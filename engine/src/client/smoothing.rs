//! The ways of drawing other players between snapshots.
//!
//! Only interpolation draws poses that the server's lag compensation can reproduce exactly. The other modes
//! exist for games that want them, and so that the lab can measure their cost. `Exponential` and `FixedSpeed`
//! are called chasing modes, because they move each player toward the newest snapshot.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot_sim::map::MapView;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::{Figure, Pose};
use tickshot_sim::time::{Moment, SUBTICKS, TICK_S};

/// The time constant of `Exponential`. About a third of the distance remains after this time.
const EXPONENTIAL_SUBTICKS: i64 = 6 * SUBTICKS;
/// The speed of `FixedSpeed`, as a multiple of the sprint speed.
const FIXED_SPEED_FACTOR: f32 = 1.25;
/// A player who is further than this from the newest snapshot is teleported there.
const TELEPORT_M: f32 = 4.0;

/// How other players are drawn between snapshots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Smoothing {
    /// Interpolates between two snapshots, with an interpolation delay that follows the measured jitter and
    /// loss.
    #[default]
    Interpolate,
    /// Draws the newest snapshot as it is.
    Snap,
    /// Moves toward the newest snapshot with exponential smoothing.
    Exponential,
    /// Moves toward the newest snapshot at a fixed speed.
    FixedSpeed,
}

impl Smoothing {
    /// For a chasing mode, returns roughly how far it draws behind the newest snapshot. Returns `None` for
    /// other modes.
    pub(super) fn chase_subticks(self) -> Option<i64> {
        match self {
            Self::Interpolate | Self::Snap => None,
            Self::Exponential => Some(EXPONENTIAL_SUBTICKS),
            Self::FixedSpeed => Some(SUBTICKS / 2),
        }
    }

    /// Moves each of `figures` toward its pose in `newest`, over `elapsed_subticks`.
    pub(super) fn chase(
        self,
        figures: &mut [Option<Figure>],
        newest: &[Option<Pose>],
        elapsed_subticks: i64,
        assets: &MatchAssets,
        map: MapView<'_>,
        mover_time: Moment,
    ) {
        let elapsed_s = elapsed_subticks as f32 * TICK_S / SUBTICKS as f32;
        let mover_offset =
            |figure: &Figure| figure.riding.map_or(Vec3::ZERO, |mover| map.offset(mover, mover_time));
        for (figure, pose) in figures.iter_mut().zip(newest) {
            let target = pose.map(|pose| pose.figure());
            let Some((mut from, to)) = figure.zip(target).filter(|(from, to)| from.is_continuous_with(to))
            else {
                *figure = target;
                continue;
            };
            from.position += mover_offset(&from) - mover_offset(&to);
            from.riding = to.riding;
            let distance_m = from.position.distance(to.position);
            let weight = match self {
                _ if distance_m > TELEPORT_M => 1.0,
                Self::FixedSpeed => {
                    let sprint_mps = assets.content.movement_of(to.character).sprint_mps;
                    (FIXED_SPEED_FACTOR * sprint_mps * elapsed_s / distance_m.max(1e-6)).min(1.0)
                }
                _ => 1.0 - (-elapsed_subticks as f32 / EXPONENTIAL_SUBTICKS as f32).exp(),
            };
            *figure = Some(from.blend(&to, weight));
        }
    }
}
