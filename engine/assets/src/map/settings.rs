//! Which map to play and how to read it: the `[map]` table of a config.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::{DMat3, DVec3, Vec3};
use serde::Deserialize;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::{MAX_COORDINATE_M, MAX_MOVERS};

use super::{BreakableSettings, MarkerSettings, MoverSettings, PartSettings};

/// The maximum number of spawn points in one map.
pub(super) const MAX_SPAWNS: usize = 4_096;
/// The maximum number of markers in the map file, and in the config.
pub(super) const MAX_MARKERS: usize = 16_384;
const MAX_PARTS: usize = 256;

/// Which map to play and how to read it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MapSettings {
    /// A `.glb`, `.gltf` or `.obj` file. `None` or `builtin` selects the built-in village, and `builtin:depot` the
    /// built-in indoor level.
    pub file: Option<PathBuf>,
    /// The length of one unit of the file in metres, such as 0.01 for centimetres.
    pub scale: f64,
    /// The axis that points up in the file.
    pub up: UpAxis,
    /// The moving parts of the map, in addition to those that the file declares.
    pub movers: Vec<MoverSettings>,
    /// The parts that only break, in addition to those that the file declares.
    pub breakables: Vec<BreakableSettings>,
    /// Where players start. If there are any, they replace the map's own.
    pub spawns: Vec<SpawnSettings>,
    /// Named points and boxes, in addition to those of the file.
    pub markers: Vec<MarkerSettings>,
    /// What to do with the nodes and materials that match some patterns. Later entries win.
    pub parts: Vec<PartSettings>,
}

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum UpAxis {
    /// Y is up, as it is in glTF and in the simulation.
    #[default]
    Y,
    /// Z is up, as it is in Blender, 3ds Max and CAD tools. The file's `(x, y, z)` becomes `(x, z, -y)`.
    Z,
}

/// A spawn point.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SpawnSettings {
    /// A position on the ground or a little above it. It is in metres with Y up, whatever the file uses.
    pub position_m: Vec3,
    /// The direction in which players face. 0 faces -Z, and 90 faces -X.
    #[serde(default)]
    pub yaw_deg: f32,
    /// The number of the team that starts here, counted from 0.
    #[serde(default)]
    pub team: Option<u8>,
}

impl Default for MapSettings {
    fn default() -> Self {
        Self {
            file: None,
            scale: 1.0,
            up: UpAxis::Y,
            movers: Vec::new(),
            breakables: Vec::new(),
            spawns: Vec::new(),
            markers: Vec::new(),
            parts: Vec::new(),
        }
    }
}

impl MapSettings {
    /// Returns the map's name, which is its file's name without the extension, or the name of a built-in map.
    pub fn name(&self) -> String {
        let file = self.file.as_deref().unwrap_or(Path::new(Self::BUILTIN));
        file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The word that stands for the built-in village where a file is expected.
    pub const BUILTIN: &str = "builtin";

    /// The name that stands for the built-in indoor level where a file is expected.
    pub const DEPOT: &str = "builtin:depot";

    /// Whether `file` is `builtin` or has the form `builtin:NAME`, and so is not a path.
    pub fn is_builtin(file: &Path) -> bool {
        let suffix = file.to_str().and_then(|file| file.strip_prefix(Self::BUILTIN));
        suffix
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':') && !rest.contains(['.', '/', '\\']))
    }

    /// The movers, followed by the breakable parts as movers that stay where they are.
    pub(super) fn all_movers(&self) -> impl Iterator<Item = MoverSettings> + '_ {
        self.movers.iter().cloned().chain(self.breakables.iter().map(BreakableSettings::as_mover))
    }

    /// Checks every value that can be checked without reading the file.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("scale", self.scale, 0.000_001..=1_000_000.0)?;
        for (key, count, limit) in [
            ("movers", self.movers.len(), MAX_MOVERS),
            ("spawns", self.spawns.len(), MAX_SPAWNS),
            ("markers", self.markers.len(), MAX_MARKERS),
            ("parts", self.parts.len(), MAX_PARTS),
        ] {
            if count > limit {
                return Err(Invalid::new(key, format!("has {count} entries, and the limit is {limit}")));
            }
        }
        for (index, mover) in self.movers.iter().enumerate() {
            let within = |invalid: Invalid| invalid.within(&format!("movers[{index}]"));
            mover.validate().map_err(within)?;
            if self.movers[..index].iter().any(|earlier| earlier.name == mover.name) {
                return Err(within(Invalid::new("name", "is that of an earlier mover")));
            }
        }
        let names: Vec<_> = self.all_movers().map(|mover| mover.name).collect();
        if names.len() > MAX_MOVERS {
            let cause =
                format!("and `movers` have {} entries together, and the limit is {MAX_MOVERS}", names.len());
            return Err(Invalid::new("breakables", cause));
        }
        for (index, part) in self.breakables.iter().enumerate() {
            if names[..self.movers.len() + index].contains(&part.name) {
                let cause =
                    "is that of a mover or an earlier part; to make a mover breakable, give it `break_hits`";
                return Err(Invalid::new("name", cause).within(&format!("breakables[{index}]")));
            }
        }
        for (index, spawn) in self.spawns.iter().enumerate() {
            spawn.validate().map_err(|invalid| invalid.within(&format!("spawns[{index}]")))?;
        }
        for (index, marker) in self.markers.iter().enumerate() {
            marker.validate().map_err(|invalid| invalid.within(&format!("markers[{index}]")))?;
        }
        for (index, part) in self.parts.iter().enumerate() {
            part.validate().map_err(|invalid| invalid.within(&format!("parts[{index}]")))?;
        }
        Ok(())
    }
}

impl UpAxis {
    /// Returns the rotation from the file's axes to world axes.
    pub(super) fn rotation(self) -> DMat3 {
        match self {
            Self::Y => DMat3::IDENTITY,
            Self::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        }
    }
}

impl FromStr for UpAxis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('+') {
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err("the up axis must be \"y\" or \"z\"".into()),
        }
    }
}

impl TryFrom<String> for UpAxis {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl SpawnSettings {
    /// A spawn point at `position_m`, turned `yaw_deg` to the left of -Z.
    pub fn new(position_m: Vec3, yaw_deg: f32) -> Self {
        Self { position_m, yaw_deg, team: None }
    }

    fn validate(&self) -> Result<(), Invalid> {
        check_point("position_m", self.position_m)?;
        Invalid::check("yaw_deg", self.yaw_deg, -360.0..=360.0)
    }
}

pub(super) fn check_point(key: &str, point: Vec3) -> Result<(), Invalid> {
    for coordinate in point.to_array() {
        Invalid::check(key, coordinate, -MAX_COORDINATE_M..=MAX_COORDINATE_M)?;
    }
    Ok(())
}
