//! The token service: `POST /token` hands out connect tokens, for a server that has no matchmaker. Flags and logs
//! call it the token desk.
//!
//! A client's id is derived from a secret that it sends, so only that client can get the same id again. Every request
//! counts against its address before anything else is checked, so a password cannot be guessed faster than the rate.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use tickshot::control::AddressRange;
use tickshot::{Key, PROTOCOL_ID, SPECTATOR_PROTOCOL_ID, TokenTerms};
use tickshot_join::{NO_SPECTATORS, Password, TokenRequest};
use tickshot_net::rate::{Rate, RateLimiterTable};

use crate::bans::Bans;
use crate::error::HostError;
use crate::http::{HttpRequest, HttpRoutes, Response};
use crate::metrics::{Metrics, TokenResult};

/// Addresses are hashed to this many rate limiters.
const LIMITERS: usize = 16_384;

/// The options of the token service. Start from `default`, and set fields.
///
/// The service speaks plain HTTP, so put it behind a TLS proxy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TokenServiceOptions {
    /// The password that clients must send. By default there is none.
    pub password: Option<Password>,
    /// The requests that one address may make in a minute, or all at once. The default is 30.
    pub requests_per_minute: u32,
    /// The proxies whose `X-Forwarded-For` header is trusted.
    pub trusted_proxies: Vec<AddressRange>,
    /// Whether a client may ask for a spectator's token. By default it may not.
    pub allows_spectators: bool,
}

impl TokenServiceOptions {
    /// The highest value of `requests_per_minute`. The lowest is 1.
    pub const MAX_REQUESTS_PER_MINUTE: u32 = 60_000;
}

impl Default for TokenServiceOptions {
    fn default() -> Self {
        Self {
            password: None,
            requests_per_minute: 30,
            trusted_proxies: Vec::new(),
            allows_spectators: false,
        }
    }
}

/// Decides who gets a token, and mints it.
pub struct TokenService {
    options: TokenServiceOptions,
    key: Key,
    /// The addresses that tokens name.
    servers: Vec<SocketAddr>,
    bans: Bans,
    metrics: Arc<Metrics>,
    limiters: Mutex<RateLimiterTable>,
    epoch: Instant,
    proxy_warning: Once,
}

impl TokenService {
    pub fn new(
        options: TokenServiceOptions,
        key: Key,
        servers: Vec<SocketAddr>,
        bans: Bans,
        metrics: Arc<Metrics>,
    ) -> Result<Self, HostError> {
        let per_minute = options.requests_per_minute;
        let max = TokenServiceOptions::MAX_REQUESTS_PER_MINUTE;
        if !(1..=max).contains(&per_minute) {
            return Err(HostError::Options(format!("`requests_per_minute` must be from 1 to {max}")));
        }
        let rate = Rate::every(Duration::from_secs(60) / per_minute, per_minute);
        Ok(Self {
            options,
            key,
            servers,
            bans,
            metrics,
            limiters: Mutex::new(RateLimiterTable::new(rate, LIMITERS)),
            epoch: Instant::now(),
            proxy_warning: Once::new(),
        })
    }

    /// Adds `/token`.
    pub fn add_route(self, routes: &mut HttpRoutes) {
        let servers: Vec<_> = self.servers.iter().map(SocketAddr::to_string).collect();
        tracing::info!(
            servers = servers.join(","),
            has_password = self.options.password.is_some(),
            "token desk open"
        );
        routes.post("/token", move |request| self.handle(request));
    }

    fn handle(&self, request: &HttpRequest) -> Response {
        let proxies = &self.options.trusted_proxies;
        if proxies.is_empty() && request.headers.contains_key("x-forwarded-for") {
            self.proxy_warning.call_once(|| {
                tracing::warn!(
                    "a request came by a proxy: without --trusted-proxy, all who do count as one address"
                );
            });
        }
        let address = client_address(request, proxies);
        match self.authorize(request, address) {
            Ok(terms) => {
                let client_id = terms.client_id;
                self.metrics.count_token_request(TokenResult::Issued);
                tracing::debug!(%client_id, %address, "token issued");
                match tickshot_join::mint(&terms, &self.key) {
                    Ok(token) => Response::bytes(token.to_bytes().into()),
                    Err(error) => Response::text(500, error),
                }
            }
            Err((result, response)) => {
                self.metrics.count_token_request(result);
                tracing::info!(%address, reason = result.name(), "token refused");
                response
            }
        }
    }

    /// Returns the terms of the client's token, or the reason for refusing it and the response to send.
    fn authorize(
        &self,
        request: &HttpRequest,
        address: IpAddr,
    ) -> Result<TokenTerms<'_>, (TokenResult, Response)> {
        let now = self.epoch.elapsed();
        let allowed =
            self.limiters.lock().unwrap_or_else(PoisonError::into_inner).for_host(address).acquire(now);
        if let Err(wait) = allowed {
            let response = Response::text(429, "too many requests");
            return Err((
                TokenResult::TooOften,
                response.with_header("retry-after", wait.as_secs_f64().ceil()),
            ));
        }
        let body: TokenRequest = request.json().map_err(|response| (TokenResult::Malformed, response))?;
        let Some(client_id) = body.client_id() else {
            return Err((
                TokenResult::Malformed,
                Response::text(400, "`secret` must be 64 hexadecimal digits"),
            ));
        };
        if let Some(password) = &self.options.password
            && !password.matches(&body.password.unwrap_or_default())
        {
            return Err((
                TokenResult::WrongPassword,
                Response::text(401, "the password is missing or wrong"),
            ));
        }
        if let Some(message) = self.bans.refusal_for(client_id, address) {
            return Err((TokenResult::Banned, Response::text(403, message)));
        }
        if body.spectator && !self.options.allows_spectators {
            return Err((TokenResult::NoSpectators, Response::text(403, NO_SPECTATORS)));
        }
        let protocol_id = if body.spectator { SPECTATOR_PROTOCOL_ID } else { PROTOCOL_ID };
        Ok(TokenTerms::new(protocol_id, client_id, &self.servers))
    }
}

/// Returns the address of the client. Each proxy appends its own caller to `X-Forwarded-For`, so the header is read
/// backward for as long as the proxy that wrote the entry is trusted.
fn client_address(request: &HttpRequest, proxies: &[AddressRange]) -> IpAddr {
    let lines = request.headers.get_all("x-forwarded-for").iter().rev();
    // The lines are split as bytes, so that invalid text from a client cannot hide the entry that a proxy appends.
    let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut callers = hops.map_while(|hop| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
    });
    let mut address = request.peer.ip().to_canonical();
    while proxies.iter().any(|proxy| proxy.contains(address))
        && let Some(caller) = callers.next()
    {
        address = caller.to_canonical();
    }
    address
}

#[cfg(test)]
mod tests {
    use hyper::header::{HeaderName, HeaderValue};

    use super::*;

    fn client_of(peer: &str, forwarded: &[&str]) -> String {
        let line = |line: &&str| {
            (HeaderName::from_static("x-forwarded-for"), HeaderValue::from_bytes(line.as_bytes()).unwrap())
        };
        let peer = SocketAddr::new(peer.parse().unwrap(), 1);
        let headers = forwarded.iter().map(line).collect();
        let proxies = ["10.0.0.0/8", "::1"].map(|range| range.parse().unwrap());
        client_address(&HttpRequest { peer, body: Vec::new(), headers }, &proxies).to_string()
    }

    #[test]
    fn forwarded_address_is_trusted_only_as_far_as_trusted_proxies_wrote_it() {
        assert_eq!(client_of("192.0.2.1", &["192.0.2.2"]), "192.0.2.1");
        assert_eq!(client_of("10.0.0.1", &[]), "10.0.0.1");
        assert_eq!(client_of("10.0.0.1", &["192.0.2.9, 192.0.2.2"]), "192.0.2.2");
        assert_eq!(client_of("::1", &["192.0.2.9", "192.0.2.2:77, 10.0.0.2"]), "192.0.2.2");
        assert_eq!(client_of("::ffff:10.0.0.1", &["é, ::ffff:192.0.2.2"]), "192.0.2.2");
        assert_eq!(client_of("10.0.0.1", &["192.0.2.9, unknown"]), "10.0.0.1");
    }
}
