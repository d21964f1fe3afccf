//! Tests of the killcam, played by real clients.

mod fatal_shot;
mod lifecycle;
mod secrecy;

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::client::Event;
use tickshot::glam::Vec3;
use tickshot::rules::{
    EntityAudience, EntityShape, EntitySpec, Game, KillcamOffer, Rulebook, Rules, Team, Winner,
};
use tickshot::simulated::Machine;

use crate::harness::{Harness, MatchSetup, ms};

const KILLER: PlayerId = PlayerId(0);
const VICTIM: PlayerId = PlayerId(1);

/// A call of `Game`, which a test sends to [`Director`] as a note.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Call {
    SetTeam(PlayerId, Team),
    Reveal(PlayerId, Team),
    Conceal(PlayerId, Option<Team>),
    ResetVisibility(PlayerId, Team),
    Kill {
        victim: PlayerId,
        killer: Option<PlayerId>,
    },
    KillEveryoneBut(PlayerId),
    EndRound,
    /// Spawns a ball of this kind, which rises at 1 m/s and is sent to those who could see it.
    Ball(u16, Vec3),
}

/// Rules that make the calls which clients send them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Director {
    /// What `killcam_s` returns, in place of the whole length.
    killcam_s: Option<f32>,
}

impl Rules for Director {
    const NAME: &'static str = "director";
    const MAX_ENTITIES: usize = 4;

    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        self.killcam_s.unwrap_or(offer.max_s)
    }

    fn heard(&mut self, game: &mut Game<'_>, _: PlayerId, note: &[u8]) {
        match postcard::from_bytes(note).unwrap() {
            Call::SetTeam(player, team) => game.set_team(player, Some(team)),
            Call::Reveal(player, team) => game.reveal(player, Some(team)),
            Call::Conceal(player, team) => game.conceal(player, team),
            Call::ResetVisibility(player, team) => game.reset_visibility(player, Some(team)),
            Call::Kill { victim, killer } => game.hurt(victim, 1e9, killer),
            Call::KillEveryoneBut(killer) => {
                for victim in game.living_players().filter(|&player| player != killer) {
                    game.hurt(victim, 1e9, Some(killer));
                }
            }
            Call::EndRound => game.end_round(Winner::Nobody),
            Call::Ball(kind, position) => {
                let mut spec = EntitySpec::new(kind, EntityShape::Sphere { radius_m: 0.1 }, position);
                spec.audience = EntityAudience::InSight;
                game.spawn_entity(&spec).unwrap();
            }
        }
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for id in game.entities() {
            let position = game.entity(id).unwrap().position;
            game.move_entity(id, position + Vec3::Y / 128.0).unwrap();
        }
    }
}

/// Gives a match the [`Director`]. Every client shows killcams, any hit kills, and the dead stay dead.
fn directed(mut setup: MatchSetup) -> MatchSetup {
    let rules = &mut setup.simulation.settings.rules;
    rules.own = Some(Rulebook::new(Director::default()));
    rules.respawn_s = 600.0;
    rules.health = 1;
    rules.damage_scale = 1.0;
    setup.client.killcam = true;
    setup
}

/// Lowers the frame rate, for the tests that do not look at single frames.
fn at_100_fps(mut machine: Machine) -> Machine {
    machine.frame = ms(10);
    machine
}

impl Harness {
    /// Has the first client ask the [`Director`] for `call`.
    fn ask_director(&mut self, call: Call) {
        self.sim.client(0).send_note(&postcard::to_stdvec(&call).unwrap()).unwrap();
    }

    fn kill_the_victim(&mut self) {
        self.ask_director(Call::Kill { victim: VICTIM, killer: Some(KILLER) });
    }

    fn wait_for_killcam(&mut self, index: usize) {
        self.run_until(2.0, |harness| harness.sim.client(index).killcam().is_some());
    }

    /// The names of a client's events that mark the course of a life and its killcam.
    fn milestones(&self, index: usize) -> Vec<&'static str> {
        let names = self.filter_events(index, |event| match event {
            Event::Died { victim, .. } if victim.index() == index => Some("died"),
            Event::KillcamStarted { .. } => Some("started"),
            Event::KillcamEnded => Some("ended"),
            Event::Spawned => Some("spawned"),
            Event::RoundStarted { .. } => Some("round"),
            Event::MatchEnded => Some("match"),
            _ => None,
        });
        names.into_iter().skip_while(|&name| name != "died").collect()
    }
}
