//! The numbered menu from which players buy during the freeze time.

use std::fmt;

use super::{Belongings, DEFENDERS, PISTOL_SLOT, PRIMARY_SLOT, dropped_weapons};
use crate::rules::{Game, Menu};
use crate::{ArmourSet, Content, Inventory, PlayerId};

/// The id of the buy menu.
pub const SHOP_MENU: u16 = 1;

/// Something that players can buy. Cast it to `usize` for its index in the menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// The weapon `service-rifle`.
    Rifle,
    /// The weapon `compact-smg`.
    Smg,
    /// The weapon `scoped-rifle`.
    ScopedRifle,
    /// The weapon `service-pistol`.
    Pistol,
    /// The armour `vest`.
    Vest,
    /// The armour `helmet`.
    Helmet,
    /// A fragmentation grenade.
    Frag,
    /// A smoke grenade.
    Smoke,
    /// A kit that halves the time to defuse. Only defenders are offered it.
    Kit,
}

/// What a buyer receives.
enum Goods {
    Weapon { name: &'static str, slot: u8 },
    Armour(&'static str),
    Gear(fn(&mut Belongings) -> &mut bool),
}

impl Item {
    /// The items in the order of the menu. The kit is last, so that both teams number the others alike.
    pub(super) const ALL: [Self; 9] = {
        use Item::*;
        [Rifle, Smg, ScopedRifle, Pistol, Vest, Helmet, Frag, Smoke, Kit]
    };

    /// What it costs.
    pub fn price(self) -> i32 {
        self.entry().1
    }

    /// Whether a player who has these things has this item. Nobody can buy what they already have.
    pub fn is_owned(
        self,
        content: &Content,
        inventory: &Inventory,
        armour: ArmourSet,
        mut belongings: Belongings,
    ) -> bool {
        match self.entry().2 {
            Goods::Weapon { name, slot } => inventory[usize::from(slot)]
                .is_some_and(|carried| content.weapon(carried.weapon).name == name),
            Goods::Armour(name) => content.find_armour(name).is_some_and(|piece| armour.contains(piece)),
            Goods::Gear(flag) => *flag(&mut belongings),
        }
    }

    /// The item's label, price and goods.
    fn entry(self) -> (&'static str, i32, Goods) {
        let primary = |name| Goods::Weapon { name, slot: PRIMARY_SLOT };
        match self {
            Self::Rifle => ("Rifle", 2_700, primary("service-rifle")),
            Self::Smg => ("Submachine gun", 1_200, primary("compact-smg")),
            Self::ScopedRifle => ("Scoped rifle", 4_700, primary("scoped-rifle")),
            Self::Pistol => ("Pistol", 200, Goods::Weapon { name: "service-pistol", slot: PISTOL_SLOT }),
            Self::Vest => ("Vest", 650, Goods::Armour("vest")),
            Self::Helmet => ("Helmet", 350, Goods::Armour("helmet")),
            Self::Frag => ("Frag grenade", 300, Goods::Gear(|own| &mut own.has_frag)),
            Self::Smoke => ("Smoke grenade", 300, Goods::Gear(|own| &mut own.has_smoke)),
            Self::Kit => ("Defuse kit", 400, Goods::Gear(|own| &mut own.has_kit)),
        }
    }
}

/// An item, as it is offered to one player.
struct Offer {
    item: Item,
    is_owned: bool,
    is_affordable: bool,
}

impl Offer {
    /// Returns `None` unless the player is alive.
    fn new(game: &Game<'_>, player: PlayerId, item: Item) -> Option<Self> {
        let armour = game.player(player).filter(|state| state.alive)?.armour;
        let belongings = Belongings::of(game.scoreboard(), player);
        let is_owned = item.is_owned(game.content(), &game.inventory(player), armour, belongings);
        Some(Self { item, is_owned, is_affordable: item.price() <= belongings.money })
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, price, _) = self.item.entry();
        match (self.is_owned, self.is_affordable) {
            (true, _) => write!(out, "{label} (owned)"),
            (false, true) => write!(out, "{label} ${price}"),
            (false, false) => write!(out, "{label} (needs ${price})"),
        }
    }
}

/// Shows a living player the menu while the shop is open, and hides it otherwise.
pub(super) fn show(game: &mut Game<'_>, player: PlayerId, is_open: bool) {
    if !is_open || !game.player(player).is_some_and(|state| state.alive) {
        return game.hide_menu(player);
    }
    let is_defender = game.scoreboard().team(player) == Some(DEFENDERS);
    let items = Item::ALL.into_iter().filter(|&item| item != Item::Kit || is_defender);
    let offers = items.filter_map(|item| Offer::new(game, player, item));
    let money = Belongings::of(game.scoreboard(), player).money;
    let menu =
        Menu::new(SHOP_MENU, format_args!("Buy with ${money}"), offers).expect("it is within the limits");
    game.show_menu(player, &menu).expect("the player is in the match");
}

/// Sells an item, unless the player has it or cannot pay. A weapon that it replaces is dropped.
pub(super) fn buy(game: &mut Game<'_>, player: PlayerId, item: Item) {
    let is_for_sale =
        Offer::new(game, player, item).is_some_and(|offer| offer.is_affordable && !offer.is_owned);
    if is_for_sale && deliver(game, player, item.entry().2).is_some() {
        Belongings::update(game, player, |own| own.money -= item.price());
    }
}

/// Returns `None` if the match's content lacks the goods.
fn deliver(game: &mut Game<'_>, player: PlayerId, goods: Goods) -> Option<()> {
    match goods {
        Goods::Weapon { name, slot } => {
            if let Some(replaced) = game.give_weapon(player, slot, game.new_weapon(name)?).ok()? {
                dropped_weapons::toss(game, player, slot, replaced);
            }
        }
        Goods::Armour(name) => {
            let armour = game.player(player)?.armour.with(game.content().find_armour(name)?);
            game.set_armour(player, armour).ok()?;
        }
        Goods::Gear(flag) => Belongings::update(game, player, |own| *flag(own) = true),
    }
    Some(())
}
