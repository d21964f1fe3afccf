//! Stores bytes that are too many for one row as several rows in succession.

use super::rows::{Row, RowSink, fields, join};
use super::{FormatError, codec};

/// The most bytes that one value may have.
pub const MAX_LONG_BYTES: usize = 1_024;
const BYTES_PER_ROW: usize = 64;

/// Writes `bytes`, which must not be empty. Each row holds `tag`, whether it is the last row, and its part of them.
pub fn put(rows: &mut impl RowSink, kind: u8, player: u8, tag: i64, bytes: &[u8]) {
    let mut parts = bytes.chunks(BYTES_PER_ROW);
    while let Some(part) = parts.next() {
        let is_last = parts.len() == 0;
        rows.put(kind, player, &join::<11>(&[&[tag, is_last.into()], &codec::encode_bytes(part)]));
    }
}

/// Joins the rows that [`put`] wrote.
#[derive(Default)]
pub struct LongBytesDecoder(Vec<u8>);

impl LongBytesDecoder {
    /// Takes the next row. If it is the last, this returns all the bytes.
    pub fn push(&mut self, row: &Row) -> Result<Option<Vec<u8>>, FormatError> {
        self.0.extend(codec::decode_bytes(fields(row, 2)));
        if self.0.len() > MAX_LONG_BYTES {
            return Err("a message has over 1,024 bytes");
        }
        Ok(if row[1] == 0 { None } else { Some(std::mem::take(&mut self.0)) })
    }
}
