//! Converts a server's settings into those of its world. The server and the replay of a recording both use this.

use tickshot_sim::time::{SUBTICKS, subticks};
use tickshot_sim::world::WorldSettings;

use super::{Drive, Settings};

/// The rollback window: how many past ticks may be simulated again. It is 0 in every other drive mode.
pub(crate) fn window_ticks(settings: &Settings) -> u8 {
    let drive = &settings.drive;
    if drive.mode == Drive::Rollback { drive.rollback_window_ticks } else { 0 }
}

/// The settings of a world that can be rolled back by `window_ticks`.
pub(crate) fn world_settings(settings: &Settings, map_name: &str, window_ticks: u8) -> WorldSettings {
    let Settings { server, lag_compensation, rules, .. } = settings;
    WorldSettings {
        max_players: server.max_players.into(),
        max_bullets: server.max_bullets as usize,
        projectiles: server.projectiles as usize,
        seed: server.seed,
        rewind_cap_subticks: lag_compensation.enabled.then(|| subticks(lag_compensation.cap_ms as f32 / 1e3)),
        rollback_ticks: window_ticks.into(),
        trades: lag_compensation.trades,
        hits_behind_cover: lag_compensation.hits_behind_cover,
        health: rules.health,
        respawn_subticks: subticks(rules.respawn_s),
        damage_scale: rules.damage_scale,
        blocking: rules.blocking,
        map_name: map_name.into(),
        rules: rules.rulebook(),
        round_ticks: (rules.round_s > 0.0).then(|| subticks(rules.round_s) / SUBTICKS),
        intermission_ticks: subticks(rules.intermission_s) / SUBTICKS,
    }
}
