//! Reading a file of bounded size, as bytes or as text.
//!
//! Only regular files are opened, so that a pipe or a device cannot hang the reader.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use percent_encoding::{CONTROLS, percent_encode};

use super::{LoadError, names};

/// The maximum number of files in a folder that are compared with the name of a missing file.
const MAX_NEIGHBOURS: usize = 1_000;
/// The maximum size of text that is not UTF-8. Converting it can take another three times as much memory.
pub(crate) const MAX_RECODED_BYTES: usize = 48 << 20;

/// Reads `file`, refusing one of more than `limit_bytes` and anything but a regular file.
pub fn read_bytes(file: &Path, limit_bytes: u64) -> Result<Vec<u8>, LoadError> {
    let (opened, length) = open(file, limit_bytes)?;
    let mut bytes = Vec::with_capacity(length as usize);
    let read = opened.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes);
    read.map_err(|error| unreadable(file, &error))?;
    // The file may have grown since its size was checked.
    if bytes.len() as u64 > limit_bytes { Err(too_large(file, limit_bytes)) } else { Ok(bytes) }
}

/// Refuses the content of `file`, which is already in memory, if it is over `limit_bytes`.
pub(crate) fn check_length(file: &Path, bytes: &[u8], limit_bytes: u64) -> Result<(), LoadError> {
    if bytes.len() as u64 > limit_bytes { Err(too_large(file, limit_bytes)) } else { Ok(()) }
}

fn too_large(file: &Path, limit_bytes: u64) -> LoadError {
    LoadError::new(file, format_args!("is over the limit of {limit_bytes} bytes"))
}

/// Opens `file` with the checks of [`read_bytes`], and returns it with its length.
pub(crate) fn open(file: &Path, limit_bytes: u64) -> Result<(File, u64), LoadError> {
    let metadata = file.metadata().map_err(|error| unreadable(file, &error))?;
    if metadata.is_dir() {
        return Err(LoadError::new(file, "is a folder, not a file"));
    }
    if !metadata.is_file() {
        return Err(LoadError::new(file, "is a pipe, socket or device, not a file"));
    }
    if metadata.len() > limit_bytes {
        return Err(too_large(file, limit_bytes));
    }
    Ok((File::open(file).map_err(|error| unreadable(file, &error))?, metadata.len()))
}

/// Reads `file` as text whose lines end in `\n`.
///
/// The text is UTF-8, unless a byte order mark says that it is UTF-16. Bytes that cannot be decoded become U+FFFD.
pub fn read_text(file: &Path, limit_bytes: u64) -> Result<String, LoadError> {
    Ok(decode(file, read_bytes(file, limit_bytes)?)?.text)
}

/// The text of a file, with lines that end in `\n`.
pub(crate) struct Decoded {
    pub text: String,
    /// Whether any bytes could not be decoded, and were replaced by U+FFFD.
    pub had_errors: bool,
}

/// Decodes the `bytes` of `file` in the way that [`read_text`] describes.
pub(crate) fn decode(file: &Path, bytes: Vec<u8>) -> Result<Decoded, LoadError> {
    check_recoded_size(file, &bytes)?;
    let (text, _, had_errors) = UTF_8.decode(&bytes);
    // Valid UTF-8 is not copied, since a map's text may be most of the memory allowed.
    let utf8 = match text {
        Cow::Owned(text) => text.into_bytes(),
        Cow::Borrowed(_) => bytes,
    };
    let mut text = String::from_utf8(normalize_lines(utf8)).expect("only whole characters were dropped");
    // Some editors pad a file, or end it with the old end-of-file mark.
    text.truncate(text.trim_end_matches(['\0', '\x1a']).len());
    if text.contains('\0') {
        return Err(LoadError::new(
            file,
            "is not a text file: it holds zero bytes; if it is text, save it as UTF-8",
        ));
    }
    Ok(Decoded { text, had_errors })
}

/// Decodes a map or model. Unlike in [`decode`], a byte that is not UTF-8 is percent-encoded, as in `%E9`. With
/// U+FFFD, any two Cyrillic names of equal length in a legacy code page would become the same material.
pub(crate) fn decode_model(file: &Path, mut bytes: Vec<u8>) -> Result<String, LoadError> {
    let is_utf16 = Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    if !is_utf16 && str::from_utf8(&bytes).is_err() {
        check_recoded_size(file, &bytes)?;
        let mut escaped = String::new();
        for chunk in bytes.utf8_chunks() {
            escaped.push_str(chunk.valid());
            escaped.extend(percent_encode(chunk.invalid(), CONTROLS));
        }
        bytes = escaped.into_bytes();
    }
    Ok(decode(file, bytes)?.text)
}

fn check_recoded_size(file: &Path, bytes: &[u8]) -> Result<(), LoadError> {
    if bytes.len() > MAX_RECODED_BYTES && str::from_utf8(bytes).is_err() {
        let limit = format!("the limit of {MAX_RECODED_BYTES} bytes for text that is not UTF-8");
        return Err(LoadError::new(file, format_args!("is over {limit}; save it as UTF-8")));
    }
    Ok(())
}

/// Converts line endings to `\n` and removes byte order marks, which concatenated files also have in the middle.
fn normalize_lines(mut utf8: Vec<u8>) -> Vec<u8> {
    if !utf8.contains(&b'\r') && !utf8.contains(&0xef) {
        return utf8;
    }
    let mut read = 0;
    let mut written = 0;
    loop {
        let (length, kept) = match utf8[read..] {
            [] => break,
            [0xef, 0xbb, 0xbf, ..] => (3, None),
            [b'\r', b'\r', b'\n', ..] => (3, Some(b'\n')),
            [b'\r', b'\n', ..] => (2, Some(b'\n')),
            [b'\r', ..] => (1, Some(b'\n')),
            [byte, ..] => (1, Some(byte)),
        };
        read += length;
        if let Some(byte) = kept {
            utf8[written] = byte;
            written += 1;
        }
    }
    utf8.truncate(written);
    utf8
}

/// Resolves a path that was `written` inside `file`, relative to that file's folder. Backslashes are treated as
/// separators on every system.
pub(crate) fn resolve_path(file: &Path, written: &Path) -> PathBuf {
    let folder = file.parent().unwrap_or(Path::new(""));
    match written.to_str() {
        Some(text) if !cfg!(windows) => folder.join(text.replace('\\', "/")),
        _ => folder.join(written),
    }
}

/// Returns the error for a file that cannot be opened. For a missing file, it suggests a similar name in the same
/// folder.
pub(crate) fn unreadable(file: &Path, error: &io::Error) -> LoadError {
    if error.kind() != io::ErrorKind::NotFound {
        return LoadError::new(file, format_args!("cannot be read: {error}"));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MAX_NEIGHBOURS);
    let name = file.file_name().unwrap_or_default();
    let neighbours = entries.map(|entry| entry.file_name()).filter(|other| other != name);
    let neighbours: Vec<_> = neighbours.filter_map(|other| other.into_string().ok()).collect();
    match names::nearest(&name.to_string_lossy(), &neighbours) {
        Some(suggested) => LoadError::new(
            file,
            format_args!("does not exist; did you mean `{}`?", names::printable(suggested)),
        ),
        None => LoadError::new(file, "does not exist"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, LoadError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_text(file.path(), 1_000)
    }

    #[test]
    fn utf8_and_marked_utf16_read_the_same_with_any_line_ending() {
        let text = "# 9×19 патрон 🎯\nmass_g = 8\n";
        for ending in ["\n", "\r\n", "\r", "\r\r\n"] {
            let saved = text.replace('\n', ending);
            let marked = format!("\u{feff}{saved}");
            let encodings: [Vec<u8>; 4] = [
                saved.bytes().collect(),
                marked.bytes().collect(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            ];
            for bytes in encodings {
                assert_eq!(read(&bytes).unwrap(), text, "{bytes:x?}");
            }
        }
    }

    #[test]
    fn no_other_encoding_is_guessed() {
        assert_eq!(read(b"b\xe9ton\n").unwrap(), "b\u{fffd}ton\n");
        for wide in [&b"a\0=\x001\0"[..], b"\xff\xfe\0\0a\0\0\0", b"\0\0\xfe\xff\0\0\0a"] {
            assert!(read(wide).unwrap_err().cause.ends_with("save it as UTF-8"));
        }
    }

    #[test]
    fn binary_and_oversized_files_are_refused() {
        assert!(read(b"PK\x03\x04\0\0mods").unwrap_err().cause.contains("not a text file"));
        assert!(read(&[b' '; 1_001]).unwrap_err().cause.contains("limit of 1000 bytes"));
        assert_eq!(read(&[b' '; 1_000]).unwrap().len(), 1_000);
    }

    #[test]
    fn a_missing_file_gets_a_similar_name_as_a_suggestion() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("server.toml.txt"), "").unwrap();
        let error = read_bytes(&folder.path().join("server.toml"), 10).unwrap_err();
        assert_eq!(error.cause, "does not exist; did you mean `server.toml.txt`?");
    }

    #[test]
    #[cfg(unix)]
    fn a_folder_or_a_pipe_is_refused_without_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        assert!(read_bytes(&pipe, 10).unwrap_err().cause.contains("pipe"));
        assert!(read_bytes(folder.path(), 10).unwrap_err().cause.contains("folder"));
    }
}
