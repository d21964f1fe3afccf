//! Retention: keeps a folder of recordings under a size cap, and within the free space of its disk.
//!
//! Room is made before each write, by deleting the oldest recordings and no more of them than the write needs. A file
//! is counted or deleted only if it has a name that this module gives and starts like a recording. One that a server
//! is still writing is never deleted.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tickshot::recording::{ReadError, Reader};
use tickshot_assets::write_lock;

const PREFIX: &str = "tickshot-";
/// The time in a name, with a `0` for each digit. Names sort by it.
const STAMP: &str = "00000000T000000.000Z-";
/// The length of the signature that every recording starts with.
const SIGNATURE_BYTES: u64 = 12;
/// The maximum that is written between scans of the folder, which other servers may be filling too.
const SCAN_INTERVAL_BYTES: u64 = 1 << 20;
/// A file rolls over at this fraction of the folder's space, so that deleting one loses little.
const FILES_PER_FOLDER: u64 = 20;
/// In a large folder, a file rolls over at this size instead.
const ROLLOVER_BYTES: u64 = 50_000_000;
/// How long a file system that frees space in the background is given to do so.
const RECLAIM_TIME: Duration = Duration::from_secs(1);
/// On a file system with no locks, a file that has changed within this time is taken to be in use.
const IN_USE_TIME: Duration = Duration::from_secs(60);

/// A folder in which each round gets a file, and old recordings are deleted to make room.
#[derive(Clone)]
pub(super) struct RecordingFolder {
    folder: PathBuf,
    cap_bytes: u64,
    /// Tests replace these two, to stand in for a small disk and for a file that cannot be deleted.
    free_bytes: fn(&Path) -> Option<u64>,
    remove_file: fn(&Path) -> io::Result<()>,
}

/// A recording in the folder.
struct StoredRecording {
    path: PathBuf,
    bytes: u64,
    is_in_use: bool,
}

impl RecordingFolder {
    /// Makes the folder if need be, and checks that it can be written.
    pub fn new(folder: &Path, cap_bytes: u64) -> Result<Self> {
        let context = || format!("cannot record in {}", folder.display());
        fs::create_dir_all(folder).with_context(context)?;
        // A full disk is no reason to refuse, because old recordings can make room.
        if let Err(error) = tempfile::tempfile_in(folder)
            && !is_disk_full(&error)
        {
            return Err(error).with_context(context);
        }
        Ok(Self { folder: folder.into(), cap_bytes, free_bytes, remove_file: |path| fs::remove_file(path) })
    }

    /// Creates a file for `round` at the time `now`.
    pub fn create_file(&self, map: &str, round: u32, now: SystemTime) -> io::Result<RoundFile> {
        let stamp = humantime::format_rfc3339_millis(now.max(SystemTime::UNIX_EPOCH)).to_string();
        let stamp = stamp.replace(['-', ':'], "");
        let map: String =
            map.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).take(32).collect();
        let process = std::process::id();
        let path = self.folder.join(format!("{PREFIX}{stamp}-{process}-{map}-round{round}.rec"));
        // Someone may have cleared out old rounds by deleting the folder.
        let create = || {
            fs::create_dir_all(&self.folder)?;
            // The lock tells other servers that it is in use. They ignore it until then, because it is empty.
            write_lock::open(File::options().write(true).create_new(true), &path)
        };
        let file = self
            .retry_while_disk_is_full(0, create)
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
        Ok(RoundFile { folder: self.clone(), path, file, bytes: 0, room_bytes: 0 })
    }

    /// The size at which a new file should roll over, given that it starts with `preamble_bytes` of map and content.
    pub fn rollover_bytes(&self, preamble_bytes: u64) -> io::Result<u64> {
        let used: u64 = self.recordings()?.iter().map(|file| file.bytes).sum();
        let free = (self.free_bytes)(&self.folder).unwrap_or(u64::MAX);
        let space = self.cap_bytes.min(used.saturating_add(free));
        // Small files waste space on copies of the map, and large ones lose much when they are deleted. Files of
        // this size keep the most play.
        let best_for_map = space.saturating_mul(preamble_bytes).isqrt();
        Ok((space / FILES_PER_FOLDER).min(ROLLOVER_BYTES).max(best_for_map))
    }

    /// The folder's recordings, oldest first.
    fn recordings(&self) -> io::Result<Vec<StoredRecording>> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(as_recording).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Returns whether the file is gone. One that cannot be deleted, such as another user's, is skipped.
    fn delete(&self, file: &StoredRecording) -> bool {
        match (self.remove_file)(&file.path) {
            Ok(()) => {
                tracing::info!(file = %file.path.display(), "deleted the oldest recording to make room");
                true
            }
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }

    /// Deletes as few files as leave room under the cap for `bytes` more, and returns the room that there then is.
    fn make_room_under_cap(&self, bytes: u64) -> io::Result<u64> {
        let files = self.recordings()?;
        let mut used: u64 = files.iter().map(|file| file.bytes).sum();
        let in_use: u64 = files.iter().filter(|file| file.is_in_use).map(|file| file.bytes).sum();
        // Nothing is deleted for a write that would not fit even then.
        if in_use + bytes <= self.cap_bytes {
            for file in files.iter().filter(|file| !file.is_in_use) {
                if used + bytes > self.cap_bytes && self.delete(file) {
                    used -= file.bytes;
                }
            }
        }
        if used + bytes > self.cap_bytes {
            return Err(io::Error::new(ErrorKind::QuotaExceeded, "there is no room under --record-cap-mb"));
        }
        Ok(self.cap_bytes - used)
    }

    /// Runs `operation`, which writes `bytes`. Each time that it finds the disk full, the oldest recording is deleted
    /// and it is run again.
    fn retry_while_disk_is_full<T>(
        &self,
        bytes: u64,
        mut operation: impl FnMut() -> io::Result<T>,
    ) -> io::Result<T> {
        let mut result = operation();
        if !result.as_ref().is_err_and(is_disk_full) {
            return result;
        }
        let mut deletable = self.recordings().unwrap_or_default();
        deletable.retain(|file| !file.is_in_use);
        let deletable_bytes: u64 = deletable.iter().map(|file| file.bytes).sum();
        // Nothing is deleted for a write that would not fit even then.
        if (self.free_bytes)(&self.folder).is_some_and(|free| free + deletable_bytes < bytes) {
            return result;
        }
        let mut freed_bytes = 0;
        for file in &deletable {
            if !self.delete(file) {
                continue;
            }
            freed_bytes += file.bytes;
            result = operation();
            if freed_bytes >= bytes && result.as_ref().is_err_and(is_disk_full) {
                // That should have been enough. Without this wait, a slow file system would lose every recording.
                std::thread::sleep(RECLAIM_TIME);
                result = operation();
            }
            if !result.as_ref().is_err_and(is_disk_full) {
                break;
            }
        }
        result
    }
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

/// The free space on the disk that holds `folder`, if the system reports it.
#[cfg(unix)]
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> Option<u64> {
    None
}

/// Returns `None` unless `entry` is one of this module's recordings.
fn as_recording(entry: fs::DirEntry) -> Option<StoredRecording> {
    // On Windows, the entry's own metadata has a stale size for a file that is being written.
    let metadata = entry.path().symlink_metadata().ok()?;
    if !metadata.is_file() || metadata.len() == 0 || !has_own_name(entry.file_name().to_str()?) {
        return None;
    }
    let file = File::open(entry.path()).ok()?;
    let is_in_use = match write_lock::is_held(&entry.path()) {
        Ok(is_held) => is_held,
        Err(_) => !metadata.modified().ok()?.elapsed().is_ok_and(|age| age > IN_USE_TIME),
    };
    if !is_in_use && !starts_like_a_recording(&file) {
        return None;
    }
    Some(StoredRecording { path: entry.path(), bytes: metadata.len(), is_in_use })
}

fn has_own_name(name: &str) -> bool {
    let shape = |letter: char| if letter.is_ascii_digit() { '0' } else { letter };
    let ending = name.strip_suffix(".rec").and_then(|name| name.rsplit_once("-round"));
    name.strip_prefix(PREFIX).is_some_and(|rest| rest.chars().take(STAMP.len()).map(shape).eq(STAMP.chars()))
        && ending.is_some_and(|(_, round)| round.parse::<u32>().is_ok())
}

fn starts_like_a_recording(file: &File) -> bool {
    let mut start = Vec::new();
    if file.take(SIGNATURE_BYTES).read_to_end(&mut start).is_err() {
        return false;
    }
    // A power cut can leave a new recording as nothing but zeros.
    start.iter().all(|&byte| byte == 0) || !matches!(Reader::new(&start[..]), Err(ReadError::Foreign))
}

/// A round's file, or one of them. Each write is made whole or not at all. The file is on the disk once it has been
/// flushed, and is deleted if it is dropped while empty.
pub(super) struct RoundFile {
    folder: RecordingFolder,
    path: PathBuf,
    file: File,
    bytes: u64,
    /// How much may be written before the next scan of the folder.
    room_bytes: u64,
}

impl RoundFile {
    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = &self.file;
        let written = file.write_all(bytes);
        if written.is_err() {
            file.set_len(self.bytes)?;
            file.seek(SeekFrom::Start(self.bytes))?;
        }
        written
    }
}

impl Write for RoundFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len() as u64;
        if self.room_bytes < length {
            self.room_bytes = self.folder.make_room_under_cap(length)?.min(SCAN_INTERVAL_BYTES.max(length));
        }
        self.folder.retry_while_disk_is_full(length, || self.append(bytes))?;
        if self.bytes == 0 {
            tracing::info!(file = %self.path.display(), "recording");
        }
        self.bytes += length;
        self.room_bytes -= length;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.sync_data()
    }
}

impl Drop for RoundFile {
    fn drop(&mut self) {
        if self.bytes == 0 {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_round(recordings: &RecordingFolder, number: u32, bytes: usize) -> RoundFile {
        let began = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
        let mut file = recordings.create_file("../a map", number, began).unwrap();
        let mut contents = b"\x89tickshot\r\n\x1a".to_vec();
        contents.resize(bytes, 7);
        file.write_all(&contents).unwrap();
        file
    }

    /// The last word of each name in the folder.
    fn remaining(folder: &Path) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names.iter().map(|name| name.to_str().unwrap().rsplit('-').next().unwrap().into()).collect()
    }

    #[test]
    fn folder_that_is_deleted_is_made_again_for_the_next_round() {
        let folder = tempfile::tempdir().unwrap();
        let recordings = RecordingFolder::new(folder.path(), 100).unwrap();
        fs::remove_dir(folder.path()).unwrap();
        write_round(&recordings, 1, 20);
        assert_eq!(remaining(folder.path()), ["round1.rec"]);
    }

    #[test]
    fn oldest_rounds_make_room_and_no_other_file_is_counted_or_touched() {
        let folder = tempfile::tempdir().unwrap();
        let others =
            ["final.rec", "tickshot-19600101T000000.000Z-1-a-round1.rec.bak", "tickshot-best-round0.rec"];
        for name in others {
            fs::write(folder.path().join(name), [0; 5_000]).unwrap();
        }
        let not_a_recording = folder.path().join("tickshot-19600101T000000.000Z-1-a-round2.rec");
        fs::write(not_a_recording, "notes on the match").unwrap();
        let recordings = RecordingFolder::new(folder.path(), 1_000).unwrap();
        for number in 8..=12 {
            write_round(&recordings, number, 300);
        }
        let kept = [
            "final.rec",
            "round1.rec.bak",
            "round2.rec",
            "round10.rec",
            "round11.rec",
            "round12.rec",
            "round0.rec",
        ];
        assert_eq!(remaining(folder.path()), kept);
    }

    #[test]
    fn file_that_cannot_be_deleted_is_skipped() {
        let folder = tempfile::tempdir().unwrap();
        let mut recordings = RecordingFolder::new(folder.path(), 1_000).unwrap();
        for number in 1..=3 {
            write_round(&recordings, number, 300);
        }
        recordings.remove_file = |path: &Path| match path.to_str().unwrap().ends_with("round1.rec") {
            true => Err(ErrorKind::PermissionDenied.into()),
            false => fs::remove_file(path),
        };
        assert_eq!(recordings.make_room_under_cap(200).unwrap(), 400);
        assert_eq!(remaining(folder.path()), ["round1.rec", "round3.rec"]);
    }

    #[test]
    fn round_that_is_being_written_is_kept_and_one_that_cannot_fit_ends_and_deletes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let recordings = RecordingFolder::new(folder.path(), 1_000).unwrap();
        let _another_servers = write_round(&recordings, 1, 300);
        for number in 2..=3 {
            write_round(&recordings, number, 300);
        }
        let mut growing = write_round(&recordings, 4, 50);
        growing.write_all(&[0; 300]).unwrap();
        assert_eq!(growing.write_all(&[0; 351]).unwrap_err().kind(), ErrorKind::QuotaExceeded);
        assert_eq!(remaining(folder.path()), ["round1.rec", "round3.rec", "round4.rec"]);
    }

    /// The free space of a disk of 2,000 bytes that holds only `folder`.
    fn free_on_small_disk(folder: &Path) -> Option<u64> {
        let used: u64 =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
        Some(2_000 - used)
    }

    #[test]
    fn full_disk_costs_only_the_oldest_rounds_that_a_write_needs_and_none_if_it_cannot_fit() {
        let folder = tempfile::tempdir().unwrap();
        let recordings = RecordingFolder {
            free_bytes: free_on_small_disk,
            ..RecordingFolder::new(folder.path(), 1 << 30).unwrap()
        };
        let _another_servers = write_round(&recordings, 1, 400);
        for number in 2..=5 {
            write_round(&recordings, number, 400);
        }
        let write = |bytes| {
            let fits = || free_on_small_disk(folder.path()) >= Some(bytes);
            let attempt = || if fits() { Ok(()) } else { Err(ErrorKind::StorageFull.into()) };
            recordings.retry_while_disk_is_full(bytes, attempt).map_err(|error| error.kind())
        };
        assert_eq!(write(1_601), Err(ErrorKind::StorageFull));
        assert_eq!(remaining(folder.path()).len(), 5);
        assert_eq!(write(401), Ok(()));
        assert_eq!(remaining(folder.path()), ["round1.rec", "round4.rec", "round5.rec"]);
    }

    #[test]
    fn disk_that_frees_space_late_costs_one_round_and_another_error_costs_none() {
        let folder = tempfile::tempdir().unwrap();
        let recordings = RecordingFolder::new(folder.path(), 1 << 30).unwrap();
        for number in 1..=3 {
            write_round(&recordings, number, 400);
        }
        assert!(
            recordings.retry_while_disk_is_full::<()>(10, || Err(ErrorKind::FileTooLarge.into())).is_err()
        );
        let mut errors = [ErrorKind::StorageFull; 2].into_iter();
        recordings
            .retry_while_disk_is_full(10, || errors.next().map_or(Ok(()), |kind| Err(kind.into())))
            .unwrap();
        assert_eq!(remaining(folder.path()), ["round2.rec", "round3.rec"]);
    }

    #[test]
    fn files_roll_over_at_a_small_part_of_the_cap_or_of_a_smaller_disk() {
        let folder = tempfile::tempdir().unwrap();
        let rollover_bytes = |cap_bytes, free_bytes, preamble_bytes| {
            let recordings =
                RecordingFolder { free_bytes, ..RecordingFolder::new(folder.path(), cap_bytes).unwrap() };
            recordings.rollover_bytes(preamble_bytes).unwrap()
        };
        assert_eq!(rollover_bytes(1_000_000_000, |_| None, 900_000), 50_000_000);
        assert_eq!(rollover_bytes(10_000_000_000, |_| None, 10_000), 50_000_000);
        assert_eq!(rollover_bytes(1_000_000_000, |_| Some(20_000_000), 10_000), 1_000_000);
        assert_eq!(rollover_bytes(9_000_000, |_| None, 1_000_000), 3_000_000);
    }
}
