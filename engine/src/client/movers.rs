//! The map as it is drawn in this frame: the state of its movers, and ray casts against it.
//!
//! A player's client places movers on the input clock, like the local player. A change that someone else made appears when the
//! interpolation clock reaches its snapshot, together with the players whom it uncovers. The server's bullets meet the
//! map in the same state. A view with no local player places them at its own time.

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::map::{Blocks, MapView, MoverHistory, MoverId, MoverState, RayHit};
use tickshot_sim::time::Moment;
use tickshot_sim::use_key::door_in_reach;

use super::Client;
use super::world_view::WorldView;

impl<'a> WorldView<'a> {
    /// Returns the state of each of [`Map::movers`](crate::Map::movers), in order. While the view is empty, they are
    /// as they would be at the start of a match.
    pub fn movers(self) -> impl Iterator<Item = MoverState> + use<'a> {
        let (map, at) = self.drawn_map();
        map.all_movers().filter_map(move |(id, _)| map.mover_state(id, at))
    }

    /// Returns how far each of the map's movers has slid from its position in the map file. To draw movers that swing
    /// or break, use [`Self::movers`].
    pub fn mover_offsets(self) -> impl Iterator<Item = Vec3> + use<'a> {
        let (map, at) = self.drawn_map();
        let count = self.drawn().map_or(0, |_| map.movers.len());
        map.all_movers().take(count).map(move |(id, _)| map.offset(id, at))
    }

    /// Returns the first surface between two points that blocks any of `blocks`. Movers are as they are drawn, and
    /// players are not hit.
    pub fn cast_ray(self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<RayHit> {
        let (map, at) = self.drawn_map();
        map.cast_ray(from, to, at, blocks)
    }

    /// Whether [`Self::cast_ray`] would find anything. This is faster, because any surface will do.
    pub fn is_blocked(self, from: Vec3, to: Vec3, blocks: Blocks) -> bool {
        let (map, at) = self.drawn_map();
        map.is_blocked(from, to, at, blocks)
    }

    /// Returns the map with the changes that are drawn, and the time for which its movers are placed.
    #[doc(hidden)]
    pub fn drawn_map(self) -> (MapView<'a>, Moment) {
        match self.drawn() {
            Some(state) => (state.drawn_map(), state.mover_time()),
            None => (MapView::from(&**self.map()), Moment::default()),
        }
    }
}

impl Client {
    /// Returns [`WorldView::movers`].
    pub fn movers(&self) -> impl Iterator<Item = MoverState> + '_ {
        self.world_view().movers()
    }

    /// Returns [`WorldView::mover_offsets`].
    pub fn mover_offsets(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.world_view().mover_offsets()
    }

    /// Returns the door that the use key would reach if the local player pressed it now, looking along `aim`. The door
    /// may be locked.
    pub fn door_in_reach(&self, aim: Aim) -> Option<MoverId> {
        let (map, at) = self.drawn_map();
        door_in_reach(map, self.me()?.eye, aim, at).map(|(door, _)| door)
    }

    /// Returns [`WorldView::cast_ray`].
    pub fn cast_ray(&self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<RayHit> {
        self.world_view().cast_ray(from, to, blocks)
    }

    /// Returns [`WorldView::is_blocked`].
    pub fn is_blocked(&self, from: Vec3, to: Vec3, blocks: Blocks) -> bool {
        self.world_view().is_blocked(from, to, blocks)
    }

    /// Returns every mover as the newest snapshot has it. The simulation test compares them with what the server sent.
    #[doc(hidden)]
    pub fn held_movers(&self) -> &[MoverHistory] {
        self.session.playing().map_or(&[], |playing| &playing.view.snapshots.movers)
    }

    /// Returns [`WorldView::drawn_map`].
    #[doc(hidden)]
    pub fn drawn_map(&self) -> (MapView<'_>, Moment) {
        self.world_view().drawn_map()
    }
}
