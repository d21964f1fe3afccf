//! Weapons on the ground. Each is an entity, whose fields hold its ammunition.

use glam::{Vec3, vec3};

use super::{PISTOL_SLOT, PRIMARY_SLOT, kind};
use crate::rules::{EntityPhysics, EntitySpec, Game, PlayerState};
use crate::{Blocks, CarriedWeapon, Entity, EntityShape, PlayerId, Rotation};

/// Dropping one more weapon than this removes another.
pub(super) const MAX_DROPPED: usize = 128;
/// A player picks up what lies within this distance of their feet.
const PICKUP_M: f32 = 1.2;
const TOSS_MPS: f32 = 4.0;
const COLOR: [u8; 3] = [50, 54, 60];

/// Drops the best gun of a player whose life is ending.
pub(super) fn drop_best(game: &mut Game<'_>, player: PlayerId) {
    let inventory = game.inventory(player);
    let mut guns = [PRIMARY_SLOT, PISTOL_SLOT].into_iter();
    if let Some((slot, weapon)) = guns.find_map(|slot| Some((slot, inventory[usize::from(slot)]?))) {
        toss(game, player, slot, weapon);
    }
}

/// Throws a weapon, which came from `slot`, a short way in front of a player.
pub(super) fn toss(game: &mut Game<'_>, player: PlayerId, slot: u8, weapon: CarriedWeapon) {
    let Some(state) = game.player(player) else { return };
    let mut dropped = game.entities_of_kind(kind::WEAPON);
    if dropped.len() >= MAX_DROPPED
        && let Some(other) = dropped.next()
    {
        _ = game.remove_entity(other);
    }
    let half_m = if slot == PRIMARY_SLOT { vec3(0.08, 0.03, 0.42) } else { vec3(0.06, 0.03, 0.12) };
    let mut spec = tossed(kind::WEAPON, half_m, &state);
    let [id, rounds, reserve] = weapon.to_fields();
    spec.fields = [id, rounds, reserve, slot.into()];
    spec.color = COLOR;
    _ = game.spawn_entity(&spec);
}

/// A box that leaves a player's hands. It starts at the eye, which is never inside a wall.
pub(super) fn tossed(kind: u16, half_m: Vec3, from: &PlayerState) -> EntitySpec {
    let mut spec = EntitySpec::new(kind, EntityShape::Box { half_m }, from.eye);
    let mut physics = EntityPhysics::new(half_m.y);
    physics.restitution = 0.15;
    physics.friction = 1.5;
    spec.physics = Some(physics);
    spec.transform.rotation = Rotation::from_yaw(from.aim.yaw_rad());
    spec.velocity_mps = from.aim.direction() * TOSS_MPS;
    spec
}

/// Whether a player can pick up `entity`. It must be at rest, so that they do not catch what they have just dropped.
pub(super) fn is_in_reach(game: &Game<'_>, state: &PlayerState, entity: &Entity) -> bool {
    let nearest = state.feet.with_y(entity.position.y.min(state.eye.y).max(state.feet.y));
    entity.position.distance(nearest) <= PICKUP_M
        && game.entity_velocity(entity.id).is_none()
        && game.trace_map_of(state.eye, entity.position, Blocks::PLAYERS).is_none()
}

/// The weapons that a living player can reach, each with its entity and its slot.
pub(super) fn in_reach<'a>(
    game: &'a Game<'_>,
    state: &'a PlayerState,
) -> impl Iterator<Item = (Entity, u8, CarriedWeapon)> {
    let nearby = game.entities_within(state.feet, PICKUP_M + state.eye.y - state.feet.y);
    nearby.filter_map(move |id| {
        let entity = game.entity(id).filter(|entity| entity.kind == kind::WEAPON)?;
        let [weapon, rounds, reserve, slot] = entity.fields;
        let weapon = CarriedWeapon::from_fields([weapon, rounds, reserve])?;
        is_in_reach(game, state, &entity).then_some((entity, slot as u8, weapon))
    })
}

/// Gives a player a weapon in reach if its slot is empty. With the use key, they swap theirs for a different one.
pub(super) fn pick_up(game: &mut Game<'_>, player: PlayerId) {
    let Some(state) = game.player(player).filter(|state| state.alive) else { return };
    let inventory = game.inventory(player);
    let wants_to_swap = state.use_pressed && state.used_door.is_none();
    let is_wanted = |&(_, slot, weapon): &(Entity, u8, CarriedWeapon)| {
        inventory[usize::from(slot)].is_none_or(|carried| wants_to_swap && carried.weapon != weapon.weapon)
    };
    let Some((entity, slot, weapon)) = in_reach(game, &state).find(is_wanted) else { return };
    if let Ok(replaced) = game.give_weapon(player, slot, weapon) {
        _ = game.remove_entity(entity.id);
        if let Some(replaced) = replaced {
            toss(game, player, slot, replaced);
        }
    }
}
