//! `tickshot-play`, a small first-person client that uses only the public client API.
//!
//! `game` turns controls and the events of a client or a demo into state to show. `scene` and `hud` turn that
//! state and a `WorldView` into triangles, using the camera, colours and shapes in `graphics`. Only `gl` and `window`
//! need a display.

#![forbid(unsafe_code)]

mod args;
mod connection;
mod game;
mod gl;
mod graphics;
mod hud;
mod keys;
mod scene;
mod source;
mod window;
#[cfg(target_os = "linux")]
mod x11_mouse;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use self::args::Args;
use self::source::Source;

fn main() -> ExitCode {
    let args = Args::parse();
    match Source::open(&args).and_then(|source| window::run(&args, source)) {
        Ok(None) => ExitCode::SUCCESS,
        Ok(Some(close_reason)) => {
            log(format_args!("the connection ended: {close_reason}"));
            ExitCode::from(1)
        }
        Err(error) => {
            log(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

/// Writes a line to stderr. Unlike `eprintln!`, this does not panic if stderr is closed.
fn log(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
