//! Tests of the glTF reader.

use base64::Engine;
use serde_json::{Value, json};
use tickshot_sim::random::Random;

use super::*;

const TRIANGLE: [[f32; 3]; 3] = [[0., 0., 0.], [0., 0., 5.], [5., 0., 0.]];

/// Builds a glTF document with one buffer.
#[derive(Clone)]
pub(super) struct GltfBuilder {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl GltfBuilder {
    /// Starts with one node and one mesh, which has these vertices and no indices.
    pub fn new(vertices: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": { "version": "2.0" }, "accessors": [], "bufferViews": [], "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        });
        let mut builder = Self { json, bytes: Vec::new() };
        builder.floats(vertices);
        builder
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.json["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        self.push("bufferViews", view)
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let view = self.view(
            &elements.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>(),
        );
        let count = elements.len();
        let shape = format!("VEC{N}");
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": 5126, "count": count, "type": shape }),
        )
    }

    fn indexed(mut self, indices: &[u8]) -> Self {
        let view = self.view(indices);
        let accessor =
            json!({ "bufferView": view, "componentType": 5121, "count": indices.len(), "type": "SCALAR" });
        let accessor = self.push("accessors", accessor);
        self.with("/meshes/0/primitives/0/indices", json!(accessor))
    }

    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let (table, key) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(table).unwrap()[key] = value;
        self
    }

    pub fn glb(&self) -> Vec<u8> {
        let word = |number: usize| (number as u32).to_le_bytes();
        let text = self.json.to_string().into_bytes();
        let chunks =
            [&word(text.len())[..], b"JSON", &text, &word(self.bytes.len()), b"BIN\0", &self.bytes].concat();
        [b"glTF", &word(2), &word(12 + chunks.len()), &chunks[..]].concat()
    }

    pub fn text(&self, uri: &str) -> Vec<u8> {
        self.clone().with("/buffers/0/uri", json!(uri)).json.to_string().into_bytes()
    }

    fn read(&self) -> Result<MapModel, LoadError> {
        read("a.glb", self.glb())
    }
}

#[test]
fn a_buffer_is_found_however_it_is_referred_to() {
    let builder = GltfBuilder::new(&TRIANGLE);
    let data = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(&builder.bytes));
    for uri in
        [&data, "sub/my%20b%C3%A9ton.bin", "sub\\my béton.bin", "C:\\Users\\art\\100%25.bin", "100%25.bin"]
    {
        let files = [
            ("a.gltf", &builder.text(uri)[..]),
            ("sub/my béton.bin", &builder.bytes),
            ("100%25.bin", &builder.bytes),
        ];
        assert_eq!(corners(&MapModel::read(&write_files(&files).0).unwrap()), [TRIANGLE], "{uri}");
    }
    assert_refused(read("a.gltf", builder.text("gone.bin")), "buffer 0 is in \"gone.bin\", which is missing");
    for (content, expected) in
        [(&builder.bytes[..35], "it has 35 bytes of 36"), (b"version https://git-lfs", "LFS")]
    {
        assert_refused(
            MapModel::read(&write_files(&[("a.gltf", &builder.text("a.bin")), ("a.bin", content)]).0),
            expected,
        );
    }
}

#[test]
fn a_buffer_outside_the_folder_of_its_file_is_refused() {
    let builder = GltfBuilder::new(&TRIANGLE);
    let (settings, folder) = write_files(&[
        ("map/a.gltf", b""),
        ("map/sub/own.bin", &builder.bytes),
        ("map-other/secret.bin", &builder.bytes),
        ("secret.bin", &builder.bytes),
    ]);
    let root = folder.path().canonicalize().unwrap();
    let with_buffer = |uri: &str| {
        std::fs::write(root.join("map/a.gltf"), builder.text(uri)).unwrap();
        MapModel::read(&settings)
    };
    let secret = root.join("secret.bin").display().to_string();
    for uri in [
        "../secret.bin",
        "../no-such-file.bin",
        "../map-other/secret.bin",
        "sub/../../secret.bin",
        "..\\secret.bin",
        "%2e%2e%2Fsecret.bin",
        "..%5Csecret.bin",
        "file://../secret.bin",
        &secret,
        &secret.replace('/', "%2f"),
        &format!("file://{secret}"),
        &format!("FILE:{secret}"),
        &format!("{}/map/../secret.bin", root.display()),
    ] {
        assert_refused(with_buffer(uri), "which is outside this file's folder");
    }
    assert_refused(with_buffer("sub"), "which is not a regular file");
    assert_eq!(corners(&with_buffer("./sub/../sub/own.bin").unwrap()), [TRIANGLE]);

    #[cfg(unix)]
    {
        for (link, target) in [("out.bin", "../secret.bin"), ("up", ".."), ("in.bin", "sub/own.bin")] {
            std::os::unix::fs::symlink(target, root.join("map").join(link)).unwrap();
        }
        for uri in ["out.bin", "up/secret.bin", "C:\\art\\out.bin"] {
            assert_refused(with_buffer(uri), "which is outside this file's folder");
        }
        assert!(std::process::Command::new("mkfifo").arg(root.join("map/pipe")).status().unwrap().success());
        assert_refused(with_buffer("pipe"), "which is not a regular file");
        for uri in ["in.bin", &format!("{}/map/sub/own.bin", root.display())] {
            assert_eq!(corners(&with_buffer(uri).unwrap()), [TRIANGLE], "{uri}");
        }
    }
}

#[test]
fn no_message_quotes_a_key_file_that_is_read_as_something_else() {
    let key = "73519204c6e8a0b1".repeat(4);
    let mut messages = Vec::new();
    for name in ["a.gltf", "a.obj"] {
        messages.push(read(name, &key).unwrap_err().to_string());
    }
    messages.push(crate::Document::parse(Path::new("a.toml"), &key).unwrap_err().to_string());
    let obj = b"mtllib server.key\nv 0 0 0\nv 0 0 5\nv 5 0 0\nf 1 2 3";
    let (settings, _folder) = write_files(&[("a.obj", obj), ("server.key", key.as_bytes())]);
    messages.extend(MapModel::read(&settings).unwrap().warnings());
    assert!(!messages.concat().contains("735192"), "{messages:?}");
}

#[test]
fn transforms_nest_and_a_mirrored_face_still_looks_up() {
    let nodes = json!([
        { "children": [1], "matrix": [0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 10, 20, 30, 1] },
        { "mesh": 0, "translation": [1, 0, 0], "rotation": [0, 1, 0, 0], "scale": [-2, 1, 1] },
        { "mesh": 0, "name": "in another scene" },
    ]);
    let builder = GltfBuilder::new(&TRIANGLE).with("/nodes", nodes).with("/scene", json!(1));
    let model = builder.with("/scenes", json!([{}, { "nodes": [0] }, { "nodes": [2] }])).read().unwrap();
    assert_eq!(corners(&model), [[[5., 20., 29.], [10., 20., 29.], [10., 20., 19.]]]);
    assert_eq!(areas(&model.fixed).sum::<Vec3>(), 25.0 * Vec3::Y);
}

#[test]
fn strips_and_fans_keep_their_winding_and_lines_are_left_out() {
    let square = GltfBuilder::new(&[[0., 0., 0.], [0., 0., 4.], [4., 0., 4.], [4., 0., 0.]]);
    let mode = "/meshes/0/primitives/0/mode";
    for builder in
        [square.clone().with(mode, json!(6)), square.clone().indexed(&[0, 1, 3, 2]).with(mode, json!(5))]
    {
        assert_eq!(areas(&builder.read().unwrap().fixed).collect::<Vec<_>>(), [8.0 * Vec3::Y; 2]);
    }
    assert_refused(square.with(mode, json!(1)).read(), "has no faces");
}

#[test]
fn sparse_entries_replace_stored_vertices_or_zeros() {
    let mut builder = GltfBuilder::new(&[[1., 0., 0.], [9., 9., 9.], [9., 9., 9.]]);
    let values = builder.floats(&TRIANGLE[1..]);
    let index_view = builder.view(&[1, 2]);
    let indices = json!({ "bufferView": index_view, "componentType": 5121 });
    let builder = builder.with(
        "/accessors/0/sparse",
        json!({ "count": 2, "indices": indices, "values": { "bufferView": values } }),
    );
    assert_eq!(corners(&builder.read().unwrap()), [[[0., 0., 5.], [5., 0., 0.], [1., 0., 0.]]]);
    assert_eq!(
        corners(&builder.clone().with("/accessors/0/bufferView", Value::Null).read().unwrap()),
        [TRIANGLE]
    );
    let strip = builder.with("/meshes/0/primitives/0/mode", json!(5));
    assert_refused(strip.with("/accessors/0/count", json!(2)).read(), "do not ascend within its 2 elements");
}

#[test]
fn quantised_positions_are_read_through_their_stride() {
    let mut builder =
        GltfBuilder::new(&TRIANGLE).with("/extensionsRequired", json!(["KHR_mesh_quantization"]));
    let view = builder.view(&[0, 0, 0, 77, 0, 0, 127, 77, 128, 0, 0]);
    builder.json["bufferViews"][view]["byteStride"] = json!(4);
    for (component, normalized, [x, z]) in [
        (5120, true, [-1.0, 1.0]),
        (5120, false, [-128.0, 127.0]),
        (5121, true, [128.0 / 255.0, 127.0 / 255.0]),
    ] {
        builder.json["accessors"][0] = json!({ "bufferView": view, "componentType": component, "normalized": normalized, "count": 3, "type": "VEC3" });
        assert_eq!(corners(&builder.read().unwrap()), [[[0., 0., 0.], [0., 0., z], [x, 0., 0.]]]);
    }
}

fn instanced() -> GltfBuilder {
    let mut builder = GltfBuilder::new(&TRIANGLE).indexed(&[0, 1, 2]);
    let attributes = json!({
        "TRANSLATION": builder.floats(&[[0., 0., 0.], [20., 1., 20.]]),
        "ROTATION": builder.floats(&[[0., 0., 0., 1.], [0., 1., 0., 0.]]),
        "SCALE": builder.floats(&[[1., 1., 1.], [2., 1., 1.]]),
    });
    let extensions = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    builder.with("/nodes/0/extensions", extensions).with("/nodes/0/scale", json!([1, 3, 1]))
}

#[test]
fn instances_are_placed_within_their_node() {
    let second = [[10., 3., 20.], [20., 3., 20.], [20., 3., 15.]];
    assert_eq!(corners(&instanced().read().unwrap()), [TRIANGLE, second]);
}

#[test]
fn a_missing_texture_is_only_a_warning() {
    let builder =
        GltfBuilder::new(&TRIANGLE).with("/images", json!([{ "uri": "brick.png" }, { "uri": "data:,x" }]));
    let builder =
        builder.with("/extensionsRequired", json!(["KHR_texture_basisu"])).with("/materials", json!([{}]));
    let model = builder.with("/meshes/0/primitives/0/material", json!(0)).read().unwrap();
    assert_eq!((model.surface_names(), model.warnings().len()), (&["material_0".to_owned()][..], 1));
    assert_warned(&model.warnings(), "brick.png");
}

#[test]
fn a_broken_or_unsupported_document_is_refused_with_its_location_and_cause() {
    let doubling: Vec<Value> =
        (1..60).map(|next| json!({ "children": [next, next] })).chain([json!({ "mesh": 0 })]).collect();
    for (pointer, value, expected) in [
        ("/extensionsRequired", json!(["ACME_voxels"]), "needs the extension \"ACME_voxels\""),
        ("/asset/version", json!("1.0"), "only version 2"),
        ("/nodes", json!([{ "children": [1] }, { "children": [0], "name": "b" }]), "is its own ancestor"),
        ("/nodes", json!(doubling), "node 1 is a child of node 0 and again of node 0"),
        (
            "/nodes",
            json!([{ "mesh": 7, "name": "Wall" }]),
            "node 0 \"Wall\": refers to mesh 7, but has only 1",
        ),
        ("/nodes/0/children", json!([4]), "refers to node 4"),
        ("/nodes/0/scale", json!([1e39, 1, 1]), "not finite"),
        ("/nodes/0/extras", json!({ "travel_m": [0, 3, 0] }), "missing field `travel_s`"),
        (
            "/nodes/0/extras",
            json!({ "travel_m": [0, 3, 0], "travel_s": 0 }),
            "`travel_s` is 0, but must be from",
        ),
        ("/accessors/0/count", json!(4), "mesh 0: accessor 0 has 4 elements, which run past the end"),
        ("/accessors/0/count", json!(2), "refers to vertex 2, but has only 2"),
        ("/accessors/0/count", json!(u64::MAX), "and the limit is"),
        ("/accessors/0/type", json!("VEC2"), "has 2 numbers an element, where 3 are needed"),
        ("/accessors/1/count", json!(2), "which is not whole triangles"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "runs past the end of its buffer"),
        ("/bufferViews/0/byteStride", json!(4), "has a stride of 4"),
    ] {
        assert_refused(GltfBuilder::new(&TRIANGLE).indexed(&[0, 1, 2]).with(pointer, value).read(), expected);
    }
}

#[test]
fn a_small_file_that_asks_for_too_many_triangles_is_refused() {
    let zeros = json!({ "componentType": 5126, "count": 21_000_000, "type": "VEC3" });
    let mut long_list = GltfBuilder::new(&TRIANGLE);
    long_list.json["accessors"][0] = zeros.clone();
    let mut many_copies = GltfBuilder::new(&TRIANGLE);
    let attributes = json!({ "TRANSLATION": many_copies.push("accessors", zeros) });
    many_copies.json["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    assert_refused(long_list.read(), "limit of 4000000 triangles");
    assert_refused(many_copies.read(), "limit of 4000000 triangles");
}

#[test]
fn a_file_cut_anywhere_is_refused_and_a_changed_digit_never_panics() {
    let whole = instanced().glb();
    for length in (4..whole.len()).step_by(7) {
        assert_refused(read("a.glb", &whole[..length]), "is cut short");
    }
    let digits: Vec<usize> =
        (0..whole.len()).filter(|&index| whole[index].is_ascii_digit() || index < 20).collect();
    let mut random = Random::new(2);
    let refused = (0..1_000).filter(|_| {
        let mut damaged = whole.clone();
        damaged[digits[random.below(digits.len())]] = b'0' + random.below(10) as u8;
        read("a.glb", damaged).is_err()
    });
    assert!((300..1_000).contains(&refused.count()));
}
