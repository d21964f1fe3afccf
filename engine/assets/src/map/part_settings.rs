//! The `[[map.markers]]` and `[[map.parts]]` of a config.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3};
use serde::Deserialize;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::{BlockOverride, Blocks, MAX_COORDINATE_M, Marker, MarkerKind, Property, Volume};

use super::properties::{MAX_PROPERTIES, MAX_PROPERTY_BYTES, is_oversized};
use super::scene::{MAX_NAME_BYTES, normalize_name};
use super::settings::check_point;
use crate::mods::surfaces::check_patterns;

/// The shortest edge of a marker's box.
const MIN_SIZE_M: f32 = 0.01;

/// A named point or box that is added to those of the map file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MarkerSettings {
    /// The name by which rules find it.
    pub name: String,
    /// What it stands for.
    pub kind: MarkerKind,
    /// Its position, which is the centre of its box. It is in metres with Y up, whatever the file uses.
    pub position_m: Vec3,
    /// The lengths of its box along X, Y and Z before it is turned, or `None` for a point.
    #[serde(default)]
    pub size_m: Option<Vec3>,
    /// The direction in which it faces, with its box. 0 faces -Z, and 90 faces -X.
    #[serde(default)]
    pub yaw_deg: f32,
    /// The number of the team that it belongs to, counted from 0.
    #[serde(default)]
    pub team: Option<u8>,
    /// Its custom properties.
    #[serde(default)]
    pub properties: BTreeMap<String, Property>,
}

impl MarkerSettings {
    /// Creates a point marker with no team and no properties.
    pub fn new(name: impl Into<String>, kind: MarkerKind, position_m: Vec3) -> Self {
        Self {
            name: name.into(),
            kind,
            position_m,
            size_m: None,
            yaw_deg: 0.0,
            team: None,
            properties: BTreeMap::new(),
        }
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        if self.name.len() > MAX_NAME_BYTES {
            return Err(Invalid::new("name", format!("is over the limit of {MAX_NAME_BYTES} bytes")));
        }
        check_point("position_m", self.position_m)?;
        Invalid::check("yaw_deg", self.yaw_deg, -360.0..=360.0)?;
        if let Some(size_m) = self.size_m {
            for length_m in size_m.to_array() {
                Invalid::check("size_m", length_m, MIN_SIZE_M..=2.0 * MAX_COORDINATE_M)?;
            }
        } else if self.kind == MarkerKind::Kill {
            return Err(Invalid::new("size_m", "must be given for a kill volume"));
        }
        if self.properties.len() > MAX_PROPERTIES
            || self.properties.iter().any(|(key, value)| is_oversized(key, value))
        {
            let cause =
                format!("is over the limit of {MAX_PROPERTIES} properties of {MAX_PROPERTY_BYTES} bytes");
            return Err(Invalid::new("properties", cause));
        }
        self.marker().map(drop)
    }

    pub(super) fn marker(&self) -> Result<Marker, Invalid> {
        let mut marker = Marker::new(normalize_name(&self.name), self.kind, self.position_m);
        marker.yaw_rad = self.yaw_deg.to_radians();
        marker.team = self.team;
        marker.properties.clone_from(&self.properties);
        if let Some(size_m) = self.size_m {
            let volume = Volume::from_box(self.position_m, size_m, Mat3::from_rotation_y(marker.yaw_rad));
            marker.volume = Some(volume.map_err(|error| {
                Invalid::new("size_m", format!("gives a box that cannot be used: {error}"))
            })?);
        }
        Ok(marker)
    }
}

/// What to do with the parts of a map file whose names match some patterns. It overrides exporters' conventions.
///
/// In a pattern, `*` matches any run of characters and `?` matches one. Letter case is ignored.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PartSettings {
    /// Patterns for the names of nodes, objects and groups, which include their descendants. An empty list matches
    /// every node.
    pub nodes: Vec<String>,
    /// Patterns for the names of materials. An empty list matches every material.
    pub materials: Vec<String>,
    /// `true` leaves the faces out of the map. `false` keeps them as plain geometry, whatever the conventions say.
    pub leave_out: Option<bool>,
    /// Makes each node a marker of this kind. Its faces are left out, unless another key keeps them.
    pub marker: Option<MarkerKind>,
    /// Whether players collide with the faces.
    pub blocks_players: Option<bool>,
    /// Whether bullets meet the faces.
    pub meets_bullets: Option<bool>,
    /// Whether the faces hide what is behind them.
    pub blocks_sight: Option<bool>,
}

impl PartSettings {
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        check_patterns("nodes", self.nodes.iter())?;
        check_patterns("materials", self.materials.iter())?;
        if self.nodes.is_empty() && self.materials.is_empty() {
            return Err(Invalid::new(
                "nodes",
                "or `materials` must be given; write \"*\" to match everything",
            ));
        }
        let change = self.block_override();
        if self.leave_out.is_none() && self.marker.is_none() && change == BlockOverride::NONE {
            let cause =
                "or one of `marker`, `blocks_players`, `meets_bullets` and `blocks_sight` must be given";
            return Err(Invalid::new("leave_out", cause));
        }
        if self.leave_out == Some(true) && change.set != Blocks::NONE {
            return Err(Invalid::new(
                "leave_out",
                format!("is true, so the faces cannot block {}", change.set),
            ));
        }
        Ok(())
    }

    pub(super) fn block_override(&self) -> BlockOverride {
        let mut change = BlockOverride::NONE;
        for (setting, property) in [
            (self.blocks_players, Blocks::PLAYERS),
            (self.meets_bullets, Blocks::BULLETS),
            (self.blocks_sight, Blocks::SIGHT),
        ] {
            match setting {
                Some(true) => change.set |= property,
                Some(false) => change.clear |= property,
                None => {}
            }
        }
        change
    }
}
