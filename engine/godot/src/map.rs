//! The resource that pairs a server's map file with the scene that is drawn for it.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use godot::classes::{FileAccess, Os, ResourceLoader};
use godot::prelude::*;
use tickshot::assets::Config;
use tickshot::assets::map::{LoadedMap, MapSettings, UpAxis, load_map, load_map_from_bytes};

use crate::files;
use crate::values::TickshotMapReport;

/// A level: the map file that the server loads, and the scene that is drawn for it.
///
/// List each of your game's maps in [member TickshotClient.maps]. The editor makes one from a scene, with
/// **Project > Tools > Export Scene as tickshot Map**. For a level that is a glTF file already, set only [member file].
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct TickshotMap {
    /// The file that the server loads, or `builtin` or `builtin:depot`. A `.gltf` file must embed its buffers. The
    /// file is added to every export of the project.
    #[export(file = "*.glb,*.gltf,*.obj")]
    pub file: GString,
    /// The scene to draw. If this is empty, [member file] is drawn as Godot imported it. If Godot has no scene for
    /// that either, meshes are generated from the map's triangles.
    #[export(file = "*.tscn,*.scn,*.glb,*.gltf,*.blend,*.fbx")]
    scene: GString,
    /// The map table of the server's config, as TOML with its header, if the server has any settings there besides
    /// the file. Both ends must read the map in the same way.
    #[export(multiline)]
    settings: GString,
    /// The checksum of [member scene] when [member file] was exported from it, or empty if it was not.
    #[var(usage_flags = [STORAGE])]
    exported_scene_md5: GString,
}

#[godot_api]
impl TickshotMap {
    /// Returns the server's name for the map, which is its file's name without the extension.
    #[func]
    pub fn get_map_name(&self) -> GString {
        let mut settings = MapSettings::default();
        settings.file = Some(files::resolve(&self.file).into());
        GString::from(&settings.name())
    }

    /// Loads the map as a server would, and reports what it found. This blocks while the map loads.
    #[func]
    fn check(&self) -> Gd<TickshotMapReport> {
        TickshotMapReport::new(self.read().and_then(|file| file.load()))
    }
}

impl TickshotMap {
    /// Makes the resource for a built-in map, if `name` is that of one.
    pub fn builtin(name: &str) -> Option<Gd<Self>> {
        let is_builtin = [MapSettings::BUILTIN, MapSettings::DEPOT].contains(&name);
        is_builtin.then(|| {
            Gd::from_object(Self {
                file: name.into(),
                scene: GString::new(),
                settings: GString::new(),
                exported_scene_md5: GString::new(),
            })
        })
    }

    /// Returns what is wrong with the resource, as far as that shows without loading the map.
    pub fn problem(&self) -> Option<String> {
        let file = files::resolve(&self.file);
        let scene = files::resolve(&self.scene);
        if file.is_empty() {
            Some("it has no file".into())
        } else if !MapSettings::is_builtin(Path::new(&file)) && !FileAccess::file_exists(&file) {
            Some(format!("{file} does not exist"))
        } else if !scene.is_empty() && !ResourceLoader::singleton().exists(&scene) {
            Some(format!("{scene} does not exist"))
        } else {
            self.parse_settings().err()
        }
    }

    /// Reads the file and the settings. The result can be loaded on any thread.
    pub fn read(&self) -> Result<MapFile, String> {
        let path = files::resolve(&self.file);
        if path.is_empty() {
            return Err("a TickshotMap has no file".into());
        }
        let bytes = if MapSettings::is_builtin(Path::new(&path)) { None } else { Some(files::read(&path)?) };
        let mut settings = self.parse_settings()?;
        settings.file = Some(path.into());
        Ok(MapFile { settings, bytes })
    }

    /// Returns the path of the scene to draw, and the transform that brings it to where the server has the map.
    pub fn scene(&self) -> Option<(String, Transform3D)> {
        let file = files::resolve(&self.file);
        let scene = if self.scene.is_empty() { file.clone() } else { files::resolve(&self.scene) };
        if scene != file {
            self.warn_if_outdated(&scene);
            return Some((scene, Transform3D::IDENTITY));
        }
        let mut loader = ResourceLoader::singleton();
        if file.to_lowercase().ends_with(".obj") || !loader.exists_ex(&file).type_hint("PackedScene").done() {
            return None;
        }
        let settings = self.parse_settings().ok()?;
        let tilt_rad = if settings.up == UpAxis::Z { -FRAC_PI_2 } else { 0.0 };
        let basis = Basis::from_axis_angle(Vector3::RIGHT, tilt_rad) * settings.scale as f32;
        Some((file, Transform3D::new(basis, Vector3::ZERO)))
    }

    /// Warns if `scene` has changed since the map was exported. An exported game has no scene file to compare.
    fn warn_if_outdated(&self, scene: &str) {
        let can_compare = Os::singleton().has_feature("editor") && !self.exported_scene_md5.is_empty();
        if can_compare && FileAccess::get_md5(scene) != self.exported_scene_md5 {
            godot_warn!(
                "tickshot: {scene} has changed since it was exported as a map, so players may walk through walls \
                 that they see. Choose Project > Tools > Export Scene as tickshot Map."
            );
        }
    }

    fn parse_settings(&self) -> Result<MapSettings, String> {
        let source = format!("the settings of the map {}", self.get_map_name());
        Ok(Config::from_text(source, &self.settings.to_string()).map_err(|error| error.to_string())?.map)
    }
}

/// A map that has been read and not yet loaded.
pub struct MapFile {
    pub settings: MapSettings,
    /// The contents of the file. A built-in map has none.
    pub bytes: Option<Vec<u8>>,
}

impl MapFile {
    pub fn load(&self) -> Result<LoadedMap, String> {
        // The character decides where spawn points are placed, which is no part of the map's hash.
        let (content, _) = Config::default().content_for(&[""; 0]).map_err(|error| error.to_string())?;
        let map = match &self.bytes {
            Some(bytes) => load_map_from_bytes(bytes, &self.settings, &content.movement),
            None => load_map(&self.settings, &content.movement),
        };
        map.map_err(|error| error.to_string())
    }
}
