//! Reading glTF 2.0 files, for maps and for characters.
//!
//! The `gltf` crate supplies the schema. Its readers index and slice with numbers from the file, and panic if the
//! file is broken. This module therefore follows and checks every reference and range itself.

mod accessor;
mod buffers;
mod container;
mod draco;
mod integers;
mod meshopt;
mod nodes;
mod primitive;
mod reference;
mod schema;
#[cfg(test)]
mod tests;

pub use ::gltf::json;
pub use accessor::Accessor;
pub use container::foreign_format;
pub use nodes::{FlatNode, local_transform};
pub use primitive::Faces;
pub use reference::{find_referenced, is_missing};
pub use schema::Root;

use std::cell::Cell;
use std::fmt::Display;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use self::draco::DracoMeshes;
use self::meshopt::MeshoptViews;
use super::LoadError;

/// The maximum number of textures whose existence is checked, since each check accesses the disk.
const MAX_IMAGES_CHECKED: usize = 1_024;

/// An open `.glb` or `.gltf` file.
#[derive(Debug)]
pub struct Gltf {
    /// The document as written. Its indices are unchecked: follow them with [`Gltf::item`].
    pub root: Root,
    file: PathBuf,
    limit_bytes: u64,
    binary_chunk: Option<Range<u64>>,
    buffers: Option<Vec<Vec<u8>>>,
    meshopt: MeshoptViews,
    draco: DracoMeshes,
    sparse_entries_read: Cell<usize>,
}

impl Gltf {
    /// Reads the JSON document in `file`. The content, not the file name, decides whether it is binary or text.
    /// `limit_bytes` applies to the file, and separately to the total sizes of its buffers and of the data that is
    /// decompressed from them.
    ///
    /// Until [`Self::read_buffers`] is called, accessors have the right count but all their elements read as zero.
    pub fn open(file: &Path, limit_bytes: u64) -> Result<Self, LoadError> {
        let (opened, length) = crate::file::open(file, limit_bytes)?;
        Self::from_reader(file, opened, length, limit_bytes)
    }

    /// Like [`Self::open`], for a file whose content is already in memory. `file` only names it in errors.
    pub fn from_bytes(file: &Path, bytes: &[u8], limit_bytes: u64) -> Result<Self, LoadError> {
        crate::file::check_length(file, bytes, limit_bytes)?;
        Self::from_reader(file, Cursor::new(bytes), bytes.len() as u64, limit_bytes)
    }

    fn from_reader(
        file: &Path,
        opened: impl Read + Seek,
        length: u64,
        limit_bytes: u64,
    ) -> Result<Self, LoadError> {
        let (root, binary_chunk) = container::read(file, opened, length)?;
        root.check_supported().map_err(|cause| LoadError::new(file, cause))?;
        let file = file.to_owned();
        Ok(Self {
            root,
            file,
            limit_bytes,
            binary_chunk,
            buffers: None,
            meshopt: MeshoptViews::default(),
            draco: DracoMeshes::default(),
            sparse_entries_read: Cell::new(0),
        })
    }

    /// Reads the buffers into memory.
    pub fn read_buffers(&mut self) -> Result<(), LoadError> {
        self.read_buffers_from(None)
    }

    /// Like [`Self::read_buffers`]. If `content` holds the bytes that [`Self::from_bytes`] was given, no file is
    /// opened.
    pub fn read_buffers_from(&mut self, content: Option<&[u8]>) -> Result<(), LoadError> {
        self.meshopt = MeshoptViews::of(&self.root).map_err(|cause| self.error(cause))?;
        let bytes_left = self.limit_bytes.checked_sub(self.meshopt.decoded_bytes());
        let bytes_left = bytes_left.ok_or_else(|| self.over_decoded_limit())?;
        self.draco = DracoMeshes::new(self.root.buffer_views.len(), bytes_left);
        let Self { root, file, limit_bytes, binary_chunk, .. } = self;
        let skipped = self.meshopt.fallback_buffers(root);
        self.buffers =
            Some(buffers::read(file, content, &root.buffers, &skipped, binary_chunk.clone(), *limit_bytes)?);
        self.sparse_entries_read.set(0);
        Ok(())
    }

    fn over_decoded_limit(&self) -> LoadError {
        self.error(format_args!("is over the limit of {} bytes once it is decompressed", self.limit_bytes))
    }

    /// Returns an error about this file.
    pub fn error(&self, cause: impl Display) -> LoadError {
        LoadError::new(&self.file, cause)
    }

    /// Returns entry `index` of one of the document's lists. `kind` is what an error calls an entry of that list.
    pub fn item<'a, T>(&self, list: &'a [T], kind: &str, index: usize) -> Result<&'a T, LoadError> {
        list.get(index)
            .ok_or_else(|| self.error(format_args!("refers to {kind} {index}, but has only {}", list.len())))
    }

    /// The textures that the document names and that are not on disk.
    pub fn missing_images(&self) -> impl Iterator<Item = &str> {
        let uris = self.root.images.iter().filter_map(|image| image.uri.as_deref()).take(MAX_IMAGES_CHECKED);
        uris.filter(|uri| !uri.starts_with("data:") && is_missing(&self.file, uri))
    }
}

/// Formats an entry for a message, as `node 3 "Door"`, or as `node 3` if it has no name.
pub fn label(kind: &str, index: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{kind} {index} {name:.80?}"),
        None => format!("{kind} {index}"),
    }
}
