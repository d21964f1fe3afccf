//! Loads ammunition, weapons, materials, armour and characters, by merging a folder of mods over the built-in set.
//!
//! The built-in set is itself the first layer, read by the same code. Everything is validated as it is loaded,
//! whether or not a match uses it.

mod characters;
pub(crate) mod folder;
mod kinds;
mod layers;
mod surface_names;
pub mod surfaces;
mod weapons;

#[cfg(test)]
mod calibration;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tickshot_sim::ammo::{Ammo, AmmoId};
use tickshot_sim::character::{BodyArmour, MAX_ARMOURS};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::Blocks;
use tickshot_sim::material::{Material, MaterialId};
use tickshot_sim::weapon::{Weapon, WeaponId};

pub use self::characters::{HUMAN, NamedCharacter};
use self::folder::Listing;
pub use self::kinds::{FOOT_M, GRAIN_G, PROPERTY_KEYS};
use self::layers::{Layers, MergedEntry};
use self::surface_names::SurfaceMatcher;
use super::{Document, LoadError, names};

const BUILT_IN: [(&str, &str); 4] = [
    ("built-in ammo.toml", include_str!("../../mods/ammo.toml")),
    ("built-in weapons.toml", include_str!("../../mods/weapons.toml")),
    ("built-in materials.toml", include_str!("../../mods/materials.toml")),
    ("built-in armour.toml", include_str!("../../mods/armour.toml")),
];

/// Top-level keys which show that a character was put in an ordinary mod file by mistake.
const CHARACTER_KEYS: [&str; 5] = ["character", "characters", "model", "movement", "hitboxes"];

/// All the content that a match can choose from. An id is an index into one of these lists.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mods {
    /// The cartridges.
    pub ammo: Vec<Ammo>,
    /// The weapons.
    pub weapons: Vec<Weapon>,
    /// The materials.
    pub materials: Vec<Material>,
    /// The kinds of body armour.
    pub armours: Vec<BodyArmour>,
    /// The files that were merged over the built-in set, in order.
    pub files: Vec<PathBuf>,
    /// Warnings about things that look unintended but are not errors.
    pub warnings: Vec<String>,
    surface_matchers: Vec<SurfaceMatcher>,
    characters: Vec<NamedCharacter>,
}

impl Mods {
    /// Loads the built-in set and merges the mods in `folder` over it. `folder` may also be a single file.
    pub fn load(folder: Option<&Path>) -> Result<Self, LoadError> {
        let Listing { files, mut warnings, .. } = folder.map(Listing::read).transpose()?.unwrap_or_default();
        let (character_files, lists): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| characters::is_character(file));
        let built_in = BUILT_IN.iter().map(|(name, text)| Document::parse(Path::new(name), text));
        let kinds = [&kinds::AMMO, &weapons::WEAPON, &kinds::MATERIAL, &kinds::ARMOUR];
        let tables = kinds.map(|kind| kind.table);
        let mut layers = kinds.map(Layers::new);
        let mut value_count = 0;
        for document in built_in.chain(lists.iter().map(|file| folder::read(file, &mut value_count))) {
            let document = document?;
            if let Some(warning) = document.empty_warning() {
                warnings.push(warning);
            }
            if let Some(stray) = CHARACTER_KEYS.iter().find_map(|key| document.get(key)) {
                return Err(stray.key_error(
                    "belongs in a character's own file, such as characters/NAME.toml in the mods folder",
                ));
            }
            for (table, section) in document.known_entries(&tables)? {
                for (layers, own_table) in layers.iter_mut().zip(tables) {
                    if own_table == table {
                        layers.add(section)?;
                    }
                }
            }
        }
        let [ammo, weapons, materials, armours] = &layers;
        let ammo = ammo.resolve()?;
        let weapons = weapons.resolve()?;
        let materials = materials.resolve()?;
        let armours = armours.resolve()?;
        if let Some(extra) = armours.get(MAX_ARMOURS) {
            return Err(extra.error(format_args!("is one more than the limit of {MAX_ARMOURS}")));
        }
        let ammo = build_all(&ammo, kinds::ammo)?;
        Ok(Self {
            weapons: build_all(&weapons, |entry, all| weapons::weapon(entry, all, &ammo))?,
            ammo,
            materials: build_all(&materials, kinds::material)?,
            armours: build_all(&armours, |entry, all| kinds::armour(entry, all, &materials))?,
            surface_matchers: materials.iter().map(SurfaceMatcher::new).collect::<Result<_, _>>()?,
            characters: characters::load(&character_files, &materials, &mut value_count, &mut warnings)?,
            files,
            warnings,
        })
    }

    /// Like [`Self::load`], for the mods folder that `config` names. It also warns if the config is empty.
    pub fn load_for_config(folder: Option<&Path>, config: Option<&Document>) -> Result<Self, LoadError> {
        let mut mods = Self::load(folder)?;
        let Some(config) = config else { return Ok(mods) };
        if let Some(warning) = config.empty_warning() {
            mods.warnings.push(warning);
        }
        // Nobody expects the config in use to be loaded as a mod, so that needs no warning.
        if let Some(folder) = folder
            && let Some(file) = folder::listed_path(folder, config.file())
        {
            mods.warnings.retain(|warning| *warning != folder::config_warning(&file));
        }
        Ok(mods)
    }

    /// Finds a cartridge by name, ignoring case and separators. An error names `key`.
    pub fn find_ammo(&self, key: &str, name: &str) -> Result<AmmoId, Invalid> {
        find(key, name, self.ammo.iter().map(|ammo| &ammo.name)).map(AmmoId)
    }

    /// Finds a weapon by name, ignoring case and separators. An error names `key`.
    pub fn find_weapon(&self, key: &str, name: &str) -> Result<WeaponId, Invalid> {
        find(key, name, self.weapons.iter().map(|weapon| &weapon.name)).map(WeaponId)
    }

    /// Finds a material by name, ignoring case and separators. An error names `key`.
    pub fn find_material(&self, key: &str, name: &str) -> Result<MaterialId, Invalid> {
        find(key, name, self.materials.iter().map(|material| &material.name)).map(MaterialId)
    }

    /// Finds a character by name, ignoring case and separators. An error names `key`.
    pub fn find_character(&self, key: &str, name: &str) -> Result<&NamedCharacter, Invalid> {
        let index = find(key, name, self.characters.iter().map(|character| &character.name))?;
        Ok(&self.characters[usize::from(index)])
    }

    /// Returns the material that best matches the name of a map's surface, if any matches.
    pub fn material_of_surface(&self, surface: &str) -> Option<MaterialId> {
        surface_names::best_match(&self.surface_matchers, surface)
    }
}

/// What a surface with this material name blocks when there are no mods and no `[surfaces]`. The loader uses it for
/// a map that is in no match yet.
pub fn default_blocks(surface_name: &str) -> Blocks {
    built_in_blocks(surface_name).unwrap_or(Blocks::ALL)
}

/// What the built-in material that this name stands for blocks, if it stands for one.
pub(crate) fn built_in_blocks(surface_name: &str) -> Option<Blocks> {
    static MODS: LazyLock<Mods> = LazyLock::new(|| Mods::load(None).expect("the built-in set is valid"));
    MODS.material_of_surface(surface_name).map(|id| MODS.materials[usize::from(id.0)].blocks)
}

/// Whether a value comes from the built-in set, and not from a mod.
fn is_built_in(value: &Document) -> bool {
    BUILT_IN.iter().any(|(name, _)| value.file() == Path::new(name))
}

/// Builds every entry. `build` also receives the whole list, so that an error can suggest another entry's name.
fn build_all<T>(
    all: &[MergedEntry],
    build: impl Fn(&MergedEntry, &[MergedEntry]) -> Result<T, LoadError>,
) -> Result<Vec<T>, LoadError> {
    all.iter().map(|entry| build(entry, all)).collect()
}

fn find<'a>(key: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Result<u8, Invalid> {
    names::find(name, &known.collect::<Vec<_>>())
        .map(|index| index as u8)
        .map_err(|cause| Invalid::new(key, cause))
}
