//! The entries of a recording's event log. Ticks are counted at 128 Hz from the start of the match.

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::bullets::Outcome;
use tickshot_sim::character::CharacterId;
use tickshot_sim::entity::{EntityId, EntityState};
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::{MoverHistory, MoverId};
use tickshot_sim::material::MaterialId;
use tickshot_sim::pose::Figure;
use tickshot_sim::rules::{Audience, MATCH_FIELDS, MAX_TEAMS, PLAYER_FIELDS, Team, Winner};
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::weapon::{Refusal, WeaponId};
use tickshot_sim::world::Void;

use crate::clock::ms_in;

/// One entry of the event log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in each variant's line")]
pub enum Entry {
    /// From `tick` on, the player called `name` occupies the slot `player`. `away` means that they are disconnected
    /// and the slot is reserved for them. The entry is repeated whenever that changes.
    #[non_exhaustive]
    Joined { tick: i64, player: PlayerId, name: String, away: bool },
    /// In `tick`, `player` left the match and gave up the slot.
    #[non_exhaustive]
    Left { tick: i64, player: PlayerId },
    /// The state of the match and of every player.
    State(State),
    /// A player asked to fire.
    Shot(Shot),
    /// In `tick`, the rules or one of their projectiles dealt `damage` to `victim`, credited to `attacker`.
    #[non_exhaustive]
    Hurt { tick: i64, victim: PlayerId, attacker: Option<PlayerId>, damage: u16 },
    /// In `tick`, `victim` died. `killer` is the player credited with the kill, if any.
    #[non_exhaustive]
    Died { tick: i64, victim: PlayerId, killer: Option<PlayerId> },
    /// In `tick`, `round` began.
    #[non_exhaustive]
    RoundStarted { tick: i64, round: u32 },
    /// In `tick`, `round` ended and `winner` won it.
    #[non_exhaustive]
    RoundEnded { tick: i64, round: u32, winner: Winner },
    /// In `tick`, the rules sent `note` to `audience`. If that is one player, `to` names them too.
    #[non_exhaustive]
    Note { tick: i64, to: Option<PlayerId>, audience: Audience, note: Vec<u8> },
    /// In `tick`, the rules ended the match and `winner` won it.
    #[non_exhaustive]
    MatchOver { tick: i64, winner: Winner },
    /// In `tick`, the chat message `text` from `player` was sent to `audience`. The text is untrusted.
    #[non_exhaustive]
    Chat { tick: i64, player: PlayerId, audience: Audience, text: String },
    /// A mover was used, commanded, locked, unlocked, broken or restored. A file's first tick also has one for each
    /// mover that had changed before it.
    Mover(MoverChange),
}

/// The state of a mover after a tick in which it changed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoverChange {
    /// The tick.
    pub tick: i64,
    /// The mover, as an index into [`Scenery::movers`](crate::recording::Scenery::movers). A corrupt file may have one
    /// that is out of range.
    pub mover: MoverId,
    /// The player who used it in this tick, if one did.
    pub used_by: Option<PlayerId>,
    /// Whether it is broken.
    pub is_broken: bool,
    /// Whether it ignores the use key.
    pub is_locked: bool,
    /// Its recent motions and breaks, from which the inspector places it.
    #[doc(hidden)]
    pub history: Box<MoverHistory>,
}

/// The state of the match after one tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The tick that this state follows.
    pub tick: i64,
    /// The round, counted from 1.
    pub round: u32,
    /// The score of each team.
    pub team_scores: [i32; MAX_TEAMS],
    /// The wind velocity.
    pub wind_mps: Vec3,
    /// The match's scoreboard fields, whose meaning the rules define.
    pub fields: [i32; MATCH_FIELDS],
    /// Every player in the match, in order of id.
    pub players: Vec<PlayerState>,
    /// The seconds until the round ends or the next one starts. It is `None` if there is no time limit, and in
    /// format 1.
    pub seconds_left: Option<u32>,
    /// The entities that have changed since the last state, by index. One that was removed is `None`. A file's first state
    /// has them all. There are none in format 1.
    #[doc(hidden)]
    pub entity_changes: Vec<(usize, Option<EntityState>)>,
}

/// One player in a [`State`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerState {
    /// The player's id.
    pub player: PlayerId,
    /// The pose that clients were sent and that bullets were tested against, or `None` if the player was not alive.
    pub figure: Option<Figure>,
    /// The remaining health.
    pub health: u16,
    /// The player's team, if any.
    pub team: Option<Team>,
    /// The score that the rules had awarded.
    pub score: i32,
    /// The number of other players killed.
    pub kills: i32,
    /// The number of deaths.
    pub deaths: i32,
    /// The player's scoreboard fields, whose meaning the rules define.
    pub fields: [i32; PLAYER_FIELDS],
    /// The rounds in the held weapon's magazine. It is `None` in format 1.
    pub rounds: Option<u16>,
    /// The held weapon's other rounds. It is `None` if its reloads never run out, and in format 1.
    pub reserve: Option<u16>,
}

/// A shot that a player requested, with all of its results.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// The shot's index in the file, counted from 0.
    pub index: u64,
    /// The tick in which the server fired or refused the shot.
    pub tick: i64,
    /// The player who requested the shot.
    pub shooter: PlayerId,
    /// The shooter's name.
    pub name: String,
    /// The sequence number that the shooter's client gave the shot.
    pub number: ShotNumber,
    /// The inventory slot that the shooter asked to fire.
    pub slot: u8,
    /// The weapon in that slot, if there is one.
    pub weapon: Option<WeaponId>,
    /// The shooter's eye position, where the bullets start.
    pub origin: Vec3,
    /// The shooter's view direction, as a unit vector.
    pub aim: Vec3,
    /// The direction of the barrel, including recoil, spread and zeroing. For a refused shot it equals the aim.
    pub barrel: Aim,
    /// The random seed for the shot's pellets and ricochets.
    pub seed: u16,
    /// The initial velocity of each pellet. A refused shot has none.
    pub velocities_mps: Vec<Vec3>,
    /// The view time that the client reported.
    pub asked: Moment,
    /// The reported view time, clamped to what the client's connection could explain.
    pub allowed: Moment,
    /// The allowed view time, clamped to the rewind cap. The bullets start their flight at this time.
    pub born: Moment,
    /// The two ticks whose poses were interpolated for that time.
    pub snapshots: [i64; 2],
    /// The time at which movers were positioned for the start of the bullets' flight.
    pub mover_time: Moment,
    /// Whether the client reported a view that it could not have had.
    pub forged: bool,
    /// Whether the allowed view time was older than the rewind cap.
    pub capped: bool,
    /// The living players whom the fog of war had left out of both snapshots that the shooter was viewing. It is `None`
    /// in a file of format 1, and if the client named a snapshot that it had not recently been sent.
    pub withheld: Option<Vec<PlayerId>>,
    /// The reason that the shot was refused, if it was.
    pub refusal: Option<Refusal>,
    /// How long before the weapon was ready the shot was requested.
    pub too_soon_ms: f64,
    /// Everything that the bullets hit, ordered by pellet and then along the path.
    pub crossings: Vec<Crossing>,
}

impl Shot {
    /// Returns the rewind that the client requested, measured back from the shot's tick.
    pub fn rewind_asked_ms(&self) -> f64 {
        ms_in(Tick(self.tick).moment() - self.asked)
    }

    /// Returns the rewind that the server applied, measured back from the shot's tick.
    pub fn rewind_ms(&self) -> f64 {
        ms_in(Tick(self.tick).moment() - self.born)
    }
}

/// A bullet's hit on one solid or sheet of the map, or on one player or entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossing {
    /// The index of the bullet within its shot.
    pub pellet: u8,
    /// The tick in which the server computed the hit.
    pub tick: i64,
    /// The time of the hit on the bullet's own timeline, which starts at the rewound time.
    pub at: Moment,
    /// The entry point, with a precision of 0.12 mm. On a player, it is the entry point of the limb that takes the
    /// damage.
    pub point: Vec3,
    /// The material that was hit.
    pub material: MaterialId,
    /// The distance that the bullet travelled in the material before it left or stopped. It is 0 for a ricochet.
    pub thickness_m: f32,
    /// The bullet's energy on arrival.
    pub energy_before_j: f32,
    /// The energy that remains after this object alone, including any armour on it.
    pub energy_after_j: f32,
    /// The object that was hit.
    pub met: Met,
}

/// The object that a bullet hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Met {
    /// The map or a mover.
    #[non_exhaustive]
    Map {
        /// The surface's unit normal on the bullet's side, with a precision of one degree.
        normal: Vec3,
        /// Whether the bullet stopped, penetrated or ricocheted.
        outcome: Outcome,
        /// The mover, if it was one. A file of format 1 names none, and a corrupt file may name one that is out of
        /// range.
        mover: Option<MoverId>,
    },
    /// A player.
    #[non_exhaustive]
    Body {
        /// The player who was hit.
        victim: PlayerId,
        /// The limb that takes the most damage, as an index into
        /// [`Header::limbs_of`](crate::recording::Header::limbs_of) the character.
        limb: u8,
        /// The health that the victim lost.
        damage: u16,
        /// The reason that the hit did not count, if it did not.
        voided: Option<Void>,
        /// Whether the hit killed the victim.
        killed: bool,
        /// The victim's character.
        character: CharacterId,
    },
    /// An entity.
    #[non_exhaustive]
    Entity {
        /// The entity that was hit.
        entity: EntityId,
        /// The index of its hitbox.
        hitbox: u8,
        /// The health that it lost.
        damage: u16,
        /// Whether the hit did not count, because the entity had gone, the round was over or the rules rejected it.
        is_voided: bool,
    },
}
