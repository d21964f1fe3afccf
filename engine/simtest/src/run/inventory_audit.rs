//! The part of the audited rules that equips each life at random, changes inventories, and checks what players carry.
//!
//! Only the rules may change which weapon is in a slot, or add to a limited supply of ammunition. They change the
//! inventories of even player ids only, so an honest player with an odd id must never have a shot refused by a weapon.

use serde::{Deserialize, Serialize};
use tickshot::rules::{Game, InventoryError, Life};
use tickshot::{ArmourSet, CarriedWeapon, CharacterId, Inventory, PlayerId, WeaponId};

/// The slots that are filled at random. Honest clients choose among these.
const SLOTS: usize = 4;

/// Whether the rules may change this player's inventory during a life.
pub(super) fn may_change(player: PlayerId) -> bool {
    player.0.is_multiple_of(2)
}

fn random_below(game: &mut Game<'_>, count: usize) -> usize {
    (game.random() * count as f32) as usize % count
}

/// Any weapon of the catalogue, with some of its ammunition.
fn random_weapon(game: &mut Game<'_>) -> CarriedWeapon {
    let id = WeaponId(random_below(game, game.content().weapons.len()) as u8);
    let mut weapon = CarriedWeapon::full(id, game.content()).expect("the id is in range");
    weapon.reserve /= 1 + random_below(game, 20) as u16;
    weapon
}

/// Gives a life a random character and armour, and replaces some of its weapons.
pub(super) fn equip(game: &mut Game<'_>, life: &mut Life) {
    life.character = CharacterId(random_below(game, game.content().character_ids().len()) as u8);
    life.armour = ArmourSet(random_below(game, 4) as u16);
    for slot in 0..SLOTS {
        if game.random() < 0.4 {
            life.inventory[slot] = Some(random_weapon(game));
        }
    }
}

/// The record of one life's inventory.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct InventoryAudit {
    /// What the player carried at the last check or change.
    carried: Option<Inventory>,
    dropped: Option<CarriedWeapon>,
}

impl InventoryAudit {
    /// Checks a living player's last tick.
    pub fn check(&mut self, game: &Game<'_>, id: PlayerId) {
        let now = game.inventory(id);
        let before = self.carried.replace(now).unwrap_or(now);
        for (before, now) in before.into_iter().zip(now) {
            let kind = |slot: Option<CarriedWeapon>| slot.map(|carried| carried.weapon);
            assert_eq!(kind(before), kind(now), "{id:?} changed weapons without the rules");
            let Some((before, now)) = before.zip(now) else { continue };
            let is_limited = game.content().weapon(now.weapon).reserve.is_some();
            assert!(
                !is_limited || now.rounds + now.reserve <= before.rounds + before.reserve,
                "{id:?} gained ammunition: {before:?} became {now:?}"
            );
        }
    }

    /// Takes the weapon that a player asked to drop.
    pub fn drop(&mut self, game: &mut Game<'_>, id: PlayerId, slot: u8) {
        if may_change(id) {
            self.dropped = Some(game.take_weapon(id, slot).expect("the player carries it"));
            self.carried = Some(game.inventory(id));
        }
    }

    /// Gives or takes a weapon, ammunition or armour at random.
    pub fn intervene(&mut self, game: &mut Game<'_>, id: PlayerId) {
        if !may_change(id) {
            return;
        }
        let slot = random_below(game, SLOTS) as u8;
        let rounds = random_below(game, 40) as u16;
        let result = match random_below(game, 6) {
            0 | 1 => {
                let weapon = self.dropped.take().unwrap_or_else(|| random_weapon(game));
                let result = game.give_weapon(id, slot, weapon);
                let has_it = game.inventory(id)[usize::from(slot)] == Some(weapon);
                assert!(result.is_err() || has_it, "{id:?} did not get {weapon:?}");
                result.map(drop)
            }
            2 => game.take_weapon(id, slot).map(drop),
            3 => game.give_ammo(id, slot, rounds).map(drop),
            4 => game.take_ammo(id, slot, rounds).map(drop),
            _ => game.set_armour(id, ArmourSet(rounds % 4)),
        };
        assert!(
            matches!(result, Ok(()) | Err(InventoryError::NotAlive | InventoryError::EmptySlot)),
            "{result:?}"
        );
        self.carried = Some(game.inventory(id));
    }
}
