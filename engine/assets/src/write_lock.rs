//! Marks a file as being written for as long as it is open, while other programs can still read it.
//!
//! Unix has advisory locks for this. A lock on Windows would make every other read fail, so there the file is opened
//! with a sharing mode that refuses other writers.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Opens `path` with `options`, which must allow writing, and locks it if it is a regular file. The error is
/// [`ErrorKind::ResourceBusy`] if another writer has it. A file system that has no locks is no error.
pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    system::open(options, path)?
        .ok_or_else(|| io::Error::new(ErrorKind::ResourceBusy, "it is still being recorded"))
}

/// Whether a writer has the file at `path` locked. It is an error if the file system cannot tell.
pub fn is_held(path: &Path) -> io::Result<bool> {
    system::is_held(path)
}

#[cfg(not(windows))]
mod system {
    use std::fs::TryLockError;

    use super::*;

    pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
        let file = options.open(path)?;
        let is_held = file.metadata()?.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        Ok(if is_held { None } else { Some(file) })
    }

    pub fn is_held(path: &Path) -> io::Result<bool> {
        match File::open(path)?.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

    use super::*;

    pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
        match options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
            result => result.map(Some),
        }
    }

    pub fn is_held(path: &Path) -> io::Result<bool> {
        Ok(open(File::options().read(true), path)?.is_none())
    }
}
