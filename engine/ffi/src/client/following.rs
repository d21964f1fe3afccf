//! Spectating, choosing whom to follow, and the third-person camera.

use tickshot::PlayerId;
use tickshot::glam::Vec3;

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, TICKSHOT_ERROR_STATE, narrow};
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The state of a client whose token admits a spectator.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotSpectator {
    pub size: u32,
    /// How long after the players the spectator is sent everything. It is negative until the server has described the
    /// match.
    pub delay_s: f32,
    /// The time until there is something to watch. It is 0 unless the match is younger than the delay.
    pub starts_in_s: f32,
}
extensible!(TickshotSpectator = 12);

/// Writes the spectator's state. Returns `TICKSHOT_EMPTY` if the client's token is a player's. A spectator has no player
/// of its own, and its status is `TICKSHOT_STATUS_PLAYING` while it watches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_spectator(
    client: TickshotClient,
    spectator: *mut TickshotSpectator,
) -> i32 {
    client.call(|client| {
        let write_output = memory::out_struct("spectator", spectator)?;
        let state = client.spectator().ok_or_else(CallError::empty)?;
        write_output(TickshotSpectator {
            size: 0,
            delay_s: state.delay.map_or(-1.0, |delay| delay.as_secs_f32()),
            starts_in_s: state.starts_in.as_secs_f32(),
        });
        Ok(())
    })
}

/// Writes the ids of the players who can be followed now, as many as fit, and sets `count` to their number. For a
/// spectator they are all the living players, and for a dead player their living team mates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_followable(
    client: TickshotClient,
    players: *mut u32,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call(|client| {
        let write_count = memory::out_value("count", count)?;
        if capacity > 0 {
            memory::check_not_null("players", players)?;
        }
        for (index, player) in client.followable().take(capacity as usize).enumerate() {
            memory::out_value("players", players.wrapping_add(index))?(player.0.into());
        }
        let total = client.followable().count();
        write_count(total as u32);
        memory::check_capacity("players", total, capacity)
    })
}

/// Chooses the player whom `tickshot_client_followed` gives, or nobody with `TICKSHOT_NONE`. Until this is called, and
/// while the chosen player is dead, the client follows whoever it can. Returns `TICKSHOT_ERROR_STATE` if
/// `tickshot_client_followable` does not list the player.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_follow(client: TickshotClient, player: u32) -> i32 {
    client.call(|client| {
        let player = if player == TICKSHOT_NONE { None } else { Some(PlayerId(narrow("player", player)?)) };
        client.follow(player).map_err(|error| CallError::new(TICKSHOT_ERROR_STATE, error))
    })
}

/// Follows the next player who can be followed if `step` is 1, or the previous one if it is -1, wrapping around. Returns
/// `TICKSHOT_EMPTY` if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_follow_next(client: TickshotClient, step: i32) -> i32 {
    client.call(|client| {
        let followed = match step {
            1 => client.follow_next(),
            -1 => client.follow_previous(),
            _ => return Err(CallError::invalid("step", "must be 1 or -1")),
        };
        followed.map(drop).ok_or_else(CallError::empty)
    })
}

/// Writes the position of a third-person camera that looks at `eye` along these angles, from `distance_m` behind it. It
/// comes closer where a surface that blocks sight is in the way. `distance_m` is from 0 to 1,000.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_chase_camera(
    client: TickshotClient,
    eye: *const TickshotVec3,
    yaw_rad: f32,
    pitch_rad: f32,
    distance_m: f32,
    position: *mut TickshotVec3,
) -> i32 {
    client.call_view(|view| {
        let eye = Vec3::from(memory::slice("eye", eye, 1)?[0]);
        let write_output = memory::out_value("position", position)?;
        for (name, is_finite) in
            [("eye", eye.is_finite()), ("yaw_rad", yaw_rad.is_finite()), ("pitch_rad", pitch_rad.is_finite())]
        {
            if !is_finite {
                return Err(CallError::invalid(name, "is not finite"));
            }
        }
        if !(0.0..=1_000.0).contains(&distance_m) {
            return Err(CallError::out_of_range("distance_m", distance_m));
        }
        write_output(view.chase_camera(eye, yaw_rad, pitch_rad, distance_m).into());
        Ok(())
    })
}
