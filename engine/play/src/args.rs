//! The command-line flags.

use std::path::PathBuf;

use tickshot::assets::map::UpAxis;
use tickshot::assets::{Config, LoadError};
use tickshot::settings::{MAX_PLAYERS, Mode};
use tickshot_join::parse_in_range;

use crate::game::SENSITIVITY;

const EXAMPLES: &str = "\
Examples:
  tickshot-play                                   a local match with bots
  tickshot-play --teams --bots 31 --map town.glb
  tickshot-play --mode defuse --bots 9
  tickshot-play --connect 127.0.0.1               join `tickshot serve`
  tickshot-play --connect https://play.example.com --password-file password.txt
  tickshot-play --connect 127.0.0.1 --spectate    watch without playing
  tickshot-play --demo match.rec                  watch a recording

Exit codes: 0 you quit; 1 the connection had ended; 2 bad input, or no display.";

/// Play tickshot: a local match with bots, or on a server, or watch a recording. F1 shows a player's keys.
#[derive(clap::Parser)]
#[command(name = "tickshot-play", version, after_help = EXAMPLES)]
#[command(group(clap::ArgGroup::new("remote").conflicts_with_all(["bots", "skill", "teams", "mode"])))]
pub struct Args {
    /// Join this server: an address or host name, or the URL that hands out its tokens
    #[arg(long, value_name = "ADDR|URL", group = "remote")]
    pub connect: Option<String>,
    /// Join the server that this connect token names
    #[arg(long, value_name = "FILE", group = "remote")]
    pub token: Option<PathBuf>,
    /// The key of the server at an address [default: the public development key]
    #[arg(long, value_name = "FILE", requires = "connect", conflicts_with = "token")]
    pub key_file: Option<PathBuf>,
    /// The password of the server at a URL [default: $TICKSHOT_PASSWORD]
    #[arg(long, value_name = "FILE", requires = "connect", conflicts_with = "token")]
    pub password_file: Option<PathBuf>,
    /// A secret that keeps your slot and score if the program crashes; it is created if it does not
    /// exist
    #[arg(long, value_name = "FILE", requires = "connect", conflicts_with = "token")]
    pub identity: Option<PathBuf>,
    /// Watch the match without playing. With --token, the token decides
    #[arg(long, conflicts_with = "token")]
    pub spectate: bool,
    /// Watch this recording, which holds its own map
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["remote", "spectate", "bots", "skill", "teams", "mode", "config", "map", "scale", "up"])]
    pub demo: Option<PathBuf>,
    /// Your name
    #[arg(long, default_value = "player")]
    pub name: String,

    /// Bots in a local match
    #[arg(long, value_name = "N", default_value_t = 15)]
    #[arg(value_parser = clap::value_parser!(u16).range(..MAX_PLAYERS as i64))]
    pub bots: u16,
    /// How quick and accurate the bots are, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = 0.4, value_parser = |text: &str| parse_in_range(text, 0.0..=1.0))]
    pub skill: f32,
    /// Play the local match as team deathmatch
    #[arg(long)]
    pub teams: bool,
    /// The mode of a local match: deathmatch, team-deathmatch, elimination or defuse
    #[arg(long, value_name = "NAME", conflicts_with = "teams", value_parser = |name: &str| name.parse::<Mode>().map_err(|error| error.cause))]
    mode: Option<Mode>,
    /// The config file: a local match's settings, or where to find a server's maps
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A .glb, .gltf or .obj map, or `builtin:depot`, in place of the config's [default: the built-in village]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Metres in one unit of the map's file: 0.01 for centimetres
    #[arg(long, value_name = "X")]
    scale: Option<f64>,
    /// The axis that points up in the map's file
    #[arg(long, value_name = "y|z")]
    up: Option<UpAxis>,

    /// Degrees turned for each count of the mouse
    #[arg(long, value_name = "X", default_value_t = 0.06, value_parser = |text: &str| parse_in_range(text, SENSITIVITY))]
    pub sensitivity: f32,
    /// The window's size
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: (u16, u16),
    /// Fill the screen
    #[arg(long)]
    pub fullscreen: bool,
    /// Use 4x multisampling, which needs a graphics card
    #[arg(long)]
    pub antialias: bool,
    /// The frame rate limit, for displays without vsync
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(10..=1_000))]
    pub max_fps: u32,
}

impl Args {
    /// Loads the config file or the defaults, and applies the flags.
    pub fn config(&self) -> Result<Config, LoadError> {
        let mut config = self.config.as_ref().map_or_else(|| Ok(Config::default()), Config::load)?;
        let rules = &mut config.settings.rules;
        rules.mode = if self.teams { Mode::TeamDeathmatch } else { self.mode.unwrap_or(rules.mode) };
        if rules.mode == Mode::Defuse {
            config.map.file.get_or_insert_with(|| "builtin:depot".into());
        } else if self.config.is_none() {
            // A server's default round never ends, but a player wants a round that can be won.
            rules.round_s = 600.0;
            rules.score_limit = if rules.mode == Mode::TeamDeathmatch { 75 } else { 25 };
        }
        config.map.file = self.map.clone().or(config.map.file);
        config.map.scale = self.scale.unwrap_or(config.map.scale);
        config.map.up = self.up.unwrap_or(config.map.up);
        Ok(config)
    }
}

fn size(text: &str) -> Result<(u16, u16), &'static str> {
    let side = |text: &str| text.parse().ok().filter(|pixels| (100..=8_192).contains(pixels));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or("give a width and a height from 100 to 8192, as in 1280x720")
}
