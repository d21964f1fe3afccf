//! `tickshot token`, which mints one connect token.

use std::path::PathBuf;

use tickshot::rules::USER_DATA_BYTES;
use tickshot::settings::{PublicAddress, PublicAddressError};
use tickshot::udp::DEVELOPMENT_KEY;
use tickshot::{PROTOCOL_ID, SPECTATOR_PROTOCOL_ID, Token, TokenTerms};
use tickshot_assets::read_bytes;
use tickshot_net::limits::TOKEN_BYTES;

use crate::{CommandOutcome, console, key_file};

/// Mint a netcode 1.02 connect token, with which one client can join once
#[derive(clap::Args)]
pub struct Args {
    /// The server's key
    #[arg(long, value_name = "FILE", required_unless_present = "insecure")]
    key_file: Option<PathBuf>,
    /// Mint with the public development key, for a server that has no key of its own
    #[arg(long, conflicts_with = "key_file")]
    insecure: bool,
    /// One of the server's public addresses or host names; repeat it for more, to be tried in order [default port: 27128]
    #[arg(long, value_name = "HOST[:PORT]", required = true, value_parser = check_address)]
    server: Vec<String>,
    /// The client's id
    #[arg(long, value_name = "N")]
    client_id: u64,
    /// Admit a spectator, who takes no player slot and sees the whole match on the server's delay
    #[arg(long)]
    spectator: bool,
    /// Up to 256 bytes for the game's rules, such as the player's team; the client cannot read or change them
    #[arg(long, value_name = "TEXT")]
    user_data: Option<String>,
    /// How long the client has to connect
    #[arg(long, value_name = "S", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    valid_s: u64,
    /// Where to write its 2,048 bytes, readable only by their owner
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file even if it holds something other than a token
    #[arg(long)]
    force: bool,
}

/// Validates an address but keeps its text, because here a missing port means the default and port 0 is an error.
fn check_address(text: &str) -> Result<String, PublicAddressError> {
    text.parse::<PublicAddress>()?;
    Ok(text.trim().to_owned())
}

pub fn run(args: Args) -> anyhow::Result<CommandOutcome> {
    let key = args.key_file.as_deref().map_or(Ok(DEVELOPMENT_KEY), key_file::read)?;
    let servers = args.server.iter().map(|server| tickshot_join::resolve(server));
    let servers = servers.collect::<Result<Vec<_>, _>>()?.concat();
    let protocol_id = if args.spectator { SPECTATOR_PROTOCOL_ID } else { PROTOCOL_ID };
    let mut terms = TokenTerms::new(protocol_id, args.client_id, &servers);
    terms.valid_s = args.valid_s;
    let user_data = args.user_data.unwrap_or_default();
    let len = user_data.len();
    anyhow::ensure!(
        len <= USER_DATA_BYTES,
        "--user-data has {len} bytes, over the {USER_DATA_BYTES} allowed"
    );
    terms.user_data[..len].copy_from_slice(user_data.as_bytes());
    // A token is used once, so replacing one is routine. Any other file, such as the key, needs --force.
    let holds_token = read_bytes(&args.out, TOKEN_BYTES as u64)
        .is_ok_and(|bytes| bytes.is_empty() || Token::from_bytes(&bytes).is_ok());
    key_file::write_secret(
        &args.out,
        &tickshot_join::mint(&terms, &key)?.to_bytes(),
        holds_token || args.force,
    )?;
    console::log(format_args!("wrote {}, valid for {} s", args.out.display(), args.valid_s));
    Ok(CommandOutcome::Done)
}
