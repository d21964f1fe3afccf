//! `tickshot map`, which describes a map or traces line segments through it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use tickshot::Blocks;
use tickshot::assets::map::UpAxis;
use tickshot::assets::{Config, LoadError};
use tickshot_assets::map::MapModel;
use tickshot_tools::map::{MapSummary, Tracer, plot, read_segments};

use crate::{CommandOutcome, console};

/// Inspect a map
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: MapCommand,
}

#[derive(clap::Subcommand)]
enum MapCommand {
    /// Print a map's size, materials, movers, spawn points and markers
    Info {
        #[command(flatten)]
        map: MapArgs,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Draw each floor from above, with spawn points, the walkable area, markers, and what is not solid
        #[arg(long, value_name = "FILE.svg", value_parser = super::svg_file)]
        plot: Option<PathBuf>,
    },
    /// Print every surface that each segment crosses, nearest first, as CSV
    Trace {
        #[command(flatten)]
        map: MapArgs,
        /// CSV with the columns x0,y0,z0,x1,y1,z1, in metres with Y up
        #[arg(long, value_name = "FILE.csv")]
        segments: PathBuf,
        /// List only the surfaces that this meets in a match [default: every triangle in the file]
        #[arg(long)]
        only: Option<Only>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Only {
    Bullets,
    Sight,
    Players,
}

#[derive(clap::Args)]
struct MapArgs {
    /// A .glb, .gltf or .obj file, `builtin` or `builtin:depot`, in place of the config's
    #[arg(required_unless_present = "config")]
    file: Option<PathBuf>,
    /// A config file, whose [map] table gives the file, scale, movers and spawn points
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Metres in one unit of the file: 0.01 for centimetres [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    scale: Option<f64>,
    /// The axis that points up in the file [default: y]
    #[arg(long, value_name = "y|z")]
    up: Option<UpAxis>,
}

pub fn run(args: Args) -> anyhow::Result<CommandOutcome> {
    match args.action {
        MapCommand::Info { map, json, plot } => {
            let config = map.config()?;
            let model = read_model(&config)?;
            if let Some(file) = plot {
                write_plot(&config, &model, &file)?;
            }
            print_summary(&model, json)?;
        }
        MapCommand::Trace { map, segments, only } => {
            let segments = read_segments(&segments)?;
            tracer(&map.config()?, only)?.write_crossings(console::Stdout, &segments)?;
        }
    }
    Ok(CommandOutcome::Done)
}

impl MapArgs {
    fn config(self) -> Result<Config, LoadError> {
        let mut config = self.config.map(Config::load).transpose()?.unwrap_or_default();
        let settings = &mut config.map;
        settings.file = self.file.or(settings.file.take());
        settings.scale = self.scale.unwrap_or(settings.scale);
        settings.up = self.up.unwrap_or(settings.up);
        Ok(config)
    }
}

fn read_model(config: &Config) -> Result<MapModel, LoadError> {
    let model = MapModel::read(&config.map)?;
    for warning in model.warnings() {
        console::warn(warning);
    }
    Ok(model)
}

/// Draws the map as a server with this config would play it. A map with no usable spawn point is drawn without any.
fn write_plot(config: &Config, model: &MapModel, file: &Path) -> anyhow::Result<()> {
    let (mut map, content) = match config.prepare() {
        Ok(loaded) => (Arc::unwrap_or_clone(loaded.map.map), loaded.content),
        Err(error) => {
            let (content, _) = config.content_for(model.surface_names())?;
            let map = model.build()?;
            console::warn(error);
            (map, content)
        }
    };
    let blocks = content.surface_blocks(&map);
    map.refit(&blocks);
    let svg = plot(&config.map.name(), &map, &blocks, model.decisions(), &content.movement);
    tickshot_assets::output_file::write(file, svg.as_bytes())
        .with_context(|| format!("cannot write {}", file.display()))
}

fn print_summary(model: &MapModel, json: bool) -> std::io::Result<()> {
    let summary = MapSummary::of(model);
    if json {
        return console::print_json(&summary);
    }
    for (name, value) in summary.rows() {
        console::print(format_args!("{name:<10} {value}"))?;
    }
    Ok(())
}

fn tracer(config: &Config, only: Option<Only>) -> anyhow::Result<Tracer> {
    let model = read_model(config)?;
    let blocks = match only {
        None => return Tracer::of_file(&model),
        Some(Only::Bullets) => Blocks::BULLETS,
        Some(Only::Sight) => Blocks::SIGHT,
        Some(Only::Players) => Blocks::PLAYERS,
    };
    let (content, _) = config.content_for(model.surface_names())?;
    Tracer::of_match(&model, &content, blocks)
}
