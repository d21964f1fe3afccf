//! The file that [`Recorder::create`](super::Recorder::create) writes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tickshot_assets::{output_file, write_lock};

/// A file that holds an exclusive lock while it is open, and that syncs to the disk when it is flushed.
pub(super) struct LockedFile {
    file: File,
}

impl LockedFile {
    /// Opens `path` for a recording that starts with `preamble`.
    pub fn create(path: &Path, overwrite: bool, preamble: &[u8]) -> io::Result<Self> {
        let may_exist = overwrite || is_stream(path);
        let mut options = File::options();
        options.write(true).create(may_exist).create_new(!may_exist).truncate(false);
        let file = write_lock::open(&mut options, path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(Self { file });
        }
        // Windows cannot replace a file that is open. Elsewhere the lock is held until the file has been replaced.
        let old = if cfg!(windows) {
            drop(file);
            None
        } else {
            Some(file)
        };
        // The old contents are discarded only once the start of the new recording is on the disk. That copy lacks
        // the seed of the match. The recorder's first write is longer, and replaces it in place.
        output_file::write(path, preamble)?;
        drop(old);
        Ok(Self { file: write_lock::open(File::options().write(true), path)? })
    }
}

/// Returns whether `path` is a pipe or a character device, which has no contents to overwrite.
fn is_stream(path: &Path) -> bool {
    #[cfg(unix)]
    use std::os::unix::fs::FileTypeExt;
    match path.metadata().map(|metadata| metadata.file_type()) {
        #[cfg(unix)]
        Ok(kind) => kind.is_fifo() || kind.is_char_device(),
        _ => false,
    }
}

impl Write for LockedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.file.metadata()?.is_file() { self.file.sync_data() } else { Ok(()) }
    }
}
