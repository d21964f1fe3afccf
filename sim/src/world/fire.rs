//! The `fire` phase of a tick, which turns the players' shots and the rules' projectiles into bullets.
//!
//! This is where lag compensation is capped: a player's bullet starts at the time that the player saw, but no
//! further back than the rewind cap.

use super::StepContext;
use super::bullet_source::{bullet_number, projectile_id};
use crate::bullets::Shot;
use crate::event::Event;
use crate::player::{Player, ShotAttempts};
use crate::rules::{Projectile, QueuedProjectile};
use crate::seed::MatchSeed;
use crate::time::{SUBTICKS, Tick, View};
use crate::weapon::Refusal;

/// The maximum number of bullets that players add in one tick, for each 128 player slots. It allows every player
/// of a full server one shot with the largest number of pellets.
const MAX_PLAYER_SHOTS: usize = 4_096;

/// Movers are rewound no further than players are, or else a backdated shot could pass a door that closed long
/// ago. However low the rewind cap is, movers may be rewound this far, which covers a slow client frame.
const MIN_MOVER_CAP_SUBTICKS: i64 = 32 * SUBTICKS;

/// The maximum number of bullets that the players of a match with this many slots add in one tick.
pub(super) fn max_player_shots(slots: usize) -> usize {
    MAX_PLAYER_SHOTS * slots.div_ceil(128)
}

/// Adds the bullets of the players' valid shots to `shots`, and an event for every attempt to `events`. A shot
/// whose pellets would bring the total above `room` is refused.
pub(super) fn add_player_shots(
    StepContext { tick, assets, settings, .. }: StepContext<'_>,
    players: &[Player],
    room: usize,
    attempts: &mut [ShotAttempts],
    shots: &mut Vec<Shot>,
    events: &mut Vec<Event>,
) {
    let room = room.min(max_player_shots(players.len()));
    let mover_cap_subticks = settings.rewind_cap_subticks.unwrap_or(0).max(MIN_MOVER_CAP_SUBTICKS);
    for (player, attempts) in players.iter().zip(attempts) {
        let shooter = player.id;
        for attempt in attempts {
            let shot = attempt.number;
            let (view, capped) = clamp_view(attempt.view, tick, settings.rewind_cap_subticks);
            let oldest_mover_time = player.interpolated_body.end_time() - mover_cap_subticks;
            attempt.rewind_view = view;
            attempt.mover_time = attempt.camera.at.max(oldest_mover_time);
            if let Ok(fired_shot) = attempt.outcome {
                let number = bullet_number(player.join_id.unwrap_or_default(), shot.0);
                let pellets = fired_shot.shots(number, view, attempt.mover_time, assets);
                if shots.len() + pellets.len() > room {
                    attempt.outcome = Err(Refusal::PoolFull);
                } else {
                    shots.extend(pellets);
                }
            }
            events.push(match attempt.outcome {
                Ok(_) => Event::Fired { shooter, shot, capped },
                Err(reason) => Event::Refused { shooter, shot, reason },
            });
        }
    }
}

/// Moves the projectiles that the rules have queued into `shots`. They are not rewound: each starts at the end
/// of the previous tick.
pub(super) fn add_rules_projectiles(
    StepContext { tick, settings, .. }: StepContext<'_>,
    queue: &mut Vec<QueuedProjectile>,
    shots: &mut Vec<Shot>,
) {
    for (index, queued) in queue.drain(..).enumerate() {
        let Projectile { ammo, origin, velocity_mps, .. } = queued.projectile;
        shots.push(Shot {
            id: projectile_id(&queued, index),
            origin,
            velocity_mps,
            ammo,
            view: View::at((tick - 1).moment()),
            seed: MatchSeed(settings.seed).for_projectile(tick, index),
            reported: true,
            ..Shot::default()
        });
    }
}

/// The sum of how far before `tick` each of `shots` starts.
pub(super) fn total_rewind_subticks(tick: Tick, shots: &[Shot]) -> i64 {
    shots.iter().map(|shot| tick.moment() - shot.view.at).sum()
}

/// Returns the view in which a bullet fired in `tick` starts, and whether the rewind cap made that view later
/// than the one that the shooter saw.
fn clamp_view(seen: View, tick: Tick, cap_subticks: Option<i64>) -> (View, bool) {
    let present = (tick - 1).moment();
    let Some(cap_subticks) = cap_subticks else { return (View::at(present), false) };
    let at = seen.at.clamp(present.min(tick.moment() - cap_subticks), present);
    if at == seen.at && seen.to < tick {
        (seen.within_gap_limit(), false)
    } else {
        (View::at(at), at > seen.at)
    }
}
