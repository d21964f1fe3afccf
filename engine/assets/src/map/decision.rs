//! The record of what the loader did with each part of a map that is not a plain wall, and why.

use std::fmt;

use glam::Vec3;
use serde::Serialize;
use tickshot_sim::map::Bounds;

/// What the loader did with one part of a map file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// The name of the node, object or group. It is empty if the file gives none.
    pub name: String,
    /// The material's name, if the decision covers only the faces that have it.
    pub material: Option<String>,
    /// What became of the part.
    pub action: Action,
    /// The convention or setting that applied, as a phrase.
    pub reason: String,
    /// The bounding box of the part, or its position if it has no faces.
    pub bounds: Bounds,
    /// The part's triangles in world space. A sky may reach beyond the range of the map.
    pub triangles: Vec<[Vec3; 3]>,
}

/// What became of a part of a map file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// It is not in the map that is played.
    LeftOut,
    /// It became a marker.
    Marker,
    /// Players, bullets and sight all pass through it.
    NonSolid,
    /// It blocks players, but bullets and sight pass through it.
    PlayersOnly,
    /// Players pass through it, but it still meets bullets or blocks sight.
    PlayersPass,
    /// Bullets pass through it.
    BulletsPass,
    /// It does not block sight.
    SeeThrough,
    /// It is solid, although its name or material might suggest otherwise.
    Solid,
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::LeftOut => "left out",
            Self::Marker => "made a marker",
            Self::NonSolid => "made non-solid",
            Self::PlayersOnly => "blocks only players",
            Self::PlayersPass => "lets players pass",
            Self::BulletsPass => "lets bullets pass",
            Self::SeeThrough => "does not block sight",
            Self::Solid => "kept solid",
        })
    }
}
