//! Fair bots in the `defuse` mode, on the depot.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::LazyLock;
use std::time::Duration;

use tickshot::assets::{Config, Loaded};
use tickshot::control::ResultKind;
use tickshot::recording::{Reader, Recorder, Replay};
use tickshot::rules::defuse::{Outcome, kind};
use tickshot::rules::{Defuse, DefuseSettings, Rulebook, Winner};
use tickshot::settings::{Mode, Settings};
use tickshot_bots::{Bot, Navigation};

use crate::bot_match::BotMatch;

static DEPOT: LazyLock<Loaded> = LazyLock::new(|| {
    let mut config = Config::default();
    config.map.file = Some("builtin:depot".into());
    config.prepare().unwrap()
});

fn start(bots: u32, adjust: impl FnOnce(&mut Settings)) -> BotMatch {
    let navigation = Navigation::default();
    BotMatch::on_map(&DEPOT.map, &DEPOT.content, bots, Duration::from_millis(25), adjust, |map, seed| {
        Bot::fair(map, seed, &navigation, 0.6)
    })
}

/// Plays until the match is over. Returns how each round ended, and the kinds of entity that any bot was sent.
fn play_to_the_end(bots: &mut BotMatch, limit_s: u64) -> (Vec<Outcome>, BTreeSet<u16>) {
    let mut outcomes = Vec::new();
    let mut kinds = BTreeSet::new();
    for _ in 0..limit_s {
        bots.play(1, |_, client, _| kinds.extend(client.entities().map(|entity| entity.kind)));
        let scoreboard = bots.simulation.world().scoreboard();
        if outcomes.len() < scoreboard.round() as usize {
            outcomes.extend(Outcome::of(scoreboard));
        }
        if scoreboard.match_winner().is_some() {
            return (outcomes, kinds);
        }
    }
    panic!("the match did not end: {outcomes:?}");
}

#[test]
fn bots_play_a_match_to_its_end_and_its_recording_re_simulates() {
    let mut settings = Settings::default();
    let mut bots = start(4, |adjusted| {
        let rules = &mut adjusted.rules;
        (rules.mode, rules.score_limit, rules.round_s, rules.intermission_s) = (Mode::Defuse, 2, 35.0, 1.2);
        settings = adjusted.clone();
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    let (recorder, progress) =
        Recorder::new(file.reopen().unwrap(), &settings, &DEPOT.map, &DEPOT.content).unwrap();
    bots.simulation.record(Some(recorder));
    let (outcomes, _) = play_to_the_end(&mut bots, 260);
    bots.play(1, |_, _, _| {});
    bots.simulation.record(None);
    assert!(progress.wait(Duration::from_secs(120)) && progress.take_fault().is_none());

    let control = bots.simulation.control();
    let results: Vec<_> = std::iter::from_fn(|| control.poll_result()).collect();
    let (last, rounds) = results.split_last().unwrap();
    let Winner::Team(winner) = last.winner else { panic!("{:?} won", last.winner) };
    assert_eq!(
        (last.kind, last.aborted, last.team_scores[usize::from(winner.0)]),
        (ResultKind::Match, false, 2)
    );
    let winners: Vec<_> = outcomes.iter().map(|outcome| Winner::Team(outcome.winner())).collect();
    assert_eq!(rounds.iter().map(|round| round.winner).collect::<Vec<_>>(), winners);
    assert!(bots.tallies().iter().any(|tally| tally.deaths > 0));

    let mut replay =
        Replay::new(Reader::new(File::open(file.path()).unwrap()).unwrap(), None, false).unwrap();
    assert_eq!(replay.verify().unwrap().diverged_at, None);
}

/// Nothing does damage, so only a plant and then a defusal can end the round in this way.
#[test]
fn bots_buy_throw_plant_and_defuse() {
    let mut bots = start(2, |settings| {
        let mut defuse = DefuseSettings::default();
        (defuse.rounds_to_win, defuse.freeze_s, defuse.start_money) = (1, 3.0, 6_000);
        (defuse.plant_s, defuse.defuse_s, defuse.explosion_damage_scale) = (1.0, 2.0, 0.0);
        (defuse.round_s, defuse.fuse_s) = (45.0, 30.0);
        settings.rules.own = Some(Rulebook::new(Defuse::new(defuse)));
        settings.rules.damage_scale = 0.0;
    });
    let (outcomes, kinds) = play_to_the_end(&mut bots, 90);
    assert_eq!(outcomes, [Outcome::Defused]);
    assert!(kinds.contains(&kind::SMOKE) && kinds.contains(&kind::BLAST), "{kinds:?}");
    for index in 0..2 {
        let me = bots.simulation.client(index).me().unwrap();
        assert_eq!(DEPOT.content.weapon(me.inventory[0].unwrap().weapon).name, "service-rifle");
        assert_eq!(me.armour.iter().count(), 2);
    }
}

/// Prints how the rounds of a whole match with the default settings end, for tuning the bots and the mode.
#[test]
#[ignore = "it plays about twenty minutes of a match"]
fn ten_bots_play_a_match_to_13() {
    let mut bots = start(10, |settings| settings.rules.mode = Mode::Defuse);
    let (outcomes, kinds) = play_to_the_end(&mut bots, 25 * 180);
    println!("{outcomes:?} in {:?}, with the entity kinds {kinds:?}", bots.simulation.now());
    assert!((13..=25).contains(&outcomes.len()));
}
