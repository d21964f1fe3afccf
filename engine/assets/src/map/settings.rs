//! Which map to play and how to read it: the `[map]` table of a config.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::{DMat3, DVec3, Vec3};
use serde::Deserialize;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::{Geometry, MAX_COORDINATE_M, MAX_MOVERS, Mover};
use tickshot_sim::time::{TICK_HZ, TICK_S};

use super::{MarkerSettings, PartSettings};

/// The maximum number of spawn points in one map.
pub(super) const MAX_SPAWNS: usize = 4_096;
/// The maximum number of markers in the map file, and in the config.
pub(super) const MAX_MARKERS: usize = 16_384;
const MAX_PARTS: usize = 256;
const MAX_DURATION_S: f32 = 3_600.0;
const MAX_MOVER_SPEED_MPS: f32 = 20.0;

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

/// A part of the map that rests, slides along a line, rests, and slides back.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MoverSettings {
    /// The name of the glTF node, which moves with its children, or of the OBJ object or group.
    pub name: String,
    /// The offset from its modelled position to the far end. It is in metres with Y up, whatever the file uses.
    pub travel_m: Vec3,
    /// The time that it takes to travel one way.
    pub travel_s: f32,
    /// How long it rests at each end.
    #[serde(default)]
    pub rest_s: f32,
    /// How far into its cycle it is when the match starts.
    #[serde(default)]
    pub phase_s: f32,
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

impl MoverSettings {
    /// Creates a mover that does not rest at either end.
    pub fn new(name: impl Into<String>, travel_m: Vec3, travel_s: f32) -> Self {
        Self { name: name.into(), travel_m, travel_s, rest_s: 0.0, phase_s: 0.0 }
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        check_point("travel_m", self.travel_m)?;
        Invalid::check("travel_s", self.travel_s, TICK_S..=MAX_DURATION_S)?;
        Invalid::check("rest_s", self.rest_s, 0.0..=MAX_DURATION_S)?;
        Invalid::check("phase_s", self.phase_s, 0.0..=4.0 * MAX_DURATION_S)?;
        let speed_mps = self.travel_m.length() / self.travel_s;
        if speed_mps > MAX_MOVER_SPEED_MPS {
            let cause = format!("makes for {speed_mps:.1} m/s, and the limit is {MAX_MOVER_SPEED_MPS} m/s");
            return Err(Invalid::new("travel_s", cause));
        }
        Ok(())
    }

    /// Builds a mover from `geometry` and this motion, with times rounded to whole ticks.
    pub(super) fn mover(&self, geometry: Geometry) -> Mover {
        let [travel_ticks, rest_ticks, phase_ticks] = [self.travel_s, self.rest_s, self.phase_s]
            .map(|duration_s| (duration_s * TICK_HZ as f32).round() as u32);
        Mover::new(geometry, self.travel_m, travel_ticks, rest_ticks, phase_ticks)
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
