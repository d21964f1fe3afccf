//! Delta encoding for rows of integers, which make up the map, the input log and the event log. A row's baseline is
//! the previous row of the same kind and player in the same chunk.
//!
//! Row headers, which say which fields changed, are stored separately from the deltas. The headers repeat from tick
//! to tick and compress to almost nothing. Missing fields read as 0, so a later release can append fields to a row.

use super::FormatError;

pub const MAX_FIELDS: usize = 32;
pub type Row = [i64; MAX_FIELDS];

/// The kinds of row. A reader skips any kind that it does not know.
pub mod kind {
    pub const MOVER: u8 = 0;
    pub const CORNER: u8 = 1;
    pub const TRIANGLE: u8 = 2;
    pub const SPAWN: u8 = 3;
    pub const SURFACE: u8 = 4;
    pub const MARKER: u8 = 5;
    pub const MARKER_TEXT: u8 = 6;
    pub const MARKER_TRIANGLE: u8 = 7;

    pub const TICK: u8 = 8;
    pub const JOINED: u8 = 9;
    pub const LEFT: u8 = 10;
    pub const PLAYER: u8 = 11;
    pub const MATCH: u8 = 12;
    pub const SHOT: u8 = 13;
    pub const PELLET: u8 = 14;
    pub const MAP_HIT: u8 = 15;
    pub const BODY_HIT: u8 = 16;
    pub const HURT: u8 = 17;
    pub const DIED: u8 = 18;
    pub const ROUND_STARTED: u8 = 19;
    pub const ROUND_ENDED: u8 = 20;
    pub const NOTE: u8 = 21;
    pub const PANICKED: u8 = 22;
    pub const MATCH_OVER: u8 = 23;
    pub const CHAT: u8 = 24;
    pub const ENTITY_HIT: u8 = 30;
    pub const ENTITY: u8 = 31;
    pub const MOVER_STATE: u8 = 32;
    /// This kind belongs to the map.
    pub const MOVER_NAME: u8 = 33;
    pub const ENTITY_REMOVED: u8 = 34;

    /// This kind and all higher ones belong to the input log.
    pub const STEP: u8 = 48;
    pub const SLOT: u8 = 49;
    pub const MOVE: u8 = 50;
    pub const ACTION: u8 = 51;
    pub const PLAYER_NOTE: u8 = 52;
    pub const SENT_POSE: u8 = 53;
    pub const PANICKED_STEP: u8 = 54;
    /// A player's identity, menu choice and chat message, encoded with postcard.
    pub const CLIENT_MESSAGES: u8 = 55;
    pub const EARLIER_IDENTITY: u8 = 56;
    /// An entity with hitboxes as clients were sent it, encoded with postcard. The row's player is its index.
    pub const SENT_TARGET: u8 = 60;

    pub const COUNT: usize = 64;
}

/// A destination for rows.
pub trait RowSink {
    /// Appends a row of at most [`MAX_FIELDS`] fields. A row that concerns no player uses player 0.
    fn put(&mut self, kind: u8, player: u8, fields: &[i64]);
}

/// The most recent row of each kind and player.
struct Baselines {
    /// For each kind and player, an index into `rows` counted from 1, or 0 if there has been no such row.
    indices: Vec<u16>,
    rows: Vec<Row>,
    /// The player of the most recent row. Players are written in order, so each id is stored relative to this one.
    player: u8,
}

impl Default for Baselines {
    fn default() -> Self {
        Self { indices: vec![0; kind::COUNT << 8], rows: Vec::new(), player: 0 }
    }
}

impl Baselines {
    fn row(&mut self, kind: u8, player: u8) -> &mut Row {
        self.player = player;
        let index = &mut self.indices[usize::from(kind) << 8 | usize::from(player)];
        if *index == 0 {
            self.rows.push([0; MAX_FIELDS]);
            *index = self.rows.len() as u16;
        }
        &mut self.rows[usize::from(*index) - 1]
    }
}

/// Encodes rows into the payload of one chunk.
#[derive(Default)]
pub struct RowEncoder {
    baselines: Baselines,
    headers: Vec<u8>,
    deltas: Vec<u8>,
}

impl RowSink for RowEncoder {
    fn put(&mut self, kind: u8, player: u8, fields: &[i64]) {
        self.headers.extend([kind, player.wrapping_sub(self.baselines.player)]);
        let mut changed = 0;
        for (index, (baseline, &field)) in self.baselines.row(kind, player).iter_mut().zip(fields).enumerate()
        {
            let delta = field.wrapping_sub(std::mem::replace(baseline, field));
            if delta != 0 {
                changed |= 1 << index;
                put_varint(&mut self.deltas, (delta << 1 ^ delta >> 63) as u64);
            }
        }
        put_varint(&mut self.headers, changed);
    }
}

impl RowEncoder {
    pub fn len_bytes(&self) -> usize {
        self.headers.len() + self.deltas.len()
    }

    /// Returns the encoded payload, and resets the encoder for the next chunk.
    pub fn take(&mut self) -> Vec<u8> {
        let Self { headers, deltas, .. } = std::mem::take(self);
        let mut bytes = Vec::new();
        put_varint(&mut bytes, headers.len() as u64);
        bytes.extend(headers);
        bytes.extend(deltas);
        bytes
    }
}

/// Appends a number in LEB128.
fn put_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Reads a number in LEB128 at the offset `at`, and advances the offset.
fn read_varint(bytes: &[u8], at: &mut usize) -> Result<u64, FormatError> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.get(*at).ok_or("a row is cut short")?;
        *at += 1;
        number |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err("a number is too long")
}

/// One row, as [`RowDecoder::next`] returns it.
#[derive(Clone, Copy)]
pub struct DecodedRow<'a> {
    pub kind: u8,
    pub player: u8,
    pub fields: &'a Row,
}

/// Decodes the rows of one chunk. The default value has no rows.
#[derive(Default)]
pub struct RowDecoder {
    baselines: Baselines,
    bytes: Vec<u8>,
    headers: std::ops::Range<usize>,
    deltas_offset: usize,
}

impl RowDecoder {
    pub fn new(bytes: Vec<u8>) -> Result<Self, FormatError> {
        let mut start = 0;
        let len = read_varint(&bytes, &mut start)?;
        let len = usize::try_from(len)
            .ok()
            .filter(|&len| len <= bytes.len() - start)
            .ok_or("its rows are cut short")?;
        Ok(Self {
            baselines: Baselines::default(),
            bytes,
            headers: start..start + len,
            deltas_offset: start + len,
        })
    }

    /// Decodes the next row, or returns `None` at the end of the chunk.
    pub fn next(&mut self) -> Result<Option<DecodedRow<'_>>, FormatError> {
        let headers = &self.bytes[..self.headers.end];
        let (kind, player_delta) = match headers[self.headers.start..] {
            [] => return Ok(None),
            [kind, player_delta, ..] if usize::from(kind) < kind::COUNT => (kind, player_delta),
            _ => return Err("a row has an invalid kind"),
        };
        self.headers.start += 2;
        let changed = read_varint(headers, &mut self.headers.start)?;
        let mut changed = u32::try_from(changed).map_err(|_| "a row has over 32 fields")?;
        let player = self.baselines.player.wrapping_add(player_delta);
        let row = self.baselines.row(kind, player);
        while changed != 0 {
            let field = &mut row[changed.trailing_zeros() as usize];
            let zigzag = read_varint(&self.bytes, &mut self.deltas_offset)?;
            *field = field.wrapping_add((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            changed &= changed - 1;
        }
        Ok(Some(DecodedRow { kind, player, fields: row }))
    }
}

/// Returns the `N` fields of `row` that begin at `start`.
pub fn fields<const N: usize>(row: &Row, start: usize) -> [i64; N] {
    std::array::from_fn(|index| row[start + index])
}

/// Concatenates `parts`, whose lengths must add up to `N`.
pub fn join<const N: usize>(parts: &[&[i64]]) -> [i64; N] {
    let mut all = [0; N];
    let mut at = 0;
    for part in parts {
        all[at..at + part.len()].copy_from_slice(part);
        at += part.len();
    }
    all
}
