//! Loads a config file, and the map, mods and character that it names.

mod config;

pub use config::{Config, ContentSettings, Loaded, RotationMap, SurfaceSettings};
pub use tickshot_assets::LoadError;

pub mod map {
    //! Maps, which are read from glTF or OBJ files or built in code.
    //!
    //! A file that cannot be played gives an error that names the cause, never an empty map.

    pub use tickshot_assets::map::{
        Action, BreakableSettings, Decision, LoadedMap, MapSettings, MarkerSettings, MoverSettings,
        PartSettings, SpawnSettings, UpAxis, load_map, load_map_from_bytes,
    };
}
