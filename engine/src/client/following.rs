//! Chooses the player whom a spectator or a dead player follows, and places a camera behind them.
//!
//! The server sends the vitals of everyone who may be followed, so the choice is the client's alone and takes effect at
//! once. A modified client gains nothing by choosing someone else.

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::Blocks;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::time::Tick;

use super::view::ViewState;
use super::{Client, Presence, WorldView};

/// A third-person camera stays this far in front of the surface behind it, so that its near plane does not cut that.
const CAMERA_CLEARANCE_M: f32 = 0.2;

/// The client was asked to follow a player who is not [followable](Client::followable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a spectator can follow only a living player, and a dead player only a living team mate")]
#[non_exhaustive]
pub struct FollowError;

/// What the game has asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Choice {
    #[default]
    Anyone,
    /// This player whenever they can be followed, and anyone in the meantime.
    Player(PlayerId),
    Nobody,
}

#[derive(Default)]
pub(super) struct Following {
    choice: Choice,
    /// The players who can be followed in the frame that is drawn.
    followable: PlayerSet,
}

impl Following {
    /// Applies the choice to the frame that `view` has reached. `is_alive` is true for a living local player.
    pub fn update(&mut self, view: &mut ViewState, is_alive: bool) {
        let drawn = view.snapshots.get(view.view().from).filter(|_| !is_alive);
        let is_visible = |&player: &PlayerId| view.presence_during(player, view.view()) == Presence::Visible;
        self.followable = drawn
            .map_or(PlayerSet::EMPTY, |snapshot| snapshot.followable.iter().filter(is_visible).collect());
        if is_alive && self.choice == Choice::Nobody {
            self.choice = Choice::Anyone;
        }
        view.follow(match (self.choice, view.followed()) {
            (Choice::Nobody, _) => None,
            (Choice::Player(chosen), _) if self.followable.contains(chosen) => Some(chosen),
            (_, Some(current)) if self.followable.contains(current) => Some(current),
            (_, current) => self.after(current),
        });
    }

    /// The first followable player after `current` in order of id, wrapping around.
    fn after(&self, current: Option<PlayerId>) -> Option<PlayerId> {
        self.followable.iter().find(|&player| Some(player) > current).or(self.followable.iter().next())
    }

    fn before(&self, current: Option<PlayerId>) -> Option<PlayerId> {
        self.followable
            .iter()
            .filter(|&player| Some(player) < current)
            .last()
            .or(self.followable.iter().last())
    }

    fn choose(&mut self, player: Option<PlayerId>, view: &mut ViewState) {
        self.choice = player.map_or(Choice::Nobody, Choice::Player);
        view.follow(player);
    }
}

impl Client {
    /// Returns the players who can be followed now, in order of id. For a spectator they are all the living players, and
    /// for a dead player their living team mates. A living player, and a dead one with no team, can follow nobody.
    pub fn followable(&self) -> impl Iterator<Item = PlayerId> + use<> {
        self.session.following().map_or(PlayerSet::EMPTY, |following| following.followable).iter()
    }

    /// Makes `player` the one that [`WorldView::followed`] returns. With `None` it returns nobody, for a free camera.
    ///
    /// Until this is called, the client follows whoever it can. While the chosen player is dead, it follows another. The
    /// choice lasts until the match changes, except that a dead player's choice of nobody ends when they respawn.
    pub fn follow(&mut self, player: Option<PlayerId>) -> Result<(), FollowError> {
        match self.session.following_mut() {
            Some((following, view)) if player.is_none_or(|player| following.followable.contains(player)) => {
                following.choose(player, view);
                Ok(())
            }
            None if player.is_none() => Ok(()),
            _ => Err(FollowError),
        }
    }

    /// Follows the next [followable](Self::followable) player, wrapping around, and returns them. If there is none, it
    /// changes nothing.
    pub fn follow_next(&mut self) -> Option<PlayerId> {
        self.follow_neighbour(Following::after)
    }

    /// Like [`Self::follow_next`], in the other direction.
    pub fn follow_previous(&mut self) -> Option<PlayerId> {
        self.follow_neighbour(Following::before)
    }

    /// Returns each player whose vitals are in the snapshot of `tick`, with their health and their rounds. Tests compare
    /// them with what the server may send.
    #[doc(hidden)]
    pub fn held_vitals(&self, tick: Tick) -> Vec<(PlayerId, u16, u16)> {
        let snapshot = self.session.playing().and_then(|playing| playing.view.snapshots.get(tick));
        let statuses = snapshot.into_iter().flat_map(|snapshot| &snapshot.statuses);
        statuses.map(|&(player, status)| (player, status.health, status.rounds.unwrap_or(0))).collect()
    }

    fn follow_neighbour(
        &mut self,
        find: fn(&Following, Option<PlayerId>) -> Option<PlayerId>,
    ) -> Option<PlayerId> {
        let (following, view) = self.session.following_mut()?;
        let player = find(following, view.followed())?;
        following.choose(Some(player), view);
        Some(player)
    }
}

impl WorldView<'_> {
    /// Returns the position of a third-person camera that looks at `eye` along these angles, from `distance_m` behind
    /// it. It comes closer where a surface that blocks sight is in the way.
    pub fn chase_camera(self, eye: Vec3, yaw_rad: f32, pitch_rad: f32, distance_m: f32) -> Vec3 {
        let backward = -Aim::from_radians(yaw_rad, pitch_rad).direction();
        let obstacle = self.cast_ray(eye, eye + backward * (distance_m + CAMERA_CLEARANCE_M), Blocks::SIGHT);
        eye + backward * obstacle.map_or(distance_m, |hit| hit.distance_m - CAMERA_CLEARANCE_M).max(0.0)
    }
}
