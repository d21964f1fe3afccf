//! Admin commands: list players, kick, ban, announce, change the map, reload, profile and stop.
//!
//! A [`Command`] reaches a server in one of three ways: through [`Admin`] in the same process, over a Unix socket,
//! or over HTTP. All three run the same code. It runs outside the tick, and a command that fails changes nothing.

mod command;
mod handler;
mod http_route;
#[cfg_attr(not(unix), path = "no_socket.rs")]
mod socket;
mod socket_location;
mod socket_watchdog;
mod target;

pub use command::{
    Command, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, PlayerList, PlayerRow, Reply, SpectatorRow, Switch,
    TargetKind,
};
pub use handler::Admin;
pub use http_route::AdminSecret;
pub use socket::{find_socket, send_to_socket};
pub use socket_location::{AdminSocket, SocketFolders};
pub(crate) use socket_watchdog::{PendingSocket, SocketWatchdog};

pub use crate::bans::{Ban, Expiry};
