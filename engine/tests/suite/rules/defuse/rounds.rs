//! How rounds and matches are won, and what happens when players come and go.

use tickshot::PlayerId;
use tickshot::client::Intent;
use tickshot::control::ResultKind;
use tickshot::glam::Vec3;
use tickshot::rules::defuse::{Belongings, Item, Outcome, Phase, kind};
use tickshot::rules::{Team, Winner};
use tickshot::settings::{Drive, Mode};
use tickshot::simulated::Simulation;
use tickshot_sim::random::Random;

use super::{ATTACKER, DEFENDER, duel, start_with};
use crate::harness::{Harness, MatchSetup, intent};
use crate::rules::DRIVES;

fn plant(harness: &mut Harness) {
    harness.wait_for(Phase::Live);
    harness.hold_use(ATTACKER, 1.3);
    assert_eq!(harness.phase(), Phase::Planted);
}

#[test]
fn nobody_moves_in_the_freeze_time_and_the_defenders_win_when_time_runs_out() {
    let mut harness = duel(|settings| settings.round_s = 2.0);
    assert_eq!(harness.phase(), Phase::Freeze);
    harness.hold(ATTACKER, 0.4, |intent| {
        intent.forward = 1.0;
        intent.use_key = true;
    });
    assert!(harness.sim.client(ATTACKER).me().unwrap().feet.length() < 0.05);
    harness.wait_for(Phase::Live);
    harness.wait(1.6);
    assert_eq!(harness.outcome(), None);
    harness.wait(0.5);
    assert_eq!(harness.outcome(), Some(Outcome::TimeUp));
    assert_eq!(harness.winners(ATTACKER), [Winner::Team(Team(1))]);
    assert_eq!([ATTACKER, DEFENDER].map(|index| harness.belongings(index).money), [800 + 1_400, 800 + 3_250]);
}

#[test]
fn planting_needs_a_site_and_an_unbroken_hold() {
    let mut harness = duel(|_| {});
    harness.wait_for(Phase::Live);
    for _ in 0..2 {
        harness.hold_use(ATTACKER, 0.7);
        assert_eq!(harness.sim.client(ATTACKER).prompt(), Some("Planting the bomb: 1 s"));
        harness.wait(0.1);
    }
    harness.walk_to(ATTACKER, Vec3::X * 5.0);
    harness.hold_use(ATTACKER, 1.3);
    assert_eq!(harness.phase(), Phase::Live);
    harness.walk_to(ATTACKER, Vec3::X);
    plant(&mut harness);
    assert!(!harness.belongings(ATTACKER).has_bomb);
    assert_eq!(harness.sim.client(DEFENDER).prompt(), Some("The bomb has been planted at A."));
}

#[test]
fn a_planted_bomb_outlasts_the_rounds_clock_and_its_planter_and_kills_those_near_it() {
    for drive in DRIVES {
        let mut harness = start_with(2, drive, |settings| (settings.round_s, settings.fuse_s) = (2.0, 3.0));
        plant(&mut harness);
        harness.shoot(DEFENDER, 0);
        harness.wait(2.0);
        assert_eq!((harness.is_alive(ATTACKER), harness.outcome()), (false, None), "{drive:?}");
        harness.wait(0.8);
        assert_eq!(harness.outcome(), Some(Outcome::Exploded), "{drive:?}");
        assert_eq!(harness.winners(DEFENDER), [Winner::Team(Team(0))]);
        assert!(!harness.is_alive(DEFENDER));
    }
}

#[test]
fn defusing_needs_the_bomb_in_reach_and_a_kit_halves_its_time() {
    for has_kit in [false, true] {
        let mut harness = duel(|_| {});
        if has_kit {
            harness.buy(DEFENDER, Item::Kit);
        }
        plant(&mut harness);
        harness.hold_use(DEFENDER, 2.2);
        harness.walk_to(DEFENDER, Vec3::NEG_Z * 0.8);
        assert_eq!(harness.outcome(), None);
        harness.hold_use(DEFENDER, 1.3);
        assert_eq!(harness.outcome().is_some(), has_kit);
        if !has_kit {
            harness.hold_use(DEFENDER, 1.0);
        }
        assert_eq!(harness.outcome(), Some(Outcome::Defused));
        assert_eq!(harness.winners(ATTACKER), [Winner::Team(Team(1))]);
        assert_eq!(harness.belongings(ATTACKER).money, 800 + 300 + 1_400 + 800);
    }
}

#[test]
fn sides_swap_at_half_time_and_the_match_ends_at_its_limit() {
    // The defenders win every round on time. So the first of them leads 2 to 0, and then loses 2 to 3.
    let mut harness = duel(|settings| {
        (settings.rounds_to_win, settings.freeze_s, settings.round_s) = (3, 1.0, 0.2);
    });
    harness.buy(DEFENDER, Item::Vest);
    harness.run_until(10.0, |harness| harness.sim.world().scoreboard().round() == 3);
    harness.wait(0.3);
    let scoreboard = harness.scoreboard(DEFENDER);
    assert_eq!([0, 1].map(|player| scoreboard.team(PlayerId(player))), [Some(Team(1)), Some(Team(0))]);
    assert_eq!([0, 1].map(|team| scoreboard.team_score(Team(team))), [2, 0]);
    let (me, own) = (harness.sim.client(DEFENDER).me().unwrap(), harness.belongings(DEFENDER));
    assert!(me.feet.length() < 0.1 && me.armour.iter().count() == 0);
    assert_eq!((own.money, own.has_bomb), (800, true));

    harness.run_until(10.0, |harness| harness.sim.world().scoreboard().match_winner().is_some());
    harness.wait(0.2);
    let control = harness.sim.control();
    let results: Vec<_> = std::iter::from_fn(|| control.poll_result()).collect();
    assert_eq!(results.iter().filter(|result| result.kind == ResultKind::Round).count(), 5);
    let last = results.last().unwrap();
    assert_eq!((last.kind, last.aborted), (ResultKind::Match, false));
    assert_eq!((last.winner, last.team_scores), (Winner::Team(Team(1)), [2, 3, 0, 0]));
}

#[test]
fn the_first_round_waits_for_both_teams_and_a_late_joiner_waits_for_the_next() {
    let mut harness = start_with(1, Drive::Buffered, |_| {});
    harness.walk_to(ATTACKER, Vec3::X * 9.0);
    assert_eq!((harness.phase(), harness.scoreboard(ATTACKER).seconds_left()), (Phase::Waiting, None));
    harness.join_and_wait();
    harness.wait_for(Phase::Live);
    assert!(harness.sim.client(ATTACKER).me().unwrap().feet.length() < 0.5);
    let late = harness.join_and_wait();
    harness.wait(0.3);
    assert!(!harness.is_alive(late));

    // The only defender leaves, which forfeits the round. One attacker then changes sides.
    harness.sim.client(DEFENDER).leave();
    harness.wait_for(Phase::Freeze);
    assert_eq!(harness.winners(ATTACKER), [Winner::Team(Team(0))]);
    assert!(harness.is_alive(late));
    assert_eq!(harness.standing(late as u8).team, Some(Team(1)));
}

#[test]
fn the_bomb_of_a_carrier_who_leaves_goes_to_a_team_mate_and_its_place_is_secret() {
    let mut harness = start_with(3, Drive::Buffered, |_| {});
    harness.wait_for(Phase::Live);
    let [carrier, mate] = if harness.belongings(0).has_bomb { [0, 2] } else { [2, 0] };
    let knows_carrier = |harness: &mut Harness, index| {
        Belongings::of(&harness.scoreboard(index), PlayerId(carrier as u8)).has_bomb
    };
    assert_eq!([mate, DEFENDER].map(|index| knows_carrier(&mut harness, index)), [true, false]);
    harness.walk_to(mate, Vec3::X * 6.0);
    harness.sim.client(carrier).leave();
    harness.wait(1.5);
    assert!(harness.entities_of(DEFENDER, kind::BOMB_LOCATOR).is_empty());
    let place = harness.entities_of(mate, kind::BOMB_LOCATOR)[0].position;
    harness.walk_to(DEFENDER, place);
    assert!(!harness.belongings(DEFENDER).has_bomb);
    harness.walk_to(mate, place);
    assert!(harness.belongings(mate).has_bomb);
    assert!(harness.entities_of(mate, kind::BOMB_LOCATOR).is_empty());
}

#[test]
fn nobody_wins_a_round_that_everyone_has_left() {
    let mut harness = duel(|_| {});
    plant(&mut harness);
    for index in [ATTACKER, DEFENDER] {
        harness.sim.client(index).leave();
        harness.wait(0.3);
    }
    assert_eq!(harness.phase(), Phase::Waiting);
    assert!(harness.sim.control().poll_result().is_none());
}

#[test]
fn a_map_with_no_site_is_refused() {
    let mut setup = MatchSetup::duel(10.0);
    setup.simulation.settings.rules.mode = Mode::Defuse;
    let map = setup.map();
    let error = Simulation::new(&setup.simulation, &map, &setup.content).err().unwrap().to_string();
    assert!(error.contains("\"field\"") && error.contains("no bomb site"), "{error}");
}

#[test]
fn random_play_with_players_coming_and_going_keeps_one_bomb_and_the_money_in_range() {
    for (seed, drive) in (0..).zip(DRIVES) {
        let mut random = Random::new(seed);
        let mut harness = start_with(4, drive, |settings| {
            (settings.rounds_to_win, settings.round_s, settings.fuse_s) = (2, 2.5, 2.0);
            (settings.plant_s, settings.start_money) = (0.2, 4_000);
        });
        for step in 0..40 {
            let clients = harness.events.len();
            let intents: Vec<_> = (0..clients).map(|_| random_intent(&mut random)).collect();
            _ = harness.sim.client(random.below(clients)).choose(1, random.below(9));
            match step % 12 {
                5 => harness.sim.client(random.below(clients)).leave(),
                9 => _ = harness.join(super::link()),
                _ => {}
            }
            harness.run_observed(
                0.3,
                |index, _, _| intents.get(index).copied().unwrap_or_default(),
                |sim| {
                    let scoreboard = sim.world().scoreboard();
                    let all = scoreboard.players().map(|player| (player, Belongings::of(scoreboard, player)));
                    assert!(all.clone().all(|(_, own)| (0..=16_000).contains(&own.money)), "seed {seed}");
                    let carriers: Vec<_> =
                        all.filter(|(_, own)| own.has_bomb).map(|(player, _)| player).collect();
                    assert!(
                        carriers.len() <= usize::from(Phase::of(scoreboard) != Phase::Planted),
                        "seed {seed}"
                    );
                    assert!(
                        carriers.iter().all(|&player| scoreboard.team(player) == Some(Team(0))),
                        "seed {seed}"
                    );
                },
            );
        }
        assert!(harness.sim.control().poll_result().is_some(), "seed {seed} finished no round");
    }
}

fn random_intent(random: &mut Random) -> Intent {
    intent(|intent| {
        intent.aim = tickshot::Aim::from_radians(random.range(-3.0, 3.0), random.range(-1.0, 0.3));
        intent.forward = random.range(-0.5, 0.5);
        intent.buttons = if random.chance(0.3) { random.below(8) as u8 } else { 0 };
        intent.weapon = random.below(3) as u8;
        [intent.use_key, intent.fire, intent.drop] = [0.5, 0.3, 0.2].map(|chance| random.chance(chance));
    })
}
