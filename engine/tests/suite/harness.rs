//! The harness that the scenario tests share. It runs a match on flat ground in virtual time, and collects the events
//! that each client receives.

use std::time::Duration;

use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, ClientSettings, Event, Intent, Status};
use tickshot::glam::Vec3;
use tickshot::simulated::{Conditions, Happened, Machine, Simulation, SimulationSettings};
use tickshot::{Aim, Content, Hit, PlayerId, PlayerStats, ShotNumber};
use tickshot_sim::map::{Mesh, Mover, Spawn, Surface};
use tickshot_sim::weapon::Weapon;

pub const EARTH: Surface = Surface(0);
pub const STEEL: Surface = Surface(1);
pub const WOOD: Surface = Surface(2);
const SURFACES: [&str; 3] = ["earth", "steel", "wood"];

pub fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// A client with a constant round-trip time and no packet loss.
pub fn clean_link(rtt_ms: u64) -> Machine {
    Machine::new(Conditions::delayed(ms(rtt_ms) / 2))
}

/// A client with this jitter and packet loss in each direction.
pub fn lossy_link(rtt_ms: u64, jitter_ms: u64, loss: f32) -> Machine {
    let mut link = Conditions::delayed(ms(rtt_ms) / 2);
    link.jitter = ms(jitter_ms);
    link.loss = loss;
    Machine::new(link)
}

/// The map and settings of a test match. By default the ground is flat, players face -Z, and hits do no damage. The
/// first weapon is a carbine with no spread or recoil, and a magazine too large to empty.
pub struct MatchSetup {
    pub mesh: Mesh,
    pub movers: Vec<Mover>,
    pub spawns: Vec<Vec3>,
    pub content: Content,
    pub simulation: SimulationSettings,
    pub client: ClientSettings,
}

impl MatchSetup {
    pub fn new(spawns: &[Vec3]) -> Self {
        let mut mesh = Mesh::default();
        mesh.add_box(Vec3::new(-6_000.0, -5.0, -6_000.0), Vec3::new(6_000.0, 0.0, 6_000.0), EARTH);
        let (content, _) = Config::default().content_for(&SURFACES).unwrap();
        let mut simulation = SimulationSettings::default();
        simulation.settings.server.max_players = spawns.len() as u16;
        simulation.settings.server.max_bullets = 512;
        simulation.settings.rules.damage_scale = 0.0;
        let mut setup = Self {
            mesh,
            movers: Vec::new(),
            spawns: spawns.into(),
            content,
            simulation,
            client: ClientSettings::default(),
        };
        let carbine = setup.carbine();
        carbine.spread_mrad = 0.0;
        carbine.recoil_up_mrad = 0.0;
        carbine.recoil_side_mrad = 0.0;
        carbine.zero_m = 0.0;
        carbine.magazine = 10_000;
        setup
    }

    pub fn solo() -> Self {
        Self::new(&[Vec3::ZERO])
    }

    /// Player 0 at the origin, and player 1 straight ahead.
    pub fn duel(range_m: f32) -> Self {
        Self::new(&[Vec3::ZERO, Vec3::NEG_Z * range_m])
    }

    pub fn carbine(&mut self) -> &mut Weapon {
        &mut self.content.weapons[usize::from(self.content.loadout[0].0)]
    }

    /// Replaces the loadout, and returns its first weapon.
    pub fn set_loadout(&mut self, names: &[&str]) -> &mut Weapon {
        self.content.loadout = names.iter().map(|name| self.content.find_weapon(name).unwrap()).collect();
        self.carbine()
    }

    pub fn map(&mut self) -> LoadedMap {
        let spawns = self.spawns.iter().map(|&position| Spawn::new(position, 0.0)).collect();
        LoadedMap::from_mesh("field", &self.mesh, std::mem::take(&mut self.movers), spawns, &SURFACES)
            .unwrap()
    }

    /// Starts the match with no clients.
    pub fn start_empty(mut self) -> Harness {
        let map = self.map();
        let sim = Simulation::new(&self.simulation, &map, &self.content).unwrap();
        Harness { sim, map, client: self.client, events: Vec::new() }
    }

    /// Starts the match, joins one client for each spawn point in order, and waits for their clocks to settle.
    pub fn start(self, machine: Machine) -> Harness {
        let players = self.spawns.len();
        let mut harness = self.start_empty();
        for index in 0..players {
            harness.join(machine);
            harness.run_until(30.0, |harness| harness.sim.client(index).status() == Status::Playing);
        }
        harness.wait(2.0);
        harness
    }
}

/// A running test match.
pub struct Harness {
    pub sim: Simulation,
    pub map: LoadedMap,
    /// The settings of the next client to join.
    pub client: ClientSettings,
    /// Each client's events so far.
    pub events: Vec<Vec<Event>>,
}

impl Harness {
    /// Adds a client, and returns its index.
    pub fn join(&mut self, machine: Machine) -> usize {
        self.events.push(Vec::new());
        self.sim.add_client(&self.map, self.client.clone(), machine).unwrap()
    }

    /// Runs for `seconds`. `play` gets a client's index, the client, and the seconds since this run began.
    pub fn run(&mut self, seconds: f64, play: impl FnMut(usize, &Client, f64) -> Intent) {
        self.run_observed(seconds, play, |_| {});
    }

    /// Like [`Self::run`], and calls `after_tick` after each server tick.
    pub fn run_observed(
        &mut self,
        seconds: f64,
        mut play: impl FnMut(usize, &Client, f64) -> Intent,
        mut after_tick: impl FnMut(&mut Simulation),
    ) {
        let began = self.sim.now();
        while (self.sim.now() - began).as_secs_f64() < seconds {
            let elapsed_s = (self.sim.now() - began).as_secs_f64();
            match self.sim.step(|index, client| play(index, client, elapsed_s)) {
                Happened::Frame(index) => {
                    while let Some(event) = self.sim.client(index).poll_event() {
                        self.events[index].push(event);
                    }
                }
                _ => after_tick(&mut self.sim),
            }
        }
    }

    /// Runs with no input.
    pub fn wait(&mut self, seconds: f64) {
        self.run(seconds, |_, _, _| Intent::default());
    }

    /// Runs with no input until `done` returns true. Panics after `timeout_s`.
    pub fn run_until(&mut self, timeout_s: f64, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = self.sim.now() + Duration::from_secs_f64(timeout_s);
        while !done(self) {
            assert!(self.sim.now() < deadline, "the condition was not met within {timeout_s} s");
            self.wait(0.05);
        }
    }

    pub fn player_stats(&self, index: usize) -> PlayerStats {
        self.sim.player_stats(PlayerId(index as u8)).unwrap()
    }

    pub fn corrections(&mut self, index: usize) -> u64 {
        self.sim.client(index).stats().corrections
    }

    /// The shots that a client predicted for its own player.
    pub fn fired_shots(&self, index: usize) -> Vec<ShotNumber> {
        self.filter_events(index, |event| if let Event::Fired { shot, .. } = event { *shot } else { None })
    }

    pub fn accepted_shots(&self, index: usize) -> Vec<ShotNumber> {
        self.filter_events(
            index,
            |event| if let Event::ShotAccepted(shot) = event { Some(*shot) } else { None },
        )
    }

    pub fn hits(&self, index: usize) -> Vec<Hit> {
        self.filter_events(index, |event| if let Event::Hit(hit) = event { Some(*hit) } else { None })
    }

    pub fn filter_events<T>(&self, index: usize, choose: impl FnMut(&Event) -> Option<T>) -> Vec<T> {
        self.events[index].iter().filter_map(choose).collect()
    }
}

/// A match whose players spawn on a grid, 4 m apart.
pub fn crowd(players: usize) -> MatchSetup {
    let spawns: Vec<_> =
        (0..players).map(|index| Vec3::new((index % 12) as f32, 0.0, (index / 12) as f32) * 4.0).collect();
    MatchSetup::new(&spawns)
}

/// An intent that only aims, and holds the trigger if `fire` is true.
pub fn aim_and_fire(aim: Aim, fire: bool) -> Intent {
    intent(|intent| {
        intent.aim = aim;
        intent.fire = fire;
    })
}

/// The default intent, as changed by `set`.
pub fn intent(set: impl FnOnce(&mut Intent)) -> Intent {
    let mut intent = Intent::default();
    set(&mut intent);
    intent
}

/// Strafes, and reverses direction every `period_s`.
pub fn zigzag(elapsed_s: f64, period_s: f64) -> Intent {
    intent(|intent| intent.right = if ((elapsed_s / period_s) as u64).is_multiple_of(2) { 1.0 } else { -1.0 })
}

/// The position at which a client draws the center of one of another player's hitboxes.
pub fn limb_center(client: &Client, player: u8, limb: usize) -> Option<Vec3> {
    let figure = client.other(PlayerId(player))?;
    let center = client.hitboxes(&figure)[limb].shape.center();
    Some(figure.position + center)
}

pub fn aim_at(client: &Client, point: Vec3) -> Aim {
    client.me().map_or(Aim::default(), |me| Aim::along(point - me.eye))
}
