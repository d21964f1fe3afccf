//! The entities that a view draws. They are interpolated on the same clock as the other players, and are not
//! predicted.

use glam::Vec3;
use tickshot_sim::entity::{
    Entity, EntityId, EntitySet, EntityState, EntityTarget, MAX_HITTABLE_ENTITIES, PackedTransform,
};
use tickshot_sim::hitbox::Hitboxes;
use tickshot_sim::time::{Tick, View};

use super::Client;
use super::snapshot_buffer::SnapshotBuffer;
use super::world_view::WorldView;

impl<'a> WorldView<'a> {
    /// Returns every entity that is drawn in this frame. One that is not listed may still exist, because the
    /// server sends each entity only to its audience.
    pub fn entities(self) -> impl Iterator<Item = Entity> + use<'a> {
        self.drawn_entities().iter().filter_map(move |index| self.entity_at(index))
    }

    /// Returns an entity as it is drawn in this frame, if it is.
    pub fn entity(self, id: EntityId) -> Option<Entity> {
        self.entity_at(id.index()).filter(|entity| entity.id == id)
    }

    /// Returns the hitboxes of `entity`, relative to its position. A shot fired now is tested against these. There
    /// are none while it is carried.
    pub fn entity_hitboxes(self, entity: &Entity) -> Hitboxes {
        let target = self.drawn().and_then(|state| {
            state
                .snapshots
                .entity(entity.id.index(), state.view().from)?
                .target()
                .filter(|target| target.id == entity.id)
        });
        target.map(|target| target.hitboxes.pose(entity.rotation)).unwrap_or_default()
    }

    /// Returns whether the smoke that is drawn in this frame hides `point` from `eye`. The map is not tested.
    pub fn smoke_hides(self, eye: Vec3, point: Vec3) -> bool {
        let Some(state) = self.drawn() else { return false };
        // Smoke has no hitboxes, so it is never at the low indices.
        self.drawn_entities().iter().filter(|&index| index >= MAX_HITTABLE_ENTITIES).any(|index| {
            let smoke = state.snapshots.entity(index, state.view().from).and_then(EntityState::smoke);
            smoke.is_some_and(|mut smoke| {
                smoke.center = self.entity_at(index).map_or(smoke.center, |entity| entity.position);
                smoke.hides(eye, point)
            })
        })
    }

    fn drawn_entities(self) -> &'a EntitySet {
        let snapshot = self.drawn().and_then(|state| state.snapshots.get(state.view().from));
        snapshot.map_or(&EntitySet::EMPTY, |snapshot| &snapshot.entities)
    }

    fn entity_at(self, index: usize) -> Option<Entity> {
        let snapshots = &self.drawn()?.snapshots;
        let view = self.drawn()?.view();
        let state = snapshots.entity(index, view.from)?;
        let transform = state.interpolate(snapshots.entity(index, view.to), view.weight(view.at));
        Some(state.entity(match state.carrier {
            None => transform,
            Some(carrier) if Some(carrier) == self.local_player() => {
                let yaw_rad = self.local()?.prediction.interpolated_body.body.aim().yaw_rad();
                transform.carried_by(self.me()?.feet, yaw_rad)
            }
            Some(carrier) => {
                let figure = self.other(carrier)?;
                transform.carried_by(figure.position, figure.yaw_rad)
            }
        }))
    }
}

impl Client {
    /// Returns [`WorldView::entities`].
    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.world_view().entities()
    }

    /// Returns [`WorldView::entity`].
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.world_view().entity(id)
    }

    /// Returns [`WorldView::entity_hitboxes`].
    pub fn entity_hitboxes(&self, entity: &Entity) -> Hitboxes {
        self.world_view().entity_hitboxes(entity)
    }

    /// Returns [`WorldView::smoke_hides`].
    pub fn smoke_hides(&self, eye: Vec3, point: Vec3) -> bool {
        self.world_view().smoke_hides(eye, point)
    }

    /// Returns the entities in the snapshot of `tick`, if it is still stored. The simulation test compares them with
    /// what the server sent.
    #[doc(hidden)]
    pub fn held_entities(&self, tick: Tick) -> Option<Vec<EntityState>> {
        let snapshots = &self.session.playing()?.view.snapshots;
        Some(
            snapshots
                .get(tick)?
                .entities
                .iter()
                .filter_map(|index| snapshots.entity(index, tick).copied())
                .collect(),
        )
    }
}

impl SnapshotBuffer {
    /// The entities that local bullets can hit at `tick`. If that snapshot was lost, they are interpolated.
    pub(super) fn targets(&self, tick: Tick) -> impl Iterator<Item = EntityTarget> + '_ {
        let view @ View { from, to, at } = self.view_at(tick.moment());
        let indices = self.get(from).into_iter().flat_map(|snapshot| snapshot.entities.iter());
        indices.take_while(|&index| index < MAX_HITTABLE_ENTITIES).filter_map(move |index| {
            let state = self.entity(index, from)?;
            let mut target = state.target()?;
            if from != to {
                target.transform =
                    PackedTransform::of(state.interpolate(self.entity(index, to), view.weight(at)));
            }
            Some(target)
        })
    }
}
