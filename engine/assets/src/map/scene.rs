//! The format-independent contents of a map file, in metres with Y up.
//!
//! Readers supply nodes, materials and triangles, and `conventions` interprets them. Each count is checked against
//! its limit as it grows. A reader first goes through a file with a temporary scene that counts triangles without storing them,
//! so a file that exceeds a limit costs little time or memory. Errors here are plain messages, to which the reader
//! adds the file and the location.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{DMat3, DVec3, Mat3, Vec2, Vec3};
use tickshot_sim::map::{
    BlockOverride, Bounds, MAX_MOVERS, MAX_TRIANGLES, Marker, Mesh, Property, Spawn, Surface, Triangle,
};
use unicode_normalization::UnicodeNormalization;

use super::{MapSettings, MoverSettings};

const MAX_SURFACES: usize = 4_096;
const MAX_SURFACE_NAME_BYTES: usize = 256;
/// The name of a node is cut to this length.
pub(super) const MAX_NAME_BYTES: usize = 256;
const MAX_WARNINGS: usize = 16;
/// The maximum number of object names that are kept, to suggest one when a name in the config is not found.
pub(super) const MAX_NAMES_KEPT: usize = 10_000;

/// The surface of faces that name no material.
pub(super) const DEFAULT_SURFACE: &str = "default";

/// What a triangle belongs to. Only a built-in map adds triangles directly to the fixed geometry or to a mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Fixed,
    Mover(usize),
    Node(usize),
}

/// A mover's motion and its triangles.
#[derive(Clone, Debug)]
pub(super) struct MovingPart {
    pub settings: MoverSettings,
    pub mesh: Mesh,
    /// The file has faces for it, even if all of them are left out.
    pub has_faces_in_file: bool,
}

impl MovingPart {
    pub fn new(settings: MoverSettings) -> Self {
        Self { settings, mesh: Mesh::default(), has_faces_in_file: false }
    }
}

/// A glTF node, or an OBJ object or group.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub name: String,
    /// The index of its parent, which is lower than its own.
    pub parent: Option<usize>,
    /// Its own faces in world space. Each one's surface is an index into [`Scene::materials`].
    pub triangles: Vec<Triangle>,
    /// A glTF node's origin, or the bounds of an OBJ object's vertices.
    pub points: Bounds,
    pub yaw_rad: f32,
    /// Its axes in world space, if it has a scale of its own.
    pub scaled_axes: Option<Mat3>,
    pub properties: BTreeMap<String, Property>,
    pub has_oversized_property: bool,
    /// The mover that it and its descendants belong to.
    pub mover: Option<usize>,
    pub is_hidden: bool,
    /// The file lists it as a less detailed version of another node.
    pub is_lower_detail: bool,
    /// It is a camera, a light or a joint.
    pub has_other_role: bool,
    /// It is a part of a built-in map.
    pub is_generated: bool,
}

impl Node {
    pub fn new(name: &str, parent: Option<usize>) -> Self {
        let end = (0..=MAX_NAME_BYTES).rev().find(|&end| name.is_char_boundary(end)).unwrap_or(0);
        Self {
            name: normalize_name(&name[..end]),
            parent,
            triangles: Vec::new(),
            points: Bounds::EMPTY,
            yaw_rad: 0.0,
            scaled_axes: None,
            properties: BTreeMap::new(),
            has_oversized_property: false,
            mover: None,
            is_hidden: false,
            is_lower_detail: false,
            has_other_role: false,
            is_generated: false,
        }
    }

    /// Returns the property called `key`, in any letter case.
    pub fn property(&self, key: &str) -> Option<&Property> {
        let in_any_case = || self.properties.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        self.properties.get(key).or_else(|| in_any_case().map(|(_, value)| value))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.property(key)?.as_text()
    }

    /// Returns a property that is a number, or the text of one.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.property(key)?.as_number().or_else(|| self.text(key)?.trim().parse().ok())
    }
}

/// A material of the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Material {
    pub name: String,
    /// It is alpha-masked or blended, or transmits light.
    pub is_transparent: bool,
}

/// Collects what a reader finds, and then what the conventions make of it.
#[derive(Clone, Debug)]
pub(super) struct Scene {
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    /// The names of the materials that an OBJ file's libraries make transparent.
    pub transparent_in_library: HashSet<String>,
    pub fixed: Mesh,
    /// The movers that the settings declare come first.
    pub movers: Vec<MovingPart>,
    pub markers: Vec<Marker>,
    /// The spawn points of a built-in map, which keep their order and their teams.
    pub generated_spawns: Vec<Spawn>,
    /// The material's name and the override of each surface that is played.
    pub surfaces: Vec<(String, BlockOverride)>,
    pub part_names: Vec<String>,
    pub warnings: Warnings,
    pub triangles: usize,
    material_indices: HashMap<Material, Surface>,
    surface_indices: HashMap<(String, BlockOverride), Surface>,
    declared_movers: usize,
    rotation: DMat3,
    scale: f64,
}

impl Scene {
    pub fn new(settings: &MapSettings) -> Self {
        Self {
            nodes: Vec::new(),
            materials: Vec::new(),
            transparent_in_library: HashSet::new(),
            fixed: Mesh::default(),
            movers: settings.all_movers().map(MovingPart::new).collect(),
            markers: Vec::new(),
            generated_spawns: Vec::new(),
            surfaces: Vec::new(),
            part_names: Vec::new(),
            warnings: Warnings::default(),
            triangles: 0,
            material_indices: HashMap::new(),
            surface_indices: HashMap::new(),
            declared_movers: settings.all_movers().count(),
            rotation: settings.up.rotation(),
            scale: settings.scale,
        }
    }

    /// Converts a node's axes from the file's units and axes to world space.
    pub fn axes_to_world(&self, axes: DMat3) -> Mat3 {
        (self.rotation * axes * self.scale).as_mat3()
    }

    /// Converts a point from the file's units and axes to world space.
    pub fn to_world(&self, point: DVec3) -> Vec3 {
        (self.rotation * point * self.scale).as_vec3()
    }

    /// Returns the yaw of a forward-facing object after `rotation`, which is in the file's axes.
    pub fn yaw_rad(&self, rotation: DMat3) -> f32 {
        yaw_rad((self.rotation * rotation * self.rotation.transpose() * DVec3::NEG_Z).as_vec3())
    }

    /// Returns the index of the opaque material called `name`, adding it if it is new.
    pub fn surface(&mut self, name: &str) -> Result<Surface, String> {
        self.material(name, false)
    }

    /// Returns the index of a material, adding it if it is new. Every kind of whitespace counts as a plain space,
    /// since they look the same.
    pub fn material(&mut self, name: &str, is_transparent: bool) -> Result<Surface, String> {
        if name.len() > MAX_SURFACE_NAME_BYTES {
            return Err(format!("has a material name over the limit of {MAX_SURFACE_NAME_BYTES} bytes"));
        }
        let material = Material { name: name.replace(char::is_whitespace, " "), is_transparent };
        index_of(material, &mut self.materials, &mut self.material_indices)
            .ok_or_else(|| format!("takes the map past its limit of {MAX_SURFACES} materials"))
    }

    /// Returns the surface that is played for a material with this override, adding it if it is new.
    pub fn played_surface(&mut self, material: Surface, change: BlockOverride) -> Result<Surface, String> {
        let name = self.materials[usize::from(material.0)].name.clone();
        index_of((name, change), &mut self.surfaces, &mut self.surface_indices).ok_or_else(|| {
            format!(
                "is over the limit of {MAX_SURFACES} materials, counting one for each way in which it is used"
            )
        })
    }

    /// The mover that the settings declare under `name`, if they do.
    pub fn declared_mover(&mut self, name: &str) -> Option<usize> {
        let declared = &self.movers[..self.declared_movers];
        if !declared.is_empty() && self.part_names.len() < MAX_NAMES_KEPT {
            self.part_names.push(name.chars().take(MAX_NAME_BYTES).collect());
        }
        declared.iter().position(|mover| mover.settings.name == name)
    }

    pub fn add_mover(&mut self, settings: MoverSettings) -> Result<usize, String> {
        settings.validate().map_err(|invalid| format!("is a mover whose {invalid}"))?;
        if self.movers.len() == MAX_MOVERS {
            return Err(format!("takes the map past its limit of {MAX_MOVERS} movers"));
        }
        self.movers.push(MovingPart::new(settings));
        Ok(self.movers.len() - 1)
    }

    pub fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Moves the triangles that a built-in map added directly into nodes, so that `[[map.parts]]` applies to them.
    pub fn wrap_generated(&mut self) {
        let movers = self.movers.iter_mut().enumerate();
        let movers =
            movers.map(|(index, mover)| (mover.settings.name.as_str(), Some(index), &mut mover.mesh));
        for (name, mover, mesh) in movers.chain([("", None, &mut self.fixed)]) {
            if !mesh.triangles.is_empty() {
                let triangles = std::mem::take(&mut mesh.triangles);
                self.nodes.push(Node { triangles, mover, is_generated: true, ..Node::new(name, None) });
            }
        }
    }

    /// Refuses `count` more triangles if they would exceed the limit, before any memory is allocated for them.
    fn check_triangle_limit(&self, count: usize) -> Result<(), String> {
        if count > MAX_TRIANGLES - self.triangles {
            return Err(format!(
                "takes the map past its limit of {MAX_TRIANGLES} triangles; export a simpler collision mesh"
            ));
        }
        Ok(())
    }

    /// Counts triangles against the limit, without keeping any.
    pub fn count_triangles(&mut self, count: usize) -> Result<(), String> {
        self.check_triangle_limit(count)?;
        self.triangles += count;
        Ok(())
    }

    pub fn add_triangle(&mut self, part: Part, triangle: Triangle) -> Result<(), String> {
        self.count_triangles(1)?;
        let triangles = match part {
            Part::Fixed => &mut self.fixed.triangles,
            Part::Mover(index) => &mut self.movers[index].mesh.triangles,
            Part::Node(index) => &mut self.nodes[index].triangles,
        };
        triangles.push(triangle);
        Ok(())
    }
}

/// Returns the index of `item` in `list`, adding it if it is new. Returns `None` if the list is full.
fn index_of<T: Clone + Eq + std::hash::Hash>(
    item: T,
    list: &mut Vec<T>,
    indices: &mut HashMap<T, Surface>,
) -> Option<Surface> {
    if let Some(&known) = indices.get(&item) {
        return Some(known);
    }
    if list.len() == MAX_SURFACES {
        return None;
    }
    let index = Surface(list.len() as u16);
    list.push(item.clone());
    indices.insert(item, index);
    Some(index)
}

/// Gives names that look the same one spelling, so that rules find a marker however its name was typed.
pub(super) fn normalize_name(name: &str) -> String {
    name.trim().nfc().map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect()
}

/// The yaw that faces along `forward`.
pub(super) fn yaw_rad(forward: Vec3) -> f32 {
    // Negating would turn a zero into -0, and so give a yaw of -0 straight ahead. Subtracting from zero does not.
    let heading = Vec2::new(0.0 - forward.z, 0.0 - forward.x);
    if heading.is_finite() { heading.to_angle() } else { 0.0 }
}

/// A list of warnings with a bounded length.
#[derive(Clone, Debug, Default)]
pub(super) struct Warnings {
    kept: Vec<String>,
    omitted: usize,
}

impl Warnings {
    pub fn add(&mut self, warning: impl std::fmt::Display) {
        if self.kept.len() == MAX_WARNINGS {
            self.omitted += 1;
        } else if !self.kept.contains(&warning.to_string()) {
            self.kept.push(warning.to_string());
        }
    }

    /// Formats each warning as one line that starts with `source`.
    pub fn lines(&self, source: impl std::fmt::Display) -> Vec<String> {
        let mut lines: Vec<_> = self.kept.iter().map(|warning| format!("{source}: {warning}")).collect();
        if self.omitted > 0 {
            lines.push(format!("{source}: {} more warnings are not shown", self.omitted));
        }
        lines
    }
}
