//! Turns a file's chunks into the entries of its event log.

use std::io::Read;

use super::decode_events::EventDecoder;
use super::{Entry, rows_of};
use crate::recording::format::chunk::{self, ChunkReader};
use crate::recording::format::rows::RowDecoder;
use crate::recording::{Header, ReadError};

/// Iterates over the event log, from any chunk after the map.
pub(super) struct EventLog<R> {
    pub chunks: ChunkReader<R>,
    pub events: EventDecoder,
    /// The offset of the chunk whose rows are being read.
    pub offset: u64,
    /// The tick and the offset of the last checkpoint that was passed.
    pub last_checkpoint: Option<(i64, u64)>,
    rows: RowDecoder,
    /// Whether those rows are late crossings, which happened after the file's last tick.
    is_late: bool,
    has_ended: bool,
    error: Option<ReadError>,
}

impl<R: Read> EventLog<R> {
    pub fn new(chunks: ChunkReader<R>, header: &Header) -> Self {
        Self {
            chunks,
            events: EventDecoder::new(header),
            offset: 0,
            last_checkpoint: None,
            rows: RowDecoder::default(),
            is_late: false,
            has_ended: false,
            error: None,
        }
    }

    /// Decodes one row, or loads the next chunk if the current one has no rows left.
    fn advance(&mut self) -> Result<Option<Entry>, ReadError> {
        let offset = self.offset;
        if let Some(row) = self.rows.next().map_err(|error| ReadError::damaged(offset, error))? {
            let entry = if self.is_late {
                self.events.decode_late(row).map(|()| None)
            } else {
                self.events.decode(row)
            };
            return entry.map_err(|error| ReadError::damaged(offset, error));
        }
        match self.chunks.next()? {
            Some(chunk) if [chunk::EVENTS, chunk::LATE_CROSSINGS].contains(&chunk.kind) => {
                self.is_late = chunk.kind == chunk::LATE_CROSSINGS;
                self.rows = rows_of(&chunk)?;
                self.offset = chunk.offset;
            }
            Some(chunk) if chunk.kind == chunk::CHECKPOINT => {
                self.last_checkpoint = Some((chunk.tick, chunk.offset));
            }
            Some(_) => {}
            None => self.has_ended = true,
        }
        Ok(None)
    }
}

impl<R: Read> Iterator for EventLog<R> {
    type Item = Result<Entry, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(shot) = self.events.finished_shot(self.has_ended) {
                return Some(Ok(Entry::Shot(shot)));
            } else if self.has_ended {
                return self.error.take().map(Err);
            }
            match self.advance() {
                Ok(Some(entry)) => return Some(Ok(entry)),
                Ok(None) => {}
                Err(error) => {
                    self.error = Some(error);
                    self.has_ended = true;
                }
            }
        }
    }
}
