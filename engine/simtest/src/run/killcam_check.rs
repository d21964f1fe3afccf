//! Checks that a killcam holds only what the victim's team was sent, apart from the killer.

use tickshot::PlayerId;
use tickshot::client::Client;
use tickshot_sim::time::Tick;

use super::RunStats;
use super::server_log::ServerLog;

/// Checks every pose and shot that `client` has decoded for the killcam that has just started.
pub(super) fn check(client: &Client, match_number: u32, server_log: &ServerLog, stats: &mut RunStats) {
    let Some((killcam, (poses, shots))) = client.killcam().zip(client.held_killcam()) else { return };
    let victim = killcam.victim.index();
    let entry_at =
        |tick: Tick| server_log.tick(match_number, tick).expect("a killcam has a tick that never ran");
    let was_sent_to_team = |tick: Tick, player: PlayerId| {
        let entry = entry_at(tick);
        let is_mate = |slot: usize| entry.teams[victim].is_some() && entry.teams[slot] == entry.teams[victim];
        let mut viewers =
            (0..entry.known.len()).filter(|&slot| slot == victim || is_mate(slot) && slot != player.index());
        viewers.any(|slot| entry.known[slot].contains(player))
    };
    let is_bystander = |player: PlayerId| player != killcam.killer && player != killcam.victim;
    for (tick, player, pose) in poses.into_iter().filter(|(_, player, _)| is_bystander(*player)) {
        assert!(was_sent_to_team(tick, player), "a killcam gives away {player:?} at {tick:?}");
        assert_eq!(Some(pose), entry_at(tick).players[player.index()].0, "a killcam has the wrong pose");
    }
    for (tick, shot) in shots.into_iter().filter(|(_, shot)| is_bystander(shot.shooter)) {
        assert!(was_sent_to_team(tick, shot.shooter), "a killcam gives away {shot:?} at {tick:?}");
    }
    stats.killcams += 1;
}
