//! Lets the event log and the input log be read from one file, each at its own position.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use crate::recording::format::chunk::ChunkReader;

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// A position in a file that others also read.
#[derive(Clone)]
pub(super) struct SharedFile {
    source: Arc<Mutex<dyn Source>>,
    offset: u64,
}

impl SharedFile {
    pub fn new(source: impl Read + Seek + Send + 'static) -> Self {
        Self { source: Arc::new(Mutex::new(source)), offset: 0 }
    }

    /// Returns a reader of the chunks from the one at `offset`.
    pub fn chunks_from(&self, offset: u64) -> ChunkReader<Self> {
        ChunkReader::resume(Self { source: self.source.clone(), offset }, offset)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.seek(SeekFrom::Start(self.offset))?;
        let len = source.read(buffer)?;
        self.offset += len as u64;
        Ok(len)
    }
}
