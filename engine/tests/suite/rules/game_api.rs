//! Tests of each thing that a game's rules can do through `Game`.

use serde::{Deserialize, Serialize};
use tickshot::client::{Event, Intent, NoteError};
use tickshot::glam::Vec3;
use tickshot::rules::{
    Game, Life, MAX_NOTES_PER_TICK, MAX_PROJECTILES_PER_TICK, Projectile, Rules, Strike, Struck, Team, Wound,
};
use tickshot::settings::{Burst, Drive};
use tickshot::{Aim, AmmoId, PlayerId};

use super::{HEAD, with_lethal_damage, with_rules};
use crate::harness::{Harness, MatchSetup, STEEL, clean_link, intent, lossy_link, ms};

const ME: PlayerId = PlayerId(0);

/// The point and normal that a ray cast found, and the player and limb if it hit one.
type TraceResult = (Vec3, Vec3, Option<(PlayerId, u8)>);

/// Records the calls that it gets. A one-letter note triggers an action, and any other note is echoed.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Probe {
    presses: u32,
    ticks_held: u32,
    notes: u32,
    strikes: Vec<(Option<u16>, Vec3)>,
    wounds: Vec<(Option<u16>, Option<PlayerId>, u8)>,
    traced: Vec<Option<TraceResult>>,
    near: Vec<Vec<PlayerId>>,
    accepted: (usize, usize),
    weapons: Option<Vec<String>>,
}

impl Rules for Probe {
    const NAME: &'static str = "probe";

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        if !game.may_respawn(player) {
            return None;
        }
        let mut life = game.usual_life(player);
        if let Some(names) = &self.weapons {
            life.weapons = names.iter().fold(0, |bits, name| bits | game.weapon_bit(name));
        }
        Some(life)
    }

    fn damage(&mut self, _: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        self.wounds.push((wound.tag, wound.shooter, wound.limb));
        Some(7.0)
    }

    fn struck(&mut self, _: &mut Game<'_>, strike: &Strike) {
        self.strikes.push((strike.tag, strike.point));
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        if let Some(me) = game.player(ME) {
            self.presses += u32::from(me.pressed >> 7);
            self.ticks_held += u32::from(me.held >> 7);
        }
    }

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {
        self.notes += 1;
        let eye = game.player(ME).unwrap().eye;
        let other_eye = game.player(PlayerId(1)).map(|other| other.eye);
        let rifle = game.ammo("5.56x45").unwrap();
        match note {
            b"s" => game.set_speed(player, 0.5),
            b"w" => game.set_wind(Vec3::X * 20.0),
            b"k" => game.hurt(PlayerId(1), 1e9, Some(player)),
            b"p" => {
                let mut bullet =
                    Projectile::new(rifle, other_eye.unwrap() + Vec3::X * 2.0, Vec3::NEG_X * 900.0);
                bullet.owner = Some(player);
                bullet.tag = 42;
                game.fire(bullet);
            }
            b"t" => {
                let ends = [other_eye.unwrap(), eye + Vec3::X * 20.0, eye + Vec3::Y * 20.0];
                let player_and_limb =
                    |struck| if let Struck::Player(id, limb) = struck { Some((id, limb)) } else { None };
                let trace = |to| {
                    game.trace(eye, to, Some(ME))
                        .map(|hit| (hit.point, hit.normal, player_and_limb(hit.struck)))
                };
                self.traced = ends.map(trace).into();
                self.near = [9.9, 10.1].map(|radius_m| game.players_within(eye, radius_m).collect()).into();
            }
            b"x" => self.accepted = call_with_invalid_arguments(game, rifle),
            _ => {
                game.send(player, note);
            }
        }
    }
}

/// Makes every call with out-of-range arguments, and returns how many projectiles and notes were accepted.
fn call_with_invalid_arguments(game: &mut Game<'_>, rifle: AmmoId) -> (usize, usize) {
    for player in [PlayerId(1), PlayerId(255)] {
        game.set_team(player, Some(Team(0)));
        game.add_score(player, 1);
        game.set_player_field(player, 0, 1);
        game.hurt(player, 1.0, Some(player));
        game.set_health(player, 0);
        game.set_speed(player, 1.0);
        assert!(!game.send(player, b"") && game.player(player).is_none() && !game.may_respawn(player));
        game.usual_life(player);
    }
    game.set_team(ME, Some(Team(4)));
    game.add_team_score(Team(255), 1);
    game.set_player_field(ME, 8, 1);
    game.set_match_field(usize::MAX, 1);
    for invalid in [f32::INFINITY, -1e30, f32::NAN] {
        game.hurt(ME, invalid.min(0.0), None);
        game.set_speed(ME, invalid);
        game.set_wind(Vec3::splat(invalid));
        game.trace(Vec3::splat(invalid), Vec3::ONE, None);
        game.players_within(Vec3::splat(invalid), invalid);
    }
    game.hurt(ME, 0.4, None);
    assert!(!game.broadcast(&[0; 65]));
    let invalid =
        [Projectile::new(AmmoId(255), Vec3::Y, Vec3::X), Projectile::new(rifle, Vec3::NAN, Vec3::NAN)];
    let fired = invalid.into_iter().cycle().take(5_000).filter(|&projectile| game.fire(projectile)).count();
    (fired, (0..5_000).filter(|_| game.broadcast(b"")).count())
}

impl Harness {
    fn probe(&self) -> &Probe {
        self.sim.world().rules().get().unwrap()
    }

    fn send_note(&mut self, note: &[u8]) {
        self.sim.client(0).send_note(note).unwrap();
        self.wait(0.5);
    }
}

#[test]
fn every_tap_of_a_game_defined_button_is_one_press_in_every_drive_mode() {
    for (mode, burst) in [
        (Drive::Buffered, Burst::All),
        (Drive::Arrival, Burst::All),
        (Drive::Lockstep, Burst::All),
        (Drive::Rollback, Burst::All),
        (Drive::Arrival, Burst::Merge),
    ] {
        let mut setup = with_rules(MatchSetup::solo(), Probe::default());
        setup.simulation.settings.drive.mode = mode;
        setup.simulation.settings.drive.burst = burst;
        let mut harness = setup.start(lossy_link(60, 10, 0.05));
        // Each tap lasts 3 ms, which is shorter than one input.
        harness.run(5.0, |_, _, elapsed_s| {
            intent(|intent| intent.buttons = u8::from(elapsed_s % 0.1 > 0.097) << 7)
        });
        harness.wait(1.0);
        assert_eq!(harness.probe().presses, 50, "{mode:?} {burst:?}");
    }
}

#[test]
fn a_button_held_for_two_seconds_is_one_press_and_256_held_ticks() {
    let mut harness = with_rules(MatchSetup::solo(), Probe::default()).start(clean_link(60));
    harness.run(2.0, |_, _, _| intent(|intent| intent.buttons = 0x80));
    harness.wait(1.0);
    assert_eq!(harness.probe().presses, 1);
    assert!(harness.probe().ticks_held.abs_diff(256) <= 2, "{}", harness.probe().ticks_held);
}

#[test]
fn notes_go_both_ways_once_and_in_order_under_loss_and_rollback() {
    for mode in [Drive::Buffered, Drive::Rollback] {
        let mut setup = with_rules(MatchSetup::solo(), Probe::default());
        setup.simulation.settings.drive.mode = mode;
        let mut harness = setup.start(lossy_link(100, 30, 0.2));
        let sent: Vec<_> = (0..100).map(|number| vec![number; 2 + usize::from(number) % 63]).collect();
        for note in &sent {
            harness.run_until(5.0, |harness| harness.sim.client(0).send_note(note).is_ok());
            harness.run(0.02, |_, _, _| intent(|intent| intent.right = f32::from(note[0] % 3) - 1.0));
        }
        harness.wait(3.0);
        assert_eq!((harness.notes(0), harness.probe().notes), (sent, 100), "{mode:?}");
        assert_eq!(harness.sim.server_stats().ticks_replayed > 0, mode == Drive::Rollback);
    }
}

#[test]
fn send_note_reports_why_it_refuses_a_note() {
    let mut harness = with_rules(MatchSetup::solo(), Probe::default()).start_empty();
    harness.join(clean_link(20));
    assert_eq!(harness.sim.client(0).send_note(b""), Err(NoteError::NotPlaying));
    harness.wait(2.0);
    let client = harness.sim.client(0);
    assert_eq!(client.send_note(&[0; 65]), Err(NoteError::TooLong));
    assert_eq!((0..100).filter(|_| client.send_note(b"").is_ok()).count(), 32);
    assert_eq!(client.send_note(b""), Err(NoteError::TooMany));
}

#[test]
fn a_scaled_speed_costs_one_correction_and_is_then_predicted() {
    let setup = with_rules(MatchSetup::solo(), Probe::default());
    let mut harness = setup.start(clean_link(100));
    let walk = |harness: &mut Harness| {
        harness.run(1.0, |_, _, _| intent(|intent| intent.forward = 1.0));
        harness.sim.client(0).me().unwrap().velocity_mps.length()
    };
    let usual_mps = walk(&mut harness);
    harness.sim.client(0).send_note(b"s").unwrap();
    assert!((walk(&mut harness) - usual_mps / 2.0).abs() < 1e-3);
    harness.run(3.0, |_, _, elapsed_s| crate::harness::zigzag(elapsed_s, 0.3));
    assert_eq!((harness.sim.client(0).stats().intended_corrections, harness.corrections(0)), (1, 0));
}

#[test]
fn wind_that_the_rules_set_bends_the_clients_bullet_as_it_does_the_servers() {
    let mut setup = with_rules(MatchSetup::solo(), Probe::default());
    setup.mesh.add_box(Vec3::new(-50.0, 0.0, -301.0), Vec3::new(50.0, 50.0, -300.0), STEEL);
    let mut harness = setup.start(clean_link(60));
    harness.send_note(b"w");
    harness.run(1.0, |_, _, elapsed_s| {
        intent(|intent| {
            intent.aim = Aim::from_radians(0.0, 0.01);
            intent.fire = elapsed_s < 0.02;
        })
    });
    let seen = harness
        .filter_events(0, |event| if let Event::Impact { point, .. } = event { Some(*point) } else { None });
    assert_eq!(harness.probe().strikes, [(None, seen[0])]);
    // By Didion's rule, drift is the wind speed times the delay that drag causes, which is 0.04 to 0.12 s
    // here.
    assert!((0.8..2.4).contains(&seen[0].x), "{seen:?}");
}

#[test]
fn a_player_carries_only_what_the_rules_give() {
    let weapons = Some(["marksman-rifle", "pistol", "slingshot"].map(String::from).into());
    let mut harness =
        with_rules(MatchSetup::solo(), Probe { weapons, ..Probe::default() }).start(clean_link(40));
    let loadout = harness.sim.client(0).content().unwrap().loadout.clone();
    let held = [0, 2, 3].map(|slot| {
        harness.run(1.5, |_, _, elapsed_s| {
            intent(|intent| {
                intent.weapon = slot;
                intent.fire = elapsed_s > 1.4;
            })
        });
        harness.wait(0.2);
        harness.sim.client(0).me().unwrap().weapon
    });
    assert_eq!(held, [loadout[1], loadout[2], loadout[2]]);
    assert_eq!((harness.fired_shots(0).len(), harness.accepted_shots(0).len()), (3, 3));

    let mut unarmed = with_rules(MatchSetup::solo(), Probe { weapons: Some(vec![]), ..Probe::default() })
        .start(clean_link(40));
    unarmed.run(1.0, |_, _, _| intent(|intent| intent.fire = true));
    assert!(unarmed.fired_shots(0).is_empty());
}

#[test]
fn a_projectile_hits_a_limb_for_its_owner_and_the_rules_set_its_damage() {
    let mut harness = with_rules(MatchSetup::duel(10.0), Probe::default()).start(clean_link(40));
    harness.send_note(b"p");
    assert_eq!(harness.probe().wounds, [(Some(42), Some(ME), HEAD as u8)]);
    assert_eq!(harness.sim.client(1).me().unwrap().health, 93);
    let hurt =
        |event: &Event| matches!(event, Event::Hurt { attacker: Some(ME), damage: 7, .. }).then_some(());
    assert_eq!((harness.filter_events(0, hurt).len(), harness.filter_events(1, hurt).len()), (1, 1));
}

#[test]
fn a_death_dealt_by_the_rules_is_credited() {
    let mut harness =
        with_rules(with_lethal_damage(MatchSetup::duel(10.0)), Probe::default()).start(clean_link(40));
    harness.send_note(b"k");
    assert_eq!((harness.is_alive(1), harness.standing(0).kills, harness.standing(1).deaths), (false, 1, 1));
}

#[test]
fn traces_hit_limbs_and_walls_and_a_radius_finds_who_is_inside() {
    let mut setup = with_rules(MatchSetup::duel(10.0), Probe::default());
    setup.mesh.add_box(Vec3::new(5.0, 0.0, -1.0), Vec3::new(6.0, 3.0, 1.0), STEEL);
    let mut harness = setup.start(clean_link(40));
    harness.send_note(b"t");
    let [Some((on_head, _, limb)), Some((on_wall, normal, None)), None] = harness.probe().traced[..] else {
        panic!("{:?}", harness.probe().traced)
    };
    assert!(limb == Some((PlayerId(1), HEAD as u8)) && (on_head.z + 10.0).abs() < 0.3, "{limb:?} {on_head}");
    assert!((on_wall.x - 5.0).abs() < 1e-4 && normal == Vec3::NEG_X);
    assert_eq!(harness.probe().near, [vec![ME], vec![ME, PlayerId(1)]]);
}

#[test]
fn calls_out_of_range_change_nothing_and_are_bounded() {
    let mut setup = with_rules(MatchSetup::solo(), Probe::default());
    setup.simulation.settings.server.max_players = 2;
    setup.simulation.settings.server.max_bullets = 2_048;
    let mut harness = setup.start(clean_link(20));
    let before = harness.scoreboard(0);
    harness.send_note(b"x");
    harness.run(0.5, |_, _, _| Intent::default());
    assert_eq!(harness.probe().accepted, (MAX_PROJECTILES_PER_TICK, MAX_NOTES_PER_TICK));
    assert_eq!((harness.scoreboard(0), harness.sim.client(0).me().unwrap().health), (before, 100));
    assert_eq!(harness.sim.server_stats().bullets_spawned, 0);
    assert!(!harness.events[0].iter().any(|event| matches!(event, Event::Hurt { .. })));
}

#[test]
fn projectiles_that_find_the_pool_full_are_refused_to_the_rules_and_counted() {
    let mut setup = with_rules(MatchSetup::solo(), Probe::default());
    setup.simulation.settings.server.max_players = 2;
    setup.simulation.settings.server.max_bullets = 300;
    let mut harness = setup.start(clean_link(20));
    harness.send_note(b"x");
    assert_eq!(harness.probe().accepted.0, 300);
    // The 300 that had room have invalid values, so all 5,000 count as refused.
    assert_eq!(harness.sim.server_stats().projectiles_refused, 5_000);
}

#[test]
fn rules_whose_state_cannot_be_deserialized_are_refused_at_startup() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "phase")]
    enum Tagged {
        Warmup { ticks: u32 },
    }
    impl Rules for Tagged {
        const NAME: &'static str = "tagged";
    }
    let error = with_rules(MatchSetup::solo(), Tagged::Warmup { ticks: 0 })
        .simulation
        .settings
        .validate()
        .unwrap_err();
    assert!(error.to_string().contains(r#""tagged" cannot be stored and read back"#), "{error}");
}

/// Changes every field of every player in every tick.
#[derive(Clone, Serialize, Deserialize)]
struct Churn;

impl Rules for Churn {
    const NAME: &'static str = "churn";

    fn tick(&mut self, game: &mut Game<'_>) {
        let value = game.tick().min(10 * 128) as i32;
        for player in game.players() {
            for field in 0..8 {
                game.set_player_field(player, field, i32::MIN + value);
            }
        }
    }
}

#[test]
fn fields_that_change_faster_than_the_link_carries_disconnect_nobody_and_reach_their_final_values() {
    let mut machine = lossy_link(200, 20, 0.1);
    machine.frame = ms(16);
    let mut harness = with_rules(crate::harness::crowd(6), Churn).start_empty();
    for _ in 0..6 {
        harness.join(machine);
    }
    harness.wait(9.0);
    let newest = |harness: &mut Harness| harness.standing(5).fields[7] - i32::MIN;
    assert!(newest(&mut harness) > 7 * 128, "the last field is starved");
    harness.wait(4.0);
    assert_eq!((newest(&mut harness), harness.sim.server_stats().kicks), (10 * 128, 0));
    assert_eq!(&harness.scoreboard(3), harness.sim.world().scoreboard());
}

/// Publishes the highest reading of the round's clock in hundredths of a second, in one field for rounds and
/// one for intermissions.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stopwatch([i32; 2]);

impl Rules for Stopwatch {
    const NAME: &'static str = "stopwatch";

    fn tick(&mut self, game: &mut Game<'_>) {
        let field = usize::from(game.is_round_over());
        self.0[field] = self.0[field].max((game.round_s() * 100.0).round() as i32);
        game.set_match_field(field, self.0[field]);
    }
}

#[test]
fn round_clock_starts_again_with_each_round_and_each_intermission() {
    let mut setup = with_rules(crate::harness::crowd(1), Stopwatch::default());
    let rules = &mut setup.simulation.settings.rules;
    rules.round_s = 2.0;
    rules.intermission_s = 1.0;
    let mut harness = setup.start_empty();
    harness.join(lossy_link(20, 0, 0.0));
    harness.wait(8.0);
    let [in_play, between, ..] = harness.scoreboard(0).fields();
    assert!((199..=200).contains(&in_play) && (99..=100).contains(&between), "{in_play} and {between}");
}
