//! Minimal reproductions of the bugs that the fuzzers and the simulation tests have found.

use std::time::Duration;

use tickshot::client::{Client, ClientSettings, Intent};
use tickshot::control::When;
use tickshot::simulated::{Conditions, Machine, Simulation, SimulationSettings};

use crate::fixtures::{CONTENT, MAPS};
use crate::run::Run;

#[test]
fn inputs_of_the_last_match_are_not_run_in_the_next() {
    let setup = SimulationSettings::default();
    let second = Duration::from_secs(1);
    let mut sim = Simulation::new(&setup, &MAPS[0], &CONTENT).unwrap();
    sim.add_client(&MAPS[0], ClientSettings::default(), Machine::new(Conditions::delayed(second / 15)))
        .unwrap();
    let holding = |fire: bool| {
        let mut intent = Intent::default();
        intent.fire = fire;
        move |_, _: &mut Client| intent
    };
    sim.run(second * 3 / 2, holding(true));
    let next = sim.control().prepare(&setup.settings, &MAPS[0], &CONTENT).unwrap();
    sim.control().change_match(next, When::Now).unwrap();
    sim.run(second / 10, holding(true));
    let shots = sim.server_stats().shots;
    sim.run(second * 3, holding(false));
    assert!(shots > 0 && sim.server_stats().players == 1);
    assert_eq!(sim.server_stats().shots, shots);
}

/// In this seed, the rules reset a door onto a player.
#[test]
fn a_player_inside_a_door_sees_out_of_it() {
    Run::new(413).cycle().unwrap_or_else(|failure| panic!("{failure}"));
}

/// In this seed, a player's session changes while they are away.
#[test]
fn a_recording_follows_a_change_of_session_alone() {
    Run::new(178).cycle().unwrap_or_else(|failure| panic!("{failure}"));
}
