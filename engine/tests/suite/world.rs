//! Tests of the world's step with no networking, including commands that an honest client would never send.

use std::sync::Arc;

use tickshot::assets::Config;
use tickshot::glam::Vec3;
use tickshot::recording::SIMULATION;
use tickshot::{Aim, PlayerId, Refusal, ShotNumber};
use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::{Command, JoinId, Move, TickInput, TimedAction, WeaponAction};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::{Buttons, Controls};
use tickshot_sim::random::Random;
use tickshot_sim::simd::Simd;
use tickshot_sim::time::{Tick, View, subticks};
use tickshot_sim::world::{Event, World, WorldSettings, WorldStats};

use crate::harness::{MatchSetup, STEEL};
use crate::prediction::mover;

fn settings(max_players: usize) -> WorldSettings {
    WorldSettings { max_players, respawn_subticks: subticks(0.05), ..WorldSettings::default() }
}

/// A world whose players are all connected, with the inputs for its next tick and its events so far.
struct TestWorld {
    world: World,
    inputs: Vec<TickInput>,
    controls: Vec<Controls>,
    events: Vec<Event>,
    next_shot: u16,
}

impl TestWorld {
    /// Builds a world from `setup`, and runs it until the players have spawned and landed.
    fn start(mut setup: MatchSetup, change: impl FnOnce(&mut WorldSettings)) -> Self {
        let mut settings = settings(setup.spawns.len());
        change(&mut settings);
        let mut test = Self::new(
            MatchAssets::new(setup.map().map, setup.content).unwrap().into(),
            settings,
            Workers::serial(),
        );
        test.run(64);
        test.events.clear();
        test
    }

    fn new(assets: Arc<MatchAssets>, settings: WorldSettings, workers: Workers) -> Self {
        let inputs =
            vec![TickInput { join_id: Some(JoinId(1)), ..TickInput::default() }; settings.max_players];
        let controls = vec![Controls::default(); settings.max_players];
        Self {
            world: World::new(assets, settings, Tick(0), workers),
            inputs,
            controls,
            events: Vec::new(),
            next_shot: 0,
        }
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let start = self.world.tick().moment();
            let end = (self.world.tick() + 1).moment();
            for (input, &controls) in self.inputs.iter_mut().zip(&self.controls) {
                input.commands.push(Command::Move(Move { start, end, controls }));
            }
            let mut events = Vec::new();
            self.world.step(&self.inputs, &mut events, &mut PhaseClock::default());
            self.events.extend(events);
            for input in &mut self.inputs {
                input.commands.clear();
            }
        }
    }

    fn act(&mut self, player: usize, aim: Aim, kind: WeaponAction) {
        let life =
            self.world.players()[player].pose().map_or(tickshot_sim::pose::LifeId(1), |pose| pose.life);
        self.inputs[player].commands.push(Command::Act(TimedAction {
            at: self.world.tick().moment(),
            life,
            aim,
            kind,
        }));
    }

    /// Makes `player` fire at `point`, with a view of the world as it was `rewind_ticks` ago.
    fn fire_at(&mut self, player: usize, point: Vec3, rewind_ticks: f32) {
        let eye = self.feet(player) + Vec3::Y * 1.65;
        let view = View::at(self.world.tick().moment() - (rewind_ticks * 256.0) as i64);
        self.next_shot = self.next_shot.wrapping_add(1);
        self.act(
            player,
            Aim::along(point - eye),
            WeaponAction::Fire {
                number: ShotNumber(self.next_shot),
                slot: 0,
                camera_time: self.world.tick().moment(),
                view,
            },
        );
    }

    fn feet(&self, player: usize) -> Vec3 {
        self.world.players()[player].body().feet(self.world.map(), self.world.tick().moment())
    }

    fn chest(&self, player: usize) -> Vec3 {
        self.feet(player) + Vec3::Y * 1.3
    }

    fn hits_on(&self, player: u8) -> usize {
        self.events
            .iter()
            .filter(|event| matches!(event, Event::Hit { victim, .. } if victim.0 == player))
            .count()
    }

    /// Makes player 0 fire shot `number` with the weapon in `slot`, runs a tick, and returns the result.
    fn attempt(&mut self, number: u16, slot: u8) -> Result<(), Refusal> {
        let view = View::at(self.world.tick().moment());
        self.act(
            0,
            Aim::from_radians(0.0, 1.0),
            WeaponAction::Fire { number: ShotNumber(number), slot, camera_time: view.at, view },
        );
        self.run(1);
        match self.events.last() {
            Some(Event::Fired { shot, .. }) if shot.0 == number => Ok(()),
            Some(Event::Refused { shot, reason, .. }) if shot.0 == number => Err(*reason),
            other => panic!("expected the shot's result, but got {other:?}"),
        }
    }
}

/// Plays 160 ticks on the village, in which 48 players move and shoot among 8,000 emitter bullets. Returns each
/// tick's state hash and digest, the events, and the totals.
fn play_scripted_match(
    assets: &Arc<MatchAssets>,
    workers: Workers,
    seed: u64,
) -> (Vec<u64>, Vec<Event>, WorldStats) {
    let settings =
        WorldSettings { projectiles: 8_000, max_bullets: 4_096, damage_scale: 3.0, seed, ..settings(48) };
    let mut test = TestWorld::new(assets.clone(), settings, workers);
    let mut random = Random::new(5);
    let mut hashes = Vec::new();
    for tick in 0..160 {
        if tick > 0 {
            for player in (tick % 16..48).step_by(16) {
                let aim = Aim::from_radians(random.range(0.0, 6.3), 0.0);
                let buttons = Buttons::from_bits(random.bits() as u32 & random.bits() as u32);
                test.controls[player] = Controls { forward: 127, right: random.bits() as i8, aim, buttons };
                test.fire_at(player, test.chest(random.below(48)), random.range(0.0, 20.0));
            }
        }
        test.run(1);
        hashes.push(test.world.hash());
        hashes.push(test.world.state().digest().into());
    }
    let totals = test.world.totals();
    assert!(totals.hits_player > 100);
    assert!(test.events.iter().any(|event| matches!(event, Event::Died { .. })));
    (hashes, test.events, totals)
}

fn village() -> Arc<MatchAssets> {
    let loaded = Config::default().prepare().unwrap();
    Arc::new(MatchAssets::new(loaded.map.map, loaded.content).unwrap())
}

/// The hash of the scripted match under each simulation version. Add a row for a new version, and never change
/// the row of a version that has been released.
const GOLDEN_HASHES: [(u32, u64); 1] = [(2, 0xefb9_232a_865f_eaf0)];

#[test]
fn golden_hash_matches_the_simulation_version() {
    let (hashes, ..) = play_scripted_match(&village(), Workers::serial(), 1);
    let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
    let hash = xxhash_rust::xxh3::xxh3_64(&bytes);
    assert!(
        GOLDEN_HASHES.contains(&(SIMULATION, hash)),
        "simulation version {SIMULATION} now gives the hash {hash:#018x}. If that is intended, raise `SIMULATION` and \
         add a row to `GOLDEN_HASHES`."
    );
}

#[test]
fn same_inputs_give_the_same_hash_at_1_2_and_8_threads_on_every_instruction_set() {
    let assets = village();
    let expected = play_scripted_match(&assets, Workers::serial(), 1);
    assert_ne!(play_scripted_match(&assets, Workers::serial(), 2).0.last(), expected.0.last());
    for simd in Simd::available() {
        for threads in [1, 2, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let actual = pool.install(|| play_scripted_match(&assets, Workers { simd, parallel: true }, 1));
            assert!(actual == expected, "{simd:?} on {threads} threads");
        }
    }
}

#[test]
fn each_kind_of_bad_shot_is_refused_with_its_reason() {
    let mut setup = MatchSetup::solo();
    setup.carbine().magazine = 2;
    setup.carbine().interval_s = 0.1;
    let mut test = TestWorld::start(setup, |_| {});
    assert_eq!(test.attempt(65_534, 0), Ok(()));
    test.run(11);
    assert_eq!(test.attempt(65_535, 0), Err(Refusal::TooSoon), "after 93.75 of 100 ms");
    assert_eq!(test.attempt(65_534, 0), Err(Refusal::Repeated));
    assert_eq!(test.attempt(0, 1), Err(Refusal::NotHeld));
    assert_eq!(test.attempt(1, 0), Ok(()));
    test.run(20);
    assert_eq!(test.attempt(2, 0), Err(Refusal::Empty));
    test.act(0, Aim::default(), WeaponAction::Reload);
    test.run(280);
    assert_eq!(test.attempt(3, 0), Err(Refusal::TooSoon), "after 2.19 of 2.2 s");
    test.run(1);
    assert_eq!(test.attempt(4, 0), Ok(()));
    test.act(0, Aim::default(), WeaponAction::Switch(1));
    test.run(30);
    assert_eq!(test.attempt(5, 1), Err(Refusal::TooSoon), "after 0.23 of 0.3 s");
    test.run(10);
    assert_eq!((test.attempt(6, 0), test.attempt(7, 1)), (Err(Refusal::NotHeld), Ok(())));
}

#[test]
fn long_pause_does_not_allow_faster_fire() {
    let mut test = TestWorld::start(MatchSetup::solo(), |_| {});
    test.run(1_000);
    assert_eq!((test.attempt(1, 0), test.attempt(2, 0)), (Ok(()), Err(Refusal::TooSoon)));
}

#[test]
fn full_pool_refuses_shots_and_takes_them_again_when_there_is_room() {
    let mut setup = MatchSetup::solo();
    setup.carbine().interval_s = 0.01;
    let mut test = TestWorld::start(setup, |settings| settings.max_bullets = 16);
    let mut results = Vec::new();
    for number in 1..=17 {
        results.push(test.attempt(number, 0));
        test.run(1);
    }
    assert_eq!((&results[..16], results[16]), (&[Ok(()); 16][..], Err(Refusal::PoolFull)));
    test.run(128 * 30);
    assert_eq!(test.attempt(18, 0), Ok(()));
}

#[test]
fn choice_of_shot_numbers_does_not_change_the_spread() {
    let directions = |numbers: [u16; 3]| {
        let mut setup = MatchSetup::solo();
        setup.carbine().spread_mrad = 20.0;
        let mut test = TestWorld::start(setup, |_| {});
        numbers.map(|number| {
            test.attempt(number, 0).unwrap();
            let (_, fired_shot) = test.world.fired_shots().next().unwrap();
            // Refused shots must not consume random numbers either.
            test.attempt(number + 1, 0).unwrap_err();
            for extra in 0..number % 3 {
                assert!(test.attempt(number + 2 + extra, 1).is_err());
            }
            test.run(20);
            (fired_shot.aim, fired_shot.seed)
        })
    };
    let honest = directions([3, 6, 9]);
    assert_eq!(directions([701, 9_002, 30_001]), honest);
    assert!(honest[0] != honest[1] && honest[1] != honest[2]);
}

#[test]
fn shotgun_fires_its_pellets_within_their_cone_and_each_hurts_once() {
    let mut setup = MatchSetup::duel(3.0);
    setup.content.loadout.reverse();
    let shotgun = setup.carbine().ammo;
    let pellets = setup.content.cartridge(shotgun).pellets;
    let mut test = TestWorld::start(setup, |settings| settings.health = 10_000);
    test.fire_at(0, test.chest(1), 0.0);
    test.run(20);
    assert!(pellets > 1);
    assert_eq!(test.hits_on(1), usize::from(pellets));
}

#[test]
fn bullet_does_not_hit_a_player_who_respawned_nor_the_path_between_their_lives() {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::new(-4.0, 0.0, -10.0)]);
    setup.spawns.extend([Vec3::new(4.0, 0.0, -10.1); 20]);
    setup.carbine().hitscan_m = 100.0;
    setup.carbine().interval_s = 0.01;
    let mut test = TestWorld::start(setup, |settings| {
        settings.damage_scale = 100.0;
        settings.max_players = 2;
    });
    let first_life = test.chest(1);
    test.fire_at(0, first_life, 0.0);
    test.run(1);
    let died_at = test.world.tick();
    test.run(8);
    assert_eq!((test.hits_on(1), test.world.players()[1].health(), test.feet(1).x), (1, 100, 4.0));
    for half_ticks in -4..14 {
        for x in [-4.0, -2.0, 0.0, 2.0] {
            let rewind_ticks = (test.world.tick() - died_at) as f32 - half_ticks as f32 / 2.0;
            if rewind_ticks < 50.0 {
                test.fire_at(0, Vec3::new(x, 1.3, -10.0), rewind_ticks);
                test.run(2);
            }
        }
    }
    assert_eq!(test.hits_on(1), 1);
    assert!(test.world.totals().hits_player > 1, "no later shot hit the first life in history");
}

#[test]
fn bullet_does_not_hit_the_next_player_in_a_reused_slot() {
    let mut test = TestWorld::start(MatchSetup::duel(10.0), |_| {});
    test.inputs[1].join_id = Some(JoinId(2));
    test.run(5);
    test.fire_at(0, test.chest(1), 10.0);
    test.run(20);
    assert_eq!((test.world.totals().hits_player, test.hits_on(1)), (1, 0));
    test.fire_at(0, test.chest(1), 10.0);
    test.run(20);
    assert_eq!(test.hits_on(1), 1);
}

#[test]
fn view_beyond_the_cap_or_in_the_future_is_clamped() {
    for (rewind_ticks, capped, hits) in [(50.0, false, 1), (90.0, true, 0), (-500.0, false, 0)] {
        let mut test = TestWorld::start(MatchSetup::duel(5.0), |_| {});
        test.controls[1].right = 127;
        let mut trail = Vec::new();
        for _ in 0..128 {
            test.run(1);
            trail.push(test.chest(1));
        }
        test.fire_at(
            0,
            trail[127 - if rewind_ticks > 0.0 { rewind_ticks as usize } else { 50 }],
            rewind_ticks,
        );
        test.run(10);
        assert_eq!(test.events[0], Event::Fired { shooter: PlayerId(0), shot: ShotNumber(1), capped });
        assert_eq!(test.hits_on(1), hits, "{rewind_ticks} ticks back");
    }
}

#[test]
fn dead_shooter_fires_only_when_trades_are_on_and_they_could_not_have_known() {
    for (trades, rewind_ticks, both_die) in [(false, 10.0, false), (true, 10.0, true), (true, 1.0, false)] {
        let mut test = TestWorld::start(MatchSetup::duel(5.0), |settings| {
            settings.trades = trades;
            settings.damage_scale = 100.0;
            settings.respawn_subticks = 99_999;
        });
        test.fire_at(0, test.chest(1), 2.0);
        test.run(5);
        test.fire_at(1, test.chest(0), rewind_ticks);
        test.run(10);
        assert_eq!((test.hits_on(1), test.hits_on(0)), (1, usize::from(both_die)));
        let refused =
            test.events.iter().any(|event| matches!(event, Event::Refused { reason: Refusal::Dead, .. }));
        assert_eq!(refused, !both_die);
    }
}

#[test]
fn hit_on_a_victim_who_has_reached_cover_counts_unless_that_is_turned_off() {
    for (allowed, runs_right, hits) in [(true, 127, 1), (false, 127, 0), (false, -127, 1)] {
        let mut setup = MatchSetup::duel(10.0);
        setup.mesh.add_box(Vec3::new(0.5, 0.0, -9.0), Vec3::new(9.0, 3.0, -8.0), STEEL);
        let mut test = TestWorld::start(setup, |settings| settings.hits_behind_cover = allowed);
        let in_the_open = test.chest(1);
        test.controls[1].right = runs_right;
        test.run(40);
        test.fire_at(0, in_the_open, 44.0);
        test.run(5);
        assert_eq!(test.hits_on(1), hits);
    }
}

#[test]
fn backdated_shot_does_not_pass_a_door_that_closed_long_ago() {
    for (waited_ticks, hits) in [(0, 1), (800, 0)] {
        let mut setup = MatchSetup::duel(10.0);
        setup.movers.push(mover(Vec3::new(4.0, 0.0, -6.0), Vec3::new(6.0, 3.0, -5.0), Vec3::NEG_X * 5.0));
        let mut test = TestWorld::start(setup, |_| {});
        let camera_time = test.world.tick().moment();
        test.run(waited_ticks);
        let view = View::at(test.world.tick().moment());
        let aim = Aim::from_radians(0.0, -0.035);
        test.act(0, aim, WeaponAction::Fire { number: ShotNumber(1), slot: 0, camera_time, view });
        test.run(5);
        assert_eq!(test.hits_on(1), hits);
    }
}

#[test]
fn skeletons_are_posed_only_when_a_bullet_is_near_and_once_a_tick() {
    let crowd = [Vec3::ZERO, Vec3::X * 3.0, Vec3::X * -3.0, Vec3::NEG_Z * 11.0];
    let mut test = TestWorld::start(MatchSetup::new(&crowd), |_| {});
    test.fire_at(0, Vec3::new(0.0, 50.0, -11.0), 5.0);
    test.run(20);
    assert_eq!(test.world.totals().skeletons_posed, 0);
    for shooter in 0..3 {
        test.fire_at(shooter, test.chest(3), 5.0);
    }
    test.run(20);
    assert_eq!((test.hits_on(3), test.world.totals().skeletons_posed), (3, 1));
}

#[test]
fn player_who_falls_out_of_the_map_dies_and_respawns() {
    let mut test = TestWorld::start(MatchSetup::new(&[Vec3::new(5_999.0, 0.0, 0.0)]), |_| {});
    test.controls[0].right = 127;
    test.run(128 * 3);
    assert_eq!(test.events[0], Event::Died { victim: PlayerId(0), killer: None });
    assert!(test.feet(0).y > -20.0);
}

#[test]
fn players_pass_through_each_other_unless_blocking_is_on() {
    for blocking in [false, true] {
        let mut test = TestWorld::start(MatchSetup::duel(2.0), |settings| settings.blocking = blocking);
        test.controls[0].forward = 127;
        test.run(128);
        assert_eq!(test.feet(0).z > test.feet(1).z, blocking);
    }
}
