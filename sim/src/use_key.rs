//! The use key, and the doors that it opens. The server and a predicting client run the same code.
//!
//! A door starts to move at the time of the press on the player's own input clock. Its motion is therefore the same
//! whichever tick the server runs that input in, and the client's prediction is exact.

use glam::Vec3;

use crate::aim::Aim;
use crate::input::{Move, PlayerId};
use crate::map::{Blocks, MapState, MapView, MoverId, Operator, RayHit};
use crate::match_assets::MatchAssets;
use crate::movement::{Body, Buttons};
use crate::time::{Moment, Tick};

/// A door can be used from this far away, measured from the eye along the aim.
pub const USE_REACH_M: f32 = 2.0;

/// One player's use key in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct UseKey {
    pub is_held: bool,
    pub is_pressed: bool,
    /// The door that the press was aimed at.
    pub door: Option<MoverId>,
}

/// The door that a player reaches from `eye` along `aim` at a time, and the point on it.
pub fn door_in_reach(map: MapView<'_>, eye: Vec3, aim: Aim, at: Moment) -> Option<(MoverId, RayHit)> {
    let hit =
        map.cast_ray(eye, eye + aim.direction() * USE_REACH_M, at, Blocks::PLAYERS | Blocks::BULLETS)?;
    let id = hit.mover.filter(|id| map.movers[id.index()].operator == Operator::UseKey)?;
    Some((id, hit))
}

/// If `next` has a press of the use key, opens or closes the door in reach of `body` at the start of that move.
/// Returns the door, even if it did not respond. `tick` is the one in which the move runs.
pub fn use_door(
    state: &mut MapState,
    assets: &MatchAssets,
    player: PlayerId,
    body: &Body,
    next: &Move,
    tick: Tick,
) -> Option<MoverId> {
    if !next.controls.buttons.contains(Buttons::USE_PRESSED) {
        return None;
    }
    let map = assets.map_in(state);
    let aim = next.controls.aim;
    let eye = body.eye(assets.content.movement_of(body.character()), map, next.start);
    let (id, hit) = door_in_reach(map, eye, aim, next.start)?;
    let opens_away = assets.map.movers[id.index()].hinge().is_none_or(|hinge| {
        let opening = hinge.axis.cross(hit.point - hinge.point) * hinge.angle_rad;
        opening.dot(hit.normal) <= 0.0
    });
    state.toggle_door(&assets.map, id, player, next.start, opens_away, tick);
    Some(id)
}
