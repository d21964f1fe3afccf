//! A map together with what has happened to its movers, and the queries that need both.

use std::ops::Deref;

use glam::Vec3;

use super::mover_history::{Knowledge, MoverHistory};
use super::{
    Blocks, Bounds, Crossing, Geometry, MAX_MOVERS, Map, MapState, Mover, MoverId, Placement, RayHit,
};
use crate::time::Moment;

static UNCHANGED: MoverHistory = MoverHistory::UNCHANGED;

/// The state of one mover at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoverState {
    /// How far it is open: 0 where it was modelled, and 1 or -1 at the end of its travel.
    pub position: f32,
    /// The position that it rests at or is heading for.
    pub target: f32,
    /// The transform from its modelled geometry to where it stands.
    pub placement: Placement,
    /// Whether it is broken. A broken mover blocks nothing, and should not be drawn.
    pub is_broken: bool,
    /// Whether it is a door that ignores the use key.
    pub is_locked: bool,
}

impl MoverState {
    /// Whether it has yet to reach its target.
    pub fn is_moving(&self) -> bool {
        self.position != self.target
    }
}

/// A map with the changes that someone has heard of. It dereferences to the [`Map`], for the parts that never change.
///
/// A plain `&Map` converts to the view in which nothing has been commanded or broken.
#[derive(Clone, Copy, Debug)]
pub struct MapView<'a> {
    map: &'a Map,
    histories: &'a [MoverHistory],
    knowledge: Knowledge,
}

impl<'a> From<&'a Map> for MapView<'a> {
    fn from(map: &'a Map) -> Self {
        Self { map, histories: &[], knowledge: Knowledge::ALL }
    }
}

impl Deref for MapView<'_> {
    type Target = Map;

    #[inline]
    fn deref(&self) -> &Map {
        self.map
    }
}

impl<'a> MapView<'a> {
    /// The view of `map` with every change in `state`.
    pub fn new(map: &'a Map, state: &'a MapState) -> Self {
        Self { map, histories: &state.histories, knowledge: Knowledge::ALL }
    }

    /// The same map with only the changes in `knowledge`.
    #[must_use]
    pub fn known_by(self, knowledge: Knowledge) -> Self {
        Self { knowledge, ..self }
    }

    /// The parts that never change, for as long as the map is borrowed.
    pub fn map(self) -> &'a Map {
        self.map
    }

    /// Iterates over the movers, broken or not.
    pub fn all_movers(self) -> impl Iterator<Item = (MoverId, &'a Mover)> {
        (0..MAX_MOVERS as u8).map(MoverId).zip(&self.map.movers)
    }

    /// Iterates over the unbroken movers that can ever touch `region`.
    pub fn movers_near(self, region: Bounds) -> impl Iterator<Item = (MoverId, &'a Mover)> {
        self.all_movers().filter(move |&(id, mover)| mover.reach().touches(&region) && !self.is_broken(id))
    }

    /// Whether a mover is broken.
    pub fn is_broken(&self, id: MoverId) -> bool {
        self.history(id).is_broken_in(self.knowledge)
    }

    /// A mover's position at a time. It is 0 if the map has no such mover.
    pub fn position(&self, id: MoverId, at: Moment) -> f32 {
        let Some(mover) = self.map.movers.get(id.index()) else { return 0.0 };
        mover.position_of(self.history(id).motion_at(at, self.knowledge).progress(mover, at))
    }

    /// How far a mover has slid at a time, which is how far it has carried its riders. It is zero for one that swings.
    pub fn offset(&self, id: MoverId, at: Moment) -> Vec3 {
        self.map.movers.get(id.index()).map_or(Vec3::ZERO, |mover| mover.travel * self.position(id, at))
    }

    /// Where a mover stands at a time.
    pub fn placement(&self, id: MoverId, at: Moment) -> Placement {
        let mover = self.map.movers.get(id.index());
        mover.map_or(Placement::default(), |mover| mover.placement(self.position(id, at)))
    }

    /// The state of a mover at a time, if the map has it.
    pub fn mover_state(&self, id: MoverId, at: Moment) -> Option<MoverState> {
        let mover = self.map.movers.get(id.index())?;
        let history = self.history(id);
        let position = self.position(id, at);
        // A door that waits out its delay already has its new target.
        let newest = history.motion_at(Moment(i64::MAX), self.knowledge);
        Some(MoverState {
            position,
            target: mover.position_of(newest.target(mover, at)),
            placement: mover.placement(position),
            is_broken: self.is_broken(id),
            is_locked: history.is_locked,
        })
    }

    /// Whether a mover neither moves, breaks nor is restored from `start` to `end`, for any client.
    pub(crate) fn rests_throughout(&self, id: MoverId, start: Moment, end: Moment) -> bool {
        self.map
            .movers
            .get(id.index())
            .is_none_or(|mover| self.history(id).rests_throughout(mover, start, end))
    }

    pub(crate) fn is_locked(&self, id: MoverId) -> bool {
        self.history(id).is_locked
    }

    pub(crate) fn history(&self, id: MoverId) -> &'a MoverHistory {
        self.histories.get(id.index()).unwrap_or(&UNCHANGED)
    }

    /// Whether a surface that meets bullets lies between two points at the time `at`.
    pub fn blocks(&self, from: Vec3, to: Vec3, at: Moment) -> bool {
        self.is_blocked(from, to, at, Blocks::BULLETS)
    }

    /// Like [`Self::blocks`], for the surfaces that block any of `blocks`.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> bool {
        self.parts_near(from, to, at).any(|(_, geometry, placement)| {
            geometry.is_blocked(placement.to_local(from), placement.to_local(to), blocks)
        })
    }

    /// The nearest surface between two points that blocks any of `blocks` at the time `at`.
    pub fn first_crossing_of(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> Option<Crossing> {
        self.nearest(from, to, at, blocks).map(|(crossing, ..)| crossing)
    }

    /// Like [`Self::first_crossing_of`], but returns the point, and a normal that faces the ray.
    pub fn cast_ray(&self, from: Vec3, to: Vec3, at: Moment, blocks: Blocks) -> Option<RayHit> {
        let (Crossing { along, normal, surface, .. }, mover, geometry) =
            self.nearest(from, to, at, blocks)?;
        let path = to - from;
        Some(RayHit {
            point: from + path * along,
            normal: if normal.dot(path) > 0.0 { -normal } else { normal },
            distance_m: path.length() * along,
            surface,
            blocks: geometry.blocks_of(surface),
            mover,
        })
    }

    /// The nearest crossing, and the mover and the geometry that it is in.
    fn nearest(
        &self,
        from: Vec3,
        to: Vec3,
        at: Moment,
        blocks: Blocks,
    ) -> Option<(Crossing, Option<MoverId>, &'a Geometry)> {
        let crossings = self.parts_near(from, to, at).filter_map(|(mover, geometry, placement)| {
            let mut crossing =
                geometry.first_crossing_of(placement.to_local(from), placement.to_local(to), blocks)?;
            crossing.normal = placement.direction_to_world(crossing.normal);
            Some((crossing, mover, geometry))
        });
        crossings.min_by(|a, b| a.0.along.total_cmp(&b.0.along))
    }

    /// The static geometry and then each mover that a segment may touch, placed for the time `at`.
    pub(crate) fn parts_near(
        self,
        from: Vec3,
        to: Vec3,
        at: Moment,
    ) -> impl Iterator<Item = (Option<MoverId>, &'a Geometry, Placement)> {
        /// This covers the rounding of a mover's bounds anywhere in a map.
        const MARGIN_M: f32 = 0.01;
        let movers = self.movers_near(Bounds::of([from, to]).grown(MARGIN_M));
        let movers = movers.map(move |(id, mover)| (Some(id), &mover.geometry, self.placement(id, at)));
        std::iter::once((None, &self.map.geometry, Placement::default())).chain(movers)
    }
}
