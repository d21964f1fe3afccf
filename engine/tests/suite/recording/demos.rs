//! Playing recordings as demos.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tickshot::client::{ChatScope, Event};
use tickshot::recording::Met;
use tickshot::rules::{
    EntityAudience, EntityHitbox, EntityPhysics, EntityShape, EntitySpec, Game, Rulebook, Rules, Scoreboard,
    Winner,
};
use tickshot::{Aim, Armour, EntityId, MaterialId, MoverId, PlayerId, TICK};
use tickshot_sim::random::Random;
use tickshot_sim::time::Tick;
use tickshot_sim::world::World;

use super::files::FORMAT_1;
use super::*;

const WREN: PlayerId = PlayerId(0);
/// The second keyframe and the second checkpoint are both at this tick.
const CHECKPOINT_TICK: u32 = 1_280;
const DIVERGENT_TICK: i64 = 700;

/// Keeps a post that never changes, drops balls, moves the door once and ends the first round. With `DIVERGES`, it also
/// awards a point that the recorded rules did not.
#[derive(Clone, Serialize, Deserialize)]
struct Yard<const DIVERGES: bool>;

impl<const DIVERGES: bool> Rules for Yard<DIVERGES> {
    const NAME: &'static str = "yard";
    const MAX_ENTITIES: usize = 6;

    fn tick(&mut self, game: &mut Game<'_>) {
        if game.entities_of_kind(1).next().is_none() {
            let shape = EntityShape::Box { half_m: Vec3::new(0.2, 1.0, 0.3) };
            let mut post = EntitySpec::new(1, shape, Vec3::new(-30.0, 1.0, 4.0));
            let mut hitbox = EntityHitbox::new(EntityShape::Capsule { radius_m: 0.2, half_length_m: 0.7 });
            hitbox.center = Vec3::new(-0.1, 0.2, 0.0);
            hitbox.armour = Some(Armour::new(MaterialId(1), 0.004));
            post.add_hitbox(hitbox);
            post.color = [9, 200, 31];
            post.fields = [-5, 0, 70_000, 1];
            game.spawn_entity(&post).unwrap();
        }
        let mut ball = EntitySpec::new(2, EntityShape::Sphere { radius_m: 0.2 }, Vec3::new(30.0, 3.0, 0.0));
        ball.physics = Some(EntityPhysics::new(0.2));
        if game.tick() % 300 == 0 {
            ball.audience = EntityAudience::Nobody;
        }
        if game.tick() % 100 == 0 && game.spawn_entity(&ball).is_err() {
            game.remove_entity(game.entities_of_kind(2).next().unwrap()).unwrap();
        }
        match game.tick() {
            200 => game.end_round(Winner::Player(WREN)),
            400 => game.move_mover(MoverId(0), 1.0).unwrap(),
            DIVERGENT_TICK if DIVERGES => game.add_score(WREN, 1),
            _ => {}
        }
    }
}

/// What the server held after one tick.
struct ServerTick {
    /// Each living player's feet, health and rounds.
    players: Vec<(PlayerId, Vec3, u16, u16)>,
    /// Each entity that any client may be sent, with its position and a description of the rest.
    entities: Vec<(EntityId, Vec3, String)>,
    scoreboard: Scoreboard,
    door_offset: Vec3,
}

impl ServerTick {
    fn of(world: &World) -> Self {
        let players = world.players().iter().zip(0..).filter_map(|(player, id)| {
            let feet = world.history().pose(world.tick(), id.into())?.figure().position;
            let weapons = player.weapon_state();
            let held =
                weapons.inventory(player.body_time(), &world.assets().content)[usize::from(weapons.held())];
            Some((PlayerId(id), feet, player.health(), held?.rounds))
        });
        let published = (0..300).filter_map(|index| world.state().entities().published(index));
        let entities =
            published.filter(|published| published.audience != EntityAudience::Nobody).map(|published| {
                let entity = published.state.entity(published.state.transform.unpack());
                (
                    entity.id,
                    entity.position,
                    format!("{entity:?} {:?}", published.state.hitboxes.pose(entity.rotation)),
                )
            });
        Self {
            players: players.collect(),
            entities: entities.collect(),
            scoreboard: world.scoreboard().clone(),
            door_offset: world.map().offset(MoverId(0), world.tick().moment()),
        }
    }
}

struct Recorded {
    file: Vec<u8>,
    ticks: BTreeMap<i64, ServerTick>,
}

/// Fourteen seconds of a firefight from the server's first tick, in which the third player chats and later leaves.
static MATCH: LazyLock<Recorded> = LazyLock::new(|| {
    let mut setup = small_map(Drive::Buffered);
    let rules = &mut setup.simulation.settings.rules;
    rules.own = Some(Rulebook::new(Yard::<false>));
    rules.round_s = 600.0;
    rules.intermission_s = 0.3;
    // A seek reads back as far as a bullet can fly, so this lets one start after the second keyframe.
    for ammo in &mut setup.content.ammo {
        ammo.max_flight_s = ammo.max_flight_s.min(1.0);
    }
    let mut test_match = TestMatch::empty(setup);
    let recording = test_match.start_recording();
    test_match.join_three_players();
    let mut ticks = BTreeMap::new();
    let mut observe = |sim: &mut tickshot::simulated::Simulation| {
        ticks.insert(sim.world().tick().0, ServerTick::of(sim.world()));
    };
    let harness = &mut test_match.harness;
    harness.run_observed(4.0, firefight, &mut observe);
    harness.sim.client(2).send_chat(ChatScope::All, "gg").unwrap();
    harness.run_observed(4.0, firefight, &mut observe);
    harness.sim.client(2).leave();
    harness.run_observed(5.0, firefight, &mut observe);
    Recorded { file: test_match.stop_recording(recording), ticks }
});

fn open(file: &[u8], rules: Option<Rulebook>) -> Demo {
    Demo::new(Cursor::new(file.to_vec()), rules).unwrap()
}

fn with_rules() -> Demo {
    open(&MATCH.file, Some(Rulebook::new(Yard::<false>)))
}

fn with_changed_rules() -> Demo {
    open(&MATCH.file, Some(Rulebook::new(Yard::<true>)))
}

/// Plays to the end in frames of `frame`, and returns the events.
fn play(demo: &mut Demo, frame: Duration) -> Vec<Event> {
    let mut events = Vec::new();
    while !demo.is_paused() {
        demo.update(frame);
        events.extend(std::iter::from_fn(|| demo.poll_event()));
    }
    events
}

/// Everything that a game can draw. `Debug` prints floats exactly.
fn picture(demo: &Demo) -> String {
    let view = demo.world_view();
    let mut tracers: Vec<_> = view.tracers().map(|tracer| format!("{tracer:?}")).collect();
    tracers.sort();
    let presences = [0, 1, 2].map(|id| view.presence(PlayerId(id)));
    let players = (Vec::from_iter(view.names()), presences, Vec::from_iter(view.others()), view.followed());
    let objects = (Vec::from_iter(view.entities()), Vec::from_iter(view.movers()), tracers);
    format!("{:#?}", (view.time(), demo.is_resimulated(), view.scoreboard(), players, objects))
}

#[test]
fn demo_shows_what_the_server_held_at_every_tick_or_else_at_every_stored_state() {
    for (mut demo, is_resimulated) in [(with_rules(), true), (open(&MATCH.file, None), false)] {
        let mut compared = 0;
        while !demo.is_paused() {
            demo.update(TICK);
            let view = demo.world_view();
            // The recording starts with tick 1.
            let tick = 1 + demo.time().div_duration_f64(TICK).round() as i64;
            let Some(server) = MATCH.ticks.get(&tick).filter(|_| is_resimulated || tick % 8 == 0) else {
                continue;
            };
            assert_eq!((view.time(), demo.is_resimulated()), (Some(Tick(tick).moment()), is_resimulated));
            let feet = server.players.iter().map(|&(player, feet, ..)| (player, feet));
            assert!(view.others().map(|(player, figure)| (player, figure.position)).eq(feet), "{tick}");
            let entities = view.entities().map(|entity| {
                (entity.id, entity.position, format!("{entity:?} {:?}", view.entity_hitboxes(&entity)))
            });
            assert_eq!(Vec::from_iter(entities), server.entities, "{tick}");
            if tick % 8 == 0 {
                assert_eq!(view.scoreboard(), Some(&server.scoreboard), "{tick}");
                assert_eq!(view.mover_offsets().next(), Some(server.door_offset), "{tick}");
            }
            compared += 1;
        }
        assert!(compared > if is_resimulated { 1_600 } else { 200 }, "{compared}");
        let warnings: String = demo.warnings().collect();
        assert_eq!(warnings.contains("the rules \"yard\", which this program lacks"), !is_resimulated);
        let starts: Vec<_> = demo.round_starts().collect();
        assert_eq!(starts.len(), 2);
        for (start, round) in starts.into_iter().zip(1..) {
            demo.seek(start);
            let scoreboard = demo.world_view().scoreboard().unwrap();
            assert_eq!((scoreboard.round(), scoreboard.winner()), (round, None));
        }
    }
}

#[test]
fn followed_player_has_their_health_and_ammunition_and_their_shots_land_where_the_server_said() {
    let shots: Vec<_> = shots(&MATCH.file)
        .into_iter()
        .filter(|shot| shot.shooter == PlayerId(1) && shot.refusal.is_none())
        .collect();
    for mut demo in [with_rules(), open(&MATCH.file, None)] {
        demo.follow(Some(PlayerId(1)));
        let mut compared = 0;
        for shot in &shots {
            // This is when the shooter saw what they fired at.
            let seen_at = TICK.mul_f64((shot.born - Tick(1).moment()) as f64 / 256.0);
            demo.update(seen_at.saturating_sub(demo.time()));
            let Some(followed) = demo.world_view().followed() else { continue };
            let player_at =
                |tick: i64| MATCH.ticks.get(&tick)?.players.iter().find(|player| player.0 == PlayerId(1));
            let shown_tick =
                shot.born.tick().0 - if demo.is_resimulated() { 0 } else { shot.born.tick().0 % 8 };
            let (Some(&(.., health, _)), Some(&(.., rounds))) = (player_at(shown_tick), player_at(shot.tick))
            else {
                continue;
            };
            assert!(
                shot.rewind_ms() > 90.0 && followed.eye.distance(shot.origin) < 0.2,
                "{followed:?} {shot:?}"
            );
            // Stored states may be a shot further behind.
            let max_error = if demo.is_resimulated() { 1 } else { 2 };
            assert!(followed.rounds.unwrap().abs_diff(rounds) <= max_error, "{followed:?} {rounds}");
            assert_eq!(followed.health, Some(health));
            compared += 1;
        }
        assert!(compared > 15, "{compared}");
    }

    let mut demo = with_rules();
    demo.follow(Some(PlayerId(1)));
    let seen = play(&mut demo, Duration::from_millis(33)).into_iter().filter_map(|event| match event {
        Event::HitSeen { shot, victim, limb, .. } => Some((shot.0, victim, limb)),
        _ => None,
    });
    let recorded = shots.iter().flat_map(|shot| {
        shot.crossings.iter().filter_map(|crossing| match crossing.met {
            Met::Body { victim, limb, .. } => Some((shot.number.0, victim, limb)),
            _ => None,
        })
    });
    let [mut seen, mut recorded] = [Vec::from_iter(seen), Vec::from_iter(recorded)];
    seen.sort();
    recorded.sort();
    assert!(seen == recorded && seen.len() > 5, "{seen:?} {recorded:?}");
}

#[test]
fn followed_players_camera_turns_as_they_did() {
    let mut demo = with_rules();
    demo.follow(Some(WREN));
    // The carbine has no recoil here, so the camera is on the line of each shot.
    let is_carbine = |shot: &Shot| shot.shooter == WREN && shot.refusal.is_none() && shot.slot == 0;
    let mut on_line = 0;
    let shots: Vec<_> = shots(&MATCH.file).into_iter().filter(is_carbine).collect();
    for shot in &shots {
        demo.update(TICK.mul_f64((shot.born - Tick(1).moment()) as f64 / 256.0).saturating_sub(demo.time()));
        let direction =
            demo.world_view().followed().map(|eye| Aim::from_radians(eye.yaw_rad, eye.pitch_rad).direction());
        on_line += usize::from(direction.is_some_and(|direction| direction.distance(shot.aim) < 0.01));
    }
    assert!(shots.len() > 15 && on_line * 10 >= shots.len() * 9, "{on_line} of {}", shots.len());
}

#[test]
fn seek_in_either_direction_gives_the_same_picture_as_playing() {
    let mut random = Random::new(7);
    let mut pictures_with_tracers = 0;
    let demos = [with_rules(), open(&MATCH.file, None), with_changed_rules(), open(FORMAT_1, None)];
    for (mut demo, followed) in
        demos.into_iter().zip([Some(WREN), Some(PlayerId(1)), None, Some(PlayerId(2))])
    {
        demo.follow(followed);
        let mut played = vec![(demo.time(), picture(&demo))];
        while !demo.is_paused() {
            demo.update(Duration::from_micros(random.below(40_000) as u64));
            if random.below(50) == 0 || demo.is_paused() {
                played.push((demo.time(), picture(&demo)));
            }
        }
        while !played.is_empty() {
            let (time, expected) = played.swap_remove(random.below(played.len()));
            demo.seek(time);
            let sought = picture(&demo);
            let difference =
                sought.lines().zip(expected.lines()).find(|(sought, expected)| sought != expected);
            assert!(sought == expected, "{followed:?} at {time:?}: {difference:?}");
            pictures_with_tracers += usize::from(expected.contains("Tracer"));
        }
    }
    assert!(pictures_with_tracers > 10, "{pictures_with_tracers}");
}

#[test]
fn diverging_demo_plays_the_stored_states_until_the_next_checkpoint() {
    let mut demo = with_changed_rules();
    assert_eq!(demo.warnings().count(), 0);
    let ticks = [DIVERGENT_TICK as u32 - 1, DIVERGENT_TICK as u32 + 4, CHECKPOINT_TICK, CHECKPOINT_TICK + 1];
    let is_resimulated = ticks.map(|tick| {
        demo.seek(TICK * (tick - 1));
        demo.is_resimulated()
    });
    assert_eq!(is_resimulated, [true, false, false, true]);
    assert!(demo.warnings().any(|warning| warning.contains("tick 700 gives a different result")));
    demo.seek(TICK * 999);
    assert_eq!(demo.world_view().scoreboard(), Some(&MATCH.ticks[&1_000].scoreboard));
}

#[test]
fn sample_of_format_1_plays_from_its_stored_states_with_every_event_once() {
    let mut demo = open(FORMAT_1, None);
    demo.set_speed(8.0).unwrap();
    let events = play(&mut demo, Duration::from_millis(17));
    let count = |is_counted: fn(&Event) -> bool| events.iter().filter(|event| is_counted(event)).count();
    let damage = events.iter().map(|event| if let Event::Hit(hit) = event { hit.damage } else { 0 });
    // These are the counts that the server and its clients saw when the sample was recorded.
    assert_eq!(count(|event| matches!(event, Event::Fired { .. })), 60);
    assert_eq!(count(|event| matches!(event, Event::Died { .. })), 14);
    assert_eq!(count(|event| matches!(event, Event::Joined { .. })), 3);
    assert_eq!(damage.sum::<u16>(), 1_400);
    assert!(count(|event| matches!(event, Event::Impact { .. })) > 0);
    assert!(
        count(|event| matches!(event, Event::Sound { kind: tickshot::client::SoundKind::Footstep, .. })) > 0
    );
    assert_eq!((demo.time(), demo.is_resimulated()), (TICK * 1_144, false));
    assert!(demo.warnings().any(|warning| warning.contains("simulation version 1")));

    // The second player fires weapon 7 in tick 686, and otherwise weapon 0.
    let weapons = [680, 760, 872].map(|tick| {
        demo.seek(TICK * (tick - 1));
        demo.world_view().other(PlayerId(1)).unwrap().weapon.unwrap().0
    });
    assert_eq!(weapons, [0, 7, 0]);
}

#[test]
fn speed_and_pause_scale_time_and_a_seek_reports_only_who_came_and_went() {
    let mut demo = open(&MATCH.file, None);
    demo.set_speed(0.25).unwrap();
    demo.update(Duration::from_secs(8));
    demo.set_paused(true);
    demo.update(Duration::from_secs(8));
    assert_eq!(demo.time(), Duration::from_secs(2));
    assert_eq!(
        demo.set_speed(f32::NAN).unwrap_err().to_string(),
        "`speed` is NaN, but must be from 0.01 to 64"
    );
    while demo.poll_event().is_some() {}

    let mut seek = |time: Duration| {
        demo.seek(time);
        format!("{:?}", Vec::from_iter(std::iter::from_fn(|| demo.poll_event())))
    };
    assert_eq!(seek(Duration::MAX), "[Left(PlayerId(2))]");
    assert_eq!(seek(Duration::from_secs(4)), "[Joined { player: PlayerId(2), name: \"鶴\" }]");
    demo.set_paused(false);
    let is_chat =
        |event: &Event| matches!(event, Event::Chat { player: PlayerId(2), text, .. } if text == "gg");
    assert_eq!(play(&mut demo, Duration::from_secs(1)).iter().filter(|event| is_chat(event)).count(), 1);
}

#[test]
fn truncated_and_damaged_files_play_as_far_as_they_go_and_say_so() {
    let rules = || Some(Rulebook::new(Yard::<false>));
    let middle = MATCH.file.len() / 2;
    let mut flipped = MATCH.file.clone();
    flipped[middle] ^= 1;
    let mut whole = with_rules();
    for (file, words) in
        [(&MATCH.file[..middle], "is cut off"), (&flipped[..], "is damaged in the chunk at byte")]
    {
        let mut demo = open(file, rules());
        assert!(demo.warnings().any(|warning| warning.contains(words)));
        assert!((whole.duration() / 4..whole.duration() * 3 / 4).contains(&demo.duration()));
        play(&mut demo, Duration::from_millis(100));
        whole.seek(demo.duration());
        assert_eq!(picture(&demo), picture(&whole));
    }

    let mut test_match = TestMatch::empty(small_map(Drive::Buffered));
    let recording = test_match.start_recording();
    let mut empty = open(&test_match.stop_recording(recording), None);
    empty.follow(Some(WREN));
    assert!(play(&mut empty, TICK).is_empty() && empty.duration().is_zero());
}
