//! Describes a lab run, starting from a built-in scenario or from a scenario file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickshot::assets::LoadError;
use tickshot::assets::map::LoadedMap;
use tickshot::settings::{
    DriveSettings, LagCompensationSettings, MAX_PLAYERS, RuleSettings, ServerSettings, Settings,
};
use tickshot_assets::Document;
use tickshot_sim::invalid::Invalid;

use super::ClientSetup;

/// The longest measured period, which is ten hours.
pub(super) const MAX_SECONDS: f64 = 36_000.0;
const MAX_SHOTS: u32 = 100_000;
const MAX_RANGE_M: f32 = 1_500.0;
const SIGHT_PLAYERS: usize = 20;
/// Every frame of `sight` tests every enemy, so its clients run at a lower rate than the others do.
const SIGHT_FPS: f64 = 144.0;
/// The role name under `[client]` that applies to every client.
const ALL: &str = "all";

/// A built-in scenario, which decides the map and what the players do on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScenarioKind {
    /// A moving shooter fires at two targets that dodge.
    #[default]
    Duel,
    /// One player runs out from behind a wall that another is watching.
    Peek,
    /// Three players fire at each other while movers carry and push them.
    Platform,
    /// Three players fire at each other while they climb, swim, dash and double jump.
    Course,
    /// Two players fire at entities that run, tumble and bounce.
    Props,
    /// Players roam any map and peek round its corners, to measure the fog of war.
    Sight,
}

impl ScenarioKind {
    /// Returns the kind with this name, ignoring letter case.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Duel, Self::Peek, Self::Platform, Self::Course, Self::Props, Self::Sight]
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Returns the name that is used in files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Duel => "duel",
            Self::Peek => "peek",
            Self::Platform => "platform",
            Self::Course => "course",
            Self::Props => "props",
            Self::Sight => "sight",
        }
    }

    /// Returns the role of each client, in the order in which they join. The list repeats if there are more clients.
    fn roles(self) -> &'static [&'static str] {
        match self {
            Self::Duel => &["shooter", "target", "target"],
            Self::Peek => &["peeker", "holder"],
            Self::Platform => &["lift", "shuttle", "piston"],
            Self::Course => &["runner", "runner", "runner"],
            Self::Props => &["shooter", "shooter"],
            Self::Sight => &["roamer"],
        }
    }

    fn min_range_m(self) -> f32 {
        match self {
            Self::Duel | Self::Peek | Self::Course | Self::Props | Self::Sight => 5.0,
            Self::Platform => 15.0,
        }
    }
}

/// When measuring stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunLength {
    /// After this many seconds.
    Seconds(f64),
    /// Once this many shots have been fired.
    Shots(u32),
}

/// Everything that determines a run's results, apart from the weapons and character.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(super) kind: ScenarioKind,
    /// The map on which `sight` is played. The other scenarios build their own.
    pub map: Option<Arc<LoadedMap>>,
    /// The distance from the shooter to the target.
    pub range_m: f32,
    /// When measuring stops.
    pub length: RunLength,
    /// Seeds the links, the players and the server.
    pub seed: u64,
    /// The server's settings.
    pub settings: Settings,
    /// Makes the server rewind this many ticks too far. Tests use it to show that the lab detects a wrong rewind.
    pub rewind_error_ticks: i8,
    /// One setup for each client.
    pub(super) clients: Vec<ClientSetup>,
}

/// The contents of a scenario file.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct ScenarioFile {
    kind: Option<ScenarioKind>,
    range_m: Option<f32>,
    players: Option<usize>,
    seconds: Option<f64>,
    shots: Option<u32>,
    seed: Option<u64>,
    server: Option<ServerSettings>,
    drive: Option<DriveSettings>,
    lag_compensation: Option<LagCompensationSettings>,
    rules: Option<RuleSettings>,
    client: BTreeMap<String, ClientSetup>,
}

impl Scenario {
    /// Returns the built-in scenario of this kind, for a server with `settings`.
    pub fn new(kind: ScenarioKind, settings: Settings) -> Self {
        let clients = match kind {
            ScenarioKind::Sight => {
                vec![ClientSetup { fps: Some(SIGHT_FPS), ..ClientSetup::default() }; SIGHT_PLAYERS]
            }
            _ => vec![ClientSetup::default(); kind.roles().len()],
        };
        Self {
            kind,
            map: None,
            range_m: 20.0,
            length: RunLength::Seconds(120.0),
            seed: 1,
            settings,
            rewind_error_ticks: 0,
            clients,
        }
    }

    /// Reads a scenario file. Each table of server settings in it replaces that of `settings`.
    ///
    /// Also returns a warning for each replaced table that did not hold the defaults.
    pub fn load(path: &Path, settings: Settings) -> Result<(Self, Vec<String>), LoadError> {
        let document = Document::read(path)?;
        Self::from_file(document.deserialize()?, settings).map_err(|invalid| document.locate(&invalid))
    }

    fn from_file(file: ScenarioFile, settings: Settings) -> Result<(Self, Vec<String>), Invalid> {
        if file == ScenarioFile::default() {
            return Err(Invalid::new("kind", "is missing, and so is all else: the file sets nothing"));
        }
        let mut scenario = Self::new(file.kind.unwrap_or_default(), settings);
        scenario.range_m = file.range_m.unwrap_or(scenario.range_m);
        if let Some(players) = file.players {
            scenario.set_players(players)?;
        }
        scenario.seed = file.seed.unwrap_or(scenario.seed);
        scenario.length = match (file.seconds, file.shots) {
            (Some(_), Some(_)) => {
                return Err(Invalid::new("shots", "cannot be given with `seconds`: keep one"));
            }
            (Some(seconds), None) => RunLength::Seconds(seconds),
            (None, Some(shots)) => RunLength::Shots(shots),
            (None, None) => scenario.length,
        };
        let settings = &mut scenario.settings;
        let mut warnings = Vec::new();
        replace_table("server", &mut settings.server, file.server, &mut warnings);
        replace_table("drive", &mut settings.drive, file.drive, &mut warnings);
        replace_table(
            "lag_compensation",
            &mut settings.lag_compensation,
            file.lag_compensation,
            &mut warnings,
        );
        replace_table("rules", &mut settings.rules, file.rules, &mut warnings);

        let mut clients: Vec<_> = file.client.into_iter().collect();
        clients.sort_by_key(|(role, _)| !role.eq_ignore_ascii_case(ALL));
        for (role, setup) in clients {
            setup.validate().map_err(|invalid| invalid.within(&role).within("client"))?;
            scenario.set_role(&role, setup).map_err(|invalid| invalid.within("client"))?;
        }
        scenario.validate()?;
        Ok((scenario, warnings))
    }

    /// Returns the kind of scenario.
    pub fn kind(&self) -> ScenarioKind {
        self.kind
    }

    /// Returns the role of each client, in the order in which they join.
    pub(super) fn roles(&self) -> Vec<&'static str> {
        self.kind.roles().iter().copied().cycle().take(self.clients.len()).collect()
    }

    /// Sets the number of players in `sight`.
    pub fn set_players(&mut self, players: usize) -> Result<(), Invalid> {
        if self.kind != ScenarioKind::Sight {
            return Err(Invalid::new("players", "applies only to the sight scenario"));
        }
        Invalid::check("players", players, 2..=MAX_PLAYERS)?;
        self.clients.resize(players, self.clients[0]);
        Ok(())
    }

    /// Applies the values that are set in `setup` to every client.
    pub fn set_clients(&mut self, setup: ClientSetup) {
        for client in &mut self.clients {
            *client = setup.with_fallback(*client);
        }
    }

    /// Applies the values that are set in `setup` to the clients with this role. The role `all` selects every client.
    pub fn set_role(&mut self, role: &str, setup: ClientSetup) -> Result<(), Invalid> {
        let is_selected = |name: &str| [name, ALL].iter().any(|name| name.eq_ignore_ascii_case(role));
        let mut roles = self.roles();
        if !roles.iter().any(|name| is_selected(name)) {
            roles.dedup();
            let cause = format!("is no role of {}: use {} or {ALL}", self.kind.name(), roles.join(", "));
            return Err(Invalid::new(format!("{role:.80}"), cause));
        }
        for (client, name) in self.clients.iter_mut().zip(roles) {
            if is_selected(name) {
                *client = setup.with_fallback(*client);
            }
        }
        Ok(())
    }

    /// Checks every value against its range.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("range_m", self.range_m, self.kind.min_range_m()..=MAX_RANGE_M)?;
        match self.length {
            RunLength::Seconds(seconds) => Invalid::check("seconds", seconds, 0.1..=MAX_SECONDS)?,
            RunLength::Shots(_) if self.kind == ScenarioKind::Sight => {
                return Err(Invalid::new("shots", "cannot end the sight scenario, in which nobody fires"));
            }
            RunLength::Shots(shots) => Invalid::check("shots", shots, 1..=MAX_SHOTS)?,
        }
        for (client, role) in self.clients.iter().zip(self.roles()) {
            client.validate().map_err(|invalid| invalid.within(role).within("client"))?;
        }
        self.settings.validate()
    }
}

fn replace_table<T: Default + PartialEq>(
    name: &str,
    configured: &mut T,
    from_file: Option<T>,
    warnings: &mut Vec<String>,
) {
    let Some(from_file) = from_file else { return };
    if *configured != T::default() {
        warnings.push(format!("the scenario's [{name}] replaces the whole of the config's"));
    }
    *configured = from_file;
}
