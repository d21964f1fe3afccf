//! The weapons that a player carries, as values that the rules can store and hand back.

use serde::{Deserialize, Serialize};

use super::WeaponId;
use crate::content::Content;

/// The number of slots in a player's inventory.
pub const MAX_LOADOUT: usize = 8;

/// What is in each of a player's slots. Any weapon can go in any slot.
pub type Inventory = [Option<CarriedWeapon>; MAX_LOADOUT];

/// A weapon together with its ammunition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CarriedWeapon {
    /// The kind of weapon.
    pub weapon: WeaponId,
    /// The rounds in its magazine. A melee weapon has none.
    pub rounds: u16,
    /// The rounds outside its magazine. It is 0 for a weapon whose reloads never run out.
    pub reserve: u16,
}

impl CarriedWeapon {
    /// A weapon with a full magazine and a full reserve, or `None` if `content` has no such weapon.
    pub fn full(weapon: WeaponId, content: &Content) -> Option<Self> {
        Self { weapon, rounds: u16::MAX, reserve: u16::MAX }.within(content)
    }

    /// Returns the weapon's id, rounds and reserve, for storing in replicated fields.
    pub fn to_fields(self) -> [i32; 3] {
        [self.weapon.0.into(), self.rounds.into(), self.reserve.into()]
    }

    /// The inverse of [`Self::to_fields`]. Returns `None` if a number is out of range.
    pub fn from_fields([weapon, rounds, reserve]: [i32; 3]) -> Option<Self> {
        let weapon = WeaponId(weapon.try_into().ok()?);
        Some(Self { weapon, rounds: rounds.try_into().ok()?, reserve: reserve.try_into().ok()? })
    }

    /// Returns the weapon with no more ammunition than it has room for, or `None` if `content` has no such weapon.
    pub(crate) fn within(self, content: &Content) -> Option<Self> {
        let weapon = content.weapons.get(usize::from(self.weapon.0))?;
        let (magazine, reserve) =
            if weapon.is_melee() { (0, 0) } else { (weapon.magazine, weapon.reserve.unwrap_or(0)) };
        Some(Self { rounds: self.rounds.min(magazine), reserve: self.reserve.min(reserve), ..self })
    }

    /// Returns the weapon as it is after a reload.
    pub(super) fn reloaded(self, content: &Content) -> Self {
        let weapon = content.weapon(self.weapon);
        let room = if weapon.is_melee() { 0 } else { weapon.magazine - self.rounds };
        let moved = if weapon.reserve.is_some() { room.min(self.reserve) } else { room };
        Self { rounds: self.rounds + moved, reserve: self.reserve.saturating_sub(moved), ..self }
    }
}

/// The reason that the rules could not change what a player carries or wears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InventoryError {
    /// The player is not alive, or is not in the match.
    #[error("the player is not alive")]
    NotAlive,
    /// The slot is not one of the eight.
    #[error("a slot must be from 0 to {}", MAX_LOADOUT - 1)]
    NoSuchSlot,
    /// The slot holds no weapon.
    #[error("the slot holds no weapon")]
    EmptySlot,
    /// The match's content has no weapon with that id.
    #[error("the match has no such weapon")]
    NoSuchWeapon,
    /// The magazine or the reserve has more rounds than the weapon allows.
    #[error("the weapon has no room for that many rounds")]
    TooManyRounds,
    /// The match's content has no armour with one of those ids.
    #[error("the match has no such armour")]
    NoSuchArmour,
}
