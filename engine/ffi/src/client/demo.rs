//! Plays a recording. A demo has a client's handle, so the drawing calls and the events work on it unchanged.

use std::ffi::c_char;
use std::io::Cursor;
use std::time::Duration;

use tickshot::PlayerId;
use tickshot::recording::{Demo, ReadError};

use super::TickshotClient;
use super::source::Source;
use crate::TICKSHOT_NONE;
use crate::call::{CallError, TICKSHOT_ERROR_LOAD, call, narrow};
use crate::memory::{self, extensible};

/// The demo is paused, as it is at its end.
pub const TICKSHOT_DEMO_PAUSED: u32 = 1;
/// The current time is re-simulated. Otherwise it is played from the stored states, of which there are 16 a second.
pub const TICKSHOT_DEMO_RESIMULATED: u32 = 2;
/// The file was never closed, and plays up to where it is cut off.
pub const TICKSHOT_DEMO_TRUNCATED: u32 = 4;
/// The file is damaged, and plays up to the damage.
pub const TICKSHOT_DEMO_DAMAGED: u32 = 8;

/// The state of a demo.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotDemoState {
    pub size: u32,
    /// A combination of `TICKSHOT_DEMO_` flags.
    pub flags: u32,
    /// The current time, counted from the file's first tick.
    pub time_ns: u64,
    /// The time of the last tick that can be played.
    pub duration_ns: u64,
    /// The speed, as a multiple of real time.
    pub speed: f32,
    /// The player whom `tickshot_demo_follow` chose, or `TICKSHOT_NONE`.
    pub following: u32,
    /// The name of the match's rules.
    pub rules: [c_char; 40],
    /// The name of the map. This text is untrusted: look it up in a list of your maps, and never use it as a path.
    pub map: [c_char; 128],
    /// Sentences for the viewer that say why the demo ends early, and why it plays from the stored states. It is empty
    /// if neither applies. Display it only as plain text.
    pub warnings: [c_char; 512],
}
extensible!(TickshotDemoState = 712);

impl TickshotClient {
    fn of_demo(name: &str, opened: Result<Demo, ReadError>) -> Result<Self, CallError> {
        let demo =
            opened.map_err(|error| CallError::new(TICKSHOT_ERROR_LOAD, format_args!("{name} {error}")))?;
        Ok(Self::from_source(Source::Demo(demo.into())))
    }

    fn call_demo(self, work: impl FnOnce(&mut Demo) -> Result<(), CallError>) -> i32 {
        self.call_state(|state| work(state.source.demo()?))
    }
}

/// Opens a recording, and reads it once to index it, which takes about half a second for an hour of ten players. The
/// demo is at its start, is playing, and follows nobody.
///
/// The drawing calls, `tickshot_client_poll_event` and `tickshot_client_destroy` work on the handle. A call that needs a
/// server returns `TICKSHOT_ERROR_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_demo_open(path: *const c_char, demo: *mut TickshotClient) -> i32 {
    call(|| {
        let write_output = memory::out_value("demo", demo)?;
        let path = memory::text("path", path)?;
        write_output(TickshotClient::of_demo(path, Demo::open(path, None))?);
        Ok(())
    })
}

/// Like `tickshot_demo_open`, for the bytes of a recording. They are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_demo_open_bytes(
    bytes: *const u8,
    length: u32,
    demo: *mut TickshotClient,
) -> i32 {
    call(|| {
        let write_output = memory::out_value("demo", demo)?;
        let bytes = memory::slice("bytes", bytes, length as usize)?.to_vec();
        write_output(TickshotClient::of_demo("`bytes`", Demo::new(Cursor::new(bytes), None))?);
        Ok(())
    })
}

/// Runs one frame of a demo, which came `elapsed_ns` after the last in real time. At its end, the demo pauses.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_demo_update(demo: TickshotClient, elapsed_ns: u64) -> i32 {
    demo.call_demo(|demo| {
        demo.update(Duration::from_nanos(elapsed_ns));
        Ok(())
    })
}

/// Jumps forwards or back to `time_ns`, or to the end if that is earlier. The events in between are skipped, except that
/// the players who differ are reported as having left and joined.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_demo_seek(demo: TickshotClient, time_ns: u64) -> i32 {
    demo.call_demo(|demo| {
        demo.seek(Duration::from_nanos(time_ns));
        Ok(())
    })
}

/// Lets a demo play if `paused` is 0, and otherwise pauses it.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_demo_set_paused(demo: TickshotClient, paused: u32) -> i32 {
    demo.call_demo(|demo| {
        demo.set_paused(paused != 0);
        Ok(())
    })
}

/// Sets a demo's speed, from 0.01 to 64 times real time.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_demo_set_speed(demo: TickshotClient, speed: f32) -> i32 {
    demo.call_demo(|demo| demo.set_speed(speed).map_err(|invalid| CallError::invalid("speed", invalid.cause)))
}

/// Shows the match as `player` saw it, and makes `tickshot_client_followed` describe them while they are alive. With
/// `TICKSHOT_NONE`, everyone is shown at the same server time. A change takes as long as a seek.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_demo_follow(demo: TickshotClient, player: u32) -> i32 {
    demo.call_demo(|demo| {
        demo.follow(if player == TICKSHOT_NONE { None } else { Some(PlayerId(narrow("player", player)?)) });
        Ok(())
    })
}

/// Writes the state of a demo.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_demo_state(demo: TickshotClient, state: *mut TickshotDemoState) -> i32 {
    demo.call_demo(|demo| {
        let write_output = memory::out_struct("state", state)?;
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        write_output(TickshotDemoState {
            size: 0,
            flags: flag(demo.is_paused(), TICKSHOT_DEMO_PAUSED)
                | flag(demo.is_resimulated(), TICKSHOT_DEMO_RESIMULATED)
                | flag(demo.is_truncated(), TICKSHOT_DEMO_TRUNCATED)
                | flag(demo.damage().is_some(), TICKSHOT_DEMO_DAMAGED),
            time_ns: demo.time().as_nanos() as u64,
            duration_ns: demo.duration().as_nanos() as u64,
            speed: demo.speed(),
            following: demo.following().map_or(TICKSHOT_NONE, |player| player.0.into()),
            rules: memory::text_field(&demo.header().rules),
            map: memory::text_field(&demo.header().map_name),
            warnings: memory::text_field(&demo.warnings().collect::<Vec<_>>().join(" ")),
        });
        Ok(())
    })
}

/// Writes the time at which a round starts, for a timeline. `index` counts the file's rounds from 0. Returns
/// `TICKSHOT_EMPTY` past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_demo_round_start(
    demo: TickshotClient,
    index: u32,
    time_ns: *mut u64,
) -> i32 {
    demo.call_demo(|demo| {
        let write_output = memory::out_value("time_ns", time_ns)?;
        write_output(demo.round_starts().nth(index as usize).ok_or_else(CallError::empty)?.as_nanos() as u64);
        Ok(())
    })
}
