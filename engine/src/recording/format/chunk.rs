//! The container format: a signature followed by compressed, checksummed chunks.
//!
//! A chunk's header has its own checksum, so a corrupt length is never mistaken for truncation. No chunk expands
//! more than [`MAX_EXPANSION`] times, so the time and memory needed to read a file are proportional to its length.

use std::io::Read;

use miniz_oxide::{deflate, inflate};
use xxhash_rust::xxh3::xxh3_64;

use super::FormatError;
use crate::recording::{FORMAT, ReadError};

/// The high byte and the line endings reveal a file that has been converted as text.
const MAGIC: &[u8; 12] = b"\x89tickshot\r\n\x1a";
const CHUNK_HEADER_BYTES: usize = 29;
/// The part of a chunk's header that the header's checksum covers.
const CHECKED_BYTES: usize = CHUNK_HEADER_BYTES - 4;
/// The maximum size of a chunk's payload after decompression.
pub const MAX_CHUNK_BYTES: usize = 8 << 20;
/// The maximum size of a compressed payload. Incompressible data grows slightly.
const MAX_STORED_BYTES: usize = MAX_CHUNK_BYTES + (MAX_CHUNK_BYTES >> 6);
/// The maximum compression ratio. A payload that compresses better than this is padded with zeros.
const MAX_EXPANSION: usize = 64;
/// The DEFLATE level. The highest level would save only about 1% on a match and 3% on a map.
const COMPRESSION_LEVEL: u8 = 4;

// These are the kinds of chunk. After the map, a reader skips any kind that it does not know.
pub const HEADER: u8 = b'H';
pub const SETTINGS: u8 = b'O';
pub const CONTENT: u8 = b'K';
pub const MAP: u8 = b'M';
pub const CHECKPOINT: u8 = b'C';
pub const INPUTS: u8 = b'I';
pub const EVENTS: u8 = b'S';
pub const LATE_CROSSINGS: u8 = b'L';
pub const END: u8 = b'E';

/// Returns the bytes that every file starts with.
pub fn signature() -> Vec<u8> {
    [&MAGIC[..], &FORMAT.to_le_bytes()].concat()
}

/// Returns the chunk that marks a file as complete.
pub fn end() -> Vec<u8> {
    let mut bytes = Vec::new();
    put(&mut bytes, END, 0, &[]);
    bytes
}

/// Compresses `bytes` and appends them as a chunk. They must not be longer than [`MAX_CHUNK_BYTES`].
pub fn put(file: &mut Vec<u8>, kind: u8, tick: i64, bytes: &[u8]) {
    let mut stored = deflate::compress_to_vec(bytes, COMPRESSION_LEVEL);
    stored.resize(stored.len().max(bytes.len().div_ceil(MAX_EXPANSION)), 0);
    put_stored(file, kind, tick, bytes.len(), &stored);
}

/// Appends a chunk whose payload is already compressed. `len` is the payload's length after decompression.
pub fn put_stored(file: &mut Vec<u8>, kind: u8, tick: i64, len: usize, stored: &[u8]) {
    let start = file.len();
    file.push(kind);
    file.extend(tick.to_le_bytes());
    file.extend([len, stored.len()].map(|len| (len as u32).to_le_bytes()).as_flattened());
    file.extend(xxh3_64(stored).to_le_bytes());
    file.extend((xxh3_64(&file[start..]) as u32).to_le_bytes());
    file.extend(stored);
}

/// A chunk that has passed its checksums and has not been decompressed yet.
pub struct Chunk {
    pub kind: u8,
    /// For a checkpoint, this is the tick that it follows. For a block of ticks, it is the first tick.
    pub tick: i64,
    /// The chunk's offset in the file.
    pub offset: u64,
    len: usize,
    stored: Vec<u8>,
}

impl Chunk {
    pub fn stored_bytes(&self) -> usize {
        CHUNK_HEADER_BYTES + self.stored.len()
    }

    pub fn decompress(&self) -> Result<Vec<u8>, ReadError> {
        match inflate::decompress_to_vec_with_limit(&self.stored, self.len) {
            Ok(bytes) if bytes.len() == self.len => Ok(bytes),
            _ => Err(ReadError::damaged(self.offset, "it does not expand to the length that it states")),
        }
    }
}

/// Reads the chunks of a file in order.
pub struct ChunkReader<R> {
    source: R,
    /// The number of bytes read so far.
    offset: u64,
    has_ended: bool,
    /// Whether the file ended without an [`END`] chunk.
    pub is_truncated: bool,
}

impl<R: Read> ChunkReader<R> {
    pub fn new(source: R) -> Result<Self, ReadError> {
        let mut chunks = Self::resume(source, 0);
        let start = chunks.read(MAGIC.len() + 4)?;
        if !start.starts_with(MAGIC) && !MAGIC.starts_with(&start) {
            return Err(ReadError::Foreign);
        }
        let version = start.get(MAGIC.len()..).and_then(|bytes| bytes.try_into().ok());
        match version.map(u32::from_le_bytes) {
            None => Err(ReadError::Incomplete { bytes: chunks.offset }),
            Some(0) => Err(ReadError::Foreign),
            Some(1..=FORMAT) => Ok(chunks),
            Some(format) => Err(ReadError::Newer { format }),
        }
    }

    /// Reads from a `source` that is positioned at the start of the chunk at `offset`.
    pub fn resume(source: R, offset: u64) -> Self {
        Self { source, offset, has_ended: false, is_truncated: false }
    }

    /// Reads the next chunk. Returns `None` at the end of the file, at a truncation, and after an error.
    pub fn next(&mut self) -> Result<Option<Chunk>, ReadError> {
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(None);
        }
        let chunk = self.read_chunk()?;
        self.is_truncated = chunk.is_none();
        let chunk = chunk.filter(|chunk| chunk.kind != END);
        self.has_ended = chunk.is_none();
        Ok(chunk)
    }

    /// Reads a required chunk of the given kind. Returns its decompressed payload and its offset.
    pub fn expect(&mut self, kind: u8) -> Result<(Vec<u8>, u64), ReadError> {
        let chunk = self.next()?.ok_or(ReadError::Incomplete { bytes: self.offset })?;
        if chunk.kind != kind {
            return Err(ReadError::damaged(chunk.offset, "it is out of order"));
        }
        Ok((chunk.decompress()?, chunk.offset))
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>, ReadError> {
        let offset = self.offset;
        let header = self.read(CHUNK_HEADER_BYTES)?;
        if header.len() < CHUNK_HEADER_BYTES {
            return Ok(None);
        }
        let number = |from: usize, to: usize| {
            header[from..to].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        if number(CHECKED_BYTES, CHUNK_HEADER_BYTES) != u64::from(xxh3_64(&header[..CHECKED_BYTES]) as u32) {
            return self.truncated_or_corrupt(&header, offset, "the checksum of its header is wrong");
        }
        let tick = number(1, 9) as i64;
        let len = number(9, 13) as usize;
        let stored_len = number(13, 17) as usize;
        if len > MAX_CHUNK_BYTES || stored_len > MAX_STORED_BYTES {
            return Err(ReadError::damaged(
                offset,
                format_args!("it is over the limit of {MAX_CHUNK_BYTES} bytes"),
            ));
        }
        if len > stored_len * MAX_EXPANSION {
            return Err(ReadError::damaged(
                offset,
                format_args!("it expands past the limit of {MAX_EXPANSION} times"),
            ));
        }
        let stored = self.read(stored_len)?;
        if stored.len() < stored_len {
            return Ok(None);
        }
        if xxh3_64(&stored) != number(17, CHECKED_BYTES) {
            return self.truncated_or_corrupt(&stored, offset, "its checksum is wrong");
        }
        Ok(Some(Chunk { kind: header[0], tick, offset, len, stored }))
    }

    /// Decides whether `bytes`, which failed their checksum, indicate truncation or corruption.
    ///
    /// After a power failure, a file can be longer than the data that reached the disk, and the rest reads as
    /// zeros. Zeros that run to the end of the file therefore count as truncation. Zeros followed by other data are
    /// corruption.
    fn truncated_or_corrupt(
        &mut self,
        bytes: &[u8],
        offset: u64,
        error: FormatError,
    ) -> Result<Option<Chunk>, ReadError> {
        // A valid file also ends in a zero byte, so a single zero is not enough.
        let mut zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
        while zeros > 0 {
            match self.read(1 << 16)? {
                rest if rest.is_empty() && zeros >= CHUNK_HEADER_BYTES => return Ok(None),
                rest if rest.is_empty() || rest.iter().any(|&byte| byte != 0) => break,
                rest => zeros = zeros.saturating_add(rest.len()),
            }
        }
        Err(ReadError::damaged(offset, error))
    }

    /// Reads `len` bytes, or fewer at the end of the file.
    fn read(&mut self, len: usize) -> Result<Vec<u8>, ReadError> {
        let mut bytes = Vec::with_capacity(len.min(1 << 16));
        self.offset +=
            (&mut self.source).take(len as u64).read_to_end(&mut bytes).map_err(ReadError::Io)? as u64;
        Ok(bytes)
    }
}

/// Decompresses a recording and strips its checksums, so that a tool or a fuzzer can edit its chunks.
///
/// The result holds each chunk as its kind (1 byte), its tick (8 bytes), its length (4 bytes) and its payload.
/// Numbers are little-endian. The signature and the end marker are left out. [`pack_chunks`] turns the result back into
/// a recording.
pub fn unpack_chunks(file: &[u8]) -> Result<Vec<u8>, ReadError> {
    let mut chunks = ChunkReader::new(file)?;
    let mut unpacked = Vec::new();
    while let Some(chunk) = chunks.next()? {
        unpacked.push(chunk.kind);
        unpacked.extend(chunk.tick.to_le_bytes());
        unpacked.extend((chunk.len as u32).to_le_bytes());
        unpacked.extend(chunk.decompress()?);
    }
    Ok(unpacked)
}

/// Builds a recording with valid checksums from chunks in the layout that [`unpack_chunks`] returns. It accepts any bytes,
/// and does not compress or validate the payloads.
pub fn pack_chunks(mut unpacked: &[u8]) -> Vec<u8> {
    let mut file = signature();
    while let Some((&[kind, tick @ .., a, b, c, d], rest)) = unpacked.split_first_chunk::<13>() {
        let (bytes, rest) = rest.split_at(rest.len().min(u32::from_le_bytes([a, b, c, d]) as usize));
        put_stored(
            &mut file,
            kind,
            i64::from_le_bytes(tick),
            bytes.len(),
            &deflate::compress_to_vec(bytes, 0),
        );
        unpacked = rest;
    }
    put(&mut file, END, 0, &[]);
    file
}
