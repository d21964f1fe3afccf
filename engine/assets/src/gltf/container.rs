//! Reads the JSON document of a `.gltf` or `.glb` file, without reading a GLB's binary chunk.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::integers;
use super::schema::{Root, VersionHeader};
use crate::{LoadError, file};

const MAX_JSON_BYTES: u64 = 64 << 20;
const MAX_JSON_OBJECTS: usize = 250_000;
const MAX_JSON_CONTAINERS: usize = 400_000;
const MAX_JSON_VALUES: usize = 2_000_000;
const MAX_CHUNKS: usize = 64;

/// Returns an error message if `head` is the start of a kind of file that users mistake for a supported model.
pub fn foreign_format(head: &[u8]) -> Option<String> {
    const EXPORT: &str = "export it as glTF (.glb)";
    const UNPACK: &str = "unpack it first";
    const KINDS: [(&[u8], &str, &str); 10] = [
        (b"version https://git-lfs", "a Git LFS pointer, not the file itself", "run `git lfs pull`"),
        (b"Kaydara FBX Binary", "an FBX file", EXPORT),
        (b"; FBX", "an FBX file", EXPORT),
        (b"BLENDER", "a Blender project", EXPORT),
        (b"PXR-USDC", "a USD file", EXPORT),
        (b"PK\x03\x04", "a zip archive", UNPACK),
        (b"\x1f\x8b", "gzip-compressed", UNPACK),
        (b"\x28\xb5\x2f\xfd", "Zstandard-compressed, as Blender projects are", EXPORT),
        (b"<!DOCTYPE html", "a web page", "download the raw file"),
        (b"<html", "a web page", "download the raw file"),
    ];
    let head = head.trim_ascii_start();
    let starts_with =
        |magic: &[u8]| head.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic));
    KINDS
        .iter()
        .find(|(magic, ..)| starts_with(magic))
        .map(|(_, kind, remedy)| format!("is {kind}; {remedy}"))
}

/// Returns the document in `opened`, which is the `length` bytes of `file`, and the byte range of its binary chunk
/// if it has one.
pub(super) fn read(
    file: &Path,
    mut opened: impl Read + Seek,
    length: u64,
) -> Result<(Root, Option<Range<u64>>), LoadError> {
    let file_error = |cause: String| LoadError::new(file, cause);
    let head = read_range(&mut opened, 0..length.min(256)).map_err(file_error)?;
    if let Some(cause) = foreign_format(&head) {
        return Err(file_error(cause));
    }
    if !head.starts_with(b"glTF") {
        check_text_length(length).map_err(file_error)?;
        let text = file::decode_model(file, read_range(&mut opened, 0..length).map_err(file_error)?)?;
        return Ok((parse(file, &text)?, None));
    }
    let (text, binary) = split_glb(&mut opened, &head, length).map_err(file_error)?;
    check_text_length(text.end - text.start).map_err(file_error)?;
    // The text should be padded with spaces. Decoding also drops the zeros that some exporters use.
    let text = file::decode_model(file, read_range(&mut opened, text).map_err(file_error)?)?;
    Ok((parse(file, &text).map_err(|error| file_error(error.cause))?, binary))
}

pub(super) fn read_range(mut opened: impl Read + Seek, range: Range<u64>) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    let read = opened.seek(SeekFrom::Start(range.start)).and_then(|_| opened.read_exact(&mut bytes));
    read.map(|()| bytes).map_err(|error| format!("cannot be read: {error}"))
}

fn check_text_length(length: u64) -> Result<(), String> {
    if length > MAX_JSON_BYTES {
        return Err(format!(
            "is over the limit of {MAX_JSON_BYTES} bytes of JSON; export it as binary (.glb)"
        ));
    }
    Ok(())
}

/// Counts the punctuation of JSON text before it is parsed, because three bytes of it can take hundreds in memory.
fn check_counts(text: &str) -> Result<(), String> {
    let count = |character: char| text.bytes().filter(|&byte| byte == character as u8).count();
    let objects = count('{');
    let counts = [
        (objects, MAX_JSON_OBJECTS, "objects"),
        (objects + count('['), MAX_JSON_CONTAINERS, "objects and lists"),
        (count(',') + 1, MAX_JSON_VALUES, "values"),
    ];
    for (count, limit, what) in counts {
        if count > limit {
            return Err(format!(
                "is over the limit of {limit} JSON {what}; join its meshes, or export a simpler one"
            ));
        }
    }
    Ok(())
}

fn parse(file: &Path, text: &str) -> Result<Root, LoadError> {
    if text.trim().is_empty() {
        return Err(LoadError::new(file, "is empty"));
    }
    check_text_length(text.len() as u64)
        .and(check_counts(text))
        .map_err(|cause| LoadError::new(file, cause))?;
    // The parser's errors quote what it found, and a character file can name any file as its model.
    if !text.trim_start().starts_with('{') {
        return Err(LoadError::new(file, "is not valid glTF: it is neither a GLB file nor a JSON object"));
    }
    let malformed = |error: serde_json::Error| {
        let problem = if error.is_eof() { "is cut short" } else { "is not valid glTF" };
        LoadError::at_line(file, error.line(), format_args!("{problem}: {:.200}", error.to_string()))
    };
    match serde_json::from_str::<VersionHeader>(text).map_err(malformed)?.asset {
        Some(asset) if asset.version.starts_with('2') => {
            serde_json::from_str(&integers::normalize(text)).map_err(malformed)
        }
        Some(asset) => Err(LoadError::new(file, wrong_version(format_args!("{:.16?}", asset.version)))),
        None => Err(LoadError::new(file, "is JSON, but not glTF: it has no `asset` entry")),
    }
}

fn wrong_version(version: impl std::fmt::Display) -> String {
    format!("is glTF version {version}, and only version 2 is supported; export it again")
}

/// Returns the byte ranges of the JSON chunk and the binary chunk. Other chunks are skipped, as the specification
/// requires.
fn split_glb(
    mut opened: impl Read + Seek,
    head: &[u8],
    file_length: u64,
) -> Result<(Range<u64>, Option<Range<u64>>), String> {
    let word = |bytes: &[u8], offset: usize| {
        Some(u64::from(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?)))
    };
    let cut_short = |needed: u64| format!("is cut short: it has {file_length} bytes of {needed}");
    let (version, length) = word(head, 4).zip(word(head, 8)).ok_or_else(|| cut_short(12))?;
    if version != 2 {
        return Err(wrong_version(version));
    }
    if length > file_length {
        return Err(cut_short(length));
    }
    let mut text = None;
    let mut binary = None;
    let mut offset = 12;
    for _ in 0..=MAX_CHUNKS {
        if offset + 8 > length {
            return Ok((text.ok_or("is a GLB file with no JSON chunk")?, binary));
        }
        let header = read_range(&mut opened, offset..offset + 8)?;
        let chunk = offset + 8..offset + 8 + word(&header, 0).unwrap_or(0);
        if chunk.end > length {
            return Err(format!("has a chunk at byte {offset} that runs past the end of the file"));
        }
        offset = chunk.end;
        match &header[4..] {
            b"JSON" => text = text.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
    }
    Err(format!("is over the limit of {MAX_CHUNKS} chunks"))
}
