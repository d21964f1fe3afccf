//! Builds small levels as OBJ text or as glTF, and probes what they block.

use std::fmt::Write;

use serde_json::{Value, json};
use tickshot_sim::map::{Blocks, Marker, Surface};
use tickshot_sim::time::Moment;

use super::gltf::GltfBuilder;
use super::*;

pub(super) const ALL: Blocks = Blocks::ALL;
pub(super) const NONE: Blocks = Blocks::NONE;
pub(super) const PLAYERS: Blocks = Blocks::PLAYERS;
pub(super) const BULLETS: Blocks = Blocks::BULLETS;
pub(super) const SIGHT: Blocks = Blocks::SIGHT;

pub(super) fn cuboid(min: [f32; 3], max: [f32; 3]) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add_box(min.into(), max.into(), Surface(0));
    mesh
}

pub(super) fn quad(corners: [[f32; 3]; 4]) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add_quad(corners.map(Vec3::from), Surface(0));
    mesh
}

/// A box that [`blocked`] passes through.
pub(super) fn block() -> Mesh {
    cuboid([-1., 0., -6.], [1., 2., -5.])
}

/// An upright card that [`blocked`] passes through.
pub(super) fn card() -> Mesh {
    quad([[-1., 0., -5.], [1., 0., -5.], [1., 2., -5.], [-1., 2., -5.]])
}

pub(super) fn ground() -> Mesh {
    cuboid([-15., -1., -15.], [15., 0., 15.])
}

/// Writes one object as OBJ text.
pub(super) fn object(name: &str, material: &str, mesh: &Mesh) -> String {
    format!("o {name}\n{}", faces(material, mesh))
}

pub(super) fn faces(material: &str, mesh: &Mesh) -> String {
    let mut text = format!("usemtl {material}\n");
    for triangle in &mesh.triangles {
        for Vec3 { x, y, z } in triangle.corners {
            writeln!(text, "v {x} {y} {z}").unwrap();
        }
        text += "f -3 -2 -1\n";
    }
    text
}

/// Reads the ground and `objects`, with the `[map]` table given.
pub(super) fn yard_with(objects: &[String], table: &str) -> Result<MapModel, LoadError> {
    let text = object("Ground", "concrete", &ground()) + &objects.concat();
    MapModel::from_bytes(text.as_bytes(), &toml::from_str(table).unwrap())
}

pub(super) fn yard(objects: &[String]) -> MapModel {
    yard_with(objects, "").unwrap()
}

/// Reads a glTF file that has the ground and then `nodes`, whose indices therefore start at 1. Meshes also start
/// at 1, and each has a material of its own.
pub(super) fn gltf_yard(nodes: Value, meshes: &[(Mesh, Value)]) -> MapModel {
    let vertices = |mesh: &Mesh| -> Vec<[f32; 3]> {
        mesh.triangles.iter().flat_map(|triangle| triangle.corners).map(Vec3::into).collect()
    };
    let mut builder = GltfBuilder::new(&vertices(&ground())).with("/materials", json!([]));
    for (mesh, material) in meshes {
        let positions = builder.floats(&vertices(mesh));
        let material = builder.push("materials", material.clone());
        builder.push(
            "meshes",
            json!({ "primitives": [{ "attributes": { "POSITION": positions }, "material": material }] }),
        );
    }
    for node in nodes.as_array().unwrap() {
        builder.push("nodes", node.clone());
    }
    MapModel::from_bytes(&builder.glb(), &MapSettings::default()).unwrap()
}

/// What is stopped between two points.
pub(super) fn blocked_between(model: &MapModel, from: [f32; 3], to: [f32; 3]) -> Blocks {
    let map = model.build().unwrap();
    let stopped = [PLAYERS, BULLETS, SIGHT]
        .into_iter()
        .filter(|&property| map.is_blocked(from.into(), to.into(), Moment::default(), property));
    stopped.fold(NONE, Blocks::with)
}

/// What is stopped on the way from the origin along -Z, at chest height.
pub(super) fn blocked(model: &MapModel) -> Blocks {
    blocked_between(model, [0.1, 1.2, 0.], [0.1, 1.2, -10.])
}

#[track_caller]
pub(super) fn marker<'a>(model: &'a MapModel, name: &str) -> &'a Marker {
    let found = model.markers().iter().find(|marker| marker.name == name);
    found.unwrap_or_else(|| panic!("no marker {name} in {:?}", model.decisions()))
}
