//! The `[rotation]` table, and finding a server's map among those that a config names.

use std::path::Path;

use tickshot_assets::map::{LoadedMap, MapSettings, load_map};
use tickshot_assets::{Document, LoadError, names};
use tickshot_sim::invalid::Invalid;

use super::Config;
use crate::protocol::message::{Name, WantedMap};

const MAX_MAPS: usize = 256;
const MAX_ROUNDS: u32 = 1_000;

/// One map of a rotation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RotationMap {
    /// The map, and how to read it.
    pub map: MapSettings,
    /// The number of rounds before the next map, up to 1,000. A map with 0 is played only on request.
    pub rounds: u32,
}

pub(super) fn read(table: &Document) -> Result<Vec<RotationMap>, LoadError> {
    table.known_entries(&["rounds", "maps"])?;
    let default_rounds = read_rounds(table, 1)?;
    let maps = table.get("maps").map_or(&[][..], Document::items);
    maps.iter().map(|item| read_map(item, default_rounds)).collect()
}

/// Reads one item of `maps`, which is either a file name or a table.
fn read_map(item: &Document, default_rounds: u32) -> Result<RotationMap, LoadError> {
    let Ok(entries) = item.entries() else {
        let mut map = MapSettings::default();
        map.file = Some(item.deserialize()?);
        return Ok(RotationMap { map, rounds: default_rounds });
    };
    let mut map = item.clone();
    if entries.iter().any(|(key, _)| names::key_position(key, &["rounds"]).is_some()) {
        map.take("rounds");
    }
    Ok(RotationMap { map: map.deserialize()?, rounds: read_rounds(item, default_rounds)? })
}

fn read_rounds(table: &Document, default: u32) -> Result<u32, LoadError> {
    let Some(value) = table.get("rounds") else { return Ok(default) };
    let rounds = value.deserialize()?;
    Invalid::check("", rounds, 0..=MAX_ROUNDS).map_err(|invalid| value.key_error(invalid.cause))?;
    Ok(rounds)
}

pub(super) fn validate(rotation: &[RotationMap]) -> Result<(), Invalid> {
    if rotation.len() > MAX_MAPS {
        return Err(Invalid::new("rotation.maps", format!("lists more than {MAX_MAPS} maps")));
    }
    for (index, entry) in rotation.iter().enumerate() {
        entry.map.validate().map_err(|invalid| invalid.within(&format!("rotation.maps[{index}]")))?;
    }
    Ok(())
}

impl Config {
    /// Sets `map` to the first map of the rotation that has any rounds, if there is a rotation.
    pub(super) fn start_rotation(&mut self) -> Result<(), Invalid> {
        if self.rotation.is_empty() {
            return Ok(());
        }
        if self.map != MapSettings::default() {
            return Err(Invalid::new("map", "cannot be set beside a rotation: move it into `rotation.maps`"));
        }
        let first = self.rotation.iter().find(|entry| entry.rounds > 0);
        let first = first.ok_or_else(|| Invalid::new("rotation.maps", "has no map with any rounds"))?;
        self.map = first.map.clone();
        Ok(())
    }

    /// Searches `map` and the rotation for the map with the hash that a server requires, and loads it. Maps whose
    /// name matches the server's are tried first. A built-in map is found even if the config does not name it.
    pub fn find_map(&self, wanted: &WantedMap) -> Result<(MapSettings, LoadedMap), LoadError> {
        let others = self.rotation.iter().map(|entry| &entry.map).filter(|&map| *map != self.map);
        let mut maps: Vec<_> = [&self.map].into_iter().chain(others).collect();
        let mut builtin = MapSettings::default();
        if [MapSettings::BUILTIN, MapSettings::DEPOT].contains(&&*wanted.name) {
            builtin.file = Some(Path::new(&*wanted.name).into());
            maps.push(&builtin);
        }
        maps.sort_by_key(|map| Name::new(&map.name()) != wanted.name);
        // The movement settings affect where spawn points are placed, but not the hash. If the mods fail to load, the
        // defaults are used.
        let movement =
            self.content_for(&[""; 0]).or_else(|_| Self::default().content_for(&[""; 0]))?.0.movement;
        let mut first_error = None;
        for settings in maps {
            match load_map(settings, &movement) {
                Ok(map) if map.hash == wanted.hash => return Ok((settings.clone(), map)),
                Ok(_) => {}
                Err(error) => {
                    first_error.get_or_insert(error);
                }
            }
        }
        let cause = "is the server's map, and none that the config names is the same";
        Err(first_error.unwrap_or_else(|| LoadError::new(Path::new(&*wanted.name), cause)))
    }
}
