//! An HTTP client for requests that carry a secret.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::WithBody;
use ureq::{Agent, RequestBuilder};

use crate::{JoinError, Password};

/// A validated URL of one of a server's HTTP routes, with a client that can send secrets to it.
///
/// The client follows no redirects and uses no proxy, so a secret goes only where the user sent it. It checks
/// certificates against the system's authorities, or against those in the file that `SSL_CERT_FILE` names.
#[derive(Clone, Debug)]
pub struct HttpEndpoint {
    url: String,
    host_and_port: String,
    agent: Agent,
    is_exposed: bool,
}

/// The response to [`HttpEndpoint::post_json`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HttpResponse {
    /// The HTTP status code.
    pub status: u16,
    /// The whole body.
    pub body: Vec<u8>,
}

impl HttpEndpoint {
    /// Validates an `https://` or `http://` URL, which must have no credentials, query or fragment. A URL with
    /// no path gets `default_path`.
    pub fn new(url: &str, default_path: &str) -> Result<Self, JoinError> {
        if url.contains(['@', '?', '#']) {
            return Err(JoinError::Url("must hold no password or query: give the password apart"));
        }
        let uri: Uri = url.parse().map_err(|_| JoinError::Url("is not well formed"))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(JoinError::Url("must start with https:// or http://"));
        };
        let is_secure = scheme == "https";
        let host = authority.host().to_ascii_lowercase();
        let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let path = if uri.path() == "/" { default_path } else { uri.path() };
        let is_loopback = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let roots = if is_secure { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
        Ok(Self {
            url: format!("{scheme}://{authority}{path}"),
            host_and_port: format!("{host}:{port}"),
            agent: agent_trusting(roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect()),
            is_exposed: !is_secure && !is_loopback,
        })
    }

    /// The URL, including its path.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether requests cross a network unencrypted. That is the case for `http://` to any host but loopback.
    pub fn is_exposed(&self) -> bool {
        self.is_exposed
    }

    /// Posts `json` with `secret` as the bearer token, and waits up to `timeout` for the response.
    ///
    /// Any status code counts as a response. A body that exceeds `max_response_bytes` is an error.
    pub fn post_json(
        &self,
        json: &str,
        secret: &Password,
        timeout: Duration,
        max_response_bytes: u64,
    ) -> io::Result<HttpResponse> {
        let request =
            self.json_request(timeout).header("authorization", format!("Bearer {}", secret.reveal()));
        let mut response = request.send(json).map_err(explain)?;
        let body =
            response.body_mut().with_config().limit(max_response_bytes).read_to_vec().map_err(explain)?;
        Ok(HttpResponse { status: response.status().as_u16(), body })
    }

    /// The normalised `host:port`, by which an [`Identity`](crate::Identity) tells token services apart.
    pub(crate) fn host_and_port(&self) -> &str {
        &self.host_and_port
    }

    /// Makes every request of this endpoint and its clones fail, including those that are under way.
    pub(crate) fn abort_requests(&self) {
        self.agent.clone().shutdown();
    }

    /// Starts a POST request with a JSON body.
    pub(crate) fn json_request(&self, timeout: Duration) -> RequestBuilder<WithBody> {
        let request = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        request.content_type("application/json")
    }
}

/// Converts a request's error, and rewords it where the library's message is obscure.
pub(crate) fn explain(error: ureq::Error) -> io::Error {
    let error = error.into_io();
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType)) => {
            io::Error::new(error.kind(), "that port does not speak TLS; name its TLS proxy, or use http://")
        }
        _ => error,
    }
}

fn agent_trusting(roots: Vec<Certificate<'static>>) -> Agent {
    #[allow(
        deprecated,
        reason = "it has no post-quantum key exchange, but the other provider is a second library"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::Specific(roots.into()));
    let config = Agent::config_builder().tls_config(tls.build());
    config.proxy(None).max_redirects(0).http_status_as_error(false).no_delay(true).build().into()
}
