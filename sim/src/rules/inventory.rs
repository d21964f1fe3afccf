//! The methods of [`Game`] that read and change what a player carries and wears.
//!
//! A change to the weapons reaches the player's client with the next snapshot. The client replays its later actions on
//! the new state, counts one intended correction, and then predicts exactly.

use super::Game;
use crate::character::ArmourSet;
use crate::input::PlayerId;
use crate::player::Player;
use crate::weapon::{CarriedWeapon, Inventory, InventoryError, MAX_LOADOUT};

impl Game<'_> {
    /// Returns the weapon with exactly this name, with a full magazine and a full reserve. It may be any weapon of
    /// the match's mods, whether or not it is in the loadout.
    pub fn new_weapon(&self, name: &str) -> Option<CarriedWeapon> {
        CarriedWeapon::full(self.content().find_weapon(name)?, self.content())
    }

    /// What is in each of a player's slots. For a player who is not alive, it is what they had when their last life
    /// ended.
    pub fn inventory(&self, player: PlayerId) -> Inventory {
        let inventory = |player: &Player| player.weapon_state().inventory(player.body_time(), self.content());
        self.occupied_slot(player).map(inventory).unwrap_or_default()
    }

    /// Puts `weapon` in one of a living player's slots, and returns the weapon that it replaces. If the player was
    /// holding that slot, or nothing, they draw the new weapon.
    pub fn give_weapon(
        &mut self,
        player: PlayerId,
        slot: u8,
        weapon: CarriedWeapon,
    ) -> Result<Option<CarriedWeapon>, InventoryError> {
        let content = self.content();
        let player = self.slot_owner(player, slot)?;
        if weapon.within(content).ok_or(InventoryError::NoSuchWeapon)? != weapon {
            return Err(InventoryError::TooManyRounds);
        }
        Ok(player.change_weapons(|weapons, at| weapons.replace(slot, Some(weapon), at, content)))
    }

    /// Removes the weapon in one of a living player's slots, and returns it with its ammunition. If they were holding
    /// it, they draw the weapon in their lowest slot.
    pub fn take_weapon(&mut self, player: PlayerId, slot: u8) -> Result<CarriedWeapon, InventoryError> {
        let content = self.content();
        let weapon = self.weapon_in(player, slot)?;
        self.slot_owner(player, slot)?.change_weapons(|weapons, at| weapons.replace(slot, None, at, content));
        Ok(weapon)
    }

    /// Takes the weapon that a living player holds. The rules decide what becomes of it.
    pub fn drop_weapon(&mut self, player: PlayerId) -> Result<CarriedWeapon, InventoryError> {
        let slot = self.living_player_mut(player).ok_or(InventoryError::NotAlive)?.weapon_state().held();
        self.take_weapon(player, slot)
    }

    /// Adds up to `rounds` to the reserve of the weapon in a slot, and returns how many it had room for.
    pub fn give_ammo(&mut self, player: PlayerId, slot: u8, rounds: u16) -> Result<u16, InventoryError> {
        let weapon = self.weapon_in(player, slot)?;
        let full = CarriedWeapon::full(weapon.weapon, self.content()).unwrap_or(weapon);
        let given = rounds.min(full.reserve - weapon.reserve);
        self.set_ammo(player, slot, weapon.rounds, weapon.reserve + given)?;
        Ok(given)
    }

    /// Removes up to `rounds` from the weapon in a slot, starting with its reserve, and returns how many it had.
    pub fn take_ammo(&mut self, player: PlayerId, slot: u8, rounds: u16) -> Result<u16, InventoryError> {
        let weapon = self.weapon_in(player, slot)?;
        let from_reserve = rounds.min(weapon.reserve);
        let from_magazine = (rounds - from_reserve).min(weapon.rounds);
        self.set_ammo(player, slot, weapon.rounds - from_magazine, weapon.reserve - from_reserve)?;
        Ok(from_reserve + from_magazine)
    }

    /// Sets the rounds in the magazine and the reserve of the weapon in a slot. The player does not have to draw it
    /// again, and a reload that is under way continues.
    pub fn set_ammo(
        &mut self,
        player: PlayerId,
        slot: u8,
        rounds: u16,
        reserve: u16,
    ) -> Result<(), InventoryError> {
        let content = self.content();
        let before = self.weapon_in(player, slot)?;
        let after = CarriedWeapon { rounds, reserve, ..before };
        if after.within(content) != Some(after) {
            return Err(InventoryError::TooManyRounds);
        }
        if after != before {
            self.slot_owner(player, slot)?
                .change_weapons(|weapons, at| weapons.set_ammo(slot, after, at, content));
        }
        Ok(())
    }

    /// Sets the armour that a living player wears, for the rest of their life. A lag-compensated bullet meets the
    /// armour that its shooter saw.
    pub fn set_armour(&mut self, player: PlayerId, armour: ArmourSet) -> Result<(), InventoryError> {
        let content = self.content();
        let player = self.living_player_mut(player).ok_or(InventoryError::NotAlive)?;
        if armour.within(content) != armour {
            return Err(InventoryError::NoSuchArmour);
        }
        player.armour = armour;
        Ok(())
    }

    fn weapon_in(&mut self, player: PlayerId, slot: u8) -> Result<CarriedWeapon, InventoryError> {
        self.slot_owner(player, slot)?;
        self.inventory(player)[usize::from(slot)].ok_or(InventoryError::EmptySlot)
    }

    /// Returns the player, if they are alive and `slot` exists.
    fn slot_owner(&mut self, player: PlayerId, slot: u8) -> Result<&mut Player, InventoryError> {
        let player = self.living_player_mut(player).ok_or(InventoryError::NotAlive)?;
        if usize::from(slot) < MAX_LOADOUT { Ok(player) } else { Err(InventoryError::NoSuchSlot) }
    }
}
