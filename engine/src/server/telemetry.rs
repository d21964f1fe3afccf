//! Reports tick times and rewinds to the clients that ask for telemetry. Other clients cost nothing here.
//!
//! A rewound player is chosen among those whose poses that client was sent, and is interpolated from those poses. So a
//! client learns which moment the server chose, but nothing new about where anyone was.

use std::time::Duration;

use glam::Vec3;
use tickshot_sim::bullets::Shot;
use tickshot_sim::history::interpolate_figure;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::Knowledge;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Figure;
use tickshot_sim::world::World;

use super::connection::{ClientConnection, TelemetryState};
use super::snapshot_encoder::SnapshotEncoder;
use crate::protocol::message::ToClient;
use crate::protocol::telemetry::{RewindReport, TickTimes, WireFigure};

/// Tick times are reported four times a second.
const TICKS_PER_REPORT: u32 = 32;

/// Adds the time that the last tick took to each client's totals, and sends the reports that are due.
pub(super) fn report_tick_time(clients: &mut [ClientConnection], tick_time: Duration, now: Duration) {
    let micros = |span: Duration| span.as_micros().try_into().unwrap_or(u32::MAX);
    for client in clients {
        let Some(telemetry) = &mut client.telemetry else { continue };
        telemetry.ticks += 1;
        telemetry.total_tick_time += tick_time;
        telemetry.max_tick_time = telemetry.max_tick_time.max(tick_time);
        if telemetry.ticks == TICKS_PER_REPORT {
            let mean_us = micros(telemetry.total_tick_time / telemetry.ticks);
            let max_us = micros(telemetry.max_tick_time);
            *telemetry = TelemetryState { newest_shot: telemetry.newest_shot, ..TelemetryState::default() };
            client.send_if_playing(&ToClient::TickTimes(TickTimes { mean_us, max_us }), now);
        }
    }
}

/// For each shot that `world` has just fired, sends its shooter the rewound pose of the likeliest target.
pub(super) fn report_rewinds(
    clients: &mut [ClientConnection],
    world: &World,
    snapshots: &SnapshotEncoder,
    now: Duration,
) {
    for (number, fired_shot) in world.fired_shots() {
        let shooter = fired_shot.shooter;
        let client = &mut clients[shooter.index()];
        let Some(telemetry) = &mut client.telemetry else { continue };
        if telemetry.newest_shot.is_some_and(|newest| !number.is_after(newest)) {
            continue;
        }
        telemetry.newest_shot = Some(number);
        let is_this_shot =
            |shot: &&Shot| (shot.id.shooter, shot.id.number as u16) == (shooter.0.into(), number.0);
        if let Some(shot) = world.shots().iter().find(is_this_shot)
            && let Some(known_from) = client.known_at(shot.view.from)
            && let Some(known_to) = client.known_at(shot.view.to)
            && let Some((player, figure)) =
                nearest_to_line_of_fire(shot, shooter, [known_from, known_to], world, snapshots)
        {
            let age_subticks = (world.tick().moment() - shot.view.at) as u32;
            let rewound = RewindReport {
                shot: number,
                age_subticks,
                player,
                figure: WireFigure::of(&figure),
                at: shot.view.at.tick(),
            };
            client.send_if_playing(&ToClient::Rewind(rewound), now);
        }
    }
}

/// Of the players in front of the shooter at the shot's view time, returns the one at the smallest angle from the line
/// of fire. `known_from` and `known_to` are the players in the two snapshots that the shooter was viewing.
fn nearest_to_line_of_fire(
    shot: &Shot,
    shooter: PlayerId,
    [known_from, known_to]: [PlayerSet; 2],
    world: &World,
    snapshots: &SnapshotEncoder,
) -> Option<(PlayerId, Figure)> {
    let view = shot.view;
    let assets = world.assets();
    let map = world.map().known_by(Knowledge { through: view.from, player: Some(shooter) });
    let mover_time = view.at + i64::from(shot.mover_lead);
    let pose_pairs = snapshots.poses(view.from)?.iter().zip(snapshots.poses(view.to)?);
    let mut nearest = None;
    let mut best_alignment = 0.0;
    for (index, (from, to)) in pose_pairs.enumerate() {
        let Some(from) = from else { continue };
        let player = PlayerId(index as u8);
        let was_drawn = known_from.contains(player) && (to.is_none() || known_to.contains(player));
        if player == shooter || !was_drawn {
            continue;
        }
        let to = to.map(|pose| pose.figure());
        let figure = interpolate_figure(&from.figure(), to.as_ref(), view.weight(view.at), map, mover_time);
        let center = figure.position
            + Vec3::Y * assets.content.movement_of(figure.character).at_stance(figure.stance).height_m / 2.0;
        let alignment = (center - shot.origin).normalize_or_zero().dot(shot.velocity_mps);
        if alignment > 0.0 && alignment >= best_alignment {
            best_alignment = alignment;
            nearest = Some((player, figure));
        }
    }
    nearest
}
