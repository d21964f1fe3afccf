//! The errors that can occur while getting a connect token.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tickshot::TokenError;
use tickshot::assets::LoadError;

/// Why a client could not get a connect token. Each message is a single line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// A key, password or identity could not be read or stored.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A token could not be minted.
    #[error(transparent)]
    Token(#[from] TokenError),
    /// The server's name could not be resolved.
    #[error("cannot find the server {0:?}: {1}")]
    UnknownServer(String, io::Error),
    /// The token would list a wildcard address or port 0.
    #[error("no client can connect to {0}: name the server by its own address and port")]
    Wildcard(SocketAddr),
    /// The thread of a [`PendingToken`](crate::PendingToken) could not do its work.
    #[error("the thread that joins failed: {0}")]
    Thread(io::Error),
    /// The URL is not usable. The message does not quote it, because it may contain a password.
    #[error("the server's URL {0}")]
    Url(&'static str),
    /// The token service did not respond, or its response was not a token.
    #[error("no token from {url}: {cause}")]
    #[non_exhaustive]
    NoDesk {
        /// The URL that was requested.
        url: String,
        /// What went wrong.
        cause: String,
    },
    /// The token service requires a password, and it was missing or wrong.
    #[error("the server wants its password, and was given none or a wrong one")]
    Password,
    /// The server has banned this client id or its address.
    #[error("the server has banned this player or address{}{reason}", if reason.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Banned {
        /// The operator's reason, which may be empty. Show it as plain text, not as markup.
        reason: String,
    },
    /// The token service does not hand out spectators' tokens.
    #[error("the server's token desk admits no spectators; it needs --spectator-tokens")]
    NoSpectators,
    /// This address has made too many requests, and may try again after this long.
    #[error("this address has asked for too many tokens; try again in {} s", .0.as_secs())]
    TooOften(Duration),
}
