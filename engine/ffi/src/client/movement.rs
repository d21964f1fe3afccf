//! The local player's mode of movement, locks and abilities, and every player's teleports.

use tickshot::{Ability, AbilityButton, AbilityStatus, MoveMode, PlayerId};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, narrow};
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The player is on dry ground, or in the air.
pub const TICKSHOT_MOVE_WALKING: u32 = 0;
/// The player is in water that slows them, but is too shallow to swim in.
pub const TICKSHOT_MOVE_WADING: u32 = 1;
/// The player is in deep water.
pub const TICKSHOT_MOVE_SWIMMING: u32 = 2;
/// The player is on a ladder.
pub const TICKSHOT_MOVE_CLIMBING: u32 = 3;

/// How the local player is moving, and what the rules have done to them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMovement {
    pub size: u32,
    /// One of the `TICKSHOT_MOVE_` constants.
    pub mode: u32,
    /// While climbing, the horizontal unit vector that points away from the ladder. Otherwise it is zero.
    pub ladder_normal: TickshotVec3,
    /// 1 while the rules have locked the player's movement, and otherwise 0.
    pub movement_locked: u32,
    /// 1 while the rules forbid the player to fire, and otherwise 0.
    pub firing_locked: u32,
    /// This changes each time that the rules teleport the player, and is 0 at the start of a life.
    pub teleports: u32,
    /// The number of times that the prediction was corrected because the rules teleported, pushed or locked the
    /// player, or changed their speed.
    pub intended_corrections: u64,
}

/// One of the local player's abilities, such as a dash or a double jump, as predicted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotAbility {
    pub size: u32,
    /// The index of the bit in `TickshotIntent.buttons` that uses it, or `TICKSHOT_NONE` if the jump button does.
    pub button: u32,
    /// The number of uses that are left.
    pub charges: u32,
    pub max_charges: u32,
    /// How much longer the cooldown must run for the next charge to return. It is 0 if none is missing.
    pub cooldown_s: f32,
    /// The whole cooldown of one charge.
    pub max_cooldown_s: f32,
    /// 1 while the ability holds the player's velocity, and otherwise 0.
    pub active: u32,
}
extensible!(TickshotMovement = 40, TickshotAbility = 28);

/// Writes how the local player is moving. Returns `TICKSHOT_EMPTY` while that player is not alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_movement(
    client: TickshotClient,
    movement: *mut TickshotMovement,
) -> i32 {
    client.call(|client| {
        let write_output = memory::out_struct("movement", movement)?;
        let me = client.me().ok_or_else(CallError::empty)?;
        write_output(TickshotMovement {
            size: 0,
            mode: match me.mode {
                MoveMode::Wading => TICKSHOT_MOVE_WADING,
                MoveMode::Swimming => TICKSHOT_MOVE_SWIMMING,
                MoveMode::Climbing => TICKSHOT_MOVE_CLIMBING,
                _ => TICKSHOT_MOVE_WALKING,
            },
            ladder_normal: me.ladder_normal.unwrap_or_default().into(),
            movement_locked: me.movement_locked.into(),
            firing_locked: me.firing_locked.into(),
            teleports: me.teleports.into(),
            intended_corrections: client.stats().intended_corrections,
        });
        Ok(())
    })
}

/// Writes a number that changes each time that the rules teleport another player. Do not blend positions across a
/// change. Returns `TICKSHOT_EMPTY` if the client does not hold that player's pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_teleports(
    client: TickshotClient,
    player: u32,
    teleports: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_value("teleports", teleports)?;
        let figure = view.other(PlayerId(narrow("player", player)?)).ok_or_else(CallError::empty)?;
        write_output(figure.teleports.into());
        Ok(())
    })
}

/// Writes the local player's abilities, in the order of `TICKSHOT_LIST_ABILITIES`. There are at most 4, and none while
/// the player is not alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_abilities(
    client: TickshotClient,
    abilities: *mut TickshotAbility,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    let convert = |(ability, status): (&Ability, AbilityStatus)| TickshotAbility {
        size: 0,
        button: if let AbilityButton::Game(button) = ability.button { button.into() } else { TICKSHOT_NONE },
        charges: status.charges.into(),
        max_charges: ability.charges.into(),
        cooldown_s: status.cooldown_s,
        max_cooldown_s: ability.cooldown_s,
        active: status.active.into(),
    };
    client.call_view(|view| {
        memory::write_array("abilities", view.abilities().map(convert), abilities, capacity, count)
    })
}
