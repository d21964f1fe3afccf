//! The two sources of connect tokens: minting them locally with the server's key, and fetching them
//! from its token service.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::SystemTime;

use tickshot::settings::ServerSettings;
use tickshot::udp::DEVELOPMENT_KEY;
use tickshot::{Key, PROTOCOL_ID, SPECTATOR_PROTOCOL_ID, Token, TokenTerms};
use tickshot_net::limits::MAX_TOKEN_ADDRESSES;

use crate::identity::client_id;
use crate::token_service::TokenServiceClient;
use crate::{Identity, JoinError, Password};

/// A source of connect tokens for one server. It either mints them or fetches them from a token
/// service.
#[derive(Clone, Debug)]
pub struct Entrance {
    issuer: TokenIssuer,
    is_for_spectator: bool,
}

#[derive(Clone, Debug)]
enum TokenIssuer {
    Mint { servers: Vec<SocketAddr>, key: Key, timeout_s: Option<i32> },
    Fetch(Box<TokenServiceClient>),
}

impl Entrance {
    /// Creates a token source for `server`, which takes one of two forms.
    ///
    /// - The `https://` or `http://` URL of a token service, which may require `password`. A URL
    ///   with no path means `/token`. Certificates are checked against the system's authorities, or
    ///   against those in the file that `SSL_CERT_FILE` names.
    /// - An address in a form that [`resolve`] accepts. Tokens are minted with `key`, or with the
    ///   development key if that is `None`.
    pub fn new(server: &str, key: Option<Key>, password: Option<Password>) -> Result<Self, JoinError> {
        let issuer = match (server.contains("://"), key) {
            (true, Some(_)) => return Err(JoinError::Url("goes with no key: the desk holds that")),
            (true, None) => TokenIssuer::Fetch(TokenServiceClient::new(server, password)?.into()),
            (false, key) => TokenIssuer::Mint {
                servers: resolve(server)?,
                key: key.unwrap_or(DEVELOPMENT_KEY),
                timeout_s: None,
            },
        };
        Ok(Self { issuer, is_for_spectator: false })
    }

    /// Makes the tokens admit a spectator instead of a player. A token service may refuse that, with
    /// [`JoinError::NoSpectators`].
    #[must_use]
    pub fn for_spectator(self) -> Self {
        Self { is_for_spectator: true, ..self }
    }

    /// Sets [`TokenTerms::timeout_s`] for tokens that are minted locally. A token service chooses
    /// its own timeout.
    #[must_use]
    pub fn with_timeout_s(mut self, seconds: i32) -> Self {
        if let TokenIssuer::Mint { timeout_s, .. } = &mut self.issuer {
            *timeout_s = Some(seconds);
        }
        self
    }

    /// A security warning to show the player before using this source, if there is one.
    pub fn warning(&self) -> Option<String> {
        match &self.issuer {
            TokenIssuer::Fetch(service) if service.endpoint.is_exposed() => Some(
                "over http://, others on the network can read the password and take this player's place"
                    .into(),
            ),
            _ => None,
        }
    }

    /// Makes every request of this source and its clones fail, including those that are under way.
    pub(crate) fn abort_requests(&self) {
        if let TokenIssuer::Fetch(service) = &self.issuer {
            service.endpoint.abort_requests();
        }
    }

    /// Returns a new token. Its client id is always the same for this identity. A request to a
    /// token service blocks for up to 10 s.
    pub fn token(&self, identity: &Identity) -> Result<Token, JoinError> {
        match &self.issuer {
            TokenIssuer::Fetch(service) => service.fetch(identity, self.is_for_spectator),
            TokenIssuer::Mint { servers, key, timeout_s } => {
                let protocol_id = if self.is_for_spectator { SPECTATOR_PROTOCOL_ID } else { PROTOCOL_ID };
                let mut terms = TokenTerms::new(protocol_id, client_id(&identity.secret_for("")), servers);
                terms.timeout_s = timeout_s.unwrap_or(terms.timeout_s);
                mint(&terms, key)
            }
        }
    }
}

/// Mints a token that is valid from now, by the system's clock.
pub fn mint(terms: &TokenTerms<'_>, key: &Key) -> Result<Token, JoinError> {
    if let Some(&address) = terms.servers.iter().find(|at| at.ip().is_unspecified() || at.port() == 0) {
        return Err(JoinError::Wildcard(address));
    }
    Ok(Token::mint(terms, key, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())?)
}

/// Resolves a host name or an IP address, with an optional port, into the addresses to try in
/// order. IPv4 comes first, because that is what a server binds by default. Without a port, the
/// server's default port is used.
pub fn resolve(server: &str) -> Result<Vec<SocketAddr>, JoinError> {
    let bare = server.trim_start_matches('[').trim_end_matches(']');
    let found = if bare.parse::<IpAddr>().is_ok() || !server.contains(':') {
        (bare, ServerSettings::default().bind.port()).to_socket_addrs()
    } else {
        server.to_socket_addrs()
    };
    let mut addresses: Vec<_> =
        found.map_err(|cause| JoinError::UnknownServer(server.into(), cause))?.collect();
    addresses.sort_by_key(SocketAddr::is_ipv6);
    addresses.dedup();
    addresses.truncate(MAX_TOKEN_ADDRESSES);
    Ok(addresses)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn address_with_no_port_takes_the_default() {
        let first = |server| resolve(server).unwrap()[0].to_string();
        let found = ["127.0.0.1", "::1", "[::1]", "[::1]:9", "localhost:9"].map(first);
        assert_eq!(found, ["127.0.0.1:27128", "[::1]:27128", "[::1]:27128", "[::1]:9", "127.0.0.1:9"]);
    }
}
