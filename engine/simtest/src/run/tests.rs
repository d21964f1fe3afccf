//! Runs a few seeds, and shows that each invariant detects the bug that it is meant for.

use super::*;

#[test]
fn a_few_seeds_keep_every_invariant_through_real_fights() {
    let mut deaths = 0;
    let mut withheld = 0;
    let mut entities = 0;
    let mut entity_hits = 0;
    let mut vitals = 0;
    let mut forged = 0;
    let mut malformed = 0;
    let mut chats = 0;
    let mut killcams = 0;
    let mut matches_won = 0;
    for seed in 0..8 {
        let mut run = Run::new(seed);
        run.cycle().unwrap_or_else(|failure| panic!("{failure}"));
        let (stats, server_stats) = run.stats();
        assert!(
            stats.snapshots > 100 && stats.events > 50 && stats.faults > 3 && stats.replayed > 0,
            "{stats:?}"
        );
        assert!(stats.spectator_snapshots > 100, "{stats:?}");
        vitals += stats.vitals;
        deaths += server_stats.deaths;
        killcams += stats.killcams;
        chats += stats.chats;
        matches_won += stats.matches_won;
        withheld += stats.withheld;
        entities += stats.entities;
        entity_hits += stats.entity_hits;
        forged += server_stats.views_forged;
        malformed += server_stats.payloads_malformed;
    }
    assert!(deaths > 20 && forged > 20 && malformed > 20, "{deaths}, {forged}, {malformed}");
    assert!(chats > 50 && matches_won > 1, "{chats}, {matches_won}");
    assert!(killcams > 0);
    assert!(withheld > 10_000 && vitals > 100, "{withheld}, {vitals}");
    assert!(entities > 10_000 && entity_hits > 20, "{entities}, {entity_hits}");
}

#[test]
fn a_seed_replays_to_the_same_world() {
    let [first, second] = [(); 2].map(|()| {
        let mut run = Run::small(1);
        run.cycle().unwrap();
        (run.stats().0, run.now(), run.sim.world().hash())
    });
    assert_eq!(first, second);
}

#[test]
fn each_invariant_detects_its_injected_bug() {
    for (bug, expected_message) in [
        (InjectedBug::DoubledSpeed, "outran a sprint"),
        (InjectedBug::FastWeapons, "outran their weapon"),
        (InjectedBug::SecretHealing, "does not add up"),
        (InjectedBug::SecretAmmunition, "gained ammunition"),
        (InjectedBug::LostEvent, "once and in order"),
        (InjectedBug::LostNote, "notes did not each arrive"),
        (InjectedBug::LostChat, "chat did not arrive in order"),
        (InjectedBug::LostPrompt, "never came to agree"),
        (InjectedBug::WrongSnapshot, "not decoded as it was sent"),
        (InjectedBug::StaleMover, "not held as they were sent"),
        (InjectedBug::WrongScoreboard, "never came to agree"),
        (InjectedBug::SharedClientId, "the player of another client"),
        (InjectedBug::UnjustifiedKick, "dropped without cause"),
        (InjectedBug::NoCulling, "in another sealed room"),
        (InjectedBug::WithheldPlayer, "in plain view"),
        (InjectedBug::AllSeeingDead, "whom no team mate is"),
        (InjectedBug::StaleEntity, "not as it was published"),
        (InjectedBug::LostEntity, "lacks the entity"),
        (InjectedBug::EarlySpectator, "that is due"),
        (InjectedBug::EnemyVitals, "whom it may not follow"),
    ] {
        let mut failures = (0..16).filter_map(|seed| {
            Run::with(seed, Some(ClientCounts { honest: 2, cheaters: 1 }), Some(bug)).cycle().err()
        });
        assert!(failures.any(|failure| failure.cause.contains(expected_message)), "{bug:?} went unnoticed");
    }
}
