//! Saves reported bullets from one pool and restores them into another, where they continue with identical
//! results.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::block::{BLOCK_SIZE, BulletState};
use super::body_id::BodySet;
use super::{Bullets, Counters, Physics, Shot};
use crate::simd::LANES;
use crate::time::Tick;

/// These limits are beyond what any bullet reaches, but small enough that sums of such values stay finite.
const MAX_DISTANCE_M: f32 = 1e6;
const MAX_SPEED_MPS: f32 = 1e4;
const MAX_FLIGHT_S: f32 = 60.0;

/// Everything that determines one bullet's future.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedBullet {
    state: BulletState,
    targets_hit: BodySet,
    position: Vec3,
    velocity_mps: Vec3,
    remaining_s: f32,
}

impl SavedBullet {
    fn is_valid(&self, physics: &Physics) -> bool {
        let is_within = |vector: Vec3, limit: f32| vector.abs().cmple(Vec3::splat(limit)).all();
        physics.ammo(self.state.ammo).is_some()
            && is_within(self.position, MAX_DISTANCE_M)
            && is_within(self.velocity_mps, MAX_SPEED_MPS)
            && self.remaining_s.abs() <= MAX_FLIGHT_S
            && self.state.media.iter().all(|medium| medium.remaining_m.abs() <= MAX_DISTANCE_M)
            && is_within(self.state.origin, MAX_DISTANCE_M)
            && self.state.impact.is_none_or(|impact| impact.is_valid())
    }
}

impl Bullets {
    /// The reported bullets in flight. Waiting shots are not included.
    pub(crate) fn saved_bullets(&self) -> impl Iterator<Item = SavedBullet> + '_ {
        self.blocks().flat_map(|block| {
            (0..block.len()).filter(|&slot| block.states[slot].reported).map(|slot| {
                let tracer = block.tracer(slot);
                let remaining_s = block.groups[slot / LANES].remaining_s[slot % LANES];
                let position = tracer.position;
                let velocity_mps = tracer.velocity_mps;
                let targets_hit = block.targets_hit(slot);
                SavedBullet {
                    state: block.states[slot].clone(),
                    targets_hit,
                    position,
                    velocity_mps,
                    remaining_s,
                }
            })
        })
    }

    /// The counters that are part of the simulation state: bullets spawned, bullets that hit a target, and
    /// bullets that hit the map.
    pub(crate) fn state_counters(&self) -> [u64; 3] {
        let Counters { spawned, hit_target, hit_map, .. } = self.counters();
        [spawned, hit_target, hit_map]
    }

    /// Empties the pool, and sets its tick and the counters that [`Self::state_counters`] returns.
    pub(crate) fn reset(&mut self, now: Tick, counters: [u64; 3]) {
        let [spawned, hit_target, hit_map] = counters.map(|count| count.min(u64::MAX / 2));
        self.clear();
        self.events.clear_lists();
        self.now = now;
        self.events.counters = Counters { spawned, hit_target, hit_map, ..Counters::default() };
    }

    /// Restores a bullet that [`Self::saved_bullets`] returned. Returns false if there is no room or the
    /// bullet is invalid.
    pub(crate) fn restore_bullet(&mut self, bullet: SavedBullet, physics: &Physics) -> bool {
        if self.remaining_capacity() == 0 || !bullet.is_valid(physics) {
            return false;
        }
        let size = self.capacity.min(BLOCK_SIZE);
        let mut blocks = self.jobs.iter_mut().map(|job| &mut job.block);
        let Some(block) = blocks.find(|block| block.len() < size) else { return false };
        let slot = block.len();
        block.push(&Shot { ammo: bullet.state.ammo, ..Shot::default() }, bullet.remaining_s);
        block.states[slot] = bullet.state;
        block.set_targets_hit(slot, bullet.targets_hit);
        block.set_motion(slot, bullet.position, bullet.velocity_mps);
        true
    }
}
