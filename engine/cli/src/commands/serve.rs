//! `tickshot serve`, which turns flags into the options of `tickshot-host`, and runs a server until it is stopped.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use tickshot::assets::Config;
use tickshot::control::AddressRange;
use tickshot::settings::{MAX_PLAYERS, MAX_SPECTATORS, PublicAddress};
use tickshot_host::admin::{AdminSecret, AdminSocket, Command};
use tickshot_host::{
    Access, AgonesOptions, BanLocation, BoundHost, Host, HostError, Options, RecordTo, TokenServiceOptions,
};
use tickshot_join::Password;
use tickshot_tools::load_test::{Meter, ServerInfo};

use crate::bot_process::{BotOptions, BotPriority, BotProcess};
use crate::logs::{self, LogArgs};
use crate::program::Program;
use crate::server_args::ServerArgs;
use crate::signals::{ExitOnSignal, ReloadSignal, StopSignal};
use crate::value_parsers::{parse_address, parse_seconds, parse_skill};
use crate::{CommandOutcome, console, environment, key_file, record_args};

/// How often the signals and the bots' process are checked.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Agones sets this variable in the game's container.
const AGONES_PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// Run a match until Ctrl-C
///
/// Each flag can also come from the environment: --key-file is TICKSHOT_KEY_FILE. So can each key of the config:
/// `round_s` under `[rules]` is TICKSHOT_RULES_ROUND_S.
#[derive(Clone, clap::Args)]
pub struct Args {
    /// The UDP address to listen on; port 0 is any free one [default: 127.0.0.1:27128]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    bind: Option<SocketAddr>,
    /// An IP address or host name that tokens may name, with or without a port; repeat it for more [default: the bound address]
    #[arg(long, value_name = "HOST[:PORT]")]
    public_address: Vec<PublicAddress>,
    /// Admit only tokens minted with this key
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Listen beyond loopback with no key, so that anyone can join
    #[arg(long, conflicts_with = "key_file")]
    insecure: bool,
    /// The maximum number of spectators [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=i64::from(MAX_SPECTATORS)))]
    max_spectators: Option<u16>,
    /// How long after the players the spectators see the match, up to 600 [default: 30]
    #[arg(long, value_name = "S")]
    spectator_delay_s: Option<f32>,
    /// The number of bots, which play from their own process
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=MAX_PLAYERS as i64))]
    bots: u16,
    /// Make the bots fair opponents of this skill, from 0 to 1 [default: they always fire, to generate load]
    #[arg(long, value_name = "X", value_parser = parse_skill)]
    skill: Option<f32>,
    /// Stop after this long
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// At the end, print the load test's JSON object for the whole run
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerArgs,
    /// Serve /status, /metrics and /healthz on this TCP address; port 0 is any free one
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    http: Option<SocketAddr>,
    #[command(flatten)]
    log: LogArgs,
    /// Hand out connect tokens at /token on --http, which belongs behind a TLS proxy [default key: a random one]
    #[arg(long, requires = "http", conflicts_with = "insecure")]
    token_desk: bool,
    /// Let the token desk also hand out spectators' tokens, to anyone who could get a player's
    #[arg(long, requires = "token_desk")]
    spectator_tokens: bool,
    /// The password that the token desk asks for [default: TICKSHOT_PASSWORD, or none]
    #[arg(long, value_name = "FILE", requires = "token_desk")]
    password_file: Option<PathBuf>,
    /// Requests that the token desk takes from one address in a minute, or all at once
    #[arg(long, value_name = "N", requires = "token_desk")]
    #[arg(default_value_t = TokenServiceOptions::default().requests_per_minute)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(TokenServiceOptions::MAX_REQUESTS_PER_MINUTE)))]
    tokens_per_minute: u32,
    /// A proxy whose X-Forwarded-For the token desk trusts; repeat it for more
    #[arg(long, value_name = "IP[/BITS]", requires = "token_desk")]
    trusted_proxy: Vec<AddressRange>,
    /// Report to the Agones sidecar, and take the public address from it
    #[arg(long)]
    agones: bool,
    /// Once allocated, stop after being empty for this long
    #[arg(long, value_name = "S", default_value = "60", value_parser = parse_seconds, requires = "agones")]
    agones_idle_s: Duration,
    /// The socket for `tickshot admin` [default: one named for the address, in a folder private to this user]
    #[arg(long, value_name = "PATH|off")]
    admin_socket: Option<PathBuf>,
    /// Also take admin commands at /admin on --http, from clients that send the secret in this file
    #[arg(long, value_name = "FILE", requires = "http")]
    admin_secret_file: Option<PathBuf>,
    /// Where bans are kept [default: tickshot-bans.toml beside the config, or else ~/.local/state/tickshot/bans.toml]
    #[arg(long, value_name = "FILE")]
    bans: Option<PathBuf>,
    /// Record each round to this folder; a long round rolls over into new files
    #[arg(long, value_name = "FOLDER", conflicts_with = "record")]
    record_dir: Option<PathBuf>,
    /// The maximum size of those files together; the oldest are deleted to stay under it
    #[arg(long, value_name = "MB", default_value_t = 1_000, requires = "record_dir")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    record_cap_mb: u32,
    /// Append a line of JSON to this file for each round and match
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// On Ctrl-C or SIGTERM, let the round finish for up to this long; a second signal stops at once
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    finish_round_s: Option<Duration>,
}

pub fn run(args: Args, program: &Program) -> Result<CommandOutcome> {
    // The handlers come before anything slow, so that a SIGHUP while the maps load does not end the process.
    let reload_signal = ReloadSignal::install()?;
    let exit_on_signal = ExitOnSignal::install()?;
    args.log.start()?;
    console::warn_all(environment::unknown_variable_warnings(&program.definition));

    let mut meter = Meter::new(args.seconds);
    let mut options = args.options()?;
    options.config.settings.rules.own.clone_from(&program.rules);
    options.on_tick = Some(Box::new(meter.tick_hook()));
    let settings = options.config.settings.server.clone();
    let bound = BoundHost::bind(options).map_err(name_the_flags)?;
    let server_info = ServerInfo::of(bound.server());

    let stop_signal = StopSignal::install()?;
    drop(exit_on_signal);
    stop_signal.start_watchdog()?;
    let bot_options = BotOptions {
        count: args.bots,
        priority: BotPriority::Nice,
        skill: args.skill,
        config: &args.server.config,
        settings: &settings,
    };
    let mut bots = BotProcess::start(&bot_options, bound.local_address(), bound.key())?;
    let host = bound.start().map_err(name_the_flags)?;
    meter.start();
    let admin = host.admin().clone();
    reload_signal.handle_with(move || drop(admin.execute(Command::Reload { now: false }, "SIGHUP")))?;

    wait_for_stop(&host, &meter, &mut bots, &stop_signal, args.finish_round_s);
    meter.stop();
    // The bots leave first, because a server that stopped would count as having dropped them.
    let bot_failures = bots.stop(stop_signal.is_set());
    host.stop();
    if let Err(panicked) = host.wait() {
        // The panic has been printed. Resuming it gives the process the usual exit code of a panic.
        logs::flush();
        std::panic::resume_unwind(Box::new(panicked));
    }

    console::warn_all(&bot_failures);
    let mut figures = meter.figures(server_info);
    let timings = &figures.timings;
    console::log(format_args!(
        "stopped after {} ticks, p99 {:.2} ms, {} over budget",
        timings.ticks, timings.tick_ms.p99, timings.overruns
    ));
    if args.json {
        figures.note_emitters(settings.projectiles);
        figures.warnings = bot_failures;
        console::print_json(&figures)?;
    }
    Ok(CommandOutcome::Done)
}

/// Returns when `--seconds` have passed, the server has stopped by itself, or a signal says to stop.
///
/// With `finish_round`, the first signal only asks the server to stop when the round ends.
fn wait_for_stop(
    host: &Host,
    meter: &Meter,
    bots: &mut BotProcess,
    stop_signal: &StopSignal,
    finish_round: Option<Duration>,
) {
    let mut round_deadline = None;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        if meter.is_complete() || host.has_stopped() {
            return;
        }
        if round_deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            stop_signal.set();
        }
        if stop_signal.is_set() {
            let Some(limit) = finish_round else { return };
            if round_deadline.is_some() || !host.stop_after_round() {
                return;
            }
            stop_signal.clear();
            round_deadline = Some(Instant::now() + limit);
            tracing::info!(
                within_s = limit.as_secs_f64(),
                "stopping when the round ends, or at a second signal"
            );
        }
        if bots.has_exited() {
            console::warn_all(bots.stop(false));
        }
    }
}

/// Rewords the errors that name the library's options, so that they name flags instead.
fn name_the_flags(error: HostError) -> anyhow::Error {
    match error {
        HostError::KeyRequired(bind) => anyhow!(
            "other machines can reach {bind}, so it needs --key-file (`tickshot keygen` makes one), \
             or --insecure to let anyone join"
        ),
        HostError::PublicAddressRequired(bind) => {
            anyhow!(
                "tokens cannot name the wildcard {bind}: pass --public-address with the one that clients use"
            )
        }
        error => record_args::name_the_flag(error),
    }
}

impl Args {
    fn options(&self) -> Result<Options> {
        let mut options = Options::new(self.config()?);
        let args = self.clone();
        options.config_loader = Some(Box::new(move || Ok(args.config()?)));
        options.access = match &self.key_file {
            Some(file) => Access::Key(key_file::read(file)?),
            None if self.insecure => Access::Insecure,
            None => Access::Loopback,
        };
        options.local_bots = self.bots;
        options.http = self.http;
        options.token_service = self.token_service()?;
        options.admin_secret = self.admin_secret_file.as_deref().map(AdminSecret::read).transpose()?;
        options.admin_socket = match &self.admin_socket {
            // Windows has no admin socket, so only asking for one is an error there.
            None if cfg!(windows) => None,
            None => Some(AdminSocket::Discoverable(environment::socket_folders())),
            Some(path) if path.as_os_str() == "off" => None,
            Some(path) => Some(AdminSocket::At(path.clone())),
        };
        options.bans = Some(ban_location(self.bans.as_deref(), self.server.config.content.config.as_deref()));
        options.record = self.record_to();
        options.results.clone_from(&self.results);
        options.agones = self.agones()?;
        let has_secrets = self.key_file.is_some() || self.token_desk || self.admin_secret_file.is_some();
        options.profiler = Some(Arc::new(self.server.tracy_port()));
        options.open_profiler = self.server.opens_tracy(has_secrets);
        options.dropped_log_lines = logs::dropped_lines();
        Ok(options)
    }

    /// Loads the config as it now stands, and applies these flags.
    fn config(&self) -> Result<Config> {
        let mut config = self.server.config(self.bots, 0)?;
        let server = &mut config.settings.server;
        server.bind = self.bind.unwrap_or(server.bind);
        server.max_spectators = self.max_spectators.unwrap_or(server.max_spectators);
        server.spectator_delay_s = self.spectator_delay_s.unwrap_or(server.spectator_delay_s);
        if !self.public_address.is_empty() {
            server.set_public_addresses(self.public_address.clone());
        }
        Ok(config)
    }

    fn token_service(&self) -> Result<Option<TokenServiceOptions>> {
        if !self.token_desk {
            if matches!(Password::find(None), Ok(Some(_))) {
                console::warn("TICKSHOT_PASSWORD guards nothing without --token-desk");
            }
            return Ok(None);
        }
        let mut service = TokenServiceOptions::default();
        service.password = Password::find(self.password_file.as_deref())?;
        service.allows_spectators = self.spectator_tokens;
        service.requests_per_minute = self.tokens_per_minute;
        service.trusted_proxies.clone_from(&self.trusted_proxy);
        Ok(Some(service))
    }

    fn record_to(&self) -> Option<RecordTo> {
        if let Some(path) = self.record_dir.clone() {
            return Some(RecordTo::Folder { path, cap_bytes: u64::from(self.record_cap_mb) * 1_000_000 });
        }
        let path = self.server.record.record.clone()?;
        Some(RecordTo::File { path, overwrite: self.server.record.overwrite })
    }

    fn agones(&self) -> Result<Option<AgonesOptions>> {
        if !self.agones {
            return Ok(None);
        }
        let mut agones = AgonesOptions::default();
        agones.idle_timeout = self.agones_idle_s;
        if let Some(port) = std::env::var_os(AGONES_PORT_VARIABLE) {
            let port = port.to_string_lossy().parse();
            agones.sidecar_port = port.with_context(|| format!("{AGONES_PORT_VARIABLE}: is not a port"))?;
        }
        Ok(Some(agones))
    }
}

/// Bans are kept in the file that `--bans` names, or else beside the config, or else in the user's state folder.
fn ban_location(ban_file: Option<&Path>, config_file: Option<&Path>) -> BanLocation {
    if let Some(file) = ban_file {
        return BanLocation::at(file);
    }
    if let Some(config_file) = config_file {
        return BanLocation::beside(config_file);
    }
    // A working folder that has been deleted holds nothing to import.
    let working_folder = std::env::current_dir().unwrap_or_default();
    if let Some(state_folder) = environment::state_folder()
        && let Some(location) = BanLocation::in_state_folder(&state_folder, &working_folder)
    {
        return location;
    }
    console::warn(
        "this user has no state folder, so bans are kept in the working folder; pass --bans or set XDG_STATE_HOME",
    );
    BanLocation::in_working_folder()
}
