//! Tests of teleports, pushes, locks and abilities, played by real clients.

use serde::{Deserialize, Serialize};
use tickshot::client::{Event, Intent, Presence};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{Game, Rules};
use tickshot::settings::Drive;
use tickshot::{Ability, AbilityButton, Aim, Blocks, PlayerId, Refusal};

use super::with_rules;
use crate::harness::{Harness, MatchSetup, STEEL, aim_and_fire, aim_at, clean_link, intent};

const DRIVES: [Drive; 4] = [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback];

/// What the rules do to a player.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Action {
    Teleport(Vec3),
    Push(Vec3),
    LockMovement(bool),
    LockFiring(bool),
}

/// Rules that apply the action in each note to its sender.
#[derive(Clone, Serialize, Deserialize)]
struct Obedient;

impl Rules for Obedient {
    const NAME: &'static str = "obedient";

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {
        let result = match postcard::from_bytes(note).unwrap() {
            Action::Teleport(position) => game.teleport(player, position),
            Action::Push(change_mps) => game.push(player, change_mps),
            Action::LockMovement(locked) => game.lock_movement(player, locked),
            Action::LockFiring(locked) => game.lock_firing(player, locked),
        };
        result.unwrap();
        assert_eq!(game.push(PlayerId(200), Vec3::Y), Err(tickshot::rules::MoveError::NotAlive));
    }
}

impl Harness {
    fn ask_for(&mut self, index: usize, action: Action) {
        self.sim.client(index).send_note(&postcard::to_stdvec(&action).unwrap()).unwrap();
    }

    fn feet(&mut self, index: usize) -> Vec3 {
        self.sim.client(index).me().unwrap().feet
    }
}

#[test]
fn each_action_of_the_rules_costs_one_intended_correction_in_every_drive_mode() {
    let actions = [
        Action::Push(vec3(-9.0, 6.0, 0.0)),
        Action::Teleport(vec3(50.0, 1.0, 0.0)),
        Action::LockMovement(true),
        Action::LockMovement(false),
    ];
    for mode in DRIVES {
        let mut setup = with_rules(MatchSetup::solo(), Obedient);
        setup.simulation.settings.drive.mode = mode;
        let mut harness = setup.start(clean_link(150));
        harness.wait(2.0);
        let mut positions = Vec::new();
        for (action, count) in actions.into_iter().zip(1..) {
            harness.ask_for(0, action);
            harness.run(0.8, |_, _, _| intent(|intent| intent.forward = 1.0));
            let stats = harness.sim.client(0).stats();
            assert_eq!((stats.intended_corrections, stats.corrections), (count, 0), "{mode:?} {action:?}");
            positions.push(harness.feet(0));
        }
        let [pushed, teleported, locked, unlocked] = positions[..] else { unreachable!() };
        assert!(pushed.x < -3.0 && teleported.x == 50.0, "{mode:?} {positions:?}");
        assert!(
            locked.distance(teleported) < 0.5 && unlocked.distance(locked) > 2.5,
            "{mode:?} {positions:?}"
        );
        assert_eq!(harness.sim.client(0).me().unwrap().teleports, 1);
    }
}

#[test]
fn a_firing_lock_refuses_only_the_shots_already_on_their_way_and_keeps_the_weapon_in_step() {
    let mut setup = with_rules(MatchSetup::solo(), Obedient);
    setup.carbine().magazine = 20;
    let mut harness = setup.start(clean_link(200));
    let fire = |_: usize, _: &_, _: f64| aim_and_fire(Aim::default(), true);
    harness.ask_for(0, Action::LockFiring(true));
    harness.run(1.5, fire);
    let fired = harness.fired_shots(0).len();
    assert!(harness.sim.client(0).me().unwrap().firing_locked && (2..=4).contains(&fired), "{fired}");

    harness.ask_for(0, Action::LockFiring(false));
    harness.run(3.0, fire);
    let refusals = harness
        .filter_events(0, |event| if let Event::ShotRefused(_, why) = event { Some(*why) } else { None });
    assert!(
        refusals.len() >= fired - 1 && refusals.iter().all(|&why| why == Refusal::Locked),
        "{refusals:?}"
    );
    assert_eq!(harness.accepted_shots(0).len() + refusals.len(), 20);
}

#[test]
fn a_teleported_player_is_neither_drawn_nor_hit_on_the_way() {
    let ends = [vec3(-1.0, 0.0, -10.0), vec3(1.0, 0.0, -10.0)];
    let mut setup = with_rules(MatchSetup::new(&[Vec3::ZERO, ends[0]]), Obedient);
    setup.carbine().interval_s = 0.01;
    // Between sparse snapshots, a path would take long enough for many shots to meet it.
    setup.simulation.settings.server.snapshot_hz = 16;
    let mut harness = setup.start(clean_link(60));
    for jump in 1..=8 {
        harness.ask_for(1, Action::Teleport(ends[jump % 2]));
        harness.run(0.33, |index, client, _| {
            if index == 1 {
                return Intent::default();
            }
            let drawn = client.other(PlayerId(1)).unwrap().position;
            assert!(ends.contains(&drawn), "{drawn}");
            aim_and_fire(aim_at(client, vec3(0.0, 1.3, -10.0)), true)
        });
    }
    assert_eq!(harness.sim.client(0).other(PlayerId(1)).unwrap().teleports, 8);
    assert!(harness.accepted_shots(0).len() > 150 && harness.hits(0).is_empty(), "{:?}", harness.hits(0));

    harness.run(0.5, |index, client, _| aim_and_fire(aim_at(client, ends[0] + Vec3::Y * 1.3), index == 0));
    assert!(!harness.hits(0).is_empty());
}

/// Player 0 stands `distance_m` from the end of a thin wall at x = 0, which hides player 1 until the eye passes it.
fn behind_a_wall(distance_m: f32, abilities: Vec<Ability>, boxes: &[[Vec3; 2]]) -> Harness {
    let mut setup =
        with_rules(MatchSetup::new(&[Vec3::NEG_X * distance_m, vec3(-20.0, 0.0, -40.0)]), Obedient);
    setup.mesh.add_box(vec3(-60.0, 0.0, -0.4), vec3(0.0, 20.0, -0.35), STEEL);
    for &[min, max] in boxes {
        setup.mesh.add_box(min, max, STEEL);
    }
    setup.content.movement.abilities = abilities;
    setup.start(clean_link(150))
}

fn is_enemy_hidden(harness: &mut Harness) -> bool {
    harness.sim.client(0).presence(PlayerId(1)) == Presence::Hidden
}

/// Plays player 0, and checks that the enemy is drawn in every frame in which the wall does not hide them.
fn assert_enemy_appears_in_time(harness: &mut Harness, held: Intent) {
    let mut clear_frames = 0;
    harness.run(1.0, |index, client, _| {
        if index == 1 {
            return Intent::default();
        }
        let eye = client.me().unwrap().eye;
        if !client.map().geometry.is_blocked(eye, vec3(-20.0, 1.3, -40.0), Blocks::SIGHT) {
            assert_eq!(client.presence(PlayerId(1)), Presence::Visible, "from {eye}");
            clear_frames += 1;
        }
        held
    });
    assert!(clear_frames > 0);
}

#[test]
fn an_enemy_is_there_when_a_dash_or_a_push_clears_the_corner() {
    let mut dash = Ability::dash(AbilityButton::Game(0));
    dash.speed_mps = 40.0;
    dash.duration_s = 0.5;
    dash.cooldown_s = 60.0;
    dash.charges = 1;
    let mut harness = behind_a_wall(15.0, vec![dash.clone()], &[]);
    assert!(is_enemy_hidden(&mut harness));
    let dashing = intent(|intent| {
        intent.right = 1.0;
        intent.buttons = 1;
    });
    assert_enemy_appears_in_time(&mut harness, dashing);

    // The dash goes through a doorway that lies between two of the directions in which a region is clipped.
    let jambs =
        [[-0.35, 0.12], [1.12, 60.0]].map(|[from, to]| [vec3(-3.5, 0.0, from), vec3(-3.45, 20.0, to)]);
    assert!(is_enemy_hidden(&mut behind_a_wall(5.0, Vec::new(), &jambs)));
    let mut harness = behind_a_wall(5.0, vec![dash], &jambs);
    let through_the_doorway = intent(|intent| {
        intent.aim = Aim::along(vec3(1.5, 0.0, 0.62));
        intent.buttons = 1;
    });
    assert_enemy_appears_in_time(&mut harness, through_the_doorway);

    let mut harness = behind_a_wall(10.0, Vec::new(), &[]);
    assert!(is_enemy_hidden(&mut harness));
    harness.ask_for(0, Action::Push(vec3(50.0, 6.0, 0.0)));
    assert_enemy_appears_in_time(&mut harness, Intent::default());
}
