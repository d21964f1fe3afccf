//! Executes admin commands, however they arrived, and does the periodic maintenance of what they manage.
//!
//! Only commands that change the match wait for one another, so a kick does not wait for a map to load.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use tickshot::control::{Control, Overview};
use tickshot_profiling::ProfilerPort;

use super::command::{Command, Reply, Switch};
use super::target::{self, OnlinePlayer};
use crate::bans::{Ban, Bans};
use crate::error::describe_error;
use crate::player_text;
use crate::recording::Recordings;
use crate::rotation::{Rotation, choose_when, describe_when};

/// How long a command waits for the tick to apply it.
const APPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// Executes admin commands on one server. Clones share the server, and any thread may use one.
#[derive(Clone)]
pub struct Admin {
    control: Control,
    bans: Bans,
    recordings: Recordings,
    rotation: Arc<Mutex<Rotation>>,
    rounds_can_end: Arc<AtomicBool>,
    profiler: Option<Arc<dyn ProfilerPort>>,
    is_closed: Arc<AtomicBool>,
}

impl Admin {
    pub(crate) fn new(
        control: Control,
        bans: Bans,
        recordings: Recordings,
        rotation: Rotation,
        profiler: Option<Arc<dyn ProfilerPort>>,
    ) -> Self {
        Self {
            control,
            bans,
            recordings,
            rounds_can_end: rotation.rounds_can_end.clone(),
            rotation: Arc::new(Mutex::new(rotation)),
            profiler,
            is_closed: Arc::default(),
        }
    }

    /// Executes `command`, and logs it with `by` as its sender.
    ///
    /// This blocks until the tick has applied the command, or for at most 5 s after any maps have loaded. Do not call
    /// it from the rules or from [`Options::on_tick`](crate::Options::on_tick). Once the server has stopped, every
    /// command is refused.
    pub fn execute(&self, command: Command, by: impl Display) -> Reply {
        log_reply(self.try_execute(command), &by)
    }

    /// Executes the JSON of a [`Command`].
    pub(crate) fn execute_json(&self, json: &[u8], by: impl Display) -> Reply {
        let command = serde_json::from_slice(json).context("the request is malformed");
        log_reply(command.and_then(|command| self.try_execute(command)), &by)
    }

    /// Whether the round that is being played can end.
    pub(crate) fn rounds_can_end(&self) -> bool {
        self.rounds_can_end.load(Relaxed)
    }

    /// Maintains the bans, the recordings and the rotation.
    pub(crate) fn maintain(&self) {
        self.bans.maintain(&self.control);
        self.recordings.maintain();
        if let Ok(mut rotation) = self.rotation.try_lock() {
            rotation.maintain();
        }
    }

    /// Closes the profiler's port, saves the bans and waits for the recordings, once the server has stopped.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Relaxed);
        if let Some(profiler) = &self.profiler {
            profiler.close();
        }
        self.bans.close();
        self.recordings.close();
    }

    fn try_execute(&self, command: Command) -> Result<Reply> {
        ensure!(!self.is_closed.load(Relaxed), "the server has stopped");
        let reply = match command {
            Command::Players => return Ok(Reply::Players(self.control.overview().into())),
            Command::Bans => {
                let (bans, unsaved_warning) = self.bans.in_force();
                return Ok(Reply::Bans { bans, warnings: Vec::from_iter(unsaved_warning) });
            }
            Command::Kick { who, by, reason } => {
                let overview = self.control.overview();
                let OnlinePlayer { client_id, name } = target::to_kick(&clients_of(&overview), &who, by)?;
                self.control.kick(client_id, player_text::validate(&reason.unwrap_or_default())?)?;
                Reply::done(format!("kicked {client_id}, {name:?}"))
            }
            Command::Ban { who, by, reason, duration } => {
                let target = target::to_ban(&clients_of(&self.control.overview()), &who, by)?;
                let reason = player_text::validate(&reason.unwrap_or_default())?.to_owned();
                let ban = Ban::new(target, reason, duration.as_deref(), SystemTime::now())?;
                let until = ban.until.map_or("for ever".into(), |until| format!("until {until}"));
                let unsaved_warning = self.bans.add(ban, &self.control)?;
                Reply::Done {
                    done: format!("banned {target} {until}"),
                    warnings: Vec::from_iter(unsaved_warning),
                }
            }
            Command::Unban { who } => {
                let target =
                    target::parse_literal(&who).with_context(|| format!("{who:?} cannot be unbanned"))?;
                let unsaved_warning = self.bans.remove(target, &self.control)?;
                Reply::Done { done: format!("unbanned {target}"), warnings: Vec::from_iter(unsaved_warning) }
            }
            Command::Say { text } => {
                ensure!(!player_text::validate(&text)?.is_empty(), "there is nothing to say");
                self.control.say(&text)?;
                Reply::done(format!("said {text:?}"))
            }
            Command::Map { .. } | Command::Reload { .. } if self.control.overview().is_stopping => {
                bail!("the server is stopping, and will play no other match")
            }
            Command::Map { name, entry, now } => Reply::done(self.rotation().change_map(&name, entry, now)?),
            Command::Reload { now } => {
                let reloaded = self.rotation().reload(now).context("nothing was reloaded")?;
                Reply::Done { done: reloaded.message, warnings: reloaded.warnings }
            }
            Command::Tracy { state } => return self.switch_profiler(state),
            Command::Stop { now } => {
                let when = choose_when(&self.control, now, self.rounds_can_end());
                self.control.stop(when)?;
                // This does not wait for the tick, because the program may exit before the reply could be sent.
                return Ok(Reply::done(format!("stopping {}", describe_when(when))));
            }
        };
        self.wait_until_applied();
        Ok(reply)
    }

    fn switch_profiler(&self, state: Switch) -> Result<Reply> {
        let profiler = self.profiler.as_ref().context("this server was started without a profiler")?;
        if state == Switch::Off {
            profiler.close();
            return Ok(Reply::done("Tracy off"));
        }
        let address = profiler.open()?;
        let warning = "any user of the server's machine can attach and read its keys until `admin tracy off`";
        Ok(Reply::Done { done: format!("Tracy on {address}"), warnings: vec![warning.into()] })
    }

    /// Waits until the tick has read its queue, so that the next command sees the effect of this one. A stalled
    /// server still applies the command when it recovers.
    fn wait_until_applied(&self) {
        let started = Instant::now();
        while !self.control.is_settled() && started.elapsed() < APPLY_TIMEOUT {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn rotation(&self) -> MutexGuard<'_, Rotation> {
        self.rotation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns an error into a refusal, and logs every reply but the lists.
fn log_reply(result: Result<Reply>, by: &dyn Display) -> Reply {
    let reply = result.unwrap_or_else(|error| Reply::Refused { error: describe_error(&*error) });
    match &reply {
        Reply::Refused { error } => tracing::warn!(%by, error, "admin command refused"),
        Reply::Done { done, warnings } => {
            for warning in warnings {
                tracing::warn!("{warning}");
            }
            tracing::info!(%by, done, "admin command");
        }
        Reply::Players(_) | Reply::Bans { .. } => {}
    }
    reply
}

/// The players and the spectators. A client that is both under one name is listed once.
fn clients_of(overview: &Overview) -> Vec<OnlinePlayer<'_>> {
    let players = overview.players.iter().map(|player| (player.client_id, &player.name));
    let spectators = overview.spectators.iter().map(|spectator| (spectator.client_id, &spectator.name));
    let mut clients = Vec::new();
    for (client_id, name) in players.chain(spectators) {
        let client = OnlinePlayer { client_id, name };
        if !clients.contains(&client) {
            clients.push(client);
        }
    }
    clients
}
