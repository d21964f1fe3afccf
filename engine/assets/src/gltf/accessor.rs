//! Reads glTF accessors, with support for strides, sparse storage and normalised integers.
//!
//! Every range is checked when an accessor is opened. Elements are decoded on demand, so a thousand
//! primitives that share one large vertex list cost no more than the vertices that they use.

use ::gltf::json::accessor::{ComponentType, sparse::Sparse};
use ::gltf::json::buffer::View;
use ::gltf::json::validation::Checked::Valid;
use ::gltf::json::{self, Index};

use super::Gltf;
use crate::LoadError;

/// The maximum number of numbers in one accessor, and of sparse entries read from one file.
const MAX_NUMBERS: usize = 1 << 26;

/// A list of elements of `N` numbers each.
#[derive(Debug)]
pub struct Accessor<'a, const N: usize> {
    count: usize,
    component: ComponentType,
    normalised: bool,
    /// With no buffer view, every element is zero unless replaced.
    dense: Option<Elements<'a>>,
    /// The indices of the replaced elements in ascending order, and their values.
    sparse: Option<(Vec<u32>, Elements<'a>)>,
}

/// Bytes that are known to hold every element of their list.
#[derive(Clone, Copy, Debug)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl Elements<'_> {
    /// Decodes element `index` as `f64`, which holds every component type exactly.
    fn get<const N: usize>(self, index: usize, component: ComponentType) -> [f64; N] {
        fn numbers<const N: usize, const SIZE: usize>(bytes: &[u8], read: fn([u8; SIZE]) -> f64) -> [f64; N] {
            let (chunks, _) = bytes.as_chunks();
            std::array::from_fn(|position| read(chunks[position]))
        }
        let bytes = &self.bytes[index * self.stride..];
        match component {
            ComponentType::I8 => numbers(bytes, |raw| i8::from_le_bytes(raw).into()),
            ComponentType::U8 => numbers(bytes, |raw| u8::from_le_bytes(raw).into()),
            ComponentType::I16 => numbers(bytes, |raw| i16::from_le_bytes(raw).into()),
            ComponentType::U16 => numbers(bytes, |raw| u16::from_le_bytes(raw).into()),
            ComponentType::U32 => numbers(bytes, |raw| u32::from_le_bytes(raw).into()),
            ComponentType::F32 => numbers(bytes, |raw| f32::from_le_bytes(raw).into()),
        }
    }
}

impl<'a, const N: usize> Accessor<'a, N> {
    /// Reads `bytes` as elements with no gaps between them.
    pub(super) fn packed(bytes: &'a [u8], component: ComponentType, normalised: bool) -> Self {
        let stride = N * component.size();
        Self {
            count: bytes.len() / stride,
            component,
            normalised,
            dense: Some(Elements { bytes, stride }),
            sparse: None,
        }
    }

    pub(super) fn is_normalised(&self) -> bool {
        self.normalised
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Element `index`, with normalised integers scaled to at most 1. `index` must be below the count.
    pub fn floats(&self, index: usize) -> [f32; N] {
        let full_scale = match self.component {
            ComponentType::I8 if self.normalised => f64::from(i8::MAX),
            ComponentType::U8 if self.normalised => f64::from(u8::MAX),
            ComponentType::I16 if self.normalised => f64::from(i16::MAX),
            ComponentType::U16 if self.normalised => f64::from(u16::MAX),
            _ => return self.stored(index).map(|number| number as f32),
        };
        self.stored(index).map(|number| (number / full_scale).max(-1.0) as f32)
    }

    /// Element `index` as whole numbers. `index` must be below the count.
    pub fn integers(&self, index: usize) -> [u32; N] {
        self.stored(index).map(|number| number as u32)
    }

    fn stored(&self, index: usize) -> [f64; N] {
        if let Some((replaced, values)) = &self.sparse
            && let Ok(entry) = replaced.binary_search(&(index as u32))
        {
            return values.get(entry, self.component);
        }
        self.dense.map_or([0.0; N], |dense| dense.get(index, self.component))
    }
}

impl Gltf {
    /// Opens an accessor whose elements must have `N` numbers each: 1, 2, 3, 4 or 16.
    pub fn accessor<const N: usize>(
        &self,
        index: Index<json::Accessor>,
    ) -> Result<Accessor<'_, N>, LoadError> {
        let accessor = self.item(&self.root.accessors, "accessor", index.value())?;
        self.open_accessor(accessor).map_err(|cause| self.error(format_args!("accessor {index} {cause}")))
    }

    /// Decodes every element of an accessor with [`Accessor::floats`].
    pub fn floats<const N: usize>(&self, index: Index<json::Accessor>) -> Result<Vec<[f32; N]>, LoadError> {
        let accessor = self.accessor(index)?;
        Ok((0..accessor.count).map(|position| accessor.floats(position)).collect())
    }

    fn open_accessor<const N: usize>(&self, accessor: &json::Accessor) -> Result<Accessor<'_, N>, String> {
        let (Valid(component), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err("has an unknown `type` or `componentType`".into());
        };
        if shape.multiplicity() != N {
            return Err(format!("has {} numbers an element, where {N} are needed", shape.multiplicity()));
        }
        if accessor.count.0 > (MAX_NUMBERS / N) as u64 {
            return Err(format!("has {} elements, and the limit is {}", accessor.count.0, MAX_NUMBERS / N));
        }
        let component = component.0;
        let count = accessor.count.0 as usize;
        let size = N * component.size();
        let offset = accessor.byte_offset.unwrap_or_default().0;
        let entries = accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
        if entries > (MAX_NUMBERS - self.sparse_entries_read.get()) as u64 {
            return Err(format!("takes the file past its limit of {MAX_NUMBERS} sparse entries"));
        }
        self.sparse_entries_read.update(|read| read + entries as usize);
        let mut opened =
            Accessor { count, component, normalised: accessor.normalized, dense: None, sparse: None };
        if self.buffers.is_some() {
            opened.dense =
                accessor.buffer_view.map(|view| self.elements(view, offset, count, size)).transpose()?;
            opened.sparse =
                accessor.sparse.as_ref().map(|sparse| self.sparse(sparse, count, size)).transpose()?;
        }
        Ok(opened)
    }

    fn sparse(&self, sparse: &Sparse, count: usize, size: usize) -> Result<(Vec<u32>, Elements<'_>), String> {
        let Sparse { indices, values, .. } = sparse;
        let Valid(index_type) = indices.component_type else {
            return Err("has sparse indices of an unknown `componentType`".into());
        };
        let entries = sparse.count.0 as usize;
        let stored =
            self.elements(indices.buffer_view, indices.byte_offset.0, entries, index_type.0.size())?;
        let replaced: Vec<u32> =
            (0..entries).map(|position| stored.get::<1>(position, index_type.0)[0] as u32).collect();
        if !replaced.is_sorted_by(|a, b| a < b) || replaced.last().is_some_and(|&last| last as usize >= count)
        {
            return Err(format!("has sparse indices that do not ascend within its {count} elements"));
        }
        Ok((replaced, self.elements(values.buffer_view, values.byte_offset.0, entries, size)?))
    }

    fn elements(
        &self,
        index: Index<View>,
        offset: u64,
        count: usize,
        size: usize,
    ) -> Result<Elements<'_>, String> {
        let in_view = self.view_content(index)?;
        let view = &self.root.buffer_views[index.value()];
        // Older exporters write a stride of 0 for packed elements.
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0).unwrap_or(size);
        if stride < size {
            return Err(format!(
                "has elements of {size} bytes, but buffer view {index} has a stride of {stride}"
            ));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = checked_slice(in_view, offset, length as u64)
            .ok_or_else(|| format!("has {count} elements, which run past the end of buffer view {index}"))?;
        Ok(Elements { bytes, stride })
    }

    /// Returns the bytes of a buffer view, after decoding them if meshopt compresses them.
    pub(super) fn view_content(&self, index: Index<View>) -> Result<&[u8], String> {
        let view = self.root.buffer_views.get(index.value());
        let view = view.ok_or_else(|| format!("refers to buffer view {index}, which does not exist"))?;
        let buffers = self.buffers.as_deref().unwrap_or_default();
        if let Some(decoded) = self.meshopt.content(index.value(), buffers)? {
            return Ok(decoded);
        }
        let offset = view.byte_offset.unwrap_or_default().0;
        buffer_range(buffers, index.value(), view.buffer.value(), offset, view.byte_length.0)
    }
}

/// Returns the part of `buffer` that buffer view `view` refers to.
pub(super) fn buffer_range(
    buffers: &[Vec<u8>],
    view: usize,
    buffer: usize,
    offset: u64,
    length: u64,
) -> Result<&[u8], String> {
    let bytes =
        buffers.get(buffer).ok_or_else(|| format!("refers to buffer {buffer}, which does not exist"))?;
    checked_slice(bytes, offset, length)
        .ok_or_else(|| format!("is in buffer view {view}, which runs past the end of its buffer"))
}

fn checked_slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}
