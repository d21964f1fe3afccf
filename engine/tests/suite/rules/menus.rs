//! Tests of the prompt and the menu that the rules show to a player.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::client::ChoiceError;
use tickshot::rules::{Game, HudError, Menu, Rules};
use tickshot::settings::Drive;

use super::{DRIVES, bad_link, with_drive, with_rules};
use crate::harness::{Harness, MatchSetup, clean_link};

const SHOP: u16 = 700;
const CONFIRM: u16 = 701;

/// Shows client 0 a shop. Its third item leads to a second menu, any choice from which closes it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Shop(Vec<(u16, usize)>);

impl Rules for Shop {
    const NAME: &'static str = "shop";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        if game.client_id(player) == Some(0) {
            let menu = Menu::new(SHOP, "Купить", ["Rifle", "手\u{1b}榴弾", "Done"]).unwrap();
            game.show_menu(player, &menu).unwrap();
            game.show_prompt(player, format_args!("You have ${}", 800)).unwrap();
        }
    }

    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, menu: u16, item: usize) {
        self.0.push((menu, item));
        match (menu, item) {
            (SHOP, 2) => game.show_menu(player, &Menu::new(CONFIRM, "", ["Yes", "No"]).unwrap()).unwrap(),
            (SHOP, _) => game.show_prompt(player, format_args!("Bought {item}")).unwrap(),
            _ => {
                game.hide_menu(player);
                game.hide_prompt(player);
            }
        }
    }
}

impl Harness {
    /// A client's prompt, and then its menu's id, title and items.
    fn screen(&mut self, index: usize) -> String {
        let client = self.sim.client(index);
        let describe = |menu: &Menu| {
            format!("{} {}: {}", menu.id(), menu.title(), Vec::from_iter(menu.items()).join("/"))
        };
        format!("{} | {}", client.prompt().unwrap_or("-"), client.menu().map_or("-".into(), describe))
    }
}

#[test]
fn only_its_player_sees_a_menu_and_each_current_choice_reaches_the_rules_once() {
    for drive in DRIVES {
        let mut harness =
            with_drive(with_rules(MatchSetup::duel(10.0), Shop::default()), drive).start(bad_link());
        assert_eq!(harness.screen(0), "You have $800 | 700 Купить: Rifle/手榴弾/Done", "{drive:?}");
        assert_eq!(harness.screen(1), "- | -");
        assert_eq!(harness.sim.client(1).choose(SHOP, 0), Err(ChoiceError::NotOffered));
        assert_eq!(harness.sim.client(0).choose(SHOP, 3), Err(ChoiceError::NotOffered));
        assert_eq!(harness.sim.client(0).choose(CONFIRM, 0), Err(ChoiceError::NotOffered));

        // The last of these arrives after the shop has been replaced, and must not count as "Yes".
        for item in [0, 1, 2, 0] {
            harness.sim.client(0).choose(SHOP, item).unwrap();
        }
        harness.wait(1.0);
        assert_eq!(harness.screen(0), "Bought 1 | 701 : Yes/No", "{drive:?}");
        for _ in 0..2 {
            harness.sim.client(0).choose(CONFIRM, 1).unwrap();
        }
        harness.wait(1.0);
        assert_eq!(harness.screen(0), "- | -", "{drive:?}");
        let Shop(choices) = harness.sim.world().rules().get().unwrap();
        assert_eq!(choices[..], [(SHOP, 0), (SHOP, 1), (SHOP, 2), (CONFIRM, 1)], "{drive:?}");
    }
}

#[test]
fn menu_survives_a_reconnection_and_is_never_shown_to_the_slots_next_owner() {
    let mut setup = with_drive(with_rules(MatchSetup::solo(), Shop::default()), Drive::Rollback);
    setup.simulation.settings.drive.rollback_window_ticks = 16;
    let mut harness = setup.start(clean_link(2));
    harness.sim.restart_client(0, 0, &harness.map, harness.client.clone()).unwrap();
    harness.wait(1.5);
    assert_eq!(harness.screen(0), "You have $800 | 700 Купить: Rifle/手榴弾/Done");

    harness.sim.client(0).leave();
    harness.wait(0.03);
    harness.sim.restart_client(0, 9, &harness.map, harness.client.clone()).unwrap();
    for _ in 0..100 {
        harness.wait(0.01);
        assert_eq!(harness.screen(0), "- | -");
    }
    assert_eq!(harness.sim.client(0).player(), Some(PlayerId(0)));
}

/// Shows the largest prompt and menu in every tick, and checks that anything larger is refused.
#[derive(Clone, Serialize, Deserialize)]
struct AtTheLimits(bool);

impl Rules for AtTheLimits {
    const NAME: &'static str = "at-the-limits";

    fn tick(&mut self, game: &mut Game<'_>) {
        let text = "é".repeat(64);
        let menu = Menu::new(u16::MAX, &text, [&text; 9]).unwrap();
        for player in game.players().filter(|_| self.0) {
            game.show_prompt(player, format_args!("{text}{text}\n ")).unwrap();
            game.show_menu(player, &menu).unwrap();
            assert_eq!(game.show_prompt(player, format_args!("{text}{text}!")), Err(HudError::PromptTooLong));
        }
        assert_eq!(game.show_prompt(PlayerId(200), "hello"), Err(HudError::NoSuchPlayer));
        assert_eq!(game.show_menu(PlayerId(200), &menu), Err(HudError::NoSuchPlayer));
        game.hide_menu(PlayerId(200));
    }
}

#[test]
fn largest_menu_arrives_whole_and_costs_nothing_while_it_stays_the_same() {
    let [with_menu, without] = [true, false].map(|shows| {
        let mut harness = with_rules(MatchSetup::solo(), AtTheLimits(shows)).start(clean_link(20));
        let before = harness.player_stats(0).sent_bytes;
        harness.wait(0.5);
        (harness.screen(0), harness.player_stats(0).sent_bytes - before)
    });
    let text = "é".repeat(64);
    assert_eq!(with_menu.0, format!("{text}{text} | 65535 {text}: {}", [&*text; 9].join("/")));
    assert!(with_menu.1 < without.1 + 200, "{} and {} bytes", with_menu.1, without.1);

    let too_long = format!("{text}!");
    assert_eq!(Menu::new(0, &too_long, ["a"]), Err(HudError::MenuTextTooLong));
    assert_eq!(Menu::new(0, "a", [&too_long]), Err(HudError::MenuTextTooLong));
    assert_eq!(Menu::new(0, "a", 1..=10), Err(HudError::ItemCount));
    assert_eq!(Menu::new(0, "a", [""; 0]), Err(HudError::ItemCount));
}
