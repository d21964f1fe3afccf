//! Tests that run the `tickshot-play` executable.

#[cfg(target_os = "linux")]
mod mouse;
mod starting;
#[cfg(target_os = "linux")]
mod window;

use std::process::Command;

/// A command that runs the program with no display. A test that needs one starts its own.
fn play() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickshot-play"));
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("TICKSHOT_PASSWORD");
    command
}
