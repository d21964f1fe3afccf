//! Tests of the `defuse` mode, played by real clients.

mod equipment;
mod rounds;

use std::sync::Arc;

use tickshot::client::{Intent, Status};
use tickshot::glam::{Mat3, Vec3, vec3};
use tickshot::rules::defuse::{Belongings, Item, Outcome, Phase, SHOP_MENU};
use tickshot::rules::{Defuse, DefuseSettings, Rulebook};
use tickshot::settings::Drive;
use tickshot::simulated::{Machine, Simulation};
use tickshot::{Aim, Entity, Marker, MarkerKind, PlayerId, Volume};

use crate::harness::{Harness, MatchSetup, clean_link, intent, ms};

/// Clients with even indices start as attackers.
const ATTACKER: usize = 0;
const DEFENDER: usize = 1;

fn link() -> Machine {
    let mut machine = clean_link(20);
    machine.frame = ms(16);
    machine
}

fn quick_settings() -> DefuseSettings {
    let mut settings = DefuseSettings::default();
    settings.freeze_s = 1.5;
    settings.round_s = 20.0;
    settings.plant_s = 1.0;
    settings.defuse_s = 2.0;
    settings.fuse_s = 8.0;
    settings
}

/// Starts a match on flat ground, and returns once `players` have joined. The attackers start on the only site, which
/// is 6 m across and centred on the origin. The defenders start 8 m towards -Z.
fn start_with(players: usize, drive: Drive, change: impl FnOnce(&mut DefuseSettings)) -> Harness {
    let mut settings = quick_settings();
    change(&mut settings);
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::NEG_Z * 8.0]);
    setup.simulation.settings.drive.mode = drive;
    setup.simulation.settings.server.max_players = 6;
    let rules = &mut setup.simulation.settings.rules;
    rules.own = Some(Rulebook::new(Defuse::new(settings)));
    rules.damage_scale = 100.0;
    rules.intermission_s = 0.6;
    let mut map = setup.map();
    let shared = Arc::get_mut(&mut map.map).unwrap();
    for (spawn, team) in shared.spawns.iter_mut().zip(0..) {
        spawn.team = Some(team);
    }
    let mut site = Marker::new("A", MarkerKind::Site, Vec3::ZERO);
    site.volume = Volume::from_box(Vec3::Y, vec3(6.0, 2.0, 6.0), Mat3::IDENTITY).ok();
    shared.markers.push(site);
    let sim = Simulation::new(&setup.simulation, &map, &setup.content).unwrap();
    let mut harness = Harness { sim, map, client: setup.client, events: Vec::new() };
    for _ in 0..players {
        harness.join_and_wait();
    }
    harness.wait(0.3);
    harness
}

fn duel(change: impl FnOnce(&mut DefuseSettings)) -> Harness {
    start_with(2, Drive::Buffered, change)
}

impl Harness {
    fn join_and_wait(&mut self) -> usize {
        let index = self.join(link());
        self.run_until(5.0, |harness| harness.sim.client(index).status() == Status::Playing);
        index
    }

    fn phase(&self) -> Phase {
        Phase::of(self.sim.world().scoreboard())
    }

    fn outcome(&self) -> Option<Outcome> {
        Outcome::of(self.sim.world().scoreboard())
    }

    /// Waits until the server has entered a phase, and clients know it.
    fn wait_for(&mut self, phase: Phase) {
        self.run_until(30.0, |harness| harness.phase() == phase && harness.outcome().is_none());
        self.wait(0.15);
    }

    /// What a client is told of its own belongings.
    fn belongings(&mut self, index: usize) -> Belongings {
        Belongings::of(&self.scoreboard(index), PlayerId(index as u8))
    }

    /// Has one client hold some controls while the others do nothing.
    fn hold(&mut self, index: usize, seconds: f64, set: impl Fn(&mut Intent)) {
        self.run(seconds, |other, _, _| if other == index { intent(&set) } else { Intent::default() });
    }

    fn hold_use(&mut self, index: usize, seconds: f64) {
        self.hold(index, seconds, |intent| intent.use_key = true);
    }

    fn walk_to(&mut self, index: usize, goal: Vec3) {
        for _ in 0..100 {
            let offset = (goal - self.sim.client(index).me().unwrap().feet).with_y(0.0);
            if offset.length() < 0.5 {
                return self.wait(0.3);
            }
            self.hold(index, 0.05, |intent| {
                intent.aim = Aim::along(offset);
                intent.forward = 1.0;
            });
        }
        panic!("client {index} did not reach {goal}");
    }

    fn buy(&mut self, index: usize, item: Item) {
        self.sim.client(index).choose(SHOP_MENU, item as usize).unwrap();
        self.wait(0.15);
    }

    fn entities_of(&mut self, index: usize, kind: u16) -> Vec<Entity> {
        self.sim.client(index).entities().filter(|entity| entity.kind == kind).collect()
    }

    fn weapon_names(&mut self, index: usize) -> Vec<String> {
        let client = self.sim.client(index);
        let carried = client.me().unwrap().inventory.into_iter().flatten();
        carried.map(|carried| client.content().unwrap().weapon(carried.weapon).name.clone()).collect()
    }
}
