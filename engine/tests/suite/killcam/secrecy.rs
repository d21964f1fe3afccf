//! A killcam gives away nobody but the killer. These tests read everything that the victim's client decoded.

use std::collections::BTreeSet;

use tickshot::Aim;
use tickshot::glam::vec3;
use tickshot_sim::time::Tick;

use super::*;
use crate::harness::{STEEL, clean_link, zigzag};

const MATE: PlayerId = PlayerId(2);
/// The killer can see this enemy of the victim's, and the victim's team cannot.
const LURKER: PlayerId = PlayerId(3);
/// Only the victim's team mate can see this enemy.
const SPOTTED: PlayerId = PlayerId(4);
const VICTIMS_TEAM: Team = Team(1);

fn start() -> Harness {
    let spawns = [[0.0, -20.0], [0.0, 0.0], [-60.0, 0.0], [30.0, -20.0], [-60.0, -10.0]];
    let mut setup = directed(MatchSetup::new(&spawns.map(|[x, z]| vec3(x, 0.0, z))));
    setup.mesh.add_box(vec3(5.0, 0.0, -15.0), vec3(6.0, 30.0, 40.0), STEEL);
    setup.mesh.add_box(vec3(-51.0, 0.0, -500.0), vec3(-50.0, 30.0, 500.0), STEEL);
    let mut harness = setup.start(at_100_fps(clean_link(40)));
    for player in [KILLER, VICTIM, MATE, LURKER, SPOTTED] {
        harness.ask_director(Call::SetTeam(
            player,
            if [VICTIM, MATE].contains(&player) { VICTIMS_TEAM } else { Team(0) },
        ));
    }
    harness
}

#[test]
fn an_enemy_is_in_the_clip_only_for_the_ticks_in_which_the_team_was_sent_them() {
    const SEEN_BALL: u16 = 1;
    let mut harness = start();
    harness.ask_director(Call::Ball(SEEN_BALL, vec3(-2.0, 1.0, -10.0)));
    harness.ask_director(Call::Ball(2, vec3(30.0, 1.0, -18.0)));
    harness.wait(1.5);

    // The lurker and the spotted enemy run about and fire into the air. The lurker is revealed for half a second.
    let mut revealed_ticks = BTreeSet::new();
    let mut ball_heights_m = std::collections::BTreeMap::new();
    let mut fight = |harness: &mut Harness, seconds: f64| {
        let play = |index: usize, _: &_, elapsed_s: f64| {
            let mut intent = zigzag(elapsed_s, 0.25);
            intent.aim = Aim::from_radians(0.0, 1.0);
            intent.fire = index >= LURKER.index();
            intent
        };
        harness.run_observed(seconds, play, |sim| {
            let world = sim.world();
            if world.players()[LURKER.index()].visibility_override(Some(VICTIMS_TEAM)).is_some() {
                revealed_ticks.insert(world.tick());
            }
            let published = (0..tickshot_sim::entity::index_count(4))
                .filter_map(|index| world.state().entities().published(index));
            for ball in published.filter(|ball| ball.state.kind == SEEN_BALL) {
                ball_heights_m.insert(world.tick(), ball.state.transform.position_m().y);
            }
        });
    };
    fight(&mut harness, 1.5);
    harness.ask_director(Call::Reveal(LURKER, VICTIMS_TEAM));
    fight(&mut harness, 0.5);
    harness.ask_director(Call::ResetVisibility(LURKER, VICTIMS_TEAM));
    fight(&mut harness, 1.5);
    harness.kill_the_victim();
    fight(&mut harness, 0.5);

    let (poses, shots) = harness.sim.client(1).held_killcam().unwrap();
    let pose_ticks = |of: PlayerId| -> BTreeSet<Tick> {
        poses.iter().filter(|(_, player, _)| *player == of).map(|(tick, ..)| *tick).collect()
    };
    let shot_ticks = |of: PlayerId| -> BTreeSet<Tick> {
        shots.iter().filter(|(_, shot)| shot.shooter == of).map(|(tick, _)| *tick).collect()
    };
    assert!(pose_ticks(VICTIM).len() > 180);
    for player in [KILLER, MATE, SPOTTED] {
        assert_eq!(pose_ticks(player), pose_ticks(VICTIM), "{player:?}");
    }
    assert_eq!(pose_ticks(LURKER), &pose_ticks(VICTIM) & &revealed_ticks);
    assert!(pose_ticks(LURKER).len() > 20 && shot_ticks(SPOTTED).len() > 30);
    assert!(shot_ticks(LURKER).len() > 3 && shot_ticks(LURKER).is_subset(&revealed_ticks));

    // The lurker goes on firing in the live match, but nothing of that is heard or drawn in the killcam.
    let lurker_shots = shot_ticks(LURKER).len();
    let started = harness.events[1].iter().position(|event| matches!(event, Event::KillcamStarted { .. }));
    harness.events[1].drain(..started.unwrap());
    while harness.sim.client(1).killcam().is_some() {
        let view = harness.sim.client(1).world_view();
        let [ball] = view.entities().collect::<Vec<_>>()[..] else { panic!("not just one ball is drawn") };
        assert_eq!(ball.kind, SEEN_BALL);
        assert!((ball.position.y - ball_heights_m[&view.time().unwrap().tick()]).abs() < 0.02);
        harness.run(0.1, |index, _, _| crate::harness::aim_and_fire(Aim::from_radians(0.0, 1.0), index >= 3));
    }
    let during = harness.events[1].iter().take_while(|event| **event != Event::KillcamEnded);
    let sources: Vec<_> = during
        .filter_map(|event| if let Event::Sound { source, .. } = event { Some(*source) } else { None })
        .collect();
    assert_eq!(sources.iter().filter(|source| **source == Some(LURKER)).count(), lurker_shots);
    assert!(!sources.contains(&None));
    assert!(sources.iter().filter(|source| **source == Some(SPOTTED)).count() <= shot_ticks(SPOTTED).len());
}

#[test]
fn a_team_mate_whom_the_rules_conceal_stays_concealed() {
    let mut harness = start();
    harness.ask_director(Call::Conceal(MATE, Some(VICTIMS_TEAM)));
    harness.wait(3.5);
    harness.kill_the_victim();
    harness.wait_for_killcam(1);
    let (poses, _) = harness.sim.client(1).held_killcam().unwrap();
    let players: BTreeSet<_> = poses.iter().map(|(_, player, _)| *player).collect();
    assert_eq!(players, [KILLER, VICTIM, SPOTTED].into());
}

#[test]
fn the_killer_is_not_shown_after_the_death() {
    let mut setup = directed(MatchSetup::duel(10.0));
    // The death is final only after the rollback window, by which time the history has later poses.
    setup.simulation.settings.drive.mode = tickshot::settings::Drive::Rollback;
    let mut harness = setup.start(at_100_fps(clean_link(150)));
    let mut killers_x = 0;
    for seconds in [0.5, 1.0] {
        harness.run_observed(
            seconds,
            |_, _, _| zigzag(0.0, 1.0),
            |sim| {
                let [killer, victim] = sim.world().players() else { panic!() };
                if victim.pose().is_some() {
                    killers_x = killer.pose().unwrap().position.x;
                }
            },
        );
        harness.kill_the_victim();
    }
    let (poses, _) = harness.sim.client(1).held_killcam().unwrap();
    let shown = poses.iter().filter(|(_, player, _)| *player == KILLER).map(|(.., pose)| pose.position.x);
    // The killer runs 10 steps of position in the tick of the death.
    assert!((0..=11).contains(&(shown.max().unwrap() - killers_x)));
}
