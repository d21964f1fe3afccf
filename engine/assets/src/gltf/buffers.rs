//! Reads a document's buffers from its binary chunk, data URIs and external files. Their total size is checked
//! before any is read.

use std::io::Cursor;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ::gltf::json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::container::{foreign_format, read_range};
use super::reference::find_referenced;
use crate::{LoadError, file, read_bytes};

/// The maximum number of buffers. Each may be a file that has to be looked up.
const MAX_BUFFERS: usize = 16_384;

/// Where a buffer's bytes are stored.
enum BufferSource<'a> {
    Chunk(Range<u64>),
    /// The text of a data URI after `data:`.
    Data(&'a str),
    File(&'a str, PathBuf),
}

/// Reads every buffer, and checks that each is at least as long as its declared length. If the `content` of `file` is
/// given, no file is opened. The buffers that `skipped` marks are left empty.
pub(super) fn read(
    file: &Path,
    content: Option<&[u8]>,
    buffers: &[json::Buffer],
    skipped: &[bool],
    mut binary_chunk: Option<Range<u64>>,
    limit_bytes: u64,
) -> Result<Vec<Vec<u8>>, LoadError> {
    if buffers.len() > MAX_BUFFERS {
        return Err(LoadError::new(file, format_args!("is over the limit of {MAX_BUFFERS} buffers")));
    }
    let buffer_error =
        |index: usize, cause: String| LoadError::new(file, format_args!("buffer {index} {cause}"));
    let mut sources = Vec::new();
    let mut total_bytes = 0_u64;
    for (index, buffer) in buffers.iter().enumerate() {
        if skipped[index] {
            sources.push(None);
            continue;
        }
        let source = BufferSource::locate(file, content.is_some(), buffer, &mut binary_chunk)
            .map_err(|cause| buffer_error(index, cause))?;
        total_bytes = total_bytes.saturating_add(source.length());
        if total_bytes > limit_bytes {
            return Err(buffer_error(
                index,
                format!("takes the buffers past their limit of {limit_bytes} bytes in all"),
            ));
        }
        sources.push(Some(source));
    }
    let mut contents = Vec::new();
    for (index, (source, buffer)) in sources.into_iter().zip(buffers).enumerate() {
        let Some(source) = source else {
            contents.push(Vec::new());
            continue;
        };
        let bytes = source.read(file, content, limit_bytes).map_err(|cause| buffer_error(index, cause))?;
        let declared = buffer.byte_length.0;
        if (bytes.len() as u64) < declared {
            return Err(buffer_error(
                index,
                format!("is cut short: it has {} bytes of {declared}", bytes.len()),
            ));
        }
        contents.push(bytes);
    }
    Ok(contents)
}

impl<'a> BufferSource<'a> {
    fn locate(
        file: &Path,
        is_in_memory: bool,
        buffer: &'a json::Buffer,
        chunk: &mut Option<Range<u64>>,
    ) -> Result<Self, String> {
        let Some(uri) = &buffer.uri else {
            return Ok(Self::Chunk(
                chunk.take().ok_or("has no `uri`, and the file has no binary chunk for it")?,
            ));
        };
        if let Some(data) = uri.strip_prefix("data:") {
            return Ok(Self::Data(data));
        }
        if is_in_memory {
            return Err(format!(
                "is in {uri:.200?}, and a map that is loaded from bytes must be one file; export it as binary (.glb)"
            ));
        }
        let path = find_referenced(file, uri).map_err(|cause| format!("is in {uri:.200?}, which {cause}"))?;
        Ok(Self::File(uri, path))
    }

    /// Returns the size in bytes. For a data URI, this is the length of its text.
    fn length(&self) -> u64 {
        match self {
            Self::Chunk(range) => range.end - range.start,
            Self::Data(data) => data.len() as u64,
            Self::File(_, path) => path.metadata().map_or(0, |metadata| metadata.len()),
        }
    }

    fn read(self, file: &Path, content: Option<&[u8]>, limit_bytes: u64) -> Result<Vec<u8>, String> {
        match self {
            Self::Chunk(range) => match content {
                Some(content) => read_range(Cursor::new(content), range),
                None => read_range(&file::open(file, limit_bytes).map_err(|buffer| buffer.cause)?.0, range),
            },
            Self::Data(data) => decode_data_uri(data),
            Self::File(uri, path) => {
                let bytes = read_bytes(&path, limit_bytes).map_err(|error| format!("is in {error}"))?;
                // Raw numbers can match a short signature such as a zip archive's by chance, so only a Git LFS
                // pointer is reported.
                match foreign_format(&bytes).filter(|_| bytes.starts_with(b"version ")) {
                    Some(cause) => Err(format!("is in {uri:.200?}, which {cause}")),
                    None => Ok(bytes),
                }
            }
        }
    }
}

fn decode_data_uri(data: &str) -> Result<Vec<u8>, String> {
    let (media_type, payload) = data.split_once(',').ok_or("has a data URI with no comma")?;
    let mut payload: Vec<u8> = percent_decode_str(payload).collect();
    if !media_type.ends_with(";base64") {
        return Ok(payload);
    }
    payload.retain(|&byte| byte != b'=' && !byte.is_ascii_whitespace());
    STANDARD_NO_PAD.decode(payload).map_err(|error| format!("is not valid base64: {error}"))
}
