//! The validated contents of a map file in world space, before collision geometry is built.
//!
//! A model is in a canonical order. Two files with the same triangles, materials, movers and markers give
//! the same model, whatever their format and the order of their parts. They therefore give bit-identical play.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use glam::Vec3;
use tickshot_sim::map::{
    BlockOverride, Blocks, Bounds, Geometry, Map, Marker, MarkerKind, Mesh, Spawn, Surface, Triangle,
};

use super::scene::{MovingPart, Scene, Warnings};
use super::{Action, Decision, MapSettings, UpAxis, builtin, conventions, gltf, hash, obj, size, spawns};
use crate::file::{check_length, decode_model};
use crate::gltf::foreign_format;
use crate::{LoadError, default_blocks, names, read_bytes};

/// The name of a map that is loaded from bytes, if its settings name no file.
pub(super) const UNNAMED: &str = "map";

/// The contents of a map file. Unlike a [`LoadedMap`](super::LoadedMap), it does not need a spawn point.
#[derive(Debug)]
pub struct MapModel {
    pub(super) source: PathBuf,
    pub(super) fixed: Mesh,
    pub(super) movers: Vec<MovingPart>,
    pub(super) spawns: Vec<(String, Spawn)>,
    pub(super) markers: Vec<Marker>,
    pub(super) surface_names: Vec<String>,
    /// What the map file and the settings say of each surface. The hash covers these.
    pub(super) surface_overrides: Vec<BlockOverride>,
    /// The surfaces that only an OBJ file's material library makes transparent. The hash does not cover these.
    transparent_in_library: Vec<bool>,
    pub(super) warnings: Warnings,
    pub(super) decisions: Vec<Decision>,
    pub(super) written: WrittenMesh,
}

/// Every triangle of a map file, with the material that the file gives it, whatever became of it.
#[derive(Debug, Default)]
pub struct WrittenMesh {
    /// The triangles, with movers at their modelled positions. A sky may reach beyond the range of a map.
    pub mesh: Mesh,
    /// The sorted names of the materials. Each triangle's [`Surface`] is an index into this list.
    pub material_names: Vec<String>,
}

impl WrittenMesh {
    fn of(scene: &Scene) -> Self {
        let triangles = scene.nodes.iter().flat_map(|node| &node.triangles).copied().collect();
        let mut mesh = Mesh { triangles };
        let names = scene.materials.iter().map(|material| material.name.clone()).collect();
        let material_names = sort_surfaces(&mut [&mut mesh], names);
        Self { mesh, material_names }
    }
}

impl MapModel {
    /// Reads the map that `settings` name.
    pub fn read(settings: &MapSettings) -> Result<Self, LoadError> {
        let source = settings.file.as_deref().unwrap_or(Path::new(MapSettings::BUILTIN));
        settings.validate().map_err(|invalid| LoadError::new(source, invalid.within("map")))?;
        let mut scene = Scene::new(settings);
        if MapSettings::is_builtin(source) {
            builtin::generate(source, &mut scene).map_err(|cause| LoadError::new(source, cause))?;
            if (settings.scale, settings.up) != (1.0, UpAxis::Y) {
                scene.warnings.add("`scale` and `up` are for files, and leave the built-in map as it is");
            }
        } else {
            read_file(source, &mut scene)?;
        }
        Self::from_scene(source, scene, settings).map_err(|cause| LoadError::new(source, cause))
    }

    /// Reads a map from the `bytes` of a file. The `file` of `settings` only names it, and is never opened.
    pub fn from_bytes(bytes: &[u8], settings: &MapSettings) -> Result<Self, LoadError> {
        let source = settings.file.as_deref().unwrap_or(Path::new(UNNAMED));
        settings.validate().map_err(|invalid| LoadError::new(source, invalid.within("map")))?;
        let mut scene = Scene::new(settings);
        read_content(source, bytes, &mut scene)?;
        Self::from_scene(source, scene, settings).map_err(|cause| LoadError::new(source, cause))
    }

    /// Returns what was done with each part of the file that is not a plain wall, and why.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// Returns the number of triangles in the scene, including degenerate ones and those that are left out.
    pub fn triangle_count(&self) -> usize {
        self.written.mesh.triangles.len()
    }

    /// Returns the bounding box of those triangles.
    pub fn bounds(&self) -> Bounds {
        self.written.mesh.bounds()
    }

    /// Returns every triangle of the file.
    pub fn written(&self) -> &WrittenMesh {
        &self.written
    }

    /// Returns the sorted material names of the surfaces that are played. A [`Surface`] is an index into this list.
    pub fn surface_names(&self) -> &[String] {
        &self.surface_names
    }

    /// The names of the movers.
    pub fn mover_names(&self) -> impl Iterator<Item = &str> {
        self.movers.iter().map(|mover| mover.settings.name.as_str())
    }

    /// The named points and volumes.
    pub fn markers(&self) -> &[Marker] {
        &self.markers
    }

    /// How many spawn points the file or the settings declare.
    pub fn spawn_count(&self) -> usize {
        self.spawns.len()
    }

    /// Returns the warnings for the user. Each is one line.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lines(self.source.display())
    }

    /// Builds the collision geometry and the movers. Each surface blocks what it would with the built-in materials.
    /// The map has its markers, but no spawn points.
    pub fn build(&self) -> Result<Map, LoadError> {
        let Self { source, surface_names, .. } = self;
        let mut overrides = self.surface_overrides.clone();
        for (change, _) in overrides.iter_mut().zip(&self.transparent_in_library).filter(|(_, is_so)| **is_so)
        {
            change.clear |= Blocks::SIGHT;
        }
        let blocks: Vec<_> = surface_names
            .iter()
            .zip(&overrides)
            .map(|(name, change)| change.apply(default_blocks(name)))
            .collect();
        let geometry =
            Geometry::with_blocks(&self.fixed, &blocks).map_err(|error| LoadError::new(source, error))?;
        let movers = self.movers.iter().map(|MovingPart { settings, mesh, .. }| {
            let error = |cause: &dyn Display| {
                LoadError::new(source, format_args!("the mover {:.80?}: {cause}", settings.name))
            };
            let geometry = Geometry::with_blocks(mesh, &blocks).map_err(|cause| error(&cause))?;
            settings.mover(geometry).map_err(|cause| error(&cause))
        });
        let mut map =
            Map::new(geometry, movers.collect::<Result<_, _>>()?, Vec::new(), surface_names.clone());
        map.surface_overrides = overrides;
        map.markers.clone_from(&self.markers);
        Ok(map)
    }

    fn from_scene(source: &Path, mut scene: Scene, settings: &MapSettings) -> Result<Self, String> {
        if scene.triangles == 0 {
            return Err("has no faces; check that the export included the level's meshes".into());
        }
        scene.wrap_generated();
        let written = WrittenMesh::of(&scene);
        let everything = written.mesh.bounds();
        if !(everything.min.is_finite() && everything.max.is_finite()) {
            size::check_range(everything)?;
        }
        let decisions = conventions::apply(&mut scene, settings)?;
        scene.movers.retain(|mover| !(mover.has_faces_in_file && mover.mesh.triangles.is_empty()));
        check_parts(&scene, &decisions)?;
        let bounds =
            scene.movers.iter().map(|mover| mover.mesh.bounds()).fold(scene.fixed.bounds(), Bounds::union);
        size::check_range(bounds)?;
        check_travel(&scene.movers)?;
        if let Some(warning) = size::scale_warning(bounds, &scene.fixed) {
            scene.warnings.add(warning);
        }

        let Scene { mut fixed, mut movers, mut markers, generated_spawns, surfaces, warnings, .. } = scene;
        let mut spawns = spawns::of_settings(&settings.spawns);
        if spawns.is_empty() {
            spawns.extend(generated_spawns.into_iter().map(|spawn| ("spawn".to_owned(), spawn)));
        } else {
            markers.retain(|marker| marker.kind != MarkerKind::Spawn);
        }
        markers.sort_by_cached_key(|marker| (marker.name.clone(), hash::marker_hash(marker)));
        for marker in &settings.markers {
            markers.push(marker.marker().map_err(|invalid| invalid.to_string())?);
        }
        spawns.extend(spawns::of_markers(&markers)?);

        let mut meshes: Vec<_> = movers.iter_mut().map(|mover| &mut mover.mesh).chain([&mut fixed]).collect();
        let (surface_names, surface_overrides) = sort_surfaces(&mut meshes, surfaces).into_iter().unzip();
        for mesh in meshes {
            sort_triangles(mesh);
        }
        movers.sort_by_key(|mover| mover.mesh.triangles[0].corners.map(sort_key));
        let mut model = Self {
            source: source.to_owned(),
            fixed,
            movers,
            spawns,
            markers,
            surface_names,
            surface_overrides,
            transparent_in_library: Vec::new(),
            warnings,
            decisions,
            written,
        };
        model.apply_library(&scene.transparent_in_library);
        Ok(model)
    }

    /// Notes which surfaces a material library makes transparent, unless the map or the settings decide that.
    fn apply_library(&mut self, transparent: &HashSet<String>) {
        let mut decisions = Vec::new();
        for (name, change) in self.surface_names.iter().zip(&self.surface_overrides) {
            let applies = transparent.contains(name) && !(change.set | change.clear).contains(Blocks::SIGHT);
            self.transparent_in_library.push(applies);
            decisions.push(applies.then(|| Decision {
                name: String::new(),
                material: Some(name.clone()),
                action: Action::SeeThrough,
                reason: "transparent in the material library".into(),
                bounds: Bounds::EMPTY,
                triangles: Vec::new(),
            }));
        }
        let meshes = self.movers.iter().map(|mover| &mover.mesh).chain([&self.fixed]);
        for triangle in meshes.flat_map(|mesh| &mesh.triangles) {
            if let Some(decision) = &mut decisions[usize::from(triangle.surface.0)] {
                decision.bounds = decision.bounds.union(Bounds::of(triangle.corners));
                decision.triangles.push(triangle.corners);
            }
        }
        self.decisions.extend(decisions.into_iter().flatten());
    }
}

fn read_file(file: &Path, scene: &mut Scene) -> Result<(), LoadError> {
    let mut head = Vec::new();
    if file.is_file() {
        // An error here happens again, and is reported, when the whole file is read.
        let _ = std::fs::File::open(file).and_then(|opened| opened.take(64).read_to_end(&mut head));
    }
    if let Some(cause) = foreign_format(&head) {
        return Err(LoadError::new(file, cause));
    }
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        _ if is_gltf(&head) => gltf::read(file, None, scene),
        "glb" | "gltf" => gltf::read(file, None, scene),
        _ if extension == "obj" || !file.is_file() => {
            obj::read(file, true, &decode_model(file, read_bytes(file, obj::MAX_FILE_BYTES)?)?, scene)
        }
        _ => Err(LoadError::new(file, "is not a .glb, .gltf or .obj file; export the map as one of those")),
    }
}

fn read_content(name: &Path, bytes: &[u8], scene: &mut Scene) -> Result<(), LoadError> {
    if let Some(cause) = foreign_format(bytes) {
        return Err(LoadError::new(name, cause));
    }
    let extension = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if is_gltf(bytes) || matches!(extension.as_str(), "glb" | "gltf") {
        return gltf::read(name, Some(bytes), scene);
    }
    check_length(name, bytes, obj::MAX_FILE_BYTES)?;
    obj::read(name, false, &decode_model(name, bytes.to_vec())?, scene)
}

/// Whether `head` is the start of a GLB file or of a JSON object.
fn is_gltf(head: &[u8]) -> bool {
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    head.starts_with(b"glTF") || text.trim_ascii_start().starts_with(b"{")
}

fn check_parts(scene: &Scene, decisions: &[Decision]) -> Result<(), String> {
    for MovingPart { settings, mesh, .. } in &scene.movers {
        let name = &settings.name;
        if mesh.triangles.is_empty() {
            let mut cause = format!("has no faces under the name {name:.80?}, which is declared as a mover");
            if let Some(suggested) =
                names::nearest(name, &scene.part_names).filter(|suggested| suggested != name)
            {
                cause += &format!("; did you mean {suggested:.80?}?");
            }
            return Err(cause);
        }
    }
    let has_area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a) != Vec3::ZERO;
    if !scene.fixed.triangles.iter().any(|triangle| has_area(triangle.corners)) {
        let mut cause = "has no face with any area, besides movers, markers and what is left out".to_owned();
        if let Some(Decision { name, action, reason, .. }) = decisions
            .iter()
            .filter(|it| matches!(it.action, Action::LeftOut | Action::Marker))
            .max_by_key(|it| it.triangles.len())
        {
            cause += &format!(
                ". {name:.80?} is {action} ({reason}); to keep it, set `leave_out = false` for it in [[map.parts]]"
            );
        }
        return Err(cause);
    }
    Ok(())
}

fn check_travel(movers: &[MovingPart]) -> Result<(), String> {
    for MovingPart { settings, mesh, .. } in movers {
        size::check_range(mesh.bounds().moved(settings.travel_m))
            .map_err(|_| format!("the mover {:.80?} travels out of the map's range", settings.name))?;
    }
    Ok(())
}

/// Renumbers surfaces in the order of their names, merging equal ones and dropping those that no triangle has.
fn sort_surfaces<T: Clone + Ord>(meshes: &mut [&mut Mesh], names: Vec<T>) -> Vec<T> {
    let mut used = vec![false; names.len()];
    for triangle in meshes.iter().flat_map(|mesh| &mesh.triangles) {
        used[usize::from(triangle.surface.0)] = true;
    }
    let mut kept: Vec<T> =
        names.iter().zip(used).filter(|&(_, is_used)| is_used).map(|(name, _)| name.clone()).collect();
    kept.sort();
    kept.dedup();
    let renumbered: Vec<_> =
        names.iter().map(|name| Surface(kept.partition_point(|other| other < name) as u16)).collect();
    for triangle in meshes.iter_mut().flat_map(|mesh| &mut mesh.triangles) {
        triangle.surface = renumbered[usize::from(triangle.surface.0)];
    }
    kept
}

/// Rotates each triangle to start at its smallest corner, which preserves its winding, and then sorts the
/// triangles.
pub(super) fn sort_triangles(mesh: &mut Mesh) {
    for triangle in &mut mesh.triangles {
        // Adding zero turns -0 into 0.
        let [a, b, c] = triangle.corners.map(|corner| corner + Vec3::ZERO);
        triangle.corners = [[a, b, c], [b, c, a], [c, a, b]]
            .into_iter()
            .min_by_key(|corners| sort_key(corners[0]))
            .unwrap_or([a, b, c]);
    }
    mesh.triangles.sort_unstable_by(|a, b| {
        let rest = |triangle: &Triangle| {
            (sort_key(triangle.corners[1]), sort_key(triangle.corners[2]), triangle.surface)
        };
        sort_key(a.corners[0]).cmp(&sort_key(b.corners[0])).then_with(|| rest(a).cmp(&rest(b)))
    });
}

/// Orders points by their bits, which is all that a canonical order needs.
pub(super) fn sort_key(point: Vec3) -> u128 {
    point
        .to_array()
        .into_iter()
        .fold(0, |sort_key, coordinate| sort_key << 32 | u128::from(coordinate.to_bits()))
}
