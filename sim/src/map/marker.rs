//! Markers: the named points and volumes of a map, such as team spawn points, sites and kill volumes.

use std::collections::BTreeMap;
use std::fmt;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Bounds, Volume};

/// A named point or volume of a map. It is not solid, and does not move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// Its name in the map file or the config. Several markers may have the same name.
    pub name: String,
    /// What it stands for.
    pub kind: MarkerKind,
    /// Its position. For a marker with a volume, this need not be inside the volume.
    pub position: Vec3,
    /// The direction that it faces. 0 faces -Z, and a quarter turn faces -X.
    pub yaw_rad: f32,
    /// The number of the team that it belongs to, counted from 0.
    pub team: Option<u8>,
    /// The space that it fills, or `None` for a point.
    pub volume: Option<Volume>,
    /// Its custom properties, by name.
    pub properties: BTreeMap<String, Property>,
}

impl Marker {
    /// Creates a point marker that faces -Z, with no team and no properties.
    pub fn new(name: impl Into<String>, kind: MarkerKind, position: Vec3) -> Self {
        Self {
            name: name.into(),
            kind,
            position,
            yaw_rad: 0.0,
            team: None,
            volume: None,
            properties: BTreeMap::new(),
        }
    }

    /// Looks up a custom property.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.get(name)
    }

    /// Whether the marker has a volume that contains `point`.
    pub fn contains(&self, point: Vec3) -> bool {
        self.volume.as_ref().is_some_and(|volume| volume.contains(point))
    }

    /// The smallest box that contains its volume or, if it has none, its position.
    pub fn bounds(&self) -> Bounds {
        self.volume.as_ref().map_or(Bounds::of([self.position]), Volume::bounds)
    }
}

/// What a [`Marker`] stands for. The simulation acts on kill, ladder and water volumes, and leaves the others to the
/// rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MarkerKind {
    /// A place where players start.
    Spawn,
    /// An objective, such as a bomb site or a capture point.
    Site,
    /// A volume in which the rules watch for players.
    Trigger,
    /// A volume that kills any player who touches it.
    Kill,
    /// The space in front of a ladder. Players climb the steep surfaces that it touches.
    Ladder,
    /// A body of water, in which players wade or swim.
    Water,
    /// Any other marker.
    Other,
}

impl MarkerKind {
    /// Every kind. Recordings store a kind as its index in this list.
    pub const ALL: &[Self] =
        &[Self::Spawn, Self::Site, Self::Trigger, Self::Kill, Self::Ladder, Self::Water, Self::Other];

    /// The word for this kind in a config.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Spawn => "spawn",
            Self::Site => "site",
            Self::Trigger => "trigger",
            Self::Kill => "kill",
            Self::Ladder => "ladder",
            Self::Water => "water",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for MarkerKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// The value of a marker's custom property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a boolean, a number, a string or a list of those")]
#[non_exhaustive]
pub enum Property {
    /// True or false.
    Bool(bool),
    /// A number. Integers are exact up to 2^53.
    Number(f64),
    /// A string.
    Text(String),
    /// A list, such as a vector or a colour.
    List(Vec<Property>),
}

impl Property {
    /// The value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// The value, if it is a number.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(value) = self { Some(*value) } else { None }
    }

    /// The value, if it is a string.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(value) = self { Some(value) } else { None }
    }

    /// The items, if the value is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// The value, if it is a list of three numbers.
    pub fn as_vec3(&self) -> Option<Vec3> {
        let [x, y, z] = self.as_list()? else { return None };
        Some(Vec3::new(x.as_number()? as f32, y.as_number()? as f32, z.as_number()? as f32))
    }
}
