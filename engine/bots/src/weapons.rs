//! Chooses the weapon that a bot holds.

use tickshot::{Ammo, Content, Weapon, WeaponId};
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

/// The weapons of the loadout, with the reach of each.
#[derive(Default)]
pub(crate) struct Weapons {
    /// The definitions are kept to notice when the match's content changes.
    loadout: Vec<(Weapon, Ammo, Reach)>,
    /// The loadout slot of the weapon to hold.
    pub slot: u8,
}

impl Weapons {
    /// Picks the fastest carried weapon whose `range_m` covers `distance_m`, or else the one that
    /// reaches furthest. With no target, it picks the fastest.
    pub fn choose(
        &mut self,
        perception: &Perception<'_>,
        distance_m: Option<f32>,
        range_m: fn(Reach) -> f32,
    ) {
        self.measure(perception.content);
        let carried = (0..).zip(&self.loadout).filter(|&(slot, _)| perception.me.weapons >> slot & 1 != 0);
        let reaches = |&(slot, &(_, _, reach)): &(u8, &(Weapon, Ammo, Reach))| {
            let fraction = if slot == self.slot { 1.0 } else { SWITCH_FRACTION };
            distance_m.is_none_or(|distance_m| distance_m <= range_m(reach) * fraction)
        };
        let fastest = carried.clone().filter(reaches).min_by_key(|(_, (weapon, ..))| {
            (weapon.interval_s + weapon.reload_s / f32::from(weapon.magazine)).to_bits()
        });
        let furthest = || carried.max_by_key(|(_, (_, _, reach))| range_m(*reach).to_bits());
        if let Some((slot, _)) = fastest.or_else(furthest) {
            self.slot = slot;
        }
    }

    /// The reach of the chosen weapon.
    pub fn reach(&self) -> Reach {
        let unknown = Reach { max_m: 0.0, effective_m: 0.0 };
        self.loadout.get(usize::from(self.slot)).map_or(unknown, |&(_, _, reach)| reach)
    }

    fn measure(&mut self, content: &Content) {
        let definition = |&id: &WeaponId| (content.weapon(id), content.cartridge(content.weapon(id).ammo));
        let known = self.loadout.iter().map(|(weapon, ammo, _)| (weapon, ammo));
        if !known.eq(content.loadout.iter().map(definition)) {
            let measure = |id: &WeaponId| {
                let (weapon, ammo) = definition(id);
                (weapon.clone(), ammo.clone(), reach(content, *id))
            };
            self.loadout = content.loadout.iter().map(measure).collect();
        }
    }
}

fn reach(content: &Content, id: WeaponId) -> Reach {
    let weapon = content.weapon(id);
    let ammo = content.cartridge(weapon.ammo);
    let pellets_mrad = if ammo.pellets > 1 { ammo.pellet_spread_mrad } else { 0.0 };
    let spread_limit_m = MAX_MISS_M * 1e3 / (weapon.spread_mrad + pellets_mrad);
    if weapon.hitscan_m > 0.0 {
        return Reach { max_m: weapon.hitscan_m, effective_m: weapon.hitscan_m.min(spread_limit_m) };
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
