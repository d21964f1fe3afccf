//! Runs a server's own bots in a child process, which is this program again as `bots --attended`.
//!
//! The child reads the server's key from stdin, and exits when that pipe closes. The system closes the pipe however
//! the parent ends, so the child cannot outlive it.

use std::ffi::OsString;
use std::io::{BufRead, Read, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tickshot::Key;
use tickshot::assets::map::UpAxis;
use tickshot::settings::{REPRODUCIBLE_SEED, ServerSettings};
use tickshot_join::{key_from_text, key_to_text};

use crate::config_args::ConfigArgs;
use crate::signals::StopSignal;

/// The longest round trip that is simulated for a server's own bots.
const MAX_RTT_MS: u32 = 150;
/// How long the child has to exit before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);
/// The same limit after a signal, when someone is waiting for the program to end.
const INTERRUPTED_EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The result of a run of bots, which is the object that `bots --json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BotsReport {
    /// The bots that joined the match.
    pub connected: usize,
    /// Those of them that were dropped before they chose to leave.
    pub disconnected: usize,
    /// The snapshots that they decoded.
    pub snapshots: u64,
    /// Their shots that the server fired.
    pub shots: u64,
    /// Their hits that the server confirmed.
    pub hits: u64,
    pub deaths: u64,
    /// Why bots failed to join or were dropped, with one line for each cause.
    pub failures: Vec<String>,
}

/// The bots that a server starts for itself.
pub struct BotOptions<'a> {
    pub count: u16,
    pub priority: BotPriority,
    /// With a skill they are fair opponents. Without one they fire all the time, to generate load.
    pub skill: Option<f32>,
    /// The flags with which they load the server's maps.
    pub config: &'a ConfigArgs,
    pub settings: &'a ServerSettings,
}

/// The parent's handle on the child process. It is empty if there are no bots, or once they have been stopped.
pub struct BotProcess(Option<Child>);

impl BotProcess {
    /// Starts the child, unless `options` ask for no bots.
    pub fn start(options: &BotOptions<'_>, server: SocketAddr, key: &Key) -> Result<Self> {
        if options.count == 0 {
            return Ok(Self(None));
        }
        // A seed that the server draws for itself is secret, so the bots get a fixed one instead.
        let seed = options.settings.fixed_seed().unwrap_or(REPRODUCIBLE_SEED);
        let attended = match options.priority {
            BotPriority::Nice => "--attended=nice",
            BotPriority::Idle => "--attended=idle",
        };
        let mut command = Command::new(std::env::current_exe().context("cannot find this program")?);
        command.args(["bots", attended, "--json"]).args(config_flags(options.config));
        command.arg(format!("--connect={server}"));
        command.arg(format!("--count={}", options.count));
        command.arg(format!("--seed={seed}"));
        command.arg(format!("--rtt-ms={MAX_RTT_MS}"));
        if let Some(skill) = options.skill {
            command.arg(format!("--skill={skill}"));
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In its own process group the child does not get the terminal's Ctrl-C, so the parent decides when it stops.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        // The same goes for a Windows process that has no console.
        #[cfg(windows)]
        {
            use windows_sys::Win32::System::Threading as flags;
            let priority = match options.priority {
                BotPriority::Nice => flags::BELOW_NORMAL_PRIORITY_CLASS,
                BotPriority::Idle => flags::IDLE_PRIORITY_CLASS,
            };
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                flags::DETACHED_PROCESS | priority,
            );
        }
        let mut child = command.spawn().context("cannot start the bots' process")?;
        if let Some(stdin) = &mut child.stdin {
            // If the child has already died, `stop` reports why.
            let _ = writeln!(stdin, "{}", key_to_text(key));
        }
        Ok(Self(Some(child)))
    }

    /// Whether the child has exited without being stopped.
    pub fn has_exited(&mut self) -> bool {
        self.0.as_mut().is_some_and(has_exited)
    }

    /// Disconnects the bots, and returns the reasons why any failed to join or were dropped.
    pub fn stop(&mut self, is_interrupted: bool) -> Vec<String> {
        let Some(mut child) = self.0.take() else { return Vec::new() };
        drop(child.stdin.take());
        let deadline = Instant::now() + if is_interrupted { INTERRUPTED_EXIT_TIMEOUT } else { EXIT_TIMEOUT };
        while !has_exited(&mut child) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = child.kill();
        let output = match child.wait_with_output() {
            Ok(output) => output,
            Err(error) => return vec![format!("the bots' process is lost: {error}")],
        };
        match serde_json::from_slice::<BotsReport>(&output.stdout) {
            Ok(report) => report.failures,
            Err(_) => {
                let stderr = String::from_utf8_lossy(&output.stderr);
                vec![format!("the bots' process failed ({}) {}", output.status, stderr.trim()).trim().into()]
            }
        }
    }
}

fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// Returns the flags with which the child loads the same maps as its parent.
fn config_flags(ConfigArgs { content, map, scale, up }: &ConfigArgs) -> impl Iterator<Item = OsString> {
    let flags: [(&str, Option<OsString>); 5] = [
        ("--config=", content.config.clone().map(Into::into)),
        ("--mods=", content.mods.clone().map(Into::into)),
        ("--map=", map.clone().map(Into::into)),
        ("--scale=", scale.map(|scale| scale.to_string().into())),
        ("--up=", up.map(|up| if up == UpAxis::Z { "z" } else { "y" }.into())),
    ];
    flags.into_iter().filter_map(|(flag, value)| Some(OsString::from_iter([flag.into(), value?])))
}

/// Runs in the child. It reads the key from stdin, and sets `stop` when the parent closes that pipe.
pub fn attach_to_parent(stop: &StopSignal) -> Result<Key> {
    let mut line = String::new();
    std::io::stdin().lock().take(256).read_line(&mut line)?;
    let stop = stop.clone();
    std::thread::Builder::new().name("parent watch".into()).spawn(move || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        stop.set();
    })?;
    key_from_text(&line).context("the first line of standard input is not a key")
}

/// The scheduling priority of a server's own bots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BotPriority {
    /// Their niceness is raised by 10, so they still play on a busy machine.
    Nice,
    /// They run only on an otherwise idle core. A process that is merely nicer keeps its core for a whole time slice,
    /// which a load test would count against the server.
    Idle,
}

impl BotPriority {
    /// Lowers the calling thread's priority. If the system refuses, the bots still play, and the server's figures can
    /// only be worse for it. On Windows the parent has already set the priority.
    pub fn apply(self) {
        #[cfg(unix)]
        let _ = rustix::process::nice(10);
        #[cfg(target_os = "linux")]
        if self == Self::Idle {
            use thread_priority::{NormalThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};
            let idle = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Idle);
            let thread = thread_priority::thread_native_id();
            let _ = thread_priority::set_thread_priority_and_policy(thread, ThreadPriority::Min, idle);
        }
    }
}
