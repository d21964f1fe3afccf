//! Tests of compressed files and of the forms of integers. `samples/make.mjs` writes the compressed samples with the
//! reference encoders.

use std::path::{Path, PathBuf};

use glam::Vec3;
use serde_json::{Value, json};
use tickshot_sim::pose::Figure;
use tickshot_sim::random::Random;
use tickshot_sim::rig::Poser;

use super::json::mesh::Semantic;
use super::*;
use crate::character::Character;
use crate::map::{MapModel, MapSettings};

const GROUNDS: [&str; 5] = [
    "ground_draco.glb",
    "ground_draco_valence.glb",
    "ground_draco_sequential.glb",
    "ground_meshopt_ext.glb",
    "ground_meshopt_khr.glb",
];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/gltf/samples").join(name)
}

/// Returns the JSON text and the binary chunk of a sample.
fn parts(name: &str) -> (String, Vec<u8>) {
    let bytes = std::fs::read(sample(name)).unwrap();
    let end = 20 + u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
    (String::from_utf8(bytes[20..end].to_vec()).unwrap(), bytes[end + 8..].to_vec())
}

/// Reads the triangles of the first primitive in a GLB file made of these parts.
fn triangles(text: &str, binary: &[u8]) -> Result<Vec<[[f32; 3]; 3]>, LoadError> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"];
    let bytes = [header.as_flattened(), text.as_bytes(), &word(binary.len()), b"BIN\0", binary].concat();
    let mut gltf = Gltf::from_bytes(Path::new("a.glb"), &bytes, 1 << 20)?;
    gltf.read_buffers_from(Some(&bytes))?;
    let primitive = &gltf.root.meshes[0].primitives[0];
    let positions = gltf.attribute::<3>(primitive, Semantic::Positions)?.unwrap();
    let faces = gltf.faces(primitive, positions.count())?;
    (0..faces.count())
        .map(|face| Ok(faces.corners(face)?.map(|vertex| positions.floats(vertex as usize))))
        .collect()
}

#[test]
fn a_compressed_map_has_the_triangles_of_its_uncompressed_twin() {
    // The corners lie on a grid of 10 cm, and quantisation moves them by under 3 mm.
    let grid_triangles = |name: &str| {
        let settings = MapSettings { file: Some(sample(name)), ..MapSettings::default() };
        let mut all = Vec::new();
        let model = MapModel::read(&settings).unwrap();
        for triangle in &model.written().mesh.triangles {
            let on_grid = triangle.corners.map(|corner| (corner * 10.0).round());
            assert!((0..3).all(|at| triangle.corners[at].abs_diff_eq(on_grid[at] / 10.0, 0.003)), "{name}");
            let mut corners = on_grid.map(|corner| corner.to_array().map(|number| number as i32));
            let first = (0..3).min_by_key(|&at| corners[at]).unwrap();
            corners.rotate_left(first);
            all.push(corners);
        }
        all.sort();
        all
    };
    let twin = grid_triangles("ground.glb");
    assert_eq!(twin.len(), 2 * 23 * 23);
    for name in GROUNDS {
        assert!(grid_triangles(name) == twin, "{name}");
    }
}

#[test]
fn a_compressed_character_moves_like_its_uncompressed_twin() {
    let walking = |name: &str| {
        let character = Character::inspect(&sample(name)).unwrap();
        let state =
            character.preview_states().into_iter().find(|state| state.name.contains("forward")).unwrap();
        let figure: Figure = state.figures[0];
        let corners = character.posed_mesh(&state, &figure).into_iter().map(|triangle| {
            (character.rig.limbs[triangle.limb].name.clone(), triangle.corners.iter().sum::<Vec3>() / 3.0)
        });
        (Poser::new(&character.rig).limb_names().count(), corners.collect::<Vec<_>>())
    };
    let (limbs, twin) = walking("figure.gltf");
    for name in ["figure_draco.glb", "figure_meshopt.glb"] {
        let (own_limbs, own) = walking(name);
        assert_eq!((own_limbs, own.len()), (limbs, twin.len()), "{name}");
        for (limb, center) in &twin {
            assert!(own.iter().any(|own| own.0 == *limb && own.1.distance(*center) < 0.003), "{name} {limb}");
        }
    }
}

#[test]
fn compressed_data_that_is_larger_than_declared_or_than_the_limit_is_refused() {
    let meshopt = "/bufferViews/0/extensions/EXT_meshopt_compression";
    let draco = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression";
    let cases = [
        (0, vec![("/accessors/0/count".into(), json!(300))], "larger than its accessors declare"),
        (2, vec![("/accessors/0/count".into(), json!(300))], "larger than its accessors declare"),
        (0, vec![("/accessors/0/count".into(), json!(3_000_000))], "limit of 1048576 bytes"),
        (0, vec![(format!("{draco}/attributes/POSITION"), json!(7))], "no POSITION of 3 numbers"),
        (0, vec![(format!("{draco}/bufferView"), json!(7))], "refers to buffer view 7"),
        (0, vec![("/bufferViews/0/byteLength".into(), json!(500))], "Draco data that cannot be decoded"),
        (3, vec![(format!("{meshopt}/count"), json!(u64::MAX))], "but its meshopt entry has"),
        (3, vec![(format!("{meshopt}/byteLength"), json!(500))], "meshopt data cannot be decoded"),
        (3, vec![(format!("{meshopt}/byteOffset"), json!(u64::MAX))], "runs past the end of its buffer"),
        (3, vec![(format!("{meshopt}/mode"), json!("VOXELS"))], "VOXELS"),
        (
            3,
            vec![
                (format!("{meshopt}/count"), json!(1_u64 << 40)),
                ("/bufferViews/0/byteLength".into(), json!(8_u64 << 40)),
            ],
            "limit of 1048576 bytes",
        ),
    ];
    for (ground, changes, expected) in cases {
        let (text, binary) = parts(GROUNDS[ground]);
        let mut document: Value = serde_json::from_str(&text).unwrap();
        for (pointer, value) in changes {
            *document.pointer_mut(&pointer).unwrap() = value;
        }
        let error = triangles(&document.to_string(), &binary).expect_err(expected);
        assert!(error.cause.contains(expected), "{error}\nlacks: {expected}");
    }
}

#[test]
fn damaged_compressed_data_never_panics() {
    let mut random = Random::new(1);
    for name in GROUNDS {
        let (text, whole) = parts(name);
        let mut refused = 0;
        for attempt in 0..120 {
            // Half of the changes are to the headers and tables at the start.
            let mut damaged = whole.clone();
            damaged[random.below(if attempt % 2 == 0 { 48 } else { whole.len() })] = random.below(256) as u8;
            refused += usize::from(triangles(&text, &damaged).is_err());
        }
        assert!((1..120).contains(&refused), "{name} {refused}");
    }
}

#[test]
fn an_integer_may_have_a_fraction_of_zero_or_an_exponent() {
    for name in ["ground.glb", "ground_draco.glb", "ground_meshopt_ext.glb"] {
        let (text, binary) = parts(name);
        let expected = triangles(&text, &binary).unwrap();
        for form in ["576.0", "5.76e2", "5.76E+2", "57600e-2"] {
            let text = text
                .replace(":576", &format!(":{form}"))
                .replace(":0,", ":0.0,")
                .replace(":5123", ":5123.00");
            assert!(triangles(&text, &binary).unwrap() == expected, "{name} {form}");
        }
        for form in ["576.5", "576.", "0576.0", "-576.0", "1e400"] {
            assert!(triangles(&text.replace(":576", &format!(":{form}")), &binary).is_err(), "{name} {form}");
        }
    }
}

#[test]
fn numbers_in_names_and_extras_keep_their_form() {
    let text = r#"{"name":"a\"1.0\\","mesh":2.0,"extras" : {"b":[3.0,"}"]},"c":[-0.0,4.0,0.5],"d":"extras"}"#;
    assert_eq!(integers::normalize(text), text.replace("2.0", "2").replace("4.0", "4"));
}
