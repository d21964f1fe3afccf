//! Runs one scenario. The clients join and warm up, the run is measured, and then bullets and answers in flight
//! arrive.

use std::time::Duration;

use anyhow::Result;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Closed, Event, Intent, Status};
use tickshot::recording::Recorder;
use tickshot::settings::Settings;
use tickshot::simulated::{Happened, Simulation, SimulationSettings};
use tickshot::{Content, Kick, Moment, PlayerId};
use tickshot_sim::rules::Rulebook;

use super::client_meter::ClientMeter;
use super::measurements::Mean;
use super::scenario::MAX_SECONDS;
use super::scripts::{self, MovingProps, PlayerView, Script, TimedLives};
use super::shot_log::HitCounts;
use super::sight::SightMeter;
use super::{ClientMeasurements, Measurements, RunLength, Scenario, ScenarioKind};

/// The time from the last player's joining to the start of measuring. Players move during it, but do not fire.
const WARM_UP: Duration = Duration::from_secs(3);
/// The longest wait for a client to join, and for the last shots to be answered.
const TIMEOUT: Duration = Duration::from_secs(90);
/// Once all shots are answered, their hits get this long to arrive, plus [`DRAIN_ROUND_TRIPS`] round trips.
const DRAIN_TIME: Duration = Duration::from_secs(1);
const DRAIN_ROUND_TRIPS: u32 = 8;

/// Plays `scenario` and returns its results. `content` must have been built for the scenario's map, or for
/// [`SURFACES`](super::SURFACES) if it has none.
pub fn run(scenario: &Scenario, content: &Content) -> Result<Measurements> {
    run_recorded(scenario, content, |_, _, _| Ok(None))
}

/// Does the same as [`run`], and records the whole run.
///
/// `start_recorder` is given the run's settings, map and content. The recorder that it returns has been dropped by the
/// time this function returns.
pub fn run_recorded(
    scenario: &Scenario,
    content: &Content,
    start_recorder: impl FnOnce(&Settings, &LoadedMap, &Content) -> Result<Option<Recorder>>,
) -> Result<Measurements> {
    scenario.validate()?;
    let content = &scripts::content_for(scenario, content);
    let (map, script) = scripts::set_up(scenario, content)?;
    let roles = scenario.roles();
    let setup = simulation_settings(scenario);
    let mut simulation = Simulation::new(&setup, &map, content)?;
    simulation.record(start_recorder(&setup.settings, &map, content)?);
    let sight = match scenario.kind {
        ScenarioKind::Peek | ScenarioKind::Sight => Some(SightMeter::new(simulation.world())?),
        ScenarioKind::Duel | ScenarioKind::Platform | ScenarioKind::Course | ScenarioKind::Props => None,
    };
    let mut run = LabRun {
        simulation,
        script,
        sight,
        roles: roles.clone(),
        meters: Vec::new(),
        intents: Vec::new(),
        events: Vec::new(),
        last_tick: Moment::default(),
        measuring: false,
        error: None,
    };
    // Player ids are assigned in the order of connecting and decide the spawn points, so clients join one at a time.
    for (client, role) in scenario.clients.iter().zip(&roles) {
        let index = run.simulation.add_client(&map, client.settings(role), client.machine())?;
        run.meters.push(ClientMeter::default());
        run.intents.push(Intent::default());
        run.run_until(TIMEOUT, |run| run.simulation.client(index).status() != Status::Connecting);
    }
    let mut unspawned: Vec<_> = (0..roles.len()).collect();
    let have_all_spawned = |run: &mut LabRun| {
        unspawned.retain(|&index| run.simulation.client(index).me().is_none());
        unspawned.is_empty()
    };
    if !run.run_until(TIMEOUT, have_all_spawned) {
        run.error.get_or_insert_with(|| format!("not every client had joined after {TIMEOUT:?}"));
    }
    run.run_until(WARM_UP, |_| false);
    let before = run.simulation.server_stats();
    let started = run.simulation.now();
    run.measure(scenario.length);
    let after = run.simulation.server_stats();
    let measured = run.simulation.now() - started;
    let sight = run.sight.take().map(|sight| sight.measurements());
    run.drain();
    run.simulation.record(None);

    let mut measurements = run.measurements(measured);
    measurements.scenario = scenario.kind;
    measurements.sight = sight;
    measurements.ticks_replayed = after.ticks_replayed - before.ticks_replayed;
    measurements.ticks_waited = after.ticks_waited - before.ticks_waited;
    run.script.add_measurements(&mut measurements);
    Ok(measurements)
}

fn simulation_settings(scenario: &Scenario) -> SimulationSettings {
    let mut setup = SimulationSettings::default();
    setup.seed = scenario.seed;
    setup.rewind_error_ticks = scenario.rewind_error_ticks;
    setup.settings = scenario.settings.clone();
    setup.settings.server.seed = scenario.seed;
    setup.settings.server.max_players = scenario.clients.len() as u16;
    setup.settings.server.projectiles = 0;
    setup.settings.rules.damage_scale = 0.0;
    if scenario.kind == ScenarioKind::Sight {
        setup.settings.rules.own = Some(Rulebook::new(TimedLives { players: scenario.clients.len() }));
    } else if scenario.kind == ScenarioKind::Props {
        setup.settings.rules.own = Some(Rulebook::new(MovingProps { range_m: scenario.range_m }));
    }
    setup
}

/// A run in progress.
struct LabRun {
    simulation: Simulation,
    script: Box<dyn Script>,
    /// Measures the fog of war, in the scenarios in which players hide.
    sight: Option<SightMeter>,
    roles: Vec<&'static str>,
    meters: Vec<ClientMeter>,
    /// The controls that each player's script chose after its last frame.
    intents: Vec<Intent>,
    events: Vec<Event>,
    /// The last tick that the server ran.
    last_tick: Moment,
    measuring: bool,
    /// The reason why the run ended early.
    error: Option<String>,
}

impl LabRun {
    fn measure(&mut self, length: RunLength) {
        let (seconds, shots) = match length {
            RunLength::Seconds(seconds) => (seconds, u64::MAX),
            RunLength::Shots(shots) => (MAX_SECONDS, shots.into()),
        };
        if let Some(sight) = &mut self.sight {
            sight.start_measuring();
        }
        self.measuring = true;
        self.run_until(Duration::from_secs_f64(seconds), |run| {
            run.sum(|meter| meter.shot_log.shots()) >= shots
        });
        self.measuring = false;
    }

    fn drain(&mut self) {
        let clients = 0..self.meters.len();
        // A trigger that was pulled just before the end may still fire.
        self.run_until(DRAIN_TIME, |_| false);
        self.run_until(TIMEOUT, |run| {
            run.sum(|meter| meter.shot_log.unanswered()) == 0
                && clients.clone().all(|index| run.simulation.client(index).tracers().next().is_none())
        });
        let rtt = clients.map(|index| self.simulation.client(index).stats().rtt).max().unwrap_or_default();
        self.run_until(DRAIN_TIME + DRAIN_ROUND_TRIPS * rtt, |_| false);
    }

    /// Plays until `is_done` holds, `limit` has passed or an error occurs. Returns whether `is_done` held.
    fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.simulation.now() + limit;
        while self.error.is_none() && self.simulation.now() < end {
            if is_done(self) {
                return true;
            }
            match self.simulation.step(|index, _| self.intents[index]) {
                Happened::Frame(index) => self.after_frame(index),
                _ => self.after_deadline(),
            }
        }
        false
    }

    fn after_frame(&mut self, index: usize) {
        let now = self.simulation.now();
        let measuring = self.measuring;
        let meter = &mut self.meters[index];
        let client = self.simulation.client(index);
        if let Status::Closed(reason) = client.status() {
            let is_for_ping = matches!(reason, Closed::Kicked(Kick::Ping { .. }));
            let advice = if is_for_ping { "; --max-ping-ms 0 turns that off" } else { "" };
            let role = self.roles[index];
            let seconds = now.as_secs_f64();
            self.error = Some(format!("the {role} was dropped after {seconds:.1} s: {reason}{advice}"));
        }
        self.events.clear();
        while let Some(event) = client.poll_event() {
            meter.shot_log.handle_event(&event, PlayerId(index as u8), now);
            self.events.push(event);
        }
        meter.read_client(client.stats(), now, measuring);
        if let Some(sight) = &mut self.sight {
            sight.read_client(client, now);
        }
        if let Some(me) = client.me() {
            let view =
                PlayerView { index, client, me, events: &self.events, now_s: now.as_secs_f64(), measuring };
            self.intents[index] = self.script.play(&view);
        }
    }

    fn after_deadline(&mut self) {
        let now = self.simulation.now();
        let tick = self.simulation.world().tick().moment();
        if self.last_tick == tick {
            return;
        }
        self.last_tick = tick;
        for (meter, player) in self.meters.iter_mut().zip(0..) {
            if let Some(stats) = self.simulation.player_stats(PlayerId(player)) {
                meter.read_server(stats, tick, now, self.measuring);
            }
        }
        if let Some(sight) = &mut self.sight {
            sight.read_server(self.simulation.world());
        }
        if self.measuring {
            self.script.observe_server(&self.simulation);
        }
    }

    fn sum(&self, count: impl Fn(&ClientMeter) -> u64) -> u64 {
        self.meters.iter().map(count).sum()
    }

    fn measurements(&self, measured: Duration) -> Measurements {
        let clients: Vec<_> = self
            .meters
            .iter()
            .zip(&self.roles)
            .map(|(meter, role)| meter.measurements(role, measured))
            .collect();
        let mean = |value: fn(&ClientMeasurements) -> Option<f64>| Mean::of(clients.iter().filter_map(value));
        let counts = HitCounts::of(self.meters.iter().map(|meter| &meter.shot_log));
        let server = self.simulation.server_stats();
        let missing = self.sum(|meter| meter.shot_log.unanswered());
        let misplaced = self.sum(|meter| meter.shot_log.misplaced);
        let mut faults = Vec::new();
        if let Some(error) = &self.error {
            faults.push(error.clone());
        } else if missing + misplaced > 0 {
            faults.push(format!(
                "{missing} reliable events never came, and {misplaced} came twice or out of order"
            ));
        }
        Measurements {
            seconds: measured.as_secs_f64(),
            shots: self.sum(|meter| meter.shot_log.shots()),
            hits_seen: counts.seen,
            hits_confirmed: counts.confirmed,
            hits_agreed: counts.agreed,
            agreement: counts.agreement(),
            corrections_per_minute: mean(|client| Some(client.corrections_per_minute)).unwrap_or(0.0),
            input_delay_ms: mean(|client| client.input_delay_ms),
            view_delay_ms: mean(|client| client.view_delay_ms),
            confirm_delay_ms: mean(|client| client.confirm_delay_ms),
            buffer_changes_per_minute: mean(|client| Some(client.buffer_changes_per_minute)).unwrap_or(0.0),
            inputs_missed: clients.iter().map(|client| client.inputs_missed).sum(),
            shots_refused: self.sum(|meter| meter.shot_log.refused),
            views_clamped: server.views_capped + server.views_forged,
            server_hits: server.hits_player,
            events_missing: missing,
            events_misplaced: misplaced,
            faults,
            clients,
            ..Measurements::default()
        }
    }
}
