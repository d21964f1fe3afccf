//! Buying, dropped weapons and grenades.

use tickshot::glam::Vec3;
use tickshot::rules::defuse::{Belongings, Item, Phase, button, kind};
use tickshot::{Aim, PlayerId};

use super::{ATTACKER, DEFENDER, duel};

#[test]
fn a_player_buys_what_they_can_afford_once_and_only_they_see_their_money() {
    let mut harness = duel(|settings| (settings.start_money, settings.freeze_s) = (3_500, 2.0));
    for item in [Item::Rifle, Item::Rifle, Item::Vest, Item::Helmet] {
        harness.buy(ATTACKER, item);
    }
    assert_eq!(harness.belongings(ATTACKER).money, 3_500 - 2_700 - 650);
    assert_eq!(harness.weapon_names(ATTACKER), ["service-rifle", "service-pistol", "knife"]);
    assert_eq!(harness.sim.client(ATTACKER).me().unwrap().armour.iter().count(), 1);
    let menu = harness.sim.client(ATTACKER).menu().unwrap().clone();
    let items: Vec<_> = menu.items().collect();
    assert_eq!((menu.title(), items.len()), ("Buy with $150", 8));
    assert_eq!(items[4..6], ["Vest (owned)", "Helmet (needs $350)"]);
    assert_eq!(Belongings::of(&harness.scoreboard(DEFENDER), PlayerId(0)), Belongings::default());
    harness.wait_for(Phase::Live);
    assert!(harness.sim.client(ATTACKER).menu().is_none());
}

#[test]
fn a_survivor_keeps_their_equipment_and_what_they_took_from_the_dead() {
    let mut harness = duel(|settings| settings.start_money = 4_000);
    harness.buy(ATTACKER, Item::Smg);
    harness.buy(ATTACKER, Item::Frag);
    harness.buy(DEFENDER, Item::Vest);
    harness.wait_for(Phase::Live);
    harness.hold_use(ATTACKER, 1.3);
    harness.walk_to(DEFENDER, Vec3::NEG_Z * 4.5);
    harness.shoot(DEFENDER, 0);
    harness.wait(0.8);
    let dropped = harness.entities_of(DEFENDER, kind::WEAPON)[0].position;
    harness.walk_to(DEFENDER, dropped);
    harness.walk_to(DEFENDER, Vec3::NEG_Z * 0.5);
    harness.hold_use(DEFENDER, 2.2);
    harness.wait_for(Phase::Freeze);
    assert_eq!(harness.weapon_names(DEFENDER), ["compact-smg", "service-pistol", "knife"]);
    assert_eq!(harness.sim.client(DEFENDER).me().unwrap().armour.iter().count(), 1);
    assert_eq!(harness.belongings(DEFENDER).money, 4_000 - 650 + 300 + 300 + 3_250);
    assert_eq!(harness.weapon_names(ATTACKER), ["service-pistol", "knife"]);
    assert!(!harness.belongings(ATTACKER).has_frag);
}

#[test]
fn a_replaced_weapon_is_dropped_and_the_use_key_swaps_it_back() {
    let mut harness = duel(|settings| settings.start_money = 4_000);
    harness.buy(DEFENDER, Item::Smg);
    harness.buy(DEFENDER, Item::Rifle);
    harness.wait_for(Phase::Live);
    harness.wait(0.5);
    let dropped = harness.entities_of(DEFENDER, kind::WEAPON)[0].position;
    harness.walk_to(DEFENDER, dropped);
    assert_eq!(harness.weapon_names(DEFENDER)[0], "service-rifle");
    assert_eq!(harness.sim.client(DEFENDER).prompt(), Some("Press the use key to take the compact-smg."));
    harness.hold_use(DEFENDER, 0.2);
    assert_eq!(harness.weapon_names(DEFENDER)[0], "compact-smg");

    // Both guns can be dropped, but not the knife.
    for slot in 0..3 {
        harness.hold(DEFENDER, 0.15, |intent| intent.weapon = slot);
        harness.hold(DEFENDER, 0.15, |intent| (intent.weapon, intent.drop) = (slot, true));
    }
    assert_eq!(harness.weapon_names(DEFENDER), ["knife"]);
}

#[test]
fn a_frag_hurts_by_distance_and_smoke_hides_for_a_while() {
    let mut harness = duel(|settings| settings.round_s = 30.0);
    harness.buy(ATTACKER, Item::Frag);
    harness.buy(ATTACKER, Item::Smoke);
    harness.wait_for(Phase::Live);
    harness.walk_to(ATTACKER, Vec3::NEG_Z * 5.0);
    // Thrown straight down, both grenades stay at the thrower's feet. The second press has nothing to throw.
    for _ in 0..2 {
        harness.hold(ATTACKER, 0.1, |intent| intent.aim = Aim::along(Vec3::NEG_Y));
        harness.hold(ATTACKER, 0.1, |intent| {
            intent.aim = Aim::along(Vec3::NEG_Y);
            intent.buttons = button::FRAG | button::SMOKE;
        });
    }
    assert_eq!(harness.entities_of(ATTACKER, kind::FRAG_GRENADE).len(), 1);
    harness.walk_to(ATTACKER, Vec3::Z * 5.0);
    harness.wait(1.5);
    let health = [ATTACKER, DEFENDER].map(|index| harness.sim.client(index).me().unwrap().health);
    // The defender is about 3 m away, where the damage is about 110 * (1 - 3 / 8).
    assert!(health[1] < health[0] && (20..50).contains(&health[1]), "{health:?}");
    let is_hidden = |harness: &mut crate::harness::Harness| {
        let client = harness.sim.client(ATTACKER);
        client.smoke_hides(client.me().unwrap().eye, Vec3::new(0.0, 1.5, -8.0))
    };
    assert!(is_hidden(&mut harness));
    harness.wait(16.0);
    assert!(!is_hidden(&mut harness));
}
