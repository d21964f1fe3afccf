//! The connection to a local or remote server: joining, rejoining, and loading each map that the
//! server changes to.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use tickshot::Token;
use tickshot::assets::map::LoadedMap;
use tickshot::assets::{Config, LoadError};
use tickshot::client::{Client, ClientSettings, Closed, Intent, Status};
use tickshot::simulated::Conditions;
use tickshot::udp::UdpClient;
use tickshot_assets::read_bytes;
use tickshot_join::{Entrance, Identity, Password, read_key};
use tickshot_practice::{PracticeOptions, PracticeServer};

use crate::args::Args;
use crate::log;

const MAX_TOKEN_FILE_BYTES: u64 = 4_096;

/// A client's connection, with everything needed to rejoin and to follow map changes.
pub struct Connection {
    udp: UdpClient,
    config: Config,
    map: LoadedMap,
    settings: ClientSettings,
    /// The thread that is loading a map. Loading in the background keeps the connection alive.
    map_loader: Option<JoinHandle<Result<LoadedMap, LoadError>>>,
    /// The error that made this end give up, if there was one.
    error_message: Option<String>,
    /// This field is last so that it is dropped last, and the client leaves before a local
    /// server stops.
    token_source: TokenSource,
}

/// Where a connection gets its tokens.
enum TokenSource {
    /// A file, whose token can be used only once.
    File(PathBuf),
    Remote(Entrance, Identity),
    Local(Box<PracticeServer>),
}

impl TokenSource {
    fn token(&self) -> Result<Token> {
        match self {
            Self::File(file) => read_token(file),
            Self::Remote(entrance, identity) => Ok(entrance.token(identity)?),
            Self::Local(server) => Ok(server.token()?),
        }
    }
}

impl Connection {
    pub fn open(args: &Args) -> Result<Self> {
        let config = args.config()?;
        let is_local = args.token.is_none() && args.connect.is_none();
        let (token_source, map) =
            if is_local { start_practice(args, &config)? } else { find_server(args, &config)? };
        let token = token_source.token()?;
        let mut settings = ClientSettings::default();
        settings.name = args.name.clone();
        settings.telemetry = true;
        settings.killcam = true;
        let udp = UdpClient::new(token, &map, settings.clone());
        Ok(Self { udp, config, map, settings, map_loader: None, error_message: None, token_source })
    }

    pub fn client(&self) -> &Client {
        self.udp.client()
    }

    pub fn client_mut(&mut self) -> &mut Client {
        self.udp.client_mut()
    }

    /// Runs one client frame, with the simulated `link` added to the real one. Returns the client,
    /// so that the caller can read its events.
    pub fn update(&mut self, intent: &Intent, link: Conditions) -> &mut Client {
        self.udp.impair(link);
        self.udp.update(intent);
        if let Err(cause) = self.load_wanted_map() {
            self.error_message = Some(format!("{cause}; pass the server's --map or --config"));
            self.udp.client_mut().leave();
        }
        self.udp.client_mut()
    }

    /// Why the connection has ended, if it has.
    pub fn close_reason(&self) -> Option<String> {
        let Status::Closed(closed) = self.client().status() else { return None };
        Some(self.error_message.clone().unwrap_or_else(|| match (&closed, self.udp.last_error()) {
            (Closed::Connection(_), Some(error)) => format!("{closed} ({error})"),
            _ => closed.to_string(),
        }))
    }

    pub fn can_rejoin(&self) -> bool {
        !matches!(self.token_source, TokenSource::File(_)) && self.close_reason().is_some()
    }

    /// Joins again as the same player, whose slot the server may have kept.
    pub fn rejoin(&mut self) {
        if matches!(self.token_source, TokenSource::File(_)) {
            return;
        }
        match self.token_source.token() {
            Ok(token) => {
                self.udp = UdpClient::new(token, &self.map, self.settings.clone());
                self.error_message = None;
            }
            Err(error) => self.error_message = Some(error.to_string()),
        }
    }

    fn load_wanted_map(&mut self) -> Result<()> {
        let Status::NeedsMap(wanted) = self.client().status() else { return Ok(()) };
        if let Some(search) = self.map_loader.take_if(|search| search.is_finished()) {
            let map = search.join().map_err(|_| anyhow!("the map could not be loaded"))??;
            // If the server has changed map again, the next frame looks for that map.
            if self.udp.client_mut().give_map(&map).is_ok() {
                self.map = map;
            }
        } else if self.map_loader.is_none() {
            let config = self.config.clone();
            self.map_loader =
                Some(std::thread::Builder::new().spawn(move || Ok(config.find_map(&wanted)?.1))?);
        }
        Ok(())
    }
}

fn start_practice(args: &Args, config: &Config) -> Result<(TokenSource, LoadedMap)> {
    let mut options = PracticeOptions::default();
    options.bots = args.bots;
    options.skill = args.skill;
    options.spectate = args.spectate;
    let server = PracticeServer::start(config, None, &options)?;
    log_warnings(server.warnings());
    let map = server.map().clone();
    Ok((TokenSource::Local(server.into()), map))
}

fn find_server(args: &Args, config: &Config) -> Result<(TokenSource, LoadedMap)> {
    let loaded = config.prepare()?;
    log_warnings(&loaded.warnings);
    if let Some(file) = &args.token {
        return Ok((TokenSource::File(file.clone()), loaded.map));
    }
    let server = args.connect.as_deref().unwrap_or_default();
    let key = args.key_file.as_ref().map(read_key).transpose()?;
    let entrance = Entrance::new(server, key, Password::find(args.password_file.as_deref())?)?;
    let entrance = if args.spectate { entrance.for_spectator() } else { entrance };
    log_warnings(entrance.warning().as_slice());
    let identity = args.identity.as_ref().map_or_else(Identity::generate, Identity::load_or_create)?;
    Ok((TokenSource::Remote(entrance, identity), loaded.map))
}

fn log_warnings(warnings: &[String]) {
    for warning in warnings {
        log(format_args!("warning: {warning}"));
    }
}

fn read_token(file: &Path) -> Result<Token> {
    let bytes = read_bytes(file, MAX_TOKEN_FILE_BYTES)?;
    Token::from_bytes(&bytes)
        .map_err(|error| anyhow!("{}: {error}; `tickshot token` makes one", file.display()))
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use clap::Parser;
    use tickshot::PlayerId;
    use tickshot::client::Presence;

    use super::*;
    use crate::game::{Switch, Switches};

    #[test]
    fn local_match_has_its_bots_reports_its_tick_and_takes_added_latency_and_loss() {
        let mut connection = Connection::open(&Args::parse_from(["play", "--bots", "2"])).unwrap();
        let mut play_until = |switches: &Switches, is_done: fn(&Client) -> bool| {
            let started = Instant::now();
            while !is_done(connection.update(&Intent::default(), switches.link())) {
                assert!(started.elapsed() < Duration::from_secs(120), "{:?}", connection.client().stats());
                std::thread::sleep(Duration::from_millis(4));
            }
        };
        let mut switches = Switches::default();
        play_until(&switches, |client| {
            let is_alive =
                |&id: &u8| matches!(client.presence(PlayerId(id)), Presence::Visible | Presence::Hidden);
            (0..=u8::MAX).filter(is_alive).count() == 3 && !client.stats().server_tick.is_zero()
        });
        for switch in [Switch::Latency, Switch::Loss].repeat(3) {
            switches.flip(switch);
        }
        play_until(&switches, |client| client.stats().rtt.as_millis() >= 200 && client.stats().loss > 0.05);
    }
}
