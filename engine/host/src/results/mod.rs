//! Appends the result of each round and match to a file, as one line of JSON.
//!
//! It has a thread of its own, so a slow disk delays neither the tick nor the log. Lines that cannot be written wait in
//! memory, and are written once the disk has room again.

mod line;

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use tickshot::control::Control;
use tracing::{info, warn};

use crate::error::HostError;

/// The server queues 32 results, and a tick makes at most a few.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// While this much is waiting for the disk, further results are dropped.
const MAX_UNWRITTEN_BYTES: usize = 16 << 20;

/// A results file that is open, and is not being written yet.
pub struct ResultsFile {
    path: PathBuf,
    file: File,
    unwritten: UnwrittenLines,
    last_sequence: u64,
    is_failing: bool,
}

impl ResultsFile {
    /// Opens the file for appending, and creates it if it does not exist.
    pub fn open(path: PathBuf) -> Result<Self, HostError> {
        let file = OpenOptions::new().append(true).create(true).open(&path).map_err(|error| {
            HostError::Results(format!("cannot append results to {}: {error}", path.display()))
        })?;
        let mut unwritten = UnwrittenLines::default();
        // A crash may have left part of a line, which must not spoil the next one.
        if last_byte(&path).is_some_and(|byte| byte != b'\n') {
            unwritten.push(b"\n".into());
        }
        Ok(Self { path, file, unwritten, last_sequence: 0, is_failing: false })
    }

    /// Starts the thread that writes the results of the server behind `control`.
    pub fn start(mut self, control: Control) -> Result<ResultsWriter, HostError> {
        let (running, is_running) = mpsc::channel();
        let thread = thread::Builder::new().name("results".into()).spawn(move || {
            while is_running.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                self.poll(&control);
            }
            self.poll(&control);
            if !self.unwritten.lines.is_empty() {
                warn!(file = %self.path.display(), lost = self.unwritten.lines.len(), "results lost");
            }
        });
        Ok(ResultsWriter { running, thread: thread.map_err(HostError::thread)? })
    }

    fn poll(&mut self, control: &Control) {
        let mut lost = 0;
        while let Some(result) = control.poll_result() {
            lost += result.sequence - self.last_sequence - 1;
            self.last_sequence = result.sequence;
            if !self.unwritten.push(line::encode(&result, SystemTime::now())) {
                lost += 1;
            }
        }
        if lost > 0 {
            warn!(file = %self.path.display(), lost, "results lost");
        }
        if !self.unwritten.lines.is_empty() {
            self.write();
        }
    }

    fn write(&mut self) {
        let written = self.unwritten.write_to(&mut self.file);
        let path = self.path.display();
        match &written {
            Ok(()) if self.is_failing => info!("results are being written to {path} again"),
            Err(error) if !self.is_failing => warn!("cannot write results to {path}: {error}; trying again"),
            _ => {}
        }
        self.is_failing = written.is_err();
        if written.is_ok() {
            // This fails for a pipe or a terminal, which has nothing to synchronise.
            let _ = self.file.sync_data();
        }
    }
}

/// The last byte of a regular file, if it has one that can be read.
fn last_byte(path: &Path) -> Option<u8> {
    if !path.is_file() {
        return None;
    }
    let mut file = File::open(path).ok()?;
    let mut byte = [0];
    file.seek(SeekFrom::End(-1)).ok()?;
    file.read_exact(&mut byte).ok()?;
    Some(byte[0])
}

/// The lines that have not reached the file, oldest first. The first may be the rest of a line.
#[derive(Default)]
struct UnwrittenLines {
    lines: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl UnwrittenLines {
    /// Returns false, and drops the line, if there is no room for it.
    fn push(&mut self, line: Vec<u8>) -> bool {
        let has_room = self.bytes + line.len() <= MAX_UNWRITTEN_BYTES;
        if has_room {
            self.bytes += line.len();
            self.lines.push_back(line);
        }
        has_room
    }

    /// Writes each line in one call, so that servers which share a file do not mix their lines. After an error, the
    /// next call continues from the same byte.
    fn write_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        while let Some(line) = self.lines.front_mut() {
            let written = out.write(line)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.bytes -= written;
            line.drain(..written);
            if line.is_empty() {
                self.lines.pop_front();
            }
        }
        Ok(())
    }
}

/// The thread that writes results.
pub struct ResultsWriter {
    running: mpsc::Sender<Infallible>,
    thread: JoinHandle<()>,
}

impl ResultsWriter {
    /// Writes the last results of a server that has stopped, and closes the file.
    pub fn finish(self) {
        drop(self.running);
        // The panic hook has already reported any panic.
        let _ = self.thread.join();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_that_a_full_disk_cut_short_is_completed_later() {
        let mut unwritten = UnwrittenLines::default();
        unwritten.push(b"first\n".into());
        unwritten.push(b"second\n".into());
        let mut full_disk = [0; 9];
        assert!(unwritten.write_to(&mut &mut full_disk[..]).is_err());
        assert_eq!(&full_disk, b"first\nsec");
        assert!(!unwritten.push(vec![b'x'; 16 << 20]));
        let mut rest = Vec::new();
        unwritten.write_to(&mut rest).unwrap();
        assert_eq!(rest, b"ond\n");
        assert!(unwritten.push(vec![b'x'; 16 << 20]));
    }
}
