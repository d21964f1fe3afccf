//! Converts the client's events to the one flat struct that C sees.

use tickshot::client::{Event, HIDDEN_SHOOTER, SoundKind};
use tickshot::{PlayerId, ShotNumber};

use super::TickshotClient;
use super::chat_and_menu::TickshotChat;
use super::scoreboard::winner_fields;
use crate::TICKSHOT_NONE;
use crate::call::CallError;
use crate::memory::{self, Extensible, extensible};
use crate::shapes::TickshotVec3;

/// The local player has spawned.
pub const TICKSHOT_EVENT_SPAWNED: u32 = 1;
/// `player` fired `weapon` from `point` along `direction`. For the local player's shot, `shot` is its number.
pub const TICKSHOT_EVENT_FIRED: u32 = 2;
/// A bullet of `player` hit `material` at `point`. `direction` is the surface normal, and `stopped` is 1 if
/// the bullet stopped there. `player` is `TICKSHOT_NONE` if the shooter is hidden.
pub const TICKSHOT_EVENT_IMPACT: u32 = 3;
/// The local player's `shot` hit `limb` of `victim` at `point`, as drawn. This is a prediction, which
/// `TICKSHOT_EVENT_HIT` confirms.
pub const TICKSHOT_EVENT_HIT_SEEN: u32 = 4;
/// `player` is in the match. `bytes` holds the player's name.
pub const TICKSHOT_EVENT_JOINED: u32 = 5;
/// `player` has left the match.
pub const TICKSHOT_EVENT_LEFT: u32 = 6;
/// The server accepted the local player's `shot`.
pub const TICKSHOT_EVENT_SHOT_ACCEPTED: u32 = 7;
/// The server refused the local player's `shot`. `bytes` holds the reason, such as "too_soon".
pub const TICKSHOT_EVENT_SHOT_REFUSED: u32 = 8;
/// The server confirmed that `shot` of `player` hit `limb` of `victim` at `point` and dealt `damage`. The
/// local player is the shooter or the victim. If the other of the two is hidden, `hidden` is 1 and `point` is zero.
pub const TICKSHOT_EVENT_HIT: u32 = 9;
/// `victim` died. `player` is the killer, if there is one.
pub const TICKSHOT_EVENT_DIED: u32 = 10;
/// The rules dealt `damage` to `victim`. `player` is the attacker, if there is one. The local player is the
/// attacker or the victim.
pub const TICKSHOT_EVENT_HURT: u32 = 11;
/// The rules sent the note in `bytes`.
pub const TICKSHOT_EVENT_NOTE: u32 = 12;
/// `round` has started.
pub const TICKSHOT_EVENT_ROUND_STARTED: u32 = 13;
/// `round` has ended. The winner is `player` or `team`, or nobody if both are `TICKSHOT_NONE`.
pub const TICKSHOT_EVENT_ROUND_ENDED: u32 = 14;
/// The server has changed its map or mods. Discard what you know of the players and names. The client joins
/// the new match automatically.
pub const TICKSHOT_EVENT_MATCH_ENDED: u32 = 15;
/// The client needs the map whose name is in `bytes`. See `TICKSHOT_STATUS_NEEDS_MAP`.
pub const TICKSHOT_EVENT_NEEDS_MAP: u32 = 16;
/// `bytes` holds an announcement from the server's operator.
pub const TICKSHOT_EVENT_SAID: u32 = 17;
/// Another player made `sound` at `point`, and `enemy` is 1 if they are outside the local player's team. If they
/// are hidden, `hidden` is 1, `player` is `TICKSHOT_NONE`, and `point` is deliberately wrong by up to a few metres.
pub const TICKSHOT_EVENT_SOUND: u32 = 18;
/// The rules have ended the match. The winner is `player` or `team`, or nobody if both are `TICKSHOT_NONE`. The next
/// match starts after the intermission.
pub const TICKSHOT_EVENT_MATCH_OVER: u32 = 19;
/// `player`, who may be the local player, sent a chat message. It may be too long for `bytes`, so read it with
/// `tickshot_client_chat` before you poll the next event.
pub const TICKSHOT_EVENT_CHAT: u32 = 20;
/// The local player's `shot` hit the hitbox `limb` of an entity at `point`, as drawn. `victim` is the entity's id. This
/// is a prediction, which `TICKSHOT_EVENT_ENTITY_HIT` confirms.
pub const TICKSHOT_EVENT_ENTITY_HIT_SEEN: u32 = 21;
/// The server confirmed that the local player's `shot` hit the hitbox `limb` of an entity, which lost `damage` of its
/// health. `victim` is the entity's id.
pub const TICKSHOT_EVENT_ENTITY_HIT: u32 = 22;
/// A killcam has started, which is seen through the eyes of `player`. See `tickshot_client_killcam`.
pub const TICKSHOT_EVENT_KILLCAM_STARTED: u32 = 23;
/// The killcam has ended or was cut short, and the drawing calls show the live match again.
pub const TICKSHOT_EVENT_KILLCAM_ENDED: u32 = 24;

/// A shot from `weapon`.
pub const TICKSHOT_SOUND_SHOT: u32 = 1;
/// A footstep. Crouched, prone and slow movement makes none.
pub const TICKSHOT_SOUND_FOOTSTEP: u32 = 2;
/// A landing after a jump or a fall.
pub const TICKSHOT_SOUND_LANDING: u32 = 3;
/// A swing of a melee weapon.
pub const TICKSHOT_SOUND_SWING: u32 = 4;

/// An event. If it has no player, victim, shot or team, that field is `TICKSHOT_NONE`. Other unused fields
/// are 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotEvent {
    pub size: u32,
    /// One of the `TICKSHOT_EVENT_` constants, which determines the meaning of the fields. Ignore any kind
    /// that you do not know.
    pub kind: u32,
    pub player: u32,
    pub victim: u32,
    pub shot: u32,
    pub team: u32,
    pub weapon: u32,
    pub limb: u32,
    pub material: u32,
    pub stopped: u32,
    pub damage: u32,
    pub round: u32,
    pub point: TickshotVec3,
    pub direction: TickshotVec3,
    /// The number of bytes used in `bytes`. A null terminator follows them. Any text is untrusted, so display
    /// it only as plain text.
    pub length: u32,
    pub bytes: [u8; 132],
    /// One of the `TICKSHOT_SOUND_` constants. Ignore any sound that you do not know.
    pub sound: u32,
    pub enemy: u32,
    pub hidden: u32,
}
extensible!(TickshotEvent = 208);

impl TickshotEvent {
    fn new(kind: u32, player: Option<PlayerId>, victim: Option<PlayerId>, shot: Option<ShotNumber>) -> Self {
        let [player, victim] = [player, victim].map(|id| id.map_or(TICKSHOT_NONE, |id| id.0.into()));
        let shot = shot.map_or(TICKSHOT_NONE, |shot| shot.0.into());
        Self { kind, player, victim, shot, team: TICKSHOT_NONE, ..Self::zeroed() }
    }

    fn with_bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let length = bytes.as_ref().len().min(self.bytes.len() - 1);
        self.bytes[..length].copy_from_slice(&bytes.as_ref()[..length]);
        Self { length: length as u32, ..self }
    }

    /// Converts an event. Returns `None` for one that the C interface does not report.
    ///
    /// `Event` is non-exhaustive, so the compiler demands a wildcard arm. The lint reports any variant that reaches it.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn from_event(event: Event) -> Option<Self> {
        let of_kind = |kind| Self::new(kind, None, None, None);
        Some(match event {
            Event::Spawned => of_kind(TICKSHOT_EVENT_SPAWNED),
            Event::Fired { shooter, shot, weapon, origin, direction, .. } => Self {
                weapon: weapon.0.into(),
                point: origin.into(),
                direction: direction.into(),
                ..Self::new(TICKSHOT_EVENT_FIRED, Some(shooter), None, shot)
            },
            Event::Impact { shooter, shot, point, normal, material, stopped, .. } => Self {
                material: material.0.into(),
                stopped: stopped.into(),
                point: point.into(),
                direction: normal.into(),
                ..Self::new(
                    TICKSHOT_EVENT_IMPACT,
                    Some(shooter).filter(|&id| id != HIDDEN_SHOOTER),
                    None,
                    shot,
                )
            },
            Event::HitSeen { shot, victim, limb, point, .. } => Self {
                limb: limb.into(),
                point: point.into(),
                ..Self::new(TICKSHOT_EVENT_HIT_SEEN, None, Some(victim), Some(shot))
            },
            Event::Joined { player, name, .. } => {
                Self::new(TICKSHOT_EVENT_JOINED, Some(player), None, None).with_bytes(name)
            }
            Event::Left(player) => Self::new(TICKSHOT_EVENT_LEFT, Some(player), None, None),
            Event::ShotAccepted(shot) => Self::new(TICKSHOT_EVENT_SHOT_ACCEPTED, None, None, Some(shot)),
            Event::ShotRefused(shot, reason) => {
                Self::new(TICKSHOT_EVENT_SHOT_REFUSED, None, None, Some(shot)).with_bytes(reason.name())
            }
            Event::Hit(hit) => Self {
                limb: hit.limb.into(),
                damage: hit.damage.into(),
                point: hit.point.into(),
                hidden: hit.is_hidden.into(),
                ..Self::new(TICKSHOT_EVENT_HIT, hit.shooter, Some(hit.victim), Some(hit.shot))
            },
            Event::Died { victim, killer, .. } => Self::new(TICKSHOT_EVENT_DIED, killer, Some(victim), None),
            Event::Hurt { attacker, victim, damage, .. } => {
                Self { damage: damage.into(), ..Self::new(TICKSHOT_EVENT_HURT, attacker, Some(victim), None) }
            }
            Event::Note(note) => of_kind(TICKSHOT_EVENT_NOTE).with_bytes(note),
            Event::RoundStarted { round, .. } => Self { round, ..of_kind(TICKSHOT_EVENT_ROUND_STARTED) },
            Event::RoundEnded { round, winner, .. } => {
                let (player, team) = winner_fields(winner);
                Self { round, player, team, ..of_kind(TICKSHOT_EVENT_ROUND_ENDED) }
            }
            Event::MatchOver { winner, .. } => {
                let (player, team) = winner_fields(winner);
                Self { player, team, ..of_kind(TICKSHOT_EVENT_MATCH_OVER) }
            }
            Event::Chat { player, .. } => Self::new(TICKSHOT_EVENT_CHAT, Some(player), None, None),
            Event::EntityHitSeen { shot, entity, hitbox, point, .. } => Self {
                victim: entity.0,
                limb: hitbox.into(),
                point: point.into(),
                ..Self::new(TICKSHOT_EVENT_ENTITY_HIT_SEEN, None, None, Some(shot))
            },
            Event::EntityHit { shot, entity, hitbox, damage, .. } => Self {
                victim: entity.0,
                limb: hitbox.into(),
                damage: damage.into(),
                ..Self::new(TICKSHOT_EVENT_ENTITY_HIT, None, None, Some(shot))
            },
            Event::KillcamStarted { killer, .. } => {
                Self::new(TICKSHOT_EVENT_KILLCAM_STARTED, Some(killer), None, None)
            }
            Event::KillcamEnded => of_kind(TICKSHOT_EVENT_KILLCAM_ENDED),
            Event::MatchEnded => of_kind(TICKSHOT_EVENT_MATCH_ENDED),
            Event::NeedsMap(map) => of_kind(TICKSHOT_EVENT_NEEDS_MAP).with_bytes(map.name.as_str()),
            Event::Said(text) => of_kind(TICKSHOT_EVENT_SAID).with_bytes(text),
            Event::Sound { kind, position, source, is_enemy, .. } => {
                let (sound, weapon) = match kind {
                    SoundKind::Shot(weapon) => (TICKSHOT_SOUND_SHOT, weapon.0.into()),
                    SoundKind::Footstep => (TICKSHOT_SOUND_FOOTSTEP, 0),
                    SoundKind::Landing => (TICKSHOT_SOUND_LANDING, 0),
                    SoundKind::Swing => (TICKSHOT_SOUND_SWING, 0),
                    _ => return None,
                };
                Self {
                    sound,
                    weapon,
                    enemy: is_enemy.into(),
                    hidden: source.is_none().into(),
                    point: position.into(),
                    ..Self::new(TICKSHOT_EVENT_SOUND, source, None, None)
                }
            }
            Event::Rewound { .. } => return None,
            _ => return None,
        })
    }
}

/// Removes the oldest queued event and writes it to `event`. Returns `TICKSHOT_EMPTY` if there is none. Take
/// all the events in each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_poll_event(
    client: TickshotClient,
    event: *mut TickshotEvent,
) -> i32 {
    client.call_state(|state| {
        let write_output = memory::out_struct("event", event)?;
        state.polled_chat = None;
        while let Some(next) = state.source.poll_event() {
            state.polled_chat = TickshotChat::from_event(&next);
            if let Some(c_event) = TickshotEvent::from_event(next) {
                write_output(c_event);
                return Ok(());
            }
        }
        Err(CallError::empty())
    })
}
