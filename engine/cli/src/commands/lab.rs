//! `tickshot lab`, which turns flags into a scenario, runs it and prints the results.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::de::{DeserializeOwned, IntoDeserializer};
use tickshot::Content;
use tickshot::assets::Config;
use tickshot::client::Smoothing;
use tickshot::settings::{Burst, Drive, Missing, Settings, VisibilityMode};
use tickshot_sim::invalid::Invalid;
use tickshot_tools::lab::{self, ClientSetup, LinkSetup, RunLength, Scenario, ScenarioKind};
use tickshot_tools::page_file::PageFile;

use crate::config_args::{self, ConfigArgs};
use crate::program::Program;
use crate::record_args::{self, RecordArgs};
use crate::{CommandOutcome, console};

const MAX_RTT_MS: f64 = 2_000.0;
/// The longest wait for the recording to reach the disk.
const RECORDING_TIMEOUT: Duration = Duration::from_secs(90);

/// Measure hit registration, corrections, delays and the fog of war over a simulated link
///
/// A real server and real clients play in virtual time, so the same seed gives the same figures. Exits with 1 if a
/// client is dropped, or a reliable event is lost, duplicated or reordered.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// duel, peek, platform, course, props, sight, or a scenario file
    #[arg(default_value = "duel")]
    scenario: PathBuf,
    /// The distance from the shooter to the target [default: 20]
    #[arg(long, value_name = "X")]
    range_m: Option<f32>,
    /// The number of players in sight [default: 20]
    #[arg(long, value_name = "N")]
    players: Option<usize>,
    /// The measured time, after 3 s of warm-up [default: 120]
    #[arg(long, value_name = "S")]
    seconds: Option<f64>,
    /// Measure until this many shots have been fired
    #[arg(long, value_name = "N", conflicts_with = "seconds")]
    shots: Option<u32>,
    /// Seeds the links, the players and the server [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Also sweep latency and loss in every drive and smoothing mode, and draw them on a page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    record: RecordArgs,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    clients: ClientArgs,
    #[command(flatten)]
    server: LabServerArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Clients and their links")]
struct ClientArgs {
    /// The round trip, half each way [default: 35]
    #[arg(long, value_name = "X")]
    rtt_ms: Option<f64>,
    /// Another round trip for one role, such as peeker=150; repeatable
    #[arg(long, value_name = "ROLE=X", value_parser = parse_role_rtt)]
    role_rtt_ms: Vec<(String, f64)>,
    /// Each packet's latency varies by up to this much, in each direction
    #[arg(long, value_name = "X")]
    jitter_ms: Option<f64>,
    /// The share of packets lost, each way
    #[arg(long, value_name = "X")]
    loss_percent: Option<f64>,
    /// The mean number of packets lost in a row
    #[arg(long, value_name = "X")]
    loss_burst: Option<f64>,
    /// The share of packets that arrive twice
    #[arg(long, value_name = "X")]
    duplication_percent: Option<f64>,
    /// The share of packets held back by 20 ms
    #[arg(long, value_name = "X")]
    reordering_percent: Option<f64>,
    /// Frames a second [default: 500, or 144 in sight]
    #[arg(long, value_name = "X")]
    fps: Option<f64>,
    /// How fast the clients' clocks run, in parts per million
    #[arg(long, value_name = "X")]
    drift_ppm: Option<f64>,
    /// How other players are shown
    #[arg(long, value_name = "interpolate|snap|exponential|fixed-speed", value_parser = parse_mode::<Smoothing>)]
    smoothing: Option<Smoothing>,
    /// Turn off client-side prediction
    #[arg(long)]
    no_prediction: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
struct LabServerArgs {
    /// When the server runs each client's inputs
    #[arg(long, value_name = "buffered|arrival|lockstep|rollback", value_parser = parse_mode::<Drive>)]
    drive: Option<Drive>,
    /// What happens to inputs that are due at once, under arrival or with no buffer
    #[arg(long, value_name = "all|latest|merge|drop", value_parser = parse_mode::<Burst>)]
    burst: Option<Burst>,
    /// Fix the depth of the input buffer [default: it follows the link]
    #[arg(long, value_name = "N")]
    buffer_ticks: Option<u8>,
    /// What the server substitutes for a missing input
    #[arg(long, value_name = "repeat|idle", value_parser = parse_mode::<Missing>)]
    missing: Option<Missing>,
    /// Snapshots a second
    #[arg(long, value_name = "N")]
    snapshot_hz: Option<u16>,
    /// Kick a client whose round trip stays over this; 0 kicks nobody [default: 300]
    #[arg(long, value_name = "N")]
    max_ping_ms: Option<u32>,
    /// The longest rewind for lag compensation [default: 400]
    #[arg(long, value_name = "N")]
    cap_ms: Option<u32>,
    /// Fire bullets in the server's present, whatever the shooter saw
    #[arg(long)]
    no_lag_compensation: bool,
    /// Which players a client is told about
    #[arg(long, value_name = "line-of-sight|all", value_parser = parse_mode::<VisibilityMode>)]
    visibility: Option<VisibilityMode>,
    /// The most latency that the line-of-sight test allows for; 0 removes the look-ahead
    #[arg(long, value_name = "N")]
    visibility_look_ahead_ms: Option<u32>,
}

pub fn run(args: Args, program: &Program) -> Result<CommandOutcome> {
    let mut config = args.config.config()?;
    config.settings.rules.own.clone_from(&program.rules);
    let mut scenario = args.base_scenario(config.settings.clone())?;
    args.apply(&mut scenario).map_err(|invalid| {
        let key = invalid.key.rsplit('.').next().unwrap_or_default();
        anyhow!("--{} {}", key.replace('_', "-"), invalid.cause)
    })?;
    let content = args.load_assets(&config, &mut scenario)?;

    let reserve = |file| PageFile::reserve(file, args.record.record.as_deref());
    let report = args.report.as_deref().map(reserve).transpose()?;
    let mut recording = None;
    let measurements = lab::run_recorded(&scenario, &content, |settings, map, content| {
        let (recorder, started) = args.record.start(settings, map, content)?.unzip();
        recording = started;
        Ok(recorder)
    })?;
    if let Some(recording) = recording {
        record_args::finish(recording, RECORDING_TIMEOUT, None);
    }
    if let Some(file) = report {
        console::log("sweeping latency and loss for the report");
        file.write(&lab::report(&scenario, &content, &measurements)?)?;
    }
    if args.json {
        console::print_json(&measurements)?;
    } else {
        for (name, value) in measurements.rows() {
            console::print(format_args!("{name:<27}{value}"))?;
        }
    }
    for fault in &measurements.faults {
        console::log(fault);
    }
    Ok(if measurements.faults.is_empty() { CommandOutcome::Done } else { CommandOutcome::CheckFailed })
}

impl Args {
    fn base_scenario(&self, settings: Settings) -> Result<Scenario> {
        match self.scenario.to_str().and_then(ScenarioKind::named) {
            Some(kind) => Ok(Scenario::new(kind, settings)),
            None if self.scenario.extension().is_none() && !self.scenario.exists() => {
                bail!(
                    "there is no scenario {:?}: use duel, peek, platform, course, props, sight or a TOML file",
                    self.scenario
                )
            }
            None => {
                let (scenario, warnings) = Scenario::load(&self.scenario, settings)?;
                for warning in warnings {
                    console::warn(warning);
                }
                Ok(scenario)
            }
        }
    }

    /// Loads the content, and gives the scenario its map if it needs one.
    fn load_assets(&self, config: &Config, scenario: &mut Scenario) -> Result<Content> {
        if scenario.kind() == ScenarioKind::Sight {
            let loaded = config_args::prepare(config)?;
            scenario.map = Some(Arc::new(loaded.map));
            return Ok(loaded.content);
        }
        if self.config.map.is_some() || self.config.scale.is_some() || self.config.up.is_some() {
            bail!(
                "--map, --scale and --up apply only to sight: {} builds its own map",
                scenario.kind().name()
            );
        }
        let (content, warnings) = config.content_for(&lab::SURFACES)?;
        console::warn_all(&warnings);
        Ok(content)
    }

    /// Applies the flags to a valid scenario, so that any error is caused by a flag. Each flag is named after the
    /// last part of its key.
    fn apply(&self, scenario: &mut Scenario) -> Result<(), Invalid> {
        let length = self.seconds.map(RunLength::Seconds).or(self.shots.map(RunLength::Shots));
        scenario.length = length.unwrap_or(scenario.length);
        scenario.range_m = self.range_m.unwrap_or(scenario.range_m);
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        if let Some(players) = self.players {
            scenario.set_players(players)?;
        }
        self.clients.apply(scenario)?;
        self.server.apply(&mut scenario.settings);
        scenario.validate()
    }
}

impl ClientArgs {
    fn apply(&self, scenario: &mut Scenario) -> Result<(), Invalid> {
        let link_of = |key: &str, rtt_ms: f64| {
            Invalid::check(key, rtt_ms, 0.0..=MAX_RTT_MS).map(|()| LinkSetup::of_rtt(rtt_ms))
        };
        let link = LinkSetup {
            jitter_ms: self.jitter_ms,
            loss_percent: self.loss_percent,
            loss_burst: self.loss_burst,
            duplication_percent: self.duplication_percent,
            reordering_percent: self.reordering_percent,
            ..self.rtt_ms.map(|rtt_ms| link_of("rtt_ms", rtt_ms)).transpose()?.unwrap_or_default()
        };
        scenario.set_clients(ClientSetup {
            fps: self.fps,
            drift_ppm: self.drift_ppm,
            smoothing: self.smoothing,
            prediction: if self.no_prediction { Some(false) } else { None },
            ..ClientSetup::of_link(link)
        });
        for (role, rtt_ms) in &self.role_rtt_ms {
            let setup = ClientSetup::of_link(link_of("role_rtt_ms", *rtt_ms)?);
            scenario
                .set_role(role, setup)
                .map_err(|invalid| Invalid::new("role_rtt_ms", invalid.to_string()))?;
        }
        Ok(())
    }
}

impl LabServerArgs {
    fn apply(&self, Settings { server, drive, lag_compensation, .. }: &mut Settings) {
        drive.mode = self.drive.unwrap_or(drive.mode);
        drive.burst = self.burst.unwrap_or(drive.burst);
        drive.buffer_ticks = self.buffer_ticks.or(drive.buffer_ticks);
        drive.missing = self.missing.unwrap_or(drive.missing);
        server.snapshot_hz = self.snapshot_hz.unwrap_or(server.snapshot_hz);
        server.max_ping_ms = self.max_ping_ms.unwrap_or(server.max_ping_ms);
        server.visibility = self.visibility.unwrap_or(server.visibility);
        server.visibility_look_ahead_ms =
            self.visibility_look_ahead_ms.unwrap_or(server.visibility_look_ahead_ms);
        lag_compensation.cap_ms = self.cap_ms.unwrap_or(lag_compensation.cap_ms);
        if self.no_lag_compensation {
            lag_compensation.enabled = false;
        }
    }
}

/// Parses a mode from the name that it has in config files.
fn parse_mode<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

fn parse_role_rtt(text: &str) -> Result<(String, f64), &'static str> {
    let parsed =
        text.split_once('=').and_then(|(role, number)| Some((role.to_owned(), number.parse().ok()?)));
    parsed.ok_or("write a role and a number, such as peeker=150")
}
