//! Reads and writes the ban file, which is TOML that an operator may edit.
//!
//! The file is replaced atomically, and is on the disk before a write returns. A file that cannot be read is never written.

use std::fmt::{self, Display};
use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickshot::assets::LoadError;
use tickshot::control::BanTarget;
use tickshot_assets::Document;

use crate::player_text;

const VERSION: u32 = 1;
/// With the longest reasons and ranges, this many still fit the 1 MiB that a TOML file may have.
pub(super) const MAX_BANS: usize = 2_500;
const MAX_DURATION: Duration = Duration::from_secs(100 * 366 * 86_400);
const HEADING: &str =
    "# Bans, kept by `tickshot admin`. A running server notices edits; comments are not kept.";

/// One ban.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ban {
    /// A client id or a range of addresses.
    #[serde(serialize_with = "as_text", deserialize_with = "from_text")]
    pub who: BanTarget,
    /// The text that banned players are shown.
    #[serde(default, deserialize_with = "deserialize_reason")]
    pub reason: String,
    /// When the ban ends, unless it is permanent.
    #[serde(default)]
    pub until: Option<Expiry>,
}

/// A time in UTC, to the second: `2031-05-06T07:08:09Z`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expiry(
    #[serde(serialize_with = "as_text", deserialize_with = "deserialize_time")] humantime::Timestamp,
);

impl Expiry {
    /// Returns the time that is the duration in `text` after `now`, rounded up to a whole second.
    fn after(text: &str, now: SystemTime) -> Result<Self> {
        let duration = match humantime::parse_duration(text) {
            Ok(duration) if !duration.is_zero() && duration <= MAX_DURATION => duration,
            _ => bail!("{text:?} is not a time such as 30m, 12h or 7d, up to 100 years"),
        };
        let end_s = (now.duration_since(SystemTime::UNIX_EPOCH)? + duration).as_secs_f64().ceil();
        Ok(Self((SystemTime::UNIX_EPOCH + Duration::from_secs(end_s as u64)).into()))
    }
}

impl Display for Expiry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

fn as_text<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}

fn from_text<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(input: D) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "it must be text in quotes")]
    enum TextOrNumber {
        Text(String),
        /// A client id, without its quotes.
        Number(u64),
    }
    let text = match TextOrNumber::deserialize(input)? {
        TextOrNumber::Text(text) => text,
        TextOrNumber::Number(number) => number.to_string(),
    };
    text.trim().parse().map_err(serde::de::Error::custom)
}

fn deserialize_time<'de, D: Deserializer<'de>>(input: D) -> Result<humantime::Timestamp, D::Error> {
    from_text(input).map_err(|_| serde::de::Error::custom("give a time in UTC, such as 2031-05-06T07:08:09Z"))
}

fn deserialize_reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    player_text::validate(&String::deserialize(input)?).map(Into::into).map_err(serde::de::Error::custom)
}

impl Ban {
    /// Returns a ban that lasts for `duration` from `now`, or a permanent one.
    pub(crate) fn new(
        who: BanTarget,
        reason: String,
        duration: Option<&str>,
        now: SystemTime,
    ) -> Result<Self> {
        let until = duration.map(|text| Expiry::after(text, now)).transpose()?;
        Ok(Self { who, reason, until })
    }

    pub(super) fn is_in_force(&self, now: SystemTime) -> bool {
        self.until.is_none_or(|until| now < *until.0)
    }

    pub(super) fn lasts_as_long_as(&self, other: &Self) -> bool {
        self.until.is_none_or(|own| other.until.is_some_and(|others| *own.0 >= *others.0))
    }
}

/// Returns the bans in `file`. If its folder exists but the file does not, there are none.
pub(super) fn read(file: &Path) -> Result<Vec<Ban>> {
    #[derive(Deserialize)]
    struct Contents {
        #[serde(rename = "version")]
        _version: Version,
        #[serde(default)]
        ban: Vec<Ban>,
    }
    if file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        // A mistyped path, or a volume that is not mounted, must not lift every ban.
        ensure!(folder_of(file).is_dir(), "cannot keep bans in {}: there is no such folder", file.display());
        return Ok(Vec::new());
    }
    let contents = Document::read(file).and_then(|document| match document.deserialize()? {
        Contents { ban, .. } if ban.len() <= MAX_BANS => Ok(ban),
        _ => Err(LoadError::new(file, format_args!("has over the {MAX_BANS} bans allowed"))),
    });
    contents.map_err(|error| anyhow::anyhow!("fix this ban file, or move it away: {error}"))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[derive(Deserialize)]
#[serde(try_from = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == VERSION { Ok(Self) } else { Err(format!("this release reads only version {VERSION}")) }
    }
}

/// Reads `file`, lets `edit` change its bans, and writes them back. Servers that share the file take a lock, and
/// each waits up to `lock_timeout` for it.
pub(super) fn update(
    file: &Path,
    lock_timeout: Duration,
    edit: impl FnOnce(&mut Vec<Ban>),
) -> Result<Vec<Ban>> {
    // Symbolic links are resolved, because replacing the file would otherwise replace the link.
    let file = &file.canonicalize().unwrap_or_else(|_| file.into());
    let folder = folder_of(file);
    // The lock is on the folder, because the file is replaced. Windows cannot lock a folder, so there an empty file
    // stands for it.
    let handle =
        if cfg!(windows) { File::create(folder.join(".tickshot-bans.lock")) } else { File::open(folder) };
    let handle = handle.ok();
    let started = Instant::now();
    while let Some(Err(TryLockError::WouldBlock)) = handle.as_ref().map(File::try_lock) {
        if started.elapsed() >= lock_timeout {
            bail!("cannot write {}: another program has locked its folder", file.display());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let mut bans = read(file)?;
    edit(&mut bans);
    ensure!(bans.len() <= MAX_BANS, "there are {MAX_BANS} bans already, which is the most");
    let write = || {
        // The file gets default permissions, unlike a temporary file, because other users' servers may share it.
        let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        temporary.write_all(to_toml(&bans).as_bytes())?;
        if let Ok(old) = file.metadata() {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file().sync_all()?;
        temporary.persist(file)?;
        handle.as_ref().map_or(Ok(()), File::sync_all)
    };
    write().map_err(|error| anyhow::anyhow!("cannot write {}: {}", file.display(), error.kind()))?;
    Ok(bans)
}

fn to_toml(bans: &[Ban]) -> String {
    let mut text = format!("{HEADING}\nversion = {VERSION}\n");
    for Ban { who, reason, until } in bans {
        text += &format!("\n[[ban]]\nwho = \"{who}\"\n");
        if !reason.is_empty() {
            text += &format!("reason = \"{}\"\n", reason.replace('\\', r"\\").replace('"', "\\\""));
        }
        if let Some(until) = until {
            text += &format!("until = \"{until}\"\n");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"# Bans, kept by `tickshot admin`. A running server notices edits; comments are not kept.
version = 1

[[ban]]
who = "18446744073709551615"
reason = "said \"C:\\new\" 壁"
until = "2001-09-09T03:46:40Z"

[[ban]]
who = "2001:db8::/32"
"#;

    fn ban(who: &str) -> Ban {
        Ban { who: who.parse().unwrap(), reason: String::new(), until: None }
    }

    fn add(file: &Path, bans: impl IntoIterator<Item = Ban>) -> Result<Vec<Ban>> {
        update(file, Duration::from_secs(3), |all| all.extend(bans))
    }

    #[test]
    fn first_version_is_written_and_read_as_this_sample_and_a_ban_ends_on_its_second() {
        let at = |unix_s| SystemTime::UNIX_EPOCH + Duration::from_secs(unix_s);
        let who = BanTarget::client(u64::MAX);
        let first = Ban::new(who, r#"said "C:\new" 壁"#.into(), Some("2h"), at(1_000_000_000)).unwrap();
        assert_eq!([1_000_007_199, 1_000_007_200].map(|unix_s| first.is_in_force(at(unix_s))), [true, false]);
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("bans.toml");
        let written = add(&file, [first, ban("2001:db8::1/32")]).unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), VERSION_1);
        assert_eq!(read(&file).unwrap(), written);
    }

    #[test]
    fn damaged_or_newer_file_is_named_with_its_error_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("bans.toml");
        for (text, expected) in [
            ("", "needs the key `version`"),
            (&VERSION_1[..VERSION_1.len() - 6], "bans.toml:10:"),
            (&VERSION_1.replace("version = 1", "version = 2"), "reads only version 1"),
            (&VERSION_1.replace("/32", "/320"), "bans.toml:10:"),
            (&VERSION_1.replace("-09-09", "-19-09"), "bans.toml:7:"),
        ] {
            std::fs::write(&file, text).unwrap();
            let error = add(&file, [ban("1")]).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
            assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
        }
    }

    #[test]
    fn first_file_is_created_with_default_permissions_and_needs_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let [file, other, in_missing_folder] =
            ["bans.toml", "other", "gone/bans.toml"].map(|name| folder.path().join(name));
        add(&file, [ban("1")]).unwrap();
        std::fs::write(&other, "").unwrap();
        assert_eq!(file.metadata().unwrap().permissions(), other.metadata().unwrap().permissions());
        assert!(read(&in_missing_folder).unwrap_err().to_string().contains("no such folder"));
    }

    #[test]
    fn writers_that_share_the_file_lose_none_of_each_others_bans() {
        let folder = tempfile::tempdir().unwrap();
        let file = &folder.path().join("bans.toml");
        std::thread::scope(|scope| {
            for id in 0..6 {
                scope.spawn(move || while add(file, [ban(&id.to_string())]).is_err() {});
            }
        });
        assert_eq!(read(file).unwrap().len(), 6);
    }

    #[test]
    fn largest_file_can_be_read_back_and_takes_no_more() {
        let who = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe/127".parse().unwrap();
        let longest = Ban::new(who, "\"".repeat(120), Some("100y"), SystemTime::now()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("bans.toml");
        add(&file, vec![longest; MAX_BANS]).unwrap();
        assert!(add(&file, [ban("1")]).unwrap_err().to_string().contains("the most"));
    }
}
