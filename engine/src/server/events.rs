//! Sends the world's events and the changes to the scoreboard. `audience.rs` decides who is told each of them.

use std::time::Duration;

use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;

use super::connection::ClientConnection;
use super::timeline::Timeline;
use super::visibility::Visibility;
use crate::protocol::message::ToClient;

/// Brings each client's audiences up to date. Then sends the events of the tick that has just closed, followed by the
/// changes to the scoreboard.
pub(super) fn send_events(
    timeline: &Timeline,
    visibility: &Visibility,
    clients: &mut [ClientConnection],
    now: Duration,
) {
    let world = &timeline.world;
    let has_pose = |player: &PlayerId| world.players()[player.index()].pose().is_some();
    let alive: PlayerSet = clients.iter().map(|client| client.slot.player).filter(has_pose).collect();
    for client in clients.iter_mut().filter(|client| client.is_playing()) {
        let player = client.slot.player;
        // The team is that of the closed tick, so that rollback cannot undo a change that has opened a team's secrets.
        let has_joined = timeline.closed_tick() > client.joined_after;
        let team = if has_joined { timeline.closed_scoreboard().team(player) } else { None };
        client.recipient.update(world.tick(), team, alive, visibility.known_to(player));
        if has_joined {
            for event in timeline.closed_events() {
                client.send_if_playing(&ToClient::Event(*event), now);
            }
        }
        client.sync_scoreboard(world, now);
    }
}
