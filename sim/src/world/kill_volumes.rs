//! Finds the players who touched a kill volume while they moved.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::StepContext;
use crate::grid::MAX_TARGETS;
use crate::input::PlayerId;
use crate::map::{Map, MapView, MarkerKind, Volume};
use crate::player::Player;

/// Where each living player's feet were before this tick's moves. It is empty if the map has no kill volume.
pub(super) struct MoveStarts(ArrayVec<(PlayerId, Vec3), MAX_TARGETS>);

impl MoveStarts {
    pub fn new(
        StepContext { tick, assets, .. }: StepContext<'_>,
        map: MapView<'_>,
        players: &[Player],
    ) -> Self {
        let mut starts = ArrayVec::new();
        if kill_volumes(&assets.map).next().is_some() {
            for player in players.iter().filter(|player| player.is_alive()) {
                starts.push((player.id, player.body().feet(map, (tick - 1).moment())));
            }
        }
        Self(starts)
    }

    /// Returns the players who touched a kill volume anywhere on the way to where they are now.
    pub fn victims(
        &self,
        StepContext { tick, assets, .. }: StepContext<'_>,
        map: MapView<'_>,
        players: &[Player],
    ) -> ArrayVec<PlayerId, MAX_TARGETS> {
        let mut victims = ArrayVec::new();
        for &(id, start) in &self.0 {
            let player = &players[id.index()];
            let body = player.body().cylinder(player.movement(&assets.content), map, tick.moment());
            if kill_volumes(&map).any(|volume| volume.touches_player(start, body.feet, body.height_m)) {
                victims.push(id);
            }
        }
        victims
    }
}

fn kill_volumes(map: &Map) -> impl Iterator<Item = &Volume> {
    let markers = map.markers.iter().filter(|marker| marker.kind == MarkerKind::Kill);
    markers.filter_map(|marker| marker.volume.as_ref())
}
