//! The game's state apart from its window. It turns controls into input, and the client's events
//! into things to show.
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

use std::collections::HashMap;
use std::time::Duration;

use tickshot::client::{ChatScope, Client, Event, Me, Presence, Status};
use tickshot::glam::{Vec2, Vec3};
use tickshot::rules::Menu;
use tickshot::{Aim, Figure, PlayerId};

use self::chat::ChatBox;
pub use self::controls::{HeldInput, InputState, SENSITIVITY};
use self::effects::Effects;
use self::expiring::ExpiringList;
use self::feed::Feed;
use self::net_graph::NetGraph;
use self::rewinds::Rewinds;
pub use self::switches::{Switch, Switches};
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

/// Everything that the scene and the HUD are drawn from, other than the client itself.
pub struct GameState {
    pub now: Duration,
    pub controls: InputState,
    pub switches: Switches,
    /// A short message about the setting that a key has just changed.
    pub notices: ExpiringList<String>,
    pub view: ViewState,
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
pub struct ViewState {
    /// The local player as last seen alive. After a death, the camera stays with the body.
    pub body: Option<Me>,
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

impl GameState {
    pub fn new(sensitivity: f32) -> Self {
        Self {
            now: Duration::ZERO,
            controls: InputState::new(sensitivity),
            switches: Switches::default(),
            notices: ExpiringList::new(1, 2.0),
            view: ViewState::default(),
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
        let elapsed_s = (now - std::mem::replace(&mut self.now, now)).as_secs_f32();
        while let Some(event) = client.poll_event() {
            self.feed.handle_event(&event, client, now);
            self.chat.handle_event(&event, &self.feed, client, now);
            self.effects.handle_event(&event, client, |player| self.last_seen.get(&player).copied(), now);
            self.rewinds.handle_event(&event, &self.drawn, now);
            match event {
                Event::Spawned => self.start_life(client),
                Event::MatchEnded => self.reset_match(),
                _ => {}
            }
        }
        self.dismissed_menu.take_if(|id| client.menu().is_none_or(|menu| menu.id() != *id));
        if client.status() != Status::Playing {
            self.chat.draft = None;
        }
        self.drawn = client.others().collect();
        self.last_seen.retain(|&player, _| client.presence(player) != Presence::Hidden);
        self.last_seen.extend(self.drawn.iter().copied());
        self.net_graph.record_frame(&client.stats(), now);
        self.ease(client.me(), elapsed_s);
        self.follow_sights(client);
        client.set_prediction(self.switches.predicts);
        client.set_smoothing(self.switches.smoothing());
    }

    pub fn reset_match(&mut self) {
        // Server messages are kept, because one of them may explain why the match ended.
        let server_messages = std::mem::take(&mut self.feed).server_messages;
        self.feed.server_messages = server_messages;
        self.view = ViewState::default();
        self.effects = Effects::default();
        self.rewinds = Rewinds::default();
        self.last_seen.clear();
        self.matches += 1;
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
        self.view.sights_zoom.unwrap_or(1.0 + (ZOOM - 1.0) * self.view.zoomed)
    }

    /// Whether the player looks through a telescopic sight, which hides the weapon.
    pub fn is_scoped(&self) -> bool {
        self.view.zoomed > 0.8 && self.view.sights_zoom.is_some_and(|zoom| zoom >= SCOPE_ZOOM)
    }

    /// The camera for a screen of `size` pixels.
    pub fn camera(&self, size: Vec2) -> Camera {
        let aim = self.controls.aim();
        let half_tangent = (VERTICAL_FOV_RAD / 2.0).tan() / self.magnification();
        let Some(me) = self.view.body else { return Camera::new(Vec3::ZERO, aim, 0.0, half_tangent, size) };
        let aim = Aim::from_radians(aim.yaw_rad() + me.recoil_rad.x, aim.pitch_rad() + me.recoil_rad.y);
        let roll_rad = (me.eye - me.feet).dot(aim.axes()[1]) * ROLL_RAD_PER_M + self.view.fallen * 0.35;
        let eye = me.eye.lerp(me.feet + Vec3::Y * FALLEN_EYE_M, self.view.fallen);
        Camera::new(eye, aim, roll_rad, half_tangent, size)
    }

    /// Resets the view, and faces in the direction of the nearest spawn point.
    fn start_life(&mut self, client: &Client) {
        let Some(me) = client.me() else { return };
        let nearest =
            client.map().spawns.iter().min_by_key(|spawn| spawn.position.distance(me.feet).to_bits());
        if let Some(spawn) = nearest {
            self.controls.face(spawn.yaw_rad);
        }
        self.view = ViewState::default();
    }

    fn ease(&mut self, me: Option<Me>, elapsed_s: f32) {
        let toward = |value: &mut f32, is_on: bool, time_s: f32| {
            *value += (f32::from(is_on) - *value) * (1.0 - (-elapsed_s / time_s).exp());
        };
        let view = &mut self.view;
        toward(&mut view.fallen, me.is_none(), FALL_S);
        toward(&mut view.zoomed, me.is_some() && self.controls.is_held(HeldInput::Zoom), EASE_S);
        let Some(me) = me else { return };
        if view.body.replace(me).is_none_or(|before| before.weapon != me.weapon) {
            view.weapon_lowered = 1.0;
        }
        toward(&mut view.weapon_lowered, me.reloading, 2.0 * EASE_S);
        view.walked_m += f32::from(me.grounded) * me.velocity_mps.length() * elapsed_s;
        view.max_health = view.max_health.max(me.health);
        self.controls.set_inventory(me.weapons, me.slot);
    }

    /// A gun that has sights zooms as the simulation says, and a melee weapon does not zoom.
    fn follow_sights(&mut self, client: &Client) {
        self.view.sights_zoom = None;
        if let (Some(me), Some(content)) = (client.me(), client.content())
            && let weapon = content.weapon(me.weapon)
            && (weapon.aim_s > 0.0 || weapon.is_melee())
        {
            self.view.zoomed = me.aiming;
            self.view.sights_zoom = Some(me.zoom);
        }
    }
}
