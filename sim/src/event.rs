//! The events that one step of the world produces.
//!
//! The server sends these values to clients as they are, so the order of the variants and of their fields is
//! part of the wire protocol. Add new variants at the end. `docs/architecture.md` lists the steps for adding one.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::audience::Audience;
use crate::entity::EntityId;
use crate::input::{PlayerId, ShotNumber};
use crate::note::Note;
use crate::scoreboard::Winner;
use crate::time::Tick;
use crate::weapon::Refusal;

/// Something that happened during a step of the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's comment describes its fields")]
pub enum Event {
    /// `shooter` fired `shot`. `capped` is true if the shot's view time had to be moved to stay within the
    /// rewind cap. Clients are not sent that flag.
    Fired {
        shooter: PlayerId,
        shot: ShotNumber,
        #[serde(skip)]
        capped: bool,
    },
    /// `shooter` asked to fire `shot`, which was refused for `reason`.
    Refused { shooter: PlayerId, shot: ShotNumber, reason: Refusal },
    /// `shot` hit `limb` of `victim` at `point` and dealt `damage`. `shooter` is `None` if that player has left.
    /// `at` is the tick to which the victim was rewound, rounded down. Clients are not sent it.
    Hit {
        shooter: Option<PlayerId>,
        shot: ShotNumber,
        victim: PlayerId,
        limb: u8,
        damage: u16,
        point: Vec3,
        #[serde(skip)]
        at: Tick,
    },
    /// `shot` of `shooter` passed through `victim`, but the hit does not count for `reason`.
    Voided { shooter: Option<PlayerId>, shot: ShotNumber, victim: PlayerId, reason: Void },
    /// The rules, or a projectile that they launched, dealt `damage` to `victim`. `attacker` gets the credit.
    Hurt { attacker: Option<PlayerId>, victim: PlayerId, damage: u16 },
    /// `victim` died. `killer` is the player who gets the credit, if there is one.
    Died { victim: PlayerId, killer: Option<PlayerId> },
    /// The rules sent `note` to the audience `to`.
    Note { to: Audience, note: Note },
    /// `round` started.
    RoundStarted { round: u32 },
    /// `round` ended and `winner` won it.
    RoundEnded { round: u32, winner: Winner },
    /// The rules ended the match, and `winner` won it.
    MatchOver { winner: Winner },
    /// A new match started in the same world, because the last one was over and nothing had replaced it.
    MatchRestarted,
    /// The chat message in this tick's input of `player` is for the audience `to`. The text is not copied here,
    /// because it would make every event several times as large.
    Chat { player: PlayerId, to: Audience },
    /// `pellet` of `shot` hit `hitbox` of `entity` at `point`, and took `damage` from its health. `shooter` is `None`
    /// if that player has left. Clients are not sent the pellet or the point.
    EntityHit {
        shooter: Option<PlayerId>,
        shot: ShotNumber,
        entity: EntityId,
        hitbox: u8,
        damage: u16,
        #[serde(skip)]
        pellet: u8,
        #[serde(skip)]
        point: Vec3,
    },
}

/// The reason that a hit does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Void {
    /// The life that was hit had already ended.
    Dead,
    /// The victim had since reached cover, and the server is configured not to count such hits.
    Cover,
    /// The rules rejected the hit, for example as friendly fire.
    Rules,
    /// The round was over.
    RoundOver,
}
