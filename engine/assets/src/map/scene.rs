//! The format-independent contents of a map file, in metres with Y up.
//!
//! Readers supply names and triangles. This module interprets the names, and checks each count against its limit as
//! it grows. A reader first goes through a file with a temporary scene that counts triangles without storing them,
//! so a file that exceeds a limit costs little time or memory. Errors here are plain messages, to which the reader
//! adds the file and the location.

use std::collections::HashMap;

use glam::{DMat3, DVec3, Vec2, Vec3};
use tickshot_sim::map::{Bounds, MAX_MOVERS, MAX_TRIANGLES, Mesh, Surface, Triangle};

use super::settings::{MAX_SPAWNS, MapSettings, MoverSettings};

const MAX_SURFACES: usize = 4_096;
const MAX_SURFACE_NAME_BYTES: usize = 256;
const MAX_WARNINGS: usize = 16;
/// The maximum number of object names that are kept, to suggest one when a declared mover is not found.
const MAX_NAMES_KEPT: usize = 10_000;

/// The surface of faces that name no material.
pub(super) const DEFAULT_SURFACE: &str = "default";

/// What a triangle belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Fixed,
    Mover(usize),
    Marker(usize),
}

/// A mover's motion and its triangles.
#[derive(Clone, Debug)]
pub(super) struct MovingPart {
    pub settings: MoverSettings,
    pub mesh: Mesh,
}

/// A node or object that is named as a spawn point.
#[derive(Clone, Debug)]
pub(super) struct Marker {
    pub name: String,
    /// The marker's position if it has no faces. This is a node's origin, or the bounds of an object's loose
    /// vertices.
    pub points: Bounds,
    pub yaw_rad: f32,
    /// The faces that make the marker visible in a modelling tool.
    pub mesh: Mesh,
}

/// Collects the triangles, movers, spawn markers and surface names that a reader finds.
#[derive(Clone, Debug)]
pub(super) struct Scene {
    pub fixed: Mesh,
    /// The movers that the settings declare come first.
    pub movers: Vec<MovingPart>,
    pub markers: Vec<Marker>,
    /// The spawn points of a built-in map, which keep their order and their teams.
    pub generated_spawns: Vec<tickshot_sim::map::Spawn>,
    /// The markers of a built-in map.
    pub generated_markers: Vec<tickshot_sim::map::Marker>,
    pub surface_names: Vec<String>,
    pub part_names: Vec<String>,
    pub warnings: Warnings,
    pub triangles: usize,
    surfaces: HashMap<String, Surface>,
    declared_movers: usize,
    rotation: DMat3,
    scale: f64,
}

impl Scene {
    pub fn new(settings: &MapSettings) -> Self {
        let part =
            |settings: &MoverSettings| MovingPart { settings: settings.clone(), mesh: Mesh::default() };
        Self {
            fixed: Mesh::default(),
            movers: settings.movers.iter().map(part).collect(),
            markers: Vec::new(),
            generated_spawns: Vec::new(),
            generated_markers: Vec::new(),
            surface_names: Vec::new(),
            part_names: Vec::new(),
            warnings: Warnings::default(),
            triangles: 0,
            surfaces: HashMap::new(),
            declared_movers: settings.movers.len(),
            rotation: settings.up.rotation(),
            scale: settings.scale,
        }
    }

    /// Converts a point from the file's units and axes to world space.
    pub fn to_world(&self, point: DVec3) -> Vec3 {
        (self.rotation * point * self.scale).as_vec3()
    }

    /// Returns the yaw of a forward-facing object after `rotation`, which is in the file's axes.
    pub fn yaw_rad(&self, rotation: DMat3) -> f32 {
        yaw_rad((self.rotation * rotation * self.rotation.transpose() * DVec3::NEG_Z).as_vec3())
    }

    /// Returns the surface called `name`, adding it if it is new. Every kind of whitespace counts as a plain space,
    /// since they look the same.
    pub fn surface(&mut self, name: &str) -> Result<Surface, String> {
        if name.len() > MAX_SURFACE_NAME_BYTES {
            return Err(format!("has a material name over the limit of {MAX_SURFACE_NAME_BYTES} bytes"));
        }
        let name = &name.replace(char::is_whitespace, " ");
        if let Some(&known) = self.surfaces.get(name) {
            return Ok(known);
        }
        if self.surface_names.len() == MAX_SURFACES {
            return Err(format!("takes the map past its limit of {MAX_SURFACES} materials"));
        }
        let surface = Surface(self.surface_names.len() as u16);
        self.surface_names.push(name.to_owned());
        self.surfaces.insert(name.to_owned(), surface);
        Ok(surface)
    }

    /// The mover that the settings declare under `name`, if they do.
    pub fn declared_mover(&mut self, name: &str) -> Option<Part> {
        let declared = &self.movers[..self.declared_movers];
        if !declared.is_empty() && self.part_names.len() < MAX_NAMES_KEPT {
            self.part_names.push(name.chars().take(MAX_SURFACE_NAME_BYTES).collect());
        }
        declared.iter().position(|mover| mover.settings.name == name).map(Part::Mover)
    }

    pub fn add_mover(&mut self, settings: MoverSettings) -> Result<Part, String> {
        settings.validate().map_err(|invalid| format!("is a mover whose {invalid}"))?;
        if self.movers.len() == MAX_MOVERS {
            return Err(format!("takes the map past its limit of {MAX_MOVERS} movers"));
        }
        self.movers.push(MovingPart { settings, mesh: Mesh::default() });
        Ok(Part::Mover(self.movers.len() - 1))
    }

    pub fn add_marker(&mut self, name: &str, points: Bounds, yaw_rad: f32) -> Result<Part, String> {
        if self.markers.len() == MAX_SPAWNS {
            return Err(format!("takes the map past its limit of {MAX_SPAWNS} spawn points"));
        }
        let name = name.chars().take(MAX_SURFACE_NAME_BYTES).collect();
        self.markers.push(Marker { name, points, yaw_rad, mesh: Mesh::default() });
        Ok(Part::Marker(self.markers.len() - 1))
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
        let mesh = match part {
            Part::Fixed => &mut self.fixed,
            Part::Mover(index) => &mut self.movers[index].mesh,
            Part::Marker(index) => &mut self.markers[index].mesh,
        };
        mesh.triangles.push(triangle);
        Ok(())
    }

    /// Returns the bounding box of all triangles.
    pub fn bounds(&self) -> Bounds {
        let others =
            self.movers.iter().map(|mover| &mover.mesh).chain(self.markers.iter().map(|marker| &marker.mesh));
        others.map(Mesh::bounds).fold(self.fixed.bounds(), Bounds::union)
    }
}

/// Whether `name` marks a spawn point: `Spawn`, `spawn.004`, `SpawnRed_2`.
pub(super) fn is_spawn_name(name: &str) -> bool {
    name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("spawn"))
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
