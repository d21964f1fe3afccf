//! The playlist: every map that a config names, loaded and checked.

use std::sync::Arc;

use anyhow::{Result, bail};
use tickshot::assets::map::MapSettings;
use tickshot::assets::{Config, LoadError, Loaded};
use tickshot::settings::{Mode, ServerSettings, Settings};

/// One map of a [`Playlist`].
pub struct PlaylistEntry {
    source: MapSettings,
    loaded: Arc<Loaded>,
    rounds: u32,
}

impl PlaylistEntry {
    /// The map, and the content that goes with it.
    pub fn loaded(&self) -> &Arc<Loaded> {
        &self.loaded
    }

    /// The number of rounds that the rotation plays on the map. With 0, it is played only when an admin asks for it.
    pub fn rounds(&self) -> u32 {
        self.rounds
    }
}

/// Every map that a config names. Load one to check a config as a server would, without starting it.
///
/// The maps stay in memory, so editing or removing their files changes nothing until a reload succeeds.
pub struct Playlist {
    settings: Settings,
    entries: Vec<PlaylistEntry>,
    first_index: usize,
    warnings: Vec<String>,
}

impl Playlist {
    /// Loads the maps of the config's rotation, or its one map if it has no rotation.
    pub fn load(config: &Config) -> Result<Self, LoadError> {
        let mut listed: Vec<_> = config.rotation.iter().map(|entry| (&entry.map, entry.rounds)).collect();
        if listed.is_empty() {
            listed.push((&config.map, 1));
        }
        let mut entries = Vec::<PlaylistEntry>::new();
        let mut warnings = Vec::new();
        let mut map_config = config.clone();
        for (source, rounds) in listed {
            map_config.map.clone_from(source);
            let loaded = match entries.iter().find(|entry| entry.source == *source) {
                Some(same_map) => same_map.loaded.clone(),
                None => Arc::new(map_config.prepare()?),
            };
            let file = source.file.as_deref().unwrap_or(MapSettings::BUILTIN.as_ref());
            config.settings.rules.check_map(&loaded.map).map_err(|invalid| LoadError::new(file, invalid))?;
            let new_warnings: Vec<_> =
                loaded.warnings.iter().filter(|&line| !warnings.contains(line)).cloned().collect();
            warnings.extend(new_warnings);
            entries.push(PlaylistEntry { source: source.clone(), loaded, rounds });
        }
        if entries.iter().filter(|entry| entry.rounds > 0).count() > 1 && !rounds_can_end(&config.settings) {
            warnings
                .push("maps rotate when a round ends, and none will: set `round_s` or `score_limit`".into());
        }
        if config.settings.server.fixed_seed().is_some() && is_public(&config.settings.server) {
            warnings.push(
                "the seed is fixed on a public server, so whoever guesses it can predict spawns and every \
                 player's spread: remove `server.seed` and --seed to draw a fresh one for each match"
                    .into(),
            );
        }
        let first_index = entries.iter().position(|entry| entry.rounds > 0).unwrap_or(0);
        Ok(Self { settings: config.settings.clone(), entries, first_index, warnings })
    }

    /// The maps, in the config's order. There is at least one.
    pub fn entries(&self) -> &[PlaylistEntry] {
        &self.entries
    }

    /// The map that is played first.
    pub fn first(&self) -> &PlaylistEntry {
        &self.entries[self.first_index]
    }

    /// What is questionable in the config, its maps and its mods. A server logs these when it starts.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn first_index(&self) -> usize {
        self.first_index
    }

    /// Returns the index that the rotation plays after `index`, or `None` if there is no other map to play.
    pub(crate) fn next_index(&self, index: usize) -> Option<usize> {
        (index + 1..self.entries.len()).chain(0..index).find(|&next| self.entries[next].rounds > 0)
    }

    /// Returns the index in this playlist of the map that `old` has at `old_index`. The same index is preferred. If
    /// the map is no longer listed, it returns the index of the first map.
    pub(crate) fn index_of_same_map(&self, old: &Self, old_index: usize) -> usize {
        let is_same = |entry: &PlaylistEntry| entry.source.file == old.entries[old_index].source.file;
        if self.entries.get(old_index).is_some_and(is_same) {
            return old_index;
        }
        self.entries.iter().position(is_same).unwrap_or(self.first_index)
    }

    /// Returns the index of the map that has this name, or whose file's path ends with it. If that is true of
    /// different maps, `position` must choose among them. It counts from 1.
    pub(crate) fn find(&self, name: &str, position: Option<usize>) -> Result<usize> {
        let has_name = |entry: &PlaylistEntry| {
            entry.loaded.map.name.eq_ignore_ascii_case(name)
                || !name.is_empty() && entry.source.file.as_ref().is_some_and(|file| file.ends_with(name))
        };
        let matches: Vec<_> =
            (0..self.entries.len()).filter(|&index| has_name(&self.entries[index])).collect();
        let Some(&first) = matches.first() else {
            let known: Vec<_> = self.entries.iter().map(|entry| &*entry.loaded.map.name).collect();
            bail!(
                "the server has no map {name:?}, only {}; to add one, list it under [rotation] and reload",
                known.join(", ")
            );
        };
        match position {
            Some(position) if matches.iter().any(|index| index + 1 == position) => Ok(position - 1),
            Some(position) => {
                bail!(
                    "entry {position} of the rotation is not {name:?}: pass {}",
                    self.describe_choices(&matches)
                )
            }
            None if matches.iter().all(|&index| self.entries[index].source == self.entries[first].source) => {
                Ok(first)
            }
            None => {
                bail!(
                    "{name:?} is ambiguous: pass {} (the field `entry` in JSON)",
                    self.describe_choices(&matches)
                )
            }
        }
    }

    fn describe_choices(&self, indices: &[usize]) -> String {
        let describe = |&index: &usize| {
            let file = self.entries[index].source.file.as_deref().unwrap_or(MapSettings::BUILTIN.as_ref());
            format!("--entry {} for {}", index + 1, file.display())
        };
        indices.iter().map(describe).collect::<Vec<_>>().join(", or ")
    }
}

/// Whether other machines can reach the server, directly or through an address that forwards to it.
fn is_public(server: &ServerSettings) -> bool {
    let mut addresses = server.public_addresses.iter().chain([&server.bind]);
    !server.public_hosts.is_empty() || addresses.any(|address| !address.ip().to_canonical().is_loopback())
}

/// Whether a round can end under these settings. A game's own rules are assumed to end their rounds.
pub fn rounds_can_end(Settings { rules, .. }: &Settings) -> bool {
    rules.round_s > 0.0
        || rules.score_limit > 0
        || matches!(rules.mode, Mode::Elimination | Mode::Defuse)
        || rules.own.is_some()
}
