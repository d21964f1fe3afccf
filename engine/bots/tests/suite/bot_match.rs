//! A simulated match of bots, with round trips from 0 to 150 ms.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tickshot::assets::map::LoadedMap;
use tickshot::assets::{Config, Loaded};
use tickshot::client::{Client, Intent};
use tickshot::settings::Settings;
use tickshot::simulated::{Conditions, Machine, Simulation, SimulationSettings};
use tickshot::{Content, Map};
use tickshot_bots::{Bot, Tally};

static VILLAGE: LazyLock<Loaded> = LazyLock::new(|| Config::default().prepare().unwrap());

pub struct BotMatch {
    pub simulation: Simulation,
    bots: Vec<Bot>,
}

impl BotMatch {
    pub fn new(count: u32, adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::with_bots(count, adjust, Bot::new)
    }

    /// Creates a match whose bots are made by `bot` from the map and a seed.
    pub fn with_bots(
        count: u32,
        adjust: impl FnOnce(&mut Settings),
        bot: impl Fn(Arc<Map>, u64) -> Bot,
    ) -> Self {
        Self::on_map(&VILLAGE.map, &VILLAGE.content, count, Duration::from_millis(8), adjust, bot)
    }

    /// Like `with_bots`, on any map and with any frame time.
    pub fn on_map(
        map: &LoadedMap,
        content: &Content,
        count: u32,
        frame: Duration,
        adjust: impl FnOnce(&mut Settings),
        bot: impl Fn(Arc<Map>, u64) -> Bot,
    ) -> Self {
        let mut start = SimulationSettings::default();
        start.settings.server.max_players = count as u16;
        adjust(&mut start.settings);
        let mut simulation = Simulation::new(&start, map, content).unwrap();
        let mut bots = Vec::new();
        for index in 0..count {
            let mut machine = Machine::new(Conditions::delayed(Duration::from_millis(75) * index / count));
            machine.frame = frame;
            simulation.add_client(map, Bot::client_settings(bots.len()), machine).unwrap();
            bots.push(bot(map.map.clone(), index.into()));
        }
        Self { simulation, bots }
    }

    /// Plays for `seconds`, and calls `watch` for each frame of each bot.
    pub fn play(&mut self, seconds: u64, mut watch: impl FnMut(usize, &Client, &Intent)) {
        let end = self.simulation.now() + Duration::from_secs(seconds);
        while self.simulation.now() < end {
            let now = self.simulation.now();
            self.simulation.step(|index, client| {
                let intent = self.bots[index].play(client, now);
                watch(index, client, &intent);
                intent
            });
        }
    }

    pub fn tallies(&self) -> Vec<Tally> {
        self.bots.iter().map(Bot::tally).collect()
    }
}
