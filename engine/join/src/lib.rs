//! Gets a client its connect token, either by minting it with the server's key or by fetching it
//! from the server's token service (the "token desk").
//!
//! This is a separate crate so that a game with its own matchmaker does not link HTTP or TLS.
//!
//! ```no_run
//! use tickshot_join::{Entrance, Identity, Password};
//!
//! let entrance = Entrance::new("https://play.example.com/token", None, Password::find(None)?)?;
//! let token = entrance.token(&Identity::load_or_create("player.identity")?)?;
//! # Ok::<(), tickshot_join::JoinError>(())
//! ```
//!
//! That call blocks. A game uses [`PendingToken`], which does the same on a background thread.
//!
//! The crate also has what the server's side needs to agree with the client: [`TokenRequest`], the
//! key file format and [`Password::matches`].
//!
//! No error message quotes a key, a password or a token.

#![forbid(unsafe_code)]

mod error;
mod http;
mod identity;
mod key_file;
mod number;
mod password;
mod pending_token;
mod token_service;
mod token_source;

pub use error::JoinError;
pub use http::{HttpEndpoint, HttpResponse};
pub use identity::Identity;
pub use key_file::{key_from_text, key_to_text, read_key, write_private};
pub use number::parse_in_range;
pub use password::Password;
pub use pending_token::{JoinOptions, PendingToken};
pub use token_service::{NO_SPECTATORS, TokenRequest};
pub use token_source::{Entrance, mint, resolve};
