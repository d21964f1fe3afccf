//! [`WorldView`], the read-only calls that a game draws from. This file has the match and its players. `entities.rs`
//! and `movers.rs` have the rest.

use std::sync::Arc;

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::hitbox::Hitboxes;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::Map;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::{Ability, AbilityStatus};
use tickshot_sim::pose::Figure;
use tickshot_sim::rules::Scoreboard;
use tickshot_sim::time::Moment;
use tickshot_sim::weapon::WeaponId;

use super::local_player::LocalPlayer;
use super::render_state::{Me, Presence};
use super::tracers::Tracer;
use super::view::ViewState;

/// Everything that a game draws in one frame, as of its source's last update.
///
/// A player's client, a spectator's client, a killcam and a demo all give one, so one function can draw them all. It
/// only borrows its source, and costs nothing to make or copy. It is empty until the source has something to show.
#[derive(Clone, Copy)]
pub struct WorldView<'a> {
    map: &'a Arc<Map>,
    assets: Option<&'a MatchAssets>,
    state: Option<&'a ViewState>,
    local: Option<&'a LocalPlayer>,
}

/// The living player through whose eyes the match is watched.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Followed {
    /// The player's id.
    pub player: PlayerId,
    /// Whether this is the local player, whom the game controls.
    pub is_local: bool,
    /// The position for a first-person camera.
    pub eye: Vec3,
    /// The position of the feet.
    pub feet: Vec3,
    /// The camera's yaw. 0 faces -Z, and it increases to the left. The local player's includes recoil.
    pub yaw_rad: f32,
    /// The camera's pitch, which increases upward. The local player's includes recoil.
    pub pitch_rad: f32,
    /// The player's health, or `None` if the source has not been told it.
    pub health: Option<u16>,
    /// The weapon that the player holds, if they carry any.
    pub weapon: Option<WeaponId>,
    /// The rounds in that weapon's magazine, or `None` if the source has not been told them.
    pub rounds: Option<u16>,
    /// The rounds outside its magazine, or `None` if they never run out or the source has not been told them.
    pub reserve: Option<u16>,
    /// Whether the weapon is being reloaded.
    pub reloading: bool,
    /// From 0 at the hip to 1 when aiming down the sights.
    pub aiming: f32,
    /// The magnification for the camera. Divide the tangent of half the field of view by it.
    pub zoom: f32,
}

impl<'a> WorldView<'a> {
    /// The view of a source that is not in a match yet.
    pub(crate) fn empty(map: &'a Arc<Map>, assets: Option<&'a MatchAssets>) -> Self {
        Self { map: assets.map_or(map, |assets| &assets.map), assets, state: None, local: None }
    }

    pub(super) fn of(state: &'a ViewState, local: Option<&'a LocalPlayer>) -> Self {
        Self { map: &state.assets.map, assets: Some(&state.assets), state: Some(state), local }
    }

    pub(crate) fn assets(self) -> Option<&'a MatchAssets> {
        self.assets
    }

    /// The state, once it has a time to draw.
    pub(crate) fn drawn(self) -> Option<&'a ViewState> {
        self.state.filter(|state| state.has_time())
    }

    pub(super) fn local(self) -> Option<&'a LocalPlayer> {
        self.local
    }

    /// Returns the map. Once the match's content is known, its surfaces block what the server's do.
    pub fn map(self) -> &'a Arc<Map> {
        self.map
    }

    /// Returns the match's weapons, materials and characters.
    pub fn content(self) -> Option<&'a Content> {
        self.assets().map(|assets| &assets.content)
    }

    /// Returns the name of the match's rules.
    pub fn rules(self) -> Option<&'a str> {
        self.state.map(|state| state.params.rules.as_str())
    }

    /// Returns the round, teams and scores. On a live connection, the values arrive over the first moments of play.
    pub fn scoreboard(self) -> Option<&'a Scoreboard> {
        self.state.map(|state| &state.scoreboard)
    }

    /// Returns the server time at which players and entities are drawn.
    pub fn time(self) -> Option<Moment> {
        self.drawn().map(|state| state.view().at)
    }

    /// Returns the name of a player who is in the match. This text is untrusted: display it only as plain text.
    pub fn name(self, player: PlayerId) -> Option<&'a str> {
        self.state?.name(player)
    }

    /// Returns the id and [name](Self::name) of every player in the match, including the local one.
    pub fn names(self) -> impl Iterator<Item = (PlayerId, &'a str)> {
        self.slots().filter_map(move |player| Some((player, self.name(player)?)))
    }

    /// Returns the id of the player whom the game controls. A spectator, a killcam and a demo have none.
    pub fn local_player(self) -> Option<PlayerId> {
        self.local.map(LocalPlayer::id)
    }

    /// Returns the state of the [local player](Self::local_player), if there is one and they are alive.
    pub fn me(self) -> Option<Me> {
        Me::of(self.local?, self.state?)
    }

    /// Returns each of the local player's abilities with its predicted state. There are none while that player is not
    /// alive.
    pub fn abilities(self) -> impl Iterator<Item = (&'a Ability, AbilityStatus)> {
        let living = self.local.filter(|local| local.life.is_some()).zip(self.content());
        living.into_iter().flat_map(|(local, content)| {
            let body = &local.prediction.interpolated_body.body;
            let movement = content.movement_of(body.character());
            movement.abilities.iter().zip(body.abilities(movement))
        })
    }

    /// Returns the player through whose eyes the match is watched. That is the local player while alive, and otherwise
    /// whoever the source follows, while they are [`Presence::Visible`].
    pub fn followed(self) -> Option<Followed> {
        if let Some((local, me)) = self.local.zip(self.me()) {
            return Some(Followed::local(local, &me));
        }
        let state = self.drawn()?;
        let player = state.followed()?;
        let figure = self.other(player)?;
        let view = state.view();
        let status_at = |tick| state.snapshots.get(tick)?.status(player);
        let status = status_at(view.from);
        let mut camera = figure;
        if let Some(aim) = status.and_then(|status| status.aim) {
            let aimed = |aim: Aim| {
                let mut aimed = figure;
                aimed.yaw_rad = aim.yaw_rad();
                aimed.pitch_rad = aim.pitch_rad();
                aimed
            };
            let next_aim = status_at(view.to).and_then(|status| status.aim).unwrap_or(aim);
            camera = aimed(aim).blend(&aimed(next_aim), view.weight(view.at));
        }
        let aim_zoom = figure.weapon.map_or(1.0, |weapon| state.assets.content.weapon(weapon).aim_zoom);
        Some(Followed {
            player,
            is_local: false,
            eye: self.eye(&figure),
            feet: figure.position,
            yaw_rad: camera.yaw_rad,
            pitch_rad: camera.pitch_rad,
            health: status.map(|status| status.health),
            weapon: figure.weapon,
            rounds: status.and_then(|status| status.rounds),
            reserve: status.and_then(|status| status.reserve),
            reloading: figure.reloading,
            aiming: figure.aiming,
            zoom: 1.0 + (aim_zoom - 1.0) * figure.aiming,
        })
    }

    /// Returns whether `player` is visible, hidden, dead or absent. The local player is visible while alive.
    pub fn presence(self, player: PlayerId) -> Presence {
        match self.local.filter(|local| local.id() == player) {
            Some(local) if local.life.is_some() => Presence::Visible,
            Some(_) => Presence::Dead,
            None => {
                self.drawn().map_or(Presence::Absent, |state| state.presence_during(player, state.view()))
            }
        }
    }

    /// Returns the pose in world space of a player who is [`Presence::Visible`], and is not the local player.
    pub fn other(self, player: PlayerId) -> Option<Figure> {
        if self.local_player() == Some(player) { None } else { self.drawn()?.drawn_figure(player) }
    }

    /// Returns the id and pose of every player who is [`Presence::Visible`], except the local player. A player who is
    /// not listed may still be alive; [`Self::presence`] tells. A [followed](Self::followed) player is listed, so leave
    /// them out when you draw from their eye.
    pub fn others(self) -> impl Iterator<Item = (PlayerId, Figure)> {
        self.slots().filter_map(move |player| Some((player, self.other(player)?)))
    }

    /// Returns the hitboxes of `figure`, relative to its feet. A shot fired now is tested against these.
    pub fn hitboxes(self, figure: &Figure) -> Hitboxes {
        let mut hitboxes = Hitboxes::new();
        if let Some(assets) = self.assets() {
            assets.poser.pose(figure, &mut hitboxes);
        }
        hitboxes
    }

    /// Returns the position of the eye of `figure`, from its stance and lean.
    pub fn eye(self, figure: &Figure) -> Vec3 {
        let Some(content) = self.content() else { return figure.position };
        let movement = content.movement_of(figure.character);
        let [_, right, _] = Aim::from_radians(figure.yaw_rad, 0.0).axes();
        figure.position
            + Vec3::Y * movement.at_stance(figure.stance).eye_m
            + right * (movement.lean_m * figure.lean)
    }

    /// Returns the locally simulated bullets that are in flight.
    pub fn tracers(self) -> impl Iterator<Item = Tracer> + use<'a> {
        self.drawn().into_iter().flat_map(ViewState::tracers)
    }

    fn slots(self) -> impl Iterator<Item = PlayerId> + use<> {
        (0..self.state.map_or(0, |state| state.params.max_players)).map(|index| PlayerId(index as u8))
    }
}

impl Followed {
    fn local(local: &LocalPlayer, me: &Me) -> Self {
        Self {
            player: local.id(),
            is_local: true,
            eye: me.eye,
            feet: me.feet,
            yaw_rad: local.aim.yaw_rad() + me.recoil_rad.x,
            pitch_rad: local.aim.pitch_rad() + me.recoil_rad.y,
            health: Some(me.health),
            weapon: me.inventory[usize::from(me.slot)].map(|held| held.weapon),
            rounds: Some(me.rounds),
            reserve: me.reserve,
            reloading: me.reloading,
            aiming: me.aiming,
            zoom: me.zoom,
        }
    }
}
