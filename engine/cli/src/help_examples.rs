//! The examples in `--help`. A command shows those that start with its name, and a test parses them all.

use clap::Command;

/// Each example's purpose, and its command line without the program's name.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("64 bots and 20,000 bullets, against the budget", "loadtest"),
    ("A heavier match, with charts", "loadtest --bots 100 --projectiles 50000 --report load.html"),
    ("Find how many bullets this machine can sustain", "loadtest --find-capacity"),
    ("A local match with bots", "serve --bots 8 --skill 0.5"),
    (
        "Your own settings and map, with metrics",
        "serve --config tickshot.toml --map town.glb --http 127.0.0.1:27128",
    ),
    (
        "A public server",
        "serve --bind 0.0.0.0:27128 --public-address 203.0.113.5:27128 --key-file server.key",
    ),
    ("Join a local server", "bots --connect 127.0.0.1 --count 8"),
    (
        "Load a public one, over slow links",
        "bots --connect 203.0.113.5 --key-file server.key --count 64 --rtt-ms 150",
    ),
    ("Join by a token desk", "bots --connect https://play.example.com --password-file password.txt"),
    ("Who is on this machine's server", "admin players"),
    ("Kick a player", "admin kick ada --reason idle"),
    ("Ban a network for a week", "admin ban 192.0.2.0/24 --for 7d"),
    ("Lift that ban", "admin unban 192.0.2.0/24"),
    ("The bans of the server on one port", "admin bans --server 27129"),
    ("Make an announcement", "admin say 'Last round'"),
    ("Change the map at once", "admin map town --now"),
    ("Play the edited config and mods from the next round", "admin reload"),
    ("Let a profiler attach", "admin tracy on"),
    ("Stop when the round ends", "admin stop"),
    ("List the rounds, the winners and each player's figures", "replay summary match.rec"),
    ("Check that a recording plays to the same result", "replay verify match.rec"),
    ("Explain every shot", "inspect match.rec --out match.html"),
    ("One shot of a long match", "inspect match.rec --shot 1204 --out shot.html"),
    ("One minute of it", "inspect match.rec --from-s 600 --to-s 660 --out minute.html"),
    ("A key for a server and its matchmaker", "keygen --out server.key"),
    ("Let player 7 in", "token --key-file server.key --server 203.0.113.5:27128 --client-id 7 --out 7.token"),
    ("Write tickshot.toml and an example mod", "init"),
    ("Fail on any warning, as in a build", "check --config tickshot.toml --strict"),
    ("A range table", "ballistics --ammo 7.62x51 --range-m 1000 --zero-m 100"),
    (
        "Your own bullet, in a crosswind",
        "ballistics --drag g7 --bc 0.243 --mass-g 11.3 --muzzle-mps 790 --wind-mps 0,0,4",
    ),
    ("Hit registration over a bad link", "lab --rtt-ms 100 --loss-percent 5"),
    ("The peeker's advantage under rollback", "lab peek --drive rollback"),
    ("What a map in centimetres, with Z up, holds", "map info town.glb --scale 0.01 --up z"),
    ("What bullets would cross", "map trace town.glb --segments shots.csv"),
    ("Fit hitboxes to a model, and see how well they match", "rig knight.glb --out knight.svg"),
    ("Complete in this shell, if it is bash", "completions bash > tickshot.bash && source tickshot.bash"),
];

/// Adds examples to the help of every command under `command`, whose words after the `program`'s name are `path`.
pub fn add_to_subcommands(command: Command, program: &str, path: &str) -> Command {
    command.mut_subcommands(|subcommand| {
        let path = format!("{path}{} ", subcommand.get_name());
        let mut help = String::from("Examples:");
        for (purpose, line) in EXAMPLES {
            if format!("{line} ").starts_with(&path) {
                help += &format!("\n  # {purpose}\n  {program} {line}");
            }
        }
        add_to_subcommands(subcommand.after_help(help), program, &path)
    })
}
