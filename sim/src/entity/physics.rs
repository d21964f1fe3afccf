//! Moves the entities that are carried or falling.
//!
//! A falling entity is a sphere that is swept against the map and the movers, so it cannot tunnel at any speed. Each
//! contact applies restitution and Coulomb friction. The sphere does not roll, and meets no player or other entity.

use glam::Vec3;

use super::state::MAX_POSITION_M;
use super::{Bounce, Carry, Entities, EntityPhysics, Record, Transform};
use crate::content::Content;
use crate::map::{Blocks, MapView};
use crate::match_assets::MatchAssets;
use crate::player::Player;
use crate::time::{TICK_S, Tick};

pub(super) const MAX_SPEED_MPS: f32 = EntityPhysics::MAX_SPEED_MPS;
/// The gap that is left between the sphere and a surface. It is above the rounding error of a position in any map.
const GAP_M: f32 = 0.001;
/// A slower approach does not rebound, and is not reported.
const MIN_BOUNCE_MPS: f32 = 0.5;
/// An entity that is slower than this after a contact with the ground has stopped.
const REST_MPS: f32 = 0.002;
const MAX_CONTACTS: usize = 4;
/// An entity that falls this far below the map is destroyed.
const FALL_LIMIT_M: f32 = 64.0;

impl EntityPhysics {
    /// The maximum speed of an entity.
    pub const MAX_SPEED_MPS: f32 = 500.0;
}

/// Advances the entities to `tick`, after the players have moved.
pub(crate) fn simulate(
    entities: &mut Entities,
    players: &[Player],
    assets: &MatchAssets,
    map: MapView<'_>,
    tick: Tick,
) {
    entities.bounces.clear();
    let floor_m = assets.map.geometry.bounds().min.y - FALL_LIMIT_M;
    let active = entities.active;
    for index in active.iter() {
        let moves =
            |record: &&Record| record.carry.is_some() || (record.physics.is_some() && !record.is_asleep);
        let Some(id) = entities.at(index).filter(moves).map(|record| record.state.id) else {
            entities.active.remove(index);
            continue;
        };
        let Ok(record) = entities.get_mut(id) else { continue };
        follow_carrier(record, players, &assets.content, map, tick);
        if record.carry.is_none()
            && let Some(physics) = record.physics
        {
            let bounce = fall(record, &physics, assets, map, tick);
            let position = record.transform.position;
            entities.bounces.extend(bounce);
            if position.y < floor_m || position.abs().max_element() >= MAX_POSITION_M {
                entities.doom(id, None);
            }
        }
    }
}

/// Moves a carried entity with its carrier, or drops it if that life has ended.
fn follow_carrier(record: &mut Record, players: &[Player], content: &Content, map: MapView<'_>, tick: Tick) {
    let Some(carry) = record.carry else { return };
    match players.get(carry.player.index()) {
        Some(player) if player.is_alive() && player.life == carry.life => {
            record.transform = carry.in_world(record.physics, player, content, map, tick);
        }
        _ => record.drop_from_carrier(),
    }
}

impl Carry {
    /// Where `player` holds an entity at `tick`. It stays on their side of any wall, so that it can be dropped there.
    pub(crate) fn in_world(
        &self,
        physics: Option<EntityPhysics>,
        player: &Player,
        content: &Content,
        map: MapView<'_>,
        tick: Tick,
    ) -> Transform {
        let feet = player.body().feet(map, tick.moment());
        let figure = player.body().pose(player.life).figure();
        let mut held = self.offset.carried_by(feet, figure.yaw_rad);
        let torso = feet + player.movement(content).torso(figure.stance).center;
        if let Some(wall) = map.cast_ray(torso, held.position, tick.moment(), Blocks::PLAYERS) {
            let radius_m = physics.map_or(0.0, |physics| physics.radius_m);
            held.position = wall.point.move_towards(torso, radius_m + 4.0 * GAP_M);
        }
        held
    }
}

/// Moves an entity through one tick, and returns its first collision that is fast enough to report.
fn fall(
    record: &mut Record,
    physics: &EntityPhysics,
    assets: &MatchAssets,
    map: MapView<'_>,
    tick: Tick,
) -> Option<Bounce> {
    let now = tick.moment();
    let mut position = record.transform.position;
    if let Some(mover) = record.riding {
        let carried = map.offset(mover, now) - map.offset(mover, (tick - 1).moment());
        let below = position - Vec3::Y * (4.0 * GAP_M);
        let is_still = carried == Vec3::ZERO && record.velocity_mps == Vec3::ZERO;
        if is_still
            && map.sweep_sphere(position, below, physics.radius_m, now, physics.collides_with).is_some()
        {
            return None;
        }
        position += carried;
    }
    // The motion uses the mean velocity of the tick, which is exact for constant gravity.
    let half_gravity_mps = Vec3::NEG_Y * (physics.gravity_mps2 * TICK_S / 2.0);
    let mut velocity_mps = (record.velocity_mps + half_gravity_mps).clamp_length_max(MAX_SPEED_MPS);
    let mut remaining_s = TICK_S;
    let mut bounce = None;
    let mut is_supported = false;
    for earlier_contacts in 0..MAX_CONTACTS {
        let to = position + velocity_mps * remaining_s;
        let Some(contact) = map.sweep_sphere(position, to, physics.radius_m, now, physics.collides_with)
        else {
            position = to;
            break;
        };
        position = contact.center + contact.normal * (contact.depth_m + GAP_M);
        remaining_s *= 1.0 - contact.along;
        let approach_mps = -velocity_mps.dot(contact.normal);
        velocity_mps = rebound(velocity_mps, contact.normal, physics);
        // Friction holds it on a gentle slope, and a second surface holds it on any.
        let pressing_mps = -half_gravity_mps.dot(contact.normal);
        let slipping_mps = (half_gravity_mps + contact.normal * pressing_mps).length();
        if slipping_mps <= (physics.friction + 0.001) * pressing_mps
            || (earlier_contacts > 0 && pressing_mps > 0.0)
        {
            is_supported = true;
            record.riding = contact.mover;
        }
        if approach_mps >= MIN_BOUNCE_MPS && bounce.is_none() {
            bounce = Some(Bounce {
                entity: record.state.id,
                point: contact.point,
                normal: contact.normal,
                material: assets
                    .content
                    .surfaces
                    .get(usize::from(contact.surface.0))
                    .copied()
                    .unwrap_or_default(),
                speed_mps: approach_mps,
            });
        }
    }
    let has_stopped = is_supported && velocity_mps.length() < REST_MPS;
    record.transform.position = position.clamp(Vec3::splat(-MAX_POSITION_M), Vec3::splat(MAX_POSITION_M));
    record.velocity_mps = if has_stopped { Vec3::ZERO } else { velocity_mps + half_gravity_mps };
    // A mover can go away, so whatever lies on one stays awake.
    record.is_asleep = has_stopped && record.riding.is_none();
    if record.velocity_mps.y.abs() >= MIN_BOUNCE_MPS {
        record.riding = None;
    }
    bounce
}

/// The velocity after a contact with a surface.
fn rebound(velocity_mps: Vec3, normal: Vec3, physics: &EntityPhysics) -> Vec3 {
    let approach_mps = -velocity_mps.dot(normal);
    if approach_mps <= 0.0 {
        return velocity_mps;
    }
    let rebound_mps = if approach_mps >= MIN_BOUNCE_MPS { physics.restitution * approach_mps } else { 0.0 };
    let (direction, sliding_mps) = (velocity_mps + normal * approach_mps).normalize_and_length();
    let kept_mps = (sliding_mps - physics.friction * (approach_mps + rebound_mps)).max(0.0);
    direction * kept_mps + normal * rebound_mps
}
