//! Hosts a tickshot server inside your own program.
//!
//! This crate adds what an operator needs to [`tickshot::udp::UdpServer`]: map rotation, bans, admin commands, a
//! token service, metrics, results, recordings and Agones. Fill in [`Options`], and pass them to [`Host::start_with`] with
//! your game's rules. The [`Host`] that comes back stops the server, runs admin commands and reads its status.
//!
//! ```no_run
//! use tickshot::assets::Config;
//! use tickshot_host::admin::Command;
//! use tickshot_host::{Host, Options};
//!
//! let mut options = Options::new(Config::load("tickshot.toml")?);
//! options.http = Some("127.0.0.1:9100".parse()?);
//! let host = Host::start(options)?;
//!
//! host.admin().execute(Command::Say { text: "Welcome".into() }, "main");
//! println!("{} players", host.status().overview.players.len());
//! host.stop();
//! host.wait()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate installs no allocator, logger or signal handler. It reads no environment variable and has no global
//! state, so one process can run several servers. It logs through [`tracing`], to whichever subscriber the program
//! has installed.

#![forbid(unsafe_code)]

mod access;
pub mod admin;
mod agones;
mod bans;
mod error;
mod host;
mod http;
mod match_log;
mod metrics;
mod options;
mod player_text;
mod playlist;
mod recording;
mod results;
mod rotation;
mod status;
mod supervisor;
mod token_service;

pub use access::Access;
pub use agones::AgonesOptions;
pub use bans::BanLocation;
pub use error::{HostError, describe_error};
pub use host::{BoundHost, Host, Status};
pub use metrics::TickTotals;
pub use options::{Options, TickHook};
pub use playlist::{Playlist, PlaylistEntry};
pub use recording::{RecordTo, RecordingFile, RecordingReport};
pub use rotation::ConfigLoader;
pub use tickshot_profiling::ProfilerPort;
pub use token_service::TokenServiceOptions;
