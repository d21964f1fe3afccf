//! What players carry, hold and wear, and which character they are.

use tickshot::{CarriedWeapon, PlayerId, WeaponId};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, narrow};
use crate::memory::{self, extensible};

/// What a living player is, wears and holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotEquipment {
    pub size: u32,
    /// The id of the player's character in `TICKSHOT_LIST_CHARACTERS`. It does not change during a life.
    pub character: u32,
    /// The armour that the player wears, with one bit for each id in `TICKSHOT_LIST_ARMOUR`.
    pub armour: u32,
    /// The id of the held weapon in `TICKSHOT_LIST_WEAPONS`, or `TICKSHOT_NONE` if the player carries none.
    pub weapon: u32,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// 1 while the held weapon is being reloaded, and otherwise 0.
    pub reloading: u32,
}

/// What a camera and a crosshair need to know of the local player's weapon.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotSights {
    pub size: u32,
    /// The magnification for the camera. Divide the tangent of half the field of view by it.
    pub zoom: f32,
    /// The half-angle of the cone over which the next shot is spread.
    pub spread_rad: f32,
}

/// One weapon that the local player carries.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotCarriedWeapon {
    pub size: u32,
    /// Its slot. Put this in `TickshotIntent.weapon` to hold it.
    pub slot: u32,
    /// Its id in `TICKSHOT_LIST_WEAPONS`.
    pub weapon: u32,
    /// 1 if it is the weapon that the player holds, and otherwise 0.
    pub held: u32,
    /// The rounds in its magazine.
    pub rounds: u32,
    /// The rounds in a full magazine. It is 0 for a melee weapon.
    pub magazine: u32,
    /// The rounds outside its magazine, or `TICKSHOT_NONE` if its reloads never run out.
    pub reserve: u32,
}
extensible!(TickshotEquipment = 24, TickshotSights = 12, TickshotCarriedWeapon = 28);

/// Writes the equipment of the local player or of another. Returns `TICKSHOT_EMPTY` unless that player is visible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_equipment(
    client: TickshotClient,
    player: u32,
    equipment: *mut TickshotEquipment,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("equipment", equipment)?;
        let player = PlayerId(narrow("player", player)?);
        let state = if view.local_player() == Some(player) {
            let held = |me: &tickshot::client::Me| me.inventory[usize::from(me.slot)].map(|held| held.weapon);
            view.me().map(|me| (me.character, me.armour, held(&me), me.aiming, me.reloading))
        } else {
            view.other(player)
                .map(|other| (other.character, other.armour, other.weapon, other.aiming, other.reloading))
        };
        let (character, armour, weapon, aiming, reloading) = state.ok_or_else(CallError::empty)?;
        write_output(TickshotEquipment {
            size: 0,
            character: character.0.into(),
            armour: armour.0.into(),
            weapon: weapon.map_or(TICKSHOT_NONE, |WeaponId(id)| id.into()),
            aiming,
            reloading: reloading.into(),
        });
        Ok(())
    })
}

/// Writes the local player's magnification and spread. Returns `TICKSHOT_EMPTY` while that player is not alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_sights(client: TickshotClient, sights: *mut TickshotSights) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("sights", sights)?;
        let me = view.me().ok_or_else(CallError::empty)?;
        write_output(TickshotSights { size: 0, zoom: me.zoom, spread_rad: me.spread_rad });
        Ok(())
    })
}

/// Writes the weapons that the local player carries, in order of slot. There are at most 8, and none while the player
/// is not alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_inventory(
    client: TickshotClient,
    weapons: *mut TickshotCarriedWeapon,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let items = view.me().zip(view.content()).into_iter().flat_map(|(me, content)| {
            (0..).zip(me.inventory).filter_map(move |(slot, carried): (u8, _)| {
                let CarriedWeapon { weapon: id, rounds, reserve, .. } = carried?;
                let weapon = content.weapon(id);
                Some(TickshotCarriedWeapon {
                    size: 0,
                    slot: slot.into(),
                    weapon: id.0.into(),
                    held: (slot == me.slot).into(),
                    rounds: rounds.into(),
                    magazine: if weapon.is_melee() { 0 } else { weapon.magazine.into() },
                    reserve: weapon.reserve.map_or(TICKSHOT_NONE, |_| reserve.into()),
                })
            })
        });
        memory::write_array("weapons", items, weapons, capacity, count)
    })
}
