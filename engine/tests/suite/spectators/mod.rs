//! Tests of spectators, and of dead players who follow their team mates. This file has the rules that the tests direct.

mod admission;
mod dead_players;
mod delay;
mod following;
mod matches;

use serde::{Deserialize, Serialize};
use tickshot::client::{Event, Status};
use tickshot::glam::Vec3;
use tickshot::rules::{
    Audience, EntityAudience, EntityPhysics, EntityShape, EntitySpec, FieldAudience, Game, Rulebook, Rules,
    Team, Winner,
};
use tickshot::settings::Drive;
use tickshot::simulated::Machine;
use tickshot::{MoverId, PlayerId};

use crate::harness::{Harness, MatchSetup, clean_link, ms};

const DRIVES: [Drive; 4] = [Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback];
const BLUE: Team = Team(0);
const RED: Team = Team(1);

/// A call of `Game`, which player 0 sends to [`Director`] as a note.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Call {
    SetTeam(u8, Team),
    SetHealth(u8, u16),
    Kill(u8),
    Conceal(u8, Option<Team>),
    Note(Audience, u8),
    MatchField(usize, i32, Audience),
    PlayerField(usize, i32, FieldAudience),
    /// Drops this many balls, whose kind is the second number.
    Balls(u16, u16, EntityAudience),
    OpenDoor,
    EndMatch,
}

#[derive(Clone, Serialize, Deserialize)]
struct Director;

impl Rules for Director {
    const NAME: &'static str = "director";
    const MAX_ENTITIES: usize = 512;

    fn heard(&mut self, game: &mut Game<'_>, sender: PlayerId, note: &[u8]) {
        match postcard::from_bytes(note).unwrap() {
            Call::SetTeam(player, team) => game.set_team(PlayerId(player), Some(team)),
            Call::SetHealth(player, health) => game.set_health(PlayerId(player), health),
            Call::Kill(player) => game.hurt(PlayerId(player), 1e9, None),
            Call::Conceal(player, team) => game.conceal(PlayerId(player), team),
            Call::Note(audience, byte) => assert!(game.send_to(audience, &[byte])),
            Call::MatchField(field, value, audience) => {
                game.set_match_field(field, value);
                game.set_match_field_audience(field, audience);
            }
            Call::PlayerField(field, value, audience) => {
                game.set_player_field(sender, field, value);
                game.set_player_field_audience(field, audience);
            }
            Call::Balls(count, kind, audience) => {
                for number in 0..count {
                    let position = Vec3::new(20.0 + f32::from(number), 2.0, -20.0);
                    let mut spec = EntitySpec::new(kind, EntityShape::Sphere { radius_m: 0.2 }, position);
                    spec.audience = audience;
                    spec.physics = Some(EntityPhysics::new(0.2));
                    game.spawn_entity(&spec).unwrap();
                }
            }
            Call::OpenDoor => game.open_mover(MoverId(0)).unwrap(),
            Call::EndMatch => game.end_match(Winner::Player(sender)),
        }
    }
}

/// Puts `setup` under [`Director`], with this delay. The dead stay dead.
fn directed(mut setup: MatchSetup, delay_s: f32) -> MatchSetup {
    let settings = &mut setup.simulation.settings;
    settings.rules.own = Some(Rulebook::new(Director));
    settings.rules.respawn_s = 600.0;
    settings.server.spectator_delay_s = delay_s;
    setup
}

/// A client that runs at 100 frames a second, which saves the tests time.
fn slow_frames(mut machine: Machine) -> Machine {
    machine.frame = ms(10);
    machine
}

fn good_link() -> Machine {
    slow_frames(clean_link(20))
}

impl Harness {
    fn add_spectator(&mut self, machine: Machine) -> usize {
        self.events.push(Vec::new());
        self.sim.add_spectator(&self.map, self.client.clone(), machine).unwrap()
    }

    /// Adds a spectator, and waits until it is watching.
    fn watch(&mut self, machine: Machine) -> usize {
        let index = self.add_spectator(machine);
        self.run_until(10.0, |harness| harness.sim.client(index).status() == Status::Playing);
        index
    }

    fn direct(&mut self, calls: &[Call]) {
        for call in calls {
            self.sim.client(0).send_note(&postcard::to_stdvec(call).unwrap()).unwrap();
        }
    }

    fn has_event(&self, index: usize, is_it: impl Fn(&Event) -> bool) -> bool {
        self.events[index].iter().any(is_it)
    }

    fn followable(&mut self, index: usize) -> Vec<u8> {
        self.sim.client(index).followable().map(|player| player.0).collect()
    }

    fn followed(&mut self, index: usize) -> Option<u8> {
        self.sim.client(index).world_view().followed().map(|followed| followed.player.0)
    }

    /// The reason that a client's connection closed, or its status.
    fn status_text(&mut self, index: usize) -> String {
        match self.sim.client(index).status() {
            Status::Closed(closed) => closed.to_string(),
            status => format!("{status:?}"),
        }
    }
}
