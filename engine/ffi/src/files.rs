//! Loads maps, mods and config files, and looks up the names of the content in them.

use std::ffi::c_char;
use std::path::{Path, PathBuf};

use tickshot::Content;
use tickshot::assets::Config;
use tickshot::assets::map::{LoadedMap, MapSettings, load_map_from_bytes};

use crate::call::{CallError, call};
use crate::handles::HandleTable;
use crate::memory::{self, extensible};

pub(crate) static MAPS: HandleTable<LoadedMap> = HandleTable::new("map");

/// The files to load. If a path is null, the config file's setting is used, or else the built-in default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotFiles {
    pub size: u32,
    /// A server's config file. Its map, mods, air and surface patterns are used.
    pub config: *const c_char,
    /// A .glb, .gltf or .obj file, "builtin" or "builtin:depot".
    pub map: *const c_char,
    /// A folder of mods, or one mod file.
    pub mods: *const c_char,
}
extensible!(TickshotFiles = 32);

pub(crate) unsafe fn read_config(files: *const TickshotFiles) -> Result<Config, CallError> {
    read_config_or_text(files, None)
}

/// If there is `text`, it is used in place of the config file's contents.
pub(crate) unsafe fn read_config_or_text(
    files: *const TickshotFiles,
    text: Option<&str>,
) -> Result<Config, CallError> {
    let files = memory::read("files", files)?;
    let mut config = match (optional_path("files.config", files.config)?, text) {
        (path, Some(text)) => Config::from_text(path.unwrap_or("config".into()), text)?,
        (Some(path), None) => Config::load(path)?,
        (None, None) => Config::default(),
    };
    if let Some(map) = optional_path("files.map", files.map)? {
        config.map.file = if map == Path::new(MapSettings::BUILTIN) { None } else { Some(map) };
    }
    if let Some(mods) = optional_path("files.mods", files.mods)? {
        config.content.mods = Some(mods);
    }
    Ok(config)
}

pub(crate) unsafe fn optional_path(name: &str, text: *const c_char) -> Result<Option<PathBuf>, CallError> {
    Ok(memory::optional_text(name, text)?.map(PathBuf::from))
}

/// A handle to a loaded map. Any number of clients and threads may share one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMap {
    pub id: u64,
}

/// Loads a map in the same way as a server with the same files. This reads files, and may take seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_map_load(files: *const TickshotFiles, map: *mut TickshotMap) -> i32 {
    call(|| {
        let write_output = memory::out_value("map", map)?;
        write_output(TickshotMap { id: MAPS.add(read_config(files)?.prepare()?.map) });
        Ok(())
    })
}

/// Loads a map from the bytes of a .glb, .gltf or .obj file, such as one in a game's archive. No file is opened, so
/// a .gltf must embed its buffers. The map is the same as if it had been loaded from the file.
///
/// `config` is null, or the text of a config file. Only its `[map]` settings are used, which must be the server's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_map_load_bytes(
    bytes: *const u8,
    length: u32,
    config: *const c_char,
    map: *mut TickshotMap,
) -> i32 {
    call(|| {
        let write_output = memory::out_value("map", map)?;
        let bytes = memory::slice("bytes", bytes, length as usize)?;
        let text = memory::optional_text("config", config)?.unwrap_or_default();
        let settings = Config::from_text("config", text)?.map;
        let (content, _) = Config::default().content_for(&[""; 0])?;
        write_output(TickshotMap { id: MAPS.add(load_map_from_bytes(bytes, &settings, &content.movement)?) });
        Ok(())
    })
}

/// Writes the hash by which a client and a server check that they have the same map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_map_hash(map: TickshotMap, hash: *mut u64) -> i32 {
    call(|| {
        let write_output = memory::out_value("hash", hash)?;
        write_output(MAPS.get(map.id)?.hash);
        Ok(())
    })
}

/// Destroys the handle. Clients that were given the map can still use it.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_map_destroy(map: TickshotMap) -> i32 {
    call(|| MAPS.remove(map.id))
}

/// The list of cartridges. In every list, an id is an index that starts at 0.
pub const TICKSHOT_LIST_AMMO: u32 = 0;
/// The list of materials.
pub const TICKSHOT_LIST_MATERIALS: u32 = 1;
/// The list of weapons.
pub const TICKSHOT_LIST_WEAPONS: u32 = 2;
/// The list of the default character's limbs, each of which has one hitbox.
pub const TICKSHOT_LIST_LIMBS: u32 = 3;
/// The list of weapons that a life starts with unless the rules choose others, indexed by `TickshotIntent.weapon`.
pub const TICKSHOT_LIST_LOADOUT: u32 = 4;
/// The list of the default character's abilities.
pub const TICKSHOT_LIST_ABILITIES: u32 = 5;
/// The list of the match's characters. The first is the default one.
pub const TICKSHOT_LIST_CHARACTERS: u32 = 6;
/// The list of the kinds of body armour.
pub const TICKSHOT_LIST_ARMOUR: u32 = 7;
/// Add a character's id to this for the list of its limbs.
pub const TICKSHOT_LIST_CHARACTER_LIMBS: u32 = 256;
/// Add a character's id to this for the list of its abilities.
pub const TICKSHOT_LIST_CHARACTER_ABILITIES: u32 = 512;

/// Returns the name of `id` in `list`, or `TICKSHOT_EMPTY` if `id` is past the end of the list.
pub(crate) fn name_in(content: &Content, list: u32, id: u32) -> Result<&str, CallError> {
    let index = id as usize;
    let character = |id: u32| content.character_ids().nth(id as usize);
    let name = match list {
        TICKSHOT_LIST_AMMO => content.ammo.get(index).map(|ammo| &ammo.name),
        TICKSHOT_LIST_MATERIALS => content.materials.get(index).map(|material| &material.name),
        TICKSHOT_LIST_WEAPONS => content.weapons.get(index).map(|weapon| &weapon.name),
        TICKSHOT_LIST_LIMBS => content.rig.limbs.get(index).map(|limb| &limb.name),
        TICKSHOT_LIST_LOADOUT => content.loadout.get(index).map(|&weapon| &content.weapon(weapon).name),
        TICKSHOT_LIST_ABILITIES => content.movement.abilities.get(index).map(|ability| &ability.name),
        TICKSHOT_LIST_CHARACTERS => {
            return character(id).map(|id| content.name_of(id)).ok_or_else(CallError::empty);
        }
        TICKSHOT_LIST_ARMOUR => content.armours.get(index).map(|piece| &piece.name),
        _ => match (list & !0xFF, character(list & 0xFF)) {
            (TICKSHOT_LIST_CHARACTER_LIMBS, Some(id)) => {
                content.rig_of(id).limbs.get(index).map(|limb| &limb.name)
            }
            (TICKSHOT_LIST_CHARACTER_ABILITIES, Some(id)) => {
                content.movement_of(id).abilities.get(index).map(|ability| &ability.name)
            }
            _ => return Err(CallError::out_of_range("list", list)),
        },
    };
    name.map(String::as_str).ok_or_else(CallError::empty)
}
