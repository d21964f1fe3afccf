//! The start of the `move` phase, which reads each player's use key and opens or closes doors.
//!
//! It is serial, so that the players can then move in parallel through a map that no longer changes. A door's motion
//! starts at the time of the press, so it does not affect the moves that come before that.

use super::StepContext;
use crate::input::{Command, Move, TickInput};
use crate::map::MapState;
use crate::movement::Buttons;
use crate::player::Player;
use crate::use_key::{UseKey, use_door};

/// Updates each player's use key from their commands, and applies its presses to doors.
pub(super) fn use_doors(
    StepContext { tick, assets, .. }: StepContext<'_>,
    inputs: &[TickInput],
    players: &mut [Player],
    map_state: &mut MapState,
) {
    let is_press = |next: &Move| next.controls.buttons.contains(Buttons::USE_PRESSED);
    for (player, input) in players.iter_mut().zip(inputs) {
        let is_held = moves(input).last().map(|last| last.controls.buttons.contains(Buttons::USE));
        let mut presses_left = moves(input).filter(|next| is_press(next)).count();
        player.use_key = UseKey {
            is_held: is_held.unwrap_or(player.use_key.is_held),
            is_pressed: presses_left > 0,
            door: None,
        };
        if presses_left == 0 || !player.is_alive() {
            continue;
        }
        // A press may follow other moves in its tick. A copy of the body runs those, as the client's prediction did.
        let mut moving = player.interpolated_body;
        for next in moves(input) {
            let door = use_door(map_state, assets, player.id, &moving.body, next, tick);
            player.use_key.door = door.or(player.use_key.door);
            presses_left -= usize::from(is_press(next));
            if presses_left == 0 {
                break;
            }
            let handling = player.weapon_state().handling(next.start, &assets.content);
            moving.step(next, handling, &assets.content, assets.map_in(map_state), &[]);
        }
    }
}

fn moves(input: &TickInput) -> impl Iterator<Item = &Move> {
    input
        .commands
        .iter()
        .filter_map(|command| if let Command::Move(next) = command { Some(next) } else { None })
}
