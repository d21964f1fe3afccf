//! The deliberately wrong position that stands for a hidden player.
//!
//! Each life has its own grid, whose origin is secret, and each cell of it has one secret point. Every position in a
//! cell is reported as that point. A report therefore depends on nothing but the cell, and no number of them can be
//! averaged into anything finer. The points are uniform within their cells, so they do not show where the cells end.

use glam::Vec3;
use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::LifeId;
use tickshot_sim::random::Random;
use tickshot_sim::seed::SoundKey;

/// The size of a cell, and so the largest error along each axis. Its height is half a storey, so that a sound is
/// nearer to its own floor than to another.
pub(super) const CELL_M: Vec3 = Vec3::new(2.5, 1.5, 2.5);

/// Returns the position that is reported for `player` while their feet are at `feet`.
pub(super) fn coarse_position(key: SoundKey, player: PlayerId, life: LifeId, feet: Vec3) -> Vec3 {
    let within_cell = |mut random: Random| Vec3::from([(); 3].map(|()| random.unit()));
    let grid_offset = within_cell(key.for_grid(player, life));
    let cell = (feet / CELL_M - grid_offset).floor();
    let point = within_cell(key.for_cell(player, life, cell.as_ivec3().into()));
    (cell + grid_offset + point) * CELL_M
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const PLAYER: PlayerId = PlayerId(3);

    /// The difference of two independent uniform numbers in a cell of side 2.5 has a deviation of 2.5 / √6 = 1.02.
    #[test]
    fn the_error_is_about_a_metre_along_each_axis_and_differs_between_lives_and_keys() {
        let feet = Vec3::new(-31.7, 4.0, 8.2);
        let by_life = |sample: u16| coarse_position(SoundKey(1), PLAYER, LifeId(sample), feet);
        let by_key = |sample: u16| coarse_position(SoundKey(sample.into()), PLAYER, LifeId(1), feet);
        for report in [&by_life as &dyn Fn(u16) -> Vec3, &by_key] {
            let errors: Vec<_> = (0..4_000).map(|sample| report(sample) - feet).collect();
            assert!(errors.iter().all(|error| error.abs().cmple(Vec3::new(2.5, 1.5, 2.5)).all()));
            let variance = errors.iter().map(|error| error * error).sum::<Vec3>() / 4_000.0;
            assert!(variance.map(f32::sqrt).abs_diff_eq(Vec3::new(1.02, 0.61, 1.02), 0.04), "{variance}");
        }
    }

    #[test]
    fn moving_about_within_a_cell_gives_nothing_new_to_average() {
        let mut random = Random::new(5);
        let mut mean_error_m = 0.0;
        for life in (0..200).map(LifeId) {
            let center = Vec3::new(random.range(-50.0, 50.0), 0.0, random.range(-50.0, 50.0));
            let mut report = || {
                let [x, z] = random.in_disc();
                coarse_position(SoundKey(9), PLAYER, life, center + Vec3::new(x, 0.0, z) * 0.1)
            };
            let reports: Vec<_> = (0..100).map(|_| report()).collect();
            let distinct: HashSet<_> =
                reports.iter().map(|point| point.to_array().map(f32::to_bits)).collect();
            assert!(distinct.len() <= 4, "a small disc touches at most four cells");
            mean_error_m += (reports.iter().sum::<Vec3>() / 100.0 - center).with_y(0.0).length() / 200.0;
        }
        assert!(mean_error_m > 1.0, "{mean_error_m}");
    }
}
