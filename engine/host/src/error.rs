//! The crate's error type.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use tickshot::StartError;
use tickshot::assets::LoadError;

/// Why a server could not start, or did not stop normally. Each message is one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The options contradict each other, or one of them has a value that cannot be used.
    #[error("{0}")]
    Options(String),
    /// The server has no key, and other machines can reach this address.
    #[error(
        "other machines can reach {0}, so it needs `Access::Key`, or `Access::Insecure` to let anyone join"
    )]
    KeyRequired(SocketAddr),
    /// The server has a key and binds this wildcard address, but has no public address for tokens to name.
    #[error("tokens cannot name the wildcard {0}: set `server.public_addresses` to the one that clients use")]
    PublicAddressRequired(SocketAddr),
    /// A map, a mod or a secret could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The game server refused its settings, or could not bind its port.
    #[error(transparent)]
    Server(#[from] StartError),
    /// The ban file could not be read.
    #[error("{0}")]
    Bans(String),
    /// The file to record to exists, and overwriting it was not allowed.
    #[error("{} already exists; record to another file, or set `overwrite`", .0.display())]
    RecordingExists(PathBuf),
    /// The file or folder to record to cannot be written.
    #[error("{0}")]
    Recording(String),
    /// The results file cannot be opened.
    #[error("{0}")]
    Results(String),
    /// The HTTP port could not be opened.
    #[error("{0}")]
    Http(String),
    /// An admin socket could not be opened, found or reached.
    #[error("{0}")]
    AdminSocket(String),
    /// The Agones sidecar gave no address in time.
    #[error("{0}")]
    Agones(String),
    /// The operating system refused something else, such as a thread.
    #[error("{0}")]
    System(String),
    /// The tick panicked, most likely in the game's rules. Recordings and bans have still been saved.
    #[error("the server panicked")]
    Panicked,
}

impl HostError {
    /// The error for a thread that could not be spawned.
    pub(crate) fn thread(error: io::Error) -> Self {
        Self::System(format!("cannot start a thread: {error}"))
    }
}

/// Returns `error` and its causes on one line, outermost first. A cause that its parent has already quoted is not
/// repeated.
pub fn describe_error(error: &(dyn Error + 'static)) -> String {
    let mut line = error.to_string();
    for cause in anyhow::Chain::new(error).skip(1) {
        let cause = cause.to_string();
        if !line.ends_with(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_is_named_once() {
        let error = anyhow::anyhow!("no such file").context("a.obj: no such file").context("loading the map");
        assert_eq!(describe_error(&*error), "loading the map: a.obj: no such file");
    }
}
