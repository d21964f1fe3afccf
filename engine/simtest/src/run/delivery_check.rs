//! Checks what an honest client receives against what the server sent.
//!
//! The first beacon that the client receives in a match fixes its position in the server log. From then on it must
//! receive every event that concerns it, once and in order, and every snapshot that it decodes must equal the one
//! that was sent.

use tickshot::client::{ChatScope, Client, Event as ClientEvent};
use tickshot::glam::Vec3;
use tickshot::{PlayerId, Refusal};
use tickshot_sim::rules::{Audience, Note};
use tickshot_sim::time::Tick;
use tickshot_sim::world::Event;

use crate::run::audited_rules::{BEACON_BYTES, ECHO_BYTES};
use crate::run::inventory_audit::may_change;
use crate::run::server_log::{EventCursor, ServerLog, present_movers};
use crate::run::{InjectedBug, RunStats, entity_check, killcam_check};

/// How many ticks behind the newest snapshot to look for others, since snapshots can arrive out of order.
const REORDER_WINDOW_TICKS: i64 = 32;

/// How far a client has been checked in the current match.
struct CheckProgress {
    player: PlayerId,
    match_number: u32,
    /// The next event in the server log to consider.
    next: EventCursor,
    /// The newest snapshot at the previous frame.
    checked_tick: Tick,
    /// Bit `n` is set if the snapshot `n` ticks before `checked_tick` has been checked.
    checked_mask: u64,
    notes_sent: u32,
    notes_echoed: u32,
    chats_sent: u32,
    chats_echoed: u32,
}

/// Checks the events, notes and snapshots of one client connection.
pub(super) struct DeliveryCheck {
    progress: Option<CheckProgress>,
    bug: Option<InjectedBug>,
}

impl DeliveryCheck {
    pub fn new(bug: Option<InjectedBug>) -> Self {
        Self { progress: None, bug }
    }

    pub fn send_note(&mut self, client: &mut Client) {
        let Some(progress) = &mut self.progress else { return };
        let is_lost = self.bug == Some(InjectedBug::LostNote) && progress.notes_sent == 2;
        if is_lost || client.send_note(&progress.notes_sent.to_le_bytes()).is_ok() {
            progress.notes_sent += 1;
        }
    }

    /// Sends the next number as chat to everyone, unless the rate does not allow it.
    pub fn send_chat(&mut self, client: &mut Client) {
        let Some(progress) = &mut self.progress else { return };
        let is_lost = self.bug == Some(InjectedBug::LostChat) && progress.chats_sent == 2;
        if is_lost || client.send_chat(ChatScope::All, &progress.chats_sent.to_string()).is_ok() {
            progress.chats_sent += 1;
        }
    }

    /// Whether the client has received the events up to a second ago, and the echoes of all its notes and chat.
    pub fn is_up_to_date(&self, server_log: &ServerLog) -> bool {
        self.progress.as_ref().is_some_and(|progress| {
            progress.next.entry + 128 > server_log.end()
                && progress.notes_echoed == progress.notes_sent
                && progress.chats_echoed == progress.chats_sent
        })
    }

    pub fn check(
        &mut self,
        client: &mut Client,
        client_id: u64,
        server_log: &ServerLog,
        stats: &mut RunStats,
    ) {
        while let Some(received) = client.poll_event() {
            if let ClientEvent::ShotRefused(_, reason) = received {
                // A shot may be on its way when the rules take, replace or empty the weapon.
                let is_by_weapon = matches!(reason, Refusal::TooSoon | Refusal::Empty | Refusal::NotHeld);
                let may_have_changed = client.player().is_none_or(may_change);
                assert!(
                    matches!(reason, Refusal::Dead | Refusal::Locked) || is_by_weapon && may_have_changed,
                    "an honest shot of client {client_id} was refused as {reason:?}"
                );
            }
            match (&mut self.progress, &received) {
                (_, ClientEvent::MatchEnded) => self.progress = None,
                (_, ClientEvent::Died { .. }) if self.bug == Some(InjectedBug::LostEvent) => {}
                (None, ClientEvent::Note(note)) if note.len() == BEACON_BYTES => {
                    self.progress = CheckProgress::find(client, note, client_id, server_log);
                }
                (Some(progress), ClientEvent::KillcamStarted { .. }) => {
                    killcam_check::check(client, progress.match_number, server_log, stats);
                }
                (Some(progress), ClientEvent::Chat { player, text, .. }) if *player == progress.player => {
                    assert_eq!(*text, progress.chats_echoed.to_string(), "its chat did not arrive in order");
                    progress.chats_echoed += 1;
                    stats.chats += 1;
                }
                (Some(progress), _) => {
                    if progress.expect_next(&received, client_id, server_log) {
                        stats.events += 1;
                        stats.entity_hits += u64::from(matches!(received, ClientEvent::EntityHit { .. }));
                    }
                }
                (None, _) => {}
            }
        }
        if let Some(progress) = &mut self.progress {
            let mover_skew_ticks = (self.bug == Some(InjectedBug::StaleMover)).into();
            progress.compare_movers(client, server_log, mover_skew_ticks);
            progress.compare_snapshots(client, server_log, self.bug, stats);
        }
    }
}

impl CheckProgress {
    fn find(client: &Client, beacon: &[u8], client_id: u64, server_log: &ServerLog) -> Option<Self> {
        let player = client.player()?;
        let newest = Tick(client.newest_snapshot_tick()?);
        let next = server_log.find(|event| matches!(event, Event::Note { note, .. } if **note == *beacon));
        let next = next.expect("a client received a beacon that was never sent");
        let match_number = server_log.entry(next.entry)?.match_number;
        let mut progress = Self {
            player,
            match_number,
            next,
            checked_tick: newest,
            checked_mask: 0,
            notes_sent: 0,
            notes_echoed: 0,
            chats_sent: 0,
            chats_echoed: 0,
        };
        progress.expect_next(&ClientEvent::Note(beacon.to_vec()), client_id, server_log);
        Some(progress)
    }

    /// Asserts that `received` is the next event for this player. Returns false if it is not one of the world's
    /// events.
    fn expect_next(&mut self, received: &ClientEvent, client_id: u64, server_log: &ServerLog) -> bool {
        let lacks_point = matches!(received, ClientEvent::Hit(hit) if hit.is_hidden);
        let Some(received) = self.to_world_event(received) else { return false };
        let (entry, sent) = loop {
            let entry =
                server_log.entry(self.next.entry).unwrap_or_else(|| panic!("{received:?} was never sent"));
            let Some(event) = entry.events.get(self.next.event) else {
                self.next = EventCursor { entry: self.next.entry + 1, event: 0 };
                continue;
            };
            self.next.event += 1;
            if let Some(sent) = self.visible_part(*event, lacks_point) {
                break (entry, sent);
            }
        };
        assert_eq!(received, sent, "client {client_id} did not receive each event once and in order");
        assert_eq!(entry.owners[self.player.index()], Some(client_id), "it has the player of another client");
        if let Event::Note { note, .. } = received
            && let Ok(number) = <[u8; ECHO_BYTES]>::try_from(&*note)
        {
            assert_eq!(u32::from_le_bytes(number), self.notes_echoed, "its notes did not each arrive once");
            self.notes_echoed += 1;
        }
        true
    }

    /// Converts a client's event back to the world event that caused it, without the fields that clients are not
    /// sent.
    fn to_world_event(&self, received: &ClientEvent) -> Option<Event> {
        let shooter = self.player;
        Some(match *received {
            ClientEvent::ShotAccepted(shot) => Event::Fired { shooter, shot, capped: false },
            ClientEvent::ShotRefused(shot, reason) => Event::Refused { shooter, shot, reason },
            ClientEvent::Hit(tickshot::Hit { shooter, shot, victim, limb, damage, point, .. }) => {
                Event::Hit { shooter, shot, victim, limb, damage, point, at: Tick::default() }
            }
            ClientEvent::EntityHit { shot, entity, hitbox, damage, .. } => Event::EntityHit {
                shooter: Some(shooter),
                shot,
                entity,
                hitbox,
                damage,
                pellet: 0,
                point: Vec3::ZERO,
            },
            ClientEvent::Died { victim, killer, .. } => Event::Died { victim, killer },
            ClientEvent::Note(ref bytes) => Event::Note { to: Audience::Everyone, note: Note::new(bytes)? },
            ClientEvent::RoundStarted { round, .. } => Event::RoundStarted { round },
            ClientEvent::RoundEnded { round, winner, .. } => Event::RoundEnded { round, winner },
            ClientEvent::MatchOver { winner, .. } => Event::MatchOver { winner },
            _ => return None,
        })
    }

    /// Returns what this player should be sent of `event`, if anything. With `lacks_point`, a hit loses its point, as
    /// it does when the other player is hidden.
    fn visible_part(&self, event: Event, lacks_point: bool) -> Option<Event> {
        let me = self.player;
        match event {
            Event::Fired { shooter, shot, .. } if shooter == me => {
                Some(Event::Fired { shooter, shot, capped: false })
            }
            Event::Refused { shooter, .. } if shooter == me => Some(event),
            Event::Hit { shooter, shot, victim, limb, damage, point, .. }
                if shooter == Some(me) || victim == me =>
            {
                let point = if lacks_point { Vec3::ZERO } else { point };
                Some(Event::Hit { shooter, shot, victim, limb, damage, point, at: Tick::default() })
            }
            Event::EntityHit { shooter, shot, entity, hitbox, damage, .. } if shooter == Some(me) => {
                Some(Event::EntityHit { shooter, shot, entity, hitbox, damage, pellet: 0, point: Vec3::ZERO })
            }
            Event::Note { to, note } if [Audience::Everyone, Audience::Player(me)].contains(&to) => {
                Some(Event::Note { to: Audience::Everyone, note })
            }
            Event::Died { .. }
            | Event::RoundStarted { .. }
            | Event::RoundEnded { .. }
            | Event::MatchOver { .. } => Some(event),
            _ => None,
        }
    }

    /// Checks that the client holds every mover as it was in the newest snapshot, whichever earlier ones were lost.
    fn compare_movers(&self, client: &Client, server_log: &ServerLog, skew_ticks: i64) {
        let Some(newest) = client.newest_snapshot_tick().map(Tick) else { return };
        let Some(entry) = server_log.tick(self.match_number, newest - skew_ticks) else { return };
        let held = present_movers(client.held_movers(), entry.tick).take(entry.movers.len());
        assert!(
            held.eq(entry.movers.iter().cloned()),
            "the movers of {newest:?} are not held as they were sent"
        );
    }

    /// Checks the snapshots that have arrived since the previous frame.
    fn compare_snapshots(
        &mut self,
        client: &Client,
        server_log: &ServerLog,
        bug: Option<InjectedBug>,
        stats: &mut RunStats,
    ) {
        let skew_ticks = i64::from(bug == Some(InjectedBug::WrongSnapshot));
        let Some(newest) = client.newest_snapshot_tick().map(Tick) else { return };
        let before = self.checked_mask.unbounded_shl((newest - self.checked_tick) as u32);
        let mut checked = before;
        for age in (0..REORDER_WINDOW_TICKS).filter(|age| before >> age & 1 == 0) {
            let Some((poses, health, body)) = client.held_snapshot(newest - age) else { continue };
            let entry = server_log.tick(self.match_number, newest - age - skew_ticks);
            let entry = entry.expect("a client decoded a snapshot that was never sent");
            let (_, sent_health, sent_body) = entry.players[self.player.index()];
            let known = entry.known[self.player.index()];
            let slots = entry.players.iter().zip(0..);
            let sent_poses = slots.map(|((pose, ..), id)| pose.filter(|_| known.contains(PlayerId(id))));
            let is_same = sent_poses.eq(poses.iter().copied()) && (health, body) == (sent_health, sent_body);
            assert!(is_same, "the snapshot of {:?} was not decoded as it was sent", newest - age);
            for (mate, mate_health, _) in client.held_vitals(newest - age) {
                let team = entry.teams[self.player.index()].filter(|_| bug != Some(InjectedBug::EnemyVitals));
                let may_follow = health == 0 && team.is_some() && entry.teams[mate.index()] == team;
                assert!(
                    may_follow,
                    "{:?} is sent the vitals of {mate:?}, whom it may not follow",
                    self.player
                );
                assert_eq!(
                    mate_health,
                    entry.players[mate.index()].1,
                    "vitals were not decoded as they were sent"
                );
                stats.vitals += 1;
            }
            let stale_ticks = i64::from(bug == Some(InjectedBug::StaleEntity));
            let mut entities = client.held_entities(newest - age - stale_ticks).unwrap_or_default();
            if bug == Some(InjectedBug::LostEntity) {
                entities.pop();
            }
            entity_check::check(&entities, &entry.entities, self.player);
            stats.entities += entities.len() as u64;
            stats.snapshots += 1;
            checked |= 1 << age;
        }
        self.checked_tick = newest;
        self.checked_mask = checked;
    }
}
