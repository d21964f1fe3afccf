//! Sets the CPU affinity and the priority of a server's threads.
//!
//! On Linux both are properties of a thread, and the threads that it starts inherit them. So a server starts its
//! threads from a temporary thread that has them. The caller's thread and its other children are not affected.

use std::io;

use crate::server::StartError;
use crate::settings::ServerSettings;

/// Runs `start` on a thread that has the cores and the priority that `settings` ask for.
pub(super) fn run_with_affinity_and_priority<T: Send>(
    settings: &ServerSettings,
    start: impl FnOnce() -> Result<T, StartError> + Send,
) -> Result<T, StartError> {
    if !cfg!(target_os = "linux") && (settings.priority || !settings.pin.is_empty()) {
        return Err(StartError::System("`pin` and `priority` work only on Linux; leave them out".into()));
    }
    let configure_and_start = || {
        // Each core is tried alone first, because the system accepts any set that contains one usable core.
        for &core in &settings.pin {
            pin_to(&[core])?;
        }
        if !settings.pin.is_empty() {
            pin_to(&settings.pin)?;
        }
        if settings.priority {
            let hint = "it needs root, CAP_SYS_NICE, or LimitNICE=-15 under systemd";
            system::raise_priority()
                .map_err(|error| StartError::System(format!("cannot raise the priority: {error}; {hint}")))?;
        }
        start()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .spawn_scoped(scope, configure_and_start)
            .map_err(StartError::system)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Restricts the calling thread to `cores`.
pub(super) fn pin_to(cores: &[u16]) -> Result<(), StartError> {
    system::pin(cores).map_err(|error: io::Error| {
        StartError::System(format!(
            "cannot pin to core {}: {error}; list only cores that this process may use",
            cores[0]
        ))
    })
}

#[cfg(target_os = "linux")]
mod system {
    use rustix::thread::{CpuSet, gettid, sched_setaffinity};

    /// This is above ordinary processes, and below the kernel's workers at -20. A real-time scheduling class could
    /// starve the kernel threads that deliver packets.
    const NICE: i32 = -15;

    pub fn pin(cores: &[u16]) -> std::io::Result<()> {
        let mut set = CpuSet::new();
        for &core in cores {
            if usize::from(core) < CpuSet::MAX_CPU {
                set.set(core.into());
            }
        }
        Ok(sched_setaffinity(None, &set)?)
    }

    pub fn raise_priority() -> std::io::Result<()> {
        Ok(rustix::process::setpriority_process(Some(gettid()), NICE)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn pin(_: &[u16]) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn raise_priority() -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
