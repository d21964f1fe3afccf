//! The validated contents of a map file in world space, before collision geometry is built.
//!
//! A model is in a canonical order. Two files with the same triangles, material names, movers and spawn points give
//! the same model, whatever their format and the order of their parts. They therefore give bit-identical play.

use std::io::Read;
use std::path::{Path, PathBuf};

use glam::Vec3;
use tickshot_sim::map::{Bounds, Geometry, Mesh, Spawn, Surface, Triangle};

use super::scene::{Marker, MovingPart, Scene, Warnings};
use super::{Decision, MapSettings, UpAxis, builtin, gltf, obj, size};
use crate::file::{check_length, decode_model};
use crate::gltf::foreign_format;
use crate::{LoadError, names, read_bytes};

/// An object that is named as a spawn point but is larger than this, such as `SpawnRoom`, is treated as scenery.
const MAX_MARKER_M: f32 = 3.0;
/// The name of a map that is loaded from bytes, if its settings name no file.
pub(super) const UNNAMED: &str = "map";

/// The contents of a map file. Unlike a [`LoadedMap`](super::LoadedMap), it does not need a spawn point.
#[derive(Debug)]
pub struct MapModel {
    pub(super) source: PathBuf,
    pub(super) fixed: Mesh,
    pub(super) movers: Vec<MovingPart>,
    pub(super) spawns: Vec<(String, Spawn)>,
    pub(super) markers: Vec<tickshot_sim::map::Marker>,
    pub(super) surface_names: Vec<String>,
    pub(super) warnings: Warnings,
    pub(super) decisions: Vec<Decision>,
    triangles: usize,
    bounds: Bounds,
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

    /// Returns the number of triangles in the scene, including degenerate ones and those of spawn markers.
    pub fn triangle_count(&self) -> usize {
        self.triangles
    }

    /// Returns the bounding box of those triangles.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Returns the sorted names of the materials that solid triangles use. A [`Surface`] is an index into this
    /// list.
    pub fn surface_names(&self) -> &[String] {
        &self.surface_names
    }

    /// The names of the movers.
    pub fn mover_names(&self) -> impl Iterator<Item = &str> {
        self.movers.iter().map(|mover| mover.settings.name.as_str())
    }

    /// The named points and volumes.
    pub fn markers(&self) -> &[tickshot_sim::map::Marker] {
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

    /// Builds the collision geometry of the whole map, with each mover at its starting position.
    pub fn geometry_at_rest(&self) -> Result<Geometry, LoadError> {
        let meshes = [&self.fixed].into_iter().chain(self.movers.iter().map(|mover| &mover.mesh));
        let triangles = meshes.flat_map(|mesh| mesh.triangles.iter().copied()).collect();
        Geometry::new(&Mesh { triangles }).map_err(|error| LoadError::new(&self.source, error))
    }

    fn from_scene(source: &Path, mut scene: Scene, settings: &MapSettings) -> Result<Self, String> {
        if scene.triangles == 0 {
            return Err("has no faces; check that the export included the level's meshes".into());
        }
        let bounds = scene.bounds();
        size::check_range(bounds)?;
        let markers = std::mem::take(&mut scene.markers);
        let mut spawns: Vec<_> =
            markers.into_iter().filter_map(|marker| spawn_from_marker(marker, &mut scene)).collect();
        spawns.sort_by_key(|(_, spawn)| (sort_key(spawn.position), spawn.yaw_rad.to_bits()));
        spawns.extend(scene.generated_spawns.iter().map(|&spawn| ("spawn".to_owned(), spawn)));
        if !settings.spawns.is_empty() {
            let declared =
                settings.spawns.iter().map(|spawn| Spawn::new(spawn.position_m, spawn.yaw_deg.to_radians()));
            spawns =
                declared.enumerate().map(|(index, spawn)| (format!("map.spawns[{index}]"), spawn)).collect();
        }
        check_parts(&scene)?;
        if let Some(warning) = size::scale_warning(bounds, &scene.fixed) {
            scene.warnings.add(warning);
        }
        let Scene { mut fixed, mut movers, surface_names, warnings, triangles, .. } = scene;
        let mut meshes: Vec<_> = movers.iter_mut().map(|mover| &mut mover.mesh).chain([&mut fixed]).collect();
        let surface_names = sort_surfaces(&mut meshes, surface_names);
        for mesh in meshes {
            sort_triangles(mesh);
        }
        movers.sort_by_key(|mover| mover.mesh.triangles[0].corners.map(sort_key));
        Ok(Self {
            source: source.to_owned(),
            fixed,
            movers,
            spawns,
            markers: scene.generated_markers,
            surface_names,
            warnings,
            decisions: Vec::new(),
            triangles,
            bounds,
        })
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

/// Returns a spawn point at the bottom centre of a marker. A marker that is too large is added to the fixed
/// geometry instead.
fn spawn_from_marker(
    Marker { name, points, yaw_rad, mesh }: Marker,
    scene: &mut Scene,
) -> Option<(String, Spawn)> {
    let Bounds { min, max } = if mesh.triangles.is_empty() { points } else { mesh.bounds() };
    if !(min.is_finite() && max.is_finite()) {
        scene.warnings.add(format_args!("{name:.80?} is no spawn point: it has no position"));
        return None;
    }
    if (max - min).max_element() > MAX_MARKER_M {
        scene.warnings.add(format_args!(
            "{name:.80?} is over {MAX_MARKER_M} m across, so it is scenery and no spawn point"
        ));
        scene.fixed.triangles.extend(mesh.triangles);
        return None;
    }
    Some((name, Spawn::new(min.midpoint(max).with_y(min.y) + Vec3::ZERO, yaw_rad)))
}

fn check_parts(scene: &Scene) -> Result<(), String> {
    for MovingPart { settings, mesh } in &scene.movers {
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
        let far_end = mesh.bounds().moved(settings.travel_m);
        size::check_range(far_end)
            .map_err(|_| format!("the mover {name:.80?} travels out of the map's range"))?;
    }
    let has_area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a) != Vec3::ZERO;
    if !scene.fixed.triangles.iter().any(|triangle| has_area(triangle.corners)) {
        return Err("has no face with any area, movers and spawn markers aside".into());
    }
    Ok(())
}

/// Renumbers surfaces in the order of their names, dropping those that no triangle has.
fn sort_surfaces(meshes: &mut [&mut Mesh], names: Vec<String>) -> Vec<String> {
    let mut used = vec![false; names.len()];
    for triangle in meshes.iter().flat_map(|mesh| &mesh.triangles) {
        used[usize::from(triangle.surface.0)] = true;
    }
    let mut kept: Vec<(String, usize)> = names.into_iter().zip(0..).filter(|&(_, old)| used[old]).collect();
    kept.sort();
    let mut renumbered = vec![Surface(0); used.len()];
    for (new, &(_, old)) in (0..).zip(&kept) {
        renumbered[old] = Surface(new);
    }
    for triangle in meshes.iter_mut().flat_map(|mesh| &mut mesh.triangles) {
        triangle.surface = renumbered[usize::from(triangle.surface.0)];
    }
    kept.into_iter().map(|(name, _)| name).collect()
}

/// Rotates each triangle to start at its smallest corner, which preserves its winding, and then sorts the
/// triangles.
fn sort_triangles(mesh: &mut Mesh) {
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
fn sort_key(point: Vec3) -> u128 {
    point
        .to_array()
        .into_iter()
        .fold(0, |sort_key, coordinate| sort_key << 32 | u128::from(coordinate.to_bits()))
}
