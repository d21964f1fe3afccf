//! One match on its way to the spectators: its capture, its delay line and its playback, with what a spectator needs in
//! order to join it.

use std::sync::Arc;
use std::time::Duration;

use tickshot_sim::entity::EntitySet;
use tickshot_sim::world::World;

use super::capture::{Capture, MAX_RECORD_BYTES};
use super::delay_line::{DelayLine, RecordKind};
use super::playback::Playback;
use crate::protocol::message::{Name, SpectatorWelcome, Text, ToClient, WantedMap};
use crate::server::match_setup::MatchInfo;
use crate::server::timeline::Timeline;
use crate::settings::ServerSettings;

pub(in crate::server) struct Broadcast {
    pub match_number: u32,
    pub max_spectators: usize,
    pub(super) map: WantedMap,
    /// The encoded `ToClient::Content` message.
    pub(super) content: Arc<[u8]>,
    pub(super) settings: ServerSettings,
    pub(super) playback: Playback,
    rules_name: Name,
    pub(super) delay: Duration,
    capture: Capture,
    line: DelayLine,
    /// Scratch space for one record.
    record: Box<[u8]>,
    /// The deadlines of the match's first tick, of its last tick with a player, and of its replacement.
    started_at: Option<Duration>,
    had_player_at: Option<Duration>,
    ended_at: Option<Duration>,
}

impl Broadcast {
    /// `world` is the match before its first tick.
    pub fn new(info: &MatchInfo, world: &World, max_spectators: usize) -> Self {
        let capture = Capture::new(world, info.settings.server.snapshot_hz);
        Self {
            match_number: info.match_number,
            max_spectators,
            map: info.map,
            content: info.content.clone(),
            settings: info.settings.server.clone(),
            playback: Playback::new(world, max_spectators),
            rules_name: info.rules_name,
            delay: info.spectator_delay,
            line: DelayLine::new(info.spectator_delay, capture.max_bytes_in(info.spectator_delay)),
            capture,
            record: vec![0; MAX_RECORD_BYTES].into(),
            started_at: None,
            had_player_at: None,
            ended_at: None,
        }
    }

    pub(super) fn capture_tick(&mut self, timeline: &Timeline, changed: &EntitySet, now: Duration) {
        self.started_at.get_or_insert(now);
        self.capture.add_tick(timeline, changed, &mut self.line, &mut self.record, now);
        if self.capture.has_players() {
            self.had_player_at = Some(now);
        }
    }

    pub(super) fn capture_announcement(&mut self, text: Text, now: Duration) {
        self.capture.add_message(&ToClient::Announcement(text), &mut self.line, &mut self.record, now);
    }

    /// Marks the match as replaced.
    pub(super) fn end(&mut self, now: Duration) {
        self.ended_at = Some(now);
    }

    /// Whether the match was replaced a whole delay ago, and all of it has been played.
    pub(super) fn has_finished(&self, now: Duration) -> bool {
        self.line.is_empty() && self.ended_at.is_some_and(|ended_at| now >= ended_at + self.delay)
    }

    /// When spectators are sent the newest tick that had a player.
    pub(super) fn last_player_shown_at(&self) -> Option<Duration> {
        Some(self.had_player_at? + self.delay)
    }

    /// Plays the records that are due at `now`, and returns whether there was a snapshot among them. `forward` is given
    /// each encoded message, and whether it is optional.
    pub(super) fn play(&mut self, now: Duration, mut forward: impl FnMut(&[u8], bool)) -> bool {
        let mut has_snapshot = false;
        while let Some((kind, record)) = self.line.pop(now, &mut self.record) {
            match kind {
                RecordKind::Snapshot => {
                    self.playback.apply_snapshot(record);
                    has_snapshot = true;
                }
                RecordKind::Message => {
                    self.playback.apply_message(record);
                    forward(record, false);
                }
                RecordKind::OptionalMessage => forward(record, true),
            }
        }
        has_snapshot
    }

    pub(super) fn welcome(&self, now: Duration) -> SpectatorWelcome {
        let starts_at = self.started_at.unwrap_or(now) + self.delay;
        SpectatorWelcome {
            tick: self.playback.tick().0,
            max_players: self.settings.max_players,
            rules: self.rules_name,
            delay_ms: self.delay.as_millis() as u32,
            starts_in_ms: starts_at.saturating_sub(now).as_millis() as u32,
        }
    }
}
