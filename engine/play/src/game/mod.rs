//! The game's state apart from its window. It turns controls into input, and the events of a
//! client or a demo into things to show.
//!
//! It reads no clock and draws nothing, so it also runs in virtual time.

pub mod chat;
mod controls;
pub mod effects;
mod expiring;
pub mod feed;
pub mod net_graph;
pub mod rewinds;
mod switches;
#[cfg(test)]
mod tests;
pub mod watching;
#[cfg(test)]
mod watching_tests;

use std::collections::HashMap;
use std::time::Duration;

use tickshot::client::{ChatScope, Client, Event, Followed, Me, Presence, Status, WorldView};
use tickshot::glam::{Vec2, Vec3};
use tickshot::recording::Demo;
use tickshot::rules::Menu;
use tickshot::{Aim, CharacterId, Figure, LifeId, PlayerId, WeaponId};

use self::chat::ChatBox;
pub use self::controls::{HeldInput, InputState, SENSITIVITY};
use self::effects::Effects;
use self::expiring::ExpiringList;
use self::feed::Feed;
use self::net_graph::NetGraph;
use self::rewinds::Rewinds;
pub use self::switches::{Switch, Switches};
use self::watching::{CameraMode, Role, Watcher};
use crate::graphics::Camera;

/// The vertical field of view.
const VERTICAL_FOV_RAD: f32 = 1.15;
const ZOOM: f32 = 2.5;
/// Sights that magnify this much are drawn as a telescope.
pub const SCOPE_ZOOM: f32 = 2.5;
/// The view rolls by this much for each metre that leaning moves the eye sideways.
const ROLL_RAD_PER_M: f32 = 0.5;
/// The time constant of zooming and of lowering the weapon.
const EASE_S: f32 = 0.07;
/// The time constant of the camera's fall when the player dies.
const FALL_S: f32 = 0.25;
const FALLEN_EYE_M: f32 = 0.4;
/// The health bar of a followed player is full at this value, unless they are seen to have more.
const USUAL_HEALTH: u16 = 100;
const MAX_DEMO_FRAME: Duration = Duration::from_millis(250);

/// Everything that the scene and the HUD are drawn from, other than the client or the demo itself.
pub struct GameState {
    /// The real time.
    pub now: Duration,
    /// The clock of the effects, the feed and the chat. It follows a demo's pauses and speed, and never goes back.
    pub match_time: Duration,
    pub controls: InputState,
    pub switches: Switches,
    /// A short message about the setting that a key has just changed.
    pub notices: ExpiringList<String>,
    pub watcher: Watcher,
    /// The living player whose eyes the camera is in, who may be the local one.
    pub first_person: Option<Followed>,
    pub eased: EasedView,
    /// A demo's warnings, each for a while after it first appears.
    pub warnings: ExpiringList<String>,
    warnings_shown: usize,
    /// The number of matches that have ended. Each match may have its own map and materials.
    pub matches: u32,
    pub feed: Feed,
    pub chat: ChatBox,
    /// The id of the rules' menu, if the player has put it away. A menu with another id is shown again.
    dismissed_menu: Option<u16>,
    pub effects: Effects,
    pub rewinds: Rewinds,
    pub net_graph: NetGraph,
    /// The other players as they are drawn in this frame.
    pub drawn: Vec<(PlayerId, Figure)>,
    /// Each player as last seen alive. A player who becomes hidden is forgotten, so that their corpse and the
    /// direction of their shots are not shown at a place that they have left.
    last_seen: HashMap<PlayerId, Figure>,
}

/// The first-person view's state, which is smoothed from frame to frame.
#[derive(Default)]
pub struct EasedView {
    /// The local player as last seen alive. After a death, the camera stays with the body.
    body: Option<Me>,
    /// The player whom this follows, with their life if they are not the local one.
    viewer: Option<(PlayerId, Option<LifeId>)>,
    weapon: Option<WeaponId>,
    /// This and the next two fields run from 0 to 1.
    pub zoomed: f32,
    /// The magnification of the held weapon's sights, if it decides the zoom.
    pub sights_zoom: Option<f32>,
    pub weapon_lowered: f32,
    fallen: f32,
    /// The distance walked in this life, which drives the weapon bob.
    pub walked_m: f32,
    /// The highest health in this life, which is the health bar's full value. The rules decide the
    /// starting health.
    pub max_health: u16,
}

/// How a player moves, which sways their weapon in first person.
pub struct Motion {
    pub character: CharacterId,
    /// The horizontal speed.
    pub speed_mps: f32,
    is_grounded: bool,
}

impl Motion {
    pub fn of(viewer: &Followed, view: WorldView<'_>) -> Option<Self> {
        Some(match view.me().filter(|_| viewer.is_local) {
            Some(Me { character, velocity_mps, grounded, .. }) => {
                Self { character, speed_mps: velocity_mps.with_y(0.0).length(), is_grounded: grounded }
            }
            None => {
                let Figure { character, velocity_mps, airborne, .. } = view.other(viewer.player)?;
                Self { character, speed_mps: velocity_mps.length(), is_grounded: airborne == 0.0 }
            }
        })
    }
}

impl GameState {
    pub fn new(sensitivity: f32) -> Self {
        Self {
            now: Duration::ZERO,
            match_time: Duration::ZERO,
            controls: InputState::new(sensitivity),
            switches: Switches::default(),
            notices: ExpiringList::new(1, 2.0),
            watcher: Watcher::default(),
            first_person: None,
            eased: EasedView::default(),
            warnings: ExpiringList::new(3, 8.0),
            warnings_shown: 0,
            matches: 0,
            feed: Feed::default(),
            chat: ChatBox::default(),
            dismissed_menu: None,
            effects: Effects::default(),
            rewinds: Rewinds::default(),
            net_graph: NetGraph::default(),
            drawn: Vec::new(),
            last_seen: HashMap::new(),
        }
    }

    /// Updates the game from the frame that `client` has just run.
    pub fn update(&mut self, client: &mut Client, now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        self.match_time = now;
        self.watcher.control_client(client, &mut self.controls);
        self.choose_viewer(client.world_view());
        while let Some(event) = client.poll_event() {
            self.handle_event(&event, client.world_view());
        }
        self.dismissed_menu.take_if(|id| client.menu().is_none_or(|menu| menu.id() != *id));
        if client.status() != Status::Playing {
            self.chat.draft = None;
        }
        self.net_graph.record_frame(&client.stats(), now);
        self.follow_view(client.world_view(), elapsed, elapsed);
        client.set_prediction(self.switches.predicts);
        client.set_smoothing(self.switches.smoothing());
    }

    /// Runs one frame of `demo`, and updates the game from it.
    pub fn update_demo(&mut self, demo: &mut Demo, now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        let before = demo.time();
        // Opening the window and seeking can take a while, and the demo must not skip that time.
        demo.update(elapsed.min(MAX_DEMO_FRAME));
        let played = demo.time() - before;
        self.match_time += played;
        let has_sought = self.watcher.control_demo(demo, &mut self.controls);
        self.choose_viewer(demo.world_view());
        while let Some(event) = demo.poll_event() {
            self.handle_event(&event, demo.world_view());
        }
        if has_sought {
            self.forget_effects();
            self.feed.clear_lines();
            self.chat = ChatBox::default();
        }
        for warning in demo.warnings().skip(self.warnings_shown) {
            self.warnings.add(now, warning);
            self.warnings_shown += 1;
        }
        self.follow_view(demo.world_view(), elapsed, played);
        self.controls.end_frame();
    }

    fn choose_viewer(&mut self, view: WorldView<'_>) {
        let is_first_person = self.watcher.role.is_none() || self.watcher.mode() == CameraMode::FirstPerson;
        self.first_person = view.followed().filter(|_| is_first_person);
    }

    fn handle_event(&mut self, event: &Event, view: WorldView<'_>) {
        let now = self.match_time;
        let me = self.first_person.map(|viewer| viewer.player).or(view.local_player());
        self.feed.handle_event(event, view, now);
        self.chat.handle_event(event, &self.feed, view, now);
        self.effects.handle_event(event, me, |player| self.last_seen.get(&player).copied(), now);
        self.rewinds.handle_event(event, &self.drawn, now);
        match event {
            Event::Spawned => self.start_life(view),
            Event::MatchEnded => self.reset_match(),
            Event::KillcamStarted { .. } | Event::KillcamEnded => self.forget_effects(),
            _ => {}
        }
    }

    /// Takes in what `view` shows now. `played` is the part of the match that has passed in `elapsed` of real time.
    fn follow_view(&mut self, view: WorldView<'_>, elapsed: Duration, played: Duration) {
        for &(player, figure) in &self.drawn {
            if view.presence(player) == Presence::Dead {
                self.effects.corpses.add(self.match_time, (player, figure));
            }
        }
        self.drawn = view.others().collect();
        self.last_seen.retain(|&player, _| view.presence(player) != Presence::Hidden);
        self.last_seen.extend(self.drawn.iter().copied());
        self.watcher.move_camera(view, &self.controls, elapsed.as_secs_f32());
        self.ease(view, played.as_secs_f32());
        self.follow_sights(view);
    }

    pub fn reset_match(&mut self) {
        // Server messages are kept, because one of them may explain why the match ended.
        let server_messages = std::mem::take(&mut self.feed).server_messages;
        self.feed.server_messages = server_messages;
        self.eased = EasedView::default();
        self.watcher.camera = None;
        self.rewinds = Rewinds::default();
        self.forget_effects();
        self.matches += 1;
    }

    /// Discards what was left by a time that is no longer shown.
    fn forget_effects(&mut self) {
        self.effects = Effects::default();
        self.drawn.clear();
        self.last_seen.clear();
    }

    pub fn open_chat(&mut self, scope: ChatScope) {
        self.controls.release_all();
        self.chat.open(scope);
    }

    pub fn send_chat(&mut self, client: &mut Client) {
        if let Err(error) = self.chat.send(client) {
            self.notices.add(self.now, error.to_string());
        }
    }

    /// The rules' menu, unless the player has put it away.
    pub fn open_menu<'a>(&self, client: &'a Client) -> Option<&'a Menu> {
        client.menu().filter(|menu| self.dismissed_menu != Some(menu.id()))
    }

    pub fn toggle_menu(&mut self, client: &Client) {
        self.dismissed_menu = self.open_menu(client).map(Menu::id);
    }

    /// Handles a number key, counted from 0. It chooses from the menu if that is open, and otherwise changes weapon.
    pub fn press_number(&mut self, index: u8, client: &mut Client) {
        match self.open_menu(client).map(Menu::id) {
            Some(menu) => {
                if let Err(error) = client.choose(menu, index.into()) {
                    self.notices.add(self.now, error.to_string());
                }
            }
            None => self.controls.choose_weapon(index),
        }
    }

    pub fn flip(&mut self, switch: Switch) {
        self.switches.flip(switch);
        if let Some(notice) = self.switches.describe(switch) {
            self.notices.add(self.now, notice);
        }
    }

    pub fn scale_sensitivity(&mut self, scale: f32) {
        let sensitivity = (self.controls.sensitivity * scale).clamp(*SENSITIVITY.start(), *SENSITIVITY.end());
        self.controls.sensitivity = sensitivity;
        self.notices.add(self.now, format!("sensitivity {sensitivity:.3}"));
    }

    pub fn magnification(&self) -> f32 {
        self.eased.sights_zoom.unwrap_or(1.0 + (ZOOM - 1.0) * self.eased.zoomed)
    }

    /// Whether the player looks through a telescopic sight, which hides the weapon.
    pub fn is_scoped(&self) -> bool {
        self.eased.zoomed > 0.8 && self.eased.sights_zoom.is_some_and(|zoom| zoom >= SCOPE_ZOOM)
    }

    /// Whether there is a place from which to draw the world.
    pub fn has_camera(&self) -> bool {
        self.watcher.camera.is_some() || self.eased.body.is_some()
    }

    /// Whether the user watches a demo or spectates.
    pub fn is_outsider(&self) -> bool {
        self.watcher.role.is_some_and(Role::is_outsider)
    }

    /// The camera for a screen of `size` pixels.
    pub fn camera(&self, size: Vec2) -> Camera {
        let aim = self.controls.aim();
        let half_tangent = (VERTICAL_FOV_RAD / 2.0).tan() / self.magnification();
        if let Some((eye, aim)) = self.watcher.camera {
            let lean_m =
                self.first_person.map_or(0.0, |viewer| (viewer.eye - viewer.feet).dot(aim.axes()[1]));
            return Camera::new(eye, aim, lean_m * ROLL_RAD_PER_M, half_tangent, size);
        }
        let Some(me) = self.eased.body else { return Camera::new(Vec3::ZERO, aim, 0.0, half_tangent, size) };
        let aim = Aim::from_radians(aim.yaw_rad() + me.recoil_rad.x, aim.pitch_rad() + me.recoil_rad.y);
        let roll_rad = (me.eye - me.feet).dot(aim.axes()[1]) * ROLL_RAD_PER_M + self.eased.fallen * 0.35;
        let eye = me.eye.lerp(me.feet + Vec3::Y * FALLEN_EYE_M, self.eased.fallen);
        Camera::new(eye, aim, roll_rad, half_tangent, size)
    }

    /// Resets the view, and faces in the direction of the nearest spawn point.
    fn start_life(&mut self, view: WorldView<'_>) {
        let Some(me) = view.me() else { return };
        let nearest = view.map().spawns.iter().min_by_key(|spawn| spawn.position.distance(me.feet).to_bits());
        if let Some(spawn) = nearest {
            self.controls.face(spawn.yaw_rad);
        }
        self.eased = EasedView::default();
    }

    fn ease(&mut self, view: WorldView<'_>, elapsed_s: f32) {
        let toward = |value: &mut f32, is_on: bool, time_s: f32| {
            *value += (f32::from(is_on) - *value) * (1.0 - (-elapsed_s / time_s).exp());
        };
        let eased = &mut self.eased;
        let me = view.me();
        toward(&mut eased.fallen, me.is_none(), FALL_S);
        toward(&mut eased.zoomed, me.is_some() && self.controls.is_held(HeldInput::Zoom), EASE_S);
        if let Some(me) = me {
            eased.body = Some(me);
            self.controls.set_inventory(me.weapons, me.slot);
        }

        let Some(viewer) = view.followed() else { return };
        let life = view.other(viewer.player).map(|figure| figure.life);
        let is_new_life = eased.viewer.replace((viewer.player, life)) != Some((viewer.player, life));
        let has_new_weapon = std::mem::replace(&mut eased.weapon, viewer.weapon) != viewer.weapon;
        if is_new_life && !viewer.is_local {
            // A watcher may join a life at any point, and may be paused.
            *eased = EasedView { max_health: USUAL_HEALTH, zoomed: 0.0, weapon_lowered: 0.0, ..*eased };
        } else if has_new_weapon {
            eased.weapon_lowered = 1.0;
        }
        toward(&mut eased.weapon_lowered, viewer.reloading, 2.0 * EASE_S);
        if let Some(motion) = Motion::of(&viewer, view) {
            eased.walked_m += f32::from(motion.is_grounded) * motion.speed_mps * elapsed_s;
        }
        eased.max_health = eased.max_health.max(viewer.health.unwrap_or(0));
    }

    /// A gun that has sights zooms as the simulation says, and a melee weapon does not zoom.
    fn follow_sights(&mut self, view: WorldView<'_>) {
        self.eased.sights_zoom = None;
        if let (Some(viewer), Some(content)) = (self.first_person, view.content())
            && let Some(weapon) = viewer.weapon.map(|weapon| content.weapon(weapon))
            && (weapon.aim_s > 0.0 || weapon.is_melee())
        {
            self.eased.zoomed = viewer.aiming;
            self.eased.sights_zoom = Some(viewer.zoom);
        } else if self.watcher.role.is_some() {
            self.eased.zoomed = 0.0;
        }
    }
}
