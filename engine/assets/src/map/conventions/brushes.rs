//! Finds the brush that each `nodraw`, `caulk` or `skip` face belongs to.
//!
//! Such a face closes a solid whose other faces are drawn. It takes their material, so that a bullet finds the same
//! wall from either side.

use std::collections::{BTreeMap, HashMap};

use tickshot_sim::map::{Surface, Triangle};

use super::MaterialTraits;
use super::shape::{self, Corner};
use super::tool_textures::ToolTexture;

/// The maximum number of materials that are considered at one edge, which bounds the time for any file.
const MAX_MATERIALS_AT_EDGE: usize = 16;

/// The materials of the other faces of a node that meet each edge of its `nodraw` and `skip` faces.
pub(super) struct Neighbours<'a> {
    materials: &'a [MaterialTraits],
    by_edge: HashMap<[Corner; 2], Vec<Surface>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(triangles: &[Triangle], materials: &'a [MaterialTraits]) -> Self {
        let mut by_edge = HashMap::<_, Vec<Surface>>::new();
        let is_filler = |triangle: &&Triangle| materials[usize::from(triangle.surface.0)].is_filler();
        for edge in triangles.iter().filter(is_filler).flat_map(shape::edges) {
            by_edge.entry(edge).or_default();
        }
        for triangle in triangles.iter().filter(|triangle| !is_filler(triangle)) {
            for edge in shape::edges(triangle) {
                // The triangles are sorted by material, so a repeat is always the last entry.
                if let Some(known) =
                    by_edge.get_mut(&edge).filter(|known| known.last() != Some(&triangle.surface))
                {
                    known.push(triangle.surface);
                }
            }
        }
        Self { materials, by_edge }
    }

    /// Groups the triangles of one filler texture by the material of the faces that they close. Those that close
    /// none keep their own.
    pub fn split(&self, fillers: &[Triangle]) -> BTreeMap<Surface, Vec<Triangle>> {
        let mut groups = BTreeMap::<_, Vec<Triangle>>::new();
        for piece in shape::pieces(fillers) {
            let own = piece[0].surface;
            let mut shared_edges = BTreeMap::<Surface, u32>::new();
            for (edge, _) in shape::edge_counts(&piece).into_iter().filter(|(_, count)| count % 2 == 1) {
                for &surface in self.by_edge[&edge].iter().take(MAX_MATERIALS_AT_EDGE) {
                    *shared_edges.entry(surface).or_default() += 1;
                }
            }
            // Where brushes touch, `skip` belongs with a tool texture and `nodraw` with a wall.
            let material = |surface: Surface| &self.materials[usize::from(surface.0)];
            let is_skip = material(own).tool == Some(ToolTexture::Skip);
            let rank = |&(surface, count): &(Surface, u32)| {
                (material(surface).tool.is_some() == is_skip, count, &material(surface).written)
            };
            let closed = shared_edges.into_iter().max_by(|a, b| rank(a).cmp(&rank(b)));
            groups.entry(closed.map_or(own, |(surface, _)| surface)).or_default().extend(piece);
        }
        groups
    }
}
