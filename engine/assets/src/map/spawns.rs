//! Turns the spawn markers of a map into spawn points, which are not yet placed on the ground.

use glam::Vec3;
use tickshot_sim::map::{Bounds, Marker, MarkerKind, Spawn};

use super::model::sort_key;
use super::settings::{MAX_SPAWNS, SpawnSettings};

/// A spawn volume holds a grid of points that are at least this far apart, with at most this many along each side.
const MIN_SPACING_M: f32 = 1.5;
const MAX_ALONG_SIDE: usize = 4;
/// How far above the bottom of a volume its points are, since the volume may reach into the floor.
const HEIGHT_IN_VOLUME_M: f32 = 1.0;

/// Returns the spawn points of `markers` in a canonical order, each with the name of its marker.
pub(super) fn of_markers(markers: &[Marker]) -> Result<Vec<(String, Spawn)>, String> {
    let mut spawns = Vec::new();
    for marker in markers.iter().filter(|marker| marker.kind == MarkerKind::Spawn) {
        for position in positions(marker) {
            let mut spawn = Spawn::new(position, marker.yaw_rad);
            spawn.team = marker.team;
            spawns.push((marker.name.clone(), spawn));
        }
        if spawns.len() > MAX_SPAWNS {
            return Err(format!("takes the map past its limit of {MAX_SPAWNS} spawn points"));
        }
    }
    sort(&mut spawns);
    Ok(spawns)
}

pub(super) fn of_settings(settings: &[SpawnSettings]) -> Vec<(String, Spawn)> {
    let named = |(index, settings): (usize, &SpawnSettings)| {
        let mut spawn = Spawn::new(settings.position_m, settings.yaw_deg.to_radians());
        spawn.team = settings.team;
        (format!("map.spawns[{index}]"), spawn)
    };
    settings.iter().enumerate().map(named).collect()
}

fn sort(spawns: &mut [(String, Spawn)]) {
    spawns.sort_by_key(|(_, spawn)| (sort_key(spawn.position), spawn.yaw_rad.to_bits(), spawn.team));
}

fn positions(marker: &Marker) -> Vec<Vec3> {
    let mut positions = Vec::new();
    if let Some(volume) = &marker.volume {
        let Bounds { min, max } = volume.bounds();
        let y = (min.y + HEIGHT_IN_VOLUME_M).min(min.y.midpoint(max.y));
        for x in spread(min.x, max.x) {
            for z in spread(min.z, max.z) {
                if volume.contains(Vec3::new(x, y, z)) {
                    positions.push(Vec3::new(x, y, z));
                }
            }
        }
    }
    if positions.is_empty() {
        positions.push(marker.position);
    }
    positions
}

/// Divides a range into equal cells, and returns their centres.
fn spread(from_m: f32, to_m: f32) -> impl Iterator<Item = f32> {
    let count = (((to_m - from_m) / MIN_SPACING_M) as usize).clamp(1, MAX_ALONG_SIDE);
    (0..count).map(move |index| from_m + (to_m - from_m) * (index as f32 + 0.5) / count as f32)
}
