//! The wrapper around every exported function. It sets the floating-point mode, catches panics, and turns
//! errors into result codes.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tickshot::arena::ArenaError;
use tickshot::assets::LoadError;

use crate::float_mode::FloatMode;
use crate::memory;

/// The call succeeded. Every result less than this is an error, which `tickshot_last_error` describes.
pub const TICKSHOT_OK: i32 = 0;
/// There is nothing to return, such as no event, no datagram or no living player. The output is unchanged.
pub const TICKSHOT_EMPTY: i32 = 1;
/// A pointer is null.
pub const TICKSHOT_ERROR_NULL: i32 = -1;
/// A handle was never created, is of another type, or has been destroyed.
pub const TICKSHOT_ERROR_HANDLE: i32 = -2;
/// A struct's `size` is not one that this library supports.
pub const TICKSHOT_ERROR_SIZE: i32 = -3;
/// An argument or a field has an invalid value.
pub const TICKSHOT_ERROR_VALUE: i32 = -4;
/// A buffer is too small. It holds as much as fits, and the count or length is set to the full amount.
pub const TICKSHOT_ERROR_BUFFER: i32 = -5;
/// A map, mod, config file or triangle mesh could not be loaded.
pub const TICKSHOT_ERROR_LOAD: i32 = -6;
/// A queue or pool is full. Try again later.
pub const TICKSHOT_ERROR_FULL: i32 = -7;
/// The call is not valid in the object's current state.
pub const TICKSHOT_ERROR_STATE: i32 = -8;
/// Another call is using the handle, either on another thread or further up this callback's stack.
pub const TICKSHOT_ERROR_BUSY: i32 = -9;
/// The library or the system failed. The handle in use can now only be destroyed.
pub const TICKSHOT_ERROR_INTERNAL: i32 = -10;
/// A token service could not be reached, or did not give a token.
pub const TICKSHOT_ERROR_NO_TOKEN: i32 = -11;
/// A token service wants the server's password, and it was missing or wrong.
pub const TICKSHOT_ERROR_PASSWORD: i32 = -12;
/// The server has banned this player or their address.
pub const TICKSHOT_ERROR_BANNED: i32 = -13;

thread_local! {
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The result of a call that does not return `TICKSHOT_OK`.
#[derive(Debug)]
pub(crate) struct CallError {
    pub code: i32,
    message: String,
}

impl CallError {
    pub fn new(code: i32, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// Returns `TICKSHOT_EMPTY`, which does not replace the last error message.
    pub fn empty() -> Self {
        Self { code: TICKSHOT_EMPTY, message: String::new() }
    }

    /// Reports that the argument or field `name` is invalid.
    pub fn invalid(name: &str, cause: impl Display) -> Self {
        Self::new(TICKSHOT_ERROR_VALUE, format_args!("`{name}` {cause}"))
    }

    /// Reports that the argument or field `name` is out of range.
    pub fn out_of_range(name: &str, value: impl Display) -> Self {
        Self::invalid(name, format_args!("is {value}, which is out of its range"))
    }
}

impl From<ArenaError> for CallError {
    fn from(error: ArenaError) -> Self {
        Self::new(if error == ArenaError::Full { TICKSHOT_ERROR_FULL } else { TICKSHOT_ERROR_VALUE }, error)
    }
}

impl From<LoadError> for CallError {
    fn from(error: LoadError) -> Self {
        Self::new(TICKSHOT_ERROR_LOAD, error)
    }
}

/// Converts one of the interface's 32-bit integers to the narrower type that the library uses.
pub(crate) fn narrow<T: TryFrom<u32>>(name: &str, value: u32) -> Result<T, CallError> {
    T::try_from(value).map_err(|_| CallError::out_of_range(name, value))
}

/// Runs the body of an exported function.
pub(crate) fn call(work: impl FnOnce() -> Result<(), CallError>) -> i32 {
    call_with_caller_mode(|_| work())
}

/// Like [`call`], for a body that needs the caller's floating-point mode in order to run a callback.
pub(crate) fn call_with_caller_mode(work: impl FnOnce(FloatMode) -> Result<(), CallError>) -> i32 {
    FloatMode::STANDARD.around(|caller_mode| {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(caller_mode))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(CallError::new(
                TICKSHOT_ERROR_INTERNAL,
                format_args!("tickshot failed: {}", text.unwrap_or("a panic")),
            ))
        });
        let Err(CallError { code, message }) = outcome else { return TICKSHOT_OK };
        if code < TICKSHOT_OK {
            // This fails only while the thread is exiting, when the message can no longer be read.
            let _ = LAST_ERROR.try_with(|last| last.replace(message));
        }
        code
    })
}

/// Writes the message of this thread's last error. If this call itself fails, that message is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_last_error(text: *mut c_char, capacity: u32, length: *mut u32) -> i32 {
    let message = LAST_ERROR.try_with(RefCell::take).unwrap_or_default();
    let code = call(|| memory::write_text(&message, text, capacity, length));
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    code
}
