//! Chooses the weapon that a bot holds.

use tickshot::{Ammo, CarriedWeapon, Content, Inventory, MAX_LOADOUT, Weapon, WeaponId};
use tickshot_sim::ballistics::Flight;

use crate::perception::Perception;

/// A weapon is effective while its shots stray less than this from the line of sight, by drop or by
/// spread. Bots do not hold over.
const MAX_MISS_M: f32 = 0.6;
/// No bot aims further than this, so flights are not followed further.
const MAX_RANGE_M: f32 = 1_000.0;
/// A bot switches to a faster weapon only within this fraction of that weapon's reach, so that it
/// does not keep switching at the limit.
const SWITCH_FRACTION: f32 = 0.8;

/// How far a weapon reaches.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// No shot gets further than this.
    pub max_m: f32,
    /// Within this distance, a shot that is aimed at a player is likely to hit.
    pub effective_m: f32,
}

/// The weapons that a bot carries, with the reach of each.
#[derive(Default)]
pub(crate) struct Weapons {
    /// The definitions are kept to notice when the inventory or the match's content changes.
    slots: [Option<(Weapon, Ammo, Reach)>; MAX_LOADOUT],
    /// The inventory slot of the weapon to hold.
    pub slot: u8,
}

impl Weapons {
    /// Picks the fastest gun with ammunition whose `range_m` covers `distance_m`, or else the one that reaches
    /// furthest. With no target, it picks the fastest. With no ammunition left, it picks a melee weapon.
    pub fn choose(
        &mut self,
        &Perception { me, content, .. }: &Perception<'_>,
        distance_m: Option<f32>,
        range_m: fn(Reach) -> f32,
    ) {
        self.measure(&me.inventory, content);
        let carried = (0..).zip(&self.slots).filter_map(|(slot, known)| Some((slot, known.as_ref()?)));
        let guns = carried.clone().filter(|&(slot, (weapon, ..))| {
            let has_rounds = |carried: CarriedWeapon| carried.rounds > 0 || carried.reserve > 0;
            !weapon.is_melee()
                && (weapon.reserve.is_none() || me.inventory[usize::from(slot)].is_some_and(has_rounds))
        });
        let reaches = |&(slot, &(_, _, reach)): &(u8, &(Weapon, Ammo, Reach))| {
            let fraction = if slot == self.slot { 1.0 } else { SWITCH_FRACTION };
            distance_m.is_none_or(|distance_m| distance_m <= range_m(reach) * fraction)
        };
        let fastest = guns.clone().filter(reaches).min_by_key(|(_, (weapon, ..))| {
            (weapon.interval_s + weapon.reload_s / f32::from(weapon.magazine)).to_bits()
        });
        let furthest = || guns.max_by_key(|(_, (_, _, reach))| range_m(*reach).to_bits());
        let melee = || carried.clone().find(|(_, (weapon, ..))| weapon.is_melee());
        if let Some((slot, _)) = fastest.or_else(furthest).or_else(melee) {
            self.slot = slot;
        }
    }

    /// The reach of the chosen weapon.
    pub fn reach(&self) -> Reach {
        let unknown = Reach { max_m: 0.0, effective_m: 0.0 };
        self.slots[usize::from(self.slot)].as_ref().map_or(unknown, |&(_, _, reach)| reach)
    }

    fn measure(&mut self, inventory: &Inventory, content: &Content) {
        for (known, carried) in self.slots.iter_mut().zip(inventory) {
            let Some(CarriedWeapon { weapon: id, .. }) = *carried else {
                *known = None;
                continue;
            };
            let weapon = content.weapon(id);
            let ammo = content.cartridge(weapon.ammo);
            if known.as_ref().map(|(weapon, ammo, _)| (weapon, ammo)) != Some((weapon, ammo)) {
                *known = Some((weapon.clone(), ammo.clone(), reach(content, id)));
            }
        }
    }
}

/// The spread of `weapon` for a player who stands still and uses any sights.
pub(crate) fn best_spread_mrad(weapon: &Weapon) -> f32 {
    weapon.aim_spread_mrad.filter(|_| weapon.aim_s > 0.0).unwrap_or(weapon.spread_mrad)
}

fn reach(content: &Content, id: WeaponId) -> Reach {
    let weapon = content.weapon(id);
    let ammo = content.cartridge(weapon.ammo);
    let pellets_mrad = if ammo.pellets > 1 { ammo.pellet_spread_mrad } else { 0.0 };
    let spread_limit_m = MAX_MISS_M * 1e3 / (best_spread_mrad(weapon) + pellets_mrad);
    if let Some(range_m) = weapon.instant_range_m() {
        return Reach { max_m: range_m, effective_m: range_m.min(spread_limit_m) };
    }
    let mut reach = Reach { max_m: 0.0, effective_m: 0.0 };
    for sample in Flight::along_x(ammo, &content.air, content.zero_rad(id).unwrap_or(0.0)) {
        reach.max_m = reach.max_m.max(sample.position.x);
        if sample.position.y > -MAX_MISS_M {
            reach.effective_m = reach.max_m.min(spread_limit_m);
        }
        if reach.max_m > MAX_RANGE_M {
            break;
        }
    }
    reach
}
