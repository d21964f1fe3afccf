//! Reads and validates the config file.
//!
//! Every key has a default, and every path is relative to the file.

mod environment;
mod prepare;
mod rotation;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tickshot_sim::ballistics::Air;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::weapon::MAX_LOADOUT;

pub use self::prepare::Loaded;
pub use self::rotation::RotationMap;
use crate::settings::{PublicAddress, ServerSettings, Settings};
use tickshot_assets::CONFIG_TABLES as TABLES;
use tickshot_assets::map::MapSettings;
use tickshot_assets::mods::HUMAN;
use tickshot_assets::mods::PROPERTY_KEYS;
use tickshot_assets::mods::surfaces::check_patterns;
use tickshot_assets::{Document, LoadError};
use tickshot_sim::map::BlockOverride;

/// The contents of a config file.
///
/// ```
/// let mut config = tickshot::assets::Config::default();
/// config.content.loadout = vec!["sniper-rifle".into()];
/// let (content, _warnings) = config.content_for(&["oak_door"])?;
/// assert_eq!(content.weapon(content.loadout[0]).magazine, 5);
/// # Ok::<(), tickshot::assets::LoadError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The `[server]`, `[drive]`, `[lag_compensation]` and `[rules]` tables.
    pub settings: Settings,
    /// The `[map]` table. If there is a rotation, this is its first map.
    pub map: MapSettings,
    /// The maps of the `[rotation]` table, in order.
    pub rotation: Vec<RotationMap>,
    /// The `[air]` table.
    pub air: Air,
    /// The `[content]` table.
    pub content: ContentSettings,
    /// The `[surfaces]` table.
    pub surfaces: SurfaceSettings,
    source: ConfigSource,
}

/// The mods to load, and the weapons and character that players get.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ContentSettings {
    /// A folder of mods, or one mod file.
    pub mods: Option<PathBuf>,
    /// The weapons that each player starts with unless the rules choose others, from 1 to 8. The first is in hand at the start.
    pub loadout: Vec<String>,
    /// The character that every player uses, unless the rules choose another.
    pub character: String,
    /// The other characters that the rules can choose for a life, up to 15.
    pub characters: Vec<String>,
}

/// Which material each of the map's surfaces is made of, and what it blocks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfaceSettings {
    /// The material of a surface that nothing else matches.
    pub default: String,
    /// Pairs of a pattern for a surface's whole name, and its material. The first match wins.
    pub patterns: Vec<(String, String)>,
    /// Pairs of a pattern for a surface's whole name, and a change to what it blocks. The first match wins.
    pub properties: Vec<(String, BlockOverride)>,
}

/// The parsed file. It is kept so that a name which turns out to be unknown after the mods are loaded can be
/// reported at its line. It does not affect what a config means, so any two compare equal.
#[derive(Clone, Debug, Default)]
struct ConfigSource(Option<Document>);

impl PartialEq for ConfigSource {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Default for ContentSettings {
    fn default() -> Self {
        let loadout = ["carbine", "pistol", "marksman-rifle", "shotgun"].map(String::from).into();
        Self { mods: None, loadout, character: HUMAN.into(), characters: Vec::new() }
    }
}

impl Default for SurfaceSettings {
    fn default() -> Self {
        Self { default: "concrete".into(), patterns: Vec::new(), properties: Vec::new() }
    }
}

impl Config {
    /// Reads `file`, and checks every value that can be checked without the map and the mods.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_document(Document::read(file.as_ref())?)
    }

    /// Like [`Self::load`], for a config that is already in memory. `file` names it in errors, and the paths in it
    /// are relative to that file's folder.
    pub fn from_text(file: impl AsRef<Path>, text: &str) -> Result<Self, LoadError> {
        Self::from_document(Document::parse(file.as_ref(), text)?)
    }

    fn from_document(document: Document) -> Result<Self, LoadError> {
        let mut config = Self::default();
        for (name, table) in document.known_entries(&TABLES)? {
            match name {
                "server" => config.settings.server = read_server(table)?,
                "drive" => config.settings.drive = table.deserialize()?,
                "lag_compensation" => config.settings.lag_compensation = table.deserialize()?,
                "rules" => config.settings.rules = table.deserialize()?,
                "map" => config.map = table.deserialize()?,
                "rotation" => config.rotation = rotation::read(table)?,
                "air" => config.air = read_air(table)?,
                "content" => config.content = table.deserialize()?,
                _ => config.surfaces = read_surfaces(table)?,
            }
        }
        // An empty path means that there is none. Resolving it would give the config's own folder.
        let resolve =
            |path: PathBuf| if path.as_os_str().is_empty() { None } else { Some(document.resolve(path)) };
        for map in config.rotation.iter_mut().map(|entry| &mut entry.map).chain([&mut config.map]) {
            map.file = match map.file.take() {
                Some(file) if file == Path::new(MapSettings::BUILTIN) => None,
                Some(file) if MapSettings::is_builtin(&file) => Some(file),
                file => file.and_then(resolve),
            };
        }
        config.content.mods = config.content.mods.and_then(resolve);
        config.validate().map_err(|invalid| document.locate(&invalid))?;
        config.start_rotation().map_err(|invalid| document.locate(&invalid))?;
        Ok(Self { source: ConfigSource(Some(document)), ..config })
    }

    /// Checks every value that can be checked without the map and the mods.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.settings.validate()?;
        self.map.validate().map_err(|invalid| invalid.within("map"))?;
        rotation::validate(&self.rotation)?;
        self.air.validate().map_err(|invalid| invalid.within("air"))?;
        let weapon_count = self.content.loadout.len();
        if !(1..=MAX_LOADOUT).contains(&weapon_count) {
            let cause = format!("has {weapon_count} weapons, but must have from 1 to {MAX_LOADOUT}");
            return Err(Invalid::new("content.loadout", cause));
        }
        check_patterns("surfaces.properties", self.surfaces.properties.iter().map(|(pattern, _)| pattern))?;
        check_patterns("surfaces.patterns", self.surfaces.patterns.iter().map(|(pattern, _)| pattern))
    }
}

/// Reads `[server]`, whose `public_addresses` may hold host names as well as IP addresses.
fn read_server(table: &Document) -> Result<ServerSettings, LoadError> {
    let mut rest = table.clone();
    let public = rest.take("public_addresses");
    let mut server: ServerSettings = rest.deserialize()?;
    if let Some(public) = public {
        server.set_public_addresses(public.deserialize::<Vec<PublicAddress>>()?);
    }
    Ok(server)
}

fn read_air(table: &Document) -> Result<Air, LoadError> {
    let mut air = Air::default();
    for (key, value) in
        table.known_entries(&["temperature_c", "pressure_hpa", "humidity_percent", "wind_mps"])?
    {
        match key {
            "temperature_c" => air.temperature_c = value.deserialize()?,
            "pressure_hpa" => air.pressure_hpa = value.deserialize()?,
            "humidity_percent" => air.humidity_percent = value.deserialize()?,
            _ => air.wind_mps = value.deserialize()?,
        }
    }
    Ok(air)
}

/// Reads `[surfaces]`. Its patterns are the keys of a table, and their order matters.
fn read_surfaces(table: &Document) -> Result<SurfaceSettings, LoadError> {
    let mut surfaces = SurfaceSettings::default();
    for (key, value) in table.known_entries(&["default", "patterns", "properties"])? {
        if key == "default" {
            surfaces.default = value.deserialize()?;
        } else if key == "properties" {
            for (pattern, properties) in value.entries()? {
                surfaces.properties.push((pattern.clone(), read_properties(properties)?));
            }
        } else {
            for (pattern, material) in value.entries()? {
                surfaces.patterns.push((pattern.clone(), material.deserialize()?));
            }
        }
    }
    Ok(surfaces)
}

/// Reads a table such as `{ blocks_sight = false }`.
fn read_properties(table: &Document) -> Result<BlockOverride, LoadError> {
    let mut change = BlockOverride::NONE;
    for (key, value) in table.known_entries(&PROPERTY_KEYS.map(|(key, _)| key))? {
        for (_, property) in PROPERTY_KEYS.into_iter().filter(|&(known, _)| known == key) {
            if value.deserialize()? {
                change.set |= property;
            } else {
                change.clear |= property;
            }
        }
    }
    Ok(change)
}
