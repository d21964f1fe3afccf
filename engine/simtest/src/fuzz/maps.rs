//! Fuzzes the asset loaders: maps in OBJ, glTF and GLB, characters, configs and mods.
//!
//! The first part of an input is the file, and that part's first byte selects its kind. A second part is a glTF
//! buffer, or the material library of an OBJ file.

use std::path::{Path, PathBuf};

use tickshot::assets::map::{MapSettings, PartSettings, load_map, load_map_from_bytes};
use tickshot::assets::{Config, LoadError};
use tickshot_assets::character::Character;
use tickshot_sim::movement::Movement;

use super::{find, parts, push_part};
use crate::models;

const OBJ: u8 = 0;
const GLTF: u8 = 1;
/// JSON text and a buffer, which are wrapped in a valid GLB container.
const GLB: u8 = 2;
const CHARACTER_GLB: u8 = 3;
const CHARACTER: u8 = 4;
const CONFIG: u8 = 5;
const MOD: u8 = 6;

/// Loads `input`, and returns the error message if that fails.
pub fn run(input: &[u8]) -> Result<(), String> {
    let mut parts = parts(input);
    let (kind, text) = parts.next().ok_or("it is empty")?;
    let kind = kind % 7;
    let buffer = parts.next().map_or(&[][..], |(_, bytes)| bytes);
    let names_files = kind != OBJ || find(&text.to_ascii_lowercase(), b"mtllib").is_some();
    if names_files && text.iter().any(|byte| b"/\\%".contains(byte)) {
        return Err("it might name a file outside its folder".into());
    }
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).expect("it can be written");
        folder.path().join(name)
    };
    let loaded = match kind {
        OBJ => {
            write("a.mtl", buffer);
            map(write("a.obj", text))
        }
        GLTF => {
            write("a.bin", buffer);
            map(write("a.gltf", text))
        }
        GLB => map(write("a.glb", &models::glb(text, buffer))),
        CHARACTER_GLB => character(&write("a.glb", &models::glb(text, buffer))),
        CHARACTER => character(&write("a.toml", text)),
        CONFIG => Config::load(write("a.toml", text)).and_then(|config| content(config, None)),
        _ => content(Config::default(), Some(write("a.toml", text))),
    };
    loaded.map_err(|error| error.to_string())
}

/// Loads a map from its file and from its bytes. If both succeed, the hashes must be equal.
fn map(file: PathBuf) -> Result<(), LoadError> {
    let bytes = std::fs::read(&file).expect("it was just written");
    let mut part = PartSettings::default();
    part.nodes = vec!["*keep*".into()];
    part.blocks_sight = Some(true);
    let mut settings = MapSettings::default();
    settings.file = Some(file);
    settings.parts = vec![part];
    let from_file = load_map(&settings, &Movement::default())?;
    if let Ok(from_bytes) = load_map_from_bytes(&bytes, &settings, &Movement::default()) {
        assert_eq!(from_bytes.hash, from_file.hash, "a map has one hash, however it is loaded");
    }
    Ok(())
}

fn character(file: &Path) -> Result<(), LoadError> {
    Character::inspect(file).map(|character| drop(character.to_toml()))
}

fn content(mut config: Config, mods: Option<PathBuf>) -> Result<(), LoadError> {
    config.content.mods = mods;
    config.content_for(&["oak_door", "Stone.001"]).map(drop)
}

/// Returns a valid file of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |kind: u8, text: &[u8], buffer: &[u8]| {
        let mut input = Vec::new();
        push_part(&mut input, kind, text);
        push_part(&mut input, 0, buffer);
        input
    };
    let toml = |kind: u8, text: &str| {
        let lines: Vec<_> = text.lines().filter_map(|line| line.split('#').next()).collect();
        seed(kind, lines.join("\n").replace("\n\n", "\n").as_bytes(), &[])
    };
    let (map, buffer) = models::map();
    let (character, skin) = models::character();
    let mut external = map.clone();
    external["buffers"] = serde_json::json!([
        { "byteLength": buffer.len(), "uri": "a.bin" }, { "byteLength": 3, "uri": "data:;base64,AAEC" },
    ]);
    let mut exported = map.clone();
    exported["materials"][0] = serde_json::json!({ "name": "grass", "alphaMode": "MASK" });
    exported["scenes"][0]["nodes"] = serde_json::json!([0, 1, 2, 3, 4, 5]);
    exported["nodes"] = serde_json::json!([
        { "name": "Ground_LOD0-col", "mesh": 0, "extensions": { "MSFT_lod": { "ids": [1] } } },
        { "name": "Ground_LOD1", "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": false } } },
        { "name": "UCX_Ground_00", "mesh": 0 },
        { "name": "Bush", "mesh": 0, "scale": [0.1, 1, 0.1], "rotation": [0.7, 0, 0, 0.7] },
        { "name": "Site_A", "scale": [2, 1, 2], "extras": { "team": 1, "fuse": { "s": [40] } } },
        { "name": "Spawns_Team2", "children": [6] },
        { "translation": [1, 0, 1] },
    ]);
    let mut doors = map.clone();
    doors["scenes"][0]["nodes"] = serde_json::json!([0, 1, 2]);
    doors["nodes"] = serde_json::json!([
        { "name": "Ground", "mesh": 0 },
        { "name": "Door", "mesh": 0, "scale": [0.1, 1, 0.1], "rotation": [0.7, 0, 0, 0.7], "extras": {
            "swing_deg": 90, "travel_s": 0.5, "operated_by": "use-key", "both_ways": true, "delay_s": 0.25,
            "hinge_m": [1, 0, 1], "hinge_axis": [0, 1, 0],
        } },
        { "name": "Pane", "mesh": 0, "scale": [0.1, 1, 0.1], "translation": [0, 3, 0], "extras": { "break_hits": 2 } },
    ]);
    let brushes = "mtllib a.mtl\nv -6 0 -6\nv -6 0 6\nv 6 0 6\nv 6 0 -6\nv 0 3 6\no ground\nusemtl pane\nf 1 2 3 4\n\
        usemtl nodraw\nf 2 3 5\no keep\nusemtl trigger\nf 1 2 5\ng sky\nusemtl sky1\nf 3 4 5\no pool\nusemtl *water\nf 1 2 3\n";
    let obj = models::OBJ.replace("\\\n", "");
    let utf16: Vec<_> = format!("\u{feff}{obj}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        seed(OBJ, obj.as_bytes(), &[]),
        seed(OBJ, models::OBJ.replace("mtllib yard.mtl", "f 1/1/1 2//1 5/1").as_bytes(), &[]),
        seed(OBJ, &utf16, &[]),
        seed(OBJ, brushes.as_bytes(), b"newmtl pane\nd 0.5\nTr 0.5\nmap_d a.png\n"),
        seed(GLB, exported.to_string().as_bytes(), &buffer),
        seed(GLB, doors.to_string().as_bytes(), &buffer),
        seed(GLTF, external.to_string().as_bytes(), &buffer),
        seed(GLTF, &models::glb(map.to_string().as_bytes(), &buffer), &[]),
        seed(GLB, map.to_string().as_bytes(), &buffer),
        seed(CHARACTER_GLB, character.to_string().as_bytes(), &skin),
        toml(CHARACTER, include_str!("../../../assets/human.toml")),
        toml(CONFIG, include_str!("../../../cli/assets/tickshot.toml")),
        toml(MOD, include_str!("../../../cli/assets/mods/example.toml")),
        toml(MOD, include_str!("../../../assets/mods/materials.toml")),
    ]
}
