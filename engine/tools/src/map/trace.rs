//! Lists the surfaces that line segments cross in a map.

use std::io::{BufWriter, Write};

use glam::Vec3;
use tickshot_assets::map::{MapModel, WrittenMesh};
use tickshot_sim::content::Content;
use tickshot_sim::map::{Blocks, Geometry, MAX_COORDINATE_M, Mesh, MeshError, Triangle};

use crate::text::printable;

/// The triangles that segments are traced against. Movers are at their modelled positions.
pub struct Tracer {
    /// Each geometry, with the factor by which it has been scaled.
    layers: Vec<(Geometry, f32)>,
    blocks: Blocks,
    materials: Vec<String>,
}

impl Tracer {
    /// Traces every triangle of the file, whatever became of it.
    pub fn of_file(model: &MapModel) -> anyhow::Result<Self> {
        let WrittenMesh { mesh, material_names } = model.written();
        let reach_m = |triangle: &Triangle| triangle.corners.map(|corner| corner.abs().max_element());
        let is_in_range =
            |triangle: &Triangle| reach_m(triangle).iter().all(|&reach_m| reach_m <= MAX_COORDINATE_M);
        let (near, mut far): (Vec<_>, Vec<_>) = mesh.triangles.iter().copied().partition(is_in_range);
        // A sky may be beyond the range of a `Geometry`. Scaling it by a power of two loses no precision.
        let furthest_m = far.iter().flat_map(reach_m).fold(0.0, f32::max);
        let mut scale = 1.0;
        while furthest_m * scale > MAX_COORDINATE_M {
            scale /= 2.0;
        }
        for triangle in &mut far {
            triangle.corners = triangle.corners.map(|corner| corner * scale);
        }
        let mut layers = vec![(Geometry::new(&Mesh { triangles: near })?, 1.0)];
        match Geometry::new(&Mesh { triangles: far }) {
            Err(MeshError::Empty) => {}
            built => layers.push((built?, scale)),
        }
        Ok(Self { layers, blocks: Blocks::ALL, materials: material_names.clone() })
    }

    /// Traces the surfaces that block any of `blocks` in a match with this `content`.
    pub fn of_match(model: &MapModel, content: &Content, blocks: Blocks) -> anyhow::Result<Self> {
        let mut map = model.build()?;
        map.refit(&content.surface_blocks(&map));
        let geometries = [map.geometry].into_iter().chain(map.movers.into_iter().map(|mover| mover.geometry));
        let layers = geometries.map(|geometry| (geometry, 1.0)).collect();
        Ok(Self { layers, blocks, materials: map.surface_names })
    }

    /// Writes one CSV row for each surface that each segment crosses, nearest first.
    pub fn write_crossings(&self, out: impl Write, segments: &[[Vec3; 2]]) -> anyhow::Result<()> {
        let materials: Vec<String> = self.materials.iter().map(|name| escape_cell(name)).collect();
        let mut out = csv::Writer::from_writer(BufWriter::new(out));
        out.write_record(["segment", "distance_m", "material"])?;
        let mut crossings = Vec::new();
        for (index, &[from, to]) in segments.iter().enumerate() {
            let length_m = from.as_dvec3().distance(to.as_dvec3());
            for (geometry, scale) in &self.layers {
                geometry
                    .crossings_of(from * scale, to * scale, self.blocks, |crossing| crossings.push(crossing));
            }
            crossings.sort_by(|a, b| a.along.total_cmp(&b.along));
            for crossing in crossings.drain(..) {
                let distance_m = format!("{:.4}", f64::from(crossing.along) * length_m);
                out.write_record([
                    &index.to_string(),
                    &distance_m,
                    &materials[usize::from(crossing.surface.0)],
                ])?;
            }
        }
        Ok(out.flush()?)
    }
}

/// Escapes `name` so that a terminal does not read it as a control sequence, nor a spreadsheet as a formula.
fn escape_cell(name: &str) -> String {
    let prefix = if name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{prefix}{}", printable(name))
}
