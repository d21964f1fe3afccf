//! Reads the triangles of a primitive, which may be a list, a strip or a fan, with or without indices.

use ::gltf::json::mesh::{Mode, Primitive, Semantic};
use ::gltf::json::validation::Checked::Valid;

use super::{Accessor, Gltf};
use crate::LoadError;

impl Gltf {
    /// One of a primitive's vertex attributes, if it has it.
    pub fn attribute<const N: usize>(
        &self,
        primitive: &Primitive,
        semantic: Semantic,
    ) -> Result<Option<Accessor<'_, N>>, LoadError> {
        let Some(&index) = primitive.attributes.get(&Valid(semantic.clone())) else { return Ok(None) };
        let declared = self.accessor(index)?;
        Ok(Some(self.draco_attribute(primitive, &semantic, &declared)?.unwrap_or(declared)))
    }

    /// The triangles of a primitive that has this many `vertices`. Points and lines have none.
    pub fn faces(&self, primitive: &Primitive, vertices: usize) -> Result<Faces<'_>, LoadError> {
        let list: fn(usize) -> [usize; 3] = |face| [3 * face, 3 * face + 1, 3 * face + 2];
        if let Some(indices) = self.draco_indices(primitive)? {
            let count = indices.count() / 3;
            return Ok(Faces { gltf: self, indices: Some(indices), vertices, count, corner_positions: list });
        }
        let indices = primitive.indices.map(|index| self.accessor::<1>(index)).transpose()?;
        let count = self.triangle_count(primitive, indices.as_ref().map_or(vertices, Accessor::count))?;
        let corner_positions: fn(usize) -> [usize; 3] = match primitive.mode {
            Valid(Mode::TriangleStrip) => |face| [face, face + 1 + face % 2, face + 2 - face % 2],
            Valid(Mode::TriangleFan) => |face| [face + 1, face + 2, 0],
            _ => list,
        };
        Ok(Faces { gltf: self, indices, vertices, count, corner_positions })
    }

    /// Returns the number of triangles in a primitive that lists this many `corners`.
    pub(super) fn triangle_count(&self, primitive: &Primitive, corners: usize) -> Result<usize, LoadError> {
        match primitive.mode {
            Valid(Mode::Triangles) if !corners.is_multiple_of(3) => {
                Err(self.error(format_args!("has a list of {corners} corners, which is not whole triangles")))
            }
            Valid(Mode::Triangles) => Ok(corners / 3),
            Valid(Mode::TriangleStrip | Mode::TriangleFan) => Ok(corners.saturating_sub(2)),
            Valid(_) => Ok(0),
            _ => Err(self.error("has a primitive of an unknown `mode`")),
        }
    }
}

/// A primitive's triangles. They can be counted before any memory is allocated for them.
#[derive(Debug)]
pub struct Faces<'a> {
    gltf: &'a Gltf,
    indices: Option<Accessor<'a, 1>>,
    vertices: usize,
    count: usize,
    /// Maps a triangle's number to the positions of its corners in the list of indices.
    corner_positions: fn(usize) -> [usize; 3],
}

impl Faces<'_> {
    /// Returns the number of triangles.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns the vertex indices of triangle `face`, after checking that they are in range. `face` must be below
    /// the count.
    pub fn corners(&self, face: usize) -> Result<[u32; 3], LoadError> {
        let vertex = |position: usize| {
            self.indices.as_ref().map_or(position as u32, |indices| indices.integers(position)[0])
        };
        let corners = (self.corner_positions)(face).map(vertex);
        let vertices = self.vertices;
        match corners.iter().find(|&&corner| corner as usize >= vertices) {
            Some(corner) => {
                Err(self.gltf.error(format_args!("refers to vertex {corner}, but has only {vertices}")))
            }
            None => Ok(corners),
        }
    }
}
