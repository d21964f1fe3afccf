//! The [`Rules`] trait, with which a game decides spawning, damage, scoring and the end of a round.
//!
//! The world calls the rules at fixed points in each tick, always in the same order, and the rules act
//! through a [`Game`]. They are part of the world's state, so rollback copies them and a recording stores
//! them. This module does not depend on `world`, whose `rules_dispatch` makes the calls.

mod clients;
mod dyn_rules;
mod entities;
mod game;
mod inventory;
mod match_flow;
mod modes;
mod movement;
mod movers;
mod queries;
mod types;
mod volume_queries;

pub use crate::audience::{Audience, FieldAudience};
pub use crate::chat::{Chat, MAX_CHAT_BYTES};
pub use crate::entity::{
    Bounce, ENTITY_FIELDS, Entity, EntityAudience, EntityError, EntityHitbox, EntityId, EntityPhysics,
    EntityShape, EntitySpec, EntityWound, MAX_ENTITIES, MAX_ENTITY_HITBOXES, MAX_ENTITY_SIZE_M,
    MAX_HITTABLE_ENTITIES, MAX_SMOKES, Rotation, SMOKE_SIGHT_M, Transform,
};
pub use crate::hud::{HudError, MAX_MENU_ITEMS, MAX_MENU_TEXT_BYTES, MAX_PROMPT_BYTES, Menu};
pub use crate::identity::USER_DATA_BYTES;
pub use crate::note::{MAX_NOTE_BYTES, Note};
pub use crate::scoreboard::{
    MATCH_FIELDS, MAX_TEAMS, PLAYER_FIELDS, Players, Scoreboard, Standing, Team, Winner,
};
pub use crate::use_key::USE_REACH_M;
pub use crate::weapon::InventoryError;
pub(crate) use dyn_rules::DynRules;
pub use dyn_rules::Rulebook;
pub use entities::EntityIds;
pub use game::{Game, MAX_NOTES_PER_TICK, MAX_PROJECTILES_PER_TICK};
pub(crate) use game::{QueuedProjectile, RoundState};
pub(crate) use match_flow::TimeLimit;
pub use match_flow::{ClockError, MAX_ROUND_CLOCK_S, NoSuchTeam};
pub use modes::{Deathmatch, Elimination, TeamDeathmatch};
pub use movers::MoverError;
pub use types::{KillcamOffer, Life, PlayerState, Projectile, Strike, Struck, Traced, Wound};
pub use volume_queries::{ExplosionHit, ExplosionHits, Swept, Victim};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::input::PlayerId;
use crate::map::Map;
use crate::map::MoverId;

/// The rules of a game mode. Every method has a default, and the defaults make a deathmatch in which nobody
/// scores.
///
/// Each tick starts with `round_started`; then `left`, `joined`, `went_away` and `came_back`; and then
/// `spawn`. After players have moved and bullets have flown, it continues with `damage`, `struck`, `part_broken`,
/// `entity_bounced`, `entity_damage`, `asked_to_drop`, `heard`, `chose`, `chat`, `tick` and `time_up`, in that
/// order. `died` and `entity_destroyed` are called right after the call that caused them. A panic in any of these
/// methods ends the server.
///
/// # Determinism
///
/// Rollback may re-simulate a tick, and a recording may be re-simulated on another machine.
///
/// - Keep all state in `self`, where `Clone` and `Serialize` see it, and act only through the [`Game`].
/// - Do not read a clock, a file or a global variable, and do not iterate over a `HashMap`.
/// - Use [`Game::random`] for random numbers, and `glam` or `libm` for trigonometry.
/// - Prefer state of a fixed size, which keeps the tick free of allocation.
/// - The state is stored with postcard, which does not support serde's `flatten`, `untagged`, `tag` or
///   `skip_serializing_if`.
#[allow(unused_variables, reason = "the defaults name their arguments for the reader")]
pub trait Rules: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The name that identifies these rules to clients and in recordings. Only the first 32 bytes are used.
    const NAME: &'static str;

    /// The game's version, such as `env!("CARGO_PKG_VERSION")`. A program that is built with `tickshot_cli::run_with`
    /// shows it in `--help` and `--version`. It is not sent to clients or recorded.
    const VERSION: &'static str = "";

    /// Whether these rules end their matches with [`Game::end_match`]. A rotation then waits for that call, instead
    /// of moving on after a map's number of rounds.
    const ENDS_MATCH: bool = false;

    /// The number of entities that these rules can have at once, up to [`MAX_ENTITIES`]. Memory for them is reserved
    /// when a match starts, so rules that use none pay nothing.
    const MAX_ENTITIES: usize = 0;

    /// The teams' names, in order of id. Clients read them with [`Content::team_name`](crate::content::Content::team_name).
    const TEAM_NAMES: &'static [&'static str] = &[];

    /// The kinds of entity that these rules make, each with its name. Clients read them with
    /// [`Content::entity_kind_name`](crate::content::Content::entity_kind_name).
    const ENTITY_KINDS: &'static [(u16, &'static str)] = &[];

    /// Called before a match starts, to refuse a map that lacks something. The error tells the operator what that is.
    fn check_map(&self, map: &Map) -> Result<(), String> {
        Ok(())
    }

    /// Called when a round starts, while nobody is alive and after the movers have been reset. By default it clears
    /// the scores.
    fn round_started(&mut self, game: &mut Game<'_>) {
        game.clear_scores();
    }

    /// Called when a player joins. They have no team, score or life yet. A player who reconnects causes
    /// [`Self::came_back`] instead.
    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {}

    /// Called when a player leaves the match. Their scoreboard row and any body remain until this returns,
    /// and `died` is not called. Their id may be given to another player in the same tick.
    fn left(&mut self, game: &mut Game<'_>, player: PlayerId) {}

    /// Called when a player loses their connection and the server holds their slot. Any body remains until
    /// this returns, and is then removed without a death. This is the place to drop what they carry, or to
    /// kill them with [`Game::hurt`].
    fn went_away(&mut self, game: &mut Game<'_>, player: PlayerId) {}

    /// Called when a player who was away reconnects. They are not alive yet. Their client is new, so it has
    /// received none of the earlier notes.
    fn came_back(&mut self, game: &mut Game<'_>, player: PlayerId) {}

    /// Called in each tick of a round for each connected player who is not alive. Returns the life to start,
    /// or `None` to keep the player waiting.
    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        if game.may_respawn(player) { Some(game.usual_life(player)) } else { None }
    }

    /// Called when a bullet hits a living player. Returns the damage, which is then rounded to an integer, or
    /// `None` if the hit does not count. The damage is applied even if this call ends the round.
    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        Some(wound.damage)
    }

    /// Called when a player dies. `killer` is `None` if no player caused the death, or if that player has
    /// left.
    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {}

    /// Returns how long after a death the victim's killcam ends, up to `offer.max_s`, or 0 for no killcam. By default
    /// it ends in time for the usual respawn. It is called outside the simulation, once the death is final, and only
    /// for a client that shows killcams.
    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        offer.max_s.min(offer.respawn_s)
    }

    /// Called when a player's bullet, or a projectile of these rules, hits the map.
    fn struck(&mut self, game: &mut Game<'_>, strike: &Strike) {}

    /// Called when a bullet breaks a part of the map, right after [`Self::struck`] for that bullet. `shooter` is
    /// `None` if nobody owns the bullet, or if that player has left.
    fn part_broken(&mut self, game: &mut Game<'_>, part: MoverId, shooter: Option<PlayerId>) {}

    /// Called when an entity that has physics hits the map or a mover, at most once in a tick for each entity.
    fn entity_bounced(&mut self, game: &mut Game<'_>, bounce: &Bounce) {}

    /// Called when a bullet hits an entity. Returns the damage, which is then rounded to an integer, or `None` if
    /// the hit does not count.
    fn entity_damage(&mut self, game: &mut Game<'_>, wound: &EntityWound) -> Option<f32> {
        Some(wound.damage)
    }

    /// Called when an entity has lost all its health or fallen out of the map. It has already been removed, and
    /// `entity` is its last state. `attacker` is the player who gets the credit, if there is one.
    fn entity_destroyed(&mut self, game: &mut Game<'_>, entity: &Entity, attacker: Option<PlayerId>) {}

    /// Called when a living player asks to drop the weapon that they carry in `slot`. Nothing is dropped unless
    /// this calls [`Game::take_weapon`].
    fn asked_to_drop(&mut self, game: &mut Game<'_>, player: PlayerId, slot: u8) {}

    /// Called when a client sends a note. The client controls every byte of it, so validate it before use.
    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {}

    /// Called when a player chooses from the menu that they are shown. `menu` is its id, and `item` is the index of
    /// one of its items, from 0. The menu stays open unless this hides it.
    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, menu: u16, item: usize) {}

    /// Called when a player sends a chat message. Returns who receives it, which by default is whom the player
    /// addressed. [`Audience::Nobody`] discards it.
    fn chat(&mut self, game: &mut Game<'_>, chat: &Chat<'_>) -> Audience {
        chat.audience
    }

    /// Called once in every tick, including during an intermission.
    fn tick(&mut self, game: &mut Game<'_>) {}

    /// Called when the round's time runs out. Returns the winner, which by default is the leader on the
    /// scoreboard. If this puts more time on the clock with [`Game::set_round_clock`], the round goes on instead.
    fn time_up(&mut self, game: &mut Game<'_>) -> Winner {
        game.scoreboard().leader()
    }
}
