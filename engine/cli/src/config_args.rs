//! The flags that say where a match's settings, map and mods come from.
//!
//! Flags override the environment, and that overrides the file.

use std::path::{Path, PathBuf};

use tickshot::assets::map::UpAxis;
use tickshot::assets::{Config, LoadError, Loaded};

use crate::{console, environment};

/// The config that `tickshot init` writes by default.
pub const DEFAULT_CONFIG_FILE: &str = "tickshot.toml";

/// `--config` and `--mods`, for a command that needs no map.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ContentArgs {
    /// The config file, as `tickshot init` writes it [default: the built-in settings]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A folder of mods, or one mod file, in place of the config's
    #[arg(long, value_name = "FOLDER")]
    pub mods: Option<PathBuf>,
}

/// `--config`, `--mods`, and `--map` with its `--scale` and `--up`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ConfigArgs {
    #[command(flatten)]
    pub content: ContentArgs,
    /// A .glb, .gltf or .obj map, or `builtin:depot`, in place of the config's [default: the built-in village]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// Metres in one unit of the map's file: 0.01 for centimetres
    #[arg(long, value_name = "X")]
    pub scale: Option<f64>,
    /// The axis that points up in the map's file
    #[arg(long, value_name = "y|z")]
    pub up: Option<UpAxis>,
}

impl ContentArgs {
    /// Loads the config file or the defaults, and applies these flags.
    pub fn config(&self) -> Result<Config, LoadError> {
        let mut config = Config::load_with_env(self.config.as_deref(), environment::variables())?;
        if self.config.is_none() && Path::new(DEFAULT_CONFIG_FILE).is_file() {
            console::warn(format_args!(
                "{DEFAULT_CONFIG_FILE} is not read unless you pass --config {DEFAULT_CONFIG_FILE}"
            ));
        }
        config.content.mods = self.mods.clone().or(config.content.mods);
        Ok(config)
    }
}

impl ConfigArgs {
    /// Loads the config file or the defaults, and applies these flags.
    pub fn config(&self) -> Result<Config, LoadError> {
        let mut config = self.content.config()?;
        config.map.file = self.map.clone().or(config.map.file);
        if self.map.is_some() {
            config.rotation.clear();
        }
        for map in config.rotation.iter_mut().map(|entry| &mut entry.map).chain([&mut config.map]) {
            map.scale = self.scale.unwrap_or(map.scale);
            map.up = self.up.unwrap_or(map.up);
        }
        Ok(config)
    }
}

/// Loads the map and content of `config`, and logs their warnings.
pub fn prepare(config: &Config) -> Result<Loaded, LoadError> {
    let loaded = config.prepare()?;
    console::warn_all(&loaded.warnings);
    Ok(loaded)
}
