//! Loads a map from a glTF or OBJ file, or generates the built-in map.
//!
//! A format's reader fills a `Scene`. Exporters' conventions and the config are applied to it, and the result is
//! validated and sorted into a [`MapModel`]. Building the collision
//! geometry and the spawn points then gives a [`LoadedMap`]. A file that cannot be played gives an error that names
//! the cause, never an empty map.

mod builtin;
mod conventions;
mod decision;
mod gltf;
mod hash;
mod model;
mod mover_settings;
mod mtl;
mod obj;
mod part_settings;
mod polygon;
mod properties;
mod scene;
mod settings;
mod size;
mod spawns;
#[cfg(test)]
mod tests;

pub use decision::{Action, Decision};
pub use model::{MapModel, WrittenMesh};
pub use mover_settings::{BreakableSettings, MoverSettings};
pub use part_settings::{MarkerSettings, PartSettings};
pub use settings::{MapSettings, SpawnSettings, UpAxis};

use std::path::Path;
use std::sync::Arc;

use tickshot_sim::map::{Blocks, Geometry, MAX_MOVERS, Map, Mesh, Mover, Spawn};
use tickshot_sim::movement::{Movement, find_spawns, settle};

use super::LoadError;

/// The maximum number of spawn points that are generated for a map that defines none.
const MAX_GENERATED_SPAWNS: usize = 128;

/// A map that is ready for play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedMap {
    /// The map that the simulation uses. It has at least one spawn point.
    pub map: Arc<Map>,
    /// The file's name without its extension, or `builtin`.
    pub name: String,
    /// Warnings for the user. Each is one line.
    pub warnings: Vec<String>,
    /// A hash of what the map file and its settings give. It does not depend on the file's name, format, order or
    /// encoding, nor on mods.
    pub hash: u64,
    /// What was done with each part of the file that is not a plain wall, and why.
    pub decisions: Vec<Decision>,
    /// Whether the spawn points were found by a search, because neither the file nor the settings give any.
    pub spawns_are_guessed: bool,
}

/// Loads the map that `settings` name. Spawn points are placed where a player with this `movement` can stand.
pub fn load_map(settings: &MapSettings, movement: &Movement) -> Result<LoadedMap, LoadError> {
    load_model(MapModel::read(settings)?, settings.name(), movement)
}

/// Like [`load_map`], for the `bytes` of a `.glb`, `.gltf` or `.obj` file, such as one from a game's archive.
///
/// No file is opened, so a `.gltf` must embed its buffers. The `file` of `settings` is optional, and only names the
/// map. The hash is the same as if the file had been loaded from disk.
pub fn load_map_from_bytes(
    bytes: &[u8],
    settings: &MapSettings,
    movement: &Movement,
) -> Result<LoadedMap, LoadError> {
    load_model(MapModel::from_bytes(bytes, settings)?, name_of_bytes(settings), movement)
}

fn name_of_bytes(settings: &MapSettings) -> String {
    if settings.file.is_some() { settings.name() } else { model::UNNAMED.to_owned() }
}

/// Like [`load_map`], for a match whose mods and config may change what surfaces block. `blocks_of` returns that for
/// each of the map's surfaces. It is applied before spawn points are placed, so that they stand on solid ground.
///
/// If there are `bytes`, they are read in place of the file, as [`load_map_from_bytes`] reads them.
pub fn load_map_with_blocks(
    bytes: Option<&[u8]>,
    settings: &MapSettings,
    movement: &Movement,
    blocks_of: impl FnOnce(&Map) -> Result<Vec<Blocks>, LoadError>,
) -> Result<LoadedMap, LoadError> {
    let (mut model, name) = match bytes {
        Some(bytes) => (MapModel::from_bytes(bytes, settings)?, name_of_bytes(settings)),
        None => (MapModel::read(settings)?, settings.name()),
    };
    let mut map = build_for_play(&mut model)?;
    map.refit(&blocks_of(&map)?);
    place_spawns(model, map, name, movement)
}

fn load_model(mut model: MapModel, name: String, movement: &Movement) -> Result<LoadedMap, LoadError> {
    let map = build_for_play(&mut model)?;
    place_spawns(model, map, name, movement)
}

fn build_for_play(model: &mut MapModel) -> Result<Map, LoadError> {
    // Only inspection needs the triangles as they were written, and building the geometry takes the most memory.
    model.written = WrittenMesh::default();
    model.build()
}

fn place_spawns(
    model: MapModel,
    mut map: Map,
    name: String,
    movement: &Movement,
) -> Result<LoadedMap, LoadError> {
    let MapModel { source, fixed, spawns, surface_overrides, mut warnings, decisions, .. } = model;
    let declared: Vec<_> = spawns.iter().map(|&(_, spawn)| spawn).collect();
    for (name, spawn) in &spawns {
        match settle(spawn, &map.geometry, movement) {
            Some(settled) => map.spawns.push(settled),
            None => warnings.add(format_args!(
                "the spawn point {name:.80?} is left out: a player cannot stand near {:.2}",
                spawn.position
            )),
        }
    }
    if spawns.is_empty() {
        map.spawns = find_spawns(&map, movement, MAX_GENERATED_SPAWNS);
    }
    if map.spawns.is_empty() {
        let size = map.geometry.bounds().max - map.geometry.bounds().min;
        let cause = match spawns.first() {
            Some((name, spawn)) => format!(
                "a player cannot stand at any of its spawn points, such as {name:.80?} at {:.2}",
                spawn.position
            ),
            None => "has no spawn point, and no ground with room to stand was found".into(),
        };
        return Err(LoadError::new(
            &source,
            format_args!(
                "{cause}. It is {:.1} by {:.1} m, and {:.1} m high: if that is wrong, set `scale` (--scale) or `up` (--up)",
                size.x, size.z, size.y
            ),
        ));
    }
    Ok(LoadedMap {
        name,
        decisions,
        warnings: warnings.lines(source.display()),
        hash: hash::map_hash(&map, &fixed, &declared, &surface_overrides),
        spawns_are_guessed: spawns.is_empty(),
        map: map.into(),
    })
}

/// Loads only the collision geometry of a map, without spawn points. It also returns any warnings.
pub fn load_scenery(settings: &MapSettings) -> Result<(Map, Vec<String>), LoadError> {
    let model = MapModel::read(settings)?;
    Ok((model.build()?, model.warnings()))
}

impl LoadedMap {
    /// Creates a map from a mesh built in code. `spawns` are used as given, and are not moved to the ground.
    ///
    /// There must be a spawn point, and a name in `surface_names` for every surface that a triangle has.
    pub fn from_mesh(
        name: &str,
        mesh: &Mesh,
        movers: Vec<Mover>,
        spawns: Vec<Spawn>,
        surface_names: &[&str],
    ) -> Result<Self, LoadError> {
        let map_error = |cause: &dyn std::fmt::Display| LoadError::new(Path::new(name), cause);
        let geometry = Geometry::new(mesh).map_err(|error| map_error(&error))?;
        let triangles =
            movers.iter().flat_map(|mover| mover.geometry.triangles()).chain(geometry.triangles());
        if let Some(last) = triangles
            .map(|triangle| usize::from(triangle.surface.0))
            .max()
            .filter(|&surface| surface >= surface_names.len())
        {
            return Err(map_error(&format_args!("has no name for surface {last}")));
        }
        if movers.len() > MAX_MOVERS || !movers.iter().all(|mover| mover.travel.is_finite()) {
            return Err(map_error(&format_args!(
                "may have at most {MAX_MOVERS} movers, each with a finite travel"
            )));
        }
        for (index, mover) in movers.iter().enumerate() {
            mover.validate().map_err(|invalid| map_error(&invalid.within(&format!("movers[{index}]"))))?;
        }
        if spawns.is_empty()
            || !spawns.iter().all(|spawn| spawn.position.is_finite() && spawn.yaw_rad.is_finite())
        {
            return Err(map_error(&"needs at least one spawn point, and all must be finite"));
        }
        let surface_names = surface_names.iter().map(|&name| name.to_owned()).collect();
        let map = Map::new(geometry, movers, spawns, surface_names);
        Ok(Self {
            name: name.to_owned(),
            warnings: Vec::new(),
            decisions: Vec::new(),
            hash: hash::map_hash(&map, mesh, &map.spawns, &map.surface_overrides),
            spawns_are_guessed: false,
            map: map.into(),
        })
    }
}
