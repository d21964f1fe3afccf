//! The state that a game draws, as of the last update.

use tickshot::client::{HIDDEN_SHOOTER, Presence};
use tickshot::{Figure, PlayerId};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, narrow};
use crate::memory::{self, extensible};
use crate::shapes::{TickshotHitbox, TickshotTracer, TickshotVec3};

/// Nobody has this id, or its player has lost their connection.
pub const TICKSHOT_PRESENCE_ABSENT: u32 = 0;
/// The player is in the match and is not alive.
pub const TICKSHOT_PRESENCE_DEAD: u32 = 1;
/// The player is alive, but the server withholds their pose. They can still be hit.
pub const TICKSHOT_PRESENCE_HIDDEN: u32 = 2;
/// The player is alive, and the client holds their pose.
pub const TICKSHOT_PRESENCE_VISIBLE: u32 = 3;

/// The state of the local player while alive.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMe {
    pub size: u32,
    /// The position for the camera.
    pub eye: TickshotVec3,
    pub feet: TickshotVec3,
    /// On a mover, this is relative to the mover.
    pub velocity_mps: TickshotVec3,
    /// How far recoil has turned the weapon to the left. Add it to the camera's yaw.
    pub recoil_yaw_rad: f32,
    /// How far recoil has turned the weapon upward. Add it to the camera's pitch.
    pub recoil_pitch_rad: f32,
    /// 1 if the player is on the ground, and otherwise 0.
    pub grounded: u32,
    pub health: u32,
    /// The id of the held weapon in `TICKSHOT_LIST_WEAPONS`.
    pub weapon: u32,
    /// The weapons carried, with bit 0 for the first slot of the loadout.
    pub weapons: u32,
    /// The number of rounds in the held weapon's magazine.
    pub rounds: u32,
    /// 1 while the held weapon is being reloaded, and otherwise 0.
    pub reloading: u32,
    /// The held weapon's rounds outside its magazine, or `TICKSHOT_NONE` if its reloads never run out.
    pub reserve: u32,
    /// How much of the reload is done, from 0 to 1. It is 0 while there is none.
    pub reload_progress: f32,
    /// The time until the held weapon has finished cycling, reloading or being drawn.
    pub ready_in_s: f32,
}

/// The pose of a living player.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotPlayer {
    pub size: u32,
    pub player: u32,
    /// This changes at each respawn. Do not blend animations across a change.
    pub life: u32,
    pub feet: TickshotVec3,
    /// The horizontal velocity. Its Y is always 0.
    pub velocity_mps: TickshotVec3,
    /// A yaw of 0 faces -Z, and it increases to the left.
    pub yaw_rad: f32,
    /// The pitch increases upward.
    pub pitch_rad: f32,
    /// From -1 (left) to 1 (right).
    pub lean: f32,
    /// 0 is standing, 1 is crouched and 2 is prone. Values in between are transitions.
    pub stance: f32,
    /// From 0 on the ground to 1 in the air.
    pub airborne: f32,
    /// The phase of the walk cycle, from 0 to 1. One cycle is two steps.
    pub stride: f32,
}

impl TickshotPlayer {
    fn new(player: PlayerId, figure: &Figure) -> Self {
        let Figure { yaw_rad, pitch_rad, lean, stance, airborne, stride, .. } = *figure;
        Self {
            size: 0,
            player: player.0.into(),
            life: figure.life.0.into(),
            feet: figure.position.into(),
            velocity_mps: TickshotVec3 { x: figure.velocity_mps.x, y: 0.0, z: figure.velocity_mps.y },
            yaw_rad,
            pitch_rad,
            lean,
            stance,
            airborne,
            stride,
        }
    }
}

/// A moving part of the map, such as a lift, a door or a piston.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMover {
    pub size: u32,
    /// The centre of the mover's bounding box in the map file. Use it to identify the mover.
    pub built_at: TickshotVec3,
    /// The mover's current offset from that position.
    pub offset: TickshotVec3,
}
extensible!(TickshotMe = 72, TickshotPlayer = 60, TickshotMover = 28);

/// Writes the state of the local player. Returns `TICKSHOT_EMPTY` while that player is not alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_me(client: TickshotClient, me: *mut TickshotMe) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("me", me)?;
        let state = view.me().ok_or_else(CallError::empty)?;
        write_output(TickshotMe {
            size: 0,
            eye: state.eye.into(),
            feet: state.feet.into(),
            velocity_mps: state.velocity_mps.into(),
            recoil_yaw_rad: state.recoil_rad.x,
            recoil_pitch_rad: state.recoil_rad.y,
            grounded: state.grounded.into(),
            health: state.health.into(),
            weapon: state.weapon.0.into(),
            weapons: state.weapons.into(),
            rounds: state.rounds.into(),
            reloading: state.reloading.into(),
            reserve: state.reserve.map_or(TICKSHOT_NONE, u32::from),
            reload_progress: state.reload_progress,
            ready_in_s: state.ready_in_s,
        });
        Ok(())
    })
}

/// Writes every other player whose pose the client holds. A player who is not listed may still be alive; see
/// `tickshot_client_presence`. There are at most 127.
/// On a server with more than 128 player slots, there are at most 253.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_others(
    client: TickshotClient,
    players: *mut TickshotPlayer,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    let convert = |(player, figure)| TickshotPlayer::new(player, &figure);
    client.call_view(|view| {
        memory::write_array("players", view.others().map(convert), players, capacity, count)
    })
}

/// Writes the pose of one player. The local player's is predicted. Returns `TICKSHOT_EMPTY` unless that player is
/// visible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_player(
    client: TickshotClient,
    player: u32,
    pose: *mut TickshotPlayer,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("pose", pose)?;
        let player = PlayerId(narrow("player", player)?);
        write_output(TickshotPlayer::new(player, &view.figure(player).ok_or_else(CallError::empty)?));
        Ok(())
    })
}

/// Writes whether a player is visible, hidden, dead or absent, as one of the `TICKSHOT_PRESENCE_` constants. The
/// local player is visible while alive. Everyone is absent until the client is playing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_presence(
    client: TickshotClient,
    player: u32,
    presence: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_value("presence", presence)?;
        write_output(match view.presence(PlayerId(narrow("player", player)?)) {
            Presence::Visible => TICKSHOT_PRESENCE_VISIBLE,
            Presence::Hidden => TICKSHOT_PRESENCE_HIDDEN,
            Presence::Dead => TICKSHOT_PRESENCE_DEAD,
            _ => TICKSHOT_PRESENCE_ABSENT,
        });
        Ok(())
    })
}

/// Writes another player's hitboxes, relative to that player's feet. A shot fired now is tested against
/// these. A visible player has at most 24, and a hidden, dead or absent player has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_hitboxes(
    client: TickshotClient,
    player: u32,
    hitboxes: *mut TickshotHitbox,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let posed = view.other(PlayerId(narrow("player", player)?)).map(|figure| view.hitboxes(&figure));
        memory::write_array(
            "hitboxes",
            posed.iter().flatten().map(TickshotHitbox::from_hitbox),
            hitboxes,
            capacity,
            count,
        )
    })
}

const ENOUGH_TRACERS: u32 = 4_096;

/// Writes the locally simulated bullets that are in flight. An array of 4,096 or more is never too
/// small: in a volley that has more bullets, it takes as many as fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_tracers(
    client: TickshotClient,
    tracers: *mut TickshotTracer,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let items = view.tracers().map(|tracer| TickshotTracer {
            size: 0,
            shooter: if tracer.shooter == u16::from(HIDDEN_SHOOTER.0) {
                TICKSHOT_NONE
            } else {
                tracer.shooter.into()
            },
            shot: tracer.shot,
            pellet: tracer.pellet.into(),
            ammo: tracer.ammo.0.into(),
            position: tracer.position.into(),
            velocity_mps: tracer.velocity_mps.into(),
        });
        let limit = if capacity >= ENOUGH_TRACERS { capacity as usize } else { usize::MAX };
        memory::write_array("tracers", items.take(limit), tracers, capacity, count)
    })
}

/// Writes how far each of the map's movers has slid. There are at most 64. To draw movers that swing or break, use
/// `tickshot_client_mover_states`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_movers(
    client: TickshotClient,
    movers: *mut TickshotMover,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let items = view.map().movers.iter().zip(view.mover_offsets()).map(|(mover, offset)| {
            let bounds = mover.geometry.bounds();
            TickshotMover { size: 0, built_at: bounds.min.midpoint(bounds.max).into(), offset: offset.into() }
        });
        memory::write_array("movers", items, movers, capacity, count)
    })
}
