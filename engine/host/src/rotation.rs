//! Decides which match is played next: the playlist's next map, a map that an admin asked for, or a reloaded config.
//!
//! At most one match is queued in the server, fully built. The current match changes here only after the server has
//! switched to the queued one.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use tickshot::assets::{Config, Loaded};
use tickshot::control::{Control, Presence, When};
use tickshot::settings::Settings;

use crate::error::describe_error;
use crate::playlist::{Playlist, rounds_can_end};
use crate::recording::Recordings;

/// A function that returns the config as it now stands, usually by reading its file again.
pub type ConfigLoader = Box<dyn Fn() -> Result<Config, Box<dyn Error + Send + Sync>> + Send>;

/// A match that is being played, or is queued.
#[derive(Clone)]
struct ScheduledMatch {
    settings: Settings,
    loaded: Arc<Loaded>,
    playlist_index: usize,
    rounds: u32,
}

impl ScheduledMatch {
    fn new(playlist: &Playlist, playlist_index: usize) -> Self {
        let entry = &playlist.entries()[playlist_index];
        Self {
            settings: playlist.settings().clone(),
            loaded: entry.loaded().clone(),
            playlist_index,
            rounds: entry.rounds().max(1),
        }
    }

    /// Whether both have the same settings, map and content.
    fn is_equivalent(&self, other: &Self) -> bool {
        self.settings == other.settings
            && self.loaded.map.hash == other.loaded.map.hash
            && self.loaded.content == other.loaded.content
    }
}

/// Why a match was queued.
#[derive(Clone, Copy, PartialEq, Eq)]
enum QueueReason {
    Rotation,
    Reload,
    MapCommand,
}

/// The result of a successful reload.
pub struct Reloaded {
    pub message: String,
    pub warnings: Vec<String>,
}

/// Tracks the current match, and queues the next one.
pub struct Rotation {
    control: Control,
    config_loader: ConfigLoader,
    recordings: Recordings,
    playlist: Playlist,
    current: ScheduledMatch,
    queued: Option<(ScheduledMatch, QueueReason)>,
    /// Whether the playlist has already been consulted for the match that follows `current`.
    has_chosen_next: bool,
    /// Whether the rounds of `current` can end. It can be read while the rotation is busy loading maps.
    pub rounds_can_end: Arc<AtomicBool>,
}

impl Rotation {
    pub fn new(
        control: Control,
        playlist: Playlist,
        recordings: Recordings,
        config_loader: ConfigLoader,
    ) -> Self {
        Self {
            control,
            config_loader,
            recordings,
            current: ScheduledMatch::new(&playlist, playlist.first_index()),
            queued: None,
            has_chosen_next: false,
            rounds_can_end: Arc::new(rounds_can_end(playlist.settings()).into()),
            playlist,
        }
    }

    /// Detects that the match has changed, and queues the playlist's next map.
    pub fn maintain(&mut self) {
        self.detect_match_change();
        if self.queued.is_some() || self.has_chosen_next {
            return;
        }
        self.has_chosen_next = true;
        let Some(index) = self.playlist.next_index(self.current.playlist_index) else { return };
        let next = ScheduledMatch::new(&self.playlist, index);
        if let Err(error) = self.queue(next, When::AfterRounds(self.current.rounds), QueueReason::Rotation) {
            tracing::warn!(
                error = describe_error(&*error),
                "the rotation has stopped at this map until a reload"
            );
        }
    }

    /// Queues the map called `name`, and returns a message that says when it starts.
    pub fn change_map(&mut self, name: &str, position: Option<usize>, now: bool) -> Result<String> {
        self.detect_match_change();
        let next = ScheduledMatch::new(&self.playlist, self.playlist.find(name, position)?);
        let when = choose_when(&self.control, now, rounds_can_end(&self.current.settings));
        let message = format!("changing to {} {}", next.loaded.map.name, describe_when(when));
        self.queue(next, when, QueueReason::MapCommand)?;
        Ok(message)
    }

    /// Loads the config and its maps again. A new match is queued only if the current one would differ.
    pub fn reload(&mut self, now: bool) -> Result<Reloaded> {
        let mut config = (self.config_loader)().map_err(anyhow::Error::from_boxed)?;
        let running = self.playlist.settings();
        // A config file cannot hold a game's own rules, so they are carried over.
        if config.settings.rules.own.is_none() {
            config.settings.rules.own.clone_from(&running.rules.own);
        }
        let mut warnings = Vec::from_iter(keep_restart_only_settings(&mut config.settings, running));
        let playlist = Playlist::load(&config)?;
        warnings.extend_from_slice(playlist.warnings());
        self.detect_match_change();

        let reloaded_match = |old: &ScheduledMatch| {
            ScheduledMatch::new(&playlist, playlist.index_of_same_map(&self.playlist, old.playlist_index))
        };
        let current = reloaded_match(&self.current);
        let when = choose_when(&self.control, now, rounds_can_end(&self.current.settings));
        let next = match &self.queued {
            Some((requested, QueueReason::MapCommand)) => {
                Some((reloaded_match(requested), QueueReason::MapCommand))
            }
            _ if current.is_equivalent(&self.current) => None,
            _ => Some((self.resume(&playlist, current.clone(), when), QueueReason::Reload)),
        };
        let message = match next {
            Some((next, reason)) => {
                let message = format!("reloaded: {} starts {}", next.loaded.map.name, describe_when(when));
                self.queue(next, when, reason)?;
                message
            }
            None => {
                self.control.cancel_change()?;
                self.queued = None;
                self.has_chosen_next = false;
                self.current.rounds = current.rounds;
                "reloaded: nothing that this match uses has changed".into()
            }
        };
        self.current.playlist_index = current.playlist_index;
        self.playlist = playlist;
        Ok(Reloaded { message, warnings })
    }

    /// Returns `reloaded` with the rounds that the current map has left, or the next map if it has none left.
    fn resume(&self, playlist: &Playlist, reloaded: ScheduledMatch, when: When) -> ScheduledMatch {
        let ignores_rounds = reloaded.settings.rules.ends_match();
        if ignores_rounds || reloaded.loaded.map.name != self.current.loaded.map.name {
            return reloaded;
        }
        let rounds_played = self.control.overview().round.saturating_sub(1) + u32::from(when != When::Now);
        let rounds_left = self.current.rounds.saturating_sub(rounds_played);
        match playlist.next_index(reloaded.playlist_index) {
            Some(next) if rounds_left == 0 => ScheduledMatch::new(playlist, next),
            _ => ScheduledMatch { rounds: rounds_left.max(1), ..reloaded },
        }
    }

    fn queue(&mut self, next: ScheduledMatch, when: When, reason: QueueReason) -> Result<()> {
        let mut built = self.control.prepare(&next.settings, &next.loaded.map, &next.loaded.content)?;
        if let Some(recorder) = self.recordings.recorder(&next.settings, &next.loaded)? {
            built.record(recorder);
        }
        self.control.change_match(built, when)?;
        self.queued = Some((next, reason));
        Ok(())
    }

    fn detect_match_change(&mut self) {
        // The order matters: an overview from before the server read the change would not show it as waiting.
        let has_switched = self.control.is_settled() && !self.control.overview().change_is_waiting;
        if has_switched && let Some((next, _)) = self.queued.take() {
            self.rounds_can_end.store(rounds_can_end(&next.settings), Relaxed);
            self.current = next;
            self.has_chosen_next = false;
        }
    }
}

/// Decides when a command takes effect. It waits for the round only if the round can end and someone is playing.
pub fn choose_when(control: &Control, now: bool, rounds_can_end: bool) -> When {
    let has_players = control.overview().players.iter().any(|player| player.presence == Presence::Playing);
    if !now && has_players && rounds_can_end { When::RoundEnd } else { When::Now }
}

/// Describes a result of [`choose_when`] for a reply.
pub fn describe_when(when: When) -> &'static str {
    if when == When::Now { "now" } else { "when the round ends" }
}

/// Restores the settings that only a restart can change, and returns a warning if any differed.
fn keep_restart_only_settings(new: &mut Settings, running: &Settings) -> Option<String> {
    let mut kept = Vec::new();
    macro_rules! keep {
        ($($key:ident),*) => {$(
            if new.server.$key != running.server.$key {
                new.server.$key.clone_from(&running.server.$key);
                kept.push(concat!("`server.", stringify!($key), "`"));
            }
        )*};
    }
    keep!(bind, public_addresses, public_hosts, threads, pin, spin, priority, max_players, max_spectators);
    if kept.is_empty() { None } else { Some(format!("only a restart changes {}", kept.join(", "))) }
}
