//! The client's read-only accessors. They all reflect the last [`Client::update`], and are empty until the client is
//! playing. Most are shorthand for a call on [`Client::world_view`].

use std::time::Duration;

use glam::{Vec2, Vec3};
use tickshot_sim::character::{ArmourSet, CharacterId};
use tickshot_sim::content::Content;
use tickshot_sim::hitbox::Hitboxes;
use tickshot_sim::input::PlayerId;
use tickshot_sim::movement::{Ability, AbilityStatus, Body, MoveMode};
use tickshot_sim::pose::{Figure, Pose};
use tickshot_sim::rules::Scoreboard;
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::weapon::{Inventory, WeaponId};

use super::Client;
use super::local_player::LocalPlayer;
use super::player_controller::PlayerController;
use super::session::Playing;
use super::tracers::Tracer;
use super::view::ViewState;
use super::world_view::WorldView;

/// The state of the local player while alive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Me {
    /// The position for the camera.
    pub eye: Vec3,
    /// The position of the feet.
    pub feet: Vec3,
    /// The velocity. On a mover, it is relative to the mover.
    pub velocity_mps: Vec3,
    /// Whether the player is on the ground.
    pub grounded: bool,
    /// How far recoil has turned the weapon from the aim, to the left and upward. Add it to the camera's
    /// angles.
    pub recoil_rad: Vec2,
    /// The health in the newest snapshot.
    pub health: u16,
    /// The weapon that the player holds.
    pub weapon: WeaponId,
    /// The weapons carried, with bit 0 for the first slot of the inventory. If it is 0, `weapon` does not fire.
    pub weapons: u8,
    /// The number of rounds in the held weapon's magazine.
    pub rounds: u16,
    /// Whether the held weapon is being reloaded.
    pub reloading: bool,
    /// How much of that reload is done, from 0 to 1. It is 0 while there is none.
    pub reload_progress: f32,
    /// The time until the held weapon has finished cycling, reloading or being drawn.
    pub ready_in_s: f32,
    /// Whether the player is walking, wading, swimming or climbing.
    pub mode: MoveMode,
    /// While climbing, the horizontal unit vector that points away from the ladder.
    pub ladder_normal: Option<Vec3>,
    /// Whether the rules have locked the player's movement.
    pub movement_locked: bool,
    /// Whether the rules have forbidden the player to fire.
    pub firing_locked: bool,
    /// This changes each time that the rules teleport the player, and is 0 at the start of a life.
    pub teleports: u8,
    /// What is in each slot, with its ammunition.
    pub inventory: Inventory,
    /// The slot of the held weapon.
    pub slot: u8,
    /// The held weapon's rounds outside its magazine, or `None` if its reloads never run out.
    pub reserve: Option<u16>,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// The magnification for the camera. Divide the tangent of half the field of view by it.
    pub zoom: f32,
    /// The half-angle of the cone over which the next shot is spread, for drawing a crosshair.
    pub spread_rad: f32,
    /// The character of this life.
    pub character: CharacterId,
    /// The armour in the newest snapshot.
    pub armour: ArmourSet,
}

impl Me {
    /// Returns the state of `local` as it is drawn in `view`, if that player is alive.
    pub(super) fn of(local: &LocalPlayer, view: &ViewState) -> Option<Self> {
        local.life?;
        let prediction = &local.prediction;
        let weapon_state = &prediction.weapons.state;
        let body = &prediction.interpolated_body.body;
        let at = local.render_time;
        let content = &view.assets.content;
        let newest = view.snapshots.get(view.snapshots.newest)?;
        let inventory = weapon_state.inventory(at, content);
        let held = inventory[usize::from(weapon_state.held())];
        let weapon = weapon_state.weapon(content);
        let aiming = prediction.interpolated_body.aiming(at);
        let map = view.drawn_map();
        Some(Self {
            eye: prediction.interpolated_body.eye(at, content, map) + prediction.offset,
            feet: prediction.interpolated_body.feet(at, map) + prediction.offset,
            velocity_mps: body.velocity_mps(),
            grounded: body.is_grounded(),
            recoil_rad: weapon_state.recoil_rad(at, content),
            health: newest.local_player.health,
            weapon: held.map_or(content.loadout[0], |held| held.weapon),
            weapons: weapon_state.carried(),
            rounds: held.map_or(0, |held| held.rounds),
            reloading: weapon_state.is_reloading(at),
            reload_progress: weapon_state.reload_progress(at, content),
            ready_in_s: weapon_state.ready_in_s(at),
            mode: body.mode(),
            ladder_normal: body.ladder_normal(),
            movement_locked: body.is_movement_locked(),
            firing_locked: body.is_firing_locked(),
            teleports: body.teleports(),
            inventory,
            slot: weapon_state.held(),
            reserve: weapon.and_then(|weapon| weapon.reserve).and(held.map(|held| held.reserve)),
            aiming,
            zoom: weapon.map_or(1.0, |weapon| 1.0 + (weapon.aim_zoom - 1.0) * aiming),
            spread_rad: weapon_state.spread_rad(at, body, content),
            character: body.character(),
            armour: newest.poses[local.id().index()].map_or(ArmourSet::NONE, |pose| pose.armour),
        })
    }
}

/// What a client knows of a player, at the time that is being drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// Nobody has this id, or its player has lost their connection.
    Absent,
    /// The player is in the match and is not alive.
    Dead,
    /// The player is alive, but the server withholds their pose. They can still be hit.
    Hidden,
    /// The player is alive, and the client holds their pose. They may still be behind a wall, because the server
    /// also sends team mates and players who are about to come into view.
    Visible,
}

/// Statistics of a client's connection and clocks.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The smoothed round-trip time.
    pub rtt: Duration,
    /// The fraction of the client's recent packets that were lost.
    pub loss: f32,
    /// The number of snapshots decoded.
    pub snapshots: u64,
    /// The number of times that the predicted position was wrong by more than 1 mm, apart from intended corrections.
    pub corrections: u64,
    /// The number of times that the prediction was corrected because the rules teleported, pushed or locked the
    /// player, or changed their speed or their weapons.
    pub intended_corrections: u64,
    /// The number of times that the input clock jumped, which happens only after a stall.
    pub clock_jumps: u64,
    /// The target depth of the server's input buffer for this client.
    pub buffer_ticks: u8,
    /// The mean duration of the server's ticks over a recent quarter of a second. It is zero without
    /// [`telemetry`](super::ClientSettings::telemetry), and in virtual time.
    pub server_tick: Duration,
    /// The duration of the longest of those ticks.
    pub server_tick_longest: Duration,
    /// The server time at which other players are drawn.
    pub view_time: Moment,
    /// The time on the input clock at which the local player and the movers are drawn.
    pub input_time: Moment,
    /// The end of the newest input that the client has generated.
    pub inputs_through: Moment,
}

impl Client {
    /// Returns everything that there is to draw in this frame.
    pub fn world_view(&self) -> WorldView<'_> {
        self.session.world_view()
    }

    /// Returns the match's weapons, materials and character, once the server has sent them.
    pub fn content(&self) -> Option<&Content> {
        self.world_view().content()
    }

    /// Returns the name of the match's rules, once the server has sent it.
    pub fn rules(&self) -> Option<&str> {
        self.world_view().rules()
    }

    /// Returns the round, teams and scores as last received. The values arrive over the first moments of play.
    pub fn scoreboard(&self) -> Option<&Scoreboard> {
        self.world_view().scoreboard()
    }

    /// Returns the local player's id.
    pub fn player(&self) -> Option<PlayerId> {
        self.session.playing()?.local_player().map(LocalPlayer::id)
    }

    /// Returns the state of the local player, or `None` while that player is not alive.
    pub fn me(&self) -> Option<Me> {
        self.world_view().me()
    }

    /// Returns each of the local player's abilities with its predicted state. There are none while that player is not
    /// alive.
    pub fn abilities(&self) -> impl Iterator<Item = (&Ability, AbilityStatus)> + '_ {
        self.world_view().abilities()
    }

    /// Returns the pose of another player in world space, if that player is [`Presence::Visible`].
    pub fn other(&self, player: PlayerId) -> Option<Figure> {
        self.world_view().other(player)
    }

    /// Returns the id and pose of every other player who is [`Presence::Visible`]. A player who is not listed may
    /// still be alive; [`Self::presence`] tells.
    pub fn others(&self) -> impl Iterator<Item = (PlayerId, Figure)> + '_ {
        self.world_view().others()
    }

    /// Returns whether `player` is visible, hidden, dead or absent. The local player is visible while alive. Everyone
    /// is absent until the client is playing.
    pub fn presence(&self, player: PlayerId) -> Presence {
        self.world_view().presence(player)
    }

    /// Returns the hitboxes of `figure`, relative to its feet. A shot fired now is tested against these.
    pub fn hitboxes(&self, figure: &Figure) -> Hitboxes {
        self.world_view().hitboxes(figure)
    }

    /// Returns the locally simulated bullets that are in flight.
    pub fn tracers(&self) -> impl Iterator<Item = Tracer> + '_ {
        self.world_view().tracers()
    }

    /// Returns the server tick of the newest snapshot that the client has received in this match.
    pub fn newest_snapshot_tick(&self) -> Option<i64> {
        self.session.playing().map(|playing| playing.view.snapshots.newest.0)
    }

    /// Returns the poses and the local player's health and body in the snapshot of `tick`, if it is still stored.
    /// The simulation test compares them with what the server sent.
    #[doc(hidden)]
    pub fn held_snapshot(&self, tick: Tick) -> Option<(&[Option<Pose>], u16, Body)> {
        let snapshot = self.session.playing()?.view.snapshots.get(tick)?;
        Some((&snapshot.poses, snapshot.local_player.health, snapshot.local_player.body))
    }

    /// Returns statistics of the connection and the clocks.
    pub fn stats(&self) -> ClientStats {
        let tick_times = self.session.server_tick_times;
        let mut stats = ClientStats {
            rtt: self.channel.rtt().unwrap_or_default(),
            loss: self.channel.loss(),
            snapshots: self.session.snapshots_decoded,
            server_tick: Duration::from_micros(tick_times.mean_us.into()),
            server_tick_longest: Duration::from_micros(tick_times.max_us.into()),
            ..ClientStats::default()
        };
        let Some(Playing { active, view }) = self.session.playing() else { return stats };
        stats.view_time = view.view().at;
        if let Some(PlayerController { local_player, input_clock, .. }) = &active.controller {
            stats.corrections = local_player.prediction.corrections;
            stats.intended_corrections = local_player.prediction.intended_corrections;
            stats.clock_jumps = input_clock.jumps;
            stats.buffer_ticks =
                view.snapshots.get(view.snapshots.newest).map_or(0, |newest| newest.timing.buffer_ticks);
            stats.input_time = local_player.render_time;
            stats.inputs_through = local_player.input_end;
        }
        stats
    }
}
