//! The values that pass between the world and the rules.

use glam::Vec3;

use crate::aim::Aim;
use crate::ammo::AmmoId;
use crate::character::{ArmourSet, CharacterId};
use crate::content::Content;
use crate::entity::EntityId;
use crate::input::PlayerId;
use crate::map::MoverId;
use crate::material::MaterialId;
use crate::movement::MoveMode;
use crate::scoreboard::Scoreboard;
use crate::weapon::{CarriedWeapon, Inventory};

/// The parameters of a spawn. Start from [`Game::usual_life`](super::Game::usual_life), and change what you
/// need.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Life {
    /// The position of the feet.
    pub position: Vec3,
    /// The direction that the player faces. 0 is -Z, and positive angles turn left.
    pub yaw_rad: f32,
    /// The initial health. A value of 0 is treated as 1.
    pub health: u16,
    /// The weapons of the loadout that the player carries, as one bit for each slot, starting from bit 0. The
    /// player starts out holding the weapon in the lowest slot.
    pub weapons: u8,
    /// Weapons from the whole catalogue, which take the place of the loadout's in the same slots. An unknown weapon
    /// is left out, and so is ammunition that a weapon has no room for.
    pub inventory: Inventory,
    /// The armour that the player wears. Unknown pieces are left out.
    pub armour: ArmourSet,
    /// The character for this life. An unknown one is replaced by the default.
    pub character: CharacterId,
}

impl Life {
    pub(crate) fn starting_inventory(&self, content: &Content) -> Inventory {
        std::array::from_fn(|slot| match self.inventory[slot] {
            Some(carried) => carried.within(content),
            None if self.weapons >> slot & 1 != 0 => {
                CarriedWeapon::full(*content.loadout.get(slot)?, content)
            }
            None => None,
        })
    }
}

/// A projectile for the rules to fire. It flies, penetrates and hits in the same way as a player's bullet.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Projectile {
    /// The cartridge that gives its mass, drag and damage. It is a single pellet, even if the cartridge holds
    /// several.
    pub ammo: AmmoId,
    /// The starting position.
    pub origin: Vec3,
    /// The initial velocity, up to 4,000 m/s.
    pub velocity_mps: Vec3,
    /// The player who is credited with its damage. It can hit that player too.
    pub owner: Option<PlayerId>,
    /// A value for the rules' own use, which is passed back in each [`Wound`] and [`Strike`].
    pub tag: u16,
}

impl Projectile {
    /// Creates a projectile with no owner and a tag of 0.
    pub fn new(ammo: AmmoId, origin: Vec3, velocity_mps: Vec3) -> Self {
        Self { ammo, origin, velocity_mps, owner: None, tag: 0 }
    }
}

/// A bullet's hit on a living player, before its damage has been applied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wound {
    /// The player who fired or owns the bullet, if they are still in the match.
    pub shooter: Option<PlayerId>,
    /// The tag of a [`Projectile`], or `None` for a weapon's bullet.
    pub tag: Option<u16>,
    /// The bullet's cartridge.
    pub ammo: AmmoId,
    /// The player who was hit.
    pub victim: PlayerId,
    /// The index of the hitbox in the rig of the victim's character.
    pub limb: u8,
    /// The entry point, on the victim's rewound pose.
    pub point: Vec3,
    /// The energy from which the damage was computed.
    pub energy_j: f32,
    /// The default damage, from the cartridge, the limb and the `damage_scale` setting.
    pub damage: f32,
}

/// A bullet's impact on the map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Strike {
    /// The player who fired or owns the bullet, if they are still in the match.
    pub shooter: Option<PlayerId>,
    /// The tag of a [`Projectile`], or `None` for a weapon's bullet.
    pub tag: Option<u16>,
    /// The point of impact.
    pub point: Vec3,
    /// The surface normal, which points away from the surface.
    pub normal: Vec3,
    /// The surface's material.
    pub material: MaterialId,
    /// The bullet's energy just before the impact.
    pub energy_j: f32,
    /// Whether the bullet stopped there.
    pub stopped: bool,
    /// The door, lift or breakable part that was hit, if it was not the static map.
    pub mover: Option<MoverId>,
}

/// The result of a ray cast that hit something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traced {
    /// The point that the ray hit.
    pub point: Vec3,
    /// The surface normal on the side that the ray came from. On a player, it points back along the ray.
    pub normal: Vec3,
    /// What the ray hit.
    pub struck: Struck,
    /// The door, lift or breakable part that the ray hit, if it hit one.
    pub mover: Option<MoverId>,
}

/// What a ray cast hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Struck {
    /// The map or a mover, with the surface's material.
    Map(MaterialId),
    /// A player, with the index of the hitbox in the rig.
    Player(PlayerId, u8),
    /// An entity, with the index of its hitbox.
    Entity(EntityId, u8),
}

/// A player's state in the current tick. For a player who is not alive, the positions are the last that they
/// had.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerState {
    /// Whether the player is alive.
    pub alive: bool,
    /// The remaining health.
    pub health: u16,
    /// Whether the player has spawned in this round.
    pub has_lived: bool,
    /// The position of the feet.
    pub feet: Vec3,
    /// The position of the eye, where shots start.
    pub eye: Vec3,
    /// The direction in which the player looks.
    pub aim: Aim,
    /// The player's velocity. On a mover, it is relative to the mover.
    pub velocity_mps: Vec3,
    /// Whether the player is walking, wading, swimming or climbing.
    pub mode: MoveMode,
    /// Whether they stand on the map or on a mover.
    pub grounded: bool,
    /// The eight game-defined buttons that are held, one bit each.
    pub held: u8,
    /// The game-defined buttons that were pressed in this tick. Each press appears once, however short it
    /// was. [`Rules::spawn`](super::Rules::spawn) and the calls before it run before this tick's commands, so
    /// they see the previous tick's presses.
    pub pressed: u8,
    /// Whether the use key is held.
    pub use_held: bool,
    /// Whether the use key was pressed in this tick. Each press appears once, as in [`Self::pressed`].
    pub use_pressed: bool,
    /// The door at which that press was aimed, if one was in reach. It has responded, unless it is locked or began a
    /// motion in the last quarter of a second.
    pub used_door: Option<MoverId>,
    /// The character of the player's current or last life.
    pub character: CharacterId,
    /// The armour that the player wears, or wore when their last life ended.
    pub armour: ArmourSet,
    /// The inventory slot of the held weapon. It is empty only if the player carries nothing.
    pub slot: u8,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// Whether the held weapon is being reloaded.
    pub reloading: bool,
}

/// A death for which the server could show the victim a killcam. See [`Rules::killcam_s`](super::Rules::killcam_s).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KillcamOffer<'a> {
    /// The player who died.
    pub victim: PlayerId,
    /// The player who gets the credit. It is never the victim.
    pub killer: PlayerId,
    /// The round, teams and scores at the end of the tick of the death.
    pub scoreboard: &'a Scoreboard,
    /// The longest killcam that the server's settings allow.
    pub max_s: f32,
    /// The time from death to respawn in the server's settings.
    pub respawn_s: f32,
}

impl<'a> KillcamOffer<'a> {
    /// Creates an offer, as the server does for each kill.
    pub fn new(
        victim: PlayerId,
        killer: PlayerId,
        scoreboard: &'a Scoreboard,
        max_s: f32,
        respawn_s: f32,
    ) -> Self {
        Self { victim, killer, scoreboard, max_s, respawn_s }
    }
}
