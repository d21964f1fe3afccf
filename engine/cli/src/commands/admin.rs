//! `tickshot admin`, which sends one command to a running server and prints the reply.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tickshot_host::admin::{
    AdminSecret, Ban, Command, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, PlayerList, PlayerRow, Reply,
    SpectatorRow, Switch, TargetKind, find_socket, send_to_socket,
};
use tickshot_join::HttpEndpoint;

use crate::{CommandOutcome, console, environment};

/// This is long because a reload loads every map before it replies.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

/// List players, kick, ban, say, change map, reload, profile or stop, on a running server
///
/// By default it finds this user's only server on this machine. If rounds have no end, or nobody is playing, no
/// command waits for the round.
#[derive(clap::Args)]
pub struct Args {
    /// Which of several servers on this machine: its UDP port, or its bound address
    #[arg(long, global = true, value_name = "PORT|ADDR", conflicts_with_all = ["socket", "url"])]
    server: Option<String>,
    /// The server's --admin-socket [default: TICKSHOT_ADMIN_SOCKET, or the usual one]
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "url")]
    socket: Option<PathBuf>,
    /// The server's --http listener, or the proxy in front of it, such as https://example.com/admin
    #[arg(long, global = true, value_name = "URL")]
    url: Option<String>,
    /// The secret for --url
    #[arg(long, global = true, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// Print the reply as one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: CommandArgs,
}

/// A [`Command`] as it is typed.
#[derive(Clone, clap::Subcommand)]
enum CommandArgs {
    /// List the players, with the map and the round
    Players,
    /// Disconnect a player, who may join again
    Kick {
        /// A client id, or a player's name
        who: String,
        /// Whether WHO is an id or a name, if it could be either
        #[arg(long, value_name = "KIND")]
        by: Option<TargetKindArg>,
        /// The text that the player is shown
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Disconnect and refuse a client id or a range of addresses
    Ban {
        /// A client id, an address, a range such as 192.0.2.0/24, or a player's name
        who: String,
        /// Whether WHO is an id, an address or a name, if it could be more than one
        #[arg(long, value_name = "KIND")]
        by: Option<TargetKindArg>,
        /// The text that banned players are shown
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// How long it lasts, such as 30m, 12h or 7d [default: for ever]
        #[arg(long = "for", value_name = "TIME")]
        duration: Option<String>,
    },
    /// Lift a ban
    Unban {
        /// The client id, address or range, as `bans` lists it
        who: String,
    },
    /// List the bans in force
    Bans,
    /// Show every player a line of text
    Say {
        /// The text, of up to 120 bytes
        text: String,
    },
    /// Change the map when the round ends; players stay connected
    Map {
        /// One of the maps that the server's config names
        name: String,
        /// Its position in the rotation, counted from 1, if several maps have that name
        #[arg(long, value_name = "N")]
        entry: Option<usize>,
        /// Do not wait for the round
        #[arg(long)]
        now: bool,
    },
    /// Read the config, mods and maps again, and play them when the round ends
    Reload {
        /// Do not wait for the round
        #[arg(long)]
        now: bool,
    },
    /// Open the Tracy profiler's loopback port, or close it and disconnect the profiler
    Tracy {
        /// Whether the port is to be open
        state: SwitchArg,
    },
    /// Stop the server when the round ends
    Stop {
        /// Do not wait for the round
        #[arg(long)]
        now: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TargetKindArg {
    /// A client id
    Id,
    /// The name of a player who is on the server
    Name,
    /// An address or a range, for `ban`
    Address,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SwitchArg {
    /// Turn it on
    On,
    /// Turn it off
    Off,
}

impl From<TargetKindArg> for TargetKind {
    fn from(kind: TargetKindArg) -> Self {
        match kind {
            TargetKindArg::Id => Self::Id,
            TargetKindArg::Name => Self::Name,
            TargetKindArg::Address => Self::Address,
        }
    }
}

impl From<CommandArgs> for Command {
    fn from(args: CommandArgs) -> Self {
        match args {
            CommandArgs::Players => Self::Players,
            CommandArgs::Kick { who, by, reason } => Self::Kick { who, by: by.map(Into::into), reason },
            CommandArgs::Ban { who, by, reason, duration } => {
                Self::Ban { who, by: by.map(Into::into), reason, duration }
            }
            CommandArgs::Unban { who } => Self::Unban { who },
            CommandArgs::Bans => Self::Bans,
            CommandArgs::Say { text } => Self::Say { text },
            CommandArgs::Map { name, entry, now } => Self::Map { name, entry, now },
            CommandArgs::Reload { now } => Self::Reload { now },
            CommandArgs::Tracy { state: SwitchArg::On } => Self::Tracy { state: Switch::On },
            CommandArgs::Tracy { state: SwitchArg::Off } => Self::Tracy { state: Switch::Off },
            CommandArgs::Stop { now } => Self::Stop { now },
        }
    }
}

pub fn run(args: Args) -> Result<CommandOutcome> {
    let command = Command::from(args.command.clone());
    let json = serde_json::to_string(&command)?;
    ensure!((json.len() as u64) < MAX_REQUEST_BYTES, "the command is too long");
    let reply = match (&args.url, &args.secret_file) {
        (Some(url), Some(secret_file)) => post(url, secret_file, &json)?,
        (None, None) => send_to_socket(&socket_path(&args)?, &command, REPLY_TIMEOUT)?,
        _ => bail!("--url and --secret-file go together"),
    };
    match reply {
        Reply::Refused { error } => bail!(error),
        Reply::Done { done, warnings } if !args.json => {
            console::warn_all(warnings);
            console::print(console::printable(done))?;
        }
        Reply::Players(list) if !args.json => print_players(&list)?,
        Reply::Bans { bans, warnings } if !args.json => {
            console::warn_all(warnings);
            print_table(["who", "until", "reason"], bans.into_iter().map(ban_cells))?;
        }
        reply => console::print_json(&reply)?,
    }
    Ok(CommandOutcome::Done)
}

fn socket_path(args: &Args) -> Result<PathBuf> {
    if let Some(path) = &args.socket {
        return Ok(path.clone());
    }
    // This is the variable for the server's own flag, so a shell in the server's container needs no flags.
    if args.server.is_none()
        && let Some(path) = std::env::var_os("TICKSHOT_ADMIN_SOCKET")
        && !path.is_empty()
        && path != "off"
    {
        return Ok(path.into());
    }
    Ok(find_socket(&environment::socket_folders(), args.server.as_deref())?)
}

fn post(url: &str, secret_file: &Path, json: &str) -> Result<Reply> {
    let secret = AdminSecret::read(secret_file)?;
    let endpoint = HttpEndpoint::new(url, "/admin")?;
    if endpoint.is_exposed() {
        console::warn("the secret crosses the network in the clear: use https:// through a proxy");
    }
    let url = endpoint.url();
    let response = endpoint.post_json(json, secret.as_password(), REPLY_TIMEOUT, MAX_REPLY_BYTES);
    let response = response.with_context(|| format!("{url} did not answer"))?;
    ensure!(response.status != 404, "{url} takes no commands: its server needs --admin-secret-file");
    serde_json::from_slice(&response.body).ok().context("the answer is not a tickshot server's")
}

fn print_players(list: &PlayerList) -> io::Result<()> {
    let clock = match (list.round_is_over, list.seconds_left) {
        (true, _) => ", over".into(),
        (false, Some(seconds)) => format!(", {seconds} s left"),
        (false, None) => String::new(),
    };
    let map = console::printable(&list.map);
    let stopping = if list.stopping { ", stopping" } else { "" };
    console::print(format_args!(
        "{map}, round {}{clock}{stopping}, {} players",
        list.round,
        list.players.len()
    ))?;
    let titles = ["client id", "address", "state", "rtt", "loss", "team", "score", "kills", "deaths", "name"];
    print_table(titles, list.players.iter().map(player_cells))?;
    if list.spectators.is_empty() {
        return Ok(());
    }
    console::print(format_args!("\nspectators: {}", list.spectators.len()))?;
    print_table(
        ["client id", "address", "state", "rtt", "loss", "name"],
        list.spectators.iter().map(spectator_cells),
    )
}

fn spectator_cells(row: &SpectatorRow) -> [String; 6] {
    [
        row.client_id.clone(),
        row.address.clone(),
        row.state.clone(),
        format!("{:.0} ms", row.rtt_ms),
        format!("{:.1}%", row.loss_percent),
        row.name.clone(),
    ]
}

fn player_cells(row: &PlayerRow) -> [String; 10] {
    [
        row.client_id.clone(),
        row.address.clone(),
        row.state.clone(),
        format!("{:.0} ms", row.rtt_ms),
        format!("{:.1}%", row.loss_percent),
        row.team.map_or("-".into(), |team| team.to_string()),
        row.score.to_string(),
        row.kills.to_string(),
        row.deaths.to_string(),
        row.name.clone(),
    ]
}

fn ban_cells(ban: Ban) -> [String; 3] {
    [ban.who.to_string(), ban.until.map_or("for ever".into(), |until| until.to_string()), ban.reason]
}

/// Text that users wrote belongs in the last column, where its width cannot misalign the others.
fn print_table<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> io::Result<()> {
    let rows: Vec<_> =
        [titles.map(String::from)].into_iter().chain(rows).map(|row| row.map(console::printable)).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0).min(64));
    for row in &rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        console::print(cells.join("  ").trim_end())?;
    }
    Ok(())
}
