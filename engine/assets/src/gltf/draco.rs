//! Decodes the primitives that `KHR_draco_mesh_compression` compresses.
//!
//! A primitive is decoded when it is first read. It may have no more triangles than its accessors declare, and
//! those are what the limits on maps and characters count.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use ::gltf::json::accessor::ComponentType;
use ::gltf::json::mesh::{Primitive, Semantic};
use ::gltf::json::validation::Checked::Valid;
use ::gltf::json::{self, Index};
use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, ErrorKind, GeometryAttributeType, Mesh, MeshDecoder,
    PointAttribute, PointIndex,
};
use serde::Deserialize;

use super::{Accessor, Gltf};
use crate::LoadError;

const EXTENSION: &str = "KHR_draco_mesh_compression";
/// A triangle counts as this much decoded data, which is its indices and the decoder's tables of its corners.
const TRIANGLE_BYTES: u64 = 48;
/// The attributes of one vertex may take this many bytes, which is glTF's largest stride rounded up.
const VERTEX_BYTES: u64 = 256;

const LARGER_THAN_DECLARED: &str = "is larger than its accessors declare, or than the limit on decoded data";

/// The extension's entry in a primitive.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Encoding {
    buffer_view: Index<json::buffer::View>,
    /// The id in the Draco data of each of the primitive's attributes.
    attributes: BTreeMap<String, u32>,
}

/// The decoded meshes of a document.
#[derive(Debug, Default)]
pub(super) struct DracoMeshes {
    by_view: Vec<OnceCell<Box<DracoMesh>>>,
    /// How much more data may be decoded.
    bytes_left: Cell<u64>,
}

#[derive(Debug)]
struct DracoMesh {
    /// Three little-endian `u32` for each triangle.
    indices: Vec<u8>,
    vertices: usize,
    /// The attributes that may be positions, joints or weights, by id. Each has one packed element for each vertex.
    attributes: BTreeMap<u32, (ComponentType, Vec<u8>)>,
}

impl DracoMeshes {
    pub fn new(views: usize, limit_bytes: u64) -> Self {
        Self { by_view: (0..views).map(|_| OnceCell::new()).collect(), bytes_left: limit_bytes.into() }
    }
}

impl Gltf {
    /// Returns an attribute from the Draco data of `primitive`, or `None` if it is stored in the usual way.
    pub(super) fn draco_attribute<const N: usize>(
        &self,
        primitive: &Primitive,
        semantic: &Semantic,
        declared: &Accessor<'_, N>,
    ) -> Result<Option<Accessor<'_, N>>, LoadError> {
        let Some((encoding, mesh)) = self.draco_mesh(primitive)? else { return Ok(None) };
        let name = semantic.to_string();
        let Some(id) = encoding.attributes.get(&name) else { return Ok(None) };
        let attribute = mesh.attributes.get(id);
        let attribute =
            attribute.filter(|(component, bytes)| bytes.len() == mesh.vertices * N * component.size());
        let (component, bytes) = attribute.ok_or_else(|| {
            self.error(format_args!("has Draco data with no {name} of {N} numbers a vertex"))
        })?;
        Ok(Some(Accessor::packed(bytes, *component, declared.is_normalised())))
    }

    /// Returns the triangle list from the Draco data of `primitive`, or `None` if it is stored in the usual way.
    pub(super) fn draco_indices(&self, primitive: &Primitive) -> Result<Option<Accessor<'_, 1>>, LoadError> {
        let decoded = self.draco_mesh(primitive)?;
        Ok(decoded.map(|(_, mesh)| Accessor::packed(&mesh.indices, ComponentType::U32, false)))
    }

    /// Returns `None` before the buffers are read, and for a primitive that has no triangles or has an uncompressed
    /// fallback.
    fn draco_mesh(&self, primitive: &Primitive) -> Result<Option<(Encoding, &DracoMesh)>, LoadError> {
        let entry = primitive.extensions.as_ref().and_then(|extensions| extensions.others.get(EXTENSION));
        let positions = primitive.attributes.get(&Valid(Semantic::Positions));
        let (Some(entry), Some(positions), Some(_)) = (entry, positions, &self.buffers) else {
            return Ok(None);
        };
        let accessor =
            |index: &Index<json::Accessor>| self.item(&self.root.accessors, "accessor", index.value());
        let positions = accessor(positions)?;
        if positions.buffer_view.is_some() {
            return Ok(None);
        }
        let encoding = Encoding::deserialize(entry).map_err(|error| {
            self.error(format_args!("has an invalid Draco entry: {:.200}", error.to_string()))
        })?;
        let corners = primitive.indices.as_ref().map_or(Ok(positions), accessor)?.count.0;
        let triangles = self.triangle_count(primitive, corners as usize)? as u64;
        if triangles == 0 {
            return Ok(None);
        }

        let cached = self.item(&self.draco.by_view, "buffer view", encoding.buffer_view.value())?;
        let mesh = match cached.get() {
            Some(mesh) => mesh,
            None => {
                let source =
                    self.view_content(encoding.buffer_view).map_err(|cause| self.draco_error(&cause))?;
                let mesh = self.decode_draco(source, triangles, positions.count.0)?;
                cached.get_or_init(|| Box::new(mesh))
            }
        };
        if mesh.indices.len() as u64 / 12 > triangles {
            return Err(self.draco_error(LARGER_THAN_DECLARED));
        }
        Ok(Some((encoding, mesh)))
    }

    /// Decodes a mesh that is declared to have this many `triangles` and `vertices`.
    fn decode_draco(&self, source: &[u8], triangles: u64, vertices: u64) -> Result<DracoMesh, LoadError> {
        self.reserve_decoded(triangles.saturating_mul(TRIANGLE_BYTES))?;
        // Draco splits and joins vertices, and some exporters declare the count from before that.
        let attribute_bytes = vertices.max(3 * triangles).saturating_mul(VERTEX_BYTES);
        let limits = DecodeLimits::default()
            .with_max_faces(triangles)
            .with_max_decoded_bytes(attribute_bytes.min(self.draco.bytes_left.get()));
        let mut mesh = Mesh::new();
        let decoded =
            MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh);
        decoded.map_err(|error| match error.kind() {
            ErrorKind::LimitExceeded => self.draco_error(LARGER_THAN_DECLARED),
            _ => self.draco_error(&format!("cannot be decoded: {:.200}", error.to_string())),
        })?;

        let vertices = mesh.num_points();
        let mut attributes = BTreeMap::new();
        for attribute in (0..mesh.num_attributes()).map(|id| mesh.attribute(id)) {
            let size = usize::from(attribute.num_components()) * attribute.data_type().byte_length();
            self.reserve_decoded((vertices as u64).saturating_mul(size as u64))?;
            let is_read = matches!(
                attribute.attribute_type(),
                GeometryAttributeType::Position | GeometryAttributeType::Generic
            );
            if is_read && let Some(component) = component_type(attribute.data_type()) {
                let bytes = unshared_elements(attribute, vertices, size)
                    .ok_or_else(|| self.draco_error("lacks a value for one of its vertices"))?;
                attributes.insert(attribute.unique_id(), (component, bytes));
            }
        }
        let indices = mesh.faces().iter().flatten().flat_map(|corner| corner.0.to_le_bytes()).collect();
        Ok(DracoMesh { indices, vertices, attributes })
    }

    fn reserve_decoded(&self, bytes: u64) -> Result<(), LoadError> {
        let left = self.draco.bytes_left.get().checked_sub(bytes).ok_or_else(|| self.over_decoded_limit())?;
        self.draco.bytes_left.set(left);
        Ok(())
    }

    fn draco_error(&self, cause: &str) -> LoadError {
        self.error(format_args!("has Draco data that {cause}"))
    }
}

/// Copies an attribute's element for each vertex, since Draco stores only once an element that vertices share.
fn unshared_elements(attribute: &PointAttribute, vertices: usize, size: usize) -> Option<Vec<u8>> {
    let stride = usize::try_from(attribute.byte_stride()).ok()?;
    let mut bytes = Vec::with_capacity(vertices * size);
    for vertex in 0..u32::try_from(vertices).ok()? {
        let start = (attribute.mapped_index(PointIndex(vertex)).0 as usize).checked_mul(stride)?;
        bytes.extend_from_slice(attribute.buffer().data().get(start..)?.get(..size)?);
    }
    Some(bytes)
}

fn component_type(data_type: DataType) -> Option<ComponentType> {
    match data_type {
        DataType::Int8 => Some(ComponentType::I8),
        DataType::Uint8 => Some(ComponentType::U8),
        DataType::Int16 => Some(ComponentType::I16),
        DataType::Uint16 => Some(ComponentType::U16),
        DataType::Uint32 => Some(ComponentType::U32),
        DataType::Float32 => Some(ComponentType::F32),
        _ => None,
    }
}
