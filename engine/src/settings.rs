//! The settings of a server and its match. Each struct is one table of the config file.

mod public_address;
mod world;

pub use public_address::{PublicAddress, PublicAddressError};
pub(crate) use world::{window_ticks, world_settings};

use std::net::{Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::rules::{Deathmatch, Elimination, Rulebook, TeamDeathmatch};

use crate::assets::map::LoadedMap;
use crate::rules::{Defuse, DefuseSettings};

/// The maximum number of players in one match.
pub const MAX_PLAYERS: usize = 254;
const _: () = assert!(MAX_PLAYERS <= tickshot_sim::grid::MAX_TARGETS);
/// The maximum number of spectators of one server.
pub const MAX_SPECTATORS: u16 = 128;
/// The maximum number of bullets that a server can keep in flight.
pub const MAX_BULLETS: u32 = 2_000_000;
/// The highest core index that [`ServerSettings::pin`] accepts.
pub const MAX_CORE: u16 = 1_023;
/// The maximum depth of the input buffer.
pub const MAX_BUFFER_TICKS: u8 = 32;
/// The default of [`ServerSettings::seed`], which means that no seed is given. It is an arbitrary number, so that 0, 1
/// and every other seed that someone might choose stand for themselves, and it is below 2^53, so that JSON keeps it.
pub const FRESH_SEED: u64 = 7_318_349_394_477_517;
/// The seed of a simulation or a load test that is given none.
pub const REPRODUCIBLE_SEED: u64 = 1;

/// All the settings of a match except its map and content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The `[server]` table.
    pub server: ServerSettings,
    /// The `[drive]` table.
    pub drive: DriveSettings,
    /// The `[lag_compensation]` table.
    pub lag_compensation: LagCompensationSettings,
    /// The `[rules]` table.
    pub rules: RuleSettings,
}

/// The server's addresses, threads, capacities and rates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerSettings {
    /// The UDP address to listen on.
    pub bind: SocketAddr,
    /// The addresses that connect tokens must name. If this is empty, the bound address is used.
    pub public_addresses: Vec<SocketAddr>,
    /// Host names whose addresses are added to those when the server starts. A config file lists them under
    /// `public_addresses`.
    #[serde(skip)]
    pub public_hosts: Vec<PublicAddress>,
    /// The number of threads that share the tick, up to 256. With 0, there is one for each core that the process may
    /// use.
    pub threads: u16,
    /// The cores to pin the threads to, in turn (Linux only). If this is empty, the operating system chooses.
    pub pin: Vec<u16>,
    /// Whether the tick thread busy-waits for its deadline instead of sleeping. This uses a whole core.
    pub spin: bool,
    /// Whether to raise the scheduling priority of the server's threads (Linux only). The process needs permission to
    /// do so.
    pub priority: bool,
    /// The number of player slots, from 1 to 254.
    pub max_players: u16,
    /// The number of snapshots sent to each client in a second, from 8 to 128.
    pub snapshot_hz: u16,
    /// The bandwidth budget of each client in kbit/s, with IP and UDP headers, from 32 to 1,000,000. A client over its
    /// budget is sent fewer of the other players' shots, and then fewer snapshots. 0 turns the limit off.
    pub max_client_kbps: u32,
    /// The size of the pool for players' bullets in flight, from 256 to 2,000,000. A shot is refused when the pool is
    /// full.
    pub max_bullets: u32,
    /// The number of bullets that emitters keep in flight as a synthetic load, up to 2,000,000. They do no damage.
    pub projectiles: u32,
    /// Seeds spread, recoil, ricochets, spawning, the rules' random numbers and emitters. Whoever knows it can
    /// predict them all. Left at [`FRESH_SEED`], a live server draws a secret seed for each match, and a
    /// simulation uses 1.
    pub seed: u64,
    /// A client whose round-trip time stays above this is kicked. 0 turns the limit off.
    pub max_ping_ms: u32,
    /// How long the round trip must stay over `max_ping_ms`, from 1 to 3,600.
    pub max_ping_for_s: f32,
    /// How long a player who loses their connection keeps their slot and score, up to 3,600.
    pub rejoin_s: f32,
    /// Which players a client is told about.
    pub visibility: VisibilityMode,
    /// The most latency that the line-of-sight test allows for, up to 1,000. A client with more sees enemies appear
    /// late, and a client that fakes more gains nothing.
    pub visibility_look_ahead_ms: u32,
    /// How far beyond the hitboxes a player counts as visible, up to 10. Raise it for shadows or long weapons.
    pub visibility_margin_m: f32,
    /// The number of spectators, up to 128. They take no player slot.
    pub max_spectators: u16,
    /// How long after the players a spectator is sent everything, up to 600. A spectator sees every player, so lower it
    /// only if all of them are trusted.
    pub spectator_delay_s: f32,
}

/// Which players a client is told about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum VisibilityMode {
    /// Its team mates, and the others whom it could see before the next snapshot reaches its screen.
    #[default]
    LineOfSight,
    /// Every player.
    All,
}

impl ServerSettings {
    /// The seed, if one has been given.
    pub fn fixed_seed(&self) -> Option<u64> {
        (self.seed != FRESH_SEED).then_some(self.seed)
    }
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            bind: (Ipv4Addr::LOCALHOST, 27_128).into(),
            public_addresses: Vec::new(),
            public_hosts: Vec::new(),
            threads: 0,
            pin: Vec::new(),
            spin: false,
            priority: false,
            max_players: 64,
            snapshot_hz: 128,
            max_client_kbps: 8_000,
            max_bullets: 16_384,
            projectiles: 0,
            seed: FRESH_SEED,
            max_ping_ms: 300,
            max_ping_for_s: 10.0,
            rejoin_s: 30.0,
            visibility: VisibilityMode::default(),
            visibility_look_ahead_ms: 350,
            visibility_margin_m: 0.0,
            max_spectators: 8,
            spectator_delay_s: 30.0,
        }
    }
}

/// The drive mode, which decides when the server runs a client's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Drive {
    /// Runs one input in each tick, from a jitter buffer whose depth adapts to the connection.
    #[default]
    Buffered,
    /// Runs each input as it arrives, for its own duration.
    Arrival,
    /// Runs one input in each tick, and delays the tick until every client has sent its input.
    Lockstep,
    /// Runs one input in each tick, with no buffer. A late input rolls the world back, and the ticks since then are run
    /// again.
    Rollback,
}

/// What happens when several of one client's inputs are due at once. Shots, reloads and weapon switches run whichever
/// is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Burst {
    /// Runs each of them, as far as the client's budget of movement time allows.
    #[default]
    All,
    /// Runs only the newest.
    Latest,
    /// Runs the newest for the combined duration of them all, with the button presses of the others.
    Merge,
    /// Runs the oldest, and drops the rest.
    Drop,
}

/// What a player does in a tick whose input has not arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Missing {
    /// Keeps holding the same keys, for up to a quarter of a second. A button press is never repeated.
    #[default]
    Repeat,
    /// Releases the movement keys.
    Idle,
}

/// How the server schedules clients' inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DriveSettings {
    /// The drive mode.
    pub mode: Drive,
    /// A fixed depth for the input buffer, from 0 to 32. With `None`, the depth adapts to each client's connection.
    pub buffer_ticks: Option<u8>,
    /// What replaces a missing input.
    pub missing: Missing,
    /// What happens to inputs that are due at once, in `arrival` mode or with no buffer.
    pub burst: Burst,
    /// How long a `lockstep` tick waits for a client before it kicks that client, from 10 to 10,000.
    pub lockstep_timeout_ms: u32,
    /// How far back `rollback` can go, from 1 to 32. Reliable events are delayed by this long.
    pub rollback_window_ticks: u8,
    /// The maximum number of ticks that `rollback` runs again for each new tick, on average, from 1 to 32.
    pub rollback_budget_ticks: u8,
}

impl Default for DriveSettings {
    fn default() -> Self {
        Self {
            mode: Drive::default(),
            buffer_ticks: None,
            missing: Missing::default(),
            burst: Burst::default(),
            lockstep_timeout_ms: 1_000,
            rollback_window_ticks: 8,
            rollback_budget_ticks: 3,
        }
    }
}

/// The limits of lag compensation, which decide how far the server favours the shooter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LagCompensationSettings {
    /// Whether a bullet starts at the time that its shooter saw. If not, it starts in the present.
    pub enabled: bool,
    /// The maximum rewind, up to 1,000.
    pub cap_ms: u32,
    /// Whether a player who is dead on the server still fires a shot taken before they could see that death.
    pub trades: bool,
    /// Whether a rewound hit counts when its victim has since moved out of the shooter's line of sight.
    pub hits_behind_cover: bool,
}

impl Default for LagCompensationSettings {
    fn default() -> Self {
        Self { enabled: true, cap_ms: 400, trades: false, hits_behind_cover: true }
    }
}

/// A built-in game mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    /// [`Deathmatch`].
    #[default]
    Deathmatch,
    /// [`TeamDeathmatch`].
    TeamDeathmatch,
    /// [`Elimination`].
    Elimination,
    /// [`Defuse`].
    Defuse,
}

impl std::str::FromStr for Mode {
    type Err = Invalid;

    /// Reads a mode's name, as a config file spells it.
    fn from_str(name: &str) -> Result<Self, Invalid> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name)).map_err(
            |_: serde::de::value::Error| {
                Invalid::new("mode", "must be deathmatch, team-deathmatch, elimination or defuse")
            },
        )
    }
}

/// The game mode, its rounds, health and respawning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RuleSettings {
    /// The built-in game mode.
    pub mode: Mode,
    /// A game's own rules, which replace `mode`, `score_limit` and `friendly_fire`. They can be set only from code.
    #[serde(skip)]
    pub own: Option<Rulebook>,
    /// The score that wins a round, up to 1,000,000. In elimination, it is the number of rounds that wins a match. 0
    /// means no limit. In defuse it is that number too, and 0 means 13.
    pub score_limit: u32,
    /// How long a round may last, from 1 to 86,400. 0 means no limit. In defuse it is the time to plant the bomb, and 0
    /// means 115.
    pub round_s: f32,
    /// The time from the end of a round to the start of the next, from 0.3 to 600.
    pub intermission_s: f32,
    /// Whether a team's bullets hurt its own players.
    pub friendly_fire: bool,
    /// Health at the start of a life, from 1 to 10,000.
    pub health: u16,
    /// The time from death to respawn, from 0.3 to 600. The minimum is longer than any rollback window.
    pub respawn_s: f32,
    /// Multiplies all damage, from 0 to 100. With 0, hits are reported but do no damage.
    pub damage_scale: f32,
    /// Whether players collide with each other. A client cannot predict those collisions, so they cause corrections.
    pub blocking: bool,
    /// The longest that a killcam lasts, from 1 to 5. 0 turns killcams off.
    pub killcam_s: f32,
}

impl Default for RuleSettings {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            own: None,
            score_limit: 0,
            round_s: 0.0,
            intermission_s: 5.0,
            friendly_fire: false,
            health: 100,
            respawn_s: 2.0,
            damage_scale: 1.0,
            blocking: false,
            killcam_s: 3.5,
        }
    }
}

impl RuleSettings {
    /// Whether the rules end their own matches, as [`Rules::ENDS_MATCH`](crate::rules::Rules::ENDS_MATCH) declares.
    pub fn ends_match(&self) -> bool {
        self.rulebook().ends_match()
    }

    /// Checks that the rules can be played on `map`. A server makes this check before it starts a match.
    pub fn check_map(&self, map: &LoadedMap) -> Result<(), Invalid> {
        let rules = self.rulebook();
        rules.check_map(&map.map).map_err(|cause| {
            Invalid::new(
                "rules",
                format!("named {:?} cannot be played on the map {:?}: {cause}", rules.name(), map.name),
            )
        })
    }

    /// The rules that these settings choose, in their initial state.
    pub(crate) fn rulebook(&self) -> Rulebook {
        let Self { score_limit, friendly_fire, .. } = *self;
        self.own.clone().unwrap_or_else(|| match self.mode {
            Mode::Deathmatch => Rulebook::new(Deathmatch::new(score_limit)),
            Mode::TeamDeathmatch => Rulebook::new(TeamDeathmatch::new(score_limit, friendly_fire)),
            Mode::Elimination => Rulebook::new(Elimination::new(score_limit, friendly_fire)),
            Mode::Defuse => Rulebook::new(Defuse::new(self.defuse_settings())),
        })
    }

    fn defuse_settings(&self) -> DefuseSettings {
        let mut defuse = DefuseSettings::default();
        if self.score_limit > 0 {
            defuse.rounds_to_win = self.score_limit;
        }
        if self.round_s > 0.0 {
            defuse.round_s = self.round_s;
            // Short rounds get a short freeze time.
            defuse.freeze_s = (self.round_s / 6.0).clamp(2.0, defuse.freeze_s);
        }
        defuse.friendly_fire = self.friendly_fire;
        defuse.explosion_damage_scale = self.damage_scale;
        defuse
    }
}

impl Settings {
    /// Checks every value against its range.
    pub fn validate(&self) -> Result<(), Invalid> {
        let Self { server, drive, lag_compensation, rules } = self;
        if server.public_addresses.len() > 32 {
            return Err(Invalid::new(
                "server.public_addresses",
                "lists more than the 32 that a token can name",
            ));
        }
        Invalid::check("server.threads", server.threads, 0..=256)?;
        for &core in &server.pin {
            Invalid::check("server.pin", core, 0..=MAX_CORE)?;
        }
        Invalid::check("server.max_players", usize::from(server.max_players), 1..=MAX_PLAYERS)?;
        Invalid::check("server.snapshot_hz", server.snapshot_hz, 8..=128)?;
        if server.max_client_kbps != 0 {
            Invalid::check("server.max_client_kbps", server.max_client_kbps, 32..=1_000_000)?;
        }
        Invalid::check("server.max_bullets", server.max_bullets, 256..=MAX_BULLETS)?;
        Invalid::check("server.projectiles", server.projectiles, 0..=MAX_BULLETS)?;
        Invalid::check("server.max_ping_ms", server.max_ping_ms, 0..=10_000)?;
        Invalid::check("server.max_ping_for_s", server.max_ping_for_s, 1.0..=3_600.0)?;
        Invalid::check("server.rejoin_s", server.rejoin_s, 0.0..=3_600.0)?;
        Invalid::check("server.visibility_look_ahead_ms", server.visibility_look_ahead_ms, 0..=1_000)?;
        Invalid::check("server.visibility_margin_m", server.visibility_margin_m, 0.0..=10.0)?;
        Invalid::check("server.max_spectators", server.max_spectators, 0..=MAX_SPECTATORS)?;
        Invalid::check("server.spectator_delay_s", server.spectator_delay_s, 0.0..=600.0)?;
        Invalid::check("drive.buffer_ticks", drive.buffer_ticks.unwrap_or(0), 0..=MAX_BUFFER_TICKS)?;
        Invalid::check("drive.lockstep_timeout_ms", drive.lockstep_timeout_ms, 10..=10_000)?;
        Invalid::check("drive.rollback_window_ticks", drive.rollback_window_ticks, 1..=32)?;
        Invalid::check("drive.rollback_budget_ticks", drive.rollback_budget_ticks, 1..=32)?;
        Invalid::check("lag_compensation.cap_ms", lag_compensation.cap_ms, 0..=1_000)?;
        if let Some(own) = &rules.own {
            own.validate()?;
        }
        Invalid::check("rules.score_limit", rules.score_limit, 0..=1_000_000)?;
        if rules.round_s != 0.0 {
            Invalid::check("rules.round_s", rules.round_s, 1.0..=86_400.0)?;
        }
        Invalid::check("rules.intermission_s", rules.intermission_s, 0.3..=600.0)?;
        Invalid::check("rules.health", rules.health, 1..=10_000)?;
        Invalid::check("rules.respawn_s", rules.respawn_s, 0.3..=600.0)?;
        if rules.killcam_s != 0.0 {
            Invalid::check("rules.killcam_s", rules.killcam_s, 1.0..=5.0)?;
        }
        Invalid::check("rules.damage_scale", rules.damage_scale, 0.0..=100.0)
    }
}
