//! Reads files through Godot, so that `res://` works in an exported pack too.

use std::path::{Path, PathBuf};

use godot::classes::{FileAccess, ProjectSettings, ResourceUid};
use godot::prelude::*;
use tickshot::assets::Config;

/// The export plugin writes this list of the configs in a pack, with the mods and models that they name.
const PACKED_CONFIG_FILES: &str = "res://addons/tickshot/packed_config_files.txt";
const UNPACKED_FOLDER: &str = "user://tickshot/practice";

/// Replaces a `uid://` path, which the inspector stores for a file, with the file's `res://` path.
pub fn resolve(path: &GString) -> String {
    let ids = ResourceUid::singleton();
    if path.begins_with("uid://") && ids.has_id(ids.text_to_id(path)) {
        return ids.get_id_path(ids.text_to_id(path)).into();
    }
    path.into()
}

/// Returns the operating system's path for a `user://` path, or for a `res://` path outside a pack.
pub fn disk_path(path: &str) -> PathBuf {
    ProjectSettings::singleton().globalize_path(path).to_string().into()
}

/// Like [`disk_path`], for a property that is empty if there is no file.
pub fn optional_disk_path(path: &GString) -> Option<PathBuf> {
    (!path.is_empty()).then(|| disk_path(&resolve(path)))
}

pub fn read(path: &str) -> Result<Vec<u8>, String> {
    if !FileAccess::file_exists(path) {
        let advice = if is_packed(path) {
            ". An export includes it only if a scene, a resource or a script has its whole path"
        } else {
            ""
        };
        return Err(format!("{path} does not exist{advice}"));
    }
    let bytes = FileAccess::get_file_as_bytes(path);
    match FileAccess::get_open_error() {
        godot::global::Error::OK => Ok(bytes.to_vec()),
        error => Err(format!("{path} cannot be read: {error:?}")),
    }
}

pub fn is_packed(path: &str) -> bool {
    path.starts_with("res://") && FileAccess::file_exists(PACKED_CONFIG_FILES)
}

/// Loads a server's config. A server reads its mods from the disk, so those in a pack are copied there first.
pub fn load_config(path: &str) -> Result<Config, String> {
    let text = String::from_utf8_lossy(&read(path)?).into_owned();
    let file = if is_packed(path) { unpack_config_files()?.join(relative(path)) } else { disk_path(path) };
    Config::from_text(file, &text).map_err(|error| error.to_string())
}

fn unpack_config_files() -> Result<PathBuf, String> {
    // The folder is named after its contents, so that no mod is left over from an earlier version of the game.
    let list = FileAccess::get_file_as_string(PACKED_CONFIG_FILES);
    let folder = disk_path(UNPACKED_FOLDER).join(list.md5_text().to_string());
    for path in list.to_string().lines() {
        let copy = folder.join(relative(path));
        let bytes = read(path)?;
        if std::fs::read(&copy).is_ok_and(|existing| existing == bytes) {
            continue;
        }
        std::fs::create_dir_all(copy.parent().unwrap_or(&folder))
            .and_then(|()| std::fs::write(&copy, bytes))
            .map_err(|error| format!("{} cannot be written: {error}", copy.display()))?;
    }
    Ok(folder)
}

fn relative(path: &str) -> &Path {
    Path::new(path.trim_start_matches("res://"))
}
