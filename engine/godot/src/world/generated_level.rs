//! Builds meshes from a map's own triangles, for a map that has no scene.

use std::collections::BTreeMap;

use godot::classes::base_material_3d::{CullMode, Transparency};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Material, MeshInstance3D, StandardMaterial3D};
use godot::obj::IndexEnum;
use godot::prelude::*;
use tickshot::client::WorldView;
use tickshot::{Blocks, Geometry, MaterialId, Surface};

use crate::convert::{self, vector};

/// Returns the level. Each mover is a child with the mover's name, whose origin is at its centre.
pub fn build(view: WorldView<'_>, materials: &Dictionary<GString, Option<Gd<Material>>>) -> Gd<Node3D> {
    let mut made = BTreeMap::new();
    let mut material = |id: u8| {
        let name = convert::material_name(view, MaterialId(id));
        let made = made.entry(id);
        made.or_insert_with(|| materials.get(&name).flatten().unwrap_or_else(|| plain_material(&name)))
            .clone()
    };
    let mut level = Node3D::new_alloc();
    let map = view.map();
    let mut fixed = mesh_instance(view, &map.geometry, Vector3::ZERO, &mut material);
    fixed.set_name("Fixed geometry");
    level.add_child(&fixed);
    for mover in &map.movers {
        let center = convert::aabb(mover.geometry.bounds()).center();
        let mut node = mesh_instance(view, &mover.geometry, center, &mut material);
        if !mover.name.is_empty() {
            node.set_name(&mover.name);
        }
        // A repeated name then gets a number, as it would from the importer.
        level.add_child_ex(&node).force_readable_name(true).done();
    }
    level
}

fn mesh_instance(
    view: WorldView<'_>,
    geometry: &Geometry,
    origin: Vector3,
    material: &mut impl FnMut(u8) -> Gd<Material>,
) -> Gd<MeshInstance3D> {
    let material_of = |surface: Surface| Some(view.content()?.surfaces.get(usize::from(surface.0))?.0);
    let mut surfaces = BTreeMap::<u8, (Vec<Vector3>, Vec<Vector3>)>::new();
    // What blocks only players is a collision hull or an invisible wall.
    for triangle in
        geometry.triangles().filter(|triangle| geometry.blocks_of(triangle.surface) != Blocks::PLAYERS)
    {
        let (vertices, normals) =
            surfaces.entry(material_of(triangle.surface).unwrap_or_default()).or_default();
        let [a, b, c] = triangle.corners;
        // Godot's front faces are wound clockwise, and tickshot's anticlockwise.
        vertices.extend([a, c, b].map(|corner| vector(corner) - origin));
        normals.extend([vector((b - a).cross(c - a).normalize_or_zero()); 3]);
    }

    let mut mesh = ArrayMesh::new_gd();
    for (index, (id, (vertices, normals))) in (0..).zip(surfaces) {
        let mut arrays = VarArray::new();
        arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
        arrays.set(ArrayType::VERTEX.to_index(), &PackedVector3Array::from(vertices).to_variant());
        arrays.set(ArrayType::NORMAL.to_index(), &PackedVector3Array::from(normals).to_variant());
        mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
        mesh.surface_set_material(index, &material(id));
        mesh.surface_set_name(index, &convert::material_name(view, MaterialId(id)));
    }
    let mut instance = MeshInstance3D::new_alloc();
    instance.set_mesh(&mesh);
    instance.set_position(origin);
    instance
}

fn plain_material(name: &GString) -> Gd<Material> {
    let colour = match name.to_string().as_str() {
        "brick" => Color::from_rgb(0.6, 0.36, 0.3),
        "drywall" => Color::from_rgb(0.85, 0.83, 0.78),
        "earth" => Color::from_rgb(0.42, 0.48, 0.3),
        "wood" => Color::from_rgb(0.6, 0.45, 0.3),
        "steel" | "sheet_metal" => Color::from_rgb(0.4, 0.45, 0.5),
        "glass" | "chain_link" => Color::from_rgba(0.65, 0.8, 0.85, 0.3),
        "water" => Color::from_rgba(0.2, 0.42, 0.58, 0.7),
        "foliage" => Color::from_rgba(0.28, 0.48, 0.22, 0.6),
        _ => Color::from_rgb(0.62, 0.62, 0.6),
    };
    let mut material = StandardMaterial3D::new_gd();
    material.set_albedo(colour);
    material.set_cull_mode(CullMode::DISABLED);
    if colour.a < 1.0 {
        material.set_transparency(Transparency::ALPHA);
    }
    material.upcast()
}
