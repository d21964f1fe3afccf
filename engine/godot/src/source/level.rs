//! Finds the map that a server asks for among the game's own, and loads its scene. Neither blocks a frame.

use godot::classes::ResourceLoader;
use godot::classes::resource_loader::ThreadLoadStatus;
use godot::prelude::*;
use tickshot::assets::map::LoadedMap;
use tickshot::client::WantedMap;

use super::task::Task;
use crate::map::TickshotMap;

/// What is drawn for a map.
#[derive(Clone, Default)]
pub struct Level {
    pub name: GString,
    /// The scene and its transform. Without one, meshes are generated from the map.
    pub scene: Option<(Gd<PackedScene>, Transform3D)>,
}

/// A level whose scene Godot is loading in the background.
pub struct PendingLevel {
    name: GString,
    scene: Option<(String, Transform3D)>,
}

impl PendingLevel {
    pub fn start(name: &str, map: Option<&Gd<TickshotMap>>) -> Self {
        let scene = map.and_then(|map| map.bind().scene());
        if let Some((path, _)) = &scene {
            // If the request fails, so does the status that `poll` reads.
            ResourceLoader::singleton().call("load_threaded_request", vslice![path.as_str()]);
        }
        Self { name: name.into(), scene }
    }

    /// Returns the level once, when it is ready.
    pub fn poll(&mut self) -> Result<Option<Level>, String> {
        let name = self.name.clone();
        let Some((path, transform)) = &self.scene else { return Ok(Some(Level { name, scene: None })) };
        // The `godot` crate has no typed methods for threaded loading, unless it is built for use on several threads.
        let mut loader = ResourceLoader::singleton();
        let status = loader.call("load_threaded_get_status", vslice![path.as_str()]);
        if status.to::<ThreadLoadStatus>() == ThreadLoadStatus::IN_PROGRESS {
            return Ok(None);
        }
        let scene = loader.call("load_threaded_get", vslice![path.as_str()]).try_to::<Gd<PackedScene>>();
        let scene =
            scene.map_err(|_| format!("the scene of the map {name} could not be loaded from {path}"))?;
        Ok(Some(Level { name, scene: Some((scene, *transform)) }))
    }
}

/// Tries each of the game's maps until one has the hash that the server named.
pub struct MapSearch {
    pub wanted: WantedMap,
    /// The maps that have not been tried. The last is next, and those with the server's name come last.
    untried: Vec<Gd<TickshotMap>>,
    loading: Option<(Gd<TickshotMap>, Task<LoadedMap>)>,
    /// Why the most likely map was not the right one.
    first_problem: Option<String>,
}

impl MapSearch {
    pub fn new(wanted: WantedMap, maps: &[Gd<TickshotMap>]) -> Self {
        let mut untried: Vec<_> = TickshotMap::builtin(&wanted.name).into_iter().collect();
        untried.extend(maps.iter().rev().cloned());
        untried.sort_by_key(|map| has_name(map, &wanted.name));
        Self { wanted, untried, loading: None, first_problem: None }
    }

    /// Returns the map once, when it has been found.
    pub fn poll(&mut self) -> Result<Option<(LoadedMap, Gd<TickshotMap>)>, String> {
        let Some((resource, mut task)) = self.loading.take() else { return self.start_next().map(|()| None) };
        match task.poll() {
            Ok(None) => self.loading = Some((resource, task)),
            Ok(Some(map)) if map.hash == self.wanted.hash => return Ok(Some((map, resource))),
            Ok(Some(_)) if !has_name(&resource, &self.wanted.name) => {}
            Ok(Some(_)) => {
                let cause =
                    "this game's map of that name differs from it. Both ends need the same file and settings";
                self.first_problem.get_or_insert(cause.into());
            }
            Err(error) => drop(self.first_problem.get_or_insert(error)),
        }
        Ok(None)
    }

    fn start_next(&mut self) -> Result<(), String> {
        let Some(resource) = self.untried.pop() else {
            let cause = self.first_problem.as_deref().unwrap_or("it is not among the client's `maps`");
            return Err(format!("the server plays the map {:?}, but {cause}", &*self.wanted.name));
        };
        let file = resource.bind().read();
        self.loading = Some((resource, Task::start(move || file?.load())?));
        Ok(())
    }
}

pub fn has_name(map: &Gd<TickshotMap>, name: &str) -> bool {
    map.bind().get_map_name() == name
}
