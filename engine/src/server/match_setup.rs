//! Builds a match from settings, a map and content. All the memory that the match will use is allocated here.

use std::sync::Arc;
use std::time::Duration;

use tickshot_sim::bullets::Workers;
use tickshot_sim::content::Content;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::seed::SoundKey;
use tickshot_sim::time::Tick;
use tickshot_sim::world::World;

use super::effects::TickEffects;
use super::killcam::Killcams;
use super::snapshot_encoder::SnapshotEncoder;
use super::spectators::Broadcast;
use super::timeline::Timeline;
use super::visibility::Visibility;
use crate::assets::map::LoadedMap;
use crate::protocol::message::{MAX_CONTENT_BYTES, Name, ToClient, WantedMap};
use crate::recording::Recorder;
use crate::settings::{Settings, window_ticks, world_settings};

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting or a piece of content is not allowed.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The operating system could not provide a socket, a thread or random numbers.
    #[error("{0}")]
    System(String),
}

impl StartError {
    pub(crate) fn system(cause: impl ToString) -> Self {
        Self::System(cause.to_string())
    }
}

/// The values at which a server's counters start. A live server uses the default, which is zero.
#[derive(Clone, Copy, Default)]
pub(crate) struct InitialCounters {
    /// The tick at which each match's world starts.
    pub tick: Tick,
    /// The first sequence number of each client's channel.
    pub sequence: u32,
}

/// The parameters of a server that stay the same from one match to the next.
#[derive(Clone, Copy)]
pub(crate) struct ServerParams {
    pub max_players: usize,
    pub max_spectators: usize,
    pub workers: Workers,
    /// The seed of a match whose settings give none. With `None`, each such match draws a random seed.
    pub default_seed: Option<u64>,
    pub initial: InitialCounters,
}

impl ServerParams {
    pub fn new(settings: &Settings, workers: Workers) -> Self {
        let max_players = settings.server.max_players.into();
        let max_spectators = settings.server.max_spectators.into();
        Self { max_players, max_spectators, workers, default_seed: None, initial: InitialCounters::default() }
    }

    /// Returns `settings` with the seed that a new match is to be played with.
    fn with_seed(&self, settings: &Settings) -> Result<Settings, StartError> {
        let mut seeded = settings.clone();
        seeded.server.seed = match settings.server.fixed_seed().or(self.default_seed) {
            Some(seed) => seed,
            None => getrandom::u64().map_err(StartError::system)?,
        };
        Ok(seeded)
    }

    /// Returns the key for a new match's sounds. A live server draws it at random, even if the operator has fixed the
    /// seed.
    fn sound_key(&self) -> Result<SoundKey, StartError> {
        self.default_seed.map_or_else(getrandom::u64, Ok).map(SoundKey).map_err(StartError::system)
    }
}

/// The facts about a match that do not change while it is played, including all that a joining client is sent.
pub(super) struct MatchInfo {
    pub settings: Settings,
    /// The number of matches that the server played before this one.
    pub match_number: u32,
    pub map: WantedMap,
    pub rules_name: Name,
    /// The encoded `ToClient::Content` message.
    pub content: Arc<[u8]>,
    /// How long a player's slot is reserved after their connection is lost.
    pub rejoin_grace: Duration,
    pub spectator_delay: Duration,
    pub intermission_ticks: i64,
}

/// All of a server's state that is replaced when the match changes.
pub(super) struct Match {
    pub info: MatchInfo,
    pub timeline: Timeline,
    pub visibility: Visibility,
    pub snapshots: SnapshotEncoder,
    pub effects: TickEffects,
    /// The match for spectators, unless the server takes none. It outlasts the match, so the server takes it from here
    /// when the match starts.
    pub broadcast: Option<Box<Broadcast>>,
    /// This is `None` if the settings turn killcams off.
    pub killcams: Option<Killcams>,
    /// When the next tick began to wait for a client's input, in lockstep mode.
    pub waiting_since: Option<Duration>,
}

/// A match that is ready to be played, with all the memory that it will use.
pub struct NextMatch(pub(super) Box<Match>);

impl NextMatch {
    pub(crate) fn new(
        params: ServerParams,
        settings: &Settings,
        map: &LoadedMap,
        content: &Content,
    ) -> Result<Self, StartError> {
        settings.validate()?;
        settings.rules.check_map(map)?;
        let settings = &params.with_seed(settings)?;
        let ServerParams { max_players, max_spectators, workers, initial, .. } = params;
        if usize::from(settings.server.max_players) != max_players {
            let cause = format!("stays at {max_players} until the server is restarted");
            return Err(Invalid::new("server.max_players", cause).into());
        }
        let assets = Arc::new(MatchAssets::new(map.map.clone(), content.clone())?);
        let window_ticks = window_ticks(settings);
        let world_settings = world_settings(settings, &map.name, window_ticks);
        let info = MatchInfo {
            settings: settings.clone(),
            match_number: 0,
            map: WantedMap { name: Name::new(&map.name), hash: map.hash },
            rules_name: Name::new(world_settings.rules.name()),
            content: encode_content(&world_settings.rules.add_names_to(content))?,
            rejoin_grace: Duration::from_secs_f32(settings.server.rejoin_s),
            spectator_delay: Duration::from_secs_f32(settings.server.spectator_delay_s),
            intermission_ticks: world_settings.intermission_ticks,
        };
        let max_entities = world_settings.rules.max_entities();
        let world = World::new(assets, world_settings, initial.tick, workers);
        Ok(Self(Box::new(Match {
            broadcast: (max_spectators > 0).then(|| Box::new(Broadcast::new(&info, &world, max_spectators))),
            info,
            visibility: Visibility::new(&world, &settings.server),
            timeline: Timeline::new(world, window_ticks, settings.drive.rollback_budget_ticks),
            snapshots: SnapshotEncoder::new(max_players, settings.server.snapshot_hz, initial.tick)
                .with_entities(max_entities),
            effects: TickEffects::new(max_players, params.sound_key()?),
            killcams: Killcams::new(settings),
            waiting_since: None,
        })))
    }

    /// Records the match from its first tick. `recorder` must have been made with the same settings, map and
    /// content. Its file is closed when the match is dropped.
    pub fn record(&mut self, recorder: Recorder) {
        self.0.timeline.set_recorder(Some(recorder));
    }

    /// Whether the match was built for as many players and spectators as `params` has.
    pub(crate) fn fits(&self, params: &ServerParams) -> bool {
        let max_spectators = self.0.broadcast.as_ref().map_or(0, |broadcast| broadcast.max_spectators);
        self.0.timeline.world.players().len() == params.max_players && max_spectators == params.max_spectators
    }

    /// Drops everything except the encoded content.
    pub(super) fn into_content(self) -> Arc<[u8]> {
        self.0.info.content
    }
}

fn encode_content(content: &Content) -> Result<Arc<[u8]>, Invalid> {
    let encoded =
        postcard::to_stdvec(content).and_then(|bytes| postcard::to_stdvec(&ToClient::Content(&bytes)));
    match encoded {
        Ok(bytes) if bytes.len() <= MAX_CONTENT_BYTES => Ok(bytes.into()),
        _ => Err(Invalid::new(
            "content",
            format!("is over the {MAX_CONTENT_BYTES} bytes that a client is sent"),
        )),
    }
}
