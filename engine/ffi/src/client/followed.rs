//! The player through whose eyes the match is watched, and every player's name.

use std::ffi::c_char;

use tickshot::PlayerId;

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, narrow};
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The living player through whose eyes the match is watched.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotFollowed {
    pub size: u32,
    pub player: u32,
    /// 1 if this is the local player. Otherwise it is 0, and `tickshot_client_others` lists this player too.
    pub is_local: u32,
    /// The position for a first-person camera.
    pub eye: TickshotVec3,
    pub feet: TickshotVec3,
    /// The camera's yaw. The local player's includes recoil.
    pub yaw_rad: f32,
    /// The camera's pitch. The local player's includes recoil.
    pub pitch_rad: f32,
    /// The player's health, or `TICKSHOT_NONE` if it is not known.
    pub health: u32,
    /// The id of the held weapon in `TICKSHOT_LIST_WEAPONS`, or `TICKSHOT_NONE` if the player carries none.
    pub weapon: u32,
    /// The rounds in its magazine, or `TICKSHOT_NONE` if they are not known.
    pub rounds: u32,
    /// The rounds outside its magazine, or `TICKSHOT_NONE` if they never run out or are not known.
    pub reserve: u32,
    /// 1 while the held weapon is being reloaded, and otherwise 0.
    pub reloading: u32,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// The magnification for the camera. Divide the tangent of half the field of view by it.
    pub zoom: f32,
}
extensible!(TickshotFollowed = 72);

/// Writes the player through whose eyes the match is watched. That is the local player while alive, and otherwise
/// whoever is followed, while they are visible. Returns `TICKSHOT_EMPTY` if there is nobody.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_followed(
    client: TickshotClient,
    followed: *mut TickshotFollowed,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("followed", followed)?;
        let state = view.followed().ok_or_else(CallError::empty)?;
        let or_none = |value: Option<u16>| value.map_or(TICKSHOT_NONE, u32::from);
        write_output(TickshotFollowed {
            size: 0,
            player: state.player.0.into(),
            is_local: state.is_local.into(),
            eye: state.eye.into(),
            feet: state.feet.into(),
            yaw_rad: state.yaw_rad,
            pitch_rad: state.pitch_rad,
            health: or_none(state.health),
            weapon: state.weapon.map_or(TICKSHOT_NONE, |weapon| weapon.0.into()),
            rounds: or_none(state.rounds),
            reserve: or_none(state.reserve),
            reloading: state.reloading.into(),
            aiming: state.aiming,
            zoom: state.zoom,
        });
        Ok(())
    })
}

/// Writes a player's name, which has up to 32 bytes. Returns `TICKSHOT_EMPTY` if nobody has that id. The name is
/// untrusted, so display it only as plain text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_player_name(
    client: TickshotClient,
    player: u32,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let name = view.name(PlayerId(narrow("player", player)?)).ok_or_else(CallError::empty)?;
        memory::write_text(name, text, capacity, length)
    })
}
