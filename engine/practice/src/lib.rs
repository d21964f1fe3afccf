//! A practice match: the real server in a game's own process, with bots that join it.
//!
//! The server listens on a loopback port and has a new key, so nobody else can join.
//!
//! ```no_run
//! use tickshot::assets::Config;
//! use tickshot::udp::UdpClient;
//! use tickshot_practice::{PracticeOptions, PracticeServer};
//!
//! let mut options = PracticeOptions::default();
//! options.bots = 7;
//! let server = PracticeServer::start(&Config::default(), None, &options)?;
//! let client = UdpClient::new(server.token()?, server.map(), Default::default());
//! # Ok::<(), tickshot_practice::PracticeError>(())
//! ```

#![forbid(unsafe_code)]

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use tickshot::assets::map::{LoadedMap, MapSettings};
use tickshot::assets::{Config, LoadError, Loaded};
use tickshot::control::Control;
use tickshot::recording::{Progress, Recorder};
use tickshot::settings::{MAX_PLAYERS, Mode, REPRODUCIBLE_SEED, Settings};
use tickshot::udp::UdpServer;
use tickshot::{Invalid, Key, StartError, Token};
use tickshot_bots::{Lag, Swarm};
use tickshot_join::{Entrance, Identity, JoinError};

/// The server cannot disappear, so the timeout is long enough for a slow machine to load a large level.
const TIMEOUT_S: i32 = 60;
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a stopping server waits for its recording to reach the disk.
const RECORDING_TIMEOUT: Duration = Duration::from_secs(10);

/// The bots and the recording of a practice match. Its config gives everything else.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PracticeOptions {
    /// The number of bots, up to 253. The default is none.
    pub bots: u16,
    /// How quick and accurate the bots are, from 0 to 1. The default is 0.4.
    pub skill: f32,
    /// The file to record the match to.
    pub record: Option<PathBuf>,
    /// Whether that file may already exist.
    pub overwrite: bool,
    /// Whether [`PracticeServer::token`] admits a spectator, who watches the bots with no delay.
    pub spectate: bool,
}

impl Default for PracticeOptions {
    fn default() -> Self {
        Self { bots: 0, skill: 0.4, record: None, overwrite: false, spectate: false }
    }
}

/// Why a practice match could not start, or could not finish its recording. Each message is a single line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PracticeError {
    /// An option is out of its range.
    #[error(transparent)]
    Options(#[from] Invalid),
    /// The map, a mod or a character could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The server could not start.
    #[error(transparent)]
    Start(#[from] StartError),
    /// A key or a token could not be made.
    #[error(transparent)]
    Token(#[from] JoinError),
    /// The recording could not be created, or ended early.
    #[error("cannot record to {}: {}", .0.display(), .1)]
    Recording(PathBuf, io::Error),
    /// A thread could not be started.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

/// A running practice match. Dropping it ends the match, and waits for its threads and its recording.
///
/// Drop the client first. Otherwise the server spends half a second trying to tell it that the match is over.
pub struct PracticeServer {
    loaded: Loaded,
    address: SocketAddr,
    control: Control,
    entrance: Entrance,
    player: Identity,
    /// This comes before `server`, so that the bots leave before the server stops.
    bots: Option<StoppableThread>,
    server: StoppableThread,
    /// This comes after `server`, which closes the recording when it stops.
    recording: Option<Recording>,
}

impl PracticeServer {
    /// Loads the map and the mods, which may take seconds, and starts the server and the bots.
    ///
    /// `map_bytes` are a `.glb`, `.gltf` or `.obj` file to play in place of the config's. If there is no map at all,
    /// `defuse` is played on the built-in depot. Of a rotation, only the first map is played. The config's address,
    /// threads and number of players are not used.
    pub fn start(
        config: &Config,
        map_bytes: Option<&[u8]>,
        options: &PracticeOptions,
    ) -> Result<Self, PracticeError> {
        Invalid::check("bots", usize::from(options.bots), 0..=MAX_PLAYERS - 1)?;
        Invalid::check("skill", options.skill, 0.0..=1.0)?;
        let loaded = load(config, map_bytes)?;
        let settings = local_settings(&config.settings, options);
        let key = Key::generate().map_err(JoinError::from)?;
        let mut server = UdpServer::bind(&settings, &loaded.map, &loaded.content, key.clone())?;
        let address = server.address();
        let control = server.control();
        let entrance = Entrance::new(&address.to_string(), Some(key), None)?.with_timeout_s(TIMEOUT_S);
        let player = Identity::generate()?;
        let mut swarm = Swarm::fair(settings.server.fixed_seed().unwrap_or(REPRODUCIBLE_SEED), options.skill);
        for _ in 0..options.bots {
            swarm.add(entrance.token(&Identity::generate()?)?, &loaded.map, Lag::default());
        }

        let entrance = if options.spectate { entrance.for_spectator() } else { entrance };

        let mut recording = None;
        if let Some(path) = &options.record {
            let (recorder, created) = Recording::create(path, options.overwrite, &settings, &loaded)?;
            server.record(recorder);
            recording = Some(created);
        }
        let server = StoppableThread::spawn("server", move |stop| {
            server
                .run(|_| if stop.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
        })?;
        let mut bots = None;
        if options.bots > 0 {
            bots = Some(StoppableThread::spawn("bots", move |stop| {
                while !stop.load(Relaxed) {
                    swarm.run(STOP_POLL_INTERVAL);
                }
            })?);
        }
        Ok(Self { loaded, address, control, entrance, player, bots, server, recording })
    }

    /// Mints a token for the match's one human player, who keeps their slot if they join again.
    pub fn token(&self) -> Result<Token, PracticeError> {
        Ok(self.entrance.token(&self.player)?)
    }

    /// The map, which the client needs too.
    pub fn map(&self) -> &LoadedMap {
        &self.loaded.map
    }

    /// Warnings about the map and the mods. Each is one line.
    pub fn warnings(&self) -> &[String] {
        &self.loaded.warnings
    }

    /// The loopback address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Manages the server while it runs.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Whether the server is running. It stops if [`Self::control`] asks it to, or if the rules panic.
    pub fn is_running(&self) -> bool {
        self.server.handle.as_ref().is_some_and(|handle| !handle.is_finished())
    }

    /// Ends the match as dropping it does, and reports whether the whole recording was written.
    pub fn stop(self) -> Result<(), PracticeError> {
        drop(self.bots);
        drop(self.server);
        self.recording.as_ref().map_or(Ok(()), Recording::finish)
    }
}

fn load(config: &Config, map_bytes: Option<&[u8]>) -> Result<Loaded, LoadError> {
    let rules = &config.settings.rules;
    match map_bytes {
        Some(bytes) => config.prepare_with_map(bytes),
        // The village has no bomb sites.
        None if config.map.file.is_none() && rules.mode == Mode::Defuse && rules.own.is_none() => {
            let mut config = config.clone();
            config.map.file = Some(MapSettings::DEPOT.into());
            config.prepare()
        }
        None => config.prepare(),
    }
}

fn local_settings(settings: &Settings, options: &PracticeOptions) -> Settings {
    let mut settings = settings.clone();
    let server = &mut settings.server;
    server.bind = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    server.set_public_addresses([]);
    // The scheduling that a config may ask for on a dedicated machine would starve the game.
    server.threads = 1;
    server.pin = Vec::new();
    server.spin = false;
    server.priority = false;
    server.max_players = options.bots + 1;
    server.max_spectators = options.spectate.into();
    server.spectator_delay_s = Default::default();
    server.max_ping_ms = 0;
    settings
}

/// A thread that is told to stop, and is waited for, when this is dropped.
struct StoppableThread {
    stop: Arc<AtomicBool>,
    handle: Option<JoinHandle<()>>,
}

impl StoppableThread {
    fn spawn(name: &str, run: impl FnOnce(&AtomicBool) + Send + 'static) -> Result<Self, PracticeError> {
        let stop = Arc::new(AtomicBool::new(false));
        let shared = stop.clone();
        let handle = Builder::new().name(name.into()).spawn(move || run(&shared));
        Ok(Self { stop, handle: Some(handle.map_err(PracticeError::Thread)?) })
    }
}

impl Drop for StoppableThread {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        if let Some(handle) = self.handle.take() {
            let _ = handle.join();
        }
    }
}

/// A file that is being recorded. Dropping this waits until it is closed.
struct Recording {
    path: PathBuf,
    progress: Progress,
}

impl Recording {
    fn create(
        path: &Path,
        overwrite: bool,
        settings: &Settings,
        loaded: &Loaded,
    ) -> Result<(Recorder, Self), PracticeError> {
        match Recorder::create(path, overwrite, settings, &loaded.map, &loaded.content) {
            Ok((recorder, progress)) => Ok((recorder, Self { path: path.into(), progress })),
            Err(error) => Err(PracticeError::Recording(path.into(), error)),
        }
    }

    fn finish(&self) -> Result<(), PracticeError> {
        let fault = if self.progress.wait(RECORDING_TIMEOUT) {
            self.progress.take_fault()
        } else {
            Some(io::Error::new(io::ErrorKind::TimedOut, "the disk is slow, and the end may be lost"))
        };
        fault.map_or(Ok(()), |error| Err(PracticeError::Recording(self.path.clone(), error)))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.progress.wait(RECORDING_TIMEOUT);
    }
}
