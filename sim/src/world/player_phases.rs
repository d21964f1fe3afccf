//! The `move` and `history` phases of a tick, which run each player's commands and store the resulting poses.

use arrayvec::ArrayVec;
use rayon::prelude::*;

use super::{SentPoseFn, StepContext};
use crate::grid::MAX_TARGETS;
use crate::history::History;
use crate::input::{PlayerId, TickInput};
use crate::map::MapView;
use crate::movement::Cylinder;
use crate::player::{Player, ShotAttempts};

const PLAYERS_PER_JOB: usize = 16;

/// Runs each player's commands, and lists the shots that they request in `attempts`.
///
/// A player collides with the others where those stood after the last tick, so the order does not matter.
pub(super) fn run_commands(
    context: StepContext<'_>,
    map: MapView<'_>,
    inputs: &[TickInput],
    players: &mut [Player],
    attempts: &mut [ShotAttempts],
) {
    let blockers = blocking_cylinders(context, map, players);
    let run = |player: &mut Player, input: &TickInput, attempts: &mut ShotAttempts| {
        let mut others = ArrayVec::<Cylinder, MAX_TARGETS>::new();
        for &(id, cylinder) in &blockers {
            if id != player.id {
                others.push(cylinder);
            }
        }
        player.run_commands(input, &others, context.assets, map, context.settings.trades, attempts);
    };
    if context.parallel && players.iter().filter(|player| player.is_alive()).count() > 2 * PLAYERS_PER_JOB {
        let jobs = players.par_iter_mut().zip(inputs).zip(attempts).with_min_len(PLAYERS_PER_JOB);
        jobs.for_each(|((player, input), attempts)| run(player, input, attempts));
    } else {
        for ((player, input), attempts) in players.iter_mut().zip(inputs).zip(attempts) {
            run(player, input, attempts);
        }
    }
}

/// The collision cylinders of the living players. There are none if players pass through each other.
fn blocking_cylinders(
    StepContext { tick, assets, settings, .. }: StepContext<'_>,
    map: MapView<'_>,
    players: &[Player],
) -> ArrayVec<(PlayerId, Cylinder), MAX_TARGETS> {
    let mut cylinders = ArrayVec::new();
    if settings.blocking {
        for player in players.iter().filter(|player| player.is_alive()) {
            let cylinder = player.body().cylinder(player.movement(&assets.content), map, tick.moment());
            cylinders.push((player.id, cylinder));
        }
    }
    cylinders
}

/// Sets each player's pose for this tick from their body.
pub(super) fn update_poses(players: &mut [Player]) {
    for player in players {
        player.pose = if player.is_alive() { Some(player.current_pose()) } else { None };
    }
}

/// Stores this tick's poses in the history, exactly as clients receive them.
pub(super) fn record_poses(
    context: StepContext<'_>,
    players: &[Player],
    sent_pose: SentPoseFn<'_>,
    history: &mut History,
) {
    let figure = |player: &Player| sent_pose(player.id, player.pose).map(|pose| pose.figure());
    history.record(context.tick, players.iter().map(figure), context.assets);
}
