//! The serde types of a character file. Whatever the file leaves out is `None` or empty until loading fills
//! it in. `docs/characters.md` describes each key.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// A table whose keys are bone names.
pub(super) type ByBone<T> = BTreeMap<String, T>;

/// The top level of a character file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct CharacterFile {
    pub model: Option<ModelEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bones: Vec<BoneEntry>,
    pub aim: Option<ByBone<f64>>,
    pub lean_deg: Option<ByBone<f64>>,
    pub standing: Option<StanceEntry>,
    pub crouched: Option<StanceEntry>,
    pub prone: Option<StanceEntry>,
    pub hitboxes: Vec<HitboxEntry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub poses: BTreeMap<String, PoseEntry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub clips: BTreeMap<String, ClipEntry>,
    /// This is kept only so that it can be printed again. The settings are read separately, over the
    /// defaults.
    pub movement: Option<toml::Table>,
}

/// The `[model]` table.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct ModelEntry {
    pub file: String,
    pub scale: Option<f64>,
    pub height_m: Option<f64>,
    pub facing: Option<String>,
    pub offset_m: Option<DVec3>,
    pub leave_out: Option<Vec<String>>,
    pub choose_hitboxes: Option<bool>,
}

/// An element of `bones`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct BoneEntry {
    pub name: String,
    pub parent: Option<String>,
    pub at_m: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ShapeKind {
    Sphere,
    Capsule,
    Box,
}

/// An element of `hitboxes`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct HitboxEntry {
    pub name: String,
    pub remove: Option<bool>,
    pub bone: Option<String>,
    pub shape: Option<ShapeKind>,
    pub center_m: Option<DVec3>,
    pub from_m: Option<DVec3>,
    pub to_m: Option<DVec3>,
    pub radius_m: Option<f64>,
    pub size_m: Option<DVec3>,
    pub turn_deg: Option<DVec3>,
    pub damage_scale: Option<f64>,
    #[serde(alias = "armor")]
    pub armour: Option<ArmourEntry>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct ArmourEntry {
    pub material: String,
    pub thickness_m: f64,
}

/// The `[standing]`, `[crouched]` or `[prone]` table. Each string names a pose or a clip.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct StanceEntry {
    pub idle: Option<String>,
    pub airborne: Option<String>,
    pub halfway: Option<String>,
    pub gaits: Vec<GaitEntry>,
}

/// The clips for moving in each direction at one speed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct GaitEntry {
    pub speed_mps: f64,
    pub forward: String,
    pub back: Option<String>,
    pub left: Option<String>,
    pub right: Option<String>,
}

/// A `[poses.NAME]` table, or one keyframe of a clip.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct PoseEntry {
    pub base: Option<String>,
    pub turn_deg: ByBone<DVec3>,
    pub move_m: ByBone<DVec3>,
    pub hold_m: ByBone<DVec3>,
    pub reach_m: ByBone<DVec3>,
}

/// A `[clips.NAME]` table.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct ClipEntry {
    pub base: Option<String>,
    pub keys: Vec<PoseEntry>,
}

impl CharacterFile {
    /// Returns whether the file gives a position or rotation that would land elsewhere on the model if the model
    /// were turned about the vertical.
    pub fn depends_on_facing(&self) -> bool {
        let is_off_axis = |vector: DVec3| vector.x != 0.0 || vector.z != 0.0;
        let hitbox_vectors =
            self.hitboxes.iter().flat_map(|entry| [entry.center_m, entry.from_m, entry.to_m, entry.turn_deg]);
        let offset_m = self.model.as_ref().and_then(|model| model.offset_m);
        let poses = self.poses.values().chain(self.clips.values().flat_map(|clip| &clip.keys));
        let pose_tables = poses.flat_map(|pose| [&pose.turn_deg, &pose.move_m, &pose.hold_m, &pose.reach_m]);
        let pose_vectors = pose_tables.flat_map(|table| table.values().copied());
        hitbox_vectors.flatten().chain(offset_m).chain(pose_vectors).any(is_off_axis)
    }
}

impl HitboxEntry {
    /// Fills in whatever this entry leaves out from `base`. If the entry sets a different shape, it inherits
    /// none of the dimensions.
    pub fn over(self, base: Self) -> Self {
        let merged = Self {
            name: base.name,
            bone: self.bone.or(base.bone),
            damage_scale: self.damage_scale.or(base.damage_scale),
            armour: self.armour.or(base.armour),
            ..self
        };
        if merged.shape.is_some() && merged.shape != base.shape {
            return merged;
        }
        Self {
            shape: base.shape,
            center_m: merged.center_m.or(base.center_m),
            from_m: merged.from_m.or(base.from_m),
            to_m: merged.to_m.or(base.to_m),
            radius_m: merged.radius_m.or(base.radius_m),
            size_m: merged.size_m.or(base.size_m),
            turn_deg: merged.turn_deg.or(base.turn_deg),
            ..merged
        }
    }

    /// Returns the entry's `shape`, or else the only shape that its other keys can describe.
    pub fn kind(&self) -> Option<ShapeKind> {
        match self {
            Self { shape: Some(shape), .. } => Some(*shape),
            Self { size_m: Some(_), .. } | Self { turn_deg: Some(_), .. } => Some(ShapeKind::Box),
            Self { from_m: Some(_), .. } | Self { to_m: Some(_), .. } => Some(ShapeKind::Capsule),
            Self { center_m: Some(_), radius_m: Some(_), .. } => Some(ShapeKind::Sphere),
            _ => None,
        }
    }
}
