//! The client functions. This file creates a client, updates it and destroys it.

mod chat_and_menu;
mod demo;
mod entities;
#[cfg(test)]
mod entity_tests;
mod equipment;
mod events;
mod followed;
mod following;
mod intent;
mod killcam;
mod markers;
mod movement;
mod movers;
mod names;
mod render_state;
mod scoreboard;
mod skeleton;
mod source;
mod status;
mod transport;
mod weapons;

use std::ffi::c_char;
use std::sync::Mutex;
use std::time::Duration;

use tickshot::Token;
use tickshot::client::{Client, ClientSettings, Flying, NoteError, WorldView};

use self::chat_and_menu::TickshotChat;
use self::intent::TickshotIntent;
use self::source::Source;
use self::transport::Transport;
use crate::call::{CallError, TICKSHOT_ERROR_FULL, TICKSHOT_ERROR_STATE, TICKSHOT_ERROR_VALUE, call};
use crate::files::{MAPS, TickshotMap};
use crate::handles::HandleTable;
use crate::memory::{self, extensible};

static CLIENTS: HandleTable<Mutex<ClientState>> = HandleTable::new("client");

struct ClientState {
    source: Source,
    /// The message of the event that was polled last, if that was a chat event.
    polled_chat: Option<TickshotChat>,
}

/// A handle to a client, which is one player's connection to a server.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClient {
    pub id: u64,
}

impl TickshotClient {
    fn from_source(source: Source) -> Self {
        Self { id: CLIENTS.add(Mutex::new(ClientState { source, polled_chat: None })) }
    }

    fn call_state(self, work: impl FnOnce(&mut ClientState) -> Result<(), CallError>) -> i32 {
        call(|| CLIENTS.with(self.id, work))
    }

    fn call_transport(self, work: impl FnOnce(&mut Transport) -> Result<(), CallError>) -> i32 {
        self.call_state(|state| work(state.source.transport()?))
    }

    /// Runs a call that only reads what is drawn, and so works on every source.
    pub(crate) fn call_view(self, work: impl FnOnce(WorldView<'_>) -> Result<(), CallError>) -> i32 {
        self.call_state(|state| work(state.source.world_view()))
    }

    /// Runs a call that needs a connection.
    pub(crate) fn call(self, work: impl FnOnce(&mut Client) -> Result<(), CallError>) -> i32 {
        self.call_transport(|transport| work(transport.client()))
    }
}

/// You send and receive the datagrams and supply the time. Without this flag, the client has its own UDP
/// socket and clock.
pub const TICKSHOT_CLIENT_OWN_SOCKET: u32 = 1;
/// Turns off movement prediction, so that the local player moves only as snapshots arrive.
pub const TICKSHOT_CLIENT_NO_PREDICTION: u32 = 2;
/// Other players' bullets are not simulated, so they produce no tracers or impacts.
pub const TICKSHOT_CLIENT_NO_OTHERS_BULLETS: u32 = 4;
/// No bullets are simulated locally.
pub const TICKSHOT_CLIENT_NO_BULLETS: u32 = 8;
/// Asks the server for its tick times, which are then reported in `TickshotClientStats`.
pub const TICKSHOT_CLIENT_TELEMETRY: u32 = 16;
/// Plays a killcam after each death, if the server's rules allow one. See `tickshot_client_killcam`.
pub const TICKSHOT_CLIENT_KILLCAM: u32 = 32;

/// The options of a client.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClientSettings {
    pub size: u32,
    /// A combination of `TICKSHOT_CLIENT_` flags.
    pub flags: u32,
    /// The player's name, of which the first 32 bytes are used. It may be null.
    pub name: *const c_char,
    /// With `TICKSHOT_CLIENT_OWN_SOCKET`, the current time on any monotonic clock. Use the same clock in
    /// every call.
    pub now_ns: u64,
}
extensible!(TickshotClientSettings = 24);

impl TickshotClientSettings {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    unsafe fn to_settings(self) -> Result<ClientSettings, CallError> {
        if self.flags >= 2 * TICKSHOT_CLIENT_KILLCAM {
            return Err(CallError::out_of_range("settings.flags", self.flags));
        }
        let mut settings = ClientSettings::default();
        if !self.name.is_null() {
            settings.name = memory::text("settings.name", self.name)?.into();
        }
        settings.prediction = !self.has(TICKSHOT_CLIENT_NO_PREDICTION);
        settings.telemetry = self.has(TICKSHOT_CLIENT_TELEMETRY);
        settings.killcam = self.has(TICKSHOT_CLIENT_KILLCAM);
        settings.flying =
            match (self.has(TICKSHOT_CLIENT_NO_BULLETS), self.has(TICKSHOT_CLIENT_NO_OTHERS_BULLETS)) {
                (true, _) => Flying::None,
                (false, true) => Flying::Own,
                (false, false) => Flying::All,
            };
        Ok(settings)
    }
}

/// Creates a client and starts to join the server that `token` names, which is expected to run `map`. This
/// never blocks, and it starts no thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_create(
    map: TickshotMap,
    token: *const u8,
    token_length: u32,
    settings: *const TickshotClientSettings,
    client: *mut TickshotClient,
) -> i32 {
    call(|| {
        let c_settings = memory::read("settings", settings)?;
        let write_output = memory::out_value("client", client)?;
        let token = Token::from_bytes(memory::slice("token", token, token_length as usize)?);
        let token = token.map_err(|error| CallError::new(TICKSHOT_ERROR_VALUE, error))?;
        let now = if c_settings.has(TICKSHOT_CLIENT_OWN_SOCKET) {
            Some(Duration::from_nanos(c_settings.now_ns))
        } else {
            None
        };
        let transport = Transport::new(token, &*MAPS.get(map.id)?, c_settings.to_settings()?, now);
        write_output(TickshotClient::from_source(Source::Connection(transport)));
        Ok(())
    })
}

/// Destroys a client. If it uses the library's socket, this also leaves the match.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_destroy(client: TickshotClient) -> i32 {
    call(|| CLIENTS.remove(client.id))
}

/// Runs one frame of the client, at any frame rate. With the library's socket, this also receives and sends
/// datagrams, and `now_ns` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_update(
    client: TickshotClient,
    now_ns: u64,
    intent: *const TickshotIntent,
) -> i32 {
    client.call_transport(|transport| {
        transport.update(Duration::from_nanos(now_ns), &memory::read("intent", intent)?.to_intent()?);
        Ok(())
    })
}

/// Leaves the match. If you use your own socket, send the client's datagrams once more to notify the server.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_leave(client: TickshotClient) -> i32 {
    client.call(|client| {
        client.leave();
        Ok(())
    })
}

/// Supplies the map that `TICKSHOT_STATUS_NEEDS_MAP` asks for. Any other map returns `TICKSHOT_ERROR_STATE`.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_give_map(client: TickshotClient, map: TickshotMap) -> i32 {
    client.call(|client| {
        client.give_map(&*MAPS.get(map.id)?).map_err(|error| CallError::new(TICKSHOT_ERROR_STATE, error))
    })
}

/// Sends a note of up to 64 bytes to the match's rules, which receive each note once and in order. The limit
/// is 32 notes a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_send_note(
    client: TickshotClient,
    note: *const u8,
    length: u32,
) -> i32 {
    let code = |error| match error {
        NoteError::TooLong => TICKSHOT_ERROR_VALUE,
        NoteError::TooMany => TICKSHOT_ERROR_FULL,
        _ => TICKSHOT_ERROR_STATE,
    };
    client.call(|client| {
        let note = memory::slice("note", note, length as usize)?;
        client.send_note(note).map_err(|error| CallError::new(code(error), error))
    })
}
