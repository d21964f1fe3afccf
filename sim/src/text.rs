//! A fixed-capacity string for names and short messages, which can be copied without allocating.

use std::fmt::{self, Write};
use std::ops::Deref;

use arrayvec::ArrayString;
use serde::{Deserialize, Serialize};

/// The maximum length of a player's or a map's name, in bytes of UTF-8.
pub const MAX_NAME_BYTES: usize = 32;

/// A string of at most `BYTES` bytes, stored inline. It dereferences to `str`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShortText<const BYTES: usize>(ArrayString<BYTES>);

impl<const BYTES: usize> ShortText<BYTES> {
    /// Trims `text` and keeps as much of it as fits. Control characters, line separators and bidirectional
    /// overrides are removed, because they could send commands to a terminal, or break or reorder a line.
    pub fn new(text: &str) -> Self {
        let mut kept = ArrayString::new();
        for c in text.trim().chars() {
            if is_allowed(c) && kept.try_push(c).is_err() {
                break;
            }
        }
        Self(kept)
    }

    /// Like [`Self::new`], but returns `None` instead of cutting text that does not fit. It does not allocate, even
    /// if `text` comes from `format_args!`.
    pub fn try_new(text: impl fmt::Display) -> Option<Self> {
        let mut writer = FilteringWriter(ArrayString::new());
        write!(writer, "{text}").ok()?;
        let mut kept = writer.0;
        kept.truncate(kept.trim_end().len());
        Some(Self(kept))
    }

    /// Returns the text as a string slice.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Joiners and directional marks are allowed, because several scripts cannot be written without them.
fn is_allowed(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Collects the allowed characters that follow any leading white space, and fails when it is full.
struct FilteringWriter<const BYTES: usize>(ArrayString<BYTES>);

impl<const BYTES: usize> Write for FilteringWriter<BYTES> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars().filter(|&c| is_allowed(c)) {
            if self.0.is_empty() && c.is_whitespace() {
                continue;
            }
            // White space that does not fit is an error only if more text follows it.
            if self.0.try_push(c).is_err() {
                if !c.is_whitespace() {
                    return Err(fmt::Error);
                }
                while self.0.try_push(' ').is_ok() {}
            }
        }
        Ok(())
    }
}

impl<const BYTES: usize> Deref for ShortText<BYTES> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const BYTES: usize> fmt::Display for ShortText<BYTES> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), out)
    }
}

impl<const BYTES: usize> fmt::Debug for ShortText<BYTES> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}
