//! `tickshot map`, which describes a map or traces line segments through it.

use std::path::PathBuf;

use tickshot::assets::map::UpAxis;
use tickshot::assets::{Config, LoadError};
use tickshot_assets::map::MapModel;
use tickshot_tools::map::{MapSummary, read_segments, write_crossings};

use crate::{CommandOutcome, console};

/// Inspect a map
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: MapCommand,
}

#[derive(clap::Subcommand)]
enum MapCommand {
    /// Print a map's size, materials, movers and spawn points
    Info {
        #[command(flatten)]
        map: MapArgs,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print every surface that each segment crosses, nearest first, as CSV
    Trace {
        #[command(flatten)]
        map: MapArgs,
        /// CSV with the columns x0,y0,z0,x1,y1,z1, in metres with Y up
        #[arg(long, value_name = "FILE.csv")]
        segments: PathBuf,
    },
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
        MapCommand::Info { map, json } => print_summary(&map.read()?, json)?,
        MapCommand::Trace { map, segments } => {
            let segments = read_segments(&segments)?;
            write_crossings(console::Stdout, &map.read()?, &segments)?;
        }
    }
    Ok(CommandOutcome::Done)
}

impl MapArgs {
    fn read(self) -> Result<MapModel, LoadError> {
        let mut settings = self.config.map(Config::load).transpose()?.unwrap_or_default().map;
        settings.file = self.file.or(settings.file);
        settings.scale = self.scale.unwrap_or(settings.scale);
        settings.up = self.up.unwrap_or(settings.up);
        let model = MapModel::read(&settings)?;
        for warning in model.warnings() {
            console::warn(warning);
        }
        Ok(model)
    }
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
