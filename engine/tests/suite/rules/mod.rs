//! Tests of the `Rules` trait and the built-in modes, played by real clients.

pub mod characters;
mod chat;
mod connections;
mod defuse;
mod entities;
mod examples;
mod game_api;
mod identity;
mod inventory;
mod manual;
mod manual_example;
mod markers;
mod match_flow;
mod menus;
mod modes;
mod movement;
mod results;

use tickshot::PlayerId;
use tickshot::client::{Event, Intent};
use tickshot::rules::{Rulebook, Rules, Scoreboard, Standing, Winner};
use tickshot::settings::Drive;
use tickshot::simulated::Machine;

use crate::harness::{Harness, MatchSetup, aim_at, intent, limb_center, lossy_link, ms};

const HEAD: usize = 0;
const DRIVES: [Drive; 4] = [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback];

/// A client at 60 frames a second whose inputs are often late, so that rollback runs ticks again.
fn bad_link() -> Machine {
    let mut machine = lossy_link(60, 15, 0.05);
    machine.frame = ms(16);
    machine
}

fn with_drive(mut setup: MatchSetup, drive: Drive) -> MatchSetup {
    setup.simulation.settings.drive.mode = drive;
    setup
}

fn with_rules(mut setup: MatchSetup, rules: impl Rules) -> MatchSetup {
    setup.simulation.settings.rules.own = Some(Rulebook::new(rules));
    setup
}

fn with_lethal_damage(mut setup: MatchSetup) -> MatchSetup {
    let rules = &mut setup.simulation.settings.rules;
    rules.damage_scale = 100.0;
    rules.respawn_s = 1.0;
    rules.intermission_s = 1.0;
    setup
}

impl Harness {
    /// Makes `shooter` fire briefly at `victim`'s head, and waits until clients have received the result.
    fn shoot(&mut self, shooter: usize, victim: u8) {
        self.run(0.4, |index, client, elapsed_s| match limb_center(client, victim, HEAD) {
            Some(head) if index == shooter => intent(|intent| {
                intent.aim = aim_at(client, head);
                intent.fire = (0.05..0.1).contains(&elapsed_s);
            }),
            _ => Intent::default(),
        });
    }

    /// A client's copy of the scoreboard.
    fn scoreboard(&mut self, index: usize) -> Scoreboard {
        self.sim.client(index).scoreboard().unwrap().clone()
    }

    fn standing(&mut self, player: u8) -> Standing {
        self.scoreboard(0).standing(PlayerId(player)).unwrap()
    }

    fn is_alive(&mut self, index: usize) -> bool {
        self.sim.client(index).me().is_some()
    }

    fn winners(&self, index: usize) -> Vec<Winner> {
        self.filter_events(index, |event| {
            if let Event::RoundEnded { winner, .. } = event { Some(*winner) } else { None }
        })
    }

    fn notes(&self, index: usize) -> Vec<Vec<u8>> {
        self.filter_events(
            index,
            |event| if let Event::Note(note) = event { Some(note.clone()) } else { None },
        )
    }
}
