//! Describes and draws a map, and lists the surfaces that line segments cross in it.

mod decisions;
mod plot;
mod segments;
mod trace;

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Serialize;
use tickshot_assets::map::MapModel;
use tickshot_sim::map::{Marker, MarkerKind, Property};

pub use self::decisions::{DecisionSummary, decision_lines};
pub use self::plot::plot;
pub use self::segments::read_segments;
pub use self::trace::Tracer;
use crate::text::printable;

/// What a map contains. The field names are those of `tickshot map info --json`.
#[derive(Clone, Debug, Serialize)]
pub struct MapSummary<'a> {
    triangles: usize,
    min: Vec3,
    max: Vec3,
    materials: &'a [String],
    movers: Vec<&'a str>,
    spawns: usize,
    markers: Vec<MarkerSummary<'a>>,
}

/// One marker. `min` and `max` are the corners of its volume's bounding box, if it has a volume.
#[derive(Clone, Debug, Serialize)]
struct MarkerSummary<'a> {
    name: &'a str,
    kind: MarkerKind,
    position: Vec3,
    yaw_deg: f32,
    team: Option<u8>,
    min: Option<Vec3>,
    max: Option<Vec3>,
    properties: &'a BTreeMap<String, Property>,
}

impl<'a> MarkerSummary<'a> {
    fn of(marker: &'a Marker) -> Self {
        let bounds = marker.volume.as_ref().map(|volume| volume.bounds());
        Self {
            name: &marker.name,
            kind: marker.kind,
            position: marker.position,
            yaw_deg: marker.yaw_rad.to_degrees(),
            team: marker.team,
            min: bounds.map(|bounds| bounds.min),
            max: bounds.map(|bounds| bounds.max),
            properties: &marker.properties,
        }
    }

    fn line(&self) -> String {
        let mut line = format!("{}: {} at {:.2}", self.name, self.kind, self.position);
        if let (Some(min), Some(max)) = (self.min, self.max) {
            line += &format!(", size {:.2} m", max - min);
        }
        if let Some(team) = self.team {
            line += &format!(", team {team}");
        }
        for (key, value) in self.properties {
            line += &format!(", {key} = {}", serde_json::json!(value));
        }
        printable(line)
    }
}

impl<'a> MapSummary<'a> {
    /// Summarises `model`.
    pub fn of(model: &'a MapModel) -> Self {
        let mut movers: Vec<&str> = model.mover_names().collect();
        movers.sort_unstable();
        Self {
            triangles: model.triangle_count(),
            min: model.bounds().min,
            max: model.bounds().max,
            materials: &model.written().material_names,
            movers,
            spawns: model.spawn_count(),
            markers: model.markers().iter().map(MarkerSummary::of).collect(),
        }
    }

    /// Returns each figure's name and its value as text that is safe to print.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let movers = if self.movers.is_empty() { "none".into() } else { self.movers.join(", ") };
        let spawns = match self.spawns {
            0 => "none named; a server looks for ground".into(),
            count => count.to_string(),
        };
        let mut rows = vec![
            ("triangles", self.triangles.to_string()),
            ("min", format!("{:.3}", self.min)),
            ("max", format!("{:.3}", self.max)),
            ("size", format!("{:.3} m", self.max - self.min)),
            ("materials", printable(self.materials.join(", "))),
            ("movers", printable(movers)),
            ("spawns", spawns),
        ];
        rows.extend(self.markers.iter().map(|marker| ("marker", marker.line())));
        rows
    }
}
