//! Runs a server in real time, with its socket, its network thread and its worker threads.

use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tickshot_net::Counters;
use tickshot_net::netcode::{ClientPool, Key, ServerConfig};
use tickshot_net::socket::{ServerSocket, SocketThread};
use tickshot_profiling::{PhaseClock, TickSample, enter_thread};
use tickshot_sim::bullets::Workers;
use tickshot_sim::content::Content;
use tickshot_sim::input::PlayerId;

use super::affinity;
use crate::assets::map::LoadedMap;
use crate::clock::TICK;
use crate::control::Control;
use crate::protocol::{PROTOCOL_ID, SPECTATOR_PROTOCOL_ID};
use crate::recording::Recorder;
use crate::server::admin::Reclaimer;
use crate::server::schedule::TickSchedule;
use crate::server::{NextMatch, PlayerStats, Server, ServerParams, ServerStats, StartError};
use crate::settings::{ServerSettings, Settings};

/// How long a stopping server keeps resending the reason to its clients.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// With no client connected and no bullet in flight, the tick thread sleeps this much longer, and then runs four ticks
/// together. Waking up is most of the cost of an empty server.
const IDLE_EXTRA_SLEEP: Duration = TICK.saturating_mul(3);

/// The results of one tick, which [`UdpServer::run`] passes to its callback.
#[non_exhaustive]
pub struct TickReport<'a> {
    /// The tick's timings.
    #[doc(hidden)]
    pub sample: TickSample,
    /// The server's statistics after the tick.
    pub stats: &'a ServerStats,
    /// The network layer's counts of packets and drops.
    #[doc(hidden)]
    pub traffic: &'a Counters,
    /// The number of ticks that have been skipped since the start, because the machine could not keep up.
    pub skipped_ticks: u64,
    server: &'a Server,
}

impl TickReport<'_> {
    /// The state of a player's connection and input buffer, if that player is playing.
    pub fn player_stats(&self, player: PlayerId) -> Option<PlayerStats> {
        self.server.player_stats(player)
    }
}

/// A server that is listening. Clients can connect at once, and are served while [`Self::run`] runs.
pub struct UdpServer {
    server: Server,
    control: Control,
    reclaimer: Reclaimer,
    network: SocketThread,
    pool: ThreadPool,
    pool_threads: Vec<JoinHandle<()>>,
    address: SocketAddr,
    epoch: Instant,
    spins: bool,
}

impl UdpServer {
    /// Binds the address in `settings`, and allocates all the memory that the match needs. The server admits clients
    /// whose tokens were minted with `key`. A public address with port 0 is given the bound port. A public address that
    /// the socket cannot serve is an error.
    pub fn bind(
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
        key: Key,
    ) -> Result<Self, StartError> {
        let mut resolved = settings.clone();
        resolved.server.resolve_public_addresses()?;
        resolved.validate()?;
        let socket = ServerSocket::bind(settings.server.bind).map_err(StartError::system)?;
        let address = socket.address();
        let mut public_addresses = resolved.server.public_addresses;
        if public_addresses.is_empty() {
            public_addresses.push(address);
        }
        for public in public_addresses.iter_mut().filter(|public| public.port() == 0) {
            public.set_port(address.port());
        }
        let max_clients = settings.server.max_players.into();
        let spectators = ClientPool {
            protocol_id: SPECTATOR_PROTOCOL_ID,
            max_clients: settings.server.max_spectators.into(),
        };
        let config = ServerConfig {
            protocol_id: PROTOCOL_ID,
            key,
            public_addresses,
            max_clients,
            second_pool: Some(spectators),
        };
        let epoch = Instant::now();
        let ((network, inbox), (pool, pool_threads)) =
            affinity::run_with_affinity_and_priority(&settings.server, || {
                let network = SocketThread::spawn(socket, config, epoch, TICK).map_err(StartError::system)?;
                Ok((network, start_pool(&settings.server)?))
            })?;
        let workers = if pool.current_num_threads() > 1 { Workers::pool() } else { Workers::serial() };
        let params = ServerParams::new(settings, workers);
        let first = NextMatch::new(params, settings, map, content)?;
        let (server, control_end, reclaimer) = Server::new(params, first, inbox);
        let control = Control::new(control_end);
        Ok(Self {
            server,
            control,
            reclaimer,
            network,
            pool,
            pool_threads,
            address,
            epoch,
            spins: settings.server.spin,
        })
    }

    /// A handle with which other threads manage the server while it runs.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Records the first match. `recorder` must have been made with the same settings, map and content.
    pub fn record(&mut self, recorder: Recorder) {
        self.server.record(Some(recorder));
    }

    /// The bound address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The number of threads that share each tick.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// The name of the SIMD instruction set that the bullet simulation uses on this machine, for logs and reports.
    pub fn simd(&self) -> &'static str {
        self.server.world().workers().simd.name()
    }

    /// Serves until `after_each` or a [`Control`] asks it to stop, and then disconnects every client. `after_each` is
    /// called on the tick thread after each tick, so it should neither block nor allocate.
    pub fn run(self, after_each: impl FnMut(&TickReport<'_>) -> ControlFlow<()> + Send) {
        let Self { server, reclaimer, network, pool, pool_threads, epoch, spins, .. } = self;
        pool.in_place_scope(|scope| {
            // The loop enters the pool once and stays there, so that its thread takes a share of every job.
            scope.spawn(|_| TickLoop::new(server, &network, epoch, spins).run(after_each));
            reclaimer.run();
        });
        // Rayon does not wait for its threads, and a game may unload this code as soon as the server has stopped.
        drop(pool);
        for thread in pool_threads {
            let _ = thread.join();
        }
    }
}

/// Starts the thread pool that runs each tick. Its default size follows this thread's affinity and the container's CPU
/// quota.
fn start_pool(settings: &ServerSettings) -> Result<(ThreadPool, Vec<JoinHandle<()>>), StartError> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if settings.threads > 0 { settings.threads.into() } else { cores };
    let name = |index: usize| format!("tick {index}");
    let mut handles = Vec::new();
    let pool = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|thread| {
        handles.push(std::thread::Builder::new().name(name(thread.index())).spawn(|| thread.run())?);
        Ok(())
    });
    let pool =
        pool.start_handler(move |index| enter_thread(&name(index))).build().map_err(StartError::system)?;
    if !settings.pin.is_empty() {
        let core_of = |thread_index: usize| settings.pin[thread_index % settings.pin.len()];
        for result in pool.broadcast(|thread| affinity::pin_to(&[core_of(thread.index())])) {
            result?;
        }
    }
    Ok((pool, handles))
}

/// Running totals of network activity. The difference between two of them is one tick's share.
#[derive(Clone, Copy, Default)]
struct NetworkTotals {
    cpu_time: Duration,
    packets_in: u64,
    packets_out: u64,
}

/// Waits for each deadline, runs the server's tick, and measures it.
struct TickLoop<'a> {
    server: Server,
    network: &'a SocketThread,
    epoch: Instant,
    /// Whether to busy-wait for each deadline instead of sleeping.
    spins: bool,
    schedule: TickSchedule,
    /// The totals at the end of the last tick.
    totals: NetworkTotals,
}

impl<'a> TickLoop<'a> {
    fn new(server: Server, network: &'a SocketThread, epoch: Instant, spins: bool) -> Self {
        let schedule = TickSchedule::new(epoch.elapsed() + TICK);
        network.align(schedule.deadline);
        Self { server, network, epoch, spins, schedule, totals: NetworkTotals::default() }
    }

    /// Runs ticks until the server is asked to stop, and then for long enough to notify its clients.
    fn run(mut self, mut after_each: impl FnMut(&TickReport<'_>) -> ControlFlow<()>) {
        loop {
            if self.tick(&mut after_each).is_break() || self.server.has_shut_down() {
                break;
            }
        }
        let stopped = self.epoch.elapsed();
        self.server.shut_down(stopped);
        while !self.server.is_empty() && self.epoch.elapsed() < stopped + SHUTDOWN_TIMEOUT {
            let _ = self.tick(|_| ControlFlow::Continue(()));
        }
    }

    fn tick(&mut self, after: impl FnOnce(&TickReport<'_>) -> ControlFlow<()>) -> ControlFlow<()> {
        let extra_sleep = if self.server.is_idle() { IDLE_EXTRA_SLEEP } else { Duration::ZERO };
        while let Some(remaining) = self.schedule.deadline.checked_sub(self.epoch.elapsed()) {
            if self.spins {
                // Yielding lets the network thread run if it shares this core.
                std::thread::yield_now();
            } else {
                std::thread::sleep(remaining + extra_sleep);
            }
        }
        let started = self.epoch.elapsed();
        let start_late = started.saturating_sub(self.schedule.deadline + extra_sleep);
        let mut phases = PhaseClock::default();
        self.server.tick(self.schedule.advance(started), started, self.network.transmitter(), &mut phases);
        let wall = self.epoch.elapsed() - started;
        self.server.report_tick_time(wall, started);

        let stats = self.server.stats();
        let traffic = self.server.counters();
        let totals = NetworkTotals {
            cpu_time: stats.network_time + self.network.cpu_time(),
            packets_in: traffic.received().packets,
            packets_out: traffic.sent().packets,
        };
        let before = std::mem::replace(&mut self.totals, totals);
        let sample = TickSample {
            wall,
            phases,
            net: totals.cpu_time.saturating_sub(before.cpu_time),
            start_late,
            bullets: stats.bullets,
            players: stats.players,
            packets_in: (totals.packets_in - before.packets_in) as usize,
            packets_out: (totals.packets_out - before.packets_out) as usize,
        };
        let skipped_ticks = self.schedule.skipped_ticks;
        after(&TickReport { sample, stats: &stats, traffic, skipped_ticks, server: &self.server })
    }
}
