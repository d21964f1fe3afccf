//! Decodes the buffer views that `EXT_meshopt_compression` or `KHR_meshopt_compression` compresses.
//!
//! A view is decoded when it is first read, so the normals and texture coordinates of a file never are.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ::gltf::json::buffer::View;
use draco_gltf::meshopt::{MeshoptFilter, MeshoptMode, decode_buffer_view};
use serde::Deserialize;

use super::accessor::buffer_range;
use super::schema::Root;

const EXTENSIONS: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

/// The extension's entry in a buffer view.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Encoding {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

/// The compressed views of a document, by index.
#[derive(Debug, Default)]
pub(super) struct MeshoptViews(BTreeMap<usize, (Encoding, OnceCell<Vec<u8>>)>);

impl MeshoptViews {
    /// Finds the compressed views, and decodes none of them.
    pub fn of(root: &Root) -> Result<Self, String> {
        let mut views = BTreeMap::new();
        for (index, view) in root.buffer_views.iter().enumerate() {
            let encoding = Encoding::of(view).map_err(|cause| format!("buffer view {index} {cause}"))?;
            if let Some(encoding) = encoding {
                views.insert(index, (encoding, OnceCell::new()));
            }
        }
        Ok(Self(views))
    }

    /// Returns the total size of the views once they are decoded.
    pub fn decoded_bytes(&self) -> u64 {
        let sizes = self.0.values().map(|(encoding, _)| (encoding.count * encoding.byte_stride) as u64);
        sizes.fold(0, u64::saturating_add)
    }

    /// Returns, for each buffer, whether it holds only the uncompressed fallbacks of these views. Such a buffer is not
    /// read, and usually has no data at all.
    pub fn fallback_buffers(&self, root: &Root) -> Vec<bool> {
        let mut is_fallback = vec![false; root.buffers.len()];
        let replaced = self.0.keys().map(|&index| (root.buffer_views[index].buffer.value(), true));
        let read = root.buffer_views.iter().enumerate().map(|(index, view)| {
            (self.0.get(&index).map_or(view.buffer.value(), |(encoding, _)| encoding.buffer), false)
        });
        for (buffer, value) in replaced.chain(read) {
            if let Some(is_fallback) = is_fallback.get_mut(buffer) {
                *is_fallback = value;
            }
        }
        is_fallback
    }

    /// Returns the decoded content of view `index`, or `None` if it is not compressed.
    pub fn content(&self, index: usize, buffers: &[Vec<u8>]) -> Result<Option<&[u8]>, String> {
        let Some((encoding, decoded)) = self.0.get(&index) else { return Ok(None) };
        if let Some(bytes) = decoded.get() {
            return Ok(Some(bytes));
        }
        let source =
            buffer_range(buffers, index, encoding.buffer, encoding.byte_offset, encoding.byte_length)?;
        let bytes = encoding.decode(source).map_err(|error| {
            format!(
                "is in buffer view {index}, whose meshopt data cannot be decoded: {:.200}",
                error.to_string()
            )
        })?;
        Ok(Some(decoded.get_or_init(|| bytes)))
    }
}

impl Encoding {
    fn of(view: &View) -> Result<Option<Self>, String> {
        let entry = EXTENSIONS.iter().find_map(|&name| view.extensions.as_ref()?.others.get(name));
        let Some(entry) = entry else { return Ok(None) };
        let encoding = Self::deserialize(entry)
            .map_err(|error| format!("has an invalid meshopt entry: {:.200}", error.to_string()))?;
        let Self { count, byte_stride, .. } = encoding;
        let length = view.byte_length.0;
        if count.checked_mul(byte_stride).map(|bytes| bytes as u64) != Some(length) {
            return Err(format!(
                "has {length} bytes, but its meshopt entry has {count} elements of {byte_stride}"
            ));
        }
        Ok(Some(encoding))
    }

    fn decode(&self, source: &[u8]) -> Result<Vec<u8>, draco_gltf::GltfError> {
        let mode = MeshoptMode::from_name(&self.mode)?;
        let filter = self.filter.as_deref().map(MeshoptFilter::from_name).transpose()?.unwrap_or_default();
        let mut bytes = vec![0; self.count * self.byte_stride];
        decode_buffer_view(&mut bytes, source, mode, filter, self.count, self.byte_stride)?;
        Ok(bytes)
    }
}
