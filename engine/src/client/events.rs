//! The events that a client reports to its game, their conversion from the world's events, and their queue.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot_sim::chat::ChatScope;
use tickshot_sim::entity::EntityId;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::material::MaterialId;
use tickshot_sim::pose::Figure;
use tickshot_sim::rules::Winner;
use tickshot_sim::weapon::{Refusal, WeaponId};
use tickshot_sim::world;

use crate::protocol::message::{HiddenHit, WantedMap};
use crate::sound::SoundKind;

/// The capacity of the event queue. When it is full, the oldest events are dropped. Cosmetic events are
/// dropped once it is half full.
const MAX_EVENTS: usize = 65_536;

/// Something that happened in the match.
///
/// `Spawned`, `Fired`, `Impact`, `HitSeen`, `EntityHitSeen` and `Sound` are generated locally, without waiting
/// for a reliable message. The other events come from the server, each once and in order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The local player has spawned.
    Spawned,
    /// A weapon was fired by the local player, or by one who is not hidden. Play its muzzle flash. Another player's
    /// shot is also reported as a [`Event::Sound`], whether or not they are hidden.
    #[non_exhaustive]
    Fired {
        /// The player who fired.
        shooter: PlayerId,
        /// For the local player's shot, the number that the server's events will refer to.
        shot: Option<ShotNumber>,
        /// The weapon that was fired.
        weapon: WeaponId,
        /// The point where the bullets start.
        origin: Vec3,
        /// The direction of the shot, including recoil and spread.
        direction: Vec3,
    },
    /// A locally simulated bullet hit the map.
    #[non_exhaustive]
    Impact {
        /// The player who fired the bullet, or [`HIDDEN_SHOOTER`](super::HIDDEN_SHOOTER).
        shooter: PlayerId,
        /// For the local player's shot, its number.
        shot: Option<ShotNumber>,
        /// The point of impact.
        point: Vec3,
        /// The surface normal, which points away from the surface.
        normal: Vec3,
        /// The material that was hit.
        material: MaterialId,
        /// Whether the bullet stopped there.
        stopped: bool,
    },
    /// One of the local player's bullets hit a player as drawn. This is a prediction, which [`Event::Hit`]
    /// confirms.
    #[non_exhaustive]
    HitSeen {
        /// The shot's number.
        shot: ShotNumber,
        /// The player who was hit.
        victim: PlayerId,
        /// The index of the limb in the rig.
        limb: u8,
        /// The point of impact.
        point: Vec3,
    },
    /// A player is in the match. This is also reported for the local player, and for those who joined
    /// earlier.
    #[non_exhaustive]
    Joined {
        /// The player who joined.
        player: PlayerId,
        /// The player's name. This text is untrusted: display it only as plain text.
        name: String,
    },
    /// A player has left the match.
    Left(PlayerId),
    /// The server accepted one of the local player's shots.
    ShotAccepted(ShotNumber),
    /// The server refused one of the local player's shots. Its local bullets have been removed.
    ShotRefused(ShotNumber, Refusal),
    /// The server's rewound pose of the player who was nearest to the line of one of the local player's
    /// shots.
    ///
    /// It needs [`telemetry`](super::ClientSettings::telemetry). It is sent only if a player was in front of
    /// the shooter and not hidden, and the snapshots on both sides of the rewound time were sent.
    #[non_exhaustive]
    Rewound {
        /// The shot's number.
        shot: ShotNumber,
        /// How far the server rewound.
        age: Duration,
        /// The player who was rewound.
        player: PlayerId,
        /// That player's pose in world space, at the time that the bullet was spawned.
        figure: Figure,
    },
    /// The server confirmed that the local player hit someone, or was hit.
    Hit(Hit),
    /// A player died.
    #[non_exhaustive]
    Died {
        /// The player who died.
        victim: PlayerId,
        /// The player who gets the credit, if there is one.
        killer: Option<PlayerId>,
    },
    /// The rules, or a projectile that they launched, dealt damage. The local player is the victim or the
    /// attacker.
    #[non_exhaustive]
    Hurt {
        /// The player who gets the credit, if there is one.
        attacker: Option<PlayerId>,
        /// The player who took the damage.
        victim: PlayerId,
        /// The health that the victim lost.
        damage: u16,
    },
    /// The rules sent a note with these bytes.
    Note(Vec<u8>),
    /// A round has started.
    #[non_exhaustive]
    RoundStarted {
        /// The round's number, counted from 1 in each match.
        round: u32,
    },
    /// A round has ended.
    #[non_exhaustive]
    RoundEnded {
        /// The round's number.
        round: u32,
        /// The winner of the round.
        winner: Winner,
    },
    /// The server has changed its map, mods or settings. Discard what you know of the players and the
    /// content. The client joins the new match automatically, over the same connection.
    MatchEnded,
    /// The client cannot join until it is [given this map](super::Client::give_map).
    NeedsMap(WantedMap),
    /// An announcement from the server's operator. Display it only as plain text.
    Said(String),
    /// Another player made a sound within earshot. A sound may be lost, or dropped when there are too many.
    #[non_exhaustive]
    Sound {
        /// What made the sound.
        kind: SoundKind,
        /// Where the sound came from. It is exact if `source` is known, and otherwise deliberately wrong by up to
        /// a few metres.
        position: Vec3,
        /// The player who made the sound, or `None` if that player is hidden.
        source: Option<PlayerId>,
        /// Whether that player is outside the local player's team.
        is_enemy: bool,
    },
    /// The rules have ended the match. The next one starts after the intermission, with [`Event::MatchEnded`] if the
    /// server changes its map, and otherwise just with round 1.
    #[non_exhaustive]
    MatchOver {
        /// The winner of the match.
        winner: Winner,
    },
    /// A player, who may be the local one, sent a chat message.
    #[non_exhaustive]
    Chat {
        /// The player who wrote it.
        player: PlayerId,
        /// Whether it was delivered only to the local player's team.
        scope: ChatScope,
        /// One line of text. It is untrusted: display it only as plain text.
        text: String,
    },
    /// One of the local player's bullets hit an entity as drawn. This is a prediction, which [`Event::EntityHit`]
    /// confirms.
    #[non_exhaustive]
    EntityHitSeen {
        /// The shot's number.
        shot: ShotNumber,
        /// The entity that was hit.
        entity: EntityId,
        /// The index of its hitbox.
        hitbox: u8,
        /// The point of impact.
        point: Vec3,
    },
    /// The server confirmed that the local player hit an entity.
    #[non_exhaustive]
    EntityHit {
        /// The shot's number.
        shot: ShotNumber,
        /// The entity that was hit. The client may not have been sent it.
        entity: EntityId,
        /// The index of its hitbox.
        hitbox: u8,
        /// The health that the entity lost.
        damage: u16,
    },
    /// A [killcam](super::Client::killcam) has started. Until it ends, the world view and the `Fired`, `Impact`,
    /// `HitSeen`, `EntityHitSeen` and `Sound` events are the killcam's, in which the killer has the local player's part.
    #[non_exhaustive]
    KillcamStarted {
        /// The player through whose eyes it is seen.
        killer: PlayerId,
    },
    /// The killcam has ended or was cut short, and the world view is live again.
    KillcamEnded,
}

impl Event {
    /// Converts an event that the server sent. Returns `None` for one that games are not shown.
    pub(crate) fn from_world(event: world::Event) -> Option<Self> {
        Some(match event {
            world::Event::Fired { shot, .. } => Self::ShotAccepted(shot),
            world::Event::Refused { shot, reason, .. } => Self::ShotRefused(shot, reason),
            world::Event::Hit { shooter, shot, victim, limb, damage, point, .. } => {
                Self::Hit(Hit { shooter, shot, victim, limb, damage, point, is_hidden: false })
            }
            world::Event::EntityHit { shot, entity, hitbox, damage, .. } => {
                Self::EntityHit { shot, entity, hitbox, damage }
            }
            world::Event::Voided { .. } => return None,
            world::Event::Hurt { attacker, victim, damage } => Self::Hurt { attacker, victim, damage },
            world::Event::Died { victim, killer } => Self::Died { victim, killer },
            world::Event::Note { note, .. } => Self::Note(note.to_vec()),
            world::Event::RoundStarted { round } => Self::RoundStarted { round },
            world::Event::RoundEnded { round, winner } => Self::RoundEnded { round, winner },
            world::Event::MatchOver { winner } => Self::MatchOver { winner },
            world::Event::MatchRestarted | world::Event::Chat { .. } => return None,
        })
    }

    pub(super) fn from_hidden_hit(HiddenHit { shooter, shot, victim, limb, damage }: HiddenHit) -> Self {
        Self::Hit(Hit { shooter, shot, victim, limb, damage, point: Vec3::ZERO, is_hidden: true })
    }
}

/// A hit on a player that the server has confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The player who fired, or `None` if that player has since left.
    pub shooter: Option<PlayerId>,
    /// The shooter's number for the shot.
    pub shot: ShotNumber,
    /// The player who was hit.
    pub victim: PlayerId,
    /// The index of the limb in the rig.
    pub limb: u8,
    /// The health that the victim lost.
    pub damage: u16,
    /// The point where the bullet entered the victim, in the pose that the shooter saw. It is zero if
    /// `is_hidden` is true.
    pub point: Vec3,
    /// Whether the server withheld the point, because the other player is hidden from the local one.
    #[serde(default)]
    pub is_hidden: bool,
}

/// The events that the game has not polled yet.
#[derive(Default)]
pub(crate) struct EventQueue {
    events: VecDeque<Event>,
    /// Whether cosmetic events are dropped, because they belong to a view that is not being drawn.
    pub is_muted: bool,
}

impl EventQueue {
    pub fn push(&mut self, event: Event) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Adds an event that only drives an effect. It is dropped if the game is not keeping up.
    pub fn push_cosmetic(&mut self, event: Event) {
        if !self.is_muted && self.events.len() < MAX_EVENTS / 2 {
            self.events.push_back(event);
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop_front()
    }
}
