//! What a spectator decodes, and when.

use std::collections::BTreeMap;
use std::time::Duration;

use tickshot::client::{ChatScope, Client, Event, Intent, Status};
use tickshot::glam::Vec3;
use tickshot::rules::{Audience, EntityAudience, FieldAudience};
use tickshot::simulated::Happened;
use tickshot::{Aim, PlayerId};
use tickshot_sim::time::Tick;

use super::{BLUE, Call, DRIVES, directed, good_link, slow_frames};
use crate::doors::wall_with_door;
use crate::harness::{Harness, MatchSetup, aim_and_fire, crowd, intent, lossy_link, ms, zigzag};

const DELAY: Duration = Duration::from_secs(1);

/// Each kind of news, and whether a client has decoded it.
fn news(client: &Client, events: &[Event]) -> [(&'static str, bool); 11] {
    let has = |is_it: fn(&Event) -> bool| events.iter().any(is_it);
    let held = client.newest_snapshot_tick().and_then(|tick| client.held_entities(Tick(tick)));
    [
        ("shot", has(|event| matches!(event, Event::Fired { .. }))),
        ("hit", has(|event| matches!(event, Event::Hit(_)))),
        ("death", has(|event| matches!(event, Event::Died { .. }))),
        ("note", has(|event| matches!(event, Event::Note(_)))),
        ("chat", has(|event| matches!(event, Event::Chat { .. }))),
        ("announcement", has(|event| matches!(event, Event::Said(_)))),
        ("leaving", has(|event| matches!(event, Event::Left(_)))),
        ("end", has(|event| matches!(event, Event::MatchOver { .. }))),
        ("field", client.scoreboard().is_some_and(|scoreboard| scoreboard.fields()[0] == 7)),
        ("door", !client.held_movers()[0].motions.is_empty()),
        ("entity", held.is_some_and(|entities| !entities.is_empty())),
    ]
}

#[test]
fn every_kind_of_news_reaches_a_spectator_a_whole_delay_after_it_was_caused() {
    for drive in DRIVES {
        let mut setup = directed(wall_with_door(&[Vec3::ZERO, Vec3::NEG_Z * 3.0, Vec3::X * 5.0]), 1.0);
        setup.simulation.settings.drive.mode = drive;
        let mut harness = setup.start(good_link());
        let spectator = harness.watch(slow_frames(lossy_link(40, 10, 0.1)));

        let caused_at = harness.sim.now();
        harness.direct(&[
            Call::Note(Audience::Everyone, 1),
            Call::MatchField(0, 7, Audience::Everyone),
            Call::Balls(1, 0, EntityAudience::InSight),
            Call::OpenDoor,
        ]);
        harness.sim.client(1).send_chat(ChatScope::All, "hello").unwrap();
        harness.sim.client(2).leave();
        harness.sim.control().say("news").unwrap();
        let mut first_seen = BTreeMap::new();
        for step in 0..180 {
            if step == 15 {
                harness.direct(&[Call::Kill(1), Call::EndMatch]);
            }
            harness
                .run(0.01, |index, _, _| aim_and_fire(Aim::from_radians(0.0, -0.1), index == 0 && step < 10));
            let now = harness.sim.now();
            let seen = news(harness.sim.client(spectator), &harness.events[spectator]);
            for (kind, _) in seen.into_iter().filter(|&(_, is_seen)| is_seen) {
                first_seen.entry(kind).or_insert(now - caused_at);
            }
        }
        assert_eq!(first_seen.len(), 11, "{drive:?}: {first_seen:?}");
        for (kind, after) in first_seen {
            let earliest = if matches!(kind, "death" | "end") { DELAY + ms(150) } else { DELAY };
            assert!((earliest..earliest + ms(600)).contains(&after), "{drive:?}: {kind} after {after:?}");
        }
    }
}

#[test]
fn each_snapshot_is_the_final_state_of_a_tick_that_is_a_delay_old_with_every_player_in_it() {
    for drive in DRIVES {
        let mut setup = directed(crowd(3), 1.0);
        setup.simulation.settings.drive.mode = drive;
        // The low 16 bits of the tick wrap during the test.
        setup.simulation.uptime_ticks = (1 << 16) - 600;
        setup.carbine().magazine = 9;
        let mut harness = setup.start(slow_frames(lossy_link(60, 20, 0.05)));
        let spectator = harness.watch(slow_frames(lossy_link(100, 20, 0.2)));
        // There are more entities than can enter one snapshot.
        harness.direct(&[
            Call::Conceal(2, None),
            Call::SetHealth(1, 37),
            Call::Balls(200, 0, EntityAudience::InSight),
        ]);

        let mut truth = BTreeMap::new();
        let mut compared = 0;
        let mut fewest_rounds = 9;
        let end = harness.sim.now() + ms(3_500);
        while harness.sim.now() < end {
            let now = harness.sim.now();
            let play = |_, _: &mut Client| {
                intent(|intent| {
                    *intent = zigzag(now.as_secs_f64(), 0.11);
                    intent.aim = Aim::from_radians(now.as_secs_f32(), 1.0);
                    intent.fire = true;
                })
            };
            let happened = harness.sim.step(play);
            let now = harness.sim.now();
            let state = harness.sim.closed_state();
            truth.entry(state.tick()).or_insert_with(|| {
                let entities = (0..768).filter_map(|index| Some(state.entities().published(index)?.state));
                (now, state.players().to_vec(), Vec::from_iter(entities))
            });
            if happened != Happened::Frame(spectator) {
                continue;
            }
            let client = harness.sim.client(spectator);
            let tick = Tick(client.newest_snapshot_tick().unwrap());
            let Some((closed_at, players, entities)) = truth.get(&tick) else { continue };
            assert!(now >= *closed_at + DELAY, "{drive:?}: {tick:?} came after {:?}", now - *closed_at);
            let (poses, ..) = client.held_snapshot(tick).unwrap();
            assert!(poses.iter().copied().eq(players.iter().map(|player| player.pose())), "{drive:?}");
            let content = client.content().unwrap();
            let vitals = players.iter().zip(0..).map(|(player, id)| {
                let held = player.weapon_state().inventory(player.body_time(), content)[0].unwrap();
                fewest_rounds = held.rounds.min(fewest_rounds);
                (PlayerId(id), player.health(), held.rounds)
            });
            assert_eq!(client.held_vitals(tick), Vec::from_iter(vitals), "{drive:?}");
            assert!(
                client.held_entities(tick).unwrap().iter().all(|held| entities.contains(held)),
                "{drive:?}"
            );
            compared += 1;
        }
        assert!(compared > 150 && fewest_rounds == 0, "{drive:?}: {compared}, {fewest_rounds}");
        assert_eq!(harness.sim.client(spectator).entities().count(), 200, "{drive:?}");
        assert_eq!([0, spectator].map(|index| harness.sim.client(index).others().count()), [1, 3]);
    }
}

#[test]
fn private_notes_fields_entities_and_team_chat_never_reach_a_spectator() {
    let mut harness = directed(MatchSetup::duel(10.0), 0.2).start(good_link());
    let early = harness.watch(good_link());
    let me = PlayerId(0);
    let audiences = [Audience::Everyone, Audience::ViewersOf(me), Audience::Team(BLUE), Audience::Player(me)];
    let field_audiences =
        [FieldAudience::Everyone, FieldAudience::Viewers, FieldAudience::Team, FieldAudience::Owner];
    let entity_audiences = [
        EntityAudience::Everyone,
        EntityAudience::InSight,
        EntityAudience::Team(BLUE),
        EntityAudience::Player(me),
    ];
    harness.direct(&[Call::SetTeam(0, BLUE)]);
    for index in 0..4 {
        harness.direct(&[
            Call::Note(audiences[index], index as u8),
            Call::MatchField(index, 5, audiences[index]),
            Call::PlayerField(index, 6, field_audiences[index]),
            Call::Balls(1, index as u16, entity_audiences[index]),
        ]);
    }
    harness.wait(0.5);
    harness.sim.client(0).send_chat(ChatScope::Team, "secret").unwrap();
    harness.sim.client(0).send_chat(ChatScope::All, "public").unwrap();
    let late = harness.watch(good_link());
    harness.wait(0.5);

    let known = |harness: &mut Harness, index: usize| {
        let client = harness.sim.client(index);
        let scoreboard = client.scoreboard().unwrap();
        let mut kinds: Vec<_> = client.entities().map(|entity| entity.kind).collect();
        kinds.sort_unstable();
        (scoreboard.fields()[..4].to_vec(), scoreboard.standing(me).unwrap().fields[..4].to_vec(), kinds)
    };
    assert_eq!(known(&mut harness, 0), (vec![5; 4], vec![6; 4], vec![0, 1, 2, 3]));
    for index in [early, late] {
        assert_eq!(known(&mut harness, index), (vec![5, 5, 0, 0], vec![6, 6, 0, 0], vec![0, 1]));
        assert_eq!(harness.sim.client(index).world_view().names().count(), 2);
    }
    let told = harness.filter_events(early, |event| match event {
        Event::Note(note) => Some(note[0].to_string()),
        Event::Chat { text, .. } => Some(text.clone()),
        _ => None,
    });
    assert_eq!(told, ["0", "1", "public"]);
}

#[test]
fn spectator_who_joins_a_young_match_is_told_the_wait_and_nothing_else_and_a_later_one_starts_at_once() {
    let mut setup = MatchSetup::solo();
    // This is longer than a client may take to join.
    setup.simulation.settings.server.spectator_delay_s = 65.0;
    setup.simulation.settings.server.snapshot_hz = 8;
    let mut harness = setup.start_empty();
    let mut machine = good_link();
    machine.frame = ms(50);
    harness.join(machine);
    let first = harness.add_spectator(machine);
    assert_eq!(harness.sim.client(first).spectator().unwrap().delay, None);
    harness.wait(64.0);
    let client = harness.sim.client(first);
    let spectator = client.spectator().unwrap();
    assert_eq!((client.status(), spectator.delay), (Status::Joining, Some(Duration::from_secs(65))));
    assert!(spectator.starts_in.abs_diff(ms(1_000)) < ms(200), "{spectator:?}");
    assert_eq!((client.stats().snapshots, client.scoreboard().unwrap().players().count()), (0, 0));
    assert_eq!(harness.events[first], []);

    harness.wait(1.3);
    assert!(harness.sim.client(first).newest_snapshot_tick().is_some_and(|tick| tick < 40));
    harness.wait(2.0);
    let second = harness.add_spectator(machine);
    harness.run(1.0, |_, _, _| Intent::default());
    assert_eq!([first, second].map(|index| harness.sim.client(index).others().count()), [1, 1]);
}
