//! Tests of rules that give, take and drop weapons and ammunition, played by real clients.

use serde::{Deserialize, Serialize};
use tickshot::client::{Event, Intent, Me};
use tickshot::rules::{Game, InventoryError, Life, Rules, Winner};
use tickshot::settings::Drive;
use tickshot::{Aim, ArmourId, ArmourSet, CarriedWeapon, PlayerId};
use tickshot_sim::random::Random;

use super::with_rules;
use crate::harness::{Harness, MatchSetup, aim_and_fire, clean_link, intent, lossy_link};

const DRIVES: [Drive; 4] = [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback];
const CATALOGUE: [&str; 6] =
    ["service-rifle", "scoped-rifle", "compact-smg", "burst-rifle", "knife", "service-pistol"];

/// What a client asks the rules to do to its own inventory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Request {
    /// Gives the weapon with this index in [`CATALOGUE`].
    Give {
        slot: u8,
        index: usize,
    },
    Take {
        slot: u8,
    },
    GiveAmmo {
        slot: u8,
        rounds: u16,
    },
    TakeAmmo {
        slot: u8,
        rounds: u16,
    },
    EndMatch,
    /// Gives back the weapon that was dropped last.
    PickUp {
        slot: u8,
    },
}

/// Each life starts with a pistol and a knife. A dropped weapon is kept in the form that an entity would hold.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Armoury {
    dropped: Option<[i32; 3]>,
}

impl Rules for Armoury {
    const NAME: &'static str = "armoury";

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let mut life = game.usual_life(player);
        life.weapons = 0;
        life.inventory[1] = game.new_weapon("service-pistol");
        life.inventory[2] = game.new_weapon("knife");
        Some(life)
    }

    fn asked_to_drop(&mut self, game: &mut Game<'_>, player: PlayerId, slot: u8) {
        self.dropped = Some(game.take_weapon(player, slot).unwrap().to_fields());
    }

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {
        let _ = match postcard::from_bytes(note).unwrap() {
            Request::Give { slot, index } => {
                game.give_weapon(player, slot, game.new_weapon(CATALOGUE[index]).unwrap()).map(drop)
            }
            Request::Take { slot } => game.take_weapon(player, slot).map(drop),
            Request::GiveAmmo { slot, rounds } => game.give_ammo(player, slot, rounds).map(drop),
            Request::TakeAmmo { slot, rounds } => game.take_ammo(player, slot, rounds).map(drop),
            Request::EndMatch => {
                game.end_match(Winner::Nobody);
                Ok(())
            }
            Request::PickUp { slot } => {
                let weapon = self.dropped.take().and_then(CarriedWeapon::from_fields).unwrap();
                game.give_weapon(player, slot, weapon).map(drop)
            }
        };
    }
}

impl Harness {
    fn ask(&mut self, request: Request) {
        self.sim.client(0).send_note(&postcard::to_stdvec(&request).unwrap()).unwrap();
    }

    fn me(&mut self) -> Me {
        self.sim.client(0).me().unwrap()
    }

    fn held_name(&mut self) -> String {
        let weapon = self.me().weapon;
        self.sim.client(0).content().unwrap().weapon(weapon).name.clone()
    }

    fn refusals(&self) -> usize {
        self.events[0].iter().filter(|event| matches!(event, Event::ShotRefused(..))).count()
    }
}

fn armoury(mode: Drive) -> MatchSetup {
    let mut setup = with_rules(MatchSetup::solo(), Armoury::default());
    setup.simulation.settings.drive.mode = mode;
    setup
}

#[test]
fn each_change_of_an_inventory_costs_one_intended_correction_in_every_drive_mode() {
    let steps = [
        (Request::Give { slot: 0, index: 0 }, "service-rifle", Some(90)),
        (Request::TakeAmmo { slot: 0, rounds: 50 }, "service-rifle", Some(40)),
        (Request::GiveAmmo { slot: 0, rounds: 7 }, "service-rifle", Some(47)),
        (Request::Give { slot: 0, index: 1 }, "scoped-rifle", Some(20)),
        (Request::Take { slot: 0 }, "service-pistol", Some(45)),
    ];
    for mode in DRIVES {
        let mut harness = armoury(mode).start(clean_link(150));
        harness.wait(2.0);
        assert_eq!((harness.held_name().as_str(), harness.me().weapons), ("service-pistol", 0b110));
        for ((request, held, reserve), count) in steps.into_iter().zip(1..) {
            harness.ask(request);
            // The weapons differ in speed, so a move that is replayed with the wrong one causes a correction.
            harness.run(1.2, |_, _, elapsed_s| {
                intent(|intent| {
                    intent.forward = 1.0;
                    intent.sights = elapsed_s < 0.9;
                })
            });
            let stats = harness.sim.client(0).stats();
            assert_eq!((stats.intended_corrections, stats.corrections), (count, 0), "{mode:?} {request:?}");
            assert_eq!((harness.held_name().as_str(), harness.me().reserve), (held, reserve), "{mode:?}");
        }
    }
}

#[test]
fn shots_on_their_way_are_replayed_on_the_changed_inventory() {
    let mut harness = armoury(Drive::Buffered).start(clean_link(300));
    harness.ask(Request::Give { slot: 0, index: 0 });
    harness.wait(1.5);
    let fire = |_: usize, _: &_, _: f64| aim_and_fire(Aim::default(), true);
    harness.run(0.5, fire);
    harness.ask(Request::TakeAmmo { slot: 0, rounds: 80 });
    harness.run(1.0, fire);
    harness.wait(1.0);
    let fired = harness.fired_shots(0).len() as u16;
    assert!((15..=16).contains(&fired), "1.5 s at 600 rounds a minute gave {fired}");
    assert_eq!((harness.me().rounds, harness.me().reserve, harness.refusals()), (30 - fired, Some(10), 0));
}

#[test]
fn the_count_of_actions_stays_in_step_through_a_restart_of_the_match_and_a_reconnection() {
    let mut setup = armoury(Drive::Buffered);
    setup.simulation.settings.rules.intermission_s = 0.5;
    let mut harness = setup.start(clean_link(60));
    let empty_and_reload = |harness: &mut Harness, when: &str| {
        harness.ask(Request::Give { slot: 0, index: 2 });
        harness.wait(0.8);
        harness.run(2.3, |_, _, _| aim_and_fire(Aim::default(), true));
        harness.run(2.3, |_, _, _| intent(|intent| intent.reload = true));
        harness.run(0.05, |_, _, _| aim_and_fire(Aim::default(), true));
        // This shot is on its way when the rules act, so the client has to replay it, and nothing before it.
        harness.ask(Request::TakeAmmo { slot: 0, rounds: 5 });
        harness.run(0.05, |_, _, _| aim_and_fire(Aim::default(), true));
        harness.wait(0.5);
        assert_eq!((harness.me().rounds, harness.me().reserve), (28, Some(85)), "{when}");
    };
    empty_and_reload(&mut harness, "at first");
    harness.ask(Request::EndMatch);
    harness.wait(1.5);
    empty_and_reload(&mut harness, "after a restart");
    harness.sim.restart_client(0, 0, &harness.map, harness.client.clone()).unwrap();
    harness.run_until(15.0, |harness| harness.sim.client(0).me().is_some());
    harness.wait(1.0);
    empty_and_reload(&mut harness, "after a reconnection");
}

#[test]
fn a_dropped_weapon_comes_back_with_the_ammunition_that_it_had() {
    let mut harness = armoury(Drive::Buffered).start(clean_link(80));
    harness.run(1.0, |_, _, elapsed_s| aim_and_fire(Aim::default(), elapsed_s % 0.25 < 0.1));
    harness.run(0.5, |_, _, _| intent(|intent| intent.drop = true));
    assert_eq!((harness.held_name().as_str(), harness.me().weapons), ("knife", 0b100));
    harness.ask(Request::PickUp { slot: 7 });
    harness.run(1.0, |_, _, _| intent(|intent| intent.weapon = 7));
    let me = harness.me();
    assert_eq!(
        (harness.held_name().as_str(), me.slot, me.rounds, me.reserve),
        ("service-pistol", 7, 11, Some(45))
    );
}

#[test]
fn client_and_server_agree_after_random_changes_and_actions_on_a_bad_link() {
    for (seed, mode) in (0..).zip(DRIVES) {
        let mut random = Random::new(seed);
        let mut harness = armoury(mode).start(lossy_link(120, 20, 0.1));
        for _ in 0..40 {
            let [slot, rounds] = [3, 60].map(|count| random.below(count) as u8);
            match random.below(12) {
                0 | 1 => harness.ask(Request::Give { slot, index: random.below(CATALOGUE.len()) }),
                2 => harness.ask(Request::Take { slot }),
                3 => harness.ask(Request::GiveAmmo { slot, rounds: rounds.into() }),
                4 => harness.ask(Request::TakeAmmo { slot, rounds: rounds.into() }),
                _ => {}
            }
            let mut held = Intent::default();
            held.weapon = if random.chance(0.8) { harness.me().slot } else { slot };
            held.fire = random.chance(0.8);
            held.reload = random.chance(0.1);
            held.drop = random.chance(0.03);
            harness.run(random.range(0.02, 0.5).into(), |_, _, _| held);
        }
        harness.ask(Request::Give { slot: 0, index: 2 });
        harness.wait(2.0);

        // From here on the rules change nothing, so every shot is accepted, across several routine syncs.
        let refusals = harness.refusals();
        let accepted = harness.accepted_shots(0).len();
        harness.run(14.0, |_, client, _| {
            intent(|intent| {
                intent.fire = true;
                intent.reload = client.me().is_some_and(|me| me.rounds == 0);
            })
        });
        harness.wait(4.0);
        assert!(harness.accepted_shots(0).len() - accepted > 80, "{mode:?}");
        assert_eq!(harness.refusals(), refusals, "{mode:?}");
        let predicted = harness.me().inventory;
        let world = harness.sim.world();
        let player = &world.players()[0];
        assert_eq!(predicted, player.weapon_state().inventory(player.body_time(), &world.assets().content));
    }
}

/// Rules that make one series of calls and check each result.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Checker {
    has_run: bool,
}

impl Rules for Checker {
    const NAME: &'static str = "checker";

    fn tick(&mut self, game: &mut Game<'_>) {
        use InventoryError::*;
        let Some(me) = game.living_players().next().filter(|_| !self.has_run) else { return };
        self.has_run = true;
        let rifle = game.new_weapon("service-rifle").unwrap();
        let with =
            |rounds, reserve| CarriedWeapon::from_fields([rifle.to_fields()[0], rounds, reserve]).unwrap();
        assert_eq!((rifle.rounds, rifle.reserve, game.new_weapon("spoon")), (30, 90, None));
        assert_eq!(game.give_weapon(PlayerId(9), 0, rifle), Err(NotAlive));
        assert_eq!(game.give_weapon(me, 8, rifle), Err(NoSuchSlot));
        assert_eq!(game.give_weapon(me, 0, with(31, 0)), Err(TooManyRounds));
        assert_eq!(
            game.give_weapon(me, 0, CarriedWeapon::from_fields([200, 0, 0]).unwrap()),
            Err(NoSuchWeapon)
        );
        assert_eq!(CarriedWeapon::from_fields([256, 0, 0]), None);
        assert_eq!(game.take_weapon(me, 5), Err(EmptySlot));
        assert_eq!(game.set_armour(me, ArmourSet::NONE.with(ArmourId(2))), Err(NoSuchArmour));

        // The carbine's reloads never run out, so it has no reserve to fill.
        assert_eq!(game.give_ammo(me, 0, 10), Ok(0));
        assert_eq!(game.give_weapon(me, 0, with(10, 80)), Ok(game.new_weapon("carbine")));
        assert_eq!(game.give_ammo(me, 0, 25), Ok(10));
        assert_eq!(game.set_ammo(me, 0, 10, 91), Err(TooManyRounds));
        assert_eq!(game.take_ammo(me, 0, 94), Ok(94));
        assert_eq!(game.drop_weapon(me), Ok(with(6, 0)));
        assert_eq!(game.player(me).unwrap().slot, 1);

        let before = game.inventory(me);
        game.hurt(me, 1e3, None);
        assert_eq!((game.inventory(me), game.drop_weapon(me)), (before, Err(NotAlive)));
    }
}

#[test]
fn calls_past_a_limit_return_errors_and_the_rest_return_what_they_moved() {
    let harness = with_rules(MatchSetup::solo(), Checker::default()).start(clean_link(20));
    assert!(harness.sim.world().rules().get::<Checker>().unwrap().has_run);
}
