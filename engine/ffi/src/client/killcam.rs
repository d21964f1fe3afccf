//! The killcam that a client plays after its player's death.

use super::TickshotClient;
use crate::call::CallError;
use crate::memory::{self, extensible};

/// A killcam that is playing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotKillcam {
    pub size: u32,
    /// The player through whose eyes it is seen.
    pub killer: u32,
    /// The local player, whom `tickshot_client_others` lists for as long as it plays.
    pub victim: u32,
    /// How long it has played.
    pub elapsed_s: f32,
    /// How long it plays in all, unless it is cut short.
    pub length_s: f32,
}
extensible!(TickshotKillcam = 20);

/// Writes the killcam that is playing, or returns `TICKSHOT_EMPTY`. While one plays, the drawing calls and the events
/// for shots, impacts, predicted hits and sounds are the killcam's, and `tickshot_client_followed` gives the killer. It
/// needs `TICKSHOT_CLIENT_KILLCAM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_killcam(
    client: TickshotClient,
    killcam: *mut TickshotKillcam,
) -> i32 {
    client.call(|client| {
        let write_output = memory::out_struct("killcam", killcam)?;
        let playing = client.killcam().ok_or_else(CallError::empty)?;
        write_output(TickshotKillcam {
            size: 0,
            killer: playing.killer.0.into(),
            victim: playing.victim.0.into(),
            elapsed_s: playing.elapsed.as_secs_f32(),
            length_s: playing.length.as_secs_f32(),
        });
        Ok(())
    })
}

/// Ends the killcam that is playing or on its way, if there is one.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_skip_killcam(client: TickshotClient) -> i32 {
    client.call(|client| {
        client.skip_killcam();
        Ok(())
    })
}
