//! Fair bots, each against a scripted player on a small map.

use std::time::Duration;

use glam::Vec3;
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, ClientSettings, Event, Intent, Stance, Status};
use tickshot::settings::{Mode, Settings};
use tickshot::simulated::{Conditions, Machine, Simulation, SimulationSettings};
use tickshot::{Aim, Content, Geometry, Hinge, Mesh, PlayerId, Spawn, Surface};
use tickshot_bots::{Bot, Navigation};
use tickshot_sim::map::Mover;

use crate::bot_match::BotMatch;

/// A walled yard 40 m across.
fn yard() -> Mesh {
    let mut mesh = Mesh::default();
    block(&mut mesh, [-20.0, -1.0, -20.0], [20.0, 0.0, 20.0]);
    for side in [-20.0, 19.8] {
        block(&mut mesh, [side, 0.0, -20.0], [side + 0.2, 6.0, 20.0]);
        block(&mut mesh, [-20.0, 0.0, side], [20.0, 6.0, side + 0.2]);
    }
    mesh
}

fn block(mesh: &mut Mesh, min: [f32; 3], max: [f32; 3]) {
    mesh.add_box(min.into(), max.into(), Surface(0));
}

/// A match in which client 0 is a bot that starts facing -Z. The other clients follow a script, and
/// hits do no damage.
struct Scenario {
    simulation: Simulation,
    bot: Bot,
    /// Whether the bot's movement input is used.
    walks: bool,
}

impl Scenario {
    fn new(
        mesh: &Mesh,
        movers: Vec<Mover>,
        spawns: &[[f32; 3]],
        skill: f32,
        adjust: impl FnOnce(&mut Settings),
    ) -> Self {
        let (content, _) = Config::default().content_for(&["steel"]).unwrap();
        Self::with_content(mesh, movers, spawns, skill, &content, adjust)
    }

    fn with_content(
        mesh: &Mesh,
        movers: Vec<Mover>,
        spawns: &[[f32; 3]],
        skill: f32,
        content: &Content,
        adjust: impl FnOnce(&mut Settings),
    ) -> Self {
        let spawn_points = spawns.iter().map(|&at| Spawn::new(at.into(), 0.0)).collect();
        let map = LoadedMap::from_mesh("yard", mesh, movers, spawn_points, &["steel"]).unwrap();
        let mut start = SimulationSettings::default();
        start.settings.server.max_players = spawns.len() as u16;
        start.settings.server.max_bullets = 256;
        start.settings.rules.damage_scale = 0.0;
        adjust(&mut start.settings);
        let mut simulation = Simulation::new(&start, &map, content).unwrap();
        let mut machine = Machine::new(Conditions::default());
        machine.frame = Duration::from_millis(8);
        for (index, &spawn) in spawns.iter().enumerate() {
            simulation.add_client(&map, ClientSettings::default(), machine).unwrap();
            simulation.run(Duration::from_secs(1), |_, _| Intent::default());
            assert_eq!(simulation.client(index).status(), Status::Playing);
            assert!(
                simulation.client(index).me().unwrap().feet.distance(spawn.into()) < 0.1,
                "spawn {index}"
            );
        }
        Self { simulation, bot: Bot::fair(map.map.clone(), 1, &Navigation::default(), skill), walks: true }
    }

    /// Like `new`, but the bot stands still.
    fn stationary(mesh: &Mesh, spawns: &[[f32; 3]], skill: f32, adjust: impl FnOnce(&mut Settings)) -> Self {
        Self { walks: false, ..Self::new(mesh, Vec::new(), spawns, skill, adjust) }
    }

    /// Plays for `seconds`. `script` controls the other clients, and `watch` sees each of the bot's
    /// frames. Both are given the elapsed time in seconds.
    fn play(
        &mut self,
        seconds: f32,
        mut script: impl FnMut(&mut Client, f32) -> Intent,
        mut watch: impl FnMut(&Client, &Intent, f32),
    ) {
        let start = self.simulation.now();
        while (self.simulation.now() - start).as_secs_f32() < seconds {
            let now = self.simulation.now();
            let elapsed_s = (now - start).as_secs_f32();
            self.simulation.step(|index, client| {
                if index > 0 {
                    return script(client, elapsed_s);
                }
                let mut intent = self.bot.play(client, now);
                if !self.walks {
                    intent.forward = 0.0;
                    intent.right = 0.0;
                    intent.lean = 0;
                    intent.jump = false;
                    intent.stance = Stance::Stand;
                }
                watch(client, &intent, elapsed_s);
                intent
            });
        }
    }
}

/// Stores `elapsed_s` in `first_s` the first time that `condition` holds.
fn record_first(first_s: &mut Option<f32>, condition: bool, elapsed_s: f32) {
    if condition && first_s.is_none() {
        *first_s = Some(elapsed_s);
    }
}

fn idle(_: &mut Client, _: f32) -> Intent {
    Intent::default()
}

/// Fires at the sky every two seconds.
fn noisy(_: &mut Client, elapsed_s: f32) -> Intent {
    let mut intent = Intent::default();
    intent.aim = Aim::from_radians(0.0, 1.5);
    intent.fire = elapsed_s % 2.0 < 0.02;
    intent
}

#[test]
fn bot_follows_gunfire_through_a_maze_of_narrow_doors_and_up_the_stairs() {
    let mut mesh = yard();
    // Three walls cross the yard. Each has a doorway 0.8 m wide, at alternate ends.
    for (z, door_x) in [(10.0, 16.1), (4.0, -17.3), (-2.0, 15.55)] {
        block(&mut mesh, [-20.0, 0.0, z], [door_x, 6.0, z + 0.05]);
        block(&mut mesh, [door_x + 0.8, 0.0, z], [20.0, 6.0, z + 0.05]);
    }
    // A walled deck, 3 m up, whose stairs are at its back.
    block(&mut mesh, [-4.0, 0.0, -12.0], [4.0, 3.0, -6.0]);
    block(&mut mesh, [-4.0, 3.0, -6.1], [4.0, 6.0, -6.0]);
    for x in [-4.0, 3.9] {
        block(&mut mesh, [x, 3.0, -12.0], [x + 0.1, 6.0, -6.0]);
    }
    block(&mut mesh, [-4.0, 3.0, -12.0], [2.6, 6.0, -11.9]);
    for step in (1..15).map(|step| step as f32) {
        block(&mut mesh, [2.6, 0.0, -12.0 - 0.25 * step], [3.9, 3.0 - 0.2 * step, -12.0]);
    }
    let mut scenario = Scenario::new(&mesh, Vec::new(), &[[0.0, 0.0, 15.0], [-3.0, 3.0, -11.0]], 0.5, |_| ());
    let mut highest_m = 0.0_f32;
    // The route is about 125 m long.
    scenario.play(40.0, noisy, |client, _, _| highest_m = highest_m.max(client.me().unwrap().feet.y));
    assert!(highest_m > 2.9 && scenario.bot.tally().hits > 0, "{highest_m} m, {:?}", scenario.bot.tally());
}

#[test]
fn bot_waits_at_a_sliding_door_and_goes_through_as_it_opens() {
    let mut mesh = yard();
    let mut door = Mesh::default();
    block(&mut mesh, [-20.0, 0.0, 0.0], [10.0, 6.0, 0.2]);
    block(&mut mesh, [12.0, 0.0, 0.0], [20.0, 6.0, 0.2]);
    block(&mut door, [9.9, 0.0, 0.25], [12.1, 3.0, 0.3]);
    // The door is shut for the first 12 s of the match, of which 2 s pass while the players join.
    let geometry = Geometry::new(&door).unwrap();
    let door = Mover::new(geometry, Vec3::X * 2.2, 64, 12 * 128, 0);
    let mut waited_s = None;
    let mut through_s = None;
    Scenario::new(&mesh, vec![door], &[[0.0, 0.0, 8.0], [-15.0, 0.0, -15.0]], 0.5, |_| ()).play(
        12.0,
        noisy,
        |client, _, elapsed_s| {
            let feet = client.me().unwrap().feet;
            record_first(&mut waited_s, feet.distance(Vec3::X * 11.0) < 1.5, elapsed_s);
            record_first(&mut through_s, feet.z < -0.5, elapsed_s);
        },
    );
    assert!(
        waited_s < Some(7.0) && through_s.is_some_and(|time_s| (10.0..11.5).contains(&time_s)),
        "{waited_s:?} {through_s:?}"
    );
}

#[test]
fn bot_opens_a_door_and_walks_round_its_leaf() {
    // The enemy is along the wall on one side or the other, so the open leaf is in the way once.
    for enemy_x in [-15.0, 15.0] {
        let mut mesh = yard();
        let mut leaf = Mesh::default();
        block(&mut mesh, [-20.0, 0.0, 0.0], [0.0, 6.0, 0.2]);
        block(&mut mesh, [1.5, 0.0, 0.0], [20.0, 6.0, 0.2]);
        block(&mut mesh, [enemy_x * 0.8 - 0.1, 0.0, -3.0], [enemy_x * 0.8 + 0.1, 6.0, 0.0]);
        block(&mut leaf, [0.0, 0.0, 0.08], [1.5, 3.0, 0.12]);
        let hinge = Hinge::new(Vec3::Z * 0.1, std::f32::consts::FRAC_PI_2);
        let door = Mover::door("door", Geometry::new(&leaf).unwrap(), hinge, 64);
        let mut arrived_s = None;
        let spawns = [[8.0, 0.0, 8.0], [enemy_x, 0.0, -1.0]];
        Scenario::new(&mesh, vec![door], &spawns, 0.5, |_| ()).play(9.0, noisy, |client, _, elapsed_s| {
            let feet = client.me().unwrap().feet;
            record_first(&mut arrived_s, feet.z < 0.0 && feet.x / enemy_x > 0.4, elapsed_s);
        });
        assert!(arrived_s.is_some_and(|time_s| time_s < 6.0), "{enemy_x}: {arrived_s:?}");
    }
}

/// The bot stands at the origin. Player 1 is 15 m ahead, behind a wall that ends at X = 1.
fn ambush(skill: f32) -> Scenario {
    let mut mesh = yard();
    block(&mut mesh, [-8.0, 0.0, -14.0], [1.0, 6.0, -13.8]);
    Scenario::stationary(&mesh, &[[0.0; 3], [0.0, 0.0, -15.0]], skill, |_| ())
}

/// From the bot's eye past the wall's end, the line reaches player 1's row at X = 1.09.
fn is_past_the_wall(client: &Client) -> bool {
    client.other(PlayerId(1)).is_some_and(|figure| figure.position.x > 1.05)
}

#[test]
fn no_shot_comes_before_the_reaction_time_or_while_the_enemy_is_hidden() {
    for (skill, reaction_s) in [(0.0, 0.7), (1.0, 0.2)] {
        // The enemy makes noise throughout, steps out of cover at 3 s, and steps back at 6 s.
        let script = |client: &mut Client, elapsed_s: f32| {
            let mut intent = noisy(client, elapsed_s % 0.5);
            intent.right =
                f32::from((3.0..3.6).contains(&elapsed_s)) - f32::from((6.0..6.6).contains(&elapsed_s));
            intent
        };
        let mut shown_s = None;
        let mut fired_s = None;
        ambush(skill).play(9.0, script, |client, intent, elapsed_s| {
            record_first(&mut shown_s, is_past_the_wall(client), elapsed_s);
            record_first(&mut fired_s, intent.fire, elapsed_s);
            assert!(!intent.fire || is_past_the_wall(client), "a shot through the wall at {elapsed_s} s");
        });
        let delay_s = fired_s.unwrap() - shown_s.unwrap();
        assert!((reaction_s..reaction_s + 0.4).contains(&delay_s), "skill {skill}: {delay_s} s");
    }
}

#[test]
fn silent_enemy_is_not_noticed_outside_the_field_of_view() {
    let mut scenario = Scenario::stationary(&yard(), &[[0.0; 3], [0.0, 0.0, 10.0]], 1.0, |_| ());
    // The bot looks where it would walk, so it faces the enemy sooner or later.
    let mut faced_s = None;
    let mut fired_s = None;
    scenario.play(20.0, idle, |_, intent, elapsed_s| {
        record_first(&mut faced_s, intent.aim.direction().angle_between(Vec3::Z) < 1.0, elapsed_s);
        record_first(&mut fired_s, intent.fire, elapsed_s);
    });
    assert!(fired_s.unwrap() - faced_s.unwrap() >= 0.2, "faced at {faced_s:?}, fired at {fired_s:?}");
}

#[test]
fn bot_turns_toward_the_footsteps_of_an_enemy_behind_a_wall_and_goes_to_look() {
    // The enemy runs to and fro in a closet behind the bot. The closet is open on its far side.
    let mut mesh = yard();
    block(&mut mesh, [-6.0, 0.0, 8.0], [6.0, 6.0, 8.2]);
    for x in [-6.0, 5.8] {
        block(&mut mesh, [x, 0.0, 8.0], [x + 0.2, 6.0, 16.0]);
    }
    let spawns = [[0.0; 3], [0.0, 0.0, 11.0]];
    let script = |_: &mut Client, elapsed_s: f32| {
        let mut intent = Intent::default();
        intent.right = if (elapsed_s + 0.5) % 2.0 < 1.0 { 1.0 } else { -1.0 };
        intent
    };
    Scenario::stationary(&mesh, &spawns, 0.5, |_| ()).play(6.0, script, |_, intent, elapsed_s| {
        assert!(elapsed_s < 2.0 || intent.aim.direction().angle_between(Vec3::Z) < 0.8, "at {elapsed_s} s");
    });
    let mut scenario = Scenario::new(&mesh, Vec::new(), &spawns, 0.5, |_| ());
    // The way round is about 22 m long.
    scenario.play(8.0, script, |_, _, _| ());
    assert!(scenario.bot.tally().shots > 0);
}

#[test]
fn bot_holds_the_fastest_weapon_that_reaches_its_target() {
    let (mut content, _) = Config::default().content_for(&["steel"]).unwrap();
    content.loadout.truncate(2);
    for (slot, interval_s, hitscan_m) in [(0, 0.02, 8.0), (1, 0.5, 100.0)] {
        let weapon = &mut content.weapons[usize::from(content.loadout[slot].0)];
        weapon.interval_s = interval_s;
        weapon.hitscan_m = hitscan_m;
    }
    for (distance_m, slot) in [(4.0, 0), (15.0, 1)] {
        let spawns = [[0.0; 3], [0.0, 0.0, -distance_m]];
        let mut scenario = Scenario::with_content(&yard(), Vec::new(), &spawns, 1.0, &content, |_| ());
        scenario.walks = false;
        scenario.play(4.0, noisy, |_, _, _| ());
        assert_eq!(scenario.simulation.client(0).me().unwrap().weapon, content.loadout[slot]);
        assert!(scenario.bot.tally().hits > 0, "{distance_m} m");
    }
}

#[test]
fn bot_empties_each_gun_and_then_closes_in_with_its_knife() {
    let (mut content, _) = Config::default().content_for(&["steel"]).unwrap();
    content.loadout =
        ["knife", "service-pistol", "compact-smg"].map(|name| content.find_weapon(name).unwrap()).into();
    for &gun in &content.loadout[1..] {
        let weapon = &mut content.weapons[usize::from(gun.0)];
        weapon.magazine = 3;
        weapon.reserve = Some(2);
        weapon.reload_s = 0.3;
    }
    let mut scenario =
        Scenario::with_content(&yard(), Vec::new(), &[[0.0; 3], [0.0, 0.0, -12.0]], 1.0, &content, |_| ());
    scenario.play(16.0, noisy, |_, _, _| ());
    let me = scenario.simulation.client(0).me().unwrap();
    assert!(me.inventory.iter().flatten().all(|carried| carried.rounds + carried.reserve == 0), "{me:?}");
    // The guns had ten rounds between them.
    assert!(me.slot == 0 && scenario.bot.tally().hits > 10, "{:?}", scenario.bot.tally());
}

#[test]
fn skilled_bot_stops_aims_and_controls_recoil_to_hit_with_a_rifle() {
    let (mut content, _) = Config::default().content_for(&["steel"]).unwrap();
    content.loadout = vec![content.find_weapon("service-rifle").unwrap()];
    let spawns = [[0.0, 0.0, 12.0], [0.0, 0.0, -12.0]];
    let mut scenario = Scenario::with_content(&yard(), Vec::new(), &spawns, 1.0, &content, |_| ());
    let mut has_aimed = false;
    scenario.play(10.0, noisy, |client, _, _| has_aimed |= client.me().is_some_and(|me| me.aiming == 1.0));
    let tally = scenario.bot.tally();
    assert!(has_aimed && tally.shots >= 20 && tally.hits * 2 > tally.shots, "{tally:?}");
}

#[test]
fn aim_settles_and_skill_tightens_it() {
    let [poor, good] = [0.0, 1.0].map(|skill| {
        let mut scenario = Scenario::stationary(&yard(), &[[0.0; 3], [0.0, 0.0, -15.0]], skill, |_| ());
        let mut errors_rad = [0.0_f32; 2];
        let mut first_s = None;
        scenario.play(12.0, noisy, |client, intent, elapsed_s| {
            record_first(&mut first_s, intent.fire, elapsed_s);
            let Some(since_s) = first_s.map(|first_s| elapsed_s - first_s) else { return };
            if client.me().unwrap().recoil_rad.x.abs() >= 0.002 {
                return;
            }
            let error_rad = intent.aim.direction().x.abs();
            if since_s < 1.0 {
                errors_rad[0] = errors_rad[0].max(error_rad);
            } else if since_s > 6.0 {
                errors_rad[1] = errors_rad[1].max(error_rad);
            }
        });
        errors_rad
    });
    assert!(poor[0] > 1.3 * poor[1] && good[0] > 1.3 * good[1], "{poor:?} {good:?}");
    assert!((0.015..0.035).contains(&poor[1]) && good[1] < 0.006, "{poor:?} {good:?}");
}

#[test]
fn bot_does_not_shoot_at_or_through_a_team_mate() {
    // Players 0 and 2 are on the same team, which spawns on the side with lower Z.
    let hits = [0.0, 4.0].map(|mate_x| {
        let spawns = [[0.0; 3], [0.0, 0.0, 18.0], [mate_x, 0.0, 8.0]];
        let mut scenario = Scenario::stationary(&yard(), &spawns, 1.0, |settings| {
            settings.rules.mode = Mode::TeamDeathmatch;
            settings.rules.friendly_fire = true;
        });
        let mut hits = [0; 3];
        let count = |client: &mut Client, elapsed_s| {
            while let Some(event) = client.poll_event() {
                if let Event::Hit(hit) = event {
                    hits[hit.victim.index()] += 1;
                }
            }
            if client.player() == Some(PlayerId(1)) {
                noisy(client, elapsed_s)
            } else {
                idle(client, elapsed_s)
            }
        };
        scenario.play(5.0, count, |_, _, _| ());
        (hits[1] > 0, hits[2])
    });
    assert_eq!(hits, [(false, 0), (true, 0)]);
}

#[test]
fn eight_fair_bots_in_the_village_find_each_other_and_none_is_stuck() {
    let navigation = Navigation::default();
    let mut game = BotMatch::with_bots(8, |_| (), |map, seed| Bot::fair(map, seed, &navigation, 0.5));
    let mut anchors = [(Vec3::ZERO, 0); 8];
    let mut longest_stay = 0;
    for second in 0..60 {
        game.play(1, |index, client, intent| {
            let (anchor, since) = &mut anchors[index];
            let feet = client.me().map_or(Vec3::INFINITY, |me| me.feet);
            if intent.fire || !feet.is_finite() || feet.distance(*anchor) > 2.0 {
                *anchor = feet;
                *since = second;
            }
            longest_stay = longest_stay.max(second - *since);
        });
    }
    let tallies = game.tallies();
    assert!(longest_stay <= 8, "{longest_stay} s");
    assert!(tallies.iter().all(|tally| tally.hits > 0), "{tallies:#?}");
    assert!(tallies.iter().map(|tally| tally.deaths).sum::<u64>() >= 8, "{tallies:#?}");
}
