//! Handles the server's reliable messages and snapshots, and tracks the client's progress from one match to the
//! next.
//!
//! A client joins in three steps. `Content` gives it the match assets, `Welcome` creates the [`JoinedMatch`], and
//! the first snapshot starts the [`ActiveMatch`]. `NextMatch` discards all three.

use std::sync::Arc;
use std::time::Duration;

use tickshot_net::bits::BitWriter;
use tickshot_sim::chat::{ChatScope, MAX_CHAT_BYTES};
use tickshot_sim::hud::{Menu, Prompt};
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::Map;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::rules::Audience;
use tickshot_sim::scoreboard;
use tickshot_sim::text::ShortText;
use tickshot_sim::time::Tick;
use tickshot_sim::world;

use super::active_match::{ActiveMatch, UpdateContext};
use super::events::{Event, EventQueue};
use super::following::Following;
use super::intent::Intent;
use super::killcam::KillcamPlayer;
use super::local_player::LocalPlayer;
use super::settings::ClientSettings;
use super::status::Closed;
use super::view::{ViewParams, ViewState};
use super::world_view::WorldView;
use crate::assets::map::LoadedMap;
use crate::clock::ms_in;
use crate::protocol::inputs::InputFrame;
use crate::protocol::killcam::{self, ChunkRequest, ClipHeader};
use crate::protocol::message::{Name, SpectatorWelcome, Text, ToClient, WantedMap, Welcome};
use crate::protocol::telemetry::{RewindReport, TickTimes};
use crate::settings::MAX_PLAYERS;

/// The limit on a server's tick number. It is over a century of play, and a much larger one would overflow
/// times in subticks.
const MAX_TICK: i64 = 1 << 39;

const OUT_OF_ORDER: &str = "it sent its messages out of order";

/// What the server has welcomed the client as.
#[derive(Clone, Copy)]
enum Role {
    Player(Welcome),
    Spectator(SpectatorWelcome),
}

/// The state that exists from the server's `Welcome` until the match ends.
struct JoinedMatch {
    role: Role,
    view: ViewState,
    following: Following,
    /// This is `None` for a spectator, and unless the settings ask for killcams.
    killcam: Option<Box<KillcamPlayer>>,
    /// This is empty if the player has no prompt.
    prompt: Prompt,
    menu: Option<Menu>,
    /// This is `None` until the first snapshot arrives.
    active: Option<ActiveMatch>,
}

/// The state of a client that is playing, borrowed for reading.
#[derive(Clone, Copy)]
pub(super) struct Playing<'a> {
    pub active: &'a ActiveMatch,
    pub view: &'a ViewState,
}

impl<'a> Playing<'a> {
    pub fn local_player(self) -> Option<&'a LocalPlayer> {
        self.active.controller.as_ref().map(|controller| &controller.local_player)
    }
}

/// All of a client's state above the transport. It lasts as long as the connection, across changes of match.
pub(super) struct Session {
    pub map: Arc<Map>,
    pub map_hash: u64,
    /// The number and map of the match that the server has announced, until the client has answered.
    pub next_match: Option<(u32, WantedMap)>,
    pub settings: ClientSettings,
    /// Whether the token admits a spectator.
    pub is_spectator: bool,
    pub assets: Option<Arc<MatchAssets>>,
    joined: Option<JoinedMatch>,
    /// Scratch space for the outgoing frame.
    input_frame: Box<InputFrame>,
    pub events: EventQueue,
    pub closed: Option<Closed>,
    pub snapshots_decoded: u64,
    pub server_tick_times: TickTimes,
}

impl Session {
    pub fn new(map: &LoadedMap, settings: ClientSettings, is_spectator: bool) -> Self {
        Self {
            map: map.map.clone(),
            map_hash: map.hash,
            next_match: None,
            settings,
            is_spectator,
            assets: None,
            joined: None,
            input_frame: Box::default(),
            events: EventQueue::default(),
            closed: None,
            snapshots_decoded: 0,
            server_tick_times: TickTimes::default(),
        }
    }

    /// Returns the server's map if the client has a different one.
    pub fn wanted_map(&self) -> Option<WantedMap> {
        let (_, map) = self.next_match?;
        if map.hash == self.map_hash { None } else { Some(map) }
    }

    pub fn playing(&self) -> Option<Playing<'_>> {
        let joined = self.joined.as_ref()?;
        Some(Playing { active: joined.active.as_ref()?, view: &joined.view })
    }

    pub fn world_view(&self) -> WorldView<'_> {
        if let Some(view) = self.killcam().and_then(KillcamPlayer::view) {
            return view.world_view();
        }
        match &self.joined {
            Some(joined) => WorldView::of(&joined.view, self.playing().and_then(Playing::local_player)),
            None => WorldView::empty(&self.map, self.assets.as_deref()),
        }
    }

    pub fn spectator_welcome(&self) -> Option<SpectatorWelcome> {
        match self.joined.as_ref()?.role {
            Role::Player(_) => None,
            Role::Spectator(welcome) => Some(welcome),
        }
    }

    pub fn following(&self) -> Option<&Following> {
        self.joined.as_ref().map(|joined| &joined.following)
    }

    pub fn following_mut(&mut self) -> Option<(&mut Following, &mut ViewState)> {
        self.joined.as_mut().map(|joined| (&mut joined.following, &mut joined.view))
    }

    pub fn killcam(&self) -> Option<&KillcamPlayer> {
        self.joined.as_ref()?.killcam.as_deref()
    }

    pub fn stop_killcam(&mut self) {
        if let Some(JoinedMatch { killcam: Some(killcam), .. }) = &mut self.joined {
            killcam.stop(&mut self.events);
        }
    }

    /// Returns a request for the missing chunks of a killcam, if one is due.
    pub fn poll_chunk_request(&mut self, rtt: Duration) -> Option<ChunkRequest> {
        self.joined.as_mut()?.killcam.as_mut()?.poll_request(rtt)
    }

    pub fn prompt(&self) -> Option<&str> {
        Some(self.joined.as_ref()?.prompt.as_str()).filter(|prompt| !prompt.is_empty())
    }

    pub fn menu(&self) -> Option<&Menu> {
        self.joined.as_ref()?.menu.as_ref()
    }

    /// Handles one reliable message, and returns whether it was a `Welcome`. An invalid message closes the session.
    pub fn handle_message(&mut self, bytes: &[u8]) -> bool {
        let message = postcard::from_bytes(bytes).map_err(|error| format!("a message is malformed: {error}"));
        let is_welcome = matches!(message, Ok(ToClient::Welcome(_) | ToClient::SpectatorWelcome(_)));
        if let Err(cause) = message.and_then(|message| self.apply_message(message)) {
            self.close(Closed::Unplayable(cause));
        }
        is_welcome
    }

    /// Closes the session. If it is already closed, the first reason stays.
    fn close(&mut self, reason: Closed) {
        if self.closed.is_none() {
            self.closed = Some(reason);
        }
    }

    /// Text from the server passes through `ShortText`, which removes control characters.
    fn apply_message(&mut self, message: ToClient<'_>) -> Result<(), String> {
        match message {
            ToClient::Kicked(reason) => self.close(Closed::Kicked(reason)),
            ToClient::Content(bytes) => self.handle_content(bytes)?,
            ToClient::Welcome(welcome) => self.handle_welcome(Role::Player(welcome))?,
            ToClient::SpectatorWelcome(welcome) => self.handle_welcome(Role::Spectator(welcome))?,
            ToClient::Joined(player, name) => {
                self.set_name(player, Some(&name));
                self.events.push(Event::Joined { player, name: Name::new(&name).to_string() });
            }
            ToClient::Left(player) => {
                self.set_name(player, None);
                self.events.push(Event::Left(player));
            }
            ToClient::Event(event) => self.handle_event(event),
            ToClient::HiddenHit(hit) => self.events.push(Event::from_hidden_hit(hit)),
            ToClient::Scoreboard(cells) => {
                let joined = self.joined.as_mut().ok_or(OUT_OF_ORDER)?;
                for (cell, value) in cells {
                    scoreboard::set_cell(&mut joined.view.scoreboard, cell.into(), value);
                }
            }
            ToClient::NextMatch(number, map) => self.handle_next_match(number, map),
            ToClient::Announcement(text) => self.events.push(Event::Said(Text::new(&text).to_string())),
            ToClient::Chat { player, to, text } => {
                let scope = if matches!(to, Audience::Team(_)) { ChatScope::Team } else { ChatScope::All };
                let text = ShortText::<MAX_CHAT_BYTES>::new(text).to_string();
                self.events.push(Event::Chat { player, scope, text });
            }
            ToClient::Prompt { text, .. } => {
                self.joined.as_mut().ok_or(OUT_OF_ORDER)?.prompt = Prompt::new(text)
            }
            ToClient::Menu { menu, .. } => {
                let menu = menu.map(|menu| Menu::new(menu.id, menu.title, menu.items)).transpose();
                self.joined.as_mut().ok_or(OUT_OF_ORDER)?.menu = menu.map_err(|error| error.to_string())?;
            }
            ToClient::Killcam(header) => self.handle_killcam(header)?,
            ToClient::TickTimes(times) => self.server_tick_times = times,
            ToClient::Rewind(RewindReport { shot, age_subticks, player, figure, .. }) => {
                if let Some(figure) = figure.to_figure() {
                    let age = Duration::from_secs_f64(ms_in(age_subticks.into()) / 1e3);
                    self.events.push_cosmetic(Event::Rewound { shot, age, player, figure });
                }
            }
        }
        Ok(())
    }

    fn set_name(&mut self, player: PlayerId, name: Option<&str>) {
        if let Some(joined) = &mut self.joined {
            joined.view.set_name(player, name);
        }
    }

    fn handle_content(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.assets.is_some() || self.next_match.is_some() {
            return Err(OUT_OF_ORDER.into());
        }
        let content =
            postcard::from_bytes(bytes).map_err(|error| format!("its content is malformed: {error}"))?;
        let assets = MatchAssets::new(self.map.clone(), content).map_err(|error| error.to_string())?;
        self.assets = Some(Arc::new(assets));
        Ok(())
    }

    fn handle_welcome(&mut self, role: Role) -> Result<(), String> {
        let assets = self.assets.clone().filter(|_| self.joined.is_none()).ok_or(OUT_OF_ORDER)?;
        let (local_player, tick, max_players, rules) = match role {
            Role::Player(welcome) => (Some(welcome.player), welcome.tick, welcome.max_players, welcome.rules),
            Role::Spectator(welcome) => (None, welcome.tick, welcome.max_players, welcome.rules),
        };
        if local_player.is_none() != self.is_spectator {
            return Err("its welcome is for another kind of token".into());
        }
        let max_players = usize::from(max_players);
        if local_player.unwrap_or_default().index() >= max_players
            || max_players > MAX_PLAYERS
            || !(0..MAX_TICK).contains(&tick)
        {
            return Err("its welcome is out of range".into());
        }
        let params = ViewParams {
            max_players,
            rules: Name::new(&rules),
            local_player,
            flying: self.settings.flying,
            start: Tick(tick),
        };
        self.joined = Some(JoinedMatch {
            role,
            view: ViewState::new(assets, params),
            following: Following::default(),
            killcam: (self.settings.killcam && local_player.is_some()).then(Box::default),
            prompt: Prompt::default(),
            menu: None,
            active: None,
        });
        Ok(())
    }

    fn handle_killcam(&mut self, header: ClipHeader) -> Result<(), String> {
        let Some(JoinedMatch { view, killcam: Some(killcam), .. }) = &mut self.joined else {
            return Err(OUT_OF_ORDER.into());
        };
        if !header.is_valid(view.params.max_players) {
            return Err("its killcam is out of range".into());
        }
        killcam.handle_header(header, view, &mut self.events);
        Ok(())
    }

    fn handle_event(&mut self, event: world::Event) {
        if let world::Event::RoundStarted { .. } = event {
            self.stop_killcam();
        }
        if let world::Event::Refused { shot, .. } = event
            && let Some(joined) = &mut self.joined
        {
            joined.view.cancel_shot(shot);
        }
        if let Some(event) = Event::from_world(event) {
            self.events.push(event);
        }
    }

    fn handle_next_match(&mut self, number: u32, map: WantedMap) {
        self.stop_killcam();
        if self.joined.take().is_some() {
            self.events.push(Event::MatchEnded);
        }
        self.assets = None;
        self.next_match = Some((number, WantedMap { name: Name::new(&map.name), hash: map.hash }));
        if let Some(map) = self.wanted_map() {
            self.events.push(Event::NeedsMap(map));
        }
    }

    /// Handles an unreliable frame, which is a snapshot or a chunk of a killcam.
    pub fn handle_frame(&mut self, bytes: &[u8]) {
        match (killcam::clip_of(bytes), &mut self.joined) {
            (None, _) => self.handle_snapshot(bytes),
            (Some(clip), Some(JoinedMatch { view, killcam: Some(killcam), .. })) => {
                killcam.handle_chunk(clip, bytes, view);
            }
            (Some(_), _) => {}
        }
    }

    /// Decodes and stores a snapshot. One that is malformed or too old is ignored.
    fn handle_snapshot(&mut self, bytes: &[u8]) {
        let Some(JoinedMatch { view, active, killcam, .. }) = &mut self.joined else { return };
        let previous_newest = view.snapshots.newest;
        let Some(tick) = view.decode_snapshot(bytes) else { return };
        self.snapshots_decoded += 1;
        if tick > previous_newest
            && let Some(killcam) = killcam
        {
            killcam.handle_snapshot(view);
        }
        if tick > previous_newest
            && let Some(ActiveMatch { controller: Some(controller), .. }) = active
            && let Some(snapshot) = view.snapshots.get(tick)
        {
            controller.handle_snapshot(snapshot, tick);
        }
    }

    /// Runs one frame at `local_time`, the caller's clock in subticks. Returns whether it produced a new input.
    pub fn update(&mut self, local_time: i64, rtt: Duration, intent: &Intent) -> bool {
        let Some(JoinedMatch { role, view, following, active, killcam, .. }) = &mut self.joined else {
            return false;
        };
        let context = UpdateContext { local_time, rtt, settings: &self.settings };
        if active.is_none() {
            let welcome = if let Role::Player(welcome) = *role { Some(welcome) } else { None };
            *active = ActiveMatch::start(welcome, view, &context);
        }
        let Some(active) = active else { return false };
        let input_end = |active: &ActiveMatch| Some(active.controller.as_ref()?.local_player.input_end);
        let previous_end = input_end(active);
        self.events.is_muted = killcam.as_ref().is_some_and(|killcam| killcam.view().is_some());
        active.update(intent, view, &context, &mut self.events);
        self.events.is_muted = false;
        let life = active.controller.as_ref().and_then(|controller| controller.local_player.life);
        following.update(view, life.is_some());
        if let Some(killcam) = killcam {
            killcam.update(local_time, life, view, &mut self.events);
        }
        input_end(active) != previous_end
    }

    /// Encodes the input frame to send. It is empty before the `Welcome`. The first frame after that makes the
    /// server add the player to the match.
    pub fn write_inputs<'b>(&mut self, buffer: &'b mut [u8]) -> &'b [u8] {
        let Some(JoinedMatch { view, active, .. }) = &mut self.joined else { return &[] };
        self.input_frame.newest_snapshot = view.snapshots.newest;
        // The frame may still hold inputs of the previous match.
        self.input_frame.inputs.clear();
        if let Some(ActiveMatch { controller: Some(controller), .. }) = active {
            controller.local_player.unacked_inputs.fill(&mut self.input_frame);
        }
        let mut out = BitWriter::new(buffer);
        self.input_frame.write(&mut out);
        let len = out.finish().unwrap_or(0);
        &buffer[..len]
    }
}
