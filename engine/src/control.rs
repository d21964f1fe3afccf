//! Manages a running server from other threads: its players, its bans and its next match.
//!
//! A [`Control`] queues commands, which the server executes at the start of its next tick. Anything expensive is built
//! before it is queued, and freed on another thread afterwards, so the tick never waits for it.
//!
//! ```no_run
//! use tickshot::assets::Config;
//! use tickshot::control::{Control, When};
//!
//! fn play_next(control: &Control, config: &Config) -> Result<(), Box<dyn std::error::Error>> {
//!     let loaded = config.prepare()?;
//!     control.say(&format!("next map: {}", loaded.map.name))?;
//!     let next = control.prepare(&config.settings, &loaded.map, &loaded.content)?;
//!     Ok(control.change_match(next, When::RoundEnd)?)
//! }
//! ```

pub use crate::protocol::message::MAX_TEXT_BYTES;
pub use crate::server::admin::{
    AddressRange, AddressRangeError, BanList, BanTarget, BanTargetError, Overview, PlayerInfo, Presence,
    SpectatorInfo, When,
};
pub use crate::server::{Change, MatchResult, NextMatch, Notice, PlayerResult, ResultKind, SpectatorNotice};

use std::sync::PoisonError;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_channel::TrySendError;
use tickshot_sim::content::Content;

use crate::assets::map::LoadedMap;
use crate::protocol::message::Text;
use crate::server::StartError;
use crate::server::admin::{AdminCommand, ControlEnd};
use crate::settings::Settings;

/// Why a command was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// Too many commands are waiting for the next tick.
    #[error("the server has yet to execute earlier commands; try again")]
    Busy,
    /// The server no longer exists.
    #[error("the server has stopped")]
    Stopped,
    /// The match was prepared by another server's control.
    #[error("the match was prepared for another server")]
    ForeignMatch,
}

/// A handle to a running server. Its clones refer to the same server, and any thread may use one.
#[derive(Clone)]
pub struct Control {
    queues: ControlEnd,
}

impl Control {
    pub(crate) fn new(queues: ControlEnd) -> Self {
        Self { queues }
    }

    /// The status of the match and its players, as of the last tick.
    pub fn overview(&self) -> Overview {
        self.queues.shared.published.lock().unwrap_or_else(PoisonError::into_inner).overview.clone()
    }

    /// Whether the server has executed every command so far, so that [`Self::overview`] shows their effects.
    pub fn is_settled(&self) -> bool {
        let shared = &self.queues.shared;
        let executed = shared.published.lock().unwrap_or_else(PoisonError::into_inner).commands_executed;
        executed >= shared.commands_sent.load(SeqCst)
    }

    /// Takes the oldest notice that no clone of this handle has taken. While 1,024 are queued, newer ones are lost.
    pub fn poll_notice(&self) -> Option<Notice> {
        self.queues.notices.try_recv().ok()
    }

    /// Like [`Self::poll_notice`], for spectators. While 128 are queued, newer ones are lost.
    pub fn poll_spectator_notice(&self) -> Option<SpectatorNotice> {
        self.queues.spectator_notices.try_recv().ok()
    }

    /// Takes the oldest result of a round or a match that no clone of this handle has taken. While 32 are queued, newer
    /// ones are lost. Results that are queued when the server stops can still be taken.
    pub fn poll_result(&self) -> Option<MatchResult> {
        self.queues.results.try_recv().ok()
    }

    /// Kicks the player and the spectator that have this client id, and releases the slot. The client may join again as a new player.
    pub fn kick(&self, client_id: u64, reason: &str) -> Result<(), ControlError> {
        self.send(AdminCommand::Kick { client_id, reason: Text::new(reason) })
    }

    /// Sends every client the first [`MAX_TEXT_BYTES`] of `text`, with any control characters removed. Spectators get
    /// it after their delay.
    pub fn say(&self, text: &str) -> Result<(), ControlError> {
        self.send(AdminCommand::Say(Text::new(text)))
    }

    /// Replaces the ban list. The clients that it matches are kicked now, and whenever they connect.
    pub fn set_bans(&self, bans: BanList) -> Result<(), ControlError> {
        self.send(AdminCommand::SetBans(bans))
    }

    /// Builds a match for this server, on the calling thread. The server keeps its addresses, threads and
    /// `max_spectators` whatever `settings` say, and `max_players` must not change.
    pub fn prepare(
        &self,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> Result<NextMatch, StartError> {
        NextMatch::new(self.queues.shared.params, settings, map, content)
    }

    /// Moves every client to `next`, without reconnecting. This replaces any change that is still pending.
    pub fn change_match(&self, next: NextMatch, when: When) -> Result<(), ControlError> {
        if !next.fits(&self.queues.shared.params) {
            return Err(ControlError::ForeignMatch);
        }
        self.send(AdminCommand::ChangeMatch(next, when))
    }

    /// Cancels the pending change of match, if there is one.
    pub fn cancel_change(&self) -> Result<(), ControlError> {
        self.send(AdminCommand::CancelChange)
    }

    /// Stops the server, after it has notified every client. Unless `when` is [`When::Now`], it first lets any
    /// spectators watch to the end, which takes up to their delay.
    pub fn stop(&self, when: When) -> Result<(), ControlError> {
        self.send(AdminCommand::Stop(when))
    }

    fn send(&self, command: AdminCommand) -> Result<(), ControlError> {
        // The command is counted first, so that `is_settled` cannot mistake another thread's command for this one.
        let commands_sent = &self.queues.shared.commands_sent;
        commands_sent.fetch_add(1, SeqCst);
        let Err(error) = self.queues.commands.try_send(command) else { return Ok(()) };
        commands_sent.fetch_sub(1, SeqCst);
        match error {
            TrySendError::Full(_) => Err(ControlError::Busy),
            TrySendError::Disconnected(_) => Err(ControlError::Stopped),
        }
    }
}
