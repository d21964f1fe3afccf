//! Loads the map, mods and character that a config names.

use std::path::{Path, PathBuf};

use tickshot_sim::character::{Character, MAX_CHARACTERS};
use tickshot_sim::content::Content;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::BlockOverride;
use tickshot_sim::material::MaterialId;

use super::Config;
use tickshot_assets::map::{LoadedMap, load_map_with_blocks};
use tickshot_assets::mods::NamedCharacter;
use tickshot_assets::mods::surfaces::{Pattern, lowercase_chars};
use tickshot_assets::{LoadError, Mods, names};

/// The material of players' bodies. Mods can change it, but cannot remove it.
const FLESH: &str = "flesh";
/// The maximum number of names that one warning lists.
const MAX_LISTED: usize = 8;

/// Everything that a server needs besides its settings.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The map.
    pub map: LoadedMap,
    /// The mods, air and character, with a material for each of the map's surfaces.
    pub content: Content,
    /// The mod files, in the order in which they were merged over the built-in set.
    pub mod_files: Vec<PathBuf>,
    /// Warnings for the user, including those about the map. Each is one line.
    pub warnings: Vec<String>,
}

impl Config {
    /// Loads the mods and the map, and checks everything.
    pub fn prepare(&self) -> Result<Loaded, LoadError> {
        self.prepare_from(None)
    }

    /// Like [`Self::prepare`], with the bytes of a `.glb`, `.gltf` or `.obj` file in place of the map's file. A `.gltf`
    /// must embed its buffers.
    pub fn prepare_with_map(&self, map_bytes: &[u8]) -> Result<Loaded, LoadError> {
        self.prepare_from(Some(map_bytes))
    }

    fn prepare_from(&self, map_bytes: Option<&[u8]>) -> Result<Loaded, LoadError> {
        let mods = self.load_mods()?;
        let mut content = self.select_content(&mods)?;
        let movement = content.movement.clone();
        let mut surface_warnings = Vec::new();
        let map = load_map_with_blocks(map_bytes, &self.map, &movement, |map| {
            content.surfaces = self.match_surfaces(&mods, &map.surface_names, &mut surface_warnings)?;
            content.surface_overrides = self.match_properties(&map.surface_names, &mut surface_warnings);
            Ok(content.surface_blocks(map))
        })?;
        let warnings = [&*mods.warnings, &map.warnings, &surface_warnings].concat();
        Ok(Loaded { map, content, mod_files: mods.files, warnings })
    }

    /// Loads the content for a map that the caller supplies, whose surfaces have these names. It also returns any
    /// warnings.
    pub fn content_for(
        &self,
        surface_names: &[impl AsRef<str>],
    ) -> Result<(Content, Vec<String>), LoadError> {
        let mods = self.load_mods()?;
        let mut warnings = mods.warnings.clone();
        let mut content = self.select_content(&mods)?;
        content.surfaces = self.match_surfaces(&mods, surface_names, &mut warnings)?;
        content.surface_overrides = self.match_properties(surface_names, &mut warnings);
        Ok((content, warnings))
    }

    fn load_mods(&self) -> Result<Mods, LoadError> {
        Mods::load_for_config(self.content.mods.as_deref(), self.source.0.as_ref())
    }

    /// Builds the content that this config selects from `mods`, without assigning materials to surfaces.
    fn select_content(&self, mods: &Mods) -> Result<Content, LoadError> {
        // The file's values were validated when it was loaded, so an error here comes from a flag or from code.
        self.validate().map_err(|invalid| error_without_file(&invalid))?;
        let weapons = self.content.loadout.iter().enumerate();
        let loadout =
            weapons.map(|(index, name)| mods.find_weapon(&format!("content.loadout[{index}]"), name));
        let locate = |invalid| self.locate(&invalid);
        let NamedCharacter { name, rig, movement } =
            mods.find_character("content.character", &self.content.character).map_err(locate)?.clone();
        let mut content = Content::new(movement, rig);
        content.character_name = name;
        for (index, name) in self.content.characters.iter().enumerate() {
            let key = format!("content.characters[{index}]");
            let NamedCharacter { name, rig, movement } = mods.find_character(&key, name).map_err(locate)?;
            // A list may name the default character too.
            if content.find_character(name).is_none() {
                content.other_characters.push(Character::new(name.clone(), movement.clone(), rig.clone()));
            }
        }
        if content.character_ids().len() > MAX_CHARACTERS {
            let cause = format!(
                "has {} other characters, and the limit is {}",
                content.other_characters.len(),
                MAX_CHARACTERS - 1
            );
            return Err(locate(Invalid::new("content.characters", cause)));
        }
        content.armours = mods.armours.clone();
        content.ammo = mods.ammo.clone();
        content.weapons = mods.weapons.clone();
        content.materials = mods.materials.clone();
        content.loadout = loadout.collect::<Result<_, _>>().map_err(locate)?;
        content.flesh = mods.find_material(FLESH, FLESH).map_err(locate)?;
        content.air = self.air;
        content.validate().map_err(locate)?;
        Ok(content)
    }

    fn match_surfaces(
        &self,
        mods: &Mods,
        surfaces: &[impl AsRef<str>],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<MaterialId>, LoadError> {
        let material =
            |key: &str, name| mods.find_material(key, name).map_err(|invalid| self.locate(&invalid));
        let default = material("surfaces.default", &self.surfaces.default)?;
        let mut rules = Vec::new();
        for (pattern, name) in &self.surfaces.patterns {
            rules.push((Pattern::new(pattern), material(&format!("surfaces.patterns.{pattern}"), name)?));
        }
        let mut is_used = vec![false; rules.len()];
        let mut unmatched = Vec::new();
        let mut materials = Vec::new();
        for surface in surfaces.iter().map(AsRef::as_ref) {
            let name = lowercase_chars(surface);
            let rule = rules.iter().position(|(pattern, _)| pattern.matches(&name));
            if let Some(index) = rule {
                is_used[index] = true;
            }
            let found = rule.map(|index| rules[index].1).or_else(|| mods.material_of_surface(surface));
            if found.is_none() {
                unmatched.push(surface);
            }
            materials.push(found.unwrap_or(default));
        }
        if !unmatched.is_empty() {
            warnings.push(format!(
                "the map's surfaces that match no material are {}: {}; name theirs under [surfaces.patterns] in the config",
                mods.materials[usize::from(default.0)].name,
                abbreviated_list(&unmatched),
            ));
        }
        warn_of_unused("surfaces.patterns", &self.surfaces.patterns, &is_used, warnings);
        Ok(materials)
    }

    /// Returns the change that `[surfaces.properties]` makes to each surface.
    fn match_properties(
        &self,
        surfaces: &[impl AsRef<str>],
        warnings: &mut Vec<String>,
    ) -> Vec<BlockOverride> {
        let rules = &self.surfaces.properties;
        if rules.is_empty() {
            return Vec::new();
        }
        let patterns: Vec<_> = rules.iter().map(|(pattern, _)| Pattern::new(pattern)).collect();
        let mut is_used = vec![false; rules.len()];
        let mut overrides = vec![BlockOverride::NONE; surfaces.len()];
        for (surface, change) in surfaces.iter().zip(&mut overrides) {
            let name = lowercase_chars(surface.as_ref());
            if let Some(index) = patterns.iter().position(|pattern| pattern.matches(&name)) {
                is_used[index] = true;
                *change = rules[index].1;
            }
        }
        warn_of_unused("surfaces.properties", rules, &is_used, warnings);
        overrides
    }

    fn locate(&self, invalid: &Invalid) -> LoadError {
        self.source
            .0
            .as_ref()
            .map_or_else(|| error_without_file(invalid), |document| document.locate(invalid))
    }
}

fn warn_of_unused<T>(table: &str, rules: &[(String, T)], is_used: &[bool], warnings: &mut Vec<String>) {
    let unused: Vec<_> = rules
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| !**is_used)
        .map(|((pattern, _), _)| &**pattern)
        .collect();
    if !unused.is_empty() {
        let list = abbreviated_list(&unused);
        warnings.push(format!("[{table}] has patterns that decide no surface of this map: {list}"));
    }
}

fn error_without_file(invalid: &Invalid) -> LoadError {
    LoadError::new(Path::new("settings"), invalid)
}

fn abbreviated_list(all: &[&str]) -> String {
    let listed: Vec<_> =
        all.iter().take(MAX_LISTED).map(|name| format!("\"{}\"", names::printable(name))).collect();
    match all.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}
