//! The materials of cover, armour and flesh, and the law by which they slow a bullet.

use serde::{Deserialize, Serialize};

use crate::ammo::Ammo;
use crate::invalid::Invalid;
use crate::map::Blocks;

/// The drag coefficient of a bullet's nose in a dense medium.
const NOSE_DRAG: f32 = 0.5;

/// An index into the match's list of materials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MaterialId(pub u8);

/// What a material blocks, and how it slows and deflects bullets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Material {
    /// The name by which mods and configs refer to it.
    pub name: String,
    /// The pressure with which it resists a bullet at any speed.
    pub strength_mpa: f32,
    /// Its density, which resists in proportion to the square of speed.
    pub density_kgm3: f32,
    /// The thickness that is assumed for a surface that encloses no volume.
    pub sheet_m: f32,
    /// A bullet that meets the surface at less than this angle ricochets.
    pub ricochet_deg: f32,
    /// The fraction of its energy that a bullet keeps in the shallowest ricochet.
    pub ricochet_energy: f32,
    /// The half-angle of the cone in which a ricochet scatters.
    pub scatter_deg: f32,
    /// What a surface of this material blocks, unless the map or the config overrides it.
    #[serde(default = "blocks_in_format_1")]
    pub blocks: Blocks,
}

/// A recording in format 1 stores no properties, because every material blocked everything.
fn blocks_in_format_1() -> Blocks {
    Blocks::ALL
}

impl Material {
    /// Creates a material from which nothing ricochets. The other fields have the defaults that they have in
    /// a mod.
    pub fn new(name: String, strength_mpa: f32, density_kgm3: f32, sheet_m: f32) -> Self {
        Self {
            name,
            strength_mpa,
            density_kgm3,
            sheet_m,
            ricochet_deg: 0.0,
            ricochet_energy: 0.5,
            scatter_deg: 5.0,
            blocks: Blocks::ALL,
        }
    }

    /// Checks that every field is within its allowed range. The error names the first field that is not.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("strength_mpa", self.strength_mpa, 0.001..=100_000.0)?;
        Invalid::check("density_kgm3", self.density_kgm3, 1.0..=25_000.0)?;
        Invalid::check("sheet_m", self.sheet_m, 0.0..=1_000.0)?;
        Invalid::check("ricochet_deg", self.ricochet_deg, 0.0..=90.0)?;
        Invalid::check("ricochet_energy", self.ricochet_energy, 0.0..=1.0)?;
        Invalid::check("scatter_deg", self.scatter_deg, 0.0..=45.0)
    }

    /// How deep a bullet of `ammo` that arrives at `speed_mps` goes before it stops.
    pub fn penetration_m(&self, ammo: &Ammo, speed_mps: f32) -> f32 {
        self.resistance(ammo).depth_m(ammo.energy_j(speed_mps))
    }

    /// Whether a horizontal surface of this material is the top of a volume that reaches down to the next
    /// face, as with water. A liquid is dense, has almost no strength, and is not a film or a leaf.
    pub(crate) fn is_liquid(&self) -> bool {
        self.strength_mpa <= 0.5 && self.density_kgm3 >= 500.0 && self.sheet_m >= 0.05
    }

    pub(crate) fn resistance(&self, ammo: &Ammo) -> Resistance {
        let area_mm2 = std::f32::consts::FRAC_PI_4 * ammo.diameter_mm * ammo.diameter_mm / ammo.penetration;
        Resistance {
            force_n: area_mm2 * self.strength_mpa,
            fraction_per_m: 1e-3 * NOSE_DRAG * area_mm2 * self.density_kgm3 / ammo.mass_g,
        }
    }
}

/// Poncelet's law for one bullet in one material. In each metre, the material's strength takes a fixed amount
/// of the bullet's energy, and its density takes a fixed fraction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resistance {
    force_n: f32,
    fraction_per_m: f32,
}

impl Resistance {
    /// The force on a bullet that has `energy_j`.
    pub fn force_at_n(self, energy_j: f32) -> f32 {
        self.force_n + self.fraction_per_m * energy_j
    }

    /// The energy at which this and `other` resist equally. It is not a positive number if there is none.
    pub fn crossover_j(self, other: Self) -> f32 {
        (other.force_n - self.force_n) / (self.fraction_per_m - other.fraction_per_m)
    }

    /// The distance in which a bullet with `energy_j` stops.
    pub fn depth_m(self, energy_j: f32) -> f32 {
        libm::log1pf(self.fraction_per_m * energy_j / self.force_n) / self.fraction_per_m
    }

    /// The energy that remains of `energy_j` after `length_m`. It is 0 if the bullet stops.
    pub fn energy_after_j(self, energy_j: f32, length_m: f32) -> f32 {
        let change = libm::expm1f(-self.fraction_per_m * length_m);
        (energy_j + (energy_j + self.force_n / self.fraction_per_m) * change).max(0.0)
    }
}
