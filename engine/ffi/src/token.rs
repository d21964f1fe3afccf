//! Creates connect tokens, for a matchmaker or for a local server.

use std::ffi::c_char;
use std::net::SocketAddr;
use std::time::SystemTime;

use tickshot::udp::DEVELOPMENT_KEY;
use tickshot::{Key, PROTOCOL_ID, SPECTATOR_PROTOCOL_ID, Token, TokenError, TokenTerms};

use crate::call::{CallError, TICKSHOT_ERROR_INTERNAL, call};
use crate::memory::{self, extensible};

/// The length of a connect token, in bytes.
pub const TICKSHOT_TOKEN_BYTES: u32 = 2048;
/// The length of a server's key, in bytes.
pub const TICKSHOT_KEY_BYTES: u32 = 32;
/// The length of a connect token's user data, in bytes.
pub const TICKSHOT_USER_DATA_BYTES: u32 = 256;

/// The parameters of a connect token.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotTokenTerms {
    pub size: u32,
    /// How long the client has to connect. 0 selects the default of 60 seconds.
    pub valid_s: u32,
    /// The connection's idle timeout. 0 selects the default of 10 seconds, and a negative value disables it.
    pub timeout_s: i32,
    /// Either `TICKSHOT_KEY_BYTES`, or 0 for the publicly known development key, which a server uses if it
    /// was given no key.
    pub key_length: u32,
    /// The server's secret key. Keep it in your matchmaker, and never ship it in a game.
    pub key: *const u8,
    /// The id that identifies the client to the server.
    pub client_id: u64,
    /// Up to 32 public server addresses, separated by commas. The client tries them in order. For example:
    /// "127.0.0.1:27128,[::1]:27128".
    pub servers: *const c_char,
}
extensible!(TickshotTokenTerms = 40);

/// Checks a buffer for a token, and returns a function that writes one to it.
pub(crate) unsafe fn out_token(token: *mut u8, capacity: u32) -> Result<impl Fn(&Token), CallError> {
    let write_bytes = memory::out_value("token", token.cast::<[u8; TICKSHOT_TOKEN_BYTES as usize]>())?;
    memory::check_capacity("token", TICKSHOT_TOKEN_BYTES as usize, capacity)?;
    Ok(move |token: &Token| write_bytes(token.to_bytes()))
}

fn parse_address(text: &str) -> Result<SocketAddr, CallError> {
    text.trim().parse().map_err(|_| {
        CallError::invalid(
            "terms.servers",
            format_args!("has {text:.64?}, which is not an IP address and port"),
        )
    })
}

/// Creates a new connect token, and writes its `TICKSHOT_TOKEN_BYTES` bytes to `token`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_token_mint(
    terms: *const TickshotTokenTerms,
    token: *mut u8,
    capacity: u32,
) -> i32 {
    tickshot_token_mint_with_user_data(terms, std::ptr::null(), 0, token, capacity)
}

/// Like `tickshot_token_mint`, and puts up to `TICKSHOT_USER_DATA_BYTES` for the game's rules in the token. They are
/// padded with zeros, and the client can neither read nor change them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_token_mint_with_user_data(
    terms: *const TickshotTokenTerms,
    user_data: *const u8,
    user_data_length: u32,
    token: *mut u8,
    capacity: u32,
) -> i32 {
    mint(PROTOCOL_ID, terms, user_data, user_data_length, token, capacity)
}

/// Like `tickshot_token_mint`, but the token admits a spectator instead of a player. The client cannot change that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_token_mint_spectator(
    terms: *const TickshotTokenTerms,
    token: *mut u8,
    capacity: u32,
) -> i32 {
    mint(SPECTATOR_PROTOCOL_ID, terms, std::ptr::null(), 0, token, capacity)
}

unsafe fn mint(
    protocol_id: u64,
    terms: *const TickshotTokenTerms,
    user_data: *const u8,
    user_data_length: u32,
    token: *mut u8,
    capacity: u32,
) -> i32 {
    call(|| {
        let c_terms = memory::read("terms", terms)?;
        let write_output = memory::out_value("token", token.cast())?;
        memory::check_capacity("token", TICKSHOT_TOKEN_BYTES as usize, capacity)?;
        let key = match c_terms.key_length {
            0 if c_terms.key.is_null() => DEVELOPMENT_KEY,
            TICKSHOT_KEY_BYTES => {
                let bytes = memory::slice("terms.key", c_terms.key, TICKSHOT_KEY_BYTES as usize)?;
                Key::from_bytes(std::array::from_fn(|index| bytes[index]))
            }
            other => return Err(CallError::out_of_range("terms.key_length", other)),
        };
        let servers = memory::text("terms.servers", c_terms.servers)?.split(',').map(parse_address);
        let servers = servers.collect::<Result<Vec<_>, _>>()?;
        let mut terms = TokenTerms::new(protocol_id, c_terms.client_id, &servers);
        if c_terms.valid_s != 0 {
            terms.valid_s = c_terms.valid_s.into();
        }
        if c_terms.timeout_s != 0 {
            terms.timeout_s = c_terms.timeout_s;
        }
        if user_data_length > TICKSHOT_USER_DATA_BYTES {
            return Err(CallError::out_of_range("user_data_length", user_data_length));
        }
        let user_data = memory::slice("user_data", user_data, user_data_length as usize)?;
        terms.user_data[..user_data.len()].copy_from_slice(user_data);
        let unix_s = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let bytes: [u8; TICKSHOT_TOKEN_BYTES as usize] = match Token::mint(&terms, &key, unix_s) {
            Ok(token) => token.to_bytes(),
            Err(error @ TokenError::Addresses) => {
                return Err(CallError::invalid("terms.servers", format_args!("is refused: {error}")));
            }
            Err(error) => return Err(CallError::new(TICKSHOT_ERROR_INTERNAL, error)),
        };
        write_output(bytes);
        Ok(())
    })
}
