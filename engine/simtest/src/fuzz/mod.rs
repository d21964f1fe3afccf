//! The entry points of the fuzz targets.
//!
//! Each module has two functions. `run` must not panic, hang or exhaust memory on any input. `seeds` builds a
//! starting corpus of inputs that reach deep into the code. `run` reports how far an input got, so that tests can
//! check that the seeds still do.

mod entity_rules;
pub mod maps;
pub mod packets;
pub mod recordings;
pub mod snapshots;
pub mod tokens;

use std::path::Path;

/// Separates the parts of an input. With a marker in place of length prefixes, a mutation corrupts only one part.
const SEPARATOR: &[u8] = b"\xfe\xca\xfe\x7c";

/// Writes a target's seeds into `folder`.
pub fn write_seeds(folder: &str, seeds: fn() -> Vec<Vec<u8>>) {
    std::fs::create_dir_all(folder).expect("the corpus can be written");
    for (index, seed) in seeds().iter().enumerate() {
        std::fs::write(Path::new(folder).join(format!("seed-{index}")), seed).expect("a seed can be written");
    }
}

/// Splits `input` into parts, and yields the first byte and the remaining bytes of each.
fn parts(input: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = Some(input);
    let next = move || {
        let bytes = rest?;
        let end = find(bytes, SEPARATOR);
        rest = end.map(|offset| &bytes[offset + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    };
    std::iter::from_fn(next).filter_map(<[u8]>::split_first).map(|(&kind, bytes)| (kind, bytes))
}

/// Adds a part to `input`.
fn push_part(input: &mut Vec<u8>, kind: u8, bytes: &[u8]) {
    input.extend([&[kind], bytes, SEPARATOR].concat());
}

fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    bytes.windows(needle.len()).position(|window| window == needle)
}

/// Returns a copy of `original` with patches applied. Each patch is a two-byte offset and four bytes to write there.
fn patched(original: &[u8], patches: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for [low, high, patch @ ..] in patches.as_chunks::<6>().0 {
        let offset = usize::from(u16::from_le_bytes([*low, *high])) % bytes.len();
        for (byte, new) in bytes[offset..].iter_mut().zip(patch) {
            *byte = *new;
        }
    }
    bytes
}

/// Returns the first `N` bytes, padded with zeros.
fn leading<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|offset| bytes.get(offset).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests;
