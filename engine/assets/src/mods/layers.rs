//! Merges the named tables of mod files key by key, and resolves `base` inheritance.
//!
//! Every value remains the [`Document`] that it was parsed as, so an error in the result points to the file that
//! set the value.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use tickshot_sim::invalid::Invalid;

use crate::{Document, LoadError, names};

/// The maximum number of entries of one kind, since an id is one byte.
const MAX_ENTRIES: usize = 255;
const MAX_NAME_BYTES: usize = 64;
/// The key that names the entry to inherit from.
pub(super) const BASE: &str = "base";

/// One kind of thing that mods define, and the keys that it takes.
#[derive(Debug)]
pub(super) struct Kind {
    /// Its table in a mod file.
    pub table: &'static str,
    pub keys: &'static [&'static str],
    pub alternate_units: &'static [AlternateUnit],
    /// Pairs of keys in which the second depends on the first. A table that sets the first clears any earlier value
    /// of the second.
    pub paired: &'static [(&'static str, &'static str)],
    /// The keys that are not inherited through `base`.
    pub not_inherited: &'static [&'static str],
    /// Pairs of a built-in entry and a key. A table that sets that key or `base` replaces the entry whole.
    pub replaceable: &'static [(&'static str, &'static str)],
}

/// A key, `written`, that sets the number under `key` in a different unit.
#[derive(Debug)]
pub(super) struct AlternateUnit {
    pub written: &'static str,
    pub key: &'static str,
    pub convert: fn(f64) -> f64,
}

/// The value of one key of an entry, and the unit that it was written in.
#[derive(Clone, Debug)]
struct Setting {
    key: &'static str,
    unit: Option<&'static AlternateUnit>,
    /// The value is shared with every entry that inherits it.
    value: Rc<Document>,
}

/// One cartridge, weapon or material, with the keys from all the layers that have been merged so far.
#[derive(Clone, Debug)]
pub(super) struct MergedEntry {
    pub name: String,
    /// Whether the built-in set defined it. Mods may have changed it since.
    pub is_built_in: bool,
    kind: &'static Kind,
    /// The last table that defined or changed this entry.
    table: Document,
    base: Option<Document>,
    settings: Vec<Setting>,
}

/// All the entries of one kind, in the order in which they were first named.
#[derive(Debug)]
pub(super) struct Layers {
    kind: &'static Kind,
    entries: Vec<MergedEntry>,
}

impl AsRef<str> for MergedEntry {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Layers {
    pub fn new(kind: &'static Kind) -> Self {
        Self { kind, entries: Vec::new() }
    }

    /// Merges each table in `section` into the entry of the same name, or adds a new entry.
    pub fn add(&mut self, section: &Document) -> Result<(), LoadError> {
        self.add_within("", section)
    }

    fn add_within(&mut self, prefix: &str, section: &Document) -> Result<(), LoadError> {
        let example = format!("[{}.NAME]", self.kind.table);
        let misplaced =
            |value: &Document| value.key_error(format_args!("must be under a heading such as {example}"));
        for (name, table) in section.entries().map_err(|_| misplaced(section))? {
            let name = format!("{prefix}{name}");
            let entries = table.entries().map_err(|_| misplaced(table))?;
            // TOML splits the unquoted heading `[ammo.5.56x45]` at the dot in the name.
            let is_split = !entries.is_empty() && entries.iter().all(|(_, inner)| inner.entries().is_ok());
            if is_split && names::position(&name, &self.entries).is_none() {
                self.add_within(&format!("{name}."), table)?;
            } else {
                self.add_table(name, table)?;
            }
        }
        Ok(())
    }

    fn add_table(&mut self, name: String, table: &Document) -> Result<(), LoadError> {
        let has_letter_or_digit = name.contains(char::is_alphanumeric);
        if !has_letter_or_digit || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            let cause = format!("needs a name of up to {MAX_NAME_BYTES} bytes, with a letter or digit in it");
            return Err(table.key_error(cause));
        }
        let layer = MergedEntry::read(self.kind, name, table)?;
        match names::position(&layer.name, &self.entries) {
            Some(index) if self.entries[index].is_replaced_by(&layer) => self.entries[index] = layer,
            Some(index) => self.entries[index].merge_layer(layer),
            None if self.entries.len() < MAX_ENTRIES => {
                // Two tables in one file are clearly meant as separate entries.
                let in_other_files = self.entries.iter().filter(|entry| entry.table.file() != table.file());
                check_new_name(&layer.name, table, layer.base.as_ref(), in_other_files)?;
                self.entries.push(layer);
            }
            None => return Err(table.key_error(format_args!("is one more than the limit of {MAX_ENTRIES}"))),
        }
        Ok(())
    }

    /// Returns every entry with its inherited keys. A base has the values that it has after the last layer.
    pub fn resolve(&self) -> Result<Vec<MergedEntry>, LoadError> {
        (0..self.entries.len()).map(|index| self.resolve_one(index)).collect()
    }

    fn resolve_one(&self, index: usize) -> Result<MergedEntry, LoadError> {
        let mut resolved = MergedEntry { settings: Vec::new(), ..self.entries[index].clone() };
        for ancestor in inheritance_chain(&self.entries, index, |entry| entry.base.as_ref())? {
            resolved.settings.retain(|setting| !self.kind.not_inherited.contains(&setting.key));
            resolved.set(&self.entries[ancestor].settings);
        }
        Ok(resolved)
    }
}

/// Refuses a new `name` that differs from one of `others` only in punctuation, since `table` could be meant as a
/// change to that entry. A `base` that names such an entry shows that a second one is wanted.
pub(super) fn check_new_name(
    name: &str,
    table: &Document,
    base: Option<&Document>,
    others: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<(), LoadError> {
    let Some(other) = others.into_iter().find(|other| names::look_alike(name, other.as_ref())) else {
        return Ok(());
    };
    if let Some(base) = base
        && names::look_alike(name, &base.deserialize::<String>()?)
    {
        return Ok(());
    }
    let name = names::printable(name);
    let other = names::printable(other.as_ref());
    Err(table.error(format_args!(
        "`{name}` differs from `{other}` only in punctuation; to change `{other}`, spell it that way, and to add \
         something new, choose another name or give `base = \"{other}\"`"
    )))
}

/// Returns the indices in `all` of the entry at `index` and of its bases, starting with the most distant base.
pub(super) fn inheritance_chain<T: AsRef<str>>(
    all: &[T],
    index: usize,
    base_of: fn(&T) -> Option<&Document>,
) -> Result<Vec<usize>, LoadError> {
    let mut chain = vec![index];
    while let Some(base) = base_of(&all[chain[0]]) {
        let parent = base.choose(all)?;
        if chain.contains(&parent) {
            return Err(
                base.key_error("leads back to itself; to change something in place, leave `base` out")
            );
        }
        chain.insert(0, parent);
    }
    Ok(chain)
}

impl MergedEntry {
    fn read(kind: &'static Kind, name: String, table: &Document) -> Result<Self, LoadError> {
        let other_keys = kind.alternate_units.iter().map(|unit| unit.written);
        let keys: Vec<_> = [BASE].iter().chain(kind.keys).copied().chain(other_keys).collect();
        let is_built_in = super::is_built_in(table);
        let mut entry =
            Self { name, is_built_in, kind, table: table.clone(), base: None, settings: Vec::new() };
        for (written, value) in table.known_entries(&keys)? {
            let unit = kind.alternate_units.iter().find(|unit| unit.written == written);
            let key = unit.map_or(written, |unit| unit.key);
            if let Some(earlier) = entry.setting(key) {
                let earlier = earlier.unit.map_or(key, |unit| unit.written);
                return Err(
                    value.key_error(format_args!("gives the same value as `{earlier}`; keep one of them"))
                );
            }
            match key {
                BASE => entry.base = Some(value.clone()),
                _ => entry.settings.push(Setting { key, unit, value: Rc::new(value.clone()) }),
            }
        }
        Ok(entry)
    }

    fn is_replaced_by(&self, layer: &Self) -> bool {
        let defines = |key| layer.base.is_some() || layer.setting(key).is_some();
        self.is_built_in && self.kind.replaceable.iter().any(|&(name, key)| name == self.name && defines(key))
    }

    fn merge_layer(&mut self, layer: Self) {
        if layer.base.is_some() {
            self.base = layer.base;
            self.settings.retain(|setting| self.kind.not_inherited.contains(&setting.key));
        }
        self.set(&layer.settings);
        self.table = layer.table;
    }

    fn set(&mut self, settings: &[Setting]) {
        let replaces = |new: &Setting, old: &Setting| {
            new.key == old.key || self.kind.paired.contains(&(new.key, old.key))
        };
        self.settings.retain(|old| !settings.iter().any(|new| replaces(new, old)));
        self.settings.extend_from_slice(settings);
    }

    fn setting(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }

    /// Returns the value of `key` without converting its unit, if any layer sets it.
    pub fn get(&self, key: &str) -> Option<&Document> {
        self.setting(key).map(|setting| &*setting.value)
    }

    /// The value of `key`, or `default` if no layer gives it.
    pub fn get_or<T: DeserializeOwned>(&self, key: &str, default: T) -> Result<T, LoadError> {
        self.get(key).map_or(Ok(default), Document::deserialize)
    }

    /// Returns the number under `key`, converted to that key's unit.
    pub fn number(&self, key: &str) -> Result<Option<f32>, LoadError> {
        let Some(Setting { unit, value, .. }) = self.setting(key) else { return Ok(None) };
        Ok(Some(match unit {
            Some(unit) => (unit.convert)(value.deserialize()?) as f32,
            None => value.deserialize()?,
        }))
    }

    /// Returns the error for a missing `key`. An entry that lacks keys is often a misspelling of another in `all`,
    /// so the message suggests the nearest name.
    pub fn missing_key_error(&self, key: &str, all: &[Self]) -> LoadError {
        let units = self.kind.alternate_units.iter().filter(|unit| unit.key == key);
        let keys: String = units.map(|unit| format!(" or `{}`", unit.written)).collect();
        let others: Vec<_> = all.iter().filter(|other| other.name != self.name).collect();
        let pair =
            self.kind.paired.iter().find(|(first, second)| *second == key && self.setting(first).is_some());
        let advice = match (pair, names::nearest(&self.name, &others)) {
            (Some((first, _)), _) => format!(", which goes with `{first}`"),
            (None, Some(suggested)) => {
                format!(", or a `base` to start from; or did you mean to change `{suggested}`?")
            }
            (None, None) => ", or a `base` to start from".to_owned(),
        };
        self.table.key_error(format_args!("needs `{key}`{keys}{advice}"))
    }

    /// Returns an error about the whole entry.
    pub fn error(&self, cause: impl std::fmt::Display) -> LoadError {
        self.table.key_error(cause)
    }

    /// Converts a validation error into an error at the file and line that set the value.
    pub fn locate(&self, invalid: &Invalid) -> LoadError {
        let key = invalid.key.split(['.', '[']).next().unwrap_or_default();
        match self.setting(key) {
            Some(Setting { unit: None, value, .. }) => value.key_error(&invalid.cause),
            Some(Setting { value, .. }) => {
                value.key_error(format_args!("sets `{key}`, which {}", invalid.cause))
            }
            None => self.table.locate(invalid),
        }
    }
}
