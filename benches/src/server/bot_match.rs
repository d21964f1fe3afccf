//! A match between real bots on the real server, in virtual time. Only the server's ticks are timed.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Event, Intent, Status};
use tickshot::simulated::{Conditions, Happened, Machine, Simulation, SimulationSettings};
use tickshot::{Content, TICK};
use tickshot_bots::Bot;
use tickshot_net::Traffic;
use tickshot_profiling::{Summary, TickRecorder, TickSample};

/// The size of the IPv4 and UDP headers.
pub const HEADER_BYTES: f64 = 28.0;
const JOIN_LIMIT: Duration = Duration::from_secs(20);

/// The settings of a match and of the bots that play it.
#[derive(Clone)]
pub struct MatchPlan<'a> {
    pub map: &'a LoadedMap,
    pub content: Content,
    pub start: SimulationSettings,
    pub bots: usize,
    /// The bots' round-trip times are spread evenly over this range.
    pub rtt_ms: RangeInclusive<u64>,
    /// The share of datagrams lost each way.
    pub loss: f32,
}

impl<'a> MatchPlan<'a> {
    /// The load test's bots, on one thread and with no emitters.
    pub fn new(map: &'a LoadedMap, content: &Content, bots: usize) -> Self {
        let start = SimulationSettings::default();
        Self { map, content: content.clone(), start, bots, rtt_ms: 0..=150, loss: 0.0 }
    }

    fn machine(&self, index: usize) -> Machine {
        let share = index as f64 / (self.bots - 1).max(1) as f64;
        let [min, max] = [self.rtt_ms.start(), self.rtt_ms.end()].map(|&ms| Duration::from_millis(ms));
        let mut link = Conditions::delayed((min + (max - min).mul_f64(share)) / 2);
        link.loss = self.loss;
        let mut machine = Machine::new(link);
        // This gives 122 to 135 frames a second, like bots that play over UDP.
        machine.frame = Duration::from_micros(7_400 + (index as u64 * 337) % 800);
        machine
    }
}

/// The tick times and traffic of a period of play.
pub struct Measurement {
    pub times: Summary,
    /// What each client received in a tick, on average.
    pub down: Flow,
    /// What each client sent in a tick, on average.
    pub up: Flow,
}

/// A number of datagrams, and their bytes without IP and UDP headers.
#[derive(Clone, Copy)]
pub struct Flow {
    pub packets: f64,
    pub bytes: f64,
}

impl Flow {
    /// Returns the bandwidth, including headers.
    pub fn kbit_per_s(self) -> f64 {
        (self.bytes + HEADER_BYTES * self.packets) * 8e-3 / TICK.as_secs_f64()
    }
}

/// A running match.
pub struct BotMatch {
    pub sim: Simulation,
    /// Overrides every bot's trigger.
    pub trigger: Option<bool>,
    /// The number of other players' shots that the observer has received.
    pub shots_observed: u64,
    /// The bots that control the first clients. Any client after them is an observer.
    bots: Vec<Bot>,
    clients: usize,
}

impl BotMatch {
    /// Starts a match that all the bots begin to join at once. The observer, if requested, is on the slowest link.
    pub fn open(plan: &MatchPlan<'_>, with_observer: bool) -> Result<Self> {
        let mut start = plan.start.clone();
        let clients = plan.bots + usize::from(with_observer);
        start.settings.server.max_players = clients as u16;
        let mut sim = Simulation::new(&start, plan.map, &plan.content)?;
        for index in 0..clients {
            sim.add_client(plan.map, Bot::client_settings(index), plan.machine(index.min(plan.bots - 1)))?;
        }
        let bots = (0..plan.bots as u64).map(|seed| Bot::new(plan.map.map.clone(), seed)).collect();
        Ok(Self { sim, trigger: None, shots_observed: 0, bots, clients })
    }

    /// Runs until every client is playing.
    pub fn join(&mut self) -> Result<Measurement> {
        self.play_until(|bot_match| bot_match.is_full() || bot_match.sim.now() > JOIN_LIMIT)
    }

    /// Plays this many ticks.
    pub fn play(&mut self, ticks: u32) -> Result<Measurement> {
        let end = self.sim.now() + ticks * TICK;
        self.play_until(|bot_match| bot_match.sim.now() >= end)
    }

    fn is_full(&mut self) -> bool {
        (0..self.clients).all(|index| self.sim.client(index).status() == Status::Playing)
    }

    fn play_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Result<Measurement> {
        let traffic = |sim: &mut Simulation| {
            let counters = sim.network().counters();
            [counters.sent(), counters.received()]
        };
        let before = traffic(&mut self.sim);
        let mut recorder = TickRecorder::new(TICK);
        while !is_done(self) {
            recorder.record(&self.tick());
        }
        ensure!(self.is_full(), "not every client is playing");
        ensure!(self.sim.server_stats().payloads_malformed == 0, "the server refused a payload");
        let share = (recorder.ticks() * self.clients as u64) as f64;
        let flow = |before: Traffic, after: Traffic| Flow {
            packets: (after.packets - before.packets) as f64 / share,
            bytes: (after.bytes - before.bytes) as f64 / share,
        };
        let after = traffic(&mut self.sim);
        Ok(Measurement {
            times: recorder.summary(),
            down: flow(before[0], after[0]),
            up: flow(before[1], after[1]),
        })
    }

    /// Runs client frames up to and including the server's next tick.
    pub fn tick(&mut self) -> TickSample {
        let net_before = self.sim.server_stats().network_time;
        loop {
            let now = self.sim.now();
            let started = Instant::now();
            let happened = self.sim.step(|index, client| match self.bots.get_mut(index) {
                Some(bot) => {
                    let mut intent = bot.play(client, now);
                    intent.fire = self.trigger.unwrap_or(intent.fire);
                    intent
                }
                None => {
                    while let Some(event) = client.poll_event() {
                        if matches!(event, Event::Fired { .. }) {
                            self.shots_observed += 1;
                        }
                    }
                    Intent::default()
                }
            });
            if happened == Happened::Deadline {
                let wall = started.elapsed();
                let phases = *self.sim.phases();
                let net = self.sim.server_stats().network_time - net_before;
                return TickSample { wall, phases, net, ..TickSample::default() };
            }
        }
    }
}
