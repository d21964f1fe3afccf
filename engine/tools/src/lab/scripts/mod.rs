//! Builds each scenario's map, and scripts its players.
//!
//! On the maps that are built here, the line of fire runs along +X from the origin, on flat ground inside four walls.

mod aiming;
mod changing_cover;
mod course;
mod duel;
mod peek;
mod platform;
mod props;
mod sight;
mod strafing;

pub(super) use props::MovingProps;
pub(super) use sight::TimedLives;

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Vec3, vec3};
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, Event, Intent, Me};
use tickshot::rules::Rulebook;
use tickshot::simulated::Simulation;
use tickshot::{Aim, Content, ShotNumber};
use tickshot_sim::map::{Mesh, Spawn, Surface};
use tickshot_sim::random::Random;

use super::{Measurements, Scenario, ScenarioKind};

/// The names of the surfaces of every map that the lab builds.
pub const SURFACES: [&str; 2] = ["concrete", "glass"];
const CONCRETE: Surface = Surface(0);
const GLASS: Surface = Surface(1);
/// The distance from the spawn points to the walls.
const MARGIN_M: f32 = 40.0;

/// What one living player's client shows in the current frame.
pub(super) struct PlayerView<'a> {
    pub index: usize,
    pub client: &'a Client,
    pub me: Me,
    pub events: &'a [Event],
    pub now_s: f64,
    /// Players fire only while this holds.
    pub measuring: bool,
}

impl PlayerView<'_> {
    /// Returns the shot that the player fired in this frame.
    fn own_shot(&self) -> Option<ShotNumber> {
        self.events.iter().find_map(|event| if let Event::Fired { shot, .. } = event { *shot } else { None })
    }
}

/// The behaviour of a scenario's players, and any measurements that only that scenario makes.
pub(super) trait Script {
    /// Returns the controls for this player's next frame.
    fn play(&mut self, view: &PlayerView<'_>) -> Intent;

    /// Reads the server's state after each measured tick.
    fn observe_server(&mut self, _: &Simulation) {}

    /// Adds the measurements that only this scenario makes.
    fn add_measurements(&self, _: &mut Measurements) {}
}

/// Returns `content` with the changes that `scenario` needs.
pub(super) fn content_for(scenario: &Scenario, content: &Content) -> Content {
    let mut content = content.clone();
    if scenario.kind == ScenarioKind::Course {
        content.movement.abilities = course::abilities();
        course::add_sights(&mut content.weapons[usize::from(content.loadout[0].0)]);
    }
    content
}

/// Returns the rules of the scenario that has rules with this name, so that its recordings can be re-simulated. A
/// recording holds their state.
pub(crate) fn rules_named(name: &str) -> Option<Rulebook> {
    let all = [Rulebook::new(MovingProps { range_m: 0.0 }), Rulebook::new(TimedLives { players: 0 })];
    all.into_iter().find(|rules| rules.name() == name)
}

/// Builds the map and the script of `scenario`.
pub(super) fn set_up(scenario: &Scenario, content: &Content) -> Result<(Arc<LoadedMap>, Box<dyn Script>)> {
    let range_m = scenario.range_m;
    let random = Random::new(scenario.seed);
    let (map, script) = match scenario.kind {
        ScenarioKind::Duel => duel::set_up(range_m, content, random)?,
        ScenarioKind::Peek => peek::set_up(range_m, content, random)?,
        ScenarioKind::Platform => platform::set_up(range_m, content, random)?,
        ScenarioKind::Course => course::set_up(range_m, content, random)?,
        ScenarioKind::Props => props::set_up(range_m, content, random)?,
        ScenarioKind::Sight => {
            let map = scenario.map.clone().context("the sight scenario needs a map")?;
            return Ok((map, sight::set_up(scenario.clients.len(), random)));
        }
    };
    Ok((Arc::new(map), script))
}

/// Builds ground and walls around these positions, with a spawn point at each.
fn walled_ground(positions: &[Vec3]) -> (Mesh, Vec<Spawn>) {
    let min = (positions.iter().copied().fold(Vec3::ZERO, Vec3::min) - MARGIN_M).with_y(0.0);
    let max = (positions.iter().copied().fold(Vec3::ZERO, Vec3::max) + MARGIN_M).with_y(20.0);
    let mut mesh = Mesh::default();
    mesh.add_box(min.with_y(-2.0), max.with_y(0.0), CONCRETE);
    mesh.add_box(min - vec3(2.0, 0.0, 0.0), max.with_x(min.x), CONCRETE);
    mesh.add_box(min - vec3(0.0, 0.0, 2.0), max.with_z(min.z), CONCRETE);
    mesh.add_box(min.with_x(max.x), max + vec3(2.0, 0.0, 0.0), CONCRETE);
    mesh.add_box(min.with_z(max.z), max + vec3(0.0, 0.0, 2.0), CONCRETE);
    (mesh, positions.iter().map(|&position| Spawn::new(position, 0.0)).collect())
}

/// Sets the movement axes so that the player runs at full speed along `direction`, whichever way they aim.
fn run_along(direction: Vec3, intent: &mut Intent) {
    let [ahead, right, _] = Aim::from_steps(intent.aim.steps()[0], 0).axes();
    let forward = direction.dot(ahead);
    let right = direction.dot(right);
    let max = forward.abs().max(right.abs()).max(1e-6);
    intent.forward = forward / max;
    intent.right = right / max;
}
