//! The keys of a weapon, and how they become the simulation's type.

use serde::Deserialize;
use tickshot_sim::ammo::{Ammo, AmmoId};
use tickshot_sim::ballistics::{Air, zero_elevation_rad};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::weapon::{FireMode, Weapon};

use super::FOOT_M;
use super::layers::{AlternateUnit, Kind, MergedEntry};
use crate::{Document, LoadError};

/// Pairs of a key, and the key without which it has no effect.
const DEPENDENT_KEYS: [(&str, &str); 5] = [
    ("aim_zoom", "aim_s"),
    ("aim_spread_mrad", "aim_s"),
    ("aim_speed_scale", "aim_s"),
    ("melee_arc_deg", "melee_m"),
    ("spread_sustained_mrad", "spread_per_shot_mrad"),
];

/// By default, the recoil of a weapon with a pattern holds for this much longer than the time between two shots. That
/// covers a slow frame, so the pattern is the same at any frame rate.
const PATTERN_HOLD_S: f32 = 0.07;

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
        "reserve",
        "recoil_pattern_mrad",
        "recoil_delay_s",
        "spread_crouched_scale",
        "spread_prone_scale",
        "spread_moving_mrad",
        "spread_airborne_mrad",
        "spread_per_shot_mrad",
        "spread_sustained_mrad",
        "secret_spread",
        "speed_scale",
        "aim_s",
        "aim_zoom",
        "aim_spread_mrad",
        "aim_speed_scale",
        "melee_m",
        "melee_arc_deg",
    ],
    alternate_units: &[
        AlternateUnit { written: "rpm", key: "interval_s", convert: |rpm| 60.0 / rpm },
        AlternateUnit { written: "zero_yd", key: "zero_m", convert: |yards| yards * 3.0 * FOOT_M },
    ],
    paired: &[("mode", "burst")],
    not_inherited: &[],
    // A mod that gives one of these its own cartridge defines a weapon that happens to have the same name.
    replaceable: &[
        ("service-pistol", "ammo"),
        ("compact-smg", "ammo"),
        ("service-rifle", "ammo"),
        ("scoped-rifle", "ammo"),
        ("knife", "ammo"),
    ],
};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[serde(alias = "semi")]
    Single,
    Burst,
    #[serde(alias = "auto")]
    Automatic,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unlimited {
    Unlimited,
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
    let is_melee = entry.get_or("melee_m", 0.0)? != 0.0_f32;
    let magazine =
        if is_melee { entry.get_or("magazine", 1)? } else { required("magazine")?.deserialize()? };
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
    weapon.reserve = entry.get("reserve").map(reserve).transpose()?.flatten();
    read_accuracy(entry, &mut weapon)?;
    read_handling(entry, &mut weapon)?;
    for (key, needed) in DEPENDENT_KEYS {
        if let (Some(value), None) = (entry.get(key), entry.get(needed)) {
            return Err(value.key_error(format_args!("has no effect without `{needed}`")));
        }
    }
    weapon.validate().map_err(|invalid| entry.locate(&invalid))?;
    let ammo = &ammo[usize::from(weapon.ammo.0)];
    if weapon.instant_range_m().is_none()
        && zero_elevation_rad(ammo, &Air::default(), weapon.zero_m).is_none()
    {
        let cause = format!(
            "is {}, which {} does not reach within its `max_flight_s`; give `{}` a nearer zero",
            weapon.zero_m, ammo.name, weapon.name
        );
        return Err(entry.locate(&Invalid::new("zero_m", cause)));
    }
    Ok(weapon)
}

/// Reads a number of rounds, or the word `unlimited`.
fn reserve(written: &Document) -> Result<Option<u16>, LoadError> {
    if written.deserialize::<Unlimited>().is_ok() {
        return Ok(None);
    }
    let error = |_| written.key_error("must be a whole number from 0 to 10000, or \"unlimited\"");
    written.deserialize().map(Some).map_err(error)
}

/// Reads the keys for recoil patterns, and for spread that depends on what the player does.
fn read_accuracy(entry: &MergedEntry, weapon: &mut Weapon) -> Result<(), LoadError> {
    weapon.recoil_pattern_mrad = entry.get_or("recoil_pattern_mrad", Vec::new())?;
    let delay_s =
        if weapon.recoil_pattern_mrad.is_empty() { 0.0 } else { weapon.interval_s + PATTERN_HOLD_S };
    weapon.recoil_delay_s = entry.get_or("recoil_delay_s", delay_s)?;
    weapon.spread_crouched_scale = entry.get_or("spread_crouched_scale", weapon.spread_crouched_scale)?;
    weapon.spread_prone_scale = entry.get_or("spread_prone_scale", weapon.spread_crouched_scale)?;
    weapon.spread_moving_mrad = entry.get_or("spread_moving_mrad", weapon.spread_moving_mrad)?;
    weapon.spread_airborne_mrad = entry.get_or("spread_airborne_mrad", weapon.spread_airborne_mrad)?;
    weapon.spread_per_shot_mrad = entry.get_or("spread_per_shot_mrad", weapon.spread_per_shot_mrad)?;
    weapon.spread_sustained_mrad = entry.number("spread_sustained_mrad")?;
    weapon.secret_spread = entry.get_or("secret_spread", weapon.secret_spread)?;
    Ok(())
}

/// Reads the keys for walking speed, sights and melee.
fn read_handling(entry: &MergedEntry, weapon: &mut Weapon) -> Result<(), LoadError> {
    weapon.speed_scale = entry.get_or("speed_scale", weapon.speed_scale)?;
    weapon.aim_s = entry.get_or("aim_s", weapon.aim_s)?;
    weapon.aim_zoom = entry.get_or("aim_zoom", weapon.aim_zoom)?;
    weapon.aim_spread_mrad = entry.number("aim_spread_mrad")?;
    weapon.aim_speed_scale = entry.get_or("aim_speed_scale", weapon.aim_speed_scale)?;
    weapon.melee_m = entry.get_or("melee_m", weapon.melee_m)?;
    weapon.melee_arc_deg = entry.get_or("melee_arc_deg", weapon.melee_arc_deg)?;
    Ok(())
}
