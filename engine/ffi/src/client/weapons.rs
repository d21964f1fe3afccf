//! The figures of each kind of weapon, for a HUD or a buy menu.

use tickshot::FireMode;

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::CallError;
use crate::memory::{self, extensible};

/// One shot for each pull of the trigger.
pub const TICKSHOT_FIRE_MODE_SINGLE: u32 = 0;
/// Several shots for each pull.
pub const TICKSHOT_FIRE_MODE_BURST: u32 = 1;
/// Continuous fire while the trigger is held.
pub const TICKSHOT_FIRE_MODE_AUTOMATIC: u32 = 2;

/// The figures of one kind of weapon. They do not change during a match.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotWeapon {
    pub size: u32,
    /// The id of its cartridge in `TICKSHOT_LIST_AMMO`.
    pub ammo: u32,
    /// One of the `TICKSHOT_FIRE_MODE_` constants.
    pub mode: u32,
    /// The number of shots in a burst. It is 1 in the other modes.
    pub burst: u32,
    /// The rounds in a full magazine. It is 0 for a melee weapon.
    pub magazine: u32,
    /// The most rounds that are carried outside the magazine, or `TICKSHOT_NONE` if its reloads never run out.
    pub reserve: u32,
    /// The number of projectiles in one shot.
    pub pellets: u32,
    /// The damage of one of them at the muzzle, before armour and the hitbox's multiplier.
    pub damage: f32,
    pub muzzle_mps: f32,
    /// The rate of fire, not counting reloads or the pause between bursts.
    pub rounds_per_minute: f32,
    pub reload_s: f32,
    /// How long it takes to switch to it.
    pub switch_s: f32,
    /// The half-angle of the cone of a first shot, from the hip and at a standstill.
    pub spread_rad: f32,
    /// The magnification of its sights.
    pub zoom: f32,
    /// How long its sights take to raise, or 0 if it has none.
    pub aim_s: f32,
    /// The distance at which its bullet falls through the line of sight, or 0 if it fires along that line.
    pub zero_m: f32,
    /// Its range if it is hitscan, and otherwise 0.
    pub hitscan_m: f32,
    /// Its reach if it is a melee weapon, and otherwise 0.
    pub melee_m: f32,
    /// The multiplier for the walking speed of a player who holds it.
    pub speed_scale: f32,
}
extensible!(TickshotWeapon = 76);

/// Writes the figures of the weapon with this id in `TICKSHOT_LIST_WEAPONS`. Returns `TICKSHOT_EMPTY` if the id is past
/// the end of the list, or if the server has not sent the list yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_weapon(
    client: TickshotClient,
    id: u32,
    weapon: *mut TickshotWeapon,
) -> i32 {
    client.call_view(|view| {
        let write_output = memory::out_struct("weapon", weapon)?;
        let content = view.content().ok_or_else(CallError::empty)?;
        let found = content.weapons.get(id as usize).ok_or_else(CallError::empty)?;
        let cartridge = content.cartridge(found.ammo);
        let (mode, burst) = match found.mode {
            FireMode::Burst(shots) => (TICKSHOT_FIRE_MODE_BURST, shots.into()),
            FireMode::Automatic => (TICKSHOT_FIRE_MODE_AUTOMATIC, 1),
            _ => (TICKSHOT_FIRE_MODE_SINGLE, 1),
        };
        write_output(TickshotWeapon {
            size: 0,
            ammo: found.ammo.0.into(),
            mode,
            burst,
            magazine: if found.is_melee() { 0 } else { found.magazine.into() },
            reserve: found.reserve.map_or(TICKSHOT_NONE, u32::from),
            pellets: cartridge.pellets.into(),
            damage: cartridge.muzzle_damage(),
            muzzle_mps: cartridge.muzzle_mps,
            rounds_per_minute: found.rounds_per_minute(),
            reload_s: found.reload_s,
            switch_s: found.switch_s,
            spread_rad: found.spread_mrad * 1e-3,
            zoom: found.aim_zoom,
            aim_s: found.aim_s,
            zero_m: found.zero_m,
            hitscan_m: found.hitscan_m,
            melee_m: found.melee_m,
            speed_scale: found.speed_scale,
        });
        Ok(())
    })
}
