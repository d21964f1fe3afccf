//! Reads a recording one chunk at a time. Any input is safe to read, and memory use does not grow with the length
//! of the match.

mod decode_events;
mod demo;
mod entry;
mod event_log;
mod replay;

pub use demo::Demo;
pub use entry::{Crossing, Entry, Met, MoverChange, PlayerState, Shot, State};
pub use replay::{Replay, Verification};

use std::io::Read;
use std::ops::Range;

use tickshot_sim::content::Content;
use tickshot_sim::match_assets::MatchAssets;

use self::event_log::EventLog;
use super::format::chunk::{self, ChunkReader};
use super::format::rows::RowDecoder;
use super::{Header, ReadError, Scenery};
use crate::settings::Settings;

/// Iterates over the event log of a recording from this release or an earlier one. Nothing is re-simulated.
///
/// Entries are returned in tick order, except for shots. A shot is returned once its bullets can no longer be in
/// flight, and shots stay in the order in which they were fired.
///
/// A truncated file simply ends. A damaged file yields everything before the damage, and then one error.
pub struct Reader<R> {
    log: EventLog<R>,
    header: Header,
    scenery: Scenery,
    /// The settings and the content stay as JSON until they are requested, because a later release may not be able
    /// to parse them.
    settings: Vec<u8>,
    content: Vec<u8>,
}

impl<R: Read> Reader<R> {
    /// Opens a recording, and reads it as far as the end of the map.
    pub fn new(source: R) -> Result<Self, ReadError> {
        let mut chunks = ChunkReader::new(source)?;
        let (header, offset) = chunks.expect(chunk::HEADER)?;
        let header = Header::parse(&header).map_err(|error| ReadError::damaged(offset, error))?;
        Ok(Self {
            settings: chunks.expect(chunk::SETTINGS)?.0,
            content: chunks.expect(chunk::CONTENT)?.0,
            scenery: Scenery::read(&mut chunks, header.triangles)?,
            log: EventLog::new(chunks, &header),
            header,
        })
    }

    /// Returns the description of the recorded match.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Returns the map.
    pub fn scenery(&self) -> &Scenery {
        &self.scenery
    }

    /// Returns the settings that affect play. Other settings, such as addresses, are not stored and have their
    /// defaults.
    pub fn settings(&self) -> Result<Settings, ReadError> {
        let settings: Settings = parse("settings", &self.settings)?;
        settings.validate().map_err(|invalid| ReadError::unusable("settings", invalid))?;
        Ok(settings)
    }

    /// Returns the cartridges, weapons, materials, air and character.
    pub fn content(&self) -> Result<Content, ReadError> {
        let content: Content = parse("content", &self.content)?;
        content.validate().map_err(|invalid| ReadError::unusable("content", invalid))?;
        Ok(content)
    }

    /// Prepares the map and the content for re-simulation.
    fn assets(&self) -> Result<MatchAssets, ReadError> {
        let content = self.content()?;
        let map = self.scenery.build(&self.header.surfaces)?;
        MatchAssets::new(map.into(), content).map_err(|invalid| ReadError::unusable("content", invalid))
    }

    /// Returns the range of ticks read so far.
    pub fn ticks(&self) -> Range<i64> {
        self.log.events.ticks.clone()
    }

    /// Returns whether the file was never closed, as after a crash or a full disk. This is known only after the
    /// last entry has been read.
    pub fn is_truncated(&self) -> bool {
        self.log.chunks.is_truncated
    }

    /// Returns the tick in which the match panicked, if it did. This is known only after the last entry has been
    /// read. That tick follows the last of [`Self::ticks`], and only its inputs are stored.
    pub fn panicked_at(&self) -> Option<i64> {
        self.log.events.panicked_at
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Entry, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.log.next()
    }
}

fn rows_of(chunk: &chunk::Chunk) -> Result<RowDecoder, ReadError> {
    RowDecoder::new(chunk.decompress()?).map_err(|error| ReadError::damaged(chunk.offset, error))
}

fn parse<T: serde::de::DeserializeOwned>(part: &'static str, json: &[u8]) -> Result<T, ReadError> {
    serde_json::from_slice(json).map_err(|error| ReadError::unusable(part, error))
}
