//! The options with which a server is started.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tickshot::assets::Config;
use tickshot::udp::TickReport;
use tickshot_profiling::ProfilerPort;

use crate::access::Access;
use crate::admin::{AdminSecret, AdminSocket};
use crate::agones::AgonesOptions;
use crate::bans::BanLocation;
use crate::error::HostError;
use crate::recording::RecordTo;
use crate::rotation::ConfigLoader;
use crate::token_service::TokenServiceOptions;

/// A function that is called on the tick's thread after every tick. It must not block or allocate.
pub type TickHook = Box<dyn FnMut(&TickReport<'_>) + Send>;

/// Everything that a [`Host`](crate::Host) needs. Start from [`Options::new`], and set fields.
///
/// By default the server listens only on its loopback UDP port, and writes no file.
#[derive(Default)]
#[non_exhaustive]
pub struct Options {
    /// The settings, maps and mods.
    pub config: Config,
    /// Supplies the config for the `reload` command. Without it, `reload` reads the maps and mods of `config` again.
    pub config_loader: Option<ConfigLoader>,
    /// Who may join.
    pub access: Access,
    /// The number of bots that the program itself connects, at
    /// [`BoundHost::local_address`](crate::BoundHost::local_address). Under Agones they do not count as players.
    pub local_bots: u16,
    /// The TCP address for `/status`, `/metrics` and `/healthz`. Port 0 is any free port.
    pub http: Option<SocketAddr>,
    /// Hands out connect tokens at `POST /token`. It needs `http`.
    pub token_service: Option<TokenServiceOptions>,
    /// Takes admin commands at `POST /admin` from clients that send this secret. It needs `http`.
    pub admin_secret: Option<AdminSecret>,
    /// Takes admin commands at a Unix socket, as `tickshot admin` sends them.
    pub admin_socket: Option<AdminSocket>,
    /// Where bans are saved. Without it, they last until the server stops.
    pub bans: Option<BanLocation>,
    /// Where matches are recorded.
    pub record: Option<RecordTo>,
    /// The file to which a line of JSON is appended for each round and match.
    pub results: Option<PathBuf>,
    /// Reports to an Agones sidecar, and takes the public address from it.
    pub agones: Option<AgonesOptions>,
    /// The port that the `tracy` command opens and closes. It is closed when the server stops.
    pub profiler: Option<Arc<dyn ProfilerPort>>,
    /// Opens `profiler` at the start. An attached profiler can read the process's memory, including its keys.
    pub open_profiler: bool,
    /// A count that the program's logger increments. It is served as `tickshot_log_lines_dropped_total`.
    pub dropped_log_lines: Arc<AtomicU64>,
    /// Observes every tick.
    pub on_tick: Option<TickHook>,
}

impl Options {
    /// Returns the default options for `config`.
    pub fn new(config: Config) -> Self {
        Self { config, ..Self::default() }
    }

    /// Refuses options that contradict each other.
    pub(crate) fn validate(&self) -> Result<(), HostError> {
        let problem = if self.token_service.is_some() && self.http.is_none() {
            "`token_service` needs `http`"
        } else if self.admin_secret.is_some() && self.http.is_none() {
            "`admin_secret` needs `http`"
        } else if self.token_service.is_some() && matches!(self.access, Access::Insecure) {
            "`token_service` cannot be used with `Access::Insecure`, under which anyone can mint a token"
        } else {
            return Ok(());
        };
        Err(HostError::Options(problem.into()))
    }
}
