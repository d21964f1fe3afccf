//! Runs a server with bots in the caller's process.

use std::ffi::c_char;
use std::sync::Arc;

use tickshot::StartError;
use tickshot_practice::{PracticeError, PracticeOptions, PracticeServer};

use crate::call::{
    CallError, TICKSHOT_ERROR_INTERNAL, TICKSHOT_ERROR_LOAD, TICKSHOT_ERROR_VALUE, call, narrow,
};
use crate::files::{MAPS, TickshotFiles, TickshotMap, optional_path, read_config_or_text};
use crate::handles::HandleTable;
use crate::memory::{self, extensible};
use crate::token::out_token;

static SERVERS: HandleTable<PracticeServer> = HandleTable::new("practice server");

/// A handle to a server that runs in this process, on a loopback port. Any number of threads may share one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotPractice {
    pub id: u64,
}

/// The options of a practice match. Any of the pointers may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotPracticeSettings {
    pub size: u32,
    /// The number of bots, up to 253.
    pub bots: u32,
    /// How quick and accurate the bots are, up to 1. 0 selects 0.4.
    pub skill: f32,
    /// The number of bytes in `map_bytes`.
    pub map_length: u32,
    /// A .glb, .gltf or .obj file to play in place of the config's map, as `tickshot_map_load_bytes` takes it.
    pub map_bytes: *const u8,
    /// The text of the config. `TickshotFiles.config` is then not read, but the text's paths are relative to it.
    pub config_text: *const c_char,
    /// "deathmatch", "team-deathmatch", "elimination" or "defuse", in place of the config's mode. If there is no map at
    /// all, "defuse" is played on "builtin:depot".
    pub mode: *const c_char,
    /// A file to record the match to.
    pub record: *const c_char,
    /// 1 if that file may already exist, and otherwise 0.
    pub overwrite: u32,
    /// 1 to watch the bots as a spectator, with no delay, and 0 to play.
    pub spectate: u32,
}
extensible!(TickshotPracticeSettings = 56);

impl TickshotPracticeSettings {
    unsafe fn to_options(self) -> Result<PracticeOptions, CallError> {
        let mut options = PracticeOptions::default();
        options.bots = narrow("settings.bots", self.bots)?;
        if self.skill != 0.0 {
            options.skill = self.skill;
        }
        options.record = optional_path("settings.record", self.record)?;
        options.overwrite = self.overwrite != 0;
        options.spectate = self.spectate != 0;
        Ok(options)
    }
}

impl From<PracticeError> for CallError {
    fn from(error: PracticeError) -> Self {
        let code = match error {
            PracticeError::Options(_) => TICKSHOT_ERROR_VALUE,
            PracticeError::Start(StartError::System(_)) => TICKSHOT_ERROR_INTERNAL,
            PracticeError::Load(_) | PracticeError::Start(_) | PracticeError::Recording(..) => {
                TICKSHOT_ERROR_LOAD
            }
            _ => TICKSHOT_ERROR_INTERNAL,
        };
        Self::new(code, error)
    }
}

/// Loads the files, which may take seconds, and starts the threads of a server and its bots. Join it with
/// `tickshot_practice_map` and `tickshot_practice_token`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_practice_start(
    files: *const TickshotFiles,
    settings: *const TickshotPracticeSettings,
    practice: *mut TickshotPractice,
) -> i32 {
    call(|| {
        let settings = memory::read("settings", settings)?;
        let write_output = memory::out_value("practice", practice)?;
        let config_text = memory::optional_text("settings.config_text", settings.config_text)?;
        let mut config = read_config_or_text(files, config_text)?;
        if let Some(mode) = memory::optional_text("settings.mode", settings.mode)? {
            config.settings.rules.mode = mode.parse().map_err(PracticeError::Options)?;
        }
        let bytes = memory::slice("settings.map_bytes", settings.map_bytes, settings.map_length as usize)?;
        let map_bytes = if settings.map_bytes.is_null() { None } else { Some(bytes) };
        let server = PracticeServer::start(&config, map_bytes, &settings.to_options()?)?;
        write_output(TickshotPractice { id: SERVERS.add(server) });
        Ok(())
    })
}

/// Writes a new handle to the server's map, which you must destroy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_practice_map(practice: TickshotPractice, map: *mut TickshotMap) -> i32 {
    call(|| {
        let write_output = memory::out_value("map", map)?;
        write_output(TickshotMap { id: MAPS.add(SERVERS.get(practice.id)?.map().clone()) });
        Ok(())
    })
}

/// Writes the `TICKSHOT_TOKEN_BYTES` bytes of a new connect token for the match's one person.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_practice_token(
    practice: TickshotPractice,
    token: *mut u8,
    capacity: u32,
) -> i32 {
    call(|| {
        let write_output = out_token(token, capacity)?;
        write_output(&SERVERS.get(practice.id)?.token()?);
        Ok(())
    })
}

/// Writes the warnings from loading the map and the mods, one on each line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_practice_warnings(
    practice: TickshotPractice,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    call(|| memory::write_text(&SERVERS.get(practice.id)?.warnings().join("\n"), text, capacity, length))
}

/// Stops the server, and waits for its threads and its recording. Destroy the client first, or this takes half a
/// second. If the recording ended early, this returns `TICKSHOT_ERROR_LOAD`, and the server is still destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_practice_destroy(practice: TickshotPractice) -> i32 {
    // If another thread is in a call on the server, the server stops when that call ends.
    call(|| Ok(Arc::into_inner(SERVERS.take(practice.id)?).map_or(Ok(()), PracticeServer::stop)?))
}
