//! Writes a file whole or not at all, so that a full disk or a crash never destroys what it held.
//!
//! The new contents go to a temporary file in the same folder, which is then renamed. In other respects the result is
//! that of writing in place: symbolic links are followed, the owner, permissions and hard links are kept, a read-only
//! file is refused, and a pipe, a device or `/dev/stdout` is simply written to.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::private_file;

/// The longest chain of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// How [`write_with`] treats a file.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to replace a file that exists. Otherwise that is an [`ErrorKind::AlreadyExists`] error.
    pub replace: bool,
    /// Whether only its owner may read it. It must then be a regular file.
    pub private: bool,
}

/// Creates or replaces the file at `path`. After an error, the file is as it was.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_with(path, bytes, Options { replace: true, private: false })
}

/// Like [`write()`], with a choice of options.
pub fn write_with(path: &Path, bytes: &[u8], options: Options) -> io::Result<()> {
    if !options.replace {
        let temporary = write_temporary(path, bytes, options.private)?;
        return temporary.persist_noclobber(path).map(drop).map_err(|failure| failure.error);
    }
    // The system follows the links here, and so applies its own rules about whose links may be followed.
    let old = match path.metadata() {
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = &follow_links(path);
    if is_descriptor(path) || old.as_ref().is_some_and(|old| !old.is_file()) {
        if options.private {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        return write_stream(path, bytes);
    }
    match old {
        Some(old) if !options.private => replace(path, bytes, &old),
        _ => {
            let temporary = write_temporary(path, bytes, options.private)?;
            if let Some(old) = &old {
                // Only root can give a file away. Anyone else becomes the owner of the secret that they write.
                let _ = copy_owner(temporary.as_file(), old);
            }
            rename(temporary, path)
        }
    }
}

/// Replaces a regular file that is not private.
fn replace(path: &Path, bytes: &[u8], old: &Metadata) -> io::Result<()> {
    // Renaming would succeed even if the file were read-only.
    File::options().write(true).open(path)?;
    if has_hard_links(old) {
        return overwrite_in_place(path, bytes);
    }
    // The new file is private until it has the old one's mode. On Windows it inherits its folder's access list instead.
    let renamed = write_temporary(path, bytes, cfg!(unix)).and_then(|temporary| {
        copy_owner(temporary.as_file(), old)?;
        temporary.as_file().set_permissions(old.permissions())?;
        rename(temporary, path)
    });
    match renamed.as_ref().map_err(io::Error::kind) {
        // The folder is not writable, the file is another user's, or it is mounted into a container.
        Err(
            ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::ResourceBusy
            | ErrorKind::InvalidInput
            | ErrorKind::Unsupported,
        ) => overwrite_in_place(path, bytes),
        _ => renamed,
    }
}

/// Writes a temporary file beside `path`. It is deleted if it is dropped.
fn write_temporary(path: &Path, bytes: &[u8], private: bool) -> io::Result<NamedTempFile> {
    let create = |name: &Path| if private { private_file::create(name) } else { File::create_new(name) };
    let mut temporary = tempfile::Builder::new().make_in(folder_of(path), create)?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    Ok(temporary)
}

fn rename(temporary: NamedTempFile, path: &Path) -> io::Result<()> {
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}

/// For a file that cannot be replaced by renaming. It is not truncated first, so the old contents keep their space on
/// the disk and can be put back if the new ones do not fit.
fn overwrite_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let old_len = file.metadata()?.len();
    let mut overwritten = Vec::new();
    (&file).take(bytes.len() as u64).read_to_end(&mut overwritten)?;
    file.rewind()?;
    if let Err(error) = file.write_all(bytes).and_then(|()| file.sync_all()) {
        file.set_len(old_len)?;
        file.rewind()?;
        file.write_all(&overwritten)?;
        return Err(error);
    }
    file.set_len(bytes.len() as u64)
}

fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening standard output again would give it a second position, and later output would overwrite this.
    if is_descriptor(path) && path.ends_with("1") {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        return stdout.flush();
    }
    File::options().append(true).open(path)?.write_all(bytes)
}

/// Follows symbolic links to a file, which need not exist, or to an entry of `/dev/fd`.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = folder_of(&path).join(target),
            _ => break,
        }
    }
    path
}

/// Whether `path` names one of this process's open file descriptors.
fn is_descriptor(path: &Path) -> bool {
    match (folder_of(path).canonicalize(), Path::new("/dev/fd").canonicalize()) {
        (Ok(folder), Ok(descriptors)) => folder == descriptors,
        _ => false,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(unix)]
fn has_hard_links(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_hard_links(_: &Metadata) -> bool {
    false
}

#[cfg(unix)]
fn copy_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(old.uid()), Some(old.gid()))
}

#[cfg(not(unix))]
fn copy_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn new_file_has_the_usual_permissions_and_a_replaced_one_keeps_its_own_unless_it_is_private() {
        let folder = tempfile::tempdir().unwrap();
        let [file, usual] = ["file", "usual"].map(|name| folder.path().join(name));
        fs::write(&usual, "").unwrap();
        write(&file, b"first").unwrap();
        assert_eq!(mode(&file), mode(&usual));

        fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
        write(&file, b"2nd").unwrap();
        assert_eq!((mode(&file), fs::read(&file).unwrap()), (0o750, b"2nd".into()));

        write_with(&file, b"secret", Options { replace: true, private: true }).unwrap();
        assert_eq!(mode(&file), 0o600);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn links_still_lead_to_the_file_after_it_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [file, soft, hard] = ["file", "links/soft", "hard"].map(|name| folder.path().join(name));
        fs::create_dir(folder.path().join("links")).unwrap();
        symlink("../file", &soft).unwrap();
        for contents in ["through a dangling link", "through a link"] {
            write(&soft, contents.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&file).unwrap(), contents);
            assert!(soft.is_symlink());
        }
        fs::hard_link(&file, &hard).unwrap();
        write(&hard, b"short").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"short");
    }

    #[test]
    fn without_replace_neither_a_file_nor_a_dangling_link_is_touched() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        symlink("nowhere", &link).unwrap();
        for path in [&file, &link] {
            let error = write_with(path, b"new", Options { replace: false, private: false }).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        }
        assert_eq!(fs::read(&file).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
