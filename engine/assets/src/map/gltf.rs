//! Reads the default scene of a glTF file as a map.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;

use glam::{DAffine3, DQuat, Vec3};
use serde::Deserialize;
use serde_json::{Map, Value};
use tickshot_sim::map::{Bounds, Surface, Triangle};

use super::scene::{DEFAULT_SURFACE, Node, Part, Scene};
use super::{MoverSettings, properties};
use crate::LoadError;
use crate::gltf::json::mesh::{Primitive, Semantic};
use crate::gltf::json::{self, Index};
use crate::gltf::{Accessor, Faces, FlatNode, Gltf, label, local_transform};

/// The maximum size of the file, and the maximum total size of its buffers.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Adds the nodes of `file` to `scene`. If its `content` is given, no file is opened.
pub(super) fn read(file: &Path, content: Option<&[u8]>, scene: &mut Scene) -> Result<(), LoadError> {
    let mut gltf = match content {
        Some(bytes) => Gltf::from_bytes(file, bytes, MAX_FILE_BYTES)?,
        None => Gltf::open(file, MAX_FILE_BYTES)?,
    };
    let nodes = gltf.flatten_nodes()?;
    GltfReader::new(&gltf, &mut scene.clone()).visit(&nodes, GltfReader::count_node)?;
    gltf.read_buffers_from(content)?;
    if content.is_none() {
        for image in gltf.missing_images() {
            scene.warnings.add(format_args!("the texture {image:.200?} is missing; the server needs none"));
        }
    }
    GltfReader::new(&gltf, scene).visit(&nodes, GltfReader::add_node)
}

/// An error message about a node, without the node's label.
struct NodeError(String);

impl From<String> for NodeError {
    fn from(cause: String) -> Self {
        Self(cause)
    }
}

impl From<LoadError> for NodeError {
    fn from(error: LoadError) -> Self {
        Self(error.cause)
    }
}

struct GltfReader<'a> {
    gltf: &'a Gltf,
    scene: &'a mut Scene,
    /// For each node of the document, its index among the scene's nodes.
    scene_nodes: Vec<Option<usize>>,
    /// The joints of all skins, and the nodes that `MSFT_lod` lists as less detailed versions of others.
    joints: HashSet<usize>,
    lower_details: HashSet<usize>,
    /// The decoded triangles of each mesh in its local space, so that a shared mesh is decoded only once.
    meshes: HashMap<usize, Vec<Triangle>>,
    /// The triangle count of each mesh, so that a shared mesh is counted only once.
    counts: HashMap<usize, usize>,
}

impl<'a> GltfReader<'a> {
    fn new(gltf: &'a Gltf, scene: &'a mut Scene) -> Self {
        let joints = gltf.root.skins.iter().flat_map(|skin| &skin.joints).map(Index::value).collect();
        let lists = gltf.root.nodes.iter().filter_map(|node| extension(node, "MSFT_lod")?["ids"].as_array());
        let lower_details = lists.flatten().filter_map(Value::as_f64).map(|id| id as usize).collect();
        let scene_nodes = vec![None; gltf.root.nodes.len()];
        Self {
            gltf,
            scene,
            scene_nodes,
            joints,
            lower_details,
            meshes: HashMap::new(),
            counts: HashMap::new(),
        }
    }

    /// Calls `visit_node` for each node of the scene, with parents before their children.
    fn visit(
        &mut self,
        nodes: &[FlatNode],
        visit_node: fn(&mut Self, &FlatNode) -> Result<(), NodeError>,
    ) -> Result<(), LoadError> {
        let Self { gltf, .. } = *self;
        for flat in nodes.iter().filter(|flat| flat.in_scene) {
            visit_node(self, flat).map_err(|NodeError(cause)| {
                gltf.error(format_args!("{}: {cause}", gltf.node_label(flat.node)))
            })?;
        }
        Ok(())
    }

    fn count_node(&mut self, flat: &FlatNode) -> Result<(), NodeError> {
        let node = &self.gltf.root.nodes[flat.node];
        self.mover(node, &extras(node))?;
        node.mesh.map_or(Ok(()), |mesh| self.count_mesh(flat, mesh.value()))
    }

    fn add_node(&mut self, flat: &FlatNode) -> Result<(), NodeError> {
        let Self { gltf, .. } = *self;
        let source = &gltf.root.nodes[flat.node];
        let mesh_name = source.mesh.and_then(|mesh| gltf.root.meshes.get(mesh.value())?.name.as_deref());
        let parent = flat.parent.and_then(|parent| self.scene_nodes[parent]);
        let mut node = Node::new(source.name.as_deref().or(mesh_name).unwrap_or_default(), parent);
        let extras = extras(source);
        node.mover = self.mover(source, &extras)?;
        node.has_oversized_property = properties::add_json("", &extras, &mut node.properties);
        node.points = Bounds::of([self.scene.to_world(flat.world.translation)]);
        if let Some(mover) = node.mover.map(|index| &mut self.scene.movers[index].settings)
            && mover.swing_deg.is_some()
        {
            mover.hinge_m.get_or_insert(node.points.min);
        }
        node.yaw_rad = self.scene.yaw_rad(flat.world.matrix3);
        let local = local_transform(source).matrix3;
        if [local.x_axis, local.y_axis, local.z_axis].iter().any(|axis| (axis.length() - 1.0).abs() > 0.001) {
            node.scaled_axes = Some(self.scene.axes_to_world(flat.world.matrix3));
        }
        node.is_hidden = is_hidden(source);
        node.is_lower_detail = self.lower_details.contains(&flat.node);
        node.has_other_role = source.camera.is_some()
            || extension(source, "KHR_lights_punctual").is_some()
            || self.joints.contains(&flat.node);
        let index = self.scene.add_node(node);
        self.scene_nodes[flat.node] = Some(index);
        source.mesh.map_or(Ok(()), |mesh| self.add_mesh(flat, mesh.value(), Part::Node(index)))
    }

    fn count_mesh(&mut self, flat: &FlatNode, index: usize) -> Result<(), NodeError> {
        let Self { gltf, .. } = *self;
        let count = match self.counts.entry(index) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let mut count = 0_usize;
                for_each_primitive(gltf, index, self.scene, |_, faces, _| {
                    count = count.saturating_add(faces.count());
                    Ok(())
                })?;
                *unknown.insert(count)
            }
        };
        let instances = if count > 0 { Instances::of(gltf, &gltf.root.nodes[flat.node])? } else { None };
        Ok(self
            .scene
            .count_triangles(count.saturating_mul(instances.map_or(1, |instances| instances.count)))?)
    }

    fn add_mesh(&mut self, flat: &FlatNode, index: usize, part: Part) -> Result<(), NodeError> {
        let Self { gltf, .. } = *self;
        let node = &gltf.root.nodes[flat.node];
        let mesh = gltf.item(&gltf.root.meshes, "mesh", index)?;
        let weights = node.weights.as_ref().or(mesh.weights.as_ref());
        if node.skin.is_some() || weights.is_some_and(|weights| weights.iter().any(|&weight| weight != 0.0)) {
            let node = gltf.node_label(flat.node);
            self.scene
                .warnings
                .add(format_args!("{node} has a skin or morph weights, which a map leaves out"));
        }
        let triangles = match self.meshes.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(decode(gltf, index, self.scene)?),
        };
        if triangles.is_empty() {
            return Ok(());
        }
        let Some(instances) = Instances::of(gltf, node)? else {
            return add_triangles(self.scene, part, triangles, flat.world);
        };
        for instance in 0..instances.count {
            add_triangles(self.scene, part, triangles, flat.world * instances.transform(instance))?;
        }
        Ok(())
    }

    /// Returns the index of the mover that the settings or the node's `extras` make of it.
    fn mover(&mut self, node: &json::Node, extras: &Map<String, Value>) -> Result<Option<usize>, NodeError> {
        let name = node.name.as_deref().unwrap_or_default();
        if let Some(mover) = self.scene.declared_mover(name) {
            return Ok(Some(mover));
        }
        Ok(MoverSettings::from_properties(extras, name)?
            .map(|settings| self.scene.add_mover(settings))
            .transpose()?)
    }
}

fn extension<'a>(node: &'a json::Node, name: &str) -> Option<&'a Value> {
    node.extensions.as_ref()?.others.get(name)
}

fn extras(node: &json::Node) -> Map<String, Value> {
    node.extras.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// Reads `KHR_node_visibility`. Its drafts were called `KHR_visibility`, and for a time had a `hidden` property.
fn is_hidden(node: &json::Node) -> bool {
    let mut found =
        ["KHR_node_visibility", "KHR_visibility"].into_iter().filter_map(|name| extension(node, name));
    found.any(|visibility| visibility["visible"] == false || visibility["hidden"] == true)
}

/// Visits the positions, faces and surface of each primitive of mesh `index` that has faces.
fn for_each_primitive(
    gltf: &Gltf,
    index: usize,
    scene: &mut Scene,
    mut visit: impl FnMut(Accessor<'_, 3>, Faces<'_>, Surface) -> Result<(), NodeError>,
) -> Result<(), NodeError> {
    let mesh = gltf.item(&gltf.root.meshes, "mesh", index)?;
    let visited = mesh.primitives.iter().try_for_each(|primitive| {
        let Some(positions) = gltf.attribute(primitive, Semantic::Positions)? else { return Ok(()) };
        match gltf.faces(primitive, positions.count())? {
            faces if faces.count() == 0 => Ok(()),
            faces => visit(positions, faces, surface(gltf, primitive, scene)?),
        }
    });
    visited.map_err(|NodeError(cause)| {
        NodeError(format!("{}: {cause}", label("mesh", index, mesh.name.as_deref())))
    })
}

fn decode(gltf: &Gltf, index: usize, scene: &mut Scene) -> Result<Vec<Triangle>, NodeError> {
    let mut triangles = Vec::new();
    for_each_primitive(gltf, index, scene, |positions, faces, surface| {
        triangles.reserve(faces.count());
        for face in 0..faces.count() {
            let corners = faces.corners(face)?.map(|vertex| Vec3::from(positions.floats(vertex as usize)));
            triangles.push(Triangle { corners, surface });
        }
        Ok(())
    })?;
    Ok(triangles)
}

fn surface(gltf: &Gltf, primitive: &Primitive, scene: &mut Scene) -> Result<Surface, NodeError> {
    let Some(index) = primitive.material else { return Ok(scene.surface(DEFAULT_SURFACE)?) };
    let material = gltf.item(&gltf.root.materials, "material", index.value())?;
    let name = material.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
    let transmission = material.extensions["KHR_materials_transmission"]["transmissionFactor"].as_f64();
    let is_transparent = matches!(material.alpha_mode.as_str(), Some("MASK" | "BLEND"))
        || transmission.is_some_and(|factor| factor > 0.0);
    Ok(scene.material(name.unwrap_or(&format!("material_{index}")), is_transparent)?)
}

fn add_triangles(
    scene: &mut Scene,
    part: Part,
    triangles: &[Triangle],
    world: DAffine3,
) -> Result<(), NodeError> {
    // A mirroring transform turns a solid inside out unless the winding of its triangles is reversed.
    let order = if world.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    for &Triangle { corners, surface } in triangles {
        let corners = order.map(|index| scene.to_world(world.transform_point3(corners[index].as_dvec3())));
        if !corners.iter().all(|corner| corner.is_finite()) {
            return Err(NodeError("has a vertex or a transform that is not finite".into()));
        }
        scene.add_triangle(part, Triangle { corners, surface })?;
    }
    Ok(())
}

/// The copies of a node's mesh that `EXT_mesh_gpu_instancing` asks for.
struct Instances<'a> {
    count: usize,
    translations: Option<Accessor<'a, 3>>,
    rotations: Option<Accessor<'a, 4>>,
    scales: Option<Accessor<'a, 3>>,
}

impl<'a> Instances<'a> {
    fn of(gltf: &'a Gltf, node: &json::Node) -> Result<Option<Self>, NodeError> {
        let Some(extension) = extension(node, "EXT_mesh_gpu_instancing") else { return Ok(None) };
        let attribute = |name: &str| {
            let index = Option::<Index<json::Accessor>>::deserialize(&extension["attributes"][name]);
            index.map_err(|_| format!("has instances whose {name} is not an accessor's index"))
        };
        let translations = attribute("TRANSLATION")?.map(|index| gltf.accessor(index)).transpose()?;
        let rotations = attribute("ROTATION")?.map(|index| gltf.accessor(index)).transpose()?;
        let scales = attribute("SCALE")?.map(|index| gltf.accessor(index)).transpose()?;
        let counts = [
            translations.as_ref().map(Accessor::count),
            rotations.as_ref().map(Accessor::count),
            scales.as_ref().map(Accessor::count),
        ];
        let mut counts = counts.into_iter().flatten();
        let Some(count) = counts.next() else { return Ok(None) };
        if count == 0 || counts.any(|other| other != count) {
            return Err(NodeError("has instances whose attributes are empty or differ in count".into()));
        }
        Ok(Some(Self { count, translations, rotations, scales }))
    }

    fn transform(&self, index: usize) -> DAffine3 {
        let vector = |list: &Option<Accessor<3>>, default| {
            list.as_ref().map_or(default, |accessor| accessor.floats(index).into())
        };
        let rotation =
            self.rotations.as_ref().map(|accessor| DQuat::from_array(accessor.floats(index).map(f64::from)));
        DAffine3::from_scale_rotation_translation(
            vector(&self.scales, Vec3::ONE).as_dvec3(),
            rotation.map_or(DQuat::IDENTITY, DQuat::normalize),
            vector(&self.translations, Vec3::ZERO).as_dvec3(),
        )
    }
}
