//! The load test's workload without the network: a real world, with players who roam and emitters that keep bullets
//! in flight.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::Vec3Swizzles;
use tickshot::assets::Config;
use tickshot::assets::map::MapSettings;
use tickshot_profiling::PhaseClock;
use tickshot_sim::aim::Aim;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::{Command, JoinId, Move, TickInput};
use tickshot_sim::map::Map;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::{Buttons, Controls};
use tickshot_sim::random::Random;
use tickshot_sim::time::{Tick, subticks};
use tickshot_sim::world::{Event, World, WorldSettings};

use crate::Options;

pub const PLAYERS: usize = 100;
/// The server's default rewind cap.
pub const REWIND_CAP_S: f32 = 0.4;
/// A player keeps one course and posture for this long.
const COURSE_TICKS: usize = 96;
/// A player this far from their spawn point turns back.
const ROAM_M: f32 = 2.0;
/// A player picks one of these at random, so repeats make a posture more likely.
const POSTURES: [Buttons; 10] = {
    use Buttons as B;
    [
        B::NONE,
        B::NONE,
        B::NONE,
        B::SPRINT,
        B::SPRINT,
        B::CROUCH,
        B::CROUCH,
        B::PRONE,
        B::LEAN_LEFT,
        B::LEAN_RIGHT,
    ]
};

/// Loads the built-in map and content.
pub fn builtin() -> Result<Arc<MatchAssets>> {
    assets(MapSettings::default(), |_| {})
}

/// Loads the built-in content and a map, and applies `edit` to the map.
pub fn assets(map: MapSettings, edit: impl FnOnce(&mut Map)) -> Result<Arc<MatchAssets>> {
    let mut config = Config::default();
    config.map = map;
    let mut loaded = config.prepare()?;
    edit(Arc::get_mut(&mut loaded.map.map).context("the map is shared")?);
    Ok(Arc::new(MatchAssets::new(loaded.map.map, loaded.content)?))
}

/// Loads the built-in map and then the maps from `--data`, each with its name.
pub fn maps(options: &Options) -> Result<Vec<(&'static str, Arc<MatchAssets>)>> {
    let mut maps = vec![("built-in map", builtin()?)];
    let Some(folder) = &options.data else { return Ok(maps) };
    for (name, scale) in [("dungeon.obj", 1.0), ("nav_test.obj", 1.0), ("terrain.glb", 100.0)] {
        let mut settings = MapSettings::default();
        settings.file = Some(folder.join("maps").join(name));
        settings.scale = scale;
        maps.push((name, assets(settings, |_| {})?));
    }
    Ok(maps)
}

/// A world with scripted players, whose inputs depend only on the state of the world.
pub struct Workload {
    pub world: World,
    inputs: Vec<TickInput>,
    controls: Vec<Controls>,
    events: Vec<Event>,
}

impl Workload {
    pub fn new(assets: &Arc<MatchAssets>, bullets: usize, workers: Workers) -> Self {
        let settings = WorldSettings {
            max_players: PLAYERS,
            max_bullets: 8_192,
            projectiles: bullets,
            rewind_cap_subticks: Some(subticks(REWIND_CAP_S)),
            trades: true,
            respawn_subticks: subticks(1.0),
            ..WorldSettings::default()
        };
        Self {
            world: World::new(assets.clone(), settings, Tick(0), workers),
            inputs: vec![TickInput { join_id: Some(JoinId(1)), ..TickInput::default() }; PLAYERS],
            controls: vec![Controls::default(); PLAYERS],
            events: Vec::new(),
        }
    }

    pub fn step(&mut self) -> PhaseClock {
        let tick = self.world.tick();
        let spawns = &self.world.assets().map.spawns;
        for (index, (input, controls)) in self.inputs.iter_mut().zip(&mut self.controls).enumerate() {
            if tick.0 == 0 || (tick.0 as usize + index).is_multiple_of(COURSE_TICKS) {
                let mut random = Random::new(index as u64).keyed(tick.0 as u64);
                let feet = self.world.players()[index].body().feet(self.world.map(), tick.moment());
                let home = spawns[index % spawns.len()].position - feet;
                let is_far = tick.0 > 0 && home.xz().length() > ROAM_M;
                let yaw_rad = if is_far { Aim::along(home).yaw_rad() } else { random.range(0.0, TAU) };
                *controls = Controls {
                    forward: 127,
                    right: random.range(-100.0, 100.0) as i8,
                    aim: Aim::from_radians(yaw_rad, random.range(-0.3, 0.3)),
                    buttons: POSTURES[random.below(POSTURES.len())],
                };
            }
            let start = tick.moment();
            let end = (tick + 1).moment();
            input.commands.clear();
            input.commands.push(Command::Move(Move { start, end, controls: *controls }));
        }
        let mut clock = PhaseClock::default();
        self.world.step(&self.inputs, &mut self.events, &mut clock);
        clock
    }
}
