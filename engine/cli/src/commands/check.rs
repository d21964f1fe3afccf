//! `tickshot check`, which loads a config as a server would and summarises it.

use std::io;
use std::path::Path;

use serde::Serialize;
use tickshot::assets::{Config, Loaded};
use tickshot::settings::Settings;
use tickshot_host::Playlist;
use tickshot_sim::content::Content;
use tickshot_tools::map::{DecisionSummary, decision_lines};

use crate::config_args::ConfigArgs;
use crate::program::Program;
use crate::{CommandOutcome, console, environment};

/// The maximum number of surfaces that are listed individually.
const MAX_SURFACES_SHOWN: usize = 200;

/// Load the config, map and mods as a server would, and summarise them, without starting
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// Exit with 1 if there is any warning
    #[arg(long)]
    strict: bool,
    /// Print every resulting value as one JSON object
    #[arg(long)]
    json: bool,
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct Resolved<'a> {
    settings: &'a Settings,
    /// Whether `server.seed` was given. If not, `settings` holds a placeholder, and each match draws its own seed.
    has_fixed_seed: bool,
    /// The host names among `server.public_addresses`. They are not looked up, and `settings` omits them.
    public_hosts: Vec<String>,
    map: &'a str,
    /// This is hexadecimal text, because JSON's numbers hold too few bits.
    map_hash: String,
    /// Whether the spawn points were found by a search, because the map names none.
    spawns_guessed: bool,
    decisions: Vec<DecisionSummary<'a>>,
    /// These are in the order of `content.surfaces`.
    surface_names: &'a [String],
    content: Content,
    warnings: &'a [String],
}

pub fn run(args: Args, program: &Program) -> anyhow::Result<CommandOutcome> {
    console::warn_all(environment::unknown_variable_warnings(&program.definition));
    let mut config = args.config.config()?;
    config.settings.rules.own.clone_from(&program.rules);
    let playlist = Playlist::load(&config)?;
    let Loaded { map, content, .. } = &**playlist.first().loaded();
    let mut warnings = playlist.warnings().to_vec();
    warnings.extend(public_address_warning(&config.settings));
    console::warn_all(&warnings);
    if args.json {
        let mut content = content.clone();
        // Thousands of quantised joints would make the output unreadable.
        content.rig.clips.clear();
        for character in &mut content.other_characters {
            character.rig.clips.clear();
        }
        console::print_json(&Resolved {
            settings: &config.settings,
            has_fixed_seed: config.settings.server.fixed_seed().is_some(),
            public_hosts: config.settings.server.public_hosts.iter().map(ToString::to_string).collect(),
            map: &map.name,
            map_hash: format!("{:016x}", map.hash),
            spawns_guessed: map.spawns_are_guessed,
            decisions: map.decisions.iter().map(DecisionSummary::of).collect(),
            surface_names: &map.map.surface_names,
            content,
            warnings: &warnings,
        })?;
    } else {
        summarise(args.config.content.config.as_deref(), &config, &playlist, warnings.len())?;
    }
    Ok(if args.strict && !warnings.is_empty() { CommandOutcome::CheckFailed } else { CommandOutcome::Done })
}

/// Reports a public IP address that the config's socket cannot serve. It is not an error, because `serve --bind`
/// may choose another socket.
fn public_address_warning(settings: &Settings) -> Option<String> {
    let mut server = settings.server.clone();
    server.public_hosts.clear();
    let refusal = server.resolve_public_addresses().err()?;
    Some(format!("a server with these addresses will not start: {refusal}"))
}

fn summarise(
    file: Option<&Path>,
    config: &Config,
    playlist: &Playlist,
    warning_count: usize,
) -> io::Result<()> {
    let Loaded { map, content, mod_files, .. } = &**playlist.first().loaded();
    let row =
        |title: &str, text: &str| console::print(format_args!("{title:<10}{}", console::printable(text)));
    let list = |title, names: Vec<&str>| row(title, &names.join(", "));

    row("config", &file.map_or("built-in".into(), Path::to_string_lossy))?;
    let server = &config.settings.server;
    row("server", &format!("{}, up to {} players", server.bind, server.max_players))?;
    row("map", &format!("{}, {} spawn points, hash {:016x}", map.name, map.map.spawns.len(), map.hash))?;
    if map.spawns_are_guessed {
        row("spawns", "guessed, since the map names none; add objects called `Spawn`, or [[map.spawns]]")?;
    }
    for line in decision_lines(&map.decisions) {
        row("decision", &line)?;
    }
    if !config.rotation.is_empty() {
        for entry in playlist.entries() {
            row("rotation", &format!("{}, rounds: {}", entry.loaded().map.name, entry.rounds()))?;
        }
    }
    for file in mod_files {
        row("mod", &file.to_string_lossy())?;
    }
    list("ammo", content.ammo.iter().map(|ammo| &*ammo.name).collect())?;
    list("weapons", content.weapons.iter().map(|weapon| &*weapon.name).collect())?;
    list("materials", content.materials.iter().map(|material| &*material.name).collect())?;
    list("loadout", content.loadout.iter().map(|&id| &*content.weapon(id).name).collect())?;
    list("armour", content.armours.iter().map(|piece| &*piece.name).collect())?;
    for id in content.character_ids() {
        let bones = content.rig_of(id).bones.len();
        let limbs = content.rig_of(id).limbs.len();
        row("character", &format!("{}, {bones} bones, {limbs} hitboxes", content.name_of(id)))?;
    }
    let surfaces = &map.map.surface_names;
    let blocks = content.surface_blocks(&map.map);
    for ((name, id), blocks) in surfaces.iter().zip(&content.surfaces).zip(blocks).take(MAX_SURFACES_SHOWN) {
        let remark =
            if blocks == tickshot::Blocks::ALL { String::new() } else { format!(", and blocks {blocks}") };
        row("surface", &format!("\"{name}\" is {}{remark}", content.materials[usize::from(id.0)].name))?;
    }
    if surfaces.len() > MAX_SURFACES_SHOWN {
        row("surface", &format!("and {} more", surfaces.len() - MAX_SURFACES_SHOWN))?;
    }
    match warning_count {
        0 => console::print("valid"),
        1 => console::print("valid, with 1 warning"),
        count => console::print(format_args!("valid, with {count} warnings")),
    }
}
