//! The client side of a token service. It sends one POST request, and the response is a connect
//! token.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickshot::{SPECTATOR_PROTOCOL_ID, Token};
use tickshot_net::limits::TOKEN_BYTES;

use crate::http::{HttpEndpoint, explain};
use crate::identity::client_id;
use crate::key_file::{key_from_text, key_to_text};
use crate::{Identity, JoinError, Password};

const TIMEOUT: Duration = Duration::from_secs(10);
/// A longer `Retry-After` from the service is cut to this many seconds.
const MAX_WAIT_S: u64 = 60;
const MAX_REFUSAL_BYTES: u64 = 256;

/// The body of the 403 response with which a token service refuses to admit a spectator.
pub const NO_SPECTATORS: &str = "no spectators";

/// The JSON body of a request to a token service. A service parses it to learn who is asking for a
/// token.
#[derive(Serialize, Deserialize)]
pub struct TokenRequest {
    secret: String,
    /// The server's password, if the client has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// Whether the client asks for a spectator's token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spectator: bool,
}

impl TokenRequest {
    /// The client id that the request's secret proves, or `None` if the secret is not 32 bytes.
    pub fn client_id(&self) -> Option<u64> {
        key_from_text(&self.secret).as_ref().map(client_id)
    }
}

/// Fetches tokens from one token service.
#[derive(Clone, Debug)]
pub(crate) struct TokenServiceClient {
    pub endpoint: HttpEndpoint,
    password: Option<Password>,
}

impl TokenServiceClient {
    pub fn new(url: &str, password: Option<Password>) -> Result<Self, JoinError> {
        Ok(Self { endpoint: HttpEndpoint::new(url, "/token")?, password })
    }

    pub fn fetch(&self, identity: &Identity, spectator: bool) -> Result<Token, JoinError> {
        let token_request = TokenRequest {
            secret: key_to_text(&identity.secret_for(self.endpoint.host_and_port())),
            password: self.password.as_ref().map(|password| password.reveal().into()),
            spectator,
        };
        let body = serde_json::to_vec(&token_request).map_err(|error| self.failure(error))?;
        let request = self.endpoint.json_request(TIMEOUT);
        let mut response = request.send(&body).map_err(|error| self.failure(explain(error)))?;
        match response.status().as_u16() {
            200 => {
                let body = response.body_mut().with_config().limit(2 * TOKEN_BYTES as u64).read_to_vec();
                let token = Token::from_bytes(&body.map_err(|error| self.failure(error))?)
                    .map_err(|error| self.failure(error))?;
                // A service that ignores the field must not put someone who came to watch into the match.
                if spectator && token.protocol_id() != SPECTATOR_PROTOCOL_ID {
                    return Err(JoinError::NoSpectators);
                }
                Ok(token)
            }
            401 => Err(JoinError::Password),
            403 => {
                let body = response.body_mut().with_config().limit(MAX_REFUSAL_BYTES).read_to_string();
                // A proxy may also answer 403, so only the service's own body counts as a ban.
                let not_a_ban = || self.failure("the answer was 403 Forbidden");
                Err(body.ok().as_deref().and_then(parse_refusal).unwrap_or_else(not_a_ban))
            }
            429 => {
                let wait =
                    response.headers().get("retry-after").and_then(|wait| wait.to_str().ok()?.parse().ok());
                Err(JoinError::TooOften(Duration::from_secs(wait.unwrap_or(MAX_WAIT_S).clamp(1, MAX_WAIT_S))))
            }
            404 => Err(self.failure("there is no token desk there; its server needs --token-desk")),
            _ => Err(self.failure(format_args!("the answer was {}", response.status()))),
        }
    }

    fn failure(&self, cause: impl ToString) -> JoinError {
        JoinError::NoDesk { url: self.endpoint.url().into(), cause: cause.to_string() }
    }
}

/// Parses the body of a refusal, which is [`NO_SPECTATORS`], `banned` or `banned: REASON`.
fn parse_refusal(body: &str) -> Option<JoinError> {
    if body.trim() == NO_SPECTATORS {
        return Some(JoinError::NoSpectators);
    }
    let reason = body.strip_prefix("banned")?.trim_start_matches(':').trim();
    Some(JoinError::Banned { reason: reason.replace(char::is_control, "") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_is_completed_and_plain_http_beyond_loopback_is_exposed() {
        for (given, url, name, is_exposed) in [
            ("http://Example.com", "http://Example.com/token", "example.com:80", true),
            ("https://example.com/eu/1", "https://example.com/eu/1", "example.com:443", false),
            ("http://[::1]:9/", "http://[::1]:9/token", "[::1]:9", false),
        ] {
            let endpoint = TokenServiceClient::new(given, None).unwrap().endpoint;
            assert_eq!(
                (endpoint.url(), endpoint.host_and_port(), endpoint.is_exposed()),
                (url, name, is_exposed)
            );
        }
    }

    #[test]
    fn url_with_a_password_or_another_scheme_is_refused_without_being_quoted() {
        for url in
            ["https://me:sesame@example.com", "https://example.com/?p=sesame", "ftp://sesame", "http://"]
        {
            let message = TokenServiceClient::new(url, None).unwrap_err().to_string();
            assert!(message.contains("URL") && !message.contains("sesame"), "{message}");
        }
    }
}
