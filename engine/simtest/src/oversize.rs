//! Files that exceed a limit. Each is built to cost as much time and memory as possible before the loader can
//! notice.

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};
use tickshot::assets::Config;
use tickshot::assets::map::MapSettings;
use tickshot::recording::{Reader, pack_chunks};
use tickshot_assets::Mods;
use tickshot_assets::character::Character;
use tickshot_assets::map::MapModel;

use crate::models;

const MIB: usize = 1 << 20;

/// A file or folder that must be refused.
pub struct Case {
    /// The limit that it exceeds.
    pub limit: &'static str,
    /// Its file name, from which [`load`] chooses the loader.
    pub name: &'static str,
    /// Text that the error message must contain.
    pub expected_error: &'static str,
    /// Creates the file. If the flag is true, it is padded to the largest size allowed, with the invalid part at its
    /// end.
    pub write: fn(&Path, bool),
}

/// Loads `path` with the loader that its name selects, and returns the error message if that fails.
pub fn load(path: &Path) -> Result<(), String> {
    let mut map = MapSettings::default();
    map.file = Some(path.into());
    let loaded = match path.file_stem().and_then(|stem| stem.to_str()) {
        Some("map") => MapModel::read(&map).map(drop),
        Some("character") => Character::inspect(path).map(drop),
        Some("config") => Config::load(path).map(drop),
        Some("match") => {
            let opened = Reader::new(File::open(path).map_err(|error| error.to_string())?);
            return opened.map(drop).map_err(|error| error.to_string());
        }
        _ => Mods::load(Some(path)).map(drop),
    };
    loaded.map_err(|error| error.to_string())
}

fn write_file(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().expect("it is in a folder")).expect("the folder can be made");
    fs::write(path, bytes).expect("the file can be written");
}

/// Pads a file with zeros, which take no disk space.
fn pad_file(path: &Path, length: usize) {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|file| file.set_len(length as u64)).expect("the file can be written");
}

/// Writes an OBJ file that ends in `ending`. At full size, almost four million triangles come first, with CRLF line
/// endings.
fn obj(path: &Path, is_full_size: bool, ending: &str) {
    let faces = "f 1/1/1 2/2/2 3/3/3\r\n".repeat(if is_full_size { 3_990_000 } else { 0 });
    let vertex = "v 12.345678 1.234567 123.45678\r\n";
    let vertices = if is_full_size { (192 * MIB - faces.len() - ending.len()) / vertex.len() } else { 3 };
    write_file(path, vertex.repeat(vertices) + &faces + ending);
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Applies `change` to the model's JSON and writes a GLB file. If `mib` is given, the buffer is padded to make the
/// file that large.
fn glb(
    path: &Path,
    (mut json, buffer): (Value, Vec<u8>),
    mib: Option<usize>,
    change: impl FnOnce(&mut Value),
) {
    change(&mut json);
    let mut bytes = models::glb(json.to_string().as_bytes(), &buffer);
    let length = mib.map_or(bytes.len(), |mib| mib * MIB);
    let chunk = bytes.len() - buffer.len();
    bytes[8..12].copy_from_slice(&(length as u32).to_le_bytes());
    bytes[chunk - 8..chunk - 4].copy_from_slice(&((length - chunk) as u32).to_le_bytes());
    write_file(path, bytes);
    pad_file(path, length);
}

/// Writes a map whose node list ends in `last`. At full size it is 1 GiB, and has nearly all the nodes and JSON
/// allowed.
fn map(path: &Path, is_full_size: bool, last: Vec<Value>, change: impl FnOnce(&mut Value)) {
    glb(path, models::map(), is_full_size.then_some(1_024), |json| {
        let plain = json!({ "mesh": 0, "name": "n".repeat(260) });
        let nodes = std::iter::repeat_n(plain, if is_full_size { 230_000 } else { 1 }).chain(last);
        json["nodes"] = nodes.collect();
        json["scenes"] = json!([]);
        change(json);
    });
}

fn list(key: &str, values: usize) -> String {
    format!("{key} = [{}]\n", "1,".repeat(values))
}

/// Writes a recording of 1 GiB whose first chunk is a header of `length` bytes.
fn recording(path: &Path, length: usize) {
    let head = [&[b'H'; 9][..], &(length as u32).to_le_bytes()].concat();
    write_file(path, pack_chunks(&[head, vec![b' '; length]].concat()));
    pad_file(path, 1_024 * MIB);
}

macro_rules! cases {
    ($($limit:literal, $name:literal, $expected_error:literal, $write:expr;)*) => {
        /// Every case.
        pub const CASES: &[Case] = &[$(Case { limit: $limit, name: $name, expected_error: $expected_error, write: $write }),*];
    };
}

cases! {
    "size", "map.obj", "limit of 201326592 bytes", |path, _| pad_file(path, 192 * MIB + 1);
    "size, in UTF-16", "map.obj", "not UTF-8", |path, is_full_size| {
        let text = b"v\0".repeat(if is_full_size { 96 * MIB - 1 } else { 24 * MIB });
        write_file(path, [&b"\xff\xfe"[..], &text].concat());
    };
    "lines", "map.obj", "16777216 lines", |path, is_full_size| write_file(path, "\n".repeat(if is_full_size { 192 * MIB } else { 17 * MIB }));
    "a statement", "map.obj", "statement is over", |path, is_full_size| obj(path, is_full_size, &"g a \\\n".repeat(300_000));
    "triangles", "map.obj", "4000000 triangles", |path, is_full_size| {
        obj(path, is_full_size, &format!("f{}\n", " 1".repeat(4_002)).repeat(1_001));
    };
    "corners", "map.obj", "4096 corners", |path, is_full_size| obj(path, is_full_size, &format!("f{}", " 1".repeat(4_097)));
    "materials", "map.obj", "4096 materials", |path, is_full_size| {
        obj(path, is_full_size, &numbered(4_097, |index| format!("usemtl m{index}\nf 1 2 3\n")));
    };
    "a material's name", "map.obj", "256 bytes", |path, is_full_size| {
        obj(path, is_full_size, &format!("usemtl {}\nf 1 2 3", "m".repeat(257)));
    };
    "objects", "map.obj", "1000000 objects", |path, is_full_size| obj(path, is_full_size, &"g\n".repeat(1_000_001));
    "size", "map.glb", "limit of 1073741824 bytes", |path, _| pad_file(path, 1_024 * MIB + 1);
    "JSON", "map.gltf", "67108864 bytes of JSON", |path, _| pad_file(path, 1_024 * MIB);
    "objects", "map.gltf", "250000 JSON objects", |path, is_full_size| {
        write_file(path, "{}".repeat(if is_full_size { 32 * MIB } else { 250_001 }));
    };
    "lists", "map.gltf", "400000 JSON objects and lists", |path, _| write_file(path, "[]".repeat(400_001));
    "values", "map.gltf", "2000000 JSON values", |path, is_full_size| {
        write_file(path, format!("{{\"a\":[{}1]}}", "1,".repeat(if is_full_size { 31 * MIB } else { 2_000_000 })));
    };
    "nesting", "map.gltf", "recursion limit", |path, _| {
        write_file(path, format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{{"extensions":{{"a":{}{}}}}}]}}"#,
            "[".repeat(300_000), "]".repeat(300_000)));
    };
    "chunks", "map.glb", "64 chunks", |path, _| {
        write_file(path, b"glTF\x02\0\0\0\0\0\0\x40");
        pad_file(path, 1_024 * MIB);
    };
    "triangles", "map.glb", "4000000 triangles", |path, is_full_size| map(path, is_full_size, vec![json!({ "mesh": 1 })], |json| {
        json["accessors"][2]["count"] = 12_000_003.into();
        json["meshes"] = json!([json["meshes"][0], { "primitives": [{ "attributes": { "POSITION": 2 } }] }]);
    });
    "movers", "map.glb", "64 movers", |path, is_full_size| {
        map(path, is_full_size, vec![json!({ "mesh": 0, "extras": { "travel_m": [0, 1, 0], "travel_s": 1 } }); 65], |_| {});
    };
    "sparse entries", "map.glb", "sparse entries", |path, is_full_size| map(path, is_full_size, vec![], |json| {
        json["accessors"][0]["sparse"]["count"] = 70_000_000.into();
    });
    "buffers", "map.glb", "16384 buffers", |path, is_full_size| map(path, is_full_size, vec![], |json| {
        json["buffers"] = vec![json!({ "byteLength": 1, "uri": "data:,a" }); 16_385].into();
    });
    "bytes of buffers", "map.glb", "bytes in all", |path, is_full_size| map(path, is_full_size, vec![], |json| {
        pad_file(&path.with_extension("bin"), 600 * MIB);
        json["buffers"] = vec![json!({ "byteLength": 1, "uri": "map.bin" }); 2].into();
    });
    "size", "character.glb", "limit of 100663296 bytes", |path, _| glb(path, models::character(), Some(97), |_| {});
    "nodes", "character.glb", "1024 nodes", |path, is_full_size| glb(path, models::character(), is_full_size.then_some(96), |json| {
        json["nodes"] = vec![json!({}); if is_full_size { 249_000 } else { 1_025 }].into();
    });
    "vertices", "character.glb", "1000000 vertices", |path, is_full_size| {
        glb(path, models::character(), is_full_size.then_some(96), |json| {
            let count = if is_full_size { 1_000_000 } else { 1_000_001 };
            json["accessors"][0] = json!({ "componentType": 5126, "type": "VEC3", "count": count });
            json["nodes"][0] = json!({});
            json["nodes"][2]["mesh"] = 0.into();
            json["nodes"][3]["mesh"] = 0.into();
        });
    };
    "bones", "character.toml", "the limit is 32", |path, _| {
        write_file(path, numbered(15_000, |index| format!("[[bones]]\nname = \"b{index}\"\nat_m = [0, 1, 0]\n")));
    };
    "size", "config.toml", "limit of 1048576 bytes", |path, _| pad_file(path, MIB + 1);
    "values", "config.toml", "100000 values", |path, is_full_size| {
        write_file(path, list(&vec!["k".repeat(60); 3].join("."), if is_full_size { 520_000 } else { 100_000 }));
    };
    "nesting", "config.toml", "not valid TOML", |path, _| write_file(path, format!("a = {}", "[".repeat(MIB - 4)));
    "a key", "config.toml", "too long a key", |path, _| write_file(path, format!("{}b = 1", "abcdefgh.".repeat(30)));
    "patterns", "config.toml", "256 patterns", |path, _| {
        write_file(path, "[surfaces.patterns]\n".to_owned() + &numbered(60_000, |index| format!("p{index}=\"wood\"\n")));
    };
    "a chunk", "match.rec", "limit of 8388608 bytes", |path, _| recording(path, 8 * MIB + 1);
    "the header", "match.rec", "limit of 2 MiB", |path, _| recording(path, 8 * MIB);
    "nesting", "mods", "8 nested folders", |path, _| write_file(&path.join("a/".repeat(9)).join("a.toml"), "");
    "size", "mods", "8 MiB of TOML", |path, _| {
        for index in 0..9 {
            write_file(&path.join(format!("{index}.toml")), vec![b'#'; MIB]);
        }
    };
    "files", "mods", "10000 files", |path, _| {
        for index in 0..10_001 {
            write_file(&path.join(format!("{index}.toml")), "");
        }
    };
    "entries", "mods", "limit of 255", |path, _| write_file(&path.join("a.toml"), numbered(50_000, |index| format!("[ammo.a{index}]\n")));
    "characters", "mods", "64 character files", |path, _| {
        for index in 0..65 {
            write_file(&path.join(format!("characters/{index}.toml")), "");
        }
    };
    "values", "mods", "250000 values", |path, _| {
        let text = list(&vec!["k".repeat(60); 3].join("."), 99_000);
        for index in 0..40 {
            write_file(&path.join(format!("characters/{index}.toml")), &text);
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_a_limit_is_refused_with_an_error_that_names_the_limit() {
        let mut mismatches = Vec::new();
        for case in CASES {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join(case.name);
            (case.write)(&path, false);
            let error = load(&path).err().unwrap_or_default();
            if !error.contains(case.expected_error) {
                mismatches.push((case.name, case.limit, error));
            }
        }
        assert_eq!(mismatches, []);
    }
}
