//! Merges and validates a file's hitbox entries, and converts them to the rig's [`Limb`]s.

use glam::{DMat3, DVec3};
use tickshot_sim::hitbox::{Armour, MAX_HITBOXES, Shape};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::rig::Limb;

use super::format::{HitboxEntry, ShapeKind};
use super::skeleton::{Skeleton, rotation_from_degrees};
use super::{MaterialLookup, find};
use crate::names;

/// Applies the `written` entries to `base`. An entry modifies or removes the hitbox with the same name. If
/// there is none, the entry is added.
pub(super) fn merge(
    mut base: Vec<HitboxEntry>,
    written: &[HitboxEntry],
) -> Result<Vec<HitboxEntry>, Invalid> {
    if written.len() > 2 * MAX_HITBOXES {
        return Err(Invalid::new(
            "hitboxes",
            format!("has {}, and the limit is {MAX_HITBOXES}", written.len()),
        ));
    }
    for (index, entry) in written.iter().enumerate() {
        if written[..index].iter().any(|earlier| earlier.name == entry.name) {
            return Err(Invalid::new(format!("hitboxes.{index}.name"), "is that of an earlier hitbox"));
        }
        let known: Vec<_> = base.iter().map(|entry| entry.name.clone()).collect();
        match find(&format!("hitboxes.{}.name", entry.name), "hitbox", &entry.name, &known) {
            Ok(found) if entry.remove == Some(true) => {
                base.remove(found);
            }
            Ok(found) => base[found] = entry.clone().over(base[found].clone()),
            Err(_) if entry.bone.is_some() && entry.remove != Some(true) => {
                if let Some(other) = known.iter().find(|other| names::look_alike(&entry.name, other)) {
                    let cause = format!(
                        "differs from `{}` only in punctuation; spell it that way to change that hitbox, or \
                         choose another name to add one",
                        names::printable(other)
                    );
                    return Err(Invalid::new(format!("hitboxes.{index}.name"), cause));
                }
                base.push(entry.clone());
            }
            Err(unknown) => {
                return Err(Invalid::new(
                    unknown.key,
                    format!("{} (a new hitbox needs a `bone`)", unknown.cause),
                ));
            }
        }
    }
    Ok(base)
}

/// Returns the index of the bone that each entry is attached to.
pub(super) fn bones_of(entries: &[HitboxEntry], skeleton: &Skeleton) -> Result<Vec<usize>, Invalid> {
    let bone = |entry: &HitboxEntry| {
        skeleton.bone(&format!("hitboxes.{}.bone", entry.name), entry.bone.as_deref().unwrap_or_default())
    };
    entries.iter().map(bone).collect()
}

/// Returns the hitbox that covers `bone`. It is the first one on that bone, or on the nearest ancestor that
/// has one.
pub(super) fn limb_of(skeleton: &Skeleton, limb_bones: &[usize], bone: usize) -> Option<usize> {
    skeleton
        .ancestors(bone)
        .find_map(|ancestor| limb_bones.iter().position(|&attached_to| attached_to == ancestor))
}

/// Converts `entry` to a limb on the rig's bone `bone`, whose rest position is `origin`.
pub(super) fn limb(
    entry: &HitboxEntry,
    bone: u8,
    origin: DVec3,
    material: MaterialLookup,
) -> Result<Limb, Invalid> {
    let within = |error: Invalid| error.within(&entry.name).within("hitboxes");
    let armour = entry.armour.as_ref().map(|armour| match material(&armour.material) {
        Ok(material) => Ok(Armour::new(material, armour.thickness_m as f32)),
        Err(advice) => {
            let cause =
                format!("is \"{}\", which is no material; {advice}", names::printable(&armour.material));
            Err(within(Invalid::new("armour.material", cause)))
        }
    });
    Ok(Limb {
        name: entry.name.clone(),
        bone,
        solid: shape_of(entry, origin).map_err(within)?,
        damage_scale: entry.damage_scale.unwrap_or(1.0) as f32,
        armour: armour.transpose()?,
    })
}

/// Returns the entry's shape, relative to `origin`.
pub(super) fn shape_of(entry: &HitboxEntry, origin: DVec3) -> Result<Shape, Invalid> {
    let kind = entry.kind().ok_or(Invalid::new("shape", "is needed: `sphere`, `capsule` or `box`"))?;
    let (shape, keys): (_, &[_]) = match kind {
        ShapeKind::Sphere => ("sphere", &["center_m", "radius_m"]),
        ShapeKind::Capsule => ("capsule", &["from_m", "to_m", "radius_m"]),
        ShapeKind::Box => ("box", &["center_m", "size_m", "turn_deg"]),
    };
    let given = [
        ("center_m", entry.center_m.is_some()),
        ("from_m", entry.from_m.is_some()),
        ("to_m", entry.to_m.is_some()),
        ("radius_m", entry.radius_m.is_some()),
        ("size_m", entry.size_m.is_some()),
        ("turn_deg", entry.turn_deg.is_some()),
    ];
    if let Some((key, _)) = given.into_iter().find(|(key, given)| *given && !keys.contains(key)) {
        let cause =
            format!("does not apply to a {shape}, which takes `{}`; or set `shape`", keys.join("`, `"));
        return Err(Invalid::new(key, cause));
    }
    let missing = |key| Invalid::new(key, format!("is needed for a {shape}"));
    let point = |key, point: Option<DVec3>| point.map(|point| (point - origin).as_vec3()).ok_or(missing(key));
    let radius_m = entry.radius_m.map(|radius| radius as f32).ok_or(missing("radius_m"));
    Ok(match kind {
        ShapeKind::Sphere => {
            Shape::Sphere { center: point("center_m", entry.center_m)?, radius_m: radius_m? }
        }
        ShapeKind::Capsule => Shape::Capsule {
            a: point("from_m", entry.from_m)?,
            b: point("to_m", entry.to_m)?,
            radius_m: radius_m?,
        },
        ShapeKind::Box => Shape::Box {
            center: point("center_m", entry.center_m)?,
            axes: DMat3::from_quat(rotation_from_degrees(entry.turn_deg.unwrap_or_default())).as_mat3(),
            half_m: (entry.size_m.ok_or(missing("size_m"))? / 2.0).as_vec3(),
        },
    })
}
