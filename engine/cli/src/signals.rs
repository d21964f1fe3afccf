//! Signal handling. Ctrl-C and SIGTERM ask the program to stop, and SIGHUP asks a server to reload.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::{console, logs};

/// How long an orderly stop may take. With the final flush of the log, the process is gone 5 s after the signal.
const STOP_TIMEOUT: Duration = Duration::from_millis(4_500);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// While this exists, Ctrl-C and SIGTERM exit the process at once with code 0.
///
/// A server that is still loading has no clients to notify. It needs a handler all the same, because the first process
/// of a container ignores signals that have none.
pub struct ExitOnSignal(Arc<AtomicBool>);

impl ExitOnSignal {
    pub fn install() -> Result<Self> {
        let is_active = Arc::new(AtomicBool::new(true));
        system::exit_on_signal(&is_active).context("cannot listen for signals")?;
        Ok(Self(is_active))
    }
}

impl Drop for ExitOnSignal {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

/// A flag that Ctrl-C and SIGTERM set.
#[derive(Clone, Debug)]
pub struct StopSignal(Arc<AtomicBool>);

impl StopSignal {
    /// From now on Ctrl-C and SIGTERM set the flag, instead of ending the process.
    pub fn install() -> Result<Self> {
        let flag = Arc::<AtomicBool>::default();
        system::set_on_signal(&flag).context("cannot listen for signals")?;
        Ok(Self(flag))
    }

    /// Starts a thread that exits the process with code 1 once the flag has been set for 4.5 s. It covers whatever may
    /// be stuck: a game's rules, a disk, or the reader of the program's output.
    pub fn start_watchdog(&self) -> Result<()> {
        let stop = self.clone();
        let spawned =
            std::thread::Builder::new().name("stop watchdog".into()).spawn(move || stop.exit_if_stuck());
        spawned.context("cannot start a thread")?;
        Ok(())
    }

    fn exit_if_stuck(&self) {
        let mut set_at = None::<Instant>;
        while set_at.is_none_or(|set_at| set_at.elapsed() < STOP_TIMEOUT) {
            std::thread::sleep(POLL_INTERVAL);
            if !self.is_set() {
                set_at = None;
            } else if set_at.is_none() {
                set_at = Some(Instant::now());
            }
        }
        console::error("something is stuck, so the server ends without finishing");
        logs::flush_within(2 * POLL_INTERVAL);
        signal_hook::low_level::exit(1)
    }

    /// Sets the flag, as a signal would.
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    /// Clears the flag, so that the next signal can be detected.
    pub fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// A flag that SIGHUP sets.
pub struct ReloadSignal(Arc<AtomicBool>);

impl ReloadSignal {
    /// From now on SIGHUP sets the flag, instead of ending the process.
    pub fn install() -> Result<Self> {
        let flag = Arc::<AtomicBool>::default();
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, flag.clone())
            .context("cannot listen for signals")?;
        Ok(Self(flag))
    }

    /// Calls `reload` after each signal, including one that has already arrived. It runs on its own thread, so that
    /// loading maps does not delay a stop.
    pub fn handle_with(self, reload: impl Fn() + Send + 'static) -> Result<()> {
        let spawned = std::thread::Builder::new().name("reload".into()).spawn(move || {
            loop {
                if self.0.swap(false, Relaxed) {
                    reload();
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        });
        spawned.context("cannot start a thread")?;
        Ok(())
    }
}

#[cfg(not(windows))]
mod system {
    use signal_hook::consts::{SIGINT, SIGTERM};

    use super::*;

    pub fn exit_on_signal(is_active: &Arc<AtomicBool>) -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(signal, 0, is_active.clone())?;
        }
        Ok(())
    }

    pub fn set_on_signal(flag: &Arc<AtomicBool>) -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, flag.clone())?;
        }
        Ok(())
    }
}

/// Windows has console events instead of signals: Ctrl-C, Ctrl-Break, closing the console, and shutting down. The C
/// runtime's emulation of SIGINT covers only the first.
#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::sync::{Mutex, PoisonError};

    use windows_sys::Win32::System::Console::{
        CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT, CTRL_SHUTDOWN_EVENT, SetConsoleCtrlHandler,
    };
    use windows_sys::core::BOOL;

    use super::*;

    static ACTIONS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());

    pub fn exit_on_signal(is_active: &Arc<AtomicBool>) -> io::Result<()> {
        let is_active = is_active.clone();
        add_action(move || {
            if is_active.load(Relaxed) {
                signal_hook::low_level::exit(0);
            }
        })
    }

    pub fn set_on_signal(flag: &Arc<AtomicBool>) -> io::Result<()> {
        let flag = flag.clone();
        add_action(move || flag.store(true, Relaxed))
    }

    fn add_action(action: impl Fn() + Send + 'static) -> io::Result<()> {
        let mut actions = ACTIONS.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: `handle_event` has the required signature, and may run on any thread at any time.
        if actions.is_empty() && unsafe { SetConsoleCtrlHandler(Some(handle_event), 1) } == 0 {
            return Err(io::Error::last_os_error());
        }
        actions.push(Box::new(action));
        Ok(())
    }

    /// Windows calls this on a new thread for each event. The result says that the event has been handled.
    extern "system" fn handle_event(event: u32) -> BOOL {
        // Only a service gets this event, whenever any user logs off.
        if event != CTRL_LOGOFF_EVENT {
            for action in ACTIONS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
                action();
            }
        }
        if matches!(event, CTRL_CLOSE_EVENT | CTRL_SHUTDOWN_EVENT) {
            // Windows ends the process as soon as this returns, so give it the time to stop by itself.
            std::thread::sleep(STOP_TIMEOUT);
        }
        1
    }
}
