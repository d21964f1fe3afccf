//! Weapon definitions. The submodules hold a player's weapon state, and turn a fired shot into bullets.

mod fired_shot;
mod inventory;
mod recoil;
mod refusal;
mod weapon_state;

pub use fired_shot::{FiredShot, ShotCamera};
pub use inventory::{CarriedWeapon, Inventory, InventoryError, MAX_LOADOUT};
pub use refusal::Refusal;
pub use weapon_state::{AcceptedShot, WeaponState, WeaponSync};

use serde::{Deserialize, Serialize};

use crate::ammo::AmmoId;
use crate::invalid::Invalid;
use crate::movement::{Body, Movement};

/// The maximum number of kicks in a recoil pattern.
const MAX_PATTERN_KICKS: usize = 128;

/// The index of a weapon in the match's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WeaponId(pub u8);

/// How many shots one pull of the trigger fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FireMode {
    /// One shot for each pull.
    Single,
    /// This many shots for each pull.
    Burst(u8),
    /// Continuous fire while the trigger is held.
    Automatic,
}

/// The definition of a weapon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Weapon {
    /// The name by which mod and config files refer to it.
    pub name: String,
    /// The cartridge that it fires.
    pub ammo: AmmoId,
    /// How many shots one pull of the trigger fires.
    pub mode: FireMode,
    /// The minimum time between two shots.
    pub interval_s: f32,
    /// The minimum time between the last shot of a burst and the next burst.
    pub burst_pause_s: f32,
    /// The number of rounds in a full magazine.
    pub magazine: u16,
    /// How long a reload takes.
    pub reload_s: f32,
    /// How long it takes to switch to this weapon.
    pub switch_s: f32,
    /// The half-angle of the cone over which shots are spread.
    pub spread_mrad: f32,
    /// How far each shot kicks the aim up.
    pub recoil_up_mrad: f32,
    /// The maximum that each shot kicks the aim to either side.
    pub recoil_side_mrad: f32,
    /// How long the aim takes to recover fully after the last shot.
    pub recoil_recovery_s: f32,
    /// The zeroing distance, at which the bullet falls through the line of sight. With 0, the weapon fires
    /// along that line.
    pub zero_m: f32,
    /// If this is above 0, the weapon is hitscan: its shots fly straight and arrive at once, up to this
    /// range.
    pub hitscan_m: f32,
    /// The most rounds that are carried outside the magazine, or `None` if reloads never run out.
    #[serde(default)]
    pub reserve: Option<u16>,
    /// The kick of each shot of sustained fire, to the right and upward. It is added to the other recoil, and the
    /// last kick repeats.
    #[serde(default)]
    pub recoil_pattern_mrad: Vec<[f32; 2]>,
    /// How long after a shot the aim starts to recover.
    #[serde(default)]
    pub recoil_delay_s: f32,
    /// The multiplier for the spread of a crouched player. It does not apply to the spread from moving.
    #[serde(default = "one")]
    pub spread_crouched_scale: f32,
    /// The same for a prone player.
    #[serde(default = "one")]
    pub spread_prone_scale: f32,
    /// The spread that is added at the character's running speed. It is in proportion to the speed.
    #[serde(default)]
    pub spread_moving_mrad: f32,
    /// The spread that is added while the player is not on the ground.
    #[serde(default)]
    pub spread_airborne_mrad: f32,
    /// The spread that each earlier shot of sustained fire adds.
    #[serde(default)]
    pub spread_per_shot_mrad: f32,
    /// The most spread that sustained fire adds, or `None` for no limit.
    #[serde(default)]
    pub spread_sustained_mrad: Option<f32>,
    /// Whether the server draws the spread from a seed that the client does not have. A cheat then cannot cancel
    /// it, and the shooter's own tracers are only a guess.
    #[serde(default)]
    pub secret_spread: bool,
    /// The multiplier for the walking speed of a player who holds it.
    #[serde(default = "one")]
    pub speed_scale: f32,
    /// If this is above 0, the weapon has sights, which take this long to raise or lower.
    #[serde(default)]
    pub aim_s: f32,
    /// The magnification of the sights. Only clients use it.
    #[serde(default = "one")]
    pub aim_zoom: f32,
    /// The spread that replaces `spread_mrad` while aiming down the sights, if that differs.
    #[serde(default)]
    pub aim_spread_mrad: Option<f32>,
    /// A further multiplier for walking speed while aiming down the sights.
    #[serde(default = "one")]
    pub aim_speed_scale: f32,
    /// If this is above 0, it is a melee weapon that reaches this far from the eye. It uses no rounds.
    #[serde(default)]
    pub melee_m: f32,
    /// The angle that a melee swing sweeps, from one side to the other.
    #[serde(default = "default_arc_deg")]
    pub melee_arc_deg: f32,
}

fn one() -> f32 {
    1.0
}

fn default_arc_deg() -> f32 {
    60.0
}

impl Weapon {
    /// Creates a weapon with no spread, recoil or zeroing. The other fields get the defaults that they have
    /// in a mod file.
    pub fn new(name: String, ammo: AmmoId, mode: FireMode, interval_s: f32, magazine: u16) -> Self {
        Self {
            name,
            ammo,
            mode,
            interval_s,
            burst_pause_s: 0.2,
            magazine,
            reload_s: 2.0,
            switch_s: 0.5,
            spread_mrad: 0.0,
            recoil_up_mrad: 0.0,
            recoil_side_mrad: 0.0,
            recoil_recovery_s: 0.3,
            zero_m: 0.0,
            hitscan_m: 0.0,
            reserve: None,
            recoil_pattern_mrad: Vec::new(),
            recoil_delay_s: 0.0,
            spread_crouched_scale: 1.0,
            spread_prone_scale: 1.0,
            spread_moving_mrad: 0.0,
            spread_airborne_mrad: 0.0,
            spread_per_shot_mrad: 0.0,
            spread_sustained_mrad: None,
            secret_spread: false,
            speed_scale: 1.0,
            aim_s: 0.0,
            aim_zoom: 1.0,
            aim_spread_mrad: None,
            aim_speed_scale: 1.0,
            melee_m: 0.0,
            melee_arc_deg: default_arc_deg(),
        }
    }

    /// The rate of fire, not counting reloads or the pause between bursts.
    pub fn rounds_per_minute(&self) -> f32 {
        60.0 / self.interval_s
    }

    /// Whether it is swung instead of fired.
    pub fn is_melee(&self) -> bool {
        self.melee_m > 0.0
    }

    /// The angle that an attack sweeps, which is 0 unless it is a melee weapon.
    pub fn arc_rad(&self) -> f32 {
        if self.is_melee() { self.melee_arc_deg.to_radians() } else { 0.0 }
    }

    /// The range of a melee or hitscan weapon, or `None` if its bullets fly.
    pub fn instant_range_m(&self) -> Option<f32> {
        [self.melee_m, self.hitscan_m].into_iter().find(|&range_m| range_m > 0.0)
    }

    /// The half-angle of the cone for a shot from `body`, after `sustained_shots` of sustained fire.
    pub(crate) fn cone_mrad(&self, body: &Body, movement: &Movement, sustained_shots: f32) -> f32 {
        let lerp = |from: f32, to: f32, weight: f32| from + (to - from) * weight;
        let base_mrad =
            lerp(self.spread_mrad, self.aim_spread_mrad.unwrap_or(self.spread_mrad), body.aiming());
        let sustained_mrad =
            (self.spread_per_shot_mrad * sustained_shots).min(self.spread_sustained_mrad.unwrap_or(f32::MAX));
        let stance_scale = match body.stance_blend() {
            stance @ ..=1.0 => lerp(1.0, self.spread_crouched_scale, stance),
            stance => lerp(self.spread_crouched_scale, self.spread_prone_scale, stance - 1.0),
        };
        let speed_share = body.velocity_mps().with_y(0.0).length() / movement.standing.speed_mps.max(0.1);
        let airborne_mrad = if body.is_grounded() { 0.0 } else { self.spread_airborne_mrad };
        let cone_mrad = (base_mrad + sustained_mrad) * stance_scale
            + self.spread_moving_mrad * speed_share
            + airborne_mrad;
        cone_mrad.min(1_000.0)
    }

    /// Checks that every value is in range. The cartridge id is checked by
    /// [`Content::validate`](crate::content::Content::validate), which has the list of cartridges.
    pub fn validate(&self) -> Result<(), Invalid> {
        if let FireMode::Burst(shots) = self.mode {
            Invalid::check("burst", shots, 2..=16)?;
        }
        Invalid::check("interval_s", self.interval_s, 0.01..=60.0)?;
        Invalid::check("burst_pause_s", self.burst_pause_s, 0.0..=60.0)?;
        Invalid::check("magazine", self.magazine, 1..=10_000)?;
        Invalid::check("reload_s", self.reload_s, 0.0..=60.0)?;
        Invalid::check("switch_s", self.switch_s, 0.0..=60.0)?;
        Invalid::check("spread_mrad", self.spread_mrad, 0.0..=300.0)?;
        Invalid::check("recoil_up_mrad", self.recoil_up_mrad, 0.0..=300.0)?;
        Invalid::check("recoil_side_mrad", self.recoil_side_mrad, 0.0..=300.0)?;
        Invalid::check("recoil_recovery_s", self.recoil_recovery_s, 0.01..=10.0)?;
        Invalid::check("zero_m", self.zero_m, 0.0..=2_000.0)?;
        Invalid::check("hitscan_m", self.hitscan_m, 0.0..=4_000.0)?;
        Invalid::check("reserve", self.reserve.unwrap_or(0), 0..=10_000)?;
        self.validate_pattern()?;
        Invalid::check("recoil_delay_s", self.recoil_delay_s, 0.0..=120.0)?;
        Invalid::check("spread_crouched_scale", self.spread_crouched_scale, 0.0..=10.0)?;
        Invalid::check("spread_prone_scale", self.spread_prone_scale, 0.0..=10.0)?;
        Invalid::check("spread_moving_mrad", self.spread_moving_mrad, 0.0..=300.0)?;
        Invalid::check("spread_airborne_mrad", self.spread_airborne_mrad, 0.0..=300.0)?;
        Invalid::check("spread_per_shot_mrad", self.spread_per_shot_mrad, 0.0..=300.0)?;
        Invalid::check("spread_sustained_mrad", self.spread_sustained_mrad.unwrap_or(0.0), 0.0..=300.0)?;
        Invalid::check("speed_scale", self.speed_scale, 0.1..=1.0)?;
        Invalid::check("aim_s", self.aim_s, 0.0..=10.0)?;
        Invalid::check("aim_zoom", self.aim_zoom, 1.0..=50.0)?;
        Invalid::check("aim_spread_mrad", self.aim_spread_mrad.unwrap_or(0.0), 0.0..=300.0)?;
        Invalid::check("aim_speed_scale", self.aim_speed_scale, 0.1..=1.0)?;
        Invalid::check("melee_m", self.melee_m, 0.0..=5.0)?;
        Invalid::check("melee_arc_deg", self.melee_arc_deg, 1.0..=180.0)?;
        if self.is_melee() && self.hitscan_m > 0.0 {
            return Err(Invalid::new("melee_m", "cannot be used with `hitscan_m`; set one of them to 0"));
        }
        Ok(())
    }

    fn validate_pattern(&self) -> Result<(), Invalid> {
        let error = |cause: String| Err(Invalid::new("recoil_pattern_mrad", cause));
        let kicks = &self.recoil_pattern_mrad;
        if kicks.len() > MAX_PATTERN_KICKS {
            return error(format!("has {} kicks, and the limit is {MAX_PATTERN_KICKS}", kicks.len()));
        }
        match kicks.as_flattened().iter().find(|mrad| !(-300.0..=300.0).contains(*mrad)) {
            Some(mrad) => error(format!("has {mrad}, but each number must be from -300 to 300")),
            None => Ok(()),
        }
    }
}
