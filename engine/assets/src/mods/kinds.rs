//! The keys of ammunition, weapons and materials, and how they become the simulation's types.

use serde::Deserialize;
use tickshot_sim::ammo::{Ammo, AmmoId, Drag};
use tickshot_sim::ballistics::{Air, zero_elevation_rad};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::Blocks;
use tickshot_sim::material::Material;
use tickshot_sim::weapon::{FireMode, Weapon};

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
    replaceable: &[],
};

pub(super) const WEAPON: Kind = Kind {
    table: "weapon",
    keys: &[
        "ammo",
        "mode",
        "burst",
        "interval_s",
        "burst_pause_s",
        "magazine",
        "reload_s",
        "switch_s",
        "spread_mrad",
        "recoil_up_mrad",
        "recoil_side_mrad",
        "recoil_recovery_s",
        "zero_m",
        "hitscan_m",
    ],
    alternate_units: &[
        AlternateUnit { written: "rpm", key: "interval_s", convert: |rpm| 60.0 / rpm },
        AlternateUnit { written: "zero_yd", key: "zero_m", convert: |yards| yards * 3.0 * FOOT_M },
    ],
    paired: &[("mode", "burst")],
    not_inherited: &[],
    replaceable: &[],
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

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum DragModel {
    G1,
    G7,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[serde(alias = "semi")]
    Single,
    Burst,
    #[serde(alias = "auto")]
    Automatic,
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

pub(super) fn weapon(entry: &MergedEntry, all: &[MergedEntry], ammo: &[Ammo]) -> Result<Weapon, LoadError> {
    let required = |key| entry.get(key).ok_or_else(|| entry.missing_key_error(key, all));
    let mode = match (entry.get_or("mode", Mode::Single)?, entry.get("burst")) {
        (Mode::Burst, _) => FireMode::Burst(entry.get_or("burst", 3)?),
        (_, Some(burst)) => return Err(burst.key_error("has no effect without `mode = \"burst\"`")),
        (Mode::Single, None) => FireMode::Single,
        (Mode::Automatic, None) => FireMode::Automatic,
    };
    let cartridge =
        AmmoId(required("ammo")?.choose(&ammo.iter().map(|ammo| &ammo.name).collect::<Vec<_>>())? as u8);
    let interval_s = entry.number("interval_s")?.ok_or_else(|| entry.missing_key_error("interval_s", all))?;
    let magazine = required("magazine")?.deserialize()?;
    let mut weapon = Weapon::new(entry.name.clone(), cartridge, mode, interval_s, magazine);
    weapon.burst_pause_s = entry.get_or("burst_pause_s", weapon.burst_pause_s)?;
    weapon.reload_s = entry.get_or("reload_s", weapon.reload_s)?;
    weapon.switch_s = entry.get_or("switch_s", weapon.switch_s)?;
    weapon.spread_mrad = entry.get_or("spread_mrad", weapon.spread_mrad)?;
    weapon.recoil_up_mrad = entry.get_or("recoil_up_mrad", weapon.recoil_up_mrad)?;
    weapon.recoil_side_mrad = entry.get_or("recoil_side_mrad", weapon.recoil_side_mrad)?;
    weapon.recoil_recovery_s = entry.get_or("recoil_recovery_s", weapon.recoil_recovery_s)?;
    weapon.zero_m = entry.number("zero_m")?.unwrap_or(weapon.zero_m);
    weapon.hitscan_m = entry.get_or("hitscan_m", weapon.hitscan_m)?;
    weapon.validate().map_err(|invalid| entry.locate(&invalid))?;
    let ammo = &ammo[usize::from(weapon.ammo.0)];
    if weapon.hitscan_m == 0.0 && zero_elevation_rad(ammo, &Air::default(), weapon.zero_m).is_none() {
        let cause = format!(
            "is {}, which {} does not reach within its `max_flight_s`; give `{}` a nearer zero",
            weapon.zero_m, ammo.name, weapon.name
        );
        return Err(entry.locate(&Invalid::new("zero_m", cause)));
    }
    Ok(weapon)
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
