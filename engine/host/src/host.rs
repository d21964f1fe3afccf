//! Starts a server and its services, and provides the handle that controls them.
//!
//! Starting has two steps. Binding loads the maps and opens the ports, and it is where almost every error occurs.
//! Starting then spawns the threads. Nothing is logged until the second step, except a wait for Agones, so a program
//! that fails to start can report just its error.

use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tickshot::Key;
use tickshot::control::{Control, Overview, When};
use tickshot::rules::{Rulebook, Rules};
use tickshot::settings::Settings;
use tickshot::udp::UdpServer;
use tickshot_profiling::ProfilerPort;

use crate::access::{self, Access};
use crate::admin::{Admin, AdminSecret, PendingSocket};
use crate::agones::Sidecar;
use crate::bans::Bans;
use crate::error::HostError;
use crate::http::{HttpRoutes, Listener, Port};
use crate::metrics::{Metrics, TickTotals};
use crate::options::{Options, TickHook};
use crate::playlist::Playlist;
use crate::recording::Recordings;
use crate::results::ResultsFile;
use crate::rotation::{ConfigLoader, Rotation};
use crate::status;
use crate::supervisor::Supervisor;
use crate::token_service::TokenService;

/// A running server. Dropping it stops the server and waits for it.
pub struct Host {
    address: SocketAddr,
    http_address: Option<SocketAddr>,
    control: Control,
    admin: Admin,
    metrics: Arc<Metrics>,
    stop_requested: Arc<AtomicBool>,
    /// This is `None` once the thread has been joined.
    supervisor: Option<JoinHandle<Result<(), HostError>>>,
}

/// The state of a server as of its last tick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The map, the round and the players.
    pub overview: Overview,
    /// Whether a tick has run in the last 2 s. `/healthz` reports the same.
    pub is_ticking: bool,
    /// The ticks so far, and the time that they took.
    pub totals: TickTotals,
}

impl Host {
    /// Starts a server that plays the rules in `options.config`, which are a built-in mode by default.
    pub fn start(options: Options) -> Result<Self, HostError> {
        BoundHost::bind(options)?.start()
    }

    /// Starts a server that plays `rules`. Every match starts from a copy of them, including after a reload.
    pub fn start_with(mut options: Options, rules: impl Rules) -> Result<Self, HostError> {
        options.config.settings.rules.own = Some(Rulebook::new(rules));
        Self::start(options)
    }

    /// The UDP address that the server is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The TCP address that HTTP is served on, if [`Options::http`] was set.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.http_address
    }

    /// Runs admin commands. Clone it to send them from other threads.
    pub fn admin(&self) -> &Admin {
        &self.admin
    }

    /// Returns the server's state as of its last tick.
    pub fn status(&self) -> Status {
        Status {
            overview: self.control.overview(),
            is_ticking: self.metrics.is_ticking(),
            totals: self.metrics.totals(),
        }
    }

    /// Asks the server to stop after its next tick, and returns at once. Clients are told why they are disconnected.
    pub fn stop(&self) {
        self.stop_requested.store(true, Relaxed);
    }

    /// Asks the server to stop when the round ends, or as soon as nobody is playing.
    ///
    /// Returns `false`, and changes nothing, if rounds have no end under the current settings or if the server
    /// cannot take the request.
    pub fn stop_after_round(&self) -> bool {
        self.admin.rounds_can_end() && self.control.stop(When::RoundEnd).is_ok()
    }

    /// Whether the server has stopped, so that [`Self::wait`] will not block.
    pub fn has_stopped(&self) -> bool {
        self.supervisor.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Blocks until the server has stopped, saved its bans, results and recordings, and closed its ports.
    ///
    /// A server is stopped by [`Self::stop`], by the `stop` command, or by being left empty under Agones.
    pub fn wait(mut self) -> Result<(), HostError> {
        self.join()
    }

    fn join(&mut self) -> Result<(), HostError> {
        match self.supervisor.take() {
            Some(supervisor) => supervisor.join().unwrap_or(Err(HostError::Panicked)),
            None => Ok(()),
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop();
        // The panic hook has already reported a panic, and there is nobody left to return it to.
        let _ = self.join();
    }
}

/// A server that has loaded its maps and bound its ports, but has not started to tick.
///
/// Use it instead of [`Host::start`] to act between the two steps, for example to install signal handlers or to
/// launch bots.
pub struct BoundHost {
    server: UdpServer,
    key: Key,
    is_insecure: bool,
    local_bots: u16,
    /// The first match's settings, with their public addresses resolved.
    settings: Settings,
    playlist: Playlist,
    config_loader: ConfigLoader,
    bans: Bans,
    recordings: Recordings,
    results: Option<ResultsFile>,
    metrics: Arc<Metrics>,
    http_port: Option<Port>,
    token_service: Option<TokenService>,
    admin_secret: Option<AdminSecret>,
    admin_socket: Option<PendingSocket>,
    sidecar: Option<Sidecar>,
    profiler: Option<Arc<dyn ProfilerPort>>,
    open_profiler: bool,
    on_tick: Option<TickHook>,
}

impl BoundHost {
    /// Loads every map and the bans, and binds the ports. Under Agones it waits up to 60 s for the public address.
    pub fn bind(options: Options) -> Result<Self, HostError> {
        options.validate()?;
        let access = match options.access {
            Access::Loopback if options.token_service.is_some() => {
                Access::Key(Key::generate().map_err(|error| HostError::System(error.to_string()))?)
            }
            access => access,
        };
        let key = access.key();

        let mut settings = options.config.settings.clone();
        access::resolve_public_addresses(&mut settings.server)?;
        let http_port = options.http.map(Port::bind).transpose()?;
        let sidecar = options.agones.map(Sidecar::new);
        if let Some(sidecar) = &sidecar {
            let addresses = sidecar.wait_for_public_addresses(&settings.server)?;
            settings.server.public_addresses.extend(addresses);
        }
        // The token service names only these, and not the loopback address that is added for local bots.
        let token_addresses = settings.server.public_addresses.clone();
        access::apply(&access, &mut settings.server, options.local_bots > 0)?;

        let bans = Bans::load(options.bans)?;
        let playlist = Playlist::load(&options.config)?;
        let metrics = Arc::new(Metrics::new(settings.server.max_players, options.dropped_log_lines));
        let recordings = Recordings::new(options.record, metrics.clone())?;
        let admin_socket = options.admin_socket.map(PendingSocket::new).transpose()?;
        let first = playlist.first().loaded();
        let server = UdpServer::bind(&settings, &first.map, &first.content, key.clone())?;

        let token_service = match options.token_service {
            Some(service) => {
                let addresses = access::complete_addresses(token_addresses, server.address());
                Some(TokenService::new(service, key.clone(), addresses, bans.clone(), metrics.clone())?)
            }
            None => None,
        };
        let results = options.results.map(ResultsFile::open).transpose()?;
        let config = options.config;
        Ok(Self {
            server,
            key,
            is_insecure: matches!(access, Access::Insecure),
            local_bots: options.local_bots,
            settings,
            playlist,
            config_loader: options.config_loader.unwrap_or_else(|| Box::new(move || Ok(config.clone()))),
            bans,
            recordings,
            results,
            metrics,
            http_port,
            token_service,
            admin_secret: options.admin_secret,
            admin_socket,
            sidecar,
            profiler: options.profiler,
            open_profiler: options.open_profiler,
            on_tick: options.on_tick,
        })
    }

    /// The game server, for its address and its number of threads.
    pub fn server(&self) -> &UdpServer {
        &self.server
    }

    /// The address at which a client on this machine reaches the server. If the server has public addresses, tokens
    /// may name this one only when [`Options::local_bots`] is above 0.
    pub fn local_address(&self) -> SocketAddr {
        access::local_address(self.server.address())
    }

    /// The key with which connect tokens for this server are minted.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Starts recording, ticking and every service.
    pub fn start(mut self) -> Result<Host, HostError> {
        let address = self.server.address();
        let control = self.server.control();
        let (recorder, first_recording) =
            self.recordings.start_first_match(&self.settings, self.playlist.first().loaded())?;
        if let Some(recorder) = recorder {
            self.server.record(recorder);
        }
        self.open_profiler();
        self.log_start();
        self.bans.start_enforcing(&control);

        let rotation =
            Rotation::new(control.clone(), self.playlist, self.recordings.clone(), self.config_loader);
        let admin = Admin::new(control.clone(), self.bans, self.recordings, rotation, self.profiler);
        let admin_socket = self.admin_socket.map(|socket| socket.serve(address, admin.clone()));

        let mut routes = HttpRoutes::default();
        self.metrics.add_routes(&mut routes);
        status::add_route(&mut routes, control.clone());
        if let Some(secret) = self.admin_secret {
            admin.add_route(&mut routes, secret);
        }
        if let Some(service) = self.token_service {
            service.add_route(&mut routes);
        }
        let http = self.http_port.map(|port| port.serve(routes)).transpose()?;
        let http_address = http.as_ref().map(Listener::address);
        if let Some(address) = http_address {
            tracing::info!("HTTP on {address}");
        }
        let agones = match self.sidecar {
            Some(sidecar) => {
                Some(sidecar.start_reporting(control.clone(), self.metrics.clone(), self.local_bots)?)
            }
            None => None,
        };

        let supervisor = Supervisor {
            control: control.clone(),
            metrics: self.metrics.clone(),
            admin: admin.clone(),
            first_recording,
            results: self.results.map(|file| file.start(control.clone())).transpose()?,
            admin_socket,
            http,
            agones,
        };
        let stop_requested = Arc::<AtomicBool>::default();
        let serve = tick_loop(self.server, self.metrics.clone(), self.on_tick, stop_requested.clone());
        let supervisor =
            spawn_threads(serve, supervisor).inspect_err(|_| stop_requested.store(true, Relaxed))?;
        Ok(Host {
            address,
            http_address,
            control,
            admin,
            metrics: self.metrics,
            stop_requested,
            supervisor: Some(supervisor),
        })
    }

    fn open_profiler(&self) {
        if self.open_profiler
            && let Some(profiler) = &self.profiler
            && let Err(error) = profiler.open()
        {
            tracing::warn!("{error}; serving without it");
        }
    }

    fn log_start(&self) {
        let profiler_address = self.profiler.as_ref().and_then(|profiler| profiler.address());
        tracing::info!(
            "listening on {}, map {}, up to {} players, {} threads, {}, Tracy {}",
            self.server.address(),
            self.playlist.first().loaded().map.name,
            self.settings.server.max_players,
            self.server.threads(),
            self.server.simd(),
            profiler_address.map_or("off".into(), |address| format!("on {address}")),
        );
        if self.is_insecure {
            tracing::warn!("the key is public: anyone who reaches this server can join, under any client id");
        }
        for warning in self.playlist.warnings() {
            tracing::warn!("{warning}");
        }
    }
}

/// Returns the body of the server's thread.
fn tick_loop(
    server: UdpServer,
    metrics: Arc<Metrics>,
    mut on_tick: Option<TickHook>,
    stop_requested: Arc<AtomicBool>,
) -> impl FnOnce() + Send {
    move || {
        server.run(|report| {
            metrics.record_tick(report);
            if let Some(on_tick) = &mut on_tick {
                on_tick(report);
            }
            if stop_requested.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
}

/// Spawns the server's thread and the supervisor's, and returns the supervisor's.
fn spawn_threads(
    serve: impl FnOnce() + Send + 'static,
    supervisor: Supervisor,
) -> Result<JoinHandle<Result<(), HostError>>, HostError> {
    // Nothing is sent on this channel. It disconnects when the server's thread ends, even by a panic.
    let (running, is_running) = mpsc::channel();
    let server_thread = thread::Builder::new().name("server".into()).spawn(move || {
        let _running = running;
        serve();
    });
    let server_thread = server_thread.map_err(HostError::thread)?;
    thread::Builder::new()
        .name("supervisor".into())
        .spawn(move || supervisor.run(server_thread, &is_running))
        .map_err(HostError::thread)
}
