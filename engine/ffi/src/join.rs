//! Gets a connect token from a token service, without blocking the caller.

use std::ffi::c_char;
use std::sync::Mutex;

use tickshot_join::{JoinError, JoinOptions, Password, PendingToken};

use crate::call::{
    CallError, TICKSHOT_ERROR_BANNED, TICKSHOT_ERROR_FULL, TICKSHOT_ERROR_INTERNAL, TICKSHOT_ERROR_LOAD,
    TICKSHOT_ERROR_NO_TOKEN, TICKSHOT_ERROR_PASSWORD, TICKSHOT_ERROR_VALUE, call,
};
use crate::files::optional_path;
use crate::handles::HandleTable;
use crate::memory::{self, extensible};
use crate::token::out_token;

static JOINS: HandleTable<Mutex<PendingToken>> = HandleTable::new("join");

/// A handle to a request for a connect token.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotJoin {
    pub id: u64,
}

/// Where to get a connect token, and as whom.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotJoinSettings {
    pub size: u32,
    /// 1 to ask for a spectator's token, and otherwise 0.
    pub spectator: u32,
    /// The https:// or http:// URL of a token service. It may also be the host name or address of a server that uses
    /// the development key, with an optional port.
    pub server: *const c_char,
    /// The server's password. It may be null or empty.
    pub password: *const c_char,
    /// The file that keeps the player's identity, which is created if it does not exist. If this is null, each request
    /// joins as a new player.
    pub identity_file: *const c_char,
}
extensible!(TickshotJoinSettings = 32);

impl TickshotJoinSettings {
    unsafe fn to_options(self) -> Result<JoinOptions, CallError> {
        let mut options = JoinOptions::new(memory::text("settings.server", self.server)?);
        options.identity_file = optional_path("settings.identity_file", self.identity_file)?;
        options.spectator = match self.spectator {
            0 | 1 => self.spectator == 1,
            other => return Err(CallError::out_of_range("settings.spectator", other)),
        };
        let password = memory::optional_text("settings.password", self.password)?;
        if let Some(text) = password.filter(|text| !text.trim().is_empty()) {
            let invalid = || CallError::invalid("settings.password", "must be one line of up to 256 bytes");
            options.password = Some(Password::new(text).ok_or_else(invalid)?);
        }
        Ok(options)
    }
}

impl From<&JoinError> for CallError {
    fn from(error: &JoinError) -> Self {
        let code = match error {
            JoinError::Password => TICKSHOT_ERROR_PASSWORD,
            JoinError::Banned { .. } => TICKSHOT_ERROR_BANNED,
            JoinError::TooOften(_) => TICKSHOT_ERROR_FULL,
            JoinError::Url(_) | JoinError::Wildcard(_) => TICKSHOT_ERROR_VALUE,
            JoinError::Load(_) => TICKSHOT_ERROR_LOAD,
            JoinError::Thread(_) | JoinError::Token(_) => TICKSHOT_ERROR_INTERNAL,
            _ => TICKSHOT_ERROR_NO_TOKEN,
        };
        Self::new(code, error)
    }
}

/// Starts a thread that gets a connect token. This never blocks: the thread reads the identity, looks up the name and
/// makes the request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_join_start(
    settings: *const TickshotJoinSettings,
    join: *mut TickshotJoin,
) -> i32 {
    call(|| {
        let options = memory::read("settings", settings)?.to_options()?;
        let write_output = memory::out_value("join", join)?;
        let pending = PendingToken::start(options).map_err(|error| CallError::from(&error))?;
        write_output(TickshotJoin { id: JOINS.add(Mutex::new(pending)) });
        Ok(())
    })
}

/// Returns `TICKSHOT_EMPTY` while the request is under way. After that, each call writes the token's
/// `TICKSHOT_TOKEN_BYTES` bytes, or returns the error: `TICKSHOT_ERROR_PASSWORD`, `TICKSHOT_ERROR_BANNED`,
/// `TICKSHOT_ERROR_FULL` after too many requests, `TICKSHOT_ERROR_VALUE` for a bad URL, `TICKSHOT_ERROR_LOAD` for a bad
/// identity file, or else `TICKSHOT_ERROR_NO_TOKEN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_join_poll(join: TickshotJoin, token: *mut u8, capacity: u32) -> i32 {
    call(|| {
        JOINS.with(join.id, |pending| {
            let write_output = out_token(token, capacity)?;
            write_output(pending.poll().ok_or_else(CallError::empty)??);
            Ok(())
        })
    })
}

/// Writes a security warning to show to the player, once `tickshot_join_poll` has given its result. Returns
/// `TICKSHOT_EMPTY` if there is none. There is one for an http:// URL on another machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_join_warning(
    join: TickshotJoin,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    call(|| {
        JOINS.with(join.id, |pending| {
            memory::write_text(pending.warning().ok_or_else(CallError::empty)?, text, capacity, length)
        })
    })
}

/// Cancels the request if it is under way, and ends its thread. This waits for at most 5 ms. A name lookup or the
/// opening of a connection cannot be interrupted, so a thread that is in one of those ends when that does.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_join_destroy(join: TickshotJoin) -> i32 {
    call(|| JOINS.remove(join.id))
}
