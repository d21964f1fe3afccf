//! The [`Rules`] trait, with which a game decides spawning, damage, scoring and the end of a round.
//!
//! Implement the trait, and put the value in the settings of a server or a simulation:
//!
//! ```
//! use tickshot::PlayerId;
//! use tickshot::rules::{Game, Rulebook, Rules};
//!
//! /// A kill scores a point and restores the killer's health.
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Vampires;
//!
//! impl Rules for Vampires {
//!     const NAME: &'static str = "vampires";
//!
//!     fn died(&mut self, game: &mut Game<'_>, _victim: PlayerId, killer: Option<PlayerId>) {
//!         if let Some(killer) = killer {
//!             game.add_score(killer, 1);
//!             game.set_health(killer, 100);
//!         }
//!     }
//! }
//!
//! let mut settings = tickshot::settings::Settings::default();
//! settings.rules.own = Some(Rulebook::new(Vampires));
//! ```

pub mod defuse;

pub use self::defuse::{Defuse, DefuseSettings};
pub use tickshot_sim::map::{MoverId, MoverState};
pub use tickshot_sim::movement::MoveError;
pub use tickshot_sim::rules::{
    Audience, Deathmatch, Elimination, FieldAudience, Game, InventoryError, Life, MATCH_FIELDS,
    MAX_NOTE_BYTES, MAX_NOTES_PER_TICK, MAX_PROJECTILES_PER_TICK, MAX_TEAMS, MoverError, PLAYER_FIELDS,
    PlayerState, Players, Projectile, Rulebook, Rules, Scoreboard, Standing, Strike, Struck, Team,
    TeamDeathmatch, Traced, USE_REACH_M, Winner, Wound,
};
pub use tickshot_sim::rules::{
    Bounce, ENTITY_FIELDS, Entity, EntityAudience, EntityError, EntityHitbox, EntityId, EntityIds,
    EntityPhysics, EntityShape, EntitySpec, EntityWound, ExplosionHit, ExplosionHits, MAX_ENTITIES,
    MAX_ENTITY_HITBOXES, MAX_ENTITY_SIZE_M, MAX_HITTABLE_ENTITIES, MAX_SMOKES, Rotation, SMOKE_SIGHT_M,
    Swept, Transform, Victim,
};
pub use tickshot_sim::rules::{
    Chat, ClockError, HudError, KillcamOffer, MAX_CHAT_BYTES, MAX_MENU_ITEMS, MAX_MENU_TEXT_BYTES,
    MAX_PROMPT_BYTES, MAX_ROUND_CLOCK_S, Menu, NoSuchTeam, USER_DATA_BYTES,
};
