//! Sends the world's events, chat, and the changes to the scoreboard, prompts and menus. `audience.rs` decides who is
//! told each of them.

use std::time::Duration;

use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::world::Event;

use super::connection::ClientConnection;
use super::timeline::Timeline;
use super::visibility::Visibility;
use crate::protocol::message::ToClient;

/// Brings each client's audiences up to date. Then sends the events of the tick that has just closed, followed by the
/// changes to the scoreboard, the prompt and the menu.
pub(super) fn send_events(
    timeline: &Timeline,
    visibility: &Visibility,
    clients: &mut [ClientConnection],
    now: Duration,
) {
    let world = &timeline.world;
    let has_pose = |player: &PlayerId| world.players()[player.index()].pose().is_some();
    let alive: PlayerSet = clients.iter().map(|client| client.slot.player).filter(has_pose).collect();
    // Under rollback, clients may already know that the writer of a message has left, or that another has their id.
    let inputs = timeline.closed_inputs();
    let is_present =
        |client: &&ClientConnection| client.join_id == inputs[client.slot.player.index()].join_id;
    let present: PlayerSet = clients.iter().filter(is_present).map(|client| client.slot.player).collect();
    for client in clients.iter_mut().filter(|client| client.is_playing()) {
        let player = client.slot.player;
        // The team is that of the closed tick, so that rollback cannot undo a change that has opened a team's secrets.
        let has_joined = timeline.closed_tick() > client.joined_after;
        let team = if has_joined { timeline.closed_state().scoreboard().team(player) } else { None };
        client.recipient.update(world.tick(), team, alive, visibility.known_to(player));
        if has_joined {
            for event in timeline.closed_events() {
                if let Event::Chat { player, to } = *event
                    && let Some(chat) = &inputs[player.index()].chat
                {
                    if present.contains(player) && client.has_room_for_chat() {
                        client.send_if_playing(&ToClient::Chat { player, to, text: &chat.text }, now);
                    }
                } else {
                    client.send_if_playing(&ToClient::Event(*event), now);
                }
            }
        }
        client.sync_scoreboard(world, now);
        if has_joined {
            client.sync_hud(timeline.closed_state().clients(), now);
        }
    }
}
