//! Checks the entities that each client is sent. As for players, it judges only the cases that are clear.

use glam::Vec3;
use tickshot::PlayerId;
use tickshot_sim::entity::{EntityAudience, EntityState, MAX_HITTABLE_ENTITIES, Published};
use tickshot_sim::map::Blocks;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::world::World;

use super::visibility_check::eye;
use crate::fixtures::is_in_cellar;

/// Lines of sight are cast only once in this many ticks, to save time.
const RAY_TICKS: i64 = 7;

/// An entity in one tick, with the players who must be sent it and those who must not.
pub(super) struct LoggedEntity {
    state: EntityState,
    required: PlayerSet,
    forbidden: PlayerSet,
}

/// The entities that were published in the last tick.
pub(super) fn published(world: &World) -> impl Iterator<Item = &Published> {
    let entities = world.state().entities();
    let indices = (0..entities.capacity()).chain((MAX_HITTABLE_ENTITIES..).take(entities.capacity()));
    indices.filter_map(|index| entities.published(index))
}

/// Logs the last tick's entities. `known` holds the players that each player slot was sent.
pub(super) fn log(world: &World, known: &[PlayerSet]) -> Vec<LoggedEntity> {
    let viewers = world
        .scoreboard()
        .players()
        .map(|viewer| (viewer, world.players()[viewer.index()].pose().map(|_| eye(world, viewer))));
    let viewers: Vec<_> = viewers.collect();
    let log_one = |published: &Published| {
        let mut logged =
            LoggedEntity { state: published.state, required: PlayerSet::EMPTY, forbidden: PlayerSet::EMPTY };
        for &(viewer, eye) in &viewers {
            match must_be_sent(world, published, viewer, eye, known[viewer.index()]) {
                Some(true) => logged.required.insert(viewer),
                Some(false) => logged.forbidden.insert(viewer),
                None => {}
            }
        }
        logged
    };
    published(world).map(log_one).collect()
}

/// Whether `viewer`, who has an `eye` if alive, must or must not be sent an entity. It is `None` if either is right.
fn must_be_sent(
    world: &World,
    entity: &Published,
    viewer: PlayerId,
    eye: Option<Vec3>,
    known: PlayerSet,
) -> Option<bool> {
    let Published { state, audience } = entity;
    if state.carrier.is_some_and(|carrier| !known.contains(carrier)) {
        return Some(false);
    }
    let position = state.transform.position_m();
    match audience {
        EntityAudience::Everyone => Some(true),
        EntityAudience::Nobody => Some(false),
        EntityAudience::Player(player) => Some(*player == viewer),
        EntityAudience::InSight if state.carrier.is_some() => Some(true),
        EntityAudience::InSight if is_in_cellar(eye?) != is_in_cellar(position) => Some(false),
        EntityAudience::InSight if world.tick().0 % RAY_TICKS == 0 => {
            let is_blocked = world.map().is_blocked(eye?, position, world.tick().moment(), Blocks::SIGHT);
            if is_blocked { None } else { Some(true) }
        }
        // Under rollback, a change of team takes effect only when its tick closes.
        _ => None,
    }
}

/// Checks the entities that the client of `viewer` holds for one tick.
pub(super) fn check(held: &[EntityState], logged: &[LoggedEntity], viewer: PlayerId) {
    for state in held {
        let entity = logged.iter().find(|entity| entity.state == *state);
        let entity = entity.unwrap_or_else(|| panic!("{state:?} is not as it was published"));
        assert!(!entity.forbidden.contains(viewer), "{viewer:?} is outside the audience of {state:?}");
    }
    for LoggedEntity { state, required, .. } in logged {
        assert!(!required.contains(viewer) || held.contains(state), "{viewer:?} lacks the entity {state:?}");
    }
}
