//! The keys of ammunition, materials and body armour, and how they become the simulation's types.

use serde::Deserialize;
use tickshot_sim::ammo::{Ammo, Drag};
use tickshot_sim::character::BodyArmour;
use tickshot_sim::hitbox::Armour;
use tickshot_sim::map::Blocks;
use tickshot_sim::material::{Material, MaterialId};

use super::layers::{AlternateUnit, Kind, MergedEntry};
use crate::{Document, LoadError};

/// Grams in a grain.
pub const GRAIN_G: f64 = 0.064_798_91;
/// Metres in a foot.
pub const FOOT_M: f64 = 0.3048;
const INCH_MM: f64 = 25.4;
const POUND_G: f64 = 7_000.0 * GRAIN_G;

pub(super) const AMMO: Kind = Kind {
    table: "ammo",
    keys: &[
        "drag",
        "bc",
        "mass_g",
        "diameter_mm",
        "muzzle_mps",
        "penetration",
        "damage_per_kj",
        "pellets",
        "pellet_spread_mrad",
        "max_flight_s",
    ],
    alternate_units: &[
        AlternateUnit { written: "mass_gr", key: "mass_g", convert: |grains| grains * GRAIN_G },
        AlternateUnit { written: "diameter_in", key: "diameter_mm", convert: |inches| inches * INCH_MM },
        AlternateUnit { written: "muzzle_fps", key: "muzzle_mps", convert: |fps| fps * FOOT_M },
    ],
    // A coefficient for one drag model is about twice or half the right value for the other.
    paired: &[("drag", "bc")],
    not_inherited: &[],
    replaceable: &[("knife-blade", "drag")],
};

/// The keys that say what a surface blocks, in a material and in the config.
pub const PROPERTY_KEYS: [(&str, Blocks); 3] = [
    ("blocks_players", Blocks::PLAYERS),
    ("meets_bullets", Blocks::BULLETS),
    ("blocks_sight", Blocks::SIGHT),
];

pub(super) const MATERIAL: Kind = Kind {
    table: "material",
    keys: &[
        "strength_mpa",
        "density_kgm3",
        "sheet_m",
        "ricochet_deg",
        "ricochet_energy",
        "scatter_deg",
        "blocks_players",
        "meets_bullets",
        "blocks_sight",
        "surfaces",
    ],
    alternate_units: &[
        AlternateUnit { written: "sheet_mm", key: "sheet_m", convert: |mm| mm / 1_000.0 },
        AlternateUnit { written: "sheet_in", key: "sheet_m", convert: |inches| inches * INCH_MM / 1_000.0 },
    ],
    paired: &[],
    // A material based on wood must not match every wooden surface.
    not_inherited: &["surfaces"],
    // A mod that gives these a strength means them to stop bullets, so it must not inherit their properties.
    replaceable: &[("foliage", "strength_mpa"), ("chain_link", "strength_mpa")],
};

pub(super) const ARMOUR: Kind = Kind {
    table: "armour",
    keys: &["material", "thickness_m", "covers"],
    alternate_units: &[AlternateUnit {
        written: "thickness_mm",
        key: "thickness_m",
        convert: |mm| mm / 1_000.0,
    }],
    paired: &[],
    not_inherited: &[],
    replaceable: &[],
};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum DragModel {
    G1,
    G7,
}

fn drag(written: &Document) -> Result<Drag, LoadError> {
    if written.is_list() {
        return written.deserialize().map(Drag::Table);
    }
    Ok(match written.deserialize()? {
        DragModel::G1 => Drag::G1,
        DragModel::G7 => Drag::G7,
    })
}

/// Returns the sectional density in lb/in². It is the ballistic coefficient of a bullet whose drag table was
/// measured on that same bullet.
fn sectional_density(mass_g: f32, diameter_mm: f32) -> f32 {
    let diameter_in = f64::from(diameter_mm) / INCH_MM;
    (f64::from(mass_g) / POUND_G / (diameter_in * diameter_in)) as f32
}

pub(super) fn ammo(entry: &MergedEntry, all: &[MergedEntry]) -> Result<Ammo, LoadError> {
    let required = |key| entry.number(key)?.ok_or_else(|| entry.missing_key_error(key, all));
    let drag = drag(entry.get("drag").ok_or_else(|| entry.missing_key_error("drag", all))?)?;
    let mass_g = required("mass_g")?;
    let diameter_mm = required("diameter_mm")?;
    let derives_bc = matches!(drag, Drag::Table(_)) && entry.get("bc").is_none();
    let bc = if derives_bc { 1.0 } else { required("bc")? };
    let mut ammo = Ammo::new(entry.name.clone(), drag, bc, mass_g, diameter_mm, required("muzzle_mps")?);
    ammo.penetration = entry.get_or("penetration", ammo.penetration)?;
    ammo.damage_per_kj = entry.get_or("damage_per_kj", ammo.damage_per_kj)?;
    ammo.pellets = entry.get_or("pellets", ammo.pellets)?;
    ammo.pellet_spread_mrad = entry.get_or("pellet_spread_mrad", ammo.pellet_spread_mrad)?;
    ammo.max_flight_s = entry.get_or("max_flight_s", ammo.max_flight_s)?;
    ammo.validate().map_err(|invalid| entry.locate(&invalid))?;
    // The coefficient is derived after validation, so that an invalid mass is reported as such.
    if derives_bc {
        ammo.bc = sectional_density(mass_g, diameter_mm);
        ammo.validate().map_err(|invalid| entry.locate(&invalid))?;
    }
    Ok(ammo)
}

pub(super) fn material(entry: &MergedEntry, all: &[MergedEntry]) -> Result<Material, LoadError> {
    let required = |key| entry.number(key)?.ok_or_else(|| entry.missing_key_error(key, all));
    let mut material = Material::new(
        entry.name.clone(),
        required("strength_mpa")?,
        required("density_kgm3")?,
        required("sheet_m")?,
    );
    material.ricochet_deg = entry.get_or("ricochet_deg", material.ricochet_deg)?;
    material.ricochet_energy = entry.get_or("ricochet_energy", material.ricochet_energy)?;
    material.scatter_deg = entry.get_or("scatter_deg", material.scatter_deg)?;
    for (key, property) in PROPERTY_KEYS {
        if !entry.get_or(key, true)? {
            material.blocks = material.blocks.without(property);
        }
    }
    material.validate().map_err(|invalid| entry.locate(&invalid))?;
    Ok(material)
}

pub(super) fn armour(
    entry: &MergedEntry,
    all: &[MergedEntry],
    materials: &[MergedEntry],
) -> Result<BodyArmour, LoadError> {
    let required = |key| entry.get(key).ok_or_else(|| entry.missing_key_error(key, all));
    let material = MaterialId(required("material")?.choose(materials)? as u8);
    let thickness_m =
        entry.number("thickness_m")?.ok_or_else(|| entry.missing_key_error("thickness_m", all))?;
    let piece = BodyArmour::new(
        entry.name.clone(),
        Armour::new(material, thickness_m),
        required("covers")?.deserialize()?,
    );
    piece.validate().map_err(|invalid| entry.locate(&invalid))?;
    Ok(piece)
}
