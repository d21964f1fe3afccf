//! Cartridges and their drag curves.

use serde::{Deserialize, Serialize};

use crate::invalid::Invalid;

/// The maximum number of points in a custom drag curve.
const MAX_DRAG_POINTS: usize = 256;
/// The maximum number of projectiles in one cartridge.
pub const MAX_PELLETS: u8 = 32;

/// An index into the match's list of cartridges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AmmoId(pub u8);

/// The curve of drag coefficient by Mach number that a ballistic coefficient refers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Drag {
    /// The standard flat-based projectile.
    G1,
    /// The standard boat-tailed projectile.
    G7,
    /// Pairs of Mach number and drag coefficient, in ascending order of Mach number.
    Table(Vec<[f32; 2]>),
}

/// A cartridge. Mass, size and damage are those of one pellet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ammo {
    /// The name by which mods and configs refer to it.
    pub name: String,
    /// Its drag curve.
    pub drag: Drag,
    /// Its ballistic coefficient in lb/in², as makers print it.
    pub bc: f32,
    /// The bullet's mass.
    pub mass_g: f32,
    /// The bullet's diameter.
    pub diameter_mm: f32,
    /// Its speed as it leaves the barrel.
    pub muzzle_mps: f32,
    /// The resistance of materials is divided by this. It is 1 for a jacketed lead bullet, and more for one
    /// with a hard core.
    pub penetration: f32,
    /// The damage for each kilojoule of impact energy, before the hitbox's multiplier.
    pub damage_per_kj: f32,
    /// The number of projectiles in one cartridge.
    pub pellets: u8,
    /// The half-angle of the cone that pellets fill.
    pub pellet_spread_mrad: f32,
    /// How long a bullet may fly.
    pub max_flight_s: f32,
}

impl Ammo {
    /// Creates a cartridge of one jacketed bullet. The other fields have the defaults that they have in a
    /// mod.
    pub fn new(name: String, drag: Drag, bc: f32, mass_g: f32, diameter_mm: f32, muzzle_mps: f32) -> Self {
        Self {
            name,
            drag,
            bc,
            mass_g,
            diameter_mm,
            muzzle_mps,
            penetration: 1.0,
            damage_per_kj: 17.0,
            pellets: 1,
            pellet_spread_mrad: 0.0,
            max_flight_s: 4.0,
        }
    }

    /// The damage of one pellet at its muzzle speed, before armour and the hitbox's multiplier.
    pub fn muzzle_damage(&self) -> f32 {
        let energy_kj = 0.5 * self.mass_g * 1e-3 * self.muzzle_mps * self.muzzle_mps * 1e-3;
        self.damage_per_kj * energy_kj
    }

    /// Checks that every field is within its allowed range. The error names the first field that is not.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.drag.validate()?;
        Invalid::check("bc", self.bc, 0.005..=5.0)?;
        Invalid::check("mass_g", self.mass_g, 0.01..=50_000.0)?;
        Invalid::check("diameter_mm", self.diameter_mm, 1.0..=200.0)?;
        Invalid::check("muzzle_mps", self.muzzle_mps, 10.0..=2_000.0)?;
        Invalid::check("penetration", self.penetration, 0.01..=100.0)?;
        Invalid::check("damage_per_kj", self.damage_per_kj, 0.0..=100_000.0)?;
        Invalid::check("pellets", self.pellets, 1..=MAX_PELLETS)?;
        Invalid::check("pellet_spread_mrad", self.pellet_spread_mrad, 0.0..=300.0)?;
        Invalid::check("max_flight_s", self.max_flight_s, 0.01..=60.0)
    }

    /// One bullet's kinetic energy at this speed.
    pub fn energy_j(&self, speed_mps: f32) -> f32 {
        0.5e-3 * self.mass_g * speed_mps * speed_mps
    }
}

impl Drag {
    fn validate(&self) -> Result<(), Invalid> {
        let Self::Table(points) = self else { return Ok(()) };
        let error = |cause: String| Err(Invalid::new("drag", cause));
        if !(2..=MAX_DRAG_POINTS).contains(&points.len()) {
            return error(format!("has {} points, but must have from 2 to {MAX_DRAG_POINTS}", points.len()));
        }
        for &[mach, coefficient] in points {
            if !(0.0..=10.0).contains(&mach) {
                return error(format!("has Mach {mach}, but Mach numbers must be from 0 to 10"));
            }
            if !(0.0..=5.0).contains(&coefficient) {
                return error(format!("has the coefficient {coefficient}, but each must be from 0 to 5"));
            }
        }
        match points.windows(2).find(|pair| pair[0][0] >= pair[1][0]) {
            Some(pair) => error(format!("has Mach {} after {}, but they must rise", pair[1][0], pair[0][0])),
            None => Ok(()),
        }
    }
}
