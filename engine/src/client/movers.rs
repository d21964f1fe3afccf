//! The map as it is drawn in this frame: the state of its movers, and ray casts against it.
//!
//! Movers are placed on the input clock, like the local player. A change that someone else made appears when the
//! interpolation clock reaches its snapshot, together with the players whom it uncovers. The server's bullets meet the
//! map in the same state.

use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::map::{Blocks, MapView, MoverHistory, MoverId, MoverState, RayHit};
use tickshot_sim::time::Moment;
use tickshot_sim::use_key::door_in_reach;

use super::Client;
use super::session::Playing;

impl Client {
    /// Returns the state of each of [`Map::movers`](crate::Map::movers), in order. Until the client is playing, they
    /// are as they would be at the start of a match.
    pub fn movers(&self) -> impl Iterator<Item = MoverState> + '_ {
        let (map, at) = self.drawn_map();
        map.all_movers().filter_map(move |(id, _)| map.mover_state(id, at))
    }

    /// Returns how far each of the map's movers has slid from its position in the map file. To draw movers that swing
    /// or break, use [`Self::movers`].
    pub fn mover_offsets(&self) -> impl Iterator<Item = Vec3> + '_ {
        let (map, at) = self.drawn_map();
        let count = self.session.playing().map_or(0, |_| map.movers.len());
        map.all_movers().take(count).map(move |(id, _)| map.offset(id, at))
    }

    /// Returns the door that the use key would reach if the local player pressed it now, looking along `aim`. The door
    /// may be locked.
    pub fn door_in_reach(&self, aim: Aim) -> Option<MoverId> {
        let (map, at) = self.drawn_map();
        door_in_reach(map, self.me()?.eye, aim, at).map(|(door, _)| door)
    }

    /// Returns the first surface between two points that blocks any of `blocks`. Movers are as they are drawn, and
    /// players are not hit.
    pub fn cast_ray(&self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<RayHit> {
        let (map, at) = self.drawn_map();
        map.cast_ray(from, to, at, blocks)
    }

    /// Whether [`Self::cast_ray`] would find anything. This is faster, because any surface will do.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, blocks: Blocks) -> bool {
        let (map, at) = self.drawn_map();
        map.is_blocked(from, to, at, blocks)
    }

    /// Returns every mover as the newest snapshot has it. The simulation test compares them with what the server sent.
    #[doc(hidden)]
    pub fn held_movers(&self) -> &[MoverHistory] {
        self.session.playing().map_or(&[], |playing| &playing.snapshots.movers)
    }

    /// Returns the map with the changes that are drawn, and the time for which its movers are placed.
    #[doc(hidden)]
    pub fn drawn_map(&self) -> (MapView<'_>, Moment) {
        match self.session.playing() {
            Some(Playing { active, assets, .. }) => {
                (active.drawn_map(assets), active.local_player.render_time)
            }
            None => (MapView::from(&**self.map()), Moment::default()),
        }
    }
}
