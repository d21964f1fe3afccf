//! A client's connection state and statistics.

use std::ffi::c_char;
use std::time::Duration;

use tickshot::client::{Closed, Status};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::memory::{self, Extensible, extensible};

/// The client is presenting its connect token.
pub const TICKSHOT_STATUS_CONNECTING: u32 = 0;
/// The client is connected, and is receiving the match's content.
pub const TICKSHOT_STATUS_JOINING: u32 = 1;
/// The server runs a different map. Keep updating the client while you load that map, and supply it within a
/// minute. If you do not have it, leave.
pub const TICKSHOT_STATUS_NEEDS_MAP: u32 = 2;
/// The client is in the match.
pub const TICKSHOT_STATUS_PLAYING: u32 = 3;
/// The connection is closed. To join again, create a new client with a fresh token.
pub const TICKSHOT_STATUS_CLOSED: u32 = 4;

/// The client chose to leave.
pub const TICKSHOT_CLOSED_LEFT: u32 = 1;
/// The server kicked the client.
pub const TICKSHOT_CLOSED_KICKED: u32 = 2;
/// The connection failed or ended.
pub const TICKSHOT_CLOSED_CONNECTION: u32 = 3;
/// The server sent a malformed message or invalid content.
pub const TICKSHOT_CLOSED_UNPLAYABLE: u32 = 4;

/// The state of a client's connection.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClientState {
    pub size: u32,
    /// One of the `TICKSHOT_STATUS_` constants.
    pub status: u32,
    /// Once the connection is closed, one of the `TICKSHOT_CLOSED_` constants.
    pub closed: u32,
    /// The local player's id while the client is playing, and otherwise `TICKSHOT_NONE`.
    pub player: u32,
    /// The name of the match's rules, once the server has sent it.
    pub rules: [c_char; 40],
    /// The name of the map that the client needs. This text is untrusted: look it up in a list of your maps,
    /// and never use it as a path.
    pub wanted_map: [c_char; 40],
    /// The reason that the connection closed, as text to show to the player.
    pub reason: [c_char; 256],
}

/// Writes the state of the client's connection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_state(
    client: TickshotClient,
    state: *mut TickshotClientState,
) -> i32 {
    client.call_transport(|transport| {
        let write_output = memory::out_struct("state", state)?;
        let mut c_state = TickshotClientState::zeroed();
        c_state.player = transport.client().player().map_or(TICKSHOT_NONE, |player| player.0.into());
        c_state.rules = memory::text_field(transport.client().rules().unwrap_or_default());
        c_state.status = match transport.client().status() {
            Status::Connecting => TICKSHOT_STATUS_CONNECTING,
            Status::Playing => TICKSHOT_STATUS_PLAYING,
            Status::NeedsMap(map) => {
                c_state.wanted_map = memory::text_field(&map.name);
                TICKSHOT_STATUS_NEEDS_MAP
            }
            Status::Closed(closed) => {
                c_state.closed = match closed {
                    Closed::Left | Closed::LacksMap(_) => TICKSHOT_CLOSED_LEFT,
                    Closed::Kicked(_) => TICKSHOT_CLOSED_KICKED,
                    Closed::Connection(_) => TICKSHOT_CLOSED_CONNECTION,
                    _ => TICKSHOT_CLOSED_UNPLAYABLE,
                };
                let reason = match (&closed, transport.socket_error()) {
                    (Closed::Connection(_), Some(error)) => format!("{closed} ({error})"),
                    _ => closed.to_string(),
                };
                c_state.reason = memory::text_field(&reason);
                TICKSHOT_STATUS_CLOSED
            }
            _ => TICKSHOT_STATUS_JOINING,
        };
        write_output(c_state);
        Ok(())
    })
}

/// Statistics of a client's connection and clocks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotClientStats {
    pub size: u32,
    /// The fraction of the client's recent packets that were lost.
    pub loss: f32,
    /// The smoothed round-trip time.
    pub rtt_ms: f32,
    /// The target depth of the server's input buffer for this client.
    pub buffer_ticks: u32,
    /// With `TICKSHOT_CLIENT_TELEMETRY`, the mean duration of the server's recent ticks.
    pub server_tick_ms: f32,
    /// The duration of the longest of those ticks.
    pub server_tick_longest_ms: f32,
    /// The number of snapshots decoded.
    pub snapshots: u64,
    /// The number of times that the predicted position was wrong by more than 1 mm, apart from intended corrections.
    pub corrections: u64,
    /// The number of times that the input clock jumped, which happens only after a stall.
    pub clock_jumps: u64,
}
extensible!(TickshotClientState = 352, TickshotClientStats = 48);

/// Writes the statistics of the client's connection and clocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_stats(
    client: TickshotClient,
    stats: *mut TickshotClientStats,
) -> i32 {
    client.call(|client| {
        let write_output = memory::out_struct("stats", stats)?;
        let current = client.stats();
        let ms = |span: Duration| span.as_secs_f32() * 1e3;
        write_output(TickshotClientStats {
            size: 0,
            loss: current.loss,
            rtt_ms: ms(current.rtt),
            buffer_ticks: current.buffer_ticks.into(),
            server_tick_ms: ms(current.server_tick),
            server_tick_longest_ms: ms(current.server_tick_longest),
            snapshots: current.snapshots,
            corrections: current.corrections,
            clock_jumps: current.clock_jumps,
        });
        Ok(())
    })
}
