//! Describes a map, and lists the surfaces that line segments cross in it.

mod decisions;
mod segments;
mod trace;

use glam::Vec3;
use serde::Serialize;
use tickshot_assets::map::MapModel;

pub use self::decisions::{DecisionSummary, decision_lines};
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
        }
    }

    /// Returns each figure's name and its value as text that is safe to print.
    pub fn rows(&self) -> [(&'static str, String); 7] {
        let movers = if self.movers.is_empty() { "none".into() } else { self.movers.join(", ") };
        let spawns = match self.spawns {
            0 => "none named; a server looks for ground".into(),
            count => count.to_string(),
        };
        [
            ("triangles", self.triangles.to_string()),
            ("min", format!("{:.3}", self.min)),
            ("max", format!("{:.3}", self.max)),
            ("size", format!("{:.3} m", self.max - self.min)),
            ("materials", printable(self.materials.join(", "))),
            ("movers", printable(movers)),
            ("spawns", spawns),
        ]
    }
}
